//! Variables: those of the left side range over all types within their bounds, those of the right side
//! are unknowns whose bounds tighten.

use smallvec::SmallVec;

use super::rules::Position;
use super::search::{Path, Solver};
use super::{is_leaf, subtype};
use crate::{Occurrences, Ty, TyKind};

#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub var: Ty,
    pub lower: Ty,
    pub upper: Ty,
    pub is_unknown: bool,
    /// How many invariant parameters enclose its `UnionAll`.
    pub depth: u16,
    /// Counted up to 2.
    covariant_uses: u8,
    has_invariant_use: bool,
    /// Whether it is the lower bound of a diagonal variable.
    must_be_concrete: bool,
}

impl Binding {
    pub fn new(var: Ty, lower: Ty, upper: Ty, is_unknown: bool, depth: u16) -> Self {
        Self {
            var,
            lower,
            upper,
            is_unknown,
            depth,
            covariant_uses: 0,
            has_invariant_use: false,
            must_be_concrete: false,
        }
    }

    pub fn has_constraints_of(&self, other: &Self) -> bool {
        (self.lower, self.upper, self.must_be_concrete) == (other.lower, other.upper, other.must_be_concrete)
            && (!self.is_unknown || self.covariant_uses == other.covariant_uses)
    }

    fn mentions(&self, var: Ty) -> bool {
        self.lower.has_var(var) || self.upper.has_var(var)
    }
}

impl Solver {
    #[inline]
    pub(super) fn find(&self, var: Ty) -> Option<usize> {
        self.bindings.iter().rposition(|binding| binding.var == var)
    }

    #[inline]
    pub(super) fn is_unknown(&self, ty: Ty) -> bool {
        self.find(ty).is_some_and(|index| self.bindings[index].is_unknown)
    }

    /// Compares the body of a `UnionAll` with the `other` side.
    pub(super) fn under_binder(
        &mut self,
        declared: Ty,
        body: Ty,
        other: Ty,
        is_right: bool,
        position: Position,
        path: Path,
    ) -> bool {
        let bounds = declared.as_var().expect("a UnionAll binds a variable");
        let is_taken = |var: Ty| {
            other.has_var(var) || self.bindings.iter().any(|binding| binding.var == var || binding.mentions(var))
        };
        let var = if is_taken(declared) {
            declared.unused_variant(bounds.lower, bounds.upper, |var| is_taken(var) || body.has_var(var))
        } else {
            declared
        };
        let body = if var == declared { body } else { body.substitute(&[declared], &[var]) };
        self.bindings.push(Binding::new(var, bounds.lower, bounds.upper, is_right, self.invariant_depth));

        let collector = self.static_params.as_mut().filter(|_| is_right && position == Position::Signature);
        let param_index = collector.map(|collector| {
            collector.next_index += 1;
            collector.next_index - 1
        });
        let holds = if is_right {
            let position = if param_index.is_some() && !body.is_unionall() { Position::Outer } else { position };
            self.sub(other, body, position, path)
        } else {
            self.sub(body, other, position, path)
        };

        let mut binding = self.bindings.pop().expect("it was pushed above");
        let index = self.bindings.len() as u32;
        self.more_uppers.iter_mut().filter(|upper| upper.0 == index).for_each(|upper| upper.0 = u32::MAX);
        if is_right && !binding.has_invariant_use {
            binding.lower = widen_to_kind(binding.lower, binding.upper);
        }
        if let (Some(index), Some(collector)) = (param_index, &mut self.static_params) {
            collector.next_index = index;
            if holds {
                collector.current[index] = static_param(&binding, collector.vars[index]);
                resolve_in_later_params(&mut collector.current[index..], var);
            }
        }
        holds && self.obeys_diagonal_rule(&binding, body) && !self.escapes(&binding)
    }

    /// A variable that is used for several values, and in no invariant position, is a concrete type.
    fn obeys_diagonal_rule(&mut self, binding: &Binding, body: Ty) -> bool {
        let is_diagonal = binding.covariant_uses > 1 && Occurrences::of(binding.var, body).invariant == 0;
        let can_be_concrete = binding.var.as_var().is_some_and(|declared| is_leaf(declared.lower));
        if !(binding.must_be_concrete || is_diagonal && can_be_concrete) {
            return true;
        }
        if binding.must_be_concrete && !is_diagonal && !is_leaf(binding.upper) {
            return false;
        }
        if let Some(index) = self.find(binding.lower) {
            self.bindings[index].must_be_concrete = true;
        }
        binding.lower.is_var() || is_leaf(binding.lower)
    }

    /// Whether an unknown outside an invariant parameter has come to depend on a variable inside it.
    fn escapes(&self, inner: &Binding) -> bool {
        let mentions = |bound: Ty| bound != inner.var && bound.has_var(inner.var);
        let depends = |outer: &Binding| {
            mentions(outer.upper) || mentions(outer.lower) && Occurrences::of(inner.var, outer.lower).invariant > 0
        };
        inner.lower != inner.upper
            && !(self.is_lenient && inner.is_unknown)
            && self.bindings.iter().any(|outer| outer.depth != inner.depth && depends(outer))
    }

    /// Checks each member of a union of the left side. One value has one of them, so uses do not add up.
    pub(super) fn each_member(&mut self, members: &[Ty], mut holds: impl FnMut(&mut Self, usize) -> bool) -> bool {
        let mut uses: SmallVec<[(u8, u8); 8]> = self.bindings.iter().map(|it| (it.covariant_uses, 0)).collect();
        let all_hold = (0..members.len()).all(|index| {
            let holds = holds(self, index);
            for (binding, (before, most)) in self.bindings.iter_mut().zip(&mut uses) {
                *most = std::mem::replace(&mut binding.covariant_uses, *before).max(*most);
            }
            holds
        });
        self.bindings.iter_mut().zip(uses).for_each(|(binding, (_, most))| binding.covariant_uses = most);
        all_hold
    }

    #[inline]
    fn note_use(&mut self, var: Ty, position: Position) -> Option<usize> {
        let index = self.find(var)?;
        let binding = &mut self.bindings[index];
        match position {
            Position::Invariant if self.invariant_depth > binding.depth => binding.has_invariant_use = true,
            Position::Invariant | Position::Covariant => binding.covariant_uses = 2.min(binding.covariant_uses + 1),
            Position::Outer | Position::Signature => {}
        }
        Some(index)
    }

    pub(super) fn var_below_var(&mut self, a: Ty, b: Ty, position: Position, path: Path) -> bool {
        if a == b {
            return true;
        }
        match (self.is_unknown(a), self.is_unknown(b)) {
            (true, true) => {
                let (Some(a), Some(b)) = (self.note_use(a, position), self.note_use(b, position)) else { return false };
                self.within(self.bindings[a].lower, self.bindings[b].upper)
            }
            (true, false) => {
                self.note_use(b, position);
                self.var_below(a, b, position, path)
            }
            (false, true) => {
                self.note_use(a, position);
                self.below_var(a, b, position, path)
            }
            (false, false) => {
                let (Some(left), Some(right)) = (a.as_var(), b.as_var()) else { return false };
                self.choose(2, |solver, alternative| match alternative {
                    0 => solver.sub(left.upper, b, position, path),
                    _ => solver.sub(a, right.lower, position, path),
                })
            }
        }
    }

    /// `var <: b`.
    pub(super) fn var_below(&mut self, var: Ty, b: Ty, position: Position, path: Path) -> bool {
        let Some(index) = self.note_use(var, position).filter(|&index| self.bindings[index].is_unknown) else {
            let upper = var.as_var().map_or(Ty::ANY, |var| var.upper);
            return b == Ty::ANY && !upper.has_free_vars() || self.sub_part(upper, b, position, path);
        };
        let Binding { lower, upper, .. } = self.bindings[index];
        if upper == b || b == Ty::ANY {
            return true;
        }
        if !self.within(lower, b) {
            return false;
        }
        self.add_upper(index, b);
        !self.bindings[index].lower.members().contains(&b) || self.may_equal(index, b)
    }

    /// `a <: var`.
    pub(super) fn below_var(&mut self, a: Ty, var: Ty, position: Position, path: Path) -> bool {
        let Some(index) = self.note_use(var, position).filter(|&index| self.bindings[index].is_unknown) else {
            let lower = var.as_var().map_or(Ty::BOTTOM, |var| var.lower);
            return self.sub_part(a, lower, position, path);
        };
        if self.bindings[index].lower == a {
            return true;
        }
        if !self.is_below_uppers(a, index) {
            return false;
        }
        let Some(lower) = join(self.bindings[index].lower, a) else { return false };
        // A bound that holds its own variable says nothing, and would be followed for ever.
        if !a.members().contains(&var) {
            self.bindings[index].lower = lower;
        }
        position != Position::Invariant || self.may_equal(index, a)
    }

    /// `var == value` for an unknown and anything but a variable.
    pub(super) fn assign(&mut self, var: Ty, value: Ty) -> bool {
        let Some(index) = self.note_use(var, Position::Invariant) else { return false };
        let Binding { lower, upper, .. } = self.bindings[index];
        if (lower, upper) == (value, value) {
            return true;
        }
        let is_excluded =
            !value.is_type() && lower != value && lower != Ty::BOTTOM || value == Ty::ANY && lower.as_value().is_some();
        if is_excluded || !self.is_below_uppers(value, index) || !self.within(lower, value) {
            return false;
        }
        (self.bindings[index].lower, self.bindings[index].upper) = (value, value);
        true
    }

    fn is_below_uppers(&mut self, ty: Ty, index: usize) -> bool {
        self.within(ty, self.bindings[index].upper)
            && (0..self.more_uppers.len()).all(|more| {
                let (owner, upper) = self.more_uppers[more];
                owner as usize != index || self.within(ty, upper)
            })
    }

    fn add_upper(&mut self, index: usize, new: Ty) {
        let Binding { var, lower, upper, .. } = self.bindings[index];
        let is_below = |a: Ty, b: Ty| b == Ty::ANY || !a.has_free_vars() && !b.has_free_vars() && subtype(a, b);
        if new == lower || is_below(new, upper) {
            self.bindings[index].upper = new;
        } else if !is_below(upper, new)
            && !new.members().contains(&var)
            && !self.more_uppers.contains(&(index as u32, new))
        {
            self.more_uppers.push((index as u32, new));
        }
    }

    /// An unknown is chosen once, so it cannot follow a variable of a deeper parameter through its range.
    fn may_equal(&mut self, unknown: usize, ty: Ty) -> bool {
        match self.find(ty).filter(|&index| index > unknown).map(|index| self.bindings[index]) {
            Some(inner) if !inner.is_unknown && inner.depth != self.bindings[unknown].depth => {
                self.within(inner.upper, inner.lower)
            }
            _ => true,
        }
    }
}

/// The least bound above both; `None` for different values.
fn join(a: Ty, b: Ty) -> Option<Ty> {
    let is_value = |ty: Ty| !ty.is_type() && !ty.is_var();
    match (a, b) {
        (Ty::BOTTOM, only) | (only, Ty::BOTTOM) => Some(only),
        _ if is_value(a) || is_value(b) => None,
        _ if b.as_var().is_some_and(|var| var.lower == a) => Some(b),
        _ if a.as_var().is_some_and(|var| var.lower == b) => Some(a),
        _ => Some(Ty::union(&[a, b])),
    }
}

/// As the type of an argument, `Type{Int}` is `DataType`.
fn widen_to_kind(bound: Ty, upper: Ty) -> Ty {
    let kind_of = |ty: &Ty| ty.as_type_of_type().filter(|instance| !instance.is_var()).map_or(*ty, Ty::type_of);
    let mut kinds = bound.members().iter().map(kind_of);
    match kinds.next() {
        Some(kind)
            if kind != bound && kinds.all(|other| other == kind) && (bound.is_union() || subtype(kind, upper)) =>
        {
            kind
        }
        _ => bound,
    }
}

fn static_param(binding: &Binding, declared: Ty) -> Ty {
    let Binding { lower, upper, .. } = *binding;
    let unknown = |lower: Ty, upper: Ty| match declared.as_var() {
        Some(bounds) if (bounds.lower, bounds.upper) == (lower, upper) => declared,
        _ => declared.variant(0, lower, upper),
    };
    match *lower.kind() {
        // A length that is known only relative to another.
        TyKind::Vararg { .. } => declared,
        TyKind::Bottom if upper != Ty::BOTTOM => unknown(lower, upper),
        _ if binding.has_invariant_use || is_leaf(lower) => lower,
        _ => unknown(Ty::BOTTOM, lower),
    }
}

/// Inner variables are solved first, and their values may mention `var`, whose value is `params[0]`.
fn resolve_in_later_params(params: &mut [Ty], var: Ty) {
    let value = params[0];
    for later in &mut params[1..] {
        *later = later.substitute(&[var], &[value]);
    }
}
