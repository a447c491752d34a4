//! The part of libuv behind `Timer`. Each callback is a task that sleeps until it is due.

use std::time::Duration;

use rustc_hash::FxHashMap;
use types::{Symbol, Ty, Value, sym};

use super::Executor;
use crate::foreign::{Arguments, misdeclared};
use crate::{Outcome, Stop};

/// By the address of libuv's handle.
#[derive(Default)]
pub(super) struct Timers(FxHashMap<u64, Timer>);

struct Timer {
    object: Value,
    interval: Duration,
    /// The task of its next callback.
    due: Option<Value>,
}

impl Executor<'_> {
    /// `None` if `name` is no entry point of timers.
    pub(super) fn timer_call(&mut self, name: Symbol, arguments: &[Value]) -> Result<Option<Value>, Stop> {
        let success = Value::Bits(Ty::INT32, 0);
        let pointer = |address| Value::Bits(Ty::data(types::TypeName::PTR, &[Ty::NOTHING]), address);
        Ok(Some(match name.as_str() {
            "jl_global_event_loop" => pointer(0),
            "uv_timer_init" => success,
            "uv_update_time" => Value::NOTHING,
            "jl_uv_associate_julia_struct" => {
                let object = arguments.value(1)?.clone();
                if object.type_of().name().is_none_or(|name| name.name() != sym!("Timer")) {
                    return Err(Stop::unsupported("processes or sockets"));
                }
                let timer = Timer { object, interval: Duration::ZERO, due: None };
                self.runtime.timers.0.insert(arguments.word(0)?, timer);
                Value::NOTHING
            }
            "jl_uv_disassociate_julia_struct" => {
                self.stop_timer(arguments.word(0)?);
                Value::NOTHING
            }
            "uv_handle_get_data" => {
                let object = self.timer(arguments)?.object.clone();
                pointer(self.heap.pointer_to(&object))
            }
            "uv_timer_start" => {
                self.timer(arguments)?.interval = Duration::from_millis(arguments.word(3)?);
                self.arm_timer(arguments, Duration::from_millis(arguments.word(2)?))?;
                success
            }
            // The callback asks this once each time that it runs.
            "uv_timer_get_repeat" => {
                let interval = self.timer(arguments)?.interval;
                if !interval.is_zero() {
                    self.arm_timer(arguments, interval)?;
                }
                Value::Bits(Ty::UINT64, interval.as_millis() as u64)
            }
            "jl_close_uv" => {
                if let Some(object) = self.stop_timer(arguments.word(0)?) {
                    self.call_later("_uv_hook_close", object, Duration::ZERO)?;
                }
                Value::NOTHING
            }
            _ => return Ok(None),
        }))
    }

    /// The one whose handle is the first argument.
    fn timer(&mut self, arguments: &[Value]) -> Result<&mut Timer, Stop> {
        self.runtime.timers.0.get_mut(&arguments.word(0)?).ok_or_else(misdeclared)
    }

    fn arm_timer(&mut self, arguments: &[Value], delay: Duration) -> Result<(), Stop> {
        self.timer(arguments)?.due = Some(self.call_later("uv_timercb", arguments.value(0)?.clone(), delay)?);
        Ok(())
    }

    /// Gives its `Timer` object.
    fn stop_timer(&mut self, handle: u64) -> Option<Value> {
        let Timer { object, due, .. } = self.runtime.timers.0.remove(&handle)?;
        due.inspect(|task| self.runtime.tasks.forget_sleeper(task));
        Some(object)
    }

    /// Gives the task that calls this function of `Base` after `delay`.
    fn call_later(&mut self, function: &str, argument: Value, delay: Duration) -> Outcome {
        let function = Self::base_function(function)?;
        let parameters = [function.type_of(), argument.type_of()].map(Value::Type);
        let ty = builtins::apply_type(&Self::base_function("Fix1")?, &parameters)?;
        let code = self.heap.construct(ty, [function, argument].into_iter())?;
        let task = self.new_task(code, Value::NOTHING);
        self.runtime.tasks.wake_after(delay, task.clone());
        Ok(task)
    }
}
