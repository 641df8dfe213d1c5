//! Passing an orbit from the model that found it to those that did not.
//!
//! A strong eccentric signal has a narrow peak among broad false ones. Most of those have the right
//! eccentricity and time of periastron, and the companion on the other side of the star, since a
//! tide is nearly the same on both. So a few models start again at the best orbit and at its mirror
//! image, and the rest then start at the better of the two. Deep dips that were not fitted as
//! transits make as narrow a peak on a circular orbit.

use super::each_of;
use super::start::Start;
use super::study::Study;
use super::table::Hypothesis;
use super::weigh::{Depth, Weighed, weigh};
use crate::Result;

use crate::model::Kind;

/// The lead in ln Z over every other kind of model from which an orbit is followed, and the gain for
/// which the scouts go out again.
const LEAD: f64 = 3.0;
/// The gain for which all models do.
const GREAT_GAIN: f64 = 15.0;
/// The most times that a better orbit is followed in its turn.
const MOST_ROUNDS: usize = 3;

/// The models that have the best one's kind of orbit.
struct Party<'a> {
    study: &'a Study<'a>,

    weighed: &'a mut [Weighed],
    members: Vec<usize>,
}

/// Weighs models again near the best one's orbit, and keeps what comes out higher.
pub(super) fn follow(study: &Study, weighed: &mut [Weighed]) -> Result<()> {
    let (entries, all) = (&study.entries, Vec::from_iter(0..weighed.len()));
    let is_eccentric = |index: usize| entries[index].has(|kind| kind.eccentric);
    let leader = best(&all, weighed);
    let (members, others): (Vec<usize>, Vec<usize>) = all.iter().partition(|&&index| {
        matches!(entries[index].hypothesis, Hypothesis::Companions(_) | Hypothesis::Binary)
            && is_eccentric(index) == is_eccentric(leader)
    });
    let lead = weighed[leader].estimate.ln_z - weighed[best(&others, weighed)].estimate.ln_z;
    let is_narrow = if is_eccentric(leader) {
        lead > LEAD
    } else {
        lead > 0.0 && weighed[leader].peak.has_radius()
    };
    if !is_narrow {
        return Ok(());
    }
    let mut party = Party { study, weighed, members };
    if is_eccentric(leader) {
        party.scout()?;
    }
    for _ in 0..MOST_ROUNDS {
        let start = party.weighed[party.leader()].peak.clone();
        if party.weigh_near(&party.members.clone(), &[start])? < GREAT_GAIN {
            break;
        }
    }
    Ok(())
}

fn best(among: &[usize], weighed: &[Weighed]) -> usize {
    let height = |index: &usize| weighed[*index].estimate.ln_z;
    among.iter().copied().max_by(|a, b| height(a).total_cmp(&height(b))).unwrap_or_default()
}

impl Party<'_> {
    fn leader(&self) -> usize {
        best(&self.members, self.weighed)
    }

    /// Looks all around the leader's orbit with the fullest model, and with the simplest that have
    /// light or a tide, whose peaks are the easiest to find.
    fn scout(&mut self) -> Result<()> {
        let (entries, members) = (&self.study.entries, self.members.iter().copied());
        let cost = |&index: &usize| entries[index].cost();
        let simplest = |effect| {
            members
                .clone()
                .filter(|&index| entries[index].has(|kind: &Kind| kind.has(effect)))
                .min_by_key(cost)
        };
        let mut scouts = vec![
            Some(self.leader()),
            members.clone().max_by_key(cost),
            simplest("R"),
            simplest("E"),
        ];
        scouts.sort_unstable();
        scouts.dedup();
        let scouts = Vec::from_iter(scouts.into_iter().flatten());
        // A transit tells on which side the companion is.
        let mut either_side = !self.study.companions.iter().any(|companion| companion.transits);
        for _ in 0..MOST_ROUNDS {
            let start = self.weighed[self.leader()].peak.widened();
            let image = std::mem::take(&mut either_side).then(|| start.mirrored());
            if self.weigh_near(&scouts, &Vec::from_iter(image.into_iter().chain([start])))? < LEAD {
                break;
            }
        }
        Ok(())
    }

    /// Weighs some models near each of the `starts`, unless they have converged there. Returns how
    /// much the best ln Z rose.
    fn weigh_near(&mut self, indices: &[usize], starts: &[Start]) -> Result<f64> {
        let (study, before) = (self.study, self.weighed[self.leader()].estimate.ln_z);
        for start in starts {
            let is_astray = |&index: &usize| {
                !(self.weighed[index].converged && start.holds(&self.weighed[index].peak))
            };
            let (astray, leader) = (
                Vec::from_iter(indices.iter().copied().filter(is_astray)),
                &self.weighed[self.leader()],
            );
            if astray.is_empty() {
                continue;
            }
            let data = study.compress(&study.trials, &leader.noise.kernel);
            let found = each_of(study, "Following the best orbit", &astray, |index| {
                weigh(study, &study.entries[index], &*data, Depth::Near(start, leader))
            })?;
            for (index, found) in astray.into_iter().zip(found) {
                let old = &mut self.weighed[index];
                let doubt = if old.converged { 0.0 } else { old.estimate.error.min(1.0) };
                if found.estimate.ln_z > old.estimate.ln_z - doubt {
                    *old = found;
                }
            }
        }
        Ok(self.weighed[self.leader()].estimate.ln_z - before)
    }
}
