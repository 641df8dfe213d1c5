//! The posterior density of a model and its noise, given binned data.

use std::collections::BTreeMap;

use planetshine_sampling::mcmc::{Draws, Peak, Sketch, Target};
use planetshine_sampling::{Prior, stream};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::Process;
use super::coordinates::{Coordinates, ceiling};
use super::data::{Bins, Series};
use super::noise::{Noise, PPM};
use super::signal::{Occultation, Part, Signal, transit_orbit};
use super::sketch::Interpolant;
use crate::model::{
    Columns, Declaration, Model, Orbits, Parameter, STELLAR, System, Values, numbered, settle,
};
use crate::{LightCurve, Monitor, Result};

/// The model's error may be this share of the noise in the mean of all points.
const MODEL_TOLERANCE: f64 = 0.3;

/// However few bins it is evaluated at, a companion costs as much as so many under white noise.
const BINS_A_COMPANION: usize = 1200;
/// A sketch is made if it is this many times cheaper. Its moves take this many likelihoods' time.
const SKETCH_GAIN: usize = 4;
const SKETCH_SPELL: usize = 3;

/// Parameter values by name, which carry a solution from one model to the next.
pub(super) type Estimate = BTreeMap<String, f64>;

/// What every posterior of one fit shares.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub curve: &'a LightCurve,
    pub data: &'a [Series],
    pub monitor: &'a dyn Monitor,
    pub seed: u64,
}

/// A model, and what a fit adds to it for each companion.
#[derive(Clone)]
pub(super) struct Plan {
    pub model: Model,
    /// The periods from the epoch to a transit in the middle of the data.
    pub cycles: Vec<f64>,
    /// The prior on the time of a free occultation, if there is one.
    pub occultations: Vec<Option<Prior>>,
}

/// The sets of parameters that are optimised together, and that the sampler treats as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Block {
    /// Any other parameter of the star or the instruments, by its index.
    Star(usize),
    Limb,
    Process,
    White(usize),
    Timing(usize),
    Shape(usize),
    Light(usize),
    /// How the star's darkening shapes its tide, by the parameter's index. It follows the light.
    Tide(usize),
    Mass(usize),
}

pub(super) struct Posterior<'a> {
    pub problem: Problem<'a>,
    pub model: &'a Model,
    pub bins: &'a [Bins],
    /// The model's parameters, then those of occultations and of the noise.
    pub parameters: Vec<Parameter>,
    pub noise: Noise,
    pub coordinates: Coordinates,
    /// Where each companion's occultation has its time, which its flux ratio follows.
    occultations: Vec<Option<usize>>,
    tolerance: f64,
}

#[derive(Default)]
pub(super) struct Scratch {
    values: Values,
    model: Vec<f64>,
    noise: [Vec<f64>; 2],
}

impl<'a> Posterior<'a> {
    pub fn new(
        problem: Problem<'a>,
        plan: &'a Plan,
        bins: &'a [Bins],
        process: Process,
    ) -> Result<Self> {
        let Plan { model, cycles, .. } = plan;
        let options = &model.host.options;
        let mut parameters = model.parameters.clone();
        let mut occultations = Vec::new();
        for (index, time) in plan.occultations.iter().enumerate() {
            occultations.push(time.map(|_| parameters.len()));
            let Some(time) = *time else { continue };
            let name = |base| numbered(base, index, cycles.len());
            let ratio = Declaration::positive("flux_ratio", Prior::Uniform { lo: 0.0, hi: 1.0 });
            let ratio = settle(options, name("flux_ratio"), "flux_ratio", Some(index), ratio)?;
            let base = "occultation_epoch";
            parameters.push(Parameter {
                name: name(base),
                base: base.to_owned(),
                prior: time,
                ..ratio.clone()
            });
            parameters.push(ratio);
        }
        let noise =
            Noise::new(process, problem.curve, problem.data, bins, options, &mut parameters)?;
        let weight: f64 =
            problem.data.iter().map(|points| points.time.len() as f64 / points.white.powi(2)).sum();
        Ok(Self {
            coordinates: Coordinates::new(model, &parameters, cycles),
            tolerance: MODEL_TOLERANCE / weight.sqrt(),
            problem,
            model,
            bins,
            parameters,
            noise,
            occultations,
        })
    }

    /// The block of each coordinate.
    pub fn blocks(&self) -> Vec<Block> {
        let block = |index: usize| match (
            self.parameters[index].base.as_str(),
            self.parameters[index].companion,
        ) {
            ("period_days" | "epoch" | "occultation_epoch", Some(owner)) => Block::Timing(owner),
            (
                "radius_ratio" | "radius_rjup" | "a_over_rstar" | "impact" | "inclination_deg"
                | "eccentricity" | "omega_deg",
                Some(owner),
            ) => Block::Shape(owner),
            ("mass_mjup", Some(owner)) => Block::Mass(owner),
            (_, Some(owner)) => Block::Light(owner),
            ("q1" | "q2", _) => Block::Limb,
            (base, _) if STELLAR.contains(&base) => Block::Tide(index),
            ("noise_ppm" | "jitter_ppm" | "baseline_ppm", _) => Block::White(index),
            (base, _) if base.starts_with("gp_") => Block::Process,
            _ => Block::Star(index),
        };
        self.coordinates.parameters().map(block).collect()
    }

    /// The one sample at a point.
    pub fn values(&self, point: &[f64]) -> Values {
        let mut values = Values::default();
        self.coordinates.decode(self.model, &self.parameters, point, &mut values);
        values
    }

    pub fn estimate(&self, point: &[f64]) -> Estimate {
        let values = self.parameters.iter().zip(self.values(point).columns);
        values.map(|(parameter, column)| (parameter.name.clone(), column[0])).collect()
    }

    /// A start at an estimate, and in the middle of the prior wherever that is silent.
    pub fn start(&self, estimate: &Estimate) -> Peak {
        let mut values = Values::single(&Vec::from_iter(
            self.parameters.iter().map(|parameter| parameter.prior.quantile(0.5)),
        ));
        for (index, parameter) in self.parameters.iter().enumerate() {
            let middle = values.columns[index][0] * ceiling(self.model, parameter, index, &values);
            let known = estimate.get(&parameter.name).filter(|_| !parameter.prior.is_fixed());
            values.columns[index][0] = known.copied().unwrap_or(middle);
        }
        // The optimiser shortens a width at once, and lengthens it threefold in each iteration.
        let width =
            |index: usize| if self.parameters[index].base.ends_with("epoch") { 1e-3 } else { 0.1 };
        let widths: Vec<f64> = self.coordinates.parameters().map(width).collect();
        Peak::new(self.coordinates.encode(self.model, &self.parameters, &values), &widths)
    }

    /// Climbs along the coordinates whose block is `wanted`.
    pub fn climb(
        &self,
        peak: &mut Peak,
        iterations: usize,
        wanted: impl Fn(Block) -> bool,
    ) -> Result<()> {
        let free: Vec<usize> = self
            .blocks()
            .into_iter()
            .enumerate()
            .filter(|(_, block)| wanted(*block))
            .map(|(axis, _)| axis)
            .collect();
        let (mut extras, mut scratch) = (Vec::new(), Scratch::default());
        let density = |point: &[f64]| {
            extras.clear();
            if self.interrupted() {
                f64::NAN
            } else {
                self.weigh(point, &mut scratch, |orbits, scratch| {
                    self.judge(orbits, &mut extras, scratch)
                })
                .map_or(f64::NEG_INFINITY, |(ln_density, barrier)| ln_density + barrier.ln())
            }
        };
        peak.climb(density, &free, iterations);
        self.problem.monitor.check()
    }

    /// Whether every companion crosses the star at a point.
    pub fn all_transit(&self, point: &[f64]) -> bool {
        let values = self.values(point);
        self.model.orbits(&values).iter().enumerate().all(|(index, orbits)| {
            transit_orbit(&System::new(self.model, index, &values, orbits)).transit().is_some()
        })
    }

    /// A part of the signal of one sample.
    pub fn signal(&self, values: &Values, orbits: &[Orbits], part: Part) -> Signal<'a> {
        let occultation = |first: usize| Occultation {
            epoch: values.columns[first][0],
            flux_ratio: values.columns[first + 1][0],
        };
        let occultations: Vec<_> =
            self.occultations.iter().map(|place| place.map(occultation)).collect();
        Signal::new(self.model, values, orbits, &occultations, part, self.tolerance)
    }

    /// The model of one sample at every bin, segment after segment.
    pub fn model_at_bins(&self, values: &Values) -> Vec<f64> {
        let signal = self.signal(values, &self.model.orbits(values), Part::Whole);
        let mut model = Vec::new();
        for (bins, points) in self.bins.iter().zip(self.problem.data) {
            let first = model.len();
            model.resize(first + bins.time.len(), 1.0);
            signal.add(points.segment, bins.exposures(), &mut model[first..]);
        }
        model
    }

    /// The logarithm of the posterior density at a point, and the barrier there. `ln_likelihood`
    /// finds the sample in the scratch.
    fn weigh(
        &self,
        point: &[f64],
        scratch: &mut Scratch,
        ln_likelihood: impl FnOnce(&[Orbits], &mut Scratch) -> f64,
    ) -> Option<(f64, f64)> {
        let weight =
            self.coordinates.decode(self.model, &self.parameters, point, &mut scratch.values)?;
        let orbits = self.model.orbits(&scratch.values);
        let ln_constraint = Some(self.model.ln_constraint(&scratch.values, &orbits)[0])
            .filter(|ln| ln.is_finite())?;
        Some((weight.ln_prior + ln_constraint + ln_likelihood(&orbits, scratch), weight.barrier))
    }

    /// The log-likelihood at a peak, or the least number if there is none.
    pub fn height(&self, peak: &Peak) -> f64 {
        self.ln_likelihood(&self.values(&peak.point)).max(f64::MIN)
    }

    /// The log-likelihood of one sample.
    pub fn ln_likelihood(&self, values: &Values) -> f64 {
        let scratch = &mut Scratch { values: values.clone(), ..Scratch::default() };
        self.judge(&self.model.orbits(values), &mut Vec::new(), scratch)
    }

    /// The log-likelihood of the sample in `scratch`. It goes to `extras` too, after each
    /// baseline's mean and scatter.
    fn judge(&self, orbits: &[Orbits], extras: &mut Vec<f64>, scratch: &mut Scratch) -> f64 {
        let signal = self.signal(&scratch.values, orbits, Part::Whole);
        let mut total = 0.0;
        for (index, (bins, points)) in self.bins.iter().zip(self.problem.data).enumerate() {
            scratch.model.clear();
            scratch.model.resize(bins.time.len(), 1.0);
            signal.add(points.segment, bins.exposures(), &mut scratch.model);
            let judgement =
                self.noise.judge(index, bins, &scratch.model, &scratch.values, &mut scratch.noise);
            extras.extend(judgement.baseline);
            total += judgement.ln_likelihood;
        }
        extras.push(total);
        total
    }

    /// Every parameter and derived quantity in each draw, by name.
    pub fn columns(&self, draws: &Draws) -> Columns {
        let (count, segments) = (draws.ln_density.len(), self.bins.len());
        let mut values = Values { columns: vec![Vec::with_capacity(count); self.parameters.len()] };
        let (mut point, mut one) = (Vec::new(), Values::default());
        for draw in 0..count {
            point.clear();
            point.extend(draws.coordinates.iter().map(|column| column[draw]));
            self.coordinates.decode(self.model, &self.parameters, &point, &mut one);
            values.columns.iter_mut().zip(&one.columns).for_each(|(all, one)| all.push(one[0]));
        }
        let mut all = self.model.reported(&values);
        for (parameter, column) in
            self.parameters.iter().zip(&values.columns).skip(self.model.parameters.len())
        {
            let shift =
                if parameter.base == "occultation_epoch" { self.model.host.time_zero } else { 0.0 };
            all.push((parameter.name.clone(), column.iter().map(|value| value + shift).collect()));
        }
        let mut derive = |name: String, value: &mut dyn FnMut(usize) -> f64| {
            if all.iter().all(|(known, _)| *known != name) {
                all.push((name, (0..count).map(|draw| value(draw) / PPM).collect()));
            }
        };
        for (companion, first) in self
            .occultations
            .iter()
            .enumerate()
            .filter_map(|(index, first)| Some((index, (*first)?)))
        {
            let ratios = &values.columns[first + 1];
            derive(numbered("eclipse_ppm", companion, self.occultations.len()), &mut |draw| {
                ratios[draw] / (1.0 + ratios[draw])
            });
        }
        let mut random = stream(self.problem.seed, "baselines");
        for segment in 0..segments {
            let name = |base| numbered(base, segment, segments);
            derive(name("noise_ppm"), &mut |draw| self.noise.level(segment, &values, draw)[0]);
            derive(name("jitter_ppm"), &mut |draw| self.noise.level(segment, &values, draw)[1]);
            let (mean, sd) = (&draws.extras[2 * segment], &draws.extras[2 * segment + 1]);
            derive(name("baseline_ppm"), &mut |draw| {
                mean[draw] + sd[draw] * random.sample::<f64, _>(StandardNormal)
            });
        }
        derive("noise_ppm".to_owned(), &mut |draw| {
            let variances =
                (0..segments).map(|segment| self.noise.level(segment, &values, draw)[0].powi(2));
            (variances.sum::<f64>() / segments as f64).sqrt()
        });
        all
    }
}

impl Target for Posterior<'_> {
    type Scratch = Scratch;

    /// The extras are each baseline's mean and scatter, and then the log-likelihood.
    fn ln_density(&self, point: &[f64], extras: &mut Vec<f64>, scratch: &mut Scratch) -> f64 {
        self.weigh(point, scratch, |orbits, scratch| self.judge(orbits, extras, scratch))
            .map_or(f64::NEG_INFINITY, |(ln_density, _)| ln_density)
    }

    fn sketch(&self, draws: &Draws) -> Option<Sketch<'_, Scratch>> {
        let bins: usize = self.bins.iter().map(|bins| bins.time.len()).sum();
        // The process costs a bin about half as much again for each of its parameters.
        let cost = bins * (2 + self.noise.process.names().len()) / 2;
        let gain = Some(cost / (BINS_A_COMPANION * (1 + self.model.companions.len())))
            .filter(|&gain| gain >= SKETCH_GAIN)?;
        let (wanted, count) = (Interpolant::draws_for(bins)?, draws.ln_density.len());
        let draw = |k: usize| {
            self.values(&Vec::from_iter(draws.coordinates.iter().map(|column| column[k])))
        };
        let best =
            (0..count).max_by(|&a, &b| draws.ln_density[a].total_cmp(&draws.ln_density[b]))?;
        let some = Vec::from_iter((0..wanted).map(|k| draw(k * count / wanted)));
        let interpolant = Interpolant::new(self, &draw(best), &some)?;
        let ln_density = move |point: &[f64], scratch: &mut Scratch| {
            let ln_likelihood = |orbits: &[Orbits], scratch: &mut Scratch| {
                interpolant.ln_likelihood(&self.signal(&scratch.values, orbits, Part::Whole))
            };
            self.weigh(point, scratch, ln_likelihood)
                .map_or(f64::NEG_INFINITY, |(ln_density, _)| ln_density)
        };
        let is_signal = |block| !matches!(block, Block::Process | Block::White(_));
        let knows = Vec::from_iter(self.blocks().into_iter().map(is_signal));
        let moves = (SKETCH_SPELL * gain).min(knows.len());
        knows.contains(&true).then(|| Sketch { ln_density: Box::new(ln_density), knows, moves })
    }

    fn groups(&self) -> Vec<Vec<usize>> {
        let mut groups: BTreeMap<Block, Vec<usize>> = BTreeMap::new();
        for (axis, block) in self.blocks().into_iter().enumerate() {
            // With one companion, limb darkening trades with the impact parameter along a curve.
            let joins_shape = block == Block::Limb
                && self.model.companions.len() == 1
                && self.model.host.bands.len() == 1;
            groups.entry(if joins_shape { Block::Shape(0) } else { block }).or_default().push(axis);
        }
        let bases: Vec<&str> = self
            .coordinates
            .parameters()
            .map(|index| self.parameters[index].base.as_str())
            .collect();
        // These two run along ridges, and so lead their groups.
        let follows = |&axis: &usize| !["impact", "day_temperature_k"].contains(&bases[axis]);
        groups.values_mut().for_each(|group| group.sort_by_key(follows));
        groups.into_values().collect()
    }

    fn reported(&self, draws: &Draws) -> Vec<Vec<f64>> {
        self.columns(draws).into_iter().map(|(_, column)| column).collect()
    }

    fn interrupted(&self) -> bool {
        self.problem.monitor.cancelled()
    }
}
