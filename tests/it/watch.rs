//! The commands `invalidations` and `watch`, driven as a user drives them.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use expect_test::expect;
use serde_json::Value;

fn julienne(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_julienne"));
    command.current_dir(folder).args(arguments);
    command
}

fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let file = folder.path().join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }
    folder
}

/// The exit status, and the output up to the time taken.
fn run(files: &[(&str, &str)], arguments: &[&str]) -> String {
    let folder = folder_with(files);
    let output = julienne(folder.path(), arguments).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    format!("status {}\n{}\n", output.status.code().unwrap(), text.split(" instances, in ").next().unwrap())
}

#[test]
fn the_next_version_of_a_folder_may_add_and_drop_files() {
    let files = [
        ("old/main.jl", "include(\"a.jl\")\nuser() = value()\nother() = 1"),
        ("old/a.jl", "value() = 1\nunused() = 1"),
        ("new/main.jl", "include(\"b.jl\")\nuser() = value()\nother() = 1"),
        ("new/b.jl", "value() = 'c'"),
    ];
    expect![[r#"
        status 0
        recompiled  value() -> Int64 => Char
        recompiled  user() -> Int64 => Char
        gone        unused() -> Int64

        rewrote value() at b.jl:1
          value() [body at b.jl:1] Int64 => Char
            user() [dispatch at main.jl:2] Int64 => Char

        3 changes, 2 of which reached nothing compiled; 2 inferred and 2 optimized of 3
    "#]]
    .assert_eq(&run(&files, &["invalidations", "old", "--edit", "new"]));
}

#[test]
fn a_change_that_throws_stops_there_and_is_at_fault() {
    let files = [("main.jl", "f() = 1\ng() = 1"), ("then.jl", "f() = 'c'\nerror(\"no\")\ng() = 'c'")];
    expect![[r#"
        status 1
        recompiled  f() -> Int64 => Char
        kept        g() -> Int64

        rewrote f() at then.jl:1
          f() [body at then.jl:1] Int64 => Char

        1 change; 1 inferred and 1 optimized of 2
    "#]]
    .assert_eq(&run(&files, &["invalidations", "main.jl", "--then", "then.jl", "-c", "f()", "-c", "g()", "-c", "h()"]));
}

struct Watch {
    process: Child,
    records: Receiver<Value>,
}

impl Watch {
    fn start(folder: &Path, arguments: &[&str]) -> Self {
        let mut command = julienne(folder, &[&["watch", "--format", "json"], arguments].concat());
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (lines, (sender, records)) = (BufReader::new(process.stdout.take().unwrap()).lines(), channel());
        std::thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap()))
        });
        Self { process, records }
    }

    /// Waits for a report that gives the call this type, and lists the codes of its diagnostics.
    fn codes_once(&self, return_type: &str) -> Vec<String> {
        let records = std::iter::repeat_with(|| self.records.recv_timeout(Duration::from_secs(120)).unwrap());
        let report = records
            .skip_while(|record| record["return_type"] != return_type && record["after"] != return_type)
            .take_while(|record| record["summary"]["errors"].is_null());
        report.filter_map(|record| Some(record["code"].as_str()?.to_owned())).collect()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

#[test]
fn watch_outlives_a_project_file_that_is_half_written() {
    let folder = folder_with(&[("Project.toml", ""), ("main.jl", "user() = 1")]);
    let mut watch = Watch::start(folder.path(), &["main.jl", "-c", "user()"]);
    assert_eq!(watch.codes_once("Int64"), [""; 0]);
    std::fs::write(folder.path().join("Project.toml"), "[deps").unwrap();
    let mut complaints = BufReader::new(watch.process.stderr.take().unwrap()).lines();
    assert!(complaints.any(|line| line.unwrap().contains("Project.toml")));
    std::fs::write(folder.path().join("main.jl"), "user() = 'c'").unwrap();
    std::fs::write(folder.path().join("Project.toml"), "[deps]").unwrap();
    assert_eq!(watch.codes_once("Char"), [""; 0]);
}

#[test]
fn watch_follows_saves_renames_and_new_folders() {
    let folder = folder_with(&[("main.jl", "include(\"lib/part.jl\")\nuser() = value()")]);
    let path = |name| folder.path().join(name);
    let watch = Watch::start(folder.path(), &["main.jl", "-c", "user()"]);
    assert_eq!(watch.codes_once("Any"), ["load-error"]);

    std::fs::create_dir(path("lib")).unwrap();
    std::fs::write(path("lib/part.jl"), "value() = 1").unwrap();
    assert_eq!(watch.codes_once("Int64"), [""; 0]);

    std::fs::write(path("lib/.part.swp"), "value() = 1 + \"one\"").unwrap();
    std::fs::rename(path("lib/.part.swp"), path("lib/part.jl")).unwrap();
    assert_eq!(watch.codes_once("Union{}"), ["no-method"]);

    std::fs::write(path("main.jl"), "user() = 'c'").unwrap();
    assert_eq!(watch.codes_once("Char"), [""; 0]);
}
