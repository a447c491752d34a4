//! The inner loop.

use builtins::errors;
use ir::Instance;
use types::{Builtin, Ty, Value, sym};

use super::cache::{Key, Target};
use super::code::{Code, Instruction, Operands, Register, Source};
use super::stack::{Handler, UNDEFINED, is_undefined};
use super::{Executor, Flow, Observation, Progress};
use crate::{Outcome, Stop};

/// The frame that is running.
#[derive(Clone, Copy)]
pub(super) struct Active<'c> {
    pub code: &'c Code,
    pub base: usize,
    first_site: usize,
}

impl<'c> Active<'c> {
    /// The operand, which may be [`UNDEFINED`].
    #[inline(always)]
    pub fn peek(self, registers: &'c [Value], source: Source) -> &'c Value {
        match source {
            Source::Copy(register) | Source::Move(register) => &registers[self.base + register as usize],
            Source::Constant(index) => &self.code.constants[index as usize],
        }
    }
}

impl Executor<'_> {
    /// The top frame, which is code: itself, its next instruction, and the number of frames.
    #[inline(always)]
    fn top<'c>(&self) -> (Active<'c>, usize, usize) {
        let frames = &self.runtime.stack.frames;
        let frame = frames[frames.len() - 1];
        let routine = self.runtime.cache.routine(frame.routine);
        // SAFETY: the code is behind an `Arc` that the cache drops only in `trim`, when no frame exists.
        let code = unsafe { &*std::ptr::from_ref::<Code>(&routine.code) };
        (
            Active { code, base: frame.base as usize, first_site: routine.first_site as usize },
            frame.next as usize,
            frames.len(),
        )
    }

    /// Runs from the top frame on, until something other than a plain call or return needs the driver.
    pub(super) fn interpret(&mut self) -> Progress {
        let is_observed = self.heap.observer.is_some();
        let (mut active, mut next, mut depth) = self.top();
        loop {
            let Some(instruction) = active.code.instructions.get(next) else {
                return Err(Stop::unsupported("running past the end of a body"));
            };
            next += 1;
            self.runtime.stack.frames[depth - 1].next = next as u32;
            let (to, value) = match *instruction {
                Instruction::Assign { to, from } => {
                    self.check_defined(active, from)?;
                    let value = self.take(active, from);
                    self.runtime.stack.registers[active.base + to as usize] = value;
                    continue;
                }
                Instruction::Global { to, global } => (to, self.read_global(global)?),
                Instruction::StaticParam { to, index } => (to, self.static_param(index)?),
                Instruction::Undefine(slot) => {
                    self.runtime.stack.registers[active.base + slot as usize] = UNDEFINED;
                    continue;
                }
                Instruction::Goto(target) => {
                    self.jump(&mut next, target)?;
                    continue;
                }
                Instruction::GotoIfNot { condition, target } => {
                    match self.peek(active, condition) {
                        Value::Bits(Ty::BOOL, 0) => self.jump(&mut next, target)?,
                        Value::Bits(Ty::BOOL, _) => {}
                        _ => return Err(errors::mistyped("if", Ty::BOOL, &self.fetch(active, condition)?).into()),
                    }
                    continue;
                }
                Instruction::Return(result) => {
                    self.check_defined(active, result)?;
                    let result =
                        self.take(active, if let Source::Copy(slot) = result { Source::Move(slot) } else { result });
                    let stack = &mut self.runtime.stack;
                    while stack.handlers.last().is_some_and(|handler| handler.frames == depth) {
                        stack.leave_handler();
                    }
                    stack.frames.pop();
                    stack.registers.truncate(active.base);
                    let Some(to) = stack.frames.last().filter(|caller| caller.is_code()).map(|caller| caller.result)
                    else {
                        return Ok(Flow::Value(result));
                    };
                    (active, next, depth) = self.top();
                    if is_observed {
                        self.observe(depth - 1, Ok(&result));
                    }
                    self.runtime.stack.registers[active.base + to as usize] = result;
                    continue;
                }
                Instruction::Enter { to, handler, scope } => (to, self.enter_handler(active, handler, scope)?),
                Instruction::Leave(count) => {
                    for _ in 0..count {
                        self.runtime.stack.leave_handler();
                    }
                    continue;
                }
                Instruction::PopException(enter) => {
                    let depth = self.peek(active, enter).as_int().map_or(usize::MAX, |depth| depth as usize);
                    self.runtime.stack.exceptions.truncate(depth);
                    continue;
                }
                Instruction::New { to, operands } => (to, self.with_operands(active, operands, Self::new_object)?),
                Instruction::Intrinsic { to, operands, intrinsic } => match self
                    .quick_intrinsic(active, intrinsic, operands)
                {
                    Some((ty, bits)) if !is_observed => {
                        self.runtime.stack.registers[active.base + to as usize] = Value::Bits(ty, bits);
                        continue;
                    }
                    _ => match self.proceed(active, to, operands, |this, values| this.intrinsic(intrinsic, values))? {
                        Flow::Value(value) if self.runtime.stack.frames.len() == depth => (to, value),
                        flow => return Ok(flow),
                    },
                },
                Instruction::Builtin { to, operands, builtin } => match self.quick_builtin(active, builtin, operands) {
                    Some(value) => (to, value),
                    None if builtin == Builtin::MemoryRefNew
                        && !is_observed
                        && let Some(access) = self.quick_access(active, to, operands, next) =>
                    {
                        next += 1;
                        access
                    }
                    None => match self.proceed(active, to, operands, |this, values| this.builtin(builtin, values))? {
                        Flow::Value(value) if self.runtime.stack.frames.len() == depth => (to, value),
                        flow => return Ok(flow),
                    },
                },
                Instruction::Statement { to, operands } => {
                    let stmt = &active.code.body.stmts[active.code.origins[next - 1]];
                    return self
                        .proceed(active, to, operands, |this, values| this.statement(&active.code.body, stmt, values));
                }
                Instruction::Call { to, operands, site } | Instruction::Invoke { to, operands, site, .. } => {
                    let instance =
                        if let Instruction::Invoke { instance, .. } = *instruction { Some(instance) } else { None };
                    let target = self.cached_target(active, operands, site);
                    let arguments = Operands { start: operands.start + 1, count: operands.count - 1 };
                    match target {
                        Some(Target::Routine(routine)) => {
                            self.expect_result(to);
                            let start = self.push_operands(active, operands)?;
                            self.push_frame(routine, start)?;
                            (active, next, depth) = self.top();
                            continue;
                        }
                        Some(Target::Intrinsic(intrinsic))
                            if !is_observed
                                && let Some((ty, bits)) = self.quick_intrinsic(active, intrinsic, arguments) =>
                        {
                            self.runtime.stack.registers[active.base + to as usize] = Value::Bits(ty, bits);
                            continue;
                        }
                        Some(Target::Builtin(builtin))
                            if let Some(value) = self.quick_builtin(active, builtin, arguments) =>
                        {
                            (to, value)
                        }
                        Some(Target::Argument(index)) => {
                            let value = self.take(active, active.code.operands(operands)[index as usize]);
                            self.runtime.stack.registers[active.base + to as usize] = value;
                            continue;
                        }
                        Some(Target::Constant(constant)) => {
                            self.runtime.stack.registers[active.base + to as usize] = constant.value().clone();
                            continue;
                        }
                        _ => match self.call_at_site(active, to, operands, site, instance, target)? {
                            Flow::Value(value) if self.runtime.stack.frames.len() == depth => (to, value),
                            flow => return Ok(flow),
                        },
                    }
                }
            };
            if is_observed {
                self.observe(depth - 1, Ok(&value));
            }
            self.runtime.stack.registers[active.base + to as usize] = value;
        }
    }

    #[inline(always)]
    fn jump(&mut self, next: &mut usize, target: u32) -> Result<(), Stop> {
        if (target as usize) < *next {
            self.spend_step()?;
        }
        *next = target as usize;
        Ok(())
    }

    /// Gives the top frame, which is code, the result of its call.
    #[inline]
    pub(super) fn store_result(&mut self, value: Value) {
        if self.heap.observer.is_some() {
            self.observe(self.runtime.stack.frames.len() - 1, Ok(&value));
        }
        let stack = &mut self.runtime.stack;
        if let Some(caller) = stack.frames.last() {
            stack.registers[(caller.base + caller.result) as usize] = value;
        }
    }

    #[cold]
    pub(super) fn observe(&mut self, frame: usize, result: Result<&Value, &Value>) {
        let frame = self.runtime.stack.frames[frame];
        if let Some(observer) = self.heap.observer.as_mut().filter(|_| frame.is_code() && self.heap.is_inferring)
            && let routine = self.runtime.cache.routine(frame.routine)
            && let (Some(instance), Some(stmt)) = (routine.instance, routine.stmt_before(frame.next))
            && let ir::Op::Call | ir::Op::New | ir::Op::SplatNew | ir::Op::ForeignCall { .. } =
                routine.code.body.stmts[stmt].op
            && !matches!(
                routine.code.instructions[frame.next as usize - 1],
                Instruction::Assign { .. } | Instruction::Global { .. } | Instruction::StaticParam { .. }
            )
        {
            observer(Observation { instance, stmt, result });
        }
    }

    #[inline(always)]
    pub(super) fn peek<'s>(&'s self, active: Active<'s>, source: Source) -> &'s Value {
        active.peek(&self.runtime.stack.registers, source)
    }

    fn fetch(&mut self, active: Active<'_>, source: Source) -> Outcome {
        self.check_defined(active, source).map(|()| self.take(active, source))
    }

    #[inline(always)]
    fn check_defined(&self, active: Active<'_>, source: Source) -> Result<(), Stop> {
        match source {
            Source::Copy(register) if is_undefined(self.peek(active, source)) => {
                Err(self.undefined_local(active, register))
            }
            _ => Ok(()),
        }
    }

    /// Apart from [`Self::check_defined`], since a value that passes through a `Result` is copied in pieces.
    #[inline(always)]
    fn take(&mut self, active: Active<'_>, source: Source) -> Value {
        match source {
            Source::Move(register) => {
                std::mem::replace(&mut self.runtime.stack.registers[active.base + register as usize], UNDEFINED)
            }
            _ => self.peek(active, source).clone(),
        }
    }

    #[cold]
    fn undefined_local(&self, active: Active<'_>, register: Register) -> Stop {
        match active.code.body.slots.get(register as usize) {
            Some(slot) => {
                errors::undefined_variable(slot.name, Value::Symbol(sym!("local")), self.runtime.stack.world).into()
            }
            None => Stop::unsupported("a value that is used before it is computed"),
        }
    }

    #[inline]
    fn with_operands<R>(
        &mut self,
        active: Active<'_>,
        operands: Operands,
        run: impl FnOnce(&mut Self, &[Value]) -> Result<R, Stop>,
    ) -> Result<R, Stop> {
        let mut values = std::mem::take(&mut self.runtime.scratch);
        for &source in active.code.operands(operands) {
            self.check_defined(active, source)?;
            values.push(self.take(active, source));
        }
        let result = run(self, &values);
        values.clear();
        self.runtime.scratch = values;
        result
    }

    /// Runs something that may call, whose result goes to `to` whenever it comes.
    #[inline(never)]
    fn proceed(
        &mut self,
        active: Active<'_>,
        to: Register,
        operands: Operands,
        run: impl FnOnce(&mut Self, &[Value]) -> Progress,
    ) -> Progress {
        self.expect_result(to);
        self.with_operands(active, operands, run)
    }

    #[inline(always)]
    fn expect_result(&mut self, to: Register) {
        if let Some(frame) = self.runtime.stack.frames.last_mut() {
            frame.result = to;
        }
    }

    /// Gives the index of the first.
    #[inline(always)]
    fn push_operands(&mut self, active: Active<'_>, operands: Operands) -> Result<usize, Stop> {
        let start = self.runtime.stack.registers.len();
        for &source in active.code.operands(operands) {
            self.check_defined(active, source)?;
            let value = self.take(active, source);
            self.runtime.stack.registers.push(value);
        }
        Ok(start)
    }

    /// The entry of an `Invoke` has no keys, and so matches any arguments.
    #[inline(always)]
    fn cached_target(&self, active: Active<'_>, operands: Operands, site: u32) -> Option<Target> {
        let (cache, sources) = (&self.runtime.cache, active.code.operands(operands));
        let registers = &self.runtime.stack.registers[..];
        'entries: for &index in &cache.sites[active.first_site + site as usize] {
            let entry = &cache.entries[index as usize];
            if entry.stamp != cache.stamp {
                continue;
            }
            for (position, &key) in entry.keys.iter().enumerate() {
                if key != Key::of(active.peek(registers, sources[position])) {
                    continue 'entries;
                }
            }
            return Some(entry.target);
        }
        None
    }

    /// A call that the loop has no quick way for. An `Invoke` has its `instance`.
    #[inline(never)]
    fn call_at_site(
        &mut self,
        active: Active<'_>,
        to: Register,
        operands: Operands,
        site: u32,
        instance: Option<Instance>,
        cached: Option<Target>,
    ) -> Progress {
        self.expect_result(to);
        let rest = Operands { start: operands.start + 1, count: operands.count - 1 };
        match cached {
            Some(Target::Builtin(builtin)) => {
                return self.with_operands(active, rest, |this, values| this.builtin(builtin, values));
            }
            Some(Target::Intrinsic(intrinsic)) => {
                return self.with_operands(active, rest, |this, values| this.intrinsic(intrinsic, values));
            }
            _ => {}
        }
        let start = self.push_operands(active, operands)?;
        let entry = match (cached, instance) {
            (Some(target), _) => return self.call_target(target, start),
            (None, Some(instance)) if self.is_vague(instance) => return self.invoke_method(instance.method, start),
            (None, Some(instance)) => self.resolve(instance)?,
            (None, None) => self.dispatch(start)?,
        };
        let target = self.remember(active, site, entry);
        self.call_target(target, start)
    }

    fn remember(&mut self, active: Active<'_>, site: u32, entry: u32) -> Target {
        let cache = &mut self.runtime.cache;
        let recent = &mut cache.sites[active.first_site + site as usize];
        if recent[0] != entry {
            *recent = [entry, recent[0]];
        }
        cache.entries[entry as usize].target
    }

    fn enter_handler(&mut self, active: Active<'_>, target: Option<u32>, scope: Option<Source>) -> Outcome {
        let scope = scope.map(|scope| self.fetch(active, scope)).transpose()?;
        let stack = &mut self.runtime.stack;
        let outer_scope = stack.scope.clone();
        stack.scope = scope.or(stack.scope.take());
        let (frames, registers, world) = (stack.frames.len(), stack.registers.len(), stack.world);
        stack.handlers.push(Handler { frames, registers, target, outer_scope, world });
        Ok(Value::int(stack.exceptions.len() as i64))
    }
}
