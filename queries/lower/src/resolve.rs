//! Decides what each name refers to, which functions are closures, and what they capture.

use indexmap::IndexSet;
use ir::index_of;
use la_arena::{Arena, ArenaMap, Idx};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use syntax::Span;
use types::{GlobalRef, Symbol};

use crate::tree::{
    Family, Introduction, LambdaId, LambdaKind, MethodId, NodeId, NodeKind, Role, ScopeId, ScopeKind, Tree, span_of,
};
use crate::{Error, ErrorKind, Macros, Result, naming};

pub(crate) type VariableId = Idx<Variable>;
pub(crate) type CaptorId = Idx<Captor>;

#[derive(Default)]
pub(crate) struct Resolution {
    pub variables: Arena<Variable>,
    /// What each `Name` and `Global` node refers to.
    pub targets: ArenaMap<NodeId, Target>,
    /// The variables of each scope.
    pub scopes: ArenaMap<ScopeId, Vec<VariableId>>,
    pub captors: Arena<Captor>,
    /// For every lambda but the root.
    pub captor_of: ArenaMap<LambdaId, CaptorId>,
    /// Whether a signature needs the value of one of the thunk's variables.
    pub has_locals_in_signatures: bool,
    /// The variables that each `@locals` lists.
    pub visible: FxHashMap<NodeId, Vec<VariableId>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Target {
    Global(GlobalRef),
    /// `holder` has the value: the variable itself, or inside a local function, the argument that is that function.
    Local {
        variable: VariableId,
        holder: VariableId,
    },
}

pub(crate) struct Variable {
    pub name: Symbol,
    pub role: Role,
    pub scope: ScopeId,
    pub lambda: LambdaId,
    pub declaration: Span,
    /// The `DeclareType` node.
    pub declared_type: Option<NodeId>,
    pub assignments: u32,
    pub closure: Option<CaptorId>,
    /// The hidden variable of the anonymous function that it is assigned in its own scope.
    function: Option<VariableId>,
    pub is_captured: bool,
    /// Whether it is a function that names itself, which needs no capture.
    pub is_recursive: bool,
    /// Set here if a closure assigns it, and later if it may change or be undefined once captured.
    pub is_boxed: bool,
}

/// What holds captured variables: a closure with all its methods, a global method or an opaque closure.
#[derive(Default)]
pub(crate) struct Captor {
    pub captures: IndexSet<VariableId, FxBuildHasher>,
    pub closure: Option<Closure>,
    /// A closure has the static parameters that it captures as parameters of its type, and its methods list them first.
    pub static_params: Vec<VariableId>,
    /// For each capture of a closure, the name of its field.
    pub field_names: Vec<Symbol>,
}

pub(crate) struct Closure {
    pub type_name: GlobalRef,
    /// What its methods are called.
    pub label: Symbol,
    /// The `Method` or `DeclareFunction` node that creates it.
    pub creator: NodeId,
}

pub(crate) fn resolve(tree: &Tree, macros: &mut dyn Macros) -> Result<Resolution> {
    let mut resolver = Resolver { tree, macros, result: Resolution::default(), names: ArenaMap::default() };
    for (scope, _) in tree.scopes.iter() {
        resolver.declare(scope)?;
    }
    resolver.look_up_names();
    resolver.find_closures()?;
    resolver.check_uses()?;
    resolver.find_captures()?;
    resolver.result.lay_out_closures();
    Ok(resolver.result)
}

struct Resolver<'a> {
    tree: &'a Tree,
    macros: &'a mut dyn Macros,
    result: Resolution,
    /// What each scope declares; `None` stands for a global.
    names: ArenaMap<ScopeId, FxHashMap<Symbol, Option<VariableId>>>,
}

impl Resolver<'_> {
    fn ancestors(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.tree.scopes[scope].parent)
    }

    fn find(&self, name: Symbol, scope: ScopeId) -> Option<(ScopeId, Option<VariableId>)> {
        self.ancestors(scope).find_map(|scope| Some((scope, *self.names.get(scope)?.get(&name)?)))
    }

    fn declare(&mut self, id: ScopeId) -> Result<()> {
        let scope = &self.tree.scopes[id];
        self.result.scopes.insert(id, Vec::new());
        let rank = |role| match role {
            Role::Assigned => 1,
            Role::Companion(_) => 2,
            _ => 0,
        };
        for introduction in (0..3).flat_map(|pass| scope.names.iter().filter(move |name| rank(name.role) == pass)) {
            let Introduction { name, span, role } = *introduction;
            let own = self.names.entry(id).or_default().get(&name).copied();
            let is_local = match (role, own) {
                (Role::Assigned | Role::Companion(_), None) if scope.kind == ScopeKind::Top => continue,
                (Role::Assigned, None) if self.assigns_outer(name, id) => continue,
                (Role::Companion(owner), None) => self.find(owner, id).is_some_and(|(_, variable)| variable.is_some()),
                (_, None) => role != Role::Global,
                (_, Some(earlier)) => {
                    let earlier = earlier.map_or(Role::Global, |variable| self.result.variables[variable].role);
                    match conflict(earlier, role) {
                        Some(problem) => {
                            return Err(Error::invalid(format!("\"{}\" {problem}", naming::plain(name)), span));
                        }
                        None => continue,
                    }
                }
            };
            if role == Role::Global
                && let Some((_, Some(outer))) = self.find(name, id)
                && self.result.variables[outer].lambda == scope.lambda
                && self.tree.scopes[self.result.variables[outer].scope].kind != ScopeKind::Top
            {
                let name = naming::plain(name);
                return Err(Error::invalid(
                    format!("`global {name}`: {name} is a local variable in its enclosing scope"),
                    span,
                ));
            }
            let variable = is_local.then(|| self.add_variable(*introduction, id));
            self.names[id].insert(name, variable);
        }
        Ok(())
    }

    fn add_variable(&mut self, Introduction { name, span, role }: Introduction, scope: ScopeId) -> VariableId {
        let variable = self.result.variables.alloc(Variable {
            name,
            role,
            scope,
            lambda: self.tree.scopes[scope].lambda,
            declaration: span,
            declared_type: None,
            assignments: 0,
            closure: None,
            function: None,
            is_captured: false,
            is_recursive: false,
            is_boxed: false,
        });
        self.result.scopes[scope].push(variable);
        variable
    }

    /// Whether assigning `name` in `scope` goes to something that exists outside it.
    fn assigns_outer(&mut self, name: Symbol, scope: ScopeId) -> bool {
        match self.find(name, scope) {
            Some((_, Some(variable))) => !matches!(self.result.variables[variable].role, Role::StaticParam(_)),
            Some((outer, None)) if self.tree.scopes[outer].kind != ScopeKind::Top => true,
            _ if !self.tree.has_soft_scope => false,
            _ => {
                let top = &self.tree.scopes[self.tree.lambdas[self.tree.root()].scope];
                let is_soft = self.ancestors(scope).all(|scope| self.tree.scopes[scope].kind != ScopeKind::Hard);
                let global = GlobalRef::new(self.tree.module, name);
                is_soft && (top.names.iter().any(|other| other.name == name) || self.macros.is_defined(global))
            }
        }
    }

    fn look_up_names(&mut self) {
        for (id, node) in self.tree.nodes.iter() {
            let target = match node.kind {
                NodeKind::Global(global) => Target::Global(global),
                NodeKind::Name(name, scope) => match self.find(name, scope) {
                    Some((_, Some(variable))) => Target::Local { variable, holder: variable },
                    _ => Target::Global(GlobalRef::new(self.tree.module, name)),
                },
                _ => continue,
            };
            self.result.targets.insert(id, target);
        }
    }

    fn lambda_of(&self, name: NodeId) -> LambdaId {
        match self.tree.nodes[name].kind {
            NodeKind::Name(_, scope) => self.tree.scopes[scope].lambda,
            _ => self.tree.root(),
        }
    }

    fn is_in_thunk(&self, lambda: LambdaId) -> bool {
        self.tree.is_thunk && lambda == self.tree.root()
    }

    fn find_closures(&mut self) -> Result<()> {
        let tree = self.tree;
        let mut names = ClosureNames::default();
        let mut creators = FxHashMap::default();
        for (id, node) in tree.nodes.iter() {
            if let NodeKind::Method(method) = node.kind {
                creators.insert(method, id);
            }
        }
        for (id, method) in tree.methods.iter() {
            let location = tree.lambdas[method.lambda].location;
            let captor = match method.name.and_then(|name| Some((name, self.result.variable(name)?))) {
                Some((name, _)) => self.closure(name, method.family, creators[&id], &mut names)?,
                None if tree.lambdas[method.lambda].parent.is_some_and(|parent| self.is_in_thunk(parent)) => {
                    self.result.captors.alloc(Captor::default())
                }
                None => {
                    let message = "a global method definition must be at top level, or use \"eval\"";
                    return Err(Error::invalid(message, span_of(location)));
                }
            };
            self.result.captor_of.insert(method.lambda, captor);
        }
        for (id, node) in tree.nodes.iter() {
            match node.kind {
                NodeKind::DeclareFunction(name, family) if self.result.variable(name).is_some() => {
                    self.closure(name, family, id, &mut names)?;
                }
                NodeKind::DeclareFunction(name, _) if !self.is_in_thunk(self.lambda_of(name)) => {
                    return Err(Error::invalid("a global function must be declared at top level", tree.span(id)));
                }
                NodeKind::OpaqueClosure(lambda, _) => {
                    let captor = self.result.captors.alloc(Captor::default());
                    self.result.captor_of.insert(lambda, captor);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The closure that the local `name` holds, which `creator` creates unless an earlier definition does.
    fn closure(&mut self, name: NodeId, family: Family, creator: NodeId, names: &mut ClosureNames) -> Result<CaptorId> {
        let (span, lambda) = (self.tree.span(creator), self.lambda_of(name));
        if !self.tree.is_thunk {
            let message = "the body of a generated function cannot contain a closure, comprehension or generator";
            return Err(Error::invalid(message, span));
        }
        let id = self.result.variable(name).ok_or_else(|| Error::new(ErrorKind::Invalid, "expected a local", span))?;
        let variable = &mut self.result.variables[id];
        if matches!(variable.role, Role::Argument(_) | Role::StaticParam(_)) {
            return Err(Error::invalid(
                format!("cannot add method to function argument {}", naming::plain(variable.name)),
                span,
            ));
        }
        if let Some(captor) = variable.closure {
            return Ok(captor);
        }
        let (type_name, label) = names.next(variable.name, family, self.tree, self.macros);
        let closure = Some(Closure { type_name, label, creator });
        let captor = self.result.captors.alloc(Captor { closure, ..Captor::default() });
        variable.closure = Some(captor);
        variable.assignments += 1;
        variable.is_boxed |= variable.lambda != lambda;
        // Created outside its own scope, as in a loop, it is as good as assigned twice.
        let is_in_own_scope = matches!(self.tree.nodes[name].kind, NodeKind::Name(_, scope) if scope == variable.scope);
        variable.assignments += u32::from(!is_in_own_scope || self.tree.lambdas[lambda].has_irregular_flow);
        Ok(captor)
    }

    /// Counts assignments, and rejects declarations that do not suit what their name turned out to be.
    fn check_uses(&mut self) -> Result<()> {
        for (id, node) in self.tree.nodes.iter() {
            let (NodeKind::Assign { target, .. }
            | NodeKind::DeclareConst { target, .. }
            | NodeKind::DeclareType { target, .. }
            | NodeKind::RequireLocal(target)) = node.kind
            else {
                continue;
            };
            let (lambda, name) =
                (self.lambda_of(target), self.tree.name(target).map_or("", |name| naming::plain(name).as_str()));
            let is_in_thunk = self.is_in_thunk(lambda);
            let variable = self.result.variable(target).map(|variable| &mut self.result.variables[variable]);
            let problem = match (&node.kind, variable) {
                (NodeKind::Assign { .. }, Some(variable)) => {
                    variable.assignments += 1;
                    variable.is_boxed |= variable.lambda != lambda;
                    continue;
                }
                (NodeKind::DeclareConst { .. }, Some(_)) => "unsupported `const` declaration on local variable".into(),
                (NodeKind::DeclareType { .. }, Some(variable)) if variable.lambda != lambda => {
                    format!("type of \"{name}\" declared in inner scope")
                }
                (NodeKind::DeclareType { .. }, Some(variable)) => match variable.declared_type.replace(id) {
                    Some(_) => format!("multiple type declarations for \"{name}\""),
                    None => continue,
                },
                (NodeKind::DeclareType { .. }, None) if !is_in_thunk => {
                    "type declarations for global variables must be at top level, not inside a function".into()
                }
                (NodeKind::RequireLocal(_), None) => {
                    "no outer local variable declaration exists for \"for outer\"".into()
                }
                _ => continue,
            };
            return Err(Error::invalid(problem, self.tree.span(id)));
        }
        Ok(())
    }

    fn find_captures(&mut self) -> Result<()> {
        let tree = self.tree;
        for &(name, function) in &tree.named_functions {
            if let (Some(id), Some(function)) = (self.result.variable(name), self.result.variable(function)) {
                let scope = self.result.variables[function].scope;
                let variable = &mut self.result.variables[id];
                let is_plain = variable.declared_type.is_none() && !tree.lambdas[variable.lambda].has_irregular_flow;
                variable.function = (variable.scope == scope && is_plain).then_some(function);
            }
        }
        // These names say which function is meant, and are not evaluated.
        let mut unevaluated: FxHashSet<NodeId> =
            tree.lambdas.values().filter_map(|lambda| Some(lambda.receiver?.1)).collect();
        for node in tree.nodes.values() {
            if let NodeKind::FunctionType(name) | NodeKind::IsLocal(name, _) = node.kind {
                unevaluated.insert(name);
            }
        }
        for method in tree.methods.values() {
            // Defining a closure assigns its variable, which may belong to an outer function.
            method.name.inspect(|name| _ = unevaluated.remove(name));
        }
        for (id, node) in tree.nodes.iter() {
            match node.kind {
                NodeKind::Name(_, scope) if !unevaluated.contains(&id) => {
                    let Some(variable) = self.result.variable(id) else { continue };
                    let holder = self.holder(variable, tree.scopes[scope].lambda);
                    self.result.targets.insert(id, Target::Local { variable, holder });
                    self.capture(holder, scope, id)?;
                }
                NodeKind::Locals(scope) => {
                    let visible = self.visible(scope);
                    visible.iter().try_for_each(|&variable| self.capture(variable, scope, id))?;
                    self.result.visible.insert(id, visible);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A function that is defined once sees itself through its own argument.
    fn holder(&mut self, id: VariableId, user: LambdaId) -> VariableId {
        let variable = &self.result.variables[id];
        let function = variable.closure.map(|_| id).or(variable.function);
        if function.is_none() || variable.definitions() > 1 || variable.is_boxed {
            return id;
        }
        let lambdas = std::iter::successors(Some(user), |&lambda| self.tree.lambdas[lambda].parent);
        let argument = lambdas.take_while(|&lambda| lambda != variable.lambda).find_map(|lambda| {
            let (position, name) = self.tree.lambdas[lambda].receiver?;
            let arguments = &self.result.scopes[self.tree.lambdas[lambda].scope];
            (self.result.variable(name) == function).then(|| arguments[position as usize])
        });
        self.result.variables[id].is_recursive |= argument.is_some();
        argument.unwrap_or(id)
    }

    /// Makes `id` available in `scope`, through every function in between.
    fn capture(&mut self, id: VariableId, scope: ScopeId, user: NodeId) -> Result<()> {
        let (tree, variable) = (self.tree, &self.result.variables[id]);
        let (owner, declared_type) = (variable.lambda, variable.declared_type);
        let mut lambda = tree.scopes[scope].lambda;
        if lambda == owner {
            self.result.has_locals_in_signatures |=
                tree.scopes[scope].signature_of != tree.scopes[variable.scope].signature_of;
            return Ok(());
        }
        let is_static = matches!(variable.role, Role::StaticParam(_));
        let misplaced = || {
            let message =
                format!("local variable {} cannot be used in closure declaration", naming::plain(variable.name));
            Error::invalid(message, tree.span(user))
        };
        if let Some(method) = tree.scopes[scope].signature_of {
            lambda = if is_static { method } else { return Err(misplaced()) };
        }
        let mut chain = Vec::new();
        while lambda != owner {
            chain.push(*self.result.captor_of.get(lambda).ok_or_else(misplaced)?);
            lambda = tree.lambdas[lambda].parent.ok_or_else(misplaced)?;
        }
        self.result.variables[id].is_captured = true;
        let mut is_new = false;
        for captor in chain {
            is_new |= self.result.captors[captor].captures.insert(id);
        }
        // Whoever reads or writes a variable with a declared type evaluates that type.
        if let (true, Some(NodeKind::DeclareType { nodes, scopes, .. })) =
            (is_new, declared_type.map(|node| &tree.nodes[node].kind))
        {
            for node in nodes.clone().map(|index| NodeId::from_raw(index.into())) {
                let is_outside =
                    |&other: &VariableId| !scopes.contains(&(index_of(self.result.variables[other].scope) as u32));
                if let Some(other) = self.result.variable(node).filter(is_outside) {
                    self.capture(other, scope, user)?;
                }
            }
        }
        Ok(())
    }

    fn visible(&self, scope: ScopeId) -> Vec<VariableId> {
        let all = self.ancestors(scope).flat_map(|scope| self.result.scopes[scope].iter().copied());
        all.filter(|&id| {
            let name = self.result.variables[id].name;
            !name.as_str().starts_with('#') && self.find(name, scope).is_some_and(|(_, found)| found == Some(id))
        })
        .collect()
    }
}

impl Variable {
    /// How often it gets a value, counting an argument's first.
    pub fn definitions(&self) -> u32 {
        self.assignments + u32::from(matches!(self.role, Role::Argument(_)))
    }
}

impl Resolution {
    fn lay_out_closures(&mut self) {
        for captor in self.captors.values_mut().filter(|captor| captor.closure.is_some()) {
            let mut seen = FxHashSet::default();
            for (index, &id) in captor.captures.iter().enumerate() {
                let variable = &self.variables[id];
                captor.static_params.extend(matches!(variable.role, Role::StaticParam(_)).then_some(id));
                // Hygiene can bring two variables of one name together.
                let name = naming::plain(variable.name);
                captor.field_names.push(if seen.insert(name) { name } else { Symbol::new(&format!("{name}#{index}")) });
            }
        }
    }

    pub fn variable(&self, name: NodeId) -> Option<VariableId> {
        match self.targets.get(name)? {
            Target::Local { variable, .. } => Some(*variable),
            Target::Global(_) => None,
        }
    }

    pub fn closure_of(&self, tree: &Tree, method: MethodId) -> Option<(CaptorId, &Closure)> {
        let captor = self.captor_of[tree.methods[method].lambda];
        Some((captor, self.captors[captor].closure.as_ref()?))
    }

    /// The argument of `lambda` whose fields are the captured variables, unless they are constants.
    pub fn closure_argument(&self, tree: &Tree, lambda: LambdaId) -> Option<u32> {
        match tree.lambdas[lambda].kind {
            LambdaKind::Method(method) => self.closure_of(tree, method).map(|_| tree.methods[method].closure_argument),
            LambdaKind::Opaque => Some(0),
            LambdaKind::Root => None,
        }
    }
}

/// What is wrong with introducing a name as `later` in a scope that already has it as `earlier`.
fn conflict(earlier: Role, later: Role) -> Option<&'static str> {
    Some(match (earlier, later) {
        (Role::Argument(_), Role::Argument(_)) => "is the name of more than one argument",
        (Role::Argument(_), Role::StaticParam(_)) => "is the name of both an argument and a static parameter",
        (Role::Argument(_), Role::Local | Role::Global) => "is declared, but conflicts with an argument",
        (Role::StaticParam(_), Role::StaticParam(_)) => "is the name of more than one static parameter",
        (Role::StaticParam(_), _) => "is a variable, but conflicts with a static parameter",
        (Role::Local, Role::Global) | (Role::Global, Role::Local) => "is declared both local and global",
        _ => return None,
    })
}

#[derive(Default)]
struct ClosureNames {
    counts: FxHashMap<Family, u32>,
    taken: FxHashSet<Symbol>,
}

impl ClosureNames {
    /// The name of a closure's type and of its methods, in forms that Julia's printing recognizes.
    fn next(&mut self, variable: Symbol, family: Family, tree: &Tree, macros: &mut dyn Macros) -> (GlobalRef, Symbol) {
        let count = self.counts.entry(family).or_default();
        let index = std::mem::replace(count, *count + 1);
        let own = naming::plain(variable).as_str();
        let own = (own != "#function#").then(|| own.trim_start_matches('#').split('#').next().unwrap_or(own));
        let mut attempt = 0;
        loop {
            let digits = naming::digits(naming::mix(family.hash, attempt));
            let (label, name) = match (own, family.name) {
                (Some(own), outer) => {
                    (own.into(), format!("#{own}#{}##{index}#{digits}", outer.map_or("", Symbol::as_str)))
                }
                (None, Some(outer)) => (format!("#{outer}##{index}"), format!("#{outer}##{index}#{digits}")),
                (None, None) => (format!("#{digits}"), format!("#{digits}#{index}")),
            };
            let global = GlobalRef::new(tree.module, Symbol::new(&name));
            if self.taken.insert(global.name) && !macros.is_defined(global) {
                return (global, Symbol::new(&label));
            }
            attempt += 1;
        }
    }
}
