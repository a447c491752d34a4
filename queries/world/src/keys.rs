//! The keys of the busiest queries.
//!
//! A key is a salsa input that never changes, made once for each value. Most values are nearly determined by one
//! handle, so its index finds the key, where salsa's own interning would hash, lock and miss the cache.

use std::hash::Hash;
use std::panic::RefUnwindSafe;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use salsa::Id;
use salsa::plumbing::{AsId, FromId};
use types::SideTable;

/// The keys of one database for values of type `V`.
pub struct Keys<V> {
    /// For the first value that came with each index: its tag, above one more than the key's number.
    indexed: SideTable<AtomicU64>,
    others: Mutex<FxHashMap<V, Id>>,
}

/// Two numbers that together no other value has. Few values should share an `index`.
#[derive(Clone, Copy)]
pub struct Address {
    pub index: u32,
    pub tag: u32,
}

impl<V> Default for Keys<V> {
    fn default() -> Self {
        Self { indexed: SideTable::new(), others: Mutex::default() }
    }
}

// Each table is changed by a single insertion.
impl<V> RefUnwindSafe for Keys<V> {}

impl<V: Eq + Hash> Keys<V> {
    /// The key of `value`, from `make` if there is none yet.
    #[inline]
    pub fn get<Key: AsId + FromId>(&self, value: V, address: Option<Address>, make: impl Fn() -> Key) -> Key {
        if let Some(Address { index, tag }) = address {
            let cell = self.indexed.at(index);
            let mut entry = cell.load(Ordering::Acquire);
            if entry == 0 {
                let own = u64::from(tag) << 32 | u64::from(make().as_id().index() + 1);
                entry = cell.compare_exchange(0, own, Ordering::AcqRel, Ordering::Acquire).err().unwrap_or(own);
            }
            if (entry >> 32) as u32 == tag {
                return Key::from_id(Id::from_index(entry as u32 - 1));
            }
        }
        Key::from_id(*self.others.lock().entry(value).or_insert_with(|| make().as_id()))
    }
}
