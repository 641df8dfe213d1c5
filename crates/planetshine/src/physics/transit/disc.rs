//! The light that a dark disc of radius k hides of a star of radius 1, at a separation z.
//!
//! Quadratic limb darkening is a sum of 1, μ and μ², where μ² = 1 − r². Over the overlap, 1 and μ²
//! have elementary integrals (Mandel & Agol 2002). By Green's theorem that of μ is ⅔ (A + J), where
//! A is the overlap's area and
//!
//! J = ∫₀^κ μ²/(1 + μ) · (k² − z k cos φ) dφ
//!
//! runs along the dark disc's rim, as far as that lies on the star. Its only singularity is a mild
//! μ³, so a few Gauss nodes do the work of three elliptic integrals, with no special case at
//! z = 0, k or 1 ± k.

use std::f64::consts::{PI, TAU};

use planetshine_simd::{turns_of, vectorized};

/// Points that are worked on together: two of the widest single-precision vectors.
const BLOCK: usize = 32;

/// Concentric equal discs have no defined crossing angle; this offset gives them one.
const LEAST_SEPARATION: f64 = 1e-12;

/// The positive nodes and their weights of a Gauss–Legendre rule of order 2N.
type HalfRule<const N: usize> = [(f64, f64); N];

/// The error of J grows as k^2.5. Up to this radius ratio, six nodes keep it below 0.03 ppm.
const SIX_NODES_UP_TO: f64 = 0.13;
const SIX_NODES: HalfRule<6> = [
    (0.125233409, 0.249147046),
    (0.367831499, 0.233492537),
    (0.587317954, 0.203167427),
    (0.769902674, 0.160078329),
    (0.904117256, 0.106939326),
    (0.981560634, 0.0471753364),
];
const TWELVE_NODES: HalfRule<12> = [
    (0.0640568929, 0.127938195),
    (0.191118867, 0.125837456),
    (0.31504268, 0.121670473),
    (0.433793508, 0.115505668),
    (0.545421471, 0.10744427),
    (0.648093652, 0.0976186521),
    (0.740124192, 0.0861901615),
    (0.820001986, 0.0733464814),
    (0.886415527, 0.0592985849),
    (0.938274552, 0.0442774388),
    (0.974728556, 0.0285313886),
    (0.99518722, 0.0123412298),
];

/// The quadratic law I(μ) = 1 − u₁(1 − μ) − u₂(1 − μ)². The default is a uniform disc.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LimbDarkening {
    /// The linear coefficient.
    pub u1: f64,
    /// The quadratic coefficient.
    pub u2: f64,
}

impl LimbDarkening {
    /// For a transit that is not measured: that of a Sun-like star in red light.
    pub const TYPICAL: Self = Self { u1: 0.4, u2: 0.25 };
    /// The law from Kipping's (2013) q₁ and q₂, which cover every physical law as they run from
    /// 0 to 1.
    pub fn from_kipping(q1: f64, q2: f64) -> Self {
        let sum = q1.sqrt();
        Self { u1: 2.0 * sum * q2, u2: sum * (1.0 - 2.0 * q2) }
    }
}

/// Replaces each separation, in stellar radii, by the fraction of the star's light that a dark disc
/// of radius `radius_ratio` hides there. It is right to 0.05 ppm.
pub fn hidden_starlight(radius_ratio: f64, limb: LimbDarkening, separations: &mut [f64]) {
    let LimbDarkening { u1, u2 } = limb;
    let per_total = 1.0 / (PI * (1.0 - u1 / 3.0 - u2 / 6.0));
    let rim = (2.0 / 3.0) * (u1 + 2.0 * u2) * per_total;
    let area = (1.0 - u1 - 2.0 * u2) * per_total + rim;
    hide(radius_ratio, Weights { area, moment: u2 * per_total, rim }, separations);
}

/// Replaces each separation, in stellar radii, by the fraction of a uniform companion of radius
/// `radius_ratio` that the star hides there.
pub fn hidden_companion(radius_ratio: f64, separations: &mut [f64]) {
    let area = 1.0 / (PI * radius_ratio * radius_ratio).max(f64::MIN_POSITIVE);
    hide(radius_ratio, Weights { area, moment: 0.0, rim: 0.0 }, separations);
}

/// The hidden light is a sum of the overlap's area, its moment ∫r² dA and J, with these weights.
#[derive(Clone, Copy)]
struct Weights {
    area: f64,
    moment: f64,
    rim: f64,
}

fn hide(k: f64, weights: Weights, separations: &mut [f64]) {
    let (blocks, rest) = separations.as_chunks_mut::<BLOCK>();
    hide_blocks(k, weights, blocks);
    if let Some(&last) = rest.last() {
        let mut padded = [[last; BLOCK]];
        padded[0][..rest.len()].copy_from_slice(rest);
        hide_blocks(k, weights, &mut padded);
        rest.copy_from_slice(&padded[0][..rest.len()]);
    }
}

fn hide_blocks(k: f64, weights: Weights, blocks: &mut [[f64; BLOCK]]) {
    vectorized!({
        let mut rim = Rim::default();
        for block in blocks {
            let inside = block.iter().fold(true, |all, &z| all & (z < 1.0 - k));
            if inside {
                overlap::<true>(k, weights, block, &mut rim);
            } else {
                overlap::<false>(k, weights, block, &mut rim);
            }
            if weights.rim == 0.0 {
                continue;
            }
            let integrals = if k <= SIX_NODES_UP_TO {
                rim.integrate(&SIX_NODES)
            } else {
                rim.integrate(&TWELVE_NODES)
            };
            for i in 0..BLOCK {
                block[i] = f64::from(integrals[i]).mul_add(weights.rim, block[i]);
            }
        }
    });
}

/// What J needs. With y = 4zk sin²(φ/2), μ² is `innermost − y` and the lever is `lever + y/2`.
/// J is a small correction, so single precision is enough.
#[derive(Default)]
struct Rim {
    arc: [f32; BLOCK],
    four_zk: [f32; BLOCK],
    innermost: [f32; BLOCK],
    lever: [f32; BLOCK],
}

/// Replaces separations by the elementary terms, and fills `rim`.
#[inline(always)]
fn overlap<const INSIDE: bool>(k: f64, weights: Weights, block: &mut [f64; BLOCK], rim: &mut Rim) {
    let (k2, one_less_k2) = (k * k, (1.0 - k) * (1.0 + k));
    for (i, value) in block.iter_mut().enumerate() {
        let z = if *value < 2.0 + k { *value + LEAST_SEPARATION } else { 2.0 + k };
        let z2 = z * z;
        let innermost = ((1.0 - k) + z) * ((1.0 + k) - z);
        // Twice the area of the kite between the two centres and the two crossing points.
        let kite_squared = innermost * (z - (1.0 - k)) * (z + (1.0 + k));
        let kite = if !INSIDE && kite_squared > 0.0 { kite_squared.sqrt() } else { 0.0 };
        let (arc, star_arc) = if INSIDE {
            (PI, 0.0)
        } else {
            (TAU * turns_of(kite, z2 - one_less_k2), TAU * turns_of(kite, z2 + one_less_k2))
        };
        let area = k2.mul_add(arc, kite.mul_add(-0.5, star_arc));
        let moment = (k2 * arc).mul_add(
            k2.mul_add(0.5, z2),
            (-0.125 * kite).mul_add(k2.mul_add(5.0, 1.0) + z2, 0.5 * star_arc),
        );
        *value = area.mul_add(weights.area, moment * weights.moment);
        rim.arc[i] = arc as f32;
        rim.four_zk[i] = (4.0 * k * z) as f32;
        rim.innermost[i] = innermost as f32;
        rim.lever[i] = (k * (k - z)) as f32;
    }
}

impl Rim {
    #[inline(always)]
    fn integrate<const N: usize>(&self, rule: &HalfRule<N>) -> [f32; BLOCK] {
        let mut totals = [0.0f32; BLOCK];
        for &(node, weight) in rule {
            for (i, total) in totals.iter_mut().enumerate() {
                let sine = quarter_sine(self.arc[i] * (0.5 * node) as f32);
                let y = self.four_zk[i] * sine * sine;
                let mu2 = if self.innermost[i] > y { self.innermost[i] - y } else { 0.0 };
                let lever = y.mul_add(0.5, self.lever[i]) * (weight as f32 * self.arc[i]);
                *total = (mu2 / (1.0 + mu2.sqrt())).mul_add(lever, *total);
            }
        }
        totals
    }
}

/// sin x from 0 to π/2, by its Taylor series.
#[inline(always)]
fn quarter_sine(x: f32) -> f32 {
    let square = x * x;
    let series = square
        .mul_add(-1.0 / 39_916_800.0, 1.0 / 362_880.0)
        .mul_add(square, -1.0 / 5040.0)
        .mul_add(square, 1.0 / 120.0)
        .mul_add(square, -1.0 / 6.0);
    (x * square).mul_add(series, x)
}
