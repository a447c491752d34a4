//! What is known about each file, gathered once between two edits: its tree, its code, and that code's inferences.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use ir::ValueSite;
use ir::{Fact, Inference, Location, Method, Occurrence, Op, SourceMap, Specialization, StmtInference};
use load::{Database, SourceFile, Statement, Workspace};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use syntax::{Ast, Kind};
use text_size::TextRange;
use triomphe::Arc;
use types::{GlobalRef, Module, Names, Symbol, Ty, Value};
use world::{Db, Printing, Visibility};

use crate::Position;
use crate::reach::{Calls, Reach};

/// What answers share. Call [`Cache::forget`] after every edit of the workspace.
#[derive(Default)]
pub struct Cache {
    /// A tree outlives edits to other files.
    trees: RefCell<FxHashMap<Symbol, (Arc<SourceFile>, Ast)>>,
    files: RefCell<FxHashMap<Symbol, Rc<FileCode>>>,
    methods: OnceCell<FxHashMap<Symbol, Vec<Method>>>,
    reach: OnceCell<Reach>,
    calls: RefCell<Calls>,
    /// Of precompiled modules, which are large and outlive edits.
    members: RefCell<FxHashMap<Module, Members>>,
    /// Where the names of images are declared, which takes reading their source.
    pub(crate) declarations: RefCell<FxHashMap<GlobalRef, Option<Location>>>,
}

/// The names in a module, each with whether it is exported.
pub(crate) type Members = Rc<[(Symbol, bool)]>;

impl Cache {
    pub fn forget(&mut self) {
        self.files.get_mut().clear();
        self.methods.take();
        self.reach.take();
    }

    /// For a view of one call: generic code shows the types that this call gives it.
    pub(crate) fn with_reach(reach: Reach) -> Self {
        Self { reach: reach.into(), ..Self::default() }
    }
}

/// The entry to all answers that leave the workspace as it is.
#[derive(Clone, Copy)]
pub struct Analysis<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) cache: &'a Cache,
    /// Names that are visible here are shown without their module.
    viewpoint: Module,
}

pub(crate) struct FileCode {
    pub file: Arc<SourceFile>,
    pub tree: Ast,
    pub units: Vec<Unit>,
    /// With the index of the unit. A definition with keywords or defaults lowers to several that share names.
    occurrences: FxHashMap<TextRange, SmallVec<[(usize, Occurrence); 1]>>,
}

/// A method or a top-level statement.
pub(crate) struct Unit {
    pub code: Code,
    pub source: Arc<SourceMap>,
    frames: OnceCell<Vec<Arc<Inference>>>,
}

pub(crate) enum Code {
    Method(Method),
    Statement(Statement),
}

impl Unit {
    pub fn method(&self) -> Option<Method> {
        if let Code::Method(method) = self.code { Some(method) } else { None }
    }

    /// A top-level statement may be anywhere: only its own statements say where.
    pub fn may_contain(&self, range: TextRange) -> bool {
        self.source.definition.range.is_none_or(|own| own.contains_range(range))
    }
}

impl FileCode {
    pub fn name(&self) -> Symbol {
        self.file.name
    }

    pub fn text(&self, range: TextRange) -> &str {
        self.file.text.get(std::ops::Range::from(range)).unwrap_or_default()
    }

    pub fn location(&self, range: TextRange) -> Location {
        self.file.location(range)
    }

    pub fn occurrences_at(&self, range: TextRange) -> impl Iterator<Item = (&Unit, &Occurrence)> {
        self.occurrences.get(&range).into_iter().flatten().map(|(index, occurrence)| (&self.units[*index], occurrence))
    }
}

impl<'a> Analysis<'a> {
    pub fn new(workspace: &'a Workspace, cache: &'a Cache) -> Self {
        Self { workspace, cache, viewpoint: Module::MAIN }
    }

    /// Shows types as they would be written at `position`.
    pub(crate) fn seen_from(self, position: Position) -> Self {
        Self { viewpoint: self.module_at(position.file, position.offset), ..self }
    }

    /// Does the work that the first answer about `file` would otherwise wait for.
    pub fn prepare(self, file: Symbol) {
        self.code(file);
        self.reach();
        world::module_usings(self.db(), Module::MAIN).iter().for_each(|&module| _ = self.members(module));
    }

    pub(crate) fn members(self, module: Module) -> Members {
        let db = self.db();
        let is_exported =
            |name| world::visibility(db, ir::Global::intern(GlobalRef { module, name })) == Visibility::Exported;
        let read = || world::module_names(db, module).into_iter().map(|name| (name, is_exported(name))).collect();
        if db.world().is_precompiled(module) {
            self.cache.members.borrow_mut().entry(module).or_insert_with(read).clone()
        } else {
            read()
        }
    }

    pub(crate) fn db(self) -> &'a Database {
        self.workspace.db()
    }

    pub(crate) fn show(self, ty: Ty) -> String {
        ty.show(&self)
    }

    pub(crate) fn module_at(self, file: Symbol, offset: text_size::TextSize) -> Module {
        self.workspace.module_at(file, offset.into()).unwrap_or(Module::MAIN)
    }

    pub(crate) fn tree(self, file: &Arc<SourceFile>) -> Ast {
        let mut trees = self.cache.trees.borrow_mut();
        match trees.get(&file.name) {
            Some((known, tree)) if Arc::ptr_eq(known, file) => tree.clone(),
            _ => {
                let (tree, _) = syntax::parse_file(&file.text, file.name);
                trees.insert(file.name, (file.clone(), tree.clone()));
                tree
            }
        }
    }

    pub(crate) fn code(self, name: Symbol) -> Option<Rc<FileCode>> {
        if let Some(code) = self.cache.files.borrow().get(&name) {
            return Some(code.clone());
        }
        let file = self.workspace.file(name)?.clone();
        let db = self.db();
        let by_file = self.cache.methods.get_or_init(|| {
            let mut by_file: FxHashMap<Symbol, Vec<Method>> = FxHashMap::default();
            for method in self.workspace.methods() {
                world::method_location(db, method).inspect(|place| by_file.entry(place.file).or_default().push(method));
            }
            by_file
        });
        let methods = by_file.get(&name).into_iter().flatten().copied();
        let methods = methods.filter_map(|method| Some((Code::Method(method), world::method_source(db, method)?)));
        let statements =
            self.workspace.statements_in(name).filter(|statement| statement.file() == name).map(|statement| {
                let source = statement.source();
                (Code::Statement(statement), source)
            });
        let units: Vec<Unit> =
            methods.chain(statements).map(|(code, source)| Unit { code, source, frames: OnceCell::new() }).collect();
        let mut occurrences: FxHashMap<_, SmallVec<_>> = FxHashMap::default();
        for (index, unit) in units.iter().enumerate() {
            for occurrence in &unit.source.occurrences {
                occurrences.entry(occurrence.range).or_default().push((index, *occurrence));
            }
        }
        let code = Rc::new(FileCode { tree: self.tree(&file), file, units, occurrences });
        self.cache.files.borrow_mut().insert(name, code.clone());
        Some(code)
    }

    fn reach(self) -> &'a Reach {
        self.cache.reach.get_or_init(|| {
            let db = self.db();
            let methods = self.workspace.methods().into_iter().map(|method| declared_frame(db, method));
            let statements = self.workspace.statements().filter_map(|statement| statement_frame(db, &statement));
            Reach::from_callers(db, methods.chain(statements), &mut self.cache.calls.borrow_mut())
        })
    }

    /// The inferences to show for a unit: the concrete specializations that the workspace calls, or else the one
    /// for the declared signature. Their tables are aligned with the unit's source map.
    pub(crate) fn frames(self, unit: &Unit) -> &[Arc<Inference>] {
        unit.frames.get_or_init(|| match &unit.code {
            Code::Statement(statement) => statement_frame(self.db(), statement).into_iter().collect(),
            Code::Method(method) if world::method_def(self.db(), *method).generator.is_some() => Vec::new(),
            Code::Method(method) => {
                let called = if method.signature.is_dispatch_tuple() { &[] } else { self.reach().frames(*method) };
                if called.is_empty() { vec![declared_frame(self.db(), *method)] } else { called.to_vec() }
            }
        })
    }

    /// What the name at `range` holds, in each specialization.
    pub(crate) fn facts_of_name(self, code: &FileCode, range: TextRange) -> Vec<Fact> {
        let mut found: Vec<_> = code.occurrences_at(range).collect();
        // Of the methods that one definition makes, the one with the body knows most.
        if let Some(size) = found.iter().map(|(unit, _)| unit.source.occurrences.len()).max() {
            found.retain(|(unit, _)| unit.source.occurrences.len() == size);
        }
        // The target of `+=` is read too, but stands for the new value.
        if found.iter().any(|(_, occurrence)| occurrence.is_write) {
            found.retain(|(_, occurrence)| occurrence.is_write);
        }
        let facts = found.into_iter().flat_map(|(unit, occurrence)| {
            self.frames(unit).iter().filter_map(|frame| match occurrence.value {
                ValueSite::Operand(index) => frame.operands.get(index as usize).copied(),
                ValueSite::Stmt(id) => frame.stmts.get(ir::index_of(id)).map(|stmt| stmt.result),
                ValueSite::Argument(slot) => frame.arguments.get(slot.index()).copied(),
                ValueSite::None => None,
            })
        });
        facts.filter(|&fact| fact != Fact::BOTTOM).collect()
    }

    /// The call that gives the expression at `range` its value, in each specialization that reaches it.
    pub(crate) fn calls_at(self, code: &FileCode, range: TextRange) -> Vec<&StmtInference> {
        let mut calls = Vec::new();
        for unit in code.units.iter().filter(|unit| unit.may_contain(range)) {
            if !unit.source.stmts.iter().any(|place| place.range == Some(range)) {
                continue;
            }
            for frame in self.frames(unit) {
                let mut stmts = unit.source.stmts.iter().zip(frame.body.stmts.values()).zip(&frame.stmts).rev();
                let last = stmts.find(|((place, stmt), _)| place.range == Some(range) && stmt.op == Op::Call);
                calls.extend(last.map(|(_, inferred)| inferred).filter(|inferred| inferred.is_reachable));
            }
        }
        calls
    }

    /// The type of an expression over all specializations, where inference has one.
    pub(crate) fn type_of(self, code: &FileCode, expression: &Ast) -> Option<Ty> {
        let range = expression.span.range;
        let facts = match &expression.kind {
            Kind::Int(_) => return Some(Ty::INT64),
            Kind::Bool(_) => return Some(Ty::BOOL),
            Kind::String(_) => return Some(Ty::STRING),
            Kind::Value(value) => return Some(value.type_of()),
            Kind::Quote(quoted) if quoted.as_symbol().is_some() => return Some(Ty::SYMBOL),
            Kind::Symbol(_) => self.facts_of_name(code, range),
            _ => self.calls_at(code, range).iter().map(|call| call.result).collect(),
        };
        let types = distinct_types(&facts);
        (!types.is_empty()).then(|| Ty::union(&types))
    }
}

impl Names for Analysis<'_> {
    fn constant(&self, global: GlobalRef) -> Option<Value> {
        Printing(self.db()).constant(global)
    }

    fn is_visible(&self, module: Module, name: Symbol) -> bool {
        let value = |module| Analysis::constant(*self, module, name);
        value(module).is_some_and(|there| Some(there) == value(self.viewpoint))
    }

    fn type_aliases(&self, module: Module) -> Vec<(Symbol, Ty)> {
        Printing(self.db()).type_aliases(module)
    }
}

pub(crate) fn distinct_types(facts: &[Fact]) -> Vec<Ty> {
    distinct(facts.iter().map(|&fact| lattice::widenconst(fact)))
}

/// Without repeats, in the order of first appearance.
pub(crate) fn distinct<T: Clone + Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = rustc_hash::FxHashSet::default();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

pub(crate) fn declared_frame(db: &Database, method: Method) -> Arc<Inference> {
    infer::infer(db, Specialization::general(world::declared_instance(method), method.table)).clone()
}

/// Statements that define named functions are left out: they say nothing that their methods do not, and each
/// version of one would be interned for ever.
fn statement_frame(db: &Database, statement: &Statement) -> Option<Arc<Inference>> {
    let defines = statement.body.methods.iter().any(|method| !method.def.name.as_str().starts_with('#'));
    let root = || infer::root_instance(statement.module, Some(statement.body.clone()));
    (!defines).then(|| infer::infer(db, Specialization::general(root(), ir::MethodTable::Global)).clone())
}
