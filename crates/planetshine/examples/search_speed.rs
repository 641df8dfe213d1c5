//! Times the search for the first signal, without reading the files: `search_speed LO:HI FILE...`.

use std::path::PathBuf;

use cpu_time::ProcessTime;
use planetshine::search::{Method, search};
use planetshine::{Settings, Silent, prepare};

const REPEATS: usize = 7;

/// The allocator of the command and of the Python package.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let mut arguments = std::env::args().skip(1);
    let mut settings = Settings::default();
    settings.search.period_days = Some(arguments.next().unwrap_or_default().parse()?);
    settings.search.method = Method::Transit;
    settings.search.max_signals = 1;
    settings.search.null_trials = Some(0);
    let files: Vec<PathBuf> = arguments.map(PathBuf::from).collect();
    let curve = prepare::load(&files, &settings.input, &Silent)?;
    let mut seconds = f64::INFINITY;
    for _ in 0..REPEATS {
        let start = ProcessTime::now();
        search(&curve, &settings, &Silent)?;
        seconds = seconds.min(start.elapsed().as_secs_f64());
    }
    println!("{}", serde_json::json!({ "seconds": seconds }));
    Ok(())
}
