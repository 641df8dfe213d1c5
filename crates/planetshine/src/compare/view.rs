//! How finely the models see the data, and seeing them more finely about a narrow peak.
//!
//! A table starts with enough trial periods for any peak, and so with few knots for each. A sharp
//! signal needs the opposite: a period that is known to seconds, and many knots.

use std::sync::Arc;

use planetshine_sampling::{ln_sum_exp, normalised};

use super::climb::{AtTrial, Climber};
use super::start::Start;
use super::study::Study;
use super::trials::{Cell, Trials};
use crate::likelihood::celerite::Kernel;
use crate::likelihood::{Folding, Resolution};

/// The change in ln Z for which a finer view is worth its cost.
const COARSE: f64 = 0.3;
/// A narrowed period has so many cells on each side, each so many standard deviations wide.
const CELLS: (i32, f64) = (3, 1.5);
/// It is narrowed only if no more than this share lies at periods that drift by this many cycles.
const ELSEWHERE: (f64, f64) = (1e-3, 0.1);
/// The most parabolas that lead to it.
const MOST_PARABOLAS: usize = 5;

#[derive(Clone)]
pub(super) struct View {
    pub trials: Arc<Trials>,
    pub resolution: Resolution,
}

/// One sample of an entry, under one setting of the noise.
struct Probe<'a> {
    study: &'a Study<'a>,
    entry: usize,
    start: &'a Start,
    kernel: &'a Kernel,
}

impl View {
    /// A finer view, if that changes the evidence about the peak of an entry at this `start`.
    pub fn refined(
        &self,
        study: &Study,
        entry: usize,
        start: &Start,
        kernel: &Kernel,
    ) -> Option<Self> {
        let probe = Probe { study, entry, start, kernel };
        let now = probe.measure(self, |climber, point| climber.over_trials(point));
        let height = ln_sum_exp(&Vec::from_iter(now.iter().map(|own| own.ln_term)));
        let matters = |view: &Self| {
            (probe.measure(view, |climber, point| climber.height(point)) - height).abs() > COARSE
        };
        let fine = (self.resolution != Resolution::FINE)
            .then(|| Self { resolution: Resolution::FINE, ..self.clone() });
        // Only a few periods leave room for more knots.
        let has_room = self.trials.folds().len() <= 2 * CELLS.0 as usize + 1;
        probe
            .narrowed(self, &now)
            .filter(matters)
            .or_else(|| fine.filter(|view| has_room && matters(view)))
    }
}

impl Probe<'_> {
    fn measure<T>(&self, view: &View, job: impl FnOnce(&Climber, &[f64]) -> T) -> T {
        Climber::with(
            self.study,
            self.entry,
            view,
            &self.study.fold(view, self.kernel),
            |climber| job(climber, &self.start.point(climber.integrand.coordinates)),
        )
    }

    /// A few cells about the best period of one companion, if the sample's `terms` in a `view` leave no
    /// doubt of where that is.
    fn narrowed(&self, view: &View, terms: &[AtTrial]) -> Option<View> {
        let ([companion], true) = (&self.study.companions[..], view.trials.folds().len() > 1)
        else {
            return None;
        };
        let shares = normalised(&Vec::from_iter(terms.iter().map(|own| own.ln_term)));
        let cells = || view.trials.list.iter().map(|trial| trial.item.cells[0]).zip(&shares);
        let (mut best, _) = cells().max_by(|a, b| a.1.total_cmp(b.1))?;
        let reach = ELSEWHERE.1 / self.study.series.span_days();
        let elsewhere = cells().filter(|(cell, _)| (cell.frequency - best.frequency).abs() > reach);
        if elsewhere.map(|(_, share)| share).sum::<f64>() > ELSEWHERE.0 {
            return None;
        }
        let around = |cell, each_side| View {
            trials: Arc::new(Trials::around(cell, each_side, companion.period_days)),
            ..*view
        };
        for _ in 0..MOST_PARABOLAS {
            let three = self.measure(&around(best, 1), |climber, point| climber.over_trials(point));
            let [below, at, above] = [0, 1, 2].map(|index| three[index].misfit);
            let curvature = Some(below + above - 2.0 * at).filter(|&own| own > 0.0)?;
            let (shift, sd) = (
                0.5 * (below - above) / curvature,
                (2.0 * self.study.noise.scale.best_variance(at) / curvature).sqrt(),
            );
            best = Cell {
                frequency: best.frequency + shift * best.width,
                width: CELLS.1 * sd * best.width,
            };
            if shift.abs() < sd {
                let (shortest, longest) = companion.period_days.bounds();
                let is_inside = |side: f64| {
                    (shortest..longest).contains(
                        &(best.frequency + side * (f64::from(CELLS.0) + 0.5) * best.width).recip(),
                    )
                };
                return (is_inside(-1.0) && is_inside(1.0)).then(|| around(best, CELLS.0));
            }
        }
        None
    }
}
