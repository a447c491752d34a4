//! A damaged call is answered or refused.

use julienne::{Options, Session};

use super::mutate::{damaged_text, pick};
use super::{Case, Plan, fuzz};

const TABLES: [&str; 3] = [
    include_str!("../../cases/everyday.tsv"),
    include_str!("../../cases/sysimage.tsv"),
    include_str!("../../cases/matches.tsv"),
];

#[test]
fn survive_damage() {
    fuzz(Plan { quick: 2000, per_worker: 20_000 }, || {
        let rows = TABLES.iter().flat_map(|table| table.lines().skip(1));
        let calls: Vec<String> = rows.filter_map(|row| Some(row.split_once('\t')?.0.into())).collect();
        let mut session = Session::open(&Options::default()).unwrap();
        move |case: &mut Case| {
            let random = &mut case.random;
            let call = if random.bool() { damaged_text(random, &calls) } else { with_other_word(random, &calls) };
            case.record(&call);
            let is_answered = session.methods(&call).is_ok_and(|found| found.methods.len() < 10);
            // Inference takes far longer than all else.
            if is_answered && case.number.is_multiple_of(20) {
                session.infer(&call).unwrap();
            }
            _ = session.overlay(&call);
        }
    });
}

/// Mostly still a well-formed call, with a type or a value where another belongs.
fn with_other_word(random: &mut fastrand::Rng, calls: &[String]) -> String {
    let mut split = || pick(random, calls).split_inclusive(|c| "(){},:; ".contains(c)).collect::<Vec<_>>();
    let (mut words, others) = (split(), split());
    let at = random.usize(..words.len());
    let name = pick(random, &others).trim_end_matches(|c: char| !c.is_alphanumeric());
    let word = format!("{name}{}", words[at].trim_start_matches(|c: char| c.is_alphanumeric() || c == '.'));
    words[at] = &word;
    words.concat()
}
