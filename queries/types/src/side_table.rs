//! Data kept beside interned handles, found by a handle's index without hashing or locking.

use boxcar::buckets::{Buckets, Index, MaybeZeroable, buckets_for_index_bits};

/// A cell for every index, in its default state until it is written. `T` is an atomic.
pub struct SideTable<T>(Buckets<Cell<T>, { buckets_for_index_bits(u32::BITS) }>);

#[derive(Default)]
struct Cell<T>(T);

// SAFETY: it promises nothing about zeros.
unsafe impl<T: Default> MaybeZeroable for Cell<T> {
    fn zeroable() -> bool {
        false
    }
}

impl<T: Default> SideTable<T> {
    pub const fn new() -> Self {
        Self(Buckets::new())
    }

    #[inline]
    pub fn at(&self, index: u32) -> &T {
        &self.0.get_or_alloc(Index::new_saturating(index as usize)).0
    }
}

impl<T: Default> Default for SideTable<T> {
    fn default() -> Self {
        Self::new()
    }
}
