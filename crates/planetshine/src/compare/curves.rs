//! One sample of a model at every point, effect by effect, and what it leaves.

use planetshine_simd::{column, sum};

use crate::fit::signal::{self, Exposures, Part, parts, transit_orbit};
use crate::likelihood::celerite::Kernel;
use crate::likelihood::{Noise, Series, Signal};
use crate::model::{Columns, Model, Physics, System, Values};

/// The error allowed in a dip's mean over an exposure.
const EXPOSURE_TOLERANCE: f64 = 2e-7;

/// A `part` of the flux of the one sample in `values`, as the series sees it.
pub(super) fn flux(series: &Series, model: &Model, values: &Values, part: Part) -> Signal {
    let signal =
        signal::Signal::new(model, values, &model.orbits(values), &[], part, EXPOSURE_TOLERANCE);
    let pieces = series.pieces.iter().map(|piece| {
        let time = column!(time = piece.time => time + series.reference_time);
        let width_days = column!(width = piece.width => width.max(Exposures::SHORTEST_DAYS));
        let widest_days = width_days.iter().copied().fold(0.0, f64::max);
        let mut flux = vec![0.0; time.len()];
        signal.add(
            piece.segment,
            Exposures { time: &time, width_days: &width_days, widest_days },
            &mut flux,
        );
        let share = piece.share / model.host.views[piece.segment].known_share;
        column!(flux => share * flux)
    });
    pieces.collect()
}

/// The transits of one sample, each with its middle at the epoch. On an eccentric orbit that is a
/// little off conjunction.
pub(super) fn centred_transits(series: &Series, model: &Model, values: &Values) -> Signal {
    let mut moved = values.clone();
    for (companion, orbits) in model.orbits(values).iter().enumerate() {
        let event = transit_orbit(&System::new(model, companion, values, orbits)).transit();
        if let Some((event, epoch)) = event.zip(model.index(companion, "epoch")) {
            moved.columns[epoch][0] -= 0.5 * (event.contacts[0] + event.contacts[3]);
        }
    }
    flux(series, model, &moved, Part::Transit)
}

/// One signal less another.
pub(super) fn less(signal: &Signal, part: &Signal) -> Signal {
    signal.iter().zip(part).map(|(signal, part)| column!(signal, part => signal - part)).collect()
}

/// Where there are dips, scales the `parts` as the likelihood does: to the star's own flux, in a curve
/// that was normalised with the companion's light in it.
fn dim_to_starlight(series: &Series, parts: &mut [(&str, Signal)]) {
    let dips = parts.iter().filter(|(name, _)| ["transit", "eclipse"].contains(name));
    if dips.flat_map(|(_, part)| part.iter().flatten()).all(|&value| value == 0.0) {
        return;
    }
    for channel in 0..series.channels {
        let pieces =
            || (0..series.pieces.len()).filter(|&piece| series.pieces[piece].channel == channel);
        let total = |signal: &Signal| pieces().map(|piece| sum(&signal[piece])).sum::<f64>();
        let count = pieces().map(|piece| series.flux[piece].len() as f64).sum::<f64>();
        let scale = (count + total(&series.flux))
            / (count + parts.iter().map(|(_, part)| total(part)).sum::<f64>());
        for (_, part) in parts.iter_mut() {
            pieces().for_each(|piece| part[piece].iter_mut().for_each(|value| *value *= scale));
        }
    }
}

/// The columns of [`Comparison::curves`](super::Comparison::curves).
pub(super) fn curves(series: &Series, model: &Model, values: &Values, kernel: &Kernel) -> Columns {
    let has_dips = model.host.options.physics == Physics::Modern;
    let parts =
        parts(model).into_iter().filter(|(_, part)| has_dips || matches!(part, Part::Effect(_)));
    let mut parts: Vec<_> =
        parts.map(|(name, part)| (name, flux(series, model, values, part))).collect();
    if model.companions.iter().all(|companion| !companion.transits) {
        dim_to_starlight(series, &mut parts);
    }
    let rest = parts.iter().fold(series.flux.clone(), |rest, (_, part)| less(&rest, part));
    let (solved, misfit) = Noise::new(series, kernel).solve(&rest);
    let (data, level) = (series.flux.concat(), misfit / series.freedom() as f64);
    let variance: Vec<f64> =
        series.pieces.iter().flat_map(|piece| piece.variance.iter().copied()).collect();
    let time = series.pieces.iter().flat_map(|piece| &piece.time);
    let own = [
        ("time", time.map(|time| time + series.reference_time + model.host.time_zero).collect()),
        ("flux", column!(data => 1.0 + data)),
        ("error", column!(variance => (level * variance).sqrt())),
        ("model", column!(data, rest = rest.concat() => 1.0 + data - rest)),
        ("residual", column!(solved = solved.concat(), variance => solved * variance)),
    ];
    let parts = parts.into_iter().map(|(name, part)| (name, part.concat()));
    own.into_iter().chain(parts).map(|(name, column)| (name.to_owned(), column)).collect()
}
