//! A cheap test of whether optimizing a frame can narrow its return type.

use ir::{Effects, Fact, Inference, MethodOrigin, Op, Reach};
use types::Ty;

/// How many immutable wrappers, such as a closure around its box, are looked through.
const MAX_WRAPPERS: u32 = 2;

/// Inference follows values through everything but mutable objects. So there is more to find only where the frame
/// gets a new one whose fields say less than what is stored in them, and only if the result leaves room.
pub(super) fn can_narrow_result(inference: &Inference) -> bool {
    let result = inference.summary.result;
    if matches!(result, Fact::Const(_) | Fact::BOTTOM) || lattice::widenconst(result).is_concrete() {
        return false;
    }
    // Optimizing inside a cycle is wasted, and Julia's own recursive code is too vast to try on the off chance.
    if inference.reach.contains(Reach::CYCLE) && inference.specialization.instance.method.origin != MethodOrigin::Source
    {
        return false;
    }
    inference.body.stmts.values().zip(&inference.stmts).any(|(stmt, inferred)| {
        let can_allocate = stmt.op == Op::New || inferred.info.dispatch().is_some();
        can_allocate
            && inferred.effects.contains(Effects::INCONSISTENT_IF_RETURNED)
            && has_untyped_cell(lattice::widenconst(inferred.result), MAX_WRAPPERS)
    })
}

fn has_untyped_cell(ty: Ty, wrappers: u32) -> bool {
    if !ty.is_concrete() || ty.is_kind() || ty.is_bits() {
        return false;
    }
    let is_mutable = ty.is_mutable();
    ty.field_types()
        .iter()
        .any(|&field| (is_mutable && !field.is_concrete()) || (wrappers > 0 && has_untyped_cell(field, wrappers - 1)))
}
