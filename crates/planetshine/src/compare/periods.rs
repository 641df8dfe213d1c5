//! An unknown period, as a list of narrow frequency cells.
//!
//! The range is tiled with cells, each scored by how well free harmonics fit there. Cells near a
//! peak are split until they resolve it. The promising cells are all kept and the rest are
//! sampled, so that the sum covers every peak and alias, and the whole range between them.

use std::f64::consts::TAU;

use planetshine_sampling::{Prior, Stream, normalised};
use planetshine_simd::Table;
use rayon::prelude::*;

use super::trials::{Cell, Choice, thin};
use crate::likelihood::{FREE_HARMONICS, Noise, Signal};
use crate::periodogram::{MOST_FREQUENCIES, transform};
use crate::{Error, Monitor, Result};

/// Cells in each 1/(time span) of frequency: enough to sample a second harmonic's peak.
const OVERSAMPLING: f64 = 6.0;
/// The fewest cells; the most that are scored exactly from the start; and the most that are split.
const CELLS: (usize, usize, usize) = (24, 300, 1500);
/// The first and last free harmonic of each score. Each stands in for some of the models.
const SCORES: [(usize, usize); 4] = [(1, 1), (2, 2), (1, 2), (1, FREE_HARMONICS)];
/// A peak is resolved down to this far below its top, in ln L.
const DEPTH: f64 = 12.0;
/// Below this ln L a score has found no signal, and the whole range still counts.
const FAINT: f64 = 20.0;

#[derive(Clone, Copy)]
struct Scored {
    cell: Cell,
    /// ln L over that of no signal.
    scores: [f64; SCORES.len()],
    exact: bool,
}

/// A signal under one setting of the noise.
pub(super) struct Scan<'a> {
    noise: &'a Noise<'a>,
    solved: Signal,
    misfit: f64,
}

impl<'a> Scan<'a> {
    pub fn new(noise: &'a Noise<'a>, signal: &Signal) -> Self {
        let (solved, misfit) = noise.solve(signal);
        Self { noise, solved, misfit }
    }

    /// About `count` cells that stand for the `prior` on the period.
    pub fn cells(
        &self,
        prior: Prior,
        count: usize,
        random: &mut Stream,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Choice<Cell>>> {
        if let Prior::Fixed(period) = prior {
            return Ok(Choice::certain(Cell { frequency: 1.0 / period, width: 0.0 }));
        }
        let mut cells = self.tile(prior)?;
        let mut splits = CELLS.2;
        while splits > 0 {
            monitor.check()?;
            let coarse = self.unresolved(&cells, splits.min(CELLS.2 / 4));
            if coarse.is_empty() {
                break;
            }
            splits -= coarse.len();
            let thirds =
                coarse.par_iter().map(|&index| self.split(cells[index])).collect::<Vec<_>>();
            for (index, [low, middle, high]) in coarse.into_iter().zip(thirds) {
                cells[index] = middle;
                cells.extend([low, high]);
            }
        }
        cells.sort_by(|a, b| a.cell.frequency.total_cmp(&b.cell.frequency));

        let ln_weights: Vec<f64> = cells.iter().map(|scored| scored.cell.ln_share(prior)).collect();
        let faint = best_scores(&cells).iter().any(|&best| best < FAINT);
        let mut promise: Vec<f64> =
            normalised(&ln_weights).iter().map(|share| f64::from(faint) * share).collect();
        for score in 0..SCORES.len() {
            // A power below 1 widens each peak, for models that fit less well than free harmonics.
            let tempered: Vec<f64> = cells
                .iter()
                .zip(&ln_weights)
                .map(|(scored, weight)| weight + 0.7 * scored.scores[score])
                .collect();
            promise
                .iter_mut()
                .zip(normalised(&tempered))
                .for_each(|(total, share)| *total += share);
        }
        let choices = cells.iter().zip(ln_weights).zip(promise);
        Ok(thin(
            choices
                .map(|((scored, ln_weight), promise)| Choice {
                    item: scored.cell,
                    ln_weight,
                    promise,
                    inclusion: 1.0,
                })
                .collect(),
            count,
            random,
        ))
    }

    /// Even cells across the prior.
    fn tile(&self, prior: Prior) -> Result<Vec<Scored>> {
        let (shortest, longest) = prior.bounds();
        let (lowest, highest) = (1.0 / longest, 1.0 / shortest);
        let count = (((highest - lowest) * OVERSAMPLING * self.noise.series.span_days()) as usize)
            .max(CELLS.0);
        let width = (highest - lowest) / count as f64;
        let cell = |index: usize| Cell { frequency: lowest + (index as f64 + 0.5) * width, width };
        if count <= CELLS.1 {
            return Ok((0..count).into_par_iter().map(|index| self.score(cell(index))).collect());
        }
        let power = self.periodogram(lowest, highest, width)?;
        let rough = (0..count).map(cell).map(|cell| {
            let explained = |(first, last)| {
                (first..=last).map(|k: usize| power(k as f64 * cell.frequency)).sum()
            };
            Scored { cell, scores: SCORES.map(|free| self.ln_ratio(explained(free))), exact: false }
        });
        Ok(rough.collect())
    }

    /// Roughly, the χ² that one sinusoid removes at any harmonic of these frequencies.
    fn periodogram(&self, lowest: f64, highest: f64, step: f64) -> Result<impl Fn(f64) -> f64> {
        let top = FREE_HARMONICS as f64 * highest;
        let (step, series) = (0.5 * step, self.noise.series);
        if top / step >= MOST_FREQUENCIES as f64 - 2.0 {
            return Err(Error::Setting(format!(
                "periods down to {:.3} days over {:.0} days of data take too many trials; raise the lower end of --period",
                1.0 / highest,
                series.span_days()
            )));
        }
        let time: Vec<f64> =
            series.pieces.iter().flat_map(|piece| piece.time.iter().copied()).collect();
        let spectrum = transform(&time, &self.solved.concat(), step, (top / step) as usize + 2)?;
        let ln_norm = Table::new(lowest.ln(), top.ln(), 24, |ln_frequency| {
            self.noise.harmonics(ln_frequency.exp(), &self.solved).first_norm().max(1e-300).ln()
        });
        Ok(move |frequency: f64| {
            spectrum[(frequency / step).round() as usize].norm_sqr()
                / ln_norm.at(frequency.ln()).exp()
        })
    }

    fn ln_ratio(&self, explained: f64) -> f64 {
        -0.5 * self.noise.series.freedom() as f64 * (1.0 - explained / self.misfit).max(1e-9).ln()
    }

    fn score(&self, cell: Cell) -> Scored {
        let equations = self.noise.harmonics(cell.frequency, &self.solved);
        Scored {
            cell,
            scores: SCORES.map(|(first, last)| self.ln_ratio(equations.fit(first, last).1)),
            exact: true,
        }
    }

    fn split(&self, whole: Scored) -> [Scored; 3] {
        let width = whole.cell.width / 3.0;
        [-1.0, 0.0, 1.0].map(|side| {
            let cell = Cell { frequency: whole.cell.frequency + side * width, width };
            if side == 0.0 && whole.exact {
                Scored { cell, scores: whole.scores, exact: true }
            } else {
                self.score(cell)
            }
        })
    }

    /// Up to `most` cells that may hold the top of a peak and do not resolve it, the best first.
    fn unresolved(&self, cells: &[Scored], most: usize) -> Vec<usize> {
        let (best, spread) = (best_scores(cells), self.noise.series.spread_days());
        let freedom = self.noise.series.freedom() as f64;
        let urgency = |scored: &Scored| {
            let each = SCORES.iter().zip(scored.scores).zip(best).filter_map(
                |((&(_, last), score), best)| {
                    // The cell's width in standard deviations of the frequency.
                    let signal = (freedom * (2.0 * best / freedom).exp_m1()).sqrt();
                    let width = scored.cell.width * TAU * last.min(3) as f64 * signal * spread;
                    let hidden = (0.25 * freedom * (width * width / freedom).ln_1p())
                        .max(if scored.exact { 0.0 } else { 0.3 * best });
                    let coarse = width > 1.5 || !scored.exact;
                    (coarse && score + hidden > best - DEPTH.min(0.4 * best))
                        .then_some(score / best)
                },
            );
            each.reduce(f64::max)
        };
        let mut urgent: Vec<(usize, f64)> = cells
            .iter()
            .enumerate()
            .filter_map(|(index, scored)| Some((index, urgency(scored)?)))
            .collect();
        urgent.sort_by(|a, b| b.1.total_cmp(&a.1));
        urgent.into_iter().take(most).map(|(index, _)| index).collect()
    }
}

fn best_scores(cells: &[Scored]) -> [f64; SCORES.len()] {
    std::array::from_fn(|score| {
        cells.iter().map(|scored| scored.scores[score]).fold(1e-9, f64::max)
    })
}

/// The frequency of the most promising cell in the most promising peak. A peak at twice the period
/// may well hold the best single cell.
pub(super) fn best_frequency(cells: &[Choice<Cell>]) -> f64 {
    const PEAK: f64 = 0.02;
    let score = |cell: &Choice<Cell>| {
        let is_near =
            |other: &&Choice<Cell>| (other.item.frequency / cell.item.frequency - 1.0).abs() < PEAK;
        cell.promise * cells.iter().filter(is_near).map(|other| other.promise).sum::<f64>().powi(2)
    };
    let scored = cells.iter().map(|cell| (score(cell), cell.item.frequency));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(f64::NAN, |best| best.1)
}
