//! GMP's integers and rationals. An `mpz_t` is 16 bytes: the limbs allocated, the signed limbs used, and their address.

use num_bigint::{BigInt, BigUint, Sign};
use num_integer::Integer;
use num_traits::Signed;
use types::value::Contents;
use types::{Ty, Value};

use super::afford;
use super::float::{Float, Rounding};
use crate::foreign::{Arguments, Context, Function, int, word};
use crate::{Outcome, Stop};

/// A `BigInt` keeps its limbs after its three fields, so that they live as long as it does. The image does so too.
const LIMBS_FIELD: usize = 3;
const DENOMINATOR: u64 = 16;

pub(super) fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "z_init" => |cx, args| reserve(cx, args.word(0)?, 1, 0).and_then(word),
        "z_init2" => |cx, args| reserve(cx, args.word(0)?, args.word(1)?.div_ceil(64), 0).and_then(word),
        "z_realloc2" => |cx, args| grow(cx, args.word(0)?, args.word(1)?.div_ceil(64)),
        "z_limbs_write" => |cx, args| grow(cx, args.word(0)?, args.word(1)?),
        "z_limbs_finish" => |cx, args| {
            cx.heap.write_bytes(args.word(0)? + 4, &(args.int(1)? as i32).to_le_bytes())?;
            assign(cx, args, 0, |value| value)
        },
        "z_clear" => |_, _| int(0),

        "z_set" => |cx, args| assign(cx, args, 1, |a| a),
        "z_set_si" => |cx, args| store(cx, args.word(0)?, &args.int(1)?.into()),
        "z_set_ui" => |cx, args| store(cx, args.word(0)?, &args.word(1)?.into()),
        "z_set_d" => |cx, args| store(cx, args.word(0)?, &double(args, 1)?.to_integer(Rounding::ToZero)),
        "z_neg" => |cx, args| assign(cx, args, 1, |a| -a),
        "z_com" => |cx, args| assign(cx, args, 1, |a| !a),
        "z_sqrt" => |cx, args| binary_at(cx, args, 1, |a, _| (a.sign() != Sign::Minus).then(|| a.sqrt())),
        "z_add" => |cx, args| linear(cx, args, |a, b| a + b),
        "z_sub" => |cx, args| linear(cx, args, |a, b| a - b),
        "z_and" => |cx, args| linear(cx, args, |a, b| a & b),
        "z_ior" => |cx, args| linear(cx, args, |a, b| a | b),
        "z_xor" => |cx, args| linear(cx, args, |a, b| a ^ b),
        "z_mul" => |cx, args| binary(cx, args, |a, b| Some(a * b)),
        "z_gcd" => |cx, args| binary(cx, args, |a, b| Some(gcd(a, b))),
        "z_lcm" => |cx, args| {
            binary(cx, args, |a, b| Some((a * b).checked_div(&gcd(a, b)).map_or(BigInt::ZERO, |lcm| lcm.abs())))
        },
        "z_tdiv_q" => |cx, args| binary(cx, args, |a, b| a.checked_div(b)),
        "z_tdiv_r" => |cx, args| binary(cx, args, |a, b| nonzero(b).map(|b| a % b)),
        "z_fdiv_q" => |cx, args| binary(cx, args, |a, b| nonzero(b).map(|b| a.div_floor(b))),
        "z_fdiv_r" => |cx, args| binary(cx, args, |a, b| nonzero(b).map(|b| a.mod_floor(b))),
        "z_cdiv_q" => |cx, args| binary(cx, args, |a, b| nonzero(b).map(|b| -(-a).div_floor(b))),
        "z_cdiv_r" => |cx, args| binary(cx, args, |a, b| nonzero(b).map(|b| -(-a).mod_floor(b))),
        "z_tdiv_qr" => |cx, args| {
            let (a, b) = (costly(cx, args.word(2)?)?, costly(cx, args.word(3)?)?);
            let (quotient, remainder) = a.div_rem(nonzero(&b).ok_or_else(builtins::errors::divide)?);
            store(cx, args.word(0)?, &quotient)?;
            store(cx, args.word(1)?, &remainder)
        },
        "z_add_ui" => |cx, args| with_word(cx, args, |_, _| 0, |a, b| a + b),
        "z_sub_ui" => |cx, args| with_word(cx, args, |_, _| 0, |a, b| a - b),
        "z_mul_ui" => |cx, args| with_word(cx, args, |_, _| 0, |a, b| a * b),
        "z_mul_si" => |cx, args| with_word(cx, args, |_, _| 0, |a, b| a * b as i64),
        "z_mul_2exp" => |cx, args| with_word(cx, args, |a, b| if a == 0 { 0 } else { b }, |a, b| a << b),
        "z_fdiv_q_2exp" => |cx, args| with_word(cx, args, |_, _| 0, |a, b| &a >> b.min(a.bits())),
        "z_pow_ui" => |cx, args| with_word(cx, args, |a, b| a.saturating_sub(1).saturating_mul(b), power),
        "z_bin_ui" => |cx, args| with_word(cx, args, |a, b| a.max(1).saturating_mul(b), binomial),
        "z_ui_sub" => |cx, args| {
            let minuend = args.word(1)?;
            assign(cx, args, 2, |b| minuend - b)
        },
        "z_fac_ui" => |cx, args| {
            let product = factorial(cx, args.word(1)?)?;
            store(cx, args.word(0)?, &product)
        },
        "z_setbit" => |cx, args| {
            let (mut value, bit) = (load(cx, args.word(0)?)?, args.word(1)?);
            afford(cx.heap, bit)?;
            value.set_bit(bit, true);
            store(cx, args.word(0)?, &value)
        },
        "z_powm" => modular_power,
        "z_invert" => |cx, args| {
            let (a, modulus) = (costly(cx, args.word(1)?)?, costly(cx, args.word(2)?)?.abs());
            let inverse = nonzero(&modulus).and_then(|modulus| a.modinv(modulus));
            inverse.map_or(int(0), |inverse| store(cx, args.word(0)?, &inverse).and(int(1)))
        },
        "z_gcdext" => |cx, args| {
            let (a, b) = (costly(cx, args.word(3)?)?, costly(cx, args.word(4)?)?);
            let found = a.abs().extended_gcd(&b.abs());
            store(cx, args.word(0)?, &found.gcd)?;
            store(cx, args.word(1)?, &(found.x * a.signum()))?;
            store(cx, args.word(2)?, &(found.y * b.signum()))
        },

        "z_cmp" => |cx, args| int(load(cx, args.word(0)?)?.cmp(&load(cx, args.word(1)?)?) as i8),
        "z_cmp_si" => |cx, args| int(load(cx, args.word(0)?)?.cmp(&args.int(1)?.into()) as i8),
        "z_cmp_ui" => |cx, args| int(load(cx, args.word(0)?)?.cmp(&args.word(1)?.into()) as i8),
        "z_cmp_d" => |cx, args| {
            int(Float::whole(load(cx, args.word(0)?)?).compare(&double(args, 1)?).map_or(0, |order| order as i8))
        },
        "z_get_d" => {
            |cx, args| Ok(Value::float(Float::whole(load(cx, args.word(0)?)?).to_f64(53, -1074, Rounding::ToZero)))
        }
        "z_tstbit" => |cx, args| int(load(cx, args.word(0)?)?.bit(args.word(1)?)),
        "z_scan1" => |cx, args| word(scan(&load(cx, args.word(0)?)?, args.word(1)?)),
        "z_scan0" => |cx, args| word(scan(&!load(cx, args.word(0)?)?, args.word(1)?)),
        "z_popcount" => {
            |cx, args| word(load(cx, args.word(0)?)?.to_biguint().map_or(u64::MAX, |value| value.count_ones()))
        }
        "n_popcount" => |cx, args| word(limbs(cx, args.word(0)?, args.size(1)?)?.count_ones()),
        "n_cmp" => {
            |cx, args| int(limbs(cx, args.word(0)?, args.size(2)?)?.cmp(&limbs(cx, args.word(1)?, args.size(2)?)?) as i8)
        }
        "z_sizeinbase" => |cx, args| {
            let (bits, base) = (load(cx, args.word(0)?)?.bits().max(1), base(args, 1)?);
            // One too many is allowed, except for a power of two.
            word(if base.is_power_of_two() {
                bits.div_ceil(base.ilog2().into())
            } else {
                (bits as f64 / f64::from(base).log2()) as u64 + 1
            })
        },
        "z_get_str" => to_text,
        "z_set_str" => from_text,
        "z_export" => export,

        "q_canonicalize" => |cx, args| rational(cx, args, [0, 0], |[a, b], _| [a, b]),
        "q_set" => |cx, args| rational(cx, args, [1, 1], |[a, b], _| [a, b]),
        "q_add" => |cx, args| rational(cx, args, [1, 2], |[a, b], [c, d]| [a * &d + c * &b, b * d]),
        "q_sub" => |cx, args| rational(cx, args, [1, 2], |[a, b], [c, d]| [a * &d - c * &b, b * d]),
        "q_mul" => |cx, args| rational(cx, args, [1, 2], |[a, b], [c, d]| [a * c, b * d]),
        "q_div" => |cx, args| rational(cx, args, [1, 2], |[a, b], [c, d]| [a * d, b * c]),
        "q_set_z" => |cx, args| {
            let whole = load(cx, args.word(1)?)?;
            store_rational(cx, args.word(0)?, [whole, 1.into()])
        },
        "q_set_si" => |cx, args| store_rational(cx, args.word(0)?, [args.int(1)?.into(), args.word(2)?.into()]),
        "q_set_ui" => |cx, args| store_rational(cx, args.word(0)?, [args.word(1)?.into(), args.word(2)?.into()]),
        "q_cmp" => |cx, args| {
            let ([a, b], [c, d]) = (load_rational(cx, args.word(0)?)?, load_rational(cx, args.word(1)?)?);
            int((a * d).cmp(&(c * b)) as i8)
        },
        _ => return None,
    })
}

struct Header {
    allocated: u64,
    size: i32,
    limbs: u64,
}

fn header(cx: &Context<'_>, address: u64) -> Result<Header, Stop> {
    let bytes = cx.heap.read_bytes(address, 16)?;
    let all = u128::from_le_bytes(bytes.try_into().expect("16 bytes were read"));
    Ok(Header { allocated: (all as i32).max(0) as u64, size: (all >> 32) as i32, limbs: (all >> 64) as u64 })
}

fn limbs(cx: &Context<'_>, address: u64, count: usize) -> Result<BigUint, Stop> {
    Ok(BigUint::from_bytes_le(&cx.heap.read_bytes(address, count.saturating_mul(8))?))
}

pub(super) fn load(cx: &Context<'_>, address: u64) -> Result<BigInt, Stop> {
    let Header { size, limbs: at, .. } = header(cx, address)?;
    let magnitude = if at == 0 && size != 0 {
        let from_image = cx.heap.field(&cx.heap.object_at(address)?, LIMBS_FIELD);
        let bytes = from_image.as_ref().and_then(Value::as_bytes);
        BigUint::from_bytes_le(bytes.ok_or_else(|| Stop::unsupported("a `BigInt` without limbs"))?)
    } else {
        limbs(cx, at, size.unsigned_abs() as usize)?
    };
    Ok(BigInt::from_biguint(if size < 0 { Sign::Minus } else { Sign::Plus }, magnitude))
}

/// An operand of more than linear work.
fn costly(cx: &mut Context<'_>, address: u64) -> Result<BigInt, Stop> {
    let value = load(cx, address)?;
    afford(cx.heap, value.bits())?;
    Ok(value)
}

pub(super) fn store(cx: &mut Context<'_>, address: u64, value: &BigInt) -> Outcome {
    let bytes: Vec<u8> = value.iter_u64_digits().flat_map(u64::to_le_bytes).collect();
    let count = bytes.len() as u64 / 8;
    let size = count as i32 * if value.is_negative() { -1 } else { 1 };
    let Header { allocated, mut limbs, .. } = header(cx, address)?;
    if allocated < count.max(1) {
        limbs = reserve(cx, address, count, size)?;
    } else {
        cx.heap.write_bytes(address + 4, &size.to_le_bytes())?;
    }
    cx.heap.write_bytes(limbs, &bytes).map(|()| Value::NOTHING)
}

/// Gives the number new, zeroed limbs, and their address.
fn reserve(cx: &mut Context<'_>, address: u64, count: u64, size: i32) -> Result<u64, Stop> {
    let count = count.max(1);
    if count > super::MAX_BITS / 64 {
        return Err(Stop::OutOfBudget(crate::Budget::Memory));
    }
    let holder = cx.heap.object_at(address).ok().filter(|holder| holder.type_of().field_types().len() == LIMBS_FIELD);
    let limbs = match holder {
        Some(holder) => {
            let memory = cx.heap.new_memory(Ty::memory(Ty::UINT64), count as i64)?;
            let limbs = cx.heap.pointer_to(&memory);
            cx.heap.write(&holder, |contents| {
                if let Contents::Values(fields) = contents {
                    fields.truncate(LIMBS_FIELD);
                    fields.push(Some(memory));
                }
            })?;
            limbs
        }
        // Julia moves the address out of a rational into two other objects.
        None => cx.heap.malloc(vec![0; 8 * count as usize])?,
    };
    let all = u128::from(count) | u128::from(size as u32) << 32 | u128::from(limbs) << 64;
    cx.heap.write_bytes(address, &all.to_le_bytes())?;
    Ok(limbs)
}

/// Makes room for `count` limbs, keeping the value.
fn grow(cx: &mut Context<'_>, address: u64, count: u64) -> Outcome {
    let old = header(cx, address)?;
    if old.allocated < count.max(1) {
        // `Base` may set the size first, and fill the limbs afterwards.
        if old.limbs != 0 && u64::from(old.size.unsigned_abs()) > old.allocated {
            return word(reserve(cx, address, count, old.size)?);
        }
        let value = load(cx, address)?;
        reserve(cx, address, count.max(value.bits().div_ceil(64)), 0)?;
        store(cx, address, &value)?;
    }
    word(header(cx, address)?.limbs)
}

fn assign(cx: &mut Context<'_>, args: &[Value], from: usize, operation: impl FnOnce(BigInt) -> BigInt) -> Outcome {
    let result = operation(load(cx, args.word(from)?)?);
    store(cx, args.word(0)?, &result)
}

fn linear(cx: &mut Context<'_>, args: &[Value], operation: fn(BigInt, BigInt) -> BigInt) -> Outcome {
    let second = load(cx, args.word(2)?)?;
    assign(cx, args, 1, |first| operation(first, second))
}

/// `None` is a division by zero.
fn binary(cx: &mut Context<'_>, args: &[Value], operation: fn(&BigInt, &BigInt) -> Option<BigInt>) -> Outcome {
    binary_at(cx, args, 2, operation)
}

fn binary_at(
    cx: &mut Context<'_>,
    args: &[Value],
    second: usize,
    operation: fn(&BigInt, &BigInt) -> Option<BigInt>,
) -> Outcome {
    let (first, second) = (load(cx, args.word(1)?)?, load(cx, args.word(second)?)?);
    afford(cx.heap, first.bits().saturating_mul(second.bits()).isqrt())?;
    store(cx, args.word(0)?, &operation(&first, &second).ok_or_else(builtins::errors::divide)?)
}

/// `growth` gives the bits of the result from the bits of the first operand and the second itself.
fn with_word(
    cx: &mut Context<'_>,
    args: &[Value],
    growth: fn(u64, u64) -> u64,
    operation: fn(BigInt, u64) -> BigInt,
) -> Outcome {
    let (first, second) = (load(cx, args.word(1)?)?, args.word(2)?);
    afford(cx.heap, growth(first.bits(), second))?;
    store(cx, args.word(0)?, &operation(first, second))
}

fn nonzero(value: &BigInt) -> Option<&BigInt> {
    (value.sign() != Sign::NoSign).then_some(value)
}

/// One division first, since the library's binary algorithm is slow on operands of different sizes.
fn gcd(a: &BigInt, b: &BigInt) -> BigInt {
    let (small, large) = if a.bits() < b.bits() { (a, b) } else { (b, a) };
    nonzero(small).map_or_else(|| large.abs(), |small| small.gcd(&(large % small)))
}

pub(super) fn double(args: &[Value], index: usize) -> Result<Float, Stop> {
    Ok(Float::from_f64(f64::from_bits(args.word(index)?)))
}

fn power(base: BigInt, exponent: u64) -> BigInt {
    // Only 0, 1 and -1 get here with a huge exponent.
    base.pow(u32::try_from(exponent).unwrap_or(2 + (exponent % 2) as u32))
}

fn binomial(top: BigInt, count: u64) -> BigInt {
    (0..count).fold(BigInt::from(1), |product, step| product * (&top - step) / (step + 1))
}

pub(super) fn factorial(cx: &mut Context<'_>, number: u64) -> Result<BigInt, Stop> {
    fn product(low: u64, high: u64) -> BigInt {
        if high - low < 16 {
            (low..high).map(|factor| factor + 1).product()
        } else {
            product(low, low.midpoint(high)) * product(low.midpoint(high), high)
        }
    }
    afford(cx.heap, number.saturating_mul(number.max(1).ilog2().into()))?;
    Ok(product(0, number))
}

fn modular_power(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let (base, exponent) = (costly(cx, args.word(1)?)?, load(cx, args.word(2)?)?);
    let modulus = load(cx, args.word(3)?)?.abs();
    afford(cx.heap, modulus.bits().saturating_mul(exponent.bits().isqrt()))?;
    let base = nonzero(&modulus)
        .and_then(|modulus| if exponent.sign() == Sign::Minus { base.modinv(modulus) } else { Some(base) });
    store(cx, args.word(0)?, &base.ok_or_else(builtins::errors::divide)?.modpow(&exponent.abs(), &modulus))
}

/// The first set bit from `start` on, in two's complement.
fn scan(value: &BigInt, start: u64) -> u64 {
    (value >> start.min(value.bits())).trailing_zeros().map_or(u64::MAX, |zeros| zeros.saturating_add(start))
}

fn base(args: &[Value], index: usize) -> Result<u32, Stop> {
    Some(args.int(index)?.unsigned_abs() as u32)
        .filter(|base| (2..=62).contains(base))
        .ok_or_else(|| Stop::unsupported("this base for a `BigInt`"))
}

fn digits_of(base: u32) -> &'static [u8] {
    if base > 36 {
        b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
    } else {
        b"0123456789abcdefghijklmnopqrstuvwxyz"
    }
}

fn to_text(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let (base, (sign, magnitude)) = (base(args, 1)?, costly(cx, args.word(2)?)?.into_parts());
    let digits = magnitude.to_radix_be(base).into_iter().map(|digit| digits_of(base)[usize::from(digit)]);
    let text: Vec<u8> = (sign == Sign::Minus).then_some(b'-').into_iter().chain(digits).collect();
    cx.heap.write_c_string(args.word(0)?, &text)?;
    word(args.word(0)?)
}

fn from_text(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let (mut text, base) = (cx.heap.c_string(args.word(1)?)?, base(args, 2)?);
    afford(cx.heap, 4 * text.len() as u64)?;
    text.retain(|byte| !byte.is_ascii_whitespace());
    if base <= 36 {
        text.make_ascii_lowercase();
    }
    let (sign, text) = text.strip_prefix(b"-").map_or((Sign::Plus, &*text), |rest| (Sign::Minus, rest));
    let digits: Option<Vec<u8>> =
        text.iter().map(|byte| digits_of(base).iter().position(|digit| digit == byte).map(|at| at as u8)).collect();
    match digits.filter(|digits| !digits.is_empty()).and_then(|digits| BigInt::from_radix_be(sign, &digits, base)) {
        Some(value) => store(cx, args.word(0)?, &value).and(int(0)),
        None => int(-1),
    }
}

fn export(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let (value, size) = (load(cx, args.word(6)?)?, args.size(3)?);
    // The "nails" are high bits of each word that stay empty.
    let used = (8 * size.min(16) as u64).checked_sub(args.word(5)?).filter(|&used| used > 0 && size <= 16);
    let (used, magnitude) = (used.ok_or_else(crate::foreign::misdeclared)?, value.magnitude());
    let digit = |at: u64| (0..used).fold(0u128, |digit, bit| digit | u128::from(magnitude.bit(at * used + bit)) << bit);
    let digits = (0..magnitude.bits().div_ceil(used)).map(digit);
    let mut bytes: Vec<u8> = digits.flat_map(|digit| digit.to_le_bytes().into_iter().take(size)).collect();
    let (is_reversed, is_big_endian) = (args.int(2)? == 1, args.int(4)? == 1);
    if is_reversed {
        bytes.reverse();
    }
    if is_reversed != is_big_endian {
        bytes.chunks_mut(size).for_each(<[u8]>::reverse);
    }
    cx.heap.write_bytes(args.word(0)?, &bytes)?;
    cx.heap.write_bytes(args.word(1)?, &(bytes.len() / size).to_le_bytes())?;
    word(args.word(0)?)
}

fn load_rational(cx: &mut Context<'_>, address: u64) -> Result<[BigInt; 2], Stop> {
    Ok([costly(cx, address)?, costly(cx, address + DENOMINATOR)?])
}

fn store_rational(cx: &mut Context<'_>, address: u64, [numerator, denominator]: [BigInt; 2]) -> Outcome {
    store(cx, address, &numerator)?;
    store(cx, address + DENOMINATOR, &denominator)
}

fn rational(
    cx: &mut Context<'_>,
    args: &[Value],
    operands: [usize; 2],
    operation: fn([BigInt; 2], [BigInt; 2]) -> [BigInt; 2],
) -> Outcome {
    let [numerator, denominator] =
        operation(load_rational(cx, args.word(operands[0])?)?, load_rational(cx, args.word(operands[1])?)?);
    let common = gcd(&numerator, nonzero(&denominator).ok_or_else(builtins::errors::divide)?) * denominator.signum();
    store_rational(cx, args.word(0)?, [numerator / &common, denominator / common])
}
