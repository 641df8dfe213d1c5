//! The evidence in some hundreds of calls, for a costly likelihood in a few dimensions.
//!
//! Importance sampling moves towards the posterior by tempering its weights, and reuses every
//! draw. It has no independent check and can miss a narrow second mode, so it suits smooth
//! posteriors such as those of noise parameters. A thin ridge must be nearly straight in the
//! coordinates: give a flat prior a periodic axis, since a normal one bends it.

use planetshine_simd::{column, dot, exp, ln};

use super::{Estimate, EvidenceError, Integrand, Problem};
use crate::points::{Axis, Points, cooled, ln_sum_exp, normalised};
use crate::{Mixture, Stream};

/// The draws in a round, for each axis.
const ROUND_PER_AXIS: usize = 40;
/// Tempering keeps this many effective draws for each axis to fit the next mixture to.
const EFFECTIVE_PER_AXIS: f64 = 14.0;
/// A mixture has a component for each so many effective draws an axis, up to the second number.
const PARTS: (f64, usize) = (4.5, 6);
/// So many of the latest rounds make the estimate.
const KEPT_ROUNDS: usize = 12;

/// The result of [`frugal_evidence`].
#[derive(Clone, Debug)]
pub struct Frugal {
    /// ln Z and its error.
    pub estimate: Estimate,
    /// Posterior samples.
    pub samples: Points,
    /// Their weights, which sum to 1.
    pub weights: Vec<f64>,
    /// ln L at each sample.
    pub ln_likelihood: Vec<f64>,
    /// The last proposal, from which a similar problem can start.
    pub mixture: Mixture,
}

/// Draws from the prior if there is no mixture.
struct Round {
    mixture: Option<Mixture>,
    draws: usize,
    points: Points,
    ln_likelihood: Vec<f64>,
}

impl Round {
    fn ln_density(&self, axes: &[Axis], points: &Points) -> Vec<f64> {
        self.mixture.as_ref().map_or_else(|| points.ln_prior(axes), |own| own.ln_density(points))
    }
}

/// ln Z from some rounds, each weighed by its own mixture alone. The later mixtures were fitted to
/// these very draws, so weighing by all of them comes out too low, by about 0.1.
fn unbiased(axes: &[Axis], rounds: &[Round]) -> Estimate {
    let each = rounds.iter().flat_map(|round @ Round { points, ln_likelihood, .. }| {
        let (ln_prior, own) = (points.ln_prior(axes), round.ln_density(axes, points));
        column!(ln_likelihood, ln_prior, own => ln_likelihood + ln_prior - own)
    });
    let ln_weights: Vec<f64> = each.collect();
    let (weights, draws) =
        (normalised(&ln_weights), rounds.iter().map(|round| round.draws as f64).sum::<f64>());
    Estimate {
        ln_z: ln_sum_exp(&ln_weights) - draws.ln(),
        error: (dot(&weights, &weights) - 1.0 / draws).max(0.0).sqrt(),
    }
}

/// Computes ln Z to about `tolerance`, starting from the prior or from a known proposal. From the
/// prior, a narrow peak takes some twenty rounds.
pub fn frugal_evidence(
    integrand: &mut dyn Integrand,
    start: Option<&Mixture>,
    (tolerance, most_rounds): (f64, usize),
    random: &mut Stream,
) -> Result<Frugal, EvidenceError> {
    let mut problem = Problem::new(integrand);
    let axes = problem.axes.clone();
    let (size, enough) = (ROUND_PER_AXIS * axes.len(), EFFECTIVE_PER_AXIS * axes.len() as f64);
    let (mut rounds, mut next, mut settled) = (Vec::<Round>::new(), start.cloned(), 0_usize);
    for done in 1.. {
        let (mixture, draws, points) = match next {
            None => (None, 2 * size, Points::from_prior(&axes, 2 * size, random)),
            Some(mixture) => {
                let (mixture, counts) = mixture.apportioned(size);
                let mut points = Points::empty(axes.len());
                counts.iter().enumerate().for_each(|(component, &count)| {
                    points.append(&mixture.draw(component, count, random))
                });
                (Some(mixture), counts.iter().sum(), points)
            }
        };
        rounds.push(Round {
            mixture,
            draws,
            ln_likelihood: problem.ln_likelihood(&points)?,
            points,
        });
        rounds.drain(..rounds.len().saturating_sub(KEPT_ROUNDS));

        // Every draw is weighed as if it came from the mixture of all the rounds.
        let mut samples = Points::empty(axes.len());
        rounds.iter().for_each(|round| samples.append(&round.points));
        let ln_likelihood: Vec<f64> =
            rounds.iter().flat_map(|round| round.ln_likelihood.iter().copied()).collect();
        let ln_prior = samples.ln_prior(&axes);
        let nothing = vec![f64::MIN; samples.count()];
        let ln_density = rounds.iter().fold(nothing, |total, round| {
            let (own, ln_draws) = (round.ln_density(&axes, &samples), (round.draws as f64).ln());
            column!(total, own => {
                let own = own + ln_draws;
                total.max(own) + ln(1.0 + exp((-(total - own).abs()).max(-100.0)))
            })
        });
        let ln_weights =
            column!(ln_likelihood, ln_prior, ln_density => ln_likelihood + ln_prior - ln_density);
        let ln_z = ln_sum_exp(&ln_weights);
        if ln_z == f64::NEG_INFINITY {
            return Err(EvidenceError::Zero(problem.calls));
        }
        let weights = normalised(&ln_weights);
        let effective = 1.0 / dot(&weights, &weights);
        let error = (1.0 / effective - 1.0 / weights.len() as f64).max(0.0).sqrt();
        settled = if effective >= enough { settled + 1 } else { 0 };
        let mixture = proposal(&axes, &samples, &cooled(&ln_weights, enough));
        // Older rounds no longer count, so a posterior that is hard to cover must settle for less.
        let leniency = (done as f64 / KEPT_ROUNDS as f64).max(1.0);
        if (settled >= 2 && error <= leniency * tolerance) || done >= most_rounds {
            let late = unbiased(&axes, &rounds[rounds.len().saturating_sub(settled)..]);
            return Ok(Frugal {
                estimate: if late.ln_z.is_finite() { late } else { Estimate { ln_z, error } },
                samples,
                weights,
                ln_likelihood,
                mixture,
            });
        }
        next = Some(mixture);
    }
    unreachable!("the last round returns")
}

/// A few components that follow the points, and one around them all for what those miss.
fn proposal(axes: &[Axis], points: &Points, weights: &[f64]) -> Mixture {
    let whole = Mixture::around(axes, points, weights);
    let parts = (PARTS.0 * axes.len() as f64 * dot(weights, weights)).recip() as usize;
    let mut mixture = whole.clone();
    mixture.grow(parts.clamp(1, PARTS.1), points, weights);
    mixture = mixture.widened(1.1);
    mixture.merge(whole);
    mixture
}
