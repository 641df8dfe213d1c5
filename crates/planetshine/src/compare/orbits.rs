//! Passing an eccentric orbit from the model that found it to those that did not.
//!
//! A strong eccentric signal has a narrow peak among broad false ones. Most of those have the right
//! eccentricity and time of periastron, and the companion on the other side of the star, since a
//! tide is nearly the same on both. So the fullest models start again at the best orbit and at its
//! mirror image, and the rest then start at the better of the two.

use super::each_of;
use super::start::Start;
use super::study::Study;
use super::weigh::{Depth, Weighed, weigh};

use crate::Result;
use crate::likelihood::Compressed;

/// The lead in ln Z over every other kind of model from which an eccentric orbit is followed.
const LEAD: f64 = 3.0;
/// The most times that a better orbit is followed in its turn.
const MOST_ROUNDS: usize = 3;

/// Weighs the eccentric models again near the best one's orbit, and keeps what comes out higher.
pub(super) fn follow(
    study: &Study,
    shared: &dyn Compressed,
    weighed: &mut [Weighed],
) -> Result<()> {
    let (eccentric, others): (Vec<usize>, Vec<usize>) =
        (0..weighed.len()).partition(|&index| study.entries[index].is_eccentric());
    let best = |among: &[usize], weighed: &[Weighed]| {
        among
            .iter()
            .copied()
            .max_by(|&a, &b| weighed[a].estimate.ln_z.total_cmp(&weighed[b].estimate.ln_z))
    };
    let (Some(mut leader), Some(rival)) = (best(&eccentric, weighed), best(&others, weighed))
    else {
        return Ok(());
    };
    if weighed[leader].estimate.ln_z < weighed[rival].estimate.ln_z + LEAD {
        return Ok(());
    }
    let fullest = eccentric.iter().copied().max_by_key(|&index| study.entries[index].cost());
    let scouts = Vec::from_iter(
        eccentric.iter().copied().filter(|&index| Some(index) == fullest || index == leader),
    );
    let again = |indices: &[usize], leader: usize, start: Start, weighed: &mut [Weighed]| {
        let is_done = |own: &Weighed| own.converged && start.holds(&own.peak);
        let astray =
            Vec::from_iter(indices.iter().copied().filter(|&index| !is_done(&weighed[index])));
        let found = each_of(study, "Following the best orbit", &astray, |index| {
            weigh(study, &study.entries[index], shared, Depth::Near(&start, &weighed[leader]))
        })?;
        for (index, found) in astray.into_iter().zip(found) {
            let old = &weighed[index];
            let doubt = if old.converged { 0.0 } else { old.estimate.error.min(1.0) };
            if found.estimate.ln_z > old.estimate.ln_z - doubt {
                weighed[index] = found;
            }
        }
        Ok::<_, crate::Error>(())
    };
    for round in 0..MOST_ROUNDS {
        let (before, start) = (weighed[leader].estimate.ln_z, weighed[leader].peak.widened());
        // A transit tells on which side the companion is.
        if round == 0 && !study.companions.iter().any(|companion| companion.transits) {
            again(&scouts, leader, start.mirrored(), weighed)?;
        }
        again(&scouts, leader, start, weighed)?;
        leader = best(&eccentric, weighed).unwrap_or(leader);
        if weighed[leader].estimate.ln_z < before + LEAD {
            break;
        }
    }
    for _ in 0..MOST_ROUNDS {
        let before = weighed[leader].estimate.ln_z;
        again(&eccentric, leader, weighed[leader].peak.clone(), weighed)?;
        leader = best(&eccentric, weighed).unwrap_or(leader);
        if weighed[leader].estimate.ln_z < before + 5.0 * LEAD {
            break;
        }
    }
    Ok(())
}
