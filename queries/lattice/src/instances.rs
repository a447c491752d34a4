//! From what is known about a type, as a value, to what is known about its instances.

use ir::Fact;
use types::{Ty, TyKind, TypeName, disjoint, intersect};

use crate::facts::{TyList, widen_alias, widenconst};
use crate::shape::{is_inhabited, is_valid};

/// The answer of Julia's `instanceof_tfunc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InstanceOf {
    /// Holds the instances of every type that the value may be.
    pub ty: Ty,
    /// Whether the value is `ty` itself, not some subtype.
    pub is_exact: bool,
    pub is_concrete: bool,
    /// Whether the value is certainly a type.
    pub is_type: bool,
}

impl InstanceOf {
    const NOT_A_TYPE: Self = Self { ty: Ty::BOTTOM, is_exact: true, is_concrete: false, is_type: false };
    const UNKNOWN: Self = Self { ty: Ty::ANY, is_exact: false, is_concrete: false, is_type: false };
}

/// With `as_tag`, a type that can have no instances counts as none.
#[inline]
pub fn instance_of(fact: Fact, as_tag: bool) -> InstanceOf {
    let is_usable = if as_tag { is_inhabited } else { is_valid };
    match widen_alias(fact) {
        Fact::Const(constant) => match constant.as_type() {
            Some(ty) if ty.is_type() && is_usable(ty) => {
                InstanceOf { ty, is_exact: true, is_concrete: ty.is_concrete(), is_type: true }
            }
            _ => InstanceOf::NOT_A_TYPE,
        },
        other => instances(widenconst(other), is_usable, &mut TyList::new()),
    }
}

/// `bound` holds the variables of the `where`s around `ty`.
fn instances(ty: Ty, is_usable: fn(Ty) -> bool, bound: &mut TyList) -> InstanceOf {
    match *ty.kind() {
        TyKind::Bottom => InstanceOf { is_concrete: true, ..InstanceOf::NOT_A_TYPE },
        TyKind::Data { name: TypeName::TYPE, params: &[instance] } if is_usable(instance) => InstanceOf {
            ty: without_diagonal(instance, bound),
            is_exact: !instance.has_free_vars(),
            is_concrete: instance.is_concrete(),
            is_type: true,
        },
        TyKind::Data { name: TypeName::TYPE, .. } => InstanceOf::NOT_A_TYPE,
        _ if ty == Ty::TYPEOF_BOTTOM || !ty.has_free_vars() && disjoint(ty, Ty::TYPE) => InstanceOf::NOT_A_TYPE,
        TyKind::UnionAll { .. } => {
            let outer = bound.len();
            bound.extend(ty.unionall_vars());
            let inner = instances(ty.unwrap_unionall(), is_usable, bound);
            bound.truncate(outer);
            let closed = inner.ty.rewrap(ty);
            match inner.ty.name() {
                // The `where`s may allow parameters that the type's own bounds do not.
                Some(name) if name != TypeName::TUPLE && !closed.has_free_vars() => {
                    let ty = intersect(closed, name.wrapper());
                    let is_exact = inner.is_exact || ty == Ty::BOTTOM;
                    InstanceOf { ty, is_exact, is_concrete: !name.is_abstract(), ..inner }
                }
                _ => InstanceOf { ty: closed, ..inner },
            }
        }
        TyKind::Union(members) => {
            let each = members.iter().map(|member| instances(member.upper_bound(), is_usable, bound));
            each.reduce(either).unwrap_or(InstanceOf::UNKNOWN)
        }
        _ => InstanceOf::UNKNOWN,
    }
}

fn either(a: InstanceOf, b: InstanceOf) -> InstanceOf {
    let (ty, is_exact) = match (a.ty, b.ty) {
        (Ty::BOTTOM, _) => (b.ty, b.is_exact),
        (_, Ty::BOTTOM) => (a.ty, a.is_exact),
        _ => (Ty::union(&[a.ty, b.ty]), false),
    };
    InstanceOf { ty, is_exact, is_concrete: a.is_concrete && b.is_concrete, is_type: a.is_type && b.is_type }
}

/// In `Type{Tuple{T, T}} where T` the variable may be abstract, but in `Tuple{T, T} where T` it may not. So a
/// variable that would become diagonal gives way to its bound. Julia's `widen_diagonal`.
fn without_diagonal(ty: Ty, bound: &[Ty]) -> Ty {
    bound.iter().rfold(ty, |ty, &var| match (covariant_uses(ty, var), var.as_var()) {
        (Some(2..), Some(bounds)) => ty.substitute(&[var], &[bounds.upper]),
        _ => ty,
    })
}

/// `None` if `var` is also used in an invariant position.
fn covariant_uses(ty: Ty, var: Ty) -> Option<usize> {
    match *ty.kind() {
        _ if ty == var => Some(1),
        _ if !ty.has_var(var) => Some(0),
        TyKind::Data { name: TypeName::TUPLE, params } => params.iter().map(|&param| covariant_uses(param, var)).sum(),
        TyKind::Union(members) => {
            members.iter().try_fold(0, |most, &member| Some(covariant_uses(member, var)?.max(most)))
        }
        TyKind::Vararg { element, count } if count != Some(var) => Some(2 * covariant_uses(element?, var)?),
        TyKind::UnionAll { var: inner, body } if !inner.as_var()?.upper.has_var(var) => covariant_uses(body, var),
        _ => None,
    }
}
