//! Questions about a whole signature or a top-level thunk, which are not yet about one instance.

use ir::{Body, Effects, Fact, Inference, MethodMatch, MethodTable, Specialization, Summary};
use triomphe::Arc;
use types::{Module, Ty};

use crate::evaluator::{despecialized, root_instance};
use crate::{Db, Evaluator, Site, frame, optimize, summary};

/// Julia's `Base.infer_return_type`: the join over all matching methods, without a limit.
pub fn infer_return_type(db: &dyn Db, signature: Ty, table: MethodTable) -> Ty {
    if let Some(builtin) = builtin_summary(db, signature, table) {
        return lattice::widenconst(builtin.result);
    }
    let Some(found) = world::method_matches(db, table, signature, world::NO_LIMIT) else { return Ty::ANY };
    let results = found.matches.iter().map(|matched| summary(db, entered(db, matched, table)));
    results.fold(Ty::BOTTOM, |joined, summary| lattice::tmerge_types(joined, lattice::widenconst(summary.result)))
}

/// Julia's `Base.infer_effects`, refined after optimization.
pub fn infer_effects(db: &dyn Db, signature: Ty, table: MethodTable) -> Effects {
    if let Some(builtin) = builtin_summary(db, signature, table) {
        return builtin.effects;
    }
    let Some(found) = world::method_matches(db, table, signature, world::NO_LIMIT) else { return Effects::ARBITRARY };
    let dispatch = if found.is_covered() && !found.is_ambiguous { Effects::TOTAL } else { Effects::THROWS };
    let specializations = found.matches.iter().map(|matched| entered(db, matched, table));
    specializations.fold(dispatch, |joined, specialization| joined | optimize::refined_effects(db, specialization))
}

/// What `Core.Compiler.return_type` answers to running code.
pub fn return_type(db: &dyn Db, signature: Ty) -> Ty {
    infer_return_type(db, signature, MethodTable::Global)
}

/// Infers top-level code. It is not memoized, but all that it calls is.
pub fn infer_thunk(db: &dyn Db, module: Module, body: Arc<Body>) -> Inference {
    let specialization = Specialization::general(root_instance(module, Some(body)), MethodTable::Global);
    frame::infer(&mut Evaluator::new(db, specialization), specialization)
}

fn entered(db: &dyn Db, matched: &MethodMatch, table: MethodTable) -> Specialization {
    Specialization::general(despecialized(world::method_def(db, matched.instance.method), matched.instance), table)
}

fn builtin_summary(db: &dyn Db, signature: Ty, table: MethodTable) -> Option<Summary> {
    let arguments = frame::signature_facts(signature);
    arguments.first().copied().and_then(Fact::as_const)?.as_builtin()?;
    let caller = Specialization::general(root_instance(Module::MAIN, None), table);
    Some(Evaluator::new(db, caller).evaluate(ir::Op::Call, &arguments, Site::default()).summary())
}
