//! What a top-level statement lowers to.

use ir::{Body, Location, SourceMap};
use syntax::{Ast, Head, Kind, Span};
use triomphe::Arc;
use types::{Module, Symbol, Value};

use crate::{Error, Result};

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
    /// If the code defines nothing but global variables and closures: code that only declares those.
    pub declarations: Option<Arc<Thunk>>,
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

impl Form {
    pub(crate) fn of(ast: &Ast, location: Location) -> Result<Option<Self>> {
        let Some((head, args)) = ast.parts() else { return Ok(None) };
        let malformed = || Error::invalid(format!("malformed \"{}\" statement", head.as_str()), ast.span);
        let paths = |paths: &[Ast]| paths.iter().map(ImportPath::of).collect::<Option<Vec<_>>>().ok_or_else(malformed);
        Ok(Some(match (head, args) {
            (Head::Toplevel, _) => Self::Sequence(args.to_vec()),
            (Head::Module, [Ast { kind: Kind::Bool(is_standard), .. }, name, body]) => Self::Module {
                name: name_of(name).ok_or_else(malformed)?,
                is_bare: !is_standard,
                statements: body.args_of(Head::Block).ok_or_else(malformed)?.to_vec(),
                location: Location { range: ast.span.range_in(location.file), ..location },
            },
            (Head::Module, _) => return Err(malformed()),
            (Head::Using | Head::Import, _) => {
                let (from, items) = match args.first().and_then(Ast::parts) {
                    Some((head, [from, items @ ..])) if head.as_str() == ":" => {
                        (Some(ImportPath::of(from).ok_or_else(malformed)?), paths(items)?)
                    }
                    _ => (None, paths(args)?),
                };
                Self::Import { is_using: head == Head::Using, from, items }
            }
            (Head::Export | Head::Public, _) => {
                let names = args.iter().map(|name| Some((name_of(name)?, name.span))).collect::<Option<_>>();
                Self::Publish { is_export: head == Head::Export, names: names.ok_or_else(malformed)? }
            }
            (Head::Meta, [option, rest @ ..]) => {
                Self::ModuleOption(match (option.as_symbol().map(Symbol::as_str), rest) {
                    (Some("nospecialize"), []) => ModuleOption::NoSpecialize(true),
                    (Some("specialize"), []) => ModuleOption::NoSpecialize(false),
                    (Some("max_methods"), [Ast { kind: Kind::Int(limit @ 0..=255), .. }]) => {
                        ModuleOption::MaxMethods(*limit as u8)
                    }
                    _ => return Ok(None),
                })
            }
            _ => return Ok(None),
        }))
    }
}

impl ImportPath {
    fn of(ast: &Ast) -> Option<Self> {
        if let Some((Head::As, [path, alias])) = ast.parts() {
            return Some(Self { alias: Some(name_of(alias)?), span: ast.span, ..Self::of(path)? });
        }
        let components = ast.args_of(Head::Dot)?;
        let leading_dots =
            components.iter().take_while(|name| name_of(name).is_some_and(|name| name.as_str() == ".")).count();
        let (root, names) = match &components[leading_dots..] {
            [Ast { kind: Kind::Value(Value::Module(root)), .. }, names @ ..] => (Some(*root), names),
            [] => return None,
            names => (None, names),
        };
        let names = names.iter().map(name_of).collect::<Option<_>>()?;
        Some(Self { leading_dots: leading_dots as u32, root, names, alias: None, span: ast.span })
    }
}

/// The name in a symbol, a quoted symbol or a `GlobalRef`.
pub(crate) fn name_of(ast: &Ast) -> Option<Symbol> {
    match ast.kind {
        Kind::Symbol(name) => Some(name),
        Kind::GlobalRef(global) => Some(global.name),
        _ => ast.as_quoted_symbol(),
    }
}
