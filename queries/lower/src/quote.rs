//! Turns quoted syntax into the calls that build it.
//!
//! Even an expression without interpolation is built rather than copied from a constant: a constant `Expr` has
//! identity, and would make two lowerings of one function differ.

use syntax::{Ast, Head, Kind, Span};
use types::{Builtin, Const, Ty, Value};

use crate::{Error, Result, deeper};

/// The code for `Expr(:quote, ast)`.
pub(crate) fn interpolated(ast: &Ast) -> Result<Ast> {
    // Macros that expand their arguments expect this form.
    if ast.head().is_some() && !has_interpolation(ast) {
        return Ok(Ast::expr(Head::CopyAst, [Ast::quote(ast.clone())], ast.span));
    }
    let code = build(ast, Some(0));
    if code.is(Head::Splat) {
        return Err(Error::invalid("\"...\" expression outside call", ast.span));
    }
    Ok(code)
}

fn has_interpolation(ast: &Ast) -> bool {
    match &ast.kind {
        Kind::Quote(quoted) => deeper(|| has_interpolation(quoted)),
        _ => ast.is(Head::Dollar) || deeper(|| ast.args().iter().any(has_interpolation)),
    }
}

/// The code for `QuoteNode(ast)`.
pub(crate) fn verbatim(ast: &Ast) -> Ast {
    build(ast, None)
}

/// `depth` counts the quotes entered, and is absent where `$` has no meaning.
fn build(ast: &Ast, depth: Option<u32>) -> Ast {
    deeper(|| match &ast.kind {
        Kind::Expr(Head::Dollar, args) if depth == Some(0) && args.len() == 1 => args[0].clone(),
        // What `$$(values...)` leaves for the inner quote.
        Kind::Expr(Head::Dollar, args) if depth == Some(0) => {
            Ast::expr(Head::Splat, [Ast::expr(Head::Tuple, args.to_vec(), ast.span)], ast.span)
        }
        Kind::Expr(head, args) => {
            let depth = depth.map(|depth| match head {
                Head::Quote => depth + 1,
                Head::Dollar => depth.saturating_sub(1),
                _ => depth,
            });
            let constructor = value(Const::builtin(Builtin::Expr).value().clone());
            let head = Ast::quote(Ast::symbol(head.symbol(), Span::NONE));
            Ast::call(constructor, std::iter::once(head).chain(args.iter().map(|arg| build(arg, depth))), ast.span)
        }
        Kind::Quote(quoted) if matches!(quoted.kind, Kind::Expr(..) | Kind::Quote(_)) => {
            Ast::call(value(Value::Type(Ty::QUOTE_NODE)), [build(quoted, depth)], ast.span)
        }
        Kind::Symbol(_) | Kind::Quote(_) | Kind::Line { .. } | Kind::GlobalRef(_) => Ast::quote(ast.clone()),
        _ => ast.clone(),
    })
}

fn value(value: Value) -> Ast {
    Ast::new(Kind::Value(value), Span::NONE)
}
