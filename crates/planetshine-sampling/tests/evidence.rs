//! The evidence of integrals whose value is known, each with its own pathology.

use std::f64::consts::{PI, TAU};

use planetshine_sampling::{
    Axis, Effort, Evidence, EvidenceError, Integrand, Near, Points, Prior, Quantiles, Summary,
    evidence, evidence_near, pick, resample, stream,
};

/// A likelihood on a box, or on the unit circle along each axis that has no bounds.
struct OnBox<F> {
    sides: Vec<Option<(f64, f64)>>,
    ln_likelihood: F,
}

impl<F: Fn(&[f64]) -> f64> Integrand for OnBox<F> {
    fn axes(&self) -> Vec<Axis> {
        self.sides.iter().map(|side| side.map_or(Axis::Periodic, |_| Axis::Normal)).collect()
    }

    fn ln_likelihood(&mut self, points: &Points) -> Option<Vec<f64>> {
        let columns = self.sides.iter().zip(&points.columns).map(|(side, z)| match *side {
            Some((lo, hi)) => Quantiles::new(Prior::Uniform { lo, hi }).at(z),
            None => z.clone(),
        });
        let values = Points { columns: columns.collect() };
        Some((0..points.count()).map(|k| (self.ln_likelihood)(&values.point(k))).collect())
    }
}

fn integrate(
    sides: &[Option<(f64, f64)>],
    seed: u64,
    ln_likelihood: impl Fn(&[f64]) -> f64,
) -> Result<Evidence, EvidenceError> {
    evidence(
        &mut OnBox { sides: sides.to_vec(), ln_likelihood },
        Effort::default(),
        &mut stream(seed, "test"),
    )
}

#[track_caller]
fn assert_evidence(
    sides: &[Option<(f64, f64)>],
    truth: f64,
    ln_likelihood: impl Fn(&[f64]) -> f64,
) {
    for seed in 0..3 {
        let found = integrate(sides, seed, &ln_likelihood).unwrap();
        assert!(found.converged, "seed {seed}: {:?} against {:?}", found.estimate, found.check);
        assert!(
            (found.estimate.ln_z - truth).abs() < 0.05,
            "seed {seed}: {:?} is not {truth}",
            found.estimate
        );
    }
}

fn ln_normal(x: f64, sd: f64) -> f64 {
    -0.5 * (x / sd).powi(2) - (sd * TAU.sqrt()).ln()
}

/// A chain in which each coordinate has correlation 0.95 with the one before.
fn correlated_gaussian(x: &[f64]) -> f64 {
    let step = 0.1 * (1.0f64 - 0.95 * 0.95).sqrt();
    ln_normal(x[0], 0.1)
        + x.windows(2).map(|pair| ln_normal(pair[1] - 0.95 * pair[0], step)).sum::<f64>()
}

#[test]
fn correlated_gaussian_in_ten_dimensions() {
    assert_evidence(&[Some((-1.0, 3.0)); 10], -10.0 * 4f64.ln(), correlated_gaussian);
}

#[test]
fn two_shells() {
    let shell = |x: &[f64], centre: f64| ln_normal((x[0] - centre).hypot(x[1]) - 2.0, 0.1).exp();
    let truth = (2.0 * TAU * 2.0 / 144.0).ln();
    assert_evidence(&[Some((-6.0, 6.0)); 2], truth, |x| (shell(x, -3.5) + shell(x, 3.5)).ln());
}

#[test]
fn egg_box() {
    let height = |x: &[f64]| (2.0 + (x[0] / 2.0).cos() * (x[1] / 2.0).cos()).powi(5);
    // The midpoint rule, which converges geometrically on a smooth periodic function.
    let grid = |k: usize| (k as f64 + 0.5) * 10.0 * PI / 1000.0;
    let total: f64 =
        (0..1_000_000).map(|k| (height(&[grid(k / 1000), grid(k % 1000)]) - 243.0).exp()).sum();
    assert_evidence(&[Some((0.0, 10.0 * PI)); 2], 243.0 + (total / 1e6).ln(), height);
}

#[test]
fn funnel() {
    let mut sides = vec![Some((-200.0, 200.0)); 5];
    sides[0] = Some((-12.0, 12.0));
    assert_evidence(&sides, -24f64.ln() - 4.0 * 400f64.ln(), |x| {
        ln_normal(x[0], 2.0) + x[1..].iter().map(|&y| ln_normal(y, (x[0] / 2.0).exp())).sum::<f64>()
    });
}

#[test]
fn constant_likelihood() {
    assert_evidence(&[Some((0.0, 1.0)), None], -7.0, |_| -7.0);
}

#[test]
fn top_hat_on_a_plateau() {
    let inside = |x: &[f64]| x[0].hypot(x[1] - 0.3) < 0.1;
    let share = PI * 0.01 / 4.0;
    let truth = (1.0 - share + share * 6f64.exp()).ln();
    assert_evidence(&[Some((-1.0, 1.0)); 2], truth, |x| if inside(x) { 6.0 } else { 0.0 });
}

#[test]
fn prior_mostly_inside_a_gap() {
    for outside in [f64::NEG_INFINITY, f64::NAN] {
        let ln_likelihood =
            |x: &[f64]| if (0.5..0.501).contains(&x[0]) { ln_normal(x[1], 0.05) } else { outside };
        assert_evidence(
            &[Some((0.0, 1.0)), Some((-1.0, 1.0))],
            (0.001f64 / 2.0).ln(),
            ln_likelihood,
        );
    }
}

#[test]
fn hopeless_likelihoods_are_errors() {
    let failure = |value: f64| integrate(&[Some((0.0, 1.0))], 0, |_| value).unwrap_err();
    assert!(failure(f64::NAN).to_string().contains("NaN"));
    assert!(matches!(failure(f64::NEG_INFINITY), EvidenceError::Zero(_)));
    assert_eq!(failure(f64::INFINITY), EvidenceError::Infinite);
}

#[test]
fn a_peak_on_the_seam_of_a_periodic_axis() {
    for phase in [0.0, 0.499, 0.999] {
        let ln_likelihood = |x: &[f64]| ln_normal(x[0] - phase - (x[0] - phase).round(), 0.01);
        assert_evidence(&[None], 0.0, ln_likelihood);
        let found = integrate(&[None], 0, ln_likelihood).unwrap();
        let samples = pick(
            &found.samples.columns[0],
            &resample(&found.weights, 4000, &mut stream(0, "draw")),
        );
        let summary = Summary::on_circle(&samples, phase - 0.9, 1.0).unwrap();
        assert!(
            (summary.median - phase).abs() < 0.002 && (summary.sd - 0.01).abs() < 0.001,
            "{summary:?}"
        );
    }
}

#[test]
fn the_scatter_between_seeds_matches_the_quoted_error() {
    let pulls = (0..20).map(|seed| {
        let found = integrate(&[Some((-1.0, 3.0)); 4], seed, correlated_gaussian).unwrap().estimate;
        ((found.ln_z + 4.0 * 4f64.ln()) / found.error).powi(2)
    });
    // The central 99.8% of χ² with 20 degrees of freedom.
    let chi_square: f64 = pulls.sum();
    assert!((5.9..45.3).contains(&chi_square), "{chi_square}");
}

#[test]
fn a_posterior_that_cannot_be_sampled_is_not_called_converged() {
    // Needles of every height at random places, which no proposal can learn.
    let needles = |x: &[f64]| 300.0 * ((x[0] * 1e9).sin() * 1e4).fract().abs().powi(2000);
    let found = integrate(&[Some((0.0, 1.0))], 0, needles).unwrap();
    assert!(!found.converged, "{:?}", found.estimate);
}

#[test]
fn a_needle_beside_a_broad_peak_is_found_from_a_guess() {
    let ln_likelihood = |x: &[f64]| {
        let around = |x: f64| x - x.round();
        let needle = ln_normal(x[0] - 0.8413, 1e-4)
            + ln_normal(around(x[1] - 0.5), 1e-4)
            + ln_normal(x[2] - 0.3, 0.01);
        needle.max(ln_normal(x[0] - 0.2, 0.03) - 10.0)
    };
    let mut integrand =
        OnBox { sides: vec![Some((0.0, 1.0)), None, Some((0.0, 1.0))], ln_likelihood };
    // 0.8413 of a normal distribution lies below 1.
    let factor = nalgebra::DMatrix::from_row_slice(2, 2, &[0.01, 0.0, 0.001, 0.002]);
    let guess = Near { axes: vec![0, 1], centre: vec![1.005, 0.499], factor };
    let found =
        evidence_near(&mut integrand, &guess, Effort::default(), &mut stream(0, "test")).unwrap();
    assert!(found.converged && found.estimate.ln_z.abs() < 0.05, "{:?}", found.estimate);
    assert!(found.check.ln_z.abs() < 3.0 * found.check.error, "{:?}", found.check);
}
