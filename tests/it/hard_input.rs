//! Files as people and their tools really save them.

use std::fs;

use expect_test::expect;

use crate::cli::{folder, julienne, transcript};

const PACKAGE: [(&str, &str); 6] = [
    (
        "Project.toml",
        "name = \"Café\"\nuuid = \"00000000-0000-0000-0000-0000000000a1\"\nauthors = [\"René\"]\n\n\
         [deps]\nRandom = \"9a3f8284-a2c9-5f02-9a11-845980a1fd5c\"\n",
    ),
    ("julienne.toml", "# réglages\nbaseline = \"known.jsonl\"\n\n[levels]\nno-field = \"warning\"\n"),
    ("known.jsonl", "{\"file\":\"src/à la carte.jl\",\"code\":\"no-field\",\"source\":\"old(n::Int) = n.old\"}\n"),
    ("calls.txt", "# appels\nprix(1)\n"),
    ("src/Café.jl", "module Café\nusing Random\ninclude(\"à la carte.jl\")\nend\n"),
    (
        "src/à la carte.jl",
        "old(n::Int) = n.old\nconst MENU = \"\"\"\n    thé\n    café\n    \"\"\"\nconst SIZE = length(MENU)\n\
         prix(n) = Val(SIZE) + n\n# julienne: ignore[no-field]\nquiet(n::Int) = n.quiet\nloud(n::Int) = n.été\n",
    ),
];

fn check_package(save: fn(&str) -> String) -> String {
    let texts = PACKAGE.map(|(name, text)| (name, save(text)));
    let folder = folder(&texts.each_ref().map(|(name, text)| (*name, text.as_str())));
    transcript(julienne(&folder, &["check", "--calls", "calls.txt", "--format", "short"]))
}

#[test]
fn every_way_of_saving_gives_the_same_report() {
    let clean = check_package(str::to_owned);
    expect![[r#"
        src/à la carte.jl:7:11: error[no-method]: no method matches `+(::Val{9}, ::Int64)`
        src/à la carte.jl:10:16: warning[no-field]: `Int64` has no field `été`
        1 error, 1 warning in 4 methods of 2 files
        exit 1
    "#]]
    .assert_eq(&clean);
    let ways: [fn(&str) -> String; 4] = [
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| text.trim_end().to_owned(),
        |text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")),
    ];
    ways.into_iter().for_each(|save| assert_eq!(check_package(save), clean));
}

#[test]
fn empty_files_are_no_fault() {
    let names = ["Project.toml", "Manifest.toml", "julienne.toml", "known.jsonl", "calls.txt", "main.jl"];
    let folder = folder(&names.map(|name| (name, "")));
    let report = transcript(julienne(&folder, &["check", "--calls", "calls.txt", "--baseline", "known.jsonl"]));
    assert_eq!(report, "0 errors, 0 warnings in 0 methods of 1 file\nexit 0\n");
}

#[test]
fn another_encoding_is_named_and_the_rest_is_checked() {
    let folder = folder(&[]);
    let utf16: Vec<u8> = "\u{feff}f() = 1".encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(folder.path().join("latin1.jl"), b"f(n::Int) = n.a\n# caf\xe9\n").unwrap();
    fs::write(folder.path().join("utf16.jl"), utf16).unwrap();
    fs::write(folder.path().join("valid.jl"), "# \u{fffd}\n").unwrap();
    expect![[r#"
        latin1.jl:1:13: error[no-field]: `Int64` has no field `a`
        latin1.jl:2:6: error[syntax]: the file is not valid UTF-8, which Julia requires
        utf16.jl:1:1: error[syntax]: the file is not valid UTF-8, which Julia requires
        3 errors, 0 warnings in 1 method of 3 files
        exit 1
    "#]]
    .assert_eq(&transcript(julienne(&folder, &["check", "--format", "short"])));
    for name in ["Project.toml", "julienne.toml"] {
        fs::write(folder.path().join(name), b"# caf\xe9\n").unwrap();
        let report = transcript(julienne(&folder, &["check"]));
        assert!(report.contains(name) && report.ends_with("valid UTF-8\nexit 2\n"), "{report}");
    }
}

#[cfg(unix)]
#[test]
fn links_to_files_are_followed_and_broken_ones_reported() {
    let folder = folder(&[("elsewhere/real.jl", "f(n::Int) = n.a\n"), ("scripts/plain.jl", "g() = 1\n")]);
    let links = [
        ("../elsewhere/real.jl", "scripts/linked.jl"),
        ("gone.jl", "scripts/dangling.jl"),
        (".", "scripts/circle"),
        ("scripts", "shortcut"),
    ];
    links.iter().for_each(|(target, link)| std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap());
    expect![[r#"
        shortcut/dangling.jl:1:1: info[not-analysed]: cannot be read: no such file
        shortcut/linked.jl:1:13: error[no-field]: `Int64` has no field `a`
        1 error, 0 warnings, 1 not analysed in 2 methods of 2 files
        exit 1
    "#]]
    .assert_eq(&transcript(julienne(&folder, &["check", "shortcut", "--format", "short"])));
}

#[cfg(unix)]
#[test]
fn a_read_only_package_is_checked_and_left_as_it_was() {
    use std::os::unix::fs::PermissionsExt;
    let folder = folder(&PACKAGE);
    let folders = [folder.path().to_owned(), folder.path().join("src")];
    let set_mode =
        |mode| folders.iter().for_each(|it| fs::set_permissions(it, PermissionsExt::from_mode(mode)).unwrap());
    // The superuser may write all the same, which would show in these.
    let changed = || folders.each_ref().map(|it| it.metadata().unwrap().modified().unwrap());
    set_mode(0o555);
    let before = changed();
    let report = transcript(julienne(&folder, &["check", "--calls", "calls.txt", "--format", "short"]));
    assert_eq!((report, changed()), (check_package(str::to_owned), before));
    set_mode(0o755);
}
