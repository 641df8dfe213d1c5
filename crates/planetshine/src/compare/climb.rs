//! The top of one peak of a model's posterior, by the method of Levenberg and Marquardt.
//!
//! At a high S/N a peak is a thin, curved ridge, along which a random walk takes very long. The slopes
//! of the model's curve give its direction. Each step is bent to follow the ridge, by taking back what
//! the curve did beyond those slopes.

use nalgebra::{DMatrix, DVector};
use planetshine_sampling::{Axis, Near, Points, ln_sum_exp};
use planetshine_simd::column;

use super::coordinates::{Coordinates, Element};
use super::integrand::{ModelIntegrand, Scored};
use super::start::{STANDARD, Start};
use super::study::Study;
use super::view::View;
use crate::likelihood::{Compressed, Curves, Folded, NoiseScale, Signal};
use crate::model::Values;

/// The step of the differences.
const PROBE: f64 = 1e-6;
/// Each step tries the last damping times these.
const DAMPINGS: [f64; 3] = [0.03, 0.3, 3.0];
/// The climb ends after two steps that gain less than this in ln L.
const NEGLIGIBLE_GAIN: f64 = 0.05;
/// The precision that stands for a flat prior on a circle, in turns⁻².
const CIRCLE: f64 = 40.0;
/// A sampler starts from a distribution that is so many times wider than the peak.
const REACH: f64 = 5.0;
/// Two orbits whose coordinates differ by less than this are on the same side of the star.
const BESIDE: f64 = 0.25;
/// Focus is of no use where its amplitudes fit worse than the summit's by this much in ln L.
const OUT_OF_FOCUS: f64 = 8.0;
/// Free harmonics fit noise to within so many standard deviations of their mean gain.
const CHANCE_SIGMAS: f64 = 3.0;

/// Where a climb ended.
#[derive(Clone)]
pub(super) struct Summit {
    pub point: Vec<f64>,
    /// ln of the likelihood times the prior.
    pub height: f64,
    /// Whether no step led higher.
    pub is_top: bool,
    /// The curvature of −ln L, by Gauss and Newton.
    curvature: DMatrix<f64>,
}

/// Where a sampler is to look.
#[derive(Clone)]
pub(super) struct Guess {
    pub near: Near,
    /// Not if there are deep dips: the best amplitudes of the smooth curve are then far from the peak.
    pub is_focused: bool,
    pub view: View,
}

/// One model, in coordinates with no focus, on one set of data.
pub(super) struct Climber<'a> {
    pub integrand: ModelIntegrand<'a>,
    view: &'a View,
    data: &'a Folded<'a>,
    noise: &'a NoiseScale,
}

/// One point at one trial.
pub(super) struct AtTrial {
    /// The trial's place on its axis.
    place: f64,
    /// ln of its term in the sum over the trials.
    pub ln_term: f64,
    pub misfit: f64,
}

/// The data's pull on a point, to first order in the model's curve.
struct Slopes {
    curve: DVector<f64>,
    /// The curve's derivatives, and G times them over the variance of the noise.
    plain: Curves,
    weighted: Curves,
    gradient: DVector<f64>,
}

impl Climber<'_> {
    /// Does a `job` with the entry of this index, which has a companion.
    pub fn with<T>(
        study: &Study,
        entry: usize,
        view: &View,
        data: &Folded,
        job: impl FnOnce(&Climber) -> T,
    ) -> T {
        let model = study.entries[entry].model.as_ref().expect("a companion has a model");
        let (reference, noise) = (study.series.reference_time, &study.noise.scale);
        let coordinates = Coordinates::new(model, Some(&view.trials), reference, false);
        let integrand = ModelIntegrand::new(model, &coordinates, data, noise, study.monitor);
        job(&Climber { integrand, view, data, noise })
    }

    fn axes(&self) -> &[Axis] {
        &self.integrand.coordinates.axes
    }

    fn prior_precision(&self) -> DMatrix<f64> {
        let each = self.axes().iter().map(|axis| if *axis == Axis::Normal { 1.0 } else { CIRCLE });
        DMatrix::from_diagonal(&Vec::from_iter(each).into())
    }

    /// The scores and heights of a `point` plus each column of `steps`.
    fn around(&self, point: &[f64], steps: &DMatrix<f64>, curves: bool) -> (Scored, Vec<f64>) {
        let moved =
            steps.row_iter().zip(point).map(|(row, x)| row.iter().map(|by| x + by).collect());
        let mut points = Points { columns: moved.collect() };
        let scored = self.integrand.score(&points, curves);
        // A trial's place on its axis says nothing of it.
        self.integrand.coordinates.trial_axis.inspect(|&axis| points.columns[axis].fill(0.0));
        let heights = column!(own = scored.ln_integrand, prior = points.ln_prior(self.axes()) => (own + prior).max(f64::MIN));
        (scored, heights)
    }

    /// A point at each trial.
    pub fn over_trials(&self, point: &[f64]) -> Vec<AtTrial> {
        let (axis, stretches) =
            (self.integrand.coordinates.trial_axis, Vec::from_iter(self.view.trials.stretches()));
        let places = Vec::from_iter(
            stretches.iter().map(|own| STANDARD.quantile(0.5 * (own.start + own.end))),
        );
        let steps = DMatrix::from_fn(point.len(), places.len(), |row, trial| {
            if Some(row) == axis { places[trial] - point[row] } else { 0.0 }
        });
        let (scored, heights) = self.around(point, &steps, false);
        let each = stretches.iter().enumerate().map(|(trial, own)| AtTrial {
            place: places[trial],
            ln_term: heights[trial] + (own.end - own.start).ln(),
            misfit: scored.misfit[trial],
        });
        each.collect()
    }

    /// The height of a point, summed over the trials.
    pub fn height(&self, point: &[f64]) -> f64 {
        ln_sum_exp(&Vec::from_iter(self.over_trials(point).iter().map(|own| own.ln_term)))
    }

    /// A point, moved to the trial that suits it best.
    pub fn on_best_trial(&self, mut point: Vec<f64>) -> Vec<f64> {
        if let Some(axis) = self.integrand.coordinates.trial_axis {
            let best =
                self.over_trials(&point).into_iter().max_by(|a, b| a.ln_term.total_cmp(&b.ln_term));
            point[axis] = best.map_or(0.0, |best| best.place);
        }
        point
    }

    /// The height of a point, and the slopes there if it is possible. A trial is a step, and has none.
    fn slopes(&self, point: &[f64]) -> Option<(f64, Slopes)> {
        let (size, elements) = (point.len(), self.integrand.coordinates.elements());
        let probes = DMatrix::from_fn(size, size + 1, |axis, probe| {
            PROBE * f64::from(axis == probe && elements[axis] != Element::Trial)
        });
        let (Scored { curves, misfit, trials, .. }, heights) = self.around(point, &probes, true);
        let curves = curves.filter(|_| heights.iter().all(|&height| height > f64::MIN))?;
        let curve = curves.column(size).into_owned();
        let plain = DMatrix::from_fn(curve.len(), size, |knot, axis| {
            (curves[(knot, axis)] - curve[knot]) / PROBE
        });
        let precision = 1.0 / self.noise.best_variance(misfit[size]);
        let weighted = self.data.weighted(trials[size], &plain) * precision;
        // Differences of ln L would lose most of their digits.
        let priors = column!(heights, fit = self.noise.ln_likelihood(&misfit) => heights - fit);
        let gradient = DVector::from_fn(size, |axis, _| (priors[axis] - priors[size]) / PROBE)
            + plain.tr_mul(&self.data.data(trials[size])) * precision
            - weighted.tr_mul(&curve);
        Some((heights[size], Slopes { curve, plain, weighted, gradient }))
    }

    /// Climbs from a point, in at most so many steps.
    pub fn climb(&self, point: Vec<f64>, most_steps: usize) -> Summit {
        let (size, prior) = (point.len(), self.prior_precision());
        let mut summit =
            Summit { point, height: f64::MIN, is_top: true, curvature: DMatrix::zeros(size, size) };
        let (mut damping, mut idle) = (100.0, 0);
        for _ in 0..most_steps {
            let Some((height, slopes)) = self.slopes(&summit.point) else { return summit };
            (summit.height, summit.curvature) = (height, slopes.plain.tr_mul(&slopes.weighted));
            let found = (0..4).find_map(|_| {
                let dampings = DAMPINGS.map(|factor| factor * damping);
                let matrices = dampings.map(|own| &summit.curvature + &prior * (1.0 + own));
                let found = self.best_step(&summit, &slopes, matrices);
                damping =
                    found.as_ref().map_or(300.0 * damping, |found| dampings[found.0].max(0.1));
                found
            });
            let Some((_, step, higher)) = found else { return summit };
            summit.point.iter_mut().zip(&step).for_each(|(x, by)| *x += by);
            summit.height = higher;
            idle = if higher - height < NEGLIGIBLE_GAIN { idle + 1 } else { 0 };
            if idle == 2 {
                return summit;
            }
        }
        Summit { is_top: false, ..summit }
    }

    /// Which of some damped curvatures gives the best step, that step and its height, if any leads up.
    fn best_step(
        &self,
        from: &Summit,
        slopes: &Slopes,
        matrices: [DMatrix<f64>; DAMPINGS.len()],
    ) -> Option<(usize, DVector<f64>, f64)> {
        let factors = matrices.into_iter().map(DMatrix::cholesky).collect::<Option<Vec<_>>>()?;
        let straight = Vec::from_iter(factors.iter().map(|own| own.solve(&slopes.gradient)));
        let (scored, mut heights) =
            self.around(&from.point, &DMatrix::from_columns(&straight), true);
        let curves = scored.curves?;
        let bent =
            factors.iter().zip(&straight).zip(curves.column_iter()).map(|((own, step), curve)| {
                let beyond = curve - &slopes.curve - &slopes.plain * step;
                // A bend as long as the step itself says nothing.
                let bend = own.solve(&slopes.weighted.tr_mul(&beyond));
                if bend.norm() < step.norm() { step - bend } else { 0.5 * step }
            });
        let bent = Vec::from_iter(bent);
        heights.extend(self.around(&from.point, &DMatrix::from_columns(&bent), false).1);
        let all = straight.into_iter().chain(bent).zip(heights).enumerate();
        let (index, (step, height)) = all.max_by(|a, b| a.1.1.total_cmp(&b.1.1))?;
        (height > from.height).then_some((index % DAMPINGS.len(), step, height))
    }

    /// ln Z of a peak, if it were a normal distribution.
    pub fn rough_ln_z(&self, summit: &Summit) -> f64 {
        let ln_det = (&summit.curvature + self.prior_precision()).determinant().abs().ln();
        self.height(&summit.point)
            + 0.5 * (summit.point.len() as f64 * std::f64::consts::TAU.ln() - ln_det)
    }

    pub fn start(&self, summit: &Summit) -> Start {
        let values = self.integrand.score(&Points::single(&summit.point), false).values;
        Start::at(self.integrand.coordinates, &summit.point, &values)
    }

    /// ln L at a summit.
    pub fn fit(&self, summit: &Summit) -> f64 {
        self.noise
            .ln_likelihood(&self.integrand.score(&Points::single(&summit.point), false).misfit)[0]
    }

    /// Its values, its trial and what it leaves of the data.
    pub fn sample(&self, summit: &Summit) -> (Values, usize, Signal) {
        let point = Points::single(&summit.point);
        let Scored { values, trials, .. } = self.integrand.score(&point, false);
        (values, trials[0], self.integrand.residuals(&point).0.remove(0))
    }

    /// The gain in ln L that free harmonics would make on a summit, beyond what they could by chance.
    pub fn lack_of_fit(&self, summit: &Summit) -> f64 {
        let Scored { curves, misfit, trials, .. } =
            self.integrand.score(&Points::single(&summit.point), true);
        let Some((curve, top)) = curves.zip(self.data.top_rung()) else { return 0.0 };
        let gains = [top / 4, top / 2, top].map(|rung| {
            let (explained, count) = self.data.left_by(trials[0], &curve, rung);
            self.noise.gain_beyond_chance(misfit[0], explained, count, CHANCE_SIGMAS)
        });
        gains.into_iter().fold(0.0, f64::max)
    }

    /// Whether a summit has no dips that pull the best amplitudes of the smooth curve away from its own.
    fn is_in_focus(&self, study: &Study, summit: &Summit) -> bool {
        let model = self.integrand.coordinates.model;
        let coordinates =
            Coordinates::new(model, Some(&self.view.trials), study.series.reference_time, true);
        let mut point = summit.point.clone();
        coordinates.scales.iter().for_each(|&(_, axis)| point[axis] = 0.0);
        let focused =
            ModelIntegrand::new(model, &coordinates, self.data, self.noise, study.monitor);
        let own = self.integrand.score(&Points::single(&summit.point), false);
        let best = focused.score(&Points::single(&point), false).misfit[0];
        let fits = self.noise.ln_likelihood(&[own.misfit[0], own.smooth_misfit[0], best]);
        fits[1].max(fits[2]) > fits[0] - OUT_OF_FOCUS
    }

    /// A start for a sampler. With focus, only the orbit needs one, and it also covers that of the
    /// `leader`: a model's highest point may lie in a corner, far from most of its evidence.
    pub fn guess(&self, study: &Study, summit: &Summit, leader: &Start) -> Guess {
        let (coordinates, is_focused) =
            (self.integrand.coordinates, self.is_in_focus(study, summit));
        let elements = coordinates.elements();
        let is_guessed = |&axis: &usize| match elements[axis] {
            Element::Trial => false,
            Element::Parameter(index) => {
                !is_focused || coordinates.model.parameters[index].base.contains("inclination")
            }
            _ => true,
        };
        let axes = Vec::from_iter((0..elements.len()).filter(is_guessed));
        let precision = &summit.curvature / (REACH * REACH) + self.prior_precision();
        let apart = DVector::from_vec(coordinates.apart(&leader.point(coordinates), &summit.point));
        let is_beside = |axis: usize| {
            matches!(elements[axis], Element::Parameter(_)) || apart[axis].abs() < BESIDE
        };
        let share = f64::from(is_focused && axes.iter().copied().all(is_beside));
        let covariance = precision
            .cholesky()
            .map(|factor| factor.inverse() + share * &apart * apart.transpose());
        let near = covariance
            .and_then(|all| all.select_rows(&axes).select_columns(&axes).cholesky())
            .map(|factor| {
                let centre = axes.iter().map(|&axis| summit.point[axis]).collect();
                Near { axes, centre, factor: factor.unpack() }
            });
        Guess { near: near.unwrap_or_default(), is_focused, view: self.view.clone() }
    }
}

impl Guess {
    /// Whether a point of some `coordinates` lies within a standard deviation of it, on each axis.
    pub fn holds(&self, coordinates: &Coordinates, point: &[f64]) -> bool {
        let (Near { axes, centre, factor }, mut middle) = (&self.near, point.to_vec());
        axes.iter().zip(centre).for_each(|(&axis, &centre)| middle[axis] = centre);
        let apart = coordinates.apart(point, &middle);
        axes.iter().zip(factor.row_iter()).all(|(&axis, row)| apart[axis].abs() < row.norm())
    }
}
