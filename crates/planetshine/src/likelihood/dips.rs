//! Eclipses, and transits that the data have not shown, at the knots.
//!
//! A companion that was not seen to transit still does so in every sample that is near enough to
//! edge-on. If the data cover that conjunction, this rules the sample out; if not, it costs nothing.

use std::ops::Range;

use planetshine_simd::{column, dot, turns_of};

use super::{Amplitudes, Batch};
use crate::model::System;
use crate::physics::constants::{DAY, LIGHT_SPEED, SUN_RADIUS};
use crate::physics::transit::{LimbDarkening, hidden_companion, hidden_starlight};

/// Runs of knots start and end on multiples of this, the number of SIMD lanes.
const ALIGN: usize = 8;

/// Relative flux at consecutive knots, counted over all companions' blocks.
pub(super) struct Dip<'a> {
    pub first: usize,
    pub values: &'a [f64],
}

/// One conjunction of one companion, for every sample of a batch.
struct Conjunction<'a> {
    companion: usize,
    /// +1 in front of the star, −1 behind it.
    side: f64,
    /// The share of the star's light that a dip stands for; `None` for the companion's own light.
    depth: Option<Vec<f64>>,
    /// The phase at the knots of the middle, and half of the length, which is zero for a miss.
    middle: Vec<f64>,
    reach: Vec<f64>,
    /// The mean anomaly at phase zero.
    start: Vec<f64>,
    radius_ratio: Vec<f64>,
    /// q₁ and q₂, where they are parameters.
    limb: Option<[&'a [f64]; 2]>,
}

/// The dips of one sample at a time.
pub(super) struct Dips<'a> {
    batch: &'a Batch<'a>,
    knots: usize,
    conjunctions: Vec<Conjunction<'a>>,
    /// Whether no companion has a fitted transit.
    is_unfitted: bool,
    /// For each run: its conjunction, its first knot, and where it lies in `hidden` and `values`.
    runs: Vec<(usize, usize, Range<usize>)>,
    hidden: Vec<f64>,
    values: Vec<f64>,
    /// The sample's smooth curve at the nodes, and the companions' own part of it.
    pub smooth: Vec<f64>,
    own_light: Vec<f64>,
}

impl<'a> Conjunction<'a> {
    fn new(
        companion: usize,
        system: &System<'a>,
        epoch_phases: &[f64],
        side: f64,
        depth: Option<Vec<f64>>,
    ) -> Self {
        let (orbits, a, radius_ratio) =
            (system.orbits, system.a_over_rstar(), system.radius_ratio());
        let (e, axis_ratio, sin_omega, cos_omega) =
            (&orbits.e, &orbits.axis_ratio, &orbits.sin_omega, &orbits.cos_omega);
        // The light of an eclipse has further to come, by the orbit's depth along the line of sight.
        let delay = column!(size = system.semi_major_axis_solar(), period = system.parameter("period_days"), e, sin_omega, sin_i = orbits.sin_i => {
            let across = (1.0 - side) * (1.0 - e * e) / (1.0 - (e * sin_omega).powi(2));
            SUN_RADIUS / (LIGHT_SPEED * DAY) * size * sin_i * across / period
        });
        let start = column!(conjunction = orbits.conjunction_turns, epoch_phases, delay => conjunction - epoch_phases - delay);
        let middle = column!(e, axis_ratio, sin_omega, cos_omega, start => {
            crate::physics::orbit::Ellipse { e, axis_ratio, sin_omega, cos_omega }.mean_anomaly_turns((side, 0.0)) - start
        });
        let reach = column!(a, e, axis_ratio, sin_omega, cos_i = orbits.cos_i, k = radius_ratio => {
            // With a margin, for the change of distance and speed on the way.
            let distance = axis_ratio * axis_ratio / (1.0 + side * e * sin_omega);
            let sine = (1.0 + k) / (a * distance);
            let margin = (3.0 * e).mul_add(sine, 1.02);
            let angle = turns_of(sine, (1.0 - sine * sine).max(0.0).sqrt());
            if cos_i < sine * (e * sine).mul_add(sine, 1.0) { (margin * angle * distance * distance / axis_ratio).min(0.25) } else { 0.0 }
        });
        let limb = system.get("q1").zip(system.get("q2")).map(<[_; 2]>::from);
        Self { companion, side, depth, middle, reach, start, radius_ratio, limb }
    }
}

impl<'a> Dips<'a> {
    pub fn new(batch: &'a Batch<'a>, knots: usize) -> Self {
        let mut conjunctions = Vec::new();
        for (companion, (system, epochs)) in
            batch.systems.iter().zip(batch.epoch_phases).enumerate()
        {
            let mut add = |side, depth| {
                conjunctions.push(Conjunction::new(companion, system, epochs, side, depth))
            };
            if let Some(difference) = system.get("depth_difference") {
                add(1.0, Some(difference.to_vec()));
                add(-1.0, Some(column!(difference => -difference)));
            } else if system.kind().is_body() && system.get("a_over_rstar").is_none() {
                add(1.0, Some(vec![1.0; system.count()]));
            }
            if system.kind().effects.iter().any(|effect| effect.is_companion_light()) {
                add(-1.0, None);
            }
        }
        let [hidden, values, smooth, own_light] = Default::default();
        let is_unfitted = batch.systems.iter().all(|system| system.get("a_over_rstar").is_none());
        Self {
            batch,
            knots,
            conjunctions,
            is_unfitted,
            runs: Vec::new(),
            hidden,
            values,
            smooth,
            own_light,
        }
    }

    /// Works out what is hidden at each knot in a sample, and says whether anything is.
    #[inline(always)]
    pub fn find(&mut self, sample: usize) -> bool {
        self.runs.clear();
        self.hidden.clear();
        let blocks = (self.knots / ALIGN) as f64;
        for (index, event) in
            self.conjunctions.iter().enumerate().filter(|(_, event)| event.reach[sample] > 0.0)
        {
            let system = &self.batch.systems[event.companion];
            let middle = event.middle[sample] - event.middle[sample].floor() + 1.0;
            let first = ALIGN * ((middle - event.reach[sample]) * blocks) as usize;
            let length = ALIGN * ((middle + event.reach[sample]) * blocks) as usize + ALIGN - first;
            let (first, offset) = (first % self.knots, self.hidden.len());
            self.hidden.resize(offset + length, 0.0);

            let (ellipse, cos_i, a) = (
                system.orbits.ellipse(sample),
                system.orbits.cos_i[sample],
                system.a_over_rstar()[sample],
            );
            let (start, step, side) = (
                event.start[sample] + first as f64 / self.knots as f64,
                1.0 / self.knots as f64,
                event.side,
            );
            let separations = &mut self.hidden[offset..];
            macro_rules! place {
                (|$turns:ident| $position:expr) => {
                    for (knot, separation) in (0u32..).zip(separations.iter_mut()) {
                        let $turns = f64::from(knot).mul_add(step, start);
                        let (sin_u, cos_u, distance): (f64, f64, f64) = $position;
                        let projected =
                            distance * (sin_u * cos_i).mul_add(sin_u * cos_i, cos_u * cos_u).sqrt();
                        *separation = if side * sin_u > 0.0 { projected } else { 1e6 };
                    }
                };
            }
            if ellipse.e == 0.0 {
                place!(|turns| {
                    let (sin, cos) = planetshine_simd::sin_cos_turns(turns);
                    (cos, -sin, a)
                });
            } else {
                place!(|turns| {
                    let found = ellipse.position(turns);
                    (found.sin_u, found.cos_u, a / found.closeness)
                });
            }
            match event.depth {
                Some(_) => {
                    let limb = event.limb.map_or(LimbDarkening::TYPICAL, |[q1, q2]| {
                        LimbDarkening::from_kipping(q1[sample], q2[sample])
                    });
                    hidden_starlight(event.radius_ratio[sample], limb, separations)
                }
                None => hidden_companion(event.radius_ratio[sample], separations),
            }
            // A dip across phase zero is two runs.
            let (block, before) = (event.companion * self.knots, length.min(self.knots - first));
            self.runs.push((index, block + first, offset..offset + before));
            if before < length {
                self.runs.push((index, block, offset + before..offset + length));
            }
        }
        !self.runs.is_empty()
    }

    /// Whether the last sample has dips, and no transit was fitted apart from them. Their depths then
    /// tell the star's light from the companion's. Any other signal only trades that for a larger body.
    #[inline(always)]
    pub fn show_starlight(&self) -> bool {
        self.is_unfitted && !self.runs.is_empty()
    }

    /// Sums a sample's `shapes` into its smooth curve in a channel, and turns what was found into
    /// flux. Each companion has `stride` nodes, from which `interpolation` leads to the knots.
    #[inline(always)]
    pub fn fill(
        &mut self,
        shapes: &[f64],
        stride: usize,
        interpolation: &[f64],
        amplitudes: &Amplitudes,
        sample: usize,
        channel: usize,
    ) {
        let size = self.batch.systems.len() * stride;
        for curve in [&mut self.smooth, &mut self.own_light] {
            curve.clear();
            curve.resize(size, 0.0);
        }
        for (term, shape) in shapes.chunks_exact(size).enumerate() {
            let amplitude = amplitudes.channels[channel][term][sample];
            let own = if amplitudes.is_companion_light[term] { amplitude } else { 0.0 };
            for ((total, light), value) in
                self.smooth.iter_mut().zip(&mut self.own_light).zip(shape)
            {
                (*total, *light) = (value.mul_add(amplitude, *total), value.mul_add(own, *light));
            }
        }
        self.values.clone_from(&self.hidden);
        let share = amplitudes.shares[channel].as_ref().map_or(1.0, |share| share[sample]);
        for (index, first, range) in &self.runs {
            let event = &self.conjunctions[*index];
            let light = &self.own_light[event.companion * stride..][..stride];
            for (knot, value) in (first % self.knots..)
                .zip(&mut self.values[range.clone()])
                .filter(|(_, value)| **value != 0.0)
            {
                *value *= match &event.depth {
                    Some(depth) => -share * depth[sample],
                    None => -dot(light, &interpolation[knot * stride..]),
                };
            }
        }
    }

    /// The dips of the last call to [`fill`](Self::fill).
    #[inline(always)]
    pub fn runs(&self) -> impl Iterator<Item = Dip<'_>> {
        self.runs
            .iter()
            .map(|(_, first, range)| Dip { first: *first, values: &self.values[range.clone()] })
    }
}
