//! The optimiser, the sampler and the diagnostics, on densities whose moments are known.

use planetshine_sampling::mcmc::{
    Diagnoser, Draws, Failure, Goal, Peak, Run, Sketch, Target, sample,
};
use planetshine_sampling::{Summary, stream};
use rand::RngExt;
use rand_distr::StandardNormal;

const GOAL: Goal = Goal { chains: 4, rhat: 1.01, ess: 1000.0, max_steps: 50_000 };

struct Density<F>(F, Vec<Vec<usize>>);

impl<F: Fn(&[f64]) -> f64 + Sync> Target for Density<F> {
    type Scratch = ();

    fn ln_density(&self, point: &[f64], _: &mut Vec<f64>, (): &mut ()) -> f64 {
        self.0(point)
    }

    fn groups(&self) -> Vec<Vec<usize>> {
        self.1.clone()
    }
}

fn run(
    density: impl Fn(&[f64]) -> f64 + Sync,
    size: usize,
    group: usize,
    goal: Goal,
) -> Result<Run, Failure> {
    let all: Vec<usize> = (0..size).collect();
    let mut peak = Peak::new(vec![0.3; size], &vec![1.0; size]);
    peak.climb(&density, &all, 30);
    sample(
        &Density(density, all.chunks(group).map(<[usize]>::to_vec).collect()),
        &peak,
        goal,
        5,
        |_| {},
    )
}

fn assert_moments(run: &Run, coordinate: usize, mean: f64, sd: f64) {
    let found = Summary::of(&run.reported[coordinate]).unwrap();
    println!("{} steps, {:?}", run.steps, run.worst);
    assert!(run.converged, "{:?}", run.worst);
    assert!(
        (found.mean - mean).abs() < 0.12 * sd && (found.sd / sd - 1.0).abs() < 0.12,
        "{found:?}"
    );
}

/// A random walk: coordinate i has the variance i + 1, in units that span nine decades.
fn walk(x: &[f64]) -> f64 {
    let value = |i: usize| x[i] * 10f64.powi(i as i32 % 10 - 3);
    -0.5 * (0..x.len())
        .map(|i| (value(i) - if i > 0 { value(i - 1) } else { 7.0 }).powi(2))
        .sum::<f64>()
}

#[test]
fn the_optimiser_finds_the_mode_and_covariance_of_a_badly_scaled_normal() {
    let mut peak = Peak::new(vec![0.0; 10], &[1.0; 10]);
    peak.climb(walk, &Vec::from_iter(0..10), 30);
    for i in 0..10 {
        let unit = 10f64.powi(i as i32 - 3);
        assert!((peak.point[i] * unit - 7.0).abs() < 1e-3);
        assert!((peak.covariance[(i, i)] * unit * unit / (i + 1) as f64 - 1.0).abs() < 1e-3);
    }
}

#[test]
fn the_optimiser_follows_a_curved_valley() {
    let mut peak = Peak::new(vec![-1.2, 1.0], &[1.0, 1.0]);
    peak.climb(
        |x| -1e4 * (100.0 * (x[1] - x[0] * x[0]).powi(2) + (1.0 - x[0]).powi(2)),
        &[0, 1],
        100,
    );
    assert!((peak.point[0] - 1.0).abs() < 0.01, "{peak:?}");
}

#[test]
fn a_correlated_normal_in_thirty_dimensions() {
    let run = run(walk, 30, 3, GOAL).unwrap();
    for i in [0, 13, 29] {
        let unit = 10f64.powi(i as i32 % 10 - 3);
        assert_moments(&run, i, 7.0 / unit, ((i + 1) as f64).sqrt() / unit);
    }
}

#[test]
fn a_ridge_whose_slope_another_group_sets() {
    let density = |x: &[f64]| {
        -0.5 * (x[..3].iter().map(|x| x * x).sum::<f64>() + ((x[3] - x[0] * x[2]) / 0.1).powi(2))
    };
    let run = run(density, 4, 2, GOAL).unwrap();
    [0, 2, 3].into_iter().for_each(|coordinate| assert_moments(&run, coordinate, 0.0, 1.0));
}

/// A standard normal density, whose sketch is off centre, too wide and blind to the last coordinate.
struct BadlySketched;

impl Target for BadlySketched {
    type Scratch = ();

    fn ln_density(&self, point: &[f64], _: &mut Vec<f64>, (): &mut ()) -> f64 {
        -0.5 * point.iter().map(|x| x * x).sum::<f64>()
    }

    fn groups(&self) -> Vec<Vec<usize>> {
        vec![vec![0], vec![1], vec![2]]
    }

    fn sketch(&self, _: &Draws) -> Option<Sketch<'_, ()>> {
        let ln_density =
            Box::new(|x: &[f64], (): &mut ()| -0.5 * (x[0] - 1.0).powi(2) - 0.125 * x[1] * x[1]);
        Some(Sketch { ln_density, knows: vec![true, true, false], moves: 8 })
    }
}

#[test]
fn a_wrong_sketch_leaves_the_draws_exact() {
    let (peak, goal) = (Peak::new(vec![0.0; 3], &[1.0; 3]), Goal { ess: 40_000.0, ..GOAL });
    let run = sample(&BadlySketched, &peak, goal, 5, |_| {}).unwrap();
    assert!(run.steps > 10_000, "too few steps to have used the sketch");
    (0..3).for_each(|coordinate| assert_moments(&run, coordinate, 0.0, 1.0));
}

#[test]
fn a_thin_curved_ridge() {
    let run =
        run(|x| -0.5 * (x[0] * x[0] + ((x[1] - x[0] * x[0]) / 0.1).powi(2)), 2, 2, GOAL).unwrap();
    assert_moments(&run, 0, 0.0, 1.0);
    // The 84th percentile of χ² with one degree of freedom.
    assert!((Summary::of(&run.reported[1]).unwrap().hi - 1.99).abs() < 0.25);
}

#[test]
fn a_ridge_that_curves_from_one_group_into_another() {
    let run =
        run(|x| -0.5 * (x[0] * x[0] + ((x[1] - x[0] * x[0]) / 0.3).powi(2)), 2, 1, GOAL).unwrap();
    assert_moments(&run, 0, 0.0, 1.0);
    assert!(run.steps < 10_000);
}

#[test]
fn a_funnel() {
    let run = run(
        |x| -0.5 * (x[0] * x[0] + (x[1] * x[1] + x[2] * x[2]) * (-2.0 * x[0]).exp()) - 2.0 * x[0],
        3,
        3,
        GOAL,
    )
    .unwrap();
    assert_moments(&run, 0, 0.0, 1.0);
}

#[test]
fn a_peak_against_a_wall() {
    let run =
        run(|x| if x[0] < 0.0 { f64::NAN } else { -x[0] - 0.5 * x[1] * x[1] }, 2, 1, GOAL).unwrap();
    assert_moments(&run, 0, 1.0, 1.0);
}

#[test]
fn too_few_steps_are_not_called_converged_and_nan_is_an_error() {
    assert!(!run(walk, 5, 5, Goal { max_steps: 200, ..GOAL }).unwrap().converged);
    assert_eq!(run(|_| f64::NAN, 2, 2, GOAL), Err(Failure::NoStart));
}

#[test]
fn threads_do_not_change_the_draws() {
    let with = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| run(walk, 4, 2, GOAL))
    };
    assert_eq!(with(1), with(3));
}

#[test]
fn diagnostics_match_theory_for_autoregressive_chains_and_see_a_stray_one() {
    let mut random = stream(3, "chains");
    let mut last = 0.0;
    let mut step = |_| {
        last = 0.8 * last + 0.6 * random.sample::<f64, _>(StandardNormal);
        last
    };
    let draws: Vec<f64> = (0..80_000).map(&mut step).collect();
    let diagnoser = Diagnoser::new(4, 20_000);
    let found = diagnoser.diagnose(&draws).unwrap();
    assert!(found.rhat < 1.003 && (found.ess * 9.0 / 80_000.0 - 1.0).abs() < 0.1, "{found:?}");
    for change in [|x: f64| x + 0.5, |x: f64| x * 2.0] {
        let mut stray = draws.clone();
        stray[..20_000].iter_mut().for_each(|x| *x = change(*x));
        assert!(diagnoser.diagnose(&stray).unwrap().rhat > 1.02);
    }
    assert_eq!(diagnoser.diagnose(&vec![1.0; 80_000]), None);
}
