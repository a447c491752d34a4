//! Values that live on the heap.

use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use parking_lot::RwLock;

use super::{Arc, Bytes};
use crate::{Ty, Value};

pub struct Object {
    pub ty: Ty,
    pub data: ObjectData,
}

pub enum ObjectData {
    /// An immutable struct, a tuple or a `SimpleVector`. `None` is an undefined field.
    Fields(Box<[Option<Value>]>),
    /// A `String`, or a primitive wider than 8 bytes (little-endian).
    Bytes(Bytes),
    /// A `GenericMemoryRef`; `index` counts elements from 0.
    MemoryRef { memory: Value, index: usize },
    /// A mutable struct or a `GenericMemory`.
    Mutable(Mutable),
}

pub struct Mutable {
    /// The sandbox heap that may write in place; 0 for the image.
    pub owner: u32,
    /// Stands for the address in `objectid`.
    pub id: u64,
    source: Option<(&'static dyn LazyContents, u32)>,
    contents: OnceLock<RwLock<Contents>>,
}

#[derive(Clone)]
pub enum Contents {
    /// The fields of a struct, or the elements of a `Memory` of anything but an `isbits` type.
    Values(Vec<Option<Value>>),
    /// A `Memory` of an `isbits` type, in Julia's layout.
    Bytes { length: usize, bytes: Vec<u8> },
}

/// Decodes an object's contents on first use. It may be asked twice, and is never called under a lock.
pub trait LazyContents: Sync {
    fn contents(&self, key: u32) -> Contents;
}

impl Mutable {
    pub fn new(owner: u32, id: u64, contents: Contents) -> Self {
        Self { owner, id, source: None, contents: RwLock::new(contents).into() }
    }

    pub fn lazy(id: u64, source: &'static dyn LazyContents, key: u32) -> Self {
        Self { owner: 0, id, source: Some((source, key)), contents: OnceLock::new() }
    }

    #[inline]
    pub fn contents(&self) -> &RwLock<Contents> {
        self.contents.get().unwrap_or_else(|| {
            let (source, key) = self.source.expect("an object has contents or a source");
            let contents = source.contents(key);
            self.contents.get_or_init(|| RwLock::new(contents))
        })
    }
}

impl Object {
    /// Whether two distinct objects are `===`.
    pub(super) fn has_same_contents(&self, other: &Self) -> bool {
        let same = |(a, b): (&Option<Value>, &Option<Value>)| match (a, b) {
            (Some(a @ Value::Object(_)), Some(b)) => with_stack(|| a.egal(b)),
            (Some(a), Some(b)) => a.egal(b),
            _ => a.is_none() && b.is_none(),
        };
        self.ty == other.ty
            && match (&self.data, &other.data) {
                (ObjectData::Fields(a), ObjectData::Fields(b)) => a.len() == b.len() && a.iter().zip(b).all(same),
                (ObjectData::Bytes(a), ObjectData::Bytes(b)) => **a == **b,
                (ObjectData::MemoryRef { memory: a, index: i }, ObjectData::MemoryRef { memory: b, index: j }) => {
                    i == j && a.egal(b)
                }
                _ => false,
            }
    }

    pub(super) fn hash_egal(&self, hasher: &mut impl Hasher) {
        self.ty.hash(hasher);
        match &self.data {
            ObjectData::Fields(fields) => {
                with_stack(|| fields.iter().flatten().for_each(|field| field.hash_egal(hasher)))
            }
            ObjectData::Bytes(bytes) => bytes.hash(hasher),
            ObjectData::MemoryRef { memory, index } => {
                memory.hash_egal(hasher);
                index.hash(hasher);
            }
            ObjectData::Mutable(_) => std::ptr::from_ref(self).hash(hasher),
        }
    }
}

/// A list of a million nodes must not take a million frames to free.
impl Drop for Object {
    #[inline]
    fn drop(&mut self) {
        let mut orphans = Vec::new();
        self.release_fields(&mut orphans);
        while let Some(mut orphan) = orphans.pop() {
            if let Some(object) = Arc::get_mut(&mut orphan) {
                object.release_fields(&mut orphans);
            }
        }
    }
}

impl Object {
    /// Moves out the objects that only this one holds and that hold others in turn.
    #[inline]
    fn release_fields(&mut self, orphans: &mut Vec<Arc<Self>>) {
        let fields: &mut [Option<Value>] = match &mut self.data {
            ObjectData::Fields(fields) => fields,
            ObjectData::Mutable(mutable) => match mutable.contents.get_mut().map(RwLock::get_mut) {
                Some(Contents::Values(values)) => values,
                _ => return,
            },
            _ => return,
        };
        for field in fields {
            let is_parent = |value: &mut Value| matches!(value, Value::Object(child) if child.is_unique() && !matches!(child.data, ObjectData::Bytes(_)));
            if let Some(Value::Object(child)) = field.take_if(is_parent) {
                orphans.push(child);
            }
        }
    }
}

fn with_stack<R>(run: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(32 << 10, 1 << 20, run)
}
