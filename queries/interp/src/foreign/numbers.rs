//! Parsing floating-point numbers, checksums, and the common functions of C's math library.

use types::{Ty, Value};

use super::{Arguments, Context, Function, big, int, word};
use crate::Outcome;

pub(super) fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "jl_try_substrtod" => |cx, args| try_parse(cx, args, false),
        "jl_try_substrtof" => |cx, args| try_parse(cx, args, true),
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

/// Gives `(is_valid, value)`. A number that is too large for the type, or so small that it becomes zero, is not valid.
fn try_parse(cx: &mut Context<'_>, args: &[Value], is_single: bool) -> Outcome {
    let bytes = cx.heap.read_bytes(args.word(0)?.wrapping_add(args.word(1)?), args.size(2)?)?;
    let text = String::from_utf8_lossy(bytes.trim_ascii()).to_ascii_lowercase();
    let unsigned = text.trim_start_matches(['+', '-']);
    let (digits, value) = match unsigned.strip_prefix("0x") {
        Some(hexadecimal) => (hexadecimal.split('p').next(), big::parse_hexadecimal(&text, is_single)),
        None if is_single => (unsigned.split('e').next(), text.parse::<f32>().ok().map(f64::from)),
        None => (unsigned.split('e').next(), text.parse().ok()),
    };
    let value = value.map(|value| if is_single { f64::from(value as f32) } else { value }).filter(|&value| {
        let is_lost = value == 0.0 && digits.is_some_and(|digits| !digits.trim_matches(['0', '.']).is_empty());
        !is_lost && (!value.is_infinite() || unsigned.starts_with('i'))
    });
    let number = value.unwrap_or(0.0);
    let number =
        if is_single { Value::Bits(Ty::FLOAT32, (number as f32).to_bits().into()) } else { Value::float(number) };
    Ok(Value::tuple(&[Value::bool(value.is_some()), number]))
}
