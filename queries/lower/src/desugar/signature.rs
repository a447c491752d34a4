//! Reads the left side of a method definition.

use syntax::{Ast, Head, Kind, Span};
use types::{Symbol, sym};

use super::Desugarer;
use super::assign::is_variable;
use super::build::hidden_ast;
use crate::toplevel::name_of;
use crate::{Result, naming};

pub(super) struct Signature {
    /// Absent for an anonymous function.
    pub callee: Option<Ast>,
    pub positional: Vec<Parameter>,
    /// The last may collect the rest.
    pub keywords: Vec<Parameter>,
    pub type_variables: Vec<TypeVariable>,
    pub return_type: Option<Ast>,
    /// The assignments that destructure arguments.
    pub prologue: Vec<Ast>,
}

#[derive(Clone)]
pub(super) struct Parameter {
    /// Made up where the source has none.
    pub name: Symbol,
    pub span: Span,
    pub ty: Option<ParameterType>,
    pub default: Option<Ast>,
    /// Whether it is written with `...`.
    pub is_splat: bool,
    pub nospecialize: bool,
}

#[derive(Clone)]
pub(super) enum ParameterType {
    Written(Ast),
    /// The type of the function with this name, which may be a closure.
    OfFunction(Ast),
}

#[derive(Clone)]
pub(super) struct TypeVariable {
    pub name: Symbol,
    pub span: Span,
    pub lower: Option<Ast>,
    pub upper: Option<Ast>,
}

impl Parameter {
    pub fn new(name: Symbol, ty: Option<ParameterType>) -> Self {
        Self { name, span: Span::NONE, ty, default: None, is_splat: false, nospecialize: false }
    }

    pub fn written_type(&self) -> Option<&Ast> {
        if let Some(ParameterType::Written(ty)) = &self.ty { Some(ty) } else { None }
    }

    pub fn is_vararg(&self) -> bool {
        fn names_vararg(ty: &Ast) -> bool {
            match ty.parts() {
                Some((Head::Curly | Head::Where, [inner, ..]) | (Head::Dot, [_, inner])) => names_vararg(inner),
                _ => {
                    name_of(ty) == Some(sym!("Vararg"))
                        || matches!(ty.kind, Kind::Value(types::Value::Type(ty)) if ty.is_vararg())
                }
            }
        }
        self.is_splat || self.written_type().is_some_and(names_vararg)
    }

    /// The argument that passes this parameter on.
    pub fn forwarded(&self) -> Ast {
        let name = hidden_ast(self.name);
        if self.is_vararg() { Ast::expr(Head::Splat, [name], Span::NONE) } else { name }
    }
}

pub(super) fn mentions(ast: &Ast, name: Symbol) -> bool {
    ast.descendants().any(|node| node.is_symbol(name))
}

/// Those of `variables` that the types of `parameters` need.
pub(super) fn needed_variables(variables: &[TypeVariable], parameters: &[Parameter]) -> Vec<TypeVariable> {
    let mut types: Vec<&Ast> = parameters.iter().filter_map(Parameter::written_type).collect();
    let mut needed = Vec::new();
    for variable in variables.iter().rev() {
        if types.iter().any(|ty| mentions(ty, variable.name)) {
            types.extend(variable.lower.iter().chain(&variable.upper));
            needed.insert(0, variable.clone());
        }
    }
    needed
}

impl Desugarer<'_> {
    /// With `is_arrow`, a lone name or annotation is the only parameter.
    pub(super) fn signature(&mut self, mut ast: &Ast, is_arrow: bool) -> Result<Signature> {
        let mut signature = Signature {
            callee: None,
            positional: Vec::new(),
            keywords: Vec::new(),
            type_variables: Vec::new(),
            return_type: None,
            prologue: Vec::new(),
        };
        let is_list = |ast: &Ast| matches!(ast.head(), Some(Head::Call | Head::Tuple | Head::Where));
        loop {
            match ast.parts() {
                Some((Head::Where, [inner, variables @ ..])) => {
                    for variable in variables {
                        signature.type_variables.push(self.type_variable(variable)?);
                    }
                    ast = inner;
                }
                Some((Head::Decl, [inner, ty])) if !is_arrow && is_list(inner) && signature.return_type.is_none() => {
                    signature.return_type = Some(ty.clone());
                    ast = inner;
                }
                _ => break,
            }
        }
        let (positional, keywords): (&[Ast], &[Ast]) = match ast.parts() {
            Some((Head::Call, [callee, parameters @ ..])) if !is_arrow => {
                signature.callee = Some(callee.clone());
                (parameters, &[])
            }
            Some((Head::Tuple, parameters)) => (parameters, &[]),
            Some((Head::Block, parameters)) => parameters.split_at(parameters.len().min(1)),
            _ if is_arrow || ast.is(Head::Splat) => (std::slice::from_ref(ast), &[]),
            _ => return self.error_at(ast, "invalid function signature"),
        };
        let (lists, positional): (Vec<_>, Vec<_>) = positional.iter().partition(|ast| ast.is(Head::Parameters));
        for parameter in positional {
            let parameter = self.parameter(parameter, Some(&mut signature.prologue))?;
            signature.positional.push(parameter);
        }
        for keyword in lists.iter().flat_map(|list| list.args()).chain(keywords).filter(|ast| !ast.is_line()) {
            signature.keywords.push(self.parameter(keyword, None)?);
        }
        self.check_order(&signature)?;
        Ok(signature)
    }

    fn check_order(&self, signature: &Signature) -> Result<()> {
        let fail = |parameter: &Parameter, message| Err(crate::Error::invalid(message, parameter.span.or(self.span())));
        for list in [&signature.positional, &signature.keywords] {
            if let Some(early) = list.iter().rev().skip(1).find(|parameter| parameter.is_splat) {
                return fail(early, "invalid \"...\" on non-final argument");
            }
        }
        let mut after_optional = signature.positional.iter().skip_while(|parameter| parameter.default.is_none());
        match after_optional.find(|parameter| parameter.default.is_none() && !parameter.is_vararg()) {
            Some(required) => fail(required, "optional positional arguments must occur at end"),
            None => Ok(()),
        }
    }

    /// A keyword has no `prologue`, since it cannot be destructured.
    pub(super) fn parameter(&mut self, mut ast: &Ast, prologue: Option<&mut Vec<Ast>>) -> Result<Parameter> {
        let mut parameter = Parameter { span: ast.span, ..Parameter::new(sym!(""), None) };
        let name = loop {
            ast = match ast.parts() {
                Some((Head::Meta, [kind, inner])) => {
                    parameter.nospecialize = kind.is_symbol(sym!("nospecialize"));
                    inner
                }
                Some((Head::Kw | Head::Assign, [inner, default])) if parameter.default.is_none() => {
                    parameter.default = Some(default.clone());
                    inner
                }
                Some((Head::Splat, [inner])) if !parameter.is_splat => {
                    parameter.is_splat = true;
                    inner
                }
                Some((Head::Decl, [inner @ .., ty])) if parameter.ty.is_none() && inner.len() <= 1 => {
                    parameter.ty = Some(ParameterType::Written(ty.clone()));
                    let Some(inner) = inner.first() else { break None };
                    inner
                }
                _ => break Some(ast),
            };
        };
        let is_keyword = prologue.is_none();
        parameter.name = match (name, prologue) {
            (Some(ast), _) if let Some(name) = name_of(ast).filter(|_| is_variable(ast)) => {
                parameter.span = ast.span;
                let is_unnamed = naming::is_underscore(name) && (!is_keyword || parameter.is_splat);
                if is_unnamed { self.hidden_name("unused#") } else { name }
            }
            (None, Some(_)) => self.hidden_name("unused#"),
            (Some(pattern), Some(prologue)) if pattern.is(Head::Tuple) => {
                let name = self.hidden_name("tuple#");
                let assignment = Ast::expr(Head::Assign, [pattern.clone(), hidden_ast(name)], pattern.span);
                prologue.push(Ast::expr(Head::Local, [assignment], pattern.span));
                name
            }
            _ if is_keyword => return self.error_at(ast, "invalid keyword argument syntax"),
            _ => return self.error_at(ast, "not a valid function argument name"),
        };
        Ok(parameter)
    }

    pub(super) fn type_variable(&self, ast: &Ast) -> Result<TypeVariable> {
        let is = |operator: &Ast, text| name_of(operator).map(Symbol::as_str) == Some(text);
        let (lower, name, upper) = match ast.parts() {
            Some((Head::Subtype, [name, upper])) => (None, name, Some(upper)),
            Some((Head::Supertype, [name, lower])) => (Some(lower), name, None),
            Some((Head::Comparison, [lower, a, name, b, upper])) if is(a, "<:") && is(b, "<:") => {
                (Some(lower), name, Some(upper))
            }
            Some((Head::Comparison, [upper, a, name, b, lower])) if is(a, ">:") && is(b, ">:") => {
                (Some(lower), name, Some(upper))
            }
            _ => (None, ast, None),
        };
        match name.as_symbol() {
            Some(symbol) => {
                Ok(TypeVariable { name: symbol, span: name.span, lower: lower.cloned(), upper: upper.cloned() })
            }
            None => self.error_at(ast, "invalid variable expression in \"where\""),
        }
    }
}
