//! Replacing type variables.

use crate::Ty;

impl Ty {
    /// Replaces each of `vars` by the value at the same position, without checking bounds.
    pub fn substitute(self, _vars: &[Ty], _values: &[Ty]) -> Ty {
        todo!()
    }

    /// Applies a `UnionAll` to its first parameters, without checking bounds.
    pub fn instantiate(self, _values: &[Ty]) -> Ty {
        todo!()
    }

    /// The variable and body of a `UnionAll`, with a new variable. Julia's `rename_unionall`, one level deep.
    pub fn open_fresh(self) -> Option<(Ty, Ty)> {
        todo!()
    }
}
