//! Finds the instructions that must stay: those with an effect, and all that they use.

use ir::index_of;
use ir::ssa::{InstId, Kind, Value, incoming};

use crate::graph::{Graph, refill};

#[derive(Default)]
pub(crate) struct Liveness {
    is_live: Vec<bool>,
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
        for &block in graph.flow.order() {
            for id in graph.nodes_of(block) {
                let inst = &graph[id].inst;
                if !inst.effects.is_removable_if_unused() {
                    self.mark(Value::Inst(id));
                } else if matches!(inst.kind, Kind::Store(_)) {
                    self.stores.push(id);
                }
            }
            if let Some(value) = graph[block].exit.operand() {
                self.mark(graph.resolve(value));
            }
        }
        while !self.pending.is_empty() {
            self.spread(graph);
            // A store lives only through a load. Going backwards settles a run of handlers in one round.
            for position in (0..self.stores.len()).rev() {
                let store = self.stores[position];
                if matches!(graph[store].inst.kind, Kind::Store(cell) if self.is_cell_read[cell.0 as usize])
                    && !self.contains(store)
                {
                    self.mark(Value::Inst(store));
                    self.spread(graph);
                    self.pending.push(store);
                }
            }
        }
    }

    #[inline]
    pub fn contains(&self, id: InstId) -> bool {
        self.is_live[index_of(id)]
    }

    #[inline]
    fn mark(&mut self, value: Value) {
        if let Value::Inst(id) = value
            && !std::mem::replace(&mut self.is_live[index_of(id)], true)
        {
            self.pending.push(id);
        }
    }

    fn spread(&mut self, graph: &Graph) {
        while let Some(id) = self.pending.pop() {
            match graph[id].inst.kind {
                Kind::Phi => {
                    for (from, value) in incoming(graph.operands_of(id)) {
                        if graph.has_edge(from, graph[id].block) {
                            self.mark(graph.resolve(value));
                        }
                    }
                }
                Kind::Load(cell) => self.is_cell_read[cell.0 as usize] = true,
                _ => graph.operands_of(id).iter().for_each(|&value| self.mark(graph.resolve(value))),
            }
        }
    }
}
