//! Julia's lowering: from `Expr` to statements over slots.

mod toplevel;

use ir::{Body, Location, SourceMap};
use syntax::{Ast, Span};
use triomphe::Arc;
use types::{GlobalRef, Module, Symbol};

pub use toplevel::{Form, ImportPath, Lowered, ModuleOption, Thunk};

/// Lowers one top-level statement. `location` is where it starts, until a line number in it says otherwise.
pub fn lower_toplevel(_ast: &Ast, _module: Module, _location: Location, _macros: &mut dyn Macros) -> Result<Lowered> {
    todo!()
}

/// Lowers what the generator of a `@generated` method returned.
pub fn lower_generated(
    _ast: &Ast,
    _module: Module,
    _arguments: &[Symbol],
    _static_params: &[Symbol],
    _macros: &mut dyn Macros,
) -> Result<(Arc<Body>, Arc<SourceMap>)> {
    todo!()
}

/// Expands the macros in `ast`, or unless `is_recursive` only the outermost ones, and applies hygiene.
pub fn macroexpand(_ast: &Ast, _module: Module, _is_recursive: bool, _macros: &mut dyn Macros) -> Result<Ast> {
    todo!()
}

/// All that lowering asks of the world.
pub trait Macros {
    fn expand(&mut self, call: &MacroCall<'_>) -> Result<Expansion>;

    /// Whether an earlier statement gave `global` a value. It keeps the types of closures from sharing a name.
    fn is_defined(&mut self, global: GlobalRef) -> bool;

    /// Whether docstrings are registered by running `@doc`, which only a running program can observe.
    fn runs_docstrings(&self) -> bool {
        false
    }

    /// How many identical statements precede this one in its module. Their generated names must differ.
    fn repetition(&self) -> u32 {
        0
    }
}

pub struct MacroCall<'a> {
    /// `@name`, `Module.@name`, a `GlobalRef` or the macro itself.
    pub callee: &'a Ast,
    /// Where `callee` is looked up.
    pub scope: Module,
    /// `__module__`
    pub module: Module,
    /// `__source__`
    pub source: &'a Ast,
    pub arguments: &'a [Ast],
    /// Tells this call from all others in the module, wherever it is written. Generated names derive from it.
    pub seed: u64,
    pub span: Span,
}

pub struct Expansion {
    pub ast: Ast,
    /// The module of the macro's method, where its free names resolve.
    pub module: Module,
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// The nearest enclosing expression that was written in a file, if any.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    /// Julia's lowering rejects the code.
    Invalid,
    /// The code holds an `Expr(:error)`, which the parser has reported.
    Syntax,
    UndefinedMacro,
    MacroThrew,
    /// A macro did something that the sandbox does not support, or exceeded its budget. The code may be right.
    NotAnalysed,
}
