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
        expect![[r#"
            rewrote leaf(::Any) at main.jl:1
              leaf(::Int64) [body at main.jl:1] Int64 => Tuple{Int64}
                caller(::Int64) [dispatch at main.jl:2] Int64 => Tuple{Int64}
            ran infer, optimized_ir: caller(::Int64)
            ran infer, optimized_ir: leaf(::Int64)
        "#]],
    );
}

#[test]
fn a_more_specific_method_reaches_only_the_calls_that_it_takes_over() {
    let source = "pick(x) = x\ncaller(x) = pick(x)";
    check(
        then(source, "pick(x::Int64) = :int", &["caller(::Int64)", "caller(::Char)"]),
        expect![[r#"
        added pick(::Int64) at change.jl:1
          caller(::Int64) [dispatch at main.jl:2] Int64 => Symbol
        ran infer, optimized_ir: caller(::Int64)
        ran infer, optimized_ir: pick(::Int64)
    "#]],
    );
}

#[test]
fn a_call_without_a_match_waits_on_the_method_table() {
    let source = "function later end\ncaller(x) = later(x)";
    check(
        then(source, "later(x::Integer) = x", &["caller(::Int64)", "caller(::Char)"]),
        expect![[r#"
        added later(::Integer) at change.jl:1
          caller(::Int64) [method-table at main.jl:2] Union{} => Int64
        ran infer, optimized_ir: caller(::Int64)
        ran infer, optimized_ir: later(::Int64)
    "#]],
    );
}

#[test]
fn a_deleted_method_uncovers_the_one_that_it_overwrote() {
    let source = "version(x::T) where {T<:Real} = :old\nversion(x::Real) = nothing\ncaller(x) = version(x)";
    check(
        then(source, "Base.delete_method(which(version, (Int64,)))", &["caller(::Int64)"]),
        expect![[r#"
        deleted version(::Real)
          caller(::Int64) [dispatch at main.jl:3] Nothing => Symbol
        ran infer, optimized_ir: caller(::Int64)
        ran infer, optimized_ir: version(::Int64)
    "#]],
    );
}

#[test]
fn a_constant_reaches_its_readers_however_they_name_it() {
    let source =
        "module M\nexport N\nconst N = 1\nend\nusing .M\nimport .M: N as K\nplain() = N\ndotted() = M.N\nrenamed() = K";
    check(
        edited(source, &source.replace("N = 1", "N = 'c'"), &["plain()", "dotted()", "renamed()"]),
        expect![[r#"
            rebound Main.M.N at main.jl:3
              plain() [binding at main.jl:7] Int64 => Char
              dotted() [binding at main.jl:8] Int64 => Char
              renamed() [binding at main.jl:9] Int64 => Char
              getproperty(::Module, ::Symbol) with constants [binding at Base_compiler.jl:47] Int64 => Char
            ran infer, optimized_ir: dotted()
            ran infer: getproperty(::Module, ::Symbol)
            ran infer, optimized_ir: plain()
            ran infer, optimized_ir: renamed()
        "#]],
    );
}

#[test]
fn a_constant_of_base_reaches_only_the_methods_of_base_that_mention_it() {
    let source = "algorithm(xs) = Base.Sort.defalg(xs)\nother(xs) = (Base.Sort.defalg(xs), sum(xs))";
    let report = then(
        source,
        "@eval Base.Sort const DEFAULT_STABLE = :none",
        &["algorithm(::Vector{Char})", "other(::Vector{Int64})"],
    );
    assert_eq!(report.calls[0].1.as_ref().unwrap().after.as_deref(), Some("Symbol"));
    check(
        report,
        expect![[r#"
        rebound Base.Sort.DEFAULT_STABLE at change.jl:1
          Base.Sort.defalg(::Vector{Char}) [binding at sort.jl:1622] Base.Sort.DefaultStable => Symbol
            algorithm(::Vector{Char}) [dispatch at main.jl:1] Base.Sort.DefaultStable => Symbol
        ran infer, optimized_ir: Base.Sort.defalg(::Vector{Char})
        ran infer, optimized_ir: algorithm(::Vector{Char})
    "#]],
    );
}

#[test]
fn a_call_folded_through_optimized_code_depends_on_what_was_inlined() {
    // Only the last of these folds reach the branch that is edited.
    let steps = "x = step(x)\n".repeat(300);
    let source =
        format!("leaf(x) = x + 1\nstep(x) = x < 290 ? x + 1 : leaf(x)\nfunction long()\nx = 0\n{steps}Val(x)\nend");
    let source = source
        + "
        Base.@assume_effects :foldable @noinline function counted(n)
            x = 0
            for _ in 1:n
                x = x < 2990 ? x + 1 : step(x)
            end
            x
        end
        one_long_fold() = Val(counted(3000))";
    let report = edited(&source, &source.replacen("x + 1", "x + 2", 1), &["long()", "one_long_fold()"]);
    let calls = report.calls.iter().map(|(_, call)| call.as_ref().unwrap());
    let types: Vec<_> = calls.flat_map(|call| [&call.before, &call.after]).flatten().collect();
    assert_eq!(types, ["Val{300}", "Val{310}", "Val{3000}", "Val{3010}"]);
}

#[test]
fn a_name_that_did_not_exist_is_an_edge_too() {
    check(
        then("early() = LATE\nnever() = MISSING", "const LATE = 1", &["early()", "never()"]),
        expect![[r#"
        rebound Main.LATE at change.jl:1
          early() [binding at main.jl:1] Any => Int64
        ran infer, optimized_ir: early()
    "#]],
    );
}

#[test]
fn a_deleted_binding_reaches_its_readers() {
    check(
        then("const C = 1\nreader() = C", "Base.delete_binding(Main, :C)", &["reader()"]),
        expect![[r#"
        rebound Main.C at change.jl:1
          reader() [binding at main.jl:2] Int64 => Any
        ran infer, optimized_ir: reader()
    "#]],
    );
}

#[test]
fn a_limit_on_matches_reaches_the_calls_of_its_function() {
    let source = "f(::Int) = 1\nf(::Char) = 2\ncaller(x) = f(x)\nother(x) = x";
    let change = "Base.Experimental.@max_methods 1 function f end";
    check(
        then(source, change, &["caller(::Any)", "other(::Any)"]),
        expect![[r##"
        changed the max_methods of f
          caller(::Any) [method-table at main.jl:3] Int64 => Any
        ran infer, optimized_ir: caller(::Any)
    "##]],
    );
}

#[test]
fn a_splat_waits_on_the_table_of_iterate() {
    let source = "struct Bag end\nspread(bag) = tuple(bag...)";
    check(
        then(source, "Base.iterate(::Bag) = nothing", &["spread(::Bag)"]),
        expect![[r#"
        added iterate(::Bag) at change.jl:1
          spread(::Bag) [method-table at main.jl:2] Union{} => Tuple{}
        ran infer, optimized_ir: iterate(::Bag)
        ran infer, optimized_ir: spread(::Bag)
    "#]],
    );
}

#[test]
fn early_cut_off_stops_at_a_function_that_is_not_inlined() {
    let source = "leaf(x) = x + 1\n@noinline wall(x) = leaf(x)\nbehind(x) = wall(x)";
    check(
        edited(source, &source.replace("x + 1", "x + 2"), &["behind(::Int64)"]),
        expect![[r#"
        rewrote leaf(::Any) at main.jl:1
          leaf(::Int64) [body at main.jl:1] still Int64
            wall(::Int64) [dispatch at main.jl:2] still Int64; cut off: 1 caller kept
        ran infer, optimized_ir: leaf(::Int64)
        ran optimized_ir: wall(::Int64)
    "#]],
    );
}

#[test]
fn a_folded_call_depends_on_all_that_it_ran() {
    let source = "leaf(x) = x + 1\n@noinline wall(x) = leaf(x)\nfolded() = Val(wall(1))";
    let report = edited(source, &source.replace("x + 1", "x + 2"), &["folded()"]);
    assert_eq!(report.calls[0].1.as_ref().unwrap().after.as_deref(), Some("Val{3}"));
    check(
        report,
        expect![[r#"
        rewrote leaf(::Any) at main.jl:1
          leaf(::Int64) [body at main.jl:1] still Int64
            wall(::Int64) [dispatch at main.jl:2] still Int64
              folded() [dispatch at main.jl:3] Val{2} => Val{3}
        ran infer, optimized_ir: folded()
        ran infer, optimized_ir: leaf(::Int64)
        ran optimized_ir: wall(::Int64)
    "#]],
    );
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
        expect![[r#"
            added target(::Integer, ::Bool) at change.jl:1
              propagated(::Int64) [invoke at main.jl:4] Int64 => Symbol
            added pure(::Integer) at change.jl:2
              folded() [invoke at main.jl:5] Int64 => Symbol
              inlined(::Int64) [invoke at main.jl:6] Int64 => Symbol
            ran infer, optimized_ir: folded()
            ran infer, optimized_ir: inlined(::Int64)
            ran infer, optimized_ir: propagated(::Int64)
            ran infer, optimized_ir: pure(::Int64)
            ran infer, optimized_ir: target(::Int64, ::Bool)
        "#]],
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
        expect![[r#"
            added ==(::Tag, ::Tag) at change.jl:1
              same(::Tag, ::Tag) [dispatch at main.jl:2] Bool => Missing
            ran infer, optimized_ir: ==(::Tag, ::Tag)
            ran infer, optimized_ir: same(::Tag, ::Tag)
        "#]],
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
fn a_comment_reaches_no_method_that_quotes_code() {
    let source = "template(x) = quote\n $(x...)\n begin x end\nend\nline() = template(1).args[1].line\n@generated made() = Val(line())";
    let report = edited(source, &format!("# a comment\n{source}"), &["template(::Int64)", "line()"]);
    assert_eq!(report.queries, []);
    // Code that runs sees the real lines all the same.
    let report = edited(source, &format!("# a comment\n{source}"), &["made()"]);
    let outcome = report.calls[0].1.as_ref().unwrap();
    assert_eq!((outcome.before.as_deref(), outcome.after.as_deref()), (Some("Val{2}"), Some("Val{3}")));
}

#[test]
fn a_comment_writes_no_input_unless_a_query_has_read_a_position() {
    #[salsa::interned]
    struct Subject<'db> {
        #[returns(copy)]
        method: julienne::ir::Method,
    }
    #[salsa::tracked(returns(copy))]
    fn line<'db>(db: &'db dyn infer::Db, subject: Subject<'db>) -> u32 {
        world::method_location(db, subject.method(db)).unwrap().line
    }
    let mut session = session("f() = 1");
    let (method, revision) = (session.workspace().methods()[0], session.db().revision());
    session.set_file_text("main.jl", "\nf() = 1 # why");
    assert_eq!(session.db().revision(), revision);
    assert_eq!(line(session.db(), Subject::new(session.db(), method)), 2);
    session.set_file_text("main.jl", "\n\nf() = 1");
    assert_eq!(line(session.db(), Subject::new(session.db(), method)), 3);
}

#[test]
fn a_tracker_that_has_followed_edits_counts_as_a_new_one_does() {
    let versions = ["f(x) = sin(x)", "f(x) = x", "f(x) = cos(x) + sin(x)", "f(x) = sin(x)"];
    let mut session = session(versions[0]);
    let mut tracker = Tracker::compile(&mut session, vec!["f(::Float64)".to_owned()]);
    for text in versions {
        let report = tracker.recompile(&mut session, |session| Ok(session.set_file_text("main.jl", text))).unwrap();
        let signature = session.signature("f(::Float64)").unwrap();
        let fresh = julienne::Compilation::of(session.db(), signature, MethodTable::Global).unwrap();
        assert_eq!(report.summary.instances, fresh.instances, "{text}");
    }
}

#[test]
fn an_edited_macro_reaches_its_users() {
    let source = "macro unit() 1 end\nuser() = @unit\nother() = 1";
    check(
        edited(source, &source.replace("unit() 1", "unit() 1.0"), &["user()", "other()"]),
        expect![[r#"
        rewrote user() at main.jl:2
          user() [body at main.jl:2] Int64 => Float64
        ran infer, optimized_ir: user()
    "#]],
    );
}

#[test]
fn an_edited_generator_reaches_its_instances() {
    let source = "helper() = 1\n@generated made(x) = helper()\nuser(x) = made(x)";
    check(
        edited(source, &source.replace("helper() = 1", "helper() = 'c'"), &["user(::Int64)"]),
        expect![[r#"
        rewrote helper() at main.jl:1
          made(::Int64) [body at main.jl:2] Int64 => Char
            user(::Int64) [dispatch at main.jl:3] Int64 => Char
        ran infer, optimized_ir: made(::Int64)
        ran infer, optimized_ir: user(::Int64)
    "#]],
    );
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
    expect![[r#"
        digraph invalidations {
          rankdir=LR;
          node [shape=box];
          c0 [label="rewrote var\"a b\"(::Val{:x})\nat main.jl:1", style=filled, fillcolor=lightsalmon];
          c0_0 [label="var\"a b\"(::Val{:x})\nstill Int64"];
          c0 -> c0_0 [label="body at main.jl:1"];
          c0_1 [label="wall(::Val{:x})\nstill Val{:x}"];
          c0_0 -> c0_1 [label="dispatch at main.jl:2"];
          c0_1_kept [label="cut off: 1 caller kept", shape=plaintext];
          c0_1 -> c0_1_kept [style=dashed, arrowhead=tee];
        }
    "#]]
    .assert_eq(&report.to_graphviz());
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
