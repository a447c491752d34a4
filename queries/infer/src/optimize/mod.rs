//! The optimizer's queries, and what inference learns from them.
//!
//! Callers read only [`inlineable`], so an edit to a callee that is not inlined stops there. A query on a cycle
//! falls back to knowing nothing: recursion is not inlined and refines no summary, wherever the cycle was entered.

mod compile;
mod guards;
mod interpret;
mod pipeline;
mod prospects;

use ir::ssa::Function;
use ir::{
    Effects, Fact, Inference, Inlining, Instance, MethodDef, MethodOrigin, MethodTable, Published, Reach,
    Specialization, Summary,
};
use opt::{Motive, Refinement};
use triomphe::Arc;
use types::Ty;

pub use self::compile::{Compiled, compile, compile_one};
use self::pipeline::Optimized;
use crate::evaluator::is_small_instance;
use crate::keys::Key;
use crate::queries::{infer_frame, published, settled_frame};
use crate::{Db, Evaluator};

/// The optimized code of an instance or of a const-prop result. Builtins and top-level code have none.
pub fn optimized_ir(db: &dyn Db, specialization: Specialization) -> Option<&Arc<Function>> {
    let key = Key::of(db, specialization);
    settled_frame(db, key);
    optimized(db, key).map(|optimized| &optimized.function)
}

/// The optimized code in the form that the sandbox runs.
pub fn executable_body(db: &dyn Db, specialization: Specialization) -> Option<&Arc<ir::Body>> {
    executable(db, Key::of(db, specialization)).as_ref()
}

/// [`executable_body`] for a constant call that inference is folding.
pub fn body_for_folding(db: &dyn Db, instance: Instance) -> Option<&Arc<ir::Body>> {
    let general = Specialization::general(instance, MethodTable::Global);
    // The source's recursion may lead back to the caller, whose result the optimizer would then need.
    let may_lead_back =
        || instance.method.origin == MethodOrigin::Source && published(db, general).reach.contains(Reach::CYCLE);
    (is_small_instance(instance) && !may_lead_back()).then(|| executable_body(db, general))?
}

/// The key's inference must have been asked for, which settles any cycle before the optimizer can get caught in it.
fn optimized(db: &dyn Db, key: Key) -> Option<&Optimized> {
    match optimize(db, key) {
        Outcome::Code(optimized) => Some(optimized),
        Outcome::NoCode => None,
        Outcome::OnCycle => optimize_recursive(db, key).as_ref(),
    }
}

/// What callers are told of a frame: its own summary, or the better one that its optimized code shows.
pub(crate) fn published_summary(db: &dyn Db, inference: &Inference) -> Summary {
    let summary = inference.summary;
    if !prospects::can_narrow_result(inference) {
        return summary;
    }
    let Outcome::Code(Optimized { function, .. }) = optimize(db, Key::of(db, inference.specialization)) else {
        return summary;
    };
    let result = interpret::joined(function.returned().map(|value| function.fact_of(value)));
    match lattice::lt(lattice::widenconst(result).into(), lattice::widenconst(summary.result).into()) {
        true => Summary { result, ..summary },
        false => summary,
    }
}

/// The effects that remain once inlining and SROA have removed what they can.
pub(crate) fn refined_effects(db: &dyn Db, specialization: Specialization) -> Effects {
    refine_effects(db, Key::of(db, specialization))
}

/// Interprets an instance's optimized code with a specialization's arguments. `general` is the instance's summary.
///
/// Gives nothing where const-prop can do better: only that can return what a `Bool` says about an argument, or
/// that a union is an argument's field.
pub(crate) fn semi_concrete(db: &dyn Db, specialization: Specialization, general: Summary) -> Option<Summary> {
    let found = interpret_constants(db, Key::of(db, specialization)).as_ref()?;
    if matches!(found.result, Fact::Type(ty) if ty.is_union() || !types::disjoint(ty, Ty::BOOL)) {
        return None;
    }
    let effects = general.effects - found.absent;
    let exception = if effects.is_nothrow() { Ty::BOTTOM } else { general.exception };
    Some(Summary { result: found.result, exception, effects })
}

/// The method's definition, with what its generated code adds to it, such as `@inline`.
fn annotations(db: &dyn Db, instance: Instance) -> MethodDef {
    let def = world::method_def(db, instance.method);
    if interp::is_answered_by_sandbox(instance, def) {
        return MethodDef { inlining: Inlining::Never, ..*def };
    }
    *def.generator.and_then(|_| interp::generated_code(db, instance)).map_or(def, |code| &code.def)
}

#[derive(PartialEq, Eq)]
enum Outcome {
    Code(Optimized),
    NoCode,
    OnCycle,
}

#[salsa::tracked(returns(ref), cycle_result = on_cycle)]
fn optimize(db: &dyn Db, key: Key) -> Outcome {
    pipeline::run(db, key).map_or(Outcome::NoCode, Outcome::Code)
}

/// Every member of a cycle is by now known not to be inlineable, so this second attempt meets none.
#[salsa::tracked(returns(ref), cycle_result = nothing_optimized)]
fn optimize_recursive(db: &dyn Db, key: Key) -> Option<Optimized> {
    pipeline::run(db, key)
}

/// The optimized code, if it is worth inlining.
#[salsa::tracked(returns(ref), cycle_result = not_inlineable)]
fn inlineable(db: &dyn Db, key: Key) -> Option<Arc<Function>> {
    code_to_inline(db, key, Motive::Ordinary)
}

fn code_to_inline(db: &dyn Db, key: Key, motive: Motive) -> Option<Arc<Function>> {
    let specialization = key.specialization(db);
    let def = annotations(db, specialization.instance);
    if def.inlining == Inlining::Never && motive != Motive::Request {
        return None;
    }
    let inference = infer_frame(db, key);
    // Trusting the estimate where there is recursion keeps large functions out of the optimizer's cycles.
    let is_large = inference.reach.contains(Reach::CYCLE) && inference.cost == Published::NOT_INLINEABLE;
    if motive == Motive::Ordinary
        && def.inlining != Inlining::Always
        && (is_large || inference.summary.result == Fact::BOTTOM)
    {
        return None;
    }
    let Outcome::Code(Optimized { function, .. }) = optimize(db, key) else { return None };
    opt::is_worth_inlining(function, &def, specialization.instance, inference.summary.result, motive)
        .then(|| function.clone())
}

#[salsa::tracked(returns(copy), cycle_result = unrefined_effects)]
fn refine_effects(db: &dyn Db, key: Key) -> Effects {
    let specialization = key.specialization(db);
    let _span = tracing::debug_span!("refined_effects", signature = %specialization.instance.signature).entered();
    let inferred = crate::summary(db, specialization).effects;
    if !opt::can_refine_effects(inferred) {
        return inferred;
    }
    let Some(function) = optimized_ir(db, specialization) else { return inferred };
    let mut invoked = |instance| {
        // Only an instance that is a query of its own is sure to lead to finitely many others.
        match is_small_instance(instance) && instance != specialization.instance {
            true => {
                pipeline::with_stack(|| refined_effects(db, Specialization::general(instance, specialization.table)))
            }
            false => Effects::ARBITRARY,
        }
    };
    opt::refine_effects(function, inferred, &mut invoked)
}

/// A general instance's code, and what constant arguments add to it. The inliner takes both as they are.
#[derive(PartialEq, Eq)]
struct Interpreted {
    function: Arc<Function>,
    refinement: Arc<Refinement>,
    result: Fact,
    /// The taints that no instruction which still runs has.
    absent: Effects,
}

#[salsa::tracked(returns(ref), cycle_result = not_interpreted)]
fn interpret_constants(db: &dyn Db, key: Key) -> Option<Interpreted> {
    let specialization = key.specialization(db);
    let _span = tracing::debug_span!("semi_concrete", signature = %specialization.instance.signature).entered();
    let general = Specialization { arguments: None, ..specialization };
    let Outcome::Code(Optimized { function, .. }) = optimize(db, Key::of(db, general)) else { return None };
    let arguments = specialization.arguments?;
    let found = interpret::run(&mut Evaluator::new(db, specialization), function, &arguments)?;
    let (result, absent) = (found.result(), found.absent_taints());
    Some(Interpreted { function: function.clone(), refinement: Arc::new(found.into_refinement()), result, absent })
}

#[salsa::tracked(returns(ref))]
fn executable(db: &dyn Db, key: Key) -> Option<Arc<ir::Body>> {
    optimized_ir(db, key.specialization(db)).map(|function| Arc::new(opt::executable_body(function)))
}

fn on_cycle(_: &dyn Db, _: salsa::Id, _: Key) -> Outcome {
    Outcome::OnCycle
}

fn nothing_optimized(_: &dyn Db, _: salsa::Id, _: Key) -> Option<Optimized> {
    None
}

fn not_inlineable(_: &dyn Db, _: salsa::Id, _: Key) -> Option<Arc<Function>> {
    None
}

fn not_interpreted(_: &dyn Db, _: salsa::Id, _: Key) -> Option<Interpreted> {
    None
}

fn unrefined_effects(db: &dyn Db, _: salsa::Id, key: Key) -> Effects {
    crate::summary(db, key.specialization(db)).effects
}
