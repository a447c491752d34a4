//! Why a question has no answer.

/// What [`crate::Session`] reports.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Julia was not found, or its image could not be made.
    #[error(transparent)]
    Image(#[from] image::Error),
    /// The source could not be read. Faults inside it are diagnostics, not errors.
    #[error(transparent)]
    Load(#[from] load::Error),
    /// A call is malformed, or names something that does not exist.
    #[error("{0}")]
    Call(String),
}
