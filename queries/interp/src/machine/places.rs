//! Fields, globals, elements and pointees, and the operations that Julia has for each of them alike.

use builtins::errors;
use ir::Global;
use types::value::ObjectData;
use types::{GlobalRef, Module, Symbol, Ty, TypeName, Value, sym};
use world::BindingKind;

use super::continuation::Continuation;
use super::{Executor, Flow, Progress};
use crate::heap::{Slot, element_type, is_of_type};
use crate::{Outcome, Stop};

#[derive(Clone)]
pub(super) enum Place {
    Field(Value, usize),
    Global(GlobalRef),
    /// A `MemoryRef`.
    Element(Value),
    Pointee(u64, Ty),
}

/// The ways to write a place. The operands that follow, the memory orders, do not matter on one thread.
#[derive(Clone, Copy)]
pub(super) enum Update {
    Set,
    Swap,
    SetOnce,
    Replace,
    Modify,
}

impl Executor<'_> {
    pub(super) fn update(&mut self, update: Update, place: Place, operands: &[Value]) -> Progress {
        if let (Place::Field(Value::TypeName(name), index), [Value::Bits(Ty::UINT8, limit), ..]) = (&place, operands)
            && Ty::TYPE_NAME.field_names()[*index] == sym!("max_methods")
        {
            return Ok(Flow::request(crate::Request::SetMaxMethods(*name, *limit as u8)));
        }
        let result = match (update, operands) {
            (Update::Set, [new, ..]) => self.write_place(&place, new).map(|()| new.clone())?,
            (Update::Swap, [new, ..]) => {
                let old = self.read_defined(&place)?;
                self.write_place(&place, new).map(|()| old)?
            }
            (Update::SetOnce, [new, ..]) => match self.read_place(&place)? {
                Some(_) => Value::bool(false),
                None => self.write_place(&place, new).map(|()| Value::bool(true))?,
            },
            (Update::Replace, [expected, new, ..]) => {
                let old = self.read_defined(&place)?;
                let is_same = old.egal(expected);
                if is_same {
                    self.write_place(&place, new)?;
                }
                let ty = Ty::replacement(self.declared_type(&place));
                Value::immutable(ty, [Some(old), Some(Value::bool(is_same))].into())
            }
            (Update::Modify, [function, operand, ..]) => {
                let old = self.read_defined(&place)?;
                self.runtime.stack.push_continuation(Continuation::Modify(Box::new((place, old.clone()))));
                return self.call_with([function.clone(), old, operand.clone()]);
            }
            _ => return Err(errors::argument("too few arguments").into()),
        };
        Ok(Flow::Value(result))
    }

    pub(super) fn finish_modify(&mut self, place: &Place, old: Value, new: Value) -> Outcome {
        self.write_place(place, &new)?;
        let ty = self.declared_type(place);
        Ok(Value::immutable(Ty::data(TypeName::PAIR, &[ty, ty]), [Some(old), Some(new)].into()))
    }

    /// The field that `function` is to write.
    pub(super) fn field_place(function: &str, object: &Value, key: &Value) -> Result<Place, Stop> {
        let ty = object.type_of();
        let refuse = |fault: String| Err(errors::error(format!("{function}: {fault}")).into());
        let Some(name) = ty.name().filter(|name| name.is_mutable()) else {
            let name = ty.name().map_or("", |name| name.name().as_str());
            return refuse(format!("immutable struct of type {name} cannot be changed"));
        };
        if name == TypeName::MODULE {
            return refuse("cannot assign variables in other modules".into());
        }
        let index = builtins::field_position(function, object, key)?;
        if name.info().const_fields.contains(&(index as u32)) {
            return refuse(format!(
                "const field .{} of type {} cannot be changed",
                ty.field_names()[index],
                name.name()
            ));
        }
        Ok(Place::Field(object.clone(), index))
    }

    fn declared_type(&mut self, place: &Place) -> Ty {
        match place {
            Place::Field(object, index) => object.type_of().field_types()[*index],
            Place::Global(global) => self.binding_type(*global),
            Place::Element(reference) => element_type(reference.type_of()),
            Place::Pointee(_, ty) => *ty,
        }
    }

    pub(super) fn binding_type(&mut self, global: GlobalRef) -> Ty {
        match self.runtime.cache.binding(self.db, Global::intern(global)).kind {
            BindingKind::Variable(ty) => ty,
            _ => Ty::ANY,
        }
    }

    fn read_place(&mut self, place: &Place) -> Result<Option<Value>, Stop> {
        match place {
            Place::Field(object, index) => self.read_field(object, *index),
            Place::Global(global) => self.global_value(Global::intern(*global)),
            Place::Element(reference) => self.heap.load(slot("memoryrefget", reference)?),
            Place::Pointee(pointer, ty) => self.heap.load_at(*pointer, *ty).map(Some),
        }
    }

    fn read_defined(&mut self, place: &Place) -> Outcome {
        match place {
            Place::Global(global) => self.read_global(Global::intern(*global)),
            _ => self.read_place(place)?.ok_or_else(|| errors::undefined_reference().into()),
        }
    }

    fn write_place(&mut self, place: &Place, new: &Value) -> Result<(), Stop> {
        match place {
            // These only tune the compiler.
            Place::Field(Value::TypeName(_), _) => Ok(()),
            Place::Field(object, index) => match self.declared_type(place) {
                ty if is_of_type(new, ty) => self.heap.store_field(object, *index, new.clone()),
                ty => Err(errors::mistyped("setfield!", ty, new).into()),
            },
            Place::Global(global) => self.write_global(*global, new),
            Place::Element(reference) => self.heap.store(slot("memoryrefset!", reference)?, new),
            Place::Pointee(pointer, ty) if is_of_type(new, *ty) => self.heap.store_at(*pointer, *ty, new),
            Place::Pointee(_, ty) => Err(errors::mistyped("pointerset", *ty, new).into()),
        }
    }

    /// Any field at a valid index, those that hold addresses too.
    pub(super) fn read_field(&mut self, value: &Value, index: usize) -> Result<Option<Value>, Stop> {
        let ty = value.type_of();
        let address = match (value, value.as_object().map(|object| &object.data), index) {
            (_, Some(ObjectData::MemoryRef { memory, index }), 0) => {
                self.heap.slot_address(Slot { memory, index: *index })
            }
            (_, Some(_), 1) if ty.name() == Some(TypeName::GENERIC_MEMORY) => self.heap.pointer_to(value),
            (_, Some(_), 2) if ty == Ty::GLOBAL_REF => {
                let (db, world) = (self.db, self.runtime.stack.world);
                let mut context = crate::foreign::Context { db, heap: self.heap, result_type: Ty::BINDING, world };
                return crate::foreign::binding_of(&mut context, value).map(Some);
            }
            (_, Some(_), _) => return Ok(self.heap.field(value, index)),
            _ => match crate::foreign::descriptor(self.heap, value, index) {
                Some(address) => address,
                None => return Ok(builtins::field(value, index)?),
            },
        };
        Ok(Some(Value::Bits(ty.field_types()[index], address)))
    }

    #[inline]
    pub(super) fn global_value(&mut self, global: Global) -> Result<Option<Value>, Stop> {
        let binding = self.runtime.cache.binding(self.db, global);
        match binding.kind {
            BindingKind::Constant(constant) => Ok(Some(constant.value().clone())),
            BindingKind::Variable(_) => self.heap.global(self.db, binding.owner),
            BindingKind::Undefined | BindingKind::Ambiguous => Ok(None),
            BindingKind::Unknown => {
                Err(Stop::unsupported(format!("reading `{}`, whose value is not known", global.name)))
            }
        }
    }

    #[inline]
    pub(super) fn read_global(&mut self, global: Global) -> Outcome {
        let undefined = |world| errors::undefined_variable(global.name, Value::Module(global.module), world).into();
        self.global_value(global)?.ok_or_else(|| undefined(self.runtime.stack.world))
    }

    fn write_global(&mut self, global: GlobalRef, new: &Value) -> Result<(), Stop> {
        let binding = self.runtime.cache.binding(self.db, Global::intern(global));
        let (module, name): (Module, Symbol) = (global.module, global.name);
        let message = match binding.kind {
            BindingKind::Unknown => {
                return Err(Stop::unsupported(format!("assigning `{name}`, whose declaration is not known")));
            }
            _ if binding.owner != global => {
                let source = binding.owner.module.name();
                format!("cannot assign a value to imported variable {source}.{name} from module {}", module.name())
            }
            BindingKind::Variable(ty) if is_of_type(new, ty) => {
                self.heap.set_global(global, new.clone());
                return Ok(());
            }
            BindingKind::Variable(_) => {
                format!("cannot assign an incompatible value to the global {}.{name}.", module.name())
            }
            BindingKind::Constant(old) if old.value().egal(new) => return Ok(()),
            BindingKind::Constant(_) => format!(
                "invalid assignment to constant {}.{name}. This redefinition may be permitted using the `const` keyword.",
                module.name()
            ),
            BindingKind::Undefined | BindingKind::Ambiguous => {
                format!("Global {}.{name} does not exist and cannot be assigned.", module.name())
            }
        };
        Err(errors::error(message).into())
    }
}

#[inline]
pub(super) fn slot<'a>(function: &str, reference: &'a Value) -> Result<Slot<'a>, Stop> {
    Slot::of(reference)
        .ok_or_else(|| errors::mistyped(function, TypeName::GENERIC_MEMORY_REF.wrapper(), reference).into())
}
