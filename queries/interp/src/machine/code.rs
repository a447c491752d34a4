//! The form in which a body is executed: instructions over registers, with plain loads folded into their users.

use ir::{Body, Global, Instance, StmtId};
use triomphe::Arc;
use types::{Builtin, Intrinsic, Value};

pub(crate) struct Code {
    pub body: Arc<Body>,
    pub instructions: Box<[Instruction]>,
    /// The statement that each instruction came from.
    pub origins: Box<[StmtId]>,
    pub sources: Box<[Source]>,
    pub constants: Box<[Value]>,
    /// The body's slots are the first registers.
    pub registers: u32,
    /// How many instructions dispatch, each with a cache of its own.
    pub sites: u32,
}

pub(crate) type Register = u32;

/// Where an instruction finds an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    /// A register that is read again later, and may be undefined.
    Copy(Register),
    /// A temporary that is not read again, which spares a reference count.
    Move(Register),
    Constant(u32),
}

/// A range of [`Code::sources`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operands {
    pub start: u32,
    pub count: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Instruction {
    Assign {
        to: Register,
        from: Source,
    },
    Global {
        to: Register,
        global: Global,
    },
    StaticParam {
        to: Register,
        index: u32,
    },
    Undefine(Register),
    /// The function is the first operand.
    Call {
        to: Register,
        operands: Operands,
        site: u32,
    },
    Invoke {
        to: Register,
        operands: Operands,
        site: u32,
        instance: Instance,
    },
    Builtin {
        to: Register,
        operands: Operands,
        builtin: Builtin,
    },
    Intrinsic {
        to: Register,
        operands: Operands,
        intrinsic: Intrinsic,
    },
    New {
        to: Register,
        operands: Operands,
    },
    Goto(u32),
    GotoIfNot {
        condition: Source,
        target: u32,
    },
    Return(Source),
    /// Keeps the depth of the exception stack in `to`.
    Enter {
        to: Register,
        handler: Option<u32>,
        scope: Option<Source>,
    },
    Leave(u32),
    PopException(Source),
    /// Any other statement, which is looked up in the body.
    Statement {
        to: Register,
        operands: Operands,
    },
}

impl Code {
    #[inline]
    pub fn operands(&self, operands: Operands) -> &[Source] {
        &self.sources[operands.start as usize..][..operands.count as usize]
    }
}
