//! The leaves of quoted code. Inference cannot see into an `Expr`, so it finds the same without them.

use ir::{Body, Op, Operand, Stmt};
use triomphe::Arc;
use types::{Builtin, Const, Ty, Value, sym};

/// The body with every line that it only puts into an `Expr` set to 0, which stays the same when the method moves.
pub(crate) fn without_quoted_lines(body: &Arc<Body>) -> Arc<Body> {
    blanked(body, &[Ty::LINE_NUMBER_NODE])
}

/// The same for names and literals too. Top-level code is its own key for ever, so an edit inside `@eval` should
/// rarely make a new one.
pub fn without_quoted_leaves(body: &Arc<Body>) -> Arc<Body> {
    blanked(body, &[Ty::LINE_NUMBER_NODE, Ty::SYMBOL, Ty::STRING, Ty::INT64, Ty::FLOAT64])
}

fn blanked(body: &Arc<Body>, leaf_types: &[Ty]) -> Arc<Body> {
    let leaf_type = |operand: &Operand| match operand {
        Operand::Const(value) => Some(value.ty()).filter(|ty| leaf_types.contains(ty)),
        _ => None,
    };
    let mut result = body.clone();
    for index in body.stmts.values().flat_map(|stmt| expr_arguments(body, stmt)).flat_map(Stmt::operand_range) {
        if let Some(ty) = leaf_type(&body.operands[index]) {
            Arc::make_mut(&mut result).operands[index] = Operand::Const(Const::new(blank(ty)));
        }
    }
    result
}

fn blank(ty: Ty) -> Value {
    match ty {
        Ty::LINE_NUMBER_NODE => Value::immutable(ty, [Value::int(0), Value::NOTHING].map(Some).into()),
        Ty::SYMBOL => Value::Symbol(sym!("_")),
        Ty::STRING => Value::string(""),
        _ => Value::Bits(ty, 0),
    }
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
