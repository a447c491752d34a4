//! Intersection of types with variables.
//!
//! The variables of both sides become unknowns. Walking the two types records only what *must* hold of
//! them if some value has both types, so a constraint that is dropped widens the answer and never
//! narrows it. Where the members of a union constrain them differently, the walk is repeated for each.

use smallvec::SmallVec;

use super::unknowns::{Role, Unknowns};
use super::{are_plainly_disjoint, intersect_closed, is_indivisible};
use crate::apply::is_well_formed;
use crate::subtype::Elements;
use crate::{Ty, TyKind, TypeName};

const MAX_STEPS: u32 = 100_000;
/// Past this many walks, each union is intersected without telling its members apart.
const MAX_WALKS: usize = 64;

/// Enough for `Tuple{Type{Vector{Complex{T}}}}`.
const CHECKED_LEVELS: u32 = 3;

#[derive(Default)]
pub(super) struct Meet {
    pub unknowns: Unknowns,
    /// For each union that is walked by members: the current one, and how many there are.
    choices: SmallVec<[(usize, usize); 4]>,
    next_choice: usize,
    may_choose: bool,
    steps: u32,
}

impl Meet {
    /// For two closed types.
    pub fn run(a: Ty, b: Ty) -> Ty {
        let mut meet = Self { may_choose: true, ..Self::default() };
        let mut results = SmallVec::<[Ty; 4]>::new();
        loop {
            meet.unknowns.clear();
            meet.next_choice = 0;
            // A variable may lack the bound that a definition puts on it, and no value has a type like `Complex{Any}`.
            let common = meet.by_constructor(a, b);
            results.push(if is_well_formed(common, CHECKED_LEVELS) { common } else { Ty::BOTTOM });
            if meet.steps >= MAX_STEPS {
                return b;
            }
            while meet.choices.last().is_some_and(|&(taken, count)| taken + 1 == count) {
                meet.choices.pop();
            }
            match meet.choices.last_mut() {
                None => return Ty::union(&results),
                Some(last) if results.len() < MAX_WALKS => last.0 += 1,
                Some(_) => (meet, results) = Default::default(),
            }
        }
    }

    /// Runs one level of recursion; `None` once the steps have run out.
    pub fn descend<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.steps += 1;
        (self.steps < MAX_STEPS).then(|| stacker::maybe_grow(128 << 10, 1 << 20, || step(self)))
    }

    /// The type of a value that has both `a` and `b`.
    fn meet(&mut self, a: Ty, b: Ty) -> Ty {
        match (self.resolve(a), self.resolve(b)) {
            (a, b) if a == b => a,
            (Ty::ANY, other) | (other, Ty::ANY) => other,
            (a, b) if !a.has_free_vars() && !b.has_free_vars() => intersect_closed(a, b),
            (a, b) if are_plainly_disjoint(a, b) => Ty::BOTTOM,
            (a, b) => self.descend(|meet| meet.by_constructor(a, b)).unwrap_or(Ty::BOTTOM),
        }
    }

    /// The meet where there may be no such value, so that nothing follows for the unknowns. Also gives
    /// what would follow, unless that is nothing.
    pub fn suppose(&mut self, a: Ty, b: Ty) -> (Ty, Option<(Ty, Unknowns)>) {
        let before = self.unknowns.clone();
        let may_choose = std::mem::replace(&mut self.may_choose, false);
        let common = self.meet(a, b);
        self.may_choose = may_choose;
        if common == Ty::BOTTOM || self.unknowns == before {
            self.unknowns = before;
            return (common, None);
        }
        let after = self.unknowns.clone();
        let detached = self.detach(common, &before);
        self.unknowns = before;
        (detached, Some((common, after)))
    }

    fn by_constructor(&mut self, a: Ty, b: Ty) -> Ty {
        match (*a.kind(), *b.kind()) {
            (_, TyKind::Var(_)) if !a.is_var() || self.role(b) == Role::Diagonal => self.meet_var(b, a),
            (TyKind::Var(_), _) => self.meet_var(a, b),
            (TyKind::Union(members), _) => self.meet_union(members, |member| (member, b)),
            (_, TyKind::Union(members)) => self.meet_union(members, |member| (a, member)),
            (TyKind::UnionAll { .. }, _) | (_, TyKind::UnionAll { .. }) => {
                let scope = self.unknowns.len();
                let (a, b) = (self.open(a), self.open(b));
                let common = self.meet(a, b);
                self.close(common, scope)
            }
            (TyKind::Data { name: TypeName::TUPLE, params: a }, TyKind::Data { name: TypeName::TUPLE, params: b }) => {
                self.meet_tuples(Elements::of(a), Elements::of(b)).unwrap_or(Ty::BOTTOM)
            }
            (TyKind::Data { .. }, TyKind::Data { .. }) => self.meet_data(a, b).unwrap_or(Ty::BOTTOM),
            _ => Ty::BOTTOM,
        }
    }

    fn meet_union(&mut self, members: &[Ty], operands: impl Fn(Ty) -> (Ty, Ty)) -> Ty {
        let mut results = SmallVec::<[Ty; 8]>::new();
        // Members that constrain nothing are one alternative together.
        let mut free = SmallVec::<[Ty; 8]>::new();
        let mut constraining = SmallVec::<[(Ty, Ty); 4]>::new();
        let mut attached = SmallVec::<[Ty; 8]>::new();
        let mut last_outcome = None;
        let mut do_all_agree = true;
        for (a, b) in members.iter().map(|&member| operands(member)) {
            match self.suppose(a, b) {
                (Ty::BOTTOM, _) => {}
                (common, None) => free.push(common),
                (detached, Some((common, after))) => {
                    results.push(detached);
                    attached.push(common);
                    constraining.push((a, b));
                    do_all_agree &= last_outcome.as_ref().is_none_or(|last| *last == after);
                    last_outcome = Some(after);
                }
            }
        }
        let count = constraining.len() + usize::from(!free.is_empty());
        match last_outcome {
            Some(after) if do_all_agree && free.is_empty() => {
                self.unknowns = after;
                Ty::union(&attached)
            }
            Some(_) if self.may_choose => {
                if self.next_choice == self.choices.len() {
                    self.choices.push((0, count));
                }
                self.next_choice += 1;
                match constraining.get(self.choices[self.next_choice - 1].0) {
                    Some(&(a, b)) => self.meet(a, b),
                    None => Ty::union(&free),
                }
            }
            _ => {
                free.extend(results);
                Ty::union(&free)
            }
        }
    }

    fn meet_var(&mut self, var: Ty, other: Ty) -> Ty {
        let upper = self.upper(var);
        let is_diagonal = self.role(var) == Role::Diagonal;
        let joins_other = other.is_var() && self.role(other) == self.role(var);
        let common = self.meet(upper, if joins_other { self.upper(other) } else { other });
        if common == Ty::BOTTOM || self.resolve(var) != var {
            return common;
        }
        if is_diagonal {
            return self.narrow_diagonal(var, common, joins_other.then_some(other));
        }
        // A type that holds one value of a concrete type holds them all. An open one is not recorded: its
        // variables would stay in the result as a bound, and pile up when that is intersected again.
        if is_indivisible(common) {
            let mut holders = std::iter::once(var).chain(joins_other.then_some(other));
            return if holders.all(|holder| self.require_below(common, holder)) { common } else { Ty::BOTTOM };
        }
        match common {
            _ if joins_other && common == self.upper(other) => other,
            _ if common == upper => var,
            _ => common,
        }
    }

    fn meet_data(&mut self, a: Ty, b: Ty) -> Option<Ty> {
        let (a_name, b_name) = (a.name()?, b.name()?);
        if a_name == b_name {
            return self.unify(a, b);
        }
        let (narrow, wide) = if a_name.descends_from(b_name) { (a, b) } else { (b, a) };
        match wide.as_type_of_type() {
            Some(instance) => self.meet_kind(narrow, instance),
            None => self.unify(narrow.ancestor(wide.name()?)?, wide).map(|_| narrow),
        }
    }

    /// The meet of a kind and `Type{instance}`.
    fn meet_kind(&mut self, kind: Ty, instance: Ty) -> Option<Ty> {
        let ty = Ty::type_of_type(instance);
        match instance.kind() {
            _ if kind == Ty::TYPEOF_BOTTOM => self.unify(instance, Ty::BOTTOM).map(|_| Ty::TYPE_OF_BOTTOM),
            TyKind::Var(_) => Some(if self.upper(instance) == Ty::ANY { kind } else { ty }),
            // A union can collapse into another kind.
            _ if instance.has_free_vars() && instance.unwrap_unionall().is_union() => Some(ty),
            _ => (instance.type_of() == kind).then_some(ty),
        }
    }

    fn meet_tuples(&mut self, a: Elements<'_>, b: Elements<'_>) -> Option<Ty> {
        let length = a.fixed.len().max(b.fixed.len());
        let is_open = a.tail.is_some() && b.tail.is_some();
        if !is_open {
            self.fix_length(&a, length)?;
            self.fix_length(&b, length)?;
        }
        let mut elements = SmallVec::<[Ty; 8]>::from_elem(Ty::BOTTOM, length);
        // Invariant parameters say most about the unknowns, so elements that only use them go last.
        for is_late in [false, true] {
            for (index, element) in elements.iter_mut().enumerate() {
                let (a, b) = (a.get(index)?, b.get(index)?);
                if is_late == (uses_var_covariantly(a) || uses_var_covariantly(b)) {
                    *element = Some(self.meet(a, b)).filter(|&common| common != Ty::BOTTOM)?;
                }
            }
        }
        if is_open {
            self.meet_tails(&a, &b, &mut elements)?;
        }
        Some(Ty::tuple(&elements))
    }

    fn fix_length(&mut self, tuple: &Elements<'_>, length: usize) -> Option<()> {
        if let Some(count) = tuple.count {
            self.unify(count, Ty::int((length - tuple.fixed.len()) as i64))?;
        }
        tuple.admits_length(length).then_some(())
    }

    /// Appends what follows the `elements` that the two tuples certainly have.
    fn meet_tails(&mut self, a: &Elements<'_>, b: &Elements<'_>, elements: &mut SmallVec<[Ty; 8]>) -> Option<()> {
        let length = elements.len();
        let total = |tuple: &Elements<'_>| {
            Some(tuple.fixed.len() + usize::try_from(self.resolve(tuple.count?).as_int()?).ok()?)
        };
        if let Some(total) = total(a).or(total(b)) {
            let rest = total.checked_sub(length)?;
            self.fix_length(a, total)?;
            self.fix_length(b, total)?;
            if rest > 0 {
                let element = Some(self.meet(a.tail?, b.tail?)).filter(|&common| common != Ty::BOTTOM)?;
                elements.push(Ty::vararg(element, Some(Ty::int(rest as i64))));
            }
            return Some(());
        }
        if [a.count, b.count].into_iter().flatten().any(|count| !self.resolve(count).is_var()) {
            return None;
        }
        let is_one_count =
            a.count.is_some() && a.count.map(|it| self.resolve(it)) == b.count.map(|it| self.resolve(it));
        if is_one_count && a.fixed.len() != b.fixed.len() {
            return None;
        }
        // The tail may be empty, so it constrains only the unknowns that occur nowhere else.
        let element = match self.suppose(a.tail?, b.tail?) {
            (Ty::BOTTOM, _) => return self.fix_length(a, length).and_then(|()| self.fix_length(b, length)),
            (_, Some((common, after)))
                if length <= a.fixed.len().min(b.fixed.len()) && self.changes_only_lone_vars(&after) =>
            {
                self.unknowns = after;
                common
            }
            (detached, _) => detached,
        };
        let count_of = |tuple: &Elements<'_>| tuple.count.filter(|_| tuple.fixed.len() == length);
        let count = match (count_of(a), count_of(b)) {
            (Some(a), Some(b)) => Some(self.unify(a, b)?),
            (a, b) => a.or(b),
        };
        elements.push(Ty::vararg(element, count));
        Some(())
    }
}

fn uses_var_covariantly(ty: Ty) -> bool {
    ty.has_free_vars()
        && match *ty.unwrap_unionall().kind() {
            TyKind::Data { name: TypeName::TUPLE, params: parts } | TyKind::Union(parts) => {
                parts.iter().any(|&part| uses_var_covariantly(part))
            }
            TyKind::Data { .. } => false,
            _ => true,
        }
}
