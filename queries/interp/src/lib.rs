//! The sandbox: it runs macros, generators, top-level code, constant calls and whole programs.
//!
//! Nothing here reaches C, the network, other processes or a real address, and nothing here writes to the database:
//! a [`Machine`] stops with a [`Request`] whenever the code wants to define something.

mod foreign;
mod heap;
mod machine;
pub mod macros;
mod outcome;
mod type_definition;

use ir::{Body, Instance};
use triomphe::Arc;
use types::{Const, Ty, Value};

pub use heap::{Accesses, Cell, Heap, Stream};
pub use machine::{Machine, Observation, TraceEntry, is_answered_by_sandbox};
pub use macros::{generated_body, generated_code};
pub use outcome::{Budget, Limits, Outcome, Request, Step, Stop};
pub use type_definition::function_type;

/// The calls that go up to inference.
#[salsa::db]
pub trait Db: world::Db {
    /// Julia's `Core.Compiler.return_type` for a call signature.
    fn return_type(&self, signature: Ty) -> Ty;

    /// The instance's optimized code, with the same argument slots. Without it the lowered code runs.
    fn optimized_body(&self, instance: Instance) -> Option<Arc<Body>>;

    /// The same while inference is waiting for the result, where it is safe to ask for.
    fn body_for_folding(&self, instance: Instance) -> Option<Arc<Body>>;
}

/// Runs exactly `instance` on `arguments`, the function first, in a heap of its own. A call that `is_hot` is one of
/// so many that it pays to optimize its code first.
pub fn concrete_eval(db: &dyn Db, instance: Instance, arguments: &[Const], is_hot: bool) -> Outcome {
    let mut heap = Heap::new();
    let arguments = arguments.iter().map(|argument| argument.value().clone());
    let result = Machine::fold(instance, arguments, is_hot).finish(db, &mut heap)?;
    if heap.may_point_into(&result) { Err(Stop::unsupported("a constant that holds an address")) } else { Ok(result) }
}

/// Calls `arguments[0]` with the rest. A definition is [`Stop::Unsupported`].
pub fn call(db: &dyn Db, heap: &mut Heap, arguments: impl IntoIterator<Item = Value>, limits: Limits) -> Outcome {
    Machine::call(arguments, limits).finish(db, heap)
}
