//! Sets of statements: what can be reached from somewhere, and what a `try` protects.

use std::ops::Range;

use ir::{Fact, Inference, Op, Operand, index_of, stmt_id};
use types::{Const, Ty};

use crate::sites::{operand_facts, standard_call};

/// A set of statements.
#[derive(Default)]
pub(crate) struct Statements(Vec<bool>);

impl Statements {
    pub(crate) fn contains(&self, at: usize) -> bool {
        self.0.get(at) == Some(&true)
    }
}

/// The statements that can be reached from `start`, through those that are `is_open`.
pub(super) fn flood(inference: &Inference, start: usize, is_open: impl Fn(usize) -> bool) -> Statements {
    let mut reached = vec![false; inference.stmts.len()];
    let mut pending = vec![start];
    while let Some(at) = pending.pop() {
        if at < reached.len()
            && inference.stmts[at].is_reachable
            && is_open(at)
            && !std::mem::replace(&mut reached[at], true)
        {
            let op = inference.body.stmts[stmt_id(at)].op;
            pending.extend(op.jump_target().map(index_of));
            pending.extend((op.falls_through() && inference.stmts[at].result != Fact::BOTTOM).then_some(at + 1));
        }
    }
    Statements(reached)
}

/// The statements in a `try` whose `catch` can end without throwing again, or looks for a `MethodError`.
pub(crate) fn caught_statements(inference: &Inference) -> Statements {
    statements_catching(inference, Ty::ANY)
}

/// Those of [`caught_statements`] whose `catch` does not pass on every exception of this type.
pub(crate) fn statements_catching(inference: &Inference, exception: Ty) -> Statements {
    let body = &inference.body;
    let mut caught = Statements::default();
    for at in (0..body.stmts.len()).filter(|&at| body.stmts[stmt_id(at)].op == Op::PopException) {
        let &[token @ Operand::Ssa(enter)] = body.operands_of(&body.stmts[stmt_id(at)]) else { continue };
        let handler = body.stmts[enter].op.jump_target().map_or(at, index_of)..at;
        let expects_failure = |at| {
            operand_facts(inference, at)
                .iter()
                .any(|fact| fact.as_const().and_then(Const::as_type) == Some(Ty::METHOD_ERROR))
        };
        let can_end = || {
            exception == Ty::ANY
                || flood(inference, handler.start, |at| !is_for_others(inference, at, exception)).contains(at)
        };
        let handles = inference.stmts[at].is_reachable && can_end() || handler.clone().any(expects_failure);
        if !handles || is_test_harness(inference, handler) {
            continue;
        }
        let stays = |at: usize| {
            let stmt = &body.stmts[stmt_id(at)];
            stmt.op != Op::Leave || !body.operands_of(stmt).contains(&token)
        };
        caught.0.resize(inference.stmts.len(), false);
        let protected = flood(inference, index_of(enter) + 1, stays);
        caught.0.iter_mut().zip(protected.0).for_each(|(caught, protected)| *caught |= protected);
    }
    caught
}

/// Whether the statement is the first under a test of `isa` for exceptions of another type.
fn is_for_others(inference: &Inference, at: usize, exception: Ty) -> bool {
    let branch = &inference.body.stmts[stmt_id(at.saturating_sub(1))];
    let (Op::GotoIfNot(_), &[Operand::Ssa(test)]) = (branch.op, inference.body.operands_of(branch)) else {
        return false;
    };
    let Some(("isa", &[_, ty])) = standard_call(inference, index_of(test)) else { return false };
    let tested = lattice::instance_of(ty, false).ty;
    types::subtype(tested, Ty::EXCEPTION) && types::disjoint(tested, exception)
}

/// Whether the handler is one of `@test` or `@testset`, which catch errors only to report them.
fn is_test_harness(inference: &Inference, handler: Range<usize>) -> bool {
    let called_from_test = |at: usize| {
        let function = operand_facts(inference, at).first()?.as_const()?;
        let name = function.as_type().unwrap_or_else(|| function.ty()).name()?;
        let is_call = inference.body.stmts[stmt_id(at)].op == Op::Call;
        (is_call && name.module().name().as_str() == "Test").then(|| name.name().as_str())
    };
    // `@test_throws` and `@test_broken` differ from `@test` only in the function that judges the outcome.
    let judge =
        || (handler.end..inference.stmts.len()).filter_map(called_from_test).find(|name| name.starts_with("#do_"));
    let mut in_handler = handler.clone().filter_map(called_from_test).peekable();
    in_handler.peek().is_some() && (!in_handler.any(|name| name == "Threw") || judge() == Some("#do_test"))
}
