//! Tests that tell a planet from its impostors.
//!
//! A test is one file with one function, `test`, and one line in `TESTS`. It looks at a
//! `Subject` and returns its number and a reason in words, or nothing if it does not apply to that
//! kind of signal.

mod centroid;
mod consistency;
mod density;
mod echo;
mod event_shape;
mod instrumental;
pub(crate) mod network;
mod odd_even;
mod one_event;
mod phase;
mod radius;
mod rest_of_orbit;
mod ripple;
mod secondary;
mod significance;
mod sinusoid;
mod surroundings;
mod swing;
mod uniqueness;
mod v_shape;
mod variability;

use serde::{Deserialize, Serialize};

pub(crate) use secondary::brightest_planet;

use crate::LightCurve;
use crate::search::phase::{Context, Evidence as PhaseEvidence};
use crate::search::transit::Evidence;
use crate::search::{Candidate, Disposition};
use crate::star::StarOptions;

pub(crate) const EVENT_SHAPE: &str = "event_shape";
pub(crate) const UNIQUENESS: &str = "uniqueness";
pub(crate) const ONE_EVENT: &str = "one_event";
pub(crate) const CONSISTENCY: &str = "consistency";
pub(crate) const OVERTONES: &str = "overtones";

type Test = fn(&Subject) -> Option<TestResult>;

/// Every test. The first that fails sets the disposition, so those that ask whether the signal
/// is real come before those that ask what it is.
const TESTS: &[(&str, Test)] = &[
    ("significance", significance::test),
    ("echo", echo::test),
    ("instrumental", instrumental::test),
    ("instrumental", phase::clock::test),
    ("rest_of_orbit", rest_of_orbit::test),
    ("sinusoid", sinusoid::test),
    (ONE_EVENT, one_event::test),
    (EVENT_SHAPE, event_shape::test),
    ("surroundings", surroundings::test),
    ("odd_even", odd_even::test),
    ("secondary", secondary::test),
    (CONSISTENCY, consistency::test),
    (UNIQUENESS, uniqueness::test),
    ("radius", radius::test),
    ("v_shape", v_shape::test),
    ("variability", variability::test),
    ("centroid", centroid::test),
    ("density", density::test),
    ("swing", swing::test),
    ("ripple", ripple::test),
    ("steadiness", phase::steadiness::test),
    (OVERTONES, phase::overtones::test),
    ("rotation", phase::rotation::test),
    ("pulsation", phase::pulsation::test),
    ("signs", phase::signs::test),
    ("amplitude", phase::amplitude::test),
    ("lone_wave", phase::lone_wave::test),
    ("spot_tail", phase::spot_tail::test),
    ("masses", phase::masses::test),
    ("aliases", phase::aliases::test),
];

/// A signal, with all that a test may ask about it.
pub(crate) struct Subject<'a> {
    /// Its measurements; the disposition is not yet set.
    pub candidate: &'a Candidate,
    /// The signals that were found before it, and after it.
    pub earlier: &'a [&'a Candidate],
    pub later: &'a [&'a Candidate],
    pub curve: &'a LightCurve,
    pub star: &'a StarOptions,
    pub max_false_alarm: f64,
    /// Its dips and the data around them, if it is a transit.
    pub transit: Option<&'a Evidence<'a>>,
    /// Its harmonics and the star around them, if it is a phase curve.
    pub phase: Option<(&'a PhaseEvidence, &'a Context<'a>)>,
}

/// Runs every test that applies.
pub(crate) fn vet(subject: &Subject) -> Vec<TestResult> {
    let run = |(name, test): &(&str, Test)| {
        Some(TestResult { name: (*name).to_owned(), ..test(subject)? })
    };
    TESTS.iter().filter_map(run).collect()
}

/// How a test ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// Nothing speaks against a planet.
    Pass,
    /// Nothing rules a planet out, but there is something to know.
    Note,
    /// This is no planet, or none that can be trusted.
    Fail,
    /// The test needs something that was not given.
    Skipped,
}

/// One test of one signal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestResult {
    /// The test's name.
    pub name: String,
    /// How it ended.
    pub outcome: Outcome,
    /// What it measured, in the units that `reason` gives.
    pub value: Option<f64>,
    /// Where the value starts to count against a planet.
    pub limit: Option<f64>,
    /// What the signal is, if the test failed.
    pub suggests: Option<Disposition>,
    /// The result in words.
    pub reason: String,
}

impl TestResult {
    /// A pass.
    fn measured(value: f64, limit: f64, reason: String) -> Self {
        let [value, limit] = [value, limit].map(|x| x.is_finite().then_some(x));
        Self { name: String::new(), outcome: Outcome::Pass, value, limit, suggests: None, reason }
    }

    fn skipped(reason: &str) -> Self {
        Self { outcome: Outcome::Skipped, ..Self::measured(f64::NAN, f64::NAN, reason.to_owned()) }
    }

    /// Turns a pass into a failure if `failed`, and adds what that means to the reason.
    fn fails_if(self, failed: bool, suggests: Disposition, meaning: &str) -> Self {
        if !failed || self.outcome == Outcome::Fail {
            return self;
        }
        Self {
            outcome: Outcome::Fail,
            suggests: Some(suggests),
            reason: format!("{}: {meaning}", self.reason),
            ..self
        }
    }

    /// Turns a pass into a note if `notable`, and adds what that means to the reason.
    fn notes_if(self, notable: bool, meaning: &str) -> Self {
        if !notable || self.outcome != Outcome::Pass {
            return self;
        }
        Self { outcome: Outcome::Note, reason: format!("{}: {meaning}", self.reason), ..self }
    }
}
