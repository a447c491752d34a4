//! Tables of answers that were recorded from Julia.

use std::collections::BTreeSet;
use std::path::Path;

use expect_test::expect;
use julienne_types::{Ty, disjoint, equal, intersect, more_specific, subtype};

use crate::read::ty;
use crate::tally::{Tally, compare_answers, compare_types};

fn rows(file: &str) -> Vec<Vec<String>> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases").join(file);
    let text = std::fs::read_to_string(path).expect("the table is in the repository");
    text.lines().skip(1).map(|line| line.split('\t').map(str::to_owned).collect()).collect()
}

fn disagreements(file: &str, column: usize, relation: fn(Ty, Ty) -> bool) -> String {
    let rows = rows(file);
    let misses = rows.iter().filter(|row| relation(ty(&row[0]), ty(&row[1])).to_string() != row[column]);
    misses.map(|row| format!("{}  {}  Julia: {}\n", row[0], row[1], row[column])).collect()
}

#[test]
fn subtyping_agrees() {
    expect![""].assert_eq(&disagreements("subtype.tsv", 2, subtype));
}

/// In these the answers differ because one of the two is an over-approximation.
#[test]
fn disjointness_agrees() {
    expect![[r#"
        Pair{AbstractFloat, String}  Pair{Union{Float64, T1}, T1} where T1  Julia: false
        Pair{T1, Tuple{Tuple{Bool, Any}, Vararg{T1, N1}} where N1} where T1  Pair{Any, Tuple{Tuple{Bool, Any}, Vararg{T1, N1}} where {T1, N1}}  Julia: false
        Pair{Type{<:T1}, T1} where T1  Pair{Type{T1}, T1} where T1  Julia: true
        Tuple{Bool, Bool}  Tuple{T1, T1} where T1>:Int64  Julia: false
        Tuple{Float64, Tuple{Float64}}  Tuple{T1, Tuple{T1}} where Int64<:T1<:Real  Julia: false
        Tuple{T2, T2} where T2>:Int64  Tuple{Float64, Float64}  Julia: false
        Tuple{Tuple{Int64, Vararg{T2, N1}} where N1, T2} where T2>:Int64  Tuple{Tuple{Int64, Vararg{AbstractString, N1}} where N1, Int64}  Julia: true
        Tuple{Tuple{Tuple{UInt8, UInt8}, Tuple{Int64}}, Tuple{DataType, Integer}, Float64}  Tuple{Tuple{Tuple{T1, T1} where T1>:Int64, Tuple{Int64}}, Tuple{DataType, Integer}, Float64}  Julia: false
        Tuple{Tuple{UInt8, Int64}, UInt8}  Tuple{Tuple{T1, Int64}, T1} where T1>:Int64  Julia: false
        Tuple{typeof(promote_type), Core.TypeofBottom, Type{Function}}  Tuple{typeof(promote_type), Type{T}, Type{T}} where T  Julia: false
        Tuple{typeof(promote_type), Type{UInt64}, Core.TypeofBottom}  Tuple{typeof(promote_type), Type{T}, Type{T}} where T  Julia: false
    "#]].assert_eq(&disagreements("subtype.tsv", 3, disjoint));
}

#[test]
fn specificity_agrees() {
    expect![""].assert_eq(&disagreements("specificity.tsv", 2, more_specific));
}

#[test]
fn intersections_are_close_to_julias() {
    let mut tally = Tally::default();
    for row in rows("subtype.tsv") {
        let (a, b) = (ty(&row[0]), ty(&row[1]));
        tally.add("intersect", (a, b), compare_types(intersect(a, b), ty(&row[4])));
    }
    expect![[r#"
        intersect equal: 8468
        intersect narrower: 18
        intersect only Julia's empty: 2
        intersect only ours empty: 9
        intersect unrelated: 3
        intersect wider: 13
    "#]]
    .assert_eq(&tally.to_string());
}

/// Where the text differs, it is in the order of a union or in parentheses.
#[test]
fn types_print_as_julia_prints_them() {
    let texts = ["subtype.tsv", "specificity.tsv"].into_iter().flat_map(rows).flat_map(|row| row.into_iter().take(2));
    let mut tally = Tally::default();
    for text in texts.collect::<BTreeSet<_>>() {
        let (original, printed) = (ty(&text), ty(&text).to_string());
        assert!(equal(ty(&printed), original), "{text} is printed as {printed}");
        tally.add("text", (original, original), compare_answers(printed, &text));
    }
    expect![[r#"
        text different: 25
        text equal: 14981
    "#]]
    .assert_eq(&tally.to_string());
}
