//! One Metropolis–Hastings chain and its history.

use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};

use super::proposal::{LEAST_URGENCY, Position, Proposal};
use super::{Draws, Failure, Peak, Sketch, Target};
use crate::Stream;

/// The share of the groups that a move changes is tuned to give this acceptance.
const WANTED_ACCEPTANCE: f64 = 0.36;
const LEAST_ACCEPTANCE: f64 = 0.15;
const LEAST_REACH: f64 = 0.02;
/// What a sketch moves needs only this share of its moves on the target.
const SKETCHED_SHARE: f64 = 0.15;
const STEPS_BETWEEN_CHECKS: usize = 32;

pub(super) struct Chain<S> {
    /// The coordinates, the extras and the logarithm of the density.
    state: Vec<f64>,
    dimensions: usize,
    /// For moves on the target, and on its sketch.
    reaches: [Reach; 2],
    /// Every `stride`th state. When `capacity` are held, every other one is dropped.
    history: Vec<f64>,
    stride: usize,
    capacity: usize,
    steps: usize,
    random: Stream,
    scratch: S,
}

/// The chance that a move changes the most urgent group, and how moves have fared since it was set.
#[derive(Clone, Copy)]
struct Reach {
    chance: f64,
    moves: f64,
    /// Moves beyond a wall cost next to nothing, and so do not count against the reach.
    judged: f64,
    accepted: f64,
}

impl Reach {
    fn new(chance: f64) -> Self {
        Self { chance, moves: 0.0, judged: 1.0, accepted: 0.0 }
    }

    fn accepts(&mut self, ln_ratio: f64, ln_correction: f64, random: &mut Stream) -> bool {
        let accepted = is_accepted(ln_ratio + ln_correction, random);
        self.moves += 1.0;
        self.judged += f64::from(ln_ratio.is_finite());
        self.accepted += f64::from(accepted);
        accepted
    }

    fn tuned(self) -> Self {
        if self.moves == 0.0 {
            return self;
        }
        let miss = self.accepted / self.judged - WANTED_ACCEPTANCE;
        let miss = f64::min(miss, self.accepted / self.moves - LEAST_ACCEPTANCE);
        Self::new((self.chance * (3.0 * miss).exp()).clamp(LEAST_REACH, 1.0 / LEAST_URGENCY))
    }
}

fn is_accepted(ln_ratio: f64, random: &mut Stream) -> bool {
    ln_ratio > -random.sample::<f64, _>(Exp1)
}

/// Fills `state` for a point, and returns the logarithm of its density.
fn evaluate<T: Target>(
    target: &T,
    point: &[f64],
    state: &mut Vec<f64>,
    scratch: &mut T::Scratch,
) -> f64 {
    state.clear();
    let ln_density = target.ln_density(point, state, scratch);
    state.splice(..0, point.iter().copied());
    state.push(ln_density);
    ln_density
}

impl<S: Default + Send> Chain<S> {
    /// Starts at a random point about the peak, or nearer to it if that one is far down the slope.
    pub fn start<T: Target<Scratch = S>>(
        target: &T,
        peak: &Peak,
        proposal: &Proposal,
        capacity: usize,
        mut random: Stream,
    ) -> Result<Self, Failure> {
        let dimensions = peak.point.len();
        let (mut state, mut scratch) = (Vec::new(), S::default());
        let top = evaluate(target, &peak.point, &mut state, &mut scratch);
        if !top.is_finite() {
            return Err(Failure::NoStart);
        }
        let (mut trial, mut point, mut spread) = (Vec::new(), peak.point.clone(), 1.5);
        while spread > 1e-3 {
            let offsets: Vec<f64> =
                (0..dimensions).map(|_| spread * random.sample::<f64, _>(StandardNormal)).collect();
            proposal.to_point(&offsets, &mut point);
            if evaluate(target, &point, &mut trial, &mut scratch)
                > top - 10.0 - 3.0 * dimensions as f64
            {
                state = trial;
                break;
            }
            spread *= 0.8;
        }
        Ok(Self {
            state,
            dimensions,
            reaches: [Reach::new(0.3); 2],
            history: Vec::new(),
            stride: 2,
            capacity,
            steps: 0,
            random,
            scratch,
        })
    }

    pub fn advance<T: Target<Scratch = S>>(
        &mut self,
        target: &T,
        sketch: Option<&Sketch<S>>,
        proposal: &Proposal,
        steps: usize,
    ) -> Result<(), Failure> {
        let mut point = self.state[..self.dimensions].to_vec();
        let mut here: Position = proposal.position(&point);
        let (mut there, mut trial) = (here.clone(), Vec::new());
        let groups = target.groups();
        let is_sketched = |axis: usize| sketch.is_some_and(|sketch| sketch.knows[axis]);
        let urgency =
            proposal.urgency(&groups, |axis| if is_sketched(axis) { SKETCHED_SHARE } else { 1.0 });
        let sketch = sketch
            .map(|sketch| (sketch, proposal.urgency(&groups, |axis| f64::from(is_sketched(axis)))));
        for step in 0..steps {
            if step % STEPS_BETWEEN_CHECKS == 0 && target.interrupted() {
                return Err(Failure::Interrupted);
            }
            let sketch = sketch.as_ref().filter(|_| step % 2 == 1);
            let ln_correction = match sketch {
                Some((sketch, urgency)) => -self.roam(sketch, proposal, urgency, &here, &mut there),
                None => proposal.propose(
                    &here,
                    &mut there,
                    (self.reaches[0].chance, &urgency),
                    &mut self.random,
                ),
            };
            proposal.to_point(&there.offsets, &mut point);
            let ln_ratio = evaluate(target, &point, &mut trial, &mut self.scratch)
                - self.state[self.state.len() - 1];
            let accepted = match sketch {
                Some(_) => is_accepted(ln_ratio + ln_correction, &mut self.random),
                None => self.reaches[0].accepts(ln_ratio, ln_correction, &mut self.random),
            };
            if accepted {
                std::mem::swap(&mut self.state, &mut trial);
                std::mem::swap(&mut here, &mut there);
            }
            self.record();
        }
        // Tuning between stretches leaves each stretch a true Markov chain.
        self.reaches = self.reaches.map(Reach::tuned);
        Ok(())
    }

    /// Samples the `sketch` from `start` to `end`, and returns how much its log-density rose.
    fn roam(
        &mut self,
        sketch: &Sketch<S>,
        proposal: &Proposal,
        urgency: &[f64],
        start: &Position,
        end: &mut Position,
    ) -> f64 {
        let (mut point, mut next) = (self.state[..self.dimensions].to_vec(), start.clone());
        let before = (sketch.ln_density)(&point, &mut self.scratch);
        let (mut height, reach) = (before, &mut self.reaches[1]);
        end.clone_from(start);
        for _ in 0..sketch.moves {
            let ln_correction =
                proposal.propose(end, &mut next, (reach.chance, urgency), &mut self.random);
            proposal.to_point(&next.offsets, &mut point);
            let trial = (sketch.ln_density)(&point, &mut self.scratch);
            if reach.accepts(trial - height, ln_correction, &mut self.random) {
                std::mem::swap(end, &mut next);
                height = trial;
            }
        }
        height - before
    }

    fn record(&mut self) {
        self.steps += 1;
        if !self.steps.is_multiple_of(self.stride) {
            return;
        }
        self.history.extend_from_slice(&self.state);
        if self.history.len() == self.capacity * self.state.len() {
            let kept = self.history.chunks_exact(self.state.len()).skip(1).step_by(2);
            self.history = kept.flatten().copied().collect();
            self.stride *= 2;
        }
    }

    /// The chains' histories without their first `warm_up` share, cut to an even length.
    pub fn gather(chains: &[Self], warm_up: f64) -> Draws {
        let width = chains[0].state.len();
        let held = chains[0].history.len() / width;
        let skipped = held - ((1.0 - warm_up) * held as f64 / 2.0) as usize * 2;
        let column = |index: usize| {
            let mut column = Vec::with_capacity(chains.len() * (held - skipped));
            for chain in chains {
                column.extend(chain.history[skipped * width + index..].iter().step_by(width));
            }
            column
        };
        Draws {
            chains: chains.len(),
            coordinates: (0..chains[0].dimensions).map(column).collect(),
            extras: (chains[0].dimensions..width - 1).map(column).collect(),
            ln_density: column(width - 1),
        }
    }
}
