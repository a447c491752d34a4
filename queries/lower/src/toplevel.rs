//! What a top-level statement lowers to.

use ir::{Body, Location, SourceMap};
use syntax::{Ast, Span};
use triomphe::Arc;
use types::{Module, Symbol};

#[derive(Clone, Debug)]
pub enum Lowered {
    Thunk(Thunk),
    Form(Form),
}

/// Code without arguments, to be run in its module. Only here do the top-level operations of `ir::Op` occur.
#[derive(Clone, Debug)]
pub struct Thunk {
    pub body: Arc<Body>,
    pub source: Arc<SourceMap>,
    /// What `Op::Toplevel` refers to.
    pub forms: Vec<Form>,
}

/// A statement that the loader carries out itself.
#[derive(Clone, Debug)]
pub enum Form {
    /// `Expr(:toplevel)`: statements and line numbers. Each is lowered after the one before it has run.
    Sequence(Vec<Ast>),
    /// `statements` are as in [`Form::Sequence`].
    Module {
        name: Symbol,
        is_bare: bool,
        statements: Vec<Ast>,
        location: Location,
    },
    /// `using a, b` and `import a, b`, or with `from`, `using from: a, b` and `import from: a, b`.
    Import {
        is_using: bool,
        from: Option<ImportPath>,
        items: Vec<ImportPath>,
    },
    /// `export` or `public`.
    Publish {
        is_export: bool,
        names: Vec<(Symbol, Span)>,
    },
    ModuleOption(ModuleOption),
}

/// `..A.b as c`
#[derive(Clone, Debug)]
pub struct ImportPath {
    pub leading_dots: u32,
    /// A module that a macro spliced in as the first component.
    pub root: Option<Module>,
    pub names: Vec<Symbol>,
    pub alias: Option<Symbol>,
    pub span: Span,
}

/// An annotation at top level, which applies to the methods that the module defines from then on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModuleOption {
    /// `@nospecialize` or `@specialize`.
    NoSpecialize(bool),
    MaxMethods(u8),
}
