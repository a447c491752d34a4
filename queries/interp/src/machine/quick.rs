//! The common cases of builtins and intrinsics, computed without copying their operands.
//!
//! `None` leaves the call, and any error in it, to the general code.

use types::value::ObjectData;
use types::{Builtin, Intrinsic, Ty, Value};

use super::Executor;
use super::cache::Target;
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

    #[inline(always)]
    pub(super) fn quick_call(&self, active: Active<'_>, target: Target, operands: Operands) -> Option<Value> {
        let arguments = Operands { start: operands.start + 1, count: operands.count - 1 };
        match target {
            Target::Builtin(builtin) => self.quick_builtin(active, builtin, arguments),
            Target::Intrinsic(intrinsic) => self.quick_intrinsic(active, intrinsic, arguments),
            Target::Argument(index) => Some(self.peek(active, active.code.operands(operands)[index as usize]).clone()),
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

    #[inline]
    pub(super) fn quick_intrinsic(
        &self,
        active: Active<'_>,
        intrinsic: Intrinsic,
        operands: Operands,
    ) -> Option<Value> {
        use Intrinsic as I;
        let (x, y) = match *active.code.operands(operands) {
            [x, y] => (self.peek(active, x), self.peek(active, y)),
            [x] if intrinsic == I::NotInt => return self.peek(active, x).as_bool().map(|holds| Value::bool(!holds)),
            _ => return None,
        };
        Some(match (x, y) {
            (&Value::Bits(ty @ (Ty::INT64 | Ty::UINT64), x), &Value::Bits(other, y)) if ty == other => {
                match intrinsic {
                    I::AddInt => Value::Bits(ty, x.wrapping_add(y)),
                    I::SubInt => Value::Bits(ty, x.wrapping_sub(y)),
                    I::MulInt => Value::Bits(ty, x.wrapping_mul(y)),
                    I::AndInt => Value::Bits(ty, x & y),
                    I::OrInt => Value::Bits(ty, x | y),
                    I::XorInt => Value::Bits(ty, x ^ y),
                    I::SltInt => Value::bool((x as i64) < y as i64),
                    I::SleInt => Value::bool(x as i64 <= y as i64),
                    I::UltInt => Value::bool(x < y),
                    I::UleInt => Value::bool(x <= y),
                    _ => return None,
                }
            }
            (&Value::Bits(Ty::FLOAT64, x), &Value::Bits(Ty::FLOAT64, y)) => {
                let (x, y) = (f64::from_bits(x), f64::from_bits(y));
                match intrinsic {
                    I::AddFloat => Value::float(x + y),
                    I::SubFloat => Value::float(x - y),
                    I::MulFloat => Value::float(x * y),
                    I::DivFloat => Value::float(x / y),
                    I::LtFloat => Value::bool(x < y),
                    I::LeFloat => Value::bool(x <= y),
                    _ => return None,
                }
            }
            (&Value::Bits(Ty::BOOL, x), &Value::Bits(Ty::BOOL, y)) => match intrinsic {
                I::AndInt => Value::Bits(Ty::BOOL, x & y),
                I::OrInt => Value::Bits(Ty::BOOL, x | y),
                _ => return None,
            },
            (&Value::Type(ty @ (Ty::INT64 | Ty::UINT64)), &Value::Bits(Ty::INT64 | Ty::UINT64, bits))
                if intrinsic == I::Bitcast =>
            {
                Value::Bits(ty, bits)
            }
            _ => return None,
        })
    }
}
