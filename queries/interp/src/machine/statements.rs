//! The rarer statements: definitions, reflection on the frame, and the ways to make an object.

use builtins::errors;
use ir::{Body, Method, MethodCode, MethodData, MethodOrigin, MethodTable, Op, Operand, Stmt};
use types::{Const, GlobalRef, Ty, Value, sym};

use super::cache::Routine;
use super::stack::is_undefined;
use super::{Executor, Flow, Progress};
use crate::{Outcome, Request, Stop};

impl Executor<'_> {
    /// `values` are the operands, without the first where that names a variable.
    pub(super) fn statement(&mut self, body: &Body, stmt: &Stmt, values: &[Value]) -> Progress {
        let subject = body.operands_of(stmt).first().copied();
        let value = match (stmt.op, subject, values) {
            (Op::ForeignCall { arguments, is_llvm, .. }, ..) => {
                return self.foreign_call(values, arguments.into(), is_llvm);
            }
            (Op::SplatNew, _, [ty, tuple]) => self.splat_new(ty, tuple)?,
            (Op::NewOpaqueClosure(method), ..) => self.new_opaque(method, values)?,
            (Op::IsDefined, Some(subject), _) => Value::bool(self.is_defined(subject)?),
            (Op::ThrowUndefIfNot(_), _, [Value::Bits(Ty::BOOL, 1)]) => Value::NOTHING,
            (Op::ThrowUndefIfNot(name), ..) if name == sym!("##getfield##") => {
                return Err(errors::undefined_reference().into());
            }
            (Op::ThrowUndefIfNot(name), ..) => {
                return Err(
                    errors::undefined_variable(name, Value::Symbol(sym!("local")), self.runtime.stack.world).into()
                );
            }
            (Op::CopyAst, _, [ast]) => self.copy_ast(ast)?,
            (Op::TheException, ..) => self.runtime.stack.exceptions.last().cloned().unwrap_or(Value::NOTHING),
            (Op::LatestWorld, ..) => {
                self.set_world(self.runtime.ages.latest());
                Value::NOTHING
            }
            // The address is distinct and not null. Calling it is unsupported, as with any other.
            (Op::CFunction, _, &[Value::Type(ty), _]) if ty.is_bits() => Value::Bits(ty, self.heap.malloc(Vec::new())?),
            (Op::CFunction, ..) => return Err(Stop::unsupported("`@cfunction` of a closure")),
            (Op::Unreachable, ..) => return Err(Stop::unsupported("reaching code that was proved unreachable")),
            _ => return self.definition(body, stmt.op, subject, values).map(Flow::request),
        };
        Ok(Flow::Value(value))
    }

    fn definition(&mut self, body: &Body, op: Op, subject: Option<Operand>, values: &[Value]) -> Result<Request, Stop> {
        Ok(match (op, subject, values) {
            (Op::Toplevel(index), ..) => Request::Form(index),
            (Op::DeclareFunction, Some(Operand::Global(global)), _) => Request::DeclareFunction(*global),
            (Op::DeclareConst, Some(Operand::Global(global)), _) => {
                Request::DeclareConst { global: *global, value: values.first().cloned() }
            }
            (Op::DeclareGlobal { is_weak }, Some(Operand::Global(global)), _) => {
                let as_type = |ty: &Value| {
                    ty.as_type().filter(|ty| ty.is_type()).ok_or_else(|| errors::mistyped("global", Ty::TYPE, ty))
                };
                Request::DeclareGlobal { global: *global, ty: values.first().map(as_type).transpose()?, is_weak }
            }
            (Op::DefineMethod(index), _, [header, table, captures @ ..]) => {
                let captures: Vec<Const> = captures.iter().cloned().map(Const::new).collect();
                let code = MethodCode::with_captures(&body.methods[index as usize], &captures);
                let named = |name| self.heap.named_field(table, name);
                let table = match (named(sym!("module")), named(sym!("name"))) {
                    (Some(Value::Module(module)), Some(Value::Symbol(name))) => {
                        MethodTable::overlay(GlobalRef::new(module, name))
                    }
                    _ => MethodTable::Global,
                };
                let method = Method::intern(MethodData {
                    table,
                    signature: signature(header, &code)?,
                    origin: MethodOrigin::Source,
                });
                Request::DefineMethod { method, code, index }
            }
            _ => return Err(Stop::unsupported(format!("a malformed {op:?} statement"))),
        })
    }

    pub(super) fn new_object(&mut self, operands: &[Value]) -> Outcome {
        match operands {
            [Value::Type(ty), fields @ ..] => self.heap.construct(*ty, fields.iter().cloned()),
            _ => Err(errors::mistyped("new", Ty::DATA_TYPE, operands.first().unwrap_or(&Value::NOTHING)).into()),
        }
    }

    fn splat_new(&mut self, ty: &Value, tuple: &Value) -> Outcome {
        let fields = self.heap.elements(tuple).ok_or_else(|| errors::mistyped("new", Ty::TUPLE, tuple))?;
        let ty = ty.as_type().ok_or_else(|| errors::mistyped("new", Ty::DATA_TYPE, ty))?;
        match ty.field_types().len() {
            count if count != fields.len() => Err(errors::argument_count("new", fields.len(), count, count).into()),
            _ => self.heap.construct(ty, fields.into_iter()),
        }
    }

    fn is_defined(&mut self, subject: Operand) -> Result<bool, Stop> {
        let stack = &self.runtime.stack;
        Ok(match subject {
            Operand::Slot(slot) => stack
                .frames
                .last()
                .is_some_and(|frame| !is_undefined(&stack.registers[frame.base as usize + slot.index()])),
            Operand::Global(global) => self.global_value(global)?.is_some(),
            Operand::StaticParam(index) => self.static_param(index).is_ok(),
            Operand::Ssa(_) | Operand::Const(_) => true,
        })
    }

    pub(super) fn running(&self) -> Option<&Routine> {
        self.runtime.stack.frames.last().map(|frame| self.runtime.cache.routine(frame.routine))
    }

    pub(super) fn static_param(&self, index: u32) -> Outcome {
        let instance = self.running().and_then(|routine| routine.instance);
        let value = instance.and_then(|instance| instance.data().static_params.data().get(index as usize));
        let value = *value.ok_or_else(|| Stop::unsupported("a static parameter outside of its method"))?;
        match value.as_var() {
            Some(var) => Err(errors::undefined_variable(
                var.name,
                Value::Symbol(sym!("static_parameter")),
                self.runtime.stack.world,
            )
            .into()),
            None => Ok(value.to_value()),
        }
    }

    pub(super) fn copy_ast(&mut self, ast: &Value) -> Outcome {
        let Some((head, arguments)) = self.heap.expr_parts(ast) else { return Ok(ast.clone()) };
        self.heap.charge(256 + size_of_val(&*arguments))?;
        let copy = || arguments.iter().map(|argument| self.copy_ast(argument)).collect::<Result<_, _>>();
        let arguments = stacker::maybe_grow(64 << 10, 1 << 20, copy)?;
        Ok(self.heap.new_expr(head, arguments))
    }
}

/// `header` is `svec(svec(argument types), svec(static parameters))`.
fn signature(header: &Value, code: &MethodCode) -> Result<Ty, Stop> {
    let part = |index| -> Option<Vec<Value>> {
        Some(builtins::svec_items(&header.immutable_field(index)?)?.cloned().collect())
    };
    let (arguments, vars) = part(0).zip(part(1)).ok_or_else(|| Stop::unsupported("a malformed method signature"))?;
    let invalid =
        |fault: String| Stop::from(errors::argument(format!("{fault} in method definition for {}", code.def.name)));
    let argument_type = |(index, argument): (usize, &Value)| {
        let name = || code.body.as_ref().and_then(|body| body.slots.get(index)).map_or("", |slot| slot.name.as_str());
        match argument.as_type() {
            Some(ty) if ty.is_vararg() && index + 1 < arguments.len() => {
                Err(invalid("Vararg on non-final argument".into()))
            }
            Some(ty) if ty != Ty::BOTTOM => Ok(ty),
            _ => Err(invalid(format!("invalid type for argument {}", name()))),
        }
    };
    let types: Vec<Ty> = arguments.iter().enumerate().map(argument_type).collect::<Result<_, _>>()?;
    let as_var = |var: &Value| {
        var.as_type().filter(|ty| ty.is_var()).ok_or_else(|| errors::mistyped("method definition", Ty::TYPE_VAR, var))
    };
    let vars: Vec<Ty> = vars.iter().map(as_var).collect::<Result<_, _>>()?;
    if types.first().is_some_and(|function| function.as_builtin().is_some()) {
        return Err(errors::error(format!("cannot add methods to builtin function `{}`", code.def.name)).into());
    }
    // A variable that the signature does not use keeps its place, since the body counts static parameters.
    let signature = vars.iter().rfold(Ty::tuple(&types), |body, &var| Ty::unionall_keeping_unused(var, body));
    if signature.has_free_vars() {
        return Err(invalid("a free type variable".into()));
    }
    Ok(signature)
}
