//! Macro hygiene. In a macro's result, a variable that the macro binds gets a name of its own, any other name refers
//! to the macro's module, and `esc` returns to the rules of the code around the call.

use rustc_hash::FxHashMap;
use syntax::{Ast, Head, Kind, Span};
use types::{GlobalRef, Module, Symbol, Value, sym};

use crate::{deeper, naming};

pub(crate) fn resolve(ast: &Ast, seed: u64) -> Ast {
    Hygiene { layers: Vec::new(), bound: Vec::new(), seed, scopes: 0 }.expr(ast)
}

/// `Expr(:var"hygienic-scope", inner, module)`
pub(crate) fn scope(inner: Ast, module: Module, span: Span) -> Ast {
    Ast::expr(Head::HygienicScope, [inner, Ast::new(Kind::Value(Value::Module(module)), Span::NONE)], span)
}

struct Hygiene {
    /// One for each enclosing expansion that has not been escaped from.
    layers: Vec<Layer>,
    /// What to restore when a binding construct ends: the layer, the name and its earlier meaning.
    bound: Vec<(usize, Symbol, Option<Meaning>)>,
    seed: u64,
    scopes: u64,
}

struct Layer {
    module: Module,
    id: u64,
    names: FxHashMap<Symbol, Meaning>,
}

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Renamed,
    /// Callers must be able to spell it: a keyword or the name of a type.
    Kept,
    Global,
    /// An escaped argument, which the macro's body may then name without escaping it.
    Outer,
}

/// Which layer a piece of syntax below the current point belongs to.
#[derive(Clone, Copy)]
struct Place {
    /// How many of the current layers are left.
    layers: usize,
    /// How many scopes have been entered beyond them.
    hidden: u32,
}

type Names = Vec<(usize, Symbol, Meaning)>;

impl Hygiene {
    fn expr(&mut self, ast: &Ast) -> Ast {
        let (head, args) = match &ast.kind {
            Kind::Symbol(name) => return self.name(*name, ast.span),
            Kind::Expr(head, args) => (*head, &args[..]),
            _ => return ast.clone(),
        };
        deeper(|| match (head, args) {
            (Head::Escape | Head::HygienicScope, _) => self.through_scopes(ast, Self::expr),
            (Head::Inert | Head::Quote | Head::Top | Head::Core | Head::MacroCall, _) => ast.clone(),
            (Head::Module | Head::Toplevel, _) if self.layers.is_empty() => ast.clone(),
            _ if self.layers.is_empty() => self.children(ast),
            (Head::Toplevel, _) => ast.with_args(args.iter().map(|arg| self.rewrap(arg, ast.span))),
            (Head::Module, [is_standard, name, body]) => {
                let body = body.with_args(body.args().iter().map(|arg| self.rewrap(arg, ast.span)));
                ast.with_args([is_standard.clone(), unescaped(name), body])
            }
            (Head::Meta, [kind, rest @ ..])
                if kind.is_symbol(sym!("nospecialize")) || kind.is_symbol(sym!("specialize")) =>
            {
                let rest: Vec<_> = rest.iter().map(|arg| self.signature(arg)).collect();
                ast.with_args(std::iter::once(kind.clone()).chain(rest))
            }
            (Head::Using | Head::Import | Head::Export | Head::Public | Head::Meta | Head::Inbounds, _)
            | (Head::LoopInfo | Head::Inline | Head::NoInline | Head::Purity, _) => unescaped(ast),
            (Head::SymbolicLabel | Head::SymbolicGoto, [label]) => ast.with_args([self.label(label)]),
            (Head::Global, _) => ast.with_args(args.iter().map(|arg| self.global(arg)).collect::<Vec<_>>()),
            (Head::Function | Head::Arrow, [signature, body]) => self.function(ast, signature, body),
            (Head::Assign, [signature, body]) if is_signature(signature) => self.function(ast, signature, body),
            (Head::Macro, [signature, body]) => self.function(ast, signature, body),
            (Head::Assign, [target, _]) if target.is(Head::Curly) => {
                self.binding(|place, names| type_variables(target.args().iter().skip(1), place, names), ast)
            }
            (Head::Where, [_, variables @ ..]) => {
                self.binding(|place, names| type_variables(variables.iter(), place, names), ast)
            }
            (Head::Try, [_, variable, ..]) => self.binding(|place, names| targets(variable, place, names), ast),
            (Head::Let, [bindings, body]) => self.let_block(ast, bindings, body),
            (Head::Abstract | Head::Primitive, [header, ..]) => {
                self.binding(|place, names| type_header(header, place, names), ast)
            }
            (Head::Struct, [is_mutable, header, fields]) => self.structure(ast, is_mutable, header, fields),
            (Head::Kw, [name, value]) => ast.with_args([self.key(name), self.expr(value)]),
            (Head::Tuple | Head::Parameters, _) => {
                ast.with_args(args.iter().map(|arg| self.element(arg, head == Head::Parameters)).collect::<Vec<_>>())
            }
            _ => self.children(ast),
        })
    }

    fn children(&mut self, ast: &Ast) -> Ast {
        ast.with_args(ast.args().iter().map(|arg| self.expr(arg)).collect::<Vec<_>>())
    }

    fn name(&self, name: Symbol, span: Span) -> Ast {
        let is_own = |layer: &&Layer| layer.names.get(&name) != Some(&Meaning::Outer);
        let Some(layer) = self.layers.iter().rev().find(is_own) else { return Ast::symbol(name, span) };
        let is_syntax =
            || matches!(name.as_str(), "begin" | "end" | "ccall" | "cglobal") || naming::is_underscore(name);
        match layer.names.get(&name) {
            Some(Meaning::Kept) => Ast::symbol(name, span),
            _ if is_syntax() => Ast::symbol(name, span),
            Some(Meaning::Renamed) => Ast::symbol(naming::hygienic(name, layer.id), span),
            _ => Ast::global_ref(GlobalRef::new(layer.module, name), span),
        }
    }

    /// Applies `resolve` to what is inside an escape or scope, under the rules that hold there.
    fn through_scopes(&mut self, ast: &Ast, resolve: fn(&mut Self, &Ast) -> Ast) -> Ast {
        let resolved = match ast.parts() {
            Some((Head::Escape, [inner])) if !self.layers.is_empty() => {
                let layer = self.layers.pop();
                let resolved = resolve(self, inner);
                self.layers.extend(layer);
                resolved
            }
            Some((Head::HygienicScope, [inner, Ast { kind: Kind::Value(Value::Module(module)), .. }, ..])) => {
                self.scopes += 1;
                let id = naming::mix(self.seed, self.scopes);
                self.layers.push(Layer { module: *module, id, names: FxHashMap::default() });
                // A result that is nothing but a method extends a global function of the macro's module.
                let collect = |place, names: &mut Names| {
                    if !is_method(inner) {
                        assigned(inner, place, names);
                    }
                };
                let resolved = self.with_names(collect, |this| resolve(this, inner));
                self.layers.pop();
                resolved
            }
            _ => return ast.clone(),
        };
        let span = resolved.span.or(ast.span);
        resolved.with_span(span)
    }

    fn binding(&mut self, collect: impl FnOnce(Place, &mut Names), ast: &Ast) -> Ast {
        self.with_names(collect, |this| this.children(ast))
    }

    fn with_names<T>(&mut self, collect: impl FnOnce(Place, &mut Names), inside: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.bound.len();
        self.bind(collect);
        let result = inside(self);
        self.unbind(mark);
        result
    }

    fn bind(&mut self, collect: impl FnOnce(Place, &mut Names)) {
        let mut names = Vec::new();
        collect(Place { layers: self.layers.len(), hidden: 0 }, &mut names);
        // A `global` declaration outweighs assignments, wherever they stand.
        names.sort_by_key(|&(_, _, meaning)| meaning != Meaning::Global);
        let globals: Vec<_> = names.iter().take_while(|name| name.2 == Meaning::Global).copied().collect();
        for (layer, name, meaning) in names {
            let known = &mut self.layers[layer].names;
            let is_settled = match known.get(&name) {
                Some(Meaning::Global) => globals.contains(&(layer, name, Meaning::Global)),
                Some(_) => matches!(meaning, Meaning::Renamed | Meaning::Outer),
                None => false,
            };
            if !is_settled {
                self.bound.push((layer, name, known.insert(name, meaning)));
            }
        }
    }

    fn unbind(&mut self, mark: usize) {
        for (layer, name, earlier) in self.bound.drain(mark..).rev() {
            let names = &mut self.layers[layer].names;
            match earlier {
                Some(meaning) => names.insert(name, meaning),
                None => names.remove(&name),
            };
        }
    }

    /// The statements of a `toplevel` are expanded later, so each keeps the scopes around it.
    fn rewrap(&self, statement: &Ast, span: Span) -> Ast {
        if statement.is_line() {
            return statement.clone();
        }
        self.layers.iter().rev().fold(statement.clone(), |inner, layer| match inner.parts() {
            Some((Head::Escape, [escaped])) => escaped.clone(),
            _ => scope(inner, layer.module, span),
        })
    }

    fn function(&mut self, ast: &Ast, signature: &Ast, body: &Ast) -> Ast {
        let collect = |place: Place, names: &mut Names| {
            parameters(signature, Meaning::Renamed, place, names);
            let mut escaped = Vec::new();
            parameters(signature, Meaning::Renamed, Place { layers: place.layers + 1, hidden: 0 }, &mut escaped);
            let escaped = escaped.into_iter().filter(|&(layer, ..)| layer + 1 == place.layers);
            names.extend(escaped.map(|(layer, name, _)| (layer, name, Meaning::Outer)));
            if ast.is(Head::Macro) {
                function_name(signature, Meaning::Kept, place, names);
                for name in [sym!("__source__"), sym!("__module__")] {
                    add(&Ast::symbol(name, Span::NONE), Meaning::Kept, place, names);
                }
            }
        };
        self.with_names(collect, |this| {
            let signature = this.signature(signature);
            let body = this.with_names(|place, names| assigned(body, place, names), |this| this.expr(body));
            ast.with_args([signature, body])
        })
    }

    /// Unlike in a call or tuple, a name left of `=` is a variable here.
    fn signature(&mut self, ast: &Ast) -> Ast {
        match ast.parts() {
            Some((Head::Escape | Head::HygienicScope, _)) => self.through_scopes(ast, Self::signature),
            // Julia renames nothing in a parameter under `@nospecialize`, and macros rely on that.
            Some((Head::Meta, _)) => unescaped(ast),
            Some((Head::Where | Head::Decl | Head::Kw | Head::Assign, [inner, rest @ ..])) if !rest.is_empty() => {
                let mut args = vec![self.signature(inner)];
                args.extend(rest.iter().map(|arg| self.expr(arg)));
                ast.with_args(args)
            }
            Some((Head::Call | Head::Tuple | Head::Parameters | Head::Block, args)) => {
                ast.with_args(args.iter().map(|arg| self.signature(arg)).collect::<Vec<_>>())
            }
            _ => self.expr(ast),
        }
    }

    fn let_block(&mut self, ast: &Ast, bindings: &Ast, body: &Ast) -> Ast {
        let mark = self.bound.len();
        let list = bindings.args_of(Head::Block).unwrap_or(std::slice::from_ref(bindings));
        let mut resolved = Vec::with_capacity(list.len());
        for binding in list {
            resolved.push(match binding.parts() {
                Some((Head::Assign, [target, value])) if !is_signature(target) => {
                    let value = self.expr(value);
                    self.bind(|place, names| targets(target, place, names));
                    binding.with_args([self.expr(target), value])
                }
                _ => {
                    self.bind(|place, names| declared(binding, Meaning::Renamed, place, names));
                    self.expr(binding)
                }
            });
        }
        let bindings = if bindings.is(Head::Block) { bindings.with_args(resolved) } else { resolved.swap_remove(0) };
        let body = self.expr(body);
        self.unbind(mark);
        ast.with_args([bindings, body])
    }

    fn structure(&mut self, ast: &Ast, is_mutable: &Ast, header: &Ast, fields: &Ast) -> Ast {
        let collect = |place, names: &mut Names| {
            assigned(fields, place, names);
            type_header(header, place, names);
            add(&Ast::symbol(sym!("new"), Span::NONE), Meaning::Kept, place, names);
        };
        self.with_names(collect, |this| ast.with_args([is_mutable.clone(), this.expr(header), this.field(fields)]))
    }

    fn field(&mut self, ast: &Ast) -> Ast {
        match ast.parts() {
            None => ast.clone(),
            Some((Head::Escape | Head::HygienicScope, _)) => self.through_scopes(ast, Self::field),
            Some((Head::Decl, [name, ty])) => ast.with_args([unescaped(name), self.expr(ty)]),
            Some((Head::Block | Head::Const | Head::Atomic, args)) => {
                ast.with_args(args.iter().map(|arg| self.field(arg)).collect::<Vec<_>>())
            }
            _ => self.expr(ast),
        }
    }

    /// The name of a keyword argument or of a field of a named tuple.
    fn key(&mut self, ast: &Ast) -> Ast {
        let bare = without_scopes(ast);
        if bare.as_symbol().is_some() { bare.clone() } else { self.expr(ast) }
    }

    fn element(&mut self, ast: &Ast, is_named: bool) -> Ast {
        if let Some((Head::Assign, [name, value])) = ast.parts() {
            return ast.with_args([self.key(name), self.expr(value)]);
        }
        let (bare, resolved) = (without_scopes(ast), self.expr(ast));
        if is_named && bare.as_symbol().is_some() && resolved != *bare {
            return Ast::expr(Head::Kw, [bare.clone(), resolved], ast.span);
        }
        resolved
    }

    /// A global that a macro declares belongs to the module of the call.
    fn global(&mut self, ast: &Ast) -> Ast {
        match ast.parts() {
            None => ast.clone(),
            Some((Head::Assign | Head::Decl, [target, value])) if !is_signature(target) => {
                ast.with_args([self.global(target), self.expr(value)])
            }
            Some((Head::Tuple | Head::Const, args)) => {
                ast.with_args(args.iter().map(|arg| self.global(arg)).collect::<Vec<_>>())
            }
            _ => self.expr(ast),
        }
    }

    fn label(&mut self, ast: &Ast) -> Ast {
        match (ast.as_symbol(), self.layers.last()) {
            (Some(name), Some(layer)) => Ast::symbol(naming::hygienic(name, layer.id), ast.span),
            _ => self.through_scopes(ast, Self::label),
        }
    }
}

/// What is inside any escapes and scopes, and where that is.
fn peel(mut ast: &Ast, mut place: Place) -> (&Ast, Place) {
    loop {
        match ast.parts() {
            Some((Head::Escape, [_])) if place.hidden > 0 => place.hidden -= 1,
            Some((Head::Escape, [_])) => place.layers = place.layers.saturating_sub(1),
            Some((Head::HygienicScope, [_, ..])) => place.hidden += 1,
            _ => return (ast, place),
        }
        ast = &ast.args()[0];
    }
}

fn without_scopes(ast: &Ast) -> &Ast {
    peel(ast, Place { layers: 0, hidden: 0 }).0
}

fn unescaped(ast: &Ast) -> Ast {
    let ast = without_scopes(ast);
    deeper(|| ast.with_args(ast.args().iter().map(unescaped).collect::<Vec<_>>()))
}

fn is_method(ast: &Ast) -> bool {
    ast.is(Head::Function) || matches!(ast.parts(), Some((Head::Assign, [target, _])) if is_signature(target))
}

/// Whether assigning to `ast` defines a method.
pub(crate) fn is_signature(ast: &Ast) -> bool {
    match without_scopes(ast).parts() {
        Some((Head::Call, _)) => true,
        Some((Head::Where, [inner, ..]) | (Head::Decl, [inner, _])) => is_signature(inner),
        _ => false,
    }
}

fn add(ast: &Ast, meaning: Meaning, place: Place, names: &mut Names) {
    let (ast, place) = peel(ast, place);
    if let (Some(name), Place { layers: 1.., hidden: 0 }) = (ast.as_symbol(), place) {
        names.push((place.layers - 1, name, meaning));
    }
}

/// The variables that `ast` assigns or declares, outside any function or type defined in it.
fn assigned(ast: &Ast, place: Place, names: &mut Names) {
    let (ast, place) = peel(ast, place);
    let Some((head, args)) = ast.parts().filter(|_| place.layers > 0) else { return };
    deeper(|| match (head, args) {
        (Head::Inert | Head::Quote | Head::Arrow | Head::Struct | Head::Macro | Head::Toplevel | Head::Module, _) => {}
        // A method binds its name only in the macro that wrote both: the escaped one in `@kwdef`'s stays global.
        (_, [signature, ..]) if is_method(ast) => {
            let mut named = Names::new();
            function_name(signature, Meaning::Renamed, place, &mut named);
            names.extend(named.into_iter().filter(|&(layer, ..)| place.hidden == 0 && layer + 1 == place.layers));
        }
        (Head::Assign, [target, value]) => {
            targets(target, place, names);
            assigned(value, place, names);
        }
        (Head::Local | Head::Global, _) => {
            let meaning = if head == Head::Local { Meaning::Renamed } else { Meaning::Global };
            for arg in args {
                declared(arg, meaning, place, names);
                assigned(arg, place, names);
            }
        }
        (Head::Tuple | Head::Parameters | Head::Let, _) => {
            let (bindings, rest) = match (head, args) {
                (Head::Let, [list, body]) => (list.args_of(Head::Block).unwrap_or(&args[..1]), Some(body)),
                _ => (args, None),
            };
            for binding in bindings {
                assigned(binding.args_of(Head::Assign).and_then(<[_]>::last).unwrap_or(binding), place, names);
            }
            rest.into_iter().for_each(|body| assigned(body, place, names));
        }
        _ => args.iter().for_each(|arg| assigned(arg, place, names)),
    });
}

fn targets(ast: &Ast, place: Place, names: &mut Names) {
    declared(ast, Meaning::Renamed, place, names);
}

/// The variables in the left side of an assignment, or in a declaration.
fn declared(ast: &Ast, meaning: Meaning, place: Place, names: &mut Names) {
    let (ast, place) = peel(ast, place);
    deeper(|| match ast.parts() {
        None => add(ast, meaning, place, names),
        _ if is_signature(ast) => function_name(ast, meaning, place, names),
        Some((Head::Tuple | Head::Parameters, args)) => {
            args.iter().for_each(|arg| declared(arg, meaning, place, names))
        }
        Some((Head::Decl | Head::Assign, [inner, _]))
        | Some((Head::Splat | Head::Const | Head::Function | Head::Curly, [inner, ..])) => {
            declared(inner, meaning, place, names);
        }
        Some(_) => {}
    });
}

fn function_name(signature: &Ast, meaning: Meaning, place: Place, names: &mut Names) {
    let (signature, place) = peel(signature, place);
    match signature.parts() {
        None => add(signature, meaning, place, names),
        Some((Head::Call, [name, ..])) => add(name, meaning, place, names),
        Some((Head::Where | Head::Decl, [inner, _, ..])) if is_signature(inner) => {
            function_name(inner, meaning, place, names);
        }
        Some(_) => {}
    }
}

/// The arguments and static parameters in a signature.
fn parameters(ast: &Ast, meaning: Meaning, place: Place, names: &mut Names) {
    let (ast, place) = peel(ast, place);
    let mut all = |args: &[Ast], meaning| args.iter().for_each(|arg| parameters(arg, meaning, place, names));
    match ast.parts() {
        None => add(ast, meaning, place, names),
        Some((Head::Where, [inner, variables @ ..])) => {
            parameters(inner, meaning, place, names);
            type_variables(variables.iter(), place, names);
        }
        Some((Head::Call, [callee, args @ ..])) => {
            all(args, meaning);
            if without_scopes(callee).is(Head::Decl) {
                all(std::slice::from_ref(callee), meaning);
            }
        }
        Some((Head::Tuple, args) | (Head::Meta, [_, args @ ..])) => all(args, meaning),
        Some((Head::Block, [first, keywords @ ..])) => {
            all(std::slice::from_ref(first), meaning);
            all(keywords, Meaning::Kept);
        }
        Some((Head::Parameters, args)) => all(args, Meaning::Kept),
        Some((Head::Splat, args)) => all(args, Meaning::Renamed),
        Some((Head::Decl | Head::Kw | Head::Assign, [inner, _])) => parameters(inner, meaning, place, names),
        Some(_) => {}
    }
}

fn type_variables<'a>(variables: impl Iterator<Item = &'a Ast>, place: Place, names: &mut Names) {
    for variable in variables {
        let (variable, place) = peel(variable, place);
        match variable.parts() {
            Some((Head::Subtype | Head::Supertype, [name, _]) | (Head::Comparison, [_, _, name, _, _])) => {
                add(name, Meaning::Renamed, place, names);
            }
            _ => add(variable, Meaning::Renamed, place, names),
        }
    }
}

fn type_header(header: &Ast, place: Place, names: &mut Names) {
    let (header, place) = peel(header, place);
    match header.parts() {
        Some((Head::Subtype, [inner, _])) => type_header(inner, place, names),
        Some((Head::Curly, [name, variables @ ..])) => {
            add(name, Meaning::Kept, place, names);
            type_variables(variables.iter(), place, names);
        }
        _ => add(header, Meaning::Kept, place, names),
    }
}
