//! The common cases of builtins and intrinsics, computed without copying their operands.
//!
//! `None` leaves the call, and any error in it, to the general code.

use types::value::ObjectData;
use types::{Builtin, Intrinsic, Ty, Value};

use super::Executor;
use super::code::{Instruction, Operands, Register, Source};
use super::interpret::Active;
use super::stack::is_undefined;
use crate::heap::{Slot, is_of_type};

impl Executor<'_> {
    /// A `memoryrefnew` whose only use is the instruction at `next`, which reads or writes the element. Running both
    /// as one spares the reference. Gives what the second instruction computes, and where that goes.
    #[inline]
    pub(super) fn quick_access(
        &mut self,
        active: Active<'_>,
        reference: Register,
        operands: Operands,
        next: usize,
    ) -> Option<(Register, Value)> {
        let Instruction::Builtin { to, operands: access, builtin } = *active.code.instructions.get(next)? else {
            return None;
        };
        let (&[base, index, _], [user, rest @ ..]) = (active.code.operands(operands), active.code.operands(access))
        else {
            return None;
        };
        let registers = &self.runtime.stack.registers;
        let first = Slot::of(active.peek(registers, base)).filter(|_| *user == Source::Move(reference))?;
        let offset = active.peek(registers, index).as_int()?.wrapping_sub(1) as usize;
        let slot = Slot { index: first.index.wrapping_add(offset), ..first };
        match (builtin, rest) {
            (Builtin::MemoryRefGet, [_, _]) => Some((to, self.heap.load(slot).ok()??)),
            (Builtin::MemoryRefSet, &[new, _, _]) => {
                let new = Some(active.peek(registers, new))
                    .filter(|value| !is_undefined(value) && new != Source::Copy(reference))?;
                self.heap.store(slot, new).ok().map(|()| (to, new.clone()))
            }
            _ => None,
        }
    }

    #[inline]
    pub(super) fn quick_builtin(&self, active: Active<'_>, builtin: Builtin, operands: Operands) -> Option<Value> {
        let defined = |source| Some(self.peek(active, source)).filter(|value| !is_undefined(value));
        match (builtin, active.code.operands(operands)) {
            (Builtin::GetField, &[object, key, ref options @ ..]) => {
                let value = self.peek(active, object);
                let object = value.as_object().filter(|object| object.ty != Ty::SIMPLE_VECTOR)?;
                let is_plain = match *options {
                    [] => true,
                    [option] => self.peek(active, option).as_bool().is_some(),
                    _ => false,
                };
                let index = match *self.peek(active, key) {
                    _ if !is_plain => return None,
                    Value::Symbol(name) => object.ty.field_index(name)?,
                    Value::Bits(Ty::INT64, number) => number.wrapping_sub(1) as usize,
                    _ => return None,
                };
                match &object.data {
                    ObjectData::MemoryRef { .. } if index > 1 => None,
                    _ => self.heap.field(value, index),
                }
            }
            (Builtin::Egal, &[a, b]) => Some(Value::bool(defined(a)?.egal(defined(b)?))),
            (Builtin::NFields, &[value]) => Some(Value::int(builtins::field_count(defined(value)?) as i64)),
            (Builtin::TypeOf, &[value]) => Some(Value::Type(defined(value)?.type_of())),
            (Builtin::Isa | Builtin::TypeAssert, &[value, ty]) => {
                let (value, ty) = (defined(value)?, self.peek(active, ty).as_type().filter(|ty| ty.is_type())?);
                let holds = is_of_type(value, ty);
                if builtin == Builtin::Isa { Some(Value::bool(holds)) } else { holds.then(|| value.clone()) }
            }
            (Builtin::IfElse, &[condition, yes, no]) => {
                let (yes, no) = (defined(yes)?, defined(no)?);
                Some(if self.peek(active, condition).as_bool()? { yes } else { no }.clone())
            }
            _ => None,
        }
    }

    /// Gives the type and the bits, which stay in the processor's registers.
    #[inline(always)]
    pub(super) fn quick_intrinsic(
        &self,
        active: Active<'_>,
        intrinsic: Intrinsic,
        operands: Operands,
    ) -> Option<(Ty, u64)> {
        use Intrinsic as I;
        let test = |holds: bool| Some((Ty::BOOL, u64::from(holds)));
        let (x, y) = match *active.code.operands(operands) {
            [x, y] => (self.peek(active, x), self.peek(active, y)),
            [x] if intrinsic == I::NotInt => return test(!self.peek(active, x).as_bool()?),
            _ => return None,
        };
        let (ty, x, other, y) = match (x, y) {
            (&Value::Bits(ty, x), &Value::Bits(other, y)) => (ty, x, other, y),
            (&Value::Type(ty), &Value::Bits(from, bits)) => {
                let (wanted, given) = (integer_width(ty)?, integer_width(from)?);
                return match intrinsic {
                    I::Bitcast if wanted == given && ty != Ty::BOOL => Some((ty, bits)),
                    I::ZextInt if wanted > given => Some((ty, bits)),
                    I::TruncInt if wanted < given && ty != Ty::BOOL => Some((ty, bits & u64::MAX >> (64 - wanted))),
                    _ => None,
                };
            }
            _ => return None,
        };
        if (ty, other) == (Ty::FLOAT64, Ty::FLOAT64) {
            let (x, y) = (f64::from_bits(x), f64::from_bits(y));
            let result = match intrinsic {
                I::AddFloat => x + y,
                I::SubFloat => x - y,
                I::MulFloat => x * y,
                I::DivFloat => x / y,
                I::LtFloat => return test(x < y),
                I::LeFloat => return test(x <= y),
                _ => return None,
            };
            return Some((ty, result.to_bits()));
        }
        let spare = 64 - integer_width(ty)?;
        let signed = |bits: u64| (bits << spare) as i64;
        let result = match intrinsic {
            I::AndInt if ty == other => x & y,
            I::OrInt if ty == other => x | y,
            _ if ty == Ty::BOOL => return None,
            I::ShlInt if y < 64 && integer_width(other).is_some() => x << y,
            I::LshrInt if y < 64 && integer_width(other).is_some() => x >> y,
            _ if ty != other => return None,
            I::AddInt => x.wrapping_add(y),
            I::SubInt => x.wrapping_sub(y),
            I::MulInt => x.wrapping_mul(y),
            I::XorInt => x ^ y,
            I::SltInt => return test(signed(x) < signed(y)),
            I::SleInt => return test(signed(x) <= signed(y)),
            I::UltInt => return test(x < y),
            I::UleInt => return test(x <= y),
            _ => return None,
        };
        Some((ty, result & u64::MAX >> spare))
    }
}

#[inline(always)]
fn integer_width(ty: Ty) -> Option<u32> {
    match ty {
        Ty::INT64 | Ty::UINT64 => Some(64),
        Ty::INT32 | Ty::UINT32 | Ty::CHAR => Some(32),
        Ty::UINT8 | Ty::BOOL => Some(8),
        _ => None,
    }
}
