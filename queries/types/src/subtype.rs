//! Subtyping: the cases that need no search. The rest go to the [`Solver`], and are memoized.

mod rules;
mod search;
mod tuples;
mod variables;

pub(crate) use search::Solver;
pub(crate) use tuples::Elements;

use crate::memo::Memo;
use crate::ty::Flags;
use crate::{Ty, TyKind, TypeName, Value};

/// A value for each outer variable of a signature, outermost first. One that is not determined is a
/// type variable, with the bounds that are known. A value may mention variables of the other type.
pub type StaticParams = smallvec::SmallVec<[Ty; 4]>;

/// `a <: b`. A free variable stands for every type within its bounds. A search that runs out of
/// steps answers false.
#[inline]
pub fn subtype(a: Ty, b: Ty) -> bool {
    a == b || b == Ty::ANY || a == Ty::BOTTOM || subtype_distinct(a, b)
}

fn subtype_distinct(a: Ty, b: Ty) -> bool {
    decide_by_name(a, b).unwrap_or_else(|| Memo::Subtype.test(a, b, || decide_by_parts(a, b)))
}

/// `a == b`.
#[inline]
pub fn equal(a: Ty, b: Ty) -> bool {
    a == b || !(a.has(Flags::RIGID) && b.has(Flags::RIGID)) && is_comparable(a, b) && subtype(a, b) && subtype(b, a)
}

/// Values are parameters too, but no subtypes of `Any`.
fn is_comparable(a: Ty, b: Ty) -> bool {
    a.as_value().is_none() && b.as_value().is_none()
}

pub fn isa(value: &Value, ty: Ty) -> bool {
    let type_of = value.type_of();
    match *value {
        _ if type_of == ty || ty == Ty::ANY => true,
        Value::Type(inner) if inner.is_type() => subtype(Ty::type_of_type(inner), ty),
        _ => subtype(type_of, ty),
    }
}

/// The static parameters of `b`, if `a <: b`.
pub fn subtype_with_env(a: Ty, b: Ty) -> Option<StaticParams> {
    if !b.is_unionall() || a == Ty::BOTTOM {
        return subtype(a, b).then(|| b.unionall_vars().collect());
    }
    if is_ruled_out(a, b) { None } else { Solver::static_params(a, b) }
}

/// Whether a variable with this lower bound can still be concrete, as the diagonal rule demands.
pub(crate) fn is_leaf(bound: Ty) -> bool {
    match *bound.kind() {
        TyKind::Data { name, .. } => name == TypeName::TYPE || bound.is_concrete(),
        TyKind::Bottom | TyKind::Value(_) => true,
        _ => false,
    }
}

/// Decides from the outermost constructors, where they are enough.
#[inline]
fn decide_by_name(a: Ty, b: Ty) -> Option<bool> {
    let name = a.head().filter(|&name| name != TypeName::TYPE)?;
    if b.head().is_some_and(|other| !name.descends_from(other)) {
        return Some(false);
    }
    match *b.kind() {
        TyKind::Data { params: [], name: other } if other != TypeName::TUPLE => Some(true),
        TyKind::Data { name: other, .. } if name == other && name != TypeName::TUPLE => {
            (a.has(Flags::RIGID) && b.has(Flags::RIGID)).then_some(a == b)
        }
        TyKind::Bottom => a.is_concrete().then_some(false),
        _ => None,
    }
}

/// A cheap test that spares most failing matches the solver.
fn is_ruled_out(a: Ty, b: Ty) -> bool {
    let (Some(left), Some(right)) = (a.as_tuple(), b.unwrap_unionall().as_tuple()) else {
        return decide_by_name(a, b) == Some(false);
    };
    left.iter().zip(right).take_while(|(a, b)| !a.is_vararg() && !b.is_vararg()).any(|(&a, &b)| {
        let b = b.upper_bound();
        if b.has_free_vars() { decide_by_name(a, b) == Some(false) } else { !a.has_free_vars() && !subtype(a, b) }
    })
}

/// Takes closed types apart as far as that binds no variable and makes no choice.
fn decide_by_parts(a: Ty, b: Ty) -> bool {
    if a.has_free_vars() || b.has_free_vars() {
        return Solver::subtype(a, b);
    }
    match (*a.kind(), *b.kind()) {
        (TyKind::Union(members), _) => members.iter().all(|&member| subtype(member, b)),
        (_, TyKind::Union(members)) => {
            members.contains(&a)
                || members.iter().any(|&member| subtype(a, member))
                || a.has(Flags::SPLITTABLE) && Solver::subtype(a, b)
        }
        (
            TyKind::Data { name: TypeName::TUPLE, params: left },
            TyKind::Data { name: TypeName::TUPLE, params: right },
        ) if !left.last().is_some_and(|last| last.is_vararg()) => {
            let right = Elements::of(right);
            right.count.is_none()
                && right.admits_length(left.len())
                && left
                    .iter()
                    .enumerate()
                    .all(|(index, &element)| right.get(index).is_some_and(|b| subtype(element, b)))
        }
        (TyKind::Data { name, .. }, TyKind::Data { name: other, params })
            if ![name, other].contains(&TypeName::TYPE) && other != TypeName::TUPLE =>
        {
            a.ancestor(other).is_some_and(|a| a.params().iter().zip(params).all(|(&a, &b)| equal(a, b)))
        }
        (_, TyKind::UnionAll { .. }) if is_ruled_out(a, b) => false,
        _ => Solver::subtype(a, b),
    }
}
