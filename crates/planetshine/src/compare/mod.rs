//! Ranking models by their Bayesian evidence.
//!
//! [`compare`] lists the models (`table`), reduces the data once for all of them (`study`),
//! computes each one's evidence on its own thread (`weigh`), and turns the evidences into
//! probabilities (`odds`) and words (`verdict`).
//!
//! Whatever needs the points themselves is settled before sampling, as a set of `trials` (`choose`): periods
//! from a scan (`periods`) and transit `shapes` from a fit (`transits`). The `integrand` picks a
//! trial with one of its `coordinates`, and so costs the same for any number of points.

mod assemble;
mod choose;
mod coordinates;
mod correction;
mod curves;
mod focus;
mod integrand;
mod odds;
mod options;
mod orbits;
mod periods;
mod posterior;
mod red_noise;
mod result;
mod rivals;
mod shapes;
mod start;
mod strays;
mod study;
mod table;
mod transits;
mod trials;
mod verdict;
mod waves;
mod weigh;

use std::sync::Arc;

use rayon::prelude::*;

pub use options::{CompareOptions, Odds};
pub use result::{Classes, CompanionResult, Comparison, ModelResult, PeriodMode};

use crate::likelihood::Compressed;
use crate::model::{Effect, Physics};
use crate::{Error, LightCurve, Monitor, Result, Settings};
use study::{Entry, Study};
use table::Hypothesis;
use weigh::{Depth, Weighed, weigh};

/// In the default table, a model keeps its rough evidence if that cannot hide this much probability.
const NEGLIGIBLE: f64 = 0.004;
/// It also does if the error of its ln Z is below this.
const SHARP_ENOUGH: f64 = 0.2;
/// A rough evidence of spots with a larger error than this has overtones that it has not followed.
const STRONG_OVERTONES: f64 = 4.0;
/// From this eccentricity, a tide's trough at periastron or a lone eclipse can pass for a transit.
const DECEPTIVE_ECCENTRICITY: f64 = 0.3;
/// The gain in ln B that overturns a transit. The two readings bin the data differently.
const DECISIVE: f64 = 10.0;

/// Compares the models that the settings name, or the default table.
pub fn compare(
    curve: &LightCurve,
    settings: &Settings,
    monitor: &dyn Monitor,
) -> Result<Comparison> {
    compare_with(curve, settings, &[], monitor)
}

/// As [`compare`], with effects of the caller's own. A model's name adds one as `+name`, and the
/// default table gains its fullest models with each.
pub fn compare_with(
    curve: &LightCurve,
    settings: &Settings,
    plugins: &[Arc<dyn Effect>],
    monitor: &dyn Monitor,
) -> Result<Comparison> {
    let table = |dips_transit, settings: &Settings| {
        Study::new(curve, dips_transit, settings, plugins, monitor)
            .and_then(|study| weigh_all(study, settings, curve))
    };
    let with = table(true, settings)?;
    if !may_be_no_transit(&with) {
        return Ok(with);
    }
    // Two models are enough to tell whether the whole table is worth weighing again.
    let (mut brief, is_default) = (settings.clone(), settings.compare.models.is_empty());
    if is_default {
        brief.compare.models = ["ecc:E", "ecc:RTBE"].map(String::from).into();
        brief.compare.effort = brief.compare.effort.min(0.3);
    }
    let trial = match table(false, &brief) {
        // The user's models and priors may name what only a transit has.
        Err(Error::Setting(_)) => return Ok(with),
        trial => trial?,
    };
    let gain = trial.models[0].ln_bayes - with.models[0].ln_bayes;
    if gain < DECISIVE {
        return Ok(with);
    }
    let mut without = if is_default { table(false, settings)? } else { trial };
    without.notices.push(format!(
        "the dips look like transits, but an orbit's tides and eclipses fit them better by {gain:.0} in ln Z"
    ));
    Ok(without)
}

/// Whether the one transit of a comparison is beyond what a transit's shape holds: a tide's trough,
/// a lone eclipse, or a body larger than its star.
fn may_be_no_transit(comparison: &Comparison) -> bool {
    let above = |name, limit| comparison.parameters.get(name).is_some_and(|own| own.median > limit);
    let is_eccentric = comparison.effects["eccentric"] > 0.99;
    let is_heavy = comparison.classes.heavy > 0.5;
    matches!(&comparison.companions[..], [only] if only.transits)
        && ((is_eccentric && (is_heavy || above("eccentricity", DECEPTIVE_ECCENTRICITY)))
            || above("radius_ratio", 0.95))
}

fn weigh_all(mut study: Study, settings: &Settings, curve: &LightCurve) -> Result<Comparison> {
    study.follow_pilot()?;
    let shared = study.compress(&study.trials, &study.anchor.kernel);
    let weighed = match settings.model.physics {
        Physics::Placek2014 => {
            let all = Vec::from_iter(0..study.entries.len());
            each_of(&study, "Weighing the models", &all, |index| {
                weigh(&study, &study.entries[index], &*shared, Depth::Thorough(None))
            })?
        }
        Physics::Modern => {
            let mut weighed = weigh_quickly(&study, &*shared)?;
            orbits::follow(&study, &mut weighed)?;
            sharpen(&study, &*shared, &mut weighed)?;
            weighed
        }
    };
    Ok(assemble::assemble(&study, curve.time_system, weighed))
}

/// Refuses options that are out of range, and names that fit no table for so many `companions`.
pub(crate) fn check(
    options: &CompareOptions,
    companions: usize,
    plugins: &[Arc<dyn Effect>],
) -> Result<()> {
    let effects = [crate::model::effects::built_in(), plugins.to_vec()].concat();
    options.check(effects.iter().map(|effect| effect.name()))?;
    table::named(&options.models, companions, plugins).map(drop)
}

/// Weighs every model. Those that can win where the pilot fails go first, so that the rest know how
/// much they have to beat.
fn weigh_quickly(study: &Study, shared: &dyn Compressed) -> Result<Vec<Weighed>> {
    let entries = &study.entries;
    let costliest = entries.iter().filter(|entry| entry.model.is_some()).map(Entry::cost).max();
    let (first, rest): (Vec<usize>, Vec<usize>) = (0..entries.len()).partition(|&index| {
        let entry = &entries[index];
        matches!(entry.hypothesis, Hypothesis::Spots | Hypothesis::Pulsation)
            || Some(entry.cost()) == costliest
    });
    let (mut weighed, mut ln_best) = (Vec::new(), study.ln_best);
    for (stage, indices) in [("Weighing the rivals", first), ("Weighing the models", rest)] {
        let found = each_of(study, stage, &indices, |index| {
            weigh(study, &entries[index], shared, Depth::Quick(ln_best))
        })?;
        ln_best =
            found.iter().map(|own| own.estimate.ln_z - own.headroom()).fold(ln_best, f64::max);
        weighed.extend(indices.into_iter().zip(found));
    }
    weighed.sort_by_key(|(index, _)| *index);
    Ok(weighed.into_iter().map(|(_, own)| own).collect())
}

/// Weighs again the unconverged models that could matter, and those that the user named. One may
/// then come out lower, and so bring others back into the running.
fn sharpen(study: &Study, shared: &dyn Compressed, weighed: &mut [Weighed]) -> Result<()> {
    let (mut done, mut named) = (vec![false; weighed.len()], !study.options.models.is_empty());
    loop {
        let shares = odds::shares(study, weighed);
        let doubts =
            weighed.iter().zip(&shares).map(|(own, share)| own.doubt(share.ln_probability()));
        // Strong overtones can add any amount to the evidence of spots, but make no transit.
        let is_unbounded = |(entry, own): (&Entry, &Weighed)| {
            matches!(entry.hypothesis, Hypothesis::Spots)
                && own.estimate.error > STRONG_OVERTONES
                && study.shapes.is_none()
        };
        let unbounded = study.entries.iter().zip(weighed.iter()).map(is_unbounded);
        let matters: Vec<bool> = doubts
            .zip(unbounded)
            .map(|(doubt, unbounded)| doubt > NEGLIGIBLE || unbounded)
            .collect();
        let is_open = |&index: &usize| {
            let is_vague = matters[index] && weighed[index].estimate.error > SHARP_ENOUGH;
            !weighed[index].converged && !done[index] && (is_vague || named)
        };
        let open: Vec<usize> = (0..weighed.len()).filter(is_open).collect();
        if open.is_empty() {
            return Ok(());
        }
        let sharpened = each_of(study, "Sharpening the evidences", &open, |index| {
            let quick = &weighed[index];
            let depth =
                if matters[index] { Depth::Thorough(Some(quick)) } else { Depth::Further(quick) };
            weigh(study, &study.entries[index], shared, depth)
        })?;
        for (index, found) in open.into_iter().zip(sharpened) {
            (weighed[index], done[index]) = (found, matters[index]);
        }
        named = false;
    }
}

/// Weighs the entries with these `indices` on all threads, and returns them in that order.
fn each_of(
    study: &Study,
    stage: &str,
    indices: &[usize],
    weigh: impl Fn(usize) -> Result<Weighed> + Sync,
) -> Result<Vec<Weighed>> {
    study.monitor.stage(stage, indices.len() as u64);
    // The costliest models start first, so that no thread is left with one at the end.
    let mut queue = indices.to_vec();
    queue.sort_by_key(|&index| std::cmp::Reverse(study.entries[index].cost()));
    let weighed = queue.into_iter().par_bridge().map(|index| {
        let weighed = weigh(index);
        study.monitor.advance(1);
        (index, weighed)
    });
    let mut weighed: Vec<_> = weighed.collect();
    weighed.sort_by_key(|(index, _)| *index);
    weighed.into_iter().map(|(_, weighed)| weighed).collect()
}
