//! The whole table under one reading of the dips: weighed quickly, followed up, and sharpened.

use std::sync::LazyLock;

use rayon::prelude::*;

use super::orbits::{Party, is_strong};
use super::posterior::planet_share;
use super::start::Start;
use super::study::{Entry, Study};
use super::table::Hypothesis;
use super::weigh::{Depth, Weighed, best, weigh};
use super::{Comparison, assemble, odds};
use crate::likelihood::Compressed;
use crate::model::Physics;
use crate::{LightCurve, Result};

/// In the default table, a model keeps its rough evidence if that cannot hide this much probability.
const NEGLIGIBLE: f64 = 0.004;
/// It also does if the error of its ln Z is below this.
const SHARP_ENOUGH: f64 = 0.2;
/// A rough evidence of spots with a larger error than this has overtones that it has not followed.
const STRONG_OVERTONES: f64 = 4.0;
/// The error of ln Z that shows a run to have ended on the way up.
const SHORT_OF_PEAK: f64 = 3.0;
/// From this eccentricity, a tide's trough at periastron or a lone eclipse can pass for a transit.
const DECEPTIVE_ECCENTRICITY: f64 = 0.3;
/// With a smaller share of planets among its samples, a companion is heavy enough for such tides.
const SURELY_HEAVY: f64 = 0.05;
/// Where an eclipse has this share of the transit's depth, either dip may be the transit.
const LIKE_DEPTH: f64 = 0.2;
/// The gain in ln L of free harmonics from which an eccentric orbit fits badly.
pub(super) const POOR_FIT: f64 = 10.0;

/// A study whose models have each been weighed once.
pub(super) struct Reading<'a> {
    pub study: Study<'a>,
    weighed: Vec<Weighed>,
    party: Option<Party>,
}

impl<'a> Reading<'a> {
    /// It starts from the peaks of an `earlier` one, and if that read the dips alike, knows their height.
    pub fn begin(mut study: Study<'a>, earlier: Option<&Reading>) -> Result<Self> {
        study.follow_pilot()?;
        let shared = study.compress(&study.view, &study.anchor.kernel);
        if study.host.options.physics == Physics::Placek2014 {
            let all = Vec::from_iter(0..study.entries.len());
            let weighed = each_of(&study, "Weighing the models", &all, |index| {
                weigh(&study, &study.entries[index], &*shared, Depth::Thorough(None))
            })?;
            drop(shared);
            return Ok(Self { study, weighed, party: None });
        }
        let alike = earlier.filter(|earlier| earlier.study.shapes.is_none());
        let known = alike.and_then(|earlier| Some(&earlier.party.as_ref()?.peaks));
        let weighed = weigh_quickly(&study, &*shared, known.map_or(f64::MIN, |peaks| peaks.ln_z))?;
        drop(shared);
        let resolution = known.map_or(&study.view, |peaks| &peaks.view).resolution;
        let party = Party::gather(
            &mut study,
            &weighed,
            &earlier.map_or(Vec::new(), Reading::starts),
            resolution,
        )?;
        Ok(Self { study, weighed, party })
    }

    /// The best model with a companion at the period.
    fn leader(&self) -> &Weighed {
        let at_period =
            (0..self.weighed.len()).filter(|&index| self.study.entries[index].is_at_period());
        &self.weighed[best(&Vec::from_iter(at_period), &self.weighed)]
    }

    fn starts(&self) -> Vec<Start> {
        let peaks = self.party.iter().flat_map(|party| &party.peaks.starts);
        peaks.chain([&self.leader().peak]).cloned().collect()
    }

    /// The radius at the highest peak.
    pub fn radius_rjup(&self) -> f64 {
        self.starts()[0].get("radius_rjup").unwrap_or(f64::NAN)
    }

    /// Roughly, that of the best model.
    pub fn ln_bayes(&self) -> f64 {
        let peak = self.party.as_ref().map_or(f64::MIN, |party| party.peaks.ln_z);
        let best = self.weighed.iter().map(|own| own.estimate.ln_z).fold(peak, f64::max);
        best - self.weighed[0].estimate.ln_z
    }

    /// Whether the one transit is beyond what a transit's shape holds: a tide's trough, the eclipse of a
    /// bright companion, or a body larger than its star.
    pub fn may_be_no_transit(&self) -> bool {
        if !matches!(&self.study.companions[..], [only] if only.transits) {
            return false;
        }
        let leader = &self.leader().posterior;
        let median = |name| leader.median(name).unwrap_or_default();
        let is_odd = |party: &Party| {
            party.peaks.lack_of_fit > POOR_FIT || median("eccentricity") > DECEPTIVE_ECCENTRICITY
        };
        self.party.as_ref().is_some_and(is_odd)
            || planet_share(&leader.heavy_weight) < SURELY_HEAVY
            || 1e-6 * median("eclipse_ppm") > LIKE_DEPTH * median("radius_ratio").powi(2)
    }

    pub fn finish(self, curve: &LightCurve) -> Result<Comparison> {
        let Self { study, mut weighed, party } = self;
        let lack_of_fit = party.map_or(Ok(0.0), |party| party.follow(&study, &mut weighed))?;
        if study.host.options.physics == Physics::Modern {
            sharpen(&study, &mut weighed)?;
        }

        Ok(assemble::assemble(&study, curve.time_system, weighed, lack_of_fit))
    }
}

/// Weighs every model. Those that can win where the pilot fails go first, so that the rest know how
/// much they have to beat.
fn weigh_quickly(study: &Study, shared: &dyn Compressed, ln_known: f64) -> Result<Vec<Weighed>> {
    let entries = &study.entries;
    let costliest = entries.iter().filter(|entry| entry.model.is_some()).map(Entry::cost).max();
    let (first, rest): (Vec<usize>, Vec<usize>) = (0..entries.len()).partition(|&index| {
        let entry = &entries[index];
        matches!(entry.hypothesis, Hypothesis::Spots | Hypothesis::Pulsation)
            || Some(entry.cost()) == costliest
    });
    let (mut weighed, mut ln_best) = (Vec::new(), study.ln_best.max(ln_known));
    let mut are_scouts = false;
    for (stage, indices) in [("Weighing the rivals", first), ("Weighing the models", rest)] {
        let found = each_of(study, stage, &indices, |index| {
            let entry = &entries[index];
            let is_scout = are_scouts && entry.is_at_period();
            weigh(
                study,
                entry,
                shared,
                if is_scout { Depth::Scout(ln_best) } else { Depth::Quick(ln_best) },
            )
        })?;
        ln_best =
            found.iter().map(|own| own.estimate.ln_z - own.headroom()).fold(ln_best, f64::max);
        // Where the fullest model has stopped short of its peak, so would the rest.
        let is_short = |(&index, own): (&usize, &Weighed)| {
            entries[index].is_at_period() && own.estimate.error > SHORT_OF_PEAK
        };
        are_scouts = study.options.models.is_empty()
            && is_strong(study, ln_best)
            && (ln_known > f64::MIN || indices.iter().zip(&found).any(is_short));
        weighed.extend(indices.into_iter().zip(found));
    }
    weighed.sort_by_key(|(index, _)| *index);
    Ok(weighed.into_iter().map(|(_, own)| own).collect())
}

/// Weighs again the unconverged models that could matter, and those that the user named. One may
/// then come out lower, and so bring others back into the running.
fn sharpen(study: &Study, weighed: &mut [Weighed]) -> Result<()> {
    let shared = LazyLock::new(|| study.fold(&study.view, &study.anchor.kernel));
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
            weigh(study, &study.entries[index], &*shared, depth)
        })?;
        for (index, found) in open.into_iter().zip(sharpened) {
            (weighed[index], done[index]) = (found, matters[index]);
        }
        named = false;
    }
}

/// Weighs the entries with these `indices` on all threads, and returns them in that order.
pub(super) fn each_of(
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
