//! A guess, from lowered code, at whether the optimizer would inline a frame.
//!
//! Const-prop is worth its time mostly in such frames. Guessing keeps inference from having to run the optimizer.

use ir::{CallInfo, Callee, Fact, Inference, Inlining, MethodDef, Op, Published, Target, index_of};
use opt::cost::{DYNAMIC_CALL, LOOP, STATIC_CALL, budget, builtin_cost, intrinsic_cost};

use super::flow::Flow;

pub(super) fn estimate(def: &MethodDef, inference: &Inference, flow: &Flow) -> u16 {
    let result = inference.summary.result;
    let is_declared_inline = def.inlining == Inlining::Always;
    if def.inlining == Inlining::Never || (result == Fact::BOTTOM && !is_declared_inline) {
        return Published::NOT_INLINEABLE;
    }
    let mut total = if flow.handler_count() > 0 { u32::from(u16::MAX) } else { 0 };
    let is_forced = is_declared_inline && inference.specialization.instance.signature.is_dispatch_tuple();
    let budget = if is_forced { u32::MAX } else { budget(def, result) };
    for (at, (stmt, inferred)) in inference.body.stmts.values().zip(&inference.stmts).enumerate() {
        if total > budget {
            break;
        }
        let is_dropped = || {
            inferred.effects.is_removable_if_unused()
                && (matches!(inferred.result, Fact::Const(_)) || stmt.assigns.is_none() && !flow.is_used(at))
        };
        total += match stmt.op {
            Op::Goto(target) | Op::GotoIfNot(target) if inferred.is_reachable && index_of(target) <= at => LOOP,
            _ if !inferred.is_reachable => 0,
            Op::Call if is_dropped() => 0,
            Op::Call if inferred.info == CallInfo::None => primitive_cost(&inference.operands[stmt.operand_range()]),
            Op::Call => call_cost(&inferred.info),
            Op::ForeignCall { .. } => STATIC_CALL,
            Op::CopyAst => DYNAMIC_CALL,
            _ => 0,
        };
    }
    if total <= budget { total.min(u32::from(Published::NOT_INLINEABLE) - 1) as u16 } else { Published::NOT_INLINEABLE }
}

fn primitive_cost(call: &[Fact]) -> u32 {
    let Some(function) = call[0].as_const() else { return 0 };
    let builtin = function.as_builtin().map(|builtin| builtin_cost(builtin, &call[1..]));
    builtin.or_else(|| Some(intrinsic_cost(function.as_intrinsic()?, &call[1..]))).unwrap_or(0)
}

fn call_cost(info: &CallInfo) -> u32 {
    match info {
        CallInfo::Dispatch(dispatch) | CallInfo::Invoke(dispatch) | CallInfo::Opaque(dispatch) => {
            let failure = if dispatch.may_throw_method_error() { DYNAMIC_CALL } else { 0 };
            failure + dispatch.callees.iter().map(callee_cost).sum::<u32>()
        }
        CallInfo::Splat(splats)
            if splats.iter().all(|splat| splat.iterations.iter().all(|one| one.length.is_some())) =>
        {
            splats.iter().map(|splat| call_cost(&splat.call)).sum()
        }
        CallInfo::Splat(_) => STATIC_CALL,
        CallInfo::Unresolved(_) => DYNAMIC_CALL,
        CallInfo::None | CallInfo::Asks(_) | CallInfo::Indirect(_) => 1,
    }
}

fn callee_cost(callee: &Callee) -> u32 {
    match callee.target {
        Target::Skipped => DYNAMIC_CALL,
        _ if callee.cost != Published::NOT_INLINEABLE => callee.cost.into(),
        _ if callee.result == Fact::BOTTOM => 0,
        _ => STATIC_CALL,
    }
}
