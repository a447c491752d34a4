//! Branches, loops, `let`, `try` and jumps.

use indexmap::IndexMap;
use ir::Op;
use rustc_hash::FxBuildHasher;
use syntax::{Ast, Head, Kind, Span};
use types::{Builtin, Intrinsic, Symbol};

use super::Desugarer;
use super::assign::{is_variable, variables};
use crate::hygiene::is_signature;
use crate::toplevel::name_of;
use crate::tree::{Label, LabelId, NodeId, NodeKind, Nodes, Role, ScopeKind, Temporary};
use crate::{Error, Result, naming};

/// The `@label`s and `@goto`s of a function, and the `try` regions that they stand in.
#[derive(Default)]
pub(super) struct Jumps {
    regions: Vec<Region>,
    region_count: u32,
    labels: IndexMap<Symbol, (LabelId, Option<Vec<Region>>), FxBuildHasher>,
    gotos: Vec<(Symbol, Vec<Region>, Span)>,
}

#[derive(Clone, Copy, PartialEq)]
struct Region {
    id: u32,
    /// Julia lets no `@goto` leave the `try` part of a block with `finally`.
    forbids_goto: bool,
}

impl Jumps {
    pub(super) fn check(&self) -> Result<()> {
        for (name, from, span) in &self.gotos {
            let label = naming::plain(*name);
            let message = match self.labels[name].1.as_ref().map(|to| from.strip_prefix(&to[..])) {
                None => format!("label \"{label}\" referenced but not defined"),
                Some(None) => format!("cannot goto label \"{label}\" inside try/catch block"),
                Some(Some(left)) if left.iter().any(|region| region.forbids_goto) => {
                    "goto from a try/finally block is not permitted".into()
                }
                Some(Some(_)) => continue,
            };
            return Err(Error::invalid(message, *span));
        }
        Ok(())
    }
}

type Build<'b, 'a> = &'b dyn Fn(&mut Desugarer<'a>) -> Result<NodeId>;

impl<'a> Desugarer<'a> {
    pub(super) fn conditional(&mut self, condition: &Ast, then: &Ast, otherwise: Option<&Ast>) -> Result<NodeId> {
        // The generator takes the other branch; see `generator_body`.
        if condition.is(Head::Generated) && self.tree.lambdas[self.frame.lambda].def.generator.is_some() {
            return otherwise.map_or(Ok(None), |ast| self.expr(ast).map(Some)).map(|node| self.block(node));
        }
        let (condition, then) = (self.expr(condition)?, self.statement(then)?);
        let otherwise = otherwise.map(|ast| self.statement(ast)).transpose()?;
        Ok(self.branch(condition, then, otherwise))
    }

    pub(super) fn short_circuit(&mut self, head: Head, mut operands: &[Ast]) -> Result<NodeId> {
        let mut nodes = Nodes::new();
        while let Some((last, front)) = operands.split_last() {
            nodes.extend(self.exprs(front)?);
            operands = last.args_of(head).unwrap_or_default();
            if operands.is_empty() {
                nodes.push(self.expr(last)?);
            }
        }
        if nodes.is_empty() {
            nodes.push(self.constant(types::Const::bool(head == Head::And)));
        }
        Ok(self.node(if head == Head::And { NodeKind::And(nodes) } else { NodeKind::Or(nodes) }))
    }

    fn label(&mut self) -> LabelId {
        self.tree.labels.alloc(Label { depth: self.frame.jumps.regions.len() as u32, is_symbolic: false })
    }

    /// Builds a loop from its body, given the label that `continue` goes to.
    fn breakable(&mut self, build: impl FnOnce(&mut Self, LabelId) -> Result<NodeId>) -> Result<NodeId> {
        let (exit, next) = (self.label(), self.label());
        let outer = (self.frame.loop_exits.replace((exit, next)), std::mem::replace(&mut self.is_toplevel, false));
        let body = build(self, next)?;
        (self.frame.loop_exits, self.is_toplevel) = outer;
        let steps = [self.node(NodeKind::Interruptible(body)), self.node(NodeKind::Label(exit)), self.nothing()];
        Ok(self.block(steps))
    }

    pub(super) fn while_loop(&mut self, condition: &Ast, body: &Ast) -> Result<NodeId> {
        self.breakable(|this, next| {
            let top = this.label();
            let methods = this.tree.methods.len();
            let condition = this.expr(condition)?;
            this.tree.lambdas[this.frame.lambda].has_irregular_flow |= this.tree.methods.len() > methods;
            let body = this.scoped(ScopeKind::Soft, |this| this.expr(body))?;
            let steps =
                [NodeKind::Interruptible(body), NodeKind::Label(next), NodeKind::Goto(top)].map(|kind| this.node(kind));
            let body = this.block(steps);
            let steps = [this.node(NodeKind::Label(top)), this.branch(condition, body, None)];
            Ok(this.block(steps))
        })
    }

    pub(super) fn for_loop(&mut self, iterations: &Ast, body: &Ast) -> Result<NodeId> {
        let iterations = iterations.args_of(Head::Block).unwrap_or(std::slice::from_ref(iterations));
        let iterations: Vec<_> = iterations.iter().filter(|iteration| !iteration.is_line()).cloned().collect();
        self.loops(&iterations, &|this| this.expr(body))
    }

    /// Nested loops, outermost first, that one `break` leaves.
    pub(super) fn loops(&mut self, iterations: &[Ast], body: Build<'_, 'a>) -> Result<NodeId> {
        let Some(first) = iterations.first() else { return self.error("a loop needs an iteration") };
        // The first iterator is evaluated once, so `break` and hoisting still belong to what is around the loop.
        let (_, iterator) = self.iteration(first)?;
        let iterator = self.expr(iterator)?;
        self.breakable(|this, next| this.nested_loop(iterations, iterator, &mut Vec::new(), next, body))
    }

    fn nested_loop(
        &mut self,
        iterations: &[Ast],
        iterator: NodeId,
        outer_variables: &mut Vec<Ast>,
        next: LabelId,
        body: Build<'_, 'a>,
    ) -> Result<NodeId> {
        let (iteration, inner) = (&iterations[0], &iterations[1..]);
        let (pattern, _) = self.iteration(iteration)?;
        let mut statements = Nodes::new();
        let pattern = match pattern.args_of(Head::Outer) {
            Some([variable]) => {
                let mut names = Vec::new();
                variables(variable, &mut names);
                for name in &names {
                    let target = self.target(name)?;
                    statements.push(self.node(NodeKind::RequireLocal(target)));
                }
                (variable, None)
            }
            _ => (pattern, Some(Role::Local)),
        };
        let iterator = self.bind_in(&mut statements, iterator);
        let (step, state, top) = (self.temporary(), self.temporary(), self.label());
        let body = self.scoped(ScopeKind::Soft, |this| {
            let mut own = Vec::new();
            if let (pattern, Some(role)) = pattern {
                variables(pattern, &mut own);
                own.iter().for_each(|variable| this.introduce_ast(variable, role));
            }
            outer_variables.retain(|variable| !own.contains(variable));
            let mut statements = this.at(iteration, |this| this.unpack_step(pattern.0, step, state))?;
            statements.push(match inner.first() {
                Some(iteration) => {
                    outer_variables.extend(own);
                    let (_, iterator) = this.iteration(iteration)?;
                    let iterator = this.expr(iterator)?;
                    this.nested_loop(inner, iterator, outer_variables, next, body)?
                }
                // Every iteration of the body has its own copy of the outer loops' variables.
                None => this.with_copies(outer_variables, body)?,
            });
            Ok(this.block(statements))
        })?;
        self.at(iteration, |this| {
            let state = this.node(NodeKind::Temporary(state));
            let (starts, continues) = (this.advance(step, [iterator]), this.advance(step, [iterator, state]));
            let again = this.node(NodeKind::Goto(top));
            let mut steps = vec![this.node(NodeKind::Label(top)), this.node(NodeKind::Interruptible(body))];
            steps.extend(inner.is_empty().then(|| this.node(NodeKind::Label(next))));
            steps.push(this.branch(continues, again, None));
            let steps = this.block(steps);
            statements.push(this.branch(starts, steps, None));
        });
        Ok(self.block(statements))
    }

    /// Stores `iterate(arguments...)`, and tests whether it gave an element.
    fn advance(&mut self, step: Temporary, arguments: impl IntoIterator<Item = NodeId>) -> NodeId {
        let result = self.base_call("iterate", arguments);
        let store = self.node(NodeKind::Store(step, result));
        let operands = [self.node(NodeKind::Register(step)), self.nothing()];
        let is_done = self.builtin(Builtin::Egal, operands);
        let has_element = self.intrinsic(Intrinsic::NotInt, [is_done]);
        self.block([store, has_element])
    }

    fn unpack_step(&mut self, pattern: &Ast, step: Temporary, state: Temporary) -> Result<Nodes> {
        let step = self.node(NodeKind::Register(step));
        let (element, next_state) = (self.field(step, 1), self.field(step, 2));
        Ok([self.assign(pattern, element, false)?, self.node(NodeKind::Bind(state, next_state))].into_iter().collect())
    }

    fn with_copies(&mut self, variables: &[Ast], body: Build<'_, 'a>) -> Result<NodeId> {
        let values: Nodes = variables.iter().filter_map(Ast::as_symbol).map(|name| self.name(name)).collect();
        self.scoped(ScopeKind::Soft, |this| {
            let mut statements = Nodes::new();
            for (variable, value) in variables.iter().zip(values) {
                this.introduce_ast(variable, Role::Local);
                statements.push(this.assign(&variable.clone().with_span(Span::NONE), value, false)?);
            }
            statements.push(body(this)?);
            Ok(this.block(statements))
        })
    }

    pub(super) fn introduce_ast(&mut self, variable: &Ast, role: Role) {
        if let Some(name) = variable.as_symbol() {
            self.introduce(name, variable.span, role);
        }
    }

    /// The pattern and the iterator of `pattern in iterator`.
    pub(super) fn iteration<'b>(&self, ast: &'b Ast) -> Result<(&'b Ast, &'b Ast)> {
        match ast.parts() {
            Some((Head::Assign, [pattern, iterator])) => Ok((pattern, iterator)),
            _ => self.error_at(ast, "invalid iteration specification"),
        }
    }

    pub(super) fn loop_exit(&mut self, is_break: bool) -> Result<NodeId> {
        let Some((exit, next)) = self.frame.loop_exits else { return self.error("break or continue outside loop") };
        Ok(self.node(NodeKind::Goto(if is_break { exit } else { next })))
    }

    pub(super) fn return_value(&mut self, value: Option<&Ast>) -> Result<NodeId> {
        if self.frame.is_comprehension {
            return self.error("\"return\" not allowed inside comprehension or generator");
        }
        let value = match value {
            Some(value) => self.expr(value)?,
            None => self.nothing(),
        };
        Ok(self.node(NodeKind::Return(value)))
    }

    pub(super) fn jump(&mut self, is_label: bool, label: &Ast) -> Result<NodeId> {
        let Some(name) = name_of(label) else { return self.error("a label must be a name") };
        let span = self.span();
        self.tree.lambdas[self.frame.lambda].has_irregular_flow = true;
        let (jumps, labels) = (&mut self.frame.jumps, &mut self.tree.labels);
        let (label, place) =
            jumps.labels.entry(name).or_insert_with(|| (labels.alloc(Label { depth: 0, is_symbolic: true }), None));
        let label = *label;
        if !is_label {
            jumps.gotos.push((name, jumps.regions.clone(), span));
            return Ok(self.node(NodeKind::Goto(label)));
        }
        labels[label].depth = jumps.regions.len() as u32;
        if place.replace(jumps.regions.clone()).is_some() {
            return self.error(format!("label \"{}\" defined multiple times", naming::plain(name)));
        }
        Ok(self.node(NodeKind::Label(label)))
    }

    pub(super) fn let_block(&mut self, bindings: &Ast, body: &Ast) -> Result<NodeId> {
        self.let_bindings(bindings.args_of(Head::Block).unwrap_or(std::slice::from_ref(bindings)), body)
    }

    fn let_bindings(&mut self, bindings: &[Ast], body: &Ast) -> Result<NodeId> {
        let Some((binding, rest)) = bindings.split_first() else {
            return self.scoped(ScopeKind::Hard, |this| this.statement(body));
        };
        // The value is evaluated before the new variable hides an old one.
        let mut statements = Nodes::new();
        let assigned = match binding.parts() {
            _ if binding.is_line() => return self.let_bindings(rest, body),
            Some((Head::Assign, [target, value])) if !is_signature(target) => {
                let value = self.expr(value)?;
                Some((
                    target,
                    if self.tree.nodes[value].kind.is_atom() { value } else { self.bind_in(&mut statements, value) },
                ))
            }
            Some((Head::Assign | Head::Function | Head::Decl, _)) => None,
            None if is_variable(binding) => None,
            _ => return self.error_at(binding, "invalid let syntax"),
        };
        let scope = self.scoped(ScopeKind::Hard, |this| {
            let first = this.at(binding, |this| match assigned {
                Some((target, value)) => {
                    let mut names = Vec::new();
                    variables(target, &mut names);
                    names.iter().for_each(|name| this.introduce_ast(name, Role::Local));
                    this.assign(target, value, false)
                }
                None => this.declaration(Head::Local, std::slice::from_ref(binding), false),
            })?;
            let rest = this.let_bindings(rest, body)?;
            Ok(this.block([first, rest]))
        })?;
        statements.push(scope);
        Ok(self.block(statements))
    }

    /// `rest` holds the `finally` block and then the `else` block.
    pub(super) fn try_block(&mut self, body: &Ast, variable: &Ast, handler: &Ast, rest: &[Ast]) -> Result<NodeId> {
        let present = |ast: &&Ast| !matches!(ast.kind, Kind::Bool(false));
        let (finalizer, otherwise) = (rest.first().filter(present), rest.get(1).filter(present));
        let soft = |this: &mut Self, ast| this.scoped(ScopeKind::Soft, |this| this.statement(ast));
        let guarded = |this: &mut Self| {
            if !present(&handler) {
                return if finalizer.is_some() { soft(this, body) } else { this.error("try without catch or finally") };
            }
            let body = this.in_region(finalizer.is_some(), |this| soft(this, body))?;
            let otherwise = otherwise.map(|ast| soft(this, ast)).transpose()?;
            let handler =
                this.in_region(false, |this| this.scoped(ScopeKind::Soft, |this| this.handler(variable, handler)))?;
            Ok(this.node(NodeKind::TryCatch { body, handler, otherwise }))
        };
        match finalizer {
            Some(finalizer) => self.try_finally(
                guarded,
                &Ast::expr(Head::ScopeBlock, [finalizer.clone()], Span::NONE),
                None,
                present(&handler),
            ),
            None => guarded(self),
        }
    }

    fn handler(&mut self, variable: &Ast, handler: &Ast) -> Result<NodeId> {
        let mut statements = Nodes::new();
        if !matches!(variable.kind, Kind::Bool(false)) {
            self.introduce_ast(variable, Role::Local);
            let exception = self.op(Op::TheException, []);
            statements.push(self.assign(variable, exception, false)?);
        }
        statements.push(self.statement(handler)?);
        Ok(self.block(statements))
    }

    pub(super) fn try_finally(
        &mut self,
        body: impl FnOnce(&mut Self) -> Result<NodeId>,
        finalizer: &Ast,
        scope: Option<&Ast>,
        has_handler: bool,
    ) -> Result<NodeId> {
        let scope = scope.map(|scope| self.expr(scope)).transpose()?;
        let has_finalizer = !matches!(finalizer.kind, Kind::Nothing);
        let body = self.in_region(has_finalizer && !has_handler, body)?;
        let finalizer = has_finalizer.then(|| self.in_region(false, |this| this.expr(finalizer))).transpose()?;
        Ok(self.node(NodeKind::TryFinally { body, finalizer, scope }))
    }

    fn in_region(&mut self, forbids_goto: bool, build: impl FnOnce(&mut Self) -> Result<NodeId>) -> Result<NodeId> {
        let jumps = &mut self.frame.jumps;
        jumps.region_count += 1;
        jumps.regions.push(Region { id: jumps.region_count, forbids_goto });
        let node = build(self)?;
        self.frame.jumps.regions.pop();
        Ok(node)
    }
}
