//! The default comparison on real stars, against published values.

use std::path::PathBuf;

use planetshine::compare::Comparison;
use planetshine::settings::overlay;
use planetshine::simulate::simulate;
use planetshine::{Settings, Silent, prepare};
use serde_json::{Value, json};

use crate::compared;

/// What `simulate.add` puts into a star: KOI-13 b on an eccentric orbit that does not transit.
const PLANET: [&str; 7] = [
    "radius_ratio=0.085",
    "mass_mjup=7",
    "albedo=0.15",
    "day_temperature_k=3000",
    "eccentricity=0.2",
    "omega_deg=0",
    "inclination_deg=60",
];

fn compare(file: &str, [mass, radius, teff]: [f64; 3], period: &str, more: Value) -> Comparison {
    let mut layers = json!({
        "input": { "band": "kepler" },
        "star": { "mass": mass, "radius": radius, "teff": teff },
        "model": { "periods": [period] },
        "compare": { "effort": 0.4 },
    });
    overlay(&mut layers, more);
    let settings = Settings::layered(None, layers).unwrap();
    let data = PathBuf::from(std::env::var_os("PLANETSHINE_TEST_DATA").unwrap()).join("data");
    let mut curve = prepare::load(&[data.join(file)], &settings.input, &Silent).unwrap();
    if settings.simulate.add {
        let mut truth = settings.clone();
        truth.model.fix = PLANET.map(|value| value.parse().unwrap()).into();
        curve = simulate(Some(&curve), &truth, &Silent).unwrap().curve;
    }
    let comparison = compared(&curve, &settings);
    assert!(comparison.converged);
    comparison
}

#[test]
#[ignore = "needs PLANETSHINE_TEST_DATA"]
fn koi_13_shines_raises_tides_and_is_not_eccentric() {
    let (file, diluted) = ("koi-13/kepler13b_kic9941662_q1_llc.csv", json!({ "dilution": 0.46 }));
    let models = ["circ:RTBE", "circ:RTBE+harmonics", "ecc:RTBE", "circ:RB", "circ:BE"];
    let found = compare(
        file,
        [1.72, 1.71, 7650.0],
        "1.7636",
        json!({ "input": diluted, "compare": { "models": models } }),
    );
    assert!(found.effects["planet_light"] > 0.99 && found.effects["E"] > 0.99);
    assert!(found.effects["eccentric"] < 0.5);
    assert!((4.9..9.3).contains(&found.parameters["mass_mjup"].median));
}

#[test]
#[ignore = "needs PLANETSHINE_TEST_DATA"]
fn wasp_18_is_found_and_weighed_without_its_transits() {
    let input = json!({ "input": { "band": "tess", "flux_column": "flux_raw" } });
    let found =
        compare("wasp-18/WASP-18b_multisector.csv", [1.295, 1.255, 6400.0], "0.3:15", input);
    let (period, mass) = (found.parameters["period_days"], found.parameters["mass_mjup"]);
    assert!(found.companion_probability > 0.99 && (period.median - 0.941_452_4).abs() < 2e-5);
    assert!((mass.median - 10.5).abs() < 2.0 && mass.hi - mass.lo < 8.0, "{mass:?}");
}

#[test]
#[ignore = "needs PLANETSHINE_TEST_DATA"]
fn a_quiet_star_is_no_planet_and_leaves_room_for_a_small_one() {
    let quiet = compare("quiet-kic1435467/1435467_LC.txt", [1.3, 1.7, 6300.0], "2.9", json!({}));
    assert!(quiet.planet_probability < 0.5 && quiet.verdict[1].contains("either way"));
}

#[test]
#[ignore = "needs PLANETSHINE_TEST_DATA"]
fn an_eccentric_planet_keeps_its_third_harmonic_in_a_real_star_s_noise() {
    let models = ["ecc:RTBE", "circ:RTBE+harmonics", "spots"];
    let more = json!({ "simulate": { "add": true }, "compare": { "models": models } });
    let found = compare("quiet-kic1435467/1435467_LC.txt", [1.3, 1.7, 6300.0], "1.7636", more);
    assert!(found.effects["eccentric"] > 0.99, "{:?}", found.verdict);
}
