//! A folder of scripts. Each is a program of its own, unless another includes it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ir::Location;
use rustc_hash::FxHashSet;
use types::{Const, Module, Symbol, Value, sym};
use world::Meaning;

use crate::declare::global;
use crate::files::{Files, file_name};
use crate::pass::{Pass, Scope};
use crate::{Diagnostic, Execution, Problem};

/// Folders nested deeper are not searched.
const MAX_FOLDER_DEPTH: usize = 32;

#[derive(Clone)]
pub(crate) struct Scripts {
    pub folder: PathBuf,
    /// Some may have vanished.
    pub files: BTreeSet<PathBuf>,
}

/// The Julia files under a folder, in alphabetical order. Hidden entries and links to folders are skipped.
/// A folder that cannot be listed stands for its files, so that reading it gives the reason.
pub fn julia_files(folder: &Path) -> Vec<PathBuf> {
    let (mut files, mut pending) = (Vec::new(), vec![(folder.to_owned(), 0)]);
    while let Some((folder, depth)) = pending.pop() {
        let Ok(entries) = std::fs::read_dir(&folder) else {
            files.extend(folder.is_dir().then_some(folder));
            continue;
        };
        for entry in entries.flatten() {
            if is_hidden(&entry.file_name()) {
                continue;
            }
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.extend((depth < MAX_FOLDER_DEPTH).then(|| (entry.path(), depth + 1)));
            } else if is_julia_file(&entry.path()) {
                files.push(entry.path());
            }
        }
    }
    files.sort();
    files
}

fn is_hidden(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

fn is_julia_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "jl")
}

impl Scripts {
    pub fn new(folder: PathBuf) -> Self {
        Self { files: julia_files(&folder).into_iter().collect(), folder }
    }

    /// The files that are there but could not be read.
    pub fn unreadable(&self, files: &Files) -> impl Iterator<Item = Diagnostic> {
        self.files.iter().filter_map(|path| {
            let file = file_name(path);
            let reason = files.failure(file).filter(|_| path.symlink_metadata().is_ok())?;
            let location = Location { file, line: 1, range: None };
            Some(Diagnostic { problem: Problem::NotAnalysed, message: format!("cannot be read: {reason}"), location })
        })
    }

    /// Takes note of a file that may be new.
    pub fn offer(&mut self, path: &Path) {
        if is_julia_file(path) && path.strip_prefix(&self.folder).is_ok_and(|inner| !inner.iter().any(is_hidden)) {
            self.files.insert(path.to_owned());
        }
    }
}

impl Pass<'_> {
    /// A single program is evaluated in `Main`. Of several, each gets a module of its own.
    pub fn walk_scripts(&mut self, scripts: &Scripts) {
        let files = scripts.files.iter().filter_map(|path| self.session.files.get(file_name(path)).ok());
        let files: Vec<_> = files.collect();
        let mentioned: FxHashSet<&str> = files.iter().flat_map(|file| included_names(&file.text)).collect();
        let (parts, programs): (Vec<_>, Vec<_>) = files.iter().partition(|file| {
            file.path().file_name().and_then(|name| name.to_str()).is_some_and(|name| mentioned.contains(name))
        });
        for (index, file) in programs.iter().chain(&parts).enumerate() {
            if self.has_walked(file.name) {
                continue;
            }
            let module = match file.path().strip_prefix(&scripts.folder) {
                Ok(inner) if index > 0 || programs.len() > 1 => self.open_script(&inner.to_string_lossy(), file.name),
                _ => Module::MAIN,
            };
            // What fails is among the diagnostics.
            _ = self.walk_file(Scope { module, package: None, execution: Execution::Definitions }, file.name);
        }
    }

    fn open_script(&mut self, path: &str, file: Symbol) -> Module {
        let (module, location) = (world::script_module(path), Location { file, line: 1, range: None });
        self.evaluate_once((module, file), location, |pass| {
            pass.open_module(module, false)?;
            pass.declare(global(module, sym!("Main")), Meaning::Constant(Const::new(Value::Module(module))), location);
            Ok(Value::NOTHING)
        });
        module
    }
}

/// The file names that end the string literals on lines with `include(`. It decides only the order of loading.
fn included_names(text: &str) -> impl Iterator<Item = &str> {
    let lines = memchr::memmem::find_iter(text.as_bytes(), "include(").filter_map(|start| text[start..].lines().next());
    lines.flat_map(|line| line.split('"').skip(1).step_by(2)).filter_map(|path| path.rsplit(['/', '\\']).next())
}
