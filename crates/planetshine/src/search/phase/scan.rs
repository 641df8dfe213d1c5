//! The periodogram under the star's red noise.
//!
//! One non-uniform FFT of C⁻¹d gives the power of a sinusoid at every frequency. The smooth noise
//! model cannot follow the humps that spots and pulsations make, so each power is then judged
//! against the powers around it.

use std::f64::consts::LN_2;
use std::ops::RangeInclusive;

use planetshine_simd::{Table, column, exp, ln, vectorized};

use super::grid::Grid;
use super::waves::{Equations, HARMONICS};
use crate::Result;
use crate::periodogram::transform;
use crate::prepare::robust::median_in_place;
use crate::search::Periodogram;
use crate::search::noise::{Series, Sinusoid};

/// The level at a frequency comes from this many independent ones on each side, or from this
/// share of the frequency if that is more.
const NEIGHBOURS: (f64, f64) = (24.0, 0.03);
/// At low frequencies, where the level is steep, it comes from no further than this share of the
/// frequency, or than this many independent ones.
const LOW_NEIGHBOURS: (f64, f64) = (0.6, 6.0);
/// Powers beyond this many times the level are left out of it. The mean of the rest is this
/// share of the level, and each is worth this share of a sample.
const CLIP: f64 = 5.0;
const CLIPPED_MEAN: f64 = 0.966;
const EFFICIENCY: f64 = 0.8;
/// A peak is listed if −ln of its chance passes that of the number of steps by this much.
const PEAK_MARGIN: f64 = 3.0;
const MOST_WIDE_STEPS: usize = 2_000_000;
/// A periodogram keeps the best trial in each of this many bands of equal ratio.
const BANDS: f64 = 10_000.0;

/// What scans of one series, and of its scrambled copies, share.
pub struct Scanner<'a> {
    grid: &'a Grid,
    time: Vec<f64>,
    /// At each step of frequency, sᵀ C⁻¹ s of a unit sinusoid, averaged over its phase.
    norms: Vec<f64>,
}

/// The power at each step of frequency from zero.
pub struct Scan<'a> {
    grid: &'a Grid,
    /// Half of the χ² that a sinusoid removes, under the smooth model. It is NaN where blocked.
    power: Vec<f64>,
    /// The mean power around each frequency, and how many samples that rests on.
    level: Vec<f64>,
    samples: Vec<f64>,
    /// −ln of the chance that noise of that level, uncertain as it is, gives the power.
    surprise: Vec<f64>,
}

impl<'a> Scanner<'a> {
    /// Reaches the second harmonic of every period that is searched.
    pub fn new(series: &Series, grid: &'a Grid) -> Self {
        Self::up_to(series, grid, 2 * grid.frequencies.last())
    }

    /// Reaches the Nyquist frequency too, as far as memory allows.
    pub fn wide(series: &Series, grid: &'a Grid) -> Self {
        let top = grid.steps(0.5 / grid.spacing_days).min(MOST_WIDE_STEPS);
        Self::up_to(series, grid, top.max(2 * grid.frequencies.last()))
    }

    fn up_to(series: &Series, grid: &'a Grid, top: usize) -> Self {
        let count = top + 2 * half_window(grid, top);
        // The norm is smooth, so it is measured at a few frequencies.
        let bases = std::iter::successors(Some(grid.steps(0.5 / grid.observed_days)), |base| {
            Some(base * (HARMONICS + 1)).filter(|_| HARMONICS * base < count)
        });
        let knots: Vec<(f64, f64)> = bases
            .flat_map(|base| {
                let whole: Equations = Equations::at(series, grid, grid.per_day(base)).iter().sum();
                (1..=HARMONICS).map(move |k| (((k * base) as f64).ln(), whole.norm(k).ln()))
            })
            .collect();
        let table = Table::new(knots[0].0, (count as f64).ln(), 128, |x| {
            let above = knots.partition_point(|knot| knot.0 < x).clamp(1, knots.len() - 1);
            let ((x0, y0), (x1, y1)) = (knots[above - 1], knots[above]);
            y0 + (y1 - y0) * (x - x0) / (x1 - x0)
        });
        let mut norms = vec![0.0; count];
        vectorized!(for (k, norm) in norms.iter_mut().enumerate() {
            *norm = exp(table.at(ln(f64::from(k as i32).max(1.0))));
        });
        let time = series.pieces.iter().flat_map(|piece| &piece.nodes.time).copied().collect();
        Self { grid, time, norms }
    }

    /// Scans a series with the same times and noise, outside the `blocked` frequencies.
    pub fn scan(&self, series: &Series, blocked: &[RangeInclusive<f64>]) -> Result<Scan<'a>> {
        let grid = self.grid;
        let weighted: Vec<&[f64]> = series.pieces.iter().map(|piece| piece.weighted()).collect();
        let count = self.norms.len();
        let sums = transform(&self.time, &weighted.concat(), grid.frequencies.step, count)?;
        let mut power: Vec<f64> = sums
            .into_iter()
            .zip(&self.norms)
            .map(|(sum, norm)| 0.5 * sum.norm_sqr() / norm)
            .collect();
        power[..grid.steps(0.5 / grid.observed_days).min(count)].fill(f64::NAN);
        for band in blocked {
            let [start, end] = [band.start(), band.end()].map(|&f| grid.steps(f).min(count - 1));
            power[start..=end].fill(f64::NAN);
        }
        let (level, samples) = levels(&power, grid);
        let surprise = column!(power, level, samples => samples * ln(1.0 + power.max(0.0) / (level * samples)));
        Ok(Scan { grid, power, level, samples, surprise })
    }

    /// The peaks of `scan` that noise would seldom give at any frequency.
    pub fn peaks(&self, scan: &Scan) -> Vec<Sinusoid> {
        let least = (self.norms.len() as f64).ln() + PEAK_MARGIN;
        let is_peak = |(three, _): &(&[f64], usize)| {
            three[1] >= least && three[1] > three[0] && three[1] >= three[2]
        };
        let peaks = scan.surprise.windows(3).zip(1..).filter(is_peak);
        peaks.map(|(_, steps)| self.wave(scan, steps)).collect()
    }

    /// The tallest wave in each fiftieth of a frequency, whether or not it stands out.
    pub fn summits(&self, scan: &Scan) -> Vec<Sinusoid> {
        let next = |start: usize| self.norms.len().min(start + 1 + start / 50);
        let starts = std::iter::successors(Some(1), |&start| {
            Some(next(start)).filter(|&end| end < self.norms.len())
        });
        let tallest = starts.filter_map(|start| {
            let waves = (start..next(start)).map(|steps| self.wave(scan, steps));
            waves
                .filter(|wave| wave.amplitude > 0.0)
                .max_by(|a, b| a.amplitude.total_cmp(&b.amplitude))
        });
        tallest.collect()
    }

    fn wave(&self, scan: &Scan, steps: usize) -> Sinusoid {
        let amplitude = (2.0 * scan.power[steps] / self.norms[steps]).sqrt();
        Sinusoid { per_day: self.grid.per_day(steps), amplitude }
    }
}

/// How many steps on each side of this one measure its level.
fn half_window(grid: &Grid, steps: usize) -> usize {
    let (per_day, independent) = (grid.per_day(steps), 1.0 / grid.observed_days);
    let wide = (NEIGHBOURS.0 * independent).max(NEIGHBOURS.1 * per_day);
    grid.steps(wide.min((LOW_NEIGHBOURS.0 * per_day).max(LOW_NEIGHBOURS.1 * independent)))
}

/// The level of `power` at each step, and the number of samples behind it.
fn levels(power: &[f64], grid: &Grid) -> (Vec<f64>, Vec<f64>) {
    const MOST_SAMPLES: usize = 600;
    let independent = grid.steps(1.0 / grid.observed_days).max(2);
    let at = |centre: usize| {
        let half = half_window(grid, centre);
        let stride = (independent / 2).max(2 * half / MOST_SAMPLES);
        let within = |half: usize| -> Vec<f64> {
            let near = &power[centre.saturating_sub(half)..power.len().min(centre + half)];
            near.iter().step_by(stride).copied().filter(|power| !power.is_nan()).collect()
        };
        // Blocked frequencies are made up for by more distant ones.
        let mut wider = [half, 2 * half, 4 * half].into_iter().map(within);
        let Some(mut near) = wider.find(|near| near.len() * stride >= half * 3 / 4) else {
            return [1.0; 2];
        };
        let mut level = median_in_place(&mut near) / LN_2;
        for _ in 0..2 {
            let kept = near.iter().filter(|&&power| power <= CLIP * level);
            let (sum, count) = kept.fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
            level = sum / count / CLIPPED_MEAN;
        }
        let samples = near.len() as f64 * (stride as f64 / independent as f64).min(1.0);
        [level.max(1e-12), EFFICIENCY * samples]
    };
    let (mut level, mut samples) =
        (Vec::with_capacity(power.len()), Vec::with_capacity(power.len()));
    let mut before = at(0);
    while level.len() < power.len() {
        let width = (half_window(grid, level.len()) / 2).clamp(1, power.len() - level.len());
        let after = at(level.len() + width);
        for (k, out) in [&mut level, &mut samples].into_iter().enumerate() {
            let slope = (after[k] - before[k]) / width as f64;
            out.extend((0..width as u32).map(|step| before[k] + slope * f64::from(step)));
        }
        before = after;
    }
    (level, samples)
}

impl Scan<'_> {
    /// −ln of the chance of the first harmonic, of the second or of both, whichever is rarest.
    #[inline(always)]
    fn score(&self, steps: usize) -> f64 {
        let (first, second) = (self.surprise[steps], self.surprise[2 * steps]);
        first.max(second).max(first + second - ln(1.0 + first + second))
    }

    fn scores(&self) -> Vec<f64> {
        let frequencies = self.grid.frequencies;
        let mut scores = vec![0.0; frequencies.count];
        vectorized!(for (index, score) in scores.iter_mut().enumerate() {
            *score = self.score(frequencies.first + index);
        });
        scores
    }

    /// The power over its level.
    fn contrast(&self, steps: usize) -> f64 {
        self.power[steps].max(0.0) / self.level[steps]
    }

    /// The frequency of the stronger harmonic of the best orbit, and that orbit's score.
    pub fn best(&self) -> Option<(f64, f64)> {
        let higher =
            |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
        let (steps, score) =
            (self.grid.frequencies.first..).zip(self.scores()).fold((0, 0.0), higher);
        let harmonic = if self.surprise[2 * steps] > self.surprise[steps] { 2 } else { 1 };
        (score > 0.0).then(|| (self.grid.per_day(harmonic * steps), score))
    }

    /// The orbital frequencies near `per_day` whose peaks may be the highest, best first. Gaps
    /// between the pieces of a curve split a peak into many.
    pub fn aliases(&self, per_day: f64, most: usize) -> Vec<f64> {
        let (grid, frequencies) = (self.grid, self.grid.frequencies);
        let height = |steps: usize| self.contrast(steps) + self.contrast(2 * steps);
        let (centre, reach) = (grid.steps(per_day), grid.steps(0.7 / grid.piece_days));
        let near = centre.saturating_sub(reach).max(frequencies.first)
            ..=frequencies.last().min(centre + reach);
        let summit = |steps: usize| {
            let [before, top, after] = [steps - 1, steps, steps + 1].map(height);
            let rise = (after - before).powi(2) / (8.0 * (2.0 * top - before - after));
            (top > before && top >= after).then_some((grid.per_day(steps), top + rise))
        };
        let mut peaks: Vec<(f64, f64)> = near.filter_map(summit).collect();
        peaks.push((per_day, height(centre)));
        peaks.sort_by(|a, b| b.1.total_cmp(&a.1));
        let least = 0.8 * peaks[0].1 - 5.0;
        peaks.into_iter().take(most).filter(|peak| peak.1 >= least).map(|peak| peak.0).collect()
    }

    /// The level of the noise at a frequency, over the smooth model's, and its number of samples.
    pub fn level(&self, per_day: f64) -> (f64, f64) {
        let steps = self.grid.steps(per_day).min(self.level.len() - 1);
        (self.level[steps], self.samples[steps])
    }

    pub fn periodogram(&self) -> Periodogram {
        let (first, scores) = (self.grid.frequencies.first, self.scores());
        let ratio = (self.grid.periods.hi / self.grid.periods.lo).ln() / BANDS;
        let mut periodogram = Periodogram::default();
        let mut end = scores.len();
        while end > 0 {
            let start = end.saturating_sub(1 + ((first + end) as f64 * ratio) as usize);
            let best =
                (start..end).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap_or(start);
            let steps = first + best;
            periodogram.period_days.push(1.0 / self.grid.per_day(steps));
            periodogram.snr.push((2.0 * (self.contrast(steps) + self.contrast(2 * steps))).sqrt());
            periodogram.score.push(scores[best]);
            end = start;
        }
        periodogram
    }
}
