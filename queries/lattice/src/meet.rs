//! Narrowing a fact to what passes a type test, and a type to what fails one.

use ir::{Fact, PartialOpaque, PartialOpaqueData, PartialStruct};
use types::{Ty, intersect, isa, subtype};

use crate::facts::{FactList, TyList, int_fact, is_vararg, widenconst};
use crate::rules::{getfield, tuple_of};
use crate::shape::{alternatives, inhabited, is_surely_within};
use crate::split::{MAX_UNION_SPLITTING, split_cost, split_unions};

/// The values of `fact` that have the type `ty`.
pub fn tmeet(fact: Fact, ty: Ty) -> Fact {
    let keep_if = |holds| if holds { fact } else { Fact::BOTTOM };
    match fact {
        Fact::Type(own) => meet_types(own, ty).into(),
        Fact::Alias(alias) | Fact::InterAlias(alias) => tmeet(alias.field, ty),
        _ if ty == Ty::ANY || ty.has_free_vars() => fact,
        Fact::Const(constant) => keep_if(isa(constant.value(), ty)),
        Fact::Conditional(_) | Fact::InterConditional(_) | Fact::TypeVar(_) => keep_if(subtype(widenconst(fact), ty)),
        Fact::Struct(partial) => meet_struct(partial, ty),
        Fact::Opaque(closure) => match meet_types(closure.ty, ty) {
            Ty::BOTTOM => Fact::BOTTOM,
            ty => Fact::Opaque(PartialOpaque::intern(PartialOpaqueData { ty, ..*closure })),
        },
    }
}

pub(crate) fn meet_types(a: Ty, b: Ty) -> Ty {
    inhabited(if a == b || b == Ty::ANY { a } else { intersect(a, b) })
}

fn meet_struct(partial: PartialStruct, ty: Ty) -> Fact {
    let met = meet_types(partial.ty, ty);
    if met == partial.ty {
        return Fact::Struct(partial);
    }
    if met == Ty::BOTTOM || partial.ty.unwrap_unionall().as_tuple().is_none() {
        return met.into();
    }
    let narrow = |(&field, position): (&Fact, i64)| match is_vararg(field) {
        true => field,
        false => tmeet(field, widenconst(getfield(ty.into(), int_fact(position)))),
    };
    tuple_of(&partial.fields.iter().zip(1..).map(narrow).collect::<FactList>())
}

/// A type that holds at least the values of `a` that are not of `b`.
pub fn typesubtract(a: Ty, b: Ty) -> Ty {
    subtract(a, b, MAX_UNION_SPLITTING)
}

fn subtract(a: Ty, b: Ty, splits: usize) -> Ty {
    if is_surely_within(a, b) {
        return Ty::BOTTOM;
    }
    if let Some(members) = alternatives(a) {
        let rest: TyList = members.map(|member| inhabited(subtract(member, b, splits))).collect();
        return if rest[..] == *a.members() { a } else { Ty::union(&rest) };
    }
    match (a.as_tuple(), b.unwrap_unionall().as_tuple()) {
        (Some(left), Some(right)) if left.len() == right.len() => subtract_tuple(left, b, splits).unwrap_or(a),
        _ => a,
    }
}

/// `None` where nothing can be taken away.
fn subtract_tuple(elements: &[Ty], b: Ty, splits: usize) -> Option<Ty> {
    if (2..=splits).contains(&split_cost(elements.iter().copied())) {
        let facts: FactList = elements.iter().map(|&element| element.into()).collect();
        let as_tuple = |split: FactList| Ty::tuple(&split.into_iter().map(widenconst).collect::<TyList>());
        let tuples: TyList = split_unions(&facts).into_iter().map(as_tuple).collect();
        return Some(subtract(Ty::union(&tuples), b, 0));
    }
    let others = b.as_tuple()?;
    let count = |elements: &[Ty]| elements.last().and_then(|last| last.as_vararg()).map(|(_, count)| count);
    if count(elements) != count(others) {
        return None;
    }
    // The difference is itself a tuple only where the two differ in a single place.
    let survives = |&index: &usize| !is_surely_within(elements[index].unwrap_vararg(), others[index].unwrap_vararg());
    let mut differing = (0..elements.len()).filter(survives);
    let index = differing.next().filter(|&index| differing.next().is_none() && !elements[index].is_vararg())?;
    let mut rest = TyList::from_slice(elements);
    rest[index] = subtract(elements[index], others[index], splits.min(2));
    Some(Ty::tuple(&rest))
}
