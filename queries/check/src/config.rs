//! `julienne.toml`: the level of each code, and the files to leave out.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use serde::Deserialize;

use crate::{Code, Severity};

const FILE_NAME: &str = "julienne.toml";

/// The defaults report every code but the hints, in every file.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// Reports the hints that have no level of their own.
    pub hints: bool,
    /// The file of diagnostics that are known and accepted.
    pub baseline: Option<PathBuf>,
    /// The folder of the file, from which its paths count.
    root: PathBuf,
    excluded: Vec<Pattern>,
    levels: BTreeMap<Code, Level>,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot use {}: {reason}", path.display())]
pub struct ConfigError {
    pub path: PathBuf,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Error,
    Warning,
    Info,
    Hint,
    Off,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    hints: bool,
    baseline: Option<PathBuf>,
    exclude: Vec<String>,
    levels: BTreeMap<String, Level>,
}

impl Config {
    /// Reads the nearest `julienne.toml` at or above `path`, if there is one.
    pub fn find(path: &Path) -> Result<Self, ConfigError> {
        let path = load::absolute_path(path);
        let found = path.ancestors().map(|folder| folder.join(FILE_NAME)).find(|file| file.is_file());
        found.map_or_else(|| Ok(Self::default()), |file| Self::read(&file))
    }

    pub fn read(file: &Path) -> Result<Self, ConfigError> {
        let file = load::absolute_path(file);
        let text = std::fs::read_to_string(&file).map_err(|error| error.to_string());
        let config = text.and_then(|text| Self::parse(&text, file.parent().unwrap_or(&file)));
        config.map_err(|reason| ConfigError { path: file, reason })
    }

    fn parse(text: &str, root: &Path) -> Result<Self, String> {
        let written: Written = toml::from_str(text).map_err(|error| error.to_string().trim_end().to_owned())?;
        let pattern = |text: &String| {
            let plain = text.trim_start_matches("./").trim_end_matches('/');
            Pattern::new(plain).map_err(|error| format!("`{text}` is not a valid pattern: {}", error.msg))
        };
        let level = |(name, &level): (&String, &Level)| {
            let known = || Code::ALL.iter().map(|code| code.name()).collect::<Vec<_>>().join(", ");
            let code =
                Code::from_name(name).ok_or_else(|| format!("`{name}` is not a code; the codes are {}", known()));
            code.map(|code| (code, level))
        };
        Ok(Self {
            hints: written.hints,
            baseline: written.baseline.map(|file| root.join(file)),
            root: root.to_owned(),
            excluded: written.exclude.iter().map(pattern).collect::<Result<_, _>>()?,
            levels: written.levels.iter().map(level).collect::<Result<_, _>>()?,
        })
    }

    /// The severity at which to report what was found as `found`; `None` to leave it out.
    pub(crate) fn severity(&self, code: Code, found: Severity) -> Option<Severity> {
        match self.levels.get(&code) {
            Some(Level::Error) => Some(Severity::Error),
            Some(Level::Warning) => Some(Severity::Warning),
            Some(Level::Info) => Some(Severity::Info),
            Some(Level::Hint) => Some(Severity::Hint),
            Some(Level::Off) => None,
            None => (self.hints || !code.is_hint()).then_some(found),
        }
    }

    pub(crate) fn wants_hints(&self) -> bool {
        Code::ALL.iter().any(|&code| code.is_hint() && self.severity(code, Severity::Hint).is_some())
    }

    /// Whether a pattern matches the file or a folder that holds it.
    pub(crate) fn excludes(&self, file: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let matches = |path: &Path| self.excluded.iter().any(|pattern| pattern.matches_path_with(path, options));
        file.strip_prefix(&self.root).is_ok_and(|relative| relative.ancestors().any(matches))
    }
}
