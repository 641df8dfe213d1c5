//! The frugal evidence on the kind of posterior that it is for: thin ridges in a few dimensions.

use planetshine_sampling::{Axis, Effort, Integrand, Points, evidence, frugal_evidence, stream};

/// Whittle's likelihood of a spectrum with white noise and two damped oscillators.
struct Spectrum {
    /// The frequency, the power and the number of modes in each band.
    bands: Vec<[f64; 3]>,
}

/// The amplitude, period and quality of one oscillator, and the amplitude and relative period of
/// another, all log-uniform.
const RANGES: [(f64, f64); 5] =
    [(0.01, 3000.0), (0.08, 180.0), (0.05, 0.8), (0.01, 3000.0), (0.001, 0.3)];

fn power(frequency: f64, [sigma, days, quality, fast, share]: [f64; 5]) -> f64 {
    let mode = |sigma: f64, days: f64, quality: f64| {
        let x2 = (frequency * days).powi(2);
        16.0 * sigma * sigma * days / quality / ((x2 - 1.0).powi(2) + x2 / (quality * quality))
    };
    1.0 + mode(sigma, days, quality) + mode(fast, share * days, 0.7)
}

impl Spectrum {
    fn of(truth: [f64; 5]) -> Self {
        let band = |k: i32| {
            let frequency = 1.3f64.powi(k) / 30.0;
            [frequency, power(frequency, truth), 24.0 * frequency]
        };
        Self { bands: (0..25).map(band).collect() }
    }
}

impl Integrand for Spectrum {
    fn axes(&self) -> Vec<Axis> {
        vec![Axis::Periodic; RANGES.len()]
    }

    fn ln_likelihood(&mut self, points: &Points) -> Option<Vec<f64>> {
        let at = |index: usize| {
            let values = std::array::from_fn(|axis| {
                let (lo, hi) = RANGES[axis];
                lo * (hi / lo).powf(0.5 + points.columns[axis][index])
            });
            let terms = self.bands.iter().map(|&[frequency, seen, modes]| {
                let ratio = seen / power(frequency, values);
                modes * (1.0 - ratio + ratio.ln())
            });
            terms.sum()
        };
        Some((0..points.count()).map(at).collect())
    }
}

#[test]
fn every_seed_agrees_with_the_thorough_sampler() {
    let truths =
        [[4.5, 15.0, 0.35, 0.73, 0.04], [30.0, 40.0, 0.6, 2.0, 0.005], [1.0, 3.0, 0.2, 0.3, 0.05]];
    for truth in truths {
        let random = &mut stream(0, "thorough");
        let expected = evidence(&mut Spectrum::of(truth), Effort::default(), random).unwrap();
        for seed in 0..10 {
            let (random, spectrum) = (&mut stream(seed, "frugal"), &mut Spectrum::of(truth));
            let found = frugal_evidence(spectrum, None, (0.05, 40), random).unwrap();
            let error = found.estimate.ln_z - expected.estimate.ln_z;
            assert!(error.abs() < 0.45, "{truth:?}, seed {seed}: {error}");
        }
    }
}
