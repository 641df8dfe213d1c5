//! The shapes of the transits, as a pool that all models share.
//!
//! The pool is drawn by importance sampling, in the coordinates of the fit and starting from its
//! samples. Each shape carries its prior over the density that it was drawn from, so that the sum
//! over the pool is the integral over period, epoch, size, impact parameter, limb darkening and
//! dilution.

use std::sync::Arc;

use planetshine_sampling::{
    Axis, Integrand, Mixture, Points, Prior, Stream, Summary, frugal_evidence, normalised,
};
use planetshine_simd::column;

use super::curves;
use super::study::sampling_failure;
use super::transits::Found;
use super::trials::Choice;
use crate::Result;
use crate::fit::Coordinates;
use crate::fit::signal::Part;
use crate::likelihood::{Series, Signal};
use crate::model::{Companion, Host, Kind, Model, Values};

/// The most components of the first mixture.
const MOST_COMPONENTS: usize = 6;
/// The most rounds of draws.
const MOST_ROUNDS: usize = 20;
/// The parameters that set a transit's shape.
const PINNED: [&str; 10] = [
    "period_days",
    "epoch",
    "radius_ratio",
    "radius_rjup",
    "a_over_rstar",
    "impact",
    "inclination_deg",
    "q1",
    "q2",
    "dilution",
];

/// Shapes of the transits, on circular orbits.
pub(super) struct Pool {
    /// Its free parameters are those that the pool sets.
    model: Arc<Model>,
    values: Values,
    /// What an eccentric orbit adds to every shape.
    bend: Option<Arc<Signal>>,
}

impl Pool {
    /// The pool's column for the parameter of this name, if it sets it.
    pub fn pinned(&self, name: &str) -> Option<usize> {
        self.model.parameters.iter().position(|own| own.name == name && !own.prior.is_fixed())
    }

    pub fn value(&self, column: usize, shape: usize) -> f64 {
        self.values.columns[column][shape]
    }

    pub fn count(&self) -> usize {
        self.values.count()
    }

    /// One shape of the transits, with no bend.
    pub fn circular(&self, series: &Series, shape: usize) -> Signal {
        curves::flux(series, &self.model, &self.values.select(&[shape]), Part::Transit)
    }

    /// The flux with one shape of the transits taken out.
    pub fn without_transits(&self, series: &Series, shape: usize) -> Signal {
        let rest = curves::less(&series.flux, &self.circular(series, shape));
        self.bend.iter().fold(rest, |rest, bend| curves::less(&rest, bend))
    }
}

/// Where pools come from. Its points are the fit's coordinates, less their mean and over their scatter.
pub(super) struct Shapes {
    /// The fit's best shape.
    pub best: Arc<Pool>,
    coordinates: Coordinates,
    scales: Vec<(f64, f64)>,
    /// `None` if the user has fixed the shape.
    mixture: Option<Mixture>,
    bend: Option<Arc<Signal>>,
}

/// ln L of each shape in a pool, or `None` to stop.
pub(super) type Judge<'a> = &'a dyn Fn(Pool) -> Option<Vec<f64>>;

impl Shapes {
    /// For `companions` of which some transit.
    pub fn new(host: Arc<Host>, companions: &[Companion], found: &Found) -> Result<Self> {
        let model = Arc::new(pinned_model(host, companions, found)?);
        let cycles = companions.iter().zip(&found.transits).map(|(companion, transit)| {
            transit.as_ref().map_or(0.0, |transit| {
                ((transit.epoch - companion.epoch.quantile(0.5)) / transit.period_days).round()
            })
        });
        let coordinates = Coordinates::new(&model, &model.parameters, &Vec::from_iter(cycles));
        let samples = samples(&model, found);
        let mut points = Points::empty(coordinates.parameters().count());
        for sample in 0..samples.count() {
            let point = coordinates.encode(&model, &model.parameters, &samples.select(&[sample]));
            points.columns.iter_mut().zip(point).for_each(|(column, x)| column.push(x));
        }
        let scales = points.columns.iter_mut().map(|x| {
            let (mean, sd) = Summary::of(x).map_or((0.0, 1.0), |own| (own.mean, own.sd.max(1e-12)));
            *x = column!(x => (x - mean) / sd);
            (mean, sd)
        });
        let scales: Vec<_> = scales.collect();
        let mixture = (!scales.is_empty()).then(|| {
            let (axes, weights) = (vec![Axis::Normal; scales.len()], vec![1.0; points.count()]);
            Mixture::fit(&axes, &points, &weights, MOST_COMPONENTS)
        });
        let best = Arc::new(Pool { model, values: samples.select(&[found.best]), bend: None });
        Ok(Self { best, coordinates, scales, mixture, bend: None })
    }

    /// Adds this signal to the shapes of all later pools.
    pub fn bend(&mut self, signal: Signal) {
        self.bend = Some(Arc::new(signal));
    }

    /// Draws a pool until its evidence under the `judge` is good to about `tolerance`.
    pub fn draw(
        &mut self,
        judge: Judge,
        tolerance: f64,
        random: &mut Stream,
    ) -> Result<(Arc<Pool>, Vec<Choice<usize>>)> {
        let Some(start) = &self.mixture else { return Ok((self.best.clone(), Choice::certain(0))) };
        let found = frugal_evidence(
            &mut Judged(self, judge),
            Some(start),
            (tolerance, MOST_ROUNDS),
            random,
        )
        .map_err(|failure| sampling_failure("the transit", failure))?;
        let kept = Vec::from_iter((0..found.weights.len()).filter(|&k| found.weights[k] > 0.0));
        let (pool, possible) = self.decode(&found.samples.select(&kept));
        // Models whose phase curve is wrong prefer other shapes, so the pool's fringe counts too.
        let fringe = normalised(&column!(weight = found.weights => 0.5 * weight.ln()));
        let choices = possible.into_iter().enumerate().map(|(item, (place, ln_prior))| {
            let (sample, ln_z) = (kept[place], found.estimate.ln_z);
            let weight = found.weights[sample];
            Choice {
                item,
                ln_weight: weight.ln() + ln_z - (found.ln_likelihood[sample] - ln_prior),
                promise: weight + 0.3 * fringe[sample],
                inclusion: 0.0,
            }
        });
        let choices = choices.collect();
        self.mixture = Some(found.mixture);
        Ok((Arc::new(pool), choices))
    }

    /// The shapes at those points that are possible; and each one's index among the points, with ln
    /// of its prior over the standard normal one.
    fn decode(&self, points: &Points) -> (Pool, Vec<(usize, f64)>) {
        let (model, mut one) = (&self.best.model, Values::default());
        let mut values = Values { columns: vec![Vec::new(); model.parameters.len()] };
        let ln_volume: f64 = self.scales.iter().map(|(_, sd)| sd.ln()).sum();
        let standard = points.ln_prior(&vec![Axis::Normal; self.scales.len()]);
        let possible = standard.iter().enumerate().filter_map(|(index, standard)| {
            let scaled = points.columns.iter().zip(&self.scales);
            let point = Vec::from_iter(scaled.map(|(x, (mean, sd))| mean + sd * x[index]));
            let weight = self.coordinates.decode(model, &model.parameters, &point, &mut one)?;
            values.columns.iter_mut().zip(&one.columns).for_each(|(all, one)| all.push(one[0]));
            Some((index, weight.ln_prior + ln_volume - standard))
        });
        let possible = possible.collect();
        (Pool { model: model.clone(), values, bend: self.bend.clone() }, possible)
    }
}

struct Judged<'a>(&'a Shapes, Judge<'a>);

impl Integrand for Judged<'_> {
    fn axes(&self) -> Vec<Axis> {
        vec![Axis::Normal; self.0.scales.len()]
    }

    fn ln_likelihood(&mut self, points: &Points) -> Option<Vec<f64>> {
        let (pool, possible) = self.0.decode(points);
        let mut all = vec![f64::NEG_INFINITY; points.count()];
        if !possible.is_empty() {
            for ((index, ln_prior), fit) in possible.into_iter().zip(self.1(pool)?) {
                all[index] = fit + ln_prior;
            }
        }
        Some(all)
    }
}

/// Bare companions on circular orbits, with all that does not shape a transit held at its median.
fn pinned_model(host: Arc<Host>, companions: &[Companion], found: &Found) -> Result<Model> {
    let bare = |companion: &Companion| Companion {
        kind: Kind { eccentric: false, effects: Vec::new() },
        ..companion.clone()
    };
    let mut model = Model::new(host, companions.iter().map(bare).collect())?;
    let by_radius = model.parameters.iter().any(|parameter| parameter.base == "radius_rjup");
    for index in 0..model.parameters.len() {
        let base = model.parameters[index].base.as_str();
        let shapes = PINNED.contains(&base) || (by_radius && base == "star_radius");
        if !shapes || found.samples_of(&model, index).is_none() {
            let prior = &mut model.parameters[index].prior;
            *prior = Prior::Fixed(prior.quantile(0.5));
        }
    }
    Ok(model)
}

/// The fit's samples, as values of the `model`.
fn samples(model: &Model, found: &Found) -> Values {
    let mut values = model.median().select(&vec![0; found.count()]);
    let free = model.parameters.iter().enumerate().filter(|(_, own)| !own.prior.is_fixed());
    for (index, parameter) in free {
        let mut own = found.samples_of(model, index).unwrap_or_default().to_vec();
        if let (Some(owner), "epoch") = (parameter.companion, parameter.base.as_str()) {
            // The fit may have counted from another transit than the prior does.
            let period = model.column(&values, owner, "period_days").unwrap_or_default();
            let (zero, centre) = (model.host.time_zero, parameter.prior.quantile(0.5));
            own = column!(own, period => own - zero - period * ((own - zero - centre) / period).round());
        }
        values.columns[index] = own;
    }
    values
}
