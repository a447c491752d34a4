//! Keeps a fault in one method's body from costing its callers the method.

use syntax::{Ast, Head, Span};
use types::{Ty, Value, sym};

use crate::hygiene::is_signature;
use crate::{Error, ErrorKind, deeper};

/// The statement with the body that holds `error` replaced by a call of which inference knows nothing and which the
/// sandbox refuses. `None` if the error is in no body.
pub fn without_faulty_body(ast: &Ast, error: &Error) -> Option<Ast> {
    let holds = |ast: &Ast| {
        !ast.span.is_none() && ast.span.file == error.span.file && ast.span.range.contains_range(error.span.range)
    };
    if error.kind == ErrorKind::Syntax || !holds(ast) {
        return None;
    }
    let (head, args) = ast.parts()?;
    let index = args.iter().position(holds)?;
    let is_body =
        index == 1 && (matches!(head, Head::Function | Head::Macro) || head == Head::Assign && is_signature(&args[0]));
    let mut args = args.to_vec();
    args[index] = match head {
        Head::Quote => return None,
        _ if is_body => unknown_body(&args[index]),
        _ => deeper(|| without_faulty_body(&args[index], error))?,
    };
    Some(ast.with_args(args))
}

/// It has no span, so it is never replaced in its turn.
fn unknown_body(body: &Ast) -> Ast {
    let name = Ast::quote(Ast::symbol(sym!("a method that could not be lowered"), Span::NONE));
    let (result, types) =
        (Ast::new(syntax::Kind::Value(Value::Type(Ty::ANY)), Span::NONE), Ast::expr(Head::Tuple, [], Span::NONE));
    let call = Ast::call(Ast::symbol(sym!("ccall"), Span::NONE), [name, result, types], Span::NONE);
    let line = body.args().first().filter(|first| first.is_line()).cloned();
    Ast::expr(Head::Block, line.into_iter().chain([call]), Span::NONE)
}
