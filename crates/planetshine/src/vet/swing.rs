//! A faint lone dip must be deeper than the star's own swings around it. Where spots come and go,
//! the noise is far from Gaussian: a kink, or the deepest of a row of troughs, scores as a transit.

use nalgebra::{DMatrix, DVector};

use super::{Subject, TestResult};
use crate::search::transit::train::total;
use crate::search::{Disposition, Kind};

/// The flux is averaged over one duration, at every half duration from one to four away.
const STEPS: std::ops::RangeInclusive<i32> = 2..=8;
/// The swing may be this share of the depth, and so many of the depth's errors more.
const ALLOWED: (f64, f64) = (0.5, 2.0);
/// A stronger dip shows its ingress and egress, which no spot has.
const STRONG_SNR: f64 = 30.0;

pub(super) fn test(subject: &Subject) -> Option<TestResult> {
    let transit = subject.transit.filter(|transit| transit.train.period().is_none())?;
    let (epoch, days) = (transit.train.epoch, transit.train.duration_days);
    let mut pieces = transit.with.pieces.iter().map(|piece| piece.nodes);
    let nodes = pieces.find(|nodes| (nodes.start()..=nodes.end()).contains(&epoch))?;
    let others = subject.earlier.iter().chain(subject.later);
    let trains = others
        .filter(|other| other.kind == Kind::Transit && other.disposition == Disposition::Candidate)
        .flat_map(|other| other.trains(subject.curve.time_zero));
    let hidden = nodes
        .within(&Vec::from_iter(trains.flat_map(|own| own.windows((nodes.start(), nodes.end())))));
    let mean = |step: i32| {
        let offset = 0.5 * f64::from(step);
        let range = nodes.between(epoch + (offset - 0.5) * days, epoch + (offset + 0.5) * days);
        let seen = Vec::from_iter(range.filter(|&node| !hidden[node]).map(|node| nodes.flux[node]));
        let count = seen.len() as f64;
        (count >= (0.5 * days / nodes.spacing_days).max(1.0))
            .then(|| (offset, seen.iter().sum::<f64>() / count))
    };
    let (offsets, means): (Vec<f64>, Vec<f64>) =
        STEPS.flat_map(|step| [-step, step]).filter_map(mean).unzip();
    // A parabola is smooth enough to mislead no search.
    let powers = DMatrix::from_fn(means.len(), 3, |row, power| offsets[row].powi(power as i32));
    let means = DVector::from_vec(means);
    let rest = &means - &powers * powers.tr_mul(&powers).cholesky()?.solve(&powers.tr_mul(&means));
    let dip = total(&transit.dips);
    let (swing_ppm, limit_ppm) = (
        1e6 * (rest.max() - rest.min()),
        1e6 * (ALLOWED.0 * dip.depth() + ALLOWED.1 * dip.error()),
    );
    let reason = format!(
        "around its dip of {:.0} ppm, the star swings by {swing_ppm:.0} ppm",
        1e6 * dip.depth()
    );
    Some(TestResult::measured(swing_ppm, limit_ppm, reason).fails_if(
        swing_ppm > limit_ppm && subject.candidate.snr < STRONG_SNR,
        Disposition::Undecided,
        "spots could have made it",
    ))
}
