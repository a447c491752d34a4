//! Walks over the source as dependencies of their own.
//!
//! A [`Walk`] reads far more methods than a statement runs. Were those ordinary reads, editing one would evaluate the
//! statement again. Instead only the edited methods are walked, and the statement stays unless they lead somewhere new.

use parking_lot::Mutex;
use world::Db;

use crate::footprint::{Footprint, Walk};
use crate::item::Dependencies;
use crate::pass::Pass;

#[derive(Clone, Copy)]
pub(crate) enum Aim {
    State,
    Definitions { follows_calls: bool },
}

pub(crate) struct Probe {
    aim: Aim,
    found: Footprint,
    /// It grows as edited methods name others.
    reads: Mutex<Dependencies>,
}

impl Pass<'_> {
    /// Makes a walk on behalf of the statement being evaluated.
    pub fn probe(&mut self, aim: Aim, start: impl FnOnce(Walk<'_>) -> Footprint) -> Footprint {
        let (reads, accesses) = (self.db().world().take_reads(), self.session.heap.take_accesses());
        let (found, walked) = self.walk_apart(aim, start);
        self.db().world().restore_reads(reads);
        let item = self.item();
        item.accesses.reads.extend(accesses.reads);
        item.accesses.writes.extend(accesses.writes);
        if !walked.bindings.is_empty() || !walked.calls.is_empty() || !walked.methods.is_empty() {
            item.probes.push(Probe { aim, found: found.clone(), reads: Mutex::new(walked) });
        }
        found
    }

    fn walk_apart(&mut self, aim: Aim, start: impl FnOnce(Walk<'_>) -> Footprint) -> (Footprint, Dependencies) {
        let (db, heap) = (&self.session.stage.db, &mut self.session.heap);
        let found = start(match aim {
            Aim::State => Walk::for_state(db, heap),
            Aim::Definitions { follows_calls } => Walk::for_definitions(db, follows_calls),
        });
        heap.take_accesses();
        (found, Dependencies::new(db.world().take_reads(), false, db.world()))
    }

    /// Whether the walk would find nothing now that it did not find then.
    pub fn probe_holds(&mut self, probe: &Probe) -> bool {
        let mut reads = probe.reads.lock();
        if !self.names_hold(&reads) {
            return false;
        }
        let (mut changed, calls) = self.pending.changed_among(&reads);
        if changed.is_empty() && calls.is_empty() {
            return true;
        }
        self.wind_stage();
        let mut known: rustc_hash::FxHashSet<_> = reads.methods.iter().copied().collect();
        changed.iter().for_each(|method| _ = known.remove(method));
        changed.extend(calls.into_iter().flat_map(|call| world::source_methods(self.db(), call)));
        self.db().world().take_reads();
        let (found, more) = self.walk_apart(probe.aim, |walk| walk.skipping(known).of_methods(&changed));
        reads.absorb(more);
        found.state.is_subset(&probe.found.state) && (probe.found.may_define || !found.may_define)
    }
}
