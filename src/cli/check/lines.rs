//! Lines and columns in the workspace's files, each of which is indexed once.

use line_index::{LineIndex, TextSize};
use load::Workspace;
use rustc_hash::FxHashMap;
use types::Symbol;

pub struct Lines<'a> {
    workspace: &'a Workspace,
    indices: FxHashMap<Symbol, LineIndex>,
}

impl<'a> Lines<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self { workspace, indices: FxHashMap::default() }
    }

    fn of(&mut self, file: Symbol) -> Option<(&'a str, &LineIndex)> {
        let text = &*self.workspace.file(file)?.text;
        Some((text, self.indices.entry(file).or_insert_with(|| LineIndex::new(text))))
    }

    /// The line and the column in characters, both from 1.
    pub fn position(&mut self, file: Symbol, offset: TextSize) -> Option<(u32, u32)> {
        let (text, index) = self.of(file)?;
        let place = index.try_line_col(offset)?;
        let before = text.get(usize::from(offset) - place.col as usize..offset.into())?;
        Some((place.line + 1, before.trim_start_matches('\u{feff}').chars().count() as u32 + 1))
    }

    pub fn text(&mut self, file: Symbol, line: u32) -> Option<&'a str> {
        let (text, index) = self.of(file)?;
        Some(text[index.line(line.saturating_sub(1))?].trim_start_matches('\u{feff}'))
    }
}
