//! One model's posterior samples: their summaries, and what they say of the priors.

use std::collections::BTreeMap;

use planetshine_sampling::Summary;
use planetshine_simd::{column, sum};

use super::coordinates::{has_effect, is_any_epoch};
use crate::model::effects::PLANET_MASS_LIMIT_MJUP;
use crate::model::{Columns, Model, Parameter, Physics, System, Values, numbered};
use crate::physics::constants::JUPITER_RADIUS_SOLAR;

/// No planet is known to be larger than this.
pub(super) const PLANET_RADIUS_LIMIT_RJUP: f64 = 2.5;
/// Brown dwarfs and stars are larger than this, so a smaller heavy body is a white dwarf.
const WHITE_DWARF_RADIUS_RJUP: f64 = 0.6;
/// The weight of a transiting white dwarf beside any other heavy companion.
const WHITE_DWARF_WEIGHT: f64 = 0.02;
/// A posterior presses on an edge if its median is within this share of the prior from it, and its
/// 16% quantile lies less than the second share as far: 0.25 for a wall, 0.53 for a peak 2σ away.
const PILE_UP: (f64, f64) = (0.15, 0.42);

/// Equally weighted samples.
#[derive(Default)]
pub(super) struct Posterior {
    /// Every parameter and derived quantity.
    pub columns: Columns,
    /// Each sample's sum of squared residuals, where the noise is white.
    pub rss: Option<Vec<f64>>,
    /// Each sample's weight as a heavy companion: zero for a planet, and empty with no companion.
    pub heavy_weight: Vec<f64>,
    /// The prior on each free parameter, in words.
    pub priors: BTreeMap<String, String>,
    /// The parameters that pile up at an edge of their prior.
    pub at_edge: Vec<String>,
}

impl Posterior {
    fn column(&self, name: &str) -> Option<&[f64]> {
        self.columns.iter().find(|(known, _)| known == name).map(|(_, column)| &column[..])
    }

    /// Whether one of so many `companions` passes through the star at periastron in nearly all samples.
    /// The prior keeps only its centre outside.
    pub fn collides(&self, companions: usize) -> bool {
        (0..companions).any(|index| {
            let own = ["a_over_rstar", "eccentricity", "radius_ratio"]
                .map(|base| self.column(&numbered(base, index, companions)));
            let [Some(a), Some(e), Some(k)] = own else { return false };
            let apart = column!(a, e, k => f64::from(a * (1.0 - e) > 1.0 + k));
            sum(&apart) < 0.05 * apart.len() as f64
        })
    }

    pub fn median(&self, name: &str) -> Option<f64> {
        Some(Summary::of(self.column(name)?)?.median)
    }
    pub fn of_model(model: &Model, values: &Values) -> Self {
        let heavy_weight = heavy_weights(model, values);
        let mut posterior =
            Self { columns: model.reported(values), heavy_weight, ..Self::default() };
        for (index, parameter) in model.parameters.iter().enumerate() {
            let own = &values.columns[index];
            if !has_effect(model, parameter) {
                posterior.columns.retain(|(name, _)| *name != parameter.name);
                continue;
            }
            let shares =
                model.ceiling(index, values).map(|ceiling| column!(own, ceiling => own / ceiling));
            let wraps = parameter.base.ends_with("_deg")
                && parameter.prior.bounds() == (0.0, 360.0)
                || parameter.base == "epoch"
                    && is_any_epoch(
                        parameter.prior,
                        model.companions[parameter.companion.unwrap_or_default()].period_days,
                    );
            posterior.judge(parameter, (!wraps).then(|| shares.as_deref().unwrap_or(own)));
        }
        // Where there is no body, there is no orbit to derive anything from.
        for (index, _) in model
            .companions
            .iter()
            .enumerate()
            .filter(|(_, companion)| !companion.transits && !companion.kind.is_body())
        {
            let is_own = |name: &str| {
                crate::model::numbered(model.base_of(name), index, model.companions.len()) == name
            };
            posterior.columns.retain(|(name, _)| {
                !is_own(name) || model.parameters.iter().any(|parameter| parameter.name == *name)
            });
        }
        posterior
    }

    /// Adds the samples of a parameter that is not the model's own.
    pub fn add_parameter(&mut self, parameter: &Parameter, samples: Vec<f64>) {
        // Red noise that is not there presses on its bounds, and means nothing by it.
        let judged =
            !parameter.name.starts_with("red_noise") && !parameter.name.starts_with("spot");
        self.judge(parameter, judged.then_some(&samples));
        self.columns.push((parameter.name.clone(), samples));
    }

    /// Notes a free parameter's prior, and whether its `samples` pile up at a bound that the prior
    /// sets and physics does not.
    fn judge(&mut self, parameter: &Parameter, samples: Option<&[f64]>) {
        if parameter.prior.is_fixed() {
            return;
        }
        self.priors.insert(parameter.name.clone(), parameter.describe_prior());
        let Some(summary) = samples.and_then(Summary::of) else { return };
        let [lo, median, hi] =
            [summary.lo, summary.median, summary.hi].map(|value| parameter.prior.cdf(value));
        let (lowest, highest) = parameter.prior.bounds();
        let presses = |near: f64, middle: f64| middle < PILE_UP.0 && near < PILE_UP.1 * middle;
        let below = lowest > parameter.domain.0.max(f64::MIN) && presses(lo, median);
        let above = highest < parameter.domain.1
            && parameter.ceiling.is_none()
            && presses(1.0 - hi, 1.0 - median);
        if (below || above)
            && !matches!(parameter.prior, planetshine_sampling::Prior::Normal { .. })
        {
            self.at_edge.push(parameter.name.clone());
        }
    }
}

/// The summary of each column. Angles and epochs are taken on their circles.
pub(super) fn summaries(columns: &Columns) -> BTreeMap<String, Summary> {
    let each = columns.iter().filter_map(|(name, samples)| {
        let period = name.strip_prefix("epoch").and_then(|number| {
            columns.iter().find(|(other, _)| other.strip_prefix("period_days") == Some(number))
        });
        let summary = if name.starts_with("omega_deg") {
            Summary::on_circle(samples, 0.0, 360.0)
        } else if let Some((_, period)) = period {
            let (period, middle) = (Summary::of(period)?.median, Summary::of(samples)?.median);
            Summary::on_circle(samples, middle - 0.5 * period, period)
        } else {
            Summary::of(samples)
        };
        Some((name.clone(), summary?))
    });
    each.collect()
}

/// The share of planets among samples with these [`heavy_weights`].
pub(super) fn planet_share(weights: &[f64]) -> f64 {
    weights.iter().filter(|&&weight| weight == 0.0).count() as f64 / weights.len().max(1) as f64
}

/// Each sample's weight as a heavy companion. It is zero if any companion is a planet: neither too
/// heavy nor too large.
pub(super) fn heavy_weights(model: &Model, values: &Values) -> Vec<f64> {
    let mut weights = vec![1.0; values.count()];
    // The paper's radii run to 4 RJ, and its companions are judged by mass alone.
    let largest = if model.host.options.physics == Physics::Modern {
        PLANET_RADIUS_LIMIT_RJUP
    } else {
        f64::INFINITY
    };
    for (index, orbits) in model.orbits(values).iter().enumerate() {
        let system = System::new(model, index, values, orbits);
        let transits = model.companions[index].transits;
        if transits || system.kind().is_body() {
            let radius = column!(k = system.radius_ratio(), star = system.parameter("star_radius") => k * star / JUPITER_RADIUS_SOLAR);
            for ((weight, mass), radius) in
                weights.iter_mut().zip(system.parameter("mass_mjup")).zip(radius)
            {
                // What the model lacks is NaN, and rules nothing out.
                *weight *= f64::from(*mass >= PLANET_MASS_LIMIT_MJUP || radius > largest);
                if transits && radius < WHITE_DWARF_RADIUS_RJUP {
                    *weight *= WHITE_DWARF_WEIGHT;
                }
            }
        }
    }
    weights
}
