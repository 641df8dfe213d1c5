//! Flags that commands share. Each group turns into a layer of [`Settings`], so that the library
//! holds every default and every check.

mod input;
mod model;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use planetshine::output::{Bundle, Document, Tables, free_folder};
use planetshine::settings::overlay;
use planetshine::star::Measured;
use planetshine::{LightCurve, Settings};
use serde::Serialize;
use serde_json::{Value, json};

use crate::Front;
pub use input::{InputFlags, ReadFlags};
pub use model::{ModelFlags, PriorFlags};

/// Flags of every command.
#[derive(clap::Args)]
#[command(next_help_heading = "Running")]
pub struct RunFlags {
    /// Print the result as JSON, and nothing else, on standard output
    #[arg(long)]
    pub json: bool,
    /// Write result.json, tables, samples and figures into this folder
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Let --out replace the results of another run
    #[arg(long, requires = "out")]
    pub overwrite: bool,
    /// Follow a paper to the letter
    #[arg(long, value_parser = ["placek2014", "yeh2020"])]
    preset: Option<String>,
    /// Read settings from a TOML file; flags beat it, and it beats the preset
    #[arg(long, value_name = "FILE.toml")]
    config: Option<PathBuf>,
    /// Seed of the random numbers [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Number of threads, which never changes a result [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl RunFlags {
    /// Starts the threads and merges the preset, the config file and the flags' `layers`.
    pub fn start(
        &self,
        front: &dyn Front,
        layers: impl IntoIterator<Item = Value>,
    ) -> anyhow::Result<Settings> {
        self.threads.map(|count| front.use_threads(count)).transpose()?;
        let mut flags = json!({ "preset": self.preset, "seed": self.seed });
        for layer in layers {
            overlay(&mut flags, layer);
        }
        Ok(Settings::layered(self.config.as_deref(), flags)?)
    }

    /// Describes the work of `command` before it starts, and refuses an `--out` that cannot take
    /// its results.
    pub fn begin(
        &self,
        command: &str,
        curve: Option<&LightCurve>,
        settings: &Settings,
    ) -> anyhow::Result<Document<()>> {
        let job = curve.into_iter().fold(Document::new(command, (), settings), Document::reading);
        self.out.as_deref().map(|out| job.check(out, self.overwrite)).transpose()?;
        Ok(job)
    }

    /// As [`Self::begin`], for a command that always writes a report: with no `--out`, it chooses
    /// a folder.
    pub fn begin_report(
        &mut self,
        front: &dyn Front,
        command: &str,
        curve: &LightCurve,
        settings: &Settings,
    ) -> anyhow::Result<Document<()>> {
        let job = self.begin(command, Some(curve), settings)?;
        if self.out.is_none() && !front.keeps_results() {
            job.check(self.out.insert(free_folder(&job)), false)?;
        }
        Ok(job)
    }

    /// Ends a command: saves and draws the result and any `curve` under `--out`, then delivers the
    /// result with its `text` for people.
    pub fn finish<T: Serialize + Tables>(
        &self,
        front: &dyn Front,
        document: Document<T>,
        curve: Option<LightCurve>,
        text: &str,
    ) -> anyhow::Result<()> {
        let mut bundle = Bundle::new(document, curve);
        let published = self.out.as_deref().map(|out| {
            front.stage("saving and drawing", 0);
            planetshine_report::publish(&mut bundle, out, self.overwrite)
        });
        // A folder that cannot be written must not cost the user the result.
        let delivered = front.deliver(bundle, text, self.json);
        published.transpose()?.inspect(|page| front.announce(page));
        delivered
    }
}

/// Flags that describe the star.
#[derive(clap::Args)]
#[command(next_help_heading = "Star (as 1.72 or 1.72+-0.10; the default is the file's header)")]
pub struct StarFlags {
    /// Mass in solar masses
    #[arg(long, value_name = "M", allow_hyphen_values = true)]
    star_mass: Option<Measured>,
    /// Radius in solar radii
    #[arg(long, value_name = "R", allow_hyphen_values = true)]
    star_radius: Option<Measured>,
    /// Effective temperature in kelvin
    #[arg(long, value_name = "K", allow_hyphen_values = true)]
    teff: Option<Measured>,
}

impl StarFlags {
    pub fn layer(&self) -> Value {
        json!({ "star": { "mass": self.star_mass, "radius": self.star_radius, "teff": self.teff } })
    }
}

/// Makes a flag that takes a number refuse NaN and infinity, which the settings would read as absent.
pub fn finite_only(flag: clap::Arg) -> clap::Arg {
    let finite = |text: &str| {
        text.parse::<f64>().ok().filter(|x| x.is_finite()).ok_or("it is not a finite number")
    };
    let is_number = flag.get_value_parser().type_id() == std::any::TypeId::of::<f64>();
    if is_number { flag.value_parser(finite) } else { flag }
}
