//! `planetshine train`.

use std::path::PathBuf;

use planetshine::classifier::{Model, Scores, Spread, TrainResult, Training, train};
use planetshine::output::Document;
use serde_json::json;

use crate::Front;
use crate::flags::{ReadFlags, RunFlags};
use crate::text::table;

/// Train networks for `search --method cnn` on your own light curves
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  planetshine train kplr*_llc.fits --out network/\n  \
    planetshine train HD*.dat --preset yeh2020 --out networks/\n\n\
    A run that was stopped goes on from its checkpoint when the command is given again.")]
pub struct Train {
    /// Light curves to make samples from; each file may be another star
    #[arg(required = true, requires = "out", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Light curves that the networks are only tested on
    #[arg(long, value_name = "FILE", num_args = 1..)]
    held_out: Vec<PathBuf>,
    /// Samples for each network: 80% train it, 10% validate it, 10% test it [default: 192000]
    #[arg(long, value_name = "N")]
    samples: Option<usize>,
    /// Networks to train for each range [default: 1; yeh2020: 5]
    #[arg(long, value_name = "N")]
    versions: Option<usize>,
    /// The ranges of yeh2020 to train [default: all]
    #[arg(long, value_delimiter = ',', value_parser = ["P12", "P23", "P34", "P45"], ignore_case = true)]
    ranges: Vec<String>,
    /// The most passes over the samples [default: 12; yeh2020: 3]
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// Stop after this many epochs with no lower validation loss [default: 6; yeh2020: 2]
    #[arg(long, value_name = "N")]
    patience: Option<usize>,
    /// Samples in one step [default: 256; yeh2020: 64]
    #[arg(long, value_name = "N")]
    batch: Option<usize>,
    /// Adam's highest learning rate [default: 0.003; yeh2020: 0.002]
    #[arg(long, value_name = "RATE", allow_negative_numbers = true)]
    learning_rate: Option<f64>,
    /// Also train the first range on 1/16 to 2 times the samples, as yeh2020 does
    #[arg(long)]
    learning_curve: bool,
    /// Leave out the learning curve
    #[arg(long, conflicts_with = "learning_curve")]
    no_learning_curve: bool,
    #[command(flatten)]
    input: ReadFlags,
    #[command(flatten)]
    run: RunFlags,
}

impl Train {
    pub fn run(self, front: &dyn Front) -> anyhow::Result<()> {
        let own = json!({ "cnn": {
            "samples": self.samples,
            "versions": self.versions,
            "ranges": self.ranges.iter().map(|range| range.to_uppercase()).collect::<Vec<_>>(),
            "epochs": self.epochs,
            "patience": self.patience,
            "batch": self.batch,
            "learning_rate": self.learning_rate,
            "learning_curve": (self.learning_curve || self.no_learning_curve).then_some(self.learning_curve),
        } });
        let settings = self.run.start(front, [self.input.layer(), own])?;
        let load = |files: &[PathBuf]| -> anyhow::Result<Vec<_>> {
            files.chunks(1).map(|file| self.input.load(file, &settings, front)).collect()
        };
        let (curves, held_out) = (load(&self.files)?, load(&self.held_out)?);
        let folder = self.run.out.as_deref().expect("the files require --out");
        let job = curves
            .iter()
            .chain(&held_out)
            .fold(Document::new("train", (), &settings), Document::reading);
        job.check(folder, self.run.overwrite)?;
        let training = Training {
            curves: &curves,
            held_out: &held_out,
            folder,
            overwrite: self.run.overwrite,
        };
        let result = train(training, &settings, front)?;
        let text = format!("{}\n\nThe weights are in {}.", describe(&result), folder.display());
        self.run.finish(front, job.with(result), None, &text)
    }
}

fn describe(result: &TrainResult) -> String {
    let mut text = format!(
        "Scores in per cent, as the median and the standard deviation of the versions:\n\n{}",
        scores_table(&result.models)
    );
    if !result.learning_curve.is_empty() {
        text += &format!("\n\nThe learning curve:\n\n{}", scores_table(&result.learning_curve));
    }
    text
}

fn scores_table(models: &[Model]) -> String {
    let row = |model: &Model, tested_on: &str, scores: &Scores<Spread>| {
        let per_cent = |Spread { median, sd }| match model.versions.len() {
            1 => format!("{:.2}", 100.0 * median),
            _ => format!("{:.2} ± {:.2}", 100.0 * median, 100.0 * sd),
        };
        let labels = [model.name.clone(), model.samples.to_string(), tested_on.to_owned()];
        let shares = [scores.accuracy, scores.reliability, scores.completeness].into_iter();
        labels.into_iter().chain(shares.chain(scores.matched_filter).map(per_cent)).collect()
    };
    let rows = models.iter().flat_map(|model| {
        let held_out = model.held_out.map(|scores| row(model, "held out", &scores));
        [row(model, "test samples", &model.test)].into_iter().chain(held_out)
    });
    let mut header =
        vec!["model", "samples", "tested on", "accuracy", "reliability", "completeness"];
    header.extend(models[0].test.matched_filter.map(|_| "matched filter"));
    table(&header, &[1, 3, 4, 5, 6], rows)
}
