//! Finding Julia, exporting its image and reading it lazily.
//!
//! An image is what a Julia process holds: modules, bindings, types, methods with their lowered code, constants and
//! docstrings. The script in `exporter/` writes it once into the user's cache (`acquire`); `read` maps the file and
//! decodes a record when it is first asked for. Images never change, so nothing here knows of salsa.

mod acquire;
mod dispatch;
mod error;
mod format;
mod read;

pub use acquire::{Cache, CacheEntry, Options, Progress, environment};
pub use dispatch::DispatchKey;
pub use error::Error;
pub use read::{
    Backedge, Binding, BindingKind, BindingOrigin, Docstring, Image, ModuleInfo, PackageId, Precompiled,
    PrecompiledInstance,
};
