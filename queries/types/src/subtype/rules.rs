//! The rule for each pair of type constructors.

use super::search::{Doubt, Path, Solver};
use super::{decide_by_name, equal, subtype};
use crate::ty::Flags;
use crate::{Ty, TyKind, TypeName};

/// Where the right side stands, which decides how an occurrence of a variable counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    /// The outer `UnionAll`s of a signature whose static parameters are wanted.
    Signature,
    /// The whole type, or a check of bounds: it counts for nothing.
    Outer,
    Covariant,
    Invariant,
}

impl Solver {
    /// `a <: b`, with `a` at `path`.
    #[inline]
    pub(super) fn sub(&mut self, a: Ty, b: Ty, position: Position, path: Path) -> bool {
        self.descend(|solver| solver.apply_rule(a, b, position, path))
    }

    /// `a <: b` for parts of a problem; closed ones are problems of their own.
    #[inline]
    pub(super) fn sub_part(&mut self, a: Ty, b: Ty, position: Position, path: Path) -> bool {
        if a.has_free_vars() || b.has_free_vars() {
            return self.sub(a, b, position, path);
        }
        // Under a choice, each case of `a` may find another alternative.
        subtype(a, b) || self.open_choices > 0 && a.has(Flags::SPLITTABLE) && self.sub(a, b, position, path)
    }

    /// `a <: b` between a type and a bound.
    #[inline]
    pub(super) fn within(&mut self, a: Ty, b: Ty) -> bool {
        if a == b || a == Ty::BOTTOM || b == Ty::ANY {
            return true;
        }
        if a.has_free_vars() || b.has_free_vars() { self.cover(a, b, Position::Outer) } else { subtype(a, b) }
    }

    fn apply_rule(&mut self, a: Ty, b: Ty, position: Position, path: Path) -> bool {
        match (*a.kind(), *b.kind()) {
            (TyKind::Union(members), _) => self.union_below(a, members, b, position, path),
            (TyKind::UnionAll { var, body }, TyKind::Union(members)) => {
                members.contains(&a) || self.under_binder(var, body, b, false, position, path)
            }
            (_, TyKind::Union(members)) => self.below_union(a, b, members, position, path),
            (TyKind::Var(_), TyKind::Var(_)) => self.var_below_var(a, b, position, path),
            (TyKind::Var(_), TyKind::UnionAll { var, body }) if !self.is_unknown(a) => {
                self.under_binder(var, body, a, true, position, path)
            }
            (TyKind::Var(_), _) => self.var_below(a, b, position, path),
            (_, TyKind::Var(_)) => self.below_var(a, b, position, path),
            _ if b == Ty::ANY && !a.has_free_vars() || a == Ty::BOTTOM && !b.has_free_vars() => true,
            _ if decide_by_name(a, b) == Some(false) => false,
            (TyKind::UnionAll { var, body }, _) => self.under_binder(var, body, b, false, position, path),
            (_, TyKind::UnionAll { var, body }) => self.under_binder(var, body, a, true, position, path),
            (TyKind::Data { .. }, TyKind::Data { name, params }) => self.data_below(a, b, name, params, position, path),
            (TyKind::Bottom, _) => b.is_type(),
            _ => a == b,
        }
    }

    fn union_below(&mut self, a: Ty, members: &[Ty], b: Ty, position: Position, path: Path) -> bool {
        if let Some(index) = self.case_at(path) {
            return self.sub_member(members[index], b, position, path.child(index));
        }
        let is_bound = self.is_unknown(b) && !a.has_free_vars();
        let holds = a == b
            || if is_bound {
                self.below_var(a, b, position, Path::NONE)
            } else {
                self.each_member(members, |solver, index| {
                    solver.sub_member(members[index], b, position, path.child(index))
                })
            };
        let has_choices = b.has_free_vars() || position == Position::Signature || self.open_choices > 0 && !holds;
        if has_choices {
            let doubt = if is_bound { Doubt::IsBound } else { Doubt::HasChoices };
            self.suspect(path, members.len(), if holds { doubt } else { Doubt::HasFailed });
        }
        holds
    }

    fn sub_member(&mut self, member: Ty, b: Ty, position: Position, path: Path) -> bool {
        match position {
            Position::Signature => self.sub(member, b, position, path),
            _ => self.sub_part(member, b, position, path),
        }
    }

    fn below_union(&mut self, a: Ty, b: Ty, members: &[Ty], position: Position, path: Path) -> bool {
        let is_settled =
            |&member: &Ty| member == a || !a.has_free_vars() && !member.has_free_vars() && subtype(a, member);
        if members.iter().any(is_settled) {
            return true;
        }
        // A variable may be below the union as a whole, without being below any member.
        let whole = usize::from(a.is_var());
        self.open_choices += 1;
        let holds = self.choose(members.len() + whole, |solver, index| match index.checked_sub(whole) {
            None => solver.var_below(a, b, position, path),
            Some(index) => solver.sub_part(a, members[index], position, path),
        });
        self.open_choices -= 1;
        holds
    }

    fn data_below(&mut self, a: Ty, b: Ty, name: TypeName, params: &[Ty], position: Position, path: Path) -> bool {
        if b == Ty::ANY || a == b && a.name() != Some(TypeName::TUPLE) {
            return true;
        }
        match (a.as_type_of_type(), b.as_type_of_type()) {
            (Some(instance), None) => return !instance.is_var() && subtype(instance.type_of(), b),
            // A kind holds many types, so it is below `Type{T}` only if all of `Type` is.
            (None, Some(instance)) if a != Ty::TYPEOF_BOTTOM => {
                return a.is_kind() && instance.is_var() && self.sub(Ty::TYPE, b, position, Path::NONE);
            }
            _ => {}
        }
        let Some(ancestor) = a.ancestor(name) else { return false };
        if name == TypeName::TUPLE {
            let position = if position == Position::Invariant { position } else { Position::Covariant };
            return self.tuple_below(ancestor.params(), params, position, path);
        }
        self.invariant_depth += 1;
        let holds = ancestor.params().iter().zip(params).all(|(&a, &b)| self.equal(a, b));
        self.invariant_depth -= 1;
        holds
    }

    /// `a == b` for invariant parameters.
    pub(super) fn equal(&mut self, a: Ty, b: Ty) -> bool {
        if a == b || !a.has_free_vars() && !b.has_free_vars() {
            return equal(a, b);
        }
        match (*a.kind(), *b.kind()) {
            (TyKind::Data { name, params }, TyKind::Data { name: other, params: others }) => {
                if name != other {
                    return [a, b].contains(&Ty::TYPEOF_BOTTOM) && self.both_ways(a, b);
                }
                if params.iter().chain(others).any(|param| param.is_vararg()) {
                    return self.both_ways(a, b);
                }
                // Going both ways at each level would double the time with each level.
                let is_tuple = name == TypeName::TUPLE;
                self.invariant_depth += u16::from(!is_tuple);
                let holds = params.len() == others.len()
                    && params.iter().zip(others).all(|(&a, &b)| self.descend(|solver| solver.equal(a, b)));
                self.invariant_depth -= u16::from(!is_tuple);
                holds
            }
            (TyKind::Union(left), TyKind::Union(right)) if left.len() == right.len() => {
                self.choose(2, |solver, alternative| match alternative {
                    0 => left.iter().zip(right).all(|(&a, &b)| solver.equal(a, b)),
                    _ => solver.both_ways(a, b),
                })
            }
            (_, TyKind::Var(_)) if !a.is_var() && self.is_unknown(b) && !a.has_var(b) => self.assign(b, a),
            _ => self.both_ways(a, b),
        }
    }

    fn both_ways(&mut self, a: Ty, b: Ty) -> bool {
        self.cover(a, b, Position::Invariant) && self.cover(b, a, Position::Outer)
    }
}
