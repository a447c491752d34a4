//! Constructors of nodes and scopes.

use ir::{Location, MethodDef, Op};
use syntax::{Ast, Head, Kind, Span};
use types::{Builtin, Const, GlobalRef, Intrinsic, Module, Symbol, Ty, Value, sym};

use super::Desugarer;
use crate::tree::{
    Introduction, Lambda, LambdaId, LambdaKind, Node, NodeId, NodeKind, Nodes, Role, Scope, ScopeId, ScopeKind,
    Temporary, span_of,
};
use crate::{Error, Result};

impl Desugarer<'_> {
    pub(super) fn span(&self) -> Span {
        span_of(self.location)
    }

    pub(super) fn error<T>(&self, message: impl Into<String>) -> Result<T> {
        Err(Error::invalid(message, self.span()))
    }

    pub(super) fn error_at<T>(&self, ast: &Ast, message: impl Into<String>) -> Result<T> {
        Err(Error::invalid(message, ast.span.or(self.span())))
    }

    pub(super) fn locate(&mut self, span: Span) {
        if let Some(file) = span.file {
            self.location = Location { file, range: Some(span.range), ..self.location };
        }
    }

    pub(super) fn set_line(&mut self, line: u32, file: Option<Symbol>) {
        let file = file.unwrap_or(self.location.file);
        // Where a range is known, it says more than a line in another file does.
        if self.location.range.is_none() || file == self.location.file {
            self.location = Location { file, line, ..self.location };
        }
    }

    /// Runs `build` with the position of `ast`, if it has one.
    pub(super) fn at<T>(&mut self, ast: &Ast, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.location;
        self.locate(ast.span);
        let result = build(self);
        self.location = outer;
        result
    }

    pub(super) fn node(&mut self, kind: NodeKind) -> NodeId {
        let any = |nodes: &[NodeId]| nodes.iter().any(|&node| self.tree.nodes[node].assigns);
        let assigns = match &kind {
            NodeKind::Bind(_, node) | NodeKind::IfUsed(node) | NodeKind::Return(node) => any(&[*node]),
            NodeKind::Op(_, nodes) | NodeKind::Block(nodes) | NodeKind::And(nodes) | NodeKind::Or(nodes) => any(nodes),
            NodeKind::Convert { ty, value, .. } => any(&[*ty, *value]),
            NodeKind::If { condition, then, otherwise } => any(&[*condition, *then, *otherwise]),
            other => !other.is_atom(),
        };
        self.tree.nodes.alloc(Node { kind, location: self.location, is_written: false, assigns })
    }

    pub(super) fn constant(&mut self, constant: Const) -> NodeId {
        self.node(NodeKind::Const(constant))
    }

    pub(super) fn nothing(&mut self) -> NodeId {
        self.constant(Const::NOTHING)
    }

    pub(super) fn int(&mut self, value: usize) -> NodeId {
        self.constant(Const::int(value as i64))
    }

    pub(super) fn symbol(&mut self, name: Symbol) -> NodeId {
        self.constant(Const::symbol(name))
    }

    pub(super) fn ty(&mut self, ty: Ty) -> NodeId {
        self.constant(Const::from_ty(ty))
    }

    pub(super) fn string(&mut self, text: &str) -> NodeId {
        self.constant(Const::new(Value::string(text)))
    }

    pub(super) fn base(&mut self, name: &str) -> NodeId {
        self.node(NodeKind::Global(GlobalRef::new(Module::BASE, Symbol::new(name))))
    }

    pub(super) fn core(&mut self, name: &str) -> NodeId {
        self.node(NodeKind::Global(GlobalRef::new(Module::CORE, Symbol::new(name))))
    }

    /// A name that the source does not spell here.
    pub(super) fn name(&mut self, name: Symbol) -> NodeId {
        self.node(NodeKind::Name(name, self.scope))
    }

    /// A variable or global, as something to read, assign or ask about.
    pub(super) fn target(&mut self, ast: &Ast) -> Result<NodeId> {
        let kind = match ast.kind {
            Kind::Symbol(name) => NodeKind::Name(name, self.scope),
            Kind::GlobalRef(global) => NodeKind::Global(global),
            _ => return self.error_at(ast, "expected a name"),
        };
        let node = self.at(ast, |this| this.node(kind));
        self.tree.nodes[node].is_written = !ast.span.is_none();
        Ok(node)
    }

    pub(super) fn op(&mut self, op: Op, operands: impl IntoIterator<Item = NodeId>) -> NodeId {
        self.node(NodeKind::Op(op, operands.into_iter().collect()))
    }

    pub(super) fn call(&mut self, function: NodeId, arguments: impl IntoIterator<Item = NodeId>) -> NodeId {
        self.op(Op::Call, std::iter::once(function).chain(arguments))
    }

    pub(super) fn builtin(&mut self, builtin: Builtin, arguments: impl IntoIterator<Item = NodeId>) -> NodeId {
        let function = self.constant(Const::builtin(builtin));
        self.call(function, arguments)
    }

    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, arguments: impl IntoIterator<Item = NodeId>) -> NodeId {
        let function = self.constant(Const::intrinsic(intrinsic));
        self.call(function, arguments)
    }

    pub(super) fn base_call(&mut self, name: &str, arguments: impl IntoIterator<Item = NodeId>) -> NodeId {
        let function = self.base(name);
        self.call(function, arguments)
    }

    pub(super) fn core_call(&mut self, name: &str, arguments: impl IntoIterator<Item = NodeId>) -> NodeId {
        let function = self.core(name);
        self.call(function, arguments)
    }

    /// `getfield(object, index)`, counting from 1.
    pub(super) fn field(&mut self, object: NodeId, index: usize) -> NodeId {
        let index = self.int(index);
        self.builtin(Builtin::GetField, [object, index])
    }

    pub(super) fn block(&mut self, statements: impl IntoIterator<Item = NodeId>) -> NodeId {
        let statements: Nodes = statements.into_iter().collect();
        match statements[..] {
            [] => self.nothing(),
            [only] => only,
            _ => self.node(NodeKind::Block(statements)),
        }
    }

    pub(super) fn branch(&mut self, condition: NodeId, then: NodeId, otherwise: Option<NodeId>) -> NodeId {
        let otherwise = otherwise.unwrap_or_else(|| self.nothing());
        self.node(NodeKind::If { condition, then, otherwise })
    }

    pub(super) fn temporary(&mut self) -> Temporary {
        self.tree.temporaries += 1;
        Temporary(self.tree.temporaries - 1)
    }

    /// A node that evaluates `value`, and one that gives the same result again afterwards.
    pub(super) fn bind(&mut self, value: NodeId) -> (NodeId, NodeId) {
        if matches!(self.tree.nodes[value].kind, NodeKind::Const(_) | NodeKind::Temporary(_)) {
            return (value, value);
        }
        let temporary = self.temporary();
        (self.node(NodeKind::Bind(temporary, value)), self.node(NodeKind::Temporary(temporary)))
    }

    /// Like [`Self::bind`], but a variable is read again, so that tests of it still narrow it.
    pub(super) fn share(&mut self, value: NodeId) -> (NodeId, NodeId) {
        if self.tree.nodes[value].kind.is_atom() { (value, value) } else { self.bind(value) }
    }

    /// Evaluates `value` among `statements`, and gives its result.
    pub(super) fn bind_in(&mut self, statements: &mut Nodes, value: NodeId) -> NodeId {
        let (first, again) = self.bind(value);
        statements.extend((first != again).then_some(first));
        again
    }

    pub(super) fn share_in(&mut self, statements: &mut Nodes, value: NodeId) -> NodeId {
        if self.tree.nodes[value].kind.is_atom() { value } else { self.bind_in(statements, value) }
    }

    pub(super) fn introduce(&mut self, name: Symbol, span: Span, role: Role) {
        let span = span.or(self.span());
        self.tree.scopes[self.scope].names.push(Introduction { name, span, role });
    }

    /// A name that no source can spell.
    pub(super) fn hidden_name(&mut self, tag: &str) -> Symbol {
        self.hidden_names += 1;
        Symbol::new(&format!("#{}##{tag}", self.hidden_names))
    }

    pub(super) fn new_scope(&mut self, kind: ScopeKind, lambda: LambdaId, signature_of: Option<LambdaId>) -> ScopeId {
        self.tree.scopes.alloc(Scope { parent: Some(self.scope), lambda, kind, signature_of, names: Vec::new() })
    }

    pub(super) fn scoped(
        &mut self,
        kind: ScopeKind,
        build: impl FnOnce(&mut Self) -> Result<NodeId>,
    ) -> Result<NodeId> {
        let scope = self.new_scope(kind, self.frame.lambda, self.tree.scopes[self.scope].signature_of);
        let outer = std::mem::replace(&mut self.scope, scope);
        let body = crate::deeper(|| build(self))?;
        self.scope = outer;
        Ok(self.node(NodeKind::Scope(scope, body)))
    }
}

impl Lambda {
    pub(super) fn new(
        parent: Option<LambdaId>,
        scope: ScopeId,
        def: MethodDef,
        location: Location,
        kind: LambdaKind,
    ) -> Self {
        Self {
            parent,
            scope,
            body: None,
            def,
            location,
            kind,
            return_type: None,
            receiver: None,
            has_irregular_flow: false,
        }
    }
}

/// Syntax that stands for a finished node, so that a rewrite can mix the two.
pub(super) fn embed(node: NodeId) -> Ast {
    let index = Value::Bits(Ty::BOTTOM, u64::from(node.into_raw().into_u32()));
    Ast::expr(Head::Other(sym!("#node")), [Ast::new(Kind::Value(index), Span::NONE)], Span::NONE)
}

pub(super) fn embedded(ast: &Ast) -> Option<NodeId> {
    // No program can make a value of the empty type, so no macro can forge this.
    match ast.parts()? {
        (Head::Other(_), [Ast { kind: Kind::Value(Value::Bits(Ty::BOTTOM, index)), .. }]) => {
            Some(NodeId::from_raw((*index as u32).into()))
        }
        _ => None,
    }
}

pub(super) fn global_ast(module: Module, name: &str) -> Ast {
    Ast::global_ref(GlobalRef::new(module, Symbol::new(name)), Span::NONE)
}

pub(super) fn hidden_ast(name: Symbol) -> Ast {
    Ast::symbol(name, Span::NONE)
}
