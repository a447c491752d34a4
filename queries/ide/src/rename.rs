//! Renaming. It refuses wherever the result might mean something else.

use ir::Location;
use syntax::Head;
use text_size::{TextRange, TextSize};
use types::{GlobalRef, Symbol};
use world::{BindingKind, Db};

use crate::analysis::FileCode;
use crate::names::{Name, Role, Target, ancestors_at, name_at, names_in};
use crate::{Analysis, Position};

/// Replacements, each of a range in a file.
pub type Renaming = Vec<(Location, String)>;

impl Analysis<'_> {
    /// The part of the name at `position` that a rename replaces, or why it cannot be renamed.
    pub fn renameable(self, position: Position) -> Result<TextRange, String> {
        let code = self.code(position.file).ok_or("this file is not loaded")?;
        let (name, _) = self.subject(&code, position.offset)?;
        Ok(bare_range(&code, &name))
    }

    /// Where `name` is written inside a range, as a name and not in a string or as part of a longer word.
    pub fn find_name(self, file: Symbol, within: TextRange, name: &str) -> Option<TextRange> {
        let code = self.code(file)?;
        let names = names_in(&code.tree, within);
        let spelled = names.iter().filter(|found| found.symbol.as_str() == name && within.contains_range(found.range));
        // In `x.x` or `f(x; x = 1)`, the misspelt one is that which refers to nothing.
        spelled.min_by_key(|found| self.resolve(&code, found).is_some()).map(|found| found.range)
    }

    pub fn rename(self, position: Position, new_name: &str) -> Result<Renaming, String> {
        let code = self.code(position.file).ok_or("this file is not loaded")?;
        let (name, target) = self.subject(&code, position.offset)?;
        let sigil = if name.symbol.as_str().starts_with('@') { "@" } else { "" };
        let new_name = new_name.strip_prefix(sigil).unwrap_or(new_name);
        if !syntax::is_identifier(new_name) || syntax::KEYWORDS.contains(&new_name) {
            return Err(format!("`{new_name}` is not a valid name"));
        }
        let new_symbol = Symbol::new(&format!("{sigil}{}", syntax::normalize_identifier(new_name)));
        let is_taken = match target {
            Target::Local(_) => false,
            Target::Field(owner, _) => owner.info().field_names.contains(&new_symbol),
            Target::Global(global) => {
                self.binding(GlobalRef { name: new_symbol, ..global }).kind != BindingKind::Undefined
            }
        };
        let mut refusal = is_taken.then(|| format!("`{new_symbol}` already exists"));
        let mut edits = Vec::new();
        self.visit_namesakes(&code, name.symbol, target, |code, other, resolved| {
            let place = || self.short_place(code.location(other.range));
            let is_field = matches!(target, Target::Field(..));
            if is_field && resolved.is_none() && matches!(other.role, Role::Member(_) | Role::Label) {
                refusal = Some(format!("it is not known whether `{}` at {} is this field", other.symbol, place()));
            } else if resolved == Some(target) {
                if !is_field && self.would_collide(code, other, new_symbol) {
                    refusal = Some(format!("`{new_symbol}` is already used near {}", place()));
                }
                let text = if other.is_shorthand { format!("{} = {new_name}", other.symbol) } else { new_name.into() };
                let range = if other.is_shorthand { other.expression.span.range } else { bare_range(code, other) };
                let qualifier = code.text(TextRange::new(range.start(), bare_range(code, other).start()));
                edits.push((code.location(range), text.replace(" = ", &format!(" = {qualifier}"))));
            }
        });
        refusal.map_or(Ok(edits), Err)
    }

    fn subject<'t>(self, code: &'t FileCode, offset: TextSize) -> Result<(Name<'t>, Target), String> {
        let name = name_at(&code.tree, offset).ok_or("there is no name here")?;
        let target =
            self.resolve(code, &name).ok_or_else(|| format!("it is not known what `{}` refers to", name.symbol))?;
        let owner = match target {
            Target::Global(global) if global.name != name.symbol => return Err("an alias cannot be renamed".into()),
            Target::Global(global) => global.module,
            Target::Field(owner, _) => owner.module(),
            Target::Local(declaration) if is_keyword(code, declaration) => {
                return Err(format!("`{}` is also the name of a keyword or a field", name.symbol));
            }
            Target::Local(_) => return Ok((name, target)),
        };
        if self.db().world().is_precompiled(owner) {
            return Err(format!("`{}` belongs to `{owner}`, which is not part of the workspace", name.symbol));
        }
        if ["_str", "_cmd"]
            .iter()
            .any(|ending| name.symbol.as_str().starts_with('@') && name.symbol.as_str().ends_with(ending))
        {
            return Err("a string macro cannot be renamed".into());
        }
        Ok((name, target))
    }

    /// Whether the outermost definition around `name` mentions `new_name` too.
    fn would_collide(self, code: &FileCode, name: &Name, new_name: Symbol) -> bool {
        let is_container = |head| matches!(head, Some(Head::Toplevel | Head::Module | Head::Block));
        let item = ancestors_at(&code.tree, name.range.start()).into_iter().find(|node| !is_container(node.head()));
        let others = item.map_or_else(Vec::new, |item| names_in(item, item.span.range));
        others.iter().any(|other| other.symbol == new_name && matches!(other.role, Role::Variable | Role::Label))
    }
}

/// Whether a variable is introduced after a `;`: as a keyword parameter, or by destructuring fields.
fn is_keyword(code: &FileCode, declaration: TextRange) -> bool {
    ancestors_at(&code.tree, declaration.start()).iter().filter_map(|node| node.args_of(Head::Parameters)).any(
        |keywords| {
            keywords.iter().any(|keyword| {
                !keyword.is(Head::Splat) && crate::names::declared_name(keyword).span.range == declaration
            })
        },
    )
}

/// Without the `@` of a macro or the module before it.
fn bare_range(code: &FileCode, name: &Name) -> TextRange {
    let skipped = TextSize::from(u32::from(code.text(name.range).starts_with('@')));
    TextRange::new(name.range.start() + skipped, name.range.end())
}
