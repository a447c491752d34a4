//! Where a doubtful member of a union comes from, and what on the way shows that a value is not that member.

use ir::{Fact, Op, SlotId, stmt_id};
use smallvec::SmallVec;
use types::{Const, Ty};

use super::Paths;
use super::grounds::Source;
use super::terms::{Order, Shape, Term, Terms, Test};
use crate::sites::{Site, is_users, operand_facts, reachable, sites};

/// A doubtful value, first, and every expression that is copied into it. Sets of them are bit masks.
pub(super) struct Origins {
    member: Ty,
    terms: SmallVec<[Term; 4]>,
    /// Those that give no grounds for a warning.
    unfounded: u64,
    /// The slots that do not hold the member on entry.
    unset: u64,
    /// The best reason that any of them gives.
    pub source: Option<Source>,
}

impl Origins {
    pub(super) fn of(paths: &Paths<'_>, value: Term, member: Ty) -> Self {
        let (inference, terms) = (paths.inference, paths.terms());
        let mut origins = Self { member, terms: smallvec::smallvec![value], unfounded: 0, unset: 0, source: None };
        let mut next = 0;
        while let Some(&term) = origins.terms.get(next) {
            let givers = || reachable(inference).filter(|&at| lattice::may_be(inference.stmts[at].result, member));
            let source = match *terms.shape(term) {
                Shape::Slot(slot) => {
                    for at in givers().filter(|&at| inference.body.stmts[stmt_id(at)].assigns == Some(slot)) {
                        let copied = terms.of_stmt(at);
                        let is_member = lattice::widenconst(inference.stmts[at].result).members().contains(&member);
                        if is_member && !origins.terms.contains(&copied) && origins.terms.len() < u64::BITS as usize {
                            origins.terms.push(copied);
                        }
                    }
                    paths.accepts(slot, member).then_some(Source::Argument)
                }
                _ => {
                    let mut makers = givers().filter(|&at| terms.of_stmt(at) == term);
                    makers.try_fold(Source::Plain, |_, at| paths.grounds(at, member))
                }
            };
            match (source, terms.shape(term)) {
                (None, Shape::Slot(_)) => origins.unset |= 1 << next,
                (None, _) => origins.unfounded |= 1 << next,
                _ => origins.source = origins.source.into_iter().chain(source).min_by_key(|source| source.rank()),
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

    pub(super) fn cleared_on_entry(&self) -> u64 {
        self.unfounded | self.unset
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
                    self.select(|term| terms.holder(term).is_some_and(|(object, _)| arguments.contains(&object)));
                if affected != 0 && calls_users() {
                    *cleared |= affected;
                }
                return;
            }
            _ => return,
        };
        let stored = self.select(|term| terms.holder(term) == Some((object, keys)));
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
        let is_same = |term| term == value || terms.definition(term) == terms.definition(value);
        if is_same(test.left) && terms.predicate(test).is_none() {
            let is_member = terms.constant(test.right).is_some_and(|constant| constant.ty() == self.member);
            return if is_member { !test.order.contains(Order::EQUAL) } else { test.order == Order::EQUAL };
        }
        // Code that tests what a function made of the value has left the question to that function.
        if terms.constant(test.right) == Some(Const::NOTHING)
            && !test.order.contains(Order::EQUAL)
            && matches!(terms.call(terms.definition(test.left)), Some(("", arguments)) if arguments.contains(&value))
        {
            return true;
        }
        let source = terms.definition(value);
        let object = terms.holder(source).map(|(object, _)| object);
        // A flag or a tag beside the value may tell which member it is.
        let holders = |term| terms.definitions(term).filter_map(|defined| terms.holder(defined));
        let is_sibling = holders(test.left).any(|(other, keys)| {
            holders(value).any(|(own, _)| own == other) && keys.iter().all(|&key| terms.constant(key).is_some())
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
            // `isempty(list)` before `list.head` or `peek(list)`
            (_, &[tested]) => match terms.call(source) {
                Some(("getproperty" | "getfield", _)) => Some(tested) == object,
                call => call.is_some_and(|(_, arguments)| arguments == [tested]),
            },
            // `is_open(door, now)` before `door.handle`
            ("", _) if holds && object.is_some_and(|object| arguments.contains(&object)) => true,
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
    let name = terms.holder(term).and_then(|(_, keys)| terms.constant(*keys.first()?)?.as_symbol());
    name.is_some_and(|name| {
        name.as_str() == "n" || ["count", "len", "size"].iter().any(|word| name.as_str().contains(word))
    })
}
