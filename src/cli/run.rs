//! `julienne run`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use interp::Stream;
use julienne::Session;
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
    show_trace(&mut session);
    // The program may be right, but it did not run to its end.
    Ok(if failure.problem == Problem::NotAnalysed { Status::Failed } else { status })
}

/// The calls that were active, innermost first. Optimized code knows only where its method starts.
fn show_trace(session: &mut Session) {
    let trace = session.workspace_mut().heap().trace().to_vec();
    let db = session.db();
    let mut lines: Vec<String> = trace
        .iter()
        .filter_map(|entry| {
            let instance = entry.instance?;
            let source = world::method_source(db, instance.method)?;
            let place = entry.stmt.and_then(|stmt| source.stmts.get(ir::index_of(stmt))).unwrap_or(&source.definition);
            let file = output::short_path(Path::new(place.file.as_str()));
            Some(format!("  in {} at {file}:{}", world::Printing(db).call(instance.signature), place.line))
        })
        .collect();
    lines.dedup();
    lines.iter().for_each(output::note);
}
