//! Where a doubtful member of a union comes from, and what on the way shows that a value is not that member.

use ir::{Fact, Op, SlotId, stmt_id};
use smallvec::SmallVec;
use types::{Const, Ty};

use super::terms::{Order, Shape, Term, Terms, Test};
use crate::sites::{Site, is_users, mentions, operand_facts, reachable, sifts_elements, sites};

/// A doubtful value, first, and every expression that is copied into it. Sets of them are bit masks.
pub(super) struct Origins {
    member: Ty,
    terms: SmallVec<[Term; 4]>,
    /// Those that give no grounds for a warning.
    unfounded: u64,
}

impl Origins {
    pub(super) fn of(terms: &Terms<'_>, value: Term, member: Ty) -> Self {
        let inference = terms.inference;
        let mut origins = Self { member, terms: smallvec::smallvec![value], unfounded: 0 };
        let mut next = 0;
        while let Some(&term) = origins.terms.get(next) {
            for at in reachable(inference).filter(|&at| lattice::may_be(inference.stmts[at].result, member)) {
                let (stmt, source) = (&inference.body.stmts[stmt_id(at)], terms.of_stmt(at));
                let is_copied = stmt.assigns.is_some_and(|slot| terms.of_slot(slot) == term);
                if is_copied && !origins.terms.contains(&source) && origins.terms.len() < u64::BITS as usize {
                    origins.terms.push(source);
                }
                if source == term && stmt.op == Op::Call && !is_founded(terms, at, member) {
                    origins.unfounded |= 1 << next;
                }
            }
            next += 1;
        }
        origins
    }

    pub(super) fn slots<'a>(&'a self, terms: &'a Terms<'_>) -> impl Iterator<Item = SlotId> {
        self.terms.iter().filter_map(|&term| if let Shape::Slot(slot) = *terms.shape(term) { Some(slot) } else { None })
    }

    pub(super) fn select(&self, is_wanted: impl Fn(Term) -> bool) -> u64 {
        self.terms.iter().enumerate().filter(|&(_, &term)| is_wanted(term)).map(|(index, _)| 1 << index).sum()
    }

    pub(super) fn cleared_on_entry(&self, terms: &Terms<'_>) -> u64 {
        let is_doubtful_argument = |slot: SlotId| {
            let argument = terms.inference.arguments.get(slot.index());
            // For an abstract member there is often a more specific method.
            !self.member.is_abstract()
                && argument.is_some_and(|&argument| lattice::widenconst(argument).members().contains(&self.member))
        };
        self.unfounded
            | self.select(|term| matches!(*terms.shape(term), Shape::Slot(slot) if !is_doubtful_argument(slot)))
    }

    /// The statement `at` sets `variable`.
    pub(super) fn assign(&self, terms: &Terms<'_>, at: usize, variable: Term, cleared: &mut u64) {
        let source = self.select(|term| term == terms.of_stmt(at));
        let is_member = lattice::widenconst(terms.inference.stmts[at].result).members().contains(&self.member);
        let is_fine = !is_member || source & !*cleared == 0;
        *cleared = *cleared & !self.select(|term| terms.contains(term, variable)) | self.unfounded;
        if is_fine {
            *cleared |= self.select(|term| term == variable);
        }
    }

    /// The statement `at` completes.
    pub(super) fn survive(&self, terms: &Terms<'_>, at: usize, cleared: &mut u64) {
        let inference = terms.inference;
        let (operands, facts) = (terms.operands_of(at), operand_facts(inference, at));
        let op = inference.body.stmts[stmt_id(at)].op;
        for (position, (&operand, &fact)) in operands.iter().zip(facts).enumerate() {
            let own = self.select(|term| term == operand);
            if own & !*cleared == 0 || fact == Fact::BOTTOM {
                continue;
            }
            let arms = sites(inference, at);
            let is_for_member = |site: &&Site<'_>| site.members().any(|arm| arm == (position, self.member));
            let mut arms = arms.iter().filter(is_for_member).peekable();
            let is_asserted = matches!(terms.call(terms.of_stmt(at)), Some(("typeassert", _)))
                && !lattice::may_be(inference.stmts[at].result, self.member);
            // Had it been the member, the path would have ended here, and that is reported here.
            let would_throw =
                matches!(op, Op::GotoIfNot(_)) || is_asserted || arms.peek().is_some() && arms.all(Site::always_throws);
            if would_throw || !lattice::may_be(fact, self.member) {
                *cleared |= own;
            }
        }
        if op == Op::Call {
            self.store(terms, at, cleared);
        }
    }

    /// Follows a call that may change what an expression reads.
    fn store(&self, terms: &Terms<'_>, at: usize, cleared: &mut u64) {
        let inference = terms.inference;
        let facts = operand_facts(inference, at);
        let (object, keys, value) = match terms.call(terms.of_stmt(at)) {
            Some(("setproperty!" | "setfield!", arguments @ [object, _, _])) => (*object, &arguments[1..2], facts[3]),
            Some(("setindex!", [object, _, keys @ ..])) => (*object, keys, facts[2]),
            Some((_, arguments)) if !inference.stmts[at].effects.is_effect_free() => {
                // One of the user's functions that is handed an object may be what fills it in.
                let calls_users = || {
                    sites(inference, at)
                        .iter()
                        .flat_map(|site| site.callees)
                        .any(|callee| is_users(callee.instance.method))
                };
                let affected =
                    self.select(|term| holder(terms, term).is_some_and(|(object, _)| arguments.contains(&object)));
                if affected != 0 && calls_users() {
                    *cleared |= affected;
                }
                return;
            }
            _ => return,
        };
        let stored = self.select(|term| holder(terms, term) == Some((object, keys)));
        let is_member = lattice::widenconst(value).members().contains(&self.member);
        *cleared = if is_member { *cleared & !stored | self.unfounded } else { *cleared | stored };
    }

    /// A branch on `fact` found it to be `holds`, which means `test`.
    pub(super) fn assume(&self, terms: &Terms<'_>, test: Test, fact: Fact, holds: bool, cleared: &mut u64) {
        let refined = match fact {
            Fact::Conditional(condition) => {
                let side = if holds { condition.if_true } else { condition.if_false };
                (!lattice::may_be(side, self.member)).then(|| terms.of_slot(condition.slot))
            }
            _ => None,
        };
        *cleared |= self.select(|term| Some(term) == refined || self.vouches(terms, test, term));
    }

    /// Whether the test is likely there to rule out that `value` is the member.
    fn vouches(&self, terms: &Terms<'_>, test: Test, value: Term) -> bool {
        let is_same = |term| term == value || definition(terms, term) == definition(terms, value);
        if is_same(test.left) && terms.predicate(test).is_none() {
            let is_member = terms.constant(test.right).is_some_and(|constant| constant.ty() == self.member);
            return if is_member { !test.order.contains(Order::EQUAL) } else { test.order == Order::EQUAL };
        }
        let source = definition(terms, value);
        let object = holder(terms, source).map(|(object, _)| object);
        // A flag or a tag beside the value may tell which member it is.
        let is_sibling = holder(terms, definition(terms, test.left)).is_some_and(|(other, keys)| {
            Some(other) == object && keys.iter().all(|&key| terms.constant(key).is_some())
        });
        let is_tag = |constant: Const| {
            constant.as_int().is_none()
                || matches!(test.order, order if order == Order::EQUAL || order == !Order::EQUAL)
        };
        if is_sibling && (terms.constant(test.right).is_some_and(is_tag) || is_count(terms, test.left)) {
            return true;
        }
        let Some(((name, arguments), holds)) =
            terms.predicate(test).and_then(|(condition, holds)| Some((terms.call(condition)?, holds)))
        else {
            return false;
        };
        match (name, arguments) {
            ("isa", &[tested, ty]) if is_same(tested) => {
                let ty = terms.constant(ty).and_then(Const::as_type).filter(|ty| ty.is_type());
                ty.is_none_or(|ty| types::subtype(self.member, ty) != holds)
            }
            ("ismissing", &[tested]) => is_same(tested) && !holds,
            _ if arguments.iter().any(|&argument| is_same(argument)) => true,
            // `isempty(list)` before `list.head`
            (_, &[tested]) => {
                Some(tested) == object && matches!(terms.call(source), Some(("getproperty" | "getfield", _)))
            }
            // `haskey(table, key)` before `get(table, key, nothing)`
            _ => {
                let mut variables = arguments.iter().filter(|&&argument| terms.constant(argument).is_none()).peekable();
                holds && variables.peek().is_some() && variables.all(|&argument| terms.contains(source, argument))
            }
        }
    }
}

/// Whether the expression reads a field that, by its name, counts what its object holds.
fn is_count(terms: &Terms<'_>, term: Term) -> bool {
    let name = holder(terms, term).and_then(|(_, keys)| terms.constant(*keys.first()?)?.as_symbol());
    name.is_some_and(|name| {
        name.as_str() == "n" || ["count", "len", "size"].iter().any(|word| name.as_str().contains(word))
    })
}

/// The object and keys of an expression that reads a field or an element.
fn holder<'a>(terms: &'a Terms<'_>, term: Term) -> Option<(Term, &'a [Term])> {
    let ("getproperty" | "getfield" | "getindex", [object, keys @ ..]) = terms.call(term)? else { return None };
    match terms.call(*object) {
        // Destructuring reads each element from a pair of it and the state of iteration.
        Some(("indexed_iterate", [tuple, keys @ ..])) => Some((*tuple, keys.get(..1)?)),
        _ => Some((*object, keys)),
    }
}

/// What a slot that is set only once is set to; otherwise the term itself.
fn definition(terms: &Terms<'_>, term: Term) -> Term {
    let Shape::Slot(slot) = *terms.shape(term) else { return term };
    let inference = terms.inference;
    let mut assignments = reachable(inference).filter(|&at| inference.body.stmts[stmt_id(at)].assigns == Some(slot));
    match (assignments.next(), assignments.next()) {
        (Some(only), None) if slot.index() >= inference.arguments.len() => terms.of_stmt(only),
        _ => term,
    }
}

/// Whether the call at `at` has `member` in its result for a better reason than that its type says too little.
fn is_founded(terms: &Terms<'_>, at: usize, member: Ty) -> bool {
    let inference = terms.inference;
    let call = terms.of_stmt(at);
    let types = || operand_facts(inference, at)[1..].iter().map(|&argument| lattice::widenconst(argument));
    let is_absence = member == Ty::NOTHING || is_named(member, "Missing");
    let holds_absence =
        || member.params().iter().any(|&param| mentions(param, &|ty| ty == Ty::NOTHING || is_named(ty, "Missing")));
    if holds_absence() && sifts_elements(inference) {
        return false;
    }
    let mut members = lattice::widenconst(inference.stmts[at].result).members().iter();
    match terms.call(call) {
        // Which groups of a regular expression always take part in a match is beyond its type.
        Some(("getindex" | "getfield" | "first" | "last", _))
            if members.all(|&ty| ty == Ty::NOTHING || is_named(ty, "SubString")) =>
        {
            return false;
        }
        // Code that passes a position to `iterate` has usually compared it with the end.
        Some(("iterate", [_, _])) => return false,
        Some(("getfield" | "getindex" | "first" | "last", _)) if sifts_elements(inference) => return false,
        // In a table of mixed values, a constant key decides the type.
        Some(("getindex" | "get", &[_, key, ..])) if !is_absence && terms.constant(key).is_some() => return false,
        // What a closure reads may have been tested before the closure was made.
        _ if holder(terms, call).is_some() && is_closure(terms) && terms.slots_in(call) <= 1 => return false,
        // A library's private function has conditions of its own, which whoever calls it has read.
        Some((name, _)) if name.starts_with('_') => return false,
        Some(("getproperty", &[_, name])) if terms.constant(name).is_some() => return true,
        _ => {}
    }
    if is_named(member, "Missing") {
        // Comparisons of unknown values all admit `missing`, so something in sight must really hold one.
        let holds_missing = |&fact: &Fact| {
            let ty = lattice::widenconst(fact);
            mentions(ty, &|inner| inner == member) && ty != Ty::union(&[member, Ty::BOOL])
        };
        return inference.operands.iter().any(holds_missing)
            || inference.arguments.iter().any(|&argument| lattice::widenconst(argument).members().contains(&member))
            || sites(inference, at)
                .iter()
                .flat_map(|site| site.callees)
                .any(|callee| is_users(callee.instance.method))
                && inference.specialization.instance.signature.is_dispatch_tuple();
    }
    let is_exact = |ty: Ty| ty.is_dispatch_element() && !mentions(ty, &|inner| inner == Ty::ANY);
    let is_unanimous = |site: &Site<'_>| {
        let mut results = site.callees.iter().map(|callee| callee.result).filter(|&result| result != Fact::BOTTOM);
        site.callees.len() < 2 || results.all(|result| lattice::may_be(result, member))
    };
    member.is_dispatch_element() && types().all(|ty| ty.members().iter().all(|&member| is_exact(member)))
        || member == Ty::NOTHING && sites(inference, at).iter().all(is_unanimous)
}

fn is_named(ty: Ty, name: &str) -> bool {
    ty.unwrap_unionall().name().is_some_and(|own| own.name().as_str() == name)
}

/// Lowering gives the type of an inner function a name with a number after it.
fn is_closure(terms: &Terms<'_>) -> bool {
    let function =
        terms.inference.arguments.first().and_then(|&function| lattice::widenconst(function).unwrap_unionall().name());
    function.is_some_and(|name| name.name().as_str().matches('#').count() > 1)
}
