//! The cache folder: where things go in it, and how processes share it.
//!
//! `images/` has a folder for each pair of a Julia and an exporter, `programs/` remembers what each `julia` program
//! turned out to be, and `julia/` is the private installation. Files appear by renaming, so readers take no lock.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{Options, Progress};
use crate::Error;

#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
}

/// The images of one Julia, or the private installation.
#[derive(Clone, Debug)]
pub struct CacheEntry {
    pub path: PathBuf,
    pub description: String,
    pub bytes: u64,
}

impl Cache {
    /// Creates nothing.
    pub fn locate(options: &Options) -> Result<Self, Error> {
        let chosen = options.cache.clone().or_else(|| variable("JULIENNE_CACHE"));
        let Some(folder) = chosen.or_else(|| Some(dirs::cache_dir()?.join("julienne"))) else {
            return Err(Error::cache(Path::new("~"))(io::Error::other("there is no home folder")));
        };
        Ok(Self { folder: std::path::absolute(&folder).map_err(Error::cache(&folder))? })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn entries(&self) -> Vec<CacheEntry> {
        let images = children(&self.images()).into_iter().map(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let version = name.rsplit_once('-').map_or(&*name, |(version, _)| version);
            let packages = children(&path.join("packages")).len();
            let plural = if packages == 1 { "" } else { "s" };
            (format!("images of Julia {version} and {packages} package{plural}"), path.clone())
        });
        let private = Some(self.private_julia()).filter(|path| path.is_dir());
        let entries = images.chain(private.map(|path| ("a private Julia".to_owned(), path)));
        entries.map(|(description, path)| CacheEntry { bytes: size(&path), path, description }).collect()
    }

    /// Removes the images, and the private Julia too if asked. Other files in the folder stay.
    pub fn clear(&self, with_julia: bool) -> Result<(), Error> {
        let folders = [Some(self.images()), Some(self.programs()), with_julia.then(|| self.private_julia())];
        for folder in folders.into_iter().flatten().filter(|folder| folder.exists()) {
            fs::remove_dir_all(&folder).map_err(Error::cache(&folder))?;
        }
        Ok(())
    }

    pub(super) fn images(&self) -> PathBuf {
        self.folder.join("images")
    }

    pub(super) fn programs(&self) -> PathBuf {
        self.folder.join("programs")
    }

    pub(super) fn private_julia(&self) -> PathBuf {
        self.folder.join("julia")
    }
}

/// Makes this process the only writer in `folder` until the result is dropped or the process dies.
pub(super) fn lock(folder: &Path, progress: Progress) -> Result<fs::File, Error> {
    let open = || {
        fs::create_dir_all(folder)?;
        let file = fs::File::create(folder.join("lock"))?;
        match file.try_lock() {
            Err(fs::TryLockError::WouldBlock) => {
                let _task = progress.start("Waiting for another process that is filling the cache".into(), false);
                file.lock()?;
            }
            // On a file system without locks the work may be done twice, but renaming keeps it safe.
            Ok(()) | Err(fs::TryLockError::Error(_)) => {}
        }
        Ok(file)
    };
    open().map_err(Error::cache(folder))
}

pub(super) fn write_atomically(path: &Path, contents: &str) -> Result<(), Error> {
    let write = || {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        // A temporary file would be readable by its owner alone, and a cache may be filled for other users.
        let work = tempfile::tempdir_in(folder)?;
        let written = work.path().join("new");
        fs::write(&written, contents)?;
        fs::rename(written, path)
    };
    write().map_err(Error::cache(path))
}

/// Another toolchain may hash differently, which only costs an export.
pub(super) fn key(parts: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// What changes when a file is replaced.
pub(super) fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

/// An environment variable that is set and not empty.
pub(super) fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Sorted; none if the folder cannot be read.
pub(super) fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn size(path: &Path) -> u64 {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => children(path).iter().map(|child| size(child)).sum(),
        Ok(metadata) => metadata.len(),
        Err(_) => 0,
    }
}
