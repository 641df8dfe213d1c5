//! A curve that straightens a bent ridge. It shifts later coordinates by a function of one, and so
//! changes no volume. Unlike a mixture, it reaches beyond the draws that it has seen.
//!
//! The curve may scale with an earlier coordinate. Limb darkening, for one, hardly changes the
//! duration of a central transit, and sets that of a grazing one.

use std::ops::Range;

use planetshine_simd::{column, dot, vectorized};

/// A term is believed beyond this many standard errors.
const SIGNIFICANCE: f64 = 3.0;
/// The same for a curve that scales, of which there are many more to try.
const SCALED_SIGNIFICANCE: f64 = 4.0;
/// The curve may have corners at these quantiles of the coordinate that runs along the ridge.
const CORNERS: [f64; 5] = [0.5, 0.2, 0.8, 0.06, 0.94];
/// A constant, a slope, a parabola and the corners.
const TERMS: usize = 3 + CORNERS.len();
/// A corner needs this many independent draws on its shorter side.
const DRAWS_BEYOND: f64 = 4.0;

pub(super) struct Bend {
    along: usize,
    /// The earlier coordinate that multiplies the curves, if any does.
    scale: Option<usize>,
    corners: [f64; CORNERS.len()],
    /// Later coordinates, each with its multiples of [`Self::terms`].
    curves: Vec<(usize, [f64; TERMS])>,
}

impl Bend {
    /// The bends along the first of a `group` of standardised, uncorrelated `columns`, which are worth
    /// `independent` draws. It straightens them.
    pub fn all(columns: &mut [Vec<f64>], group: Range<usize>, independent: f64) -> Vec<Self> {
        let along = group.start;
        let mut sorted = columns[along].clone();
        sorted.sort_by(f64::total_cmp);
        let corners = CORNERS.map(|share| sorted[(share * sorted.len() as f64) as usize]);
        let scales = (0..along).filter(|_| group.len() > 1).map(Some);
        let each = [None].into_iter().chain(scales).map(|scale| {
            let end = if scale.is_some() { group.end } else { columns.len() };
            Self { along, scale, corners, curves: Vec::new() }
                .fitted(&mut columns[..end], independent)
        });
        each.filter(|bend| !bend.curves.is_empty()).collect()
    }

    fn fitted(mut self, columns: &mut [Vec<f64>], independent: f64) -> Self {
        let shapes = self.shapes(columns, independent);
        let significance = if self.scale.is_some() { SCALED_SIGNIFICANCE } else { SIGNIFICANCE };
        for (index, column) in columns.iter_mut().enumerate().skip(self.along + 1) {
            let mut curve = [0.0; TERMS];
            for (shape, terms) in &shapes {
                let size = vectorized!(dot(column, shape));
                if size * size * independent
                    > significance.powi(2) * vectorized!(dot(column, column))
                {
                    *column = column!(column, shape => column - size * shape);
                    curve.iter_mut().zip(terms).for_each(|(total, term)| *total += size * term);
                }
            }
            self.curves.extend((curve != [0.0; TERMS]).then_some((index, curve)));
        }
        self
    }

    /// At the point whose coordinates `at` gives.
    fn terms(&self, at: impl Fn(usize) -> f64) -> [f64; TERMS] {
        let (x, scale) = (at(self.along), self.scale.map_or(1.0, at));
        std::array::from_fn(|k| {
            scale * if k < 3 { x.powi(k as i32) } else { (x - self.corners[k - 3]).abs() }
        })
    }

    /// What each term adds to those before it, at the draws and with unit norm, and that shape as
    /// multiples of the terms. Those that a linear map has are left out.
    fn shapes(&self, columns: &[Vec<f64>], independent: f64) -> Vec<(Vec<f64>, [f64; TERMS])> {
        let rows = Vec::from_iter(
            (0..columns[0].len()).map(|draw| self.terms(|index| columns[index][draw])),
        );
        let is_seen = |share: f64| share.min(1.0 - share) * independent >= DRAWS_BEYOND;
        let mut shapes: Vec<(Vec<f64>, [f64; TERMS])> = Vec::new();
        for term in (0..TERMS).filter(|&term| term < 3 || is_seen(CORNERS[term - 3])) {
            let mut shape = Vec::from_iter(rows.iter().map(|row| row[term]));
            let mut terms: [f64; TERMS] = std::array::from_fn(|k| f64::from(k == term));
            for (earlier, its_terms) in &shapes {
                let shared = vectorized!(dot(&shape, earlier));
                shape = column!(shape, earlier => shape - shared * earlier);
                terms.iter_mut().zip(its_terms).for_each(|(own, other)| *own -= shared * other);
            }
            let scale = vectorized!(dot(&shape, &shape)).sqrt().recip();
            // Where a chain lingered, two corners can fall on one value.
            if scale < 1e3 {
                shapes.push((column!(shape => scale * shape), terms.map(|term| scale * term)));
            }
        }
        shapes.split_off(shapes.len().min(if self.scale.is_some() { 1 } else { 2 }))
    }

    /// Bends a straight `point` if `sign` is 1, and straightens a bent one if it is −1.
    pub fn apply(&self, point: &mut [f64], sign: f64) {
        let terms = self.terms(|index| point[index]);
        for (index, curve) in &self.curves {
            point[*index] += sign * terms.iter().zip(curve).map(|(a, b)| a * b).sum::<f64>();
        }
    }
}
