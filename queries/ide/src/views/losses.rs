//! Why a statement's type is less precise than it might be.

use ir::{CallInfo, Imprecision, Inference, Op, Operand, Stmt};
use types::Ty;
use world::{BindingKind, Printing};

use super::Stability;
use crate::Analysis;
use crate::reach::callees;

impl Analysis<'_> {
    /// Why inference gave up on a call, or widened it.
    pub(crate) fn imprecision(self, info: &CallInfo) -> Option<String> {
        let call = |signature| Printing(self.db()).call(signature);
        match info {
            CallInfo::Unresolved(Imprecision::TooManyMethods { signature, limit }) => {
                Some(format!("too many methods: more than {limit} match {}", call(*signature)))
            }
            CallInfo::Unresolved(Imprecision::UnknownFunction) => {
                Some("unknown function: its type is not inferred".into())
            }
            CallInfo::Splat(splats) => splats.iter().find_map(|splat| self.imprecision(&splat.call)),
            _ => {
                let widened = callees(info).into_iter().find(|callee| callee.instance != callee.matched.instance)?;
                let is_asked_for = world::method_def(self.db(), widened.instance.method).nospecializeinfer;
                let cause = if is_asked_for { "@nospecializeinfer" } else { "widened recursion" };
                Some(format!("{cause}: inferred as {}", call(widened.instance.signature)))
            }
        }
    }

    /// Each statement at which precision is lost, by index, with the reason.
    pub(super) fn losses(self, frame: &Inference) -> Vec<(usize, String)> {
        let stmts = frame.body.stmts.values().enumerate().filter(|(index, _)| frame.stmts[*index].is_reachable);
        stmts.filter_map(|(index, stmt)| Some((index, self.loss(frame, index, stmt)?))).collect()
    }

    fn loss(self, frame: &Inference, index: usize, stmt: &Stmt) -> Option<String> {
        let operands = frame.body.operands_of(stmt);
        let is_untyped = |operand: &Operand| match operand {
            Operand::Global(global) if !matches!(stmt.op, Op::IsDefined | Op::DeclareGlobal { .. }) => {
                (self.binding(**global).kind == BindingKind::Variable(Ty::ANY)).then_some(global.name)
            }
            _ => None,
        };
        if let Some(name) = operands.iter().find_map(is_untyped) {
            return Some(format!("untyped global: {name} may hold anything"));
        }
        let inferred = &frame.stmts[index];
        let result = lattice::widenconst(inferred.result);
        if stmt.op != Op::Call || Stability::of(result) != Stability::Abstract || result == Ty::BOX {
            return None;
        }
        let types: Vec<Ty> =
            frame.operands[stmt.operand_range()].iter().map(|&fact| lattice::widenconst(fact)).collect();
        if types.get(1) == Some(&Ty::BOX) {
            return (types.len() == 3)
                .then(|| "boxed variable: a closure captures it, and it is assigned again".into());
        }
        let is_origin = types.iter().all(|&ty| Stability::of(ty) != Stability::Abstract);
        let origin = || {
            format!("abstract result: {} returns {}", Printing(self.db()).call(Ty::tuple(&types)), self.show(result))
        };
        self.imprecision(&inferred.info).or_else(|| is_origin.then(origin))
    }
}
