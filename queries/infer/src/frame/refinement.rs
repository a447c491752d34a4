//! What a taken branch, or a call that returned, reveals about slots.

use ir::{CallInfo, ConditionalData, Fact, Operand, SlotId, Stmt, Target};
use types::{Builtin, Ty};

use super::Frame;
use super::slots::SlotState;
use crate::evaluator::argument_type;

impl Frame<'_, '_> {
    /// Narrows the slots for the branch where `condition`, perhaps held by a slot, is `outcome`.
    pub(super) fn assume(&mut self, condition: Fact, holder: Option<SlotId>, outcome: bool) {
        let Fact::Conditional(conditional) = condition else {
            if let Some(holder) = holder {
                self.slots.set(holder, SlotState::defined(lattice::bool_fact(outcome)));
            }
            return;
        };
        let ConditionalData { slot, if_true, if_false, tests_definedness } = *conditional;
        let (narrowed, held) = (if outcome { if_true } else { if_false }, self.slots.get(slot));
        // A kind is not below `Type{T}` in the lattice, though the test has shown the value to be one.
        let is_kind = matches!(narrowed, Fact::Type(ty) if ty.is_kind());
        if tests_definedness {
            self.slots.set(slot, SlotState { may_be_undefined: !outcome, ..held });
        } else if is_kind || lattice::le(narrowed, lattice::widen_slot_wrapper(held.fact)) {
            self.slots.set(slot, SlotState { fact: narrowed, ..held });
        }
        if let Some(holder) = holder.filter(|&holder| holder != slot) {
            let (if_true, if_false) = if outcome { (if_true, Fact::BOTTOM) } else { (Fact::BOTTOM, if_false) };
            self.slots.set(holder, SlotState::defined(lattice::conditional(slot, if_true, if_false)));
        }
    }

    /// A call that returned had arguments that one of its methods accepts.
    pub(super) fn refine_arguments(&mut self, at: usize, stmt: &Stmt) {
        let (operands, first) = (self.body.operands_of(stmt), stmt.first_operand as usize);
        match &self.stmts[at].info {
            CallInfo::None
                if self.operands[first].as_const().and_then(|f| f.as_builtin()) == Some(Builtin::TypeAssert) =>
            {
                if let Some(slot) = operands.get(1).and_then(|&value| self.flow.slot_holding(self.body, value, at)) {
                    narrow(&mut self.slots, slot, self.stmts[at].result);
                }
            }
            CallInfo::Dispatch(dispatch) if dispatch.splits.iter().any(|split| !split.is_covered) => {
                if dispatch.callees.iter().any(|callee| callee.target == Target::Skipped) {
                    return;
                }
                for (position, operand) in operands.iter().enumerate() {
                    if let Operand::Slot(slot) = *operand {
                        let accepted = dispatch.callees.iter().fold(Ty::BOTTOM, |joined, callee| {
                            lattice::tmerge_types(joined, argument_type(callee.matched.instance.signature, position))
                        });
                        narrow(&mut self.slots, slot, accepted.into());
                    }
                }
            }
            _ => {}
        }
    }
}

fn narrow(slots: &mut super::Slots, slot: SlotId, fact: Fact) {
    let held = slots.get(slot);
    if fact != held.fact && lattice::lt(fact, lattice::widen_alias(held.fact)) {
        slots.set(slot, SlotState { fact, ..held });
    }
}
