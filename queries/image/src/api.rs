#![allow(unused_variables)]
use std::path::{Path, PathBuf};

use ir::{Body, ImageMethod, Location, Method, MethodDef, MethodTable, SourceMap};
use triomphe::Arc;
use types::{Const, GlobalRef, Module, Symbol, Ty, Value};

use crate::DispatchKey;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The `julia` program. Without it: `JULIENNE_JULIA`, the PATH, then a private installation.
    pub julia: Option<PathBuf>,
    /// Forbids installing Julia.
    pub offline: bool,
    /// Without it: `JULIENNE_CACHE`, then the user's cache folder.
    pub cache: Option<PathBuf>,
    pub progress: Progress,
}

/// Where the progress of an installation or export is shown.
#[derive(Clone, Copy, Debug, Default)]
pub enum Progress {
    /// A bar on a terminal, otherwise one line on stderr.
    #[default]
    Stderr,
    Hidden,
    /// Called with the task and the percentage done, last with 100.
    Callback(fn(&str, u32)),
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    NoJulia(String),
}

/// The system image, or that of one package or extension.
pub struct Image {}

/// A package or extension, as Julia's `PkgId`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PackageId {
    pub name: Symbol,
    pub uuid: u128,
}

/// What a name means in a module. Imports are already followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    /// Where it is defined; the name itself unless it is imported.
    pub owner: GlobalRef,
    pub kind: BindingKind,
    pub origin: BindingOrigin,
    pub is_exported: bool,
    /// Exported names are public too.
    pub is_public: bool,
    pub is_deprecated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingKind {
    Constant(Const),
    /// A variable with its declared type; [`Image::global_value`] has what it held.
    Global(Ty),
    /// Declared, exported or mentioned, but without a definition.
    Undefined,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingOrigin {
    Own,
    /// Through `using M`.
    Implicit,
    /// Through `using M: x`.
    Using,
    /// Through `import`, which also allows adding methods.
    Import,
}

#[derive(Clone, Debug)]
pub struct ModuleInfo {
    pub module: Module,
    /// The modules whose exports it sees.
    pub usings: Vec<Module>,
    pub location: Location,
    /// From `Base.Experimental.@max_methods`, inherited from the parent.
    pub max_methods: Option<u8>,
    /// Cleared by `@compiler_options infer=false`.
    pub is_inferred: bool,
    /// Whether lowering takes `Base`'s functions from this module.
    pub is_top: bool,
    /// Julia's `objectid`.
    pub object_id: u64,
}

#[derive(Clone, Debug)]
pub struct Docstring {
    /// The argument types that it was written for, without the function; `Union{}` for the name as a whole.
    pub signature: Ty,
    pub text: String,
}

impl Image {
    /// The system image, exported first if the cache lacks it. A process has one: later calls return the first.
    pub fn load(options: &Options) -> Result<&'static Image, Error> {
        todo!()
    }

    /// The system image, after [`Image::load`] has succeeded.
    pub fn system() -> &'static Image {
        todo!()
    }

    /// The image that holds a method.
    pub fn of(method: ImageMethod) -> &'static Image {
        todo!()
    }

    /// The images that `using` all of `packages` loads besides the system image, dependencies first, with the
    /// extensions that they trigger. Without a project only stdlibs are found.
    pub fn load_packages(project: Option<&Path>, packages: &[PackageId]) -> Result<Vec<&'static Image>, Error> {
        todo!()
    }

    /// The folder with Julia's `base`, `stdlib` and `test`.
    pub fn julia_sources() -> &'static Path {
        todo!()
    }

    /// The `julia` that exported the system image.
    pub fn julia_program() -> &'static Path {
        todo!()
    }

    /// The top-level modules that are packages.
    pub fn packages(&'static self) -> impl Iterator<Item = (PackageId, Module)> {
        std::iter::empty()
    }

    pub fn modules(&'static self) -> &'static [ModuleInfo] {
        todo!()
    }

    /// `None` if the module is not in this image.
    pub fn module(&'static self, module: Module) -> Option<&'static ModuleInfo> {
        todo!()
    }

    /// One hash probe. Every global that a body of this image mentions is here, resolved; for any other name that is
    /// absent, search [`ModuleInfo::usings`].
    pub fn binding(&'static self, name: GlobalRef) -> Option<Binding> {
        todo!()
    }

    /// The names that a module has a [`Binding`] for.
    pub fn names(&'static self, module: Module) -> impl Iterator<Item = Symbol> {
        std::iter::empty()
    }

    /// What a non-constant global held at the export. Ask for its owner.
    pub fn global_value(&'static self, name: GlobalRef) -> Option<Value> {
        todo!()
    }

    pub fn docstrings(&'static self, name: GlobalRef) -> Vec<Docstring> {
        todo!()
    }

    /// Visits, in a fixed order, the methods of `table` whose [`DispatchKey`] may intersect `key`. Only those are
    /// decoded. Any signature will do, with an abstract function too. There is no fallback to the global table.
    pub fn candidates(&'static self, table: MethodTable, key: &DispatchKey, visit: impl FnMut(Method)) {
        todo!()
    }

    /// Every method of every table.
    pub fn methods(&'static self) -> impl Iterator<Item = Method> {
        std::iter::empty()
    }

    /// Decoded once. `index` is [`ImageMethod::index`].
    pub fn method_def(&'static self, index: u32) -> &'static MethodDef {
        todo!()
    }

    /// Decoded once. Builtins and methods with only a generator have none.
    pub fn method_body(&'static self, index: u32) -> Option<&'static Arc<Body>> {
        todo!()
    }

    /// The file is named as Julia names it (`array.jl` for Base); see [`Image::source_path`].
    pub fn method_location(&'static self, index: u32) -> Location {
        todo!()
    }

    pub fn method_source(&'static self, index: u32) -> SourceMap {
        todo!()
    }

    /// Where a file named in a [`Location`] is on this machine.
    pub fn source_path(file: Symbol) -> PathBuf {
        todo!()
    }

    /// Whether Julia found the method more specific than every method of this image that it intersects (82% are).
    /// If it covers a call, no other method of this image matters.
    pub fn is_most_specific(&'static self, index: u32) -> bool {
        todo!()
    }

    /// Whether Julia recorded that the first of two intersecting methods is more specific. `None` where it kept no
    /// record; `Some(false)` both ways for ambiguous ones.
    pub fn is_more_specific(&'static self, first: u32, second: u32) -> Option<bool> {
        todo!()
    }
}
