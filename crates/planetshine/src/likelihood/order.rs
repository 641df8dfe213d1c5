//! How many harmonics a model needs, from a bound on those that are left out.
//!
//! A shape of degree d is a sum of terms no steeper than g = (a/r)^(d+1) e^(idu). It is analytic
//! in the eccentric anomaly up to Im E = y₀ = acosh(1/e). Moving the Fourier integral onto the
//! line Im E = y < y₀ bounds its kth harmonic by
//!
//! |cₖ| ≤ (1 − e cosh y)^(−d) · ((e^y − β)/(1 − βe^y))^d · exp(−k (y − e sinh y)), with β = e^(−y₀).
//!
//! A signal of strength S (in σ) then changes ln L by at most S|cₖ| through the noise. A quadrature
//! of the squared model adds about S²|cₖ| through gaps in the data, which mix harmonics.

/// The allowed error of ln L.
const TOLERANCE: f64 = 0.01;
/// The error of a rough ln L, the largest share of a shape that it leaves out, and its top order.
const ROUGH: (f64, f64, usize) = (0.5, 0.05, 23);
/// The share of a harmonic that gaps in the data are taken to mix into any other.
const LEAKAGE: f64 = 0.1;

/// The rung of a ladder of orders that suffices for each eccentricity.
#[derive(Clone, Debug)]
pub struct Orders {
    /// The highest eccentricity for each rung but the last; negative if it never suffices.
    limits: Vec<f64>,
}

impl Orders {
    /// The highest harmonic of each rung.
    pub const LADDER: [usize; 22] = [
        3, 4, 7, 9, 11, 15, 19, 23, 31, 39, 47, 63, 79, 103, 135, 175, 247, 351, 511, 767, 1214,
        2047,
    ];

    /// The rungs for a `signal` of this strength, in shapes that have `circular` harmonics on a
    /// circular orbit to a given relative accuracy. If `squared`, the order must hold the squares
    /// of the shapes too.
    pub fn new(circular: impl Fn(f64) -> usize, signal: f64, squared: bool) -> Self {
        let leakage = if squared { LEAKAGE * signal * signal } else { 0.0 };
        Self::within(TOLERANCE / (signal + leakage), circular, squared)
    }

    /// Fewer nodes, for a search for modes.
    pub fn rough(circular: impl Fn(f64) -> usize, signal: f64) -> Self {
        let mut orders = Self::within((ROUGH.0 / signal).min(ROUGH.1), circular, false);
        orders.limits.truncate(Self::LADDER.partition_point(|&order| order < ROUGH.2));
        orders
    }

    /// These orders, but none above a `rung`.
    pub fn up_to(&self, rung: usize) -> Self {
        Self { limits: self.limits[..rung.min(self.limits.len())].to_vec() }
    }

    fn within(accuracy: f64, circular: impl Fn(f64) -> usize, squared: bool) -> Self {
        let (circular, degree) = (circular(accuracy), circular(1.0));
        let power = if squared { 2 } else { 1 };
        // Near face-on, a first harmonic can cancel and leave the second as the signal.
        let degree = (power * degree.max(2)) as i32;
        let limit = |&order: &usize| {
            if order < power * circular {
                return -1.0;
            }
            let (mut enough, mut too_high) = (0.0, 1.0);
            for _ in 0..14 {
                let e = 0.5 * (enough + too_high);
                *(if harmonic_bound(order + 1, degree, e) < accuracy {
                    &mut enough
                } else {
                    &mut too_high
                }) = e;
            }
            enough
        };
        Self { limits: Self::LADDER[..Self::LADDER.len() - 1].iter().map(limit).collect() }
    }

    /// The index into [`Self::LADDER`] for each eccentricity.
    pub fn rungs(&self, e: &[f64]) -> Vec<usize> {
        let mut rungs = vec![0; e.len()];
        planetshine_simd::vectorized!(for &limit in &self.limits {
            rungs.iter_mut().zip(e).for_each(|(rung, &e)| *rung += usize::from(e > limit));
        });
        rungs
    }
}

/// The bound on a harmonic, relative to the mean of the shape's own size.
fn harmonic_bound(harmonic: usize, degree: i32, e: f64) -> f64 {
    let beta = e / (1.0 + (1.0 - e * e).sqrt());
    // Any line gives a bound; these close in on the singularity.
    let bounds = [0.5, 0.65, 0.75, 0.83, 0.9, 0.95].map(|share| {
        let growth = beta.powf(-share);
        let (cosh, sinh) = (0.5 * (growth + 1.0 / growth), 0.5 * (growth - 1.0 / growth));
        let peak = (growth - beta) / ((1.0 - beta * growth) * (1.0 - e * cosh));
        peak.powi(degree) * (-(harmonic as f64) * (growth.ln() - e * sinh)).exp()
    });
    // The mean of (a/r)^(d+1) is that of (1 + e cos ν)^(d−1), over (1 − e²)^(d−½).
    let mean: f64 = [-0.924, -0.383, 0.383, 0.924]
        .iter()
        .map(|cos| 0.25 * (1.0 + e * cos).powi(degree - 1))
        .sum();
    bounds.into_iter().fold(f64::INFINITY, f64::min) * (1.0 - e * e).powf(f64::from(degree) - 0.5)
        / mean
}
