//! The diagnostics that a project has accepted for now, so that only new ones are reported.
//!
//! An entry has the text of its line rather than the number, so it survives edits elsewhere in the file.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use check::Diagnostic;
use load::{Workspace, absolute_path};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::lines::Lines;

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry {
    /// From the baseline's folder, with forward slashes.
    file: String,
    code: String,
    source: String,
}

impl Entry {
    fn of(baseline: &Path, lines: &mut Lines<'_>, found: &Diagnostic) -> Self {
        let (baseline, path) = (absolute_path(baseline), Path::new(found.location.file.as_str()));
        let shared = baseline
            .ancestors()
            .skip(1)
            .enumerate()
            .find_map(|(up, folder)| Some((up, path.strip_prefix(folder).ok()?)));
        let (up, below) = shared.unwrap_or((0, path));
        let parts = std::iter::repeat_n("..".into(), up).chain(below.iter().map(|part| part.to_string_lossy()));
        let line = lines.text(found.location.file, found.location.line);
        Self {
            file: parts.collect::<Vec<_>>().join("/").nfc().collect(),
            code: found.code.to_string(),
            source: line.unwrap_or_default().trim().nfc().collect(),
        }
    }
}

/// Gives the number of entries. They are sorted and one to a line, so that the file merges well.
pub fn write(file: &Path, workspace: &Workspace, diagnostics: &[Diagnostic]) -> Result<usize> {
    // A mistyped name must not cost the user a file.
    if file.exists() {
        read(file).context("refusing to overwrite a file that is not a baseline")?;
    }
    let mut lines = Lines::new(workspace);
    let mut entries: Vec<_> = diagnostics.iter().map(|found| Entry::of(file, &mut lines, found)).collect();
    entries.sort();
    let lines = entries.iter().map(|entry| Ok(serde_json::to_string(entry)? + "\n")).collect::<Result<String>>()?;
    std::fs::write(file, lines).with_context(|| format!("cannot write {}", file.display()))?;
    Ok(entries.len())
}

/// Each entry accounts for one diagnostic, so a second mistake of the same kind is still reported.
pub fn leave_out(file: &Path, workspace: &Workspace, diagnostics: &mut Vec<Diagnostic>) -> Result<()> {
    let mut accepted: BTreeMap<Entry, usize> = BTreeMap::new();
    for entry in read(file)? {
        *accepted.entry(entry).or_default() += 1;
    }
    let mut lines = Lines::new(workspace);
    diagnostics.retain(|found| match accepted.get_mut(&Entry::of(file, &mut lines, found)) {
        Some(left @ 1..) => {
            *left -= 1;
            false
        }
        _ => true,
    });
    Ok(())
}

fn read(file: &Path) -> Result<Vec<Entry>> {
    let text = std::fs::read_to_string(file).with_context(|| format!("cannot read the baseline {}", file.display()))?;
    let lines = text.trim_start_matches('\u{feff}').lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let parse = |(line, number)| {
        serde_json::from_str(line).with_context(|| format!("{}:{number} is not a baseline entry", file.display()))
    };
    lines.map(parse).collect()
}
