//! The definitions in a file, by syntax alone.

use syntax::{Ast, Head};
use text_size::TextRange;
use types::Symbol;

use crate::analysis::{FileCode, Unit};
use crate::names::{ancestors_at, declared_field, declared_name};
use crate::{Analysis, NameKind};

#[derive(Debug)]
pub struct OutlineItem {
    pub name: String,
    /// A signature or a header, as written.
    pub detail: String,
    pub kind: NameKind,
    pub range: TextRange,
    pub name_range: TextRange,
    pub children: Vec<OutlineItem>,
}

impl<'a> Analysis<'a> {
    pub fn outline(self, file: Symbol) -> Vec<OutlineItem> {
        self.workspace.file(file).map_or_else(Vec::new, |file| outline_of(&file.text, &self.tree(file)))
    }

    /// The definitions in all files whose names hold the letters of `query` in order, shortest first.
    pub fn search(self, query: &str) -> Vec<(Symbol, OutlineItem)> {
        let query = query.to_lowercase();
        let mut found = Vec::new();
        for file in self.workspace.files() {
            let mut pending = std::collections::VecDeque::from(self.outline(file.name));
            while let Some(mut item) = pending.pop_front() {
                pending.extend(std::mem::take(&mut item.children));
                if is_subsequence(&query, &item.name) {
                    found.push((file.name, item));
                }
            }
        }
        found.sort_by_key(|(_, item)| item.name.len());
        found
    }

    /// The method definition whose own name is at `range`.
    pub(crate) fn definition_named_at(self, code: &FileCode, range: TextRange) -> Option<&Ast> {
        let is_named = |node: &&Ast| {
            signature_of(node).is_some_and(|header| declared_name(header).span.range.contains_range(range))
        };
        ancestors_at(&code.tree, range.start()).into_iter().rfind(is_named)
    }

    /// The methods that the definition at `range` makes, without those that only handle its keywords.
    pub(crate) fn units_of(self, code: &FileCode, range: TextRange) -> impl Iterator<Item = &Unit> + use<'a, '_> {
        code.units.iter().filter(move |unit| {
            let is_visible = |method| !is_keyword_helper(self, method);
            unit.source.definition.range == Some(range) && unit.method().is_some_and(is_visible)
        })
    }
}

/// The sorter `kwcall` of a function with keywords, or the hidden method `#f#…` with its body.
fn is_keyword_helper(analysis: Analysis, method: ir::Method) -> bool {
    let is_sorter = method.signature.unwrap_unionall().params().first() == Some(&types::Ty::KWCALL);
    let name = world::method_def(analysis.db(), method).name.as_str();
    is_sorter || name.strip_prefix('#').is_some_and(|rest| rest.starts_with(syntax::is_identifier_start))
}

pub(crate) fn is_subsequence(lowercase: &str, name: &str) -> bool {
    let mut letters = name.chars().flat_map(char::to_lowercase);
    lowercase.chars().all(|wanted| letters.any(|letter| letter == wanted))
}

/// The signature, if `node` defines a named method or macro.
pub(crate) fn signature_of(node: &Ast) -> Option<&Ast> {
    let (Head::Function | Head::Macro | Head::Assign, [signature, _]) = node.parts()? else { return None };
    call_in(signature).map(|_| signature)
}

/// The call in a signature, inside any `where` and return type.
pub(crate) fn call_in(mut signature: &Ast) -> Option<&Ast> {
    while let Some((Head::Where, [inner, ..]) | (Head::Decl, [inner, _])) = signature.parts() {
        signature = inner;
    }
    signature.is(Head::Call).then_some(signature)
}

pub(crate) fn outline_of(text: &str, tree: &Ast) -> Vec<OutlineItem> {
    let mut items = Vec::new();
    collect(text, tree, &mut items);
    items
}

fn collect(text: &str, node: &Ast, items: &mut Vec<OutlineItem>) {
    let written = |ast: &Ast| text[ast.span.range].split_whitespace().collect::<Vec<_>>().join(" ");
    let item = |kind, whole: &Ast, header: &Ast, children| {
        let name = declared_name(header);
        let sigil = if kind == NameKind::Macro { "@" } else { "" };
        let (range, name_range) = (whole.span.range, name.span.range);
        OutlineItem {
            name: format!("{sigil}{}", written(name)),
            detail: written(header),
            kind,
            range,
            name_range,
            children,
        }
    };
    let Some((head, args)) = node.parts() else { return };
    let mut children = Vec::new();
    match (head, args) {
        (Head::Module, [_, name, body]) => {
            collect(text, body, &mut children);
            items.push(item(NameKind::Module, node, name, children));
        }
        (Head::Struct, [_, header, body]) => {
            for member in body.args() {
                match declared_field(member) {
                    Some(field) => children.push(OutlineItem {
                        detail: written(member),
                        ..item(NameKind::Field, member, field, Vec::new())
                    }),
                    None => collect(text, member, &mut children),
                }
            }
            items.push(item(NameKind::Type, node, header, children));
        }
        (Head::Abstract | Head::Primitive, [header, ..]) => items.push(item(NameKind::Type, node, header, children)),
        (Head::Macro, [header, ..]) => items.push(item(NameKind::Macro, node, header, children)),
        (Head::Function | Head::Assign, [header, rest @ ..]) if rest.is_empty() || signature_of(node).is_some() => {
            items.push(item(NameKind::Function, node, header, children));
        }
        (Head::Assign, [target, _]) => {
            let targets = target.args_of(Head::Tuple).unwrap_or(std::slice::from_ref(target));
            let variables = targets.iter().filter(|target| declared_name(target).as_symbol().is_some());
            items.extend(variables.map(|variable| item(NameKind::Variable, node, variable, Vec::new())));
        }
        (Head::Const, _) => {
            args.iter().for_each(|arg| collect(text, arg, &mut children));
            items.extend(children.into_iter().map(|child| OutlineItem {
                kind: NameKind::Constant,
                range: node.span.range,
                ..child
            }));
        }
        (Head::Toplevel | Head::Block | Head::MacroCall | Head::If | Head::ElseIf | Head::Global, _) => {
            args.iter().for_each(|arg| collect(text, arg, items));
        }
        _ => {}
    }
}
