//! The partial order on facts.

use ir::{AliasData, ConditionalData, Fact, PartialStructData};
use types::{Const, Ty, TypeName, equal, isa, subtype};

use crate::facts::{const_bool, ends_in_vararg, is_vararg, unwrap_vararg, value_fact, widenconst};
use crate::rules::{defined_prefix, field_value};
use crate::shape::only_instance;

/// Whether `b` describes every value that `a` does. Julia's `⊑`.
#[inline]
pub fn le(a: Fact, b: Fact) -> bool {
    a == b || b == Fact::ANY || a == Fact::BOTTOM || le_distinct(a, b)
}

/// Julia's `⊏`.
pub fn lt(a: Fact, b: Fact) -> bool {
    le(a, b) && !le(b, a)
}

/// Julia's `is_lattice_equal`.
pub(crate) fn equivalent(a: Fact, b: Fact) -> bool {
    match (a, b) {
        _ if a == b => true,
        (Fact::Type(a), Fact::Type(b)) => !a.is_vararg() && !b.is_vararg() && equal(a, b),
        _ => le(a, b) && le(b, a),
    }
}

fn le_distinct(a: Fact, b: Fact) -> bool {
    use Fact::{Alias, Conditional, InterAlias, InterConditional, Opaque, Struct, Type};
    match (a, b) {
        (Type(a), Type(b)) => subtype(a, b),
        (Fact::Const(value), Type(ty)) => isa(value.value(), ty),
        (Alias(a), Alias(b)) | (InterAlias(a), InterAlias(b)) => alias_le(&a, &b),
        (Alias(alias) | InterAlias(alias), _) => le(alias.field, b),
        (_, Type(ty)) => subtype(widenconst(a), ty),
        (Type(ty), Fact::Const(value)) => ty == value.ty() && only_instance(ty).is_some(),
        (Conditional(_) | InterConditional(_), Fact::Const(value)) => {
            value.as_bool().is_some_and(|value| const_bool(a) == Some(value))
        }
        (Conditional(a), Conditional(b)) | (InterConditional(a), InterConditional(b)) => conditional_le(&a, &b),
        (Fact::Const(value), Conditional(b) | InterConditional(b)) => {
            !b.tests_definedness
                && matches!(
                    (value, b.if_true, b.if_false),
                    (Const::TRUE, Fact::ANY, Fact::BOTTOM) | (Const::FALSE, Fact::BOTTOM, Fact::ANY)
                )
        }
        (Fact::Const(value), Struct(partial)) => constant_fits(value, &partial),
        (Struct(a), Struct(b)) => struct_le(&a, &b),
        (Opaque(a), Opaque(b)) => a.method == b.method && subtype(a.ty, b.ty) && le(a.captures, b.captures),
        _ => false,
    }
}

fn conditional_le(a: &ConditionalData, b: &ConditionalData) -> bool {
    a.slot == b.slot
        && a.tests_definedness >= b.tests_definedness
        && le(a.if_true, b.if_true)
        && le(a.if_false, b.if_false)
}

fn alias_le(a: &AliasData, b: &AliasData) -> bool {
    (a.slot, a.field_index) == (b.slot, b.field_index) && le(a.object, b.object) && le(a.field, b.field)
}

fn struct_le(a: &PartialStructData, b: &PartialStructData) -> bool {
    let covers_fields = match ends_in_vararg(&a.fields) || ends_in_vararg(&b.fields) {
        true => a.fields.len() == b.fields.len(),
        false => a.fields.len() >= b.fields.len(),
    };
    // A vararg says nothing that the types do not.
    let field_le = |(&a, &b): (&Fact, &Fact)| is_vararg(b) || !is_vararg(a) && le(a, b);
    covers_fields && subtype(a.ty, b.ty) && a.fields.iter().zip(&b.fields).all(field_le)
}

fn constant_fits(constant: Const, partial: &PartialStructData) -> bool {
    let ty: Ty = constant.ty();
    let has_shape = match ty.name() {
        name if name != partial.ty.head() => false,
        Some(TypeName::TUPLE) => ty.params().len() == partial.fields.len(),
        _ => subtype(ty, partial.ty) && defined_prefix(constant) >= partial.fields.len(),
    };
    let field_fits = |(index, &field): (usize, &Fact)| match field_value(constant, index) {
        Some(value) => le(value_fact(value), unwrap_vararg(field)),
        // The field can change, so only its declared type is known.
        None => ty.field_types().get(index).is_some_and(|&declared| le(declared.into(), field)),
    };
    has_shape && partial.fields.iter().enumerate().all(field_fits)
}
