//! Time and peak memory of whole commands, and how they grow at ten times the size.
//!
//! `cargo bench --bench commands`

mod generated;

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use julienne::image::Image;
use julienne::{Options, Session};
use wait4::Wait4;

/// Makes this program infer one call through the library, with the system's allocator.
const LIBRARY: &str = "library";
const RUNS: usize = 3;
/// Longer commands are run once.
const REPEATED_BELOW_MS: f64 = 2000.0;

#[derive(Clone, Copy)]
struct Usage {
    millis: f64,
    megabytes: f64,
}

impl std::fmt::Display for Usage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:.0} ms, {:.0} MB", self.millis, self.megabytes)
    }
}

fn measure(command: &str, path: Option<&Path>, options: &[&str]) -> Result<Usage> {
    let mut best: Option<Usage> = None;
    for _ in 0..RUNS {
        let program = if command == LIBRARY { std::env::current_exe()? } else { env!("CARGO_BIN_EXE_julienne").into() };
        let mut julienne = Command::new(program);
        julienne.arg(command).args(path).args(options).stdout(Stdio::null()).stderr(Stdio::null());
        let start = Instant::now();
        let done = julienne.spawn()?.wait4()?;
        ensure!(matches!(done.status.code(), Some(0 | 1)), "{julienne:?} failed");
        let usage = Usage { millis: start.elapsed().as_secs_f64() * 1e3, megabytes: done.rusage.maxrss as f64 / 1e6 };
        best = best.filter(|best| best.millis < usage.millis).or(Some(usage));
        if usage.millis > REPEATED_BELOW_MS {
            break;
        }
    }
    Ok(best.expect("there is a run"))
}

fn repeated(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn workspace(units: usize) -> String {
    repeated(units, generated::unit)
}

fn long_function(branches: usize) -> String {
    let body = repeated(branches, |n| format!("    v{} = v{n} > {n} ? v{n} - 1 : v{n} + 2\n", n + 1));
    format!("function long(v0::Int)\n{body}end\n")
}

fn nested(depth: usize) -> String {
    format!(
        "function deep(x::Int)\n{}x += 1\n{}x\nend\n",
        repeated(depth, |n| format!("if x > {n}\n")),
        "end\n".repeat(depth)
    )
}

fn one_table(methods: usize) -> String {
    repeated(methods, |n| format!("struct Kind{n} end\nweight(::Kind{n}) = {n}\ntwice{n}() = 2weight(Kind{n}())\n"))
}

fn main() -> Result<()> {
    if let [_, command, path, call] = &std::env::args().collect::<Vec<_>>()[..]
        && command == LIBRARY
    {
        let mut session = ManuallyDrop::new(Session::open(&Options::default())?);
        session.load(path)?;
        return Ok(_ = session.infer(call)?);
    }
    Image::load(&Default::default())?;
    let folder = tempfile::tempdir()?;
    let write = |name: &str, text: String| -> Result<PathBuf> {
        let path = folder.path().join(name);
        std::fs::write(&path, text)?;
        Ok(path)
    };
    let stdlib = |name: &str| Image::stdlib_sources().join(name);
    let change = write("change.jl", "Base.:(==)(::Val{:new}, ::Val{:new}) = true\n".into())?.display().to_string();
    let inputs = [
        (write("script.jl", workspace(1) + "println(report0(3))\n")?, "report0(::Int64)"),
        (stdlib("Dates"), "string(::DateTime)"),
        (stdlib("SparseArrays"), "sum(::SparseMatrixCSC{Float64, Int64})"),
        (write("large.jl", workspace(20_000))?, "report0(::Int64)"),
    ];
    println!("`infer -c 'sin(::Int64)'`: {}\n", measure("infer", None, &["-c", "sin(::Int64)"])?);
    println!("| Command | 10 lines | Dates | SparseArrays | 200,000 lines |\n|---|--:|--:|--:|--:|");
    for command in ["methods", "infer", "code", "compile", "invalidations", "check", LIBRARY] {
        let cells = inputs.iter().map(|(path, call)| {
            let options: &[&str] = match command {
                "check" => &[],
                LIBRARY => &[call],
                "code" => &["-c", call, "--stage", "optimized"],
                "invalidations" => &["-c", call, "--then", &change],
                _ => &["-c", call],
            };
            Ok(measure(command, Some(path), options)?.to_string())
        });
        println!("| `{command}` | {} |", cells.collect::<Result<Vec<_>>>()?.join(" | "));
    }
    println!("\n`run` on 10 lines: {}", measure("run", Some(&inputs[0].0), &[])?);
    let on_threads = |threads: &str| measure("check", Some(&inputs[2].0), &["--threads", threads]);
    let (one, two) = (on_threads("1")?, on_threads("2")?);
    println!("`check` of SparseArrays: {one} on one thread, {two} on two, {:.2}x", one.millis / two.millis);

    println!("\n| `check` on one thread | Size | Ten times | Time | Memory |\n|---|--:|--:|--:|--:|");
    let shapes = [
        ("2,000 lines of methods", workspace(200), workspace(2000)),
        ("500 branches in one function", long_function(500), long_function(5000)),
        ("Nesting 50 deep", nested(50), nested(500)),
        ("500 methods in one table", one_table(500), one_table(5000)),
    ];
    for (name, small, large) in shapes {
        let check = |text| measure("check", Some(&write("shape.jl", text)?), &["--threads", "1"]);
        let (small, large) = (check(small)?, check(large)?);
        let (time, memory) = (large.millis / small.millis, large.megabytes / small.megabytes);
        println!("| {name} | {small} | {large} | {time:.1}x | {memory:.1}x |");
    }
    Ok(())
}
