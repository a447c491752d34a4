//! Making objects: tuples, `new`, `splatnew`, opaque closures; and the results of foreign calls.

use ir::{Assumptions, Effects, Fact, Method, PartialOpaque, PartialOpaqueData, Summary};
use smallvec::SmallVec;
use types::{Const, Storage, Ty, TypeName, Value, equal, sym};

use super::{Verdict, field_type_at, is_a, is_const_field};
use crate::facts::{
    FactList, TyList, ends_in_vararg, has_nontrivial_extended_info, may_be, partial_struct, singleton_value,
    value_fact, widen_slot_wrapper, widenconst,
};
use crate::instances::instance_of;
use crate::meet::tmeet;
use crate::order::le;
use crate::shape::has_unique_rep;
use crate::variables::{unused_variable, variable};

/// The values of `facts`, if all are constants.
fn constant_fields(facts: &[Fact]) -> Option<Box<[Option<Value>]>> {
    let is_constant = facts.iter().all(|fact| fact.as_const().is_some());
    is_constant.then(|| facts.iter().map(|fact| fact.as_const().map(|constant| constant.value().clone())).collect())
}

/// The result of `tuple(elements...)`. The last may be a `Vararg`.
pub fn tuple_of(elements: &[Fact]) -> Fact {
    let mut fields: FactList = elements.iter().map(|&element| widen_slot_wrapper(element)).collect();
    if matches!(fields.last(), Some(Fact::Type(last)) if last.is_vararg() && last.unwrap_vararg() == Ty::BOTTOM) {
        fields.pop();
    }
    if let Some(values) = constant_fields(&fields) {
        let types: TyList = values.iter().flatten().map(Value::type_of).collect();
        return value_fact(Value::immutable(Ty::tuple(&types), values));
    }
    if fields.iter().all(|&field| singleton_value(field).is_some()) {
        return tuple_of(
            &fields.iter().filter_map(|&field| singleton_value(field)).map(Fact::Const).collect::<FactList>(),
        );
    }
    let mut types = TyList::new();
    let mut says_more = false;
    for field in &mut fields {
        let is_extended = has_nontrivial_extended_info(*field);
        if !is_extended {
            *field = widenconst(*field).into();
        }
        // A tuple's type has the kinds of the types in it, so the field alone remembers which they are.
        let ty = field.as_const().map_or_else(|| widenconst(*field), Const::ty);
        says_more |= is_extended || ty.as_type_of_type().is_some();
        types.push(match ty.as_type_of_type() {
            Some(instance) if has_unique_rep(instance) => instance.type_of(),
            Some(_) => Ty::TYPE,
            None if ty.is_concrete() || ty.is_vararg() || !may_be(*field, Ty::TYPE) => ty,
            None => Ty::union(&[ty, Ty::TYPE]),
        });
    }
    match Ty::tuple(&types) {
        Ty::BOTTOM => Fact::BOTTOM,

        ty if says_more => partial_struct(ty, &fields),
        ty => ty.into(),
    }
}

pub(super) fn svec(elements: &[Fact]) -> Fact {
    let vector = |values: Box<[Option<Value>]>| value_fact(builtins::new_svec(values.into_iter().flatten()));
    constant_fields(elements).map_or(Ty::SIMPLE_VECTOR.into(), vector)
}

/// `new(type, fields...)`.
pub fn new_call(operands: &[Fact]) -> Summary {
    let exception = || Ty::union(&[Ty::ERROR_EXCEPTION, Ty::TYPE_ERROR]);
    let Some((&ty, values)) = operands.split_first() else { return Verdict::THROWS.summary(exception()) };
    let ty = instance_of(ty, true).ty;
    let body = ty.unwrap_unionall();
    if body.name().is_none_or(TypeName::is_abstract) {
        return Verdict::unsure(ty).with(Effects::INCONSISTENT).summary(exception());
    }
    // An unset field that is stored inline holds arbitrary bits.
    let holds_garbage = |index| {
        let declared = field_type_at(ty, index);
        declared.has_free_vars() || declared.storage() != Storage::Boxed
    };
    let identity = if body.field_count().is_none_or(|count| (values.len()..count).any(holds_garbage)) {
        Effects::INCONSISTENT
    } else if body.is_mutable() {
        Effects::INCONSISTENT_IF_RETURNED
    } else {
        Effects::TOTAL
    };
    let verdict = if ty.is_concrete() { fill(ty, values) } else { Verdict::unsure(partly_known(ty)) };
    match verdict.result {
        Fact::BOTTOM => verdict.summary(Ty::TYPE_ERROR),
        _ if verdict.effects.is_nothrow() => verdict.with(identity).summary(Ty::BOTTOM),
        _ => verdict.with(identity).summary(exception()),
    }
}

/// An object of the concrete type `ty` whose first fields are `values`.
fn fill(ty: Ty, values: &[Fact]) -> Verdict {
    let declared = ty.field_types();
    if values.len() > declared.len() {
        return Verdict::THROWS;
    }
    let mut fields = FactList::new();
    let (mut is_nothrow, mut says_more) = (true, values.len() > ty.min_initialized());
    for (index, (&value, &declared)) in values.iter().zip(declared).enumerate() {
        let mut field = widen_slot_wrapper(value);
        if !is_a(field, declared) {
            is_nothrow = false;
            field = tmeet(field, declared);
        }
        if field == Fact::BOTTOM {
            return Verdict::THROWS;
        }
        if !is_const_field(ty, index) {
            field = declared.into();
        }
        says_more = says_more || has_nontrivial_extended_info(field) || !le(declared.into(), field);
        fields.push(field);
    }
    let is_complete = !ty.is_mutable() && fields.len() == declared.len();
    let result = match is_complete.then(|| constant_fields(&fields)).flatten() {
        Some(values) => value_fact(Value::immutable(ty, values)),
        None if says_more => partial_struct(ty, &fields),
        None => ty.into(),
    };
    Verdict::new(result, is_nothrow)
}

/// A `NamedTuple` that has no names or no elements is the empty one.
fn partly_known(ty: Ty) -> Fact {
    let Some((TypeName::NAMED_TUPLE, &[names, elements])) = ty.unwrap_unionall().as_data() else { return ty.into() };
    let no_names = Ty::from_value(&Value::tuple(&[]));
    if names == no_names || elements == Ty::EMPTY_TUPLE {
        value_fact(Value::Bits(Ty::data(TypeName::NAMED_TUPLE, &[no_names, Ty::EMPTY_TUPLE]), 0))
    } else {
        ty.into()
    }
}

/// `new(type, tuple...)`.
pub fn splatnew_call(ty: Fact, tuple: Fact) -> Summary {
    let instance = instance_of(ty, true);
    let ty = instance.ty;
    if !ty.is_concrete() || ty.is_mutable() {
        let verdict = Verdict::unsure(partly_known(ty)).with_if(ty.is_mutable(), Effects::INCONSISTENT_IF_RETURNED);
        return verdict.summary(Ty::ANY);
    }
    let elements: Option<FactList> = match widen_slot_wrapper(tuple) {
        Fact::Const(constant) => constant.ty().as_tuple().and_then(|types| {
            (0..types.len()).map(|index| constant.value().immutable_field(index).map(value_fact)).collect()
        }),
        Fact::Struct(partial) if partial.ty.as_tuple().is_some() => Some(partial.fields[..].into()),
        _ => None,
    };
    let declared = ty.field_types();
    let fits = |elements: &FactList| {
        elements.len() == declared.len()
            && !ends_in_vararg(elements)
            && elements.iter().zip(declared).all(|(&element, &declared)| is_a(element, declared))
    };
    let verdict = match elements.filter(fits) {
        Some(elements) => match constant_fields(&elements) {
            Some(values) => Verdict::new(value_fact(Value::immutable(ty, values)), instance.is_exact),
            None => Verdict::new(partial_struct(ty, &elements), instance.is_exact),
        },
        None => Verdict::unsure(ty),
    };
    verdict.summary(Ty::ANY)
}

/// A new opaque closure, given the values of its argument tuple type and of the bounds on its return type.
pub fn opaque_closure(arguments: Fact, lower: Fact, upper: Fact, method: Method, captures: &[Fact]) -> Fact {
    let [arguments, lower, upper] = [arguments, lower, upper].map(|bound| instance_of(bound, false));
    let lower = if lower.is_exact { lower.ty } else { Ty::BOTTOM };
    let accepted = if arguments.is_exact { arguments.ty } else { variable(sym!("#s"), Ty::BOTTOM, arguments.ty, 0) };
    let returned = if equal(lower, upper.ty) { upper.ty } else { variable(sym!("T"), lower, upper.ty, 0) };
    let ty = Ty::data(TypeName::OPAQUE_CLOSURE, &[accepted, returned]).wrap_in(&[returned, accepted]);
    Fact::Opaque(PartialOpaque::intern(PartialOpaqueData { ty, captures: tuple_of(captures), method }))
}

/// A `ccall` declared to return `returned`, in which the method's static parameters `variables` may occur.
/// `values` are those of the instance.
pub fn foreign_call(returned: Ty, variables: &[Ty], values: &[Ty], assumptions: Assumptions) -> Summary {
    let (mut ty, is_reference) = match returned.as_data() {
        Some((TypeName::REF, &[referent])) => (referent, true),
        _ if returned.is_type() || returned.is_var() => (returned, false),
        _ => (Ty::ANY, false),
    };
    if ty.has_free_vars() && variables.len() == values.len() {
        let unknown_count =
            |index| unused_variable(sym!("N"), Ty::BOTTOM, Ty::ANY, |var| values[..index].contains(&var));
        let usable = |(index, &value): (usize, &Ty)| if value.is_vararg() { unknown_count(index) } else { value };
        ty = ty.substitute(variables, &values.iter().enumerate().map(usable).collect::<SmallVec<[Ty; 4]>>());
    }
    // A reference to `Any` cannot be returned.
    let is_invalid = is_reference && ty == Ty::ANY;
    while let Some(&var) = ty.free_vars().last() {
        ty = Ty::unionall(var, ty);
    }
    let result = if is_invalid || !ty.is_type() { Ty::BOTTOM } else { ty };
    Verdict { result: result.into(), effects: Effects::UNKNOWN.assuming(assumptions) }.summary(Ty::ANY)
}
