use nalgebra::{DMatrix, DVector};
use planetshine_sampling::stream;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::*;
use crate::LightCurve;
use crate::lightcurve::Segment;

const SIGMA: f64 = 2e-4;

fn pieces_of(time: Vec<f64>, mut flux: impl FnMut(f64) -> f64) -> Vec<Nodes> {
    let segment = Segment {
        flux: time.iter().map(|&t| 1.0 + flux(t)).collect(),
        error: vec![SIGMA; time.len()],
        clipped: vec![false; time.len()],
        exposure_days: 0.02,
        time,
        ..Segment::default()
    };
    Nodes::pieces(&LightCurve { segments: vec![segment], ..LightCurve::default() }, NODE_DAYS)
}

fn quarter() -> Vec<f64> {
    (0..4400).filter(|i| !(2000..2060).contains(i)).map(|i| f64::from(i) * 0.0204).collect()
}

fn normal(task: &str) -> impl FnMut() -> f64 + use<> {
    let mut random = stream(0, task);
    move || random.sample(StandardNormal)
}

/// The covariance of the state's level, written out: integrated random walks that began five days
/// before the first node, a damped walk, and an unknown constant.
#[test]
fn matches_equal_those_of_the_dense_covariance() {
    let mut noise = normal("dense");
    let time: Vec<f64> = (0..90).filter(|i| i % 11 != 3).map(|i| f64::from(i) * 0.02).collect();
    let nodes = &pieces_of(time, |_| 3.0 * SIGMA * noise())[0];
    let spectrum =
        Spectrum { white: 1.3, damped: 5e-8, correlation_days: 0.2, slope: 2e-7, curvature: 1e-6 };
    let flags = flags(nodes, &[Window::around(0.9, 0.03)]);
    let seen: Vec<usize> = (0..nodes.time.len()).filter(|&i| !flags.masked[i]).collect();
    let covariance = DMatrix::from_fn(seen.len(), seen.len(), |j, k| {
        let (a, b) = (5.0 + nodes.time[seen[j.min(k)]], 5.0 + nodes.time[seen[j.max(k)]]);
        let lag = b - a;
        spectrum.slope * (a.powi(3) / 3.0 + lag * a * a / 2.0)
            + spectrum.curvature
                * (a.powi(5) / 20.0 + lag * a.powi(4) / 8.0 + lag * lag * a.powi(3) / 12.0)
            + spectrum.damped * (-lag / spectrum.correlation_days).exp()
            + 4e-3
            + if j == k { spectrum.white * SIGMA * SIGMA } else { 0.0 }
    });
    let inverse = covariance.cholesky().unwrap();
    let piece = Piece::new(nodes, Filter::new(nodes, &spectrum, &flags), &nodes.flux);
    let data = DVector::from_iterator(seen.len(), seen.iter().map(|&i| nodes.flux[i]));
    for centre in [0.05, 0.5, 0.93, 1.74] {
        let dip = |time: f64| (1.0 - ((time - centre) / 0.1).powi(2)).max(0.0);
        let template = DVector::from_iterator(seen.len(), seen.iter().map(|&i| dip(nodes.time[i])));
        let solved = inverse.solve(&template);
        let found = piece.matched(nodes.between(centre - 0.1, centre + 0.1), dip);
        assert!((found.weight / solved.dot(&template) - 1.0).abs() < 1e-4, "{centre}");
        assert!((found.signal + solved.dot(&data)).abs() * found.error() < 1e-3, "{centre}");
    }
}

/// The scatter of box signal-to-noise ratios, and the mean error of a box's depth.
fn boxes(series: &Series, days: f64) -> (f64, f64) {
    let piece = &series.pieces[0];
    let starts = (1..(88.0 / days) as u32).map(|k| f64::from(k) * days);
    let all: Vec<Match> =
        starts.map(|t| piece.matched(piece.nodes.between(t, t + days), |_| 1.0)).collect();
    let all: Vec<&Match> = all.iter().filter(|found| found.weight > 0.0).collect();
    let mean =
        |of: fn(&Match) -> f64| all.iter().map(|found| of(found)).sum::<f64>() / all.len() as f64;
    (mean(|found| found.snr().powi(2)).sqrt(), mean(|found| found.weight).sqrt().recip())
}

#[test]
fn errors_are_honest_in_red_noise() {
    let (mut noise, mut walk) = (normal("red"), 0.0);
    let pieces = pieces_of(quarter(), |time| {
        walk = 0.9 * walk + SIGMA * noise();
        walk + SIGMA * noise() + 0.01 * (time / 2.0).sin()
    });
    let series = Noise::fit(&pieces, &[], &[]).series(&[]);
    for days in [0.06, 0.15, 0.4] {
        let (scatter, _) = boxes(&series, days);
        assert!((scatter - 1.0).abs() < 0.12, "{days}: {scatter}");
    }
}

#[test]
fn a_fast_rotator_and_pulsator_is_as_quiet_as_its_white_noise() {
    let mut noise = normal("lines");
    let waves = |t: f64| {
        0.01 * (t * 11.3).sin() + 0.003 * (t * 22.6 + 1.0).sin() + 0.005 * (t * 97.0).sin()
    };
    let pieces = pieces_of(quarter(), |time| waves(time) + SIGMA * noise());
    let (scatter, error) = boxes(&Noise::fit(&pieces, &[], &[]).series(&[]), 0.102);
    assert!((scatter - 1.0).abs() < 0.1, "{scatter}");
    assert!(error < 1.1 * SIGMA / 5.0_f64.sqrt(), "{error}");
}

#[test]
fn the_harmonics_of_a_transit_are_not_taken_for_lines() {
    for (period, duration) in [(0.6, 0.07), (1.3, 0.09), (4.1, 0.13)] {
        let mut noise = normal("comb");
        let pieces = pieces_of(quarter(), |time| {
            SIGMA * (noise() - 3.0 * f64::from(time % period < duration))
        });
        let noise = Noise::fit(&pieces, &[], &[]);
        assert!(noise.lines().all(|(_, lines, _)| lines.len() <= 1), "{period}");
    }
}
