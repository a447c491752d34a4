//! `fieldtype`: the declared type of a field, as a value.

use ir::Fact;
use types::{Ty, TypeName, Value, subtype};

use super::Verdict;
use super::fields::Key;
use crate::facts::{type_fact, widenconst};
use crate::instances::instance_of;
use crate::join::tmerge;
use crate::order::le;
use crate::shape::{alternatives, has_unique_rep, is_vararg_tuple};
use crate::variables::subtypes_of;

/// `fieldtype(ty, index + 1)`, or `Union{}` where that throws.
pub(crate) fn field_type_at(ty: Ty, index: usize) -> Ty {
    declared_type(ty, Key::Index(index)).map_or(Ty::BOTTOM, Ty::upper_bound)
}

/// What `fieldtype` returns at run time; `None` where it throws.
fn declared_type(ty: Ty, key: Key) -> Option<Ty> {
    let key = match key {
        Key::Index(index) => Value::int(index.wrapping_add(1) as i64),
        Key::Name(name) => Value::Symbol(name),
        _ => return None,
    };
    builtins::field_type(ty, &key).ok()
}

/// `fieldtype(ty, name, [boundscheck])`.
pub(super) fn fieldtype(ty: Fact, name: Fact, has_no_option: bool) -> Verdict {
    let key = Key::of(name);
    let result = match (ty, name) {
        (Fact::Const(ty), Fact::Const(_)) => {
            ty.as_type().and_then(|ty| declared_type(ty, key)).map_or(Fact::BOTTOM, type_fact)
        }
        _ => of_type_value(ty, key),
    };
    Verdict::new(result, has_no_option && name.as_const().is_some() && has_field(ty, key))
}

/// The declared type of a field of `object`, as a value.
pub(super) fn of_object(object: Fact, name: Fact) -> Fact {
    let ty = widenconst(object);
    of_subtypes(ty, Key::of(name), ty.is_concrete())
}

/// Whether the value may be any type of some kind, about which nothing can be said.
fn is_arbitrary(ty: Fact) -> bool {
    le(Ty::DATA_TYPE.into(), ty) || le(Ty::UNION_ALL.into(), ty)
}

fn of_type_value(ty: Fact, key: Key) -> Fact {
    if is_arbitrary(ty) {
        return Fact::ANY;
    }
    if let Some(members) = alternatives(widenconst(ty)) {
        return members
            .map(|member| of_type_value(member.into(), key))
            .rfold(Fact::BOTTOM, |rest, first| tmerge(first, rest));
    }
    let instance = instance_of(ty, false);
    if instance.ty == Ty::BOTTOM { Fact::BOTTOM } else { of_subtypes(instance.ty, key, instance.is_exact) }
}

/// The field types of `ty` itself if `is_exact`, and otherwise of any of its subtypes.
fn of_subtypes(ty: Ty, key: Key, is_exact: bool) -> Fact {
    let is_exact = is_exact && !ty.has_free_vars();
    if let Some(members) = alternatives(ty) {
        let each = members.map(|member| of_subtypes(member, key, is_exact));
        return each.rfold(Fact::BOTTOM, |rest, first| of_union(first, rest, is_exact));
    }
    let body = ty.unwrap_unionall();
    let Some(name) = body.name() else { return Fact::ANY };
    if name.is_abstract() {
        let has_no_subtypes = body.as_type_of_type().is_some_and(|instance| !instance.has_free_vars());
        return if is_exact || has_no_subtypes { Fact::BOTTOM } else { Fact::ANY };
    }
    if name == TypeName::NAMED_TUPLE && !body.is_concrete() {
        return Ty::union(&[Ty::TYPE, Ty::TYPE_VAR]).into();
    }
    let describe = |declared: Ty| {
        // Tuples are covariant, so a subtype may have narrower elements.
        let is_certain = is_exact || name != TypeName::TUPLE && !declared.has_free_vars();
        match declared.rewrap(ty) {
            field if field.as_value().is_some() || is_certain && has_unique_rep(field) => type_fact(field),
            field if is_certain => Ty::type_of_type(field).into(),
            // An element of `Tuple{Any}` need not be a type: consider `Tuple{:name}`.
            Ty::ANY if name == TypeName::TUPLE => Fact::ANY,
            field => subtypes_of(field).into(),
        }
    };
    match key {
        Key::Unknown { .. } => {
            body.field_types().iter().map(|field| describe(field.unwrap_vararg())).fold(Fact::BOTTOM, tmerge)
        }
        _ => declared_type(body, key).map_or(Fact::BOTTOM, describe),
    }
}

/// The field type of a union is the union of its members' field types.
fn of_union(a: Fact, b: Fact, is_exact: bool) -> Fact {
    if le(a, b) {
        return b;
    }
    if le(b, a) {
        return a;
    }
    let (a, b) = (instance_of(a, false), instance_of(b, false));
    match Ty::union(&[a.ty, b.ty]) {
        union if is_exact && a.is_exact && b.is_exact => type_fact(union),
        union if a.is_type && b.is_type => subtypes_of(union).into(),
        _ => Fact::ANY,
    }
}

/// Whether every type that the value `ty` may be has the field.
fn has_field(ty: Fact, key: Key) -> bool {
    if let Some(mut members) = alternatives(widenconst(ty)) {
        return members.all(|member| has_field(member.into(), key));
    }
    let instance = instance_of(ty, false);
    let declares = |member: &Ty| {
        let body = member.unwrap_unionall();
        let fixed = body.field_types().len() - usize::from(is_vararg_tuple(body));
        let is_open = body.is_abstract() || body.name() == Some(TypeName::NAMED_TUPLE) && !body.is_concrete();
        let is_within = |index| index < fixed || instance.is_exact && is_vararg_tuple(body);
        !is_open && key.index_in(body).is_some_and(is_within)
    };
    let mut members = instance.ty.unwrap_unionall().members().iter();
    !is_arbitrary(ty)
        && subtype(widenconst(ty), Ty::TYPE)
        && if instance.is_exact { members.any(declares) } else { members.all(declares) }
}
