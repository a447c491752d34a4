//! Parsing floating-point numbers, checksums, and the common functions of C's math library.

use types::{Ty, Value};

use super::system::Errno;
use super::{Arguments, Context, Function, big, int, word};
use crate::Outcome;

const OUT_OF_RANGE: i32 = 34;

pub(super) fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "jl_try_substrtod" => |cx, args| try_parse(cx, args, false),
        "jl_try_substrtof" => |cx, args| try_parse(cx, args, true),
        "jl_strtod_c" | "strtod" => |cx, args| parse_prefix(cx, args, false),
        "jl_strtof_c" | "strtof" => |cx, args| parse_prefix(cx, args, true),
        "jl_crc32c" => |cx, args| {
            word(crc32c::crc32c_append(args.word(0)? as u32, &cx.heap.read_bytes(args.word(1)?, args.size(2)?)?))
        },
        // The sandbox always rounds to nearest, and keeps subnormals.
        "jl_get_fenv_rounding" | "jl_get_zero_subnormals" => |_, _| int(0),
        "llvm.powi" => |_, args| match *args.value(0)? {
            Value::Bits(Ty::FLOAT32, base) => word(f32::from_bits(base as u32).powi(args.int(1)? as i32).to_bits()),
            _ => word(f64::from_bits(args.word(0)?).powi(args.int(1)? as i32).to_bits()),
        },
        "abs" | "labs" | "llabs" => |_, args| word(args.int(0)?.unsigned_abs()),
        "sqrt" => |_, args| double(args, f64::sqrt),
        "fabs" => |_, args| double(args, f64::abs),
        "floor" => |_, args| double(args, f64::floor),
        "ceil" => |_, args| double(args, f64::ceil),
        "exp" => |_, args| double(args, f64::exp),
        "log" => |_, args| double(args, f64::ln),
        "sin" => |_, args| double(args, f64::sin),
        "cos" => |_, args| double(args, f64::cos),
        "tan" => |_, args| double(args, f64::tan),
        "pow" => |_, args| args.word(1).and_then(|exponent| double(args, |base| base.powf(f64::from_bits(exponent)))),
        _ => return None,
    })
}

fn double(args: &[Value], function: impl FnOnce(f64) -> f64) -> Outcome {
    let &Value::Bits(Ty::FLOAT64, bits) = args.value(0)? else { return Err(super::misdeclared()) };
    Ok(Value::float(function(f64::from_bits(bits))))
}

/// Gives `(is_valid, value)`.
fn try_parse(cx: &mut Context<'_>, args: &[Value], is_single: bool) -> Outcome {
    let bytes = cx.heap.read_bytes(args.word(0)?.wrapping_add(args.word(1)?), args.size(2)?)?;
    let value = parse(bytes.trim_ascii(), is_single).filter(|parsed| parsed.is_in_range).map(|parsed| parsed.value);
    Ok(Value::tuple(&[Value::bool(value.is_some()), number(value.unwrap_or(0.0), is_single)]))
}

/// C's `strtod`: reads the longest number that the text starts with, and stores where that ends.
fn parse_prefix(cx: &mut Context<'_>, args: &[Value], is_single: bool) -> Outcome {
    let text = cx.heap.c_string(args.word(0)?)?;
    let start = text.len() - text.trim_ascii_start().len();
    let length = text[start..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
    cx.heap.charge_work(length.saturating_mul(length))?;
    let found = (start + 1..=start + length).rev().find_map(|end| Some((parse(&text[start..end], is_single)?, end)));
    if found.as_ref().is_some_and(|(parsed, _)| !parsed.is_in_range) {
        cx.heap.extension::<Errno>().0 = OUT_OF_RANGE;
    }
    let (value, end) = found.map_or((0.0, 0), |(parsed, end)| (parsed.value, end));
    if args.word(1)? != 0 {
        cx.heap.write_bytes(args.word(1)?, &(args.word(0)? + end as u64).to_le_bytes())?;
    }
    Ok(number(value, is_single))
}

struct Parsed {
    value: f64,
    /// Neither too large for the type, nor so small that it became zero.
    is_in_range: bool,
}

fn parse(bytes: &[u8], is_single: bool) -> Option<Parsed> {
    let text = String::from_utf8_lossy(bytes).to_ascii_lowercase();
    let unsigned = text.trim_start_matches(['+', '-']);
    let (digits, value) = match unsigned.strip_prefix("0x") {
        Some(hexadecimal) => (hexadecimal.split('p').next()?, big::parse_hexadecimal(&text, is_single)?),
        None if is_single => (unsigned.split('e').next()?, text.parse::<f32>().ok()?.into()),
        None => (unsigned.split('e').next()?, text.parse().ok()?),
    };
    let value = if is_single { f64::from(value as f32) } else { value };
    let is_lost = value == 0.0 && !digits.trim_matches(['0', '.']).is_empty();
    Some(Parsed { value, is_in_range: !is_lost && (!value.is_infinite() || unsigned.starts_with('i')) })
}

fn number(value: f64, is_single: bool) -> Value {
    if is_single { Value::Bits(Ty::FLOAT32, (value as f32).to_bits().into()) } else { Value::float(value) }
}
