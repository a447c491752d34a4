//! Replaces the loads and stores of variables by phis, after Cytron et al., "Efficiently Computing Static Single
//! Assignment Form".
//!
//! A variable that is assigned inside a `try` gets a cell for that `try`: it is stored on entry and at each
//! assignment, and the handler starts by loading it.

use ir::ssa::{BlockId, Cell, ENTRY, Exit, Flags, InstId, Kind, Value, incoming};
use ir::{Fact, Op, index_of};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::fold::{is_exact, is_selector};
use crate::graph::{Draft, Graph, Role, refill};

#[derive(Default)]
pub(crate) struct Promoter {
    is_loaded: Vec<bool>,
    /// Each variable with a block that stores to it.
    definitions: Vec<(u32, BlockId)>,
    frontiers: Lists<BlockId>,
    children: Lists<BlockId>,
    /// The new phis of each block, with their variables.
    phis: Lists<(InstId, Cell)>,
    /// For each block, the last variable that was given a phi there.
    placed: Vec<u32>,
    pending: Vec<BlockId>,
    current: Vec<Value>,
    /// What to put back in `current` on leaving a subtree of dominators.
    undo: Vec<(Cell, Value)>,
    /// The new phis and the loads at the start of handlers, whose facts are still to be found.
    joins: Vec<InstId>,
    /// The stores to the cells of the handlers.
    handler_stores: Vec<InstId>,
}

impl Promoter {
    /// Needs the graph's flow, and keeps it. Gives whether there was anything to do.
    pub fn promote(&mut self, graph: &mut Graph) -> bool {
        if !std::mem::take(&mut graph.has_variables) {
            return false;
        }
        self.joins.clear();
        self.handler_stores.clear();
        self.survey(graph);
        if graph.flow.order().iter().any(|&block| matches!(graph[block].exit, Exit::Try { .. })) {
            self.carry_into_handlers(graph);
            self.survey(graph);
        }
        graph.flow.find_dominators();
        self.place_phis(graph);
        self.rename(graph);
        self.find_facts(graph);
        true
    }

    /// Finds which variables are loaded, and where those are stored.
    fn survey(&mut self, graph: &Graph) {
        refill(&mut self.is_loaded, graph.cells.len(), false);
        self.definitions.clear();
        for node in &graph.nodes {
            match node.inst.kind {
                Kind::Load(cell) => self.is_loaded[cell.0 as usize] = graph.role(cell) != Role::Handler,
                Kind::Store(cell) if graph.flow.is_reachable(node.block) => self.definitions.push((cell.0, node.block)),
                _ => {}
            }
        }
        self.definitions.retain(|&(variable, _)| self.is_loaded[variable as usize]);
    }

    fn carry_into_handlers(&mut self, graph: &mut Graph) {
        // The innermost `enter` in force at the start of each block, and around each `enter`.
        let mut regions: Vec<Option<InstId>> = vec![None; graph.blocks.len()];
        let mut outer: FxHashMap<InstId, Option<InstId>> = FxHashMap::default();
        let mut tries: FxHashMap<InstId, (BlockId, Option<InstId>, BlockId)> = FxHashMap::default();
        let mut cells: FxHashMap<(InstId, Cell), Cell> = FxHashMap::default();
        for position in 0..graph.flow.order().len() {
            let block = graph.flow.order()[position];
            let mut region = regions[index_of(block)];
            let (mut before_enter, mut previous) = (None, None);
            for id in graph.nodes_of(block).collect::<Vec<_>>() {
                match graph[id].inst.kind {
                    Kind::Plain(Op::Enter(_)) => {
                        outer.insert(id, region.replace(id));
                        before_enter = previous;
                    }
                    Kind::Plain(Op::Leave) => {
                        let left = graph.operands_of(id).last().and_then(|token| token.as_inst());
                        region = left.and_then(|enter| outer.get(&enter).copied()).unwrap_or(region);
                    }
                    Kind::Store(variable) if self.is_loaded.get(variable.0 as usize) == Some(&true) => {
                        for enter in std::iter::successors(region, |enter| outer[enter]) {
                            let Some(&(entry, before, handler)) = tries.get(&enter) else { continue };
                            let cell = *cells
                                .entry((enter, variable))
                                .or_insert_with(|| self.connect_handler(graph, variable, entry, before, handler));
                            let value = graph.operands_of(id)[0];
                            self.handler_stores.push(graph.insert(block, Some(id), Draft::store(cell), &[value]));
                        }
                    }
                    _ => {}
                }
                previous = Some(id);
            }
            for successor in graph[block].exit.successors() {
                regions[index_of(successor)] = region;
            }
            if let Exit::Try { enter, handler, .. } = graph[block].exit {
                regions[index_of(handler)] = outer[&enter];
                tries.insert(enter, (block, before_enter, handler));
            }
        }
    }

    /// Makes the cell that carries `variable` from a `try`, entered in `entry` after `before`, to its handler.
    fn connect_handler(
        &mut self,
        graph: &mut Graph,
        variable: Cell,
        entry: BlockId,
        before: Option<InstId>,
        handler: BlockId,
    ) -> Cell {
        let cell = graph.new_cell(Role::Handler);
        // `Union{}` marks a load that no statement made, of which inference therefore knows nothing.
        let initial = graph.insert(entry, before, Draft::total(Kind::Load(variable), Fact::BOTTOM), &[]);
        self.handler_stores.push(graph.insert(entry, Some(initial), Draft::store(cell), &[Value::Inst(initial)]));
        let caught = graph.insert(handler, None, Draft::total(Kind::Load(cell), Fact::BOTTOM), &[]);
        graph.insert(handler, Some(caught), Draft::store(variable), &[Value::Inst(caught)]);
        self.joins.push(caught);
        cell
    }

    fn place_phis(&mut self, graph: &mut Graph) {
        let count = graph.blocks.len();
        self.frontiers.reset(count);
        self.children.reset(count);
        self.phis.reset(count);
        for &block in graph.flow.order() {
            let dominator = graph.flow.immediate_dominator(block);
            if block != ENTRY {
                self.children.push(dominator, block);
            }
            for &predecessor in graph.flow.predecessors(block) {
                let mut runner = predecessor;
                while runner != dominator && self.frontiers.of(runner).next() != Some(block) {
                    self.frontiers.push(runner, block);
                    runner = graph.flow.immediate_dominator(runner);
                }
            }
        }
        self.definitions.sort_unstable();
        refill(&mut self.placed, count, u32::MAX);
        for &(variable, definition) in &self.definitions {
            self.pending.push(definition);
            while let Some(source) = self.pending.pop() {
                for block in self.frontiers.of(source) {
                    if std::mem::replace(&mut self.placed[index_of(block)], variable) == variable {
                        continue;
                    }
                    let first_operand = graph.operands.len();
                    for &from in graph.flow.predecessors(block) {
                        graph.operands.extend([Value::Edge(from), Value::Undefined]);
                    }
                    let phi = graph.link(block, None, Draft::total(Kind::Phi, Fact::BOTTOM), first_operand);
                    self.phis.push(block, (phi, Cell(variable)));
                    self.pending.push(block);
                }
            }
        }
    }

    fn rename(&mut self, graph: &mut Graph) {
        refill(&mut self.current, graph.cells.len(), Value::Undefined);
        self.undo.clear();
        // Each block to visit, with the length of the undo log at the end of its dominator.
        let mut visits: SmallVec<[(BlockId, usize); 16]> = smallvec::smallvec![(ENTRY, 0)];
        while let Some((block, mark)) = visits.pop() {
            for (variable, value) in self.undo.drain(mark..).rev() {
                self.current[variable.0 as usize] = value;
            }
            for (phi, variable) in self.phis.of(block) {
                self.undo.push((variable, std::mem::replace(&mut self.current[variable.0 as usize], Value::Inst(phi))));
                self.joins.push(phi);
            }
            let mut link = graph[block].first;
            while let Some(id) = link.get() {
                link = graph[id].next;
                self.rename_access(graph, id);
            }
            for successor in graph[block].exit.successors() {
                let mut phis = self.phis.of(successor).peekable();
                if phis.peek().is_none() {
                    continue;
                }
                let (flow, position) = (&graph.flow, graph.flow.position(block));
                let edge = flow.predecessors(successor).partition_point(|&from| flow.position(from) < position);
                for (phi, variable) in phis {
                    let first = graph[phi].inst.first_operand as usize;
                    graph.operands[first + 2 * edge + 1] = self.current[variable.0 as usize];
                }
            }
            for child in self.children.of(block) {
                visits.push((child, self.undo.len()));
            }
        }
    }

    #[inline]
    fn rename_access(&mut self, graph: &mut Graph, id: InstId) {
        match graph[id].inst.kind {
            Kind::Store(variable) if graph.role(variable) != Role::Handler => {
                let value = graph.resolve(graph.operands_of(id)[0]);
                self.undo.push((variable, std::mem::replace(&mut self.current[variable.0 as usize], value)));
                graph.replace(id, Value::NOTHING);
            }
            Kind::Load(variable) if graph.role(variable) != Role::Handler => {
                let (value, fact) = (self.current[variable.0 as usize], graph[id].inst.fact);
                if fact == Fact::BOTTOM {
                    return graph.replace(id, value);
                }
                // The value's fact may not be known yet, so simplification decides whether the `Pi` is needed.
                let is_stale = graph.role(variable) == Role::Field
                    && (!is_exact(fact) || value.as_const().is_some_and(|it| is_selector(it.ty())));
                let flags = if is_stale { Flags::STALE } else { Flags::empty() };
                graph.rewrite(id, Draft { flags, ..Draft::total(Kind::Pi, fact) }, &[value]);
            }
            _ => {}
        }
    }

    fn find_facts(&mut self, graph: &mut Graph) {
        let join = |a: Fact, b: Fact| match (a, b) {
            (Fact::BOTTOM, fact) | (fact, Fact::BOTTOM) => fact,
            _ if a == b => a,
            _ => lattice::tmerge(a, b),
        };
        let mut carried = vec![Fact::BOTTOM; if self.handler_stores.is_empty() { 0 } else { graph.cells.len() }];
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &store in &self.handler_stores {
                if let Kind::Store(cell) = graph[store].inst.kind {
                    let stored = graph.fact_of(graph.resolve(graph.operands_of(store)[0]));
                    carried[cell.0 as usize] = join(carried[cell.0 as usize], stored);
                }
            }
            for &id in &self.joins {
                let old = graph[id].inst.fact;
                let new = match graph[id].inst.kind {
                    Kind::Load(cell) => join(old, carried[cell.0 as usize]),
                    _ => incoming(graph.operands_of(id))
                        .fold(old, |joined, (_, value)| join(joined, graph.fact_of(graph.resolve(value)))),
                };
                if new != old && !lattice::le(new, old) {
                    graph[id].inst.fact = new;
                    has_changed = true;
                }
            }
        }
    }
}

/// A list for each block, all in one pool. Each yields its newest item first.
struct Lists<T> {
    heads: Vec<u32>,
    items: Vec<(T, u32)>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { heads: Vec::new(), items: Vec::new() }
    }
}

impl<T: Copy> Lists<T> {
    fn reset(&mut self, block_count: usize) {
        refill(&mut self.heads, block_count, u32::MAX);
        self.items.clear();
    }

    #[inline]
    fn push(&mut self, block: BlockId, item: T) {
        let next = std::mem::replace(&mut self.heads[index_of(block)], self.items.len() as u32);
        self.items.push((item, next));
    }

    #[inline]
    fn of(&self, block: BlockId) -> impl Iterator<Item = T> {
        let first = self.items.get(self.heads[index_of(block)] as usize);
        std::iter::successors(first, |&&(_, next)| self.items.get(next as usize)).map(|&(item, _)| item)
    }
}
