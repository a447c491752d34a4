//! Positions of lowered code, kept apart so that moving code changes no body.

use text_size::TextRange;
use triomphe::Arc;
use types::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: Symbol,
    /// From 1; 0 where unknown.
    pub line: u32,
    /// Byte offsets into `file`. Code from an image, or made by a macro, has none.
    pub range: Option<TextRange>,
}

/// Tables aligned with those of a [`crate::Body`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceMap {
    /// The whole definition.
    pub definition: Location,
    pub stmts: Vec<Location>,
    /// Where each operand was written, if it was. Empty for code from an image.
    pub operands: Vec<Option<TextRange>>,
    /// One for each of `Body::methods`.
    pub methods: Vec<Arc<SourceMap>>,
}
