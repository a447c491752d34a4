//! Runs the `console` examples of the README and the manual, and compares what they print.

use std::path::Path;
use std::process::Command;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Times, and counts of instances, change with the machine and with Julia's patch release.
fn without_measures(output: &str) -> String {
    let line = |line: &str| match line.ends_with(" ms") {
        true => line.replace(|character: char| character.is_ascii_digit(), ""),
        false => line.trim_end().to_owned(),
    };
    output.trim_end().lines().map(line).collect::<Vec<_>>().join("\n")
}

#[test]
fn examples_print_what_the_pages_show() {
    // Made beforehand, so that no command prints the progress of an export.
    julienne::Session::open(&Default::default()).unwrap();
    let manual = std::fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|page| page.unwrap().path());
    let mut count = 0;
    for page in manual.chain([Path::new(ROOT).join("README.md")]) {
        let text = std::fs::read_to_string(&page).unwrap();
        for block in text.split("```console\n$ ").skip(1) {
            let (command, shown) = block.split("```").next().unwrap().split_once('\n').unwrap();
            let arguments =
                ["julienne ", "cargo run --release -- "].iter().find_map(|start| command.strip_prefix(start));
            let mut julienne = Command::new(env!("CARGO_BIN_EXE_julienne"));
            let output = julienne.args(shlex::split(arguments.unwrap()).unwrap()).current_dir(ROOT).output().unwrap();
            let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert_eq!(without_measures(&printed), without_measures(shown), "{}: {command}", page.display());
            count += 1;
        }
    }
    assert!(count >= 3, "only {count} examples were found");
}

#[test]
fn rust_examples_are_excerpts_of_code_that_is_compiled() {
    let read = |path| std::fs::read_to_string(Path::new(ROOT).join(path)).unwrap();
    let compiled = ["src/lib.rs", "examples/redefine.rs", "examples/own_analysis.rs"].map(read).concat();
    let page = read("docs/library.md");
    let lines = page.split("```rust\n").skip(1).flat_map(|block| block.split("```").next().unwrap().lines());
    let missing: Vec<_> =
        lines.map(str::trim).filter(|line| !line.starts_with("//") && !compiled.contains(line)).collect();
    assert_eq!(missing, [""; 0]);
}
