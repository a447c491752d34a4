//! Intersection.

use crate::{StaticParams, Ty};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Intersection {
    /// Never `Union{}`.
    pub ty: Ty,
    /// Those of the second type.
    pub static_params: StaticParams,
    /// Whether the first type is a subtype of the second.
    pub is_subtype: bool,
}

/// Julia's `typeintersect`: a type that holds at least the values common to both.
pub fn intersect(_a: Ty, _b: Ty) -> Ty {
    todo!()
}

/// Matches the call signature `a` against the method signature `b`; `None` if they are disjoint.
pub fn intersect_with_env(_a: Ty, _b: Ty) -> Option<Intersection> {
    todo!()
}

/// Whether no value has both types.
pub fn disjoint(_a: Ty, _b: Ty) -> bool {
    todo!()
}
