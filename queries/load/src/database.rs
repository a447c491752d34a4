//! The concrete salsa database.

use std::sync::atomic::{AtomicBool, Ordering};

use ir::{Body, Instance};
use parking_lot::Mutex;
use salsa::{Cancelled, DatabaseKeyIndex, Event, EventKind};
use triomphe::Arc;
use types::Ty;
use world::World;

/// A flag that any thread can raise, to make the queries of a workspace unwind with [`salsa::Cancelled`].
/// After it is lowered, call [`crate::Workspace::discard_interrupted`].
pub type Interrupt = std::sync::Arc<AtomicBool>;

/// Cloning is cheap, and gives a handle for another thread.
#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: salsa::Storage<Self>,
    world: World,
    keys: Arc<infer::Keys>,
    executed: Arc<Mutex<Vec<DatabaseKeyIndex>>>,
    /// Present on the stage alone.
    has_inferred: Option<Arc<AtomicBool>>,
}

impl Database {
    pub(crate) fn for_analysis(logs_queries: bool, interrupt: Option<Interrupt>) -> Self {
        let executed = Arc::new(Mutex::new(Vec::new()));
        let (log, is_observed) = (executed.clone(), logs_queries || interrupt.is_some());
        let observe = move |event: Event| match event.kind {
            EventKind::WillExecute { database_key } if logs_queries => log.lock().push(database_key),
            // salsa's own token has no effect inside a query that may be on a cycle, which all of inference is.
            EventKind::WillCheckCancellation if interrupt.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed)) => {
                std::panic::resume_unwind(Box::new(Cancelled::PendingWrite))
            }
            _ => {}
        };
        let storage = salsa::Storage::new(is_observed.then(|| Box::new(observe) as _));
        Self { storage, world: World::default(), keys: Arc::default(), executed, has_inferred: None }
    }

    pub(crate) fn for_stage() -> Self {
        Self { world: World::recording(), has_inferred: Some(Arc::default()), ..Self::for_analysis(false, None) }
    }

    /// The queries that began to run since the last call, in order, if [`crate::Options::logs_queries`] is set.
    pub fn take_executed(&self) -> Vec<DatabaseKeyIndex> {
        std::mem::take(&mut self.executed.lock())
    }

    /// It stays the same for as long as no input is written, and so every query keeps its answer.
    pub fn revision(&self) -> salsa::Revision {
        salsa::plumbing::current_revision(self)
    }

    /// To be called by top-level evaluation before it asks inference anything.
    pub(crate) fn note_inference(&self) {
        if let Some(flag) = &self.has_inferred {
            flag.store(true, Ordering::Relaxed);
        }
    }

    pub(crate) fn take_has_inferred(&self) -> bool {
        self.has_inferred.as_ref().is_some_and(|flag| flag.swap(false, Ordering::Relaxed))
    }
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl world::Db for Database {
    fn world(&self) -> &World {
        &self.world
    }
}

#[salsa::db]
impl interp::Db for Database {
    fn return_type(&self, signature: Ty) -> Ty {
        self.note_inference();
        infer::return_type(self, signature)
    }

    fn optimized_body(&self, instance: Instance) -> Option<Arc<Body>> {
        self.note_inference();
        infer::executable_body(self, ir::Specialization::general(instance, ir::MethodTable::Global)).cloned()
    }

    fn body_for_folding(&self, instance: Instance) -> Option<Arc<Body>> {
        infer::body_for_folding(self, instance).cloned()
    }
}

#[salsa::db]
impl infer::Db for Database {
    fn keys(&self) -> &infer::Keys {
        &self.keys
    }
}
