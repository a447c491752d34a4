//! How Julia lays values out in memory.

use std::cell::RefCell;

use crate::ty::Property;
use crate::{Ty, TyKind, TypeName, Value};

const POINTER_SIZE: u32 = 8;
const MAX_ALIGNMENT: u32 = 16;
/// The selector of an inline union is one byte, less a flag.
const MAX_UNION_MEMBERS: usize = 127;

/// The layout of a concrete type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub size: u32,
    pub alignment: u32,
    pub fields: Box<[FieldLayout]>,
    pub has_pointers: bool,
    pub has_padding: bool,
    pub is_bits: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldLayout {
    pub offset: u32,
    pub storage: Storage,
}

/// How a field or an element of some declared type is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Boxed,
    Inline {
        size: u32,
        alignment: u32,
    },
    /// A union of `isbits` types: the largest member's `size`, and a selector byte beside it.
    Union {
        size: u32,
        alignment: u32,
    },
}

impl Ty {
    /// `None` unless the type is concrete and completely defined.
    #[inline]
    pub fn layout(self) -> Option<&'static Layout> {
        if !self.is_concrete() {
            return None;
        }
        match self.derived().layout.get() {
            Some(layout) => layout.as_deref(),
            None => self.find_layout(),
        }
    }

    #[cold]
    fn find_layout(self) -> Option<&'static Layout> {
        // Sorting a union in a field's type asks for the layouts of its members, which may include this type.
        thread_local!(static IN_PROGRESS: RefCell<Vec<Ty>> = const { RefCell::new(Vec::new()) });
        let name = self.name()?;
        let has_fields = !name.info().field_names.is_empty();
        if has_fields && name.declared_field_types().is_none() || IN_PROGRESS.with_borrow(|all| all.contains(&self)) {
            crate::memo::note_incomplete_definition();
            return None;
        }
        IN_PROGRESS.with_borrow_mut(|all| all.push(self));
        let layout = lay_out(self, name);
        IN_PROGRESS.with_borrow_mut(Vec::pop);
        self.derived().layout.get_or_init(|| layout.map(Box::new)).as_deref()
    }

    /// How a field or an element of this declared type is held.
    pub fn storage(self) -> Storage {
        let inline_layout = |ty: Ty| {
            let ty = if ty == Self::TYPE_OF_BOTTOM { Self::TYPEOF_BOTTOM } else { ty };
            let name = ty.name().filter(|&name| ty.is_concrete() && may_be_inline(name))?;
            // An undefined field is told by a null pointer, which must not also mean an undefined value.
            ty.layout().filter(|layout| !layout.has_pointers || name.info().uninitialized == 0)
        };
        let TyKind::Union(members) = *self.kind() else {
            let inline = |layout: &Layout| Storage::Inline { size: layout.size, alignment: layout.alignment };
            return inline_layout(self).map_or(Storage::Boxed, inline);
        };
        let largest = members.iter().try_fold((0, 1), |(size, alignment), &member| {
            let layout = inline_layout(member).filter(|layout| !layout.has_pointers)?;
            Some((layout.size.max(size), layout.alignment.max(alignment)))
        });
        match largest {
            Some((size, alignment)) if members.len() < MAX_UNION_MEMBERS => Storage::Union { size, alignment },
            _ => Storage::Boxed,
        }
    }

    /// Julia's `isbitstype`.
    #[inline]
    pub fn is_bits(self) -> bool {
        self.property(Property::Bits, || self.plain_layout().is_some_and(|layout| layout.is_bits))
    }

    /// Julia's `issingletontype`.
    #[inline]
    pub fn is_singleton(self) -> bool {
        self.property(Property::Singleton, || self.is_bits() && self.layout().is_some_and(|layout| layout.size == 0))
    }

    /// The only value of a singleton type.
    pub fn singleton_instance(self) -> Option<Value> {
        let instance = if self == Self::TYPEOF_BOTTOM { Value::Type(Self::BOTTOM) } else { Value::Bits(self, 0) };
        self.is_singleton().then_some(instance)
    }

    /// The layout, unless the definition alone shows that the type is not `isbits`.
    #[inline]
    fn plain_layout(self) -> Option<&'static Layout> {
        let name = self.name().filter(|_| self.is_concrete())?;
        if let Some(layout) = self.derived().layout.get() {
            return layout.as_deref();
        }
        let is_pointer = |field: &Ty| field.is_unionall() || field.is_abstract() || field.is_mutable();
        let may_be_plain = may_be_inline(name)
            && (name == TypeName::TUPLE
                || !declared_fields(name).iter().any(|f| *f != Ty::TYPE_OF_BOTTOM && is_pointer(f)));
        may_be_plain.then(|| self.layout()).flatten()
    }
}

/// A definition without fields is complete without their types.
fn declared_fields(name: TypeName) -> &'static [Ty] {
    if name.info().field_names.is_empty() { &[] } else { name.declared_field_types().unwrap_or(&[]) }
}

fn may_be_inline(name: TypeName) -> bool {
    fn holds(field: Ty, name: TypeName) -> bool {
        match *field.unwrap_vararg().kind() {
            TyKind::Union(members) => members.iter().any(|&member| holds(member, name)),
            TyKind::Data { name: other, params } => {
                let is_container = !other.is_abstract() && !other.is_mutable() && !field.is_primitive();
                other == name || is_container && params.iter().any(|&param| holds(param, name))
            }
            _ => false,
        }
    }
    match name {
        TypeName::TUPLE | TypeName::NAMED_TUPLE => true,
        TypeName::UNION | TypeName::UNION_ALL | TypeName::TYPEOF_VARARG => false,
        _ => !name.is_mutable() && !declared_fields(name).iter().any(|&field| holds(field, name)),
    }
}

/// `None` for a type of 4 GB or more.
fn lay_out(ty: Ty, name: TypeName) -> Option<Layout> {
    let info = name.info();
    let is_bits = may_be_inline(name);
    let mut layout =
        Layout { size: 0, alignment: 1, fields: Box::default(), has_pointers: false, has_padding: false, is_bits };
    if let Some(bits) = info.primitive_bits {
        layout.size = bits.div_ceil(8);
        layout.alignment = layout.size.next_power_of_two().min(MAX_ALIGNMENT);
        return Some(layout);
    }
    let mut fields = Vec::with_capacity(ty.field_types().len());
    for (index, &field) in ty.field_types().iter().enumerate() {
        let is_atomic = info.atomic_fields.contains(&(index as u32));
        let storage = if is_atomic && field.is_union() { Storage::Boxed } else { field.storage() };
        let (size, alignment) = match storage {
            Storage::Boxed => {
                (layout.has_pointers, layout.is_bits) = (true, false);
                (POINTER_SIZE, POINTER_SIZE)
            }
            Storage::Union { size, alignment } => {
                (layout.has_padding, layout.is_bits) = (true, false);
                (size + 1, alignment)
            }
            Storage::Inline { size, alignment } => {
                if let Some(inner) = field.layout() {
                    layout.has_pointers |= inner.has_pointers;
                    layout.has_padding |= inner.has_padding;
                    layout.is_bits &= inner.is_bits;
                }
                let is_one_word = is_atomic && (1..=MAX_ALIGNMENT).contains(&size);
                if is_one_word { (size.next_power_of_two(), size.next_power_of_two()) } else { (size, alignment) }
            }
        };
        let offset = layout.size.checked_next_multiple_of(alignment)?;
        layout.has_padding |= offset != layout.size;
        layout.size = offset.checked_add(size)?;
        layout.alignment = layout.alignment.max(alignment);
        fields.push(FieldLayout { offset, storage });
    }
    if is_simd_vector(ty) {
        layout.alignment = layout.size.checked_next_power_of_two()?;
    }
    layout.has_padding |= !layout.size.is_multiple_of(layout.alignment);
    layout.size = layout.size.checked_next_multiple_of(layout.alignment)?;
    layout.fields = fields.into();
    Some(layout)
}

fn is_simd_vector(ty: Ty) -> bool {
    let Some(elements @ [first, ..]) = ty.as_tuple() else { return false };
    matches!(first.as_data(), Some((TypeName::VEC_ELEMENT, [lane])) if lane.is_primitive())
        && elements.iter().all(|element| element == first)
}
