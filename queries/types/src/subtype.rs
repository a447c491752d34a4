//! Subtyping.

use crate::{Ty, Value};

/// A value for each outer variable of a signature, outermost first. One that is not determined is a
/// type variable, with the bounds that are known.
pub type StaticParams = smallvec::SmallVec<[Ty; 4]>;

/// `a <: b`.
pub fn subtype(_a: Ty, _b: Ty) -> bool {
    todo!()
}

/// `a == b`.
pub fn equal(_a: Ty, _b: Ty) -> bool {
    todo!()
}

pub fn isa(_value: &Value, _ty: Ty) -> bool {
    todo!()
}

/// The static parameters of `b`, if `a <: b`.
pub fn subtype_with_env(_a: Ty, _b: Ty) -> Option<StaticParams> {
    todo!()
}
