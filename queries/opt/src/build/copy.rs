//! Copies optimized code into the graph: a callee being inlined, or a function being optimized again.

use ir::ssa::{BlockId, Cell, ENTRY, Exit, Flags, Function, Inst, InstId, Kind, Value};
use ir::{CallInfo, Op, index_of};
use smallvec::SmallVec;

use super::calls::Call;
use super::{Arrivals, Builder, Values};
use crate::Refinement;
use crate::graph::{Draft, Role};

#[derive(Clone, Copy, Default)]
pub(super) struct CopiedBlock {
    /// Made by the first jump, so that a block which constants have cut off is never copied.
    start: Option<BlockId>,
    /// Differs from the start where a call in the block was inlined.
    end: Option<BlockId>,
}

/// One function being copied, and where its tables begin in the shared buffers.
struct Source<'a> {
    function: &'a Function,
    refinement: Option<&'a Refinement>,
    arguments: &'a [Value],
    /// What becomes of bounds checks that are still open.
    boundscheck: Flags,
    first_value: usize,
    first_block: usize,
    first_cell: u32,
}

impl Builder<'_> {
    /// Gives the blocks in which the copy returns, still open.
    pub(super) fn copy(
        &mut self,
        function: &Function,
        refinement: Option<&Refinement>,
        arguments: &[Value],
        boundscheck: Flags,
    ) -> Arrivals {
        // The calls of an inlined callee are not the calls that this function's `@propagate_inbounds` speaks of.
        let propagates_inbounds = std::mem::replace(&mut self.propagates_inbounds, false);
        let (first_value, first_block) = (self.buffers.copied_values.len(), self.buffers.copied_blocks.len());
        let first_cell = self.graph.cells.len() as u32;
        let source = Source { function, refinement, arguments, boundscheck, first_value, first_block, first_cell };
        if function.cell_count > 0 {
            self.graph.cells.resize((first_cell + function.cell_count) as usize, Role::Handler);
        }
        self.buffers.copied_values.resize(first_value + function.insts.len(), Value::Undefined);
        let arrivals = if function.blocks.len() == 1 { self.copy_straight(&source) } else { self.copy_blocks(&source) };
        self.buffers.copied_values.truncate(first_value);
        self.propagates_inbounds = propagates_inbounds;
        arrivals
    }

    fn copy_blocks(&mut self, source: &Source<'_>) -> Arrivals {
        let &Source { function, first_value, first_block, .. } = source;
        self.buffers.copied_blocks.resize(first_block + function.blocks.len(), CopiedBlock::default());
        if function.has_loop {
            for (_, header) in function.back_edges() {
                self.copied_start(source, header);
            }
        }

        let (mut arrivals, mut phis) = (Arrivals::new(), SmallVec::<[InstId; 8]>::new());
        for (id, block) in function.blocks.iter() {
            if id != ENTRY {
                self.current = self.buffers.copied_blocks[first_block + index_of(id)].start;
            }
            for (inst_id, inst) in function.insts_of(block) {
                if self.current.is_none() {
                    break;
                }
                let value = self.copy_inst(source, inst_id, inst);
                self.buffers.copied_values[first_value + index_of(inst_id)] = value;
                if matches!(inst.kind, Kind::Phi) {
                    phis.extend(value.as_inst());
                }
            }
            self.buffers.copied_blocks[first_block + index_of(id)].end = self.current;
            self.copy_exit(source, id, &mut arrivals);
        }
        for phi in phis {
            self.complete_phi(source, phi);
        }
        self.buffers.copied_blocks.truncate(first_block);
        arrivals
    }

    /// Most callees are one block.
    fn copy_straight(&mut self, source: &Source<'_>) -> Arrivals {
        for (id, inst) in source.function.insts.iter() {
            self.buffers.copied_values[source.first_value + index_of(id)] = self.copy_inst(source, id, inst);
        }
        let mut arrivals = Arrivals::new();
        self.copy_exit(source, ENTRY, &mut arrivals);
        arrivals
    }

    #[inline(always)]
    fn copy_inst(&mut self, source: &Source<'_>, id: InstId, inst: &Inst) -> Value {
        let mut draft = Draft::from(inst);
        if let Some(refinement) = source.refinement {
            (draft.fact, draft.effects) = refinement.insts[index_of(id)];
            draft.flags -= Flags::STALE;
        }
        let original = source.function.operands_of(inst);
        match inst.kind {
            // Its operands may not exist yet.
            Kind::Phi => return self.emit(draft, original),
            Kind::Store(cell) => draft.kind = Kind::Store(Cell(source.first_cell + cell.0)),
            Kind::Load(cell) => draft.kind = Kind::Load(Cell(source.first_cell + cell.0)),
            Kind::Plain(Op::Boundscheck) if inst.flags.is_empty() => draft.flags = source.boundscheck,
            _ => {}
        }
        let (first_operand, values) = (self.graph.operands.len(), &self.buffers.copied_values[source.first_value..]);
        self.graph.operands.extend(original.iter().map(|&operand| source.value(values, operand)));
        let may_resolve = source.refinement.is_some_and(|refinement| !refinement.calls.is_empty())
            || (self.exposure_budget > 0 && matches!(inst.kind, Kind::Plain(Op::Invoke(_))));
        if may_resolve && let Some(value) = self.resolve_again(source, id, draft, first_operand) {
            return value;
        }
        self.emit_pooled(draft, first_operand)
    }

    /// Emits nothing unless the call, whose operands end the pool, can now be done better.
    fn resolve_again(&mut self, source: &Source<'_>, id: InstId, draft: Draft, first_operand: usize) -> Option<Value> {
        if draft.fact.as_const().is_some() && draft.effects.is_removable_if_unused() {
            return None;
        }
        let calls = source.refinement.map_or(&[][..], |refinement| &refinement.calls);
        let info = calls.binary_search_by_key(&id, |&(call, _)| call).ok().map(|position| &calls[position].1);
        let operands = Values::from_slice(&self.graph.operands[first_operand..]);
        let call = Call::of(draft, &operands);
        match (draft.kind, info) {
            (Kind::Plain(Op::Invoke(instance)), _) => match info.and_then(CallInfo::dispatch) {
                Some(dispatch) => self.call_sole_callee(call, dispatch),
                None => self.invoke_again(call, instance),
            },
            (Kind::Plain(Op::Call) | Kind::Builtin(_), Some(info)) => Some(self.call(call, info)),
            _ => None,
        }
    }

    #[inline]
    fn copy_exit(&mut self, source: &Source<'_>, id: BlockId, arrivals: &mut Arrivals) {
        let exit = source.function.blocks[id].exit;
        let mut operand = exit.operand().map_or(Value::Undefined, |value| self.copied_value(source, value));
        if let Some(Refinement { returns, .. }) = source.refinement
            && let Ok(position) = returns.binary_search_by_key(&id, |&(block, _)| block)
        {
            operand = self.narrow(operand, returns[position].1);
        }
        let Some(block) = self.current.take() else { return };
        let exit = match (exit, operand) {
            (Exit::Return(_), _) => return arrivals.push((block, operand)),
            (Exit::Branch { if_true: target, .. }, Value::TRUE)
            | (Exit::Branch { if_false: target, .. }, Value::FALSE) => Exit::Goto(target),
            _ => exit,
        };
        self.graph[block].exit = exit.map(|_| operand, |target| self.copied_start(source, target));
    }

    fn complete_phi(&mut self, source: &Source<'_>, phi: InstId) {
        let range = self.graph[phi].inst.operand_range();
        let mut kept = range.start;
        for index in range.clone().step_by(2) {
            if let Value::Edge(from) = self.graph.operands[index]
                && let Some(end) = self.buffers.copied_blocks[source.first_block + index_of(from)].end
            {
                self.graph.operands[kept + 1] = self.copied_value(source, self.graph.operands[index + 1]);
                self.graph.operands[kept] = Value::Edge(end);
                kept += 2;
            }
        }
        self.graph[phi].inst.operand_count = (kept - range.start) as u32;
    }

    fn copied_start(&mut self, source: &Source<'_>, block: BlockId) -> BlockId {
        let copied = &mut self.buffers.copied_blocks[source.first_block + index_of(block)];
        *copied.start.get_or_insert_with(|| self.graph.new_block())
    }

    #[inline]
    fn copied_value(&self, source: &Source<'_>, value: Value) -> Value {
        source.value(&self.buffers.copied_values[source.first_value..], value)
    }
}

impl Source<'_> {
    /// `copied` holds the copies of the function's instructions.
    #[inline(always)]
    fn value(&self, copied: &[Value], value: Value) -> Value {
        match value {
            Value::Inst(id) => copied[index_of(id)],
            Value::Argument(position) => self.arguments[position as usize],
            _ => value,
        }
    }
}
