//! Comparisons of simulated and real stars, against sums and values from elsewhere.

mod default;
mod paper;
mod reference;
mod stars;
mod strong;

use planetshine::compare::{Comparison, ModelResult, compare};
use planetshine::io::Photometry;
use planetshine::prepare::from_photometry;
use planetshine::settings::overlay;
use planetshine::{LightCurve, Settings, Silent};
use serde_json::{Value, json};

/// The EXONEST paper's settings and its star, with more settings on top.
fn paper_settings(more: Value) -> Settings {
    let mut layers = json!({
        "preset": "placek2014",
        "input": { "band": "kepler" },
        "star": { "mass": 2.05, "radius": 2.55, "teff": 8500 },
    });
    overlay(&mut layers, more);
    Settings::layered(None, layers).unwrap()
}

fn curve_of(time: &[f64], flux: &[f64], settings: &Settings) -> LightCurve {
    from_photometry(
        vec![Photometry::new("star", time.to_vec(), flux.to_vec(), None)],
        &settings.input,
        &Silent,
    )
    .unwrap()
}

fn compared(curve: &LightCurve, settings: &Settings) -> Comparison {
    compare(curve, settings, &Silent).unwrap()
}

fn model<'a>(comparison: &'a Comparison, name: &str) -> &'a ModelResult {
    comparison.models.iter().find(|model| model.name == name).unwrap()
}
