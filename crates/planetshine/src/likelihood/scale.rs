//! The noise level σ, integrated out: ∫ π(σ) (2πσ²)^(−ν/2) exp(−χ²/2σ²) dσ.

use std::f64::consts::TAU;

use planetshine_sampling::{Prior, ln_sum_exp, normalised};
use planetshine_simd::{Table, column, ln};

/// The nodes of the quadrature over ln σ.
const NODES: usize = 48;
/// The table of ln χ² runs this far below and above the value for no signal.
const REACH: (f64, f64) = (14.0, 2.0);

/// The likelihood as a function of χ², which is computed for σ = 1.
#[derive(Clone)]
pub struct NoiseScale {
    prior: Prior,
    freedom: f64,
    /// ln of the integral, less ln L at the best σ, against ln χ².
    correction: Table,
}

impl NoiseScale {
    /// For `freedom` points beyond the baselines, whose χ² is `misfit` with no signal.
    pub fn new(prior: Prior, freedom: usize, misfit: f64) -> Self {
        let mut scale =
            Self { prior, freedom: freedom as f64, correction: Table::new(0.0, 1.0, 1, |_| 0.0) };
        if !prior.is_fixed() {
            let centre = misfit.max(f64::MIN_POSITIVE).ln();
            // A narrow prior that the data pull against bends the correction much more.
            let steps = if matches!(prior, Prior::Normal { .. }) { 5120 } else { 640 };
            scale.correction = Table::new(centre - REACH.0, centre + REACH.1, steps, |ln_misfit| {
                ln_sum_exp(&scale.quadrature(ln_misfit.exp()).1) - scale.at_best(ln_misfit.exp())
            });
        }
        scale
    }

    /// The same prior for other data.
    pub fn for_other(&self, freedom: usize, misfit: f64) -> Self {
        Self::new(self.prior, freedom, misfit)
    }

    /// The σ² of the highest likelihood within the prior's bounds.
    pub fn best_variance(&self, misfit: f64) -> f64 {
        let (lo, hi) = self.prior.bounds();
        (misfit / self.freedom).max(lo * lo).min(hi * hi)
    }

    /// The same for each χ².
    pub fn best_variances(&self, misfit: &[f64]) -> Vec<f64> {
        let ((lo, hi), per_freedom) = (self.prior.bounds(), 1.0 / self.freedom);
        column!(misfit => (misfit * per_freedom).max(lo * lo).min(hi * hi))
    }

    /// ln L at that σ.
    pub fn at_best(&self, misfit: f64) -> f64 {
        self.at(misfit, self.best_variance(misfit))
    }

    fn at(&self, misfit: f64, variance: f64) -> f64 {
        -0.5 * (misfit / variance + self.freedom * (TAU * variance).ln())
    }

    /// ln of the integral for each χ².
    pub fn ln_likelihood(&self, misfit: &[f64]) -> Vec<f64> {
        let (variance, freedom) = (self.best_variances(misfit), self.freedom);
        let best = column!(misfit, variance => -0.5 * (misfit.max(0.0) / variance + freedom * ln(TAU * variance)));
        let ln_misfit = column!(misfit => ln(misfit));
        column!(best, ln_misfit, misfit => if misfit.is_nan() { misfit } else { best + self.correction.at(ln_misfit) })
    }

    /// The gain in ln L when `count` free terms remove some of a `misfit`, less the most that noise
    /// gives them within so many `sigmas`.
    pub fn gain_beyond_chance(&self, misfit: f64, removed: f64, count: usize, sigmas: f64) -> f64 {
        let (count, rest) = (count as f64, self.freedom - count as f64);
        if rest < count {
            return 0.0;
        }
        // The share of noise that is left has a beta distribution.
        let chance =
            (self.freedom / rest).ln() + sigmas * (2.0 * count / (self.freedom * rest)).sqrt();
        0.5 * self.freedom * (-(-removed / misfit).max(-0.999).ln_1p() - chance)
    }

    /// One draw of σ for each χ², from uniform numbers `shares`.
    pub fn draw(&self, misfit: &[f64], shares: impl Iterator<Item = f64>) -> Vec<f64> {
        if let Prior::Fixed(sigma) = self.prior {
            return vec![sigma; misfit.len()];
        }
        // Posterior samples differ too little in χ² to change the shape of σ's distribution.
        let typical = misfit.iter().sum::<f64>() / misfit.len() as f64;
        let (ln_sigma, ln_weights) = self.quadrature(typical);
        let mut weights =
            [0.0].into_iter().chain(normalised(&ln_weights)).scan(0.0, |total, weight| {
                *total += weight;
                Some(*total)
            });
        let half = 0.5 * (ln_sigma[1] - ln_sigma[0]);
        let cumulative = Table::new(ln_sigma[0] - half, ln_sigma[NODES - 1] + half, NODES, |_| {
            weights.next().unwrap_or(1.0)
        });
        let (lo, hi) = self.prior.bounds();
        let draws = misfit.iter().zip(shares).map(|(&misfit, share)| {
            let ratio = (self.best_variance(misfit) / self.best_variance(typical)).sqrt();
            (cumulative.inverse(share).exp() * ratio).clamp(lo, hi)
        });
        draws.collect()
    }

    /// Midpoints in ln σ across the peak of the integrand, and ln of each one's term.
    fn quadrature(&self, misfit: f64) -> (Vec<f64>, Vec<f64>) {
        const DEPTH: f64 = 9.0;
        let (lo, hi) = self.prior.bounds();
        let ln_term = |y: f64| {
            let sigma = y.exp().clamp(lo, hi);
            self.at(misfit, sigma * sigma) + self.prior.ln_density(sigma) + y
        };
        let (mut peak, mut width) =
            (0.5 * self.best_variance(misfit).ln(), (2.0 * self.freedom).sqrt().recip());
        if let Prior::Normal { mean, sd, .. } = self.prior {
            // The peak lies between the prior's and the likelihood's.
            let other = mean.clamp(lo.max(1e-3 * sd), hi).ln();
            let (mut left, mut right) = (peak.min(other), peak.max(other));
            for _ in 0..40 {
                let third = (right - left) / 3.0;
                if ln_term(left + third) < ln_term(right - third) {
                    left += third
                } else {
                    right -= third
                }
            }
            (peak, width) = (left, width.min(sd / left.exp()));
        }
        // Out to where the integrand has fallen by DEPTH, or to the prior's bound.
        let floor = ln_term(peak) - DEPTH;
        let end = |side: f64, bound: f64| {
            let inside =
                |reach: f64| reach < side * (bound - peak) && ln_term(peak + side * reach) > floor;
            let mut reach = 4.0 * width;
            while reach > 1e-13 && !inside(0.5 * reach) {
                reach *= 0.5;
            }
            while reach < 50.0 && inside(reach) {
                reach *= 1.5;
            }
            peak + side * reach.min(side * (bound - peak)).max(0.0)
        };
        let (left, right) = (end(-1.0, lo.ln()), end(1.0, hi.ln()));
        let step = (right - left) / NODES as f64;
        let nodes: Vec<f64> = (0..NODES).map(|k| left + (k as f64 + 0.5) * step).collect();
        let terms = nodes.iter().map(|&y| ln_term(y) + step.ln()).collect();
        (nodes, terms)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_integral_matches_a_fine_sum_inside_at_and_beyond_the_bounds() {
        for prior in ["uniform:1:3", "log-uniform:1:3", "normal:1.5:0.01:1:3"] {
            let prior: Prior = prior.parse().unwrap();
            for (freedom, sigma) in [(8, 2.0), (1000, 2.0), (1000, 3.0), (1000, 3.3), (1000, 0.9)] {
                let misfit = sigma * sigma * f64::from(freedom);
                let terms: Vec<f64> = (0..200_000)
                    .map(|k| 1.0 + (f64::from(k) + 0.5) * 1e-5)
                    .map(|s| {
                        prior.ln_density(s)
                            - 0.5 * (misfit / (s * s) + f64::from(freedom) * (TAU * s * s).ln())
                    })
                    .collect();
                let found = NoiseScale::new(prior, freedom as usize, 2.0 * misfit)
                    .ln_likelihood(&[misfit])[0];
                let error = found - ln_sum_exp(&terms) - 1e-5f64.ln();
                assert!(error.abs() < 0.01, "{prior}, {freedom} points, σ {sigma}: {error}");
            }
        }
    }
}
