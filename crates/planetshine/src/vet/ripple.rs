//! Is a faint dip a high harmonic of the star's tallest wave? Large spots leave a ripple there that
//! folds into a shallow dip.

use super::{Subject, TestResult};
use crate::search::Disposition;
use crate::search::transit::train::total;

const HARMONICS: std::ops::RangeInclusive<f64> = 2.0..=6.0;
/// Shear moves a harmonic by up to this share of its frequency.
const SHEAR: f64 = 0.01;
/// A stronger dip has a shape of its own.
const STRONG_SNR: f64 = 12.0;

pub(super) fn test(subject: &Subject) -> Option<TestResult> {
    let transit = subject.transit?;
    let period = transit.train.period()?;
    let lines = transit.noise.lines().flat_map(|(_, lines, _)| lines).map(|wave| wave.line);
    let tallest = lines.max_by(|a, b| a.amplitude.total_cmp(&b.amplitude))?;
    let ratio = 1.0 / (period * tallest.per_day);
    let (harmonic, off) = (ratio.round(), (ratio / ratio.round().max(1.0) - 1.0).abs());
    // The harmonics of spots fall as the square of their number, and a depth is twice an amplitude.
    let could_make_it =
        2.0 * tallest.amplitude / (harmonic * harmonic) > total(&transit.dips).depth();
    let reason = format!(
        "it comes {ratio:.2} times in each cycle of the star's tallest wave, of {:.0} ppm",
        1e6 * tallest.amplitude
    );
    Some(TestResult::measured(off, SHEAR, reason).fails_if(
        HARMONICS.contains(&harmonic)
            && off < SHEAR
            && could_make_it
            && subject.candidate.snr < STRONG_SNR,
        Disposition::Undecided,
        "it may be a harmonic of that wave",
    ))
}
