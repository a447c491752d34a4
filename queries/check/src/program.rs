//! Checking a whole workspace: choosing the roots, sharing them among threads, and ordering what is found.

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use infer::Db;
use ir::{Location, Method, MethodTable, Op, Operand, Specialization};
use load::{Database, Problem, Statement, Workspace};
use rustc_hash::{FxHashMap, FxHashSet};
use types::{Module, Symbol, Ty};

use crate::explain::Explainer;
use crate::fault::Fault;
use crate::suppression::Suppressions;
use crate::walk::{self, Reason, Root, Walk};
use crate::writer::{Writer, encloses, unfinished_functions};
use crate::{Code, Config, Diagnostic, Severity};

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

    let loading = workspace.diagnostics();
    let mut writer = Writer::new(db, &statements, &roots);
    let (everywhere, indices) = Walk::everywhere(db, &roots);
    let focused = everywhere.towards_findings(db, &roots, &indices);
    writer.add_faults(&focused, &unfinished_functions(workspace, &loading));
    if request.config.wants_hints() {
        writer.add_hints(&everywhere);
    }
    writer.add_failures(&everywhere);
    writer.add_failures(&focused);
    let mut diagnostics = writer.finish();
    add_loading(loading, &mut diagnostics);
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
    let root = |instance, table, reason| Root { specialization: Specialization::general(instance, table), reason };
    let statement = |statement: &Statement| {
        root(
            infer::root_instance(statement.module, Some(statement.body.clone())),
            MethodTable::Global,
            Reason::Statement,
        )
    };
    let declared = |&method: &Method| root(world::declared_instance(method), method.table, Reason::Declared);
    let matches =
        calls.iter().filter_map(|&call| world::method_matches(db, MethodTable::Global, call, world::NO_LIMIT));
    let called =
        matches.flat_map(|found| &found.matches).map(|found| root(found.instance, MethodTable::Global, Reason::Given));
    statements.iter().map(statement).chain(called).chain(methods.iter().map(declared)).collect()
}

/// Does the inference on all threads. The walk that follows is on one, and so always takes the same order.
fn prepare(db: &Database, roots: &[Root], request: &Request<'_>) {
    if request.threads <= 1 && request.progress.is_none() {
        return;
    }
    let threads = request.threads.clamp(1, roots.len().max(1));
    let is_taken: Vec<AtomicBool> = roots.iter().map(|_| AtomicBool::new(false)).collect();
    let (done, claimed) = (AtomicUsize::new(0), Mutex::new(FxHashSet::default()));
    let work = |db: &Database, thread: usize| {
        for index in order_of_work(thread, threads, roots.len()) {
            if !is_taken[index].swap(true, Ordering::Relaxed) {
                walk::prepare(db, roots[index], |id| claimed.lock().is_ok_and(|mut claimed| claimed.insert(id)));
                request.progress.inspect(|progress| progress(done.fetch_add(1, Ordering::Relaxed) + 1, roots.len()));
            }
        }
    };
    std::thread::scope(|scope| {
        for thread in 1..threads {
            let (db, subscriber) = (db.clone(), tracing::dispatcher::get_default(Clone::clone));
            let help = move || {
                let _subscribed = tracing::dispatcher::set_default(&subscriber);
                _ = salsa::Cancelled::catch(std::panic::AssertUnwindSafe(|| work(&db, thread)));
            };
            // If no thread can be had, this one does the work. If it is cancelled, so is this one.
            _ = std::thread::Builder::new().stack_size(infer::STACK_BYTES).spawn_scoped(scope, help);
        }
        work(db, 0);
    });
}

/// All indices below `count`. Neighbouring methods call the same functions, and a thread must wait for a callee that
/// another is inferring. So threads start far apart, in pairs that work towards each other.
fn order_of_work(thread: usize, threads: usize, count: usize) -> impl Iterator<Item = usize> {
    let start = thread.div_ceil(2) * count / threads.div_ceil(2);
    (0..count).map(move |step| if thread.is_multiple_of(2) { start + step } else { start + count - 1 - step } % count)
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
fn add_loading(loading: Vec<load::Diagnostic>, diagnostics: &mut Vec<Diagnostic>) {
    let inferred = diagnostics.len();
    for load::Diagnostic { problem, message, location } in loading {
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
        let is_within = |&other: &Location| encloses(location, other);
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
    let files = workspace.files().into_iter();
    let comments: FxHashMap<_, _> = files.map(|file| (file.name, Suppressions::of(file.name, &file.text))).collect();
    diagnostics.extend(comments.iter().flat_map(|(&file, comments)| comments.unknown_codes(file)));
    let is_silenced = |location: &Location, code| {
        comments.get(&location.file).is_some_and(|comments| comments.silences(location.line, code))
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
