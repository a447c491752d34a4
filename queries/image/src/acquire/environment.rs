//! What a package's image depends on in a project: its place in the manifest, and the preferences.

use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use toml::{Table, Value};

use super::cache;
use super::julia::SERIES;
use crate::Error;

/// The packages in a project's manifest.
#[derive(Default)]
pub struct Environment {
    entries: FxHashMap<u128, ManifestEntry>,
    preferences: String,
}

pub struct ManifestEntry {
    pub name: String,
    pub version: Option<String>,
    /// The hash of its source, which a stdlib lacks.
    tree: Option<String>,
    /// The folder of a path dependency.
    pub path: Option<PathBuf>,
    dependencies: Vec<u128>,
}

impl Environment {
    pub fn read(project: &Path) -> Result<Self, Error> {
        let folder = if project.is_file() { project.parent().unwrap_or(project) } else { project };
        let Some(path) = manifest_of(folder) else { return Ok(Self::default()) };
        let manifest = read_table(&path)?;
        // The first format has the packages at the top.
        let packages = manifest.get("deps").and_then(Value::as_table).unwrap_or(&manifest);
        let uuid_of = |entry: &Value| parse_uuid(entry.get("uuid")?.as_str()?);
        let mut entries = FxHashMap::default();
        for (name, entry) in
            packages.iter().flat_map(|(name, all)| all.as_array().into_iter().flatten().map(move |one| (name, one)))
        {
            let dependencies = match entry.get("deps") {
                Some(Value::Array(names)) => {
                    names.iter().filter_map(|name| uuid_of(packages.get(name.as_str()?)?.get(0)?)).collect()
                }
                Some(Value::Table(uuids)) => uuids.values().filter_map(|uuid| parse_uuid(uuid.as_str()?)).collect(),
                _ => Vec::new(),
            };
            let tree = entry.get("git-tree-sha1").and_then(Value::as_str).map(str::to_owned);
            let version = entry.get("version").and_then(Value::as_str).map(str::to_owned);
            let source = entry.get("path").and_then(Value::as_str).map(|source| path.with_file_name(source));
            let found = ManifestEntry { name: name.clone(), version, tree, path: source, dependencies };
            entries.extend(uuid_of(entry).map(|uuid| (uuid, found)));
        }

        let mut preferences = String::new();
        for folder in [folder, path.parent().unwrap_or(folder)] {
            for name in ["JuliaLocalPreferences.toml", "LocalPreferences.toml"] {
                preferences += &fs::read_to_string(folder.join(name)).unwrap_or_default();
            }
            if let Some(own) = project_file(folder).map(|file| read_table(&file)).transpose()? {
                preferences.extend(own.get("preferences").map(Value::to_string));
            }
        }
        Ok(Self { entries, preferences })
    }

    pub fn entry(&self, uuid: u128) -> Option<&ManifestEntry> {
        self.entries.get(&uuid)
    }

    /// Names the versions of the packages `uuids` and of all that they depend on. The same for stdlibs everywhere.
    pub(super) fn key(&self, uuids: &[u128]) -> String {
        let trees: Vec<_> = self.closure(uuids).into_iter().filter_map(|entry| entry.tree.as_ref()).collect();
        if trees.is_empty() { "stdlib".to_owned() } else { cache::key((trees, &self.preferences)) }
    }

    /// A package among `uuids` or their dependencies that is the user's own source.
    pub fn path_dependency(&self, uuids: &[u128]) -> Option<&str> {
        self.closure(uuids).into_iter().find(|entry| entry.path.is_some()).map(|entry| &*entry.name)
    }

    fn closure(&self, uuids: &[u128]) -> Vec<&ManifestEntry> {
        let (mut reached, mut pending) = (std::collections::BTreeMap::new(), uuids.to_vec());
        while let Some(uuid) = pending.pop() {
            if let Some(entry) = self.entries.get(&uuid)
                && reached.insert(uuid, entry).is_none()
            {
                pending.extend(&entry.dependencies);
            }
        }
        reached.into_values().collect()
    }
}

pub fn project_file(folder: &Path) -> Option<PathBuf> {
    ["JuliaProject.toml", "Project.toml"].into_iter().map(|name| folder.join(name)).find(|path| path.is_file())
}

/// The project's own file, then those of the workspaces that it is part of, from the inside out.
pub fn project_files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    within_workspaces(folder).filter_map(|folder| project_file(&folder))
}

fn within_workspaces(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::iter::successors(fs::canonicalize(folder).ok(), |folder| {
        let lists_it = |outer: &&Path| {
            let project = project_file(outer).and_then(|file| read_table(&file).ok());
            let members = project.as_ref().and_then(|project| project.get("workspace")?.get("projects")?.as_array());
            let mut members = members.into_iter().flatten().filter_map(Value::as_str);
            members.any(|member| fs::canonicalize(outer.join(member)).is_ok_and(|member| member == *folder))
        };
        folder.ancestors().skip(1).find(lists_it).map(Path::to_owned)
    })
}

/// The manifest of the outermost workspace that the project is part of.
fn manifest_of(folder: &Path) -> Option<PathBuf> {
    let folder = within_workspaces(folder).last()?;
    let project = project_file(&folder).and_then(|file| read_table(&file).ok());
    let named = project.and_then(|project| Some(project.get("manifest")?.as_str()?.to_owned()));
    let usual = [format!("-v{SERIES}"), String::new()]
        .into_iter()
        .flat_map(|version| ["JuliaManifest", "Manifest"].map(|name| format!("{name}{version}.toml")));
    named.into_iter().chain(usual).map(|name| folder.join(name)).find(|path| path.is_file())
}

pub fn read_table(path: &Path) -> Result<Table, Error> {
    let unreadable = |reason: String| Error::Environment { path: path.to_owned(), reason };
    let text = fs::read_to_string(path).map_err(|error| unreadable(error.to_string()))?;
    text.trim_start_matches('\u{feff}').parse().map_err(|error: toml::de::Error| unreadable(error.to_string()))
}

pub fn parse_uuid(text: &str) -> Option<u128> {
    u128::from_str_radix(&text.replace('-', ""), 16).ok()
}

pub(super) fn show_uuid(uuid: u128) -> String {
    let digits = format!("{uuid:032x}");
    [&digits[..8], &digits[8..12], &digits[12..16], &digits[16..20], &digits[20..]].join("-")
}
