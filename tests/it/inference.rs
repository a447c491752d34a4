//! What inference knows, on small programs. Where Julia knows as much, the expectation is its answer too.

use std::fmt::Write;

use expect_test::{Expect, expect};
use julienne::{Inferred, Options, Session};

fn session(source: &str) -> Session {
    let mut session = Session::open(&Options::default()).unwrap();
    session.load_text("main.jl", source).unwrap();
    assert_eq!(session.load_diagnostics(), []);
    session
}

fn check_answers(source: &str, calls: &[&str], answer: fn(Inferred) -> String, expected: Expect) {
    let (mut session, mut answers) = (session(source), String::new());
    for call in calls {
        writeln!(answers, "{call} -> {}", answer(session.infer(call).unwrap())).unwrap();
    }
    expected.assert_eq(&answers);
}

fn check_types(source: &str, calls: &[&str], expected: Expect) {
    check_answers(source, calls, |inferred| inferred.return_type, expected);
}

fn check_effects(source: &str, calls: &[&str], expected: Expect) {
    check_answers(source, calls, |inferred| inferred.effects, expected);
}

#[test]
fn tests_narrow_variables_within_and_across_calls() {
    check_types(
        "direct(x) = x === nothing ? 0 : x
         is_text(x) = x isa String
         through_call(x) = is_text(x) ? sizeof(x) : x
         is_number(::Number) = true
         is_number(_) = false
         through_dispatch(x) = is_number(x) ? x : 0
         function stored(x)
             missing_value = isnothing(x)
             return !missing_value ? x : 0
         end
         only_ints(x::Int) = 1
         after_call(x) = (only_ints(x); x)
         after_assertion(x) = (x::Int; x)",
        &[
            "direct(::Union{Nothing, Int64})",
            "through_call(::Union{String, Int64})",
            "through_dispatch(::Union{String, Int64})",
            "stored(::Union{Nothing, Int64})",
            "after_call(::Any)",
            "after_assertion(::Any)",
        ],
        expect![[r#"
            direct(::Union{Nothing, Int64}) -> Int64
            through_call(::Union{String, Int64}) -> Int64
            through_dispatch(::Union{String, Int64}) -> Int64
            stored(::Union{Nothing, Int64}) -> Int64
            after_call(::Any) -> Int64
            after_assertion(::Any) -> Int64
        "#]],
    );
}

#[test]
fn a_test_says_nothing_of_a_variable_assigned_since() {
    check_types(
        "function in_slot(x, y)
             was_int = x isa Int
             x = y
             return was_int ? x : 0
         end
         function in_flight(x, y)
             return ifelse(x isa Int, (x = y; x), 0)
         end
         function reassigns(x)
             x = 1
             return x isa Int
         end
         in_callee(x) = reassigns(x) ? x : 0",
        &[
            "in_slot(::Union{Int64, String}, ::Union{Int64, String})",
            "in_flight(::Union{Int64, String}, ::Union{Int64, String})",
            "in_callee(::Union{Int64, String})",
        ],
        expect![[r#"
            in_slot(::Union{Int64, String}, ::Union{Int64, String}) -> Union{Int64, String}
            in_flight(::Union{Int64, String}, ::Union{Int64, String}) -> Union{Int64, String}
            in_callee(::Union{Int64, String}) -> Union{Int64, String}
        "#]],
    );
}

#[test]
fn each_of_many_variables_keeps_its_own_type() {
    let steps: String =
        (0..600).map(|n| format!("v{n} = flag ? {n} : {}\n", if n == 77 { "'c'" } else { "0" })).collect();
    check_types(
        &format!("function many(flag)\n{steps}return v0, v77, v599\nend"),
        &["many(::Bool)"],
        expect![[r#"
            many(::Bool) -> Tuple{Int64, Union{Char, Int64}, Int64}
        "#]],
    );
}

#[test]
fn only_a_field_that_cannot_change_is_narrowed_by_a_test() {
    check_types(
        "struct Fixed; value::Union{Nothing, Int}; end
         mutable struct Changing; value::Union{Nothing, Int}; end
         or_zero(box) = box.value === nothing ? 0 : box.value",
        &["or_zero(::Fixed)", "or_zero(::Changing)"],
        expect![[r#"
            or_zero(::Fixed) -> Int64
            or_zero(::Changing) -> Union{Nothing, Int64}
        "#]],
    );
}

#[test]
fn handlers_see_every_state_and_exception_that_reaches_them() {
    check_types(
        "function partway(flag)
             x = 1
             try
                 flag && throw(ArgumentError(\"early\"))
                 x = 1.5
                 flag || throw(ArgumentError(\"late\"))
                 x = :never_seen
                 return 0
             catch
                 return x
             end
         end
         caught(flag) = try flag && throw(DivideError()); nothing catch error; error end
         unreachable_handler(x) = try x + 1 catch; :caught end
         function maybe_unset(flag)
             flag && (x = 1)
             return @isdefined(x) ? x : nothing
         end",
        &["partway(::Bool)", "caught(::Bool)", "unreachable_handler(::Int64)", "maybe_unset(::Bool)"],
        expect![[r#"
            partway(::Bool) -> Union{Float64, Int64}
            caught(::Bool) -> Union{DivideError, Nothing}
            unreachable_handler(::Int64) -> Int64
            maybe_unset(::Bool) -> Union{Nothing, Int64}
        "#]],
    );
}

#[test]
fn constants_choose_branches_fields_and_keywords() {
    check_types(
        "pick(flag) = flag ? 1 : \"one\"
         propagated() = pick(true)
         Base.@constprop :none shy(flag, x) = flag ? x : \"one\"
         declined(x) = shy(true, x)
         scaled(x; exact = true) = exact ? x : float(x)
         keyword(x) = scaled(x; exact = false)
         partial(x) = (x, :name, 2)[3] == 2 ? x : nothing
         folded() = Val(sum((1, 2, 3)) * length(\"abc\"))",
        &["propagated()", "declined(::Int64)", "keyword(::Int64)", "partial(::Char)", "folded()"],
        expect![[r#"
            propagated() -> Int64
            declined(::Int64) -> Union{Int64, String}
            keyword(::Int64) -> Float64
            partial(::Char) -> Char
            folded() -> Val{18}
        "#]],
    );
}

#[test]
fn splats_follow_tuples_arrays_and_iterators() {
    check_types(
        "spread(xs) = tuple(xs...)
         struct Never end
         Base.iterate(::Never, state = 0) = (1, 0)",
        &[
            "spread(::Pair{Int64, String})",
            "spread(::Vector{Char})",
            "spread(::UnitRange{Int64})",
            "spread(::Union{Tuple{Int64}, Tuple{Char, Char}})",
            "spread(::@NamedTuple{a::Int64, b::Symbol})",
            "spread(::Never)",
        ],
        expect![[r#"
            spread(::Pair{Int64, String}) -> Tuple{Int64, String}
            spread(::Vector{Char}) -> Tuple{Vararg{Char}}
            spread(::UnitRange{Int64}) -> Tuple{Vararg{Int64}}
            spread(::Union{Tuple{Int64}, Tuple{Char, Char}}) -> Union{Tuple{Int64}, Tuple{Char, Char}}
            spread(::@NamedTuple{a::Int64, b::Symbol}) -> Tuple{Int64, Symbol}
            spread(::Never) -> Union{}
        "#]],
    );
}

#[test]
fn calls_about_calls_are_answered() {
    check_types(
        "kind(::Integer) = 1
         kind(::Int) = \"int\"
         general(x) = invoke(kind, Tuple{Integer}, x)
         can(x) = Val(applicable(kind, x))
         has() = Val(hasmethod(kind, Tuple{String}))
         asked(x) = Core.Compiler.return_type(kind, Tuple{typeof(x)})
         opaque(x) = (Base.Experimental.@opaque y -> x + y)(1.5)",
        &["general(::Int64)", "can(::Int8)", "can(::Char)", "has()", "asked(::Int64)", "opaque(::Int64)"],
        expect![[r#"
            general(::Int64) -> Int64
            can(::Int8) -> Val{true}
            can(::Char) -> Val{false}
            has() -> Val{false}
            asked(::Int64) -> Type{String}
            opaque(::Int64) -> Float64
        "#]],
    );
}

#[test]
fn abstract_arguments_leave_static_parameters_open() {
    check_types(
        "wrap(x::T) where {T <: Number} = Ref{T}(x)
         element(::Type{T}) where {T <: AbstractVector} = T",
        &[
            "wrap(::Integer)",
            "element(::Type{Vector{A}} where A)",
            "similar(::Type{Vector{A}} where A, ::Tuple{Int64})",
        ],
        expect![[r#"
            wrap(::Integer) -> Base.RefValue{T} where T<:Integer
            element(::Type{Vector{A}} where A) -> Type{Vector{A}} where A
            similar(::Type{Vector{A}} where A, ::Tuple{Int64}) -> Vector
        "#]],
    );
}

#[test]
fn effects_follow_loops_memory_and_promises() {
    check_effects(
        "counter = 0
         looping(n) = (total = 0; for i in 1:n; total += i; end; total)
         Base.@assume_effects :terminates_locally bounded(n) = (total = 0; for i in 1:n; total += i; end; total)
         recursive(n) = n == 0 ? 0 : recursive(n - 1)
         local_cell(x) = (cell = Ref(x); cell[] += 1; cell[])
         stores(cell) = (cell[] = 1; nothing)
         counts() = (global counter = 1)
         element(t, i) = t[i]",
        &[
            "looping(::Int64)",
            "bounded(::Int64)",
            "recursive(::Int64)",
            "local_cell(::Int64)",
            "stores(::Base.RefValue{Int64})",
            "counts()",
            "element(::Tuple{Int64, Int64}, ::Int64)",
        ],
        expect![[r#"
            looping(::Int64) -> (+c,+e,+n,!t,+s,+m,+u,+o,+r)
            bounded(::Int64) -> (+c,+e,+n,+t,+s,+m,+u,+o,+r)
            recursive(::Int64) -> (+c,+e,+n,!t,+s,+m,+u,+o,+r)
            local_cell(::Int64) -> (+c,+e,+n,+t,+s,+m,+u,+o,+r)
            stores(::Base.RefValue{Int64}) -> (+c,?e,+n,+t,+s,?m,+u,+o,+r)
            counts() -> (+c,!e,+n,+t,+s,!m,+u,+o,+r)
            element(::Tuple{Int64, Int64}, ::Int64) -> (+c,+e,!n,+t,+s,+m,+u,+o,+r)
        "#]],
    );
}

#[test]
fn folding_follows_a_redefined_constant_of_base() {
    let source = "Base.@assume_effects :foldable limit(x) = Base.DEFAULT_READ_BUFFER_SZ + x\nsized() = Val(limit(0))\n";
    let mut session = session(source);
    let original = session.infer("sized()").unwrap().return_type;
    session.set_file_text("main.jl", format!("{source}@eval Base const DEFAULT_READ_BUFFER_SZ = 7\n"));
    assert_eq!(session.infer("sized()").unwrap().return_type, "Val{7}");
    session.set_file_text("main.jl", source);
    assert_eq!(session.infer("sized()").unwrap().return_type, original);
}

#[test]
fn a_call_under_an_overlay_is_not_folded_with_the_ordinary_method() {
    let mut session = session(
        "Base.Experimental.@MethodTable DEVICE
         width(x::Int) = x * 3
         Base.Experimental.@overlay DEVICE width(x::Int) = Float32(x)
         kernel() = width(3) * 2",
    );
    let (signature, table) = (session.signature("kernel()").unwrap(), session.overlay("DEVICE").unwrap());
    assert_eq!(Inferred::of(session.db(), signature, table).return_type, "Float32");
    assert_eq!(session.infer("kernel()").unwrap().return_type, "Int64");
}

#[test]
fn a_repeated_call_in_a_long_body_tells_about_its_own_variables() {
    let padding = "n += 1\n".repeat(100);
    check_types(
        &format!(
            "function both(a, b, n)
                 {padding}
                 isnothing(a) && return (0, 0)
                 isnothing(b) && return (0, 0)
                 return (a, b)
             end"
        ),
        &["both(::Union{Nothing, Int64}, ::Union{Nothing, Int64}, ::Int64)"],
        expect![[r#"
            both(::Union{Nothing, Int64}, ::Union{Nothing, Int64}, ::Int64) -> Tuple{Int64, Int64}
        "#]],
    );
}
