//! The same curve in each layout that programs and spreadsheets write.

use std::io::Write;

use planetshine::io::write_curve;
use planetshine::lightcurve::Instrument;
use planetshine::{LightCurve, Silent, prepare};
use serde_json::{Value, json};

use crate::sample::*;

#[test]
fn spreadsheets_and_programs_give_the_same_curve() {
    let rows = rows();
    let clean = csv("time,flux,flux_err", &rows);
    let spaced = |header| text(header, &rows, |[t, y, e]| format!("  {t}   {y}\t{e}"));
    let ecsv = "# %ECSV 1.0\n# ---\n# datatype:\n# - {name: t, unit: d, datatype: float64}\n\
        # - name: f\n#   unit: ppm\n# - {name: e_f, unit: ppm}\n# schema: astropy-2.0\nt f e_f\n";
    let ipac = "\\fixlen = T\n|  name|                time|                flux|flux_err|\n\
        |  char|              double|              double|  double|\n";
    let files = [
        format!("\u{feff}{clean}"),
        format!("KOI 13, quarter 1,\n,,\n\n{clean}\n,,\nTotal,300,\n"),
        clean.replace('\n', "\r\n\r\n"),
        clean.replace('\n', "\r"),
        clean.replace(',', ";").replace('.', ","),
        clean.replace(',', "\t").replace('.', ","),
        clean.replace(',', " | "),
        clean.replace('\n', ",\n"),
        clean.replace("time,flux,flux_err", "\"TIME\",\"Flux\",\"Flux Error\""),
        clean.replace("time,flux,flux_err", "Time,Flux,Sigma\nd,e-/s,e-/s"),
        clean.replace("time,flux,flux_err", "# time and flux"),
        text(",time,flux,flux_err\n", &rows, |[t, y, e]| {
            format!("7,\"{t}\",\"{y}\",\"{e}\"").replace('.', ",")
        }),
        spaced("# Time [d]  Flux [e/s]  Error\n"),
        spaced("# columns: time, flux, flux_err\n"),
        spaced(""),
        text(ecsv, &rows, |[t, y, e]| format!("{t} {} {}", (y - 1.0) * 1e6, e * 1e6)),
        text(ipac, &rows, |[t, y, e]| format!("  a b c {t:20.12} {y:20.14} {e:8}")),
    ];
    for file in files {
        println!("{}", &file[..100]);
        assert_holds(&read(&file), &rows, 0.0);
    }
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_holds(&read(utf16), &rows, 0.0);
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(clean.as_bytes()).unwrap();
    assert_holds(&read(packed.finish().unwrap()), &rows, 0.0);
}

#[test]
fn thousands_are_told_from_decimals() {
    let grouped = |y: f64| {
        format!("{:.9}", y * 2e3).replacen('1', "1#", usize::from(y < 1.0)).replacen(
            '2',
            "2#",
            usize::from(y >= 1.0),
        )
    };
    let file =
        text("time;flux;err\n", &rows(), |[t, y, e]| format!("{t};{};{}", grouped(y), e * 2e3));
    assert_holds(&read(file.replace('#', ",")), &rows(), 0.0);
    assert_holds(&read(file.replace('.', ",").replace('#', ".")), &rows(), 0.0);
}

#[test]
fn iso_dates_are_julian_dates() {
    // Day 200 stands for 2020-01-01T00:00, which is JD 2458849.5.
    let date = |t: f64| {
        let instant = jiff::Timestamp::from_millisecond(
            1_577_836_800_000 + ((t - 200.0) * 864e5).round() as i64,
        );
        instant.unwrap().to_string()
    };
    let file = text("Date,flux,err\n", &rows(), |[t, y, e]| format!("{},{y},{e}", date(t)));
    assert_holds(&read(&file), &rows(), 2_458_649.5 + 69.184 / 86_400.0);
    let local = file.replace('Z', "");
    assert_holds(&read(&local), &rows(), 2_458_649.5);
    assert_holds(&read(local.replace(['T', ','], " ")), &rows(), 2_458_649.5);
    let slashed = text("date,flux\n", &rows(), |[_, y, _]| format!("01/02/2024,{y}"));
    assert!(refusal(slashed).contains("'01/02/2024'"));
}

#[test]
fn what_is_ambiguous_is_refused_with_the_flag() {
    let indexed =
        (0..).zip(rows()).map(|(n, [t, y, _])| format!("{n} {t} {y}\n")).collect::<String>();
    for (file, cause) in [
        (csv("time,flux_g,flux_r", &rows()), "--flux-column"),
        (csv("phase,flux,flux_err", &rows()), "--time-column"),
        (indexed.clone(), "--time-column"),
        (csv("time,flux,flux_err", &rows()).replace('.', ","), "names 3 columns"),
    ] {
        assert!(refusal(&file).contains(cause), "{}", refusal(&file));
    }
    assert_eq!(load(indexed, json!({ "time_column": "2" })).unwrap().time_zero, 200.0);
}

#[test]
fn community_products_give_their_best_columns() {
    let rows = rows();
    let (time, flux, error) =
        (column(&rows, |r| r[0]), column(&rows, |r| r[1]), column(&rows, |r| r[2]));
    let other = column(&rows, |r| 1.0 + 0.05 * (7.0 * r[0]).sin());
    let check = |columns: &[(&str, &Vec<f64>)], format: &str, zero: f64| {
        let mut columns: Vec<_> =
            columns.iter().map(|&(name, values)| (name, values.clone())).collect();
        columns.push(("TIME", time.clone()));
        let curve = read(fits(&[], &columns));
        assert_eq!(curve.sources[0].format, format);
        assert_holds(&curve, &rows, zero);
    };
    let (kepler, tess) = (2_454_833.0, 2_457_000.0);
    check(
        &[("KSPSAP_FLUX", &other), ("SAP_FLUX", &flux), ("KSPSAP_FLUX_ERR", &error)],
        "QLP",
        tess,
    );
    check(&[("DET_FLUX", &other), ("SAP_FLUX", &flux), ("DET_FLUX_ERR", &error)], "QLP", tess);
    check(
        &[("RAW_FLUX", &other), ("CORR_FLUX", &flux), ("FLUX_ERR", &error), ("FFIINDEX", &time)],
        "eleanor",
        tess,
    );
    check(
        &[("CADN", &time), ("FRAW", &other), ("FLUX", &flux), ("FRAW_ERR", &error)],
        "EVEREST",
        kepler,
    );
    check(
        &[
            ("T_RATE", &other),
            ("FLUX", &flux),
            ("ERROR", &error),
            ("TREND_T", &vec![1.0; 300]),
            ("TREND_P", &other),
        ],
        "K2SC",
        kepler,
    );
    let level = prepare::robust::median(&other);
    let raw: Vec<f64> = flux.iter().zip(&other).map(|(y, trend)| y + trend - level).collect();
    check(
        &[("flux", &raw), ("error", &error), ("trtime", &vec![1.0; 300]), ("trposi", &other)],
        "K2SC",
        kepler,
    );
}

#[test]
fn brite_files_give_mid_exposure_times_and_their_satellite() {
    let header = "# start header\n# SatellID= BLb / id\n# ObsExpoT= 1000 / ms\n# ObsStack= 3 / 1=no stack\n\
        # column1 = HJD / start\n# column2 = FLUX\n# column3 = XCEN\n# column4 = YCEN\n\
        # column5 = CCDT\n# column6 = JD\n# column7 = PSFC1\n# column8 = PSFC2\n# end header\n";
    let (time, flux) = series(4000, 0.0069, 1e-3, |_| 0.0);
    let rows = time.iter().zip(&flux).enumerate().filter(|(row, _)| row % 10 < 3);
    let file = rows.fold(header.to_owned(), |file, (_, (t, y))| {
        let (date, heat, blur) = (t + 2_457_000.0, (6.3 * t).sin(), (41.0 * t).cos());
        let flux = y * (1.0 + 0.02 * heat + 0.01 * blur * blur);
        file + &format!("{date} {flux} 14 15 {} {date} {blur} 0.2\n", 20.0 + 5.0 * heat)
    });
    let curve = read(file);
    let segment = &curve.segments[0];
    assert_eq!(
        segment.instrument,
        Instrument::Brite { satellite: "BLb".into(), orbit_minutes: 99.565 }
    );
    assert_close(
        &[segment.exposure_days * 86_400.0, segment.time[0] * 86_400.0],
        &[29.0, 14.5 + 67.184],
        1e-3,
    );
    assert_close(&segment.flux, &[1.0; 1200], 4.5e-3);

    let reduced = text("", &crate::sample::rows(), |[t, y, e]| {
        format!("{t} {} 0.5 {}", 3.0 - 2.5 * y.log10(), 2.5 / std::f64::consts::LN_10 * e / y)
    });
    let curve = load_named(&[("HD1_BTr_1.ndatdb", reduced.as_bytes())], Value::Null).unwrap();
    assert_holds(&curve, &crate::sample::rows(), 2_456_000.0);
    assert_eq!(curve.segments[0].band.as_deref(), Some("brite-red"));
}

/// Saves a curve with its trend, and checks that all of it reads back.
pub fn assert_round_trip(mut curve: LightCurve) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved.ecsv");
    prepare::add_trends(&mut curve, &options(Value::Null)).unwrap();
    write_curve(&curve, &path).unwrap();
    let again = prepare::load(&[path], &options(Value::Null), &Silent).unwrap();
    let again = LightCurve { sources: curve.sources.clone(), ..again };
    // Centroids hold NaN, which is unequal to itself but prints alike.
    assert!(format!("{again:?}") == format!("{curve:?}"), "{} changed", curve.name);
}

#[test]
fn a_saved_curve_reads_back_whole() {
    let mut rows = rows();
    rows[50][1] = 1.01;
    let tess = mission_file("'TESS'", "2457000", &rows, vec![0.0; 300]);
    let ground = text("hjd,flux\n", &rows, |[t, y, _]| format!("{},{y}", t + 2_455_000.0));
    let files = [("=1+1 \"é\u{2028}: #, {a}", &tess[..]), ("b", ground.as_bytes())];
    assert_round_trip(load_named(&files, json!({ "dilution": "0.1+-0.02" })).unwrap());
    assert_round_trip(read(csv("time-2457000,flux,err", &rows)));
    assert_round_trip(read(csv("time,flux,err", &rows)));
}

#[test]
fn a_brite_header_with_no_end_is_refused() {
    let header = "c start header\nc SatellID= UBr\nc column1 = HJD\nc column2 = FLUX\nc en?\n";
    assert!(refusal(text(header, &rows(), |[t, y, _]| format!("{t} {y}"))).contains("BRITE"));
}
