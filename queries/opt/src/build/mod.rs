//! Fills a graph from lowered or optimized code, inlining, folding and forwarding in the same pass.

mod calls;
mod copy;
mod exposure;
mod lowered;
mod splat;

use ir::ssa::{BlockId, ENTRY, Exit, Function, Kind, Value};
use ir::{Fact, Inference};
use smallvec::SmallVec;
use types::Ty;

pub use self::exposure::{holds_untyped_cell, is_selector_cell};
use crate::fold::{Substitute, may_fold};
use crate::graph::{Draft, Graph};
use crate::{Callees, Refinement};

type Values = SmallVec<[Value; 8]>;

#[derive(Default)]
pub(crate) struct Buffers {
    lowered: lowered::Tables,
    /// The tables of the functions being copied, the innermost last.
    copied_values: Vec<Value>,
    copied_blocks: Vec<copy::CopiedBlock>,
}

pub(crate) fn from_lowered(
    graph: &mut Graph,
    buffers: &mut Buffers,
    inference: &Inference,
    callees: &mut dyn Callees,
) -> Option<()> {
    let def = callees.def(inference.specialization.instance.method);
    graph.reset(inference.arguments.iter().map(|&fact| lattice::widen_slot_wrapper(fact)), def.is_vararg);
    let mut tables = std::mem::take(&mut buffers.lowered);
    let builder = Builder::new(graph, buffers, callees, def.propagate_inbounds);
    let outcome = lowered::translate(builder, &mut tables, inference);
    buffers.lowered = tables;
    outcome
}

pub(crate) fn from_refined(
    graph: &mut Graph,
    buffers: &mut Buffers,
    function: &Function,
    refinement: &Refinement,
    callees: &mut dyn Callees,
) {
    graph.reset(function.arguments.iter().copied(), function.is_vararg);
    graph.has_open_types = function.reads_static_params;
    let mut builder = Builder::new(graph, buffers, callees, false);
    let arguments: Values = (0..function.arguments.len() as u32).map(Value::Argument).collect();
    for (block, value) in builder.copy(function, Some(refinement), &arguments, ir::ssa::Flags::empty()) {
        builder.graph[block].exit = Exit::Return(value);
    }
}

struct Builder<'a> {
    graph: &'a mut Graph,
    buffers: &'a mut Buffers,
    callees: &'a mut dyn Callees,
    /// Absent where control cannot arrive. Nothing is emitted there.
    current: Option<BlockId>,
    propagates_inbounds: bool,
    exposure_budget: usize,
    /// The types with untyped fields among the first `seen_allocations` of the graph's allocations.
    untyped_cells: SmallVec<[Ty; 4]>,
    seen_allocations: usize,
}

/// The open blocks that reach one point, each with the value that it brings.
type Arrivals = SmallVec<[(BlockId, Value); 4]>;

impl<'a> Builder<'a> {
    fn new(
        graph: &'a mut Graph,
        buffers: &'a mut Buffers,
        callees: &'a mut dyn Callees,
        propagates_inbounds: bool,
    ) -> Self {
        let exposure_budget = if callees.is_thorough() { exposure::BUDGET } else { 0 };
        let (current, untyped_cells) = (Some(ENTRY), SmallVec::new());
        Self {
            graph,
            buffers,
            callees,
            current,
            propagates_inbounds,
            exposure_budget,
            untyped_cells,
            seen_allocations: 0,
        }
    }

    /// Appends an instruction, unless it folds. One that never completes ends the block.
    #[inline]
    fn emit(&mut self, draft: Draft, operands: &[Value]) -> Value {
        let first_operand = self.graph.pool(operands);
        self.emit_pooled(draft, first_operand)
    }

    /// As [`Self::emit`], where the operands are already at the end of the pool. Most take the short way.
    #[inline(always)]
    fn emit_pooled(&mut self, draft: Draft, first_operand: usize) -> Value {
        match self.current {
            Some(block) if !matches!(draft.fact, Fact::Const(_) | Fact::BOTTOM) && !may_fold(draft.kind) => {
                Value::Inst(self.graph.append_pooled(block, draft, first_operand))
            }
            Some(block) => self.emit_or_fold(block, draft, first_operand),
            None => Value::Undefined,
        }
    }

    fn emit_or_fold(&mut self, block: BlockId, draft: Draft, first_operand: usize) -> Value {
        let substitute = match draft.fact {
            Fact::BOTTOM if !draft.kind.accepts_undefined() => {
                if !matches!(draft.kind, Kind::Pi) {
                    self.graph.append_pooled(block, draft, first_operand);
                }
                self.close(Exit::Unreachable);
                return Value::Undefined;
            }
            Fact::Const(constant) if !draft.effects.is_removable_if_unused() => {
                self.graph.append_pooled(block, draft, first_operand);
                return Value::Const(constant);
            }
            Fact::Const(constant) => Substitute::Itself(Value::Const(constant)),
            _ => match self.graph.fold(&draft, &self.graph.operands[first_operand..]) {
                Some(substitute) => substitute,
                None => return Value::Inst(self.graph.append_pooled(block, draft, first_operand)),
            },
        };
        self.graph.operands.truncate(first_operand);
        self.apply(substitute, draft.fact)
    }

    /// The value, of which inference knew `fact` at this point.
    #[inline]
    fn narrow(&mut self, value: Value, fact: Fact) -> Value {
        self.apply(self.graph.substitute(value, fact), fact)
    }

    #[inline]
    fn apply(&mut self, substitute: Substitute, fact: Fact) -> Value {
        match (substitute, self.current) {
            (Substitute::Itself(value), _) => value,
            (Substitute::Narrowed(value, flags), Some(block)) => {
                Value::Inst(self.graph.append(block, Draft { flags, ..Draft::total(Kind::Pi, fact) }, &[value]))
            }
            (Substitute::Narrowed(..), None) => Value::Undefined,
        }
    }

    fn close(&mut self, exit: Exit) {
        if let Some(block) = self.current.take() {
            self.graph[block].exit = exit;
        }
    }

    /// Goes on from where all of `arrivals` meet, with their value, of which inference knew `fact`.
    fn join(&mut self, arrivals: &[(BlockId, Value)], fact: Fact) -> Value {
        let value = match *arrivals {
            [] => {
                self.current = None;
                return Value::Undefined;
            }
            [(block, value)] => {
                self.current = Some(block);
                value
            }
            _ => {
                let meeting = self.graph.new_block();
                self.current = Some(meeting);
                let mut operands = Values::new();
                for &(block, value) in arrivals {
                    self.graph[block].exit = Exit::Goto(meeting);
                    operands.extend([Value::Edge(block), value]);
                }
                self.emit(Draft::total(Kind::Phi, fact), &operands)
            }
        };
        if fact == Fact::BOTTOM {
            self.close(Exit::Unreachable);
        }
        self.apply(self.graph.reveal(value, fact), fact)
    }
}
