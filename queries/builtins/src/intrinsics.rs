//! `Core.Intrinsics` on primitives of up to 128 bits. Those that follow pointers are the sandbox's.

use half::{bf16, f16};
use types::{Intrinsic, Intrinsic as I, Ty, Value};

use crate::bits::{primitive, primitive_width};
use crate::{Evaluation, Failure, errors};

#[inline]
pub fn eval_intrinsic(intrinsic: Intrinsic, arguments: &[Value]) -> Evaluation {
    match arguments {
        [Value::Type(ty), x] if is_conversion(intrinsic) => convert(intrinsic, *ty, Primitive::of(intrinsic, x)?),
        _ if needs_machine(intrinsic) => Err(Failure::Unsupported("an intrinsic that depends on the machine")),
        [x] => unary(intrinsic, Primitive::of(intrinsic, x)?),
        [x, y] => binary(intrinsic, Primitive::of(intrinsic, x)?, Primitive::of(intrinsic, y)?),
        [x, y, z] if matches!(intrinsic, I::FmaFloat | I::MuladdFloat) => {
            let [x, y, z] = [x, y, z].map(|it| Primitive::of(intrinsic, it));
            multiply_add(intrinsic, x?, y?, z?)
        }
        _ => Err(wrong_count(intrinsic)),
    }
}

fn is_conversion(intrinsic: Intrinsic) -> bool {
    intrinsic == I::Bitcast || (I::SextInt as u8..=I::Fpext as u8).contains(&(intrinsic as u8))
}

fn needs_machine(intrinsic: Intrinsic) -> bool {
    intrinsic as u8 >= I::Pointerref as u8
}

#[cold]
fn misused(intrinsic: Intrinsic, fault: &str) -> Failure {
    errors::error(format!("{}: {fault}", intrinsic.name()))
}

#[cold]
fn wrong_count(intrinsic: Intrinsic) -> Failure {
    misused(intrinsic, "wrong number of arguments")
}

#[derive(Clone, Copy)]
struct Primitive {
    ty: Ty,
    width: u32,
    bits: u128,
}

impl Primitive {
    #[inline]
    fn of(intrinsic: Intrinsic, value: &Value) -> Result<Self, Failure> {
        let ty = value.type_of();
        let width = primitive_width(ty).ok_or_else(|| misused(intrinsic, "value is not a primitive type"))?;
        let bits = match value {
            Value::Bits(_, bits) => u128::from(*bits),
            _ if width > 128 => return Err(TOO_WIDE),
            _ => value.as_bytes().ok_or(TOO_WIDE)?.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte)),
        };
        Ok(Self { ty, width, bits })
    }

    #[inline]
    fn with(self, bits: u128) -> Value {
        primitive(self.ty, self.width, bits)
    }

    #[inline]
    fn spare(self) -> u32 {
        128 - self.width
    }

    #[inline]
    fn signed(self) -> i128 {
        (self.bits << self.spare()) as i128 >> self.spare()
    }

    #[inline]
    fn sign_bit(self) -> u128 {
        1 << (self.width - 1)
    }

    /// Every narrower float is exact as an `f64`, and rounding twice is harmless for the basic operations.
    #[inline]
    fn float(self) -> Result<f64, Failure> {
        Ok(match self.width {
            64 => f64::from_bits(self.bits as u64),
            32 => f32::from_bits(self.bits as u32).into(),
            16 if self.ty == Ty::BFLOAT16 => bf16::from_bits(self.bits as u16).to_f64(),
            16 => f16::from_bits(self.bits as u16).to_f64(),
            _ => return Err(ODD_FLOAT),
        })
    }

    #[inline]
    fn with_float(self, float: f64) -> Evaluation {
        let bits = match self.width {
            64 => float.to_bits(),
            32 => (float as f32).to_bits().into(),
            16 if self.ty == Ty::BFLOAT16 => bf16::from_f32(round_to_odd(float)).to_bits().into(),
            16 => f16::from_f32(round_to_odd(float)).to_bits().into(),
            _ => return Err(ODD_FLOAT),
        };
        Ok(Value::Bits(self.ty, bits))
    }
}

const TOO_WIDE: Failure = Failure::Unsupported("primitives wider than 128 bits");
const ODD_FLOAT: Failure = Failure::Unsupported("floats of this width");

/// Narrows so that a second rounding, to 16 bits, gives what a single one would.
fn round_to_odd(float: f64) -> f32 {
    let near = float as f32;
    if !near.is_finite() || f64::from(near) == float || near.to_bits() & 1 == 1 {
        return near;
    }
    if f64::from(near) < float { near.next_up() } else { near.next_down() }
}

fn convert(intrinsic: Intrinsic, ty: Ty, x: Primitive) -> Evaluation {
    let width = primitive_width(ty).filter(|_| ty.is_concrete());
    let width = width.ok_or_else(|| misused(intrinsic, "target type not a leaf primitive type"))?;
    if width > 128 {
        return Err(TOO_WIDE);
    }
    let target = Primitive { ty, width, bits: 0 };
    match intrinsic {
        I::Bitcast if width != x.width => Err(misused(intrinsic, "argument size does not match size of target type")),
        I::SextInt | I::ZextInt if width <= x.width => {
            Err(misused(intrinsic, "output bitsize must be > input bitsize"))
        }
        I::TruncInt if width >= x.width => Err(misused(intrinsic, "output bitsize must be < input bitsize")),
        I::SextInt => Ok(target.with(x.signed() as u128)),
        I::Fptoui if x.float()? >= 0.0 => Ok(target.with(x.float()? as u128)),
        I::Fptoui | I::Fptosi => Ok(target.with(x.float()? as i128 as u128)),
        I::Uitofp if width == 32 => target.with_float((x.bits as f32).into()),
        I::Sitofp if width == 32 => target.with_float((x.signed() as f32).into()),
        I::Uitofp => target.with_float(x.bits as f64),
        I::Sitofp if x.width <= 64 => target.with_float(x.signed() as i64 as f64),
        I::Sitofp => target.with_float(x.signed() as f64),
        I::Fptrunc if width >= x.width => Err(misused(intrinsic, "output bitsize must be < input bitsize")),
        I::Fpext if width < x.width => Err(misused(intrinsic, "output bitsize must be >= input bitsize")),
        I::Fptrunc | I::Fpext => target.with_float(x.float()?),
        _ => Ok(target.with(x.bits)),
    }
}

fn unary(intrinsic: Intrinsic, x: Primitive) -> Evaluation {
    Ok(x.with(match intrinsic {
        I::NegInt => x.bits.wrapping_neg(),
        I::NotInt => !x.bits,
        I::BswapInt => x.bits.swap_bytes() >> x.spare(),
        I::CtpopInt => x.bits.count_ones().into(),
        I::CtlzInt => (x.bits.leading_zeros() - x.spare()).into(),
        I::CttzInt => x.bits.trailing_zeros().min(x.width).into(),
        I::NegFloat | I::NegFloatFast => x.bits ^ x.sign_bit(),
        I::AbsFloat => x.bits & !x.sign_bit(),
        I::CeilLlvm => return x.with_float(x.float()?.ceil()),
        I::FloorLlvm => return x.with_float(x.float()?.floor()),
        I::TruncLlvm => return x.with_float(x.float()?.trunc()),
        I::RintLlvm => return x.with_float(x.float()?.round_ties_even()),
        I::SqrtLlvm | I::SqrtLlvmFast => return x.with_float(x.float()?.sqrt()),
        _ => return Err(wrong_count(intrinsic)),
    }))
}

fn binary(intrinsic: Intrinsic, x: Primitive, y: Primitive) -> Evaluation {
    let shift = y.bits.min(128) as u32;
    let test = |holds| Ok(Value::bool(holds));
    Ok(x.with(match intrinsic {
        I::ShlInt => x.bits.unbounded_shl(shift),
        I::LshrInt => x.bits.unbounded_shr(shift),
        I::AshrInt => x.signed().unbounded_shr(shift) as u128,
        I::AddPtr => x.bits.wrapping_add(y.bits),
        I::SubPtr => x.bits.wrapping_sub(y.bits),
        _ if x.ty != y.ty => return Err(misused(intrinsic, "types of a and b must match")),
        I::AddInt => x.bits.wrapping_add(y.bits),
        I::SubInt => x.bits.wrapping_sub(y.bits),
        I::MulInt => x.bits.wrapping_mul(y.bits),
        I::AndInt => x.bits & y.bits,
        I::OrInt => x.bits | y.bits,
        I::XorInt => x.bits ^ y.bits,
        I::FlipsignInt if y.signed() < 0 => x.bits.wrapping_neg(),
        I::FlipsignInt => x.bits,
        I::CopysignFloat => x.bits & !x.sign_bit() | y.bits & x.sign_bit(),
        I::EqInt => return test(x.bits == y.bits),
        I::NeInt => return test(x.bits != y.bits),
        I::SltInt => return test(x.signed() < y.signed()),
        I::SleInt => return test(x.signed() <= y.signed()),
        I::UltInt => return test(x.bits < y.bits),
        I::UleInt => return test(x.bits <= y.bits),
        I::SdivInt | I::UdivInt | I::SremInt | I::UremInt => divide(intrinsic, x, y)?,
        I::CheckedSdivInt | I::CheckedUdivInt | I::CheckedSremInt | I::CheckedUremInt => divide(intrinsic, x, y)?,
        I::CheckedSaddInt => return Ok(signed_with_overflow(x, x.signed().overflowing_add(y.signed()))),
        I::CheckedSsubInt => return Ok(signed_with_overflow(x, x.signed().overflowing_sub(y.signed()))),
        I::CheckedSmulInt => return Ok(signed_with_overflow(x, x.signed().overflowing_mul(y.signed()))),
        I::CheckedUaddInt => return Ok(unsigned_with_overflow(x, x.bits.overflowing_add(y.bits))),
        I::CheckedUsubInt => return Ok(unsigned_with_overflow(x, x.bits.overflowing_sub(y.bits))),
        I::CheckedUmulInt => return Ok(unsigned_with_overflow(x, x.bits.overflowing_mul(y.bits))),
        _ => return binary_float(intrinsic, x, x.float()?, y.float()?),
    }))
}

fn divide(intrinsic: Intrinsic, x: Primitive, y: Primitive) -> Result<u128, Failure> {
    let is_quotient = matches!(intrinsic, I::SdivInt | I::CheckedSdivInt);
    if y.bits == 0 || is_quotient && x.bits == x.sign_bit() && y.signed() == -1 {
        return Err(errors::divide());
    }
    Ok(match intrinsic {
        I::SdivInt | I::CheckedSdivInt => x.signed().wrapping_div(y.signed()) as u128,
        I::SremInt | I::CheckedSremInt => x.signed().wrapping_rem(y.signed()) as u128,
        I::UdivInt | I::CheckedUdivInt => x.bits / y.bits,
        _ => x.bits % y.bits,
    })
}

fn signed_with_overflow(x: Primitive, (exact, overflowed): (i128, bool)) -> Value {
    let fits = Primitive { bits: exact as u128, ..x }.signed() == exact;
    Value::tuple(&[x.with(exact as u128), Value::bool(overflowed || !fits)])
}

fn unsigned_with_overflow(x: Primitive, (exact, overflowed): (u128, bool)) -> Value {
    Value::tuple(&[x.with(exact), Value::bool(overflowed || exact.unbounded_shr(x.width) != 0)])
}

fn binary_float(intrinsic: Intrinsic, like: Primitive, x: f64, y: f64) -> Evaluation {
    let test = |holds| Ok(Value::bool(holds));
    like.with_float(match intrinsic {
        I::AddFloat | I::AddFloatFast => x + y,
        I::SubFloat | I::SubFloatFast => x - y,
        I::MulFloat | I::MulFloatFast => x * y,
        I::DivFloat | I::DivFloatFast => x / y,
        I::MinFloat | I::MaxFloat | I::MinFloatFast | I::MaxFloatFast if x.is_nan() || y.is_nan() => x + y,
        I::MinFloat | I::MinFloatFast => std::cmp::min_by(x, y, f64::total_cmp),
        I::MaxFloat | I::MaxFloatFast => std::cmp::max_by(x, y, f64::total_cmp),
        I::EqFloat | I::EqFloatFast => return test(x == y),
        I::NeFloat | I::NeFloatFast => return test(x != y),
        I::LtFloat | I::LtFloatFast => return test(x < y),
        I::LeFloat | I::LeFloatFast => return test(x <= y),
        I::Fpiseq => return test(x.is_nan() && y.is_nan() || x.to_bits() == y.to_bits()),
        _ => return Err(wrong_count(intrinsic)),
    })
}

/// `muladd` may fuse or not. It does here, as on the processors that Julia commonly runs on.
fn multiply_add(intrinsic: Intrinsic, x: Primitive, y: Primitive, z: Primitive) -> Evaluation {
    if x.ty != y.ty || x.ty != z.ty {
        return Err(misused(intrinsic, "types of a, b, and c must match"));
    }
    let (a, b, c) = (x.float()?, y.float()?, z.float()?);
    x.with_float(if x.width == 32 { (a as f32).mul_add(b as f32, c as f32).into() } else { a.mul_add(b, c) })
}
