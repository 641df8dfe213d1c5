//! Periods with no transit, and settings that cannot be met.

use planetshine::simulate::simulate;
use planetshine::{Error, LightCurve, Monitor, Silent};
use serde_json::{Value, json};

use crate::{fitted, settings, simulated};

fn assert_no_transit(curve: &LightCurve, period: f64) {
    let fit = fitted(curve, json!({ "model": { "periods": [period] } })).unwrap();
    assert!(
        !fit.transit_found && !fit.converged && fit.parameters.is_empty(),
        "{period} d: {}",
        fit.verdict
    );
    assert!(fit.verdict.starts_with(&format!("nothing transits at {period} d")));
}

#[test]
fn noise_and_spots_have_no_transit() {
    let spots = ["gp_sigma_ppm=5000", "gp_period_days=1.3", "gp_quality=900", "gp_fraction=0.1"];
    for (seed, noise) in (0..30)
        .zip([&[][..], &["gp_sigma_ppm=300", "gp_timescale_days=0.1"], &spots].into_iter().cycle())
    {
        let star = settings([
            json!({ "seed": seed, "model": { "fix": noise }, "simulate": { "cadence_minutes": 10 } }),
        ]);
        let curve = simulate(None, &star, &Silent).unwrap().curve;
        [1.3, 2.9, 7.1].into_iter().for_each(|period| assert_no_transit(&curve, period));
    }
}

#[test]
fn a_planet_does_not_transit_at_the_wrong_period() {
    let curve = simulated(&[], json!({ "simulate": { "span_days": 27 } })).curve;
    [0.85, 1.133, 1.3, 1.75, 2.55, 2.9, 4.25]
        .into_iter()
        .for_each(|period| assert_no_transit(&curve, period));
    let double = fitted(
        &curve,
        json!({ "model": { "periods": [3.4] }, "fit": { "ess": 100, "max_steps": 500 } }),
    )
    .unwrap();
    assert!(
        double.notices.iter().any(|notice| notice.contains("fraction of this one")),
        "{:?}",
        double.notices
    );
}

#[test]
fn two_of_many_transits_do_not_vouch_for_a_long_period() {
    let curve = simulated(&[], json!({})).curve;
    let verdict = fitted(&curve, json!({ "model": { "periods": [8.5] } })).unwrap().verdict;
    assert!(verdict.starts_with("nothing transits") && verdict.contains("just like"), "{verdict}");
}

#[test]
fn the_trough_of_a_tide_at_periastron_is_no_transit() {
    let orbit = ["inclination_deg=55", "eccentricity=0.25", "omega_deg=90", "mass_mjup=30"];
    let star = json!({ "star": { "mass": 1.3, "radius": 1.7, "teff": 6300 } });
    let curve = simulated(&[&orbit[..], &["noise_ppm=60"]].concat(), star.clone()).curve;
    let fit = fitted(&curve, star).unwrap();
    assert!(!fit.transit_found, "{}", fit.verdict);
}

#[test]
fn priors_that_rule_out_a_central_transit_lead_to_a_grazing_one() {
    let truth = ["radius_ratio=0.046", "impact=0.955", "a_over_rstar=5", "noise_ppm=280"];
    let priors =
        json!({ "radius_ratio": "log-uniform:0.04:0.15", "a_over_rstar": "log-uniform:3:10" });
    let layer = json!({ "model": { "priors": priors }, "fit": { "ess": 200 } });
    let fit = fitted(&simulated(&truth, json!({})).curve, layer).unwrap();
    assert!(fit.parameters["impact"].median > 0.85, "{:?}", fit.parameters["impact"]);
}

#[test]
fn a_wide_range_of_periods_is_searched() {
    let wide = json!({ "model": { "periods": ["0.5:5"] }, "fit": { "ess": 100 } });
    let period = fitted(&simulated(&[], json!({})).curve, wide).unwrap().parameters["period_days"];
    assert!((period.median - 1.7).abs() < 4.0 * period.sd, "{period:?}");
}

#[test]
fn a_bad_setting_is_named() {
    let curve = simulated(&[], json!({})).curve;
    let prior = |name: &str, prior: &str| json!({ "model": { "priors": { name: prior } } });
    let cases: [(Value, &str); 9] = [
        (prior("radius_rato", "uniform:0:1"), "radius_rato"),
        (prior("radius_ratio", "uniform:-2:-1"), "radius_ratio"),
        (prior("noise_ppm", "uniform:-2:-1"), "noise_ppm"),
        (prior("eccentricity", "uniform:0.5:1.5"), "eccentricity"),
        (prior("duration_hours", "uniform:-2:-1"), "duration_hours"),
        (prior("impact", "uniform:3:4"), "impact"),
        (json!({ "model": { "fix": ["epoch"] } }), "epoch"),
        (
            json!({ "model": { "fix": ["mass_mjup=1"] }, "fit": { "models": ["circ:none"] } }),
            "mass_mjup",
        ),
        (json!({ "fit": { "chains": 1 } }), "--chains"),
    ];
    for (layer, name) in cases {
        let message = fitted(&curve, layer).map(|fit| fit.verdict).unwrap_err().to_string();
        assert!(message.contains(name), "{message}");
    }
}

#[test]
fn a_short_run_says_that_it_has_not_converged() {
    let fit =
        fitted(&simulated(&[], json!({})).curve, json!({ "fit": { "max_steps": 200 } })).unwrap();
    assert!(
        !fit.converged
            && fit.verdict.starts_with("NOT converged")
            && fit.verdict.contains("radius_ratio")
    );
}

#[test]
fn a_fit_hears_cancellation() {
    struct Cancelled;
    impl Monitor for Cancelled {
        fn cancelled(&self) -> bool {
            true
        }
    }
    let outcome = planetshine::fit::fit(
        &simulated(&[], json!({})).curve,
        &settings([json!({ "model": { "periods": [1.7] } })]),
        &Cancelled,
    );
    assert!(matches!(outcome, Err(Error::Cancelled)));
}

#[test]
fn an_impossible_simulation_is_refused() {
    for (layer, words) in [
        (json!({ "model": { "periods": [0.05] } }), "enters the star"),
        (json!({ "simulate": { "span_days": 1e9 } }), "--span"),
        (json!({ "model": { "periods": [2], "fix": ["radius=1"] } }), "'radius'"),
    ] {
        let message = simulate(None, &settings([layer]), &Silent).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}
