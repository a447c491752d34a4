//! Julia's values: one representation for the image, the sandbox and constants.

mod bytes;
mod object;

use std::hash::{Hash, Hasher};

pub use bytes::Bytes;
pub use object::{Contents, LazyContents, Mutable, Object, ObjectData};
pub use triomphe::Arc;

use crate::{Module, Symbol, Ty, TypeName};

/// A value has exactly one form: what fits `Bits` is never an `Object`.
pub enum Value {
    /// A primitive of up to 8 bytes, zero-extended; or a singleton, such as a function, with bits 0.
    Bits(Ty, u64),
    /// A type, type variable or `Vararg`; never a `TyKind::Value`.
    Type(Ty),
    TypeName(TypeName),
    Symbol(Symbol),
    Module(Module),
    Object(Arc<Object>),
}

const _: () = assert!(size_of::<Option<Value>>() == 16);

/// Copies all 16 bytes at once. The derived code writes each part alone, and the processor then stalls when the
/// result is moved as a whole, which took a third of the interpreter's time.
impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Self {
        if let Self::Object(object) = self {
            std::mem::forget(Arc::clone(object));
        }
        // SAFETY: the other variants are plain data, and the copy of an object owns the count that was just added.
        unsafe { std::ptr::read(self) }
    }
}

impl Value {
    pub const NOTHING: Self = Self::Bits(Ty::NOTHING, 0);

    #[inline]
    pub const fn bool(value: bool) -> Self {
        Self::Bits(Ty::BOOL, value as u64)
    }

    #[inline]
    pub const fn int(value: i64) -> Self {
        Self::Bits(Ty::INT64, value as u64)
    }

    #[inline]
    pub const fn float(value: f64) -> Self {
        Self::Bits(Ty::FLOAT64, value.to_bits())
    }

    #[inline]
    pub fn object(ty: Ty, data: ObjectData) -> Self {
        Self::Object(Arc::new(Object { ty, data }))
    }

    pub fn string(bytes: impl AsRef<[u8]>) -> Self {
        Self::object(Ty::STRING, ObjectData::Bytes(bytes.as_ref().into()))
    }

    /// An immutable struct or tuple of the concrete type `ty`.
    #[inline]
    pub fn immutable(ty: Ty, fields: Box<[Option<Value>]>) -> Self {
        if ty.is_singleton() { Self::Bits(ty, 0) } else { Self::object(ty, ObjectData::Fields(fields)) }
    }

    pub fn tuple(elements: &[Value]) -> Self {
        let types: smallvec::SmallVec<[Ty; 8]> = elements.iter().map(Self::type_of).collect();
        Self::immutable(Ty::tuple(&types), elements.iter().cloned().map(Some).collect())
    }

    /// Julia's `typeof`.
    #[inline]
    pub fn type_of(&self) -> Ty {
        match self {
            Self::Bits(ty, _) => *ty,
            Self::Type(ty) => ty.type_of(),
            Self::TypeName(_) => Ty::TYPE_NAME,
            Self::Symbol(_) => Ty::SYMBOL,
            Self::Module(_) => Ty::MODULE,
            Self::Object(object) => object.ty,
        }
    }

    /// Julia's `Core.Typeof`, which dispatch goes by: `Type{T}` for a type without free variables.
    #[inline]
    pub fn dispatch_type(&self) -> Ty {
        match *self {
            Self::Type(ty) if ty.is_type() && !ty.has_free_vars() => Ty::type_of_type(ty),
            _ => self.type_of(),
        }
    }

    #[inline]
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bits(Ty::BOOL, bits) = *self { Some(bits != 0) } else { None }
    }

    #[inline]
    pub fn as_int(&self) -> Option<i64> {
        if let Self::Bits(Ty::INT64, bits) = *self { Some(bits as i64) } else { None }
    }

    #[inline]
    pub fn as_symbol(&self) -> Option<Symbol> {
        if let Self::Symbol(symbol) = *self { Some(symbol) } else { None }
    }

    #[inline]
    pub fn as_type(&self) -> Option<Ty> {
        if let Self::Type(ty) = *self { Some(ty) } else { None }
    }

    #[inline]
    pub fn as_object(&self) -> Option<&Object> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    /// The bytes of a `String` or of a primitive wider than 8 bytes.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let ObjectData::Bytes(bytes) = &self.as_object()?.data { Some(bytes) } else { None }
    }

    /// A field, counted from 0, of an immutable struct or tuple, or an element of a `SimpleVector`.
    pub fn immutable_field(&self, index: usize) -> Option<Value> {
        match self {
            Self::Bits(ty, _) => ty.field_types().get(index).and_then(|field| field.singleton_instance()),
            _ => match &self.as_object()?.data {
                ObjectData::Fields(fields) => fields.get(index)?.clone(),
                _ => None,
            },
        }
    }

    /// Julia's `===`.
    #[inline]
    pub fn egal(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bits(a, x), Self::Bits(b, y)) => a == b && x == y,
            (Self::Type(a), Self::Type(b)) => a == b,
            (Self::TypeName(a), Self::TypeName(b)) => a == b,
            (Self::Symbol(a), Self::Symbol(b)) => a == b,
            (Self::Module(a), Self::Module(b)) => a == b,
            (Self::Object(a), Self::Object(b)) => Arc::ptr_eq(a, b) || a.has_same_contents(b),
            _ => false,
        }
    }

    /// A hash that agrees with [`Self::egal`], for tables only: it differs between runs.
    pub fn hash_egal(&self, hasher: &mut impl Hasher) {
        match self {
            Self::Bits(ty, bits) => (ty, bits).hash(hasher),
            Self::Type(ty) => (1u8, ty).hash(hasher),
            Self::TypeName(name) => (2u8, name).hash(hasher),
            Self::Symbol(symbol) => (3u8, symbol).hash(hasher),
            Self::Module(module) => (4u8, module).hash(hasher),
            Self::Object(object) => object.hash_egal(hasher),
        }
    }
}
