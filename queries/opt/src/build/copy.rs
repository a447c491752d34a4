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
        let (first_value, first_block) = (self.buffers.copied_values.len(), self.buffers.copied_blocks.len());
        let first_cell = self.graph.cells.len() as u32;
        let source = Source { function, refinement, arguments, boundscheck, first_value, first_block, first_cell };
        self.graph.cells.extend((0..function.cell_count).map(|_| Role::Handler));
        self.buffers.copied_values.resize(first_value + function.insts.len(), Value::Undefined);
        self.buffers.copied_blocks.resize(first_block + function.blocks.len(), CopiedBlock::default());
        // The calls of an inlined callee are not the calls that this function's `@propagate_inbounds` speaks of.
        let propagates_inbounds = std::mem::replace(&mut self.propagates_inbounds, false);
        if function.blocks.len() > 1 {
            for (_, header) in function.back_edges() {
                self.copied_start(&source, header);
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
                let value = self.copy_inst(&source, inst_id, inst);
                self.buffers.copied_values[first_value + index_of(inst_id)] = value;
                if inst.kind == Kind::Phi {
                    phis.extend(value.as_inst());
                }
            }
            self.buffers.copied_blocks[first_block + index_of(id)].end = self.current;
            self.copy_exit(&source, id, &mut arrivals);
        }
        for phi in phis {
            self.complete_phi(&source, phi);
        }

        self.propagates_inbounds = propagates_inbounds;
        self.buffers.copied_values.truncate(first_value);
        self.buffers.copied_blocks.truncate(first_block);
        arrivals
    }

    #[inline]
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
        let mut operands = Values::with_capacity(original.len());
        for &operand in original {
            operands.push(self.copied_value(source, operand));
        }
        let resolved = source.refinement.and_then(|refinement| {
            let position = refinement.calls.binary_search_by_key(&id, |&(call, _)| call).ok()?;
            Some(&refinement.calls[position].1)
        });
        match resolved {
            Some(info) if !(draft.fact.as_const().is_some() && draft.effects.is_removable_if_unused()) => {
                self.resolve_again(draft, &operands, info)
            }
            _ => match draft.kind {
                Kind::Plain(Op::Invoke(instance)) => self
                    .invoke_again(Call::of(draft, &operands), instance)
                    .unwrap_or_else(|| self.emit(draft, &operands)),
                _ => self.emit(draft, &operands),
            },
        }
    }

    fn resolve_again(&mut self, draft: Draft, operands: &[Value], info: &CallInfo) -> Value {
        let call = Call::of(draft, operands);
        match (draft.kind, info.dispatch()) {
            (Kind::Plain(Op::Invoke(_)), Some(dispatch)) => {
                self.call_sole_callee(call, dispatch).unwrap_or_else(|| self.emit(draft, operands))
            }
            (Kind::Plain(Op::Call) | Kind::Builtin(_), _) => self.call(call, info),
            _ => self.emit(draft, operands),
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
        match value {
            Value::Inst(id) => self.buffers.copied_values[source.first_value + index_of(id)],
            Value::Argument(position) => source.arguments[position as usize],
            _ => value,
        }
    }
}
