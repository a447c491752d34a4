//! What evaluating one top-level statement did, kept so that it need not be done again.

use std::hash::Hash;
use std::sync::atomic::{AtomicUsize, Ordering};

use interp::Accesses;
use ir::{Body, Global, Location, Method, MethodOrigin, SourceMap};
use rustc_hash::FxHashSet;
use triomphe::Arc;
use types::{Module, Symbol, Ty, Value};
use world::{Anchor, Binding, Edit, Family, Meaning, Reads, Shift, World};

use crate::data_files::DataFile;
use crate::failure::Failure;
use crate::pass::Scope;
use crate::probe::Probe;
use crate::{Diagnostic, backlog};

pub(crate) struct Item {
    pub anchor: Anchor,
    /// Where the statement was at the time.
    pub location: Location,
    pub last_line: u32,
    /// How many identical statements preceded it, which is part of the names that it generated.
    pub repetition: u32,
    /// Up to the first `include`.
    pub first: Arc<Segment>,
    /// Each file that it included, with what it did from there up to the next.
    pub includes: Vec<(Inclusion, Arc<Segment>)>,
    pub outcome: Result<Value, Failure>,
    pub diagnostics: Vec<Diagnostic>,
    pub statements: Box<[Statement]>,
    /// Whether its line number became part of what it defined.
    pub is_line_sensitive: bool,
    pub data_files: Vec<DataFile>,
}

pub(crate) struct Inclusion {
    pub scope: Scope,
    pub file: Symbol,
    pub was_readable: bool,
    /// The file's value, where the statement may have used it.
    pub value: Option<Value>,
}

/// Lowered top-level code, without the bodies of the methods that it defines, and with the leaves of quoted code blank.
#[derive(Clone)]
pub struct Statement {
    pub module: Module,
    pub body: Arc<Body>,
    source: Arc<SourceMap>,
    shift: Option<Shift>,
}

/// An uninterrupted stretch of evaluation. The history of a workspace is a list of these.
pub(crate) struct Segment {
    pub anchor: Anchor,
    pub edits: Box<[Edit]>,
    pub probes: Box<[Probe]>,
    pub dependencies: Dependencies,
    pub accesses: Accesses,
    pub backlog: backlog::Change,
    /// Its index in the latest history that holds it.
    pub position: AtomicUsize,
}

/// The reads that an edit of the source can affect.
pub(crate) struct Dependencies {
    /// Those of precompiled modules are left out: they are many, and hardly ever change.
    pub bindings: Box<[(Global, Binding)]>,
    pub meanings: Box<[(Global, Meaning)]>,
    pub calls: Box<[(Family, Ty)]>,
    pub methods: Box<[Method]>,
    pub is_reflective: bool,
    /// Whether it used inference or a generator. Their memos hide what they read from all but the first to ask.
    pub is_derived: bool,
}

impl Item {
    /// How far the statement has moved, if it is now at `location`.
    pub fn shift_to(&self, location: Location) -> Option<Shift> {
        let start = |location: Location| location.range.map_or(0, |range| u32::from(range.start()) as i32);
        let (bytes, lines) = (start(location) - start(self.location), location.line as i32 - self.location.line as i32);
        let old_lines = self.location.line..=self.last_line;
        (bytes != 0 || lines != 0).then_some(Shift { file: location.file, old_lines, lines, bytes })
    }
}

impl Statement {
    pub(crate) fn new(module: Module, body: Arc<Body>, source: Arc<SourceMap>) -> Self {
        Self { module, body: world::without_quoted_leaves(&body), source, shift: None }
    }

    pub(crate) fn shifted(&self, shift: Option<Shift>) -> Self {
        Self { shift, ..self.clone() }
    }

    pub fn file(&self) -> Symbol {
        self.source.definition.file
    }

    /// The positions in the present text.
    pub fn source(&self) -> Arc<SourceMap> {
        self.shift.as_ref().map_or_else(|| self.source.clone(), |shift| Arc::new(shift.source_map(&self.source)))
    }
}

impl Segment {
    pub fn position(&self) -> usize {
        self.position.load(Ordering::Relaxed)
    }

    pub fn set_position(&self, position: usize) {
        self.position.store(position, Ordering::Relaxed);
    }
}

impl Dependencies {
    pub fn absorb(&mut self, more: Self) {
        fn join<T: Copy + Eq + Hash>(known: &mut Box<[T]>, more: &[T]) {
            *known = known.iter().chain(more).copied().collect::<FxHashSet<_>>().into_iter().collect();
        }
        join(&mut self.bindings, &more.bindings);
        join(&mut self.calls, &more.calls);
        join(&mut self.methods, &more.methods);
    }

    pub fn new(reads: Reads, is_derived: bool, world: &World) -> Self {
        let mut last_module = (Module::BASE, true);
        let mut is_editable = |module| {
            if last_module.0 != module {
                last_module = (module, world.is_precompiled(module));
            }
            !last_module.1
        };
        Self {
            bindings: reads.bindings.into_iter().filter(|(global, _)| is_editable(global.module)).collect(),
            meanings: reads.meanings.into_iter().collect(),
            calls: reads.calls.into_iter().map(|signature| (Family::of(signature), signature)).collect(),
            methods: reads.methods.into_iter().filter(|method| method.origin == MethodOrigin::Source).collect(),
            is_reflective: reads.is_reflective,
            is_derived,
        }
    }
}
