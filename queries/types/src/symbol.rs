//! Julia's `Symbol`.

use std::fmt;

use crate::{Interner, Position};

static NAMES: Interner<Box<str>> = Interner::new();

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol(Position);

impl Symbol {
    pub fn new(name: &str) -> Self {
        Self(Position::new(NAMES.intern_borrowed(name)))
    }

    #[inline]
    pub fn as_str(self) -> &'static str {
        NAMES.get(self.0.index())
    }
}

/// The symbol for a string literal, interned once for each use in the source.
#[macro_export]
macro_rules! sym {
    ($name:literal) => {{
        static SYMBOL: ::std::sync::OnceLock<$crate::Symbol> = ::std::sync::OnceLock::new();
        *SYMBOL.get_or_init(|| $crate::Symbol::new($name))
    }};
}

impl fmt::Display for Symbol {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, ":{self}")
    }
}
