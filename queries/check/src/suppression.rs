//! Comments that silence diagnostics: `# julienne: ignore[code, ...]` and `# julienne: ignore-file[code, ...]`.

use std::ops::Range;

use ir::Location;
use syntax::Kind;
use types::Symbol;

use crate::explain::closest;
use crate::{Code, Diagnostic, Severity};

const MARKER: &str = "julienne:";

/// The comment that silences `code` on its own line or, alone on a line, on the next.
pub fn suppression_comment(code: Code) -> String {
    format!("# {MARKER} ignore[{code}]")
}

/// The suppression comments of one file.
#[derive(Default)]
pub(crate) struct Suppressions(Vec<Suppression>);

struct Suppression {
    /// Where the comment stands.
    written_on: u32,
    /// `None` for the whole file.
    line: Option<u32>,
    /// `None` for every code.
    codes: Option<Vec<Symbol>>,
}

impl Suppressions {
    pub(crate) fn of(file: Symbol, text: &str) -> Self {
        if !text.contains(MARKER) {
            return Self::default();
        }
        let (tree, _) = syntax::parse_file(text, file);
        let strings = tree.descendants().filter(|node| matches!(node.kind, Kind::String(_)));
        let strings: Vec<Range<usize>> = strings.filter_map(|node| Some(node.span.range_in(file)?.into())).collect();
        let mut start = 0;
        let comment = |(line, number): (&str, u32)| {
            let offset = start;
            start += line.len();
            let marker = offset + line.rfind(MARKER)?;
            parse(line.trim_end(), number).filter(|_| !strings.iter().any(|string| string.contains(&marker)))
        };
        Self(text.split_inclusive('\n').zip(1..).filter_map(comment).collect())
    }

    pub(crate) fn silences(&self, line: u32, code: Code) -> bool {
        self.0.iter().any(|comment| {
            comment.line.is_none_or(|own| own == line)
                && comment.codes.as_ref().is_none_or(|codes| codes.iter().any(|name| name.as_str() == code.name()))
        })
    }

    /// A misspelt code silences nothing, and whoever wrote it should learn why.
    pub(crate) fn unknown_codes(&self, file: Symbol) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        for comment in &self.0 {
            for &name in comment.codes.iter().flatten().filter(|name| Code::from_name(name.as_str()).is_none()) {
                let right = closest(name, Code::ALL.iter().map(|code| Symbol::new(code.name())));
                let suggestion = right.map_or_else(String::new, |right| format!("; did you mean `{right}`?"));
                let message = format!("this comment silences nothing, since `{name}` is not a code{suggestion}");
                let location = Location { file, line: comment.written_on, range: None };
                found.push(Diagnostic::new(Code::UnknownCode, Severity::Info, message, location));
            }
        }
        found
    }
}

fn parse(line: &str, number: u32) -> Option<Suppression> {
    let (before, directive) = line.rsplit_once(MARKER)?;
    let code_before = before.trim_end().strip_suffix('#')?;
    let rest = directive.trim_start().strip_prefix("ignore")?;
    let is_alone = code_before.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}').is_empty();
    let (line, rest) = match rest.strip_prefix("-file") {
        Some(rest) => (None, rest),
        None => (Some(number + u32::from(is_alone)), rest),
    };
    let codes = match rest.trim_start().strip_prefix('[') {
        Some(list) => Some(list.split_once(']')?.0.split(',').map(|name| Symbol::new(name.trim())).collect()),
        None if rest.is_empty() || rest.starts_with(char::is_whitespace) => None,
        None => return None,
    };
    Some(Suppression { written_on: number, line, codes })
}
