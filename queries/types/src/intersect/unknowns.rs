//! What is known about the variables during an intersection, and binding them again afterwards.

use smallvec::SmallVec;

use super::meet::Meet;
use crate::subtype::{Elements, Solver, is_leaf};
use crate::{Occurrences, Ty, TyKind, TypeName, equal, subtype};

/// How many solutions of one constraint are compared for what they have in common.
const MAX_SOLUTIONS: usize = 8;

pub(super) type Unknowns = SmallVec<[Unknown; 8]>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Unknown {
    var: Ty,
    lower: Ty,
    upper: Ty,
    value: Option<Ty>,
    role: Role,
    /// Whether it occurs just once.
    is_lone: bool,
    /// Whether it is an element of a tuple in a parameter, and so cannot be `Union{}`.
    is_inhabited: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The concrete type of several values.
    Diagonal,
    /// Any type, or a value.
    Parameter,
}

impl Meet {
    /// The body of `ty`, with its variables as unknowns.
    pub fn open(&mut self, mut ty: Ty) -> Ty {
        while let Some((declared, body)) = ty.as_unionall() {
            let bounds = declared.as_var().expect("a UnionAll binds a variable");
            let uses = Occurrences::of(declared, body);
            let is_diagonal = uses.is_only_covariant() && uses.is_shared() && is_leaf(bounds.lower);
            if uses.is_only_covariant() && !is_diagonal {
                ty = body.substitute(&[declared], &[bounds.upper]);

                continue;
            }
            let is_taken = |var: Ty| self.find(var).is_some();
            let var = if is_taken(declared) {
                declared.unused_variant(bounds.lower, bounds.upper, is_taken)
            } else {
                declared
            };
            let role = if is_diagonal { Role::Diagonal } else { Role::Parameter };
            let value = (bounds.lower == bounds.upper).then_some(bounds.upper);
            let (lower, upper, is_lone) = (bounds.lower, bounds.upper, uses.total() == 1);
            let is_inhabited = is_tuple_element(declared, body);
            self.unknowns.push(Unknown { var, lower, upper, value, role, is_lone, is_inhabited });
            ty = body.substitute(&[declared], &[var]);
        }
        ty
    }

    /// Binds the unknowns from `scope` on in `ty`, except those that earlier ones depend on.
    pub fn close(&mut self, ty: Ty, scope: usize) -> Ty {
        let outer = &self.unknowns[..scope];
        let is_shared = |inner: &&Unknown| outer.iter().any(|outer| self.depends_on(outer.var, inner.var));
        let shared: SmallVec<[Ty; 4]> =
            self.unknowns[scope..].iter().filter(is_shared).map(|inner| inner.var).collect();
        let ty = self.bind(ty, scope, &shared);
        if shared.is_empty() {
            self.unknowns.truncate(scope);
        }
        ty
    }

    /// `ty` in a form that needs nothing that was learnt since `before`.
    pub fn detach(&mut self, ty: Ty, before: &Unknowns) -> Ty {
        let mut ty = self.resolve(ty);
        for (now, then) in self.unknowns.iter().zip(before) {
            if now.role == Role::Diagonal && now.upper != then.upper && Occurrences::of(now.var, ty).is_only_covariant()
            {
                ty = self.resolve(ty.substitute(&[now.var], &[now.upper]));
            }
        }
        self.bind(ty, before.len(), &[])
    }

    fn bind(&mut self, ty: Ty, scope: usize, except: &[Ty]) -> Ty {
        let mut ty = self.resolve(ty);
        loop {
            let is_pending =
                |index: &usize| ty.has_var(self.unknowns[*index].var) && !except.contains(&self.unknowns[*index].var);
            let pending: SmallVec<[usize; 8]> = (scope..self.unknowns.len()).filter(is_pending).collect();
            let Some(&last) = pending.last() else { return ty };
            let var_at = |index: usize| self.unknowns[index].var;
            let is_innermost =
                |&index: &usize| !pending.iter().any(|&other| self.depends_on(var_at(other), var_at(index)));
            let index = pending.iter().copied().rfind(is_innermost).unwrap_or(last);
            if self.depends_on(var_at(index), var_at(index)) {
                (self.unknowns[index].lower, self.unknowns[index].upper) = (Ty::BOTTOM, Ty::ANY);
            }
            ty = self.bind_one(ty, self.unknowns[index]);
        }
    }

    fn bind_one(&self, ty: Ty, Unknown { var, lower, upper, role, .. }: Unknown) -> Ty {
        let (lower, upper) = (self.resolve(lower), self.resolve(upper));
        // A diagonal variable is narrowed without regard to its lower bound.
        let lower = if role == Role::Diagonal && !subtype(lower, upper) { Ty::BOTTOM } else { lower };
        let uses = Occurrences::of(var, ty);
        let stays_diagonal = role == Role::Diagonal && uses.is_shared() && !upper.is_dispatch_element();
        if lower == upper || uses.is_only_covariant() && !stays_diagonal {
            return ty.substitute(&[var], &[upper]);
        }
        if var.as_var().is_some_and(|declared| (declared.lower, declared.upper) == (lower, upper)) {
            return Ty::unionall(var, ty);
        }
        let bound = var.unused_variant(lower, upper, |new| ty.has_var(new) || self.find(new).is_some());
        Ty::unionall(bound, ty.substitute(&[var], &[bound]))
    }

    fn find(&self, var: Ty) -> Option<usize> {
        self.unknowns.iter().position(|unknown| unknown.var == var)
    }

    fn get_mut(&mut self, var: Ty) -> Option<&mut Unknown> {
        self.unknowns.iter_mut().find(|unknown| unknown.var == var)
    }

    pub fn role(&self, var: Ty) -> Role {
        self.find(var).map_or(Role::Parameter, |index| self.unknowns[index].role)
    }

    pub fn upper(&self, var: Ty) -> Ty {
        self.find(var).map_or(Ty::ANY, |index| self.resolve(self.unknowns[index].upper))
    }

    fn lower(&self, var: Ty) -> Ty {
        self.find(var).map_or(Ty::BOTTOM, |index| self.resolve(self.unknowns[index].lower))
    }

    /// Replaces the unknowns that have values.
    pub fn resolve(&self, mut ty: Ty) -> Ty {
        let solved = |&var: &Ty| Some((var, self.unknowns[self.find(var)?].value?));
        while let Some((var, value)) = ty.free_vars().iter().find_map(solved) {
            ty = ty.substitute(&[var], &[value]);
        }
        ty
    }

    /// Whether the value or the bounds of `var` lead to `target`.
    fn depends_on(&self, var: Ty, target: Ty) -> bool {
        let mut reached = SmallVec::<[Ty; 8]>::from_slice(&[var]);
        let mut next = 0;
        while let Some(&current) = reached.get(next) {
            next += 1;
            let Some(unknown) = self.find(current).map(|index| &self.unknowns[index]) else { continue };
            let parts = unknown.value.map_or([unknown.lower, unknown.upper], |value| [value, Ty::ANY]);
            for &free in parts.iter().flat_map(|part| part.free_vars()) {
                if free == target {
                    return true;
                }
                if !reached.contains(&free) {
                    reached.push(free);
                }
            }
        }
        false
    }

    /// Whether `bound` can be a bound of `var` without a cycle.
    fn can_bound(&self, bound: Ty, var: Ty) -> bool {
        bound.free_vars().iter().all(|&free| free != var && self.find(free).is_some() && !self.depends_on(free, var))
    }

    pub fn changes_only_lone_vars(&self, after: &Unknowns) -> bool {
        self.unknowns.iter().zip(after).all(|(before, after)| before == after || before.is_lone)
    }

    /// The type of a value of the diagonal `var` that is known to be `common`, and is of `partner` too.
    pub fn narrow_diagonal(&mut self, var: Ty, common: Ty, partner: Option<Ty>) -> Ty {
        let is_singleton_type = |ty: &Ty| *ty != Ty::TYPE && ty.unwrap_unionall().as_type_of_type().is_some();
        let members = common.unwrap_unionall().members();
        // The concrete type of `Int` is `DataType`, which is not below `Type{Int}`.
        let holds_types = members.iter().any(is_singleton_type);
        let kind = |&member: &Ty| match member.as_type_of_type() {
            Some(instance) if !instance.has_free_vars() => instance.type_of(),
            _ if is_singleton_type(&member) => Ty::TYPE,
            _ => member.rewrap(common),
        };
        let upper = if holds_types { Ty::union(&members.iter().map(kind).collect::<Vec<_>>()) } else { common };
        if let Some(partner) = partner.filter(|&partner| self.resolve(partner) == partner)
            && let Some(partner) = self.get_mut(partner)
        {
            partner.value = Some(var);
        }
        let is_recorded = self.can_bound(upper, var);
        if let Some(unknown) = self.get_mut(var).filter(|_| is_recorded) {
            unknown.upper = upper;
            unknown.value = upper.is_concrete().then_some(upper);
            unknown.is_lone &= partner.is_none();
        }
        if holds_types || !is_recorded { common } else { var }
    }

    /// Requires `a == b`, and gives a form of them; `None` if they cannot be equal.
    pub fn unify(&mut self, a: Ty, b: Ty) -> Option<Ty> {
        let (a, b) = (self.resolve(a), self.resolve(b));
        if a == b || !a.has_free_vars() && !b.has_free_vars() {
            return equal(a, b).then_some(a);
        }
        self.descend(|meet| match (*a.kind(), *b.kind()) {
            (TyKind::Var(_), TyKind::Var(_)) if meet.find(a) > meet.find(b) => meet.assign(a, b),
            (_, TyKind::Var(_)) => meet.assign(b, a),
            (TyKind::Var(_), _) => meet.assign(a, b),
            (TyKind::Data { name, params }, TyKind::Data { name: other, params: others }) if name == other => {
                let (left, right) = (Elements::of(params), Elements::of(others));
                match (left.count, right.count) {
                    _ if left.tail.is_none() && right.tail.is_none() => {
                        Some(Ty::data(name, &meet.unify_all(params, others)?))
                    }
                    (Some(_), Some(_)) if params.len() == others.len() => meet.unify_counted_tuples(left, right),
                    _ => meet.equate(a, b),
                }
            }
            _ => meet.equate(a, b),
        })?
    }

    fn unify_all(&mut self, left: &[Ty], right: &[Ty]) -> Option<SmallVec<[Ty; 8]>> {
        (left.len() == right.len()).then(|| left.iter().zip(right).map(|(&a, &b)| self.unify(a, b)).collect())?
    }

    fn unify_counted_tuples(&mut self, a: Elements<'_>, b: Elements<'_>) -> Option<Ty> {
        let mut elements = self.unify_all(a.fixed, b.fixed)?;
        let count = self.unify(a.count?, b.count?)?;
        let before = self.unknowns.clone();
        match self.unify(a.tail?, b.tail?) {
            Some(element) => elements.push(Ty::vararg(element, Some(count))),
            None => {
                self.unknowns = before;
                self.unify(count, Ty::int(0))?;
            }
        }
        Some(Ty::data(TypeName::TUPLE, &elements))
    }

    fn equate(&mut self, a: Ty, b: Ty) -> Option<Ty> {
        if !self.require(a, b, true) {
            return None;
        }
        let (a, b) = (self.resolve(a), self.resolve(b));
        Some(if b.free_vars().len() < a.free_vars().len() { b } else { a })
    }

    fn assign(&mut self, var: Ty, value: Ty) -> Option<Ty> {
        if value.has_var(var) {
            // `T == Union{T, Int}` has solutions, but no type is a parameter of itself.
            let mut others = value.members().iter().filter(|member| !member.has_var(var));
            return (value.name().is_none() && others.all(|&other| self.require_below(other, var))).then_some(value);
        }
        let (lower, upper) = (self.lower(var), self.upper(var));
        let unknown = self.get_mut(var)?;
        unknown.value = Some(value);
        let Unknown { is_lone, is_inhabited, .. } = *unknown;
        if is_inhabited && value == Ty::BOTTOM {
            return None;
        }
        if let Some(other) = self.get_mut(value) {
            other.is_lone &= is_lone;
            other.is_inhabited |= is_inhabited;
        }
        let holds = self.require_below(lower, value)
            && self.require_below(value, upper)
            && (0..self.unknowns.len()).all(|index| {
                let Unknown { lower, upper, value, .. } = self.unknowns[index];
                value.is_some() || !(lower.has_var(var) || upper.has_var(var)) || self.require_below(lower, upper)
            });
        holds.then(|| self.resolve(value))
    }

    /// Requires `a <: b`; false if that cannot be.
    pub fn require_below(&mut self, a: Ty, b: Ty) -> bool {
        let (a, b) = (self.resolve(a), self.resolve(b));
        if a == b || a == Ty::BOTTOM || b == Ty::ANY || !a.has_free_vars() && !b.has_free_vars() {
            return subtype(a, b);
        }
        let holds = self.descend(|meet| match (a.is_var(), b.is_var()) {
            (true, _) => meet.add_upper(a, b),
            (_, true) => meet.add_lower(b, a),
            // Such an `a` is below one instance of `b`, whose parameters those of `a` can then mention.
            _ if a.has_free_vars()
                && a.name().is_some_and(|name| name != TypeName::TUPLE && name != TypeName::TYPE) =>
            {
                let instance = meet.open(b);
                match instance.name() {
                    Some(name) if name != TypeName::TYPE => {
                        a.ancestor(name).and_then(|a| meet.unify(a, instance)).is_some()
                    }
                    _ => meet.require(a, instance, false),
                }
            }
            _ => meet.require(a, b, false),
        });
        holds.unwrap_or(false)
    }

    fn add_upper(&mut self, var: Ty, bound: Ty) -> bool {
        let (lower, upper) = (self.lower(var), self.upper(var));
        if upper == bound || !self.can_bound(bound, var) {
            return true;
        }
        // The variable may be `Union{}`, so nothing follows from its bounds having a value in common.
        let narrowed = match bound.is_var() {
            true if self.suppose(upper, self.upper(bound)).0 == self.upper(bound) => bound,
            _ => self.suppose(upper, bound).0,
        };
        if self.can_bound(narrowed, var)
            && let Some(unknown) = self.get_mut(var)
        {
            unknown.upper = narrowed;
        }
        self.require_below(lower, bound) && self.settle(var)
    }

    fn add_lower(&mut self, var: Ty, bound: Ty) -> bool {
        let (lower, upper) = (self.lower(var), self.upper(var));
        if !bound.is_type() && !bound.is_var() {
            return self.assign(var, bound).is_some();
        }
        if lower.members().contains(&bound) || !self.can_bound(bound, var) {
            return true;
        }
        if let Some(unknown) = self.get_mut(var) {
            unknown.lower = Ty::union(&[lower, bound]);
        }
        self.require_below(bound, upper) && self.settle(var)
    }

    /// Gives a variable whose bounds have met its value.
    fn settle(&mut self, var: Ty) -> bool {
        let (lower, upper) = (self.lower(var), self.upper(var));
        let have_met = lower == upper || !lower.has_free_vars() && !upper.has_free_vars() && subtype(upper, lower);
        !have_met || self.resolve(var) != var || self.assign(var, upper).is_some()
    }

    /// Requires `a <: b` or `a == b` by search, and keeps the bounds on which all solutions agree.
    fn require(&mut self, a: Ty, b: Ty, is_equation: bool) -> bool {
        let unsolved = self.unknowns.iter().filter(|unknown| unknown.value.is_none());
        let start: SmallVec<[_; 8]> =
            unsolved.map(|it| (it.var, self.resolve(it.lower), self.resolve(it.upper))).collect();
        // Each is a variable, a bound, and whether that is a lower one.
        let mut agreed: Option<SmallVec<[(Ty, Ty, bool); 8]>> = None;
        let mut solutions = 0;
        let is_complete = Solver::solve(start.iter().copied(), (a, b), is_equation, |solver| {
            let mut found = SmallVec::<[_; 8]>::new();
            for (index, &(var, old_lower, old_upper)) in start.iter().enumerate() {
                let (lower, uppers) = solver.bounds_of(index);
                found.extend((lower != old_lower).then_some((var, lower, true)));
                found.extend(uppers.filter(|&upper| upper != old_upper).map(|upper| (var, upper, false)));
            }
            let agreed = agreed.get_or_insert_with(|| found.clone());
            agreed.retain(|bound| found.contains(bound) && !bound.1.is_vararg());
            solutions += 1;
            solutions < MAX_SOLUTIONS && !agreed.is_empty()
        });
        let Some(agreed) = agreed.filter(|_| is_complete) else { return !is_complete };
        agreed.iter().all(|&(var, bound, is_lower)| match is_lower {
            _ if bound.free_vars().iter().any(|&free| self.find(free).is_none()) => true,
            _ if agreed.contains(&(var, bound, !is_lower)) => self.unify(var, bound).is_some(),
            true => self.require_below(bound, var),
            false => self.require_below(var, bound),
        })
    }
}

/// Whether `var` is an element of a tuple that is, or is inside, a parameter of `ty` or of its elements.
fn is_tuple_element(var: Ty, ty: Ty) -> bool {
    fn search(var: Ty, ty: Ty, is_parameter: bool) -> bool {
        let Some((name, params)) = ty.unwrap_unionall().as_data().filter(|_| ty.has_var(var)) else { return false };
        let is_tuple = name == TypeName::TUPLE;
        is_tuple && is_parameter && params.contains(&var)
            || params.iter().any(|&param| param != var && search(var, param, is_parameter || !is_tuple))
    }
    search(var, ty, false)
}
