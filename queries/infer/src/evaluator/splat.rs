//! `f(xs...)`: finds the elements of each splatted value, then infers the call.

use ir::{CallInfo, Effects, Fact, Facts, Imprecision, Iteration, Splat, Summary};
use smallvec::SmallVec;
use triomphe::Arc;
use types::{Const, Ty, TypeName};

use super::{Evaluation, Evaluator, Site, argument_type, is_definite_callee};
use crate::frame::FactList;

const MAX_UNION_COMBINATIONS: usize = 8;
/// How many steps of an iterator are followed one by one.
const MAX_UNROLLED: usize = 32;

/// What iterating one value gives. The last element may be a `Vararg`.
struct Elements {
    facts: FactList,
    effects: Effects,
    calls: Vec<(Fact, Effects, CallInfo)>,
}

impl Elements {
    fn known(facts: impl IntoIterator<Item = Fact>) -> Self {
        Self { facts: facts.into_iter().collect(), effects: Effects::TOTAL, calls: Vec::new() }
    }

    fn any_number_of(element: Ty, effects: Effects) -> Self {
        Self { effects, ..Self::known((element != Ty::BOTTOM).then(|| Ty::vararg(element, None).into())) }
    }
}

impl Evaluator<'_> {
    /// `arguments` is `[iterate, function, values...]`.
    pub(super) fn splat(&mut self, arguments: &[Fact], site: Site<'_>, limit: Option<u32>) -> Evaluation {
        let &[iterate, function, ref values @ ..] = arguments else {
            return self.give_up(Imprecision::UnknownFunction);
        };
        if !is_definite_callee(function) {
            return self.give_up(Imprecision::UnknownFunction);
        }
        let splits_unions = (2..=MAX_UNION_COMBINATIONS).contains(&lattice::union_split_cost(values));
        let mut joined = Summary::BOTTOM;
        let mut cases: SmallVec<[(FactList, Vec<Iteration>); 1]> =
            smallvec::smallvec![(FactList::from_slice(&[function]), Vec::with_capacity(values.len()))];
        for &value in values {
            let members: FactList = match value {
                Fact::Type(ty) if splits_unions && ty.is_union() => {
                    ty.members().iter().map(|&member| member.into()).collect()
                }
                _ => FactList::from_slice(&[value]),
            };
            let earlier = std::mem::take(&mut cases);
            for member in members {
                let Elements { facts, effects, calls } = self.elements_of(iterate, member, site);
                joined.effects |= effects;
                if facts.contains(&Fact::BOTTOM) {
                    joined.effects |= Effects::THROWS;
                    continue;
                }
                let length = (!lattice::ends_in_vararg(&facts)).then_some(facts.len() as u32);
                for (mut arguments, mut iterations) in earlier.iter().cloned() {
                    append(&mut arguments, &facts);
                    iterations.push(Iteration { length, calls: calls.clone() });
                    cases.push((arguments, iterations));
                }
            }
        }
        if !joined.effects.is_nothrow() {
            joined.exception = Ty::ANY;
        }
        let mut splats = Vec::with_capacity(cases.len());
        for (arguments, iterations) in cases {
            if joined.result == Fact::ANY {
                return self.give_up(Imprecision::UnknownFunction);
            }
            let call = self.call(&arguments, site.detached(), limit);
            joined.result = lattice::tmerge(joined.result, call.result);
            joined.exception = lattice::tmerge_types(joined.exception, call.exception);
            joined.effects |= call.effects;
            splats.push(Splat { arguments: Facts::new(&arguments), call: call.info, iterations: iterations.into() });
        }
        Evaluation { info: CallInfo::Splat(Arc::new(splats)), ..joined.into() }
    }

    fn elements_of(&mut self, iterate: Fact, value: Fact, site: Site<'_>) -> Elements {
        if lattice::is_vararg(value) {
            // Any number of values, each with its elements: only their join can be said.
            let mut repeated = self.elements_of(iterate, lattice::unwrap_vararg(value), site);
            let element = repeated.facts.iter().fold(Ty::BOTTOM, |joined, &fact| {
                lattice::tmerge_types(joined, lattice::widenconst(fact).unwrap_vararg())
            });
            repeated.facts = Elements::any_number_of(element, repeated.effects).facts;
            return repeated;
        }
        match (stored_elements(value), iterate) {
            (Some(elements), _) => elements,
            (None, Fact::Const(_)) => self.iterate(iterate, value, Site { is_unused: false, ..site.detached() }),
            (None, _) => Elements::any_number_of(Ty::ANY, Effects::ARBITRARY),
        }
    }

    /// Follows the iteration protocol: step by step while the iterator surely goes on, then to a fixpoint.
    fn iterate(&mut self, iterate: Fact, iterator: Fact, site: Site<'_>) -> Elements {
        let mut elements = Elements::known([]);
        let mut step = |evaluator: &mut Self, state: Option<Fact>| {
            let arguments: FactList = [iterate, iterator].into_iter().chain(state).collect();
            let call = evaluator.call(&arguments, site, None);
            elements.effects |= call.effects;
            elements.calls.push((call.result, call.effects, call.info));
            call.result
        };
        let pair = Ty::tuple(&[Ty::ANY, Ty::ANY]);
        let (mut facts, mut next, mut state) = (FactList::new(), step(self, None), Fact::BOTTOM);
        while facts.len() < MAX_UNROLLED
            && lattice::widenconst(next).as_tuple().is_some()
            && lattice::le(next, pair.into())
        {
            let next_state = lattice::getfield(next, lattice::int_fact(2));
            if lattice::le(next_state, state) {
                // Nothing new can follow, and so neither can an end.
                next = Fact::BOTTOM;
                break;
            }
            facts.push(lattice::getfield(next, lattice::int_fact(1)));
            state = next_state;
            next = step(self, Some(state));
        }
        let (mut next, mut element, mut state) = (lattice::widenconst(next), Ty::BOTTOM, Ty::BOTTOM);
        let mut may_end = false;
        loop {
            may_end |= !types::disjoint(next, Ty::NOTHING);
            let yielded = types::intersect(next, pair);
            if yielded == Ty::BOTTOM {
                break;
            }
            let Some(&[new_element, new_state]) = yielded.as_tuple() else {
                (element, may_end) = (Ty::ANY, true);
                break;
            };
            if types::subtype(new_element, element) && types::subtype(new_state, state) {
                break;
            }
            (element, state) = (lattice::tmerge_types(element, new_element), lattice::tmerge_types(state, new_state));
            next = lattice::widenconst(step(self, Some(state.into())));
        }
        facts.extend(Elements::any_number_of(element, Effects::TOTAL).facts);
        elements.facts = if may_end { facts } else { FactList::from_slice(&[Fact::BOTTOM]) };
        elements
    }
}

fn append(arguments: &mut FactList, more: &[Fact]) {
    match arguments.last_mut() {
        Some(last) if lattice::is_vararg(*last) => {
            *last = lattice::tuple_tail(lattice::unwrap_vararg(*last), more).into()
        }
        _ => arguments.extend_from_slice(more),
    }
}

/// The elements of the containers that a splat reads directly, without calling `iterate`.
fn stored_elements(value: Fact) -> Option<Elements> {
    let mut ty = lattice::widenconst(value);
    let name = ty.head();
    let is_tuple_like = matches!(name, Some(TypeName::TUPLE | TypeName::NAMED_TUPLE));
    match value {
        Fact::Struct(partial) if is_tuple_like => return Some(Elements::known(partial.fields.iter().copied())),
        Fact::Const(constant) if is_tuple_like || ty == Ty::SIMPLE_VECTOR => {
            let stored = (0..).map_while(|index| constant.value().immutable_field(index));
            return Some(Elements::known(stored.map(|element| Const::new(element).into())));
        }
        _ => {}
    }
    if name == Some(TypeName::NAMED_TUPLE) {
        ty = ty.unwrap_unionall().params()[1].upper_bound().rewrap(ty);
    }
    let members: SmallVec<[Ty; 4]> =
        ty.unwrap_unionall().members().iter().copied().filter(|&member| lattice::is_inhabited(member)).collect();
    let unknown = |effects| Some(Elements::any_number_of(Ty::ANY, effects));
    let fixed_length =
        |member: &Ty| member.as_tuple().filter(|all| !all.last().is_some_and(|last| last.is_vararg())).map(<[Ty]>::len);
    match *members {
        [] => Some(Elements::known([])),
        [Ty::ANY] => unknown(Effects::ARBITRARY),
        [Ty::SIMPLE_VECTOR] => unknown(Effects::TOTAL),
        [only] => match only.as_data()? {
            (TypeName::TUPLE, _) => {
                let facts = crate::frame::signature_facts(only.rewrap(ty));
                Some(Elements::known(
                    facts
                        .into_iter()
                        .filter(|&fact| !lattice::is_vararg(fact) || lattice::unwrap_vararg(fact) != Fact::BOTTOM),
                ))
            }
            (TypeName::ARRAY, &[element, _]) | (TypeName::GENERIC_MEMORY, &[_, element, _]) => {
                Some(Elements::any_number_of(if element.has_free_vars() { Ty::ANY } else { element }, Effects::TOTAL))
            }
            _ => None,
        },
        _ if members.iter().any(|member| fixed_length(member).is_none()) => unknown(Effects::ARBITRARY),
        [first, ..] if members.iter().any(|member| fixed_length(member) != fixed_length(&first)) => {
            unknown(Effects::TOTAL)
        }
        [first, ..] => {
            let join_at = |position| {
                let each = members.iter().map(|member| argument_type(member.rewrap(ty), position));
                Fact::Type(each.fold(Ty::BOTTOM, lattice::tmerge_types))
            };
            Some(Elements::known((0..first.params().len()).map(join_at)))
        }
    }
}
