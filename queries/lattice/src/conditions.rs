//! What the outcome of a test tells about the slots that it was made on.

use ir::{Alias, AliasData, ConditionalData, Fact, SlotId};
use types::{Builtin, Const, Ty, intersect};

use crate::facts::{
    FactList, conditional, const_bool, partial_struct, singleton_value, widen_conditional, widen_slot_wrapper,
    widenconst,
};
use crate::instances::instance_of;
use crate::join::tmerge;
use crate::meet::{tmeet, typesubtract};
use crate::order::{le, lt};
use crate::rules::{field_position, field_type_at, is_const_field, isdefined};
use crate::shape::{inhabited, only_instance};

/// The facts about a tested value where the test holds and where it fails.
type Sides = (Fact, Fact);

/// The `Conditional` for a call of `isa`, `===` or `isdefined` that gave `result`, or else `result`.
/// `slots[i]` is the slot that argument `i` was read from, if it still holds that value.
pub fn condition_of(builtin: Builtin, arguments: &[Fact], slots: &[Option<SlotId>], result: Fact) -> Fact {
    let (&[first, second, ..], &[first_slot, second_slot, ..]) = (arguments, slots) else { return result };
    if !matches!(result, Fact::BOOL | Fact::Const(Const::TRUE | Const::FALSE)) {
        return result;
    }
    let (first, second) = (Tested { fact: first, slot: first_slot }, Tested { fact: second, slot: second_slot });
    let known = const_bool(result);
    let condition = match builtin {
        Builtin::Isa => isa_condition(first, second, known),
        Builtin::Egal => egal_condition(first, second, known),
        Builtin::IsDefined => first.on_slot(|| defined_sides(first.value(), second.fact, known)),
        _ => None,
    };
    condition.unwrap_or(result)
}

#[derive(Clone, Copy)]
struct Tested {
    fact: Fact,
    slot: Option<SlotId>,
}

impl Tested {
    fn value(self) -> Fact {
        widen_slot_wrapper(self.fact)
    }

    fn on_slot(self, sides: impl FnOnce() -> Option<Sides>) -> Option<Fact> {
        let (slot, (if_true, if_false)) = (self.slot?, sides()?);
        Some(conditional(slot, if_true, if_false))
    }

    /// A condition on the object of which this value is a field.
    fn on_alias(self, known: Option<bool>, sides: impl FnOnce() -> Option<Sides>) -> Option<Fact> {
        let (Fact::Alias(alias), None) = (self.fact, known) else { return None };
        let (if_true, if_false) = sides()?;
        Some(alias_conditional(*alias, if_true, if_false))
    }
}

/// Makes the side that cannot be taken empty.
fn decided((if_true, if_false): Sides, known: Option<bool>) -> Sides {
    match known {
        Some(true) => (if_true, Fact::BOTTOM),
        Some(false) => (Fact::BOTTOM, if_false),
        None => (if_true, if_false),
    }
}

fn isa_condition(value: Tested, ty: Tested, known: Option<bool>) -> Option<Fact> {
    let own = widenconst(value.fact);
    let sides = || {
        if known.is_some() {
            return Some(decided((value.value(), value.value()), known));
        }
        let test = instance_of(ty.fact, true);
        if !test.is_exact || test.ty.has_free_vars() {
            return None;
        }
        // Intersection takes `Type{T}` to be of one kind, which an equal type need not be.
        let common = inhabited(intersect(own, test.ty));
        let passing = if test.ty.is_kind() && common != Ty::BOTTOM { test.ty } else { common };
        Some((passing.into(), typesubtract(own, test.ty).into()))
    };
    let about_type = || match ty.fact {
        Fact::Type(types) if known.is_none() && types.is_union() && !types.has_free_vars() => {
            own.is_dispatch_element().then(|| (ty.fact, typesubtract(types, Ty::type_of_type(own)).into()))
        }
        _ => None,
    };
    value.on_slot(sides).or_else(|| value.on_alias(known, sides)).or_else(|| ty.on_slot(about_type))
}

fn egal_condition(a: Tested, b: Tested, known: Option<bool>) -> Option<Fact> {
    let against_constant = |constant: Const, other: Tested| {
        let sides = || {
            let unequal = match other.value() {
                Fact::Type(ty) if known.is_none() && only_instance(constant.ty()).is_some() => {
                    typesubtract(ty, constant.ty()).into()
                }
                fact => fact,
            };
            Some(decided((constant.into(), unequal), known))
        };
        other.on_slot(sides).or_else(|| other.on_alias(known, sides))
    };
    let narrows = |one: Tested, other: Tested| {
        one.on_alias(known, || lt(other.value(), one.value()).then(|| (other.value(), one.value())))
    };
    let unchanged = |one: Tested| one.on_slot(|| Some(decided((one.value(), one.value()), known)));
    let with_constant = match (a.fact, b.fact) {
        (Fact::Const(constant), _) => against_constant(constant, b),
        (_, Fact::Const(constant)) => against_constant(constant, a),
        _ => None,
    };
    with_constant.or_else(|| narrows(b, a)).or_else(|| narrows(a, b)).or_else(|| unchanged(b)).or_else(|| unchanged(a))
}

fn defined_sides(object: Fact, name: Fact, known: Option<bool>) -> Option<Sides> {
    let ty = widenconst(object);
    if ty.is_union() {
        let members_unless = |outcome: bool| {
            let members = ty.members().iter().map(|&member| Fact::Type(member));
            members.filter(|&member| const_bool(isdefined(member, name)) != Some(outcome)).fold(Fact::BOTTOM, tmerge)
        };
        return Some((members_unless(false), members_unless(true)));
    }
    let index = field_position(ty, name).filter(|_| object.as_const().is_none())?;
    let known_fields = if let Fact::Struct(partial) = object { &partial.data().fields[..] } else { &[] };
    let always_defined = ty.unwrap_unionall().min_initialized();
    // An immutable object's fields are defined in order, but a mutable one's may be set in any.
    let defines_prefix = match ty.is_mutable() {
        true => index == always_defined || index == known_fields.len() && index > 0,
        false => index >= always_defined,
    };
    defines_prefix.then(|| decided((partial_struct(ty, &fields_up_to(object, index + 1)), object), known))
}

/// What is known of at least the first `count` fields of `object`.
fn fields_up_to(object: Fact, count: usize) -> FactList {
    let mut fields = if let Fact::Struct(partial) = object { partial.fields[..].into() } else { FactList::new() };
    fields.extend((fields.len()..count).map(|index| Fact::Type(field_type_at(widenconst(object), index))));
    fields
}

/// `Core.ifelse` on a `Conditional`, with the slots of both values.
pub fn conditional_ifelse(condition: ConditionalData, values: [Fact; 2], slots: [Option<SlotId>; 2]) -> Fact {
    let side = |index: usize, tested: Fact| match values[index] {
        value if slots[index] != Some(condition.slot) => value,
        value if le(tested, value) => tested,
        value => tmeet(value, widenconst(tested)),
    };
    match (condition.if_true, condition.if_false) {
        (Fact::BOTTOM, _) => values[1],
        (_, Fact::BOTTOM) => values[0],
        (if_true, if_false) => tmerge(side(0, if_true), side(1, if_false)),
    }
}

/// The `Alias` for a `getfield` of an object in `slot` that gave `result`, or else `result`.
pub fn alias_of(slot: SlotId, object: Fact, name: Fact, result: Fact) -> Fact {
    let (object, ty) = (widen_slot_wrapper(object), widenconst(object));
    let body = ty.unwrap_unionall();
    let is_open = result != Fact::BOTTOM && singleton_value(result).is_none() && object.as_const().is_none();
    match field_position(ty, name) {
        Some(index) if is_open && is_const_field(body, index) && index < body.min_initialized() => {
            let alias = AliasData { slot, object, field_index: index as u32, field: widen_conditional(result) };
            Fact::Alias(Alias::intern(alias))
        }
        _ => result,
    }
}

/// A condition on a field, as one on the object that holds it. Julia's `form_mustalias_conditional`.
pub fn alias_conditional(alias: AliasData, if_true: Fact, if_false: Fact) -> Fact {
    let (ty, index) = (widenconst(alias.object), alias.field_index as usize);
    let with_field = |field| {
        if field == Fact::BOTTOM {
            return field;
        }
        let mut fields = fields_up_to(alias.object, ty.unwrap_unionall().min_initialized().max(index + 1));
        fields[index] = field;
        partial_struct(ty, &fields)
    };
    conditional(alias.slot, with_field(if_true), with_field(if_false))
}
