//! Which signatures may be the key of a query.
//!
//! No chain of queries may be endless, so only finitely many signatures can follow from one root: those made of
//! small types and of parts of the root's own signature, and those that a small one calls directly.

use std::sync::atomic::{AtomicU8, Ordering};

use ir::Instance;
use rustc_hash::FxHashSet;
use types::{Const, SideTable, Ty, TyKind, TypeName, Value};

const MAX_DEPTH: usize = 3;
const MAX_TUPLE_LENGTH: usize = 4;
const MAX_VARIABLES: usize = 48;
const MAX_INTEGER: u64 = 4;
const MAX_SYMBOL_BYTES: usize = 40;

/// Whether the instance is a query whoever calls it.
#[inline]
pub(crate) fn is_small_instance(instance: Instance) -> bool {
    /// 0 until it is known, then one more than the answer.
    static ANSWERS: SideTable<AtomicU8> = SideTable::new();
    let answer = ANSWERS.at(instance.index());
    if answer.load(Ordering::Relaxed) == 0 {
        answer.store(1 + u8::from(is_small(instance, instance.method.signature, |_| false)), Ordering::Relaxed);
    }
    answer.load(Ordering::Relaxed) == 2
}

pub(super) fn is_small(instance: Instance, root: Ty, is_part_of_root: impl Fn(Ty) -> bool) -> bool {
    let length = |signature: Ty| signature.unwrap_unionall().params().len();
    let arguments = instance.signature.unwrap_unionall().params();
    let is_short =
        arguments.len() < length(instance.method.signature) + MAX_TUPLE_LENGTH || arguments.len() <= length(root);
    let is_known = |ty: Ty| is_small_type(ty, None) || is_part_of_root(ty);
    is_short && arguments.iter().all(|&argument| is_known(argument))
}

/// The constructors around a type, innermost first. A variable around its bounds has no name.
struct Enclosing<'a> {
    name: Option<TypeName>,
    outer: Option<&'a Enclosing<'a>>,
}

#[inline]
fn is_small_type(ty: Ty, enclosing: Option<&Enclosing<'_>>) -> bool {
    is_bare_name(ty) || is_small_composite(ty, enclosing)
}

/// Such as `Int` or `LinearIndices`, whatever the bounds in its definition.
#[inline]
fn is_bare_name(ty: Ty) -> bool {
    match ty.kind() {
        TyKind::Data { params, .. } => params.is_empty(),
        _ => ty.head().is_some_and(|name| name.wrapper() == ty),
    }
}

fn is_small_composite(ty: Ty, outer: Option<&Enclosing<'_>>) -> bool {
    let are_small_inside = |name: Option<TypeName>, parts: &[Ty]| {
        let mut around = std::iter::successors(outer, |enclosing| enclosing.outer).enumerate();
        around.all(|(depth, other)| depth + 1 < MAX_DEPTH && (name.is_none() || other.name != name))
            && parts.iter().all(|&part| is_small_type(part, Some(&Enclosing { name, outer })))
    };
    match *ty.kind() {
        TyKind::Bottom => true,
        TyKind::Data { name: TypeName::TUPLE, params } if params.len() > MAX_TUPLE_LENGTH => false,
        // Its tuple is no level of its own.
        TyKind::Data { name: TypeName::NAMED_TUPLE, params: &[names, types] }
            if let Some(elements) = types.as_tuple().filter(|elements| elements.len() <= MAX_TUPLE_LENGTH) =>
        {
            is_small_type(names, None) && are_small_inside(Some(TypeName::NAMED_TUPLE), elements)
        }
        TyKind::Data { name, params } => are_small_inside(Some(name), params),
        TyKind::Union(members) => members.iter().all(|&member| is_small_type(member, outer)),
        TyKind::UnionAll { body, .. } => is_small_type(body, outer),
        TyKind::Var(ref var) if var.lower == Ty::BOTTOM && (var.upper == Ty::TUPLE || is_bare_name(var.upper)) => true,
        TyKind::Var(ref var) => are_small_inside(None, &[var.lower, var.upper]),
        TyKind::Vararg { element, count } => {
            [element, count].into_iter().flatten().all(|part| is_small_type(part, outer))
        }
        TyKind::Value(value) => is_small_parameter(value),
    }
}

/// Intersections can multiply `where` variables without making a type any deeper.
pub(super) fn has_too_many_variables(signature: Ty) -> bool {
    let own = |ty: Ty| ty.unionall_vars().count();
    !signature.is_dispatch_tuple()
        && own(signature) + signature.unwrap_unionall().params().iter().map(|&element| own(element)).sum::<usize>()
            > MAX_VARIABLES
}

fn is_small_parameter(parameter: Const) -> bool {
    // The names of a `NamedTuple`, mostly.
    let Some(elements) = parameter.ty().as_tuple() else { return is_small_value(parameter.value()) };
    elements.len() <= MAX_TUPLE_LENGTH
        && (0..elements.len())
            .all(|index| parameter.value().immutable_field(index).is_some_and(|value| is_small_value(&value)))
}

fn is_small_value(value: &Value) -> bool {
    match *value {
        Value::Bits(Ty::INT64, bits) => (bits as i64).unsigned_abs() <= MAX_INTEGER,
        Value::Bits(_, bits) => bits <= u8::MAX.into(),
        Value::Symbol(symbol) => symbol.as_str().len() < MAX_SYMBOL_BYTES,
        Value::Module(_) => true,
        _ => false,
    }
}

/// The closed types that occur in a signature.
pub(super) fn parts_of(signature: Ty) -> FxHashSet<Ty> {
    let mut parts = FxHashSet::default();
    let mut pending = signature.unwrap_unionall().params().to_vec();
    while let Some(ty) = pending.pop() {
        if parts.insert(ty) {
            match *ty.kind() {
                TyKind::Data { params: inner, .. } | TyKind::Union(inner) => pending.extend(inner),
                TyKind::Vararg { element, .. } => pending.extend(element),
                _ => {}
            }
        }
    }
    parts
}
