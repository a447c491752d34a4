//! The images of packages: one for each package or extension, shared by all projects that have the same versions.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use types::Symbol;

use super::environment::{Environment, parse_uuid, show_uuid};
use super::{cache, export, exporter};
use crate::format::{Cursor, File, Section};
use crate::{Error, Image, PackageId};

/// What a package's image says about other packages.
#[derive(Clone)]
struct Links {
    /// For an extension, the packages that trigger it; for a package, none.
    triggers: Vec<PackageId>,
    dependencies: Vec<PackageId>,
    /// Each with its triggers, of which this package is one.
    extensions: Vec<(PackageId, Vec<PackageId>)>,
}

struct Opened {
    image: &'static Image,
    links: Links,
}

static OPENED: LazyLock<Mutex<FxHashMap<PathBuf, Opened>>> = LazyLock::new(Mutex::default);

struct Missing {
    package: PackageId,
    /// What Julia must be asked for to load it.
    loaded_by: Vec<PackageId>,
}

struct Loader<'a> {
    environment: &'a Environment,
    opened: &'a mut FxHashMap<PathBuf, Opened>,
    /// Dependencies first.
    loaded: Vec<(PackageId, &'static Image)>,
    extensions: Vec<(PackageId, Vec<PackageId>)>,
}

impl Image {
    /// The images that `using` all of `packages` loads besides the system image, dependencies first, with the
    /// extensions that they trigger. Without a project only stdlibs are found. Those that the cache lacks are exported,
    /// which loads them in Julia; so a package that is or needs a path dependency is refused.
    pub fn load_packages(project: Option<&Path>, packages: &[PackageId]) -> Result<Vec<&'static Image>, Error> {
        let _span = tracing::debug_span!("load_packages").entered();
        let environment = &project.map(Environment::read).transpose()?.unwrap_or_default();
        let uuids: Vec<_> = packages.iter().map(|package| package.uuid).collect();
        if let Some(name) = environment.path_dependency(&uuids) {
            let reason = format!("{name} is a path dependency, which is analysed from its source and never run");
            return Err(Error::Export { what: describe(packages), reason });
        }
        let opened = &mut *OPENED.lock();
        let mut attempt = |packages: &[PackageId]| {
            Loader { environment, opened, loaded: Vec::new(), extensions: Vec::new() }.load_all(packages)
        };
        if let Ok(images) = attempt(packages) {
            return Ok(images);
        }
        let _lock = cache::lock(&exporter().folder, exporter().progress)?;
        // Julia loads no more than it must: that is quicker, and other packages leave no marks on the image.
        let mut previous = None;
        loop {
            let missing = match attempt(packages) {
                Ok(images) => return Ok(images),
                Err(missing) => missing,
            };
            let what = describe(&[missing.package]);
            if previous.replace(missing.package) == Some(missing.package) {
                return Err(Error::Export { what, reason: "it was not loaded".into() });
            }
            export_missing(project, environment, &missing.loaded_by, &what)?;
        }
    }
}

impl Loader<'_> {
    /// Fails with the first package that the cache lacks.
    fn load_all(mut self, packages: &[PackageId]) -> Result<Vec<&'static Image>, Missing> {
        for &package in packages {
            self.load(package)?;
        }
        while let Some(&(extension, _)) = self
            .extensions
            .iter()
            .find(|(extension, triggers)| !self.has(*extension) && triggers.iter().all(|&trigger| self.has(trigger)))
        {
            self.load(extension)?;
        }
        Ok(self.loaded.into_iter().map(|(_, image)| image).collect())
    }

    fn has(&self, package: PackageId) -> bool {
        self.loaded.iter().any(|(loaded, _)| *loaded == package)
            || Image::system().packages().any(|(id, _)| id == package)
    }

    fn load(&mut self, package: PackageId) -> Result<(), Missing> {
        if self.has(package) {
            return Ok(());
        }
        let triggers = self.extensions.iter().find(|(extension, _)| *extension == package);
        let triggers = triggers.map_or(&[][..], |(_, triggers)| triggers);
        let path = image_path(self.environment, package.uuid, triggers);
        let (file, links) = match self.opened.get(&path) {
            Some(opened) => (None, opened.links.clone()),
            None => File::open(&path)
                .map(|file| (Links::read(&file), file))
                .map(|(links, file)| (Some(file), links))
                .ok_or_else(|| Missing {
                package,
                loaded_by: if triggers.is_empty() { vec![package] } else { triggers.to_vec() },
            })?,
        };
        for &dependency in &links.dependencies {
            self.load(dependency)?;
        }
        self.extensions.extend(links.extensions.iter().cloned());
        if let Some(file) = file {
            let needed = self.loaded.iter().filter(|(id, _)| links.dependencies.contains(id)).map(|&(_, image)| image);
            let image = Image::register(file, std::iter::once(Image::system()).chain(needed).collect());
            self.opened.insert(path.clone(), Opened { image, links });
        }
        self.loaded.push((package, self.opened[&path].image));
        Ok(())
    }
}

impl Links {
    fn read(file: &File) -> Self {
        fn packages(about: &mut Cursor) -> Vec<PackageId> {
            about.list(|about| PackageId { name: Symbol::new(&about.text()), uuid: about.uuid() })
        }
        let about = &mut Cursor(file.section(Section::About));
        let (triggers, dependencies, extensions) = (packages(about), packages(about), packages(about));
        let extensions = extensions.into_iter().map(|extension| (extension, packages(about))).collect();
        Self { triggers, dependencies, extensions }
    }
}

fn image_path(environment: &Environment, uuid: u128, triggers: &[PackageId]) -> PathBuf {
    let uuids: Vec<_> = triggers.iter().map(|trigger| trigger.uuid).chain([uuid]).collect();
    exporter().folder.join("packages").join(format!("{}-{}.image", show_uuid(uuid), environment.key(&uuids)))
}

/// Exports every package that loading `packages` brings in and that the cache lacks.
fn export_missing(
    project: Option<&Path>,
    environment: &Environment,
    packages: &[PackageId],
    what: &str,
) -> Result<(), Error> {
    let stored = cache::children(&exporter().folder.join("packages"));
    let stored = stored.iter().filter_map(|path| Some((parse_uuid(path.file_name()?.to_str()?.get(..36)?)?, path)));
    let is_current = |(uuid, path): &(u128, &PathBuf)| {
        File::open(path).is_some_and(|file| **path == image_path(environment, *uuid, &Links::read(&file).triggers))
    };
    let skipped: Vec<_> = stored.filter(is_current).map(|(uuid, _)| show_uuid(uuid)).collect();
    let requested = packages.iter().flat_map(|package| [package.name.to_string(), show_uuid(package.uuid)]);
    let arguments: Vec<_> = std::iter::once(skipped.join(",")).chain(requested).collect();

    let work = exporter().run(what, project, "packages", &arguments)?;
    for written in cache::children(work.path()) {
        let Some(uuid) = written.file_stem().and_then(|stem| parse_uuid(stem.to_str()?)) else { continue };
        let triggers = File::open(&written).map(|file| Links::read(&file).triggers).unwrap_or_default();
        export::keep(&written, &image_path(environment, uuid, &triggers), what)?;
    }
    Ok(())
}

fn describe(packages: &[PackageId]) -> String {
    let names: Vec<_> = packages.iter().map(|package| package.name.as_str()).collect();
    format!("the image of {}", names.join(", "))
}
