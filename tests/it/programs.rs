//! Whole programs print in the sandbox what they print in Julia.
//!
//! Each `cases/programs/NAME.out` is the output of `julia NAME.jl`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use interp::Stream;
use julienne::{Options, Session};
use load::{Diagnostic, Execution};

pub fn programs() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/programs");
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut programs: Vec<_> = files.filter(|path| path.extension().is_some_and(|it| it == "jl")).collect();
    programs.sort();
    assert!(!programs.is_empty());
    programs
}

/// What the program prints, and why it ended early if it did.
pub fn run(session: &mut Session, program: &Path) -> (String, Option<Diagnostic>) {
    let printed = Arc::new(Mutex::new(Vec::new()));
    let sink = printed.clone();
    session.workspace_mut().heap().set_output(move |stream, bytes| {
        if stream == Stream::Stdout {
            sink.lock().unwrap().extend_from_slice(bytes);
        }
    });
    let failure = session.workspace_mut().load_file(program, Execution::Program).unwrap().failure;
    (String::from_utf8_lossy(&printed.lock().unwrap()).into_owned(), failure)
}

fn check_programs(is_optimizing: bool) {
    let faults: Vec<String> = programs()
        .iter()
        .filter_map(|program| {
            let mut session = Session::open(&Options::default()).unwrap();
            session.workspace_mut().heap().set_optimizing(is_optimizing);
            let (printed, failure) = run(&mut session, program);
            let expected = std::fs::read_to_string(program.with_extension("out")).unwrap();
            let difference = printed.lines().zip(expected.lines()).find(|(ours, julias)| ours != julias);
            (failure.is_some() || printed != expected)
                .then(|| format!("{}: {failure:?} {difference:#?}", program.display()))
        })
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn lowered_code_prints_what_julia_prints() {
    check_programs(false);
}

#[test]
fn optimized_code_prints_what_julia_prints() {
    check_programs(true);
}
