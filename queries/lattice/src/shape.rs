//! Questions about a type's form that several rules ask.

use types::{Const, Ty, TyKind, TypeName, Value, subtype};

/// Whether every type that is `==` to `ty` is also `===` to it. Julia's `hasuniquerep`.
pub(crate) fn has_unique_rep(ty: Ty) -> bool {
    match *ty.kind() {
        TyKind::Bottom | TyKind::Value(_) | TyKind::Vararg { .. } => true,
        TyKind::Data { .. } if ty.is_concrete() => ty != Ty::TYPEOF_BOTTOM,
        TyKind::Data { name, params } => name != TypeName::TUPLE && params.iter().all(|&param| has_unique_rep(param)),
        TyKind::Union(_) | TyKind::UnionAll { .. } | TyKind::Var(_) => false,
    }
}

/// Whether `ty` can describe values at all. Julia's `valid_as_lattice(ty, false)`.
pub(crate) fn is_valid(ty: Ty) -> bool {
    match *ty.upper_bound().unwrap_unionall().kind() {
        TyKind::Data { name: TypeName::TYPE, params } => params.iter().all(|param| param.is_type() || param.is_var()),
        TyKind::Data { .. } | TyKind::Union(_) => true,
        _ => false,
    }
}

/// Whether some value may have the type `ty`. Julia's `valid_as_lattice(ty, true)`.
#[inline]
pub fn is_inhabited(ty: Ty) -> bool {
    let body = ty.upper_bound().unwrap_unionall();
    match *body.kind() {
        TyKind::Data { name: TypeName::TYPE, .. } => is_valid(body),
        TyKind::Data { name, .. } => name.is_abstract() || body.has_concrete_subtype(),
        TyKind::Union(_) => true,
        _ => false,
    }
}

/// `ty`, or `Union{}` if it has no values.
pub(crate) fn inhabited(ty: Ty) -> Ty {
    if is_inhabited(ty) { ty } else { Ty::BOTTOM }
}

/// The instance of a singleton type.
pub(crate) fn only_instance(ty: Ty) -> Option<Const> {
    match ty {
        Ty::NOTHING => Some(Const::NOTHING),
        Ty::TYPEOF_BOTTOM => Some(Const::from_ty(Ty::BOTTOM)),
        _ => (ty.is_concrete() && ty.is_singleton()).then(|| Const::new(Value::Bits(ty, 0))),
    }
}

/// Whether every type that is `==` to `ty` is a `DataType`. A tuple may equal a union or a `UnionAll`.
pub(crate) fn is_always_datatype(ty: Ty) -> bool {
    ty != Ty::TYPEOF_BOTTOM && ty.name().is_some_and(|name| !matches!(name, TypeName::TYPE | TypeName::TUPLE))
}

/// Whether every value of `a` has the type `b`. Subtyping alone holds `Type{T}` to be of the kind of `T`, though
/// an equal type may be of another.
pub(crate) fn is_surely_within(a: Ty, b: Ty) -> bool {
    subtype(a, b) && (!b.is_kind() || a.as_type_of_type().is_none_or(has_unique_rep) || subtype(b, a))
}

/// The members of a union under its `where`s, each with those that it needs; `None` for any other type.
pub(crate) fn alternatives(ty: Ty) -> Option<impl DoubleEndedIterator<Item = Ty>> {
    let TyKind::Union(members) = *ty.unwrap_unionall().kind() else { return None };
    Some(members.iter().map(move |member| member.rewrap(ty).upper_bound()))
}

pub(crate) fn is_vararg_tuple(ty: Ty) -> bool {
    ty.as_tuple().and_then(<[Ty]>::last).is_some_and(|last| last.is_vararg())
}

/// The one name that all members of `ty` have, if there is one.
pub(crate) fn common_name(ty: Ty) -> Option<TypeName> {
    let body = ty.unwrap_unionall();
    let TyKind::Union(members) = *body.kind() else { return body.name() };
    let name = common_name(members[0])?;
    members[1..].iter().all(|&member| common_name(member) == Some(name)).then_some(name)
}

/// Whether values of the type `ty` may be type parameters.
pub(crate) fn is_parameter_type(ty: Ty) -> bool {
    matches!(ty, Ty::SYMBOL | Ty::MODULE)
        || ty.is_concrete()
            && (ty.is_bits()
                || matches!(ty.name(), Some(TypeName::TUPLE | TypeName::NAMED_TUPLE))
                    && ty.field_types().iter().all(|&field| is_parameter_type(field)))
}
