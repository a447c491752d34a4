//! Calls, with splats and keywords; tuples and named tuples; comparison chains.

use ir::Op;
use rustc_hash::FxHashSet;
use syntax::{Ast, Head, Kind};
use types::{Builtin, Const, Symbol, TypeName, sym};

use super::build::embed;
use super::{Desugarer, broadcast};
use crate::Result;
use crate::toplevel::name_of;
use crate::tree::{NodeId, NodeKind, Nodes};

#[derive(Clone, Copy)]
pub(super) struct Argument {
    pub value: NodeId,
    pub is_splat: bool,
}

impl From<NodeId> for Argument {
    fn from(value: NodeId) -> Self {
        Self { value, is_splat: false }
    }
}

impl Desugarer<'_> {
    pub(super) fn call_syntax(&mut self, callee: &Ast, arguments: &[Ast]) -> Result<NodeId> {
        if callee.is_symbol(sym!("ccall")) {
            return self.ccall(arguments);
        }
        if let Some(node) = self.new_call(callee, arguments)? {
            return Ok(node);
        }
        let function = self.expr(callee)?;
        if let [base, Ast { kind: Kind::Int(exponent), .. }] = arguments
            && is_power(callee)
            && !matches!(base.head(), Some(Head::Splat | Head::Parameters | Head::Kw))
        {
            let operands = [function, self.expr(base)?, self.static_int(*exponent)];
            return Ok(self.base_call("literal_pow", operands));
        }
        let call = self.call_with(function, arguments, Self::expr)?;
        // Top-level code sees at once what a file that it includes defines.
        if self.is_in_thunk() && name_of(callee.args().last().unwrap_or(callee)) == Some(sym!("include")) {
            let ((call, result), refresh) = (self.bind(call), self.op(Op::LatestWorld, []));
            return Ok(self.block([call, refresh, result]));
        }
        Ok(call)
    }

    pub(super) fn base_call_syntax(&mut self, name: &str, arguments: &[Ast]) -> Result<NodeId> {
        let function = self.base(name);
        self.call_with(function, arguments, Self::expr)
    }

    /// `Val{value}()`
    pub(super) fn static_int(&mut self, value: i64) -> NodeId {
        let operands = [self.base("Val"), self.constant(Const::int(value))];
        let ty = self.builtin(Builtin::ApplyType, operands);
        self.call(ty, [])
    }

    /// Calls `function` on `arguments`, of which `positional` desugars those that are not keywords.
    pub(super) fn call_with(
        &mut self,
        function: NodeId,
        arguments: &[Ast],
        positional: fn(&mut Self, &Ast) -> Result<NodeId>,
    ) -> Result<NodeId> {
        if !arguments.iter().any(|argument| matches!(argument.head(), Some(Head::Kw | Head::Parameters))) {
            let arguments = self.arguments(arguments, positional)?;
            return Ok(self.apply(function, &arguments));
        }
        // What stands before the semicolon is evaluated first, in its order.
        let mut statements = Nodes::new();
        let function = self.share_in(&mut statements, function);
        let (mut values, mut keywords, mut trailing) = (Vec::new(), Vec::new(), Vec::new());
        for argument in arguments {
            match argument.parts() {
                Some((Head::Parameters, parameters)) => trailing.extend_from_slice(parameters),
                Some((Head::Kw, [name, value])) => {
                    let value = self.expr(value)?;
                    keywords.push(argument.with_args([name.clone(), embed(self.bind_in(&mut statements, value))]));
                }
                _ => {
                    let Argument { value, is_splat } = self.argument(argument, positional)?;
                    values.push(Argument { value: self.bind_in(&mut statements, value), is_splat });
                }
            }
        }
        keywords.extend(trailing);
        if keywords.is_empty() {
            statements.push(self.apply(function, &values));
            return Ok(self.block(statements));
        }
        let container = self.named_tuple(&keywords, "keyword argument")?;
        let container = self.bind_in(&mut statements, container);
        let kwcall = self.core("kwcall");
        let all: Vec<_> = [container.into(), function.into()].into_iter().chain(values.iter().copied()).collect();
        let mut call = self.apply(kwcall, &all);
        if keywords.iter().all(|keyword| keyword.is(Head::Splat)) {
            let (is_empty, plain) = (self.base_call("isempty", [container]), self.apply(function, &values));
            call = self.branch(is_empty, plain, Some(call));
        }
        statements.push(call);
        Ok(self.block(statements))
    }

    pub(super) fn arguments(
        &mut self,
        arguments: &[Ast],
        desugar: fn(&mut Self, &Ast) -> Result<NodeId>,
    ) -> Result<Vec<Argument>> {
        arguments.iter().map(|argument| self.argument(argument, desugar)).collect()
    }

    pub(super) fn argument(&mut self, ast: &Ast, desugar: fn(&mut Self, &Ast) -> Result<NodeId>) -> Result<Argument> {
        match ast.parts() {
            // `x......` splats each element of `x`.
            Some((Head::Splat, [inner])) if let Some((Head::Splat, [_])) = inner.parts() => {
                let (inner, tuple) = (self.argument(inner, Self::expr)?, self.constant(Const::builtin(Builtin::Tuple)));
                let (apply, iterate) = (self.constant(Const::builtin(Builtin::ApplyIterate)), self.base("iterate"));
                Ok(Argument { value: self.apply(apply, &[iterate.into(), tuple.into(), inner]), is_splat: true })
            }
            Some((Head::Splat, [inner])) => Ok(Argument { value: self.expr(inner)?, is_splat: true }),
            _ => Ok(desugar(self, ast)?.into()),
        }
    }

    pub(super) fn apply(&mut self, function: NodeId, arguments: &[Argument]) -> NodeId {
        if !arguments.iter().any(|argument| argument.is_splat) {
            return self.call(function, arguments.iter().map(|argument| argument.value));
        }
        let mut operands = vec![self.base("iterate"), function];
        for run in arguments.chunk_by(|a, b| !a.is_splat && !b.is_splat) {
            let values = run.iter().map(|argument| argument.value);
            operands.push(if run[0].is_splat { run[0].value } else { self.builtin(Builtin::Tuple, values) });
        }
        self.builtin(Builtin::ApplyIterate, operands)
    }

    pub(super) fn do_block(&mut self, call: &Ast, function: &Ast) -> Result<NodeId> {
        let with_function = |arguments: &[Ast]| -> Vec<Ast> {
            let (keywords, rest) =
                arguments.split_at(usize::from(arguments.first().is_some_and(|a| a.is(Head::Parameters))));
            keywords.iter().chain([function]).chain(rest).cloned().collect()
        };
        let call = match call.parts() {
            Some((Head::Call, [callee, arguments @ ..])) => {
                Ast::call(callee.clone(), with_function(arguments), call.span)
            }
            Some((Head::Dot, [callee, tuple])) if tuple.is(Head::Tuple) => {
                call.with_args([callee.clone(), tuple.with_args(with_function(tuple.args()))])
            }
            _ => return self.error("\"do\" must follow a call"),
        };
        self.expr(&call)
    }

    pub(super) fn tuple(&mut self, elements: &[Ast]) -> Result<NodeId> {
        match elements {
            [only] if only.is(Head::Parameters) => self.named_tuple(only.args(), "field name"),
            [first, ..] if first.is(Head::Parameters) => self.error("unexpected semicolon in tuple"),
            _ if elements.iter().any(|element| matches!(element.head(), Some(Head::Assign | Head::Kw))) => {
                self.named_tuple(elements, "field name")
            }
            _ => {
                let (tuple, elements) =
                    (self.constant(Const::builtin(Builtin::Tuple)), self.arguments(elements, Self::expr)?);
                Ok(self.apply(tuple, &elements))
            }
        }
    }

    /// `noun` is what errors call a name.
    fn named_tuple(&mut self, elements: &[Ast], noun: &str) -> Result<NodeId> {
        let (mut merged, mut names, mut values) = (None, Nodes::new(), Nodes::new());
        let mut seen = FxHashSet::default();
        for element in elements {
            let part = match (element.parts(), named_element(element)) {
                (_, Some((name, value))) => {
                    if !seen.insert(name) {
                        return self.error_at(element, format!("{noun} \"{name}\" repeated"));
                    }
                    names.push(self.symbol(name));
                    values.push(self.expr(value)?);
                    continue;
                }
                (Some((Head::Splat, [inner])), _) => self.expr(inner)?,
                (Some((Head::Call, [arrow, name, value])), _) if name_of(arrow) == Some(sym!("=>")) => {
                    let (name, value) = (self.expr(name)?, self.expr(value)?);
                    self.named_tuple_of([name], [value])
                }
                (Some((Head::Parameters, _)), _) => return self.error_at(element, "more than one semicolon in a list"),
                _ => {
                    return self
                        .error_at(element, format!("invalid {noun}: expected a name, \"name = value\" or a splat"));
                }
            };
            if !names.is_empty() || (merged.is_none() && element.is(Head::Splat)) {
                let run = self.named_tuple_of(std::mem::take(&mut names), std::mem::take(&mut values));
                merged = Some(self.merge(merged, run));
            }
            merged = Some(self.merge(merged, part));
        }
        Ok(match merged {
            Some(merged) if names.is_empty() => merged,
            _ => {
                let run = self.named_tuple_of(names, values);
                self.merge(merged, run)
            }
        })
    }

    fn merge(&mut self, earlier: Option<NodeId>, later: NodeId) -> NodeId {
        earlier.map_or(later, |earlier| self.base_call("merge", [earlier, later]))
    }

    pub(super) fn named_tuple_of(
        &mut self,
        names: impl IntoIterator<Item = NodeId>,
        values: impl IntoIterator<Item = NodeId>,
    ) -> NodeId {
        let names: Nodes = names.into_iter().collect();
        if names.is_empty() {
            return self.core_call("NamedTuple", []);
        }
        let (ty, values) = (self.named_tuple_type(names), self.builtin(Builtin::Tuple, values));
        self.call(ty, [values])
    }

    /// `NamedTuple{names}`
    pub(super) fn named_tuple_type(&mut self, names: Nodes) -> NodeId {
        let operands = [self.ty(TypeName::NAMED_TUPLE.wrapper()), self.builtin(Builtin::Tuple, names)];
        self.builtin(Builtin::ApplyType, operands)
    }

    /// `a < b <= c`, without dots.
    pub(super) fn comparison_chain(&mut self, chain: &[Ast]) -> Result<NodeId> {
        debug_assert!(!chain.iter().skip(1).step_by(2).any(|operator| broadcast::dotted_operator(operator).is_some()));
        let mut left = self.expr(&chain[0])?;
        let (mut statements, mut comparisons) = (Nodes::new(), Nodes::new());
        for link in chain[1..].chunks_exact(2) {
            let (operator, right) = (self.expr(&link[0])?, self.expr(&link[1])?);
            let (mut right, again) = self.share(right);
            // Julia evaluates the second operand before the first.
            if comparisons.is_empty() && right != again {
                statements.push(std::mem::replace(&mut right, again));
            }
            comparisons.push(self.call(operator, [left, right]));
            left = again;
        }
        statements.push(self.node(NodeKind::And(comparisons)));
        Ok(self.block(statements))
    }
}

pub(super) fn is_power(callee: &Ast) -> bool {
    !matches!(callee.kind, Kind::Quote(_)) && name_of(callee) == Some(sym!("^"))
}

/// `name = value`, `name` or `object.name`.
fn named_element(element: &Ast) -> Option<(Symbol, &Ast)> {
    let variable = |ast: &Ast| name_of(ast).filter(|_| matches!(ast.kind, Kind::Symbol(_) | Kind::GlobalRef(_)));
    match element.parts() {
        Some((Head::Kw | Head::Assign, [name, value])) => Some((variable(name)?, value)),
        Some((Head::Dot, [_, name])) => Some((name.as_quoted_symbol()?, element)),
        _ => Some((variable(element)?, element)),
    }
}
