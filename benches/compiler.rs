//! Times cold inference and optimization beside Julia's compiler, on one thread, and prints the ratios.
//!
//! `cargo bench --bench compiler -- [FILTER]`
//!
//! Each of our runs is a new process, so it pays for decoding the image. Julia's compiler is warm.

use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use julienne::image::Image;
use julienne::ir::{MethodTable, Specialization};
use julienne::{Options, Session, infer, world};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const RUN_ONCE: &str = "--run-once";

/// Calls that are compiled in one process, on top of a source file.
struct Job {
    name: String,
    source: PathBuf,
    calls: Vec<String>,
    runs: usize,
}

#[derive(Clone, Copy)]
struct Timing {
    infer_ms: f64,
    compile_ms: f64,
    instances: f64,
}

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn jobs() -> Result<Vec<Job>> {
    let single = |source: &str, call: &str| Job {
        name: call.into(),
        source: in_project(source),
        calls: vec![call.into()],
        runs: 3,
    };
    let calls = std::fs::read_to_string(in_project("benches/cases/calls.txt"))?;
    let mut jobs: Vec<_> = calls.lines().map(|call| single("benches/cases/workloads.jl", call)).collect();
    jobs.push(Job {
        runs: 1,
        ..single("benches/cases/repl.jl", "REPL.REPLCompletions.completions(::String, ::Int64)")
    });
    let everyday = std::fs::read_to_string(in_project("tests/cases/everyday.tsv"))?;
    let calls = everyday.lines().skip(1).filter_map(|row| row.split('\t').next()).map(String::from).collect();
    jobs.push(Job { calls, runs: 1, ..single("benches/cases/workloads.jl", "all everyday calls") });
    Ok(jobs)
}

/// Both compilers read a job's calls from standard input, and print the three numbers of a timing.
fn measure(command: &mut Command, job: &Job) -> Result<Timing> {
    let mut input = tempfile::tempfile()?;
    writeln!(input, "{}", job.calls.join("\t"))?;
    input.rewind()?;
    let output = command.stdin(input).output()?;
    ensure!(output.status.success(), "{}: {}", job.name, String::from_utf8_lossy(&output.stderr));
    let numbers: Vec<f64> =
        str::from_utf8(&output.stdout)?.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
    let [infer_ms, compile_ms, instances] = numbers.try_into().ok().context("a timing is three numbers")?;
    Ok(Timing { infer_ms, compile_ms, instances })
}

fn run_once(source: &str) -> Result<()> {
    let (mut session, mut calls) = (Session::open(&Options::default())?, String::new());
    session.load(source)?;
    std::io::stdin().read_to_string(&mut calls)?;
    let signatures: Vec<_> =
        calls.trim_end().split('\t').map(|call| session.signature(call)).collect::<Result<_, _>>()?;
    let (db, table, start) = (session.db(), MethodTable::Global, Instant::now());
    let found = signatures.iter().filter_map(|&signature| world::method_matches(db, table, signature, world::NO_LIMIT));
    let roots: Vec<_> = found
        .flat_map(|found| &found.matches)
        .map(|matched| Specialization::general(matched.instance, table))
        .collect();
    roots.iter().for_each(|&root| _ = infer::summary(db, root));
    let inferred = start.elapsed();
    let instances = infer::compile(db, &roots).instances.len();
    println!("{} {} {instances}", inferred.as_secs_f64() * 1e3, start.elapsed().as_secs_f64() * 1e3);
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if let [flag, source] = &arguments[..]
        && flag == RUN_ONCE
    {
        return run_once(source);
    }
    Image::load(&Default::default())?;
    let julia = Image::julia_program();
    println!("| Case | Inference | Optimization | Both | Ours, ms | Julia, ms | Instances, ours / Julia's |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let mut all_ratios = Vec::new();
    for job in jobs()?.iter().filter(|job| arguments.iter().all(|filter| job.name.contains(filter))) {
        let (script, program) = (in_project("benches/julia/time_compiler.jl"), std::env::current_exe()?);
        let theirs = measure(
            Command::new(julia).arg("--startup-file=no").args([&script, &job.source]).arg(job.runs.to_string()),
            job,
        )?;
        let runs = (0..3).map(|_| measure(Command::new(&program).arg(RUN_ONCE).arg(&job.source), job));
        let runs: Vec<_> = runs.collect::<Result<_>>()?;
        let ours = runs.into_iter().min_by(|a, b| a.compile_ms.total_cmp(&b.compile_ms)).context("there are runs")?;
        // Without its optimizer Julia cannot interpret IR, which can make inference alone slower than both.
        let their_infer_ms = theirs.infer_ms.clamp(0.0, theirs.compile_ms);
        let optimization = (theirs.compile_ms - their_infer_ms) / (ours.compile_ms - ours.infer_ms);
        let ratios = [their_infer_ms / ours.infer_ms, optimization, theirs.compile_ms / ours.compile_ms];
        println!(
            "| `{}` | {} | {:.1} | {:.0} | {} / {} |",
            job.name,
            cells(ratios),
            ours.compile_ms,
            theirs.compile_ms,
            ours.instances,
            theirs.instances
        );
        all_ratios.push(ratios);
    }
    let means = [0, 1, 2].map(|column| geometric_mean(all_ratios.iter().map(|ratios| ratios[column])));
    println!("| Geometric mean | {} | | | |", cells(means));
    Ok(())
}

fn cells(ratios: [f64; 3]) -> String {
    ratios.map(|ratio| if ratio > 0.0 { format!("{ratio:.1}x") } else { "n/a".into() }).join(" | ")
}

fn geometric_mean(ratios: impl Iterator<Item = f64>) -> f64 {
    let logarithms: Vec<_> = ratios.filter(|&ratio| ratio > 0.0).map(f64::ln).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}
