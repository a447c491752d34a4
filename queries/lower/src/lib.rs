//! Julia's lowering: from `Expr` to statements over slots.
//!
//! The passes are [`expand`] (macros and quotes), [`hygiene`], [`desugar`] (to the small language of [`tree`]),
//! [`resolve`] (scopes and captures) and [`emit`] (statements, closure conversion and boxes). Nothing here knows the
//! world except through [`Macros`], and no result depends on positions or on a global counter.

mod desugar;
mod emit;
mod error;
mod expand;
mod hygiene;
mod literal;
mod naming;
mod quote;
mod recovery;
mod resolve;
mod toplevel;
mod tree;

use ir::{Location, MethodCode};
use syntax::{Ast, Span};
use types::{GlobalRef, Module, Symbol};

pub use error::{Error, ErrorKind, Result};
pub use expand::undocumented;
pub use literal::{leaf_value, value_leaf};
pub use naming::is_generator;
pub use recovery::without_faulty_body;
pub use toplevel::{Form, ImportPath, Lowered, ModuleOption, Thunk};

/// Lowers one top-level statement. `location` is where it starts, until a line number in it says otherwise.
pub fn lower_toplevel(ast: &Ast, module: Module, location: Location, macros: &mut dyn Macros) -> Result<Lowered> {
    if let Some(form) = Form::of(ast, location)? {
        return Ok(Lowered::Form(form));
    }
    let seed = naming::statement_seed(ast, macros.repetition());
    let ast = expand::expand(ast, module, seed, true, macros)?;
    if let Some(form) = Form::of(&ast, location)? {
        return Ok(Lowered::Form(form));
    }
    let tree = desugar::toplevel(&ast, module, location, seed, macros)?;
    let thunk = emit::emit(&tree, resolve::resolve(&tree, macros)?)?;
    Ok(Lowered::Thunk(Thunk { forms: tree.forms, ..thunk }))
}

/// Lowers what the generator of a `@generated` method returned. `arguments` starts with the function itself.
/// Of the result's definition, only the annotations mean anything.
pub fn lower_generated(
    ast: &Ast,
    module: Module,
    arguments: &[Symbol],
    static_params: &[Symbol],
    macros: &mut dyn Macros,
) -> Result<MethodCode> {
    let seed = naming::statement_seed(ast, 0);
    let ast = expand::expand(ast, module, seed, true, macros)?;
    let tree = desugar::generated(&ast, module, arguments, static_params, seed, macros)?;
    let Thunk { body, .. } = emit::emit(&tree, resolve::resolve(&tree, macros)?)?;
    Ok(MethodCode { def: tree.lambdas[tree.root()].def, body: Some(body) })
}

/// Expands the macros in `ast`, or unless `is_recursive` only the outermost ones, and applies hygiene.
pub fn macroexpand(ast: &Ast, module: Module, is_recursive: bool, macros: &mut dyn Macros) -> Result<Ast> {
    expand::expand(ast, module, naming::statement_seed(ast, macros.repetition()), is_recursive, macros)
}

/// All that lowering asks of the world.
pub trait Macros {
    fn expand(&mut self, call: &MacroCall<'_>) -> Result<Expansion>;

    /// Whether an earlier statement gave `global` a value. It keeps the types of closures from sharing a name.
    fn is_defined(&mut self, global: GlobalRef) -> bool;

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

/// Runs `work` with enough stack for one more level of recursion over syntax.
pub(crate) fn deeper<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 2 << 20, work)
}
