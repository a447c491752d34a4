//! `julienne cache`

use anyhow::Result;
use clap::{Args, Subcommand};
use image::Cache;

use super::output::{self, FAINT};
use super::{Settings, Status};

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List what the cache holds (the default)
    Show,
    /// Remove the images, which are exported again when they are needed
    Clear {
        /// Also remove the private Julia, if one was installed
        #[arg(long)]
        all: bool,
    },
}

pub fn run(arguments: &Arguments, settings: &Settings) -> Result<Status> {
    let cache = Cache::locate(&settings.options().image)?;
    if let Some(Action::Clear { all }) = arguments.action {
        cache.clear(all)?;
    }
    let entries = cache.entries();
    output::print(format_args!("{}{}", cache.folder().display(), if entries.is_empty() { ": empty" } else { "" }));
    for entry in entries {
        let (megabytes, path) =
            (entry.bytes as f64 / 1e6, entry.path.strip_prefix(cache.folder()).unwrap_or(&entry.path));
        output::print(format_args!("{megabytes:8.1} MB  {}  {FAINT}{}{FAINT:#}", entry.description, path.display()));
    }
    Ok(Status::Success)
}
