//! The optimizer reaches its goals, keeps programs' meaning, and does each piece of work once.

mod generator;
mod mechanisms;
mod passes;

use std::path::{Path, PathBuf};
use std::process::Command;

use julienne::ir::MethodTable;
use julienne::{Compilation, Options, Session};

use crate::programs::run;

/// A session in which the verifier runs after every pass.
fn session(options: &Options) -> Session {
    opt::verify_every_pass();
    Session::open(options).unwrap()
}

fn loaded(source: &str) -> Session {
    let mut session = session(&Options { logs_queries: true, ..Options::default() });
    session.load_text("main.jl", source).unwrap();
    assert_eq!(session.load_diagnostics(), []);
    session
}

fn compile(session: &mut Session, call: &str) -> Compilation {
    let signature = session.signature(call).unwrap();
    Compilation::of(session.db(), signature, MethodTable::Global).unwrap()
}

fn output(program: &Path, is_optimizing: bool) -> String {
    let mut session = session(&Options::default());
    session.workspace_mut().heap().set_optimizing(is_optimizing);
    let (printed, failure) = run(&mut session, program);
    assert_eq!(failure, None, "after printing:\n{printed}");
    printed
}

/// Each `NAME.jl` states its goals in `# goal:` comments, and `NAME.out` is what it must print.
fn cases() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/optimizer");
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> = files.filter(|path| path.extension().is_some_and(|it| it == "jl")).collect();
    assert!(!cases.is_empty());
    cases
}

#[test]
fn cases_reach_their_goals() {
    let mut misses = Vec::new();
    for case in cases() {
        let source = std::fs::read_to_string(&case).unwrap();
        let mut session = loaded(&source);
        let goals: Vec<_> = source.lines().filter_map(|line| line.strip_prefix("# goal: ")).collect();
        assert!(!goals.is_empty(), "{} has no goal", case.display());
        for goal in goals {
            let (call, _) = goal.split_once(" -> ").unwrap();
            let Compilation { return_type, dynamic_calls, allocations, .. } = compile(&mut session, call);
            let reached = format!("{call} -> {return_type}, dynamic calls {dynamic_calls}, allocations {allocations}");
            // A goal may leave the last counts open.
            if !format!("{reached},").starts_with(&format!("{goal},")) {
                misses.push(format!("{reached}, not {goal}"));
            }
        }
    }
    assert_eq!(misses, [""; 0]);
}

#[test]
fn cases_print_the_same_when_optimized() {
    for case in cases() {
        let expected = std::fs::read_to_string(case.with_extension("out")).unwrap();
        assert_eq!(output(&case, true), expected, "{}", case.display());
    }
}

/// Compares what two ways of running the programs with these seeds print.
fn compare_programs(seeds: std::ops::Range<u64>, reference: impl Fn(&Path) -> String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("programs.jl");
    std::fs::write(&path, generator::PRELUDE.to_owned() + &seeds.clone().map(generator::program).collect::<String>())
        .unwrap();
    let (optimized, expected) = (output(&path, true), reference(&path));
    assert_eq!([expected.lines().count(), optimized.lines().count()], [seeds.clone().count(); 2]);
    for ((seed, expected), optimized) in seeds.zip(expected.lines()).zip(optimized.lines()) {
        assert_eq!(optimized, expected, "in:\n{}", generator::program(seed));
    }
}

/// `JULIENNE_PROGRAMS` sets how many programs run.
fn program_count(default: u64) -> u64 {
    std::env::var("JULIENNE_PROGRAMS").map_or(default, |count| count.parse().unwrap())
}

#[test]
fn generated_programs_print_the_same_when_optimized() {
    let count = program_count(300);
    for first in (0..count).step_by(250) {
        compare_programs(first..count.min(first + 250), |path| output(path, false));
    }
}

#[test]
fn generated_programs_print_what_julia_prints() {
    compare_programs(1_000_000..1_000_000 + program_count(60), |path| {
        let mut julia = Command::new(image::Image::julia_program());
        let printed = julia.args(["--startup-file=no", "--compile=min", "-O0"]).arg(path).output().unwrap();
        assert!(printed.status.success(), "{}", String::from_utf8_lossy(&printed.stderr));
        String::from_utf8(printed.stdout).unwrap()
    });
}

#[test]
fn all_that_ordinary_calls_reach_in_base_passes_the_verifier() {
    let mut session = session(&Options::default());
    let calls = [
        "sort(::Vector{String})",
        "show(::IOBuffer, ::Expr)",
        "parse(::Type{Float64}, ::String)",
        "merge(::Dict{String, Int64}, ::Dict{Symbol, Float64})",
        "replace(::String, ::Pair{Regex, String})",
        "Base.init_stdio(::Ptr{Nothing})",
    ];
    let instances: usize = calls.iter().map(|call| compile(&mut session, call).instances).sum();
    assert!(instances > 2000, "only {instances} instances");
}
