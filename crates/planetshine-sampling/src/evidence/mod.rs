//! The Bayesian evidence, Z = ∫ L dπ.
//!
//! Nested sampling finds the modes and gives a rough ln Z. Importance sampling from a mixture
//! fitted to them then gives a sharp one. If the two disagree, one of them has missed something:
//! nested sampling runs again with more effort, and the mixture takes in what it found.

mod frugal;
mod importance;
mod near;
mod nested;
mod walk;

use crate::points::{Axis, Points, ln_sum_exp, normalised};
use crate::{Mixture, Stream};
pub use frugal::{Frugal, frugal_evidence};
use importance::Importance;
use near::Narrowed;
pub use near::Near;

/// A likelihood over the standard space.
pub trait Integrand {
    /// The coordinates. There is at least one.
    fn axes(&self) -> Vec<Axis>;

    /// ln L at each point. NaN counts as −∞. Returning `None` stops the sampler.
    fn ln_likelihood(&mut self, points: &Points) -> Option<Vec<f64>>;

    /// A cheaper ln L that is right to about ½ near the peaks. It only guides the first search for
    /// modes, and never enters the estimate.
    fn rough_ln_likelihood(&mut self, points: &Points) -> Option<Vec<f64>> {
        self.ln_likelihood(points)
    }
}

/// Why there is no evidence to report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EvidenceError {
    /// The likelihood was NaN at every point tried.
    #[error("the likelihood is NaN at each of {0} points drawn from the prior")]
    NotANumber(usize),
    /// The likelihood was zero at every point tried.
    #[error("the likelihood is zero at each of {0} points drawn from the prior")]
    Zero(usize),
    /// The likelihood was infinite somewhere.
    #[error("the likelihood is infinite at a point within the prior")]
    Infinite,
    /// The integrand asked to stop.
    #[error("the sampler was stopped")]
    Stopped,
}

/// One estimate of ln Z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// ln Z.
    pub ln_z: f64,
    /// Its standard error.
    pub error: f64,
}

/// The evidence and the posterior.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// ln Z and its error. If it disagrees with `check`, the error covers that gap.
    pub estimate: Estimate,
    /// The independent, rougher estimate that it was checked against.
    pub check: Estimate,
    /// Whether the estimate reached its precision and passed the check.
    pub converged: bool,
    /// Posterior samples.
    pub samples: Points,
    /// Their weights, which sum to 1.
    pub weights: Vec<f64>,
    /// The number of likelihoods computed.
    pub calls: usize,
}

/// How hard to work.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Effort {
    /// The number of live points in the first nested run.
    pub live_points: usize,
    /// The standard error of ln Z at which to stop.
    pub tolerance: f64,
    /// The most nested runs. Each after the first triples the live points.
    pub attempts: u32,
    /// The most rounds of importance sampling after each.
    pub rounds: usize,
    /// A nested run ends once it has halved the volume this often for each axis, and a few times more.
    pub levels_per_axis: usize,
    /// A nested run whose ln Z is below this is the answer, unconverged.
    pub hopeless_below: f64,
}

impl Effort {
    /// The default effort times a `factor`, by which the cost also grows.
    pub fn times(factor: f64) -> Self {
        Self {
            live_points: (512.0 * factor).max(64.0) as usize,
            tolerance: 0.015 / factor.sqrt(),
            attempts: 4,
            rounds: 30,
            // That leaves less than double precision can tell apart.
            levels_per_axis: 60,
            hopeless_below: f64::NEG_INFINITY,
        }
    }

    /// This effort, but where it would work on, it returns unconverged with a wider error.
    pub fn quick(self) -> Self {
        Self { attempts: 1, rounds: importance::FEWEST_ROUNDS + 4, levels_per_axis: 5, ..self }
    }
}

impl Default for Effort {
    fn default() -> Self {
        Self::times(1.0)
    }
}

/// The two estimates agree if they are within this many standard errors.
const AGREEMENT: f64 = 3.0;

/// Computes the evidence and samples the posterior.
pub fn evidence(
    integrand: &mut dyn Integrand,
    effort: Effort,
    random: &mut Stream,
) -> Result<Evidence, EvidenceError> {
    evidence_near(integrand, &Near::default(), effort, random)
}

/// As [`evidence`], for a narrow peak of which some coordinates can be guessed. Peaks far from the
/// `guess` are left out.
pub fn evidence_near(
    integrand: &mut dyn Integrand,
    guess: &Near,
    effort: Effort,
    random: &mut Stream,
) -> Result<Evidence, EvidenceError> {
    let (mut known, mut calls): (Option<Mixture>, _) = (None, 0);
    for attempt in 0.. {
        let mut narrowed = Narrowed::new(integrand, guess);
        let mut search = Problem { rough: attempt == 0, ..Problem::new(&mut narrowed) };
        let mut run = nested::run(&mut search, effort, attempt, random)?;
        calls += search.calls;
        run.points = narrowed.widened(&run.points).into_owned();
        if run.complete && run.estimate.ln_z < effort.hopeless_below {
            let nested::Run { estimate, points: samples, weights, .. } = run;
            return Ok(Evidence {
                estimate,
                check: estimate,
                converged: false,
                samples,
                weights,
                calls,
            });
        }
        let mut problem = Problem::new(integrand);
        let mut mixture =
            importance::first_mixture(&problem.axes, &run.points, &run.weights, random);
        if let Some(known) = known {
            mixture.merge(known);
        }
        let mut sampler = Importance::new(mixture);
        let precise = sampler.sharpen(&mut problem, effort, attempt, random)?;
        calls += problem.calls;
        let (mut estimate, check) = (sampler.estimate(), run.estimate);
        let gap = (estimate.ln_z - check.ln_z).abs();
        let agreed = gap <= AGREEMENT * estimate.error.hypot(check.error);
        let converged = precise && agreed && run.complete;
        if converged || attempt + 1 >= effort.attempts {
            let (mut samples, mut ln_weights) = sampler.samples();
            if ln_sum_exp(&ln_weights) == f64::NEG_INFINITY {
                (estimate, samples) = (check, run.points);
                ln_weights = run.weights.iter().map(|weight| weight.ln()).collect();
            } else if !converged {
                // An error that a few draws carry is itself uncertain.
                estimate.error = (2.0 * estimate.error).hypot(if agreed { 0.0 } else { gap });
            }
            let weights = normalised(&ln_weights);
            return Ok(Evidence { estimate, check, converged, samples, weights, calls });
        }
        known = Some(sampler.mixture);
    }
    unreachable!("the last attempt returns")
}

/// The integrand as the stages see it: counted, and free of NaN.
struct Problem<'a> {
    axes: Vec<Axis>,
    integrand: &'a mut dyn Integrand,
    rough: bool,
    calls: usize,
    not_numbers: usize,
}

impl<'a> Problem<'a> {
    /// The integrand gets at most this many points at a time, which keeps its arrays in cache.
    const BATCH: usize = 512;

    fn new(integrand: &'a mut dyn Integrand) -> Self {
        Self { axes: integrand.axes(), integrand, rough: false, calls: 0, not_numbers: 0 }
    }

    fn ln_likelihood(&mut self, points: &Points) -> Result<Vec<f64>, EvidenceError> {
        let count = points.count();
        let mut all = Vec::with_capacity(count);
        for start in (0..count).step_by(Self::BATCH) {
            let batch =
                (count > Self::BATCH).then(|| points.slice(start..count.min(start + Self::BATCH)));
            let batch = batch.as_ref().unwrap_or(points);
            let values = match self.rough {
                true => self.integrand.rough_ln_likelihood(batch),
                false => self.integrand.ln_likelihood(batch),
            };
            all.extend(values.ok_or(EvidenceError::Stopped)?);
        }
        self.calls += count;
        for value in &mut all {
            if value.is_nan() {
                self.not_numbers += 1;
                *value = f64::NEG_INFINITY;
            } else if *value == f64::INFINITY {
                return Err(EvidenceError::Infinite);
            }
        }
        Ok(all)
    }
}
