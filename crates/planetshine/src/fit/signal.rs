//! The whole light curve for one set of parameters: transits, eclipses and phase curves.

use planetshine_simd::vectorized;

use super::phase_table::PhaseTable;
use crate::model::{Model, Nodes, Orbits, System, Values};
use crate::physics::constants::{DAY, LIGHT_SPEED, SUN_RADIUS};
use crate::physics::transit::{Event, LimbDarkening, Profile, TransitOrbit};

/// Sorted mid-exposure times, each with the length of its exposure.
#[derive(Clone, Copy)]
pub struct Exposures<'a> {
    /// The times in days.
    pub time: &'a [f64],
    /// The lengths, none below [`Self::SHORTEST_DAYS`].
    pub width_days: &'a [f64],
    /// The greatest of the lengths.
    pub widest_days: f64,
}

impl Exposures<'_> {
    /// A tenth of a second, which stands for an instant.
    pub const SHORTEST_DAYS: f64 = 1e-6;
}

/// An eclipse whose time and depth owe nothing to the orbit or the companion's temperature.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Occultation {
    /// The time of its middle in any cycle.
    pub epoch: f64,
    /// The companion's flux over the star's.
    pub flux_ratio: f64,
}

/// A share of the signal. The transits, the eclipses and all effects add up to the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part<'a> {
    /// Everything.
    Whole,
    /// The starlight that transits hide.
    Transit,
    /// The companions' light that eclipses hide.
    Eclipse,
    /// The effect of this name.
    Effect(&'a str),
}

/// The parts of a model's signal, each with the name of its column.
pub fn parts(model: &Model) -> Vec<(&str, Part<'_>)> {
    let mut parts = vec![("transit", Part::Transit), ("eclipse", Part::Eclipse)];
    for effect in model.companions.iter().flat_map(|companion| &companion.kind.effects) {
        let name = match effect.name() {
            "R" => "reflection",
            "T" => "thermal",
            "B" => "beaming",
            "E" => "ellipsoidal",
            // The offset only moves the companion's light.
            "H" => continue,
            other => other,
        };
        if parts.iter().all(|(known, _)| *known != name) {
            parts.push((name, Part::Effect(effect.name())));
        }
    }
    parts
}

/// One companion in one band.
struct Source {
    band: usize,
    /// What the flux is multiplied by, so that it is zero outside a free occultation.
    scale: f64,
    transit: Option<Profile>,
    phase_curve: Option<PhaseTable>,
    eclipse: Option<(Profile, PhaseTable)>,
}

/// The change in relative flux that the companions cause, ready to be evaluated at any exposures.
pub struct Signal<'a> {
    model: &'a Model,
    sources: Vec<Source>,
    /// The star's share of the light in each channel, as far as that is a parameter.
    shares: Vec<f64>,
}

/// The orbit of the first sample of a system, with a uniform star.
pub fn transit_orbit(system: &System) -> TransitOrbit {
    let a_over_rstar = system.a_over_rstar()[0];
    // The delay is some tens of seconds, so a star of unknown size may count as the Sun.
    let star_radius = system.get("star_radius").map_or(1.0, |radius| radius[0]);
    TransitOrbit {
        period_days: system.parameter("period_days")[0],
        epoch: system.parameter("epoch")[0],
        radius_ratio: system.radius_ratio()[0],
        a_over_rstar,
        cos_inclination: system.orbits.cos_i[0],
        ellipse: system.orbits.ellipse(0),
        limb: LimbDarkening::default(),
        light_time_days: a_over_rstar * star_radius * SUN_RADIUS / (LIGHT_SPEED * DAY),
    }
}

impl<'a> Signal<'a> {
    /// Prepares a `part` of the signal for the one sample in `values`, whose `orbits` are given.
    /// `occultations` may hold one for each companion. Exposure means are right to `tolerance`.
    pub fn new(
        model: &'a Model,
        values: &Values,
        orbits: &[Orbits],
        occultations: &[Option<Occultation>],
        part: Part,
        tolerance: f64,
    ) -> Self {
        let mut sources = Vec::new();
        for (index, orbits) in orbits.iter().enumerate() {
            let system = System::new(model, index, values, orbits);
            let orbit = transit_orbit(&system);
            let occultation = occultations.get(index).copied().flatten();
            let tables = tabulate(model, index, &system, &orbit, part);
            for (band, [phase_curve, light]) in tables.into_iter().enumerate() {
                let limb = model
                    .limb_darkening(values, band)
                    .map_or(LimbDarkening::TYPICAL, |[q1, q2]| {
                        LimbDarkening::from_kipping(q1[0], q2[0])
                    });
                let transit = matches!(part, Part::Whole | Part::Transit)
                    .then(|| TransitOrbit { limb, ..orbit }.transit());
                let light = occultation
                    .map(|free| PhaseTable::new(&orbit, &[free.flux_ratio; 4]))
                    .or(light);
                let eclipse = light
                    .filter(|_| matches!(part, Part::Whole | Part::Eclipse))
                    .and_then(|light| {
                        let mut event: Event = orbit.eclipse()?;
                        event.conjunction =
                            occultation.map_or(event.conjunction, |free| free.epoch);
                        Some((
                            Profile::new(&event, tolerance / light.at(event.conjunction).abs()),
                            light,
                        ))
                    });
                sources.push(Source {
                    band,
                    scale: occultation.map_or(1.0, |free| 1.0 / (1.0 + free.flux_ratio)),
                    transit: transit.flatten().map(|event| Profile::new(&event, tolerance)),
                    phase_curve,
                    eclipse,
                });
            }
        }
        let share = |channel| model.uncertain_share(values, channel).map_or(1.0, |share| share[0]);
        Self { model, sources, shares: (0..model.host.channels.len()).map(share).collect() }
    }

    /// Adds the signal, as the `segment` with this index sees it, to `flux`.
    pub fn add(&self, segment: usize, exposures: Exposures, flux: &mut [f64]) {
        let host = &self.model.host;
        let view = host.views[segment];
        for source in
            self.sources.iter().filter(|source| source.band == host.channels[view.channel].band)
        {
            let share = view.known_share * self.shares[view.channel] * source.scale;
            if let Some(table) = &source.phase_curve {
                table.add_means(exposures, share, flux);
            }
            let Exposures { time, width_days, widest_days } = exposures;
            if let Some(transit) = &source.transit {
                transit.add_weighted(time, width_days, widest_days, |_| -share, flux);
            }
            if let Some((eclipse, light)) = &source.eclipse {
                eclipse.add_weighted(
                    time,
                    width_days,
                    widest_days,
                    |time| -share * light.at(time),
                    flux,
                );
            }
        }
    }
}

/// For each band, the sum of the effects in `part` and the companion's own light, if there are any.
fn tabulate(
    model: &Model,
    companion: usize,
    system: &System,
    orbit: &TransitOrbit,
    part: Part,
) -> Vec<[Option<PhaseTable>; 2]> {
    let effects = &model.companions[companion].kind.effects;
    let mut sums = vec![[None, None]; model.host.bands.len()];
    if !effects.is_empty() {
        let count = PhaseTable::nodes_for(orbit.ellipse.e);
        let turns =
            (0..count).map(|node| system.orbits.conjunction_turns[0] + node as f64 / count as f64);
        let nodes = Nodes::at_mean_anomalies(system, &[0], turns.collect());
        for effect in effects {
            let shapes = effect.shapes(&nodes);
            let wanted = [
                part == Part::Whole || part == Part::Effect(effect.name()),
                effect.is_companion_light(),
            ];
            for (band, sums) in sums.iter_mut().enumerate() {
                for (shape, amplitude) in shapes.iter().zip(effect.amplitudes(system, band)) {
                    for (sum, _) in sums.iter_mut().zip(wanted).filter(|(_, wanted)| *wanted) {
                        let (sum, amplitude): (&mut Vec<f64>, _) =
                            (sum.get_or_insert_with(|| vec![0.0; count]), amplitude[0]);
                        vectorized!(
                            sum.iter_mut()
                                .zip(shape)
                                .for_each(|(total, shape)| *total += amplitude * shape)
                        );
                    }
                }
            }
        }
    }
    sums.into_iter()
        .map(|pair| pair.map(|sum| sum.map(|values| PhaseTable::new(orbit, &values))))
        .collect()
}
