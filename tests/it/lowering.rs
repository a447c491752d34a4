//! Lowering: its shape, its errors, its boxes, and programs that must print what they print in Julia.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use expect_test::{Expect, expect};
use julienne::image::Image;
use julienne::ir::{Method, MethodCode, Op, Printer, SlotFlags};
use julienne::{Options, Session, world};

fn loaded(source: &str) -> Session {
    let mut session = Session::open(&Options::default()).unwrap();
    session.load_text("main.jl", source).unwrap();
    session
}

/// Every method of `source`, closures too, in the order of definition.
fn methods(source: &str) -> Vec<MethodCode> {
    let session = loaded(source);
    assert_eq!(session.load_diagnostics(), []);
    let code = |method| MethodCode {
        def: *world::method_def(session.db(), method),
        body: world::method_body(session.db(), method).cloned(),
    };
    session.workspace().methods().into_iter().map(code).collect()
}

fn check_code(source: &str, expected: Expect) {
    let print = |code: &MethodCode| Printer::new(code.body.as_ref().unwrap(), &[], &ToString::to_string).body();
    let text: String = methods(source).iter().map(print).collect();
    expected.assert_eq(&text.split_inclusive('\n').map(str::trim_start).collect::<String>());
}

/// `body` is that of `f(a, c)`.
#[track_caller]
fn check_boxes(body: &str, expected: &[&str]) {
    let methods = methods(&format!("function f(a, c)\n{body}\nend"));
    let slots = methods.iter().flat_map(|code| &code.body).flat_map(|body| &body.slots);
    let boxed: Vec<_> =
        slots.filter(|slot| slot.flags.contains(SlotFlags::BOXED)).map(|slot| slot.name.as_str()).collect();
    assert_eq!(boxed, expected, "{body}");
}

fn check_program(name: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/lowering").join(name);
    Session::open(&Options::default()).unwrap();
    let run = |command: &mut Command| {
        let output = command.arg(&file).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let julia = run(Command::new(Image::julia_program()).args(["--startup-file=no", "--compile=min", "-O0"]));
    let ours = run(Command::new(env!("CARGO_BIN_EXE_julienne")).args(["run", "--no-optimize"]));
    assert_eq!(ours.lines().collect::<Vec<_>>(), julia.lines().collect::<Vec<_>>());
}

#[test]
fn arrays_behave_as_in_julia() {
    check_program("arrays.jl");
}

#[test]
fn assignments_behave_as_in_julia() {
    check_program("assignment.jl");
}

#[test]
fn closures_behave_as_in_julia() {
    check_program("closures.jl");
}

#[test]
fn control_flow_behaves_as_in_julia() {
    check_program("control.jl");
}

#[test]
fn macros_behave_as_in_julia() {
    check_program("macros.jl");
}

#[test]
fn methods_behave_as_in_julia() {
    check_program("methods.jl");
}

#[test]
fn a_loop_tests_and_reads_variables_in_place() {
    check_code(
        "function f(xs)\n s = 0\n for x in xs\n x isa Int && (s += @inbounds xs[x])\n end\n s\nend",
        expect![[r#"
            1  s = 0
            2  xs
            3  @_4 = Base.iterate(%2)
            4  Core.===(@_4, nothing)
            5  Core.Intrinsics.not_int(%4)
            6  goto 20 if not %5
            7  x = Core.getfield(@_4, 1)
            8  Core.getfield(@_4, 2)
            9  Main.isa(x, Main.Int)
            10  goto 15 if not %9
            11  Main.+
            12  s
            13  val = @inbounds Base.getindex(xs, x)
            14  s = %11(%12, val)
            15  @_4 = Base.iterate(%2, %8)
            16  Core.===(@_4, nothing)
            17  Core.Intrinsics.not_int(%16)
            18  goto 20 if not %17
            19  goto 7
            20  return s
        "#]],
    );
}

#[test]
fn a_finally_block_is_copied_for_exceptions() {
    check_code(
        "f(x) = try x && return 1; 2 finally g() end",
        expect![[r#"
            1  @_3 = 0
            2  enter 10
            3  goto 7 if not x
            4  @_3 = 1
            5  leave %2
            6  goto 13
            7  @_3 = 2
            8  leave %2
            9  goto 13
            10  Main.g()
            11  Base.rethrow()
            12  unreachable
            13  Main.g()
            14  Core.===(@_3, 1)
            15  goto 17 if not %14
            16  return 1
            17  return 2
        "#]],
    );
}

#[test]
fn a_variable_that_cannot_change_once_captured_has_no_box() {
    check_boxes("x = 1; () -> x + a", &[]);
    check_boxes("g = k -> k < 2 ? 1 : k * g(k - 1); g", &[]);
    check_boxes("if c; x = 1 else x = 2 end; () -> x", &[]);
    check_boxes("c && (a = 1); [a * i for i in 1:3]", &[]);
    check_boxes("c && return () -> a; a = 2", &[]);
    check_boxes("if c; x = 1; () -> x else x = 2; () -> x end", &[]);
    check_boxes("for i in a; x = i; x += 1; c(() -> x) end", &[]);
    check_boxes("x = 0; try x = a() catch end; () -> x", &[]);
    check_boxes("g(n; k = 1) = n > 0 ? map(i -> g(i), 1:n) : k; g", &[]);
}

#[test]
fn a_variable_that_may_change_or_be_undefined_once_captured_has_a_box() {
    check_boxes("x = 1; () -> x += 1", &["x"]);
    check_boxes("while (h = () -> h; c(h)) end", &["h"]);
    check_boxes("local g; while c; g = () -> g; a(g) end", &["g"]);
    check_boxes("g = () -> a; a = 2; g", &["a"]);
    check_boxes("c && (x = 1); () -> x", &["x"]);
    check_boxes("x = 0; while c; x += 1; a(() -> x) end", &["x"]);
    check_boxes("g() = h(); h() = g(); g", &["h"]);
    check_boxes("x = 0; @label top; x += 1; c(() -> x) && @goto top", &["x"]);
}

#[test]
fn a_moved_function_lowers_to_the_same_code() {
    let function =
        "function f(xs; by = 1)\n @inbounds for x in xs; @simd for i in x; end end\n map(x -> x + by, xs)\nend\n";
    let own = |source: &str| {
        let is_own = |code: &MethodCode| code.def.name.as_str().trim_start_matches('#').starts_with('f');
        methods(source).into_iter().filter(is_own).collect::<Vec<_>>()
    };
    let alone = own(function);
    assert_eq!(alone.len(), 4);
    assert_eq!(alone, own(&format!("g(xs) = @inbounds map(x -> x, xs)\n\n\"Documented.\"\n{function}")));
}

#[test]
fn a_long_function_lowers_to_code_of_proportional_size() {
    let statements = |count: usize| {
        let body: String = (0..count).map(|i| format!("x{i} = c ? {i} : a; a = (() -> x{i})()\n")).collect();
        let methods = methods(&format!("function f(a, c)\n{body}end"));
        let body = methods.last().unwrap().body.clone().unwrap();
        assert!(!body.stmts.values().any(|stmt| stmt.op == Op::NewVar));
        body.stmts.len() - 1
    };
    assert_eq!(statements(500), 10 * statements(50));
}

#[test]
fn invalid_code_is_reported_at_its_place() {
    let statements = [
        "f() = (1; break)",
        "f(x, x) = 1",
        "f(x::T) where T = (T = 1)",
        "f(a = 1, b) = 1",
        "f(a..., b) = 1",
        "f() = (const x = 1)",
        "f() = (local x; global x)",
        "f() = _ + 1",
        "f() = @goto nowhere",
        "f() = (@goto inside; try @label inside catch end)",
        "f() = [return x for x in 1:2]",
        "f() = g(a = 1, a = 2)",
        "f() = (x::Int = 1; x::Bool = 2)",
        "f(T) = (g(::T) = 1)",
        "f() = (Base.sin() = 1)",
        "f() = (struct S end)",
        "f() = for outer i in 1:2 end",
        "f() = ccall(:g, Int, (Int,))",
        "f() = @undefined 1",
        "f() = @view 1",
        "f() = (1 += 2)",
        "a..., b... = 1",
        "struct S{T}; S() = new(); end",
        "struct S; a; a; end",
        "let; macro m() end; end",
        "{1, 2}",
    ];
    let mut text = String::new();
    for statement in statements {
        for found in loaded(statement).load_diagnostics() {
            writeln!(text, "{statement}\n    `{}`: {}", &statement[found.location.range.unwrap()], found.message)
                .unwrap();
        }
    }
    expect![[r#"
        f() = (1; break)
            `break`: break or continue outside loop
        f(x, x) = 1
            `x`: "x" is the name of more than one argument
        f(x::T) where T = (T = 1)
            `T`: "T" is a variable, but conflicts with a static parameter
        f(a = 1, b) = 1
            `b`: optional positional arguments must occur at end
        f(a..., b) = 1
            `a`: invalid "..." on non-final argument
        f() = (const x = 1)
            `const x = 1`: unsupported `const` declaration inside a function
        f() = (local x; global x)
            `x`: "x" is declared both local and global
        f() = _ + 1
            `_`: all-underscore identifiers are write-only and their values cannot be used in expressions
        f() = @goto nowhere
            `@goto nowhere`: label "nowhere" referenced but not defined
        f() = (@goto inside; try @label inside catch end)
            `@goto inside`: cannot goto label "inside" inside try/catch block
        f() = [return x for x in 1:2]
            `return x`: "return" not allowed inside comprehension or generator
        f() = g(a = 1, a = 2)
            `a = 2`: keyword argument "a" repeated
        f() = (x::Int = 1; x::Bool = 2)
            `x::Bool = 2`: multiple type declarations for "x"
        f(T) = (g(::T) = 1)
            `T`: local variable T cannot be used in closure declaration
        f() = (Base.sin() = 1)
            `Base.sin() = 1`: a global method definition must be at top level, or use "eval"
        f() = (struct S end)
            `struct S end`: "struct" expression not at top level
        f() = for outer i in 1:2 end
            `for outer i in 1:2 end`: no outer local variable declaration exists for "for outer"
        f() = ccall(:g, Int, (Int,))
            `ccall(:g, Int, (Int,))`: more types than arguments for ccall
        f() = @undefined 1
            `@undefined`: `@undefined` is not defined in `Main`
        f() = @view 1
            `@view 1`: `@view` threw: ArgumentError: Invalid use of @view macro: argument must be a reference expression A[...].
        f() = (1 += 2)
            `1`: invalid assignment location
        a..., b... = 1
            `b...`: multiple "..." on lhs of assignment
        struct S{T}; S() = new(); end
            `new()`: too few type parameters specified in "new{...}"
        struct S; a; a; end
            `a`: duplicate field name: "a" is not unique
        let; macro m() end; end
            `macro m() end`: macro definition not allowed inside a local scope
        {1, 2}
            `{1, 2}`: { } vector syntax is discontinued
    "#]].assert_eq(&text);
}

#[test]
fn a_method_with_a_faulty_body_is_still_defined() {
    let mut session = loaded("f(::Int) = @undefined\nf(::String) = 1\ng() = f(1)");
    assert_eq!(session.load_diagnostics().len(), 1);
    let answers = ["g()", "f(::String)", "f(::Char)"].map(|call| session.infer(call).unwrap().return_type);
    assert_eq!(answers, ["Any", "Int64", "Union{}"]);
}

#[test]
fn macros_that_never_end_are_refused() {
    let source =
        "macro again() :(@again) end\nmacro cyclic() e = :(f()); push!(e.args, e); e end\n@again\n@cyclic\nf() = 1";
    let mut session = loaded(source);
    let messages: Vec<_> = session.load_diagnostics().into_iter().map(|found| found.message + "\n").collect();
    expect![[r#"
        macros nest more than 1000 deep, or expand more than 100000 times in a statement
        `@cyclic` was not expanded: ran out of its budget of stack depth
    "#]]
    .assert_eq(&messages.concat());
    assert_eq!(session.infer("f()").unwrap().return_type, "Int64");
}

#[test]
fn a_generator_runs_on_an_abstract_type_only_if_it_ignores_it() {
    let mut session = loaded("@generated f(x, y) = x <: Integer ? 1 : 1.0");
    let answers = ["f(::Int64, ::Any)", "f(::String, ::Real)", "f(::Real, ::Int64)"]
        .map(|call| session.infer(call).unwrap().return_type);
    assert_eq!(answers, ["Int64", "Float64", "Any"]);
}

#[test]
fn names_keep_their_places_through_macros_and_edits() {
    let mut session = loaded("");
    for padding in ["", "y = 1; "] {
        let source = format!("f(x, v) = ({padding}@assert x > 0 && @views(v[x:end]) != x)");
        session.set_file_text("main.jl", &source);
        let map = world::method_source(session.db(), session.workspace().methods()[0]).unwrap();
        let mut places: Vec<usize> = map
            .occurrences
            .iter()
            .filter(|found| found.name.as_str() == "x")
            .map(|found| found.range.start().into())
            .collect();
        places.sort();
        places.dedup();
        assert_eq!(places, source.match_indices('x').map(|(place, _)| place).collect::<Vec<_>>());
    }
}

/// A stdlib from its source, and as the image that Julia made of it.
fn check_stdlib(name: &str) {
    let mut source = Session::open(&Options::default()).unwrap();
    source.load(Image::stdlib_sources().join(name)).unwrap();
    assert_eq!(source.load_diagnostics(), []);
    let image = loaded(&format!("import {name}"));
    let signatures = |session: &Session, methods: Vec<Method>| -> BTreeSet<String> {
        let is_own = |&method: &Method| {
            let def = world::method_def(session.db(), method);
            def.module.ancestors().any(|module| module.name().as_str() == name) && !def.name.as_str().starts_with('#')
        };
        let texts =
            methods.into_iter().filter(is_own).map(|method| method.signature.show(&world::Printing(session.db())));
        // Closures and implicit type variables are named differently.
        texts.filter(|text| !text.contains("var\"#")).collect()
    };
    let expected = signatures(&image, world::images(image.db()).iter().flat_map(|image| image.methods()).collect());
    assert!(expected.len() > 30);
    assert_eq!(signatures(&source, source.workspace().methods()), expected);
}

#[test]
fn dates_has_the_methods_that_julia_finds() {
    check_stdlib("Dates");
}

#[test]
fn printf_has_the_methods_that_julia_finds() {
    check_stdlib("Printf");
}
