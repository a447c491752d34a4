//! A fixed-size summary of a signature that rules out most methods without subtyping.
//!
//! Two named types intersect only if one name descends from the other. An argument is summarized by a Bloom filter of
//! its name's ancestors, so "descends from" becomes "has all the bits of". A union keeps the bits that all its members
//! have and those that any has. `Type{T}` is summarized by `T`, with other bits. The exporter stores the same keys.

use std::sync::atomic::{AtomicU64, Ordering};

use types::{Ty, TyKind, TypeName};

use crate::format::text_hash;

/// The function and three arguments: enough to reach the first argument of a keyword call.
pub(crate) const POSITIONS: usize = 4;
const IS_TYPE: u64 = 1 << 62;
/// `Type{<:A}` and `Type{<:B}` always share `Union{}`.
const HOLDS_BOTTOM: u64 = 1 << 63;

/// Methods whose function may be of several types.
pub(crate) const BUCKET_WIDE: u32 = 0;
const BUCKET_TYPES: u32 = 1;
pub(crate) const BUCKET_OVERLAYS: u32 = 2;
/// Of the hash that names any other bucket.
pub(crate) const BUCKET_BITS: u32 = 30;

/// Summarizes a method's or a call's signature by its length and the type names of its first arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DispatchKey {
    pub(crate) arguments: [ArgumentKey; POSITIONS],
    /// The number of elements before any `Vararg`.
    pub(crate) fixed: u32,
    pub(crate) is_vararg: bool,
    /// Methods are grouped by the name of their function's type.
    pub(crate) bucket: u32,
    signature: Ty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ArgumentKey {
    pub(crate) required: u64,
    pub(crate) possible: u64,
}

impl DispatchKey {
    pub fn of(signature: Ty) -> Self {
        let elements = signature.unwrap_unionall().as_tuple().unwrap_or(&[Ty::VARARG_ANY]);
        let rest = elements.last().and_then(|last| last.as_vararg()).map(|(element, _)| element);
        let fixed = &elements[..elements.len() - usize::from(rest.is_some())];
        let arguments = std::array::from_fn(|position| {
            fixed.get(position).copied().or(rest).map_or(ArgumentKey::ANY, |ty| ArgumentKey::of(ty, false))
        });
        let bucket = match fixed.first().and_then(|&function| upper_bound(function).as_data().map(|data| data.0)) {
            Some(name) if is_kind(name) => BUCKET_TYPES,
            Some(name) if !name.is_abstract() => {
                (text_hash(name.name().as_str()) >> (u64::BITS - BUCKET_BITS)) as u32 + 3
            }
            _ => BUCKET_WIDE,
        };
        Self { arguments, fixed: fixed.len() as u32, is_vararg: rest.is_some(), bucket, signature }
    }

    /// `false` only if the two signatures are disjoint. A few nanoseconds.
    #[inline]
    pub fn may_intersect(&self, other: &Self) -> bool {
        self.admits(other.fixed, other.is_vararg, |position| other.arguments[position])
    }

    /// [`Self::may_intersect`] with the parts of another key.
    #[inline(always)]
    pub(crate) fn admits(&self, fixed: u32, is_vararg: bool, argument: impl Fn(usize) -> ArgumentKey) -> bool {
        if self.fixed > fixed && !is_vararg || fixed > self.fixed && !self.is_vararg {
            return false;
        }
        // Past both fixed parts, the two `Vararg`s may be empty.
        for position in 0..POSITIONS.min(self.fixed.max(fixed) as usize) {
            if !self.arguments[position].may_intersect(argument(position)) {
                return false;
            }
        }
        true
    }

    /// If no name descends from that of the argument at `position`: the filters of all the names that accept it.
    #[inline]
    pub(crate) fn accepting(&self, position: usize) -> Option<impl Iterator<Item = u64>> {
        let argument = upper_bound(*self.signature.unwrap_unionall().as_tuple()?.get(position)?);
        let inner = argument.as_type_of_type().map(Ty::unwrap_unionall);
        let is_type = inner.is_some();
        let name =
            inner.unwrap_or(argument).name().filter(|&name| !is_kind(name) && (is_type || !name.is_abstract()))?;
        let ancestors = Some(name.ancestors()).filter(|ancestors| !ancestors.is_empty())?;
        let filters =
            ancestors.iter().map(move |&ancestor| ancestry(ancestor, is_type) | if is_type { IS_TYPE } else { 0 });
        Some(is_type.then_some(0).into_iter().chain(filters))
    }
}

impl ArgumentKey {
    const ANY: Self = Self { required: 0, possible: 0 };

    fn of(ty: Ty, is_inside_type: bool) -> Self {
        match *upper_bound(ty).kind() {
            TyKind::Union(members) => members.iter().fold(Self { required: !0, possible: 0 }, |all, &member| {
                let member = Self::of(member, is_inside_type);
                Self { required: all.required & member.required, possible: all.possible | member.possible }
            }),
            TyKind::Data { name, .. } if is_inside_type || !is_kind(name) => {
                let bits = ancestry(name, is_inside_type);
                Self { required: bits, possible: bits }
            }
            TyKind::Data { name: TypeName::TYPE, params: &[Ty::BOTTOM] } => {
                Self { required: IS_TYPE | HOLDS_BOTTOM, possible: IS_TYPE | HOLDS_BOTTOM }
            }
            TyKind::Data { name: TypeName::TYPE, params: &[inner] } => {
                let Self { required, possible } = Self::of(inner, true);
                let bottom = if inner.has_free_vars() { HOLDS_BOTTOM } else { 0 };
                Self { required: required | IS_TYPE, possible: possible | IS_TYPE | bottom }
            }
            TyKind::Data { .. } => Self { required: IS_TYPE, possible: IS_TYPE | HOLDS_BOTTOM },
            _ => Self { required: 0, possible: !0 },
        }
    }

    #[inline(always)]
    pub(crate) fn may_intersect(self, other: Self) -> bool {
        self.required & !other.possible == 0
            || other.required & !self.possible == 0
            || self.possible & other.possible & HOLDS_BOTTOM != 0
    }
}

fn upper_bound(mut ty: Ty) -> Ty {
    loop {
        match *ty.kind() {
            TyKind::UnionAll { body, .. } => ty = body,
            TyKind::Var(var) => ty = var.upper,
            _ => return ty,
        }
    }
}

fn is_kind(name: TypeName) -> bool {
    matches!(
        name,
        TypeName::TYPE | TypeName::DATA_TYPE | TypeName::UNION | TypeName::UNION_ALL | TypeName::TYPEOF_BOTTOM
    )
}

/// Three of the low 62 bits for each ancestor but `Any`.
#[inline]
fn ancestry(name: TypeName, is_inside_type: bool) -> u64 {
    /// For the first names; 0 until it is known.
    static KNOWN: [AtomicU64; 1 << 16] = [const { AtomicU64::new(0) }; _];
    let known = KNOWN.get(2 * name.index() as usize + usize::from(is_inside_type));
    match known.map_or(0, |known| known.load(Ordering::Relaxed)) {
        0 if name != TypeName::ANY => {
            let bits = find_ancestry(name, if is_inside_type { 4 } else { 34 });
            known.inspect(|known| known.store(bits, Ordering::Relaxed));
            bits
        }
        bits => bits,
    }
}

#[cold]
fn find_ancestry(name: TypeName, shift: u32) -> u64 {
    let mut bits = 0;
    for ancestor in name.ancestors().iter().skip(1) {
        let hash = text_hash(ancestor.name().as_str()) >> shift;
        bits |= 1 << ((hash & 0x3ff) % 62) | 1 << ((hash >> 10 & 0x3ff) % 62) | 1 << ((hash >> 20 & 0x3ff) % 62);
    }
    bits
}
