//! `GenericMemory` and references into it.

use ir::{Effects, Fact};
use types::{Storage, Ty, TypeName, subtype};

use super::{Verdict, is_a};
use crate::facts::{bool_fact, const_bool, const_int, may_be, partial_struct, type_fact, widenconst};
use crate::instances::instance_of;
use crate::meet::{meet_types, tmeet};
use crate::shape::is_inhabited;

fn is_reference(fact: Fact) -> bool {
    let ty = widenconst(fact);
    ty.name() == Some(TypeName::GENERIC_MEMORY_REF) || subtype(ty, TypeName::GENERIC_MEMORY_REF.wrapper())
}

fn may_be_reference(fact: Fact) -> bool {
    is_reference(fact) || may_be(fact, TypeName::GENERIC_MEMORY_REF.wrapper())
}

/// The element parameter of a reference type, in terms of that type's variables.
fn element_parameter(reference: Ty) -> Option<Ty> {
    let (name, params) = reference.unwrap_unionall().as_data()?;
    (name == TypeName::GENERIC_MEMORY_REF && !reference.has_free_vars()).then(|| params[1])
}

/// What reading through a reference gives.
pub(super) fn element(reference: Ty) -> Ty {
    match element_parameter(reference) {
        Some(element) if is_inhabited(element) => element.rewrap(reference),
        Some(_) => Ty::BOTTOM,
        None => Ty::ANY,
    }
}

/// The element type of a reference, as a value.
pub(super) fn element_type(reference: Ty) -> Fact {
    match element_parameter(reference) {
        Some(element) if !is_inhabited(element) => Fact::BOTTOM,
        Some(element) if element.has_free_vars() => Ty::type_of_type(element).rewrap(reference).into(),
        Some(element) => type_fact(element),
        None => Ty::TYPE.into(),
    }
}

/// `memorynew(type, length)`.
pub(super) fn allocate(ty: Fact, length: Fact) -> Verdict {
    let memory = meet_types(instance_of(ty, true).ty, TypeName::GENERIC_MEMORY.wrapper());
    if memory == Ty::BOTTOM || !may_be(length, Ty::INT64) {
        return Verdict::THROWS;
    }
    let Some(&[_, element, _]) = memory.unwrap_unionall().as_data().map(|(_, params)| params) else {
        return Verdict::unsure(memory);
    };
    let has_valid_size = |length: i64| {
        let stride = match element.storage() {
            Storage::Boxed => size_of::<u64>() as u32,
            Storage::Inline { size, .. } | Storage::Union { size, .. } => size,
        };
        (0..i64::MAX).contains(&length) && length.checked_mul(stride.into()).is_some()
    };
    let is_nothrow = ty.as_const().is_some() && memory.is_concrete() && const_int(length).is_some_and(has_valid_size);
    let pointer = Ty::data(TypeName::PTR, &[Ty::NOTHING]);
    Verdict::new(partial_struct(memory, &[tmeet(length, Ty::INT64), pointer.into()]), is_nothrow)
}

/// `memoryrefnew(memory)` or `memoryrefnew(reference, index, [boundscheck])`.
pub(super) fn reference(source: Fact, options: &[Fact]) -> Verdict {
    let Some(&index) = options.first() else { return first_reference(widenconst(source)) };
    let boundscheck = options.get(1).copied().unwrap_or(bool_fact(true));
    if !may_be_reference(source) || !may_be(index, Ty::INT64) || !may_be(boundscheck, Ty::BOOL) {
        return Verdict::THROWS;
    }
    let is_checked = const_bool(boundscheck);
    Verdict::new(widenconst(source), is_checked == Some(false) && is_reference(source) && is_a(index, Ty::INT64))
        .with_if(is_checked != Some(true), Effects::UNDEFINED)
}

fn first_reference(memory: Ty) -> Verdict {
    match memory.unwrap_unionall().as_data() {
        Some((TypeName::GENERIC_MEMORY, params)) if !memory.has_free_vars() => {
            Verdict::sure(Ty::data(TypeName::GENERIC_MEMORY_REF, params).rewrap(memory))
        }
        _ if !may_be(memory.into(), TypeName::GENERIC_MEMORY.wrapper()) => Verdict::THROWS,
        _ => Verdict::new(TypeName::GENERIC_MEMORY_REF.wrapper(), subtype(memory, TypeName::GENERIC_MEMORY.wrapper())),
    }
}

pub(super) fn offset(reference: Fact) -> Verdict {
    if may_be_reference(reference) { Verdict::new(Ty::INT64, is_reference(reference)) } else { Verdict::THROWS }
}

/// The arguments that every access has: a reference first, and a memory order and `boundscheck` last.
#[derive(Clone, Copy)]
pub(super) struct Access {
    reference: Fact,
    order: Fact,
    boundscheck: Fact,
}

impl Access {
    pub(super) fn new(arguments: &[Fact]) -> Self {
        let count = arguments.len();
        Self { reference: arguments[0], order: arguments[count - 2], boundscheck: arguments[count - 1] }
    }

    fn is_possible(self) -> bool {
        may_be_reference(self.reference) && may_be(self.order, Ty::SYMBOL) && may_be(self.boundscheck, Ty::BOOL)
    }

    fn may_store(self, value: Fact) -> bool {
        self.is_possible() && may_be(value, element(widenconst(self.reference)))
    }

    /// `is_safe` says whether the access succeeds once it is in bounds.
    fn giving(self, result: Fact, is_safe: impl FnOnce() -> bool) -> Verdict {
        let is_checked = const_bool(self.boundscheck);
        let is_nothrow =
            is_checked == Some(false) && is_reference(self.reference) && is_a(self.order, Ty::SYMBOL) && is_safe();
        Verdict::new(result, is_nothrow).with_if(is_checked != Some(true), Effects::UNDEFINED)
    }
}

pub(super) fn get(access: Access) -> Verdict {
    let ty = widenconst(access.reference);
    let is_always_assigned = |&reference: &Ty| element(reference).members().iter().all(|member| member.is_bits());
    match access.is_possible() {
        true => access.giving(element(ty).into(), || ty.members().iter().all(is_always_assigned)),
        false => Verdict::THROWS,
    }
}

pub(super) fn is_assigned(access: Access) -> Verdict {
    if access.is_possible() { access.giving(Fact::BOOL, || true) } else { Verdict::THROWS }
}

pub(super) fn set(access: Access, value: Fact) -> Verdict {
    let ty = widenconst(access.reference);
    let is_accepted = || ty.name().is_some() && is_a(value, element(ty));
    if access.may_store(value) { access.giving(value, is_accepted) } else { Verdict::THROWS }
}

/// An atomic operation that stores `value`, and whose result depends on the type of the reference.
pub(super) fn exchange(access: Access, value: Fact, result: impl FnOnce(Ty) -> Ty) -> Verdict {
    if access.may_store(value) { Verdict::unsure(result(widenconst(access.reference))) } else { Verdict::THROWS }
}
