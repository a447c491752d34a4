//! `julienne invalidations`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{ArgGroup, Args};
use julienne::invalidation::{CallOutcome, Recompilation, Tracker};
use julienne::{Options, Session};
use load::Execution;
use serde_json::json;

use super::calls::{CallList, Unanswered, print_answer};
use super::output::{self, DOUBTFUL, FAINT, Format, GOOD};
use super::{Settings, Status};

/// A tree in text shows this many lines; JSON and Graphviz have them all.
const MAX_TREE_LINES: usize = 40;

#[derive(Args)]
#[command(group(ArgGroup::new("change").required(true)))]
pub struct Arguments {
    /// A Julia file, a package folder or a folder of scripts
    path: PathBuf,
    #[command(flatten)]
    calls: CallList,
    /// Evaluate this file on top, as `include` would
    #[arg(long, value_name = "FILE", group = "change")]
    then: Option<PathBuf>,
    /// Take this file or folder as the next version of PATH
    #[arg(long, value_name = "NEW", group = "change")]
    edit: Option<PathBuf>,
    /// Predict which of Julia's own precompiled instances loading PATH invalidates
    #[arg(long, group = "change", conflicts_with_all = ["dot", "CallList"])]
    precompiled: bool,
    /// Also write the reasons to this file, as a Graphviz picture
    #[arg(long, value_name = "FILE")]
    dot: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(arguments: &Arguments, settings: &Settings) -> Result<Status> {
    if arguments.precompiled {
        return super::precompiled::run(&arguments.path, arguments.format, settings);
    }
    let calls = arguments.calls.read()?;
    arguments.then.iter().chain(&arguments.edit).try_for_each(|path| super::require_existing(path))?;
    let edits = arguments.edit.as_ref().map(|new| next_version(&arguments.path, new)).transpose()?;
    let mut session = super::open(&Options { logs_queries: true, ..settings.options() }, Some(&arguments.path))?;
    let earlier = session.load_diagnostics();
    let lists_every_call = !calls.is_empty();

    let report = Tracker::compile(&mut session, calls).recompile(&mut session, |session| {
        let workspace = session.workspace_mut();
        match &arguments.then {
            Some(file) => Ok(workspace.load_file(file, Execution::Everything)?),
            None => Ok(workspace.change_files(edits.into_iter().flatten())),
        }
    })?;
    let status = report_problems(&session, &report, arguments.then.is_none().then_some(&earlier[..]));
    if let Some(path) = &arguments.dot {
        std::fs::write(path, report.to_graphviz()).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(status.max(print_report(&report, arguments.format, lists_every_call)))
}

/// Problems that the edit has mended are not the new version's fault, and only explain the `before` column.
fn report_problems(session: &Session, report: &Recompilation, replaced: Option<&[load::Diagnostic]>) -> Status {
    let present = session.load_diagnostics();
    let mended = replaced.unwrap_or_default().iter().filter(|old| present.iter().all(|new| new.message != old.message));
    mended.for_each(|old| output::note(format_args!("{FAINT}before the edit: {}{FAINT:#}", old.message)));
    let failure = report.update.failure.iter().filter(|failure| !present.contains(failure));
    present.iter().chain(failure).map(|found| output::report(session, found)).max().unwrap_or(Status::Success)
}

/// The edits that turn the file or folder `old` into `new`.
fn next_version(old: &Path, new: &Path) -> Result<Vec<(PathBuf, load::FileText)>> {
    anyhow::ensure!(old.is_dir() == new.is_dir(), "--edit takes a file for a file, and a folder for a folder");
    if !old.is_dir() {
        return Ok(vec![(old.to_owned(), load::FileText::Like(new.to_owned()))]);
    }
    let files = [old, new].into_iter().flat_map(|folder| {
        load::julia_files(folder).into_iter().filter_map(move |file| Some(file.strip_prefix(folder).ok()?.to_owned()))
    });
    Ok(files.map(|file| (old.join(&file), load::FileText::Like(new.join(&file)))).collect())
}

/// Text leaves out the calls that were kept, unless `lists_every_call`.
pub fn print_report(report: &Recompilation, format: Format, lists_every_call: bool) -> Status {
    let mut status = Status::Success;
    for (call, outcome) in &report.calls {
        let is_kept = matches!(outcome, Ok(CallOutcome { recompiled: false, .. }));
        if format == Format::Json || lists_every_call || !is_kept {
            let outcome = outcome.as_ref().map_err(Unanswered::new);
            status = status.max(print_answer(format, call, &outcome, |call, outcome| call_line(call, outcome)));
        }
    }
    if format == Format::Json {
        report.causes.iter().for_each(output::print_json);
        output::print_json(&json!({ "summary": report.summary }));
        return status;
    }
    for cause in report.effective_causes() {
        let tree = cause.to_string();
        output::print(format_args!("\n{}", tree.lines().take(MAX_TREE_LINES).collect::<Vec<_>>().join("\n")));
        if let Some(hidden @ 1..) = tree.lines().count().checked_sub(MAX_TREE_LINES) {
            output::print(format_args!("  {FAINT}and {hidden} more; see --format json or --dot{FAINT:#}"));
        }
    }
    let idle = report.causes.len() - report.effective_causes().count();
    let changes = match (report.causes.len(), idle) {
        (0, _) => "no definition changed".to_owned(),
        (1, _) => "1 change".to_owned(),
        (count, 0) => format!("{count} changes"),
        (count, _) => format!("{count} changes, {idle} of which reached nothing compiled"),
    };
    output::print(format_args!("\n{changes}; {}", report.summary));
    status
}

fn call_line(call: &str, outcome: &CallOutcome) -> String {
    let (verdict, style) = match outcome {
        CallOutcome { before: None, .. } => ("new", DOUBTFUL),
        CallOutcome { after: None, .. } => ("gone", DOUBTFUL),
        CallOutcome { recompiled: true, .. } => ("recompiled", DOUBTFUL),
        _ => ("kept", FAINT),
    };
    let mut types: Vec<&str> = outcome.before.iter().chain(&outcome.after).map(String::as_str).collect();
    types.dedup();
    format!("{style}{verdict:<10}{style:#}  {call} -> {GOOD}{}{GOOD:#}", types.join(" => "))
}
