//! How Julia lays values out in memory.

use crate::Ty;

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
    pub fn layout(self) -> Option<&'static Layout> {
        todo!()
    }

    /// How a field or an element of this declared type is held.
    pub fn storage(self) -> Storage {
        todo!()
    }

    /// Julia's `isbitstype`.
    pub fn is_bits(self) -> bool {
        self.layout().is_some_and(|layout| layout.is_bits)
    }

    /// Julia's `issingletontype`. The instance is `Value::Bits(self, 0)`, or `Union{}` for `Core.TypeofBottom`.
    pub fn is_singleton(self) -> bool {
        todo!()
    }
}
