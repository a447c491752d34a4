//! The handle for everything that can be a type parameter, and what can be read from it at once.

mod construct;
mod store;
mod union;

use std::num::NonZeroU32;

pub(crate) use construct::MAX_TUPLE_LENGTH;
pub(crate) use store::{Flags, Property, Renaming};

use crate::{Const, Symbol, TypeName, Value};

/// A type, type variable, `Vararg` or value parameter. Equal handles are `===` in Julia.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ty(NonZeroU32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TyKind {
    /// `Union{}`.
    Bottom,
    /// A `DataType`: tuples and `Type{T}` too.
    Data { name: TypeName, params: &'static [Ty] },
    /// Two or more members, none a union, in Julia's order.
    Union(&'static [Ty]),
    /// Interned up to the identity of `var`, so `var` need not be the variable that it was built with.
    UnionAll { var: Ty, body: Ty },
    /// The handle is the variable's identity.
    Var(TypeVar),
    /// The last parameter of a tuple. Without an `element` it is the bare `Vararg`.
    Vararg { element: Option<Ty>, count: Option<Ty> },
    /// A parameter that is none of the above, such as `3` or `:name`.
    Value(Const),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeVar {
    pub name: Symbol,
    pub lower: Ty,
    pub upper: Ty,
}

impl Ty {
    #[inline(always)]
    pub fn kind(self) -> &'static TyKind {
        &self.node().kind
    }

    /// The name of a `DataType`.
    #[inline]
    pub fn name(self) -> Option<TypeName> {
        self.as_data().map(|(name, _)| name)
    }

    /// The name of the `DataType` under any `UnionAll`s.
    #[inline]
    pub fn head(self) -> Option<TypeName> {
        self.node().head
    }

    /// The parameters of a `DataType`; empty for anything else.
    #[inline]
    pub fn params(self) -> &'static [Ty] {
        self.as_data().map_or(&[], |(_, params)| params)
    }

    #[inline]
    pub fn as_data(self) -> Option<(TypeName, &'static [Ty])> {
        if let TyKind::Data { name, params } = *self.kind() { Some((name, params)) } else { None }
    }

    /// The parameters of a tuple `DataType`.
    #[inline]
    pub fn as_tuple(self) -> Option<&'static [Ty]> {
        if let TyKind::Data { name: TypeName::TUPLE, params } = *self.kind() { Some(params) } else { None }
    }

    /// The `T` of `Type{T}`.
    #[inline]
    pub fn as_type_of_type(self) -> Option<Ty> {
        if let TyKind::Data { name: TypeName::TYPE, params: &[ty] } = *self.kind() { Some(ty) } else { None }
    }

    #[inline]
    pub fn as_var(self) -> Option<&'static TypeVar> {
        if let TyKind::Var(var) = self.kind() { Some(var) } else { None }
    }

    /// The variable and the body.
    #[inline]
    pub fn as_unionall(self) -> Option<(Ty, Ty)> {
        if let TyKind::UnionAll { var, body } = *self.kind() { Some((var, body)) } else { None }
    }

    /// The element type (`Any` if there is none) and the count.
    #[inline]
    pub fn as_vararg(self) -> Option<(Ty, Option<Ty>)> {
        let TyKind::Vararg { element, count } = *self.kind() else { return None };
        Some((element.unwrap_or(Self::ANY), count))
    }

    #[inline]
    pub fn as_value(self) -> Option<Const> {
        if let TyKind::Value(value) = *self.kind() { Some(value) } else { None }
    }

    /// The value of an `Int64` parameter.
    pub fn as_int(self) -> Option<i64> {
        self.as_value()?.value().as_int()
    }

    /// This parameter as a Julia value.
    pub fn to_value(self) -> Value {
        self.as_value().map_or(Value::Type(self), |constant| constant.value().clone())
    }

    /// The members of a union; none for `Union{}`; otherwise the type itself.
    #[inline]
    pub fn members(self) -> &'static [Ty] {
        let node = self.node();
        match node.kind {
            TyKind::Bottom => &[],
            TyKind::Union(members) => members,
            _ => std::slice::from_ref(&node.handle),
        }
    }

    /// Julia's `typeof`: `DataType` for `Int`, `Int` for `3`.
    #[inline]
    pub fn type_of(self) -> Ty {
        match *self.kind() {
            TyKind::Bottom => Self::TYPEOF_BOTTOM,
            TyKind::Data { .. } => Self::DATA_TYPE,
            TyKind::Union(_) => Self::UNION,
            TyKind::UnionAll { .. } => Self::UNION_ALL,
            TyKind::Var(_) => Self::TYPE_VAR,
            TyKind::Vararg { .. } => Self::TYPEOF_VARARG,
            TyKind::Value(value) => value.ty(),
        }
    }

    /// `isa(self, Type)`: not a variable, `Vararg` or value.
    #[inline]
    pub fn is_type(self) -> bool {
        self.has(Flags::TYPE)
    }

    #[inline]
    pub fn is_var(self) -> bool {
        matches!(self.kind(), TyKind::Var(_))
    }

    #[inline]
    pub fn is_vararg(self) -> bool {
        matches!(self.kind(), TyKind::Vararg { .. })
    }

    #[inline]
    pub fn is_union(self) -> bool {
        matches!(self.kind(), TyKind::Union(_))
    }

    #[inline]
    pub fn is_unionall(self) -> bool {
        matches!(self.kind(), TyKind::UnionAll { .. })
    }

    /// Whether this is the type of some types.
    #[inline]
    pub fn is_kind(self) -> bool {
        matches!(self, Self::DATA_TYPE | Self::UNION | Self::UNION_ALL | Self::TYPEOF_BOTTOM)
    }

    /// Julia's `isconcretetype`.
    #[inline]
    pub fn is_concrete(self) -> bool {
        self.has(Flags::CONCRETE)
    }

    /// Julia's `isdispatchtuple`.
    #[inline]
    pub fn is_dispatch_tuple(self) -> bool {
        self.has(Flags::DISPATCH_TUPLE)
    }

    /// Julia's `isdispatchelem`: no other type is a subtype of it, `Union{}` aside.
    #[inline]
    pub fn is_dispatch_element(self) -> bool {
        self.has(Flags::DISPATCH_ELEMENT) || self == Self::BOTTOM
    }

    /// Julia's `isabstracttype`.
    pub fn is_abstract(self) -> bool {
        self.head().is_some_and(TypeName::is_abstract)
    }

    /// Julia's `ismutabletype`.
    #[inline]
    pub fn is_mutable(self) -> bool {
        self.head().is_some_and(TypeName::is_mutable)
    }

    /// Julia's `isprimitivetype`.
    pub fn is_primitive(self) -> bool {
        self.head().is_some_and(|name| name.info().primitive_bits.is_some())
    }

    #[inline]
    pub fn has_free_vars(self) -> bool {
        !self.free_vars().is_empty()
    }

    /// In order of first appearance.
    #[inline]
    pub fn free_vars(self) -> &'static [Ty] {
        self.node().free_vars
    }

    /// Whether `var` occurs free.
    #[inline]
    pub fn has_var(self, var: Ty) -> bool {
        self.free_vars().contains(&var)
    }

    /// How deeply parameters nest: 0 for `Int`, 1 for `Vector{Int}`. Unions, `where` and `Vararg` add nothing,
    /// and a variable is as deep as its bounds.
    #[inline]
    pub fn depth(self) -> u32 {
        self.node().depth.into()
    }

    #[inline]
    pub fn unwrap_unionall(mut self) -> Ty {
        while let TyKind::UnionAll { body, .. } = *self.kind() {
            self = body;
        }
        self
    }

    /// The variables of the outer `UnionAll`s, outermost first.
    pub fn unionall_vars(self) -> impl Iterator<Item = Ty> {
        std::iter::successors(self.as_unionall(), |(_, body)| body.as_unionall()).map(|(var, _)| var)
    }

    /// The element type of a `Vararg`; otherwise the type itself. Julia's `unwrapva`.
    #[inline]
    pub fn unwrap_vararg(self) -> Ty {
        self.as_vararg().map_or(self, |(element, _)| element)
    }

    /// A variable's upper bound, followed until it is no variable; otherwise the type itself.
    #[inline]
    pub fn upper_bound(mut self) -> Ty {
        while let Some(var) = self.as_var() {
            self = var.upper;
        }
        self
    }

    /// Dense, but dependent on the order of interning: for side tables only.
    #[inline]
    pub const fn index(self) -> u32 {
        self.0.get()
    }

    #[inline]
    pub(crate) fn has(self, flags: Flags) -> bool {
        self.node().flags.contains(flags)
    }

    pub(crate) const fn reserved(position: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(position as u32))
    }
}
