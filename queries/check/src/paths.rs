//! Whether some path through a frame really leads to a possible fault.
//!
//! Inference joins all paths, and so forgets that a variable is set and read under the same condition, or that a
//! field was tested before it is read again. This follows the paths one by one, remembering what their branches
//! decided. It runs only where there is something to report, and when in doubt it stays silent.

mod grounds;
mod knowledge;
mod origins;
mod regions;
mod terms;

use std::cell::{Cell, OnceCell};

use infer::Db;
use ir::{Fact, Inference, Op, Operand, SlotId, index_of, stmt_id};
use rustc_hash::FxHashSet;
use types::{Const, Ty};

pub(crate) use self::grounds::Source;
use self::knowledge::Knowledge;
use self::origins::Origins;
use self::regions::flood;
pub(crate) use self::regions::{caught_statements, statements_catching};
use self::terms::{Shape, Term, Terms};
use crate::sites::{Site, is_users, operand_facts, reachable, sites, standard_name};

/// How many pairs of a branch and what is known there one question may look at.
const MAX_STATES: usize = 4000;
/// Through how many calls a member of a union is traced back, to their arguments or into their callees.
const MAX_NESTING: u8 = 6;

pub(crate) struct Paths<'a> {
    db: &'a dyn Db,
    inference: &'a Inference,
    terms: OnceCell<Terms<'a>>,
    /// How many questions are waiting for the current one.
    nesting: Cell<u8>,
}

/// What must still hold when a path arrives.
enum Doubt {
    /// Nothing but that the path exists.
    Reached,
    /// Nor has the path asked which fields there are, whatever the answer.
    Unasked,
    Undefined(SlotId),
    Holds(Origins),
}

/// What one path has learnt so far.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    knowledge: Knowledge,
    /// The doubtful values that are known to be fine, as a set of indices into the doubt's terms.
    cleared: u64,
    /// The slots that are known not to be empty or zero.
    filled: u64,
    /// The slots that a function of the user's has had the chance to reject.
    validated: u64,
}

impl<'a> Paths<'a> {
    pub(crate) fn new(db: &'a dyn Db, inference: &'a Inference) -> Self {
        Self { db, inference, terms: OnceCell::new(), nesting: Cell::new(0) }
    }

    fn terms(&self) -> &Terms<'a> {
        self.terms.get_or_init(|| Terms::of(self.inference))
    }

    /// Whether the statement can be reached without first asking what exists (`isdefined`, `applicable`, `VERSION`).
    pub(crate) fn is_unguarded(&self, at: usize) -> bool {
        self.search(at, &Doubt::Reached).unwrap_or(true)
    }

    /// Whether the statement can be reached without asking for a field, not even in vain: `hasfield` is undecided only
    /// for an abstract type, whose other branch may be for other types.
    pub(crate) fn is_unasked(&self, at: usize) -> bool {
        self.search(at, &Doubt::Unasked).unwrap_or(true)
    }

    pub(crate) fn may_be_undefined(&self, at: usize, slot: SlotId) -> bool {
        !self.may_skip_first_round(at, slot, |_| true) && self.search(at, &Doubt::Undefined(slot)) == Some(true)
    }

    /// Why the operand at `position` may have the type `member` of its union, if it may.
    pub(crate) fn may_hold(&self, at: usize, position: usize, member: Ty) -> Option<Source> {
        let nesting = Some(self.nesting.get()).filter(|&nesting| nesting < MAX_NESTING)?;
        let index = self.inference.body.stmts[stmt_id(at)].operand_range().start + position;
        let terms = self.terms();
        self.nesting.set(nesting + 1);
        let origins = Origins::of(self, terms.of_operand(index), member);
        self.nesting.set(nesting);
        let source = origins.source?;
        let replaces = |result: Fact| !lattice::may_be(result, member);
        let is_possible = !origins.slots(terms).any(|slot| self.may_skip_first_round(at, slot, replaces))
            && self.search(at, &Doubt::Holds(origins)) == Some(true);
        is_possible.then_some(source)
    }

    /// Why the statement may make this one of its lookups, if it may: the reason for the member that is to blame.
    pub(crate) fn may_take(&self, at: usize, site: &Site<'_>) -> Option<Source> {
        let sources = site.members().map(|(position, member)| Some((member, self.may_hold(at, position, member)?)));
        let sources: Vec<_> = sources.collect::<Option<_>>().filter(|_| site.is_direct)?;
        let likeliest = sources.into_iter().min_by_key(|&(member, _)| member != Ty::NOTHING);
        Some(likeliest.map_or(Source::Plain, |(_, source)| source))
    }

    /// The position and the union of an operand that lowering has narrowed itself, as it does before it converts a
    /// value to a declared type. No branch of the user's decides whether the statement is reached.
    pub(crate) fn narrowed_by_lowering(&self, at: usize) -> Option<(usize, Ty)> {
        let Inference { body, stmts, .. } = self.inference;
        let narrowed = |(position, operand): (usize, &Operand)| {
            let &Operand::Slot(slot) = operand else { return None };
            let set =
                (0..at).rfind(|&set| stmts[set].is_reachable && body.stmts[stmt_id(set)].assigns == Some(slot))?;
            let whole = lattice::widenconst(stmts[set].result);
            let is_part = whole.is_union() && lattice::widenconst(operand_facts(self.inference, at)[position]) != whole;
            (is_part && body.slots[slot.index()].name.as_str().is_empty()).then_some((position, whole))
        };
        body.operands_of(&body.stmts[stmt_id(at)]).iter().enumerate().find_map(narrowed)
    }

    /// Whether an argument is written as a collection without elements, whose element type therefore never matters.
    pub(crate) fn passes_empty_collection(&self, at: usize) -> bool {
        let (inference, terms) = (self.inference, self.terms());
        let is_empty = |term| {
            let made = match terms.call(term) {
                Some((_, [])) => reachable(inference).find(|&at| terms.of_stmt(at) == term),
                Some(("getindex", &[ty])) => return terms.constant(ty).and_then(Const::as_type).is_some(),
                _ => None,
            };
            made.is_some_and(|at| {
                let constructor = operand_facts(inference, at).first().and_then(|function| function.as_const());
                constructor.is_some_and(|ty| ty.as_type().is_some() && standard_name(ty).is_some())
            })
        };
        // A variable may have been filled since, but lowering's temporaries have not.
        let written = |term| match *terms.shape(term) {
            Shape::Slot(slot) if inference.body.slots[slot.index()].name.as_str().is_empty() => {
                terms.definitions(term).next().unwrap_or(term)
            }
            _ => term,
        };
        terms.operands_of(at).iter().any(|&operand| terms.any_part(written(operand), &is_empty))
    }

    /// Whether the statement is the call without keywords that `f(; options...)` makes if there are none, where
    /// there may be some.
    pub(crate) fn assumes_no_keywords(&self, at: usize) -> bool {
        let (stmts, terms) = (&self.inference.body.stmts, self.terms());
        let Some(branch) = (0..at).rfind(|&at| stmts[stmt_id(at)].op.jump_target().is_some()) else { return false };
        let &[condition] = terms.operands_of(branch) else { return false };
        matches!(terms.call(condition), Some(("isempty", &[merged])) if matches!(terms.call(terms.definition(merged)), Some(("merge", _))))
    }

    /// Whether the statement is in a loop that can pass it by and set the slot. The condition that it stands under
    /// then tends to mean "not the first time", however that is spelled.
    fn may_skip_first_round(&self, at: usize, slot: SlotId, is_good: impl Fn(Fact) -> bool) -> bool {
        let Inference { body, stmts, has_loop, .. } = self.inference;
        let is_inside = |jump: usize| matches!(body.stmts[stmt_id(jump)].op, Op::Goto(head) if (index_of(head)..jump).contains(&at));
        let is_renewed = |other: usize| {
            let stmt = &body.stmts[stmt_id(other)];
            stmt.op == Op::NewVar && body.operands_of(stmt) == [Operand::Slot(slot)]
        };
        let repeats = |set: usize| {
            let again = flood(self.inference, set + 1, |other| other != at && !is_renewed(other));
            again.contains(set)
        };
        *has_loop
            && (at..stmts.len()).any(is_inside)
            && reachable(self.inference).any(|set| {
                body.stmts[stmt_id(set)].assigns == Some(slot)
                    && set != at
                    && is_good(stmts[set].result)
                    && repeats(set)
            })
    }

    /// `None` where there are too many paths to tell.
    fn search(&self, goal: usize, doubt: &Doubt) -> Option<bool> {
        let (db, inference) = (self.db, self.inference);
        let search = Search { db, inference, terms: self.terms(), doubt };
        let mut pending = vec![(0, search.start())];
        let mut seen = FxHashSet::default();
        while let Some((mut at, mut state)) = pending.pop() {
            state.knowledge.forget_finished(search.terms, at);
            if !seen.insert((at, state.clone())) {
                continue;
            }
            if seen.len() > MAX_STATES {
                return None;
            }
            while inference.stmts.get(at).is_some_and(|stmt| stmt.is_reachable) {
                if at == goal && state.cleared & 1 == 0 {
                    return Some(true);
                }
                if !search.step(at, &mut state, &mut pending) {
                    break;
                }
                at += 1;
            }
        }
        Some(false)
    }
}

struct Search<'a> {
    db: &'a dyn Db,
    inference: &'a Inference,
    terms: &'a Terms<'a>,
    doubt: &'a Doubt,
}

impl Search<'_> {
    fn start(&self) -> State {
        let cleared = if let Doubt::Holds(origins) = self.doubt { origins.cleared_on_entry() } else { 0 };
        State { cleared, ..State::default() }
    }

    /// Whether the path goes straight on; other ways go to `pending`.
    fn step(&self, at: usize, state: &mut State, pending: &mut Vec<(usize, State)>) -> bool {
        let stmt = &self.inference.body.stmts[stmt_id(at)];
        let (operands, result) = (self.inference.body.operands_of(stmt), self.inference.stmts[at].result);
        match self.doubt {
            _ if result == Fact::BOTTOM => return false,
            // Had the read failed, the path would have ended there.
            Doubt::Undefined(slot) if operands.contains(&Operand::Slot(*slot)) && stmt.op != Op::IsDefined => {
                state.cleared = (stmt.op != Op::NewVar).into();
            }
            Doubt::Undefined(slot) if !matches!(stmt.op, Op::IsDefined | Op::NewVar) => {
                let is_companion = |operand: &Operand| matches!(*operand, Operand::Slot(other) if self.terms.are_companions(*slot, other));
                state.cleared |= u64::from(operands.iter().any(is_companion));
            }
            // A certain fault is excused only by tests that certainly contradict each other.
            Doubt::Reached | Doubt::Unasked if !self.inference.stmts[at].effects.is_effect_free() => {
                let given = self.terms.operands_of(at).iter().fold(0, |slots, &term| slots | self.terms.slots_in(term));
                state.knowledge.forget_contents(self.terms, given);
            }
            Doubt::Holds(origins) => {
                origins.survive(self.terms, at, &mut state.cleared);
                if self.finds_first_element(at, state) {
                    state.cleared |= origins.select(|term| term == self.terms.of_stmt(at));
                }
            }
            _ => {}
        }
        if matches!(self.doubt, Doubt::Undefined(_)) && self.validates(at) {
            state.validated |= self.terms.slots_in(self.terms.of_stmt(at));
        }
        match stmt.op {
            Op::Goto(target) => pending.push((index_of(target), state.clone())),
            Op::GotoIfNot(target) => {
                let (term, fact) =
                    (self.terms.of_operand(stmt.first_operand as usize), operand_facts(self.inference, at)[0]);
                for (holds, next) in [(false, index_of(target)), (true, at + 1)] {
                    pending.extend(self.assume(state, at, term, fact, holds).map(|state| (next, state)));
                }
            }
            Op::Enter(Some(handler)) => {
                pending.push((index_of(handler), state.clone()));
                return true;
            }
            Op::Return | Op::Unreachable => {}
            _ => return stmt.assigns.is_none_or(|slot| self.assign(at, slot, state, pending)),
        }
        false
    }

    fn assign(&self, at: usize, slot: SlotId, state: &mut State, pending: &mut Vec<(usize, State)>) -> bool {
        let (value, result) = (self.terms.of_stmt(at), self.inference.stmts[at].result);
        let variable = self.terms.of_slot(slot);
        let set = |state: &mut State, constant: Option<Const>| {
            match self.doubt {
                Doubt::Undefined(doubted) if *doubted == slot => state.cleared = 1,
                Doubt::Holds(origins) => origins.assign(self.terms, at, variable, &mut state.cleared),
                _ => {}
            }
            state.knowledge.assign(self.terms, variable, constant);
        };
        // A flag that is tested later stands for the condition that it is set to.
        if result.as_const().is_none() && lattice::widenconst(result) == Ty::BOOL && self.terms.is_tested(variable) {
            for holds in [false, true] {
                if let Some(mut state) = self.assume(state, at, value, result, holds) {
                    set(&mut state, Some(Const::bool(holds)));
                    pending.push((at + 1, state));
                }
            }
            return false;
        }
        set(state, result.as_const().or_else(|| state.knowledge.value_of(self.terms, value)));
        !self.finds_first_element(at, state)
            || state.knowledge.assume(self.db, self.terms, self.terms.presence_of(variable), at)
    }

    /// Whether the statement is a call such as `check_mode(mode)`, which has no use but to throw.
    fn validates(&self, at: usize) -> bool {
        let (body, stmt) = (&self.inference.body, &self.inference.stmts[at]);
        matches!(self.terms.call(self.terms.of_stmt(at)), Some(("", _)))
            && !stmt.effects.is_nothrow()
            && body.stmts[stmt_id(at)].assigns.is_none()
            && !body.operands.contains(&Operand::Ssa(stmt_id(at)))
            && sites(self.inference, at).iter().flat_map(|site| site.callees).any(|callee| {
                let code = world::method_body(self.db, callee.instance.method);
                is_users(callee.instance.method) && code.is_some_and(|code| code.operands.iter().any(raises))
            })
    }

    /// Whether the statement starts to iterate something whose size has been checked.
    fn finds_first_element(&self, at: usize, state: &State) -> bool {
        matches!(self.terms.call(self.terms.of_stmt(at)), Some(("iterate", &[source])) if self.terms.slots_in(source) & state.filled != 0)
    }

    /// The state where the condition `term` is `holds`; `None` if this path cannot go there.
    fn assume(&self, state: &State, at: usize, term: Term, fact: Fact, holds: bool) -> Option<State> {
        if lattice::const_bool(fact) == Some(!holds) {
            return None;
        }
        let test = self.terms.test(term, holds);
        let is_excusing = match self.doubt {
            Doubt::Undefined(_) => self.terms.rules_out_type(test),
            Doubt::Unasked => fact.as_const().is_none() && self.terms.asks_for_field(test),
            _ => false,
        };
        if is_excusing || self.terms.is_inquiry(test) {
            return None;
        }
        let mut state = state.clone();
        if !matches!(self.doubt, Doubt::Reached | Doubt::Unasked) {
            state.filled |= self.terms.slots_not_empty(test);
        }
        if !state.knowledge.assume(self.db, self.terms, test, at) {
            return None;
        }
        // The cases that follow a validation are those that it lets through.
        if self.terms.slots_in(test.left) & state.validated != 0
            && state.knowledge.cases_ruled_out(self.terms, test.left) > 1
        {
            return None;
        }
        match (self.doubt, fact) {
            (Doubt::Undefined(slot), _) if self.terms.proves_defined(test, *slot) => state.cleared = 1,
            (Doubt::Holds(origins), _) => origins.assume(self.terms, test, fact, holds, &mut state.cleared),
            _ => {}
        }
        Some(state)
    }
}

fn raises(operand: &Operand) -> bool {
    matches!(operand, Operand::Global(global) if matches!(global.name.as_str(), "throw" | "error"))
}
