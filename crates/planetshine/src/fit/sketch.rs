//! The likelihood from the model at a few dozen bins, for fits that have many thousands.
//!
//! Across a posterior, the light curve changes only along a few shapes. Elimination on some draws'
//! curves finds those shapes, each with one bin that tells how much of it there is: the empirical
//! interpolation of Barrault et al. (2004). Under one setting of the noise, χ² is a quadratic form in
//! those amounts. The sampler corrects for all that this leaves out.

use nalgebra::{DMatrix, DVector};
use planetshine_simd::{column, dot, vectorized};

use super::data::Bins;
use super::posterior::Posterior;
use super::signal::{Exposures, Signal};
use crate::likelihood::celerite::{Factor, Points};
use crate::model::Values;

/// The most and fewest curves to learn from, and the most numbers in all of them.
const CURVES: (usize, usize) = (256, 96);
const MOST_NUMBERS: usize = 12_000_000;
/// The χ² that the worst curve may keep once the shapes are taken out; and the most, when half as
/// many shapes as curves do not get there.
const TOLERANCE: (f32, f32) = (0.1, 3.0);

/// The change in ln L from that of one sample.
pub(super) struct Interpolant {
    /// The telling bins, segment by segment and in order of time.
    picked: Vec<Picked>,
    /// The one sample's model at those bins, and ln L's slope and curvature in the model there.
    centre: DVector<f64>,
    slope: DVector<f64>,
    curvature: DMatrix<f64>,
}

struct Picked {
    segment: usize,
    time: Vec<f64>,
    width_days: Vec<f64>,
    widest_days: f64,
}

impl Interpolant {
    /// The number of draws that [`Self::new`] wants, if their curves fit in memory.
    pub fn draws_for(bins: usize) -> Option<usize> {
        Some(CURVES.0.min(MOST_NUMBERS / bins)).filter(|&count| count >= CURVES.1)
    }

    /// Fails if the curves of the `draws` have too many shapes.
    pub fn new(posterior: &Posterior, centre: &Values, draws: &[Values]) -> Option<Self> {
        let model = posterior.model_at_bins(centre);
        let variances = Vec::from_iter(posterior.bins.iter().enumerate().map(|(index, bins)| {
            let mut variance = Vec::new();
            posterior.noise.white_variance(index, bins, centre, &mut variance);
            variance
        }));
        let sigma = column!(variance = variances.concat() => variance.sqrt());
        let change = |values: &Values| {
            let own = column!(own = posterior.model_at_bins(values), model, sigma => (own - model) / sigma);
            own.into_iter().map(|change| change as f32).collect()
        };
        let (telling, shapes): (Vec<usize>, Vec<Vec<f32>>) =
            eliminate(draws.iter().map(change).collect())?.into_iter().unzip();

        let (count, mut first) = (shapes.len(), 0);
        let (mut gram, mut right) = (DMatrix::zeros(count, count), DVector::zeros(count));
        let (mut order, mut picked) = (Vec::new(), Vec::new());
        let segments = posterior.bins.iter().zip(posterior.problem.data).zip(&variances);
        for ((bins, points), variance) in segments {
            let own = first..first + bins.time.len();
            first = own.end;
            let whiten = whitener(posterior, centre, bins, variance);
            let rest =
                whiten(column!(flux = bins.flux, model = model[own.clone()] => flux - model));
            // The baseline is free, and scales the model.
            let level = whiten(model[own.clone()].to_vec());
            let whitened = Vec::from_iter(shapes.iter().map(|shape| {
                let flux = shape[own.clone()].iter().zip(&sigma[own.clone()]);
                let shape = whiten(flux.map(|(&shape, sigma)| f64::from(shape) * sigma).collect());
                let shared = vectorized!(dot(&shape, &level) / dot(&level, &level));
                column!(shape, level => level.mul_add(-shared, shape))
            }));
            right += DVector::from_fn(count, |k, _| vectorized!(dot(&whitened[k], &rest)));
            gram +=
                DMatrix::from_fn(count, count, |j, k| vectorized!(dot(&whitened[j], &whitened[k])));

            let mut inside =
                Vec::from_iter(telling.iter().copied().filter(|bin| own.contains(bin)));
            inside.sort_unstable();
            let [time, width_days] = [&bins.time, &bins.width_days]
                .map(|column| Vec::from_iter(inside.iter().map(|bin| column[bin - own.start])));
            picked.push(Picked {
                segment: points.segment,
                time,
                width_days,
                widest_days: bins.widest_days,
            });
            order.extend(inside);
        }
        picked.retain(|picked| !picked.time.is_empty());
        let amounts =
            DMatrix::from_fn(count, count, |j, k| f64::from(shapes[k][order[j]]) * sigma[order[j]])
                .try_inverse()?;
        Some(Self {
            picked,
            centre: DVector::from_fn(count, |k, _| model[order[k]]),
            slope: amounts.tr_mul(&right),
            curvature: amounts.tr_mul(&gram) * amounts,
        })
    }

    pub fn ln_likelihood(&self, signal: &Signal) -> f64 {
        let (mut change, mut first) = (DVector::from_element(self.centre.len(), 1.0), 0);
        for Picked { segment, time, width_days, widest_days } in &self.picked {
            let exposures = Exposures { time, width_days, widest_days: *widest_days };
            signal.add(*segment, exposures, &mut change.as_mut_slice()[first..first + time.len()]);
            first += time.len();
        }
        change -= &self.centre;
        let columns = self.curvature.as_slice().chunks_exact(change.len());
        let mut total = 0.0;
        vectorized!(for (k, column) in columns.enumerate() {
            total += change[k] * (self.slope[k] - 0.5 * dot(column, change.as_slice()));
        });
        total
    }
}

/// What makes a segment's noise white and of unit variance, in one sample.
fn whitener(
    posterior: &Posterior,
    values: &Values,
    bins: &Bins,
    variance: &[f64],
) -> impl Fn(Vec<f64>) -> Vec<f64> {
    let points = Points { time: &bins.time, variance, width_days: Some(&bins.apart_days) };
    let factor = posterior.noise.kernel(values).map(|kernel| Factor::new(&kernel, points));
    move |mut flux| match &factor {
        Some(factor) => {
            factor.whiten(&mut flux);
            flux
        }
        None => column!(flux, variance => flux / variance.sqrt()),
    }
}

/// The shapes that make up some `curves`, each with a bin at which it is 1 and the later ones are 0.
fn eliminate(curves: Vec<Vec<f32>>) -> Option<Vec<(usize, Vec<f32>)>> {
    let most = curves.len() / 2;
    let mut curves = Vec::from_iter(curves.into_iter().map(|curve| (square(&curve), curve)));
    let mut shapes = Vec::new();
    loop {
        let largest = (0..curves.len()).max_by(|&a, &b| curves[a].0.total_cmp(&curves[b].0))?;
        let (size, mut shape) = curves.swap_remove(largest);
        if size < TOLERANCE.0 || shapes.len() == most {
            return Some(shapes).filter(|shapes| !shapes.is_empty() && size < TOLERANCE.1);
        }
        let bin = (0..shape.len()).max_by(|&a, &b| shape[a].abs().total_cmp(&shape[b].abs()))?;
        let unit = shape[bin];
        shape.iter_mut().for_each(|value| *value /= unit);
        for (size, curve) in &mut curves {
            let amount = curve[bin];
            vectorized!(
                curve
                    .iter_mut()
                    .zip(&shape)
                    .for_each(|(value, shape)| *value = shape.mul_add(-amount, *value))
            );
            *size = square(curve);
        }
        shapes.push((bin, shape));
    }
}

fn square(curve: &[f32]) -> f32 {
    const LANES: usize = 64;
    let mut sums = [0.0; LANES];
    vectorized!(for chunk in curve.chunks(LANES) {
        sums.iter_mut()
            .zip(chunk)
            .for_each(|(sum, value): (&mut f32, _)| *sum = value.mul_add(*value, *sum));
    });
    sums.iter().sum()
}
