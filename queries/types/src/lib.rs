//! Julia's types and values, interned; subtyping, intersection and specificity.

mod intern;
mod symbol;

pub use intern::Interner;
pub use symbol::Symbol;
