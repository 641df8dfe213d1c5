//! Markov chain Monte Carlo that tunes itself and stops by itself.
//!
//! A [`Peak`] climbs to the mode of a [`Target`] and measures its width. [`sample`] starts chains
//! there and learns a likeness of the target from their history: a linear map, curves along bent
//! ridges, and a mixture of normal distributions for each group of coordinates. Most moves redraw
//! some groups from that likeness, so that accepted points are nearly independent. The chains run
//! until [`Diagnostics`] pass for every reported quantity.
//!
//! A costly target can offer a [`Sketch`] of itself. Every other step is then many moves on the
//! sketch, whose end is accepted or refused as one (Liu's surrogate transition), so the draws stay exact.

mod bend;
mod chain;
mod diagnostics;
mod mixture;
mod peak;
mod proposal;

use rayon::prelude::*;

pub use diagnostics::{Diagnoser, Diagnostics};
pub use peak::Peak;

use chain::Chain;
use diagnostics::effective_size;
use proposal::Proposal;

/// The share of each chain that is thrown away as warm-up. The longer one is taken if what it leaves
/// is worth more, as when the proposal learned of a tail only late.
const WARM_UP: f64 = 0.25;
const LONG_WARM_UP: f64 = 0.5;
/// The proposal is learned again whenever the chains have grown by this factor.
const RELEARN_GROWTH: f64 = 1.5;

/// Chains that stop within so many steps gain nothing from a sketch.
const SKETCH_FROM: usize = 3000;

/// A density on real coordinates.
pub trait Target: Sync {
    /// Memory that one chain reuses from call to call.
    type Scratch: Default + Send;

    /// The logarithm of the density, up to a constant. NaN counts as −∞. By-products that are
    /// pushed onto the empty `extras`, the same number each time, are kept with the draws.
    fn ln_density(&self, point: &[f64], extras: &mut Vec<f64>, scratch: &mut Self::Scratch) -> f64;

    /// Sets of coordinates whose dependence may be far from linear. Each coordinate is in one. If a
    /// set lies along a curved ridge, its first coordinate should run along that.
    fn groups(&self) -> Vec<Vec<usize>>;

    /// The quantities that must converge, with one value for each draw.
    fn reported(&self, draws: &Draws) -> Vec<Vec<f64>> {
        draws.coordinates.clone()
    }

    /// A much cheaper density that is nearly this one where the `draws` lie.
    fn sketch(&self, _draws: &Draws) -> Option<Sketch<'_, Self::Scratch>> {
        None
    }

    /// Whether to give up at once. Chains ask every few dozen steps.
    fn interrupted(&self) -> bool {
        false
    }
}

/// The logarithm of a density, up to a constant.
pub type LnDensity<'a, S> = Box<dyn Fn(&[f64], &mut S) -> f64 + Sync + 'a>;

/// A cheap stand-in for a [`Target`].
pub struct Sketch<'a, S> {
    /// Its density.
    pub ln_density: LnDensity<'a, S>,
    /// For each coordinate, whether it has the target's dependence on that.
    pub knows: Vec<bool>,
    /// The moves on it that make one step.
    pub moves: usize,
}

/// When to stop, and how many chains to run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Goal {
    /// The number of chains, at least 2.
    pub chains: usize,
    /// R̂ must fall below this.
    pub rhat: f64,
    /// The effective sample size must reach this.
    pub ess: f64,
    /// No chain takes more steps than this.
    pub max_steps: usize,
}

/// Points of several chains. Each column holds the first chain, then the second, and so on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draws {
    /// The number of chains, which are equally long.
    pub chains: usize,
    /// One column for each coordinate.
    pub coordinates: Vec<Vec<f64>>,
    /// One column for each of the target's by-products.
    pub extras: Vec<Vec<f64>>,
    /// The logarithm of the density.
    pub ln_density: Vec<f64>,
}

/// A finished run.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// The draws after warm-up.
    pub draws: Draws,
    /// The target's reported quantities.
    pub reported: Vec<Vec<f64>>,
    /// The diagnostics of each of those, unless it is constant.
    pub diagnostics: Vec<Option<Diagnostics>>,
    /// The worst of them.
    pub worst: Diagnostics,
    /// Whether they meet the goal.
    pub converged: bool,
    /// The steps of each chain, warm-up included.
    pub steps: usize,
}

/// Why a run gave no draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// There is nowhere to start.
    #[error("the density is zero or NaN at the starting point")]
    NoStart,
    /// The target asked to stop.
    #[error("interrupted")]
    Interrupted,
}

/// Samples `target` around `peak` until the goal is met or the steps run out. `progress` hears the
/// least effective sample size so far. The number of threads does not change the result.
pub fn sample<T: Target>(
    target: &T,
    peak: &Peak,
    goal: Goal,
    seed: u64,
    mut progress: impl FnMut(f64),
) -> Result<Run, Failure> {
    let groups = target.groups();
    let mut random = crate::stream(seed, "mcmc proposal");
    let mut proposal = Proposal::around(peak, &groups, &mut random);
    let capacity = (8.0 * goal.ess / goal.chains as f64).max(512.0) as usize * 2;
    let start = |index| {
        Chain::start(
            target,
            peak,
            &proposal,
            capacity,
            crate::stream(seed, &format!("mcmc chain {index}")),
        )
    };
    let mut chains = (0..goal.chains).map(start).collect::<Result<Vec<_>, _>>()?;
    let (mut steps, mut learned_at, mut sketch) = (0, 0, None);
    let mut next = 200 + 10 * peak.point.len();
    loop {
        let more = next.min(goal.max_steps.max(64)) - steps;
        chains
            .par_iter_mut()
            .try_for_each(|chain| chain.advance(target, sketch.as_ref(), &proposal, more))?;
        steps += more;
        let (history, late) = (Window::of(&chains, WARM_UP), Window::of(&chains, LONG_WARM_UP));
        let best = if late.least() > history.least() { &late } else { &history };
        let mut least = best.least();
        let exhausted = steps >= goal.max_steps;
        if least >= goal.ess || exhausted {
            let run = judge(target, &best.draws, goal, steps);
            if run.converged || exhausted {
                return Ok(run);
            }
            least = run.worst.ess;
        }
        progress(least);
        if steps as f64 >= RELEARN_GROWTH * learned_at as f64 {
            proposal = proposal
                .learn(&history.draws.coordinates, &history.sizes, &groups, &mut random)
                .unwrap_or(proposal);
            if steps >= SKETCH_FROM {
                sketch = target.sketch(&late.draws).or(sketch);
            }
            learned_at = steps;
        }
        // The proposal improves as it goes, so the size grows faster than the length.
        next = (steps as f64 * (goal.ess / least).powf(0.7).clamp(1.15, RELEARN_GROWTH)).ceil()
            as usize;
    }
}

/// The draws after a warm-up, with each coordinate's effective size.
struct Window {
    draws: Draws,
    sizes: Vec<f64>,
}

impl Window {
    fn of<S: Default + Send>(chains: &[Chain<S>], warm_up: f64) -> Self {
        let draws = Chain::gather(chains, warm_up);
        let sizes = draws.coordinates.iter().map(|column| effective_size(column, 2 * chains.len()));
        Self { sizes: sizes.collect(), draws }
    }

    fn least(&self) -> f64 {
        self.sizes.iter().copied().fold(f64::INFINITY, f64::min)
    }
}

fn judge<T: Target>(target: &T, draws: &Draws, goal: Goal, steps: usize) -> Run {
    let reported = target.reported(draws);
    let diagnoser = Diagnoser::new(draws.chains, draws.ln_density.len() / draws.chains);
    let diagnostics: Vec<_> =
        reported.par_iter().map(|column| diagnoser.diagnose(column)).collect();
    // Chains that never moved have no diagnostics, and have not converged.
    let stuck = Diagnostics { rhat: f64::MAX, ess: 0.0 };
    let worst = diagnostics.iter().flatten().copied().reduce(Diagnostics::worse).unwrap_or(stuck);
    let converged = worst.rhat < goal.rhat && worst.ess >= goal.ess;
    Run { draws: draws.clone(), reported, diagnostics, worst, converged, steps }
}
