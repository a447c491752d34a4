//! `Memory`, `MemoryRef` and `Array`.

use builtins::{bits, errors};
use types::value::{Contents, Mutable, ObjectData};
use types::{Object, Storage, Ty, TypeName, Value};

use super::objects::{OBJECT_SIZE, is_memory, is_of_type};
use super::{FROZEN, Heap};
use crate::{Outcome, Stop};

/// One element of a memory, which may be out of bounds.
#[derive(Clone, Copy)]
pub(crate) struct Slot<'a> {
    pub memory: &'a Value,
    pub index: usize,
}

impl<'a> Slot<'a> {
    /// What a `MemoryRef` refers to, or the start of a `Memory`.
    #[inline]
    pub fn of(value: &'a Value) -> Option<Self> {
        let object = value.as_object()?;
        match &object.data {
            ObjectData::MemoryRef { memory, index } => Some(Self { memory, index: *index }),
            _ => is_memory(object.ty).then_some(Self { memory: value, index: 0 }),
        }
    }

    pub fn to_ref(self) -> Value {
        self.to_ref_of(Ty::data(TypeName::GENERIC_MEMORY_REF, self.memory.type_of().params()))
    }

    #[inline]
    pub fn to_ref_of(self, ty: Ty) -> Value {
        Value::object(ty, ObjectData::MemoryRef { memory: self.memory.clone(), index: self.index })
    }

    #[cold]
    fn out_of_bounds(self) -> Stop {
        errors::bounds(&self.to_ref(), 1).into()
    }
}

/// Of a `Memory` or `MemoryRef` type.
#[inline]
pub(crate) fn element_type(ty: Ty) -> Ty {
    ty.params().get(1).copied().unwrap_or(Ty::ANY)
}

impl Heap {
    /// `ty` is a concrete `GenericMemory`.
    pub(crate) fn new_memory(&mut self, ty: Ty, length: i64) -> Outcome {
        let element = element_type(ty);
        let stride = bits::stride(element);
        let Some(size) = usize::try_from(length)
            .ok()
            .and_then(|length| length.checked_mul(stride))
            .filter(|&size| size < i64::MAX as usize)
        else {
            return Err(errors::argument(
                "invalid GenericMemory size: the number of elements is either negative or too large for system address width",
            )
            .into());
        };
        let length = length as usize;
        let contents = if element.is_bits() {
            self.charge(OBJECT_SIZE + size)?;
            Contents::Bytes { length, bytes: vec![0; size] }
        } else {
            self.charge(length.saturating_mul(size_of::<Value>()).saturating_add(OBJECT_SIZE))?;
            Contents::Values(vec![bits::initial(element); length])
        };
        Ok(self.new_mutable(ty, contents))
    }

    /// A memory that stands for bytes elsewhere. A write would not reach them, so it is refused.
    pub(crate) fn new_frozen_memory(ty: Ty, length: usize, bytes: Vec<u8>) -> Value {
        Value::object(ty, ObjectData::Mutable(Mutable::new(FROZEN, length as u64, Contents::Bytes { length, bytes })))
    }

    /// A `Vector{element}`. The values must be of that type.
    pub fn new_vector(&mut self, element: Ty, values: Vec<Value>) -> Value {
        let length = values.len();
        let contents = if element.is_bits() {
            let (stride, size) = (bits::stride(element), size_of_bits(element));
            let mut bytes = vec![0; stride * length];
            values
                .iter()
                .enumerate()
                .for_each(|(index, value)| bits::encode(value, &mut bytes[index * stride..][..size]));
            Contents::Bytes { length, bytes }
        } else {
            Contents::Values(values.into_iter().map(Some).collect())
        };
        let [memory, reference, array, size] = vector_types(element);
        let memory = self.new_mutable(memory, contents);
        let size = Value::object(size, ObjectData::Fields([Some(Value::int(length as i64))].into()));
        let reference = Slot { memory: &memory, index: 0 }.to_ref_of(reference);
        self.new_mutable(array, Contents::Values(vec![Some(reference), Some(size)]))
    }

    /// The elements of an `Array`, `Memory`, tuple or `SimpleVector`; `None` if one is undefined.
    pub fn elements(&self, value: &Value) -> Option<Vec<Value>> {
        let mut elements = Vec::new();
        self.append_elements(value, &mut elements).ok()?.then_some(elements)
    }

    /// False for a value that only `iterate` can take apart.
    pub(crate) fn append_elements(&self, value: &Value, elements: &mut Vec<Value>) -> Result<bool, Stop> {
        let ty = value.type_of();
        match ty.name() {
            Some(TypeName::TUPLE | TypeName::NAMED_TUPLE | TypeName::SIMPLE_VECTOR) => match value.as_object() {
                Some(Object { data: ObjectData::Fields(fields), .. }) => {
                    elements.extend(fields.iter().flatten().cloned())
                }
                _ => elements.extend((0..ty.field_types().len()).filter_map(|index| self.field(value, index))),
            },
            Some(TypeName::GENERIC_MEMORY) => {
                self.append_range(Slot { memory: value, index: 0 }, self.memory_length(value), elements)?
            }
            Some(TypeName::ARRAY) => {
                let parts = self.field(value, 0).zip(self.field(value, 1));
                let (reference, size) = parts.ok_or_else(errors::undefined_reference)?;
                let extents = (0..builtins::field_count(&size)).filter_map(|axis| size.immutable_field(axis)?.as_int());
                let length = extents.fold(1, i64::wrapping_mul) as usize;
                self.append_range(Slot::of(&reference).ok_or_else(errors::undefined_reference)?, length, elements)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn append_range(&self, first: Slot<'_>, count: usize, elements: &mut Vec<Value>) -> Result<(), Stop> {
        for offset in 0..count {
            let slot = Slot { index: first.index.wrapping_add(offset), ..first };
            elements.push(self.load(slot)?.ok_or_else(errors::undefined_reference)?);
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn memory_length(&self, memory: &Value) -> usize {
        self.read_memory(memory, length).unwrap_or(0)
    }

    #[inline]
    pub(crate) fn read_memory<R>(&self, memory: &Value, read: impl FnOnce(&Contents) -> R) -> Option<R> {
        let object = memory.as_object()?;
        let ObjectData::Mutable(mutable) = &object.data else { return None };
        Some(self.read(object, mutable, read))
    }

    /// `None` for an element that is undefined.
    #[inline]
    pub(crate) fn load(&self, slot: Slot<'_>) -> Result<Option<Value>, Stop> {
        let element = self.read_memory(slot.memory, |contents| match contents {
            Contents::Values(values) => values.get(slot.index).cloned(),
            Contents::Bytes { length, bytes } => (slot.index < *length).then(|| {
                let element = element_type(slot.memory.type_of());
                Some(bits::decode(element, &bytes[element_range(element, slot.index)]))
            }),
        });
        element.flatten().ok_or_else(|| slot.out_of_bounds())
    }

    #[inline]
    pub(crate) fn store(&mut self, slot: Slot<'_>, value: &Value) -> Result<(), Stop> {
        let element = element_type(slot.memory.type_of());
        if !is_of_type(value, element) {
            return Err(errors::mistyped("memoryrefset!", element, value).into());
        }
        let old = self.write(slot.memory, |contents| match contents {
            Contents::Values(values) => values.get_mut(slot.index).map(|old| old.replace(value.clone())),
            Contents::Bytes { length, bytes } => (slot.index < *length).then(|| {
                bits::encode(value, &mut bytes[element_range(element, slot.index)]);
                None
            }),
        })?;
        old.map(drop).ok_or_else(|| slot.out_of_bounds())
    }

    /// A copy of `count` elements.
    pub(crate) fn slice(&mut self, first: Slot<'_>, count: usize) -> Result<Contents, Stop> {
        let stride = bits::stride(element_type(first.memory.type_of()));
        let copy = self.read_memory(first.memory, |contents| {
            let end = first.index.checked_add(count).filter(|&end| end <= length(contents))?;
            Some(match contents {
                Contents::Values(values) => Contents::Values(values[first.index..end].to_vec()),
                Contents::Bytes { bytes, .. } => {
                    Contents::Bytes { length: count, bytes: bytes[first.index * stride..end * stride].to_vec() }
                }
            })
        });
        copy.flatten().ok_or_else(|| first.out_of_bounds())
    }

    /// Copies `count` elements; the ranges may overlap.
    pub(crate) fn copy_elements(&mut self, to: Slot<'_>, from: Slot<'_>, count: usize) -> Result<(), Stop> {
        let element = element_type(to.memory.type_of());
        if element != element_type(from.memory.type_of()) {
            return Err(errors::argument("jl_genericmemory_copyto requires source and dest to have same type").into());
        }
        let (copied, stride) = (self.slice(from, count)?, bits::stride(element));
        let is_done = self.write(to.memory, |contents| {
            let end = to.index.checked_add(count).filter(|&end| end <= length(contents))?;
            match (contents, copied) {
                (Contents::Values(values), Contents::Values(mut new)) => {
                    values[to.index..end].swap_with_slice(&mut new)
                }
                (Contents::Bytes { bytes, .. }, Contents::Bytes { bytes: new, .. }) => {
                    bytes[to.index * stride..end * stride].copy_from_slice(&new);
                }
                _ => return None,
            }
            Some(())
        })?;
        is_done.ok_or_else(|| to.out_of_bounds())
    }

    /// The `ptr_or_offset` of a `MemoryRef`.
    pub(crate) fn slot_address(&mut self, slot: Slot<'_>) -> u64 {
        match address_stride(slot.memory) {
            Some(stride) => self.pointer_to(slot.memory).wrapping_add(slot.index.wrapping_mul(stride) as u64),
            None => slot.index as u64,
        }
    }

    /// The reverse of [`Self::slot_address`].
    pub(crate) fn slot_at<'a>(&mut self, memory: &'a Value, address: u64) -> Slot<'a> {
        let index = match address_stride(memory) {
            Some(stride) => address.wrapping_sub(self.pointer_to(memory)) as usize / stride,
            None => address as usize,
        };
        Slot { memory, index }
    }
}

/// `None` where a reference holds an index in place of an address.
fn address_stride(memory: &Value) -> Option<usize> {
    let element = element_type(memory.type_of());
    Some(bits::stride(element)).filter(|&stride| stride > 0 && !matches!(element.storage(), Storage::Union { .. }))
}

#[inline]
fn length(contents: &Contents) -> usize {
    match contents {
        Contents::Values(values) => values.len(),
        Contents::Bytes { length, .. } => *length,
    }
}

#[inline]
fn element_range(element: Ty, index: usize) -> std::ops::Range<usize> {
    let (stride, size) = match element {
        Ty::INT64 | Ty::FLOAT64 | Ty::UINT64 => (8, 8),
        Ty::UINT8 | Ty::BOOL => (1, 1),
        _ => (bits::stride(element), size_of_bits(element)),
    };
    index * stride..index * stride + size
}

pub(super) fn size_of_bits(ty: Ty) -> usize {
    ty.layout().map_or(0, |layout| layout.size as usize)
}

/// The types of a vector's memory, its reference, itself and its size.
fn vector_types(element: Ty) -> [Ty; 4] {
    static OF_ANY: std::sync::OnceLock<[Ty; 4]> = std::sync::OnceLock::new();
    let make = || {
        let memory = Ty::memory(element);
        [
            memory,
            Ty::data(TypeName::GENERIC_MEMORY_REF, memory.params()),
            Ty::array(element, 1),
            Ty::tuple(&[Ty::INT64]),
        ]
    };
    if element == Ty::ANY { *OF_ANY.get_or_init(make) } else { make() }
}
