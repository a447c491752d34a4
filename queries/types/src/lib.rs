//! Julia's types and values, interned; subtyping, intersection and specificity.
//!
//! Everything here is immutable once complete, so nothing here knows about files, worlds or salsa.

mod apply;
mod builtin;
mod constant;
mod fields;
mod intern;
mod intersect;
mod layout;
mod memo;
mod module;
mod occurrences;
mod show;
mod side_table;
mod slots;
mod specificity;
mod substitute;
mod subtype;
mod symbol;
mod ty;
mod type_name;
pub mod value;
mod well_known;

pub use apply::{ApplyError, MAX_TYPE_DEPTH, apply_type};
pub use builtin::{Builtin, Intrinsic};
pub use constant::Const;
pub use intern::{Interner, Position};
pub use intersect::{Intersection, disjoint, intersect, intersect_with_env};
pub use layout::{FieldLayout, Layout, Storage};
pub use module::{GlobalRef, Module, ModuleIdentity};
pub use occurrences::Occurrences;
pub use show::{Names, set_default_names};
pub use side_table::SideTable;
pub use specificity::more_specific;
pub use subtype::{StaticParams, equal, isa, subtype, subtype_with_env};
pub use symbol::Symbol;
pub use ty::{Ty, TyKind, TypeVar};
pub use type_name::{Definitions, TypeInfo, TypeName};
pub use value::{Object, Value};
