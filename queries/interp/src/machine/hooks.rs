//! The functions of `Base` that stand for a part of Julia's runtime which the sandbox replaces: its compiler, its
//! parser and its loader. A method of theirs is answered here instead of being run.

use ir::{Instance, MethodDef, MethodOrigin};
use types::{Module, Ty, Value};

use super::{Executor, Flow, Progress};
use crate::{Outcome, Request, Stop};

#[derive(Clone, Copy)]
pub(super) enum Hook {
    ReturnType,
    Include,
    LoadPath,
    /// The instance runs after all where the text has an error.
    Parse(Instance),
}

/// Whether the sandbox answers in place of the method's body, which must therefore not be inlined.
pub fn is_answered_by_sandbox(instance: Instance, def: &MethodDef) -> bool {
    Hook::of(instance, def).is_some()
}

impl Hook {
    pub fn of(instance: Instance, def: &MethodDef) -> Option<Self> {
        match (def.name.as_str(), def.argument_count) {
            _ if !matches!(instance.method.origin, MethodOrigin::Image(_)) => None,
            ("return_type", _) if def.module.name().as_str() == "Compiler" => Some(Self::ReturnType),
            ("_parse_string", 6) if def.module.parent() == Some(Module::BASE) => Some(Self::Parse(instance)),
            _ if def.module != Module::BASE => None,
            ("infer_return_type", 3) => Some(Self::ReturnType),
            ("_include", _) => Some(Self::Include),
            // The second would search the folders above the project, and the load path has what it would find.
            ("load_path", 1) | ("get_projects_workspace_to_root", 2) => Some(Self::LoadPath),
            _ => None,
        }
    }
}

impl Executor<'_> {
    pub(super) fn run_hook(&mut self, hook: Hook, arguments: &[Value]) -> Progress {
        self.heap.note_use_of_state();
        match (hook, arguments) {
            (Hook::ReturnType, _) => self.return_type(arguments).map(Flow::Value),
            (Hook::Include, [transform, Value::Module(module), path])
                if let Some(path) = path.as_bytes()
                    && Self::base_function("identity")?.egal(transform) =>
            {
                Ok(Flow::request(Request::Include {
                    module: *module,
                    path: String::from_utf8_lossy(path).into_owned(),
                }))
            }
            (Hook::Parse(instance), _) => match crate::macros::parse_string(arguments, self.heap) {
                Some(result) => Ok(Flow::Value(result)),
                None => {
                    let (target, start) = (self.code_of(instance)?, self.runtime.stack.registers.len());
                    let function = Value::Bits(instance.signature.params()[0], 0);
                    self.runtime.stack.registers.extend(std::iter::once(function).chain(arguments.iter().cloned()));
                    self.call_target(target, start)
                }
            },
            (Hook::LoadPath, _) => self.heap.load_path().map(Flow::Value),
            (Hook::Include, _) => Err(Stop::unsupported("`include` with a function")),
        }
    }

    /// `Core.Compiler.return_type`. A world may follow the other arguments.
    fn return_type(&mut self, arguments: &[Value]) -> Outcome {
        let signature = match arguments {
            [function, Value::Type(types), ..] => types
                .unwrap_unionall()
                .as_tuple()
                .map(|parameters| Ty::tuple(&[&[function.dispatch_type()], parameters].concat()).rewrap(*types)),
            [function, types] if let Some(types) = self.heap.elements(types) => {
                let types = types.iter().map(Value::as_type);
                let types: Option<Vec<Ty>> = [Some(function.dispatch_type())].into_iter().chain(types).collect();
                types.map(|types| Ty::tuple(&types))
            }
            [Value::Type(signature), ..] => Some(*signature),
            _ => None,
        };
        let signature = signature.ok_or_else(|| Stop::unsupported("this use of `return_type`"))?;
        Ok(Value::Type(if self.heap.is_inferring { self.db.return_type(signature) } else { Ty::ANY }))
    }
}
