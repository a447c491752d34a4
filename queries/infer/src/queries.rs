//! The inference queries, and how cycles among them converge.
//!
//! Callers read only the small projections [`published`] and [`published_constant_call`], so an edit that leaves
//! those as they were stops there. Every cycle passes through one of the two, and they drive its fixpoint.

use ir::{Effects, Fact, Inference, Published, Reach, Specialization, Summary};
use triomphe::Arc;
use types::Ty;

use crate::constant_call::{self, ConstantCall, Specialized};
use crate::keys::{ConstantCallKey, Key};
use crate::{Db, Evaluator, containment, frame, optimize};

/// Past this many rounds a cycle goes to the top, long before salsa would give up.
const MAX_ROUNDS: u32 = 24;
const FORGETFUL_ROUNDS: u32 = 8;

/// The facts, effects and call info of every statement. With constant arguments this is const-prop.
pub fn infer(db: &dyn Db, specialization: Specialization) -> &Arc<Inference> {
    settled_frame(db, Key::of(db, specialization))
}

pub(crate) fn settled_frame(db: &dyn Db, key: Key) -> &Arc<Inference> {
    if key.specialization(db).arguments.is_none() {
        // Settles any cycle at the query that knows how to join.
        summarize(db, key);
    }
    infer_frame(db, key)
}

/// What callers learn of a specialization. It is final only after inference on the optimized code.
pub fn summary(db: &dyn Db, specialization: Specialization) -> Summary {
    published(db, specialization).summary
}

pub(crate) fn published(db: &dyn Db, specialization: Specialization) -> Published {
    summarize(db, Key::of(db, specialization))
}

/// The best of a callee's general, folded and const-prop results.
pub(crate) fn published_constant_call(db: &dyn Db, call: ConstantCall) -> Specialized {
    const_prop(db, ConstantCallKey::of(db, call))
}

#[salsa::tracked(returns(ref), cycle_initial = unfinished_frame)]
pub(crate) fn infer_frame(db: &dyn Db, key: Key) -> Arc<Inference> {
    let specialization = key.specialization(db);
    Arc::new(containment::contain(db, specialization, || {
        let _span = tracing::debug_span!("infer", signature = %specialization.instance.signature).entered();
        frame::infer(&mut Evaluator::new(db, specialization), specialization)
    }))
}

#[salsa::tracked(returns(copy), cycle_initial = first_summary, cycle_fn = next_summary)]
fn summarize(db: &dyn Db, key: Key) -> Published {
    publish(db, key)
}

fn publish(db: &dyn Db, key: Key) -> Published {
    let inference = infer_frame(db, key);
    let mut published = inference.published();
    published.summary = optimize::published_summary(db, inference);
    published
}

#[salsa::tracked(returns(copy), cycle_initial = first_constant_call, cycle_fn = next_constant_call)]
fn const_prop(db: &dyn Db, key: ConstantCallKey) -> Specialized {
    let call = key.call(db);
    let _span = tracing::debug_span!("const_prop", signature = %call.general.instance.signature).entered();
    let general = published(db, call.general);
    constant_call::specialize(db, &call, general, true, |specialization| Some(publish(db, Key::of(db, specialization))))
}

fn unfinished_frame(db: &dyn Db, _: salsa::Id, _: Option<&Arc<Inference>>, key: Key) -> Arc<Inference> {
    let specialization = key.specialization(db);
    Arc::new(Inference::without_code(specialization, cycle_start(db, specialization)))
}

fn first_summary(db: &dyn Db, _: salsa::Id, last: Option<&Published>, key: Key) -> Published {
    let start = cycle_start(db, key.specialization(db));
    last.map_or(start, |last| next_round(start, *last, 0))
}

fn next_summary(_: &dyn Db, cycle: &salsa::Cycle, last: &Published, new: Published, _: Key) -> Published {
    next_round(*last, new, cycle.iteration())
}

fn first_constant_call(db: &dyn Db, _: salsa::Id, last: Option<&Specialized>, key: ConstantCallKey) -> Specialized {
    let start = cycle_start(db, key.call(db).general);
    match last {
        Some(last) => Specialized { published: next_round(start, last.published, 0), ..*last },
        None => Specialized::general(start),
    }
}

fn next_constant_call(
    _: &dyn Db,
    cycle: &salsa::Cycle,
    last: &Specialized,
    new: Specialized,
    _: ConstantCallKey,
) -> Specialized {
    let published = next_round(last.published, new.published, cycle.iteration());
    if cycle.iteration() > MAX_ROUNDS { Specialized::general(published) } else { Specialized { published, ..new } }
}

/// What a recursive call gives before anything is known: it never returns.
pub(crate) fn cycle_start(db: &dyn Db, specialization: Specialization) -> Published {
    let assumptions = world::method_def(db, specialization.instance.method).assumptions;
    let summary = Summary { effects: Effects::MAY_LOOP.assuming(assumptions), ..Summary::BOTTOM };
    Published { summary, reach: Reach::CYCLE, cost: Published::NOT_INLINEABLE }
}

/// The value that the next round of a cycle starts from. It only ever rises.
pub(crate) fn next_round(last: Published, new: Published, round: u32) -> Published {
    let reach = last.reach | new.reach;
    // Recursion keeps its own taint alive. Where an annotation or a constant ends it, the head must not remember
    // the taint, since the other members do not and any of them could have been the head.
    let forgotten = if round < FORGETFUL_ROUNDS { Effects::MAY_LOOP } else { Effects::TOTAL };
    let effects = (last.summary.effects - forgotten) | new.summary.effects;
    if round > MAX_ROUNDS {
        let summary = Summary { result: Fact::ANY, exception: Ty::ANY, effects: effects | Effects::UNKNOWN };
        return Published { summary, reach: Reach::all(), cost: Published::NOT_INLINEABLE };
    }
    let summary = Summary {
        result: lattice::tmerge(last.summary.result, new.summary.result),
        exception: lattice::tmerge_types(last.summary.exception, new.summary.exception),
        effects,
    };
    Published { summary, reach, cost: new.cost }
}

/// The name of the query that a salsa event is about and what it was for, if it is one of inference's own.
pub fn executed_query(db: &dyn Db, query: salsa::DatabaseKeyIndex) -> Option<(&'static str, Specialization)> {
    use salsa::plumbing::FromId;
    let id = query.key_index();
    match &*db.ingredient_debug_name(query.ingredient_index()) {
        "infer_frame" => Some(("infer", Key::from_id(id).specialization(db))),
        "summarize" => Some(("summary", Key::from_id(id).specialization(db))),
        "const_prop" => Some(("const_prop", ConstantCallKey::from_id(id).call(db).general)),
        "optimize" | "optimize_recursive" => Some(("optimized_ir", Key::from_id(id).specialization(db))),
        _ => None,
    }
}
