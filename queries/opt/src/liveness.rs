//! Finds the instructions that must stay: those with an effect, and all that they use.

use ir::index_of;
use ir::ssa::{InstId, Kind, Value, id_at, incoming};

use crate::graph::{Graph, Node, refill};

#[derive(Default)]
pub(crate) struct Liveness {
    pub inst_count: usize,
    pub operand_count: usize,
    is_live: Vec<bool>,
    /// The pass backwards is still to visit the nodes before this one.
    cursor: usize,
    is_cell_read: Vec<bool>,
    pending: Vec<InstId>,
    stores: Vec<InstId>,
}

impl Liveness {
    /// Needs the graph's flow.
    pub fn analyse(&mut self, graph: &Graph) {
        refill(&mut self.is_live, graph.nodes.len(), false);
        refill(&mut self.is_cell_read, graph.cells.len(), false);
        self.stores.clear();
        (self.inst_count, self.operand_count) = (0, 0);
        // Operands nearly always come before their users, so one pass backwards leaves little to a worklist.
        self.cursor = graph.nodes.len();
        for &block in graph.flow.order() {
            if let Some(value) = graph[block].exit.operand() {
                self.mark(graph.resolve(value));
            }
        }
        for (index, node) in graph.nodes.iter().enumerate().rev() {
            self.cursor = index;
            let has_effect = !node.inst.effects.is_removable_if_unused();
            if self.is_live[index] || (has_effect && graph.flow.is_reachable(node.block)) {
                self.is_live[index] = true;
                self.mark_operands(graph, node);
            } else if matches!(node.inst.kind, Kind::Store(_)) && graph.flow.is_reachable(node.block) {
                self.stores.push(id_at(index));
            }
        }
        self.spread(graph);
        // A store lives only through a load. Going backwards settles a run of handlers in one round.
        let mut counted = 0;
        while std::mem::replace(&mut counted, self.inst_count) != self.inst_count {
            for position in 0..self.stores.len() {
                let store = self.stores[position];
                if matches!(graph[store].inst.kind, Kind::Store(cell) if self.is_cell_read[cell.0 as usize]) {
                    self.mark(Value::Inst(store));
                    self.spread(graph);
                }
            }
        }
    }

    #[inline]
    pub fn contains(&self, id: InstId) -> bool {
        self.is_live[index_of(id)]
    }

    #[inline(always)]
    fn mark(&mut self, value: Value) {
        if let Value::Inst(id) = value
            && !std::mem::replace(&mut self.is_live[index_of(id)], true)
            && index_of(id) >= self.cursor
        {
            self.pending.push(id);
        }
    }

    fn spread(&mut self, graph: &Graph) {
        while let Some(id) = self.pending.pop() {
            self.mark_operands(graph, &graph[id]);
        }
    }

    #[inline(always)]
    fn mark_operands(&mut self, graph: &Graph, node: &Node) {
        let operands = &graph.operands[node.inst.operand_range()];
        self.inst_count += 1;
        self.operand_count += operands.len();
        match node.inst.kind {
            Kind::Phi => {
                for (from, value) in incoming(operands) {
                    if graph.has_edge(from, node.block) {
                        self.mark(graph.resolve(value));
                    }
                }
            }
            Kind::Load(cell) => self.is_cell_read[cell.0 as usize] = true,
            _ => {
                for &value in operands {
                    if matches!(value, Value::Inst(id) if !self.contains(id)) {
                        self.mark(graph.resolve(value));
                    }
                }
            }
        }
    }
}
