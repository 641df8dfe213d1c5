//! Whole curves at the knots: what they leave of the data, and which way the data pull them.

use nalgebra::{DMatrix, DMatrixView, DVector};
use planetshine_simd::{dot, vectorized};

use super::{Folded, nodes_of};
use crate::likelihood::dips::{Dip, Dips};
use crate::likelihood::knots::Design;
use crate::likelihood::{Amplitudes, Batch, Curves, Evaluation, Signal};

impl Folded<'_> {
    /// The knots of one channel.
    fn columns(&self) -> usize {
        self.companions * self.knots
    }

    pub(super) fn at_knots(
        &self,
        batch: &Batch,
        evaluation: &Evaluation,
        amplitudes: &Amplitudes,
    ) -> Curves {
        let (mut dips, channels) = (Dips::new(batch, self.knots), self.series.channels);
        let mut all = Curves::zeros(channels * self.columns(), batch.trials.len());
        vectorized!(for (index, curve) in
            all.as_mut_slice().chunks_exact_mut(self.columns()).enumerate()
        {
            let (sample, channel) = (index / channels, index % channels);
            if self.with_dips && channel == 0 {
                dips.find(sample);
            }
            self.curve(&mut dips, evaluation, amplitudes, sample, channel);
            let rung = evaluation.places[sample].0;
            let stride = nodes_of(rung).1;
            for (block, nodes) in
                curve.chunks_exact_mut(self.knots).zip(dips.smooth.chunks_exact(stride))
            {
                for (value, row) in
                    block.iter_mut().zip(self.interpolation(rung).chunks_exact(stride))
                {
                    *value = dot(row, nodes);
                }
            }
            for Dip { first, values } in dips.runs() {
                curve[first..].iter_mut().zip(values).for_each(|(total, value)| *total += value);
            }
            let scale = self.starlight(&dips, &self.trials[batch.trials[sample]], rung, channel);
            curve.iter_mut().for_each(|value| *value *= scale);
        });
        all
    }

    pub(super) fn at_points(&self, trials: &[usize], curves: &Curves) -> Vec<Signal> {
        let mut designs: (usize, Vec<Design>) = (usize::MAX, Vec::new());
        let samples = trials.iter().zip(curves.as_slice().chunks_exact(curves.nrows()));
        let samples = samples.map(|(&trial, curve)| {
            let (fold, pieces) = (self.trials[trial].fold, &self.series.pieces);
            if designs.0 != fold {
                let design = |piece| Design::new(piece, &self.folding.folds()[fold], self.knots);
                designs = (fold, pieces.iter().map(design).collect());
            }
            let mut signal = self.folding.signal(self.series, trial);
            for ((piece, design), signal) in pieces.iter().zip(&designs.1).zip(&mut signal) {
                design.subtract(&curve[piece.channel * self.columns()..], signal);
            }
            signal
        });
        samples.collect()
    }

    /// G times each curve.
    pub fn weighted(&self, trial: usize, curves: &Curves) -> Curves {
        let (columns, mut all) = (self.columns(), DMatrix::zeros(curves.nrows(), curves.ncols()));
        for (channel, gram) in self.folds[self.trials[trial].fold].gram.iter().enumerate() {
            let (gram, first) =
                (DMatrixView::from_slice(gram, columns, columns), channel * columns);
            gram.mul_to(&curves.rows(first, columns), &mut all.rows_mut(first, columns));
        }
        all
    }

    /// b, laid out as a curve is.
    pub fn data(&self, trial: usize) -> DVector<f64> {
        self.trials[trial].right.concat().into()
    }

    /// The χ² that the free harmonics of a `rung` remove from what one `curve` leaves, and their number.
    pub fn left_by(&self, trial: usize, curve: &Curves, rung: usize) -> (f64, usize) {
        let rest = self.data(trial) - self.weighted(trial, curve).column(0);
        let channels = rest.as_slice().chunks_exact(self.columns());
        let right = Vec::from_iter(channels.map(|rest| self.to_nodes(rest, rung)));
        let count = right.len() * self.companions * (nodes_of(rung).0 - 1);
        (self.explained_by(self.trials[trial].fold, rung, &right), count)
    }
}
