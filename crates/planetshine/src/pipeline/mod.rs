//! The whole job on one star: search, then fit and compare each signal that passed vetting.
//!
//! [`run`] does it all. A survey calls [`search`] first, and [`follow_up`] on what is still a
//! candidate once the stars have been compared with each other.

mod follow;
mod verdict;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use follow::follow;
pub use verdict::{Verdict, headline};

use crate::compare::Comparison;
use crate::fit::Fit;
use crate::model::{Columns, Effect, Host};
use crate::output::Tables;
use crate::prepare::Prepared;
use crate::search::{Candidate, Disposition, SearchResult, search};
use crate::{LightCurve, Monitor, Result, Settings};

/// What must be said wherever a signal is called a likely planet.
pub const CAVEAT: &str = "A light curve cannot rule out a faint eclipsing binary blended with the \
    star. Confirming a planet takes sharp images or radial velocities.";

/// All that was learned of one star.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// The outcome in a sentence.
    pub verdict: String,
    /// What was read.
    pub prepare: Prepared,
    /// The signals in the order of the search, each with what became of it.
    pub candidates: Vec<Signal>,
    /// The search as the `search` command reports it.
    pub search: SearchResult,
    /// What limits the claims, and which flags would help.
    pub notices: Vec<String>,
    /// The true values, if the data are simulated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub truth: Option<BTreeMap<String, f64>>,
}

/// One signal, from its detection to its verdict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signal {
    /// What it is, all things considered.
    pub verdict: Verdict,
    /// What was seen and what it means, one sentence to an item.
    pub summary: Vec<String>,
    /// What the search found.
    #[serde(flatten)]
    pub found: Candidate,
    /// The fit of its transits, if it has any and passed vetting.
    pub fit: Option<Fit>,
    /// The comparison of its explanations, if it passed vetting and the star is known.
    pub compare: Option<Comparison>,
    /// Why a fit or a comparison that was tried is missing.
    pub failures: Vec<String>,
}

/// Refuses the settings of a follow-up that no signal could work with, before any search is spent.
pub fn check(settings: &Settings, plugins: &[Arc<dyn Effect>]) -> Result<()> {
    settings.fit.check()?;
    crate::fit::named_kinds(&settings.fit.models, 1)?;
    crate::compare::check(&settings.compare, 1, plugins)
}

/// Searches `curve`, and follows up what it finds.
pub fn run(curve: &LightCurve, settings: &Settings, monitor: &dyn Monitor) -> Result<Run> {
    check(settings, &[])?;
    follow_up(curve, search(curve, settings, monitor)?, settings, &[], monitor)
}

/// Fits and compares each signal of `found` that is a candidate with a period. `plugins` are
/// effects of the caller's own. One signal's failure is recorded, and the others go on.
pub fn follow_up(
    curve: &LightCurve,
    found: SearchResult,
    settings: &Settings,
    plugins: &[Arc<dyn Effect>],
    monitor: &dyn Monitor,
) -> Result<Run> {
    let total = found.candidates.iter().filter(|signal| deserves_follow_up(signal)).count();
    let (mut candidates, mut done) = (Vec::new(), 0);
    for (index, signal) in found.candidates.iter().enumerate() {
        if deserves_follow_up(signal) {
            monitor.part("signal", done, total);
            done += 1;
        }
        candidates.push(follow(curve, &found, index, settings, plugins, monitor)?);
    }
    monitor.part("signal", total, total);

    let mut notices = Vec::new();
    let missing = Host::new(curve, settings)?.missing_flags();
    if total > 0 && !missing.is_empty() {
        notices.push(format!(
            "the files do not say enough of the star to weigh a planet against a binary or spots; \
             {} would allow that",
            missing.join(", ")
        ));
    }
    if !settings.model.periods.is_empty() {
        notices.push("the periods in the config are not used: the search finds them".to_owned());
    }
    Ok(Run {
        verdict: headline(&candidates, &found),
        prepare: Prepared::of(curve),
        candidates,
        search: found,
        notices,
        truth: None,
    })
}

fn deserves_follow_up(signal: &Candidate) -> bool {
    signal.disposition == Disposition::Candidate && signal.period_days.is_some()
}

impl Run {
    /// What precedes the names of a task's tables, for the signal at this index.
    pub fn table_prefix(index: usize, task: &str) -> String {
        format!("signal-{}/{task}/", index + 1)
    }
}

impl Tables for Run {
    fn take_tables(&mut self) -> Vec<(String, Columns)> {
        let mut all = self.search.take_tables();
        for (index, Signal { fit, compare, .. }) in self.candidates.iter_mut().enumerate() {
            let of_tasks = [
                ("fit", fit.as_mut().map(Tables::take_tables)),
                ("compare", compare.as_mut().map(Tables::take_tables)),
            ];
            for (task, tables) in of_tasks {
                let tables = tables.into_iter().flatten();
                all.extend(
                    tables.map(|(name, table)| (Self::table_prefix(index, task) + &name, table)),
                );
            }
        }
        all
    }
}
