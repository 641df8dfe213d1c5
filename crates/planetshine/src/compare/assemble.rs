//! From each model's evidence and samples to the result: probabilities, averages and period modes.

use std::collections::BTreeMap;

use planetshine_sampling::{Summary, ln_sum_exp, normalised, resample};
use rayon::prelude::*;

use super::curves::curves;
use super::odds::{self, HEAVY, NOISE, PLANET, Share, VARIABLE};
use super::posterior::summaries;
use super::reading::POOR_FIT;
use super::study::{Entry, Study};
use super::table::Hypothesis;
use super::weigh::{Weighed, best};
use super::{Classes, CompanionResult, Comparison, ModelResult, PeriodMode, verdict};
use crate::lightcurve::TimeSystem;
use crate::model::{Columns, Kind, Physics, numbered};

/// The samples of the average over models.
const AVERAGED_SAMPLES: usize = 4000;
/// A model that lacks one of these quantities has it at zero.
const ZERO_IF_ABSENT: [&str; 8] = [
    "eccentricity",
    "e_cos_omega",
    "e_sin_omega",
    "offset_deg",
    "planet_ppm",
    "eclipse_ppm",
    "beaming_ppm",
    "ellipsoidal_ppm",
];
/// There is no verdict if the error of an unconverged model could sway it by more than this.
const TOLERABLE_DOUBT: f64 = 0.05;
/// A transit that only the whole orbit accounts for is reported from this S/N.
const CLEAR_TRANSIT: f64 = 20.0;
/// A period mode is listed from this probability.
const NOTABLE: f64 = 0.01;

/// Free harmonics would add `lack_of_fit` to the ln L of the best model.
pub(super) fn assemble(
    study: &Study,
    time_system: TimeSystem,
    weighed: Vec<Weighed>,
    lack_of_fit: f64,
) -> Comparison {
    let plain = odds::shares(study, &weighed);
    let shares = odds::blurred(study, &weighed, &plain, 0.0);
    // One effect can stand in for another that no model has. The best fit is still the best.
    let leader = &weighed[best(&Vec::from_iter(0..weighed.len()), &weighed)];
    let collides = study.host.options.physics == Physics::Modern
        && leader.posterior.collides(study.companions.len());
    let doubted =
        odds::blurred(study, &weighed, &plain, if collides { f64::INFINITY } else { lack_of_fit });
    let classes = |part: &dyn Fn(&Share, usize) -> f64| {
        let [planet, heavy, variable, noise] = [PLANET, HEAVY, VARIABLE, NOISE]
            .map(|class| shares.iter().map(|share| part(share, class)).sum::<f64>().min(1.0));
        Classes { planet, heavy, variable, noise }
    };
    let (classes, prior_classes) = (
        classes(&|share, class| share.ln_posterior[class].exp()),
        classes(&|share, class| share.prior[class]),
    );
    // The probability of the models in which some companion, at its own period, passes a test.
    let probability = |test: &dyn Fn(usize, &Kind) -> bool| -> f64 {
        let passing = study
            .entries
            .iter()
            .zip(&doubted)
            .filter(|(entry, _)| bodies(entry).any(|(index, kind)| test(index, kind)));
        passing.fold(0.0, |total, (_, share)| total + share.ln_probability().exp()).min(1.0)
    };
    let listed = study
        .entries
        .iter()
        .flat_map(bodies)
        .flat_map(|(_, kind)| &kind.effects)
        .map(|effect| effect.name());
    let names =
        Vec::from_iter(listed.chain(["R", "T", "B", "E", "H", "planet_light", "eccentric"]));
    let effects: BTreeMap<String, f64> = names
        .iter()
        .map(|&name| (name.to_owned(), probability(&|_, kind| shows(kind, name))))
        .collect();
    let tested = names.iter().map(|&name| (name, tested(study, &doubted, name))).collect();

    let samples = average(study, &weighed, &shares);
    let companions = study.companions.iter().enumerate().map(|(index, companion)| {
        let name = numbered("period_days", index, study.companions.len());
        let periods = samples
            .iter()
            .find(|(known, _)| *known == name)
            .map_or(&[][..], |(_, periods)| periods);
        CompanionResult {
            probability: probability(&|own, _| own == index),
            transits: companion.transits,
            period_modes: modes(periods, study.series.span_days()),
        }
    });
    let mut companions: Vec<_> = companions.collect();

    let converged = (0..weighed.len()).all(|index| {
        weighed[index].converged || sway(study, &plain, index, &weighed[index]) <= TOLERABLE_DOUBT
    });

    let with_companion =
        (0..weighed.len()).filter(|&index| bodies(&study.entries[index]).next().is_some());
    let likeliest = with_companion
        .max_by(|&a, &b| shares[a].ln_probability().total_cmp(&shares[b].ln_probability()));
    let drawn = likeliest.and_then(|index| {
        let (Entry { name, model, .. }, Weighed { best: values, noise, .. }) =
            (&study.entries[index], &weighed[index]);
        let reported =
            model.as_ref()?.reported(values).into_iter().map(|(name, column)| (name, column[0]));
        let best = reported.filter(|(_, value)| value.is_finite()).collect();
        Some((name.clone(), best, curves(&study.series, model.as_ref()?, values, &noise.kernel)))
    });
    let (curves_model, best, curves) = drawn.unwrap_or_default();

    if let [only] = &mut companions[..] {
        only.transits |= only.probability > 0.5 && transit_snr(&curves) > CLEAR_TRANSIT;
    }

    let null = weighed[0].estimate;
    let models = weighed.into_par_iter().zip(&study.entries).zip(&shares).map(
        |((weighed, entry), share)| {
            let Weighed {
                estimate,
                converged,
                truncation,
                rss,
                max_ln_likelihood,
                parameter_count,
                calls,
                posterior,
                ..
            } = weighed;
            let model = ModelResult {
                name: entry.name.clone(),
                ln_bayes: estimate.ln_z - null.ln_z,
                ln_bayes_err: if matches!(entry.hypothesis, Hypothesis::Null) {
                    0.0
                } else {
                    estimate.error.hypot(null.error).hypot(truncation)
                },
                probability: share.ln_probability().exp().min(1.0),
                prior_probability: share.prior.iter().sum(),
                rss,
                max_ln_likelihood,
                parameter_count,
                converged: converged && truncation < 1.0,
                likelihood_calls: calls,
                parameters: summaries(&posterior.columns),
                priors: posterior.priors,
                at_prior_edge: posterior.at_edge,
                samples: posterior
                    .columns
                    .into_iter()
                    .chain(posterior.rss.map(|rss| ("rss".to_owned(), rss)))
                    .collect(),
            };
            (share.ln_probability(), model)
        },
    );
    let mut models: Vec<(f64, ModelResult)> = models.collect();
    models.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut comparison = Comparison {
        verdict: Vec::new(),
        converged,
        planet_probability: classes.planet,
        companion_probability: (classes.planet + classes.heavy).min(1.0),
        classes,
        prior_classes,
        effects,
        companions,
        parameters: summaries(&samples),
        models: models.into_iter().map(|(_, model)| model).collect(),
        points: study.series.points(),
        time_system,
        time_zero: study.host.time_zero,
        notices: study.notices.clone(),
        samples,
        curves_model,
        best,
        curves,
    };
    let flaw = match collides {
        true => Some("the best model's companion passes through the star at periastron".to_owned()),
        false => (lack_of_fit > POOR_FIT).then(|| {
            format!("free harmonics fit better than any model, by {lack_of_fit:.0} in ln L")
        }),
    };
    let flaw = flaw.filter(|_| comparison.effects["eccentric"] > 0.5);
    comparison.notices.extend(
        flaw.map(|flaw| format!("{flaw}, so the probabilities of single effects are evened out")),
    );
    comparison.notices.extend(verdict::notices(&comparison, &study.host));
    comparison.verdict = verdict::sentences(
        &comparison,
        &study.host,
        &tested,
        study.other_waves.map(|waves| waves.tallest),
    );
    comparison
}

/// How far the transits of the best sample stand out from the white noise.
fn transit_snr(curves: &Columns) -> f64 {
    let get = |name| curves.iter().find(|(own, _)| own == name).map_or(&[][..], |(_, own)| own);
    get("transit")
        .iter()
        .zip(get("error"))
        .map(|(dip, error)| (dip / error).powi(2))
        .sum::<f64>()
        .sqrt()
}

/// The most that the error of one model could change the probability of a class or of an eccentric
/// orbit. Which of several like models is best matters much less.
fn sway(study: &Study, shares: &[Share], index: usize, own: &Weighed) -> f64 {
    let claims = |ln_gain: f64| {
        let terms = shares.iter().enumerate().flat_map(|(model, share)| {
            share.ln_posterior.map(|term| term + if model == index { ln_gain } else { 0.0 })
        });
        let mut claims = [0.0; 5];
        for (own, entry) in normalised(&Vec::from_iter(terms)).chunks(4).zip(&study.entries) {
            claims.iter_mut().zip(own).for_each(|(total, own)| *total += own);
            claims[4] +=
                own.iter().sum::<f64>() * f64::from(bodies(entry).any(|(_, kind)| kind.eccentric));
        }
        claims
    };
    let changed = [own.headroom(), -own.estimate.error.min(own.headroom())].map(claims);
    let now = claims(0.0);
    changed
        .iter()
        .flat_map(|then| then.iter().zip(now).map(|(a, b)| (a - b).abs()))
        .fold(0.0, f64::max)
}

/// Whether a companion has an effect, `planet_light` or an `eccentric` orbit.
fn shows(kind: &Kind, name: &str) -> bool {
    match name {
        "planet_light" => kind.has("R") || kind.has("T"),
        "eccentric" => kind.eccentric,
        _ => kind.has(name),
    }
}

/// The probability of an effect given a companion, among the models that test it. Free harmonics
/// come with every effect, so their winning says nothing of any one. It is NaN if every model has it.
fn tested(study: &Study, shares: &[Share], name: &str) -> f64 {
    let ln_total = |test: &dyn Fn(&Kind) -> bool| {
        let models = study.entries.iter().zip(shares);
        let passing = models.filter(|(entry, _)| bodies(entry).any(|(_, kind)| test(kind)));
        ln_sum_exp(&Vec::from_iter(passing.map(|(_, share)| share.ln_probability())))
    };
    let is_plain = |kind: &Kind| name == "eccentric" || !kind.has("harmonics");
    let any_plain = ln_total(&is_plain).is_finite();
    let counts = |kind: &Kind| is_plain(kind) || !any_plain;
    if study.entries.iter().flat_map(bodies).all(|(_, kind)| shows(kind, name)) {
        return f64::NAN;
    }
    (ln_total(&|kind| counts(kind) && shows(kind, name)) - ln_total(&counts)).exp().min(1.0)
}

/// The companions that a model puts at the periods themselves, each with its index.
fn bodies(entry: &Entry) -> impl Iterator<Item = (usize, &Kind)> {
    let companions = entry
        .model
        .iter()
        .filter(|_| entry.is_at_period())
        .flat_map(|model| model.companions.iter().enumerate());
    companions
        .filter(|(_, companion)| companion.transits || companion.kind.is_body())
        .map(|(index, companion)| (index, &companion.kind))
}

/// Samples of the average over the models that have a companion at the period.
fn average(study: &Study, weighed: &[Weighed], shares: &[Share]) -> Columns {
    let all = study.entries.iter().zip(weighed.iter().zip(shares));
    let models: Vec<_> =
        all.filter(|(entry, _)| bodies(entry).next().is_some()).map(|(_, model)| model).collect();
    let places: Vec<(usize, usize)> = models
        .iter()
        .enumerate()
        .flat_map(|(model, (weighed, _))| {
            (0..weighed.posterior.heavy_weight.len()).map(move |sample| (model, sample))
        })
        .collect();
    let drawn =
        resample(&odds::sample_weights(&models), AVERAGED_SAMPLES, &mut study.stream("average"));
    let mut names: Vec<&String> = Vec::new();
    for model in drawn.chunk_by(|&a, &b| places[a].0 == places[b].0).map(|same| places[same[0]].0) {
        models[model]
            .0
            .posterior
            .columns
            .iter()
            .for_each(|(name, _)| _ = crate::model::index_in(&mut names, name));
    }
    let columns = names.into_iter().map(|name| {
        let absent =
            if ZERO_IF_ABSENT.iter().any(|base| name.starts_with(base)) { 0.0 } else { f64::NAN };
        let own: Vec<Option<&Vec<f64>>> = models
            .iter()
            .map(|(weighed, _)| {
                weighed
                    .posterior
                    .columns
                    .iter()
                    .find(|(known, _)| known == name)
                    .map(|(_, column)| column)
            })
            .collect();
        (
            name.clone(),
            drawn
                .iter()
                .map(|&place| own[places[place].0].map_or(absent, |column| column[places[place].1]))
                .collect(),
        )
    });
    columns.collect()
}

/// Splits samples of a period wherever they leave a gap that the data can resolve.
fn modes(periods: &[f64], span_days: f64) -> Vec<PeriodMode> {
    let mut periods: Vec<f64> =
        periods.iter().copied().filter(|period| period.is_finite()).collect();
    periods.sort_by(f64::total_cmp);
    let groups = periods.chunk_by(|a, b| (1.0 / a - 1.0 / b) * span_days < 0.3);
    let modes = groups.filter_map(|group| {
        Some(PeriodMode {
            period_days: Summary::of(group)?,
            probability: group.len() as f64 / periods.len() as f64,
        })
    });
    let mut modes: Vec<PeriodMode> = modes.filter(|mode| mode.probability >= NOTABLE).collect();
    modes.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    modes
}
