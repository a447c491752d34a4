//! Definitions of globals, methods and closures.

use ir::{Global, Op, Operand, ValueSite};
use types::{Builtin, Const, GlobalRef, Module, Ty, sym};

use super::variables::parts;
use super::{Emitted, Emitter, NOTHING, Pending, library};
use crate::naming;
use crate::resolve::{CaptorId, Target, VariableId};
use crate::tree::{GroupId, LambdaId, MethodId, Node, NodeId, NodeKind, Role};

impl Emitter<'_> {
    /// Emits a statement that changes the world, and lets the rest of the thunk see that.
    fn define(&mut self, op: Op, operands: &[Pending]) -> Pending {
        let result = self.push(op, operands);
        self.push(Op::LatestWorld, &[]);
        result
    }

    fn global_target(&self, name: NodeId) -> Option<GlobalRef> {
        if let Target::Global(global) = self.resolution.targets[name] { Some(global) } else { None }
    }

    /// `local x` or `global x`, perhaps with a type.
    pub(super) fn declare(&mut self, target: NodeId, ty: Option<NodeId>) {
        self.mention(target, true, ValueSite::None);
        if let Some(global) = self.global_target(target).filter(|_| self.is_thunk()) {
            let operands: Vec<_> = std::iter::once(operand(global)).chain(ty.map(|ty| self.value(ty))).collect();
            self.define(Op::DeclareGlobal { is_weak: ty.is_none() }, &operands);
        }
    }

    /// Makes sure that a global of this module exists before the thunk assigns it.
    pub(super) fn declare_assigned(&mut self, global: GlobalRef) {
        if global.module == self.tree.module && !self.hoisted_globals.contains(&global) {
            self.define(Op::DeclareGlobal { is_weak: false }, &[operand(global)]);
        }
    }

    pub(super) fn declare_const(&mut self, target: NodeId, value: Option<NodeId>) -> Pending {
        let value = value.map(|value| self.value(value)).map(|value| self.materialize(value));
        let site = value.map_or(ValueSite::None, |_| ValueSite::Operand(self.out.body.operands.len() as u32 + 1));
        self.mention(target, true, site);
        let operands: Vec<_> = self.global_target(target).map(operand).into_iter().chain(value).collect();
        self.define(Op::DeclareConst, &operands);
        value.unwrap_or(NOTHING)
    }

    pub(super) fn hoisted(&mut self, group: GroupId) {
        let group = &self.tree.groups[group];
        self.hoisted_globals.clear();
        for &target in &group.assigned {
            let is_typed =
                |global| self.tree.typed_targets.iter().any(|&other| self.global_target(other) == Some(global));
            if let Some(global) = self.global_target(target).filter(|&global| !is_typed(global)) {
                self.declare_assigned(global);
                self.hoisted_globals.insert(global);
            }
        }
        for &method in &group.methods {
            if self.resolution.closure_of(self.tree, method).is_some() {
                self.define_method(method);
            }
        }
    }

    /// What the thunk's own statements need in order to be inferred, unless that means running them.
    pub(super) fn declarations(mut self) -> Option<Emitted> {
        let (tree, resolution) = (self.tree, self.resolution);
        let is_local = |index: u32| resolution.variable(NodeId::from_raw(index.into())).is_some();
        let must_run = |node: &Node| match node.kind {
            NodeKind::DeclareConst { .. } => true,
            NodeKind::Method(method) => resolution.closure_of(tree, method).is_none(),
            NodeKind::DeclareFunction(name, _) => resolution.variable(name).is_none(),
            NodeKind::DeclareType { target, ref nodes, .. } => {
                resolution.variable(target).is_none() && nodes.clone().any(is_local)
            }
            _ => false,
        };
        if !tree.is_thunk
            || !tree.forms.is_empty()
            || resolution.has_locals_in_signatures
            || tree.nodes.values().any(must_run)
        {
            return None;
        }
        self.define_closure_types();
        let is_own = |name: NodeId| !matches!(tree.nodes[name].kind, NodeKind::Name(_, scope) if tree.scopes[scope].lambda != tree.root());
        for node in tree.nodes.values() {
            self.location = node.location;
            match node.kind {
                NodeKind::DeclareType { target, ty, .. } => self.declare(target, Some(ty)),
                NodeKind::Declare(target) if is_own(target) => self.declare(target, None),
                NodeKind::Assign { target, .. } => {
                    _ = self.global_target(target).inspect(|&global| self.declare_assigned(global))
                }
                NodeKind::Method(method) => self.define_method(method),
                _ => {}
            }
        }
        self.return_value(NOTHING);
        self.finish_jumps();
        Some(self.out)
    }

    pub(super) fn declare_function(&mut self, node: NodeId, name: NodeId) {
        match self.resolution.targets[name] {
            Target::Global(global) => _ = self.define(Op::DeclareFunction, &[operand(global)]),
            Target::Local { variable, .. } => self.create_closure(node, variable),
        }
        self.mention(name, true, ValueSite::None);
    }

    pub(super) fn method(&mut self, node: NodeId, id: MethodId) {
        let name = self.tree.methods[id].name;
        name.inspect(|&name| self.declare_function(node, name));
        if self.resolution.closure_of(self.tree, id).is_none() {
            self.define_method(id);
        }
    }

    fn define_method(&mut self, id: MethodId) {
        let method = &self.tree.methods[id];
        let outer = std::mem::replace(&mut self.location, self.tree.lambdas[method.lambda].location);
        let captor = self.resolution.captor_of[method.lambda];
        let captured = &self.resolution.captors[captor].static_params;
        let mut variables: Vec<_> = captured.iter().map(|&variable| self.type_variable(variable)).collect();
        let bound = captured.iter().copied().zip(variables.iter().map(|variable| variable.operand)).collect();
        let outer_signature =
            (std::mem::replace(&mut self.signature_variables, bound), self.signature_captor.replace(captor));
        let table = method.table.map(|table| self.value(table)).map_or(NOTHING, |table| self.materialize(table));
        let types = self.value(method.signature);
        (self.signature_variables, self.signature_captor) = outer_signature;
        variables.extend(self.operands(&method.type_variables));
        let variables = self.builtin(Builtin::Svec, &variables);
        let mut operands = vec![self.builtin(Builtin::Svec, &[types, variables]), table];
        if self.resolution.captors[captor].closure.is_none() {
            operands.extend(self.captures(captor));
        }
        let index = self.inner_method(method.lambda);
        self.define(Op::DefineMethod(index), &operands);
        self.location = outer;
    }

    fn inner_method(&mut self, lambda: LambdaId) -> u32 {
        self.out.methods.push(lambda);
        self.out.methods.len() as u32 - 1
    }

    fn captures(&mut self, captor: CaptorId) -> Vec<Pending> {
        self.resolution.captors[captor].captures.iter().map(|&variable| self.capture(variable)).collect()
    }

    fn type_variable(&mut self, variable: VariableId) -> Pending {
        let name = Const::symbol(naming::plain(self.resolution.variables[variable].name));
        self.builtin(
            Builtin::TypeVar,
            &[name.into(), Const::from_ty(Ty::BOTTOM).into(), Const::from_ty(Ty::ANY).into()],
        )
    }

    pub(super) fn function_type(&mut self, name: NodeId) -> Pending {
        let captor = self.resolution.variable(name).and_then(|variable| self.resolution.variables[variable].closure);
        let Some((captor, closure)) = captor.and_then(|id| Some((id, self.resolution.captors[id].closure.as_ref()?)))
        else {
            let function = self.read(name);
            return self.call(library(Module::CORE, sym!("Typeof")), &[function]);
        };
        let mut operands = vec![operand(closure.type_name)];
        if self.signature_captor == Some(captor) {
            operands.extend(self.signature_variables.iter().map(|&(_, variable)| Pending::from(variable)));
        }
        self.apply_type(&operands)
    }

    fn apply_type(&mut self, operands: &[Pending]) -> Pending {
        if let [plain] = operands { *plain } else { self.builtin(Builtin::ApplyType, operands) }
    }

    fn is_field(&self, variable: VariableId) -> bool {
        !matches!(self.resolution.variables[variable].role, Role::StaticParam(_))
    }

    /// A closure's type has a parameter for each static parameter it captures, and then for each field that is no box.
    pub(super) fn define_closure_types(&mut self) {
        for captor in self.resolution.captors.values() {
            let Some(closure) = &captor.closure else { continue };
            let outer = std::mem::replace(&mut self.location, self.tree.nodes[closure.creator].location);
            let mut parameters: Vec<_> =
                captor.static_params.iter().map(|&variable| self.type_variable(variable)).collect();
            let (mut names, mut types) = (Vec::new(), Vec::new());
            for (index, &variable) in captor.captures.iter().enumerate() {
                if !self.is_field(variable) {
                    continue;
                }
                names.push(Const::symbol(captor.field_names[index]).into());
                types.push(if self.resolution.variables[variable].is_boxed {
                    Const::from_ty(Ty::BOX).into()
                } else {
                    parameters.push(self.type_variable(variable));
                    parameters[parameters.len() - 1]
                });
            }
            let mut operands = parts(closure.type_name).to_vec();
            operands.extend([&parameters[..], &names, &[]].map(|list| self.builtin(Builtin::Svec, list)));
            operands.extend([Const::FALSE, Const::int(names.len() as i64)].map(Pending::from));
            let ty = self.builtin(Builtin::StructType, &operands);
            self.builtin(Builtin::SetSuper, &[ty, Const::from_ty(Ty::FUNCTION).into()]);
            let types = self.builtin(Builtin::Svec, &types);
            let ty = self.builtin(Builtin::TypeBody, &[Const::FALSE.into(), ty, types]);
            self.define(Op::DeclareConst, &[operand(closure.type_name), ty]);
            self.location = outer;
        }
    }

    /// Assigns the closure to its variable, if `node` is the definition that creates it.
    fn create_closure(&mut self, node: NodeId, variable: VariableId) {
        let Some(id) = self.resolution.variables[variable].closure else { return };
        let captor = &self.resolution.captors[id];
        let Some(closure) = captor.closure.as_ref().filter(|closure| closure.creator == node) else { return };
        debug_assert!(matches!(self.tree.nodes[node].kind, NodeKind::Method(_) | NodeKind::DeclareFunction(..)));
        let values = self.captures(id);
        let (fields, statics): (Vec<_>, Vec<_>) =
            captor.captures.iter().copied().zip(values).partition(|&(captured, _)| self.is_field(captured));
        let mut parameters = vec![operand(closure.type_name)];
        parameters.extend(statics.into_iter().map(|(_, value)| value));
        for &(captured, value) in &fields {
            if !self.resolution.variables[captured].is_boxed {
                parameters.push(self.call(library(Module::CORE, sym!("_typeof_captured_variable")), &[value]));
            }
        }
        let ty = self.apply_type(&parameters);
        let operands: Vec<_> = std::iter::once(ty).chain(fields.into_iter().map(|(_, value)| value)).collect();
        let closure = self.push(Op::New, &operands);
        self.write(variable, closure);
    }

    pub(super) fn opaque_closure(&mut self, lambda: LambdaId, options: &[NodeId]) -> Pending {
        let mut operands = self.operands(options);
        operands.extend(self.captures(self.resolution.captor_of[lambda]));
        // The operation holds the finished method, so it is filled in last.
        let stmt = self.push_stmt(Op::Nop, &operands);
        self.out.opaque_closures.push((stmt, lambda));
        self.inner_method(lambda);
        Operand::Ssa(stmt).into()
    }
}

fn operand(global: GlobalRef) -> Pending {
    Operand::Global(Global::intern(global)).into()
}
