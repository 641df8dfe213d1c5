//! A place in one model's space, in terms that another model can start from.

use std::f64::consts::TAU;

use planetshine_sampling::{Axis, Prior, Stream};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::coordinates::{Coordinates, Element};
use crate::model::{Values, numbered};

/// The prior of a normal axis.
pub(super) const STANDARD: Prior = Prior::Normal { mean: 0.0, sd: 1.0, lo: -7.0, hi: 7.0 };
/// A start leaves at least this share of a prior beyond it.
const OUTERMOST: f64 = 1e-4;
/// In a hop: the chance of each change, and the scatter of ω and of the longitude, in turns.
const CHANCE: f64 = 0.35;
const TURN: f64 = 0.1;
const SHIFT: f64 = 0.01;
/// The scatter of the place in the plane of eccentricity and ω.
const STRETCH: f64 = 0.2;

#[derive(Clone, Default)]
pub(super) struct Start {
    /// The place on the axis of trials.
    trial: f64,
    /// Each companion's mean longitude at the reference time, in turns.
    longitudes: Vec<f64>,
    /// Parameters and derived quantities, by name.
    values: Vec<(String, f64)>,
}

impl Start {
    /// One `point` of these `coordinates`, which gave these `values`.
    pub fn at(coordinates: &Coordinates, point: &[f64], values: &Values) -> Self {
        let model = coordinates.model;
        let own = model.parameters.iter().map(|own| own.name.clone()).zip(values.columns.clone());
        let mut start = Self {
            trial: coordinates.trial_axis.map_or(0.0, |axis| point[axis]),
            longitudes: Vec::new(),
            values: own.chain(model.derived(values)).map(|(name, own)| (name, own[0])).collect(),
        };
        for (index, orbits) in model.orbits(values).iter().enumerate() {
            start.longitudes.push(coordinates.longitude(index, orbits, values));
            start.values.push((
                numbered("cos_inclination", index, model.companions.len()),
                orbits.cos_i[0],
            ));
        }
        start
    }

    pub fn get(&self, name: &str) -> Option<f64> {
        self.values.iter().find(|(own, value)| own == name && value.is_finite()).map(|own| own.1)
    }

    /// This place in `coordinates` with no focus. What it lacks is in the middle of its prior, and an
    /// orbit with no eccentricity is round.
    pub fn point(&self, coordinates: &Coordinates) -> Vec<f64> {
        let (model, mut values) = (coordinates.model, coordinates.model.median());
        for (own, column) in model.parameters.iter().zip(&mut values.columns) {
            column[0] = self.get(&own.name).filter(|_| !own.prior.is_fixed()).unwrap_or(column[0]);
        }
        // The share of a parameter's prior that lies below its value.
        let share = |index: usize| {
            let (own, ceiling) = (&model.parameters[index], coordinates.ceiling(index, &values));
            let share = own.prior.cdf(self.get(&own.name)? / ceiling.map_or(1.0, |top| top[0]));
            Some(share.clamp(OUTERMOST, 1.0 - OUTERMOST))
        };
        let plane = |owner: usize| {
            let [e, omega] =
                ["eccentricity", "omega_deg"].map(|name| share(model.index(owner, name)?));
            let (r, (sin, cos)) = ((-2.0 * (-e?).ln_1p()).sqrt(), (TAU * omega?).sin_cos());
            Some([r * cos, r * sin])
        };
        let each =
            coordinates.elements().into_iter().zip(&coordinates.axes).map(|pair| match pair {
                (Element::Trial, _) => Some(self.trial),
                (Element::Across(owner), _) => Some(plane(owner)?[0]),
                (Element::Along(owner), _) => Some(plane(owner)?[1]),
                (Element::Longitude(owner), _) => self.longitudes.get(owner).copied(),
                (Element::Parameter(index), Axis::Normal) => Some(STANDARD.quantile(share(index)?)),
                (Element::Parameter(index), Axis::Periodic) => share(index),
            });
        each.map(Option::unwrap_or_default).collect()
    }

    /// With ω larger by so many `turns`, and the same times of periastron. Half a turn puts star and
    /// companion on each other's side.
    pub fn turned(&self, turns: f64) -> Self {
        let mut image = self.clone();
        image.longitudes.iter_mut().for_each(|longitude| *longitude -= turns);
        for (_, omega) in image.values.iter_mut().filter(|(name, _)| name.starts_with("omega_deg"))
        {
            *omega = (*omega + 360.0 * turns).rem_euclid(360.0);
        }
        image
    }

    /// A point of the `coordinates` that keeps some of this place, and may lie under another peak.
    pub fn hop(&self, coordinates: &Coordinates, random: &mut Stream) -> Vec<f64> {
        let mut maybe = |size: f64| {
            random.random_bool(CHANCE).then(|| size * random.sample::<f64, _>(StandardNormal))
        };
        let turns = maybe(TURN).unwrap_or_default() + maybe(0.0).map_or(0.0, |_| 0.5);
        let mut point = self.turned(turns).point(coordinates);
        for (element, x) in coordinates.elements().into_iter().zip(&mut point) {
            match element {
                Element::Trial => {}
                Element::Across(_) | Element::Along(_) => *x += maybe(STRETCH).unwrap_or_default(),
                Element::Longitude(_) => *x += maybe(SHIFT).unwrap_or_default(),
                Element::Parameter(_) => *x = maybe(1.0).unwrap_or(*x),
            }
        }
        point
    }
}
