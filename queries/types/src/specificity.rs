//! The order in which methods are tried.
//!
//! A strict subtype comes first. Between other signatures Julia has no specification but its behaviour,
//! a set of preferences that the rules here reproduce: a declared subtype, a union with a preferred member,
//! a fixed length, and a repeated variable each count as more specific.

use smallvec::SmallVec;

use crate::memo::Memo;
use crate::subtype::Elements;
use crate::{Occurrences, Ty, TyKind, TypeName, equal, subtype};

/// Each rule may compare both ways, so nesting costs exponential time.
const MAX_STEPS: u32 = 1_000_000;

/// Julia's `morespecific` on signatures.
pub fn more_specific(a: Ty, b: Ty) -> bool {
    Memo::Specificity.test(a, b, || {
        let is_comparable = !a.has_free_vars() && !b.has_free_vars() && !are_unrelated(a, b);
        is_comparable && !subtype(b, a) && (subtype(a, b) || Comparison::default().prefers(a, b, Variance::Covariant))
    })
}

/// Whether the types are disjoint at a glance, in a way that leaves them unordered. Abstract tuples of different
/// lengths, and a type beside one that is declared above it, are ordered even when disjoint.
fn are_unrelated(a: Ty, b: Ty) -> bool {
    if a == b || a == Ty::ANY || b == Ty::ANY || a == Ty::TYPEOF_BOTTOM {
        return false;
    }
    if a.is_concrete() && b.is_concrete() {
        return !equal(a, b);
    }
    let (a, b) = (a.unwrap_unionall(), b.unwrap_unionall());
    match (*a.kind(), *b.kind()) {
        (TyKind::Union(members), _) => members.iter().all(|&member| are_unrelated(member, b)),
        (_, TyKind::Union(members)) => members.iter().all(|&member| are_unrelated(a, member)),
        (TyKind::Data { name, .. }, TyKind::Data { name: other, .. }) if name != other => {
            !name.descends_from(other) && !other.descends_from(name)
        }
        (TyKind::Data { params: left, .. }, TyKind::Data { params: right, .. }) => {
            Elements::of(left).fixed.iter().zip(Elements::of(right).fixed).any(|(&a, &b)| {
                match (a.is_type(), b.is_type()) {
                    _ if a.is_var() || b.is_var() || a == Ty::ANY || b == Ty::ANY => false,
                    (true, true) => are_unrelated(a, b),
                    _ => a != b,
                }
            })
        }
        _ => a == Ty::BOTTOM || b == Ty::BOTTOM,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Variance {
    Covariant,
    Invariant,
}

#[derive(Default)]
struct Comparison {
    /// The variables of both sides, outermost first, and whether each occurs more than once.
    scope: SmallVec<[(Ty, bool); 8]>,
    steps: u32,
}

impl Comparison {
    fn prefers(&mut self, a: Ty, b: Ty, variance: Variance) -> bool {
        self.steps += 1;
        a != b && self.steps < MAX_STEPS && stacker::maybe_grow(64 << 10, 1 << 20, || self.apply_rule(a, b, variance))
    }

    fn apply_rule(&mut self, a: Ty, b: Ty, variance: Variance) -> bool {
        let is_covariant = variance == Variance::Covariant;
        match (*a.kind(), *b.kind()) {
            (TyKind::Data { name: TypeName::TUPLE, .. }, TyKind::Data { name: TypeName::TUPLE, .. }) => {
                self.prefers_tuple(a, b, variance)
            }
            _ if is_covariant && a == Ty::ANY => false,
            _ if is_covariant && b == Ty::ANY && !a.is_var() => true,
            (TyKind::Union(_), TyKind::UnionAll { var, body }) => {
                self.under(var, body, |it| it.prefers(a, body, variance))
            }
            (TyKind::Union(members), _) => self.prefers_union(members, b, variance),
            (TyKind::Data { name: TypeName::TYPE, .. }, _) if is_covariant && b == Ty::TYPEOF_BOTTOM => false,
            (TyKind::Data { name: TypeName::TYPE, params: &[instance] }, _)
                if is_covariant && self.prefers_type_of(instance, b) =>
            {
                true
            }
            (TyKind::UnionAll { var, body }, TyKind::Union(_)) => {
                self.under(var, body, |it| it.prefers(body, b, variance))
            }
            (_, TyKind::Union(members)) => {
                halves(members).into_iter().any(|half| self.prefers(a, half, variance)) && !self.prefers(b, a, variance)
            }
            (TyKind::Data { .. }, TyKind::Data { name, .. }) => self.prefers_data(a, b, name),
            (TyKind::Var(a), TyKind::Var(b)) => {
                let mut prefers = |a, b| self.prefers(a, b, Variance::Covariant);
                prefers(a.upper, b.upper) && !prefers(a.lower, b.lower)
                    || prefers(b.lower, a.lower) && !prefers(b.upper, a.upper)
            }
            (TyKind::Var(var), _) => b.is_type() && self.prefers_var(a, var.upper, b, variance),
            (_, TyKind::Var(var)) => !a.is_type() || self.prefers_to_var(a, b, var.upper, variance),
            (TyKind::UnionAll { var, body }, _) => self.under(var, body, |it| it.prefers(body, b, variance)),
            (_, TyKind::UnionAll { var, body }) => self.under(var, body, |it| it.prefers(a, body, variance)),
            _ => false,
        }
    }

    /// A union is preferred for one member, unless a member of the other side is preferred to it.
    fn prefers_union(&mut self, members: &[Ty], b: Ty, variance: Variance) -> bool {
        let a = Ty::normalized_union(members);
        !self.is_below(b, a)
            && halves(members).into_iter().any(|half| self.prefers(half, b, variance))
            && !(b.is_union() && halves(b.members()).into_iter().any(|half| self.prefers(half, a, variance)))
    }

    /// Whether `Type{instance}` beats `b` because `b` is a kind, or because nothing beats `Type{Union{}}`.
    fn prefers_type_of(&mut self, instance: Ty, b: Ty) -> bool {
        match instance.kind() {
            TyKind::Var(var) => b.is_kind() && !self.is_below(Ty::ANY, var.upper),
            TyKind::Bottom => self.is_below(b, Ty::TYPE),
            _ => b.is_kind(),
        }
    }

    fn prefers_var(&mut self, var: Ty, upper: Ty, b: Ty, variance: Variance) -> bool {
        match variance {
            Variance::Invariant if upper == Ty::BOTTOM => true,
            Variance::Invariant if !b.has_free_vars() => false,
            Variance::Invariant if self.is_equal(upper, b) => self.is_repeated(var),
            Variance::Covariant if b == Ty::ANY && upper == Ty::ANY => self.is_repeated(var),
            _ => self.prefers(upper, b, Variance::Covariant),
        }
    }

    fn prefers_to_var(&mut self, a: Ty, var: Ty, upper: Ty, variance: Variance) -> bool {
        match variance {
            Variance::Covariant => self.prefers(a, upper, variance),
            _ if upper == Ty::BOTTOM => false,
            _ if !a.has_free_vars() => !are_unrelated(a, upper) && !self.prefers(upper, a, Variance::Covariant),
            _ => self.prefers(a, upper, Variance::Covariant) || self.is_equal(a, upper) && !self.is_repeated(var),
        }
    }

    fn prefers_data(&mut self, a: Ty, b: Ty, name: TypeName) -> bool {
        if a == Ty::TYPEOF_BOTTOM && (b.is_kind() || name == TypeName::TYPE) {
            return true;
        }
        let Some(ancestor) = a.ancestor(name).filter(|_| b != Ty::ANY) else { return false };
        let is_any_type = |it: &Self| b.params()[0].as_var().is_some_and(|var| it.is_below(Ty::ANY, var.upper));
        if ancestor != a && (name != TypeName::TYPE || is_any_type(self)) {
            return true;
        }
        let (left, right) = (ancestor.params(), b.params());
        // Each counts for `a` when positive.
        let (mut narrower, mut has_value, mut rival_has_value) = (0, false, false);
        for (&a, &b) in left.iter().zip(right) {
            let (is_open, is_rival_open) = (a.has_free_vars(), b.has_free_vars());
            if !is_open && !is_rival_open && !equal(a, b) {
                return false;
            }
            if (a.is_var() || !is_open || is_rival_open) && self.prefers(a, b, Variance::Invariant) {
                narrower += 1;
            } else if (b.is_var() || !is_rival_open || is_open) && self.prefers(b, a, Variance::Invariant) {
                narrower -= 1;
            } else if is_open != is_rival_open && self.is_equal(a, b) {
                narrower += if is_open { -1 } else { 1 };
            }
            has_value |= b.is_var() && a.as_value().is_some();
            rival_has_value |= a.is_var() && b.as_value().is_some();
        }
        if has_value != rival_has_value {
            return has_value;
        }
        let repeats = |params: &[Ty]| i32::from((0..params.len()).any(|index| recurs_after(params, index)));
        let more_diagonal = repeats(left) - repeats(right);
        narrower >= 0 && more_diagonal >= 0 && narrower + more_diagonal > 0
    }

    fn prefers_tuple(&mut self, a: Ty, b: Ty, variance: Variance) -> bool {
        // The first `Type{Union{}}` settles what would otherwise be ambiguous on it.
        let is_bottom =
            |tuple: Ty, index| matches!(tuple.params().get(index), Some(&(Ty::TYPE_OF_BOTTOM | Ty::TYPEOF_BOTTOM)));
        if let Some(index) = (0..a.params().len().max(b.params().len())).find(|&i| is_bottom(a, i) != is_bottom(b, i)) {
            return is_bottom(a, index);
        }
        if let Some(fitted) = fit_length(a, b)
            && !self.is_equal(b, fitted)
            && self.prefers(fitted, b, Variance::Covariant)
        {
            return true;
        }
        if let Some(fitted) = fit_length(b, a)
            && !self.is_equal(a, fitted)
            && !self.prefers(a, fitted, Variance::Covariant)
        {
            return false;
        }
        self.prefers_elements(a.params(), b.params(), variance)
    }

    fn prefers_elements(&mut self, left: &[Ty], right: &[Ty], variance: Variance) -> bool {
        if left.is_empty() || right.is_empty() {
            return !right.is_empty();
        }
        let (a, b) = (Elements::of(left), Elements::of(right));
        let (is_open, is_rival_open) = (a.tail.is_some(), b.tail.is_some());
        let (mut is_narrower, mut is_diagonal, mut is_rival_diagonal) = (false, false, false);
        let longest = left.len().max(right.len());
        for index in 0..longest + usize::from(!(is_open && is_rival_open)) {
            let (element, rival) = match (a.get(index), b.get(index)) {
                (Some(element), Some(rival)) => (element, rival),
                (None, Some(_)) => return true,
                (Some(_), None) if !is_open && !is_narrower => return false,
                _ => break,
            };
            if self.prefers(rival, element, variance) {
                return false;
            }
            is_diagonal |= self.is_repeated(element);
            is_rival_diagonal |= self.is_repeated(rival);
            // The tails may be disjoint if the rest decides.
            if is_open && is_rival_open && index + 1 >= longest && (is_narrower || is_diagonal && !is_rival_diagonal) {
                return true;
            }
            if self.prefers(element, rival, variance) {
                is_narrower = true;
            } else if !self.is_below(element, rival) {
                return is_narrower && a.count.is_some_and(|count| self.is_repeated(count));
            } else if !is_open && is_rival_open && index + 1 == left.len() && left.len() == right.len() {
                let are_like_vars = element.is_var() && rival.is_var() && self.is_equal(element, rival);
                if are_like_vars && is_rival_diagonal && !is_diagonal {
                    return false;
                }
            }
        }
        match (is_open, is_rival_open) {
            (true, true) if left.len() > right.len() && (is_diagonal || !is_rival_diagonal) => true,
            (true, false) => is_narrower,
            _ => is_narrower || is_diagonal && !is_rival_diagonal,
        }
    }

    fn under(&mut self, var: Ty, body: Ty, compare: impl FnOnce(&mut Self) -> bool) -> bool {
        self.scope.push((var, Occurrences::of(var, body).total() > 1));
        let is_preferred = compare(self);
        self.scope.pop();
        is_preferred
    }

    fn is_repeated(&self, var: Ty) -> bool {
        self.scope.iter().rfind(|entry| entry.0 == var).is_some_and(|entry| entry.1)
    }

    fn close(&self, ty: Ty) -> Ty {
        self.scope.iter().rfold(ty, |body, &(var, _)| Ty::unionall(var, body))
    }

    fn is_below(&self, a: Ty, b: Ty) -> bool {
        subtype(self.close(a), self.close(b))
    }

    fn is_equal(&self, a: Ty, b: Ty) -> bool {
        equal(self.close(a), self.close(b))
    }
}

/// A union as Julia holds it: the first member, and the union of the rest.
fn halves(members: &[Ty]) -> [Ty; 2] {
    [members[0], Ty::normalized_union(&members[1..])]
}

/// Whether the parameter at `index` is a variable that a later one mentions.
fn recurs_after(params: &[Ty], index: usize) -> bool {
    params.get(index).is_some_and(|&var| var.is_var() && params[index + 1..].iter().any(|later| later.has_var(var)))
}

/// `tuple` with the count that gives it the length of `model`, which has no count.
fn fit_length(tuple: Ty, model: Ty) -> Option<Ty> {
    let elements = Elements::of(tuple.params());
    let count = elements.count.filter(|count| count.is_var() && Elements::of(model.params()).count.is_none())?;
    let rest = model.params().len().checked_sub(elements.fixed.len()).filter(|&rest| rest > 0)?;
    Some(tuple.substitute(&[count], &[Ty::int(rest as i64)]))
}
