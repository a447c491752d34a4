//! The result, exception and effects of a call of an intrinsic.

use std::ops::RangeInclusive;

use builtins::Failure;
use ir::{Effects, Fact, Summary};
use smallvec::SmallVec;
use types::{Intrinsic, Ty, TypeName, Value};

use super::{apply_type, is_a, spellings};
use crate::facts::{
    bool_fact, conditional, ends_in_vararg, type_fact, type_parameter, value_fact, widen_alias, widen_conditional,
    widenconst,
};
use crate::instances::instance_of;
use crate::join::tmerge;
use crate::shape::is_inhabited;

/// Intrinsics that share a rule.
#[derive(Clone, Copy, PartialEq)]
enum Family {
    /// Operands of one type, which the result has too.
    Arithmetic {
        operands: usize,
        is_float: bool,
    },
    Comparison {
        is_float: bool,
    },
    Shift,
    /// Gives the wrapped result and whether it overflowed.
    Overflowing,
    Division,
    /// Takes the result's type and a value.
    Conversion,
    PointerOffset,
    /// Touches memory or the machine, and has a rule of its own.
    Impure {
        fewest: usize,
        most: usize,
    },
}

fn family(intrinsic: Intrinsic) -> Family {
    use Intrinsic::*;
    let integer = |operands| Family::Arithmetic { operands, is_float: false };
    let float = |operands| Family::Arithmetic { operands, is_float: true };
    let impure = |count| Family::Impure { fewest: count, most: count };
    match intrinsic {
        NegInt | NotInt | BswapInt | CtpopInt | CtlzInt | CttzInt => integer(1),
        AddInt | SubInt | MulInt | SdivInt | UdivInt | SremInt | UremInt | AndInt | OrInt | XorInt | FlipsignInt => {
            integer(2)
        }
        NegFloat | NegFloatFast | AbsFloat | CeilLlvm | FloorLlvm | TruncLlvm | RintLlvm | SqrtLlvm | SqrtLlvmFast => {
            float(1)
        }
        AddFloat | SubFloat | MulFloat | DivFloat | MinFloat | MaxFloat | CopysignFloat | AddFloatFast
        | SubFloatFast | MulFloatFast | DivFloatFast | MinFloatFast | MaxFloatFast => float(2),
        FmaFloat | MuladdFloat => float(3),
        EqInt | NeInt | SltInt | UltInt | SleInt | UleInt => Family::Comparison { is_float: false },
        EqFloat | NeFloat | LtFloat | LeFloat | EqFloatFast | NeFloatFast | LtFloatFast | LeFloatFast | Fpiseq => {
            Family::Comparison { is_float: true }
        }
        ShlInt | LshrInt | AshrInt => Family::Shift,
        CheckedSaddInt | CheckedUaddInt | CheckedSsubInt | CheckedUsubInt | CheckedSmulInt | CheckedUmulInt => {
            Family::Overflowing
        }
        CheckedSdivInt | CheckedUdivInt | CheckedSremInt | CheckedUremInt => Family::Division,
        Bitcast | SextInt | ZextInt | TruncInt | Fptoui | Fptosi | Uitofp | Sitofp | Fptrunc | Fpext => {
            Family::Conversion
        }
        AddPtr | SubPtr => Family::PointerOffset,
        AtomicFence | HaveFma => impure(1),
        AtomicPointerref => impure(2),
        Pointerref | AtomicPointerset | AtomicPointerswap => impure(3),
        Pointerset | AtomicPointermodify => impure(4),
        AtomicPointerreplace => impure(5),
        Cglobal => Family::Impure { fewest: 1, most: 2 },
        Llvmcall => Family::Impure { fewest: 3, most: usize::MAX },
    }
}

impl Family {
    fn arity(self) -> RangeInclusive<usize> {
        match self {
            Self::Arithmetic { operands, .. } => operands..=operands,
            Self::Impure { fewest, most } => fewest..=most,
            _ => 2..=2,
        }
    }
}

/// All effects but throwing.
fn standing_effects(intrinsic: Intrinsic) -> Effects {
    use Intrinsic::*;
    let writes = Effects::EFFECTFUL | Effects::GLOBAL_MEMORY;
    match intrinsic {
        Llvmcall | AtomicPointermodify => Effects::ARBITRARY,
        Pointerset | AtomicPointerset | AtomicFence => writes,
        AtomicPointerref | AtomicPointerswap | AtomicPointerreplace => writes | Effects::INCONSISTENT,
        Pointerref => Effects::INCONSISTENT | Effects::GLOBAL_MEMORY,
        HaveFma | Cglobal | NegFloatFast | AddFloatFast | SubFloatFast | MulFloatFast | DivFloatFast | EqFloatFast
        | NeFloatFast | LtFloatFast | LeFloatFast | SqrtLlvmFast => Effects::INCONSISTENT,
        _ => Effects::TOTAL,
    }
}

/// `arguments` leave out the function, and the last may be a `Vararg`.
pub fn intrinsic_call(intrinsic: Intrinsic, arguments: &[Fact]) -> Summary {
    let family = family(intrinsic);
    let (result, exception) = if arguments.contains(&Fact::BOTTOM) {
        (Fact::BOTTOM, Ty::ANY)
    } else if ends_in_vararg(arguments) {
        let results = spellings(arguments, family.arity()).map(|arguments| result(intrinsic, family, &arguments));
        (results.fold(Fact::BOTTOM, tmerge), Ty::ANY)
    } else if family.arity().contains(&arguments.len()) {
        let result = fold(intrinsic, family, arguments).unwrap_or_else(|| result(intrinsic, family, arguments));
        match exception(intrinsic, family, arguments) {
            Ty::BOTTOM if result == Fact::BOTTOM => (result, Ty::ANY),
            exception => (result, exception),
        }
    } else {
        (Fact::BOTTOM, Ty::ARGUMENT_ERROR)
    };
    let throws = if exception == Ty::BOTTOM { Effects::TOTAL } else { Effects::THROWS };
    Summary { result, exception, effects: standing_effects(intrinsic) | throws }
}

fn fold(intrinsic: Intrinsic, family: Family, arguments: &[Fact]) -> Option<Fact> {
    let is_pure = !matches!(family, Family::Impure { .. }) && intrinsic != Intrinsic::SqrtLlvmFast;
    if !is_pure || arguments.iter().any(|argument| argument.as_const().is_none()) {
        return None;
    }
    let values: SmallVec<[Value; 3]> =
        arguments.iter().filter_map(|argument| argument.as_const()).map(|constant| constant.value().clone()).collect();
    match builtins::eval_intrinsic(intrinsic, &values) {
        Ok(value) => Some(value_fact(value)),
        Err(Failure::Threw(_)) => Some(Fact::BOTTOM),
        Err(Failure::Unsupported(_)) => None,
    }
}

fn result(intrinsic: Intrinsic, family: Family, arguments: &[Fact]) -> Fact {
    let first = widenconst(arguments[0]);
    let absorbs = |value| {
        arguments.iter().all(|&argument| widenconst(argument) == Ty::BOOL) && arguments.contains(&bool_fact(value))
    };
    let ty = match (family, intrinsic) {
        (_, Intrinsic::AndInt) if absorbs(false) => return bool_fact(false),
        (_, Intrinsic::OrInt) if absorbs(true) => return bool_fact(true),
        (_, Intrinsic::NotInt) if let Fact::Conditional(test) = arguments[0] => {
            return conditional(test.slot, test.if_false, test.if_true);
        }
        (Family::Comparison { .. }, _) | (_, Intrinsic::HaveFma) => Ty::BOOL,
        (Family::Overflowing, _) => Ty::tuple(&[first, Ty::BOOL]),
        (Family::Conversion, _) => instance_of(arguments[0], true).ty,
        (_, Intrinsic::Pointerref | Intrinsic::AtomicPointerref | Intrinsic::AtomicPointerswap) => pointee(first),
        (_, Intrinsic::AtomicPointermodify) => apply_type::pair_of(pointee_type(first)),
        (_, Intrinsic::AtomicPointerreplace) => apply_type::replacement_of(pointee_type(first)),
        (_, Intrinsic::AtomicFence) => Ty::NOTHING,
        (_, Intrinsic::Llvmcall) => instance_of(arguments[1], false).ty,
        (_, Intrinsic::Cglobal) => {
            let known = |&ty: &Fact| ty.as_const().and_then(|ty| ty.as_type()).or(type_parameter(ty));
            let pointee = arguments.get(1).map_or(Some(Ty::NOTHING), known);
            pointee.map_or_else(|| TypeName::PTR.wrapper(), |pointee| Ty::data(TypeName::PTR, &[pointee]))
        }
        _ => first,
    };
    ty.into()
}

fn pointee_parameter(pointer: Ty) -> Option<Ty> {
    let (name, params) = pointer.unwrap_unionall().as_data()?;
    (name == TypeName::PTR && !pointer.has_free_vars()).then(|| params[0])
}

fn pointee(pointer: Ty) -> Ty {
    pointee_parameter(pointer).map_or(Ty::ANY, |ty| if is_inhabited(ty) { ty.rewrap(pointer) } else { Ty::BOTTOM })
}

/// The type that `pointer` points to, as a value.
fn pointee_type(pointer: Ty) -> Fact {
    match pointee_parameter(pointer) {
        Some(ty) if !ty.has_free_vars() => type_fact(ty),
        Some(ty) => Ty::type_of_type(ty).rewrap(pointer).into(),
        None => Ty::TYPE.into(),
    }
}

fn bits(ty: Ty) -> Option<u32> {
    ty.head()?.info().primitive_bits
}

fn is_float(ty: Ty) -> bool {
    matches!(ty, Ty::FLOAT64 | Ty::FLOAT32 | Ty::FLOAT16 | Ty::BFLOAT16)
}

/// What the call may throw. Julia's `intrinsic_exct`.
fn exception(intrinsic: Intrinsic, family: Family, arguments: &[Fact]) -> Ty {
    let unless = |is_safe: bool, exception: Ty| if is_safe { Ty::BOTTOM } else { exception };
    let either = || Ty::union(&[Ty::ERROR_EXCEPTION, Ty::TYPE_ERROR]);
    let first = widenconst(arguments[0]);
    let is_uniform = || bits(first).is_some() && arguments[1..].iter().all(|&other| widenconst(other) == first);
    let are_integers = |facts: &[Fact]| facts.iter().all(|&fact| is_a(fact, Ty::INT64));
    let has_layout =
        || first.is_concrete() && pointee_parameter(first).is_some_and(|ty| ty == Ty::ANY || ty.is_concrete());
    match (family, intrinsic) {
        (Family::Arithmetic { is_float: needs_float, .. } | Family::Comparison { is_float: needs_float }, _) => {
            unless(is_uniform() && (!needs_float || is_float(first)), Ty::ERROR_EXCEPTION)
        }
        (Family::Overflowing, _) => unless(is_uniform(), Ty::ERROR_EXCEPTION),
        (Family::Shift, _) => unless(bits(first).and(bits(widenconst(arguments[1]))).is_some(), Ty::ERROR_EXCEPTION),
        (Family::Division, _) if !is_uniform() => Ty::union(&[Ty::TYPE_ERROR, Ty::DIVIDE_ERROR]),
        (Family::Division, _) => unless(is_safe_division(intrinsic, arguments[0], arguments[1]), Ty::DIVIDE_ERROR),
        (Family::Conversion, _) => match instance_of(arguments[0], true) {
            target if target.is_concrete => {
                unless(is_valid_conversion(intrinsic, target.ty, widenconst(arguments[1])), Ty::ERROR_EXCEPTION)
            }
            _ => either(),
        },
        (Family::PointerOffset, _) => {
            unless(pointee_parameter(first).is_some() && is_a(arguments[1], Ty::UINT64), Ty::TYPE_ERROR)
        }
        (_, Intrinsic::Pointerref) if pointee_parameter(first).is_none() || !are_integers(&arguments[1..]) => either(),
        (_, Intrinsic::Pointerref) => unless(has_layout(), Ty::ERROR_EXCEPTION),
        (_, Intrinsic::Pointerset) if !has_layout() => either(),
        (_, Intrinsic::Pointerset) => {
            unless(is_a(arguments[1], pointee(first)) && are_integers(&arguments[2..]), Ty::TYPE_ERROR)
        }
        (_, Intrinsic::HaveFma) => {
            let target = instance_of(arguments[0], true);
            unless(target.is_concrete && bits(target.ty).is_some(), Ty::TYPE_ERROR)
        }
        _ => Ty::ANY,
    }
}

fn is_valid_conversion(intrinsic: Intrinsic, target: Ty, source: Ty) -> bool {
    let (Some(to), Some(from)) = (bits(target), bits(source)) else { return false };
    match intrinsic {
        Intrinsic::Bitcast => to == from,
        Intrinsic::Fpext => is_float(target) && is_float(source) && to > from,
        Intrinsic::Fptrunc => is_float(target) && is_float(source) && to < from,
        Intrinsic::Fptoui | Intrinsic::Fptosi => is_float(source),
        Intrinsic::Uitofp | Intrinsic::Sitofp => is_float(target),
        _ => true,
    }
}

/// Whether the divisor is not zero, and the quotient cannot overflow.
fn is_safe_division(intrinsic: Intrinsic, dividend: Fact, divisor: Fact) -> bool {
    let bytes_of = |fact: Fact| -> Option<SmallVec<[u8; 16]>> {
        let value = widen_conditional(widen_alias(fact)).as_const()?.value();
        match *value {
            Value::Bits(ty, word) => Some(word.to_le_bytes().get(..bits(ty)? as usize / 8)?.into()),
            _ => value.as_bytes().map(Into::into),
        }
    };
    let Some(divisor) = bytes_of(divisor) else { return false };
    let is_not_smallest = |bytes: SmallVec<[u8; 16]>| match bytes.split_last() {
        Some((&top, rest)) => top != 0x80 || rest.iter().any(|&byte| byte != 0),
        None => false,
    };
    let may_overflow = intrinsic == Intrinsic::CheckedSdivInt && divisor.iter().all(|&byte| byte == 0xff);
    divisor.iter().any(|&byte| byte != 0) && (!may_overflow || bytes_of(dividend).is_some_and(is_not_smallest))
}
