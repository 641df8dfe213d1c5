//! A mixture of Student-t distributions, fitted to weighted points: the importance proposal.

use std::f64::consts::PI;

use nalgebra::DMatrix;
use planetshine_simd::{column, dot, exp, ln, sum, vectorized};
use rand::RngExt;
use rand_distr::{ChiSquared, StandardNormal};
use statrs::function::gamma::ln_gamma;

use crate::Stream;
use crate::points::{Axis, Points, wrap};

/// Points are scored in blocks of this many, which stay in the first-level cache.
const BLOCK: usize = 256;
/// A first fit has at most two to this power components.
const DEEPEST_CUT: u32 = 7;

/// A mixture of multivariate Student-t distributions.
///
/// On a periodic axis each component lives within half a turn of its mean; draws beyond that are
/// lost, and the density counts them as lost.
#[derive(Clone, Debug)]
pub struct Mixture {
    axes: Vec<Axis>,
    freedom: f64,
    components: Vec<Component>,
}

#[derive(Clone, Debug)]
struct Component {
    share: f64,
    mean: Vec<f64>,
    /// The Cholesky factor of the scale matrix, and its inverse.
    factor: DMatrix<f64>,
    inverse: DMatrix<f64>,
    ln_volume: f64,
}

impl Component {
    fn new(share: f64, mean: Vec<f64>, mut scale: DMatrix<f64>) -> Option<Self> {
        let dimension = mean.len();
        (0..dimension).for_each(|k| scale[(k, k)] = scale[(k, k)] * (1.0 + 1e-9) + 1e-24);
        let factor = scale.cholesky()?.unpack();
        let inverse = factor.solve_lower_triangular(&DMatrix::identity(dimension, dimension))?;
        let ln_volume: f64 = factor.diagonal().iter().map(|x| x.ln()).sum();
        (share > 0.0 && ln_volume.is_finite()).then_some(Self {
            share,
            mean,
            factor,
            inverse,
            ln_volume,
        })
    }

    fn scale(&self) -> DMatrix<f64> {
        &self.factor * self.factor.transpose()
    }
}

impl Mixture {
    /// One component around weighted points. Their weights must not all be zero.
    pub fn around(axes: &[Axis], points: &Points, weights: &[f64]) -> Self {
        let dimension = axes.len();
        let heaviest = (0..weights.len()).max_by(|&a, &b| weights[a].total_cmp(&weights[b]));
        let mean = points.point(heaviest.unwrap_or_default());
        let start = Component::new(1.0, mean, DMatrix::identity(dimension, dimension) * 1e-20);
        // Tails heavy enough for a safe estimate, and lighter where many axes would make them costly.
        let freedom = 5.0 + 0.5 * dimension as f64;
        let mut mixture = Self { axes: axes.to_vec(), freedom, components: Vec::from_iter(start) };
        for _ in 0..2 {
            let fitted = mixture.moments(&mixture.components[0], points, weights, 0.0);
            mixture.components = fitted.map_or(mixture.components.clone(), |one| vec![one]);
        }
        mixture.normalise();
        mixture
    }

    /// Fits about `size` components to weighted points, and more where they have more modes.
    pub fn fit(axes: &[Axis], points: &Points, weights: &[f64], size: usize) -> Self {
        let mut mixture = Self::around(axes, points, weights);
        let per_point = dot(weights, weights) / sum(weights);
        let root = mixture.components.remove(0);
        let root = Component { share: sum(weights), ..root };
        mixture.components = mixture.partition(root, points, weights, per_point, DEEPEST_CUT).0;
        mixture.normalise();
        mixture.refit(points, weights);
        mixture.grow(size, points, weights);
        mixture
    }

    /// Splits and refits the components until there are about `size`.
    pub fn grow(&mut self, size: usize, points: &Points, weights: &[f64]) {
        for _ in 0..=size.ilog2() {
            if self.size() < size {
                self.split(size, points, weights);
                (0..2).for_each(|_| self.refit(points, weights));
            }
        }
    }

    /// Cuts the points of a component in two again and again, and keeps the cuts that pay for
    /// their parameters. Looking ahead finds a grid of modes, where no first cut pays by itself.
    /// Returns the parts and their score; `per_point` is the weight of one effective point.
    fn partition(
        &self,
        whole: Component,
        points: &Points,
        weights: &[f64],
        per_point: f64,
        depth: u32,
    ) -> (Vec<Component>, f64) {
        let dimension = self.axes.len() as f64;
        let count = whole.share / per_point;
        let score =
            count * (whole.share.ln() - whole.ln_volume) - (dimension + 1.0) * (dimension + 2.0);
        if depth == 0 || count < 6.0 * (dimension + 1.0) {
            return (vec![whole], score);
        }
        let (mut parts, mut parts_score) = (Vec::new(), 0.0);
        for half in self.halves(&whole, points, weights) {
            let members: Vec<usize> = (0..half.len()).filter(|&k| half[k] > 0.0).collect();
            let (points, weights) = (points.select(&members), crate::pick(&half, &members));
            let Some(part) = self.moments(&whole, &points, &weights, 0.05) else {
                return (vec![whole], score);
            };
            let (found, found_score) =
                self.partition(part, &points, &weights, per_point, depth - 1);
            parts.extend(found);
            parts_score += found_score;
        }
        if parts_score > score { (parts, parts_score) } else { (vec![whole], score) }
    }

    /// The weights on either side of a cut across the axis along which the points are least like
    /// a normal distribution. The cut lies halfway between the two sides' means.
    fn halves(&self, component: &Component, points: &Points, weights: &[f64]) -> [Vec<f64>; 2] {
        let offsets = self.offsets(component, points, 0..points.count());
        let across = &offsets[least_normal(&offsets, weights)];
        let sides = |cut: f64| {
            [-1.0, 1.0].map(|side| column!(weights, across => if (across - cut) * side > 0.0 { weights } else { 0.0 }))
        };
        let middle = |sides: [Vec<f64>; 2]| {
            sides.iter().map(|side| 0.5 * vectorized!(dot(side, across) / sum(side))).sum()
        };
        (0..3).fold(sides(0.0), |found, _| sides(middle(found)))
    }

    /// The number of components.
    pub fn size(&self) -> usize {
        self.components.len()
    }

    /// Splits components in two, the heaviest first, until there are `size` or all are split.
    pub fn split(&mut self, size: usize, points: &Points, weights: &[f64]) {
        self.components.sort_by(|a, b| b.share.total_cmp(&a.share));
        let memberships = self.memberships(points, weights);
        for (index, weights) in
            memberships.iter().enumerate().take(size.saturating_sub(self.size()))
        {
            let parent = self.components[index].clone();
            let halves = self
                .halves(&parent, points, weights)
                .map(|half| self.moments(&parent, points, &half, 1.0));
            if let [Some(low), Some(high)] = halves {
                self.components[index] = low;
                self.components.push(high);
            }
        }
        self.normalise();
    }

    /// One step of expectation-maximisation. Components that hold next to nothing are dropped.
    pub fn refit(&mut self, points: &Points, weights: &[f64]) {
        let memberships = self.memberships(points, weights);
        let pairs = self.components.iter().zip(&memberships);
        let fitted = pairs.filter_map(|(old, weights)| self.moments(old, points, weights, 1.0));
        let least = 1e-5 * sum(weights);
        let kept: Vec<_> = fitted.filter(|component| component.share > least).collect();
        if !kept.is_empty() {
            self.components = kept;
            self.normalise();
        }
    }

    /// Adds a component with this `share` at a point, shaped like the one that covers it best.
    pub fn add_at(&mut self, point: &[f64], share: f64) {
        let single = Points { columns: point.iter().map(|&x| vec![x]).collect() };
        let memberships = self.memberships(&single, &[1.0]);
        let nearest =
            (0..self.size()).max_by(|&a, &b| memberships[a][0].total_cmp(&memberships[b][0]));
        let scale = self.components[nearest.unwrap_or_default()].scale();
        self.components.extend(Component::new(share, point.to_vec(), scale));
        self.normalise();
    }

    /// The mixture with every component wider by a `factor`.
    pub fn widened(mut self, factor: f64) -> Self {
        let widen = |old: &Component| {
            Component::new(old.share, old.mean.clone(), old.scale() * factor * factor)
        };
        self.components =
            self.components.iter().map(|old| widen(old).unwrap_or_else(|| old.clone())).collect();
        self
    }

    /// Adds the components of another mixture, which take half of the weight.
    pub fn merge(&mut self, other: Self) {
        self.components.extend(other.components);
        self.normalise();
    }

    /// The mixture with the shares that `count` draws can give exactly, and each component's number
    /// of draws. Small components get more than their share, so that they stay well explored.
    pub fn apportioned(&self, count: usize) -> (Self, Vec<usize>) {
        let floor = 0.2 / self.size() as f64;
        let draws = |share: f64| ((share + floor) / 1.2 * count as f64).ceil().max(2.0) as usize;
        let counts: Vec<usize> =
            self.components.iter().map(|component| draws(component.share)).collect();
        let mut exact = self.clone();
        exact
            .components
            .iter_mut()
            .zip(&counts)
            .for_each(|(component, &n)| component.share = n as f64);
        exact.normalise();
        (exact, counts)
    }

    /// Draws `count` points from one component, and returns those that are not lost.
    pub fn draw(&self, component: usize, count: usize, random: &mut Stream) -> Points {
        let Component { mean, factor, .. } = &self.components[component];
        let spread = ChiSquared::new(self.freedom).expect("the degrees of freedom are positive");
        let squares: Vec<f64> = (0..count).map(|_| random.sample(spread)).collect();
        let stretch = column!(squares => (self.freedom / squares).sqrt());
        let mut normals: Vec<Vec<f64>> = Vec::new();
        let mut reach = vec![0.0; count];
        let columns = self.axes.iter().enumerate().map(|(row, axis)| {
            normals.push((0..count).map(|_| random.sample(StandardNormal)).collect());
            let mut offset = vec![0.0; count];
            vectorized!(combine(&mut offset, &normals, |k| factor[(row, k)]));
            let (period, centre) = (axis.period(), mean[row]);
            reach = column!(reach, offset, stretch => reach.max((offset * stretch * period).abs()));
            column!(offset, stretch => wrap(offset.mul_add(stretch, centre), period))
        });
        let points = Points { columns: columns.collect() };
        let kept: Vec<usize> = (0..count).filter(|&index| reach[index] < 0.5).collect();
        if kept.len() == count { points } else { points.select(&kept) }
    }

    /// The logarithm of the density at each point.
    pub fn ln_density(&self, points: &Points) -> Vec<f64> {
        let dimension = self.axes.len() as f64;
        let constant = ln_gamma(0.5 * (self.freedom + dimension))
            - ln_gamma(0.5 * self.freedom)
            - 0.5 * dimension * (self.freedom * PI).ln();
        let (total, ln_unit) = (self.relative_densities(points).1, self.ln_unit());
        column!(total => ln(total) + ln_unit + constant)
    }

    /// The density of the tallest component at its centre, but for a constant.
    fn ln_unit(&self) -> f64 {
        self.components.iter().map(|c| c.share.ln() - c.ln_volume).fold(f64::NEG_INFINITY, f64::max)
    }

    /// Each component's weighted density at each point, and their sum, in units of `ln_unit`.
    fn relative_densities(&self, points: &Points) -> (Vec<Vec<f64>>, Vec<f64>) {
        let (count, ln_unit) = (points.count(), self.ln_unit());
        let (power, per_freedom) =
            (-0.5 * (self.freedom + self.axes.len() as f64), 1.0 / self.freedom);
        let mut total = vec![f64::MIN_POSITIVE; count];
        let each = self.components.iter().map(|component| {
            let mut distance = vec![0.0; count];
            for (block, distance) in distance.chunks_mut(BLOCK).enumerate() {
                let offsets = self.offsets(component, points, block * BLOCK..block * BLOCK + distance.len());
                let mut whitened = [0.0; BLOCK];
                vectorized!(for row in 0..offsets.len() {
                    combine(&mut whitened[..distance.len()], &offsets[..=row], |k| component.inverse[(row, k)]);
                    distance.iter_mut().zip(&whitened).for_each(|(d, w)| *d = w.mul_add(*w, *d));
                });
            }
            let height = component.share.ln() - component.ln_volume - ln_unit;
            let density = column!(distance => exp(ln(distance.mul_add(per_freedom, 1.0)).mul_add(power, height)));
            total = column!(total, density => total + density);
            density
        });
        (each.collect(), total)
    }

    /// For each component, the part of each point's weight that it explains.
    fn memberships(&self, points: &Points, weights: &[f64]) -> Vec<Vec<f64>> {
        let (each, total) = self.relative_densities(points);
        let unit = column!(weights, total => weights / total);
        each.iter().map(|density| column!(density, unit => density * unit)).collect()
    }

    fn offsets(
        &self,
        component: &Component,
        points: &Points,
        range: std::ops::Range<usize>,
    ) -> Vec<Vec<f64>> {
        let axes = self.axes.iter().zip(&component.mean).zip(&points.columns);
        axes.map(|((axis, &mean), x)| {
            let period = axis.period();
            column!(x = x[range.clone()] => wrap(x - mean, period))
        })
        .collect()
    }

    /// The component with the moments of weighted points. With `inertia` 1, the `old` one counts
    /// as much as the fewest points that could define a covariance, which steadies a sparse fit.
    fn moments(
        &self,
        old: &Component,
        points: &Points,
        weights: &[f64],
        inertia: f64,
    ) -> Option<Component> {
        let dimension = self.axes.len();
        let share = sum(weights);
        // Most points belong to other components.
        let faint = 1e-2 * share / weights.len() as f64;
        let members: Vec<usize> =
            (0..weights.len()).filter(|&index| weights[index] > faint).collect();
        let weights = column!(w = crate::pick(weights, &members) => w / share);
        let offsets = self.offsets(old, &points.select(&members), 0..members.len());
        let effective = 1.0 / vectorized!(dot(&weights, &weights));
        let kept = inertia * (dimension + 2) as f64 / (effective + (dimension + 2) as f64);
        let (mut scale, mut shift) = (old.scale() * kept, Vec::new());
        for (row, offset) in offsets.iter().enumerate() {
            let weighted = column!(weights, offset => weights * offset);
            shift.push(vectorized!(sum(&weighted)));
            for other in 0..=row {
                let covariance =
                    vectorized!(dot(&weighted, &offsets[other])) - shift[row] * shift[other];
                scale[(row, other)] += (1.0 - kept) * covariance;
                scale[(other, row)] = scale[(row, other)];
            }
        }
        let mean = (0..dimension).map(|k| wrap(old.mean[k] + shift[k], self.axes[k].period()));
        Component::new(share, mean.collect(), scale).filter(|_| !members.is_empty())
    }

    fn normalise(&mut self) {
        let total: f64 = self.components.iter().map(|component| component.share).sum();
        self.components.iter_mut().for_each(|component| component.share /= total);
    }
}

/// Sets `out` to a linear combination of columns.
#[inline(always)]
fn combine(out: &mut [f64], columns: &[Vec<f64>], coefficient: impl Fn(usize) -> f64) {
    out.fill(0.0);
    for (index, column) in columns.iter().enumerate() {
        let coefficient = coefficient(index);
        out.iter_mut().zip(column).for_each(|(out, x)| *out = x.mul_add(coefficient, *out));
    }
}

/// The axis whose square is most correlated with any axis, itself included: the one along which a
/// ridge bends, a funnel narrows or the points are skewed. Flat-topped axes count too.
fn least_normal(offsets: &[Vec<f64>], weights: &[f64]) -> usize {
    let total = sum(weights);
    let standard: Vec<Vec<f64>> = offsets
        .iter()
        .map(|x| {
            let sd = (sum(&column!(x, weights => weights * x * x)) / total).sqrt();
            column!(x => x / sd)
        })
        .collect();
    let scores: Vec<f64> = standard
        .iter()
        .map(|x| {
            let bend = column!(x, weights => weights / total * x.mul_add(x, -1.0));
            let flatness = (2.0 - sum(&column!(bend, x => bend * x * x))).max(0.0);
            standard.iter().map(|other| vectorized!(dot(&bend, other)).powi(2)).sum::<f64>()
                + flatness.powi(2)
        })
        .collect();
    (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap_or_default()
}
