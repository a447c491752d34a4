//! Tokens, read one at a time from any offset.
//!
//! The lexer has no state. It stops at the opening quote of a string or character, because only the parser
//! knows whether a string is raw and whether `'` is an adjoint.

use crate::chars::{identifier_length, is_identifier_char, is_identifier_start, is_unicode_space};
use crate::number::{self, Notation};
use crate::operator::{Operator, Precedence, Role, starts_dottable};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: Tok,
    pub start: usize,
    pub end: usize,
    /// Whether space, a comment or a line break comes before it.
    pub spaced: bool,
    /// How many line breaks come before it, outside block comments.
    pub line_breaks: u32,
    /// Just after the last of those line breaks.
    pub line_start: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tok {
    EndOfInput,
    /// Never made by the lexer: the parser sees this before a token with `line_breaks`, where they matter.
    LineBreak,
    Identifier,
    Keyword(Keyword),
    /// `in` and `isa`
    WordOperator,
    Where,
    Bool,
    Number(Notation),
    Operator(Operator),
    Open(Bracket),
    Close(Bracket),
    Comma,
    Semicolon,
    At,
    DoubleQuote,
    Backtick,
    Prime,
    Invalid(Flaw),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bracket {
    Round,
    Square,
    Curly,
}

impl Bracket {
    pub fn closer(self) -> &'static str {
        match self {
            Bracket::Round => ")",
            Bracket::Square => "]",
            Bracket::Curly => "}",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    OpenComment,
    DoubleStar,
    UnknownOperator,
    MalformedNumber,
    AmbiguousDot,
    BadFirstCharacter,
    UnknownCharacter,
}

impl Flaw {
    pub fn explain(self, text: &str) -> String {
        match self {
            Flaw::OpenComment => "this `#=` comment is never closed with `=#`".into(),
            Flaw::DoubleStar => "`**` is not an operator: a power is `x^y`, and a splat is `x...`".into(),
            Flaw::UnknownOperator => format!("`{text}` is not an operator"),
            Flaw::MalformedNumber => format!("`{text}` is not a valid number"),
            Flaw::AmbiguousDot => format!("the dot in `{text}` is ambiguous: add a space before it or a `0` after it"),
            Flaw::BadFirstCharacter => format!("a name cannot start with `{text}`"),
            Flaw::UnknownCharacter => format!("unexpected character `{}`", text.escape_debug()),
        }
    }
}

macro_rules! keywords {
    ($($variant:ident $text:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Keyword { $($variant),* }

        /// The reserved words, which cannot be names.
        pub const KEYWORDS: &[&str] = &[$($text),*];

        fn classify_word(word: &str) -> Tok {
            match word {
                $($text => Tok::Keyword(Keyword::$variant),)*
                "true" | "false" => Tok::Bool,
                "in" | "isa" => Tok::WordOperator,
                "where" => Tok::Where,
                _ => Tok::Identifier,
            }
        }
    };
}

keywords! {
    Baremodule "baremodule" Begin "begin" Break "break" Catch "catch" Const "const" Continue "continue" Do "do"
    Else "else" Elseif "elseif" End "end" Export "export" Finally "finally" For "for" Function "function"
    Global "global" If "if" Import "import" Let "let" Local "local" Macro "macro" Module "module" Quote "quote"
    Return "return" Struct "struct" Try "try" Using "using" While "while"
}

impl Tok {
    pub fn ends_block(self) -> bool {
        use Keyword::*;
        matches!(self, Tok::Keyword(End | Else | Elseif | Catch | Finally))
    }

    pub fn is_word(self) -> bool {
        matches!(self, Tok::Identifier | Tok::Keyword(_) | Tok::WordOperator | Tok::Where)
    }

    /// Whether this is the undotted operator with `role`.
    pub fn is(self, role: Role) -> bool {
        matches!(self, Tok::Operator(operator) if operator.is(role))
    }

    pub fn precedence(self) -> Precedence {
        match self {
            Tok::Operator(operator) => operator.precedence,
            Tok::WordOperator => Precedence::Comparison,
            _ => Precedence::NotInfix,
        }
    }
}

/// The first token at or after `offset`.
pub(crate) fn token_at(text: &str, offset: usize) -> Token {
    let bytes = text.as_bytes();
    let (mut start, mut line_breaks, mut line_start) = (offset, 0, offset);
    let (kind, length) = loop {
        let Some(&byte) = bytes.get(start) else { break (Tok::EndOfInput, 0) };
        match byte {
            b' ' | b'\t' | b'\r' | 0x0b | 0x0c => start += 1,
            b'\n' => {
                start += 1;
                line_breaks += 1;
                line_start = start;
            }
            b'#' if bytes.get(start + 1) == Some(&b'=') => match block_comment_length(&bytes[start..]) {
                Some(length) => start += length,
                None => break (Tok::Invalid(Flaw::OpenComment), 2),
            },
            b'#' => start += memchr::memchr(b'\n', &bytes[start..]).unwrap_or(bytes.len() - start),
            0x80.. => match text[start..].chars().next() {
                Some(c) if is_unicode_space(c) => start += c.len_utf8(),
                _ => break scan(&text[start..]),
            },
            _ => break scan(&text[start..]),
        }
    };
    Token { kind, start, end: start + length, spaced: start > offset, line_breaks, line_start }
}

pub(crate) fn block_comment_length(bytes: &[u8]) -> Option<usize> {
    let (mut depth, mut length) = (1, 2);
    while depth > 0 {
        length += memchr::memchr2(b'#', b'=', &bytes[length..])?;
        match bytes[length..] {
            [b'#', b'=', ..] => (depth, length) = (depth + 1, length + 2),
            [b'=', b'#', ..] => (depth, length) = (depth - 1, length + 2),
            _ => length += 1,
        }
    }
    Some(length)
}

#[inline]
fn scan(text: &str) -> (Tok, usize) {
    let single = match text.as_bytes() {
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => return scan_word(text),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => return number::scan(text),
        [b'(', ..] => Tok::Open(Bracket::Round),
        [b')', ..] => Tok::Close(Bracket::Round),
        [b'[', ..] => Tok::Open(Bracket::Square),
        [b']', ..] => Tok::Close(Bracket::Square),
        [b'{', ..] => Tok::Open(Bracket::Curly),
        [b'}', ..] => Tok::Close(Bracket::Curly),
        [b',', ..] => Tok::Comma,
        [b';', ..] => Tok::Semicolon,
        [b'@', ..] => Tok::At,
        [b'"', ..] => Tok::DoubleQuote,
        [b'`', ..] => Tok::Backtick,
        [b'\'', ..] => Tok::Prime,
        _ => return scan_symbolic(text),
    };
    (single, 1)
}

fn scan_word(text: &str) -> (Tok, usize) {
    let length = identifier_length(text);
    (classify_word(&text[..length]), length)
}

fn scan_symbolic(text: &str) -> (Tok, usize) {
    let Some((operator, length)) = Operator::scan(text) else {
        return match text.chars().next().unwrap_or_default() {
            c if is_identifier_start(c) => scan_word(text),
            c if is_identifier_char(c) => (Tok::Invalid(Flaw::BadFirstCharacter), c.len_utf8()),
            c => (Tok::Invalid(Flaw::UnknownCharacter), c.len_utf8()),
        };
    };
    let (spelling, rest) = text.split_at(length);
    let glued = |flaw| (Tok::Invalid(flaw), length + rest.chars().next().map_or(0, char::len_utf8));
    match spelling {
        "*" | ".*" if rest.starts_with('*') => glued(Flaw::DoubleStar),
        "-" | ".-" | "<--" | ".<--" if rest.starts_with('-') => glued(Flaw::UnknownOperator),
        ".." if starts_dottable(rest) => glued(Flaw::UnknownOperator),
        _ => (Tok::Operator(operator), length),
    }
}
