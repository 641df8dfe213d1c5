//! The coordinates in which the posterior is sampled.
//!
//! A parameter with a normal prior is sampled in units of that prior, and most others as the share of
//! their prior that lies below them. The edges are left as walls: a step beyond one costs nothing,
//! whereas stretching them away would bend straight ridges. Some parameters have coordinates that are
//! closer to what the data measure:
//!
//! - the epoch is a transit in the middle of the data, whichever cycle its prior is in;
//! - q₁ and q₂ are a triangle that is linear in u₁ and u₂, as the light curve is;
//! - two [`Pair`]s are a depth and a place along its level curves;
//! - a/R★ is the transit's width, which straightens its ridge with the impact parameter;
//! - e and ω are a plane, which is smooth at e = 0 and is e cos ω, e sin ω away from there.

use planetshine_sampling::Prior;

use super::levels::{Pair, solve};
use crate::model::{Model, Parameter, Values};

/// Within this radius of the plane's origin, e goes as the radius squared.
const PLANE_CORE: f64 = 0.02;
/// A start is kept this share of its prior away from either edge.
const EDGE: f64 = 1e-3;
/// What stands in for the radius ratio in the transit's width where that is not a parameter.
const TYPICAL_RADIUS_RATIO: f64 = 0.1;

#[derive(Clone, Copy)]
enum Map {
    /// The share of the prior, or the standard score of a normal one.
    Share,
    /// One of a [`Pair`].
    Paired,
    /// √q₁ q₂, on q₁. The next coordinate is √q₁ (1 − q₂), on q₂.
    LimbX,
    LimbY,
    /// The time of the transit that comes `cycles` after the epoch.
    Transit {
        cycles: f64,
    },
    /// The logarithm of one over the transit's width in radians.
    Width,
    /// The plane's first axis, on the eccentricity. The next coordinate is its second, on ω.
    PlaneX,
    PlaneY,
}

/// The logarithm of the prior density at a point, and a barrier that falls to zero at the walls.
#[derive(Clone, Copy)]
pub(crate) struct Weight {
    /// It lacks the model's constraints.
    pub ln_prior: f64,
    /// Times this, a peak lies clear of the walls and has a width.
    pub barrier: f64,
}

impl Weight {
    /// Fails unless the `distances` from some walls are all positive.
    fn keep_off_walls(&mut self, distances: &[f64]) -> Option<()> {
        self.barrier *= distances.iter().map(|distance| 2.0 * distance).product::<f64>();
        distances.iter().all(|&distance| distance > 0.0).then_some(())
    }
}

/// What the parameter at `index` is a share of.
pub(super) fn ceiling(model: &Model, parameter: &Parameter, index: usize, values: &Values) -> f64 {
    parameter.ceiling.and_then(|_| model.ceiling(index, values)).map_or(1.0, |ceiling| ceiling[0])
}

/// The map between the free parameters and a point.
pub(crate) struct Coordinates {
    /// Each coordinate's parameter, and how they are related.
    axes: Vec<(usize, Map)>,
    /// For each companion, where its period, k, impact parameter, e and ω are among the parameters.
    places: Vec<[Option<usize>; 5]>,
    /// The pairs, with their two coordinates.
    pairs: Vec<(Pair, [usize; 2])>,
    /// The part of the prior density that is the same at every point.
    ln_constant: f64,
}

impl Coordinates {
    /// `parameters` starts with those of the model. `cycles` counts, for each companion, the periods
    /// from its epoch to the middle of the data.
    pub fn new(model: &Model, parameters: &[Parameter], cycles: &[f64]) -> Self {
        let names = ["period_days", "radius_ratio", "impact", "eccentricity", "omega_deg"];
        let places: Vec<_> = (0..model.companions.len())
            .map(|companion| names.map(|name| model.index(companion, name)))
            .collect();
        let has_plane = |companion: usize| {
            let [.., Some(e), Some(omega)] = places[companion] else { return false };
            let whole_turn =
                matches!(parameters[omega].prior, Prior::Uniform { lo, hi } if hi - lo == 360.0);
            whole_turn && !parameters[e].prior.is_fixed()
        };
        let is_free = |index: usize| !parameters[index].prior.is_fixed();
        let map =
            |index: usize| match (parameters[index].base.as_str(), parameters[index].companion) {
                ("q1", _) if is_free(index + 1) => Map::LimbX,
                ("q2", _) if is_free(index - 1) => Map::LimbY,
                ("epoch", Some(companion)) => Map::Transit { cycles: cycles[companion] },
                ("a_over_rstar", _) => Map::Width,
                ("eccentricity", Some(companion)) if has_plane(companion) => Map::PlaneX,
                ("omega_deg", Some(companion)) if has_plane(companion) => Map::PlaneY,
                _ => Map::Share,
            };
        let mut axes: Vec<_> = (0..parameters.len())
            .filter(|&index| is_free(index))
            .map(|index| (index, map(index)))
            .collect();
        let axis_of = |index: usize| {
            axes.iter()
                .position(|axis| axis.0 == index)
                .filter(|_| !matches!(parameters[index].prior, Prior::Normal { .. }))
        };
        let pairs = (0..places.len())
            .flat_map(|companion| {
                [Pair::of_transit(model, companion), Pair::of_eclipse(model, companion)]
            })
            .flatten();
        let pairs: Vec<_> = pairs
            .filter_map(|pair| {
                Some((pair, [axis_of(pair.parameters[0])?, axis_of(pair.parameters[1])?]))
            })
            .collect();
        pairs.iter().flat_map(|(_, both)| *both).for_each(|axis| axes[axis].1 = Map::Paired);
        let constants = axes.iter().map(|&(index, map)| match (map, parameters[index].prior) {
            (Map::Share, Prior::Normal { mean, sd, lo, hi }) => {
                let inside = mean.clamp(lo, hi);
                parameters[index].prior.ln_density(inside)
                    + sd.ln()
                    + 0.5 * ((inside - mean) / sd).powi(2)
            }
            (Map::LimbX, _) => std::f64::consts::LN_2,
            (Map::PlaneY, _) => 1f64.to_degrees().ln(),
            _ => 0.0,
        });
        Self { ln_constant: constants.sum(), axes, places, pairs }
    }

    /// The index of each coordinate's parameter.
    pub fn parameters(&self) -> impl Iterator<Item = usize> {
        self.axes.iter().map(|&(index, _)| index)
    }

    /// Fills `values` with the one sample at `point`, unless that lies beyond a wall.
    pub fn decode(
        &self,
        model: &Model,
        parameters: &[Parameter],
        point: &[f64],
        values: &mut Values,
    ) -> Option<Weight> {
        if values.columns.len() != parameters.len() {
            *values = Values::single(&Vec::from_iter(
                parameters.iter().map(|parameter| parameter.prior.bounds().0),
            ));
        }
        let mut weight = Weight { ln_prior: self.ln_constant, barrier: 1.0 };
        for (axis, &(index, _)) in self.axes.iter().enumerate() {
            values.columns[index][0] =
                self.decode_axis(parameters, point, axis, values, &mut weight)?;
        }
        self.decode_pairs(model, point, true, values, &mut weight)?;
        for (&(index, _), &x) in
            self.axes.iter().zip(point).filter(|((_, map), _)| matches!(map, Map::Width))
        {
            let [impact, chord, speed] = self.crossing(parameters, index, values);
            let reach = chord * x.exp();
            let a = speed * (impact * impact + reach * reach).sqrt();
            weight.ln_prior += (a * reach * reach / (impact * impact + reach * reach)).ln();
            values.columns[index][0] = a;
        }
        self.decode_pairs(model, point, false, values, &mut weight)?;
        for &(index, map) in &self.axes {
            let ceiling = ceiling(model, &parameters[index], index, values);
            let value = &mut values.columns[index][0];
            match map {
                Map::Share | Map::Paired => *value *= ceiling,
                _ => {
                    weight.ln_prior +=
                        parameters[index].prior.ln_density(*value / ceiling) - ceiling.ln()
                }
            }
        }
        weight.ln_prior.is_finite().then_some(weight)
    }

    /// The value of one coordinate's parameter, or NaN if that comes later.
    fn decode_axis(
        &self,
        parameters: &[Parameter],
        point: &[f64],
        axis: usize,
        values: &Values,
        weight: &mut Weight,
    ) -> Option<f64> {
        let ((index, map), x) = (self.axes[axis], point[axis]);
        Some(match (map, parameters[index].prior) {
            (Map::Share, Prior::Normal { mean, sd, lo, hi }) => {
                weight.ln_prior -= 0.5 * x * x;
                Some(mean + sd * x).filter(|value| (lo..=hi).contains(value))?
            }
            (Map::Share, prior) => {
                weight.keep_off_walls(&[x, 1.0 - x])?;
                prior.quantile(x)
            }
            (Map::LimbX, _) => {
                let y = point[axis + 1];
                weight.keep_off_walls(&[x, y, 1.0 - x - y])?;
                (x + y).powi(2)
            }
            (Map::LimbY, _) => point[axis - 1] / (point[axis - 1] + x),
            (Map::PlaneX, _) => {
                let radius = x.hypot(point[axis + 1]);
                weight.ln_prior +=
                    ((radius + 2.0 * PLANE_CORE) / (radius + PLANE_CORE).powi(2)).ln();
                Some(radius * radius / (radius + PLANE_CORE)).filter(|&e| e < 1.0)?
            }
            (Map::PlaneY, prior) => {
                let lo = prior.bounds().0;
                lo + (x.atan2(point[axis - 1]).to_degrees() - lo).rem_euclid(360.0)
            }
            (Map::Transit { cycles }, _) => x - cycles * self.get(parameters, index, 0, values)?,
            (Map::Width | Map::Paired, _) => f64::NAN,
        })
    }

    /// Sets the values of the transits' pairs, or of the eclipses'.
    fn decode_pairs(
        &self,
        model: &Model,
        point: &[f64],
        transits: bool,
        values: &mut Values,
        weight: &mut Weight,
    ) -> Option<()> {
        for &(pair, [level, along]) in
            self.pairs.iter().filter(|(pair, _)| pair.is_transit() == transits)
        {
            let values_at = |across: f64| {
                let shares = pair.shares(point[along], across);
                [0, 1].map(|i| model.parameters[pair.parameters[i]].prior.quantile(shares[i]))
            };
            let (across, slope) = solve(point[level], point[along], |across| {
                pair.level(model, values, values_at(across))
            })?;
            let [first, second] = pair.shares(point[along], across);
            weight.keep_off_walls(&[first, 1.0 - first, second, 1.0 - second])?;
            weight.ln_prior -= slope.ln();
            pair.parameters
                .iter()
                .zip(values_at(across))
                .for_each(|(&index, value)| values.columns[index][0] = value);
        }
        Some(())
    }

    /// The point of a sample, or a point near to it that the priors allow.
    pub fn encode(&self, model: &Model, parameters: &[Parameter], values: &Values) -> Vec<f64> {
        let mut shares = values.clone();
        for &(index, map) in &self.axes {
            let prior = parameters[index].prior;
            let ceiling = ceiling(model, &parameters[index], index, values);
            let share = values.columns[index][0] / ceiling;
            let share = match prior {
                Prior::Normal { lo, hi, .. } if lo < share && share < hi => share,
                _ => share.max(prior.quantile(EDGE)).min(prior.quantile(1.0 - EDGE)),
            };
            shares.columns[index][0] =
                if matches!(map, Map::Share | Map::Paired) { share } else { share * ceiling };
        }
        let coordinate = |&(index, map): &(usize, Map)| {
            let value = shares.columns[index][0];
            match (map, parameters[index].prior) {
                (Map::Share, Prior::Normal { mean, sd, .. }) => (value - mean) / sd,
                (Map::Share | Map::Paired, prior) => prior.cdf(value),
                (Map::LimbX, _) => value.sqrt() * shares.columns[index + 1][0],
                (Map::LimbY, _) => shares.columns[index - 1][0].sqrt() * (1.0 - value),
                (Map::Transit { cycles }, _) => {
                    value + cycles * self.get(parameters, index, 0, &shares).unwrap_or(0.0)
                }
                (Map::Width, _) => {
                    let [impact, chord, speed] = self.crossing(parameters, index, &shares);
                    0.5 * (((value / speed).powi(2) - impact * impact).max(1e-6) / (chord * chord))
                        .ln()
                }
                (Map::PlaneX | Map::PlaneY, _) => {
                    let [e, omega] = [3, 4]
                        .map(|place| self.get(parameters, index, place, &shares).unwrap_or(0.0));
                    let radius = 0.5 * (e + (e * e + 4.0 * e * PLANE_CORE).sqrt());
                    let (sin, cos) = omega.to_radians().sin_cos();
                    radius * if matches!(map, Map::PlaneX) { cos } else { sin }
                }
            }
        };
        let mut point: Vec<f64> = self.axes.iter().map(coordinate).collect();
        for &(pair, [level, along]) in &self.pairs {
            point[along] = pair.along([point[level], point[along]]);
            point[level] =
                pair.level(model, &shares, pair.parameters.map(|index| shares.columns[index][0]));
        }
        point
    }

    /// One of the `places` of the companion that owns the parameter at `index`.
    fn get(
        &self,
        parameters: &[Parameter],
        index: usize,
        place: usize,
        values: &Values,
    ) -> Option<f64> {
        Some(values.columns[self.places[parameters[index].companion?][place]?][0])
    }

    /// The impact parameter, the half chord between the middles of ingress and egress, and a circular
    /// orbit's speed over that at transit. A parameter with a ceiling may still be a share of it in `values`.
    fn crossing(&self, parameters: &[Parameter], index: usize, values: &Values) -> [f64; 3] {
        let [k, impact, e, omega] =
            [1, 2, 3, 4].map(|place| self.get(parameters, index, place, values));
        let k = k.unwrap_or(TYPICAL_RADIUS_RATIO);
        let owner = parameters[index].companion;
        let is_share = owner
            .and_then(|owner| self.places[owner][2])
            .is_some_and(|impact| parameters[impact].ceiling.is_some());
        let impact = impact.unwrap_or(0.0) * if is_share { 1.0 + k } else { 1.0 };
        // This passes smoothly from 1 − b² for a full transit to half the outer chord² for a graze.
        let outer2 = ((1.0 + k).powi(2) - impact * impact).max(1e-8);
        let chord2 = outer2 * (outer2 + 2.0 * k) / (outer2 + 4.0 * k);
        let speed = e
            .zip(omega)
            .map_or(1.0, |(e, omega)| (1.0 - e * e).sqrt() / (1.0 + e * omega.to_radians().sin()));
        [impact, chord2.sqrt(), speed]
    }
}
