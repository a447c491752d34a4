//! The calls and globals that a long body has lately evaluated. Unrolled code has the same few again and again.
//!
//! Their edges belong to the running query already, and nothing that they depend on changes while a frame runs.

use std::hash::BuildHasher;

use ir::{Fact, Global, StmtFlags, Summary};
use rustc_hash::FxBuildHasher;

use super::FactList;
use crate::evaluator::{Evaluation, Site};

const STMTS_PER_ENTRY: usize = 8;
const ENTRIES: std::ops::RangeInclusive<usize> = 4..=64;

/// Direct-mapped, and empty for a short body.
pub(super) struct Repeats {
    calls: Box<[Option<Entry>]>,
    globals: Box<[Option<(Global, Summary)>]>,
}

struct Entry {
    operands: FactList,
    circumstances: (StmtFlags, bool, bool),
    evaluation: Evaluation,
}

impl Repeats {
    pub fn new(stmt_count: usize) -> Self {
        let count = (stmt_count / STMTS_PER_ENTRY).min(*ENTRIES.end());
        let count = if ENTRIES.contains(&count) { count.next_power_of_two() } else { 0 };
        Self { calls: (0..count).map(|_| None).collect(), globals: vec![None; count].into() }
    }

    #[inline]
    pub fn global(&mut self, global: Global, read: impl FnOnce() -> Summary) -> Summary {
        match self.globals.get_mut(global.index() as usize & self.calls.len().wrapping_sub(1)) {
            Some(&mut Some((known, summary))) if known == global => summary,
            Some(entry) => entry.insert((global, read())).1,
            None => read(),
        }
    }

    /// `evaluate` also tells whether what it gives would hold at any other statement.
    #[inline]
    pub fn evaluation(
        &mut self,
        operands: &[Fact],
        site: Site<'_>,
        evaluate: impl FnOnce() -> (Evaluation, bool),
    ) -> Evaluation {
        let Some(mask) = self.calls.len().checked_sub(1) else { return evaluate().0 };
        let circumstances = (site.flags, site.is_unused, site.may_have_thrown);
        let entry = &mut self.calls[FxBuildHasher.hash_one(operands) as usize & mask];
        if let Some(known) = entry.as_ref().filter(|it| it.circumstances == circumstances && *it.operands == *operands)
        {
            return known.evaluation.clone();
        }
        let (evaluation, holds_anywhere) = evaluate();
        if holds_anywhere {
            let operands = FactList::from_slice(operands);
            *entry = Some(Entry { operands, circumstances, evaluation: evaluation.clone() });
        }
        evaluation
    }
}
