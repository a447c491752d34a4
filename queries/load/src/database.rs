//! The concrete salsa database.

use std::sync::atomic::{AtomicBool, Ordering};

use ir::{Body, Instance};
use parking_lot::Mutex;
use salsa::{DatabaseKeyIndex, Event, EventKind};
use triomphe::Arc;
use types::Ty;
use world::World;

/// Cloning is cheap, and gives a handle for another thread.
#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: salsa::Storage<Self>,
    world: World,
    executed: Arc<Mutex<Vec<DatabaseKeyIndex>>>,
    /// Present on the stage alone.
    has_inferred: Option<Arc<AtomicBool>>,
}

impl Database {
    pub(crate) fn for_analysis(logs_queries: bool) -> Self {
        let executed = Arc::new(Mutex::new(Vec::new()));
        let log = executed.clone();
        let note = move |event: Event| {
            if let EventKind::WillExecute { database_key } = event.kind {
                log.lock().push(database_key);
            }
        };
        let storage = salsa::Storage::new(logs_queries.then(|| Box::new(note) as _));
        Self { storage, world: World::default(), executed, has_inferred: None }
    }

    pub(crate) fn for_stage() -> Self {
        Self { world: World::recording(), has_inferred: Some(Arc::default()), ..Self::for_analysis(false) }
    }

    /// The queries that began to run since the last call, in order, if [`crate::Options::logs_queries`] is set.
    pub fn take_executed(&self) -> Vec<DatabaseKeyIndex> {
        std::mem::take(&mut self.executed.lock())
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
}

#[salsa::db]
impl infer::Db for Database {}
