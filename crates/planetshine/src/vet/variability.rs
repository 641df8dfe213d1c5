//! Does the star turn or pulsate in step with the signal?
//!
//! A planet's own phase curve is far smaller than its transit, so only larger waves count.

use super::{Subject, TestResult};
use crate::search::Disposition;
use crate::search::noise::Sinusoid;
use crate::search::transit::train::total;

/// The waves' cycles in one period that are checked.
const HARMONICS: [f64; 5] = [0.5, 1.0, 2.0, 3.0, 4.0];
/// A wave is in step if it drifts by less than this many cycles over a piece of the curve.
const DRIFT_CYCLES: f64 = 0.15;
/// Over many cycles, it also is if its period is within this share: one spot lags the others.
const SHEAR: f64 = 0.015;
/// Only each piece's tallest lines count: a rich pulsator has a weak one near any frequency.
const TALLEST: usize = 3;

pub(super) fn test(subject: &Subject) -> Option<TestResult> {
    let transit = subject.transit?;
    let period = transit.train.period()?;
    // The tallest wave that is in step in each piece, with the piece's size.
    let mut waves: Vec<(f64, usize)> = transit
        .noise
        .lines()
        .map(|(nodes, lines, _)| {
            let span = nodes.end() - nodes.start();
            let in_step = |line: &Sinusoid| {
                (line.per_day * period - 1.0).abs() < SHEAR
                    || HARMONICS
                        .iter()
                        .any(|k| (line.per_day - k / period).abs() * span < DRIFT_CYCLES)
            };
            let tallest = lines.iter().take(TALLEST).map(|wave| wave.line);
            let amplitudes = tallest.filter(in_step).map(|line| line.amplitude);
            (amplitudes.fold(0.0, f64::max), nodes.time.len())
        })
        .collect();
    waves.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut half = waves.iter().map(|wave| wave.1).sum::<usize>().div_ceil(2);
    let median = waves.iter().find(|wave| {
        half = half.saturating_sub(wave.1);
        half == 0
    })?;
    let (amplitude_ppm, depth_ppm) = (1e6 * median.0, 1e6 * total(&transit.dips).depth());
    let reason = if amplitude_ppm > 0.0 {
        format!("a wave of {amplitude_ppm:.0} ppm is in step with the dip of {depth_ppm:.0} ppm")
    } else {
        "no wave is in step with the dip".to_owned()
    };
    Some(TestResult::measured(amplitude_ppm, depth_ppm, reason).fails_if(
        amplitude_ppm > depth_ppm.max(0.0),
        Disposition::Variable,
        "the dip is part of the star's rotation, pulsation or tides",
    ))
}
