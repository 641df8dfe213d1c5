//! Finding and fitting the transits that the data show, once for all models.

use crate::fit::{self, FitOptions, Located, Transit};
use crate::model::{Columns, Model, numbered};
use crate::search::noise::Window;
use crate::{Error, LightCurve, Monitor, Result, Settings};

/// The effective sample size of the fit, and its most steps. It need not
/// converge, since it only guides the draws of shapes.
const FIT_SAMPLES: usize = 400;
const FIT_STEPS: usize = 3000;
/// The transits at some of the periods, and the fit's samples of them.
pub(super) struct Found {
    pub transits: Vec<Option<Transit>>,
    pub notices: Vec<String>,
    samples: Columns,
    /// The index of the best sample.
    pub best: usize,
}

impl Found {
    /// No transit at any of `count` periods.
    pub fn nothing(count: usize) -> Self {
        Self { transits: vec![None; count], notices: Vec::new(), samples: Vec::new(), best: 0 }
    }

    /// Looks for a transit at each period, and fits those that are there.
    pub fn search(curve: &LightCurve, settings: &Settings, monitor: &dyn Monitor) -> Result<Self> {
        let fit = FitOptions {
            force: settings.fit.force,
            occultation: Some(false),
            ess: FIT_SAMPLES,
            max_steps: FIT_STEPS,
            ..Default::default()
        };
        let mut settings = Settings { fit, ..settings.clone() };
        let located = match fit::locate(curve, &settings, monitor) {
            // Too few points to see a transit in are still enough to compare.
            Err(Error::Data(_)) => return Ok(Self::nothing(settings.model.periods.len())),
            other => other?,
        };
        let transits: Vec<Option<Transit>> =
            located.transits.iter().map(|found| found.clone().ok()).collect();
        if transits.iter().all(Option::is_none) {
            return Ok(Self::nothing(transits.len()));
        }
        for list in [&mut settings.model.periods, &mut settings.model.epochs] {
            let mut seen = transits.iter().map(Option::is_some);
            list.retain(|_| seen.next().unwrap_or_default());
        }

        let samples = fit::fit_circular(curve, &settings, &located, monitor)?.samples;
        let Located { notices, .. } = located;
        let heights = samples
            .iter()
            .find(|(name, _)| name == "ln_likelihood")
            .map_or(&[][..], |(_, own)| own);
        let best = (0..heights.len()).max_by(|&a, &b| heights[a].total_cmp(&heights[b]));
        Ok(Self { transits, notices, samples, best: best.unwrap_or_default() })
    }

    /// The transits in a curve, and where a circular orbit has its eclipses.
    pub fn masks(&self, curve: &LightCurve) -> Vec<Window> {
        let (first, last) = curve.time_range();
        let each = self.transits.iter().flatten().flat_map(|transit| {
            let half = 0.5 * transit.period_days;
            let [from, to] =
                [first, last].map(|time| ((time - transit.epoch) / half).round() as i64);
            (from..=to).map(move |k| {
                Window::around(transit.epoch + k as f64 * half, 0.6 * transit.duration_days)
            })
        });
        each.collect()
    }

    /// The number of samples.
    pub fn count(&self) -> usize {
        self.samples.first().map_or(0, |(_, column)| column.len())
    }

    /// The fit's samples of a parameter of the `model`, which also has the companions that do not
    /// transit.
    pub fn samples_of(&self, model: &Model, index: usize) -> Option<&[f64]> {
        let parameter = &model.parameters[index];
        let before = |end: usize| self.transits[..end].iter().flatten().count();
        let name = match parameter.companion {
            Some(owner) => self.transits[owner]
                .as_ref()
                .map(|_| numbered(&parameter.base, before(owner), before(self.transits.len())))?,
            None => parameter.name.clone(),
        };
        self.samples.iter().find(|(known, _)| *known == name).map(|(_, column)| column.as_slice())
    }
}
