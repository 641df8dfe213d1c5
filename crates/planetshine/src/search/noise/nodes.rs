//! The curve as the searches see it: binned to a few minutes, and cut into pieces that each get
//! their own noise model.

use std::ops::Range;

use rayon::prelude::*;

use super::Window;
use crate::LightCurve;
use crate::lightcurve::Segment;
use crate::prepare::robust::{cadence, median_in_place};

/// Short cadences are binned to this, unless the user asks for transits that it would blur.
pub const NODE_DAYS: f64 = 10.0 / 1440.0;
/// A piece is about a Kepler quarter or a TESS sector: long enough to measure the noise, and short
/// enough that the noise stays the same.
const MAX_NODES: usize = 6000;
const MAX_SPAN_DAYS: f64 = 120.0;
/// A gap this long starts a new piece.
const PIECE_GAP_DAYS: f64 = 5.0;
/// After a gap this long the flux may come back at another level.
const RESTART_GAP_DAYS: f64 = 0.4;

/// One piece of a curve, as weighted means of neighbouring points.
#[derive(Clone, Debug, Default)]
pub struct Nodes {
    pub time: Vec<f64>,
    /// Relative flux less 1.
    pub flux: Vec<f64>,
    pub variance: Vec<f64>,
    /// The time from one node to the next where nothing is missing.
    pub spacing_days: f64,
    /// The time over which a typical node was exposed.
    pub width_days: f64,
    /// For each multiple of the spacing after the first time, the first node not before it.
    first_at: Vec<u32>,
}

impl Nodes {
    /// The pieces of `curve`, with points joined into nodes about `node_days` apart.
    pub fn pieces(curve: &LightCurve, node_days: f64) -> Vec<Self> {
        curve.segments.par_iter().flat_map_iter(|segment| Self::of(segment, node_days)).collect()
    }

    /// The same for one segment.
    pub fn of(segment: &Segment, node_days: f64) -> Vec<Self> {
        Self::binned(segment, node_days).split()
    }

    fn binned(segment: &Segment, node_days: f64) -> Self {
        let time = &segment.time;
        let cadence = if time.len() > 1 { cadence(time) } else { node_days };
        let spacing_days = (node_days / cadence).round().max(1.0) * cadence;
        let mut nodes = Self { spacing_days, ..Self::default() };
        let mut spans = Vec::new();
        let mut kept = (0..time.len()).filter(|&i| !segment.clipped[i]).peekable();
        while let Some(&first) = kept.peek() {
            let (mut weights, mut offsets, mut fluxes, mut span) = (0.0, 0.0, 0.0, 0.0);
            let reach = spacing_days - 0.5 * cadence;
            while let Some(i) = kept.next_if(|&i| time[i] - time[first] < reach) {
                let weight = segment.error[i].powi(-2);
                span = time[i] - time[first];
                weights += weight;
                offsets += weight * span;
                fluxes += weight * (segment.flux[i] - 1.0);
            }
            nodes.time.push(time[first] + offsets / weights);
            nodes.flux.push(fluxes / weights);
            nodes.variance.push(1.0 / weights);
            spans.push(span);
        }
        let exposure = segment.exposure_days.max(0.01 * cadence);
        nodes.width_days = median_in_place(&mut spans) + exposure;
        nodes
    }

    fn split(self) -> Vec<Self> {
        let gap = PIECE_GAP_DAYS.max(10.0 * self.spacing_days);
        let mut pieces = Vec::new();
        let mut start = 0;
        for run in self.time.chunk_by(|a, b| b - a < gap) {
            let span = run[run.len() - 1] - run[0];
            let parts = run.len().div_ceil(MAX_NODES).max((span / MAX_SPAN_DAYS).ceil() as usize);
            let length = run.len().div_ceil(parts);
            for chunk in run.chunks(length) {
                pieces.push(self.part(start..start + chunk.len()));
                start += chunk.len();
            }
        }
        pieces
    }

    fn part(&self, range: Range<usize>) -> Self {
        let time = self.time[range.clone()].to_vec();
        let mut first_at = Vec::with_capacity(time.len());
        for (node, t) in time.iter().enumerate() {
            let slot = ((t - time[0]) / self.spacing_days) as usize;
            first_at.resize(first_at.len().max(slot + 1), node as u32);
        }
        Self {
            time,
            flux: self.flux[range.clone()].to_vec(),
            variance: self.variance[range].to_vec(),
            first_at,
            ..*self
        }
    }

    pub fn start(&self) -> f64 {
        self.time[0]
    }

    pub fn end(&self) -> f64 {
        self.time[self.time.len() - 1]
    }

    /// The place of `time` on an even grid of the nodes' spacing.
    pub fn slot(&self, time: f64) -> usize {
        ((time - self.start()) / self.spacing_days + 0.5) as usize
    }

    /// The first node that is not before `time`.
    #[inline(always)]
    pub fn first_from(&self, time: f64) -> usize {
        let slot = ((time - self.start()) / self.spacing_days) as usize;
        let mut node = self.first_at.get(slot).map_or(self.time.len(), |&node| node as usize);
        while self.time.get(node).is_some_and(|&t| t < time) {
            node += 1;
        }
        node
    }

    /// The nodes from `start` up to `end`.
    #[inline(always)]
    pub fn between(&self, start: f64, end: f64) -> Range<usize> {
        self.first_from(start)..self.first_from(end)
    }

    /// The nodes whose exposures reach into a window.
    pub fn inside(&self, window: &Window) -> Range<usize> {
        let margin = 0.5 * self.width_days;
        self.between(window.start - margin, window.end + margin)
    }

    /// Whether each node is inside any of the `windows`.
    pub fn within(&self, windows: &[Window]) -> Vec<bool> {
        let mut masked = vec![false; self.time.len()];
        windows.iter().for_each(|window| masked[self.inside(window)].fill(true));
        masked
    }

    /// The gap after which the flux may come back at another level.
    pub fn restart_gap_days(&self) -> f64 {
        RESTART_GAP_DAYS.max(5.0 * self.spacing_days)
    }
}
