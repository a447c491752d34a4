//! `===`, `isa`, `<:` and `typeassert`.

use ir::Fact;
use types::{Const, Ty, disjoint, subtype};

use super::{Verdict, is_a};
use crate::facts::{answer, bool_fact, conditional, may_be, type_parameter, widen_conditional, widenconst};
use crate::instances::instance_of;
use crate::meet::tmeet;
use crate::shape::is_surely_within;

pub(super) fn egal(a: Fact, b: Fact) -> Fact {
    match (a, b) {
        (Fact::Const(a), Fact::Const(b)) => bool_fact(a == b),
        (Fact::Conditional(test), other) | (other, Fact::Conditional(test))
            if let Fact::Const(value) = widen_conditional(other) =>
        {
            match value {
                Const::TRUE => Fact::Conditional(test),
                Const::FALSE => conditional(test.slot, test.if_false, test.if_true),
                _ => bool_fact(false),
            }
        }
        _ => answer((!may_be(a, widenconst(b))).then_some(false)),
    }
}

pub(super) fn isa(value: Fact, ty: Fact) -> Verdict {
    let test = instance_of(ty, true);
    let own = widenconst(value);
    let known = match value {
        _ if test.ty == Ty::BOTTOM && !may_be(ty, Ty::TYPE) => return Verdict::THROWS,
        _ if test.ty == Ty::BOTTOM => Some(false),
        _ if test.ty.has_free_vars() => None,
        Fact::Const(_) if is_a(value, test.ty) => test.is_exact.then_some(true),
        Fact::Const(_) => Some(false),
        _ if subtype(own, test.ty) => (test.is_exact && is_surely_within(own, test.ty)).then_some(true),
        _ => (own.is_dispatch_element() || !own.is_kind() && disjoint(own, test.ty)).then_some(false),
    };
    Verdict::new(answer(known), test.is_type || is_a(ty, Ty::TYPE))
}

pub(super) fn issubtype(a: Fact, b: Fact) -> Verdict {
    let is_nothrow = is_a(a, Ty::TYPE) && is_a(b, Ty::TYPE);
    if let (Fact::Const(a), Fact::Const(b)) = (a, b) {
        return match (a.as_type(), b.as_type()) {
            (Some(a), Some(b)) if is_nothrow => Verdict::sure(bool_fact(subtype(a, b))),
            (Some(_), Some(_)) => Verdict::unsure(Ty::BOOL),
            _ => Verdict::THROWS,
        };
    }
    let (a, b) = (instance_of(a, false), instance_of(b, false));
    let known = if a.ty.has_free_vars() || b.ty.has_free_vars() {
        None
    } else if subtype(a.ty, b.ty) {
        (b.is_exact || a.ty == Ty::BOTTOM).then_some(true)
    } else {
        // Julia answers `false` for disjoint bounds, leaving aside that the first type may be `Union{}`.
        (a.is_exact || b.ty != Ty::BOTTOM && disjoint(a.ty, b.ty)).then_some(false)
    };
    Verdict::new(answer(known), is_nothrow)
}

pub(super) fn typeassert(value: Fact, ty: Fact) -> Verdict {
    let exact = ty.as_const().and_then(Const::as_type).or_else(|| type_parameter(ty));
    let holds = exact.is_some_and(|exact| exact.is_type() && !exact.has_free_vars() && is_a(value, exact));
    let result = match instance_of(ty, true).ty {
        Ty::ANY => value,
        bound => tmeet(value, bound),
    };
    Verdict::new(result, holds)
}
