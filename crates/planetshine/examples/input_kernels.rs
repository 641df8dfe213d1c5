//! Times reading and the biweight trend for `benchmarks/input.py`, and prints JSON.
//!
//! `input_kernels read FILE OUT` and `input_kernels biweight SERIES OUT WINDOW_DAYS` also save what
//! they found in OUT, as little-endian doubles. SERIES holds times and then fluxes in that form.

use std::error::Error;
use std::hint::black_box;
use std::path::PathBuf;

use cpu_time::ProcessTime;
use planetshine::prepare::{InputOptions, load, trend};
use planetshine::{Silent, io};
use serde_json::json;

/// The least CPU time of several runs, which together take about a fifth of a second.
fn least_seconds<T>(task: impl Fn() -> T) -> f64 {
    let (start, mut least, mut runs) = (ProcessTime::now(), f64::INFINITY, 0);
    while runs < 3 || start.elapsed().as_secs_f64() < 0.2 {
        let before = ProcessTime::now();
        black_box(task());
        least = least.min(before.elapsed().as_secs_f64());
        runs += 1;
    }
    least
}

/// The allocator of the command and of the Python package.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (found, report) = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["read", file, _] => {
            let files = [PathBuf::from(file)];
            let read = || io::read(&files[0], &io::Selection::default());
            let (source, parts) = read()?;
            let prepare = || load(&files, &InputOptions::default(), &Silent);
            let times = parts.iter().flat_map(|part| &part.time);
            let found = times.chain(parts.iter().flat_map(|part| &part.flux)).copied().collect();
            let (read, load) = (least_seconds(read), least_seconds(prepare));
            (found, json!({ "source": source, "read": read, "load": load }))
        }
        ["biweight", series, _, window] => {
            let bytes = std::fs::read(series)?;
            let values: Vec<f64> =
                bytes.as_chunks().0.iter().map(|b| f64::from_le_bytes(*b)).collect();
            let (time, flux) = values.split_at(values.len() / 2);
            let window_days = window.parse()?;
            let fit = || trend::biweight(time, flux, window_days, None);
            (fit(), json!({ "seconds": least_seconds(fit) }))
        }
        _ => return Err("usage: read FILE OUT, or biweight SERIES OUT WINDOW_DAYS".into()),
    };
    std::fs::write(&arguments[2], found.iter().flat_map(|x| x.to_le_bytes()).collect::<Vec<u8>>())?;
    println!("{report}");
    Ok(())
}
