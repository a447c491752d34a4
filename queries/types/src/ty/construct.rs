//! Constructors that give Julia's normal forms. They trust their arguments; `apply` checks them.

use std::sync::atomic::AtomicU32;

use smallvec::SmallVec;

use super::store::{Key, Property, intern, new_var, variant};
use crate::slots::cached_handle;
use crate::{Const, Occurrences, Symbol, Ty, TyKind, TypeName, TypeVar, Value};

/// The longest `Vararg{T, N}` that is spelled out as `N` parameters.
pub(crate) const MAX_TUPLE_LENGTH: i64 = 1 << 20;

impl Ty {
    /// `name{params...}` with all of its parameters.
    pub fn data(name: TypeName, params: &[Ty]) -> Ty {
        if name == TypeName::TUPLE {
            return Self::tuple(params);
        }
        if name == TypeName::TYPE || params.iter().all(|&param| param != Self::TYPE_OF_BOTTOM && param.is_simplified())
        {
            return intern(Key::Data(name, params));
        }
        let normal = |&param: &Ty| if param == Self::TYPE_OF_BOTTOM { Self::TYPEOF_BOTTOM } else { param.simplified() };
        intern(Key::Data(name, &params.iter().map(normal).collect::<Vec<_>>()))
    }

    /// `Tuple{elements...}`. A `Vararg` of known length is spelled out; an empty element or an
    /// impossible count gives `Union{}`.
    pub fn tuple(elements: &[Ty]) -> Ty {
        if elements.contains(&Self::BOTTOM) {
            return Self::BOTTOM;
        }
        if let Some((last, fixed)) = elements.split_last()
            && let Some((element, count)) = last.as_vararg()
        {
            let length = count.and_then(Ty::as_int);
            if count.is_some_and(|count| !count.is_var()) && length < Some(0) {
                return Self::BOTTOM;
            }
            if element == Self::BOTTOM && count.is_none() {
                return Self::tuple(fixed);
            }
            if let Some(length @ 0..=MAX_TUPLE_LENGTH) = length {
                let mut elements = SmallVec::<[Ty; 16]>::from_slice(fixed);
                elements.resize(fixed.len() + length as usize, element);
                return Self::tuple(&elements);
            }
            if element == Self::ANY && count.is_none() && fixed.is_empty() {
                return Self::TUPLE;
            }
        }
        if elements.iter().all(|element| element.is_simplified()) {
            return intern(Key::Data(TypeName::TUPLE, elements));
        }
        Self::tuple(&elements.iter().map(|element| element.simplified()).collect::<Vec<_>>())
    }

    #[inline]
    fn is_simplified(self) -> bool {
        matches!(self.kind(), TyKind::Data { .. } | TyKind::Var(_) | TyKind::Value(_))
            || self.property(Property::Simplified, || self.simplified() == self)
    }

    /// The form that a parameter takes: without the outer variables that can only mean their upper bounds.
    fn simplified(self) -> Ty {
        match *self.kind() {
            TyKind::Union(members) if !members.iter().all(|member| member.is_simplified()) => {
                Self::union(&members.iter().map(|member| member.simplified()).collect::<Vec<_>>())
            }
            TyKind::Vararg { element: Some(element), count } => Self::vararg(element.simplified(), count),
            TyKind::UnionAll { var, body } => {
                let (bounds, body) = (var.as_var().expect("a UnionAll binds a variable"), body.simplified());
                let uses = Occurrences::of(var, body);
                let is_bound = uses.is_only_covariant() && (!uses.is_shared() || bounds.upper.is_concrete());
                if is_bound || bounds.lower == bounds.upper {
                    body.substitute(&[var], &[bounds.upper]).simplified()
                } else {
                    Self::unionall(var, body)
                }
            }
            _ => self,
        }
    }

    /// `Type{ty}`.
    #[inline]
    pub fn type_of_type(ty: Ty) -> Ty {
        Self(cached_handle(&ty.node().type_of_type, || intern(Key::Data(TypeName::TYPE, &[ty])).0))
    }

    /// A union whose members are already in normal form and order, as in the image. Reads no definition.
    pub fn normalized_union(members: &[Ty]) -> Ty {
        match *members {
            [] => Self::BOTTOM,
            [only] => only,
            _ => intern(Key::Union(members)),
        }
    }

    /// `body where var`; just `body` if `var` does not occur in it. Reads no definition.
    pub fn unionall(var: Ty, body: Ty) -> Ty {
        if let Some((element, count)) = body.as_vararg() {
            return Self::vararg(Self::unionall(var, element), count.filter(|&count| count != var));
        }
        match var.as_var() {
            Some(bounds) if body == var => bounds.upper,
            Some(_) if body.has_var(var) => intern(Key::UnionAll(var, body)),
            _ => body,
        }
    }

    /// As a method's signature has it: `var` is bound even if it does not occur, so the static parameters keep their
    /// numbers.
    pub fn unionall_keeping_unused(var: Ty, body: Ty) -> Ty {
        intern(Key::UnionAll(var, body))
    }

    /// `self where {vars...}`, the first outermost.
    pub fn wrap_in(self, vars: &[Ty]) -> Ty {
        vars.iter().rfold(self, |body, &var| Self::unionall(var, body))
    }

    /// Binds the variables of `outer` in this part of its body. Julia's `rewrap_unionall`.
    pub fn rewrap(self, outer: Ty) -> Ty {
        match *outer.kind() {
            TyKind::UnionAll { var, body } if self.has_free_vars() => Self::unionall(var, self.rewrap(body)),
            _ => self,
        }
    }

    /// A new variable, distinct from every other. It is never freed, so memoize what makes one.
    pub fn var(name: Symbol, lower: Ty, upper: Ty) -> Ty {
        new_var(TypeVar { name, lower, upper })
    }

    /// A stand-in for the variable `self` with other bounds: the same handle for the same arguments, so
    /// that solving a problem again makes no new variable.
    pub(crate) fn variant(self, serial: u32, lower: Ty, upper: Ty) -> Ty {
        let name = self.as_var().expect("only variables have variants").name;
        variant(self, serial, TypeVar { name, lower, upper })
    }

    /// The first variant that is not `is_taken`.
    pub(crate) fn unused_variant(self, lower: Ty, upper: Ty, is_taken: impl Fn(Ty) -> bool) -> Ty {
        let mut serial = 0;
        loop {
            match self.variant(serial, lower, upper) {
                taken if is_taken(taken) => serial += 1,
                unused => return unused,
            }
        }
    }

    /// `Vararg{element}` or `Vararg{element, count}`.
    pub fn vararg(element: Ty, count: Option<Ty>) -> Ty {
        intern(Key::Vararg(Some(element), count))
    }

    /// `Vararg` without parameters.
    pub fn bare_vararg() -> Ty {
        intern(Key::Vararg(None, None))
    }

    /// A value as a parameter; a type stands for itself.
    pub fn from_value(value: &Value) -> Ty {
        if let Value::Type(ty) = *value { ty } else { intern(Key::Value(Const::new(value.clone()))) }
    }

    pub fn from_const(constant: Const) -> Ty {
        constant.as_type().unwrap_or_else(|| intern(Key::Value(constant)))
    }

    pub fn int(value: i64) -> Ty {
        static SMALL: [AtomicU32; 32] = [const { AtomicU32::new(0) }; 32];
        let intern = || Self::from_value(&Value::int(value));
        SMALL.get(value as usize).map_or_else(intern, |cell| Self(cached_handle(cell, || intern().0)))
    }

    pub fn symbol(symbol: Symbol) -> Ty {
        Self::from_value(&Value::Symbol(symbol))
    }

    /// `Array{element, dimensions}`.
    pub fn array(element: Ty, dimensions: i64) -> Ty {
        Self::data(TypeName::ARRAY, &[element, Self::int(dimensions)])
    }

    /// `@NamedTuple{old::old, success::Bool}`, which an atomic replacement gives.
    pub fn replacement(old: Ty) -> Ty {
        let names = Value::tuple(&[crate::sym!("old"), crate::sym!("success")].map(Value::Symbol));
        Self::data(TypeName::NAMED_TUPLE, &[Self::from_value(&names), Self::tuple(&[old, Self::BOOL])])
    }

    /// `Memory{element}`.
    pub fn memory(element: Ty) -> Ty {
        let cpu =
            Value::Bits(Self::data(TypeName::ADDR_SPACE, &[Self::from_value(&Value::Module(crate::Module::CORE))]), 0);
        Self::data(
            TypeName::GENERIC_MEMORY,
            &[Self::symbol(crate::sym!("not_atomic")), element, Self::from_value(&cpu)],
        )
    }
}
