//! The mutable form of a function, on which the passes work.
//!
//! Order is a linked list apart from the data, so inserting renumbers nothing. Nothing is ever unlinked and no use
//! lists are kept: a removed node remembers its replacement, which readers follow.

use std::ops::{Index, IndexMut};

use ir::ssa::{BlockId, Cell, Exit, Flags, Flow, Inst, InstId, Kind, Value, id_at};
use ir::{Effects, Fact, Op, index_of};
use types::{Intrinsic, Ty};

#[derive(Default)]
pub(crate) struct Graph {
    pub arguments: Vec<Fact>,
    pub is_vararg: bool,
    pub nodes: Vec<Node>,
    pub operands: Vec<Value>,
    pub blocks: Vec<Chain>,
    pub cells: Vec<Role>,
    /// As of the last [`Self::analyse_flow`].
    pub flow: Flow,
    /// Whether some cell still waits to be promoted.
    pub has_variables: bool,
    pub has_phis: bool,
    /// Every `new` of a mutable type that was ever added.
    pub allocations: Vec<InstId>,
    /// Whether a foreign call's types mention static parameters that are not known.
    pub has_open_types: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub inst: Inst,
    pub block: BlockId,
    pub next: Link,
    /// What stands for a node whose kind is [`REMOVED`].
    replacement: Value,
}

/// A block: its nodes, and how it ends.
#[derive(Clone, Copy)]
pub(crate) struct Chain {
    pub first: Link,
    last: Link,
    pub exit: Exit,
}

/// An optional node, in four bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Link(u32);

/// What a [`Cell`] stands for. Only the last kind survives promotion.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Slot,
    /// A field of a removed object. Inference knew only its declared type.
    Field,
    /// Carries a value into a handler.
    Handler,
}

pub(crate) const REMOVED: Kind = Kind::Plain(Op::Nop);

impl Link {
    pub const NONE: Self = Self(u32::MAX);

    #[inline]
    pub fn get(self) -> Option<InstId> {
        (self != Self::NONE).then(|| id_at(self.0 as usize))
    }

    #[inline]
    fn to(id: InstId) -> Self {
        Self(index_of(id) as u32)
    }
}

/// An instruction that is not yet in a graph.
#[derive(Clone, Copy)]
pub(crate) struct Draft {
    pub kind: Kind,
    pub fact: Fact,
    pub effects: Effects,
    pub flags: Flags,
}

impl Draft {
    #[inline]
    pub fn total(kind: Kind, fact: Fact) -> Self {
        Self { kind, fact, effects: Effects::TOTAL, flags: Flags::empty() }
    }

    pub fn store(cell: Cell) -> Self {
        Self::total(Kind::Store(cell), Fact::ANY)
    }

    /// An instruction that throws unless its one operand is true.
    pub fn check(kind: Kind) -> Self {
        Self { effects: Effects::THROWS, ..Self::total(kind, Fact::Type(Ty::NOTHING)) }
    }
}

impl From<&Inst> for Draft {
    #[inline]
    fn from(&Inst { kind, fact, effects, flags, .. }: &Inst) -> Self {
        Self { kind, fact, effects, flags }
    }
}

impl Graph {
    /// Leaves only an empty entry block.
    pub fn reset(&mut self, arguments: impl IntoIterator<Item = Fact>, is_vararg: bool) {
        self.arguments.clear();
        self.arguments.extend(arguments);
        self.is_vararg = is_vararg;
        self.nodes.clear();
        self.operands.clear();
        self.blocks.clear();
        self.cells.clear();
        self.allocations.clear();
        (self.has_variables, self.has_phis, self.has_open_types) = (false, false, false);
        self.new_block();
    }

    /// Makes room at once, since doubling a large graph copies it to fresh pages again and again.
    pub fn expect_growth(&mut self, factor: usize) {
        self.nodes.reserve(self.nodes.len() * factor);
        self.operands.reserve(self.operands.len() * factor);
        self.blocks.reserve(self.blocks.len() * factor);
    }

    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Chain { first: Link::NONE, last: Link::NONE, exit: Exit::Unreachable });
        id_at(self.blocks.len() - 1)
    }

    pub fn new_cell(&mut self, role: Role) -> Cell {
        self.has_variables |= role != Role::Handler;
        self.cells.push(role);
        Cell(self.cells.len() as u32 - 1)
    }

    pub fn role(&self, cell: Cell) -> Role {
        self.cells[cell.0 as usize]
    }

    #[inline]
    pub fn append(&mut self, block: BlockId, draft: Draft, operands: &[Value]) -> InstId {
        self.insert(block, self[block].last.get(), draft, operands)
    }

    /// As [`Self::append`], where the operands are already at the end of the pool, from `first_operand` on.
    #[inline]
    pub fn append_pooled(&mut self, block: BlockId, draft: Draft, first_operand: usize) -> InstId {
        self.link(block, self[block].last.get(), draft, first_operand)
    }

    /// Adds a node after `previous`, or at the start of the block.
    #[inline]
    pub fn insert(&mut self, block: BlockId, previous: Option<InstId>, draft: Draft, operands: &[Value]) -> InstId {
        let first_operand = self.pool(operands);
        self.link(block, previous, draft, first_operand)
    }

    /// Puts operands at the end of the pool, and gives their start.
    #[inline]
    pub fn pool(&mut self, operands: &[Value]) -> usize {
        let first = self.operands.len();
        self.operands.extend_from_slice(operands);
        first
    }

    /// As [`Self::insert`], where the operands are already at the end of the pool.
    #[inline(always)]
    pub fn link(&mut self, block: BlockId, previous: Option<InstId>, draft: Draft, first_operand: usize) -> InstId {
        let id = id_at(self.nodes.len());
        let link = match previous {
            Some(previous) => &mut self[previous].next,
            None => &mut self[block].first,
        };
        let next = std::mem::replace(link, Link::to(id));
        if next == Link::NONE {
            self[block].last = Link::to(id);
        }
        let inst = self.inst(draft, first_operand);
        self.nodes.push(Node { inst, block, next, replacement: Value::Undefined });
        match draft.kind {
            Kind::Phi => self.has_phis = true,
            Kind::Plain(Op::New) if !draft.effects.is_consistent() && lattice::widenconst(draft.fact).is_mutable() => {
                self.allocations.push(id);
            }
            _ => {}
        }
        id
    }

    #[inline(always)]
    fn inst(&self, Draft { kind, fact, effects, flags }: Draft, first_operand: usize) -> Inst {
        let operand_count = (self.operands.len() - first_operand) as u32;
        Inst { kind, first_operand: first_operand as u32, operand_count, fact, effects, flags }
    }

    pub fn insert_after_phis(&mut self, block: BlockId, draft: Draft, operands: &[Value]) -> InstId {
        let leading = self.nodes_of(block).take_while(|&id| matches!(self[id].inst.kind, Kind::Phi | REMOVED));
        self.insert(block, leading.last(), draft, operands)
    }

    /// Turns a node into another instruction in its place.
    pub fn rewrite(&mut self, id: InstId, draft: Draft, operands: &[Value]) {
        let first_operand = self.pool(operands);
        self[id].inst = self.inst(draft, first_operand);
    }

    pub fn replace(&mut self, id: InstId, replacement: Value) {
        let node = &mut self[id];
        (node.inst.kind, node.inst.operand_count, node.inst.effects) = (REMOVED, 0, Effects::TOTAL);
        node.replacement = replacement;
    }

    /// Ends the block after a node that never completes.
    pub fn truncate(&mut self, block: BlockId, last: InstId) {
        let mut rest = std::mem::replace(&mut self[last].next, Link::NONE);
        while let Some(id) = rest.get() {
            self.replace(id, Value::Undefined);
            rest = self[id].next;
        }
        self[block].last = Link::to(last);
        self[block].exit = Exit::Unreachable;
    }

    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Value::Inst(id) = value
            && matches!(self[id].inst.kind, Kind::Plain(Op::Nop))
        {
            value = self[id].replacement;
        }
        value
    }

    /// The value itself, whatever was learnt about it on the way.
    #[inline]
    pub fn origin(&self, value: Value) -> Value {
        let mut value = self.resolve(value);
        while let Value::Inst(id) = value
            && matches!(self[id].inst.kind, Kind::Pi)
        {
            value = self.resolve(self.operands_of(id)[0]);
        }
        value
    }

    /// They may have been replaced since they were written.
    #[inline]
    pub fn operands_of(&self, id: InstId) -> &[Value] {
        &self.operands[self[id].inst.operand_range()]
    }

    /// The fact of a resolved value.
    #[inline]
    pub fn fact_of(&self, value: Value) -> Fact {
        match value {
            Value::Inst(id) => self[id].inst.fact,
            Value::Argument(position) => self.arguments[position as usize],
            Value::Const(constant) => Fact::Const(constant),
            Value::Undefined | Value::Edge(_) => Fact::BOTTOM,
        }
    }

    pub fn type_of(&self, value: Value) -> Ty {
        lattice::widenconst(self.fact_of(value))
    }

    #[inline]
    pub fn nodes_of(&self, block: BlockId) -> impl Iterator<Item = InstId> {
        std::iter::successors(self[block].first.get(), |&id| self[id].next.get())
    }

    /// Branches on a value itself where the block branches on its negation, which is then often dead.
    pub fn drop_negation(&mut self, block: BlockId) {
        if let Exit::Branch { condition, if_true, if_false } = self[block].exit
            && let Value::Inst(id) = self.resolve(condition)
            && matches!(self[id].inst.kind, Kind::Intrinsic(Intrinsic::NotInt))
            && let [_, negated] = *self.operands_of(id)
            && self.fact_of(self.resolve(negated)) == Fact::BOOL
        {
            self[block].exit = Exit::Branch { condition: negated, if_true: if_false, if_false: if_true };
        }
    }

    /// Whether control can still pass from one block to the other. A phi may list edges that are gone.
    #[inline]
    pub fn has_edge(&self, from: BlockId, to: BlockId) -> bool {
        self.flow.is_reachable(from) && self[from].exit.successors().contains(to)
    }

    pub fn analyse_flow(&mut self) {
        let blocks = &self.blocks;
        self.flow.analyse(blocks.len(), |block| blocks[index_of(block)].exit);
    }
}

impl Index<InstId> for Graph {
    type Output = Node;

    #[inline]
    fn index(&self, id: InstId) -> &Node {
        &self.nodes[index_of(id)]
    }
}

impl IndexMut<InstId> for Graph {
    #[inline]
    fn index_mut(&mut self, id: InstId) -> &mut Node {
        &mut self.nodes[index_of(id)]
    }
}

impl Index<BlockId> for Graph {
    type Output = Chain;

    #[inline]
    fn index(&self, id: BlockId) -> &Chain {
        &self.blocks[index_of(id)]
    }
}

impl IndexMut<BlockId> for Graph {
    #[inline]
    fn index_mut(&mut self, id: BlockId) -> &mut Chain {
        &mut self.blocks[index_of(id)]
    }
}

/// Gives a reused table `length` copies of `value`.
#[inline]
pub(crate) fn refill<T: Clone>(table: &mut Vec<T>, length: usize, value: T) {
    table.clear();
    table.resize(length, value);
}
