//! Leaps from one peak of a transit's likelihood to a higher one, which no climb would reach.

use planetshine_sampling::mcmc::Peak;

use super::locate::SHAPE_NAMES;
use super::posterior::{Block, Estimate, Posterior};
use super::scan::Dip;
use crate::Result;
use crate::model::{Parameter, numbered};

/// No climb starts from a smaller a/R★.
pub(super) const CLOSEST_START: f64 = 1.5;
/// A miscount of the cycles in a gap is worth a notice if it is within this of the best ln L.
const ALIAS_DOUBT: f64 = 5.0;

/// Moves to the best of some other durations, epochs and depths. The box of the scan may cover only
/// a part of the transit, and each wiggle of the noise then holds a contact in place.
pub(super) fn reshape(posterior: &Posterior, peak: &mut Peak, companion: usize, duration: f64) {
    let [_, epoch, size, a, _] =
        SHAPE_NAMES.map(|name| posterior.model.index(companion, name).unwrap_or_default());
    let start = posterior.values(&peak.point);
    let mut best = posterior.ln_likelihood(&start);
    for stretch in (-3..=11).map(|step| 1.2f64.powi(step)) {
        // Either contact stays about where it is, or the middle does.
        for side in [-0.5, -0.25, 0.0, 0.25, 0.5] {
            for growth in [0.85, 1.0, 1.2, 1.45] {
                let mut values = start.clone();
                values.columns[epoch][0] += side * (stretch - 1.0) * duration;
                values.columns[size][0] *= growth;
                values.columns[a][0] = (start.columns[a][0] / stretch).max(CLOSEST_START);
                let trial = posterior.ln_likelihood(&values);
                if trial > best {
                    best = trial;
                    peak.point = posterior.coordinates.encode(
                        posterior.model,
                        &posterior.parameters,
                        &values,
                    );
                }
            }
        }
    }
}

/// The `estimate`, with each transit that the user's priors rule out moved to the best other impact
/// parameter of the same duration. Held at the priors' walls instead, it could not climb away.
pub(super) fn within_priors(posterior: &Posterior, estimate: &Estimate) -> Estimate {
    let (mut best, count) = (estimate.clone(), posterior.model.companions.len());
    for companion in 0..count {
        let names = SHAPE_NAMES.map(|base| numbered(base, companion, count));
        let is_allowed = |own: &Parameter| {
            let (lo, hi) = own.prior.bounds();
            own.ceiling.is_some()
                || !names[2..].contains(&own.name)
                || (lo..=hi).contains(&estimate[&own.name])
        };
        if posterior.parameters.iter().all(is_allowed) {
            continue;
        }
        let [_, _, k, a, b] = names.each_ref().map(|name| estimate[name]);
        let sine2 = ((1.0 + k).powi(2) - b * b) / (a * a - b * b);
        let shapes =
            [0.05, 0.3, 0.5, 0.7, 0.8, 0.86, 0.9, 0.93, 0.96].into_iter().flat_map(|share| {
                [0.85, 1.0, 1.1, 1.25, 1.5, 2.0, 3.0].map(|growth| {
                    let (k, b) = (growth * k, share * (1.0 + growth * k));
                    [k, (b * b + ((1.0 + k).powi(2) - b * b) / sine2).sqrt(), b]
                })
            });
        let trials = shapes.map(|shape| {
            let mut trial = best.clone();
            trial.extend(names[2..].iter().cloned().zip(shape));
            (posterior.height(&posterior.start(&trial)), trial)
        });
        best = trials.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(best.clone(), |(_, trial)| trial);
    }
    best
}

/// Tries other whole numbers of cycles in the longest gap, which the scan is too coarse to tell
/// apart, and moves to the best. Returns whether a second one fits nearly as well.
pub(super) fn count_cycles(
    posterior: &Posterior,
    peak: &mut Peak,
    companion: usize,
    dip: &Dip,
) -> Result<bool> {
    let gaps = dip.events.windows(2).map(|pair| pair[1].time - pair[0].time).enumerate();
    let Some((last_before, _)) = gaps.max_by(|a, b| a.1.total_cmp(&b.1)) else { return Ok(false) };
    let [at_period, at_epoch] = ["period_days", "epoch"]
        .map(|name| posterior.model.index(companion, name).unwrap_or_default());
    let mut values = posterior.values(&peak.point);
    let (period, epoch) = (values.columns[at_period][0], values.columns[at_epoch][0]);
    let (before, after) = dip.events.split_at(last_before + 1);
    let [early, late] = [before, after].map(|events| {
        let weight: f64 = events.iter().map(|event| event.weight).sum();
        events
            .iter()
            .map(|event| event.weight * ((event.time - epoch) / period).round())
            .sum::<f64>()
            / weight
    });
    let spans = [before, after].map(|events| events[events.len() - 1].time - events[0].time);
    let (lo, hi) = posterior.parameters[at_period].prior.bounds();
    // Beyond this many cycles, the transits within either stretch drift out of line.
    let reach = ((late - early) * 2.0 * dip.duration_days / spans[0].max(spans[1]).max(period))
        .min(300.0) as i32;
    let pivot = if early.abs() < late.abs() { early } else { late };
    let mut trials = Vec::new();
    for extra in -reach - 1..=reach + 1 {
        let alias = period * (late - early) / (late - early + f64::from(extra));
        if (lo..=hi).contains(&alias) {
            values.columns[at_period][0] = alias;
            values.columns[at_epoch][0] = epoch + pivot * (period - alias);
            let ln_prior = posterior.parameters[at_period].prior.ln_density(alias);
            trials.push((posterior.ln_likelihood(&values) + ln_prior, extra, values.clone()));
        }
    }
    trials.sort_by(|a, b| b.0.total_cmp(&a.0));
    if let Some((_, _, values)) = trials.first().filter(|(_, extra, _)| *extra != 0) {
        peak.point = posterior.coordinates.encode(posterior.model, &posterior.parameters, values);
        posterior.climb(peak, 8, |block| {
            block == Block::Timing(companion) || block == Block::Shape(companion)
        })?;
    }
    Ok(trials.len() > 1 && trials[0].0 - trials[1].0 < ALIAS_DOUBT)
}
