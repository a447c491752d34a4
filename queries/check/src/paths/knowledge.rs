//! What the branches and assignments along one path have established.

use infer::Db;
use ir::{MethodTable, Specialization};
use smallvec::SmallVec;
use types::{Const, GlobalRef, Module, Ty, sym};

use super::terms::{Order, Shape, Term, Terms, Test, elements_of};

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Knowledge {
    /// Sorted, each with the statement that made it.
    tests: SmallVec<[(Test, u32); 4]>,
    /// Tested slots that were set to a constant.
    constants: SmallVec<[(Term, Const); 2]>,
}

impl Knowledge {
    /// Drops what no later branch can ask about, so that paths which differ only in that become one.
    pub(super) fn forget_finished(&mut self, terms: &Terms<'_>, at: usize) {
        self.tests.retain(|(test, _)| terms.is_tested_from(test.left, at));
        self.constants.retain(|(slot, _)| terms.is_tested_from(*slot, at));
    }

    /// Drops the answers of calls about any of these slots, whose contents may have changed.
    pub(super) fn forget_contents(&mut self, terms: &Terms<'_>, slots: u64) {
        let reads = |term| matches!(terms.shape(term), Shape::Call(_)) && terms.slots_in(term) & slots != 0;
        self.tests.retain(|(test, _)| terms.type_test(test.left).is_some() || !reads(test.left) && !reads(test.right));
    }

    pub(super) fn value_of(&self, terms: &Terms<'_>, term: Term) -> Option<Const> {
        let assigned = || self.constants.iter().find(|(slot, _)| *slot == term).map(|&(_, constant)| constant);
        terms.constant(term).or_else(assigned)
    }

    pub(super) fn assign(&mut self, terms: &Terms<'_>, slot: Term, constant: Option<Const>) {
        self.tests.retain(|(test, _)| !terms.contains(test.left, slot) && !terms.contains(test.right, slot));
        self.constants.retain(|(other, _)| *other != slot);
        if let Some(constant) = constant.filter(|_| terms.is_tested(slot)) {
            self.constants.insert(self.constants.partition_point(|&(other, _)| other < slot), (slot, constant));
        }
    }

    /// How many constants the value has been found not to be.
    pub(super) fn cases_ruled_out(&self, terms: &Terms<'_>, value: Term) -> usize {
        let rules_out =
            |test: &Test| test.left == value && test.order == !Order::EQUAL && terms.constant(test.right).is_some();
        self.tests.iter().filter(|(test, _)| rules_out(test)).count()
    }

    /// Adds what the statement `at` found; false if that contradicts what is known.
    pub(super) fn assume(&mut self, db: &dyn Db, terms: &Terms<'_>, test: Test, at: usize) -> bool {
        if let (Some(left), Some(right)) = (self.value_of(terms, test.left), self.value_of(terms, test.right)) {
            return test.order.intersects(compare(left, right));
        }
        // A call may well give another answer each time that a loop comes back to it.
        let is_call = |term| matches!(terms.shape(term), Shape::Call(_) | Shape::Other(_) | Shape::Global(_));
        self.tests.retain(|&mut (old, made_at)| made_at != at as u32 || !is_call(old.left) && !is_call(old.right));
        let entry = (test, at as u32);
        if let Err(index) = self.tests.binary_search(&entry) {
            self.tests.insert(index, entry);
        }
        if self.tests.iter().any(|&(other, _)| excludes(terms, test, other) || excludes(terms, other, test)) {
            return false;
        }
        let related = || self.tests.iter().map(|&(other, _)| other).filter(|other| other.left == test.left);
        let same_pair = related().filter(|other| other.right == test.right);
        let bounds: SmallVec<[(Const, Order); 4]> =
            related().filter_map(|other| Some((terms.constant(other.right)?, other.order))).collect();
        let mut choices = self.tests.iter().filter_map(|&(other, _)| match terms.predicate(other)? {
            (condition, true) => terms.choice(condition).filter(|&(value, _)| value == test.left),
            _ => None,
        });
        !same_pair.fold(Order::all(), |order, other| order & other.order).is_empty()
            && is_satisfiable(db, &bounds)
            && choices.all(|(_, among)| among.into_iter().any(|value| satisfies(value, &bounds)))
    }
}

/// Whether `found` says that a value has a type, and `other` says something of it that this type rules out.
fn excludes(terms: &Terms<'_>, found: Test, other: Test) -> bool {
    let about_type = |test| terms.predicate(test).and_then(|(term, holds)| Some((terms.type_test(term)?, holds)));
    match about_type(found).zip(about_type(other)) {
        Some((((value, ty), true), ((same, other), holds))) if value == same => {
            if holds {
                types::disjoint(ty, other)
            } else {
                types::subtype(ty, other)
            }
        }
        _ => false,
    }
}

/// How `left` may stand to `right`.
fn compare(left: Const, right: Const) -> Order {
    match (left.as_int(), right.as_int()) {
        _ if left == right => Order::EQUAL,
        (Some(left), Some(right)) if left < right => Order::LESS,
        (Some(_), Some(_)) => Order::GREATER,
        // `1 == 1.0`
        _ if left.ty() != right.ty() && [left, right].iter().all(|value| types::subtype(value.ty(), Ty::NUMBER)) => {
            Order::all()
        }
        _ => !Order::EQUAL,
    }
}

fn satisfies(value: Const, bounds: &[(Const, Order)]) -> bool {
    bounds.iter().all(|&(bound, order)| order.intersects(compare(value, bound)))
}

/// Whether some value stands to each constant as required.
fn is_satisfiable(db: &dyn Db, bounds: &[(Const, Order)]) -> bool {
    let [(first, _), _, ..] = *bounds else { return true };
    let satisfies = |value| satisfies(value, bounds);
    if bounds.iter().all(|(bound, _)| bound.as_int().is_some()) {
        let integers = bounds.iter().filter_map(|(bound, _)| bound.as_int());
        return integers.flat_map(|bound| [-1, 0, 1].map(|step| Const::int(bound.saturating_add(step)))).any(satisfies);
    }
    let may_be_another = || {
        bounds.iter().all(|&(_, order)| order != Order::EQUAL)
            && enum_instances(db, first.ty()).is_none_or(|instances| instances.into_iter().any(satisfies))
    };
    bounds.iter().any(|&(bound, _)| satisfies(bound)) || may_be_another()
}

/// The values of an `@enum`.
fn enum_instances(db: &dyn Db, ty: Ty) -> Option<Vec<Const>> {
    ty.supertype().name().filter(|name| name.name() == sym!("Enum"))?;
    let instances = world::image_constant(GlobalRef::new(Module::BASE, sym!("instances")))?;
    let call = Ty::tuple(&[instances.ty(), Ty::type_of_type(ty)]);
    let instance = world::dispatch(db, MethodTable::Global, call).ok()?;
    elements_of(infer::summary(db, Specialization::general(instance, MethodTable::Global)).result.as_const()?)
}
