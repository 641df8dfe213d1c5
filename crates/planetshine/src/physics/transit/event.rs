//! Transits and eclipses in time.

use std::ops::Range;

use planetshine_simd::{sin_cos_turns, vectorized};

use super::chord::{self, Chord};
use super::contacts::NearSide;
use super::{LimbDarkening, Profile, hidden_companion, hidden_starlight};
use crate::physics::orbit::Ellipse;

/// Times are gathered from many cycles into batches of this size, which stay in the first cache.
const BATCH: usize = 512;

/// The error that [`Event::add_hidden`] allows itself in exposure integration.
const EXPOSURE_TOLERANCE: f64 = 5e-8;

/// All that sets the shape of a transit and of an eclipse.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TransitOrbit {
    /// The orbital period.
    pub period_days: f64,
    /// The observed time of an inferior conjunction.
    pub epoch: f64,
    /// The companion's radius in stellar radii.
    pub radius_ratio: f64,
    /// The semi-major axis in stellar radii.
    pub a_over_rstar: f64,
    /// cos i.
    pub cos_inclination: f64,
    /// The eccentricity and the star's argument of periastron.
    pub ellipse: Ellipse,
    /// The star's limb darkening.
    pub limb: LimbDarkening,
    /// The time that light takes to cross the semi-major axis, a/c. It delays the eclipse.
    pub light_time_days: f64,
}

impl TransitOrbit {
    /// A circular orbit with the impact parameter `impact` and no light-travel time.
    pub fn circular(
        period_days: f64,
        epoch: f64,
        radius_ratio: f64,
        a_over_rstar: f64,
        impact: f64,
        limb: LimbDarkening,
    ) -> Self {
        Self {
            period_days,
            epoch,
            radius_ratio,
            a_over_rstar,
            cos_inclination: impact / a_over_rstar,
            ellipse: Ellipse::new(0.0, (1.0, 0.0)),
            limb,
            light_time_days: 0.0,
        }
    }

    /// The transit, unless the companion misses the star.
    pub fn transit(&self) -> Option<Event> {
        Event::new(self, self.ellipse, self.epoch, Some(self.limb))
    }

    /// The eclipse, unless the star misses the companion.
    pub fn eclipse(&self) -> Option<Event> {
        // Seen from the other side, the eclipse is a transit.
        let Ellipse { sin_omega, cos_omega, .. } = self.ellipse;
        let behind = Ellipse { sin_omega: -sin_omega, cos_omega: -cos_omega, ..self.ellipse };
        Event::new(self, behind, self.superior_conjunction(), None)
    }

    /// The observed time of the first superior conjunction after the epoch.
    pub fn superior_conjunction(&self) -> f64 {
        let Ellipse { e, axis_ratio, sin_omega, .. } = self.ellipse;
        let turns = self.ellipse.mean_anomaly_turns((-1.0, 0.0))
            - self.ellipse.mean_anomaly_turns((1.0, 0.0));
        let both_distances = 2.0 * axis_ratio.powi(2) / (1.0 - (e * sin_omega).powi(2));
        let sin_inclination = (1.0 - self.cos_inclination.powi(2)).max(0.0).sqrt();
        let delay = self.light_time_days * both_distances * sin_inclination;
        self.epoch + (turns - turns.floor()) * self.period_days + delay
    }
}

/// A transit or an eclipse, in every cycle.
///
/// Its hidden light is a fraction of the star's for a transit, and of the companion's for an
/// eclipse.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event {
    /// The observed time of one conjunction.
    pub conjunction: f64,
    /// The orbital period.
    pub period_days: f64,
    /// The four contacts, in days from conjunction. In a grazing event the middle two are equal.
    pub contacts: [f64; 4],
    radius_ratio: f64,
    a_over_rstar: f64,
    cos_inclination: f64,
    ellipse: Ellipse,
    conjunction_turns: f64,
    /// The star's limb darkening in a transit; none in an eclipse.
    limb: Option<LimbDarkening>,
}

impl Event {
    fn new(
        orbit: &TransitOrbit,
        ellipse: Ellipse,
        conjunction: f64,
        limb: Option<LimbDarkening>,
    ) -> Option<Self> {
        let TransitOrbit { period_days, radius_ratio, a_over_rstar, cos_inclination, .. } = *orbit;
        let semi_latus_rectum = a_over_rstar * ellipse.axis_ratio.powi(2);
        let side = NearSide { semi_latus_rectum, cos_inclination, ellipse };
        let [first, last] = side.crossings(1.0 + radius_ratio).ok()?;
        let inner = side.crossings((1.0 - radius_ratio).abs()).unwrap_or_else(|t| [t, t]);
        let [second, third] = inner.map(|t| t.max(first).min(last));
        let mut turns = [first, second, third, last, 0.0, 0.0, 0.0, 0.0];
        vectorized!(for t in &mut turns {
            let cosine = 1.0 / t.mul_add(*t, 1.0).sqrt();
            *t = ellipse.mean_anomaly_turns((cosine, -*t * cosine));
        });
        let conjunction_turns = turns[4];
        let contacts = std::array::from_fn(|index| {
            let offset = turns[index] - conjunction_turns;
            (offset - offset.round()) * period_days
        });
        Some(Self {
            conjunction,
            period_days,
            contacts,
            radius_ratio,
            a_over_rstar,
            cos_inclination,
            ellipse,
            conjunction_turns,
            limb,
        })
        .filter(|event| event.duration_days() > 0.0)
    }

    /// The time from first to last contact.
    pub fn duration_days(&self) -> f64 {
        self.contacts[3] - self.contacts[0]
    }

    /// A rough upper limit of the hidden light.
    pub(super) fn depth_scale(&self) -> f64 {
        self.limb.map_or(1.0, |_| self.radius_ratio.powi(2).min(1.0))
    }

    /// Replaces times, in days from conjunction and between first and last contact, by the light
    /// that is hidden at those instants.
    pub fn hidden_at(&self, offsets: &mut [f64]) {
        let Self { a_over_rstar, cos_inclination, ellipse, conjunction_turns, .. } = *self;
        let frequency = 1.0 / self.period_days;
        if ellipse.e == 0.0 {
            let impact2 = (a_over_rstar * cos_inclination).powi(2);
            let reach2 = a_over_rstar.powi(2) - impact2;
            vectorized!(for value in offsets.iter_mut() {
                let (sin, _) = sin_cos_turns(*value * frequency);
                *value = (sin * sin).mul_add(reach2, impact2).sqrt();
            });
        } else {
            let squares = |offsets: &mut [f64]| {
                vectorized!(for value in offsets.iter_mut() {
                    let at = ellipse.position(value.mul_add(frequency, conjunction_turns));
                    let (across, distance) =
                        (at.sin_u * cos_inclination, a_over_rstar / at.closeness);
                    *value = distance * distance * across.mul_add(across, at.cos_u * at.cos_u);
                });
            };
            let fit = || Chord::fit(self.contacts[0], self.contacts[3], squares);
            match (offsets.len() >= chord::FEWEST_POINTS).then(fit).flatten() {
                Some(chord) => chord.separations(offsets),
                None => {
                    squares(offsets);
                    vectorized!(offsets.iter_mut().for_each(|value| *value = value.sqrt()));
                }
            }
        }
        match self.limb {
            Some(limb) => hidden_starlight(self.radius_ratio, limb, offsets),
            None => hidden_companion(self.radius_ratio, offsets),
        }
    }

    /// Adds to `hidden` the light that is hidden at sorted mid-exposure `times`, averaged over
    /// exposures of length `exposure_days`, which may be 0. Other points are not visited.
    pub fn add_hidden(&self, times: &[f64], exposure_days: f64, hidden: &mut [f64]) {
        if exposure_days > 0.0 {
            return Profile::new(self, EXPOSURE_TOLERANCE).add_hidden(times, exposure_days, hidden);
        }
        let mut batch = Batch::new(|offsets, _| self.hidden_at(offsets), hidden);
        self.windows(times, 0.0).for_each(|(points, centre)| batch.push(times, points, centre));
        batch.flush();
    }

    /// For each cycle that has any, the range of sorted `times` that lie within `margin_days` of the
    /// event, and the time of that cycle's conjunction.
    pub fn windows<'a>(
        &self,
        times: &'a [f64],
        margin_days: f64,
    ) -> impl Iterator<Item = (Range<usize>, f64)> + use<'a> {
        let Self { conjunction, period_days, .. } = *self;
        let (before, after) = (self.contacts[0] - margin_days, self.contacts[3] + margin_days);
        let (mut start, mut cycle) = (0, f64::NEG_INFINITY);
        std::iter::from_fn(move || {
            loop {
                let next = ((times.get(start)? - conjunction - after) / period_days).ceil();
                let next = next.max(cycle + 1.0);
                if !next.is_finite() || next == cycle {
                    return None;
                }
                cycle = next;
                let centre = conjunction + cycle * period_days;
                start = first_from(times, start, centre + before);
                let end = first_from(times, start, centre + after);
                if end > start {
                    return Some((start..end, centre));
                }
            }
        })
    }
}

/// The first index from `start` whose time is at least `limit`. It looks near `start` first.
fn first_from(times: &[f64], mut start: usize, limit: f64) -> usize {
    let mut stride = 16;
    while times.get(start + stride).is_some_and(|&time| time < limit) {
        start += stride;
        stride *= 4;
    }
    start + times[start..times.len().min(start + stride)].partition_point(|&time| time < limit)
}

/// Gathers short runs of points, so that `evaluate` sees long ones, and adds its values to `totals`.
pub(super) struct Batch<'a, F> {
    evaluate: F,
    totals: &'a mut [f64],
    offsets: [f64; BATCH],
    filled: usize,
    runs: Vec<Range<usize>>,
}

impl<'a, F: FnMut(&mut [f64], &[Range<usize>])> Batch<'a, F> {
    /// `evaluate` replaces offsets from conjunction, and is told which points they belong to.
    pub fn new(evaluate: F, totals: &'a mut [f64]) -> Self {
        Self { evaluate, totals, offsets: [0.0; BATCH], filled: 0, runs: Vec::with_capacity(64) }
    }

    pub fn push(&mut self, times: &[f64], mut points: Range<usize>, centre: f64) {
        while !points.is_empty() {
            let run = points.start..points.end.min(points.start + BATCH - self.filled);
            for (offset, time) in self.offsets[self.filled..].iter_mut().zip(&times[run.clone()]) {
                *offset = time - centre;
            }
            self.filled += run.len();
            points.start = run.end;
            self.runs.push(run);
            if self.filled == BATCH {
                self.flush();
            }
        }
    }

    pub fn flush(&mut self) {
        (self.evaluate)(&mut self.offsets[..self.filled], &self.runs);
        let mut values = &self.offsets[..];
        for run in self.runs.drain(..) {
            let (own, later) = values.split_at(run.len());
            self.totals[run].iter_mut().zip(own).for_each(|(total, value)| *total += value);
            values = later;
        }
        self.filled = 0;
    }
}
