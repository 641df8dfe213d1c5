//! Passing a narrow peak from the model that found it to the others.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::climb::Climber;
use super::peaks::{Peaks, climb_from, hop};
use super::reading::each_of;
use super::start::Start;
use super::study::Study;
use super::view::View;
use super::weigh::{Depth, FAR_BEHIND, Lead, Weighed, best, weigh};
use crate::Result;
use crate::likelihood::Resolution;

/// The lead in ln Z over every other kind of model from which an eccentric orbit is followed.
const LEAD: f64 = 3.0;
/// The gain in ln Z over noise alone from which any orbit is, unless its transits were fitted.
const STRONG: f64 = 100.0;
/// An evidence from a better view of the data replaces one that is higher by up to this.
const OLD_VIEW: f64 = 5.0;

/// The models whose peaks may have been missed, and the peaks of the fullest.
pub(super) struct Party {
    members: Vec<usize>,
    pub peaks: Peaks,
}

impl Party {
    /// `None` where nested sampling can be trusted. The search also starts from some `hints`, and at this
    /// `resolution`.
    pub fn gather(
        study: &mut Study,
        weighed: &[Weighed],
        hints: &[Start],
        resolution: Resolution,
    ) -> Result<Option<Self>> {
        let members = members(study, weighed, !hints.is_empty());
        let Some(&fullest) = members.iter().max_by_key(|&&index| study.entries[index].cost())
        else {
            return Ok(None);
        };
        let starts = members.iter().map(|&index| &weighed[index].peak).chain(hints).cloned();
        let noise = weighed[best(&members, weighed)].noise.clone();
        let peaks = Peaks::search(study, fullest, starts.collect(), noise, resolution)?;
        Ok(Some(Self { members, peaks }))
    }

    /// Weighs each model again near its own summit, unless it has converged there or cannot matter, and
    /// keeps what comes out higher. Returns the lack of fit of the highest summit.
    pub fn follow(&self, study: &Study, weighed: &mut [Weighed]) -> Result<f64> {
        let Peaks { view, noise, starts, ln_z, .. } = &self.peaks;
        let known = weighed.iter().map(|own| own.estimate.ln_z - own.headroom());
        let lead = Lead { ln_z: known.fold(*ln_z, f64::max), noise };
        let floor = if study.options.models.is_empty() { lead.ln_z - FAR_BEHIND } else { f64::MIN };
        if *ln_z < floor {
            return Ok(0.0);
        }
        // The sampler's likelihood leaves out the determinant.
        let floor = floor + 0.5 * study.series.misfit(&noise.kernel, &study.series.flux).ln_det;
        let data = study.fold(view, &noise.kernel);
        let summits = self.members.par_iter().map(|&index| {
            Climber::with(study, index, view, &data, |climber| {
                let own = std::slice::from_ref(&weighed[index].peak);
                let mut summits = climb_from(climber, &[starts, own].concat());
                // Without some effect, the same signal may call for another orbit.
                let entry = &study.entries[index];
                if climber.rough_ln_z(&summits[0]) < floor && entry.has(|kind| kind.eccentric) {
                    summits = hop(climber, summits, &mut study.stream(&entry.name));
                }
                let ln_z = climber.rough_ln_z(&summits[0]);
                let lack_of_fit = if ln_z < floor { 0.0 } else { climber.lack_of_fit(&summits[0]) };
                (ln_z, climber.start(&summits[0]), lack_of_fit)
            })
        });
        let summits = Vec::from_par_iter(summits);
        let (_, highest, lack_of_fit) =
            summits.iter().max_by(|a, b| a.0.total_cmp(&b.0)).expect("a party has members");
        let guesses = self.members.par_iter().zip(&summits).filter_map(|(&index, (_, own, _))| {
            Climber::with(study, index, view, &data, |climber| {
                let summits = climb_from(climber, &[own.clone(), highest.clone()]).into_iter();
                let weighty = summits.map(|summit| (climber.rough_ln_z(&summit), summit));
                let (ln_z, summit) = weighty.max_by(|a, b| a.0.total_cmp(&b.0))?;
                let guess = (ln_z >= floor).then(|| climber.guess(study, &summit, highest))?;
                let (old, coordinates) = (&weighed[index], climber.integrand.coordinates);
                let is_done = old.converged
                    && self.has_first_view(study)
                    && guess.holds(coordinates, &old.peak.point(coordinates));
                (!is_done).then_some((index, guess))
            })
        });
        let guesses = BTreeMap::from_par_iter(guesses);
        let indices = Vec::from_iter(guesses.keys().copied());
        let again = each_of(study, "Following the best orbit", &indices, |index| {
            weigh(study, &study.entries[index], &data, Depth::Near(&guesses[&index], &lead))
        })?;
        for (index, found) in indices.into_iter().zip(again) {
            let old = &mut weighed[index];
            let needed = match (self.has_first_view(study), old.converged) {
                (true, true) => 0.0,
                // A run that looked everywhere and came as high can be sharpened over all of a broad peak.
                (true, false) if !found.converged && old.estimate.error < LEAD => LEAD,
                (true, false) => -old.estimate.error.min(1.0),
                (false, _) => -OLD_VIEW - old.truncation,
            };
            if found.estimate.ln_z > old.estimate.ln_z + needed {
                *old = found;
            }
        }
        Ok(*lack_of_fit)
    }

    fn has_first_view(&self, study: &Study) -> bool {
        let View { trials, resolution } = &self.peaks.view;
        *resolution == study.view.resolution && Arc::ptr_eq(trials, &study.view.trials)
    }
}

/// Whether a model of this ln Z calls for a search for peaks, whichever it is.
pub(super) fn is_strong(study: &Study, ln_z: f64) -> bool {
    study.shapes.is_none() && ln_z > study.null.estimate.ln_z + STRONG
}

fn members(study: &Study, weighed: &[Weighed], is_known: bool) -> Vec<usize> {
    let (entries, all) = (&study.entries, Vec::from_iter(0..weighed.len()));
    let is_body = |index: &usize| entries[*index].is_at_period();
    let (eccentric, others): (Vec<usize>, Vec<usize>) =
        all.iter().partition(|index| is_body(index) && entries[**index].has(|kind| kind.eccentric));
    let height = |among: &[usize]| weighed[best(among, weighed)].estimate.ln_z;
    if is_known || is_strong(study, height(&all)) {
        all.into_iter().filter(is_body).collect()
    } else if height(&eccentric) > height(&others) + LEAD {
        eccentric
    } else {
        Vec::new()
    }
}
