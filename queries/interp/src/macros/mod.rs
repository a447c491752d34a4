//! Macro expansion and generated functions.

use ir::{Body, Instance};
use triomphe::Arc;

use crate::Db;

/// The code that the generator makes for an instance; `None` if it cannot be run or throws.
pub fn generated_body(_db: &dyn Db, _instance: Instance) -> &Option<Arc<Body>> {
    &None
}
