//! Each kind of impostor is named by the test that is meant for it.

use std::f64::consts::TAU;

use planetshine::lightcurve::Instrument;
use planetshine::search::{Candidate, Disposition, Method, search};
use planetshine::vet::{Outcome, TestResult};
use planetshine::{LightCurve, Silent};
use planetshine_sampling::stream;
use rand::RngExt;

use crate::stars::*;

/// Asserts that the strongest signal has this period and disposition and fails this test, and
/// that there is no candidate.
#[track_caller]
pub fn assert_rejected(
    star: &LightCurve,
    period: f64,
    disposition: Disposition,
    test: &str,
) -> Candidate {
    let result = searched(star);
    let best = &result.candidates[0];
    let failed = best.tests.iter().any(|each| each.name == test && each.outcome == Outcome::Fail);
    let at_period = best.period_days.is_some_and(|days| (days / period - 1.0).abs() < 1e-3);
    assert!(
        best.disposition == disposition && failed && at_period,
        "{period} d, {test}:\n{}",
        listing(&result)
    );
    best.clone()
}

#[test]
fn binaries_with_unequal_eclipses_are_binaries_at_their_true_period() {
    let cases = [
        (2.7, 0.5, 0.8, 0.1),
        (5.3, 0.5, 0.3, 0.05),
        (7.9, 0.37, 0.5, 0.08),
        (6.0, 1.0 / 3.0, 0.85, 0.06),
        (0.9, 0.5, 0.6, 0.35),
        (3.3, 0.5, 0.93, 0.2),
    ];
    for (seed, (period, phase, ratio, size)) in (0..).zip(cases) {
        let mut star = with_planet(season(seed), &orbit(period, 0.7, size, 0.5));
        add_dips(&mut star, &orbit(period, 0.7 + phase * period, size, 0.5), ratio);
        add(&mut star, |time| -0.02 * size * size * (2.0 * TAU * (time - 0.7) / period).cos());
        let binary = assert_rejected(&star, period, Disposition::Binary, "secondary");
        assert!((binary.transit.unwrap().eclipse_phase.unwrap() - phase).abs() < 0.01);
    }
}

#[test]
fn a_hot_jupiters_own_eclipse_and_phase_curve_are_no_veto() {
    let mut star = with_planet(season(10), &orbit(1.1, 0.7, 0.12, 0.3));
    add_dips(&mut star, &orbit(1.1, 1.25, 0.12, 0.3), 0.03);
    add(&mut star, |time| -2e-4 * (TAU * (time - 0.7) / 1.1).cos());
    let result = searched(&star);
    assert_planets(&result, &[1.1], 1e-4);
    let eclipse = result.candidates[0].transit.as_ref().unwrap().eclipse_ppm.unwrap();
    assert!((eclipse - 500.0).abs() < 100.0, "{eclipse}");
}

#[test]
fn grazing_and_oversized_companions_are_binaries() {
    assert_rejected(
        &with_planet(season(11), &orbit(4.4, 1.0, 0.6, 1.35)),
        4.4,
        Disposition::Binary,
        "v_shape",
    );
    assert_rejected(
        &with_planet(season(12), &orbit(4.4, 1.0, 0.3, 0.1)),
        4.4,
        Disposition::Binary,
        "radius",
    );
}

#[test]
fn a_transit_too_long_for_a_dwarf_is_doubted() {
    let mut star = with_planet(season(13), &orbit(9.3, 1.0, 0.04, 0.1));
    (star.star.mass, star.star.radius) = (Some(0.25.into()), Some(0.25.into()));
    assert_rejected(&star, 9.3, Disposition::Undecided, "density");
}

#[test]
fn a_dip_in_step_with_a_larger_wave_is_the_stars() {
    let mut star = with_planet(season(14), &orbit(2.2, 1.0, 0.025, 0.1));
    add(&mut star, |time| 0.004 * (TAU * time / 2.2).sin());
    assert_planets(&searched(&star), &[], 0.0);
    let mut settings = quick();
    settings.search.method = Method::Transit;
    let dips = &search(&star, &settings, &Silent).unwrap().candidates[0];
    let failed = |test: &TestResult| test.name == "variability" && test.outcome == Outcome::Fail;
    assert!(dips.disposition == Disposition::Variable && dips.tests.iter().any(failed), "{dips:?}");
}

#[test]
fn dips_that_keep_time_with_the_instrument_are_instrumental() {
    assert_rejected(
        &with_planet(season(15), &orbit(1.0, 0.3, 0.02, 0.1)),
        1.0,
        Disposition::Instrumental,
        "instrumental",
    );

    let mut k2 = season(16);
    k2.segments[0].instrument = Instrument::K2;
    add(&mut k2, |time| -3e-4 * f64::from(time % 0.245_203 < 0.045));
    assert_planets(&searched(&k2), &[], 0.0);

    let mut dumps =
        with_planet(sun(&[(0.0, 27.0, SHORT_CADENCE)], 17), &orbit(3.125, 1.0, 0.022, 0.8));
    let all = dumps.segments.remove(0);
    dumps.segments.push(all.filtered(|i| (all.time[i] + 2.125) % 3.125 > 0.008));
    assert_rejected(&dumps, 3.125, Disposition::Instrumental, "instrumental");
}

#[test]
fn a_centroid_that_moves_in_transit_points_to_a_neighbour() {
    let planet = orbit(3.7, 1.0, 0.03, 0.3);
    let with_source_at = |pixels: f64| {
        let mut star = with_planet(season(18), &planet);
        let bare = season(18).segments.remove(0).flux;
        let mut random = stream(0, "pointing");
        let segment = &mut star.segments[0];
        let dips = || bare.iter().zip(&segment.flux).zip(&segment.time);
        segment.centroid = Some([0.6, 0.8].map(|share| {
            dips()
                .map(|((bare, flux), time)| {
                    (50.0
                        + 1e-3 * time
                        + share * pixels * (flux - bare)
                        + random.random_range(-5e-4..5e-4)) as f32
                })
                .collect()
        }));
        star
    };
    let blend = assert_rejected(&with_source_at(2.5), 3.7, Disposition::Binary, "centroid");
    let offset = blend.tests.iter().find(|test| test.name == "centroid").unwrap().value.unwrap();
    assert!((offset / 2.5 - 1.0).abs() < 0.2, "{offset}");
    assert_planets(&searched(&with_source_at(0.2)), &[3.7], 1e-3);
}

#[test]
fn jumps_and_flares_make_no_planets_and_hide_none() {
    let mut star = season(19);
    for (start, height, decay) in [
        (7.3, -3e-3, 0.4),
        (19.1, 8e-3, 0.05),
        (26.6, -2e-3, 0.15),
        (45.9, -3e-3, 0.3),
        (52.0, 4e-3, 0.1),
    ] {
        add(
            &mut star,
            |time| if time > start { height * ((start - time) / decay).exp() } else { 0.0 },
        );
    }
    assert_planets(&searched(&star), &[], 0.0);
    assert_planets(&searched(&with_planet(star, &orbit(5.55, 1.0, 0.016, 0.3))), &[5.55], 1e-3);
}

#[test]
fn one_deep_event_is_not_paired_with_noise() {
    let result = searched(&with_planet(season(20), &orbit(90.0, 20.0, 0.1, 0.3)));
    assert!(
        planets(&result).iter().all(|signal| signal.period_days.is_none()),
        "{}",
        listing(&result)
    );
}

#[test]
fn the_deepest_swing_of_a_short_lived_spot_is_no_single_transit() {
    let mut star = season(21);
    add(&mut star, |time| {
        let life = (-((time - 30.0) / 1.2).powi(2)).exp();
        -2e-3 * life * (TAU * (time - 30.0) / 0.5).cos().max(0.0)
    });
    let result = searched(&star);
    assert!(planets(&result).is_empty(), "{}", listing(&result));
    assert!(result.candidates.iter().any(|signal| signal.snr > 7.1), "{}", listing(&result));
}

#[test]
fn a_faint_single_transit_counts_only_where_the_star_is_calm() {
    let outcome = |amplitude: f64| {
        let mut star = with_planet(season(23), &orbit(90.0, 20.0, 0.025, 0.3));
        add(&mut star, |time| amplitude * (TAU * time / 2.3).sin());
        let result = searched(&star);
        let single = result.candidates.iter().find(|signal| (signal.epoch - 20.0).abs() < 0.1);
        let tests = &single.unwrap_or_else(|| panic!("{}", listing(&result))).tests;
        tests.iter().find(|test| test.name == "swing").unwrap().outcome
    };
    assert_eq!([0.0, 3e-3].map(outcome), [Outcome::Pass, Outcome::Fail]);
}

#[test]
fn the_echo_of_a_deep_transit_does_not_hide_it() {
    let mut star = with_planet(sun(&[(0.0, 27.0, SHORT_CADENCE)], 22), &orbit(5.9, 2.9, 0.1, 0.3));
    // The trough of a tide around each transit is left over once that is masked.
    add(&mut star, |time| -1.5e-3 * (-(((time + 0.05) % 5.9 - 2.95) / 0.13).powi(2)).exp());
    assert_planets(&searched(&star), &[5.9], 1e-3);
}
