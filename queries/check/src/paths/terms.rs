//! Expressions rebuilt from a body's statements, so that two spellings of the same one can be recognised.

use std::hash::BuildHasherDefault;

use indexmap::IndexSet;
use ir::{Global, Inference, Op, Operand, SlotId, index_of, stmt_id};
use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;
use types::{Const, Ty};

use crate::sites::{reachable, standard_name};

/// Deeper expressions are not compared.
const MAX_DEPTH: u8 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Term(u32);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Slot(SlotId),
    Const(Const),
    Global(Global),
    StaticParam(u32),
    /// The function, then its arguments.
    Call(SmallVec<[Term; 4]>),
    /// `@isdefined` of a slot, or of anything else.
    IsDefined(Option<SlotId>),
    /// The value of a statement, equal to nothing else.
    Other(u32),
}

bitflags::bitflags! {
    /// The ways in which two values may stand to each other. Values without an order are "less or greater".
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub(super) struct Order: u8 {
        const LESS = 1;
        const EQUAL = 2;
        const GREATER = 4;
    }
}

/// What a branch found out. A plain `Bool` is compared with `true`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Test {
    pub left: Term,
    pub right: Term,
    pub order: Order,
}

pub(super) struct Terms<'a> {
    pub inference: &'a Inference,
    shapes: IndexSet<Shape, BuildHasherDefault<FxHasher>>,
    depths: Vec<u8>,
    of_stmts: Vec<Term>,
    of_operands: Vec<Term>,
    /// For each slot, the reachable statements that set it.
    assignments: Vec<SmallVec<[u32; 2]>>,
    /// The statements that are jumped to.
    targets: Vec<usize>,
    /// For the left side of each test, the last statement after which no test of it can follow.
    last_tests: FxHashMap<Term, usize>,
}

const TRUE: Term = Term(0);
const NOTHING: Term = Term(1);
const FIRST_SLOT: u32 = 2;

impl<'a> Terms<'a> {
    pub(super) fn of(inference: &'a Inference) -> Self {
        let body = &inference.body;
        let (shapes, depths, of_stmts, last_tests) = Default::default();
        let mut assignments = vec![SmallVec::new(); body.slots.len()];
        for at in reachable(inference) {
            body.stmts[stmt_id(at)].assigns.inspect(|slot| assignments[slot.index()].push(at as u32));
        }
        let targets = body.stmts.values().filter_map(|stmt| stmt.op.jump_target().map(index_of)).collect();
        let of_operands = vec![TRUE; body.operands.len()];
        let mut terms = Self { inference, shapes, depths, of_stmts, of_operands, assignments, targets, last_tests };
        let slots = (0..body.slots.len() as u32).map(|slot| Shape::Slot(SlotId(slot)));
        for shape in [Const::TRUE, Const::NOTHING].map(Shape::Const).into_iter().chain(slots) {
            terms.intern(shape, 0);
        }
        for at in 0..body.stmts.len() {
            let term = terms.rebuild(at);
            terms.of_stmts.push(term);
        }
        terms.find_tests();
        terms
    }

    fn intern(&mut self, shape: Shape, depth: u8) -> Term {
        let (index, is_new) = self.shapes.insert_full(shape);
        self.depths.extend(is_new.then_some(depth));
        Term(index as u32)
    }

    fn rebuild(&mut self, at: usize) -> Term {
        let inference = self.inference;
        let stmt = &inference.body.stmts[stmt_id(at)];
        for index in stmt.operand_range() {
            self.of_operands[index] = match (inference.body.operands[index], inference.operands[index].as_const()) {
                // Whatever it is on this machine, it is another on the next.
                (Operand::Global(global), _) if global.name.as_str() == "VERSION" => {
                    self.intern(Shape::Global(global), 0)
                }
                (Operand::Slot(slot), _) => self.of_slot(slot),
                (Operand::Ssa(id), None) if index_of(id) < at => self.of_stmts[index_of(id)],
                (_, Some(constant)) | (Operand::Const(constant), _) => self.intern(Shape::Const(constant), 0),
                (Operand::Global(global), _) => self.intern(Shape::Global(global), 0),
                (Operand::StaticParam(index), _) => self.intern(Shape::StaticParam(index), 0),
                _ => self.intern(Shape::Other(at as u32), 0),
            };
        }
        let mut operands: SmallVec<[Term; 4]> = self.of_operands[stmt.operand_range()].into();
        // The state that destructuring passes on would make each element's term deeper than the last.
        if operands.first().and_then(|&function| standard_name(self.constant(function)?)) == Some("indexed_iterate") {
            operands.truncate(3);
        }
        let depth = 1 + operands.iter().map(|term| self.depths[term.0 as usize]).max().unwrap_or(0);
        match (stmt.op, inference.body.operands_of(stmt)) {
            (Op::Value, [_]) => operands[0],
            (Op::Call, _) if depth <= MAX_DEPTH => self.intern(Shape::Call(operands), depth),
            (Op::IsDefined, &[Operand::Slot(slot)]) => self.intern(Shape::IsDefined(Some(slot)), 0),
            (Op::IsDefined, _) => self.intern(Shape::IsDefined(None), 0),
            _ => self.intern(Shape::Other(at as u32), 0),
        }
    }

    fn find_tests(&mut self) {
        let body = &self.inference.body;
        let back_edges = body.stmts.values().enumerate().filter_map(|(at, stmt)| {
            stmt.op.jump_target().map(|target| index_of(target)..=at).filter(|span| !span.is_empty())
        });
        let loops: Vec<_> = back_edges.collect();
        let statements: Vec<usize> = reachable(self.inference).collect();
        // Backwards, so that a flag is known to be tested before the condition that it is set to is met.
        for &at in statements.iter().rev() {
            let stmt = &body.stmts[stmt_id(at)];
            let condition = match (stmt.op, stmt.assigns) {
                (Op::GotoIfNot(_), _) => self.of_operand(stmt.first_operand as usize),
                (_, Some(slot)) if self.is_tested(self.of_slot(slot)) => self.of_stmt(at),
                _ => continue,
            };
            let end = loops.iter().filter(|span| span.contains(&at)).map(|span| *span.end()).max().unwrap_or(at);
            let tested = self.test(condition, true).left;
            for term in std::iter::once(tested).chain(self.subject(tested)) {
                let last = self.last_tests.entry(term).or_default();
                *last = end.max(*last);
            }
        }
    }

    pub(super) fn shape(&self, term: Term) -> &Shape {
        &self.shapes[term.0 as usize]
    }

    pub(super) fn of_slot(&self, slot: SlotId) -> Term {
        Term(FIRST_SLOT + slot.0)
    }

    pub(super) fn of_stmt(&self, at: usize) -> Term {
        self.of_stmts[at]
    }

    pub(super) fn of_operand(&self, index: usize) -> Term {
        self.of_operands[index]
    }

    pub(super) fn operands_of(&self, at: usize) -> &[Term] {
        &self.of_operands[self.inference.body.stmts[stmt_id(at)].operand_range()]
    }

    pub(super) fn constant(&self, term: Term) -> Option<Const> {
        if let Shape::Const(constant) = *self.shape(term) { Some(constant) } else { None }
    }

    pub(super) fn is_tested(&self, term: Term) -> bool {
        self.last_tests.contains_key(&term)
    }

    pub(super) fn is_tested_from(&self, term: Term, at: usize) -> bool {
        self.last_tests.get(&self.subject(term).unwrap_or(term)).is_some_and(|&last| last >= at)
    }

    /// The value that a test of `isa` or `in` is about.
    pub(super) fn subject(&self, term: Term) -> Option<Term> {
        self.type_test(term).map(|(value, _)| value).or_else(|| Some(self.choice(term)?.0))
    }

    /// The value and the constants in `value in (a, b)`.
    pub(super) fn choice(&self, term: Term) -> Option<(Term, Vec<Const>)> {
        let ("in", &[value, among]) = self.call(term)? else { return None };
        let constants = match self.call(among) {
            Some(("vect", elements)) => elements.iter().map(|&element| self.constant(element)).collect(),
            _ => elements_of(self.constant(among)?),
        };
        Some((value, constants?))
    }

    /// The value and the type in `value isa type`.
    pub(super) fn type_test(&self, term: Term) -> Option<(Term, Ty)> {
        let ("isa", &[value, ty]) = self.call(term)? else { return None };
        Some((value, self.constant(ty)?.as_type().filter(|ty| ty.is_type() && !ty.has_free_vars())?))
    }

    /// The object and keys of an expression that reads a field or an element.
    pub(super) fn holder(&self, term: Term) -> Option<(Term, &[Term])> {
        let ("getproperty" | "getfield" | "getindex", [object, keys @ ..]) = self.call(term)? else { return None };
        match self.call(*object) {
            // Destructuring reads each element from a pair of it and the state of iteration.
            Some(("indexed_iterate", [tuple, keys @ ..])) => Some((*tuple, keys.get(..1)?)),
            _ => Some((*object, keys)),
        }
    }

    /// All that a slot is set to; for any other term, itself.
    pub(super) fn definitions(&self, term: Term) -> impl Iterator<Item = Term> {
        let slot = if let Shape::Slot(slot) = *self.shape(term) { Some(slot) } else { None };
        let assigned = slot.into_iter().flat_map(|slot| &self.assignments[slot.index()]);
        assigned.map(|&at| self.of_stmt(at as usize)).chain(slot.is_none().then_some(term))
    }

    /// What a variable that is set only once is set to; otherwise the term itself.
    pub(super) fn definition(&self, term: Term) -> Term {
        let is_argument =
            matches!(self.shape(term), Shape::Slot(slot) if slot.index() < self.inference.arguments.len());
        let mut all = self.definitions(term);
        all.next().filter(|_| !is_argument && all.next().is_none()).unwrap_or(term)
    }

    /// Whether two variables are always set together, so that where one has a value, so has the other.
    pub(super) fn are_companions(&self, one: SlotId, other: SlotId) -> bool {
        let stmts = &self.inference.body.stmts;
        let is_straight = |(&a, &b): (&u32, &u32)| {
            let span = a.min(b) as usize..a.max(b) as usize;
            span.clone().all(|at| stmts[stmt_id(at)].op.jump_target().is_none())
                && !self.targets.iter().any(|target| span.contains(&target.wrapping_sub(1)))
        };
        let (own, others) = (&self.assignments[one.index()], &self.assignments[other.index()]);
        other.index() >= self.inference.arguments.len()
            && own.len() == others.len()
            && own.iter().zip(others).all(is_straight)
    }

    /// Whether the test has found that a type is not one thing. A type is unknown only in a frame that stands
    /// for many, each of which would decide it, so to follow that branch is to guess at a type.
    pub(super) fn rules_out_type(&self, test: Test) -> bool {
        let is_parameter = |term| matches!(self.shape(term), Shape::StaticParam(_));
        let is_about_type =
            is_parameter(test.left) || is_parameter(test.right) || matches!(self.call(test.left), Some(("<:", _)));
        is_about_type && !test.order.contains(Order::EQUAL)
    }

    /// The standard name of the function, or an empty one, and the arguments.
    pub(super) fn call(&self, term: Term) -> Option<(&'static str, &[Term])> {
        let Shape::Call(parts) = self.shape(term) else { return None };
        let (&function, arguments) = parts.split_first()?;
        Some((self.constant(function).and_then(standard_name).unwrap_or(""), arguments))
    }

    pub(super) fn any_part(&self, term: Term, is_wanted: &impl Fn(Term) -> bool) -> bool {
        is_wanted(term)
            || matches!(self.shape(term), Shape::Call(parts) if parts.iter().any(|&part| self.any_part(part, is_wanted)))
    }

    pub(super) fn contains(&self, term: Term, part: Term) -> bool {
        self.any_part(term, &|inner| inner == part)
    }

    /// The test that `term` is not `nothing`.
    pub(super) fn presence_of(&self, term: Term) -> Test {
        Test { left: term, right: NOTHING, order: !Order::EQUAL }
    }

    /// What is known where `condition` is `holds`.
    pub(super) fn test(&self, condition: Term, holds: bool) -> Test {
        let (left, right, order) = match self.call(condition) {
            Some(("!" | "not_int", &[inner])) => return self.test(inner, !holds),
            Some(("isnothing", &[value])) => (value, NOTHING, Order::EQUAL),
            Some(("==" | "===" | "isequal", &[a, b])) => (a, b, Order::EQUAL),
            Some(("!=" | "!==", &[a, b])) => (a, b, !Order::EQUAL),
            Some(("<", &[a, b]) | (">", &[b, a])) => (a, b, Order::LESS),
            Some(("<=", &[a, b]) | (">=", &[b, a])) => (a, b, !Order::GREATER),
            _ => (condition, TRUE, Order::EQUAL),
        };
        let order = if holds { order } else { !order };
        let rank = |term| (self.constant(term).is_some(), term);
        if rank(left) <= rank(right) {
            return Test { left, right, order };
        }
        let mirrored = [(Order::LESS, Order::GREATER), (Order::EQUAL, Order::EQUAL), (Order::GREATER, Order::LESS)];
        let order = mirrored.into_iter().filter(|&(from, _)| order.contains(from)).map(|(_, to)| to).collect();
        Test { left: right, right: left, order }
    }

    /// The condition of a test of a plain `Bool`, and its value.
    pub(super) fn predicate(&self, test: Test) -> Option<(Term, bool)> {
        (test.right == TRUE).then_some((test.left, test.order == Order::EQUAL))
    }

    /// Whether the test has found that something exists, or is about the version of Julia.
    pub(super) fn is_inquiry(&self, test: Test) -> bool {
        let is_version = |term| matches!(self.shape(term), Shape::Global(global) if global.name.as_str() == "VERSION");
        let is_found = match self.predicate(test) {
            Some((condition, _)) if self.is_box_test(condition) => return test.order != Order::EQUAL,
            Some((condition, true)) => match self.call(condition) {
                Some(("isdefined", &[holder, _])) => self.constant(holder).is_some(),
                Some((name, _)) => {
                    matches!(name, "applicable" | "hasmethod" | "hasproperty" | "hasfield" | "isdefinedglobal")
                }
                None => *self.shape(condition) == Shape::IsDefined(None),
            },
            _ => false,
        };
        let is_recognised = test.order == Order::EQUAL && self.is_name_of_type(test.left);
        is_found || is_recognised || is_version(test.left) || is_version(test.right)
    }

    pub(super) fn asks_for_field(&self, test: Test) -> bool {
        let asks =
            |term| matches!(self.call(term), Some(("hasfield" | "hasproperty" | "fieldnames" | "propertynames", _)));
        self.any_part(test.left, &asks)
    }

    /// `T.name.name` or `nameof(T)`, by which code recognises a type from a package that it does not load.
    fn is_name_of_type(&self, term: Term) -> bool {
        let owner = |term| match self.holder(term)? {
            (object, &[key]) => (self.constant(key)?.as_symbol()?.as_str() == "name").then_some(object),
            _ => None,
        };
        let is_parameter = |term| matches!(self.shape(term), Shape::StaticParam(_));
        let is_type = |term| is_parameter(term) || matches!(self.call(term), Some(("typeof", _)));
        match self.call(term) {
            Some(("nameof", &[ty])) => is_type(ty),
            _ => owner(term).and_then(owner).is_some_and(is_type),
        }
    }

    /// Lowering tests a captured variable before each read, and nothing is known about who has set it.
    fn is_box_test(&self, condition: Term) -> bool {
        let is_contents =
            |name| self.constant(name).and_then(Const::as_symbol).is_some_and(|name| name.as_str() == "contents");
        matches!(self.call(condition), Some(("isdefined", &[_, name])) if is_contents(name))
    }

    /// The slots that occur in an expression, as a set in which distant ones may share a bit.
    pub(super) fn slots_in(&self, term: Term) -> u64 {
        match self.shape(term) {
            Shape::Slot(slot) => 1 << (slot.0 % u64::BITS),
            Shape::Call(parts) => parts.iter().fold(0, |slots, &part| slots | self.slots_in(part)),
            _ => 0,
        }
    }

    /// The slots that the test has shown to be, or to count, at least one element.
    pub(super) fn slots_not_empty(&self, test: Test) -> u64 {
        let is_positive = |bound: i64| match test.order {
            order if order == !Order::EQUAL => bound == 0,
            order => !order.contains(Order::LESS) && bound >= i64::from(order.contains(Order::EQUAL)),
        };
        let bound = self.constant(test.right).and_then(Const::as_int);
        let is_filled = match self.call(test.left) {
            Some(("isempty", _)) => self.predicate(test).is_some_and(|(_, holds)| !holds),
            Some(("length" | "size", _)) | None => bound.is_some_and(is_positive),
            Some(_) => false,
        };
        if is_filled { self.slots_in(test.left) } else { 0 }
    }

    pub(super) fn proves_defined(&self, test: Test, slot: SlotId) -> bool {
        matches!(self.predicate(test), Some((condition, true)) if *self.shape(condition) == Shape::IsDefined(Some(slot)))
    }
}

pub(super) fn elements_of(tuple: Const) -> Option<Vec<Const>> {
    (0..tuple.ty().as_tuple()?.len()).map(|index| tuple.value().immutable_field(index).map(Const::new)).collect()
}
