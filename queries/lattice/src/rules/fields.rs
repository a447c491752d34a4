//! Reading, writing and testing fields.

use ir::{Effects, Fact};
use types::{Const, Symbol, Ty, TypeName, Value, subtype, sym};

use super::{Verdict, field_type_at, is_a};
use crate::facts::{
    answer, bool_fact, const_bool, const_symbol, ends_in_vararg, int_fact, is_mutation_free, known_type, may_be,
    unwrap_vararg, value_fact, widen_slot_wrapper, widenconst,
};
use crate::join::tmerge;
use crate::join_types::tmerge_types;
use crate::shape::{alternatives, inhabited, is_always_datatype, is_vararg_tuple};

/// What is known about the second argument of `getfield` and its relatives.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Key {
    /// Counted from 0; out of range for a position below 1.
    Index(usize),
    Name(Symbol),
    Unknown {
        may_be_index: bool,
        may_be_name: bool,
    },
    Invalid,
}

impl Key {
    #[inline]
    pub(super) fn of(name: Fact) -> Self {
        match name.as_const().map(Const::value) {
            Some(&Value::Symbol(name)) => Self::Name(name),
            Some(&Value::Bits(Ty::INT64, position)) => Self::Index(position.wrapping_sub(1) as usize),
            Some(_) => Self::Invalid,
            None => match (may_be(name, Ty::INT64), may_be(name, Ty::SYMBOL)) {
                (false, false) => Self::Invalid,
                (may_be_index, may_be_name) => Self::Unknown { may_be_index, may_be_name },
            },
        }
    }

    /// The index, perhaps too large, that this names in the `DataType` `ty`.
    #[inline]
    pub(super) fn index_in(self, ty: Ty) -> Option<usize> {
        match self {
            Self::Index(index) => (index <= i64::MAX as usize).then_some(index),
            Self::Name(name) => ty.field_index(name),
            _ => None,
        }
    }

    fn is_known(self) -> bool {
        matches!(self, Self::Index(_) | Self::Name(_))
    }

    fn may_be_name(self) -> bool {
        matches!(self, Self::Name(_) | Self::Unknown { may_be_name: true, .. })
    }
}

/// The index of the field that `name` names in every value of `ty`.
pub(crate) fn field_position(ty: Ty, name: Fact) -> Option<usize> {
    let body = ty.unwrap_unionall();
    Key::of(name).index_in(body).filter(|&index| body.field_count().is_some_and(|count| index < count))
}

/// Whether a field of the `DataType` `ty` never changes.
pub(crate) fn is_const_field(ty: Ty, index: usize) -> bool {
    let info = ty.name().map(TypeName::info);
    info.is_some_and(|info| !info.is_mutable || info.const_fields.contains(&(index as u32)))
}

fn is_atomic_field(ty: Ty, index: usize) -> bool {
    ty.name().is_some_and(|name| name.info().atomic_fields.contains(&(index as u32)))
}

/// A field of a constant, if it is defined and cannot change.
pub(crate) fn field_value(object: Const, index: usize) -> Option<Value> {
    let ty = object.ty();
    // The field types of a `DataType` are filled in late, but never change.
    let is_fixed = is_const_field(ty, index) || ty == Ty::DATA_TYPE && ty.field_index(sym!("types")) == Some(index);
    (is_fixed && index < ty.field_types().len() && ty != Ty::MODULE)
        .then(|| builtins::field(object.value(), index).ok()?)?
}

/// How many leading fields of a constant are certain to be defined.
pub(crate) fn defined_prefix(object: Const) -> usize {
    let ty = object.ty();
    let count = if ty == Ty::MODULE { 0 } else { ty.field_types().len() };
    (ty.min_initialized().min(count)..count).find(|&index| field_value(object, index).is_none()).unwrap_or(count)
}

/// The object as a constant, where it is one or is a type with a single representation.
fn as_constant(object: Fact) -> Option<Const> {
    object.as_const().or_else(|| known_type(object).map(Const::from_ty))
}

/// The result of `getfield(object, name)`.
pub fn getfield(object: Fact, name: Fact) -> Fact {
    read(widen_slot_wrapper(object), Key::of(widen_slot_wrapper(name)))
}

fn read(object: Fact, key: Key) -> Fact {
    if let Fact::Struct(partial) = object
        && let Some(&field) = key.index_in(partial.ty.unwrap_unionall()).and_then(|index| partial.fields.get(index))
    {
        return unwrap_vararg(field);
    }
    let Some(constant) = as_constant(object) else { return read_type(widenconst(object), key, false) };
    let ty = constant.ty();
    match key.index_in(ty).and_then(|index| field_value(constant, index)) {
        Some(value) => value_fact(value),
        None if object.as_const().is_some() && !key.is_known() => read_type(widenconst(object), key, false),
        None => read_type(ty, key, false),
    }
}

/// What a field of a value of `ty` holds. With `is_write`, fields that cannot change count as absent.
fn read_type(ty: Ty, key: Key, is_write: bool) -> Fact {
    if let Some(members) = alternatives(ty) {
        let of_member = |member: Ty| if is_write { read_type(member, key, true) } else { read(member.into(), key) };
        return members.map(of_member).rfold(Fact::BOTTOM, |rest, first| tmerge(first, rest));
    }
    let body = ty.unwrap_unionall();
    let Some((name, params)) = body.as_data() else { return if ty == Ty::BOTTOM { Fact::BOTTOM } else { Fact::ANY } };
    match name {
        TypeName::TYPE => match (known_type(body.into()), params[0].name()) {
            (Some(instance), _) => read_type(instance.type_of(), key, is_write),
            (None, Some(family)) if key.is_known() && is_always_datatype(params[0]) => {
                match key.index_in(Ty::DATA_TYPE) == Ty::DATA_TYPE.field_index(sym!("name")) && !is_write {
                    true => value_fact(Value::TypeName(family)),
                    false => read_type(Ty::DATA_TYPE, key, is_write),
                }
            }
            _ => Fact::ANY,
        },
        _ if name.is_abstract() => Fact::ANY,
        _ if key == Key::Invalid => Fact::BOTTOM,
        TypeName::MODULE if key.may_be_name() && !is_write => Fact::ANY,
        TypeName::MODULE => Fact::BOTTOM,
        TypeName::TUPLE if matches!(key, Key::Unknown { may_be_index: false, .. }) => Fact::BOTTOM,
        TypeName::NAMED_TUPLE if !body.is_concrete() => {
            let elements = params[1].upper_bound().rewrap(ty);
            let key = match key {
                Key::Name(_) if params[0].as_value().is_some() => key.index_in(body).map_or(Key::Invalid, Key::Index),
                Key::Index(_) => key,
                _ => Key::Unknown { may_be_index: true, may_be_name: false },
            };
            if subtype(elements, Ty::TUPLE) { read_type(elements, key, is_write) } else { Fact::ANY }
        }
        _ => declared_contents(ty, key, is_write).into(),
    }
}

fn declared_contents(ty: Ty, key: Key, is_write: bool) -> Ty {
    let body = ty.unwrap_unionall();
    let declared = body.field_types();
    let contents = |index: usize| match is_write && is_const_field(body, index) {
        true => Ty::BOTTOM,
        false => inhabited(declared[index].unwrap_vararg()).rewrap(ty).upper_bound(),
    };
    if !body.has_concrete_subtype() {
        return Ty::BOTTOM;
    }
    match key.index_in(body) {
        Some(index) if index < declared.len() => contents(index),
        Some(_) if is_vararg_tuple(body) => contents(declared.len() - 1),
        None if !key.is_known() => (0..declared.len()).map(contents).fold(Ty::BOTTOM, tmerge_types),
        _ => Ty::BOTTOM,
    }
}

/// `getfield(object, name, [order], [boundscheck])`.
pub(super) fn get(object: Fact, name: Fact, options: &[Fact]) -> Verdict {
    let checked = bool_fact(true);
    let (order, boundscheck) = match *options {
        [] => (None, checked),
        [only] if may_be(only, Ty::BOOL) => (may_be(only, Ty::SYMBOL).then_some(only), only),
        [order] => (Some(order), checked),
        [order, boundscheck, ..] => (Some(order), boundscheck),
    };
    let is_possible = order.is_none_or(|order| may_be(order, Ty::SYMBOL)) && may_be(boundscheck, Ty::BOOL);
    let is_checked = const_bool(boundscheck);
    let key = Key::of(name);
    let is_nothrow = order.is_none_or(is_plain_order)
        && is_a(boundscheck, Ty::BOOL)
        && match is_checked {
            Some(false) if !key.is_known() => {
                (is_a(name, Ty::INT64) || is_a(name, Ty::SYMBOL)) && is_all_defined(object)
            }
            _ => {
                is_readable(object, name)
                    || is_checked == Some(false) && as_constant(object).is_none() && is_all_defined(object)
            }
        };
    let is_fixed = is_immutable(widenconst(object)) || is_mutation_free(object);
    Verdict::new(if is_possible { read(object, key) } else { Fact::BOTTOM }, is_nothrow)
        .with(memory_of(object))
        .with_if(!is_fixed, Effects::INCONSISTENT_IF_SHARED)
        .with_if(!is_nothrow && is_checked != Some(true), Effects::UNDEFINED)
}

fn is_plain_order(order: Fact) -> bool {
    const_symbol(order) == Some(sym!("not_atomic"))
}

fn is_immutable(ty: Ty) -> bool {
    ty.unwrap_unionall().members().iter().all(|member| !member.is_abstract() && !member.is_mutable())
}

/// The memory that looking into `object` touches.
fn memory_of(object: Fact) -> Effects {
    if may_be(object, Ty::MODULE) {
        Effects::GLOBAL_MEMORY
    } else if is_mutation_free(object) {
        Effects::TOTAL
    } else {
        Effects::ARGUMENT_MEMORY
    }
}

/// Whether `holds` for the `DataType` of every value of `ty`, given with its `where`s.
fn every_layout(ty: Ty, holds: &impl Fn(Ty) -> bool) -> bool {
    if let Some(mut members) = alternatives(ty) {
        return members.all(|member| every_layout(member, holds));
    }
    let body = ty.unwrap_unionall();
    match body.as_type_of_type() {
        Some(instance) if is_always_datatype(instance) => holds(Ty::DATA_TYPE),
        Some(_) => known_type(body.into()).is_some_and(|instance| holds(instance.type_of())),
        None => body.name().is_some_and(|name| !name.is_abstract() && name != TypeName::MODULE) && holds(ty),
    }
}

fn is_all_defined(object: Fact) -> bool {
    let ty = widenconst(object);
    let body = ty.unwrap_unionall();
    let is_defined = |position: usize| isdefined(object, int_fact(position as i64)) == bool_fact(true);
    every_layout(ty, &|ty| ty.head().is_some_and(|name| name.info().uninitialized == 0))
        || !matches!(object, Fact::Type(_))
            && ty != Ty::MODULE
            && body.field_count().is_some_and(|count| (body.min_initialized() + 1..=count).all(is_defined))
}

/// Whether the field exists, is defined and needs no memory order.
fn is_readable(object: Fact, name: Fact) -> bool {
    if matches!(object, Fact::Struct(_)) || as_constant(object).is_some() {
        return isdefined(object, name) == bool_fact(true);
    }
    every_layout(widenconst(object), &|ty| {
        let body = ty.unwrap_unionall();
        field_position(ty, name).is_some_and(|index| {
            !is_atomic_field(body, index) && (index < body.min_initialized() || field_type_at(ty, index).is_bits())
        })
    })
}

/// The result of `isdefined(object, name)`.
pub(crate) fn isdefined(object: Fact, name: Fact) -> Fact {
    let constant = as_constant(object);
    let ty = constant.map_or_else(|| widenconst(object), Const::ty);
    if let Some(members) = alternatives(ty) {
        return members.map(|member| isdefined(member.into(), name)).fold(Fact::BOTTOM, tmerge);
    }
    let (body, key) = (ty.unwrap_unionall(), Key::of(name));
    match body.name() {
        Some(TypeName::MODULE) if !key.may_be_name() => return Fact::BOTTOM,
        Some(family) if family != TypeName::MODULE && !family.is_abstract() => {}
        _ => return Fact::BOOL,
    }
    let count = body.field_count();
    let has_unknown_names = body.name() == Some(TypeName::NAMED_TUPLE) && body.params()[0].as_value().is_none();
    answer(match (key, key.index_in(body)) {
        (Key::Invalid, _) if name.as_const().is_some() => return Fact::BOTTOM,
        (Key::Invalid | Key::Unknown { .. }, _) => (count == Some(0)).then_some(false),
        (_, None) => (!has_unknown_names).then_some(false),
        (_, Some(index)) if index < body.min_initialized() => Some(true),
        (_, Some(index)) if count.is_some_and(|count| index >= count) => Some(false),
        (_, Some(index)) => match object {
            Fact::Const(constant) if is_const_field(body, index) => {
                builtins::field(constant.value(), index).ok().map(|field| field.is_some())
            }
            Fact::Const(_) => None,
            Fact::Struct(partial) => (index < partial.fields.len() && !ends_in_vararg(&partial.fields)).then_some(true),
            _ => (count.is_some() && field_type_at(ty, index).is_bits()).then_some(true),
        },
    })
}

/// `isdefined(object, name, [order])`.
pub(super) fn test_defined(object: Fact, name: Fact, has_no_order: bool) -> Verdict {
    let (result, memory) = (isdefined(object, name), memory_of(object));
    let is_valid_name = is_a(name, Ty::SYMBOL) || memory != Effects::GLOBAL_MEMORY && is_a(name, Ty::INT64);
    let is_fixed = result.as_const().is_some() || is_immutable(widenconst(object));
    Verdict::new(result, has_no_order && is_valid_name).with(memory).with_if(!is_fixed, Effects::INCONSISTENT_IF_SHARED)
}

fn may_store(object: Fact, name: Fact, value: Fact) -> bool {
    let ty = widenconst(object);
    let may_be_mutable = !is_immutable(ty) || ty.unwrap_unionall().members().iter().any(|member| member.is_var());
    may_be_mutable && may_be(value, widenconst(read_type(ty, Key::of(name), true)))
}

/// `setfield!(object, name, value, [order])`.
pub(super) fn set(object: Fact, name: Fact, value: Fact, order: Option<Fact>) -> Verdict {
    if order.is_some_and(|order| !may_be(order, Ty::SYMBOL)) || !may_store(object, name, value) {
        return Verdict::THROWS;
    }
    let accepts = |ty: Ty| {
        let body = ty.unwrap_unionall();
        field_position(ty, name).is_some_and(|index| {
            // A field whose type depends on an unknown parameter accepts nothing for certain.
            let declared = body.field_types()[index];
            !is_const_field(body, index)
                && !is_atomic_field(body, index)
                && !declared.has_free_vars()
                && is_a(value, declared)
        })
    };
    Verdict::new(value, order.is_none_or(is_plain_order) && every_layout(widenconst(object), &accepts))
}

pub(super) fn swap(object: Fact, name: Fact, value: Fact) -> Verdict {
    if may_store(object, name, value) { Verdict::unsure(getfield(object, name)) } else { Verdict::THROWS }
}

pub(super) fn set_once(object: Fact, name: Fact, value: Fact) -> Verdict {
    let is_already_set = isdefined(object, name) == bool_fact(true);
    if may_store(object, name, value) {
        Verdict::unsure(answer(is_already_set.then_some(false)))
    } else {
        Verdict::THROWS
    }
}
