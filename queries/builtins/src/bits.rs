//! Values of `isbits` types as bytes in Julia's layout.

use types::value::ObjectData;
use types::{Storage, Ty, Value};

/// The width of a primitive type in bits.
#[inline]
pub fn primitive_width(ty: Ty) -> Option<u32> {
    match ty {
        Ty::INT64 | Ty::UINT64 | Ty::FLOAT64 => Some(64),
        Ty::UINT8 | Ty::BOOL | Ty::INT8 => Some(8),
        Ty::UINT32 | Ty::CHAR | Ty::INT32 | Ty::FLOAT32 => Some(32),
        _ => ty.name()?.info().primitive_bits,
    }
}

/// The primitive of type `ty` with the low `width` bits of `bits`.
#[inline]
pub fn primitive(ty: Ty, width: u32, bits: u128) -> Value {
    match width {
        _ if ty == Ty::BOOL => Value::Bits(ty, bits as u64 & 1),
        ..=64 => Value::Bits(ty, bits as u64 & (u64::MAX >> (64 - width))),
        _ => Value::object(ty, ObjectData::Bytes(bits.to_le_bytes()[..width as usize / 8].into())),
    }
}

/// Reads a value of type `ty` from exactly its bytes.
#[inline]
pub fn decode(ty: Ty, bytes: &[u8]) -> Value {
    if primitive_width(ty).is_none() {
        return decode_struct(ty, bytes);
    }
    match *bytes {
        [byte] => Value::Bits(ty, u64::from(if ty == Ty::BOOL { byte & 1 } else { byte })),
        [a, b, c, d] => Value::Bits(ty, u32::from_le_bytes([a, b, c, d]).into()),
        [a, b, c, d, e, f, g, h] => Value::Bits(ty, u64::from_le_bytes([a, b, c, d, e, f, g, h])),
        _ if bytes.len() < 8 => Value::Bits(ty, bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))),
        _ => Value::object(ty, ObjectData::Bytes(bytes.into())),
    }
}

fn decode_struct(ty: Ty, bytes: &[u8]) -> Value {
    if ty == Ty::TYPEOF_BOTTOM {
        return Value::Type(Ty::BOTTOM);
    }
    let fields = inline_fields(ty).map(|(_, field, range)| Some(decode(field, &bytes[range])));
    Value::immutable(ty, fields.collect())
}

/// Writes `value` over exactly its bytes, leaving padding alone.
#[inline]
pub fn encode(value: &Value, bytes: &mut [u8]) {
    match value {
        Value::Bits(_, bits) => match bytes {
            [byte] => *byte = *bits as u8,
            [_, _, _, _, _, _, _, _] => bytes.copy_from_slice(&bits.to_le_bytes()),
            _ => bytes.iter_mut().zip(bits.to_le_bytes()).for_each(|(byte, new)| *byte = new),
        },
        Value::Object(object) => match &object.data {
            ObjectData::Bytes(own) => bytes.copy_from_slice(own),
            ObjectData::Fields(fields) => encode_fields(object.ty, fields, bytes),
            _ => {}
        },
        _ => {}
    }
}

/// Writes those of a struct's fields that are `isbits`.
pub fn encode_fields(ty: Ty, fields: &[Option<Value>], bytes: &mut [u8]) {
    for (index, _, range) in inline_fields(ty) {
        if let Some(field) = &fields[index] {
            encode(field, &mut bytes[range]);
        }
    }
}

/// The index, type and bytes of each `isbits` field.
pub fn inline_fields(ty: Ty) -> impl Iterator<Item = (usize, Ty, std::ops::Range<usize>)> {
    let layouts = ty.layout().map_or(&[][..], |layout| &layout.fields);
    layouts.iter().zip(ty.field_types()).enumerate().filter_map(|(index, (layout, &field))| match layout.storage {
        Storage::Inline { size, .. } if field.is_bits() => {
            Some((index, field, layout.offset as usize..(layout.offset + size) as usize))
        }
        _ => None,
    })
}

/// What a field or element of this declared type holds before it is assigned: zeroed bits, or nothing at all.
pub fn initial(ty: Ty) -> Option<Value> {
    let zeroed = |ty: Ty| Some(decode(ty, &vec![0; ty.layout()?.size as usize]));
    match ty.storage() {
        Storage::Inline { .. } if ty.is_bits() => zeroed(ty),
        Storage::Union { .. } => zeroed(*ty.members().first()?),
        _ => None,
    }
}

/// The distance in bytes between the elements of a `Memory{element}`.
pub fn stride(element: Ty) -> usize {
    match element.storage() {
        Storage::Boxed => 8,
        Storage::Inline { size, alignment } | Storage::Union { size, alignment } => {
            size.next_multiple_of(alignment.max(1)) as usize
        }
    }
}
