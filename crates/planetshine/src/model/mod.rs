//! Companions, their effects and their priors: what `fit`, `compare` and `simulate` share.
//!
//! A [`Model`] is a run-time list of [`Companion`]s around a [`Host`]. It lists its
//! [`Parameter`]s, and works on batches of their [`Values`]. A [`System`] views one companion in
//! a batch, [`Nodes`] place it on its orbit, and each [`Effect`] turns those into flux.

mod companion;
mod derived;
pub mod effects;
mod host;
mod nodes;
mod options;
mod parameter;
mod system;

use std::sync::Arc;

use planetshine_sampling::Prior;
use planetshine_simd::column;

pub use companion::{Companion, Kind};
pub use derived::Columns;
pub use effects::Effect;
pub(crate) use host::index_in;
pub use host::{Channel, Host, View};
pub use nodes::Nodes;
pub use options::{AlbedoLaw, Fix, Guess, ModelOptions, NamedPrior, Physics};
pub use parameter::{Ceiling, Declaration, Parameter, Values};
pub use system::{Orbits, System};

use crate::physics::constants::JUPITER_RADIUS_SOLAR;
use crate::physics::orbit::semi_major_axis_solar;
use crate::{Error, Result};
use effects::Context;

/// Parameters that effects declare, but that belong to the star and so to no one companion.
pub(crate) const STELLAR: [&str; 2] = ["limb_darkening_shift", "gravity_darkening_scale"];

/// A star with its companions.
#[derive(Clone)]
pub struct Model {
    /// The star and the instruments.
    pub host: Arc<Host>,
    /// The companions.
    pub companions: Vec<Companion>,
    /// Every parameter, fixed ones included. Each comes after those that set its ceiling.
    pub parameters: Vec<Parameter>,
    /// The user's priors on derived quantities, by name. They multiply the others.
    pub constraints: Vec<(String, Prior)>,
}

/// `base` where there is one of a kind, and `base_1`, `base_2` and so on where there are several.
pub fn numbered(base: &str, index: usize, count: usize) -> String {
    if count > 1 { format!("{base}_{}", index + 1) } else { base.to_owned() }
}

impl Model {
    /// Gathers the parameters, and puts the user's priors in place of the defaults.
    pub fn new(host: Arc<Host>, companions: Vec<Companion>) -> Result<Self> {
        let mut model = Self {
            host: host.clone(),
            companions,
            parameters: Vec::new(),
            constraints: Vec::new(),
        };
        let mut parameters: Vec<Parameter> = Vec::new();
        for (base, declared) in host.declarations(model.companions.iter().any(|c| c.transits)) {
            parameters.push(settle(
                &host.options,
                declared.name.clone(),
                base,
                None,
                declared.clone(),
            )?);
        }
        for (index, companion) in model.companions.iter().enumerate() {
            model.check_orbit(companion)?;
            for declared in companion.declarations(&model.context(index)) {
                let base = declared.name.clone();
                let owner = Some(index).filter(|_| !STELLAR.contains(&base.as_str()));
                let name = owner
                    .map_or(base.clone(), |index| numbered(&base, index, model.companions.len()));
                if parameters.iter().all(|known| known.name != name) {
                    parameters.push(settle(&host.options, name, &base, owner, declared)?);
                }
            }
        }
        model.parameters = parameters;
        for (name, _) in model.derived(&model.median()) {
            match host.options.chosen(&name, model.base_of(&name), 0.0) {
                Some(Prior::Fixed(_)) => {
                    return Err(Error::Setting(format!(
                        "{name} follows from other parameters and cannot be fixed; give it a narrow --prior"
                    )));
                }
                Some(prior) => model.constraints.push((name, prior)),
                None => {}
            }
        }
        Ok(model)
    }

    fn check_orbit(&self, companion: &Companion) -> Result<()> {
        if !companion.transits || companion.kind.effects.iter().any(|effect| effect.needs_star()) {
            self.host.require_star(&format!("the model {}", companion.kind))?;
        }
        if companion.transits {
            Ok(())
        } else {
            self.host.require_outside_star(companion.period_days.bounds().1)
        }
    }

    /// What the effects of one companion may know of the model.
    pub fn context(&self, companion: usize) -> Context<'_> {
        Context {
            host: &self.host,
            companion: &self.companions[companion],
            place: (companion, self.companions.len()),
        }
    }

    /// A reported name without its companion's number.
    pub fn base_of<'a>(&self, name: &'a str) -> &'a str {
        name.rsplit_once('_')
            .filter(|(_, number)| number.parse::<usize>().is_ok())
            .map_or(name, |(base, _)| base)
    }

    /// Every name that `--prior` and `--fix` may use, for [`ModelOptions::check_names`].
    pub fn names(&self) -> Vec<String> {
        let names = self.reported(&self.median()).into_iter().map(|(name, _)| name);
        names.flat_map(|name| [self.base_of(&name).to_owned(), name]).collect()
    }

    /// The index of a companion's parameter by its base name, or of the star's by its full name.
    pub fn index(&self, companion: usize, name: &str) -> Option<usize> {
        self.parameters.iter().position(|parameter| match parameter.companion {
            Some(owner) => owner == companion && parameter.base == name,
            None => parameter.name == name,
        })
    }

    /// The column of `values` for the parameter that [`index`](Self::index) finds.
    pub fn column<'a>(
        &self,
        values: &'a Values,
        companion: usize,
        name: &str,
    ) -> Option<&'a [f64]> {
        self.index(companion, name).map(|index| values.columns[index].as_slice())
    }

    /// The one sample in which each parameter has this `share` of its prior below it.
    pub fn quantiles(&self, mut share: impl FnMut() -> f64) -> Values {
        let sample: Vec<f64> =
            self.parameters.iter().map(|parameter| parameter.prior.quantile(share())).collect();
        let mut values = Values::single(&sample);
        self.raise_to_ceilings(&mut values);
        values
    }

    /// The one sample in the middle of every prior.
    pub fn median(&self) -> Values {
        self.quantiles(|| 0.5)
    }

    /// Turns each column that holds a share of a ceiling into the value itself.
    pub fn raise_to_ceilings(&self, values: &mut Values) {
        for index in 0..self.parameters.len() {
            if let Some(ceiling) = self.ceiling(index, values) {
                values.columns[index] =
                    column!(ceiling, share = values.columns[index] => ceiling * share);
            }
        }
    }

    /// The upper bound of the parameter at `index` in each sample, if others set it.
    pub fn ceiling(&self, index: usize, values: &Values) -> Option<Vec<f64>> {
        let parameter = &self.parameters[index];
        self.bound(parameter.ceiling?, parameter.companion?, values)
    }

    fn bound(&self, ceiling: Ceiling, companion: usize, values: &Values) -> Option<Vec<f64>> {
        let get = |name| self.column(values, companion, name);
        Some(match (ceiling, get("a_over_rstar"), get("radius_ratio")) {
            (Ceiling::DaySide, ..) => get("day_temperature_k")?.to_vec(),
            (Ceiling::Periastron, Some(a), _) => column!(a => 1.0 - 1.0 / a),
            // The companion's mass is left out, so that the bound is known before the mass is.
            (Ceiling::Periastron, None, _) => {
                column!(period = get("period_days")?, mass = get("star_mass")?, radius = get("star_radius")? => {
                    (1.0 - radius / semi_major_axis_solar(period, mass)).max(0.0)
                })
            }
            (Ceiling::Grazing, _, Some(k)) => column!(k => 1.0 + k),
            (Ceiling::Grazing, _, None) => {
                column!(radius = get("radius_rjup")?, star = get("star_radius")? => 1.0 + JUPITER_RADIUS_SOLAR * radius / star)
            }
        })
    }

    /// The logarithm of what multiplies the parameters' own priors: the user's priors on derived
    /// quantities, and zero for an orbit that is impossible or enters the star. `orbits` holds
    /// those of each companion.
    pub fn ln_constraint(&self, values: &Values, orbits: &[Orbits]) -> Vec<f64> {
        let mut total = vec![0.0; values.count()];
        for (companion, Orbits { e, cos_i, .. }) in orbits.iter().enumerate() {
            if let Some(limit) = self.bound(Ceiling::Periastron, companion, values) {
                total = column!(total, e, cos_i, limit => {
                    if limit > 0.0 && e <= limit && cos_i <= 1.0 { total } else { f64::NEG_INFINITY }
                });
            }
        }
        if !self.constraints.is_empty() {
            for (name, quantity) in self.derived(values) {
                if let Some((_, prior)) = self.constraints.iter().find(|(known, _)| *known == name)
                {
                    total
                        .iter_mut()
                        .zip(quantity)
                        .for_each(|(total, x)| *total += prior.ln_density(x));
                }
            }
        }
        total
    }

    /// The logarithm of the whole prior density of each sample, in the parameters' own units.
    pub fn ln_prior(&self, values: &Values, orbits: &[Orbits]) -> Vec<f64> {
        let mut total = self.ln_constraint(values, orbits);
        for (index, parameter) in
            self.parameters.iter().enumerate().filter(|(_, p)| !p.prior.is_fixed())
        {
            let ceiling = self.ceiling(index, values);
            for (sample, (total, &value)) in
                total.iter_mut().zip(&values.columns[index]).enumerate()
            {
                *total += match &ceiling {
                    Some(ceiling) if ceiling[sample] > 0.0 => {
                        parameter.prior.ln_density(value / ceiling[sample]) - ceiling[sample].ln()
                    }
                    Some(_) => f64::NEG_INFINITY,
                    None => parameter.prior.ln_density(value),
                };
            }
        }
        total
    }

    /// The orbits of every companion.
    pub fn orbits(&self, values: &Values) -> Vec<Orbits> {
        (0..self.companions.len()).map(|companion| Orbits::new(self, companion, values)).collect()
    }

    /// The star's share of the light in a channel, where the dilution is a parameter. It multiplies
    /// each segment's [`View::known_share`].
    pub fn uncertain_share(&self, values: &Values, channel: usize) -> Option<Vec<f64>> {
        let name =
            numbered("dilution", self.host.channels[channel].dilution?, self.host.dilutions.len());
        Some(column!(dilution = self.column(values, 0, &name)? => 1.0 - dilution))
    }

    /// Kipping's q₁ and q₂ in a band, if something transits.
    pub fn limb_darkening<'a>(&self, values: &'a Values, band: usize) -> Option<[&'a [f64]; 2]> {
        let get = |base| self.column(values, 0, &numbered(base, band, self.host.bands.len()));
        Some([get("q1")?, get("q2")?])
    }
}

/// Puts the user's prior in place of the declared one, and cuts it to the possible values.
pub(crate) fn settle(
    options: &ModelOptions,
    name: String,
    base: &str,
    companion: Option<usize>,
    declared: Declaration,
) -> Result<Parameter> {
    let nominal = match declared.prior {
        Prior::Normal { mean, .. } => mean,
        // A share of a ceiling has no value of its own; zero is a circle, a central transit or a dark night.
        _ if declared.ceiling.is_some() => 0.0,
        prior => prior.quantile(0.5),
    };
    // The caller has settled the period and the epoch.
    let chosen =
        options.chosen(&name, base, nominal).filter(|_| !["period_days", "epoch"].contains(&base));
    let (min, max) = declared.domain;
    let prior = match chosen {
        Some(Prior::Normal { mean, sd, lo, hi }) => {
            Prior::Normal { mean, sd, lo: lo.max(min), hi: hi.min(max) }
        }
        other => other.unwrap_or(declared.prior),
    };
    let (lo, hi) = prior.bounds();
    if lo < min || hi > max || prior.flaw().is_some() {
        let given = chosen.unwrap_or(prior);
        return Err(Error::Setting(format!(
            "{name} cannot have the prior {given}: its values lie from {min} to {max}"
        )));
    }
    let ceiling = declared.ceiling.filter(|_| chosen.is_none());
    Ok(Parameter {
        name,
        base: base.to_owned(),
        companion,
        prior,
        domain: declared.domain,
        ceiling,
        chosen: chosen.is_some(),
    })
}
