//! The transit search.
//!
//! Each round scores single events under the star's own noise ([`table`]), folds them at every
//! period ([`fold`], [`sweep`]), settles the best signal ([`polish`], [`signal`]) and masks it.
//! When nothing is left, null trials set the false-alarm probabilities and every signal is vetted
//! with all the others out of the way.

mod climb;
pub(crate) mod events;
mod fold;
pub(crate) mod grid;
pub(crate) mod phases;
mod polish;
mod seed;
pub(crate) mod shape;
mod signal;
pub(crate) mod sweep;
pub(crate) mod table;
pub(crate) mod train;

use events::{Events, Glitch};
use grid::Grid;
pub(crate) use seed::Seed;
use signal::Signal;
pub(crate) use signal::{Evidence, SURE_SNR, mean_dilution};
use sweep::Sweep;
use train::Train;

use super::noise::{Nodes, Noise, Series, Window};
use super::{Disposition, NullTrials, Periodogram, SearchOptions, SearchResult, Searched};
use crate::classifier::Judge;
use crate::star::StarOptions;
use crate::{Error, LightCurve, Monitor, Result, Settings};

/// A single event is reported from this signal-to-noise: the Kepler pipeline's threshold.
pub(crate) const LEAST_SINGLE_SNR: f64 = 7.1;
/// The classes of signal that have their own null trials: all, and those with many transits.
const CLASSES: [&str; 2] = ["transit", "many transits"];
/// After this many rejected signals of few transits, any fainter ones would be as doubtful, and
/// only those with many transits are still looked for.
const MOST_DOUBTFUL: usize = 3;
/// Fewer nodes than this say nothing of the noise.
const FEWEST_NODES: usize = 30;
/// By default there are as many null trials as this many cells allow (about 20 CPU seconds),
/// within these bounds.
const NULL_CELLS: f64 = 4e10;
const NULL_TRIALS: (usize, usize) = (12, 100);

/// Searches `curve`. False-alarm probabilities come from `known_nulls`, if the star has had its
/// null trials already.
pub(crate) fn search(
    curve: &LightCurve,
    settings: &Settings,
    known_nulls: &[NullTrials],
    monitor: &dyn Monitor,
) -> Result<SearchResult> {
    hunt(curve, settings, known_nulls, None, None, monitor)
}

/// As [`search`], with the scores that `judge` gives the peaks.
pub(crate) fn search_judged(
    curve: &LightCurve,
    settings: &Settings,
    known_nulls: &[NullTrials],
    judge: &Judge,
    monitor: &dyn Monitor,
) -> Result<SearchResult> {
    hunt(curve, settings, known_nulls, None, Some(judge), monitor)
}

/// As [`search`], but of the signals that another method found, which come best first.
pub(crate) fn follow_up(
    curve: &LightCurve,
    settings: &Settings,
    seeds: &[Seed],
    monitor: &dyn Monitor,
) -> Result<SearchResult> {
    hunt(curve, settings, &[], Some(seeds), None, monitor)
}

fn hunt(
    curve: &LightCurve,
    settings: &Settings,
    known_nulls: &[NullTrials],
    seeds: Option<&[Seed]>,
    judge: Option<&Judge>,
    monitor: &dyn Monitor,
) -> Result<SearchResult> {
    let options = &settings.search;
    let star = settings.star.resolve(&curve.star)?;
    let mut notices = Vec::new();
    enough_nodes(curve.points())?;
    let grid = Grid::new(curve, &star, options, &mut notices)?;
    let pieces = Nodes::pieces(curve, grid.node_days);
    enough_nodes(pieces.iter().map(|piece| piece.time.len()).sum())?;
    let known = |class: &str| known_nulls.iter().find(|nulls| nulls.class == class).cloned();
    let nulls =
        CLASSES.map(|class| known(class).unwrap_or(NullTrials::none(class, grid.gaussian_tail())));
    let mut hunt = Hunt {
        curve,
        options,
        judge,
        star,
        pieces: &pieces,
        time_range: curve.time_range(),
        nulls,
        grid,
        signals: Vec::new(),
        glitches: Vec::new(),
        periodograms: Vec::new(),
        trial_periods: 0,
    };
    let noise = match seeds {
        Some(seeds) => hunt.follow_all(seeds, monitor)?,
        None => hunt.find_all(monitor)?,
    };
    let trials = if known_nulls.is_empty() { hunt.null_trial_count() } else { 0 };
    if trials > 0 {
        hunt.run_null_trials(trials, settings.seed, monitor)?;
    }
    // A lone signal was already vetted with no other in the way.
    if trials > 0 || hunt.signals.len() > 1 {
        hunt.vet_again(noise, monitor)?;
    }
    Ok(hunt.into_result(notices))
}

pub(crate) fn enough_nodes(count: usize) -> Result<()> {
    if count >= FEWEST_NODES {
        return Ok(());
    }
    Err(Error::Data(format!(
        "a search needs at least {FEWEST_NODES} points, with those under 10 minutes apart counted as one; there are {count}"
    )))
}

fn sweep(
    series: &Series,
    grid: &Grid,
    judge: Option<&Judge>,
    monitor: &dyn Monitor,
) -> Result<Sweep> {
    let rescore = |train: &Train, own| judge.map_or(own, |judge| judge.score(series, train, own));
    Sweep::run(series, grid, &rescore, monitor)
}

/// A search in progress.
struct Hunt<'a> {
    curve: &'a LightCurve,
    options: &'a SearchOptions,
    judge: Option<&'a Judge>,
    star: StarOptions,
    pieces: &'a [Nodes],
    time_range: (f64, f64),
    grid: Grid,
    nulls: [NullTrials; 2],
    /// In the order found.
    signals: Vec<Signal>,
    /// Those of the latest round.
    glitches: Vec<Glitch>,
    periodograms: Vec<Periodogram>,
    trial_periods: usize,
}

impl<'a> Hunt<'a> {
    /// The stretches that hide the clear signals whose places in the list pass `chosen`.
    fn masks(&self, chosen: impl Fn(usize) -> bool) -> Vec<Window> {
        let signals =
            self.signals.iter().enumerate().filter(|(k, signal)| signal.clear && chosen(*k));
        signals.flat_map(|(_, signal)| signal.masks(self.time_range)).collect()
    }

    fn lines_per_day(&self) -> Vec<f64> {
        self.signals.iter().flat_map(|signal| signal.lines_per_day.clone()).collect()
    }

    /// Finds signal after signal, and returns the noise that is left.
    fn find_all(&mut self, monitor: &dyn Monitor) -> Result<Noise<'a>> {
        let mut noise = Noise::fit(self.pieces, &[], &[]);
        while self.signals.len() < self.options.max_signals {
            monitor.stage(&format!("searching for signal {}", self.signals.len() + 1), 0);
            let (series, events) = self.without_glitches(&noise, self.masks(|_| true));
            let sweep = sweep(&series, &self.grid, self.judge, monitor)?;
            drop(series);
            self.glitches = events.glitches;
            self.periodograms.push(sweep.periodogram(&self.grid));
            self.trial_periods = sweep.trial_periods;
            let single = events.dips.into_iter().max_by(|a, b| a.1.total_cmp(&b.1));
            let single = single.filter(|(_, snr)| *snr >= LEAST_SINGLE_SNR && self.options.singles);
            let doubtful =
                self.signals.iter().filter(|signal| signal.candidate.has_doubtful_events());
            let (best, single) =
                if doubtful.count() < MOST_DOUBTFUL { (sweep.best, single) } else { (None, None) };
            let Some((mut signal, without_it)) =
                self.clear_signal([best, sweep.best_of_many], single)
            else {
                if let Some((train, score)) = best.or(sweep.best_of_many) {
                    self.signals.push(Signal::detected(train, score, false, self.time_range));
                    noise = self.vet_one(self.signals.len() - 1, noise);
                }
                break;
            };
            signal.subtract_if_variable();
            let subtracted = !signal.lines_per_day.is_empty();
            self.signals.push(signal);
            noise = if subtracted {
                Noise::fit(self.pieces, &self.masks(|_| true), &self.lines_per_day())
            } else {
                without_it
            };
        }
        Ok(noise)
    }

    /// The series outside `masks` and outside its glitches, with the events that it had.
    fn without_glitches(&self, noise: &Noise<'a>, mut masks: Vec<Window>) -> (Series<'a>, Events) {
        let series = noise.series(&masks);
        let events = Events::find(&series, &self.grid);
        if events.glitches.is_empty() {
            return (series, events);
        }
        drop(series);
        masks.extend(events.glitches.iter().map(|glitch| glitch.window));
        (noise.series(&masks), events)
    }

    /// The first periodic signal that is significant, unless a single event explains it, or else the
    /// single event; with the noise that is left without it.
    fn clear_signal(
        &self,
        periodic: [Option<(Train, f64)>; 2],
        single: Option<(Train, f64)>,
    ) -> Option<(Signal, Noise<'a>)> {
        let settled = |(train, score): (Train, f64)| {
            let mut signal = Signal::detected(train, score, true, self.time_range);
            let (view, phases) = self.settle(&mut signal);
            signal.candidate = self.assess(&signal, &view, phases, self.signals.len());
            (signal, view.noise)
        };
        let significant = |(train, score): &(Train, f64)| {
            self.false_alarm(train, *score) <= self.options.max_false_alarm
        };
        let holds = |(signal, _): &(Signal, Noise)| {
            single.is_none() || !signal.candidate.rests_on_one_event()
        };
        periodic
            .into_iter()
            .flatten()
            .find(significant)
            .map(settled)
            .filter(holds)
            .or_else(|| single.map(settled))
    }

    fn null_trial_count(&self) -> usize {
        let affordable =
            ((NULL_CELLS / self.grid.cells()) as usize).clamp(NULL_TRIALS.0, NULL_TRIALS.1);
        self.options.null_trials.unwrap_or(affordable)
    }

    /// Repeats the search on what is left. Signals that may be noise stay in, for they are the very
    /// thing that makes false alarms.
    fn run_null_trials(&mut self, trials: usize, seed: u64, monitor: &dyn Monitor) -> Result<()> {
        let masks = self.masks(|k| !self.signals[k].may_be_noise());
        let noise = Noise::fit(self.pieces, &masks, &self.lines_per_day());
        let (series, _) = self.without_glitches(&noise, masks);
        NullTrials::run(&mut self.nulls, trials, seed, monitor, |trial| {
            let sweep = sweep(&series.for_trial(trial), &self.grid, self.judge, monitor)?;
            Ok([sweep.best, sweep.best_of_many].map(|best| best.map(|(_, score)| score)))
        })
    }

    /// Pairs of glitches can give a star a heavy tail of false alarms that have few transits. A
    /// signal with many is then judged against its own kind, at twice the price.
    fn false_alarm(&self, train: &Train, score: f64) -> f64 {
        let [of_all, of_many] = self.nulls.each_ref().map(|nulls| nulls.false_alarm(score));
        let own_kind = of_many * (2.0 - of_many);
        if self.grid.has_many_transits(train.period_days) { of_all.min(own_kind) } else { of_all }
    }

    fn vet_again(&mut self, mut noise: Noise<'a>, monitor: &dyn Monitor) -> Result<()> {
        monitor.stage("vetting", self.signals.len() as u64);
        for index in 0..self.signals.len() {
            monitor.check()?;
            // What was subtracted is no longer there to be measured.
            if self.signals[index].lines_per_day.is_empty() {
                noise = self.vet_one(index, noise);
            } else {
                let Signal { polished, candidate, .. } = &self.signals[index];
                self.signals[index].candidate.false_alarm =
                    self.false_alarm(&polished.train, candidate.score);
            }
            monitor.advance(1);
        }
        Ok(())
    }

    /// Measures and vets one signal with all the others masked, and hands the noise back.
    fn vet_one(&mut self, index: usize, noise: Noise<'a>) -> Noise<'a> {
        // What a later signal that is no planet has in common with this one is this one's own doing.
        let is_doubted =
            |k: usize| k > index && self.signals[k].candidate.disposition != Disposition::Candidate;
        let own = self.signals[index].polished.train;
        let misses = |window: &Window| {
            let middle = 0.5 * (window.start + window.end);
            (middle - own.time_of(own.cycle_at(middle))).abs()
                > 0.5 * (own.duration_days + window.end - window.start)
        };
        let mut others = self.masks(|k| k != index && !is_doubted(k));
        others.extend(self.masks(is_doubted).into_iter().filter(misses));
        let view = self.view(noise, &self.signals[index], &others);
        self.signals[index].polished = view.polish(self, &self.signals[index]);
        let signal = &self.signals[index];
        self.signals[index].candidate = self.assess(signal, &view, view.scan(signal), index);
        view.noise
    }

    fn into_result(self, mut notices: Vec<String>) -> SearchResult {
        if self.star.mass.is_none() || self.star.radius.is_none() {
            notices.push(
                "without --star-mass and --star-radius, the search covers the durations of dwarfs and \
                 subgiants, and sizes and densities are vetted only loosely".to_owned(),
            );
        }
        if self.signals.len() == self.options.max_signals
            && self.signals.iter().all(|signal| signal.clear)
        {
            notices.push(format!(
                "stopped at --max-signals {}; there may be more",
                self.options.max_signals
            ));
        }
        let hours = |rung: Option<&grid::Rung>| rung.map_or(0.0, |rung| 24.0 * rung.duration_days);
        let searched = Searched {
            period_days: [self.grid.periods.lo, self.grid.periods.hi],
            phase_period_days: None,
            duration_hours: Some([hours(self.grid.rungs.first()), hours(self.grid.rungs.last())]),
            trial_periods: self.trial_periods,
            glitches: self.glitches.len(),
        };
        let candidates = self.signals.into_iter().map(|signal| signal.candidate).collect();
        SearchResult::new(
            self.curve,
            candidates,
            searched,
            self.nulls.into(),
            self.periodograms,
            notices,
        )
    }
}
