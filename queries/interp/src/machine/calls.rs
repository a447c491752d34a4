//! Dispatch and entering a method. The function and the arguments are the registers from `start` on.

use builtins::errors;
use ir::{Instance, Method, MethodTable};
use types::{Interner, Intrinsic, Module, Ty, TypeName, Value};

use super::ages::Age;
use super::cache::Target;
use super::continuation::{Continuation, Memo};
use super::hooks::Hook;
use super::stack::{Frame, UNDEFINED};
use super::{Executor, Flow, Progress};
use crate::{Budget, Outcome, Stop};

/// Gives the method of an opaque closure a number, to keep in the closure's `invoke` field.
static OPAQUE_METHODS: Interner<Method> = Interner::new();

impl Executor<'_> {
    pub(super) fn call(&mut self, start: usize) -> Progress {
        let entry = self.dispatch(start)?;
        self.call_target(self.runtime.cache.entries[entry as usize].target, start)
    }

    pub(super) fn call_with(&mut self, arguments: impl IntoIterator<Item = Value>) -> Progress {
        let start = self.runtime.stack.push_all(arguments);
        self.call(start)
    }

    /// Calls in `world`, and comes back to the present one.
    pub(super) fn call_in_world(&mut self, world: u64, arguments: impl IntoIterator<Item = Value>) -> Progress {
        let outer = self.runtime.stack.world;
        self.runtime.stack.push_continuation(Continuation::RestoreWorld(outer));
        self.set_world(world.min(self.runtime.ages.latest()));
        self.call_with(arguments)
    }

    pub(super) fn set_world(&mut self, world: u64) {
        if std::mem::replace(&mut self.runtime.stack.world, world) != world {
            self.runtime.cache.expire();
        }
    }

    /// Gives an entry of the cache that has not expired.
    pub(super) fn dispatch(&mut self, start: usize) -> Result<u32, Stop> {
        let runtime = &mut *self.runtime;
        let index = runtime.cache.entry_for(&runtime.stack.registers[start..]);
        let entry = &runtime.cache.entries[index as usize];
        if entry.stamp == runtime.cache.stamp {
            return Ok(index);
        }
        let (signature, function) =
            (entry.signature, runtime.stack.registers.get(start).map_or(Ty::NOTHING, Value::type_of));
        let is_closed = entry.is_closed && self.heap.observer.is_none();
        let target = match function.as_builtin() {
            Some(builtin) => Target::Builtin(builtin),
            None if function == Ty::INTRINSIC_FUNCTION || function.name() == Some(TypeName::OPAQUE_CLOSURE) => {
                Target::ByValue
            }
            None => {
                let instance = self.visible_instance(signature).ok_or_else(|| self.no_method(start))?;
                match self.target_of(instance)? {
                    Target::Routine(routine) if is_closed => Target::Memoize { routine, entry: index },
                    target => target,
                }
            }
        };
        self.renew(index, target);
        Ok(index)
    }

    /// Like [`Self::dispatch`] for a call whose instance is known.
    pub(super) fn resolve(&mut self, instance: Instance) -> Result<u32, Stop> {
        let index = self.runtime.cache.entry_for_instance(instance);
        if self.runtime.cache.entries[index as usize].stamp != self.runtime.cache.stamp {
            let target = self.target_of(instance)?;
            self.renew(index, target);
        }
        Ok(index)
    }

    fn renew(&mut self, index: u32, target: Target) {
        let cache = &mut self.runtime.cache;
        let entry = &mut cache.entries[index as usize];
        (entry.stamp, entry.target) = (cache.stamp, target);
    }

    /// Whether the instance says too little about its arguments to be run as it is.
    pub(super) fn is_vague(&self, instance: Instance) -> bool {
        !instance.signature.is_dispatch_tuple()
            && (!instance.static_params.is_empty() || world::method_def(self.db, instance.method).generator.is_some())
    }

    pub(super) fn invoke(&mut self, instance: Instance, start: usize) -> Progress {
        if self.is_vague(instance) {
            return self.invoke_method(instance.method, start);
        }
        let entry = self.resolve(instance)?;
        self.call_target(self.runtime.cache.entries[entry as usize].target, start)
    }

    /// Runs `method`, specialized on the arguments.
    pub(super) fn invoke_method(&mut self, method: Method, start: usize) -> Progress {
        let runtime = &mut *self.runtime;
        let entry = runtime.cache.entry_for(&runtime.stack.registers[start..]);
        let signature = runtime.cache.entries[entry as usize].signature;
        let found = world::match_method(method, signature).ok_or_else(|| self.no_method(start))?;
        let entry = self.resolve(found.instance)?;
        self.call_target(self.runtime.cache.entries[entry as usize].target, start)
    }

    /// What a call runs in the world of the present frame.
    pub(super) fn visible_instance(&self, signature: Ty) -> Option<Instance> {
        let (ages, world) = (&self.runtime.ages, self.runtime.stack.world);
        let is_visible = |method| !matches!(ages.age(method, world), Age::TooNew);
        match world::dispatch(self.db, MethodTable::Global, signature).ok() {
            latest if world == ages.latest() => latest,
            Some(instance) if is_visible(instance.method) => Some(instance),
            _ => world::dispatch_among(self.db, signature, &is_visible).ok(),
        }
    }

    #[cold]
    fn no_method(&mut self, start: usize) -> Stop {
        self.heap.note_use_of_state();
        let (function, arguments) =
            self.runtime.stack.registers[start..].split_first().unwrap_or((&Value::NOTHING, &[]));
        errors::no_method(function, arguments, self.runtime.stack.world).into()
    }

    fn target_of(&mut self, instance: Instance) -> Result<Target, Stop> {
        let hook = Hook::of(instance, world::method_def(self.db, instance.method));
        hook.map_or_else(|| self.code_of(instance), |hook| Ok(Target::Hook(hook)))
    }

    pub(super) fn code_of(&mut self, instance: Instance) -> Result<Target, Stop> {
        let (db, method) = (self.db, instance.method);
        let def = world::method_def(db, method);
        let runtime = &mut *self.runtime;
        let is_latest = runtime.stack.world == runtime.ages.latest();
        let age = if is_latest { Age::Current } else { runtime.ages.age(method, runtime.stack.world) };
        let optimized = || match self.heap.is_optimizing {
            true => db.optimized_body(instance),
            false => (self.steps < self.machine.optimizes_below).then(|| db.body_for_folding(instance))?,
        };
        let routine = if let Age::Overwritten(code) = age
            && let Some(body) = code.body.as_ref()
        {
            runtime.cache.routine_for(instance, &code.def, body, false)
        } else if let Some(body) = is_latest.then(optimized).flatten() {
            runtime.cache.routine_for(instance, def, &body, false)
        } else if let Some(body) = def.generator.and_then(|_| crate::generated_body(db, instance).as_ref()) {
            runtime.cache.routine_for(instance, def, body, false)
        } else {
            let missing = || crate::macros::generator_failure(db, instance);
            runtime.cache.routine_for(instance, def, world::method_body(db, method).ok_or_else(missing)?, true)
        };
        let shortcut = runtime.cache.routine(routine).shortcut.filter(|_| self.heap.observer.is_none());
        Ok(shortcut.unwrap_or(Target::Routine(routine)))
    }

    #[inline]
    pub(super) fn call_target(&mut self, target: Target, start: usize) -> Progress {
        match target {
            Target::Routine(routine) => self.enter(routine, start),
            Target::Memoize { routine, entry } => {
                let memo = Memo {
                    routine,
                    entry,
                    stamp: self.runtime.cache.stamp,
                    uses_of_state: self.heap.uses_of_state.get(),
                };
                self.runtime.cache.entries[entry as usize].target = Target::Routine(routine);
                self.runtime.stack.push_continuation_at(Continuation::Memoize(memo), start);
                self.enter(routine, start)
            }
            _ => self.call_without_frame(target, start),
        }
    }

    fn call_without_frame(&mut self, target: Target, start: usize) -> Progress {
        self.spend_step()?;
        let mut arguments = self.runtime.stack.registers.split_off(start);
        match (target, &arguments[..]) {
            (Target::Constant(constant), _) => Ok(Flow::Value(constant.value().clone())),
            (Target::Argument(index), _) => Ok(Flow::Value(arguments.swap_remove(index as usize))),
            (Target::Builtin(builtin), [_, rest @ ..]) => self.builtin(builtin, rest),
            (Target::Intrinsic(intrinsic), [_, rest @ ..]) => self.intrinsic(intrinsic, rest),
            (Target::Hook(hook), [_, rest @ ..]) => self.run_hook(hook, rest),
            (_, [Value::Bits(Ty::INTRINSIC_FUNCTION, number), rest @ ..]) => {
                let intrinsic =
                    Intrinsic::ALL.get(*number as usize).ok_or_else(|| Stop::unsupported("an unknown intrinsic"))?;
                self.intrinsic(*intrinsic, rest)
            }
            _ => self.call_opaque(arguments),
        }
    }

    pub(super) fn enter(&mut self, routine: u32, start: usize) -> Progress {
        self.push_frame(routine, start).map(|()| Flow::Continue)
    }

    #[inline(always)]
    pub(super) fn push_frame(&mut self, routine: u32, start: usize) -> Result<(), Stop> {
        self.spend_step()?;
        let runtime = &mut *self.runtime;
        if runtime.stack.frames.len() >= self.machine.limits.depth as usize {
            return Err(self.overflow());
        }
        let callee = runtime.cache.routine(routine);
        let end = start + callee.code.registers as usize;
        if callee.is_vararg {
            let first = (start + callee.fixed_arguments as usize).min(runtime.stack.registers.len());
            let rest: Box<[_]> = runtime.stack.registers.drain(first..).map(Some).collect();
            self.heap.charge(size_of_val(&*rest))?;
            let rest = runtime.cache.tuple(rest);
            runtime.stack.registers.push(rest);
        }
        runtime.stack.registers.resize_with(end, || UNDEFINED);
        runtime.stack.frames.push(Frame { routine, next: 0, base: start as u32, result: 0 });
        Ok(())
    }

    #[cold]
    fn overflow(&self) -> Stop {
        match self.machine.limits.is_program {
            true => Stop::Threw(Value::Bits(Ty::STACK_OVERFLOW_ERROR, 0)),
            false => Stop::OutOfBudget(Budget::Depth),
        }
    }

    /// `operands` are those of [`ir::Op::NewOpaqueClosure`].
    pub(super) fn new_opaque(&mut self, method: Method, operands: &[Value]) -> Outcome {
        let [Value::Type(arguments), _, Value::Type(result), _, captures @ ..] = operands else {
            return Err(errors::error("new_opaque_closure: malformed arguments").into());
        };
        let pointer = |bits| Some(Value::Bits(Ty::data(TypeName::PTR, &[Ty::NOTHING]), bits));
        let world = Value::int(self.runtime.stack.world as i64);
        let number = OPAQUE_METHODS.intern(method).into();
        let fields = [Some(Value::tuple(captures)), Some(world), Some(Value::NOTHING), pointer(number), pointer(0)];
        Ok(Value::immutable(Ty::data(TypeName::OPAQUE_CLOSURE, &[*arguments, *result]), fields.into()))
    }

    /// The body sees the tuple of captures as its function.
    fn call_opaque(&mut self, mut arguments: Vec<Value>) -> Progress {
        let closure = arguments.first().cloned().unwrap_or(Value::NOTHING);
        let fields = [0, 1, 3].map(|index| closure.immutable_field(index));
        let (&[accepted, result], [Some(captures), Some(Value::Bits(_, world)), Some(Value::Bits(_, number))]) =
            (closure.type_of().params(), fields)
        else {
            return Err(Stop::unsupported("calling an opaque closure that was made elsewhere"));
        };
        let given = Value::tuple(&arguments[1..]);
        if !types::isa(&given, accepted) {
            let types = accepted.params();
            let mistyped = arguments[1..].iter().zip(types).find(|(value, ty)| !types::isa(value, ty.unwrap_vararg()));
            return Err(match mistyped.filter(|_| types.len() + 1 == arguments.len()) {
                Some((value, &expected)) => errors::mistyped("typeassert", expected, value),
                None => errors::no_method(&closure, &arguments[1..], world),
            }
            .into());
        }
        arguments[0] = captures;
        let outer = self.runtime.stack.world;
        self.runtime.stack.push_continuation(Continuation::RestoreWorld(outer));
        self.runtime.stack.push_continuation(Continuation::Assert(result));
        self.set_world(world.min(self.runtime.ages.latest()));
        let start = self.runtime.stack.push_all(arguments);
        self.invoke_method(*OPAQUE_METHODS.get(number as u32), start)
    }

    /// A constant of `Base` that the runtime calls.
    pub(super) fn base_function(name: &str) -> Outcome {
        let found = world::image_constant(types::GlobalRef::new(Module::BASE, types::Symbol::new(name)));
        found
            .map(|function| function.value().clone())
            .ok_or_else(|| Stop::unsupported(format!("an image without `Base.{name}`")))
    }
}
