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

    /// Whether top-level code runs against this world, as opposed to one that is only analysed.
    pub(crate) fn is_running(&self) -> bool {
        self.reads.is_some()
    }

    pub fn take_reads(&self) -> Reads {
        self.reads.as_ref().map(RefCell::take).unwrap_or_default()
    }

    /// Puts back what was taken, in place of what has been read since.
    pub fn restore_reads(&self, taken: Reads) {
        self.record(|reads| *reads = taken);
    }

    /// Gives what `action` read, which stays on record too.
    pub fn with_own_reads<T>(&self, action: impl FnOnce() -> T) -> (T, Reads) {
        let before = self.take_reads();
        let (result, own) = (action(), self.take_reads());
        self.restore_reads(before);
        self.repeat_reads(&own);
        (result, own)
    }

    /// Records again what was read earlier, after all that has been read since.
    pub fn repeat_reads(&self, earlier: &Reads) {
        self.record(|reads| {
            earlier.bindings.iter().for_each(|(&global, &binding)| _ = reads.bindings.entry(global).or_insert(binding));
            earlier.meanings.iter().for_each(|(&global, &meaning)| _ = reads.meanings.entry(global).or_insert(meaning));
            reads.calls.extend(&earlier.calls);
            reads.methods.extend(&earlier.methods);
            reads.is_reflective |= earlier.is_reflective;
        });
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
