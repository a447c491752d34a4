//! Finishes a frame: effects that depended on the result or the arguments are settled.

use std::mem::take;

use ir::{Assumptions, Body, CallInfo, Effects, Fact, Inference, MethodTable, Op, Operand, index_of};
use smallvec::SmallVec;
use triomphe::Arc;
use types::Ty;

use super::{Frame, cost};

impl Frame<'_, '_> {
    pub(super) fn conclude(&mut self, body: Arc<Body>) -> Inference {
        self.summary.effects = self.final_effects();
        if self.summary.effects.is_nothrow() {
            self.summary.exception = Ty::BOTTOM;
        }
        self.maybe_undefined.sort_unstable();
        self.maybe_undefined.dedup();
        let mut inference = Inference {
            specialization: self.specialization,
            summary: self.summary,
            reach: self.evaluator.reach(),
            cost: 0,
            body,
            arguments: take(&mut self.arguments),
            static_params: take(&mut self.static_params),
            stmts: take(&mut self.stmts),
            operands: take(&mut self.operands),
            maybe_undefined: take(&mut self.maybe_undefined).into(),
            has_loop: self.has_loop,
            failure: None,
        };
        inference.cost = cost::estimate(self.def, &inference, &self.flow);
        inference
    }

    fn final_effects(&self) -> Effects {
        let (mut effects, result) = (self.summary.effects, self.summary.result);
        if result == Fact::BOTTOM {
            effects -= Effects::INCONSISTENT;
        }
        if self.summary.exception == Ty::BOTTOM {
            effects -= Effects::THROWS;
        }
        if effects.part(Effects::GLOBAL_MEMORY) == Effects::ARGUMENT_MEMORY
            && self.arguments.iter().all(|&argument| lattice::is_mutation_free(argument))
        {
            effects -= Effects::GLOBAL_MEMORY;
        }
        if !effects.contains(Effects::INCONSISTENT)
            && effects.contains(Effects::INCONSISTENT_IF_RETURNED)
            && lattice::is_identity_free(result)
        {
            effects -= Effects::INCONSISTENT_IF_RETURNED;
        }
        let shared = [
            (Effects::INCONSISTENT_IF_SHARED, Effects::INCONSISTENT),
            (Effects::EFFECTFUL_IF_SHARED, Effects::EFFECTFUL),
        ];
        for (conditional, certain) in shared {
            if effects.contains(conditional) && !effects.contains(certain) {
                match effects.part(Effects::GLOBAL_MEMORY) {
                    Effects::TOTAL => effects -= conditional,
                    Effects::GLOBAL_MEMORY => effects |= certain,
                    _ => {}
                }
            }
        }
        if !effects.is_consistent() && !self.is_inconsistency_observable() {
            effects -= Effects::INCONSISTENT;
        }
        if self.def.assumptions.contains(Assumptions::CONSISTENT_OVERLAY) {
            effects = (effects - Effects::OVERLAYED) | Effects::CONSISTENT_OVERLAY;
        } else if self.specialization.instance.method.table != MethodTable::Global {
            effects |= Effects::OVERLAYED;
        }
        effects.assuming(self.def.assumptions)
    }

    /// Whether a value that can differ between equal calls decides a branch, a throw or the result.
    fn is_inconsistency_observable(&self) -> bool {
        if self.flow.handler_count() > 0 {
            return true;
        }
        let mut values: SmallVec<[bool; 64]> = SmallVec::from_elem(false, self.stmts.len());
        let mut slots: SmallVec<[bool; 32]> = SmallVec::from_elem(false, self.body.slots.len());
        loop {
            let mut has_spread = false;
            for (at, (stmt, inferred)) in self.body.stmts.values().zip(&self.stmts).enumerate() {
                if !inferred.is_reachable {
                    continue;
                }
                let mut operands = self.body.operands_of(stmt);
                // Skipping a bounds check changes nothing in a program without undefined behaviour.
                if self.is_checked_unless_inbounds(stmt, &inferred.info) {
                    operands = &operands[..operands.len() - 1];
                }
                let is_inconsistent = !inferred.effects.is_consistent()
                    || operands.iter().any(|operand| match *operand {
                        Operand::Ssa(id) => values[index_of(id)],
                        Operand::Slot(slot) => slots[slot.index()],
                        _ => false,
                    });
                if !is_inconsistent {
                    continue;
                }
                let may_loop = !inferred.effects.terminates() && inferred.info != CallInfo::None;
                if !inferred.effects.is_nothrow() || may_loop || matches!(stmt.op, Op::Return | Op::GotoIfNot(_)) {
                    return true;
                }
                values[at] = !matches!(inferred.result, Fact::Const(_));
                if let Some(slot) = stmt.assigns.filter(|_| values[at]) {
                    has_spread |= !std::mem::replace(&mut slots[slot.index()], true);
                }
            }
            if !has_spread || !self.has_loop {
                return false;
            }
        }
    }
}
