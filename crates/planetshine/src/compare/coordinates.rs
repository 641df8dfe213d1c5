//! From the sampler's standard space to a model's parameters.
//!
//! Most parameters have an axis each. The eccentricity and ω share a plane, so that a circular
//! orbit is a point and not a line. The orbital phase is the mean longitude, which unlike the mean
//! anomaly stays well measured as e falls to zero. Periods and transit shapes come from a trial.

use std::f64::consts::FRAC_PI_2;

use planetshine_sampling::{Axis, Points, Prior, Quantiles, pick};
use planetshine_simd::{Table, column, normal_cdf, turns_of};

use super::focus::Scale;
use super::trials::Trials;
use crate::model::{Ceiling, Model, Orbits, Parameter, Values};

const FULL_CIRCLE: Prior = Prior::Uniform { lo: 0.0, hi: 360.0 };

/// Where a parameter's values come from. A number is an axis.
enum Source {
    Constant(f64),
    Axis(usize, Quantiles),
    /// Any angle, in degrees.
    Circle(usize),
    /// The distance from the origin, and the direction, on this axis and the next.
    Radius(usize, Table),
    Direction(usize),
    /// An epoch anywhere in the orbit.
    Longitude(usize),
    /// Set later by [`Scale::draw`].
    Focused(usize),
    Period,
    /// This parameter of the pool of transit shapes.
    Pinned(usize),
}

/// What an axis stands for. A number is a companion, or else a parameter.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Element {
    Trial,
    /// The two axes of the plane of eccentricity and ω.
    Across(usize),
    Along(usize),
    Longitude(usize),
    Parameter(usize),
}

/// The map for one model.
pub(super) struct Coordinates<'a> {
    pub axes: Vec<Axis>,
    /// The parameters that are drawn about their best values, each with its axis.
    pub scales: Vec<(Scale, usize)>,
    pub model: &'a Model,
    sources: Vec<Source>,
    trials: Option<&'a Trials>,
    pub trial_axis: Option<usize>,
    reference_time: f64,
}

/// A batch of samples.
pub(super) struct Placed {
    /// Every parameter; the focused ones are 1.
    pub values: Values,
    pub orbits: Vec<Orbits>,
    pub epoch_phases: Vec<Vec<f64>>,
    pub trials: Vec<usize>,
    /// What multiplies the likelihood: the trial's weight and any Jacobian.
    pub ln_weight: Vec<f64>,
}

/// The prior on an epoch of which nothing is known: one period about a `time`.
pub(super) fn any_epoch(time: f64, period_days: Prior) -> Prior {
    let half = 0.5 * period_days.quantile(0.5);
    Prior::Uniform { lo: time - half, hi: time + half }
}

/// Whether a prior on the epoch leaves the phase free.
pub(super) fn is_any_epoch(epoch: Prior, period_days: Prior) -> bool {
    matches!(epoch, Prior::Uniform { lo, hi } if hi - lo > 0.98 * period_days.quantile(0.5))
}

impl<'a> Coordinates<'a> {
    /// Without `trials`, the map gives plain draws from the prior. Amplitudes are drawn about their
    /// best values if it `is_focused`.
    pub fn new(
        model: &'a Model,
        trials: Option<&'a Trials>,
        reference_time: f64,
        is_focused: bool,
    ) -> Self {
        let mut this = Self {
            axes: Vec::new(),
            scales: Vec::new(),
            model,
            sources: Vec::new(),
            trials,
            trial_axis: None,
            reference_time,
        };
        if trials.is_some_and(|trials| trials.list.len() > 1) {
            this.trial_axis = Some(this.add(Axis::Normal));
        }
        for (index, parameter) in model.parameters.iter().enumerate() {
            let source = this.source(index, parameter, is_focused);
            this.sources.push(source);
        }
        if this.axes.is_empty() {
            this.add(Axis::Normal);
        }
        this
    }

    fn add(&mut self, axis: Axis) -> usize {
        self.axes.push(axis);
        self.axes.len() - 1
    }

    fn source(&mut self, index: usize, parameter: &Parameter, is_focused: bool) -> Source {
        let (model, prior) = (self.model, parameter.prior);
        let pinned = self.trials.and_then(|trials| trials.pool.as_ref()?.pinned(&parameter.name));
        let owner = parameter.companion.unwrap_or_default();
        let prior_of = |name| model.index(owner, name).map(|index| model.parameters[index].prior);
        let in_plane = prior_of("omega_deg") == Some(FULL_CIRCLE)
            && prior_of("eccentricity").is_some_and(|e| !e.is_fixed());
        if prior.is_fixed() || !has_effect(model, parameter) {
            return Source::Constant(prior.quantile(0.5));
        }
        match (pinned, parameter.base.as_str()) {
            (Some(column), _) => Source::Pinned(column),
            (_, "period_days") if self.trials.is_some() => Source::Period,
            (_, "epoch") if is_any_epoch(prior, model.companions[owner].period_days) => {
                Source::Longitude(self.add(Axis::Periodic))
            }
            (_, "eccentricity") if in_plane => {
                // The distance r of a point in a normal plane has the distribution 1 − exp(−r²/2).
                let quantiles = Table::new(0.0, 6.0, 1200, |r| {
                    prior.quantile(-(-0.5 * r * r).exp_m1()).min(0.9999)
                });
                self.axes.extend([Axis::Normal; 2]);
                Source::Radius(self.axes.len() - 2, quantiles)
            }
            (_, "omega_deg") if in_plane => Source::Direction(self.axes.len() - 2),
            _ if prior == FULL_CIRCLE => Source::Circle(self.add(Axis::Periodic)),
            _ => {
                let axis = self.add(Axis::Normal);
                let context = model.context(owner);
                let mut scales = context
                    .companion
                    .kind
                    .effects
                    .iter()
                    .filter_map(|effect| effect.scale(&context));
                let power = scales.find(|(name, _)| {
                    *name == parameter.base && parameter.ceiling.is_none() && is_focused
                });
                match power.and_then(|(_, power)| Scale::new(index, power, prior)) {
                    Some(scale) => {
                        self.scales.push((scale, axis));
                        Source::Focused(axis)
                    }
                    None => Source::Axis(axis, Quantiles::new(prior)),
                }
            }
        }
    }

    /// What each axis stands for. They are the same with and without focus.
    pub fn elements(&self) -> Vec<Element> {
        let mut all = vec![Element::Trial; self.axes.len()];
        for (index, (source, own)) in self.sources.iter().zip(&self.model.parameters).enumerate() {
            let owner = own.companion.unwrap_or_default();
            match *source {
                Source::Radius(axis, _) => all[axis] = Element::Across(owner),
                Source::Direction(axis) => all[axis + 1] = Element::Along(owner),
                Source::Longitude(axis) => all[axis] = Element::Longitude(owner),
                Source::Axis(axis, _) | Source::Circle(axis) | Source::Focused(axis) => {
                    all[axis] = Element::Parameter(index)
                }
                Source::Constant(_) | Source::Period | Source::Pinned(_) => {}
            }
        }
        all
    }

    /// One point less another, the short way round any circle.
    pub fn apart(&self, point: &[f64], other: &[f64]) -> Vec<f64> {
        let each = point.iter().zip(other).map(|(x, y)| x - y).zip(&self.axes);
        each.map(|(by, &axis)| if axis == Axis::Periodic { by - by.round() } else { by }).collect()
    }

    /// The number of parameters that are free and have an effect.
    pub fn free_parameters(&self) -> usize {
        self.sources.iter().filter(|source| !matches!(source, Source::Constant(_))).count()
    }

    pub fn place(&self, points: &Points) -> Placed {
        let (model, count) = (self.model, points.count());
        let (trials, within): (Vec<usize>, Vec<f64>) = match self.trials.zip(self.trial_axis) {
            Some((trials, axis)) => column!(z = points.columns[axis] => normal_cdf(z))
                .into_iter()
                .map(|place| trials.at(place))
                .unzip(),
            None => (vec![0; count], vec![0.0; count]),
        };
        let columns =
            self.sources.iter().zip(&model.parameters).map(|(source, parameter)| {
                self.column(source, parameter, points, &trials, &within)
            });
        let mut values = Values { columns: columns.collect() };
        let mut ln_weight =
            self.trials.map_or_else(|| vec![0.0; count], |all| pick(&all.ln_factors, &trials));
        for index in 0..model.parameters.len() {
            if let Some(ceiling) = self.ceiling(index, &values) {
                values.columns[index] =
                    column!(ceiling, share = values.columns[index] => ceiling * share);
            }
        }
        for companion in (0..model.companions.len()).filter(|&companion| self.is_pinned(companion))
        {
            self.keep_duration(companion, &mut values, &mut ln_weight);
        }
        let orbits = model.orbits(&values);
        let epoch_phases = (0..orbits.len())
            .map(|companion| self.epoch_phase(companion, &orbits[companion], points, &mut values))
            .collect();
        Placed { values, orbits, epoch_phases, trials, ln_weight }
    }

    fn column(
        &self,
        source: &Source,
        parameter: &Parameter,
        points: &Points,
        trials: &[usize],
        within: &[f64],
    ) -> Vec<f64> {
        let axis = |index: usize| &points.columns[index];
        let chosen = || trials.iter().filter_map(|&trial| Some(&self.trials?.list[trial].item));
        match *source {
            Source::Constant(value) => vec![value; trials.len()],
            Source::Focused(_) | Source::Longitude(_) => vec![1.0; trials.len()],
            Source::Axis(index, ref quantiles) => quantiles.at(axis(index)),
            Source::Circle(index) => {
                column!(turns = axis(index) => 360.0 * (turns - turns.floor()))
            }
            Source::Radius(index, ref quantiles) => {
                column!(r = column!(x = axis(index), y = axis(index + 1) => x.mul_add(x, y * y).sqrt()) => quantiles.at(r))
            }
            Source::Direction(index) => column!(x = axis(index), y = axis(index + 1) => {
                let turns = turns_of(y, x);
                360.0 * (turns - turns.floor())
            }),
            Source::Period => {
                let cells =
                    chosen().map(|trial| trial.cells[parameter.companion.unwrap_or_default()]);
                cells
                    .zip(within)
                    .map(|(cell, within)| 1.0 / (cell.frequency + within * cell.width))
                    .collect()
            }
            Source::Pinned(column) => {
                let pool = self
                    .trials
                    .and_then(|trials| trials.pool.as_ref())
                    .expect("a pinned parameter has a pool");
                // At twice the period, a dip of the same length takes an orbit twice as wide.
                let doubled = self.model.index(0, "depth_difference").is_some()
                    && ["period_days", "a_over_rstar"].contains(&parameter.base.as_str());
                chosen()
                    .map(|trial| pool.value(column, trial.shape) * if doubled { 2.0 } else { 1.0 })
                    .collect()
            }
        }
    }

    /// What the prior of a parameter is a share of. A pinned orbit has no size until it has an
    /// eccentricity, so [`Self::keep_duration`] allows for that ceiling.
    pub fn ceiling(&self, index: usize, values: &Values) -> Option<Vec<f64>> {
        let parameter = &self.model.parameters[index];
        let is_set = matches!(self.sources[index], Source::Pinned(_))
            || (parameter.ceiling == Some(Ceiling::Periastron)
                && self.is_pinned(parameter.companion?));
        self.model.ceiling(index, values).filter(|_| !is_set)
    }

    /// The mean longitude of a companion in the first sample: the inverse of [`Self::epoch_phase`].
    pub fn longitude(&self, companion: usize, orbits: &Orbits, values: &Values) -> f64 {
        let get = |name| self.model.column(values, companion, name).map(|column| column[0]);
        let phase = get("epoch")
            .zip(get("period_days"))
            .map_or(0.0, |(epoch, period)| (epoch - self.reference_time) / period);
        let turns = phase
            - get("omega_deg")
                .map_or(0.0, |omega| orbits.conjunction_turns[0] + omega / 360.0 - 0.25);
        turns - turns.round()
    }

    fn is_pinned(&self, companion: usize) -> bool {
        self.model
            .index(companion, "a_over_rstar")
            .is_some_and(|index| matches!(self.sources[index], Source::Pinned(_)))
    }

    /// The pool's transits are those of circular orbits. An eccentric orbit has the same transit
    /// at the a/R★ that gives the same duration, and is weighted by the change in its prior.
    fn keep_duration(&self, companion: usize, values: &mut Values, ln_weight: &mut [f64]) {
        let model = self.model;
        let [Some(size), Some(e), Some(omega)] =
            ["a_over_rstar", "eccentricity", "omega_deg"].map(|name| model.index(companion, name))
        else {
            return;
        };
        let count = values.count();
        let impact = model
            .column(values, companion, "impact")
            .map_or_else(|| vec![0.0; count], <[f64]>::to_vec);
        let k = model
            .column(values, companion, "radius_ratio")
            .map_or_else(|| vec![0.1; count], <[f64]>::to_vec);
        let (circular, prior, below_ceiling) = (
            values.columns[size].clone(),
            model.parameters[size].prior,
            model.parameters[e].ceiling.is_some(),
        );
        for sample in 0..count {
            let (a, b, e) = (circular[sample], impact[sample], values.columns[e][sample]);
            let chord = ((1.0 + k[sample]).powi(2) - b * b).sqrt();
            let nearness =
                (1.0 + e * values.columns[omega][sample].to_radians().sin()) / (1.0 - e * e);
            let sine = chord / (a * a - b * b).sqrt();
            let angle = sine.asin() * nearness * nearness * (1.0 - e * e).sqrt();
            let (sin, cos) = angle.sin_cos();
            let distance = (b * b + (chord / sin).powi(2)).sqrt();
            let stretched = distance * nearness;
            let slope = (angle * cos / sin) / (sine.asin() * (1.0 - sine * sine).sqrt() / sine)
                * (1.0 - (b / distance).powi(2))
                / (1.0 - (b / a).powi(2));
            let jacobian =
                slope * stretched / a / if below_ceiling { 1.0 - 1.0 / stretched } else { 1.0 };
            if angle < FRAC_PI_2 && jacobian > 0.0 {
                values.columns[size][sample] = stretched;
                ln_weight[sample] +=
                    jacobian.ln() + prior.ln_density(stretched) - prior.ln_density(a);
            } else {
                ln_weight[sample] = f64::NEG_INFINITY;
            }
        }
    }

    /// The phase of conjunction at the reference time. Sets the epoch if the longitude was drawn.
    fn epoch_phase(
        &self,
        companion: usize,
        orbits: &Orbits,
        points: &Points,
        values: &mut Values,
    ) -> Vec<f64> {
        let index = |name| {
            self.model.index(companion, name).expect("every companion has a period and an epoch")
        };
        let (epoch, period, reference) =
            (index("epoch"), &values.columns[index("period_days")], self.reference_time);
        let Source::Longitude(axis) = self.sources[epoch] else {
            return column!(epoch = values.columns[epoch], period => (epoch - reference) / period);
        };
        let phase = match self.model.column(values, companion, "omega_deg") {
            None => points.columns[axis].clone(),
            Some(omega) => {
                column!(longitude = points.columns[axis], conjunction = orbits.conjunction_turns, omega => {
                    let turns = longitude + conjunction + omega * (1.0 / 360.0) - 0.25;
                    turns - turns.round_ties_even()
                })
            }
        };
        values.columns[epoch] = column!(phase, period => phase.mul_add(period, reference));
        phase
    }
}

/// Whether a parameter changes the flux. Those of the star and the orbit do not where there is no
/// body, as in a pulsating star or an absent companion.
pub(super) fn has_effect(model: &Model, parameter: &Parameter) -> bool {
    let is_body =
        |companion: &crate::model::Companion| companion.transits || companion.kind.is_body();
    match parameter.companion.map(|index| &model.companions[index]) {
        None => model.companions.iter().any(is_body),
        Some(companion) if companion.kind.effects.is_empty() => companion.transits,
        Some(companion) => is_body(companion) || !parameter.base.contains("inclination"),
    }
}
