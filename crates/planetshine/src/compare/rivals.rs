//! What a star or a binary can do that looks like a planet.

use std::sync::Arc;

use planetshine_sampling::Prior;
use planetshine_simd::{column, sin_cos_turns};

use crate::Result;
use crate::model::effects::Context;
use crate::model::{Declaration, Effect, Kind, Nodes, Physics, System};

/// The priors that make a companion a star.
pub(super) const STELLAR: [(&str, Prior); 2] = [
    ("mass_mjup", Prior::LogUniform { lo: 80.0, hi: 3000.0 }),
    ("radius_rjup", Prior::LogUniform { lo: 0.8, hi: 20.0 }),
];

/// From this many waves at other periods, a star is known to pulsate in many modes.
const MANY_WAVES: usize = 3;
const MODES: [Mode; 4] = [
    Mode { cycles: 1, amplitude: "mode1_ppm", phase: None },
    Mode { cycles: 2, amplitude: "mode2_ppm", phase: Some("mode2_deg") },
    Mode { cycles: 3, amplitude: "mode3_ppm", phase: Some("mode3_deg") },
    Mode { cycles: 4, amplitude: "mode4_ppm", phase: Some("mode4_deg") },
];
const ANY_ANGLE: Prior = Prior::Uniform { lo: 0.0, hi: 360.0 };

/// A star that pulsates and has no companion, given how many `other_waves` it shows.
pub(super) fn pulsation(other_waves: usize) -> Kind {
    let effects = match other_waves < MANY_WAVES {
        true => vec![Arc::new(Pulsation) as Arc<dyn Effect>],
        false => MODES.map(|mode| Arc::new(mode) as Arc<dyn Effect>).into(),
    };
    Kind { eccentric: false, effects }
}

/// A binary at twice the period. If it `transits`, the dips are its two eclipses in turn.
pub(super) fn binary_at_twice(transits: bool) -> Result<Kind> {
    let mut kind = Kind::parse(if transits { "circ:E" } else { "circ:RTBE" }, &[])?;
    kind.effects.extend(transits.then(|| Arc::new(UnequalEclipses) as Arc<dyn Effect>));
    Ok(kind)
}

/// A coherent oscillation at the period or at half of it. Its second harmonic is up to half of
/// the first, as in the most distorted pulsators, and the third falls by at least that again.
struct Pulsation;

impl Effect for Pulsation {
    fn name(&self) -> &str {
        "pulsation"
    }

    fn parameters(&self, _context: &Context) -> Vec<Declaration> {
        vec![
            Declaration::positive("pulsation_ppm", Prior::LogUniform { lo: 0.3, hi: 3e5 }),
            // Its whole part is the number of cycles in a period.
            Declaration::new("pulsation_cycles", Prior::Uniform { lo: 1.0, hi: 3.0 })
                .within(1.0, 3.0),
            Declaration::positive("pulsation_distortion", Prior::LogUniform { lo: 0.005, hi: 0.5 }),
            Declaration::new("pulsation_third_share", Prior::Uniform { lo: 0.0, hi: 1.0 })
                .within(0.0, 1.0),
            Declaration::new("pulsation_second_deg", ANY_ANGLE),
            Declaration::new("pulsation_third_deg", ANY_ANGLE),
        ]
    }

    fn shapes(&self, nodes: &Nodes) -> Vec<Vec<f64>> {
        let spread = |name| nodes.spread(nodes.system.parameter(name));
        let (second, third) = (spread("pulsation_second_deg"), spread("pulsation_third_deg"));
        let (sin_u, cos_u) = (&nodes.sin_u, &nodes.cos_u);
        vec![
            column!(sin_u, cos_u, cycles = spread("pulsation_cycles"), ratio = spread("pulsation_distortion"), share = spread("pulsation_third_share"), second, third => {
                let phase = (-cos_u, sin_u);
                let once = if cycles < 2.0 { phase } else { turn(phase, phase) };
                let twice = turn(once, once);
                let overtones = turn(twice, sin_cos_turns(second / 360.0)).1 + share * ratio * turn(turn(twice, once), sin_cos_turns(third / 360.0)).1;
                once.1 + ratio * overtones
            }),
        ]
    }

    fn amplitudes(&self, system: &System, _band: usize) -> Vec<Vec<f64>> {
        vec![column!(ppm = system.parameter("pulsation_ppm") => 1e-6 * ppm)]
    }

    fn scale(&self, _context: &Context) -> Option<(&str, i32)> {
        Some(("pulsation_ppm", 1))
    }

    fn is_stellar_variability(&self) -> bool {
        true
    }

    fn harmonics(&self, _physics: Physics, _accuracy: f64) -> usize {
        6
    }
}

/// The sine and cosine of the sum of two angles, from theirs.
#[inline(always)]
fn turn((s1, c1): (f64, f64), (s2, c2): (f64, f64)) -> (f64, f64) {
    (s1 * c2 + c1 * s2, c1 * c2 - s1 * s2)
}

/// One wave at a harmonic of the period, whatever the others do. Among a star's many modes and their
/// combinations, any of them may be there. Half of the prior on the amplitude is too faint to see.
struct Mode {
    cycles: usize,
    amplitude: &'static str,
    /// The first takes its phase from the epoch.
    phase: Option<&'static str>,
}

impl Effect for Mode {
    fn name(&self) -> &str {
        self.amplitude.trim_end_matches("_ppm")
    }

    fn parameters(&self, _context: &Context) -> Vec<Declaration> {
        let amplitude =
            Declaration::positive(self.amplitude, Prior::LogUniform { lo: 1e-3, hi: 1e5 });
        [amplitude]
            .into_iter()
            .chain(self.phase.map(|name| Declaration::new(name, ANY_ANGLE)))
            .collect()
    }

    fn shapes(&self, nodes: &Nodes) -> Vec<Vec<f64>> {
        let (sin_u, cos_u, cycles) = (&nodes.sin_u, &nodes.cos_u, self.cycles);
        let degrees = match self.phase {
            Some(name) => nodes.spread(nodes.system.parameter(name)),
            None => vec![0.0; sin_u.len()],
        };
        vec![column!(sin_u, cos_u, degrees => {
            let once = (-cos_u, sin_u);
            let twice = turn(once, once);
            let rest = if cycles % 2 == 0 { twice } else { once };
            let wave = if cycles > 2 { turn(twice, rest) } else { rest };
            turn(wave, sin_cos_turns(degrees / 360.0)).1
        })]
    }

    fn amplitudes(&self, system: &System, _band: usize) -> Vec<Vec<f64>> {
        vec![column!(ppm = system.parameter(self.amplitude) => 1e-6 * ppm)]
    }

    fn scale(&self, _context: &Context) -> Option<(&str, i32)> {
        Some((self.amplitude, 1))
    }

    fn is_stellar_variability(&self) -> bool {
        true
    }

    fn harmonics(&self, _physics: Physics, _accuracy: f64) -> usize {
        self.cycles
    }
}

/// Odd dips are deeper than the mean by a share of it, and even ones shallower by as much.
struct UnequalEclipses;

impl Effect for UnequalEclipses {
    fn name(&self) -> &str {
        "unequal"
    }

    fn parameters(&self, _context: &Context) -> Vec<Declaration> {
        vec![Declaration::new("depth_difference", Prior::Uniform { lo: -1.0, hi: 1.0 })]
    }

    fn shapes(&self, _nodes: &Nodes) -> Vec<Vec<f64>> {
        Vec::new()
    }

    fn amplitudes(&self, _system: &System, _band: usize) -> Vec<Vec<f64>> {
        Vec::new()
    }
}
