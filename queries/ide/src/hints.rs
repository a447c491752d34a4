//! Inferred types to show inside the source: of variables where they are introduced, and of what methods return.

use ir::{Referent, ValueSite};
use syntax::Head;
use text_size::{TextRange, TextSize};
use types::{Symbol, Ty};

use crate::analysis::{FileCode, distinct, distinct_types};
use crate::names::names_in;
use crate::outline::{call_in, signature_of};
use crate::{Analysis, Position, Stability};

#[derive(Debug)]
pub struct Hint {
    pub offset: TextSize,
    pub kind: HintKind,
    /// Such as `::Int64`. The types of several specializations are separated by `|`.
    pub text: String,
    pub stability: Stability,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HintKind {
    Variable,
    Parameter,
    Return,
}

impl Analysis<'_> {
    /// In the order of the text. What is written with a type gets none.
    pub fn hints(self, file: Symbol, within: TextRange) -> Vec<Hint> {
        let Some(code) = self.code(file) else { return Vec::new() };
        let mut hints = self.variable_hints(&code, within);
        let definitions = code.tree.descendants().filter(|node| signature_of(node).is_some() && !node.is(Head::Macro));
        for definition in definitions {
            let Some(end) = call_in(&definition.args()[0]).map(|call| call.span.range.end()) else { continue };
            if within.contains_inclusive(end) && !is_annotated(&code, end) {
                let frames = self.units_of(&code, definition.span.range).flat_map(|unit| self.frames(unit));
                let results: Vec<_> = frames.map(|frame| frame.summary.result).collect();
                hints.extend(self.hint(file, end, HintKind::Return, &distinct_types(&results)));
            }
        }
        hints.sort_by_key(|hint| hint.offset);
        hints
    }

    /// A variable gets a hint at its first assignment, and again wherever it is given another type.
    fn variable_hints(self, code: &FileCode, within: TextRange) -> Vec<Hint> {
        let mut shown = rustc_hash::FxHashMap::default();
        let hint = |name: crate::names::Name| {
            let written = code.occurrences_at(name.range).map(|(_, found)| found).find(|found| {
                found.name == name.symbol && (found.is_write || matches!(found.value, ValueSite::Argument(_)))
            })?;
            let Referent::Local { declaration, .. } = written.referent else { return None };
            let types = distinct_types(&self.facts_of_name(code, name.range));
            let is_repeat = shown.insert(declaration, types.clone()).is_some_and(|before| before == types);
            let kind =
                if let ValueSite::Argument(_) = written.value { HintKind::Parameter } else { HintKind::Variable };
            let is_closure = |ty: &Ty| ty.name().is_some_and(|name| name.name().as_str().starts_with('#'));
            let says_nothing =
                if kind == HintKind::Parameter { types == [Ty::ANY] } else { types.iter().all(is_closure) };
            let is_wanted = !is_repeat && !says_nothing && name.call.is_none() && !is_annotated(code, name.range.end());
            is_wanted.then(|| self.hint(code.name(), name.range.end(), kind, &types)).flatten()
        };
        names_in(&code.tree, within).into_iter().filter_map(hint).collect()
    }

    fn hint(self, file: Symbol, offset: TextSize, kind: HintKind, types: &[Ty]) -> Option<Hint> {
        let stability = types.iter().map(|&ty| Stability::of(ty)).max()?;
        let here = self.seen_from(Position { file, offset });
        let text = format!("::{}", distinct(types.iter().map(|&ty| here.show(ty))).join(" | "));
        Some(Hint { offset, kind, text, stability })
    }
}

fn is_annotated(code: &FileCode, end: TextSize) -> bool {
    code.file.text[end.into()..].trim_start_matches(' ').starts_with("::")
}
