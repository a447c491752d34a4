//! Lossy caches of relations between two types. They hold pure functions, so a loss changes no answer.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::Ty;

const INDEX_BITS: u32 = 16;
/// Both handles, each below 2^24.
const KEY_BITS: u32 = 48;
const ANSWER_BITS: u32 = 64 - (KEY_BITS - INDEX_BITS);

/// A direct-mapped table whose entries are single words, so that it needs no lock.
pub(crate) struct Memo([AtomicU64; 1 << INDEX_BITS]);

pub(crate) static SUBTYPE: Memo = Memo::new();
pub(crate) static INTERSECTION: Memo = Memo::new();
pub(crate) static SPECIFICITY: Memo = Memo::new();
pub(crate) static UNION: Memo = Memo::new();

pub(crate) fn clear() {
    for entry in [&SUBTYPE, &INTERSECTION, &SPECIFICITY, &UNION].into_iter().flat_map(|memo| &memo.0) {
        if entry.load(Ordering::Relaxed) != 0 {
            entry.store(0, Ordering::Relaxed);
        }
    }
}

impl Memo {
    const fn new() -> Self {
        Self([const { AtomicU64::new(0) }; 1 << INDEX_BITS])
    }

    #[inline]
    pub fn test(&self, a: Ty, b: Ty, compute: impl FnOnce() -> bool) -> bool {
        self.answer(a, b, || 1 + u32::from(compute())) == 2
    }

    #[inline]
    pub fn ty(&self, a: Ty, b: Ty, compute: impl FnOnce() -> Ty) -> Ty {
        Ty::reserved(self.answer(a, b, || compute().index()) as usize - 1)
    }

    /// An answer is never 0.
    #[inline]
    fn answer(&self, a: Ty, b: Ty, compute: impl FnOnce() -> u32) -> u32 {
        // Multiplying by an odd number permutes the keys, so the position and the tag identify one.
        let key = u64::from(a.index()) << 24 | u64::from(b.index());
        let key = key.wrapping_mul(0x9e37_79b9_7f4b) & ((1 << KEY_BITS) - 1);
        let entry = &self.0[(key >> (KEY_BITS - INDEX_BITS)) as usize];
        let tag = key << ANSWER_BITS;
        let found = entry.load(Ordering::Acquire) ^ tag;
        if found >> ANSWER_BITS == 0 && found != 0 {
            return found as u32;
        }
        let answer = compute();
        entry.store(tag | u64::from(answer), Ordering::Release);
        answer
    }
}
