//! A guess, from lowered code, at whether the optimizer would inline a frame.
//!
//! Const-prop is worth its time mostly in such frames. Guessing keeps inference from having to run the optimizer.

use ir::{CallInfo, Callee, Fact, Inference, Inlining, MethodDef, Op, Published, Target, index_of};
use types::{Builtin, Module, Ty};

use super::flow::Flow;

const THRESHOLD: u32 = 100;
const STATIC_CALL: u32 = 20;
const LOOP: u32 = 40;
const DYNAMIC_CALL: u32 = 1000;

pub(super) fn estimate(def: &MethodDef, inference: &Inference, flow: &Flow) -> u16 {
    let result = inference.summary.result;
    let is_declared_inline = def.inlining == Inlining::Always;
    if def.inlining == Inlining::Never || (result == Fact::BOTTOM && !is_declared_inline) {
        return Published::NOT_INLINEABLE;
    }
    let mut total = if flow.handler_count() > 0 { u32::from(u16::MAX) } else { 0 };
    for (at, (stmt, inferred)) in inference.body.stmts.values().zip(&inference.stmts).enumerate() {
        let is_dropped = || {
            inferred.effects.is_removable_if_unused()
                && (matches!(inferred.result, Fact::Const(_)) || stmt.assigns.is_none() && !flow.is_used(at))
        };
        total += match stmt.op {
            _ if inferred.result == Fact::BOTTOM => 0,
            Op::Goto(target) | Op::GotoIfNot(target) if index_of(target) <= at => LOOP,
            Op::Call if is_dropped() => 0,
            Op::Call if inferred.info == CallInfo::None => {
                builtin_cost(inference.operands[stmt.first_operand as usize])
            }
            Op::Call => call_cost(&inferred.info),
            Op::ForeignCall { .. } => STATIC_CALL,
            Op::CopyAst => THRESHOLD,
            _ => 0,
        };
    }
    let is_forced = is_declared_inline && inference.specialization.instance.signature.is_dispatch_tuple();
    if is_forced || total <= allowance(def, result) {
        total.min(u32::from(Published::NOT_INLINEABLE) - 1) as u16
    } else {
        Published::NOT_INLINEABLE
    }
}

fn allowance(def: &MethodDef, result: Fact) -> u32 {
    let ty = lattice::widenconst(result);
    // Inlining is what lets a caller take a loosely typed tuple apart.
    let tuple_bonus = if !ty.is_concrete() && types::subtype(ty, Ty::TUPLE) { 250 } else { 0 };
    let is_protocol =
        def.module == Module::BASE && matches!(def.name.as_str(), "iterate" | "unsafe_convert" | "cconvert");
    let factor = 1 + 19 * u32::from(def.inlining == Inlining::Always) + 4 * u32::from(is_protocol);
    THRESHOLD * factor + tuple_bonus
}

fn builtin_cost(function: Fact) -> u32 {
    match function.as_const().and_then(|function| function.as_builtin()) {
        Some(Builtin::GetField | Builtin::Tuple | Builtin::GetGlobal) => 0,
        _ => 1,
    }
}

fn call_cost(info: &CallInfo) -> u32 {
    match info {
        CallInfo::Dispatch(dispatch) | CallInfo::Invoke(dispatch) | CallInfo::Opaque(dispatch) => {
            dispatch.callees.iter().map(callee_cost).sum()
        }
        CallInfo::Splat(splats)
            if splats.iter().all(|splat| splat.iterations.iter().all(|one| one.length.is_some())) =>
        {
            splats.iter().map(|splat| call_cost(&splat.call)).sum()
        }
        CallInfo::Splat(_) => THRESHOLD,
        CallInfo::Unresolved(_) => DYNAMIC_CALL,
        CallInfo::None | CallInfo::Asks(_) | CallInfo::Indirect(_) => 1,
    }
}

fn callee_cost(callee: &Callee) -> u32 {
    match callee.target {
        Target::Skipped => DYNAMIC_CALL,
        _ if callee.result == Fact::BOTTOM => 0,
        _ if callee.cost == Published::NOT_INLINEABLE => STATIC_CALL,
        _ => callee.cost.into(),
    }
}
