//! The database that top-level code runs against. It can be wound back and forth along the program.

use triomphe::Arc;

use crate::Database;
use crate::item::Segment;

pub(crate) struct Stage {
    pub db: Database,
    /// The segments whose edits `db` holds.
    applied: Vec<Arc<Segment>>,
    /// How many of them are known to begin the history that is being built.
    agreed: usize,
}

impl Stage {
    pub fn new() -> Self {
        Self { db: Database::for_stage(), applied: Vec::new(), agreed: 0 }
    }

    /// To be called when a history starts again from nothing.
    pub fn forget_agreement(&mut self) {
        self.agreed = 0;
    }

    /// Shows the world at the end of `history`, at a cost that grows with the distance from where it was.
    pub fn wind_to(&mut self, history: &[Arc<Segment>]) {
        let pairs = self.applied[self.agreed..].iter().zip(&history[self.agreed..]);
        let common = self.agreed + pairs.take_while(|(applied, wanted)| Arc::ptr_eq(applied, wanted)).count();
        let undone = self.applied.split_off(common);
        if !undone.is_empty() {
            let subjects = undone.iter().flat_map(|segment| &segment.edits).map(world::Edit::subject);
            world::rebuild(&mut self.db, subjects, self.applied.iter().flat_map(|segment| &segment.edits));
        }
        for segment in &history[common..] {
            segment.edits.iter().for_each(|edit| world::apply(&mut self.db, edit));
            self.applied.push(segment.clone());
        }
        self.agreed = history.len();
    }

    /// Notes a segment whose edits were applied one by one as it ran.
    pub fn note_applied(&mut self, segment: Arc<Segment>) {
        self.applied.push(segment);
        self.agreed += 1;
    }
}
