//! Refining a rough period and finding its epoch, by folding dips.

use std::ops::Range;

use planetshine_simd::vectorized;

use super::data::{Feature, Series, quantile};
use super::dips::{CELLS_PER_DIP, Dips};
use crate::{Error, Monitor, Result};

/// Trial durations differ by this factor.
const DURATION_STEP: f64 = 1.5;
/// A dip must stand this many σ above the largest that noise gives in as many trials.
const MARGIN: f64 = 1.5;
/// The depths of single transits may scatter by this share of their mean, beyond their errors. If
/// every other one is missing, the share is 1.
const MOST_DEPTH_SCATTER: f64 = 0.6;
/// A transit's flanks make the fold rise by half as much as it dips. A wave rises by as much.
const MOST_RISE: f64 = 0.8;
/// The dip must be this many times the scatter of the fold at other phases.
const LEAST_CONTRAST: f64 = 3.5;
/// How often to set aside the one event that carries an uneven dip, and look again.
const RETRIES: usize = 3;
/// Limits on the cells of a grid and the additions of a scan: 200 MB and some tens of seconds.
const MOST_CELLS: f64 = 5e6;
const MOST_ADDITIONS: f64 = 1e11;

/// Where to look.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub periods: (f64, f64),
    pub durations: (f64, f64),
    /// A time of transit, and how far it may be off.
    pub epoch: Option<(f64, f64)>,
    /// How many such windows were searched to find this one.
    pub among: f64,
}

/// Why a dip is no transit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Doubt {
    Faint,
    Uneven,
    Wave,
}

/// One event of a dip.
#[derive(Clone, Copy, Debug)]
pub(super) struct Occurrence {
    pub time: f64,
    pub depth: f64,
    pub weight: f64,
}

/// Whether the depths of some events scatter more than those of one planet's transits do.
pub(super) fn are_uneven(events: &[Occurrence]) -> bool {
    let depth = mean(events, |event| event.depth);
    let (freedom, weight) = (events.len() as f64 - 1.0, total_weight(events));
    let excess = mean(events, |event| (event.depth - depth).powi(2))
        - (freedom + 3.0 * (2.0 * freedom).sqrt()) / weight;
    excess > (MOST_DEPTH_SCATTER * depth).powi(2)
}

fn total_weight(events: &[Occurrence]) -> f64 {
    events.iter().map(|event| event.weight).sum()
}

fn mean(events: &[Occurrence], value: impl Fn(&Occurrence) -> f64) -> f64 {
    events.iter().map(|event| event.weight * value(event)).sum::<f64>() / total_weight(events)
}

/// The strongest periodic dip in a window.
#[derive(Clone, Debug)]
pub(super) struct Dip {
    pub period_days: f64,
    /// An event near the middle of those observed.
    pub epoch: f64,
    pub duration_days: f64,
    pub depth: f64,
    pub snr: f64,
    /// The S/N that a real dip must reach.
    pub threshold: f64,
    pub events: Vec<Occurrence>,
    pub doubt: Option<Doubt>,
}

impl Dip {
    pub fn feature(&self) -> Feature {
        let Self { period_days, epoch: centre, duration_days, depth, snr, .. } = *self;
        // The box is shorter than the transit, by an ingress and by the coarseness of its grid.
        let ingress_days = duration_days * (1.5 * depth.abs().sqrt()).clamp(0.15, 0.6);
        Feature {
            period_days,
            centre,
            duration_days: duration_days + ingress_days,
            ingress_days,
            snr: snr.min(10.0),
        }
    }
}

/// Scans the data outside the `masks`. It finds nothing only if no data lie in the window.
pub(super) fn scan(
    data: &[Series],
    masks: &[Feature],
    window: Window,
    monitor: &dyn Monitor,
) -> Result<Option<Dip>> {
    let first = strongest(data, masks, window, monitor)?;
    let (mut masks, mut latest) = (masks.to_vec(), first.clone());
    for _ in 0..RETRIES {
        let Some(dip) = latest.filter(|dip| dip.doubt == Some(Doubt::Uneven)) else { break };
        let strength = |event: &&Occurrence| event.depth * event.weight;
        let loudest = dip.events.iter().max_by(|a, b| strength(a).total_cmp(&strength(b)));
        masks.extend(loudest.map(|event| Feature {
            period_days: 1e9,
            centre: event.time,
            duration_days: 3.0 * dip.duration_days,
            ..dip.feature()
        }));
        latest = strongest(data, &masks, window, monitor)?;
        if latest.as_ref().is_some_and(|dip| dip.doubt.is_none() && dip.events.len() >= 3) {
            return Ok(latest);
        }
    }
    Ok(first)
}

fn strongest(
    data: &[Series],
    masks: &[Feature],
    window: Window,
    monitor: &dyn Monitor,
) -> Result<Option<Dip>> {
    let first = data.iter().map(|points| points.time[0]).fold(f64::INFINITY, f64::min);
    let last = data.iter().map(|points| points.time[points.time.len() - 1]).fold(first, f64::max);
    let ((shortest, longest), (lo, hi)) = (window.durations, window.periods);
    let (mut best, mut trials): (Option<(f32, Dips, f64, usize)>, f64) = (None, 0.0);
    let shortest = shortest.max(CELLS_PER_DIP * (last - first) / MOST_CELLS);
    let rungs = ((longest / shortest).ln() / DURATION_STEP.ln()).max(0.0) as i32;
    for duration in (0..=rungs).map(|rung| shortest * DURATION_STEP.powi(rung)) {
        let dips = Dips::new(data, masks, duration, (first, last));
        // From one trial to the next, the last transit moves by a cell.
        let count = ((hi / lo).ln() * (last - first).max(lo) / dips.step_days).ceil();
        let occupied: usize = dips.spans.iter().map(Range::len).sum();
        if count * (occupied as f64 + 4.0 * hi / dips.step_days) > MOST_ADDITIONS
            || hi / dips.step_days > MOST_CELLS
        {
            return Err(Error::Setting(format!(
                "--period spans {lo} to {hi} days, which is too much to refine; narrow it with `planetshine search`"
            )));
        }
        let (mut fold, mut own) = (Fold::default(), None);
        for trial in 0..(count as usize).max(1) {
            monitor.check()?;
            let period = lo * (hi / lo).powf((trial as f64 + 0.5) / count.max(1.0));
            fold.fill(&dips, period);
            // An epoch far from the data allows any phase that a neighbouring period would give.
            let drift = |time: f64| (time - first).abs() * (hi / lo).ln() / count.max(1.0);
            let allowed = window.epoch.map(|(time, off)| {
                (
                    ((time - dips.origin) % period) / dips.step_days,
                    (off + drift(time)) / dips.step_days + 1.0,
                )
            });
            let (cell, snr, tried) = fold.peak(allowed, period / dips.step_days);
            trials += tried as f64 / if count > 1.0 { 2.0 * CELLS_PER_DIP } else { CELLS_PER_DIP };
            if snr > own.map_or(best.as_ref().map_or(f32::MIN, |best| best.0), |(snr, _, _)| snr) {
                own = Some((snr, period, cell));
            }
        }
        if let Some((snr, period, cell)) = own {
            best = Some((snr, dips, period, cell));
        }
    }
    let threshold = (2.0 * (window.among * trials).max(20.0).ln()).sqrt() + MARGIN;
    Ok(best.map(|(_, dips, period, cell)| describe(&dips, period, cell, threshold)))
}

/// The dips of all cycles, summed by phase.
#[derive(Default)]
struct Fold {
    pull: Vec<f32>,
    weight: Vec<f32>,
    /// The S/N, which is the least number where there are no data.
    snr: Vec<f32>,
}

impl Fold {
    fn fill(&mut self, dips: &Dips, period_days: f64) {
        let period = period_days / dips.step_days;
        let length = (period.ceil() as usize).min(dips.pull.len());
        for column in [&mut self.pull, &mut self.weight, &mut self.snr] {
            column.clear();
            column.resize(length, 0.0);
        }
        vectorized!({
            for span in &dips.spans {
                for cycle in ((span.start as f64 - 2.0) / period) as usize
                    ..=(span.end as f64 / period) as usize
                {
                    let start = (cycle as f64 * period).round_ties_even() as usize;
                    let cells = start.max(span.start)..(start + length).min(span.end);
                    for (sums, column) in
                        [(&mut self.pull, &dips.pull), (&mut self.weight, &dips.weight)]
                    {
                        if !cells.is_empty() {
                            sums[cells.start - start..]
                                .iter_mut()
                                .zip(&column[cells.clone()])
                                .for_each(|(sum, x)| *sum += x);
                        }
                    }
                }
            }
            for ((snr, pull), weight) in self.snr.iter_mut().zip(&self.pull).zip(&self.weight) {
                *snr = if *weight > 0.0 { pull / weight.sqrt() } else { f32::MIN };
            }
        });
    }

    /// The best cell within the `allowed` distance of a cell, its S/N, and the number of cells tried.
    fn peak(&self, allowed: Option<(f64, f64)>, period: f64) -> (usize, f32, usize) {
        let is_allowed = |cell: usize| {
            allowed.is_none_or(|(centre, reach)| {
                let cycles = (cell as f64 + 0.5 - centre) / period;
                (cycles - cycles.round()).abs() * period <= reach
            })
        };
        let cells = self.snr.iter().enumerate().filter(|(cell, _)| is_allowed(*cell));
        cells.fold((0, f32::MIN, 0), |(best, most, tried), (cell, &snr)| {
            if snr > most { (cell, snr, tried + 1) } else { (best, most, tried + 1) }
        })
    }
}

fn describe(dips: &Dips, period_days: f64, cell: usize, threshold: f64) -> Dip {
    let period = period_days / dips.step_days;
    let cycles = (0..).map(|cycle| {
        (f64::from(cycle), (f64::from(cycle) * period).round_ties_even() as usize + cell)
    });
    let seen = cycles
        .take_while(|&(_, at)| at < dips.weight.len())
        .filter(|&(_, at)| dips.weight[at] > 0.0);
    let event = |(cycle, at): (f64, usize)| Occurrence {
        time: dips.origin + (cell as f64 + 0.5) * dips.step_days + cycle * period_days,
        depth: f64::from(dips.pull[at] / dips.weight[at]),
        weight: f64::from(dips.weight[at]),
    };
    let events: Vec<Occurrence> = seen.map(event).collect();
    let (depth, middle) = (mean(&events, |event| event.depth), mean(&events, |event| event.time));
    let snr = depth * total_weight(&events).sqrt();

    let mut fold = Fold::default();
    fold.fill(dips, period_days);
    let phases = fold.snr.iter().filter(|&&snr| snr > f32::MIN).map(|&snr| f64::from(snr));
    let rise = -phases.clone().fold(0.0, f64::min);
    // A quarter of all normal numbers lie within 0.319σ of zero.
    let scatter =
        quantile(&mut phases.map(f64::abs).collect::<Vec<_>>(), 0.25).unwrap_or(0.0) / 0.319;
    let doubt = if snr < threshold {
        Some(Doubt::Faint)
    } else if are_uneven(&events) {
        Some(Doubt::Uneven)
    } else {
        (events.len() >= 3 && (rise > MOST_RISE * snr || snr < LEAST_CONTRAST * scatter))
            .then_some(Doubt::Wave)
    };
    let times = events.iter().map(|event| event.time);
    let epoch = times
        .min_by(|a, b| (a - middle).abs().total_cmp(&(b - middle).abs()))
        .unwrap_or(dips.origin);
    Dip {
        period_days,
        epoch,
        duration_days: CELLS_PER_DIP * dips.step_days,
        depth,
        snr,
        threshold,
        events,
        doubt,
    }
}
