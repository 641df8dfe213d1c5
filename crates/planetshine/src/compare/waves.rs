//! The star's coherent waves at other periods than the companions', taken out of the data.
//!
//! Red noise cannot ring, so it has no place for fast rotation or pulsation. Left in, such a wave
//! swamps a planet, and an eccentric orbit of a longer period bends itself to fit it.

use std::borrow::Cow;
use std::f64::consts::PI;

use planetshine_sampling::Prior;
use planetshine_simd::sin_cos_turns;

use crate::LightCurve;
use crate::search::noise::{NODE_DAYS, Nodes, Noise, Sinusoid, Wave, Window};

/// Fewer points than this in a segment cannot show a wave.
const FEWEST_POINTS: usize = 100;
/// Where less of the time is observed, a companion's own aliases could pass for other waves.
const LEAST_COVERAGE: f64 = 0.6;
/// A search loses little by taking a peak of the noise for a line, but an evidence would change.
const LEAST_PROMINENCE: f64 = 1.6;
/// Two frequencies are told apart if they drift by this many cycles over a piece.
const RESOLVED_CYCLES: f64 = 2.0;
/// Spots at other latitudes turn at rates that differ by up to this share.
const SHEAR: f64 = 0.1;
/// A wave goes with another that has at least this share of its amplitude.
const COMPARABLE: f64 = 0.3;
/// The highest harmonic that may follow from the two below it, and from the first or second.
const HIGHEST_HARMONIC: u32 = 12;
const HIGHEST_OVERTONE: u32 = 64;
/// Nearly any fast wave lies near some overtone, so the first or second harmonic must be so many times
/// taller.
const TALLER: f64 = 5.0;

/// The waves that were taken out.
#[derive(Clone, Copy)]
pub(super) struct OtherWaves {
    pub tallest: Sinusoid,
    /// How many there were in the average piece of the curve.
    pub count: usize,
}

/// Takes out the waves that the data show outside `masks`.
pub(super) fn remove_waves(
    curve: &mut Cow<LightCurve>,
    periods: &[Prior],
    masks: &[Window],
) -> Option<OtherWaves> {
    // The rivals include a binary at twice the period.
    let orbits = periods.iter().map(|period| period.bounds());
    let orbits: Vec<_> =
        orbits.flat_map(|(lo, hi)| [1.0, 0.5].map(|share| (share / hi, share / lo))).collect();
    let (mut removed, mut judged) = (Vec::new(), 0);
    for (index, segment) in curve.segments.iter().enumerate() {
        if segment.kept_points() < FEWEST_POINTS {
            continue;
        }
        let (pieces, mut start) = (Nodes::of(segment, NODE_DAYS), 0);
        for (nodes, waves, rest) in
            Noise::fit(&pieces, masks, &[]).polished(LEAST_PROMINENCE, masks).lines()
        {
            let end = segment.time.partition_point(|&time| time < nodes.end() + nodes.spacing_days);
            let (own, span) =
                (std::mem::replace(&mut start, end)..end, nodes.end() - nodes.start());
            let is_covered = nodes.time.len() as f64 * nodes.spacing_days >= LEAST_COVERAGE * span;
            judged += usize::from(is_covered);
            let left_at = |per_day| amplitude(&nodes.time, rest, per_day);
            let is_other = |wave: &&Wave| {
                let resolution = RESOLVED_CYCLES / span;
                !orbits.iter().any(|&orbit| belongs(wave.line, orbit, waves, left_at, resolution))
            };
            removed.extend(waves.iter().filter(|_| is_covered).filter(is_other).map(|&wave| {
                // The wave was fitted to means over a longer time than an exposure.
                let kept = |days: f64| sinc(wave.line.per_day * days);
                (index, own.clone(), wave, kept(segment.exposure_days) / kept(nodes.width_days))
            }));
        }
    }
    for (index, rows, wave, gain) in &removed {
        let segment = &mut curve.to_mut().segments[*index];
        wave.subtract(&segment.time[rows.clone()], *gain, &mut segment.flux[rows.clone()]);
    }
    let lines = removed.iter().map(|(_, _, wave, _)| wave.line);
    let tallest = lines.max_by(|a, b| a.amplitude.total_cmp(&b.amplitude))?;
    Some(OtherWaves { tallest, count: (2 * removed.len() + judged) / (2 * judged) })
}

/// Whether a `line` among these `waves` may be part of a signal whose frequency lies in a range.
/// `left_at` is the amplitude at a frequency once the waves are out: red noise hides slow ones.
fn belongs(
    line: Sinusoid,
    (lo, hi): (f64, f64),
    waves: &[Wave],
    left_at: impl Fn(f64) -> f64,
    resolution: f64,
) -> bool {
    let is_near = |other: Sinusoid, lo: f64, hi: f64| {
        (lo - resolution..hi + resolution).contains(&other.per_day)
    };
    let has_partner = |lo: f64, hi: f64| {
        let mut others = waves.iter().map(|wave| wave.line);
        others.any(|other| is_near(other, lo, hi) && other.amplitude > COMPARABLE * line.amplitude)
    };
    // What lies around the first two harmonics tells spots from an orbit.
    let is_low = [1.0, 2.0].into_iter().any(|k| {
        is_near(line, k * lo * (1.0 - SHEAR), k * hi * (1.0 + SHEAR)) && has_partner(k * lo, k * hi)
    });
    // No orbit has a high harmonic without the ones below it.
    let is_high = (3..=HIGHEST_HARMONIC).map(f64::from).any(|k| {
        let below = [k - 1.0, k - 2.0].map(|lower| lower / k * line.per_day);
        let shows = |&lower: &f64| {
            has_partner(lower, lower) || left_at(lower) > COMPARABLE * line.amplitude
        };
        is_near(line, k * lo, k * hi) && below.iter().any(shows)
    });
    // Dips leave gaps in that series, and carry it much further.
    let is_overtone = (3..=HIGHEST_OVERTONE).map(f64::from).any(|k| {
        let is_taller = |lower: f64| {
            let per_day = lower / k * line.per_day;
            let others = waves
                .iter()
                .map(|wave| wave.line)
                .filter(|&other| is_near(other, per_day, per_day));
            others.map(|other| other.amplitude).fold(left_at(per_day), f64::max)
                > TALLER * line.amplitude
        };
        is_near(line, k * lo, k * hi) && [1.0, 2.0].into_iter().any(is_taller)
    });
    is_low || is_high || is_overtone
}

/// The semi-amplitude of `flux` at a frequency, under a taper that keeps trends from leaking in.
fn amplitude(time: &[f64], flux: &[f64], per_day: f64) -> f64 {
    let (start, span) = (time[0], time[time.len() - 1] - time[0]);
    let mean = flux.iter().sum::<f64>() / flux.len() as f64;
    let [sin, cos, total] = time.iter().zip(flux).fold([0.0; 3], |[s, c, total], (time, flux)| {
        let weight = 1.0 - sin_cos_turns((time - start) / span).1;
        let ((sin, cos), value) = (sin_cos_turns((time - start) * per_day), weight * (flux - mean));
        [s + value * sin, c + value * cos, total + weight]
    });
    2.0 * sin.hypot(cos) / total
}

/// What a mean over so many cycles keeps of a wave.
fn sinc(cycles: f64) -> f64 {
    let angle = PI * cycles.max(1e-9);
    angle.sin() / angle
}
