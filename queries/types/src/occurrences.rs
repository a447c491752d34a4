//! Where a variable occurs in a type, which decides whether the diagonal rule applies to it.

use crate::{Ty, TyKind, TypeName};

/// Counts saturate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Occurrences {
    /// As an element of a tuple, a member of a union, or the whole type.
    pub covariant: u8,
    /// Inside a parameter of anything but a tuple.
    pub invariant: u8,
    /// As the count of a `Vararg`, outside invariant positions.
    pub as_length: u8,
    /// In another variable's bounds, outside invariant positions.
    pub in_bounds: u8,
    /// Whether a covariant one is the element of a `Vararg`.
    pub is_repeated: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Covariant,
    Repeated,
    Length,
    Bound,
    Invariant,
}

impl Occurrences {
    pub fn of(var: Ty, ty: Ty) -> Self {
        let mut occurrences = Self::default();
        occurrences.visit(var, ty, Place::Covariant);
        occurrences
    }

    pub fn total(self) -> u32 {
        [self.covariant, self.invariant, self.as_length, self.in_bounds].map(u32::from).iter().sum()
    }

    pub fn is_only_covariant(self) -> bool {
        self.total() == u32::from(self.covariant)
    }

    /// Whether it can stand for the type of several values.
    pub fn is_shared(self) -> bool {
        self.covariant > 1 || self.is_repeated
    }

    fn visit(&mut self, var: Ty, ty: Ty, place: Place) {
        // Stopping here keeps a type that shares its parts from taking exponential time.
        if !ty.has_var(var) || self.total() >= u32::from(u8::MAX) && self.invariant > 0 {
            return;
        }
        match *ty.kind() {
            TyKind::Var(_) => {
                let count = match place {
                    Place::Covariant | Place::Repeated => &mut self.covariant,
                    Place::Length => &mut self.as_length,
                    Place::Bound => &mut self.in_bounds,
                    Place::Invariant => &mut self.invariant,
                };
                *count = count.saturating_add(1);
                self.is_repeated |= place == Place::Repeated;
            }
            TyKind::Data { name: TypeName::TUPLE, params: parts } | TyKind::Union(parts) => {
                parts.iter().for_each(|&part| self.visit(var, part, place));
            }
            TyKind::Data { params, .. } => params.iter().for_each(|&param| self.visit(var, param, Place::Invariant)),
            TyKind::UnionAll { var: inner, body } => {
                for bound in inner.as_var().into_iter().flat_map(|inner| [inner.lower, inner.upper]) {
                    self.visit(var, bound, place.max(Place::Bound));
                }
                if inner != var {
                    self.visit(var, body, place);
                }
            }
            TyKind::Vararg { element, count } => {
                element.into_iter().for_each(|element| self.visit(var, element, place.max(Place::Repeated)));
                count.into_iter().for_each(|count| self.visit(var, count, place.max(Place::Length)));
            }
            TyKind::Bottom | TyKind::Value(_) => {}
        }
    }
}
