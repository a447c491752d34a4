//! Analysis of half-typed code, which is finished in the simplest way for as long as one question takes.

use load::Workspace;
use syntax::{Ast, Head};
use text_size::{TextRange, TextSize};

use crate::names::ancestors_at;
use crate::{Analysis, Cache, Position};

/// How many blocks around the cursor may lack their `end`.
const MAX_OPEN_BLOCKS: usize = 3;

/// Runs `answer` on a workspace in which `placeholder` is inserted at `position`, and the brackets and blocks
/// around it are closed. Offsets up to `position` are as in the real text, which is restored afterwards.
pub(crate) fn with_finished_text<T>(
    workspace: &mut Workspace,
    cache: &mut Cache,
    position: Position,
    placeholder: &str,
    answer: impl FnOnce(Analysis) -> T,
) -> Option<T> {
    let file = workspace.file(position.file)?.clone();
    let tree = Analysis::new(workspace, cache).tree(&file);
    let is_whole = placeholder.is_empty() && !is_broken_at(&tree, position.offset);
    let Some(finished) = (!is_whole).then(|| finish(&file.text, position, placeholder)).flatten() else {
        return Some(answer(Analysis::new(workspace, cache)));
    };
    workspace.set_file_text(file.path(), finished);
    cache.forget();
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| answer(Analysis::new(workspace, cache))));
    workspace.set_file_text(file.path(), file.text.clone());
    cache.forget();
    Some(outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}

/// A broken statement ends with its last token, so space before the cursor may lie outside it.
fn is_broken_at(tree: &Ast, offset: TextSize) -> bool {
    let around = ancestors_at(tree, offset);
    let before = around
        .last()
        .and_then(|parent| parent.args().iter().rfind(|node| !node.is_line() && node.span.range.start() <= offset));
    around.into_iter().chain(before).any(|node| node.is(Head::Error))
}

fn finish(text: &str, position: Position, placeholder: &str) -> Option<String> {
    let (before, after) = text.split_at_checked(position.offset.into())?;
    let (rest_of_line, later) = after.split_at(after.find(['\r', '\n']).unwrap_or(after.len()));
    let closers = unclosed_brackets(&format!("{}{rest_of_line}", &before[before.rfind('\n').map_or(0, |at| at + 1)..]));
    let lines = [
        format!("{placeholder}{rest_of_line}"),
        format!("{placeholder}{rest_of_line}{closers}"),
        format!("{placeholder}{closers}"),
    ];
    let candidates = (0..=MAX_OPEN_BLOCKS).flat_map(|blocks| lines.iter().map(move |line| (line, blocks)));
    let mut tried = rustc_hash::FxHashSet::default();
    let texts = candidates
        .filter(|candidate| tried.insert(*candidate))
        .map(|(line, blocks)| format!("{before}{line}{}{later}", "\nend".repeat(blocks)));
    texts.into_iter().find(|text| {
        let (tree, _) = syntax::parse_range(text, TextRange::up_to(TextSize::of(text)), 1, position.file);
        !is_broken_at(&tree, position.offset)
    })
}

/// What closes the brackets that `line` leaves open, innermost first.
fn unclosed_brackets(line: &str) -> String {
    let mut closers = Vec::new();
    let mut characters = line.chars();
    while let Some(c) = characters.next() {
        let is_quoted = closers.last() == Some(&'"');
        match c {
            '\\' if is_quoted => _ = characters.next(),
            _ if closers.last() == Some(&c) => _ = closers.pop(),
            '$' if is_quoted && characters.as_str().starts_with('(') => closers.extend(characters.next().map(|_| ')')),
            _ if is_quoted => {}
            '#' => break,
            '(' => closers.push(')'),
            '[' => closers.push(']'),
            '{' => closers.push('}'),
            '"' => closers.push('"'),
            _ => {}
        }
    }
    closers.into_iter().rev().collect()
}
