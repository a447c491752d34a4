//! Types as Julia's own objects: the fields of `DataType`, `Union`, `UnionAll`, `TypeVar` and `TypeName`.

use types::{Ty, TyKind, TypeName, Value};

use crate::{Evaluation, Failure, hash, new_svec};

/// The value of a singleton type.
pub(crate) fn instance(ty: Ty) -> Value {
    match ty {
        Ty::TYPEOF_BOTTOM | Ty::TYPE_OF_BOTTOM => Value::Type(Ty::BOTTOM),
        _ => Value::Bits(ty, 0),
    }
}

pub(crate) fn type_field(ty: Ty, index: usize) -> Result<Option<Value>, Failure> {
    let svec = |types: &[Ty]| new_svec(types.iter().map(|ty| ty.to_value()));
    Ok(Some(match (*ty.kind(), index) {
        (TyKind::Data { name, .. }, 0) => Value::TypeName(name),
        (TyKind::Data { .. }, 1) => Value::Type(ty.supertype()),
        (TyKind::Data { params, .. }, 2) => svec(params),
        (TyKind::Data { .. }, 3) => svec(ty.field_types()),
        (TyKind::Data { .. }, 4) if ty.is_singleton() => instance(ty),
        (TyKind::Data { .. }, 5) => return Err(Failure::Unsupported("the address of a layout")),
        (TyKind::Data { .. }, 6) => Value::Bits(Ty::INT32, hash::stored_type_hash(ty).into()),
        (TyKind::Data { .. }, 7) => Value::Bits(Ty::UINT16, flags(ty).into()),
        (TyKind::Union(members), 0) => Value::Type(members[0]),
        (TyKind::Union(members), 1) => Value::Type(Ty::normalized_union(&members[1..])),
        (TyKind::UnionAll { var, .. }, 0) => Value::Type(var),
        (TyKind::UnionAll { body, .. }, 1) => Value::Type(body),
        (TyKind::Var(var), 0) => Value::Symbol(var.name),
        (TyKind::Var(var), 1) => Value::Type(var.lower),
        (TyKind::Var(var), 2) => Value::Type(var.upper),
        (TyKind::Vararg { element: Some(part), .. }, 0) | (TyKind::Vararg { count: Some(part), .. }, 1) => {
            part.to_value()
        }
        _ => return Ok(None),
    }))
}

pub(crate) fn type_name_field(name: TypeName, index: usize) -> Evaluation {
    let info = name.info();
    let byte = |byte: u8| Value::Bits(Ty::UINT8, byte.into());
    Ok(match Ty::TYPE_NAME.field_names().get(index).map_or("", |field| field.as_str()) {
        "name" => Value::Symbol(name.name()),
        "module" => Value::Module(name.module()),
        "singletonname" => Value::Symbol(info.singleton_name.unwrap_or(name.name())),
        "names" => new_svec(info.field_names.iter().map(|&field| Value::Symbol(field))),
        "wrapper" => Value::Type(name.wrapper()),
        "hash" => Value::int(hash::type_name_hash(name) as i64),
        "n_uninitialized" => Value::Bits(Ty::INT32, info.uninitialized.into()),
        "flags" => {
            let may_inline = !name.is_abstract() && !info.is_mutable;
            byte(u8::from(name.is_abstract()) | u8::from(info.is_mutable) << 1 | u8::from(may_inline) << 2)
        }
        "max_methods" => byte(info.max_methods),
        "constprop_heuristic" => byte(info.constprop_heuristic),
        _ => return Err(Failure::Unsupported("the runtime's own fields of a TypeName")),
    })
}

/// `DataType.flags`.
fn flags(ty: Ty) -> u16 {
    let bits = [
        ty.has_free_vars(),
        ty.is_concrete(),
        ty.is_dispatch_tuple(),
        ty.is_bits(),
        ty.layout().is_some_and(|layout| layout.has_pointers),
        ty.has_concrete_subtype(),
        ty.is_concrete(),
        ty.is_primitive(),
        ty.is_mutation_free(),
        ty.is_identity_free(),
    ];
    bits.iter().rfold(0, |flags, &bit| flags << 1 | u16::from(bit))
}
