//! Carries conditionals and aliases across a call: from the caller's slots to argument positions, and back.

use ir::{Alias, AliasData, Callee, Conditional, ConditionalData, Fact, SlotId};

use super::{Site, argument_type};
use crate::frame::FactList;

pub(super) fn negated(test: Fact) -> Fact {
    match test {
        Fact::Conditional(test) if !test.tests_definedness => {
            lattice::conditional(test.slot, test.if_false, test.if_true)
        }
        _ => lattice::const_bool(lattice::widen_slot_wrapper(test))
            .map_or(Fact::BOOL, |value| lattice::bool_fact(!value)),
    }
}

/// The arguments as the callee can use them: a conditional survives if its slot is passed along too.
pub(super) fn in_callee(arguments: &[Fact], site: Site<'_>) -> FactList {
    let mut translated = FactList::from_slice(arguments);
    for (own, fact) in translated.iter_mut().enumerate() {
        let Fact::Conditional(test) = *fact else { continue };
        let is_tested =
            |&position: &usize| position != own && site.slot(position) == Some(test.slot) && !test.tests_definedness;
        *fact = match (0..arguments.len()).find(is_tested) {
            Some(position) => {
                Fact::Conditional(Conditional::intern(ConditionalData { slot: SlotId(position as u32), ..*test }))
            }
            None => lattice::widen_conditional(*fact),
        };
    }
    translated
}

/// The call's joined result, with what its callees' results tell about the caller's slots.
pub(super) fn in_caller(joined: Fact, callees: &[Callee], arguments: &[Fact], site: Site<'_>) -> Fact {
    match joined {
        Fact::InterAlias(alias) => alias_in_caller(alias, arguments, site),
        _ if site.slots.is_none() || joined != Fact::BOOL && lattice::const_bool(joined).is_none() => joined,
        _ => forwarded_test(callees, arguments)
            .or_else(|| (0..arguments.len()).find_map(|position| test_of_argument(position, callees, arguments, site)))
            .unwrap_or(joined),
    }
}

fn alias_in_caller(alias: Alias, arguments: &[Fact], site: Site<'_>) -> Fact {
    let position = alias.slot.index();
    match site.slot(position) {
        Some(slot) if lattice::le(alias.object, lattice::widen_slot_wrapper(arguments[position])) => {
            Fact::Alias(Alias::intern(AliasData { slot, ..*alias }))
        }
        _ => alias.field,
    }
}

/// Where the callee returns its Boolean argument, or the negation, that argument's own test comes through.
fn forwarded_test(callees: &[Callee], arguments: &[Fact]) -> Option<Fact> {
    let [Callee { result: Fact::InterConditional(returned), .. }] = *callees else { return None };
    let Fact::Conditional(test) = *arguments.get(returned.slot.index())? else { return None };
    let branch = |argument: Fact| match argument {
        Fact::BOTTOM => Some(Fact::BOTTOM),
        _ => Some(if lattice::const_bool(argument)? { test.if_true } else { test.if_false }),
    };
    (!test.tests_definedness).then_some(())?;
    Some(lattice::conditional(test.slot, branch(returned.if_true)?, branch(returned.if_false)?))
}

/// Each callee accepts only part of an argument and may test it further: the outcome tells which part it was.
fn test_of_argument(position: usize, callees: &[Callee], arguments: &[Fact], site: Site<'_>) -> Option<Fact> {
    let Fact::Type(held) = lattice::widen_alias(arguments[position]) else { return None };
    let own_test = |callee: &Callee| match callee.result {
        Fact::InterConditional(test) if test.slot.index() == position => Some((test.if_true, test.if_false)),
        _ => None,
    };
    if held.is_vararg() || held.is_concrete() && callees.iter().all(|callee| own_test(callee).is_none()) {
        return None;
    }
    let (mut if_true, mut if_false) = (Fact::BOTTOM, Fact::BOTTOM);
    for callee in callees.iter().filter(|callee| callee.result != Fact::BOTTOM) {
        let (when_true, when_false) = own_test(callee).unwrap_or_else(|| {
            let accepted = lattice::tmeet(held.into(), argument_type(callee.matched.instance.signature, position));
            match lattice::const_bool(lattice::widen_slot_wrapper(callee.result)) {
                Some(true) => (accepted, Fact::BOTTOM),
                Some(false) => (Fact::BOTTOM, accepted),
                None => (accepted, accepted),
            }
        });
        (if_true, if_false) = (lattice::tmerge(if_true, when_true), lattice::tmerge(if_false, when_false));
    }
    let narrows = |fact: Fact| fact != Fact::BOTTOM && fact != held.into() && !lattice::le(held.into(), fact);
    if !narrows(if_true) && !narrows(if_false) {
        return None;
    }
    match (arguments[position], site.slot(position)) {
        (Fact::Alias(alias), None) => Some(lattice::alias_conditional(*alias, if_true, if_false)),
        (_, slot) => Some(lattice::conditional(slot?, if_true, if_false)),
    }
}
