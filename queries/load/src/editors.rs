//! Which segments edit a subject, so that winding it back or publishing it need not search the whole history.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use triomphe::Arc;
use world::{Change, Db, Subject};

use crate::item::Segment;

/// Holds the segments of the history that is being built, and those of the last one that are not dropped yet.
#[derive(Default)]
pub(crate) struct Editors(FxHashMap<Subject, SmallVec<[Arc<Segment>; 1]>>);

impl Editors {
    pub fn add(&mut self, segment: &Arc<Segment>) {
        for edit in &segment.edits {
            let editors = self.0.entry(edit.subject()).or_default();
            if !editors.last().is_some_and(|last| Arc::ptr_eq(last, segment)) {
                editors.push(segment.clone());
            }
        }
    }

    pub fn remove(&mut self, segment: &Arc<Segment>) {
        for subject in segment.edits.iter().map(world::Edit::subject) {
            let Some(editors) = self.0.get_mut(&subject) else { continue };
            editors.retain(|editor| !Arc::ptr_eq(editor, segment));
            if editors.is_empty() {
                self.0.remove(&subject);
            }
        }
    }

    /// Makes each subject what `history` alone leaves it.
    pub fn rebuild(
        &self,
        db: &mut dyn Db,
        subjects: &IndexSet<Subject, FxBuildHasher>,
        history: &[Arc<Segment>],
    ) -> Vec<Change> {
        let is_there =
            |editor: &&Arc<Segment>| history.get(editor.position()).is_some_and(|it| Arc::ptr_eq(it, editor));
        let editors = subjects.iter().filter_map(|subject| self.0.get(subject)).flatten().filter(is_there);
        let mut positions: Vec<usize> = editors.map(|editor| editor.position()).collect();
        positions.sort_unstable();
        positions.dedup();
        world::rebuild(
            db,
            subjects.iter().copied(),
            positions.into_iter().flat_map(|position| &history[position].edits),
        )
    }
}
