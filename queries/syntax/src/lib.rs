//! Julia source text to Expr, with spans and error recovery.
