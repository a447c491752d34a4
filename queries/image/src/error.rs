//! Why an image could not be had. Each message says what to do about it.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "{reason}\nInstall Julia 1.12 from https://julialang.org/install (with juliaup: `juliaup add 1.12`), \
         then put it on the PATH or name it with --julia or JULIENNE_JULIA."
    )]
    NoJulia { reason: String },
    #[error("cannot use `{}` as Julia: {reason}", program.display())]
    BadJulia { program: PathBuf, reason: String },
    #[error("Julia could not export {what}: {reason}")]
    Export { what: String, reason: String },
    #[error("cannot write to the cache at `{}`: {cause}\nSet JULIENNE_CACHE to use another folder.", path.display())]
    Cache { path: PathBuf, cause: io::Error },
    #[error("cannot read `{}`: {reason}", path.display())]
    Environment { path: PathBuf, reason: String },
}

impl Error {
    pub(crate) fn cache(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Cache { path: path.to_owned(), cause }
    }
}
