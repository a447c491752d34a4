//! Runs macros, outermost first, and wraps each result in the scope that [`crate::hygiene`] resolves.

use syntax::{Ast, Head, Kind, Span};
use types::{Module, Value};

use crate::{Error, ErrorKind, MacroCall, Macros, Result, deeper, hygiene, naming, quote};

/// How deep macro calls may nest, counting those that macros return.
const MAX_MACRO_DEPTH: u32 = 1000;
/// How many macro calls one statement may need.
const MAX_EXPANSIONS: u64 = 100_000;

pub(crate) fn expand(ast: &Ast, module: Module, seed: u64, is_recursive: bool, macros: &mut dyn Macros) -> Result<Ast> {
    let mut expander = Expander {
        macros,
        module,
        seed,
        is_recursive,
        scopes: Vec::new(),
        expansions: 0,
        depth: 0,
        written_lines: None,
        needs_hygiene: false,
    };
    let ast = expander.expr(ast)?;
    Ok(if expander.needs_hygiene { hygiene::resolve(&ast, seed) } else { ast })
}

struct Expander<'a> {
    macros: &'a mut dyn Macros,
    module: Module,
    seed: u64,
    is_recursive: bool,
    /// The modules of the macros whose results enclose this point.
    scopes: Vec<Module>,
    expansions: u64,
    depth: u32,
    /// The first line node and last line of the outermost macro call in a file. Other lines are a macro's own.
    written_lines: Option<(Ast, u32)>,
    needs_hygiene: bool,
}

impl Expander<'_> {
    fn expr(&mut self, ast: &Ast) -> Result<Ast> {
        let Some((head, args)) = ast.parts() else { return Ok(ast.clone()) };
        deeper(|| match (head, args) {
            (Head::Inert | Head::Module | Head::Toplevel, _) => Ok(ast.clone()),
            (Head::Quote, [quoted]) => self.expr(&quote::interpolated(quoted)?),
            (Head::MacroCall, [callee, source, arguments @ ..]) => self.call(callee, source, arguments, ast.span),
            (Head::Do, [call, function]) if call.is(Head::MacroCall) && call.args().len() >= 2 => {
                let (front, rest) = call.args().split_at(2);
                let arguments: Vec<_> = std::iter::once(function).chain(rest).cloned().collect();
                self.call(&front[0], &front[1], &arguments, ast.span)
            }
            (Head::HygienicScope, [inner, Ast { kind: Kind::Value(Value::Module(module)), .. }, ..]) => {
                self.in_scope(inner, *module, ast.span)
            }
            (Head::Escape, [inner]) => {
                let left = self.scopes.pop();
                let inner = self.expr(inner);
                self.scopes.extend(left);
                Ok(ast.with_args([inner?]))
            }
            _ => {
                let mut expanded = Vec::with_capacity(args.len());
                for arg in args {
                    expanded.push(if head == Head::Block && arg.is_line() { self.line(arg) } else { self.expr(arg)? });
                }
                Ok(ast.with_args(expanded))
            }
        })
        .map_err(|error: Error| error.or_at(ast.span))
    }

    fn in_scope(&mut self, inner: &Ast, module: Module, span: Span) -> Result<Ast> {
        self.scopes.push(module);
        let inner = self.expr(inner);
        self.scopes.pop();
        self.needs_hygiene = true;
        Ok(hygiene::scope(inner?, module, span))
    }

    fn call(&mut self, callee: &Ast, source: &Ast, arguments: &[Ast], span: Span) -> Result<Ast> {
        self.expansions += 1;
        if self.depth >= MAX_MACRO_DEPTH || self.expansions > MAX_EXPANSIONS {
            let message = format!(
                "macros nest more than {MAX_MACRO_DEPTH} deep, or expand more than {MAX_EXPANSIONS} times in a statement"
            );
            return Err(Error::new(ErrorKind::NotAnalysed, message, span));
        }
        let (callee, scope) = self.callee(callee);
        let seed = naming::mix(self.seed, self.expansions);
        let call = MacroCall { callee: &callee, scope, module: self.module, source, arguments, seed, span };
        let expansion = self.macros.expand(&call)?;

        let is_outermost = self.written_lines.is_none() && !span.is_none();
        if is_outermost && let Kind::Line { line, .. } = source.kind {
            let last = arguments.iter().flat_map(Ast::descendants).filter_map(line_of).fold(line, u32::max);
            self.written_lines = Some((source.clone(), last));
        }
        self.depth += 1;
        let result = self.expansion(&expansion.ast, expansion.module, span);
        self.depth -= 1;
        if is_outermost {
            self.written_lines = None;
        }
        result
    }

    fn expansion(&mut self, ast: &Ast, module: Module, span: Span) -> Result<Ast> {
        // An annotation such as `@nospecialize(x)` names the caller's variables without escaping them.
        let escaped = match ast.parts() {
            Some((Head::Escape, [inner])) => Some(inner),
            Some((Head::Meta, _)) if !ast.descendants().any(|node| node.is(Head::Escape)) => Some(ast),
            _ => None,
        };
        match escaped {
            Some(inner) => {
                let inner = inner.clone().with_span(inner.span.or(span));
                if self.is_recursive { self.expr(&inner) } else { Ok(inner) }
            }
            None if self.is_recursive => self.in_scope(ast, module, span),
            None => {
                self.needs_hygiene = true;
                Ok(hygiene::scope(ast.clone(), module, span))
            }
        }
    }

    /// The macro's name without the escapes around its root, and the module in which it is then looked up.
    fn callee(&self, callee: &Ast) -> (Ast, Module) {
        fn strip(ast: &Ast, scopes: &mut Vec<Module>) -> Ast {
            match ast.parts() {
                Some((Head::Escape, [inner])) => {
                    scopes.pop();
                    strip(inner, scopes)
                }
                Some((Head::HygienicScope, [inner, Ast { kind: Kind::Value(Value::Module(module)), .. }, ..])) => {
                    scopes.push(*module);
                    strip(inner, scopes)
                }
                Some((Head::Dot, [root, name])) => ast.with_args([strip(root, scopes), name.clone()]),
                _ => ast.clone(),
            }
        }
        let mut scopes = self.scopes.clone();
        let callee = strip(callee, &mut scopes);
        (callee, scopes.last().copied().unwrap_or(self.module))
    }

    /// Code that a macro made is reported at the macro call, not inside the macro's definition.
    fn line(&self, node: &Ast) -> Ast {
        match (&self.written_lines, &node.kind) {
            (
                Some((source @ Ast { kind: Kind::Line { line: first, file }, .. }, last)),
                Kind::Line { line, file: own },
            ) if own != file || !(first..=last).contains(&line) => source.clone(),
            _ => node.clone(),
        }
    }
}

fn line_of(ast: &Ast) -> Option<u32> {
    if let Kind::Line { line, .. } = ast.kind { Some(line) } else { None }
}

/// What is left of a documented expression without its docstring: a definition, or nothing where it only names one.
pub fn undocumented(ast: &Ast) -> Ast {
    match ast.args_of(Head::Tuple) {
        Some(items) => Ast::expr(Head::Block, items.iter().map(undocumented), ast.span),
        None if only_names(ast) => Ast::nothing(ast.span),
        None => ast.clone(),
    }
}

fn only_names(documented: &Ast) -> bool {
    match documented.parts() {
        Some((Head::Escape | Head::Where | Head::Decl, [inner, ..])) => only_names(inner),
        Some((head, _)) => matches!(head, Head::Call | Head::Dot | Head::Quote | Head::Curly),
        None => true,
    }
}
