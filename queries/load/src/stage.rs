//! The database that top-level code runs against. It can be wound back and forth along the program.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use triomphe::Arc;
use world::{Edit, Subject};

use crate::Database;
use crate::editors::Editors;
use crate::item::Segment;

pub(crate) struct Stage {
    pub db: Database,
    /// The segments whose edits `db` holds.
    applied: Vec<Arc<Segment>>,
    /// How many of them are known to begin the history that is being built.
    agreed: usize,
    /// What has been edited on top of them.
    loose: Vec<Subject>,
    pub editors: Editors,
}

impl Stage {
    pub fn new() -> Self {
        Self {
            db: Database::for_stage(),
            applied: Vec::new(),
            agreed: 0,
            loose: Vec::new(),
            editors: Editors::default(),
        }
    }

    /// To be called when a history starts again from nothing.
    pub fn forget_agreement(&mut self) {
        self.agreed = 0;
    }

    /// Shows the world at the end of `history`, at a cost that grows with the distance from where it was.
    pub fn wind_to(&mut self, history: &[Arc<Segment>]) {
        let agreed = self.agreed.min(history.len());
        let pairs = self.applied[agreed..].iter().zip(&history[agreed..]);
        let common = agreed + pairs.take_while(|(applied, wanted)| Arc::ptr_eq(applied, wanted)).count();
        let undone = self.applied.split_off(common);
        let subjects = undone.iter().flat_map(|segment| &segment.edits).map(Edit::subject).chain(self.loose.drain(..));
        let subjects: IndexSet<_, FxBuildHasher> = subjects.collect();
        self.editors.rebuild(&mut self.db, &subjects, &self.applied);
        for segment in &history[common..] {
            segment.edits.iter().for_each(|edit| world::apply(&mut self.db, edit));
            self.applied.push(segment.clone());
        }
        self.agreed = history.len();
    }

    /// Makes an edit that is in no segment yet.
    pub fn apply(&mut self, edit: &Edit) {
        world::apply(&mut self.db, edit);
        self.loose.push(edit.subject());
    }

    /// Notes a segment whose edits were applied one by one as it ran.
    pub fn note_applied(&mut self, segment: Arc<Segment>) {
        self.loose.clear();
        self.applied.push(segment);
        self.agreed += 1;
    }
}
