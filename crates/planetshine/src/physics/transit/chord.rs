//! The squared separation during one event, as a polynomial in time. It is so smooth that a few
//! solutions of Kepler's equation serve any number of points.

use std::f64::consts::PI;
use std::sync::LazyLock;

use nalgebra::{SMatrix, SVector};
use planetshine_simd::{polynomial, vectorized};

const TERMS: usize = 12;
/// Where the polynomial is checked, from −1 at the start to 1 at the end.
const CHECKS: [f64; 4] = [-1.0, -0.5, 0.0, 1.0];
/// The error allowed there, in squared stellar radii.
const TOLERANCE: f64 = 1e-9;
/// Fewer points than this are quicker solved one by one.
pub(super) const FEWEST_POINTS: usize = 96;

/// Chebyshev's nodes, and the map from the values there to the coefficients.
static INTERPOLATION: LazyLock<([f64; TERMS], SMatrix<f64, TERMS, TERMS>)> = LazyLock::new(|| {
    let nodes = std::array::from_fn(|k| (PI * (k as f64 + 0.5) / TERMS as f64).cos());
    let powers = SMatrix::<f64, TERMS, TERMS>::from_fn(|k, power| nodes[k].powi(power as i32));
    (nodes, powers.try_inverse().expect("the nodes differ"))
});

pub(super) struct Chord {
    middle: f64,
    per_half: f64,
    coefficients: [f64; TERMS],
}

impl Chord {
    /// Fits the times from `first` to `last`, unless the orbit bends too sharply there. `squares`
    /// replaces times by their squared separations.
    pub fn fit(first: f64, last: f64, squares: impl Fn(&mut [f64])) -> Option<Self> {
        let (nodes, inverse) = &*INTERPOLATION;
        let (middle, half) = (0.5 * (first + last), 0.5 * (last - first));
        let mut values: [f64; TERMS + CHECKS.len()] = std::array::from_fn(|k| {
            middle + half * if k < TERMS { nodes[k] } else { CHECKS[k - TERMS] }
        });
        squares(&mut values);
        let coefficients = (inverse * SVector::from_column_slice(&values[..TERMS])).into();
        let errors = vectorized!(CHECKS.map(|x| polynomial(x, &coefficients)));
        let holds = errors.iter().zip(&values[TERMS..]).all(|(a, b)| (a - b).abs() < TOLERANCE);
        holds.then_some(Self { middle, per_half: 1.0 / half, coefficients })
    }

    /// Replaces times by their separations.
    pub fn separations(&self, times: &mut [f64]) {
        let Self { middle, per_half, coefficients } = *self;
        vectorized!(for value in times.iter_mut() {
            *value = polynomial((*value - middle) * per_half, &coefficients).abs().sqrt();
        });
    }
}
