//! The names in a syntax tree, and what each refers to.

use ir::{Global, Referent, ValueSite};
use syntax::{Ast, Head, Kind};
use text_size::{TextRange, TextSize};
use types::{Const, GlobalRef, Module, Symbol, Ty, TypeName, Value};
use world::BindingKind;

use crate::analysis::FileCode;
use crate::{Analysis, binders};

/// A name as written.
#[derive(Clone, Copy)]
pub(crate) struct Name<'t> {
    /// With the `@` of a macro, also in its definition.
    pub symbol: Symbol,
    pub range: TextRange,
    pub role: Role<'t>,
    /// The name with its qualifier, if it has one.
    pub expression: &'t Ast,
    /// The call of which it is the function.
    pub call: Option<&'t Ast>,
    /// It stands alone after a `;`, where it names both a keyword and a variable.
    pub is_shorthand: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Role<'t> {
    Variable,
    /// After the dot of this expression.
    Member(&'t Ast),
    /// Declared in the struct of this name.
    Field(&'t Ast),
    /// A keyword in a call, or a field of a named tuple; in a signature also a variable.
    Label,
    /// In an import, after the module `from` (if any) and the components `before`.
    Imported {
        from: &'t [Ast],
        before: &'t [Ast],
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// Known by where it is introduced, in the same file.
    Local(TextRange),
    /// Known by where it is defined.
    Global(GlobalRef),
    Field(TypeName, Symbol),
}

/// What sort of thing a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    Module,
    Type,
    TypeParameter,
    Function,
    Macro,
    Constant,
    Variable,
    Parameter,
    Field,
    Keyword,
    /// A LaTeX abbreviation.
    Character,
}

/// The names that touch `within`, in the order of the text.
pub(crate) fn names_in(tree: &Ast, within: TextRange) -> Vec<Name<'_>> {
    let mut walk = Walk { within, names: Vec::new() };
    walk.visit(tree, Role::Variable, None);
    walk.names.sort_by_key(|name| name.range.start());
    walk.names
}

/// The name under the cursor or just before it. Between a word and an operator, the word.
pub(crate) fn name_at(tree: &Ast, offset: TextSize) -> Option<Name<'_>> {
    names_in(tree, TextRange::empty(offset)).into_iter().max_by_key(|name| !syntax::is_operator(name.symbol.as_str()))
}

/// The expressions around `offset`, outermost first.
pub(crate) fn ancestors_at(tree: &Ast, offset: TextSize) -> Vec<&Ast> {
    let contains = |child: &&Ast| !child.span.is_none() && child.span.range.contains_inclusive(offset);
    std::iter::successors(Some(tree), |parent| parent.args().iter().find(contains)).collect()
}

/// The name that a signature, a type's header or a typed variable introduces, with any qualifier.
pub(crate) fn declared_name(mut header: &Ast) -> &Ast {
    use Head::*;
    while let Some(
        (Where | Call | Curly | Subtype | Assign | Kw | Const | Splat | Atomic, [first, ..]) | (Decl, [first, _]),
    ) = header.parts()
    {
        header = first;
    }
    header
}

/// The name that a statement in a struct's body declares as a field.
pub(crate) fn declared_field(statement: &Ast) -> Option<&Ast> {
    match statement.parts() {
        Some((Head::MacroCall | Head::Const, [.., last])) => declared_field(last),
        Some((Head::Assign | Head::Decl, [first, _])) => declared_field(first),
        _ => statement.as_symbol().map(|_| statement),
    }
}

struct Walk<'t> {
    within: TextRange,
    names: Vec<Name<'t>>,
}

impl<'t> Walk<'t> {
    fn visit(&mut self, ast: &'t Ast, role: Role<'t>, call: Option<&'t Ast>) {
        if ast.span.is_none() || ast.span.range.is_empty() || ast.span.range.intersect(self.within).is_none() {
            return;
        }
        let (head, args) = match &ast.kind {
            Kind::Symbol(symbol) => {
                let name =
                    Name { symbol: *symbol, range: ast.span.range, role, expression: ast, call, is_shorthand: false };
                return self.names.push(name);
            }
            Kind::Expr(head, args) => (*head, &args[..]),
            _ => return,
        };
        let first_name = self.names.len();
        match (head, args) {
            (Head::Call, [callee, rest @ ..]) => {
                self.visit(callee, Role::Variable, Some(ast));
                self.visit_all(rest);
            }
            (Head::Dot, [base, Ast { kind: Kind::Quote(member), .. }]) => {
                self.visit(member, Role::Member(base), call);
                self.names[first_name..].iter_mut().for_each(|name| name.expression = ast);
                self.visit(base, Role::Variable, None);
            }
            (Head::Kw, [label, value]) => {
                self.visit(label, Role::Label, None);
                self.visit(value, Role::Variable, None);
            }
            (Head::Tuple, _) => args.iter().for_each(|element| match element.args_of(Head::Assign) {
                Some([label, value]) => {
                    self.visit(label, Role::Label, None);
                    self.visit(value, Role::Variable, None);
                }
                _ => self.visit(element, Role::Variable, None),
            }),
            (Head::Parameters, _) => {
                self.visit_all(args);
                for name in &mut self.names[first_name..] {
                    name.is_shorthand |= args.iter().any(|arg| std::ptr::eq(arg, name.expression));
                }
            }
            (Head::Struct, [_, header, body]) => {
                self.visit_all(args);
                for field in body.args().iter().filter_map(declared_field) {
                    let declared = self.names[first_name..].iter_mut().find(|name| name.range == field.span.range);
                    declared.into_iter().for_each(|name| name.role = Role::Field(declared_name(header)));
                }
            }
            (Head::Macro, [signature, ..]) => {
                self.visit_all(args);
                let range = declared_name(signature).span.range;
                if let Some(name) = self.names[first_name..].iter_mut().find(|name| name.range == range) {
                    name.symbol = Symbol::new(&format!("@{}", name.symbol));
                }
            }
            (Head::Import | Head::Using, [selection]) if matches!(selection.head(), Some(Head::Other(_))) => {
                let (module, selected) = selection.args().split_at(1);
                self.visit_paths(&[], module);
                self.visit_paths(module[0].args(), selected);
            }
            (Head::Import | Head::Using, _) => self.visit_paths(&[], args),
            _ => self.visit_all(args),
        }
    }

    fn visit_all(&mut self, asts: &'t [Ast]) {
        asts.iter().for_each(|ast| self.visit(ast, Role::Variable, None));
    }

    fn visit_paths(&mut self, from: &'t [Ast], paths: &'t [Ast]) {
        for path in paths {
            if let Some([path, alias]) = path.args_of(Head::As) {
                self.visit_paths(from, std::slice::from_ref(path));
                self.visit(alias, Role::Variable, None);
                continue;
            }
            for (index, part) in path.args().iter().enumerate().filter(|(_, part)| !part.is_symbol(types::sym!("."))) {
                self.visit(part, Role::Imported { from, before: &path.args()[..index] }, None);
            }
        }
    }
}

impl Analysis<'_> {
    pub(crate) fn resolve(self, code: &FileCode, name: &Name) -> Option<Target> {
        let here = || self.module_at(code.name(), name.range.start());
        // A macro's expansion may put names of its own at the range of its call.
        let lowered = code.occurrences_at(name.range).find(|(_, occurrence)| occurrence.name == name.symbol);
        match (name.role, lowered.map(|(_, occurrence)| occurrence.referent)) {
            (Role::Field(owner), _) => {
                let ty = self.constant(here(), owner.as_symbol()?)?.as_type()?;
                Some(Target::Field(ty.head()?, name.symbol))
            }
            (Role::Member(base), _) => match self.module_named(code, base) {
                Some(module) => self.global(module, name.symbol),
                None => {
                    let members = self.type_of(code, base)?.members().iter().map(|member| member.unwrap_unionall());
                    let owner = members.into_iter().find(|member| member.field_index(name.symbol).is_some())?;
                    Some(Target::Field(owner.name()?, name.symbol))
                }
            },
            (_, Some(Referent::Local { declaration, .. })) => Some(Target::Local(declaration)),
            (Role::Label, _) => None,
            (_, Some(Referent::Global(global))) => self.global(global.module, global.name),
            (Role::Variable, None) => match binders::declaration(&code.tree, name.symbol, name.range) {
                Some(declaration) => Some(Target::Local(declaration)),
                None => self.global(here(), undotted(name.symbol)),
            },
            (Role::Imported { from: [], before: [] }, None) => {
                self.global(self.package(name.symbol).unwrap_or_else(here), name.symbol)
            }
            (Role::Imported { from, before }, None) => {
                self.global(self.imported_module(here(), from.iter().chain(before))?, name.symbol)
            }
        }
    }

    fn package(self, name: Symbol) -> Option<Module> {
        let installed = world::images(self.db()).iter().flat_map(|image| image.packages()).map(|(_, module)| module);
        self.workspace.top_modules().chain(installed).find(|module| module.name() == name)
    }

    /// Where an import looks after `path`.
    fn imported_module<'t>(self, here: Module, path: impl Iterator<Item = &'t Ast>) -> Option<Module> {
        path.enumerate().try_fold(here, |module, (index, part)| match part.as_symbol()? {
            dot if dot.as_str() == "." => Some(if index == 0 { module } else { module.parent().unwrap_or(module) }),
            name if index == 0 => self.package(name).or_else(|| as_module(self.constant(module, name)?)),
            name => as_module(self.constant(module, name)?),
        })
    }

    fn global(self, module: Module, name: Symbol) -> Option<Target> {
        let binding = self.binding(GlobalRef { module, name });
        (binding.kind != BindingKind::Undefined).then_some(Target::Global(binding.owner))
    }

    pub(crate) fn binding(self, global: GlobalRef) -> world::Binding {
        world::resolve_global(self.db(), Global::intern(global))
    }

    pub(crate) fn constant(self, module: Module, name: Symbol) -> Option<Const> {
        self.binding(GlobalRef { module, name }).constant()
    }

    /// The value of a name or a dotted path, if it is a constant.
    pub(crate) fn constant_named(self, code: &FileCode, path: &Ast) -> Option<Const> {
        if let Some([base, member]) = path.args_of(Head::Dot) {
            return self.constant(self.module_named(code, base)?, member.as_quoted_symbol()?);
        }
        let is_local =
            code.occurrences_at(path.span.range).any(|(_, found)| matches!(found.referent, Referent::Local { .. }));
        let name = path.as_symbol().filter(|_| !is_local)?;
        self.constant(self.module_at(code.name(), path.span.range.start()), name)
    }

    pub(crate) fn module_named(self, code: &FileCode, path: &Ast) -> Option<Module> {
        as_module(self.constant_named(code, path)?)
    }

    pub(crate) fn kind_of(self, code: &FileCode, target: Target) -> NameKind {
        match target {
            Target::Field(..) => NameKind::Field,
            Target::Global(global) => self.kind_of_global(global),
            Target::Local(declaration) => {
                let is_argument = |(_, found): (_, &ir::Occurrence)| matches!(found.value, ValueSite::Argument(_));
                let is_variable = |unit: &crate::analysis::Unit| {
                    let variables = unit.method().into_iter().flat_map(|method| method.signature.unionall_vars());
                    variables.filter_map(Ty::as_var).any(|variable| variable.name.as_str() == code.text(declaration))
                };
                if code.occurrences_at(declaration).any(is_argument) {
                    NameKind::Parameter
                } else if code.units.iter().any(|unit| unit.may_contain(declaration) && is_variable(unit)) {
                    NameKind::TypeParameter
                } else {
                    NameKind::Variable
                }
            }
        }
    }

    pub(crate) fn kind_of_global(self, global: GlobalRef) -> NameKind {
        match self.constant(global.module, global.name).map(Const::value) {
            _ if global.name.as_str().starts_with('@') => NameKind::Macro,
            Some(Value::Module(_)) => NameKind::Module,
            Some(Value::Type(_)) => NameKind::Type,
            Some(Value::Bits(ty, _)) if ty.name().is_some_and(|name| name.descends_from(TypeName::FUNCTION)) => {
                NameKind::Function
            }
            Some(_) => NameKind::Constant,
            None => NameKind::Variable,
        }
    }
}

fn as_module(constant: Const) -> Option<Module> {
    if let Value::Module(module) = constant.value() { Some(*module) } else { None }
}

/// `.+` broadcasts `+`.
fn undotted(name: Symbol) -> Symbol {
    name.as_str().strip_prefix('.').filter(|rest| *rest != "." && syntax::is_operator(rest)).map_or(name, Symbol::new)
}
