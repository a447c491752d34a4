//! A record of what running code asked of the world.
//!
//! Top-level code runs outside of any query, since it defines things. The loader keeps these records in place of
//! salsa's edges, to tell whether running the code again could give anything else.

use std::cell::RefCell;

use ir::{Global, Method, MethodOrigin};
use rustc_hash::{FxHashMap, FxHashSet};
use types::Ty;

use crate::{Binding, Meaning, World};

/// A name is kept with the first answer that it got.
#[derive(Debug, Default)]
pub struct Reads {
    pub bindings: FxHashMap<Global, Binding>,
    pub meanings: FxHashMap<Global, Meaning>,
    /// The signatures that were looked up.
    pub calls: FxHashSet<Ty>,
    /// The methods whose code was fetched.
    pub methods: FxHashSet<Method>,
    /// Whether the code listed a module's names or a function's methods, so that any definition may matter.
    pub is_reflective: bool,
}

impl World {
    /// A world that records its reads, for [`World::take_reads`]. Its clones do not.
    pub fn recording() -> Self {
        let mut world = Self::default();
        world.reads = Some(RefCell::default());
        world
    }

    pub fn take_reads(&self) -> Reads {
        self.reads.as_ref().map(RefCell::take).unwrap_or_default()
    }

    /// Puts back what was taken, in place of what has been read since.
    pub fn restore_reads(&self, taken: Reads) {
        self.record(|reads| *reads = taken);
    }

    #[inline]
    pub(crate) fn record(&self, note: impl FnOnce(&mut Reads)) {
        if let Some(reads) = &self.reads {
            note(&mut reads.borrow_mut());
        }
    }
}

impl Reads {
    pub(crate) fn note_method(&mut self, method: Method) {
        if !matches!(method.origin, MethodOrigin::Opaque(_)) {
            self.methods.insert(method);
        }
    }
}
