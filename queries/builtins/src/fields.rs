//! The fields and sizes of values, and the declared types of fields.

use types::value::{Contents, ObjectData};
use types::{Ty, TyKind, TypeName, Value};

use crate::{Evaluation, Failure, bits, errors, reflection};

pub fn new_svec(items: impl IntoIterator<Item = Value>) -> Value {
    Value::object(Ty::SIMPLE_VECTOR, ObjectData::Fields(items.into_iter().map(Some).collect()))
}

/// The items of a `SimpleVector`; `None` for any other value.
pub fn svec_items(value: &Value) -> Option<impl ExactSizeIterator<Item = &Value> + Clone> {
    match &value.as_object().filter(|object| object.ty == Ty::SIMPLE_VECTOR)?.data {
        ObjectData::Fields(items) => Some(items.iter().map(|item| item.as_ref().unwrap_or(&Value::NOTHING))),
        _ => None,
    }
}

/// Julia's `nfields`.
#[inline]
pub fn field_count(value: &Value) -> usize {
    match value.as_object() {
        Some(object) if object.ty == Ty::SIMPLE_VECTOR => 0,
        Some(types::Object { data: ObjectData::Fields(fields), .. }) => fields.len(),
        _ => value.type_of().field_count().unwrap_or(0),
    }
}

/// The index, from 0, of the field that `key` names or numbers, with the exceptions of `function`.
#[inline]
pub fn field_position(function: &str, value: &Value, key: &Value) -> Result<usize, Failure> {
    match *key {
        Value::Symbol(name) => {
            let ty = value.type_of();
            ty.field_index(name).ok_or_else(|| errors::no_field(ty, name))
        }
        Value::Bits(Ty::INT64, number) if number.wrapping_sub(1) < field_count(value) as u64 => Ok(number as usize - 1),
        Value::Bits(Ty::INT64, number) => Err(errors::bounds(value, number as i64)),
        _ => Err(errors::mistyped(function, Ty::union(&[Ty::SYMBOL, Ty::INT64]), key)),
    }
}

/// The field at a valid `index`, from 0; `None` if it is undefined. A mutable object is read as it is outside any
/// sandbox heap, which is right for its `const` fields only.
#[inline]
pub fn field(value: &Value, index: usize) -> Result<Option<Value>, Failure> {
    const POINTER: Failure = Failure::Unsupported("the address of a memory");
    Ok(match value {
        Value::Object(object) => match &object.data {
            ObjectData::Fields(fields) => fields.get(index).cloned().flatten(),
            ObjectData::MemoryRef { memory, .. } if index == 1 => Some(memory.clone()),
            ObjectData::MemoryRef { .. } => return Err(POINTER),
            ObjectData::Bytes(_) => None,
            ObjectData::Mutable(mutable) => {
                let is_memory = object.ty.name() == Some(TypeName::GENERIC_MEMORY);
                match &*mutable.contents().read() {
                    _ if is_memory && index != 0 => return Err(POINTER),
                    Contents::Bytes { length, .. } => Some(Value::int(*length as i64)),
                    Contents::Values(elements) if is_memory => Some(Value::int(elements.len() as i64)),
                    Contents::Values(fields) => fields.get(index).cloned().flatten(),
                }
            }
        },
        Value::Bits(ty, _) => ty.field_types().get(index).map(|&field| reflection::instance(field)),
        Value::Type(ty) => reflection::type_field(*ty, index)?,
        Value::TypeName(name) => Some(reflection::type_name_field(*name, index)?),
        Value::Symbol(_) | Value::Module(_) => None,
    })
}

/// Julia's `fieldtype`. A member of a union that lacks the field contributes nothing.
pub fn field_type(ty: Ty, key: &Value) -> Result<Ty, Failure> {
    match *ty.kind() {
        TyKind::UnionAll { var, body } => Ok(Ty::unionall(var, field_type(body, key)?)),
        TyKind::Union(members) => {
            let found: Vec<_> = members.iter().filter_map(|&member| field_type(member, key).ok()).collect();
            if found.is_empty() { field_type(members[0], key) } else { Ok(Ty::union(&found)) }
        }
        TyKind::Data { name, params } => {
            let index = match *key {
                Value::Bits(Ty::INT64, number) => number.wrapping_sub(1) as usize,
                Value::Symbol(field) => ty.field_index(field).ok_or_else(|| errors::no_field(ty, field))?,
                _ => return Err(errors::mistyped("fieldtype", Ty::SYMBOL, key)),
            };
            let out_of_bounds = || errors::bounds(&Value::Type(ty), index.wrapping_add(1) as i64);
            if let (TypeName::NAMED_TUPLE, &[names, types]) = (name, params) {
                let is_missing = names.as_value().is_some_and(|names| index >= field_count(names.value()));
                return match types.upper_bound() {
                    _ if is_missing => Err(out_of_bounds()),
                    Ty::ANY => Ok(Ty::ANY),
                    Ty::BOTTOM => Ok(Ty::BOTTOM),
                    tuple => field_type(tuple, &Value::int(index.wrapping_add(1) as i64)),
                };
            }
            let types = ty.field_types();
            let open_end = types.last().filter(|last| last.is_vararg() && index as i64 >= 0);
            types.get(index).or(open_end).map(|field| field.unwrap_vararg()).ok_or_else(out_of_bounds)
        }
        _ => Err(errors::mistyped("fieldtype", Ty::DATA_TYPE, &ty.to_value())),
    }
}

/// Julia's `Core.sizeof`.
pub fn size_of_value(value: &Value) -> Evaluation {
    let size = match value {
        Value::Type(ty) if ty.is_type() => size_of_type(*ty)?,
        Value::Symbol(symbol) => symbol.as_str().len(),
        Value::Object(object) => match (&object.data, object.ty.as_data()) {
            (ObjectData::Bytes(bytes), _) => bytes.len(),
            (ObjectData::Fields(items), _) if object.ty == Ty::SIMPLE_VECTOR => 8 * (1 + items.len()),
            (_, Some((TypeName::GENERIC_MEMORY, &[_, element, _]))) => {
                let length = field(value, 0)?.and_then(|length| length.as_int()).unwrap_or(0);
                length as usize * bits::stride(element)
            }
            _ => size_of_type(object.ty)?,
        },
        _ => value.type_of().layout().map_or(0, |layout| layout.size as usize),
    };
    Ok(Value::int(size as i64))
}

fn size_of_type(ty: Ty) -> Result<usize, Failure> {
    let indefinite = |what: &str| errors::error(format!("{what} does not have a definite size."));
    let inner = ty.unwrap_unionall();
    match *inner.kind() {
        TyKind::Bottom => {
            Err(errors::error("The empty type does not have a definite size since it does not have instances."))
        }
        TyKind::Union(_) => match inner.storage() {
            types::Storage::Union { size, .. } => Ok(size as usize),
            _ => Err(indefinite("Argument is an abstract type and")),
        },
        TyKind::Data { name, .. } if name.is_abstract() => Err(indefinite(&format!("Abstract type {}", name.name()))),
        TyKind::Data { name: name @ (TypeName::STRING | TypeName::SYMBOL | TypeName::SIMPLE_VECTOR), .. }
        | TyKind::Data { name: name @ (TypeName::MODULE | TypeName::GENERIC_MEMORY), .. } => {
            Err(indefinite(&format!("Type {}", name.name())))
        }
        TyKind::Data { name, .. } => match (inner.layout(), name.info().primitive_bits) {
            (Some(layout), _) => Ok(layout.size as usize),
            (None, Some(width)) => Ok(width as usize / 8),
            (None, None) => Err(indefinite(&format!("Argument is an incomplete {} type and", name.name()))),
        },
        _ => Err(indefinite("Argument is an abstract type and")),
    }
}
