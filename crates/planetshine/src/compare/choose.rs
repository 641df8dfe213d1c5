//! Choosing the trials, and the noise at which every model starts.

use std::sync::Arc;

use planetshine_sampling::{Prior, Stream, stream};

use super::curves;
use super::periods::{Scan, best_frequency};
use super::red_noise::NoisePosterior;
use super::shapes::{Pool, Shapes};
use super::study::Study;
use super::table::Hypothesis;
use super::transits::Found;
use super::trials::{Cell, Choice, Trials, thin};
use super::weigh::{Depth, weigh};
use crate::Result;
use crate::fit::signal::Part;
use crate::likelihood::celerite::Kernel;
use crate::likelihood::{Compressed, Folded, Noise, Resolution, Series, Signal};
use crate::model::Values;

/// The most trial periods, and the most transit shapes.
const TRIALS: (usize, usize) = (128, 256);
/// The gain in ln Z that earns the red noise its second scale.
const SECOND_SCALE: f64 = 2.0;
/// The pilot's noise becomes the anchor unless free harmonics fit better by this much in ln Z.
const POOR_PILOT: f64 = 20.0;
/// The error of ln Z from a pool of transit shapes: for the pilot, and at the default effort.
const POOL_TOLERANCE: (f64, f64) = (0.3, 0.04);

impl Study<'_> {
    /// Sets the trials, and the noise at which each model starts.
    pub fn choose_trials(&mut self, found: &Found, random: &mut Stream) -> Result<()> {
        self.monitor.stage("Scanning the periods", 0);
        let transiting = self.companions.iter().any(|companion| companion.transits);
        self.shapes = transiting
            .then(|| Shapes::new(self.host.clone(), &self.companions, found))
            .transpose()?;
        let signal = self.shapes.as_ref().map_or_else(
            || self.series.flux.clone(),
            |shapes| shapes.best.without_transits(&self.series, 0),
        );
        let periods: Vec<Prior> = self
            .companions
            .iter()
            .zip(&found.transits)
            .map(|(companion, transit)| {
                transit
                    .as_ref()
                    .map_or(companion.period_days, |transit| Prior::Fixed(transit.period_days))
            })
            .collect();
        if transiting {
            self.anchor = self.noise.rough().integrate_from_afar(
                &self.series,
                &signal,
                None,
                random,
                self.monitor,
            )?;
        }
        let mut cells = self.scan(&periods, &self.anchor.kernel, &signal, random)?;
        if !self.noise.parameters.is_empty() {
            // A signal passes for red noise until it is taken out.
            let noise = Noise::new(&self.series, &self.anchor.kernel);
            let rest = cells.iter().fold(signal.clone(), |rest, cells| {
                noise.without_harmonics(best_frequency(cells), &rest)
            });
            self.anchor = self.noise.rough().integrate_from_afar(
                &self.series,
                &rest,
                Some(&self.anchor),
                random,
                self.monitor,
            )?;
            self.add_scale(&rest, random)?;
            cells = self.scan(&periods, &self.anchor.kernel, &signal, random)?;
        }
        self.cells = cells;
        let (series, kernel) = (self.series.clone(), self.anchor.kernel);
        self.view.trials =
            Arc::new(self.draw_trials(&series, &kernel, POOL_TOLERANCE.0, random)?);
        Ok(())
    }

    /// Free harmonics fit some of the noise, and leave the eclipses in it. What the fullest model
    /// leaves is a better guess at it, and so at which transit shapes count.
    pub fn follow_pilot(&mut self) -> Result<()> {
        let companions = self.entries.iter().filter_map(|entry| match &entry.hypothesis {
            Hypothesis::Companions(kinds) => {
                Some((entry, kinds.iter().all(|kind| !kind.eccentric)))
            }
            _ => None,
        });
        let pilot = companions.max_by_key(|&(entry, is_circular)| (is_circular, entry.cost()));
        let is_needed = self.shapes.is_some() || !self.noise.parameters.is_empty();
        let mut series = self.series.clone();
        if let Some((pilot, _)) = pilot.filter(|_| is_needed) {
            let data = self.compress(&self.view, &self.anchor.kernel);
            let found = weigh(self, pilot, &*data, Depth::Pilot)?;
            drop(data);
            if let Some(model) = &pilot.model {
                let eclipses = curves::flux(&series, model, &found.best, Part::Eclipse);
                series.flux = curves::less(&series.flux, &eclipses);
            }
            self.ln_best = self.ln_best.max(found.estimate.ln_z);
            if found.noise.estimate.ln_z > self.anchor.estimate.ln_z - POOR_PILOT {
                self.anchor = found.noise;
            }
        }
        if self.shapes.is_some() {
            let (kernel, random) = (self.anchor.kernel, &mut self.stream("shapes"));
            self.view.trials =
                Arc::new(self.draw_trials(&series, &kernel, self.pool_tolerance(), random)?);
        }
        Ok(())
    }

    fn pool_tolerance(&self) -> f64 {
        POOL_TOLERANCE.1 / self.options.effort.sqrt()
    }

    /// New shapes for orbits like that of one sample of an entry, which has these `values` at one of
    /// these `trials`. Free harmonics cannot follow a tide at periastron, and no circular transit is
    /// lopsided. `None` unless every companion transits.
    pub fn shapes_beside(
        &mut self,
        entry: usize,
        values: &Values,
        (trials, trial): (&Trials, usize),
        noise: &NoisePosterior,
        random: &mut Stream,
    ) -> Result<Option<Trials>> {
        let (Some(model), Some(pool), Some(shapes), true) = (
            &self.entries[entry].model,
            &trials.pool,
            &mut self.shapes,
            self.companions.iter().all(|companion| companion.transits),
        ) else {
            return Ok(None);
        };
        let mut series = self.series.clone();
        let [whole, transits] =
            [Part::Whole, Part::Transit].map(|part| curves::flux(&series, model, values, part));
        let circular = pool.circular(&series, trials.list[trial].item.shape);
        shapes.bend(curves::less(&curves::centred_transits(&series, model, values), &circular));
        series.flux = curves::less(&series.flux, &curves::less(&whole, &transits));
        self.draw_trials(&series, &noise.kernel, self.pool_tolerance(), random).map(Some)
    }

    /// Gives every model a second scale of red noise, if what the signals leave calls for it.
    fn add_scale(&mut self, rest: &Signal, random: &mut Stream) -> Result<()> {
        let (series, monitor) = (&self.series, self.monitor);
        let noise = self.noise.with_two_scales(series, &self.host.options)?;
        let rough = noise.rough();
        let mut anchor = rough.integrate_from_afar(series, rest, None, random, monitor)?;
        if let Some(start) = rough.with_slower_scale(series, rest, &self.anchor, &anchor, random) {
            let slower = rough.integrate(series, rest, Some(&start), random, monitor)?;
            if slower.estimate.ln_z > anchor.estimate.ln_z {
                anchor = slower;
            }
        }
        if anchor.estimate.ln_z > self.anchor.estimate.ln_z + SECOND_SCALE {
            self.null = rough.integrate_twice(series, &series.flux, &anchor, random, monitor)?;
            self.ln_best = self.null.estimate.ln_z;
            (self.noise, self.anchor) = (noise, anchor);
        }
        Ok(())
    }

    /// The cells for each of the `periods`, each with the best harmonics of those before it gone.
    pub fn scan(
        &self,
        periods: &[Prior],
        kernel: &Kernel,
        signal: &Signal,
        random: &mut Stream,
    ) -> Result<Vec<Vec<Choice<Cell>>>> {
        if let [Prior::Fixed(period)] = *periods {
            return Ok(vec![Choice::certain(Cell { frequency: 1.0 / period, width: 0.0 })]);
        }
        let (noise, mut rest) = (Noise::new(&self.series, kernel), signal.clone());
        let count = (TRIALS.0 as f64 * self.options.effort.sqrt().min(8.0)) as usize;
        let each = periods.iter().map(|&period| {
            let cells = Scan::new(&noise, &rest).cells(period, count, random, self.monitor)?;
            rest = noise.without_harmonics(best_frequency(&cells), &rest);
            Ok(cells)
        });
        each.collect()
    }

    /// Makes trials of the cells and of any transit shapes, which are drawn by how well each fits
    /// the `series` beside free harmonics.
    fn draw_trials(
        &mut self,
        series: &Series,
        kernel: &Kernel,
        tolerance: f64,
        random: &mut Stream,
    ) -> Result<Trials> {
        let Some(shapes) = &mut self.shapes else {
            return Ok(Trials::new(&self.cells, &Choice::certain(0), None, random));
        };
        let best =
            self.cells.iter().map(|cells| Cell { frequency: best_frequency(cells), width: 0.0 });
        let best: Vec<_> = best.map(Choice::certain).collect();
        let noise = Noise::new(series, kernel);
        let judge = |pool: Pool| {
            let each: Vec<_> = (0..pool.count()).flat_map(Choice::certain).collect();
            let all = Trials::new(&best, &each, Some(Arc::new(pool)), &mut stream(0, "unused"));
            let folded = Folded::new(&noise, &all, Resolution::LEAST, false);
            let misfits =
                (0..each.len()).map(|shape| folded.misfit(shape) - folded.explained(shape));
            let fits = self.noise.scale.ln_likelihood(&Vec::from_iter(misfits));
            (!self.monitor.cancelled()).then_some(fits)
        };
        let (pool, shapes) = shapes.draw(&judge, tolerance, random)?;
        let shapes = thin(shapes, (TRIALS.1 as f64 * self.options.effort.sqrt()) as usize, random);
        Ok(Trials::new(&self.cells, &shapes, Some(pool), random))
    }
}
