//! The shape of a lowered body: blocks, handlers and uses, and the worklist over them.

use std::ops::Range;

use ir::{Body, Op, Operand, SlotId, StmtInference, index_of, stmt_id};
use smallvec::SmallVec;

/// How far back a value is traced to the slot it came from. It keeps long functions linear.
const MAX_TRACE: usize = 96;

const USED: u8 = 1;
const USED_IN_OTHER_BLOCK: u8 = 1 << 1;
const STARTS_BLOCK: u8 = 1 << 2;
const STARTS_LOOP: u8 = 1 << 3;

#[derive(Clone, Copy, Default)]
struct Position {
    block: u32,
    marks: u8,
}

pub(super) struct Flow {
    positions: Vec<Position>,
    /// Where each block starts, and then where the last one ends.
    starts: Vec<u32>,
    pending: SmallVec<[u64; 2]>,
    first_pending_word: usize,
    /// Definitions and their users in other blocks, sorted. Built when first needed.
    distant_uses: Vec<(u32, u32)>,
    handlers: Vec<Handler>,
    /// For each statement, the innermost `Enter` that protects it and the one whose exception it handles.
    regions: Vec<Option<Region>>,
}

#[derive(Clone, Copy, Default)]
struct Region {
    protecting: Option<u32>,
    catching: Option<u32>,
}

struct Handler {
    enter: usize,
    target: Option<usize>,
    outer: Region,
}

impl Flow {
    pub fn of(body: &Body) -> Self {
        let count = body.stmts.len();
        let mut positions = vec![Position::default(); count + 1];
        positions[0].marks = STARTS_BLOCK;
        let mut has_handlers = false;
        for (at, stmt) in body.stmts.values().enumerate() {
            if let Some(target) = stmt.op.jump_target().map(index_of) {
                positions[target].marks |= if target <= at { STARTS_BLOCK | STARTS_LOOP } else { STARTS_BLOCK };
            }
            has_handlers |= matches!(stmt.op, Op::Enter(_));
        }
        // A block runs on through a branch: only the targets of jumps need a state of their own.
        let (mut starts, mut start) = (Vec::with_capacity(2 + count / 8), 0);
        for (at, stmt) in body.stmts.values().enumerate() {
            if positions[at].marks & STARTS_BLOCK != 0 {
                starts.push(at as u32);
                start = at;
            }
            positions[at].block = starts.len() as u32 - 1;
            for operand in body.operands_of(stmt) {
                if let Operand::Ssa(id) = *operand {
                    let is_near = (start..at).contains(&index_of(id));
                    positions[index_of(id)].marks |= if is_near { USED } else { USED | USED_IN_OTHER_BLOCK };
                }
            }
        }
        if starts.is_empty() {
            starts.push(0);
        }
        let pending = SmallVec::from_elem(0, starts.len().div_ceil(64));
        starts.push(count as u32);
        let (distant_uses, handlers, regions) = Default::default();
        let mut flow = Self { positions, starts, pending, first_pending_word: 0, distant_uses, handlers, regions };
        if has_handlers {
            flow.find_regions(body);
        }
        flow
    }

    fn find_regions(&mut self, body: &Body) {
        self.regions = vec![None; body.stmts.len()];
        let mut paths = vec![(0, Region::default())];
        while let Some((mut at, mut region)) = paths.pop() {
            while at < self.regions.len() && self.regions[at].is_none() {
                self.regions[at] = Some(region);
                let stmt = &body.stmts[stmt_id(at)];
                match stmt.op {
                    Op::Enter(target) => {
                        let handler = Some(self.handlers.len() as u32);
                        self.handlers.push(Handler { enter: at, target: target.map(index_of), outer: region });
                        paths.extend(target.map(|target| (index_of(target), Region { catching: handler, ..region })));
                        region.protecting = handler;
                    }
                    Op::Leave | Op::PopException => {
                        for operand in body.operands_of(stmt) {
                            let is_named = |handler: &&Handler| *operand == Operand::Ssa(stmt_id(handler.enter));
                            match self.handlers.iter().rev().find(is_named) {
                                Some(left) if stmt.op == Op::Leave => region.protecting = left.outer.protecting,
                                Some(left) => region.catching = left.outer.catching,
                                None => {}
                            }
                        }
                    }
                    op => paths.extend(op.jump_target().map(|target| (index_of(target), region))),
                }
                if !stmt.op.falls_through() {
                    break;
                }
                at += 1;
            }
        }
    }

    pub fn block_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn handler_count(&self) -> usize {
        self.handlers.len()
    }

    pub fn block_of(&self, at: usize) -> usize {
        self.positions[at].block as usize
    }

    pub fn statements_of(&self, block: usize) -> Range<usize> {
        self.starts[block] as usize..self.starts[block + 1] as usize
    }

    pub fn is_used(&self, at: usize) -> bool {
        self.positions[at].marks & USED != 0
    }

    /// The handler that catches what the statement throws, and its block.
    pub fn protecting_handler(&self, at: usize) -> Option<(usize, usize)> {
        let mut handler = self.regions.get(at).copied()??.protecting? as usize;
        loop {
            match self.handlers[handler].target {
                Some(target) => return Some((handler, self.block_of(target))),
                None => handler = self.handlers[handler].outer.protecting? as usize,
            }
        }
    }

    pub fn catching_handler(&self, at: usize) -> Option<usize> {
        Some(self.regions.get(at).copied()??.catching? as usize)
    }

    pub fn enqueue(&mut self, block: usize) {
        self.pending[block / 64] |= 1 << (block % 64);
        self.first_pending_word = self.first_pending_word.min(block / 64);
    }

    /// The earliest pending block, so that a loop settles before the code after it is looked at.
    pub fn dequeue(&mut self) -> Option<usize> {
        while *self.pending.get(self.first_pending_word)? == 0 {
            self.first_pending_word += 1;
        }
        let word = &mut self.pending[self.first_pending_word];
        let bit = word.trailing_zeros() as usize;
        *word &= *word - 1;
        Some(self.first_pending_word * 64 + bit)
    }

    /// Revisits the other blocks that have used a value which has now changed.
    pub fn enqueue_distant_users(&mut self, body: &Body, definition: usize, stmts: &[StmtInference]) {
        if self.positions[definition].marks & USED_IN_OTHER_BLOCK == 0 {
            return;
        }
        if self.distant_uses.is_empty() {
            for (at, stmt) in body.stmts.values().enumerate() {
                for operand in body.operands_of(stmt) {
                    if let Operand::Ssa(id) = *operand
                        && (self.block_of(index_of(id)) != self.block_of(at) || index_of(id) >= at)
                    {
                        self.distant_uses.push((index_of(id) as u32, at as u32));
                    }
                }
            }
            self.distant_uses.sort_unstable();
        }
        let mut next = self.distant_uses.partition_point(|&(defined, _)| (defined as usize) < definition);
        while let Some(&(defined, user)) = self.distant_uses.get(next)
            && defined as usize == definition
        {
            if stmts[user as usize].is_reachable {
                self.enqueue(self.block_of(user as usize));
            }
            next += 1;
        }
    }

    pub fn enqueue_exception_readers(&mut self, body: &Body, stmts: &[StmtInference]) {
        for (at, stmt) in body.stmts.values().enumerate() {
            if stmt.op == Op::TheException && stmts[at].is_reachable {
                self.enqueue(self.block_of(at));
            }
        }
    }

    /// Whether the slot surely holds at `at` what it held just after `since`.
    pub fn keeps(&self, body: &Body, slot: SlotId, since: usize, at: usize) -> bool {
        let undefines = |stmt: &ir::Stmt| stmt.op == Op::NewVar && body.operands_of(stmt) == [Operand::Slot(slot)];
        since < at
            && at - since <= MAX_TRACE
            && (since + 1..=at).all(|between| {
                let stmt = &body.stmts[stmt_id(between)];
                self.positions[between].marks & STARTS_LOOP == 0
                    && (between == at || stmt.assigns != Some(slot) && !undefines(stmt))
            })
    }

    /// A slot that holds the operand's value at `at`, so that learning about the one is learning about the other.
    pub fn slot_holding(&self, body: &Body, operand: Operand, at: usize) -> Option<SlotId> {
        let mut definition = match operand {
            Operand::Slot(slot) => return Some(slot),
            Operand::Ssa(id) => index_of(id),
            _ => return None,
        };
        loop {
            let stmt = &body.stmts[stmt_id(definition)];
            match (stmt.op, body.operands_of(stmt)) {
                (Op::Value, &[Operand::Ssa(id)]) if stmt.assigns.is_none() => definition = index_of(id),
                (Op::Value, &[Operand::Slot(slot)]) => return self.keeps(body, slot, definition, at).then_some(slot),
                _ => break,
            }
        }
        // The value was computed here, and perhaps stored on the way: before any jump, so on every path.
        let stored = (definition..at.min(definition + MAX_TRACE))
            .map(|between| (between, &body.stmts[stmt_id(between)]))
            .take_while(|(_, stmt)| stmt.op.jump_target().is_none())
            .filter(|&(between, stmt)| {
                between == definition
                    || stmt.op == Op::Value && body.operands_of(stmt) == [Operand::Ssa(stmt_id(definition))]
            })
            .find_map(|(between, stmt)| Some((between, stmt.assigns?)));
        stored.filter(|&(since, slot)| self.keeps(body, slot, since, at)).map(|(_, slot)| slot)
    }
}
