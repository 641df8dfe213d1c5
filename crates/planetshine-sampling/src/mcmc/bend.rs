//! A curve that straightens a bent ridge. It shifts later coordinates by a function of one, and so
//! changes no volume. Unlike a mixture, it reaches beyond the draws that it has seen.

use planetshine_simd::{column, dot, vectorized};

/// A term is believed beyond this many standard errors.
const SIGNIFICANCE: f64 = 3.0;
/// The curve may have corners at these quantiles of the coordinate that runs along the ridge.
const CORNERS: [f64; 5] = [0.5, 0.2, 0.8, 0.06, 0.94];
/// A constant, a slope, a parabola and the corners.
const TERMS: usize = 3 + CORNERS.len();
/// A corner needs this many independent draws on its shorter side.
const DRAWS_BEYOND: f64 = 4.0;

pub(super) struct Bend {
    along: usize,
    corners: [f64; CORNERS.len()],
    /// Later coordinates, each with its multiples of [`Self::terms`].
    curves: Vec<(usize, [f64; TERMS])>,
}

impl Bend {
    /// Fits standardised, uncorrelated `columns`, which are worth `independent` draws, and
    /// straightens them.
    pub fn fit(columns: &mut [Vec<f64>], along: usize, independent: f64) -> Self {
        let mut sorted = columns[along].clone();
        sorted.sort_by(f64::total_cmp);
        let corners = CORNERS.map(|share| sorted[(share * sorted.len() as f64) as usize]);
        let mut bend = Self { along, corners, curves: Vec::new() };
        let shapes = bend.shapes(&columns[along], independent);
        for (index, column) in columns.iter_mut().enumerate().skip(along + 1) {
            let mut curve = [0.0; TERMS];
            for (shape, terms) in &shapes {
                let size = vectorized!(dot(column, shape));
                if size * size * independent
                    > SIGNIFICANCE.powi(2) * vectorized!(dot(column, column))
                {
                    *column = column!(column, shape => column - size * shape);
                    curve.iter_mut().zip(terms).for_each(|(total, term)| *total += size * term);
                }
            }
            bend.curves.extend((curve != [0.0; TERMS]).then_some((index, curve)));
        }
        bend
    }

    fn terms(&self, x: f64) -> [f64; TERMS] {
        std::array::from_fn(
            |k| if k < 3 { x.powi(k as i32) } else { (x - self.corners[k - 3]).abs() },
        )
    }

    /// What each term beyond the slope adds to those before it, at the draws `x` and with unit
    /// norm, and that shape as multiples of the terms.
    fn shapes(&self, x: &[f64], independent: f64) -> Vec<(Vec<f64>, [f64; TERMS])> {
        let rows: Vec<[f64; TERMS]> = x.iter().map(|&x| self.terms(x)).collect();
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
        shapes.split_off(shapes.len().min(2))
    }

    /// Bends a straight `point` if `sign` is 1, and straightens a bent one if it is −1.
    pub fn apply(&self, point: &mut [f64], sign: f64) {
        if self.curves.is_empty() {
            return;
        }
        let terms = self.terms(point[self.along]);
        for (index, curve) in &self.curves {
            point[*index] += sign * terms.iter().zip(curve).map(|(a, b)| a * b).sum::<f64>();
        }
    }
}
