//! From the transits that were found to the model that is fitted: which effects, which kind of
//! orbit, and where to start.

use std::sync::Arc;

use planetshine_sampling::Prior;

use super::data::{Bins, Feature, Series};
use super::locate::{SHAPE_NAMES, Transit, given_epoch, time_prior};
use super::posterior::{Estimate, Plan, Problem};
use super::{FitOptions, Process};
use crate::model::{Companion, Fix, Host, Kind, Model, numbered};
use crate::physics::constants::JUPITER_RADIUS_SOLAR;
use crate::physics::orbit::Ellipse;
use crate::physics::transit::{LimbDarkening, TransitOrbit};
use crate::{Error, Result, Settings};

/// A phase curve is modelled if the brightest planet would give an eclipse of this S/N.
const VISIBLE_SNR: f64 = 2.0;
/// The day side of a black planet with no winds, over its equilibrium temperature.
const HOTTEST_DAY: f64 = 1.28;
/// A second dip with this share of the transit's depth may be the same transit again.
const TWIN_DEPTH: f64 = 0.7;

/// The range of the usual prior on the mass. For a planet smaller than Jupiter the lower end shrinks
/// with the volume, since it would otherwise force tides that such a planet cannot raise.
const LIGHTEST_MJUP: f64 = 0.1;
const HEAVIEST_MJUP: f64 = 1690.0;

const ORBIT_NAMES: [&str; 4] = ["eccentricity", "omega_deg", "e_cos_omega", "e_sin_omega"];
const OCCULTATION_NAMES: [&str; 2] = ["flux_ratio", "occultation_epoch"];
/// i = 90°, (u₁, u₂) = (0.5, 0.2) in Kipping's form, and the data as they are.
const YEH2020_FIXED: [(&str, f64); 5] =
    [("impact", 0.0), ("q1", 0.49), ("q2", 0.5 / 1.4), ("jitter_ppm", 0.0), ("baseline_ppm", 0.0)];

/// Decides on each companion's model.
pub(super) struct Planner<'a> {
    problem: Problem<'a>,
    options: &'a FitOptions,
    host: Arc<Host>,
    periods: Vec<Prior>,
    /// The kinds that the user named.
    kinds: Vec<Option<Kind>>,
    /// Whether the data or the priors may make an orbit eccentric.
    may_be_eccentric: bool,
}

/// A model to fit, with what its fit starts from.
pub(super) struct Planned {
    pub plan: Plan,
    pub bins: Vec<Bins>,
    pub estimate: Estimate,
    pub noise: Option<Process>,
}

/// The kind that `models` names for each of `count` companions, if it names any.
pub(crate) fn named_kinds(models: &[String], count: usize) -> Result<Vec<Option<Kind>>> {
    if ![0, 1, count].contains(&models.len()) {
        return Err(Error::Setting("give one --model for all periods, or one for each".to_owned()));
    }
    (0..count)
        .map(|index| {
            models.get(index).or(models.first()).map(|name| Kind::parse(name, &[])).transpose()
        })
        .collect()
}

impl<'a> Planner<'a> {
    pub fn new(problem: Problem<'a>, settings: &'a Settings) -> Result<Self> {
        let options = &settings.fit;
        options.check()?;
        let mut host = Host::new(problem.curve, settings)?;
        for (name, value) in YEH2020_FIXED.into_iter().filter(|_| options.yeh2020_fixed) {
            if host.options.chosen(name, name, 0.0).is_none() {
                host.options.fix.push(Fix { name: name.to_owned(), value: Some(value) });
            }
        }
        let periods = host.options.period_priors()?;
        let kinds = named_kinds(&options.models, periods.len())?;
        Ok(Self { problem, options, host: Arc::new(host), periods, kinds, may_be_eccentric: true })
    }

    /// This planner, held to circular orbits.
    pub fn circular(self) -> Self {
        Self { may_be_eccentric: false, ..self }
    }

    /// Checks the priors against the fullest model that the data could lead to.
    pub fn check_every_name(&self) -> Result<()> {
        let hint = match self.host.missing_flags() {
            missing if missing.is_empty() => String::new(),
            missing => format!(" (masses and temperatures need {})", missing.join(", ")),
        };
        self.check_names(&self.fullest()?).map_err(|error| Error::Setting(format!("{error}{hint}")))
    }

    fn effects(&self, eccentric: bool, phase_curve: bool) -> Result<Kind> {
        let letters = if !phase_curve {
            "none"
        } else if self.host.missing_flags().is_empty() {
            "RTBEH"
        } else {
            "R"
        };
        Kind::parse(&format!("{}:{letters}", if eccentric { "ecc" } else { "circ" }), &[])
    }

    fn companion(&self, index: usize, kind: Kind, epoch: Prior) -> Companion {
        Companion {
            kind,
            period_days: self.periods[index],
            epoch,
            transits: true,
            defaults: Vec::new(),
        }
    }

    /// The model in which each companion has the user's kind, or else the one given.
    fn model_of(&self, kind: &Kind) -> Result<Model> {
        let companion = |(index, named): (usize, &Option<Kind>)| {
            self.companion(index, named.as_ref().unwrap_or(kind).clone(), Prior::Fixed(0.0))
        };
        Model::new(self.host.clone(), self.kinds.iter().enumerate().map(companion).collect())
    }

    fn fullest(&self) -> Result<Model> {
        self.model_of(&self.effects(true, true)?)
    }

    pub fn check_names(&self, model: &Model) -> Result<()> {
        let mut names = model.names();
        let mut add = |bases: &[&str], count: usize| {
            names.extend(bases.iter().flat_map(|base| {
                (0..count).map(|index| numbered(base, index, count)).chain([(*base).to_owned()])
            }));
        };
        add(&["noise_ppm", "jitter_ppm", "baseline_ppm"], self.problem.data.len());
        add(self.noise().map_or(&Process::NAMES[..], Process::names), 1);
        add(&OCCULTATION_NAMES, self.periods.len());
        self.host.options.check_names(names.iter().map(String::as_str))
    }

    fn is_chosen(&self, companion: usize, base: &str) -> bool {
        self.host
            .options
            .chosen(&numbered(base, companion, self.periods.len()), base, 0.0)
            .is_some()
    }

    /// Whether the user has a prior on something that only a phase curve has.
    fn asks_for_phase_curve(&self, companion: usize) -> Result<bool> {
        let (plain, fullest) =
            (self.model_of(&self.effects(true, false)?)?.names(), self.fullest()?);
        Ok(fullest
            .names()
            .iter()
            .any(|name| !plain.contains(name) && self.is_chosen(companion, fullest.base_of(name))))
    }

    /// The most light that the companion could reflect or, if heated by the star alone, emit.
    fn brightest(&self, transit: &Transit) -> f64 {
        let glow =
            self.host.bands[0].as_ref().zip(self.host.star.teff).map_or(0.0, |(band, teff)| {
                band.brightness_ratio(
                    HOTTEST_DAY * teff.value / (2.0 * transit.a_over_rstar).sqrt(),
                    teff.value,
                )
            });
        transit.radius_ratio.powi(2) * glow.max(transit.a_over_rstar.powi(-2))
    }

    /// The kind of noise that the user named, or has priors on.
    fn noise(&self) -> Option<Process> {
        self.options.noise.or(Process::implied_by(&self.host.options))
    }

    /// Plans the fit of one transit at each period, starting from `estimate`.
    pub fn plan(
        &self,
        transits: &[Transit],
        mut estimate: Estimate,
        notices: &mut Vec<String>,
    ) -> Result<Planned> {
        let (mut companions, mut cycles, mut occultations, mut features) =
            (vec![], vec![], vec![], vec![]);
        for (index, transit) in transits.iter().enumerate() {
            let mut set = |base: &str, value: f64| {
                estimate.insert(numbered(base, index, transits.len()), value)
            };
            let shape = [
                transit.period_days,
                transit.epoch,
                transit.radius_ratio,
                transit.a_over_rstar,
                transit.impact,
            ];
            SHAPE_NAMES.iter().zip(shape).for_each(|(name, value)| _ = set(name, value));
            let (epoch, count) = self.epoch(index, transit, &mut set)?;
            let (kind, free_eclipse) = self.choose(index, transit, notices)?;
            let (phase, depth) = transit.secondary.map_or((0.5, 0.0), |dip| (dip.phase, dip.depth));
            let eclipse = Feature {
                centre: transit.epoch + phase * transit.period_days,
                snr: transit.snr * depth / transit.depth,
                ..transit.feature()
            };
            set("inclination_deg", (transit.impact / transit.a_over_rstar).acos().to_degrees());
            set("eccentricity", eccentricity_for(phase).max(0.003));
            set("omega_deg", if phase >= 0.5 { 1.0 } else { 181.0 });
            set("flux_ratio", depth);
            set("occultation_epoch", eclipse.centre);
            let radius_rjup = (self.host.star.radius)
                .map(|star| transit.radius_ratio * star.value / JUPITER_RADIUS_SOLAR);
            radius_rjup.and_then(|radius| set("radius_rjup", radius));
            let volume = radius_rjup.map_or(1.0, |radius| radius.min(1.0).powi(3));
            set("mass_mjup", 2.0 * volume);
            if let Some((band, teff)) = self.host.bands[0].as_ref().zip(self.host.star.teff) {
                let warm = teff.value / (2.0 * transit.a_over_rstar).sqrt();
                let seen = band
                    .brightness_temperature(0.8 * depth / transit.radius_ratio.powi(2), teff.value);
                set("day_temperature_k", warm.max(seen));
            }
            features.push(transit.feature());
            features.extend((free_eclipse || !kind.effects.is_empty()).then_some(eclipse));
            occultations.push(
                free_eclipse
                    .then(|| self.occultation_time(index, transit, eclipse.centre))
                    .transpose()?,
            );
            let mass = Prior::LogUniform { lo: LIGHTEST_MJUP * volume, hi: HEAVIEST_MJUP };
            let defaults = Vec::from_iter((volume < 1.0).then_some(("mass_mjup", mass)));
            companions.push(Companion { defaults, ..self.companion(index, kind, epoch) });
            cycles.push(count);
        }
        let with_phase_curve = companions
            .iter()
            .zip(transits)
            .filter(|(companion, _)| !companion.kind.effects.is_empty());
        let shortest = with_phase_curve.map(|(_, transit)| transit.period_days).reduce(f64::min);
        let model = Model::new(self.host.clone(), companions)?;

        let bins = Bins::of(self.problem.data, &features, shortest);
        Ok(Planned {
            plan: Plan { model, cycles, occultations },
            bins,
            estimate,
            noise: self.noise(),
        })
    }

    /// The prior on the epoch, and the cycles from there to the transit that was found.
    fn epoch(
        &self,
        index: usize,
        transit: &Transit,
        set: &mut impl FnMut(&str, f64) -> Option<f64>,
    ) -> Result<(Prior, f64)> {
        let Transit { epoch, period_days, duration_days, .. } = *transit;
        let Some((prior, true)) = given_epoch(self.problem.curve, &self.host.options, index)?
        else {
            return Ok((
                Prior::Uniform { lo: epoch - 2.0 * duration_days, hi: epoch + 2.0 * duration_days },
                0.0,
            ));
        };
        let given = prior.quantile(0.5);
        let cycles = ((epoch - given) / period_days).round();
        let period_days = if cycles == 0.0 || self.periods[index].is_fixed() {
            period_days
        } else {
            // The weighted mean of the period that the data give and the one that the epoch implies.
            let (drift, own) = (
                cycles * cycles * transit.covariance[0][0],
                (given - prior.quantile(0.16)).powi(2) + transit.covariance[1][1],
            );
            period_days + ((epoch - given) / cycles - period_days) * drift / (drift + own)
        };
        set("period_days", period_days);
        set("epoch", epoch - cycles * period_days);
        Ok((prior, cycles))
    }

    /// A companion's kind, and whether it gets a free occultation.
    fn choose(
        &self,
        index: usize,
        transit: &Transit,
        notices: &mut Vec<String>,
    ) -> Result<(Kind, bool)> {
        let Transit { period_days, duration_days, .. } = *transit;
        let mut tell = |text: &str| notices.push(format!("at {period_days:.4} d, {text}"));
        let twin = transit.secondary.is_some_and(|dip| {
            (TWIN_DEPTH..1.0 / TWIN_DEPTH).contains(&(dip.depth / transit.depth))
        });
        if twin {
            tell(
                "each cycle has a second dip of like depth: the true period is a fraction of this one, or these are two stars",
            );
        } else if transit.secondary.is_some_and(|dip| dip.depth > transit.depth) {
            tell("each cycle has a deeper dip than the one at the given epoch");
        }
        let missing = self.host.missing_flags();
        let asked = self
            .options
            .occultation
            .or(OCCULTATION_NAMES.iter().any(|name| self.is_chosen(index, name)).then_some(true));
        let kind = if let Some(kind) = &self.kinds[index] {
            kind.clone()
        } else {
            let too_deep = !missing.is_empty()
                && transit.secondary.is_some_and(|dip| dip.depth > 0.8 * self.brightest(transit));
            let displaced = transit
                .secondary
                .is_some_and(|dip| (dip.phase - 0.5).abs() * period_days > 0.4 * duration_days);
            let visible = transit.secondary.is_some()
                || self.asks_for_phase_curve(index)?
                || self.brightest(transit)
                    > VISIBLE_SNR * eclipse_error(self.problem.data, transit);
            let phase_curve = visible && !asked.unwrap_or(too_deep);
            if !visible {
                tell(
                    "the data cannot show a planet's eclipse or phase curve, so only the transit is fitted; --model adds them",
                );
            } else if !missing.is_empty() {
                tell(&format!(
                    "thermal emission, beaming and tides are left out; they need {}",
                    missing.join(", ")
                ));
            }
            if displaced && phase_curve {
                tell(
                    "the eclipse is not halfway between transits, so the orbit is fitted as eccentric",
                );
            }
            let eccentric = (displaced && phase_curve)
                || ORBIT_NAMES.iter().any(|name| self.is_chosen(index, name));
            self.effects(eccentric && self.may_be_eccentric, phase_curve)?
        };
        let shines = kind.effects.iter().any(|effect| effect.is_companion_light());
        if shines && asked == Some(true) {
            return Err(Error::Setting(format!(
                "a free occultation cannot go with {kind}, whose R or T already sets the eclipse"
            )));
        }
        Ok((kind, !shines && asked.unwrap_or(transit.secondary.is_some())))
    }

    fn occultation_time(&self, index: usize, transit: &Transit, centre: f64) -> Result<Prior> {
        let name = numbered("occultation_epoch", index, self.periods.len());
        let reach = transit.duration_days.min(0.25 * transit.period_days);
        match self.host.options.chosen(&name, "occultation_epoch", f64::NAN) {
            Some(prior) => time_prior(self.problem.curve, &name, prior),
            None => Ok(Prior::Uniform { lo: centre - reach, hi: centre + reach }),
        }
    }
}

/// The error of an eclipse's depth, from the transit's and from how many points each has.
fn eclipse_error(data: &[Series], transit: &Transit) -> f64 {
    let count = |phase: f64| {
        let event =
            Feature { centre: transit.epoch + phase * transit.period_days, ..transit.feature() };
        data.iter()
            .flat_map(|points| &points.time)
            .filter(|&&time| event.distance(time) < 0.5 * event.duration_days)
            .count() as f64
    };
    transit.depth / transit.snr * (count(0.0) / count(0.5)).sqrt()
}

/// The eccentricity that puts the eclipse at this phase, where the major axis lies across the sky.
fn eccentricity_for(phase: f64) -> f64 {
    let circular = TransitOrbit::circular(1.0, 0.0, 0.1, 10.0, 0.0, LimbDarkening::default());
    let miss = |e: &f64| {
        (TransitOrbit { ellipse: Ellipse::new(*e, (0.0, 1.0)), ..circular }.superior_conjunction()
            - 0.5
            - (phase - 0.5).abs())
        .abs()
    };
    (0..950)
        .map(|step| f64::from(step) * 1e-3)
        .min_by(|a, b| miss(a).total_cmp(&miss(b)))
        .unwrap_or(0.0)
}
