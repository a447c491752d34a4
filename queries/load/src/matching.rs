//! Pairs the statements of two versions of a block, keeping their order.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

/// For so few statements, searching the earlier ones is faster than hashing them all.
const MAX_SEARCHES: usize = 16;

/// For each of `new`, the index of an equal element of `old`, if it gets one. The indices ascend, and they are as
/// many as can be where no element repeats.
pub(crate) fn pair_in_order<T: Eq + Hash>(old: &[T], new: &[T]) -> Vec<Option<usize>> {
    let prefix = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let suffix = old[prefix..].iter().rev().zip(new[prefix..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (old_end, new_end) = (old.len() - suffix, new.len() - suffix);

    let mut unclaimed: FxHashMap<&T, Vec<usize>> = FxHashMap::default();
    for index in (prefix..old_end).rev() {
        unclaimed.entry(&old[index]).or_default().push(index);
    }
    let middle: Vec<_> = new[prefix..new_end].iter().map(|element| unclaimed.get_mut(element)?.pop()).collect();
    (0..prefix).map(Some).chain(longest_ascent(&middle)).chain((old_end..old.len()).map(Some)).collect()
}

/// Keeps a longest ascending subsequence, by patience sorting.
fn longest_ascent(indices: &[Option<usize>]) -> Vec<Option<usize>> {
    let mut pile_tops: Vec<usize> = Vec::new();
    let mut predecessors = vec![None; indices.len()];
    for (position, index) in indices.iter().enumerate().filter(|(_, index)| index.is_some()) {
        let pile = pile_tops.partition_point(|&top| indices[top] < *index);
        predecessors[position] = pile.checked_sub(1).map(|previous| pile_tops[previous]);
        match pile_tops.get_mut(pile) {
            Some(top) => *top = position,
            None => pile_tops.push(position),
        }
    }
    let mut kept = vec![None; indices.len()];
    for position in std::iter::successors(pile_tops.last().copied(), |&position| predecessors[position]) {
        kept[position] = indices[position];
    }
    kept
}

/// How many equal texts precede each statement of a block.
pub(crate) struct Repetitions<'a> {
    texts: &'a [&'a str],
    /// The texts that came or went, and a bit for the length of each.
    changed: (FxHashSet<&'a str>, u128),
    searches: usize,
    counts: FxHashMap<&'a str, u32>,
    counted: usize,
}

impl<'a> Repetitions<'a> {
    /// `pairs` is from [`pair_in_order`].
    pub fn new(old: &[&'a str], texts: &'a [&'a str], pairs: &[Option<usize>]) -> Self {
        let mut is_kept = vec![false; old.len()];
        pairs.iter().flatten().for_each(|&index| is_kept[index] = true);
        let gone = old.iter().zip(is_kept).filter(|&(_, is_kept)| !is_kept).map(|(text, _)| *text);
        let come = texts.iter().zip(pairs).filter(|(_, pair)| pair.is_none() && !old.is_empty()).map(|(text, _)| *text);
        let changed: FxHashSet<_> = gone.chain(come).collect();
        let lengths = changed.iter().fold(0, |bits, text| bits | length_bit(text));
        Self { texts, changed: (changed, lengths), searches: 0, counts: FxHashMap::default(), counted: 0 }
    }

    /// For a statement that has a pair.
    pub fn may_differ(&self, index: usize) -> bool {
        self.changed.1 & length_bit(self.texts[index]) != 0 && self.changed.0.contains(self.texts[index])
    }

    /// To be asked in ascending order.
    pub fn before(&mut self, index: usize) -> u32 {
        let texts = self.texts;
        self.searches += 1;
        if self.searches <= MAX_SEARCHES {
            return texts[..index].iter().filter(|&&text| text == texts[index]).count() as u32;
        }
        texts[self.counted..index].iter().for_each(|text| *self.counts.entry(text).or_default() += 1);
        self.counted = index;
        self.counts.get(texts[index]).copied().unwrap_or(0)
    }
}

fn length_bit(text: &str) -> u128 {
    1 << (text.len() % 128)
}

#[cfg(test)]
mod tests {
    use super::pair_in_order;

    fn paired(old: &str, new: &str) -> String {
        let pairs = pair_in_order(old.as_bytes(), new.as_bytes());
        pairs.iter().map(|index| index.map_or('-', |index| char::from(b'0' + index as u8))).collect()
    }

    #[test]
    fn a_moved_element_is_the_only_one_lost() {
        assert_eq!(paired("abcde", "eabcd"), "-0123");
        assert_eq!(paired("abcde", "bcdea"), "1234-");
    }

    #[test]
    fn repeated_elements_are_claimed_once() {
        assert_eq!(paired("aa", "aaa"), "01-");
        assert_eq!(paired("xaay", "zaaaw"), "-12--");
        assert_eq!(paired("", "a"), "-");
    }
}
