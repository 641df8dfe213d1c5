//! Faults that light-curve tools are known for, each with the right times, fluxes and errors.

use planetshine::io::Photometry;
use planetshine::lightcurve::TimeSystem;
use planetshine::{Settings, Silent, prepare};
use rand::seq::SliceRandom;
use serde_json::{Value, json};

use crate::sample::*;

const HEADER: &str = "time,flux,flux_err";

#[test]
fn rows_that_are_not_finite_are_absent_and_counted() {
    let mut dirty = rows();
    for (column, bad) in [0, 1, 2].into_iter().flat_map(|c| [(c, f64::NAN), (c, f64::INFINITY)]) {
        let mut row = [203.333, 1.5, 1e-4];
        row[column] = bad;
        dirty.insert(40 * column, row);
    }
    let curve = read(csv(HEADER, &dirty));
    assert_holds(&curve, &rows(), 0.0);
    assert_eq!(curve.dropped["not finite"], 6);
}

#[test]
fn absent_and_placeholder_errors_are_estimated() {
    let with =
        |error: &str| text("time,flux,flux_err\n", &rows(), |[t, y, _]| format!("{t},{y},{error}"));
    let absent = text("time,flux\n", &rows(), |[t, y, _]| format!("{t},{y}"));
    for file in [absent, with("nan"), with(""), with("1.0"), with("0")] {
        let curve = read(file);
        assert_close(&curve.segments[0].error, &[1e-4; 300], 1.5e-5);
        assert!(curve.notices.iter().any(|notice| notice.contains("estimated")));
    }
}

#[test]
fn zero_and_negative_errors_and_fill_values_are_dropped() {
    let mut dirty = rows();
    dirty.extend([
        [201.001, 1.0, 0.0],
        [202.001, 1.0, -1e-4],
        [203.001, -999.0, 1e-4],
        [0.0, 1.0, 1e-4],
    ]);
    let curve = read(csv(HEADER, &dirty));
    assert_holds(&curve, &rows(), 0.0);
    assert_eq!((curve.dropped["error not positive"], curve.dropped["fill value"]), (2, 1));
}

#[test]
fn order_repeats_scale_zero_and_masked_rows_change_nothing() {
    let mut mixed = [rows(), rows()].concat();
    mixed.push([203.0003, 7.0, 1e-4]);
    mixed.shuffle(&mut planetshine_sampling::stream(0, "shuffle"));
    let file = text("flux_err,flux,time\n", &mixed, |[t, y, e]| {
        format!("{},{},{}", e * 37.0, y * 37.0, t + 2_450_000.25)
    });
    let curve = load(file, json!({ "masks": ["100,2450203.2503,0.001"] })).unwrap();
    assert_holds(&curve, &rows(), 2_450_000.25);
    assert_eq!((curve.dropped["duplicate"], curve.dropped["masked"]), (300, 1));
}

#[test]
fn missions_are_joined_on_one_scale() {
    let kepler = mission_file("'Kepler'", "2454833", &rows(), vec![0.0; 300]);
    let tess = mission_file("'TESS'", "2457000", &rows(), vec![0.0; 300]);
    let curve = load_named(&[("t", &tess), ("k", &kepler)], Value::Null).unwrap();
    let starts: Vec<f64> = curve.segments.iter().map(|s| curve.time_zero + s.time[0]).collect();
    assert_eq!((starts, curve.time_system), (vec![2_455_033.0, 2_457_200.0], TimeSystem::BjdTdb));
    let bands: Vec<_> = curve.segments.iter().map(|s| s.band.as_deref().unwrap()).collect();
    assert_eq!(bands, ["kepler", "tess"]);
    assert_eq!(curve.epoch_from_user(2_457_201.0).unwrap(), 2168.0);
    assert!(curve.epoch_from_user(201.0).unwrap_err().to_string().contains("ambiguous"));

    let bare = csv(HEADER, &rows());
    let files = [("k", &kepler[..]), ("bare", bare.as_bytes())];
    assert!(load_named(&files, Value::Null).unwrap_err().to_string().contains("--time-system"));
    let told = load_named(&files, json!({ "time_system": "btjd" })).unwrap();
    assert_eq!(told.time_zero + told.segments[1].time[0], 2_457_200.0);
}

#[test]
fn named_time_systems_become_full_dates_in_tdb() {
    // In 2009 TT − UTC was 66.184 s.
    let clock = 66.184 / 86_400.0;
    for (name, added, zero, system) in [
        ("BKJD", 0.0, 2_454_833.0, TimeSystem::BjdTdb),
        ("BTJD", 0.0, 2_457_000.0, TimeSystem::BjdTdb),
        ("BJD - 2454833", 0.0, 2_454_833.0, TimeSystem::BjdTdb),
        ("BJD_UTC", 2_454_833.0, 2_454_833.0 + clock, TimeSystem::BjdTdb),
        ("HJD", 2_454_833.0, 2_454_833.0 + clock, TimeSystem::HjdTdb),
        ("MJD", 54_832.5, 2_454_833.0 + clock, TimeSystem::JdTdb),
        ("bjd", 54_833.0, 54_833.0, TimeSystem::Unknown),
    ] {
        let header = format!("{name},flux,flux_err\n");
        let curve = read(text(&header, &rows(), |[t, y, e]| format!("{},{y},{e}", t + added)));
        assert_eq!(curve.time_system, system, "{name}");
        assert_holds(&curve, &rows(), zero);
    }
}

#[test]
fn coordinates_carry_times_to_the_barycentre() {
    // astropy's BJD_TDB − JD_UTC in seconds at the Earth's centre, for JD 2458200.
    for (coordinates, seconds) in
        [([180.0, 1.0], 565.434), ([286.97, 46.87], -26.712), ([83.9, -5.9], 7.787)]
    {
        let file = text("JD_UTC,flux\n", &rows(), |[t, y, _]| format!("{},{y}", t + 2_458_000.0));
        let curve = load(file, json!({ "coordinates_deg": coordinates })).unwrap();
        let found = (curve.time_zero - 2_458_200.0 + curve.segments[0].time[0]) * 86_400.0;
        assert_close(&[found], &[seconds], 0.5);
        assert_eq!(curve.time_system, TimeSystem::BjdTdb);
    }
}

#[test]
fn times_that_say_nothing_are_refused() {
    let zeros = text("time,flux\n", &rows(), |[_, y, _]| format!("0,{y}"));
    assert!(refusal(zeros).contains("--time-column"));
    let single = |[t, y, _]: [f64; 3]| format!("{},{y}", f64::from((t + 2_457_000.0) as f32));
    assert!(refusal(text("time,flux\n", &rows(), single)).contains("single precision"));
}

#[test]
fn a_sector_given_twice_counts_once() {
    let (fits, table) = (
        mission_file("'TESS'", "2457000", &rows(), vec![0.0; 300]),
        csv("btjd,flux,flux_err", &rows()),
    );
    let (fits, table) = (&fits[..], table.as_bytes());
    for (first, second) in [(fits, fits), (table, table), (fits, table)] {
        let curve = load_named(&[("a", first), ("b", second)], Value::Null).unwrap();
        assert_holds(&curve, &rows(), 2_457_000.0);
        assert_eq!(curve.dropped["duplicate"], 300);
    }
}

#[test]
fn files_of_different_stars_are_refused() {
    let file = |object: &str, declination: &str, days: f64| {
        let cards = [("OBJECT", object), ("RA_OBJ", "80.0"), ("DEC_OBJ", declination)];
        fits(
            &cards,
            &[
                ("TIME", column(&rows(), |row| row[0] + days)),
                ("FLUX", column(&rows(), |row| row[1])),
            ],
        )
    };
    let first = file("'TIC 12'", "10.0", 0.0);
    let with = |second: Vec<u8>, given| load_named(&[("a", &first), ("b", &second)], given);
    for other in [file("'TIC 13'", "10.001", 30.0), file("'KIC 5'", "11.0", 30.0)] {
        let message = with(other.clone(), Value::Null).unwrap_err().to_string();
        assert!(message.contains("different stars"), "{message}");
        assert_eq!(with(other, json!({ "coordinates_deg": [80, 10] })).unwrap().points(), 600);
    }
    for same in [file("'TIC 0012'", "10.0", 30.0), file("'KIC 5'", "10.001", 30.0)] {
        assert_eq!(with(same, Value::Null).unwrap().points(), 600);
    }
}

#[test]
fn another_camera_at_the_same_times_is_kept() {
    let [red, blue] = [300, 301].map(|points| {
        let (time, flux) = series(points, LONG_CADENCE, 1e-4, |t| 0.01 * (9.0 * t).sin());
        Photometry::new("camera", time, flux, None)
    });
    let curve = prepare::from_photometry(vec![red, blue], &options(Value::Null), &Silent).unwrap();
    assert_eq!(curve.points(), 601);
}

#[test]
fn every_unit_gives_one_curve() {
    let mag = |[t, y, e]: [f64; 3], per: f64, zero: f64| {
        [t, zero - per * 2.5 * y.log10(), per * 2.5 / std::f64::consts::LN_10 * e / y]
    };
    type Conversion<'a> = &'a dyn Fn([f64; 3]) -> [f64; 3];
    let cases: [(&str, &str, Conversion); 7] = [
        ("flux", "flux [e-/s]", &|[t, y, e]| [t, 4e4 * y, 4e4 * e]),
        ("relative", "", &|[t, y, e]| [t, y - 1.0, e]),
        ("ppm", "flux_ppm", &|[t, y, e]| [t, 1e6 * (y - 1.0), 1e6 * e]),
        ("ppt", "flux (ppt)", &|[t, y, e]| [t, 1e3 * (y - 1.0), 1e3 * e]),
        ("mag", "Vmag", &|row| mag(row, 1.0, 12.3)),
        ("mag", "dmag", &|row| mag(row, 1.0, 0.0)),
        ("mmag", "mmag", &|row| mag(row, 1e3, 0.0)),
    ];
    for (unit, name, convert) in cases {
        let converted: Vec<_> = rows().into_iter().map(convert).collect();
        let bare = csv("", &converted);
        assert_holds(&load(&bare, json!({ "flux_unit": unit })).unwrap(), &rows(), 0.0);
        if !name.is_empty() {
            assert_holds(&read(csv(&format!("time,{name},err"), &converted)), &rows(), 0.0);
        }
        assert!(unit == "flux" || refusal(&bare).contains("--flux-unit"), "{unit}");
    }
}

#[test]
fn only_the_missions_usual_flags_reject_rows() {
    // Kepler's cosmic-ray and outlier flags, then its momentum dump and its manual exclusion.
    let mut flags = vec![0.0; 300];
    flags[..5].copy_from_slice(&[32.0, 256.0, 128.0, 2048.0, 8192.0]);
    let file = mission_file("'Kepler'", "2454833", &rows(), flags.clone());
    assert_holds(&read(&file), &rows()[2..], 2_454_833.0);
    assert_eq!(load(&file, json!({ "quality_mask": 0 })).unwrap().points(), 300);
    flags[..5].copy_from_slice(&[32.0, 128.0, 512.0, 256.0, 64.0]);
    assert_holds(
        &read(mission_file("'TESS'", "2457000", &rows(), flags)),
        &rows()[3..],
        2_457_000.0,
    );
}

#[test]
fn the_config_sets_band_and_dilution_file_by_file() {
    let [a, b] = [&rows()[..150], &rows()[150..]].map(|half| csv(HEADER, half));
    let given =
        json!({ "band": "tess", "files": { "b": { "band": "kepler", "dilution": "0.4+-0.1" } } });
    let curve = load_named(&[("a", a.as_bytes()), ("b", b.as_bytes())], given).unwrap();
    let found: Vec<_> = curve.segments.iter().map(|s| (s.band.as_deref(), s.dilution)).collect();
    assert_eq!(found, [(Some("tess"), None), (Some("kepler"), "0.4+-0.1".parse().ok())]);
    assert!(load(a, json!({ "dilution": 1.0 })).unwrap_err().to_string().contains("--dilution"));
}

#[test]
fn placek2014_divides_by_the_mean_and_does_no_more() {
    let mut rows = rows();
    rows[77] = [rows[77][0], 1.5, 3e-3];
    rows.extend(rows.clone().into_iter().map(|[t, y, e]| [t + 100.0, 2.0 * y, e]));
    let preset = Settings::layered(None, json!({ "preset": "placek2014" })).unwrap().input;
    let curve = load(csv(HEADER, &rows), json!(preset)).unwrap();
    let mean = rows.iter().map(|row| row[1]).sum::<f64>() / 600.0;
    let [segment] = &curve.segments[..] else { panic!("it was split") };
    assert_close(&segment.flux, &column(&rows, |row| row[1] / mean), 1e-14);
    assert_eq!((segment.kept_points(), &segment.error), (600, &vec![segment.error[0]; 600]));
}
