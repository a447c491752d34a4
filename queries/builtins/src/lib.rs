//! Julia's builtins and intrinsics on values, where they need no heap and no world.
//!
//! Inference folds constants with these, and the sandbox executes them, so the two cannot disagree.

pub mod bits;
pub mod errors;
mod fields;
mod functions;
pub mod hash;
mod intrinsics;
mod reflection;

use types::Value;

pub use fields::{field, field_count, field_position, field_type, new_svec, size_of_value, svec_items};
pub use functions::{apply_type, eval_builtin};
pub use intrinsics::eval_intrinsic;

/// Why there is no value.
#[derive(Clone, Debug)]
pub enum Failure {
    Threw(Value),
    /// The answer needs a heap or a world, or is beyond us. Says nothing about the program.
    Unsupported(&'static str),
}

pub type Evaluation = Result<Value, Failure>;
