//! `ccall` and `@cfunction`.

use ir::{Assumptions, Op};
use syntax::{Ast, Head, Kind};
use types::{Builtin, Const, Symbol, Value};

use super::Desugarer;
use crate::toplevel::name_of;
use crate::tree::{NodeId, Nodes};
use crate::{Result, leaf_value};

impl Desugarer<'_> {
    pub(super) fn ccall(&mut self, args: &[Ast]) -> Result<NodeId> {
        let (name, convention, rest) = match args {
            [name, convention, rest @ ..] if is_convention(convention) => (name, Some(convention), rest),
            [name, rest @ ..] => (name, None, rest),
            [] => return self.error("too few arguments to ccall"),
        };
        let [result, types, values @ ..] = rest else { return self.error("too few arguments to ccall") };
        let Some(types) = types.args_of(Head::Tuple) else {
            return self.error_at(types, "ccall argument types must be a tuple; try \"(T,)\"");
        };
        let (fixed, repeated) = match types.split_last() {
            Some((last, fixed)) if last.is(Head::Splat) => (fixed, last.args().first()),
            _ => (types, None),
        };
        if values.len() < fixed.len() {
            return self.error("more types than arguments for ccall");
        }
        let mut statements = Nodes::new();
        let (mut argument_types, mut roots) = (Nodes::new(), Nodes::new());
        for (index, value) in values.iter().enumerate() {
            let Some(ty) = fixed.get(index).or(repeated) else {
                return self.error("more arguments than types for ccall");
            };
            let ty = self.expr(ty)?;
            let operands = [self.bind_in(&mut statements, ty), self.expr(value)?];
            let root = self.base_call("cconvert", operands);
            argument_types.push(operands[0]);
            roots.push(self.bind_in(&mut statements, root));
        }
        let mut operands = vec![self.foreign_name(name)?, self.expr(result)?];
        operands.push(self.builtin(Builtin::Svec, argument_types.clone()));
        for (&ty, &root) in argument_types.iter().zip(&roots) {
            operands.push(self.base_call("unsafe_convert", [ty, root]));
        }
        operands.extend(roots);
        let convention = convention.map(|ast| ast.args().first().unwrap_or(ast));
        let op = self.foreign_op(values.len(), convention)?;
        statements.push(self.op(op, operands));
        Ok(self.block(statements))
    }

    /// `Expr(:foreigncall, name, result, svec of types, fixed count, convention, arguments..., roots...)`
    pub(super) fn foreign_call(&mut self, args: &[Ast]) -> Result<NodeId> {
        let [name, result, types, _, convention, rest @ ..] = args else {
            return self.error("too few arguments to a foreign call");
        };
        let count = match &types.kind {
            Kind::Value(svec) => (0..).take_while(|&index| svec.immutable_field(index).is_some()).count(),
            _ => types.args().len().saturating_sub(1),
        };
        if count > rest.len() {
            return self.error("more types than arguments for ccall");
        }
        let mut operands = vec![self.foreign_name(name)?, self.expr(result)?, self.expr(types)?];
        operands.extend(self.exprs(rest)?);
        let op = self.foreign_op(count, Some(convention))?;
        Ok(self.op(op, operands))
    }

    fn foreign_name(&mut self, name: &Ast) -> Result<NodeId> {
        let literal = |ast: &Ast| match &ast.kind {
            Kind::Quote(quoted) => leaf_value(quoted),
            Kind::String(_) => leaf_value(ast),
            _ => None,
        };
        match name.args_of(Head::Tuple).and_then(|parts| parts.iter().map(literal).collect::<Option<Vec<_>>>()) {
            Some(parts) => Ok(self.constant(Const::new(Value::tuple(&parts)))),
            None => self.expr(name),
        }
    }

    /// `convention` is a name, or a tuple of a name and the assumed effects.
    fn foreign_op(&self, arguments: usize, convention: Option<&Ast>) -> Result<Op> {
        let Ok(arguments) = u16::try_from(arguments) else { return self.error("too many arguments to ccall") };
        let tuple = convention.and_then(|ast| match &ast.kind {
            Kind::Value(tuple) => Some(tuple.clone()),
            Kind::Quote(quoted) if matches!(quoted.kind, Kind::Value(_)) => leaf_value(quoted),
            _ => None,
        });
        let part = |index| tuple.as_ref()?.immutable_field(index);
        let name = convention.and_then(name_of).or_else(|| part(0)?.as_symbol());
        let bits = if let Some(Value::Bits(_, bits)) = part(1) { bits as u16 } else { 0 };
        let is_llvm = name.map(Symbol::as_str) == Some("llvmcall");
        Ok(Op::ForeignCall { arguments, assumptions: Assumptions::from_bits_truncate(bits), is_llvm })
    }

    pub(super) fn cfunction(&mut self, ty: &Ast, function: &Ast) -> Result<NodeId> {
        // A quoted function is looked up when the method is compiled, not where this stands.
        let function = if matches!(function.kind, Kind::Quote(_)) { self.nothing() } else { self.expr(function)? };
        let ty = self.expr(ty)?;
        Ok(self.op(Op::CFunction, [ty, function]))
    }
}

fn is_convention(ast: &Ast) -> bool {
    let name = ast.head().map(Head::as_str).or_else(|| name_of(ast).map(Symbol::as_str));
    matches!(name, Some("cconv" | "cdecl" | "stdcall" | "fastcall" | "thiscall" | "llvmcall"))
}
