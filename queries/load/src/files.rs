//! The text of source files: from an editor where it has supplied some, otherwise from disk.

use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io};

use ir::Location;
use rustc_hash::FxHashMap;
use text_size::{TextRange, TextSize};
use triomphe::Arc;
use types::Symbol;

use crate::outline::Outline;
use crate::{Diagnostic, Problem};

pub const MAX_FILE_BYTES: usize = syntax::MAX_BYTES;

pub struct SourceFile {
    /// The absolute path, as in a [`Location`].
    pub name: Symbol,
    /// Bytes that are not UTF-8 are replaced.
    pub text: String,
    /// The first such replacement.
    invalid: Option<TextRange>,
    pub(crate) outline: Outline,
    line_breaks: OnceLock<Vec<usize>>,
}

/// A text, and the first place where it stands in for bytes that are not UTF-8.
type Decoded = (String, Option<TextRange>);

/// Where the next version of a file comes from.
#[derive(Clone, Debug)]
pub enum FileText {
    Given(String),
    /// The file itself, which may have appeared or vanished.
    OnDisk,
    /// Another file, or its absence.
    Like(PathBuf),
}

/// A file is read once, so that a pass sees one version of it. The error is a message.
pub(crate) type FileState = Result<Arc<SourceFile>, String>;

#[derive(Default)]
pub(crate) struct Files {
    states: FxHashMap<Symbol, FileState>,
}

impl Files {
    pub fn get(&mut self, name: Symbol) -> FileState {
        let read = || read_text(Path::new(name.as_str())).and_then(|text| SourceFile::new(name, text, None));
        self.states.entry(name).or_insert_with(read).clone()
    }

    pub fn known(&self, name: Symbol) -> Option<&Arc<SourceFile>> {
        self.states.get(&name)?.as_ref().ok()
    }

    /// Why a file that was asked for could not be read.
    pub fn failure(&self, name: Symbol) -> Option<&String> {
        self.states.get(&name)?.as_ref().err()
    }

    /// Whether the file on disk is not the one that is held.
    pub fn is_stale(&self, name: Symbol) -> bool {
        self.known(name).map(|file| &file.text) != read_text(Path::new(name.as_str())).ok().as_ref().map(|read| &read.0)
    }

    /// Whether that changed anything.
    pub fn set(&mut self, name: Symbol, text: FileText) -> bool {
        let text = match text {
            FileText::Given(text) => Ok((text, None)),
            FileText::OnDisk => read_text(Path::new(name.as_str())),
            FileText::Like(other) => read_text(&other),
        };
        let old = self.known(name);
        if old.map(|file| &file.text) == text.as_ref().ok().map(|read| &read.0) && self.states.contains_key(&name) {
            return false;
        }
        let state = text.and_then(|text| SourceFile::new(name, text, old.map(|file| &**file)));
        self.states.insert(name, state);
        true
    }
}

impl SourceFile {
    fn new(name: Symbol, (text, invalid): Decoded, previous: Option<&Self>) -> FileState {
        if text.len() > MAX_FILE_BYTES {
            return Err(too_large());
        }
        let outline = Outline::new(name, &text, previous.map(|file| (&*file.text, &file.outline)));
        Ok(Arc::new(Self { line_breaks: OnceLock::new(), name, text, invalid, outline }))
    }

    pub fn path(&self) -> &'static Path {
        Path::new(self.name.as_str())
    }

    pub fn location(&self, range: TextRange) -> Location {
        let breaks = self.line_breaks.get_or_init(|| memchr::memchr_iter(b'\n', self.text.as_bytes()).collect());
        let line = 1 + breaks.partition_point(|&offset| offset < range.start().into()) as u32;
        Location { file: self.name, line, range: Some(range) }
    }

    pub(crate) fn syntax_errors(&self) -> impl Iterator<Item = Diagnostic> {
        let encoding = self.invalid.map(|range| (range, "the file is not valid UTF-8, which Julia requires"));
        let errors = self.outline.errors.iter().filter(move |error| Some(error.range) != self.invalid);
        encoding.into_iter().chain(errors.map(|error| (error.range, &*error.message))).map(|(range, message)| {
            Diagnostic { problem: Problem::Syntax, message: message.to_owned(), location: self.location(range) }
        })
    }
}

pub(crate) fn count_lines(text: &[u8]) -> u32 {
    memchr::memchr_iter(b'\n', text).count() as u32
}

fn read_text(path: &Path) -> Result<Decoded, String> {
    let explain = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound if path.to_string_lossy().contains(char::REPLACEMENT_CHARACTER) => {
            "its path is not valid UTF-8".to_owned()
        }
        io::ErrorKind::NotFound => "no such file".to_owned(),
        kind => kind.to_string(),
    };
    let metadata = fs::metadata(path).map_err(explain)?;
    // A device or a pipe may never end.
    if !metadata.is_file() {
        let refusal = fs::read_dir(path).err().filter(|_| metadata.is_dir());
        return Err(refusal.map_or_else(|| "not a regular file".to_owned(), explain));
    }
    if metadata.len() > MAX_FILE_BYTES as u64 {
        return Err(too_large());
    }
    let bytes = fs::read(path).map_err(explain)?;
    Ok(match String::from_utf8(bytes) {
        Ok(text) => (text, None),
        Err(error) => {
            let start = TextSize::new(error.utf8_error().valid_up_to() as u32);
            let place = TextRange::at(start, TextSize::of(char::REPLACEMENT_CHARACTER));
            (String::from_utf8_lossy(error.as_bytes()).into_owned(), Some(place))
        }
    })
}

fn too_large() -> String {
    format!("larger than the limit of {} MB", MAX_FILE_BYTES >> 20)
}

/// The path by which a workspace knows a file. As with Julia's `abspath`, symbolic links are not followed.
pub fn absolute_path(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        match component {
            Component::ParentDir => _ = normal.pop(),
            Component::CurDir => {}
            other => normal.push(other),
        }
    }
    normal
}

pub(crate) fn file_name(path: &Path) -> Symbol {
    Symbol::new(&absolute_path(path).to_string_lossy())
}
