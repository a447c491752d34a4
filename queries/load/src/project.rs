//! What a `Project.toml` says about a package and the names that its code may import.

use std::path::{Path, PathBuf};

use image::environment::{parse_uuid, project_file, read_table};
use image::{Image, PackageId};
use rustc_hash::FxHashMap;
use toml::{Table, Value};
use types::{Module, Symbol};

#[derive(Debug, Default)]
pub(crate) struct Project {
    pub folder: PathBuf,
    /// Present if the project is a package.
    pub id: Option<PackageId>,
    pub version: Option<String>,
    /// Weak ones and those for tests too.
    pub dependencies: FxHashMap<Symbol, u128>,
    /// The folders in `[sources]`.
    pub sources: FxHashMap<Symbol, PathBuf>,
    /// Each with the packages that trigger it, in alphabetical order.
    pub extensions: Vec<(Symbol, Vec<Symbol>)>,
    entry: Option<PathBuf>,
}

impl Project {
    /// `None` if the folder has no project file.
    pub fn read(folder: &Path) -> Result<Option<Self>, image::Error> {
        let Some(file) = project_file(folder) else { return Ok(None) };
        let table = read_table(&file)?;
        let text = |key: &str| table.get(key).and_then(Value::as_str);
        // A package needs no UUID until it is registered.
        let uuid = text("uuid").and_then(parse_uuid).unwrap_or(0);
        let dependencies = ["extras", "weakdeps", "deps"].into_iter().flat_map(|key| section(&table, key));
        let sources = section(&table, "sources");
        let extensions = section(&table, "extensions").map(|(name, triggers)| {
            let triggers = triggers.as_array().map_or(std::slice::from_ref(triggers), Vec::as_slice);
            (name, triggers.iter().filter_map(Value::as_str).map(Symbol::new).collect())
        });
        let mut extensions: Vec<_> = extensions.collect();
        extensions.sort_by_key(|(name, _)| name.as_str());
        Ok(Some(Self {
            folder: folder.to_owned(),
            id: text("name").map(|name| PackageId { name: Symbol::new(name), uuid }),
            version: text("version").map(str::to_owned),
            dependencies: dependencies.filter_map(|(name, uuid)| Some((name, parse_uuid(uuid.as_str()?)?))).collect(),
            sources: sources
                .filter_map(|(name, source)| Some((name, folder.join(source.get("path")?.as_str()?))))
                .collect(),
            extensions,
            entry: text("entryfile").or(text("path")).map(|entry| folder.join(entry)),
        }))
    }

    pub fn stdlib(name: Symbol) -> Option<Self> {
        let is_plain =
            syntax::is_identifier_start(name.as_str().chars().next()?) && !name.as_str().contains(['/', '\\']);
        Self::read(&Image::stdlib_sources().join(name.as_str())).ok().flatten().filter(|_| is_plain)
    }

    /// The file that holds the package's module, if it is a package.
    pub fn entry_file(&self) -> Option<PathBuf> {
        let usual = self.folder.join("src").join(format!("{}.jl", self.id?.name));
        Some(self.entry.clone().unwrap_or(usual))
    }

    pub fn extension_file(&self, name: Symbol) -> PathBuf {
        let (folder, file) = (self.folder.join("ext"), format!("{name}.jl"));
        Some(folder.join(name.as_str()).join(&file)).filter(|nested| nested.is_file()).unwrap_or(folder.join(file))
    }

    /// The module of the package when it is evaluated from source. That of a stdlib differs from the one in its
    /// image, which other images may need.
    pub fn module(&self) -> Option<Module> {
        let PackageId { name, uuid } = self.id?;
        let is_stdlib = Self::stdlib(name).is_some_and(|stdlib| stdlib.id == self.id);
        Some(Module::root(name, Some(if is_stdlib { !uuid } else { uuid })))
    }

    /// The package that the project's code means by `name`.
    pub fn find(&self, name: Symbol) -> Option<PackageId> {
        let dependency = || self.dependencies.get(&name).map(|&uuid| PackageId { name, uuid });
        self.id.filter(|own| own.name == name).or_else(dependency)
    }
}

fn section<'a>(table: &'a Table, key: &str) -> impl Iterator<Item = (Symbol, &'a Value)> + use<'a> {
    let entries = table.get(key).and_then(Value::as_table).into_iter().flatten();
    entries.map(|(name, value)| (Symbol::new(name), value))
}

/// The folders where Julia keeps packages and shared environments.
pub(crate) fn depots() -> Vec<PathBuf> {
    let default = dirs::home_dir().map(|home| home.join(".julia"));
    let listed = std::env::var_os("JULIA_DEPOT_PATH").unwrap_or_default();
    let depot = |path: PathBuf| if path.as_os_str().is_empty() { default.clone() } else { Some(path) };
    std::env::split_paths(&listed).filter_map(depot).chain(default.clone()).collect()
}
