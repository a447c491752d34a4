//! Tests of the whole library, on the real `Base`.

mod edits;
mod invalidation;
mod loading;
mod lookup;
mod programs;
mod random_edits;
mod sandbox;
mod soundness;
