//! Finding and loading the package that `using` or `import` names.
//!
//! The user's own packages, and all that depend on one, are evaluated from source. The others come from images.

use std::path::{Path, PathBuf};

use image::environment::{Environment, project_file};
use image::{Image, PackageId};
use rustc_hash::FxHashMap;
use triomphe::Arc;
use types::{Module, Symbol};
use world::{Edit, Meaning};

use crate::declare::own_name;
use crate::failure::Failure;
use crate::files::{absolute_path, file_name};
use crate::pass::{Pass, Scope};
use crate::project::{Project, depots};
use crate::{Error, Execution};

/// Ends the message about a package that is missing, which is reported once however often it is imported.
pub(crate) const INSTALL_HINT: &str = "'using Pkg; Pkg.instantiate()'`";

/// Project files are read once: a change to one takes a new workspace.
#[derive(Default)]
pub(crate) struct Packages {
    /// Where the names in `Main` and in scripts are looked up, in order.
    environments: Vec<Arc<Setting>>,
    /// The source packages that were found so far, by their modules and those of their extensions.
    sources: FxHashMap<Module, Arc<Source>>,
    /// The same packages, in the order in which they were found.
    found: Vec<Arc<Source>>,
    /// The packages that were asked for from images, each with the project that it was found in.
    requested: Vec<(Option<PathBuf>, PackageId)>,
    images: FxHashMap<Vec<PackageId>, Result<Vec<&'static Image>, String>>,
}

/// A project with its manifest.
struct Setting {
    project: Project,
    manifest: Environment,
}

pub(crate) struct Source {
    pub project: Project,
    pub module: Module,
    /// Whose manifest holds its dependencies.
    setting: Option<Arc<Setting>>,
}

enum Found {
    Source(Arc<Source>),
    Image(PackageId, Option<Arc<Setting>>),
}

impl Packages {
    /// Adds a project to those that `Main` sees, unless it is among them or the folder has none.
    pub fn activate(&mut self, folder: &Path) -> Result<(), Error> {
        let folder = absolute_path(if folder.is_file() { folder.parent().unwrap_or(folder) } else { folder });
        if self.environments.iter().all(|setting| setting.project.folder != folder)
            && let Some(project) = Project::read(&folder)?
        {
            self.environments.push(Arc::new(Setting { project, manifest: Environment::read(&folder)? }));
        }
        Ok(())
    }

    /// Activates the nearest project at or above `path`, and the package whose `test` or `docs` project that is.
    pub fn activate_around(&mut self, path: &Path) -> Result<(), Error> {
        let mut projects = path.ancestors().filter(|folder| project_file(folder).is_some());
        let Some(nearest) = projects.next() else { return Ok(()) };
        let outer = projects.next().filter(|&outer| Some(outer) == nearest.parent());
        std::iter::once(nearest).chain(outer).try_for_each(|folder| self.activate(folder))
    }

    pub fn active_folders(&self) -> impl Iterator<Item = &Path> {
        self.environments.iter().map(|setting| setting.project.folder.as_path())
    }

    /// The package in `folder`, if that is one.
    pub fn source_at(&mut self, folder: &Path) -> Result<Option<Arc<Source>>, Error> {
        let Some(project) = Project::read(folder)? else { return Ok(None) };
        let is_package = project.entry_file().is_some_and(|entry| entry.is_file());
        Ok(is_package.then(|| self.add_source(project, self.environments.first().cloned())).flatten())
    }

    fn add_source(&mut self, project: Project, setting: Option<Arc<Setting>>) -> Option<Arc<Source>> {
        let module = project.module()?;
        if !self.sources.contains_key(&module) {
            let source = Arc::new(Source { project, module, setting });
            let extensions = source.project.extensions.iter().map(|&(name, _)| source.extension(name));
            self.sources.extend(extensions.chain([module]).map(|module| (module, source.clone())));
            self.found.push(source);
        }
        self.sources.get(&module).cloned()
    }

    fn find(&mut self, from: Module, name: Symbol) -> Result<Found, String> {
        let root = from.ancestors().last().unwrap_or(from);
        if let Some(importer) = self.sources.get(&root).cloned() {
            let id = importer.project.find(name).ok_or_else(|| {
                format!("package {} does not have {name} in its dependencies", importer.module.name())
            })?;
            return self.locate(id, &importer.project, importer.setting.clone());
        }
        if let Some(stdlib) = Project::stdlib(name).and_then(|stdlib| stdlib.id)
            && self.environments.iter().all(|setting| setting.project.find(name).is_none())
        {
            return self.locate(stdlib, &Project::default(), None);
        }
        for depot in depots() {
            // A broken shared environment is none of this program's fault.
            _ = self.activate(&depot.join("environments/v1.12"));
        }
        let listed = self.environments.iter().find_map(|setting| Some((setting.project.find(name)?, setting.clone())));
        let (id, setting) = listed.ok_or_else(|| {
            format!("package {name} is not in the project; add it with `julia --project -e 'using Pkg; Pkg.add(\"{name}\")'`")
        })?;
        self.locate(id, &setting.project, Some(setting.clone()))
    }

    fn locate(&mut self, id: PackageId, importer: &Project, setting: Option<Arc<Setting>>) -> Result<Found, String> {
        if let Some(known) = self.found.iter().find(|source| source.project.id == Some(id)) {
            return Ok(Found::Source(known.clone()));
        }
        let manifest = setting.as_ref().map(|setting| &setting.manifest);
        let entry = manifest.and_then(|manifest| manifest.entry(id.uuid));
        let needs_source = manifest.is_some_and(|manifest| manifest.path_dependency(&[id.uuid]).is_some());
        let folder = (importer.id == Some(id))
            .then(|| importer.folder.clone())
            .or_else(|| entry?.path.clone())
            .or_else(|| importer.sources.get(&id.name).cloned())
            .or_else(|| installed_folder(id, entry.filter(|_| needs_source)?.version.as_deref()));
        if let Some(folder) = folder.map(|folder| absolute_path(&folder)) {
            let project = Project::read(&folder).map_err(|error| error.to_string())?;
            let source = project.and_then(|project| self.add_source(project, setting));
            return source
                .map(Found::Source)
                .ok_or_else(|| format!("there is no package {} in {}", id.name, folder.display()));
        }
        let is_stdlib = Project::stdlib(id.name).is_some_and(|stdlib| stdlib.id == Some(id));
        if is_stdlib || entry.is_some_and(|entry| installed_folder(id, entry.version.as_deref()).is_some()) {
            return Ok(Found::Image(id, setting));
        }
        let project = setting.as_ref().map_or(&importer.folder, |setting| &setting.project.folder);
        Err(format!("package {} is not installed; run `julia --project={project:?} -e {INSTALL_HINT}", id.name))
    }

    /// The images for `id` and, since together they may trigger extensions, for the packages that are loaded.
    fn images_for(
        &mut self,
        id: PackageId,
        project: Option<PathBuf>,
        loaded: &[PackageId],
    ) -> Result<Vec<&'static Image>, String> {
        let beside =
            self.requested.iter().filter(|(other, id)| (other.is_none() || *other == project) && loaded.contains(id));
        let mut wanted: Vec<_> = beside.map(|&(_, id)| id).chain([id]).collect();
        wanted.sort_by_key(|id| id.uuid);
        if !self.requested.contains(&(project.clone(), id)) {
            self.requested.push((project.clone(), id));
        }
        let load = |wanted: &Vec<PackageId>| {
            Image::load_packages(project.as_deref(), wanted).map_err(|error| error.to_string())
        };
        self.images.entry(wanted).or_insert_with_key(load).clone()
    }
}

impl Source {
    fn extension(&self, name: Symbol) -> Module {
        Module::root(name, self.module.package())
    }
}

/// Where a depot holds this version of a package.
fn installed_folder(id: PackageId, version: Option<&str>) -> Option<PathBuf> {
    let versions =
        depots().into_iter().filter_map(|depot| std::fs::read_dir(depot.join("packages").join(id.name.as_str())).ok());
    let mut folders: Vec<PathBuf> = versions.flatten().flatten().map(|entry| entry.path()).collect();
    folders.sort();
    folders.into_iter().find(|folder| {
        // The oldest packages have no project file.
        Project::read(folder)
            .ok()
            .flatten()
            .is_none_or(|project| project.id == Some(id) && project.version.as_deref() == version)
    })
}

impl Pass<'_> {
    /// The top-level module that `name` stands for in an import in `from`, loaded if it was not.
    pub fn require(&mut self, from: Module, name: Symbol) -> Result<Module, Failure> {
        match self.session.packages.find(from, name).map_err(|why| self.failure(why))? {
            Found::Source(source) => self.load_source(&source),
            Found::Image(id, setting) => self.load_image(id, setting.map(|setting| setting.project.folder.clone())),
        }
    }

    pub fn load_source(&mut self, source: &Source) -> Result<Module, Failure> {
        self.session.heap.allow_reading(&source.project.folder);
        if let Some(entry) = source.project.entry_file() {
            self.load_module(source.module, &entry)?;
        }
        self.load_extensions()?;
        Ok(source.module)
    }

    fn load_module(&mut self, module: Module, entry: &Path) -> Result<(), Failure> {
        if self.is_loaded(module) {
            return Ok(());
        }
        let execution =
            if self.item().execution == Execution::Program { Execution::Program } else { Execution::Definitions };
        self.include(Scope { module: Module::MAIN, package: Some(module), execution }, file_name(entry))?;
        if self.is_loaded(module) {
            return Ok(());
        }
        Err(self.failure(format!("{} does not define the module {}", entry.display(), module.name())))
    }

    fn is_loaded(&self, module: Module) -> bool {
        self.meaning(own_name(module)) != Meaning::Absent
    }

    fn loaded_images(&self) -> Vec<(PackageId, Module)> {
        world::images(self.db()).iter().flat_map(|image| image.packages()).collect()
    }

    fn load_image(&mut self, id: PackageId, project: Option<PathBuf>) -> Result<Module, Failure> {
        let loaded: Vec<_> = self.loaded_images().into_iter().map(|(id, _)| id).collect();
        if !loaded.contains(&id) {
            let images = self.session.packages.images_for(id, project, &loaded).map_err(|why| self.failure(why))?;
            images.into_iter().for_each(|image| self.edit(Edit::AddImage(image)));
            self.load_extensions()?;
        }
        Ok(Module::root(id.name, Some(id.uuid)))
    }

    /// Loads the extensions of source packages whose triggers have all finished loading.
    fn load_extensions(&mut self) -> Result<(), Failure> {
        let sources = self.session.packages.found.clone();
        for source in sources.iter().filter(|source| !source.project.extensions.is_empty()) {
            for (name, triggers) in &source.project.extensions {
                let is_ready = |id: PackageId| match sources.iter().find(|other| other.project.id == Some(id)) {
                    Some(other) => {
                        let entry = other.project.entry_file().map(|entry| file_name(&entry));
                        self.is_loaded(other.module) && !entry.is_some_and(|entry| self.is_open(entry))
                    }
                    None => self.loaded_images().iter().any(|(loaded, _)| *loaded == id),
                };
                let mut needed =
                    triggers.iter().map(|&trigger| source.project.find(trigger)).chain([source.project.id]);
                if needed.all(|id| id.is_some_and(is_ready)) {
                    self.load_module(source.extension(*name), &source.project.extension_file(*name))?;
                }
            }
        }
        Ok(())
    }

    /// Loads the triggers of the package's extensions, as far as they are installed.
    pub fn load_triggers(&mut self, source: &Source) -> Result<(), Failure> {
        for &trigger in source.project.extensions.iter().flat_map(|(_, triggers)| triggers) {
            if self.session.packages.find(source.module, trigger).is_ok() {
                self.require(source.module, trigger)?;
            }
        }
        Ok(())
    }
}
