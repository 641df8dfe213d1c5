//! Starting nested sampling about a guess.
//!
//! A narrow peak is missed if broad, lower ones hold all the live points while the volume shrinks.
//! With points drawn from a density q about a guess at it, the integral of L π/q over q is still Z.

use std::borrow::Cow;
use std::f64::consts::TAU;

use nalgebra::DMatrix;
use planetshine_simd::column;

use super::Integrand;
use crate::points::{Axis, Points, wrap};

/// A normal distribution that covers a peak along some axes. The default has none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Near {
    /// The indices of the axes.
    pub axes: Vec<usize>,
    /// Its mean along each.
    pub centre: Vec<f64>,
    /// The lower Cholesky factor of its covariance.
    pub factor: DMatrix<f64>,
}

/// An integrand on whose guessed axes the guess is the standard normal distribution.
pub(super) struct Narrowed<'a> {
    axes: Vec<Axis>,
    guess: &'a Near,
    integrand: &'a mut dyn Integrand,
}

impl<'a> Narrowed<'a> {
    pub fn new(integrand: &'a mut dyn Integrand, guess: &'a Near) -> Self {
        Self { axes: integrand.axes(), guess, integrand }
    }

    /// How far the points lie from the centre, along one of the guessed axes.
    fn offsets(&self, points: &Points, row: usize) -> Vec<f64> {
        (0..=row).fold(vec![0.0; points.count()], |total, other| {
            let factor = self.guess.factor[(row, other)];
            column!(total, z = points.columns[self.guess.axes[other]] => z.mul_add(factor, total))
        })
    }

    /// The points in the integrand's own coordinates.
    pub fn widened<'b>(&self, points: &'b Points) -> Cow<'b, Points> {
        let mut own = Cow::Borrowed(points);
        for (row, (&axis, &centre)) in self.guess.axes.iter().zip(&self.guess.centre).enumerate() {
            let period = self.axes[axis].period();
            own.to_mut().columns[axis] =
                column!(offset = self.offsets(points, row) => wrap(centre + offset, period));
        }
        own
    }
}

impl Integrand for Narrowed<'_> {
    fn axes(&self) -> Vec<Axis> {
        let mut axes = self.axes.clone();
        self.guess.axes.iter().for_each(|&axis| axes[axis] = Axis::Normal);
        axes
    }

    fn ln_likelihood(&mut self, points: &Points) -> Option<Vec<f64>> {
        let own = self.widened(points);
        let mut total = self.integrand.ln_likelihood(&own)?;
        for (row, &axis) in self.guess.axes.iter().enumerate() {
            let (z, x) = (&points.columns[axis], &own.columns[axis]);
            let width = self.guess.factor[(row, row)];
            let (ln_width, ln_circle) = (width.ln(), (width * TAU.sqrt()).ln());
            total = match self.axes[axis] {
                Axis::Normal => column!(total, z, x => total + ln_width + 0.5 * (z * z - x * x)),
                Axis::Periodic => column!(total, z, offset = self.offsets(points, row) => {
                    if offset.abs() < 0.5 { total + ln_circle + 0.5 * z * z } else { f64::NEG_INFINITY }
                }),
            };
        }
        Some(total)
    }

    /// A peak that needs a guess is too narrow for a rough likelihood.
    fn rough_ln_likelihood(&mut self, points: &Points) -> Option<Vec<f64>> {
        match self.guess.axes[..] {
            [] => self.integrand.rough_ln_likelihood(points),
            _ => self.ln_likelihood(points),
        }
    }
}
