//! Flares, glitches and other planets' transits: events that do not come back at any of the periods.
//!
//! Gaussian noise has no place for them, and a narrow periastron passage can be fitted to a few.

use std::borrow::Cow;

use planetshine_sampling::Prior;
use planetshine_simd::column;

use crate::LightCurve;
use crate::prepare::robust::mad_sigma;
use crate::prepare::trend::biweight;
use crate::search::noise::{NODE_DAYS, Nodes, Window};

/// Events are judged against a sliding trend of this length.
const TREND_DAYS: f64 = 0.5;
/// An event is a run of points beyond the first number of σ that reaches the second.
const SIGMAS: (f64, f64) = (1.0, 4.0);
/// Gaussian noise has such an event now and then. A piece is left whole unless it has this many, or
/// one of so many σ.
const TELLING: (usize, f64) = (5, 5.5);
/// It recurs if, so many cycles before and after, this share of the points have that share of its height.
const CYCLES: i32 = 5;
const RECURRING: f64 = 0.7;
const LIKE_HEIGHT: f64 = 0.3;
/// Fewer points than this do not show what is normal.
const FEWEST_NODES: usize = 100;

/// Clips the events outside `masks` that do not recur, and says whether there were any.
pub(super) fn clip_strays(
    curve: &mut Cow<LightCurve>,
    periods: &[Prior],
    masks: &[Window],
) -> bool {
    let mut strays = Vec::new();
    for (index, segment) in curve.segments.iter().enumerate() {
        if segment.kept_points() < FEWEST_NODES {
            continue;
        }
        let pieces = Nodes::of(segment, NODE_DAYS);
        for nodes in pieces.iter().filter(|nodes| nodes.time.len() >= FEWEST_NODES) {
            let rows = |time: f64| segment.time.partition_point(|&own| own < time);
            let windows = Excess::new(nodes, masks).strays(periods);
            strays.extend(windows.iter().map(|own| (index, rows(own.start)..rows(own.end))));
        }
    }
    for (index, rows) in &strays {
        curve.to_mut().segments[*index].clipped[rows.clone()].fill(true);
    }
    !strays.is_empty()
}

/// The flux of a piece less its trend, in units of its own scatter, and zero within masks.
struct Excess<'a> {
    nodes: &'a Nodes,
    sigmas: Vec<f64>,
    /// In units of flux, with no masks.
    heights: Vec<f64>,
}

impl<'a> Excess<'a> {
    fn new(nodes: &'a Nodes, masks: &[Window]) -> Self {
        let masked = nodes.within(masks);
        let flux = Vec::from_iter(nodes.flux.iter().map(|flux| 1.0 + flux));
        let window = TREND_DAYS.max(20.0 * nodes.spacing_days);
        let [trend, middle] =
            [&flux, &nodes.time].map(|values| biweight(&nodes.time, values, window, Some(&masked)));
        let (excess, error) =
            (column!(flux, trend => flux - trend), column!(v = nodes.variance => v.sqrt()));
        let scatter = mad_sigma(&column!(excess, error => excess / error)).max(1e-9);
        // Beside an end or a gap the window is lopsided, and the trend lags behind a sloping star.
        let slope = mad_sigma(
            &column!(before = trend[..trend.len() - 1], after = trend[1..] => after - before),
        ) / nodes.spacing_days;
        let mut sigmas = column!(excess, error, time = nodes.time, middle => excess / (scatter * error).hypot(slope * (time - middle)));
        sigmas.iter_mut().zip(masked).filter(|(_, masked)| *masked).for_each(|(own, _)| *own = 0.0);
        Self { nodes, sigmas, heights: excess }
    }

    fn strays(&self, periods: &[Prior]) -> Vec<Window> {
        let (Nodes { time, spacing_days, .. }, sigmas) = (self.nodes, &self.sigmas);
        let side = |node: usize| (sigmas[node].abs() > SIGMAS.0).then_some(sigmas[node] > 0.0);
        let all = Vec::from_iter(0..time.len());
        let runs = all.chunk_by(|&a, &b| side(a) == side(b) && time[b] - time[a] < TREND_DAYS);
        let strays = runs.filter_map(|run| {
            let peak =
                run.iter().copied().max_by(|&a, &b| sigmas[a].abs().total_cmp(&sigmas[b].abs()))?;
            let height = sigmas[peak].abs();
            (height > SIGMAS.1 && !periods.iter().any(|&period| self.may_recur(peak, period)))
                .then_some((run, height))
        });
        let strays: Vec<(&[usize], f64)> = strays.collect();
        if strays.len() < TELLING.0 && strays.iter().all(|&(_, height)| height < TELLING.1) {
            return Vec::new();
        }
        let window = |(run, _): (&[usize], f64)| {
            let (first, last) = (time[run[0]], time[run[run.len() - 1]]);
            Window::around(0.5 * (first + last), 0.5 * (last - first + spacing_days))
        };
        strays.into_iter().map(window).collect()
    }

    /// Whether the event at `peak` recurs at a period within the prior, or too few of its cycles were
    /// observed to say.
    fn may_recur(&self, peak: usize, period: Prior) -> bool {
        let (nodes, (lo, hi)) = (self.nodes, period.bounds());
        let (reach, hi) = (0.6 * nodes.spacing_days, hi.min(nodes.end() - nodes.start()).max(lo));
        let steps = ((hi - lo) * f64::from(CYCLES) / nodes.spacing_days).ceil().max(1.0);
        let mut judged = false;
        let recurs = (0..=steps as usize).any(|step| {
            let period = lo + (hi - lo) * step as f64 / steps;
            let (mut seen, mut like) = (0, 0);
            for cycle in (-CYCLES..=CYCLES).filter(|&cycle| cycle != 0) {
                let time = nodes.time[peak] + f64::from(cycle) * period;
                let near = &self.sigmas[nodes.between(time - reach, time + reach)];
                seen += u32::from(!near.is_empty());
                let stands_out = near.iter().any(|other| other / self.sigmas[peak] > LIKE_HEIGHT);
                // Beside a sharp feature the trend differs from cycle to cycle, and the flux does not.
                let is_level = || {
                    let around = &nodes.flux[nodes.between(time - 2.0 * reach, time + 2.0 * reach)];
                    let leeway = LIKE_HEIGHT * self.heights[peak].abs();
                    around.iter().any(|other| (other - nodes.flux[peak]).abs() < leeway)
                };
                like += u32::from(stands_out || (!near.is_empty() && is_level()));
            }
            judged |= seen >= 2;
            seen >= 2 && f64::from(like) >= RECURRING * f64::from(seen)
        });
        recurs || !judged
    }
}
