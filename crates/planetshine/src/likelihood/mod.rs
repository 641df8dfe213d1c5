//! How well a model fits the data.
//!
//! A model's flux is a short sum of amplitudes times shapes, so χ² is a quadratic form in the
//! amplitudes. The data meet a periodic shape only through its values at a few orbital phases.
//! `Compressed` data give the form's coefficients at a cost that does not depend on the number
//! of points, and `NoiseScale` turns χ² into a likelihood.

pub mod celerite;
mod dips;
mod folded;
mod knots;
mod noise;
mod order;
mod quadrature;
mod scale;
mod series;

pub(crate) use folded::{Folded, Folding, Resolution};
pub(crate) use noise::{FREE_HARMONICS, Noise};
pub(crate) use order::Orders;
pub(crate) use quadrature::WhiteData;
pub(crate) use scale::NoiseScale;
pub(crate) use series::{Misfit, Piece, Series, Signal, WHITE};

use crate::model::System;

/// A column for each sample, with its flux at the knots of each channel in turn.
pub(crate) type Curves = nalgebra::DMatrix<f64>;

/// A batch of samples, as far as the shapes of the effects go.
pub(crate) struct Batch<'a> {
    /// Each companion.
    pub systems: &'a [System<'a>],
    /// For each companion, the orbital phase of its conjunction at the data's reference time.
    pub epoch_phases: &'a [Vec<f64>],
    /// The index of each sample's trial periods.
    pub trials: &'a [usize],
}

/// Inner products of the terms' shapes in one channel, under the noise's inverse covariance and
/// with baselines removed. Each is a column over the batch.
#[derive(Clone, Debug, Default)]
pub(crate) struct Products {
    /// Each term with the data.
    pub with_data: Vec<Vec<f64>>,
    /// Each term with itself and each earlier one, at [`Products::pair`].
    pub pairs: Vec<Vec<f64>>,
}

impl Products {
    fn zeros(terms: usize, samples: usize) -> Self {
        Self {
            with_data: vec![vec![0.0; samples]; terms],
            pairs: vec![vec![0.0; samples]; terms * (terms + 1) / 2],
        }
    }

    /// The products of one sample's sum of terms with the data, and with itself.
    #[inline(always)]
    fn sums(&self, amplitudes: &[Vec<f64>], sample: usize) -> (f64, f64) {
        let (mut along, mut square) = (0.0, 0.0);
        for (term, own) in amplitudes.iter().enumerate() {
            let pair = |other: usize| amplitudes[other][sample] * self.pair(term, other)[sample];
            along += own[sample] * self.with_data[term][sample];
            square += own[sample] * (pair(term) + 2.0 * (0..term).map(pair).sum::<f64>());
        }
        (along, square)
    }

    /// The product of two terms.
    pub fn pair(&self, first: usize, second: usize) -> &[f64] {
        let (row, column) = (first.max(second), first.min(second));
        &self.pairs[row * (row + 1) / 2 + column]
    }
}

/// What the data make of the shapes in a batch.
#[derive(Default)]
pub(crate) struct Evaluation {
    /// The products in each channel.
    pub products: Vec<Products>,
    /// The shapes at the nodes, where dips need them, with each sample's rung and place.
    shapes: Vec<f64>,
    places: Vec<(usize, std::ops::Range<usize>)>,
}

/// The amplitudes of the terms in a batch.
pub(crate) struct Amplitudes {
    /// For each channel, a column for each term. An uncertain dilution is included.
    pub channels: Vec<Vec<Vec<f64>>>,
    /// For each channel, the star's share of the light where that is uncertain.
    pub shares: Vec<Option<Vec<f64>>>,
    /// Whether each term is a companion's own light.
    pub is_companion_light: Vec<bool>,
}

/// A light curve reduced to what periodic models can see of it, at each of a set of trial periods.
pub(crate) trait Compressed: Sync {
    /// χ² of no signal at a trial.
    fn misfit(&self, trial: usize) -> f64;

    /// The largest signal-to-noise ratio that any model can have.
    fn signal(&self) -> f64;

    /// Whether the nodes must resolve the squares of the shapes.
    fn is_quadrature(&self) -> bool;

    /// The highest rung of [`Orders`] that it can hold, if a shape that needs more is cut there.
    fn top_rung(&self) -> Option<usize> {
        None
    }

    /// The products for each channel, with as many nodes for each sample as `orders` asks for.
    fn evaluate(&self, batch: &Batch, orders: &Orders) -> Evaluation;

    /// Adds to each sample's `misfit` what transits and eclipses change, if the data allow for any.
    fn add_dips(
        &self,
        _batch: &Batch,
        _evaluation: &Evaluation,
        _amplitudes: &Amplitudes,
        _misfit: &mut [f64],
    ) {
    }

    /// Each sample's model, where the data allow for red noise.
    fn curves(&self, _batch: &Batch, _evaluation: &Evaluation, _amplitudes: &Amplitudes) -> Curves {
        Curves::zeros(0, 0)
    }

    /// The data of the `trials` less those `curves`.
    fn residuals(&self, _trials: &[usize], _curves: &Curves) -> Vec<Signal> {
        Vec::new()
    }
}

/// The samples on each rung that has any, with those above the `top` rung moved down to it.
fn by_rung(rungs: Vec<usize>, top: usize) -> impl Iterator<Item = (usize, Vec<usize>)> {
    let mut groups: [Vec<usize>; Orders::LADDER.len()] = Default::default();
    rungs.into_iter().enumerate().for_each(|(sample, rung)| groups[rung.min(top)].push(sample));
    groups.into_iter().enumerate().filter(|(_, samples)| !samples.is_empty())
}
