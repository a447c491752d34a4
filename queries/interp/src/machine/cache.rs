//! Decoded code and the outcome of dispatch, kept from one evaluation to the next.
//!
//! Nothing here decides what is stale. Whatever came from the database carries a stamp, and on its first use under
//! a new stamp the database is asked again. That both checks the answer and records the edge for the running query.

use std::hash::{BuildHasher, Hash, Hasher};

use hashbrown::HashTable;
use image::Image;
use ir::{Assumptions, Body, Global, Instance, MethodDef, StmtId};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use triomphe::Arc;
use types::{Builtin, Const, Intrinsic, Symbol, Ty, Value};
use world::Binding;

use super::code::{Code, Instruction, Source};
use super::decode::decode;
use super::hooks::Hook;
use crate::{Db, foreign};

/// Stands for the entry that a call site has not yet seen.
const NO_ENTRY: u32 = 0;

pub(super) struct Cache {
    pub stamp: u64,
    pub entries: Vec<Entry>,
    entry_index: HashTable<u32>,
    invoked: FxHashMap<Instance, u32>,
    /// For each call site of each routine, the last two entries that it used.
    pub sites: Vec<[u32; 2]>,
    routines: Vec<Routine>,
    /// By the address of the body, which `Code` keeps alive.
    routine_index: FxHashMap<(Instance, usize), u32>,
    codes: FxHashMap<usize, Arc<Code>>,
    /// Whether decoding folds the constants of the system image.
    folds_constants: bool,
    thunks: usize,
    bindings: FxHashMap<Global, (u64, Binding)>,
    pub foreign: FxHashMap<Symbol, Option<foreign::Function>>,
    /// Recent results of interning, which takes a lock.
    tuples: Box<[Ty]>,
    reference_types: FxHashMap<Ty, Ty>,
    applications: FxHashMap<SmallVec<[Ty; 4]>, Ty>,
}

/// What calls with one list of argument types do.
pub(super) struct Entry {
    pub keys: SmallVec<[Key; 6]>,
    pub stamp: u64,
    pub target: Target,
    pub signature: Ty,
    /// Whether the keys determine the arguments, which are all types or singletons.
    pub is_closed: bool,
}

/// Tells apart the values that dispatch tells apart, without interning `Type{T}`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key(u32);

impl Key {
    #[inline(always)]
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Type(ty) => Self(ty.index() | 1 << 31),
            _ => Self(value.type_of().index()),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Target {
    Routine(u32),
    /// The function is a builtin, or its method only passes the arguments on to one.
    Builtin(Builtin),
    Intrinsic(Intrinsic),
    /// The method only returns this argument.
    Argument(u32),
    /// The call gives this and does nothing else.
    Constant(Const),
    /// A routine with closed arguments, whose entry becomes a constant if it turns out to use no state. Most of
    /// unoptimized `Base` is such computing on types.
    Memoize {
        routine: u32,
        entry: u32,
    },
    /// The value of the function decides, as for intrinsics and opaque closures.
    ByValue,
    Hook(Hook),
}

/// Code with the static parameters and the call sites of one instance.
pub(super) struct Routine {
    pub code: Arc<Code>,
    pub instance: Option<Instance>,
    pub first_site: u32,
    /// The function counts, and the vararg slot does not.
    pub fixed_arguments: u32,
    pub is_vararg: bool,
    /// Whether the body is the one that the method's source map describes.
    pub is_as_written: bool,
    /// Whether the method is declared to give equal results for equal arguments, and to change nothing.
    pub is_declared_pure: bool,
    /// What a call can do in place of entering the routine.
    pub shortcut: Option<Target>,
}

impl Routine {
    pub fn stmt_before(&self, next: u32) -> Option<StmtId> {
        self.code.origins.get((next as usize).checked_sub(1)?).copied()
    }

    fn find_shortcut(&self) -> Option<Target> {
        let forwards =
            |operands| self.code.operands(operands).iter().copied().eq((1..self.fixed_arguments).map(Source::Copy));
        match *self.code.instructions {
            _ if self.is_vararg => None,
            [Instruction::Return(Source::Copy(slot))] if slot < self.fixed_arguments => Some(Target::Argument(slot)),
            [Instruction::Return(Source::Constant(index))] => {
                Some(Target::Constant(Const::new(self.code.constants[index as usize].clone())))
            }
            [first, Instruction::Return(Source::Move(_))] => match first {
                Instruction::Builtin { operands, builtin, .. } if forwards(operands) => Some(Target::Builtin(builtin)),
                Instruction::Intrinsic { operands, intrinsic, .. } if forwards(operands) => {
                    Some(Target::Intrinsic(intrinsic))
                }
                _ => None,
            },
            _ => None,
        }
    }
}

impl Default for Cache {
    fn default() -> Self {
        Self {
            stamp: 1,
            entries: vec![Entry::new(SmallVec::new(), Ty::BOTTOM)],
            entry_index: HashTable::new(),
            invoked: FxHashMap::default(),
            sites: Vec::new(),
            routines: Vec::new(),
            routine_index: FxHashMap::default(),
            codes: FxHashMap::default(),
            folds_constants: true,
            thunks: 0,
            bindings: FxHashMap::default(),
            foreign: FxHashMap::default(),
            tuples: vec![Ty::EMPTY_TUPLE; 1024].into(),
            reference_types: FxHashMap::default(),
            applications: FxHashMap::default(),
        }
    }
}

impl Entry {
    fn new(keys: SmallVec<[Key; 6]>, signature: Ty) -> Self {
        Self { keys, stamp: 0, target: Target::ByValue, signature, is_closed: false }
    }
}

impl Cache {
    /// Makes every answer of the database be asked for again.
    pub fn expire(&mut self) {
        self.stamp += 1;
    }

    /// Has all code decoded anew when the first of the image's constants is redefined, or the last one restored.
    pub fn follow_constants(&mut self, db: &dyn Db) {
        let folds_constants = world::keeps_image_constants(db);
        if std::mem::replace(&mut self.folds_constants, folds_constants) != folds_constants {
            (self.codes, self.routine_index) = Default::default();
        }
    }

    fn fixed_values(&self) -> impl Fn(Global) -> Option<Const> + use<> {
        let folds_constants = self.folds_constants;
        move |global| {
            folds_constants.then(|| Image::mentioned_constant(global).or_else(|| world::image_constant(*global)))?
        }
    }

    /// Forgets everything once old thunks and bodies have piled up. No frame may exist.
    pub fn trim(&mut self) {
        if self.thunks > 2_000 || self.routines.len() > 50_000 {
            *self = Self { folds_constants: self.folds_constants, ..Self::default() };
        }
    }

    #[inline]
    pub fn routine(&self, index: u32) -> &Routine {
        &self.routines[index as usize]
    }

    pub fn thunk(&mut self, body: Arc<Body>) -> u32 {
        self.thunks += 1;
        let code = Arc::new(decode(body, 0, &self.fixed_values()));
        self.add(Routine {
            code,
            instance: None,
            first_site: 0,
            fixed_arguments: 0,
            is_vararg: false,
            is_as_written: true,
            is_declared_pure: false,
            shortcut: None,
        })
    }

    pub fn routine_for(&mut self, instance: Instance, def: &MethodDef, body: &Arc<Body>, is_as_written: bool) -> u32 {
        let address = Arc::as_ptr(body).addr();
        if let Some(&routine) = self.routine_index.get(&(instance, address)) {
            return routine;
        }
        let fixed_value = self.fixed_values();
        let code = self
            .codes
            .entry(address)
            .or_insert_with(|| Arc::new(decode(body.clone(), def.argument_count, &fixed_value)))
            .clone();
        let routine = self.add(Routine {
            code,
            instance: Some(instance),
            first_site: 0,
            fixed_arguments: def.argument_count - u32::from(def.is_vararg),
            is_vararg: def.is_vararg,
            is_as_written,
            is_declared_pure: def.assumptions.contains(Assumptions::CONSISTENT | Assumptions::EFFECT_FREE),
            shortcut: None,
        });
        self.routine_index.insert((instance, address), routine);
        routine
    }

    fn add(&mut self, routine: Routine) -> u32 {
        let first_site = self.sites.len() as u32;
        self.sites.resize(self.sites.len() + routine.code.sites as usize, [NO_ENTRY; 2]);
        self.routines.push(Routine { first_site, shortcut: routine.find_shortcut(), ..routine });
        self.routines.len() as u32 - 1
    }

    /// The entry for calls like this one. It may have expired.
    pub fn entry_for(&mut self, arguments: &[Value]) -> u32 {
        let keys: SmallVec<[Key; 6]> = arguments.iter().map(Key::of).collect();
        let hash = FxBuildHasher.hash_one(&keys);
        if let Some(&index) = self.entry_index.find(hash, |&index| self.entries[index as usize].keys == keys) {
            return index;
        }
        let types: SmallVec<[Ty; 8]> = arguments.iter().map(Value::dispatch_type).collect();
        let index = self.entries.len() as u32;
        let is_closed = arguments.iter().all(|argument| match argument {
            Value::Bits(ty, 0) => ty.is_singleton(),
            _ => argument.as_type().is_some(),
        });
        self.entries.push(Entry { is_closed, ..Entry::new(keys, Ty::tuple(&types)) });
        self.entry_index
            .insert_unique(hash, index, |&index| FxBuildHasher.hash_one(&self.entries[index as usize].keys));
        index
    }

    /// The entry for calls of exactly this instance. It may have expired.
    pub fn entry_for_instance(&mut self, instance: Instance) -> u32 {
        *self.invoked.entry(instance).or_insert_with(|| {
            self.entries.push(Entry::new(SmallVec::new(), instance.signature));
            self.entries.len() as u32 - 1
        })
    }

    #[inline]
    pub fn binding(&mut self, db: &dyn Db, global: Global) -> Binding {
        match self.bindings.get(&global) {
            Some(&(stamp, binding)) if stamp == self.stamp => binding,
            _ => {
                let binding = world::resolve_global(db, global);
                self.bindings.insert(global, (self.stamp, binding));
                binding
            }
        }
    }

    #[inline]
    pub fn tuple(&mut self, elements: Box<[Option<Value>]>) -> Value {
        let types = || elements.iter().flatten().map(Value::type_of);
        let mut hasher = FxBuildHasher.build_hasher();
        types().for_each(|ty| ty.hash(&mut hasher));
        let recent = &mut self.tuples[hasher.finish() as usize % self.tuples.len()];
        if !recent.params().iter().copied().eq(types()) {
            *recent = Ty::tuple(&types().collect::<SmallVec<[Ty; 8]>>());
        }
        Value::immutable(*recent, elements)
    }

    /// The `MemoryRef` type for a `Memory` type.
    pub fn reference_type(&mut self, memory: Ty) -> Ty {
        *self
            .reference_types
            .entry(memory)
            .or_insert_with(|| Ty::data(types::TypeName::GENERIC_MEMORY_REF, memory.params()))
    }

    /// `apply_type`, remembered where no argument has a free variable.
    pub fn apply_type(&mut self, arguments: &[Value]) -> builtins::Evaluation {
        let closed = |argument: &Value| match argument {
            Value::Type(ty) => Some(*ty).filter(|ty| !ty.has_free_vars()),
            Value::Bits(..) | Value::Symbol(_) => Some(Ty::from_value(argument)),
            _ => None,
        };
        let key: Option<SmallVec<[Ty; 4]>> = arguments.iter().map(closed).collect();
        if let Some(&ty) = key.as_ref().and_then(|key| self.applications.get(key)) {
            return Ok(Value::Type(ty));
        }
        let result = builtins::eval_builtin(Builtin::ApplyType, arguments)?;
        self.applications.extend(key.zip(result.as_type()));
        Ok(result)
    }
}
