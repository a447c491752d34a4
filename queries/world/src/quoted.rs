//! Line numbers in quoted code, which move with every edit above them.

use ir::{Body, Op, Operand, Stmt};
use triomphe::Arc;
use types::{Builtin, Const, Ty, Value};

/// The body with every line that it only puts into an `Expr` set to 0. Inference cannot see into an `Expr`, so it
/// finds the same, and need not run again when the method moves.
pub(crate) fn without_quoted_lines(body: &Arc<Body>) -> Arc<Body> {
    let is_line = |operand: &Operand| matches!(operand, Operand::Const(value) if value.ty() == Ty::LINE_NUMBER_NODE);
    let mut result = body.clone();
    if !body.operands.iter().any(is_line) {
        return result;
    }
    let nowhere = Const::new(Value::immutable(Ty::LINE_NUMBER_NODE, [Value::int(0), Value::NOTHING].map(Some).into()));
    for stmt in body.stmts.values().flat_map(|stmt| expr_arguments(body, stmt)) {
        for index in stmt.operand_range().filter(|&index| is_line(&body.operands[index])) {
            Arc::make_mut(&mut result).operands[index] = Operand::Const(nowhere);
        }
    }
    result
}

/// If `stmt` builds an `Expr`: the statements that list its arguments. Around a splat those are tuples.
fn expr_arguments<'a>(body: &'a Body, stmt: &'a Stmt) -> Vec<&'a Stmt> {
    let is = |operand: &Operand, builtin| matches!(operand, Operand::Const(it) if it.as_builtin() == Some(builtin));
    let tuple = |part: &Operand| {
        let Operand::Ssa(id) = *part else { return None };
        let made = &body.stmts[id];
        (made.op == Op::Call && made.assigns.is_none() && is(&body.operands_of(made)[0], Builtin::Tuple))
            .then_some(made)
    };
    match (stmt.op, body.operands_of(stmt)) {
        (Op::Call, [callee, ..]) if is(callee, Builtin::Expr) => vec![stmt],
        (Op::Call, [apply, _, callee, parts @ ..]) if is(apply, Builtin::ApplyIterate) && is(callee, Builtin::Expr) => {
            parts.iter().filter_map(tuple).collect()
        }
        _ => Vec::new(),
    }
}
