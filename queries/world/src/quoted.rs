//! Line numbers in quoted code, which move with every edit above them.

use ir::{Body, Op, Operand};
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
    let constructor = Operand::Const(Const::builtin(Builtin::Expr));
    for stmt in body.stmts.values().filter(|stmt| stmt.op == Op::Call && body.operands_of(stmt)[0] == constructor) {
        for index in stmt.operand_range().filter(|&index| is_line(&body.operands[index])) {
            Arc::make_mut(&mut result).operands[index] = Operand::Const(nowhere);
        }
    }
    result
}
