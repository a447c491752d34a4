//! Assignment, destructuring, updating operators and declarations.

use rustc_hash::FxHashSet;
use syntax::{Ast, Head, Kind, Span};
use types::{Builtin, sym};

use super::Desugarer;
use super::build::{embed, hidden_ast};
use super::signature::mentions;
use crate::hygiene::is_signature;
use crate::toplevel::name_of;
use crate::tree::{NodeId, NodeKind, Nodes, Role};
use crate::{Result, deeper, naming};

impl Desugarer<'_> {
    pub(super) fn assignment(&mut self, target: &Ast, value: &Ast, is_const: bool) -> Result<NodeId> {
        if is_signature(target) {
            return self.function(target, value);
        }
        match (target.parts(), value.args_of(Head::Tuple)) {
            (Some((Head::Curly, [name, parameters @ ..])), _) => {
                let alias = self.where_type(value, parameters)?;
                self.assign(
                    name,
                    alias,
                    is_const || self.is_in_thunk() && self.scope == self.tree.lambdas[self.tree.root()].scope,
                )
            }
            (Some((Head::Tuple, targets)), Some(values))
                if targets.len() == values.len() && targets.iter().chain(values).all(is_plain_element) =>
            {
                self.parallel_assignment(targets, values, is_const)
            }
            _ => {
                let node = self.expr(value)?;
                let assignment = self.assign(target, node, is_const)?;
                if value.is(Head::Arrow) {
                    self.note_named_function(assignment);
                }
                Ok(assignment)
            }
        }
    }

    /// Lets `f = x -> f(x)` see itself as a named function does.
    fn note_named_function(&mut self, assignment: NodeId) {
        let kind = |node: NodeId| &self.tree.nodes[node].kind;
        if let NodeKind::Assign { target, value } = *kind(assignment)
            && let NodeKind::Block(steps) = kind(value)
            && let Some(&NodeKind::IfUsed(function)) = steps.last().map(|&last| kind(last))
        {
            self.tree.named_functions.push((target, function));
        }
    }

    /// Assigns `value` to `target`, and gives `value`.
    pub(super) fn assign(&mut self, target: &Ast, value: NodeId, is_const: bool) -> Result<NodeId> {
        deeper(|| match target.parts() {
            None => self.assign_variable(target, value, is_const),
            // `x, f() = ...` defines `f` to give the element.
            _ if is_signature(target) => {
                let variable = hidden_ast(self.hidden_name("element"));
                self.introduce_ast(&variable, Role::Local);
                let steps = [self.assign(&variable, value, false)?, self.function(target, &variable)?];
                Ok(self.block(steps))
            }
            Some((Head::Decl, [inner, ty])) => {
                if !is_const && is_variable(inner) {
                    let declaration = self.declare_type(inner, ty)?;
                    let (value, again) = self.bind(value);
                    let assignment = self.assign(inner, again, false)?;
                    return Ok(self.block([value, declaration, assignment]));
                }
                if !is_const {
                    // On anything but a variable, the annotation checks what is there before.
                    let check = self.expr(target)?;
                    let assignment = self.assign(inner, value, false)?;
                    return Ok(self.block([check, assignment]));
                }
                let ty = self.expr(ty)?;
                let converted = self.node(NodeKind::Convert { ty, value, asserts: true });
                self.assign(inner, converted, true)
            }
            Some((Head::Tuple, [properties])) if properties.is(Head::Parameters) => {
                self.destructure_properties(properties.args(), value, is_const)
            }
            Some((Head::Tuple, targets)) => self.destructure(targets, value, is_const),
            _ if is_const => self.error_at(target, "invalid \"const\" declaration: expected a name"),
            Some((Head::Ref, [array, indices @ ..])) => {
                let (value, again) = self.bind(value);
                let store = self.indexing_call("setindex!", array, Some(again), indices)?;
                Ok(self.block([value, store, again]))
            }
            Some((Head::Dot, [object, property])) if !property.is(Head::Tuple) => {
                let (object, property) = (self.expr(object)?, self.property(property)?);
                let (value, again) = self.bind(value);
                let store = self.base_call("setproperty!", [object, property, value]);
                Ok(self.block([store, again]))
            }
            Some((Head::Vect | Head::Vcat | Head::Hcat, _)) => {
                self.error_at(target, "use \"(a, b) = ...\" to assign multiple values")
            }
            Some(_) => self.error_at(target, "invalid assignment location"),
        })
    }

    fn assign_variable(&mut self, variable: &Ast, value: NodeId, is_const: bool) -> Result<NodeId> {
        match variable.kind {
            Kind::Symbol(name) if naming::is_underscore(name) => return Ok(value),
            Kind::Symbol(name) if name != sym!("ccall") && name != sym!("cglobal") => {
                self.introduce(name, variable.span, Role::Assigned);
            }
            Kind::GlobalRef(_) => {}
            _ => return self.error_at(variable, "invalid assignment location"),
        }
        let target = self.target(variable)?;
        if is_const {
            return Ok(self.node(NodeKind::DeclareConst { target, value: Some(value) }));
        }
        if !self.is_toplevel {
            self.tree.groups[self.group].assigned.push(target);
        }
        Ok(self.node(NodeKind::Assign { target, value }))
    }

    fn declare_type(&mut self, variable: &Ast, ty: &Ast) -> Result<NodeId> {
        if variable.as_symbol().is_some_and(naming::is_underscore) {
            return Ok(self.nothing());
        }
        let target = self.target(variable)?;
        if self.is_in_thunk() {
            self.tree.typed_targets.push(target);
        }
        let (first_node, first_scope) = (self.tree.nodes.len() as u32, self.tree.scopes.len() as u32);
        let ty = self.expr(ty)?;
        let (nodes, scopes) = (first_node..self.tree.nodes.len() as u32, first_scope..self.tree.scopes.len() as u32);
        Ok(self.node(NodeKind::DeclareType { target, ty, nodes, scopes }))
    }

    /// `a, b = x, y` needs no tuple unless its value is used.
    fn parallel_assignment(&mut self, targets: &[Ast], values: &[Ast], is_const: bool) -> Result<NodeId> {
        let (mut statements, mut results) = (Nodes::new(), Nodes::new());
        // Among distinct variables, the order of the assignments cannot be seen.
        let mut seen = FxHashSet::default();
        let is_order_seen = !targets.iter().all(|target| is_variable(target) && seen.insert(target));
        let mut deferred = Nodes::new();
        for (index, (target, value)) in targets.iter().zip(values).enumerate() {
            let result = self.expr(value)?;
            let result = self.bind_in(&mut statements, result);
            results.push(result);
            // As in Julia, a variable that simply gets a name or literal is set before the other targets are evaluated.
            let is_unread = |name| !values[index + 1..].iter().any(|later| mentions(later, name));
            let is_early = is_order_seen
                && value.head().is_none()
                && target.as_symbol().is_some_and(is_unread)
                && !value.as_symbol().is_some_and(|name| targets.iter().any(|target| mentions(target, name)));
            let assignment = self.assign(target, result, is_const)?;
            if is_early { statements.push(assignment) } else { deferred.push(assignment) }
        }
        statements.extend(deferred);
        let tuple = self.builtin(Builtin::Tuple, results);
        statements.push(self.node(NodeKind::IfUsed(tuple)));
        Ok(self.block(statements))
    }

    fn destructure(&mut self, targets: &[Ast], value: NodeId, is_const: bool) -> Result<NodeId> {
        if let Some(second) = targets.iter().filter(|target| target.is(Head::Splat)).nth(1) {
            return self.error_at(second, "multiple \"...\" on lhs of assignment");
        }
        let (mut statements, mut deferred) = (Nodes::new(), Nodes::new());
        let whole = self.bind_in(&mut statements, value);
        let (mut source, mut state, mut position) = (whole, None, 0);
        for (index, target) in targets.iter().enumerate() {
            let remaining = targets.len() - index - 1;
            let (target, element) = match target.parts() {
                Some((Head::Splat, [rest]))
                    if remaining == 0 && rest.as_symbol().is_some_and(naming::is_underscore) =>
                {
                    break;
                }
                Some((Head::Splat, [rest])) if remaining == 0 => {
                    (rest, self.base_call("rest", std::iter::once(source).chain(state)))
                }
                Some((Head::Splat, [rest])) => {
                    let count = self.int(remaining);
                    let parts = self.base_call("split_rest", [source, count].into_iter().chain(state));
                    let parts = self.bind_in(&mut statements, parts);
                    let tail = self.field(parts, 2);
                    (source, state, position) = (self.bind_in(&mut statements, tail), None, 0);
                    (rest, self.field(parts, 1))
                }
                _ => {
                    position += 1;
                    let position = self.int(position);
                    let step = self.base_call("indexed_iterate", [source, position].into_iter().chain(state));
                    let step = self.bind_in(&mut statements, step);
                    if remaining > 0 {
                        let next = self.field(step, 2);
                        state = Some(self.bind_in(&mut statements, next));
                    }
                    (target, self.field(step, 1))
                }
            };
            // Storing into an object could disturb the iteration, so it waits until all elements are out.
            if !is_variable(target) {
                let element = self.bind_in(&mut statements, element);
                deferred.push(self.assign(target, element, is_const)?);
            } else {
                statements.push(self.assign(target, element, is_const)?);
            }
        }
        statements.extend(deferred);
        statements.push(whole);
        Ok(self.block(statements))
    }

    /// `(; a, b) = value`
    fn destructure_properties(&mut self, properties: &[Ast], value: NodeId, is_const: bool) -> Result<NodeId> {
        let mut statements = Nodes::new();
        let whole = self.bind_in(&mut statements, value);
        for property in properties {
            let (name, target) = match property.parts() {
                // Hygiene spells out the property's name where it renames the variable.
                Some((Head::Kw, [name, target])) if is_variable(target) => (name, target),
                Some((Head::Decl, [name, _])) => (name, property),
                _ => (property, property),
            };
            let Some(name) = name_of(name).filter(|_| is_variable(name)) else {
                return self.error_at(property, "invalid assignment location");
            };
            let name = self.symbol(naming::plain(name));
            let element = self.at(property, |this| this.base_call("getproperty", [whole, name]));
            statements.push(self.assign(target, element, is_const)?);
        }
        statements.push(whole);
        Ok(self.block(statements))
    }

    /// `target op= value`
    pub(super) fn update(&mut self, target: &Ast, operator: &Ast, value: &Ast, is_dotted: bool) -> Result<NodeId> {
        let mut statements = Nodes::new();
        let (read, written) = match target.parts() {
            Some((Head::Decl, [inner, ty])) => {
                let inner = self.evaluate_once(inner, is_dotted, &mut statements)?;
                (target.with_args([inner.clone(), ty.clone()]), inner)
            }
            _ => {
                let target = self.evaluate_once(target, is_dotted, &mut statements)?;
                (target.clone(), target)
            }
        };
        let operands = [read, value.clone()];
        statements.push(if is_dotted {
            let operands = Ast::expr(Head::Tuple, operands, Span::NONE);
            self.broadcast_assignment(&written, &Ast::expr(Head::Dot, [operator.clone(), operands], Span::NONE))?
        } else {
            let result = self.call_syntax(operator, &operands)?;
            self.assign(&written, result, false)?
        });
        Ok(self.block(statements))
    }

    /// Evaluates the parts of `target` into `statements`, so that it can be both read and written.
    fn evaluate_once(&mut self, target: &Ast, is_dotted: bool, statements: &mut Nodes) -> Result<Ast> {
        let mut shared = |this: &mut Self, ast: &Ast| -> Result<Ast> {
            let value = this.expr(ast)?;
            Ok(embed(this.share_in(statements, value)))
        };
        Ok(match target.parts() {
            Some((Head::Dot, [object, property])) if !property.is(Head::Tuple) => {
                target.with_args([shared(self, object)?, shared(self, property)?])
            }
            Some((Head::Ref, [array, indices @ ..])) => {
                let array = self.expr(array)?;
                let (first, array, indices) = self.indices(array, indices)?;
                if first != array {
                    shared(self, &embed(first))?;
                }
                let mut args = vec![embed(array)];
                for index in &indices {
                    args.push(match index.parts() {
                        Some((Head::Splat, [inner])) => index.with_args([shared(self, inner)?]),
                        Some((Head::Kw, [name, inner])) => index.with_args([name.clone(), shared(self, inner)?]),
                        _ => shared(self, index)?,
                    });
                }
                target.with_args(args)
            }
            Some(_) if is_dotted => shared(self, target)?,
            _ => target.clone(),
        })
    }

    /// `const`, `local` or `global`, which may hold one another.
    pub(super) fn declaration(&mut self, head: Head, items: &[Ast], is_const: bool) -> Result<NodeId> {
        let is_const = is_const || head == Head::Const;
        if is_const && !self.is_in_thunk() && !items.iter().all(defines_method) {
            return self.error("unsupported `const` declaration inside a function");
        }
        let role = match head {
            Head::Local => Some(Role::Local),
            Head::Global => Some(Role::Global),
            _ => None,
        };
        let mut statements = Nodes::new();
        for item in items {
            let mut declared = Vec::new();
            variables(item, &mut declared);
            for variable in &declared {
                if let (Some(name), Some(role)) = (variable.as_symbol(), role) {
                    self.introduce(name, variable.span, role);
                }
            }
            let statement = self.at(item, |this| this.declared_item(head, item, is_const))?;
            statements.push(statement);
        }
        Ok(self.block(statements))
    }

    fn declared_item(&mut self, head: Head, item: &Ast, is_const: bool) -> Result<NodeId> {
        match item.parts() {
            None if item.as_symbol().is_some_and(naming::is_underscore) => Ok(self.nothing()),
            None if is_variable(item) => {
                let target = self.target(item)?;
                Ok(self.node(if is_const {
                    NodeKind::DeclareConst { target, value: None }
                } else {
                    NodeKind::Declare(target)
                }))
            }
            Some((Head::Decl, [variable, ty])) if !is_const && is_variable(variable) => self.declare_type(variable, ty),
            Some((Head::Assign, [target, value])) => self.assignment(target, value, is_const),
            Some((inner @ (Head::Const | Head::Local | Head::Global), items)) => {
                self.declaration(inner, items, is_const)
            }
            Some((Head::Tuple, items)) => self.declaration(head, items, is_const),
            Some((inner, _)) if !is_const && (inner == Head::Function || inner.updating_operator().is_some()) => {
                self.expr(item)
            }
            _ => self.error(format!("invalid syntax in \"{}\" declaration", head.as_str())),
        }
    }
}

pub(super) fn is_variable(ast: &Ast) -> bool {
    matches!(ast.kind, Kind::Symbol(_) | Kind::GlobalRef(_))
}

fn is_plain_element(ast: &Ast) -> bool {
    !matches!(ast.head(), Some(Head::Splat | Head::Parameters | Head::Assign | Head::Kw))
}

fn defines_method(ast: &Ast) -> bool {
    matches!(ast.parts(), Some((Head::Assign, [target, _])) if is_signature(target))
}

/// The variables that a pattern, an assignment or a function definition binds.
pub(super) fn variables(ast: &Ast, found: &mut Vec<Ast>) {
    deeper(|| match ast.parts() {
        None => found.extend(ast.as_symbol().filter(|&name| !naming::is_underscore(name)).map(|_| ast.clone())),
        Some((Head::Tuple | Head::Parameters, items)) => items.iter().for_each(|item| variables(item, found)),
        Some((Head::Kw, [_, inner])) => variables(inner, found),
        Some((Head::Call, [name, ..])) if name.as_symbol().is_some() => variables(name, found),
        Some((Head::Decl | Head::Assign, [inner, _]))
        | Some((Head::Splat | Head::Const | Head::Function | Head::Where | Head::Curly, [inner, ..])) => {
            variables(inner, found)
        }
        Some((head, [inner, _])) if head.updating_operator().is_some() => variables(inner, found),
        Some(_) => {}
    });
}
