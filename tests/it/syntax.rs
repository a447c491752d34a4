//! The parser: against Julia's own, on broken code, and at its limits.

use std::io::Write;
use std::process::{Command, Stdio};

use expect_test::{Expect, expect};
use julienne::image::{Image, Options};
use julienne::syntax::{self, Extent, Head, MAX_NESTING};
use julienne::types::sym;

/// The sources on which we and `Meta.parseall` differ, each with the place where the two trees part.
fn disagreements(sources: &[String]) -> Vec<String> {
    Image::load(&Options::default()).unwrap();
    let mut julia = Command::new(Image::julia_program())
        .args(["--startup-file=no", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/syntax_oracle.jl")])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    julia.stdin.take().unwrap().write_all((sources.join("\0") + "\0").as_bytes()).unwrap();
    let printed = String::from_utf8(julia.wait_with_output().unwrap().stdout).unwrap();
    let expected: Vec<_> = printed.split_terminator('\0').collect();
    assert_eq!(expected.len(), sources.len());
    let difference = |(source, expected): (&String, &str)| {
        let (tree, errors) = syntax::parse_file(source, sym!("file"));
        let ours = if errors.is_empty() { format!("{tree:?}") } else { "error".into() };
        let shared = ours.chars().zip(expected.chars()).take_while(|(a, b)| a == b).count().saturating_sub(40);
        let part = |text: &str, from| text.chars().skip(from).take(120).collect::<String>();
        (ours != expected)
            .then(|| format!("{:?}: {} is not {}", part(source, 0), part(&ours, shared), part(expected, shared)))
    };
    sources.iter().zip(expected).filter_map(difference).collect()
}

#[test]
fn every_file_that_ships_with_julia_parses_as_in_julia() {
    Image::load(&Options::default()).unwrap();
    let files = julienne::load::julia_files(Image::julia_sources());
    assert!(files.len() > 1000, "only {} files", files.len());
    let sources: Vec<_> = files.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect();
    assert_eq!(disagreements(&sources), [""; 0]);
}

#[test]
fn corners_of_the_grammar_parse_as_in_julia() {
    let mut sources: Vec<String> =
        include_str!("../cases/syntax/corners.txt").lines().map(|line| line.replace('⏎', "\n")).collect();
    sources.extend(
        sources.clone().iter().filter(|source| source.contains('\n')).map(|source| source.replace('\n', "\r\n")),
    );
    sources.extend(["", "\u{feff}x = 1"].map(String::from));
    assert_eq!(disagreements(&sources), [""; 0]);
}

/// The errors, then the first line of each statement that survived.
fn check_recovery(source: &str, expected: Expect) {
    let (tree, errors) = syntax::parse_file(source, sym!("file"));
    let line_of = |offset: usize| source[..offset].matches('\n').count() + 1;
    let mut report: String =
        errors.iter().map(|error| format!("{}: {}\n", line_of(error.range.start().into()), error.message)).collect();
    let statements = tree
        .args()
        .iter()
        .flat_map(|item| item.args_of(Head::Module).map_or(std::slice::from_ref(item), |parts| parts[2].args()));
    for statement in statements.filter(|statement| !statement.is_line() && !statement.is(Head::Error)) {
        report += &format!("kept {}\n", source[statement.span.range].lines().next().unwrap());
    }
    expected.assert_eq(&report);
}

#[test]
fn a_missing_end_is_blamed_on_its_block_and_costs_one_definition() {
    let source = "a() = 1\nfunction f(x)\n    if x\n        1\nend\nfunction g()\n    2\nend\nb() = 3\n";
    check_recovery(
        source,
        expect![[r#"
        3: this `if` is never closed with `end`
        kept a() = 1
        kept function g()
        kept b() = 3
    "#]],
    );
}

#[test]
fn a_definition_does_not_take_the_end_of_its_module() {
    let source =
        "module M\n\"\"\"\nText\n\"\"\"\nfunction f(x)\n    x\n\ng() = 2\nstruct S\n    a\nend\nend\nh() = 3\n";
    check_recovery(
        source,
        expect![[r#"
        5: this `function` is never closed with `end`
        kept g() = 2
        kept struct S
        kept h() = 3
    "#]],
    );
}

#[test]
fn open_brackets_and_strings_stop_at_the_next_definition() {
    check_recovery(
        "x = max(1,\nf() = 1\ng() = 2\ny = \"open\nh() = 3\n",
        expect![[r#"
        1: this `(` is never closed with `)`
        4: this literal is never closed
        kept f() = 1
        kept g() = 2
        kept h() = 3
    "#]],
    );
    check_recovery(
        "module M\n    function f()\n        g(1, [2\n    end\n    h() = 1\nend\n",
        expect![[r#"
        4: expected `,` or `]`, found `end`
        kept h() = 1
    "#]],
    );
}

#[test]
fn each_unclosed_definition_is_reported_up_to_a_limit() {
    let lines = |source: &str| {
        let errors = syntax::parse_file(source, sym!("file")).1;
        errors.iter().map(|error| source[..error.range.start().into()].matches('\n').count()).collect::<Vec<_>>()
    };
    assert_eq!(lines(&"function f()\n    1\n".repeat(3)), [0, 2, 4]);
    assert!(lines(&"module M\nfunction f()\n    1\n".repeat(200)).len() <= syntax::MAX_ERRORS + 1);
}

#[test]
fn mistakes_are_explained() {
    let source = "a ** b\nf (x)\nif a; else if b; end\n\"\\q\"\n'ab'\n1.+2\nconst c\nx ? y: z\n[1 2, 3]\n\"cost: $\"\n1e999\nok = 1\n";
    check_recovery(
        source,
        expect![[r#"
        1: `**` is not an operator: a power is `x^y`, and a splat is `x...`
        2: no space is allowed before this `(`
        3: `else if` is written `elseif`
        4: `\q` does not start a valid escape
        5: single quotes hold one character; a string takes `"`
        6: the dot in `1.` is ambiguous: add a space before it or a `0` after it
        7: expected `=` and the value of the constant before the end of the line
        8: `:` needs a space on both sides here
        9: an array cannot mix commas with spaces or semicolons
        10: `$` in a string needs a name or `(` after it; a dollar sign is written `\$`
        11: this number is too large for its floating-point type
        kept ok = 1
    "#]],
    );
}

#[test]
fn nesting_is_refused_past_the_limit_and_accepted_below_it() {
    let shapes = [
        ("(", ")"),
        ("f(", ")"),
        ("[", "]"),
        ("-", ""),
        ("x = ", ""),
        ("x -> ", ""),
        ("", " - 1"),
        ("", ".a"),
        ("\"$(", ")\""),
        ("begin ", " end"),
        ("@m ", ""),
        ("$", ""),
        ("x^", ""),
        ("(", " - 1 - 1)"),
    ];
    for (open, close) in shapes {
        let open = if open == "-" { "- " } else { open };
        let nested = |depth: usize| {
            syntax::parse_expression(&format!("{}x{}", open.repeat(depth), close.repeat(depth)), sym!("file"))
        };
        assert!(nested(MAX_NESTING / 5).is_ok(), "{open}{close}");
        assert!(nested(10 * MAX_NESTING).unwrap_err().message.contains("limit"), "{open}{close}");
    }
}

#[test]
fn a_part_of_a_text_is_parsed_from_an_offset() {
    let next = |offset, extent| {
        let (tree, end) = syntax::parse_next("$(a + 1)b.c\n  d", offset, extent, sym!("file"), 1).unwrap();
        format!("{tree:?} to {end}")
    };
    assert_eq!(next(1, Extent::Atom), "(call + a 1) to 8");
    assert_eq!(next(8, Extent::Statement), "(. b (quotenode c)) to 14");
    assert_eq!(next(15, Extent::Statement), "#nothing to 15");
}

#[test]
fn operators_have_the_precedence_that_julia_reports() {
    let names = [
        "=", ".+=", "=>", "?", "→", "||", "&&", "in", "≈", "<|", "|>", "..", "+₁", ".⊗", "//", ">>>", "↑", "::", ".",
        "->", "f",
    ];
    assert_eq!(
        names.map(syntax::operator_precedence),
        [1, 1, 2, 3, 4, 5, 6, 7, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 0, 0]
    );
    assert_eq!(
        ["+", ".!", "√", "*", "+₁", ".<:"].map(syntax::is_unary_operator),
        [true, true, true, false, false, false]
    );
    assert_eq!(["'", "...", "in", ".:", ".->"].map(syntax::is_operator), [true, true, false, false, false]);
}
