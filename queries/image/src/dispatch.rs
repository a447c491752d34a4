//! A fixed-size summary of a signature that rules out most methods without subtyping.

use types::Ty;

/// Summarizes a method's or a call's signature by its length and the type names of its first arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DispatchKey {}

impl DispatchKey {
    pub fn of(_signature: Ty) -> Self {
        todo!()
    }

    /// `false` only if the two signatures are disjoint. A few nanoseconds.
    pub fn may_intersect(&self, _other: &Self) -> bool {
        todo!()
    }
}
