//! Applying a type to parameters, with the checks of `Core.apply_type`.

use smallvec::SmallVec;

use crate::substitute::Substitution;
use crate::ty::MAX_TUPLE_LENGTH;
use crate::{Ty, TyKind, TypeName, Value, subtype};

/// How deeply the parameters of a type may nest.
pub const MAX_TYPE_DEPTH: u32 = 500;
/// How many nodes the parameters of a type may have when written out. Sharing can make that exponential.
const MAX_TYPE_SIZE: u64 = 1 << 21;

/// Why a type was not made: mostly, the exception that Julia throws.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ApplyError {
    /// `TypeError(function, context, expected, got)`. `expected` may be a type variable.
    #[error("TypeError: in {function}{}{context}, expected {expected}, got {got}", if context.is_empty() { "" } else { ", in " })]
    Type { function: String, context: String, expected: Ty, got: Ty },
    /// `ErrorException(message)`.
    #[error("{0}")]
    Invalid(String),
    /// The type is past one of our limits. Julia may accept it, so this proves no exception.
    #[error("type too large: it nests more than {MAX_TYPE_DEPTH} deep, or has too many parts")]
    TooLarge,
}

type Checked = Result<(), ApplyError>;

fn type_error(function: impl ToString, context: impl ToString, expected: Ty, got: Ty) -> ApplyError {
    ApplyError::Type { function: function.to_string(), context: context.to_string(), expected, got }
}

fn require(condition: bool, message: impl FnOnce() -> String) -> Checked {
    if condition { Ok(()) } else { Err(ApplyError::Invalid(message())) }
}

/// `head{params...}`, where `head` is a `UnionAll`, `Tuple`, `Union` or a `Vararg`.
pub fn apply_type(head: Ty, params: &[Ty]) -> Result<Ty, ApplyError> {
    let size: u64 = params.iter().map(|param| u64::from(param.node().size)).sum();
    if size > MAX_TYPE_SIZE || params.iter().any(|param| param.depth() >= MAX_TYPE_DEPTH) {
        return Err(ApplyError::TooLarge);
    }
    match *head.kind() {
        _ if head == Ty::TUPLE => {
            params.iter().filter(|param| !param.is_vararg()).try_for_each(|&param| check_parameter("Tuple", param))?;
            check_tuple(params).map(|()| Ty::tuple(params))
        }
        _ if head == Ty::UNION => check_union(params).map(|()| Ty::union(params)),
        TyKind::Vararg { element, count } => {
            let parts: SmallVec<[Ty; 2]> = element.iter().chain(&count).chain(params).copied().collect();
            check_vararg(&parts)?;
            Ok(parts.first().map_or(head, |&element| Ty::vararg(element, parts.get(1).copied())))
        }
        TyKind::UnionAll { .. } => apply_unionall(head, params),
        _ => Err(type_error("Type{...} expression", "", Ty::UNION_ALL, head)),
    }
}

fn apply_unionall(head: Ty, params: &[Ty]) -> Result<Ty, ApplyError> {
    params.iter().try_for_each(|&param| check_parameter("Type", param))?;
    let name = head.head();
    if let Some(name) = name
        && name.wrapper() == head
        && name.parameters().len() == params.len()
    {
        return check_data(name, params).map(|()| Ty::data(name, params));
    }
    let mut vars = SmallVec::<[Ty; 8]>::new();
    let mut rest = head;
    for &param in params {
        let Some((var, body)) = rest.as_unionall() else {
            let name = name.map_or_else(|| head.to_string(), |name| name.name().to_string());
            return Err(ApplyError::Invalid(format!("too many parameters for type {name}")));
        };
        check_bounds(name, var, param, &vars, params)?;
        vars.push(var);
        rest = body;
    }
    let check = |ty: Ty, parts: &[Ty]| match *ty.kind() {
        TyKind::Data { name: TypeName::TUPLE, .. } => check_tuple(parts),
        TyKind::Data { name, .. } => check_data(name, parts),
        TyKind::Union(_) => check_union(parts),
        _ => check_vararg(parts),
    };
    Substitution::new(&vars, params, check).apply(rest)
}

fn check_parameter(function: &str, param: Ty) -> Checked {
    fn is_plain_data(ty: Ty) -> bool {
        ty == Ty::SYMBOL || ty.as_tuple().map_or_else(|| ty.is_bits(), |all| all.iter().all(|&ty| is_plain_data(ty)))
    }
    let is_valid = param.is_type() || param.is_var() || param.type_of() == Ty::MODULE || is_plain_data(param.type_of());
    if is_valid { Ok(()) } else { Err(type_error(function, "parameter", Ty::TYPE, param)) }
}

/// `var`'s bounds may mention `vars`, which stand for `values`.
fn check_bounds(name: Option<TypeName>, var: Ty, param: Ty, vars: &[Ty], values: &[Ty]) -> Checked {
    let Some(bounds) = var.as_var() else { return Ok(()) };
    if (bounds.lower, bounds.upper) == (Ty::BOTTOM, Ty::ANY) || param.has_free_vars() {
        return Ok(());
    }
    let (lower, upper) = (bounds.lower.substitute(vars, values), bounds.upper.substitute(vars, values));
    let is_within = if param.is_type() {
        (lower.has_free_vars() || subtype(lower, param)) && (upper.has_free_vars() || subtype(param, upper))
    } else {
        (lower, upper) == (Ty::BOTTOM, Ty::ANY)
    };
    if is_within {
        return Ok(());
    }
    let function = name.map_or("Type", |name| name.name().as_str());
    Err(type_error(function, bounds.name, var.variant(0, lower, upper), param))
}

fn check_data(name: TypeName, params: &[Ty]) -> Checked {
    let vars = name.parameters();
    vars.iter().zip(params).try_for_each(|(&var, &param)| check_bounds(Some(name), var, param, vars, params))?;
    match (name, params) {
        (TypeName::NAMED_TUPLE, &[names, types]) if !names.is_var() && !types.is_var() => {
            check_named_tuple(names, types)
        }
        _ => Ok(()),
    }
}

/// Whether `ty` and its parameters, some `levels` down, keep to the bounds of their definitions.
pub(crate) fn is_well_formed(ty: Ty, levels: u32) -> bool {
    let Some((name, params)) = ty.unwrap_unionall().as_data().filter(|(_, params)| !params.is_empty()) else {
        return true;
    };
    check_data(name, params).is_ok() && (levels == 0 || params.iter().all(|&param| is_well_formed(param, levels - 1)))
}

fn check_named_tuple(names: Ty, types: Ty) -> Checked {
    let Some(name_types) = names.type_of().as_tuple() else {
        return Err(type_error("NamedTuple", "names", Ty::TUPLE, names));
    };
    let names = names.to_value();
    let mut seen = rustc_hash::FxHashSet::default();
    for name in (0..name_types.len()).filter_map(|index| names.immutable_field(index)) {
        let Value::Symbol(name) = name else {
            return Err(type_error("NamedTuple", "name", Ty::SYMBOL, Ty::from_value(&name)));
        };
        require(seen.insert(name), || format!("duplicate field name in NamedTuple: \"{name}\" is not unique"))?;
    }
    require(types.as_tuple().and_then(|_| types.field_count()).is_none_or(|count| count == seen.len()), || {
        "NamedTuple names and field types must have matching lengths".into()
    })
}

fn check_tuple(elements: &[Ty]) -> Checked {
    for (index, &element) in elements.iter().enumerate() {
        let count = element.as_vararg().and_then(|(_, count)| count?.as_int());
        if element.is_vararg() && index + 1 < elements.len() {
            return Err(type_error("Tuple", "non-final parameter", Ty::TYPE, element));
        }
        let is_empty = element == Ty::BOTTOM || element.unwrap_vararg() == Ty::BOTTOM && count > Some(0);
        require(!is_empty, || "Tuple field type cannot be Union{}".into())?;
        if count > Some(MAX_TUPLE_LENGTH) {
            return Err(ApplyError::TooLarge);
        }
    }
    Ok(())
}

fn check_union(members: &[Ty]) -> Checked {
    match members.iter().find(|member| !member.is_type() && !member.is_var()) {
        Some(&member) => Err(type_error("Union", "", Ty::TYPE, member)),
        None => Ok(()),
    }
}

fn check_vararg(parts: &[Ty]) -> Checked {
    require(parts.len() <= 2, || "too many parameters for Vararg".into())?;
    if let Some(&element) = parts.first() {
        check_parameter("Vararg", element).map_err(|_| type_error("Vararg", "type", Ty::TYPE, element))?;
    }
    let Some(&count) = parts.get(1) else { return Ok(()) };
    match (count.as_var(), count.as_int()) {
        (Some(var), _) => require((var.lower, var.upper) == (Ty::BOTTOM, Ty::ANY), || {
            "TypeVar in Vararg length must have bounds Union{} and Any".into()
        }),
        (_, Some(length)) => require(length >= 0, || format!("Vararg length is negative: {length}")),
        _ => Err(type_error("Vararg", "count", Ty::INT64, count)),
    }
}
