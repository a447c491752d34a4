//! `julienne run`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use interp::Stream;
use load::{Execution, Problem};

use super::{Settings, Status, output};

#[derive(Args)]
pub struct Arguments {
    /// The program
    file: PathBuf,
    /// Execute lowered code instead of optimized IR
    #[arg(long)]
    no_optimize: bool,
}

pub fn run(arguments: &Arguments, settings: &Settings) -> Result<Status> {
    super::require_existing(&arguments.file)?;
    let mut session = settings.open(None)?;
    let workspace = session.workspace_mut();
    workspace.heap().set_optimizing(!arguments.no_optimize);
    workspace.heap().set_output(|stream, bytes| match stream {
        Stream::Stdout => output::finish_write(std::io::stdout().write_all(bytes)),
        Stream::Stderr => _ = std::io::stderr().write_all(bytes),
    });
    let update = workspace.load_file(&arguments.file, Execution::Program)?;
    output::finish_write(std::io::stdout().flush());
    if let Some(status) = workspace.heap().exit_status() {
        std::process::exit(status);
    }
    let Some(failure) = update.failure else { return Ok(Status::Success) };
    let status = output::report(&session, &failure);
    // The program may be right, but it did not run to its end.
    Ok(if failure.problem == Problem::NotAnalysed { Status::Failed } else { status })
}
