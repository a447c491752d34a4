//! Counts the queries that run, to show that results are forwarded and not found twice.

use expect_test::expect;
use julienne::ir::{MethodTable, Specialization, Target};
use julienne::salsa::Database;
use julienne::{Session, infer, world};

use super::{compile, loaded};

fn instance(session: &mut Session, call: &str) -> Specialization {
    let signature = session.signature(call).unwrap();
    let found = world::method_matches(session.db(), MethodTable::Global, signature, world::NO_LIMIT).unwrap();
    Specialization::general(found.matches[0].instance, MethodTable::Global)
}

/// The inference queries that ran since the last look, for the function `name`.
fn executed_for(session: &Session, name: &str) -> Vec<String> {
    let db = session.db();
    let queries = db.take_executed().into_iter().filter_map(|query| infer::executed_query(db, query));
    let own = queries.filter(|(_, it)| world::method_def(db, it.instance.method).name.as_str() == name);
    own.map(|(query, it)| format!("{query}{}", if it.arguments.is_some() { " with constants" } else { "" })).collect()
}

#[test]
fn inlining_looks_up_no_method_and_infers_nothing() {
    let mut session = loaded(
        "weight(x::Int) = 2x
         weight(x::Float64) = round(Int, x)
         weight(x::Real) = 0
         total(flag, rest) = weight(flag ? 1 : 2.5) + invoke(weight, Tuple{Real}, 1) + max(rest...)",
    );
    let root = instance(&mut session, "total(::Bool, ::Tuple{Int64, Int64})");
    let db = session.db();
    infer::summary(db, root);
    db.take_executed();
    let function = infer::optimized_ir(db, root).unwrap();
    assert!(!function.insts.values().any(|inst| inst.is_dynamic_call()));
    let mut ran: Vec<_> = db.take_executed().iter().map(|it| db.ingredient_debug_name(it.ingredient_index())).collect();
    ran.sort();
    ran.dedup();
    assert_eq!(ran, ["inlineable", "optimize"]);
}

#[test]
fn a_const_prop_result_is_inferred_and_optimized_once_for_all_its_callers() {
    let mut session = loaded(
        "const LOG = Int[]
         Base.@constprop :aggressive step(x, logs::Bool) = (logs && push!(LOG, x); x + 1)
         first_caller(x) = step(x, false)
         second_caller(x) = step(x, false) * step(2x, false)",
    );
    session.db().take_executed();
    compile(&mut session, "first_caller(::Int64)");
    compile(&mut session, "second_caller(::Int64)");
    expect![[r#"
        const_prop
        summary
        infer
        infer with constants
        optimized_ir
        optimized_ir with constants"#]]
    .assert_eq(&executed_for(&session, "step").join("\n"));
}

#[test]
fn no_caller_sees_a_summary_that_later_changes() {
    let mut session = loaded(
        "@noinline supplier(x) = (cell = Ref{Any}(nothing); cell[] = x + 1; cell[])
         customer(x) = supplier(x) * 3",
    );
    let (customer, supplier) =
        (instance(&mut session, "customer(::Int64)"), instance(&mut session, "supplier(::Int64)"));
    session.db().take_executed();
    let inference = infer::infer(session.db(), customer).clone();
    assert_eq!(executed_for(&session, "supplier"), ["summary", "infer", "optimized_ir"]);
    compile(&mut session, "customer(::Int64)");
    assert_eq!(executed_for(&session, "supplier"), [""; 0]);

    let db = session.db();
    let seen = &inference.stmts.iter().find_map(|stmt| stmt.info.dispatch()).unwrap().callees[0];
    assert_eq!(infer::infer(db, supplier).summary.result, julienne::ir::Fact::ANY);
    assert_eq!(seen.result, julienne::types::Ty::INT64.into());
    assert_eq!(seen.result, infer::summary(db, supplier).result);
}

#[test]
fn inference_alone_optimizes_nothing_that_cannot_change_a_type() {
    let mut session = loaded("either(x) = x > 0 ? [x] : string(x)");
    let root = instance(&mut session, "either(::Int64)");
    session.db().take_executed();
    infer::summary(session.db(), root);
    assert_eq!(executed_for(&session, "either"), ["summary", "infer"]);
}

#[test]
fn semi_concrete_evaluation_gets_the_edges_of_the_callees_that_it_discovers() {
    let source = "kind(::Int) = 1
                  kind(::Symbol) = 2
                  kind(::Char) = 3
                  kind(::Nothing) = 4
                  Base.@assume_effects :foldable @inline relay(x, hides::Bool) = kind(hides ? Base.inferencebarrier(x) : x)
                  caller(x) = relay(x, false)";
    let mut session = loaded(source);
    let caller = instance(&mut session, "caller(::Int64)");
    let inference = infer::infer(session.db(), caller);
    let callee = &inference.stmts.iter().find_map(|stmt| stmt.info.dispatch()).unwrap().callees[0];
    assert!(matches!(callee.target, Target::SemiConcrete(_)));
    assert_eq!(session.infer("caller(::Int64)").unwrap().return_type, "Int64");

    session.set_file_text("main.jl", source.replace("kind(::Int) = 1", "kind(::Int) = 1.5"));
    assert_eq!(session.infer("caller(::Int64)").unwrap().return_type, "Float64");
}

#[test]
fn recursion_is_optimized_the_same_from_either_end() {
    let source = "even(n) = n == 0 || odd(n - 1)\nodd(n) = n != 0 && even(n - 1)";
    let optimized = |calls: [&str; 2]| {
        let mut session = loaded(source);
        let mut functions = calls.map(|call| {
            let root = instance(&mut session, call);
            (call.to_owned(), infer::optimized_ir(session.db(), root).unwrap().clone())
        });
        functions.sort_by(|a, b| a.0.cmp(&b.0));
        functions
    };
    assert_eq!(optimized(["even(::Int64)", "odd(::Int64)"]), optimized(["odd(::Int64)", "even(::Int64)"]));
}
