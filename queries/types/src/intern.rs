//! Process-wide interning: equal data gets one small `Copy` handle, for ever.
//!
//! A handle's number depends on what was interned before it, so never sort or print by it.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::num::NonZeroU32;

use hashbrown::HashTable;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

const SHARDS: usize = 16;

/// A concurrent hash set of indices into a table that is kept elsewhere.
pub(crate) struct IndexSet {
    /// Each entry keeps its hash, so that growing and probing rarely touch the items.
    shards: [Mutex<HashTable<(u32, u32)>>; SHARDS],
}

impl IndexSet {
    pub const fn new() -> Self {
        Self { shards: [const { Mutex::new(HashTable::new()) }; SHARDS] }
    }

    /// Both closures run under a lock and must not use this set.
    #[inline]
    pub fn find_or_insert(&self, hash: u64, is_match: impl Fn(u32) -> bool, make: impl FnOnce() -> u32) -> u32 {
        let spread = |short: u32| u64::from(short).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let short = (hash ^ (hash >> 32)) as u32;
        let mut shard = self.shards[(short >> 28) as usize % SHARDS].lock();
        if let Some(&(_, index)) = shard.find(spread(short), |&(other, index)| other == short && is_match(index)) {
            return index;
        }
        let index = make();
        shard.insert_unique(spread(short), (short, index), |&(short, _)| spread(short));
        index
    }
}

/// An append-only table from data to indices and back.
pub struct Interner<T> {
    items: boxcar::Vec<T>,
    indices: IndexSet,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Interner<T> {
    pub const fn new() -> Self {
        Self { items: boxcar::Vec::new(), indices: IndexSet::new() }
    }

    #[inline]
    pub fn get(&self, index: u32) -> &T {
        &self.items[index as usize]
    }

    /// The index of the item with `hash` that satisfies `is_match`, made by `make` if there is none.
    /// Both closures run under a lock and must not intern into this table.
    #[inline]
    pub fn find_or_insert(&self, hash: u64, is_match: impl Fn(&T) -> bool, make: impl FnOnce() -> T) -> u32 {
        self.indices.find_or_insert(hash, |index| is_match(self.get(index)), || self.items.push(make()) as u32)
    }

    pub fn intern(&self, item: T) -> u32
    where
        T: Hash + Eq,
    {
        let hash = FxBuildHasher.hash_one(&item);
        let item = std::cell::RefCell::new(Some(item));
        let take = || item.take().expect("an item is inserted once");
        self.find_or_insert(hash, |other| item.borrow().as_ref() == Some(other), take)
    }

    /// Like [`Self::intern`], allocating only for new data.
    pub fn intern_borrowed<B>(&self, item: &B) -> u32
    where
        B: Hash + Eq + ?Sized,
        T: Borrow<B> + for<'a> From<&'a B>,
    {
        self.find_or_insert(FxBuildHasher.hash_one(item), |other| other.borrow() == item, || item.into())
    }
}

/// An index of an [`Interner`] that leaves room for `None`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Position(NonZeroU32);

impl Position {
    #[inline]
    pub fn new(index: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index))
    }

    #[inline]
    pub fn index(self) -> u32 {
        self.0.get() - 1
    }
}

/// Declares a `Copy` handle that dereferences to interned `$data`.
#[macro_export]
macro_rules! interned {
    ($(#[$attribute:meta])* $visibility:vis struct $handle:ident($data:ty);) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        $visibility struct $handle($crate::Position);

        impl $handle {
            #[inline]
            fn table() -> &'static $crate::Interner<$data> {
                static TABLE: $crate::Interner<$data> = $crate::Interner::new();
                &TABLE
            }

            pub fn intern(data: $data) -> Self {
                Self($crate::Position::new(Self::table().intern(data)))
            }

            #[inline]
            pub fn data(self) -> &'static $data {
                Self::table().get(self.index())
            }

            /// Dense, but dependent on the order of interning: for side tables only.
            #[inline]
            pub fn index(self) -> u32 {
                self.0.index()
            }
        }

        impl ::std::ops::Deref for $handle {
            type Target = $data;

            #[inline]
            fn deref(&self) -> &$data {
                self.data()
            }
        }

        impl ::std::fmt::Debug for $handle {
            fn fmt(&self, formatter: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                ::std::fmt::Debug::fmt(self.data(), formatter)
            }
        }
    };
}
