//! The star's own noise, as the searches model it.
//!
//! Nothing is flattened. Each piece of the curve ([`Nodes`]) gets a smooth red spectrum and loses
//! its coherent lines ([`Noise`]); a [`Series`] then matches any template by generalised least
//! squares, so that what the noise could hide of a dip is in the dip's error.

mod filter;
mod lines;
mod nodes;
mod series;
mod spectrum;
#[cfg(test)]
mod tests;
mod trend;

use rayon::prelude::*;

use filter::{Filter, Flags};
use lines::LineRemover;
pub use lines::{Sinusoid, Wave};
pub use nodes::{NODE_DAYS, Nodes};
pub use series::{Match, Piece, Series};
use spectrum::Spectrum;
pub use spectrum::robust_variance;
use trend::allow_for_trend;

/// Lines and the smooth spectrum are fitted in turn, at most this often.
const ROUNDS: usize = 3;
/// The most lines taken from a piece in one round. What is left at the end counts as noise.
const LINES_PER_ROUND: usize = 25;

/// A stretch of time that is left out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    pub start: f64,
    pub end: f64,
    /// Whether the flux may come back at another level.
    pub jumps: bool,
}

impl Window {
    pub fn around(centre: f64, half_width: f64) -> Self {
        Self { start: centre - half_width, end: centre + half_width, jumps: false }
    }
}

/// A fitted noise model.
pub struct Noise<'a> {
    pieces: Vec<PieceNoise<'a>>,
}

struct PieceNoise<'a> {
    nodes: &'a Nodes,
    spectrum: Spectrum,
    /// The flux less its lines.
    flux: Vec<f64>,
    lines: Vec<Wave>,
}

impl<'a> Noise<'a> {
    /// Fits the data outside `windows`. The lines at `known_per_day` go whatever their height.
    pub fn fit(pieces: &'a [Nodes], windows: &[Window], known_per_day: &[f64]) -> Self {
        Self::with_lines(pieces, windows, known_per_day, LINES_PER_ROUND)
    }

    /// As [`Self::fit`], but every other line stays in the flux.
    pub fn smooth(pieces: &'a [Nodes], windows: &[Window], known_per_day: &[f64]) -> Self {
        Self::with_lines(pieces, windows, known_per_day, 0)
    }

    fn with_lines(pieces: &'a [Nodes], windows: &[Window], known: &[f64], most: usize) -> Self {
        let fit = |nodes| PieceNoise::fit(nodes, &flags(nodes, windows), known, most);
        Self { pieces: pieces.par_iter().map(fit).collect() }
    }

    /// Keeps the lines of this `prominence`, and fits each again. The first fit was under a spectrum
    /// that the lines themselves had swollen.
    pub fn polished(mut self, prominence: f64, windows: &[Window]) -> Self {
        for PieceNoise { nodes, spectrum, flux, lines } in &mut self.pieces {
            for faint in lines.extract_if(.., |wave| wave.prominence < prominence) {
                faint.subtract(&nodes.time, -1.0, flux);
            }
            if !lines.is_empty() {
                let filter = Filter::new(nodes, spectrum, &flags(nodes, windows));
                let mut remover = LineRemover::new(nodes, spectrum, &filter, flux);
                lines.iter_mut().for_each(|wave| remover.polish(wave));
            }
        }
        self
    }

    /// These spectra with the flux of `other`, which has had other lines taken from it.
    pub fn on_flux_of(mut self, other: &Noise) -> Self {
        self.pieces
            .iter_mut()
            .zip(&other.pieces)
            .for_each(|(own, other)| own.flux.clone_from(&other.flux));
        self
    }

    /// The data outside `windows`, less their lines.
    pub fn series(&self, windows: &[Window]) -> Series<'a> {
        Series::checked(self.pieces(windows))
    }

    /// As [`Self::series`], with the errors of `checked`: a signal must not inflate its own.
    pub fn series_like(&self, checked: &Series<'a>, windows: &[Window]) -> Series<'a> {
        checked.with_pieces(self.pieces(windows))
    }

    /// Each piece with the lines that were taken from it, and the flux that they left.
    pub fn lines(&self) -> impl Iterator<Item = (&Nodes, &[Wave], &[f64])> {
        self.pieces.iter().map(|piece| (piece.nodes, &piece.lines[..], &piece.flux[..]))
    }

    fn pieces(&self, windows: &[Window]) -> Vec<Piece<'a>> {
        let piece = |piece: &PieceNoise<'a>| {
            let filter = Filter::new(piece.nodes, &piece.spectrum, &flags(piece.nodes, windows));
            Piece::new(piece.nodes, filter, &piece.flux)
        };
        self.pieces.par_iter().map(piece).collect()
    }
}

impl<'a> PieceNoise<'a> {
    fn fit(nodes: &'a Nodes, flags: &Flags, known_per_day: &[f64], most_lines: usize) -> Self {
        let mut flux = nodes.flux.clone();
        let fit = |flux: &[f64]| {
            allow_for_trend(Spectrum::fit(nodes, flux, &flags.masked), nodes, flux, flags)
        };
        let mut spectrum = fit(&flux);
        let mut lines = Vec::new();
        for round in 0..ROUNDS {
            let known = if round == 0 { known_per_day } else { &[] };
            if known.len() + most_lines == 0 {
                break;
            }
            let filter = Filter::new(nodes, &spectrum, flags);
            let mut remover = LineRemover::new(nodes, &spectrum, &filter, &mut flux);
            let before = lines.len();
            lines.extend(std::iter::from_fn(|| remover.remove_tallest()).take(most_lines));
            lines.extend(known.iter().filter_map(|&per_day| remover.remove(per_day)));
            if lines.len() == before {
                break;
            }
            spectrum = fit(&flux);
        }
        Self { nodes, spectrum, flux, lines }
    }
}

fn flags(nodes: &Nodes, windows: &[Window]) -> Flags {
    let mut jumps = vec![false; nodes.time.len()];
    let ranges = windows.iter().filter(|window| window.jumps).map(|window| nodes.inside(window));
    ranges.filter(|range| !range.is_empty()).for_each(|range| jumps[range.start] = true);
    Flags { masked: nodes.within(windows), jumps }
}
