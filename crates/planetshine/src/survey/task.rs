//! The work on one star, and the record that it leaves.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::catalogue::Row;
use super::roster::Star;
use super::shared::Ephemeris;
use crate::classifier::Detection;
use crate::io::MAX_FILE_BYTES;
use crate::output::{Bundle, Document, Staging, differences, file_stem, write_atomically};
use crate::pipeline::{Signal, follow_up};
use crate::search::{Disposition, SearchResult, search};
use crate::settings::overlay;
use crate::{Error, LightCurve, Monitor, Result, Settings, prepare};

/// The first search assumes Gaussian noise, and passes on signals with this many times the
/// false-alarm probability that a candidate may have.
const LENIENCE: f64 = 10.0;

/// The folder of the stars' records, within a survey's.
pub(super) const RECORDS: &str = "records";

/// Saves and draws a star's results into a folder.
pub type Publish<'a> = &'a (dyn Fn(&mut Bundle, &Path) -> Result<()> + Sync);

/// One step of one star. It holds all that a worker on another machine needs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub(super) star: Star,
    pub(super) settings: Settings,
    /// The survey's folder.
    pub(super) folder: PathBuf,
    pub(super) step: Step,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Step {
    /// A search without null trials.
    Screen,
    /// The whole pipeline, in which the `shared` signals count as instrumental.
    Examine { shared: Vec<Ephemeris>, with_report: bool },
}

/// How a task ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    /// An earlier start had done it.
    Kept,
    /// It was done, or its failure was recorded.
    Done,
    /// It was done again, for these changes.
    Redone(Vec<String>),
    /// It left no record, for this reason.
    Lost(String),
}

/// All that is kept of one star.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    /// The version, the settings and a hash of each file: what the rest depends on.
    basis: Value,
    /// The first and last time of the data.
    pub observed: [f64; 2],
    /// The highest false-alarm probability of a candidate.
    threshold: f64,
    pub screened: Findings,
    pub examined: Option<Examined>,
    /// What the networks of Yeh & Jiang saw, if those were asked.
    pub detections: Vec<Detection>,
}

/// What a step found, or why it failed.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Findings {
    pub rows: Vec<Row>,
    pub failure: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Examined {
    /// What it was asked to do, beyond the record's basis.
    request: Value,
    pub findings: Findings,
}

impl Star {
    /// The name of its record and of its report's folder.
    fn stem(&self) -> String {
        format!("{}-{:.8}", file_stem(&self.name), format!("{:x}", Sha256::digest(&self.name)))
    }

    fn record_path(&self, folder: &Path) -> PathBuf {
        folder.join(RECORDS).join(self.stem() + ".json")
    }

    /// Its record in a survey's folder, if there is a whole one.
    pub(super) fn record(&self, folder: &Path) -> Option<Record> {
        serde_json::from_slice(&std::fs::read(self.record_path(folder)).ok()?).ok()
    }

    /// The survey's settings under its own.
    fn settings(&self, common: &Settings) -> Result<Settings> {
        let mut merged = json!(common);
        overlay(&mut merged, self.own.clone());
        serde_path_to_error::deserialize(merged)
            .map_err(|cause| Error::Setting(format!("in the list of stars, {cause}")))
    }
}

impl Record {
    /// The first search's signals that may be more than noise.
    pub fn signals(&self) -> impl Iterator<Item = (&Row, Ephemeris)> {
        let rows = self.screened.rows.iter();
        let strong =
            rows.filter(|row| row.false_alarm.is_some_and(|p| p <= LENIENCE * self.threshold));
        strong.filter_map(|row| Some((row, row.ephemeris(self.observed)?)))
    }

    /// When those of them happen that may yet prove to be candidates.
    pub fn hopes(&self) -> impl Iterator<Item = Ephemeris> {
        let signals = self.signals().filter(|(row, _)| {
            row.disposition == Disposition::Candidate.name()
                || row.false_alarm > Some(self.threshold)
        });
        signals.map(|(_, ephemeris)| ephemeris)
    }
}

impl Task {
    /// The star's name.
    pub fn name(&self) -> &str {
        &self.star.name
    }

    /// Does the step, unless its record shows it done on the same data with the same settings. A
    /// fault of the star is recorded. Only cancellation and a record that cannot be written are
    /// errors.
    pub fn perform(&self, publish: Publish, monitor: &dyn Monitor) -> Result<Outcome> {
        let (record, outcome) = match (&self.step, self.star.record(&self.folder)) {
            (Step::Screen, earlier) => {
                let basis = self.basis();
                let outcome = match earlier {
                    Some(earlier) if earlier.basis != basis => {
                        Outcome::Redone(changes(&earlier.basis, &basis))
                    }
                    Some(earlier) if earlier.screened.failure.is_none() => {
                        return Ok(Outcome::Kept);
                    }
                    _ => Outcome::Done,
                };
                self.remove_report()?;
                let mut record = Record { basis, ..Record::default() };
                record.screened = attempt(|| self.screen(&mut record, monitor))?;
                (record, outcome)
            }
            (Step::Examine { .. }, None) => {
                return Ok(Outcome::Lost("the record of its first search is missing".to_owned()));
            }
            (Step::Examine { shared, with_report }, Some(mut record)) => {
                let request = json!([self.step, self.settings.survey.follow_up]);
                let is_whole = |Findings { rows, failure }: &Findings| {
                    let mut pages = rows.iter().filter_map(|row| row.report.as_ref());
                    failure.is_none() && pages.all(|page| self.folder.join(page).is_file())
                };
                if record.examined.is_some_and(|e| e.request == request && is_whole(&e.findings)) {
                    return Ok(Outcome::Kept);
                }
                self.remove_report()?;
                let publish = with_report.then_some(publish);
                let findings = attempt(|| self.examine(shared, record.observed, publish, monitor))?;
                record.examined = Some(Examined { request, findings });
                (record, Outcome::Done)
            }
        };
        let path = self.star.record_path(&self.folder);
        write_atomically(&path, |out| Ok(serde_json::to_writer(out, &record)?))?;
        Ok(outcome)
    }

    fn basis(&self) -> Value {
        let mut settings = json!(Settings { survey: Default::default(), ..self.settings.clone() });
        overlay(&mut settings, self.star.own.clone());
        let mut files = self.star.files.clone();
        add_named_files(&settings, &mut files);
        let networks = self.settings.cnn.weights.iter().filter_map(|folder| folder.read_dir().ok());
        let networks = networks.flatten().flatten().map(|entry| entry.path());
        files.extend(networks.filter(|path| path.is_file()).collect::<BTreeSet<_>>());
        let files = files.iter().map(|path| {
            json!([path.file_name().unwrap_or_default().to_string_lossy(), hash(path).ok()])
        });
        let files: Vec<Value> = files.collect();
        json!({ "planetshine_version": env!("CARGO_PKG_VERSION"), "files": files, "settings": settings })
    }

    fn load(&self, monitor: &dyn Monitor) -> Result<(LightCurve, Settings)> {
        let settings = self.star.settings(&self.settings)?;
        let curve = prepare::load(&self.star.files, &settings.input, monitor)?;
        Ok((LightCurve { name: self.star.name.clone(), ..curve }, settings))
    }

    fn screen(&self, record: &mut Record, monitor: &dyn Monitor) -> Result<Findings> {
        let (curve, mut settings) = self.load(monitor)?;
        let (first, last) = curve.time_range();
        record.observed = [first, last].map(|time| time + curve.time_zero);
        record.threshold = settings.search.max_false_alarm;
        settings.search.null_trials = Some(0);
        let mut found = search(&curve, &settings, monitor)?;
        record.detections = std::mem::take(&mut found.detections);
        Ok(unfollowed(&curve, &found))
    }

    fn examine(
        &self,
        shared: &[Ephemeris],
        observed: [f64; 2],
        publish: Option<Publish>,
        monitor: &dyn Monitor,
    ) -> Result<Findings> {
        let (curve, settings) = self.load(monitor)?;
        let mut found = search(&curve, &settings, monitor)?;
        for signal in &mut found.candidates {
            let own = Row::of(&curve, &Signal::unfollowed(signal.clone())).ephemeris(observed);
            if own.is_some_and(|own| shared.iter().any(|other| other.coincides(&own))) {
                signal.disposition = Disposition::Instrumental;
                signal
                    .reasons
                    .insert(0, "other stars of the survey have it at the same times".into());
            }
        }
        let job = |command| Document::new(command, (), &settings).reading(&curve);
        let (mut findings, mut bundle) = if settings.survey.follow_up {
            let run = follow_up(&curve, found, &settings, &[], monitor)?;
            let rows = run.candidates.iter().map(|signal| Row::of(&curve, signal)).collect();
            let failure = run.candidates.iter().flat_map(|signal| &signal.failures).next().cloned();
            (Findings { rows, failure }, Bundle::new(job("run").with(run), None))
        } else {
            (unfollowed(&curve, &found), Bundle::new(job("search").with(found), None))
        };
        let has_candidate =
            findings.rows.iter().any(|row| row.disposition == Disposition::Candidate.name());
        if let Some(publish) = publish.filter(|_| has_candidate) {
            bundle.curve = Some(curve);
            let page = format!("{}/report.html", self.report_folder());
            match publish(&mut bundle, &self.folder.join(self.report_folder())) {
                Ok(()) => findings.rows.iter_mut().for_each(|row| row.report = Some(page.clone())),
                Err(error) => findings.failure = Some(format!("its report failed: {error}")),
            }
        }
        Ok(findings)
    }

    fn report_folder(&self) -> String {
        format!("reports/{}", self.star.stem())
    }

    /// Removes the files of a report that no longer holds.
    fn remove_report(&self) -> Result<()> {
        let folder = self.folder.join(self.report_folder());
        if folder.exists() { Staging::new(&folder)?.commit(true, |_| true) } else { Ok(()) }
    }
}

fn hash(path: &Path) -> std::io::Result<String> {
    let file = std::fs::File::open(path)?.take(MAX_FILE_BYTES);
    let (mut bytes, mut hasher) = (BufReader::with_capacity(1 << 16, file), Sha256::new());
    while !bytes.fill_buf()?.is_empty() {
        hasher.update(bytes.buffer());
        bytes.consume(bytes.buffer().len());
    }
    Ok(format!("{:x}", hasher.finalize()))
}

fn unfollowed(curve: &LightCurve, found: &SearchResult) -> Findings {
    let signals = found.candidates.iter().cloned().map(Signal::unfollowed);
    Findings { rows: signals.map(|signal| Row::of(curve, &signal)).collect(), failure: None }
}

/// Adds the files that settings name, such as a band's response.
fn add_named_files(settings: &Value, files: &mut Vec<PathBuf>) {
    match settings {
        Value::String(name) if Path::new(name).is_file() => files.push(name.into()),
        Value::Object(table) => table.values().for_each(|value| add_named_files(value, files)),
        Value::Array(items) => items.iter().for_each(|value| add_named_files(value, files)),
        _ => {}
    }
}

fn changes(before: &Value, now: &Value) -> Vec<String> {
    let mut changes = Vec::new();
    for key in ["planetshine_version", "settings"] {
        differences(key, &before[key], &now[key], &mut changes);
    }
    changes.extend((before["files"] != now["files"]).then(|| "the data differ".to_owned()));
    changes
}

/// Turns any failure but cancellation into findings.
fn attempt(step: impl FnOnce() -> Result<Findings>) -> Result<Findings> {
    let failure = match catch_unwind(AssertUnwindSafe(step)) {
        Ok(Err(error)) if !matches!(error, Error::Cancelled) => error.to_string(),
        Ok(findings) => return findings,
        Err(_) => "it met a fault in planetshine".to_owned(),
    };
    Ok(Findings { rows: Vec::new(), failure: Some(failure) })
}
