//! Compacts a graph into a [`Function`]: dead code goes, empty blocks are skipped and straight runs are merged.

use ir::index_of;
use ir::ssa::{Block, BlockId, Cell, Exit, Flags, Function, Inst, InstId, Kind, Value, id_at, incoming};
use la_arena::{Arena, RawIdx};

use crate::fold::is_bool;
use crate::graph::{Graph, refill};
use crate::liveness::Liveness;

/// Removing a branch can empty the block that computed its condition, and so on outwards.
const MAX_BRANCH_ROUNDS: usize = 4;

const UNPLACED: BlockId = BlockId::from_raw(RawIdx::from_u32(u32::MAX));

#[derive(Default)]
pub(crate) struct Finisher {
    /// Where a jump to each block may go instead; later, the merged block that it is part of.
    blocks: Vec<BlockId>,
    /// What each node has become.
    places: Vec<Value>,
    /// The merged blocks and the phis, which still refer to the graph.
    runs: Vec<Block>,
    phis: Vec<InstId>,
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
        refill(&mut self.blocks, graph.blocks.len(), UNPLACED);
        refill(&mut self.cells, graph.cells.len(), None);
        // A use ahead of its definition is left as an edge, which the verifier rejects.
        refill(&mut self.places, graph.nodes.len(), Value::Edge(UNPLACED));
        let mut function = Function {
            arguments: graph.arguments[..].into(),
            is_vararg: graph.is_vararg,
            blocks: Arena::new(),
            insts: Arena::with_capacity(liveness.inst_count),
            operands: Vec::with_capacity(liveness.operand_count),
            cell_count: 0,
            reads_static_params: graph.has_open_types,
            is_stale: false,
            has_loop: false,
        };
        for &first in graph.flow.order() {
            if self.blocks[index_of(first)] != UNPLACED {
                continue;
            }
            let (first_inst, mut block) = (function.insts.len() as u32, first);
            loop {
                self.blocks[index_of(block)] = id_at(self.runs.len());
                let mut link = graph[block].first;
                while let Some(id) = link.get() {
                    link = graph[id].next;
                    if liveness.contains(id) {
                        self.copy_inst(graph, id, &mut function);
                    }
                }
                match graph[block].exit {
                    Exit::Goto(next) if graph.flow.predecessors(next).len() == 1 && !has_phi(graph, liveness, next) => {
                        block = next;
                    }
                    _ => break,
                }
            }
            self.runs.push(Block { first_inst, end_inst: function.insts.len() as u32, exit: graph[block].exit });
        }
        // Only now has everything that phis and exits refer to a place.
        let place = |value| match graph.resolve(value) {
            Value::Inst(id) => self.places[index_of(id)],
            Value::Edge(from) => Value::Edge(self.blocks[index_of(from)]),
            value => value,
        };
        for phi in self.phis.drain(..) {
            function.operands[function.insts[phi].operand_range()].iter_mut().for_each(|value| *value = place(*value));
        }
        function.blocks = Arena::with_capacity(self.runs.len());
        for block in self.runs.drain(..) {
            let exit = block.exit.map(place, |target| self.blocks[index_of(target)]);
            function.has_loop |= exit.successors().any(|target| index_of(target) <= function.blocks.len());
            function.blocks.alloc(Block { exit, ..block });
        }
        function
    }

    #[inline(always)]
    fn copy_inst(&mut self, graph: &Graph, id: InstId, function: &mut Function) {
        let (node, place) = (&graph[id], id_at(function.insts.len()));
        let operands = &graph.operands[node.inst.operand_range()];
        let mut inst = Inst { first_operand: function.operands.len() as u32, ..node.inst };
        self.places[index_of(id)] = Value::Inst(place);
        match &mut inst.kind {
            Kind::Phi => {
                for (from, value) in incoming(operands).filter(|&(from, _)| graph.has_edge(from, node.block)) {
                    function.operands.extend([Value::Edge(from), value]);
                }
                inst.operand_count = function.operands.len() as u32 - inst.first_operand;
                self.phis.push(function.insts.alloc(inst));
                return;
            }
            Kind::Store(cell) | Kind::Load(cell) => {
                *cell = *self.cells[cell.0 as usize].get_or_insert(Cell(function.cell_count));
                function.cell_count = function.cell_count.max(cell.0 + 1);
            }
            Kind::StaticParam(_) | Kind::IsStaticParamDefined(_) => function.reads_static_params = true,
            Kind::Pi => function.is_stale |= inst.flags.contains(Flags::STALE),
            _ => {}
        }
        let places = &self.places[..];
        let placed = |value| if let Value::Inst(id) = value { places[index_of(id)] } else { value };
        // Only a node that has no place can have been replaced.
        function.operands.extend(operands.iter().map(|&value| match placed(value) {
            Value::Edge(_) => placed(graph.resolve(value)),
            value => value,
        }));
        function.insts.alloc(inst);
    }
}

fn first_live(graph: &Graph, liveness: &Liveness, block: BlockId) -> Option<InstId> {
    graph.nodes_of(block).find(|&id| liveness.contains(id))
}

fn has_phi(graph: &Graph, liveness: &Liveness, block: BlockId) -> bool {
    graph.has_phis && first_live(graph, liveness, block).is_some_and(|id| matches!(graph[id].inst.kind, Kind::Phi))
}
