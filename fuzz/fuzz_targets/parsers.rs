//! Feeds the parser that the variable `PARSER` names. None may panic, hang or exhaust the memory.

#![no_main]

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use planetshine::model::{Fix, Guess, Kind, NamedPrior};
use planetshine::physics::band::{Band, Detector};
use planetshine::prepare::{self, InputOptions, Mask};
use planetshine::search::Interval;
use planetshine::star::Measured;
use planetshine::{Silent, io};
use planetshine_network::Network;
use planetshine_sampling::Prior;

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("PARSER").unwrap_or_default());
static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

fn saved(bytes: &[u8]) -> PathBuf {
    let path = FOLDER.path().join("input");
    std::fs::write(&path, bytes).unwrap();
    path
}

/// Text tables, FITS, gzip and saved curves, and the preparation of whatever they give.
fn curve(path: &Path) {
    if let Ok(curve) = prepare::load(&[path.to_owned()], &InputOptions::default(), &Silent) {
        curve.validate().unwrap();
    }
}

fn flags(text: &str) {
    if let Ok(prior) = text.parse::<Prior>() {
        let (lo, hi) = prior.bounds();
        assert!((lo..=hi).contains(&prior.quantile(0.5)), "{prior}");
    }
    _ = (text.parse::<Guess>(), text.parse::<Fix>(), text.parse::<NamedPrior>());
    _ = (text.parse::<Measured>(), text.parse::<Interval>(), text.parse::<Mask>());
    _ = (text.parse::<io::TimeFrame>(), Kind::parse(text, &[]));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match PARSER.as_str() {
    "curve" => curve(&saved(bytes)),
    "band" => _ = Band::load(&saved(bytes).to_string_lossy(), Detector::Photons),
    "weights" => _ = Network::from_bytes::<serde_json::Value>(bytes),
    "flags" => flags(&String::from_utf8_lossy(bytes)),
    _ => panic!("set PARSER to curve, band, weights or flags"),
});
