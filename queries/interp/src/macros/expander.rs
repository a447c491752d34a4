//! Runs macros for lowering.

use ir::{Global, MethodOrigin, MethodTable};
use lower::{Error, ErrorKind, Expansion, MacroCall, Macros};
use syntax::{Ast, Head, Kind};
use types::{GlobalRef, Module, Symbol, Ty, Value, sym};
use world::BindingKind;

use super::convert::Origins;
use super::describe_exception;
use super::memo::{Key, Memo};
use crate::{Db, Heap, Limits, Machine, Outcome, Step, Stop};

/// Where macros run.
pub trait Host {
    fn parts(&mut self) -> (&dyn Db, &mut Heap);

    /// Only a host whose world records its reads can have one.
    fn memo(&mut self) -> Option<(&dyn Db, &mut Memo)> {
        None
    }

    /// Brings up to date whatever state the macro `function` may read.
    fn prepare(&mut self, _function: &Value) -> Result<(), Stop> {
        Ok(())
    }

    /// Runs a macro to its end, and serves what it asks for on the way, such as `eval`.
    fn run(&mut self, machine: Machine, module: Module) -> Outcome;
}

pub struct Expander<'a> {
    host: &'a mut dyn Host,
    /// See [`Macros::repetition`].
    pub repetition: u32,
    /// Whether docstrings are registered by running `@doc`, which only a running program can observe.
    pub runs_docstrings: bool,
    /// What a macro threw, if one did.
    pub thrown: Option<Value>,
}

impl<'a> Expander<'a> {
    pub fn new(host: &'a mut dyn Host) -> Self {
        Self { host, repetition: 0, runs_docstrings: false, thrown: None }
    }

    /// The value of a macro's name, or of a module on the way to it.
    fn look_up(&mut self, name: &Ast, call: &MacroCall<'_>) -> lower::Result<Value> {
        let fail = |kind, message: String| Err(Error::new(kind, message, name.span.or(call.span)));
        let global = match (&name.kind, name.parts()) {
            (Kind::Value(value), _) => return Ok(value.clone()),
            (Kind::Symbol(name), _) => GlobalRef::new(call.scope, *name),
            (Kind::GlobalRef(global), _) => *global,
            (_, Some((Head::Dot, [parent, last]))) if let Some(last) = last.as_quoted_symbol() => {
                match self.look_up(parent, call)? {
                    Value::Module(module) => GlobalRef::new(module, last),
                    _ => {
                        return fail(ErrorKind::UndefinedMacro, format!("what stands before `{last}` is not a module"));
                    }
                }
            }
            _ => return fail(ErrorKind::Invalid, "invalid macro name".into()),
        };
        let (db, heap) = self.host.parts();
        let binding = world::resolve_global(db, Global::intern(global));
        let value = match binding.kind {
            BindingKind::Constant(constant) => Ok(Some(constant.value().clone())),
            BindingKind::Variable(_) => heap.global(db, binding.owner).map_err(drop),
            BindingKind::Undefined | BindingKind::Ambiguous => Ok(None),
            BindingKind::Unknown => Err(()),
        };
        match value {
            Ok(Some(value)) => Ok(value),
            Ok(None) => {
                let undefined = builtins::errors::undefined_variable(global.name, Value::Module(global.module), 0);
                if let builtins::Failure::Threw(exception) = undefined {
                    self.host.parts().1.macro_exception = Some(exception);
                }
                fail(
                    ErrorKind::UndefinedMacro,
                    format!("`{}` is not defined in `{}`", global.name, global.module.name()),
                )
            }
            Err(()) => {
                fail(ErrorKind::NotAnalysed, format!("`{}` comes from code that could not be evaluated", global.name))
            }
        }
    }

    /// Julia's own macros get a heap of their own, so that what they note in globals (logging does) changes no other
    /// expansion. `None` for the few that evaluate code or make objects with state, which need the host's.
    fn expand_in_own_heap(&mut self, function: &Value, call: &MacroCall<'_>, prefix: Symbol) -> Option<Ast> {
        let key = Key::new(function, call.module, source_of(call), call.arguments);
        if let Some(earlier) = key.as_ref().zip(self.host.memo()).and_then(|(key, (db, memo))| memo.get(db, key)) {
            return Some(earlier);
        }
        let mut heap = Heap::new();
        heap.set_gensym_prefix(prefix);
        heap.set_inferring(false);
        let (mut origins, mut machine) = start(function, call, &mut heap);
        let (db, _) = self.host.parts();
        let (step, reads) = db.world().with_own_reads(|| machine.run(db, &mut heap));
        let Step::Done(Ok(result)) = step else { return None };
        let ast = origins.ast(&result, &heap).ok().filter(|ast| !holds_state(ast))?;
        let (_, gensyms) = heap.replace_gensyms((None, 0));
        if let (Some(key), Some((db, memo)), 0) = (key, self.host.memo(), gensyms) {
            memo.insert(db, key, &ast, reads, machine.steps_taken());
        }
        Some(ast)
    }

    fn failure(&mut self, stop: &Stop, call: &MacroCall<'_>) -> Error {
        let name = call.callee.args().last().and_then(Ast::as_quoted_symbol).or(call.callee.as_symbol());
        let name = name.map_or_else(|| "a macro".to_owned(), |name| format!("`{name}`"));
        let Stop::Threw(exception) = stop else {
            return Error::new(ErrorKind::NotAnalysed, format!("{name} was not expanded: {stop}"), call.span);
        };
        self.thrown = Some(exception.clone());
        let (db, heap) = self.host.parts();
        let text = describe_exception(db, heap, exception).unwrap_or_else(|| exception.type_of().to_string());
        heap.macro_exception = Some(exception.clone());
        Error::new(ErrorKind::MacroThrew, format!("{name} threw: {text}"), call.span)
    }
}

impl Macros for Expander<'_> {
    fn expand(&mut self, call: &MacroCall<'_>) -> lower::Result<Expansion> {
        let function = self.look_up(call.callee, call)?;
        let is_doc = || {
            world::image_constant(GlobalRef::new(Module::CORE, sym!("@doc")))
                .is_some_and(|doc| doc.value().egal(&function))
        };
        if let [_, documented] = call.arguments
            && !self.runs_docstrings
            && is_doc()
        {
            let ast = Ast::expr(Head::Escape, [lower::undocumented(documented)], call.span);
            return Ok(Expansion { ast, module: Module::CORE });
        }
        let _span = tracing::debug_span!("expand", function = %function.type_of()).entered();
        let prefix = Symbol::new(&(call.seed % 1_000_000_000_000).to_string());
        let (db, _) = self.host.parts();
        let (module, is_julias_own) = defining_module(db, &function, call).unwrap_or((call.scope, false));

        let is_isolated = is_julias_own && !self.runs_docstrings;
        let outcome = is_isolated.then(|| self.expand_in_own_heap(&function, call, prefix)).flatten().map(Ok);
        let outcome = outcome.unwrap_or_else(|| {
            self.host.prepare(&function)?;
            let (_, heap) = self.host.parts();
            let outer = (heap.replace_gensyms((Some(prefix), 0)), std::mem::replace(&mut heap.is_inferring, false));
            let (mut origins, machine) = start(&function, call, heap);
            let result = self.host.run(machine, call.module);
            let (_, heap) = self.host.parts();
            heap.replace_gensyms(outer.0);
            heap.is_inferring = outer.1;
            origins.ast(&result?, heap)
        });
        outcome.map(|ast| Expansion { ast, module }).map_err(|stop| self.failure(&stop, call))
    }

    fn is_defined(&mut self, global: GlobalRef) -> bool {
        world::meaning(self.host.parts().0, Global::intern(global)) != world::Meaning::Absent
    }

    fn repetition(&self) -> u32 {
        self.repetition
    }
}

fn source_of(call: &MacroCall<'_>) -> Ast {
    if call.source.is_line() { call.source.clone() } else { Ast::line(0, None) }
}

fn start(function: &Value, call: &MacroCall<'_>, heap: &mut Heap) -> (Origins, Machine) {
    let mut origins = Origins::default();
    let mut arguments = vec![function.clone(), origins.value(&source_of(call), heap), Value::Module(call.module)];
    arguments.extend(call.arguments.iter().map(|argument| origins.value(argument, heap)));
    (origins, Machine::call(arguments, Limits::ANALYSIS))
}

/// The module of the method that the call runs, and whether that comes with Julia's system image.
fn defining_module(db: &dyn Db, function: &Value, call: &MacroCall<'_>) -> Option<(Module, bool)> {
    let type_of = |ast: &Ast| match ast.kind {
        Kind::Expr(..) => Ty::EXPR,
        Kind::Quote(_) => Ty::QUOTE_NODE,
        _ => lower::leaf_value(ast).map_or(Ty::ANY, |value| value.dispatch_type()),
    };
    let mut types = vec![function.dispatch_type(), Ty::LINE_NUMBER_NODE, Ty::MODULE];
    types.extend(call.arguments.iter().map(type_of));
    let method = world::dispatch(db, MethodTable::Global, Ty::tuple(&types)).ok()?.method;
    Some((
        world::method_def(db, method).module,
        matches!(method.origin, MethodOrigin::Image(image) if image.image == 0),
    ))
}

/// Whether the syntax holds an object that may mean something only in the heap that made it.
fn holds_state(ast: &Ast) -> bool {
    ast.descendants().any(|node| match &node.kind {
        Kind::Value(value) => value.as_object().is_some_and(|object| !object.ty.is_mutation_free()),
        Kind::Quote(quoted) => holds_state(quoted),
        _ => false,
    })
}
