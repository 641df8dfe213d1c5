//! The parameters of the red noise, integrated over for one signal.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use planetshine_sampling::{
    Axis, Estimate, Integrand, Mixture, Points, Prior, Stream, frugal_evidence, ln_sum_exp,
    normalised, resample,
};
use planetshine_simd::{column, ln};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::CompareOptions;
use super::focus::Scale;
use super::study::sampling_failure;
use crate::likelihood::celerite::Kernel;
use crate::likelihood::{Misfit, Noise, NoiseScale, Series, Signal, WHITE};
use crate::model::{Declaration, ModelOptions, Parameter, Physics, Values, settle};
use crate::prepare::robust::cadence;
use crate::{Monitor, Result};

/// The standard error of ln Z from an integral over the noise, at the default effort.
const TOLERANCE: f64 = 0.05;
/// The same, where it is enough to have found the peak.
pub(super) const ROUGH_TOLERANCE: f64 = 0.3;
/// The most rounds of the sampler; and the most on a long series, once an excerpt has shown the way.
const ROUNDS: (usize, usize) = (40, 12);
/// The peak of a long series is first found on this many of its points.
const EXCERPT: usize = 3000;

/// The gain in ln L for which a slower scale of noise is followed up.
const SLOWER_GAIN: f64 = 3.0;

/// The patterns on fully convective and on chemically peculiar stars last for decades.
const OLDEST_SPOTS_DAYS: f64 = 1e4;
/// The spots' overtones over their own amplitude: the middles of even steps in ln from 0.3% to 30%.
const OVERTONES: [f64; 5] = [0.0048, 0.012, 0.03, 0.075, 0.19];
/// The draws that carry a posterior over to a model with more parameters.
const START_DRAWS: usize = 400;

/// White noise of unknown level, and perhaps a damped oscillator on top: granulation, or any slow
/// drift. The oscillator cannot ring, so its posterior has one peak. A star that shows both gets a
/// second, faster one.
#[derive(Clone)]
pub(super) struct NoiseModel {
    /// The white level, in ppm.
    pub level: Parameter,
    pub scale: NoiseScale,
    /// The oscillator's amplitude over the white level, period and quality; or none at all. The
    /// faster one adds its amplitude and its share of that period. For spots there follow their
    /// amplitude, period, quality and share at half the period.
    pub parameters: Vec<Parameter>,
    /// For spots: the mean and variance of a guess at their period.
    rotation: Option<(f64, f64)>,
    /// Whether the spots have a steady third and fourth harmonic, as a long-lived pattern does.
    pub overtones: bool,
    /// The standard error of ln Z at which to stop.
    pub tolerance: f64,
    pub most_rounds: usize,
}

/// The noise given one signal.
#[derive(Clone)]
pub(super) struct NoisePosterior {
    /// ln of the likelihood, integrated over the noise.
    pub estimate: Estimate,
    /// The best setting, with its χ² and ln L.
    pub kernel: Kernel,
    pub misfit: f64,
    pub max_ln_likelihood: f64,
    samples: Values,
    weights: Vec<f64>,
    ln_likelihoods: Vec<f64>,
    mixture: Option<Mixture>,
}

impl NoiseModel {
    pub fn new(
        series: &Series,
        options: &ModelOptions,
        comparison: &CompareOptions,
    ) -> Result<Self> {
        let level_ppm = match options.physics {
            Physics::Placek2014 => Prior::Uniform { lo: 1.0, hi: 100.0 },
            Physics::Modern => Prior::LogUniform { lo: 1e4 * series.noise, hi: 1e8 * series.noise },
        };
        let level = parameter(options, "noise_ppm", level_ppm)?;
        let in_flux = level.prior.scaled(1e-6).filter(|prior| prior.bounds().1 > 0.0);
        let in_flux = in_flux.ok_or_else(|| {
            crate::Error::Setting(format!("noise_ppm cannot have the prior {}", level.prior))
        })?;
        let scale = NoiseScale::new(
            in_flux,
            series.freedom(),
            series.misfit(&WHITE, &series.flux).chi_square,
        );
        let parameters =
            if comparison.red_noise { oscillator(series, options)? } else { Vec::new() };
        Ok(Self {
            level,
            scale,
            parameters,
            rotation: None,
            overtones: false,
            tolerance: TOLERANCE / comparison.effort.sqrt(),
            most_rounds: ROUNDS.0,
        })
    }

    /// This noise, integrated only until its peak is found.
    pub fn rough(&self) -> Self {
        Self { tolerance: ROUGH_TOLERANCE, ..self.clone() }
    }

    /// This noise, with fewer rounds if the series is long.
    pub fn afforded_by(&self, series: &Series) -> Self {
        let most_rounds = if series.points() > 2 * EXCERPT { ROUNDS.1 } else { self.most_rounds };
        Self { most_rounds, ..self.clone() }
    }

    /// This red noise with the faster oscillator.
    pub fn with_two_scales(&self, series: &Series, options: &ModelOptions) -> Result<Self> {
        let mut parameters = oscillator(series, options)?;
        parameters.extend([
            parameter(options, "red_noise_fast_ratio", Prior::LogUniform { lo: 0.01, hi: 3000.0 })?,
            parameter(options, "red_noise_fast_share", Prior::LogUniform { lo: 0.001, hi: 0.3 })?,
        ]);
        Ok(Self { parameters, ..self.clone() })
    }

    /// This noise with spots on top, whose rotation `period` is probably near `guess_days`.
    pub fn with_spots(
        &self,
        series: &Series,
        options: &ModelOptions,
        period: Prior,
        guess_days: f64,
    ) -> Result<Self> {
        let mut spotted = self.clone();
        if spotted.parameters.is_empty() {
            spotted.parameters = oscillator(series, options)?;
        }
        spotted.parameters.extend([
            parameter(options, "spot_ratio", Prior::LogUniform { lo: 0.01, hi: 3000.0 })?,
            parameter(options, "period_days", period)?,
            // Spots last for about Q/π rotations.
            parameter(
                options,
                "spot_quality",
                Prior::LogUniform {
                    lo: 2.0,
                    hi: (PI * OLDEST_SPOTS_DAYS / period.bounds().0).max(20.0).round(),
                },
            )?,
            parameter(options, "spot_fraction", Prior::LogUniform { lo: 0.01, hi: 10.0 })?,
        ]);
        spotted.rotation =
            Some((guess_days, (guess_days * guess_days / series.span_days()).powi(2)));
        Ok(spotted)
    }

    /// Integrates from a `similar` posterior, which may lack the last parameters, and again from the
    /// prior. A run that ends on a minor peak comes out too low, so the higher one counts. A long
    /// series gets the second run only if the first does not settle.
    pub fn integrate_twice(
        &self,
        series: &Series,
        signal: &Signal,
        similar: &NoisePosterior,
        random: &mut Stream,
        monitor: &dyn Monitor,
    ) -> Result<NoisePosterior> {
        let Some(known) = &similar.mixture else {
            return self.integrate_from_afar(series, signal, None, random, monitor);
        };
        let axes = self.axes();
        let known = known.draw(0, START_DRAWS, random);
        let mut points = Points::from_prior(&axes, known.count(), random);
        points.columns.iter_mut().zip(known.columns).for_each(|(own, known)| *own = known);
        let mixture = Mixture::around(&axes, &points, &normalised(&vec![0.0; points.count()]));
        let start = NoisePosterior { mixture: Some(mixture), ..similar.clone() };
        let led = self.integrate_from_afar(series, signal, Some(&start), random, monitor)?;
        if series.points() > 4 * EXCERPT && led.estimate.error <= 2.0 * self.tolerance {
            return Ok(led);
        }
        let fresh = self.integrate_from_afar(series, signal, None, random, monitor)?;
        let at_least = |found: &NoisePosterior| found.estimate.ln_z - 3.0 * found.estimate.error;
        Ok(if at_least(&led) > at_least(&fresh) { led } else { fresh })
    }

    /// A start for two scales in which the oscillator of the posterior for `one` is the faster, if
    /// a slower one beside it does better than the posterior for `two` has. A run from the prior
    /// tends to settle the first oscillator where most of the points want it, and never looks.
    pub fn with_slower_scale(
        &self,
        series: &Series,
        signal: &Signal,
        one: &NoisePosterior,
        two: &NoisePosterior,
        random: &mut Stream,
    ) -> Option<NoisePosterior> {
        let Kernel::Oscillators { terms: [fast @ [sigma, days, quality], ..], .. } = one.kernel
        else {
            return None;
        };
        let longest = self.parameters[1].prior.bounds().1;
        let periods = std::iter::successors(Some(4.0 * days), |days| Some(2.5 * days))
            .take_while(|&days| days < longest);
        let slow = periods.flat_map(|days| [0.1, 0.3, 1.0].map(|share| [share * sigma, days, 0.5]));
        let height = |kernel: Kernel| self.ln_likelihood(series, &kernel, signal);
        let tried = slow.map(|slow| (height(oscillators(&[slow, fast])), slow));
        let (highest, slow) = tried.max_by(|a, b| a.0.total_cmp(&b.0))?;
        if highest < height(two.kernel) + SLOWER_GAIN {
            return None;
        }
        // An overdamped oscillator falls off from a longer period than its own.
        let guess = [slow[0], slow[1], slow[2], sigma, days * (0.7 / quality).sqrt() / slow[1]];
        let free = self.parameters.iter().zip(guess).filter(|(own, _)| !own.prior.is_fixed());
        let columns = free.map(|(own, guess)| {
            let near = |_| own.prior.cdf(guess * random.random_range(-0.6..0.6_f64).exp());
            (0..START_DRAWS).map(near).map(|share| share.clamp(0.01, 0.99) - 0.5).collect()
        });
        let mixture = Mixture::around(
            &self.axes(),
            &Points { columns: columns.collect() },
            &normalised(&[0.0; START_DRAWS]),
        );
        Some(NoisePosterior { mixture: Some(mixture), ..two.clone() })
    }

    /// Each is a share of its prior, less a half. The ridges between amplitudes and periods are
    /// straight in those.
    fn axes(&self) -> Vec<Axis> {
        self.parameters
            .iter()
            .filter(|parameter| !parameter.prior.is_fixed())
            .map(|_| Axis::Periodic)
            .collect()
    }

    /// Integrates from a `start` that may be far from the peak, or from the prior.
    pub fn integrate_from_afar(
        &self,
        series: &Series,
        signal: &Signal,
        start: Option<&NoisePosterior>,
        random: &mut Stream,
        monitor: &dyn Monitor,
    ) -> Result<NoisePosterior> {
        if series.points() <= 2 * EXCERPT || self.axes().is_empty() {
            return self.integrate(series, signal, start, random, monitor);
        }
        let part = series.excerpt(signal, EXCERPT);
        let scale =
            self.scale.for_other(part.freedom(), part.misfit(&WHITE, &part.flux).chi_square);
        let mut near =
            Self { scale, ..self.rough() }.integrate(&part, &part.flux, start, random, monitor)?;
        // What is slow or rare may not show in the excerpt.
        if let Some((mixture, known)) =
            near.mixture.as_mut().zip(start.and_then(|own| own.mixture.clone()))
        {
            mixture.merge(known);
        }
        self.afforded_by(series).integrate(series, signal, Some(&near), random, monitor)
    }

    /// Integrates over the parameters, starting from the posterior for a `similar` signal.
    pub fn integrate(
        &self,
        series: &Series,
        signal: &Signal,
        similar: Option<&NoisePosterior>,
        random: &mut Stream,
        monitor: &dyn Monitor,
    ) -> Result<NoisePosterior> {
        let mut integrand = NoiseIntegrand { model: self, series, signal, monitor };
        let (estimate, points, weights, ln_integrands, mixture);
        if integrand.axes().is_empty() {
            (points, weights, mixture) = (Points::empty(0), vec![1.0], None);
            let kernel = kernel(&self.values(&points).0, 0);
            estimate = Estimate { ln_z: self.ln_likelihood(series, &kernel, signal), error: 0.0 };
            ln_integrands = vec![estimate.ln_z];
        } else {
            let start = similar.and_then(|similar| similar.mixture.as_ref());

            let found =
                frugal_evidence(&mut integrand, start, (self.tolerance, self.most_rounds), random)
                    .map_err(|failure| sampling_failure("the noise", failure))?;
            (estimate, points, weights, ln_integrands, mixture) = (
                found.estimate,
                found.samples,
                found.weights,
                found.ln_likelihood,
                Some(found.mixture),
            );
        }
        let (samples, jacobian) = self.values(&points);
        let ln_likelihoods = column!(ln_integrands, jacobian => ln_integrands - ln(jacobian));
        let best = (0..weights.len())
            .max_by(|&a, &b| ln_likelihoods[a].total_cmp(&ln_likelihoods[b]))
            .unwrap_or_default();
        let kernel = kernel(&samples, best);
        let height = |fit: &Misfit| self.scale.at_best(fit.chi_square) - 0.5 * fit.ln_det;
        let fits = self.misfits(series, &kernel, signal).into_iter();
        let fit = fits.max_by(|a, b| height(a).total_cmp(&height(b))).expect("there is always one");
        let max_ln_likelihood = height(&fit);
        Ok(NoisePosterior {
            estimate,
            kernel,
            misfit: fit.chi_square,
            max_ln_likelihood,
            samples,
            weights,
            ln_likelihoods,
            mixture,
        })
    }

    /// The parameters at points of the standard space, and the Jacobian of each.
    fn values(&self, points: &Points) -> (Values, Vec<f64>) {
        let (mut axes, count) = (points.columns.iter(), points.count().max(1));
        let mut jacobian = vec![1.0; count];
        let columns = self.parameters.iter().map(|parameter| {
            let Some(x) = (!parameter.prior.is_fixed()).then(|| axes.next()).flatten() else {
                return vec![parameter.prior.quantile(0.5); count];
            };
            let shares = column!(x => (x + 0.5).clamp(1e-12, 1.0 - 1e-12));
            match self.rotation.filter(|_| parameter.base == "period_days").zip(Scale::new(
                0,
                1,
                parameter.prior,
            )) {
                Some(((mean, variance), scale)) => {
                    let period;
                    (period, jacobian) =
                        scale.draw(&shares, &vec![mean; count], &vec![variance; count]);
                    period
                }
                None => shares.iter().map(|&share| parameter.prior.quantile(share)).collect(),
            }
        });
        (Values { columns: columns.collect() }, jacobian)
    }

    /// ln L under one setting, integrated over the white level.
    pub fn ln_likelihood(&self, series: &Series, kernel: &Kernel, signal: &Signal) -> f64 {
        let fits = self.misfits(series, kernel, signal).into_iter();
        let each = Vec::from_iter(
            fits.map(|fit| self.scale.ln_likelihood(&[fit.chi_square])[0] - 0.5 * fit.ln_det),
        );
        ln_sum_exp(&each) - (each.len() as f64).ln()
    }

    /// The one fit under a setting, or one for each size of the spots' overtones.
    fn misfits(&self, series: &Series, kernel: &Kernel, signal: &Signal) -> Vec<Misfit> {
        let fit = series.misfit(kernel, signal);
        let (true, &Kernel::Oscillators { count, terms }) = (self.overtones, kernel) else {
            return vec![fit];
        };
        let ([sigma, period_days, _], noise) = (terms[count - 2], Noise::new(series, kernel));
        let harmonics = noise.harmonics(1.0 / period_days, &noise.solve(signal).0);
        let each = OVERTONES.map(|share| {
            let (explained, ln_det) = harmonics.marginalised(3, share * sigma);
            Misfit { chi_square: fit.chi_square - explained, ln_det: fit.ln_det + ln_det }
        });
        each.into()
    }

    /// ln L integrated over the noise, for `signals` that are like the one that has this `posterior`,
    /// from so many draws for `each`. The exponentials are unbiased, and err independently.
    pub fn integrate_nearby(
        &self,
        series: &Series,
        posterior: &NoisePosterior,
        signals: &[&Signal],
        each: usize,
        random: &mut Stream,
    ) -> Vec<f64> {
        let mut drawn = resample(&posterior.weights, each * signals.len(), random);
        drawn.shuffle(random);
        let means = signals.iter().zip(drawn.chunks(each)).map(|(signal, drawn)| {
            let ratios = drawn.iter().map(|&sample| {
                self.ln_likelihood(series, &kernel(&posterior.samples, sample), signal)
                    - posterior.ln_likelihoods[sample]
            });
            ln_sum_exp(&Vec::from_iter(ratios)) - (drawn.len() as f64).ln()
        });
        means.map(|mean| posterior.estimate.ln_z + mean).collect()
    }
}

impl NoisePosterior {
    /// Equally weighted draws of the parameters.
    pub fn draw(&self, count: usize, random: &mut Stream) -> Values {
        self.samples.select(&resample(&self.weights, count, random))
    }
}

fn oscillator(series: &Series, options: &ModelOptions) -> Result<Vec<Parameter>> {
    let longest = series
        .pieces
        .iter()
        .max_by_key(|piece| piece.time.len())
        .map_or(&[][..], |piece| &piece.time);
    let (step, span) = (cadence(longest).max(1e-6), longest[longest.len() - 1] - longest[0]);
    let priors = [
        ("red_noise_ratio", Prior::LogUniform { lo: 0.01, hi: 3000.0 }),
        ("red_noise_days", Prior::LogUniform { lo: 4.0 * step, hi: 2.0 * span.max(4.0 * step) }),
        ("red_noise_quality", Prior::LogUniform { lo: 0.05, hi: 0.8 }),
    ];
    priors.into_iter().map(|(name, prior)| parameter(options, name, prior)).collect()
}

fn parameter(options: &ModelOptions, name: &str, prior: Prior) -> Result<Parameter> {
    settle(
        options,
        name.to_owned(),
        name,
        None,
        Declaration::new(name, prior).within(1e-9, f64::INFINITY),
    )
}

fn kernel(values: &Values, sample: usize) -> Kernel {
    let values: Vec<f64> = values.columns.iter().map(|column| column[sample]).collect();
    let Some((&[sigma, days, quality], mut rest)) = values.split_first_chunk() else {
        return WHITE;
    };
    let mut all = vec![[sigma, days, quality]];
    if let [sigma, share] | [sigma, share, _, _, _, _] = *rest {
        all.push([sigma, share * days, FRAC_1_SQRT_2]);
        rest = &rest[2..];
    }
    if let [sigma, days, quality, fraction] = *rest {
        all.extend([[sigma, days, quality], [sigma * fraction.sqrt(), 0.5 * days, quality]]);
    }
    oscillators(&all)
}

/// Each by its amplitude, period and quality.
fn oscillators(all: &[[f64; 3]]) -> Kernel {
    let terms = std::array::from_fn(|term| all.get(term).copied().unwrap_or_default());
    Kernel::Oscillators { count: all.len(), terms }
}

struct NoiseIntegrand<'a> {
    model: &'a NoiseModel,
    series: &'a Series,
    signal: &'a Signal,
    monitor: &'a dyn Monitor,
}

impl Integrand for NoiseIntegrand<'_> {
    fn axes(&self) -> Vec<Axis> {
        self.model.axes()
    }

    fn ln_likelihood(&mut self, points: &Points) -> Option<Vec<f64>> {
        let (values, jacobian) = self.model.values(points);
        let each = jacobian.iter().enumerate().map(|(sample, jacobian)| {
            (!self.monitor.cancelled()).then(|| {
                self.model.ln_likelihood(self.series, &kernel(&values, sample), self.signal)
                    + jacobian.ln()
            })
        });
        each.collect()
    }
}
