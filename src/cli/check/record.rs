//! A diagnostic with its positions as lines and columns: the JSON record, from which the other formats are made.

use std::path::Path;

use check::{Diagnostic, Report, Severity};
use image::Image;
use ir::Location;
use load::Workspace;
use serde::Serialize;

use super::lines::Lines;
use crate::cli::output::short_path;

#[derive(Serialize)]
pub struct Record<'a> {
    pub file: String,
    pub line: u32,
    /// Columns count characters, from 1. The end is just past the last one.
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
    pub code: &'static str,
    pub severity: &'static str,
    pub message: &'a str,
    pub notes: &'a [String],
    pub trace: Vec<Call<'a>>,
    #[serde(skip)]
    pub full_text: String,
}

#[derive(Serialize)]
pub struct Call<'a> {
    pub file: String,
    pub line: u32,
    pub call: &'a str,
}

#[derive(Serialize)]
pub struct Totals {
    pub files: usize,
    pub methods: usize,
    pub errors: usize,
    pub warnings: usize,
    pub not_analysed: usize,
    pub millis: f64,
}

impl<'a> Record<'a> {
    pub fn of(workspace: &Workspace, lines: &mut Lines<'_>, found: &'a Diagnostic) -> Self {
        let location = found.location;
        let mut position = |offset| lines.position(location.file, offset);
        let (line, column) =
            location.range.and_then(|range| position(range.start())).unwrap_or((location.line.max(1), 1));
        let (end_line, end_column) = location.range.and_then(|range| position(range.end())).unwrap_or((line, column));
        let call = |step: &'a check::Step| Call {
            file: file_of(workspace, step.location),
            line: step.location.line,
            call: &step.call,
        };
        Self {
            file: file_of(workspace, location),
            line,
            column,
            end_line,
            end_column,
            code: found.code.name(),
            severity: found.severity.name(),
            message: &found.message,
            notes: &found.notes,
            full_text: found.full_text(),
            trace: found.trace.iter().map(call).collect(),
        }
    }
}

/// The path that opens the file from the current folder. Julia's own are recorded without their folder.
fn file_of(workspace: &Workspace, location: Location) -> String {
    let name = location.file.as_str();
    match workspace.file(location.file) {
        None if !name.starts_with('<') => short_path(&Image::source_path(location.file)).to_string(),
        _ => short_path(Path::new(name)).to_string(),
    }
}

impl Totals {
    pub fn of(report: &Report, millis: f64) -> Self {
        let count =
            |is_counted: fn(&Diagnostic) -> bool| report.diagnostics.iter().filter(|found| is_counted(found)).count();
        Self {
            files: report.files,
            methods: report.methods,
            errors: count(|found| found.severity == Severity::Error),
            warnings: count(|found| found.severity == Severity::Warning),
            not_analysed: count(|found| found.code == check::Code::NotAnalysed),
            millis,
        }
    }
}
