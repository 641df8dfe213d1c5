//! Times, in Rust, the calls that `benchmarks/python_calls.py` makes from Python.
//!
//! Usage: `python_calls KIND POINTS CALLS`. It prints the least CPU time of one call, in seconds,
//! and the sum of that call's result.

use std::hint::black_box;

use cpu_time::ProcessTime;
use planetshine::forward::Forward;
use planetshine::io::Photometry;
use planetshine::model::Kind;
use planetshine::prepare::{from_photometry, trend};
use planetshine::{Settings, Silent};

const ROUNDS: usize = 7;
const PLANET: [(&str, f64); 7] = [
    ("period_days", 3.1),
    ("epoch", 0.05),
    ("radius_ratio", 0.1),
    ("a_over_rstar", 9.0),
    ("impact", 0.3),
    ("q1", 0.36),
    ("q2", 0.3),
];

/// The allocator of the command and of the Python package.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, kind, points, calls] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: python_calls KIND POINTS CALLS".into());
    };
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global()?;
    let (points, calls): (u32, u32) = (points.parse()?, calls.parse()?);
    let time: Vec<f64> = (0..points).map(|row| f64::from(row) / 720.0).collect();
    let flux: Vec<f64> = (0..points).map(|row| 1.0 + 1e-3 * f64::from(row).powi(2).sin()).collect();
    let mut settings = Settings::default();
    settings.input.exposure_seconds = Some(120.0);
    let kinds = vec![Kind::parse("circ:none", &[])?];
    let model = if kind == "flux" {
        Forward::at_times(time.clone(), kinds, &settings)?
    } else {
        let data = Photometry::new("arrays", time.clone(), flux.clone(), None);
        Forward::new(from_photometry(vec![data], &settings.input, &Silent)?, kinds, &settings)?
    };
    let call = || match kind.as_str() {
        "flux" => model.flux(&PLANET),
        "ln_likelihood" => model.ln_likelihood(&PLANET).map(|value| vec![value]),
        _ => Ok(trend::biweight(&time, &flux, settings.input.trend_window_days, None)),
    };
    let total: f64 = call()?.iter().sum();
    let round = |_| {
        let start = ProcessTime::now();
        (0..calls).for_each(|_| drop(black_box(call())));
        start.elapsed().as_secs_f64() / f64::from(calls)
    };
    println!("[{:e}, {total:e}]", (0..ROUNDS).map(round).fold(f64::INFINITY, f64::min));
    Ok(())
}
