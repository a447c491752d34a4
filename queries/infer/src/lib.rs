//! Abstract interpretation as salsa queries.
//!
//! A [`frame`] walks one body to a fixpoint and hands each statement to the [`Evaluator`], which knows what
//! operations mean whatever code they are in. A result depends on its key alone, never on who asked.

mod constant_call;
mod containment;
mod evaluator;
mod frame;
mod keys;
mod optimize;
mod queries;
mod roots;

pub use containment::{containing_failures, panic_message};
pub use evaluator::{Evaluation, Evaluator, Site, root_instance};
pub use frame::constant_arguments;
pub use keys::Keys;
pub use optimize::{Compiled, body_for_folding, compile, compile_one, executable_body, optimized_ir};
pub use queries::{executed_query, infer, summary};
pub use roots::{infer_effects, infer_return_type, infer_thunk, return_type};

#[salsa::db]
pub trait Db: interp::Db {
    fn keys(&self) -> &Keys;
}

/// The stack for a thread that infers: it recurses as deep as the call graph. Only the pages that are touched cost memory.
pub const STACK_BYTES: usize = 256 << 20;
