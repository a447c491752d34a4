//! A table from dense indices to leaked data, read with one load.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};

/// Meant for a `static`: it starts as zeros, so pages that are never used cost no memory.
pub(crate) struct Slots<T, const CAPACITY: usize> {
    slots: [AtomicPtr<T>; CAPACITY],
    len: AtomicU32,
}

impl<T: Sync, const CAPACITY: usize> Slots<T, CAPACITY> {
    pub const fn new() -> Self {
        Self { slots: [const { AtomicPtr::new(std::ptr::null_mut()) }; CAPACITY], len: AtomicU32::new(0) }
    }

    #[inline(always)]
    pub fn get(&self, index: u32) -> Option<&'static T> {
        // SAFETY: a slot is null or was set by `push` to a leaked box, which is never written again.
        unsafe { self.slots[index as usize % CAPACITY].load(Ordering::Acquire).as_ref() }
    }

    /// Adds the item that `make` builds from its index. Indices start at 1.
    pub fn push(&self, make: impl FnOnce(u32) -> T) -> u32 {
        let index = self.len.fetch_add(1, Ordering::Relaxed) + 1;
        assert!((index as usize) < CAPACITY, "more than {CAPACITY} distinct types or constants");
        self.slots[index as usize].store(Box::into_raw(Box::new(make(index))), Ordering::Release);
        index
    }
}

/// The handle in `cell`, which holds 0 until `intern` has been asked.
#[inline]
pub(crate) fn cached_handle(cell: &AtomicU32, intern: impl FnOnce() -> NonZeroU32) -> NonZeroU32 {
    NonZeroU32::new(cell.load(Ordering::Acquire)).unwrap_or_else(|| {
        let handle = intern();
        cell.store(handle.get(), Ordering::Release);
        handle
    })
}
