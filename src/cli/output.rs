//! Writing results to stdout and problems to stderr. Colour is dropped off a terminal and under `NO_COLOR`.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use clap::ValueEnum;
use julienne::Session;
use load::{Diagnostic, Problem};
use serde::Serialize;

use super::Status;

pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Cyan.on_default();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// For a person to read
    #[default]
    Text,
    /// One JSON record on each line
    Json,
}

/// Writes a line to stdout.
pub fn print(line: impl Display) {
    finish_write(anstream::stdout().write_all(format!("{line}\n").as_bytes()));
}

pub fn print_json(record: &impl Serialize) {
    let line = serde_json::to_string(record).expect("records have string keys") + "\n";
    finish_write(std::io::stdout().write_all(line.as_bytes()));
}

/// Ends the process if stdout is gone: quietly if its reader has just had enough.
pub fn finish_write(outcome: std::io::Result<()>) {
    match outcome {
        Ok(()) => {}
        Err(failure) if failure.kind() == ErrorKind::BrokenPipe => std::process::exit(Status::Success as i32),
        Err(failure) => {
            error(format_args!("cannot write the output: {failure}"));
            std::process::exit(Status::Failed as i32)
        }
    }
}

/// Writes a line to stderr, if it is there.
pub fn note(line: impl Display) {
    _ = anstream::stderr().write_all(format!("{line}\n").as_bytes());
}

pub fn error(message: impl Display) {
    note(format_args!("{BAD}error{BAD:#}: {message}"));
}

/// A path as the user would type it: relative, if it is under the current folder.
pub fn short_path(path: &Path) -> impl Display {
    std::env::current_dir().ok().and_then(|current| path.strip_prefix(current).ok()).unwrap_or(path).display()
}

/// Shows on stderr what could not be loaded. Code that the sandbox could not evaluate is not at fault.
pub fn report_loading(session: &Session) -> Status {
    session.load_diagnostics().iter().map(|found| report(session, found)).max().unwrap_or(Status::Success)
}

pub fn report(session: &Session, found: &Diagnostic) -> Status {
    let (level, status) = match found.problem {
        Problem::NotAnalysed => (Level::NOTE.with_name("not analysed"), Status::Success),
        _ => (Level::ERROR, Status::Faulty),
    };
    let title = level.primary_title(&found.message);
    let path = short_path(Path::new(found.location.file.as_str())).to_string();
    let group = match session.workspace().file(found.location.file).zip(found.location.range) {
        Some((file, range)) if file.text.get(std::ops::Range::<usize>::from(range)).is_some() => title
            .element(Snippet::source(&file.text).path(&path).annotation(AnnotationKind::Primary.span(range.into()))),
        _ => title.element(Origin::path(&path).line(found.location.line as usize)),
    };
    note(Renderer::styled().render(&[group]));
    status
}

/// `1 method`, `2 methods`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
