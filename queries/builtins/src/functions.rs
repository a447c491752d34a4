//! The builtins whose result depends on their arguments alone.

use smallvec::SmallVec;
use types::{ApplyError, Builtin, Symbol, Ty, Value};

use crate::{
    Evaluation, Failure, errors, field, field_count, field_position, field_type, new_svec, size_of_value, svec_items,
};

pub fn eval_builtin(builtin: Builtin, arguments: &[Value]) -> Evaluation {
    let name = builtin.name();
    Ok(match (builtin, arguments) {
        (Builtin::Egal, [a, b]) => Value::bool(a.egal(b)),
        (Builtin::TypeOf, [value]) => Value::Type(value.type_of()),
        (Builtin::Isa, [value, ty]) => Value::bool(types::isa(value, as_type(name, ty)?)),
        (Builtin::TypeAssert, [value, ty]) => match as_type(name, ty)? {
            ty if types::isa(value, ty) => value.clone(),
            ty => return Err(errors::mistyped(name, ty, value)),
        },
        (Builtin::Subtype, [a, b]) => Value::bool(types::subtype(as_type(name, a)?, as_type(name, b)?)),
        (Builtin::IfElse, [condition, yes, no]) => match condition.as_bool() {
            Some(holds) => if holds { yes } else { no }.clone(),
            None => return Err(errors::mistyped(name, Ty::BOOL, condition)),
        },
        (Builtin::Tuple, _) => Value::tuple(arguments),
        (Builtin::Svec, _) => new_svec(arguments.iter().cloned()),
        (Builtin::SvecLen, [svec]) => Value::int(items(name, svec)?.len() as i64),
        (Builtin::SvecRef, [svec, index]) => {
            let index = index.as_int().ok_or_else(|| errors::mistyped(name, Ty::INT64, index))?;
            _ = items(name, svec)?;
            svec.immutable_field(index.wrapping_sub(1) as usize).ok_or_else(|| errors::bounds(svec, index))?
        }
        (Builtin::NFields, [value]) => Value::int(field_count(value) as i64),
        (Builtin::SizeOf, [value]) => size_of_value(value)?,
        (Builtin::FieldType, [ty, key] | [ty, key, _]) => {
            let ty = ty.as_type().ok_or_else(|| errors::mistyped(name, Ty::DATA_TYPE, ty))?;
            field_type(ty, key)?.to_value()
        }
        (Builtin::GetField | Builtin::IsDefined, [Value::Module(_), ..]) => return Err(IMPURE),
        (Builtin::GetField, [value, key, options @ ..]) if options.len() <= 2 => {
            field(value, field_position(name, value, key)?)?.ok_or_else(errors::undefined_reference)?
        }
        (Builtin::IsDefined, [value, key] | [value, key, _]) => match field_position(name, value, key) {
            Ok(index) => Value::bool(field(value, index)?.is_some()),
            Err(_) if matches!(key, Value::Symbol(_) | Value::Bits(Ty::INT64, _)) => Value::bool(false),
            Err(failure) => return Err(failure),
        },
        (Builtin::ApplyType, [head, parameters @ ..]) => Value::Type(apply_type(head, parameters)?),
        (Builtin::TypeVar, [var, lower, upper]) => {
            let var = var.as_symbol().ok_or_else(|| errors::mistyped("TypeVar", Ty::SYMBOL, var))?;
            Value::Type(Ty::var(var, as_bound("lower bound", lower)?, as_bound("upper bound", upper)?))
        }
        (Builtin::CompilerBarrier, [_, value]) => value.clone(),
        (Builtin::DoNotDelete, _) => Value::NOTHING,
        (Builtin::Throw, [exception]) => return Err(Failure::Threw(exception.clone())),
        _ => {
            let (least, most) = arity(builtin);
            let is_miscounted = !(least..=most).contains(&arguments.len());
            return Err(if is_miscounted {
                errors::argument_count(name, arguments.len(), least, most)
            } else {
                IMPURE
            });
        }
    })
}

const IMPURE: Failure = Failure::Unsupported("this use of a builtin");

/// The fewest and the most arguments.
fn arity(builtin: Builtin) -> (usize, usize) {
    use Builtin as B;
    match builtin {
        B::CurrentScope => (0, 0),
        B::TypeOf | B::NFields | B::SizeOf | B::SvecLen | B::Throw | B::MemoryRefOffset => (1, 1),
        B::Egal | B::Isa | B::TypeAssert | B::Subtype | B::SvecRef | B::CompilerBarrier | B::MemoryNew => (2, 2),
        B::GetBindingType | B::SetSuper | B::EquivTypedef | B::DefaultCtors => (2, 2),
        B::IfElse | B::TypeVar | B::MemoryRefGet | B::MemoryRefIsAssigned | B::AbstractType => (3, 3),
        B::MemoryRefSet | B::MemoryRefSwap | B::PrimitiveType => (4, 4),
        B::MemoryRefModify | B::MemoryRefSetOnce => (5, 5),
        B::MemoryRefReplace => (6, 6),
        B::StructType => (7, 7),
        B::MemoryRefNew => (1, 3),
        B::FieldType | B::IsDefined | B::GetGlobal | B::TypeBody => (2, 3),
        B::GetField | B::IsDefinedGlobal | B::Finalizer => (2, 4),
        B::SetField | B::SetGlobal | B::SwapField | B::SwapGlobal => (3, 4),
        B::SetFieldOnce | B::SetGlobalOnce => (3, 5),
        B::ModifyField | B::ModifyGlobal => (4, 5),
        B::ReplaceField | B::ReplaceGlobal => (4, 6),
        B::Tuple | B::Svec | B::DoNotDelete => (0, usize::MAX),
        B::ApplyType | B::Applicable | B::Expr | B::InvokeLatest | B::ThrowMethodError | B::ComputeSparams => {
            (1, usize::MAX)
        }
        B::Invoke | B::InvokeInWorld | B::CallInWorldTotal | B::ApplyIterate => (2, usize::MAX),
    }
}

/// `head{parameters...}`.
pub fn apply_type(head: &Value, parameters: &[Value]) -> Result<Ty, Failure> {
    let head = head.as_type().ok_or_else(|| errors::mistyped_in("Type{...} expression", "", Ty::UNION_ALL, head))?;
    // Checked before interning, which would keep the value for ever.
    if let Some(invalid) = parameters.iter().find(|parameter| !is_parameter(parameter)) {
        return Err(errors::mistyped_in("Type", "parameter", Ty::TYPE, invalid));
    }
    let parameters: SmallVec<[Ty; 4]> = parameters.iter().map(Ty::from_value).collect();
    types::apply_type(head, &parameters).map_err(|error| match error {
        ApplyError::TooLarge => Failure::Unsupported("a type past the limits on nesting and size"),
        ApplyError::Invalid(message) => errors::error(message),
        ApplyError::Type { function, context, expected, got } => {
            let function = Value::Symbol(Symbol::new(&function));
            errors::exception(Ty::TYPE_ERROR, [function, Value::string(context), Value::Type(expected), got.to_value()])
        }
    })
}

fn is_parameter(value: &Value) -> bool {
    value.as_object().is_none_or(|object| object.ty != Ty::STRING && !object.ty.is_mutable())
}

#[inline]
fn as_type(function: &str, value: &Value) -> Result<Ty, Failure> {
    value.as_type().filter(|ty| ty.is_type()).ok_or_else(|| errors::mistyped(function, Ty::TYPE, value))
}

fn as_bound(context: &str, value: &Value) -> Result<Ty, Failure> {
    let bound = value.as_type().filter(|ty| ty.is_type() || ty.is_var());
    bound.ok_or_else(|| errors::mistyped_in("TypeVar", context, Ty::TYPE, value))
}

fn items<'a>(function: &str, svec: &'a Value) -> Result<impl ExactSizeIterator<Item = &'a Value>, Failure> {
    svec_items(svec).ok_or_else(|| errors::mistyped(function, Ty::SIMPLE_VECTOR, svec))
}
