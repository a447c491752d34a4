//! Splitting arguments that are unions into their combinations.

use ir::Fact;
use smallvec::SmallVec;
use types::Ty;

use crate::facts::widen_alias;

pub const MAX_UNION_SPLITTING: usize = 4;

/// The number of combinations, with the largest union counted as two. Julia's `unionsplitcost`.
pub fn union_split_cost(arguments: &[Fact]) -> usize {
    split_cost(arguments.iter().filter_map(|&argument| as_union(argument)))
}

pub(crate) fn split_cost(types: impl Iterator<Item = Ty>) -> usize {
    let (mut product, mut largest) = (1usize, 2);
    for size in types.filter(|ty| ty.is_union()).map(|ty| ty.members().len()) {
        product = product.saturating_mul(size.min(largest));
        largest = largest.max(size);
    }
    product
}

/// Every combination of members, the first argument varying fastest. Julia's `switchtupleunion`.
pub fn split_unions(arguments: &[Fact]) -> Vec<SmallVec<[Fact; 6]>> {
    let mut splits = vec![SmallVec::from_slice(arguments)];
    for (index, &argument) in arguments.iter().enumerate() {
        let Some(union) = as_union(argument) else { continue };
        let earlier = std::mem::take(&mut splits);
        for &member in union.members() {
            splits.extend(earlier.iter().cloned().map(|mut split| {
                split[index] = member.into();
                split
            }));
        }
    }
    splits
}

fn as_union(fact: Fact) -> Option<Ty> {
    if let Fact::Type(ty) = widen_alias(fact) { ty.is_union().then_some(ty) } else { None }
}
