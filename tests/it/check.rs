//! `check`: cases that mark each expected report with `# expect: code`, and the command around them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use expect_test::expect;
use julienne::check::{Code, Config, Report, Request, Severity};
use julienne::{Options, Session};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn cases() -> Vec<PathBuf> {
    let entries = std::fs::read_dir(Path::new(ROOT).join("tests/cases/check")).unwrap();
    let paths: BTreeSet<_> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    paths.into_iter().collect()
}

fn marks(text: &str) -> BTreeSet<(u32, String)> {
    let mark = |(line, number): (&str, u32)| Some((number, line.split_once("# expect: ")?.1.trim().to_owned()));
    text.lines().zip(1..).filter_map(mark).collect()
}

/// Checks `text` with the calls in its `roots` comment.
fn report(text: &str, hints: bool, threads: usize) -> Report {
    let mut session = Session::open(&Options::default()).unwrap();
    session.load_text("case.jl", text).unwrap();
    let roots =
        text.split_once("#= roots\n").and_then(|(_, rest)| rest.split_once("=#")).map_or("", |(roots, _)| roots);
    let calls: Vec<_> = roots.lines().map(|call| session.signature(call).expect(call)).collect();
    let mut config = Config::default();
    config.hints = hints;
    julienne::check::check(session.workspace(), &Request { calls: &calls, config: &config, threads, progress: None })
}

fn places(report: &Report) -> BTreeSet<(u32, String)> {
    report.diagnostics.iter().map(|found| (found.location.line, found.code.to_string())).collect()
}

#[test]
fn each_case_gets_exactly_the_reports_that_it_marks_on_any_number_of_threads() {
    for path in cases() {
        let text = std::fs::read_to_string(&path).unwrap();
        let alone = report(&text, false, 1);
        assert_eq!(places(&alone), marks(&text), "{}", path.display());
        assert_eq!(report(&text, false, 3), alone, "{}", path.display());
    }
}

#[test]
fn julia_throws_on_exactly_the_marked_lines() {
    image::Image::load(&image::Options::default()).unwrap();
    let mut julia = Command::new(image::Image::julia_program());
    julia.args(["--startup-file=no", "--compile=min"]).arg(Path::new(ROOT).join("tests/it/check_oracle.jl"));
    let printed = String::from_utf8(julia.args(cases()).output().unwrap().stdout).unwrap();
    assert_eq!(printed.lines().count(), cases().len());
    for (path, thrown) in cases().iter().zip(printed.lines()) {
        let marked: Vec<_> =
            marks(&std::fs::read_to_string(path).unwrap()).iter().map(|(line, _)| line.to_string()).collect();
        assert_eq!(thrown, marked.join(" "), "{}", path.display());
    }
}

#[test]
fn the_reference_page_has_a_true_example_of_every_code() {
    let page = std::fs::read_to_string(Path::new(ROOT).join("docs/diagnostics.md")).unwrap();
    for &code in Code::ALL {
        let section = page.split_once(&format!("### `{code}`")).unwrap_or_else(|| panic!("no section on {code}")).1;
        let example = section.split_once("```julia\n").unwrap().1.split_once("```").unwrap().0;
        assert!(marks(example).iter().any(|(_, marked)| marked == code.name()));
        assert_eq!(places(&report(example, code.is_hint(), 1)), marks(example));
    }
}

#[test]
fn a_fault_is_an_error_only_where_it_is_certain() {
    let text = "
        always(text::String) = text + 1
        sometimes(text::String) = findfirst(',', text) + 1
        helper(x) = abs(x)
        through_helper(text::String) = helper(text)
        for_each(words::Vector{String}) = map(word -> -word, words)";
    let severities: Vec<_> = report(text, false, 1).diagnostics.iter().map(|found| found.severity).collect();
    assert_eq!(severities, [Severity::Error, Severity::Warning, Severity::Error, Severity::Warning]);
}

#[test]
fn adding_strings_is_answered_with_how_to_join_them() {
    let report = report("greet(name::String) = \"Dear \" + name", false, 1);
    assert_eq!(report.diagnostics[0].notes, ["strings are joined with `*`, `string` or `join`"]);
}

#[test]
fn an_edit_changes_the_reports_in_a_method_that_it_did_not_touch() {
    let mut session = Session::open(&Options::default()).unwrap();
    session.load_text("edited.jl", "size_of() = 1\nnext() = size_of() + 1").unwrap();
    assert_eq!(places(&session.check()), marks(""));
    let broken = "size_of() = :large\n\nnext() = size_of() + 1  # expect: no-method";
    session.set_file_text("edited.jl", broken);
    assert_eq!(places(&session.check()), marks(broken));
}

#[test]
fn what_many_places_trust_is_an_invariant_unless_a_call_is_given() {
    let text = "
        struct Job
            name::Union{Nothing, String}
        end
        loud(job::Job) = uppercase(job.name)
        quiet(job::Job) = lowercase(job.name)";
    let lines = |text: &str| places(&report(text, false, 1)).into_iter().map(|(line, _)| line).collect::<Vec<_>>();
    assert_eq!(lines(text), [5, 6]);
    let trusting = format!("{text}\nsize_of(job::Job) = length(job.name)");
    assert_eq!(lines(&trusting), [0; 0]);
    assert_eq!(lines(&format!("{trusting}\n#= roots\nquiet(::Job)\n=#")), [6]);
}

#[test]
fn a_method_that_could_not_be_loaded_is_not_missed() {
    let text = "
        const Width = ccall((:is_wide, \"libelsewhere\"), Bool, ()) ? Int64 : Int32  # expect: not-analysed
        scale(text::String) = text
        scale(n::Width) = n  # expect: not-analysed
        unit() = scale(1)";
    assert_eq!(places(&report(text, false, 1)), marks(text));
}

/// Panics on starting to infer any call whose signature has this text, as a fault of ours would.
struct Saboteur(&'static str);

impl<S: tracing::Subscriber> tracing_subscriber::Layer<S> for Saboteur {
    fn on_new_span(
        &self,
        span: &tracing::span::Attributes<'_>,
        _: &tracing::Id,
        _: tracing_subscriber::layer::Context<'_, S>,
    ) {
        if span.metadata().name() == "infer" {
            assert!(!span.values().to_string().contains(self.0), "a planted fault");
        }
    }
}

#[test]
fn an_internal_failure_costs_one_method() {
    use tracing_subscriber::layer::SubscriberExt;
    let text = "
        fragile(n::Int) = n > 0 ? partner(n - 1) : n + typo_a  # expect: not-analysed
        partner(n::Int) = fragile(n) + typo_b  # expect: undefined-name
        caller(n::Int) = (fragile(n); n.value)  # expect: no-field
        struct Brittle end
        through_base(all::Vector{Brittle}) = reverse(all)  # expect: not-analysed
        above(all::Vector{Brittle}) = (through_base(all); all.first)  # expect: no-field";
    // Without a fault first, so that no other test's thread is the one to register the spans as unwanted.
    assert!(report(text, false, 1).diagnostics.iter().all(|found| found.code != Code::NotAnalysed));
    let sabotaged = |threads| {
        let subscriber = tracing_subscriber::registry().with(Saboteur("fragile")).with(Saboteur("typeof(reverse), "));
        tracing::subscriber::with_default(subscriber, || report(text, false, threads))
    };
    let alone = sabotaged(1);
    assert_eq!(places(&alone), marks(text));
    expect![[r#"
        an internal error of Julienne stopped the analysis of this code
        a planted fault"#]]
    .assert_eq(&alone.diagnostics[0].full_text());
    (2..6).for_each(|threads| assert_eq!(sabotaged(threads), alone));
}

/// A folder in which to run the command.
struct Project(tempfile::TempDir);

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    /// What the command prints, and its exit status.
    fn check(&self, arguments: &[&str]) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_julienne"));
        let output = command.arg("check").args(arguments).current_dir(&self.0).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        format!("{text}status {}\n", output.status.code().unwrap()).replace(self.0.path().to_str().unwrap(), ".")
    }
}

const BANK: &str = "\
struct Account
    balance::Float64
end
funds(account) = account.blance
deposit(account::Account, amount::Float64; note = \"\") = Account(account.balance + amount)
open_account() = funds(Account(1))
typo(account::Account) = deposit(account, 1.0; ntoe = \"rent\")
whole(account::Account) = deposit(account, 1)
";

#[test]
fn text_shows_the_source_the_likely_fix_and_the_calls() {
    expect![[r#"
        error[no-field]: `Account` has no field `blance`; did you mean `balance`?
         --> bank.jl:4:18
          |
        4 | funds(account) = account.blance
          |                  ^^^^^^^^^^^^^^
          |
          = note: its fields are `balance`
          = note: the calls that lead there:
                    funds(::Account) at bank.jl:6
                    getproperty(::Account, ::Symbol) at bank.jl:4

        error[bad-keyword]: `deposit` has no keyword `ntoe`; did you mean `note`?
         --> bank.jl:7:26
          |
        7 | typo(account::Account) = deposit(account, 1.0; ntoe = "rent")
          |                          ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
          |
          = note: its keywords are `note`
          = note: the calls that lead there:
                    deposit(::Account, ::Float64; ntoe::String) at bank.jl:7

        error[no-method]: no method matches `deposit(::Account, ::Int64)`
         --> bank.jl:8:27
          |
        8 | whole(account::Account) = deposit(account, 1)
          |                           ^^^^^^^^^^^^^^^^^^^
          |
          = note: the closest methods are:
                    deposit(::Account, ::Float64) at bank.jl:5

        3 errors, 0 warnings in 9 methods of 1 file
        status 1
    "#]]
    .assert_eq(&Project::new(&[("bank.jl", BANK)]).check(&[]));
}

#[test]
fn machine_formats_keep_the_users_text_as_text() {
    let project = Project::new(&[("a b,é.jl", "\u{feff}é() = 1\r\nf() = é() + var\"x\\\"%y\"\r\n")]);
    expect![[r#"
        ::error file=a b%2Cé.jl,line=2,endLine=2,col=13,endColumn=23,title=undefined-name::`x"%25y` is not defined
        1 error, 0 warnings in 2 methods of 1 file
        status 1
    "#]]
    .assert_eq(&project.check(&["--format", "github"]));
    let json = project.check(&["--format", "json"]);
    expect![[r#"{"file":"a b,é.jl","line":2,"column":13,"end_line":2,"end_column":23,"code":"undefined-name","severity":"error","message":"`x\"%y` is not defined","notes":[],"trace":[]}"#]].assert_eq(json.lines().next().unwrap());
    let log: serde_json::Value =
        serde_json::from_str(project.check(&["--format", "sarif"]).lines().next().unwrap()).unwrap();
    expect![[r#"[{"level":"error","locations":[{"physicalLocation":{"artifactLocation":{"uri":"a%20b%2C%C3%A9.jl"},"region":{"endColumn":23,"endLine":2,"startColumn":13,"startLine":2}}}],"message":{"text":"`x\"%y` is not defined"},"ruleId":"undefined-name"}]"#]].assert_eq(&log["runs"][0]["results"].to_string());
}

#[test]
fn comments_and_settings_silence_or_regrade_reports() {
    let source = "\
a() = 1 + missing_a  # julienne: ignore[undefined-name]
# julienne: ignore
b() = missing_b
c() = missing_c  # julienne: ignore[bounds]
d() = (1, 2)[3]
e() = 1 ? 2 : 3
usage = \"write # julienne: ignore-file to silence a file\"
";
    let settings = "\u{feff}exclude = [\"old/\"]\r\n[levels]\r\nbounds = \"off\"\r\nundefined-name = \"warning\"\r\nnon-boolean = \"info\"";
    let whole_file = "# julienne: ignore-file[undefined-name]\nh() = missing_h";
    let project = Project::new(&[
        ("a.jl", source),
        ("b.jl", whole_file),
        ("old/c.jl", "g() = missing_g"),
        ("julienne.toml", settings),
    ]);
    expect![[r#"
        a.jl:4:7: warning[undefined-name]: `missing_c` is not defined
        a.jl:6:7: info[non-boolean]: a condition must be a `Bool`, not `Int64`
        0 errors, 1 warning in 7 methods of 3 files
        status 0
    "#]]
    .assert_eq(&project.check(&["--format", "short"]));
    assert!(project.check(&["--deny-warnings"]).ends_with("status 1\n"));
    project.write("julienne.toml", "exclud = []");
    expect![[r#"
        error: cannot use ./julienne.toml: TOML parse error at line 1, column 1
          |
        1 | exclud = []
          | ^^^^^^
        unknown field `exclud`, expected one of `hints`, `baseline`, `exclude`, `levels`
        status 2
    "#]]
    .assert_eq(&project.check(&[]));
}

#[test]
fn a_baseline_hides_old_reports_wherever_they_move() {
    let project = Project::new(&[("a.jl", "old() = missing_name\n")]);
    expect![[r#"
        recorded 1 diagnostic in known.jsonl
        status 0
    "#]]
    .assert_eq(&project.check(&["--baseline", "known.jsonl", "--write-baseline"]));
    project.write("a.jl", "new() = missing_name\n\nold() = missing_name\n");
    expect![[r#"
        a.jl:1:9: error[undefined-name]: `missing_name` is not defined
        1 error, 0 warnings in 2 methods of 1 file
        status 1
    "#]]
    .assert_eq(&project.check(&["--baseline", "known.jsonl", "--format", "short"]));
    assert!(project.check(&["--baseline", "a.jl", "--write-baseline"]).contains("refusing to overwrite"));
}

#[test]
fn a_baseline_survives_another_normal_form_of_unicode() {
    let project = Project::new(&[("a.jl", "old() = \"caf\u{e9}\" * missing_name\n")]);
    project.check(&["--baseline", "known.jsonl", "--write-baseline"]);
    project.write("a.jl", "old() = \"cafe\u{301}\" * missing_name\n");
    assert!(project.check(&["--baseline", "known.jsonl"]).starts_with("0 errors"));
}

#[test]
fn a_package_may_rely_on_main_and_share_its_name_with_one_in_the_image() {
    let source = "\
module LinearAlgebra
kernel() = Main.Notebook.kernel
Base.:*(a::Matrix{Float64}, b::AbstractMatrix) = a
square(a::Matrix{Float64}) = a * a
end";
    let settings = "name = \"LinearAlgebra\"\nuuid = \"37e2e46d-f89d-539d-b4ee-838fcccc9c8e\"";
    let project = Project::new(&[("Project.toml", settings), ("src/LinearAlgebra.jl", source)]);
    assert_eq!(project.check(&[]), "0 errors, 0 warnings in 3 methods of 1 file\nstatus 0\n");
}

#[test]
fn a_large_package_gives_the_same_bytes_on_any_number_of_threads() {
    image::Image::load(&image::Options::default()).unwrap();
    let package = image::Image::stdlib_sources().join("SparseArrays");
    let check = |threads| Project::new(&[]).check(&[package.to_str().unwrap(), "--hints", "--threads", threads]);
    let alone = check("1");
    assert!(alone.contains("`Tv` is not defined"));
    assert!(check("4") == alone);
}
