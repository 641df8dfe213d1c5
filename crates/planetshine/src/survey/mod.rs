//! Many stars in, one ranked catalogue out.
//!
//! [`survey`] groups files into stars (`roster`, `list`), and screens each with a search that has no
//! null trials. It then compares the stars' signals with each other (`shared`), and runs the whole
//! pipeline only on the stars that still have a candidate.
//!
//! Each step of each star is one [`Task`], done on a thread or on a [`Cluster`]. A task leaves a
//! record in the survey's folder, and all later steps read only those. So a second start resumes,
//! and memory holds little more of a star than its name.

mod catalogue;
mod list;
mod options;
mod roster;
pub mod shared;
mod task;
mod workers;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

pub use catalogue::Row;
pub use options::SurveyOptions;
pub use task::{Outcome, Publish, Task};
pub use workers::Cluster;

use crate::classifier::{DETECTION_HEADER, Detection, detection_table};
use crate::output::{Tables, text_cell, write_atomically};
use crate::pipeline::Verdict;
use crate::search::Disposition;
use crate::{Error, Monitor, Result, Settings};
use catalogue::{FAILED, NO_SIGNAL};
use roster::Star;
use shared::Shared;
use task::{Findings, Step};
use workers::Batch;

/// The name of the catalogue in a survey's folder.
pub const CATALOGUE: &str = "catalogue.csv";
/// The name of the table of [`Survey::detections`] there.
const DETECTIONS: &str = "detections.csv";
/// A result holds this many rows and failures. The catalogue's file holds them all.
pub const LISTED: usize = 2000;
/// More stars than this are too much work to do with no folder to keep it in.
const MOST_UNSAVED_STARS: usize = 100;
/// So many kinds of change are named.
const NAMED_CHANGES: usize = 4;

/// What a survey found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    /// The number of stars.
    pub stars: usize,
    /// How many of them passed the first search, and were examined in full.
    pub examined: usize,
    /// How many had been finished by an earlier start.
    pub resumed: usize,
    /// How many were done again, because their data or settings had changed.
    pub redone: usize,
    /// How many failed, wholly or in part.
    pub failed: usize,
    /// The number of rows with each verdict, and of `none` and `failed`.
    pub counts: BTreeMap<String, usize>,
    /// The first 2,000 rows of the catalogue, the most promising first.
    pub catalogue: Vec<Row>,
    /// Why each of the first 2,000 stars that failed did so.
    pub failures: BTreeMap<String, String>,
    /// Table 4 of Yeh & Jiang (2020), star by star, if their networks were asked.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub detections: BTreeMap<String, Vec<Detection>>,
    /// What was assumed or decided.
    pub notices: Vec<String>,
}

impl Tables for Survey {}

impl Survey {
    /// The header and the rows of [`Self::detections`], with periods in minutes.
    pub fn detection_table(&self) -> (Vec<&'static str>, Vec<Vec<String>>) {
        let rows = self.detections.iter().flat_map(|(star, own)| {
            let rows = detection_table(own).into_iter();
            rows.map(move |cells| [star.clone()].into_iter().chain(cells).collect())
        });
        (["star"].into_iter().chain(DETECTION_HEADER).collect(), rows.collect())
    }

    /// Writes that table into a survey's folder, also where none is left of an earlier one's rows.
    fn save_detections(&self, folder: &Path) -> Result<()> {
        let (path, (header, rows)) = (folder.join(DETECTIONS), self.detection_table());
        if rows.is_empty() && !path.exists() {
            return Ok(());
        }
        write_atomically(&path, |out| {
            let mut table = csv::Writer::from_writer(out);
            table.write_record(header)?;
            for row in rows {
                table.write_record(row.iter().map(|cell| text_cell(cell).into_owned()))?;
            }
            table.flush()
        })
    }

    /// The outcome in a sentence.
    pub fn headline(&self) -> String {
        let count = |verdict: Verdict| self.counts.get(verdict.name()).copied().unwrap_or(0);
        let several = |count: usize, what: &str| {
            format!("{count} {what}{}", if count == 1 { "" } else { "s" })
        };
        let found = [Verdict::Planet, Verdict::Candidate, Verdict::Binary, Verdict::Instrumental]
            .into_iter()
            .filter(|&verdict| count(verdict) > 0 || verdict == Verdict::Candidate)
            .map(|verdict| several(count(verdict), verdict.describe()));
        let history = [(self.failed, "failed"), (self.resumed, "done earlier")];
        let history = history.iter().filter(|(count, _)| *count > 0);
        let history: String = history.map(|(count, what)| format!(", {count} {what}")).collect();
        format!(
            "{}{history}: {}.",
            several(self.stars, "star"),
            found.collect::<Vec<_>>().join(", ")
        )
    }
}

/// Whether a folder holds the records of a survey, finished or not.
pub fn was_started_in(folder: &Path) -> bool {
    folder.join(task::RECORDS).is_dir()
}

/// Where and how a survey's work is done.
pub struct Workplace<'a> {
    /// The folder for the catalogue, the records and the reports. With none, nothing is kept.
    pub folder: Option<&'a Path>,
    /// What makes a candidate's report on this machine.
    pub publish: Publish<'a>,
    /// What does the tasks, in place of this machine's threads.
    pub cluster: Option<&'a dyn Cluster>,
}

/// Searches the stars in `inputs`: light curves, folders, patterns or lists of stars.
pub fn survey(
    inputs: &[PathBuf],
    settings: &Settings,
    workplace: &Workplace,
    monitor: &dyn Monitor,
) -> Result<Survey> {
    settings.survey.check()?;
    settings.input.check()?;
    settings.search.check()?;
    crate::pipeline::check(settings, &[])?;
    settings.star.resolve(&Default::default())?;
    let scratch;
    let folder = match workplace.folder {
        Some(folder) => folder,
        None if workplace.cluster.is_some() => {
            return Err(Error::Setting("a cluster needs --out, on a disk that it shares".into()));
        }
        None => {
            scratch = tempfile::tempdir().map_err(|e| Error::file(&std::env::temp_dir(), e))?;
            scratch.path()
        }
    };
    let folder = std::fs::create_dir_all(folder)
        .and_then(|()| folder.canonicalize())
        .map_err(|cause| Error::file(folder, format!("cannot be written: {cause}")))?;
    let mut notices = Vec::new();
    let stars = roster::stars(inputs, &folder, &settings.input, &mut notices, monitor)?;
    if workplace.folder.is_none() && stars.len() > MOST_UNSAVED_STARS {
        return Err(Error::Setting(format!(
            "a survey of {} stars needs --out, to keep its catalogue and to resume from",
            stars.len()
        )));
    }
    let progress = Mutex::new(Progress { worked: vec![false; stars.len()], ..Default::default() });
    let work = Work { stars, folder, settings, workplace, monitor, progress };
    work.perform("searching stars", &Vec::from_iter(0..work.stars.len()), |_| Step::Screen)?;
    let (shared, chosen) = work.choose()?;
    work.perform("examining candidates", &chosen, |star| Step::Examine {
        shared: of_star(&shared, star).iter().map(|shared| shared.ephemeris).collect(),
        with_report: workplace.folder.is_some(),
    })?;
    work.conclude(&shared, &chosen, notices)
}

struct Work<'a> {
    stars: Vec<Star>,
    folder: PathBuf,
    settings: &'a Settings,
    workplace: &'a Workplace<'a>,
    monitor: &'a dyn Monitor,
    progress: Mutex<Progress>,
}

/// What this start has done.
#[derive(Default)]
struct Progress {
    /// Whether each star needed any work.
    worked: Vec<bool>,
    redone: usize,
    /// The first few of the changes for which stars were redone.
    changes: BTreeSet<String>,
    /// The stars whose task left no record, and why.
    lost: BTreeMap<usize, String>,
}

fn of_star(shared: &[Shared], star: usize) -> &[Shared] {
    let place = |star: usize| shared.partition_point(|shared| shared.star < star);
    &shared[place(star)..place(star + 1)]
}

impl Work<'_> {
    fn progress(&self) -> std::sync::MutexGuard<'_, Progress> {
        self.progress.lock().expect("no holder of the lock panics")
    }

    /// Does one step of each of the `chosen` stars.
    fn perform(
        &self,
        stage: &str,
        chosen: &[usize],
        step: impl Fn(usize) -> Step + Sync,
    ) -> Result<()> {
        self.monitor.stage(stage, chosen.len() as u64);
        let task = |number: usize| Task {
            star: self.stars[chosen[number]].clone(),
            settings: self.settings.clone(),
            folder: self.folder.clone(),
            step: step(chosen[number]),
        };
        let ended = |number: usize, outcome: Outcome| {
            let (mut progress, star) = (self.progress(), chosen[number]);
            progress.worked[star] |= outcome != Outcome::Kept;
            match outcome {
                Outcome::Lost(cause) => _ = progress.lost.insert(star, cause),
                Outcome::Redone(changes) => {
                    progress.redone += 1;
                    progress.changes.extend(changes);
                    while progress.changes.len() > NAMED_CHANGES {
                        progress.changes.pop_last();
                    }
                }
                Outcome::Kept | Outcome::Done => {}
            }
            self.monitor.advance(1);
        };
        let batch = Batch { count: chosen.len(), task: &task, ended: &ended };
        match self.workplace.cluster {
            Some(cluster) => batch.on_cluster(cluster, self.monitor),
            None => batch.on_threads(self.workplace.publish, self.monitor),
        }
    }

    /// A star's record, or why it has none.
    fn record(&self, star: usize) -> Result<task::Record, String> {
        let lost = self.progress().lost.get(&star).cloned();
        let missing = || format!("its record is missing from {}", self.folder.display());
        lost.map_or_else(|| self.stars[star].record(&self.folder).ok_or_else(missing), Err)
    }

    /// The signals that stars share, and the stars that have a candidate besides.
    fn choose(&self) -> Result<(Vec<Shared>, Vec<usize>)> {
        self.monitor.stage("comparing the stars", 0);
        let (mut signals, mut hopes) = (Vec::new(), Vec::new());
        for star in 0..self.stars.len() {
            self.monitor.check()?;
            let Ok(record) = self.record(star) else { continue };
            signals.extend(record.signals().map(|(_, ephemeris)| (star, ephemeris)));
            hopes.extend(record.hopes().map(|ephemeris| (star, ephemeris)));
        }
        let shared = shared::find(signals, self.settings.survey.shared_by);
        hopes.retain(|(star, hope)| of_star(&shared, *star).iter().all(|s| s.ephemeris != *hope));
        let mut chosen: Vec<usize> = hopes.into_iter().map(|(star, _)| star).collect();
        chosen.dedup();
        Ok((shared, chosen))
    }

    /// A star's rows, of which there is at least one, and any failure.
    fn findings(&self, index: usize, shared: &[Shared], chosen: &[usize]) -> Findings {
        let (Findings { mut rows, failure }, observed) = match self.record(index) {
            Err(cause) => (Findings { rows: Vec::new(), failure: Some(cause) }, [0.0; 2]),
            Ok(task::Record { screened, examined, observed, .. }) => {
                let examined = examined.filter(|_| chosen.binary_search(&index).is_ok());
                match examined.map(|examined| examined.findings) {
                    None => (screened, observed),
                    // What the first search found is not lost with the rest.
                    Some(Findings { rows, failure: failure @ Some(_) }) if rows.is_empty() => {
                        (Findings { rows: screened.rows, failure }, observed)
                    }
                    Some(findings) => (findings, observed),
                }
            }
        };
        if rows.is_empty() {
            let disposition = if failure.is_some() { FAILED } else { NO_SIGNAL }.to_owned();
            rows.push(Row { disposition, ..Row::default() });
        }
        let star = &self.stars[index];
        let files = star.files.iter().map(|path| path.file_name().unwrap_or_default());
        let files = files.map(|name| name.to_string_lossy()).collect::<Vec<_>>().join(";");
        for row in &mut rows {
            (row.star, row.files) = (star.name.clone(), files.clone());
            let own = row.ephemeris(observed);
            let mut matches = of_star(shared, index).iter();
            if let Some(shared) = own.and_then(|own| matches.find(|s| s.ephemeris.coincides(&own)))
            {
                let (others, example) = (shared.others, &self.stars[shared.example].name);
                row.reason =
                    format!("{others} other stars, such as {example}, have it at the same times");
                row.disposition = Disposition::Instrumental.name().to_owned();
                row.verdict = Some(Verdict::Instrumental);
            }
            let reasons = failure.iter().chain([&row.reason]).filter(|text| !text.is_empty());
            row.reason = reasons.cloned().collect::<Vec<_>>().join("; ");
        }
        Findings { rows, failure }
    }

    /// Ranks the signals, and writes the catalogue. Each record is read twice, so that none is held.
    fn conclude(
        &self,
        shared: &[Shared],
        chosen: &[usize],
        notices: Vec<String>,
    ) -> Result<Survey> {
        self.monitor.stage("writing the catalogue", 0);
        let mut result = Survey {
            stars: self.stars.len(),
            examined: chosen.len(),
            notices,
            ..Survey::default()
        };
        let mut order = Vec::new();
        for (index, star) in self.stars.iter().enumerate() {
            self.monitor.check()?;
            let Findings { rows, failure } = self.findings(index, shared, chosen);
            for (place, row) in rows.iter().enumerate() {
                *result.counts.entry(row.outcome().to_owned()).or_default() += 1;
                order.push((row.class(), row.snr.unwrap_or(0.0), index, place));
            }
            let detections = self.record(index).map(|record| record.detections).unwrap_or_default();
            result
                .detections
                .extend((!detections.is_empty()).then(|| (star.name.clone(), detections)));
            result.failed += usize::from(failure.is_some());
            if result.failures.len() < LISTED {
                result.failures.extend(failure.map(|failure| (star.name.clone(), failure)));
            }
        }
        order.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        write_atomically(&self.folder.join(CATALOGUE), |out| {
            let mut table = csv::Writer::from_writer(out);
            for (&(.., index, place), rank) in order.iter().zip(1..) {
                let row = self.findings(index, shared, chosen).rows.into_iter().nth(place);
                let changed = || std::io::Error::other("another survey is using its folder");
                let row = Row { rank, ..row.ok_or_else(changed)? };
                result.catalogue.extend((rank <= LISTED).then(|| row.clone()));
                table.serialize(row.for_csv())?;
            }
            table.flush()
        })?;
        result.save_detections(&self.folder)?;
        let progress = self.progress();
        result.resumed = progress.worked.iter().filter(|&&worked| !worked).count();
        result.redone = progress.redone;
        if result.redone > 0 {
            let changes = Vec::from_iter(progress.changes.iter().cloned()).join(", ");
            result
                .notices
                .push(format!("{} of the stars were done again: {changes}", result.redone));
        }
        Ok(result)
    }
}
