//! The text of source files: from an editor where it has supplied some, otherwise from disk.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use ir::Location;
use rustc_hash::FxHashMap;
use text_size::TextRange;
use triomphe::Arc;
use types::Symbol;

use crate::outline::Outline;
use crate::{Diagnostic, Problem};

pub const MAX_FILE_BYTES: usize = 64 << 20;

pub struct SourceFile {
    /// The absolute path, as in a [`Location`].
    pub name: Symbol,
    /// Bytes that are not UTF-8 are replaced.
    pub text: String,
    pub(crate) outline: Outline,
}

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

    /// Whether the file on disk is not the one that is held.
    pub fn is_stale(&self, name: Symbol) -> bool {
        self.known(name).map(|file| &file.text) != read_text(Path::new(name.as_str())).ok().as_ref()
    }

    /// Whether that changed anything.
    pub fn set(&mut self, name: Symbol, text: FileText) -> bool {
        let text = match text {
            FileText::Given(text) => Ok(text),
            FileText::OnDisk => read_text(Path::new(name.as_str())),
            FileText::Like(other) => read_text(&other),
        };
        let old = self.known(name);
        if old.map(|file| &file.text) == text.as_ref().ok() && self.states.contains_key(&name) {
            return false;
        }
        let state = text.and_then(|text| SourceFile::new(name, text, old.map(|file| &**file)));
        self.states.insert(name, state);
        true
    }
}

impl SourceFile {
    fn new(name: Symbol, text: String, previous: Option<&Self>) -> FileState {
        if text.len() > MAX_FILE_BYTES {
            return Err(too_large());
        }
        let outline = Outline::new(name, &text, previous.map(|file| (&*file.text, &file.outline)));
        Ok(Arc::new(Self { name, text, outline }))
    }

    pub fn path(&self) -> &'static Path {
        Path::new(self.name.as_str())
    }

    pub(crate) fn location(&self, range: TextRange) -> Location {
        let before = self.text.as_bytes().get(..range.start().into()).unwrap_or_default();
        Location { file: self.name, line: 1 + count_lines(before), range: Some(range) }
    }

    pub(crate) fn syntax_errors(&self) -> impl Iterator<Item = Diagnostic> {
        self.outline.errors.iter().map(|error| Diagnostic {
            problem: Problem::Syntax,
            message: error.message.clone(),
            location: self.location(error.range),
        })
    }
}

pub(crate) fn count_lines(text: &[u8]) -> u32 {
    memchr::memchr_iter(b'\n', text).count() as u32
}

fn read_text(path: &Path) -> Result<String, String> {
    let explain = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => "no such file".to_owned(),
        kind => kind.to_string(),
    };
    let metadata = fs::metadata(path).map_err(explain)?;
    // A device or a pipe may never end.
    if !metadata.is_file() {
        return Err("not a regular file".to_owned());
    }
    if metadata.len() > MAX_FILE_BYTES as u64 {
        return Err(too_large());
    }
    let bytes = fs::read(path).map_err(explain)?;
    Ok(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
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
