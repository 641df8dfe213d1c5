//! The start of a fit: whether anything transits at each rough period, and when and in what shape.

use std::f64::consts::PI;
use std::sync::Arc;

use nalgebra::DMatrix;
use planetshine_sampling::Prior;
use planetshine_sampling::mcmc::Peak;
use serde::{Deserialize, Serialize};

use super::Process;
use super::data::{Bins, Feature, Series};
use super::doubts::{Standing, overlong, standing, untested};
use super::leaps::{CLOSEST_START, count_cycles, reshape};
use super::posterior::{Estimate, Plan, Posterior, Problem};
use super::scan::{Dip, Doubt, Window, scan};
use super::signal::transit_orbit;
use super::start::{climb_noise, climb_transits, guess_noise};
use crate::model::{Companion, Guess, Host, Kind, Model, ModelOptions, System, numbered};
use crate::physics::constants::YEAR_DAYS;
use crate::search::{self, Interval, SearchOptions};
use crate::{Error, LightCurve, Monitor, Result, Settings};

/// A central transit of the Sun on an orbit of one year, in days.
const SOLAR_DURATION_DAYS: f64 = 0.54;
/// Trial durations, as shares of the Sun's at the same period.
const DURATION_RANGE: (f64, f64) = (0.15, 5.0);
/// A bare epoch may be off by this share of the period.
const EPOCH_LEEWAY: f64 = 0.1;
/// On a star that varies fast, or with few cycles of a long transit, the scan may take the fold for a
/// wave. The dip counts after all if, once fitted under the star's noise, it lasts less than this
/// share of the period and each event has this S/N.
const SHARP_SHARE: f64 = 0.15;
const SHARP_SNR: f64 = 7.0;
/// From this S/N, two events make a second dip at any phase.
const LOUD_SECONDARY: f64 = 20.0;
const FEWEST_POINTS: usize = 12;
/// A range of periods whose ends differ by the first factor is narrowed to within the second.
const WIDE_RANGE: f64 = 1.2;
const NARROW_RANGE: f64 = 1.002;
const UNEVEN: &str = "the best dip is there in some cycles and missing in others, so the true \
    period is another; `planetshine search` will find it";

/// The names of the rows and columns of [`Transit::covariance`].
pub const SHAPE_NAMES: [&str; 5] =
    ["period_days", "epoch", "radius_ratio", "a_over_rstar", "impact"];

/// The best circular transit at a period, under the star's own noise and the default priors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transit {
    /// The refined period.
    pub period_days: f64,
    /// An observed transit near the middle of the data, in days since the curve's `time_zero`.
    pub epoch: f64,
    /// Rp/R★, corrected for dilution.
    pub radius_ratio: f64,
    /// a/R★.
    pub a_over_rstar: f64,
    /// The impact parameter.
    pub impact: f64,
    /// The covariance of those five at the peak.
    pub covariance: [[f64; 5]; 5],
    /// The time from first to last contact.
    pub duration_days: f64,
    /// The time from first to second contact.
    pub ingress_days: f64,
    /// The depth that the data show, as the mean over the transit.
    pub depth: f64,
    /// The signal-to-noise ratio, √(2 Δ ln L).
    pub snr: f64,
    /// The number of transits that have data.
    pub observed: usize,
    /// A second dip in each cycle, if there is one.
    pub secondary: Option<Secondary>,
}

/// A significant dip at another phase than the transit's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Secondary {
    /// Periods after the transit, from 0 to 1.
    pub phase: f64,
    /// Its depth, as the mean over the dip.
    pub depth: f64,
}

impl Transit {
    pub(super) fn feature(&self) -> Feature {
        let Self { period_days, epoch: centre, duration_days, ingress_days, snr, .. } = *self;
        Feature { period_days, centre, duration_days, ingress_days, snr }
    }
}

/// What was found at each period.
#[derive(Clone, Debug, PartialEq)]
pub struct Located {
    /// For each period, its transit, or in words why there is none.
    pub transits: Vec<Result<Transit, String>>,
    /// The best values by name: the companions that transit, numbered among themselves, `q1`, `q2`,
    /// `noise_ppm`, and the Matérn process's `gp_sigma_ppm` and `gp_timescale_days`.
    pub estimate: std::collections::BTreeMap<String, f64>,
    /// What users should know of the ephemerides.
    pub notices: Vec<String>,
}

/// Looks for a transit at each period of `settings.model`, and near each epoch if any are given.
pub fn locate(curve: &LightCurve, settings: &Settings, monitor: &dyn Monitor) -> Result<Located> {
    let data = Series::of(curve);
    locate_in(Problem { curve, data: &data, monitor, seed: settings.seed }, settings)
}

/// The user's prior on a companion's epoch, or else a bare epoch as a fixed value, and which it is.
/// Times are in days since the curve's zero.
pub(crate) fn given_epoch(
    curve: &LightCurve,
    options: &ModelOptions,
    companion: usize,
) -> Result<Option<(Prior, bool)>> {
    let guess = options.epochs.get(companion).copied();
    let name = numbered("epoch", companion, options.periods.len());
    let chosen = options.chosen(&name, "epoch", guess.map_or(f64::NAN, Guess::centre));
    let prior = match (chosen, guess) {
        (Some(prior), _) => prior,
        (None, Some(Guess::Near(time))) => Prior::Fixed(time),
        (None, Some(Guess::Normal(time, sd))) => {
            Prior::normal(time, sd, f64::NEG_INFINITY, f64::INFINITY)
        }
        (None, Some(Guess::Range(lo, hi))) => Prior::Uniform { lo, hi },
        (None, None) => return Ok(None),
    };
    let is_prior = chosen.is_some() || !matches!(guess, Some(Guess::Near(_)));
    Ok(Some((time_prior(curve, &name, prior)?, is_prior)))
}

/// Moves a user's prior on a time to days since the curve's zero.
pub(super) fn time_prior(curve: &LightCurve, name: &str, prior: Prior) -> Result<Prior> {
    let middle = prior.quantile(0.5);
    let unfit = || {
        Error::Setting(format!("{name} needs a value to be fixed at, or a uniform or normal prior"))
    };
    if !middle.is_finite() {
        return Err(unfit());
    }
    prior.shifted(curve.epoch_from_user(middle)? - middle).ok_or_else(unfit)
}

pub(super) fn locate_in(problem: Problem, settings: &Settings) -> Result<Located> {
    let points: usize = problem.data.iter().map(|points| points.time.len()).sum();
    if points < FEWEST_POINTS {
        return Err(Error::Data(format!(
            "a transit fit needs at least {FEWEST_POINTS} points, and there are {points}"
        )));
    }
    problem.monitor.stage("Finding the transits", 0);
    let periods = settings.model.period_priors()?;
    let dips = scan_all(problem, &periods, settings)?;
    let mut located =
        Located { transits: Vec::new(), estimate: Estimate::new(), notices: Vec::new() };
    let mut found = Vec::new();
    for (index, dip) in dips.into_iter().enumerate() {
        let period = settings.model.periods[index];
        let doubt = dip.as_ref().and_then(explain);
        let doubt = doubt.as_deref().unwrap_or("no data fall at its epoch");
        located.transits.push(Err(format!("nothing transits at {period} d: {doubt}")));
        let worth_fitting =
            |dip: &Dip| matches!(dip.doubt, None | Some(Doubt::Wave)) || settings.fit.force;
        found.extend(dip.filter(worth_fitting).map(|dip| (index, periods[index], dip)));
    }
    if !found.is_empty() {
        measure(problem, settings, &found, &mut located)?;
    }
    Ok(located)
}

fn explain(dip: &Dip) -> Option<String> {
    Some(match dip.doubt? {
        Doubt::Faint => format!("the best dip has S/N {:.1}, and {:.1} is needed to stand out from noise", dip.snr, dip.threshold),
        Doubt::Uneven => UNEVEN.to_owned(),
        Doubt::Wave => "the folded curve is a wave, as from spots, pulsation or tides, with no dip that stands out".to_owned(),
    })
}

/// The periods about the best dip in a wide `range`, which the transit search folds much faster.
fn narrowed(problem: Problem, settings: &Settings, (lo, hi): (f64, f64)) -> Result<(f64, f64)> {
    let search = SearchOptions {
        period_days: Some(Interval { lo, hi }),
        max_signals: 1,
        null_trials: Some(0),
        singles: false,
        ..SearchOptions::default()
    };
    let settings = Settings { search, ..settings.clone() };
    let best = match search::transit::search(problem.curve, &settings, &[], problem.monitor) {
        Err(Error::Data(_) | Error::Setting(_)) => None,
        found => found?.candidates.first().and_then(|signal| signal.period_days),
    };
    let near = |period: f64| ((period / NARROW_RANGE).max(lo), (period * NARROW_RANGE).min(hi));
    Ok(best.map(near).filter(|(lo, hi)| lo < hi).unwrap_or((lo, hi)))
}

/// Scans each period, the strongest first, so that each is clear of the transits of those before.
fn scan_all(problem: Problem, periods: &[Prior], settings: &Settings) -> Result<Vec<Option<Dip>>> {
    let finest =
        problem.data.iter().map(|points| points.cadence_days).fold(f64::INFINITY, f64::min);
    let mut windows = Vec::new();
    for (index, prior) in periods.iter().enumerate() {
        let (whole, mut range) = (prior.bounds(), prior.bounds());
        if whole.1 > WIDE_RANGE * whole.0 && settings.model.epochs.is_empty() {
            range = narrowed(problem, settings, whole)?;
        }
        let period = prior.quantile(0.5).clamp(range.0, range.1);
        let solar = SOLAR_DURATION_DAYS * (period / YEAR_DAYS).cbrt();
        let longest = (DURATION_RANGE.1 * solar).min(0.25 * period);
        let epoch = given_epoch(problem.curve, &settings.model, index)?.map(|(prior, is_prior)| {
            let off = if is_prior {
                prior.quantile(0.99997) - prior.quantile(0.5)
            } else {
                EPOCH_LEEWAY * period
            };
            (prior.quantile(0.5), off)
        });
        let shortest = (DURATION_RANGE.0 * solar).max(finest).min(0.5 * solar).min(longest);
        let among = ((whole.1 / whole.0).ln() / (range.1 / range.0).ln()).max(1.0);
        windows.push(Window { periods: range, durations: (shortest, longest), epoch, among });
    }
    let (mut dips, mut masks) = (vec![None; periods.len()], Vec::new());
    let mut waiting: Vec<usize> = (0..periods.len()).collect();
    while !waiting.is_empty() {
        for &index in &waiting {
            dips[index] = scan(problem.data, &masks, windows[index], problem.monitor)?;
        }
        let clear = waiting.iter().filter_map(|&index| {
            Some((index, dips[index].as_ref().filter(|dip| dip.doubt.is_none())?))
        });
        let Some((best, dip)) = clear.max_by(|a, b| a.1.snr.total_cmp(&b.1.snr)) else { break };
        masks.push(dip.feature());
        waiting.retain(|&index| index != best);
    }
    Ok(dips)
}

/// Fits plain transits to the dips that were `found`, each with its place and its period's prior.
fn measure(
    problem: Problem,
    settings: &Settings,
    found: &[(usize, Prior, Dip)],
    located: &mut Located,
) -> Result<()> {
    let mut host = Host::new(problem.curve, settings)?;
    host.options = ModelOptions::default();
    let mut estimate = guess_noise(problem.data);
    let mut companions = Vec::new();
    for (index, (_, period_days, dip)) in found.iter().enumerate() {
        let reach = (6.0 * dip.duration_days).min(0.5 * dip.period_days);
        let epoch = Prior::Uniform { lo: dip.epoch - reach, hi: dip.epoch + reach };
        companions.push(Companion {
            kind: Kind { eccentric: false, effects: Vec::new() },
            period_days: *period_days,
            epoch,
            transits: true,
            defaults: Vec::new(),
        });
        let share = undiluted(problem);
        let a = (0.85 / (PI * dip.duration_days / dip.period_days).sin()).max(CLOSEST_START);
        let guess = [dip.period_days, dip.epoch, (dip.depth.max(0.0) / share).sqrt(), a, 0.5];
        estimate.extend(
            SHAPE_NAMES
                .iter()
                .zip(guess)
                .map(|(base, value)| (numbered(base, index, found.len()), value)),
        );
    }
    let plan = Plan {
        model: Model::new(Arc::new(host), companions)?,
        cycles: vec![0.0; found.len()],
        occultations: Vec::new(),
    };
    let features: Vec<Feature> = found.iter().map(|(.., dip)| dip.feature()).collect();
    let bins = Bins::of(problem.data, &features, None);
    let process =
        settings.fit.noise.filter(|&noise| noise == Process::White).unwrap_or(Process::Matern);
    let posterior = Posterior::new(problem, &plan, &bins, process)?;
    let mut peak = posterior.start(&estimate);
    for _ in 0..2 {
        climb_noise(&posterior, &mut peak, 6)?;
        for (index, (.., dip)) in found.iter().enumerate() {
            let duration = describe(&posterior, &peak, index, dip).duration_days;
            reshape(&posterior, &mut peak, index, duration);
        }
        climb_transits(&posterior, &mut peak, 12)?;
    }
    climb_noise(&posterior, &mut peak, 10)?;
    for (index, (place, _, dip)) in found.iter().enumerate() {
        if count_cycles(&posterior, &mut peak, index, dip)? {
            let period = settings.model.periods[*place];
            located.notices.push(format!("the number of orbits of {period} d in the data's long gap is uncertain, so the period may be an alias; give it as P+-SD if you know it better"));
        }
    }
    let mut transits: Vec<Transit> = found
        .iter()
        .enumerate()
        .map(|(index, (.., dip))| describe(&posterior, &peak, index, dip))
        .collect();
    let masks: Vec<Feature> = transits.iter().map(Transit::feature).collect();
    for (index, (transit, (place, _, dip))) in transits.iter_mut().zip(found).enumerate() {
        transit.secondary = find_secondary(problem, transit, &masks)?;
        let period = settings.model.periods[*place];
        let is_sharp = transit.duration_days < SHARP_SHARE * transit.period_days
            && transit.snr > SHARP_SNR * (transit.observed as f64).sqrt();
        let faint = || {
            (transit.snr < dip.threshold - 1.0).then(|| {
                format!("under the star's own noise, the best dip has S/N {:.1}", transit.snr)
            })
        };
        let propped = || {
            let Standing { snr, uneven } = standing(&posterior, &peak, index, transit)?;
            if uneven {
                return Some(UNEVEN.to_owned());
            }
            (snr < dip.threshold - 1.5).then(|| {
                format!(
                    "the best dip has S/N {snr:.1} apart from one point and any wave at that period"
                )
            })
        };
        let doubt = explain(dip).filter(|_| !(dip.doubt == Some(Doubt::Wave) && is_sharp));
        let few = untested(problem, transit, &masks);
        let doubt = doubt.or_else(faint).or_else(propped).or_else(|| few.clone().err());
        let doubt = doubt.or_else(|| overlong(&plan.model.host, transit));
        located.transits[*place] = match doubt {
            Some(doubt) if !settings.fit.force => {
                Err(format!("nothing transits at {period} d: {doubt}"))
            }
            Some(doubt) => {
                located.notices.push(format!(
                    "the dip at {period} d is fitted as asked, but is probably no transit: {doubt}"
                ));
                Ok(transit.clone())
            }
            None => {
                let warning = few.unwrap_or_default();
                located.notices.extend(warning.map(|warning| format!("at {period} d, {warning}")));
                Ok(transit.clone())
            }
        };
    }
    located.estimate = posterior.estimate(&peak.point);
    Ok(())
}

/// The star's share of the light, roughly.
fn undiluted(problem: Problem) -> f64 {
    1.0 - problem.curve.segments[0].dilution.map_or(0.0, |dilution| dilution.value)
}

fn describe(posterior: &Posterior, peak: &Peak, companion: usize, dip: &Dip) -> Transit {
    let places = SHAPE_NAMES.map(|name| posterior.model.index(companion, name).unwrap_or_default());
    let shape_at = |point: &[f64]| {
        let values = posterior.values(point);
        places.map(|index| values.columns[index][0])
    };
    let shape = shape_at(&peak.point);
    let mut slopes = DMatrix::zeros(5, peak.point.len());
    for axis in 0..peak.point.len() {
        let (mut point, step) = (peak.point.clone(), 0.01 * peak.covariance[(axis, axis)].sqrt());
        point[axis] += step;
        shape_at(&point)
            .iter()
            .enumerate()
            .for_each(|(row, moved)| slopes[(row, axis)] = (moved - shape[row]) / step);
    }
    let covariance = &slopes * &peak.covariance * slopes.transpose();

    let mut values = posterior.values(&peak.point);
    let orbits = posterior.model.orbits(&values);
    let event =
        transit_orbit(&System::new(posterior.model, companion, &values, &orbits[companion]))
            .transit();
    let [first, second, _, last] =
        event.map_or([0.0, 0.0, 0.0, dip.duration_days], |event| event.contacts);
    // A box that saw only a corner of the transit saw only a part of its depth.
    let mut central = [0.0];
    event.inspect(|event| event.hidden_at(&mut central));
    let saw_corner = last - first > 2.5 * dip.duration_days;
    let depth = if saw_corner { central[0] * undiluted(posterior.problem) } else { dip.depth };
    let with = posterior.ln_likelihood(&values);
    values.columns[places[2]][0] = 1e-9;
    let [period_days, epoch, radius_ratio, a_over_rstar, impact] = shape;
    Transit {
        period_days,
        epoch,
        radius_ratio,
        a_over_rstar,
        impact,
        covariance: std::array::from_fn(|i| std::array::from_fn(|j| covariance[(i, j)])),
        duration_days: last - first,
        ingress_days: second - first,
        depth,
        snr: (2.0 * (with - posterior.ln_likelihood(&values))).max(0.0).sqrt(),
        observed: dip.events.len(),
        secondary: None,
    }
}

fn find_secondary(
    problem: Problem,
    transit: &Transit,
    masks: &[Feature],
) -> Result<Option<Secondary>> {
    let Transit { period_days, duration_days, epoch, .. } = *transit;
    let durations = (0.55 * duration_days, (1.3 * duration_days).min(0.25 * period_days));
    let dip = scan(
        problem.data,
        masks,
        Window { periods: (period_days, period_days), durations, epoch: None, among: 1.0 },
        problem.monitor,
    )?;
    // With one event, nothing shows that it recurs; and the flanks of the mask are not to be trusted.
    // Two faint ones at an odd phase are easily another planet's.
    let recurs = |dip: &Dip| {
        let halfway = transit.feature().distance(dip.epoch) > 0.5 * period_days - duration_days;
        dip.events.len() > if halfway || dip.snr > LOUD_SECONDARY { 1 } else { 2 }
    };
    let clear = |dip: &Dip| {
        dip.doubt.is_none()
            && recurs(dip)
            && transit.feature().distance(dip.epoch) > 1.5 * duration_days
    };
    Ok(dip.filter(clear).map(|dip| Secondary {
        phase: ((dip.epoch - epoch) / period_days).rem_euclid(1.0),
        depth: dip.depth,
    }))
}
