//! The default comparison on simulated stars, whose truth is known.

use std::f64::consts::TAU;

use planetshine::compare::Comparison;
use planetshine::settings::overlay;
use planetshine::simulate::simulate;
use planetshine::{LightCurve, Settings, Silent};
use planetshine_sampling::stream;
use rand::RngExt;
use rand_distr::StandardNormal;
use serde_json::{Value, json};

use crate::{compared, curve_of, model};

const PERIOD: f64 = 1.8;
const HOT_JUPITER: [&str; 6] = [
    "radius_ratio=0.085",
    "mass_mjup=7",
    "albedo=0.15",
    "day_temperature_k=3000",
    "night_temperature_k=1500",
    "noise_ppm=25",
];

/// An A star in 12 days of Kepler data, with more settings on top.
pub fn settings(more: Value) -> Settings {
    let mut layers = json!({
        "input": { "band": "kepler" },
        "star": { "mass": 1.7, "radius": 1.7, "teff": 7600 },
        "model": { "periods": [PERIOD] },
        "simulate": { "span_days": 12, "cadence_minutes": 30 },
        "compare": { "effort": 0.4 },
    });
    overlay(&mut layers, more);
    Settings::layered(None, layers).unwrap()
}

/// The hot Jupiter, with some values changed and more settings on top.
pub fn observed(changes: &[&str], mut more: Value) -> LightCurve {
    overlay(&mut more, json!({ "model": { "fix": ([&HOT_JUPITER, changes].concat()) } }));
    simulate(None, &settings(more), &Silent).unwrap().curve
}

pub fn among(curve: &LightCurve, models: &[&str]) -> Comparison {
    compared(curve, &settings(json!({ "compare": { "models": models } })))
}

pub fn assert_near(comparison: &Comparison, name: &str, truth: f64) {
    let found = comparison.parameters[name];
    assert!((found.median - truth).abs() < 3.5 * found.sd, "{name} is {truth}, not {found:?}");
}

/// A star with no planet: 25 ppm of white noise on top of a signal in ppm.
fn alone(signal: impl Fn(f64) -> f64) -> LightCurve {
    let mut random = stream(3, "noise");
    let time: Vec<f64> = (0..900).map(|k| f64::from(k) / 48.0).collect();
    let ppm = time.iter().map(|&t| signal(t) + 25.0 * random.sample::<f64, _>(StandardNormal));
    curve_of(&time, &Vec::from_iter(ppm.map(|ppm| 1.0 + 1e-6 * ppm)), &settings(json!({})))
}

#[test]
fn a_transiting_planet_is_weighed_and_is_not_eccentric() {
    let comparison = compared(&observed(&[], json!({})), &settings(json!({})));
    assert!(comparison.converged && comparison.companions[0].transits);
    assert_eq!(comparison.models.len(), 28);
    assert!(comparison.effects["planet_light"] > 0.99 && comparison.effects["E"] > 0.99);
    assert!(comparison.effects["eccentric"] < 0.5 && comparison.planet_probability > 0.9);
    assert_near(&comparison, "mass_mjup", 7.0);
    assert_near(&comparison, "radius_ratio", 0.085);
    assert_eq!(comparison.prior_classes.noise, 0.25);
    let (_, residuals) = comparison.curves.iter().find(|(name, _)| name == "residual").unwrap();
    let scatter = (residuals.iter().map(|r| r * r).sum::<f64>() / residuals.len() as f64).sqrt();
    assert!((1e6 * scatter - 25.0).abs() < 3.0, "{scatter}");
}

#[test]
fn a_body_too_small_for_a_brown_dwarf_is_seldom_heavy() {
    let heavy = |radius: &str| {
        let far = json!({ "model": { "periods": [30] }, "simulate": { "span_days": 95 } });
        let changes = [radius, "mass_mjup=0.1", "day_temperature_k=900", "night_temperature_k=500"];
        let more = json!({ "model": { "periods": [30] }, "compare": { "models": ["circ:E"] } });
        compared(&observed(&changes, far), &settings(more)).classes.heavy
    };
    // The tides say the same of both masses.
    let ratio = heavy("radius_ratio=0.06") / heavy("radius_ratio=0.02");
    assert!((25.0..100.0).contains(&ratio), "{ratio}");
}

#[test]
fn an_eccentric_orbit_beats_free_harmonics() {
    let curve = observed(&["eccentricity=0.2", "omega_deg=225"], json!({}));
    let comparison = among(&curve, &["ecc:RTBE", "circ:RTBE", "circ:RTBE+harmonics"]);
    assert!(comparison.effects["eccentric"] > 0.99);
    assert_near(&comparison, "e_cos_omega", 0.2 * 225f64.to_radians().cos());
}

#[test]
fn slow_noise_beside_fast_noise_is_no_beaming() {
    let mut random = stream(5, "two scales");
    let time: Vec<f64> = (0..20_000).map(|k| f64::from(k) / 24.0).collect();
    let mut wander = |days: f64, ppm: f64| -> Vec<f64> {
        let (memory, mut level) = ((-1.0 / 24.0 / days).exp(), 0.0);
        let kick = ppm * (1.0 - memory * memory).sqrt();
        let mut next = |_| {
            level = memory * level + kick * random.sample::<f64, _>(StandardNormal);
            level
        };
        time.iter().map(&mut next).collect()
    };
    let [white, fast, slow] =
        [(1e-3, 100.0), (0.15, 100.0), (8.0, 50.0)].map(|(days, ppm)| wander(days, ppm));
    let flux = Vec::from_iter((0..time.len()).map(|k| 1.0 + 1e-6 * (white[k] + fast[k] + slow[k])));
    let settings =
        settings(json!({ "model": { "periods": [40] }, "compare": { "models": ["circ:B"] } }));
    let comparison = compared(&curve_of(&time, &flux, &settings), &settings);
    let noise = &model(&comparison, "null").parameters;
    // An overdamped oscillator forgets in its period over 2πQ.
    let days = noise["red_noise_days"].median / (TAU * noise["red_noise_quality"].median);
    // One oscillator alone follows the fast noise, and forgets in a quarter of a day.
    assert!((1.5..16.0).contains(&days) && noise.contains_key("red_noise_fast_ratio"), "{days}");
    assert!(model(&comparison, "circ:B").ln_bayes < 2.0);
}

#[test]
fn an_offset_hot_spot_is_not_taken_for_eccentricity() {
    let curve = observed(&["offset_deg=20", "noise_ppm=12"], json!({}));
    let comparison = among(&curve, &["circ:RTBE", "circ:RTBEH", "ecc:RTBE"]);
    assert!(comparison.effects["H"] > 0.95, "{:?}", comparison.effects);
    assert_near(&comparison, "offset_deg", 20.0);
}

#[test]
fn two_bands_tell_heat_from_reflection_and_one_does_not() {
    let changes = ["inclination_deg=60", "albedo=0", "day_temperature_k=3500"];
    let mut curve = observed(&changes, json!({}));
    let models = ["circ:RBE", "circ:TBE"];
    assert!((0.05..0.95).contains(&among(&curve, &models).effects["T"]));
    let blue = json!({ "seed": 1, "input": { "band": "brite-blue" } });
    curve.segments.extend(observed(&changes, blue).segments);
    assert!(among(&curve, &models).effects["T"] > 0.99);
}

#[test]
fn both_planets_of_a_pair_earn_their_place_and_a_third_period_does_not() {
    let pair = json!({ "model": { "periods": [1.3, 2.1] }, "simulate": { "span_days": 25 } });
    let curve = observed(&["inclination_deg=55", "noise_ppm=15"], pair);
    let probabilities = |second: f64| {
        let models = ["circ:RBE", "circ:RBE/circ:none", "circ:none/circ:RBE"];
        let more =
            json!({ "model": { "periods": [1.3, second] }, "compare": { "models": models } });
        let comparison = compared(&curve, &settings(more));
        [0, 1].map(|index| comparison.companions[index].probability)
    };
    assert!(probabilities(2.1).iter().all(|&p| p > 0.99));
    let [real, absent] = probabilities(5.3);
    assert!(real > 0.99 && absent < 0.7, "{real} {absent}");
}

#[test]
fn a_covered_conjunction_limits_the_inclination_and_a_missing_one_does_not() {
    let mut curve = observed(&["inclination_deg=60"], json!({ "model": { "epochs": [0.9] } }));
    let edge_on = |curve: &LightCurve| {
        let comparison = among(curve, &["circ:RBE"]);
        assert!(!comparison.companions[0].transits);
        let mut columns = model(&comparison, "circ:RBE").samples.iter();
        let (_, degrees) = columns.find(|(name, _)| name == "inclination_deg").unwrap();
        degrees.iter().filter(|&&degrees| degrees > 83.0).count() as f64 / degrees.len() as f64
    };
    assert!(edge_on(&curve) < 0.005);
    let segment = &mut curve.segments[0];
    let half_orbits = segment.time.iter().map(|time| 2.0 * (time - 0.9) / PERIOD);
    segment.clipped = half_orbits.map(|x| (x - x.round()).abs() < 0.14).collect();
    assert!(edge_on(&curve) > 0.05);
}

#[test]
fn spots_and_pulsation_are_not_planets() {
    let rivals = ["circ:RBE", "ecc:RBE", "circ:RTBEH", "spots", "pulsation"];
    let phase = |time: f64| TAU * time / PERIOD;
    let fading = alone(|t| {
        (200.0 - 8.0 * t) * (phase(t) + 0.04 * t).cos() + 4.0 * t * (2.0 * phase(t) + 1.0).sin()
    });
    let comparison = among(&fading, &rivals);
    assert!(comparison.models[0].name == "spots" && comparison.planet_probability < 0.01);
    assert!(comparison.verdict[0].contains("spots"));
    let steady = alone(|t| 500.0 * phase(t).cos() + 100.0 * (2.0 * phase(t) + 1.0).sin());
    assert!(among(&steady, &rivals).planet_probability < 0.05);
}

#[test]
fn a_strong_wave_at_another_period_neither_hides_a_planet_nor_makes_one() {
    let spots = |t: f64| 1e4 * (TAU * t / 0.3).sin() + 2e3 * (2.0 * TAU * t / 0.3 + 1.0).sin();
    let models = ["circ:RBE", "ecc:RBE", "binary", "pulsation"];
    let bare = among(&alone(spots), &models);
    assert!(bare.converged && bare.classes.noise > 0.25, "{:?}", bare.classes);
    assert!(bare.verdict.iter().any(|sentence| sentence.contains("every 0.3000 d")));

    let mut curve = observed(&["inclination_deg=60"], json!({}));
    let ln_bayes = |curve: &LightCurve| model(&among(curve, &models[..1]), "circ:RBE").ln_bayes;
    let (clear, segment) = (ln_bayes(&curve), &mut curve.segments[0]);
    segment.flux.iter_mut().zip(&segment.time).for_each(|(flux, &t)| *flux += 1e-6 * spots(t));
    assert!(clear > 10.0 && (ln_bayes(&curve) / clear - 1.0).abs() < 0.05, "{clear}");
}

#[test]
fn two_flares_a_period_apart_are_no_periastron() {
    let flare = |t: f64, peak: f64| 400.0 * (-((t - peak) / 0.05).powi(2)).exp();
    let comparison = among(&alone(|t| flare(t, 6.0) + flare(t, 6.0 + PERIOD)), &["ecc:RBE"]);
    assert!(model(&comparison, "ecc:RBE").ln_bayes < 1.0);
}

#[test]
fn a_star_that_slopes_at_its_ends_loses_no_points() {
    // The first is the orbit's own wave, and the second a slow drift with no period.
    let signals: [fn(f64) -> f64; 2] =
        [|t| 3e3 * (TAU * t / PERIOD).sin(), |t| 4e3 * (0.9 * t + 0.02 * t * t).sin()];
    for signal in signals {
        let curve = alone(signal);
        assert_eq!(among(&curve, &["circ:R"]).points, curve.points());
    }
}

#[test]
fn one_more_wave_among_a_pulsators_many_is_no_planet() {
    let lines = [(5.3, 900.0), (6.9, 3e3), (9.7, 150.0), (11.2, 2e3), (13.9, 400.0), (19.1, 80.0)];
    let modes = |t: f64| lines.iter().map(|(f, ppm)| ppm * (TAU * f * t + f).sin()).sum::<f64>();
    let curve = alone(|t| modes(t) + 30.0 * (TAU * t / PERIOD).sin());
    let comparison = among(&curve, &["circ:R", "circ:RBE", "pulsation", "spots"]);
    assert!(comparison.classes.variable > 0.5, "{:?}", comparison.classes);
}

#[test]
fn a_searched_period_pays_for_the_range() {
    let curve = observed(&["inclination_deg=60"], json!({}));
    let ln_bayes = |period: &str, searched: Value| {
        let compare = json!({ "models": ["circ:RBE"], "searched_days": searched });
        let more = json!({ "model": { "periods": [period] }, "compare": compare });
        model(&compared(&curve, &settings(more)), "circ:RBE").ln_bayes
    };
    let (told, blind) = (ln_bayes("1.7:1.9", json!([0.8, 12])), ln_bayes("0.8:12", Value::Null));
    assert!((told - blind).abs() < 0.3, "{told} against {blind}");
}
