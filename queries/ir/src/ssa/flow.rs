//! The shape of a control-flow graph: reverse postorder, predecessors and dominators.

use super::{BlockId, ENTRY, Exit, Successors};
use crate::index_of;

const UNREACHED: u32 = u32::MAX;

/// Its buffers are reused from one graph to the next.
#[derive(Default)]
pub struct Flow {
    order: Vec<BlockId>,
    positions: Vec<u32>,
    predecessor_ends: Vec<u32>,
    predecessors: Vec<BlockId>,
    dominators: Vec<BlockId>,
    stack: Vec<(BlockId, Successors)>,
}

impl Flow {
    /// Finds the order and the predecessors. Dominators wait for [`Self::find_dominators`].
    pub fn analyse(&mut self, block_count: usize, exit: impl Fn(BlockId) -> Exit) {
        self.order.clear();
        self.positions.clear();
        self.positions.resize(block_count, UNREACHED);
        self.predecessor_ends.clear();
        self.predecessor_ends.resize(block_count + 1, 0);
        self.positions[0] = 0;
        if block_count == 1 {
            return self.order.push(ENTRY);
        }
        // The last successor goes first, which leaves the first one next to its block.
        let visit = |block| (block, exit(block).successors().reversed());
        self.stack.push(visit(ENTRY));
        while let Some((block, successors)) = self.stack.last_mut() {
            let Some(next) = successors.next() else {
                self.order.push(*block);
                self.stack.pop();
                continue;
            };
            self.predecessor_ends[index_of(next) + 1] += 1;
            if self.positions[index_of(next)] == UNREACHED {
                self.positions[index_of(next)] = 0;
                self.stack.push(visit(next));
            }
        }
        self.order.reverse();

        // Each count becomes the start of its block's run, and grows to its end as the run is filled.
        let mut total = 0;
        for end in &mut self.predecessor_ends {
            total += std::mem::replace(end, total);
        }
        self.predecessors.clear();
        self.predecessors.resize(total as usize, ENTRY);
        for (position, &block) in self.order.iter().enumerate() {
            self.positions[index_of(block)] = position as u32;
            for next in exit(block).successors() {
                let end = &mut self.predecessor_ends[index_of(next) + 1];
                self.predecessors[*end as usize] = block;
                *end += 1;
            }
        }
    }

    /// The reachable blocks, in reverse postorder.
    #[inline]
    pub fn order(&self) -> &[BlockId] {
        &self.order
    }

    /// The place of a reachable block in [`Self::order`].
    #[inline]
    pub fn position(&self, block: BlockId) -> u32 {
        self.positions[index_of(block)]
    }

    #[inline]
    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.position(block) != UNREACHED
    }

    /// The reachable ones, in reverse postorder.
    #[inline]
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        let index = index_of(block);
        &self.predecessors[self.predecessor_ends[index] as usize..self.predecessor_ends[index + 1] as usize]
    }

    /// Iterates to a fixpoint, after Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
    pub fn find_dominators(&mut self) {
        self.dominators.clear();
        self.dominators.resize(self.positions.len(), ENTRY);
        let mut is_first_round = true;
        loop {
            let (mut has_changed, mut has_loop) = (false, false);
            for position in 1..self.order.len() {
                let block = self.order[position];
                let mut common = None;
                // Deepest first, so that a long `elseif` chain is climbed once.
                for &predecessor in self.predecessors(block).iter().rev() {
                    let is_later = self.position(predecessor) as usize >= position;
                    has_loop |= is_later;
                    if !(is_later && is_first_round) {
                        common = Some(common.map_or(predecessor, |other| self.common_dominator(other, predecessor)));
                    }
                }
                let common = common.unwrap_or(ENTRY);
                has_changed |= std::mem::replace(&mut self.dominators[index_of(block)], common) != common;
            }
            if !has_loop || !(has_changed || is_first_round) {
                return;
            }
            is_first_round = false;
        }
    }

    /// The entry is its own.
    #[inline]
    pub fn immediate_dominator(&self, block: BlockId) -> BlockId {
        self.dominators[index_of(block)]
    }

    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        self.common_dominator(dominator, block) == dominator
    }

    fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            if self.position(a) > self.position(b) {
                a = self.immediate_dominator(a);
            } else {
                b = self.immediate_dominator(b);
            }
        }
        a
    }
}
