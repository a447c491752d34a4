//! Input past each documented limit is refused by name, within bounded memory. `sandbox` has the budgets of evaluation.

use std::fs::File;
use std::io::read_to_string;
use std::process::Stdio;

use julienne::syntax::{MAX_BYTES, MAX_TOKENS};
use tempfile::TempDir;
use wait4::Wait4;

use crate::cli::{folder, julienne};

const MAX_MEMORY: u64 = 2 << 30;

/// Checks `main.jl`.
#[track_caller]
fn check_folder(folder: &TempDir, expected: &str) -> String {
    let mut command = julienne(folder, &["check", "main.jl", "--format", "short"]);
    let (reader, writer) = std::io::pipe().unwrap();
    let child = command.stdin(Stdio::null()).stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
    drop(command);
    let (report, done) = (read_to_string(reader).unwrap(), child.wait4().unwrap());
    assert!(report.contains(expected) && done.status.code().is_some(), "{}: {report:.500}", done.status);
    assert!(done.rusage.maxrss < MAX_MEMORY, "{} MB", done.rusage.maxrss >> 20);
    report
}

#[track_caller]
fn check(source: &str, expected: &str) -> String {
    check_folder(&folder(&[("main.jl", source)]), expected)
}

#[test]
fn size_of_a_file() {
    let large = folder(&[]);
    File::create(large.path().join("main.jl")).unwrap().set_len(MAX_BYTES as u64 + 1).unwrap();
    check_folder(&large, "larger than the limit of 64 MB");
    check(&"x = 1\n".repeat(MAX_TOKENS / 2), "limit of 2000000 tokens");
    check(&format!("module M\nf() = [{}]\nend", "1,".repeat(MAX_TOKENS)), "limit of 2000000 tokens");
}

#[test]
fn nesting_and_number_of_syntax_errors() {
    check(&"(".repeat(100_000), "limit of 4096 levels");
    check(&"f(x y)\n".repeat(100_000), "skipped after 100 syntax errors");
}

#[test]
fn size_of_lowered_code() {
    check(&format!("function f()\n{}{}", "try g() finally\n".repeat(40), "end\n".repeat(41)), "4000000 statements");
    let defaults: Vec<_> = (0..5000).map(|index| format!("a{index} = {index}")).collect();
    check(&format!("f({}) = 1", defaults.join(", ")), "more than 8000000 expressions");
}

#[test]
fn expansions_of_macros() {
    check("macro m() :(@m) end\n@m", "macros nest more than 1000 deep");
    check("macro m(n) n == 0 ? 1 : :(@m($(n - 1)) + @m($(n - 1))) end\nf() = @m 40", "more than 100000 times");
    check("macro m() e = :(f()); push!(e.args, e); e end\ng() = @m", "budget of stack depth");
    check("macro m() foldl((e, _) -> :($e + $e), 1:40; init = :x) end\ng() = @m", "budget of memory");
}

#[test]
fn nesting_of_eval_and_include() {
    check("again() = eval(:(again()))\nconst X = again()", "`eval` nested more than 200 deep");
    let chain = |length: usize, times: usize| {
        let folder = folder(&[("main.jl", "include(\"0.jl\")"), (&format!("{length}.jl"), "")]);
        for index in 0..length {
            let text = format!("include(\"{}.jl\")\n", index + 1).repeat(times);
            std::fs::write(folder.path().join(format!("{index}.jl")), text).unwrap();
        }
        folder
    };
    check_folder(&chain(200, 1), "more than 100 deep");
    check_folder(&chain(60, 2), "more than 50000 files and modules");
}

/// Julia accepts such types, so nothing may follow from refusing them.
#[test]
fn size_of_a_type() {
    let types = [
        "foldl((T, _) -> Vector{T}, 1:1000; init = Int)",
        "foldl((T, _) -> Tuple{T, T}, 1:30; init = Int)",
        "NTuple{2_000_000, Int}",
    ];
    for ty in types {
        let report = check(&format!("const T = {ty}\nf() = {ty}"), "a type past the limits");
        assert!(report.contains("0 errors, 0 warnings, 1 not analysed"), "{report}");
    }
    let mut session = julienne::Session::open(&Default::default()).unwrap();
    session.load_text("main.jl", "f() = NTuple{2_000_000, Int}").unwrap();
    assert_eq!(session.infer("f()").unwrap().return_type, "Any");
}
