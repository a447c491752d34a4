//! Tasks, on one thread. `Base` schedules them; the machine only swaps stacks.

use std::time::Duration;

use builtins::hash::scramble;
use rustc_hash::FxHashMap;
use types::{Symbol, Ty, Value, sym};

use super::continuation::Continuation;
use super::stack::Stack;
use super::{Executor, Flow, Progress, Runtime};
use crate::heap::address;
use crate::{Outcome, Stop};

const DONE: u64 = 1;
const FAILED: u64 = 2;

const RANDOM_STATE: [&str; 5] = ["rngState0", "rngState1", "rngState2", "rngState3", "rngState4"];

#[derive(Default)]
pub(super) struct Tasks {
    /// The stacks of the tasks that have started and are not running, by the address of the task.
    waiting: FxHashMap<usize, Stack>,
    /// Chosen by `jl_set_next_task`.
    pub next: Option<Value>,
    /// Each with the time at which it wakes, the earliest last. Time passes only while every task sleeps.
    sleeping: Vec<(Duration, Value)>,
    clock: Duration,
    made: u64,
    started: u64,
}

impl Tasks {
    pub fn are_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn wake_after(&mut self, duration: Duration, task: Value) {
        let waking = self.clock.saturating_add(duration);
        self.sleeping.insert(self.sleeping.partition_point(|(other, _)| *other > waking), (waking, task));
    }

    pub fn forget_sleeper(&mut self, task: &Value) {
        self.sleeping.retain(|(_, sleeper)| !sleeper.egal(task));
    }
}

fn key(task: &Value) -> usize {
    task.as_object().map_or(0, address)
}

impl Executor<'_> {
    pub(super) fn current_task(&mut self) -> Value {
        if let Some(task) = &self.runtime.stack.task {
            return task.clone();
        }
        let task = self.new_task(Value::NOTHING, Value::NOTHING);
        self.runtime.stack.task.insert(task).clone()
    }

    /// Its random numbers are the same in every run.
    pub(super) fn new_task(&mut self, code: Value, on_done: Value) -> Value {
        self.runtime.tasks.made += 1;
        let scope = self.runtime.stack.scope.clone().unwrap_or(Value::NOTHING);
        let mut fields = vec![("code", code), ("donenotify", on_done), ("scope", scope), ("sticky", Value::bool(true))];
        fields.extend(["next", "queue", "storage", "result"].map(|name| (name, Value::NOTHING)));
        let seeds = (self.runtime.tasks.made << 3..).map(|seed| Value::Bits(Ty::UINT64, scramble(seed)));
        fields.extend(RANDOM_STATE.into_iter().zip(seeds));
        self.heap.new_record(Ty::TASK, &fields)
    }

    fn is_finished(&self, task: &Value) -> bool {
        matches!(self.heap.named_field(task, sym!("_state")), Some(Value::Bits(_, DONE | FAILED)))
    }

    pub(super) fn has_started(&self, task: &Value) -> bool {
        self.runtime.stack.task.as_ref().is_some_and(|running| running.egal(task))
            || self.runtime.tasks.waiting.contains_key(&key(task))
            || self.is_finished(task)
    }

    /// `jl_switch`.
    pub(super) fn switch_task(&mut self) -> Progress {
        let current = self.current_task();
        let Some(next) = self.runtime.tasks.next.clone().filter(|next| !next.egal(&current)) else {
            return Ok(Flow::Value(Value::NOTHING));
        };
        if self.is_finished(&next) {
            return Err(builtins::errors::error("attempt to switch to exited task").into());
        }
        let resumed = self.runtime.tasks.waiting.remove(&key(&next));
        let is_new = resumed.is_none();
        let stack = resumed.unwrap_or_else(|| {
            self.runtime.tasks.started += 1;
            let scope = self.heap.named_field(&next, sym!("scope")).filter(|scope| scope.type_of() != Ty::NOTHING);
            let (world, task_number) = (self.runtime.ages.latest(), self.runtime.tasks.started);
            Stack { scope, world, task: Some(next.clone()), task_number, ..Stack::default() }
        });
        let left = self.swap_stack(stack);
        if !self.is_finished(&current) {
            self.runtime.tasks.waiting.insert(key(&current), left);
        }
        if !is_new {
            return Ok(Flow::Value(Value::NOTHING));
        }
        self.heap.charge(1024)?;
        self.runtime.stack.push_continuation(Continuation::FinishTask);
        let field = |name: Symbol| self.heap.named_field(&next, name).unwrap_or(Value::NOTHING);
        if field(sym!("_isexception")).as_bool() == Some(true) {
            return Err(Stop::Threw(field(sym!("result"))));
        }
        self.call_with([field(sym!("code"))])
    }

    /// The task to run when none is ready. Only a program really waits for it.
    pub(super) fn wake_sleeper(&mut self) -> Outcome {
        let tasks = &mut self.runtime.tasks;
        let (waking, task) =
            tasks.sleeping.pop().ok_or_else(|| Stop::unsupported("waiting for an event when no task can run"))?;
        if self.machine.limits.is_program {
            std::thread::sleep(waking.saturating_sub(tasks.clock));
        }
        tasks.clock = waking;
        Ok(task)
    }

    fn swap_stack(&mut self, stack: Stack) -> Stack {
        if stack.world != self.runtime.stack.world {
            self.runtime.cache.expire();
        }
        std::mem::replace(&mut self.runtime.stack, stack)
    }

    /// Records the result, and lets `Base` wake those who wait and switch away for good.
    pub(super) fn finish_task(&mut self, result: Result<Value, Value>) -> Progress {
        let task = self.current_task();
        if self.is_finished(&task) {
            return Err(Stop::unsupported("an exception in the scheduler"));
        }
        self.heap.store_named_field(&task, sym!("_isexception"), Value::bool(result.is_err()))?;
        self.heap.store_named_field(
            &task,
            sym!("_state"),
            Value::Bits(Ty::UINT8, if result.is_ok() { DONE } else { FAILED }),
        )?;
        self.heap.store_named_field(&task, sym!("result"), result.unwrap_or_else(|exception| exception))?;
        self.runtime.stack.push_continuation(Continuation::FinishTask);
        self.call_with([Self::base_function("task_done_hook")?, task])
    }

    /// Drops the running task, which cannot go on, for the one with this number.
    pub(super) fn abandon_task_for(&mut self, number: u64) -> Result<(), Stop> {
        let found = self.runtime.tasks.waiting.extract_if(|_, stack| stack.task_number == number).next();
        let (_, stack) = found.ok_or_else(|| Stop::unsupported("tasks that take turns inside `eval`"))?;
        self.swap_stack(stack);
        Ok(())
    }

    /// A task that was stopped while it waited is still in a queue, and the next statement could not wait in it.
    pub(super) fn replace_stranded_task(&mut self) {
        let Runtime { stack, tasks, .. } = &mut *self.runtime;
        let is_queued = |task: &mut Value| {
            self.heap.named_field(task, sym!("queue")).is_some_and(|queue| queue.type_of() != Ty::NOTHING)
        };
        if stack.frames.is_empty() && stack.task.take_if(is_queued).is_some() {
            tasks.next = None;
        }
    }

    /// `jl_get_excstack`: the latest exceptions of a task, oldest first, each with an empty backtrace if asked.
    pub(super) fn exception_stack(&mut self, task: &Value, with_backtraces: bool) -> Outcome {
        let exceptions = match self.heap.named_field(task, sym!("_state")) {
            _ if task.egal(&self.current_task()) => self.runtime.stack.exceptions.clone(),
            Some(Value::Bits(_, FAILED)) => self.heap.named_field(task, sym!("result")).into_iter().collect(),
            _ => Vec::new(),
        };
        let mut entries = Vec::new();
        for exception in exceptions.into_iter().rev() {
            entries.push(exception);
            if with_backtraces {
                entries.extend(crate::foreign::empty_backtrace(self.heap));
            }
        }
        Ok(self.heap.new_vector(Ty::ANY, entries))
    }
}
