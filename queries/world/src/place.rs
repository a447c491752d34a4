//! Positions that follow edits to a file without anything being evaluated again.
//!
//! They are kept beside salsa's inputs, because any write to an input makes salsa verify every memo again. So a
//! comment costs no verification. Only once a query has read a position does one input stand for them all.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, Ordering};

use ir::{Global, Location, Method, Referent, SourceMap};
use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};
use rustc_hash::FxHashMap;
use salsa::Setter;
use smallvec::SmallVec;
use text_size::{TextRange, TextSize};
use triomphe::Arc;
use types::Symbol;

use crate::{Db, Definition};

/// Names one evaluation of a top-level item. What it defined keeps the positions of that moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Anchor(pub u32);

/// The last one is in force.
pub(crate) type Definitions = SmallVec<[Definition; 1]>;

#[derive(Default)]
pub(crate) struct Places {
    /// None is empty.
    pub definitions: FxHashMap<Method, Definitions>,
    pub declarations: FxHashMap<Global, (Anchor, Location)>,
    /// The items that have moved since they were evaluated.
    pub shifts: FxHashMap<Anchor, Shift>,
}

#[derive(Default)]
pub(crate) struct SharedPlaces {
    places: RwLock<Places>,
    is_queried: AtomicBool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shift {
    pub file: Symbol,
    /// Where the item was. Lines elsewhere come from macros, and do not move with it.
    pub old_lines: RangeInclusive<u32>,
    pub lines: i32,
    pub bytes: i32,
}

/// Says how far items now are from where they were evaluated. An item that is gone has no shift.
pub fn set_shifts(db: &mut dyn Db, shifts: impl IntoIterator<Item = (Anchor, Option<Shift>)>) {
    let mut places = places_mut(db);
    for (anchor, shift) in shifts {
        match shift {
            Some(shift) => places.shifts.insert(anchor, shift),
            None => places.shifts.remove(&anchor),
        };
    }
}

pub(crate) fn places(db: &dyn Db) -> RwLockReadGuard<'_, Places> {
    let shared = db.world().places();
    let is_in_query = salsa::with_attached_database(|_| ()).is_some();
    if is_in_query {
        shared.is_queried.store(true, Ordering::Relaxed);
        db.world().root(db).places(db);
    }
    shared.places.read()
}

/// Queries on other threads must have been cancelled.
pub(crate) fn places_mut(db: &mut dyn Db) -> RwLockWriteGuard<'_, Places> {
    if db.world().places().is_queried.load(Ordering::Relaxed) {
        db.world().root(db).set_places(db).to(());
    }
    db.world().places().places.write()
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
