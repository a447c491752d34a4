//! Getting images: from the cache if they are there and whole, otherwise from Julia.

mod cache;
pub mod environment;
mod export;
mod install;
mod julia;
mod packages;
mod process;
mod progress;
#[cfg(all(test, unix))]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use parking_lot::Mutex;

pub use self::cache::{Cache, CacheEntry};
use self::export::Exporter;
pub use self::progress::Progress;
use crate::format::File;
use crate::{Error, Image, Precompiled};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The `julia` program. Without it: `JULIENNE_JULIA`, the PATH, then a private installation.
    pub julia: Option<PathBuf>,
    /// Forbids installing Julia.
    pub offline: bool,
    /// Without it: `JULIENNE_CACHE`, then the user's cache folder.
    pub cache: Option<PathBuf>,
    pub progress: Progress,
}

/// Set together with the system image.
static EXPORTER: OnceLock<Exporter> = OnceLock::new();

fn exporter() -> &'static Exporter {
    EXPORTER.get().expect("the system image is loaded first")
}

impl Image {
    /// The system image, exported first if the cache lacks it. A process has one: later calls return the first.
    pub fn load(options: &Options) -> Result<&'static Image, Error> {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock();
        if EXPORTER.get().is_none() {
            let _span = tracing::debug_span!("load_image").entered();
            let (exporter, file) = system_file(options)?;
            Image::register(file, Vec::new());
            EXPORTER.get_or_init(|| exporter);
        }
        Ok(Image::system())
    }

    /// The instances that Julia ships compiled, exported first if the cache lacks them.
    pub fn precompiled() -> Result<Precompiled, Error> {
        static OPENED: OnceLock<Precompiled> = OnceLock::new();
        if let Some(&opened) = OPENED.get() {
            return Ok(opened);
        }
        let file = exporter().single("precompiled", "the list of Julia's precompiled code")?;
        Ok(*OPENED.get_or_init(|| Precompiled(Image::register(file, vec![Image::system()]))))
    }

    /// Where the cache has the system image, which is exported first if need be.
    pub fn cached_file(options: &Options) -> Result<PathBuf, Error> {
        Ok(system_file(options)?.0.path_of("system"))
    }

    /// The `julia` that exported the system image.
    pub fn julia_program() -> &'static Path {
        &exporter().julia.program
    }

    /// Its version, such as `1.12.5`.
    pub fn julia_version() -> &'static str {
        &exporter().julia.version
    }
}

fn system_file(options: &Options) -> Result<(Exporter, File), Error> {
    let cache = Cache::locate(options)?;
    let exporter = Exporter::new(julia::find(options, &cache)?, &cache, options.progress);
    let file = exporter.single("system", &format!("the image of Julia {}", exporter.julia.version))?;
    Ok((exporter, file))
}
