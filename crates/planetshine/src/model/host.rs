//! What all models of one light curve share: the star, the bands and the dilutions.

use planetshine_sampling::Prior;

use super::{Declaration, ModelOptions, Physics, numbered};
use crate::physics::band::{Band, Detector};
use crate::physics::orbit::semi_major_axis_solar;
use crate::star::{Measured, StarOptions};
use crate::{Error, LightCurve, Result, Settings};

/// The star as the instruments see it.
#[derive(Clone, Debug)]
pub struct Host {
    /// The user's options for the model.
    pub options: ModelOptions,
    /// The star, with an error on each value that is known.
    pub star: StarOptions,
    /// The different bands among the segments; `None` stands for an unknown one.
    pub bands: Vec<Option<Band>>,
    /// The different dilutions that have an error, and so are parameters.
    pub dilutions: Vec<Measured>,
    /// The different pairs of band and uncertain dilution.
    pub channels: Vec<Channel>,
    /// How each segment sees the star.
    pub views: Vec<View>,
    /// What to add to an `epoch` parameter to report it.
    pub time_zero: f64,
    /// The name of each of the `bands`.
    pub band_names: Vec<Option<String>>,
    /// Whether limb darkening is a parameter even where no companion is known to transit.
    pub(crate) frees_limb: bool,
}

/// Segments in which every effect has the same amplitude, but for a known dilution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channel {
    /// An index into [`Host::bands`].
    pub band: usize,
    /// An index into [`Host::dilutions`], if the dilution is uncertain.
    pub dilution: Option<usize>,
}

/// How one segment sees the star.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// An index into [`Host::channels`].
    pub channel: usize,
    /// The star's share of the light where the dilution is exact, and otherwise 1.
    pub known_share: f64,
}

impl Host {
    /// Gathers the star from the settings and the headers, and loads the bands.
    pub fn new(curve: &LightCurve, settings: &Settings) -> Result<Self> {
        let options = settings.model.clone();
        let (mut band_names, mut dilutions, mut channels) = (Vec::new(), Vec::new(), Vec::new());
        let views = curve.segments.iter().map(|segment| {
            let uncertain = segment.dilution.filter(|given| given.sd.is_some_and(|sd| sd > 0.0));
            let exact = segment.dilution.filter(|_| uncertain.is_none());
            let channel = Channel {
                band: index_in(&mut band_names, segment.band.clone()),
                dilution: uncertain.map(|dilution| index_in(&mut dilutions, dilution)),
            };
            View {
                channel: index_in(&mut channels, channel),
                known_share: 1.0 - exact.map_or(0.0, |dilution| dilution.value),
            }
        });
        let views = views.collect();
        let detector = match options.physics {
            Physics::Modern => Detector::Photons,
            Physics::Placek2014 => Detector::Energy,
        };
        let load = |name: &Option<String>| {
            name.as_ref().map(|name| Band::load(name, detector)).transpose()
        };
        Ok(Self {
            star: settings.star.resolve(&curve.star)?,
            bands: band_names.iter().map(load).collect::<Result<_>>()?,
            time_zero: curve.time_zero,
            options,
            dilutions,
            channels,
            views,
            band_names,
            frees_limb: false,
        })
    }

    /// The flags for whatever is unknown of the star and the bands.
    pub fn missing_flags(&self) -> Vec<&'static str> {
        let flags = [
            ("--star-mass", self.star.mass.is_none()),
            ("--star-radius", self.star.radius.is_none()),
            ("--teff", self.star.teff.is_none()),
            ("--band", self.bands.iter().any(Option::is_none)),
        ];
        flags.into_iter().filter_map(|(flag, missing)| missing.then_some(flag)).collect()
    }

    /// Refuses to go on with `what` unless the star and the bands are known.
    pub fn require_star(&self, what: &str) -> Result<()> {
        let missing = self.missing_flags();
        if missing.is_empty() {
            return Ok(());
        }
        Err(Error::Setting(format!(
            "{what} needs what the files do not say: give {}",
            missing.join(", ")
        )))
    }

    /// Refuses a period whose orbit lies inside the nominal star.
    pub fn require_outside_star(&self, period_days: f64) -> Result<()> {
        self.a_over_rstar(period_days).filter(|&a| a <= 1.0).map_or(Ok(()), |a| {
            Err(Error::Setting(format!(
                "an orbit of {period_days:.4} days lies inside the star (a/R★ = {a:.2}); check --period, --star-mass and --star-radius"
            )))
        })
    }

    /// a/R★ for a light companion of the nominal star, if its mass and radius are known.
    pub fn a_over_rstar(&self, period_days: f64) -> Option<f64> {
        Some(semi_major_axis_solar(period_days, self.star.mass?.value) / self.star.radius?.value)
    }

    /// The parameters of the star and the instruments, each with its base name. Limb darkening is
    /// among them if something `transits`.
    pub(super) fn declarations(&self, transits: bool) -> Vec<(&'static str, Declaration)> {
        let star = [
            ("star_mass", self.star.mass),
            ("star_radius", self.star.radius),
            ("teff", self.star.teff),
        ];
        let mut all = Vec::new();
        for (name, given) in star {
            if let Some(Measured { value, sd }) = given {
                let prior = Prior::normal(value, sd.unwrap_or(0.0), 0.1 * value, f64::INFINITY);
                all.push((name, Declaration::positive(name, prior)));
            }
        }
        for (index, dilution) in self.dilutions.iter().enumerate() {
            let prior = Prior::normal(dilution.value, dilution.sd.unwrap_or(0.0), 0.0, 1.0);
            let name = numbered("dilution", index, self.dilutions.len());
            all.push(("dilution", Declaration::new(&name, prior).within(0.0, 1.0)));
        }
        for band in (0..self.bands.len()).filter(|_| transits || self.frees_limb) {
            for base in ["q1", "q2"] {
                let name = numbered(base, band, self.bands.len());
                all.push((
                    base,
                    Declaration::new(&name, Prior::Uniform { lo: 0.0, hi: 1.0 }).within(0.0, 1.0),
                ));
            }
        }
        all
    }
}

/// The index of `item` in `list`, to which it is added if new.
pub(crate) fn index_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}
