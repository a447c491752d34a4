//! The method tables: the candidates of a call, and what Julia recorded about their specificity.

use std::ops::Range;

use ir::{ImageMethod, Method, MethodTable};
use smallvec::SmallVec;

use super::Image;
use crate::DispatchKey;
use crate::dispatch::{ArgumentKey, BUCKET_BITS, BUCKET_OVERLAYS, BUCKET_WIDE, POSITIONS};
use crate::format::Section;

/// Two words for each position, then the number of fixed arguments above two flags.
type StoredKey = [u8; 16 * POSITIONS + 4];
const MOST_SPECIFIC: u32 = 1;
const VARARG: u32 = 2;

/// A filter and a method.
type Listed = [u8; 12];
/// Up to this size, a bucket is quicker to scan than to search.
const SMALL_BUCKET: usize = 8;

type Found = SmallVec<[u32; 16]>;

impl Image {
    /// Visits, in a fixed order, the methods of `table` whose [`DispatchKey`] may intersect `key`. Only those are
    /// decoded. Any signature will do, with an abstract function too. There is no fallback to the global table.
    pub fn candidates(&'static self, table: MethodTable, key: &DispatchKey, visit: impl FnMut(Method)) {
        self.candidate_entries(table, key).filter_map(|entry| Self::method_in(table, entry)).for_each(visit);
    }

    /// Decodes the method, and gives it if it belongs to `table`.
    #[inline]
    pub fn method_in(table: MethodTable, entry: ImageMethod) -> Option<Method> {
        Some(Self::of(entry).method(entry.index)).filter(|method| method.table == table)
    }

    /// [`Self::candidates`] before they are decoded, with perhaps some of other tables.
    pub fn candidate_entries(
        &'static self,
        table: MethodTable,
        key: &DispatchKey,
    ) -> impl Iterator<Item = ImageMethod> + use<> {
        let mut found = Found::new();
        match (table, key.bucket) {
            (MethodTable::Overlay(_), _) => self.search(BUCKET_OVERLAYS, key, &mut found),
            (MethodTable::Global, BUCKET_WIDE) => self.scan(0..self.keys().len(), key, &mut found),
            (MethodTable::Global, bucket) => {
                self.search(bucket, key, &mut found);
                self.search(BUCKET_WIDE, key, &mut found);
            }
        }
        found.into_iter().map(|index| ImageMethod { image: self.number, index })
    }

    /// Whether Julia found the method more specific than every method of this image that it intersects (82% are).
    /// If it covers a call, no other method of this image matters.
    pub fn is_most_specific(&'static self, index: u32) -> bool {
        self.keys().get(index as usize).is_some_and(|key| shape(key) & MOST_SPECIFIC != 0)
    }

    /// Whether Julia recorded that the first of two intersecting methods is more specific. `None` where it kept no
    /// record; `Some(false)` both ways for ambiguous ones.
    pub fn is_more_specific(&'static self, first: u32, second: u32) -> Option<bool> {
        let has_rival = |method, rival| self.rivals(method).any(|other| other == rival);
        if has_rival(first, second) { Some(false) } else { has_rival(second, first).then_some(true) }
    }

    /// The methods that Julia recorded this one to intersect without being more specific.
    #[inline]
    pub fn rivals(&self, index: u32) -> impl ExactSizeIterator<Item = u32> {
        let (starts, rivals) = (self.file.words(Section::RivalStarts), self.file.words(Section::Rivals));
        (starts.get(index as usize)..starts.get(index as usize + 1)).map(move |at| rivals.get(at as usize))
    }

    /// The methods of opaque closures come after these.
    pub(super) fn table_methods(&self) -> u32 {
        self.keys().len() as u32
    }

    #[inline]
    fn keys(&self) -> &[StoredKey] {
        self.file.section(Section::Keys).as_chunks().0
    }

    fn search(&self, bucket: u32, key: &DispatchKey, found: &mut Found) {
        let Some((members, position)) = self.bucket(bucket) else { return };
        let Some(filters) = (members.len() > SMALL_BUCKET).then(|| key.accepting(position)).flatten() else {
            return self.scan(members, key, found);
        };
        let listing: &[Listed] = &self.file.section(Section::Listings).as_chunks().0[members];
        let (keys, start, mut previous) = (self.keys(), found.len(), None);
        // An ancestor may add no new bit.
        for filter in filters.filter(|&filter| previous.replace(filter) != Some(filter)) {
            for listed in &listing[first_from(listing, filter as i64)..] {
                if word(listed, 0) != filter {
                    break;
                }
                let index = (word(listed, 4) >> 32) as u32;
                if admits(key, &keys[index as usize]) {
                    found.push(index);
                }
            }
        }
        found[start..].sort_unstable();
    }

    fn scan(&self, members: Range<usize>, key: &DispatchKey, found: &mut Found) {
        for (index, stored) in (members.start as u32..).zip(&self.keys()[members]) {
            if admits(key, stored) {
                found.push(index);
            }
        }
    }

    /// Its methods, and the position that they are listed by.
    fn bucket(&self, bucket: u32) -> Option<(Range<usize>, usize)> {
        let buckets = self.file.section(Section::Buckets).as_chunks::<8>().0;
        let at = position_of(bucket, buckets)?;
        let start = |entry: &[u8; 8]| (word(entry, 0) >> 32) as usize;
        let end = buckets.get(at + 1).map_or(self.keys().len(), |next| start(next) >> 2);
        Some((start(&buckets[at]) >> 2..end, start(&buckets[at]) & 3))
    }
}

/// Buckets are hashes and so evenly spread. Guessing from that reads two cache lines, where bisecting reads ten.
fn position_of(bucket: u32, buckets: &[[u8; 8]]) -> Option<usize> {
    let (last, name_at) = (buckets.len().checked_sub(1)?, |at: usize| word(&buckets[at], 0) as u32);
    let guess_from = |at: usize| {
        let distance = ((i64::from(bucket) - i64::from(name_at(at))) * last as i64) >> BUCKET_BITS;
        at.saturating_add_signed(distance as isize).min(last)
    };
    let guess = guess_from(guess_from(0));
    let at = match name_at(guess) < bucket {
        true => (guess..=last).find(|&at| name_at(at) >= bucket),
        false => (0..=guess).rfind(|&at| name_at(at) <= bucket),
    };
    at.filter(|&at| name_at(at) == bucket)
}

#[inline(always)]
fn admits(key: &DispatchKey, stored: &StoredKey) -> bool {
    let argument =
        |position| ArgumentKey { required: word(stored, 16 * position), possible: word(stored, 16 * position + 8) };
    key.admits(shape(stored) >> 2, shape(stored) & VARARG != 0, argument)
}

#[inline(always)]
fn shape(stored: &StoredKey) -> u32 {
    (word(stored, stored.len() - 8) >> 32) as u32
}

#[inline(always)]
fn first_from(listing: &[Listed], filter: i64) -> usize {
    listing.partition_point(|listed| (word(listed, 0) as i64) < filter)
}

#[inline(always)]
fn word(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(*bytes[at..].first_chunk().expect("records have a fixed size"))
}
