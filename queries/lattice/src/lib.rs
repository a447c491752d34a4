//! The inference lattice over [`ir::Fact`], its joins and limits, and the rules for builtins and intrinsics.
//!
//! Everything here is a pure function of its arguments: what needs a world or a frame belongs to `infer`.

mod conditions;
mod facts;
mod instances;
mod join;
mod join_types;
mod limits;
mod meet;
mod order;
mod rules;
mod shape;
mod split;
mod variables;

pub use conditions::{alias_conditional, alias_of, condition_of, conditional_ifelse};
pub use facts::{
    bool_fact, conditional, const_bool, const_int, const_symbol, ends_in_vararg, has_nontrivial_extended_info,
    int_fact, is_const_prop_profitable, is_forwardable, is_identity_free, is_mutation_free, is_vararg, may_be,
    signature_of, singleton_value, type_fact, unwrap_vararg, widen_alias, widen_conditional, widen_return,
    widen_slot_wrapper, widenconst,
};
pub use instances::{InstanceOf, instance_of};
pub use join::{tmerge, tuple_tail};
pub use join_types::tmerge_types;
pub use limits::limit_type_size;
pub use meet::{tmeet, typesubtract};
pub use order::{le, lt};
pub use rules::{
    accepts_count, builtin_call, foreign_call, getfield, intrinsic_call, new_call, opaque_closure, splatnew_call,
    tuple_of, typename_of, typevar_call, unionall_call,
};
pub use shape::is_inhabited;
pub use split::{MAX_UNION_SPLITTING, split_unions, union_split_cost};
pub use variables::variable;
