//! Method lookup, against answers recorded from Julia and against itself.

use std::path::Path;

use expect_test::expect;
use julienne::ir::MethodTable;
use julienne::{Options, Session, types, world};

fn session(source: &str) -> Session {
    let mut session = Session::open(&Options::default()).unwrap();
    session.load_text("main.jl", source).unwrap();
    assert_eq!(session.load_diagnostics(), []);
    session
}

fn lines(session: &mut Session, call: &str) -> String {
    let found = session.methods(call).unwrap();
    let lines: Vec<_> = found.methods.iter().map(|method| method.line).collect();
    format!("{call}: {lines:?}{}\n", if found.ambiguous { " ambiguous" } else { "" })
}

#[test]
fn matches_agree_with_julia() {
    let recorded =
        std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/matches.tsv")).unwrap();
    let mut session = session("");
    let mut misses = Vec::new();
    for row in recorded.lines().skip(1) {
        let [signature, _, methods, _] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let found = session.methods(signature).unwrap().methods;
        let mut found: Vec<_> = found
            .iter()
            .map(|method| format!("{}:{}", method.file.file_name().unwrap().display(), method.line))
            .collect();
        let mut expected: Vec<_> = methods.split_whitespace().collect();
        found.sort();
        expected.sort();
        if found != expected {
            misses.push(signature);
        }
    }
    // Here Julia also lists a method that another shadows wherever it applies.
    expect![[r#"
        [
            "Tuple{Type{Int32}, Real}",
        ]
    "#]]
    .assert_debug_eq(&misses);
}

#[test]
fn shadowed_and_wholly_ambiguous_methods_are_left_out() {
    let mut session = session("f(x, y) = 1\nf(x::Integer, y) = 2\nf(x, y::Integer) = 3\nf(x::Bool, y::Bool) = 4");
    let calls = [
        "f(::Int, ::Char)",
        "f(::Int, ::Int)",
        "f(::Bool, ::Bool)",
        "f(::Real, ::Char)",
        "f(::Integer, ::Any)",
        "f(::Any, ::Any)",
    ];
    expect![[r#"
        f(::Int, ::Char): [2]
        f(::Int, ::Int): [] ambiguous
        f(::Bool, ::Bool): [4]
        f(::Real, ::Char): [2, 1]
        f(::Integer, ::Any): [4, 2] ambiguous
        f(::Any, ::Any): [4, 3, 2, 1] ambiguous
    "#]]
    .assert_eq(&calls.map(|call| lines(&mut session, call)).concat());
}

#[test]
fn methods_of_abstract_callees_constructors_and_keywords_are_found() {
    let source = "\
abstract type Layer end; struct Dense{T} <: Layer; Dense{T}() where {T} = new(); end
(::Layer)(x::Layer) = 2
(::Dense{Int})(x::Dense) = 3
(::Type{T})(x::Layer, y::Layer) where {T<:Layer} = 4
Dense(x::Dense, y::Layer; scale = 1) = 5";
    let mut session = session(source);
    let calls = [
        "(::Dense{Int})(::Dense{Int})",
        "(::Dense{Char})(::Dense{Int})",
        "(::Layer)(::Layer)",
        "Dense{Int}(::Layer, ::Layer)",
        "Dense(::Layer, ::Layer)",
        "(::Type{<:Layer})(::Dense, ::Dense)",
        "Dense(::Dense, ::Dense; scale::Int)",
    ];
    expect![[r#"
        (::Dense{Int})(::Dense{Int}): [3]
        (::Dense{Char})(::Dense{Int}): [2]
        (::Layer)(::Layer): [3, 2]
        Dense{Int}(::Layer, ::Layer): [4]
        Dense(::Layer, ::Layer): [5, 4]
        (::Type{<:Layer})(::Dense, ::Dense): [365, 5, 4]
        Dense(::Dense, ::Dense; scale::Int): [5]
    "#]]
    .assert_eq(&calls.map(|call| lines(&mut session, call)).concat());
}

#[test]
fn an_equal_signature_overwrites_however_it_is_spelled() {
    let source = "f(x::Vector{T}) where {T} = 1\nf(x::Vector) = 2\nf(x::Vector{T}) where {T} = 3\nBase.identity(x::T) where {T} = 4";
    let mut session = session(source);
    expect![[r#"
        f(::Any): [3]
        identity(::Int): [4]
    "#]]
    .assert_eq(&["f(::Any)", "identity(::Int)"].map(|call| lines(&mut session, call)).concat());
}

#[test]
fn the_index_of_a_large_table_loses_no_method() {
    const TYPES: [&str; 16] = [
        "Int",
        "Integer",
        "Any",
        "Val{1}",
        "Val{2}",
        "Val",
        "Vector{Int}",
        "Vector{<:Real}",
        "AbstractVector",
        "Type{Int}",
        "Type{<:Real}",
        "DataType",
        "Union{Int, Char}",
        "Tuple{Int, Any}",
        "Tuple{Int, Int}",
        "Type{Vector}",
    ];
    let pairs = || TYPES.iter().flat_map(|a| TYPES.iter().map(move |b| format!("f(::{a}, ::{b})")));
    let definitions: String =
        pairs().step_by(3).chain(["f(::Int...)".to_owned()]).map(|head| head + " = 1\n").collect();
    let mut session = session(&definitions);
    let methods = session.workspace().methods();
    for call in pairs() {
        let signature = session.signature(&call).unwrap();
        let scanned = methods.iter().filter(|method| !types::disjoint(signature, method.signature)).count();
        assert_eq!(world::intersecting_methods(session.db(), MethodTable::Global, signature).len(), scanned, "{call}");
    }
}
