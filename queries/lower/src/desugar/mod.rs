//! Reduces expanded syntax to a [`Tree`], and notes in each scope the names that it introduces.

mod array;
mod assign;
mod broadcast;
mod build;
mod call;
mod control;
mod foreign;
mod function;
mod keywords;
mod signature;
mod types;

use ::types::{Builtin, Const, GlobalRef, Module, Symbol, Value, sym};
use ir::{Assumptions, Location, MethodDef, Op};
use la_arena::Arena;
use syntax::{Ast, Head, Kind, Span};

use crate::toplevel::name_of;
use crate::tree::{
    Annotation, Family, GroupId, LabelId, Lambda, LambdaId, LambdaKind, NodeId, NodeKind, Nodes, Role, Scope, ScopeId,
    ScopeKind, Tree,
};
use crate::{Error, ErrorKind, Form, Macros, Result, deeper, leaf_value, naming, quote};

/// How many nodes one top-level statement may have. Default arguments are copied, so this can exceed the source.
const MAX_NODES: usize = 8_000_000;

pub(crate) fn toplevel(
    ast: &Ast,
    module: Module,
    location: Location,
    seed: u64,
    macros: &mut dyn Macros,
) -> Result<Tree> {
    let mut desugarer = Desugarer::new(module, location, seed, true, macros);
    desugarer.locate(ast.span);
    let root = desugarer.frame.lambda;
    desugarer.tree.lambdas[root].location = desugarer.location;
    let body = desugarer.statement(ast)?;
    desugarer.finish(body)
}

pub(crate) fn generated(
    ast: &Ast,
    module: Module,
    arguments: &[Symbol],
    static_params: &[Symbol],
    seed: u64,
    macros: &mut dyn Macros,
) -> Result<Tree> {
    let location = Location { file: sym!("none"), line: 0, range: None };
    let mut desugarer = Desugarer::new(module, location, seed, false, macros);
    for (index, &name) in arguments.iter().enumerate() {
        desugarer.introduce(name, Span::NONE, Role::Argument(index as u32));
    }
    for (index, &name) in static_params.iter().enumerate() {
        desugarer.introduce(name, Span::NONE, Role::StaticParam(index as u32));
    }
    let body = desugarer.expr(ast)?;
    desugarer.finish(body)
}

struct Desugarer<'a> {
    tree: Tree,
    macros: &'a mut dyn Macros,
    seed: u64,
    scope: ScopeId,
    location: Location,
    frame: Frame,
    /// Where definitions are hoisted to.
    group: GroupId,
    /// Whether this point is in no function and no loop, so that definitions can be made here.
    is_toplevel: bool,
    family: Option<Family>,
    /// The innermost indexing expression, for `begin` and `end`.
    indexing: Option<array::Indexing>,
    structure: Option<types::Structure>,
    hidden_names: u32,
    generators: Vec<Symbol>,
}

/// What belongs to the function being desugared.
struct Frame {
    lambda: LambdaId,
    /// Where `break` and `continue` go.
    loop_exits: Option<(LabelId, LabelId)>,
    jumps: control::Jumps,
    is_comprehension: bool,
    /// The argument names, for `@nospecialize`.
    arguments: Vec<Symbol>,
}

impl Frame {
    fn new(lambda: LambdaId) -> Self {
        Self { lambda, loop_exits: None, jumps: Default::default(), is_comprehension: false, arguments: Vec::new() }
    }
}

impl<'a> Desugarer<'a> {
    fn new(module: Module, location: Location, seed: u64, is_thunk: bool, macros: &'a mut dyn Macros) -> Self {
        let (mut scopes, mut lambdas, mut groups) = (Arena::new(), Arena::new(), Arena::new());
        let kind = if is_thunk { ScopeKind::Top } else { ScopeKind::Hard };
        let lambda = LambdaId::from_raw(0.into());
        let scope = scopes.alloc(Scope { parent: None, lambda, kind, signature_of: None, names: Vec::new() });
        let def = MethodDef::new(sym!("top-level scope"), module, 0, false);
        lambdas.alloc(Lambda::new(None, scope, def, location, LambdaKind::Root));
        let group = groups.alloc(Default::default());
        let tree = Tree {
            module,
            nodes: Arena::new(),
            scopes,
            lambdas,
            methods: Arena::new(),
            labels: Arena::new(),
            groups,
            temporaries: 0,
            named_functions: Vec::new(),
            typed_targets: Vec::new(),
            forms: Vec::new(),
            is_thunk,
            has_soft_scope: false,
        };
        Self {
            tree,
            macros,
            seed,
            scope,
            location,
            frame: Frame::new(lambda),
            group,
            is_toplevel: is_thunk,
            family: None,
            indexing: None,
            structure: None,
            hidden_names: 0,
            generators: Vec::new(),
        }
    }

    fn finish(mut self, body: NodeId) -> Result<Tree> {
        self.frame.jumps.check()?;
        self.tree.lambdas[self.frame.lambda].body = Some(body);
        Ok(self.tree)
    }

    /// Whether the code here is run by the thunk.
    fn is_in_thunk(&self) -> bool {
        self.tree.is_thunk && self.frame.lambda == self.tree.root()
    }

    fn expr(&mut self, ast: &Ast) -> Result<NodeId> {
        self.at(ast, |this| match &ast.kind {
            Kind::Expr(head, args) => deeper(|| this.compound(ast, *head, args)),
            Kind::Symbol(name) => this.identifier(*name, ast),
            Kind::GlobalRef(_) => match broadcast::dotted_operator(ast) {
                Some(operator) => this.broadcast_function(&operator),
                None => this.target(ast),
            },
            Kind::Quote(quoted) => this.inert(quoted),
            Kind::Line { .. } => Ok(this.nothing()),
            _ => this.inert(ast),
        })
    }

    fn exprs(&mut self, asts: &[Ast]) -> Result<Nodes> {
        asts.iter().map(|ast| self.expr(ast)).collect()
    }

    fn identifier(&mut self, name: Symbol, ast: &Ast) -> Result<NodeId> {
        if self.indexing.is_some() && (name == sym!("end") || name == sym!("begin")) {
            return self.index_bound(name == sym!("end"));
        }
        if naming::is_underscore(name) {
            return self
                .error("all-underscore identifiers are write-only and their values cannot be used in expressions");
        }
        match broadcast::dotted_operator(ast) {
            Some(operator) => self.broadcast_function(&operator),
            None => self.target(ast),
        }
    }

    fn inert(&mut self, quoted: &Ast) -> Result<NodeId> {
        match leaf_value(quoted) {
            Some(value) => Ok(self.constant(Const::new(value))),
            None => self.expr(&quote::verbatim(quoted)),
        }
    }

    fn compound(&mut self, ast: &Ast, head: Head, args: &[Ast]) -> Result<NodeId> {
        if self.tree.nodes.len() > MAX_NODES {
            let message = format!("the statement lowers to more than {MAX_NODES} expressions");
            return Err(Error::new(ErrorKind::NotAnalysed, message, self.span()));
        }
        if let Some(node) = build::embedded(ast) {
            return Ok(node);
        }
        match (head, args) {
            (Head::Block, _) => self.block_of(args),
            _ if broadcast::is_broadcast(ast) => self.materialized(ast),
            (Head::Call, [callee, arguments @ ..]) => self.call_syntax(callee, arguments),
            (Head::Do, [call, function]) => self.do_block(call, function),
            (Head::Dot, [operator]) => self.broadcast_function(operator),
            (Head::Dot, [object, property]) => {
                let operands = [self.expr(object)?, self.property(property)?];
                Ok(self.base_call("getproperty", operands))
            }
            (Head::Assign, [target, value]) => self.assignment(target, value, false),
            (Head::DotAssign, [target, value]) => self.broadcast_assignment(target, value),
            (Head::Const | Head::Local | Head::Global, _) => self.declaration(head, args, false),
            (Head::Decl, [value, ty]) => {
                let operands = [self.expr(value)?, self.expr(ty)?];
                Ok(self.builtin(Builtin::TypeAssert, operands))
            }
            (Head::Comparison, _) if args.len() >= 3 && args.len() % 2 == 1 => self.comparison_chain(args),
            (Head::Subtype | Head::Supertype | Head::LongArrow | Head::Adjoint, _) => {
                self.call_syntax(&Ast::symbol(head.symbol(), Span::NONE), args)
            }
            (Head::String, _) => self.base_call_syntax("string", args),
            (Head::Tuple, _) => self.tuple(args),
            (Head::Curly, [ty, parameters @ ..]) => self.curly(ty, parameters),
            (Head::Where, [body, variables @ ..]) => self.where_type(body, variables),

            (Head::Ref, [array, indices @ ..]) => self.index(array, indices),
            (Head::Vect | Head::Vcat | Head::Hcat | Head::Ncat, _) => self.concatenation(head, None, args),
            (Head::TypedVcat | Head::TypedHcat | Head::TypedNcat, [ty, rest @ ..]) => {
                self.concatenation(head, Some(ty), rest)
            }
            (Head::Generator | Head::Flatten, [_, ..]) => self.generator(ast, &[]),
            (Head::Other(name), [inner, copied @ ..]) if name == sym!("#generator") => self.generator(inner, copied),
            (Head::Comprehension, [_, ..]) => self.comprehension(None, args),
            (Head::TypedComprehension, [ty, rest @ ..]) if !rest.is_empty() => self.comprehension(Some(ty), rest),

            (Head::If | Head::ElseIf, [condition, then, otherwise @ ..]) if otherwise.len() <= 1 => {
                self.conditional(condition, then, otherwise.first())
            }
            (Head::And | Head::Or, _) => self.short_circuit(head, args),
            (Head::While, [condition, body]) => self.while_loop(condition, body),
            (Head::For, [iterations, body]) => self.for_loop(iterations, body),
            (Head::Break | Head::Continue, []) => self.loop_exit(head == Head::Break),
            (Head::Return, [] | [_]) => self.return_value(args.first()),
            (Head::Let, [bindings, body]) => self.let_block(bindings, body),
            (Head::Try, [body, variable, handler, rest @ ..]) if rest.len() <= 2 => {
                self.try_block(body, variable, handler, rest)
            }
            (Head::TryFinally, [body, finalizer, scope @ ..]) if scope.len() <= 1 => {
                self.try_finally(|this| this.expr(body), finalizer, scope.first(), false)
            }
            (Head::SymbolicLabel | Head::SymbolicGoto, [label]) => self.jump(head == Head::SymbolicLabel, label),
            (Head::ScopeBlock, [body]) => self.scoped(ScopeKind::Soft, |this| this.expr(body)),

            (Head::Function, [name]) => self.empty_function(name),
            (Head::Function, [signature, body]) => self.function(signature, body),
            (Head::Arrow, [parameters, body]) => self.anonymous_function(parameters, body, false),
            (Head::Macro, [signature, body @ ..]) if body.len() <= 1 => self.macro_definition(signature, body.first()),
            (Head::OpaqueClosure, [options @ .., function]) => self.opaque_closure(options, function),
            (Head::Struct, [is_mutable, header, fields]) => self.struct_definition(is_mutable, header, fields),
            (Head::Abstract, [header]) => self.fieldless_type(header, None),
            (Head::Primitive, [header, bits]) => self.fieldless_type(header, Some(bits)),
            (Head::Toplevel | Head::Module | Head::Using | Head::Import | Head::Export | Head::Public, _) => {
                self.require_thunk(head)?;
                self.form(ast)
            }
            (Head::Other(_), [target, value]) if let Some((operator, is_dotted)) = head.updating_operator() => {
                self.update(target, &Ast::symbol(operator, Span::NONE), value, is_dotted)
            }
            _ => self.special(ast, head, args),
        }
    }

    /// The forms that only macros produce, and those that are errors by themselves.
    fn special(&mut self, ast: &Ast, head: Head, args: &[Ast]) -> Result<NodeId> {
        let opens = || matches!(args, [Ast { kind: Kind::Bool(true), .. }]);
        let kind = match (head, args) {
            (Head::Meta, _) if self.is_in_thunk() => return self.form(ast),
            (Head::Meta, _) => return self.meta(args),
            (Head::Inbounds, [flag]) => {
                NodeKind::Annotation(Annotation::Inbounds(flag.as_symbol().is_none().then(opens)))
            }
            (Head::Inline | Head::NoInline, [_]) => {
                NodeKind::Annotation(Annotation::Inline(opens().then_some(head == Head::Inline)))
            }
            (Head::Purity, _) => {
                NodeKind::Annotation(Annotation::Assume((!args.is_empty()).then(|| assumptions(args))))
            }
            (Head::LoopInfo | Head::AliasScope | Head::PopAliasScope, _) => return Ok(self.nothing()),
            (Head::Other(name), _) if name == sym!("line") => return Ok(self.nothing()),
            (Head::SoftScope, _) => {
                self.tree.has_soft_scope |= opens();
                return Ok(self.nothing());
            }
            (Head::HardScope, _) => {
                let kind = &mut self.tree.scopes[self.scope].kind;
                *kind = if *kind == ScopeKind::Top { ScopeKind::Top } else { ScopeKind::Hard };
                return Ok(self.nothing());
            }
            (Head::LatestWorld | Head::LatestWorldIfToplevel, []) if !self.is_in_thunk() => return Ok(self.nothing()),
            (Head::LatestWorld | Head::LatestWorldIfToplevel, []) => NodeKind::Op(Op::LatestWorld, Nodes::new()),
            (Head::Boundscheck, _) => NodeKind::Op(Op::Boundscheck, Nodes::new()),
            (Head::TheException, []) => NodeKind::Op(Op::TheException, Nodes::new()),
            (Head::New, [_, ..]) => NodeKind::Op(Op::New, self.exprs(args)?),
            (Head::SplatNew, [_, _]) => NodeKind::Op(Op::SplatNew, self.exprs(args)?),
            (Head::GcPreserveBegin, _) => NodeKind::Op(Op::PreserveBegin, self.exprs(args)?),
            (Head::GcPreserveEnd, [_]) => return Ok(self.nothing()),
            (Head::GcPreserve, [body, roots @ ..]) => return self.preserve(body, roots),
            (Head::ForeignCall, _) => return self.foreign_call(args),
            (Head::CFunction, [ty, function, ..]) => return self.cfunction(ty, function),
            (Head::Inert, [quoted]) => return self.inert(quoted),
            (Head::Quote, [quoted]) => return self.expr(&quote::interpolated(quoted)?),
            (Head::CopyAst, [quoted]) => return self.expr(quoted),
            (Head::ThisModule, []) => NodeKind::Const(Const::new(Value::Module(self.tree.module))),
            (Head::Top | Head::Core, [name]) if let Some(name) = name.as_symbol() => {
                NodeKind::Global(GlobalRef::new(if head == Head::Top { Module::BASE } else { Module::CORE }, name))
            }
            (Head::StaticParameter, [Ast { kind: Kind::Int(index @ 1..), .. }]) if self.has_static_param(*index) => {
                NodeKind::StaticParam(*index as u32 - 1)
            }
            (Head::IsDefined, [variable]) => NodeKind::IsDefined(self.target(variable)?),
            (Head::IsLocal | Head::IsGlobal, [variable]) => {
                NodeKind::IsLocal(self.target(variable)?, head == Head::IsLocal)
            }
            (Head::Locals, []) => NodeKind::Locals(self.scope),
            (Head::Error | Head::Incomplete, _) => {
                let (kind, message) = match args.first().and_then(Ast::as_str) {
                    Some(message) => (ErrorKind::Invalid, message),
                    None => (ErrorKind::Syntax, "invalid syntax"),
                };
                return Err(Error::new(kind, message, self.span()));
            }
            _ => return self.error(misplaced(head)),
        };
        Ok(self.node(kind))
    }

    fn has_static_param(&self, index: i64) -> bool {
        let scope = &self.tree.scopes[self.tree.lambdas[self.frame.lambda].scope];
        scope.names.iter().any(|name| matches!(name.role, Role::StaticParam(own) if i64::from(own) + 1 == index))
    }

    fn block_of(&mut self, statements: &[Ast]) -> Result<NodeId> {
        let outer = self.location;
        let mut nodes = Nodes::with_capacity(statements.len() / 2);
        for statement in statements {
            match statement.kind {
                Kind::Line { line, file } => self.set_line(line, file),
                _ => nodes.push(self.statement(statement)?),
            }
        }
        self.location = outer;
        Ok(self.block(nodes))
    }

    /// An expression that, at top level, comes after the definitions hoisted out of it.
    fn statement(&mut self, ast: &Ast) -> Result<NodeId> {
        if !self.is_toplevel {
            return self.expr(ast);
        }
        let group = self.tree.groups.alloc(Default::default());
        let outer = std::mem::replace(&mut self.group, group);
        let node = self.expr(ast)?;
        self.group = outer;
        let hoisted = self.at(ast, |this| this.node(NodeKind::Hoisted(group)));
        Ok(self.block([hoisted, node]))
    }

    fn form(&mut self, ast: &Ast) -> Result<NodeId> {
        let Some(form) = Form::of(ast, self.location)? else { return Ok(self.nothing()) };
        self.tree.forms.push(form);
        let form = self.op(Op::Toplevel(self.tree.forms.len() as u32 - 1), []);
        let (form, value) = self.bind(form);
        let refresh = self.op(Op::LatestWorld, []);
        Ok(self.block([form, refresh, value]))
    }

    fn require_thunk(&self, head: Head) -> Result<()> {
        if self.is_in_thunk() {
            Ok(())
        } else {
            self.error(format!("\"{}\" expression not at top level", head.as_str()))
        }
    }

    /// The name in `object.name`.
    fn property(&mut self, property: &Ast) -> Result<NodeId> {
        match (&property.kind, name_of(property)) {
            (Kind::Quote(_), Some(name)) => Ok(self.symbol(name)),
            _ => self.expr(property),
        }
    }

    fn preserve(&mut self, body: &Ast, roots: &[Ast]) -> Result<NodeId> {
        let roots = self.exprs(roots)?;
        let begin = self.op(Op::PreserveBegin, roots);
        let (begin, token) = self.bind(begin);
        let body = self.expr(body)?;
        let (body, result) = self.bind(body);
        let end = self.op(Op::PreserveEnd, [token]);
        Ok(self.block([begin, body, end, result]))
    }
}

/// The flags of an `Expr(:purity)`.
fn assumptions(flags: &[Ast]) -> Assumptions {
    let set = flags.iter().take(16).enumerate().filter(|(_, flag)| matches!(flag.kind, Kind::Bool(true)));
    Assumptions::from_bits_truncate(set.fold(0, |bits, (index, _)| bits | 1 << index))
}

fn misplaced(head: Head) -> String {
    match head {
        Head::Splat => "\"...\" expression outside call".into(),
        Head::Dollar => "\"$\" expression outside quote".into(),
        Head::Braces | Head::BracesCat => "{ } vector syntax is discontinued".into(),
        Head::Escape => "\"esc(...)\" used outside of macro expansion".into(),
        Head::Kw => "misplaced assignment to a keyword".into(),
        Head::Parameters => "unexpected semicolon".into(),
        Head::Atomic => "unimplemented or unsupported atomic declaration".into(),
        Head::ColonAssign => "unsupported assignment operator \":=\"".into(),
        Head::Decl => "invalid \"::\" syntax".into(),
        Head::Generated => "\"if @generated\" outside a method's own body".into(),
        _ => format!("invalid syntax: malformed \"{}\" expression", head.as_str()),
    }
}
