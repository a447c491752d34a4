//! Folding one instance many times over, without asking the database about every call in it each time.
//!
//! The dispatch answers that an evaluation used are gathered under one query, which says whether they all still
//! hold. The next evaluation reads that query, which gives its caller every edge at once, and then takes up the
//! earlier stamp of the cache. Only answers about the image's own methods are gathered.

use ir::{Instance, MethodTable};
use rustc_hash::FxHashMap;
use types::{Ty, interned};

use super::cache::Cache;
use crate::Db;

/// Until then each evaluation has its own edges, which are exact.
const EVALUATIONS_BEFORE_REPLAY: u32 = 4;
/// Fewer answers are as quickly asked for one by one.
const FEWEST_ANSWERS: usize = 8;

/// A call signature and what it dispatched to.
pub(super) type Answer = (Ty, Instance);

interned! {
    struct Answers(Box<[Answer]>);
}

#[derive(Default)]
pub(super) struct Replays(FxHashMap<Instance, History>);

#[derive(Default)]
struct History {
    evaluations: u32,
    /// Whatever has this stamp in the cache follows from these answers.
    gathered: Option<(u64, Answers)>,
}

#[salsa::interned]
struct AnswersKey<'db> {
    #[returns(copy)]
    answers: Answers,
}

#[salsa::tracked(returns(copy))]
fn answers_hold<'db>(db: &'db dyn Db, key: AnswersKey<'db>) -> bool {
    key.answers(db)
        .iter()
        .all(|&(signature, instance)| world::dispatch(db, MethodTable::Global, signature) == Ok(instance))
}

impl Cache {
    /// To be called on an expired cache, before folding `instance`. Gives the stamp for [`Self::gather`].
    pub fn replay(&mut self, db: &dyn Db, instance: Instance) -> u64 {
        if let Some((stamp, answers)) = self.replays.0.get(&instance).and_then(|history| history.gathered)
            && answers_hold(db, AnswersKey::new(db, answers))
        {
            self.stamp = stamp;
        }
        self.stamp
    }

    pub fn gather(&mut self, instance: Instance, stamp: u64) {
        let journal = Some(&self.journal).filter(|_| self.is_replayable && self.stamp == stamp);
        if journal.is_some_and(|journal| journal.is_empty())
            || self.journal.len() < FEWEST_ANSWERS && !self.replays.0.contains_key(&instance)
        {
            return;
        }
        let history = self.replays.0.entry(instance).or_default();
        history.evaluations += 1;
        let earlier = history.gathered.take().filter(|&(earlier, _)| earlier == stamp);
        if let Some(journal) = journal.filter(|_| history.evaluations >= EVALUATIONS_BEFORE_REPLAY) {
            let known = earlier.map_or(&[][..], |(_, answers)| answers.data());
            let answers = known.iter().chain(journal.iter().filter(|answer| !known.contains(answer)));
            history.gathered = Some((stamp, Answers::intern(answers.copied().collect())));
        }
    }
}
