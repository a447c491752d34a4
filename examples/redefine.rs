//! A redefinition loop: edits a small program again and again, and shows what each edit recompiles and why.
//!
//! Run it with `cargo run --release --example redefine`.

use julienne::invalidation::Tracker;
use julienne::{Error, Options, Session};

const PROGRAM: &str = "
const RATE = 2
price(count) = count * RATE
@noinline total(counts) = sum(price, counts)
report(counts) = (total(counts), length(counts))
";

fn main() -> Result<(), Error> {
    let mut session = Session::open(&Options { logs_queries: true, ..Options::default() })?;
    session.load_text("shop.jl", PROGRAM)?;
    let mut tracker = Tracker::compile(&mut session, vec!["report(::Vector{Int})".to_owned()]);

    let mut text = PROGRAM.to_owned();
    for (old, new) in [("\nprice", "\n# Per item.\nprice"), ("= 2", "= 3"), ("= 3", "= 2.5")] {
        text = text.replace(old, new);
        let report = tracker.recompile(&mut session, |session| Ok(session.set_file_text("shop.jl", &*text)))?;
        println!("{old:?} to {new:?}: {}", report.summary);
        report.effective_causes().for_each(|cause| println!("{cause}"));
        println!();
    }
    Ok(())
}
