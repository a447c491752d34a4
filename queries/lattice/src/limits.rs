//! Keeping the signatures of a recursion from growing for ever.

use ir::Fact;
use types::{Ty, TyKind, TypeName, subtype};

use crate::facts::{FactList, TyList};
use crate::join::tuple_tail;
use crate::variables::subtypes_of;

/// A supertype of `ty` that is no more complex than `compare`. Parts of `compare` and `source` count as simple.
/// Tuples may nest `tuple_depth` deep, and the outermost may have `tuple_length` elements.
pub fn limit_type_size(ty: Ty, compare: Ty, source: Ty, tuple_depth: u32, tuple_length: usize) -> Ty {
    let known = Known::new(compare, source);
    if !known.is_more_complex(ty, compare, 1, tuple_depth) {
        return ty;
    }
    let mut attempts = [compare, Ty::ANY].into_iter().map(|model| known.limit(ty, model, 1, tuple_length));
    attempts.find(|&limited| subtype(ty, limited)).unwrap_or(Ty::ANY)
}

/// The types from which a recursion may take parts without growing.
struct Known([Ty; 2]);

impl Known {
    fn new(compare: Ty, source: Ty) -> Self {
        Self([compare.unwrap_unionall(), source.unwrap_unionall()])
    }

    /// Whether `ty`, found `depth` levels down, is nothing new.
    fn is_familiar(&self, ty: Ty, model: Ty, depth: u32) -> bool {
        let body = ty.unwrap_unionall();
        ty == model
            || ty == Ty::BOTTOM
            || ty.as_data().is_some_and(|(_, params)| params.is_empty())
            || !body.has_free_vars() && self.0.iter().any(|&source| is_part_of(body, source, depth))
    }

    /// Julia's `type_more_complex`.
    fn is_more_complex(&self, ty: Ty, model: Ty, depth: u32, tuple_depth: u32) -> bool {
        if self.is_familiar(ty, model, depth) {
            return false;
        }
        let (ty, model) = (ty.unwrap_vararg(), model.unwrap_vararg());
        if model.is_unionall() && !ty.is_unionall() && tuple_depth == 0 {
            return true;
        }
        let (ty, model) = (ty.unwrap_unionall(), model.unwrap_unionall());
        let beside = |ty, model| self.is_more_complex(ty, model, depth, tuple_depth);
        match (*ty.kind(), *model.kind()) {
            (TyKind::Var(own), TyKind::Var(other)) => {
                own.lower != Ty::BOTTOM && own.lower != other.lower
                    || self.is_more_complex(own.upper, other.upper, depth + 1, 1)
            }
            (_, TyKind::Var(other)) => other.lower != Ty::BOTTOM || self.is_more_complex(ty, other.upper, depth, 1),
            (TyKind::Union(own), TyKind::Union(others)) => {
                beside(own[0], others[0]) || beside(Ty::normalized_union(&own[1..]), Ty::normalized_union(&others[1..]))
            }
            (_, TyKind::Union(others)) => others.iter().all(|&other| beside(ty, other)),
            (TyKind::Value(_), _) => match (ty.as_int(), model.as_int()) {
                (Some(own), Some(other)) => own != 1 && !(0..other).contains(&own),
                _ => true,
            },
            (TyKind::Data { name: TypeName::TYPE, params: &[instance] }, _) => {
                let other = model.as_type_of_type();
                other.is_none() && tuple_depth == 0
                    || self.is_more_complex(instance, other.unwrap_or(Ty::BOTTOM), depth + 1, (tuple_depth > 1).into())
            }
            (TyKind::Data { name, params }, TyKind::Data { name: other_name, params: others })
                if name == other_name =>
            {
                let Some(dropped) = others.len().checked_sub(params.len()) else { return true };
                let is_shorter_call = depth == 1 && dropped > 0 && !params.last().is_some_and(|last| last.is_vararg());
                let inner_depth = if name == TypeName::TUPLE { tuple_depth.saturating_sub(1) } else { 0 };
                // A recursion over a tuple drops elements from its front.
                let mut pairs = params.iter().zip(&others[dropped..]);
                !is_shorter_call && pairs.any(|(&own, &other)| self.is_more_complex(own, other, depth + 1, inner_depth))
            }
            _ => true,
        }
    }

    /// `ty` may also be a variable or a `Vararg`, and so may `model`.
    fn limit(&self, ty: Ty, model: Ty, depth: u32, tuple_length: usize) -> Ty {
        let model_count = model.as_vararg().and_then(|(_, count)| count);
        let model = model.unwrap_vararg();
        let beside = |ty, model| self.limit(ty, model, depth, tuple_length);
        match (*ty.kind(), *model.kind()) {
            (TyKind::Var(own), TyKind::Var(other))
                if own.upper == other.upper && (own.lower == Ty::BOTTOM || own.lower == other.lower) =>
            {
                ty
            }
            (_, TyKind::Var(other)) => beside(ty, other.upper),
            (TyKind::Var(own), _) => beside(own.upper, model),
            (TyKind::Vararg { count, .. }, _) => {
                let count = count.filter(|&count| count.is_var() || Some(count) == model_count);
                Ty::vararg(self.limit(ty.unwrap_vararg(), model, depth + 1, 0), count)
            }
            _ if self.is_familiar(ty, model, depth) => ty,
            (_, TyKind::UnionAll { body, .. }) => beside(ty, body),
            (TyKind::UnionAll { var, body }, _) => Ty::unionall(var, beside(body, model)),
            (TyKind::Union(own), TyKind::Union(others)) => {
                let rest = beside(Ty::normalized_union(&own[1..]), Ty::normalized_union(&others[1..]));
                Ty::union(&[beside(own[0], others[0]), rest])
            }
            (TyKind::Data { name: TypeName::TYPE, params: &[instance] }, _) => self.limit_type(instance, model, depth),
            (TyKind::Data { name: TypeName::TUPLE, params }, _) => match model.as_tuple() {
                Some(others @ [_, ..]) => self.limit_tuple(params, others, depth, tuple_length),
                _ if tuple_length == 0 => Ty::ANY,
                _ => Ty::TUPLE,
            },
            (TyKind::Data { name, .. }, _) if subtype(ty, name.wrapper()) => name.wrapper(),
            _ => Ty::ANY,
        }
    }

    /// Limits `Type{instance}`.
    fn limit_type(&self, instance: Ty, model: Ty, depth: u32) -> Ty {
        match instance.head() {
            None => return Ty::TYPE,
            Some(TypeName::TYPE) => return subtypes_of(Ty::TYPE),
            Some(_) => {}
        }
        let model = model.as_type_of_type().unwrap_or(Ty::BOTTOM);
        match self.limit(instance, model, depth + 1, 0) {
            limited if limited == instance => Ty::type_of_type(instance),
            Ty::ANY => Ty::TYPE,
            // The bound of a variable lies one level deeper still.
            _ => subtypes_of(self.limit(instance, model, depth + 2, 0)),
        }
    }

    fn limit_tuple(&self, elements: &[Ty], models: &[Ty], depth: u32, tuple_length: usize) -> Ty {
        let length = models.len().max(tuple_length);
        let mut kept = TyList::from_slice(elements);
        if elements.len() > length {
            let as_fact = |&element: &Ty| if element.as_value().is_some() { Fact::ANY } else { element.into() };
            kept.truncate(length - 1);
            kept.push(tuple_tail(Fact::BOTTOM, &elements[length - 1..].iter().map(as_fact).collect::<FactList>()));
        }
        let beyond = models.last().copied().filter(|last| last.is_vararg()).unwrap_or(Ty::ANY);
        for (index, element) in kept.iter_mut().enumerate() {
            *element = self.limit(*element, models.get(index).copied().unwrap_or(beyond), depth + 1, 0);
        }
        Ty::tuple(&kept)
    }
}

/// Whether `part`, which is closed, occurs in `whole` at least `depth` levels down, or is a supertype of something
/// in it. Julia's `is_derived_type`.
fn is_part_of(part: Ty, whole: Ty, depth: u32) -> bool {
    if whole.has_free_vars() {
        return false;
    }
    if part == whole {
        return depth <= 1;
    }
    let (part, whole) = (part.unwrap_vararg(), whole.unwrap_vararg());
    match *whole.kind() {
        TyKind::Union(members) => members.iter().any(|&member| is_part_of(part, member, depth)),
        TyKind::UnionAll { var, .. } => var.as_var().is_some_and(|bounds| is_part_of(part, bounds.upper, depth)),
        TyKind::Data { name, params } => {
            let is_ancestor = |outer: TypeName| outer != name && outer != TypeName::ANY && name.descends_from(outer);
            part.name().is_some_and(|outer| is_ancestor(outer) && whole.ancestor(outer) == Some(part))
                || params.iter().any(|&param| is_part_of(part, param, depth.saturating_sub(1)))
        }
        _ => false,
    }
}
