//! The inference lattice, widening, and the rules for builtins.
