//! Julia source text to `Expr`, with spans and error recovery.
//!
//! The result is exactly that of `Meta.parseall`, line number nodes included, because macros see it.

mod ast;
mod chars;
mod head;
mod lexer;
mod number;
mod operator;
mod parser;

use text_size::{TextRange, TextSize};
use types::Symbol;

pub use ast::{Ast, Kind, Span};
pub use chars::{is_identifier, is_identifier_char, is_identifier_start, is_operator_suffix, normalize_identifier};
pub use head::Head;
pub use lexer::KEYWORDS;
pub use operator::{
    is_operator, is_syntactic_operator, is_unary_and_binary_operator, is_unary_operator, operator_precedence,
};
use parser::Parser;

/// How deeply expressions may nest. A chain such as `a - b - c` or `elseif` nests once for each link.
pub const MAX_NESTING: usize = 4096;

/// The longest text that is parsed.
pub const MAX_BYTES: usize = 64 << 20;

/// The most tokens in one text. Trees and their code take far more memory than strings and comments do.
pub const MAX_TOKENS: usize = 2_000_000;

/// After this many errors the rest of a file is skipped.
pub const MAX_ERRORS: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SyntaxError {
    pub range: TextRange,
    pub message: String,
}

/// Parses a whole file to `Expr(:toplevel, …)`, as `Meta.parseall` does.
///
/// A statement with a syntax error becomes `Expr(:error)`, at top level or directly in a `module`, and the
/// others are kept.
pub fn parse_file(text: &str, file: Symbol) -> (Ast, Vec<SyntaxError>) {
    parse_range(text, TextRange::up_to(TextSize::new(text.len().min(MAX_BYTES + 4) as u32)), 1, file)
}

/// [`parse_file`] of `text[range]` alone, which starts on `first_line`, with the positions of the whole text.
pub fn parse_range(text: &str, range: TextRange, first_line: u32, file: Symbol) -> (Ast, Vec<SyntaxError>) {
    Parser::new(text.get(..range.end().into()).unwrap_or(text), range.start().into(), file, first_line)
        .and_then(Parser::file)
        .unwrap_or_else(|error| (Ast::expr(Head::Toplevel, [], Span::NONE), vec![error]))
}

/// Parses exactly one statement, as `Meta.parse` does.
pub fn parse_expression(text: &str, file: Symbol) -> Result<Ast, SyntaxError> {
    Parser::new(text, 0, file, 1)?.sole_statement()
}

/// How much [`parse_next`] reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// As `Meta.parseatom`.
    Atom,
    /// As `Meta.parse`.
    Statement,
}

/// Parses a part of `text` from byte `offset`, which lies on line `line`, and says where it stopped.
/// Gives `nothing` if only space and comments are left.
pub fn parse_next(
    text: &str,
    offset: usize,
    extent: Extent,
    file: Symbol,
    line: u32,
) -> Result<(Ast, usize), SyntaxError> {
    Parser::new(text, offset, file, line)?.next(extent)
}
