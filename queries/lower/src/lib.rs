//! Hygiene, desugaring, scopes and closures.
