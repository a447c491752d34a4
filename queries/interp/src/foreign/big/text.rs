//! Numbers of any precision from and to text.

use num_bigint::{BigInt, BigUint};

use super::float::{Float, Rounding};

/// The largest power of ten that is worked out.
pub(super) const MAX_DECIMAL_EXPONENT: i64 = 1_000_000;

/// A decimal or `0x` number that fills `text`, as C's `strtod` reads it. Good for rounding to `precision` bits.
pub(super) fn parse(text: &str, precision: u64) -> Option<Float> {
    let is_negative = text.starts_with('-');
    let text = text.strip_prefix(['+', '-']).unwrap_or(text).to_ascii_lowercase();
    match &*text {
        "inf" | "infinity" => return Some(Float::Infinite { is_negative }),
        "nan" => return Some(Float::NaN),
        _ => {}
    }
    let (text, radix, marker) = text.strip_prefix("0x").map_or((&*text, 10, 'e'), |rest| (rest, 16, 'p'));
    let (digits, exponent) = text.split_once(marker).unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let digits = [whole, fraction].concat();
    digits.chars().all(|digit| digit.is_digit(radix)).then_some(())?;
    let (mantissa, exponent) =
        (BigUint::parse_bytes(digits.as_bytes(), radix)?, i64::from(exponent.parse::<i32>().ok()?));
    let magnitude = if radix == 16 {
        Float::new(mantissa, exponent - 4 * fraction.len() as i64)
    } else {
        (exponent.abs() <= MAX_DECIMAL_EXPONENT).then_some(())?;
        times_power_of_ten(&Float::whole(mantissa), exponent - fraction.len() as i64, precision)
    };
    Some(magnitude.with_sign(is_negative))
}

/// The magnitude of a finite number, as C's `%e` prints it.
pub(super) fn scientific(value: &Float, places: usize) -> String {
    let (digits, power) = leading_digits(value, 1 + places);
    format!("{}e{power:+03}", with_point(&digits, places))
}

/// As C's `%f`.
pub(super) fn positional(value: &Float, places: usize) -> String {
    let digits = scaled_digits(value, places as i64);
    with_point(&("0".repeat((places + 1).saturating_sub(digits.len())) + &digits), places)
}

/// As C's `%g`, with `count` significant digits.
pub(super) fn shorter(value: &Float, count: usize) -> String {
    let (digits, power) = leading_digits(value, count);
    let places = digits.trim_end_matches('0').len().saturating_sub(1);
    if (-4..count as i64).contains(&power) {
        positional(value, (places as i64 - power).max(0) as usize)
    } else {
        scientific(value, places)
    }
}

fn with_point(digits: &str, places: usize) -> String {
    let (whole, fraction) = digits.split_at(digits.len() - places);
    if places == 0 { whole.to_owned() } else { format!("{whole}.{fraction}") }
}

/// The digits of `|value| * 10^power`, rounded to a whole number.
fn scaled_digits(value: &Float, power: i64) -> String {
    let whole_bits = (value.exponent() + 4 * power.max(0)).max(0) as u64 + 2;
    times_power_of_ten(&value.with_sign(false), power, whole_bits).to_integer(Rounding::Nearest).to_string()
}

/// The first `count` digits of a finite number, and the power of ten of the first.
fn leading_digits(value: &Float, count: usize) -> (String, i64) {
    if value.is_zero() {
        return ("0".repeat(count), 0);
    }
    let mut power = ((value.exponent() - 1) as f64 * std::f64::consts::LOG10_2).floor() as i64;
    loop {
        let digits = scaled_digits(value, count as i64 - 1 - power);
        if digits.len() <= count {
            return (digits, power);
        }
        power += 1;
    }
}

fn times_power_of_ten(value: &Float, power: i64, precision: u64) -> Float {
    let factor = Float::whole(BigInt::from(10).pow(power.unsigned_abs() as u32));
    if power >= 0 { value.multiply(&factor) } else { value.divide(&factor, precision) }
}
