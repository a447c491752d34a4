//! Printing as Julia's `show` does from `Main`.

use std::fmt;
use std::sync::OnceLock;

use crate::{GlobalRef, Module, Symbol, Ty, Value};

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

impl Ty {
    /// The text under the bindings of some world; `Display` knows only those of the image.
    pub fn show(self, _names: &dyn Names) -> String {
        self.to_string()
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}", self.kind())
    }
}

impl fmt::Debug for Ty {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "::{}", self.type_of())
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
