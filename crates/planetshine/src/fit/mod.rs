//! Fitting transiting companions by MCMC.
//!
//! [`fit`] first runs [`locate`], which refines each rough period and finds its transit. It then
//! chooses the effects and the noise that the data call for, bins the data where that loses
//! nothing, climbs to the posterior's peak and samples it until every parameter has converged.

mod coordinates;
mod curves;
mod data;
mod dips;
mod doubts;
mod leaps;
mod levels;
mod locate;
mod noise;
mod notices;
mod options;
mod phase_table;
mod plan;
mod posterior;
mod scan;
pub mod signal;
mod sketch;
mod start;

use std::collections::BTreeMap;
use std::mem::take;

use planetshine_sampling::mcmc::{self, Diagnostics, Failure, Goal, Run};
use serde::{Deserialize, Serialize};

pub(crate) use coordinates::Coordinates;
pub(crate) use locate::given_epoch;
pub use locate::{Located, SHAPE_NAMES, Secondary, Transit, locate};
pub(crate) use noise::PPM;
pub(crate) use notices::{density_tensions, readings};
pub use options::{FitOptions, Process};
pub(crate) use plan::named_kinds;

use crate::lightcurve::TimeSystem;
use crate::model::Columns;
use crate::output::Tables;
use crate::{Error, LightCurve, Monitor, Result, Settings, Summary};
use data::Series;
use plan::{Planned, Planner};
use posterior::{Posterior, Problem};

/// Every parameter's R̂ must fall below this.
const RHAT_GOAL: f64 = 1.01;

/// The result of a fit. If some period has no transit, only the verdict and the notices are filled.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fit {
    /// The outcome in a sentence.
    pub verdict: String,
    /// Whether every period has a transit.
    pub transit_found: bool,
    /// Whether every parameter reached the R̂ and the effective sample size that were asked for.
    pub converged: bool,
    /// The largest rank-normalised split R̂.
    pub rhat_max: Option<f64>,
    /// The smallest effective sample size, of the bulk or of a tail.
    pub ess_min: Option<f64>,
    /// The best model's χ² for each degree of freedom, under the files' errors and with the red noise
    /// taken out.
    pub reduced_chi2: Option<f64>,
    /// Each companion's kind.
    pub models: Vec<String>,
    /// The stellar noise.
    pub noise: Option<Process>,
    /// Each companion's transit S/N.
    pub snr: Vec<f64>,
    /// The system of the epochs.
    pub time_system: TimeSystem,
    /// Every parameter and derived quantity.
    pub parameters: BTreeMap<String, Summary>,
    /// Their values in the draw with the highest likelihood.
    pub best: BTreeMap<String, f64>,
    /// The prior on each free parameter, in words. Epochs are in days since `time_zero`.
    pub priors: BTreeMap<String, String>,
    /// What to add to the epochs in `priors`.
    pub time_zero: f64,
    /// The diagnostics of everything that varies.
    pub diagnostics: BTreeMap<String, Diagnostics>,
    /// The label of each segment, in the order of their numbers.
    pub segments: Vec<String>,
    /// The number of points.
    pub points: usize,
    /// The number of bins that the likelihood saw.
    pub bins: usize,
    /// The number of chains.
    pub chains: usize,
    /// The steps of each chain, warm-up included.
    pub steps: usize,
    /// What was assumed, decided or found wanting.
    pub notices: Vec<String>,
    /// The draws, chain after chain: every name in `parameters`, `ln_likelihood` and `chain`.
    #[serde(skip)]
    pub samples: Columns,
    /// For each point: `time`, `segment`, `flux`, `error`, the fitted `white_noise`, the best `model`
    /// with its baseline, `red_noise` and `residual`, which add up to the flux; and then `transit`,
    /// `eclipse` and each effect as changes in relative flux.
    #[serde(skip)]
    pub curves: Columns,
}

impl Tables for Fit {
    fn take_tables(&mut self) -> Vec<(String, Columns)> {
        vec![("samples".into(), take(&mut self.samples)), ("model".into(), take(&mut self.curves))]
    }
}

/// Fits a transiting companion at each period of `settings.model`.
pub fn fit(curve: &LightCurve, settings: &Settings, monitor: &dyn Monitor) -> Result<Fit> {
    let data = Series::of(curve);
    let problem = Problem { curve, data: &data, monitor, seed: settings.seed };
    let planner = Planner::new(problem, settings)?;
    planner.check_every_name()?;
    let located = locate::locate_in(problem, settings)?;
    let absent: Vec<String> =
        located.transits.iter().filter_map(|found| found.clone().err()).collect();
    if absent.is_empty() {
        return fit_transits(problem, settings, &planner, &located, true);
    }
    let advice = if absent.len() < located.transits.len() {
        "; leave that period out to fit the others"
    } else {
        ""
    };
    Ok(Fit { verdict: absent.join("; ") + advice, ..unfitted(problem, settings, &located)? })
}

/// Fits the transits that [`locate`] found, on circular orbits. `settings.model` lists only the
/// periods that have one, and may hold priors on parameters that this model lacks.
pub(crate) fn fit_circular(
    curve: &LightCurve,
    settings: &Settings,
    located: &Located,
    monitor: &dyn Monitor,
) -> Result<Fit> {
    let data = Series::of(curve);
    let problem = Problem { curve, data: &data, monitor, seed: settings.seed };
    fit_transits(problem, settings, &Planner::new(problem, settings)?.circular(), located, false)
}

/// What a result says before anything is fitted.
fn unfitted(
    Problem { curve, data, .. }: Problem,
    settings: &Settings,
    located: &Located,
) -> Result<Fit> {
    Ok(Fit {
        time_system: curve.time_system,
        time_zero: curve.time_zero,
        segments: data.iter().map(|points| curve.segments[points.segment].label.clone()).collect(),
        points: data.iter().map(|points| points.time.len()).sum(),
        notices: [
            readings(&settings.model, &settings.model.period_priors()?),
            located.notices.clone(),
        ]
        .concat(),
        ..Fit::default()
    })
}

fn fit_transits(
    problem: Problem,
    settings: &Settings,
    planner: &Planner,
    located: &Located,
    check_names: bool,
) -> Result<Fit> {
    let mut fit = unfitted(problem, settings, located)?;
    let transits: Vec<Transit> = located.transits.iter().flatten().cloned().collect();
    let Planned { plan, bins, estimate, noise } =
        planner.plan(&transits, located.estimate.clone(), &mut fit.notices)?;
    if check_names {
        planner.check_names(&plan.model)?;
    }
    let (posterior, peak) = start::climb(problem, &plan, &bins, noise, &estimate)?;
    if peak.point.is_empty() || peak.point.len() >= fit.points {
        return Err(Error::Setting(format!(
            "{} free parameters cannot be fitted to {} points",
            peak.point.len(),
            fit.points
        )));
    }
    if !posterior.all_transit(&peak.point) {
        return Err(impossible(&posterior));
    }
    if noise.is_none() {
        fit.notices.push(format!(
            "the noise that this star needs is {}; --noise chooses another",
            posterior.noise.process.describe()
        ));
    }
    let run = sample(&posterior, &peak, &settings.fit)?;
    fit.snr = transits.iter().map(|transit| transit.snr).collect();
    Ok(summarise(&posterior, run, &settings.fit, fit))
}

fn sample(posterior: &Posterior, peak: &mcmc::Peak, options: &FitOptions) -> Result<Run> {
    let Problem { monitor, seed, .. } = posterior.problem;
    monitor.stage("Sampling", options.ess as u64);
    let goal = Goal {
        chains: options.chains,
        rhat: RHAT_GOAL,
        ess: options.ess as f64,
        max_steps: options.max_steps,
    };
    let mut shown = 0;
    let progress = |ess: f64| {
        let reached = (ess as u64).clamp(shown, options.ess as u64);
        monitor.advance(reached - std::mem::replace(&mut shown, reached));
    };
    mcmc::sample(posterior, peak, goal, seed, progress).map_err(|failure| match failure {
        Failure::Interrupted => Error::Cancelled,
        Failure::NoStart => impossible(posterior),
    })
}

/// The error for priors that rule out the transit in the data.
fn impossible(posterior: &Posterior) -> Error {
    let options = &posterior.model.host.options;
    let names = options.priors.keys().chain(options.fix.iter().map(|fix| &fix.name));
    Error::Setting(format!(
        "no orbit near the observed transit is possible under the priors on {}",
        names.map(String::as_str).collect::<Vec<_>>().join(", ")
    ))
}

fn summarise(posterior: &Posterior, run: Run, options: &FitOptions, mut fit: Fit) -> Fit {
    let Run { draws, diagnostics, worst, converged, steps, .. } = run;
    let mut samples = posterior.columns(&draws);
    let ln_likelihood = draws.extras.last().cloned().unwrap_or_default();
    let count = ln_likelihood.len();
    let best =
        (0..count).max_by(|&a, &b| ln_likelihood[a].total_cmp(&ln_likelihood[b])).unwrap_or(0);
    for ((name, column), diagnostics) in samples.iter().zip(diagnostics) {
        let is_angle = name.starts_with("omega_deg") && diagnostics.is_some();
        if let Some(summary) =
            if is_angle { Summary::on_circle(column, 0.0, 360.0) } else { Summary::of(column) }
        {
            fit.parameters.insert(name.clone(), summary);
            fit.best.insert(
                name.clone(),
                if column[best].is_finite() { column[best] } else { summary.median },
            );
            fit.diagnostics.extend(diagnostics.map(|found| (name.clone(), found)));
        }
    }
    for parameter in posterior.coordinates.parameters().map(|index| &posterior.parameters[index]) {
        fit.priors.insert(parameter.name.clone(), parameter.describe_prior());
    }
    fit.notices.extend(notices::prior_tensions(posterior, &fit.parameters));
    fit.notices.extend(notices::mass_limits(posterior, &samples));
    fit.notices.extend(density_tensions(&posterior.model.host.star, &fit.parameters));
    let point: Vec<f64> = draws.coordinates.iter().map(|column| column[best]).collect();
    let (curves, chi2) = curves::curves(posterior, &posterior.values(&point));
    samples.push(("ln_likelihood".to_owned(), ln_likelihood));
    samples.push((
        "chain".to_owned(),
        (0..count).map(|draw| (1 + draw * draws.chains / count) as f64).collect(),
    ));
    let figures = format!(
        "R̂ is at most {:.3} and the effective sample size at least {:.0}",
        worst.rhat.min(99.0),
        worst.ess
    );
    let verdict = if converged {
        format!("converged: {figures}")
    } else {
        let slow = fit
            .diagnostics
            .iter()
            .filter(|(_, found)| found.rhat >= RHAT_GOAL || found.ess < options.ess as f64);
        let names: Vec<&str> = slow.map(|(name, _)| name.as_str()).collect();
        format!(
            "NOT converged after {steps} steps of each chain, so do not quote these values: {figures}; short of the goal are {}. Raise --max-steps or narrow the priors",
            names.join(", ")
        )
    };
    Fit {
        verdict,
        transit_found: true,
        converged,
        rhat_max: Some(worst.rhat),
        ess_min: Some(worst.ess),
        reduced_chi2: Some(chi2 / (fit.points - point.len()) as f64),
        models: posterior
            .model
            .companions
            .iter()
            .map(|companion| companion.kind.to_string())
            .collect(),
        noise: Some(posterior.noise.process),
        bins: posterior.bins.iter().map(|bins| bins.time.len()).sum(),
        chains: draws.chains,
        steps,
        samples,
        curves,
        ..fit
    }
}
