//! Tests of the whole library, on the real `Base`.

mod dependencies;
mod edits;
mod execution;
mod invalidation;
mod loading;
mod lookup;
mod lowering;
mod optimizer;
mod precompiled;
mod programs;
mod random_edits;
mod sandbox;
mod soundness;
mod watch;
mod check;
mod lattice;
