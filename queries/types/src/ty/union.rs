//! The normal form of a union.

use std::cmp::Ordering;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Flags;
use crate::memo::Memo;
use crate::subtype::is_leaf;
use crate::{Ty, TyKind, subtype};

/// A longer union is normalized in less than quadratic time.
const MAX_SHORT_LENGTH: usize = 32;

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
    let mut flat = SmallVec::<[Ty; 8]>::new();
    parts.iter().for_each(|&part| flatten(part, &mut flat));
    let mut seen = FxHashSet::default();
    let is_long = flat.len() > MAX_SHORT_LENGTH;
    // Substitution can put a value where a type must stand; nothing has it as its type.
    flat.retain(|member| member.as_value().is_none() && (!is_long || seen.insert(*member)));

    // In a long union, which is mostly concrete, only the others are asked what they include.
    let may_include =
        |ty: Ty| !(is_long && ty.is_dispatch_element() && ty.has(Flags::RIGID) && ty.as_tuple().is_none());
    let includers: SmallVec<[usize; 8]> = (0..flat.len()).filter(|&index| may_include(flat[index])).collect();
    let mut members = SmallVec::<[Ty; 8]>::new();
    for (index, &member) in flat.iter().enumerate() {
        // Of equal members the first stays.
        let hides = |&other: &usize| {
            other != index && is_included(member, flat[other]) && (other < index || !is_included(flat[other], member))
        };
        if includers.iter().any(hides) {
            continue;
        }
        // The order is not transitive, which the sorts of `std` do not allow.
        let position = match is_long {
            true => members.partition_point(|&earlier| order(earlier, member).is_le()),
            false => members.iter().rposition(|&earlier| order(earlier, member).is_le()).map_or(0, |last| last + 1),
        };
        members.insert(position, member);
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
