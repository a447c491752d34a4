//! Calls that ask about other calls: `applicable`, `hasmethod` and `return_type`.

use ir::{CallInfo, Dispatch, Effects, Fact, Split};
use smallvec::SmallVec;
use triomphe::Arc;
use types::{Const, Ty};

use super::invoke::declared_signature;
use super::{Evaluation, Evaluator, Site, is_definite_callee};
use crate::frame::FactList;

impl Evaluator<'_> {
    /// It reads which methods match and none of their code, so a new body leaves it valid.
    pub(super) fn applicable(&mut self, call: &[Fact], limit: Option<u32>) -> Evaluation {
        match call.first() {
            None => return Evaluation::throws(Ty::ARGUMENT_ERROR),
            Some(&function) if lattice::is_vararg(function) => {
                return Evaluation::with_effects(Ty::BOOL, Effects::THROWS);
            }
            Some(_) => {}
        }
        let (limit, mut lookups) = (limit.unwrap_or_else(|| self.max_methods(None)), SmallVec::new());
        if self.look_up(call, limit, &mut lookups).is_err() {
            return Evaluation::total(Ty::BOOL);
        }
        let result = if lookups.iter().all(|lookup| lookup.found.matches.is_empty()) {
            Const::FALSE.into()
        } else if lookups.iter().all(|lookup| lookup.found.is_covered() && !lookup.found.is_ambiguous) {
            Const::TRUE.into()
        } else {
            Fact::BOOL
        };
        let splits = lookups.iter().map(|lookup| Split { callee_count: 0, ..lookup.split() }).collect();
        let asked = CallInfo::Dispatch(Arc::new(Dispatch { splits, callees: SmallVec::new() }));
        Evaluation { info: CallInfo::Asks(Arc::new(asked)), ..Evaluation::total(result) }
    }

    pub(super) fn has_method(&mut self, arguments: &[Fact]) -> Evaluation {
        let signature = match *arguments {
            [.., last] if lattice::is_vararg(last) => None,
            [function, types] => declared_signature(Some(function), types),
            [signature] => declared_signature(None, signature),
            _ => None,
        };
        let Some(signature) = signature.filter(|&signature| signature != Ty::BOTTOM) else {
            return Evaluation { result: Fact::BOOL, ..Evaluation::unknown() };
        };
        let is_covered = world::invoke_target(self.db, self.table, signature).is_ok();
        let split = Split { signature, callee_count: 0, is_covered, is_ambiguous: false };
        let asked =
            CallInfo::Invoke(Arc::new(Dispatch { splits: smallvec::smallvec![split], callees: SmallVec::new() }));
        Evaluation { info: CallInfo::Asks(Arc::new(asked)), ..Evaluation::total(Const::bool(is_covered)) }
    }

    /// `arguments` is `[return_type, function, types]` or `[return_type, signature]`.
    pub(super) fn return_type(&mut self, arguments: &[Fact], site: Site<'_>) -> Evaluation {
        let Some((call, is_exact)) = asked_call(&arguments[1..]) else {
            let effects = Effects::THROWS | Effects::CALLS_RETURN_TYPE;
            return Evaluation { info: Evaluation::unknown().info, ..Evaluation::with_effects(Ty::TYPE, effects) };
        };
        let answer = |result: Fact| Evaluation::with_effects(result, Effects::CALLS_RETURN_TYPE);
        if call.contains(&Fact::BOTTOM) {
            return answer(lattice::type_fact(Ty::BOTTOM));
        }
        let asked = self.call(&call, Site { is_unused: false, ..site.detached() }, Some(world::NO_LIMIT));
        let ty = asked.result.as_const().map_or_else(|| lattice::widenconst(asked.result), Const::ty);
        let mut is_widened = false;
        asked.info.walk(&mut |info| {
            let callees = info.dispatch().into_iter().flat_map(|dispatch| &dispatch.callees);
            is_widened |= callees.into_iter().any(|callee| callee.instance != callee.matched.instance);
        });
        let is_final = ty == Ty::BOTTOM || ty.is_concrete() && !ty.is_kind() || matches!(asked.result, Fact::Const(_));
        let result = if is_final || is_exact && !is_widened {
            lattice::type_fact(ty)
        } else {
            let below = lattice::variable(types::sym!("T"), Ty::BOTTOM, ty, 0);
            Ty::unionall(below, Ty::type_of_type(below)).into()
        };
        Evaluation { info: CallInfo::Asks(Arc::new(asked.info)), ..answer(result) }
    }
}

/// The call that `return_type` is asked about, and whether its types are exactly those that it will be given.
fn asked_call(arguments: &[Fact]) -> Option<(FactList, bool)> {
    let (function, types) = match *arguments {
        [types] => (None, types),
        [function, types] => (Some(function), types),
        _ => return None,
    };
    let tuple = lattice::widenconst(types).as_type_of_type().filter(|tuple| !tuple.has_free_vars())?;
    let call: FactList = function.into_iter().chain(tuple.as_tuple()?.iter().map(|&element| element.into())).collect();
    // A kind stands for any constructor, and running code will ask about one of them.
    let is_definite = is_definite_callee(*call.first()?) && !matches!(call[0], Fact::Type(ty) if ty.is_kind());
    is_definite.then_some((call, lattice::singleton_value(types).is_some()))
}
