//! The inference lattice, its joins and limits, and the rules for builtins and intrinsics.
#![allow(unused_variables)]

use ir::{Assumptions, ConditionalData, Fact, Method, SlotId, Summary};
use smallvec::SmallVec;
use types::{Builtin, Const, Intrinsic, Ty};

pub const MAX_UNION_SPLITTING: usize = 4;

/// Julia's `⊑`.
pub fn le(a: Fact, b: Fact) -> bool {
    todo!()
}
/// Julia's `⊏`.
pub fn lt(a: Fact, b: Fact) -> bool {
    todo!()
}
pub fn equivalent(a: Fact, b: Fact) -> bool {
    todo!()
}
pub fn tmerge(a: Fact, b: Fact) -> Fact {
    todo!()
}
pub fn tmerge_types(a: Ty, b: Ty) -> Ty {
    todo!()
}
pub fn tmeet(fact: Fact, ty: Ty) -> Fact {
    todo!()
}
pub fn typesubtract(a: Ty, b: Ty) -> Ty {
    todo!()
}
pub fn typejoin(a: Ty, b: Ty) -> Ty {
    todo!()
}

/// A `Vararg` stays as it is.
pub fn widenconst(fact: Fact) -> Ty {
    todo!()
}
pub fn widen_conditional(fact: Fact) -> Fact {
    todo!()
}
pub fn widen_alias(fact: Fact) -> Fact {
    todo!()
}
/// Julia's `widenslotwrapper`.
pub fn widen_slot_wrapper(fact: Fact) -> Fact {
    todo!()
}
/// Julia's `widenreturn_noslotwrapper`.
pub fn widen_return(fact: Fact) -> Fact {
    todo!()
}
/// The value of a constant, a singleton type or a `Type{T}` with one representation.
pub fn singleton_value(fact: Fact) -> Option<Const> {
    todo!()
}
pub fn const_bool(fact: Fact) -> Option<bool> {
    todo!()
}
pub fn const_int(fact: Fact) -> Option<i64> {
    todo!()
}
pub fn bool_fact(value: bool) -> Fact {
    todo!()
}
pub fn int_fact(value: i64) -> Fact {
    todo!()
}
/// `Const(ty)`.
pub fn type_fact(ty: Ty) -> Fact {
    todo!()
}
pub fn is_vararg(fact: Fact) -> bool {
    todo!()
}
pub fn unwrap_vararg(fact: Fact) -> Fact {
    todo!()
}
pub fn has_nontrivial_extended_info(fact: Fact) -> bool {
    todo!()
}
pub fn is_const_prop_profitable(fact: Fact) -> bool {
    todo!()
}
pub fn is_forwardable(fact: Fact) -> bool {
    todo!()
}
pub fn is_mutation_free(fact: Fact) -> bool {
    todo!()
}
pub fn is_identity_free(fact: Fact) -> bool {
    todo!()
}
/// Julia's `valid_as_lattice(ty, true)`.
pub fn is_inhabited(ty: Ty) -> bool {
    todo!()
}
pub fn has_unique_rep(ty: Ty) -> bool {
    todo!()
}
/// Julia's `argtypes_to_type`.
pub fn signature_of(arguments: &[Fact]) -> Ty {
    todo!()
}
pub fn union_split_cost(arguments: &[Fact]) -> usize {
    todo!()
}
/// Julia's `switchtupleunion`, in its order.
pub fn split_unions(arguments: &[Fact]) -> Vec<SmallVec<[Fact; 6]>> {
    todo!()
}
/// Julia's `tuple_tail_elem`: a `Vararg` of the join.
pub fn tuple_tail(first: Fact, rest: &[Fact]) -> Ty {
    todo!()
}

pub fn limit_type_size(ty: Ty, compare: Ty, source: Ty, tuple_depth: u32, tuple_length: usize) -> Ty {
    todo!()
}
pub fn type_more_complex(ty: Ty, compare: Ty, source: Ty, tuple_depth: u32) -> bool {
    todo!()
}

/// What the instances of a type-valued fact are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InstanceOf {
    pub ty: Ty,
    pub is_exact: bool,
    pub is_concrete: bool,
    pub is_type: bool,
}
pub fn instance_of(fact: Fact, as_tag: bool) -> InstanceOf {
    todo!()
}

/// Arguments leave out the function. Folds constants; covers `throw` and `throw_methoderror`.
pub fn builtin_call(builtin: Builtin, arguments: &[Fact]) -> Summary {
    todo!()
}
pub fn intrinsic_call(intrinsic: Intrinsic, arguments: &[Fact]) -> Summary {
    todo!()
}
/// `[type, fields...]`
pub fn new_call(operands: &[Fact]) -> Summary {
    todo!()
}
pub fn splatnew_call(ty: Fact, tuple: Fact) -> Summary {
    todo!()
}
/// `variables` are the method's static parameters, and `values` those of the instance.
pub fn foreign_call(returned: Ty, variables: &[Ty], values: &[Ty], assumptions: Assumptions) -> Summary {
    todo!()
}
/// `TypeVar(name[, lower][, upper])`
pub fn typevar_call(arguments: &[Fact]) -> Summary {
    todo!()
}
/// `UnionAll(variable, body)`
pub fn unionall_call(arguments: &[Fact]) -> Summary {
    todo!()
}
/// `Core.typename(ty)`
pub fn typename_of(ty: Fact) -> Fact {
    todo!()
}
pub fn opaque_closure(arguments: Fact, lower: Fact, upper: Fact, method: Method, captures: &[Fact]) -> Fact {
    todo!()
}
pub fn tuple_of(elements: &[Fact]) -> Fact {
    todo!()
}
pub fn getfield(object: Fact, name: Fact) -> Fact {
    todo!()
}

/// The `Conditional` for a call of `isa`, `===` or `isdefined` that gave `result`, or else `result`.
/// `slots[i]` is the slot that argument `i` was read from, if it still holds that value.
pub fn condition_of(builtin: Builtin, arguments: &[Fact], slots: &[Option<SlotId>], result: Fact) -> Fact {
    todo!()
}
/// `Core.ifelse` on a `Conditional`, with the slots of both values.
pub fn conditional_ifelse(condition: ConditionalData, values: [Fact; 2], slots: [Option<SlotId>; 2]) -> Fact {
    todo!()
}
/// The `Alias` for a `getfield` of an object in `slot` that gave `result`, or else `result`.
pub fn alias_of(slot: SlotId, object: Fact, name: Fact, result: Fact) -> Fact {
    todo!()
}
/// Julia's `form_mustalias_conditional`.
pub fn alias_conditional(alias: ir::AliasData, if_true: Fact, if_false: Fact) -> Fact {
    todo!()
}
pub fn conditional(slot: SlotId, if_true: Fact, if_false: Fact) -> Fact {
    todo!()
}
pub fn partial_struct(ty: Ty, fields: &[Fact]) -> Fact {
    todo!()
}
