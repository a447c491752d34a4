//! What a `DataType` inherits from its definition: its supertype and fields.

use std::sync::OnceLock;

use crate::ty::Property;
use crate::{Symbol, Ty, TyKind, TypeName};

impl Ty {
    /// The supertype of a `DataType`; `Any` for anything else.
    pub fn supertype(self) -> Ty {
        let Some((name, params)) = self.as_data() else { return Self::ANY };
        match name.declared_supertype() {
            Some(declared) if declared.has_free_vars() && !params.is_empty() => {
                cached(&self.derived().supertype, || declared.substitute(name.parameters(), params)).to_owned()
            }
            declared => declared.unwrap_or(Self::ANY),
        }
    }

    /// This `DataType` or the supertype that has `name`.
    #[inline]
    pub fn ancestor(mut self, name: TypeName) -> Option<Ty> {
        if !self.name()?.descends_from(name) {
            return None;
        }
        while self.name()? != name {
            self = self.supertype();
        }
        Some(self)
    }

    /// Julia's `datatype_fieldtypes`: a tuple's last may be a `Vararg`; empty where they are not known.
    pub fn field_types(self) -> &'static [Ty] {
        match self.as_data() {
            None => &[],
            Some((TypeName::TUPLE, elements)) => elements,
            Some((TypeName::NAMED_TUPLE, &[_, types])) => match types.as_tuple() {
                Some(elements) if types.field_count() == Some(self.field_names().len()) => elements,
                _ => &[],
            },
            Some((name, _)) if name.info().field_names.is_empty() => &[],
            Some((name, params)) => match name.declared_field_types() {
                Some(declared) if !params.is_empty() => cached::<Box<_>>(&self.derived().field_types, || {
                    declared.iter().map(|field| field.substitute(name.parameters(), params)).collect()
                }),
                declared => declared.unwrap_or(&[]),
            },
        }
    }

    /// Julia's `datatype_fieldcount`: `None` unless every value of this `DataType` has the same number.
    pub fn field_count(self) -> Option<usize> {
        match self.as_data()? {
            (TypeName::TUPLE, elements) => {
                (!elements.last().is_some_and(|last| last.is_vararg())).then_some(elements.len())
            }
            (TypeName::NAMED_TUPLE, &[names, types]) => match names.type_of().as_tuple() {
                Some(names) => Some(names.len()),
                None => types.as_tuple().and_then(|_| types.field_count()),
            },
            (name, _) => (!name.is_abstract()).then(|| name.info().field_names.len()),
        }
    }

    /// Those of a struct or of a `NamedTuple` whose names are known; a tuple has none.
    #[inline]
    pub fn field_names(self) -> &'static [Symbol] {
        match self.as_data() {
            None | Some((TypeName::TUPLE, _)) => &[],
            Some((TypeName::NAMED_TUPLE, &[names, _])) => cached::<Box<_>>(&self.derived().field_names, || {
                let (count, names) = (names.type_of().as_tuple().map_or(0, <[Ty]>::len), names.to_value());
                (0..count).filter_map(|index| names.immutable_field(index)?.as_symbol()).collect()
            }),
            Some((name, _)) => &name.info().field_names,
        }
    }

    /// Counted from 0.
    #[inline]
    pub fn field_index(self, name: Symbol) -> Option<usize> {
        self.field_names().iter().position(|&field| field == name)
    }

    /// How many leading fields are always defined. Julia's `datatype_min_ninitialized`.
    pub fn min_initialized(self) -> usize {
        match self.as_data() {
            Some((TypeName::TUPLE, elements)) => elements.iter().filter(|element| !element.is_vararg()).count(),
            Some((TypeName::NAMED_TUPLE, &[_, types])) => {
                self.field_count().unwrap_or_else(|| types.as_tuple().map_or(0, |_| types.min_initialized()))
            }
            Some((name, _)) => name.info().field_names.len().saturating_sub(name.info().uninitialized as usize),
            None => 0,
        }
    }

    /// False where no value can have this type, as for a struct with a field of type `Union{}`.
    #[inline]
    pub fn has_concrete_subtype(self) -> bool {
        self.property(Property::HasConcreteSubtype, || self.may_have_values())
    }

    fn may_have_values(self) -> bool {
        match *self.kind() {
            TyKind::Bottom | TyKind::Value(_) => false,
            TyKind::Var(_) | TyKind::Vararg { .. } => true,
            TyKind::Union(members) => members.iter().any(|member| member.has_concrete_subtype()),
            TyKind::UnionAll { body, .. } => body.has_concrete_subtype(),
            TyKind::Data { name: TypeName::TUPLE, params } => params.iter().all(|param| param.has_concrete_subtype()),
            TyKind::Data { name: TypeName::TYPE, params } => {
                params.iter().all(|param| param.is_type() || param.is_var())
            }
            TyKind::Data { .. } => {
                let mut defined = self.field_types().iter().take(self.min_initialized());
                defined.all(|&field| field != Self::BOTTOM && field.as_value().is_none())
            }
        }
    }

    /// Julia's `ismutationfree`: nothing that can be written is reachable from a value of this type.
    #[inline]
    pub fn is_mutation_free(self) -> bool {
        let holds_for =
            |name: TypeName| !name.is_mutable() || name.info().const_fields.len() == name.info().field_names.len();
        let known = |ty: Ty| match ty.name()? {
            TypeName::SYMBOL | TypeName::STRING | TypeName::MODULE | TypeName::TYPE_NAME => Some(true),
            TypeName::TYPE | TypeName::TYPEOF_VARARG => Some(true),
            _ if ty.is_kind() => Some(true),
            TypeName::GENERIC_MEMORY | TypeName::SIMPLE_VECTOR => Some(false),
            name => (name.is_abstract() || !holds_for(name)).then_some(false),
        };
        self.property(Property::MutationFree, || self.holds_throughout(&known, &mut Vec::new()))
    }

    /// Julia's `isidentityfree`: `===` on values of this type compares no address.
    #[inline]
    pub fn is_identity_free(self) -> bool {
        let known = |ty: Ty| match ty.name()? {
            TypeName::SYMBOL | TypeName::STRING | TypeName::SIMPLE_VECTOR | TypeName::MODULE => Some(true),
            name => (name.is_abstract() || name.is_mutable()).then_some(false),
        };
        self.property(Property::IdentityFree, || self.holds_throughout(&known, &mut Vec::new()))
    }

    /// Whether a property holds for every type reachable through fields. `known` decides it without fields.
    fn holds_throughout(self, known: &impl Fn(Ty) -> Option<bool>, enclosing: &mut Vec<TypeName>) -> bool {
        match *self.kind() {
            TyKind::Union(members) => members.iter().all(|member| member.holds_throughout(known, enclosing)),
            TyKind::UnionAll { body, .. } => body.holds_throughout(known, enclosing),
            TyKind::Data { .. } if self.is_bits() => true,
            TyKind::Data { name, .. } => known(self).unwrap_or_else(|| {
                // A type that keeps reappearing is recursive, which Julia counts as failure too.
                if enclosing.iter().filter(|&&outer| outer == name).count() > 3
                    || self.field_count() != Some(self.field_types().len())
                {
                    return false;
                }
                enclosing.push(name);
                let holds = self.field_types().iter().all(|field| field.holds_throughout(known, enclosing));
                enclosing.pop();
                holds
            }),
            _ => false,
        }
    }
}

/// Computes outside the cell's lock, since computing one type's parts can ask for another's, or its own.
#[inline]
fn cached<T>(cell: &'static OnceLock<T>, compute: impl FnOnce() -> T) -> &'static T {
    cell.get().unwrap_or_else(|| {
        let value = compute();
        cell.get_or_init(|| value)
    })
}
