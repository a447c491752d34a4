//! What inference's queries are keyed by.

use ir::{Method, MethodTable, Specialization};
use salsa::Durability;
use world::Address;

use crate::Db;
use crate::constant_call::ConstantCall;

/// The part of a database that belongs to this crate. All its clones must share one.
#[derive(Default)]
pub struct Keys {
    general: world::Keys<Specialization>,
    with_constants: world::Keys<Specialization>,
    constant_calls: world::Keys<ConstantCall>,
    methods: world::Keys<Method>,
}

#[salsa::input(debug)]
pub(crate) struct Key {
    #[returns(copy)]
    pub(crate) specialization: Specialization,
}

#[salsa::input(debug)]
pub(crate) struct ConstantCallKey {
    #[returns(copy)]
    pub(crate) call: ConstantCall,
}

#[salsa::input(debug)]
pub(crate) struct MethodKey {
    #[returns(copy)]
    pub(crate) method: Method,
}

impl Key {
    #[inline]
    pub(crate) fn of(db: &dyn Db, specialization: Specialization) -> Self {
        let (keys, instance) = (db.keys(), specialization.instance.index());
        let (keys, index) = match specialization.arguments {
            Some(arguments) => (&keys.with_constants, arguments.index()),
            None => (&keys.general, instance),
        };
        let address = (specialization.table == MethodTable::Global).then_some(Address { index, tag: instance });
        keys.get(specialization, address, || Self::builder(specialization).durability(Durability::NEVER_CHANGE).new(db))
    }
}

impl ConstantCallKey {
    #[inline]
    pub(crate) fn of(db: &dyn Db, call: ConstantCall) -> Self {
        let is_usual = call.general == Specialization::general(call.instance, MethodTable::Global);
        let manner = 2 * call.eagerness as u32 + u32::from(call.is_hot);
        let tag = call.instance.index().checked_mul(8).filter(|_| is_usual).map(|tag| tag + manner);
        let address = tag.map(|tag| Address { index: call.arguments.index(), tag });
        db.keys().constant_calls.get(call, address, || Self::builder(call).durability(Durability::NEVER_CHANGE).new(db))
    }
}

impl MethodKey {
    #[inline]
    pub(crate) fn of(db: &dyn Db, method: Method) -> Self {
        let address = Some(Address { index: method.index(), tag: 0 });
        db.keys().methods.get(method, address, || Self::builder(method).durability(Durability::NEVER_CHANGE).new(db))
    }
}
