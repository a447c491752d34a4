//! The builtins and intrinsics that need the heap, the world or the stack. The rest are in the `builtins` crate.

use builtins::{bits, errors};
use ir::{Global, MethodTable};
use types::value::ObjectData;
use types::{Builtin, Builtin as B, GlobalRef, Intrinsic, Symbol, Ty, TypeName, Value, sym};

use super::places::{Place, Update, slot};
use super::{Executor, Flow, Progress};
use crate::heap::Slot;
use crate::{Outcome, Stop, type_definition};

/// What a tuple or a reference is charged besides its fields.
const SMALL_OBJECT: usize = 64;

impl Executor<'_> {
    pub(super) fn builtin(&mut self, builtin: Builtin, arguments: &[Value]) -> Progress {
        let name = builtin.name();
        let value = match (builtin, arguments) {
            (B::Tuple, _) => {
                self.heap.charge(SMALL_OBJECT + size_of_val(arguments))?;
                self.runtime.cache.tuple(arguments.iter().cloned().map(Some).collect())
            }
            (B::ApplyType, _) => self.runtime.cache.apply_type(arguments)?,
            (B::MemoryRefNew, [base] | [base, _] | [base, _, _]) => self.new_reference(base, &arguments[1..])?,
            (B::MemoryRefGet, [reference, _, _]) => {
                self.heap.load(slot(name, reference)?)?.ok_or_else(errors::undefined_reference)?
            }
            (B::MemoryRefSet, [reference, new, _, _]) => {
                self.heap.store(slot(name, reference)?, new).map(|()| new.clone())?
            }
            (B::MemoryRefOffset, [reference]) => Value::int((slot(name, reference)?.index as i64).wrapping_add(1)),
            (B::MemoryRefIsAssigned, [reference, _, _]) => {
                Value::bool(self.heap.load(slot(name, reference)?).is_ok_and(|it| it.is_some()))
            }
            (B::MemoryNew, [Value::Type(ty), Value::Bits(Ty::INT64, length)])
                if ty.name() == Some(TypeName::GENERIC_MEMORY) && ty.is_concrete() =>
            {
                self.heap.new_memory(*ty, *length as i64)?
            }
            (B::GetField | B::GetGlobal, [Value::Module(module), key, ..]) => {
                self.read_global(Global::intern(GlobalRef::new(*module, symbol(name, key)?)))?
            }
            (B::GetField, [object, key, options @ ..]) if options.len() <= 2 => {
                let index = builtins::field_position(name, object, key)?;
                self.read_field(object, index)?.ok_or_else(errors::undefined_reference)?
            }
            (B::IsDefined | B::IsDefinedGlobal, [Value::Module(module), key, options @ ..]) => {
                let global = Global::intern(GlobalRef::new(*module, symbol(name, key)?));
                let is_own_only = options.first().and_then(Value::as_bool) == Some(false);
                let is_hidden = is_own_only && self.runtime.cache.binding(self.db, global).owner != *global;
                Value::bool(!is_hidden && self.global_value(global)?.is_some())
            }
            (B::IsDefined, [object, key] | [object, key, _]) => match builtins::field_position(name, object, key) {
                Ok(index) => Value::bool(self.read_field(object, index)?.is_some()),
                Err(_) => builtins::eval_builtin(builtin, arguments)?,
            },
            (B::GetBindingType, [Value::Module(module), key]) => {
                Value::Type(self.binding_type(GlobalRef::new(*module, symbol(name, key)?)))
            }
            (B::Expr, [head, rest @ ..]) => {
                self.heap.charge(4 * SMALL_OBJECT + size_of_val(rest))?;
                self.heap.new_expr(symbol("Expr", head)?, rest.to_vec())
            }
            (B::CurrentScope, []) => {
                self.heap.note_use_of_state();
                self.runtime.stack.scope.clone().unwrap_or(Value::NOTHING)
            }
            (B::Finalizer, [finalizer, object, ..]) => {
                self.heap.note_use_of_state();
                // Those of other objects could never be asked for.
                let is_shared = |value: &Value| !matches!(value, Value::Object(object) if object.is_unique());
                if self.runtime.finalizers.len().is_power_of_two() {
                    self.runtime.finalizers.retain(|(object, _)| is_shared(object));
                }
                self.runtime.finalizers.push((object.clone(), finalizer.clone()));
                Value::NOTHING
            }
            (B::ThrowMethodError, [function, rest @ ..]) => {
                return Err(errors::no_method(function, rest, self.runtime.stack.world).into());
            }
            (B::Applicable, [function, ..]) => {
                self.heap.note_use_of_state();
                let types: Vec<Ty> = arguments.iter().map(Value::dispatch_type).collect();
                Value::bool(
                    function.type_of().as_builtin().is_some() || self.visible_instance(Ty::tuple(&types)).is_some(),
                )
            }
            (B::ApplyIterate, [iterate, function, collections @ ..]) => {
                return self.splat(iterate, function, collections);
            }
            (B::InvokeLatest, [_, ..]) => return self.call_in_world(u64::MAX, arguments.iter().cloned()),
            (B::InvokeInWorld | B::CallInWorldTotal, [Value::Bits(Ty::UINT64, world), call @ ..])
                if !call.is_empty() =>
            {
                return self.call_in_world(*world, call.iter().cloned());
            }
            (B::Invoke, [function, Value::Type(declared), rest @ ..]) => {
                return self.invoke_declared(function, *declared, rest);
            }
            (B::TypeVar, _) => type_definition::variable(arguments, self.heap.next_variable_seed())?,
            (B::AbstractType | B::PrimitiveType | B::StructType | B::SetSuper | B::TypeBody, _) => {
                type_definition::define(builtin, arguments)?
            }
            _ => match place_of(builtin, arguments)? {
                Some((update, place, operands)) => return self.update(update, place, operands),
                None => builtins::eval_builtin(builtin, arguments)?,
            },
        };
        Ok(Flow::Value(value))
    }

    /// `memoryrefnew`. Every access checks its bounds, so here they matter only where the caller asks.
    fn new_reference(&mut self, base: &Value, options: &[Value]) -> Outcome {
        let mut slot: Slot<'_> = slot("memoryrefnew", base)?;
        if let Some(index) = options.first() {
            let index = index.as_int().ok_or_else(|| errors::mistyped("memoryrefnew", Ty::INT64, index))?;
            slot.index = slot.index.wrapping_add(index.wrapping_sub(1) as usize);
            if options.get(1).and_then(Value::as_bool) != Some(false)
                && slot.index >= self.heap.memory_length(slot.memory)
            {
                return Err(errors::bounds(base, index).into());
            }
        }
        Ok(match base.as_object() {
            Some(object @ types::Object { data: ObjectData::MemoryRef { .. }, .. }) => slot.to_ref_of(object.ty),
            _ => slot.to_ref_of(self.runtime.cache.reference_type(base.type_of())),
        })
    }

    /// Julia's `invoke`.
    fn invoke_declared(&mut self, function: &Value, declared: Ty, arguments: &[Value]) -> Progress {
        self.heap.note_use_of_state();
        let given = Ty::tuple(&arguments.iter().map(Value::dispatch_type).collect::<Vec<_>>());
        let parameters = declared.unwrap_unionall().as_tuple().filter(|_| types::subtype(given, declared));
        let parameters = parameters
            .ok_or_else(|| errors::mistyped("invoke: argument type error", declared, &Value::tuple(arguments)))?;
        let signature = Ty::tuple(&[&[function.dispatch_type()], parameters].concat()).rewrap(declared);
        let Ok(target) = world::invoke_target(self.db, MethodTable::Global, signature) else {
            let world = Value::Bits(Ty::UINT64, self.runtime.stack.world);
            return Err(errors::exception(Ty::METHOD_ERROR, [function.clone(), Value::Type(declared), world]).into());
        };
        let start = self.runtime.stack.push_all([function].into_iter().chain(arguments).cloned());
        self.invoke_method(target.instance.method, start)
    }

    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Value]) -> Progress {
        use Intrinsic as I;
        let update = match intrinsic {
            I::AtomicPointerswap => Update::Swap,
            I::AtomicPointerreplace => Update::Replace,
            I::AtomicPointermodify => Update::Modify,
            _ => return self.plain_intrinsic(intrinsic, arguments).map(Flow::Value),
        };
        let (pointer, operands) = arguments.split_first().ok_or_else(|| errors::error("wrong number of arguments"))?;
        let (address, ty) = pointee(intrinsic, pointer, None)?;
        self.update(update, Place::Pointee(address, ty), operands)
    }

    fn plain_intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Value]) -> Outcome {
        use Intrinsic as I;
        match (intrinsic, arguments) {
            (I::Pointerref, [pointer, _, _]) | (I::AtomicPointerref, [pointer, _]) => {
                let (address, ty) = pointee(intrinsic, pointer, arguments[1].as_int())?;
                self.heap.load_at(address, ty)
            }
            (I::Pointerset, [pointer, new, _, _]) | (I::AtomicPointerset, [pointer, new, _]) => {
                let (address, ty) = pointee(intrinsic, pointer, arguments[2].as_int())?;
                self.update(Update::Set, Place::Pointee(address, ty), std::slice::from_ref(new))?;
                Ok(pointer.clone())
            }
            (I::Llvmcall, _) => crate::foreign::llvm_call(self.heap, arguments),
            (I::AtomicFence, _) => Ok(Value::NOTHING),
            (I::HaveFma, _) => Ok(Value::bool(true)),
            (I::Cglobal, [name, ty @ ..]) => {
                self.heap.note_use_of_state();
                let address = crate::foreign::global_address(self.heap, crate::foreign::entry_name(name)?)?;
                Ok(Value::Bits(
                    Ty::data(TypeName::PTR, &[ty.first().and_then(Value::as_type).unwrap_or(Ty::NOTHING)]),
                    address,
                ))
            }
            _ => Ok(builtins::eval_intrinsic(intrinsic, arguments)?),
        }
    }
}

/// The address and type of the element that `pointer` and `index` name.
fn pointee(intrinsic: Intrinsic, pointer: &Value, index: Option<i64>) -> Result<(u64, Ty), Stop> {
    if let Value::Bits(ty, address) = *pointer
        && let Some((TypeName::PTR, &[element])) = ty.as_data()
        && element.is_type()
    {
        let offset = index
            .filter(|&index| index != 1)
            .map_or(0, |index| (index.wrapping_sub(1) as u64).wrapping_mul(bits::stride(element) as u64));
        return Ok((address.wrapping_add(offset), element));
    }
    Err(errors::mistyped(intrinsic.name(), TypeName::PTR.wrapper(), pointer).into())
}

/// How and where a builtin writes, and its remaining arguments.
type Write<'a> = (Update, Place, &'a [Value]);

fn place_of(builtin: Builtin, arguments: &[Value]) -> Result<Option<Write<'_>>, Stop> {
    let update = match builtin {
        B::SetField | B::SetGlobal => Update::Set,
        B::SwapField | B::SwapGlobal | B::MemoryRefSwap => Update::Swap,
        B::SetFieldOnce | B::SetGlobalOnce | B::MemoryRefSetOnce => Update::SetOnce,
        B::ReplaceField | B::ReplaceGlobal | B::MemoryRefReplace => Update::Replace,
        B::ModifyField | B::ModifyGlobal | B::MemoryRefModify => Update::Modify,
        _ => return Ok(None),
    };
    let name = builtin.name();
    let (place, operands) = match (builtin, arguments) {
        (B::SetField | B::SwapField | B::SetFieldOnce | B::ReplaceField | B::ModifyField, [object, key, rest @ ..]) => {
            let place = Executor::field_place(name, object, key)?;
            check_order(name, update, &place, rest)?;
            (place, rest)
        }
        (B::MemoryRefSwap | B::MemoryRefSetOnce | B::MemoryRefReplace | B::MemoryRefModify, [reference, rest @ ..]) => {
            (Place::Element(reference.clone()), rest)
        }
        (_, [Value::Module(module), key, rest @ ..]) => {
            (Place::Global(GlobalRef::new(*module, symbol(name, key)?)), rest)
        }
        (_, [other, _, _, ..]) => return Err(errors::mistyped(name, Ty::MODULE, other).into()),
        _ => return Ok(None),
    };
    Ok(Some((update, place, operands)))
}

/// An atomic field must be written with a memory order, and any other without.
fn check_order(function: &str, update: Update, place: &Place, operands: &[Value]) -> Result<(), Stop> {
    let Place::Field(object @ Value::Object(_), index) = place else { return Ok(()) };
    let order =
        operands.get(if matches!(update, Update::Replace | Update::Modify) { 2 } else { 1 }).and_then(Value::as_symbol);
    let is_atomic = object.type_of().name().is_some_and(|name| name.info().atomic_fields.contains(&(*index as u32)));
    let fault = match (is_atomic, order.is_some_and(|order| order != sym!("not_atomic"))) {
        (true, false) => "atomic field cannot be written non-atomically",
        (false, true) => "non-atomic field cannot be written atomically",
        _ => return Ok(()),
    };
    Err(errors::concurrency(format!("{function}: {fault}")).into())
}

fn symbol(function: &str, value: &Value) -> Result<Symbol, Stop> {
    value.as_symbol().ok_or_else(|| errors::mistyped(function, Ty::SYMBOL, value).into())
}
