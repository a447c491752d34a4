//! Julia's hashes, bit for bit.
//!
//! The image holds thousands of filled `Dict`s and `IdDict`s, and programs print theirs in the order of their slots.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use types::value::ObjectData;
use types::{Module, Storage, Symbol, Ty, TyKind, TypeName, Value};

use crate::bits;

/// Julia's `objectid`.
pub fn object_id(value: &Value) -> u64 {
    match value {
        Value::Symbol(symbol) => symbol_hash(*symbol),
        Value::Module(module) => module_hash(*module),
        Value::TypeName(name) => type_name_hash(*name),
        Value::Type(ty) => type_id(*ty),
        Value::Bits(ty, _) => immutable_id(value, stored_type_hash(*ty).into()),
        Value::Object(object) => match &object.data {
            ObjectData::Mutable(mutable) => mutable.id,
            ObjectData::Bytes(bytes) if object.ty == Ty::STRING => murmur(bytes, 0xedc3_b677),
            ObjectData::Fields(items) if object.ty == Ty::SIMPLE_VECTOR => {
                items.iter().fold(0, |hash, item| mix(hash, item.as_ref().map_or(0, object_id)))
            }
            ObjectData::MemoryRef { memory, index } => mix(object_id(memory), *index as u64),
            _ => immutable_id(value, stored_type_hash(object.ty).into()),
        },
    }
}

fn immutable_id(value: &Value, seed: u64) -> u64 {
    let Some(layout) = value.type_of().layout() else { return seed };
    if layout.size == 0 {
        return !seed;
    }
    if layout.is_bits && !layout.has_padding {
        let mut bytes: SmallVec<[u8; 32]> = smallvec![0; layout.size as usize];
        bits::encode(value, &mut bytes);
        return seed ^ bytes_hash(&bytes);
    }
    layout.fields.iter().enumerate().fold(seed, |hash, (index, place)| {
        let field = value.immutable_field(index);
        let is_boxed = place.storage == Storage::Boxed;
        mix(hash, field.map_or(0, |field| if is_boxed { object_id(&field) } else { immutable_id(&field, 0) }))
    })
}

fn bytes_hash(bytes: &[u8]) -> u64 {
    match *bytes {
        [a] => scramble_32(a as i8 as u32).into(),
        [a, b] => scramble_32(u16::from_le_bytes([a, b]).into()).into(),
        [a, b, c, d] => scramble_32(u32::from_le_bytes([a, b, c, d])).into(),
        [a, b, c, d, e, f, g, h] => scramble(u64::from_le_bytes([a, b, c, d, e, f, g, h])),
        _ => murmur(bytes, MEMORY_SEED),
    }
}

const MEMORY_SEED: u32 = 0xcafe_8881;

pub fn symbol_hash(symbol: Symbol) -> u64 {
    scramble((murmur(symbol.as_str().as_bytes(), MEMORY_SEED) ^ 0xaaaa_aaaa_aaaa_aaaa).wrapping_neg())
}

fn module_hash(module: Module) -> u64 {
    let derived = || mix(symbol_hash(module.name()), module_hash(module.parent().unwrap_or(Module::MAIN)));
    match module.identity() {
        Some(identity) => identity.object_id,
        None if module == Module::MAIN => 0,
        None => derived(),
    }
}

pub(crate) fn type_name_hash(name: TypeName) -> u64 {
    if let Some(hash) = name.info().hash {
        return hash;
    }
    let build_id = name.module().identity().map_or_else(|| module_hash(name.module()), |identity| identity.build_id);
    mix(mix(build_id, symbol_hash(name.name())), 0xa1ad_a1da)
}

fn type_id(ty: Ty) -> u64 {
    let parts = |parts: &[Option<Ty>]| {
        let seed = stored_type_hash(ty.type_of()).into();
        parts.iter().fold(seed, |hash, part| mix(hash, part.map_or(0, type_id)))
    };
    match *ty.kind() {
        TyKind::Data { .. } if ty.is_concrete() => stored_type_hash(ty).into(),
        TyKind::Data { name, params } => {
            mix(!type_name_hash(name), params.iter().fold(0, |hash, &param| mix(hash, type_id(param))))
        }
        TyKind::Bottom => !u64::from(stored_type_hash(Ty::TYPEOF_BOTTOM)),
        TyKind::Union(members) => parts(&[Some(members[0]), Some(Ty::normalized_union(&members[1..]))]),
        TyKind::Vararg { element, count } => parts(&[element, count]),
        TyKind::UnionAll { .. } | TyKind::Var(_) => bound_type_id(ty, &mut Vec::new()),
        TyKind::Value(value) => object_id(value.value()),
    }
}

/// Inside a `UnionAll`, a variable is known by its distance from its binder.
fn bound_type_id(ty: Ty, binders: &mut Vec<Ty>) -> u64 {
    match *ty.kind() {
        TyKind::Var(var) => match binders.iter().rev().position(|&binder| binder == ty) {
            Some(distance) => (distance as u64) << 8 | 42,
            None => symbol_hash(var.name),
        },
        TyKind::Union(members) => {
            let first = mix(type_id(Ty::UNION), bound_type_id(members[0], binders));
            mix(first, bound_type_id(Ty::normalized_union(&members[1..]), binders))
        }
        TyKind::UnionAll { var, body } => {
            let header = var.as_var().map_or(0, |var| {
                [var.lower, var.upper]
                    .iter()
                    .fold(symbol_hash(var.name), |hash, &bound| mix(hash, bound_type_id(bound, binders)))
            });
            binders.push(var);
            let body = bound_type_id(body, binders);
            binders.pop();
            mix(header, body)
        }
        TyKind::Data { name, params } if !ty.is_concrete() => {
            params.iter().fold(!type_name_hash(name), |hash, &param| mix(hash, bound_type_id(param, binders)))
        }
        TyKind::Vararg { element, count } => {
            let count = count.map_or_else(|| object_id(&Value::NOTHING), |count| bound_type_id(count, binders));
            mix(bound_type_id(element.unwrap_or(Ty::ANY), binders), count)
        }
        _ => type_id(ty),
    }
}

/// `DataType.hash`: 0 where equal types could be written in different ways.
pub(crate) fn stored_type_hash(ty: Ty) -> u32 {
    thread_local!(static KNOWN: RefCell<FxHashMap<Ty, u32>> = RefCell::default());
    KNOWN.with_borrow(|known| known.get(&ty).copied()).unwrap_or_else(|| {
        let is_canonical = match ty.name() {
            Some(TypeName::TUPLE) => ty.is_concrete(),
            name => name != Some(TypeName::TYPE) && !ty.has_free_vars(),
        };
        let is_plain = |param: &Ty| match param.unwrap_vararg().unwrap_unionall() {
            param if param.name().is_some() => stored_type_hash(param) != 0,
            param => !param.is_var() && !param.is_union(),
        };
        let hash = if is_canonical || ty.params().iter().all(is_plain) { data_type_hash(ty) } else { 0 };
        KNOWN.with_borrow_mut(|known| known.insert(ty, hash));
        hash
    })
}

/// Julia's `hash` of a type, which agrees with `==`.
pub fn type_hash(ty: Ty) -> u32 {
    let ty = ty.unwrap_unionall();
    match *ty.kind() {
        TyKind::Data { .. } => {
            Some(stored_type_hash(ty)).filter(|&hash| hash != 0).unwrap_or_else(|| data_type_hash(ty))
        }
        TyKind::Var(var) => type_hash(var.upper),
        TyKind::Union(members) => members.iter().fold(0, |sum, &member| sum.wrapping_add(type_hash(member))),
        _ => type_id(ty) as u32,
    }
}

fn data_type_hash(ty: Ty) -> u32 {
    let Some((name, params)) = ty.as_data() else { return 0 };
    if ty == Ty::TYPE_OF_BOTTOM {
        return stored_type_hash(Ty::TYPEOF_BOTTOM);
    }
    let step = |part: u64, hash: u32| mix(part, hash.into()) as u32;
    let hash = params.iter().fold(3, |hash, &param| {
        let hash = if param.is_vararg() { step(0x064e_eaab, hash) } else { hash };
        step(type_hash(param.unwrap_vararg()).into(), hash)
    });
    step(!type_name_hash(name), hash).max(1)
}

fn mix(a: u64, b: u64) -> u64 {
    scramble(a ^ b.swap_bytes())
}

/// Thomas Wang's 64-bit integer hash.
pub fn scramble(key: u64) -> u64 {
    let key = key.wrapping_mul((1 << 21) - 1).wrapping_sub(1);
    let key = (key ^ key >> 24).wrapping_mul(265);
    let key = (key ^ key >> 14).wrapping_mul(21);
    (key ^ key >> 28).wrapping_mul((1 << 31) + 1)
}

/// Bob Jenkins's six-shift 32-bit integer hash.
fn scramble_32(key: u32) -> u32 {
    let key = key.wrapping_add(0x7ed5_5d16).wrapping_add(key << 12);
    let key = key ^ 0xc761_c23c ^ key >> 19;
    let key = key.wrapping_add(0x1656_67b1).wrapping_add(key << 5);
    let key = key.wrapping_add(0xd3a2_646c) ^ key << 9;
    let key = key.wrapping_add(0xfd70_46c5).wrapping_add(key << 3);
    key ^ 0xb55a_4f09 ^ key >> 16
}

/// The upper half of MurmurHash3 (x64, 128 bits): Julia's `memhash_seed`.
pub fn murmur(bytes: &[u8], seed: u32) -> u64 {
    mur3::murmurhash3_x64_128(bytes, seed).1
}
