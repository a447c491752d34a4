//! Optimizes one specialization: the passes, then inference on their result and the passes again, while that pays.

use ir::ssa::Function;
use ir::{CallInfo, Callee, Inference, Inlining, Instance, Method, MethodDef, Specialization, Target};
use opt::{Callees, Inlinee};
use rustc_hash::FxHashMap;
use triomphe::Arc;

use super::{Outcome, annotations, inlineable, interpret, interpret_constants, optimize};
use crate::queries::{Key, infer_frame};
use crate::{Db, Evaluator};

/// Each round can resolve calls whose inlining exposes the objects for the next.
const MAX_ROUNDS: usize = 4;

#[derive(PartialEq, Eq)]
pub(super) struct Optimized {
    pub function: Arc<Function>,
    /// The frames private to this specialization that were optimized with it.
    pub private: Vec<Instance>,
    /// The calls that only inference after optimization resolved.
    pub discovered: Vec<CallInfo>,
}

pub(super) fn run<'db>(db: &'db dyn Db, key: Key<'db>) -> Option<Optimized> {
    let specialization = key.specialization(db);
    let _span = tracing::debug_span!("optimized_ir", signature = %specialization.instance.signature).entered();
    with_stack(|| {
        let mut source = Source { db, root: specialization, frames: FxHashMap::default(), private: Vec::new() };
        let mut function = opt::optimize(infer_frame(db, key), &mut source)?;
        let mut discovered = Vec::new();
        for _ in 0..MAX_ROUNDS {
            if !function.is_stale {
                break;
            }
            let evaluator = &mut Evaluator::new(db, specialization);
            let Some(found) = interpret::run(evaluator, &function, &function.arguments) else { break };
            let refinement = found.into_refinement();
            function = opt::reoptimize(&function, &refinement, &mut source);
            discovered
                .extend(refinement.calls.into_iter().map(|(_, info)| info).filter(|info| *info != CallInfo::None));
        }
        Some(Optimized { function: Arc::new(function), private: source.private, discovered })
    })
}

/// Optimizing follows the call graph on the machine's stack, as inference does.
pub(super) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(crate::frame::STACK_RED_ZONE, crate::frame::STACK_GROWTH, work)
}

/// Fetches the code of the callees that call info names.
struct Source<'db> {
    db: &'db dyn Db,
    root: Specialization,
    /// Private frames by address, each optimized once. Their call info outlives the table.
    frames: FxHashMap<*const Inference, Option<Arc<Function>>>,
    private: Vec<Instance>,
}

impl Callees for Source<'_> {
    fn def(&self, method: Method) -> MethodDef {
        *world::method_def(self.db, method)
    }

    fn inlinee(&mut self, callee: &Callee, is_requested: bool) -> Option<Inlinee> {
        let (db, table) = (self.db, self.root.table);
        let with_constants =
            |&arguments| Specialization { instance: callee.matched.instance, arguments: Some(arguments), table };
        let (function, refinement) = match &callee.target {
            Target::General => (self.query(Specialization::general(callee.instance, table), is_requested)?, None),
            Target::ConstProp(arguments) => (self.query(with_constants(arguments), is_requested)?, None),
            Target::SemiConcrete(arguments) if is_requested || !self.is_noinline(callee.instance) => {
                let found = interpret_constants(db, Key::new(db, with_constants(arguments))).as_ref()?;
                (found.function.clone(), Some(found.refinement.clone()))
            }
            Target::Inline(inference) => (self.private_frame(inference, is_requested)?, None),
            _ => return None,
        };
        (function.insts.len() <= opt::MAX_INLINED_INSTS).then_some(Inlinee { function, refinement })
    }
}

impl Source<'_> {
    fn query(&self, specialization: Specialization, is_requested: bool) -> Option<Arc<Function>> {
        if specialization == self.root {
            return None;
        }
        let key = Key::new(self.db, specialization);
        if !is_requested {
            return inlineable(self.db, key).clone();
        }
        match optimize(self.db, key) {
            Outcome::Code(optimized) => Some(optimized.function.clone()),
            Outcome::NoCode | Outcome::OnCycle => None,
        }
    }

    /// Such a frame is not inferred again by itself, which could go on for ever; its owner does that, once inlined.
    fn private_frame(&mut self, inference: &Inference, is_requested: bool) -> Option<Arc<Function>> {
        let instance = inference.specialization.instance;
        let function = match self.frames.get(&std::ptr::from_ref(inference)) {
            Some(known) => known.clone(),
            None => {
                let function = with_stack(|| opt::optimize(inference, self)).map(Arc::new);
                self.private.push(instance);
                self.frames.insert(inference, function.clone());
                function
            }
        }?;
        let def = annotations(self.db, instance);
        (is_requested || opt::is_worth_inlining(&function, def, instance, inference.summary.result)).then_some(function)
    }

    fn is_noinline(&self, instance: Instance) -> bool {
        annotations(self.db, instance).inlining == Inlining::Never
    }
}
