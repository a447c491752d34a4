//! Seeded mutation fuzzing of all that reads outside input. `docs/testing.md` says how to run it for long.
//!
//! A target turns the number of a case into an input and tries it. It runs in workers, copies of this program, so
//! that an overflowed stack or a hang is a finding like any other and the run goes on.

mod calls;
mod image;
mod lowering;
mod mutate;
mod parser;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Seek, Write};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use fastrand::Rng;

/// Wide enough for a busy machine: a case takes milliseconds.
const HANG: Duration = Duration::from_secs(90);
const MAX_MEMORY: usize = 2 << 30;
/// Starts the line on which a worker reports a finding.
const FINDING: &str = "finding: ";

struct Plan {
    /// How many cases an ordinary run of the tests tries.
    quick: u64,
    /// How many one worker tries. What is interned is never freed, so workers are replaced.
    per_worker: u64,
}

/// One trial. All of it follows from its number.
struct Case<'a> {
    number: u64,
    random: Rng,
    /// For the target's own files.
    folder: &'a Path,
    journal: &'a mut File,
}

impl Case<'_> {
    /// Puts down the input before it is tried, since the worker may not survive it.
    fn record(&mut self, input: &str) {
        let entry = format!("{}\n{input}", self.number);
        self.journal.rewind().unwrap();
        self.journal.write_all(entry.as_bytes()).unwrap();
        self.journal.set_len(entry.len() as u64).unwrap();
    }
}

/// The body of a fuzzing test. `prepare` runs once in each worker.
fn fuzz<Target: FnMut(&mut Case)>(plan: Plan, prepare: impl FnOnce() -> Target) {
    let first = number_in("JULIENNE_FUZZ_FROM").unwrap_or(0);
    match std::env::var_os("JULIENNE_FUZZ_WORKER") {
        Some(folder) => work(Path::new(&folder), first..number_in("JULIENNE_FUZZ_TO").unwrap(), prepare()),
        None => supervise(&plan, first),
    }
}

fn number_in(variable: &str) -> Option<u64> {
    Some(std::env::var(variable).ok()?.parse().unwrap_or_else(|_| panic!("{variable} is not a number")))
}

fn supervise(plan: &Plan, first: u64) {
    julienne::image::Image::load(&Default::default()).unwrap();
    let test = std::thread::current().name().expect("a test's thread has its name").to_owned();
    let duration = number_in("JULIENNE_FUZZ_SECONDS").map(Duration::from_secs);
    let end = number_in("JULIENNE_FUZZ_TO").unwrap_or(if duration.is_some() { u64::MAX } else { first + plan.quick });
    let (start, mut next, mut findings) = (Instant::now(), first, BTreeMap::<String, u32>::new());
    while next < end && duration.is_none_or(|duration| start.elapsed() < duration) {
        let folder = tempfile::tempdir().unwrap();
        let mut worker = Command::new(std::env::current_exe().unwrap());
        worker.args(["--exact", &test, "--nocapture", "--test-threads=2"]).env("JULIENNE_FUZZ_WORKER", folder.path());
        worker.env("JULIENNE_FUZZ_FROM", next.to_string());
        worker.env("JULIENNE_FUZZ_TO", end.min(next + plan.per_worker).to_string());
        worker.env("RUST_MIN_STACK", julienne::infer::STACK_BYTES.to_string()).env("RUST_BACKTRACE", "0");
        if let Some(duration) = duration {
            worker.env("JULIENNE_FUZZ_SECONDS", (duration.saturating_sub(start.elapsed()).as_secs() + 1).to_string());
        }
        let output = worker.output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        let journal = fs::read_to_string(folder.path().join("journal")).unwrap_or_default();
        let (last, input) = journal.split_once('\n').unwrap_or_else(|| panic!("the worker did not start: {errors}"));
        let mut found: Vec<(String, String)> = (errors.lines().filter_map(|line| line.strip_prefix(FINDING)))
            .map(|finding| serde_json::from_str(finding).unwrap())
            .collect();
        if !output.status.success() {
            let last_words: Vec<_> = errors.lines().filter(|line| !line.starts_with(FINDING)).collect();
            found.push((format!("case {last}: {}", output.status), format!("{}\n{input}", last_words.join("\n"))));
        }
        for (place, account) in found {
            let count = findings.entry(place.clone()).or_insert_with(|| {
                eprintln!("=== {place}\n{account}");
                0
            });
            *count += 1;
        }
        next = last.parse::<u64>().unwrap() + 1;
    }
    eprintln!("{test}: {} inputs in {} s, from case {first}", next - first, start.elapsed().as_secs());
    assert!(findings.is_empty(), "{findings:#?}");
}

/// Every panic is a finding, even one that the product contains.
fn work(folder: &Path, cases: Range<u64>, mut target: impl FnMut(&mut Case)) {
    static CURRENT: AtomicU64 = AtomicU64::new(0);
    let path = folder.join("journal");
    let mut journal = File::create(&path).unwrap();
    std::panic::set_hook(Box::new(move |panic| report(panic, &path)));
    std::thread::spawn(|| watch(&CURRENT));
    let deadline = number_in("JULIENNE_FUZZ_SECONDS").map(|seconds| Instant::now() + Duration::from_secs(seconds));
    for number in cases {
        CURRENT.store(number, Ordering::Relaxed);
        let mut case = Case { number, random: Rng::with_seed(number), folder, journal: &mut journal };
        _ = catch_unwind(AssertUnwindSafe(|| target(&mut case)));
        if deadline.is_some_and(|deadline| Instant::now() > deadline) {
            break;
        }
    }
}

fn report(panic: &std::panic::PanicHookInfo, journal: &Path) {
    let place = panic.location().map(ToString::to_string).unwrap_or_default();
    let (message, input) = (panic.payload_as_str().unwrap_or_default(), fs::read_to_string(journal));
    eprintln!("{FINDING}{}", serde_json::json!([place, format!("{message}\ncase {}", input.unwrap_or_default())]));
}

/// Ends the worker when a case takes too long or too much.
fn watch(current: &AtomicU64) -> ! {
    let (mut case, mut since) = (current.load(Ordering::Relaxed), Instant::now());
    loop {
        std::thread::sleep(Duration::from_millis(100));
        let now = current.load(Ordering::Relaxed);
        if now != case {
            (case, since) = (now, Instant::now());
        }
        let memory = memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem);
        if since.elapsed() > HANG || memory > MAX_MEMORY {
            eprintln!("stopped after {} s at {} MB", since.elapsed().as_secs(), memory >> 20);
            std::process::exit(3);
        }
    }
}
