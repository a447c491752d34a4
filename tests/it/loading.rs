//! Modules, imports, declarations, packages and folders, and what is reported when they go wrong.

use std::fmt::Write;
use std::path::Path;

use expect_test::{Expect, expect};
use julienne::ir::Global;
use julienne::types::{GlobalRef, Module, Symbol};
use julienne::{Options, Session, world};

/// Opens `path` among `files`, and lists the diagnostics and the return types of `calls`.
fn check_folder(files: &[(&str, &str)], path: &str, options: Options, calls: &[&str], expected: Expect) {
    let folder = tempfile::Builder::new().prefix("a földer ").tempdir().unwrap();
    for (name, text) in files {
        let file = folder.path().join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }
    let mut session = Session::open(&options).unwrap();
    session.load(folder.path().join(path)).unwrap();
    let mut text = String::new();
    for found in session.load_diagnostics() {
        let file = Path::new(found.location.file.as_str()).file_name().unwrap().display();
        writeln!(text, "{file}:{}: {:?}: {}", found.location.line, found.problem, found.message).unwrap();
    }
    for call in calls {
        // Inference gives `Any` for an undefined name too, so a name is resolved instead.
        if !call.contains('(') {
            let mut path: Vec<_> = call.split('.').map(Symbol::new).collect();
            let (name, module) = (path.pop().unwrap(), path.into_iter().fold(Module::MAIN, Module::child));
            let binding = world::resolve_global(session.db(), Global::intern(GlobalRef { module, name }));
            writeln!(text, "{call} is {:?}", binding.kind).unwrap();
            continue;
        }
        let answer = session.infer(call).map_or_else(|error| error.to_string(), |inferred| inferred.return_type);
        writeln!(text, "{call} -> {answer}").unwrap();
    }
    expected.assert_eq(&text.replace(folder.path().to_str().unwrap(), "…").replace('\\', "/"));
}

fn check(source: &str, calls: &[&str], expected: Expect) {
    check_folder(&[("main.jl", source)], "main.jl", Options::default(), calls, expected);
}

#[test]
fn every_form_of_import_resolves() {
    let source = "
module A
export a, shared
a() = 1; hidden() = 1.0; const shared = 'c'
module Inner
    using ..A: hidden as renamed
    import ..A.a, ...Main
    a(::Char) = renamed()
end
end
baremodule B
    export shared
    const shared = 'c'
end
using .A, .B
import .A.Inner as I, Base.Iterators
agreeing() = shared";
    check(
        source,
        &["a()", "I.a(::Char)", "a(::Char)", "agreeing()", "hidden", "B.sum", "B.getfield"],
        expect![[r#"
            a() -> Int64
            I.a(::Char) -> Float64
            a(::Char) -> Float64
            agreeing() -> Char
            hidden is Undefined
            B.sum is Undefined
            B.getfield is Constant(getfield)
        "#]],
    );
}

#[test]
fn names_that_two_modules_export_are_ambiguous_and_cycles_end() {
    let source = "
module A; export x, y; const x = 1; end
module B; using ..A; export x, y; const x = 2; end
Core.eval(A, :(using ..B))
using .A, .B";
    check(
        source,
        &["x", "y"],
        expect![[r#"
            x is Ambiguous
            y is Undefined
        "#]],
    );
}

#[test]
fn declarations_that_julia_refuses_are_reported_and_the_rest_loads() {
    let source = "
using Base: first
first(::Nothing) = 1
variable::Int = 1
variable() = 1
const variable = 2
global variable::Char
import .Nowhere.thing
struct Broken <: Int end
@missing 1
break
f(::Undefined) = 1
fine() = variable";
    check(
        source,
        &["fine()", "f(::Int)", "Broken"],
        expect![[r#"
            main.jl:3: Threw(ErrorException): invalid method definition in Main: function Base.first must be explicitly imported to be extended
            main.jl:5: Threw(ErrorException): cannot define function variable; it already has a value
            main.jl:6: Threw(ErrorException): cannot declare Main.variable constant; it was already declared global
            main.jl:7: Threw(ErrorException): cannot set type for global Main.variable. It already has a value or is already set to a different type.
            main.jl:8: Load: `Nowhere` is not defined in `Main`
            main.jl:9: Threw(ErrorException): invalid subtyping in definition of Broken: can only subtype abstract types.
            main.jl:10: UndefinedMacro: `@missing` is not defined in `Main`
            main.jl:11: Lowering: break or continue outside loop
            main.jl:12: Threw(UndefVarError): UndefVarError: `Undefined` not defined in `Main`
            fine() -> Int64
            f(::Int) -> Any
            Broken is Unknown
        "#]],
    );
}

#[test]
fn what_could_not_be_evaluated_is_unknown_and_not_undefined() {
    let source = "const TEXT = read(`date`, String)\nf(::Int) = 1\nf(::Val{TEXT}) = 2\nf(::Char) = 3";
    check(
        source,
        &["TEXT", "f", "absent"],
        expect![[r#"
            main.jl:1: NotAnalysed: the sandbox does not support processes or sockets
            main.jl:3: NotAnalysed: the sandbox does not support reading `TEXT`, whose value is not known
            TEXT is Unknown
            f is Unknown
            absent is Undefined
        "#]],
    );
}

#[test]
fn a_module_that_is_defined_again_starts_empty() {
    check(
        "module M\nf(::Int) = 1\nconst old = 1\nend\nmodule M\nf(x) = 'c'\nend",
        &["M.f(::Int)", "M.old"],
        expect![[r#"
            M.f(::Int) -> Char
            M.old is Undefined
        "#]],
    );
}

#[test]
fn an_include_cycle_ends() {
    let files = [("a.jl", "include(\"b.jl\")\nf() = 1"), ("b.jl", "include(\"a.jl\")\ninclude(\"gone.jl\")")];
    check_folder(
        &files,
        "a.jl",
        Options::default(),
        &["f()"],
        expect![[r#"
        b.jl:1: Load: …/a.jl includes itself without end
        b.jl:2: Load: cannot read …/gone.jl: no such file
        f() -> Int64
    "#]],
    );
}

#[test]
fn a_file_saved_on_windows_loads_alike() {
    check(
        "\u{feff}module M\r\nf() = \"\"\"\r\n a\r\n \"\"\"\r\nconst N = length(f())\r\ng() = Val(N)\r\nend",
        &["M.g()"],
        expect![[r#"
            M.g() -> Val{2}
        "#]],
    );
}

const PACKAGES: [(&str, &str); 8] = [
    (
        "Top/Project.toml",
        "name = 'Top'\nuuid = '00000000-0000-0000-0000-0000000000a1'\n\
         [deps]\nDep = '00000000-0000-0000-0000-0000000000a2'\nAbsent = '00000000-0000-0000-0000-0000000000a3'\n\
         Random = '9a3f8284-a2c9-5f02-9a11-845980a1fd5c'\n\
         [weakdeps]\nWeak = '00000000-0000-0000-0000-0000000000a4'\n[extensions]\nTopWeakExt = 'Weak'\n\
         [sources]\nWeak = {path = '../Weak'}",
    ),
    (
        "Top/Manifest.toml",
        "manifest_format = '2.0'\n[[deps.Dep]]\nuuid = '00000000-0000-0000-0000-0000000000a2'\npath = '../Dep'",
    ),
    (
        "Top/src/Top.jl",
        "module Top\nusing Dep, Random\nimport Absent\nimport Absent: thing\nimport Dates\n\
         hook(x) = dep()\nunknown() = thing\nrng() = Xoshiro(1)\nend",
    ),
    ("Top/ext/TopWeakExt.jl", "module TopWeakExt\nusing Top, Weak\nTop.hook(::Int) = Weak.Marker()\nend"),
    ("Top/test/runtests.jl", "using Top\ntested() = Top.hook(1)"),
    ("Dep/Project.toml", "name = 'Dep'\nuuid = '00000000-0000-0000-0000-0000000000a2'"),
    ("Dep/src/Dep.jl", "module Dep\nexport dep\ndep() = 1.0\nend"),
    ("Weak/Project.toml", "name = 'Weak'\nuuid = '00000000-0000-0000-0000-0000000000a4'"),
];

#[test]
fn a_package_loads_with_its_path_dependencies() {
    check_folder(
        &PACKAGES,
        "Top",
        Options::default(),
        &["hook(::Int)", "Top.unknown()", "rng()", "tested"],
        expect![[r#"
            Top.jl:3: Load: package Absent is not installed; run `julia --project="…/Top" -e 'using Pkg; Pkg.instantiate()'`
            Top.jl:5: Load: package Top does not have Dates in its dependencies
            hook(::Int) -> Float64
            Top.unknown() -> Any
            rng() -> Random.Xoshiro
            tested is Undefined
        "#]],
    );
}

#[test]
fn extensions_and_tests_load_on_request() {
    let files = [&PACKAGES[..], &[("Weak/src/Weak.jl", "module Weak\nstruct Marker end\nend")]].concat();
    check_folder(
        &files,
        "Top",
        Options { loads_tests: true, ..Options::default() },
        &["tested()"],
        expect![[r#"
        Top.jl:3: Load: package Absent is not installed; run `julia --project="…/Top" -e 'using Pkg; Pkg.instantiate()'`
        Top.jl:5: Load: package Top does not have Dates in its dependencies
        tested() -> Weak.Marker
    "#]],
    );
}

#[test]
fn the_scripts_of_a_folder_do_not_see_each_other() {
    let files = [
        ("a_part.jl", "part() = Point(1)"),
        ("one.jl", "struct Point\n x::Int\nend\ninclude(\"a_part.jl\")\nfirst_x() = Main.part().x"),
        ("sub/two.jl", "struct Point\n x::Char\nend\nsecond() = Point('c')"),
        (".hidden/three.jl", "not julia ("),
    ];
    check_folder(
        &files,
        "",
        Options::default(),
        &["first_x()", "second()", "Point"],
        expect![[r#"
            first_x() -> Int64
            second() -> Point
            Point is Undefined
        "#]],
    );
}

#[test]
fn preferences_come_from_the_project_and_its_workspace() {
    let uuid = "00000000-0000-0000-0000-0000000000a1";
    let source = format!(
        "module Top\nconst CHOSEN = Base.get_preferences(Base.UUID(\"{uuid}\"))\n\
         const SIZES = (CHOSEN[\"own\"], CHOSEN[\"shared\"], get(CHOSEN, \"unset\", 0))\nsizes() = Val(SIZES)\nend"
    );
    let files = [
        ("Project.toml", &*format!("[workspace]\nprojects = ['Top']\n[deps]\nTop = '{uuid}'")),
        ("LocalPreferences.toml", "[Top]\nown = 1\nshared = 2"),
        ("Top/Project.toml", &format!("name = 'Top'\nuuid = '{uuid}'\n[preferences.Top]\nown = 3")),
        ("Top/src/Top.jl", &source),
    ];
    check_folder(
        &files,
        "Top",
        Options::default(),
        &["sizes()"],
        expect![[r#"
        sizes() -> Val{(3, 2, 0)}
    "#]],
    );
}

#[test]
fn a_callback_for_c_has_an_address() {
    check(
        "const CALLBACK = @cfunction(abs, Cint, (Cint,))\nconst IS_NULL = CALLBACK == C_NULL\nf() = Val(IS_NULL)",
        &["f()"],
        expect![[r#"
            f() -> Val{false}
        "#]],
    );
}
