//! A lone dip must stand out from the days around it. Spots and pulsations come in bursts, and the
//! deepest trough of one is far beyond the star's usual noise.

use super::{Subject, TestResult};
use crate::search::Disposition;
use crate::search::transit::table::Table;

/// The surroundings reach this many durations to each side, in cells of a third of one.
const REACH: f64 = 4.0;
const CELLS_PER_DURATION: f64 = 3.0;
/// Quiet surroundings scatter by less than this in signal-to-noise, all but once in a thousand.
const UNQUIET: f64 = 1.8;
/// The dip must be this many times their scatter.
const LEAST_CONTRAST: f64 = 5.0;

pub(super) fn test(subject: &Subject) -> Option<TestResult> {
    let transit = subject.transit.filter(|transit| transit.train.period().is_none())?;
    let (epoch, days) = (transit.train.epoch, transit.train.duration_days);
    let scatter = |duration_days: f64| {
        let table = Table::new(transit.without, duration_days, duration_days / CELLS_PER_DURATION);
        let near =
            table.beyond(0.0).filter(|&(cell, _)| (table.time(cell) - epoch).abs() < REACH * days);
        let squares = Vec::from_iter(near.map(|(_, snr)| snr * snr));
        (squares.iter().sum::<f64>() / squares.len().max(1) as f64).sqrt()
    };
    let scatter = scatter(days).max(scatter(0.5 * days)).max(1.0);
    let contrast = subject.candidate.snr / scatter;
    let reason = format!("dips and bumps within {REACH} durations of it scatter by {scatter:.1}σ");
    Some(TestResult::measured(contrast, LEAST_CONTRAST, reason).fails_if(
        scatter > UNQUIET && contrast < LEAST_CONTRAST,
        Disposition::Variable,
        "it is one swing in a burst of them",
    ))
}
