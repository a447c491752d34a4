//! Joining types: a union while that is small, and otherwise one member for each type constructor.

use smallvec::SmallVec;
use types::{Ty, TyKind, TypeName, subtype};

use crate::facts::{TyList, widenconst};
use crate::join::larger_of;

const MAX_UNION_LENGTH: usize = 3;
const MAX_UNION_COMPLEXITY: usize = 3;

pub fn tmerge_types(a: Ty, b: Ty) -> Ty {
    let is_leaf = |ty: Ty| ty.is_concrete() || ty.as_type_of_type().is_some();
    match (a, b) {
        _ if a == b => a,
        (Ty::BOTTOM, other) | (other, Ty::BOTTOM) => other,
        _ if is_leaf(a) && is_leaf(b) => Ty::union(&[a, b]),
        _ => larger_of(a.into(), b.into()).map_or_else(|| join_members(a, b).unwrap_or(Ty::ANY), widenconst),
    }
}

/// Whether a join may be `ty` as it stands. Julia's `issimpleenoughtype`.
pub(crate) fn is_simple(ty: Ty) -> bool {
    let members = ty.members();
    let abstract_members = members.iter().filter(|member| !member.is_dispatch_element()).count();
    members.len().max(abstract_members + 1) <= MAX_UNION_LENGTH && union_complexity(ty) <= MAX_UNION_COMPLEXITY
        || ty.head().is_some_and(|name| name.wrapper() == ty)
}

/// How many choices between union members subtyping may face.
fn union_complexity(ty: Ty) -> usize {
    match *ty.kind() {
        TyKind::Data { name: TypeName::TUPLE, params } => {
            params.iter().map(|&p| union_complexity(p)).max().unwrap_or(0)
        }
        TyKind::Union(members) => members.iter().map(|&member| union_complexity(member) + 1).sum::<usize>() - 1,
        TyKind::UnionAll { var, body } => {
            union_complexity(body).max(var.as_var().map_or(0, |bounds| union_complexity(bounds.upper)))
        }
        TyKind::Vararg { element, .. } => element.map_or(0, union_complexity) + 1,
        _ => 0,
    }
}

#[derive(Clone, Copy)]
struct Member {
    ty: Ty,
    name: TypeName,
    /// It took in another member without changing, so nothing has limited its size yet.
    has_absorbed: bool,
}

/// `None` where some member belongs to no type constructor.
fn join_members(a: Ty, b: Ty) -> Option<Ty> {
    let mut types = TyList::new();
    flatten(a, &mut types);
    flatten(b, &mut types);
    let describe = |&ty: &Ty| {
        let name = ty.head()?;
        (ty.is_concrete() || subtype(ty, name.wrapper())).then_some(Some(Member { ty, name, has_absorbed: false }))
    };
    let mut members: SmallVec<[Option<Member>; 8]> = types.iter().map(describe).collect::<Option<_>>()?;
    let union = Ty::union(&types);
    if is_simple(union) {
        return Some(union);
    }
    for first in 0..members.len() {
        for second in first + 1..members.len() {
            let (Some(left), Some(right)) = (members[first], members[second]) else { continue };
            let Some(name) = outer_name(left.name, right.name) else { continue };
            (members[first], members[second]) = if subtype(left.ty, right.ty) {
                (None, Some(Member { has_absorbed: true, ..right }))
            } else if subtype(right.ty, left.ty) {
                (Some(Member { has_absorbed: true, ..left }), None)
            } else {
                (None, Some(Member { ty: join_under(name, left.ty, right.ty), name, has_absorbed: false }))
            };
        }
    }
    Some(Ty::union(&members.into_iter().flatten().map(Member::simplified).collect::<TyList>()))
}

fn flatten(ty: Ty, members: &mut TyList) {
    match *ty.unwrap_unionall().kind() {
        TyKind::Union(inner) => inner.iter().for_each(|member| flatten(member.rewrap(ty), members)),
        _ => members.push(ty),
    }
}

/// The one of two names from which the other descends.
fn outer_name(a: TypeName, b: TypeName) -> Option<TypeName> {
    if b.descends_from(a) { Some(a) } else { a.descends_from(b).then_some(b) }
}

impl Member {
    fn simplified(self) -> Ty {
        if !self.has_absorbed || is_simple(self.ty) {
            return self.ty;
        }
        let Some(elements) = self.ty.unwrap_unionall().as_tuple() else { return self.name.wrapper() };
        let simplify = |&element: &Ty| match element {
            _ if is_simple(element.unwrap_vararg()) => element,
            _ if element.is_vararg() => Ty::VARARG_ANY,
            _ => Ty::ANY,
        };
        Ty::tuple(&elements.iter().map(simplify).collect::<TyList>()).rewrap(self.ty)
    }
}

/// A type of the constructor `name` that covers both, keeping the parameters on which they agree.
fn join_under(name: TypeName, a: Ty, b: Ty) -> Ty {
    let (left, right) = (a.unwrap_unionall(), b.unwrap_unionall());
    if name == TypeName::TUPLE {
        // Both may bind the same variable, and sharing it would tie their elements together.
        let right = if b.unionall_vars().any(|var| left.has_var(var)) { without_variables(b) } else { right };
        return join_tuples(left.params(), right.params()).rewrap(a).rewrap(b);
    }
    let wrapper = name.wrapper();
    let (Some(left), Some(right)) = (left.ancestor(name), right.ancestor(name)) else { return wrapper };
    let (mut vars, mut values) = (TyList::new(), TyList::new());
    for ((&var, &one), &other) in name.parameters().iter().zip(left.params()).zip(right.params()) {
        if one == other && !one.has_free_vars() {
            vars.push(var);
            values.push(one);
        }
    }
    let kept = |var: &Ty| vars.iter().position(|other| other == var).map_or(*var, |index| values[index]);
    let joined = Ty::data(name, &name.parameters().iter().map(kept).collect::<TyList>()).wrap_in(name.parameters());
    if subtype(joined, wrapper) { joined } else { wrapper }
}

/// A tuple without outer `where`s that covers `tuple`: each element binds its variables by itself.
fn without_variables(tuple: Ty) -> Ty {
    Ty::tuple(&tuple.unwrap_unionall().params().iter().map(|element| element.rewrap(tuple)).collect::<TyList>())
}

/// Julia's `tuplemerge`: element by element for equal lengths, and otherwise a single `Vararg`.
fn join_tuples(a: &[Ty], b: &[Ty]) -> Ty {
    if a.len() == b.len() && !a.iter().chain(b).any(|element| element.is_vararg()) {
        let join = |(&a, &b): (&Ty, &Ty)| {
            let is_joinable = |element: Ty| element.is_type() || element.is_var();
            let union = if is_joinable(a) && is_joinable(b) { Ty::union(&[a, b]) } else { Ty::ANY };
            if is_simple(union) { union } else { Ty::ANY }
        };
        return Ty::tuple(&a.iter().zip(b).map(join).collect::<TyList>());
    }
    let mut elements = a.iter().chain(b).map(|element| element.unwrap_vararg().upper_bound());
    match elements.try_fold(Ty::BOTTOM, widen_tail) {
        Some(tail) if is_simple(tail) => Ty::tuple(&[Ty::vararg(tail, None)]),
        _ => Ty::TUPLE,
    }
}

/// Covers `element` too without forming a union; `None` where only `Any` would.
fn widen_tail(tail: Ty, element: Ty) -> Option<Ty> {
    let constructor = |ty: Ty| ty.head().map(TypeName::wrapper).filter(|&wide| subtype(ty, wide));
    if !element.is_type() {
        return None;
    }
    if !element.has_free_vars() {
        if subtype(element, tail) {
            return Some(tail);
        }
        if subtype(tail, element) {
            return Some(element);
        }
    }
    let tail = constructor(tail)?;
    if subtype(element, tail) { Some(tail) } else { constructor(element).filter(|&wide| subtype(tail, wide)) }
}
