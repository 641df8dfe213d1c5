//! Fits of simulated planets.

use planetshine::Silent;
use planetshine::fit::{Fit, Process, locate};
use planetshine::simulate::{Simulation, simulate};
use serde_json::json;

use crate::{column, fitted, settings, simulated};

fn assert_recovers(fit: &Fit, simulation: &Simulation, names: &[&str]) {
    assert!(
        fit.converged && fit.rhat_max < Some(1.01) && fit.ess_min >= Some(1000.0),
        "{}",
        fit.verdict
    );
    println!("{} steps, {} bins, {:?}", fit.steps, fit.bins, fit.noise);
    for &name in names {
        let (truth, draws) = (simulation.truth[name], column(&fit.samples, name));
        let below = draws.iter().filter(|&&draw| draw < truth).count() as f64 / draws.len() as f64;
        assert!(
            (0.001..0.999).contains(&below),
            "{name} is {truth}, not {:?}",
            fit.parameters[name]
        );
    }
}

const SHAPE: [&str; 4] = ["period_days", "radius_ratio", "a_over_rstar", "impact"];

#[test]
fn a_hot_jupiter_is_weighed_and_its_light_curve_adds_up() {
    let simulation = simulated(
        &["mass_mjup=9", "day_temperature_k=2700", "offset_deg=25", "noise_ppm=100"],
        json!({ "seed": 1 }),
    );
    let fit = fitted(&simulation.curve, json!({})).unwrap();
    assert_recovers(&fit, &simulation, &SHAPE);
    assert_recovers(
        &fit,
        &simulation,
        &["mass_mjup", "eclipse_ppm", "offset_deg", "noise_ppm", "radius_rjup"],
    );
    assert_eq!((fit.noise, &fit.models[0][..]), (Some(Process::White), "circ:RTBEH"));
    assert!((fit.reduced_chi2.unwrap() - 1.0).abs() < 0.08);
    // The star's radius is known to 7%, and the planet's can be no better.
    assert!(
        (fit.parameters["radius_rjup"].sd / fit.parameters["radius_rjup"].median - 0.07).abs()
            < 0.01
    );
    let [flux, model, red, residual] =
        ["flux", "model", "red_noise", "residual"].map(|name| column(&fit.curves, name));
    assert!((0..fit.points).all(|i| (model[i] + red[i] + residual[i] - flux[i]).abs() < 1e-12));
}

#[test]
fn a_long_curve_is_sampled_through_its_sketch() {
    let layer = json!({ "simulate": { "span_days": 250, "cadence_minutes": 30 } });
    let simulation = simulated(&["mass_mjup=9", "noise_ppm=300"], layer);
    let fit = fitted(&simulation.curve, json!({ "fit": { "ess": 8000 } })).unwrap();
    assert_recovers(&fit, &simulation, &SHAPE);
    assert_recovers(&fit, &simulation, &["mass_mjup", "eclipse_ppm", "noise_ppm"]);
    // Moves on the likelihood alone take over 7 steps of each chain for an effective sample.
    assert!(fit.steps < 32_000, "{}", fit.steps);
}

#[test]
fn a_small_planet_gets_a_limit_on_its_mass_and_no_false_tides() {
    let fix = ["radius_ratio=0.012", "mass_mjup=0.01", "a_over_rstar=3", "noise_ppm=15"];
    let simulation = simulated(&fix, json!({}));
    let layer = json!({ "fit": { "models": ["circ:BE"], "ess": 400 } });
    let fit = fitted(&simulation.curve, layer).unwrap();
    assert!(fit.parameters["mass_mjup"].hi < 0.05, "{:?}", fit.parameters["mass_mjup"]);
    assert!(fit.notices.iter().any(|notice| notice.contains("only an upper limit")));
}

#[test]
fn errors_reach_the_fisher_limit_of_the_unbinned_data() {
    let fix = ["noise_ppm=300", "a_over_rstar=6", "impact=0.3", "q1=0.36", "q2=0.3"];
    let fine = |epoch: f64| json!({ "simulate": { "cadence_minutes": 0.5, "models": ["circ:none"] }, "model": { "epochs": [epoch] } });
    let (simulation, later) = (simulated(&fix, fine(0.85)), simulated(&fix, fine(0.85001)));
    let slopes = column(&simulation.columns, "model").iter().zip(column(&later.columns, "model"));
    let limit = 300e-6 / slopes.map(|(a, b)| ((a - b) / 1e-5).powi(2)).sum::<f64>().sqrt();
    let held = json!({ "model": { "periods": [1.7], "hold_periods": true }, "fit": { "models": ["circ:none"], "noise": "white", "ess": 4000 } });
    let fit = fitted(&simulation.curve, held).unwrap();
    assert!(fit.bins < fit.points / 10);
    assert!(
        (fit.parameters["epoch"].sd / limit - 1.0).abs() < 0.05,
        "{:?} against {limit}",
        fit.parameters["epoch"]
    );
}

#[test]
fn a_grazing_transit_converges() {
    let bare = json!({ "simulate": { "models": ["circ:none"] } });
    let simulation = simulated(&["radius_ratio=0.15", "impact=1.02", "noise_ppm=150"], bare);
    let fit = fitted(&simulation.curve, json!({ "fit": { "models": ["circ:none"] } })).unwrap();
    assert_recovers(&fit, &simulation, &SHAPE);
    assert!(fit.parameters["impact"].lo > 0.9);
}

#[test]
fn a_displaced_eclipse_makes_the_orbit_eccentric() {
    let simulation = simulated(
        &["eccentricity=0.25", "omega_deg=215", "day_temperature_k=3000", "noise_ppm=120"],
        json!({}),
    );
    let fit = fitted(&simulation.curve, json!({})).unwrap();
    assert_recovers(&fit, &simulation, &["e_cos_omega", "e_sin_omega", "a_over_rstar"]);
}

#[test]
fn the_light_travel_delay_is_not_taken_for_eccentricity() {
    let fix = ["day_temperature_k=5000", "noise_ppm=10"];
    let simulation = simulated(&fix, json!({ "simulate": { "models": ["circ:T"] } }));
    let found = fitted(&simulation.curve, json!({ "fit": { "models": ["ecc:T"] } }))
        .unwrap()
        .parameters["e_cos_omega"];
    // The delay of 28 s would pass for 0.0003.
    assert!(found.sd < 4e-5 && found.median.abs() < 3.5 * found.sd, "{found:?}");
}

#[test]
fn each_kind_of_star_gets_its_noise() {
    for (noise, expected) in [
        (&["gp_sigma_ppm=300", "gp_timescale_days=0.2"][..], Process::Matern),
        (&["gp_sigma_ppm=900", "gp_period_days=0.13", "gp_quality=60"], Process::Oscillator),
        (
            &["gp_sigma_ppm=3000", "gp_period_days=0.7", "gp_quality=100", "gp_fraction=0.5"],
            Process::Rotation,
        ),
    ] {
        let layer = json!({ "seed": 1, "simulate": { "models": ["circ:none"] } });
        let simulation = simulated(noise, layer);
        let fit = fitted(&simulation.curve, json!({ "fit": { "models": ["circ:none"] } })).unwrap();
        assert_eq!(fit.noise, Some(expected), "{}", fit.verdict);
        assert_recovers(&fit, &simulation, &SHAPE);
    }
}

#[test]
fn two_planets_in_two_cadences_and_two_years() {
    let planets = json!({ "model": { "periods": [1.7, 4.3], "epochs": [0.4, 1.3], "fix": ["radius_ratio_2=0.04"] }, "simulate": { "models": ["circ:none"] } });
    let mut curve = simulated(&[], planets.clone()).curve;
    let mut long =
        simulated(&[], json!({ "simulate": { "span_days": 20, "cadence_minutes": 30 } }))
            .curve
            .segments
            .remove(0);
    long.time.iter_mut().for_each(|time| *time += 2000.0);
    curve.segments.push(long);
    let simulation = simulate(Some(&curve), &settings([planets]), &Silent).unwrap();
    let fit = fitted(
        &simulation.curve,
        json!({ "model": { "periods": [1.703, 4.31] }, "fit": { "models": ["circ:none"] } }),
    )
    .unwrap();
    assert_recovers(
        &fit,
        &simulation,
        &["period_days_1", "radius_ratio_1", "radius_ratio_2", "impact_1"],
    );
    let aliased =
        fit.notices.iter().any(|notice| notice.contains("4.31") && notice.contains("alias"));
    assert!(aliased || (fit.parameters["period_days_2"].median - 4.3).abs() < 1e-4);
}

#[test]
fn one_transit_from_the_ground() {
    let night =
        json!({ "simulate": { "span_days": 0.2, "cadence_minutes": 1, "models": ["circ:none"] } });
    let simulation = simulated(&["noise_ppm=1500"], night);
    let fit =
        fitted(&simulation.curve, json!({ "model": { "periods": [1.7], "hold_periods": true } }))
            .unwrap();
    assert_recovers(&fit, &simulation, &["epoch", "radius_ratio", "duration_hours"]);
}

#[test]
fn priors_on_an_old_epoch_and_on_a_derived_value_hold() {
    let simulation = simulated(&["radius_ratio=0.04", "epoch=0.5"], json!({}));
    let priors = json!({ "model": { "epochs": ["-169.5+-0.0005"], "priors": { "star_density_g_cm3": "normal:1.41:0.02" } } });
    let fit = fitted(&simulation.curve, priors).unwrap();
    assert_recovers(&fit, &simulation, &SHAPE);
    assert!(
        (fit.parameters["epoch"].median + 169.5).abs() < 1e-4
            && fit.parameters["period_days"].sd < 1.2e-5
    );
    assert!((fit.parameters["star_density_g_cm3"].sd - 0.02).abs() < 0.003);
}

#[test]
fn what_the_data_cannot_see_keeps_its_prior() {
    // With q₁, k and the density free, one noisy transit says next to nothing of e.
    let simulation = simulated(
        &["noise_ppm=1500"],
        json!({ "simulate": { "span_days": 1.6, "models": ["circ:none"] } }),
    );
    let layer = json!({ "model": { "priors": { "eccentricity": "uniform:0:0.3" } }, "fit": { "models": ["ecc:none"], "ess": 3000 } });
    let fit = fitted(&simulation.curve, layer).unwrap();
    let (e, period) = (fit.parameters["eccentricity"], fit.parameters["period_days"]);
    assert!((e.mean - 0.15).abs() < 0.007 && (e.sd - 0.3 / 12f64.sqrt()).abs() < 0.005, "{e:?}");
    assert!((period.sd / (0.02 * 1.703 / 12f64.sqrt()) - 1.0).abs() < 0.05, "{period:?}");
}

#[test]
fn the_papers_fit_has_three_parameters_or_five() {
    let paper = json!({ "preset": "yeh2020", "model": { "periods": [1.7] } });
    let fix = [
        "impact=0",
        "q1=0.49",
        "q2=0.357",
        "noise_ppm=500",
        "day_temperature_k=5000",
        "night_temperature_k=5000",
    ];
    let dark = simulated(&fix[..4], json!({ "simulate": { "models": ["circ:none"] } }));
    let fit = fitted(&dark.curve, paper.clone()).unwrap();
    // The star's values do not shape the light curve, and only carry their errors into the radius.
    let free = |fit: &Fit| {
        let names = fit.priors.keys().filter(|name| !name.starts_with("star_") && *name != "teff");
        names.cloned().collect::<Vec<_>>().join(" ")
    };
    assert_eq!((&free(&fit)[..], fit.chains), ("a_over_rstar epoch radius_ratio", 7));
    assert_recovers(&fit, &dark, &["a_over_rstar", "radius_ratio"]);

    let mut bright = simulated(&fix, json!({ "simulate": { "models": ["circ:T"] } }));
    let ratio = 1e-6 * bright.truth["eclipse_ppm"];
    bright.curve.segments[0].flux.iter_mut().for_each(|flux| *flux /= 1.0 + ratio);
    bright.truth.insert("flux_ratio".to_owned(), ratio);
    let fit = fitted(&bright.curve, paper).unwrap();
    assert_eq!(free(&fit), "a_over_rstar epoch flux_ratio occultation_epoch radius_ratio");
    assert_recovers(&fit, &bright, &["a_over_rstar", "radius_ratio", "flux_ratio"]);
}

#[test]
fn neither_threads_nor_the_zero_of_time_change_a_fit() {
    let mut curve = simulated(&[], json!({ "simulate": { "span_days": 6 } })).curve;
    let quick = json!({ "fit": { "models": ["circ:none"] } });
    let with = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| fitted(&curve, quick.clone()).unwrap())
    };
    let fit = with(1);
    assert_eq!(fit, with(3));
    curve.segments[0].time.iter_mut().for_each(|time| *time += 1500.0);
    curve.time_zero = -1500.0;
    let shifted = fitted(&curve, quick).unwrap();
    for name in ["epoch", "radius_ratio", "duration_hours"] {
        assert!(
            (shifted.parameters[name].median - fit.parameters[name].median).abs()
                < 0.25 * fit.parameters[name].sd
        );
    }
}

#[test]
fn the_start_alone_gives_the_ephemeris_with_its_errors() {
    let curve = simulated(&["epoch=0.5"], json!({})).curve;
    let located =
        locate(&curve, &settings([json!({ "model": { "periods": [1.71, 2.9] } })]), &Silent)
            .unwrap();
    let transit = located.transits[0].as_ref().unwrap();
    let sd = transit.covariance[0][0].sqrt();
    assert!(
        (transit.period_days - 1.7).abs() < 4.0 * sd
            && sd < 1e-4
            && (transit.epoch - 5.6).abs() < 1e-3,
        "{transit:?}"
    );
    assert!(located.transits[1].is_err());
}
