//! Could a large, slow wave have it among its harmonics, at whatever period? Shear spreads the high
//! harmonics of spots until they can lie anywhere, and the slow wave need not stand out of the noise.

use crate::search::Disposition;
use crate::vet::{Subject, TestResult};

/// A spot crossing the limb puts a kink in the flux, whose harmonics fall as this power.
const FALL: i32 = 2;
/// Chance makes one of them this much taller than that law, and the slow wave is spread over several peaks.
const MARGIN: f64 = 1.3;
/// The ratios of frequency at which a slower wave counts.
const RATIOS: std::ops::Range<f64> = 1.7..14.0;
const FEWEST_CYCLES: f64 = 3.0;
/// A stronger signal is measured well enough for its steadiness to tell.
const STRONG_SNR: f64 = 20.0;

pub fn test(subject: &Subject) -> Option<TestResult> {
    let (phase, context) = subject.phase?;
    let (k, wave) = phase.strongest();
    let tails = context.summits.iter().filter_map(|slow| {
        let ratio = k as f64 * phase.per_day / slow.per_day;
        // What does not repeat within the curve is a trend, whose amplitude is not measured.
        let repeats = slow.per_day * context.grid.observed_days > FEWEST_CYCLES;
        (repeats && RATIOS.contains(&ratio))
            .then(|| (MARGIN * slow.amplitude / ratio.powi(FALL), slow))
    });
    let Some((tail, slow)) = tails.max_by(|a, b| a.0.total_cmp(&b.0)) else {
        return Some(TestResult::skipped("no slower waves were searched"));
    };
    let (own_ppm, tail_ppm) = (1e6 * wave.amplitude(), 1e6 * tail);
    let reason = format!(
        "it has {own_ppm:.0} ppm, where spots that make the {:.0} ppm at {:.3} d can have {tail_ppm:.0} ppm",
        1e6 * slow.amplitude,
        1.0 / slow.per_day
    );
    Some(TestResult::measured(own_ppm, tail_ppm, reason).fails_if(
        own_ppm < tail_ppm && phase.snr() < STRONG_SNR,
        Disposition::Undecided,
        "it is too faint to be told from them",
    ))
}
