//! Calls whose method is not chosen by the arguments: `invoke`, static invokes and opaque closures.
//!
//! None of them looks up the arguments' signature, so a more specific method leaves them valid.

use ir::{
    CallInfo, Callee, Dispatch, Effects, Fact, Imprecision, Instance, InstanceData, Method, MethodMatch, PartialOpaque,
    Split, StaticParams, Summary,
};
use smallvec::SmallVec;
use triomphe::Arc;
use types::{Ty, TypeName};

use super::dispatch::MethodCall;
use super::{Evaluation, Evaluator, Site, conditions};
use crate::frame::{FactList, signature_facts};

impl Evaluator<'_> {
    /// `arguments` is `[invoke, function, types, arguments...]`.
    pub(super) fn invoke(&mut self, arguments: &[Fact], site: Site<'_>) -> Evaluation {
        let &[_, function, declared, ref rest @ ..] = arguments else {
            return self.give_up(Imprecision::UnknownFunction);
        };
        let declared = lattice::widen_slot_wrapper(declared);
        // A `Method` may stand for the types, and is not followed.
        if lattice::is_vararg(declared) || !lattice::le(declared, Ty::TYPE.into()) {
            return self.give_up(Imprecision::UnknownFunction);
        }
        let Some(declared) = declared_signature(Some(function), declared) else {
            return self.give_up(Imprecision::UnknownFunction);
        };
        let arguments: FactList = [function].iter().chain(rest).map(|&fact| lattice::widen_alias(fact)).collect();
        let given = lattice::signature_of(&arguments);
        let accepted = if declared == Ty::BOTTOM { declared } else { types::intersect(given, declared) };
        if accepted == Ty::BOTTOM {
            return Evaluation::throws(Ty::TYPE_ERROR);
        }
        let target = world::invoke_target(self.db, self.table, declared);
        let Some(matched) = target.ok().and_then(|target| world::match_method(target.instance.method, accepted)) else {
            let is_ambiguous = target == Err(world::DispatchError::Ambiguous);
            let split = Split { signature: declared, callee_count: 0, is_covered: false, is_ambiguous };
            let dispatch = Dispatch { splits: smallvec::smallvec![split], callees: SmallVec::new() };
            return Evaluation {
                info: CallInfo::Invoke(Arc::new(dispatch)),
                ..self.give_up(Imprecision::UnknownFunction)
            };
        };
        let matched = MethodMatch { fully_covers: types::subtype(given, declared), ..matched };
        let slot_of = |position: usize| site.slot(if position == 0 { 1 } else { position + 2 });
        let site = Site { slots: site.slots.and(Some(&slot_of)), ..site };
        self.call_chosen(matched, declared, &arguments, site, CallInfo::Invoke)
    }

    /// A call that the optimizer has already resolved. Its arguments may have become more precise since.
    pub(super) fn call_instance(&mut self, instance: Instance, arguments: &[Fact], site: Site<'_>) -> Evaluation {
        let matched = MethodMatch { instance, fully_covers: true };
        self.call_chosen(matched, instance.signature, arguments, site, CallInfo::Invoke)
    }

    pub(super) fn new_opaque_closure(&mut self, method: Method, operands: &[Fact], site: Site<'_>) -> Evaluation {
        let &[arguments, lower, upper, allows_partial, ref captures @ ..] = operands else {
            return Evaluation::unknown();
        };
        let closure = lattice::opaque_closure(arguments, lower, upper, method, captures);
        let mut evaluation = Evaluation::with_effects(lattice::widenconst(closure), Effects::ARBITRARY);
        if let Fact::Opaque(partial) = closure
            && lattice::const_bool(allows_partial) == Some(true)
        {
            evaluation.result = closure;
            if !site.is_unused {
                let arguments: FactList =
                    [closure].into_iter().chain(signature_facts(closure_parameter(partial, 0))).collect();
                evaluation.info = self.call_opaque_closure(partial, &arguments, site.detached()).info;
            }
        }
        evaluation
    }

    pub(super) fn call_opaque_closure(
        &mut self,
        closure: PartialOpaque,
        arguments: &[Fact],
        site: Site<'_>,
    ) -> Evaluation {
        // The body's first slot holds the captures rather than the closure.
        let arguments: FactList =
            [closure.captures].iter().chain(&arguments[1..]).map(|&fact| lattice::widen_alias(fact)).collect();
        let (given, declared) = (lattice::signature_of(&arguments[1..]), closure_parameter(closure, 0));
        if types::disjoint(given, declared) {
            return Evaluation::throws(Ty::union(&[Ty::METHOD_ERROR, Ty::TYPE_ERROR]));
        }
        let signature = lattice::signature_of(&arguments);
        let instance =
            Instance::intern(InstanceData { method: closure.method, signature, static_params: StaticParams::new(&[]) });
        let matched = MethodMatch { instance, fully_covers: types::subtype(given, declared) };
        let mut evaluation = self.call_chosen(matched, signature, &arguments, site.detached(), CallInfo::Opaque);
        let promised = closure_parameter(closure, 1);
        if !lattice::le(evaluation.result, promised.into()) {
            evaluation.result = lattice::tmeet(evaluation.result, promised);
            evaluation.may_throw(Ty::TYPE_ERROR);
        }
        evaluation
    }

    fn call_chosen(
        &mut self,
        matched: MethodMatch,
        declared: Ty,
        arguments: &[Fact],
        site: Site<'_>,
        info: fn(Arc<Dispatch>) -> CallInfo,
    ) -> Evaluation {
        let is_closure = matches!(matched.instance.method.origin, ir::MethodOrigin::Opaque(_));
        let function =
            lattice::singleton_value(arguments[0]).filter(|_| !is_closure).and_then(|value| value.ty().name());
        let (callee, exception) =
            self.call_method(MethodCall { matched, arguments, site, function, has_rivals: false });
        let callees: SmallVec<[Callee; 1]> = smallvec::smallvec![callee];
        let result = conditions::in_caller(lattice::widen_conditional(callees[0].result), &callees, arguments, site);
        let mut evaluation = Evaluation::from(Summary { result, exception, effects: callees[0].effects });
        if !matched.fully_covers {
            evaluation.may_throw(Ty::TYPE_ERROR);
        }
        let split =
            Split { signature: declared, callee_count: 1, is_covered: matched.fully_covers, is_ambiguous: false };
        evaluation.info = info(Arc::new(Dispatch { splits: smallvec::smallvec![split], callees }));
        evaluation
    }
}

/// The argument tuple or the return type of an opaque closure.
fn closure_parameter(closure: PartialOpaque, position: usize) -> Ty {
    closure.ty.unwrap_unionall().params()[position].upper_bound().rewrap(closure.ty)
}

/// The signature that a function and a tuple type stand for, if both are known exactly.
/// It is `Union{}` where the type is no tuple type.
pub(super) fn declared_signature(function: Option<Fact>, types: Fact) -> Option<Ty> {
    let types = Some(lattice::instance_of(types, false)).filter(|types| types.is_exact)?.ty;
    let Some((TypeName::TUPLE, elements)) = types.unwrap_unionall().as_data() else { return Some(Ty::BOTTOM) };
    let Some(function) = function.map(lattice::widenconst) else { return Some(types) };
    let elements: SmallVec<[Ty; 6]> = [function].iter().chain(elements).copied().collect();
    function.is_dispatch_element().then(|| Ty::tuple(&elements).rewrap(types))
}
