//! The call syntax: from `f(::Int64; pad::Int64)` to a signature.
//!
//! A call is rewritten into a Julia expression for its tuple type, which the sandbox evaluates. So every way to
//! spell a type works, aliases and macros included.

use ir::{Global, MethodTable};
use load::Workspace;
use syntax::{Ast, Head, Kind, Span};
use types::{GlobalRef, Module, Symbol, Ty, Value, sym};
use world::BindingKind;

const EXPECTED: &str = "expected a call such as `sum(::Vector{Float64})`, or a signature `Tuple{typeof(f), …}`";

pub(crate) fn signature(workspace: &mut Workspace, call: &str) -> Result<Ty, String> {
    let expression = signature_expression(&parse(call)?)?;
    match evaluate(workspace, &expression)? {
        Value::Type(ty) if ty.unwrap_unionall().as_tuple().is_some_and(|elements| !elements.is_empty()) => {
            let elements = ty.unwrap_unionall().params();
            match elements.iter().find(|element| element.as_value().is_some()) {
                Some(value) => Err(format!("`{value}` is not a type")),
                None => Ok(ty),
            }
        }
        _ => Err(EXPECTED.into()),
    }
}

pub(crate) fn overlay(workspace: &mut Workspace, name: &str) -> Result<MethodTable, String> {
    let path = qualify(workspace, &parse(name)?, &mut Vec::new());
    let global = match &path.kind {
        Kind::GlobalRef(global) => Some(*global),
        Kind::Symbol(name) => Some(GlobalRef::new(Module::MAIN, *name)),
        Kind::Expr(Head::Dot, args) if let [module, member] = &args[..] => match evaluate(workspace, module)? {
            Value::Module(module) => member.as_quoted_symbol().map(|name| GlobalRef::new(module, name)),
            _ => None,
        },
        _ => None,
    };
    let is_table = |value: types::Const| value.ty().name().is_some_and(|name| name.name() == sym!("MethodTable"));
    let binding = global.map(|global| world::resolve_global(workspace.db(), Global::intern(global)));
    let table = binding.filter(|binding| binding.constant().is_some_and(is_table));
    table.map(|binding| MethodTable::overlay(binding.owner)).ok_or_else(|| format!("`{name}` is not a method table"))
}

fn parse(text: &str) -> Result<Ast, String> {
    syntax::parse_expression(text, sym!("none")).map_err(|error| {
        let column = text[..error.range.start().into()].chars().count() + 1;
        format!("syntax error at column {column}: {}", error.message)
    })
}

fn evaluate(workspace: &mut Workspace, expression: &Ast) -> Result<Value, String> {
    let qualified = qualify(workspace, expression, &mut Vec::new());
    workspace.evaluate(Module::MAIN, &qualified).map_err(|failure| failure.message)
}

fn signature_expression(call: &Ast) -> Result<Ast, String> {
    let base = |name| Ast::global_ref(GlobalRef { module: Module::BASE, name }, call.span);
    let operator = |head: Head| Ast::symbol(head.symbol(), call.span);
    match call.parts().ok_or(EXPECTED)? {
        (Head::Where, [inner, variables @ ..]) => {
            Ok(call.with_args(std::iter::once(signature_expression(inner)?).chain(variables.iter().cloned())))
        }
        (Head::Curly, _) => Ok(call.clone()),
        (Head::Call, [callee, arguments @ ..]) => tuple_type(callee, arguments),
        (Head::Ref, arguments) => tuple_type(&base(sym!("getindex")), arguments),
        (Head::Adjoint, arguments) => tuple_type(&base(sym!("adjoint")), arguments),
        (Head::Dot, arguments @ [_, field]) if field.as_quoted_symbol().is_some() => {
            tuple_type(&base(sym!("getproperty")), arguments)
        }
        // Operators that the parser does not take for calls.
        (head @ (Head::Subtype | Head::Supertype), arguments) => tuple_type(&operator(head), arguments),
        (Head::Ampersand, [list]) if list.is(Head::Tuple) => tuple_type(&operator(Head::Ampersand), list.args()),
        (Head::Quote, [list]) if list.is(Head::Tuple) => tuple_type(&base(sym!(":")), list.args()),
        _ => Err(EXPECTED.into()),
    }
}

fn tuple_type(callee: &Ast, arguments: &[Ast]) -> Result<Ast, String> {
    let (mut names, mut keyword_types) = (Vec::new(), Vec::new());
    let mut elements = vec![if callee.is(Head::Curly) { apply("Type", [callee.clone()]) } else { type_of(callee) }];
    for argument in arguments {
        let keywords = match argument.parts() {
            Some((Head::Parameters, keywords)) => keywords,
            Some((Head::Kw, _)) => std::slice::from_ref(argument),
            _ => {
                elements.push(type_of(argument));
                continue;
            }
        };
        for keyword in keywords {
            let (name, ty) = match keyword.parts() {
                Some((Head::Decl, [name, _])) if name.as_symbol().is_some() => (name, type_of(keyword)),
                Some((Head::Kw, [name, value])) if name.as_symbol().is_some() => (name, type_of(value)),
                _ => return Err("a keyword argument is written `name::Type` or `name = value`".into()),
            };
            names.push(Ast::quote(name.clone()));
            keyword_types.push(ty);
        }
    }
    if !names.is_empty() {
        let keywords = apply("NamedTuple", [Ast::expr(Head::Tuple, names, Span::NONE), apply("Tuple", keyword_types)]);
        elements.splice(..0, [type_of(&core("kwcall")), keywords]);
    }
    Ok(apply("Tuple", elements))
}

/// `::T` and `x::T` stand for `T`, and a value for its type.
fn type_of(argument: &Ast) -> Ast {
    match argument.parts() {
        Some((Head::Decl, [.., ty])) => ty.clone(),
        Some((Head::Splat, [element])) if element.is(Head::Decl) => apply("Vararg", [type_of(element)]),
        Some((Head::Splat, [values])) => {
            let map = Ast::global_ref(GlobalRef::new(Module::BASE, sym!("map")), Span::NONE);
            argument.with_args([Ast::call(map, [core("Typeof"), values.clone()], argument.span)])
        }
        _ => Ast::call(core("Typeof"), [argument.clone()], argument.span),
    }
}

fn core(name: &str) -> Ast {
    Ast::global_ref(GlobalRef { module: Module::CORE, name: Symbol::new(name) }, Span::NONE)
}

fn apply(name: &str, parameters: impl IntoIterator<Item = Ast>) -> Ast {
    Ast::expr(Head::Curly, std::iter::once(core(name)).chain(parameters), Span::NONE)
}

/// Points the names that `Main` lacks into the package that has them. `bound` are the `where` variables in scope.
fn qualify(workspace: &Workspace, ast: &Ast, bound: &mut Vec<Symbol>) -> Ast {
    let outer = bound.len();
    let qualified = match &ast.kind {
        Kind::Symbol(name) if !bound.contains(name) => {
            let is_defined = |global: &GlobalRef| {
                world::resolve_global(workspace.db(), Global::intern(*global)).kind != BindingKind::Undefined
            };
            let modules = std::iter::once(Module::MAIN).chain(workspace.top_modules());
            let found = modules.map(|module| GlobalRef { module, name: *name }).find(is_defined);
            let foreign = found.filter(|global| global.module != Module::MAIN);
            foreign.map_or_else(|| ast.clone(), |global| Ast::global_ref(global, ast.span))
        }
        // The names of fields, as in `@NamedTuple{a::Int64}`, are not variables.
        Kind::Expr(Head::Decl | Head::Kw | Head::Assign, args) if args.len() == 2 => {
            ast.with_args([args[0].clone(), qualify(workspace, &args[1], bound)])
        }
        Kind::Expr(Head::Quote, _) => ast.clone(),
        Kind::Expr(head, args) => {
            if *head == Head::Where {
                bound.extend(args[1..].iter().filter_map(variable_name));
            }
            ast.with_args(args.iter().map(|arg| qualify(workspace, arg, bound)).collect::<Vec<_>>())
        }
        _ => ast.clone(),
    };
    bound.truncate(outer);
    qualified
}

fn variable_name(variable: &Ast) -> Option<Symbol> {
    match variable.parts() {
        Some((Head::Subtype | Head::Supertype, [name, _]) | (Head::Comparison, [_, _, name, _, _])) => name.as_symbol(),
        _ => variable.as_symbol(),
    }
}
