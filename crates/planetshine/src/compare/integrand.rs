//! One model's likelihood over the sampler's standard space.

use planetshine_sampling::{Axis, Integrand, Points, Summary};
use planetshine_simd::{column, ln, normal_cdf};

use super::coordinates::{Coordinates, Placed};
use super::focus::Equations;
use crate::Monitor;
use crate::likelihood::{
    Amplitudes, Batch, Compressed, Curves, Evaluation, NoiseScale, Orders, Products, Signal,
};
use crate::model::{Model, Orbits, Physics, System, Values};

/// Samples with their fits.
pub(super) struct Scored {
    pub values: Values,
    pub trials: Vec<usize>,
    pub misfit: Vec<f64>,
    /// χ² without the dips.
    pub smooth_misfit: Vec<f64>,
    /// ln of the likelihood times every weight and Jacobian.
    pub ln_integrand: Vec<f64>,
    pub curves: Option<Curves>,
}

pub(super) struct ModelIntegrand<'a> {
    pub coordinates: &'a Coordinates<'a>,
    /// The least χ² so far, and where it was.
    pub best: (f64, Vec<f64>),
    model: &'a Model,
    data: &'a dyn Compressed,
    noise: &'a NoiseScale,
    monitor: &'a dyn Monitor,
    orders: Orders,
    rough_orders: Orders,
    /// For each term: the index of its scale, and whether it is a companion's own light.
    term_scales: Vec<Option<usize>>,
    is_companion_light: Vec<bool>,
}

impl<'a> ModelIntegrand<'a> {
    pub fn new(
        model: &'a Model,
        coordinates: &'a Coordinates<'a>,
        data: &'a dyn Compressed,
        noise: &'a NoiseScale,
        monitor: &'a dyn Monitor,
    ) -> Self {
        let (physics, middle) = (model.host.options.physics, model.median());
        let (mut term_scales, mut is_companion_light) = (Vec::new(), Vec::new());

        for (index, orbits) in model.orbits(&middle).iter().enumerate() {
            for effect in &model.companions[index].kind.effects {
                let parameter = effect
                    .scale(&model.context(index))
                    .and_then(|(name, _)| model.index(index, name));
                let scale = coordinates
                    .scales
                    .iter()
                    .position(|(scale, _)| Some(scale.parameter) == parameter);
                for _ in effect.amplitudes(&System::new(model, index, &middle, orbits), 0) {
                    term_scales.push(scale);
                    is_companion_light.push(effect.is_companion_light());
                }
            }
        }
        let circular = |accuracy: f64| {
            let effects = model.companions.iter().flat_map(|companion| &companion.kind.effects);
            effects.map(|effect| effect.harmonics(physics, accuracy)).max().unwrap_or(0)
        };
        let orders = Orders::new(circular, data.signal(), data.is_quadrature());
        // With too few nodes, a quadrature's χ² is no sum of squares, and has false minima.
        let rough_orders = match data.is_quadrature() {
            true => orders.clone(),
            false => Orders::rough(circular, data.signal()),
        };
        Self {
            coordinates,
            best: (f64::INFINITY, Vec::new()),
            model,
            data,
            noise,
            monitor,
            orders,
            rough_orders,
            term_scales,
            is_companion_light,
        }
    }

    /// Evaluates the model at some points, with its `curves` if they are wanted.
    pub fn score(&self, points: &Points, curves: bool) -> Scored {
        self.score_to(&self.orders, points, curves)
    }

    /// What the model leaves of the data at each point, and the χ² of that.
    pub fn residuals(&self, points: &Points) -> (Vec<Signal>, Vec<f64>) {
        let Scored { trials, curves, misfit, .. } = self.score(points, true);
        (curves.map_or(Vec::new(), |curves| self.data.residuals(&trials, &curves)), misfit)
    }

    /// How far ln L at some points may be off for the harmonics that the data cannot hold: by as
    /// much as the last rung changes it.
    pub fn truncation_error(&self, points: &Points) -> f64 {
        let Some(top) = self.data.top_rung() else { return 0.0 };
        let [whole, less] = [top, top - 1]
            .map(|rung| self.score_to(&self.orders.up_to(rung), points, false).misfit);
        let [whole, less] = [whole, less].map(|misfit| self.noise.ln_likelihood(&misfit));
        Summary::of(&column!(whole, less => (whole - less).abs()))
            .map_or(0.0, |change| change.median)
    }

    fn score_to(&self, orders: &Orders, points: &Points, curves: bool) -> Scored {
        let Placed { mut values, orbits, epoch_phases, trials, ln_weight } =
            self.coordinates.place(points);
        let evaluation = self.data.evaluate(
            &Batch {
                systems: &self.systems(&values, &orbits),
                epoch_phases: &epoch_phases,
                trials: &trials,
            },
            orders,
        );
        let no_signal: Vec<f64> = trials.iter().map(|&trial| self.data.misfit(trial)).collect();
        let jacobian = self.focus(points, &mut values, &orbits, &evaluation, &no_signal);

        let batch = Batch {
            systems: &self.systems(&values, &orbits),
            epoch_phases: &epoch_phases,
            trials: &trials,
        };
        let amplitudes = self.amplitudes(&values, batch.systems);
        let mut misfit = no_signal;
        for (products, amplitudes) in evaluation.products.iter().zip(&amplitudes.channels) {
            misfit = add_terms(misfit, products, amplitudes, &Vec::from_iter(0..amplitudes.len()));
        }
        let smooth_misfit = misfit.clone();
        self.data.add_dips(&batch, &evaluation, &amplitudes, &mut misfit);
        let curves = curves.then(|| self.data.curves(&batch, &evaluation, &amplitudes));
        let (ln_likelihood, constraint) =
            (self.noise.ln_likelihood(&misfit), self.model.ln_constraint(&values, &orbits));
        let ln_integrand = column!(ln_likelihood, constraint, ln_weight, jacobian => ln_likelihood + constraint + ln_weight + ln(jacobian));
        Scored { values, trials, misfit, smooth_misfit, ln_integrand, curves }
    }

    fn systems<'b>(&'b self, values: &'b Values, orbits: &'b [Orbits]) -> Vec<System<'b>> {
        orbits
            .iter()
            .enumerate()
            .map(|(index, orbits)| System::new(self.model, index, values, orbits))
            .collect()
    }

    fn amplitudes(&self, values: &Values, systems: &[System]) -> Amplitudes {
        let channels = &self.model.host.channels;
        let shares: Vec<_> = (0..channels.len())
            .map(|channel| self.model.uncertain_share(values, channel))
            .collect();
        let channels = channels.iter().zip(&shares).map(|(channel, share)| {
            let terms = systems.iter().flat_map(|system| {
                system
                    .kind()
                    .effects
                    .iter()
                    .flat_map(|effect| effect.amplitudes(system, channel.band))
            });
            terms
                .map(|amplitude| {
                    share.as_ref().map_or(
                        amplitude.clone(),
                        |share| column!(amplitude, share => amplitude * share),
                    )
                })
                .collect()
        });
        Amplitudes {
            channels: channels.collect(),
            shares,
            is_companion_light: self.is_companion_light.clone(),
        }
    }

    /// Sets the scale parameters, and returns the Jacobian of that map.
    fn focus(
        &self,
        points: &Points,
        values: &mut Values,
        orbits: &[Orbits],
        evaluation: &Evaluation,
        no_signal: &[f64],
    ) -> Vec<f64> {
        let scales = &self.coordinates.scales;
        let mut jacobian = vec![1.0; no_signal.len()];
        if scales.is_empty() {
            return jacobian;
        }
        let mut equations = self.equations(values, orbits, evaluation, no_signal);
        if self.model.host.options.physics == Physics::Modern {
            // A heavy companion widens its own orbit, so linearise again about the best values.
            let mut best = Vec::new();
            for (scale, _) in scales {
                values.columns[scale.parameter] =
                    column!(value = scale.value(&equations.next_mean(&best)) => value.max(1e-6));
                best.push(scale.amplitude(&values.columns[scale.parameter]));
            }
            equations = self.equations(values, orbits, evaluation, no_signal);
        }
        let variance = self.noise.best_variances(&equations.misfit);
        let mut drawn = Vec::new();
        for (index, (scale, axis)) in scales.iter().enumerate() {
            let spread =
                column!(variance, pivot = equations.matrix[index][index] => variance / pivot);
            let (value, factor) = scale.draw(
                &column!(z = points.columns[*axis] => normal_cdf(z)),
                &equations.next_mean(&drawn),
                &spread,
            );
            jacobian = column!(jacobian, factor => jacobian * factor);
            drawn.push(scale.amplitude(&value));
            values.columns[scale.parameter] = value;
        }
        jacobian
    }

    /// The eliminated normal equations of the scales, linearised at their present values.
    fn equations(
        &self,
        values: &Values,
        orbits: &[Orbits],
        evaluation: &Evaluation,
        no_signal: &[f64],
    ) -> Equations {
        let (scales, count) = (&self.coordinates.scales, no_signal.len());
        let mut equations = Equations {
            matrix: Vec::new(),
            right: vec![vec![0.0; count]; scales.len()],
            misfit: no_signal.to_vec(),
        };
        for (index, (scale, _)) in scales.iter().enumerate() {
            // A weak pull towards zero keeps a term with no signal at all from dividing by zero.
            let mut row = vec![vec![0.0; count]; index];
            row.push(vec![
                1e-4 * self.noise.best_variance(no_signal[0]) / scale.range().1.powi(2);
                count
            ]);
            equations.matrix.push(row);
        }
        let units: Vec<Vec<f64>> = scales.iter().map(|(scale, _)| column!(unit = scale.amplitude(&values.columns[scale.parameter]) => 1.0 / unit)).collect();
        let unscaled: Vec<usize> =
            (0..self.term_scales.len()).filter(|&term| self.term_scales[term].is_none()).collect();
        for (products, mut slopes) in evaluation
            .products
            .iter()
            .zip(self.amplitudes(values, &self.systems(values, orbits)).channels)
        {
            equations.misfit = add_terms(equations.misfit, products, &slopes, &unscaled);
            let scaled = || {
                self.term_scales
                    .iter()
                    .enumerate()
                    .filter_map(|(term, scale)| Some((term, (*scale)?)))
            };
            scaled().for_each(|(term, scale)| {
                slopes[term] =
                    column!(amplitude = slopes[term], unit = units[scale] => amplitude * unit)
            });
            for (term, row) in scaled() {
                let (slope, right) = (&slopes[term], &mut equations.right[row]);
                *right = column!(right, slope, product = products.with_data[term] => slope.mul_add(product, right));
                for (other, owner) in self.term_scales.iter().enumerate() {
                    let (total, sign) = match *owner {
                        None => (&mut equations.right[row], -1.0),
                        Some(column) if column <= row => (&mut equations.matrix[row][column], 1.0),
                        Some(_) => continue,
                    };
                    *total = column!(total, slope, product = products.pair(term, other), other = slopes[other] => (sign * slope * other).mul_add(product, total));
                }
            }
        }
        equations.eliminate();
        equations
    }
}

/// χ² once some `terms` are taken from the data.
fn add_terms(
    mut misfit: Vec<f64>,
    products: &Products,
    amplitudes: &[Vec<f64>],
    terms: &[usize],
) -> Vec<f64> {
    for (index, &term) in terms.iter().enumerate() {
        let amplitude = &amplitudes[term];
        let mut slope = column!(amplitude, own = products.pair(term, term), data = products.with_data[term] => (0.5 * amplitude).mul_add(own, -data));
        for &other in &terms[..index] {
            slope = column!(slope, product = products.pair(term, other), other = amplitudes[other] => other.mul_add(product, slope));
        }
        misfit = column!(misfit, amplitude, slope => (2.0 * amplitude).mul_add(slope, misfit));
    }
    misfit
}

impl Integrand for ModelIntegrand<'_> {
    fn axes(&self) -> Vec<Axis> {
        self.coordinates.axes.clone()
    }

    fn ln_likelihood(&mut self, points: &Points) -> Option<Vec<f64>> {
        let Scored { misfit, ln_integrand, .. } = self.score(points, false);
        for (sample, (&misfit, value)) in misfit.iter().zip(&ln_integrand).enumerate() {
            if misfit < self.best.0 && value.is_finite() {
                self.best = (misfit, points.point(sample));
            }
        }
        (!self.monitor.cancelled()).then_some(ln_integrand)
    }

    fn rough_ln_likelihood(&mut self, points: &Points) -> Option<Vec<f64>> {
        (!self.monitor.cancelled())
            .then(|| self.score_to(&self.rough_orders, points, false).ln_integrand)
    }
}
