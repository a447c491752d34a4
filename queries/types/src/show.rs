//! Printing as Julia's `show` does from `Main`.

mod aliases;
mod names;
mod printer;
mod values;

use std::fmt;
use std::sync::OnceLock;

use crate::{GlobalRef, Module, Symbol, Ty, Value};
use printer::Printer;

/// What printing needs to know about bindings.
pub trait Names {
    /// The constant that `global` names, as seen in its module (imports and `using` included).
    fn constant(&self, global: GlobalRef) -> Option<Value>;

    /// Whether `name` means the same in `Main` as in `module`. Julia's `isvisible`.
    fn is_visible(&self, module: Module, name: Symbol) -> bool;

    /// The candidates for aliases: the constants that `module` owns and exports or declares public (`names`;
    /// all in `Main`), that are not deprecated and whose value is a type with another name.
    fn type_aliases(&self, module: Module) -> Vec<(Symbol, Ty)>;
}

static DEFAULT_NAMES: OnceLock<&'static (dyn Names + Sync)> = OnceLock::new();

/// Sets the bindings that `Display` goes by; the image calls this when it loads.
pub fn set_default_names(names: &'static (dyn Names + Sync)) {
    _ = DEFAULT_NAMES.set(names);
}

/// Before an image is loaded, `Core` is all there is.
struct CoreOnly;

impl Names for CoreOnly {
    fn constant(&self, _: GlobalRef) -> Option<Value> {
        None
    }

    fn is_visible(&self, module: Module, _: Symbol) -> bool {
        module == Module::CORE
    }

    fn type_aliases(&self, _: Module) -> Vec<(Symbol, Ty)> {
        Vec::new()
    }
}

fn default_names() -> &'static dyn Names {
    DEFAULT_NAMES.get().map_or(&CoreOnly, |&names| names)
}

impl Ty {
    /// The text under the bindings of some world; `Display` knows only those of the image.
    pub fn show(self, names: &dyn Names) -> String {
        Printer::text(names, |printer| printer.ty(self))
    }
}

impl Value {
    /// As Julia shows it, for values that can be type parameters and for strings; otherwise in outline.
    pub fn show(&self, names: &dyn Names) -> String {
        Printer::text(names, |printer| printer.value(self))
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.show(default_names()))
    }
}

impl fmt::Debug for Ty {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.show(default_names()))
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
