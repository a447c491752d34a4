//! `julienne check`: the diagnostics for a file, a package or a folder.

mod baseline;
mod lines;
mod record;
mod render;
mod sarif;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use check::{Config, Request, Severity};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use types::Ty;

pub use self::baseline::leave_out;
pub use self::render::{Format, print_report};
use super::calls::{CallList, Unanswered, contain, print_answer};
use super::{Settings, Status, output};

/// A run that is shorter than this shows no progress.
const PATIENCE: Duration = Duration::from_millis(700);

#[derive(Args)]
pub struct Arguments {
    /// A Julia file, a package folder or a folder of scripts
    #[arg(default_value = ".")]
    path: PathBuf,
    #[command(flatten)]
    calls: CallList,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also report dynamic dispatch, boxed captures and untyped globals
    #[arg(long)]
    hints: bool,
    /// Exit with status 1 for warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// The settings to use [default: the nearest julienne.toml at or above PATH]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Leave out the diagnostics that this file records
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Record the current diagnostics in the baseline file, instead of reporting them
    #[arg(long)]
    write_baseline: bool,
}

pub fn run(arguments: &Arguments, settings: &Settings) -> Result<Status> {
    let started = Instant::now();
    let mut config = arguments.config.as_deref().map_or_else(|| Config::find(&arguments.path), Config::read)?;
    config.hints |= arguments.hints;
    let baseline = arguments.baseline.as_deref().or(config.baseline.as_deref());
    let written =
        arguments.write_baseline.then(|| baseline.context("name the file with `--baseline` or in julienne.toml"));
    let written: Option<&Path> = written.transpose()?;
    let calls = arguments.calls.read()?;
    let mut session = settings.open(Some(&arguments.path))?;

    let mut status = Status::Success;
    let mut signatures: Vec<Ty> = Vec::new();
    for call in &calls {
        match contain(|| session.signature(call).map_err(Unanswered::new)) {
            Ok(signature) => signatures.push(signature),
            Err(failure) => {
                let format = if arguments.format == Format::Json { output::Format::Json } else { output::Format::Text };
                status = status.max(print_answer::<()>(format, call, &Err(failure), |_, ()| String::new()));
            }
        }
    }

    let style = ProgressStyle::with_template("checking {bar:30} {pos}/{len}").expect("the template is valid");
    let bar = ProgressBar::no_length().with_style(style);
    let advance = |done: usize, total: usize| {
        if started.elapsed() > PATIENCE {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        }
    };
    let progress = (!bar.is_hidden()).then_some(&advance as &(dyn Fn(usize, usize) + Sync));
    let request = Request { calls: &signatures, config: &config, threads: settings.threads(), progress };
    let mut report = check::check(session.workspace(), &request);
    bar.finish_and_clear();

    if let Some(file) = written {
        let count = baseline::write(file, session.workspace(), &report.diagnostics)?;
        output::note(format_args!("recorded {} in {}", output::counted(count, "diagnostic"), file.display()));
        return Ok(status);
    }
    if let Some(file) = baseline {
        baseline::leave_out(file, session.workspace(), &mut report.diagnostics)?;
    }
    print_report(session.workspace(), &report, arguments.format, started.elapsed());
    let gravest_allowed = if arguments.deny_warnings { Severity::Info } else { Severity::Warning };
    let is_faulty = report.diagnostics.iter().any(|found| found.severity < gravest_allowed);
    Ok(status.max(if is_faulty { Status::Faulty } else { Status::Success }))
}
