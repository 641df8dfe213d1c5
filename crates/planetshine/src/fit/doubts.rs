//! Checks on a fitted dip: that it is no wave and no outlier, and that it vouches for its period.

use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};

use nalgebra::DMatrix;
use planetshine_sampling::mcmc::Peak;

use super::data::Feature;
use super::dips::Dips;
use super::locate::Transit;
use super::posterior::{Posterior, Problem};
use super::scan::{Occurrence, are_uneven};
use super::signal::Part;
use crate::likelihood::celerite::{Factor, Points};
use crate::model::{Host, Values};

/// Another dip is like the transit if it has this share of its depth, and this S/N on its own.
const STRAY_DEPTH: f64 = 0.7;
const STRAY_SNR: f64 = 6.0;
/// It is the same planet's, to all appearances, if its depth is within this share and 2σ.
const TWIN_DEPTH: f64 = 0.15;
/// A wave is three harmonics, each of which may drift, since its period may not be quite the dip's.
const WAVE_TERMS: usize = 12;
/// The wave counts if it lowers χ² by this much, which noise does once in 400 times.
const WAVE_GAIN: f64 = 30.0;
/// A dip that fills more of the orbit than this is broad. It is always judged beside a wave, and
/// may last no more than the second number of central transits, with the star's errors and e = 0.6.
const BROAD_SHARE: f64 = 0.15;
const LONGEST_RATIO: f64 = 2.3;
/// The columns of the regression. The wave's terms follow.
const FLUX: usize = 0;
const SHAPE: usize = 1;
const LEVEL: usize = 2;
const OUTLIER: usize = 3;
const COLUMNS: usize = 4 + WAVE_TERMS;

/// How a companion's fitted transit stands up under the star's own noise.
pub(super) struct Standing {
    /// The S/N without the most telling bin, and beside a wave at the period if the data have one. A
    /// phase curve whose transits were cut out has a minimum that passes for a dip until then.
    pub snr: f64,
    /// Whether a few of the events carry it.
    pub uneven: bool,
}

/// Fewer than three events cannot be judged.
pub(super) fn standing(
    posterior: &Posterior,
    peak: &Peak,
    companion: usize,
    transit: &Transit,
) -> Option<Standing> {
    let size =
        posterior.model.index(companion, "radius_ratio").filter(|_| transit.observed >= 3)?;
    let values = posterior.values(&peak.point);
    let mut absent = values.clone();
    absent.columns[size][0] = 1e-9;
    let (first, last) = posterior.problem.curve.time_range();
    let mut segments = Vec::new();
    let mut loudest = (f64::MIN, 0, 0);
    for (index, (bins, points)) in posterior.bins.iter().zip(posterior.problem.data).enumerate() {
        let model = |values: &Values| {
            let mut flux = vec![1.0; bins.time.len()];
            let signal = posterior.signal(values, &posterior.model.orbits(values), Part::Whole);
            signal.add(points.segment, bins.exposures(), &mut flux);
            flux
        };
        let (with, without) = (model(&values), model(&absent));
        let design = DMatrix::from_fn(bins.time.len(), COLUMNS, |row, column| match column {
            FLUX => bins.flux[row] - without[row],
            SHAPE => with[row] - without[row],
            LEVEL => 1.0,
            OUTLIER => 0.0,
            _ => {
                let (term, elapsed) = (column - OUTLIER - 1, bins.time[row] - transit.epoch);
                let turns = (term / 4 + 1) as f64 * elapsed / transit.period_days;
                let drift = if term % 4 < 2 { 1.0 } else { elapsed / (last - first) };
                drift * (TAU * (turns + 0.25 * (term % 2) as f64)).sin()
            }
        });
        for (row, variance) in bins.variance.iter().enumerate() {
            let pull = design[(row, FLUX)] * design[(row, SHAPE)] / variance;
            loudest = if pull > loudest.0 { (pull, index, row) } else { loudest };
        }
        segments.push(design);
    }
    segments[loudest.1][(loudest.2, OUTLIER)] = 1.0;
    let mut products = DMatrix::zeros(COLUMNS, COLUMNS);
    let mut cycles: BTreeMap<i64, (f64, f64)> = BTreeMap::new();
    for (index, design) in segments.iter().enumerate() {
        let solved = solve(posterior, &values, index, design);
        let mut own = design.tr_mul(&solved);
        let level = |column: usize| own[(LEVEL, column)] / own[(LEVEL, LEVEL)];
        for (row, time) in posterior.bins[index].time.iter().enumerate() {
            let along = |column| {
                design[(row, SHAPE)]
                    * (solved[(row, column)] - level(column) * solved[(row, LEVEL)])
            };
            let cycle = ((time - transit.epoch) / transit.period_days).round() as i64;
            let (pull, weight) = cycles.entry(cycle).or_default();
            (*pull, *weight) = (*pull + along(FLUX), *weight + along(SHAPE));
        }
        fit_out(&mut own, LEVEL..LEVEL + 1);
        products += own;
    }
    let judge = |products: &DMatrix<f64>| {
        let snr = products[(SHAPE, FLUX)] / products[(SHAPE, SHAPE)].max(1e-12).sqrt();
        (snr, products[(FLUX, FLUX)] - snr * snr)
    };
    fit_out(&mut products, OUTLIER..OUTLIER + 1);
    let (alone, chi2) = judge(&products);
    fit_out(&mut products, OUTLIER + 1..COLUMNS);
    let (beside_wave, wave_chi2) = judge(&products);
    // A wave that adds nothing to a broad dip may still do as well in its place.
    let wave_alone = wave_chi2 + beside_wave * beside_wave + WAVE_TERMS as f64;
    let has_wave = chi2 - wave_chi2 > WAVE_GAIN || wave_alone < chi2 || is_broad(transit);
    let seen = cycles.into_iter().filter(|(_, (_, weight))| *weight > 0.0);
    let events = seen.map(|(cycle, (pull, weight))| Occurrence {
        time: transit.epoch + cycle as f64 * transit.period_days,
        depth: pull / weight,
        weight,
    });
    Some(Standing {
        snr: if has_wave { beside_wave } else { alone },
        uneven: are_uneven(&Vec::from_iter(events)),
    })
}

fn is_broad(transit: &Transit) -> bool {
    transit.duration_days > BROAD_SHARE * transit.period_days
}

/// Why a broad dip is too long for the star, if it is. So is a tide's trough at periastron.
pub(super) fn overlong(host: &Host, transit: &Transit) -> Option<String> {
    let sine = (1.0 + transit.radius_ratio) / host.a_over_rstar(transit.period_days)?;
    let ratio = transit.duration_days / (transit.period_days / PI * sine.min(1.0).asin());
    (is_broad(transit) && ratio > LONGEST_RATIO).then(|| {
        format!("the best dip lasts {ratio:.1} times as long as a transit of this star would")
    })
}

/// K⁻¹ A for a segment's `design` A and its noise K.
fn solve(
    posterior: &Posterior,
    values: &Values,
    segment: usize,
    design: &DMatrix<f64>,
) -> DMatrix<f64> {
    let (bins, mut variance) = (&posterior.bins[segment], Vec::new());
    posterior.noise.white_variance(segment, bins, values, &mut variance);
    let points =
        Points { time: &bins.time, variance: &variance, width_days: Some(&bins.apart_days) };
    let factor = posterior.noise.kernel(values).map(|kernel| Factor::new(&kernel, points));
    let mut solved = design.clone();
    for column in solved.as_mut_slice().chunks_exact_mut(variance.len()) {
        match &factor {
            Some(factor) => factor.solve(column),
            None => column.iter_mut().zip(&variance).for_each(|(x, variance)| *x /= variance),
        }
    }
    solved
}

/// Leaves the `products` of what remains once some columns are fitted, if they add anything new.
fn fit_out(products: &mut DMatrix<f64>, columns: std::ops::Range<usize>) {
    let before = products.diagonal();
    for index in columns {
        let column = products.column(index).into_owned();
        if column[index] > 1e-9 * before[index].abs() {
            products.ger(-1.0 / column[index], &column, &column, 1.0);
        }
    }
}

/// Why so few transits do not vouch for their period, if they do not. With two or three, some period
/// nearby will join any dips of a planet on a shorter orbit. That is an error if the dips that it
/// leaves out are just like its own, and otherwise a warning.
pub(super) fn untested(
    problem: Problem,
    transit: &Transit,
    masks: &[Feature],
) -> Result<Option<String>, String> {
    if transit.observed > 3 {
        return Ok(None);
    }
    let box_days = transit.duration_days - transit.ingress_days;
    let peaks = |masks: &[Feature]| {
        let dips = Dips::new(problem.data, masks, box_days, problem.curve.time_range());
        let cells =
            dips.pull.iter().zip(&dips.weight).enumerate().map(|(cell, (&pull, &weight))| {
                Occurrence {
                    time: dips.origin + (cell as f64 + 0.5) * dips.step_days,
                    depth: f64::from(pull / weight),
                    weight: f64::from(weight),
                }
            });
        let is_like = |dip: &Occurrence| {
            dip.depth > (STRAY_DEPTH * transit.depth).max(STRAY_SNR / dip.weight.sqrt())
        };
        let cells: Vec<Occurrence> = cells.collect();
        let runs = cells.split(|dip| !is_like(dip));
        Vec::from_iter(
            runs.filter_map(|run| run.iter().copied().max_by(|a, b| a.depth.total_cmp(&b.depth))),
        )
    };
    let (strays, enough) = (peaks(masks), transit.observed.max(2));
    if strays.len() < enough {
        return Ok((transit.observed == 1)
            .then(|| "the data hold one transit, and so do not measure the period".to_owned()));
    }
    let mut own = peaks(&[]);
    own.retain(|dip| transit.feature().distance(dip.time) < transit.duration_days);
    let is_twin = |stray: &&Occurrence| {
        own.iter().any(|own| {
            let error = (1.0 / own.weight + 1.0 / stray.weight).sqrt();
            (stray.depth - own.depth).abs() < TWIN_DEPTH * own.depth + 2.0 * error
        })
    };
    let (twins, observed) = (strays.iter().filter(is_twin).count(), transit.observed);
    if twins > enough {
        return Err(format!(
            "{twins} other dips are just like the {observed} at this period, so the true period is another; `planetshine search` will find it"
        ));
    }
    Ok(Some(format!(
        "{} other dips are as deep as the {observed} at this period: they are another planet's, or the true period is another, which `planetshine search` will find",
        strays.len()
    )))
}
