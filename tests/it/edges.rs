//! The rarer ways in which an answer depends on the world. Each test fails if its edge is lost.

use julienne::ir::{Effects, MethodTable};
use julienne::{Options, Session, infer};

/// The return types of `user()` before and after `old` is replaced by `new`.
fn around_edit(source: &str, (old, new): (&str, &str)) -> [String; 2] {
    assert!(source.contains(old));
    let mut session = Session::open(&Options::default()).unwrap();
    session.load_text("main.jl", source).unwrap();
    let before = session.infer("user()").unwrap().return_type;
    session.set_file_text("main.jl", source.replacen(old, new, 1));
    assert_eq!(session.load_diagnostics(), []);
    [before, session.infer("user()").unwrap().return_type]
}

#[test]
fn an_annotation_reaches_the_callers() {
    let source = "const R = Ref(0)\n\
                  Base.@constprop :aggressive pick(flag) = (R[] += 1; flag ? 1 : 'c')\n\
                  user() = pick(true)";
    assert_eq!(around_edit(source, (":aggressive", ":none")), ["Int64", "Union{Char, Int64}"]);
}

#[test]
fn a_limit_on_matches_reaches_the_calls_in_its_module() {
    let source = "# here\nf(::Int) = 1\nf(::Char) = 2\nuser() = f(Base.inferencebarrier(1))";
    assert_eq!(around_edit(source, ("# here", "Base.Experimental.@max_methods 1")), ["Int64", "Any"]);
}

#[test]
fn a_using_reaches_the_names_that_it_brings() {
    let source = "module M\nexport N\nconst N = 1\nend\n# here\nuser() = N";
    assert_eq!(around_edit(source, ("# here", "using .M")), ["Any", "Int64"]);
}

#[test]
fn a_method_for_an_abstract_callee_reaches_the_calls_of_its_subtypes() {
    let source = "abstract type Rule end\nstruct Last <: Rule end\n# here\nuser() = Last()(1)";
    assert_eq!(around_edit(source, ("# here", "(::Rule)(x) = x")), ["Union{}", "Int64"]);
}

#[test]
fn a_package_reaches_the_calls_of_the_functions_that_it_extends() {
    let mut session = Session::open(&Options::default()).unwrap();
    session.load_text("main.jl", "").unwrap();
    let before = session.methods("sleep(::Any)").unwrap();
    session.set_file_text("main.jl", "using Dates");
    assert_ne!(session.methods("sleep(::Any)").unwrap(), before);
}

#[test]
fn a_call_that_is_interpreted_with_constants_follows_its_callee() {
    let source = "pair(n, x) = (Val(n + 1), x)\nuser() = pair(1, time_ns())";
    assert_eq!(around_edit(source, ("+ 1", "+ 2")), ["Tuple{Val{2}, UInt64}", "Tuple{Val{3}, UInt64}"]);
}

#[test]
fn an_instance_that_is_folded_often_follows_the_methods_of_base_that_it_runs() {
    let folds: String = (1..=8).map(|n| format!("Val(gcd(Int16({}), Int16(12))), ", 6 * n)).collect();
    let source = format!("# here\nuser() = ({folds})[8]");
    assert_eq!(around_edit(&source, ("# here", "Base._gcd(::Int16, ::Int16) = Int32(1)")), ["Val{12}", "Val{1}"]);
}

#[test]
fn effects_that_only_optimized_code_shows_follow_an_edit() {
    let source = "const R = Ref(0)\n@noinline inner(x) = x\nuser(x) = inner(x)";
    let mut session = Session::open(&Options::default()).unwrap();
    session.load_text("main.jl", source).unwrap();
    let is_total = |session: &mut Session| {
        let signature = session.signature("user(::Int)").unwrap();
        infer::infer_effects(session.db(), signature, MethodTable::Global) == Effects::TOTAL
    };
    assert!(is_total(&mut session));
    session.set_file_text("main.jl", source.replace("= x", "= (R[] = x)"));
    assert!(!is_total(&mut session));
}

#[test]
fn a_constant_of_base_reaches_the_code_that_is_run_with_it() {
    let source =
        "# here\n@eval limit() = $(GlobalRef(Base.MathConstants, :catalan))\n@generated user() = Val(limit() > 1)";
    let change = "Core.eval(Base.MathConstants, :(const catalan = 2))";
    assert_eq!(around_edit(source, ("# here", change)), ["Val{false}", "Val{true}"]);
}

#[test]
fn a_statement_that_lists_names_follows_every_new_one() {
    let source = "module M\n# here\nend\nconst N = length(names(M; all = true))\nuser() = Val(N > 3)";
    assert_eq!(around_edit(source, ("# here", "const A = 1")), ["Val{false}", "Val{true}"]);
}

#[test]
fn a_statement_that_asks_inference_follows_what_that_read_for_another() {
    let source = "g(x) = 1\nf(x) = g(x)\nconst A = Core.Compiler.return_type(f, Tuple{Int})\n\
                  const B = Core.Compiler.return_type(f, Tuple{Int})\nuser() = B";
    assert_eq!(around_edit(source, ("= 1", "= 'c'")), ["Type{Int64}", "Type{Char}"]);
}

#[test]
fn a_statement_follows_a_method_that_takes_over_its_call() {
    let source = "f(x) = 1\n# here\nconst A = f(1)\nuser() = A";
    assert_eq!(around_edit(source, ("# here", "f(x::Int) = 'c'")), ["Int64", "Char"]);
}

#[test]
fn a_statement_follows_a_new_one_that_is_deferred_before_it() {
    let source = "const LIST = Int[]\n# here\nconst N = length(LIST)\nuser() = Val(N)";
    assert_eq!(around_edit(source, ("# here", "push!(LIST, 1)")), ["Val{0}", "Val{1}"]);
}

#[test]
fn a_statement_follows_a_data_file_at_the_next_edit() {
    let folder = tempfile::tempdir().unwrap();
    let (main, data) = (folder.path().join("main.jl"), folder.path().join("data.txt"));
    let source = "const N = length(read(joinpath(@__DIR__, \"data.txt\")))\nuser() = Val(N)";
    std::fs::write(&data, "a").unwrap();
    let mut session = Session::open(&Options::default()).unwrap();
    session.load_text(&main, source).unwrap();
    assert_eq!(session.infer("user()").unwrap().return_type, "Val{1}");
    std::fs::write(&data, "abc").unwrap();
    session.set_file_text(&main, format!("{source}\n"));
    assert_eq!(session.infer("user()").unwrap().return_type, "Val{3}");
}
