//! Checking a whole workspace: choosing the roots, sharing them among threads, and ordering what is found.

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use infer::Db;
use ir::{Location, Method, MethodTable, Op, Operand, SourceMap, Specialization};
use load::{Database, Problem, Statement, Workspace};
use rustc_hash::{FxHashMap, FxHashSet};
use triomphe::Arc;
use types::{Module, Symbol, Ty};

use crate::explain::Explainer;
use crate::fault::Fault;
use crate::hints::hints;
use crate::sites::{is_users, positional};
use crate::suppression::Suppressions;
use crate::survey::Finding;
use crate::walk::{self, Root, Walk};
use crate::{Code, Config, Diagnostic, Severity, Step};

/// What to check besides every method and top-level statement, and how.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The signatures of calls that the user makes.
    pub calls: &'a [Ty],
    pub config: &'a Config,
    pub threads: usize,
    /// Told, from any thread, how many of how many roots are done.
    pub progress: Option<&'a (dyn Fn(usize, usize) + Sync)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// Ordered by file and position, whatever the number of threads.
    pub diagnostics: Vec<Diagnostic>,
    pub files: usize,
    pub methods: usize,
}

/// Everything that is wrong with the workspace, the faults of loading included. After an edit, only the frames
/// that it reaches are examined again.
pub fn check(workspace: &Workspace, request: &Request<'_>) -> Report {
    let db = workspace.db();
    let methods = workspace.methods();
    let statements: Vec<Statement> = workspace.statements().filter(does_more_than_define).collect();
    let roots = roots(db, &statements, &methods, request.calls);
    prepare(db, &roots, request);

    let mut writer = Writer { db, statements: &statements, roots: &roots, found: FxHashMap::default() };
    let (everywhere, indices) = Walk::everywhere(db, &roots);
    let focused = everywhere.towards_findings(db, &roots, &indices);
    for (index, visit) in focused.visits.iter().enumerate() {
        for finding in &visit.frame.findings {
            if let Some(is_error) = visit.judge(db, finding, &roots) {
                writer.add(&focused, index, finding, if is_error { Severity::Error } else { Severity::Warning });
            }
        }
    }
    if request.config.wants_hints() {
        let own = everywhere
            .visits
            .iter()
            .enumerate()
            .filter(|(_, visit)| is_users(visit.frame.inference.specialization.instance.method));
        for (index, visit) in own {
            hints(db, &visit.frame.inference)
                .iter()
                .for_each(|hint| writer.add(&everywhere, index, hint, Severity::Hint));
        }
    }
    let failures: Vec<_> =
        everywhere.failures.iter().filter_map(|(root, message)| writer.failure(*root, message)).collect();
    let mut diagnostics: Vec<_> = writer.found.into_values().chain(failures).collect();
    add_loading(workspace, &mut diagnostics);
    diagnostics.extend(unmatched_calls(db, request.calls));
    Report {
        diagnostics: finish(workspace, request.config, diagnostics),
        files: workspace.files().len(),
        methods: methods.len(),
    }
}

/// Definitions were evaluated when they were loaded, so inferring them would find nothing new.
fn does_more_than_define(statement: &Statement) -> bool {
    let body = &statement.body;
    let is_plumbing = |operand: &Operand| match *operand {
        Operand::Global(global) => global.module == Module::CORE || global.name.as_str() == "getproperty",
        Operand::Const(function) => function.as_builtin().is_some() || crate::sites::standard_name(function).is_some(),
        _ => false,
    };
    let defines =
        body.stmts.values().any(|stmt| matches!(stmt.op, Op::DefineMethod(_) | Op::DeclareFunction | Op::Toplevel(_)));
    !defines
        || body
            .stmts
            .values()
            .any(|stmt| stmt.op == Op::Call && !body.operands_of(stmt).first().is_some_and(is_plumbing))
}

/// The statements come first, so that a root's index is also its statement's.
fn roots(db: &dyn Db, statements: &[Statement], methods: &[Method], calls: &[Ty]) -> Vec<Root> {
    let root =
        |instance, table, is_called| Root { specialization: Specialization::general(instance, table), is_called };
    let statement = |statement: &Statement| {
        root(infer::root_instance(statement.module, Some(statement.body.clone())), MethodTable::Global, true)
    };
    let declared = |&method: &Method| root(world::declared_instance(method), method.table, false);
    let matches =
        calls.iter().filter_map(|&call| world::method_matches(db, MethodTable::Global, call, world::NO_LIMIT));
    let called = matches.flat_map(|found| &found.matches).map(|found| root(found.instance, MethodTable::Global, true));
    statements.iter().map(statement).chain(called).chain(methods.iter().map(declared)).collect()
}

/// Does the inference on all threads. The walk that follows is on one, and so always takes the same order.
fn prepare(db: &Database, roots: &[Root], request: &Request<'_>) {
    if request.threads <= 1 && request.progress.is_none() {
        return;
    }
    let (next, claimed) = (AtomicUsize::new(0), Mutex::new(FxHashSet::default()));
    let work = |db: &Database| {
        while let Some((done, &root)) =
            Some(next.fetch_add(1, Ordering::Relaxed)).and_then(|index| Some((index, roots.get(index)?)))
        {
            walk::prepare(db, root, |id| claimed.lock().is_ok_and(|mut claimed| claimed.insert(id)));
            request.progress.inspect(|progress| progress(done + 1, roots.len()));
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..request.threads.min(roots.len()) {
            let db = db.clone();
            // If no thread can be had, this one does the work. If it is cancelled, so is this one.
            _ = std::thread::Builder::new()
                .stack_size(infer::STACK_BYTES)
                .spawn_scoped(scope, move || _ = salsa::Cancelled::catch(std::panic::AssertUnwindSafe(|| work(&db))));
        }
        work(db);
    });
}

/// Turns findings into diagnostics, one for each place and code.
struct Writer<'a> {
    db: &'a Database,
    statements: &'a [Statement],
    roots: &'a [Root],
    found: FxHashMap<(Location, Code), Diagnostic>,
}

impl Writer<'_> {
    fn source(&self, method: Method, root: usize) -> Option<Arc<SourceMap>> {
        world::method_source(self.db, method)
            .or_else(|| Some(self.statements.get(root)?.source()).filter(|_| is_users(method)))
    }

    fn location(&self, method: Method, root: usize, at: u32, operand: Option<u32>) -> Option<Location> {
        let source = self.source(method, root)?;
        // The statements of a generated body are not those of the source map.
        let is_generated = world::method_def(self.db, method).generator.is_some();
        let location = source.stmts.get(at as usize).copied().filter(|found| found.line > 0 && !is_generated);
        let range = operand.and_then(|index| *source.operands.get(index as usize)?);
        Some(location.map_or(source.definition, |location| Location { range: range.or(location.range), ..location }))
    }

    fn add(&mut self, walk: &Walk<'_>, index: usize, finding: &Finding, severity: Severity) {
        let visit = &walk.visits[index];
        let (inference, code) = (&visit.frame.inference, finding.cause.fault.code());
        let method = inference.specialization.instance.method;
        let Some(location) = self.location(method, visit.root, finding.at, finding.operand) else { return };
        if self.found.get(&(location, code)).is_some_and(|earlier| earlier.severity <= severity) {
            return;
        }
        let explainer = Explainer(self.db);
        let mut diagnostic = Diagnostic::new(code, severity, String::new(), location);
        if let Some((union, member)) = finding.member {
            diagnostic.notes.push(format!(
                "a value of type `{}` may be `{}` here",
                explainer.show(union),
                explainer.show(member)
            ));
        }
        explainer.explain(&finding.cause.fault, &inference.body, &mut diagnostic);
        diagnostic.trace = self.trace(walk, index, finding);
        self.found.insert((location, code), diagnostic);
    }

    /// Each call from the root to the fault, where it is made.
    fn trace(&self, walk: &Walk<'_>, index: usize, finding: &Finding) -> Vec<Step> {
        let root = walk.visits[index].root;
        let upward = std::iter::successors(Some((index, finding.at)), |&(index, _)| walk.visits[index].caller);
        let mut frames: Vec<_> =
            upward.map(|(index, at)| (walk.visits[index].frame.inference.specialization.instance, at)).collect();
        frames.reverse();
        frames.extend(finding.cause.descent.iter().map(|descent| (descent.instance, descent.at)));
        let failing = match finding.cause.fault {
            Fault::NoMethod(signature) | Fault::Ambiguous(signature) | Fault::TakesNoKeywords(signature) => {
                Some(signature)
            }
            _ => None,
        };
        let called =
            frames.iter().skip(1).map(|(instance, _)| instance.signature).chain(failing.filter(|_| frames.len() > 1));
        let mut steps: Vec<Step> = Vec::new();
        for (&(caller, at), signature) in frames.iter().zip(called) {
            // The step from a keyword sorter to its body is none that the user wrote.
            let is_into_body = |function: &Ty| signature.params().get(1..).is_some_and(|rest| rest.contains(function));
            let is_generated = signature
                .params()
                .first()
                .and_then(|body| body.name()?.info().singleton_name)
                .is_some_and(|name| name.as_str().starts_with('#'));
            if is_generated && positional(caller.signature).params().first().is_some_and(is_into_body) {
                continue;
            }
            let call = Explainer(self.db).call(signature);
            steps.extend(self.location(caller.method, root, at, None).map(|location| Step { location, call }));
        }
        steps
    }

    fn failure(&self, root: usize, message: &str) -> Option<Diagnostic> {
        let location = self.source(self.roots[root].specialization.instance.method, root)?.definition;
        let text = "an internal error of Julienne stopped the analysis of this code".to_owned();
        Some(Diagnostic {
            notes: vec![message.to_owned()],
            ..Diagnostic::new(Code::NotAnalysed, Severity::Info, text, location)
        })
    }
}

/// Given calls that no method accepts. They are in no file.
fn unmatched_calls(db: &Database, calls: &[Ty]) -> Vec<Diagnostic> {
    let unmatched = |(&signature, line): (&Ty, u32)| {
        let found = world::method_matches(db, MethodTable::Global, signature, world::NO_LIMIT)?;
        let is_builtin = signature.params().first().is_some_and(|function| function.as_builtin().is_some());
        let fault = if found.is_ambiguous { Fault::Ambiguous(signature) } else { Fault::NoMethod(signature) };
        (found.matches.is_empty() && !is_builtin).then(|| {
            let location = Location { file: Symbol::new("<call>"), line, range: None };
            let mut diagnostic = Diagnostic::new(fault.code(), Severity::Error, String::new(), location);
            Explainer(db).explain(&fault, &ir::Body::default(), &mut diagnostic);
            diagnostic
        })
    };
    calls.iter().zip(1..).filter_map(unmatched).collect()
}

/// Adds what loading found, but not an exception that inference has explained better.
fn add_loading(workspace: &Workspace, diagnostics: &mut Vec<Diagnostic>) {
    let inferred = diagnostics.len();
    for load::Diagnostic { problem, message, location } in workspace.diagnostics() {
        let code = match problem {
            Problem::Syntax => Code::Syntax,
            Problem::Lowering => Code::Lowering,
            Problem::NotAnalysed => Code::NotAnalysed,
            Problem::UndefinedMacro | Problem::Threw(Ty::UNDEF_VAR_ERROR) => Code::UndefinedName,
            Problem::Threw(Ty::METHOD_ERROR) => Code::NoMethod,
            Problem::Threw(Ty::FIELD_ERROR) => Code::NoField,
            Problem::Threw(Ty::BOUNDS_ERROR) => Code::Bounds,
            _ => Code::LoadError,
        };
        let is_within = |other: &Location| {
            let overlaps = other.range.zip(location.range).map(|(inner, outer)| outer.contains_range(inner));
            other.file == location.file && overlaps.unwrap_or(other.line == location.line)
        };
        let explains = |found: &Diagnostic| {
            found.severity <= Severity::Warning
                && std::iter::once(&found.location).chain(found.trace.iter().map(|step| &step.location)).any(is_within)
        };
        if !matches!(problem, Problem::Threw(_)) || !diagnostics[..inferred].iter().any(explains) {
            let severity = if code == Code::NotAnalysed { Severity::Info } else { Severity::Error };
            diagnostics.push(Diagnostic::new(code, severity, message, location));
        }
    }
}

/// Applies levels, exclusions and suppression comments, and sorts.
fn finish(workspace: &Workspace, config: &Config, mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut comments: FxHashMap<Symbol, Suppressions> = FxHashMap::default();
    let mut is_silenced = |location: &Location, code| {
        let read = || workspace.file(location.file).map(|file| Suppressions::of(&file.text)).unwrap_or_default();
        comments.entry(location.file).or_insert_with(read).silences(location.line, code)
    };
    diagnostics.retain_mut(|found| {
        let Some(severity) = config.severity(found.code, found.severity) else { return false };
        found.severity = severity;
        let mut places = std::iter::once(&found.location).chain(found.trace.iter().map(|step| &step.location));
        !config.excludes(Path::new(found.location.file.as_str())) && !places.any(|place| is_silenced(place, found.code))
    });
    let position = |found: &Diagnostic| {
        let Location { file, line, range } = found.location;
        (file.as_str(), line, range.map(|range| (range.start(), range.end())), found.code)
    };
    diagnostics.sort_by(|a, b| position(a).cmp(&position(b)).then_with(|| a.message.cmp(&b.message)));
    diagnostics.dedup();
    diagnostics
}
