//! Evaluating one top-level statement: lowering it, running it in the sandbox, and serving what that asks for.

use interp::macros::{self, Expander};
use interp::{Limits, Machine, Request, Step, Stop, TraceEntry};
use ir::{Body, Location, MethodCode, MethodOrigin, Op, Operand, SourceMap};
use lower::{ErrorKind, Form, Lowered, ModuleOption, Thunk};
use rustc_hash::FxHashMap;
use syntax::{Ast, Head, Kind, Span};
use triomphe::Arc;
use types::{GlobalRef, Module, Symbol, Value, sym};
use world::{Edit, Meaning};

use crate::declare::global;
use crate::failure::{Failure, syntax_failure};
use crate::files::{Files, file_name};
use crate::pass::{Pass, Scope};
use crate::probe::Start;
use crate::{Database, Diagnostic, Execution, Problem, SourceFile, Statement};

/// How deeply `eval` may nest.
const MAX_EVAL_DEPTH: u32 = 200;
/// How many definitions and `eval`s one statement may make under analysis.
const MAX_REQUESTS: u32 = 500_000;

impl Pass<'_> {
    pub fn db(&self) -> &Database {
        &self.session.stage.db
    }

    /// Evaluates a statement as it is written in `file`.
    pub fn evaluate_statement(&mut self, ast: &Ast, module: Module, file: &SourceFile) -> Result<Value, Failure> {
        let location = self.item().location;
        let outcome = if ast.is(Head::Error) {
            Err(syntax_failure(file, location))
        } else {
            self.evaluate(ast, module, location)
        };
        if let (Err(failure), Execution::Definitions) = (&outcome, self.item().execution) {
            self.contain_text(&file.text[location.range.unwrap_or_default()], module, failure);
        }
        outcome
    }

    pub fn evaluate(&mut self, ast: &Ast, module: Module, location: Location) -> Result<Value, Failure> {
        if self.item().depth >= MAX_EVAL_DEPTH {
            return Err(Failure::unsupported(format!("`eval` nested more than {MAX_EVAL_DEPTH} deep")));
        }
        let lowered = self.lower(ast, module, location)?;
        self.item().depth += 1;
        let outcome = match lowered {
            Lowered::Thunk(thunk) => self.run_thunk(&thunk, module, location),
            Lowered::Form(form) => self.carry_out(&form, module, location),
        };
        self.item().depth -= 1;
        outcome
    }

    /// Under analysis, a method whose body cannot be lowered is still defined, with a body of which nothing is known.
    fn lower(&mut self, ast: &Ast, module: Module, location: Location) -> Result<Lowered, Failure> {
        let mut ast = ast.clone();
        loop {
            let error = match self.with_macros(|macros| lower::lower_toplevel(&ast, module, location, macros)) {
                Ok(lowered) => return Ok(lowered),
                Err(error) => error,
            };
            let is_analysis = self.item().execution == Execution::Definitions;
            match lower::without_faulty_body(&ast, &error).filter(|_| is_analysis) {
                Some(repaired) => ast = repaired,
                None => return Err(self.lowering_failure(error, Some(module))),
            }
            let failure = self.lowering_failure(error, None);
            self.diagnose(failure);
        }
    }

    fn with_macros<T>(&mut self, action: impl FnOnce(&mut Expander) -> lower::Result<T>) -> lower::Result<T> {
        let item = self.item();
        let (repetition, is_program) = (item.repetition, item.execution == Execution::Program);
        // Identical code that `eval` gets twice must not share generated names either.
        let repetition = repetition ^ item.requests << 12;
        let mut expander = Expander::new(self);
        (expander.repetition, expander.runs_docstrings) = (repetition, is_program);
        let result = action(&mut expander);
        self.item().macro_exception = expander.thrown;
        result
    }

    /// `module` is where the code might have defined something.
    fn lowering_failure(&mut self, error: lower::Error, module: Option<Module>) -> Failure {
        let problem = match error.kind {
            ErrorKind::Invalid => Problem::Lowering,
            ErrorKind::Syntax => Problem::Syntax,
            ErrorKind::UndefinedMacro => Problem::UndefinedMacro,
            ErrorKind::MacroThrew => Problem::Load,
            ErrorKind::NotAnalysed => {
                module.inspect(|&module| self.edit(Edit::MarkIncomplete(module)));
                Problem::NotAnalysed
            }
        };
        let location = self.item().location;
        let location = located(&self.session.files, error.span, location);
        Failure::Found(Diagnostic { problem, message: error.message, location })
    }

    fn carry_out(&mut self, form: &Form, module: Module, location: Location) -> Result<Value, Failure> {
        match form {
            Form::Sequence(statements) => return self.evaluate_all(statements, module, location),
            Form::Module { name, is_bare, statements, location } => {
                let inner = self.open_module(module.child(*name), *is_bare)?;
                self.evaluate_all(statements, inner, *location)?;
                if self.item().execution == Execution::Program {
                    self.run_initializer(inner)?;
                }
                return Ok(Value::Module(inner));
            }
            Form::Import { is_using, from, items } => self.import(module, *is_using, from.as_ref(), items)?,
            Form::Publish { is_export, names } => {
                names.iter().for_each(|&(name, _)| self.publish(module, name, *is_export))
            }
            Form::ModuleOption(option) => {
                let mut options = world::module_options(self.db(), module);
                match *option {
                    ModuleOption::NoSpecialize(is_set) => options.nospecialize = is_set,
                    ModuleOption::MaxMethods(limit) => options.max_methods = Some(limit),
                }
                self.edit(Edit::SetOptions(module, options));
            }
        }
        Ok(Value::NOTHING)
    }

    fn evaluate_all(&mut self, statements: &[Ast], module: Module, mut location: Location) -> Result<Value, Failure> {
        let mut value = Value::NOTHING;
        for statement in statements {
            if let Kind::Line { line, file } = statement.kind {
                location = Location { line, file: file.unwrap_or(location.file), ..location };
                continue;
            }
            value = match self.evaluate(statement, module, location) {
                Err(failure) if self.item().execution == Execution::Definitions => {
                    self.diagnose(failure);
                    Value::NOTHING
                }
                outcome => outcome?,
            };
        }
        Ok(value)
    }

    pub fn run_initializer(&mut self, module: Module) -> Result<Value, Failure> {
        let Meaning::Constant(function) = self.meaning(global(module, sym!("__init__"))) else {
            return Ok(Value::NOTHING);
        };
        let machine = Machine::call(vec![function.value().clone()], self.limits());
        self.drive(machine, module, None)
    }

    fn limits(&mut self) -> Limits {
        if self.item().execution == Execution::Program { Limits::PROGRAM } else { Limits::ANALYSIS }
    }

    fn run_thunk(&mut self, thunk: &Thunk, module: Module, location: Location) -> Result<Value, Failure> {
        let (own_code, item) = (without_method_bodies(&thunk.body), self.item());
        if item.execution != Execution::Program && location.range.is_some() {
            item.statements.push(Statement::new(module, own_code.clone(), thunk.source.clone()));
        }
        if item.execution == Execution::Definitions && item.machines == 0 && self.defer(thunk, module) {
            return Ok(Value::NOTHING);
        }
        let outcome = self.catch_up(Start::Thunk(own_code)).and_then(|()| self.run_now(thunk, module));
        if let (Err(failure), Execution::Definitions) = (&outcome, self.item().execution) {
            self.contain_thunk(thunk, module, failure);
        }
        outcome
    }

    pub fn run_now(&mut self, thunk: &Thunk, module: Module) -> Result<Value, Failure> {
        let item = self.item();
        let seed = (item.location.file, item.repetition, &thunk.body.operands);
        self.session.heap.seed_variables(seed);
        let machine = Machine::thunk(thunk.body.clone(), self.limits());
        self.drive(machine, module, Some(thunk))
    }

    fn drive(&mut self, mut machine: Machine, module: Module, thunk: Option<&Thunk>) -> Result<Value, Failure> {
        let places = thunk.map(|thunk| declaration_places(thunk, self.item().location)).unwrap_or_default();
        let mut last_failure: Option<(Stop, Failure)> = None;
        loop {
            let request = match machine.run(&self.session.stage.db, &mut self.session.heap) {
                Step::Request(request) => request,
                Step::Done(Ok(value)) => return Ok(value),
                Step::Done(Err(stop)) => {
                    self.item().stopped_at = self.place_in_trace(machine.trace(), thunk);
                    // A failure that passed through the code uncaught keeps its own message and place.
                    let passed_through = last_failure.filter(|(given, _)| match (given, &stop) {
                        (Stop::Threw(given), Stop::Threw(thrown)) => given.egal(thrown),
                        (given, _) => !matches!(given, Stop::Threw(_)),
                    });
                    return Err(passed_through.map_or(Failure::Stopped(stop), |(_, failure)| failure));
                }
            };
            self.item().machines += 1;
            let answer = self.serve(request, module, thunk, &places);
            self.item().machines -= 1;
            let answer = answer.map_err(|failure| {
                let stop = self.item().macro_exception.take().map_or_else(|| failure.to_stop(), Stop::Threw);
                last_failure = Some((stop.clone(), failure));
                stop
            });
            machine.answer(answer);
        }
    }

    /// A program is shown the innermost line of its own source. Analysis stays within the statement, whose
    /// diagnostics move with it.
    fn place_in_trace(&mut self, trace: &[TraceEntry], thunk: Option<&Thunk>) -> Option<Location> {
        let (statement, is_program) = (self.item().location, self.item().execution == Execution::Program);
        let frames = &trace[if is_program { 0 } else { trace.len().saturating_sub(1) }..];
        frames.iter().find_map(|frame| {
            let source = match frame.instance.map(|instance| instance.method) {
                None => thunk?.source.clone(),
                Some(method) if is_program && method.origin == MethodOrigin::Source => {
                    world::method_source(self.db(), method)?
                }
                Some(_) => return None,
            };
            let place =
                frame.stmt.and_then(|stmt| source.stmts.get(ir::index_of(stmt)).copied()).unwrap_or(source.definition);
            let is_within = place.file == statement.file
                && statement.range.zip(place.range).is_some_and(|(outer, inner)| outer.contains_range(inner));
            (is_within || is_program && place.range.is_some()).then_some(place)
        })
    }

    fn serve(
        &mut self,
        request: Request,
        module: Module,
        thunk: Option<&Thunk>,
        places: &FxHashMap<GlobalRef, Location>,
    ) -> Result<Value, Failure> {
        let item = self.item();
        let (location, execution) = (item.location, item.execution);
        item.requests += 1;
        if item.requests > MAX_REQUESTS && execution != Execution::Program {
            return Err(Failure::unsupported(format!("more than {MAX_REQUESTS} definitions in one statement")));
        }
        let place = |name: GlobalRef| places.get(&name).copied().unwrap_or(location);
        match request {
            Request::DeclareFunction(name) => return self.declare_function(name, place(name)),
            Request::DefineMethod { method, code, index } => {
                let source = thunk.and_then(|thunk| thunk.source.methods.get(index as usize).cloned());
                let source = source.unwrap_or_else(|| Arc::new(source_at(location, code.body.as_deref())));
                self.define_method(method, code.clone(), source);
                self.note_method(method, &code)?;
            }
            Request::DeleteBinding(name) => self.declare(ir::Global::intern(name), Meaning::Absent, location),
            Request::SetMaxMethods(function, limit) => self.edit(Edit::LimitMatches(function, limit)),
            Request::DeleteMethod(method) => self.edit(Edit::DeleteMethod(method)),
            Request::DeclareConst { global, value: Some(value) } => {
                self.declare_constant(global, value, place(global))?
            }
            Request::DeclareConst { value: None, .. } => {}
            Request::DeclareGlobal { global, ty, is_weak } => {
                self.declare_variable(global, ty, is_weak, place(global))?
            }
            Request::Form(index) => {
                let form = thunk.and_then(|thunk| thunk.forms.get(index as usize));
                return form.map_or(Ok(Value::NOTHING), |form| self.carry_out(form, module, location));
            }
            Request::Eval { module, expression } => {
                let ast = macros::value_to_ast(&expression, &self.session.heap)?;
                let outcome = self.evaluate(&ast, module, Location { range: None, ..location });
                let thrown = &mut self.item().macro_exception;
                *thrown = thrown.take().map(|error| {
                    let fields = [Value::string(location.file.as_str()), Value::int(location.line.into()), error];
                    Value::immutable(types::Ty::LOAD_ERROR, fields.map(Some).into())
                });
                return outcome;
            }
            Request::Include { module, path } => {
                let folder = self.current_file().and_then(|file| std::path::Path::new(file.as_str()).parent());
                let file = file_name(&folder.unwrap_or(".".as_ref()).join(path));
                let outcome = self.include(Scope { module, package: None, execution }, file);
                if outcome.is_err() && execution == Execution::Definitions {
                    self.edit(Edit::MarkIncomplete(module));
                }
                return outcome;
            }
            Request::NewModule { name, uses_base, uses_core } => {
                let anonymous = self.anonymous_module(name);
                self.furnish_module(anonymous, uses_base, uses_core);
                return Ok(Value::Module(anonymous));
            }
            Request::Expand { module, expression, is_recursive } => {
                let ast = macros::value_to_ast(&expression, &self.session.heap)?;
                let expanded = self.with_macros(|macros| lower::macroexpand(&ast, module, is_recursive, macros));
                let expanded = expanded.map_err(|error| self.lowering_failure(error, None))?;
                return Ok(macros::ast_to_value(&expanded, &mut self.session.heap));
            }
        }
        Ok(Value::NOTHING)
    }

    /// The first module of this name, outside of every package, that does not exist yet.
    fn anonymous_module(&mut self, name: Symbol) -> Module {
        let mut modules = (0..).map(|number| Module::root(name, Some(number)));
        let unused = modules.find(|&module| self.meaning(crate::declare::own_name(module)) == Meaning::Absent);
        unused.expect("the numbers do not run out")
    }
}

impl macros::Host for Pass<'_> {
    fn parts(&mut self) -> (&dyn interp::Db, &mut interp::Heap) {
        (&self.session.stage.db, &mut self.session.heap)
    }

    fn memo(&mut self) -> Option<(&dyn interp::Db, &mut macros::Memo)> {
        Some((&self.session.stage.db, &mut self.session.expansions))
    }

    fn prepare(&mut self, function: &Value) -> Result<(), Stop> {
        self.catch_up(Start::Function(function.clone())).map_err(|failure| failure.to_stop())
    }

    fn run(&mut self, machine: Machine, module: Module) -> interp::Outcome {
        if self.item().depth >= MAX_EVAL_DEPTH {
            return Err(Stop::OutOfBudget(interp::Budget::Depth));
        }
        self.item().depth += 1;
        let outcome = self.drive(machine, module, None);
        self.item().depth -= 1;
        outcome.map_err(|failure| failure.to_stop())
    }
}

/// Top-level code is interned when it is inferred, which must not keep every version of the methods that it defines.
fn without_method_bodies(body: &Arc<Body>) -> Arc<Body> {
    let mut own = body.clone();
    if !body.methods.is_empty() {
        let headers = body.methods.iter().map(|code| Arc::new(MethodCode { def: code.def, body: None }));
        Arc::make_mut(&mut own).methods = headers.collect();
    }
    own
}

/// The place of a span, if it has one in a file that is known.
pub(crate) fn located(files: &Files, span: Span, fallback: Location) -> Location {
    span.file.and_then(|name| files.known(name)).map_or(fallback, |file| file.location(span.range))
}

/// Where the thunk first declares each name in the file of `statement`.
fn declaration_places(thunk: &Thunk, statement: Location) -> FxHashMap<GlobalRef, Location> {
    let mut places = FxHashMap::default();
    for (stmt, location) in thunk.body.stmts.values().zip(&thunk.source.stmts) {
        if let (Op::DeclareConst | Op::DeclareFunction | Op::DeclareGlobal { .. }, [Operand::Global(name), ..]) =
            (stmt.op, thunk.body.operands_of(stmt))
            && location.file == statement.file
        {
            let written = thunk.source.operands.get(stmt.first_operand as usize).copied().flatten();
            places.entry(**name).or_insert(Location { range: written.or(location.range), ..*location });
        }
    }
    places
}

/// For code that was written nowhere.
pub(crate) fn source_at(location: Location, body: Option<&Body>) -> SourceMap {
    SourceMap {
        definition: location,
        stmts: vec![location; body.map_or(0, |body| body.stmts.len())],
        operands: vec![None; body.map_or(0, |body| body.operands.len())],
        methods: Vec::new(),
        occurrences: Vec::new(),
    }
}
