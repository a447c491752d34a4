//! Times recompiling after an edit to a generated workspace, and the same redefinitions in Julia.
//!
//! `cargo bench --bench recompile -- [METHODS...] [--no-julia]`

use std::fmt::Write;
use std::process::Command;
use std::time::Instant;

use julienne::image::Image;
use julienne::invalidation::{Summary, Tracker};
use julienne::{Options, Session};

/// As in the command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROUNDS: usize = 7;
/// The methods of one group call each other.
const GROUP: usize = 10;

/// Round `n` of an edit puts `after` in the place of `before`, with `n` in place of the `N`.
struct Edit {
    name: &'static str,
    before: &'static str,
    after: &'static str,
    /// Whether evaluating `after` on top is the same change, so that Julia can make it.
    is_redefinition: bool,
}

const EDITS: [Edit; 4] = [
    Edit { name: "a comment", before: "# Top", after: "# Top\n#N", is_redefinition: false },
    Edit {
        name: "a body with few dependents",
        before: "seed7(x::Int) = x + 7",
        after: "seed7(x::Int) = x + 7N",
        is_redefinition: true,
    },
    Edit {
        name: "a body with many dependents",
        before: "shared(x::Int) = x + 1",
        after: "shared(x::Int) = x + 1N",
        is_redefinition: true,
    },
    Edit {
        name: "a new method of ==",
        before: "# Bottom",
        after: "Base.:(==)(a::Tag{N}, b::Tag{N}) = true # Bottom",
        is_redefinition: true,
    },
];

fn workspace(methods: usize) -> String {
    let mut text = "# Top\nstruct Tag{T} end\nshared(x::Int) = x + 1\n".to_owned();
    for n in 0..methods / GROUP {
        _ = write!(
            text,
            "struct Point{n}\n    x::Float64\n    y::Int\nend\n\
             seed{n}(x::Int) = x + {n}\n\
             norm{n}(p::Point{n}) = p.x * p.x + shared(p.y)\n\
             make{n}(x::Int) = Point{n}(x / 2, seed{n}(x))\n\
             same{n}(p::Point{n}, q::Point{n}) = p.y == q.y && p.x == q.x\n\
             function total{n}(points::Vector{{Point{n}}})\n    sum = 0.0\n    for p in points\n        \
             sum += norm{n}(p)\n    end\n    return sum\nend\n\
             pick{n}(x::Int) = x > {n} ? make{n}(x) : nothing\n\
             size{n}(x::Int) = (p = pick{n}(x); p === nothing ? 0.0 : norm{n}(p))\n\
             check{n}(x::Int) = same{n}(make{n}(x), make{n}(x + 1)) ? size{n}(x) : -1.0\n"
        );
    }
    text + "# Bottom\n"
}

impl Edit {
    fn text(&self, round: usize) -> String {
        // Each round moves what follows, as typing does.
        self.after.replace('N', &round.to_string()) + &" ".repeat(round)
    }
}

fn median<T>(mut runs: Vec<T>, millis: impl Fn(&T) -> f64) -> T {
    runs.sort_by(|a, b| millis(a).total_cmp(&millis(b)));
    runs.swap_remove(runs.len() / 2)
}

/// For each edit: its summary, and the milliseconds with the report.
fn ours(source: &str) -> Vec<(Summary, f64)> {
    let mut session = Session::open(&Options { logs_queries: true, ..Options::default() }).expect("Julia is installed");
    let start = Instant::now();
    session.load_text("workspace.jl", source).expect("the text is given");
    assert_eq!(session.load_diagnostics(), []);
    println!("{} methods, loaded in {:.0?}", session.workspace().methods().len(), start.elapsed());
    let mut tracker = Tracker::compile(&mut session, Vec::new());
    let mut recompile = |text: String| {
        let start = Instant::now();
        let report = tracker.recompile(&mut session, |session| Ok(session.set_file_text("workspace.jl", text)));
        (report.expect("an edit cannot fail").summary, start.elapsed().as_secs_f64() * 1000.0)
    };
    let time = |edit: &Edit| {
        let rounds = (0..ROUNDS).map(|round| recompile(source.replacen(edit.before, &edit.text(round), 1))).collect();
        recompile(source.to_owned());
        median(rounds, |(summary, _)| summary.millis)
    };
    EDITS.iter().map(time).collect()
}

/// Julia's times, for the redefinitions alone.
fn julia(source: &str) -> Vec<f64> {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let (program, changes) = (folder.path().join("workspace.jl"), folder.path().join("changes.txt"));
    let redefinitions = EDITS.iter().filter(|edit| edit.is_redefinition);
    let lines: String = redefinitions.flat_map(|edit| (0..ROUNDS).map(|round| edit.text(round) + "\n")).collect();
    std::fs::write(&program, source).and_then(|()| std::fs::write(&changes, lines)).expect("the folder is writable");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/recompile.jl");
    let output =
        Command::new(Image::julia_program()).args(["--startup-file=no", script]).args([program, changes]).output();
    let output = output.expect("Julia starts");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let times: Vec<f64> =
        String::from_utf8_lossy(&output.stdout).lines().map(|line| line.parse().expect("a time")).collect();
    times.chunks(ROUNDS).map(|rounds| median(rounds.to_vec(), |&millis| millis)).collect()
}

fn main() {
    let sizes: Vec<usize> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    let runs_julia = std::env::args().all(|argument| argument != "--no-julia");
    for methods in if sizes.is_empty() { vec![2_000, 20_000] } else { sizes } {
        let source = workspace(methods);
        let summaries = ours(&source);
        let mut theirs = if runs_julia { julia(&source) } else { Vec::new() }.into_iter();
        for (edit, (summary, whole)) in EDITS.iter().zip(summaries) {
            let beside = edit.is_redefinition.then(|| theirs.next()).flatten();
            let beside = beside.map(|millis| format!("; Julia {millis:.1} ms, {:.1}x", millis / summary.millis));
            println!("  {:<28} {summary} ({whole:.1} ms with the report){}", edit.name, beside.unwrap_or_default());
        }
    }
}
