//! Finding a Julia 1.12, without starting any that was seen before.
//!
//! A program may be a launcher or a script, so only running it tells which Julia it is. The answer is remembered
//! for as long as the program, juliaup's settings and that Julia's system image stay the same.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::cache::{self, Cache};
use super::{Options, install, process};
use crate::Error;

pub(super) const SERIES: &str = "1.12";
const QUESTION: &str = "for line in (\"julienne\", string(VERSION), joinpath(Sys.BINDIR, Base.julia_exename()), \
                        unsafe_string(Base.JLOptions().image_file)); println(line); end";

#[derive(Clone, Debug)]
pub(super) struct Julia {
    pub(super) version: String,
    /// The real executable, behind any launcher.
    pub(super) program: PathBuf,
    pub(super) system_image: PathBuf,
}

pub(super) fn find(options: &Options, cache: &Cache) -> Result<Julia, Error> {
    if let Some(program) = options.julia.clone().or_else(|| cache::variable("JULIENNE_JULIA")) {
        return identify(&program, cache);
    }
    let mut reason = format!("Julia {SERIES} was not found");
    let on_path = which::which_all("julia").into_iter().flatten();
    let elsewhere = std::iter::once_with(|| [juliaup_programs(juliaup_depot()), install::installed(cache)]);
    for program in on_path.chain(elsewhere.flatten().flatten()) {
        match identify(&program, cache) {
            Err(error @ Error::BadJulia { .. }) => reason += &format!("; {error}"),
            found => return found,
        }
    }
    // One that was named earlier is as good as a download.
    let mut remembered = cache::children(&cache.programs()).into_iter().filter_map(|note| Julia::recall(&note));
    match remembered.find(Julia::is_supported) {
        Some(julia) => Ok(julia),
        None if options.offline => Err(Error::NoJulia { reason: reason + ", and --offline forbids installing it." }),
        None => install::install(cache, options.progress, &reason),
    }
}

pub(super) fn identify(program: &Path, cache: &Cache) -> Result<Julia, Error> {
    let bad = |reason: String| Error::BadJulia { program: program.to_owned(), reason };
    let path = which::which(program).map_err(|_| bad("there is no such executable file".into()))?;
    let settings = juliaup_depot().and_then(|depot| cache::stamp(&depot.join("juliaup/juliaup.json")));
    let identity = (fs::canonicalize(&path).ok(), cache::stamp(&path), settings, std::env::var_os("JULIAUP_CHANNEL"));
    let note = cache.programs().join(cache::key(identity));
    let julia = match Julia::recall(&note) {
        Some(julia) => julia,
        None => {
            let julia = Julia::ask(&path).map_err(bad)?;
            let lines = [
                &julia.version,
                &*julia.program.to_string_lossy(),
                &julia.system_image.to_string_lossy(),
                &julia.key(),
            ];
            // A read-only cache may have the image all the same.
            _ = cache::write_atomically(&note, &lines.join("\n"));
            julia
        }
    };
    if julia.is_supported() { Ok(julia) } else { Err(bad(format!("it is version {}, not {SERIES}", julia.version))) }
}

impl Julia {
    /// Changes when this Julia is upgraded in place.
    pub(super) fn key(&self) -> String {
        cache::key((&self.system_image, cache::stamp(&self.system_image), cache::stamp(&self.program)))
    }

    fn is_supported(&self) -> bool {
        self.version.strip_prefix(SERIES).is_some_and(|rest| rest.starts_with('.'))
    }

    fn recall(note: &Path) -> Option<Self> {
        let text = fs::read_to_string(note).ok()?;
        let mut lines = text.lines();
        Self::parse(&mut lines).filter(|julia| lines.next() == Some(&julia.key()))
    }

    fn ask(program: &Path) -> Result<Self, String> {
        let mut lines = Vec::new();
        let mut command = Command::new(program);
        command.args(["--startup-file=no", "--compile=min", "-e", QUESTION]);
        process::run(&mut command, Duration::from_secs(120), |line| lines.push(line.to_owned()))?;
        let mut answer = lines.iter().map(String::as_str).skip_while(|&line| line != "julienne").skip(1);
        Self::parse(&mut answer).ok_or_else(|| "it does not answer as Julia does".to_owned())
    }

    fn parse<'a>(lines: &mut impl Iterator<Item = &'a str>) -> Option<Self> {
        Some(Self { version: lines.next()?.into(), program: lines.next()?.into(), system_image: lines.next()?.into() })
    }
}

fn juliaup_depot() -> Option<PathBuf> {
    cache::variable("JULIAUP_DEPOT_PATH").or_else(|| Some(dirs::home_dir()?.join(".julia")))
}

/// The programs of our series that juliaup has installed, whichever is its default.
pub(super) fn juliaup_programs(depot: Option<PathBuf>) -> Vec<PathBuf> {
    let versions = depot.map(|depot| cache::children(&depot.join("juliaup"))).unwrap_or_default();
    let prefix = format!("julia-{SERIES}.");
    let ours = versions
        .iter()
        .rev()
        .filter(|path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&prefix)));
    ours.map(|version| version.join("bin/julia")).collect()
}
