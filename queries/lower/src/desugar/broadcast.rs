//! Dot syntax: nested dotted calls fuse into one lazy `broadcasted` tree.

use syntax::{Ast, Head, Kind, Span};
use types::{GlobalRef, Module, Symbol, sym};

use super::Desugarer;
use super::build::{embed, global_ast};
use super::call::is_power;
use crate::tree::{NodeId, Nodes};
use crate::{Result, deeper};

/// `+` for `.+`.
pub(super) fn dotted_operator(ast: &Ast) -> Option<Ast> {
    let undotted = |name: Symbol| {
        let rest = name.as_str().strip_prefix('.')?;
        rest.starts_with(|first: char| first != '.' && !first.is_alphanumeric()).then(|| Symbol::new(rest))
    };
    match &ast.kind {
        Kind::Symbol(name) => Some(Ast::symbol(undotted(*name)?, ast.span)),
        Kind::GlobalRef(global) => {
            Some(Ast::global_ref(GlobalRef::new(global.module, undotted(global.name)?), ast.span))
        }
        Kind::Expr(Head::Dot, args) if args.len() == 1 => Some(args[0].clone()),
        _ => None,
    }
}

pub(super) fn is_broadcast(ast: &Ast) -> bool {
    match ast.parts() {
        Some((Head::Call, [callee, ..])) => dotted_operator(callee).is_some(),
        Some((Head::Dot, [_, arguments])) => arguments.is(Head::Tuple),
        Some((Head::DotAnd | Head::DotOr, [_, _])) => true,
        Some((Head::Comparison, chain)) if chain.len() % 2 == 1 => {
            chain.iter().skip(1).step_by(2).any(|operator| dotted_operator(operator).is_some())
        }
        _ => false,
    }
}

impl Desugarer<'_> {
    pub(super) fn broadcast_function(&mut self, operator: &Ast) -> Result<NodeId> {
        let operator = self.expr(operator)?;
        Ok(self.base_call("BroadcastFunction", [operator]))
    }

    pub(super) fn materialized(&mut self, ast: &Ast) -> Result<NodeId> {
        let lazy = self.fused(ast)?;
        Ok(self.base_call("materialize", [lazy]))
    }

    /// `target .= value`
    pub(super) fn broadcast_assignment(&mut self, target: &Ast, value: &Ast) -> Result<NodeId> {
        let destination = match target.parts() {
            Some((Head::Ref, [array, indices @ ..])) => self.indexing_call("dotview", array, None, indices)?,
            Some((Head::Dot, [object, property])) if !property.is(Head::Tuple) => {
                let operands = [self.expr(object)?, self.property(property)?];
                self.base_call("dotgetproperty", operands)
            }
            _ => self.expr(target)?,
        };
        let mut lazy = self.fused(value)?;
        if !is_broadcast(value) {
            let identity = self.base("identity");
            lazy = self.base_call("broadcasted", [identity, lazy]);
        }
        Ok(self.base_call("materialize!", [destination, lazy]))
    }

    /// An operand of a broadcast, left lazy if it is one itself.
    fn fused(&mut self, ast: &Ast) -> Result<NodeId> {
        if !is_broadcast(ast) {
            return self.expr(ast);
        }
        deeper(|| {
            self.at(ast, |this| match ast.parts() {
                Some((Head::Call, [callee, arguments @ ..])) if let Some(operator) = dotted_operator(callee) => {
                    this.broadcasted(&operator, arguments)
                }
                Some((Head::Dot, [callee, arguments])) => this.broadcasted(callee, arguments.args()),
                Some((Head::DotAnd, operands)) => this.broadcasted(&global_ast(Module::BASE, "andand"), operands),
                Some((Head::DotOr, operands)) => this.broadcasted(&global_ast(Module::BASE, "oror"), operands),
                _ => this.dotted_chain(ast.args()),
            })
        })
    }

    fn broadcasted(&mut self, function: &Ast, arguments: &[Ast]) -> Result<NodeId> {
        let is_keyword = |argument: &Ast| matches!(argument.head(), Some(Head::Kw | Head::Parameters));
        let mut all = vec![embed(self.expr(function)?)];
        match arguments {
            [base, Ast { kind: Kind::Int(exponent), .. }] if is_power(function) => {
                all.insert(0, global_ast(Module::BASE, "literal_pow"));
                all.extend([base.clone(), embed(self.static_int(*exponent))]);
            }
            _ => all.extend_from_slice(arguments),
        }
        let callee = self.base(if arguments.iter().any(is_keyword) { "broadcasted_kwsyntax" } else { "broadcasted" });
        self.call_with(callee, &all, Self::fused)
    }

    /// The links of `a .< b < c` are joined by `.&`, and neighbours without dots by `&&`.
    fn dotted_chain(&mut self, chain: &[Ast]) -> Result<NodeId> {
        let mut statements = Nodes::new();
        let mut chain = chain.to_vec();
        if chain.len() > 3 {
            for operand in chain.iter_mut().step_by(2) {
                let value = self.expr(operand)?;
                *operand = embed(self.share_in(&mut statements, value));
            }
        }
        let operators: Vec<usize> = (1..chain.len()).step_by(2).collect();
        let is_scalar = |index: &usize| dotted_operator(&chain[*index]).is_none();
        let mut result = None;
        for run in operators.chunk_by(|a, b| is_scalar(a) && is_scalar(b)) {
            let links = &chain[run[0] - 1..=run[run.len() - 1] + 1];
            let part = match dotted_operator(&links[1]) {
                Some(operator) => self.broadcasted(&operator, &[links[0].clone(), links[2].clone()])?,
                None => self.comparison_chain(links)?,
            };
            result = Some(match result {
                Some(earlier) => {
                    self.broadcasted(&Ast::symbol(sym!("&"), Span::NONE), &[embed(earlier), embed(part)])?
                }
                None => part,
            });
        }
        statements.extend(result);
        Ok(self.block(statements))
    }
}
