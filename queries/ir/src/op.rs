//! What a statement does. Its operands are stored apart, in the order given here.

use types::{GlobalRef, Symbol, interned};

use crate::{Assumptions, Instance, Method, StmtId};

interned! {
    /// A global name as code mentions it, before it is resolved.
    pub struct Global(GlobalRef);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Nop,
    /// `[value]`
    Value,
    /// `[function, arguments...]`
    Call,
    /// `[function, arguments...]`: a call whose instance is known. Only the optimizer makes these.
    Invoke(Instance),
    /// `[type, fields...]`
    New,
    /// `[type, tuple]`
    SplatNew,
    /// `[argument tuple type, lower return bound, upper return bound, allow partial, captures...]`
    NewOpaqueClosure(Method),
    /// `[name or pointer, return type, svec of argument types, arguments..., roots...]`. The types of a method
    /// from the image are constants in which its static parameters occur free.
    ForeignCall {
        arguments: u16,
        assumptions: Assumptions,
        is_llvm: bool,
    },
    /// `[result type, function]`
    CFunction,
    /// `[slot, static parameter or global]`
    IsDefined,
    /// `[condition]`: throws `UndefVarError` for the name unless the condition holds.
    ThrowUndefIfNot(Symbol),
    /// Whether bounds are being checked.
    Boundscheck,
    /// `[Expr constant]`
    CopyAst,
    /// `[values...]`
    PreserveBegin,
    /// `[PreserveBegin statement]`
    PreserveEnd,
    /// `[slot]`: makes the slot undefined again.
    NewVar,

    Goto(StmtId),
    /// `[condition]`
    GotoIfNot(StmtId),
    /// `[value]`
    Return,
    Unreachable,
    /// `[]` or `[scope]`. Without a handler it only enters the scope.
    Enter(Option<StmtId>),
    /// `[Enter statements...]`, innermost first. A handler starts with its own `Enter` already left.
    Leave,
    /// `[Enter statement]`
    PopException,
    TheException,

    /// Lets this frame see everything defined so far.
    LatestWorld,
    /// `[global]`: makes the global a function, if it is not yet one, and gives its value.
    DeclareFunction,
    /// `[svec(svec(argument types), svec(static parameters)), overlay table or nothing, captures...]`: defines
    /// `Body::methods[index]`, completed by [`crate::MethodCode::with_captures`].
    DefineMethod(u32),
    /// `[nothing]`: stands for a capture of the [`Op::DefineMethod`], so it is in no method that has been defined.
    Captured(u32),
    /// `[global]` or `[global, value]`
    DeclareConst,
    /// `[global]` or `[global, type]`. A weak declaration (`global x` alone) reserves the name only.
    DeclareGlobal {
        is_weak: bool,
    },
    /// Evaluates one of the thunk's forms (`module`, `using`, `export`...) in the body's module.
    Toplevel(u32),
}

impl Op {
    /// The statement that control may jump to.
    pub fn jump_target(self) -> Option<StmtId> {
        match self {
            Op::Goto(target) | Op::GotoIfNot(target) | Op::Enter(Some(target)) => Some(target),
            _ => None,
        }
    }

    pub fn falls_through(self) -> bool {
        !matches!(self, Op::Goto(_) | Op::Return | Op::Unreachable)
    }
}
