//! Refines a function's effects from its optimized code, as Julia's `ipo_dataflow_analysis!` does.
//!
//! Inlining and SROA remove allocations and checks that inference had to count, and SSA form shows whether a value
//! that differs between equal calls can reach the result.

use std::collections::BTreeSet;

use ir::ssa::{BlockId, Exit, Flags, Function, Inst, InstId, Kind, Value};
use ir::{Effects, Instance, Op, index_of};
use types::Builtin;

use crate::fold::is_bool;

/// Whether effects are imperfect in a way that [`refine_effects`] looks at.
pub fn can_refine_effects(inferred: Effects) -> bool {
    inferred.intersects(Effects::INCONSISTENT | Effects::EFFECTFUL | Effects::THROWS | Effects::UNDEFINED)
}

/// `invoked` gives the refined effects of a callee. It is asked only where they can change the answer.
pub fn refine_effects(function: &Function, inferred: Effects, invoked: &mut dyn FnMut(Instance) -> Effects) -> Effects {
    let has_scope = function.insts.values().any(|inst| matches!(inst.kind, Kind::Plain(Op::Enter(_))));
    if !can_refine_effects(inferred) || has_scope {
        return inferred;
    }
    let mut scan = Scan { function, invoked, effects: function.insts.values().map(|inst| inst.effects).collect() };
    let mut refined = inferred;
    let is_branch_safe = |block: &ir::ssa::Block| match block.exit {
        Exit::Branch { condition, .. } => is_bool(function.fact_of(condition)),
        _ => true,
    };
    if !inferred.is_nothrow()
        && function.blocks.values().all(is_branch_safe)
        && scan.is_free_of(Effects::THROWS, |_| false)
    {
        refined -= Effects::THROWS;
    }
    if !inferred.is_effect_free() && scan.is_free_of(Effects::EFFECTFUL, |id| writes_only_new_objects(function, id)) {
        refined -= Effects::EFFECTFUL;
    }
    if inferred.intersects(Effects::UNDEFINED) && scan.is_free_of(Effects::UNDEFINED, |id| is_checked(function, id)) {
        let is_conditional = scan.effects.iter().any(|effects| effects.intersects(Effects::UNDEFINED));
        refined -=
            if is_conditional { Effects::UNDEFINED - Effects::UNDEFINED_IF_INBOUNDS } else { Effects::UNDEFINED };
    }
    if inferred.contains(Effects::CALLS_RETURN_TYPE) && scan.is_free_of(Effects::CALLS_RETURN_TYPE, |_| false) {
        refined -= Effects::CALLS_RETURN_TYPE;
    }
    if !inferred.is_consistent() && scan.is_consistent(inferred.terminates()) {
        refined -= Effects::INCONSISTENT;
    }
    refined
}

struct Scan<'a> {
    function: &'a Function,
    invoked: &'a mut dyn FnMut(Instance) -> Effects,
    /// Those of each instruction, improved as callees are asked.
    effects: Vec<Effects>,
}

impl Scan<'_> {
    fn is_free_of(&mut self, taint: Effects, is_excused: impl Fn(InstId) -> bool) -> bool {
        let mut doubtful = Vec::new();
        for (id, inst) in self.function.insts.iter() {
            if self.effects[index_of(id)].intersects(taint) && !is_excused(id) {
                if !matches!(inst.kind, Kind::Plain(Op::Invoke(_))) {
                    return false;
                }
                doubtful.push(id);
            }
        }
        doubtful.into_iter().all(|id| !self.ask_callee(id).intersects(taint))
    }

    fn ask_callee(&mut self, id: InstId) -> Effects {
        let inst = &self.function.insts[id];
        if let Kind::Plain(Op::Invoke(instance)) = inst.kind {
            let mut effects = (self.invoked)(instance);
            if effects.part(Effects::UNDEFINED) == Effects::UNDEFINED_IF_INBOUNDS
                && !inst.flags.contains(Flags::INBOUNDS)
            {
                effects -= Effects::UNDEFINED;
            }
            self.effects[index_of(id)] &= effects;
        }
        self.effects[index_of(id)]
    }

    fn is_consistent(&mut self, terminates: bool) -> bool {
        let function = self.function;
        let is_invoke = |inst: &Inst| matches!(inst.kind, Kind::Plain(Op::Invoke(_)));
        // Hoping for the best of every callee first spares optimizing them where the function fails by itself.
        let hoped = function.insts.values().zip(&self.effects).map(|(inst, &effects)| match is_invoke(inst) {
            true => effects - Effects::INCONSISTENT,
            false => effects,
        });
        if !Taint::new(function, &hoped.collect::<Vec<_>>(), terminates).stays_hidden() {
            return false;
        }
        for (id, _) in function.insts.iter().filter(|(_, inst)| is_invoke(inst)) {
            if !self.effects[index_of(id)].is_consistent() {
                let effects = self.ask_callee(id);
                if !effects.is_consistent() && !effects.is_nothrow() {
                    return false;
                }
            }
        }
        Taint::new(function, &self.effects, terminates).stays_hidden()
    }
}

/// Follows the values that may differ between two calls with equal arguments.
struct Taint<'a> {
    function: &'a Function,
    effects: &'a [Effects],
    terminates: bool,
    is_tainted: Vec<bool>,
}

impl<'a> Taint<'a> {
    fn new(function: &'a Function, effects: &'a [Effects], terminates: bool) -> Self {
        Self { function, effects, terminates, is_tainted: effects.iter().map(|it| !it.is_consistent()).collect() }
    }

    /// Whether none of them decides what is returned, or whether anything is.
    fn stays_hidden(mut self) -> bool {
        let (function, has_loop) = (self.function, self.function.has_loop);
        loop {
            let mut has_spread = false;
            for (block_id, block) in function.blocks.iter() {
                for (id, inst) in function.insts_of(block) {
                    let mut operands = function.operands_of(inst);
                    // Skipping a bounds check changes nothing in a program without undefined behaviour.
                    if boundscheck_of(function, inst).is_some() {
                        operands = &operands[..operands.len() - 1];
                    }
                    if !self.is_tainted[index_of(id)] && operands.iter().any(|&operand| self.holds(operand)) {
                        (self.is_tainted[index_of(id)], has_spread) = (true, true);
                    }
                    if self.is_tainted[index_of(id)] && !self.effects[index_of(id)].is_nothrow() {
                        return false;
                    }
                }
                match block.exit {
                    Exit::Return(value) if self.holds(value) => return false,
                    Exit::Branch { condition, .. }
                        if self.holds(condition) && !self.is_harmless(block_id, condition) =>
                    {
                        return false;
                    }
                    _ => {}
                }
            }
            if !has_spread || !has_loop {
                return true;
            }
        }
    }

    fn holds(&self, value: Value) -> bool {
        value.as_inst().is_some_and(|id| self.is_tainted[index_of(id)])
    }

    /// Whether a branch on a tainted condition leaves open only what some phis hold.
    fn is_harmless(&mut self, branch: BlockId, condition: Value) -> bool {
        self.terminates && is_bool(self.function.fact_of(condition)) && self.rejoins(branch)
    }

    /// Whether both sides of a branch meet again without throwing or looping. Taints the phis up to there.
    fn rejoins(&mut self, branch: BlockId) -> bool {
        let function = self.function;
        let (mut open, mut block) = (BTreeSet::new(), branch);
        loop {
            let mut successors = function.blocks[block].exit.successors().peekable();
            if successors.peek().is_none() || !successors.all(|next| (open.insert(next), next > block).1) {
                return false;
            }
            let Some(next) = open.pop_first() else { return false };
            block = next;
            for (id, inst) in function.insts_of(&function.blocks[block]) {
                self.is_tainted[index_of(id)] |= inst.kind == Kind::Phi;
                if !open.is_empty() && !self.effects[index_of(id)].is_nothrow() {
                    return false;
                }
            }
            if open.is_empty() {
                return true;
            }
        }
    }
}

/// The `Boundscheck` that decides whether a builtin access is checked.
fn boundscheck_of<'a>(function: &'a Function, inst: &Inst) -> Option<&'a Inst> {
    let least_operands = match inst.kind {
        Kind::Builtin(
            Builtin::GetField | Builtin::MemoryRefNew | Builtin::MemoryRefGet | Builtin::MemoryRefIsAssigned,
        ) => 4,
        Kind::Builtin(Builtin::MemoryRefSet) => 5,
        _ => return None,
    };
    let last = function.operands_of(inst).get(least_operands - 1..)?.last()?.as_inst()?;
    Some(&function.insts[last]).filter(|last| last.kind == Kind::Plain(Op::Boundscheck))
}

fn is_checked(function: &Function, id: InstId) -> bool {
    boundscheck_of(function, &function.insts[id]).is_some_and(|check| !check.flags.contains(Flags::INBOUNDS))
}

/// Whether this is a call that writes only to its arguments, all of which this function made and keeps to itself.
fn writes_only_new_objects(function: &Function, id: InstId) -> bool {
    let inst = &function.insts[id];
    matches!(inst.kind, Kind::Plain(Op::Invoke(_)))
        && inst.effects.part(Effects::EFFECTFUL) == Effects::EFFECTFUL_IF_SHARED
        && !inst.effects.contains(Effects::GLOBAL_MEMORY)
        && function.operands_of(inst).iter().all(|&operand| is_private(function, operand, 4))
}

fn is_private(function: &Function, value: Value, depth: u32) -> bool {
    if lattice::is_mutation_free(function.fact_of(value)) {
        return true;
    }
    value.as_inst().map(|id| &function.insts[id]).is_some_and(|inst| {
        inst.kind == Kind::Plain(Op::New)
            && depth > 0
            && function.returned().all(|returned| returned != value)
            && function.operands_of(inst)[1..].iter().all(|&field| is_private(function, field, depth - 1))
    })
}
