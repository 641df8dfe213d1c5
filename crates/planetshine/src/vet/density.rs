//! Does the transit last longer than this star's density allows?
//!
//! A short transit proves nothing, for it may graze. A long one needs a larger star, as when the
//! dip belongs to a neighbour or is no transit at all.

use super::{Subject, TestResult};
use crate::search::Disposition;
use crate::search::transit::grid::central_duration_days;

/// An eccentricity of 0.6 doubles a transit at most.
const LONGEST_RATIO: f64 = 2.0;
/// A single transit is held against an orbit of ten years. A wider one would hardly ever be caught.
const LONGEST_ORBIT_DAYS: f64 = 3650.0;

pub(super) fn test(subject: &Subject) -> Option<TestResult> {
    let transit = subject.transit?;
    let (period, longest) =
        transit.train.period().map_or((LONGEST_ORBIT_DAYS, 1.0), |own| (own, LONGEST_RATIO));
    let Some((mass, radius)) = subject.star.mass.zip(subject.star.radius) else {
        return Some(TestResult::skipped("needs --star-mass and --star-radius"));
    };
    let density = mass.value / radius.value.powi(3);
    let ratio = transit.train.duration_days
        / (central_duration_days(period, density) * (1.0 + transit.radius_ratio));
    // The duration goes as R / M^⅓.
    let doubt =
        (radius.sd.unwrap_or(0.0) / radius.value).hypot(mass.sd.unwrap_or(0.0) / mass.value / 3.0);
    let limit = longest * (1.0 + 2.0 * doubt);
    let reason = format!(
        "the transit lasts {ratio:.2} times a central one at {period:.1} d, which would need a density of {:.2} solar; the star's is {density:.2}",
        density / ratio.powi(3)
    );
    Some(TestResult::measured(ratio, limit, reason).fails_if(
        ratio > limit,
        Disposition::Undecided,
        "too long for this star",
    ))
}
