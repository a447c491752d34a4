//! The salsa inputs, and method lookup.
