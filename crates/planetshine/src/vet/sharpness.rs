//! A lone dip must have edges. The trough of a spot or a bend in a trend can stand out from the
//! star's usual noise too, but a smooth curve through the flux around it leaves no dip over.

use nalgebra::{DMatrix, DVector};

use super::{Subject, TestResult};
use crate::search::Disposition;
use crate::search::transit::train::total;

/// The smooth curve is a polynomial with this many terms, over so many durations on each side.
const TERMS: usize = 8;
const REACH: f64 = 1.5;
/// The dip fails if it keeps less than this share of its depth, and that loss is this many σ.
const LEAST_SHARE: f64 = 0.4;
const SIGMAS: f64 = 2.0;

pub(super) fn test(subject: &Subject) -> Option<TestResult> {
    let transit = subject.transit.filter(|transit| transit.train.period().is_none())?;
    let (train, reach) = (transit.train, REACH * transit.train.duration_days);
    let near = transit.with.pieces.iter().map(|piece| {
        let range = piece.nodes.between(train.epoch - reach, train.epoch + reach);
        (piece.nodes, Vec::from_iter(piece.seen(range).map(|time| piece.nodes.first_from(time))))
    });
    let (nodes, rows) = near.max_by_key(|(_, rows)| rows.len())?;
    let freedom = rows.len().checked_sub(TERMS + 1).filter(|&freedom| freedom >= TERMS)?;
    let shape = train.shape.exposed(train.duration_days, nodes.width_days);
    let design = DMatrix::from_fn(rows.len(), TERMS + 1, |row, term| {
        let elapsed = nodes.time[rows[row]] - train.epoch;
        // Chebyshev's polynomials, and then the dip.
        let angle = (elapsed / reach).clamp(-1.0, 1.0).acos();
        if term < TERMS { (term as f64 * angle).cos() } else { -shape(elapsed) }
    });
    let flux = DVector::from_fn(rows.len(), |row, _| nodes.flux[rows[row]]);
    let inverse = design.tr_mul(&design).cholesky()?.inverse();
    let best = &inverse * design.tr_mul(&flux);
    let variance = (flux - &design * &best).norm_squared() / freedom as f64;
    let depth = total(&transit.dips).depth();
    let (share, error) = (best[TERMS] / depth, (variance * inverse[(TERMS, TERMS)]).sqrt() / depth);
    let reason = format!(
        "beside a smooth curve it keeps {:.0} ± {:.0}% of its depth",
        100.0 * share,
        100.0 * error
    );
    Some(TestResult::measured(share, LEAST_SHARE, reason).fails_if(
        share < LEAST_SHARE && 1.0 - share > SIGMAS * error,
        Disposition::Variable,
        "it has no edges, as a transit would",
    ))
}
