//! The kinds of diagnostic, each declared once.

use std::fmt;

/// Ordered from the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// Throws whenever it is reached.
    Error,
    /// Throws for some member of an inferred union, or on some path.
    Warning,
    /// About the analysis, not the program.
    Info,
    /// Correct, but slow.
    Hint,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Info => "info",
            Self::Hint => "hint",
        }
    }
}

macro_rules! codes {
    ($($variant:ident = $name:literal, $summary:literal;)*) => {
        /// What a diagnostic is about. `docs/diagnostics.md` has an example of each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code { $(#[doc = $summary] $variant,)* }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn summary(self) -> &'static str {
                match self { $(Self::$variant => $summary,)* }
            }
        }
    };
}

codes! {
    Syntax = "syntax", "The text is not valid Julia.";
    Lowering = "lowering", "The syntax is valid, but not in this place.";
    LoadError = "load-error", "A macro, an import or a top-level statement fails.";
    NoMethod = "no-method", "No method matches a call.";
    Ambiguous = "ambiguous", "Several methods match a call, and none is the most specific.";
    BadKeyword = "bad-keyword", "A keyword argument is not accepted, or a required one is missing.";
    UndefinedName = "undefined-name", "A variable is read but not defined.";
    NoField = "no-field", "A type has no field of this name.";
    ImmutableField = "immutable-field", "A field that cannot change is assigned.";
    NonBoolean = "non-boolean", "A condition is not a `Bool`.";
    Bounds = "bounds", "An index is past the end of a value of known length.";
    TypeAssert = "type-assert", "A value does not have the type that is required of it.";
    NotAnalysed = "not-analysed", "Julienne could not analyse this code, which may well be right.";
    UnknownCode = "unknown-code", "A suppression comment names a code that does not exist.";
    DynamicDispatch = "dynamic-dispatch", "A call's method is chosen at run time.";
    BoxedCapture = "boxed-capture", "A captured variable is kept in a `Core.Box`, so its type is unknown.";
    UntypedGlobal = "untyped-global", "A function reads a global that is neither `const` nor typed.";
}

impl Code {
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|code| code.name() == name)
    }

    /// Hints are reported only on request.
    pub fn is_hint(self) -> bool {
        matches!(self, Self::DynamicDispatch | Self::BoxedCapture | Self::UntypedGlobal)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
