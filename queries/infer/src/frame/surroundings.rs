//! What a method of the system image reads of its modules, behind one edge in place of one for every name.

use image::Image;
use ir::{Method, MethodOrigin, Operand};

use crate::Db;
use crate::keys::MethodKey;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Surroundings {
    pub max_methods: u8,
    /// Whether every [`Image::mentioned_constant`] of the method's body is still as exported.
    pub keeps_constants: bool,
}

pub(super) fn of(db: &dyn Db, method: Method) -> Option<Surroundings> {
    let is_system = matches!(method.origin, MethodOrigin::Image(entry) if entry.image == 0);
    is_system.then(|| surroundings(db, MethodKey::of(db, method)))
}

#[salsa::tracked(returns(copy))]
fn surroundings(db: &dyn Db, key: MethodKey) -> Surroundings {
    let method = key.method(db);
    let is_kept = |operand: &Operand| match *operand {
        Operand::Global(global) => Image::mentioned_constant(global)
            .is_none_or(|exported| world::resolve_global(db, global).constant() == Some(exported)),
        _ => true,
    };
    Surroundings {
        max_methods: world::module_max_methods(db, world::method_def(db, method).module),
        keeps_constants: world::keeps_image_constants(db)
            || world::method_body(db, method).is_some_and(|body| body.operands.iter().all(is_kept)),
    }
}
