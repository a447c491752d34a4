//! A program under analysis: its files, what they define, and edits to them.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use image::Image;
use interp::Heap;
use ir::{Location, Method};
use rustc_hash::FxHashSet;
use salsa::Database as _;
use syntax::Ast;
use triomphe::Arc;
use types::{GlobalRef, Module, Symbol, Value};
use world::{Change, Edit};

use crate::failure::Failure;
use crate::files::{absolute_path, file_name};
use crate::item::Item;
use crate::packages::{INSTALL_HINT, Packages, Source};
use crate::pass::{Pass, Report, Retry, Scope, Session, Trace};
use crate::scripts::{Scripts, julia_files};
use crate::stage::Stage;
use crate::{Database, Diagnostic, FileText, Interrupt, SourceFile, Statement};

/// From the fourth pass on all mutable state has started over, so few are ever needed.
const MAX_PASSES: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The folder whose `Project.toml` names the dependencies.
    pub project: Option<PathBuf>,
    /// Loads a package's `test/runtests.jl` with it, and the installed triggers of its extensions.
    pub loads_extras: bool,
    /// Keeps a log for [`Database::take_executed`].
    pub logs_queries: bool,
    pub interrupt: Option<Interrupt>,
}

/// How much of a file is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Execution {
    /// What its definitions need. A statement that fails is reported, and the rest goes on.
    Definitions,
    /// Every statement up to the first that fails, within the budgets of analysis.
    Everything,
    /// As Julia runs it: with docstrings and `__init__`, and without a limit on steps.
    Program,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {reason}", path.display())]
    Unreadable { path: PathBuf, reason: String },
    #[error(transparent)]
    Project(#[from] image::Error),
}

/// What loading or editing did.
#[derive(Debug, Default)]
pub struct Update {
    /// The net changes to the world.
    pub changes: Vec<Change>,
    /// The top-level statements that were evaluated.
    pub evaluated: Vec<Location>,
    /// What ended a file that was not loaded for its definitions alone.
    pub failure: Option<Diagnostic>,
}

pub struct Workspace {
    db: Database,
    session: Session,
    options: Options,
    roots: Vec<Root>,
    trace: Trace,
    methods: OnceLock<Vec<Method>>,
}

#[derive(Clone)]
pub(crate) enum Root {
    File(Symbol, Execution),
    Package {
        source: Arc<Source>,
        with_triggers: bool,
    },
    Scripts(Scripts),
    /// An expression that defined something.
    Expression(Module, Ast),
}

impl Workspace {
    /// A workspace with Julia's own modules alone. `system` is from [`Image::load`].
    pub fn new(_system: &'static Image, options: Options) -> Self {
        let session = Session {
            stage: Stage::new(),
            heap: Heap::session(),
            expansions: Default::default(),
            files: Default::default(),
            packages: Packages::default(),
            derived: Default::default(),
            anchors: 0,
        };
        Self {
            db: Database::for_analysis(options.logs_queries, options.interrupt.clone()),
            session,
            options,
            roots: Vec::new(),
            trace: Trace::default(),
            methods: OnceLock::new(),
        }
    }

    /// The latest world. A clone may be queried on another thread; the next edit cancels its queries, and waits
    /// until it is dropped.
    pub fn db(&self) -> &Database {
        &self.db
    }

    /// Forgets the cycles that an [`Interrupt`] left unfinished. All that was finished is kept.
    pub fn discard_interrupted(&mut self) {
        self.db.trigger_cancellation();
    }

    /// The state of the sandbox, with what the program has printed.
    pub fn heap(&mut self) -> &mut Heap {
        &mut self.session.heap
    }

    /// Loads the definitions of a file, a package folder or a folder of scripts.
    pub fn open(&mut self, path: &Path) -> Result<Update, Error> {
        if !path.is_dir() {
            return self.load_file(path, Execution::Definitions);
        }
        let folder = absolute_path(path);
        self.activate_for(&folder)?;
        let mut roots = match self.session.packages.source_at(&folder)? {
            Some(source) => vec![Root::Package { source, with_triggers: self.options.loads_extras }],
            None => vec![Root::Scripts(Scripts::new(folder.clone()))],
        };
        let tests = folder.join("test/runtests.jl");
        if self.options.loads_extras && matches!(roots[0], Root::Package { .. }) && tests.is_file() {
            self.activate_for(&tests)?;
            roots.push(Root::File(file_name(&tests), Execution::Definitions));
        }
        let (_, report) = self.append(roots);
        Ok(self.publish(report))
    }

    /// Evaluates a file in `Main`, on top of all that was loaded before.
    pub fn load_file(&mut self, path: &Path, execution: Execution) -> Result<Update, Error> {
        let name = file_name(path);
        self.session.files.get(name).map_err(|reason| Error::Unreadable { path: path.to_owned(), reason })?;
        self.activate_for(&absolute_path(path))?;
        let (outcome, report) = self.append(vec![Root::File(name, execution)]);
        Ok(Update { failure: outcome.err(), ..self.publish(report) })
    }

    /// The project in the options comes before the one that the path lies in. Running code may read both.
    fn activate_for(&mut self, path: &Path) -> Result<(), Error> {
        if let Some(project) = &self.options.project {
            self.session.packages.activate(project)?;
        }
        let Session { packages, heap, .. } = &mut self.session;
        packages.activate_around(path)?;
        let own = if path.is_dir() { Some(path) } else { path.parent() };
        own.into_iter().chain([Image::julia_sources()]).for_each(|folder| heap.allow_reading(folder));
        let projects = packages.active_folders().flat_map(image::environment::project_files);
        heap.set_load_path(projects.chain([Image::stdlib_sources().to_owned()]).collect());
        Ok(())
    }

    /// The modules besides `Main` that hold what was opened: packages, and the scripts of a folder.
    pub fn top_modules(&self) -> impl Iterator<Item = Module> {
        self.trace.preludes.keys().map(|&(module, _)| module)
    }

    /// Evaluates an expression on top of all that was loaded.
    pub fn evaluate(&mut self, module: Module, expression: &Ast) -> Result<Value, Diagnostic> {
        let (outcome, report) = self.append(vec![Root::Expression(module, expression.clone())]);
        if report.subjects.is_empty() {
            self.roots.pop();
        } else {
            self.publish(report);
        }
        outcome
    }

    fn append(&mut self, roots: Vec<Root>) -> (Result<Value, Diagnostic>, Report) {
        let mut pass = Pass::continuing(&mut self.session, std::mem::take(&mut self.trace));
        let outcome = roots.iter().try_fold(Value::NOTHING, |_, root| pass.walk_root(root));
        let (trace, _, report) = pass.finish();
        self.trace = trace;
        self.roots.extend(roots);
        (outcome, report)
    }

    /// Gives a file this text, whatever is on disk, and brings the world up to date as if it were loaded anew.
    /// The file need not exist or be loaded yet.
    pub fn set_file_text(&mut self, path: &Path, text: String) -> Update {
        self.change_files([(path.to_owned(), FileText::Given(text))])
    }

    /// Like [`Self::set_file_text`] for several files at once.
    pub fn change_files(&mut self, files: impl IntoIterator<Item = (PathBuf, FileText)>) -> Update {
        let mut has_changed = false;
        for (path, text) in files {
            has_changed |= self.session.files.set(file_name(&path), text);
            for root in &mut self.roots {
                if let Root::Scripts(scripts) = root {
                    scripts.offer(&absolute_path(&path));
                }
            }
        }
        if has_changed { self.update() } else { Update::default() }
    }

    /// The files that matter to the program and are no longer on disk as they were read.
    pub fn stale_files(&self) -> Vec<PathBuf> {
        let mut paths = self.watched_paths();
        for root in &self.roots {
            if let Root::Scripts(scripts) = root {
                paths.extend(julia_files(&scripts.folder));
            }
        }
        paths.sort();
        paths.dedup();
        paths.retain(|path| self.session.files.is_stale(file_name(path)));
        paths
    }

    fn update(&mut self) -> Update {
        let (mut retry, mut report, mut failure) = (Retry::default(), Report::default(), None);
        for _ in 0..MAX_PASSES {
            let mut pass = Pass::again(&mut self.session, std::mem::take(&mut self.trace), retry, report);
            failure = self.roots.iter().filter_map(|root| pass.walk_root(root).err()).reduce(|first, _| first);
            (self.trace, retry, report) = pass.finish();
            if !retry.is_needed() {
                break;
            }
        }
        Update { failure, ..self.publish(report) }
    }

    fn publish(&mut self, report: Report) -> Update {
        self.db.trigger_cancellation();
        let changes = self.session.stage.editors.rebuild(&mut self.db, &report.subjects, &self.trace.history);
        world::set_shifts(&mut self.db, report.shifts);
        if report.has_other_methods {
            self.methods.take();
        }
        Update { changes, evaluated: report.evaluated, failure: None }
    }

    fn items(&self) -> impl Iterator<Item = &(Arc<Item>, Location)> {
        self.trace.blocks.values().flat_map(|block| &block.items).chain(self.trace.preludes.values())
    }

    /// The files that are loaded, in the order in which they were first reached.
    pub fn files(&self) -> Vec<&Arc<SourceFile>> {
        self.trace.files.iter().filter_map(|&name| self.file(name)).collect()
    }

    /// A file that was read or given a text, by the name in a [`Location`].
    pub fn file(&self, name: Symbol) -> Option<&Arc<SourceFile>> {
        self.session.files.known(name)
    }

    /// Every path that loading asked for, whether or not there was a file.
    pub fn watched_paths(&self) -> Vec<PathBuf> {
        let included = self.items().flat_map(|(item, _)| &item.includes).map(|(inclusion, _)| inclusion.file);
        let roots =
            self.roots.iter().filter_map(|root| if let Root::File(file, _) = root { Some(*file) } else { None });
        roots.chain(included).chain(self.trace.files.iter().copied()).map(|name| PathBuf::from(name.as_str())).collect()
    }

    /// The module in which the code at a byte offset of a file is evaluated.
    pub fn module_at(&self, file: Symbol, offset: u32) -> Option<Module> {
        let (key, block) = self.trace.blocks.iter().find(|(key, _)| key.file == file)?;
        let nesting = block.file.outline.modules_around(offset.into());
        Some(nesting.into_iter().enumerate().fold(key.scope.module, |module, (depth, name)| {
            let package = key.scope.package.filter(|package| depth == 0 && package.name() == name);
            package.unwrap_or_else(|| module.child(name))
        }))
    }

    /// The methods that the source defines and that exist now, in the order of their first definition.
    pub fn methods(&self) -> Vec<Method> {
        self.methods.get_or_init(|| self.find_methods()).clone()
    }

    fn find_methods(&self) -> Vec<Method> {
        let mut seen = FxHashSet::default();
        let edits = self.trace.history.iter().flat_map(|segment| &segment.edits);
        let defined =
            edits.filter_map(|edit| if let Edit::DefineMethod(method, _) = edit { Some(*method) } else { None });
        let exists = |&method: &Method| {
            let has_code = world::method_body(&self.db, method).is_some()
                || world::method_def(&self.db, method).generator.is_some();
            has_code && world::is_defined(&self.db, method)
        };
        defined.filter(|&method| seen.insert(method)).filter(exists).collect()
    }

    /// The lowered top-level code of every file, whether or not it was run.
    pub fn statements(&self) -> impl Iterator<Item = Statement> {
        self.items().flat_map(statements_of)
    }

    /// Those of [`Self::statements`] that one file holds.
    pub fn statements_in(&self, file: Symbol) -> impl Iterator<Item = Statement> {
        let blocks = self.trace.blocks.iter().filter(move |(key, _)| key.file == file);
        blocks.flat_map(|(_, block)| &block.items).flat_map(statements_of)
    }

    /// Ordered by file name and position.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut all: Vec<Diagnostic> = self.files().into_iter().flat_map(|file| file.syntax_errors()).collect();
        for root in &self.roots {
            if let Root::Scripts(scripts) = root {
                all.extend(scripts.unreadable(&self.session.files));
            }
        }
        for (item, location) in self.items().filter(|(item, _)| !item.diagnostics.is_empty()) {
            let shift = item.shift_to(*location);
            all.extend(item.diagnostics.iter().map(|found| Diagnostic {
                location: shift.as_ref().map_or(found.location, |shift| shift.location(found.location)),
                ..found.clone()
            }));
        }
        all.sort_by_key(|found| {
            let Location { file, line, range } = found.location;
            (file.as_str(), line, range.map(|range| range.start()))
        });
        all.dedup();
        let mut missing = FxHashSet::default();
        all.retain(|found| !found.message.ends_with(INSTALL_HINT) || missing.insert(found.message.clone()));
        all
    }
}

fn statements_of((item, location): &(Arc<Item>, Location)) -> impl Iterator<Item = Statement> {
    let shift = item.shift_to(*location);
    item.statements.iter().map(move |statement| statement.shifted(shift.clone()))
}

impl Pass<'_> {
    fn walk_root(&mut self, root: &Root) -> Result<Value, Diagnostic> {
        let location = Location { file: types::sym!("none"), line: 1, range: None };
        let outcome = match *root {
            Root::File(file, execution) => {
                self.walk_file(Scope { module: Module::MAIN, package: None, execution }, file)
            }
            Root::Package { ref source, with_triggers } => {
                self.walk_package(source, with_triggers);
                Ok(Value::NOTHING)
            }
            Root::Scripts(ref scripts) => {
                self.walk_scripts(scripts);
                Ok(Value::NOTHING)
            }
            Root::Expression(module, ref ast) => {
                self.evaluate_item(Execution::Everything, location, 0, |pass| pass.evaluate(ast, module, location))
                    .outcome
            }
        };
        outcome.map_err(|failure: Failure| failure.into_diagnostic(location))
    }

    /// As `import Package` in `Main`.
    fn walk_package(&mut self, source: &Source, with_triggers: bool) {
        let file = file_name(&source.project.entry_file().unwrap_or_default());
        let location = Location { file, line: 1, range: None };
        self.evaluate_once((source.module, file), location, |pass| {
            let module = pass.load_source(source)?;
            pass.declare_constant(GlobalRef::new(Module::MAIN, module.name()), Value::Module(module), location)?;
            if with_triggers {
                pass.load_triggers(source)?;
            }
            Ok(Value::NOTHING)
        });
    }
}
