//! The frames, registers, handlers and exceptions of one task.

use types::{Ty, Value};

use super::Mark;
use super::continuation::Continuation;

/// What an unassigned register holds. No real value has this type.
pub(super) const UNDEFINED: Value = Value::Bits(Ty::BOTTOM, 0);

#[inline]
pub(super) fn is_undefined(value: &Value) -> bool {
    matches!(value, Value::Bits(Ty::BOTTOM, _))
}

#[derive(Default)]
pub(super) struct Stack {
    pub frames: Vec<Frame>,
    /// Those of each frame in turn. The arguments of a call are pushed on top, and become the callee's first slots.
    pub registers: Vec<Value>,
    /// One for each frame that is not code.
    pub continuations: Vec<Continuation>,
    pub handlers: Vec<Handler>,
    /// Those being handled, the latest last.
    pub exceptions: Vec<Value>,
    /// `Core.current_scope()`, unless that is `nothing`.
    pub scope: Option<Value>,
    pub world: u64,
    /// The `Task`. That of the first stack is made when it is first asked for.
    pub task: Option<Value>,
    /// 0 for the first stack.
    pub task_number: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub routine: u32,
    /// The instruction to run next.
    pub next: u32,
    /// The first register.
    pub base: u32,
    /// Where the result of the call in progress goes, counted from `base`.
    pub result: u32,
}

pub(super) struct Handler {
    /// The number of frames, the one that entered included.
    pub frames: usize,
    /// The end of that frame's registers.
    pub registers: usize,
    /// Absent where only a scope was entered.
    pub target: Option<u32>,
    pub outer_scope: Option<Value>,
    pub world: u64,
}

impl Frame {
    const CONTINUATION: u32 = u32::MAX;

    #[inline]
    pub fn is_code(&self) -> bool {
        self.routine != Self::CONTINUATION
    }
}

impl Stack {
    pub fn mark(&self) -> Mark {
        Mark { task: self.task_number, frames: self.frames.len() }
    }

    /// Gives the index of the first.
    #[inline]
    pub fn push_all(&mut self, values: impl IntoIterator<Item = Value>) -> usize {
        let start = self.registers.len();
        self.registers.extend(values);
        start
    }

    /// A frame that does something with the result of the next call. That call's arguments start at `base`.
    pub fn push_continuation_at(&mut self, continuation: Continuation, base: usize) {
        self.frames.push(Frame { routine: Frame::CONTINUATION, next: 0, base: base as u32, result: 0 });
        self.continuations.push(continuation);
    }

    pub fn push_continuation(&mut self, continuation: Continuation) {
        self.push_continuation_at(continuation, self.registers.len());
    }

    pub fn pop_continuation(&mut self) -> Option<Continuation> {
        let frame = self.frames.pop_if(|frame| !frame.is_code())?;
        self.registers.truncate(frame.base as usize);
        self.continuations.pop()
    }

    pub fn leave_handler(&mut self) -> Option<Handler> {
        let mut handler = self.handlers.pop()?;
        self.scope = handler.outer_scope.take();
        Some(handler)
    }

    /// Keeps the lowest `frames`.
    pub fn unwind_to(&mut self, frames: usize) {
        while self.handlers.last().is_some_and(|handler| handler.frames > frames) {
            self.leave_handler();
        }
        let Some(dropped) = self.frames.get(frames..).filter(|dropped| !dropped.is_empty()) else { return };
        let continuations = dropped.iter().filter(|frame| !frame.is_code()).count();
        self.continuations.truncate(self.continuations.len() - continuations);
        self.registers.truncate(dropped[0].base as usize);
        self.frames.truncate(frames);
    }

    /// Keeps the capacity.
    pub fn clear(&mut self) {
        self.unwind_to(0);
        self.registers.clear();
        self.exceptions.clear();
        (self.scope, self.task, self.task_number) = (None, None, 0);
    }
}
