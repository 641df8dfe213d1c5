//! The options of reading and preparation.

use std::collections::BTreeMap;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::io::{FluxUnit, Selection, TimeFrame};
use crate::physics::band::Band;
use crate::settings::Preset;
use crate::star::Measured;
use crate::{Error, LightCurve, Result};

/// How files are read and prepared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct InputOptions {
    /// The column of times, by name or by number from 1.
    pub time_column: Option<String>,
    /// The column of fluxes or magnitudes.
    pub flux_column: Option<String>,
    /// The column of their errors.
    pub error_column: Option<String>,
    /// The unit of the flux column.
    pub flux_unit: Option<FluxUnit>,
    /// The time system of files that do not say, such as `bjd_tdb`, `hjd`, `mjd` or `btjd`.
    pub time_system: Option<String>,
    /// What turns the times of files that do not say into full Julian dates.
    pub time_offset: Option<f64>,
    /// The length of one exposure.
    pub exposure_seconds: Option<f64>,
    /// The band's name, or the path of its response.
    pub band: Option<String>,
    /// The fraction of other stars' light that is still in the column read.
    pub dilution: Option<Measured>,
    /// Options for single files, by name or by the end of their path. They beat those above.
    pub files: BTreeMap<String, FileOptions>,
    /// The star's right ascension and declination, which carry times to the barycentre.
    pub coordinates_deg: Option<[f64; 2]>,
    /// The quality bits that reject a row, in place of the mission's usual ones.
    pub quality_mask: Option<u32>,
    /// Windows to leave out.
    pub masks: Vec<Mask>,
    /// Whether one file may fall into segments by sector, cadence or level.
    pub split: bool,
    /// Split at every gap longer than this, and at no other.
    pub split_gap_days: Option<f64>,
    /// Whether BRITE's instrumental effects are taken out.
    pub decorrelate: bool,
    /// What each segment is divided by.
    pub normalise: Level,
    /// Whether the files' errors give way to one error for all points.
    pub equal_weights: bool,
    /// Which points are flagged as outliers.
    pub clip: Clip,
    /// The threshold of clipping in standard deviations.
    pub clip_sigma: f64,
    /// The width of bins in time.
    pub bin_minutes: Option<f64>,
    /// The trend that [`add_trends`](super::add_trends) keeps beside the flux.
    pub trend: TrendMethod,
    /// The biweight's window, or the spacing of the spline's knots.
    pub trend_window_days: f64,
    /// Windows that stay in the curve, but that the trend does not see.
    pub trend_masks: Vec<Mask>,
}

/// The options that may differ from file to file. Each is as in [`InputOptions`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(missing_docs, reason = "InputOptions describes each field")]
pub struct FileOptions {
    pub time_column: Option<String>,
    pub flux_column: Option<String>,
    pub error_column: Option<String>,
    pub flux_unit: Option<FluxUnit>,
    pub time_system: Option<String>,
    pub time_offset: Option<f64>,
    pub exposure_seconds: Option<f64>,
    pub band: Option<String>,
    pub dilution: Option<Measured>,
}

/// The level of a segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// The median flux.
    Median,
    /// The mean flux.
    Mean,
}

/// A way to flag outliers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Clip {
    /// Flares and lone spikes, but nothing that a transit or a periodic brightening could be.
    Careful,
    /// Whatever is far from the segment's mean, after binning. This removes deep transits.
    Sigma,
    /// Nothing.
    None,
}

/// A kind of slow trend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TrendMethod {
    /// Tukey's biweight in a sliding window.
    Biweight,
    /// A robust cubic spline.
    Spline,
    /// No trend.
    None,
}

/// A window in every cycle of a period, written `P,T,HOURS`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Mask {
    /// The period.
    pub period_days: f64,
    /// The middle of any one window, as the file's own number or as a full Julian date.
    pub epoch: f64,
    /// The full width.
    pub hours: f64,
}

impl Mask {
    /// A test of whether a time of `curve` lies in any of `masks`.
    pub fn any(masks: &[Self], curve: &LightCurve) -> Result<impl Fn(f64) -> bool + Sync + use<>> {
        let placed = masks.iter().map(|mask| Ok((*mask, curve.epoch_from_user(mask.epoch)?)));
        let placed: Vec<(Self, f64)> = placed.collect::<Result<_>>()?;
        Ok(move |time: f64| {
            placed.iter().any(|(mask, epoch)| {
                let cycles = (time - epoch) / mask.period_days;
                (cycles - cycles.round()).abs() * mask.period_days <= mask.hours / 48.0
            })
        })
    }
}

impl FromStr for Mask {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |part: &str| part.trim().parse().ok().filter(|x: &f64| x.is_finite());
        match text.split(',').map(number).collect::<Vec<_>>()[..] {
            [Some(period_days), Some(epoch), Some(hours)] if hours > 0.0 => {
                match hours < 24.0 * period_days {
                    true => Ok(Self { period_days, epoch, hours }),
                    false => Err(format!("the mask '{text}' is as wide as its period")),
                }
            }
            _ => Err(format!("'{text}' is not a mask P,T,HOURS such as 1.7636,120.566,4")),
        }
    }
}

impl TryFrom<String> for Mask {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Mask> for String {
    fn from(mask: Mask) -> Self {
        format!("{},{},{}", mask.period_days, mask.epoch, mask.hours)
    }
}

impl Default for InputOptions {
    fn default() -> Self {
        Self {
            time_column: None,
            flux_column: None,
            error_column: None,
            flux_unit: None,
            time_system: None,
            time_offset: None,
            exposure_seconds: None,
            band: None,
            dilution: None,
            files: BTreeMap::new(),
            coordinates_deg: None,
            quality_mask: None,
            masks: Vec::new(),
            split: true,
            split_gap_days: None,
            decorrelate: true,
            normalise: Level::Median,
            equal_weights: false,
            clip: Clip::Careful,
            clip_sigma: 5.0,
            bin_minutes: None,
            trend: TrendMethod::Biweight,
            trend_window_days: 0.75,
            trend_masks: Vec::new(),
        }
    }
}

impl InputOptions {
    pub(crate) fn preset(preset: Preset) -> Value {
        match preset {
            Preset::Placek2014 => json!({
                "split": false, "decorrelate": false, "normalise": "mean", "equal_weights": true,
                "clip": "none", "trend": "none",
            }),
            Preset::Yeh2020 => json!({
                "decorrelate": false, "bin_minutes": 20.0, "clip": "sigma", "clip_sigma": 3.0,
                "trend": "none",
            }),
        }
    }

    /// The options of one file: its own, and else the general ones.
    pub(super) fn for_file(&self, path: Option<&Path>) -> FileOptions {
        let own = self.files.iter().find(|(end, _)| path.is_some_and(|path| path.ends_with(end)));
        let own = own.map(|(_, own)| own.clone()).unwrap_or_default();
        FileOptions {
            time_column: own.time_column.or(self.time_column.clone()),
            flux_column: own.flux_column.or(self.flux_column.clone()),
            error_column: own.error_column.or(self.error_column.clone()),
            flux_unit: own.flux_unit.or(self.flux_unit),
            time_system: own.time_system.or(self.time_system.clone()),
            time_offset: own.time_offset.or(self.time_offset),
            exposure_seconds: own.exposure_seconds.or(self.exposure_seconds),
            band: own.band.or(self.band.clone()),
            dilution: own.dilution.or(self.dilution),
        }
    }

    /// What is chosen in the file at `path`.
    pub fn selection(&self, path: &Path) -> Selection {
        let FileOptions { time_column, flux_column, error_column, .. } = self.for_file(Some(path));
        let (quality_mask, ignore_sectors) = (self.quality_mask, !self.split);
        Selection { time_column, flux_column, error_column, quality_mask, ignore_sectors }
    }

    /// Refuses values that are out of range.
    pub fn check(&self) -> Result<()> {
        within("--split-gap", self.split_gap_days, 1e-3, 1e5)?;
        within("--clip-sigma", Some(self.clip_sigma), 2.0, 1e3)?;
        within("--bin", self.bin_minutes, 1e-3, 1e6)?;
        within("--trend-window", Some(self.trend_window_days), 1e-3, 1e4)?;
        within("the right ascension", self.coordinates_deg.map(|both| both[0]), 0.0, 360.0)?;
        within("the declination", self.coordinates_deg.map(|both| both[1]), -90.0, 90.0)?;
        for file in self.files.values().chain([&self.for_file(None)]) {
            within("--dilution", file.dilution.map(|dilution| dilution.value), 0.0, 0.9999)?;
            within("--exposure", file.exposure_seconds, 0.0, 1e6)?;
            within("--time-offset", file.time_offset, -3e6, 3e6)?;
            file.time_frame()?;
            file.band.as_deref().map(Band::check).transpose()?;
        }
        Ok(())
    }
}

impl FileOptions {
    /// What the user says of the times.
    pub(super) fn time_frame(&self) -> Result<TimeFrame> {
        let named = self.time_system.as_deref().map(str::parse).transpose();
        let named = named.map_err(|cause| Error::Setting(format!("--time-system: {cause}")))?;
        Ok(TimeFrame { offset: self.time_offset, ..TimeFrame::default() }
            .or(named.unwrap_or_default()))
    }
}

fn within(name: &str, value: Option<f64>, lo: f64, hi: f64) -> Result<()> {
    match value.filter(|value| !(lo..=hi).contains(value)) {
        Some(value) => {
            Err(Error::Setting(format!("{name} is {value}; it must be from {lo} to {hi}")))
        }
        None => Ok(()),
    }
}
