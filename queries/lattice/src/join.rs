//! Joining facts. A join is an upper bound that is simple enough for loops to converge, not always the least.

use ir::{Conditional, ConditionalData, Fact, PartialOpaque, PartialOpaqueData, PartialStructData};
use types::{Const, Ty, equal, intersect};

use crate::facts::{
    FactList, answer, const_bool, has_nontrivial_extended_info, int_fact, partial_struct, unwrap_vararg, widen_alias,
    widen_conditional, widenconst,
};
use crate::join_types::{is_simple, tmerge_types};
use crate::order::{equivalent, le};
use crate::rules::{defined_prefix, field_type_at, getfield};
use crate::shape::common_name;

#[inline]
pub fn tmerge(a: Fact, b: Fact) -> Fact {
    match (a, b) {
        _ if a == b => a,
        (Fact::BOTTOM, other) | (other, Fact::BOTTOM) => other,
        (Fact::ANY, _) | (_, Fact::ANY) => Fact::ANY,
        _ => join_distinct(widen_alias(a), widen_alias(b)),
    }
}

/// A `Vararg` that covers all the given elements. Julia's `tuple_tail_elem`.
pub fn tuple_tail(first: Fact, rest: &[Fact]) -> Ty {
    let element = |fact| match unwrap_vararg(fact) {
        Fact::Type(ty) => ty.upper_bound().into(),
        other => other,
    };
    Ty::vararg(widenconst(rest.iter().fold(first, |joined, &next| tmerge(joined, element(next)))), None)
}

fn join_distinct(a: Fact, b: Fact) -> Fact {
    match (a, b) {
        (Fact::Conditional(model), _) | (_, Fact::Conditional(model)) => join_tests(a, b, model, Fact::Conditional),
        (Fact::InterConditional(model), _) | (_, Fact::InterConditional(model)) => {
            join_tests(a, b, model, Fact::InterConditional)
        }
        _ => join_values(a, b),
    }
}

/// Joins two facts of which one is the conditional `wrap(model)`.
fn join_tests(a: Fact, b: Fact, model: Conditional, wrap: fn(Conditional) -> Fact) -> Fact {
    let constant =
        |if_true, if_false| ConditionalData { slot: model.slot, if_true, if_false, tests_definedness: false };
    let as_test = |fact| match fact {
        Fact::Const(Const::TRUE) => Some(constant(Fact::ANY, Fact::BOTTOM)),
        Fact::Const(Const::FALSE) => Some(constant(Fact::BOTTOM, Fact::ANY)),
        Fact::Conditional(test) | Fact::InterConditional(test) if wrap(test) == fact => Some(*test),
        _ => None,
    };
    let (Some(left), Some(right)) = (as_test(a), as_test(b)) else {
        return tmerge(widen_conditional(a), widen_conditional(b));
    };
    if left.slot == right.slot {
        let (if_true, if_false) = (tmerge(left.if_true, right.if_true), tmerge(left.if_false, right.if_false));
        let tests_definedness = left.tests_definedness && right.tests_definedness;
        if if_true != if_false || tests_definedness {
            return wrap(Conditional::intern(ConditionalData {
                slot: left.slot,
                if_true,
                if_false,
                tests_definedness,
            }));
        }
    }
    answer(const_bool(a).filter(|&value| const_bool(b) == Some(value)))
}

fn join_values(a: Fact, b: Fact) -> Fact {
    if let Some(larger) = larger_of(a, b) {
        return larger;
    }
    let (left, right) = (widenconst(a), widenconst(b));
    match (a, b) {
        (Fact::Struct(_) | Fact::Const(_), Fact::Struct(_) | Fact::Const(_)) if left == right => {
            join_fields(a, b, left).unwrap_or(left.into())
        }
        (Fact::Opaque(a), Fact::Opaque(b)) if a.method == b.method && equal(left, right) => {
            Fact::Opaque(PartialOpaque::intern(PartialOpaqueData { captures: tmerge(a.captures, b.captures), ..*a }))
        }
        _ => tmerge_types(left, right).into(),
    }
}

/// The one of two comparable facts that covers both, unless keeping it could make a chain of joins endless.
pub(crate) fn larger_of(a: Fact, b: Fact) -> Option<Fact> {
    let is_below = le(a, b);
    if is_below && is_no_more_complex(b, a) {
        return Some(b);
    }
    (le(b, a) && (is_below || is_no_more_complex(a, b))).then_some(a)
}

/// Julia's `issimplertype`, for `smaller ⊑ larger`.
fn is_no_more_complex(larger: Fact, smaller: Fact) -> bool {
    match larger {
        _ if larger == smaller => true,
        Fact::Type(ty) => is_simple(ty),
        Fact::Struct(partial) => matches!(smaller, Fact::Struct(_) | Fact::Const(_)) && has_settled(&partial, smaller),
        Fact::Opaque(_) => false,
        _ => true,
    }
}

/// Whether each field is something that [`join_fields`] could give.
fn has_settled(partial: &PartialStructData, smaller: Fact) -> bool {
    partial.fields.iter().enumerate().all(|(index, &field)| {
        let field = unwrap_vararg(field);
        equivalent(field, field_type_at(partial.ty, index).into())
            || common_name(widenconst(field)).is_some_and(|name| equivalent(field, name.wrapper().into()))
            || equivalent(field, getfield(smaller, int_fact(index as i64 + 1)))
    })
}

/// Joins two objects of the type `ty`. Fields are not joined recursively: one that differs falls back to its
/// type constructor or to its declared type, so each can change twice at most.
fn join_fields(a: Fact, b: Fact, ty: Ty) -> Option<Fact> {
    let known_fields = |fact| match fact {
        Fact::Struct(partial) => partial.fields.len(),
        Fact::Const(constant) if ty.as_type_of_type().is_none() => defined_prefix(constant),
        _ => 0,
    };
    let count = known_fields(a).min(known_fields(b));
    let mut fields = FactList::new();
    let mut says_more = count > ty.unwrap_unionall().min_initialized();
    for index in 0..count {
        if let Some(&last) = ty.as_tuple().and_then(|elements| elements.get(index)).filter(|last| last.is_vararg()) {
            fields.push(last.into());
            break;
        }
        let position = int_fact(index as i64 + 1);
        let declared = field_type_at(ty, index);
        let field = join_field(getfield(a, position), getfield(b, position), declared);
        says_more = says_more || has_nontrivial_extended_info(field) || !le(declared.into(), field);
        fields.push(field);
    }
    let is_only_vararg = matches!(fields[..], [Fact::Type(only)] if only.is_vararg());
    (says_more && !is_only_vararg).then(|| partial_struct(ty, &fields))
}

fn join_field(a: Fact, b: Fact, declared: Ty) -> Fact {
    if equivalent(a, b) {
        return a;
    }
    match common_name(widenconst(a)) {
        _ if a == declared.into() || b == declared.into() => declared.into(),
        Some(name) if common_name(widenconst(b)) == Some(name) => intersect(declared, name.wrapper()).into(),
        _ => declared.into(),
    }
}
