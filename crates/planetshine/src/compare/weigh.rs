//! The evidence of one model.
//!
//! The sampler works at one setting of the red noise, the anchor. For a few posterior draws the
//! noise is then integrated over, which corrects the evidence exactly. If that correction differs
//! much from draw to draw, the anchor was a poor one for this model: it moves, and the sampler runs
//! again.

use std::sync::Arc;

use planetshine_sampling::{
    Axis, Effort, Estimate, Integrand, Near, Points, Stream, evidence, evidence_near, resample,
};
use planetshine_simd::column;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::climb::Guess;
use super::coordinates::{Coordinates, Placed};
use super::correction::{Care, Ratio, correct};
use super::integrand::{ModelIntegrand, Scored};
use super::periods::best_frequency;
use super::posterior::{Posterior, heavy_weights, planet_share};
use super::red_noise::{NoiseModel, NoisePosterior, ROUGH_TOLERANCE};
use super::start::Start;
use super::study::{Entry, Study, sampling_failure};
use super::table::Hypothesis;
use super::trials::{Choice, Trials};
use super::view::View;
use crate::Result;
use crate::likelihood::{Compressed, WHITE};
use crate::model::{Model, Values};

/// The posterior samples that are kept, at the default effort.
const SAMPLES: f64 = 2000.0;
/// The draws from the prior that measure how much of it is possible, and how much is planets.
const PRIOR_DRAWS: usize = 4096;
/// The anchor moves at most this many times.
const MOST_MOVES: usize = 2;
/// It stays after a run of so many likelihoods, at the default effort.
const DEAR_RUN: f64 = 4e5;
/// A quick run that ends this far below the best ln Z is not sharpened.
pub(super) const FAR_BEHIND: f64 = 60.0;
/// A peak that needs a start is narrow, and takes this many halvings of the volume for each axis.
const NEAR_LEVELS: usize = 10;
/// On an eccentric orbit its samples are dear, so it gets one attempt fewer, and its ln Z may err by so many times more.
const NEAR_LEEWAY: f64 = 2.5;
/// The live points of a scout, and its rounds of importance sampling.
const SCOUTS: (usize, usize) = (48, 2);
/// The draws of the anchor's noise that may serve `null` too.
const NULL_DRAWS: usize = 256;
/// The standard error of ln Z for spots.
const SPOT_TOLERANCE: f64 = 0.1;
/// Two estimates differ by more only where the rough likelihood has a false peak.
const MOST_HEADROOM: f64 = 20.0;

/// One model's evidence and posterior.
pub(super) struct Weighed {
    pub estimate: Estimate,
    pub converged: bool,
    /// The error of ln Z from harmonics that were left out, which no more sampling would cut.
    pub truncation: f64,
    pub rss: f64,
    pub max_ln_likelihood: f64,
    pub parameter_count: usize,
    pub calls: usize,
    pub posterior: Posterior,
    /// The share of the prior in which a companion is a planet.
    pub prior_planet_share: f64,
    /// The sample of least χ².
    pub best: Values,
    /// The posterior of the noise.
    pub noise: NoisePosterior,
    /// Where the anchor moved to, if it did.
    pub anchor: Option<NoisePosterior>,
    /// That sample, as a start for a climb.
    pub peak: Start,
    /// Where the sampler looked, if not everywhere.
    guess: Option<Guess>,
}

/// The best model so far, and the noise that it leaves.
pub(super) struct Lead<'a> {
    pub ln_z: f64,
    pub noise: &'a NoisePosterior,
}

impl Weighed {
    /// The most probability that the model might gain, if it now has this `ln_probability`.
    pub fn doubt(&self, ln_probability: f64) -> f64 {
        ln_probability.exp() * self.headroom().exp_m1()
    }

    /// The most that its ln Z might be too low: three standard errors, but a large error is the gap
    /// between two estimates.
    pub fn headroom(&self) -> f64 {
        self.estimate.error.min(MOST_HEADROOM) + 2.0 * self.estimate.error.min(1.0)
    }
}

/// The model with the highest evidence.
pub(super) fn best(among: &[usize], weighed: &[Weighed]) -> usize {
    let height = |index: &usize| weighed[*index].estimate.ln_z;
    among.iter().copied().max_by(|a, b| height(a).total_cmp(&height(b))).unwrap_or_default()
}

/// How far a model is followed.
#[derive(Clone, Copy)]
pub(super) enum Depth<'a> {
    /// As [`Self::Quick`], to find the noise that the model leaves.
    Pilot,
    /// Far enough to tell whether it matters beside one of this ln Z. For most models that is to the end.
    Quick(f64),
    /// Only to give a climb its start, where nested sampling will not reach the peak.
    Scout(f64),
    /// As [`Self::Quick`], near a guess and under the noise of the best model so far.
    Near(&'a Guess, &'a Lead<'a>),
    /// Until it converges, from where a quick run left off if there was one.
    Thorough(Option<&'a Weighed>),
    /// Some way further, for a model that cannot matter but that the user asked for.
    Further(&'a Weighed),
}

/// `shared` holds the data in the study's view and under its anchor, or else as [`Depth::Near`] has them.
pub(super) fn weigh(
    study: &Study,
    entry: &Entry,
    shared: &dyn Compressed,
    depth: Depth,
) -> Result<Weighed> {
    let random = &mut study.stream(&entry.name);
    let Some(model) = &entry.model else { return weigh_noise(study, entry, depth, random) };
    let (mut anchor, series) = (&study.anchor, &study.series);
    let own_trials = match entry.hypothesis {
        Hypothesis::BinaryAtTwice => Some(study.view.trials.doubled()),
        Hypothesis::Pulsation if study.view.trials.pool.is_some() => {
            anchor = &study.null;
            let periods: Vec<_> =
                study.companions.iter().map(|companion| companion.period_days).collect();
            Some(Trials::new(
                &study.scan(&periods, &anchor.kernel, &series.flux, random)?,
                &Choice::certain(0),
                None,
                random,
            ))
        }
        _ => None,
    };
    let own_view = own_trials.map(|trials| View { trials: Arc::new(trials), ..study.view });
    let (ln_possible, prior_planet_share) = survey_prior(study, entry, model, random)?;
    let (mut moved, guess, mut calls) = match depth {
        Depth::Thorough(Some(quick)) | Depth::Further(quick) => {
            (quick.anchor.clone(), quick.guess.as_ref(), quick.calls)
        }
        Depth::Near(guess, lead) => (Some(lead.noise.clone()), Some(guess), 0),
        _ => (None, None, 0),
    };
    let view = own_view.as_ref().or(guess.map(|guess| &guess.view)).unwrap_or(&study.view);
    let trials = &*view.trials;
    let (everywhere, is_focused) = (Near::default(), guess.is_none_or(|guess| guess.is_focused));
    let coordinates = Coordinates::new(model, Some(trials), series.reference_time, is_focused);
    let is_quick =
        matches!(depth, Depth::Pilot | Depth::Quick(_) | Depth::Scout(_) | Depth::Near(..));
    let mut effort = match depth {
        Depth::Pilot | Depth::Quick(_) => study.effort.quick(),
        Depth::Scout(_) => {
            Effort { live_points: SCOUTS.0, rounds: SCOUTS.1, ..study.effort.quick() }
        }
        Depth::Near(..) => Effort { levels_per_axis: NEAR_LEVELS, ..study.effort.quick() },
        Depth::Further(_) => Effort { attempts: 1, ..study.effort },
        Depth::Thorough(_) => study.effort,
    };
    if guess.is_some() && entry.has(|kind| kind.eccentric) {
        (effort.tolerance, effort.attempts) =
            (NEAR_LEEWAY * effort.tolerance, effort.attempts.max(2) - 1);
    }
    let ln_best = match depth {
        Depth::Quick(ln_best) | Depth::Scout(ln_best) if study.options.models.is_empty() => {
            Some(ln_best)
        }
        Depth::Near(_, lead) => Some(lead.ln_z),
        _ => None,
    };

    for moves in 0.. {
        let anchor = moved.as_ref().unwrap_or(anchor);
        let is_near = matches!(depth, Depth::Near(..));
        let has_moved = if is_near { moves > 0 } else { moved.is_some() };
        let own = (has_moved || own_view.is_some()).then(|| study.compress(view, &anchor.kernel));

        let mut integrand = ModelIntegrand::new(
            model,
            &coordinates,
            own.as_deref().unwrap_or(shared),
            &study.noise.scale,
            study.monitor,
        );
        if let Some(ln_best) = ln_best {
            // The sampler's likelihood leaves out the determinant.
            effort.hopeless_below =
                ln_best + 0.5 * series.misfit(&anchor.kernel, &series.flux).ln_det - FAR_BEHIND;
        }
        let near = guess.map_or(&everywhere, |guess| &guess.near);
        let run = evidence_near(&mut integrand, near, effort, random)
            .map_err(|failure| sampling_failure(&entry.name, failure))?;
        calls += run.calls;
        if integrand.best.1.is_empty() {
            // A hopeless run has seen only the rough likelihood.
            integrand.ln_likelihood(&run.samples.select(&resample(&run.weights, 64, random)));
        }
        let ln_z = run.estimate.ln_z - ln_possible + entry.ln_search;
        let care = match (depth, ln_best) {
            (Depth::Pilot, _) => Care::Own,
            _ if is_near && run.estimate.ln_z < effort.hopeless_below => Care::Least,
            (_, Some(ln_best)) => Care::Unless(ln_best - ln_z),
            _ => Care::Full,
        };
        let noise = correct(study, &integrand, &run, anchor, care, random)?;
        let is_settled = noise.ratio.is_settled();
        let may_move = moves < if is_quick { 1 } else { MOST_MOVES }
            && (run.calls as f64) < DEAR_RUN * study.options.effort;
        let mut drawn = resample(
            &run.weights,
            (SAMPLES * study.options.effort.clamp(1.0, 20.0)) as usize,
            random,
        );
        drawn.shuffle(random);
        let points = run.samples.select(&drawn);
        let Scored { values, trials: drawn_trials, misfit, .. } = integrand.score(&points, false);

        if !is_settled && !noise.hopeless && may_move {
            moved = Some(noise.posterior);
            continue;
        }
        let error = run
            .estimate
            .error
            .hypot(noise.ratio.estimate.error)
            .hypot(trials.sampling_error(&drawn_trials));
        let mut posterior = Posterior::of_model(model, &values);
        add_noise(&mut posterior, &study.noise, &noise.posterior, &misfit, random);
        posterior.rss = study.noise.parameters.is_empty().then_some(misfit);
        return Ok(Weighed {
            estimate: Estimate { ln_z: ln_z + noise.ratio.estimate.ln_z, error },
            converged: run.converged && (is_settled || !is_quick),
            truncation: integrand.truncation_error(&points.slice(0..32)),
            rss: noise.rss,
            max_ln_likelihood: noise.max_ln_likelihood,
            parameter_count: coordinates.free_parameters() + noise_parameters(&study.noise),
            calls,
            posterior,
            prior_planet_share,
            peak: Start::at(&coordinates, &integrand.best.1, &noise.best),
            best: noise.best,
            noise: noise.posterior,
            anchor: moved,
            guess: guess.cloned(),
        });
    }
    unreachable!("the anchor moves only so often")
}

/// `null` and `spots`, which have nothing but noise.
fn weigh_noise(study: &Study, entry: &Entry, depth: Depth, random: &mut Stream) -> Result<Weighed> {
    let series = &study.series;
    let (model, estimate, noise) = match entry.hypothesis {
        Hypothesis::Spots => integrate_spots(study, depth, random)?,
        _ => {
            let (estimate, noise) = integrate_null(study, random)?;
            (study.noise.clone(), estimate, noise)
        }
    };
    let is_rough = matches!((depth, &entry.hypothesis), (Depth::Quick(_), Hypothesis::Spots));
    let mut posterior = Posterior::default();
    add_noise(&mut posterior, &model, &noise, &vec![noise.misfit; SAMPLES as usize], random);
    Ok(Weighed {
        estimate: Estimate { ln_z: estimate.ln_z + entry.ln_search, ..estimate },
        converged: !is_rough && noise.estimate.error < 2.0 * ROUGH_TOLERANCE,
        truncation: 0.0,
        rss: series.misfit(&WHITE, &series.flux).chi_square,
        max_ln_likelihood: noise.max_ln_likelihood,
        parameter_count: noise_parameters(&model),
        calls: 0,
        posterior,
        prior_planet_share: 0.0,
        best: Values::default(),
        noise,
        anchor: None,
        peak: Start::default(),
        guess: None,
    })
}

/// The evidence of spots. Their overtones are costly, so a quick run tries them at one setting only.
fn integrate_spots(
    study: &Study,
    depth: Depth,
    random: &mut Stream,
) -> Result<(NoiseModel, Estimate, NoisePosterior)> {
    let (series, flux, monitor) = (&study.series, &study.series.flux, study.monitor);
    let (period, guess) = (study.companions[0].period_days, 1.0 / best_frequency(&study.cells[0]));
    let mut model = study.noise.with_spots(series, &study.host.options, period, guess)?.rough();
    let plain = match (depth, &study.shapes) {
        (Depth::Thorough(Some(quick)) | Depth::Further(quick), None) => quick.noise.clone(),
        // Spots seldom matter beside a transit.
        (Depth::Quick(_), Some(_)) => {
            model.integrate_from_afar(series, flux, None, random, monitor)?
        }
        _ => model.integrate_twice(series, flux, &study.anchor, random, monitor)?,
    };
    let without = model.ln_likelihood(series, &plain.kernel, flux);
    (model.overtones, model.tolerance) = (true, SPOT_TOLERANCE);
    if let Depth::Quick(_) = depth {
        let gain = model.ln_likelihood(series, &plain.kernel, flux) - without;
        let error = plain.estimate.error.hypot(ROUGH_TOLERANCE + 0.5 * gain.abs());
        return Ok((model, Estimate { ln_z: plain.estimate.ln_z + gain, error }, plain));
    }
    let noise = model.afforded_by(series).integrate(series, flux, Some(&plain), random, monitor)?;
    Ok((model, Estimate { error: study.error_beside_anchor(&noise), ..noise.estimate }, noise))
}

/// The evidence of no signal: by the anchor's samples if they serve, so that its error cancels.
fn integrate_null(study: &Study, random: &mut Stream) -> Result<(Estimate, NoisePosterior)> {
    let Study { noise, series, null, anchor, .. } = study;
    if noise.parameters.is_empty() {
        return Ok((null.estimate, null.clone()));
    }
    let signals = [&series.flux; NULL_DRAWS / 2];
    let shared = Ratio::of(&noise.integrate_nearby(series, anchor, &signals, 2, random));
    if shared.is_settled() {
        return Ok((shared.estimate, null.clone()));
    }
    let own = noise.integrate(series, &series.flux, Some(null), random, study.monitor)?;
    Ok((Estimate { error: study.error_beside_anchor(&own), ..own.estimate }, own))
}

fn noise_parameters(noise: &NoiseModel) -> usize {
    noise
        .parameters
        .iter()
        .chain([&noise.level])
        .filter(|parameter| !parameter.prior.is_fixed())
        .count()
}

fn add_noise(
    posterior: &mut Posterior,
    model: &NoiseModel,
    noise: &NoisePosterior,
    misfit: &[f64],
    random: &mut Stream,
) {
    let mut values = noise.draw(misfit.len(), random);
    let level = model.scale.draw(misfit, std::iter::repeat_with(|| random.random()));
    values.columns.push(column!(level => 1e6 * level));
    for (parameter, column) in model.parameters.iter().chain([&model.level]).zip(values.columns) {
        posterior.add_parameter(parameter, column);
    }
}

/// What multiplies the parameters' own priors, as a likelihood.
struct Constraint<'a>(&'a Model, &'a Coordinates<'a>);

impl Constraint<'_> {
    fn at(&self, points: &Points) -> (Values, Vec<f64>) {
        let Placed { values, orbits, .. } = self.1.place(points);
        let ln_constraint = self.0.ln_constraint(&values, &orbits);
        (values, ln_constraint)
    }
}

impl Integrand for Constraint<'_> {
    fn axes(&self) -> Vec<Axis> {
        self.1.axes.clone()
    }

    fn ln_likelihood(&mut self, points: &Points) -> Option<Vec<f64>> {
        Some(self.at(points).1)
    }
}

/// ln of the normalisation that the model's constraints cost its prior, and the prior's share of
/// planets.
fn survey_prior(
    study: &Study,
    entry: &Entry,
    model: &Model,
    random: &mut Stream,
) -> Result<(f64, f64)> {
    let coordinates = Coordinates::new(model, None, study.series.reference_time, false);
    let mut constraint = Constraint(model, &coordinates);
    let (mut values, ln_constraint) =
        constraint.at(&Points::from_prior(&coordinates.axes, PRIOR_DRAWS, random));
    let possible: Vec<usize> =
        (0..PRIOR_DRAWS).filter(|&draw| ln_constraint[draw].is_finite()).collect();
    let mut ln_possible = (possible.len() as f64 / PRIOR_DRAWS as f64).ln();
    values = values.select(&possible);
    if !model.constraints.is_empty() || possible.len() < PRIOR_DRAWS / 2 {
        let run = evidence(&mut constraint, study.effort, random)
            .map_err(|failure| sampling_failure(&entry.name, failure))?;
        ln_possible = run.estimate.ln_z;
        values = constraint.at(&run.samples.select(&resample(&run.weights, PRIOR_DRAWS, random))).0;
    }
    Ok((ln_possible, planet_share(&heavy_weights(model, &values))))
}
