//! Method definitions: optional arguments, anonymous functions, macros, generators and opaque closures.

use ir::{ConstProp, Inlining, MethodDef};
use syntax::{Ast, Head, Kind, Span};
use types::{Builtin, Const, GlobalRef, Module, Symbol, Ty, TypeName, Value, sym};

use super::assign::is_variable;
use super::build::{global_ast, hidden_ast};
use super::signature::{Parameter, ParameterType, Signature, TypeVariable, mentions, needed_variables};
use super::{Desugarer, Frame, assumptions, broadcast};
use crate::toplevel::name_of;
use crate::tree::{Family, Lambda, LambdaId, LambdaKind, Method, MethodId, NodeId, NodeKind, Nodes, Role, ScopeKind};
use crate::{Result, deeper, literal, naming};

/// One method of the several that a definition may make.
#[derive(Clone)]
pub(super) struct Header {
    /// What `methods` calls it.
    pub label: Symbol,
    /// The variable or global that holds the function, if it is defined by name.
    pub owner: Option<Ast>,
    /// The position of the parameter that `owner` is passed as.
    pub owner_position: u32,
    /// The parameter through which the body sees a function by name, if that is not `owner`.
    pub receiver: Option<(u32, Ast)>,
    /// With the function itself.
    pub parameters: Vec<Parameter>,
    pub type_variables: Vec<TypeVariable>,
    pub table: Option<Ast>,
}

/// The code of the method that does a definition's work.
pub(super) struct Code {
    pub body: Ast,
    pub return_type: Option<Ast>,
    pub is_comprehension: bool,
    /// Of the signature.
    pub hash: u64,
}

impl Desugarer<'_> {
    pub(super) fn function(&mut self, left: &Ast, body: &Ast) -> Result<NodeId> {
        let signature = self.signature(left, false)?;
        self.define(signature, naming::stable_hash(left), body, false)
    }

    pub(super) fn anonymous_function(&mut self, left: &Ast, body: &Ast, is_comprehension: bool) -> Result<NodeId> {
        let signature = self.signature(left, true)?;
        self.define(signature, naming::stable_hash(left), body, is_comprehension)
    }

    pub(super) fn empty_function(&mut self, name: &Ast) -> Result<NodeId> {
        if !is_variable(name) {
            return self.error_at(name, "invalid function name");
        }
        self.introduce_ast(name, Role::Assigned);
        let target = self.target(name)?;
        let family = self.family.unwrap_or(Family { name: None, hash: self.seed });
        let declaration = self.node(NodeKind::DeclareFunction(target, family));
        let value = self.node(NodeKind::IfUsed(target));
        Ok(self.block([declaration, value]))
    }

    pub(super) fn macro_definition(&mut self, left: &Ast, body: Option<&Ast>) -> Result<NodeId> {
        if self.tree.scopes[self.scope].kind != ScopeKind::Top {
            return self.error("macro definition not allowed inside a local scope");
        }
        let Some(body) = body else { return self.empty_function(&self.macro_name(left)?) };
        let mut signature = self.signature(left, false)?;
        let Some(name) = &signature.callee else { return self.error_at(left, "invalid macro definition") };
        if !signature.keywords.is_empty() {
            return self.error_at(left, "macros cannot accept keyword arguments");
        }
        signature.callee = Some(self.macro_name(name)?);
        signature.positional.iter_mut().for_each(|parameter| parameter.nospecialize = true);
        let implicit = [(sym!("__source__"), Ty::LINE_NUMBER_NODE), (sym!("__module__"), Ty::MODULE)];
        let implicit = implicit.map(|(name, ty)| Parameter::new(name, Some(ParameterType::Written(type_ast(ty)))));
        signature.positional.splice(0..0, implicit);
        self.define(signature, naming::stable_hash(left), body, false)
    }

    fn macro_name(&self, name: &Ast) -> Result<Ast> {
        let marked = |name: Symbol| Symbol::new(&format!("@{name}"));
        match (&name.kind, name.parts()) {
            (Kind::Symbol(own), _) => Ok(Ast::symbol(marked(*own), name.span)),
            (Kind::GlobalRef(global), _) => {
                Ok(Ast::global_ref(GlobalRef::new(global.module, marked(global.name)), name.span))
            }
            (_, Some((Head::Dot, [module, last]))) if let Some(own) = last.as_quoted_symbol() => {
                Ok(name.with_args([module.clone(), Ast::quote(Ast::symbol(marked(own), last.span))]))
            }
            _ => self.error_at(name, "invalid macro definition"),
        }
    }

    fn define(&mut self, signature: Signature, hash: u64, body: &Ast, is_comprehension: bool) -> Result<NodeId> {
        let Signature { callee, positional, keywords, type_variables, return_type, prologue } = signature;
        let family = match &callee {
            Some(callee) => Family { name: Some(naming::plain(label(callee))), hash },
            None => Family { name: None, hash: self.seed },
        };
        let callee = callee.unwrap_or_else(|| {
            let name = self.hidden_name("function#");
            self.introduce(name, Span::NONE, Role::Local);
            hidden_ast(name)
        });
        let mut header = self.header(&callee)?;
        header.parameters.extend(positional);
        header.type_variables = type_variables;
        let owner = header.owner.clone();
        if let Some(owner) = &owner {
            self.introduce_ast(owner, Role::Assigned);
        }

        let outer = (self.family, self.location);
        self.family.get_or_insert(family);
        if let Some(Ast { kind: Kind::Line { line, file }, .. }) = body.args_of(Head::Block).and_then(<[_]>::first) {
            self.set_line(*line, *file);
        }
        let body = if prologue.is_empty() {
            body.clone()
        } else {
            Ast::expr(Head::Block, prologue.into_iter().chain([body.clone()]), body.span)
        };
        let code = Code { body, return_type, is_comprehension, hash };
        let mut statements = Nodes::new();
        if keywords.is_empty() {
            let main = self.main_method(&header, &code, &mut statements)?;
            self.optional_methods(&header, main, &mut statements)?;
        } else {
            self.keyword_methods(&header, &keywords, &code, &mut statements)?;
        }
        (self.family, self.location) = outer;
        statements.push(match &owner {
            Some(owner) => {
                let function = self.target(owner)?;
                self.node(NodeKind::IfUsed(function))
            }
            None => self.nothing(),
        });
        Ok(self.block(statements))
    }

    /// A header with the function as its only parameter.
    fn header(&mut self, callee: &Ast) -> Result<Header> {
        let (table, callee) = match callee.parts() {
            Some((Head::Other(name), [table, callee])) if name == sym!("overlay") => (Some(table.clone()), callee),
            _ => (None, callee),
        };
        let written = |name, ty| Parameter::new(name, Some(ParameterType::Written(ty)));
        let own_name = if self.constructs_own_type(callee) { sym!("#ctor-self#") } else { sym!("#self#") };
        let is_reserved = matches!(name_of(callee).map(Symbol::as_str), Some("ccall" | "cglobal"));
        let owner = (is_variable(callee) && table.is_none()).then(|| callee.clone());
        let function = match callee.parts() {
            _ if is_reserved || broadcast::dotted_operator(callee).is_some() => {
                return self.error_at(callee, "invalid function name");
            }
            _ if owner.is_some() => Parameter::new(own_name, Some(ParameterType::OfFunction(callee.clone()))),
            Some((Head::Decl, [ty])) => written(own_name, ty.clone()),
            Some((Head::Decl | Head::Meta, [_, _])) => self.parameter(callee, Some(&mut Vec::new()))?,
            Some((Head::Curly | Head::Where, _)) => {
                written(own_name, Ast::expr(Head::Curly, [type_ast(Ty::TYPE), callee.clone()], callee.span))
            }
            _ if is_variable(callee) || callee.is(Head::Dot) || matches!(callee.kind, Kind::Value(_)) => {
                written(own_name, Ast::call(global_ast(Module::CORE, "Typeof"), [callee.clone()], callee.span))
            }
            _ => return self.error_at(callee, "invalid function name"),
        };
        let (parameters, type_variables) = (vec![function], Vec::new());
        Ok(Header { label: label(callee), owner, owner_position: 0, receiver: None, parameters, type_variables, table })
    }

    /// Defines the method that holds the written body, after its generator if it has one.
    pub(super) fn main_method(&mut self, header: &Header, code: &Code, statements: &mut Nodes) -> Result<LambdaId> {
        let generator = generator_body(&code.body)
            .map(|body| self.generator_method(header, &body, code.hash, statements))
            .transpose()?;
        let is_only_generated = generator.is_some() && code.body.descendants().any(is_generated_only);
        let lambda = self.method(header, statements, |this| {
            let lambda = this.frame.lambda;
            this.frame.is_comprehension = code.is_comprehension;
            this.tree.lambdas[lambda].def.generator = generator;
            let mut steps = Nodes::new();
            if let Some(ty) = &code.return_type {
                let ty = this.expr(ty)?;
                this.tree.lambdas[lambda].return_type = Some(this.bind_in(&mut steps, ty));
            }
            steps.push(this.expr(&code.body)?);
            Ok(this.block(steps))
        })?;
        if is_only_generated {
            self.tree.lambdas[lambda].body = None;
        }
        Ok(lambda)
    }

    /// Defines the function that returns a method's body, and gives what [`MethodDef::generator`] holds.
    fn generator_method(&mut self, header: &Header, body: &Ast, hash: u64, statements: &mut Nodes) -> Result<Const> {
        if !self.is_in_thunk() {
            return self.error("a generated function must be defined at top level");
        }
        let global = |attempt| {
            let name = format!(
                "{}{}#{}",
                naming::GENERATOR,
                naming::plain(header.label),
                naming::digits(naming::mix(hash, attempt))
            );
            GlobalRef::new(self.tree.module, Symbol::new(&name))
        };
        let mut attempt = 0;
        while self.macros.is_defined(global(attempt)) || self.generators.contains(&global(attempt).name) {
            attempt += 1;
        }
        let global = global(attempt);
        self.generators.push(global.name);

        let static_params = header.type_variables.iter().map(|variable| variable.name);
        let arguments = header.parameters.iter().map(|parameter| parameter.name);
        let mut generator = self.header(&Ast::global_ref(global, Span::NONE))?;
        generator.parameters[0].name = sym!("#generator#");
        let names = static_params.clone().chain(arguments.clone());
        generator.parameters.extend(names.map(|name| Parameter { nospecialize: true, ..Parameter::new(name, None) }));
        self.method(&generator, statements, |this| this.expr(body))?;
        let lists = [literal::svec(arguments.map(Value::Symbol)), literal::svec(static_params.map(Value::Symbol))];
        Ok(Const::new(literal::svec(std::iter::once(Value::Symbol(global.name)).chain(lists))))
    }

    /// For each default, a method without that argument that supplies it.
    pub(super) fn optional_methods(&mut self, full: &Header, main: LambdaId, statements: &mut Nodes) -> Result<()> {
        let optional = full.parameters.iter().enumerate().filter(|(_, parameter)| parameter.default.is_some());
        // Up to the last parameter whose name or type variable a later default reads, defaults are supplied one at a time.
        let last_read = optional.clone().filter_map(|(index, parameter)| {
            let default = parameter.default.as_ref()?;
            let determines = |earlier| needed_variables(&full.type_variables, std::slice::from_ref(earlier));
            full.parameters[..index].iter().rposition(|earlier| {
                mentions(default, earlier.name)
                    || determines(earlier).iter().any(|variable| mentions(default, variable.name))
            })
        });
        let last_read = last_read.max();
        for (given, _) in optional {
            let (present, absent) = full.parameters.split_at(given);
            let defaults = absent.iter().filter_map(|parameter| parameter.default.as_ref());
            let is_stepwise = last_read >= Some(given);
            let supplied = defaults.take(if is_stepwise { 1 } else { usize::MAX }).cloned();
            let call = Ast::expr(Head::Call, present.iter().map(Parameter::forwarded).chain(supplied), Span::NONE);
            let type_variables = needed_variables(&full.type_variables, present);
            let header = Header { parameters: present.to_vec(), type_variables, ..full.clone() };
            self.forwarding_method(&header, main, statements, |this| this.expr(&call))?;
        }
        Ok(())
    }

    /// A method that passes its arguments on to `main`, and shares its annotations.
    pub(super) fn forwarding_method(
        &mut self,
        header: &Header,
        main: LambdaId,
        statements: &mut Nodes,
        body: impl FnOnce(&mut Self) -> Result<NodeId>,
    ) -> Result<()> {
        let lambda = self.method(header, statements, body)?;
        let MethodDef { inlining, const_prop, propagate_inbounds, assumptions, .. } = self.tree.lambdas[main].def;
        let def = &mut self.tree.lambdas[lambda].def;
        *def = MethodDef { inlining, const_prop, propagate_inbounds, assumptions, ..*def };
        Ok(())
    }

    fn method(
        &mut self,
        header: &Header,
        statements: &mut Nodes,
        body: impl FnOnce(&mut Self) -> Result<NodeId>,
    ) -> Result<LambdaId> {
        let name = header.owner.as_ref().map(|owner| self.target(owner)).transpose()?;
        let receiver = match &header.receiver {
            Some((position, name)) => Some((*position, self.target(&name.clone().with_span(Span::NONE))?)),
            None => name.map(|name| (header.owner_position, name)),
        };
        // The method's number is fixed before those of the closures inside it.
        let placeholder = self.nothing();
        let method = self.tree.methods.alloc(Method {
            lambda: self.frame.lambda,
            name,
            closure_argument: header.owner_position,
            signature: placeholder,
            type_variables: Nodes::new(),
            table: None,
            family: self.family.unwrap_or(Family { name: None, hash: self.seed }),
        });
        let lambda = self.lambda(header, LambdaKind::Method(method), body)?;
        self.tree.lambdas[lambda].receiver = receiver;
        self.tree.methods[method].lambda = lambda;
        self.method_signature(header, method)?;
        self.tree.groups[self.group].methods.push(method);
        statements.push(self.node(NodeKind::Method(method)));
        Ok(lambda)
    }

    fn lambda(
        &mut self,
        header: &Header,
        kind: LambdaKind,
        body: impl FnOnce(&mut Self) -> Result<NodeId>,
    ) -> Result<LambdaId> {
        let parameters = &header.parameters;
        let is_vararg = parameters.last().is_some_and(Parameter::is_vararg);
        let mut def = MethodDef::new(naming::plain(header.label), self.tree.module, parameters.len() as u32, is_vararg);
        for (index, _) in parameters.iter().enumerate().filter(|(_, parameter)| parameter.nospecialize) {
            def.nospecialize |= argument_bit(index);
        }
        let lambda =
            self.tree.lambdas.alloc(Lambda::new(Some(self.frame.lambda), self.scope, def, self.location, kind));
        let scope = self.new_scope(ScopeKind::Hard, lambda, None);
        self.tree.lambdas[lambda].scope = scope;
        let frame =
            Frame { arguments: parameters.iter().map(|parameter| parameter.name).collect(), ..Frame::new(lambda) };
        let outer_frame = std::mem::replace(&mut self.frame, frame);
        let outer = (std::mem::replace(&mut self.scope, scope), std::mem::replace(&mut self.is_toplevel, false));
        for (index, parameter) in parameters.iter().enumerate() {
            self.introduce(parameter.name, parameter.span, Role::Argument(index as u32));
        }
        for (index, variable) in header.type_variables.iter().enumerate() {
            self.introduce(variable.name, variable.span, Role::StaticParam(index as u32));
        }
        self.tree.lambdas[lambda].body = Some(deeper(|| body(self))?);
        std::mem::replace(&mut self.frame, outer_frame).jumps.check()?;
        (self.scope, self.is_toplevel) = outer;
        Ok(lambda)
    }

    /// The thunk evaluates a signature, wherever the method is written.
    fn method_signature(&mut self, header: &Header, method: MethodId) -> Result<()> {
        let root = self.tree.root();
        let scope = self.new_scope(ScopeKind::Hard, root, Some(self.tree.methods[method].lambda));
        let outer = (std::mem::replace(&mut self.scope, scope), std::mem::replace(&mut self.frame, Frame::new(root)));
        let indexing = self.indexing.take();
        let table = header.table.as_ref().map(|table| self.expr(table)).transpose()?;
        let mut variables = Nodes::new();
        let types = self.with_type_variables(&header.type_variables, &mut variables, |this, _| {
            let types: Result<Nodes> =
                header.parameters.iter().map(|parameter| this.parameter_type(parameter)).collect();
            Ok(this.builtin(Builtin::Svec, types?))
        })?;
        self.frame.jumps.check()?;
        ((self.scope, self.frame), self.indexing) = (outer, indexing);
        let signature = self.node(NodeKind::Scope(scope, types));
        let method = &mut self.tree.methods[method];
        (method.signature, method.type_variables, method.table) = (signature, variables, table);
        Ok(())
    }

    fn parameter_type(&mut self, parameter: &Parameter) -> Result<NodeId> {
        let ty = match &parameter.ty {
            None => self.ty(Ty::ANY),
            Some(ParameterType::Written(ty)) => self.expr(ty)?,
            Some(ParameterType::OfFunction(name)) => {
                // The name is looked up where the definition stands: `T(x::T) where T` does not extend the variable.
                let method = self.tree.scopes[self.scope].signature_of;
                let mut scopes = std::iter::successors(Some(self.scope), |&scope| self.tree.scopes[scope].parent);
                let scope = scopes.find(|&scope| self.tree.scopes[scope].signature_of != method).unwrap_or(self.scope);
                let inner = std::mem::replace(&mut self.scope, scope);
                let name = self.target(&name.clone().with_span(Span::NONE))?;
                self.scope = inner;
                self.node(NodeKind::FunctionType(name))
            }
        };
        if !parameter.is_splat {
            return Ok(ty);
        }
        let vararg = self.ty(Ty::bare_vararg());
        Ok(self.builtin(Builtin::ApplyType, [vararg, ty]))
    }

    /// `Expr(:opaque_closure, [argument types, lower, upper, allow partial,] function)`
    pub(super) fn opaque_closure(&mut self, options: &[Ast], function: &Ast) -> Result<NodeId> {
        let (Some((Head::Arrow | Head::Function, [left, body])), 0 | 4) = (function.parts(), options.len()) else {
            return self.error("an opaque closure needs an anonymous function");
        };
        let signature = self.signature(left, function.is(Head::Arrow))?;
        let has_default = signature.positional.iter().any(|parameter| parameter.default.is_some());
        if has_default || !signature.keywords.is_empty() || !signature.type_variables.is_empty() {
            return self.error("an opaque closure cannot have optional, keyword or static parameters");
        }
        let mut operands = Nodes::new();
        for index in 0..4 {
            operands.push(match (index, options.get(index).filter(|option| !matches!(option.kind, Kind::Nothing))) {
                (_, Some(option)) => self.expr(option)?,
                (0, None) => {
                    let mut types = vec![self.ty(TypeName::TUPLE.wrapper())];
                    for parameter in &signature.positional {
                        types.push(self.parameter_type(parameter)?);
                    }
                    self.builtin(Builtin::ApplyType, types)
                }
                (1, None) => self.ty(Ty::BOTTOM),
                (2, None) => self.ty(Ty::ANY),
                _ => self.constant(Const::TRUE),
            });
        }
        let mut header = self.header(&hidden_ast(sym!("opaque closure")))?;
        header.parameters.extend(signature.positional);
        let body = Ast::expr(Head::Block, signature.prologue.into_iter().chain([body.clone()]), body.span);
        let lambda = self.lambda(&header, LambdaKind::Opaque, |this| this.expr(&body))?;
        Ok(self.node(NodeKind::OpaqueClosure(lambda, operands)))
    }

    /// `Expr(:meta, ...)` in a function.
    pub(super) fn meta(&mut self, args: &[Ast]) -> Result<NodeId> {
        let def = &mut self.tree.lambdas[self.frame.lambda].def;
        for (index, arg) in args.iter().enumerate() {
            if let Some(flags) = arg.args_of(Head::Purity) {
                def.assumptions |= assumptions(flags);
            }
            match arg.as_symbol().map_or("", Symbol::as_str) {
                "inline" => def.inlining = Inlining::Always,
                "noinline" => def.inlining = Inlining::Never,
                "aggressive_constprop" => def.const_prop = ConstProp::Aggressive,
                "no_constprop" => def.const_prop = ConstProp::Never,
                "propagate_inbounds" => def.propagate_inbounds = true,
                "nospecializeinfer" => def.nospecializeinfer = true,
                kind @ ("nospecialize" | "specialize") if index == 0 => {
                    let position = |name: &Ast| self.frame.arguments.iter().position(|&own| name.is_symbol(own));
                    let named = args[1..].iter().filter_map(position).fold(0, |bits, index| bits | argument_bit(index));
                    let bits = if args.len() == 1 { u32::MAX } else { named };
                    def.nospecialize =
                        if kind == "specialize" { def.nospecialize & !bits } else { def.nospecialize | bits };
                    break;
                }
                "push_loc" => break,
                _ => {}
            }
        }
        Ok(self.nothing())
    }
}

fn argument_bit(position: usize) -> u32 {
    (position as u32).checked_sub(1).and_then(|bit| 1u32.checked_shl(bit)).unwrap_or(0)
}

pub(super) fn type_ast(ty: Ty) -> Ast {
    Ast::new(Kind::Value(Value::Type(ty)), Span::NONE)
}

/// The name of what a signature's callee extends.
fn label(callee: &Ast) -> Symbol {
    match callee.parts() {
        Some((Head::Curly, [ty, inner])) if name_of(ty) == Some(sym!("Type")) => label(inner),
        Some((Head::Curly | Head::Where, [inner, ..]) | (_, [.., inner])) => label(inner),
        _ => match &callee.kind {
            Kind::Value(value) => {
                let name = value.as_type().map_or(value.type_of(), Ty::unwrap_unionall).name();
                name.map_or(sym!("Any"), |name| Symbol::new(name.name().as_str().trim_start_matches('#')))
            }
            _ => name_of(callee).unwrap_or(sym!("Any")),
        },
    }
}

fn is_generated_only(ast: &Ast) -> bool {
    ast.args_of(Head::Meta).is_some_and(|args| args.iter().any(|arg| arg.is_symbol(sym!("generated_only"))))
}

/// If the body has an `if @generated`, the code that builds the body with that branch evaluated in its place.
fn generator_body(body: &Ast) -> Option<Ast> {
    fn is_own(ast: &Ast) -> bool {
        match ast.parts() {
            Some((Head::Assign, [target, _])) => !crate::hygiene::is_signature(target),
            Some((head, _)) => !matches!(head, Head::Function | Head::Arrow | Head::Inert),
            None => false,
        }
    }
    fn has_generated(ast: &Ast) -> bool {
        is_own(ast) && (ast.is(Head::Generated) || deeper(|| ast.args().iter().any(has_generated)))
    }
    fn template(ast: &Ast) -> Ast {
        match ast.parts() {
            Some((Head::If | Head::ElseIf, [condition, code, ..])) if condition.is(Head::Generated) => {
                Ast::expr(Head::Dollar, [code.clone()], code.span)
            }
            Some((Head::Block, [first, rest @ ..])) if first.is_line() => {
                // Without its line numbers, the generator stays the same when the method moves.
                template(&ast.with_args(rest.to_vec()))
            }
            _ if is_own(ast) => deeper(|| ast.with_args(ast.args().iter().map(template).collect::<Vec<_>>())),
            _ => ast.clone(),
        }
    }
    has_generated(body).then(|| Ast::expr(Head::Quote, [template(body)], body.span))
}
