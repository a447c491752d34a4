//! Why a statement could not be lowered.

use syntax::Span;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// The nearest enclosing expression that was written in a file, if any.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    /// Julia's lowering rejects the code.
    Invalid,
    /// The code holds an `Expr(:error)`, which the parser has reported.
    Syntax,
    UndefinedMacro,
    MacroThrew,
    /// A macro did something that the sandbox does not support, or a limit was exceeded. The code may be right.
    NotAnalysed,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>, span: Span) -> Self {
        Self { kind, message: message.into(), span }
    }

    pub(crate) fn invalid(message: impl Into<String>, span: Span) -> Self {
        Self::new(ErrorKind::Invalid, message, span)
    }

    pub(crate) fn or_at(mut self, span: Span) -> Self {
        self.span = self.span.or(span);
        self
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
