//! Compacts a graph into a [`Function`]: dead code goes, empty blocks are skipped and straight runs are merged.

use ir::index_of;
use ir::ssa::{Block, BlockId, Cell, ENTRY, Exit, Flags, Function, Inst, InstId, Kind, Value, id_at, incoming};
use la_arena::Arena;

use crate::fold::is_bool;
use crate::graph::{Graph, refill};
use crate::liveness::Liveness;

/// Removing a branch can empty the block that computed its condition, and so on outwards.
const MAX_BRANCH_ROUNDS: usize = 4;

#[derive(Default)]
pub(crate) struct Finisher {
    /// Where a jump to each block may go instead; later, the merged block that it is part of.
    blocks: Vec<BlockId>,
    is_merged: Vec<bool>,
    /// The live instructions, in their final order, and the final place of each.
    order: Vec<InstId>,
    places: Vec<u32>,
    /// For each merged block, its last part and the end of its instructions.
    runs: Vec<(BlockId, u32)>,
    cells: Vec<Option<Cell>>,
}

impl Finisher {
    /// Needs the graph's flow.
    pub fn finish(&mut self, graph: &mut Graph, liveness: &mut Liveness) -> Function {
        liveness.analyse(graph);
        for _ in 0..MAX_BRANCH_ROUNDS {
            if graph.flow.order().len() == 1 || !self.skip_empty_blocks(graph, liveness) {
                break;
            }
            liveness.analyse(graph);
        }
        let function = self.compact(graph, liveness);
        if crate::is_verifying() {
            crate::check(&function, "compaction");
        }
        function
    }

    /// The graph as it stands, for the verifier.
    pub fn snapshot(&mut self, graph: &Graph, liveness: &mut Liveness) -> Function {
        liveness.analyse(graph);
        self.compact(graph, liveness)
    }

    /// Gives whether a branch went, both sides having come to the same.
    fn skip_empty_blocks(&mut self, graph: &mut Graph, liveness: &Liveness) -> bool {
        self.blocks.clear();
        self.blocks.extend((0..graph.blocks.len()).map(id_at::<Block>));
        let (mut has_changed, mut has_lost_branch) = (false, false);
        for position in (0..graph.flow.order().len()).rev() {
            let block = graph.flow.order()[position];
            let mut exit = graph[block].exit;
            if !matches!(exit, Exit::Try { .. }) {
                exit = exit.map(|value| value, |target| self.blocks[index_of(target)]);
            }
            if let Exit::Branch { condition, if_true, if_false } = exit
                && if_true == if_false
                && is_bool(graph.fact_of(graph.resolve(condition)))
            {
                exit = Exit::Goto(if_true);
                has_lost_branch = true;
            }
            has_changed |= std::mem::replace(&mut graph[block].exit, exit) != exit;
            if let Exit::Goto(target) = exit
                && graph.flow.position(target) as usize > position
                && first_live(graph, liveness, block).is_none()
                && !has_phi(graph, liveness, target)
            {
                self.blocks[index_of(block)] = target;
            }
        }
        if has_changed {
            graph.analyse_flow();
        }
        has_lost_branch
    }

    fn compact(&mut self, graph: &Graph, liveness: &Liveness) -> Function {
        let operand_count = self.lay_out(graph, liveness);
        refill(&mut self.cells, graph.cells.len(), None);
        let mut function = Function {
            arguments: graph.arguments[..].into(),
            is_vararg: graph.is_vararg,
            blocks: Arena::with_capacity(self.runs.len()),
            insts: Arena::with_capacity(self.order.len()),
            operands: Vec::with_capacity(operand_count),
            cell_count: 0,
            reads_static_params: graph.has_open_types,
            is_stale: false,
        };
        let value_of = |value| match graph.resolve(value) {
            Value::Inst(id) => Value::Inst(id_at(self.places[index_of(id)] as usize)),
            value => value,
        };
        for &id in &self.order {
            let mut inst = Inst { first_operand: function.operands.len() as u32, ..graph[id].inst };
            if inst.kind == Kind::Phi {
                for (from, value) in incoming(graph.operands_of(id)) {
                    if graph.has_edge(from, graph[id].block) {
                        function.operands.extend([Value::Edge(self.blocks[index_of(from)]), value_of(value)]);
                    }
                }
                inst.operand_count = function.operands.len() as u32 - inst.first_operand;
            } else {
                function.operands.extend(graph.operands_of(id).iter().map(|&value| value_of(value)));
            }
            match &mut inst.kind {
                Kind::Store(cell) | Kind::Load(cell) => {
                    *cell = *self.cells[cell.0 as usize].get_or_insert(Cell(function.cell_count));
                    function.cell_count = function.cell_count.max(cell.0 + 1);
                }
                Kind::StaticParam(_) | Kind::IsStaticParamDefined(_) => function.reads_static_params = true,
                _ => function.is_stale |= inst.flags.contains(Flags::STALE),
            }
            function.insts.alloc(inst);
        }
        let mut first_inst = 0;
        for &(last, end_inst) in &self.runs {
            let exit = graph[last].exit.map(value_of, |target| self.blocks[index_of(target)]);
            function.blocks.alloc(Block { first_inst, end_inst, exit });
            first_inst = end_inst;
        }
        function
    }

    /// Numbers the blocks and the live instructions, and counts the operands.
    fn lay_out(&mut self, graph: &Graph, liveness: &Liveness) -> usize {
        refill(&mut self.blocks, graph.blocks.len(), ENTRY);
        refill(&mut self.is_merged, graph.blocks.len(), false);
        refill(&mut self.places, graph.nodes.len(), u32::MAX);
        self.order.clear();
        self.runs.clear();
        let mut operand_count = 0;
        for &first in graph.flow.order() {
            if self.is_merged[index_of(first)] {
                continue;
            }
            let mut block = first;
            loop {
                self.blocks[index_of(block)] = id_at(self.runs.len());
                for id in graph.nodes_of(block).filter(|&id| liveness.contains(id)) {
                    self.places[index_of(id)] = self.order.len() as u32;
                    self.order.push(id);
                    operand_count += graph[id].inst.operand_count as usize;
                }
                match graph[block].exit {
                    Exit::Goto(next) if graph.flow.predecessors(next).len() == 1 && !has_phi(graph, liveness, next) => {
                        self.is_merged[index_of(next)] = true;
                        block = next;
                    }
                    _ => break,
                }
            }
            self.runs.push((block, self.order.len() as u32));
        }
        operand_count
    }
}

fn first_live(graph: &Graph, liveness: &Liveness, block: BlockId) -> Option<InstId> {
    graph.nodes_of(block).find(|&id| liveness.contains(id))
}

fn has_phi(graph: &Graph, liveness: &Liveness, block: BlockId) -> bool {
    first_live(graph, liveness, block).is_some_and(|id| graph[id].inst.kind == Kind::Phi)
}
