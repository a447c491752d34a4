//! Inlining beyond the cost model, where a call is all that keeps a local object with untyped fields alive.
//!
//! A closure that assigns a captured variable looks expensive only because its `Core.Box` is untyped. Once it is
//! inlined, the box goes and so does the expense.

use ir::ssa::Value;
use types::Ty;

use super::Builder;
use crate::fold::is_selector;

/// How many wrappers, such as a closure around its box, are looked through.
const MAX_WRAPPERS: u32 = 3;
/// How many nodes a function may grow by in this way.
pub(super) const BUDGET: usize = 4000;

/// Whether a value of this type is or holds a mutable object whose fields say less than what is stored in them.
pub fn holds_untyped_cell(ty: Ty) -> bool {
    holds(ty, MAX_WRAPPERS, &is_untyped_cell)
}

/// Whether a value of this type is a mutable object with a flag or a name, which a branch may depend on.
pub fn is_selector_cell(ty: Ty) -> bool {
    ty.is_concrete() && ty.is_mutable() && !ty.is_kind() && ty.field_types().iter().copied().any(is_selector)
}

fn is_untyped_cell(ty: Ty) -> bool {
    ty.is_mutable() && !ty.is_kind() && ty.field_types().iter().any(|field| !field.is_concrete())
}

fn holds(ty: Ty, wrappers: u32, is_wanted: &impl Fn(Ty) -> bool) -> bool {
    ty.is_concrete()
        && !ty.is_bits()
        && !ty.is_kind()
        && (is_wanted(ty)
            || wrappers > 0 && ty.field_types().iter().any(|&field| holds(field, wrappers - 1, is_wanted)))
}

impl Builder<'_> {
    /// Whether a call with these operands may be handed such an object that this function made.
    #[inline]
    pub(super) fn exposes_object(&mut self, operands: &[Value]) -> bool {
        if self.exposure_budget == 0 {
            return false;
        }
        for &made in &self.graph.allocations[self.seen_allocations..] {
            let ty = lattice::widenconst(self.graph[made].inst.fact);
            if ty.is_concrete() && !self.untyped_cells.contains(&ty) && is_untyped_cell(ty) {
                self.untyped_cells.push(ty);
            }
        }
        self.seen_allocations = self.graph.allocations.len();
        let is_local = |ty| self.untyped_cells.contains(&ty);
        let may_hold = |value| self.graph.type_of(value).members().iter().any(|&ty| holds(ty, MAX_WRAPPERS, &is_local));
        !self.untyped_cells.is_empty() && operands.iter().any(|&value| value.as_inst().is_some() && may_hold(value))
    }
}
