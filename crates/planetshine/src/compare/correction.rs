//! What integrating over the red noise does to a model that was sampled at one setting of it.
//!
//! Most models leave nearly the same noise as the anchor's, and reuse its samples. That is quick,
//! and the error of the anchor's own evidence cancels between them. The others get their own.

use planetshine_sampling::{Estimate, Evidence, Points, Stream, Summary, ln_sum_exp, resample};
use planetshine_simd::column;

use super::integrand::ModelIntegrand;
use super::red_noise::NoisePosterior;
use super::study::Study;
use crate::Result;
use crate::likelihood::{Signal, WHITE};
use crate::model::Values;

/// The fewest and most draws of a model, and their budget in points.
const DRAWS: (usize, usize, usize) = (32, 128, 400_000);
/// The draws of the noise for each of those.
const NOISE_DRAWS: usize = 2;
/// A posterior of the noise serves a model if the correction scatters by no more than this.
const MOST_SCATTER: f64 = 0.5;
/// A model is hopeless if its ln Z is this far below the best, beyond what its scatter could hide.
const HOPELESS: f64 = 15.0;
/// The rounds of sampling the noise that are enough to tell.
const BRIEF_ROUNDS: usize = 5;

/// How carefully to integrate.
#[derive(Clone, Copy)]
pub(super) enum Care {
    /// With the anchor's samples, however ill they serve.
    Least,
    /// Only roughly, if the correction stays far below this.
    Unless(f64),
    Full,
    /// With a posterior of the noise that is the model's own.
    Own,
}

/// The mean of some ratios, from their logarithms.
#[derive(Clone, Copy)]
pub(super) struct Ratio {
    pub estimate: Estimate,
    scatter: f64,
}

impl Ratio {
    pub fn of(ln_ratios: &[f64]) -> Self {
        let scatter = Summary::of(ln_ratios).map_or(f64::INFINITY, |summary| summary.sd);
        let count = ln_ratios.len() as f64;
        let error = ((scatter * scatter).exp_m1() / count).sqrt().min(2.0 * scatter);
        Self { estimate: Estimate { ln_z: ln_sum_exp(ln_ratios) - count.ln(), error }, scatter }
    }

    /// Whether the ratios are even enough for their mean to be trusted.
    pub fn is_settled(&self) -> bool {
        self.scatter <= MOST_SCATTER
    }
}

pub(super) struct Correction {
    /// What to add to ln Z.
    pub ratio: Ratio,
    /// Whether the model was found hopeless, and the noise left rough.
    pub hopeless: bool,
    pub posterior: NoisePosterior,
    /// The sample of least χ².
    pub best: Values,
    pub rss: f64,
    pub max_ln_likelihood: f64,
}

/// Corrects a `run` of the sampler at the `anchor`.
pub(super) fn correct(
    study: &Study,
    integrand: &ModelIntegrand,
    run: &Evidence,
    anchor: &NoisePosterior,
    care: Care,
    random: &mut Stream,
) -> Result<Correction> {
    let (series, noise, monitor) = (&study.series, &study.noise, study.monitor);
    let point = Points::single(&integrand.best.1);
    let best = integrand.score(&point, false).values;
    if noise.parameters.is_empty() {
        let (ln_z, rss) = (-0.5 * series.misfit(&WHITE, &series.flux).ln_det, integrand.best.0);
        return Ok(Correction {
            ratio: Ratio { estimate: Estimate { ln_z, error: 0.0 }, scatter: 0.0 },
            hopeless: false,
            posterior: anchor.clone(),
            best,
            rss,
            max_ln_likelihood: noise.scale.at_best(rss),
        });
    }
    let most = if matches!(care, Care::Full) { DRAWS.1 } else { DRAWS.0 };
    let count = (DRAWS.2 / series.points()).clamp(DRAWS.0, most);
    let count = (count as f64 * study.options.effort.clamp(0.5, 8.0)) as usize;
    let mut points = run.samples.select(&resample(&run.weights, count, random));
    points.append(&point);
    let (mut residuals, misfit) = integrand.residuals(&points);
    let least = residuals.pop().unwrap_or_default();
    let (signals, at_anchor) = (Vec::from_iter(&residuals), noise.scale.ln_likelihood(&misfit));
    let over = |posterior: &NoisePosterior, random: &mut Stream| {
        let integrated = noise.integrate_nearby(series, posterior, &signals, NOISE_DRAWS, random);
        Ratio::of(&column!(integrated, at_anchor => integrated - at_anchor))
    };

    let mut hopeless = matches!(care, Care::Least);
    let (mut posterior, mut ratio) = (anchor.clone(), over(anchor, random));
    let is_own = matches!(care, Care::Own) || !(ratio.is_settled() || hopeless);
    if is_own {
        let typical = mean(&residuals);
        if let Care::Unless(needed) = care {
            let height =
                |start: &NoisePosterior| noise.ln_likelihood(series, &start.kernel, &typical);
            let start = if height(anchor) > height(&study.null) { anchor } else { &study.null };
            let mut brief = noise.rough();
            brief.most_rounds = BRIEF_ROUNDS;
            posterior = brief.integrate(series, &typical, Some(start), random, monitor)?;
            ratio = over(&posterior, random);
            hopeless = ratio.estimate.ln_z + ratio.scatter.powi(2) + HOPELESS < needed;
        }
        if !hopeless {
            posterior = noise.integrate(series, &typical, Some(&posterior), random, monitor)?;
            ratio = over(&posterior, random);
        }
    }
    if is_own || !std::ptr::eq(anchor, &study.anchor) {
        ratio.estimate.error = ratio.estimate.error.hypot(study.error_beside_anchor(&posterior));
    }
    let fit = series.misfit(&posterior.kernel, &least);
    Ok(Correction {
        ratio,
        hopeless,
        best,
        rss: series.misfit(&WHITE, &least).chi_square,
        max_ln_likelihood: noise.scale.at_best(fit.chi_square) - 0.5 * fit.ln_det,
        posterior,
    })
}

fn mean(signals: &[Signal]) -> Signal {
    let share = 1.0 / signals.len() as f64;
    let piece = |index: usize| {
        signals.iter().fold(
            vec![0.0; signals[0][index].len()],
            |total, signal| column!(total, value = signal[index] => value.mul_add(share, total)),
        )
    };
    (0..signals[0].len()).map(piece).collect()
}
