//! Builtins that describe a value: its type, its number of fields, its size.

use ir::Fact;
use types::{Const, Storage, Ty, TyKind, TypeName, Value, sym};

use super::{Verdict, is_a};
use crate::facts::{
    TyList, const_int, int_fact, known_type, may_be, type_fact, value_fact, widen_slot_wrapper, widenconst,
};
use crate::instances::instance_of;
use crate::join::tmerge;
use crate::shape::{alternatives, common_name};
use crate::variables::{subtypes_of, variable};

pub(super) fn type_of(value: Fact) -> Fact {
    match value {
        Fact::Const(constant) => type_fact(constant.ty()),
        _ => type_of_instances(widenconst(value)),
    }
}

fn type_of_instances(ty: Ty) -> Fact {
    let body = ty.unwrap_unionall();
    let result = match *body.kind() {
        TyKind::Data { .. } if ty.is_concrete() => return type_fact(ty),
        TyKind::Data { name: TypeName::TYPE, .. } => match known_type(body.into()) {
            Some(instance) => return type_fact(instance.type_of()),
            None => Ty::DATA_TYPE,
        },
        TyKind::Union(members) => {
            let each = members.iter().map(|member| widenconst(type_of_instances(member.upper_bound())));
            Ty::union(&each.collect::<TyList>())
        }
        TyKind::Data { name: TypeName::TUPLE, params } => of_uniform_tuple(params).unwrap_or_else(|| subtypes_of(body)),
        TyKind::Data { name, .. } if ty.is_unionall() && !name.is_abstract() => Ty::type_of_type(body),
        TyKind::Data { name, .. } if name != TypeName::ANY => subtypes_of(body),
        _ => Ty::DATA_TYPE,
    };
    result.rewrap(ty).into()
}

/// `typeof` a tuple of which only the length is unknown.
fn of_uniform_tuple(elements: &[Ty]) -> Option<Ty> {
    let (last, fixed) = elements.split_last()?;
    let (element, count) = last.as_vararg()?;
    (element.is_concrete() && fixed.iter().all(|element| element.is_concrete())).then(|| {
        let length = variable(sym!("N"), Ty::BOTTOM, Ty::ANY, 0);
        let mut elements = TyList::from_slice(fixed);
        elements.push(Ty::vararg(element, count.or(Some(length))));
        let ty = Ty::type_of_type(Ty::tuple(&elements));
        if count.is_some() { ty } else { Ty::unionall(length, ty) }
    })
}

/// The result of `Core.typename(ty)`.
pub fn typename_of(ty: Fact) -> Fact {
    let ty = widen_slot_wrapper(ty);
    let named = match ty {
        Fact::Const(constant) => constant.as_type().unwrap_or(Ty::BOTTOM),
        _ => match widenconst(ty).unwrap_unionall().as_type_of_type() {
            Some(instance) => instance,
            None => return Ty::TYPE_NAME.into(),
        },
    };
    let is_open = |member: &Ty| member.unwrap_unionall().is_var();
    match common_name(named) {
        Some(name) => value_fact(Value::TypeName(name)),
        None if named.unwrap_unionall().members().iter().any(is_open) => Ty::TYPE_NAME.into(),
        None => Fact::BOTTOM,
    }
}

pub(super) fn nfields(value: Fact) -> Fact {
    let known = value.as_const().map(Const::ty).or_else(|| known_type(value).map(Ty::type_of));
    let ty = known.unwrap_or_else(|| widenconst(value));
    match alternatives(ty) {
        Some(members) => members.map(|member| nfields(member.into())).fold(Fact::BOTTOM, tmerge),
        None => ty.unwrap_unionall().field_count().map_or(Ty::INT64.into(), |count| int_fact(count as i64)),
    }
}

pub(super) fn sizeof(value: Fact) -> Verdict {
    if let Some(members) = alternatives(widenconst(value)) {
        let join =
            |a: Verdict, b: Verdict| Verdict { result: tmerge(a.result, b.result), effects: a.effects | b.effects };
        return members.map(|member| sizeof(member.into())).fold(Verdict::sure(Ty::BOTTOM), join);
    }
    let sized = |size: Option<i64>| size.map_or(Ty::INT64.into(), int_fact);
    let is_memory = |constant: &Const| constant.ty().name() == Some(TypeName::GENERIC_MEMORY);
    if let Some(constant) = value.as_const().filter(|constant| !is_memory(constant)) {
        return match builtins::size_of_value(constant.value()) {
            Ok(size) => Verdict::sure(value_fact(size)),
            // Julia has a layout for some types whose parameters are open.
            Err(_) if constant.as_type().is_some_and(Ty::is_unionall) => Verdict::unsure(Ty::INT64),
            Err(_) => Verdict::THROWS,
        };
    }
    let ty = widenconst(value);
    if !may_be(value, Ty::TYPE) {
        return Verdict::sure(sized(instance_size(ty)));
    }
    let instance = instance_of(value, false);
    let body = instance.ty.unwrap_unionall();
    match (instance_size(body), body.is_union().then(|| body.storage())) {
        (Some(size), _) => Verdict::new(int_fact(size), instance.is_exact || instance.is_concrete),
        (_, Some(Storage::Union { size, .. })) if instance.is_exact => Verdict::sure(int_fact(size.into())),
        (_, Some(_)) if instance.is_exact => Verdict::THROWS,
        _ => Verdict::new(Ty::INT64, instance.is_concrete && !has_varying_size(body)),
    }
}

fn has_varying_size(ty: Ty) -> bool {
    matches!(
        ty.name(),
        Some(
            TypeName::STRING | TypeName::SYMBOL | TypeName::SIMPLE_VECTOR | TypeName::GENERIC_MEMORY | TypeName::MODULE
        )
    )
}

/// The size that all instances of `ty` have.
fn instance_size(ty: Ty) -> Option<i64> {
    let bits = ty.head()?.info().primitive_bits;
    let size = bits.map(|bits| bits / 8).or_else(|| Some(ty.layout()?.size));
    size.filter(|_| !has_varying_size(ty)).map(i64::from)
}

fn svec_elements(vector: Fact) -> Option<impl ExactSizeIterator<Item = &'static Value>> {
    builtins::svec_items(vector.as_const()?.value())
}

pub(super) fn svec_length(vector: Fact) -> Verdict {
    let length = svec_elements(vector).map_or(Ty::INT64.into(), |elements| int_fact(elements.len() as i64));
    Verdict::new(length, is_a(vector, Ty::SIMPLE_VECTOR))
}

pub(super) fn svec_element(vector: Fact, position: Fact) -> Verdict {
    let (Some(mut elements), Some(position)) = (svec_elements(vector), const_int(position)) else {
        return Verdict::unsure(Ty::ANY);
    };
    let element = elements.nth(position.wrapping_sub(1) as usize).cloned();
    element.map_or(Verdict::THROWS, |element| Verdict::sure(value_fact(element)))
}
