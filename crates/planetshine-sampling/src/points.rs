//! Batches of points in the samplers' standard space.

use std::f64::consts::TAU;

use planetshine_simd::{column, exp, sum};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::Stream;

/// One coordinate of the standard space, with its prior. [`Quantiles`](crate::Quantiles) map a
/// normal coordinate to any other prior.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    /// The real line, with a standard normal prior.
    Normal,
    /// A circle of length 1, with a uniform prior. Coordinates run from −½ to ½.
    Periodic,
}

impl Axis {
    /// The length of the circle, for [`wrap`]: zero on a line.
    pub(crate) fn period(self) -> f64 {
        f64::from(self == Self::Periodic)
    }
}

/// The image of `x` nearest to zero on an axis whose `period` is 1, or `x` itself if that is 0.
#[inline(always)]
pub(crate) fn wrap(x: f64, period: f64) -> f64 {
    x.round_ties_even().mul_add(-period, x)
}

/// Points stored by coordinate, so that a loop over them vectorises.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Points {
    /// One column for each axis, all of one length.
    pub columns: Vec<Vec<f64>>,
}

impl Points {
    /// No points, on this many axes.
    pub fn empty(dimension: usize) -> Self {
        Self { columns: vec![Vec::new(); dimension] }
    }

    /// One point.
    pub fn single(point: &[f64]) -> Self {
        Self { columns: point.iter().map(|&x| vec![x]).collect() }
    }

    /// Independent draws from the prior.
    pub fn from_prior(axes: &[Axis], count: usize, random: &mut Stream) -> Self {
        let mut draw = |axis| match axis {
            Axis::Normal => random.sample(StandardNormal),
            Axis::Periodic => random.random::<f64>() - 0.5,
        };
        Self {
            columns: axes.iter().map(|&axis| (0..count).map(|_| draw(axis)).collect()).collect(),
        }
    }

    /// The number of points.
    pub fn count(&self) -> usize {
        self.columns.first().map_or(0, Vec::len)
    }

    /// The coordinates of one point.
    pub fn point(&self, index: usize) -> Vec<f64> {
        self.columns.iter().map(|column| column[index]).collect()
    }

    /// The points at these indices.
    pub fn select(&self, indices: &[usize]) -> Self {
        Self { columns: self.columns.iter().map(|column| pick(column, indices)).collect() }
    }

    /// The points in a range of indices.
    pub fn slice(&self, range: std::ops::Range<usize>) -> Self {
        Self { columns: self.columns.iter().map(|column| column[range.clone()].to_vec()).collect() }
    }

    /// Adds other points at the end.
    pub fn append(&mut self, other: &Self) {
        for (column, more) in self.columns.iter_mut().zip(&other.columns) {
            column.extend_from_slice(more);
        }
    }

    /// The logarithm of the prior density at each point.
    pub fn ln_prior(&self, axes: &[Axis]) -> Vec<f64> {
        let normal = || self.columns.iter().zip(axes).filter(|(_, axis)| **axis == Axis::Normal);
        let constant = -0.5 * TAU.ln() * normal().count() as f64;
        normal().fold(
            vec![constant; self.count()],
            |total, (z, _)| column!(total, z => (-0.5 * z).mul_add(z, total)),
        )
    }
}

/// The entries of a column at these indices.
pub fn pick(column: &[f64], indices: &[usize]) -> Vec<f64> {
    indices.iter().map(|&index| column[index]).collect()
}

/// ln Σ eˣ, which is −∞ for no terms.
pub fn ln_sum_exp(terms: &[f64]) -> f64 {
    let peak = terms.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    if peak.is_finite() { peak + sum(&column!(terms => exp(terms - peak))).ln() } else { peak }
}

/// Weights that sum to 1, from their logarithms.
pub fn normalised(ln_weights: &[f64]) -> Vec<f64> {
    let total = ln_sum_exp(ln_weights);
    column!(ln_weights => exp(ln_weights - total))
}

/// Draws `count` indices in proportion to `weights` by systematic resampling, in rising order.
pub fn resample(weights: &[f64], count: usize, random: &mut Stream) -> Vec<usize> {
    let step = sum(weights) / count as f64;
    let mut next = random.random::<f64>() * step;
    let (mut indices, mut passed) = (Vec::with_capacity(count), 0.0);
    for (index, weight) in weights.iter().enumerate() {
        passed += weight;
        while next < passed && indices.len() < count {
            indices.push(index);
            next += step;
        }
    }
    indices
}

/// The highest power of the weights that leaves `enough` effective draws.
pub fn cooled(ln_weights: &[f64], enough: f64) -> Vec<f64> {
    let raised = |step: i32| {
        let power = 0.8f64.powi(step);
        normalised(&column!(ln_weights => power * ln_weights))
    };
    (0..100)
        .map(raised)
        .find(|weights| planetshine_simd::dot(weights, weights) * enough <= 1.0)
        .unwrap_or_else(|| raised(100))
}
