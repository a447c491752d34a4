//! Source in, optimized IR out.

use expect_test::{Expect, expect};
use julienne::ir::ssa::{self, Exit, Function, Value};
use julienne::ir::{MethodTable, Specialization};
use julienne::{infer, world};

use super::loaded;

fn optimized(source: &str, call: &str) -> Function {
    let mut session = loaded(source);
    let signature = session.signature(call).unwrap();
    let found = world::method_matches(session.db(), MethodTable::Global, signature, world::NO_LIMIT).unwrap();
    let root = Specialization::general(found.matches[0].instance, MethodTable::Global);
    Function::clone(infer::optimized_ir(session.db(), root).unwrap())
}

fn check(source: &str, call: &str, expected: Expect) {
    let lines = optimized(source, call).lines(&|position| format!("_{}", position + 1));
    let typed = lines.into_iter().map(|line| match line.fact {
        Some(fact) => format!("{}::{}\n", line.text, lattice::widenconst(fact)),
        None => line.text + "\n",
    });
    expected.assert_eq(&typed.collect::<String>());
}

#[test]
fn a_loop_keeps_neither_its_range_nor_the_tuples_of_iterate() {
    check(
        "f(n) = (total = 0; for k in Base.OneTo(n); total += k; end; total)",
        "f(::Int64)",
        expect![[r#"
        1 ── %1  = intrinsic slt_int(_2, 0)::Bool
        │    %2  = builtin ifelse(%1, 0, _2)::Int64
        │    %3  = intrinsic slt_int(%2, 1)::Bool
        └───       goto #3 if not %3
        2 ──       goto #4
        3 ──       goto #4
        4 ── %4  = φ (#2 => #undef, #3 => 1)::Int64
        │    %5  = φ (#2 => #undef, #3 => 1)::Int64
        │    %6  = φ (#2 => true, #3 => false)::Bool
        └───       goto #11 if %6, else #5
        5 ──       goto #6
        6 ── %7  = φ (#5 => %4, #10 => %14)::Int64
        │    %8  = φ (#5 => %5, #10 => %15)::Int64
        │    %9  = φ (#5 => 0, #10 => %10)::Int64
        │    %10 = intrinsic add_int(%9, %8)::Int64
        │    %11 = builtin ===(%7, %2)::Bool
        └───       goto #8 if not %11
        7 ──       goto #9
        8 ── %12 = intrinsic add_int(%7, 1)::Int64
        └───       goto #9
        9 ── %13 = φ (#7 => true, #8 => false)::Bool
        │    %14 = φ (#7 => #undef, #8 => %12)::Int64
        │    %15 = φ (#7 => #undef, #8 => %12)::Int64
        └───       goto #11 if %13, else #10
        10 ─       goto #6
        11 ─ %16 = φ (#4 => 0, #9 => %10)::Int64
        └───       return %16
    "#]],
    );
}

#[test]
fn a_union_split_keeps_the_method_error() {
    check(
        "g(x::Int) = x + 1\nf(x) = g(x > 0 ? x : nothing)",
        "f(::Int64)",
        expect![[r##"
        1 ─ %1 = intrinsic slt_int(0, _2)::Bool
        └──      goto #3 if not %1
        2 ─      goto #4
        3 ─      goto #4
        4 ─ %2 = φ (#2 => true, #3 => false)::Bool
        │   %3 = φ (#2 => _2, #3 => nothing)::Union{Nothing, Int64}
        └──      goto #6 if not %2
        5 ─ %4 = π (%3)::Int64
        │   %5 = intrinsic add_int(%4, 1)::Int64
        └──      return %5
        6 ─      builtin throw_methoderror(Main.var"#g"(), %3)
        └──      unreachable
    "##]],
    );
}

#[test]
fn call_sites_overrule_definitions() {
    let source = "@noinline far(x) = x + 1\n@inline near(x) = x * 3\nf(x) = far(@inline(far(@noinline(near(x)))))";
    check(
        source,
        "f(::Int64)",
        expect![[r##"
        1 ─ %1 = invoke Main.var"#near"()(_2::Int64)::Int64
        │   %2 = intrinsic add_int(%1, 1)::Int64
        │   %3 = invoke Main.var"#far"()(%2::Int64)::Int64
        └──      return %3
    "##]],
    );
}

#[test]
fn an_invoke_inlines_the_wider_method_and_a_splat_is_spelled_out() {
    let source = "g(x::Real, y) = x - y\ng(x::Int, y) = 0\nf(pair) = invoke(g, Tuple{Real, Any}, pair...)";
    check(
        source,
        "f(::Tuple{Int64, Int64})",
        expect![[r#"
        1 ─ %1 = builtin getfield(_2, 1)::Int64
        │   %2 = builtin getfield(_2, 2)::Int64
        │   %3 = intrinsic sub_int(%1, %2)::Int64
        └──      return %3
    "#]],
    );
}

#[test]
fn a_handler_gets_what_its_try_assigned() {
    let source = "@noinline risk(x) = x > 0 || throw(:low)
                  f(x) = (stage = 0; try stage = 1; risk(x); stage = 2; risk(x - 1) catch; end; stage)";
    check(
        source,
        "f(::Int64)",
        expect![[r##"
        1 ─       ϒ1 (0)
        │   %2  = enter()::Any
        └──       try #2 catch #3
        2 ─       ϒ1 (1)
        │         invoke Main.var"#risk"()(_2::Int64)
        │         ϒ1 (2)
        │   %6  = intrinsic sub_int(_2, 1)::Int64
        │         invoke Main.var"#risk"()(%6::Int64)
        │         leave(%2)
        └──       goto #4
        3 ─ %9  = φᶜ (ϒ1)::Int64
        │         pop_exception(%2)
        └──       goto #4
        4 ─ %11 = φ (#2 => 2, #3 => %9)::Int64
        └──       return %11
    "##]],
    );
}

#[test]
fn a_box_goes_and_leaves_the_check_that_it_was_set() {
    check(
        "f(x) = (set = () -> y = x; x > 0 && set(); x < -9 && (y = 0); y + 1)",
        "f(::Int64)",
        expect![[r#"
        1 ─ %1 = intrinsic slt_int(0, _2)::Bool
        └──      goto #3 if not %1
        2 ─      goto #3
        3 ─ %2 = φ (#1 => false, #2 => true)::Bool
        │   %3 = φ (#1 => #undef, #2 => _2)::Int64
        │   %4 = intrinsic slt_int(_2, -9)::Bool
        └──      goto #5 if not %4
        4 ─      goto #5
        5 ─ %5 = φ (#3 => %2, #4 => true)::Bool
        │   %6 = φ (#3 => %3, #4 => 0)::Int64
        │        throw_undef_if_not(:y, %5)
        │        throw_undef_ref_if_not(%5)
        │   %9 = intrinsic add_int(%6, 1)::Int64
        └──      return %9
    "#]],
    );
}

#[test]
fn effects_are_refined_once_an_object_is_gone() {
    let mut session = loaded("const SEEN = Ref(0)\ng(x) = first((Ref(x), SEEN))[] += 1");
    expect!["(+c,+e,+n,+t,+s,!m,+u,+o,+r)"].assert_eq(&session.infer("g(::Int64)").unwrap().effects);
}

#[test]
fn the_verifier_names_what_is_broken() {
    let sound = optimized("f(x) = (x > 0 ? x + 1 : x * 3) - 2", "f(::Int64)");
    let broken = |change: fn(&mut Function)| {
        let mut function = sound.clone();
        change(&mut function);
        ssa::verify(&function).unwrap_err().to_string()
    };
    let violations = [
        broken(|function| function.operands[1] = Value::Inst(ssa::id_at(1))),
        broken(|function| function.operands[1] = Value::Argument(9)),
        broken(|function| function.blocks[ssa::id_at(1)].exit = Exit::Unreachable),
        broken(|function| function.blocks[ssa::id_at(1)].exit = Exit::Goto(ssa::ENTRY)),
        broken(|function| function.blocks[ssa::id_at(3)].exit = Exit::Return(Value::Inst(ssa::id_at(1)))),
        broken(|function| function.blocks[ssa::ENTRY].exit = Exit::Goto(ssa::id_at(1))),
    ];
    expect![[r#"
        %1 uses a value whose definition does not dominate it
        %1 uses an unknown argument
        %4 disagrees with the predecessors
        #2 jumps to the entry or out of the function
        #4 uses a value whose definition does not dominate it
        #3 is unreachable"#]]
    .assert_eq(&violations.join("\n"));
}
