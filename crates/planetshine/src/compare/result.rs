//! The result of a comparison.

use std::collections::BTreeMap;
use std::mem::take;

use planetshine_sampling::Summary;
use serde::{Deserialize, Serialize};

use crate::lightcurve::TimeSystem;
use crate::model::Columns;
use crate::output::Tables;

/// Which explanation the data favour, and by how much.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// The outcome in plain words, one sentence to an item.
    pub verdict: Vec<String>,
    /// Whether every model that could sway the verdict converged. If not, there is none.
    pub converged: bool,
    /// The probability of a companion below 13 Jupiter masses, against everything else.
    pub planet_probability: f64,
    /// The probability of a companion of any mass.
    pub companion_probability: f64,
    /// The probability of each class of explanation.
    pub classes: Classes,
    /// The same before the data.
    pub prior_classes: Classes,
    /// The probability of each effect, of `planet_light` (R or T), and of `eccentric`.
    pub effects: BTreeMap<String, f64>,
    /// What was found at each period.
    pub companions: Vec<CompanionResult>,
    /// The parameters given a companion at the period, averaged over the models.
    pub parameters: BTreeMap<String, Summary>,
    /// The models, the most probable first.
    pub models: Vec<ModelResult>,
    /// The number of points, after any binning.
    pub points: usize,
    /// The system of the epochs.
    pub time_system: TimeSystem,
    /// What to add to the epochs in each model's `priors`.
    pub time_zero: f64,
    /// What was assumed, decided or found wanting.
    pub notices: Vec<String>,
    /// Equally weighted samples behind `parameters`; NaN where a sample's model lacks one.
    #[serde(skip)]
    pub samples: Columns,
    /// The most probable model that has a companion at the period, if any has.
    pub curves_model: String,
    /// The values of that model's best sample.
    pub best: BTreeMap<String, f64>,
    /// That sample at each point: `time`, `flux`, `error`, `model`, the `residual` less baselines and
    /// red noise, and then `transit`, `eclipse` and each effect as changes in relative flux.
    #[serde(skip)]
    pub curves: Columns,
}

/// A probability for each class of explanation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Classes {
    /// A planet.
    pub planet: f64,
    /// A heavier companion.
    pub heavy: f64,
    /// Spots or pulsation.
    pub variable: f64,
    /// Noise and trends alone.
    pub noise: f64,
}

/// What was found at one period.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CompanionResult {
    /// The probability of a companion there.
    pub probability: f64,
    /// Whether the data show its transits.
    pub transits: bool,
    /// The separate peaks of its period's posterior, the most probable first.
    pub period_modes: Vec<PeriodMode>,
}

/// One peak of the posterior of a period.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PeriodMode {
    /// The period.
    pub period_days: Summary,
    /// Its probability, given a companion.
    pub probability: f64,
}

/// One model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelResult {
    /// Its name.
    pub name: String,
    /// ln Z less that of `null`.
    pub ln_bayes: f64,
    /// The standard error of that.
    pub ln_bayes_err: f64,
    /// Its probability.
    pub probability: f64,
    /// Its probability before the data.
    pub prior_probability: f64,
    /// The least sum of squared residuals about the baselines, in relative flux. A point of
    /// typical error has a weight of 1.
    pub rss: f64,
    /// The highest ln L that was found.
    pub max_ln_likelihood: f64,
    /// The number of free parameters, with those of the noise and without the baselines.
    pub parameter_count: usize,
    /// Whether the sampler's two estimates of ln Z agreed, and were precise. A hopeless model of the
    /// default table is not followed that far.
    pub converged: bool,
    /// The number of compressed likelihoods that it took.
    pub likelihood_calls: usize,
    /// The parameters and derived quantities.
    pub parameters: BTreeMap<String, Summary>,
    /// The prior on each free parameter.
    pub priors: BTreeMap<String, String>,
    /// The parameters whose posterior piles up at an edge of the prior.
    pub at_prior_edge: Vec<String>,
    /// Equally weighted samples, with each one's `rss` where the noise is white.
    #[serde(skip)]
    pub samples: Columns,
}

impl Tables for Comparison {
    /// The averaged `samples`, each model's under `samples/`, and the curves as `model`.
    fn take_tables(&mut self) -> Vec<(String, Columns)> {
        let each = self.models.iter_mut().map(|model| {
            let name = model.name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            (format!("samples/{name}"), take(&mut model.samples))
        });
        each.chain([
            ("samples".into(), take(&mut self.samples)),
            ("model".into(), take(&mut self.curves)),
        ])
        .collect()
    }
}
