//! Recursion, without looking at the stack of whoever asked.
//!
//! A call with a small signature is a query. Any other is inferred on the current query's private stack, and
//! growing signatures are widened by looking at that stack alone. So a result depends on its key only.

use std::cell::OnceCell;

use ir::{Inference, Instance, Method, MethodOrigin, Published, Reach, Specialization};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use triomphe::Arc;
use types::Ty;

use super::dispatch::with_signature;
use super::{Evaluator, smallness};
use crate::frame;
use crate::queries::{cycle_start, next_round};

/// Past this many private frames in a query, calls are widened to their methods' declared signatures.
const MAX_FRAMES: u32 = 20_000;
const MAX_DEPTH: usize = 200;
/// How many signatures far deeper than the root's one method may get. Branching recursion makes these.
const MAX_DEEP_FRAMES: u32 = 6;
const DEEP_MARGIN: u32 = 4;
const TUPLE_DEPTH: u32 = 3;
const SETTLED: usize = usize::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    Query,
    Inline,
    /// The frame at this depth of the private stack.
    Enclosing(usize),
}

pub(super) struct PrivateStack {
    active: SmallVec<[Active; 2]>,
    /// Finished frames, each with the shallowest unfinished frame that it depends on.
    finished: FxHashMap<Specialization, (Arc<Inference>, usize)>,
    /// The keys of `finished` that depend on an unfinished frame, oldest first.
    unsettled: Vec<Specialization>,
    deep_frames: FxHashMap<Method, u32>,
    frame_count: u32,
    root_parts: OnceCell<FxHashSet<Ty>>,
}

pub(super) struct Active {
    pub specialization: Specialization,
    pub reach: Reach,
    /// The limit that the frame's module sets, once it has been read.
    pub max_methods: Option<u8>,
    /// What recursive calls get in this round, once there is one.
    provisional: Option<Published>,
    depends_on: usize,
}

impl Active {
    fn new(specialization: Specialization) -> Self {
        Self { specialization, reach: Reach::empty(), max_methods: None, provisional: None, depends_on: SETTLED }
    }

    fn method(&self) -> Method {
        self.specialization.instance.method
    }
}

impl PrivateStack {
    pub fn new(root: Specialization) -> Self {
        Self {
            active: smallvec::smallvec![Active::new(root)],
            finished: FxHashMap::default(),
            unsettled: Vec::new(),
            deep_frames: FxHashMap::default(),
            frame_count: 0,
            root_parts: OnceCell::new(),
        }
    }

    pub fn top(&self) -> &Active {
        &self.active[self.active.len() - 1]
    }

    pub fn top_mut(&mut self) -> &mut Active {
        self.active.last_mut().expect("the root is never popped")
    }

    pub fn has_constants(&self) -> bool {
        self.active.iter().any(|frame| frame.specialization.arguments.is_some())
    }

    fn depend_on(&mut self, depth: usize) {
        let top = self.top_mut();
        top.depends_on = top.depends_on.min(depth);
    }

    fn is_exhausted(&self) -> bool {
        self.frame_count >= MAX_FRAMES || self.active.len() >= MAX_DEPTH
    }

    fn is_query(&self, instance: Instance) -> bool {
        let (root, caller) = (self.active[0].specialization.instance, self.top().specialization.instance);
        if instance == root || instance.signature == instance.method.signature {
            return true;
        }
        // Only finitely many frames are general and small, so what they call directly cannot grow either. But
        // branching recursion multiplies them, so this is for an image's methods alone.
        let is_first_step = self.active.len() == 1
            && !self.has_constants()
            && instance.method != root.method
            && matches!(instance.method.origin, MethodOrigin::Image(_));
        if is_first_step && (root.signature == root.method.signature || smallness::is_small_instance(root)) {
            return true;
        }
        let root_parts = || self.root_parts.get_or_init(|| smallness::parts_of(root.signature));
        (smallness::is_small_instance(instance)
            || smallness::is_small(instance, root.signature, |part| root_parts().contains(&part)))
            && (instance.method != caller.method
                || self.limited(instance, caller.signature, false) == instance.signature)
    }

    /// The signature, cut down to no more complexity than `comparison` has.
    fn limited(&self, instance: Instance, comparison: Ty, is_hard: bool) -> Ty {
        let caller = self.top().specialization.instance;
        let length = |signature: Ty| signature.unwrap_unionall().params().len();
        let own_length = if caller.method == instance.method { length(caller.signature) } else { 0 };
        let source = if is_hard { comparison } else { caller.signature };
        let allowed_length = own_length.max(length(instance.method.signature) + 1);
        lattice::limit_type_size(instance.signature, comparison, source, TUPLE_DEPTH, allowed_length)
    }

    /// The signature to infer instead, if the call repeats an edge on this stack with a more complex one.
    fn widened(&self, instance: Instance, is_hard: bool) -> Option<Ty> {
        let caller = self.top();
        let repeated = (0..self.active.len()).rev().find(|&depth| {
            self.active[depth].method() == instance.method
                && (is_hard || depth > 0 && self.active[depth - 1].method() == caller.method())
        })?;
        let comparison = match caller.method() == instance.method {
            true => caller.specialization.instance.signature,
            false if is_hard => instance.method.signature,
            false => self.active[repeated].specialization.instance.signature,
        };
        Some(self.limited(instance, comparison, is_hard)).filter(|&limited| limited != instance.signature)
    }

    fn general_depth(&self, instance: Instance) -> Option<usize> {
        let is_same =
            |frame: &Active| frame.specialization.instance == instance && frame.specialization.arguments.is_none();
        self.active.iter().rposition(is_same)
    }

    /// Whether one more frame for the instance is too many.
    fn is_over_budget(&mut self, instance: Instance) -> bool {
        let root_depth = self.active[0].specialization.instance.signature.depth();
        if instance.signature.depth() > root_depth.max(DEEP_MARGIN) + DEEP_MARGIN {
            let count = self.deep_frames.entry(instance.method).or_default();
            *count += 1;
            if *count > MAX_DEEP_FRAMES {
                return true;
            }
        }
        self.is_exhausted()
    }
}

impl Evaluator<'_> {
    /// How to get a call's general result, for which instance, and whether that was widened.
    /// A call with several matches is "hard": any frame of the method on the stack makes it recursive.
    pub(super) fn route(&mut self, instance: Instance, is_hard: bool) -> (Route, Instance, bool) {
        let declared = || (Route::Query, with_signature(instance, instance.method.signature), true);
        if instance.signature != instance.method.signature && smallness::has_too_many_variables(instance.signature) {
            return declared();
        }
        let stack = &mut self.stack;
        if stack.is_query(instance) {
            return (Route::Query, instance, false);
        }
        if let Some(depth) = stack.general_depth(instance) {
            return (Route::Enclosing(depth), instance, false);
        }
        let is_on_stack = stack.active.iter().any(|frame| frame.specialization.instance == instance);
        let widened = if is_on_stack { None } else { stack.widened(instance, is_hard) };
        let routed = widened.map_or(instance, |signature| with_signature(instance, signature));
        let route = match stack.general_depth(routed) {
            _ if widened.is_some() && stack.is_query(routed) => Route::Query,
            Some(depth) => Route::Enclosing(depth),
            None if stack.finished.contains_key(&Specialization::general(routed, self.table)) => Route::Inline,
            None if stack.is_over_budget(routed) => return declared(),
            None => Route::Inline,
        };
        (route, routed, widened.is_some())
    }

    pub(super) fn read_provisional(&mut self, depth: usize) -> Published {
        self.stack.depend_on(depth);
        let frame = &mut self.stack.active[depth];
        *frame.provisional.get_or_insert_with(|| cycle_start(self.db, frame.specialization))
    }

    /// Const-prop on the private stack. It stops where an unbroken run of const-prop frames repeats an instance.
    pub(super) fn propagate_inline(&mut self, specialization: Specialization) -> Option<Arc<Inference>> {
        let mut run = self.stack.active.iter().rev().take_while(|frame| frame.specialization.arguments.is_some());
        let repeats = run.any(|frame| frame.specialization.instance == specialization.instance);
        let is_allowed = !repeats && !self.stack.is_exhausted();
        is_allowed.then(|| self.infer_inline(specialization))
    }

    pub(super) fn infer_inline(&mut self, specialization: Specialization) -> Arc<Inference> {
        if let Some((inference, depends_on)) = self.stack.finished.get(&specialization).cloned() {
            self.stack.depend_on(depends_on);
            return inference;
        }
        let (depth, first_unsettled) = (self.stack.active.len(), self.stack.unsettled.len());
        self.stack.active.push(Active::new(specialization));
        let inference = Arc::new(self.settle(specialization, first_unsettled));
        let stack = &mut self.stack;
        let depends_on = stack.active.pop().map(|frame| frame.depends_on).filter(|&on| on < depth).unwrap_or(SETTLED);
        for dependent in &stack.unsettled[first_unsettled..] {
            stack.finished.entry(*dependent).and_modify(|(_, on)| *on = depends_on);
        }
        if depends_on == SETTLED {
            stack.unsettled.truncate(first_unsettled);
        } else {
            stack.unsettled.push(specialization);
        }
        stack.depend_on(depends_on);
        stack.finished.insert(specialization, (inference.clone(), depends_on));
        inference
    }

    /// Infers the top frame until what its recursive calls were told is what it gives.
    fn settle(&mut self, specialization: Specialization, first_unsettled: usize) -> Inference {
        let mut round = 0;
        loop {
            self.db.unwind_if_revision_cancelled();
            self.stack.frame_count += 1;
            let mut inference = frame::infer(self, specialization);
            let stack = &mut self.stack;
            let Some(assumed) = stack.top().provisional else { return inference };
            let next = next_round(assumed, inference.published(), if stack.is_exhausted() { u32::MAX } else { round });
            if next.summary == assumed.summary {
                (inference.summary, inference.reach) = (next.summary, next.reach);
                return inference;
            }
            stack.top_mut().provisional = Some(next);
            for outdated in stack.unsettled.drain(first_unsettled..) {
                if stack.finished.remove(&outdated).is_some() && outdated.arguments.is_none() {
                    stack
                        .deep_frames
                        .entry(outdated.instance.method)
                        .and_modify(|count| *count = count.saturating_sub(1));
                }
            }
            round += 1;
        }
    }
}
