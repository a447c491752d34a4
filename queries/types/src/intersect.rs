//! Intersection: the cases that need no variables. The rest go to [`Meet`], and are memoized.

mod meet;
mod unknowns;

use smallvec::SmallVec;

use crate::memo::Memo;
use crate::subtype::Elements;
use crate::{StaticParams, Ty, TyKind, TypeName, subtype, subtype_with_env};
use meet::Meet;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Intersection {
    /// Never `Union{}`.
    pub ty: Ty,
    /// Those of the second type.
    pub static_params: StaticParams,
    /// Whether the first type is a subtype of the second.
    pub is_subtype: bool,
}

/// Julia's `typeintersect`: a type that holds at least the values common to both. That of two tuple
/// types is never a union.
pub fn intersect(a: Ty, b: Ty) -> Ty {
    let common = intersect_closed(close(a), close(b));
    let is_tuple = |ty: Ty| ty.head() == Some(TypeName::TUPLE);
    if is_tuple(a) && is_tuple(b) && common.unwrap_unionall().is_union() {
        return merge_tuples(common).unwrap_or(b);
    }
    common
}

/// Matches the call signature `a` against the method signature `b`; `None` if they are disjoint.
pub fn intersect_with_env(a: Ty, b: Ty) -> Option<Intersection> {
    if are_plainly_disjoint(a, b) {
        return None;
    }
    if let Some(static_params) = subtype_with_env(a, b) {
        return Some(Intersection { ty: a, static_params, is_subtype: true });
    }
    let ty = if a.is_dispatch_tuple() { Ty::BOTTOM } else { intersect(a, b) };
    (ty != Ty::BOTTOM).then(|| {
        let static_params = (ty != b).then(|| subtype_with_env(ty, b)).flatten();
        Intersection {
            ty,
            static_params: static_params.unwrap_or_else(|| b.unionall_vars().collect()),
            is_subtype: false,
        }
    })
}

/// Whether no value has both types.
pub fn disjoint(a: Ty, b: Ty) -> bool {
    intersect_closed(close(a), close(b)) == Ty::BOTTOM
}

#[inline]
fn close(ty: Ty) -> Ty {
    if ty.has_free_vars() { ty.close() } else { ty }
}

#[inline]
fn intersect_closed(a: Ty, b: Ty) -> Ty {
    match (a, b) {
        _ if a == b => a,
        (Ty::ANY, other) | (other, Ty::ANY) => other,
        _ if are_plainly_disjoint(a, b) => Ty::BOTTOM,
        _ => Memo::Intersection.ty(a, b, || intersect_by_parts(a, b)),
    }
}

fn intersect_by_parts(a: Ty, b: Ty) -> Ty {
    let each = |members: &[Ty], intersect: &dyn Fn(Ty) -> Ty| {
        Ty::union(&members.iter().map(|&member| intersect(member)).collect::<SmallVec<[Ty; 8]>>())
    };
    match (*a.kind(), *b.kind()) {
        _ if subtype(a, b) => a,
        _ if subtype(b, a) => b,
        _ if is_indivisible(a) || is_indivisible(b) => Ty::BOTTOM,
        (TyKind::Union(members), _) => each(members, &|member| intersect_closed(member, b)),
        (_, TyKind::Union(members)) => each(members, &|member| intersect_closed(a, member)),
        _ => Meet::run(a, b),
    }
}

/// Whether no other type is below this one. A concrete tuple such as `Tuple{DataType}` has `Tuple{Type{Int}}`.
fn is_indivisible(ty: Ty) -> bool {
    match ty.as_tuple() {
        Some(elements) => ty.is_dispatch_tuple() && elements.iter().all(|&element| is_indivisible(element)),
        None => ty.is_dispatch_element(),
    }
}

/// A cheap test by the names of the types, and of a tuple's elements.
#[inline]
fn are_plainly_disjoint(a: Ty, b: Ty) -> bool {
    match (a.head(), b.head()) {
        (Some(TypeName::TUPLE), Some(TypeName::TUPLE)) => {
            let [a, b] = [a, b].map(|tuple| Elements::of(tuple.unwrap_unionall().params()));
            have_plainly_disjoint_elements(a, b)
        }
        (Some(a), Some(b)) => !a.descends_from(b) && !b.descends_from(a),
        _ => a == Ty::BOTTOM || b == Ty::BOTTOM,
    }
}

fn have_plainly_disjoint_elements(a: Elements<'_>, b: Elements<'_>) -> bool {
    let length = a.fixed.len().max(b.fixed.len());
    !a.admits_length(length)
        || !b.admits_length(length)
        || a.fixed.iter().zip(b.fixed).any(|(&a, &b)| a != b && are_plainly_disjoint(a.upper_bound(), b.upper_bound()))
}

/// One tuple type that includes a union of them, if they are alike in length.
fn merge_tuples(tuples: Ty) -> Option<Ty> {
    let members = tuples.unwrap_unionall().members();
    let first = members[0].unwrap_unionall().as_tuple()?;
    let mut merged = SmallVec::<[Ty; 8]>::from_elem(Ty::BOTTOM, first.len());
    for &member in members {
        let elements = member.unwrap_unionall().as_tuple().filter(|elements| elements.len() == first.len())?;
        for ((merged, element), first) in merged.iter_mut().zip(elements).zip(first) {
            if element.is_vararg() != first.is_vararg() {
                return None;
            }
            *merged = Ty::union(&[*merged, element.unwrap_vararg().rewrap(member).rewrap(tuples)]);
        }
    }
    if let Some(last) = merged.last_mut().filter(|_| Elements::of(first).tail.is_some()) {
        *last = Ty::vararg(*last, None);
    }
    Some(Ty::tuple(&merged))
}
