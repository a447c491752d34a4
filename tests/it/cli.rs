//! The `julienne` command as a user runs it: output, exit status and bad input.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use expect_test::{Expect, expect};
use tempfile::TempDir;

const SHAPES: &str = include_str!("../../examples/shapes.jl");

pub fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::with_prefix("julienne é ").unwrap();
    for (name, text) in files {
        let file = folder.path().join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }
    folder
}

pub fn julienne(folder: &TempDir, arguments: &[&str]) -> Command {
    // Made beforehand, so that no command prints the progress of an export.
    julienne::Session::open(&Default::default()).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_julienne"));
    command.args(arguments).current_dir(folder.path()).env_remove("JULIENNE_LOG").env_remove("CLICOLOR_FORCE");
    command
}

pub fn transcript(mut command: Command) -> String {
    let output = command.output().unwrap();
    let errors: String = String::from_utf8(output.stderr).unwrap().lines().map(|line| format!("! {line}\n")).collect();
    format!("{}{errors}exit {}\n", String::from_utf8(output.stdout).unwrap(), output.status.code().unwrap())
}

fn check(source: &str, arguments: &[&str], expected: Expect) {
    expected.assert_eq(&transcript(julienne(&folder(&[("main.jl", source)]), arguments)));
}

#[test]
fn calls_are_written_as_julia_prints_them() {
    let calls = [
        "area(::Disk)",
        "area(2)",
        "area(::Int64; scale::Float32)",
        "area(2, scale = 0.5)",
        "Tuple{typeof(area), Int8}",
        "(::Base.Fix1{typeof(+), Int64})(::Int64)",
        "first(::Vector{T}) where T<:Int8",
        "tuple(::Int64...)",
        "Vector{Int64}(undef, 3)",
        "-(::Float32)",
        "1 < 2.0",
        "(1, 2)[1]",
        "(1 + 2im).re",
        "(::Float32)'",
        "max((1, 2.0)...)",
        "keys(::@NamedTuple{area::Int64})",
    ];
    let folder = folder(&[("main.jl", SHAPES), ("calls.txt", &format!("\u{feff}# all\r\n\r\n{}", calls.join("\r\n")))]);
    let answers =
        |threads| transcript(julienne(&folder, &["infer", "main.jl", "--calls", "calls.txt", "--threads", threads]));
    assert_eq!(answers("1"), answers("3"));
    let types: String = answers("1").lines().map(|line| format!("{}\n", line.split("  (").next().unwrap())).collect();
    expect![[r#"
        area(::Disk) -> Float64
        area(2) -> Int64
        area(::Int64; scale::Float32) -> Float32
        area(2, scale = 0.5) -> Float64
        Tuple{typeof(area), Int8} -> Int64
        (::Base.Fix1{typeof(+), Int64})(::Int64) -> Int64
        first(::Vector{T}) where T<:Int8 -> Int8
        tuple(::Int64...) -> Tuple{Vararg{Int64}}
        Vector{Int64}(undef, 3) -> Vector{Int64}
        -(::Float32) -> Float32
        1 < 2.0 -> Bool
        (1, 2)[1] -> Int64
        (1 + 2im).re -> Int64
        (::Float32)' -> Float32
        max((1, 2.0)...) -> Float64
        keys(::@NamedTuple{area::Int64}) -> Tuple{Symbol}
        exit 0
    "#]]
    .assert_eq(&types);
}

#[test]
fn a_bad_call_costs_only_its_own_answer() {
    let calls = ["sin(::Int64", "sine(1)", "sin(::3)", "42", "sin(; 1)", "identity(\"\\\"\")"].map(|call| ["-c", call]);
    check(
        "",
        &[&["infer", "--format", "json"], calls.as_flattened()].concat(),
        expect![[r#"
            {"call":"sin(::Int64","error":"syntax error at column 12: expected `,` or `)`, but the input ends"}
            {"call":"sine(1)","error":"UndefVarError: `sine` not defined in `Main`"}
            {"call":"sin(::3)","error":"`3` is not a type"}
            {"call":"42","error":"expected a call such as `sum(::Vector{Float64})`, or a signature `Tuple{typeof(f), …}`"}
            {"call":"sin(; 1)","error":"a keyword argument is written `name::Type` or `name = value`"}
            {"call":"identity(\"\\\"\")","return_type":"String","effects":"(+c,+e,+n,+t,+s,+m,+u,+o,+r)"}
            exit 1
        "#]],
    );
}

#[test]
fn methods_are_listed_with_their_places() {
    check(
        SHAPES,
        &["methods", "main.jl", "-c", "area(::Any)", "-c", "area(\"\")"],
        expect![[r#"
        area(::Any): 2 methods
          Tuple{typeof(area), Disk}
            main.jl:4
          Tuple{typeof(area), Real}
            main.jl:5
        area(""): 0 methods
        exit 0
    "#]],
    );
}

#[test]
fn source_shows_types_and_where_precision_is_lost() {
    check(
        SHAPES,
        &["code", "main.jl", "-c", "mean_area(::Vector{Disk})"],
        expect![[r#"
        mean_area(shapes::Vector{Disk}) -> Any  # main.jl:7
          7 │ function mean_area(shapes::Vector{Disk})::Any
          8 │     total::Int64 = 0
          9 │     for shape::Disk in shapes
         10 │         total::Float64 += area(shape)
         11 │     end
         12 │     total * scale
            │     ^^^^^^^^^^^^^ untyped global: scale may hold anything
         13 │ end

        exit 0
    "#]],
    );
    let source = "function f(values)\n    n = 0\n    bump = () -> (n += 1)\n    string(values[1]), bump\nend\n";
    check(
        source,
        &["code", "main.jl", "-c", "f(::Vector{Any})"],
        expect![[r##"
        f(values::Vector{Any}) -> Tuple{Any, var"#f##0#867284"}  # main.jl:1
         1 │ function f(values::Vector{Any})::Tuple{Any, var"#f##0#867284"}
         2 │     n::Int64 = 0
         3 │     bump = () -> (n::Any += 1)
           │                   ^^^^^^ boxed variable: a closure captures it, and it is assigned again
           │                   ^^^^^^^^^^^ too many methods: more than 3 match +(::Any, ::Int64)
         4 │     string(values[1]), bump
           │            ^^^^^^^^^ abstract result: getindex(::Vector{Any}, ::Int64) returns Any
           │     ^^^^^^^^^^^^^^^^^ too many methods: more than 3 match string(::Any)
         5 │ end

        exit 0
    "##]],
    );
}

#[test]
fn every_stage_of_a_method_is_shown() {
    let folder = folder(&[("main.jl", "half(n) = n > 0 ? n / 2 : nothing\n")]);
    let stages = ["lowered", "typed", "optimized"];
    let texts =
        stages.map(|stage| transcript(julienne(&folder, &["code", "main.jl", "-c", "half(1.0)", "--stage", stage])));
    expect![[r#"
        half(n)  # main.jl:1
          1  Main.>(n, 0)
          2  goto 5 if not %1
          3  Main./(n, 2)
          4  return %3
          5  return Main.nothing

        exit 0
        half(n::Float64) -> Union{Nothing, Float64}  # main.jl:1
          n::Float64
          1  Main.>(n, 0)::Bool
          2  goto 5 if not %1
          3  Main./(n, 2)::Float64
          4  return %3
          5  return Main.nothing

        exit 0
        half(n::Float64) -> Union{Nothing, Float64}  # main.jl:1
        1 ─ %1 = intrinsic lt_float(0.0, n)::Bool
        │   %2 = intrinsic or_int(%1, false)::Bool
        └──      goto #3 if not %2
        2 ─ %3 = intrinsic div_float(n, 2.0)::Float64
        └──      return %3
        3 ─      return nothing

        exit 0
    "#]]
    .assert_eq(&texts.concat());
}

#[test]
fn an_overlay_table_comes_first() {
    let source = "Base.Experimental.@MethodTable device\nwidth() = 1\nBase.Experimental.@overlay device width() = 1f0\nuse() = width()\n";
    check(
        source,
        &["infer", "main.jl", "-c", "use()", "--overlay", "device"],
        expect![[r#"
        use() -> Float32  (+c,+e,+n,+t,+s,+m,+u,!o,+r)
        exit 0
    "#]],
    );
    check(
        source,
        &["infer", "main.jl", "-c", "use()", "--overlay", "width"],
        expect![[r#"
        ! error: --overlay: `width` is not a method table
        exit 2
    "#]],
    );
}

#[test]
fn a_syntax_error_is_shown_and_the_rest_is_answered() {
    check(
        "broken(x) = (x +\nfunction fine(x)\n    x\nend\nother() = 1\n",
        &["infer", "main.jl", "-c", "fine(1)"],
        expect![[r#"
        fine(1) -> Int64  (+c,+e,+n,+t,+s,+m,+u,+o,+r)
        ! error: this `(` is never closed with `)`
        !  --> main.jl:1:13
        !   |
        ! 1 | broken(x) = (x +
        !   |             ^
        exit 1
    "#]],
    );
}

#[test]
fn a_program_prints_and_its_exception_sets_the_status() {
    check(
        "println(sum(1:4))\n",
        &["run", "main.jl"],
        expect![[r#"
        10
        exit 0
    "#]],
    );
    check(
        "print(\"before\\n\")\nerror(\"stop\")\nprint(\"after\")\n",
        &["run", "main.jl"],
        expect![[r#"
            before
            ! error: stop
            !  --> main.jl:2:1
            !   |
            ! 2 | error("stop")
            !   | ^^^^^^^^^^^^^
            !   in error(::String) at error.jl:44
            exit 1
        "#]],
    );
}

#[test]
fn a_command_that_cannot_work_says_why() {
    check(
        "",
        &["infer", "absent.jl", "-c", "f()"],
        expect![[r#"
        ! error: cannot read absent.jl: no such file or folder
        exit 2
    "#]],
    );
    check(
        "",
        &["infer", "main.jl"],
        expect![[r#"
        ! error: give a call with `-c CALL` or `--calls FILE`
        exit 2
    "#]],
    );
    let broken = transcript(julienne(&folder(&[]), &["infer", "-c", "sin(1)", "--julia", "./no-julia"]));
    assert!(broken.contains("no-julia") && broken.ends_with("exit 2\n"), "{broken}");
}

#[test]
fn colour_follows_the_environment() {
    let folder = folder(&[]);
    let is_coloured = |variables: &[&str]| {
        let mut command = julienne(&folder, &["infer", "-c", "identity(1)"]);
        command.env_remove("NO_COLOR").envs(variables.iter().map(|name| (name, "1")));
        transcript(command).contains('\x1b')
    };
    assert_eq!([&[][..], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]].map(is_coloured), [false, true, false]);
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let folder = folder(&[("calls.txt", &"show(::Any, ::Any)\n".repeat(20))]);
    let mut command = julienne(&folder, &["methods", "--calls", "calls.txt"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn the_log_names_the_queries_that_run() {
    let folder = folder(&[]);
    let mut command = julienne(&folder, &["infer", "-c", "abs(1)"]);
    command.env("JULIENNE_LOG", "julienne_world=trace");
    assert!(transcript(command).contains("method_matches"));
}

#[test]
fn completions_know_the_commands_and_an_empty_cache_is_shown() {
    let folder = folder(&[]);
    assert!(transcript(julienne(&folder, &["completions", "bash"])).contains("invalidations"));
    let mut command = julienne(&folder, &["cache", "clear"]);
    command.env("JULIENNE_CACHE", folder.path());
    assert!(transcript(command).ends_with(": empty\nexit 0\n"));
}

#[test]
fn the_examples_in_the_help_work() {
    let model = "total(values) = sum(values)\n";
    let folder = folder(&[("model.jl", model), ("edited.jl", "total(values) = 0\n"), ("new_method.jl", "")]);
    for command in ["", "infer", "methods", "compile", "check", "code", "invalidations", "run", "cache", "completions"]
    {
        let help =
            transcript(julienne(&folder, &["help"].into_iter().chain(command.split_whitespace()).collect::<Vec<_>>()));
        let examples: Vec<_> = help.lines().filter_map(|line| line.strip_prefix("  julienne ")).collect();
        assert!(!examples.is_empty(), "{help}");
        for example in examples {
            let mut run = julienne(&folder, &[]);
            run.args(shlex::split(example).unwrap());
            if command == "cache" {
                run.env("JULIENNE_CACHE", folder.path());
            }
            let printed = transcript(run);
            assert!(printed.ends_with("exit 0\n"), "{example}: {printed}");
        }
    }
    assert_eq!(
        transcript(julienne(&folder, &["--version"])),
        format!("julienne {}\nexit 0\n", env!("CARGO_PKG_VERSION"))
    );
}
