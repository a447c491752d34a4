//! Code that is correct, but slower than it looks.

use infer::Db;
use ir::{CallInfo, Inference, Op, Operand, SlotFlags, stmt_id};
use rustc_hash::FxHashSet;
use types::Ty;
use world::BindingKind;

use crate::fault::{self, Fault};
use crate::sites::{operand_facts, reachable, sites, standard_call};
use crate::survey::Finding;

/// The hints for a frame of the user's.
pub(crate) fn hints(db: &dyn Db, inference: &Inference) -> Vec<Finding> {
    let signature = inference.specialization.instance.signature;
    let mut found = Vec::new();
    if signature == Ty::EMPTY_TUPLE {
        return found;
    }
    let mut add = |at: usize, operand, fault: Fault| {
        found.push(Finding::new(at, operand, fault.into(), false));
    };
    let mut boxes = FxHashSet::default();
    for at in reachable(inference) {
        for (global, operand) in fault::globals_read(inference, at) {
            if world::resolve_global(db, global).kind == BindingKind::Variable(Ty::ANY) {
                add(at, operand, Fault::UntypedGlobal(global));
            }
        }
        let stmt = &inference.body.stmts[stmt_id(at)];
        if let (Some(("setfield!", _)), &[_, Operand::Slot(slot), ..]) =
            (standard_call(inference, at), inference.body.operands_of(stmt))
            && inference.body.slots[slot.index()].flags.contains(SlotFlags::BOXED)
            && boxes.insert(slot)
        {
            add(at, None, Fault::BoxedCapture(slot));
        }
        // On abstract arguments every call is dynamic, though no such specialization ever runs.
        if stmt.op == Op::Call && signature.is_dispatch_tuple() && is_dynamic(inference, at) {
            add(at, None, Fault::DynamicDispatch(lattice::signature_of(operand_facts(inference, at))));
        }
    }
    found
}

fn is_dynamic(inference: &Inference, at: usize) -> bool {
    let stmt = &inference.stmts[at];
    stmt.result.as_const().is_none()
        && stmt.result != ir::Fact::BOTTOM
        && (matches!(stmt.info, CallInfo::Unresolved(_))
            || sites(inference, at)
                .iter()
                .any(|site| !site.split.signature.is_dispatch_tuple() && site.callees.len() != 1))
}
