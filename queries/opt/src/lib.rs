//! SSA construction and the optimization passes.
//!
//! One pass copies code into a reusable [`graph::Graph`], inlining, folding and forwarding as it goes. Only a graph
//! that still has variables, joins or mutable objects needs more before it is compacted into a [`Function`].
//!
//! This crate knows nothing of salsa or of the world: it reads how calls resolved from their [`CallInfo`], and asks
//! [`Callees`] for their code.

mod build;
pub mod cost;
mod effects;
mod executable;
mod finish;
mod fold;
mod graph;
mod lift;
mod liveness;
mod objects;
mod promote;
mod simplify;

use std::cell::RefCell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use ir::ssa::{BlockId, Function, InstId};
use ir::{CallInfo, Effects, Fact, Inference, Instance, Method, MethodDef, Target};
use triomphe::Arc;

pub use build::{holds_untyped_cell, is_selector_cell};
pub use cost::is_worth_inlining;
pub use effects::{can_refine_effects, refine_effects};
pub use executable::executable_body;

/// Removing one object can free those stored in it, which the next round removes.
const MAX_OBJECT_ROUNDS: usize = 8;

/// Where the optimizer gets what it inlines.
pub trait Callees {
    fn def(&self, method: Method) -> MethodDef;

    /// Whether the function being optimized may grow for [`Motive::Exposure`].
    fn is_thorough(&self) -> bool;

    /// The code of an instance as `target` inferred it, if the motive is good enough for inlining it.
    fn inlinee(&mut self, instance: Instance, target: &Target, motive: Motive) -> Option<Inlinee>;

    /// The code of an instance that inlined code invokes, for [`Motive::Exposure`].
    fn invoked(&mut self, instance: Instance) -> Option<Inlinee>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motive {
    /// The cost model decides.
    Ordinary,
    /// The call receives a local object that inlining may let SROA remove.
    Exposure,
    /// `@inline` at the call site.
    Request,
}

pub struct Inlinee {
    pub function: Arc<Function>,
    /// What interpreting the function with this call's arguments found.
    pub refinement: Option<Arc<Refinement>>,
}

/// What interpreting a function found beyond what its instructions say.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refinement {
    /// A fact and effects for each instruction. One that never completes has `Union{}`.
    pub insts: Box<[(Fact, Effects)]>,
    /// The calls that were resolved again, in ascending order.
    pub calls: Vec<(InstId, CallInfo)>,
    /// What blocks return, in ascending order. Tests on the way may have narrowed it.
    pub returns: Vec<(BlockId, Fact)>,
}

/// Gives nothing where there is no code, or code that only makes sense at top level.
pub fn optimize(inference: &Inference, callees: &mut dyn Callees) -> Option<Function> {
    Workspace::with(|workspace| {
        build::from_lowered(&mut workspace.graph, &mut workspace.builder, inference, callees)?;
        Some(workspace.run_passes())
    })
}

/// Inlines and folds what `refinement` has resolved.
pub fn reoptimize(function: &Function, refinement: &Refinement, callees: &mut dyn Callees) -> Function {
    Workspace::with(|workspace| {
        build::from_refined(&mut workspace.graph, &mut workspace.builder, function, refinement, callees);
        workspace.run_passes()
    })
}

/// The graph and every pass's buffers, kept between functions so that most allocate only their result.
#[derive(Default)]
struct Workspace {
    graph: graph::Graph,
    builder: build::Buffers,
    liveness: liveness::Liveness,
    promoter: promote::Promoter,
    lifter: lift::Lifter,
    finisher: finish::Finisher,
}

impl Workspace {
    /// Asking for a callee may optimize it, so a thread needs as many workspaces as its calls nest.
    fn with<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        thread_local! {
            #[expect(clippy::vec_box, reason = "a workspace is large, and moves in and out for every function")]
            static IDLE: RefCell<Vec<Box<Workspace>>> = const { RefCell::new(Vec::new()) };
        }
        let mut workspace = IDLE.with_borrow_mut(Vec::pop).unwrap_or_default();
        let result = work(&mut workspace);
        IDLE.with_borrow_mut(|idle| idle.push(workspace));
        result
    }

    fn run_passes(&mut self) -> Function {
        self.graph.analyse_flow();
        self.settle();
        for _ in 0..MAX_OBJECT_ROUNDS {
            if !objects::replace_by_variables(&mut self.graph, &mut self.liveness) {
                break;
            }
            self.settle();
        }
        self.finisher.finish(&mut self.graph, &mut self.liveness)
    }

    fn settle(&mut self) {
        let has_promoted = self.promoter.promote(&mut self.graph);
        self.check("promotion");
        // Code in which no values meet was folded completely as it was copied.
        if has_promoted || self.graph.has_phis {
            simplify::simplify(&mut self.graph, &mut self.lifter);
            self.check("simplification");
        }
    }

    fn check(&mut self, pass: &str) {
        if is_verifying() {
            check(&self.finisher.snapshot(&self.graph, &mut self.liveness), pass);
        }
    }
}

fn check(function: &Function, pass: &str) {
    if let Err(violation) = ir::ssa::verify(function) {
        let lines = function.lines(&|position| format!("_{}", position + 1));
        let code: Vec<_> = lines.into_iter().map(|line| line.text).collect();
        panic!("after {pass}: {violation}\n{}", code.join("\n"));
    }
}

static IS_VERIFYING: LazyLock<AtomicBool> = LazyLock::new(|| std::env::var_os("JULIENNE_VERIFY").is_some().into());

/// From now on the verifier runs after every pass, and a violation panics. Setting `JULIENNE_VERIFY` does the same.
pub fn verify_every_pass() {
    IS_VERIFYING.store(true, Ordering::Relaxed);
}

fn is_verifying() -> bool {
    IS_VERIFYING.load(Ordering::Relaxed)
}
