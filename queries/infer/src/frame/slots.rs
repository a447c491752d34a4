//! The facts of a frame's slots, at the current statement and at the start of each block.
//!
//! A state is a list of chunks that are shared until written, so that a long function pays for the slots that
//! a block changes and not for all of them.

use ir::{Fact, SlotId};
use smallvec::SmallVec;

const CHUNK: usize = 8;
const NOT_REACHED: u32 = u32::MAX;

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

pub(super) type Saved = SmallVec<[u32; 8]>;

pub(super) struct Slots {
    chunks: Vec<Chunk>,
    /// Chunks from here on belong to the current state alone.
    first_private: usize,
    current: Box<[u32]>,
    /// The entry state of each block, `current.len()` chunk numbers apiece.
    entries: Box<[u32]>,
    /// Every slot that ever held a fact about another slot.
    describing: Vec<SlotId>,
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
        let width = slot_count.max(arguments.len()).div_ceil(CHUNK).max(1);
        let mut slots = Self {
            chunks: Vec::with_capacity(width + 2 * block_count),
            first_private: usize::from(width > 1),
            current: vec![0; width].into(),
            entries: vec![NOT_REACHED; width * block_count].into(),
            describing: Vec::new(),
        };
        slots.chunks.push(Chunk { facts: [Fact::BOTTOM; CHUNK], undefined: u8::MAX });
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
        let (chunk, offset) = (&self.chunks[self.current[slot.index() / CHUNK] as usize], slot.index() % CHUNK);
        SlotState { fact: chunk.facts[offset], may_be_undefined: chunk.undefined >> offset & 1 == 1 }
    }

    /// Gives the slot another value, which ends what other slots say about it.
    pub fn assign(&mut self, slot: SlotId, mut state: SlotState) {
        if described_slot(state.fact) == Some(slot) {
            state.fact = lattice::widen_slot_wrapper(state.fact);
        }
        for index in 0..self.describing.len() {
            let other = self.describing[index];
            let held = self.get(other);
            if described_slot(held.fact) == Some(slot) {
                self.set(other, SlotState { fact: lattice::widen_slot_wrapper(held.fact), ..held });
            }
        }
        self.set(slot, state);
    }

    /// Changes what is known of the slot's value, which stays the same.
    pub fn set(&mut self, slot: SlotId, state: SlotState) {
        if described_slot(state.fact).is_some() && !self.describing.contains(&slot) {
            self.describing.push(slot);
        }
        let (position, offset) = (slot.index() / CHUNK, slot.index() % CHUNK);
        if (self.current[position] as usize) < self.first_private {
            self.chunks.push(self.chunks[self.current[position] as usize]);
            self.current[position] = self.chunks.len() as u32 - 1;
        }
        let chunk = &mut self.chunks[self.current[position] as usize];
        chunk.facts[offset] = state.fact;
        chunk.undefined = chunk.undefined & !(1 << offset) | u8::from(state.may_be_undefined) << offset;
    }

    pub fn save(&mut self) -> Saved {
        self.first_private = self.chunks.len();
        Saved::from_slice(&self.current)
    }

    pub fn restore(&mut self, saved: Saved) {
        self.current.copy_from_slice(&saved);
    }

    pub fn enter(&mut self, block: usize) {
        let width = self.current.len();
        self.first_private = self.chunks.len();
        self.current.copy_from_slice(&self.entries[block * width..][..width]);
    }

    /// Joins the current state into a block's entry state, and tells whether that rose.
    pub fn merge_into(&mut self, block: usize) -> bool {
        let width = self.current.len();
        let mut has_risen = false;
        for position in 0..width {
            let (incoming, entry) = (self.current[position], self.entries[block * width + position]);
            if entry == NOT_REACHED {
                self.entries[block * width + position] = incoming;
                has_risen = true;
            } else if entry != incoming
                && let Some(joined) = join(&self.chunks[entry as usize], &self.chunks[incoming as usize])
            {
                self.entries[block * width + position] = self.chunks.len() as u32;
                self.chunks.push(joined);
                has_risen = true;
            }
        }
        if has_risen {
            self.first_private = self.chunks.len();
        }
        has_risen
    }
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
