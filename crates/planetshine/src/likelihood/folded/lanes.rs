//! Products of small matrices whose rows fill whole SIMD lanes.

use fearless_simd::{f64x8, prelude::*};

pub(super) const LANES: usize = 8;

/// Sets `out` to `left` times `right`, all stored by rows. `right` has `width` columns, in whole
/// lanes.
#[inline(always)]
pub(super) fn multiply<S: Simd>(
    simd: S,
    left: &[f64],
    right: &[f64],
    width: usize,
    out: &mut [f64],
) {
    let depth = right.len() / width;
    let mut rows = left.chunks(5 * depth).zip(out.chunks_mut(5 * width));
    for (left, out) in &mut rows {
        match left.len() / depth {
            1 => multiply_rows::<S, 1>(simd, left, right, width, out),
            2 => multiply_rows::<S, 2>(simd, left, right, width, out),
            3 => multiply_rows::<S, 3>(simd, left, right, width, out),
            4 => multiply_rows::<S, 4>(simd, left, right, width, out),
            _ => multiply_rows::<S, 5>(simd, left, right, width, out),
        }
    }
}

/// `ROWS` rows of a product. Two rows of `right` at a time keep both multipliers busy.
#[inline(always)]
fn multiply_rows<S: Simd, const ROWS: usize>(
    simd: S,
    left: &[f64],
    right: &[f64],
    width: usize,
    out: &mut [f64],
) {
    let depth = right.len() / width;
    let rows: [&[[f64; 2]]; ROWS] =
        std::array::from_fn(|row| &left[row * depth..].as_chunks::<2>().0[..depth / 2]);
    for column in (0..width).step_by(LANES) {
        let mut totals = [[f64x8::splat(simd, 0.0); 2]; ROWS];
        for (k, two) in (0..depth / 2).zip(right.chunks_exact(2 * width)) {
            let entries = [
                f64x8::from_slice(simd, &two[column..][..LANES]),
                f64x8::from_slice(simd, &two[width + column..][..LANES]),
            ];
            for row in 0..ROWS {
                for half in 0..2 {
                    totals[row][half] = entries[half]
                        .mul_add(f64x8::splat(simd, rows[row][k][half]), totals[row][half]);
                }
            }
        }
        for row in 0..ROWS {
            (totals[row][0] + totals[row][1])
                .store_slice(&mut out[row * width + column..][..LANES]);
        }
    }
}

/// The dot product of two rows of whole lanes, lane by lane.
#[inline(always)]
pub(super) fn lane_products<S: Simd>(simd: S, left: &[f64], right: &[f64]) -> f64x8<S> {
    let mut total = f64x8::splat(simd, 0.0);
    for (a, b) in left.chunks_exact(LANES).zip(right.chunks_exact(LANES)) {
        total = f64x8::from_slice(simd, a).mul_add(f64x8::from_slice(simd, b), total);
    }
    total
}

#[inline(always)]
pub(super) fn lane_sum<S: Simd>(lanes: f64x8<S>) -> f64 {
    let (low, high) = lanes.split();
    let (low, high) = (low + high).split();
    let pair = low + high;
    pair[0] + pair[1]
}

#[inline(always)]
pub(super) fn lane_dot<S: Simd>(simd: S, left: &[f64], right: &[f64]) -> f64 {
    lane_sum(lane_products(simd, left, right))
}
