//! Names classified by what they refer to, for highlighting.

use text_size::{TextRange, TextSize};
use types::Symbol;
use world::Db;

use crate::names::{Role, Target, names_in};
use crate::{Analysis, NameKind};

#[derive(Debug)]
pub struct Token {
    pub range: TextRange,
    pub kind: NameKind,
    /// Whether it comes from Julia or an installed package.
    pub is_library: bool,
}

impl Analysis<'_> {
    /// In the order of the text. Operators and unknown names are left to the editor's grammar.
    pub fn tokens(self, file: Symbol) -> Vec<Token> {
        let Some(code) = self.code(file) else { return Vec::new() };
        let mut kinds_of_locals = rustc_hash::FxHashMap::default();
        let names = names_in(&code.tree, TextRange::up_to(TextSize::of(&code.file.text)));
        let words = names.iter().filter(|name| !syntax::is_operator(name.symbol.as_str()));
        let tokens = words.filter_map(|name| {
            // A field needs no type to be told from a module's member, so highlighting infers nothing.
            if matches!(name.role, Role::Member(base) if self.module_named(&code, base).is_none()) {
                return Some(Token { range: name.range, kind: NameKind::Field, is_library: false });
            }
            let target = self.resolve(&code, name)?;
            let kind = match target {
                Target::Local(at) => *kinds_of_locals.entry(at).or_insert_with(|| self.kind_of(&code, target)),
                _ => self.kind_of(&code, target),
            };
            let is_library =
                matches!(target, Target::Global(global) if self.db().world().is_precompiled(global.module));
            Some(Token { range: name.range, kind, is_library })
        });
        tokens.collect()
    }
}
