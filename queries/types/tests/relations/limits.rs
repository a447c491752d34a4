//! Types that take exponential time, or the whole stack, if they are walked naively.

use julienne_types::{
    ApplyError, MAX_TYPE_DEPTH, Ty, apply_type, disjoint, equal, intersect, more_specific, subtype, subtype_with_env,
    sym,
};

use crate::read::ty;

fn new_var() -> Ty {
    Ty::var(sym!("T"), Ty::BOTTOM, Ty::ANY)
}

fn nest(depth: u32, innermost: Ty, wrap: impl Fn(Ty) -> Ty) -> Ty {
    (0..depth).fold(innermost, |inner, _| wrap(inner))
}

#[test]
fn many_unions_are_not_multiplied_out() {
    let unions = Ty::tuple(&[ty("Union{Int, Nothing, String}"); 60]);
    let vars: Vec<Ty> = (0..60).map(|_| new_var()).collect();
    let generic = Ty::tuple(&vars).wrap_in(&vars);
    assert!(subtype_with_env(unions, generic).is_some_and(|params| params.iter().all(|param| param.is_var())));
    assert!(!subtype(unions, ty("Tuple{Vararg{T}} where T")));
    assert!(!subtype(unions, ty("Union{Tuple{Vararg{Int}}, Tuple{Vararg{Union{Nothing, String}}}}")));
    assert!(!disjoint(unions, ty("Tuple{Vararg{Union{T, Nothing}}} where T<:Real")));
}

#[test]
fn a_long_union_is_normalized() {
    let (val, others) = (ty("Val"), ["Int", "Real", "Val{7}", "Nothing"].map(ty));
    let members: Vec<Ty> = (0..20_000).map(|number| val.instantiate(&[Ty::int(number)])).chain(others).collect();
    let union = Ty::union(&members);
    assert_eq!(union.members().len(), 20_002);
    assert_eq!(union.members().last(), Some(&Ty::REAL));
    assert_eq!(Ty::union(&[union, val]), ty("Union{Nothing, Real, Val}"));
}

#[test]
fn nested_parameters_take_linear_time() {
    let var = new_var();
    let wrap = |inner| Ty::array(inner, 1);
    let (closed, open) = (nest(400, Ty::INT64, wrap), Ty::unionall(var, nest(400, var, wrap)));
    assert_eq!(subtype_with_env(closed, open).as_deref(), Some(&[Ty::INT64][..]));
    assert!(more_specific(Ty::tuple(&[closed]), Ty::tuple(&[open])));
    assert!(equal(
        intersect(Ty::tuple(&[open, Ty::INT64]), Ty::tuple(&[closed, Ty::ANY])),
        Ty::tuple(&[closed, Ty::INT64])
    ));
    assert_eq!(closed.to_string().len(), "Vector{}".len() * 400 + "Int64".len());
}

#[test]
fn repeated_intersection_gathers_no_variables() {
    let method = ty("Tuple{Vector{T}, T} where T");
    let mut vector = ty("Vector");
    for _ in 0..10 {
        let common = intersect(Ty::tuple(&[vector, ty("NamedTuple")]), method);
        vector = common.unwrap_unionall().params()[0].rewrap(common);
    }
    assert_eq!(vector.to_string(), "Vector");
}

#[test]
fn types_past_the_limits_are_refused() {
    let deepest =
        nest(MAX_TYPE_DEPTH, Ty::INT64, |inner| apply_type(Ty::TUPLE, &[inner]).expect("it is within the limit"));
    assert!(subtype(deepest, nest(MAX_TYPE_DEPTH, ty("Real"), |inner| Ty::tuple(&[inner]))));
    assert_eq!(apply_type(Ty::TUPLE, &[deepest]).err(), Some(ApplyError::TooLarge));
    assert_eq!(apply_type(ty("NTuple"), &[Ty::int(1 << 40), Ty::INT64]).err(), Some(ApplyError::TooLarge));
    let pair = ty("Pair");
    let doubled = (0..100).try_fold(Ty::INT64, |inner, _| apply_type(pair, &[inner, inner]));
    assert_eq!(doubled.err(), Some(ApplyError::TooLarge));
}
