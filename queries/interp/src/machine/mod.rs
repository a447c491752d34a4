//! The resumable interpreter.
//!
//! Its frames live in the [`Heap`], so it can stop with a [`Request`] while holding no borrow of the database. A
//! machine started meanwhile runs on top of the same stack, and so shares the task, the scope and the exceptions.

mod ages;
mod builtin_calls;
mod cache;
mod calls;
mod code;
mod continuation;
mod decode;
mod foreign_calls;
mod hooks;
mod interpret;
mod places;
mod quick;
mod stack;
mod statements;
mod tasks;
mod timers;

use std::cell::RefCell;

use ir::{Body, Instance, StmtId};
use smallvec::SmallVec;
use triomphe::Arc;
use types::Value;

use self::ages::Ages;
use self::cache::Cache;
use self::continuation::Continuation;
pub use self::hooks::is_answered_by_sandbox;
use self::stack::Stack;
use self::tasks::Tasks;
use crate::heap::Allowance;
use crate::{Db, Heap, Limits, Outcome, Request, Step, Stop};

const POLL_INTERVAL: u64 = 1 << 12;

/// One evaluation. It must be run with the same heap until it is done.
pub struct Machine {
    next: Next,
    limits: Limits,
    steps: u64,
    /// With fewer steps left than this, calls run [`Db::body_for_folding`].
    optimizes_below: u64,
    allowance: Allowance,
    /// The frame that ends this machine.
    boundary: Mark,
    trace: Vec<TraceEntry>,
    /// The exception that `trace` is about, which keeps it when it is thrown again.
    traced: Option<Value>,
}

/// A frame that was active when a machine stopped without a value.
#[derive(Clone, Copy, Debug)]
pub struct TraceEntry {
    /// Absent for top-level code.
    pub instance: Option<Instance>,
    /// Absent for optimized and generated code, whose statements are not those of the method.
    pub stmt: Option<StmtId>,
}

/// What one statement of an instance gave.
pub struct Observation<'a> {
    pub instance: Instance,
    pub stmt: StmtId,
    /// The value, or the exception that the statement threw or let pass.
    pub result: Result<&'a Value, &'a Value>,
}

enum Next {
    Thunk(Arc<Body>),
    Call(Option<Instance>, SmallVec<[Value; 4]>),
    /// `at` is the top of the stack when the request was made.
    Answer {
        at: Mark,
        request: Request,
        answer: Outcome,
    },
    Done,
}

/// A height on the stack of a task.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Mark {
    task: u64,
    frames: usize,
}

impl Machine {
    /// Runs lowered top-level code.
    pub fn thunk(body: Arc<Body>, limits: Limits) -> Self {
        Self::new(Next::Thunk(body), limits)
    }

    /// Calls the first value with the rest.
    pub fn call(arguments: impl IntoIterator<Item = Value>, limits: Limits) -> Self {
        Self::new(Next::Call(None, arguments.into_iter().collect()), limits)
    }

    /// Like [`Self::call`], without dispatch.
    pub fn invoke(instance: Instance, arguments: impl IntoIterator<Item = Value>, limits: Limits) -> Self {
        Self::new(Next::Call(Some(instance), arguments.into_iter().collect()), limits)
    }

    /// Like [`Self::invoke`], for inference. Optimized code takes over at once if the call `is_hot`, or else once it has
    /// run for about as long as optimizing would take.
    pub(crate) fn fold(instance: Instance, arguments: impl IntoIterator<Item = Value>, is_hot: bool) -> Self {
        let warm = (Limits::FOLDING.steps / POLL_INTERVAL - 1) * POLL_INTERVAL;
        Self {
            optimizes_below: if is_hot { u64::MAX } else { warm },
            ..Self::invoke(instance, arguments, Limits::FOLDING)
        }
    }

    fn new(next: Next, limits: Limits) -> Self {
        let (steps, allowance) = (limits.steps, Allowance::new(limits));
        Self {
            next,
            limits,
            steps,
            optimizes_below: 0,
            allowance,
            boundary: Mark::default(),
            trace: Vec::new(),
            traced: None,
        }
    }

    /// Runs to the end or to the next request.
    pub fn run(&mut self, db: &dyn Db, heap: &mut Heap) -> Step {
        let mut runtime = heap.runtime.take().unwrap_or_else(Runtime::recycled);
        runtime.cache.expire();
        runtime.cache.follow_constants(db);
        heap.allowance.replace(self.allowance);
        let next = std::mem::replace(&mut self.next, Next::Done);
        let mut executor = Executor { db, steps: self.steps, heap, runtime: &mut runtime, machine: self };
        let flow = executor.start(next);
        let step = executor.drive(flow);
        self.steps = executor.steps;
        if let Step::Request(request) = &step {
            heap.macro_exception = None;
            self.next = Next::Answer { at: runtime.stack.mark(), request: request.clone(), answer: Ok(Value::NOTHING) };
        }
        self.allowance = heap.allowance;
        heap.seal_strings();
        heap.runtime = Some(runtime);
        step
    }

    /// Gives the result of the last request, for the next [`Self::run`].
    pub fn answer(&mut self, outcome: Outcome) {
        if let Next::Answer { answer, .. } = &mut self.next {
            *answer = outcome;
        }
    }

    /// Runs to the end, with every request unsupported.
    pub fn finish(&mut self, db: &dyn Db, heap: &mut Heap) -> Outcome {
        loop {
            match self.run(db, heap) {
                Step::Done(outcome) => return outcome,
                Step::Request(request) => self.answer(Err(Stop::unsupported(format!("{request} here")))),
            }
        }
    }

    /// After an outcome without a value: the innermost frames first, and always the outermost one last.
    pub fn trace(&self) -> &[TraceEntry] {
        &self.trace
    }

    pub(crate) fn steps_taken(&self) -> u64 {
        self.limits.steps - self.steps
    }
}

/// The machines' part of a heap.
#[derive(Default)]
pub(crate) struct Runtime {
    stack: Stack,
    cache: Cache,
    tasks: Tasks,
    timers: timers::Timers,
    ages: Ages,
    /// Each object, and the function to call on it.
    finalizers: Vec<(Value, Value)>,
    /// The evaluated operands of a builtin or foreign call.
    scratch: Vec<Value>,
}

thread_local! {
    /// Runtimes whose heap is gone, with their decoded code. They make a new heap cheap to start.
    #[allow(clippy::vec_box, reason = "a runtime moves in and out for every evaluation")]
    static SPARE_RUNTIMES: RefCell<Vec<Box<Runtime>>> = const { RefCell::new(Vec::new()) };
}

impl Runtime {
    fn recycled() -> Box<Self> {
        SPARE_RUNTIMES.with_borrow_mut(Vec::pop).unwrap_or_default()
    }

    pub fn recycle(mut self: Box<Self>) {
        self.stack.clear();
        (self.tasks, self.timers, self.ages, self.finalizers) = Default::default();
        // A thread that is ending has no use for it.
        _ = SPARE_RUNTIMES.try_with(|spare| spare.borrow_mut().push(self));
    }
}

/// A machine while it runs.
struct Executor<'a> {
    db: &'a dyn Db,
    heap: &'a mut Heap,
    runtime: &'a mut Runtime,
    machine: &'a mut Machine,
    steps: u64,
}

/// What happens next.
enum Flow {
    /// The top frame is code, and is ready to run.
    Continue,
    /// The top frame gets the result of the call that it made.
    Value(Value),
    Step(Box<Step>),
}

type Progress = Result<Flow, Stop>;

impl Flow {
    fn request(request: Request) -> Self {
        Self::Step(Box::new(Step::Request(request)))
    }
}

impl Executor<'_> {
    fn start(&mut self, next: Next) -> Progress {
        match next {
            Next::Thunk(body) => {
                self.push_boundary();
                let routine = self.runtime.cache.thunk(body);
                self.enter(routine, self.runtime.stack.registers.len())
            }
            Next::Call(instance, arguments) => {
                self.push_boundary();
                let start = self.runtime.stack.push_all(arguments);
                match instance {
                    Some(instance) => self.invoke(instance, start),
                    None => self.call(start),
                }
            }
            Next::Answer { at, request, answer } => {
                self.return_to(at)?;
                self.accept(request, answer).map(Flow::Value)
            }
            Next::Done => Ok(done(Err(Stop::unsupported("running a machine that has finished")))),
        }
    }

    /// The host reports a failed macro in words, but a program may catch the exception itself.
    fn accept(&mut self, request: Request, answer: Outcome) -> Outcome {
        let from_macro = self.heap.macro_exception.take().filter(|_| self.machine.limits.is_program);
        match (request, &answer, from_macro) {
            (Request::DefineMethod { method, code, .. }, Ok(_), _) => self.runtime.ages.note_definition(method, code),
            (Request::Expand { .. }, Err(Stop::Threw(_)), Some(exception)) => return Err(Stop::Threw(exception)),
            (Request::Eval { .. }, Err(Stop::Threw(_)), Some(exception)) => {
                let fields = [Value::string("none"), Value::int(0), exception];
                return Err(builtins::errors::exception(types::Ty::LOAD_ERROR, fields).into());
            }
            _ => {}
        }
        answer
    }

    fn push_boundary(&mut self) {
        let runtime = &mut *self.runtime;
        if runtime.stack.frames.is_empty() && !runtime.tasks.are_waiting() {
            runtime.cache.trim();
        }
        let (world, exceptions) = (runtime.stack.world, runtime.stack.exceptions.len());
        runtime.stack.push_continuation(Continuation::Boundary { world, exceptions });
        runtime.stack.world = runtime.ages.latest();
        self.machine.boundary = runtime.stack.mark();
    }

    fn drive(&mut self, mut progress: Progress) -> Step {
        loop {
            progress = match progress {
                Ok(Flow::Continue) => self.interpret(),
                Ok(Flow::Value(value)) if self.is_at_boundary() => return Step::Done(self.leave_boundary(Ok(value))),
                Ok(Flow::Value(value)) => self.deliver(value),
                Ok(Flow::Step(step)) => return *step,
                Err(Stop::Threw(exception)) => {
                    self.record_trace();
                    self.machine.traced = Some(exception.clone());
                    self.throw(exception)
                }
                Err(stop) => Ok(self.give_up(stop)),
            };
        }
    }

    fn is_at_boundary(&self) -> bool {
        self.runtime.stack.mark() == self.machine.boundary
    }

    /// Ends the machine without a value.
    fn give_up(&mut self, stop: Stop) -> Flow {
        if !matches!(stop, Stop::Threw(_)) {
            self.record_trace();
        }
        if self.machine.limits.is_program {
            self.heap.note_trace(&stop, &self.machine.trace);
        }
        tracing::debug!(%stop, trace = ?self.machine.trace.iter().filter_map(|it| Some(it.instance?.signature)).collect::<Vec<_>>());
        let outcome = self.return_to(self.machine.boundary).and_then(|()| self.leave_boundary(Err(stop)));
        self.replace_stranded_task();
        done(outcome)
    }

    fn leave_boundary(&mut self, outcome: Outcome) -> Outcome {
        if let Some(Continuation::Boundary { world, exceptions }) = self.runtime.stack.pop_continuation() {
            self.runtime.stack.world = world;
            self.runtime.stack.exceptions.truncate(exceptions);
        }
        outcome
    }

    /// Drops what abandoned machines and failed tasks left above `mark`.
    fn return_to(&mut self, mark: Mark) -> Result<(), Stop> {
        if self.runtime.stack.task_number != mark.task {
            self.abandon_task_for(mark.task)?;
        }
        self.runtime.stack.unwind_to(mark.frames);
        Ok(())
    }

    fn record_trace(&mut self) {
        const INNERMOST: usize = 24;
        let Runtime { stack, cache, .. } = &*self.runtime;
        let boundary = self.machine.boundary;
        let own = &stack.frames
            [if stack.task_number == boundary.task { boundary.frames.min(stack.frames.len()) } else { 0 }..];
        let outermost = own.first().filter(|_| own.len() > INNERMOST);
        let frames = own.iter().rev().take(INNERMOST).chain(outermost).filter(|frame| frame.is_code());
        self.machine.trace.clear();
        self.machine.trace.extend(frames.map(|frame| {
            let routine = cache.routine(frame.routine);
            TraceEntry {
                instance: routine.instance,
                stmt: routine.stmt_before(frame.next).filter(|_| routine.is_as_written),
            }
        }));
    }

    #[inline]
    fn spend_step(&mut self) -> Result<(), Stop> {
        if self.steps.is_multiple_of(POLL_INTERVAL) {
            self.db.unwind_if_revision_cancelled();
            if self.steps == 0 {
                return Err(Stop::OutOfBudget(crate::Budget::Steps));
            }
            if self.steps == self.machine.optimizes_below {
                self.runtime.cache.expire();
            }
        }
        self.steps -= 1;
        Ok(())
    }
}

fn done(outcome: Outcome) -> Flow {
    Flow::Step(Box::new(Step::Done(outcome)))
}
