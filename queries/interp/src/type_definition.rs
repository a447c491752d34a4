//! The builtins that define types.
//!
//! A definition that repeats an earlier one gives the earlier type, anywhere in the process, so that evaluating a
//! `struct` again invalidates nothing.

use std::collections::hash_map::Entry;
use std::sync::LazyLock;

use builtins::errors;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use types::{Builtin, GlobalRef, Module, Symbol, Ty, TyKind, TypeInfo, TypeName, Value, sym};

use crate::{Outcome, Stop};

/// The singleton type of the generic function that `global` names.
pub fn function_type(global: GlobalRef) -> Ty {
    static KNOWN: Mutex<FxHashMap<GlobalRef, Ty>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
    *KNOWN.lock().entry(global).or_insert_with(|| {
        let name = TypeName::declare(global.module, Symbol::new(&format!("#{}", global.name)), false);
        name.set_header(TypeInfo { singleton_name: Some(global.name), ..TypeInfo::default() }, &[]);
        name.set_supertype(Ty::FUNCTION);
        name.set_field_types(&[]);
        canonical(name).wrapper()
    })
}

/// A type variable: the same one for the same seed, name and bounds, and a new one without a seed.
pub(crate) fn variable(arguments: &[Value], seed: Option<u64>) -> Outcome {
    type Key = (u64, Symbol, Ty, Ty);
    static KNOWN: Mutex<FxHashMap<Key, Value>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
    let make = || Ok(builtins::eval_builtin(Builtin::TypeVar, arguments)?);
    let (Some(seed), &[Value::Symbol(name), Value::Type(lower), Value::Type(upper)]) = (seed, arguments) else {
        return make();
    };
    Ok(match KNOWN.lock().entry((seed, name, lower, upper)) {
        Entry::Occupied(known) => known.get().clone(),
        Entry::Vacant(entry) => entry.insert(make()?).clone(),
    })
}

pub(crate) fn define(builtin: Builtin, arguments: &[Value]) -> Outcome {
    match (builtin, arguments) {
        (Builtin::AbstractType, [Value::Module(module), Value::Symbol(name), parameters]) => {
            declare(*module, *name, parameters, None)
        }
        (Builtin::PrimitiveType, [Value::Module(module), Value::Symbol(name), parameters, width]) => {
            let width = width.as_int().filter(|width| (8..1 << 23).contains(width) && width % 8 == 0);
            let width =
                width.ok_or_else(|| errors::error(format!("invalid number of bits in primitive type {name}")))?;
            declare(
                *module,
                *name,
                parameters,
                Some(TypeInfo { primitive_bits: Some(width as u32), ..TypeInfo::default() }),
            )
        }
        (Builtin::StructType, [Value::Module(module), Value::Symbol(name), parameters, fields @ ..]) => {
            declare(*module, *name, parameters, Some(struct_info(fields)?))
        }
        (Builtin::SetSuper, [ty, supertype]) => set_supertype(name_of(ty)?, supertype),
        (Builtin::TypeBody, [_, ty, fields @ ..]) => {
            let name = name_of(ty)?;
            let fields = fields.first().map(items).transpose()?.unwrap_or_default();
            let field_type = |field: &Value| {
                let ty = field.as_type().filter(|ty| ty.is_type() || ty.is_var());
                ty.ok_or_else(|| errors::mistyped_in(name.name().as_str(), "type definition", Ty::TYPE, field))
            };
            let fields: Vec<Ty> = fields.iter().map(field_type).collect::<Result<_, _>>()?;
            if fields.len() != name.info().field_names.len()
                || name.declared_supertype().is_none()
                || !name.set_field_types(&fields)
            {
                return Err(errors::error(format!("invalid redefinition of type {}", name.name())).into());
            }
            Ok(Value::Type(canonical(name).wrapper()))
        }
        _ => Ok(builtins::eval_builtin(builtin, arguments)?),
    }
}

/// A type without `info` is abstract.
fn declare(module: Module, name: Symbol, parameters: &Value, info: Option<TypeInfo>) -> Outcome {
    let var = |it: &Value| {
        it.as_type().filter(|ty| ty.is_var()).ok_or_else(|| errors::mistyped("UnionAll", Ty::TYPE_VAR, it))
    };
    let parameters: Vec<Ty> = items(parameters)?.iter().map(var).collect::<Result<_, _>>()?;
    let name = TypeName::declare(module, name, info.is_none());
    name.set_header(info.unwrap_or_default(), &parameters);
    Ok(Value::Type(name.wrapper()))
}

fn struct_info(arguments: &[Value]) -> Result<TypeInfo, Stop> {
    let malformed = || Stop::from(errors::error("_structtype: malformed definition"));
    let [names, attributes, is_mutable, initialized] = arguments else { return Err(malformed()) };
    let field_names: Box<[Symbol]> =
        items(names)?.iter().map(Value::as_symbol).collect::<Option<_>>().ok_or_else(malformed)?;
    let is_mutable = is_mutable.as_bool().ok_or_else(malformed)?;
    let attributes = items(attributes)?;
    let with = |attribute: Symbol| -> Result<Box<[u32]>, Stop> {
        let pairs = attributes.chunks_exact(2).filter(|pair| pair[1].as_symbol() == Some(attribute));
        let fields: Box<[u32]> = pairs.filter_map(|pair| Some((pair[0].as_int()? as u32).wrapping_sub(1))).collect();
        if !is_mutable && !fields.is_empty() {
            return Err(errors::error(format!("invalid field attribute {attribute} for immutable struct")).into());
        }
        Ok(fields)
    };
    Ok(TypeInfo {
        is_mutable,
        const_fields: with(sym!("const"))?,
        atomic_fields: with(sym!("atomic"))?,
        uninitialized: (field_names.len() as u32).saturating_sub(initialized.as_int().ok_or_else(malformed)? as u32),
        field_names,
        ..TypeInfo::default()
    })
}

fn set_supertype(name: TypeName, supertype: &Value) -> Outcome {
    let data = supertype.as_type().and_then(|ty| Some((ty, ty.name()?)));
    let fault = match data {
        Some((_, parent)) if parent == name => "a type cannot subtype itself",
        Some((_, TypeName::TUPLE)) => "cannot subtype a tuple type",
        Some((_, TypeName::NAMED_TUPLE)) => "cannot subtype a named tuple type",
        Some((_, TypeName::TYPE)) => "cannot add subtypes to Type",
        Some((_, TypeName::BUILTIN)) => "cannot add subtypes to Core.Builtin",
        Some((_, parent)) if !parent.is_abstract() || parent.ancestors().is_empty() => {
            "can only subtype abstract types"
        }
        Some((ty, _)) if name.declared_supertype().is_none() && name.set_supertype(ty) => return Ok(Value::NOTHING),
        Some(_) => "type already has a supertype",
        None => "can only subtype data types",
    };
    Err(errors::error(format!("invalid subtyping in definition of {}: {fault}.", name.name())).into())
}

fn name_of(ty: &Value) -> Result<TypeName, Stop> {
    let name = ty.as_type().and_then(|ty| ty.head());
    name.ok_or_else(|| errors::mistyped("_typebody!", Ty::DATA_TYPE, ty).into())
}

fn items(svec: &Value) -> Result<Vec<Value>, Stop> {
    let items = builtins::svec_items(svec).ok_or_else(|| errors::mistyped("_structtype", Ty::SIMPLE_VECTOR, svec))?;
    Ok(items.cloned().collect())
}

/// The first type that was defined as `name` is.
fn canonical(name: TypeName) -> TypeName {
    static DEFINED: LazyLock<Mutex<FxHashMap<GlobalRef, Vec<TypeName>>>> = LazyLock::new(Mutex::default);
    let mut defined = DEFINED.lock();
    let namesakes = defined.entry(GlobalRef::new(name.module(), name.name())).or_default();
    let earlier = namesakes.iter().copied().find(|&earlier| Likeness::holds(name, earlier));
    earlier.unwrap_or_else(|| {
        namesakes.push(name);
        name
    })
}

/// Compares two definitions, taking the one's name and variables for the other's.
struct Likeness {
    names: (TypeName, TypeName),
    vars: Vec<(Ty, Ty)>,
}

impl Likeness {
    fn holds(a: TypeName, b: TypeName) -> bool {
        let mut likeness = Self { names: (a, b), vars: Vec::new() };
        a.is_abstract() == b.is_abstract()
            && a.info() == b.info()
            && a.parameters().len() == b.parameters().len()
            && a.parameters().iter().zip(b.parameters()).all(|(&a, &b)| likeness.bind(a, b))
            && likeness.all(a.declared_supertype().as_slice(), b.declared_supertype().as_slice())
            && likeness.all(a.declared_field_types().unwrap_or(&[]), b.declared_field_types().unwrap_or(&[]))
    }

    fn bind(&mut self, a: Ty, b: Ty) -> bool {
        let Some((left, right)) = a.as_var().zip(b.as_var()) else { return false };
        self.vars.push((a, b));
        left.name == right.name && self.all(&[left.lower, left.upper], &[right.lower, right.upper])
    }

    fn all(&mut self, a: &[Ty], b: &[Ty]) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| self.same(a, b))
    }

    fn same(&mut self, a: Ty, b: Ty) -> bool {
        match (*a.kind(), *b.kind()) {
            (TyKind::Var(_), TyKind::Var(_)) => {
                self.vars.iter().rfind(|pair| pair.0 == a).map_or(a == b, |pair| pair.1 == b)
            }
            (TyKind::Data { name, params }, TyKind::Data { name: other, params: others }) => {
                (name == other || (name, other) == self.names) && self.all(params, others)
            }
            (TyKind::Union(left), TyKind::Union(right)) => self.all(left, right),
            (TyKind::UnionAll { var, body }, TyKind::UnionAll { var: other_var, body: other_body }) => {
                let outer = self.vars.len();
                let is_same = self.bind(var, other_var) && self.same(body, other_body);
                self.vars.truncate(outer);
                is_same
            }
            (TyKind::Vararg { element, count }, TyKind::Vararg { element: other, count: other_count }) => {
                self.all(element.as_slice(), other.as_slice()) && self.all(count.as_slice(), other_count.as_slice())
            }
            _ => a == b,
        }
    }
}
