//! Making, reading and writing structs, with copy-on-write for those of other heaps.

use std::collections::hash_map::Entry;

use builtins::{bits, errors, hash};
use types::value::{Contents, Mutable, ObjectData};
use types::{GlobalRef, Object, Storage, Symbol, Ty, TypeName, Value};

use super::{Era, FROZEN, Heap};
use crate::{Outcome, Stop};

/// Roughly what an object costs besides its fields.
pub(super) const OBJECT_SIZE: usize = 96;

/// How many structs are watched for whether their writes are undone.
const MAX_ORIGINALS: usize = 64;

impl Heap {
    /// The field at `index`, from 0; `None` if it is undefined or an address.
    #[inline]
    pub fn field(&self, value: &Value, index: usize) -> Option<Value> {
        match value.as_object() {
            Some(Object { data: ObjectData::Fields(fields), .. }) => fields.get(index)?.clone(),
            Some(object @ Object { data: ObjectData::Mutable(mutable), ty }) if !is_memory(*ty) => {
                self.read(object, mutable, |contents| match contents {
                    Contents::Values(fields) => fields.get(index)?.clone(),
                    Contents::Bytes { .. } => None,
                })
            }
            _ => builtins::field(value, index).ok().flatten(),
        }
    }

    pub fn named_field(&self, value: &Value, name: Symbol) -> Option<Value> {
        self.field(value, value.type_of().field_index(name)?)
    }

    /// Stores without checking the field's type. `value` must be a mutable struct.
    #[inline]
    pub(crate) fn store_field(&mut self, value: &Value, index: usize, new: Value) -> Result<(), Stop> {
        let old = self.write(value, |contents| match contents {
            Contents::Values(fields) => fields.get_mut(index).map(|field| field.replace(new)),
            Contents::Bytes { .. } => None,
        })?;
        old.map(drop).ok_or_else(|| Stop::unsupported("writing this field"))
    }

    pub(crate) fn store_named_field(&mut self, value: &Value, name: Symbol, new: Value) -> Result<(), Stop> {
        let ty = value.type_of();
        self.store_field(value, ty.field_index(name).ok_or_else(|| errors::no_field(ty, name))?, new)
    }

    /// Julia's `new`: checks the fields, and leaves the rest as Julia leaves them.
    pub(crate) fn construct(&mut self, ty: Ty, given: impl ExactSizeIterator<Item = Value>) -> Outcome {
        let is_opaque = |name| {
            matches!(name, TypeName::GENERIC_MEMORY | TypeName::GENERIC_MEMORY_REF | TypeName::TYPE_VAR)
                || matches!(name, TypeName::STRING | TypeName::SYMBOL | TypeName::SIMPLE_VECTOR | TypeName::MODULE)
                || matches!(name, TypeName::TYPE_NAME | TypeName::TYPEOF_VARARG)
        };
        let Some(name) = ty.name().filter(|_| ty.is_concrete()) else {
            return Err(errors::mistyped("new", Ty::DATA_TYPE, &Value::Type(ty)).into());
        };
        let (declared, info) = (ty.field_types(), name.info());
        if is_opaque(name) || ty.is_kind() || info.primitive_bits.is_some() {
            return Err(Stop::unsupported(format!("`new` of {ty}")));
        }
        if given.len() > declared.len() {
            return Err(errors::error("invalid struct allocation").into());
        }
        self.charge(OBJECT_SIZE + size_of::<Value>() * declared.len())?;
        let mut fields = Vec::with_capacity(declared.len());
        for (field, &expected) in given.zip(declared) {
            if !is_of_type(&field, expected) {
                return Err(errors::mistyped("new", expected, &field).into());
            }
            fields.push(Some(field));
        }
        fields.extend(declared[fields.len()..].iter().map(|&field| bits::initial(field)));
        Ok(if info.is_mutable {
            self.new_mutable(ty, Contents::Values(fields))
        } else {
            Value::immutable(ty, fields.into())
        })
    }

    /// A mutable struct with the given fields by name, and the others as `new` leaves them. Checks nothing.
    pub(crate) fn new_record(&mut self, ty: Ty, given: &[(&str, Value)]) -> Value {
        let fields = ty.field_names().iter().zip(ty.field_types()).map(|(name, &declared)| {
            let found = given.iter().find(|(given, _)| *given == name.as_str());
            let is_plain = !matches!(declared.storage(), Storage::Boxed);
            found.map(|(_, value)| value.clone()).or_else(|| bits::initial(declared).filter(|_| is_plain))
        });
        self.new_mutable(ty, Contents::Values(fields.collect()))
    }

    pub fn new_expr(&mut self, head: Symbol, arguments: Vec<Value>) -> Value {
        let arguments = self.new_vector(Ty::ANY, arguments);
        self.new_mutable(Ty::EXPR, Contents::Values(vec![Some(Value::Symbol(head)), Some(arguments)]))
    }

    /// The head and the arguments of an `Expr`.
    pub fn expr_parts(&self, value: &Value) -> Option<(Symbol, Vec<Value>)> {
        value.as_object().filter(|object| object.ty == Ty::EXPR)?;
        Some((self.field(value, 0)?.as_symbol()?, self.elements(&self.field(value, 1)?)?))
    }

    pub fn new_global_ref(global: GlobalRef) -> Value {
        let fields = [Some(Value::Module(global.module)), Some(Value::Symbol(global.name)), None];
        Value::immutable(Ty::GLOBAL_REF, fields.into())
    }

    #[inline]
    pub(crate) fn new_mutable(&mut self, ty: Ty, contents: Contents) -> Value {
        self.objects_made += 1;
        Value::object(ty, ObjectData::Mutable(Mutable::new(self.era, hash::scramble(self.objects_made), contents)))
    }

    #[inline]
    pub(crate) fn read<R>(&self, object: &Object, mutable: &Mutable, read: impl FnOnce(&Contents) -> R) -> R {
        self.note_use_of_state();
        if mutable.owner != self.era {
            match self.earlier.get(&mutable.owner) {
                Some(era) => self.note_read(mutable.owner, era),
                None => {
                    if let Some((_, copy, uses)) = self.copies.get(&address(object)) {
                        uses.is_read.set(true);
                        return read(copy);
                    }
                    self.outside.is_read.set(true);
                    return read(&mutable.contents().read());
                }
            }
        }
        // SAFETY: only the heap that made an object writes to it, through `&mut self`, which this borrow excludes.
        read(unsafe { &*mutable.contents().data_ptr() })
    }

    #[inline]
    fn note_read(&self, owner: u32, era: &Era) {
        if !era.is_read.replace(true) {
            self.touched.borrow_mut().push(owner);
        }
    }

    #[inline]
    pub(crate) fn write<R>(&mut self, value: &Value, write: impl FnOnce(&mut Contents) -> R) -> Result<R, Stop> {
        let Some(object @ Object { data: ObjectData::Mutable(mutable), .. }) = value.as_object() else {
            return Err(Stop::unsupported(format!("writing to a {}", value.type_of())));
        };
        self.note_use_of_state();
        if mutable.owner != self.era {
            match self.earlier.get_mut(&mutable.owner) {
                Some(era) if era.is_written => {}
                Some(era) => {
                    if is_memory(object.ty) || self.originals.len() >= MAX_ORIGINALS {
                        era.is_written = true;
                    } else {
                        era.is_read.set(true);
                        let original = || (value.clone(), mutable.contents().read().clone());
                        match self.originals.entry(address(object)) {
                            Entry::Occupied(_) => return Ok(write(&mut mutable.contents().write())),
                            Entry::Vacant(entry) => _ = entry.insert(original()),
                        }
                    }
                    self.touched.get_mut().push(mutable.owner);
                }
                None if mutable.owner == FROZEN => {
                    return Err(Stop::unsupported("writing to an array that wraps a pointer"));
                }
                None => {
                    let copy = || (value.clone(), mutable.contents().read().clone(), Era::default());
                    let (_, contents, uses) = self.copies.entry(address(object)).or_insert_with(copy);
                    uses.is_written = true;
                    return Ok(write(contents));
                }
            }
        }
        Ok(write(&mut mutable.contents().write()))
    }

    /// Counts a struct as written only if it has ended up different, which a lock that was released has not.
    pub(super) fn note_net_writes(&mut self) {
        for (_, (value, original)) in self.originals.drain() {
            let Some(Object { data: ObjectData::Mutable(mutable), .. }) = value.as_object() else { continue };
            let is_same = match (&original, &*mutable.contents().read()) {
                (Contents::Values(old), Contents::Values(new)) => old.iter().zip(new).all(|pair| match pair {
                    (Some(old), Some(new)) => old.egal(new),
                    (old, new) => old.is_none() && new.is_none(),
                }),
                _ => false,
            };
            self.earlier.entry(mutable.owner).and_modify(|era| era.is_written |= !is_same);
        }
    }
}

#[inline]
pub(crate) fn is_of_type(value: &Value, ty: Ty) -> bool {
    ty == Ty::ANY || value.type_of() == ty || types::isa(value, ty)
}

#[inline]
pub(super) fn is_memory(ty: Ty) -> bool {
    ty.name() == Some(TypeName::GENERIC_MEMORY)
}

#[inline]
pub(crate) fn address(object: &Object) -> usize {
    std::ptr::from_ref(object).addr()
}
