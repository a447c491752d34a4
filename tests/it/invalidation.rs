//! Each kind of edge, by the queries that run after a change and by the reasons given for them.

use std::fmt::Write;
use std::path::Path;

use expect_test::{Expect, expect};
use julienne::invalidation::{Recompilation, Tracker};
use julienne::ir::{CallInfo, MethodTable, Specialization};
use julienne::load::Execution;
use julienne::{Options, Session, infer, world};

fn session(source: &str) -> Session {
    let mut session = Session::open(&Options { logs_queries: true, ..Options::default() }).unwrap();
    session.load_text("main.jl", source).unwrap();
    assert_eq!(session.load_diagnostics(), []);
    session
}

fn then(source: &str, change: &str, calls: &[&str]) -> Recompilation {
    let mut session = session(source);
    let mut tracker = Tracker::compile(&mut session, calls.iter().map(|&call| call.to_owned()).collect());
    let report = tracker.recompile(&mut session, |session| {
        session.set_file_text("change.jl", change);
        Ok(session.workspace_mut().load_file(Path::new("change.jl"), Execution::Everything)?)
    });
    assert_eq!(session.load_diagnostics(), []);
    report.unwrap()
}

fn edited(source: &str, next: &str, calls: &[&str]) -> Recompilation {
    let mut session = session(source);
    let mut tracker = Tracker::compile(&mut session, calls.iter().map(|&call| call.to_owned()).collect());
    let report = tracker.recompile(&mut session, |session| Ok(session.set_file_text("main.jl", next)));
    assert_eq!(session.load_diagnostics(), []);
    report.unwrap()
}

/// The trees, then the inferences and optimizations that ran.
fn check(report: Recompilation, expected: Expect) {
    let mut text = String::new();
    report.effective_causes().for_each(|cause| writeln!(text, "{cause}").unwrap());
    for (call, queries) in &report.queries {
        let ran: Vec<_> = queries.iter().copied().filter(|query| ["infer", "optimized_ir"].contains(query)).collect();
        if !ran.is_empty() {
            writeln!(text, "ran {}: {call}", ran.join(", ")).unwrap();
        }
    }
    expected.assert_eq(&text);
}

#[test]
fn a_body_reaches_its_instances_and_their_callers() {
    let source = "leaf(x) = x\ncaller(x) = leaf(x)\nother(x) = x";
    check(
        edited(source, &source.replace("leaf(x) = x", "leaf(x) = (x,)"), &["caller(::Int64)", "other(::Int64)"]),
        expect![[""]],
    );
}

#[test]
fn a_more_specific_method_reaches_only_the_calls_that_it_takes_over() {
    let source = "pick(x) = x\ncaller(x) = pick(x)";
    check(then(source, "pick(x::Int64) = :int", &["caller(::Int64)", "caller(::Char)"]), expect![[""]]);
}

#[test]
fn a_call_without_a_match_waits_on_the_method_table() {
    let source = "function later end\ncaller(x) = later(x)";
    check(then(source, "later(x::Integer) = x", &["caller(::Int64)", "caller(::Char)"]), expect![[""]]);
}

#[test]
fn a_deleted_method_uncovers_the_one_that_it_overwrote() {
    let source = "version(x::T) where {T<:Real} = :old\nversion(x::Real) = nothing\ncaller(x) = version(x)";
    check(then(source, "Base.delete_method(which(version, (Int64,)))", &["caller(::Int64)"]), expect![[""]]);
}

#[test]
fn a_constant_reaches_its_readers_however_they_name_it() {
    let source =
        "module M\nexport N\nconst N = 1\nend\nusing .M\nimport .M: N as K\nplain() = N\ndotted() = M.N\nrenamed() = K";
    check(edited(source, &source.replace("N = 1", "N = 'c'"), &["plain()", "dotted()", "renamed()"]), expect![[""]]);
}

#[test]
fn a_name_that_did_not_exist_is_an_edge_too() {
    check(then("early() = LATE\nnever() = MISSING", "const LATE = 1", &["early()", "never()"]), expect![[""]]);
}

#[test]
fn early_cut_off_stops_at_a_function_that_is_not_inlined() {
    let source = "leaf(x) = x + 1\n@noinline wall(x) = leaf(x)\nbehind(x) = wall(x)";
    check(edited(source, &source.replace("x + 1", "x + 2"), &["behind(::Int64)"]), expect![[""]]);
}

#[test]
fn a_folded_call_depends_on_all_that_it_ran() {
    let source = "leaf(x) = x + 1\n@noinline wall(x) = leaf(x)\nfolded() = Val(wall(1))";
    let report = edited(source, &source.replace("x + 1", "x + 2"), &["folded()"]);
    assert_eq!(report.calls[0].1.as_ref().unwrap().after.as_deref(), Some("Val{3}"));
    check(report, expect![[""]]);
}

const INVOKES: &str = "\
const LOG = Ref(0)
Base.@constprop :aggressive target(x::Real, quiet::Bool) = quiet ? x : (LOG[] = 1; nothing)
pure(x::Real) = x
propagated(x) = invoke(target, Tuple{Signed, Bool}, x, true)
folded() = invoke(pure, Tuple{Signed}, 1)
inlined(x) = invoke(pure, Tuple{Signed}, x)";
const INVOKERS: [&str; 3] = ["propagated(::Int64)", "folded()", "inlined(::Int64)"];

#[test]
fn an_invoke_has_no_dispatch_edge_however_it_is_optimized() {
    check(then(INVOKES, "target(x::Int64, quiet::Bool) = :narrow\npure(x::Int64) = :narrow", &INVOKERS), expect![[""]]);
}

#[test]
fn an_invoke_keeps_its_own_edge_however_it_is_optimized() {
    check(
        then(INVOKES, "target(x::Integer, quiet::Bool) = :between\npure(x::Integer) = :between", &INVOKERS),
        expect![[""]],
    );
}

#[test]
fn an_invoke_into_base_gives_its_caller_exactly_one_edge() {
    let source = "distinct(v) = invoke(unique, Tuple{Any}, v)";
    let mut session = session(source);
    let signature = session.signature("distinct(::Vector{Int})").unwrap();
    let instance = world::dispatch(session.db(), MethodTable::Global, signature).unwrap();
    let inference = infer::infer(session.db(), Specialization::general(instance, MethodTable::Global));
    let edges = inference.stmts.iter().filter_map(|stmt| {
        let splits: Vec<_> = stmt.info.dispatch()?.splits.iter().map(|split| split.signature.to_string()).collect();
        Some((matches!(stmt.info, CallInfo::Invoke(_)), splits.join(", ")))
    });
    assert_eq!(edges.collect::<Vec<_>>(), [(true, "Tuple{typeof(unique), Any}".to_owned())]);

    let report = then(source, "Base.unique(v::Vector{Int}) = :narrow", &["distinct(::Vector{Int})"]);
    assert!(!report.calls[0].1.as_ref().unwrap().recompiled);
}

#[test]
fn equality_and_printing_of_a_new_type_reach_only_calls_that_they_can_match() {
    let source = "struct Tag end\nsame(a, b) = a == b\ntext(x) = sprint(show, x)";
    let calls = ["same(::Tag, ::Tag)", "same(::Int64, ::Float64)", "same(::Any, ::Any)", "text(::Int64)"];
    check(
        then(source, "Base.:(==)(::Tag, ::Tag) = missing\nBase.show(io::IO, ::Tag) = nothing", &calls),
        expect![[""]],
    );
}

#[test]
fn comments_blank_lines_and_moves_reach_nothing() {
    let parts = [
        "struct P\n x::Int\nend",
        "adder(n) = x -> x + n",
        "keyed(; k = 1) = k",
        "main(p::P) = adder(p.x)(keyed(k = 2))",
    ];
    let moved =
        [parts[2], "# a comment\n", parts[0], &parts[3].replace(" = adder", " =\n    # why\n    adder"), "", parts[1]];
    let report = edited(&parts.join("\n"), &moved.join("\n"), &["main(::P)"]);
    assert_eq!((report.update.changes, report.queries), (vec![], vec![]));
}

#[test]
fn an_edited_macro_reaches_its_users() {
    let source = "macro unit() 1 end\nuser() = @unit\nother() = 1";
    check(edited(source, &source.replace("unit() 1", "unit() 1.0"), &["user()", "other()"]), expect![[""]]);
}

#[test]
fn an_edited_generator_reaches_its_instances() {
    let source = "helper() = 1\n@generated made(x) = helper()\nuser(x) = made(x)";
    check(edited(source, &source.replace("helper() = 1", "helper() = 'c'"), &["user(::Int64)"]), expect![[""]]);
}

#[test]
fn an_overlay_method_reaches_only_inference_under_its_table() {
    let source = "Base.Experimental.@MethodTable DEVICE\nroot(x) = 1\nuser(x) = root(x)";
    let mut session = session(source);
    let return_types = |session: &mut Session| {
        let (signature, overlay) = (session.signature("user(::Int64)").unwrap(), session.overlay("DEVICE").unwrap());
        [MethodTable::Global, overlay].map(|table| infer::infer_return_type(session.db(), signature, table).to_string())
    };
    assert_eq!(return_types(&mut session), ["Int64", "Int64"]);
    session.set_file_text("main.jl", format!("{source}\nBase.Experimental.@overlay DEVICE root(x::Integer) = 1f0"));
    assert_eq!(return_types(&mut session), ["Int64", "Float32"]);
    session.set_file_text("main.jl", source);
    assert_eq!(return_types(&mut session), ["Int64", "Int64"]);
}

#[test]
fn the_picture_quotes_what_it_shows() {
    let source = "var\"a b\"(::Val{:x}) = 1\n@noinline wall(x) = (var\"a b\"(x); x)\nbehind(x) = wall(x)";
    let report = edited(source, &source.replace("= 1", "= 2"), &["behind(::Val{:x})"]);
    expect![[""]].assert_eq(&report.to_graphviz());
}

/// The expectations were recorded from Julia: `must_recompile` calls compile to something else after the change.
#[test]
fn the_recorded_scenarios_invalidate_exactly() {
    let scenarios =
        julienne::load::julia_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/invalidation"));
    assert!(scenarios.len() > 60);
    let mut misses = Vec::new();
    for path in scenarios {
        let text = std::fs::read_to_string(&path).unwrap();
        let recorded: serde_json::Value =
            serde_json::from_slice(&std::fs::read(path.with_extension("json")).unwrap()).unwrap();
        let (source, change) = text.split_once("# --- change\n").unwrap();
        let roots = source.split_once("#= roots\n").unwrap().1.split_once("=#").unwrap().0;
        for (call, outcome) in then(source, change, &roots.lines().collect::<Vec<_>>()).calls {
            let outcome = outcome.unwrap();
            let forbidden = if outcome.recompiled { "must_keep" } else { "must_recompile" };
            let is_listed = recorded[forbidden].as_array().unwrap().iter().any(|listed| *listed == *call);
            if is_listed || outcome.recompiled == outcome.because.is_empty() {
                misses.push(format!("{}: {call}: {outcome:?}", path.file_name().unwrap().display()));
            }
        }
    }
    assert!(misses.is_empty(), "{misses:#?}");
}
