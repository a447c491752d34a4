//! The order in which methods are tried.

use crate::Ty;

/// Julia's `morespecific` on signatures.
pub fn more_specific(_a: Ty, _b: Ty) -> bool {
    todo!()
}
