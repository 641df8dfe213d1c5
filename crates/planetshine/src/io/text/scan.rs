//! The inner loops of reading text, which look at eight bytes at a time. They run inside
//! `vectorized!`, for its fused multiply-add.

const ONES: u64 = 0x0101_0101_0101_0101;
const HIGH_BITS: u64 = 0x80 * ONES;
/// The powers of ten that a double holds exactly.
const POWERS: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
];
const SHIFTS: [u64; 9] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
/// The digits that 64 bits hold.
const MAX_DIGITS: usize = 19;
/// A quotient this near to halfway between two doubles, as a share of its correction, is left to
/// the general parser.
const DOUBT: f64 = 1e-9;

#[inline(always)]
fn word(text: &[u8], at: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*text.get(at..)?.first_chunk()?))
}

/// The position of the first `separator`, tab or line end. It gives up near the end of the text.
#[inline(always)]
pub(super) fn field_end(text: &[u8], separator: u8) -> Option<usize> {
    let below =
        |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & HIGH_BITS;
    let mut at = 0;
    loop {
        let word = word(text, at)?;
        let ends = below(word, b'\r' + 1) | below(word ^ (ONES * u64::from(separator)), 1);
        if ends != 0 {
            return Some(at + ends.trailing_zeros() as usize / 8);
        }
        at += 8;
    }
}

/// The number at the start of `text`, correctly rounded, and its length.
#[inline(always)]
pub(super) fn number(text: &[u8]) -> Option<(f64, usize)> {
    match short_decimal(text) {
        None => fast_float2::parse_partial(text).ok(),
        found => found,
    }
}

/// Appends the digits from `at` on to `value`, which wraps if they are too many, and returns their end.
#[inline(always)]
fn digits(text: &[u8], mut at: usize, value: &mut u64) -> Option<usize> {
    loop {
        let word = word(text, at)? ^ (ONES * u64::from(b'0'));
        let others = (word.wrapping_add(ONES * (0x80 - 10)) | word) & HIGH_BITS;
        // On a branch of its own, the next word's place does not wait for this one's length.
        if others == 0 {
            *value = value.wrapping_mul(SHIFTS[8]).wrapping_add(merged(word));
            at += 8;
            continue;
        }
        let count = others.trailing_zeros() as usize / 8;
        if count > 0 {
            *value =
                value.wrapping_mul(SHIFTS[count]).wrapping_add(merged(word << (64 - 8 * count)));
        }
        return Some(at + count);
    }
}

/// The number that eight digits make. Neighbours merge into two digits, then four, then eight.
#[inline(always)]
fn merged(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(1 + (10_000 << 32)) >> 32
}

/// A number of up to 19 digits over an exact power of ten, which is nearly every one in a table.
#[inline(always)]
fn short_decimal(text: &[u8]) -> Option<(f64, usize)> {
    // Branches on the usual beginnings let the processor run ahead, where arithmetic would not.
    let (sign, mut whole, mut end) = match *text.first_chunk()? {
        [digit @ b'0'..=b'9', b'.', _] => (0, u64::from(digit - b'0'), 1),
        [b'-', digit @ b'0'..=b'9', b'.'] => (1, u64::from(digit - b'0'), 2),
        [first, ..] => {
            let (sign, mut whole) = (usize::from(first == b'-'), 0);
            let end = digits(text, sign, &mut whole).filter(|&end| end > sign)?;
            (sign, whole, end)
        }
    };
    let whole_digits = end - sign - usize::from(text[sign] == b'0');
    let mut decimals = 0;
    if text[end] == b'.' {
        let point = end;
        end = digits(text, point + 1, &mut whole)?;
        decimals = end - point - 1;
    }
    if whole_digits + decimals > MAX_DIGITS {
        return None;
    }
    if text[end] | 0x20 == b'e' {
        let &[mark @ (b'+' | b'-'), tens @ b'0'..=b'9', units @ b'0'..=b'9', next] =
            text[end + 1..].first_chunk()?
        else {
            return None;
        };
        let exponent = usize::from((tens - b'0') * 10 + units - b'0');
        decimals =
            if mark == b'-' { decimals + exponent } else { decimals.checked_sub(exponent)? };
        end = Some(end + 4).filter(|_| !next.is_ascii_digit())?;
    }
    let power = *POWERS.get(decimals)?;
    let size = if whole < 1 << 53 {
        whole as i64 as f64 / power
    } else {
        // Both halves are exact, and the remainder of the first quotient nearly so.
        let (high, low) = ((whole >> 11) as i64 as f64 * 2048.0, (whole & 0x7ff) as i64 as f64);
        let inverse = 1.0 / power;
        let rough = (high + low) * inverse;
        let correction = ((-rough).mul_add(power, high) + low) * inverse;
        let size = correction.mul_add(1.0 + DOUBT, rough);
        Some(size).filter(|&size| size == correction.mul_add(1.0 - DOUBT, rough))?
    };
    Some((f64::from_bits(size.to_bits() | (sign as u64) << 63), end))
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    #[test]
    fn numbers_are_rounded_as_the_standard_library_rounds_them() {
        let mut random = planetshine_sampling::stream(1, "decimals");
        let mut texts: Vec<String> = ["9007199254740993", "9007199254740993.0", "-0.0", "1.e-03"]
            .into_iter()
            .chain(["18446744073709551615", "18446744073709551616", "1e+100", "4503599627370497.5"])
            .map(str::to_owned)
            .collect();
        for _ in 0..100_000 {
            let value = random.random_range(-1.0..1.0) * 10f64.powi(random.random_range(-6..9));
            let digits = random.random_range(0..21);
            let (mantissa, exponent) = (value % 10.0, random.random_range(-9..9));
            texts.extend([
                format!("{value:.digits$}"),
                format!("{mantissa:.digits$}e{exponent:+03}"),
            ]);
        }
        for text in texts {
            let (value, length) = super::number(format!("{text},1.0000000\n").as_bytes()).unwrap();
            assert_eq!(
                (value.to_bits(), length),
                (text.parse::<f64>().unwrap().to_bits(), text.len()),
                "{text}"
            );
        }
    }
}
