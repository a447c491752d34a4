//! Positions of lowered code, kept apart so that moving code changes no body.

use text_size::TextRange;
use triomphe::Arc;
use types::Symbol;

use crate::{Global, SlotId, StmtId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: Symbol,
    /// From 1; 0 where unknown.
    pub line: u32,
    /// Byte offsets into `file`. Code from an image has none; code that a macro made has that of the macro call.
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
    /// Every variable and global as written, without those of inner functions. Empty for code from an image.
    pub occurrences: Vec<Occurrence>,
}

/// A name in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Occurrence {
    pub range: TextRange,
    pub name: Symbol,
    pub referent: Referent,
    pub is_write: bool,
    pub value: ValueSite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Referent {
    /// A variable or static parameter, known by where it is introduced. Closures that capture it give the same range.
    Local {
        declaration: TextRange,
        /// Julia keeps it in a `Core.Box`, whether or not we do.
        is_boxed_by_julia: bool,
    },
    Global(Global),
}

/// Where inference has the type of an occurrence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueSite {
    /// An index into `Body::operands`.
    Operand(u32),
    /// The statement's result.
    Stmt(StmtId),
    Argument(SlotId),
    /// A declaration, which has no value.
    None,
}
