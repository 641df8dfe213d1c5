//! Blind searches: [`search`] takes a curve and returns vetted [`Candidate`]s.
//!
//! A method models the star's noise with `noise`, scores what it finds, turns scores into
//! probabilities with [`NullTrials`], and hands each signal to [`crate::vet`].

mod candidate;
mod false_alarm;
mod merge;
pub(crate) mod noise;
mod options;
pub(crate) mod phase;
pub(crate) mod transit;

use serde::{Deserialize, Serialize};

pub use candidate::{Candidate, Disposition, Kind, PhaseCurve, TransitDetails, TransitTime};
pub(crate) use false_alarm::Trial;
pub use false_alarm::{NullTrials, Tail};
pub use options::{Interval, Method, SearchOptions};

use crate::classifier::Detection;
use crate::lightcurve::TimeSystem;
use crate::model::Columns;
use crate::output::{Tables, table};
use crate::{LightCurve, Monitor, Result, Settings};

/// Finds and vets the signals in `curve`.
pub fn search(
    curve: &LightCurve,
    settings: &Settings,
    monitor: &dyn Monitor,
) -> Result<SearchResult> {
    search_with_nulls(curve, settings, &[], monitor)
}

/// As [`search`], without new null trials if those of this star are known.
pub(crate) fn search_with_nulls(
    curve: &LightCurve,
    settings: &Settings,
    nulls: &[NullTrials],
    monitor: &dyn Monitor,
) -> Result<SearchResult> {
    settings.search.check()?;
    if let Some(path) = settings.cnn.weights.as_ref().filter(|path| !path.exists()) {
        return Err(crate::Error::file(path, "does not exist, so it holds no --weights"));
    }
    match settings.search.method {
        Method::Both => merge::both(curve, settings, nulls, monitor),
        Method::Cnn => crate::classifier::search(curve, settings, nulls, monitor),
        Method::Phase => merge::phase_alone(curve, settings, nulls, monitor),
        Method::Transit => transit::search(curve, settings, nulls, monitor),
    }
}

/// What a search found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SearchResult {
    /// The star's name.
    pub name: String,
    /// The system of the epochs.
    pub time_system: TimeSystem,
    /// The signals, best first: those that may be planets, and then the rest, each by falling
    /// signal-to-noise. The strongest peak that was not significant is among them.
    pub candidates: Vec<Candidate>,
    /// What the networks of Yeh & Jiang detected, before any vetting.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub detections: Vec<Detection>,
    /// What was tried.
    pub searched: Searched,
    /// The null trials behind the false-alarm probabilities, for each class of signal.
    pub nulls: Vec<NullTrials>,
    /// What was assumed or decided, in words for the user.
    pub notices: Vec<String>,
    /// The periodogram of each round. These are saved as a table, not in the JSON.
    #[serde(skip)]
    pub periodograms: Vec<Periodogram>,
}

/// The extent of a search.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Searched {
    /// The shortest and the longest period.
    pub period_days: [f64; 2],
    /// Those of the phase search, if there was one.
    pub phase_period_days: Option<[f64; 2]>,
    /// The shortest and the longest trial duration, if there was a transit search.
    pub duration_hours: Option<[f64; 2]>,
    /// The periods tried in one round. For transits they are summed over the durations.
    pub trial_periods: usize,
    /// How many jumps, ramps and flares were masked.
    pub glitches: usize,
}

/// The best trial in each narrow band of period, before refinement.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Periodogram {
    /// The trial's period.
    pub period_days: Vec<f64>,
    /// Its signal-to-noise, in which single events beyond 4σ are held back.
    pub snr: Vec<f64>,
    /// Its score, as in [`Candidate::score`].
    pub score: Vec<f64>,
    /// Its duration. A phase search has none.
    pub duration_hours: Vec<f64>,
}

/// Puts those that may be planets first, and each group in order of signal-to-noise.
fn rank(candidates: &mut [Candidate]) {
    let doubted = |candidate: &Candidate| candidate.disposition != Disposition::Candidate;
    candidates.sort_by(|a, b| doubted(a).cmp(&doubted(b)).then(b.snr.total_cmp(&a.snr)));
}

impl SearchResult {
    /// Ranks `candidates`, which come in the order found.
    fn new(
        curve: &LightCurve,
        mut candidates: Vec<Candidate>,
        searched: Searched,
        nulls: Vec<NullTrials>,
        periodograms: Vec<Periodogram>,
        notices: Vec<String>,
    ) -> Self {
        candidates.iter_mut().zip(1..).for_each(|(candidate, round)| candidate.round = round);
        rank(&mut candidates);
        let (name, time_system) = (curve.name.clone(), curve.time_system);
        let detections = Vec::new();
        Self { name, time_system, candidates, detections, searched, nulls, notices, periodograms }
    }
}

impl Tables for SearchResult {
    /// Their `round` is the [`Candidate::round`] of the signal.
    fn take_tables(&mut self) -> Vec<(String, Columns)> {
        let rounds = self.periodograms.iter().zip(1..);
        let round: Vec<f64> =
            rounds.flat_map(|(each, round)| vec![f64::from(round); each.snr.len()]).collect();
        let joined = |of: fn(&Periodogram) -> &Vec<f64>| -> Vec<f64> {
            self.periodograms.iter().flat_map(of).copied().collect()
        };
        let mut duration_hours = joined(|each| &each.duration_hours);
        duration_hours.resize(round.len(), f64::NAN);
        let periodogram = table(
            "periodogram",
            [
                ("round", round),
                ("period_days", joined(|each| &each.period_days)),
                ("snr", joined(|each| &each.snr)),
                ("score", joined(|each| &each.score)),
                ("duration_hours", duration_hours),
            ],
        );
        let column = |of: fn(&Candidate, &TransitTime) -> f64| -> Vec<f64> {
            let of_each = self.candidates.iter().flat_map(|candidate| {
                candidate
                    .transit
                    .iter()
                    .flat_map(|details| &details.times)
                    .map(move |time| of(candidate, time))
            });
            of_each.collect()
        };
        let transits = table(
            "transits",
            [
                ("round", column(|candidate, _| candidate.round as f64)),
                ("time", column(|_, transit| transit.time)),
                ("depth_ppm", column(|_, transit| transit.depth_ppm)),
                ("depth_err_ppm", column(|_, transit| transit.depth_err_ppm)),
            ],
        );
        vec![periodogram, transits]
    }
}
