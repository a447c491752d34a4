//! Statements that fail, and how that is reported.

use interp::{Stop, macros};
use ir::{Location, MethodTable};
use types::{Ty, Value, sym};
use world::{DispatchError, Printing};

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
        Self::Stopped(Stop::error(message))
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
}

pub(crate) fn syntax_failure(file: &SourceFile, location: Location) -> Failure {
    let start = |location: Location| location.range.map(|range| range.start());
    let reported = file.syntax_errors().find(|error| start(error.location) >= start(location));
    let message = "invalid syntax".to_owned();
    Failure::Reported(reported.unwrap_or(Diagnostic { problem: Problem::Syntax, message, location }))
}
