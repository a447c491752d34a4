//! Building facts, reading them, and dropping what they say beyond a type.

use ir::{Conditional, ConditionalData, Fact, PartialStruct, PartialStructData, SlotId};
use smallvec::SmallVec;
use types::{Const, Symbol, Ty, Value, disjoint};

use crate::order::lt;
use crate::rules::field_type_at;
use crate::shape::{has_unique_rep, is_inhabited, only_instance};

pub(crate) type FactList = SmallVec<[Fact; 6]>;
pub(crate) type TyList = SmallVec<[Ty; 8]>;

pub const fn bool_fact(value: bool) -> Fact {
    Fact::Const(Const::bool(value))
}

pub fn int_fact(value: i64) -> Fact {
    Fact::Const(Const::int(value))
}

/// The constant that is `ty` itself.
pub fn type_fact(ty: Ty) -> Fact {
    Fact::Const(Const::from_ty(ty))
}

pub(crate) fn value_fact(value: Value) -> Fact {
    Fact::Const(Const::new(value))
}

/// A `Bool` that is known, or else just `Bool`.
pub(crate) fn answer(known: Option<bool>) -> Fact {
    known.map_or(Fact::BOOL, bool_fact)
}

pub fn conditional(slot: SlotId, if_true: Fact, if_false: Fact) -> Fact {
    Fact::Conditional(Conditional::intern(ConditionalData { slot, if_true, if_false, tests_definedness: false }))
}

pub(crate) fn partial_struct(ty: Ty, fields: &[Fact]) -> Fact {
    Fact::Struct(PartialStruct::intern(PartialStructData { ty, fields: fields.into() }))
}

/// The type of all values that `fact` describes. A `Vararg` stays as it is.
#[inline]
pub fn widenconst(fact: Fact) -> Ty {
    match fact {
        Fact::Type(ty) => ty,
        _ => widen_extended(fact),
    }
}

fn widen_extended(fact: Fact) -> Ty {
    match fact {
        Fact::Type(ty) => ty,
        Fact::Const(constant) => match *constant.value() {
            Value::Type(ty) if ty.is_type() => Ty::type_of_type(ty),
            ref value => value.type_of(),
        },
        Fact::Struct(partial) => partial.ty,
        Fact::Conditional(_) | Fact::InterConditional(_) => Ty::BOOL,
        Fact::Alias(alias) | Fact::InterAlias(alias) => widenconst(alias.field),
        Fact::TypeVar(_) => Ty::TYPE_VAR,
        Fact::Opaque(closure) => closure.ty,
    }
}

#[inline]
pub fn widen_conditional(fact: Fact) -> Fact {
    match fact {
        Fact::Conditional(condition) | Fact::InterConditional(condition) => {
            match (condition.if_true, condition.if_false) {
                (Fact::BOTTOM, _) => bool_fact(false),
                (_, Fact::BOTTOM) => bool_fact(true),
                _ => Fact::BOOL,
            }
        }
        _ => fact,
    }
}

#[inline]
pub fn widen_alias(fact: Fact) -> Fact {
    match fact {
        Fact::Alias(alias) | Fact::InterAlias(alias) => alias.field,
        _ => fact,
    }
}

/// Drops all that refers to a slot. Julia's `widenslotwrapper`.
#[inline]
pub fn widen_slot_wrapper(fact: Fact) -> Fact {
    widen_conditional(widen_alias(fact))
}

/// Keeps what means something outside the frame. Julia's `widenreturn_noslotwrapper`.
pub fn widen_return(fact: Fact) -> Fact {
    match widen_slot_wrapper(fact) {
        Fact::TypeVar(_) => Ty::TYPE_VAR.into(),
        Fact::Struct(partial) => {
            let fields: FactList = partial.fields.iter().map(|&field| widen_return(field)).collect();
            let says_more = |(index, &field): (usize, &Fact)| match field {
                Fact::Type(ty) if ty.is_vararg() => false,
                Fact::Type(ty) => ty.as_type_of_type().is_some() || lt(field, field_type_at(partial.ty, index).into()),
                _ => true,
            };
            let defines_more =
                !ends_in_vararg(&fields) && fields.len() > partial.ty.unwrap_unionall().min_initialized();
            if !defines_more && !fields.iter().enumerate().any(says_more) {
                partial.ty.into()
            } else if fields[..] == partial.fields[..] {
                Fact::Struct(partial)
            } else {
                partial_struct(partial.ty, &fields)
            }
        }
        other => other,
    }
}

/// The value of a constant, of a singleton type, or of a `Type{T}` that has one representation.
pub fn singleton_value(fact: Fact) -> Option<Const> {
    match widen_slot_wrapper(fact) {
        Fact::Const(constant) => Some(constant),
        Fact::Type(ty) => match ty.as_type_of_type() {
            Some(instance) => has_unique_rep(instance).then(|| Const::from_ty(instance)),
            None => only_instance(ty),
        },
        _ => None,
    }
}

/// The type that a constant is, or the `T` of a `Type{T}` that has one representation.
pub(crate) fn known_type(fact: Fact) -> Option<Ty> {
    match fact {
        Fact::Const(constant) => constant.as_type(),
        Fact::Type(ty) => ty.as_type_of_type().filter(|&instance| has_unique_rep(instance)),
        _ => None,
    }
}

/// The `T` of the plain type `Type{T}`.
pub(crate) fn type_parameter(fact: Fact) -> Option<Ty> {
    if let Fact::Type(ty) = fact { ty.as_type_of_type() } else { None }
}

/// The value of a constant, or of a conditional of which one side is impossible.
#[inline]
pub fn const_bool(fact: Fact) -> Option<bool> {
    match fact {
        Fact::Const(Const::TRUE) => Some(true),
        Fact::Const(Const::FALSE) => Some(false),
        Fact::Conditional(condition) | Fact::InterConditional(condition) => {
            let (can_hold, can_fail) = (condition.if_true != Fact::BOTTOM, condition.if_false != Fact::BOTTOM);
            (can_hold != can_fail).then_some(can_hold)
        }
        _ => None,
    }
}

#[inline]
pub fn const_int(fact: Fact) -> Option<i64> {
    fact.as_const()?.as_int()
}

pub fn const_symbol(fact: Fact) -> Option<Symbol> {
    fact.as_const()?.as_symbol()
}

#[inline]
pub fn is_vararg(fact: Fact) -> bool {
    matches!(fact, Fact::Type(ty) if ty.is_vararg())
}

#[inline]
pub fn ends_in_vararg(facts: &[Fact]) -> bool {
    facts.last().is_some_and(|&last| is_vararg(last))
}

#[inline]
pub fn unwrap_vararg(fact: Fact) -> Fact {
    if let Fact::Type(ty) = fact { ty.unwrap_vararg().into() } else { fact }
}

/// Whether some value of `fact` may have the type `ty`.
#[inline]
pub fn may_be(fact: Fact, ty: Ty) -> bool {
    let own = widenconst(fact);
    if own == ty { ty != Ty::BOTTOM } else { !disjoint(own.unwrap_vararg(), ty) }
}

/// Whether `fact` says something that its type does not.
pub fn has_nontrivial_extended_info(fact: Fact) -> bool {
    match fact {
        Fact::Struct(_) | Fact::Opaque(_) | Fact::TypeVar(_) => true,
        Fact::Const(constant) => match *constant.value() {
            Value::Type(ty) => !(ty.is_type() && has_unique_rep(ty)),
            Value::Bits(ty, 0) => !ty.is_singleton(),
            _ => true,
        },
        _ => false,
    }
}

/// Whether a callee may learn something from `fact`: the contents of a mutable constant can change.
pub fn is_const_prop_profitable(fact: Fact) -> bool {
    match fact {
        Fact::Struct(_) | Fact::Opaque(_) => true,
        Fact::Const(constant) => {
            let ty = constant.ty();
            ty.is_kind() || matches!(ty, Ty::SYMBOL | Ty::METHOD | Ty::CODE_INSTANCE) || !ty.is_mutable()
        }
        _ => false,
    }
}

/// Whether `fact` may be passed to a callee as it is.
pub fn is_forwardable(fact: Fact) -> bool {
    matches!(fact, Fact::Const(_) | Fact::Struct(_) | Fact::Opaque(_) | Fact::Conditional(_))
}

/// Whether no mutable memory can be reached from a value of `fact`.
pub fn is_mutation_free(fact: Fact) -> bool {
    widenconst(fact).is_mutation_free()
}

/// Whether nothing that can be reached from a value of `fact` is told apart by its address.
pub fn is_identity_free(fact: Fact) -> bool {
    widenconst(fact).is_identity_free()
}

/// The tuple type that a call dispatches on. Julia's `argtypes_to_type`.
pub fn signature_of(arguments: &[Fact]) -> Ty {
    let mut elements = TyList::new();
    for &argument in arguments {
        let ty = widenconst(argument);
        if matches!(argument, Fact::Const(_)) || is_inhabited(ty.unwrap_vararg()) {
            elements.push(ty);
        } else if !ty.is_vararg() {
            return Ty::BOTTOM;
        }
    }
    Ty::tuple(&elements)
}
