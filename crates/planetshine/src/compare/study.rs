//! What all models of one comparison share: the points, the trials and the first guess at the noise.

use std::borrow::Cow;
use std::sync::Arc;

use planetshine_sampling::{Effort, EvidenceError, Prior, Stream, stream};

use super::coordinates::{any_epoch, is_any_epoch};
use super::red_noise::{NoiseModel, NoisePosterior};
use super::shapes::Shapes;
use super::strays::clip_strays;
use super::table::{self, Hypothesis};
use super::transits::Found;
use super::trials::{Cell, Choice, Trials};
use super::view::View;
use super::waves::{OtherWaves, remove_waves};
use super::{CompareOptions, rivals};
use crate::likelihood::celerite::Kernel;
use crate::likelihood::{Compressed, Folded, Noise, Resolution, Series, WhiteData};
use crate::model::{Companion, Effect, Host, Kind, Model, Physics};
use crate::prepare::Clip;
use crate::search::noise::Window;
use crate::{Error, LightCurve, Monitor, Result, Settings};

/// Outside transits, bins span this share of the period, and at most the second number of days.
const BINS: (f64, f64) = (1.0 / 128.0, 0.5 / 24.0);
/// The same for a series that would still be longer than [`LONG_SERIES`]. A bin is the mean over
/// its span, which keeps 94% of what a fourth harmonic has to tell.
const WIDE_BINS: (f64, f64) = (1.0 / 30.0, 1.55 / 24.0);
const LONG_SERIES: usize = 16_000;
/// Within transits, bins span this share of the ingress.
const TRANSIT_BINS: f64 = 0.1;
/// A bare epoch may be off by this share of the period.
const EPOCH_LEEWAY: f64 = 0.1;
/// Beyond this a/R★, a transit spans fewer than 8 of 256 knots.
const WIDE_ORBIT: f64 = 10.0;
/// The most companions in one comparison.
const MOST_COMPANIONS: usize = 8;

/// One row of the table.
pub(super) struct Entry {
    pub name: String,
    pub hypothesis: Hypothesis,
    /// `None` where there is only noise.
    pub model: Option<Model>,
    /// What the search for its periods adds to ln Z.
    pub ln_search: f64,
}

impl Entry {
    /// Whether any of its companions passes a test.
    pub fn has(&self, test: impl Fn(&Kind) -> bool) -> bool {
        self.model.iter().flat_map(|model| &model.companions).any(|own| test(&own.kind))
    }

    /// Whether it has its companions at the periods themselves.
    pub fn is_at_period(&self) -> bool {
        matches!(self.hypothesis, Hypothesis::Companions(_) | Hypothesis::Binary)
    }

    /// A rough rank of the time that it takes.
    pub fn cost(&self) -> usize {
        let orbit = 100 * usize::from(self.has(|kind| kind.eccentric));
        self.model.as_ref().map_or(usize::MAX, |model| model.parameters.len() + orbit)
    }
}

pub(super) struct Study<'a> {
    pub options: &'a CompareOptions,
    pub monitor: &'a dyn Monitor,
    pub host: Arc<Host>,
    pub series: Series,
    pub entries: Vec<Entry>,
    /// Each companion's period and epoch, and whether it transits.
    pub companions: Vec<Companion>,
    pub noise: NoiseModel,
    /// The noise with no signal, and with the transits and free harmonics taken out.
    pub null: NoisePosterior,
    pub anchor: NoisePosterior,
    /// ln Z of the best model that is known before the table is weighed.
    pub ln_best: f64,
    /// The waves at other periods that were taken out of the data.
    pub other_waves: Option<OtherWaves>,
    /// Each companion's trial periods, and what they make with the transit shapes.
    pub cells: Vec<Vec<Choice<Cell>>>,
    /// Where the shapes of the transits come from, if there are any.
    pub shapes: Option<Shapes>,
    pub view: View,
    pub effort: Effort,
    pub notices: Vec<String>,
    seed: u64,
}

impl<'a> Study<'a> {
    /// Dips at the periods are transits if they pass for such. Where an `earlier` study has fitted them,
    /// they are not, and the points are the same as its own.
    pub fn new(
        curve: &LightCurve,
        earlier: Option<&Study>,
        settings: &'a Settings,
        plugins: &[Arc<dyn Effect>],
        monitor: &'a dyn Monitor,
    ) -> Result<Self> {
        let (options, modern) = (&settings.compare, settings.model.physics == Physics::Modern);
        let periods = settings.model.period_priors()?;
        if periods.len() > MOST_COMPANIONS {
            return Err(Error::Setting(format!("compare takes at most {MOST_COMPANIONS} periods")));
        }
        super::check(options, periods.len(), plugins)?;
        let host = Host::new(curve, settings)?;
        // Dips that were not fitted have one shape in all bands.
        let host =
            Arc::new(Host { frees_limb: earlier.is_some() && host.bands.len() == 1, ..host });
        host.require_star("compare")?;
        let periods = periods
            .into_iter()
            .map(|period| outside_star(&host, period))
            .collect::<Result<Vec<_>>>()?;

        let mut found = Found::nothing(periods.len());
        let (series, other_waves) = match earlier {
            Some(earlier) => (earlier.series.clone(), earlier.other_waves),
            None if !modern => (Series::plain(curve, &host)?, None),
            None => {
                // Waves can hide transits, and transits bend the fit of waves.
                let (mut cleaned, mut other_waves) = steadied(curve, settings, &periods, &[]);
                found = Found::search(&cleaned, settings, monitor)?;
                if found.transits.iter().any(Option::is_some) {
                    (cleaned, other_waves) =
                        steadied(curve, settings, &periods, &found.masks(curve));
                }
                let binned =
                    |bins| Series::binned(&cleaned, &host, bin_rule(&periods, &found, bins));
                let fine = binned(BINS)?;
                (if fine.points() > LONG_SERIES { binned(WIDE_BINS)? } else { fine }, other_waves)
            }
        };
        let companions = companions(curve, &host, &periods, &found, series.reference_time)?;
        let transits: Vec<bool> = companions.iter().map(|companion| companion.transits).collect();
        let names = if options.models.is_empty() {
            table::default_names(settings.model.physics, &transits, plugins)
        } else {
            options.models.clone()
        };
        let entries = table::named(&names, periods.len(), plugins)?
            .into_iter()
            .map(|hypothesis| entry(hypothesis, &host, &companions, options, other_waves));
        let entries = entries.collect::<Result<Vec<_>>>()?;
        check_size(&entries, &series)?;
        let noise = NoiseModel::new(&series, &host.options, options)?;
        let spots = noise.with_two_scales(&series, &host.options)?.with_spots(
            &series,
            &host.options,
            periods[0],
            1.0,
        )?;
        let own = entries.iter().filter_map(|entry| entry.model.as_ref()).flat_map(Model::names);
        let names: Vec<String> = own
            .chain(
                spots
                    .parameters
                    .iter()
                    .chain([&spots.level])
                    .map(|parameter| parameter.name.clone()),
            )
            .collect();
        host.options.check_names(names.iter().map(String::as_str))?;

        monitor.stage("Measuring the noise", 0);
        let random = &mut stream(settings.seed, "study");
        let null =
            noise.rough().integrate_from_afar(&series, &series.flux, None, random, monitor)?;
        // Red noise, transits and the uncertain star leave errors that a finer sampling cannot cut.
        let effort = if modern {
            Effort {
                tolerance: 0.04 / options.effort.sqrt(),
                attempts: if options.effort > 1.0 { 3 } else { 2 },
                rounds: 20,
                ..Effort::times(0.3 * options.effort)
            }
        } else {
            Effort::times(options.effort)
        };
        let trials = Trials::new(
            &[Choice::certain(Cell { frequency: 1.0, width: 0.0 })],
            &Choice::certain(0),
            None,
            random,
        );
        let (anchor, notices) = (
            null.clone(),
            [crate::fit::readings(&host.options, &periods), found.notices.clone()].concat(),
        );
        let mut study = Self {
            view: View {
                trials: Arc::new(trials),
                resolution: first_resolution(&host, &companions),
            },
            options,
            monitor,
            host,
            series,
            entries,
            companions,
            noise,
            ln_best: null.estimate.ln_z,
            other_waves,
            null,
            anchor,
            cells: Vec::new(),
            shapes: None,
            effort,
            notices,
            seed: settings.seed,
        };
        study.choose_trials(&found, random)?;
        Ok(study)
    }

    /// The error of an evidence of the noise, as far as it does not cancel against the anchor's.
    pub fn error_beside_anchor(&self, posterior: &NoisePosterior) -> f64 {
        posterior.estimate.error.hypot(self.anchor.estimate.error)
    }

    /// The stream for one task.
    pub fn stream(&self, task: &str) -> Stream {
        stream(self.seed, task)
    }

    /// The data in this `view` and under this noise.
    pub fn compress<'b>(&'b self, view: &'b View, kernel: &Kernel) -> Box<dyn Compressed + 'b> {
        let modern = self.host.options.physics == Physics::Modern;
        match (&self.series.pieces[..], self.companions.len()) {
            ([piece], 1) if !modern && self.noise.parameters.is_empty() => {
                let frequencies: Vec<f64> =
                    view.trials.list.iter().map(|trial| trial.item.cells[0].frequency).collect();
                let noise = self
                    .noise
                    .scale
                    .best_variance(self.series.noise.powi(2) * self.series.freedom() as f64)
                    .sqrt();
                Box::new(WhiteData::new(
                    piece.time.clone(),
                    &self.series.flux[0],
                    noise,
                    &frequencies,
                ))
            }
            _ => Box::new(self.fold(view, kernel)),
        }
    }

    /// The same, where the noise may be red.
    pub fn fold<'b>(&'b self, view: &'b View, kernel: &Kernel) -> Folded<'b> {
        let with_dips = self.host.options.physics == Physics::Modern;
        Folded::new(&Noise::new(&self.series, kernel), &*view.trials, view.resolution, with_dips)
    }
}

/// Enough knots for the narrowest dip. One that is not seen only rules samples out, and needs few.
fn first_resolution(host: &Host, companions: &[Companion]) -> Resolution {
    let needs_more = |companion: &Companion| {
        companion.transits
            || host
                .a_over_rstar(companion.period_days.quantile(0.5))
                .is_some_and(|a| a > WIDE_ORBIT)
    };
    let most_knots = if companions.iter().any(needs_more) { 512 } else { 256 };
    Resolution { most_knots, most_harmonics: 63 }
}

/// The error for a sampler that found nothing to sample in `what`.
pub(super) fn sampling_failure(what: &str, failure: EvidenceError) -> Error {
    match failure {
        EvidenceError::Stopped => Error::Cancelled,
        other => Error::Setting(format!("{what} is impossible under these priors: {other}")),
    }
}

/// The curve without what neither a companion at these `periods` nor red noise can explain, and the
/// waves among that. The `masks` are left as they are.
fn steadied<'a>(
    curve: &'a LightCurve,
    settings: &Settings,
    periods: &[Prior],
    masks: &[Window],
) -> (Cow<'a, LightCurve>, Option<OtherWaves>) {
    let mut cleaned = Cow::Borrowed(curve);
    if !settings.compare.red_noise {
        return (cleaned, None);
    }
    let mut waves = remove_waves(&mut cleaned, periods, masks);
    // Flares bend the fit of waves too, but stand out only once the waves are gone.
    if settings.input.clip == Clip::Careful && clip_strays(&mut cleaned, periods, masks) {
        waves = waves.or(remove_waves(&mut cleaned, periods, masks));
    }
    (cleaned, waves)
}

/// The prior on a period, less the orbits that lie inside the star.
fn outside_star(host: &Host, period: Prior) -> Result<Prior> {
    let (lo, hi) = period.bounds();
    host.require_outside_star(hi)?;
    let lo = lo.max(host.a_over_rstar(1.0).map_or(0.0, |a| a.powf(-1.5)));
    Ok(match period {
        Prior::Uniform { .. } => Prior::Uniform { lo, hi },
        Prior::LogUniform { .. } => Prior::LogUniform { lo, hi },
        other => other,
    })
}

/// The widest bin at each time.
fn bin_rule(periods: &[Prior], found: &Found, (share, days): (f64, f64)) -> impl Fn(f64) -> f64 {
    let centres = periods.iter().zip(&found.transits).map(|(period, transit)| {
        transit.as_ref().map_or(period.bounds().0, |transit| transit.period_days)
    });
    let widest = centres.fold(days, |widest, period| widest.min(share * period));
    move |time| {
        let near = found.transits.iter().flatten().filter(|transit| {
            let cycles = (time - transit.epoch) / transit.period_days;
            (cycles - cycles.round()).abs() * transit.period_days
                < 0.6 * transit.duration_days + widest
        });
        near.fold(widest, |widest, transit| widest.min(TRANSIT_BINS * transit.ingress_days))
    }
}

/// Each companion with its period and its epoch, and as yet no effects.
fn companions(
    curve: &LightCurve,
    host: &Host,
    periods: &[Prior],
    found: &Found,
    reference_time: f64,
) -> Result<Vec<Companion>> {
    let each =
        periods.iter().zip(&found.transits).enumerate().map(|(index, (&period_days, transit))| {
            let epoch = match (crate::fit::given_epoch(curve, &host.options, index)?, transit) {
                (Some((prior, true)), _) => prior,
                (_, Some(transit)) => any_epoch(transit.epoch, Prior::Fixed(transit.period_days)),
                (Some((bare, false)), None) if host.options.hold_periods => bare,
                (Some((bare, false)), None) => any_epoch(
                    bare.quantile(0.5),
                    Prior::Fixed(2.0 * EPOCH_LEEWAY * period_days.quantile(0.5)),
                ),
                (None, None) => any_epoch(reference_time, period_days),
            };
            let kind = Kind { eccentric: false, effects: Vec::new() };
            Ok(Companion {
                kind,
                period_days,
                epoch,
                transits: transit.is_some(),
                defaults: Vec::new(),
            })
        });
    each.collect()
}

fn entry(
    hypothesis: Hypothesis,
    host: &Arc<Host>,
    companions: &[Companion],
    options: &CompareOptions,
    other_waves: Option<OtherWaves>,
) -> Result<Entry> {
    let name = hypothesis.name();
    let searched = companions.iter().enumerate().filter(|&(index, companion)| match &hypothesis {
        Hypothesis::Null => false,
        Hypothesis::Spots => index == 0,
        Hypothesis::Companions(kinds) => companion.transits || kinds[index].is_body(),
        _ => true,
    });
    let ln_search = searched
        .map(|(_, companion)| options.ln_search(companion.period_days))
        .sum::<Result<_>>()?;
    let each = companions.iter().cloned().enumerate().filter_map(|(index, companion)| {
        let defaults = rivals::STELLAR.to_vec();
        Some(match &hypothesis {
            Hypothesis::Null | Hypothesis::Spots => return None,
            Hypothesis::Companions(kinds) => {
                Ok(Companion { kind: kinds[index].clone(), ..companion })
            }
            Hypothesis::Pulsation => {
                let kind = rivals::pulsation(other_waves.map_or(0, |waves| waves.count));
                Ok(Companion { kind, transits: false, ..companion })
            }
            Hypothesis::Binary => {
                Kind::parse("ecc:RTBE", &[]).map(|kind| Companion { kind, defaults, ..companion })
            }
            Hypothesis::BinaryAtTwice => rivals::binary_at_twice(companion.transits).map(|kind| {
                let period_days =
                    companion.period_days.scaled(2.0).unwrap_or(companion.period_days);
                let unknown =
                    !companion.transits && is_any_epoch(companion.epoch, companion.period_days);
                let epoch = if unknown {
                    any_epoch(companion.epoch.quantile(0.5), period_days)
                } else {
                    companion.epoch
                };
                Companion { kind, defaults, period_days, epoch, ..companion }
            }),
        })
    });
    let companions = each.collect::<Result<Vec<_>>>()?;
    if !companions.is_empty()
        && companions
            .iter()
            .all(|companion| !companion.transits && companion.kind.effects.is_empty())
    {
        return Err(Error::Setting(format!(
            "the model {name} has nothing but transits, and there are none to model at this period"
        )));
    }
    let model =
        (!companions.is_empty()).then(|| Model::new(host.clone(), companions)).transpose()?;
    Ok(Entry { name, hypothesis, model, ln_search })
}

/// Refuses data with no more points than the largest model has parameters.
fn check_size(entries: &[Entry], series: &Series) -> Result<()> {
    // The noise level and the baselines count too.
    let nuisances = 1 + series.points() - series.freedom();
    let free = |entry: &Entry| {
        entry
            .model
            .iter()
            .flat_map(|model| &model.parameters)
            .filter(|parameter| !parameter.prior.is_fixed())
            .count()
    };
    match entries.iter().max_by_key(|entry| free(entry)) {
        Some(largest) if free(largest) + nuisances >= series.points() => Err(Error::Data(format!(
            "{} points are too few for the {} parameters of the model {}",
            series.points(),
            free(largest) + nuisances,
            largest.name
        ))),
        _ => Ok(()),
    }
}
