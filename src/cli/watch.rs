//! `julienne watch`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::Args;
use crossbeam_channel::Receiver;
use julienne::invalidation::Tracker;
use julienne::{Options, Session};
use load::FileText;
use notify::{Event, EventKind, RecursiveMode, Watcher};
use serde_json::json;

use super::calls::CallList;
use super::invalidations::print_report;
use super::output::{self, FAINT, Format, GOOD};
use super::{Settings, Status};

/// One save is several events, and a file may be missing between them. They count as one until it is this quiet.
const QUIET: Duration = Duration::from_millis(30);

#[derive(Args)]
pub struct Arguments {
    /// A Julia file, a package folder or a folder of scripts
    #[arg(default_value = ".")]
    path: PathBuf,
    #[command(flatten)]
    calls: CallList,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(arguments: &Arguments, settings: &Settings) -> Result<Status> {
    let calls = arguments.calls.read()?;
    let (sender, events) = crossbeam_channel::unbounded();
    let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| _ = sender.send(event));
    let mut folders = Folders { watcher: watcher.context("cannot watch files")?, watched: BTreeSet::new() };
    let options = Options { logs_queries: true, ..settings.options() };
    let open = || super::open(&options, Some(&arguments.path)).map(std::mem::ManuallyDrop::into_inner);
    let mut opened = Ok(open()?);
    loop {
        match opened {
            Ok(mut session) => follow(&mut session, arguments, settings, &calls, &mut folders, &events)?,
            // A project file that is half typed must not end the watch.
            Err(error) => {
                output::error(format_args!("{error:#}"));
                while !next_burst(&events)?.iter().any(|path| is_project_file(path)) {}
            }
        }
        output::note(format_args!("{FAINT}the project's dependencies changed; loading it again{FAINT:#}"));
        opened = open();
    }
}

/// Reports on each save, until a change that needs a new session.
fn follow(
    session: &mut Session,
    arguments: &Arguments,
    settings: &Settings,
    calls: &[String],
    folders: &mut Folders<impl Watcher>,
    events: &Receiver<notify::Result<Event>>,
) -> Result<()> {
    let format = arguments.format;
    let mut tracker = Tracker::compile(session, calls.to_vec());
    for (call, return_type) in tracker.return_types().filter(|_| !calls.is_empty()) {
        match (format, return_type) {
            (Format::Json, Ok(ty)) => output::print_json(&json!({ "call": call, "return_type": ty })),
            (Format::Json, Err(error)) => output::print_json(&json!({ "call": call, "error": error })),
            (Format::Text, Ok(ty)) => output::print(format_args!("{call} -> {GOOD}{ty}{GOOD:#}")),
            (Format::Text, Err(error)) => output::error(format_args!("{call}: {error}")),
        }
    }
    let mut is_first = true;
    loop {
        folders.cover(session, &arguments.path)?;
        // What was saved before its folder was watched has sent no event.
        let mut changed = session.workspace().stale_files();
        if changed.is_empty() {
            print_diagnostics(session, arguments, calls, settings);
            if std::mem::take(&mut is_first) {
                output::note(format_args!("{FAINT}watching {}; Ctrl-C stops{FAINT:#}", arguments.path.display()));
            }
        }
        while changed.is_empty() {
            if next_burst(events)?.iter().any(|path| is_project_file(path)) {
                return Ok(());
            }
            folders.cover(session, &arguments.path)?;
            changed = session.workspace().stale_files();
        }
        if format == Format::Text {
            let names: Vec<_> = changed.iter().map(|path| output::short_path(path).to_string()).collect();
            output::print(format_args!("\n{FAINT}--- {}{FAINT:#}", names.join(", ")));
        }
        let files = changed.into_iter().map(|path| (path, FileText::OnDisk));
        let report = tracker.recompile(session, |session| Ok(session.workspace_mut().change_files(files)))?;
        print_report(&report, format, !calls.is_empty());
    }
}

fn print_diagnostics(session: &mut Session, arguments: &Arguments, calls: &[String], settings: &Settings) {
    let started = Instant::now();
    // Settings that are half typed must not end the watch.
    let config = check::Config::find(&arguments.path).inspect_err(|error| output::error(error)).unwrap_or_default();
    let signatures: Vec<_> = calls.iter().filter_map(|call| session.signature(call).ok()).collect();
    let request = check::Request { calls: &signatures, config: &config, threads: settings.threads(), progress: None };
    let mut report = check::check(session.workspace(), &request);
    if let Some(file) = config.baseline.as_deref().filter(|file| file.exists())
        && let Err(error) = super::check::leave_out(file, session.workspace(), &mut report.diagnostics)
    {
        output::error(format_args!("{error:#}"));
    }
    let format = if arguments.format == Format::Json { super::check::Format::Json } else { super::check::Format::Text };
    super::check::print_report(session.workspace(), &report, format, started.elapsed());
}

/// Waits for something to be written, and gives the paths of that burst of events.
fn next_burst(events: &Receiver<notify::Result<Event>>) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    let mut is_begun = false;
    loop {
        let event = if is_begun {
            events.recv_timeout(QUIET).ok()
        } else {
            Some(events.recv().context("the watcher stopped")?)
        };
        match event {
            None => return Ok(paths),
            Some(Ok(Event { kind: EventKind::Access(_), .. })) => {}
            // After an error events may be lost, which is a reason to look at the files too.
            Some(event) => {
                is_begun = true;
                paths.extend(event.into_iter().flat_map(|event| event.paths));
            }
        }
    }
}

fn is_project_file(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    name.ends_with(".toml")
        && ["Project", "JuliaProject", "Manifest", "JuliaManifest", "LocalPreferences", "JuliaLocalPreferences"]
            .iter()
            .any(|stem| name.starts_with(stem))
}

/// Folders are watched in place of files, since an editor may save by renaming another file over the old one.
struct Folders<W> {
    watcher: W,
    watched: BTreeSet<PathBuf>,
}

impl<W: Watcher> Folders<W> {
    fn cover(&mut self, session: &Session, root: &Path) -> Result<()> {
        let root = load::absolute_path(root);
        self.watched.retain(|folder| folder.is_dir());
        if root.is_dir() {
            self.add(&root, RecursiveMode::Recursive)?;
        }
        for path in session.workspace().watched_paths() {
            // A link is saved where it points.
            for path in std::iter::once(path.to_owned()).chain(path.canonicalize()) {
                let folder = path.ancestors().skip(1).find(|folder| folder.is_dir());
                if let Some(folder) = folder.filter(|folder| !folder.starts_with(&root)) {
                    self.add(folder, RecursiveMode::NonRecursive)?;
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, folder: &Path, mode: RecursiveMode) -> Result<()> {
        if self.watched.insert(folder.to_owned()) {
            self.watcher.watch(folder, mode).with_context(|| format!("cannot watch {}", folder.display()))?;
        }
        Ok(())
    }
}
