//! Optimizes everything that the inference of some calls reaches.

use ir::{CallInfo, Inference, Instance, MethodTable, Specialization, Target};
use rustc_hash::FxHashSet;

use super::optimized;
use crate::Db;
use crate::evaluator::is_small_instance;
use crate::keys::Key;
use crate::queries::settled_frame;

/// What [`compile`] optimized, in the order in which it was reached.
#[derive(Clone, Debug, Default)]
pub struct Compiled {
    /// The instances that are queries of their own.
    pub queries: Vec<Specialization>,
    /// Those that have code, and the instances of their private frames.
    pub instances: FxHashSet<Instance>,
}

pub fn compile(db: &dyn Db, roots: &[Specialization]) -> Compiled {
    enum Task {
        Visit(Specialization),
        Optimize(Specialization),
    }
    let (mut walk, mut compiled, mut tasks) = (Walk::default(), Compiled::default(), Vec::new());
    roots.iter().for_each(|&root| walk.reach(root));
    // Callees go first, so that code is optimized and then inlined while it is still in the processor's cache.
    loop {
        tasks.extend(walk.reached.drain(..).rev().map(Task::Visit));
        match tasks.pop() {
            Some(Task::Visit(specialization)) => {
                walk.visit(db, specialization);
                if specialization.arguments.is_none() {
                    compiled.queries.push(specialization);
                    tasks.push(Task::Optimize(specialization));
                }
            }
            Some(Task::Optimize(specialization)) => walk.optimize(db, specialization, &mut compiled.instances),
            None => return compiled,
        }
    }
}

/// One step of [`compile`]: the specializations that this one leads to, and what it adds to [`Compiled::instances`].
pub fn compile_one(db: &dyn Db, specialization: Specialization) -> (Vec<Specialization>, Vec<Instance>) {
    let (mut walk, mut instances) = (Walk::default(), Vec::new());
    walk.visit(db, specialization);
    if specialization.arguments.is_none() {
        walk.optimize(db, specialization, &mut instances);
    }
    (walk.reached, instances)
}

#[derive(Default)]
struct Walk<'db> {
    reached: Vec<Specialization>,
    seen: FxHashSet<Specialization>,
    private: Vec<&'db Inference>,
    seen_private: FxHashSet<*const Inference>,
}

impl<'db> Walk<'db> {
    fn visit(&mut self, db: &'db dyn Db, specialization: Specialization) {
        self.frame(settled_frame(db, Key::of(db, specialization)));
        self.private_frames();
    }

    /// After [`Self::visit`].
    fn optimize(&mut self, db: &'db dyn Db, specialization: Specialization, instances: &mut impl Extend<Instance>) {
        let Some(optimized) = optimized(db, Key::of(db, specialization)) else { return };
        instances.extend(optimized.private.iter().copied().chain([specialization.instance]));
        optimized.discovered.iter().for_each(|info| self.call(info, specialization.table));
        self.private_frames();
    }

    fn reach(&mut self, specialization: Specialization) {
        if self.seen.insert(specialization) {
            self.reached.push(specialization);
        }
    }

    fn private_frames(&mut self) {
        while let Some(private) = self.private.pop() {
            self.frame(private);
        }
    }

    fn frame(&mut self, inference: &'db Inference) {
        let mut previous = None;
        for stmt in inference.stmts.iter().filter(|stmt| !matches!(stmt.info, CallInfo::None)) {
            // Repeated calls share their info.
            let dispatch = stmt.info.dispatch().map(std::ptr::from_ref);
            if dispatch.is_none() || std::mem::replace(&mut previous, dispatch) != dispatch {
                self.call(&stmt.info, inference.specialization.table);
            }
        }
    }

    fn call(&mut self, info: &'db CallInfo, table: MethodTable) {
        info.walk(&mut |info| {
            for callee in info.dispatch().into_iter().flat_map(|dispatch| &dispatch.callees) {
                match &callee.target {
                    Target::Inline(inference) => {
                        if self.seen_private.insert(&**inference) {
                            self.private.push(inference);
                        }
                        continue;
                    }
                    Target::Enclosing | Target::Skipped => continue,
                    // It may have been a private frame, of which a folded call keeps nothing.
                    Target::Concrete if !is_small_instance(callee.instance) => continue,
                    &Target::ConstProp(arguments) => {
                        self.reach(Specialization {
                            instance: callee.matched.instance,
                            arguments: Some(arguments),
                            table,
                        });
                    }
                    Target::General | Target::SemiConcrete(_) | Target::Concrete => {}
                }
                self.reach(Specialization::general(callee.instance, table));
            }
        });
    }
}
