//! Counts how answers stand to Julia's. With `--nocapture`, a test shows each that is not equal.

use std::collections::BTreeMap;
use std::fmt;

use julienne_types::{Ty, subtype};

#[derive(Default)]
pub struct Tally(BTreeMap<(String, &'static str), u32>);

impl Tally {
    pub fn add(&mut self, question: &str, (a, b): (Ty, Ty), (verdict, details): Verdict) {
        *self.0.entry((question.into(), verdict)).or_default() += 1;
        if verdict != "equal" {
            println!("{question} {verdict}\n  {a}\n  {b}\n{details}");
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|((question, verdict), count)| writeln!(formatter, "{question} {verdict}: {count}"))
    }
}

pub type Verdict = (&'static str, String);

pub fn compare_answers(ours: impl ToString, julias: &str) -> Verdict {
    (if ours.to_string() == julias { "equal" } else { "different" }, format!("  Julia: {julias}"))
}

pub fn compare_types(ours: Ty, julias: Ty) -> Verdict {
    let verdict = match (subtype(ours, julias), subtype(julias, ours)) {
        (true, true) => return ("equal", String::new()),
        _ if ours == Ty::BOTTOM => "only ours empty",
        _ if julias == Ty::BOTTOM => "only Julia's empty",
        (true, false) => "narrower",
        (false, true) => "wider",
        (false, false) => "unrelated",
    };
    (verdict, format!("  Julia: {julias}\n  ours:  {ours}"))
}
