//! The identity of modules and of their bindings. What a module contains is in `world`.

use std::fmt;
use std::sync::LazyLock;

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use crate::{Interner, Symbol};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Module(u32);

#[derive(PartialEq, Eq, Hash)]
struct Path {
    parent: Option<Module>,
    name: Symbol,
    package: Option<u128>,
}

/// A root module that is also inside `Base`: Julia prints `Compiler`, but `Base.Compiler.IRShow`.
const COMPILER_PACKAGE: u128 = 0x807dbc54_b67e_4c79_8afb_eafe4df6f2e1;

static MODULES: LazyLock<Interner<Path>> = LazyLock::new(|| {
    let modules = Interner::new();
    for name in ["Core", "Base", "Main"] {
        modules.intern(Path { parent: None, name: Symbol::new(name), package: None });
    }
    modules
});

static IDENTITIES: LazyLock<RwLock<FxHashMap<Module, ModuleIdentity>>> = LazyLock::new(RwLock::default);

/// The numbers from which Julia derives the hashes of a module and of its types.
#[derive(Clone, Copy)]
pub struct ModuleIdentity {
    pub object_id: u64,
    /// The low half of `Base.module_build_id`.
    pub build_id: u64,
}

impl Module {
    pub const CORE: Self = Self(0);
    pub const BASE: Self = Self(1);
    pub const MAIN: Self = Self(2);

    /// A module without a parent. `package` is its UUID; `Core`, `Base` and `Main` have none.
    pub fn root(name: Symbol, package: Option<u128>) -> Self {
        Self(MODULES.intern(Path { parent: None, name, package }))
    }

    pub fn child(self, name: Symbol) -> Self {
        Self(MODULES.intern(Path { parent: Some(self), name, package: self.package() }))
    }

    pub fn name(self) -> Symbol {
        MODULES.get(self.0).name
    }

    /// `None` for a root, which in Julia is its own parent.
    pub fn parent(self) -> Option<Self> {
        MODULES.get(self.0).parent
    }

    /// The UUID of the package that this module belongs to.
    pub fn package(self) -> Option<u128> {
        MODULES.get(self.0).package
    }

    /// Only the modules of images have one.
    pub fn identity(self) -> Option<ModuleIdentity> {
        IDENTITIES.read().get(&self).copied()
    }

    pub fn set_identity(self, identity: ModuleIdentity) {
        IDENTITIES.write().insert(self, identity);
    }

    /// This module, its parent, and so on up to its root.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |module| module.parent())
    }

    /// Dense, but dependent on the order of interning: for side tables only.
    pub fn index(self) -> u32 {
        self.0
    }
}

/// The full name, such as `Base.Iterators`.
impl fmt::Display for Module {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(parent) = self.parent() {
            let is_in_compiler = parent.parent().is_none() && parent.package() == Some(COMPILER_PACKAGE);
            write!(formatter, "{}{parent}.", if is_in_compiler { "Base." } else { "" })?;
        }
        formatter.write_str(self.name().as_str())
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct GlobalRef {
    pub module: Module,
    pub name: Symbol,
}

impl GlobalRef {
    pub fn new(module: Module, name: Symbol) -> Self {
        Self { module, name }
    }
}

impl fmt::Display for GlobalRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.module, self.name)
    }
}

impl fmt::Debug for GlobalRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
