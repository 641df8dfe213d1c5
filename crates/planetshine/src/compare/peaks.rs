//! The search for a narrow peak that nested sampling may have missed.
//!
//! A strong signal has a narrow peak among broad false ones. Most of those have the right time of
//! periastron, and the companion on the other side of the star, since a tide is nearly the same on
//! both. So the fullest model climbs from every model's best sample and from its mirror image, and hops
//! on from the highest summits for as long as they fit badly. As the fit improves, the noise is
//! measured again, and any transit shapes are drawn again.

use std::sync::Arc;

use planetshine_sampling::Stream;
use rand::RngExt;
use rayon::prelude::*;

use super::climb::{Climber, Summit};
use super::red_noise::NoisePosterior;
use super::start::Start;
use super::study::Study;
use super::view::View;
use crate::likelihood::{Resolution, Signal};
use crate::model::Values;
use crate::{Error, Result};

/// The steps of a first climb, and of one to the top.
const STEPS: (usize, usize) = (12, 80);
/// The hops in a round.
const HOPS: usize = 16;
/// The rounds with no gain after which hopping ends, and the most times that the noise is measured.
const PATIENCE: usize = 4;
const MOST_STAGES: usize = 8;
/// The summits that are kept, and the difference in height that tells two apart.
const KEPT: (usize, f64) = (3, 0.5);
/// A gain in ln L that is worth another round or stage.
const GAIN: f64 = 3.0;
/// The loss in ln Z for which new trials are given up.
const STRAYED: f64 = 10.0;

/// The highest peaks of one model.
#[derive(Clone)]
pub(super) struct Peaks {
    pub starts: Vec<Start>,
    pub view: View,
    /// The noise that the highest leaves, and a rough ln Z for it.
    pub noise: NoisePosterior,
    pub ln_z: f64,
    /// What free harmonics would still gain in ln L, beyond chance.
    pub lack_of_fit: f64,
}

/// What one stage makes of the highest summit.
struct Top {
    values: Values,
    trial: usize,
    residual: Signal,
    /// ln Z less ln L at the summit.
    ln_volume: f64,
}

impl Peaks {
    /// Looks for those of the entry with this index, from some `starts` and at first under this
    /// `noise` and at this `resolution`.
    pub fn search(
        study: &mut Study,
        entry: usize,
        starts: Vec<Start>,
        noise: NoisePosterior,
        resolution: Resolution,
    ) -> Result<Self> {
        study.monitor.stage("Looking for narrow peaks", 0);
        let (random, mirrored) =
            (&mut study.stream("peaks"), starts.iter().map(|start| start.turned(0.5)));
        let mut peaks = Self {
            starts: mirrored.chain(starts.clone()).collect(),
            view: View { resolution, ..study.view.clone() },
            noise,
            ln_z: f64::MIN,
            lack_of_fit: 0.0,
        };
        let (mut has_hopped, mut before) = (false, peaks.clone());
        for stage in 0..MOST_STAGES {
            let top = peaks.climb(study, entry, &mut has_hopped, random);
            if study.monitor.cancelled() {
                return Err(Error::Cancelled);
            }
            let (series, rough) = (&study.series, study.noise.rough());
            let noise = rough.integrate_from_afar(
                series,
                &top.residual,
                Some(&peaks.noise),
                random,
                study.monitor,
            )?;
            let gain = noise.estimate.ln_z - peaks.noise.estimate.ln_z;
            (peaks.ln_z, peaks.noise) = (noise.estimate.ln_z + top.ln_volume, noise);
            if peaks.ln_z < before.ln_z - STRAYED
                && !Arc::ptr_eq(&peaks.view.trials, &before.view.trials)
            {
                return Ok(before);
            }
            let finer = peaks.view.refined(study, entry, &peaks.starts[0], &peaks.noise.kernel);
            before = peaks.clone();
            let is_finer = finer.map(|view| peaks.view = view).is_some();
            if (stage > 0 || study.shapes.is_none()) && gain < GAIN && has_hopped && !is_finer {
                break;
            }
            let shape = (&*peaks.view.trials, top.trial);
            if let Some(trials) =
                study.shapes_beside(entry, &top.values, shape, &peaks.noise, random)?
            {
                peaks.view.trials = Arc::new(trials);
            }
        }
        Ok(peaks)
    }

    /// Climbs from the starts, and hops on unless the noise no longer suits the model.
    fn climb(
        &mut self,
        study: &Study,
        entry: usize,
        has_hopped: &mut bool,
        random: &mut Stream,
    ) -> Top {
        let view = self.view.clone();
        let data = study.fold(&view, &self.noise.kernel);
        Climber::with(study, entry, &view, &data, |climber| {
            let mut summits = climb_from(climber, &self.starts);
            let suited = study.noise.scale.at_best(self.noise.misfit) + 10.0 * GAIN;
            let mut idle = if *has_hopped { PATIENCE - 1 } else { 0 };
            loop {
                let before = summits[0].height;
                self.lack_of_fit = climber.lack_of_fit(&summits[0]);
                let is_done = *has_hopped && (self.lack_of_fit < GAIN || idle == PATIENCE);
                if is_done || climber.fit(&summits[0]) > suited || study.monitor.cancelled() {
                    break;
                }
                (summits, *has_hopped) = (hop(climber, summits, random), true);
                idle = if summits[0].height > before + GAIN { 0 } else { idle + 1 };
            }
            self.starts = summits.iter().map(|summit| climber.start(summit)).collect();
            let (values, trial, residual) = climber.sample(&summits[0]);
            let ln_volume = climber.rough_ln_z(&summits[0]) - climber.fit(&summits[0]);
            Top { values, trial, residual, ln_volume }
        })
    }
}

/// The highest summits above some starts, in order.
pub(super) fn climb_from(climber: &Climber, starts: &[Start]) -> Vec<Summit> {
    let points = starts
        .iter()
        .map(|start| climber.on_best_trial(start.point(climber.integrand.coordinates)));
    highest(climber, points.collect(), Vec::new())
}

/// The highest of some `summits` and of those that a round of hops from them reaches.
pub(super) fn hop(climber: &Climber, summits: Vec<Summit>, random: &mut Stream) -> Vec<Summit> {
    let starts = Vec::from_iter(summits.iter().map(|summit| climber.start(summit)));
    let hop = |_| {
        let rank = random.random_range(0..starts.len()).min(random.random_range(0..starts.len()));
        starts[rank].hop(climber.integrand.coordinates, random)
    };
    highest(climber, (0..HOPS).map(hop).collect(), summits)
}

fn highest(climber: &Climber, points: Vec<Vec<f64>>, known: Vec<Summit>) -> Vec<Summit> {
    let ranked = |mut all: Vec<Summit>| {
        all.sort_by(|a, b| b.height.total_cmp(&a.height));
        all.dedup_by(|a, b| b.height - a.height < KEPT.1);
        all.truncate(KEPT.0);
        all
    };
    let first = ranked(points.into_par_iter().map(|point| climber.climb(point, STEPS.0)).collect());
    let top = first.into_par_iter().map(|summit| match summit.is_top {
        true => summit,
        false => climber.climb(summit.point, STEPS.1),
    });
    ranked(top.chain(known).collect())
}
