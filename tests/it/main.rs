//! Tests of the whole library, on the real `Base`.

mod check;
mod cli;
mod dependencies;
mod edges;
mod edits;
mod execution;
mod fuzz;
mod hard_input;
mod inference;
mod invalidation;
mod lattice;
mod limits;
mod loading;
mod lookup;
mod lowering;
mod lsp;
mod manual;
mod optimizer;
mod precision;
mod precompiled;
mod programs;
mod random_edits;
mod sandbox;
mod soundness;
mod syntax;
mod watch;
