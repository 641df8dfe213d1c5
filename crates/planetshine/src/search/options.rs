//! The options of a search.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// More than this many signals or null trials is a typing error.
const MAX_SIGNALS: usize = 100;
const MAX_NULL_TRIALS: usize = 100_000;
/// Even a white dwarf is crossed more slowly than this.
const SHORTEST_HOURS: f64 = 1e-4;

/// A range of positive numbers, typed as `LO:HI`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Interval {
    /// The lower end.
    pub lo: f64,
    /// The upper end.
    pub hi: f64,
}

impl Interval {
    /// The range, unless it is empty, reversed or not positive.
    pub(crate) fn checked(self) -> Result<Self, String> {
        let Self { lo, hi } = self;
        if !(lo > 0.0 && hi > 0.0 && lo.is_finite() && hi.is_finite()) {
            Err(format!("both ends of the range {self} must be finite and above zero"))
        } else if lo == hi {
            Err(format!("the range {self} is empty"))
        } else if lo > hi {
            Err(format!("the range {self} is reversed; write {hi}:{lo}"))
        } else {
            Ok(self)
        }
    }

    pub(crate) fn scaled(self, factor: f64) -> Self {
        Self { lo: self.lo * factor, hi: self.hi * factor }
    }
}

impl FromStr for Interval {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let ends = text
            .split_once(':')
            .and_then(|(lo, hi)| lo.trim().parse().ok().zip(hi.trim().parse().ok()));
        let (lo, hi) = ends.ok_or_else(|| format!("'{text}' is not a range such as 0.5:20"))?;
        Self { lo, hi }.checked()
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.lo, self.hi)
    }
}

impl TryFrom<String> for Interval {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Interval> for String {
    fn from(interval: Interval) -> Self {
        interval.to_string()
    }
}

/// What a search looks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Transits, and then phase curves outside them.
    #[default]
    Both,
    /// Transits, periodic or single.
    Transit,
    /// The phase curves of companions that need not transit.
    Phase,
    /// Transits, as a convolutional network scores them.
    Cnn,
}

/// Options of a search.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SearchOptions {
    /// What to look for.
    pub method: Method,
    /// The periods to try. By default, from the closest orbit that the star allows to the baseline
    /// for transits, and to 20 days for phase curves.
    pub period_days: Option<Interval>,
    /// The transit durations to try. By default, those that the star allows at each period.
    pub duration_hours: Option<Interval>,
    /// The most signals to report.
    pub max_signals: usize,
    /// How often to repeat the search on scrambled and inverted data. With 0, false-alarm
    /// probabilities assume Gaussian noise. By default 100, or as few as 12 for a large search.
    pub null_trials: Option<usize>,
    /// The highest false-alarm probability that counts as significant.
    pub max_false_alarm: f64,
    /// Whether to report transits that were seen only once.
    pub singles: bool,
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self {
            method: Method::default(),
            period_days: None,
            duration_hours: None,
            max_signals: 12,
            null_trials: None,
            max_false_alarm: 1e-3,
            singles: true,
        }
    }
}

impl SearchOptions {
    pub(crate) fn check(&self) -> Result<()> {
        for range in [self.period_days, self.duration_hours].into_iter().flatten() {
            range.checked().map_err(Error::Setting)?;
        }
        let fault = if !(1..=MAX_SIGNALS).contains(&self.max_signals) {
            format!("--max-signals is {}; it must be from 1 to {MAX_SIGNALS}", self.max_signals)
        } else if let Some(trials) = self.null_trials.filter(|&trials| trials > MAX_NULL_TRIALS) {
            format!("--null-trials is {trials}; it must be from 0 to {MAX_NULL_TRIALS}")
        } else if let Some(hours) = self.duration_hours.filter(|hours| hours.lo < SHORTEST_HOURS) {
            format!("--duration is {hours}; it must be {SHORTEST_HOURS} hours or more")
        } else if !(self.max_false_alarm > 0.0 && self.max_false_alarm < 1.0) {
            format!("--max-false-alarm is {}; it must lie between 0 and 1", self.max_false_alarm)
        } else {
            return Ok(());
        };
        Err(Error::Setting(fault))
    }
}
