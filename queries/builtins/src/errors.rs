//! The exceptions that Julia's runtime throws.

use types::{Symbol, Ty, Value};

use crate::Failure;

#[cold]
pub fn exception<const N: usize>(ty: Ty, fields: [Value; N]) -> Failure {
    Failure::Threw(Value::immutable(ty, fields.map(Some).into()))
}

/// `ErrorException`.
#[cold]
pub fn error(message: impl AsRef<str>) -> Failure {
    exception(Ty::ERROR_EXCEPTION, [Value::string(message.as_ref())])
}

#[cold]
pub fn argument(message: impl AsRef<str>) -> Failure {
    exception(Ty::ARGUMENT_ERROR, [Value::string(message.as_ref())])
}

#[cold]
pub fn concurrency(message: impl AsRef<str>) -> Failure {
    exception(Ty::CONCURRENCY_VIOLATION_ERROR, [Value::string(message.as_ref())])
}

#[cold]
pub fn argument_count(function: &str, count: usize, least: usize, most: usize) -> Failure {
    let (fault, expected) = if count < least { ("few", least) } else { ("many", most) };
    argument(format!("{function}: too {fault} arguments (expected {expected})"))
}

#[cold]
pub fn bounds(collection: &Value, index: i64) -> Failure {
    exception(Ty::BOUNDS_ERROR, [collection.clone(), Value::int(index)])
}

#[cold]
pub fn no_field(ty: Ty, name: Symbol) -> Failure {
    exception(Ty::FIELD_ERROR, [Value::Type(ty), Value::Symbol(name)])
}

/// `TypeError`.
#[cold]
pub fn mistyped(function: &str, expected: Ty, got: &Value) -> Failure {
    mistyped_in(function, "", expected, got)
}

#[cold]
pub fn mistyped_in(function: &str, context: &str, expected: Ty, got: &Value) -> Failure {
    let function = Value::Symbol(Symbol::new(function));
    exception(Ty::TYPE_ERROR, [function, Value::string(context), Value::Type(expected), got.clone()])
}

#[cold]
pub fn no_method(function: &Value, arguments: &[Value], world: u64) -> Failure {
    exception(Ty::METHOD_ERROR, [function.clone(), Value::tuple(arguments), Value::Bits(Ty::UINT64, world)])
}

#[cold]
pub fn undefined_variable(name: Symbol, scope: Value, world: u64) -> Failure {
    exception(Ty::UNDEF_VAR_ERROR, [Value::Symbol(name), Value::Bits(Ty::UINT64, world), scope])
}

#[cold]
pub fn undefined_reference() -> Failure {
    Failure::Threw(Value::Bits(Ty::UNDEF_REF_ERROR, 0))
}

#[cold]
pub fn divide() -> Failure {
    Failure::Threw(Value::Bits(Ty::DIVIDE_ERROR, 0))
}
