//! A cheap test of whether optimizing a frame can narrow its return type.

use ir::{Effects, Fact, Inference, MethodOrigin, Op, Reach};

/// Inference follows values through everything but mutable objects. So there is more to find only where the frame
/// gets a new one whose fields say less than what is stored in them, and only if the result leaves room.
pub(super) fn can_narrow_result(inference: &Inference) -> bool {
    let result = inference.summary.result;
    if matches!(result, Fact::Const(_) | Fact::BOTTOM) || lattice::widenconst(result).is_concrete() {
        return false;
    }
    // Optimizing inside a cycle is wasted, and Julia's own code is too vast to try on the off chance.
    let is_users = inference.specialization.instance.method.origin == MethodOrigin::Source;
    if inference.reach.contains(Reach::CYCLE) && !is_users {
        return false;
    }
    let is_promising = |ty| opt::holds_untyped_cell(ty) || (is_users && opt::is_selector_cell(ty));
    inference.body.stmts.values().zip(&inference.stmts).any(|(stmt, inferred)| {
        inferred.effects.contains(Effects::INCONSISTENT_IF_RETURNED)
            && (matches!(stmt.op, Op::New) || inferred.info.dispatch().is_some())
            && is_promising(lattice::widenconst(inferred.result))
    })
}
