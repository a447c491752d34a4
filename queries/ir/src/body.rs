//! Lowered code: a flat list of statements over slots, without positions.

use std::ops::Range;

use la_arena::{Arena, Idx};
use triomphe::Arc;
use types::{Const, Symbol};

use crate::{Assumptions, Global, MethodCode, Op};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Body {
    /// In order of execution: a statement that falls through is followed by the next one.
    pub stmts: Arena<Stmt>,
    /// The operands of all statements.
    pub operands: Vec<Operand>,
    /// The arguments come first, starting with the function itself.
    pub slots: Vec<Slot>,
    /// What [`Op::DefineMethod`] refers to.
    pub methods: Vec<Arc<MethodCode>>,
}

pub type StmtId = Idx<Stmt>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stmt {
    pub op: Op,
    pub first_operand: u32,
    pub operand_count: u32,
    /// The slot that also receives the statement's value.
    pub assigns: Option<SlotId>,
    pub flags: StmtFlags,
    /// From a call-site `@assume_effects`.
    pub assumptions: Assumptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// The value of an earlier statement.
    Ssa(StmtId),
    Slot(SlotId),
    Const(Const),
    Global(Global),
    /// Counted from 0, outermost `where` first.
    StaticParam(u32),
}

/// Counted from 0, which is the function itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SlotId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    /// Empty for a temporary.
    pub name: Symbol,
    pub flags: SlotFlags,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct StmtFlags: u8 {
        const INBOUNDS = 1;
        const INLINE = 1 << 1;
        const NOINLINE = 1 << 2;
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct SlotFlags: u8 {
        /// Holds the `Core.Box` of a captured variable.
        const BOXED = 1;
    }
}

impl Body {
    #[inline]
    pub fn operands_of(&self, stmt: &Stmt) -> &[Operand] {
        &self.operands[stmt.operand_range()]
    }

    /// Appends a statement with no flags and no slot to assign.
    pub fn push(&mut self, op: Op, operands: impl IntoIterator<Item = Operand>) -> StmtId {
        let first = self.operands.len();
        self.operands.extend(operands);
        self.stmts.alloc(Stmt {
            op,
            first_operand: first as u32,
            operand_count: (self.operands.len() - first) as u32,
            assigns: None,
            flags: StmtFlags::empty(),
            assumptions: Assumptions::empty(),
        })
    }
}

impl Stmt {
    /// Indexes [`Body::operands`] and every table aligned with it.
    #[inline]
    pub fn operand_range(&self) -> Range<usize> {
        let first = self.first_operand as usize;
        first..first + self.operand_count as usize
    }
}

impl SlotId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[inline]
pub fn stmt_id(index: usize) -> StmtId {
    crate::ssa::id_at(index)
}

#[inline]
pub fn index_of<T>(id: Idx<T>) -> usize {
    id.into_raw().into_u32() as usize
}
