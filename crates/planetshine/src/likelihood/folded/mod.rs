//! Data with any noise, weights, exposures, bands and companions, compressed to normal equations.
//!
//! With A the design matrix of the [`knots`](super::knots) and P the [`Noise`], a curve f has
//! χ² = dᵀPd − 2fᵀb + fᵀGf, where b = AᵀPd and G = AᵀPA. Smooth terms meet b and G through a few
//! nodes, as many as their rung of [`Orders`] has. Transits and eclipses meet them at the knots.

mod curves;
mod lanes;

use std::sync::OnceLock;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use nalgebra::{DMatrix, DVector};
use planetshine_simd::{column, dot, sum, vectorized};

use super::dips::{Dip, Dips};
use super::knots::{Design, interpolation};
use super::{
    Amplitudes, Batch, Compressed, Curves, Evaluation, Noise, Orders, Products, Series, Signal,
};
use crate::model::Nodes;
use lanes::{LANES, lane_dot, lane_products, lane_sum, multiply};

/// Nodes times samples in one evaluation of the shapes, so that its arrays stay in cache.
const CHUNK: usize = 1024;
const RUNGS: usize = Orders::LADDER.len();

/// A set of trials: what to fold at which frequencies.
pub trait Folding: Sync {
    /// For each fold, the frequency of each companion in cycles a day.
    fn folds(&self) -> &[Vec<f64>];

    /// The fold of each trial.
    fn fold_of_trials(&self) -> Vec<usize>;

    /// The flux that is left for the models to explain in a trial.
    fn signal(&self, series: &Series, trial: usize) -> Signal;
}

/// How finely a curve is held. Cubic interpolation between the knots holds harmonics up to about a
/// quarter of their number.
#[derive(Clone, Copy, PartialEq)]
pub struct Resolution {
    pub most_knots: usize,
    pub most_harmonics: usize,
}

impl Resolution {
    /// For a few harmonics.
    pub const LEAST: Self = Self { most_knots: 128, most_harmonics: 31 };
    /// For a sharp periastron, or for dips of a high S/N.
    pub const FINE: Self = Self { most_knots: 512, most_harmonics: 127 };
}

/// The normal equations of a series under one noise setting, for each trial.
pub struct Folded<'a> {
    series: &'a Series,
    folding: &'a dyn Folding,
    companions: usize,
    knots: usize,
    harmonics: usize,
    with_dips: bool,
    folds: Vec<Fold>,
    trials: Vec<Trial>,
    /// For each rung, the interpolation from its nodes to the knots.
    interpolations: [OnceLock<Vec<f64>>; RUNGS],
    signal: f64,
}

struct Fold {
    /// G in each channel.
    gram: Vec<Vec<f64>>,
    /// In each channel, the weights of the knots in a curve's mean over the points.
    mean: Vec<Vec<f64>>,
    rungs: [OnceLock<Vec<Projected>>; RUNGS],
}

/// G of one channel, seen from the nodes of one rung through their interpolation W.
struct Projected {
    /// GW: one row for each knot.
    at_knots: Vec<f64>,
    /// WᵀGW: one row for each node.
    at_nodes: Vec<f64>,
    /// The weights of the nodes in a curve's mean.
    mean: Vec<f64>,
}

struct Trial {
    fold: usize,
    misfit: f64,
    /// The mean flux in each channel.
    level: Vec<f64>,
    /// b in each channel, and Wᵀb for each rung.
    right: Vec<Vec<f64>>,
    rungs: [OnceLock<Vec<Vec<f64>>>; RUNGS],
}

/// The nodes of a rung, and that number rounded up to whole lanes.
fn nodes_of(rung: usize) -> (usize, usize) {
    let nodes = 2 * Orders::LADDER[rung] + 1;
    (nodes, nodes.next_multiple_of(LANES))
}

impl<'a> Folded<'a> {
    /// Builds b and G. Unless `with_dips`, models have no transits or eclipses.
    pub fn new(
        noise: &Noise<'a>,
        folding: &'a dyn Folding,
        Resolution { most_knots, most_harmonics }: Resolution,
        with_dips: bool,
    ) -> Self {
        let (series, frequencies) = (noise.series, folding.folds());
        let companions = frequencies[0].len();
        // As many knots as some tens of megabytes hold.
        let blocks = frequencies.len() * series.channels * companions * companions;
        let knots = [512, 256]
            .into_iter()
            .find(|&knots| knots <= most_knots && blocks * knots * knots <= 1 << 21)
            .unwrap_or(128);
        let fold_of_trials = folding.fold_of_trials();
        let mut counts = vec![0.0; series.channels];
        series.pieces.iter().for_each(|piece| counts[piece.channel] += piece.time.len() as f64);
        let mut trials: Vec<Option<Trial>> = fold_of_trials.iter().map(|_| None).collect();
        let folds = frequencies.iter().enumerate().map(|(fold, frequencies)| {
            let designs: Vec<Design> =
                series.pieces.iter().map(|piece| Design::new(piece, frequencies, knots)).collect();
            for trial in (0..trials.len()).filter(|&trial| fold_of_trials[trial] == fold) {
                let signal = folding.signal(series, trial);
                let (solved, misfit) = noise.solve(&signal);
                let mut right = vec![vec![0.0; companions * knots]; series.channels];
                let mut level = vec![1.0; series.channels];
                for (index, piece) in series.pieces.iter().enumerate() {
                    designs[index].add_transposed(&solved[index], &mut right[piece.channel]);
                    level[piece.channel] += sum(&signal[index]) / counts[piece.channel];
                }
                trials[trial] =
                    Some(Trial { fold, misfit, level, right, rungs: Default::default() });
            }
            let mut mean = vec![vec![0.0; companions * knots]; series.channels];
            for (piece, design) in series.pieces.iter().zip(&designs) {
                let shares = vec![1.0 / counts[piece.channel]; piece.time.len()];
                design.add_transposed(&shares, &mut mean[piece.channel]);
            }
            Fold {
                gram: gram(noise, &designs, companions * knots),
                mean,
                rungs: Default::default(),
            }
        });
        let folds = folds.collect();
        let trials = trials.into_iter().flatten().collect();
        let mut folded = Self {
            series,
            folding,
            companions,
            knots,
            harmonics: most_harmonics.min(knots / 4 - 1),
            with_dips,
            folds,
            trials,
            interpolations: Default::default(),
            signal: 0.0,
        };
        let some = (0..folded.trials.len()).step_by(if frequencies.len() > 1 { 1 } else { 64 });
        let strengths = some.map(|trial| {
            let explained = folded.explained(trial);
            explained / (folded.trials[trial].misfit - explained).max(1e-12 * explained)
                * series.freedom() as f64
        });
        folded.signal = strengths.fold(1.0, f64::max).sqrt();
        folded
    }

    /// The χ² that the first few harmonics of each companion remove in a trial, if left free.
    pub fn explained(&self, trial: usize) -> f64 {
        const RUNG: usize = 1;
        self.explained_by(self.trials[trial].fold, RUNG, self.right(trial, RUNG))
    }

    /// The χ² that the harmonics of a rung remove from a signal with these Wᵀb.
    fn explained_by(&self, fold: usize, rung: usize, right: &[Vec<f64>]) -> f64 {
        let size = self.companions * nodes_of(rung).1;
        let channels = self.projected(fold, rung).iter().zip(right).map(|(gram, right)| {
            let mut matrix = DMatrix::from_row_slice(size, size, &gram.at_nodes);
            matrix += DMatrix::identity(size, size) * (1e-8 * matrix.trace());
            let right = DVector::from_column_slice(right);
            matrix.cholesky().map_or(0.0, |factor| factor.solve(&right).dot(&right))
        });
        channels.sum()
    }

    fn interpolation(&self, rung: usize) -> &[f64] {
        self.interpolations[rung]
            .get_or_init(|| interpolation(self.knots, nodes_of(rung).0, nodes_of(rung).1))
    }

    /// Wᵀ times each row of a matrix that has one column for each knot.
    fn to_nodes(&self, rows: &[f64], rung: usize) -> Vec<f64> {
        let stride = nodes_of(rung).1;
        let mut out = vec![0.0; rows.len() / self.knots * stride];
        let interpolation = self.interpolation(rung);
        dispatch!(Level::new(), simd => multiply(simd, rows, interpolation, stride, &mut out));
        out
    }

    fn projected(&self, fold: usize, rung: usize) -> &[Projected] {
        let fold = &self.folds[fold];
        fold.rungs[rung].get_or_init(|| {
            let size = self.companions * nodes_of(rung).1;
            let channels = fold.gram.iter().zip(&fold.mean).map(|(gram, mean)| {
                let at_knots = self.to_nodes(gram, rung);
                let transposed: Vec<f64> = (0..size)
                    .flat_map(|node| at_knots.iter().skip(node).step_by(size).copied())
                    .collect();
                Projected {
                    at_nodes: self.to_nodes(&transposed, rung),
                    at_knots,
                    mean: self.to_nodes(mean, rung),
                }
            });
            channels.collect()
        })
    }

    fn right(&self, trial: usize, rung: usize) -> &[Vec<f64>] {
        let trial = &self.trials[trial];
        trial.rungs[rung]
            .get_or_init(|| trial.right.iter().map(|right| self.to_nodes(right, rung)).collect())
    }

    /// Appends the shapes of some samples to the evaluation: for each sample, one row for each
    /// term, with a block of nodes for each companion.
    fn add_shapes(
        &self,
        batch: &Batch,
        rung: usize,
        samples: &[usize],
        evaluation: &mut Evaluation,
    ) {
        let (nodes, stride) = nodes_of(rung);
        let phases: Vec<f64> = (0..nodes).map(|node| node as f64 / nodes as f64).collect();
        let companions = batch.systems.iter().zip(batch.epoch_phases).enumerate();
        let shapes: Vec<(usize, Vec<f64>)> = companions
            .flat_map(|(companion, (system, epochs))| {
                Nodes::at_phases(system, samples, &phases, epochs)
                    .shapes()
                    .into_iter()
                    .map(move |shape| (companion, shape))
            })
            .collect();
        let (size, start) = (self.companions * stride, evaluation.shapes.len());
        evaluation.shapes.resize(start + samples.len() * shapes.len() * size, 0.0);
        for (place, &sample) in samples.iter().enumerate() {
            let first = start + place * shapes.len() * size;
            evaluation.places[sample] = (rung, first..first + shapes.len() * size);
            for (term, (companion, shape)) in shapes.iter().enumerate() {
                let row =
                    &mut evaluation.shapes[first + term * size + companion * stride..][..nodes];
                row.iter_mut()
                    .zip(shape[place..].iter().step_by(samples.len()))
                    .for_each(|(out, value)| *out = *value);
            }
        }
        if evaluation.products.is_empty() {
            evaluation.products =
                vec![Products::zeros(shapes.len(), batch.trials.len()); self.series.channels];
        }
    }

    /// One sample's smooth curve in a channel at its rung's nodes, and the `dips` at the knots.
    #[inline(always)]
    fn curve(
        &self,
        dips: &mut Dips,
        evaluation: &Evaluation,
        amplitudes: &Amplitudes,
        sample: usize,
        channel: usize,
    ) {
        let (rung, range) = evaluation.places[sample].clone();
        let stride = nodes_of(rung).1;
        dips.fill(
            &evaluation.shapes[range],
            stride,
            self.interpolation(rung),
            amplitudes,
            sample,
            channel,
        );
    }

    /// The star's own flux, in a curve that was normalised with the companion's light in it. The last
    /// call to [`Self::curve`] gave the `dips`.
    #[inline(always)]
    fn starlight(&self, dips: &Dips, trial: &Trial, rung: usize, channel: usize) -> f64 {
        if !dips.show_starlight() {
            return 1.0;
        }
        let at_knots = &self.folds[trial.fold].mean[channel];
        let mut mean = dot(&dips.smooth, &self.projected(trial.fold, rung)[channel].mean);
        for Dip { first, values } in dips.runs() {
            mean += dot(values, &at_knots[first..]);
        }
        trial.level[channel] / (1.0 + mean)
    }
}

/// G in each channel, with the trends taken out.
fn gram(noise: &Noise, designs: &[Design], columns: usize) -> Vec<Vec<f64>> {
    let mut grams = vec![vec![0.0; columns * columns]; noise.series.channels];
    for (index, (piece, design)) in noise.series.pieces.iter().zip(designs).enumerate() {
        let gram = &mut grams[piece.channel];
        noise.factors[index]
            .add_sparse_gram(columns, gram, |point, row| row.extend_from_slice(design.row(point)));
        for trend in &noise.trends[index] {
            let mut along = vec![0.0; columns];
            design.add_transposed(trend, &mut along);
            vectorized!(for (row, &scale) in gram.chunks_exact_mut(columns).zip(&along) {
                row.iter_mut()
                    .zip(&along)
                    .for_each(|(entry, other)| *entry = other.mul_add(-scale, *entry));
            });
        }
    }
    grams
}

impl Compressed for Folded<'_> {
    fn misfit(&self, trial: usize) -> f64 {
        self.trials[trial].misfit
    }

    fn signal(&self) -> f64 {
        self.signal
    }

    fn is_quadrature(&self) -> bool {
        false
    }

    fn top_rung(&self) -> Option<usize> {
        Some(Orders::LADDER.partition_point(|&order| order <= self.harmonics) - 1)
    }

    fn evaluate(&self, batch: &Batch, orders: &Orders) -> Evaluation {
        let count = batch.trials.len();
        let highest = batch.systems.iter().fold(
            vec![0.0; count],
            |highest, system| column!(highest, e = system.orbits.e => highest.max(e)),
        );
        let top = self.top_rung().unwrap_or_default();
        let mut evaluation = Evaluation { places: vec![(0, 0..0); count], ..Evaluation::default() };
        let mut weighted = Vec::new();
        for (rung, samples) in super::by_rung(orders.rungs(&highest), top) {
            let size = self.companions * nodes_of(rung).1;
            for chunk in samples.chunks((CHUNK / nodes_of(rung).0).next_multiple_of(LANES)) {
                self.add_shapes(batch, rung, chunk, &mut evaluation);
                dispatch!(Level::new(), simd => for &sample in chunk {
                    let (trial, shapes) = (batch.trials[sample], &evaluation.shapes[evaluation.places[sample].1.clone()]);
                    weighted.resize(shapes.len(), 0.0);
                    let channels = self.projected(self.trials[trial].fold, rung).iter().zip(self.right(trial, rung));
                    for ((gram, right), products) in channels.zip(&mut evaluation.products) {
                        multiply(simd, shapes, &gram.at_nodes, size, &mut weighted);
                        let mut pairs = products.pairs.iter_mut();
                        for (term, weighted) in weighted.chunks_exact(size).enumerate() {
                            products.with_data[term][sample] = lane_dot(simd, right, &shapes[term * size..]);
                            for (other, pair) in shapes.chunks_exact(size).take(term + 1).zip(&mut pairs) {
                                pair[sample] = lane_dot(simd, weighted, other);
                            }
                        }
                    }
                });
            }
        }
        evaluation
    }

    fn add_dips(
        &self,
        batch: &Batch,
        evaluation: &Evaluation,
        amplitudes: &Amplitudes,
        misfit: &mut [f64],
    ) {
        if !self.with_dips {
            return;
        }
        let mut dips = Dips::new(batch, self.knots);
        let columns = self.companions * self.knots;
        dispatch!(Level::new(), simd => for (sample, misfit) in misfit.iter_mut().enumerate() {
            if !dips.find(sample) {
                continue;
            }
            let (trial, rung) = (&self.trials[batch.trials[sample]], evaluation.places[sample].0);
            let projected = self.projected(trial.fold, rung);
            for (channel, gram) in self.folds[trial.fold].gram.iter().enumerate() {
                self.curve(&mut dips, evaluation, amplitudes, sample, channel);
                let [mut along, mut square] = [f64x8::splat(simd, 0.0); 2];
                for Dip { first, values } in dips.runs() {
                    along += lane_products(simd, values, &trial.right[channel][first..]);
                    for (knot, &value) in (first..).zip(values).filter(|(_, value)| **value != 0.0) {
                        let mut row = lane_products(simd, &dips.smooth, &projected[channel].at_knots[knot * dips.smooth.len()..]) * 2.0;
                        for other in dips.runs() {
                            row += lane_products(simd, other.values, &gram[knot * columns + other.first..]);
                        }
                        square = row.mul_add(f64x8::splat(simd, value), square);
                    }
                }
                let (along, square) = (lane_sum(along), lane_sum(square));
                *misfit += square - 2.0 * along;
                let scale = self.starlight(&dips, trial, rung, channel);
                if scale != 1.0 {
                    let smooth = evaluation.products[channel].sums(&amplitudes.channels[channel], sample);
                    *misfit += (scale - 1.0) * ((scale + 1.0) * (square + smooth.1) - 2.0 * (along + smooth.0));
                }
            }
        });
    }

    fn curves(&self, batch: &Batch, evaluation: &Evaluation, amplitudes: &Amplitudes) -> Curves {
        self.at_knots(batch, evaluation, amplitudes)
    }

    fn residuals(&self, trials: &[usize], curves: &Curves) -> Vec<Signal> {
        self.at_points(trials, curves)
    }
}
