//! Random edits to generated programs and to a stdlib: after each, every answer equals that of a fresh session.
//!
//! `JULIENNE_EDITS` sets the number of edits and `JULIENNE_SEED` the first seed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use julienne::image::Image;
use julienne::ir::{MethodTable, Specialization};
use julienne::world::{self, Printing};
use julienne::{Inferred, Options, Session, infer};

const EDITS_PER_PROGRAM: u64 = 25;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a number"))
}

/// All that a user can learn about the methods that `keeps` selects, one fact a line.
fn facts(session: &mut Session, calls: &[String], keeps: impl Fn(&str) -> bool) -> BTreeSet<String> {
    let signatures: Vec<_> = calls.iter().filter_map(|call| session.signature(call).ok()).collect();
    let (db, mut facts) = (session.db(), BTreeSet::new());
    let mut instances = Vec::new();
    for method in session.workspace().methods() {
        let (call, source) = (Printing(db).call(method.signature), world::method_source(db, method).unwrap());
        if keeps(&call) {
            instances.push(world::declared_instance(method));
        }
        facts.insert(format!("{call} is at {:?} {:?}", source.definition, source.stmts));
    }
    for signature in signatures {
        facts.insert(format!("{signature} gives {:?}", Inferred::of(db, signature, MethodTable::Global)));
        instances.extend(world::dispatch(db, MethodTable::Global, signature));
    }
    for instance in instances {
        let specialization = Specialization::general(instance, MethodTable::Global);
        let (summary, code) = (infer::summary(db, specialization), infer::optimized_ir(db, specialization));
        let lines = code.map(|code| code.lines(&|position| format!("_{position}")));
        facts.insert(format!("{} compiles to {summary:?}\n{lines:?}", instance.signature));
    }
    facts.extend(session.load_diagnostics().iter().map(|found| format!("{found:?}")));
    facts.extend(session.check().diagnostics.iter().map(|found| format!("{found:?}")));
    facts
}

fn assert_same(edited: BTreeSet<String>, fresh: BTreeSet<String>, context: &str) {
    let only = |a: &BTreeSet<String>, b| a.difference(b).take(3).cloned().collect::<Vec<_>>().join("\n");
    assert!(
        edited == fresh,
        "{context}\nafter the edit:\n{}\nloaded anew:\n{}",
        only(&edited, &fresh),
        only(&fresh, &edited)
    );
}

fn load(root: &Path, files: &[(PathBuf, String)]) -> Session {
    let mut session = Session::open(&Options::default()).unwrap();
    files.iter().for_each(|(path, text)| drop(session.set_file_text(path, &**text)));
    session.load(root).unwrap();
    session
}

/// Fills each `%x` with a random phrase of that sort.
fn phrase(sort: char, rng: &mut Rng, depth: u32) -> String {
    const STATEMENTS: &[&str] = &[
        "%f(x::%t) = %e",
        "%f(x::%t) = %e",
        "%f(x) = %e",
        "%f(x) = %e",
        "@noinline %f(x::%t) = %e",
        "%f(x::T) where {T<:%t} = %e",
        "%f(x::%t; k = %l) = (k, %e)",
        "function %f(x)\n    y = %e\n    (z -> (y, z))(x)\nend",
        "function %f end",
        "const %c = %l",
        "const %c = %l",
        "const %c = %f(%l)",
        "const Alias = %t",
        "v::%t = %l",
        "w = %l",
        "struct %s\n    a::%t\nend",
        "struct %s <: Shape\n    a\nend",
        "abstract type Shape end",
        "Base.:+(a::%s, b::Int) = %l",
        "macro m(x)\n    :(($(esc(x)), %l))\nend",
        "macro m(x) %c end",
        "@generated %f(x::%t) = x <: Int ? %l : :(%f(1))",
        "for T in (%t, %t)\n    @eval %f(x::$T) = %l\nend",
        "if @isdefined(%c)\n    %f(x::%t) = %l\nend",
        "const LIST = Any[%l]",
        "push!(LIST, %l)",
        "%f(x::%t) = (push!(LIST, x); x)",
        "%f(%l)",
        "w = %f(%l)",
        "const %c = length(LIST)",
        "const %c = w",
        "for item in LIST\n    @eval %f(::typeof($item)) = $item\nend",
        "module M\nexport %f\n%d\n%d\nend",
        "using .M",
        "import .M: %f",
        "using .M: %c",
        // Without `invokelatest`, inferring these two would take most of the time.
        "invokelatest(Base.delete_method, invokelatest(which, %f, (%t,)))",
        "invokelatest(setindex!, ENV, %l, \"JULIENNE_EDITED\")",
        "%f(x::%t) = (@eval %f(::%t) = %l; x)",
        "%f(x::%t) = (global w = x)",
        "%f(x::%t) = quote\n    $x\nend",
        "w = %f(%l); const %c = w",
        "const %c = haskey(ENV, \"JULIENNE_EDITED\")",
        "# a comment",
        "",
        "\"a docstring\"",
        "%f(x) = (@__LINE__)",
    ];
    const EXPRESSIONS: &[&str] = &[
        "%f(%e)",
        "%f(%e)",
        "%f(%l)",
        "x + %l",
        "(%e, %e)",
        "x isa %t ? %e : %e",
        "invoke(%f, Tuple{%t}, x)",
        "%s(x).a",
        "@m(%e)",
        "%f(x; k = %l)",
        "applicable(%f, x) ? %l : %l",
        "Val(%c)",
        "M.%f(x)",
        "%f(Base.inferencebarrier(x))",
    ];
    let choices: &[&str] = match sort {
        'd' if depth > 1 => &STATEMENTS[..12],
        'd' => STATEMENTS,
        'e' if depth > 2 || rng.u8(..3) == 0 => &["x", "x", "%l", "%c", "v", "w"],
        'e' => EXPRESSIONS,
        'f' => &["f", "g", "h", "sign"],
        'c' => &["A", "B"],
        's' => &["P", "Q"],
        't' => &["Int", "Int", "Float64", "Real", "Integer", "Any", "Char", "%s", "Shape", "Alias", "Union{Int, Char}"],
        _ => &["1", "2", "1.5", "'c'", "true", "nothing"],
    };
    let mut parts = choices[rng.usize(..choices.len())].split('%');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        text += &(phrase(part.as_bytes()[0].into(), rng, depth + 1) + &part[1..]);
    }
    text
}

/// Edits whole statements, and now and then one character, which may break the syntax.
fn edit(statements: &mut Vec<String>, rng: &mut Rng) {
    let (at, other) = (rng.usize(..=statements.len()), rng.usize(..statements.len().max(1)));
    match rng.u8(..10) {
        _ if at == statements.len() => statements.push(phrase('d', rng, 0)),
        0..3 => statements.insert(at, phrase('d', rng, 0)),
        3..5 => statements[at] = phrase('d', rng, 0),
        5 => drop(statements.remove(at)),
        6 => statements.swap(at, other),
        7 => statements.insert(at, statements[other].clone()),
        8 => {
            let [old, new] = [(); 2].map(|()| phrase('l', rng, 0));
            statements[at] = statements[at].replacen(&old, &new, 1);
        }
        _ => {
            let position = rng.usize(..=statements[at].len());
            statements[at].insert(position, [' ', '\n', '(', '+', '#'][rng.usize(..5)]);
        }
    }
}

#[test]
fn edits_to_generated_programs_leave_nothing_stale() {
    let calls: Vec<_> =
        ["f", "g", "h"].iter().flat_map(|f| ["Int", "Float64", "Char", "P"].map(|ty| format!("{f}(::{ty})"))).collect();
    let first = setting("JULIENNE_SEED", 0);
    for seed in first..first + setting("JULIENNE_EDITS", 100).div_ceil(EDITS_PER_PROGRAM) {
        let rng = &mut Rng::with_seed(seed);
        let mut programs: [Vec<String>; 2] = [14, 4].map(|length| (0..length).map(|_| phrase('d', rng, 0)).collect());
        programs[0].insert(7, "include(\"part.jl\")".to_owned());
        let files = |programs: &[Vec<String>; 2]| {
            [0, 1].map(|index| (["main.jl", "part.jl"][index].into(), programs[index].join("\n")))
        };
        let mut session = load(Path::new("main.jl"), &files(&programs));
        for step in 0..EDITS_PER_PROGRAM {
            let (before, index) = (files(&programs), usize::from(rng.u8(..4) == 0));
            edit(&mut programs[index], rng);
            let after = files(&programs);
            session.set_file_text(&after[index].0, &*after[index].1);
            let fresh = facts(&mut load(Path::new("main.jl"), &after), &calls, |_| true);
            let context = format!(
                "seed {seed}, edit {step}\n--- before\n{}\n--- after\n{}\n--- the other file\n{}",
                before[index].1,
                after[index].1,
                after[1 - index].1
            );
            assert_same(facts(&mut session, &calls, |_| true), fresh, &context);
        }
    }
}

#[test]
fn edits_to_a_stdlib_leave_nothing_stale() {
    Session::open(&Options::default()).unwrap();
    let root = Image::stdlib_sources().join("Base64");
    let mut session = load(&root, &[]);
    let original: Vec<_> =
        session.workspace().files().iter().map(|file| (file.path().to_owned(), file.text.clone())).collect();
    let mut files = original.clone();
    let rng = &mut Rng::with_seed(setting("JULIENNE_SEED", 0));
    // What the other methods reach in Base takes long to compile anew for each edit.
    let keeps = |call: &str| !call.contains("base64") && !call.contains("kwcall");
    for step in 0..setting("JULIENNE_EDITS", 100) / 20 {
        let index = rng.usize(..files.len());
        let mut lines: Vec<String> = files[index].1.lines().map(str::to_owned).collect();
        let at = rng.usize(..lines.len());
        match rng.u8(..6) {
            0 => lines = original[index].1.lines().map(str::to_owned).collect(),
            1 => drop(lines.remove(at)),
            2 => lines.insert(at, "# a comment".to_owned()),
            3 => lines.insert(at, lines[at].clone()),
            _ => {
                let (old, new) = [("1", "2"), ("UInt8", "UInt16"), ("+", "-"), ("::Int", "::Integer"), ("0x", "0x0")]
                    [rng.usize(..5)];
                lines[at..]
                    .iter_mut()
                    .filter(|line| line.contains(old))
                    .take(1)
                    .for_each(|line| *line = line.replacen(old, new, 1));
            }
        }
        files[index].1 = lines.join("\n");
        session.set_file_text(&files[index].0, &*files[index].1);
        let context = format!("edit {step}, at line {} of {}", at + 1, files[index].0.display());
        assert_same(facts(&mut session, &[], keeps), facts(&mut load(&root, &files), &[], keeps), &context);
    }
}
