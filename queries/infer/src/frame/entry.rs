//! What a frame starts from: its code, and facts for its arguments and static parameters.

use ir::{Body, Fact, Facts, Instance, MethodDef, Specialization};
use smallvec::SmallVec;
use triomphe::Arc;
use types::{Const, Ty, TyKind, TypeName, TypeVar};

use crate::Db;
use crate::evaluator::argument_type;

pub(crate) type FactList = SmallVec<[Fact; 6]>;

pub(super) fn code_of(db: &dyn Db, def: &MethodDef, instance: Instance) -> Option<Arc<Body>> {
    let generated = def.generator.and_then(|_| interp::generated_body(db, instance).clone());
    generated.or_else(|| world::inferred_body(db, instance.method).cloned())
}

/// A fact for each element of a signature. The last may be a `Vararg`.
pub(crate) fn signature_facts(signature: Ty) -> FactList {
    let mut facts = FactList::new();
    for &element in signature.unwrap_unionall().params() {
        facts.push(match element.is_vararg() {
            true => Ty::vararg(closed(element.unwrap_vararg(), signature), None).into(),
            false => {
                let fact = Fact::Type(closed(element, signature));
                lattice::singleton_value(fact).map_or(fact, Fact::Const)
            }
        });
    }
    facts
}

/// An element of a signature as a type that stands alone.
pub(crate) fn closed(element: Ty, signature: Ty) -> Ty {
    if !element.has_free_vars() {
        return element;
    }
    let wrapped = element.upper_bound().rewrap(signature);
    match wrapped.has_free_vars() {
        false => wrapped,
        true if wrapped.name() == Some(TypeName::TYPE) => Ty::TYPE,
        true => Ty::ANY,
    }
}

pub(super) fn argument_facts(def: &MethodDef, specialization: Specialization) -> Box<[Fact]> {
    match specialization.arguments {
        Some(arguments) => arguments.data().clone(),
        None => into_slots(def, signature_facts(specialization.instance.signature)).as_slice().into(),
    }
}

/// The argument slots for const-prop, if `given` says anything that the signature does not.
pub fn constant_arguments(def: &MethodDef, instance: Instance, given: &[Fact]) -> Option<Facts> {
    let mut facts = signature_facts(instance.signature);
    spread_vararg(&mut facts, given.len() - usize::from(lattice::ends_in_vararg(given)));
    let fixed_count = def.argument_count - u32::from(def.is_vararg);
    let declared = FactList::from_slice(&facts);
    for (position, (fact, &given)) in facts.iter_mut().zip(given).enumerate() {
        *fact = match given {
            Fact::Conditional(test) if test.slot.0 < fixed_count && (position as u32) < fixed_count => {
                let tested = lattice::widenconst(declared[test.slot.index()]);
                lattice::conditional(
                    test.slot,
                    lattice::tmeet(test.if_true, tested),
                    lattice::tmeet(test.if_false, tested),
                )
            }
            Fact::Conditional(_) => lattice::widen_conditional(given),
            Fact::Struct(_) => lattice::tmeet(given, lattice::widenconst(*fact)),
            Fact::Const(_) | Fact::Opaque(_) => given,
            _ => *fact,
        };
    }
    (facts != declared).then(|| Facts::new(&into_slots(def, facts)))
}

/// Repeats the element of a trailing `Vararg` until `count` facts stand before it.
fn spread_vararg(facts: &mut FactList, count: usize) {
    if let Some(&tail) = facts.last().filter(|&&last| lattice::is_vararg(last)) {
        while facts.len() <= count {
            facts.insert(facts.len() - 1, lattice::unwrap_vararg(tail));
        }
    }
}

/// Spreads a trailing `Vararg` over the fixed arguments, and packs what goes to the vararg slot.
fn into_slots(def: &MethodDef, mut facts: FactList) -> FactList {
    let fixed_count = (def.argument_count - u32::from(def.is_vararg)) as usize;
    spread_vararg(&mut facts, fixed_count);
    let rest = def.is_vararg.then(|| lattice::tuple_of(facts.get(fixed_count..).unwrap_or_default()));
    facts.resize(fixed_count, Fact::BOTTOM);
    facts.extend(rest);
    facts
}

pub(super) fn static_param_facts(instance: Instance) -> Box<[(Fact, bool)]> {
    let mut signature = instance.method.signature;
    let mut facts = Vec::with_capacity(instance.static_params.len());
    while let TyKind::UnionAll { var, body } = *signature.kind() {
        let value = instance.static_params.get(facts.len()).copied().unwrap_or(var);
        facts.push(match value.kind() {
            TyKind::Var(_) => unknown_static_param(instance, var, value),
            TyKind::Vararg { .. } => (Ty::INT64.into(), false),
            _ if value.has_free_vars() => (Ty::type_of_type(value).close().into(), false),
            _ => (Const::new(value.to_value()).into(), false),
        });
        signature = body;
    }
    facts.into()
}

fn unknown_static_param(instance: Instance, declared: Ty, value: Ty) -> (Fact, bool) {
    let method_signature = instance.method.signature;
    let may_be_undefined =
        !determines(instance.signature, value, true) && !determines(method_signature, declared, true);
    for (position, &element) in method_signature.unwrap_unionall().params().iter().enumerate() {
        if element.name() == Some(TypeName::TYPE) && element.params() == [declared] {
            return (argument_type(instance.signature, position).into(), may_be_undefined);
        }
        let tuple = if element.name() == Some(TypeName::TUPLE) { element.params() } else { &[] };
        let counts = |ty: &Ty| matches!(*ty.kind(), TyKind::Vararg { count, .. } if count == Some(declared));
        if counts(&element) || tuple.last().is_some_and(counts) {
            return (Ty::INT64.into(), may_be_undefined);
        }
    }
    let TyKind::Var(TypeVar { name, mut lower, .. }) = *value.kind() else { return (Fact::ANY, true) };
    while let Some(below) = lower.as_var() {
        lower = below.lower;
    }
    let lower = if lower.has_free_vars() { Ty::BOTTOM } else { lower };
    let upper = Some(value.upper_bound()).filter(|upper| !upper.has_free_vars()).unwrap_or(Ty::ANY);
    if (lower, upper) == (Ty::BOTTOM, Ty::ANY) {
        return (Fact::ANY, may_be_undefined);
    }
    let bounded = lattice::variable(name, lower, upper, 0);
    (Ty::unionall(bounded, Ty::type_of_type(bounded)).into(), may_be_undefined)
}

/// Whether every value of `ty` fixes the variable.
fn determines(ty: Ty, variable: Ty, is_covariant: bool) -> bool {
    match *ty.kind() {
        _ if ty == variable => true,
        TyKind::UnionAll { var, body } => {
            let bound_determines = var.as_var().is_some_and(|var| determines(var.upper, variable, true));
            (is_covariant && bound_determines) || determines(body, variable, is_covariant)
        }
        TyKind::Union(members) => members.iter().all(|&member| determines(member, variable, is_covariant)),
        TyKind::Vararg { count, .. } => count == Some(variable),
        // An unbounded `Type{T}` also matches types with free variables, which fix nothing.
        TyKind::Data { name: TypeName::TYPE, params } if params[0] == variable => variable.upper_bound() != Ty::ANY,
        TyKind::Data { name, params } => {
            params.iter().any(|&param| determines(param, variable, is_covariant && name == TypeName::TUPLE))
        }
        _ => false,
    }
}
