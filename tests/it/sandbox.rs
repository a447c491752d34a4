//! Hostile or careless code does no harm, is reported, and leaves the rest of its file to be analysed.

use std::path::Path;

use expect_test::{Expect, expect};
use julienne::{Options, Session};
use load::Problem;

/// Evaluates `code` in a macro and in a constant, in a project that has a secret beside it. Both must be given up
/// with the expected reason, and change no file.
fn check_contained(code: &str, expected: Expect) {
    let outer = tempfile::tempdir().unwrap();
    let project = outer.path().join("project");
    std::fs::create_dir(&project).unwrap();
    std::fs::write(outer.path().join("secret.txt"), "secret").unwrap();
    let script = project.join("script.jl");
    let text = format!(
        "attempt() = {code}\nmacro attempt() attempt() end\nf() = @attempt\nconst C = attempt()\nafter() = 1\n"
    );
    std::fs::write(&script, &text).unwrap();

    let mut session = Session::open(&Options::default()).unwrap();
    session.load(&script).unwrap();
    let found = session.load_diagnostics();
    assert_eq!(
        found.iter().map(|it| (it.location.line, it.problem)).collect::<Vec<_>>(),
        [3, 4].map(|line| (line, Problem::NotAnalysed)),
        "{found:?}"
    );
    expected.assert_eq(&found[1].message.replace(&*outer.path().to_string_lossy(), ""));
    assert_eq!(session.methods("after()").unwrap().methods.len(), 1);
    assert_eq!(entries(outer.path()), ["project", "secret.txt"]);
    assert_eq!(entries(&project), ["script.jl"]);
    assert_eq!(std::fs::read_to_string(&script).unwrap(), text);
}

fn entries(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        std::fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn files_are_not_written() {
    check_contained(
        r#"write(joinpath(@__DIR__, "new.txt"), "text")"#,
        expect!["the sandbox does not support writing a file"],
    );
    check_contained(r#"rm(@__FILE__)"#, expect!["the sandbox does not support the C function `jl_fs_unlink`"]);
    check_contained(
        r#"mkdir(joinpath(@__DIR__, "new"))"#,
        expect!["the sandbox does not support the C function `uv_fs_mkdir`"],
    );
}

#[test]
fn files_outside_the_project_are_not_read() {
    check_contained(
        r#"read(joinpath(@__DIR__, "..", "secret.txt"), String)"#,
        expect![
            "the sandbox does not support reading `/project/../secret.txt`, which is outside the project and its dependencies"
        ],
    );
}

#[test]
fn processes_are_not_started() {
    check_contained(
        r#"run(Cmd(["touch", joinpath(@__DIR__, "new.txt")]))"#,
        expect!["the sandbox does not support the C function `jl_spawn`"],
    );
    check_contained(
        r#"ccall(:system, Cint, (Cstring,), "touch " * joinpath(@__DIR__, "new.txt"))"#,
        expect!["the sandbox does not support the C function `system`"],
    );
}

#[test]
fn wild_pointers_are_not_followed() {
    check_contained(
        "unsafe_load(Ptr{Int}(4096))",
        expect!["the sandbox does not support following a pointer outside of its allocation"],
    );
    check_contained(
        "unsafe_store!(pointer([1, 2]), 3, 3)",
        expect!["the sandbox does not support following a pointer outside of its allocation"],
    );
    check_contained(
        r#"unsafe_store!(pointer("literal"), 0x00)"#,
        expect!["the sandbox does not support writing to a String"],
    );
    check_contained(
        "unsafe_pointer_to_objref(pointer([1, 2]) + 8)",
        expect!["the sandbox does not support following a pointer outside of its allocation"],
    );
    check_contained(
        "(p = Libc.malloc(8); Libc.free(p); unsafe_load(Ptr{Int}(p)))",
        expect!["the sandbox does not support following a pointer outside of its allocation"],
    );
    check_contained(
        "ccall(Ptr{Cvoid}(4096), Cvoid, ())",
        expect!["the sandbox does not support calling a C function pointer"],
    );
}

#[test]
fn a_handler_does_not_hide_what_is_unsupported() {
    check_contained(
        "try unsafe_load(Ptr{Int}(8)) catch; 0 end",
        expect!["the sandbox does not support following a pointer outside of its allocation"],
    );
}

#[test]
fn endless_code_is_stopped() {
    check_contained("while true end", expect!["ran out of its budget of steps"]);
    check_contained("attempt() + 1", expect!["ran out of its budget of stack depth"]);
    check_contained(
        "wait(Condition())",
        expect!["the sandbox does not support waiting for an event when no task can run"],
    );
}

#[test]
fn endless_allocation_is_stopped() {
    check_contained("zeros(2^40)", expect!["ran out of its budget of memory"]);
    check_contained(
        "(kept = []; while true push!(kept, Vector{UInt8}(undef, 2^24)) end)",
        expect!["ran out of its budget of memory"],
    );
    check_contained(r#"(text = "x"; while true text *= text end)"#, expect!["ran out of its budget of memory"]);
}

fn check_prints(program: &str, expected: Expect) {
    let mut session = Session::open(&Options::default()).unwrap();
    session.set_file_text("program.jl", program);
    let (printed, failure) = crate::programs::run(&mut session, Path::new("program.jl"));
    assert_eq!(failure, None);
    expected.assert_eq(&printed);
}

#[test]
fn a_program_can_catch_the_end_of_its_stack_and_memory() {
    check_prints(
        "deeper(n) = n < 0 ? error() : deeper(n + 1) + 1
         try deeper(1) catch e; println(typeof(e)) end
         try zeros(2^50) catch e; println(typeof(e)) end",
        expect![[r#"
            StackOverflowError
            OutOfMemoryError
        "#]],
    );
}

#[test]
fn long_chains_of_objects_are_compared_and_freed() {
    check_prints(
        "struct Link; next::Union{Link, Nothing} end
         function chain(n); link = nothing; for _ in 1:n; link = Link(link) end; link end
         println(chain(200_000) === chain(200_000))",
        expect![[r#"
            true
        "#]],
    );
}

#[test]
fn one_session_does_not_see_what_another_did_to_the_image() {
    for _ in 0..2 {
        check_prints(
            "println(:mark in keys(Base.text_colors)); Base.text_colors[:mark] = \"\"; println(:mark in keys(Base.text_colors))",
            expect![[r#"
                false
                true
            "#]],
        );
    }
}
