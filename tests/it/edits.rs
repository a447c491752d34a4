//! After an edit only some statements are evaluated again, and the world is as if it had been loaded anew.

use std::fmt::Write;
use std::path::Path;

use expect_test::{Expect, expect};
use julienne::load::FileText;
use julienne::world::{self, Printing};
use julienne::{Options, Session};

fn session(files: &[(&str, &str)]) -> Session {
    let mut session = Session::open(&Options::default()).unwrap();
    files.iter().for_each(|(name, text)| drop(session.set_file_text(name, *text)));
    session.load(files[0].0).unwrap();
    session
}

/// Each method with its line and return type, and the diagnostics.
fn describe(session: &mut Session) -> String {
    let mut text = String::new();
    for method in session.workspace().methods() {
        let call = Printing(session.db()).call(method.signature);
        let line = world::method_location(session.db(), method).unwrap().line;
        let result = julienne::Inferred::of(session.db(), method.signature, method.table).return_type;
        if !call.contains('@') {
            writeln!(text, "{line}: {call} -> {result}").unwrap();
        }
    }
    session
        .load_diagnostics()
        .iter()
        .for_each(|found| writeln!(text, "{}: {:?}", found.location.line, found.problem).unwrap());
    text
}

/// Replaces `old` by `new` in the last file.
fn check(files: &[(&str, &str)], (old, new): (&str, &str), expected: Expect) {
    let (&(name, text), others) = files.split_last().unwrap();
    assert!(text.contains(old));
    let next = text.replacen(old, new, 1);
    let mut edited = session(files);
    describe(&mut edited);
    let update = edited.set_file_text(name, &*next);
    let result = describe(&mut edited);
    assert_eq!(result, describe(&mut session(&[others, &[(name, &next)]].concat())));
    let places = update
        .evaluated
        .iter()
        .map(|place| format!("{}:{}", Path::new(place.file.as_str()).file_stem().unwrap().display(), place.line));
    expected.assert_eq(&format!("evaluated {}\n{result}", places.collect::<Vec<_>>().join(" ")));
}

fn check_one(source: &str, edit: (&str, &str), expected: Expect) {
    check(&[("main.jl", source)], edit, expected);
}

#[test]
fn a_body_is_all_that_is_evaluated() {
    check_one(
        "module M\nf(::Int) = 1\nf(::Char) = 2\ng() = f(1)\nend",
        ("= 1", "=\n 1.0"),
        expect![[r#"
            evaluated main:2
            2: Main.M.f(::Int64) -> Float64
            4: Main.M.f(::Char) -> Int64
            5: Main.M.g() -> Float64
        "#]],
    );
}

#[test]
fn a_method_with_a_new_signature_goes_away() {
    check_one(
        "f(::Int) = 1\ng() = f(1)",
        ("Int", "Char"),
        expect![[r#"
        evaluated main:1
        1: f(::Char) -> Int64
        2: g() -> Union{}
    "#]],
    );
}

#[test]
fn a_constant_reaches_the_statements_that_computed_with_it() {
    check_one(
        "size() = 2\nconst N = size()\nconst M = 3\nf(::Val{N}) = N\ng(::Val{M}) = M",
        ("= 2", "= 5"),
        expect![[r#"
            evaluated main:1 main:2 main:4
            1: size() -> Int64
            4: f(::Val{5}) -> Int64
            5: g(::Val{3}) -> Int64
        "#]],
    );
}

#[test]
fn a_statement_sees_only_what_precedes_it() {
    check_one(
        "f() = 1\nconst A = Val(f())\nf() = 2\ng() = A",
        ("f())", "f() + 10)"),
        expect![[r#"
        evaluated main:2
        3: f() -> Int64
        4: g() -> Val{11}
    "#]],
    );
}

#[test]
fn a_changed_struct_takes_its_methods_along() {
    check_one(
        "struct S\n x::Int\nend\nget(s::S) = s.x\nother() = 1",
        ("x::Int", "x::Char"),
        expect![[r#"
        evaluated main:1 main:4
        1: S(::Any) -> S
        1: S(::Char) -> S
        4: get(::S) -> Char
        5: other() -> Int64
    "#]],
    );
}

#[test]
fn an_eval_loop_follows_its_list() {
    check_one(
        "const NAMES = (:a, :b)\nfor name in NAMES\n @eval $name() = 1\nend",
        (":b", ":c"),
        expect![[r#"
            evaluated main:1 main:2
            3: a() -> Int64
            3: c() -> Int64
        "#]],
    );
}

#[test]
fn mutated_state_is_built_up_again() {
    let source = "const NAMES = [:a]\npush!(NAMES, :b)\nkept() = 1\nfor name in NAMES\n @eval $name() = 1\nend\npush!(NAMES, :late)";
    check_one(
        source,
        (":b", ":c"),
        expect![[r#"
            evaluated main:2 main:4 main:1 main:2 main:4 main:7
            3: kept() -> Int64
            5: a() -> Int64
            5: c() -> Int64
        "#]],
    );
    check_one(
        source,
        ("$name() = 1", "$name() = 1.0"),
        expect![[r#"
            evaluated main:4 main:1 main:2 main:4 main:7
            3: kept() -> Int64
            5: a() -> Float64
            5: b() -> Float64
        "#]],
    );
}

#[test]
fn state_that_an_edit_does_not_touch_stays() {
    let source = "const A = [1]\nconst B = [1]\nconst M = length(push!(A, 2))\nconst N = length(push!(B, 2))\nconst L = length(A)\nf() = Val((L, M, N))";
    check_one(
        source,
        ("B, 2", "B, 2, 3"),
        expect![[r#"
        evaluated main:4 main:2 main:4
        6: f() -> Val{(2, 2, 3)}
    "#]],
    );
    check_one(
        source,
        ("length(A)", "sum(A)"),
        expect![[r#"
        evaluated main:5
        6: f() -> Val{(3, 2, 2)}
    "#]],
    );
}

#[test]
fn a_function_that_a_statement_only_names_matters_once_it_touches_state() {
    let source = "const LIST = Int[]\nfill() = nothing\nfill()\nconst N = length(LIST)\nf() = Val(N)";
    check_one(
        source,
        ("= nothing", "= 1 + 1"),
        expect![[r#"
        evaluated main:2
        2: fill() -> Int64
        5: f() -> Val{0}
    "#]],
    );
    check_one(
        source,
        ("= nothing", "= push!(LIST, 1)"),
        expect![[r#"
        evaluated main:2 main:4
        2: fill() -> Vector{Int64}
        5: f() -> Val{1}
    "#]],
    );
}

#[test]
fn a_deferred_statement_runs_against_the_definitions_of_its_own_place() {
    check_one(
        "f() = 1\nw = f()\nf() = 'c'\nconst A = w\ng() = A",
        ("= 1", "= 1.5"),
        expect![[r#"
        evaluated main:1 main:4 main:4
        3: f() -> Char
        5: g() -> Float64
    "#]],
    );
    check_one(
        "const C = 1; w = C; const C = 1; const A = w\ng() = A",
        ("C = 1", "C = 'c'"),
        expect![[r#"
        evaluated main:1 main:1
        2: g() -> Char
    "#]],
    );
    check_one(
        "const C = 1\nw = C\nconst C = 1\nconst A = w\ng() = A",
        ("C = 1", "C = 'c'"),
        expect![[r#"
        evaluated main:1 main:2 main:3 main:4 main:4
        5: g() -> Char
    "#]],
    );
}

#[test]
fn a_variable_that_a_failed_statement_left_unknown_follows_edits() {
    let source = "f() = error()\nw = f()\nconst A = w\ng() = A";
    check_one(
        source,
        ("w = f()", "global w"),
        expect![[r#"
        evaluated main:2 main:3 main:3
        1: f() -> Union{}
        4: g() -> Any
        3: Threw(UndefVarError)
    "#]],
    );
    let source = "using .M\nf(x::Char) = LIST\nw = f(1.5)\nconst A = LIST\nf(x) = x\nconst B = w";
    check_one(
        source,
        ("using", "using+"),
        expect![[r#"
        evaluated main:1 main:2 main:3 main:4 main:6 main:4 main:6
        2: f(::Char) -> Any
        5: f(::Any) -> Any
        1: Syntax
        4: Threw(UndefVarError)
        6: NotAnalysed
    "#]],
    );
}

#[test]
fn a_lock_that_is_released_again_is_not_written() {
    let source = "const L = ReentrantLock()\nconst A = @lock L 1\nconst B = @lock L 2\nf() = Val((A, B))";
    check_one(
        source,
        ("L 1", "L 3"),
        expect![[r#"
        evaluated main:2
        4: f() -> Val{(3, 2)}
    "#]],
    );
    let source = "const R = Ref(0)\nconst A = (R[] = 1; R[] = 0)\nconst B = R[]\nf() = Val(B)";
    check_one(
        source,
        ("R[] = 0", "R[] = 2"),
        expect![[r#"
        evaluated main:2 main:1 main:2 main:3
        4: f() -> Val{2}
    "#]],
    );
}

#[test]
fn a_signature_that_is_evaluated_again_makes_no_new_type_variables() {
    let source = "const V = TypeVar(:T)\nconst W = TypeVar(:T)\nf() = Val(V === W)";
    let variable = |text: &str| {
        let mut session = session(&[("main.jl", text)]);
        assert_eq!(session.infer("f()").unwrap().return_type, "Val{false}");
        let name = julienne::syntax::Ast::symbol(julienne::types::sym!("V"), julienne::syntax::Span::NONE);
        session.workspace_mut().evaluate(julienne::types::Module::MAIN, &name).unwrap().as_type().unwrap()
    };
    assert_eq!(variable(source), variable(&format!("\n{source}")));
}

#[test]
fn environment_variables_are_state_too() {
    let source = "ENV[\"JULIENNE_EDITED\"] = 1\nconst A = haskey(ENV, \"JULIENNE_EDITED\")\nf() = Val(A)";
    check_one(
        source,
        ("EDITED", "OTHER"),
        expect![[r#"
        evaluated main:1 main:2 main:2
        3: f() -> Val{false}
    "#]],
    );
}

#[test]
fn a_macro_of_base_follows_the_methods_that_it_calls() {
    let method = "Base.Cartesian.inlineanonymous(::Expr, ::Int) = 'c'";
    let source = "# here\nf() = Base.@ntuple 3 i -> i + 1";
    check_one(
        source,
        ("# here", method),
        expect![[r#"
        evaluated main:1 main:2
        1: Base.Cartesian.inlineanonymous(::Expr, ::Int64) -> Char
        2: f() -> Tuple{Char, Char, Char}
    "#]],
    );
    // After an edit that reuses the expansion, the statement still depends on what that read.
    let mut edited = session(&[("main.jl", source)]);
    edited.set_file_text("main.jl", source.replace("f()", "g()"));
    edited.set_file_text("main.jl", source.replace("f()", "g()").replace("# here", method));
    assert_eq!(edited.infer("g()").unwrap().return_type, "Tuple{Char, Char, Char}");
    check_one(
        &source.replace("# here", method),
        ("'c'", "1.5"),
        expect![[r#"
        evaluated main:1 main:2
        1: Base.Cartesian.inlineanonymous(::Expr, ::Int64) -> Float64
        2: f() -> Tuple{Float64, Float64, Float64}
    "#]],
    );
}

#[test]
fn a_line_number_in_a_value_follows_the_line() {
    check_one(
        "kept() = 1\nhere() = Val(@__LINE__)",
        ("kept", "\n\nkept"),
        expect![[r#"
        evaluated main:4
        3: kept() -> Int64
        4: here() -> Val{4}
    "#]],
    );
}

#[test]
fn an_edit_in_an_included_file_reaches_the_code_after_the_include() {
    let main = "for file in (\"part.jl\",)\n include(file)\n @eval f() = $(Val(invokelatest(getglobal, Main, :N)))\nend\ng(::Val{N}) = 1";
    check(
        &[("main.jl", main), ("part.jl", "kept() = 1\nconst N = 1")],
        ("N = 1", "N = 2"),
        expect![[r#"
            evaluated part:2 main:5 main:1
            1: kept() -> Int64
            3: f() -> Val{2}
            5: g(::Val{2}) -> Int64
        "#]],
    );
}

#[test]
fn a_new_export_changes_what_a_name_means() {
    check_one(
        "module M\nstruct Set end\nend\nusing .M\nf(::Set) = 1\ng(::Dict) = 1",
        ("end\nend", "end\nexport Set\nend"),
        expect![[r#"
            evaluated main:3 main:6
            2: Main.M.Set() -> Main.M.Set
            7: g(::Dict) -> Int64
            6: Threw(UndefVarError)
        "#]],
    );
}

#[test]
fn a_half_typed_method_spares_the_others_and_its_callers() {
    check_one(
        "function f(x::Int)\n x\nend\nf(x::Char) = x\ng() = f(1)\nh() = f('c')",
        (" x\n", " x +)\n"),
        expect![[r#"
            evaluated main:1 main:4
            4: f(::Char) -> Char
            5: g() -> Any
            6: h() -> Char
            2: Syntax
        "#]],
    );
}

#[test]
fn an_edit_can_join_a_statement_to_its_neighbour() {
    check_one(
        "a() = 1\nb() = 2\n'c'\nd() = 4",
        ("= 2", "= 2 +"),
        expect![[r#"
            evaluated main:2
            1: a() -> Int64
            2: b() -> Char
            4: d() -> Int64
        "#]],
    );
}

#[test]
fn files_may_appear_and_vanish() {
    let folder = tempfile::tempdir().unwrap();
    let (main, part) = (folder.path().join("main.jl"), folder.path().join("part.jl"));
    std::fs::write(&main, "include(\"part.jl\")\ng() = f()").unwrap();
    let mut session = Session::open(&Options::default()).unwrap();
    session.load(&main).unwrap();
    let missing = describe(&mut session);
    expect![[r#"
        2: g() -> Any
        1: Load
    "#]]
    .assert_eq(&missing);

    let mut refresh = || {
        assert_eq!(session.workspace().stale_files(), std::slice::from_ref(&part));
        session.workspace_mut().change_files([(part.clone(), FileText::OnDisk)]);
        describe(&mut session)
    };
    std::fs::write(&part, "f() = 1").unwrap();
    assert_eq!(refresh(), "1: f() -> Int64\n2: g() -> Int64\n");
    std::fs::remove_file(&part).unwrap();
    assert_eq!(refresh(), missing);
}

#[test]
fn an_edit_to_a_leaf_of_quoted_code_keeps_the_statement_that_is_inferred() {
    let source = "for name in (:a, :b)\n    @eval $name(x) = x + 1\nend";
    let mut session = session(&[("main.jl", source)]);
    let first_body = |session: &Session| session.workspace().statements().next().unwrap().body;
    let before = first_body(&session);
    session.set_file_text("main.jl", source.replace("x + 1", "x / 2"));
    assert_eq!(first_body(&session), before);
    assert_eq!(session.infer("a(::Int64)").unwrap().return_type, "Float64");
}
