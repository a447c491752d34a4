//! Which concrete specializations of the source's methods are really called.

use ir::{CallInfo, Callee, Inference, Method, MethodOrigin, Specialization, Target};
use load::Database;
use rustc_hash::{FxHashMap, FxHashSet};
use triomphe::Arc;
use types::{Ty, TypeName};
use world::Db;

/// How deep in an argument's type a function from the source is looked for, as in `Generator{_, typeof(f)}`.
const FUNCTION_DEPTH: u32 = 4;

#[derive(Default)]
pub(crate) struct Reach {
    frames: FxHashMap<Method, Vec<Arc<Inference>>>,
}

impl Reach {
    /// Follows calls from `roots`. It enters Julia's own methods only where they are handed a function from the
    /// source, so that a closure given to `map` is found without walking all of `Base`.
    pub fn from_callers(db: &Database, roots: impl Iterator<Item = Arc<Inference>>) -> Self {
        let mut reach = Self::default();
        let mut seen = FxHashSet::default();
        let mut pending: std::collections::VecDeque<_> = roots.collect();
        while let Some(caller) = pending.pop_front() {
            for callee in caller.stmts.iter().flat_map(|stmt| callees(&stmt.info)) {
                let instance = callee.instance;
                let is_own = instance.method.origin == MethodOrigin::Source;
                let is_new = !matches!(callee.target, Target::Enclosing | Target::Skipped) && seen.insert(instance);
                if !is_new || !(is_own || holds_source_function(db, instance.signature, FUNCTION_DEPTH)) {
                    continue;
                }
                let frame = match &callee.target {
                    Target::Inline(frame) => frame.clone(),
                    _ => infer::infer(db, Specialization::general(instance, caller.specialization.table)).clone(),
                };
                if is_own && instance.signature.is_dispatch_tuple() {
                    reach.frames.entry(instance.method).or_default().push(frame.clone());
                }
                pending.push_back(frame);
            }
        }
        reach
    }

    /// Makes `frame` the only specialization of its method.
    pub fn focus(mut self, frame: Arc<Inference>) -> Self {
        self.frames.insert(frame.specialization.instance.method, vec![frame]);
        self
    }

    pub fn frames(&self, method: Method) -> &[Arc<Inference>] {
        self.frames.get(&method).map_or(&[], Vec::as_slice)
    }
}

/// The callees of a statement, also through `invoke` and splats, but not the `iterate` calls of a splat.
pub(crate) fn callees(info: &CallInfo) -> smallvec::SmallVec<[&Callee; 2]> {
    match info {
        CallInfo::Splat(splats) => splats.iter().flat_map(|splat| callees(&splat.call)).collect(),
        _ => info.dispatch().into_iter().flat_map(|dispatch| &dispatch.callees).collect(),
    }
}

fn holds_source_function(db: &Database, ty: Ty, depth: u32) -> bool {
    let Some((name, parameters)) = ty.as_data() else { return false };
    (name.descends_from(TypeName::FUNCTION) && !db.world().is_precompiled(name.module()))
        || (depth > 0 && parameters.iter().any(|&parameter| holds_source_function(db, parameter, depth - 1)))
}
