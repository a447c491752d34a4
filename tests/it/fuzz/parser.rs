//! Damaged text parses to a tree and errors whose spans lie in it.

use std::ops::Range;

use julienne::syntax::{self, Extent, Head};
use julienne::types::sym;

use super::mutate::{Corpus, damaged_text, pick};
use super::{Case, Plan, fuzz};

#[test]
fn survives_damaged_text() {
    fuzz(Plan { quick: 20_000, per_worker: 200_000 }, || {
        let mut corpus = Corpus::new();
        move |case: &mut Case| {
            let (statements, random) = (corpus.statements(case.number), &mut case.random);
            let mut text = pick(random, &["", "", "module M\n"]).to_string();
            for _ in 0..random.usize(1..4) {
                text += &damaged_text(random, statements);
                text += *pick(random, &["", " ", "\n", "\n  "]);
            }
            let (offset, extent) = (random.usize(..=text.len()), *pick(random, &[Extent::Atom, Extent::Statement]));
            case.record(&text);
            parse(&text, offset, extent);
        }
    });
}

fn parse(text: &str, offset: usize, extent: Extent) {
    let (tree, errors) = syntax::parse_file(text, sym!("file"));
    let spans = tree.descendants().filter(|node| !node.span.is_none()).map(|node| node.span.range);
    for range in spans.chain(errors.iter().map(|error| error.range)) {
        assert!(text.get(Range::<usize>::from(range)).is_some(), "{range:?} is not in the text");
    }
    assert!(!errors.is_empty() || !tree.descendants().any(|node| node.is(Head::Error)), "an error is unreported");
    // `Meta.parse` may be given any byte offset.
    if let Ok((_, end)) = syntax::parse_next(text, offset, extent, sym!("file"), 1) {
        assert!((offset..=text.len()).contains(&end), "parsing from {offset} ends at {end}");
    }
}
