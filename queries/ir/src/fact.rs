//! What inference knows about a value: an element of the lattice, as plain data.

use types::{Const, Position, Symbol, Ty, interned};

use crate::{Method, SlotId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    /// Also a `Vararg`, as the last of a call's arguments or of a partial tuple's fields.
    Type(Ty),
    Const(Const),
    Struct(PartialStruct),
    /// A `Bool` that tells about a slot of the current frame.
    Conditional(Conditional),
    /// A returned `Bool` that tells about an argument of the call.
    InterConditional(Conditional),
    /// The value of a field that cannot change, of the object in a slot of the current frame.
    Alias(Alias),
    /// The same, returned, of an argument of the call.
    InterAlias(Alias),
    TypeVar(PartialTypeVar),
    Opaque(PartialOpaque),
}

const _: () = assert!(size_of::<Fact>() == 8);

impl Fact {
    pub const BOTTOM: Self = Self::Type(Ty::BOTTOM);
    pub const ANY: Self = Self::Type(Ty::ANY);
    pub const BOOL: Self = Self::Type(Ty::BOOL);

    pub fn as_const(self) -> Option<Const> {
        match self {
            Self::Const(value) => Some(value),
            _ => None,
        }
    }
}

impl From<Ty> for Fact {
    fn from(ty: Ty) -> Self {
        Self::Type(ty)
    }
}

impl From<Const> for Fact {
    fn from(value: Const) -> Self {
        Self::Const(value)
    }
}

interned! {
    /// A list of facts, small enough to be a query's key.
    pub struct Facts(Box<[Fact]>);
}

impl Facts {
    pub fn new(facts: &[Fact]) -> Self {
        Self(Position::new(Self::table().intern_borrowed(facts)))
    }
}

interned! {
    pub struct PartialStruct(PartialStructData);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PartialStructData {
    pub ty: Ty,
    /// The leading fields, all known to be defined.
    pub fields: Box<[Fact]>,
}

interned! {
    pub struct Conditional(ConditionalData);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConditionalData {
    pub slot: SlotId,
    pub if_true: Fact,
    pub if_false: Fact,
    /// From `@isdefined`: the slot is defined exactly where the condition holds.
    pub tests_definedness: bool,
}

interned! {
    pub struct Alias(AliasData);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AliasData {
    pub slot: SlotId,
    pub object: Fact,
    /// Counted from 0.
    pub field_index: u32,
    pub field: Fact,
}

interned! {
    pub struct PartialTypeVar(PartialTypeVarData);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PartialTypeVarData {
    pub name: Symbol,
    pub variable: Ty,
}

interned! {
    pub struct PartialOpaque(PartialOpaqueData);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PartialOpaqueData {
    pub ty: Ty,
    /// The tuple of captured values.
    pub captures: Fact,
    pub method: Method,
}
