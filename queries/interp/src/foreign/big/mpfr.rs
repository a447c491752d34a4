//! MPFR's entry points. An `mpfr_t` is 32 bytes: the precision, the sign, the exponent, and the address of the limbs,
//! whose highest bit is set.

use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint};
use types::Value;

use super::elementary::Working;
use super::float::{Float, Rounding};
use super::{afford, gmp, text};
use crate::foreign::{Arguments, Context, Function, int, word};
use crate::{Outcome, Stop};

const ZERO: i64 = i64::MIN + 1;
const NAN: i64 = i64::MIN + 2;
const INFINITE: i64 = i64::MIN + 3;
const MAX_EXPONENT: i64 = (1 << 62) - 1;

/// Set by a conversion to an integer type that does not hold the number.
#[derive(Default)]
struct RangeError(bool);

/// The type of an operand.
#[derive(Clone, Copy)]
enum Kind {
    Big,
    Double,
    Signed,
    Unsigned,
    Integer,
}

/// Declares the entry points of one operation, each with the kinds of its two operands.
macro_rules! with_operands {
    ($name:ident, $apply:expr, $operation:expr, $($entry:literal: $first:ident $second:ident),*) => {
        match $name {
            $($entry => return Some(|cx, args| $apply(cx, args, [Kind::$first, Kind::$second], $operation)),)*
            _ => {}
        }
    };
}

pub(super) fn lookup(name: &str) -> Option<Function> {
    with_operands!(name, sum, false, "add": Big Big, "add_d": Big Double, "add_si": Big Signed, "add_ui": Big Unsigned, "add_z": Big Integer);
    with_operands!(name, sum, true, "sub": Big Big, "sub_d": Big Double, "sub_si": Big Signed, "sub_ui": Big Unsigned, "sub_z": Big Integer);
    with_operands!(name, sum, true, "d_sub": Double Big, "si_sub": Signed Big, "ui_sub": Unsigned Big, "z_sub": Integer Big);
    with_operands!(name, binary, |a, b, _| a.multiply(b), "mul": Big Big, "mul_d": Big Double, "mul_si": Big Signed, "mul_ui": Big Unsigned, "mul_z": Big Integer);
    with_operands!(name, binary, Float::divide, "div": Big Big, "div_d": Big Double, "div_si": Big Signed, "div_ui": Big Unsigned, "div_z": Big Integer);
    with_operands!(name, binary, Float::divide, "d_div": Double Big, "si_div": Signed Big, "ui_div": Unsigned Big);
    with_operands!(name, approximate, power, "pow": Big Big, "pow_si": Big Signed, "pow_ui": Big Unsigned, "pow_z": Big Integer);
    with_operands!(name, compare, |order| order.map_or(0, |order| order as i8), "cmp_d": Big Double, "cmp_si": Big Signed, "cmp_ui": Big Unsigned, "cmp_z": Big Integer);
    const BOTH: [Kind; 2] = [Kind::Big; 2];
    Some(match name {
        "custom_get_size" => |cx, args| afford(cx.heap, args.word(0)?).and(word(args.word(0)?.div_ceil(64) * 8)),
        "get_prec" => |cx, args| word(precision_of(cx, args.word(0)?)?),
        "get_exp" => |cx, args| int(load(cx, args.word(0)?)?.exponent()),
        "get_emax" | "get_emax_max" | "get_emin_max" => |_, _| int(MAX_EXPONENT),
        "get_emin" | "get_emin_min" | "get_emax_min" => |_, _| int(-MAX_EXPONENT),
        "set" => |cx, args| convert(cx, args, Kind::Big),
        "set_d" => |cx, args| convert(cx, args, Kind::Double),
        "set_si" => |cx, args| convert(cx, args, Kind::Signed),
        "set_ui" => |cx, args| convert(cx, args, Kind::Unsigned),
        "set_z" => |cx, args| convert(cx, args, Kind::Integer),
        "set_str" => from_text,
        "asprintf" => |cx, args| {
            let text = to_text(cx, args.word(1)?, args.word(2)?)?;
            let block = cx.heap.malloc([text.as_bytes(), &[0]].concat())?;
            cx.heap.write_bytes(args.word(0)?, &block.to_le_bytes()).and(word(text.len() as u64))
        },
        "snprintf" => |cx, args| {
            let text = to_text(cx, args.word(2)?, args.word(3)?)?;
            if let Some(room) = args.size(1)?.checked_sub(1) {
                cx.heap.write_c_string(args.word(0)?, &text.as_bytes()[..room.min(text.len())])?;
            }
            word(text.len() as u64)
        },
        "free_str" => |cx, args| cx.heap.free(args.word(0)?).and(int(0)),
        "get_z" => |cx, args| {
            let whole = to_integer(cx, args.word(1)?, rounding(args)?)?;
            gmp::store(cx, args.word(0)?, &whole).and(int(0))
        },
        "get_sj" => |cx, args| to_word(cx, args, i64::MIN.into(), i64::MAX.into()),
        "get_uj" => |cx, args| to_word(cx, args, 0, u64::MAX.into()),
        "clear_flags" => |cx, _| int(std::mem::take(&mut cx.heap.extension::<RangeError>().0)),
        "erangeflag_p" => |cx, _| int(cx.heap.extension::<RangeError>().0),

        "equal_p" => |cx, args| compare(cx, args, BOTH, |order| order.is_some_and(Ordering::is_eq).into()),
        "less_p" => |cx, args| compare(cx, args, BOTH, |order| order.is_some_and(Ordering::is_lt).into()),
        "lessequal_p" => |cx, args| compare(cx, args, BOTH, |order| order.is_some_and(Ordering::is_le).into()),
        "greater_p" => |cx, args| compare(cx, args, BOTH, |order| order.is_some_and(Ordering::is_gt).into()),
        "greaterequal_p" => |cx, args| compare(cx, args, BOTH, |order| order.is_some_and(Ordering::is_ge).into()),
        "integer_p" => |cx, args| int(load(cx, args.word(0)?)?.is_whole()),

        "neg" => |cx, args| unary(cx, args, |x, _| x.negated()),
        "sqrt" => |cx, args| unary(cx, args, |x, precision| x.root(2, precision)),
        "cbrt" => |cx, args| unary(cx, args, |x, precision| x.root(3, precision)),
        "mul_2si" | "mul_2ui" => |cx, args| {
            let power = args.int(2)?;
            unary(cx, args, |x, _| x.shifted(power))
        },
        "copysign" => |cx, args| binary(cx, args, BOTH, |a, b, _| a.with_sign(b.is_negative())),
        "fmod" => |cx, args| remainder(cx, args, Rounding::ToZero),
        "remainder" => |cx, args| remainder(cx, args, Rounding::Nearest),
        "fma" => |cx, args| {
            let (factor, addend) = (load(cx, args.word(2)?)?, load(cx, args.word(3)?)?);
            unary(cx, args, |x, precision| x.multiply(&factor).add(&addend, precision))
        },
        "floor" => |cx, args| round(cx, args, Rounding::Down),
        "ceil" => |cx, args| round(cx, args, Rounding::Up),
        "trunc" => |cx, args| round(cx, args, Rounding::ToZero),
        "round" => |cx, args| round(cx, args, Rounding::NearestTiesAway),
        "roundeven" => |cx, args| round(cx, args, Rounding::Nearest),
        "nextabove" => |cx, args| step(cx, args.word(0)?, Rounding::Up),
        "nextbelow" => |cx, args| step(cx, args.word(0)?, Rounding::Down),
        "frexp" => |cx, args| {
            let exponent = load(cx, args.word(2)?)?.exponent();
            cx.heap.write_bytes(args.word(0)?, &exponent.to_le_bytes())?;
            unary(cx, &args[1..], |x, _| x.shifted(-exponent))
        },
        "modf" => |cx, args| {
            let x = load(cx, args.word(2)?)?;
            store(cx, args.word(0)?, &x.rounded_at(0, Rounding::ToZero), rounding(args)?)?;
            let fraction = if x.is_whole() || matches!(x, Float::Infinite { .. }) {
                Float::whole(0)
            } else {
                x.remainder(&Float::whole(1), Rounding::ToZero)
            };
            store(cx, args.word(1)?, &fraction.with_sign(x.is_negative()), rounding(args)?)
        },
        "fac_ui" => |cx, args| {
            let product = Float::whole(gmp::factorial(cx, args.word(1)?)?);
            store(cx, args.word(0)?, &product, rounding(args)?)
        },

        "const_pi" => |cx, args| constant(cx, args, Working::pi),
        "const_log2" => |cx, args| constant(cx, args, Working::ln2),
        "hypot" => |cx, args| approximate(cx, args, BOTH, |w, a, b| w.sqrt(&w.add(&a.multiply(a), &b.multiply(b)))),
        "atan2" => |cx, args| approximate(cx, args, BOTH, Working::angle),
        "exp" => |cx, args| function(cx, args, Working::exp),
        "exp2" => |cx, args| function(cx, args, |w, x| power(w, &Float::whole(2), x)),
        "exp10" => |cx, args| function(cx, args, |w, x| power(w, &Float::whole(10), x)),
        "expm1" => |cx, args| function(cx, args, |w, x| w.plus(&w.exp(x), -1)),
        "log" => |cx, args| function(cx, args, Working::ln),
        "log2" => |cx, args| function(cx, args, |w, x| w.divide(&w.ln(x), &w.ln2())),
        "log10" => |cx, args| function(cx, args, |w, x| w.divide(&w.ln(x), &w.ln(&Float::whole(10)))),
        "log1p" => |cx, args| function(cx, args, |w, x| w.ln(&w.plus(x, 1))),
        "sin" => |cx, args| function(cx, args, Working::sin),
        "cos" => |cx, args| function(cx, args, Working::cos),
        "sin_cos" => |cx, args| {
            let [sine, cosine, x, mode] = args else { return Err(crate::foreign::misdeclared()) };
            function(cx, &[sine, x, mode].map(Value::clone), Working::sin)?;
            function(cx, &[cosine, x, mode].map(Value::clone), Working::cos)
        },
        "tan" => |cx, args| function(cx, args, |w, x| w.divide(&w.sin(x), &w.cos(x))),
        "sec" => |cx, args| function(cx, args, |w, x| w.inverse(&w.cos(x))),
        "csc" => |cx, args| function(cx, args, |w, x| w.inverse(&w.sin(x))),
        "cot" => |cx, args| function(cx, args, |w, x| w.divide(&w.cos(x), &w.sin(x))),
        "sinpi" => |cx, args| function(cx, args, |w, x| sine_of_turn(w, x, 2, 0)),
        "cospi" => |cx, args| function(cx, args, |w, x| sine_of_turn(w, x, 2, 1)),
        "sinu" => |cx, args| in_degrees(cx, args, |w, x| sine_of_turn(w, x, 360, 0)),
        "cosu" => |cx, args| in_degrees(cx, args, |w, x| sine_of_turn(w, x, 360, 1)),
        "atan" => |cx, args| function(cx, args, Working::atan),
        "asin" => |cx, args| function(cx, args, |w, x| w.angle(x, &other_leg(w, x))),
        "acos" => |cx, args| function(cx, args, |w, x| w.angle(&other_leg(w, x), x)),
        "sinh" => |cx, args| function(cx, args, |w, x| hyperbolic(w, x)[0].clone()),
        "cosh" => |cx, args| function(cx, args, |w, x| hyperbolic(w, x)[1].clone()),
        "tanh" => |cx, args| function(cx, args, |w, x| w.divide(&hyperbolic(w, x)[0], &hyperbolic(w, x)[1])),
        "asinh" => |cx, args| function(cx, args, |w, x| w.ln(&w.add(x, &w.sqrt(&w.plus(&x.multiply(x), 1))))),
        "acosh" => |cx, args| function(cx, args, |w, x| w.ln(&w.add(x, &w.sqrt(&w.plus(&x.multiply(x), -1))))),
        "atanh" => {
            |cx, args| function(cx, args, |w, x| w.ln(&w.divide(&w.plus(x, 1), &w.plus(&x.negated(), 1))).shifted(-1))
        }
        _ => return None,
    })
}

fn header(cx: &Context<'_>, address: u64) -> Result<[u64; 4], Stop> {
    let bytes = cx.heap.read_bytes(address, 32)?;
    Ok(std::array::from_fn(|index| u64::from_le_bytes(bytes.as_chunks().0[index])))
}

fn precision_of(cx: &mut Context<'_>, address: u64) -> Result<u64, Stop> {
    let precision = header(cx, address)?[0].max(1);
    afford(cx.heap, precision).map(|()| precision)
}

fn load(cx: &Context<'_>, address: u64) -> Result<Float, Stop> {
    let [precision, sign, exponent, limbs] = header(cx, address)?;
    let is_negative = (sign as i32) < 0;
    Ok(match exponent as i64 {
        ZERO => Float::Zero { is_negative },
        NAN => Float::NaN,
        INFINITE => Float::Infinite { is_negative },
        exponent => {
            let bytes = cx.heap.read_bytes(limbs, 8 * precision.div_ceil(64) as usize)?;
            Float::new(BigUint::from_bytes_le(&bytes), exponent.saturating_sub(8 * bytes.len() as i64))
                .with_sign(is_negative)
        }
    })
}

/// Gives the sign of the rounding error, as MPFR's functions do.
fn store(cx: &mut Context<'_>, address: u64, exact: &Float, rounding: Rounding) -> Outcome {
    let precision = precision_of(cx, address)?;
    let value = exact.rounded(precision, rounding);
    let exponent = match &value {
        Float::NaN => NAN,
        Float::Infinite { .. } => INFINITE,
        Float::Zero { .. } => ZERO,
        _ if value.exponent() > MAX_EXPONENT => INFINITE,
        _ if value.exponent() < -MAX_EXPONENT => ZERO,
        Float::Finite { mantissa, .. } => {
            let limbs = mantissa.magnitude() << (precision.next_multiple_of(64) - mantissa.bits());
            cx.heap.write_bytes(header(cx, address)?[3], &limbs.to_bytes_le())?;
            value.exponent()
        }
    };
    cx.heap.write_bytes(address + 8, &(if value.is_negative() { -1i32 } else { 1 }).to_le_bytes())?;
    cx.heap.write_bytes(address + 16, &exponent.to_le_bytes())?;
    int(value.compare(exact).map_or(0, |order| order as i8))
}

/// The last argument.
fn rounding(args: &[Value]) -> Result<Rounding, Stop> {
    let modes = [Rounding::Nearest, Rounding::ToZero, Rounding::Up, Rounding::Down, Rounding::FromZero];
    Ok(modes.get(args.size(args.len().wrapping_sub(1))?).copied().unwrap_or(Rounding::Nearest))
}

fn operand(cx: &Context<'_>, args: &[Value], index: usize, kind: Kind) -> Result<Float, Stop> {
    match kind {
        Kind::Big => load(cx, args.word(index)?),
        Kind::Double => gmp::double(args, index),
        Kind::Signed => args.int(index).map(Float::whole),
        Kind::Unsigned => args.word(index).map(Float::whole),
        Kind::Integer => gmp::load(cx, args.word(index)?).map(Float::whole),
    }
}

fn convert(cx: &mut Context<'_>, args: &[Value], kind: Kind) -> Outcome {
    store(cx, args.word(0)?, &operand(cx, args, 1, kind)?, rounding(args)?)
}

fn unary(cx: &mut Context<'_>, args: &[Value], operation: impl FnOnce(&Float, u64) -> Float) -> Outcome {
    let result = operation(&load(cx, args.word(1)?)?, precision_of(cx, args.word(0)?)?);
    store(cx, args.word(0)?, &result, rounding(args)?)
}

fn binary(
    cx: &mut Context<'_>,
    args: &[Value],
    kinds: [Kind; 2],
    operation: impl FnOnce(&Float, &Float, u64) -> Float,
) -> Outcome {
    let (first, second) = (operand(cx, args, 1, kinds[0])?, operand(cx, args, 2, kinds[1])?);
    let result = operation(&first, &second, precision_of(cx, args.word(0)?)?);
    store(cx, args.word(0)?, &result, rounding(args)?)
}

fn sum(cx: &mut Context<'_>, args: &[Value], kinds: [Kind; 2], subtracts: bool) -> Outcome {
    // Rounding down, terms that cancel give -0.
    let is_mirrored = rounding(args)? == Rounding::Down;
    let flip = |value: &Float, flips: bool| value.with_sign(value.is_negative() != flips);
    binary(cx, args, kinds, |a, b, precision| {
        flip(&flip(a, is_mirrored).add(&flip(b, subtracts != is_mirrored), precision), is_mirrored)
    })
}

fn compare(cx: &mut Context<'_>, args: &[Value], kinds: [Kind; 2], answer: fn(Option<Ordering>) -> i8) -> Outcome {
    int(answer(operand(cx, args, 0, kinds[0])?.compare(&operand(cx, args, 1, kinds[1])?)))
}

fn remainder(cx: &mut Context<'_>, args: &[Value], quotient: Rounding) -> Outcome {
    let gap = load(cx, args.word(1)?)?.exponent().abs_diff(load(cx, args.word(2)?)?.exponent());
    afford(cx.heap, gap)?;
    binary(cx, args, [Kind::Big; 2], |a, b, _| a.remainder(b, quotient))
}

fn round(cx: &mut Context<'_>, args: &[Value], rounding: Rounding) -> Outcome {
    store(cx, args.word(0)?, &load(cx, args.word(1)?)?.rounded_at(0, rounding), rounding)
}

fn to_integer(cx: &mut Context<'_>, address: u64, rounding: Rounding) -> Result<BigInt, Stop> {
    let value = load(cx, address)?;
    afford(cx.heap, value.exponent().max(0) as u64)?;
    cx.heap.extension::<RangeError>().0 |= matches!(value, Float::NaN | Float::Infinite { .. });
    Ok(value.to_integer(rounding))
}

fn to_word(cx: &mut Context<'_>, args: &[Value], least: i128, greatest: i128) -> Outcome {
    let whole = to_integer(cx, args.word(0)?, rounding(args)?)?;
    let nearest = whole.clone().clamp(least.into(), greatest.into());
    cx.heap.extension::<RangeError>().0 |= nearest != whole;
    word(i128::try_from(nearest).unwrap_or_default() as u64)
}

/// To the neighbour in the direction of `rounding`.
fn step(cx: &mut Context<'_>, address: u64, rounding: Rounding) -> Outcome {
    let (precision, is_down) = (precision_of(cx, address)?, rounding == Rounding::Down);
    let value = match load(cx, address)? {
        Float::Zero { .. } => Float::new(1, -MAX_EXPONENT - 1).with_sign(is_down),
        Float::Infinite { is_negative } if is_negative != is_down => {
            Float::new((BigInt::from(1) << precision) - 1, MAX_EXPONENT - precision as i64).with_sign(is_negative)
        }
        value => value.add(&Float::new(1, value.exponent() - precision as i64 - 2).with_sign(is_down), precision),
    };
    store(cx, address, &value, rounding)
}

/// `operation` is good to all but the last guard bits.
fn evaluate(
    cx: &mut Context<'_>,
    args: &[Value],
    operands: &[&Float],
    operation: impl FnOnce(Working) -> Float,
) -> Outcome {
    if operands.iter().any(|operand| operand.exponent().unsigned_abs() > 1 << 16) {
        return Err(Stop::unsupported("an elementary function of so large or small a `BigFloat`"));
    }
    let working = Working::new(precision_of(cx, args.word(0)?)?, operands);
    afford(cx.heap, working.bits().saturating_mul(working.bits().isqrt()))?;
    store(cx, args.word(0)?, &working.settle(&operation(working)), rounding(args)?)
}

fn constant(cx: &mut Context<'_>, args: &[Value], value: fn(Working) -> Float) -> Outcome {
    evaluate(cx, args, &[], value)
}

fn finite(value: Float) -> Result<Float, Stop> {
    if let Float::Infinite { .. } = value {
        Err(Stop::unsupported("an elementary function of an infinite `BigFloat`"))
    } else {
        Ok(value)
    }
}

fn function(cx: &mut Context<'_>, args: &[Value], operation: fn(Working, &Float) -> Float) -> Outcome {
    let x = finite(load(cx, args.word(1)?)?)?;
    evaluate(cx, args, &[&x], |working| if let Float::NaN = x { Float::NaN } else { operation(working, &x) })
}

fn approximate(
    cx: &mut Context<'_>,
    args: &[Value],
    kinds: [Kind; 2],
    operation: fn(Working, &Float, &Float) -> Float,
) -> Outcome {
    let (a, b) = (finite(operand(cx, args, 1, kinds[0])?)?, finite(operand(cx, args, 2, kinds[1])?)?);
    if matches!((&a, &b), (Float::NaN, _) | (_, Float::NaN)) {
        return Err(Stop::unsupported("an elementary function of two `BigFloat`s, one of them `NaN`"));
    }
    evaluate(cx, args, &[&a, &b], |working| operation(working, &a, &b))
}

fn power(working: Working, base: &Float, exponent: &Float) -> Float {
    if exponent.is_whole() && exponent.exponent() < 48 {
        let count = exponent.to_integer(Rounding::Nearest).iter_u64_digits().next().unwrap_or(0);
        let result = working.power(base, count);
        return if exponent.is_negative() { working.inverse(&result) } else { result };
    }
    match working.ln(&base.with_sign(base.is_negative() && !exponent.is_whole())) {
        Float::NaN => Float::NaN,
        Float::Infinite { .. } if exponent.is_negative() => Float::Infinite { is_negative: false },
        Float::Infinite { .. } => Float::whole(0),
        logarithm => {
            let is_odd = matches!(exponent, Float::Finite { scale: 0, .. });
            working.exp(&working.multiply(&logarithm, exponent)).with_sign(base.is_negative() && is_odd)
        }
    }
}

/// The sine of `quarters` right angles plus `x`, in units of which `turn` make a circle. Its zeros are exact.
fn sine_of_turn(working: Working, x: &Float, turn: u32, quarters: u32) -> Float {
    let turns = working.add(&working.divide(x, &Float::whole(turn)), &Float::new(quarters, -2));
    if turns.shifted(1).is_whole() {
        return Float::Zero { is_negative: quarters == 0 && x.is_negative() };
    }
    working.sin(&working.multiply(&turns, &working.pi().shifted(1)))
}

fn in_degrees(cx: &mut Context<'_>, args: &[Value], operation: fn(Working, &Float) -> Float) -> Outcome {
    if args.word(2)? == 360 { function(cx, args, operation) } else { Err(crate::foreign::misdeclared()) }
}

/// `sqrt(1 - x^2)`
fn other_leg(working: Working, x: &Float) -> Float {
    working.sqrt(&working.plus(&x.multiply(x).negated(), 1))
}

/// `sinh` and `cosh`.
fn hyperbolic(working: Working, x: &Float) -> [Float; 2] {
    let growing = working.exp(x);
    let shrinking = working.inverse(&growing);
    [shrinking.negated(), shrinking].map(|term| working.add(&growing, &term).shifted(-1))
}

fn from_text(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    if !matches!(args.int(2)?, 0 | 10) {
        return Err(Stop::unsupported("parsing a `BigFloat` in another base than 10"));
    }
    let bytes = cx.heap.c_string(args.word(1)?)?;
    afford(cx.heap, 4 * bytes.len() as u64)?;
    match text::parse(String::from_utf8_lossy(&bytes).trim_start(), precision_of(cx, args.word(0)?)?) {
        Some(value) => store(cx, args.word(0)?, &value, rounding(args)?).and(int(0)),
        None => int(-1),
    }
}

/// For a format `%[flags][width][.digits]R` followed by `e`, `f` or `g`.
fn to_text(cx: &mut Context<'_>, format: u64, address: u64) -> Result<String, Stop> {
    let (format, value) = (String::from_utf8_lossy(&cx.heap.c_string(format)?).into_owned(), load(cx, address)?);
    let unsupported = || Stop::unsupported(format!("printing this `BigFloat` as `{format}`"));
    let (options, style) = format.strip_prefix('%').and_then(|rest| rest.split_once('R')).ok_or_else(unsupported)?;
    let (flags, rest) = options.split_at(options.len() - options.trim_start_matches(['-', '+', ' ', '0']).len());
    let (width, places) = rest.split_once('.').map_or((rest, None), |(width, places)| (width, Some(places)));
    let number = |text: &str| {
        if text.is_empty() { Ok(0) } else { text.parse::<u16>().map(usize::from).map_err(|_| unsupported()) }
    };
    let (width, places) = (number(width)?, places.map(number).transpose()?);
    if matches!(value, Float::NaN | Float::Infinite { .. }) || value.exponent().abs() > 3 * text::MAX_DECIMAL_EXPONENT {
        return Err(unsupported());
    }
    afford(cx.heap, value.exponent().unsigned_abs())?;

    // Without a precision: enough digits to read the same number back.
    let enough = (precision_of(cx, address)? as f64 * std::f64::consts::LOG10_2).ceil() as usize;
    let digits = match &*style.to_ascii_lowercase() {
        "e" => text::scientific(&value, places.unwrap_or(enough)),
        "f" => text::positional(&value, places.unwrap_or(6)),
        "g" => text::shorter(&value, places.unwrap_or(6).max(1)),
        _ => return Err(unsupported()),
    };
    let digits = if style.starts_with(char::is_uppercase) { digits.to_uppercase() } else { digits };
    let sign =
        if value.is_negative() { "-" } else { ["+", " "].into_iter().find(|sign| flags.contains(sign)).unwrap_or("") };
    let padding = width.saturating_sub(sign.len() + digits.len());
    Ok(match (flags.contains('-'), flags.contains('0')) {
        (true, _) => [sign, &digits, &" ".repeat(padding)].concat(),
        (_, true) => [sign, &"0".repeat(padding), &digits].concat(),
        _ => [&" ".repeat(padding), sign, &digits].concat(),
    })
}
