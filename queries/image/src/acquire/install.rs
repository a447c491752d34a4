//! Installing a private Julia into the cache, with whichever installer the user has. The user's own Julia,
//! environments and default channel are left alone.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::cache::{self, Cache};
use super::julia::{self, Julia, SERIES};
use super::{Progress, process};
use crate::Error;

const INSTALLERS: [&str; 5] = ["juliaup", "micromamba", "mamba", "conda", "pixi"];
/// The release that the tests were recorded with, then any other of the series.
const VERSIONS: [&str; 2] = ["1.12.5", SERIES];
const TIME_LIMIT: Duration = Duration::from_secs(3600);

/// The private program, once it is complete. An installation cannot be renamed, so a file marks its end.
pub(super) fn installed(cache: &Cache) -> Vec<PathBuf> {
    fs::read_to_string(cache.private_julia().join("ready")).into_iter().map(PathBuf::from).collect()
}

pub(super) fn install(cache: &Cache, progress: Progress, reason: &str) -> Result<Julia, Error> {
    let available: Vec<_> = INSTALLERS.iter().filter_map(|&name| Some((name, which::which(name).ok()?))).collect();
    if available.is_empty() {
        let reason = format!("{reason}, nor any of {} to install it with.", INSTALLERS.join(", "));
        return Err(Error::NoJulia { reason });
    }
    let folder = cache.private_julia();
    let _lock = cache::lock(&folder, progress)?;
    if let Some(julia) = installed(cache).iter().find_map(|program| julia::identify(program, cache).ok()) {
        return Ok(julia);
    }

    progress.say(&format!("{reason}. A private copy goes into {}; --offline forbids that.", folder.display()));
    let (prefix, mut failures) = (folder.join("prefix"), String::new());
    for (name, installer) in available {
        let _task = progress.start(format!("Installing Julia {SERIES} with {name}"), false);
        let mut failure = String::new();
        for version in VERSIONS {
            _ = fs::remove_dir_all(&prefix);
            let program = run_installer(name, &installer, version, &prefix);
            match program.and_then(|program| julia::identify(&program, cache).map_err(|error| error.to_string())) {
                Ok(julia) => {
                    cache::write_atomically(&folder.join("ready"), &julia.program.to_string_lossy())?;
                    return Ok(julia);
                }
                Err(account) => failure = account,
            }
        }
        failures += &format!("\n{name}: {failure}");
    }
    _ = fs::remove_dir_all(&prefix);
    Err(Error::NoJulia { reason: format!("{reason}, and could not be installed.{failures}") })
}

fn run_installer(name: &str, installer: &Path, version: &str, prefix: &Path) -> Result<PathBuf, String> {
    let run = |command: &mut Command| process::run(command, TIME_LIMIT, |_| {});
    let (command, package) = (|| Command::new(installer), format!("julia={version}"));
    match name {
        "juliaup" => {
            run(command().env("JULIAUP_DEPOT_PATH", prefix).args(["add", version]))?;
            julia::juliaup_programs(Some(prefix.to_owned())).pop().ok_or_else(|| "it installed no Julia".to_owned())
        }
        "pixi" => {
            run(command().args(["init", "--channel", "conda-forge"]).arg(prefix))?;
            run(command().current_dir(prefix).args(["add", &package]))?;
            Ok(prefix.join(".pixi/envs/default/bin/julia"))
        }
        _ => {
            let arguments =
                ["create", "--yes", "--override-channels", "--channel", "conda-forge", &package, "--prefix"];
            run(command().args(arguments).arg(prefix))?;
            Ok(prefix.join("bin/julia"))
        }
    }
}
