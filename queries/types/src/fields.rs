//! What a `DataType` inherits from its definition: its supertype and fields.

use crate::{Symbol, Ty, TypeName};

impl Ty {
    /// The supertype of a `DataType`; `Any` for anything else.
    pub fn supertype(self) -> Ty {
        todo!()
    }

    /// This `DataType` or the supertype that has `name`.
    pub fn ancestor(self, _name: TypeName) -> Option<Ty> {
        todo!()
    }

    /// Julia's `datatype_fieldtypes`: a tuple's last may be a `Vararg`; empty where they are not known.
    pub fn field_types(self) -> &'static [Ty] {
        todo!()
    }

    /// Julia's `datatype_fieldcount`: `None` unless every value of this `DataType` has the same number.
    pub fn field_count(self) -> Option<usize> {
        todo!()
    }

    /// Those of a struct or of a `NamedTuple` whose names are known; a tuple has none.
    pub fn field_names(self) -> &'static [Symbol] {
        todo!()
    }

    /// Counted from 0.
    pub fn field_index(self, name: Symbol) -> Option<usize> {
        self.field_names().iter().position(|&field| field == name)
    }

    /// How many leading fields are always defined. Julia's `datatype_min_ninitialized`.
    pub fn min_initialized(self) -> usize {
        todo!()
    }
}
