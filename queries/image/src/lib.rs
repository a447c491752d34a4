//! Finding Julia, exporting its image and reading it lazily.
//!
//! An image is what a Julia process holds: modules, bindings, types, methods with their lowered code, constants and
//! docstrings. A script exports it once into the user's cache; this crate maps the file and decodes a record when it
//! is first asked for. Images never change, so nothing here knows of salsa.

mod api;
mod dispatch;

pub use api::*;
pub use dispatch::DispatchKey;
