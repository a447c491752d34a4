//! Frames that are not code: what a builtin does with the result of a call that it made. Also throwing.

use builtins::errors;
use types::{Const, Ty, TypeName, Value};

use super::cache::Target;
use super::places::Place;
use super::{Executor, Flow, Progress};
use crate::Stop;

pub(super) enum Continuation {
    /// The bottom of a machine, with what to restore.
    Boundary {
        world: u64,
        exceptions: usize,
    },
    RestoreWorld(u64),
    Assert(Ty),
    Splat(Box<Splat>),
    /// Stores the result of the function given to `modifyfield!` and its like.
    Modify(Box<(Place, Value)>),
    Memoize(Memo),
    /// The bottom of a task.
    FinishTask,
    /// Goes on to the object's next finalizer.
    Finalize(Value),
    /// Wakes a sleeping task unless the scheduler found one to run.
    ExpectTask,
}

/// A call of a [`Target::Memoize`] in progress, and how things stood when it began.
pub(super) struct Memo {
    pub routine: u32,
    pub entry: u32,
    pub stamp: u64,
    pub uses_of_state: u64,
}

/// `Core._apply_iterate` in progress.
pub(super) struct Splat {
    iterate: Value,
    /// The function and the arguments found so far.
    call: Vec<Value>,
    /// The collections still to be taken apart, the current one last.
    rest: Vec<Value>,
}

impl Executor<'_> {
    /// Gives the top frame the result of its call.
    pub(super) fn deliver(&mut self, value: Value) -> Progress {
        let Some(continuation) = self.runtime.stack.pop_continuation() else {
            self.store_result(value);
            return Ok(Flow::Continue);
        };
        match continuation {
            Continuation::Boundary { .. } => return Err(Stop::unsupported("tasks that take turns inside `eval`")),
            Continuation::RestoreWorld(world) => self.set_world(world),
            Continuation::Assert(ty) if types::isa(&value, ty) => {}
            Continuation::Assert(ty) => return Err(errors::mistyped("typeassert", ty, &value).into()),
            Continuation::Splat(splat) => return self.continue_splat(splat, value),
            Continuation::Modify(modified) => {
                return self.finish_modify(&modified.0, modified.1, value).map(Flow::Value);
            }
            Continuation::Memoize(memo) => self.memoize(&memo, &value),
            Continuation::FinishTask => return self.finish_task(Ok(value)),
            Continuation::ExpectTask if value.type_of() == Ty::TASK => {}
            Continuation::ExpectTask => return self.wake_sleeper().map(Flow::Value),
            Continuation::Finalize(object) => return self.finalize(object),
        }
        Ok(Flow::Value(value))
    }

    fn memoize(&mut self, memo: &Memo, result: &Value) {
        let cache = &mut self.runtime.cache;
        // An object has an identity or is too large to keep for ever, and so has a new type variable.
        let is_plain = match result {
            Value::Object(_) => false,
            Value::Type(ty) => !ty.has_free_vars(),
            _ => result.type_of().name() != Some(TypeName::PTR),
        };
        let is_pure =
            cache.routine(memo.routine).is_declared_pure || self.heap.uses_of_state.get() == memo.uses_of_state;
        if is_plain && is_pure && cache.stamp == memo.stamp {
            self.heap.uses_of_state.set(memo.uses_of_state);
            cache.entries[memo.entry as usize].target = Target::Constant(Const::new(result.clone()));
        }
    }

    pub(super) fn throw(&mut self, exception: Value) -> Progress {
        let (stack, boundary) = (&self.runtime.stack, self.machine.boundary);
        let floor = if stack.task_number == boundary.task { boundary.frames } else { 0 };
        let catcher = stack.handlers.iter().rposition(|handler| handler.target.is_some());
        let catcher = catcher.filter(|&index| stack.handlers[index].frames > floor);
        if self.heap.observer.is_some() {
            let lowest = catcher.map_or(floor, |index| stack.handlers[index].frames - 1);
            (lowest..stack.frames.len()).for_each(|frame| self.observe(frame, Err(&exception)));
        }
        let stack = &mut self.runtime.stack;
        let Some(index) = catcher else {
            if floor > 0 || stack.task_number == 0 {
                return Ok(self.give_up(Stop::Threw(exception)));
            }
            stack.unwind_to(0);
            return self.finish_task(Err(exception));
        };
        stack.handlers.truncate(index + 1);
        if let Some(handler) = stack.leave_handler() {
            stack.unwind_to(handler.frames);
            stack.registers.truncate(handler.registers);
            stack.frames[handler.frames - 1].next = handler.target.unwrap_or_default();
            stack.exceptions.push(exception);
            self.set_world(handler.world);
        }
        Ok(Flow::Continue)
    }

    /// Runs the object's finalizers, the latest first. They run at no other time.
    pub(super) fn finalize(&mut self, object: Value) -> Progress {
        let finalizers = &mut self.runtime.finalizers;
        let Some(index) = finalizers.iter().rposition(|(known, _)| known.egal(&object)) else {
            return Ok(Flow::Value(Value::NOTHING));
        };
        let (_, finalizer) = finalizers.remove(index);
        self.runtime.stack.push_continuation(Continuation::Finalize(object.clone()));
        self.call_with([finalizer, object])
    }

    pub(super) fn splat(&mut self, iterate: &Value, function: &Value, collections: &[Value]) -> Progress {
        let registers = &mut self.runtime.stack.registers;
        let start = registers.len();
        registers.push(function.clone());
        for (index, collection) in collections.iter().enumerate() {
            if !self.heap.append_elements(collection, registers)? {
                let rest = collections[index..].iter().rev().cloned().collect();
                let splat = Splat { iterate: iterate.clone(), call: registers.split_off(start), rest };
                return self.advance_splat(Box::new(splat));
            }
        }
        self.call_splatted(start)
    }

    fn advance_splat(&mut self, mut splat: Box<Splat>) -> Progress {
        while let Some(collection) = splat.rest.last() {
            if !self.heap.append_elements(collection, &mut splat.call)? {
                let call = [splat.iterate.clone(), collection.clone()];
                self.runtime.stack.push_continuation(Continuation::Splat(splat));
                return self.call_with(call);
            }
            splat.rest.pop();
        }
        let start = self.runtime.stack.push_all(splat.call);
        self.call_splatted(start)
    }

    /// `step` is what `iterate` gave.
    fn continue_splat(&mut self, mut splat: Box<Splat>, step: Value) -> Progress {
        let Some(collection) = splat.rest.last().filter(|_| step.type_of() != Ty::NOTHING) else {
            splat.rest.pop();
            return self.advance_splat(splat);
        };
        let part = |index: usize| self.heap.field(&step, index).ok_or_else(|| errors::bounds(&step, index as i64 + 1));
        let (element, state) = (part(0)?, part(1)?);
        let call = [splat.iterate.clone(), collection.clone(), state];
        self.heap.charge(size_of::<Value>())?;
        splat.call.push(element);
        self.runtime.stack.push_continuation(Continuation::Splat(splat));
        self.call_with(call)
    }

    /// Builtins need no entry in the cache, which would intern a signature of any length.
    fn call_splatted(&mut self, start: usize) -> Progress {
        self.heap.charge(size_of_val(&self.runtime.stack.registers[start..]))?;
        match self.runtime.stack.registers[start].type_of().as_builtin() {
            Some(builtin) => self.call_target(Target::Builtin(builtin), start),
            None => self.call(start),
        }
    }
}
