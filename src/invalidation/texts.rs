//! How signatures and types print. A report names many of them again and again, and only a change to the names in the
//! world alters their text.

use std::cell::RefCell;
use std::sync::Arc;

use load::Database;
use rustc_hash::FxHashMap;
use types::Ty;
use world::Printing;

#[derive(Default)]
pub(super) struct Texts {
    calls: RefCell<FxHashMap<Ty, Arc<str>>>,
    types: RefCell<FxHashMap<Ty, Arc<str>>>,
}

impl Texts {
    pub fn call(&self, db: &Database, signature: Ty) -> Arc<str> {
        self.calls.borrow_mut().entry(signature).or_insert_with(|| Printing(db).call(signature).into()).clone()
    }

    pub fn ty(&self, db: &Database, ty: Ty) -> Arc<str> {
        self.types.borrow_mut().entry(ty).or_insert_with(|| ty.show(&Printing(db)).into()).clone()
    }
}
