//! Strong tides and deep dips, whose peaks are narrow and lie among false ones.

use planetshine::LightCurve;
use planetshine::compare::Comparison;
use serde_json::json;

use crate::default::{among, assert_near, observed, settings};
use crate::{compared, curve_of, model};

/// A simulated curve as it is read from a file: over its median, with the companion's light in that.
fn as_read(changes: &[&str], kind: &str) -> LightCurve {
    let curve = observed(changes, json!({ "simulate": { "models": [kind] } }));
    curve_of(&curve.segments[0].time, &curve.segments[0].flux, &settings(json!({})))
}

/// The scatter of the data about the best model, in ppm.
fn scatter_ppm(comparison: &Comparison) -> f64 {
    let get = |name| &comparison.curves.iter().find(|(own, _)| own == name).unwrap().1;
    let rest = Vec::from_iter(get("flux").iter().zip(get("model")).map(|(flux, own)| flux - own));
    let mean = rest.iter().sum::<f64>() / rest.len() as f64;
    1e6 * (rest.iter().map(|own| (own - mean).powi(2)).sum::<f64>() / rest.len() as f64).sqrt()
}

#[test]
fn a_lone_eclipse_at_periastron_is_not_held_to_be_a_transit() {
    let orbit = ["eccentricity=0.41", "omega_deg=290", "inclination_deg=70"];
    let body = ["radius_ratio=0.12", "albedo=0.9", "mass_mjup=0.1", "noise_ppm=100"];
    let curve = observed(&[&orbit[..], &body].concat(), json!({}));
    let comparison = compared(&curve, &settings(json!({})));
    assert!(comparison.notices.iter().any(|notice| notice.contains("look like transits")));
    assert!(!comparison.companions[0].transits && comparison.planet_probability > 0.5);
    assert_near(&comparison, "eccentricity", 0.41);
}

#[test]
fn a_strong_eccentric_tide_puts_the_companion_on_its_own_side() {
    for omega in [65.0, 245.0] {
        let side = format!("omega_deg={omega}");
        let values = ["eccentricity=0.5", &side, "mass_mjup=500", "inclination_deg=45"];
        let curve = observed(&values, json!({ "simulate": { "models": ["ecc:RTBE"] } }));
        let comparison = among(&curve, &["ecc:E", "ecc:BE", "ecc:RTBE"]);
        for name in ["ecc:BE", "ecc:RTBE"] {
            let found = model(&comparison, name).parameters["omega_deg"];
            assert!(
                found.sd < 5.0 && (found.median - omega).abs() < 3.5 * found.sd,
                "{name} at {omega}: {found:?}"
            );
        }
    }
}

#[test]
fn a_sharp_periastron_at_a_rough_period_gets_the_harmonics_that_it_needs() {
    let values = ["eccentricity=0.68", "omega_deg=250", "mass_mjup=600", "inclination_deg=25"];
    let comparison = among(&as_read(&values, "ecc:RTBE"), &["ecc:RTBE"]);
    assert_near(&comparison, "period_days", 1.8);
    assert_near(&comparison, "eccentricity", 0.68);
    assert!(scatter_ppm(&comparison) < 30.0, "{}", scatter_ppm(&comparison));
}

#[test]
fn a_periastron_too_sharp_for_the_harmonics_decides_no_effect() {
    let values = ["eccentricity=0.87", "omega_deg=250", "mass_mjup=600", "inclination_deg=25"];
    let orbit = json!({ "periods": [5.1] });
    let curve = observed(
        &values,
        json!({ "model": orbit, "simulate": { "models": ["ecc:RTBE"], "span_days": 20 } }),
    );
    let models =
        json!({ "model": orbit, "compare": { "models": ["ecc:BE", "ecc:RTBEH"], "effort": 0.15 } });
    let comparison = compared(&curve, &settings(models));
    assert!(
        comparison.classes.heavy > 0.99 && comparison.effects["H"] < 0.9,
        "{:?}",
        comparison.effects
    );
    assert!(!comparison.verdict.iter().any(|sentence| sentence.contains("weighs")));
}

#[test]
fn an_eclipse_that_is_deeper_than_the_transit_is_not_taken_for_it() {
    let body = ["day_temperature_k=10500", "night_temperature_k=4000", "noise_ppm=100"];
    let comparison = among(&as_read(&body, "circ:RTBE"), &["circ:RTBE", "ecc:RTBE"]);
    assert!(comparison.companions[0].transits && comparison.effects["eccentric"] < 0.5);
    assert_near(&comparison, "radius_ratio", 0.085);
    assert_near(&comparison, "day_temperature_k", 10500.0);
    assert!(scatter_ppm(&comparison) < 110.0, "{}", scatter_ppm(&comparison));
}

#[test]
fn a_bright_companion_dilutes_its_own_transit() {
    let heat = ["day_temperature_k=7000", "night_temperature_k=6500", "noise_ppm=400"];
    let body = ["radius_ratio=0.6", "mass_mjup=900", "inclination_deg=88"];
    let comparison = among(&as_read(&[heat, body].concat(), "circ:RTBE"), &["circ:RTBE"]);
    assert_near(&comparison, "radius_ratio", 0.6);
    assert!(comparison.parameters["radius_ratio"].sd < 0.005);
    assert!(scatter_ppm(&comparison) < 440.0, "{}", scatter_ppm(&comparison));
}

#[test]
fn a_tide_at_periastron_does_not_deepen_the_transit_beside_it() {
    let orbit = ["eccentricity=0.62", "omega_deg=15", "inclination_deg=89"];
    let body = ["radius_ratio=0.025", "mass_mjup=6", "noise_ppm=60"];
    let curve = as_read(&[orbit, body].concat(), "ecc:RTBE");
    let comparison = among(&curve, &["ecc:RBE", "ecc:RTBEH"]);
    assert!(comparison.companions[0].transits && comparison.effects["H"] < 0.9);
    assert_near(&comparison, "radius_ratio", 0.025);
    assert!(scatter_ppm(&comparison) < 66.0, "{}", scatter_ppm(&comparison));
}

#[test]
fn a_companion_that_would_pass_through_its_star_decides_no_effect() {
    let orbit = ["eccentricity=0.68", "omega_deg=80", "inclination_deg=12"];
    let body = ["radius_ratio=0.8", "mass_mjup=40", "noise_ppm=300"];
    let curve = as_read(&[orbit, body].concat(), "ecc:RTBE");
    let comparison = among(&curve, &["ecc:E", "ecc:RTBE"]);
    assert!(comparison.notices.iter().any(|notice| notice.contains("through the star")));
    assert!(model(&comparison, "ecc:RTBE").probability > 0.99);
    assert!((0.1..0.9).contains(&comparison.effects["T"]), "{:?}", comparison.effects);
}
