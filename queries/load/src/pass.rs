//! One walk through the program, in order, that evaluates a statement only if it is new or if something that it
//! read has changed. The edits of every other statement are taken over from the last pass.
//!
//! A further pass follows where this one finds too late that it took over a statement wrongly; see [`Tangle`].

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use indexmap::{IndexMap, IndexSet};
use interp::{Accesses, Cell, Heap, Stop};
use ir::{Global, Location, Method, MethodOrigin};
use rustc_hash::{FxBuildHasher, FxHashSet};
use triomphe::Arc;
use types::{Module, Symbol, Ty, Value};
use world::{Anchor, Db, Edit, Meaning, Shift, Subject};

use crate::backlog::{self, Backlog};
use crate::data_files::DataFile;
use crate::failure::Failure;
use crate::files::{Files, count_lines};
use crate::item::{Dependencies, Inclusion, Item, Segment};
use crate::matching::{Repetitions, pair_in_order};
use crate::outline::{Node, NodeKind};
use crate::packages::Packages;
use crate::pending::{DerivedReads, Pending};
use crate::probe::Probe;
use crate::sensitivity::{defines_quoted_code, is_macro_that_reads_its_line, quotes_lines, uses_included_value};
use crate::stage::Stage;
use crate::tangle::{PRISTINE, Tangle};
use crate::{Diagnostic, Execution, Problem, SourceFile, Statement};

/// How deeply files may include each other.
const MAX_INCLUDE_DEPTH: usize = 100;
/// Files that each include the next twice would otherwise never end.
const MAX_BLOCKS: usize = 50_000;

/// What outlives a pass.
pub(crate) struct Session {
    pub stage: Stage,
    pub heap: Heap,
    pub expansions: interp::macros::Memo,
    pub files: Files,
    pub packages: Packages,
    pub derived: DerivedReads,
    pub anchors: u32,
}

/// The result of a pass.
#[derive(Default)]
pub(crate) struct Trace {
    pub history: Vec<Arc<Segment>>,
    pub blocks: IndexMap<BlockKey, Block, FxBuildHasher>,
    /// What is evaluated though it is in no file, by the module and file that it sets up.
    pub preludes: IndexMap<(Module, Symbol), (Arc<Item>, Location), FxBuildHasher>,
    pub files: IndexSet<Symbol, FxBuildHasher>,
}

/// Where the statements of a file are evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Scope {
    pub module: Module,
    /// For the entry file of a package: the module that a top-level `module` of the same name stands for.
    pub package: Option<Module>,
    pub execution: Execution,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct BlockKey {
    pub scope: Scope,
    pub file: Symbol,
    /// A file may be included more than once.
    repetition: u32,
}

/// The statements of a file, or of a module's body.
pub(crate) struct Block {
    pub file: Arc<SourceFile>,
    /// Each with its present place.
    pub items: Vec<(Arc<Item>, Location)>,
    /// In the first of its kind: how many others there are.
    repetitions: u32,
}

/// Why one pass was not enough.
#[derive(Default)]
pub(crate) struct Retry {
    /// Statements that depend on a file that they include, or that touch the cells.
    items: FxHashSet<Anchor>,
    /// The mutable state that must start over.
    cells: FxHashSet<Cell>,
    /// How many passes there have been.
    passes: usize,
}

pub(crate) struct Pass<'a> {
    pub session: &'a mut Session,
    pub backlog: Backlog,
    old: Trace,
    new: Trace,
    /// The old segments before this one have been taken over or dropped.
    old_cursor: usize,
    /// The new segments from this one on have not yet been compared with the old ones.
    fresh_from: usize,
    pub pending: Pending,
    tangle: Tangle,
    retrying: Retry,
    retry: Retry,
    /// The statements being evaluated, outermost first.
    open: Vec<OpenItem>,
    open_files: Vec<Symbol>,
    report: Report,
}

#[derive(Default)]
pub(crate) struct Report {
    /// What the new and the dropped segments edit.
    pub subjects: IndexSet<Subject, FxBuildHasher>,
    pub evaluated: Vec<Location>,
    /// For [`world::set_shifts`].
    pub shifts: Vec<(Anchor, Option<Shift>)>,
    /// Whether the methods, or their order, may be other than they were.
    pub has_other_methods: bool,
}

/// A place in the history that is being built.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Moment {
    pub segment: usize,
    /// How many of its edits have been made.
    pub edits: usize,
}

pub(crate) struct OpenItem {
    pub anchor: Anchor,
    pub location: Location,
    pub execution: Execution,
    pub diagnostics: Vec<Diagnostic>,
    pub statements: Vec<Statement>,
    /// How many identical statements precede it in its block.
    pub repetition: u32,
    pub requests: u32,
    pub depth: u32,
    pub edits: Vec<Edit>,
    pub probes: Vec<Probe>,
    /// Those that were taken from the heap before the segment's end.
    pub accesses: Accesses,
    pub lent_names: Vec<(Global, Meaning)>,
    /// Where its code last stopped without a value.
    pub stopped_at: Option<Location>,
    /// How many machines are running for it.
    pub machines: u32,
    /// What the code that asked for the latest lowering can catch, if a macro threw.
    pub macro_exception: Option<Value>,
    pub backlog: backlog::Change,
    /// Whether the stage is wound back, for a deferred statement.
    pub is_in_past: bool,
    segments: Vec<Arc<Segment>>,
    inclusions: Vec<Inclusion>,
    uses_included_value: bool,
    is_line_sensitive: bool,
    paths_read: Vec<PathBuf>,
}

impl Retry {
    pub fn is_needed(&self) -> bool {
        !self.items.is_empty() || !self.cells.is_empty()
    }
}

impl<'a> Pass<'a> {
    /// A pass from the start of the program.
    pub fn again(session: &'a mut Session, old: Trace, mut retrying: Retry, report: Report) -> Self {
        session.stage.forget_agreement();
        retrying.cells.iter().for_each(|&cell| session.heap.restart(cell));
        let tangle = Tangle::restarting(std::mem::take(&mut retrying.cells));
        Self { old, tangle, retrying, report, ..Self::continuing(session, Trace::default()) }
    }

    /// A pass that adds to the end of the program.
    pub fn continuing(session: &'a mut Session, new: Trace) -> Self {
        Self {
            session,
            backlog: Backlog::of(&new.history),
            old: Trace::default(),
            old_cursor: 0,
            fresh_from: new.history.len(),
            new,
            pending: Pending::default(),
            tangle: Tangle::default(),
            retrying: Retry::default(),
            retry: Retry::default(),
            open: Vec::new(),
            open_files: Vec::new(),
            report: Report::default(),
        }
    }

    pub fn finish(mut self) -> (Trace, Retry, Report) {
        self.drop_old_up_to(self.old.history.len());
        self.retry.passes = self.retrying.passes + 1;
        let (cells, items) = self.tangle.unravel(&self.new.history, self.retry.passes > 2);
        self.retry.cells = cells;
        self.retry.items.extend(items);
        (self.new, self.retry, self.report)
    }

    /// Walks a file, and gives the value of its last statement.
    pub fn walk_file(&mut self, scope: Scope, name: Symbol) -> Result<Value, Failure> {
        let file = self.session.files.get(name).map_err(|why| self.failure(format!("cannot read {name}: {why}")))?;
        // A file may include itself under a condition, or into another module.
        if self.open_files.iter().filter(|&&open| open == name).count() > 1 {
            return Err(self.failure(format!("{name} includes itself without end")));
        }
        if self.open_files.len() >= MAX_INCLUDE_DEPTH {
            return Err(self.failure(format!("files include each other more than {MAX_INCLUDE_DEPTH} deep")));
        }
        if self.new.blocks.len() >= MAX_BLOCKS {
            return Err(self.failure(format!("more than {MAX_BLOCKS} files and modules are loaded")));
        }
        self.new.files.insert(name);
        self.open_files.push(name);
        let value = self.walk_block(scope, &file, &file.outline.nodes);
        self.open_files.pop();
        value
    }

    fn walk_block(&mut self, scope: Scope, file: &Arc<SourceFile>, nodes: &[Node]) -> Result<Value, Failure> {
        let first = BlockKey { scope, file: file.name, repetition: 0 };
        let repetition = self.new.blocks.get_mut(&first).map_or(0, |block| {
            block.repetitions += 1;
            block.repetitions
        });
        let key = BlockKey { repetition, ..first };
        let (slot, _) =
            self.new.blocks.insert_full(key, Block { file: file.clone(), items: Vec::new(), repetitions: 0 });
        let old = self.old.blocks.swap_remove(&key);
        let texts: Vec<&str> = nodes.iter().map(|node| &file.text[node.own_range()]).collect();
        let old_texts: Vec<&str> = old.iter().flat_map(Block::texts).collect();

        let pairs = pair_in_order(&old_texts, &texts);
        let mut repetitions = Repetitions::new(&old_texts, &texts, &pairs);
        let (mut items, mut value) = (Vec::with_capacity(nodes.len()), Ok(Value::NOTHING));
        for (index, (node, paired)) in nodes.iter().zip(pairs).enumerate() {
            let location = Location { file: file.name, line: node.line, range: Some(node.own_range()) };
            let previous = old.as_ref().zip(paired).map(|(old, index)| &old.items[index]);
            let mut is_same_repetition =
                |item: &Item| !repetitions.may_differ(index) || item.repetition == repetitions.before(index);
            let item = match previous.filter(|(item, _)| is_same_repetition(item) && self.can_take_over(item, location))
            {
                Some((item, old_location)) => {
                    if *old_location != location {
                        self.report.shifts.push((item.anchor, item.shift_to(location)));
                    }
                    self.take_over(item)
                }
                None => self.evaluate_node(scope, file, node, location, repetitions.before(index)),
            };
            value = match (&node.kind, &item.outcome) {
                (NodeKind::Module { nodes, .. }, &Ok(Value::Module(module))) => {
                    let body = self.walk_block(Scope { module, package: None, ..scope }, file, nodes);
                    body.and_then(|_| self.initialize(scope, module, location)).map(|()| Value::Module(module))
                }
                (_, outcome) => outcome.clone(),
            };
            items.push((item, location));
            match value {
                Err(_) if scope.execution == Execution::Definitions => value = Ok(Value::NOTHING),
                Err(_) => break,
                Ok(_) => {}
            }
        }
        self.new.blocks[slot].items = items;
        value
    }

    /// Runs `action` as a statement that is in no file, unless the last pass did and that still holds.
    pub fn evaluate_once(
        &mut self,
        key: (Module, Symbol),
        location: Location,
        action: impl FnOnce(&mut Self) -> Result<Value, Failure>,
    ) {
        let item = match self.old.preludes.swap_remove(&key).filter(|(item, _)| self.can_take_over(item, location)) {
            Some((item, _)) => self.take_over(&item),
            None => Arc::new(self.evaluate_item(Execution::Definitions, location, 0, action)),
        };
        self.new.preludes.insert(key, (item, location));
    }

    /// Only a program can observe `__init__`.
    fn initialize(&mut self, scope: Scope, module: Module, location: Location) -> Result<(), Failure> {
        if scope.execution != Execution::Program {
            return Ok(());
        }
        self.evaluate_item(scope.execution, location, 0, |pass| pass.run_initializer(module)).outcome.map(drop)
    }

    fn can_take_over(&mut self, item: &Item, location: Location) -> bool {
        if item.first.position() < self.old_cursor
            || item.is_line_sensitive && item.location.line != location.line
            || self.retrying.items.contains(&item.anchor)
            || item.includes.iter().any(|(old, _)| self.session.files.get(old.file).is_ok() != old.was_readable)
            || item.data_files.iter().any(DataFile::has_changed)
        {
            return false;
        }
        self.drop_old_up_to(item.first.position());
        self.still_holds(&item.first)
    }

    fn still_holds(&mut self, segment: &Segment) -> bool {
        if self.pending.is_empty() && self.backlog.is_as_before() && !self.tangle.has_new_copy {
            return true;
        }
        let is_affected = self.backlog.affects(&segment.backlog)
            || self.pending.affects(&segment.dependencies)
            || self.tangle.has_new_copy && segment.accesses.reads.contains(&PRISTINE);
        let is_in_doubt = segment.backlog.looks_back() && self.pending.has_doubts(&segment.dependencies);
        !is_affected
            && !is_in_doubt
            && self.names_hold(&segment.dependencies)
            && segment.probes.iter().all(|probe| self.probe_holds(probe, &segment.backlog))
    }

    pub fn names_hold(&mut self, reads: &Dependencies) -> bool {
        !self.pending.has_doubts(reads) || {
            self.wind_stage();
            self.pending.bindings_hold(reads, &self.session.stage.db)
        }
    }

    /// Brings the stage to the end of the history so far.
    pub fn wind_stage(&mut self) {
        self.session.stage.wind_to(&self.new.history);
    }

    pub fn now(&mut self) -> Moment {
        Moment { segment: self.new.history.len(), edits: self.item().edits.len() }
    }

    /// Makes the stage show an earlier world, until [`Self::return_to_present`].
    pub fn go_back_to(&mut self, moment: Moment) {
        self.item().is_in_past = true;
        self.show(moment);
    }

    pub fn return_to_present(&mut self) {
        if std::mem::take(&mut self.item().is_in_past) {
            let now = self.now();
            self.show(now);
        }
    }

    fn show(&mut self, Moment { segment, edits }: Moment) {
        let (stage, history) = (&mut self.session.stage, &self.new.history);
        let own = match history.get(segment) {
            Some(closed) if closed.edits.len() == edits => return stage.wind_to(&history[..=segment]),
            Some(closed) => &closed.edits[..],
            None => &self.open.last().expect("a statement is being evaluated").edits,
        };
        stage.wind_to(&history[..segment]);
        own[..edits].iter().for_each(|edit| stage.apply(edit));
    }

    fn take_over(&mut self, item: &Arc<Item>) -> Arc<Item> {
        self.take_over_segment(&item.first);
        for (inclusion, segment) in &item.includes {
            let value = self.walk_file(inclusion.scope, inclusion.file);
            let is_same_value = match (&inclusion.value, &value) {
                (Some(old), Ok(new)) => old.egal(new),
                (None, Ok(_)) => item.outcome.is_ok(),
                (_, Err(_)) => item.outcome.is_err(),
            };
            let is_in_order = segment.position() >= self.old_cursor;
            if is_in_order {
                self.drop_old_up_to(segment.position());
            }
            if !(is_same_value && is_in_order && self.still_holds(segment)) {
                self.retry.items.insert(item.anchor);
            }
            if is_in_order { self.take_over_segment(segment) } else { self.push_fresh(segment.clone()) }
        }
        item.clone()
    }

    fn take_over_segment(&mut self, segment: &Arc<Segment>) {
        self.push_segment(segment.clone());
        self.old_cursor += 1;
        self.fresh_from += 1;
    }

    fn push_fresh(&mut self, segment: Arc<Segment>) {
        self.session.stage.editors.add(&segment);
        self.push_segment(segment);
    }

    fn push_segment(&mut self, segment: Arc<Segment>) {
        segment.set_position(self.new.history.len());
        self.backlog.apply(&segment);
        self.new.history.push(segment);
    }

    /// Settles the stretch since the last segment that was taken over.
    fn drop_old_up_to(&mut self, position: usize) {
        let (dropped, fresh) = (&self.old.history[self.old_cursor..position], &self.new.history[self.fresh_from..]);
        if dropped.is_empty() && fresh.is_empty() {
            return;
        }
        if position < self.old.history.len() {
            self.pending.replace(dropped, fresh, &self.session.derived, &self.session.stage.db);
        }
        self.report.subjects.extend(dropped.iter().chain(fresh).flat_map(|segment| &segment.edits).map(Edit::subject));
        self.report.shifts.extend(dropped.iter().map(|segment| (segment.anchor, None)));
        self.report.has_other_methods |= !method_edits(dropped).eq(method_edits(fresh));
        dropped.iter().for_each(|segment| self.session.stage.editors.remove(segment));
        self.backlog.note_difference(dropped, fresh);
        self.tangle.replace(&self.old.history, self.old_cursor..position, fresh);
        (self.old_cursor, self.fresh_from) = (position, self.new.history.len());
    }

    fn evaluate_node(
        &mut self,
        scope: Scope,
        file: &SourceFile,
        node: &Node,
        location: Location,
        repetition: u32,
    ) -> Arc<Item> {
        let mut item = self.evaluate_item(scope.execution, location, repetition, |pass| match node.kind {
            NodeKind::Module { name, is_bare, .. } => {
                let package = scope.package.filter(|package| package.name() == name);
                pass.open_module(package.unwrap_or_else(|| scope.module.child(name)), is_bare).map(Value::Module)
            }
            NodeKind::Statement(_) => {
                let ast = node.tree(file.name, &file.text);
                let item = pass.item();
                item.uses_included_value = uses_included_value(&ast);
                item.is_line_sensitive = quotes_lines(&ast);
                pass.evaluate_statement(&ast, scope.module, file)
            }
        });
        item.last_line += count_lines(file.text[node.own_range()].as_bytes());
        Arc::new(item)
    }

    /// Runs `action` as one top-level statement at the end of the history so far.
    pub fn evaluate_item(
        &mut self,
        execution: Execution,
        location: Location,
        repetition: u32,
        action: impl FnOnce(&mut Self) -> Result<Value, Failure>,
    ) -> Item {
        let _span = tracing::debug_span!("evaluate", file = %location.file, line = location.line).entered();
        self.session.anchors += 1;
        self.report.evaluated.push(location);
        self.open.push(OpenItem::new(Anchor(self.session.anchors), location, execution, repetition));
        self.open_segment();
        let outcome = catch_unwind(AssertUnwindSafe(|| action(self)))
            .unwrap_or_else(|_| Err(Stop::unsupported("this code, because of a fault in Julienne").into()));
        self.return_to_present();
        let outcome = outcome.map_err(|failure| self.diagnose(failure));
        self.return_lent_names();
        self.close_segment();

        let open = self.open.pop().expect("the item was pushed above");
        let mut segments = open.segments.into_iter();
        Item {
            anchor: open.anchor,
            location,
            last_line: location.line,
            repetition,
            first: segments.next().expect("a segment was closed above"),
            includes: open.inclusions.into_iter().zip(segments).collect(),
            outcome,
            diagnostics: open.diagnostics,
            statements: open.statements.into(),
            is_line_sensitive: open.is_line_sensitive,
            data_files: DataFile::all(open.paths_read),
        }
    }

    /// Walks a file in the middle of the statement being evaluated.
    pub fn include(&mut self, scope: Scope, file: Symbol) -> Result<Value, Failure> {
        if self.item().is_in_past {
            return Err(Failure::unsupported("`include` by code that does not name it".to_owned()));
        }
        self.close_segment();
        let outcome = self.walk_file(scope, file);
        let was_readable = self.session.files.known(file).is_some();
        let item = self.item();
        let value = outcome.as_ref().ok().filter(|_| item.uses_included_value && scope.package.is_none()).cloned();
        let is_used = value.is_some();
        item.inclusions.push(Inclusion { scope, file, was_readable, value });
        let last = self.new.history.last().cloned();
        self.open_segment();
        match last.filter(|_| is_used && matches!(outcome, Ok(Value::Bits(Ty::NOTHING, _)))) {
            Some(last) => self.deferred_value(&last.backlog)?.map_or(outcome, Ok),
            None => outcome,
        }
    }

    fn open_segment(&mut self) {
        let anchor = self.item().anchor;
        let Session { stage, heap, .. } = &mut *self.session;
        stage.wind_to(&self.new.history);
        stage.db.world().take_reads();
        stage.db.take_has_inferred();
        heap.take_accesses();
        heap.begin(anchor.0);
    }

    fn close_segment(&mut self) {
        let Session { stage, heap, derived, .. } = &mut *self.session;
        let db = &stage.db;
        let item = self.open.last_mut().expect("a statement is being evaluated");
        let reads = db.world().take_reads();
        item.is_line_sensitive |= reads.methods.iter().any(|&method| is_macro_that_reads_its_line(db, method))
            || item.edits.iter().any(defines_quoted_code);
        let is_generated = |&method: &Method| {
            method.origin == MethodOrigin::Source && world::method_def(db, method).generator.is_some()
        };
        let is_derived = db.take_has_inferred() || reads.methods.iter().any(is_generated);
        let dependencies = Dependencies::new(reads, is_derived, db.world());
        if is_derived {
            derived.add(&dependencies);
        }
        item.paths_read.extend(heap.take_paths_read());
        let mut accesses = heap.take_accesses();
        accesses.reads.extend(item.accesses.reads.drain());
        accesses.writes.extend(item.accesses.writes.drain());
        if !accesses.writes.is_empty() {
            tracing::debug!(writes = ?accesses.writes);
        }
        item.backlog.note_reads(&accesses.reads);
        let segment = Arc::new(Segment {
            anchor: item.anchor,
            edits: std::mem::take(&mut item.edits).into(),
            probes: std::mem::take(&mut item.probes).into(),
            backlog: std::mem::take(&mut item.backlog),
            position: Default::default(),
            dependencies,
            accesses,
        });
        item.segments.push(segment.clone());
        stage.note_applied(segment.clone());
        self.push_fresh(segment);
    }

    /// The statement being evaluated.
    pub fn item(&mut self) -> &mut OpenItem {
        self.open.last_mut().expect("a statement is being evaluated")
    }

    /// The file that `include` resolves relative paths against.
    pub fn current_file(&self) -> Option<Symbol> {
        self.open_files.last().copied()
    }

    pub fn is_open(&self, file: Symbol) -> bool {
        self.open_files.contains(&file)
    }

    pub fn has_walked(&self, file: Symbol) -> bool {
        self.new.files.contains(&file)
    }

    /// Every edit so far, in order.
    pub fn edits(&self) -> impl Iterator<Item = &Edit> {
        let closed = self.new.history.iter().flat_map(|segment| &segment.edits);
        closed.chain(self.open.iter().flat_map(|item| &item.edits))
    }

    pub fn edit(&mut self, edit: Edit) {
        self.session.stage.apply(&edit);
        self.item().edits.push(edit);
    }

    /// A failure to load, at the statement being evaluated.
    pub fn failure(&self, message: String) -> Failure {
        let nowhere = Location { file: types::sym!("none"), line: 0, range: None };
        let location = self.open.last().map_or(nowhere, |item| item.location);
        Failure::Found(Diagnostic { problem: Problem::Load, message, location })
    }
}

impl OpenItem {
    fn new(anchor: Anchor, location: Location, execution: Execution, repetition: u32) -> Self {
        Self {
            anchor,
            location,
            execution,
            diagnostics: Vec::new(),
            statements: Vec::new(),
            repetition,
            requests: 0,
            depth: 0,
            machines: 0,
            macro_exception: None,
            backlog: backlog::Change::default(),
            is_in_past: false,
            edits: Vec::new(),
            probes: Vec::new(),
            accesses: Accesses::default(),
            lent_names: Vec::new(),
            stopped_at: None,
            segments: Vec::new(),
            inclusions: Vec::new(),
            uses_included_value: true,
            is_line_sensitive: false,
            paths_read: Vec::new(),
        }
    }
}

impl Block {
    fn texts(&self) -> impl Iterator<Item = &str> {
        self.items.iter().map(|(_, location)| &self.file.text[location.range.unwrap_or_default()])
    }
}

/// Each method that is defined, with whether it gets code, or deleted.
fn method_edits(segments: &[Arc<Segment>]) -> impl Iterator<Item = (Method, Option<bool>)> {
    segments.iter().flat_map(|segment| &segment.edits).filter_map(|edit| match edit {
        Edit::DefineMethod(method, world::Definition { code, .. }) => {
            Some((*method, Some(code.body.is_some() || code.def.generator.is_some())))
        }
        Edit::DeleteMethod(method) => Some((*method, None)),
        _ => None,
    })
}
