//! Local variables of code that is never lowered where it stands: quotations, and templates given to `@eval`.
//!
//! Without lowering's scopes, a name counts as local if anything in the same template or function binds it.

use syntax::{Ast, Head};
use text_size::TextRange;
use types::Symbol;

use crate::names::{ancestors_at, declared_name};
use crate::outline::{call_in, signature_of};

/// Where `name`, written at `range`, is first bound.
pub(crate) fn declaration(tree: &Ast, name: Symbol, range: TextRange) -> Option<TextRange> {
    let around = ancestors_at(tree, range.start());
    let is_function =
        |node: &&&Ast| signature_of(node).is_some() || matches!(node.head(), Some(Head::Function | Head::Arrow));
    let quotation = around.iter().rposition(|node| node.is(Head::Quote));
    let inside = &around[quotation.unwrap_or(0)..];
    // What a quotation outside any function assigns may well be a global.
    let is_in_function = |index: usize| around[..index].iter().any(|node| is_function(&node) || node.is(Head::Macro));
    let scope = inside
        .iter()
        .find(is_function)
        .or(quotation.filter(|&index| is_in_function(index)).map(|index| &around[index]))?;
    let is_declared_global =
        |node: &Ast| node.is(Head::Global) && node.args().iter().any(|arg| declared_name(arg).is_symbol(name));
    if scope.descendants().any(is_declared_global) {
        return None;
    }
    let mut bound = Vec::new();
    scope.descendants().for_each(|node| collect(node, &mut bound));
    bound
        .into_iter()
        .filter(|binder| binder.is_symbol(name))
        .map(|binder| binder.span.range)
        .min_by_key(|range| range.start())
}

fn collect<'t>(node: &'t Ast, bound: &mut Vec<&'t Ast>) {
    let patterns = match (signature_of(node).and_then(call_in), node.parts()) {
        (Some(call), _) => &call.args()[1..],
        (_, Some((Head::Assign | Head::Arrow | Head::Function, [target, _]))) => std::slice::from_ref(target),
        (_, Some((Head::Where, [_, variables @ ..]) | (Head::Local, variables))) => variables,
        _ => &[],
    };
    patterns.iter().for_each(|pattern| collect_pattern(pattern, bound));
}

fn collect_pattern<'t>(pattern: &'t Ast, bound: &mut Vec<&'t Ast>) {
    let name = declared_name(pattern);
    match name.parts() {
        Some((Head::Tuple | Head::Parameters, parts)) => parts.iter().for_each(|part| collect_pattern(part, bound)),
        _ => bound.push(name),
    }
}
