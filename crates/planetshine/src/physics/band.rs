//! Black bodies seen through an instrument's response.

use std::path::Path;

use planetshine_simd::{Table, column, exp, ln, sum};

use super::constants::SECOND_RADIATION;
use crate::{Error, Result};

/// The temperatures that the tables cover, in kelvin. Colder bodies are dark in any band.
const TEMPERATURE_RANGE: (f64, f64) = (100.0, 400_000.0);
/// Steps in ln T: enough for a relative error of 10⁻⁴ wherever a body is visible.
const TEMPERATURE_STEPS: usize = 2048;
/// A response is gathered into this many wavelength bins.
const WAVELENGTH_BINS: usize = 96;

/// What a detector adds up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detector {
    /// Photons, as a CCD does.
    Photons,
    /// Energy, as the EXONEST paper assumes.
    Energy,
}

/// A photometric band. Its methods suit [`vectorized!`](planetshine_simd::vectorized) loops.
#[derive(Clone, Debug)]
pub struct Band {
    /// ln of a black body's brightness against ln T.
    ln_brightness: Table,
    /// d ln brightness / d ln T against ln T.
    slope: Table,
}

impl Band {
    /// A built-in band (`kepler`, `tess`, `brite-red`, `brite-blue`), or a file with two columns:
    /// wavelength and response.
    pub fn load(name: &str, detector: Detector) -> Result<Self> {
        Ok(Self::from_response(&Self::response(name)?, detector))
    }

    /// Refuses a name that [`Self::load`] would.
    pub fn check(name: &str) -> Result<()> {
        Self::response(name).map(drop)
    }

    fn response(name: &str) -> Result<Vec<(f64, f64)>> {
        let text = match name.to_ascii_lowercase().as_str() {
            "kepler" => include_str!("responses/kepler.txt").to_owned(),
            "tess" => include_str!("responses/tess.txt").to_owned(),
            "brite-red" => "550 1\n700 1".to_owned(),
            "brite-blue" => "390 1\n460 1".to_owned(),
            _ => std::fs::read_to_string(name).map_err(|cause| {
                Error::Setting(format!(
                    "--band {name} is not kepler, tess, brite-red, brite-blue or a readable file: {cause}"
                ))
            })?,
        };
        parse_response(&text).map_err(|cause| Error::file(Path::new(name), cause))
    }

    /// `response` holds (wavelength in metres, response), sorted.
    fn from_response(response: &[(f64, f64)], detector: Detector) -> Self {
        let (wavelength, width) = gather(response);
        let power = if detector == Detector::Photons { -4 } else { -5 };
        let weight: Vec<f64> =
            wavelength.iter().zip(width).map(|(l, w)| w * l.powi(power)).collect();
        // The exponent y = hc/λkT and Planck's law for each bin.
        let spectrum = |ln_t: f64| {
            let scale = SECOND_RADIATION / ln_t.exp();
            let y = column!(wavelength => scale / wavelength);
            (column!(y, weight => weight / (exp(y.min(600.0)) - 1.0)), y)
        };
        let table = |value: &dyn Fn(f64) -> f64| {
            Table::new(TEMPERATURE_RANGE.0.ln(), TEMPERATURE_RANGE.1.ln(), TEMPERATURE_STEPS, value)
        };
        Self {
            ln_brightness: table(&|ln_t| sum(&spectrum(ln_t).0).ln()),
            slope: table(&|ln_t| {
                let (light, y) = spectrum(ln_t);
                sum(&column!(light, y => light * y / (1.0 - exp(-y)))) / sum(&light)
            }),
        }
    }

    /// The surface brightness of a black body relative to that of the star.
    #[inline(always)]
    pub fn brightness_ratio(&self, temperature_k: f64, teff_k: f64) -> f64 {
        exp(self.ln_brightness.at(ln(temperature_k)) - self.ln_brightness.at(ln(teff_k)))
    }

    /// The temperature at which a black body has this surface brightness relative to the star.
    pub fn brightness_temperature(&self, ratio: f64, teff_k: f64) -> f64 {
        self.ln_brightness.inverse(ratio.max(0.0).ln() + self.ln_brightness.at(teff_k.ln())).exp()
    }

    /// The beaming factor D: the band's mean of y/(1 − e⁻ʸ), with y = hc/λkT.
    #[inline(always)]
    pub fn beaming_factor(&self, teff_k: f64) -> f64 {
        self.slope.at(ln(teff_k))
    }

    /// The linear limb-darkening coefficient of a grey atmosphere.
    #[inline(always)]
    pub fn limb_darkening(&self, teff_k: f64) -> f64 {
        let gradient = 0.375 * self.beaming_factor(0.84 * teff_k);
        gradient / (1.0 + gradient)
    }

    /// The gravity-darkening coefficient βD, where β rises from 0.08 in convective envelopes
    /// (below 6500 K) to 0.25 in radiative ones (above 7500 K).
    #[inline(always)]
    pub fn gravity_darkening(&self, teff_k: f64) -> f64 {
        let radiative = ((teff_k - 6500.0) / 1000.0).clamp(0.0, 1.0);
        radiative.mul_add(0.25 - 0.08, 0.08) * self.beaming_factor(teff_k)
    }
}

/// Integrates the response over even bins, and gives each one's mean wavelength and its integral.
fn gather(response: &[(f64, f64)]) -> (Vec<f64>, Vec<f64>) {
    const SAMPLES_PER_BIN: usize = 32;
    let (first, last) = (response[0].0, response[response.len() - 1].0);
    let step = (last - first) / (WAVELENGTH_BINS * SAMPLES_PER_BIN) as f64;
    let bins = (0..WAVELENGTH_BINS).filter_map(|bin| {
        let (mut total, mut moment) = (0.0, 0.0);
        for sample in bin * SAMPLES_PER_BIN..(bin + 1) * SAMPLES_PER_BIN {
            let wavelength = first + (sample as f64 + 0.5) * step;
            let above =
                response.partition_point(|row| row.0 < wavelength).clamp(1, response.len() - 1);
            let ((l0, s0), (l1, s1)) = (response[above - 1], response[above]);
            let value = s0 + (s1 - s0) * (wavelength - l0) / (l1 - l0);
            total += value * step;
            moment += value * step * wavelength;
        }
        (total > 0.0).then(|| (moment / total, total))
    });
    bins.unzip()
}

/// Reads rows of wavelength and response, and skips the lines that do not start with a number.
fn parse_response(text: &str) -> Result<Vec<(f64, f64)>, String> {
    let (mut rows, mut header) = (Vec::new(), String::new());
    for line in text.trim_start_matches('\u{feff}').split(['\n', '\r']) {
        // Where something else separates the columns, a comma is a decimal mark.
        let spaced = line.trim().replace(", ", " ");
        let comma = if spaced.contains([' ', '\t', ';']) { "." } else { " " };
        let plain = spaced.replace(',', comma).replace([';', '"'], " ");
        let has_digits = |cell: &&str| cell.contains(|c: char| c.is_ascii_digit());
        let is_damaged = !plain.starts_with('#')
            && plain.split_whitespace().take(2).filter(has_digits).count() == 2;
        let mut numbers = plain.split_whitespace().map(|cell| cell.parse::<f64>().ok());
        match (numbers.next().flatten(), numbers.next().flatten()) {
            (Some(wavelength), Some(value))
                if wavelength > 0.0 && (wavelength + value).is_finite() =>
            {
                rows.push((wavelength, value.max(0.0)));
            }
            _ if is_damaged => return Err(format!("'{line}' is not a wavelength and a response")),
            (Some(_), _) if rows.is_empty() => {}
            (Some(_), _) => return Err(format!("'{line}' is not a wavelength and a response")),
            (None, Some(_)) if !rows.is_empty() && !plain.starts_with('#') => {
                return Err(format!("'{line}' does not start with a wavelength"));
            }
            (None, _) => header.push_str(&format!("{} ", line.to_lowercase())),
        }
    }
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    rows.dedup_by_key(|row| row.0);
    let peak = rows.iter().copied().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
    if rows.len() < 2 || peak.1 == 0.0 {
        return Err(
            "a band needs two or more rows of wavelength and response, not all zero".to_owned()
        );
    }
    let metres = metres_per_unit(&header, peak.0);
    if !(5e-8..1e-4).contains(&(peak.0 * metres)) {
        return Err(format!(
            "the response peaks at {}, which is no wavelength in nm, Å or µm; wavelengths are the first column",
            peak.0
        ));
    }
    Ok(rows.into_iter().map(|(wavelength, value)| (wavelength * metres, value)).collect())
}

/// The unit that the header names, or else the one that puts the peak nearest to visible light.
fn metres_per_unit(header: &str, peak_wavelength: f64) -> f64 {
    let named = header.split(|c: char| !c.is_alphabetic()).find_map(|word| match word {
        "nm" | "nanometers" | "nanometres" => Some(1e-9),
        "å" | "angstrom" | "angstroms" => Some(1e-10),
        "um" | "µm" | "micron" | "microns" => Some(1e-6),
        _ => None,
    });
    named.unwrap_or(match peak_wavelength {
        ..50.0 => 1e-6,
        ..2000.0 => 1e-9,
        _ => 1e-10,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_band_follows_plancks_law() {
        let band =
            Band::from_response(&parse_response("599.9,1\n600.1,1").unwrap(), Detector::Photons);
        let y = |temperature: f64| SECOND_RADIATION / (600e-9 * temperature);
        let ratio = y(6000.0).exp_m1() / y(2000.0).exp_m1();
        assert!((band.brightness_ratio(2000.0, 6000.0) / ratio - 1.0).abs() < 1e-4);
        assert!((band.brightness_temperature(ratio, 6000.0) - 2000.0).abs() < 0.1);
        assert!((band.beaming_factor(6000.0) + y(6000.0) / (-y(6000.0)).exp_m1()).abs() < 1e-4);
    }

    #[test]
    fn a_bolometer_follows_stefans_law_and_a_photon_counter_the_cube() {
        let everything = [(50e-9, 1.0), (12e-6, 1.0)];
        for (detector, power) in [(Detector::Energy, 4.0), (Detector::Photons, 3.0)] {
            let factor = Band::from_response(&everything, detector).beaming_factor(5000.0);
            assert!((factor - power).abs() < 0.05, "{factor}");
        }
    }

    #[test]
    fn units_and_separators_do_not_matter() {
        for text in [
            "400 0.5\n500 1",
            "4000, 0.5\n5000, 1",
            "λ;S\r\n0,4;0,5\r\n\r\n0,5;1",
            "500\t1\r400\t.5",
        ] {
            let rows = parse_response(text).unwrap();
            assert!((rows[0].0 / 400e-9 - 1.0).abs() < 1e-12 && rows[0].1 == 0.5, "{text}");
        }
        assert!(
            (parse_response("# nm\n3200 1\n3900 1").unwrap()[0].0 / 3.2e-6 - 1.0).abs() < 1e-12
        );
        assert!(parse_response("400 0\n500 0").is_err());
        assert!(parse_response("4x0 1\n500 1\n600 1").is_err());
        assert!(parse_response("400 1\nn/a 1\n600 1").is_err());
    }
}
