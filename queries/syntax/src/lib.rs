//! Julia source text to `Expr`, with spans and error recovery.

mod ast;
mod head;

use text_size::TextRange;
use types::Symbol;

pub use ast::{Ast, Kind, Span};
pub use head::Head;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SyntaxError {
    pub range: TextRange,
    pub message: String,
}

/// Parses a whole file to `Expr(:toplevel, …)`, as `Meta.parseall` does.
///
/// A statement with a syntax error becomes `Expr(:error)`, at top level or directly in a `module`, and the
/// others are kept.
pub fn parse_file(_text: &str, _file: Symbol) -> (Ast, Vec<SyntaxError>) {
    todo!()
}

/// Parses exactly one statement, as `Meta.parse` does.
pub fn parse_expression(_text: &str, _file: Symbol) -> Result<Ast, SyntaxError> {
    todo!()
}
