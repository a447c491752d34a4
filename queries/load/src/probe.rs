//! Walks over the source as dependencies of their own.
//!
//! A [`Walk`] reads far more methods than a statement runs. Were those ordinary reads, editing one would evaluate the
//! statement again. Instead only the edited methods are walked, and the statement stays unless they lead somewhere new.

use ir::{Body, Method};
use parking_lot::Mutex;
use triomphe::Arc;
use types::Value;
use world::Db;

use crate::backlog;
use crate::footprint::{Footprint, Walk};
use crate::item::Dependencies;
use crate::pass::Pass;

#[derive(Clone, Copy)]
pub(crate) enum Aim {
    State,
    Definitions { follows_calls: bool },
}

/// The code that a walk begins with.
pub(crate) enum Start {
    Thunk(Arc<Body>),
    Function(Value),
    Methods(Vec<Method>),
}

pub(crate) struct Probe {
    aim: Aim,
    start: Start,
    /// A walk for state is put off for as long as the backlog is empty.
    walked: Mutex<Option<Box<Walked>>>,
}

struct Walked {
    found: Footprint,
    /// It grows as edited methods name others.
    reads: Dependencies,
}

impl Start {
    fn follow(&self, walk: Walk<'_>) -> Footprint {
        match self {
            Self::Thunk(body) => walk.of_thunk(body),
            Self::Function(function) => walk.of_function(function),
            Self::Methods(methods) => walk.of_methods(methods),
        }
    }
}

impl Pass<'_> {
    /// Makes a walk on behalf of the statement being evaluated.
    pub fn probe(&mut self, aim: Aim, start: Start) -> Footprint {
        let (reads, accesses) = (self.db().world().take_reads(), self.session.heap.take_accesses());
        let walked = self.walk_apart(aim, |walk| start.follow(walk));
        self.db().world().restore_reads(reads);
        let item = self.item();
        item.accesses.reads.extend(accesses.reads);
        item.accesses.writes.extend(accesses.writes);
        let (found, reads) = (walked.found.clone(), &walked.reads);
        if !reads.bindings.is_empty() || !reads.calls.is_empty() || !reads.methods.is_empty() {
            item.probes.push(Probe { aim, start, walked: Mutex::new(Some(Box::new(walked))) });
        }
        found
    }

    /// Notes a walk for state that would be needed if there were a backlog.
    pub fn put_off_probe(&mut self, start: Start) {
        self.item().probes.push(Probe { aim: Aim::State, start, walked: Mutex::default() });
    }

    fn walk_apart(&mut self, aim: Aim, start: impl FnOnce(Walk<'_>) -> Footprint) -> Walked {
        let (db, heap) = (&self.session.stage.db, &mut self.session.heap);
        db.world().take_reads();
        let found = start(match aim {
            Aim::State => Walk::for_state(db, heap),
            Aim::Definitions { follows_calls } => Walk::for_definitions(db, follows_calls),
        });
        heap.take_accesses();
        Walked { found, reads: Dependencies::new(db.world().take_reads(), false, db.world()) }
    }

    /// Whether the walk would have the consequences that it had. `change` is what its segment did to the backlog.
    pub fn probe_holds(&mut self, probe: &Probe, change: &backlog::Change) -> bool {
        let mut walked = probe.walked.lock();
        let Some(walked) = walked.as_mut() else {
            if !self.backlog.has_news() {
                return true;
            }
            self.wind_stage();
            let first = self.walk_apart(probe.aim, |walk| probe.start.follow(walk));
            return walked.insert(Box::new(first)).found.state.is_empty();
        };
        if !self.names_hold(&walked.reads) {
            return false;
        }
        let (mut changed, calls) = self.pending.changed_among(&walked.reads);
        if changed.is_empty() && calls.is_empty() {
            return true;
        }
        self.wind_stage();
        // What made a difference may be gone, which only a whole walk can tell.
        let is_heeded = if let Aim::State = probe.aim { change.heeds_state } else { walked.found.may_define };
        if is_heeded && !walked.found.is_within(&self.walk_apart(probe.aim, |walk| probe.start.follow(walk)).found) {
            return false;
        }
        let mut known: rustc_hash::FxHashSet<_> = walked.reads.methods.iter().copied().collect();
        changed.iter().for_each(|method| _ = known.remove(method));
        changed.extend(calls.into_iter().flat_map(|call| world::source_methods(self.db(), call)));
        let Walked { found, reads } = self.walk_apart(probe.aim, |walk| walk.skipping(known).of_methods(&changed));
        walked.reads.absorb(reads);
        found.is_within(&walked.found)
    }
}
