//! `julienne run`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use interp::Stream;
use julienne::Session;
use load::{Execution, Problem};
use types::{GlobalRef, Module, Value, sym};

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
    let heap = session.workspace_mut().heap();
    heap.set_output(|stream, bytes| match stream {
        Stream::Stdout => output::finish_write(std::io::stdout().write_all(bytes)),
        Stream::Stderr => _ = std::io::stderr().write_all(bytes),
    });
    let path = Value::string(arguments.file.as_os_str().as_encoded_bytes());
    heap.set_global(GlobalRef::new(Module::BASE, sym!("PROGRAM_FILE")), path);

    for (name, text) in [BEFORE, MAIN, AFTER] {
        session.set_file_text(name, text);
    }
    run_file(&mut session, BEFORE.0.as_ref())?;
    session.workspace_mut().heap().set_optimizing(!arguments.no_optimize);
    let mut status = run_file(&mut session, &arguments.file)?;
    if matches!(status, Status::Success) && session.workspace_mut().heap().exit_status().is_none() {
        status = run_file(&mut session, MAIN.0.as_ref())?;
    }
    session.workspace_mut().heap().set_optimizing(false);
    run_file(&mut session, AFTER.0.as_ref())?;
    if let Some(status) = session.workspace_mut().heap().exit_status() {
        std::process::exit(status);
    }
    Ok(status)
}

/// What the `julia` program does around a script, as files of their own.
/// The hooks in the image belong to the process that exported it.
const BEFORE: (&str, &str) = ("<startup>", "Base.empty!(Base.atexit_hooks)");
const MAIN: (&str, &str) =
    ("<main>", "Base.should_use_main_entrypoint() && Base.exit(Base.something(main(Base.ARGS), 0))");
const AFTER: (&str, &str) = ("<exit>", "Base.isempty(Base.atexit_hooks) || Base._atexit(Base.Cint(0))");

fn run_file(session: &mut Session, path: &Path) -> Result<Status> {
    let update = session.workspace_mut().load_file(path, Execution::Program)?;
    output::finish_write(std::io::stdout().flush());
    let has_exited = session.workspace_mut().heap().exit_status().is_some();
    let Some(failure) = update.failure.filter(|_| !has_exited) else { return Ok(Status::Success) };
    let status = output::report(session, &failure);
    show_trace(session);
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
