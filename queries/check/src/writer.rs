//! Turning findings into diagnostics: their places, their chains of calls, and one for each place and code.

use ir::{Location, Method, Op, Operand, SourceMap};
use load::{Database, Problem, Statement, Workspace};
use rustc_hash::{FxHashMap, FxHashSet};
use triomphe::Arc;
use types::{Symbol, Ty, TypeName};

use crate::explain::Explainer;
use crate::fault::Fault;
use crate::hints::hints;
use crate::sites::{function_name, is_users, positional};
use crate::survey::Finding;
use crate::walk::{Reason, Root, Walk};
use crate::{Code, Diagnostic, Severity, Step};

/// Where this many places use a type's fields or a function's result without a test, they rely on an invariant.
const PLACES_OF_AN_INVARIANT: usize = 3;

pub(crate) struct Writer<'a> {
    db: &'a Database,
    /// Aligned with the first of the roots.
    statements: &'a [Statement],
    roots: &'a [Root],
    found: FxHashMap<(Location, Code), Diagnostic>,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(db: &'a Database, statements: &'a [Statement], roots: &'a [Root]) -> Self {
        Self { db, statements, roots, found: FxHashMap::default() }
    }

    /// In no order.
    pub(crate) fn finish(self) -> Vec<Diagnostic> {
        self.found.into_values().collect()
    }

    /// `unfinished` names the functions that may have more methods than we know.
    pub(crate) fn add_faults(&mut self, walk: &Walk<'_>, unfinished: &FxHashSet<Symbol>) {
        let is_unfinished = |name: TypeName| unfinished.contains(&name.info().singleton_name.unwrap_or(name.name()));
        let mut judged = Vec::new();
        let mut places: FxHashMap<TypeName, FxHashSet<Location>> = FxHashMap::default();
        for (index, visit) in walk.visits.iter().enumerate() {
            for finding in &visit.frame.findings {
                if matches!(finding.cause.fault, Fault::NoMethod(call) if function_name(call).is_some_and(is_unfinished))
                {
                    continue;
                }
                let Some(verdict) = walk.judge(self.db, visit, finding) else { continue };
                if let Some(name) = verdict.trusted {
                    let method = visit.frame.inference.specialization.instance.method;
                    places.entry(name).or_default().extend(self.location(method, visit.root, finding.at, None));
                }
                judged.push((index, finding, verdict));
            }
        }
        for (index, finding, verdict) in judged {
            if verdict.reason == Reason::Given
                || verdict.trusted.is_none_or(|name| places[&name].len() < PLACES_OF_AN_INVARIANT)
            {
                self.add(walk, index, finding, if verdict.is_error { Severity::Error } else { Severity::Warning });
            }
        }
    }

    pub(crate) fn add_hints(&mut self, walk: &Walk<'_>) {
        for (index, visit) in walk.visits.iter().enumerate() {
            if is_users(visit.frame.inference.specialization.instance.method) {
                hints(self.db, &visit.frame.inference)
                    .iter()
                    .for_each(|hint| self.add(walk, index, hint, Severity::Hint));
            }
        }
    }

    /// Each stands at the method that failed or, for a library's, at the user's code that leads there.
    pub(crate) fn add_failures(&mut self, walk: &Walk<'_>) {
        for &(method, root, ref message) in &walk.failures {
            let own = if is_users(method) { method } else { self.roots[root].specialization.instance.method };
            let Some(location) = self.source(own, root).map(|source| source.definition) else { continue };
            let text = "an internal error of Julienne stopped the analysis of this code".to_owned();
            let diagnostic = Diagnostic::new(Code::NotAnalysed, Severity::Info, text, location);
            self.found
                .entry((location, Code::NotAnalysed))
                .or_insert(Diagnostic { notes: vec![message.clone()], ..diagnostic });
        }
    }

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
}

/// The names of the functions that a statement defines which the sandbox could not finish.
pub(crate) fn unfinished_functions(workspace: &Workspace, loading: &[load::Diagnostic]) -> FxHashSet<Symbol> {
    let gaps: Vec<_> = loading.iter().filter(|found| found.problem == Problem::NotAnalysed).collect();
    let has_gap = |statement: &Statement| gaps.iter().any(|gap| encloses(statement.source().definition, gap.location));
    let mut names = FxHashSet::default();
    for Statement { body, .. } in workspace.statements().take_while(|_| !gaps.is_empty()).filter(has_gap) {
        for stmt in body.stmts.values().filter(|stmt| stmt.op == Op::DeclareFunction) {
            names.extend(if let [Operand::Global(global)] = body.operands_of(stmt) { Some(global.name) } else { None });
        }
    }
    names
}

pub(crate) fn encloses(outer: Location, inner: Location) -> bool {
    let by_range = outer.range.zip(inner.range).map(|(outer, inner)| outer.contains_range(inner));
    outer.file == inner.file && by_range.unwrap_or(outer.line == inner.line)
}
