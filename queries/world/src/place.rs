//! Positions that follow edits to a file without anything being evaluated again.

use std::ops::RangeInclusive;

use ir::{Location, Referent, SourceMap};
use rustc_hash::FxHashMap;
use salsa::Setter;
use text_size::{TextRange, TextSize};
use triomphe::Arc;
use types::Symbol;

use crate::Db;

/// Names one evaluation of a top-level item. What it defined keeps the positions of that moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Anchor(pub u32);

/// The items that have moved since they were evaluated.
pub type Shifts = FxHashMap<Anchor, Shift>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shift {
    pub file: Symbol,
    /// Where the item was. Lines elsewhere come from macros, and do not move with it.
    pub old_lines: RangeInclusive<u32>,
    pub lines: i32,
    pub bytes: i32,
}

pub fn set_shifts(db: &mut dyn Db, shifts: Shifts) {
    let root = db.world().root(db);
    if *root.shifts(db) != shifts {
        root.set_shifts(db).to(shifts);
    }
}

pub(crate) fn shift_of(db: &dyn Db, anchor: Anchor) -> Option<&Shift> {
    db.world().root(db).shifts(db).get(&anchor)
}

impl Shift {
    fn moves(&self, location: Location) -> bool {
        location.file == self.file && self.old_lines.contains(&location.line)
    }

    fn range(&self, range: TextRange) -> TextRange {
        TextRange::at(TextSize::new(u32::from(range.start()).saturating_add_signed(self.bytes)), range.len())
    }

    pub fn location(&self, location: Location) -> Location {
        let lines = if self.moves(location) { self.lines } else { 0 };
        Location {
            file: location.file,
            line: location.line.saturating_add_signed(lines),
            range: location.range.map(|range| self.range(range)),
        }
    }

    pub fn source_map(&self, map: &SourceMap) -> SourceMap {
        let mut moved = map.clone();
        moved.definition = self.location(map.definition);
        moved.stmts.iter_mut().for_each(|location| *location = self.location(*location));
        moved.operands.iter_mut().flatten().for_each(|range| *range = self.range(*range));
        for occurrence in &mut moved.occurrences {
            occurrence.range = self.range(occurrence.range);
            if let Referent::Local { declaration, .. } = &mut occurrence.referent {
                *declaration = self.range(*declaration);
            }
        }
        moved.methods.iter_mut().for_each(|inner| *inner = Arc::new(self.source_map(inner)));
        moved
    }
}
