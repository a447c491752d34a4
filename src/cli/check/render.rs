//! Printing a report in each format.

use std::ops::Range;
use std::time::Duration;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use check::{Diagnostic, Report, Severity};
use clap::ValueEnum;
use load::Workspace;

use super::lines::Lines;
use super::record::{Call, Record, Totals};
use super::sarif;
use crate::cli::output::{self, STRONG, counted};

/// Of a longer chain of calls, only the two ends are shown.
const MAX_SHOWN_CALLS: usize = 6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// With the source and the chain of calls
    #[default]
    Text,
    /// One line for each diagnostic
    Short,
    /// One JSON record on each line
    Json,
    /// A SARIF 2.1.0 log, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

/// Only the JSON summary has the time, so that every other output is the same on each run.
pub fn print_report(workspace: &Workspace, report: &Report, format: Format, elapsed: Duration) {
    let mut lines = Lines::new(workspace);
    let records: Vec<_> = report.diagnostics.iter().map(|found| Record::of(workspace, &mut lines, found)).collect();
    let totals = Totals::of(report, elapsed.as_micros() as f64 / 1000.0);
    for (found, record) in report.diagnostics.iter().zip(&records) {
        match format {
            Format::Text => output::print(format_args!("{}\n", with_source(workspace, found, record))),
            Format::Short => output::print(one_line(record)),
            Format::Json => output::print_json(record),
            Format::Github => output::print(annotation(found.severity, record)),
            Format::Sarif => {}
        }
    }
    match format {
        Format::Json => output::print_json(&serde_json::json!({ "summary": totals })),
        Format::Sarif => output::print_json(&sarif::log(&records)),
        _ => output::print(summary(&totals)),
    }
}

fn with_source(workspace: &Workspace, found: &Diagnostic, record: &Record<'_>) -> String {
    let level = match found.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Info => Level::INFO,
        Severity::Hint => Level::HELP.with_name("hint"),
    };
    let title = level.primary_title(record.message).id(record.code);
    let source = workspace.file(found.location.file).zip(found.location.range.map(Range::<usize>::from));
    let group = match source.filter(|(file, range)| file.text.get(range.clone()).is_some()) {
        Some((file, range)) => title
            .element(Snippet::source(&file.text).path(&record.file).annotation(AnnotationKind::Primary.span(range))),
        None => title.element(Origin::path(&record.file).line(record.line as usize)),
    };
    let chain = (!record.trace.is_empty()).then(|| format!("the calls that lead there:{}", chain(record)));
    let notes = record.notes.iter().cloned().chain(chain).map(|note| Level::NOTE.message(note));
    Renderer::styled().render(&[group.elements(notes)])
}

fn chain(record: &Record<'_>) -> String {
    let step = |call: &Call<'_>| {
        let name = call.file.rsplit(['/', '\\']).next().unwrap_or_default();
        format!("\n  {} at {name}:{}", call.call, call.line)
    };
    let mut steps: Vec<String> = record.trace.iter().map(step).collect();
    if steps.len() > MAX_SHOWN_CALLS + 1 {
        let hidden = MAX_SHOWN_CALLS / 2..steps.len() - MAX_SHOWN_CALLS / 2;
        steps.splice(hidden.clone(), [format!("\n  ... {} more", hidden.len())]);
    }
    steps.concat()
}

fn one_line(record: &Record<'_>) -> String {
    let Record { file, line, column, severity, code, message, .. } = record;
    let text = format!("{file}:{line}:{column}: {severity}[{code}]: {message}");
    text.replace(char::is_control, " ")
}

/// A workflow command. The runner would take a line break in the user's text for the start of another.
fn annotation(severity: Severity, record: &Record<'_>) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let command = if severity <= Severity::Warning { record.severity } else { "notice" };
    let Record { line, column, end_line, end_column, code, .. } = record;
    // GitHub accepts columns only within one line.
    let columns = if line == end_line { format!(",col={column},endColumn={end_column}") } else { String::new() };
    format!(
        "::{command} file={},line={line},endLine={end_line}{columns},title={code}::{}",
        property(&record.file),
        data(&record.full_text)
    )
}

fn summary(totals: &Totals) -> String {
    let mut parts = vec![counted(totals.errors, "error"), counted(totals.warnings, "warning")];
    parts.extend((totals.not_analysed > 0).then(|| format!("{} not analysed", totals.not_analysed)));
    format!(
        "{STRONG}{}{STRONG:#} in {} of {}",
        parts.join(", "),
        counted(totals.methods, "method"),
        counted(totals.files, "file")
    )
}
