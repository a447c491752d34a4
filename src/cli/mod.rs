//! The command line: what all commands share. Each command has a module with its `Arguments` and its `run`.

mod cache;
pub mod calls;
mod check;
mod code;
mod compile;
mod infer;
mod invalidations;
mod methods;
mod output;
mod precompiled;
mod run;
mod watch;

use std::mem::ManuallyDrop;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, CommandFactory, Parser, Subcommand};
use julienne::{Options, Session};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::prelude::*;

const EXAMPLES: &str = "\
Examples:
  julienne infer -c 'sum(::Vector{Float64})'
  julienne code model.jl -c 'total(::Vector{Any})'
  julienne check
  julienne invalidations model.jl -c 'total(::Vector{Any})' --then new_method.jl

Exit status: 0 for success, 1 if the Julia code or a call is at fault, 2 if the command could not do its work.";

/// Infers, optimizes and checks Julia code without running Julia.
#[derive(Parser)]
#[command(name = "julienne", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Subcommand)]
enum Command {
    /// Print the return type and effects of calls
    #[command(after_help = "Examples:
  julienne infer -c 'sum(::Vector{Float64})'
  julienne infer model.jl -c 'total(::Vector{Int})' --format json")]
    Infer(infer::Arguments),
    /// List the methods that calls can reach, most specific first
    #[command(after_help = "Example:
  julienne methods -c 'show(::IO, ::Real)'")]
    Methods(methods::Arguments),
    /// Infer and optimize all that calls reach, and count what is left for run time
    #[command(after_help = "Example:
  julienne compile model.jl -c 'total(::Vector{Int})'")]
    Compile(compile::Arguments),
    /// Report the errors in a file, a package or a folder, without running it
    #[command(after_help = "Examples:
  julienne check
  julienne check model.jl -c 'total(::Vector{Any})' --hints
  julienne check --baseline known.jsonl --write-baseline")]
    Check(check::Arguments),
    /// Show the code of calls: annotated source, or lowered, typed or optimized IR
    #[command(after_help = "Examples:
  julienne code model.jl -c 'total(::Vector{Any})'
  julienne code -c 'abs(1)' --stage optimized")]
    Code(code::Arguments),
    /// Change the source, and show what is recompiled and why
    #[command(after_help = "Examples:
  julienne invalidations model.jl -c 'total(::Vector{Any})' --then new_method.jl
  julienne invalidations model.jl --edit edited.jl --dot reasons.dot")]
    Invalidations(invalidations::Arguments),
    /// Recompile and check on every save
    #[command(after_help = "Example:
  julienne watch model.jl -c 'total(::Vector{Int})'")]
    Watch(watch::Arguments),
    /// Execute a file in the sandbox
    #[command(after_help = "Example:
  julienne run model.jl")]
    Run(run::Arguments),
    /// Run the language server on stdin and stdout
    Lsp {
        /// Accepted because many editors pass it
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Show or clear the cached images of Julia and its packages
    #[command(after_help = "Examples:
  julienne cache
  julienne cache clear")]
    Cache(cache::Arguments),
    /// Print a completion script for a shell
    #[command(after_help = "Example:
  julienne completions bash")]
    Completions { shell: clap_complete::Shell },
}

/// The options that every command takes.
#[derive(Args, Clone)]
#[command(next_help_heading = "Global options")]
pub struct Settings {
    /// The Julia 1.12 to take Base from [default: $JULIENNE_JULIA, then the PATH]
    #[arg(long, global = true, value_name = "PROGRAM")]
    julia: Option<PathBuf>,
    /// The folder whose Project.toml names the dependencies
    #[arg(long, global = true, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Also load a package's tests, and the extensions whose triggers are installed
    #[arg(long, global = true)]
    tests: bool,
    /// Never install Julia
    #[arg(long, global = true)]
    offline: bool,
    /// How many threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

/// How a command ended. Of two, the greater is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Success,
    /// The user's code has errors or threw, or a call could not be answered.
    Faulty,
    /// The command could not do its work.
    Failed,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

pub fn main() -> Status {
    let Cli { command, settings } = Cli::parse();
    dispatch(command, &settings).unwrap_or_else(|error| {
        output::error(format_args!("{error:#}"));
        Status::Failed
    })
}

fn dispatch(command: Command, settings: &Settings) -> Result<Status> {
    start_logging()?;
    match command {
        Command::Infer(arguments) => infer::run(&arguments, settings),
        Command::Methods(arguments) => methods::run(&arguments, settings),
        Command::Compile(arguments) => compile::run(&arguments, settings),
        Command::Check(arguments) => check::run(&arguments, settings),
        Command::Code(arguments) => code::run(&arguments, settings),
        Command::Lsp { .. } => crate::lsp::run(settings),
        Command::Invalidations(arguments) => invalidations::run(&arguments, settings),
        Command::Watch(arguments) => watch::run(&arguments, settings),
        Command::Run(arguments) => run::run(&arguments, settings),
        Command::Cache(arguments) => cache::run(&arguments, settings),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "julienne", &mut script);
            output::print(String::from_utf8_lossy(&script).trim_end());
            Ok(Status::Success)
        }
    }
}

/// `JULIENNE_LOG` is a level, or a list such as `julienne_infer=trace,julienne_load=debug`.
fn start_logging() -> Result<()> {
    let Some(filter) = std::env::var("JULIENNE_LOG").ok().filter(|filter| !filter.is_empty()) else { return Ok(()) };
    let targets: Targets = filter.parse().map_err(|error| anyhow::anyhow!("JULIENNE_LOG is not valid: {error}"))?;
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_span_events(FmtSpan::CLOSE);
    tracing_subscriber::registry().with(lines).with(targets).init();
    Ok(())
}

/// A thread with enough stack for analysis.
pub fn thread() -> std::thread::Builder {
    std::thread::Builder::new().stack_size(::infer::STACK_BYTES)
}

impl Settings {
    pub fn options(&self) -> Options {
        let image = image::Options { julia: self.julia.clone(), offline: self.offline, ..Default::default() };
        Options { image, project: self.project.clone(), loads_tests: self.tests, ..Default::default() }
    }

    pub fn threads(&self) -> usize {
        self.threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }

    /// A session with `path` loaded.
    pub fn open(&self, path: Option<&Path>) -> Result<ManuallyDrop<Session>> {
        open(&self.options(), path)
    }
}

pub fn require_existing(path: &Path) -> Result<()> {
    let readable = if path.is_dir() { path.read_dir().map(drop) } else { path.metadata().map(drop) };
    readable.map_err(|error| match error.kind() {
        std::io::ErrorKind::NotFound => anyhow::anyhow!("cannot read {}: no such file or folder", path.display()),
        _ => anyhow::anyhow!("cannot read {}: {error}", path.display()),
    })
}

/// The session is never dropped: the process is about to end, and freeing every memo takes time.
pub fn open(options: &Options, path: Option<&Path>) -> Result<ManuallyDrop<Session>> {
    // Checked first, so that a mistyped path does not wait for an image.
    path.into_iter().chain(options.project.as_deref()).try_for_each(require_existing)?;
    let mut session = ManuallyDrop::new(Session::open(options)?);
    if let Some(path) = path {
        session.load(path)?;
    }
    Ok(session)
}
