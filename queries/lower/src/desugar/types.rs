//! Type expressions, type definitions and constructors.

use ir::Op;
use syntax::{Ast, Head, Kind, Span};
use types::{Builtin, Const, GlobalRef, Intrinsic, Symbol, Ty, Value, sym};

use super::Desugarer;
use super::assign::is_variable;
use super::build::{embed, hidden_ast};
use super::function::type_ast;
use super::signature::{Parameter, ParameterType, TypeVariable, needed_variables};
use crate::hygiene::is_signature;
use crate::toplevel::name_of;
use crate::tree::{NodeId, NodeKind, Nodes, Role, ScopeKind};
use crate::{Result, deeper, naming};

/// The struct whose constructors are being defined, which gives `new` its meaning.
pub(super) struct Structure {
    name: GlobalRef,
    parameter_count: usize,
    /// For each field, whether a value must be converted to its type.
    converts: Vec<bool>,
}

struct Field {
    name: Symbol,
    ty: Option<Ast>,
    attributes: Vec<Symbol>,
}

struct TypeHeader<'a> {
    name: &'a Ast,
    global: GlobalRef,
    parameters: &'a [Ast],
    variables: Vec<TypeVariable>,
    supertype: Option<&'a Ast>,
}

impl Desugarer<'_> {
    /// `T{A, <:B}`
    pub(super) fn curly(&mut self, ty: &Ast, parameters: &[Ast]) -> Result<NodeId> {
        let (mut statements, mut implicit) = (Nodes::new(), Nodes::new());
        let mut arguments = vec![ty.clone()];
        for parameter in parameters {
            arguments.push(match parameter.parts() {
                Some((head @ (Head::Subtype | Head::Supertype), [bound])) => {
                    let (lower, upper) = if head == Head::Subtype { (None, Some(bound)) } else { (Some(bound), None) };
                    let variable =
                        self.new_type_variable(Symbol::new(&format!("#s{}", implicit.len() + 1)), lower, upper)?;
                    implicit.push(self.bind_in(&mut statements, variable));
                    embed(implicit[implicit.len() - 1])
                }
                Some((Head::Parameters, _)) => {
                    return self.error_at(parameter, "unexpected semicolon in type parameter list");
                }
                Some((Head::Assign | Head::Kw, _)) => {
                    return self.error_at(parameter, "misplaced assignment in type parameter list");
                }
                _ => parameter.clone(),
            });
        }
        let apply_type = self.constant(Const::builtin(Builtin::ApplyType));
        let applied = self.call_with(apply_type, &arguments, Self::expr)?;
        statements.push(self.union_all(&implicit, applied));
        Ok(self.block(statements))
    }

    fn union_all(&mut self, variables: &[NodeId], body: NodeId) -> NodeId {
        variables.iter().rev().fold(body, |body, &variable| self.core_call("UnionAll", [variable, body]))
    }

    fn new_type_variable(&mut self, name: Symbol, lower: Option<&Ast>, upper: Option<&Ast>) -> Result<NodeId> {
        let mut operands = vec![self.symbol(name)];
        if let Some(lower) = lower {
            operands.push(self.expr(lower)?);
        }
        match upper {
            Some(upper) => operands.push(self.expr(upper)?),
            None if lower.is_some() => operands.push(self.ty(Ty::ANY)),
            None => {}
        }
        Ok(self.core_call("TypeVar", operands))
    }

    pub(super) fn where_type(&mut self, body: &Ast, variables: &[Ast]) -> Result<NodeId> {
        let variables: Vec<_> = variables.iter().map(|variable| self.type_variable(variable)).collect::<Result<_>>()?;
        self.with_type_variables(&variables, &mut Nodes::new(), |this, values| {
            let body = this.expr(body)?;
            Ok(this.union_all(values, body))
        })
    }

    /// Creates each variable in a scope that its successors and `body` see, and adds its value to `values`.
    pub(super) fn with_type_variables(
        &mut self,
        variables: &[TypeVariable],
        values: &mut Nodes,
        body: impl FnOnce(&mut Self, &[NodeId]) -> Result<NodeId>,
    ) -> Result<NodeId> {
        let Some((variable, rest)) = variables.split_first() else { return body(self, values) };
        let name = naming::plain(variable.name);
        let created = self.new_type_variable(name, variable.lower.as_ref(), variable.upper.as_ref())?;
        let (created, value) = self.bind(created);
        values.push(value);
        let inside = self.scoped(ScopeKind::Hard, |this| {
            this.introduce(variable.name, variable.span, Role::Local);
            let assignment = this.assign(&Ast::symbol(variable.name, variable.span), value, false)?;
            let rest = this.with_type_variables(rest, values, body)?;
            Ok(this.block([assignment, rest]))
        })?;
        Ok(self.block([created, inside]))
    }

    fn type_header<'b>(&self, header: &'b Ast) -> Result<TypeHeader<'b>> {
        let (declared, supertype) = match header.parts() {
            Some((Head::Subtype, [declared, supertype])) => (declared, Some(supertype)),
            _ => (header, None),
        };
        let (name, parameters) = declared.args_of(Head::Curly).and_then(<[_]>::split_first).unwrap_or((declared, &[]));
        let Some(symbol) = name_of(name).filter(|_| is_variable(name)) else {
            return self.error_at(header, "invalid type signature");
        };
        let variables = parameters.iter().map(|parameter| self.type_variable(parameter)).collect::<Result<_>>()?;
        Ok(TypeHeader { name, global: GlobalRef::new(self.tree.module, symbol), parameters, variables, supertype })
    }

    /// Creates a type with `constructor(module, name, parameters, details...)`, completes it and declares it.
    fn type_definition(
        &mut self,
        header: &TypeHeader<'_>,
        constructor: Builtin,
        details: Nodes,
        fields: Option<&[Field]>,
    ) -> Result<NodeId> {
        self.introduce(header.global.name, header.name.span, Role::Global);
        let complete = self.with_type_variables(&header.variables, &mut Nodes::new(), |this, variables| {
            // Until the type is complete, its name is a local that holds the incomplete one.
            this.scoped(ScopeKind::Hard, |this| {
                let module = this.constant(Const::new(Value::Module(header.global.module)));
                let front =
                    [module, this.symbol(header.global.name), this.builtin(Builtin::Svec, variables.iter().copied())];
                let created = this.builtin(constructor, front.into_iter().chain(details));
                let (created, ty) = this.bind(created);
                this.introduce(header.global.name, header.name.span, Role::Local);
                let assignment = this.assign(&hidden_ast(header.global.name), created, false)?;
                let supertype = match header.supertype {
                    Some(supertype) => this.expr(supertype)?,
                    None => this.ty(Ty::ANY),
                };
                let inherit = this.builtin(Builtin::SetSuper, [ty, supertype]);
                let mut operands = vec![this.constant(Const::FALSE), ty];
                if let Some(fields) = fields {
                    let mut types = Nodes::new();
                    for field in fields {
                        types.push(this.expr(field.ty.as_ref().unwrap_or(&type_ast(Ty::ANY)))?);
                    }
                    operands.push(this.builtin(Builtin::Svec, types));
                }
                let complete = this.builtin(Builtin::TypeBody, operands);
                Ok(this.block([assignment, inherit, complete]))
            })
        })?;
        self.assign(&Ast::global_ref(header.global, header.name.span), complete, true)
    }

    /// `abstract type`, or with `bits`, `primitive type`.
    pub(super) fn fieldless_type(&mut self, header: &Ast, bits: Option<&Ast>) -> Result<NodeId> {
        self.require_thunk(if bits.is_some() { Head::Primitive } else { Head::Abstract })?;
        let header = self.type_header(header)?;
        let constructor = if bits.is_some() { Builtin::PrimitiveType } else { Builtin::AbstractType };
        let details = bits.into_iter().map(|bits| self.expr(bits)).collect::<Result<_>>()?;
        let steps = [self.type_definition(&header, constructor, details, None)?, self.nothing()];
        Ok(self.block(steps))
    }

    pub(super) fn struct_definition(&mut self, is_mutable: &Ast, header: &Ast, body: &Ast) -> Result<NodeId> {
        self.require_thunk(Head::Struct)?;
        let header = self.type_header(header)?;
        let (mut fields, mut definitions) = (Vec::new(), Vec::new());
        self.struct_items(body, &mut fields, &mut definitions)?;
        let has_constructors = definitions.iter().any(|definition| !definition.is_line());

        let new_calls = definitions.iter().flat_map(Ast::descendants).filter_map(|ast| match ast.parts()? {
            (Head::Call, [callee, arguments @ ..]) => new_parameters(callee).map(|_| arguments.len()),
            _ => None,
        });
        let initialized = new_calls.fold(fields.len(), usize::min);
        let names: Nodes = fields.iter().map(|field| self.symbol(field.name)).collect();
        let mut attributes = Nodes::new();
        for (index, field) in fields.iter().enumerate() {
            for &attribute in &field.attributes {
                attributes.extend([self.int(index + 1), self.symbol(attribute)]);
            }
        }
        let lists = [self.builtin(Builtin::Svec, names), self.builtin(Builtin::Svec, attributes)];
        let details = lists.into_iter().chain([self.expr(is_mutable)?, self.int(initialized)]).collect();
        let definition = self.type_definition(&header, Builtin::StructType, details, Some(&fields))?;

        if !has_constructors {
            definitions = default_constructors(&header, &fields);
        }
        let converts = fields.iter().map(|field| !field.ty.as_ref().is_none_or(is_any)).collect();
        let structure = Structure { name: header.global, parameter_count: header.variables.len(), converts };
        let outer = self.structure.replace(structure);
        let constructors = self.scoped(ScopeKind::Hard, |this| {
            this.introduce(header.global.name, header.name.span, Role::Global);
            this.block_of(&definitions)
        })?;
        self.structure = outer;
        let nothing = self.nothing();
        Ok(self.block([definition, constructors, nothing]))
    }

    fn struct_items(&self, item: &Ast, fields: &mut Vec<Field>, definitions: &mut Vec<Ast>) -> Result<()> {
        let (mut inner, mut attributes) = (item, Vec::new());
        while let Some((head @ (Head::Const | Head::Atomic), [wrapped])) = inner.parts() {
            attributes.push(head.symbol());
            inner = wrapped;
        }
        let (name, ty) = match (inner.parts(), &inner.kind) {
            (Some((Head::Block, items)), _) => {
                return items.iter().try_for_each(|item| deeper(|| self.struct_items(item, fields, definitions)));
            }
            (Some((Head::Meta, _)), _) | (_, Kind::String(_) | Kind::Nothing | Kind::Quote(_)) => return Ok(()),
            // A field's docstring may interpolate.
            (Some((Head::String, _)), _) => return Ok(()),
            (Some((Head::Decl, [name, ty])), _) if is_variable(name) => (name, Some(ty.clone())),
            _ if is_variable(inner) => (inner, None),
            (Some((Head::Assign, [target, _])), _) if !is_signature(target) => {
                return self
                    .error_at(item, "an assignment inside a type definition is reserved; use @kwdef for defaults");
            }
            _ => {
                definitions.push(item.clone());
                return Ok(());
            }
        };
        let name = name_of(name).unwrap_or(sym!(""));
        if fields.iter().any(|field| field.name == name) {
            return self.error_at(item, format!("duplicate field name: \"{name}\" is not unique"));
        }
        fields.push(Field { name, ty, attributes });
        Ok(())
    }

    /// Whether a constructor defined as `callee(...)` is called on the very type that `new` is to make.
    pub(super) fn constructs_own_type(&self, callee: &Ast) -> bool {
        self.structure.as_ref().is_some_and(|structure| match callee.parts() {
            Some((Head::Curly, [name, ..])) => name_of(name) == Some(structure.name.name),
            Some((Head::Decl, [_])) => true,
            _ => false,
        })
    }

    /// `new(...)` inside a struct.
    pub(super) fn new_call(&mut self, callee: &Ast, arguments: &[Ast]) -> Result<Option<NodeId>> {
        let (Some(structure), Some(parameters)) = (&self.structure, new_parameters(callee)) else { return Ok(None) };
        let (name, expected, converts) =
            (Ast::global_ref(structure.name, Span::NONE), structure.parameter_count, structure.converts.clone());
        let written = parameters.iter().filter(|parameter| !parameter.is(Head::Splat)).count();
        let ty = if written > expected {
            return self.error("too many type parameters specified in \"new{...}\"");
        } else if callee.is(Head::Curly) && (written == expected || written < parameters.len()) {
            self.curly(&name, parameters)?
        } else if expected == 0 {
            self.expr(&name)?
        } else if !callee.is(Head::Curly) && self.sees(sym!("#ctor-self#")) {
            self.name(sym!("#ctor-self#"))
        } else {
            return self.error("too few type parameters specified in \"new{...}\"");
        };
        if arguments.iter().any(|argument| matches!(argument.head(), Some(Head::Kw | Head::Parameters))) {
            return self.error("\"new\" does not accept keyword arguments");
        }
        let mut statements = Nodes::new();
        let ty = self.share_in(&mut statements, ty);
        // Too many arguments are an error only when the constructor runs.
        let values = if arguments.len() > converts.len() || arguments.iter().any(|argument| argument.is(Head::Splat)) {
            let tuple = self.tuple(arguments)?;
            if !converts.contains(&true) {
                statements.push(self.op(Op::SplatNew, [ty, tuple]));
                return Ok(Some(self.block(statements)));
            }
            let tuple = self.bind_in(&mut statements, tuple);
            self.check_field_count(tuple, converts.len(), &mut statements);
            (1..=converts.len()).map(|index| self.field(tuple, index)).collect()
        } else {
            self.exprs(arguments)?
        };
        let mut operands = vec![ty];
        for (index, value) in values.into_iter().enumerate() {
            operands.push(if converts[index] {
                let position = self.int(index + 1);
                let ty = self.builtin(Builtin::FieldType, [ty, position]);
                self.node(NodeKind::Convert { ty, value, asserts: false })
            } else {
                value
            });
        }
        statements.push(self.op(Op::New, operands));
        Ok(Some(self.block(statements)))
    }

    /// Whether a function around this point has an argument of that name.
    fn sees(&self, argument: Symbol) -> bool {
        let mut scopes = std::iter::successors(Some(self.scope), |&scope| self.tree.scopes[scope].parent);
        scopes.any(|scope| self.tree.scopes[scope].names.iter().any(|introduced| introduced.name == argument))
    }

    fn check_field_count(&mut self, tuple: NodeId, expected: usize, statements: &mut Nodes) {
        let count = self.builtin(Builtin::NFields, [tuple]);
        let (count, wanted) = (self.bind_in(statements, count), self.int(expected));
        for (operands, amount) in [([count, wanted], "few"), ([wanted, count], "many")] {
            let is_wrong = self.intrinsic(Intrinsic::UltInt, operands);
            let message = self.string(&format!("new: too {amount} arguments (expected {expected})"));
            let error = self.core_call("ArgumentError", [message]);
            let throw = self.builtin(Builtin::Throw, [error]);
            statements.push(self.branch(is_wrong, throw, None));
        }
    }
}

/// The type parameters, if `callee` is `new` or `new{...}`.
fn new_parameters(callee: &Ast) -> Option<&[Ast]> {
    let (name, parameters) = callee.args_of(Head::Curly).and_then(<[_]>::split_first).unwrap_or((callee, &[]));
    (is_variable(name) && name_of(name) == Some(sym!("new"))).then_some(parameters)
}

fn is_any(ty: &Ast) -> bool {
    name_of(ty) == Some(sym!("Any")) || matches!(ty.kind, Kind::Value(Value::Type(Ty::ANY)))
}

/// One constructor that converts its arguments, and one that takes the fields' own types if these determine the
/// type's parameters.
fn default_constructors(header: &TypeHeader<'_>, fields: &[Field]) -> Vec<Ast> {
    let expr = |head, args: Vec<Ast>| Ast::expr(head, args, Span::NONE);
    let unplaced = |ast: &Ast| ast.clone().with_span(Span::NONE);
    let with_variables =
        |ast: Ast| expr(Head::Where, std::iter::once(ast).chain(header.parameters.iter().map(unplaced)).collect());
    let name = Ast::global_ref(header.global, Span::NONE);
    let variables = header.variables.iter().map(|variable| hidden_ast(variable.name));
    let applied = if header.variables.is_empty() {
        name.clone()
    } else {
        expr(Head::Curly, std::iter::once(name.clone()).chain(variables).collect())
    };
    // A field may share its name with a type parameter, or have one that cannot be read.
    let is_usable =
        |name| !naming::is_underscore(name) && header.variables.iter().all(|variable| variable.name != name);
    let arguments = fields.iter().enumerate().map(|(index, field)| {
        let is_plain = is_usable(field.name)
            && field.name.as_str().starts_with(char::is_alphabetic)
            && field.name != sym!("ccall");
        hidden_ast(if is_plain { field.name } else { Symbol::new(&format!("#field{index}#")) })
    });
    let arguments: Vec<_> = arguments.collect();

    let typed: Vec<_> =
        fields.iter().map(|field| Parameter::new(field.name, field.ty.clone().map(ParameterType::Written))).collect();
    let is_inferable = needed_variables(&header.variables, &typed).len() == header.variables.len();
    let is_untyped = fields.iter().all(|field| field.ty.as_ref().is_none_or(is_any));
    let mut constructors = Vec::new();
    if !(header.variables.is_empty() && is_untyped) {
        let own_type = with_variables(expr(Head::Curly, vec![type_ast(Ty::TYPE), applied.clone()]));
        let signature = Ast::call(expr(Head::Decl, vec![own_type]), arguments.clone(), Span::NONE);
        constructors.push(expr(
            Head::Function,
            vec![signature, Ast::call(hidden_ast(sym!("new")), arguments.clone(), Span::NONE)],
        ));
    }
    if is_inferable {
        let annotate = |(argument, field): (&Ast, &Field)| match &field.ty {
            Some(ty) => expr(Head::Decl, vec![argument.clone(), ty.clone()]),
            None => argument.clone(),
        };
        let signature = with_variables(Ast::call(name, arguments.iter().zip(fields).map(annotate), Span::NONE));
        let body = expr(Head::New, std::iter::once(applied).chain(arguments).collect());
        constructors.push(expr(Head::Function, vec![signature, body]));
    }
    constructors
}
