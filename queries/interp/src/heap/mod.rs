//! All the state that running code can change.
//!
//! An object that another heap or the image made is never written: the heap keeps a changed copy of its contents.

mod globals;
mod memory;
mod objects;
mod pointers;

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use rustc_hash::{FxHashMap, FxHashSet};
use types::value::Contents;
use types::{GlobalRef, Symbol, Value};

pub(crate) use memory::{Slot, element_type};
pub(crate) use objects::{address, is_of_type};

use crate::machine::Runtime;
use crate::{Budget, Limits, Observation, Stop, TraceEntry};

pub struct Heap {
    /// The `owner` of the objects made now. Unique in the process.
    era: u32,
    stamp: u32,
    /// The stamps of this heap's earlier eras.
    earlier: FxHashMap<u32, Era>,
    /// Those of `earlier` that were used since [`Self::take_accesses`].
    touched: std::cell::RefCell<Vec<u32>>,
    /// Stands for everything that this heap did not make.
    outside: Era,
    /// Changed contents of such objects, by address.
    copies: FxHashMap<usize, (Value, Contents, Era)>,
    /// Structs of earlier eras that were stored to since [`Self::take_accesses`], with what they held before.
    originals: FxHashMap<usize, (Value, Contents)>,
    objects_made: u64,
    /// See [`Self::seed_variables`].
    variable_seed: Option<u64>,
    globals: globals::Globals,
    /// Read from the process when it is first needed.
    environment: (Option<Environment>, Era),
    pointers: pointers::Pointers,
    pub(crate) allowance: Allowance,
    /// Counts the reads and writes of anything that can change, so a call that leaves it alone is pure.
    pub(crate) uses_of_state: std::cell::Cell<u64>,
    gensyms: (Option<Symbol>, u32),
    output: Option<Sink>,
    pub(crate) files: Files,
    extensions: FxHashMap<TypeId, Box<dyn Any + Send>>,
    pub(crate) runtime: Option<Box<Runtime>>,
    pub(crate) observer: Option<Observer>,
    pub(crate) exit_status: Option<i32>,
    /// What a macro threw since the last request.
    pub(crate) macro_exception: Option<Value>,
    /// The frames where a program last stopped, with the exception if it threw.
    trace: (Option<Value>, Vec<TraceEntry>),
    pub(crate) is_optimizing: bool,
    pub(crate) is_inferring: bool,
}

#[derive(Default)]
pub(crate) struct Files {
    /// Canonical folders.
    pub readable: Vec<PathBuf>,
    pub read: Vec<PathBuf>,
    load_path: Option<Vec<PathBuf>>,
}

type Environment = BTreeMap<Vec<u8>, Vec<u8>>;
type Sink = Box<dyn FnMut(Stream, &[u8]) + Send>;
type Observer = Box<dyn FnMut(Observation<'_>) + Send>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Default)]
struct Era {
    stamp: u32,
    is_read: std::cell::Cell<bool>,
    is_written: bool,
}

/// Mutable state, as coarsely as the loader needs to know it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    Global(GlobalRef),
    /// All objects made under one stamp. Those of the image and of other heaps have stamp 0.
    Objects(u32),
    /// One of those, by its address, once this heap has written to it.
    Copy(usize),
    /// All environment variables.
    Environment,
}

#[derive(Clone, Debug, Default)]
pub struct Accesses {
    pub reads: FxHashSet<Cell>,
    pub writes: FxHashSet<Cell>,
}

/// What the running machine may still allocate.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    left: usize,
    limits: Limits,
    /// What the process held when the program first needed more, which is not the program's own.
    baseline: Option<usize>,
}

impl Default for Heap {
    fn default() -> Self {
        Self::new()
    }
}

impl Heap {
    /// A heap for one evaluation, which allocates nothing. The values of the source's variables are unknown to it.
    pub fn new() -> Self {
        Self {
            era: new_era(),
            stamp: 0,
            earlier: FxHashMap::default(),
            touched: Default::default(),
            outside: Era::default(),
            copies: FxHashMap::default(),
            originals: FxHashMap::default(),
            objects_made: 0,
            variable_seed: None,
            globals: globals::Globals::default(),
            environment: Default::default(),
            pointers: pointers::Pointers::default(),
            allowance: Allowance::new(Limits::ANALYSIS),
            uses_of_state: Default::default(),
            gensyms: (None, 0),
            output: None,
            files: Files::default(),
            extensions: FxHashMap::default(),
            runtime: None,
            observer: None,
            exit_status: None,
            macro_exception: None,
            trace: (None, Vec::new()),
            is_optimizing: false,
            is_inferring: true,
        }
    }

    /// The heap that top-level code runs in: a variable that it has not seen assigned is undefined.
    pub fn session() -> Self {
        let mut heap = Self::new();
        heap.globals.is_complete = true;
        heap
    }

    /// Takes back every write to a variable or to an object of the image. Other objects cannot be restored.
    pub fn restart(&mut self, cell: Cell) {
        match cell {
            Cell::Global(owner) => self.globals.restart(owner),
            Cell::Copy(address) => _ = self.copies.remove(&address),
            Cell::Environment => self.environment.0 = None,
            Cell::Objects(_) => {}
        }
    }

    /// Without a sink, what the code prints is dropped.
    pub fn set_output(&mut self, sink: impl FnMut(Stream, &[u8]) + Send + 'static) {
        self.output = Some(Box::new(sink));
    }

    /// Lets code read what is inside `folder`. At first it may read nothing.
    pub fn allow_reading(&mut self, folder: &Path) {
        let folder = std::fs::canonicalize(folder).ok().filter(|folder| !self.files.readable.contains(folder));
        self.files.readable.extend(folder);
    }

    /// Sets what `Base.load_path` gives, and lets code read it: project files, or folders of packages.
    pub fn set_load_path(&mut self, entries: Vec<PathBuf>) {
        let folders = entries.iter().filter_map(|entry| if entry.is_dir() { Some(&**entry) } else { entry.parent() });
        folders.for_each(|folder| self.allow_reading(folder));
        self.files.load_path = Some(entries);
    }

    pub(crate) fn load_path(&mut self) -> Result<Value, Stop> {
        let entries = self.files.load_path.as_ref().ok_or_else(|| Stop::unsupported("reading the load path here"))?;
        let entries = entries.iter().map(|entry| Value::string(entry.as_os_str().as_encoded_bytes())).collect();
        Ok(self.new_vector(types::Ty::STRING, entries))
    }

    /// The paths that code has read, listed or asked about since the last call.
    pub fn take_paths_read(&mut self) -> Vec<PathBuf> {
        std::mem::take(&mut self.files.read)
    }

    /// Whether calls run [`crate::Db::optimized_body`].
    pub fn set_optimizing(&mut self, is_optimizing: bool) {
        self.is_optimizing = is_optimizing;
    }

    /// Without inference `return_type` answers `Any`, which changes only the element types of empty results.
    pub fn set_inferring(&mut self, is_inferring: bool) {
        self.is_inferring = is_inferring;
    }

    /// Reports what each call, `new` and foreign call gives, while `return_type` is answered by inference.
    pub fn set_observer(&mut self, observer: impl FnMut(Observation<'_>) + Send + 'static) {
        self.observer = Some(Box::new(observer));
    }

    /// What the code gave to `exit`, which stops its machine as something unsupported does.
    pub fn exit_status(&self) -> Option<i32> {
        self.exit_status
    }

    /// Where a program last stopped without a value, innermost frame first. Long stacks are cut short.
    pub fn trace(&self) -> &[TraceEntry] {
        &self.trace.1
    }

    /// A stop that passes through `eval` or `include` adds the frames of each machine in turn.
    pub(crate) fn note_trace(&mut self, stop: &Stop, frames: &[TraceEntry]) {
        let exception = if let Stop::Threw(exception) = stop { Some(exception) } else { None };
        let is_same = match (exception, &self.trace.0) {
            (Some(new), Some(old)) => new.egal(old),
            (new, old) => new.is_none() && old.is_none(),
        };
        if !is_same {
            self.trace = (exception.cloned(), Vec::new());
        }
        self.trace.1.extend(frames);
    }

    /// Makes `gensym` count from the start, with `prefix` in each name.
    pub fn set_gensym_prefix(&mut self, prefix: Symbol) {
        self.gensyms = (Some(prefix), 0);
    }

    /// Sets the prefix and count of `gensym`, and gives those that it had.
    pub(crate) fn replace_gensyms(&mut self, gensyms: (Option<Symbol>, u32)) -> (Option<Symbol>, u32) {
        std::mem::replace(&mut self.gensyms, gensyms)
    }

    /// Gives the objects made from now on this stamp.
    pub fn begin(&mut self, stamp: u32) {
        if self.objects_made > u64::from(self.stamp) << 32 {
            self.earlier.insert(self.era, Era { stamp: self.stamp, ..Era::default() });
            self.era = new_era();
        }
        (self.stamp, self.variable_seed) = (stamp, None);
        self.objects_made = u64::from(stamp) << 32;
    }

    /// Until the next [`Self::begin`], type variables follow from the seeds and from the order in which they are made.
    /// Types are never freed, so a signature that is evaluated again must not get new ones.
    pub fn seed_variables(&mut self, seed: impl Hash) {
        self.variable_seed = Some(BuildHasherDefault::<DefaultHasher>::new().hash_one((self.variable_seed, seed)));
    }

    /// Nothing if there is no seed.
    pub(crate) fn next_variable_seed(&mut self) -> Option<u64> {
        self.variable_seed.as_mut().map(|seed| std::mem::replace(seed, seed.wrapping_add(1)))
    }

    /// The globals, and the objects from before [`Self::begin`], that were used since the last call.
    pub fn take_accesses(&mut self) -> Accesses {
        self.note_net_writes();
        let mut accesses = self.globals.take_accesses();
        let touched = self.touched.take();
        let mut note = |era: &mut Era| {
            accesses.reads.extend(era.is_read.take().then_some(Cell::Objects(era.stamp)));
            accesses.writes.extend(std::mem::take(&mut era.is_written).then_some(Cell::Objects(era.stamp)));
        };
        note(&mut self.outside);
        touched.iter().for_each(|era| self.earlier.get_mut(era).into_iter().for_each(&mut note));
        let copies = self.copies.iter_mut().map(|(&address, (.., uses))| (Cell::Copy(address), uses));
        for (cell, uses) in copies.chain([(Cell::Environment, &mut self.environment.1)]) {
            accesses.reads.extend(uses.is_read.take().then_some(cell));
            accesses.writes.extend(std::mem::take(&mut uses.is_written).then_some(cell));
        }
        accesses
    }

    #[inline]
    pub(crate) fn note_use_of_state(&self) {
        self.uses_of_state.set(self.uses_of_state.get() + 1);
    }

    pub(crate) fn print(&mut self, stream: Stream, bytes: &[u8]) {
        if let Some(sink) = &mut self.output {
            sink(stream, bytes);
        }
    }

    pub(crate) fn gensym(&mut self, tag: Option<&str>) -> Symbol {
        self.gensyms.1 += 1;
        let (prefix, count) = self.gensyms;
        let tag = tag.map(|tag| format!("{tag}#")).unwrap_or_default();
        let prefix = prefix.map(|prefix| format!("{prefix}#")).unwrap_or_default();
        Symbol::new(&format!("##{tag}{prefix}{count}"))
    }

    pub(crate) fn environment(&mut self) -> &Environment {
        self.environment.1.is_read.set(true);
        self.environment.0.get_or_insert_with(process_environment)
    }

    pub(crate) fn environment_mut(&mut self) -> &mut Environment {
        self.environment.1.is_written = true;
        self.environment.0.get_or_insert_with(process_environment)
    }

    /// The state that a foreign library keeps between calls.
    pub(crate) fn extension<T: Any + Send + Default>(&mut self) -> &mut T {
        let state = self.extensions.entry(TypeId::of::<T>()).or_insert_with(|| Box::<T>::default());
        state.downcast_mut().expect("an extension is keyed by its type")
    }

    pub(crate) fn runs_program(&self) -> bool {
        self.allowance.limits.is_program
    }

    /// To be called before long work inside one foreign call, which no budget of steps would see.
    pub(crate) fn charge_work(&mut self, operations: usize) -> Result<(), Stop> {
        if self.runs_program() { Ok(()) } else { self.charge(operations).map_err(|_| Stop::OutOfBudget(Budget::Steps)) }
    }

    /// To be called before allocating `bytes`.
    #[inline]
    pub(crate) fn charge(&mut self, bytes: usize) -> Result<(), Stop> {
        match self.allowance.left.checked_sub(bytes) {
            Some(left) => self.allowance.left = left,
            None => self.allowance.renew(bytes)?,
        }
        Ok(())
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.recycle();
        }
    }
}

impl Allowance {
    /// How much a program allocates between two looks at the size of the process.
    const INSTALMENT: usize = 64 << 20;

    pub fn new(limits: Limits) -> Self {
        Self { left: if limits.is_program { Self::INSTALMENT } else { limits.memory }, limits, baseline: None }
    }

    /// Takes over a machine's allowance. The baseline stays, since all statements of a program share one limit.
    pub fn replace(&mut self, next: Self) {
        *self = Self { baseline: self.baseline, ..next };
    }

    #[cold]
    fn renew(&mut self, bytes: usize) -> Result<(), Stop> {
        if !self.limits.is_program {
            return Err(Stop::OutOfBudget(Budget::Memory));
        }
        if bytes > self.limits.memory {
            return Err(Stop::Threw(Value::Bits(types::Ty::OUT_OF_MEMORY_ERROR, 0)));
        }
        let held = memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem);
        if held.saturating_sub(*self.baseline.get_or_insert(held)) + bytes > self.limits.memory {
            return Err(Stop::OutOfBudget(Budget::Memory));
        }
        self.left = Self::INSTALMENT;
        Ok(())
    }
}

fn process_environment() -> Environment {
    std::env::vars_os().map(|(name, value)| (name.into_encoded_bytes(), value.into_encoded_bytes())).collect()
}

/// The owner of objects that may not be written at all.
const FROZEN: u32 = u32::MAX;

fn new_era() -> u32 {
    static ERAS: AtomicU32 = AtomicU32::new(0);
    ERAS.fetch_add(1, Ordering::Relaxed) % (FROZEN - 1) + 1
}
