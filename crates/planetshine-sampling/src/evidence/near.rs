//! Starting nested sampling about a guess.
//!
//! A narrow peak is missed if broad, lower ones hold all the live points while the volume shrinks.
//! With points drawn from a density q about a guess at it, the integral of L π/q over q is still Z.

use std::borrow::Cow;
use std::f64::consts::TAU;

use planetshine_simd::column;

use super::Integrand;
use crate::points::{Axis, Points, wrap};

/// A guess at one coordinate of a peak.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Near {
    /// The index of the axis.
    pub axis: usize,
    /// The guess.
    pub centre: f64,
    /// Its standard error.
    pub width: f64,
}

/// An integrand on whose guessed axes zero is the centre, and one the width.
pub(super) struct Narrowed<'a> {
    axes: Vec<Axis>,
    guesses: &'a [Near],
    integrand: &'a mut dyn Integrand,
}

impl<'a> Narrowed<'a> {
    pub fn new(integrand: &'a mut dyn Integrand, guesses: &'a [Near]) -> Self {
        Self { axes: integrand.axes(), guesses, integrand }
    }

    /// The points in the integrand's own coordinates.
    pub fn widened<'b>(&self, points: &'b Points) -> Cow<'b, Points> {
        let mut own = Cow::Borrowed(points);
        for &Near { axis, centre, width } in self.guesses {
            let period = self.axes[axis].period();
            own.to_mut().columns[axis] =
                column!(z = points.columns[axis] => wrap(z.mul_add(width, centre), period));
        }
        own
    }
}

impl Integrand for Narrowed<'_> {
    fn axes(&self) -> Vec<Axis> {
        let mut axes = self.axes.clone();
        self.guesses.iter().for_each(|guess| axes[guess.axis] = Axis::Normal);
        axes
    }

    fn ln_likelihood(&mut self, points: &Points) -> Option<Vec<f64>> {
        let own = self.widened(points);
        let mut total = self.integrand.ln_likelihood(&own)?;
        for &Near { axis, width, .. } in self.guesses {
            let (z, x) = (&points.columns[axis], &own.columns[axis]);
            let (ln_width, ln_circle) = (width.ln(), (width * TAU.sqrt()).ln());
            total = match self.axes[axis] {
                Axis::Normal => column!(total, z, x => total + ln_width + 0.5 * (z * z - x * x)),
                Axis::Periodic => column!(total, z => {
                    if (z * width).abs() < 0.5 { total + ln_circle + 0.5 * z * z } else { f64::NEG_INFINITY }
                }),
            };
        }
        Some(total)
    }

    /// A peak that needs a guess is too narrow for a rough likelihood.
    fn rough_ln_likelihood(&mut self, points: &Points) -> Option<Vec<f64>> {
        match self.guesses {
            [] => self.integrand.rough_ln_likelihood(points),
            _ => self.ln_likelihood(points),
        }
    }
}
