//! The leaves of an `Expr` as values, and back.

use syntax::{Ast, Kind};
use types::value::ObjectData;
use types::{GlobalRef, Ty, Value};

/// The value that stands for `ast` inside an `Expr`, unless it is or quotes an `Expr`, which needs a heap.
pub fn leaf_value(ast: &Ast) -> Option<Value> {
    Some(match &ast.kind {
        Kind::Expr(..) => return None,
        Kind::Symbol(name) => Value::Symbol(*name),
        Kind::Quote(quoted) => fields(Ty::QUOTE_NODE, [Some(leaf_value(quoted)?)]),
        Kind::Line { line, file } => {
            let file = file.map_or(Value::NOTHING, Value::Symbol);
            fields(Ty::LINE_NUMBER_NODE, [Some(Value::int(i64::from(*line))), Some(file)])
        }
        Kind::GlobalRef(global) => {
            fields(Ty::GLOBAL_REF, [Some(Value::Module(global.module)), Some(Value::Symbol(global.name)), None])
        }
        Kind::Nothing => Value::NOTHING,
        Kind::Bool(value) => Value::bool(*value),
        Kind::Int(value) => Value::int(*value),
        Kind::String(bytes) => Value::string(bytes),
        Kind::Value(value) => value.clone(),
    })
}

/// The inverse of [`leaf_value`], for a value that is neither an `Expr` nor a `QuoteNode`.
pub fn value_leaf(value: &Value) -> Kind {
    let structured = || match value.type_of() {
        Ty::STRING => Some(Kind::String(value.as_bytes()?.into())),
        Ty::LINE_NUMBER_NODE => Some(Kind::Line {
            line: value.immutable_field(0)?.as_int()?.try_into().unwrap_or(0),
            file: value.immutable_field(1)?.as_symbol(),
        }),
        Ty::GLOBAL_REF => match (value.immutable_field(0)?, value.immutable_field(1)?) {
            (Value::Module(module), Value::Symbol(name)) => Some(Kind::GlobalRef(GlobalRef::new(module, name))),
            _ => None,
        },
        _ => None,
    };
    match *value {
        Value::Symbol(name) => Kind::Symbol(name),
        Value::Bits(Ty::NOTHING, _) => Kind::Nothing,
        Value::Bits(Ty::BOOL, bits) => Kind::Bool(bits != 0),
        Value::Bits(Ty::INT64, bits) => Kind::Int(bits as i64),
        _ => structured().unwrap_or_else(|| Kind::Value(value.clone())),
    }
}

pub(crate) fn svec(elements: impl IntoIterator<Item = Value>) -> Value {
    fields(Ty::SIMPLE_VECTOR, elements.into_iter().map(Some))
}

fn fields(ty: Ty, fields: impl IntoIterator<Item = Option<Value>>) -> Value {
    Value::object(ty, ObjectData::Fields(fields.into_iter().collect()))
}
