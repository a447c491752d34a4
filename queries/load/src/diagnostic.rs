//! What went wrong while loading.

use ir::Location;
use types::Ty;

#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{message}")]
pub struct Diagnostic {
    pub problem: Problem,
    pub message: String,
    pub location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Problem {
    Syntax,
    Lowering,
    UndefinedMacro,
    /// A macro threw, or a file, package or import could not be loaded.
    Load,
    /// Top-level code threw an exception of this type.
    Threw(Ty),
    /// The sandbox could not evaluate the code, which may well be right.
    NotAnalysed,
}
