//! The methods that fit a call as far as it is typed.

use std::ops::Range;

use load::Workspace;
use syntax::{Ast, Head};
use types::{GlobalRef, Ty};

use crate::names::ancestors_at;
use crate::repair::with_finished_text;
use crate::{Analysis, Cache, Position};

const MAX_SIGNATURES: usize = 30;

#[derive(Debug)]
pub struct SignatureHelp {
    /// The most specific first.
    pub signatures: Vec<Signature>,
}

#[derive(Debug)]
pub struct Signature {
    pub label: String,
    /// The bytes of each argument in the label.
    pub arguments: Vec<Range<usize>>,
    /// The argument being typed.
    pub active: Option<usize>,
    pub docstring: Option<String>,
}

/// Takes the workspace mutably because half-typed code is finished while it is analysed.
pub fn signature_help(workspace: &mut Workspace, cache: &mut Cache, position: Position) -> Option<SignatureHelp> {
    with_finished_text(workspace, cache, position, "", |analysis| analysis.seen_from(position).signatures(position))?
}

impl Analysis<'_> {
    fn signatures(self, position: Position) -> Option<SignatureHelp> {
        let code = self.code(position.file)?;
        let (callee, arguments) = ancestors_at(&code.tree, position.offset).into_iter().rev().find_map(|node| {
            let (callee, arguments) = node.args_of(Head::Call)?.split_first()?;
            let is_prefix =
                callee.span.range.start() == node.span.range.start() && code.text(node.span.range).ends_with(')');
            let is_inside = callee.span.range.end() < position.offset && position.offset < node.span.range.end();
            (is_prefix && is_inside).then_some((callee, arguments))
        })?;
        let name = crate::names::declared_name(callee);
        let function = self.constant_named(&code, name)?;
        let is_finished = |argument: &&Ast| {
            let after = code.file.text.get(argument.span.range.end().into()..position.offset.into());
            after.is_some_and(|after| after.contains([',', ';']))
        };
        let positional =
            arguments.iter().filter(|argument| !matches!(argument.head(), Some(Head::Kw | Head::Parameters)));
        let finished: Vec<&Ast> =
            positional.take_while(|argument| !argument.is(Head::Splat)).filter(is_finished).collect();
        let known = |argument: &&Ast| self.type_of(&code, argument).filter(|&ty| ty != Ty::BOTTOM).unwrap_or(Ty::ANY);
        let mut methods = self.methods_of(function, &finished.iter().map(known).collect::<Vec<_>>());
        if methods.is_empty() {
            methods = self.methods_of(function, &[]);
        }
        let in_keywords = arguments
            .iter()
            .any(|keywords| keywords.is(Head::Parameters) && keywords.span.range.start() < position.offset);
        let takes_more = |method| {
            let def = world::method_def(self.db(), method);
            def.is_vararg || def.argument_count as usize > finished.len() + 1
        };
        methods.sort_by_key(|&method| !takes_more(method));
        let signatures = methods.into_iter().take(MAX_SIGNATURES).map(|method| {
            let (label, def) = (self.label(method, method.signature), world::method_def(self.db(), method));
            let last = label.arguments.len().checked_sub(1);
            let active = last.min(Some(finished.len())).filter(|_| takes_more(method) && !in_keywords);
            let owner = self.binding(GlobalRef { module: def.module, name: def.name }).owner;
            let docstring = self.method_docstrings(owner, &[method]).into_iter().next();
            Signature { label: label.text, arguments: label.arguments, active, docstring }
        });
        Some(SignatureHelp { signatures: signatures.collect() })
    }
}
