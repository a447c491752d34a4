//! Mutable state across edits.
//!
//! Definitions can be wound back, but the heap holds what the whole last pass left in it. That is right for a statement
//! evaluated in the middle, as long as no later one wrote what it reads or uses what it writes, and no dropped one
//! wrote anything. Otherwise the cells in question start over, with every statement that touches them.

use interp::Cell;
use rustc_hash::{FxHashMap, FxHashSet};
use triomphe::Arc;
use world::Anchor;

use crate::item::Segment;

/// Stands for the objects of the images that nothing had written.
pub(crate) const PRISTINE: Cell = Cell::Objects(0);

/// The positions in a history at which a cell is used.
#[derive(Clone, Copy, Default)]
struct Uses {
    first_write: Option<usize>,
    last_write: Option<usize>,
    last: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Tangle {
    /// The cells that started over for this pass.
    restarted: FxHashSet<Cell>,
    /// In the last pass. Most edits never need them.
    old_uses: Option<FxHashMap<Cell, Uses>>,
    /// The statements whose objects are gone.
    dropped: FxHashSet<Cell>,
    /// The cells that this pass has left wrong.
    spoiled: FxHashSet<Cell>,
    /// Whether an object of the images is written earlier than it was.
    pub has_new_copy: bool,
}

impl Tangle {
    pub fn restarting(restarted: FxHashSet<Cell>) -> Self {
        Self { restarted, ..Self::default() }
    }

    /// Notes that `fresh` segments ran in the place of `old[dropped]`.
    pub fn replace(&mut self, old: &[Arc<Segment>], dropped: std::ops::Range<usize>, fresh: &[Arc<Segment>]) {
        let next = dropped.end;
        self.dropped.extend(old[dropped.clone()].iter().map(|segment| Cell::Objects(segment.anchor.0)));
        let undone = old[dropped].iter().flat_map(|segment| &segment.accesses.writes);
        let is_overwritten = |cell: &Cell| {
            matches!(cell, Cell::Global(_))
                && fresh.iter().any(|segment| segment.accesses.writes.contains(cell))
                && !fresh.iter().any(|segment| segment.accesses.reads.contains(cell))
        };
        let mut wrong: Vec<Cell> =
            undone.filter(|cell| !self.dropped.contains(cell) && !is_overwritten(cell)).copied().collect();
        for segment in fresh.iter().filter(|_| next < old.len()) {
            let mut uses_of =
                |cell| self.old_uses.get_or_insert_with(|| uses_in(old)).get(cell).copied().unwrap_or_default();
            for cell in &segment.accesses.writes {
                let uses = uses_of(cell);
                wrong.extend((uses.last >= Some(next)).then_some(cell));
                self.has_new_copy |=
                    matches!(cell, Cell::Copy(_)) && uses.first_write.is_none_or(|first| first >= next);
            }
            let reads = segment.accesses.reads.iter().filter(|&&cell| cell != PRISTINE);
            wrong.extend(reads.filter(|cell| uses_of(cell).last_write >= Some(next)));
        }
        self.spoiled.extend(wrong.into_iter().filter(|cell| !self.restarted.contains(cell)));
    }

    /// The cells that must start over after a pass with this history, and the statements to evaluate again.
    /// A statement that is evaluated again makes new objects, which may draw in others; `takes_all` ends that.
    pub fn unravel(self, history: &[Arc<Segment>], takes_all: bool) -> (FxHashSet<Cell>, FxHashSet<Anchor>) {
        let (mut cells, mut items) = (self.spoiled, FxHashSet::default());
        if cells.is_empty() {
            return (cells, items);
        }
        let uses = uses_in(history);
        if takes_all {
            cells.extend(uses.iter().filter(|(_, uses)| uses.last_write.is_some()).map(|(cell, _)| cell));
        }
        let mut size = (0, 0);
        while size != (cells.len(), items.len()) {
            size = (cells.len(), items.len());
            for (position, segment) in history.iter().enumerate() {
                let (reads, writes) = (&segment.accesses.reads, &segment.accesses.writes);
                let is_maker = cells.contains(&Cell::Objects(segment.anchor.0));
                if is_maker
                    || items.contains(&segment.anchor)
                    || reads.iter().chain(writes).any(|cell| cells.contains(cell))
                {
                    items.insert(segment.anchor);
                    let written_later = reads.iter().filter(|cell| uses[*cell].last_write > Some(position));
                    cells.extend(writes.iter().chain(written_later));
                }
            }
        }
        (cells, items)
    }
}

fn uses_in(history: &[Arc<Segment>]) -> FxHashMap<Cell, Uses> {
    let mut all: FxHashMap<Cell, Uses> = FxHashMap::default();
    for (position, segment) in history.iter().enumerate() {
        segment.accesses.reads.iter().for_each(|&cell| all.entry(cell).or_default().last = Some(position));
        for &cell in &segment.accesses.writes {
            let uses = all.entry(cell).or_default();
            *uses = Uses {
                first_write: uses.first_write.or(Some(position)),
                last_write: Some(position),
                last: Some(position),
            };
        }
    }
    all
}
