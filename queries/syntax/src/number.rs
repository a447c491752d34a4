//! Numeric literals: where one ends, and what it means.

use std::borrow::Cow;

use types::{GlobalRef, Module, Symbol, Ty};

use crate::chars::{identifier_length, is_identifier_start};
use crate::lexer::{Flaw, Tok};
use crate::operator::starts_dottable;
use crate::{Ast, Head, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notation {
    Integer,
    /// With a `0x`, `0o` or `0b` prefix.
    Unsigned,
    Float64,
    Float32,
    HexFloat,
}

/// The literal at the start of `text`, and its length.
pub(crate) fn scan(text: &str) -> (Tok, usize) {
    let bytes = text.as_bytes();
    if let Some(radix) = radix(text) {
        return scan_prefixed(text, radix);
    }
    let mut end = skip_digits(bytes, 0, 10);
    let mut notation = Notation::Integer;
    let mut bare_dot = false;
    if bytes.get(end) == Some(&b'.') && bytes.get(end + 1) != Some(&b'.') {
        if starts_dottable(&text[end + 1..]) {
            return (Tok::Invalid(Flaw::AmbiguousDot), end + 1);
        }
        bare_dot = !bytes.get(end + 1).is_some_and(u8::is_ascii_digit);
        end = if bare_dot { end + 1 } else { skip_digits(bytes, end + 1, 10) };
        notation = Notation::Float64;
    }
    if let [letter @ (b'e' | b'E' | b'f'), ..] = bytes[end..] {
        let digits = skip_sign(text, end + 1);
        let count = bytes[digits..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        if count > 0 {
            notation = if letter == b'f' { Notation::Float32 } else { Notation::Float64 };
            (end, bare_dot) = (digits + count, false);
        } else if digits > end + 1 {
            return (Tok::Invalid(Flaw::MalformedNumber), digits);
        }
    }
    let rest = &text[end..];
    if bare_dot && rest.starts_with(|c| is_identifier_start(c) || "([{@`\"".contains(c)) {
        return (Tok::Invalid(Flaw::AmbiguousDot), end);
    }
    if notation != Notation::Integer && rest.strip_prefix('.').is_some_and(|after| !starts_dottable(after)) {
        return (Tok::Invalid(Flaw::MalformedNumber), end + 1);
    }
    (Tok::Number(notation), end)
}

fn radix(text: &str) -> Option<u32> {
    match text.as_bytes() {
        [b'0', b'x', ..] => Some(16),
        [b'0', b'o', ..] => Some(8),
        [b'0', b'b', ..] => Some(2),
        _ => None,
    }
}

fn scan_prefixed(text: &str, radix: u32) -> (Tok, usize) {
    let bytes = text.as_bytes();
    let mut end = skip_digits(bytes, 2, radix);
    let mut has_digits = end > 2;
    let has_fraction = radix == 16 && bytes.get(end) == Some(&b'.') && bytes.get(end + 1) != Some(&b'.');
    if has_fraction {
        let fraction_end = skip_digits(bytes, end + 1, radix);
        has_digits |= fraction_end > end + 1;
        end = fraction_end;
    }
    if radix == 16 && matches!(bytes.get(end), Some(b'p' | b'P')) {
        let exponent = skip_sign(text, end + 1);
        end = skip_digits(bytes, exponent, 10);
        let valid = has_digits && end > exponent;
        return (if valid { Tok::Number(Notation::HexFloat) } else { Tok::Invalid(Flaw::MalformedNumber) }, end);
    }
    let runs_on = text[end..].starts_with(|c: char| c.is_ascii_digit() || is_identifier_start(c));
    if !has_digits || has_fraction || runs_on {
        return (Tok::Invalid(Flaw::MalformedNumber), end + identifier_length(&text[end..]));
    }
    (Tok::Number(Notation::Unsigned), end)
}

/// An underscore counts only before a digit.
fn skip_digits(bytes: &[u8], mut at: usize, radix: u32) -> usize {
    let is_digit = |at: usize| bytes.get(at).is_some_and(|&byte| char::from(byte).is_digit(radix));
    while is_digit(at) || (bytes.get(at) == Some(&b'_') && is_digit(at + 1)) {
        at += 1;
    }
    at
}

fn skip_sign(text: &str, at: usize) -> usize {
    at + text[at..].chars().next().filter(|c| matches!(c, '+' | '-' | '−')).map_or(0, char::len_utf8)
}

/// The value of a literal that [`scan`] accepted, perhaps with a sign. `None` if a float overflows.
pub(crate) fn literal(spelling: &str, notation: Notation, span: Span) -> Option<Ast> {
    let text: Cow<str> = if spelling.contains(['_', '−']) {
        spelling.replace('_', "").replace('−', "-").into()
    } else {
        spelling.into()
    };
    let float64 = |value: f64| value.is_finite().then(|| Ast::bits(Ty::FLOAT64, value.to_bits(), span));
    match notation {
        Notation::Integer => Some(match text.parse() {
            Ok(value) => Ast::int(value, span),
            Err(_) if text.parse::<i128>().is_ok() => wide_integer("@int128_str", &text, span),
            Err(_) => wide_integer("@big_str", &text, span),
        }),
        Notation::Unsigned => unsigned(&text, span),
        Notation::Float64 => float64(text.parse().ok()?),
        Notation::HexFloat => float64(hex_float(&text)?),
        Notation::Float32 => {
            let value: f32 = text.replace('f', "e").parse().ok()?;
            value.is_finite().then(|| Ast::bits(Ty::FLOAT32, value.to_bits().into(), span))
        }
    }
}

/// The type is the narrowest that holds both the value and the digits as written, leading zeros too.
fn unsigned(text: &str, span: Span) -> Option<Ast> {
    let unsigned = text.trim_start_matches('+');
    let (radix, digits) = (radix(unsigned)?, &unsigned[2..]);
    let value = u128::from_str_radix(digits, radix).ok();
    let fits = |bits: u32| {
        digits.len() <= bits.div_ceil(radix.ilog2()) as usize
            && value.is_some_and(|value| value.leading_zeros() >= 128 - bits)
    };
    let narrow = [(8, Ty::UINT8), (16, Ty::UINT16), (32, Ty::UINT32), (64, Ty::UINT64)];
    Some(match narrow.into_iter().find(|&(bits, _)| fits(bits)) {
        Some((_, ty)) => Ast::bits(ty, value? as u64, span),
        None => wide_integer(if fits(128) { "@uint128_str" } else { "@big_str" }, text, span),
    })
}

fn wide_integer(macro_name: &str, digits: &str, span: Span) -> Ast {
    let name = Ast::global_ref(GlobalRef { module: Module::CORE, name: Symbol::new(macro_name) }, span);
    Ast::expr(Head::MacroCall, [name, Ast::nothing(span), Ast::string(digits, span)], span)
}

/// Rounds to nearest, ties to even.
fn hex_float(text: &str) -> Option<f64> {
    let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
    let (digits, exponent) = text.trim_start_matches(['+', '-'])[2..].split_once(['p', 'P'])?;
    let mut exponent = exponent.parse::<f64>().ok()?.clamp(-1e15, 1e15) as i64;
    exponent -= 4 * digits.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i64);
    let mut mantissa = 0u128;
    for digit in digits.chars().filter_map(|c| c.to_digit(16)) {
        if mantissa >> 96 == 0 {
            mantissa = mantissa << 4 | u128::from(digit);
        } else {
            // Digits this far down only break ties.
            mantissa |= u128::from(digit != 0);
            exponent += 4;
        }
    }
    let width = i64::from(128 - mantissa.leading_zeros());
    let unit = (exponent + width - 53).max(-1074);
    let dropped = unit - exponent;
    if mantissa == 0 || dropped > width {
        return Some(sign * 0.0);
    }
    if unit > 971 {
        return None;
    }
    let kept = if dropped <= 0 {
        mantissa << -dropped
    } else {
        (mantissa + (1 << (dropped - 1)) - 1 + (mantissa >> dropped & 1)) >> dropped
    };
    // The leading bit of `kept` carries into the exponent field, which also makes subnormals come out right.
    Some(sign * f64::from_bits((((unit + 1074) as u64) << 52) + kept as u64))
}
