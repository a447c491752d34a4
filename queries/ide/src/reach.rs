//! Which concrete specializations of the source's methods are really called.

use ir::{CallInfo, Callee, Inference, Instance, Method, MethodOrigin, Specialization, Target};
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

/// The calls worth following in each frame of the last walk, by its address. An edit leaves most frames as they are.
#[derive(Default)]
pub(crate) struct Calls {
    frames: FxHashMap<usize, FrameCalls>,
    walks: u64,
}

struct FrameCalls {
    /// Keeps the address taken.
    _frame: Arc<Inference>,
    /// A callee that was inferred within its caller has its frame.
    callees: Box<[(Instance, Option<Arc<Inference>>)]>,
    last_walk: u64,
}

impl Calls {
    fn of(&mut self, db: &Database, frame: Arc<Inference>) -> &[(Instance, Option<Arc<Inference>>)] {
        let known = self.frames.entry(Arc::as_ptr(&frame).addr()).or_insert_with(|| {
            let followed = frame.stmts.iter().flat_map(|stmt| callees(&stmt.info)).filter(|callee| {
                !matches!(callee.target, Target::Enclosing | Target::Skipped)
                    && (callee.instance.method.origin == MethodOrigin::Source
                        || holds_source_function(db, callee.instance.signature, FUNCTION_DEPTH))
            });
            let with_frame = |callee: &Callee| match &callee.target {
                Target::Inline(frame) => (callee.instance, Some(frame.clone())),
                _ => (callee.instance, None),
            };
            FrameCalls { callees: followed.map(with_frame).collect(), _frame: frame, last_walk: 0 }
        });
        known.last_walk = self.walks;
        &known.callees
    }
}

impl Reach {
    /// Follows calls from `roots`. It enters Julia's own methods only where they are handed a function from the
    /// source, so that a closure given to `map` is found without walking all of `Base`.
    pub fn from_callers(db: &Database, roots: impl Iterator<Item = Arc<Inference>>, calls: &mut Calls) -> Self {
        calls.walks += 1;
        let mut reach = Self::default();
        let mut seen = FxHashSet::default();
        let mut pending: std::collections::VecDeque<_> = roots.collect();
        while let Some(caller) = pending.pop_front() {
            let table = caller.specialization.table;
            for (instance, inline) in calls.of(db, caller).iter().filter(|(instance, _)| seen.insert(*instance)) {
                let frame =
                    inline.as_ref().unwrap_or_else(|| infer::infer(db, Specialization::general(*instance, table)));
                if instance.method.origin == MethodOrigin::Source && instance.signature.is_dispatch_tuple() {
                    reach.frames.entry(instance.method).or_default().push(frame.clone());
                }
                pending.push_back(frame.clone());
            }
        }
        calls.frames.retain(|_, known| known.last_walk == calls.walks);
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
