//! Nested sampling that replaces half of its live points at a time, so that every likelihood is
//! part of a batch. The volume shrinks by the share of points that survive, which is right on
//! plateaus too.

use planetshine_simd::dot;

use super::walk::{Population, Walk};
use super::{Effort, Estimate, EvidenceError, Problem};
use crate::Stream;
use crate::points::{Points, ln_sum_exp, normalised};

/// The run ends when the live points could add no more than this share to Z.
const REMAINDER: f64 = 0.1;
/// The first draw from the prior, in units of the number of live points.
const FIRST_DRAW: usize = 8;
/// The most points to draw from the prior in search of any that rise above the rest.
const LONGEST_SEARCH: usize = 1 << 21;
/// A likelihood that is flat or NaN over this many points is taken to be so everywhere.
const FLAT_SEARCH: usize = 1 << 15;
/// The levels that a run may take besides [`Effort::levels_per_axis`].
const SPARE_LEVELS: usize = 24;
/// Walkers remember where they started, which multiplies the variance by about this much.
const CORRELATION: f64 = 3.0;

/// A finished run.
pub(super) struct Run {
    pub estimate: Estimate,
    /// Whether it reached the top before it ran out of levels.
    pub complete: bool,
    pub points: Points,
    /// Posterior weights that sum to 1.
    pub weights: Vec<f64>,
}

pub(super) fn run(
    problem: &mut Problem,
    effort: Effort,
    attempt: u32,
    random: &mut Stream,
) -> Result<Run, EvidenceError> {
    let (dimension, size) = (problem.axes.len(), effort.live_points * 3usize.pow(attempt));
    let sweeps = (4 + 2 * dimension) * (2 + attempt as usize) / 2;
    let (mut live, mut ln_volume, mut variance) = first_points(problem, size, random)?;
    let (mut dead, mut ln_weights) = (Points::empty(dimension), Vec::new());
    // What each level adds to ln Z, and the variance of ln X where it lies.
    let (mut ln_parts, mut variances) = (Vec::new(), Vec::new());
    let (mut walk, mut complete) = (Walk::new(dimension), true);
    for level in 0.. {
        let count = live.count();
        let highest = live.ln_likelihood.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        complete = level < SPARE_LEVELS + effort.levels_per_axis * dimension;
        let finished = highest + ln_volume < ln_sum_exp(&ln_parts) + REMAINDER.ln() || !complete;
        let floor =
            if finished { highest } else { next_floor(&live.ln_likelihood, highest, size / 2) };
        let (survivors, dying): (Vec<usize>, Vec<usize>) =
            (0..count).partition(|&k| live.ln_likelihood[k] > floor);

        let start = ln_weights.len();
        ln_weights
            .extend(dying.iter().map(|&k| live.ln_likelihood[k] + ln_volume - (count as f64).ln()));
        dead.append(&live.points.select(&dying));
        let share = survivors.len() as f64 / count as f64;
        let step_variance = if survivors.is_empty() {
            0.0
        } else {
            CORRELATION * (1.0 - share) / survivors.len() as f64
        };
        ln_parts.push(ln_sum_exp(&ln_weights[start..]));
        variances.push(variance + step_variance.max(1.0 / count as f64));
        if survivors.is_empty() {
            break;
        }
        ln_volume += share.ln();
        variance += step_variance;

        live = live.select(&survivors);
        let parents: Vec<usize> =
            (0..size.saturating_sub(live.count())).map(|k| k % live.count()).collect();
        if !parents.is_empty() {
            let mut walkers = live.select(&parents);
            walk.run(problem, &mut walkers, &live.points, floor, sweeps, random)?;
            live.append(&walkers);
        }
    }
    let error = dot(&normalised(&ln_parts), &variances).sqrt();
    Ok(Run {
        estimate: Estimate { ln_z: ln_sum_exp(&ln_parts), error },
        complete,
        points: dead,
        weights: normalised(&ln_weights),
    })
}

/// The likelihood above which `keep` points lie. Ties die together, unless they are the highest
/// and others lie below them.
fn next_floor(ln_likelihood: &[f64], highest: f64, keep: usize) -> f64 {
    let mut values = ln_likelihood.to_vec();
    let rank = values.len().saturating_sub(keep + 1);
    let floor = *values.select_nth_unstable_by(rank, f64::total_cmp).1;
    if floor < highest {
        return floor;
    }
    values.into_iter().filter(|&value| value < highest).reduce(f64::max).unwrap_or(highest)
}

/// Draws from the prior until enough points rise above the lowest plateau. Returns those whose
/// likelihood is not zero, the logarithm of the share of the prior that they stand for, and its
/// variance.
fn first_points(
    problem: &mut Problem,
    size: usize,
    random: &mut Stream,
) -> Result<(Population, f64, f64), EvidenceError> {
    let mut found = Population::empty(problem.axes.len());
    let (mut drawn, not_numbers) = (0, problem.not_numbers);
    loop {
        let points = Points::from_prior(&problem.axes, FIRST_DRAW * size, random);
        let fresh = Population { ln_likelihood: problem.ln_likelihood(&points)?, points };
        let possible: Vec<usize> =
            (0..fresh.count()).filter(|&k| fresh.ln_likelihood[k].is_finite()).collect();
        found.append(&fresh.select(&possible));
        drawn += fresh.count();

        let lowest = found.ln_likelihood.iter().copied().fold(f64::INFINITY, f64::min);
        let risen = found.ln_likelihood.iter().filter(|&&value| value > lowest).count();
        if drawn >= FLAT_SEARCH && problem.not_numbers - not_numbers == drawn {
            return Err(EvidenceError::NotANumber(drawn));
        }
        let flat = risen == 0 && drawn >= FLAT_SEARCH && found.count() >= size;
        if risen >= size || flat || drawn >= LONGEST_SEARCH {
            if found.count() == 0 {
                return Err(EvidenceError::Zero(drawn));
            }
            let share = found.count() as f64 / drawn as f64;
            let variance = (1.0 - share) / found.count() as f64;
            return Ok((found, share.ln(), variance));
        }
    }
}
