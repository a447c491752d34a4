//! What analysis executes: definitions, and of the other statements only those that definitions need.

use julienne::{Options, Session};

/// A statement that ran this would be reported as out of budget.
const FOREVER: &str = "forever() = while true end\n";

fn answer(session: &mut Session) -> String {
    let messages: Vec<_> = session.load_diagnostics().into_iter().map(|found| found.message + "; ").collect();
    messages.concat() + &session.infer("answer()").unwrap().return_type
}

fn loaded(source: &str) -> Session {
    let mut session = Session::open(&Options::default()).unwrap();
    session.set_file_text("data.jl", "unused = 1\nforever()\nbase = 20\nbase + 1");
    session.load_text("main.jl", format!("{FOREVER}{source}\nanswer() = Val(N)")).unwrap();
    session
}

/// `source` defines the constant `N`.
#[track_caller]
fn check(source: &str, expected: &str) {
    assert_eq!(answer(&mut loaded(source)), expected);
}

#[test]
fn a_main_function_is_not_run() {
    check("const LOG = []\nmain() = (push!(LOG, 1); forever())\nmain()\nresult = main()\nconst N = 1", "Val{1}");
}

#[test]
fn a_statement_that_is_not_run_still_declares_its_globals_and_closures() {
    let mut session = loaded(
        "total::Float64 = forever()\nfor i in 1:2; global seen = map(x -> x, 1:i); end\nconst N = 1\nread() = total",
    );
    assert_eq!(answer(&mut session), "Val{1}");
    assert_eq!(session.infer("read()").unwrap().return_type, "Float64");
    assert_eq!(session.check().diagnostics, []);
}

#[test]
fn statements_that_feed_a_definition_run_in_order() {
    check("a = 2\nb = a * 3\na = 100\nforever()\nconst N = b + a", "Val{106}");
    check("const L = Int[]\nadd(x) = push!(L, x)\nadd(1)\nalias = L\npush!(alias, 2)\nconst N = sum(L)", "Val{3}");
    check("const L = []\npush!(L, :N)\nfor name in L; @eval const $name = 4; end", "Val{4}");
    check("module M; const D = Dict() end\nM.D[:a] = 5\nconst N = M.D[:a]", "Val{5}");
    check("flag = 1\n@static if @isdefined(flag); const N = 6 else const N = 0 end", "Val{6}");
}

#[test]
fn macros_and_generators_see_what_was_written_before() {
    check("const L = []\nmacro count() length(L) end\npush!(L, 1)\nconst N = @count", "Val{1}");
    check("const L = []\npush!(L, 1)\n@generated count() = length(L)\npush!(L, 2)\nconst N = count()", "Val{2}");
}

#[test]
fn a_statement_that_may_reach_eval_runs() {
    check("define(name) = @eval const $name = 7\nsetup() = foreach(define, [:N])\nsetup()", "Val{7}");
}

#[test]
fn the_last_statement_of_a_file_runs_if_its_value_is_used() {
    check("const N = include(\"data.jl\")", "Val{21}");
}

#[test]
fn a_statement_sees_the_methods_of_a_file_that_it_has_just_included() {
    let mut session = loaded("const N = 0");
    session.set_file_text("helper.jl", "helper() = 8");
    session.set_file_text("main.jl", "if true; include(\"helper.jl\"); const N = helper(); end\nanswer() = Val(N)");
    assert_eq!(answer(&mut session), "Val{8}");
}

#[test]
fn a_docstring_is_dropped_but_not_what_it_documents() {
    check(
        "\"$(forever())\"\n((const A = 4), const N = A + 5)\n\"Only named.\" absent(x)\n@doc \"Quoted.\" :(@absent)",
        "Val{9}",
    );
}

#[test]
fn a_data_file_of_the_project_is_read_again_when_it_changes() {
    let folder = tempfile::tempdir().unwrap();
    let (script, data) = (folder.path().join("main.jl"), folder.path().join("data.txt"));
    let source = "const N = length(read(joinpath(@__DIR__, \"data.txt\")))\nanswer() = Val(N)\n";
    std::fs::write(&data, "ab").unwrap();
    let mut session = Session::open(&Options::default()).unwrap();
    session.load_text(&script, source).unwrap();
    assert_eq!(answer(&mut session), "Val{2}");
    std::fs::write(&data, "abc").unwrap();
    session.set_file_text(&script, format!("{source}other() = 1"));
    assert_eq!(answer(&mut session), "Val{3}");
}

#[test]
fn an_object_that_is_left_half_changed_makes_its_readers_unknown() {
    let mut session =
        loaded("const L = []\nbegin push!(L, 1); ccall(:puts, Cint, ()); push!(L, 2) end\nconst N = length(L)");
    assert_eq!(answer(&mut session), "the sandbox does not support the C function `puts`; Val");
}

#[test]
fn edits_to_statements_that_were_not_run_reach_their_readers() {
    let versions = [
        ("", "", 0),
        ("push!(L, 1)", "", 1),
        ("push!(L, 1)\nfill()", "", 1),
        ("push!(L, 1)\nfill()", "push!(L, 2)", 3),
        ("fill()", "push!(L, 2)", 2),
        ("fill()", "@eval push!(L, 4)", 4),
        ("", "@eval push!(L, 4)", 0),
    ];
    let mut session = loaded("const N = 0");
    for (statements, body, sum) in versions {
        let source =
            format!("const L = Int[]\nfunction fill() {body} end\n{statements}\nconst N = sum(L)\nanswer() = Val(N)");
        session.set_file_text("main.jl", source);
        assert_eq!(answer(&mut session), format!("Val{{{sum}}}"), "{statements} with {body}");
    }
}
