//! Applying a type to parameters, with the checks of `Core.apply_type`.

use crate::Ty;

/// The exception that Julia throws.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ApplyError {
    /// `TypeError(function, context, expected, got)`. `expected` may be a type variable.
    #[error("TypeError: in {function}, in {context}, expected {expected}, got {got}")]
    Type { function: String, context: String, expected: Ty, got: Ty },
    /// `ErrorException(message)`.
    #[error("{0}")]
    Invalid(String),
}

/// `head{params...}`, where `head` is a `UnionAll`, `Tuple`, `Union` or a `Vararg`.
pub fn apply_type(_head: Ty, _params: &[Ty]) -> Result<Ty, ApplyError> {
    todo!()
}
