//! Optimizes one specialization: the passes, then inference on their result and the passes again, while that pays.

use ir::ssa::Function;
use ir::{CallInfo, Inference, Inlining, Instance, Method, MethodDef, MethodOrigin, Specialization, Target};
use opt::{Callees, Inlinee, Motive};
use rustc_hash::FxHashMap;
use triomphe::Arc;

use super::{annotations, code_to_inline, inlineable, interpret, interpret_constants};
use crate::evaluator::is_small_instance;
use crate::keys::Key;
use crate::queries::infer_frame;
use crate::{Db, Evaluator};

/// Each round can resolve calls whose inlining exposes the objects for the next.
const MAX_ROUNDS: usize = 4;
const RECENT: usize = 8;

#[derive(PartialEq, Eq)]
pub(super) struct Optimized {
    pub function: Arc<Function>,
    /// The frames private to this specialization that were optimized with it.
    pub private: Vec<Instance>,
    /// The calls that only inference after optimization resolved.
    pub discovered: Vec<CallInfo>,
}

pub(super) fn run(db: &dyn Db, key: Key) -> Option<Optimized> {
    let specialization = key.specialization(db);
    let _span = tracing::debug_span!("optimized_ir", signature = %specialization.instance.signature).entered();
    with_stack(|| {
        let mut source = Source {
            db,
            root: specialization,
            frames: FxHashMap::default(),
            private: Vec::new(),
            recent: [None; RECENT],
        };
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

type Answer<'db> = (Specialization, &'db Option<Arc<Function>>);

/// Fetches the code of the callees that call info names.
struct Source<'db> {
    db: &'db dyn Db,
    root: Specialization,
    /// Private frames by address, each optimized once. Their call info outlives the table.
    frames: FxHashMap<*const Inference, Option<Arc<Function>>>,
    private: Vec<Instance>,
    /// Answers of this very execution, whose edges it therefore has. Long functions repeat their callees.
    recent: [Option<Answer<'db>>; RECENT],
}

impl Callees for Source<'_> {
    fn def(&self, method: Method) -> MethodDef {
        *world::method_def(self.db, method)
    }

    /// Only the user's own code is: Julia's is written to do without.
    fn is_thorough(&self) -> bool {
        !matches!(self.root.instance.method.origin, MethodOrigin::Image(_))
    }

    fn inlinee(&mut self, instance: Instance, target: &Target, motive: Motive) -> Option<Inlinee> {
        let general = Specialization::general(instance, self.root.table);
        let function = match *target {
            Target::General => self.query(general, motive),
            Target::ConstProp(arguments) => {
                self.query(Specialization { arguments: Some(arguments), ..general }, motive)
            }
            Target::SemiConcrete(arguments) => {
                return self.interpreted(Specialization { arguments: Some(arguments), ..general }, motive);
            }
            Target::Inline(ref inference) => self.private_frame(inference, motive),
            // Inference gave up because another callee's untyped result hid this one's, which may now change.
            Target::Skipped if motive == Motive::Exposure => return self.invoked(instance),
            Target::Concrete | Target::Enclosing | Target::Skipped => None,
        };
        function.map(|function| Inlinee { function, refinement: None })
    }

    fn invoked(&mut self, instance: Instance) -> Option<Inlinee> {
        if !is_small_instance(instance) {
            return None;
        }
        // Settles its inference first, as for every other callee.
        crate::summary(self.db, Specialization::general(instance, self.root.table));
        self.inlinee(instance, &Target::General, Motive::Exposure)
    }
}

impl Source<'_> {
    fn query(&mut self, specialization: Specialization, motive: Motive) -> Option<Arc<Function>> {
        if specialization == self.root {
            return None;
        }
        if motive != Motive::Ordinary {
            return code_to_inline(self.db, Key::of(self.db, specialization), motive);
        }
        let recent = &mut self.recent[specialization.instance.index() as usize % RECENT];
        let known = recent.filter(|&(known, _)| known == specialization);
        let found = known.unwrap_or_else(|| (specialization, inlineable(self.db, Key::of(self.db, specialization))));
        recent.insert(found).1.clone()
    }

    /// Constants have usually made it cheap, whatever the general instance costs.
    fn interpreted(&self, specialization: Specialization, motive: Motive) -> Option<Inlinee> {
        let (instance, def) = (specialization.instance, annotations(self.db, specialization.instance));
        if def.inlining == Inlining::Never && motive != Motive::Request {
            return None;
        }
        let found = interpret_constants(self.db, Key::of(self.db, specialization)).as_ref()?;
        opt::is_worth_inlining(&found.function, &def, instance, found.result, Motive::Request)
            .then(|| Inlinee { function: found.function.clone(), refinement: Some(found.refinement.clone()) })
    }

    /// Such a frame is not inferred again by itself, which could go on for ever; its owner does that, once inlined.
    fn private_frame(&mut self, inference: &Inference, motive: Motive) -> Option<Arc<Function>> {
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
        opt::is_worth_inlining(&function, &def, instance, inference.summary.result, motive).then_some(function)
    }
}
