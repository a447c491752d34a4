//! The normal form of a union.

use std::cmp::Ordering;

use smallvec::SmallVec;

use crate::memo::Memo;
use crate::subtype::is_leaf;
use crate::{Ty, TyKind, subtype};

impl Ty {
    /// `Union{parts...}`: flattened, sorted, and without members that others include.
    pub fn union(parts: &[Ty]) -> Ty {
        match *parts {
            [] => Self::BOTTOM,
            [only] | [only, Self::BOTTOM] | [Self::BOTTOM, only] => only,
            [a, b] if a == b => a,
            [a, b] => Memo::Union.ty(a, b, || normalize(parts)),
            _ => normalize(parts),
        }
    }
}

fn normalize(parts: &[Ty]) -> Ty {
    let mut members = SmallVec::<[Ty; 8]>::new();
    let mut flat = SmallVec::<[Ty; 8]>::new();
    parts.iter().for_each(|&part| flatten(part, &mut flat));
    for member in flat {
        // Substitution can put a value where a type must stand; nothing has it as its type.
        if member.as_value().is_none() && !members.iter().any(|&kept| is_included(member, kept)) {
            members.retain(|kept| !is_included(*kept, member));
            members.push(member);
        }
    }
    // The order is not transitive, which the sorts of `std` do not allow.
    for end in 1..members.len() {
        let misplaced = members[..end].iter().rev().take_while(|&&member| order(member, members[end]).is_gt()).count();
        members[end - misplaced..=end].rotate_right(1);
    }
    Ty::normalized_union(&members)
}

/// A `where` around a union goes to each member that needs it.
fn flatten(ty: Ty, members: &mut SmallVec<[Ty; 8]>) {
    match *ty.unwrap_unionall().kind() {
        TyKind::Union(inner) => inner.iter().for_each(|member| flatten(member.rewrap(ty), members)),
        TyKind::Bottom => {}
        _ => members.push(ty),
    }
}

fn is_included(a: Ty, b: Ty) -> bool {
    if a == b || b == Ty::ANY || a == Ty::BOTTOM {
        return true;
    }
    match (a.kind(), b.kind()) {
        _ if !a.has_free_vars() && !b.has_free_vars() => subtype(a, b),
        (TyKind::Var(a), _) => is_included(a.upper, b),
        // Dropping a concrete member in favour of a variable could make the variable diagonal.
        (_, TyKind::Var(b)) => !is_leaf(b.lower) && is_included(a, b.lower),
        _ => b == Ty::DATA_TYPE && a.as_type_of_type().is_some_and(|ty| ty.type_of() == b),
    }
}

fn order(a: Ty, b: Ty) -> Ordering {
    let rank = |ty: Ty| match ty.kind() {
        TyKind::Data { .. } if ty.is_singleton() => 0,
        TyKind::Data { .. } if ty.is_bits() => 1,
        TyKind::Data { .. } => 2,
        _ => 3,
    };
    rank(a).cmp(&rank(b)).then_with(|| order_by_name(a.unwrap_unionall(), b.unwrap_unionall()))
}

fn order_by_name(a: Ty, b: Ty) -> Ordering {
    let (Some((a_name, a_params)), Some((b_name, b_params))) = (a.as_data(), b.as_data()) else {
        return a.name().is_none().cmp(&b.name().is_none());
    };
    let key =
        |name: crate::TypeName, params: &[Ty]| (name.module().name().as_str(), name.name().as_str(), params.len());
    key(a_name, a_params).cmp(&key(b_name, b_params)).then_with(|| {
        let comparable = |&(a, b): &(&Ty, &Ty)| a != b && a.is_type() && a.type_of() == b.type_of();
        let pairs = a_params.iter().zip(b_params).take(3).filter(comparable);
        let mut orders = pairs.map(|(a, b)| order_by_name(a.unwrap_unionall(), b.unwrap_unionall()));
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    })
}
