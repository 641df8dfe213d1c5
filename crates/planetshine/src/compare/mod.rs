//! Ranking models by their Bayesian evidence.
//!
//! [`compare`] lists the models (`table`), reduces the data once for all of them (`study`),
//! computes each one's evidence on its own thread (`weigh`), and turns the evidences into
//! probabilities (`odds`) and words (`verdict`).
//!
//! Whatever needs the points themselves is settled before sampling, as a set of `trials` (`choose`): periods
//! from a scan (`periods`) and transit `shapes` from a fit (`transits`). The `integrand` picks a
//! trial with one of its `coordinates`, and so costs the same for any number of points.
//!
//! A strong signal has `peaks` that sampling can miss. One model `climb`s to them and passes them to
//! the others (`orbits`). Dips may get a second `reading`, in which no transit is fitted apart.

mod assemble;
mod choose;
mod climb;
mod coordinates;
mod correction;
mod curves;
mod focus;
mod integrand;
mod odds;
mod options;
mod orbits;
mod peaks;
mod periods;
mod posterior;
mod reading;
mod red_noise;
mod result;
mod rivals;
mod shapes;
mod start;
mod strays;
mod study;
mod table;
mod transits;
mod trials;
mod verdict;
mod view;
mod waves;
mod weigh;

use std::sync::Arc;

pub use options::{CompareOptions, Odds};
pub use result::{Classes, CompanionResult, Comparison, ModelResult, PeriodMode};

use crate::model::Effect;
use crate::{Error, LightCurve, Monitor, Result, Settings};
use reading::Reading;
use study::Study;

/// The gain in ln B for which a fitted transit is given up. The two readings have other priors.
const DECISIVE: f64 = 10.0;
/// The same where they disagree on the size of the body, and so on what the dip is.
const TELLING: f64 = 3.0;

/// Compares the models that the settings name, or the default table.
pub fn compare(
    curve: &LightCurve,
    settings: &Settings,
    monitor: &dyn Monitor,
) -> Result<Comparison> {
    compare_with(curve, settings, &[], monitor)
}

/// As [`compare`], with effects of the caller's own. A model's name adds one as `+name`, and the
/// default table gains its fullest models with each.
pub fn compare_with(
    curve: &LightCurve,
    settings: &Settings,
    plugins: &[Arc<dyn Effect>],
    monitor: &dyn Monitor,
) -> Result<Comparison> {
    let first = Reading::begin(Study::new(curve, None, settings, plugins, monitor)?, None)?;
    if !first.may_be_no_transit() {
        return first.finish(curve);
    }
    // Two models are enough to tell whether the whole table is worth weighing again.
    let (mut brief, is_default) = (settings.clone(), settings.compare.models.is_empty());
    if is_default {
        brief.compare.models = ["ecc:E", "ecc:RTBEH"].map(String::from).into();
        brief.compare.effort = brief.compare.effort.min(0.3);
    }
    let again = |settings, earlier: &Reading| {
        Reading::begin(
            Study::new(curve, Some(&earlier.study), settings, plugins, monitor)?,
            Some(earlier),
        )
    };
    let mut second = match again(&brief, &first) {
        // The user's models and priors may name what only a transit has.
        Err(Error::Setting(_)) => return first.finish(curve),
        second => second?,
    };
    let ln_bayes = first.ln_bayes();
    let sizes = [first.radius_rjup(), second.radius_rjup()];
    let is_alike = (0.5..2.0).contains(&(sizes[0] / sizes[1]));
    if second.ln_bayes() < ln_bayes + if is_alike { DECISIVE } else { TELLING } {
        return first.finish(curve);
    }
    drop(first);
    if is_default {
        second = again(settings, &second)?;
    }
    let mut comparison = second.finish(curve)?;
    comparison.notices.push(format!(
        "the deepest dips look like transits, but the whole orbit, with its tides and eclipses, fits them better by about {:.0} in ln Z",
        comparison.models[0].ln_bayes - ln_bayes
    ));
    Ok(comparison)
}

/// Refuses options that are out of range, and names that fit no table for so many `companions`.
pub(crate) fn check(
    options: &CompareOptions,
    companions: usize,
    plugins: &[Arc<dyn Effect>],
) -> Result<()> {
    let effects = [crate::model::effects::built_in(), plugins.to_vec()].concat();
    options.check(effects.iter().map(|effect| effect.name()))?;
    table::named(&options.models, companions, plugins).map(drop)
}
