//! One session for each workspace folder, and one for each open document that no folder loads.

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use gen_lsp_types::{TextDocumentPositionParams, Uri};
use ide::{Analysis, Cache};
use julienne::{Options, Session};
use load::FileText;
use types::Symbol;

use super::Server;
use super::capabilities::Configuration;
use super::client::{self, Client};
use super::convert::{Lines, Places, name_of, path_of};
use super::documents::Documents;
use super::last_edit::LastEdit;
use crate::cli::calls::contain;

/// An edit that changes more definitions than this is checked like a fresh load.
const LARGE_EDIT: usize = 16;

pub struct Projects {
    options: Options,
    client: Client,
    pub folders: Vec<PathBuf>,
    /// Those of the folders come first.
    loaded: Vec<Project>,
    /// Roots that could not be loaded. They are tried again when the settings or the files on disk change.
    failed: Vec<PathBuf>,
    last_error: String,
}

pub struct Project {
    /// A folder, or a loose file.
    pub root: PathBuf,
    pub session: Session,
    pub cache: Cache,
    /// `None` after an edit.
    pub findings: Option<Vec<check::Diagnostic>>,
    /// From `julienne.toml`, once it is read.
    pub config: Option<check::Config>,
    /// Whether the next check may take long.
    pub is_cold: bool,
    /// How many there were at the last check.
    pub methods: usize,
    pub last_edit: LastEdit,
}

impl Project {
    fn holds(&self, file: Symbol) -> bool {
        self.session.workspace().module_at(file, 0).is_some()
    }

    pub fn analysis(&self) -> Analysis<'_> {
        Analysis::new(self.session.workspace(), &self.cache)
    }
}

impl Projects {
    pub fn new(mut options: Options, folders: Vec<PathBuf>, client: Client) -> Self {
        options.image.progress = image::Progress::Callback(client::report_export);

        options.logs_queries = true;
        Self { options, client, folders, loaded: Vec::new(), failed: Vec::new(), last_error: String::new() }
    }

    /// Everything is loaded anew by the next [`Self::synchronize`].
    pub fn reset(&mut self) {
        self.loaded.clear();
        self.failed.clear();
    }

    pub fn abandon(self) {
        _ = ManuallyDrop::new(self.loaded);
    }

    /// Brings every session up to date with the documents, and gives every open document a session.
    pub fn synchronize(&mut self, documents: &mut Documents, configuration: &Configuration) {
        let changed = documents.take_changed();
        // A session whose update panicked may be half changed, so it is loaded anew.
        self.loaded.retain_mut(|project| {
            let is_wanted = self.folders.contains(&project.root) || documents.get(&project.root).is_some();
            let texts = || documents.texts(changed.iter().map(PathBuf::as_path));
            is_wanted && (changed.is_empty() || project.apply(texts()))
        });
        self.failed.retain(|root| !changed.iter().any(|path| path.starts_with(root)));
        for folder in self.folders.clone() {
            self.ensure(&folder, documents, configuration);
        }
        for path in documents.paths() {
            let file = name_of(path);
            let is_held = |projects: &Self| projects.loaded.iter().any(|other| other.root != path && other.holds(file));
            if is_held(self) {
                self.loaded.retain(|project| project.root != path);
            } else {
                self.ensure(path, documents, configuration);
            }
        }
        self.loaded.sort_by_key(|project| !self.folders.contains(&project.root));
    }

    fn ensure(&mut self, root: &Path, documents: &Documents, configuration: &Configuration) {
        if self.loaded.iter().any(|project| project.root == root) || self.failed.iter().any(|failed| failed == root) {
            return;
        }
        let loaded = contain(|| Ok(self.load(root, documents, configuration)));
        client::finish_export();
        match loaded.map_err(|failure| failure.error).and_then(|loaded| loaded.map_err(|error| error.to_string())) {
            Ok(project) => self.loaded.push(project),
            Err(message) => {
                self.failed.push(root.to_owned());
                if message != self.last_error {
                    self.client.show_error(&message);
                    self.last_error = message;
                }
            }
        }
    }

    fn load(
        &self,
        root: &Path,
        documents: &Documents,
        configuration: &Configuration,
    ) -> Result<Project, julienne::Error> {
        let mut options = self.options.clone();
        options.image.julia = configuration.julia.clone().or(options.image.julia);
        let configured = configuration
            .project
            .as_ref()
            .map(|project| self.folders.first().map_or(project.clone(), |base| base.join(project)));
        options.project = configured.or(options.project);
        let mut session = Session::open(&options)?;
        let _progress = self.client.progress(&format!("Loading {}", root.file_name().unwrap_or_default().display()));
        session.workspace_mut().change_files(documents.texts(documents.paths()));
        match documents.get(root) {
            Some(document) => session.load_text(root, document.text.clone())?,
            None => session.load(root)?,
        };
        Ok(Project {
            root: root.to_owned(),
            session,
            cache: Cache::default(),
            findings: None,
            config: None,
            is_cold: true,
            methods: 0,
            last_edit: LastEdit::default(),
        })
    }

    pub fn all(&self) -> &[Project] {
        &self.loaded
    }

    pub fn all_mut(&mut self) -> &mut [Project] {
        &mut self.loaded
    }

    /// The index of the project that answers for a file.
    pub fn owner(&self, file: Symbol) -> Option<usize> {
        self.loaded.iter().position(|project| project.holds(file))
    }
}

impl Project {
    /// Whether that went without a panic.
    fn apply(&mut self, texts: Vec<(PathBuf, FileText)>) -> bool {
        let is_same = |(path, text): &(PathBuf, FileText)| match (self.session.workspace().file(name_of(path)), text) {
            (Some(file), FileText::Given(text)) => file.text == *text,
            _ => false,
        };
        if texts.iter().all(is_same) {
            return true;
        }
        self.last_edit.note(self.session.workspace(), &texts);
        self.cache.forget();
        self.findings = None;
        // The log of queries is read only when an edit is replayed.
        self.session.db().take_executed();
        let update = contain(|| Ok(self.session.workspace_mut().change_files(texts)));
        update.inspect(|update| self.is_cold |= update.changes.len() > LARGE_EDIT).is_ok()
    }
}

/// What a request about one document works with.
pub struct Context<'a> {
    pub analysis: Analysis<'a>,
    pub places: Places<'a>,
    pub file: Symbol,
    pub lines: std::rc::Rc<Lines<'a>>,
}

impl Server {
    /// `None` for a document that is not loaded, about which every answer is empty.
    pub(super) fn context(&self, uri: &Uri) -> Option<Context<'_>> {
        let file = name_of(&path_of(uri));
        let project = &self.projects.loaded[self.projects.owner(file)?];
        let places = Places::new(project.session.workspace(), &self.documents);
        Some(Context { analysis: project.analysis(), lines: places.lines(file)?, places, file })
    }

    pub(super) fn context_at(&self, at: &TextDocumentPositionParams) -> Option<(Context<'_>, ide::Position)> {
        let context = self.context(&at.text_document.uri)?;
        let position = ide::Position { file: context.file, offset: context.lines.offset(at.position) };
        Some((context, position))
    }
}
