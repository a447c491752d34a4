//! `ccall`, and the entry points that need the machine itself. The others are in `foreign`.

use builtins::errors;
use types::{Symbol, Ty, TypeName, Value};

use super::continuation::Continuation;
use super::{Executor, Flow, Progress};
use crate::foreign::{self, Context};
use crate::{Request, Stop};

impl Executor<'_> {
    /// `operands` are those of [`ir::Op::ForeignCall`].
    pub(super) fn foreign_call(&mut self, operands: &[Value], count: usize, is_llvm: bool) -> Progress {
        let ([name, Value::Type(declared), ..], Some(arguments)) = (operands, operands.get(3..3 + count)) else {
            return Err(Stop::unsupported("a malformed `ccall`"));
        };
        self.heap.note_use_of_state();
        let name = match foreign::entry_name(name)? {
            name if is_llvm => Symbol::new(name.as_str().rsplit_once('.').map_or(name.as_str(), |(family, _)| family)),
            name => name,
        };
        let Some(function) = *self.runtime.cache.foreign.entry(name).or_insert_with(|| foreign::lookup(name)) else {
            return self.control(name, arguments);
        };
        let result_type = self.result_type(*declared);
        let mut context = Context { db: self.db, heap: self.heap, result_type, world: self.runtime.stack.world };
        let result = function(&mut context, arguments)?;
        Ok(Flow::Value(context.convert_result(name, result)?))
    }

    /// The type of the value that a call declared to give `declared` gives in this frame.
    fn result_type(&self, declared: Ty) -> Ty {
        let instance = self.running().and_then(|routine| routine.instance).filter(|_| declared.has_free_vars());
        let ty = instance.map_or(declared, |instance| {
            // Variables are matched by name, since equal signatures share theirs.
            let vars: Vec<_> = instance.method.signature.unionall_vars().collect();
            let value_of = |free: &Ty| {
                let is_namesake = |var: &Ty| var.as_var().map(|it| it.name) == free.as_var().map(|it| it.name);
                let index = vars.iter().position(|var| var == free).or_else(|| vars.iter().rposition(is_namesake));
                index.and_then(|index| instance.static_params.get(index).copied()).unwrap_or(*free)
            };
            declared.substitute(declared.free_vars(), &declared.free_vars().iter().map(value_of).collect::<Vec<_>>())
        });
        match ty.as_data() {
            Some((TypeName::REF, &[referent])) => referent,
            _ => ty,
        }
    }

    fn control(&mut self, name: Symbol, arguments: &[Value]) -> Progress {
        let request = |request| Ok(Flow::request(request));
        let is_set = |flag: &Value| matches!(flag, Value::Bits(_, 1..));
        let value = match (name.as_str(), arguments) {
            ("jl_get_tls_world_age", []) => Value::Bits(Ty::UINT64, self.runtime.stack.world),
            ("jl_get_world_counter", []) => Value::Bits(Ty::UINT64, self.runtime.ages.latest()),
            ("jl_call_in_typeinf_world", [Value::Bits(_, pointer), Value::Bits(_, count)]) => {
                let call = (0..*count).map(|index| self.heap.load_at(pointer.wrapping_add(8 * index), Ty::ANY));
                let call: Vec<_> = call.collect::<Result<_, _>>()?;
                return self.call_with(call);
            }
            ("jl_rethrow" | "jl_rethrow_other", _) => {
                let outside = || errors::error("rethrow() not allowed outside a catch block");
                let current = self.runtime.stack.exceptions.pop().ok_or_else(outside)?;
                let exception = arguments.first().cloned().unwrap_or(current);
                let is_traced = self.machine.traced.as_ref().is_some_and(|traced| traced.egal(&exception));
                return if is_traced { self.throw(exception) } else { Err(Stop::Threw(exception)) };
            }
            ("jl_get_excstack", [task, with_backtraces, _]) => self.exception_stack(task, is_set(with_backtraces))?,
            ("jl_finalize_th", [_, object]) => return self.finalize(object.clone()),
            ("jl_copy_ast", [ast]) => self.copy_ast(ast)?,
            ("jl_gf_invoke_lookup", [Value::Type(signature), Value::Bits(Ty::NOTHING, _), Value::Bits(_, world)]) => {
                let outer = std::mem::replace(&mut self.runtime.stack.world, *world);
                let found = self.visible_instance(*signature);
                self.runtime.stack.world = outer;
                let mut context = Context { db: self.db, heap: self.heap, result_type: Ty::ANY, world: *world };
                found.map_or(Value::NOTHING, |instance| foreign::method_object(&mut context, instance.method))
            }

            ("jl_get_current_task" | "jl_get_root_task", []) => self.current_task(),
            ("jl_new_task", [code, on_done, _]) => self.new_task(code.clone(), on_done.clone()),
            ("jl_is_task_started", [task]) => Value::Bits(Ty::INT32, self.has_started(task).into()),
            ("jl_set_next_task", [task]) if task.type_of() == Ty::TASK => {
                self.runtime.tasks.next = Some(task.clone());
                Value::NOTHING
            }
            ("jl_get_next_task", []) => self.runtime.tasks.next.clone().unwrap_or_else(|| self.current_task()),
            ("jl_switch", []) => return self.switch_task(),
            ("jl_task_get_next", [pop, queue, _]) => {
                self.runtime.stack.push_continuation(Continuation::ExpectTask);
                return self.call_with([pop.clone(), queue.clone()]);
            }

            ("jl_toplevel_eval_in", [Value::Module(module), expression]) => {
                return request(Request::Eval { module: *module, expression: expression.clone() });
            }
            ("jl_load_", [Value::Module(module), path]) => {
                let path = String::from_utf8_lossy(path.as_bytes().unwrap_or_default()).into_owned();
                return request(Request::Include { module: *module, path });
            }
            ("jl_f_new_module", [Value::Symbol(name), uses_base, uses_core]) => {
                return request(Request::NewModule {
                    name: *name,
                    uses_base: is_set(uses_base),
                    uses_core: is_set(uses_core),
                });
            }
            (entry @ ("jl_macroexpand" | "jl_macroexpand1"), [expression, Value::Module(module)]) => {
                return request(Request::Expand {
                    module: *module,
                    expression: expression.clone(),
                    is_recursive: entry == "jl_macroexpand",
                });
            }
            ("jl_disable_binding", [global])
                if let (Some(Value::Module(module)), Some(Value::Symbol(name))) =
                    (global.immutable_field(0), global.immutable_field(1)) =>
            {
                return request(Request::DeleteBinding(types::GlobalRef { module, name }));
            }
            ("jl_method_table_disable", [.., method]) if let Some(method) = foreign::method_of(self.heap, method) => {
                return request(Request::DeleteMethod(method));
            }
            _ => self
                .timer_call(name, arguments)?
                .ok_or_else(|| Stop::unsupported(format!("the C function `{name}`")))?,
        };
        Ok(Flow::Value(value))
    }
}
