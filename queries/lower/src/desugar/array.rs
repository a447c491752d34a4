//! Indexing, concatenation, generators and comprehensions.

use syntax::{Ast, Head, Kind, Span};
use types::{Builtin, Const, Intrinsic, Module, Symbol, sym};

use super::Desugarer;
use super::build::{embed, global_ast, hidden_ast};
use super::call::Argument;
use crate::tree::{Annotation, Introduction, LambdaId, NodeId, NodeKind, Nodes, Role, ScopeId};
use crate::{Result, deeper};

/// The array and position that `begin` and `end` refer to.
pub(super) struct Indexing {
    array: NodeId,
    lambda: LambdaId,
    scope: ScopeId,
    /// The variable through which a closure among the indices sees the array.
    variable: Option<Symbol>,
    /// The number of plain indices up to this one; absent for the only index.
    dimension: Option<usize>,
    splats: Nodes,
}

impl Desugarer<'_> {
    pub(super) fn index(&mut self, array: &Ast, indices: &[Ast]) -> Result<NodeId> {
        self.indexing_call("getindex", array, None, indices)
    }

    /// `function(array, [stored,] indices...)`
    pub(super) fn indexing_call(
        &mut self,
        function: &str,
        array: &Ast,
        stored: Option<NodeId>,
        indices: &[Ast],
    ) -> Result<NodeId> {
        let array = self.expr(array)?;
        let (array, _, indices) = self.indices(array, indices)?;
        let arguments: Vec<_> = std::iter::once(array).chain(stored).map(embed).chain(indices).collect();
        self.base_call_syntax(function, &arguments)
    }

    /// Gives the array's first evaluation, its later ones, and the indices as embedded arguments.
    pub(super) fn indices(&mut self, array: NodeId, indices: &[Ast]) -> Result<(NodeId, NodeId, Vec<Ast>)> {
        let (mut first, again) = self.share(array);
        let (lambda, scope) = (self.frame.lambda, self.scope);
        let own = Indexing { array: again, lambda, scope, variable: None, dimension: None, splats: Nodes::new() };
        let outer = self.indexing.replace(own);
        let mut arguments = Vec::with_capacity(indices.len());
        let mut plain = 0;
        for index in indices {
            if let Some(indexing) = &mut self.indexing {
                indexing.dimension = (indices.len() > 1).then_some(plain + 1);
            }
            arguments.push(match index.parts() {
                Some((Head::Parameters, _)) => return self.error_at(index, "unexpected semicolon in array expression"),
                Some((Head::Kw, [name, value])) => index.with_args([name.clone(), embed(self.expr(value)?)]),
                Some((Head::Splat, [_])) => {
                    let Argument { value, .. } = self.argument(index, Self::expr)?;
                    let (value, again) = self.share(value);
                    self.indexing.iter_mut().for_each(|indexing| indexing.splats.push(again));
                    index.with_args([embed(value)])
                }
                _ => {
                    plain += 1;
                    embed(self.expr(index)?)
                }
            });
        }
        if let Some(Indexing { variable: Some(variable), .. }) = std::mem::replace(&mut self.indexing, outer) {
            let target = self.name(variable);
            first = self.node(NodeKind::Assign { target, value: first });
        }
        Ok((first, again, arguments))
    }

    pub(super) fn index_bound(&mut self, is_end: bool) -> Result<NodeId> {
        let Some(mut indexing) = self.indexing.take() else { return self.error("\"end\" outside of indexing") };
        let array = if indexing.lambda == self.frame.lambda {
            indexing.array
        } else if indexing.splats.is_empty() {
            let variable = indexing.variable.unwrap_or_else(|| self.hidden_name("array"));
            indexing.variable = Some(variable);
            let introduction = Introduction { name: variable, span: Span::NONE, role: Role::Local };
            self.tree.scopes[indexing.scope].names.push(introduction);
            self.name(variable)
        } else {
            return self.error("\"begin\" and \"end\" cannot be used in a closure after a splatted index");
        };
        let dimension = indexing.dimension.map(|dimension| {
            let plain = self.int(dimension);
            indexing.splats.iter().fold(plain, |sum, &splat| {
                let length = self.base_call("length", [splat]);
                self.base_call("+", [sum, length])
            })
        });
        self.indexing = Some(indexing);
        Ok(self.base_call(if is_end { "lastindex" } else { "firstindex" }, std::iter::once(array).chain(dimension)))
    }

    pub(super) fn concatenation(&mut self, head: Head, ty: Option<&Ast>, args: &[Ast]) -> Result<NodeId> {
        let mut elements = Vec::new();
        flatten_rows(args, &mut elements);
        for element in &elements {
            match element.head() {
                Some(Head::Parameters) => return self.error_at(element, "unexpected semicolon in array expression"),
                Some(Head::Assign) => {
                    return self.error_at(element, "misplaced assignment statement in array expression");
                }
                _ => {}
            }
        }
        let has_splat = elements.iter().any(|element| element.is(Head::Splat));
        let tuple = |elements: &[Ast]| Ast::expr(Head::Tuple, elements.to_vec(), Span::NONE);
        let (function, shape) = match head {
            Head::Vect => ("vect", Vec::new()),
            Head::Hcat | Head::TypedHcat => ("hcat", Vec::new()),
            Head::Vcat | Head::TypedVcat if !args.iter().any(is_row) => ("vcat", Vec::new()),
            Head::Vcat | Head::TypedVcat if has_splat => {
                let row = |row: &Ast| tuple(row.args_of(Head::Row).unwrap_or(std::slice::from_ref(row)));
                elements = args.iter().map(row).collect();
                ("hvcat_rows", Vec::new())
            }
            Head::Vcat | Head::TypedVcat => ("hvcat", vec![int_tuple(args.iter().map(element_count))]),
            _ => {
                let Some((Ast { kind: Kind::Int(dimensions @ 1..=1000), .. }, rows)) = args.split_first() else {
                    return self.error("malformed array concatenation");
                };
                let dimensions_ast = elements.remove(0);
                if !rows.iter().any(is_row) {
                    ("hvncat", vec![dimensions_ast])
                } else if has_splat {
                    return self.error("splatting is not supported in a concatenation of several dimensions");
                } else {
                    ("hvncat", concatenation_shape(*dimensions, rows))
                }
            }
        };
        let function = if ty.is_some() { format!("typed_{function}") } else { function.into() };
        let arguments: Vec<_> = ty.cloned().into_iter().chain(shape).chain(elements).collect();
        self.base_call_syntax(&function, &arguments)
    }

    /// `copied` are the variables of the generators around this one, of which each element gets its own copy.
    pub(super) fn generator(&mut self, ast: &Ast, copied: &[Ast]) -> Result<NodeId> {
        let is_flattened = ast.is(Head::Flatten);
        let generator = if is_flattened { ast.args().first().unwrap_or(ast) } else { ast };
        let Some([element, iterations @ ..]) = generator.args_of(Head::Generator) else {
            return self.error("malformed generator");
        };
        let (iterator, pattern) = self.generator_source(iterations)?;
        let function = if is_flattened {
            let mut variables = copied.to_vec();
            super::assign::variables(&pattern, &mut variables);
            let inner = Ast::expr(
                Head::Other(sym!("#generator")),
                std::iter::once(element.clone()).chain(variables),
                element.span,
            );
            self.element_function(&pattern, &inner)?
        } else if copied.is_empty() && pattern.as_symbol().is_some() && *element == pattern {
            self.base("identity")
        } else {
            let mut own = Vec::new();
            super::assign::variables(&pattern, &mut own);
            let copies = copied.iter().filter(|variable| !own.contains(variable)).map(|variable| {
                let variable = variable.clone().with_span(Span::NONE);
                Ast::expr(Head::Assign, [variable.clone(), variable], Span::NONE)
            });
            // A copy is needed only where the element assigns the variable, which would otherwise be shared.
            let assigns = !copied.is_empty() && element.descendants().any(is_assignment);
            let bindings = Ast::expr(Head::Block, copies.filter(|_| assigns), Span::NONE);
            self.element_function(&pattern, &Ast::expr(Head::Let, [bindings, element.clone()], element.span))?
        };
        let generator = self.base_call("Generator", [function, iterator]);
        Ok(if is_flattened { self.base_call("Flatten", [generator]) } else { generator })
    }

    /// The iterator of a generator, and the pattern that its elements are assigned to.
    fn generator_source(&mut self, iterations: &[Ast]) -> Result<(NodeId, Ast)> {
        if let [filter] = iterations
            && let Some([condition, iterations @ ..]) = filter.args_of(Head::Filter)
        {
            let (iterator, pattern) = deeper(|| self.generator_source(iterations))?;
            let predicate = self.element_function(&pattern, condition)?;
            return Ok((self.base_call("Filter", [predicate, iterator]), pattern));
        }
        let (mut patterns, mut iterators) = (Vec::new(), Nodes::new());
        for iteration in iterations {
            let (pattern, iterator) = self.iteration(iteration)?;
            patterns.push(pattern.clone());
            iterators.push(self.expr(iterator)?);
        }
        Ok(match iterators[..] {
            [] => return self.error("a generator needs an iteration"),
            [only] => (only, patterns.swap_remove(0)),
            _ => (self.base_call("product", iterators), Ast::expr(Head::Tuple, patterns, Span::NONE)),
        })
    }

    fn element_function(&mut self, pattern: &Ast, body: &Ast) -> Result<NodeId> {
        if pattern.is(Head::Outer) {
            return self.error_at(pattern, "\"outer\" is not allowed in a comprehension or generator");
        }
        // A declared type converts the element, where a parameter's would restrict it.
        let (parameter, body) = match pattern.parts() {
            Some((Head::Decl, [_, _])) => {
                let element = hidden_ast(self.hidden_name("element"));
                let binding = Ast::expr(Head::Assign, [pattern.clone(), element.clone()], Span::NONE);
                (element, Ast::expr(Head::Let, [binding, body.clone()], body.span))
            }
            _ => (pattern.clone(), body.clone()),
        };
        self.anonymous_function(&Ast::expr(Head::Tuple, [parameter], Span::NONE), &body, true)
    }

    pub(super) fn comprehension(&mut self, ty: Option<&Ast>, args: &[Ast]) -> Result<NodeId> {
        let generator = match args {
            [generator] => generator.clone(),
            _ => Ast::expr(Head::Generator, args.to_vec(), Span::NONE),
        };
        if let (Some(ty), Some([element, iterations @ ..])) = (ty, generator.args_of(Head::Generator))
            && !iterations.is_empty()
            && iterations.iter().all(|iteration| iteration.is(Head::Assign))
        {
            return self.typed_comprehension(ty, element, iterations);
        }
        let arguments: Vec<_> = ty.cloned().into_iter().chain([generator]).collect();
        self.base_call_syntax("collect", &arguments)
    }

    /// With the element type known, the array is filled by plain loops and no closure is needed.
    fn typed_comprehension(&mut self, ty: &Ast, element: &Ast, iterations: &[Ast]) -> Result<NodeId> {
        let mut statements = Nodes::new();
        let (mut loops, mut iterators) = (Vec::new(), Nodes::new());
        for iteration in iterations {
            let (pattern, iterator) = self.iteration(iteration)?;
            let iterator = self.expr(iterator)?;
            let iterator = self.bind_in(&mut statements, iterator);
            iterators.push(iterator);
            loops.insert(0, iteration.with_args([pattern.clone(), embed(iterator)]));
        }
        let source = if let [only] = iterators[..] { only } else { self.base_call("product", iterators) };
        let source = self.bind_in(&mut statements, source);
        let size = self.base_call("IteratorSize", [source]);
        let size = self.bind_in(&mut statements, size);
        let unknown = self.base("SizeUnknown");
        let grows = self.builtin(Builtin::Isa, [size, unknown]);
        let grows = self.bind_in(&mut statements, grows);
        let ty = self.expr(ty)?;
        let array = self.base_call("_array_for", [ty, source, size]);
        let array = self.bind_in(&mut statements, array);
        let counter = self.temporary();
        let first = Ast::call(global_ast(Module::BASE, "LinearIndices"), [embed(array)], Span::NONE);
        let first = self.base_call_syntax("first", &[first])?;
        statements.push(self.node(NodeKind::Store(counter, first)));

        let fill = |this: &mut Self| {
            let was_comprehension = std::mem::replace(&mut this.frame.is_comprehension, true);
            let exits = this.frame.loop_exits.take();
            let value = this.expr(element)?;
            (this.frame.is_comprehension, this.frame.loop_exits) = (was_comprehension, exits);
            let (value, stored) = this.bind(value);
            let position = this.node(NodeKind::Register(counter));
            let (push, set) =
                (this.base_call("push!", [array, stored]), this.base_call("setindex!", [array, stored, position]));
            let one = this.constant(Const::int(1));
            let next = this.intrinsic(Intrinsic::AddInt, [position, one]);
            let steps = [
                value,
                this.node(NodeKind::Annotation(Annotation::Inbounds(Some(true)))),
                this.branch(grows, push, Some(set)),
                this.node(NodeKind::Annotation(Annotation::Inbounds(None))),
                this.node(NodeKind::Store(counter, next)),
            ];
            Ok(this.block(steps))
        };
        statements.push(self.loops(&loops, &fill)?);
        statements.push(array);
        Ok(self.block(statements))
    }
}

fn is_assignment(ast: &Ast) -> bool {
    ast.head().is_some_and(|head| head == Head::Assign || head.updating_operator().is_some())
}

fn is_row(ast: &Ast) -> bool {
    matches!(ast.head(), Some(Head::Row | Head::NRow))
}

fn row_items(ast: &Ast) -> Option<&[Ast]> {
    match ast.parts()? {
        (Head::Row, items) | (Head::NRow, [_, items @ ..]) => Some(items),
        _ => None,
    }
}

fn flatten_rows(items: &[Ast], elements: &mut Vec<Ast>) {
    for item in items {
        match row_items(item) {
            Some(items) => deeper(|| flatten_rows(items, elements)),
            None => elements.push(item.clone()),
        }
    }
}

fn element_count(ast: &Ast) -> usize {
    row_items(ast).map_or(1, |items| deeper(|| items.iter().map(element_count).sum()))
}

fn int_tuple(values: impl IntoIterator<Item = usize>) -> Ast {
    Ast::expr(Head::Tuple, values.into_iter().map(|value| Ast::int(value as i64, Span::NONE)), Span::NONE)
}

/// The first two arguments of `hvncat`: the sizes of the dimensions, or of every group if they are ragged.
fn concatenation_shape(dimensions: i64, rows: &[Ast]) -> Vec<Ast> {
    fn has_plain_row(ast: &Ast) -> bool {
        ast.is(Head::Row) || row_items(ast).is_some_and(|items| deeper(|| items.iter().any(has_plain_row)))
    }
    fn group_sizes(ast: &Ast, level: i64, is_row_first: bool, sizes: &mut Vec<usize>) {
        let own = match ast.parts() {
            Some((Head::NRow, [Ast { kind: Kind::Int(1), .. }, ..])) if is_row_first => 2,
            Some((Head::NRow, [Ast { kind: Kind::Int(dimension), .. }, ..])) => *dimension,
            _ => 1,
        };
        match row_items(ast).filter(|_| own > level) {
            Some(items) => items.iter().for_each(|item| deeper(|| group_sizes(item, level, is_row_first, sizes))),
            None => sizes.push(element_count(ast)),
        }
    }
    let is_row_first = rows.iter().any(has_plain_row);
    let mut levels = Vec::new();
    for level in 1..dimensions.max(if is_row_first { 2 } else { 1 }) {
        let mut sizes = Vec::new();
        rows.iter().for_each(|row| group_sizes(row, level, is_row_first, &mut sizes));
        levels.push(sizes);
    }
    levels.push(vec![rows.iter().map(element_count).sum()]);
    let shape = if levels.iter().all(|sizes| sizes.iter().all(|&size| size > 0 && size == sizes[0])) {
        let mut inner = 1;
        let mut sizes: Vec<_> = levels.iter().map(|sizes| sizes[0] / std::mem::replace(&mut inner, sizes[0])).collect();
        if is_row_first {
            sizes.swap(0, 1);
        }
        int_tuple(sizes)
    } else {
        Ast::expr(Head::Tuple, levels.into_iter().map(int_tuple), Span::NONE)
    };
    vec![shape, Ast::bool(is_row_first, Span::NONE)]
}
