//! What a statement depends on besides the world: its own line, and the values of the files that it includes.

use ir::{Method, Operand, SlotId};
use syntax::{Ast, Head};
use types::Ty;
use world::{Db, Edit};

/// False where every `include` plainly stands as a statement.
pub(crate) fn uses_included_value(ast: &Ast) -> bool {
    let is_include = |ast: &Ast| ast.is_symbol(types::sym!("include"));
    let (mut pending, mut statements) = (vec![ast], 0);
    while let Some(ast) = pending.pop() {
        match ast.parts() {
            Some((Head::Call, [callee, ..])) if is_include(callee) => statements += 1,
            Some((Head::Call, [callee, function, ..])) if callee.is_symbol(types::sym!("foreach")) => {
                statements += usize::from(is_include(function));
            }
            Some((Head::Block | Head::Toplevel | Head::If | Head::ElseIf | Head::And | Head::Or, args))
            | Some((Head::For | Head::Let | Head::Try | Head::MacroCall, args)) => pending.extend(args),
            _ => {}
        }
    }
    statements == 0 || statements != ast.descendants().filter(|node| is_include(node)).count()
}

pub(crate) fn quotes_lines(ast: &Ast) -> bool {
    ast.descendants().filter(|node| node.is(Head::Quote)).any(|quote| quote.descendants().any(Ast::is_line))
}

pub(crate) fn is_macro_that_reads_its_line(db: &dyn Db, method: Method) -> bool {
    const SOURCE: Operand = Operand::Slot(SlotId(1));
    let is_macro = matches!(method.signature.unwrap_unionall().params(), [_, Ty::LINE_NUMBER_NODE, Ty::MODULE, ..]);
    is_macro && world::method_body(db, method).is_some_and(|body| body.operands.contains(&SOURCE))
}

pub(crate) fn defines_quoted_code(edit: &Edit) -> bool {
    let Edit::DefineMethod(_, definition) = edit else { return false };
    let mut operands = definition.code.body.iter().flat_map(|body| &body.operands);
    operands.any(
        |operand| matches!(operand, Operand::Const(value) if matches!(value.ty(), Ty::EXPR | Ty::LINE_NUMBER_NODE)),
    )
}
