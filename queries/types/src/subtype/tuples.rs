//! Tuples, and the arithmetic on their lengths.

use super::rules::Position;
use super::search::{Path, Solver};
use crate::Ty;

/// The parameters of a tuple type.
#[derive(Clone, Copy)]
pub(crate) struct Elements<'a> {
    pub fixed: &'a [Ty],
    /// The element type of the `Vararg`.
    pub tail: Option<Ty>,
    pub count: Option<Ty>,
}

impl<'a> Elements<'a> {
    #[inline]
    pub fn of(params: &'a [Ty]) -> Self {
        match params.split_last().and_then(|(last, fixed)| Some((last.as_vararg()?, fixed))) {
            Some(((tail, count), fixed)) => Self { fixed, tail: Some(tail), count },
            None => Self { fixed: params, tail: None, count: None },
        }
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<Ty> {
        self.fixed.get(index).copied().or(self.tail)
    }

    /// Regardless of the count.
    #[inline]
    pub fn admits_length(&self, length: usize) -> bool {
        length == self.fixed.len() || self.tail.is_some() && length > self.fixed.len()
    }
}

/// The length of a tuple: `known` elements and then `rest` more.
#[derive(Clone, Copy)]
struct Length {
    known: usize,
    rest: Rest,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rest {
    Zero,
    Any,
    Var(Ty),
}

impl Solver {
    pub(super) fn tuple_below(&mut self, a: &[Ty], b: &[Ty], position: Position, path: Path) -> bool {
        let (a, b) = (Elements::of(a), Elements::of(b));
        let Some((left, right)) = self.length(&a).zip(self.length(&b)) else { return false };
        if !self.length_below(left, right) {
            return false;
        }
        let is_open = left.rest != Rest::Zero && right.rest != Rest::Zero;
        // Two elements of the tails stand for all: the second shows whether a variable is diagonal.
        let distinct = a.fixed.len().max(b.fixed.len()) + 2;
        let length = if is_open { distinct } else { distinct.min(left.known.max(right.known)) };
        let mut repeats = 0;
        (0..length).all(|index| {
            let (Some(left), Some(right)) = (a.get(index), b.get(index)) else { return false };
            let is_repeat = index > 0 && (a.get(index - 1), b.get(index - 1)) == (Some(left), Some(right));
            repeats = if is_repeat && !left.is_union() { repeats + 1 } else { 0 };
            let path = if index < a.fixed.len() { path.child(index) } else { Path::NONE };
            repeats > 1 || self.sub_part(left, right, position, path)
        })
    }

    /// `None` if the count is bound to something that is no length.
    fn length(&self, elements: &Elements<'_>) -> Option<Length> {
        let mut known = elements.fixed.len();
        let Some(mut count) = elements.count else {
            return Some(Length { known, rest: if elements.tail.is_some() { Rest::Any } else { Rest::Zero } });
        };
        for _ in 0..=2 * self.bindings.len() + 1 {
            if let Some((base, Some(offset))) = count.as_vararg() {
                known += offset.as_int()? as usize;
                count = base;
            } else if !count.is_var() {
                known += usize::try_from(count.as_int()?).ok()?;
                return Some(Length { known, rest: Rest::Zero });
            } else {
                match self.find(count).map(|index| self.bindings[index].lower) {
                    Some(lower) if lower != Ty::BOTTOM => count = lower,
                    _ => return Some(Length { known, rest: Rest::Var(count) }),
                }
            }
        }
        None
    }

    /// Whether each length of `a` can be that of `b`.
    fn length_below(&mut self, a: Length, b: Length) -> bool {
        match (a.rest, b.rest) {
            (Rest::Var(var), Rest::Any) if self.is_lenient && self.is_unknown(var) => true,
            (_, Rest::Any) => a.known >= b.known,
            _ if a.rest == b.rest => a.known == b.known,
            (_, Rest::Var(var)) if self.is_unknown(var) && a.known >= b.known => self.assign_length(var, a, b.known),
            (Rest::Var(var), _) if self.is_unknown(var) && b.known >= a.known => self.assign_length(var, b, a.known),
            _ => false,
        }
    }

    /// Solves `known + var == length`.
    fn assign_length(&mut self, var: Ty, length: Length, known: usize) -> bool {
        let offset = (length.known - known) as i64;
        let base = match length.rest {
            Rest::Zero => None,
            Rest::Var(base) => Some(base),
            // Every length at once, which is a choice for each value, and so cannot be made outside a parameter.
            Rest::Any if self.find(var).is_some_and(|index| self.bindings[index].depth != self.invariant_depth) => {
                return false;
            }
            Rest::Any => {
                self.unknown_lengths += 1;
                Some(var.variant(u32::MAX - self.unknown_lengths, Ty::BOTTOM, Ty::ANY))
            }
        };
        let value = match base {
            None => Ty::int(offset),
            Some(base) if offset == 0 => base,
            // No bound is otherwise a `Vararg`, so that can stand for the sum.
            Some(base) => Ty::vararg(base, Some(Ty::int(offset))),
        };
        self.invariant_depth += 1;
        let holds =
            if value.is_var() && !self.is_unknown(value) { self.equal(value, var) } else { self.assign(var, value) };
        self.invariant_depth -= 1;
        holds
    }
}
