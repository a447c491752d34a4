//! The facts of a frame's slots, at the current statement and at the start of each block.
//!
//! A state is a tree whose nodes are shared until written, so that a long function pays for the slots that a block
//! changes and not for all of them.

use ir::{Fact, SlotId};

const CHUNK_BITS: u32 = 3;
const CHUNK: usize = 1 << CHUNK_BITS;
const FORK_BITS: u32 = 3;
const FORK: usize = 1 << FORK_BITS;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct SlotState {
    pub fact: Fact,
    pub may_be_undefined: bool,
}

impl SlotState {
    pub const UNDEFINED: Self = Self { fact: Fact::BOTTOM, may_be_undefined: true };

    pub fn defined(fact: Fact) -> Self {
        Self { fact, may_be_undefined: false }
    }
}

#[derive(Clone, Copy)]
struct Chunk {
    facts: [Fact; CHUNK],
    undefined: u8,
}

/// The root of a state: a fork, or a chunk where the tree has no height.
#[derive(Clone, Copy)]
pub(super) struct Saved(u32);

pub(super) struct Slots {
    chunks: Vec<Chunk>,
    forks: Vec<[u32; FORK]>,
    /// How many forks lie above each chunk.
    height: u32,
    /// The chunks and forks from these on belong to the current state alone.
    first_private: (usize, usize),
    current: u32,
    /// The entry state of each block that has been reached.
    entries: Vec<Option<u32>>,
    /// The slots that may hold a fact about another, by that other slot.
    describing: Vec<Vec<SlotId>>,
}

/// The slot that a fact tells about, besides telling its own value.
#[inline]
pub(super) fn described_slot(fact: Fact) -> Option<SlotId> {
    match fact {
        Fact::Conditional(conditional) => Some(conditional.slot),
        Fact::Alias(alias) => Some(alias.slot),
        _ => None,
    }
}

impl Slots {
    pub fn new(slot_count: usize, block_count: usize, arguments: &[Fact]) -> Self {
        let chunk_count = slot_count.max(arguments.len()).div_ceil(CHUNK);
        let height = chunk_count.next_power_of_two().ilog2().div_ceil(FORK_BITS);
        let mut chunks = Vec::with_capacity(2 * block_count);
        chunks.push(Chunk { facts: [Fact::BOTTOM; CHUNK], undefined: u8::MAX });
        // Each level starts as one node, whose children are all the node below it.
        let forks = (0..height).map(|level| [level.saturating_sub(1); FORK]).collect();
        let mut slots = Self {
            chunks,
            forks,
            height,
            first_private: (usize::from(height > 0), height as usize),
            current: height.saturating_sub(1),
            entries: vec![None; block_count],
            describing: Vec::new(),
        };
        for (index, &fact) in arguments.iter().enumerate() {
            // A flag is a test of itself, so that a result computed from it, such as its negation, can tell about it.
            let slot = SlotId(index as u32);
            let fact = match fact {
                Fact::BOOL => lattice::conditional(slot, lattice::bool_fact(true), lattice::bool_fact(false)),
                _ => fact,
            };
            slots.set(slot, SlotState::defined(fact));
        }
        slots
    }

    #[inline]
    pub fn get(&self, slot: SlotId) -> SlotState {
        let node =
            (0..self.height).rev().fold(self.current, |node, level| self.forks[node as usize][child(slot, level)]);
        let (chunk, offset) = (&self.chunks[node as usize], slot.index() % CHUNK);
        SlotState { fact: chunk.facts[offset], may_be_undefined: chunk.undefined >> offset & 1 == 1 }
    }

    /// Gives the slot another value, which ends what other slots say about it.
    pub fn assign(&mut self, slot: SlotId, mut state: SlotState) {
        if described_slot(state.fact) == Some(slot) {
            state.fact = lattice::widen_slot_wrapper(state.fact);
        }
        for index in 0..self.describing.get(slot.index()).map_or(0, Vec::len) {
            let other = self.describing[slot.index()][index];
            let held = self.get(other);
            if described_slot(held.fact) == Some(slot) {
                self.set(other, SlotState { fact: lattice::widen_slot_wrapper(held.fact), ..held });
            }
        }
        self.set(slot, state);
    }

    /// Changes what is known of the slot's value, which stays the same.
    pub fn set(&mut self, slot: SlotId, state: SlotState) {
        if let Some(described) = described_slot(state.fact).filter(|&described| described != slot) {
            if self.describing.len() <= described.index() {
                self.describing.resize(described.index() + 1, Vec::new());
            }
            if !self.describing[described.index()].contains(&slot) {
                self.describing[described.index()].push(slot);
            }
        }
        self.current = self.written(self.current, self.height, slot, state);
    }

    /// The node with the slot changed: itself if it is private, or else a copy.
    fn written(&mut self, node: u32, height: u32, slot: SlotId, state: SlotState) -> u32 {
        let Some(level) = height.checked_sub(1) else {
            let (node, offset) = (unshared(&mut self.chunks, node, self.first_private.0), slot.index() % CHUNK);
            let chunk = &mut self.chunks[node as usize];
            chunk.facts[offset] = state.fact;
            chunk.undefined = chunk.undefined & !(1 << offset) | u8::from(state.may_be_undefined) << offset;
            return node;
        };
        let (node, position) = (unshared(&mut self.forks, node, self.first_private.1), child(slot, level));
        self.forks[node as usize][position] = self.written(self.forks[node as usize][position], level, slot, state);
        node
    }

    pub fn save(&mut self) -> Saved {
        self.first_private = (self.chunks.len(), self.forks.len());
        Saved(self.current)
    }

    pub fn restore(&mut self, Saved(root): Saved) {
        self.current = root;
    }

    pub fn enter(&mut self, block: usize) {
        self.save();
        self.current = self.entries[block].expect("only a block that was reached is entered");
    }

    /// Joins the current state into a block's entry state, and tells whether that rose.
    pub fn merge_into(&mut self, block: usize) -> bool {
        let old = self.entries[block];
        self.entries[block] = Some(old.map_or(self.current, |old| self.joined(old, self.current, self.height)));
        let has_risen = self.entries[block] != old;
        if has_risen {
            self.save();
        }
        has_risen
    }

    /// `old` itself if it already covers `new`.
    fn joined(&mut self, old: u32, new: u32, height: u32) -> u32 {
        if old == new {
            return old;
        }
        let Some(level) = height.checked_sub(1) else {
            let joined = join(&self.chunks[old as usize], &self.chunks[new as usize]);
            return joined.map_or(old, |chunk| pushed(&mut self.chunks, chunk));
        };
        let (before, incoming) = (self.forks[old as usize], self.forks[new as usize]);
        let after = std::array::from_fn(|position| self.joined(before[position], incoming[position], level));
        if after == before { old } else { pushed(&mut self.forks, after) }
    }
}

/// Which child of a fork, `level` forks above the chunks, leads to the slot.
#[inline]
fn child(slot: SlotId, level: u32) -> usize {
    (slot.index() >> (CHUNK_BITS + FORK_BITS * level)) % FORK
}

fn pushed<T>(nodes: &mut Vec<T>, node: T) -> u32 {
    nodes.push(node);
    nodes.len() as u32 - 1
}

fn unshared<T: Copy>(nodes: &mut Vec<T>, node: u32, first_private: usize) -> u32 {
    if node as usize >= first_private { node } else { pushed(nodes, nodes[node as usize]) }
}

/// Nothing if `old` already covers `new`.
fn join(old: &Chunk, new: &Chunk) -> Option<Chunk> {
    let mut joined = Chunk { undefined: old.undefined | new.undefined, ..*old };
    let mut has_risen = joined.undefined != old.undefined;
    for (fact, &incoming) in joined.facts.iter_mut().zip(&new.facts) {
        if *fact != incoming && incoming != Fact::BOTTOM && !lattice::le(incoming, *fact) {
            let merged = lattice::tmerge(*fact, incoming);
            has_risen |= std::mem::replace(fact, merged) != merged;
        }
    }
    has_risen.then_some(joined)
}
