//! Noticing when a file that running code has read changes.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A file or folder that a statement read or asked about.
pub(crate) struct DataFile {
    path: PathBuf,
    /// Its size and time of change, if it existed.
    stamp: Option<(u64, Option<SystemTime>)>,
}

impl DataFile {
    pub fn all(mut paths: Vec<PathBuf>) -> Vec<Self> {
        paths.sort();
        paths.dedup();
        paths.into_iter().map(|path| Self { stamp: stamp(&path), path }).collect()
    }

    pub fn has_changed(&self) -> bool {
        stamp(&self.path) != self.stamp
    }
}

fn stamp(path: &Path) -> Option<(u64, Option<SystemTime>)> {
    path.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok()))
}
