//! The place of one model's peak, in terms that another model's sampler can start from.

use planetshine_sampling::{Points, Summary};

use crate::model::{Model, Parameter, Values};

/// Another model's peak lies within about so many of this one's standard deviations.
const REACH: f64 = 4.0;
/// A radius that is known to this share is set by dips, and not by the amplitudes.
const MEASURED: f64 = 0.1;

/// A coordinate of the sampler that means the same in all models with one kind of orbit.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Element {
    Trial,
    /// The two axes of a companion's plane of eccentricity and ω.
    Across(usize),
    Along(usize),
    Longitude(usize),
    Inclination(usize),
}

impl Element {
    /// How far a false peak lies from the true one that it imitates.
    fn leeway(self) -> f64 {
        match self {
            Self::Trial => 0.7,
            Self::Across(_) | Self::Along(_) => 0.15,
            Self::Longitude(_) => 0.02,
            Self::Inclination(_) => 0.5,
        }
    }
}

/// Guesses, each as a centre and a width.
#[derive(Clone, Default)]
pub(super) struct Start {
    orbit: Vec<(Element, (f64, f64))>,
    /// In Jupiter radii, by the name of the parameter.
    radii: Vec<(String, (f64, f64))>,
}

impl Start {
    /// The peak of a `model`'s samples, whose `points` have `elements` on these axes.
    pub fn at(
        model: &Model,
        elements: &[(Element, usize)],
        points: &Points,
        values: &Values,
    ) -> Self {
        let guess = |own: Summary| (own.median, 0.5 * REACH * (own.hi - own.lo));
        let orbit = elements.iter().filter_map(|&(element, axis)| {
            let (centre, width) = guess(match element {
                Element::Longitude(_) => Summary::on_circle(&points.columns[axis], -0.5, 1.0)?,
                _ => Summary::of(&points.columns[axis])?,
            });
            Some((element, (centre, width.clamp(0.03 * element.leeway(), 2.0 * element.leeway()))))
        });
        let all = model.parameters.iter().zip(&values.columns);
        let radii = all.filter(|(own, _)| own.base == "radius_rjup").filter_map(|(own, column)| {
            let (radius, width) = guess(Summary::of(column)?);
            (width < REACH * MEASURED * radius)
                .then(|| (own.name.clone(), (radius, width.max(0.02 * radius))))
        });
        Self { orbit: orbit.collect(), radii: radii.collect() }
    }

    /// With room for a false peak's errors, and any inclination and radius.
    pub fn widened(&self) -> Self {
        let flat = self.orbit.iter().filter(|(own, _)| !matches!(own, Element::Inclination(_)));
        let orbit = flat.map(|&(own, (centre, width))| (own, (centre, width.max(own.leeway()))));
        Self { orbit: orbit.collect(), radii: Vec::new() }
    }

    /// With star and companion on each other's side.
    pub fn mirrored(&self) -> Self {
        let mut image = self.clone();
        for (element, (centre, _)) in &mut image.orbit {
            match element {
                Element::Across(_) | Element::Along(_) => *centre = -*centre,
                Element::Longitude(_) => *centre += 0.5,
                Element::Trial | Element::Inclination(_) => {}
            }
        }
        image
    }

    /// Whether dips have measured a radius.
    pub fn has_radius(&self) -> bool {
        !self.radii.is_empty()
    }

    pub fn guess(&self, element: Element) -> Option<(f64, f64)> {
        self.orbit.iter().find(|(own, _)| *own == element).map(|&(_, guess)| guess)
    }

    /// The guess at a parameter, if it is a radius that has one.
    pub fn radius_of(&self, parameter: &Parameter) -> Option<(f64, f64)> {
        self.radii.iter().find(|(name, _)| *name == parameter.name).map(|&(_, guess)| guess)
    }

    /// Whether the orbit of a `peak` lies within these guesses.
    pub fn holds(&self, peak: &Self) -> bool {
        self.orbit.iter().all(|&(element, (centre, width))| {
            let apart = peak.guess(element).map_or(0.0, |(own, _)| own - centre);
            match element {
                Element::Trial => true,
                Element::Longitude(_) => (apart - apart.round()).abs() < width,
                _ => apart.abs() < width,
            }
        })
    }
}
