//! Optimized code in static single assignment form.
//!
//! A [`Function`] is immutable and compact: its blocks are in reverse postorder, and each owns a run of the
//! instructions. A handler's only predecessor is the block that enters its `try`. What the handler needs from inside
//! the `try` travels through a [`Cell`], as with Julia's `ϒ` and `φᶜ` nodes.

mod flow;
mod print;
mod verify;

use std::ops::Range;

use la_arena::{Arena, Idx, RawIdx};
use types::{Builtin, Const, Intrinsic};

pub use flow::Flow;
pub use print::Line;
pub use verify::{Violation, verify};

use crate::{Effects, Fact, Global, Op, StmtFlags, index_of};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// A fact for each argument slot.
    pub arguments: Box<[Fact]>,
    pub is_vararg: bool,
    /// The first is the entry, to which nothing jumps.
    pub blocks: Arena<Block>,
    pub insts: Arena<Inst>,
    /// The operands of all instructions.
    pub operands: Vec<Value>,
    pub cell_count: u32,
    /// Whether it needs static parameters that only a call's arguments can tell.
    pub reads_static_params: bool,
    /// Whether some instruction is [`Flags::STALE`], so that inferring the function again may pay.
    pub is_stale: bool,
    pub has_loop: bool,
}

pub type BlockId = Idx<Block>;
pub type InstId = Idx<Inst>;

pub const ENTRY: BlockId = Idx::from_raw(RawIdx::from_u32(0));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    pub first_inst: u32,
    pub end_inst: u32,
    pub exit: Exit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Goto(BlockId),
    /// Throws unless the condition is a `Bool`.
    Branch {
        condition: Value,
        if_true: BlockId,
        if_false: BlockId,
    },
    /// Ends a block whose last instruction is `enter`.
    Try {
        enter: InstId,
        body: BlockId,
        handler: BlockId,
    },
    Return(Value),
    Unreachable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub kind: Kind,
    pub first_operand: u32,
    pub operand_count: u32,
    /// Never a fact about a slot, so it stays true wherever the instruction is inlined.
    pub fact: Fact,
    pub effects: Effects,
    pub flags: Flags,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// As in lowered code, but never a jump, and never about a slot. [`Op::Call`] is a dynamic call.
    Plain(Op),
    /// `[function, arguments...]`
    Builtin(Builtin),
    /// `[function, arguments...]`
    Intrinsic(Intrinsic),
    /// `[edge, value, edge, value...]`, at the start of a block.
    Phi,
    /// `[value]`, which here is known to have the instruction's fact.
    Pi,
    /// `[value]`
    Store(Cell),
    Load(Cell),
    Global(Global),
    IsGlobalDefined(Global),
    StaticParam(u32),
    IsStaticParamDefined(u32),
    /// `[condition]`: what remains of reading a field that may be undefined, once its object is gone.
    ThrowUndefRefIfNot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Inst(InstId),
    /// Counted from 0, which is the function itself.
    Argument(u32),
    Const(Const),
    /// May be passed on, but no instruction that runs looks at it.
    Undefined,
    /// In a phi: the predecessor that the next operand comes from.
    Edge(BlockId),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u8 {
        /// On a call: written under `@inbounds`. On a `Boundscheck`: inlined into such a call.
        const INBOUNDS = StmtFlags::INBOUNDS.bits();
        const INLINE = StmtFlags::INLINE.bits();
        const NOINLINE = StmtFlags::NOINLINE.bits();
        /// On a `new` of a mutable type: nothing ever writes to the object, so it is as good as immutable.
        const FROZEN = 1 << 5;
        /// On a `Boundscheck`: inlined so deep that no `@inbounds` can reach it.
        const CHECKED = 1 << 6;
        /// On a `Pi`: its users were inferred for its fact, though more may now be known of its operand.
        const STALE = 1 << 7;
    }
}

impl From<StmtFlags> for Flags {
    fn from(flags: StmtFlags) -> Self {
        Self::from_bits_truncate(flags.bits())
    }
}

impl From<Flags> for StmtFlags {
    fn from(flags: Flags) -> Self {
        Self::from_bits_truncate(flags.bits())
    }
}

impl Function {
    #[inline]
    pub fn operands_of(&self, inst: &Inst) -> &[Value] {
        &self.operands[inst.operand_range()]
    }

    #[inline]
    pub fn insts_of(&self, block: &Block) -> impl DoubleEndedIterator<Item = (InstId, &Inst)> {
        (block.first_inst..block.end_inst).map(|index| {
            let id = id_at(index as usize);
            (id, &self.insts[id])
        })
    }

    #[inline]
    pub fn fact_of(&self, value: Value) -> Fact {
        match value {
            Value::Inst(id) => self.insts[id].fact,
            Value::Argument(index) => self.arguments[index as usize],
            Value::Const(constant) => Fact::Const(constant),
            Value::Undefined | Value::Edge(_) => Fact::BOTTOM,
        }
    }

    /// What each `return` gives.
    pub fn returned(&self) -> impl Iterator<Item = Value> {
        self.blocks.values().filter_map(|block| if let Exit::Return(value) = block.exit { Some(value) } else { None })
    }

    /// The edges that go back to the head of a loop, as source and target.
    pub fn back_edges(&self) -> impl Iterator<Item = (BlockId, BlockId)> {
        self.blocks.iter().flat_map(|(id, block)| {
            block.exit.successors().filter(move |&target| index_of(target) <= index_of(id)).map(move |to| (id, to))
        })
    }
}

impl Inst {
    #[inline]
    pub fn operand_range(&self) -> Range<usize> {
        let first = self.first_operand as usize;
        first..first + self.operand_count as usize
    }

    /// Whether dispatch or splatting is left to run time.
    pub fn is_dynamic_call(&self) -> bool {
        matches!(self.kind, Kind::Plain(Op::Call) | Kind::Builtin(Builtin::ApplyIterate))
    }
}

impl Kind {
    /// The kind of a call of `function`.
    #[inline]
    pub fn call_of(function: Value) -> Self {
        let Value::Const(function) = function else { return Self::Plain(Op::Call) };
        match (function.as_builtin(), function.as_intrinsic()) {
            (Some(builtin), _) => Self::Builtin(builtin),
            (_, Some(intrinsic)) => Self::Intrinsic(intrinsic),
            _ => Self::Plain(Op::Call),
        }
    }

    /// Whether it only passes a value on, so that it completes even where there is none.
    #[inline]
    pub fn accepts_undefined(self) -> bool {
        matches!(self, Self::Phi | Self::Store(_) | Self::Load(_))
    }
}

impl Exit {
    /// Each successor once.
    #[inline]
    pub fn successors(self) -> Successors {
        let (first, second) = match self {
            Self::Goto(target) => (target, ENTRY),
            Self::Branch { if_true: first, if_false: second, .. } | Self::Try { body: first, handler: second, .. } => {
                (first, if first == second { ENTRY } else { second })
            }
            Self::Return(_) | Self::Unreachable => (ENTRY, ENTRY),
        };
        Successors { first, second }
    }

    #[inline]
    pub fn operand(self) -> Option<Value> {
        match self {
            Self::Branch { condition: value, .. } | Self::Return(value) => Some(value),
            Self::Try { enter, .. } => Some(Value::Inst(enter)),
            Self::Goto(_) | Self::Unreachable => None,
        }
    }

    /// The same exit in other terms.
    #[inline]
    pub fn map(self, value: impl FnOnce(Value) -> Value, mut block: impl FnMut(BlockId) -> BlockId) -> Self {
        match self {
            Self::Goto(target) => Self::Goto(block(target)),
            Self::Branch { condition, if_true, if_false } => {
                Self::Branch { condition: value(condition), if_true: block(if_true), if_false: block(if_false) }
            }
            Self::Try { enter, body, handler } => match value(Value::Inst(enter)) {
                Value::Inst(enter) => Self::Try { enter, body: block(body), handler: block(handler) },
                _ => Self::Unreachable,
            },
            Self::Return(returned) => Self::Return(value(returned)),
            Self::Unreachable => Self::Unreachable,
        }
    }
}

/// The entry, to which nothing jumps, stands for none.
#[derive(Clone, Copy)]
pub struct Successors {
    first: BlockId,
    second: BlockId,
}

impl Successors {
    #[inline]
    pub fn contains(self, block: BlockId) -> bool {
        block != ENTRY && (self.first == block || self.second == block)
    }

    #[inline]
    fn reversed(self) -> Self {
        if self.second == ENTRY { self } else { Self { first: self.second, second: self.first } }
    }
}

impl Iterator for Successors {
    type Item = BlockId;

    #[inline]
    fn next(&mut self) -> Option<BlockId> {
        let next = std::mem::replace(&mut self.first, std::mem::replace(&mut self.second, ENTRY));
        (next != ENTRY).then_some(next)
    }
}

impl Value {
    pub const NOTHING: Self = Self::Const(Const::NOTHING);
    pub const TRUE: Self = Self::Const(Const::TRUE);
    pub const FALSE: Self = Self::Const(Const::FALSE);

    #[inline]
    pub fn as_const(self) -> Option<Const> {
        if let Self::Const(constant) = self { Some(constant) } else { None }
    }

    #[inline]
    pub fn as_inst(self) -> Option<InstId> {
        if let Self::Inst(id) = self { Some(id) } else { None }
    }
}

/// The predecessors and values of a phi with these operands.
#[inline]
pub fn incoming(operands: &[Value]) -> impl Iterator<Item = (BlockId, Value)> {
    operands
        .chunks_exact(2)
        .filter_map(|pair| if let Value::Edge(from) = pair[0] { Some((from, pair[1])) } else { None })
}

#[inline]
pub fn id_at<T>(index: usize) -> Idx<T> {
    Idx::from_raw(RawIdx::from_u32(index as u32))
}
