//! A definition with keywords makes three methods: one of a hidden function that takes them positionally and holds
//! the body, one that supplies every default, and one of `Core.kwcall` that picks them from a named tuple.

use ir::Op;
use syntax::{Ast, Head, Span};
use types::{Builtin, GlobalRef, Module, Symbol, Ty, TypeName, sym};

use super::Desugarer;
use super::build::{embed, global_ast, hidden_ast};
use super::function::{Code, Header, type_ast};
use super::signature::{Parameter, ParameterType, mentions, needed_variables};
use crate::tree::{NodeId, Nodes, Role, ScopeKind};
use crate::{Result, naming};

/// What the methods that forward to the body have in common.
struct Forwarding<'a> {
    body_function: Ast,
    named: &'a [Parameter],
    has_rest: bool,
    /// With the function itself.
    positional: &'a [Parameter],
    /// The static parameters that only the types of keywords determine.
    unknown: Vec<Symbol>,
}

impl Desugarer<'_> {
    pub(super) fn keyword_methods(
        &mut self,
        header: &Header,
        keywords: &[Parameter],
        code: &Code,
        statements: &mut Nodes,
    ) -> Result<()> {
        let (named, rest) = match keywords.split_last() {
            Some((last, named)) if last.is_splat => (named, Some(last)),
            _ => (keywords, None),
        };
        // The hidden function's signature names this one.
        if let Some(owner) = &header.owner {
            statements.push(self.empty_function(&owner.clone().with_span(Span::NONE))?);
        }
        let body_function = self.body_function(header, code.hash);
        let written = |ty| Some(ParameterType::Written(ty));
        let named_tuple = type_ast(TypeName::NAMED_TUPLE.wrapper());

        let mut parameters =
            vec![Parameter::new(sym!("#body#"), Some(ParameterType::OfFunction(body_function.clone())))];
        parameters.extend_from_slice(named);
        parameters.extend(rest.map(|rest| {
            let pairs = Ast::call(global_ast(Module::BASE, "pairs"), [named_tuple.clone()], Span::NONE);
            Parameter { ty: written(pairs), is_splat: false, ..rest.clone() }
        }));
        let receiver = header.owner.clone().map(|owner| (parameters.len() as u32, owner));
        parameters.extend_from_slice(&header.parameters);
        let body_header = Header {
            label: crate::toplevel::name_of(&body_function).unwrap_or(header.label),
            owner: Some(body_function.clone()),
            owner_position: 0,
            receiver,
            parameters,
            type_variables: header.type_variables.clone(),
            table: None,
        };
        let main = self.main_method(&body_header, code, statements)?;

        let type_variables = needed_variables(&header.type_variables, &header.parameters);
        let all = header.type_variables.iter().map(|variable| variable.name);
        let unknown = all.filter(|&name| !type_variables.iter().any(|known| known.name == name)).collect();
        let forwarding =
            Forwarding { body_function, named, has_rest: rest.is_some(), positional: &header.parameters, unknown };
        let plain = Header { type_variables, ..header.clone() };
        self.forwarding_method(&plain, main, statements, |this| this.bind_keywords(&forwarding, 0, None))?;
        self.optional_methods(&plain, main, statements)?;

        let given = sym!("#keywords#");
        let front = [
            Parameter::new(sym!("#kwcall#"), written(type_ast(Ty::KWCALL))),
            Parameter::new(given, written(named_tuple)),
        ];
        let parameters = front.into_iter().chain(header.parameters.iter().cloned()).collect();
        let sorter = Header { owner_position: 2, parameters, ..plain };
        self.forwarding_method(&sorter, main, statements, |this| this.bind_keywords(&forwarding, 0, Some(given)))?;
        self.optional_methods(&sorter, main, statements)
    }

    /// The hidden function is a closure exactly if the written one is.
    fn body_function(&mut self, header: &Header, hash: u64) -> Ast {
        let name = Symbol::new(&format!("#{}#{}", naming::plain(header.label), naming::digits(hash)));
        match header.owner.as_ref().and_then(Ast::as_symbol) {
            Some(owner) => {
                // Hygiene may give two functions of one scope the same plain name.
                let is_taken = |name| self.tree.scopes[self.scope].names.iter().any(|other| other.name == name);
                let name =
                    if !self.is_in_thunk() && is_taken(name) { self.hidden_name(&name.as_str()[1..]) } else { name };
                self.introduce(name, Span::NONE, Role::Companion(owner));
                hidden_ast(name)
            }
            None => Ast::global_ref(GlobalRef::new(self.tree.module, name), Span::NONE),
        }
    }

    /// Binds the keywords from `index` on, each where it sees those before it, and calls the body.
    fn bind_keywords(&mut self, forwarding: &Forwarding<'_>, index: usize, given: Option<Symbol>) -> Result<NodeId> {
        let Some(keyword) = forwarding.named.get(index) else { return self.call_body(forwarding, given) };
        let name = self.symbol(keyword.name);
        let mut value = match &keyword.default {
            Some(default) => self.expr(default)?,
            None => {
                let error = self.core_call("UndefKeywordError", [name]);
                self.builtin(Builtin::Throw, [error])
            }
        };
        if let Some(given) = given {
            let given = self.name(given);
            let is_given = self.builtin(Builtin::IsDefined, [given, name]);
            let mut passed = self.builtin(Builtin::GetField, [given, name]);
            if let Some(ty) =
                keyword.written_type().filter(|ty| !forwarding.unknown.iter().any(|&name| mentions(ty, name)))
            {
                passed = self.check_keyword(name, passed, ty)?;
            }
            value = self.branch(is_given, passed, Some(value));
        }
        let (value, again) = self.bind(value);
        let rest = self.scoped(ScopeKind::Hard, |this| {
            this.introduce(keyword.name, keyword.span, Role::Local);
            let target = this.name(keyword.name);
            let assignment = this.node(crate::tree::NodeKind::Assign { target, value: again });
            let rest = this.bind_keywords(forwarding, index + 1, given)?;
            Ok(this.block([assignment, rest]))
        })?;
        Ok(self.block([value, rest]))
    }

    fn check_keyword(&mut self, name: NodeId, value: NodeId, ty: &Ast) -> Result<NodeId> {
        let ty = self.expr(ty)?;
        let ((value, value_again), (ty, ty_again)) = (self.bind(value), self.bind(ty));
        let is_valid = self.builtin(Builtin::Isa, [value, ty]);
        let fields = [self.ty(Ty::TYPE_ERROR), self.symbol(sym!("keyword argument")), name, ty_again, value_again];
        let error = self.op(Op::New, fields);
        let (valid, invalid) = (self.nothing(), self.builtin(Builtin::Throw, [error]));
        let check = self.branch(is_valid, valid, Some(invalid));
        Ok(self.block([check, value_again]))
    }

    fn call_body(&mut self, forwarding: &Forwarding<'_>, given: Option<Symbol>) -> Result<NodeId> {
        let positional = forwarding.positional.iter().map(Parameter::forwarded);
        let mut arguments: Vec<_> = forwarding.named.iter().map(|keyword| embed(self.name(keyword.name))).collect();
        let names: Nodes = forwarding.named.iter().map(|keyword| self.symbol(keyword.name)).collect();
        let mut statements = Nodes::new();
        match (given.map(|given| self.name(given)), forwarding.has_rest) {
            (None, false) => {}
            (given, true) => {
                let rest = match given {
                    None => self.named_tuple_of([], []),
                    Some(given) if names.is_empty() => given,
                    Some(given) => {
                        let known = self.named_tuple_type(names);
                        self.base_call("structdiff", [given, known])
                    }
                };
                arguments.push(embed(self.base_call("pairs", [rest])));
            }
            (Some(given), false) => {
                let operands = [self.base_call("keys", [given]), self.builtin(Builtin::Tuple, names)];
                let unknown = self.base_call("diff_names", operands);
                let is_valid = self.base_call("isempty", [unknown]);
                let failed: Vec<_> = std::iter::once(embed(given)).chain(positional.clone()).collect();
                let (valid, invalid) = (self.nothing(), self.base_call_syntax("kwerr", &failed)?);
                statements.push(self.branch(is_valid, valid, Some(invalid)));
            }
        }
        let call = std::iter::once(forwarding.body_function.clone()).chain(arguments).chain(positional);
        statements.push(self.expr(&Ast::expr(Head::Call, call, Span::NONE))?);
        Ok(self.block(statements))
    }
}
