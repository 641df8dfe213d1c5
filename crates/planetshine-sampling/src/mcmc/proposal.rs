//! A likeness of the target, and the moves that it suggests.
//!
//! A point is `mean + map · bend(offsets)`. The map takes out the linear dependence of each group on
//! those before it, the bends their curvature, and a mixture describes what is left of each group.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};
use planetshine_simd::{dot, sum, vectorized};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::Peak;
use super::bend::Bend;
use super::mixture::Mixture;
use crate::Stream;

/// The most draws that a likeness is fitted to.
const MOST_DRAWS: usize = 2400;
/// Even the most urgent group sits out some moves, so that it cannot hold the others up.
const MOST_CHANCE: f64 = 0.9;
/// A change in a correlation between groups is believed beyond this many standard errors.
const SIGNIFICANCE: f64 = 2.5;
/// The share of the changes to a group that are steps from where it is, instead of new draws. They
/// free a chain from places that the likeness neglects, and find such places. Groups that mix well
/// get fewer.
const WALK_SHARE: f64 = 0.15;
/// No group changes less often than this, relative to the one that mixes worst.
pub(super) const LEAST_URGENCY: f64 = 0.2;
/// The share of steps while nothing is known but the shape of the peak.
const FIRST_WALK_SHARE: f64 = 0.5;

pub(super) struct Proposal {
    mean: DVector<f64>,
    map: DMatrix<f64>,
    inverse: DMatrix<f64>,
    /// Each runs along the first coordinate of a group.
    bends: Vec<Bend>,
    groups: Vec<(Range<usize>, Mixture)>,
    /// How often each group changes, relative to the one that mixes worst.
    urgency: Vec<f64>,
    walk_share: f64,
}

/// A point as the proposal sees it.
#[derive(Clone)]
pub(super) struct Position {
    pub offsets: Vec<f64>,
    /// The logarithm of each group's mixture there.
    ln_densities: Vec<f64>,
}

impl Proposal {
    /// The normal distribution that matches `peak`.
    pub fn around(peak: &Peak, groups: &[Vec<usize>], random: &mut Stream) -> Self {
        let order = groups.concat();
        let factor = peak.factor(&order);
        let mut map = factor.clone();
        order
            .iter()
            .enumerate()
            .for_each(|(row, &coordinate)| map.set_row(coordinate, &factor.row(row)));
        let offsets: Vec<Vec<f64>> =
            order.iter().map(|_| random.sample_iter(StandardNormal).take(500).collect()).collect();
        let inverse = map.clone().try_inverse().expect("a Cholesky factor has an inverse");
        let groups = fit_groups(&offsets, groups, |_| 1.0, random);
        Self {
            mean: DVector::from_column_slice(&peak.point),
            map,
            inverse,
            bends: Vec::new(),
            urgency: vec![1.0; groups.len()],
            groups,
            walk_share: FIRST_WALK_SHARE,
        }
    }

    /// Corrects this likeness by the draws in `columns`, whose effective sizes are `sizes`. It fails
    /// if they lie in a plane.
    pub fn learn(
        &self,
        columns: &[Vec<f64>],
        sizes: &[f64],
        groups: &[Vec<usize>],
        random: &mut Stream,
    ) -> Option<Self> {
        let stride = columns[0].len().div_ceil(MOST_DRAWS);
        let draws = columns[0].len().div_ceil(stride);
        let independent = |group: &[usize]| {
            group.iter().map(|&i| sizes[i].clamp(4.0, draws as f64)).sum::<f64>()
                / group.len() as f64
        };
        let mean =
            DVector::from_fn(columns.len(), |i, _| sum(&columns[i]) / columns[i].len() as f64);
        let centred =
            DMatrix::from_fn(draws, columns.len(), |draw, i| columns[i][draw * stride] - mean[i]);
        let mut inverse = self.inverse.clone();
        let mut offsets: Vec<Vec<f64>> = Vec::new();
        for group in groups {
            let (first, threshold) = (offsets.len(), SIGNIFICANCE / independent(group).sqrt());
            for row in first..first + group.len() {
                offsets.push((&centred * inverse.row(row).transpose()).data.into());
                standardise_last(&mut offsets, &mut inverse, first..row, 0.0)?;
                standardise_last(&mut offsets, &mut inverse, 0..first, threshold)?;
            }
        }
        // A group's size grows with its share of the moves; this goes half way to evening them out.
        let need = |(group, urgency): (&Vec<usize>, &f64)| {
            urgency / group.iter().map(|&i| sizes[i].max(4.0)).fold(f64::INFINITY, f64::min).sqrt()
        };
        let needs: Vec<f64> = groups.iter().zip(&self.urgency).map(need).collect();
        let most = needs.iter().copied().fold(0.0, f64::max);
        let urgency = needs.iter().map(|need| (need / most).max(LEAST_URGENCY)).collect();
        let mut end = 0;
        let bend = |group: &Vec<usize>| {
            end += group.len();
            Bend::all(&mut offsets, end - group.len()..end, independent(group))
        };
        let bends = groups.iter().flat_map(bend).collect();
        let groups = fit_groups(&offsets, groups, independent, random);
        Some(Self {
            mean,
            map: inverse.clone().try_inverse()?,
            inverse,
            bends,
            groups,
            urgency,
            walk_share: WALK_SHARE,
        })
    }

    pub fn position(&self, point: &[f64]) -> Position {
        let mut offsets: Vec<f64> =
            (&self.inverse * (DVector::from_column_slice(point) - &self.mean)).data.into();
        self.bends.iter().for_each(|bend| bend.apply(&mut offsets, -1.0));
        let ln_densities = self
            .groups
            .iter()
            .map(|(range, mixture)| mixture.ln_density(&offsets[range.clone()]))
            .collect();
        Position { offsets, ln_densities }
    }

    pub fn to_point(&self, offsets: &[f64], point: &mut [f64]) {
        let mut offsets = offsets.to_vec();
        self.bends.iter().rev().for_each(|bend| bend.apply(&mut offsets, 1.0));
        point.copy_from_slice(self.mean.as_slice());
        for (column, offset) in self.map.as_slice().chunks_exact(point.len()).zip(offsets) {
            point.iter_mut().zip(column).for_each(|(x, slope)| *x += slope * offset);
        }
    }

    /// How often each group is to change, if it needs only the `share` of its first coordinate.
    pub fn urgency(&self, groups: &[Vec<usize>], share: impl Fn(usize) -> f64) -> Vec<f64> {
        let each = groups.iter().zip(&self.urgency);
        let own = Vec::from_iter(each.map(|(group, urgency)| urgency * share(group[0])));
        let most = own.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        own.into_iter().map(|urgency| urgency / most).collect()
    }

    /// Changes each group with the chance `reach` times its `urgency`, and one at least. Returns the
    /// logarithm of the chance of the way back over that of the way there.
    pub fn propose(
        &self,
        here: &Position,
        there: &mut Position,
        (reach, urgency): (f64, &[f64]),
        random: &mut Stream,
    ) -> f64 {
        there.offsets.copy_from_slice(&here.offsets);
        there.ln_densities.copy_from_slice(&here.ln_densities);
        let mut left = random.random::<f64>() * sum(urgency);
        let certain = urgency.iter().position(|urgency| {
            left -= urgency;
            left <= 0.0
        });
        let mut ln_correction = 0.0;
        for (index, (range, mixture)) in self.groups.iter().enumerate() {
            if certain != Some(index)
                && random.random::<f64>() >= (reach * urgency[index]).min(MOST_CHANCE)
            {
                continue;
            }
            let offsets = &mut there.offsets[range.clone()];
            let walked = random
                .random_bool(self.walk_share * urgency[index].sqrt())
                .then(|| mixture.walk(offsets, random));
            if walked.is_none() {
                mixture.draw(offsets, random);
            }
            there.ln_densities[index] = mixture.ln_density(offsets);
            ln_correction +=
                walked.unwrap_or(0.0) + here.ln_densities[index] - there.ln_densities[index];
        }
        ln_correction
    }
}

fn fit_groups(
    offsets: &[Vec<f64>],
    groups: &[Vec<usize>],
    independent: impl Fn(&[usize]) -> f64,
    random: &mut Stream,
) -> Vec<(Range<usize>, Mixture)> {
    let mut end = 0;
    let fit = |group: &Vec<usize>| {
        end += group.len();
        let range = end - group.len()..end;
        (range.clone(), Mixture::fit(&offsets[range], independent(group), random))
    };
    groups.iter().map(fit).collect()
}

/// Takes out of the last column its correlations with the `earlier` ones that exceed `threshold`,
/// and scales it to unit variance. Its row of `inverse` follows.
fn standardise_last(
    offsets: &mut [Vec<f64>],
    inverse: &mut DMatrix<f64>,
    earlier: Range<usize>,
    threshold: f64,
) -> Option<()> {
    let (last, others) = offsets.split_last_mut()?;
    let (row, draws) = (others.len(), last.len() as f64);
    for index in earlier {
        let correlation = vectorized!(dot(last, &others[index])) / draws;
        if correlation.abs() > threshold {
            last.iter_mut().zip(&others[index]).for_each(|(x, other)| *x -= correlation * other);
            inverse.set_row(row, &(inverse.row(row) - correlation * inverse.row(index)));
        }
    }
    let scale = (draws / vectorized!(dot(last, last))).sqrt();
    last.iter_mut().for_each(|x| *x *= scale);
    inverse.row_mut(row).scale_mut(scale);
    scale.is_finite().then_some(())
}
