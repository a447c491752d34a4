//! Pointers. An address is the number of an allocation in its upper half and an offset in its lower half; every use
//! is checked against that allocation, and numbers are never reused.

use builtins::bits;
use rustc_hash::FxHashMap;
use types::value::{Arc, Contents, ObjectData};
use types::{Storage, Ty, TypeName, Value};

use super::Heap;
use super::memory::{Slot, element_type, size_of_bits};
use super::objects::{OBJECT_SIZE, address, is_memory};
use crate::{Outcome, Stop};

#[derive(Default)]
pub(super) struct Pointers {
    allocations: FxHashMap<u32, Allocation>,
    numbers: FxHashMap<Identity, u32>,
    last: u32,
    /// Strings numbered up to here may have been shared, and are no longer written.
    sealed: u32,
    /// The number of allocations after the previous sweep.
    swept: usize,
}

struct Allocation {
    value: Value,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Object,
    /// A string whose bytes are still being filled in.
    NewString,
    /// From `malloc`: it lives until it is freed.
    Manual,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity {
    Address(usize),
    Constant(types::Const),
}

fn identity(value: &Value) -> Identity {
    value
        .as_object()
        .map_or_else(|| Identity::Constant(types::Const::new(value.clone())), |it| Identity::Address(address(it)))
}

#[cold]
fn wild() -> Stop {
    Stop::unsupported("following a pointer outside of its allocation")
}

impl Heap {
    /// The address of an object, which is also that of its bytes, fields or elements.
    pub(crate) fn pointer_to(&mut self, value: &Value) -> u64 {
        self.note_use_of_state();
        let known = self.pointers.numbers.get(&identity(value)).copied();
        u64::from(known.unwrap_or_else(|| self.pointers.add(value.clone(), Kind::Object))) << 32
    }

    /// The reverse of [`Self::pointer_to`].
    pub(crate) fn object_at(&self, pointer: u64) -> Outcome {
        let (allocation, offset) = self.allocation(pointer)?;
        if offset == 0 { Ok(allocation.value.clone()) } else { Err(wild()) }
    }

    /// A string of zeros, which may be written through pointers until the machine next stops.
    pub(crate) fn new_string(&mut self, length: usize) -> Outcome {
        self.charge(length.saturating_add(OBJECT_SIZE))?;
        let string = Value::object(Ty::STRING, ObjectData::Bytes(vec![0; length].into()));
        self.pointers.add(string.clone(), Kind::NewString);
        Ok(string)
    }

    pub(crate) fn seal_strings(&mut self) {
        self.pointers.sealed = self.pointers.last;
    }

    /// Allocates a copy of `bytes`.
    pub(crate) fn malloc(&mut self, bytes: Vec<u8>) -> Result<u64, Stop> {
        self.charge(bytes.len() + OBJECT_SIZE)?;
        let block = self.new_mutable(Ty::memory(Ty::UINT8), Contents::Bytes { length: bytes.len(), bytes });
        Ok(u64::from(self.pointers.add(block, Kind::Manual)) << 32)
    }

    /// Gives the freed bytes.
    pub(crate) fn free(&mut self, pointer: u64) -> Result<Vec<u8>, Stop> {
        match self.allocation(pointer)? {
            (Allocation { kind: Kind::Manual, value }, 0) => {
                let (bytes, identity) = (self.with_bytes(pointer, <[u8]>::to_vec)?, identity(value));
                self.pointers.numbers.remove(&identity);
                self.pointers.allocations.remove(&((pointer >> 32) as u32));
                Ok(bytes)
            }
            _ => Err(wild()),
        }
    }

    /// Shows `read` everything from `pointer` to the end of its allocation.
    #[inline]
    pub(crate) fn with_bytes<R>(&self, pointer: u64, read: impl FnOnce(&[u8]) -> R) -> Result<R, Stop> {
        let (Allocation { value, .. }, offset) = self.allocation(pointer)?;
        let read = |bytes: &[u8]| bytes.get(offset..).map(read);
        let result = match value {
            Value::Bits(ty, bits) => bits.to_le_bytes().get(..size_of_bits(*ty)).and_then(read),
            Value::Symbol(symbol) => read(symbol.as_str().as_bytes()),
            Value::Object(object) => match &object.data {
                ObjectData::Bytes(bytes) => read(bytes),
                ObjectData::Mutable(mutable) => self.read(object, mutable, |contents| match contents {
                    Contents::Bytes { bytes, .. } => read(bytes),
                    Contents::Values(fields) if !is_memory(object.ty) => read(&struct_bytes(object.ty, fields)),
                    Contents::Values(_) => None,
                }),
                ObjectData::Fields(fields) if object.ty.is_bits() => read(&struct_bytes(object.ty, fields)),
                _ => None,
            },
            _ => None,
        };
        result.ok_or_else(wild)
    }

    pub(crate) fn read_bytes(&self, pointer: u64, length: usize) -> Result<Vec<u8>, Stop> {
        if length == 0 {
            return Ok(Vec::new());
        }
        let is_terminated = matches!(self.allocation(pointer)?.0.value.type_of(), Ty::STRING | Ty::SYMBOL);
        let read = |bytes: &[u8]| match bytes.get(..length) {
            None if is_terminated && length == bytes.len() + 1 => Some([bytes, &[0]].concat()),
            bytes => bytes.map(<[u8]>::to_vec),
        };
        self.with_bytes(pointer, read)?.ok_or_else(wild)
    }

    /// The bytes before the first zero, or before the end of the allocation.
    pub(crate) fn c_string(&self, pointer: u64) -> Result<Vec<u8>, Stop> {
        self.with_bytes(pointer, |bytes| bytes.split(|&byte| byte == 0).next().unwrap_or(bytes).to_vec())
    }

    pub(crate) fn read_word(&self, pointer: u64) -> Result<u64, Stop> {
        self.with_bytes(pointer, |bytes| bytes.first_chunk().copied().map(u64::from_le_bytes))?.ok_or_else(wild)
    }

    /// Adds the final zero where it fits: a string's own terminator is not part of its allocation.
    pub(crate) fn write_c_string(&mut self, pointer: u64, text: &[u8]) -> Result<(), Stop> {
        let has_room = self.with_bytes(pointer, |bytes| bytes.len() > text.len())?;
        self.write_bytes(pointer, &[text, &[0][..usize::from(has_room)]].concat())
    }

    pub(crate) fn write_bytes(&mut self, pointer: u64, new: &[u8]) -> Result<(), Stop> {
        if new.is_empty() {
            return Ok(());
        }
        let (allocation, offset) = self.allocation(pointer)?;
        let range = offset..offset + new.len();
        if allocation.kind == Kind::NewString && (pointer >> 32) as u32 > self.pointers.sealed {
            let Some(ObjectData::Bytes(bytes)) = allocation.value.as_object().map(|it| &it.data) else {
                return Err(wild());
            };
            // SAFETY: the string was made since the machine last stopped, so no other thread has it, and the
            // machine holds no borrow of a string's bytes while it writes.
            return unsafe { bytes.overwrite(offset, new) }.ok_or_else(wild);
        }
        let value = allocation.value.clone();
        let ty = value.type_of();
        let is_written = self.write(&value, |contents| {
            match contents {
                Contents::Bytes { bytes, .. } => bytes.get_mut(range)?.copy_from_slice(new),
                Contents::Values(elements) if is_memory(ty) => {
                    // Base unsets an element by zeroing its words.
                    let stride = bits::stride(element_type(ty));
                    let is_unsetting = new.iter().all(|&byte| byte == 0) && stride > 0;
                    is_unsetting.then_some(())?;
                    elements
                        .get_mut(range.start / stride..range.end.div_ceil(stride))?
                        .fill(bits::initial(element_type(ty)));
                }
                Contents::Values(fields) => {
                    let mut bytes = struct_bytes(ty, fields);
                    bytes.get_mut(range)?.copy_from_slice(new);
                    for (index, field, range) in bits::inline_fields(ty) {
                        fields[index] = Some(bits::decode(field, &bytes[range]));
                    }
                }
            }
            Some(())
        })?;
        is_written.ok_or_else(wild)
    }

    /// Julia's `unsafe_load`.
    #[inline]
    pub(crate) fn load_at(&mut self, pointer: u64, ty: Ty) -> Outcome {
        if ty != Ty::UINT8 && !ty.is_bits() {
            let (holder, index) = self.reference_at(pointer)?;
            return self.referent(&holder, index)?.filter(|value| types::isa(value, ty)).ok_or_else(wild);
        }
        if ty.name() == Some(TypeName::PTR)
            && let Ok((holder, index)) = self.reference_at(pointer)
            && declared_type(&holder, index).storage() == Storage::Boxed
        {
            let referent = self.referent(&holder, index)?;
            return Ok(Value::Bits(ty, referent.map_or(0, |referent| self.pointer_to(&referent))));
        }
        let size = if ty == Ty::UINT8 { 1 } else { size_of_bits(ty) };
        match self.with_bytes(pointer, |bytes| bytes.get(..size).map(|bytes| bits::decode(ty, bytes)))? {
            Some(value) => Ok(value),
            None => Ok(bits::decode(ty, &self.read_bytes(pointer, size)?)),
        }
    }

    /// Julia's `unsafe_store!`.
    pub(crate) fn store_at(&mut self, pointer: u64, ty: Ty, value: &Value) -> Result<(), Stop> {
        if !ty.is_bits() {
            let (holder, index) = self.reference_at(pointer)?;
            return match holder.type_of() {
                ty if is_memory(ty) => self.store(Slot { memory: &holder, index }, value).map_err(|_| wild()),
                ty if types::isa(value, ty.field_types()[index]) => self.store_field(&holder, index, value.clone()),
                _ => Err(wild()),
            };
        }
        let mut bytes: smallvec::SmallVec<[u8; 32]> = smallvec::smallvec![0; size_of_bits(ty)];
        bits::encode(value, &mut bytes);
        self.write_bytes(pointer, &bytes)
    }

    /// Julia's `memmove`.
    pub(crate) fn move_bytes(&mut self, to: u64, from: u64, length: usize) -> Result<(), Stop> {
        if length > 0
            && let (Allocation { value, .. }, offset) = self.allocation(from)?
            && is_memory(value.type_of())
            && !element_type(value.type_of()).is_bits()
        {
            let (source, stride) = (value.clone(), bits::stride(element_type(value.type_of())).max(1));
            let (target, index) = self.reference_at(to)?;
            let from = Slot { memory: &source, index: offset / stride };
            return self.copy_elements(Slot { memory: &target, index }, from, length / stride).map_err(|_| wild());
        }
        let bytes = self.read_bytes(from, length)?;
        self.write_bytes(to, &bytes)
    }

    /// Whether `value` may hold an address, which would mean nothing outside this heap.
    pub(crate) fn may_point_into(&self, value: &Value) -> bool {
        self.pointers.last > 0
            && match value {
                Value::Bits(ty, bits) => ty.name() == Some(TypeName::PTR) && *bits != 0,
                Value::Object(object) => {
                    matches!(&object.data, ObjectData::Fields(fields) if fields.iter().flatten().any(|field| self.may_point_into(field)))
                }
                _ => false,
            }
    }

    fn referent(&self, holder: &Value, index: usize) -> Result<Option<Value>, Stop> {
        if is_memory(holder.type_of()) {
            self.load(Slot { memory: holder, index }).map_err(|_| wild())
        } else {
            Ok(self.field(holder, index))
        }
    }

    /// The memory and element, or the struct and field, that `pointer` points at.
    fn reference_at(&self, pointer: u64) -> Result<(Value, usize), Stop> {
        let (Allocation { value, .. }, offset) = self.allocation(pointer)?;
        let ty = value.type_of();
        let index = if is_memory(ty) {
            offset.checked_div(bits::stride(element_type(ty)))
        } else {
            let is_there = |field: &types::FieldLayout| {
                field.offset as usize == offset && !matches!(field.storage, Storage::Inline { size: 0, .. })
            };
            ty.layout().and_then(|layout| layout.fields.iter().position(is_there))
        };
        Ok((value.clone(), index.ok_or_else(wild)?))
    }

    #[inline]
    fn allocation(&self, pointer: u64) -> Result<(&Allocation, usize), Stop> {
        self.note_use_of_state();
        let allocation = self.pointers.allocations.get(&((pointer >> 32) as u32)).ok_or_else(wild)?;
        Ok((allocation, pointer as u32 as usize))
    }
}

fn declared_type(holder: &Value, index: usize) -> Ty {
    let ty = holder.type_of();
    if is_memory(ty) { element_type(ty) } else { ty.field_types()[index] }
}

fn struct_bytes(ty: Ty, fields: &[Option<Value>]) -> Vec<u8> {
    let mut bytes = vec![0; size_of_bits(ty)];
    bits::encode_fields(ty, fields, &mut bytes);
    bytes
}

impl Pointers {
    fn add(&mut self, value: Value, kind: Kind) -> u32 {
        if self.allocations.len() > 2 * self.swept + 4096 {
            self.sweep();
        }
        self.last += 1;
        self.numbers.insert(identity(&value), self.last);
        self.allocations.insert(self.last, Allocation { value, kind });
        self.last
    }

    /// Drops the objects that only this table holds, except the latest, since code may be late with a pointer.
    #[cold]
    fn sweep(&mut self) {
        let young = self.last.saturating_sub(1024);
        self.allocations.retain(|&number, Allocation { value, kind }| {
            let is_dead =
                number < young && *kind != Kind::Manual && matches!(value, Value::Object(it) if Arc::is_unique(it));
            if is_dead {
                self.numbers.remove(&identity(value));
            }
            !is_dead
        });
        self.swept = self.allocations.len();
    }
}
