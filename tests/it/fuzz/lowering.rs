//! Any tree lowers to well-formed code or to an error, and damaged files load and check.

use julienne::ir::{Location, Printer};
use julienne::syntax::{self, Ast, Head};
use julienne::types::{GlobalRef, Module, sym};
use julienne::{Options, Session};
use lower::{Expansion, Lowered, MacroCall, Macros};

use super::mutate::{Corpus, damaged_text, damaged_tree, pick};
use super::{Case, Plan, fuzz};

/// One case in this many goes through real macros, the sandbox and inference, which is far slower.
const WHOLE_PROGRAMS: u64 = 100;

#[test]
fn survives_damaged_trees() {
    fuzz(Plan { quick: 5000, per_worker: 50_000 }, || {
        let mut corpus = Corpus::new();
        move |case: &mut Case| {
            let (statements, random) = (corpus.statements(case.number), &mut case.random);
            let parsed = |text: &str| syntax::parse_expression(text, sym!("file")).ok();
            let damaged = (0..20).map(|_| damaged_text(random, statements)).find(|text| parsed(text).is_some());
            let text = damaged.unwrap_or_default();
            if case.number.is_multiple_of(WHOLE_PROGRAMS) {
                case.record(&text);
                return check(&text);
            }
            let mut tree = parsed(&text).unwrap_or(Ast::nothing(syntax::Span::NONE));
            for _ in 0..random.u32(..4) {
                let donor = parsed(pick(random, statements).as_str()).unwrap_or_else(|| tree.clone());
                tree = damaged_tree(random, &tree, &donor);
            }
            case.record(&format!("{tree:?}"));
            lower(&tree);
        }
    });
}

fn check(text: &str) {
    let mut session = Session::open(&Options::default()).unwrap();
    session.load_text(std::env::temp_dir().join("julienne-fuzz/main.jl"), text).unwrap();
    session.check();
}

fn lower(tree: &Ast) {
    let location = Location { file: sym!("file"), line: 1, range: None };
    // The printer follows every index in the code.
    match lower::lower_toplevel(tree, Module::MAIN, location, &mut LastArgument) {
        Ok(Lowered::Thunk(thunk)) => _ = Printer::new(&thunk.body, &[], &|_| String::new()).body(),
        Ok(Lowered::Form(_)) => {}
        Err(error) => _ = lower::without_faulty_body(tree, &error),
    }
    _ = lower::lower_generated(tree, Module::MAIN, &[sym!("#self#"), sym!("x")], &[sym!("T")], &mut LastArgument);
}

/// Every macro gives back its last argument, escaped or subject to hygiene.
struct LastArgument;

impl Macros for LastArgument {
    fn expand(&mut self, call: &MacroCall<'_>) -> lower::Result<Expansion> {
        let last = call.arguments.last().unwrap_or(call.source).clone();
        let ast = if call.seed.is_multiple_of(2) { Ast::expr(Head::Escape, [last], call.span) } else { last };
        Ok(Expansion { ast, module: Module::BASE })
    }

    fn is_defined(&mut self, _: GlobalRef) -> bool {
        false
    }
}
