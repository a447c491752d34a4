//! The definition of a family of types: Julia's `Core.TypeName`.
//!
//! A definition can mention its own type, so it is declared first and its parts come later: lazily from
//! a [`Definitions`] (the image), or through the `set_` methods (the sandbox). Each part is set once.

use std::fmt;
use std::num::NonZeroU32;
use std::sync::{Once, OnceLock};

use crate::slots::Slots;
use crate::well_known::{FAMILIES, PLAIN};
use crate::{Builtin, Module, Symbol, Ty};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeName(NonZeroU32);

/// The parts of a definition that mention no type.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TypeInfo {
    pub is_mutable: bool,
    /// The size in bits, for a primitive type.
    pub primitive_bits: Option<u32>,
    pub field_names: Box<[Symbol]>,
    /// Indices from 0.
    pub const_fields: Box<[u32]>,
    pub atomic_fields: Box<[u32]>,
    /// How many trailing fields a constructor may leave undefined.
    pub uninitialized: u32,
    /// 0 where it is not set.
    pub max_methods: u8,
    pub constprop_heuristic: u8,
    /// For the type of a function, the function's name.
    pub singleton_name: Option<Symbol>,
    /// Julia's `TypeName.hash`, for a name from an image.
    pub hash: Option<u64>,
}

/// Supplies the parts of definitions on first use. It may be asked twice, and is never called under a lock.
pub trait Definitions: Sync {
    fn info(&self, key: u32) -> TypeInfo;
    /// The type variables, which must be the same handles each time.
    fn parameters(&self, key: u32) -> Vec<Ty>;
    /// In terms of the parameters.
    fn supertype(&self, key: u32) -> Ty;
    /// In terms of the parameters.
    fn field_types(&self, key: u32) -> Vec<Ty>;
}

struct Definition {
    module: Module,
    name: Symbol,
    is_abstract: bool,
    source: OnceLock<(&'static dyn Definitions, u32)>,
    info: OnceLock<TypeInfo>,
    parameters: OnceLock<Box<[Ty]>>,
    supertype: OnceLock<Ty>,
    field_types: OnceLock<Box<[Ty]>>,
    wrapper: OnceLock<Ty>,
    ancestors: OnceLock<Box<[TypeName]>>,
}

static DEFINITIONS: Slots<Definition, { 1 << 21 }> = Slots::new();

fn push(module: Module, name: Symbol, is_abstract: bool) -> TypeName {
    let index = DEFINITIONS.push(|_| Definition {
        module,
        name,
        is_abstract,
        source: OnceLock::new(),
        info: OnceLock::new(),
        parameters: OnceLock::new(),
        supertype: OnceLock::new(),
        field_types: OnceLock::new(),
        wrapper: OnceLock::new(),
        ancestors: OnceLock::new(),
    });
    TypeName::reserved(index as usize - 1)
}

#[cold]
fn reserve_well_known() {
    static RESERVED: Once = Once::new();
    RESERVED.call_once(|| {
        for &(name, is_abstract) in PLAIN.iter().chain(FAMILIES) {
            push(Module::CORE, Symbol::new(name), is_abstract);
        }
        for builtin in Builtin::ALL {
            push(Module::CORE, Symbol::new(&format!("#{}", builtin.name())), false);
        }
    });
}

impl TypeName {
    /// A new name, distinct from every other.
    pub fn declare(module: Module, name: Symbol, is_abstract: bool) -> Self {
        reserve_well_known();
        push(module, name, is_abstract)
    }

    /// The reserved names, all in `Core`. The image calls [`Self::define_lazily`] on each when it loads.
    pub fn well_known() -> impl Iterator<Item = Self> {
        (0..PLAIN.len() + FAMILIES.len() + Builtin::ALL.len()).map(Self::reserved)
    }

    pub fn define_lazily(self, source: &'static dyn Definitions, key: u32) {
        _ = self.definition().source.set((source, key));
    }

    /// The first step of a definition in the sandbox. `parameters` are type variables.
    pub fn set_header(self, info: TypeInfo, parameters: &[Ty]) {
        _ = self.definition().info.set(info);
        _ = self.definition().parameters.set(parameters.into());
    }

    /// False if it was set before.
    pub fn set_supertype(self, supertype: Ty) -> bool {
        self.definition().supertype.set(supertype).is_ok()
    }

    /// False if they were set before.
    pub fn set_field_types(self, field_types: &[Ty]) -> bool {
        self.definition().field_types.set(field_types.into()).is_ok()
    }

    pub fn module(self) -> Module {
        self.definition().module
    }

    pub fn name(self) -> Symbol {
        self.definition().name
    }

    #[inline]
    pub fn is_abstract(self) -> bool {
        self.definition().is_abstract
    }

    #[inline]
    pub fn is_mutable(self) -> bool {
        self.info().is_mutable
    }

    #[inline]
    pub fn info(self) -> &'static TypeInfo {
        static UNDEFINED: OnceLock<TypeInfo> = OnceLock::new();
        let info = self.part(&self.definition().info, |source, key| source.info(key));
        info.unwrap_or_else(|| UNDEFINED.get_or_init(TypeInfo::default))
    }

    /// The variables in [`Self::declared_supertype`] and [`Self::declared_field_types`]. They need not be
    /// the variables of [`Self::wrapper`], since `UnionAll`s are interned up to renaming.
    #[inline]
    pub fn parameters(self) -> &'static [Ty] {
        match self {
            Self::TYPE => &[Ty::TYPE_PARAMETER],
            Self::TUPLE => &[],
            _ => self
                .part(&self.definition().parameters, |source, key| source.parameters(key).into())
                .map_or(&[], |parameters| parameters),
        }
    }

    /// `None` until it is set.
    pub fn declared_supertype(self) -> Option<Ty> {
        match self {
            Self::ANY | Self::TUPLE | Self::TYPE => Some(Ty::ANY),
            _ => self.part(&self.definition().supertype, |source, key| source.supertype(key)).copied(),
        }
    }

    /// `None` until they are set.
    pub fn declared_field_types(self) -> Option<&'static [Ty]> {
        self.part(&self.definition().field_types, |source, key| source.field_types(key).into()).map(|types| &**types)
    }

    /// The type that the name stands for in source: `Array{T, N} where {T, N}` for `Array`.
    pub fn wrapper(self) -> Ty {
        if self == Self::TUPLE {
            return Ty::TUPLE;
        }
        let wrapper = &self.definition().wrapper;
        wrapper.get().copied().unwrap_or_else(|| {
            let ty = Ty::data(self, self.parameters()).wrap_in(self.parameters());
            *wrapper.get_or_init(|| ty)
        })
    }

    /// The names from `Any` down to this one; empty while a supertype is not yet set.
    #[inline]
    pub fn ancestors(self) -> &'static [Self] {
        match self.definition().ancestors.get() {
            Some(ancestors) => ancestors,
            None => self.find_ancestors().unwrap_or(&[]),
        }
    }

    #[cold]
    fn find_ancestors(self) -> Option<&'static [Self]> {
        let mut ancestors = vec![self];
        while let Some(&last) = ancestors.last().filter(|&&last| last != Self::ANY) {
            ancestors.push(last.declared_supertype()?.name().filter(|name| !ancestors.contains(name))?);
        }
        ancestors.reverse();
        Some(self.definition().ancestors.get_or_init(|| ancestors.into()))
    }

    /// Whether `ancestor` is this name or that of one of its supertypes.
    #[inline]
    pub fn descends_from(self, ancestor: Self) -> bool {
        self == ancestor
            || ancestor == Self::ANY
            || ancestor.is_abstract()
                && self.ancestors().get(ancestor.ancestors().len().wrapping_sub(1)) == Some(&ancestor)
    }

    /// Dense, but dependent on the order of loading: for side tables only.
    pub fn index(self) -> u32 {
        self.0.get()
    }

    pub(crate) const fn reserved(position: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(position as u32))
    }

    #[inline]
    fn definition(self) -> &'static Definition {
        DEFINITIONS.get(self.0.get()).unwrap_or_else(|| {
            reserve_well_known();
            DEFINITIONS.get(self.0.get()).expect("a handle has a definition")
        })
    }

    #[inline]
    fn part<T>(self, cell: &'static OnceLock<T>, load: impl FnOnce(&dyn Definitions, u32) -> T) -> Option<&'static T> {
        cell.get().or_else(|| self.load_part(cell, load))
    }

    #[cold]
    fn load_part<T>(
        self,
        cell: &'static OnceLock<T>,
        load: impl FnOnce(&dyn Definitions, u32) -> T,
    ) -> Option<&'static T> {
        let Some(&(source, key)) = self.definition().source.get() else {
            crate::memo::note_incomplete_definition();
            return None;
        };
        let part = load(source, key);
        Some(cell.get_or_init(|| part))
    }
}

impl fmt::Debug for TypeName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.module(), self.name())
    }
}
