//! The definitions that can change, as salsa inputs, and the lookups over them.
//!
//! An input starts as what the images say, or as "absent", and is made when it is first read, so that a miss is
//! an edge too. Nothing here knows of files or of the order in which definitions were made.

mod binding;
mod code;
mod edit;
mod family;
mod inputs;
mod keys;
mod lookup;
mod place;
mod printing;
mod quoted;
mod reads;
mod search;
mod selection;
mod table;

pub use binding::{
    Binding, BindingKind, Meaning, ModuleOptions, Visibility, binding_location, docstrings, image_constant,
    initial_value, keeps_image_constants, meaning, module_max_methods, module_names, module_options, module_usings,
    resolve_global, visibility,
};
pub use code::{Definition, inferred_body, is_defined, method_body, method_def, method_location, method_source};
pub use edit::{Change, Edit, Subject, apply, rebuild};
pub use family::Family;
pub use inputs::{World, images};
pub use keys::{Address, Keys};
pub use lookup::{
    DispatchError, Matches, NO_LIMIT, declared_instance, dispatch, dispatch_among, function_max_methods,
    intersecting_methods, invoke_target, match_method, method_matches, overwriting_rank, source_methods,
};
pub use place::{Anchor, Shift, set_shifts};
pub use printing::{Printing, script_module};
pub use quoted::without_quoted_leaves;
pub use reads::Reads;

#[salsa::db]
pub trait Db: salsa::Database {
    fn world(&self) -> &World;
}
