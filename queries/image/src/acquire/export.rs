//! Running the exporter, and moving what it wrote into the cache.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use super::cache::{self, Cache};
use super::julia::Julia;
use super::{Progress, process};
use crate::Error;
use crate::format::File;

/// The exporter defines nothing outside this module, which it leaves out of the image.
const SCRIPT: &str = concat!(
    "module JulienneExporter\n",
    include_str!("../exporter/tables.jl"),
    include_str!("../exporter/values.jl"),
    include_str!("../exporter/modules.jl"),
    include_str!("../exporter/code.jl"),
    include_str!("../exporter/dispatch.jl"),
    include_str!("../exporter/instances.jl"),
    include_str!("../exporter/main.jl"),
    "end\n"
);
const WORK_PREFIX: &str = "export-";
/// Loading packages may have to precompile them first.
const TIME_LIMIT: Duration = Duration::from_secs(3600);

pub(super) struct Exporter {
    pub(super) julia: Julia,
    /// Named after this Julia and this script, so that what it holds is never stale.
    pub(super) folder: PathBuf,
    pub(super) progress: Progress,
}

impl Exporter {
    pub(super) fn new(julia: Julia, cache: &Cache, progress: Progress) -> Self {
        let key = cache::key((julia.key(), crc32c::crc32c(SCRIPT.as_bytes())));
        Self { folder: cache.images().join(format!("{}-{key}", julia.version)), julia, progress }
    }

    /// The file that the exporter's `command` writes, from the cache if it is there and whole.
    pub(super) fn single(&self, command: &str, what: &str) -> Result<File, Error> {
        let path = self.path_of(command);
        if let Some(file) = File::open(&path) {
            return Ok(file);
        }
        let _lock = cache::lock(&self.folder, self.progress)?;
        if let Some(file) = File::open(&path) {
            return Ok(file);
        }
        if path.exists() {
            self.progress.say(&format!("{} is damaged and will be replaced.", path.display()));
        }
        let work = self.run(what, None, command, &[])?;
        keep(&work.path().join(path.file_name().unwrap_or_default()), &path, what)
    }

    pub(super) fn path_of(&self, command: &str) -> PathBuf {
        self.folder.join(format!("{command}.image"))
    }

    /// Gives the folder that the images were written to. The caller holds the lock.
    pub(super) fn run(
        &self,
        what: &str,
        project: Option<&Path>,
        command: &str,
        rest: &[String],
    ) -> Result<TempDir, Error> {
        let _span = tracing::debug_span!("export", what).entered();
        let is_leftover =
            |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(WORK_PREFIX));
        for leftover in cache::children(&self.folder).into_iter().filter(is_leftover) {
            _ = fs::remove_dir_all(leftover);
        }
        let work = TempDir::with_prefix_in(WORK_PREFIX, &self.folder).map_err(Error::cache(&self.folder))?;
        let script = work.path().join("exporter.jl");
        fs::write(&script, SCRIPT).map_err(Error::cache(&self.folder))?;

        let mut julia = Command::new(&self.julia.program);
        julia.args(["--startup-file=no", "--threads=1", "--color=no", "--sysimage"]).arg(&self.julia.system_image);
        julia.arg(&script).arg(command).arg(work.path()).args(rest);
        // Only the project and the stdlibs: the user's default environment must not leak into a cached image.
        let separator = if cfg!(windows) { ";" } else { ":" };
        julia.env("JULIA_LOAD_PATH", if project.is_some() { format!("@{separator}@stdlib") } else { "@stdlib".into() });
        julia.env("JULIA_PROJECT", project.map_or(OsStr::new(""), Path::as_os_str)).env("OPENBLAS_NUM_THREADS", "1");
        // A final empty entry stands for the depots that come with Julia, which hold the compiled stdlibs.
        if let Some(mut depots) = cache::variable("JULIA_DEPOT_PATH").map(PathBuf::into_os_string) {
            depots.push(separator);
            julia.env("JULIA_DEPOT_PATH", depots);
        }

        let task = self.progress.start(format!("Exporting {what} (once)"), true);
        let report = |line: &str| line.parse().into_iter().for_each(|percent: u32| task.report(percent.min(99)));
        process::run(&mut julia, TIME_LIMIT, report).map_err(|reason| Error::Export { what: what.into(), reason })?;
        Ok(work)
    }
}

/// Moves a new image into the cache if it is whole.
pub(super) fn keep(written: &Path, path: &Path, what: &str) -> Result<File, Error> {
    let incomplete = || Error::Export { what: what.into(), reason: "the file that it wrote is incomplete".into() };
    File::open(written).ok_or_else(incomplete)?;
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| fs::rename(written, path))
        .map_err(Error::cache(path))?;
    File::open(path).ok_or_else(incomplete)
}
