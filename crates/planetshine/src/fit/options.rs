//! What users say of a fit, beyond the model's priors.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::settings::Preset;
use crate::{Error, Result};

/// Options of a fit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FitOptions {
    /// Each companion's kind, such as `circ:RTBEH`, or one for all. With none, the data decide.
    pub models: Vec<String>,
    /// The stellar noise. With none, the data decide.
    pub noise: Option<Process>,
    /// Whether a companion with no light of its own gets an eclipse with a free time and depth. With
    /// no choice, it does if the data show one.
    pub occultation: Option<bool>,
    /// Whether to fit the best dip at the period even if it is not a transit.
    pub force: bool,
    /// Whether to hold fixed what Yeh & Jiang (2020) do: i = 90°, limb darkening of (0.5, 0.2), the
    /// files' errors and the baseline.
    pub yeh2020_fixed: bool,
    /// The number of chains.
    pub chains: usize,
    /// The effective sample size that every parameter must reach.
    pub ess: usize,
    /// The most steps that one chain may take.
    pub max_steps: usize,
}

impl Default for FitOptions {
    fn default() -> Self {
        Self {
            models: Vec::new(),
            noise: None,
            occultation: None,
            force: false,
            yeh2020_fixed: false,
            chains: 4,
            ess: 1000,
            max_steps: 100_000,
        }
    }
}

impl FitOptions {
    pub(crate) fn preset(preset: Preset) -> Value {
        match preset {
            Preset::Yeh2020 => {
                json!({ "models": ["circ:none"], "noise": "white", "force": true, "yeh2020_fixed": true, "chains": 7 })
            }
            Preset::Placek2014 => json!({ "noise": "white" }),
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let limits = [
            ("--chains", self.chains, 2, 64),
            ("--ess", self.ess, 100, 100_000),
            ("--max-steps", self.max_steps, 100, 100_000_000),
        ];
        limits.into_iter().find(|(_, value, lo, hi)| value < lo || value > hi).map_or(
            Ok(()),
            |(flag, value, lo, hi)| {
                Err(Error::Setting(format!("{flag} is {value}; it must be from {lo} to {hi}")))
            },
        )
    }
}

/// A kind of stellar noise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Process {
    /// Independent points.
    White,
    /// A Matérn-3/2 process, for granulation or slow drifts.
    Matern,
    /// Two such processes, for granulation and slow drifts together.
    #[serde(rename = "two-scale")]
    TwoScale,
    /// A damped oscillator, for pulsations.
    Oscillator,
    /// Oscillators at a period and at half of it, for spots.
    Rotation,
}

impl Process {
    /// The process in words.
    pub fn describe(self) -> &'static str {
        match self {
            Self::White => "white",
            Self::Matern => "white plus a Matérn-3/2 process",
            Self::TwoScale => "white plus a fast and a slow Matérn-3/2 process",
            Self::Oscillator => "white plus a damped oscillator",
            Self::Rotation => "white plus a rotation process",
        }
    }
}
