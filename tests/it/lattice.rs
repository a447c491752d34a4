//! The laws of the lattice, and its agreement with Julia's own compiler.

use std::fmt::Write;
use std::process::Command;

use ::lattice::{le, tmeet, tmerge, widenconst};
use expect_test::expect_file;
use ir::{Fact, SlotId};
use julienne::{Options, Session};
use types::{Builtin, Const, Module, Ty, sym};

/// A type after `::`, or else a constant.
const FACTS: &str = "
    ::Any; ::Int64; ::Float64; ::Bool; ::Nothing; ::String; ::Symbol; ::Integer; ::Module; ::Function; ::DataType
    ::Type; ::Type{Int64}; ::Type{<:Real}; ::Type{Vector{T}} where T; ::Type{Tuple{T, T}} where T; ::Type{<:Tuple}
    ::Type{Tuple{Integer}}; ::Union{Type{Int64}, Type{Float64}}; ::Union{Nothing, Int64}; ::Union{Int8, Int16, UInt8}
    ::Union{Missing, String, Vector{Int64}}; ::Vector{Int64}; ::Vector{Vector{Int64}}; ::Vector; ::Matrix{Int64}
    ::AbstractVector{Int64}; ::Vector{<:Real}; ::UnitRange{Int64}; ::Base.RefValue{String}; ::Pair{Symbol, <:Real}
    ::Dict{Symbol, Any}; ::Union{Some{Int64}, Base.RefValue{Int64}}; ::Tuple; ::Tuple{Int64, String}
    ::Tuple{Float64, Union{Nothing, Symbol}}; ::Tuple{Vararg{Int64}}; ::Tuple{Symbol, Vararg{Real}}
    ::Tuple{Tuple{Tuple{Tuple{Int64}}}}; ::Tuple{T, Vector{T}} where T; ::@NamedTuple{x::Int64, first::Real}
    ::NamedTuple; ::NamedTuple{(:x,)}; ::Memory{Int64}; ::MemoryRef{Any}; ::Val{3}; ::Val{4}
    1; 2; 0; true; nothing; :x; :first; :name; \"text\"; (1, 2); (1, 3); (:a, 1.5); (x = 1,); 1 => 2; 1:3
    Int64; Real; Union{}; Any; Vector; Vector{Int64}; Tuple; Union; Pair; Union{Int8, Nothing}; Tuple{Int64, Real}
    DataType; Val; NamedTuple; Memory{Int64}";

fn texts() -> Vec<&'static str> {
    FACTS.split([';', '\n']).map(str::trim).filter(|text| !text.is_empty()).collect()
}

fn evaluate(session: &mut Session, text: &str) -> Option<Const> {
    let expression = syntax::parse_expression(text, sym!("none")).ok()?;
    session.workspace_mut().evaluate(Module::MAIN, &expression).ok().map(Const::new)
}

fn facts(session: &mut Session) -> Vec<Fact> {
    let fact = |text: &str| match text.strip_prefix("::") {
        Some(ty) => Fact::Type(evaluate(session, ty).and_then(Const::as_type).expect(text)),
        None => Fact::Const(evaluate(session, text).expect(text)),
    };
    texts().into_iter().map(fact).collect()
}

/// The listed facts, and tuples, joins and conditionals made of them.
fn random_facts(seed: u64) -> Vec<Fact> {
    let mut pool = facts(&mut Session::open(&Options::default()).unwrap());
    let mut random = fastrand::Rng::with_seed(seed);
    for _ in 0..80 {
        let [a, b] = [(); 2].map(|()| lattice::widen_conditional(pool[random.usize(..pool.len())]));
        pool.push(match random.u8(..5) {
            0 => lattice::tuple_of(&[a]),
            1 | 2 => lattice::tuple_of(&[a, b]),
            3 => tmerge(a, b),
            _ => lattice::conditional(SlotId(random.u32(1..3)), a, b),
        });
    }
    pool
}

#[test]
fn a_join_covers_both_sides_and_a_meet_lies_within_its_fact() {
    let pool = random_facts(1);
    for (&a, &b) in pool.iter().flat_map(|a| pool.iter().map(move |b| (a, b))) {
        let joined = tmerge(a, b);
        // `true` says nothing about a slot, so it lies below a conditional only once it is spelled as one.
        let covers = |part| le(part, joined) || matches!(joined, Fact::Conditional(_)) && part.as_const().is_some();
        assert!(covers(a) && covers(b), "{a:?} and {b:?} join to {joined:?}");
        assert!(le(a, widenconst(a).into()), "{a:?} is not of its own type");
        assert!(!le(a, b) || le(a, widenconst(b).into()), "{a:?} is below {b:?} but not below its type");
        if le(a, widenconst(b).into()) && lattice::is_inhabited(widenconst(a)) {
            assert_ne!(tmeet(a, widenconst(b)), Fact::BOTTOM, "{a:?} met with {b:?}");
        }
    }
}

#[test]
fn a_constant_is_in_the_meet_or_in_the_difference() {
    let pool = random_facts(2);
    for &constant in pool.iter().filter(|fact| fact.as_const().is_some()) {
        for &whole in pool.iter().filter(|&&whole| le(constant, whole)) {
            for test in pool.iter().map(|&fact| widenconst(fact)) {
                let side = match le(constant, test.into()) {
                    true => widenconst(tmeet(whole, test)),
                    false => lattice::typesubtract(widenconst(whole), test),
                };
                assert!(le(constant, side.into()), "{constant:?} of {whole:?}, tested for {test}, is not in {side}");
            }
        }
    }
}

#[test]
fn wrapping_a_fact_again_and_again_reaches_a_fixpoint() {
    for start in random_facts(3).into_iter().map(lattice::widen_conditional) {
        let grow = |fact| tmerge(fact, lattice::tuple_of(&[fact, start]));
        let chain: Vec<Fact> = std::iter::successors(Some(start), |&fact| Some(grow(fact))).take(16).collect();
        assert!(le(chain[15], chain[14]), "{start:?} is still growing at {:?}", chain[15]);
    }
}

/// What we make of an operation: the kind of fact, its type, and the effects of a builtin.
fn answer(operation: &str, arguments: &[Fact]) -> (Fact, Option<String>) {
    let (a, b) = (arguments[0], arguments[arguments.len() - 1]);
    let call = |fact| Ty::tuple(&[widenconst(fact)]);
    let fact = match operation {
        "le" => lattice::bool_fact(le(a, b)),
        "tmerge" => tmerge(a, b),
        "tmeet" => tmeet(a, widenconst(b)),
        "typesubtract" => lattice::typesubtract(widenconst(a), widenconst(b)).into(),
        "limit" => lattice::limit_type_size(call(a), call(b), call(Fact::ANY), 3, 1).into(),
        _ => {
            let summary = lattice::builtin_call(Builtin::from_name(operation).expect(operation), arguments);
            return (summary.result, Some(summary.effects.to_string()));
        }
    };
    (fact, None)
}

fn form(fact: Fact) -> String {
    match fact {
        Fact::Const(constant) if constant.as_bool().is_some() || constant.as_int().is_some() => constant.to_string(),
        Fact::Const(_) => "constant".into(),
        Fact::Struct(_) => "partial".into(),
        _ => "type".into(),
    }
}

/// The snapshot counts the questions on which we differ, and shows the first of each operation.
#[test]
fn joins_limits_and_builtin_rules_agree_with_julia() {
    let mut session = Session::open(&Options::default()).unwrap();
    let (texts, facts) = (texts(), facts(&mut session));
    let all = || 0..facts.len();
    let unary =
        ["typeof", "nfields", "sizeof", "tuple", "memoryrefnew"].map(|name| (name, all().map(|a| vec![a]).collect()));
    let pairs: Vec<Vec<usize>> = all().flat_map(|a| all().map(move |b| vec![a, b])).step_by(5).collect();
    let binary =
        "le tmerge tmeet typesubtract limit === isa <: typeassert getfield isdefined fieldtype apply_type memorynew";
    let questions: Vec<(&str, Vec<Vec<usize>>)> =
        unary.into_iter().chain(binary.split(' ').map(|name| (name, pairs.clone()))).collect();

    let mut input = texts.join("\n") + "\n\n";
    for (operation, positions) in questions.iter().flat_map(|(name, lists)| lists.iter().map(move |list| (name, list)))
    {
        writeln!(input, "{operation} {}", positions.iter().map(usize::to_string).collect::<Vec<_>>().join(" "))
            .unwrap();
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, input).unwrap();
    let oracle = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/lattice_oracle.jl");
    let mut julia = Command::new(image::Image::julia_program());
    let output = julia.args(["--startup-file=no", "--compile=min", oracle]).arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let printed = String::from_utf8(output.stdout).unwrap();
    let mut lines = printed.lines();
    let mut report = String::new();
    for (operation, lists) in &questions {
        let mut differences = Vec::new();
        for (positions, line) in lists.iter().zip(&mut lines) {
            let (ours, effects) = answer(operation, &positions.iter().map(|&at| facts[at]).collect::<Vec<_>>());
            let (theirs, ty): (Vec<_>, _) = (line.split('\t').collect(), widenconst(ours));
            let mut is_equal = || {
                evaluate(&mut session, theirs[1]).and_then(Const::as_type).is_some_and(|other| types::equal(ty, other))
            };
            if line != "failed"
                && (form(ours) != theirs[0]
                    || effects.as_deref() != theirs.get(2).copied()
                    || ty.to_string() != theirs[1] && !is_equal())
            {
                let arguments = positions.iter().map(|&at| texts[at]).collect::<Vec<_>>().join(", ");
                differences.push(format!(
                    "  ({arguments}): {} {ty} {}, not {}\n",
                    form(ours),
                    effects.unwrap_or_default(),
                    theirs.join(" ")
                ));
            }
        }
        writeln!(report, "{operation}: {} of {} differ", differences.len(), lists.len()).unwrap();
        report.extend(differences.into_iter().take(3));
    }
    assert_eq!(lines.next(), None);
    expect_file!["lattice_differences.txt"].assert_eq(&report);
}
