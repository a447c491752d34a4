//! Turns returned facts, which may speak of the frame's slots, into one that callers can use.

use ir::{Conditional, ConditionalData, Fact, SlotId};

use super::Frame;

impl Frame<'_, '_> {
    pub(super) fn add_return(&mut self, returned: Fact) {
        let mut new = self.for_callers(returned);
        let mut best = self.summary.result;
        // A constant joins a conditional without loss if it is first said about the same argument.
        if let Fact::InterConditional(other) = new {
            best = self.constant_as_conditional(best, &other);
        } else if let Fact::InterConditional(other) = best {
            new = self.constant_as_conditional(new, &other);
        }
        if !lattice::le(new, best) {
            self.summary.result = lattice::tmerge(best, new);
        } else {
            self.summary.result = best;
        }
    }

    fn for_callers(&self, returned: Fact) -> Fact {
        if let Fact::Alias(alias) = returned
            && self.is_fixed_argument(alias.slot)
        {
            return Fact::InterAlias(alias);
        }
        let best = self.summary.result;
        let plain = lattice::widen_slot_wrapper(returned);
        let may_stay_conditional = best != Fact::BOOL && is_boolean(best) && is_boolean(plain);
        if !may_stay_conditional {
            return lattice::widen_return(plain);
        }
        if let Fact::Conditional(conditional) = returned
            && !conditional.tests_definedness
            && self.is_fixed_argument(conditional.slot)
            && [conditional.if_true, conditional.if_false].iter().any(|&fact| self.narrows(conditional.slot, fact))
        {
            return Fact::InterConditional(conditional);
        }
        // The branches taken on the way here may have narrowed an argument, which returning at all then reveals.
        let mut candidates = match best {
            Fact::InterConditional(conditional) => conditional.slot.0..conditional.slot.0 + 1,
            _ => 0..self.arguments.len() as u32,
        };
        let narrowed = candidates.find_map(|index| {
            let (slot, held) = (SlotId(index), lattice::widen_slot_wrapper(self.slots.get(SlotId(index)).fact));
            (self.narrows(slot, held) && self.is_fixed_argument(slot)).then_some((slot, held))
        });
        narrowed.map_or(plain, |(slot, held)| about_argument(plain, slot, held))
    }

    fn constant_as_conditional(&self, fact: Fact, other: &ConditionalData) -> Fact {
        let Fact::Const(_) = fact else { return fact };
        match lattice::const_bool(fact) {
            Some(value) if (if value { other.if_false } else { other.if_true }) != Fact::BOTTOM => {
                about_argument(fact, other.slot, lattice::widen_slot_wrapper(self.arguments[other.slot.index()]))
            }
            _ => fact,
        }
    }

    fn narrows(&self, argument: SlotId, fact: Fact) -> bool {
        let declared = self.arguments[argument.index()];
        fact != declared && lattice::lt(fact, lattice::widen_slot_wrapper(declared))
    }

    /// Whether the slot holds one of the caller's arguments throughout.
    fn is_fixed_argument(&self, slot: SlotId) -> bool {
        slot.0 + u32::from(self.def.is_vararg) < self.def.argument_count
            && self.body.stmts.values().all(|stmt| stmt.assigns != Some(slot))
    }
}

fn is_boolean(fact: Fact) -> bool {
    match fact {
        Fact::BOTTOM | Fact::BOOL | Fact::InterConditional(_) => true,
        Fact::Const(_) => lattice::const_bool(fact).is_some(),
        _ => false,
    }
}

/// The Boolean `value`, given that the argument is `held`.
fn about_argument(value: Fact, slot: SlotId, held: Fact) -> Fact {
    let unless = |impossible: bool| if lattice::const_bool(value) == Some(impossible) { Fact::BOTTOM } else { held };
    let data = ConditionalData { slot, if_true: unless(false), if_false: unless(true), tests_definedness: false };
    Fact::InterConditional(Conditional::intern(data))
}
