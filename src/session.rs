//! The library's entry point.

use std::path::{Path, PathBuf};

use image::Image;
use ir::MethodTable;
use load::{Database, Diagnostic, Update, Workspace};
use types::Ty;

use crate::{Error, Inferred, MethodList, call};

/// How to open a [`Session`]. The defaults find Julia, or install it, and use the user's cache folder.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Which Julia to use, and where its images are kept.
    pub image: image::Options,
    /// The folder whose `Project.toml` names the dependencies.
    pub project: Option<PathBuf>,
    /// Loads a package's `test/runtests.jl` with it, and the installed triggers of its extensions.
    pub loads_tests: bool,
    /// Records which queries run, for reports of what an edit recompiled.
    pub logs_queries: bool,
    /// Lets another thread stop the queries that are running.
    pub interrupt: Option<load::Interrupt>,
}

/// Julia's own modules, the source loaded on top of them, and all that has been inferred so far.
pub struct Session {
    workspace: Workspace,
}

impl Session {
    /// Maps Julia's image, after exporting it if the cache lacks it. All sessions of a process share one image.
    pub fn open(options: &Options) -> Result<Self, Error> {
        let system = Image::load(&options.image)?;
        let options = load::Options {
            project: options.project.clone(),
            loads_extras: options.loads_tests,
            logs_queries: options.logs_queries,
            interrupt: options.interrupt.clone(),
        };
        Ok(Self { workspace: Workspace::new(system, options) })
    }

    /// Loads the definitions in a Julia file, a package folder or a folder of scripts.
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<Update, Error> {
        Ok(self.workspace.open(path.as_ref())?)
    }

    /// Loads `text` as the file `path`, which need not exist.
    pub fn load_text(&mut self, path: impl AsRef<Path>, text: impl Into<String>) -> Result<Update, Error> {
        self.set_file_text(&path, text);
        Ok(self.workspace.open(path.as_ref())?)
    }

    /// Edits a file in memory. Afterwards every answer is as if it had been loaded with this text.
    pub fn set_file_text(&mut self, path: impl AsRef<Path>, text: impl Into<String>) -> Update {
        self.workspace.set_file_text(path.as_ref(), text.into())
    }

    /// What went wrong while loading: syntax errors, failed macros and the like.
    pub fn load_diagnostics(&self) -> Vec<Diagnostic> {
        self.workspace.diagnostics()
    }

    /// The signature of a call written as Julia prints it, such as `sum(::Vector{Float64})`.
    pub fn signature(&mut self, call: &str) -> Result<Ty, Error> {
        call::signature(&mut self.workspace, call).map_err(Error::Call)
    }

    /// The table that `Base.Experimental.@MethodTable` bound to `name`.
    pub fn overlay(&mut self, name: &str) -> Result<MethodTable, Error> {
        call::overlay(&mut self.workspace, name).map_err(Error::Call)
    }

    /// The return type and effects of a call, over all the methods that match it.
    pub fn infer(&mut self, call: &str) -> Result<Inferred, Error> {
        let signature = self.signature(call)?;
        Ok(Inferred::of(self.db(), signature, MethodTable::Global))
    }

    /// The methods that a call can reach.
    pub fn methods(&mut self, call: &str) -> Result<MethodList, Error> {
        let signature = self.signature(call)?;
        Ok(MethodList::of(self.db(), signature, MethodTable::Global))
    }

    /// The diagnostics for every method and top-level statement, with the default settings. [`check::check`] has more.
    pub fn check(&self) -> check::Report {
        let config = check::Config::default();
        check::check(&self.workspace, &check::Request { calls: &[], config: &config, threads: 1, progress: None })
    }

    /// The database that queries run on. A clone can be queried on another thread until the next edit.
    pub fn db(&self) -> &Database {
        self.workspace.db()
    }

    /// The loaded files and their definitions.
    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// For edits and evaluation beyond what the session offers.
    pub fn workspace_mut(&mut self) -> &mut Workspace {
        &mut self.workspace
    }
}
