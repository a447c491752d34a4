//! Between paths and byte offsets on one side, and URIs, lines and columns on the other.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gen_lsp_types::{Location, Position, Range, Uri};
use image::Image;
use line_index::{LineCol, LineIndex, TextRange, TextSize, WideEncoding, WideLineCol};
use load::Workspace;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rustc_hash::FxHashMap;
use types::Symbol;

use super::documents::Documents;

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b':');

/// A document that is no file, such as `untitled:Untitled-1`, gets a path under which no file exists.
pub fn path_of(uri: &Uri) -> PathBuf {
    let Some(rest) = uri.0.strip_prefix("file:") else {
        return load::absolute_path(
            &Path::new("/<unsaved>").join(utf8_percent_encode(&uri.0, NON_ALPHANUMERIC).to_string()),
        );
    };
    let local = rest
        .strip_prefix("//localhost")
        .or(rest.strip_prefix("//").filter(|path| path.starts_with('/')))
        .unwrap_or(rest);
    let path = percent_decode_str(local).decode_utf8_lossy();
    let has_drive = cfg!(windows) && path.as_bytes().get(2) == Some(&b':');
    load::absolute_path(Path::new(if has_drive { &path[1..] } else { &path }))
}

pub fn uri_of(path: &Path) -> Uri {
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    Uri(format!("file://{}{}", if path.starts_with('/') { "" } else { "/" }, utf8_percent_encode(&path, ESCAPED)))
}

pub fn name_of(path: &Path) -> Symbol {
    Symbol::new(&path.to_string_lossy())
}

/// The lines of one text.
pub struct Lines<'a> {
    text: &'a str,
    index: LineIndex,
    encoding: Option<WideEncoding>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str, encoding: Option<WideEncoding>) -> Self {
        Self { text, index: LineIndex::new(text), encoding }
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    /// Without its line break.
    pub fn line(&self, line: u32) -> TextRange {
        let Some(whole) = self.index.line(line) else { return TextRange::empty(self.index.len()) };
        TextRange::at(whole.start(), TextSize::of(self.text[whole].trim_end_matches(['\n', '\r'])))
    }

    /// A position past the end of its line or of the text, or inside a character, is moved back.
    pub fn offset(&self, Position { line, character }: Position) -> TextSize {
        let range = self.line(line);
        let character = character.min(range.len().into());
        let wide =
            self.encoding.and_then(|encoding| self.index.to_utf8(encoding, WideLineCol { line, col: character }));
        let column = self.text[range].floor_char_boundary(wide.map_or(character, |place| place.col) as usize);
        range.start() + TextSize::new(column as u32)
    }

    pub fn text_range(&self, range: Range) -> TextRange {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        TextRange::new(start.min(end), start.max(end))
    }

    pub fn position(&self, offset: TextSize) -> Position {
        let offset = TextSize::new(self.text.floor_char_boundary(offset.into()) as u32);
        let place @ LineCol { line, col } = self.index.line_col(offset);
        let wide = self.encoding.and_then(|encoding| self.index.to_wide(encoding, place));
        Position { line, character: wide.map_or(col, |wide| wide.col) }
    }

    pub fn range(&self, range: TextRange) -> Range {
        Range { start: self.position(range.start()), end: self.position(range.end()) }
    }
}

/// Converts the locations of one workspace, for one answer.
pub struct Places<'a> {
    workspace: &'a Workspace,
    documents: &'a Documents,
    lines: RefCell<FxHashMap<Symbol, Rc<Lines<'a>>>>,
}

impl<'a> Places<'a> {
    pub fn new(workspace: &'a Workspace, documents: &'a Documents) -> Self {
        Self { workspace, documents, lines: RefCell::default() }
    }

    /// A file of an image has none.
    pub fn lines(&self, file: Symbol) -> Option<Rc<Lines<'a>>> {
        let text = &self.workspace.file(file)?.text;
        Some(
            self.lines
                .borrow_mut()
                .entry(file)
                .or_insert_with(|| Rc::new(Lines::new(text, self.documents.encoding)))
                .clone(),
        )
    }

    pub fn uri(&self, file: Symbol) -> Uri {
        self.documents.uri(&Image::source_path(file))
    }

    pub fn range(&self, location: ir::Location) -> Range {
        let line = location.line.saturating_sub(1);
        let start = Position { line, character: 0 };
        let known =
            self.lines(location.file).map(|lines| lines.range(location.range.unwrap_or_else(|| lines.line(line))));
        known.unwrap_or(Range { start, end: start })
    }

    pub fn location(&self, location: ir::Location) -> Location {
        Location { uri: self.uri(location.file), range: self.range(location) }
    }
}
