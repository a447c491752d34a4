//! A lossy cache of relations between two types. They are pure functions, so a loss changes no answer.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use crate::Ty;

/// Small, since touching a page for the first time costs more than many misses.
const INDEX_BITS: u32 = 15;
/// The relation and both handles, each below 2^24.
const KEY_BITS: u32 = 50;
const ANSWER_BITS: u32 = 64 - (KEY_BITS - INDEX_BITS);

/// Direct-mapped, with entries of one word, so that it needs no lock.
static ENTRIES: [AtomicU64; 1 << INDEX_BITS] = [const { AtomicU64::new(0) }; 1 << INDEX_BITS];
static INCOMPLETE_READS: AtomicU32 = AtomicU32::new(0);

#[derive(Clone, Copy)]
pub(crate) enum Memo {
    Subtype,
    Intersection,
    Specificity,
    Union,
}

/// Keeps the answers that are being computed out of the cache: they rest on a definition that lacks a part.
#[cold]
pub(crate) fn note_incomplete_definition() {
    INCOMPLETE_READS.fetch_add(1, Ordering::Relaxed);
}

/// The result of `compute`, and whether it may be kept.
#[inline]
pub(crate) fn watching_definitions<T>(compute: impl FnOnce() -> T) -> (T, bool) {
    let before = INCOMPLETE_READS.load(Ordering::Relaxed);
    let result = compute();
    (result, INCOMPLETE_READS.load(Ordering::Relaxed) == before)
}

impl Memo {
    #[inline]
    pub fn test(self, a: Ty, b: Ty, compute: impl FnOnce() -> bool) -> bool {
        self.answer(a, b, || 1 + u32::from(compute())) == 2
    }

    #[inline]
    pub fn ty(self, a: Ty, b: Ty, compute: impl FnOnce() -> Ty) -> Ty {
        Ty::reserved(self.answer(a, b, || compute().index()) as usize - 1)
    }

    /// An answer is never 0.
    #[inline]
    fn answer(self, a: Ty, b: Ty, compute: impl FnOnce() -> u32) -> u32 {
        // Multiplying by an odd number permutes the keys, so the position and the tag identify one.
        let key = u64::from(a.index()) << 26 | u64::from(b.index()) << 2 | self as u64;
        let key = key.wrapping_mul(0x2_78dd_e6e5_fd29) & ((1 << KEY_BITS) - 1);
        let entry = &ENTRIES[(key >> (KEY_BITS - INDEX_BITS)) as usize];
        let tag = key << ANSWER_BITS;
        let found = entry.load(Ordering::Acquire) ^ tag;
        if found >> ANSWER_BITS == 0 && found != 0 {
            return found as u32;
        }
        let (answer, is_final) = watching_definitions(compute);
        if is_final {
            entry.store(tag | u64::from(answer), Ordering::Release);
        }
        answer
    }
}
