//! The periods and transit shapes over which every model sums.
//!
//! Both change how the points fold, so the data are compressed once for each trial. A trial carries
//! the share of the prior that it stands for, and the sum over trials is the integral.

use std::ops::Range;
use std::sync::Arc;

use planetshine_sampling::{Prior, Stream, normalised, resample};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::shapes::Pool;
use crate::likelihood::{Folding, Series, Signal};

/// The number of trials where several lists must be paired.
const PAIRINGS: usize = 128;

/// One value of an uncertain quantity.
#[derive(Clone, Debug)]
pub(super) struct Choice<T> {
    pub item: T,
    /// The logarithm of the prior weight that it stands for.
    pub ln_weight: f64,
    /// A guess at its share of the posterior, up to a factor. It only guides the sampling.
    pub promise: f64,
    /// The probability that it came to be in the list; below 1, it adds to the error.
    pub inclusion: f64,
}

impl<T> Choice<T> {
    /// The only value.
    pub fn certain(item: T) -> Vec<Self> {
        vec![Self { item, ln_weight: 0.0, promise: 1.0, inclusion: 1.0 }]
    }
}

/// Keeps about `count` choices: the promising ones for certain, and a weighted sample of the rest.
pub(super) fn thin<T>(
    choices: Vec<Choice<T>>,
    count: usize,
    random: &mut Stream,
) -> Vec<Choice<T>> {
    let step = choices.iter().map(|choice| choice.promise).sum::<f64>() / count as f64;
    let mut passed: f64 = random.random();
    let kept = choices.into_iter().filter_map(|choice| {
        let inclusion = (choice.promise / step).min(1.0);
        passed += inclusion;
        (passed >= 1.0).then(|| {
            passed -= 1.0;
            Choice {
                ln_weight: choice.ln_weight - inclusion.ln(),
                promise: choice.promise / inclusion,
                inclusion: choice.inclusion * inclusion,
                ..choice
            }
        })
    });
    kept.collect()
}

/// How often the sampler visits each choice: by its promise, and evenly in case that is wrong.
fn visits<T>(choices: &[Choice<T>]) -> Vec<f64> {
    let total: f64 = choices.iter().map(|choice| choice.promise).sum();
    choices.iter().map(|choice| 0.6 * choice.promise / total + 0.4 / choices.len() as f64).collect()
}

/// A narrow range of frequencies, in cycles a day.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Cell {
    pub frequency: f64,
    pub width: f64,
}

impl Cell {
    /// ln of the share of a prior on the period that it holds.
    pub fn ln_share(self, period_days: Prior) -> f64 {
        let [short, long] = [0.5, -0.5].map(|side| 1.0 / (self.frequency + side * self.width));
        (period_days.cdf(long) - period_days.cdf(short)).max(1e-300).ln()
    }
}

/// One fold of the data, less one shape of the transits.
#[derive(Clone, Debug, Default)]
pub(super) struct Trial {
    pub cells: Vec<Cell>,
    /// An index into the pool of transit shapes.
    pub shape: usize,
    fold: usize,
}

#[derive(Clone)]
pub(super) struct Trials {
    pub list: Vec<Choice<Trial>>,
    pub pool: Option<Arc<Pool>>,
    folds: Vec<Vec<f64>>,
    /// Where each trial's stretch of the unit interval ends.
    ends: Vec<f64>,
    /// ln of each trial's weight over the length of its stretch.
    pub ln_factors: Vec<f64>,
}

impl Trials {
    /// Combines each companion's `cells` with the `shapes` from the `pool`, if there is one.
    pub fn new(
        cells: &[Vec<Choice<Cell>>],
        shapes: &[Choice<usize>],
        pool: Option<Arc<Pool>>,
        random: &mut Stream,
    ) -> Self {
        let varied = cells
            .iter()
            .map(Vec::len)
            .chain([shapes.len()])
            .filter(|&length| length > 1)
            .collect::<Vec<_>>();
        let count = if varied.len() > 1 { PAIRINGS } else { varied.first().copied().unwrap_or(1) };
        let ln_weight = if varied.len() > 1 { -(count as f64).ln() } else { 0.0 };
        let mut list =
            vec![Choice { item: Trial::default(), ln_weight, promise: 1.0, inclusion: 1.0 }; count];
        for cells in cells {
            fold_in(&mut list, cells, varied.len() > 1, random, |trial, &cell| {
                trial.cells.push(cell)
            });
        }
        fold_in(&mut list, shapes, varied.len() > 1, random, |trial, &shape| trial.shape = shape);
        Self::indexed(list, pool)
    }

    /// For one companion: a `cell`, and so many like it on each side.
    pub fn around(cell: Cell, each_side: i32, period_days: Prior) -> Self {
        let list = (-each_side..=each_side).map(f64::from).map(|step| {
            let cell = Cell { frequency: cell.frequency + step * cell.width, ..cell };
            Choice {
                item: Trial { cells: vec![cell], ..Trial::default() },
                ln_weight: cell.ln_share(period_days),
                promise: (-0.5 * step * step).exp(),
                inclusion: 1.0,
            }
        });
        Self::indexed(list.collect(), None)
    }

    /// The same trials at twice the periods.
    pub fn doubled(&self) -> Self {
        let mut list = self.list.clone();
        for cell in list.iter_mut().flat_map(|trial| &mut trial.item.cells) {
            *cell = Cell { frequency: 0.5 * cell.frequency, width: 0.5 * cell.width };
        }
        Self::indexed(list, self.pool.clone())
    }

    fn indexed(mut list: Vec<Choice<Trial>>, pool: Option<Arc<Pool>>) -> Self {
        // Neighbouring periods become neighbours on the sampler's axis.
        list.sort_by(|a, b| a.item.cells[0].frequency.total_cmp(&b.item.cells[0].frequency));
        let mut folds: Vec<Vec<f64>> = Vec::new();
        for trial in &mut list {
            let frequencies = trial.item.cells.iter().map(|cell| cell.frequency).collect();
            trial.item.fold = crate::model::index_in(&mut folds, frequencies);
        }
        let visits = visits(&list);
        let ln_factors =
            list.iter().zip(&visits).map(|(trial, visits)| trial.ln_weight - visits.ln()).collect();
        let ends = visits.iter().scan(0.0, |end, visits| {
            *end += visits;
            Some(*end)
        });
        Self { ends: ends.collect(), list, pool, folds, ln_factors }
    }

    /// The trial at a place on the unit interval, and how far into its stretch that is, from −½ to ½.
    pub fn at(&self, place: f64) -> (usize, f64) {
        let index = self.ends.partition_point(|&end| end < place).min(self.ends.len() - 1);
        let start = index.checked_sub(1).map_or(0.0, |before| self.ends[before]);
        (index, (place - start) / (self.ends[index] - start) - 0.5)
    }

    /// Each trial's stretch of the unit interval.
    pub fn stretches(&self) -> impl Iterator<Item = Range<f64>> {
        [0.0].iter().chain(&self.ends).zip(&self.ends).map(|(&start, &end)| start..end)
    }

    /// The error of ln Z from summing over a sample of trials, given the trials of posterior draws.
    pub fn sampling_error(&self, drawn: &[usize]) -> f64 {
        let mut counts = vec![0.0; self.list.len()];
        drawn.iter().for_each(|&trial| counts[trial] += 1.0);
        let pairs = self
            .list
            .iter()
            .zip(counts)
            .map(|(trial, count): (_, f64)| (1.0 - trial.inclusion) * count * (count - 1.0));
        pairs.sum::<f64>().sqrt() / drawn.len() as f64
    }
}

/// Gives each trial one of the `choices`: each in turn, or if `at_random` by its promise.
fn fold_in<T>(
    list: &mut [Choice<Trial>],
    choices: &[Choice<T>],
    at_random: bool,
    random: &mut Stream,
    set: impl Fn(&mut Trial, &T),
) {
    let (count, at_random) = (list.len(), at_random && choices.len() > 1);
    let shares = normalised(&choices.iter().map(|choice| choice.promise.ln()).collect::<Vec<_>>());
    let mut picks: Vec<usize> = (0..count).map(|index| index % choices.len()).collect();
    if at_random {
        picks = resample(&shares, count, random);
        picks.shuffle(random);
    }
    for (trial, pick) in list.iter_mut().zip(picks) {
        let choice = &choices[pick];
        set(&mut trial.item, &choice.item);
        trial.ln_weight += choice.ln_weight;
        if at_random {
            trial.ln_weight -= shares[pick].ln();
            trial.inclusion = 0.0;
        } else {
            trial.promise *= choice.promise;
            trial.inclusion *= choice.inclusion;
        }
    }
}

impl Folding for Trials {
    fn folds(&self) -> &[Vec<f64>] {
        &self.folds
    }

    fn fold_of_trials(&self) -> Vec<usize> {
        self.list.iter().map(|trial| trial.item.fold).collect()
    }

    fn signal(&self, series: &Series, trial: usize) -> Signal {
        match &self.pool {
            Some(pool) => pool.without_transits(series, self.list[trial].item.shape),
            None => series.flux.clone(),
        }
    }
}
