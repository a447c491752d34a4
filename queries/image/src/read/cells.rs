//! Records that have been decoded. `decode` runs under no lock, so it may ask for other records. If threads race,
//! all get the first result.

use std::cell::Cell;
use std::sync::OnceLock;

use crossbeam_utils::atomic::AtomicCell;

/// For records that decode to a four-byte handle.
pub(super) struct Handles<T>(Box<[AtomicCell<Option<T>>]>);

impl<T: Copy + Eq> Handles<T> {
    pub(super) fn new(count: u32) -> Self {
        const { assert!(AtomicCell::<Option<T>>::is_lock_free()) };
        Self((0..count).map(|_| AtomicCell::new(None)).collect())
    }

    #[inline(always)]
    pub(super) fn get(&self, index: u32, decode: impl FnOnce() -> T) -> T {
        let cell = &self.0[index as usize];
        cell.load().unwrap_or_else(|| Self::fill(cell, decode))
    }

    #[inline(never)]
    fn fill(cell: &AtomicCell<Option<T>>, decode: impl FnOnce() -> T) -> T {
        let handle = decode();
        cell.compare_exchange(None, Some(handle)).err().flatten().unwrap_or(handle)
    }
}

type Chunk<T, const SIZE: usize> = OnceLock<Box<[OnceLock<T>; SIZE]>>;

/// For larger records, in memory that is only allocated near those in use.
pub(super) struct Cells<T, const CHUNK: usize>(Box<[Chunk<T, CHUNK>]>);

impl<T, const CHUNK: usize> Cells<T, CHUNK> {
    pub(super) fn new(count: u32) -> Self {
        Self((0..(count as usize).div_ceil(CHUNK)).map(|_| OnceLock::new()).collect())
    }

    #[inline(always)]
    pub(super) fn get(&self, index: u32, decode: impl FnOnce() -> T) -> &T {
        let (chunk, cell) = (&self.0[index as usize / CHUNK], index as usize % CHUNK);
        match chunk.get().and_then(|cells| cells[cell].get()) {
            Some(item) => item,
            None => Self::fill(chunk, cell, decode),
        }
    }

    #[inline(never)]
    fn fill(chunk: &Chunk<T, CHUNK>, cell: usize, decode: impl FnOnce() -> T) -> &T {
        let item = nested(decode);
        chunk.get_or_init(|| Box::new([const { OnceLock::new() }; CHUNK]))[cell].get_or_init(|| item)
    }
}

/// Runs `decode` for a record that another refers to. Records that refer to themselves end here, not with the stack.
pub(super) fn nested<T>(decode: impl FnOnce() -> T) -> T {
    const MAX_DEPTH: u32 = 4000;
    thread_local!(static DEPTH: Cell<u32> = const { Cell::new(0) });
    let depth = DEPTH.get();
    struct Restore(u32);
    impl Drop for Restore {
        fn drop(&mut self) {
            DEPTH.set(self.0);
        }
    }
    let _restore = Restore(depth);
    assert!(depth < MAX_DEPTH, "records of the image nest more than {MAX_DEPTH} deep");
    DEPTH.set(depth + 1);
    decode()
}
