//! Statements that fail, and keeping one failure from showing up as false errors or types elsewhere.

use interp::{Stop, macros};
use ir::{Body, Global, Location, Method, MethodCode, MethodData, MethodDef, MethodOrigin, MethodTable, Op, Operand};
use lower::Thunk;
use triomphe::Arc;
use types::{Const, Module, Symbol, Ty, Value, sym};
use world::{BindingKind, DispatchError, Edit, Meaning, Printing};

use crate::declare::global;
use crate::evaluate::source_at;
use crate::footprint::names_definer;
use crate::pass::Pass;
use crate::{Diagnostic, Execution, Problem, SourceFile};

/// Why a statement has no value.
#[derive(Clone, Debug)]
pub(crate) enum Failure {
    Stopped(Stop),
    Found(Diagnostic),
    /// It is among the diagnostics of some statement already.
    Reported(Diagnostic),
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

impl Failure {
    /// Julia's `error(message)`.
    pub fn error(message: String) -> Self {
        Self::Stopped(Stop::Threw(Value::immutable(Ty::ERROR_EXCEPTION, [Some(Value::string(message))].into())))
    }

    pub fn unsupported(what: String) -> Self {
        Self::Stopped(Stop::unsupported(what))
    }

    /// Narrows the place of a diagnostic that is still to be reported.
    pub fn at(self, location: Location) -> Self {
        if let Self::Found(found) = self { Self::Found(Diagnostic { location, ..found }) } else { self }
    }

    pub fn into_diagnostic(self, location: Location) -> Diagnostic {
        match self {
            Self::Found(found) | Self::Reported(found) => found,
            Self::Stopped(stop) => {
                let problem = if let Stop::Threw(thrown) = &stop {
                    Problem::Threw(thrown.type_of())
                } else {
                    Problem::NotAnalysed
                };
                Diagnostic { problem, message: stop.to_string(), location }
            }
        }
    }

    pub fn is_not_analysed(&self) -> bool {
        match self {
            Self::Stopped(stop) => !matches!(stop, Stop::Threw(_)),
            Self::Found(found) | Self::Reported(found) => found.problem == Problem::NotAnalysed,
        }
    }

    /// As the code that called `eval` or `include` sees it.
    pub fn to_stop(&self) -> Stop {
        match self {
            Self::Stopped(stop) => stop.clone(),
            Self::Found(found) | Self::Reported(found) if self.is_not_analysed() => Stop::unsupported(&found.message),
            Self::Found(found) | Self::Reported(found) => Self::error(found.message.clone()).to_stop(),
        }
    }
}

impl Pass<'_> {
    /// Adds the failure to the diagnostics of the statement, unless it is another's.
    pub fn diagnose(&mut self, failure: Failure) -> Failure {
        if matches!(failure, Failure::Reported(_)) {
            return failure;
        }
        let message = if let Failure::Stopped(Stop::Threw(thrown)) = &failure { self.describe(thrown) } else { None };
        let item = self.item();
        let mut found = failure.clone().into_diagnostic(item.stopped_at.take().unwrap_or(item.location));
        found.message = message.unwrap_or(found.message);
        // The parser's own report is the better one.
        if found.problem != Problem::Syntax {
            self.item().diagnostics.push(found.clone());
        }
        Failure::Reported(found)
    }

    /// Half-typed code throws these two all the time, and `showerror` searches the whole world for hints to them.
    fn describe(&mut self, thrown: &Value) -> Option<String> {
        let is_analysis = self.item().execution != Execution::Program;
        let (db, heap) = (&self.session.stage.db, &mut self.session.heap);
        match (thrown.type_of(), heap.field(thrown, 0), heap.field(thrown, 1)) {
            (Ty::UNDEF_VAR_ERROR, Some(Value::Symbol(name)), _) if is_analysis => {
                let scope = heap.named_field(thrown, sym!("scope"));
                let scope =
                    if let Some(Value::Module(module)) = scope { format!(" in `{module}`") } else { String::new() };
                Some(format!("UndefVarError: `{name}` not defined{scope}"))
            }
            (Ty::METHOD_ERROR, Some(function), Some(arguments))
                if is_analysis && arguments.type_of().as_tuple().is_some() =>
            {
                let values = std::iter::once(function).chain((0..).map_while(|index| arguments.immutable_field(index)));
                let signature = Ty::tuple(&values.map(|value| value.dispatch_type()).collect::<Vec<_>>());
                let call = Printing(db).call(signature);
                Some(match world::dispatch(db, MethodTable::Global, signature) {
                    Err(DispatchError::Ambiguous) => format!("MethodError: {call} is ambiguous"),
                    _ => format!("MethodError: no method matching {call}"),
                })
            }
            _ => macros::describe_exception(db, heap, thrown),
        }
    }

    /// Makes up for the definition that a statement's text seems to be, which may not even parse.
    pub fn contain_text(&mut self, text: &str, module: Module, failure: &Failure) {
        if let Some((name, is_method)) = defined_name(text) {
            self.contain(global(module, name), is_method, failure);
        }
    }

    /// Makes up for the definitions that a thunk did not get to.
    pub fn contain_thunk(&mut self, thunk: &Thunk, module: Module, failure: &Failure) {
        for (code, source) in thunk.body.methods.iter().zip(&thunk.source.methods) {
            let is_it = |edit: &Edit| matches!(edit, Edit::DefineMethod(_, made) if Arc::ptr_eq(&made.source, source));
            if !self.item().edits.iter().any(is_it) && self.meaning(global(module, code.def.name)) != Meaning::Absent {
                self.contain(global(module, code.def.name), true, failure);
            }
        }
        declared_names(&thunk.body).into_iter().for_each(|name| self.contain(name, false, failure));
        if failure.is_not_analysed() && may_define_anything(&thunk.body) {
            self.edit(Edit::MarkIncomplete(module));
        }
    }

    /// A name without a definition becomes unknown. So does a function with a method that may be right but is missing.
    /// If the method is wrong, the others keep their answers, and a method without code takes the remaining calls.
    fn contain(&mut self, name: Global, is_method: bool, failure: &Failure) {
        let location = self.item().location;
        let is_own_function = |value: Const| {
            value
                .ty()
                .name()
                .is_some_and(|own| own.module() == name.module && own.info().singleton_name == Some(name.name))
        };
        let is_missing = match self.meaning(name) {
            Meaning::Absent => world::resolve_global(self.db(), name).kind == BindingKind::Undefined,
            Meaning::Constant(value) if is_method && is_own_function(value) => true,
            _ => false,
        };
        if !is_missing {
            return;
        }
        if !is_method || failure.is_not_analysed() {
            return self.declare(name, Meaning::Unknown, location);
        }
        let Ok(function) = self.declare_function(*name, location) else { return };
        let signature = Ty::tuple(&[function.type_of(), Ty::vararg(Ty::ANY, None)]);
        if world::invoke_target(self.db(), MethodTable::Global, signature).is_err() {
            let method =
                Method::intern(MethodData { table: MethodTable::Global, signature, origin: MethodOrigin::Source });
            let code = MethodCode { def: MethodDef::new(name.name, name.module, 2, true), body: None };
            self.define_method(method, Arc::new(code), Arc::new(source_at(location, None)));
        }
    }
}

pub(crate) fn syntax_failure(file: &SourceFile, location: Location) -> Failure {
    let start = |location: Location| location.range.map(|range| range.start());
    let reported = file.syntax_errors().find(|error| start(error.location) >= start(location));
    let message = "invalid syntax".to_owned();
    Failure::Reported(reported.unwrap_or(Diagnostic { problem: Problem::Syntax, message, location }))
}

/// The name that a definition is about, and whether it is that of a method.
fn defined_name(text: &str) -> Option<(Symbol, bool)> {
    const KEYWORDS: [&str; 6] = ["struct", "mutable", "abstract", "primitive", "type", "const"];
    // What follows a docstring starts a line.
    let text = match ["\"\"\"", "\""].into_iter().find_map(|quote| Some((quote, text.strip_prefix(quote)?))) {
        Some((quote, documented)) => {
            documented.split_once(&format!("{quote}\n")).or(documented.split_once(&format!("{quote}\r")))?.1
        }
        None => text,
    };
    let line = text.trim_start().lines().next()?;
    let mut words = line.split_whitespace().filter(|word| !word.starts_with('@')).peekable();
    let first = *words.peek()?;
    let word = words.find(|word| *word != "function" && !KEYWORDS.contains(word))?;
    let (name, rest) =
        word.split_at(word.find(|character| !syntax::is_identifier_char(character)).unwrap_or(word.len()));
    let is_method = first == "function" || rest.starts_with('(') && line.contains(") =") && !line.contains(") ==");
    let is_defined = !name.is_empty() && !rest.starts_with('.') && (is_method || KEYWORDS.contains(&first));
    is_defined.then(|| (Symbol::new(name), is_method))
}

fn declared_names(body: &Body) -> Vec<Global> {
    let declarations = body.stmts.values().filter(|stmt| {
        matches!(stmt.op, Op::DeclareConst | Op::DeclareFunction | Op::DeclareGlobal { is_weak: false })
    });
    declarations
        .filter_map(|stmt| if let [Operand::Global(name), ..] = body.operands_of(stmt) { Some(*name) } else { None })
        .collect()
}

fn may_define_anything(body: &Body) -> bool {
    names_definer(body) || body.stmts.values().any(|stmt| matches!(stmt.op, Op::Toplevel(_)))
}
