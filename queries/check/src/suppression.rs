//! Comments that silence diagnostics: `# julienne: ignore[code, ...]` and `# julienne: ignore-file[code, ...]`.

use crate::Code;

const MARKER: &str = "julienne:";

/// The comment that silences `code` on its own line or, alone on a line, on the next.
pub fn suppression_comment(code: Code) -> String {
    format!("# {MARKER} ignore[{code}]")
}

/// The suppression comments of one file.
#[derive(Default)]
pub(crate) struct Suppressions(Vec<Suppression>);

struct Suppression {
    /// `None` for the whole file.
    line: Option<u32>,
    /// `None` for every code.
    codes: Option<Vec<Code>>,
}

impl Suppressions {
    pub(crate) fn of(text: &str) -> Self {
        if !text.contains(MARKER) {
            return Self::default();
        }
        Self(text.lines().zip(1..).filter_map(|(line, number)| parse(line, number)).collect())
    }

    pub(crate) fn silences(&self, line: u32, code: Code) -> bool {
        self.0.iter().any(|comment| {
            comment.line.is_none_or(|own| own == line)
                && comment.codes.as_ref().is_none_or(|codes| codes.contains(&code))
        })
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
        Some(list) => {
            Some(list.split_once(']')?.0.split(',').filter_map(|name| Code::from_name(name.trim())).collect())
        }
        None if rest.is_empty() || rest.starts_with(char::is_whitespace) => None,
        None => return None,
    };
    Some(Suppression { line, codes })
}
