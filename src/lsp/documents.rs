//! The documents that are open in the editor, and which of them the databases have yet to see.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gen_lsp_types::{TextDocumentContentChangeEvent as Change, Uri};
use line_index::WideEncoding;
use load::FileText;

use super::convert::{Lines, path_of, uri_of};

pub struct Documents {
    pub encoding: Option<WideEncoding>,
    open: BTreeMap<PathBuf, Document>,
    changed: BTreeSet<PathBuf>,
    /// The URIs of those edited since diagnostics were last sent.
    unreported: BTreeSet<String>,
}

pub struct Document {
    /// As the client spells it.
    pub uri: Uri,
    pub version: i32,
    pub text: String,
}

impl Documents {
    pub fn new(encoding: Option<WideEncoding>) -> Self {
        Self { encoding, open: BTreeMap::new(), changed: BTreeSet::new(), unreported: BTreeSet::new() }
    }

    pub fn open(&mut self, document: Document) {
        let path = path_of(&document.uri);
        self.changed.insert(path.clone());
        self.unreported.insert(document.uri.0.clone());
        self.open.insert(path, document);
    }

    pub fn edit(&mut self, uri: &Uri, version: i32, changes: Vec<Change>) -> Result<(), String> {
        let path = path_of(uri);
        let document = self.open.get_mut(&path).ok_or_else(|| format!("{uri} was changed but is not open"))?;
        document.version = version;
        self.unreported.insert(document.uri.0.clone());
        for change in changes {
            match change {
                Change::TextDocumentContentChangeWholeDocument(whole) => document.text = whole.text,
                Change::TextDocumentContentChangePartial(part) => {
                    let range = Lines::new(&document.text, self.encoding).text_range(part.range);
                    document.text.replace_range(std::ops::Range::<usize>::from(range), &part.text);
                }
            }
        }
        self.changed.insert(path);
        Ok(())
    }

    /// From now on the file on disk counts again.
    pub fn close(&mut self, uri: &Uri) {
        let path = path_of(uri);
        self.open.remove(&path);
        self.changed.insert(path);
    }

    pub fn note_change_on_disk(&mut self, path: PathBuf) {
        if !self.open.contains_key(&path) {
            self.changed.insert(path);
        }
    }

    pub fn take_changed(&mut self) -> BTreeSet<PathBuf> {
        std::mem::take(&mut self.changed)
    }

    pub fn take_unreported(&mut self) -> BTreeSet<String> {
        std::mem::take(&mut self.unreported)
    }

    pub fn get(&self, path: &Path) -> Option<&Document> {
        self.open.get(path)
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.open.keys().map(PathBuf::as_path)
    }

    pub fn texts<'a>(&self, paths: impl Iterator<Item = &'a Path>) -> Vec<(PathBuf, FileText)> {
        let text = |path| self.get(path).map_or(FileText::OnDisk, |document| FileText::Given(document.text.clone()));
        paths.map(|path| (path.to_owned(), text(path))).collect()
    }

    pub fn uri(&self, path: &Path) -> Uri {
        self.get(path).map_or_else(|| uri_of(path), |document| document.uri.clone())
    }
}
