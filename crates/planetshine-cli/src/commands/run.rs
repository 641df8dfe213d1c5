//! `planetshine run`.

use std::fmt::Write;

use planetshine::pipeline::{self, Verdict};
use planetshine::search::search;
use serde_json::{Value, json};

use super::compare::ComparisonFlags;
use super::search::SearchFlags;
use crate::Front;
use crate::flags::{InputFlags, PriorFlags, RunFlags, StarFlags};
use crate::text::{table, wrap};

/// Look for planets in one star: prepare, search, vet, fit, compare and report
///
/// The results and report.html go into --out, or else into a new folder named after the star.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  planetshine run tess*_lc.fits\n  \
    planetshine run star.csv --band kepler --star-mass 1.72 --star-radius 1.71 --teff 7650")]
pub struct Run {
    #[command(flatten)]
    star: StarFlags,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    analysis: AnalysisFlags,
    #[command(flatten)]
    run: RunFlags,
}

/// Flags of the search, the fit and the comparison.
#[derive(clap::Args)]
pub struct AnalysisFlags {
    #[command(flatten)]
    search: SearchFlags,
    #[command(flatten)]
    priors: PriorFlags,
    #[command(flatten)]
    comparison: ComparisonFlags,
    /// The model that is fitted to each transit: circ: or ecc:, then letters from RTBEH or none
    /// [default: what the data can show]
    #[arg(long, value_name = "KIND", help_heading = "Fit")]
    model: Option<String>,
    /// The star's noise, as in `fit` [default: what the star needs]
    #[arg(long, help_heading = "Fit")]
    noise: Option<String>,
    /// Give up after this many steps of each chain [default: 100000]
    #[arg(long, value_name = "N", help_heading = "Fit")]
    max_steps: Option<usize>,
}

impl AnalysisFlags {
    pub fn layers(&self) -> [Value; 4] {
        let fit = json!({ "fit": {
            "models": self.model.as_slice(), "noise": self.noise, "max_steps": self.max_steps,
        } });
        [self.search.layer(), self.priors.layer(), self.comparison.layer(), fit]
    }
}

impl Run {
    pub fn run(mut self, front: &dyn Front) -> anyhow::Result<()> {
        let layers = [self.input.layer(), self.star.layer()].into_iter();
        let settings = self.run.start(front, layers.chain(self.analysis.layers()))?;
        pipeline::check(&settings, front.plugins())?;
        let curve = self.input.load(&settings, front)?;
        let job = self.run.begin_report(front, "run", &curve, &settings)?;
        let found = search(&curve, &settings, front)?;
        front.notify(&found.notices);
        let result = pipeline::follow_up(&curve, found, &settings, front.plugins(), front)?;
        front.notify(&result.notices);
        let failures = result.candidates.iter().zip(1..).flat_map(|(signal, number)| {
            signal.failures.iter().map(move |failure| format!("for signal {number}, {failure}"))
        });
        let failures: Vec<String> = failures.collect();
        let text = describe(&result);
        self.run.finish(front, job.with(result), Some(curve), &text)?;
        anyhow::ensure!(failures.is_empty(), "{}", failures.join("; "));
        Ok(())
    }
}

/// The verdict on the star and on each signal, and the truth if it is known.
pub fn describe(run: &pipeline::Run) -> String {
    let mut text = format!("{}: {}\n", run.prepare.name, run.verdict);
    let (notable, rest) = planetshine_report::notable(&run.candidates);
    for (number, signal) in notable {
        let sentences: String = signal.brief().iter().map(|line| wrap(line, "  ")).collect();
        _ = write!(text, "\nSignal {number}: {}\n{sentences}", signal.verdict.describe());
    }
    text.extend(rest.map(|sentence| format!("\n{}", wrap(&sentence, ""))));
    if run.candidates.iter().any(|signal| signal.verdict == Verdict::Planet) {
        _ = write!(text, "\n{}", wrap(pipeline::CAVEAT, ""));
    }
    if let Some(truth) = planetshine_report::truth_table(run) {
        let header: Vec<&str> = truth.header.iter().map(String::as_str).collect();
        _ = write!(text, "\n{}", table(&header, &[1, 2], truth.plain_rows()));
    }
    text
}
