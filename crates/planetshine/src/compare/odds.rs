//! From evidences to probabilities.
//!
//! Each class of explanation has a set prior weight, however many models it holds. A companion
//! model's prior covers planets and heavier bodies alike, so it stands in both classes, in each with
//! the evidence of that part of its prior.

use planetshine_sampling::{ln_sum_exp, normalised};

use super::Odds;
use super::posterior::planet_share;
use super::study::{Entry, Study};
use super::table::Hypothesis;
use super::weigh::{Weighed, best};
use crate::model::Kind;

/// The classes, in the order of [`Share::prior`].
pub(super) const PLANET: usize = 0;
pub(super) const HEAVY: usize = 1;
pub(super) const VARIABLE: usize = 2;
pub(super) const NOISE: usize = 3;

/// One model's probability in each class.
#[derive(Clone)]
pub(super) struct Share {
    pub prior: [f64; 4],
    /// As logarithms, which keep the order of hopeless models.
    pub ln_posterior: [f64; 4],
}

impl Share {
    pub fn ln_probability(&self) -> f64 {
        ln_sum_exp(&self.ln_posterior)
    }
}

/// The `plain` shares, evened out among the eccentric models of each class for the errors of the best:
/// harmonics that were cut, a sampler that did not converge, and any `misfit`. The fullest model bends
/// best to an error of the likelihood, so a lead within that error says little. With a normal error s in each, a
/// lead Δ is worth one of Δ/√(1 + 0.7 s²).
pub(super) fn blurred(
    study: &Study,
    weighed: &[Weighed],
    plain: &[Share],
    misfit: f64,
) -> Vec<Share> {
    let mut shares = plain.to_vec();
    let is_eccentric = |&index: &usize| study.entries[index].has(|kind| kind.eccentric);
    let eccentric = Vec::from_iter((0..weighed.len()).filter(is_eccentric));
    let leader = &weighed[best(&eccentric, weighed)];
    let error = leader.truncation.hypot(if leader.converged { 0.0 } else { leader.estimate.error });
    let fading = 1.0 - (1.0 + 0.7 * (error * error + misfit * misfit)).sqrt().recip();
    for class in [PLANET, HEAVY] {
        let terms = Vec::from_iter(eccentric.iter().map(|&index| plain[index].ln_posterior[class]));
        let behind =
            eccentric.iter().map(|&index| leader.estimate.ln_z - weighed[index].estimate.ln_z);
        let even =
            Vec::from_iter(terms.iter().zip(behind).map(|(term, behind)| term + fading * behind));
        let excess = ln_sum_exp(&even) - ln_sum_exp(&terms);
        for (&index, term) in eccentric.iter().zip(even).filter(|_| excess.is_finite()) {
            shares[index].ln_posterior[class] = term - excess;
        }
    }
    shares
}

pub(super) fn shares(study: &Study, weighed: &[Weighed]) -> Vec<Share> {
    let (odds, entries) = (&study.options.odds, &study.entries[..]);
    let weights: Vec<f64> =
        entries.iter().map(|entry| within_class(odds, entry, entries)).collect();
    let total_where = |wanted: fn(f64) -> bool| -> f64 {
        let companions = entries
            .iter()
            .zip(weighed)
            .zip(&weights)
            .filter(|((entry, _), _)| matches!(entry.hypothesis, Hypothesis::Companions(_)));
        companions
            .filter(|((_, weighed), _)| wanted(weighed.prior_planet_share))
            .map(|(_, weight)| weight)
            .sum()
    };
    let (all, heavy) = (total_where(|_| true), total_where(|planets| planets < 1.0));
    let mut priors: Vec<[f64; 4]> = entries
        .iter()
        .zip(weighed)
        .zip(&weights)
        .map(|((entry, weighed), weight)| {
            let planets = weighed.prior_planet_share;
            match entry.hypothesis {
                Hypothesis::Null => [0.0, 0.0, 0.0, 1.0],
                Hypothesis::Spots | Hypothesis::Pulsation => [0.0, 0.0, 1.0, 0.0],
                // The two binaries share half of their class.
                Hypothesis::Binary | Hypothesis::BinaryAtTwice => [0.0, 0.5, 0.0, 0.0],
                Hypothesis::Companions(_) if odds.heavy == 0.0 => {
                    [planets * weight / all, (1.0 - planets) * weight / all, 0.0, 0.0]
                }
                Hypothesis::Companions(_) => [
                    f64::from(planets > 0.0) * weight,
                    if planets < 1.0 { weight / heavy } else { 0.0 },
                    0.0,
                    0.0,
                ],
            }
        })
        .collect();
    let mut totals: [f64; 4] =
        std::array::from_fn(|class| priors.iter().map(|prior| prior[class]).sum());
    let mut class_odds = [odds.planet, odds.heavy, odds.variable, odds.noise];
    if odds.heavy == 0.0 {
        let both = totals[PLANET] + totals[HEAVY];
        (totals[PLANET], totals[HEAVY], class_odds[HEAVY]) = (both, both, odds.planet);
    }
    for prior in &mut priors {
        *prior = std::array::from_fn(|class| {
            if prior[class] > 0.0 { class_odds[class] * prior[class] / totals[class] } else { 0.0 }
        });
    }
    // A companion adds one wave to a star's N others, so a wave that shows is N times likelier to be
    // the star's too. One that does not show has the evidence of `null`, and gains nothing.
    let others = study.other_waves.map_or(0.0, |waves| waves.count as f64);
    for ((prior, entry), own) in priors.iter_mut().zip(entries).zip(weighed) {
        if matches!(entry.hypothesis, Hypothesis::Pulsation) {
            let shown = -(weighed[0].estimate.ln_z - own.estimate.ln_z).min(0.0).exp_m1();
            prior[VARIABLE] *= 1.0 + others * shown;
        }
    }
    let total: f64 = priors.iter().flatten().sum();

    let ln_terms = priors.iter().zip(weighed).flat_map(|(prior, weighed)| {
        let (weights, planets) = (&weighed.posterior.heavy_weight, weighed.prior_planet_share);
        let mixed = planets > 0.0 && planets < 1.0;
        let gain = if mixed {
            let heavy = weights.iter().sum::<f64>() / weights.len() as f64;
            [planet_share(weights) / planets, heavy / (1.0 - planets), 1.0, 1.0]
        } else {
            [1.0; 4]
        };
        (0..4).map(move |class| (prior[class] * gain[class]).ln() + weighed.estimate.ln_z)
    });
    let ln_terms: Vec<f64> = ln_terms.collect();
    let ln_total = ln_sum_exp(&ln_terms);
    let each = priors.iter().zip(ln_terms.as_chunks::<4>().0);
    each.map(|(prior, ln_terms)| Share {
        prior: prior.map(|weight| weight / total),
        ln_posterior: ln_terms.map(|term| term - ln_total),
    })
    .collect()
}

/// A companion model's weight: a factor for each effect that it has or lacks, and for its orbit.
fn within_class(odds: &Odds, entry: &Entry, entries: &[Entry]) -> f64 {
    let Hypothesis::Companions(kinds) = &entry.hypothesis else { return 0.0 };
    let odds_of = |name: &str| {
        odds.effects.get(name).map_or(1.0, |probability| probability / (1.0 - probability))
    };
    let weight = |kind: &Kind| {
        kind.effects.iter().map(|effect| odds_of(effect.name())).product::<f64>()
            * if kind.eccentric { odds_of("eccentric") } else { 1.0 }
    };
    // Free harmonics are a doubt about the model that they extend, and share its weight.
    let parent = entry.name.trim_end_matches("+harmonics");
    let family =
        entries.iter().filter(|other| other.name.trim_end_matches("+harmonics") == parent).count();
    kinds.iter().map(weight).product::<f64>() / family as f64
}

/// The weights of the samples of some models, so that together they are the average over them.
pub(super) fn sample_weights(models: &[(&Weighed, &Share)]) -> Vec<f64> {
    let each = models.iter().flat_map(|(weighed, share)| {
        let weights = &weighed.posterior.heavy_weight;
        let planet =
            share.ln_posterior[PLANET] - (planet_share(weights) * weights.len() as f64).ln();
        let heavy = share.ln_posterior[HEAVY] - weights.iter().sum::<f64>().ln();
        weights.iter().map(move |&weight| if weight == 0.0 { planet } else { heavy + weight.ln() })
    });
    normalised(&each.collect::<Vec<_>>())
}
