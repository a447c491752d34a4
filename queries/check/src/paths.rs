//! Whether some path through a frame really leads to a possible fault.
//!
//! Inference joins all paths, and so forgets that a variable is set and read under the same condition, or that a
//! field was tested before it is read again. This follows the paths one by one, remembering what their branches
//! decided. It runs only where there is something to report, and when in doubt it stays silent.

mod knowledge;
mod origins;
mod regions;
mod terms;

use infer::Db;
use ir::{Fact, Inference, Op, Operand, SlotId, index_of, stmt_id};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use types::{Const, Ty};

use self::knowledge::Knowledge;
use self::origins::Origins;
pub(crate) use self::regions::caught_statements;
use self::regions::flood;
use self::terms::{Term, Terms};
use crate::sites::{Site, operand_facts, reachable};

/// How many pairs of a branch and what is known there one question may look at.
const MAX_STATES: usize = 4000;

pub(crate) struct Paths<'a> {
    db: &'a dyn Db,
    inference: &'a Inference,
    terms: Option<Terms<'a>>,
}

/// What must still hold when a path arrives.
enum Doubt {
    /// Nothing but that the path exists.
    Reached,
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
}

impl<'a> Paths<'a> {
    pub(crate) fn new(db: &'a dyn Db, inference: &'a Inference) -> Self {
        Self { db, inference, terms: None }
    }

    fn terms(&mut self) -> &Terms<'a> {
        self.terms.get_or_insert_with(|| Terms::of(self.inference))
    }

    /// Whether the statement can be reached without first asking what exists (`isdefined`, `applicable`, `VERSION`).
    pub(crate) fn is_unguarded(&mut self, at: usize) -> bool {
        self.search(at, &Doubt::Reached).unwrap_or(true)
    }

    pub(crate) fn may_be_undefined(&mut self, at: usize, slot: SlotId) -> bool {
        !self.may_skip_first_round(at, slot, |_| true) && self.search(at, &Doubt::Undefined(slot)) == Some(true)
    }

    /// Whether the operand at `position` may have the type `member` of its union.
    pub(crate) fn may_hold(&mut self, at: usize, position: usize, member: Ty) -> bool {
        let index = self.inference.body.stmts[stmt_id(at)].operand_range().start + position;
        let terms = self.terms();
        let origins = Origins::of(terms, terms.of_operand(index), member);
        let slots: SmallVec<[SlotId; 2]> = origins.slots(terms).collect();
        let replaces = |result: Fact| !lattice::may_be(result, member);
        !slots.into_iter().any(|slot| self.may_skip_first_round(at, slot, replaces))
            && self.search(at, &Doubt::Holds(origins)) == Some(true)
    }

    /// Whether the statement may make this one of its lookups.
    pub(crate) fn may_take(&mut self, at: usize, site: &Site<'_>) -> bool {
        site.is_direct && site.members().all(|(position, member)| self.may_hold(at, position, member))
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
    fn search(&mut self, goal: usize, doubt: &Doubt) -> Option<bool> {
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
        let cleared = if let Doubt::Holds(origins) = self.doubt { origins.cleared_on_entry(self.terms) } else { 0 };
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
            Doubt::Holds(origins) => {
                origins.survive(self.terms, at, &mut state.cleared);
                if self.finds_first_element(at, state) {
                    state.cleared |= origins.select(|term| term == self.terms.of_stmt(at));
                }
            }
            _ => {}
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
        if self.terms.is_inquiry(test) {
            return None;
        }
        let mut state = state.clone();
        if !matches!(self.doubt, Doubt::Reached) {
            state.filled |= self.terms.slots_not_empty(test);
        }
        if !state.knowledge.assume(self.db, self.terms, test, at) {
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
