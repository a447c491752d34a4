//! Inference on the real `Base`, against answers recorded from Julia and against itself in other orders.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use expect_test::{Expect, expect};
use julienne::image::Image;
use julienne::ir::{Effects, Fact, MethodTable, Specialization};
use julienne::types::{self, Ty};
use julienne::{Options, Session, infer, world};

fn case(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(name)
}

fn rows<const N: usize>(table: &str) -> Vec<[String; N]> {
    let text = std::fs::read_to_string(case(table)).unwrap();
    let cells = |row: &str| row.split('\t').map(String::from).collect::<Vec<_>>().try_into().unwrap();
    text.lines().skip(1).map(cells).collect()
}

fn parse_type(session: &mut Session, ty: &str) -> Ty {
    session.signature(&format!("Tuple{{Ref{{{ty}}}}}")).unwrap().params()[0].params()[0]
}

/// Lists every return type that differs from Julia's, and requires nearly all effects to be equal.
fn check_against_julia(table: &str, expected: Expect) {
    let (mut session, rows) = (Session::open(&Options::default()).unwrap(), rows(table));
    let (mut differences, mut equal_effects) = (String::new(), 0);
    for [call, return_type, effects] in &rows {
        let ours = session.infer(call).unwrap();
        equal_effects += usize::from(ours.effects == *effects);
        if ours.return_type != *return_type {
            let (got, want) = (parse_type(&mut session, &ours.return_type), parse_type(&mut session, return_type));
            let relation = match (types::subtype(got, want), types::subtype(want, got)) {
                (true, true) => continue,
                (true, false) => "narrower",
                (false, true) => "wider",
                (false, false) => "unrelated",
            };
            writeln!(differences, "{relation}: {call}").unwrap();
        }
    }
    expected.assert_eq(&differences);
    assert!(equal_effects * 100 >= rows.len() * 96, "{equal_effects} of {} effects are equal", rows.len());
}

#[test]
fn everyday_calls_agree_with_julia() {
    check_against_julia("everyday.tsv", expect![[""]]);
}

#[test]
fn precompiled_instances_agree_with_julia() {
    check_against_julia(
        "sysimage.tsv",
        expect![[r##"
        narrower: (::Base.var"#write##4#write##5"{Int64})(::@NamedTuple{region::UnitRange{Int64}, label::Symbol, value})
        wider: Base.Libc.Libdl.dlopen(::Symbol, ::UInt32)
        narrower: Base._cshp(::Int64, ::Tuple{}, ::Tuple{Int64, Vararg{Int64}}, ::Tuple{Int64})
    "##]],
    );
}

#[test]
fn every_instance_of_the_system_image_is_inferred() {
    let session = Session::open(&Options::default()).unwrap();
    let precompiled = Image::precompiled().unwrap();
    let instances = (0..precompiled.count()).map(|number| precompiled.instance(number));
    let matches = instances.filter_map(|instance| world::match_method(instance.method, instance.signature));
    let roots = matches.map(|matched| Specialization::general(matched.instance, MethodTable::Global));
    let results: Vec<Fact> = roots.map(|root| infer::summary(session.db(), root).result).collect();
    let returning = results.iter().filter(|&&result| result != Fact::BOTTOM).count();
    println!("{returning} of {} instances can return; the image lists {}", results.len(), precompiled.count());
    assert!(results.len() > 60_000 && returning > results.len() * 9 / 10);
}

#[test]
fn growing_recursion_ends_with_the_precise_type() {
    for file in ["bounded.jl", "unbounded.jl"] {
        let mut session = Session::open(&Options::default()).unwrap();
        session.load(case("recursion").join(file)).unwrap();
        for [_, call, _, expected] in rows::<4>("recursion/expected.tsv").into_iter().filter(|[name, ..]| name == file)
        {
            assert_eq!(session.infer(&call).unwrap().return_type, expected, "{call}");
        }
    }
}

#[test]
fn multiplying_type_variables_are_cut_off() {
    let mut session = Session::open(&Options::default()).unwrap();
    let call = "Base.push_widen(::Array{NamedTuple{names, T}, 1} where {names, T<:Tuple}, ::NamedTuple)";
    let result = session.infer(call).unwrap().return_type;
    let (got, possible) = (parse_type(&mut session, &result), parse_type(&mut session, "Vector{NamedTuple}"));
    assert!(types::subtype(possible, got), "{result}");
}

/// The answers in the table's order, after asking in the order that `seed` gives.
fn shuffled_answers(calls: &[[String; 3]], seed: u64, threads: usize) -> Vec<(Ty, Effects)> {
    let mut session = Session::open(&Options::default()).unwrap();
    let signatures: Vec<Ty> = calls.iter().map(|[call, ..]| session.signature(call).unwrap()).collect();
    let answer = |db: &julienne::load::Database, &signature: &Ty| {
        let table = MethodTable::Global;
        (infer::infer_return_type(db, signature, table), infer::infer_effects(db, signature, table))
    };
    let mut order = signatures.clone();
    fastrand::Rng::with_seed(seed).shuffle(&mut order);
    std::thread::scope(|scope| {
        for share in order.chunks(order.len().div_ceil(threads)) {
            let db = session.db().clone();
            scope.spawn(move || share.iter().for_each(|signature| _ = answer(&db, signature)));
        }
    });
    signatures.iter().map(|signature| answer(session.db(), signature)).collect()
}

#[test]
fn answers_do_not_depend_on_order_or_threads() {
    let calls = [rows("everyday.tsv"), rows("sysimage.tsv")].concat();
    let first = shuffled_answers(&calls, 0, 1);
    for (seed, threads) in [(1, 1), (2, 2)] {
        for (([call, ..], expected), got) in calls.iter().zip(&first).zip(shuffled_answers(&calls, seed, threads)) {
            assert_eq!(got, *expected, "{call}, with seed {seed} on {threads} threads");
        }
    }
}
