//! Planets that never transit are found by their phase curves, and impostors are named.

use std::f64::consts::TAU;

use planetshine::inject::inject;
use planetshine::lightcurve::Instrument;
use planetshine::search::{Disposition, Kind, Method, search};
use planetshine::vet::Outcome;
use planetshine::{LightCurve, Settings, Silent};

use crate::stars::*;
use crate::vetting::assert_rejected;

const EPOCH: f64 = 0.37;

/// `star` with these semi-amplitudes of light, beaming and tide, in ppm.
fn with_waves(mut star: LightCurve, period: f64, [light, beaming, tide]: [f64; 3]) -> LightCurve {
    add(&mut star, |time| {
        let angle = TAU * (time - EPOCH) / period;
        1e-6 * (-light * angle.cos() + beaming * angle.sin() - tide * (2.0 * angle).cos())
    });
    star
}

fn by_phase() -> Settings {
    let mut settings = quick();
    settings.search.method = Method::Phase;
    settings
}

#[test]
fn the_three_effects_and_the_ephemeris_are_measured() {
    let mut star = with_waves(season(1), 1.234, [70.0, 20.0, 60.0]);
    add(&mut star, |time| 0.01 * (time / 9.0).sin() + 1e-4 * time);
    let result = searched(&star);
    assert_planets(&result, &[1.234], 1e-3);
    let found = &result.candidates[0];
    let waves = found.phase_curve.unwrap();
    assert_eq!(found.kind, Kind::Phase);
    let turns = (found.epoch - EPOCH) / 1.234;
    for (miss, error) in [
        (waves.planet_ppm - 70.0, waves.planet_err_ppm),
        (waves.beaming_ppm - 20.0, waves.beaming_err_ppm),
        (waves.ellipsoidal_ppm - 60.0, waves.ellipsoidal_err_ppm),
        (found.period_days.unwrap() - 1.234, found.period_err_days.unwrap()),
        ((turns - turns.round()) * 1.234, found.epoch_err_days),
    ] {
        assert!(miss.abs() < 3.5 * error, "{miss} ± {error} in {found:?}");
    }
    // A sinusoid's amplitude has the error σ √(2/N).
    let least = 1e6 * NOISE * (2.0 / star.points() as f64).sqrt();
    assert!((waves.ellipsoidal_err_ppm / least - 1.0).abs() < 0.3, "{waves:?}");
    // For the Sun, 1.234 d is 4.84 radii, and Jupiter raises a tide of about 11 ppm there.
    assert!((waves.tidal_mass_mjup.unwrap() * 11.0 / waves.ellipsoidal_ppm - 1.0).abs() < 0.15);
}

#[test]
fn the_period_is_right_whichever_harmonic_is_the_stronger() {
    let cases = [(0.83, [25.0, 20.0, 220.0]), (1.7, [110.0, 10.0, 28.0]), (3.3, [5.0, 90.0, 60.0])];
    for (seed, (period, amplitudes)) in (2..).zip(cases) {
        let result = searched(&with_waves(season(seed), period, amplitudes));
        assert_planets(&result, &[period], 2e-3);
    }
}

#[test]
fn a_lone_wave_needs_many_cycles() {
    let result = searched(&with_waves(season(5), 1.3, [90.0, 0.0, 0.0]));
    assert_planets(&result, &[1.3], 2e-3);
    assert!(result.candidates[0].reasons.iter().any(|reason| reason.contains("could also be")));
    let brief = with_waves(sun(&[(0.0, 20.0, LONG_CADENCE)], 5), 1.3, [250.0, 0.0, 0.0]);
    let result = searched(&brief);
    assert_eq!(result.candidates[0].disposition, Disposition::Undecided, "{}", listing(&result));
}

#[test]
fn each_impostor_fails_its_own_test() {
    let variable = Disposition::Variable;
    let backwards = with_waves(season(6), 1.234, [150.0, -200.0, 150.0]);
    assert_rejected(&backwards, 1.234, variable, "signs");
    let stellar = with_waves(season(7), 1.234, [200.0, 600.0, 4000.0]);
    assert_rejected(&stellar, 1.234, Disposition::Binary, "amplitude");
    let daily = with_waves(season(8), 1.0, [300.0, 30.0, 100.0]);
    assert_rejected(&daily, 1.0, Disposition::Instrumental, "instrumental");

    let mut fading = season(9);
    add(&mut fading, |time| {
        let angle = TAU * time / 1.234;
        -(1.6 - time / 50.0) * (2e-4 * angle.cos() + 1e-4 * (2.0 * angle).cos())
    });
    assert_rejected(&fading, 1.234, variable, "steadiness");

    let mut pulsator = with_waves(season(10), 0.77, [400.0, 0.0, 0.0]);
    add(&mut pulsator, |time| {
        [11.3, 15.9, 19.1].map(|f| 2.5e-4 * (TAU * f * time).sin()).iter().sum()
    });
    assert_rejected(&pulsator, 0.77, variable, "pulsation");

    let mut heartbeat = season(11);
    add(&mut heartbeat, |time| {
        (1..9).map(|k| 2e-4 * 0.85_f64.powi(k) * (TAU * f64::from(k) * time / 2.82).cos()).sum()
    });
    assert_planets(&searched(&heartbeat), &[], 0.0);
}

#[test]
fn a_planet_is_found_behind_spots() {
    let mut star = season(12);
    add(&mut star, spots(7.3, 0.003));
    assert_planets(&searched(&with_waves(star, 0.98, [60.0, 15.0, 90.0])), &[0.98], 1e-3);
}

#[test]
fn a_high_harmonic_of_large_spots_is_no_planet() {
    let mut star = with_waves(season(16), 5.9 / 7.0, [60.0, 0.0, 0.0]);
    add(&mut star, spots(5.9, 0.005));
    let result = searched(&star);
    assert_planets(&result, &[], 0.0);
    assert!(listing(&result).contains("a harmonic of that wave"), "{}", listing(&result));
}

#[test]
fn a_faint_wave_is_doubted_only_beside_a_far_larger_slow_one() {
    let outcome = |amplitude: f64| {
        let mut star = with_waves(season(43), 1.37, [50.0, 5.0, 25.0]);
        add(&mut star, |time| amplitude * (TAU * time / 9.0).sin());
        let result = search(&star, &by_phase(), &Silent).unwrap();
        let is_own = |days: f64| (days - 1.37).abs() < 0.01;
        let own = result.candidates.iter().find(|signal| signal.period_days.is_some_and(is_own));
        let tests = &own.unwrap_or_else(|| panic!("{}", listing(&result))).tests;
        tests.iter().find(|test| test.name == "spot_tail").unwrap().outcome
    };
    // Over 9 d, the limit at 1.37 d is 3% of the amplitude.
    assert_eq!([3e-4, 6e-3].map(outcome), [Outcome::Pass, Outcome::Fail]);
}

#[test]
fn a_transiting_planet_is_one_object_and_hides_no_other() {
    let star = with_waves(season(13), 1.9, [60.0, 10.0, 40.0]);
    let star =
        with_waves(with_planet(star, &orbit(1.9, EPOCH, 0.1, 0.3)), 0.71, [50.0, 10.0, 80.0]);
    for settings in [quick(), by_phase()] {
        let result = search(&star, &settings, &Silent).unwrap();
        assert_planets(&result, &[0.71, 1.9], 1e-3);
        let (transit, waves) = (&result.candidates[0], result.candidates[0].phase_curve.unwrap());
        assert_eq!(transit.kind, Kind::Transit);
        assert!((waves.planet_ppm - 60.0).abs() < 3.5 * waves.planet_err_ppm, "{waves:?}");
    }
}

#[test]
fn long_gaps_give_the_true_period_or_name_it_as_an_alias() {
    let sectors = [0.0, 27.0, 700.0, 1090.0, 2500.0].map(|day| (day, day + 26.0, LONG_CADENCE));
    let mut star = with_waves(sun(&sectors, 14), 0.9414, [150.0, 20.0, 150.0]);
    star.segments.iter_mut().for_each(|segment| segment.instrument = Instrument::Tess);
    assert_planets(&search(&star, &by_phase(), &Silent).unwrap(), &[0.9414], 1e-5);

    let star = with_waves(sun(&[sectors[0], sectors[2]], 14), 0.9414, [50.0, 10.0, 50.0]);
    let found = &search(&star, &by_phase(), &Silent).unwrap().candidates[0];
    assert!(found.reasons.iter().any(|reason| reason.contains("the gaps allow")), "{found:?}");
}

#[test]
fn false_alarm_probabilities_of_red_noise_are_even() {
    let chance = |seed| {
        let (mut star, mut walk) = (sun(&[(0.0, 27.0, LONG_CADENCE)], seed), 0.0);
        let mut steps =
            sun(&[(0.0, 27.0, LONG_CADENCE)], seed + 1000).segments.remove(0).flux.into_iter();
        add(&mut star, |_| {
            walk = 0.9 * walk + 0.5 * (steps.next().unwrap() - 1.0);
            walk
        });
        let signals = search(&star, &by_phase(), &Silent).unwrap().candidates;
        signals.iter().map(|signal| signal.false_alarm).fold(1.0, f64::min)
    };
    assert_even((0..100).map(chance).collect());
}

#[test]
fn finding_nothing_is_a_mass_limit() {
    let mut settings = by_phase();
    (settings.inject.injections, settings.inject.bins) = (180, 3);
    settings.inject.period_days = Some("0.6:4".parse().unwrap());
    settings.inject.mass_mjup = Some("0.5:70".parse().unwrap());
    settings.inject.albedo = 0.0;
    let result = inject(&season(15), &settings, &Silent).unwrap();
    let share = |lo: f64, hi: f64| {
        let chosen =
            result.injections.iter().filter(|planet| (lo..hi).contains(&planet.expected_snr));
        chosen.clone().filter(|planet| planet.recovered).count() as f64 / chosen.count() as f64
    };
    assert!(
        share(0.0, 4.0) < 0.03 && share(12.0, f64::INFINITY) > 0.8,
        "{:?}",
        result.completeness
    );
    // Two Jupiter masses raise too small a tide for this noise at any of these periods.
    let limits: Vec<f64> = result.mass_limits.iter().filter_map(|limit| limit.mass_mjup).collect();
    assert!(!limits.is_empty() && limits.iter().all(|&mass| mass > 2.0), "{limits:?}");
}
