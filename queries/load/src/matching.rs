//! Pairs the statements of two versions of a block, keeping their order.

use std::hash::Hash;

use rustc_hash::FxHashMap;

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
