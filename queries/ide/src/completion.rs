//! Completion of names, fields, keywords and LaTeX abbreviations.

use ir::Referent;
use load::Workspace;
use syntax::{Ast, Head};
use text_size::{TextRange, TextSize};
use types::{GlobalRef, Module, Symbol, Ty};
use world::BindingKind;

use crate::analysis::{FileCode, distinct, distinct_types};
use crate::latex::ABBREVIATIONS;
use crate::names::{Role, Target, ancestors_at, name_at};
use crate::outline::is_subsequence;
use crate::repair::with_finished_text;
use crate::{Analysis, Cache, NameKind, Position};

/// A longer list is cut, and asked for again as the word grows.
const MAX_COMPLETIONS: usize = 200;

#[derive(Debug)]
pub struct Completions {
    /// What each replaces.
    pub range: TextRange,
    /// The most likely first.
    pub items: Vec<Completion>,
    pub is_cut: bool,
}

#[derive(Debug)]
pub struct Completion {
    pub label: String,
    pub text: String,
    pub kind: NameKind,
    pub detail: String,
}

impl Completion {
    fn new(label: impl ToString, kind: NameKind, detail: impl ToString) -> Self {
        Self { label: label.to_string(), text: label.to_string(), kind, detail: detail.to_string() }
    }
}

/// Takes the workspace mutably because half-typed code is finished while it is analysed.
pub fn complete(workspace: &mut Workspace, cache: &mut Cache, position: Position) -> Option<Completions> {
    let file = workspace.file(position.file)?.clone();
    let before = file.text.get(..position.offset.into())?;
    let ending_in = |word: &str, items: Vec<Completion>| {
        let (range, is_cut) =
            (TextRange::new(position.offset - TextSize::of(word), position.offset), items.len() > MAX_COMPLETIONS);
        Completions { range, items: items.into_iter().take(MAX_COMPLETIONS).collect(), is_cut }
    };
    let stem = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "^_:+-=/".contains(c));
    if stem.ends_with('\\') {
        let word = &before[stem.len() - 1..];
        let known = ABBREVIATIONS.iter().filter(|(name, _)| name.starts_with(word));
        let items = known
            .map(|(name, text)| Completion { text: text.clone(), ..Completion::new(name, NameKind::Character, text) });
        return Some(ending_in(word, items.collect()));
    }
    let run = &before[before.trim_end_matches(syntax::is_identifier_char).len()..];
    let stem = &before[..before.len() - run.trim_start_matches(|c| !syntax::is_identifier_start(c)).len()];
    let word = &before[stem.strip_suffix('@').unwrap_or(stem).len()..];
    // The placeholder also turns a keyword into the name that it may become: `for` may be the start of `format`.
    let name = &before[stem.len()..];
    let placeholder = if name.is_empty() || syntax::KEYWORDS.contains(&name) { "x" } else { "" };
    let mut items = with_finished_text(workspace, cache, position, placeholder, |analysis| {
        analysis.seen_from(position).candidates(position, word)
    })??;
    items.sort_by_key(|item| !item.label.starts_with(word));
    Some(ending_in(word, items))
}

impl Analysis<'_> {
    fn candidates(self, position: Position, word: &str) -> Option<Vec<Completion>> {
        let code = self.code(position.file)?;
        let lowercase = word.to_lowercase();
        let fits = |name: &str| {
            let starts_alike =
                name.chars().flat_map(char::to_lowercase).zip(lowercase.chars()).next().is_none_or(|(a, b)| a == b);
            (starts_alike && is_subsequence(&lowercase, name) || name.contains(word))
                && name.starts_with('@') == word.starts_with('@')
                && !name.contains('#')
        };
        let module = self.module_at(position.file, position.offset);
        let around = ancestors_at(&code.tree, position.offset);
        let name = name_at(&code.tree, position.offset);
        let mut items = match name.map(|name| name.role) {
            Some(Role::Member(base)) => match self.module_named(&code, base) {
                Some(owner) => {
                    self.globals(owner, self.members(owner).iter().map(|&(name, _)| name).collect(), word, &fits)
                }
                None => self.fields(self.type_of(&code, base)?),
            },
            // In a comment or a string.
            None if !around.iter().any(|node| node.is(Head::Error)) => return None,
            _ => {
                let mut items = self.keyword_arguments(&code, &around);
                items.extend(self.locals(&code, position.offset));

                let phrases = ["true", "false", "where", "mutable struct", "abstract type", "primitive type", "public"];
                items.extend(
                    syntax::KEYWORDS.iter().chain(&phrases).map(|word| Completion::new(word, NameKind::Keyword, "")),
                );
                items.extend(self.globals(module, self.visible_names(module), word, &fits));
                items
            }
        };
        let mut seen = rustc_hash::FxHashSet::default();
        items.retain(|item| fits(&item.label) && seen.insert(item.label.clone()));
        Some(items)
    }

    fn fields(self, ty: Ty) -> Vec<Completion> {
        let members = ty.members().iter().map(|member| member.unwrap_unionall());
        let fields = members.flat_map(|member| member.field_names().iter().zip(member.field_types()));
        fields.map(|(name, &ty)| Completion::new(name, NameKind::Field, self.show_in_scope(ty))).collect()
    }

    /// The variables introduced before `offset` in the definitions around it, nearest first.
    fn locals(self, code: &FileCode, offset: TextSize) -> Vec<Completion> {
        let around = code
            .units
            .iter()
            .filter(|unit| unit.source.definition.range.is_some_and(|own| own.contains_inclusive(offset)));
        let mut occurrences: Vec<_> =
            around.flat_map(|unit| &unit.source.occurrences).filter(|found| found.range.end() < offset).collect();
        occurrences.sort_by_key(|found| std::cmp::Reverse(found.range.start()));
        let mut seen = rustc_hash::FxHashSet::default();
        let locals = occurrences.into_iter().filter_map(|found| {
            let Referent::Local { declaration, .. } = found.referent else { return None };
            (code.text(found.range) == found.name.as_str() && seen.insert(found.name)).then(|| {
                let types = distinct_types(&self.facts_of_name(code, found.range));
                let detail = if types.is_empty() { String::new() } else { self.show(Ty::union(&types)) };
                Completion::new(found.name, self.kind_of(code, Target::Local(declaration)), detail)
            })
        });
        locals.collect()
    }

    /// The module's own names, then those that the modules it uses export.
    fn visible_names(self, module: Module) -> Vec<Symbol> {
        let mut names = world::module_names(self.db(), module);
        for &used in world::module_usings(self.db(), module).iter().rev() {
            names.extend(self.members(used).iter().filter(|(_, is_exported)| *is_exported).map(|&(name, _)| name));
        }
        distinct(names)
    }

    fn globals(
        self,
        module: Module,
        mut names: Vec<Symbol>,
        word: &str,
        fits: &dyn Fn(&str) -> bool,
    ) -> Vec<Completion> {
        names.retain(|name| fits(name.as_str()) && !syntax::is_operator(name.as_str()));
        names.sort_by_key(|name| !name.as_str().starts_with(word));
        let defined = names.into_iter().filter_map(|name| {
            let binding = self.binding(GlobalRef { module, name });
            let detail = binding.owner.module.name();
            (binding.kind != BindingKind::Undefined)
                .then(|| Completion::new(name, self.kind_of_global(binding.owner), detail))
        });
        defined.take(MAX_COMPLETIONS + 1).collect()
    }

    /// The keywords of the function whose argument is being typed.
    fn keyword_arguments(self, code: &FileCode, around: &[&Ast]) -> Vec<Completion> {
        let call = around
            .iter()
            .rev()
            .skip(1)
            .find(|node| !node.is(Head::Parameters))
            .and_then(|node| node.args_of(Head::Call));
        let is_typed = |callee: &&Ast| around.last().is_some_and(|typed| std::ptr::eq(*typed, *callee));
        let callee = call.and_then(<[Ast]>::first).filter(|callee| !is_typed(callee));
        let Some(function) = callee.and_then(|callee| self.constant_named(code, callee)) else { return Vec::new() };
        let keywords = self.keywords_of(function).into_iter();
        keywords
            .map(|name| Completion {
                text: format!("{name} = "),
                ..Completion::new(format!("{name} ="), NameKind::Parameter, "keyword")
            })
            .collect()
    }
}
