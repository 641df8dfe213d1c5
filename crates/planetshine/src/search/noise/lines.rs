//! Coherent variability, such as pulsation and fast rotation, removed as sinusoids.
//!
//! A train of transits is a set of lines too: a comb of harmonics of like height. Those stay.

use std::cell::RefCell;
use std::f64::consts::{LN_2, TAU};

use fearless_simd::{Level, Simd, dispatch, f64x4, prelude::*};
use nalgebra::{Matrix4, Vector4};
use planetshine_simd::{sin_cos_turns, vectorized};
use realfft::RealFftPlanner;

use super::filter::Filter;
use super::nodes::Nodes;
use super::spectrum::Spectrum;
use crate::prepare::robust::median_in_place;

/// A line's power must pass ln(independent frequencies) by this much, which noise does about
/// once in a thousand pieces.
const SIGNIFICANCE_MARGIN: f64 = 8.0;
/// Fewer cycles than this in a piece are a trend, which the smooth spectrum describes.
const FEWEST_CYCLES: f64 = 3.0;
/// A line belongs to a comb if three of the six nearest harmonics of some fundamental have this
/// share of its amplitude, and this power over the noise. The harmonics of spots fall faster.
const TOOTH_AMPLITUDE: f64 = 0.4;
const TOOTH_POWER: f64 = 5.0;
const HIGHEST_TOOTH: usize = 128;

thread_local! {
    static PLANNER: RefCell<RealFftPlanner<f32>> = RefCell::new(RealFftPlanner::new());
}

/// A line in the spectrum.
#[derive(Clone, Copy, Debug)]
pub struct Sinusoid {
    pub per_day: f64,
    /// The semi-amplitude in relative flux.
    pub amplitude: f64,
}

/// A line that was removed, whose amplitude and phase may drift linearly along its piece.
#[derive(Clone, Copy, Debug)]
pub struct Wave {
    pub line: Sinusoid,
    /// Its power over that which makes a line, as the noise sets that; infinite if it was known.
    pub(super) prominence: f64,
    centre: f64,
    span_days: f64,
    amplitudes: [f64; 4],
}

impl Wave {
    /// Takes `gain` times the wave from the `flux` at some times.
    pub fn subtract(&self, time: &[f64], gain: f64, flux: &mut [f64]) {
        let Self { line, centre, span_days, amplitudes, .. } = *self;
        vectorized!(for (flux, time) in flux.iter_mut().zip(time) {
            let [a, b, c, d] = terms(time - centre, line.per_day, span_days);
            *flux -= gain
                * (a * amplitudes[0] + b * amplitudes[1] + c * amplitudes[2] + d * amplitudes[3]);
        });
    }
}

/// cos, sin, and both times the place along the piece, at a time since its centre.
#[inline(always)]
fn terms(elapsed: f64, per_day: f64, span_days: f64) -> [f64; 4] {
    let ((sin, cos), along) = (sin_cos_turns(elapsed * per_day), elapsed / span_days);
    [cos, sin, along * cos, along * sin]
}

/// Takes sinusoids out of one piece's flux.
pub struct LineRemover<'a> {
    nodes: &'a Nodes,
    spectrum: &'a Spectrum,
    filter: &'a Filter,
    flux: &'a mut [f64],
    innovations: Vec<f64>,
}

impl<'a> LineRemover<'a> {
    pub fn new(
        nodes: &'a Nodes,
        spectrum: &'a Spectrum,
        filter: &'a Filter,
        flux: &'a mut [f64],
    ) -> Self {
        let innovations = filter.innovations(flux);
        Self { nodes, spectrum, filter, flux, innovations }
    }

    /// Removes the tallest significant line, if there is one.
    pub fn remove_tallest(&mut self) -> Option<Wave> {
        let (rough, prominence) = Power::new(self.nodes, &self.innovations).tallest_line(self)?;
        Some(Wave { prominence, ..self.remove_near(rough)? })
    }

    /// Puts a `wave` back, and removes it afresh.
    pub fn polish(&mut self, wave: &mut Wave) {
        wave.subtract(&self.nodes.time, -1.0, self.flux);
        self.innovations = self.filter.innovations(self.flux);
        match self.remove_near(wave.line.per_day) {
            Some(better) => *wave = Wave { prominence: wave.prominence, ..better },
            None => wave.subtract(&self.nodes.time, 1.0, self.flux),
        }
    }

    fn remove_near(&mut self, per_day: f64) -> Option<Wave> {
        self.remove(per_day + self.fit(per_day)?.frequency_error() / self.span_days())
    }

    /// Removes a sinusoid of this frequency, whose amplitude and phase may drift linearly.
    pub fn remove(&mut self, per_day: f64) -> Option<Wave> {
        let line = self.fit(per_day)?;
        let value = |row: &[f64; 4]| line.amplitudes.dot(&Vector4::from(*row));
        self.flux.iter_mut().zip(&line.basis).for_each(|(flux, row)| *flux -= value(row));
        self.innovations.iter_mut().zip(&line.whitened).for_each(|(x, row)| *x -= value(row));
        Some(Wave {
            line: Sinusoid { per_day, amplitude: line.amplitudes[0].hypot(line.amplitudes[1]) },
            prominence: f64::INFINITY,
            centre: self.centre(),
            span_days: self.span_days(),
            amplitudes: line.amplitudes.into(),
        })
    }

    fn centre(&self) -> f64 {
        self.nodes.start() + 0.5 * self.span_days()
    }

    fn span_days(&self) -> f64 {
        self.nodes.end() - self.nodes.start()
    }

    /// Fills `whitened`, and returns the products of its columns with one another and, last, with
    /// the innovations.
    #[inline(always)]
    fn whiten<S: Simd>(
        &self,
        simd: S,
        basis: &[[f64; 4]],
        whitened: &mut [[f64; 4]],
    ) -> [[f64; 4]; 5] {
        let zero = f64x4::splat(simd, 0.0);
        let mut sums = [zero; 5];
        self.filter.whiten(
            zero,
            #[inline(always)]
            |node| f64x4::load_array_ref(simd, &basis[node]),
            #[inline(always)]
            |node, row| {
                let [a, b, c, d] = row.to_array();
                whitened[node] = [a, b, c, d];
                for (sum, factor) in sums.iter_mut().zip(&[a, b, c, d, self.innovations[node]]) {
                    *sum += row * *factor;
                }
            },
        );
        sums.map(|sum| sum.to_array())
    }

    fn fit(&self, per_day: f64) -> Option<Line> {
        let span = self.span_days();
        if per_day * span < FEWEST_CYCLES - 1.0 {
            return None;
        }
        let centre = self.centre();
        let mut basis = vec![[0.0; 4]; self.flux.len()];
        vectorized!(for (row, time) in basis.iter_mut().zip(&self.nodes.time) {
            *row = terms(time - centre, per_day, span);
        });
        let mut whitened = vec![[0.0; 4]; basis.len()];
        let sums = dispatch!(Level::new(), simd => self.whiten(simd, &basis, &mut whitened));
        let (mut normal, right) = (Matrix4::from_fn(|j, k| sums[j][k]), Vector4::from(sums[4]));
        // At the Nyquist frequency the sine vanishes at every node.
        normal += Matrix4::identity() * 1e-7 * normal.trace();
        Some(Line { amplitudes: normal.cholesky()?.solve(&right), basis, whitened })
    }
}

/// The fit of a sinusoid's [`terms`].
struct Line {
    amplitudes: Vector4<f64>,
    basis: Vec<[f64; 4]>,
    whitened: Vec<[f64; 4]>,
}

impl Line {
    /// The cycles that the line gains over the piece on the frequency that was fitted.
    fn frequency_error(&self) -> f64 {
        let [a, b, c, d] = self.amplitudes.into();
        ((b * c - a * d) / (a * a + b * b + f64::MIN_POSITIVE) / TAU).clamp(-0.25, 0.25)
    }
}

/// The power spectrum of the innovations.
struct Power {
    power: Vec<f64>,
    /// The power over its mean in the neighbourhood.
    contrast: Vec<f64>,
    bin_per_day: f64,
    /// How many bins make one independent frequency.
    oversampling: f64,
}

impl Power {
    fn new(nodes: &Nodes, innovations: &[f64]) -> Self {
        let slots = nodes.slot(nodes.end()) + 1;
        let length = (5 * slots / 2).next_power_of_two();
        let fft = PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(length));
        let (mut even, mut transform) = (fft.make_input_vec(), fft.make_output_vec());
        for (&time, &innovation) in nodes.time.iter().zip(innovations) {
            even[nodes.slot(time)] += innovation as f32;
        }
        fft.process(&mut even, &mut transform).expect("the plan made both buffers");
        let power: Vec<f64> = transform.iter().map(|x| f64::from(x.norm_sqr())).collect();
        let oversampling = length as f64 / slots as f64;
        let mut contrast = Vec::with_capacity(power.len());
        while contrast.len() < power.len() {
            let start = contrast.len();
            let width = ((48.0 * oversampling) as usize).max(start / 5);
            let end = if start + 2 * width > power.len() { power.len() } else { start + width };
            let band = &power[start..end];
            let mut sample: Vec<f64> =
                band.iter().step_by(oversampling as usize).copied().collect();
            let scale = LN_2 / median_in_place(&mut sample).max(1e-30);
            contrast.extend(band.iter().map(|power| power * scale));
        }
        Self {
            power,
            contrast,
            bin_per_day: 1.0 / (length as f64 * nodes.spacing_days),
            oversampling,
        }
    }

    /// The frequency and the prominence of the tallest significant line that is no tooth of a comb.
    fn tallest_line(&self, of: &LineRemover) -> Option<(f64, f64)> {
        let nodes = of.nodes;
        let white =
            of.spectrum.white * nodes.variance[nodes.variance.len() / 2] * nodes.spacing_days;
        // The squared amplitude in the flux itself, before whitening.
        let height = |bin: usize| {
            self.power[bin] * (white + of.spectrum.red_power(TAU * bin as f64 * self.bin_per_day))
        };
        let threshold = (self.power.len() as f64 / self.oversampling).ln() + SIGNIFICANCE_MARGIN;
        let lowest = (FEWEST_CYCLES * self.oversampling) as usize;
        let mut peaks: Vec<usize> = (lowest..self.power.len() - 1)
            .filter(|&bin| self.contrast[bin] > threshold)
            .filter(|&bin| self.power[bin] > self.power[bin - 1].max(self.power[bin + 1]))
            .collect();
        peaks.sort_by(|&a, &b| height(b).total_cmp(&height(a)));
        let line = peaks.into_iter().find(|&bin| !self.in_comb(bin, height))?;
        // Beside a strong slow signal the innovations are too faint, and all else stands out.
        let overall = self.power[line] * LN_2 / median_in_place(&mut self.power.clone()).max(1e-30);
        Some((self.summit(line) * self.bin_per_day, self.contrast[line].min(overall) / threshold))
    }

    /// The place of a peak between the bins.
    fn summit(&self, bin: usize) -> f64 {
        let [before, top, after] = [bin - 1, bin, bin + 1].map(|bin| self.power[bin].sqrt());
        bin as f64 + 0.5 * (after - before) / (2.0 * top - before - after)
    }

    fn in_comb(&self, bin: usize, height: impl Fn(usize) -> f64) -> bool {
        let summit = self.summit(bin);
        let least = TOOTH_AMPLITUDE.powi(2) * height(bin);
        let is_tooth = |place: f64| {
            (place as usize..=place as usize + 1).any(|bin| {
                self.contrast.get(bin).is_some_and(|&c| c > TOOTH_POWER) && height(bin) > least
            })
        };
        let highest = ((summit / (FEWEST_CYCLES * self.oversampling)) as usize).min(HIGHEST_TOOTH);
        (1..=highest).any(|own| {
            let neighbours = (own.saturating_sub(3).max(1)..=own + 3).filter(|&k| k != own);
            neighbours.filter(|&k| is_tooth(summit * k as f64 / own as f64)).count() >= 3
        })
    }
}
