//! The phase search: companions that show only by their light, their tides and the star's beaming.
//!
//! Each round scans the first two harmonics of every period under the star's red noise ([`scan`]),
//! fits the best peak exactly as a first harmonic and as a second ([`waves`], [`evidence`]), reads
//! the fit as three [`effects`], and takes it out of the data. Trends are part of the noise model,
//! so none is fitted first, and none can eat a signal.

pub(crate) mod effects;
mod evidence;
pub(crate) mod grid;
pub(crate) mod response;
mod scan;
pub(crate) mod waves;

use std::f64::consts::{PI, TAU};
use std::ops::RangeInclusive;

use effects::{Effects, SEEN_CHI2};
pub(crate) use evidence::Evidence;
use grid::Grid;
use response::Response;
use scan::{Scan, Scanner};
use waves::HARMONICS;

use super::noise::{Nodes, Noise, Sinusoid, Window};
use super::transit::enough_nodes;
use super::{Candidate, Disposition, Kind, NullTrials, SearchOptions, SearchResult, Searched};
use crate::star::StarOptions;
use crate::vet::{Subject, vet};
use crate::{LightCurve, Monitor, Result, Settings};

const CLASS: &str = "phase";
/// After this many signals that are no planets, the star is too variable to go on.
const MOST_DOUBTFUL: usize = 4;
/// By default there are as many null trials as this many frequencies allow, within these bounds.
const NULL_FREQUENCIES: usize = 20_000_000;
const NULL_TRIALS: (usize, usize) = (12, 100);
/// The most aliases of a peak that are fitted exactly.
const MOST_ALIASES: usize = 12;
/// A transiting companion's phase curve is reported from this signal-to-noise.
const LEAST_KNOWN_SNR: f64 = 4.0;
/// A giant planet on a shorter orbit would fill its Roche lobe, so a lone wave is then a tide.
const ROCHE_PERIOD_DAYS: f64 = 0.6;
/// Spots at other latitudes turn at rates that differ by up to this share.
const SHEAR: f64 = 0.1;

/// What a phase curve is vetted against, besides its own [`Evidence`].
pub(crate) struct Context<'a> {
    pub grid: &'a Grid,
    pub response: &'a Response,
    pub pieces: usize,
    /// The outline of the amplitude spectrum, before any wave that was found is taken out.
    pub summits: Vec<Sinusoid>,
}

/// Searches `curve` outside the transits and eclipses of the `known` companions, and gives those
/// their own phase curves. False-alarm probabilities come from `known_nulls`, if there are any.
pub(crate) fn search(
    curve: &LightCurve,
    settings: &Settings,
    known: &mut [&mut Candidate],
    known_nulls: &[NullTrials],
    monitor: &dyn Monitor,
) -> Result<SearchResult> {
    let options = &settings.search;
    let star = settings.star.resolve(&curve.star)?;
    enough_nodes(curve.points())?;
    let pieces = Nodes::pieces(curve, grid::node_days(options));
    enough_nodes(pieces.iter().map(|piece| piece.time.len()).sum())?;
    let mut notices = Vec::new();
    let grid = Grid::new(curve, &pieces, &star, options, &mut notices)?;
    let response = Response::new(curve, &star)?;
    let masks: Vec<Window> = known.iter().flat_map(|signal| hiding(signal, curve)).collect();
    let given = known_nulls.iter().find(|nulls| nulls.class == CLASS);
    let mut hunt = Hunt {
        curve,
        options,
        star,
        pieces: &pieces,
        grid: &grid,
        context: Context {
            grid: &grid,
            response: &response,
            pieces: pieces.len(),
            summits: Vec::new(),
        },
        nulls: [given.cloned().unwrap_or(NullTrials::none(CLASS, grid.gaussian_tail()))],
        masks,
        lines: Vec::new(),
        blocked: Vec::new(),
    };
    monitor.stage("searching for phase curves", 0);
    for signal in known.iter_mut() {
        hunt.measure_known(signal)?;
    }
    let (mut found, mut candidates, mut periodograms) = (Vec::new(), Vec::new(), Vec::new());
    while found.len() + known.len() < options.max_signals.max(known.len() + 1) {
        monitor.check()?;
        let noise = hunt.noise();
        let series = noise.series(&hunt.masks);
        let scanner = Scanner::new(&series, &grid);
        let scan = scanner.scan(&series, &hunt.blocked)?;
        if found.is_empty() {
            hunt.context.summits = scanner.summits(&scan);
        }
        let Some((per_day, score)) = scan.best() else { break };
        let clear = hunt.nulls[0].false_alarm(score) <= options.max_false_alarm;
        let mut evidence =
            hunt.orbit_of(per_day, &scan, &noise, if clear { MOST_ALIASES } else { 1 })?;
        if clear {
            evidence.find_peaks(&hunt, &series)?;
        }
        let candidate = hunt.assess(&evidence, score, &candidates);
        periodograms.push(scan.periodogram());
        if clear {
            hunt.take_out(&evidence, candidate.disposition);
        }
        found.push((evidence, score));
        candidates.push(candidate);
        let doubtful = candidates.iter().filter(|each| each.disposition != Disposition::Candidate);
        if !clear || doubtful.count() == MOST_DOUBTFUL {
            break;
        }
    }
    let affordable =
        (NULL_FREQUENCIES / grid.frequencies.last()).clamp(NULL_TRIALS.0, NULL_TRIALS.1);
    let trials = options.null_trials.unwrap_or(affordable);
    if given.is_none() && trials > 0 {
        hunt.run_null_trials(trials, settings.seed, monitor)?;
        candidates.clear();
        for (evidence, score) in &found {
            candidates.push(hunt.assess(evidence, *score, &candidates));
        }
    }
    if !response.known {
        notices.push(
            "without --star-mass and --star-radius, phase curves give no masses, and their amplitudes are vetted only loosely".to_owned(),
        );
    }
    let period_days = [grid.periods.lo, grid.periods.hi];
    let searched = Searched {
        period_days,
        phase_period_days: Some(period_days),
        duration_hours: None,
        trial_periods: grid.frequencies.count,
        glitches: 0,
    };
    Ok(SearchResult::new(curve, candidates, searched, hunt.nulls.into(), periodograms, notices))
}

/// The stretches that hide a companion's transits and its eclipses, seen or not.
fn hiding(signal: &Candidate, curve: &LightCurve) -> Vec<Window> {
    let mut trains = signal.trains(curve.time_zero);
    if let ([transits], Some(period)) = (&trains[..], signal.period_days) {
        trains.push(transits.shifted(0.5 * period));
    }
    trains.iter().flat_map(|train| train.windows(curve.time_range())).collect()
}

fn harmonics_of(per_day: f64) -> [f64; HARMONICS] {
    std::array::from_fn(|k| (k + 1) as f64 * per_day)
}

/// A search in progress.
struct Hunt<'a> {
    curve: &'a LightCurve,
    options: &'a SearchOptions,
    star: StarOptions,
    pieces: &'a [Nodes],
    grid: &'a Grid,
    context: Context<'a>,
    nulls: [NullTrials; 1],
    masks: Vec<Window>,
    /// The frequencies that are subtracted, and the bands around them that are searched no more.
    lines: Vec<f64>,
    blocked: Vec<RangeInclusive<f64>>,
}

impl<'a> Hunt<'a> {
    fn noise(&self) -> Noise<'a> {
        Noise::smooth(self.pieces, &self.masks, &self.lines)
    }

    /// Measures a transiting companion's phase curve at its own ephemeris.
    fn measure_known(&mut self, signal: &mut Candidate) -> Result<()> {
        let Some(period) = signal.period_days.filter(|days| self.grid.holds(1.0 / days)) else {
            return Ok(());
        };
        let evidence = Evidence::new(self, &self.noise(), &[1.0 / period], 0)?;
        if evidence.snr() >= LEAST_KNOWN_SNR {
            let zero = TAU * (signal.epoch - self.curve.time_zero - self.grid.centre) / period;
            let effects = Effects::at(&evidence.waves, zero, 0.0);
            signal.phase_curve =
                Some(effects.reported(evidence.snr(), period, self.context.response));
            self.take_out(&evidence, signal.disposition);
        }
        Ok(())
    }

    /// The orbit behind a wave at `per_day`, which may be its first harmonic or its second.
    fn orbit_of(
        &self,
        per_day: f64,
        scan: &Scan,
        noise: &Noise,
        aliases: usize,
    ) -> Result<Evidence> {
        let fit = |per_day| Evidence::new(self, noise, &scan.aliases(per_day, aliases), 3);
        if !self.grid.holds(per_day) {
            return fit(0.5 * per_day);
        }
        let as_first = fit(per_day)?;
        if !self.grid.holds(0.5 * per_day) {
            return Ok(as_first);
        }
        let as_second = fit(0.5 * per_day)?;
        let (above, below) = (as_first.waves[1].chi2(), as_second.waves[0].chi2());
        let (wave, period) = (as_first.waves[0], as_first.period_days());
        let may_be_light = period > ROCHE_PERIOD_DAYS
            && wave.amplitude() - 3.0 * wave.error() < self.context.response.brightest(period);
        let doubled = if above.max(below) >= SEEN_CHI2 {
            below > above
        } else {
            !may_be_light && self.context.response.may_raise(wave.amplitude(), 2.0 * period)
        };
        Ok(if doubled { as_second } else { as_first })
    }

    /// Subtracts a signal from now on. Around a star's own variability there is always more of it.
    fn take_out(&mut self, evidence: &Evidence, disposition: Disposition) {
        let per_day = evidence.per_day;
        let steady = disposition == Disposition::Candidate;
        self.lines.extend(harmonics_of(per_day));
        let resolution = 1.2 / self.grid.piece_days;
        let band = |multiple: f64| {
            let shear = if steady { 0.0 } else { SHEAR * per_day * multiple.min(2.0) };
            multiple * per_day - resolution - shear..=multiple * per_day + resolution + shear
        };
        // A lone wave may be the second harmonic of the rotation.
        let halves = [0.5, 1.5].into_iter().filter(|_| evidence.is_lone_wave());
        let beyond = halves.chain([5.0, 6.0]).filter(|_| !steady);
        self.blocked.extend(harmonics_of(1.0).into_iter().chain(beyond).map(band));
    }

    fn run_null_trials(&mut self, trials: usize, seed: u64, monitor: &dyn Monitor) -> Result<()> {
        let series = self.noise().series(&self.masks);
        let scanner = Scanner::new(&series, self.grid);
        NullTrials::run(&mut self.nulls, trials, seed, monitor, |trial| {
            monitor.check()?;
            // Data that are only inverted have the same periodogram.
            if trial.scramble.is_none() {
                return Ok([None]);
            }
            Ok([scanner.scan(&series.for_trial(trial), &[])?.best().map(|(_, score)| score)])
        })
    }

    /// Measures and vets a signal that was found after the `earlier` ones.
    fn assess(&self, evidence: &Evidence, score: f64, earlier: &[Candidate]) -> Candidate {
        let (period, effects) = (evidence.period_days(), &evidence.effects);
        let turns = effects.zero / TAU;
        let mut candidate = Candidate {
            kind: Kind::Phase,
            period_days: Some(period),
            period_err_days: Some(evidence.period_error(self.grid.spread_days)),
            epoch: self.curve.time_zero + self.grid.centre + (turns - turns.round()) * period,
            epoch_err_days: effects.zero_error.min(PI) / TAU * period,
            snr: evidence.snr(),
            score,
            false_alarm: self.nulls[0].false_alarm(score),
            phase_curve: Some(effects.reported(evidence.snr(), period, self.context.response)),
            ..Candidate::default()
        };
        let tests = vet(&Subject {
            candidate: &candidate,
            earlier: &earlier.iter().collect::<Vec<_>>(),
            later: &[],
            curve: self.curve,
            star: &self.star,
            max_false_alarm: self.options.max_false_alarm,
            transit: None,
            phase: Some((evidence, &self.context)),
        });
        candidate.judge(tests);
        candidate
    }
}
