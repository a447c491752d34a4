//! Reading and writing variables, wherever they live: in a slot, a closure's field, a box or a module.

use ir::{Global, Occurrence, Op, Operand, Referent, SlotFlags, SlotId, ValueSite};
use types::{Builtin, Const, GlobalRef, Module, Ty, Value, sym};

use super::{Emitter, NOTHING, Pending, Use, library};
use crate::naming;
use crate::resolve::{CaptorId, Target, VariableId};
use crate::tree::{LambdaKind, NodeId, NodeKind, Role, ScopeId};

impl Emitter<'_> {
    pub(super) fn enter_function(&mut self) {
        let scope = self.tree.lambdas[self.lambda].scope;
        let variables = &self.resolution.scopes[scope];
        let mut boxed = Vec::new();
        for &id in variables {
            let variable = &self.resolution.variables[id];
            let value = match variable.role {
                Role::Argument(_) => {
                    let slot = self.new_slot(naming::plain(variable.name), SlotFlags::empty());
                    if variable.is_boxed {
                        boxed.push((id, slot))
                    } else {
                        _ = self.slots.insert(id, slot)
                    }
                    ValueSite::Argument(slot)
                }
                Role::StaticParam(_) => ValueSite::None,
                _ => continue,
            };
            let is_written = !variable.name.as_str().starts_with('#');
            if let Some(range) = variable
                .declaration
                .range_in(self.location.file)
                .filter(|&range| is_written && Some(range) != self.location.range)
            {
                self.record(Occurrence {
                    range,
                    name: variable.name,
                    referent: self.referent(id),
                    is_write: true,
                    value,
                });
            }
        }
        for (variable, argument) in boxed {
            let (slot, cell) =
                (self.slot(variable), self.push(Op::New, &[Const::from_ty(Ty::BOX).into(), argument.into()]));
            self.store(slot, cell);
        }
        self.create_variables(scope);
    }

    pub(super) fn scope(&mut self, scope: ScopeId, body: NodeId, usage: Use) -> Pending {
        self.create_variables(scope);
        self.expr(body, usage)
    }

    fn create_variables(&mut self, scope: ScopeId) {
        // A function's own variables start undefined; those of other scopes may be left from an earlier round.
        let is_fresh = scope == self.tree.lambdas[self.lambda].scope;
        for &id in &self.resolution.scopes[scope] {
            let variable = &self.resolution.variables[id];
            if matches!(variable.role, Role::Argument(_) | Role::StaticParam(_)) {
                continue;
            }
            self.flow.create(id);
            if variable.is_boxed {
                let (slot, cell) = (self.slot(id), self.push(Op::New, &[Const::from_ty(Ty::BOX).into()]));
                self.store(slot, cell);
            } else if !is_fresh && self.unsure.contains(&id) {
                let slot = self.slot(id);
                self.push(Op::NewVar, &[slot.into()]);
            }
        }
    }

    fn slot(&mut self, id: VariableId) -> SlotId {
        let variable = &self.resolution.variables[id];
        let slot = self.slots.get(&id).copied().unwrap_or_else(|| {
            let flags = if variable.is_boxed { SlotFlags::BOXED } else { SlotFlags::empty() };
            self.new_slot(naming::plain(variable.name), flags)
        });
        self.slots.insert(id, slot);
        slot
    }

    fn referent(&self, id: VariableId) -> Referent {
        let variable = &self.resolution.variables[id];
        let is_boxed_by_julia =
            variable.is_boxed || variable.is_recursive || variable.is_captured && variable.definitions() > 1;
        Referent::Local { declaration: variable.declaration.range, is_boxed_by_julia }
    }

    /// Notes for the editor that `name` stands in the source.
    pub(super) fn mention(&mut self, name: NodeId, is_write: bool, value: ValueSite) -> Option<u32> {
        let node = &self.tree.nodes[name];
        let range = node.location.range.filter(|_| node.is_written)?;
        let referent = match self.resolution.targets[name] {
            Target::Global(global) => Referent::Global(Global::intern(global)),
            Target::Local { variable, .. } => self.referent(variable),
        };
        Some(self.record(Occurrence { range, name: naming::plain(self.tree.name(name)?), referent, is_write, value }))
    }

    pub(super) fn read(&mut self, name: NodeId) -> Pending {
        let node = &self.tree.nodes[name];
        let value = match self.resolution.targets[name] {
            Target::Global(global) => {
                // What lowering itself calls is constant, and so are the builtins.
                let is_defined = !node.is_written && matches!(global.module, Module::BASE | Module::CORE);
                Pending { is_defined, ..Operand::Global(Global::intern(global)).into() }
            }
            Target::Local { holder, .. } => self.read_variable(holder),
        };
        let occurrence = match value.operand {
            Operand::Ssa(stmt) => self.mention(name, false, ValueSite::Stmt(stmt)).and(None),
            _ => self.mention(name, false, ValueSite::None),
        };
        Pending { range: node.location.range.filter(|_| node.is_written), occurrence, ..value }
    }

    fn read_variable(&mut self, id: VariableId) -> Pending {
        let variable = &self.resolution.variables[id];
        let stored = self.storage(id);
        if !variable.is_boxed {
            return stored;
        }
        let is_defined = self.builtin(Builtin::IsDefined, &[stored, contents()]);
        self.push(Op::ThrowUndefIfNot(naming::plain(variable.name)), &[is_defined]);
        let value = self.builtin(Builtin::GetField, &[stored, contents()]);
        match self.declared_type(id) {
            Some(ty) => self.builtin(Builtin::TypeAssert, &[value, ty]),
            None => value,
        }
    }

    fn declared_type(&mut self, id: VariableId) -> Option<Pending> {
        let declaration = self.resolution.variables[id].declared_type.filter(|_| !self.is_in_declared_type)?;
        let NodeKind::DeclareType { ty, .. } = self.tree.nodes[declaration].kind else { return None };
        self.is_in_declared_type = true;
        let ty = self.value(ty);
        self.is_in_declared_type = false;
        Some(ty)
    }

    /// The variable's value, or its box if it has one.
    pub(super) fn storage(&mut self, id: VariableId) -> Pending {
        let variable = &self.resolution.variables[id];
        if let Some(&(_, operand)) = self.signature_variables.iter().find(|&&(own, _)| own == id) {
            return operand.into();
        }
        if variable.lambda != self.lambda
            && let Some(&captor) = self.resolution.captor_of.get(self.lambda)
            && let Some(index) = self.resolution.captors[captor].captures.get_index_of(&id)
        {
            return self.captured(captor, id, index);
        }
        if let Role::StaticParam(index) = variable.role {
            return self.own_static_param(index);
        }
        let is_defined = variable.is_boxed || matches!(variable.role, Role::Argument(_)) || self.flow.is_assigned(id);
        if !is_defined && variable.scope != self.tree.lambdas[self.lambda].scope {
            self.out.unsure.insert(id);
        }
        Pending { is_defined, ..self.slot(id).into() }
    }

    fn captured(&mut self, captor: CaptorId, id: VariableId, index: usize) -> Pending {
        let Some(argument) = self.resolution.closure_argument(self.tree, self.lambda) else {
            return self.push(Op::Captured(index as u32), &[NOTHING]);
        };
        let captor = &self.resolution.captors[captor];
        let field = if self.tree.lambdas[self.lambda].kind == LambdaKind::Opaque {
            Const::int(index as i64 + 1)
        } else if let Some(index) = captor.static_params.iter().position(|&other| other == id) {
            return Operand::StaticParam(index as u32).into();
        } else {
            Const::symbol(captor.field_names[index])
        };
        self.builtin(Builtin::GetField, &[SlotId(argument).into(), field.into()])
    }

    pub(super) fn own_static_param(&self, index: u32) -> Pending {
        let captured = self
            .resolution
            .captor_of
            .get(self.lambda)
            .map_or(0, |&captor| self.resolution.captors[captor].static_params.len());
        Pending { is_defined: false, ..Operand::StaticParam(captured as u32 + index).into() }
    }

    /// The value or box to put in a closure.
    pub(super) fn capture(&mut self, id: VariableId) -> Pending {
        let (variable, stored) = (&self.resolution.variables[id], self.storage(id));
        if variable.lambda == self.lambda && !matches!(variable.role, Role::StaticParam(_)) {
            self.flow.capture(id, stored.is_defined);
        }
        stored
    }

    pub(super) fn assignment(&mut self, target: NodeId, value: NodeId, is_used: bool) -> Pending {
        let value = self.value(value);
        let variable = match self.resolution.targets[target] {
            Target::Global(global) => return self.assign_global(target, global, value),
            Target::Local { variable, .. } => variable,
        };
        let own = &self.resolution.variables[variable];
        if own.is_boxed || own.declared_type.is_some() {
            let value = self.materialize(value);
            let site = self.write(variable, value);
            self.mention(target, true, site);
            return value;
        }
        let site = self.write(variable, value);
        self.mention(target, true, site);
        // As the variable, the result can be narrowed by a test of it.
        if is_used { self.slot(variable).into() } else { NOTHING }
    }

    pub(super) fn write(&mut self, id: VariableId, mut value: Pending) -> ValueSite {
        if let Some(ty) = self.declared_type(id) {
            value = self.convert(ty, value, true);
        }
        if self.resolution.variables[id].is_boxed {
            let cell = self.storage(id);
            self.builtin(Builtin::SetField, &[cell, contents(), value]);
            return self.last_operand();
        }
        let slot = self.slot(id);
        self.flow.assign(id);
        ValueSite::Stmt(self.store(slot, value))
    }

    fn last_operand(&self) -> ValueSite {
        ValueSite::Operand(self.out.body.operands.len() as u32 - 1)
    }

    fn assign_global(&mut self, target: NodeId, global: GlobalRef, value: Pending) -> Pending {
        let value = self.materialize(value);
        if self.is_thunk() {
            self.declare_assigned(global);
        }
        let [module, name] = parts(global);
        let ty = self.builtin(Builtin::GetBindingType, &[module, name]);
        let converted = self.convert(ty, value, false);
        self.builtin(Builtin::SetGlobal, &[module, name, converted]);
        self.mention(target, true, self.last_operand());
        value
    }

    pub(super) fn is_defined(&mut self, target: NodeId) -> Pending {
        self.mention(target, false, ValueSite::None);
        match self.resolution.targets[target] {
            Target::Global(global) => self.builtin(Builtin::IsDefinedGlobal, &parts(global)),
            Target::Local { holder, .. } => self.is_variable_defined(holder),
        }
    }

    fn is_variable_defined(&mut self, id: VariableId) -> Pending {
        let stored = self.storage(id);
        match stored.operand {
            _ if self.resolution.variables[id].is_boxed => self.builtin(Builtin::IsDefined, &[stored, contents()]),
            Operand::Slot(_) | Operand::StaticParam(_) => self.push(Op::IsDefined, &[stored]),
            _ => Const::TRUE.into(),
        }
    }

    /// `Base.@locals`
    pub(super) fn locals(&mut self, node: NodeId) -> Pending {
        let parameters =
            [library(Module::BASE, sym!("Dict")), Const::from_ty(Ty::SYMBOL).into(), Const::from_ty(Ty::ANY).into()];
        let ty = self.builtin(Builtin::ApplyType, &parameters);
        let dictionary = self.call(ty, &[]);
        for &id in &self.resolution.visible[&node] {
            let (skip, is_defined) = (self.new_label(), self.is_variable_defined(id));
            self.jump_unless(is_defined, skip);
            let (value, name) = (self.read_variable(id), Const::symbol(self.resolution.variables[id].name));
            self.call(library(Module::BASE, sym!("setindex!")), &[dictionary, value, name.into()]);
            self.place(skip);
        }
        dictionary
    }
}

fn contents() -> Pending {
    Const::symbol(sym!("contents")).into()
}

pub(super) fn parts(global: GlobalRef) -> [Pending; 2] {
    [Const::new(Value::Module(global.module)).into(), Const::symbol(global.name).into()]
}
