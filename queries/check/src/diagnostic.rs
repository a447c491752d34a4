//! A finished diagnostic, with positions and words.

use ir::Location;

use crate::{Code, Severity};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    /// The user's own line, even where the exception is thrown further down.
    pub location: Location,
    /// Further explanation, such as the closest methods. A note may have several lines.
    pub notes: Vec<String>,
    /// The calls that lead to the exception, outermost first.
    pub trace: Vec<Step>,
    pub fix: Option<Fix>,
}

/// A call on the way to an exception.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// Where the call is made.
    pub location: Location,
    /// Such as `shout(::Int64)`.
    pub call: String,
}

/// A name, somewhere in the diagnostic's range, that is probably a misspelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fix {
    pub wrong: &'static str,
    pub right: &'static str,
}

impl Diagnostic {
    /// The message, and under it the notes.
    pub fn full_text(&self) -> String {
        std::iter::once(&self.message).chain(&self.notes).map(String::as_str).collect::<Vec<_>>().join("\n")
    }

    pub(crate) fn new(code: Code, severity: Severity, message: String, location: Location) -> Self {
        Self { code, severity, message, location, notes: Vec::new(), trace: Vec::new(), fix: None }
    }
}
