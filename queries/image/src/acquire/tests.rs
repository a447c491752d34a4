//! The cache under concurrent starts, damage, failures and upgrades. `julia` is a script that logs each start.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use tempfile::TempDir;

use super::{Cache, Options, Progress, cache, exporter, system_file};
use crate::Image;

struct Fixture {
    folder: TempDir,
    options: Options,
}

impl Fixture {
    /// A Julia whose export is the shell command `export`, in which `$WHOLE` is a good image and `$OUT` the target.
    fn new(export: &str) -> Self {
        Image::load(&Options::default()).unwrap();
        let folder = TempDir::with_prefix("julienne é ").unwrap();
        let (julia, cache) = (Some(folder.path().join("julia")), Some(folder.path().join("cache")));
        let fixture = Self { folder, options: Options { julia, cache, offline: true, progress: Progress::Hidden } };
        fs::write(fixture.path("sys.so"), "first").unwrap();
        std::os::unix::fs::symlink(exporter().folder.join("system.image"), fixture.path("whole")).unwrap();
        fixture.set_export(export);
        fixture.set_script(
            r#"here=$(dirname "$0"); WHOLE="$here/whole"; for last; do OUT="$last/system.image"; done
            case "$*" in
            *exporter.jl*) echo export >> "$here/log"; . "$here/export";;
            *) echo probe >> "$here/log"; printf 'julienne\n1.12.5\n%s\n%s\n' "$0" "$here/sys.so";;
            esac"#,
        );
        fixture
    }

    fn working() -> Self {
        Self::new(COPY)
    }

    fn set_export(&self, export: &str) {
        fs::write(self.path("export"), export).unwrap();
    }

    fn set_script(&self, script: &str) {
        // Written by a child, since a file that another thread's fork holds open for writing cannot be run.
        let mut write = std::process::Command::new("sh");
        write.args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" > "$0""#]).arg(self.path("julia")).arg(script);
        assert!(write.status().unwrap().success());
        fs::set_permissions(self.path("julia"), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The image's path, or the error.
    fn load(&self) -> Result<PathBuf, String> {
        let loaded = system_file(&self.options).map(|(exporter, _)| exporter.folder.join("system.image"));
        loaded.map_err(|error| error.to_string().replace(&*self.folder.path().to_string_lossy(), ""))
    }

    /// The starts of Julia since the last call.
    fn starts(&self) -> String {
        let log = fs::read_to_string(self.path("log")).unwrap_or_default();
        fs::write(self.path("log"), "").unwrap();
        log.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

const COPY: &str = r#"cat "$WHOLE" > "$OUT""#;

#[test]
fn a_cached_image_starts_no_julia() {
    let fixture = Fixture::working();
    fixture.load().unwrap();
    assert_eq!(fixture.starts(), "probe export");
    fixture.load().unwrap();
    assert_eq!(fixture.starts(), "");
}

#[test]
fn concurrent_starts_export_once() {
    let fixture = Fixture::new(&format!("sleep 0.3; {COPY}"));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| fixture.load().unwrap());
        }
    });
    assert_eq!(fixture.starts().matches("export").count(), 1);
}

#[test]
fn any_damage_leads_to_a_new_export() {
    let fixture = Fixture::working();
    let path = fixture.load().unwrap();
    let whole = fs::read(&path).unwrap();
    let flipped = |at: usize| [&whole[..at], &[whole[at] ^ 1], &whole[at + 1..]].concat();
    let truncated = [0, 5, 12, 40, whole.len() - 1].map(|length| whole[..length].to_vec());
    let changed = [0, 9, 14, whole.len() / 2, whole.len() - 1].map(flipped);
    for damaged in truncated.into_iter().chain(changed).chain([[&whole[..], b"\0"].concat()]) {
        fixture.starts();
        fs::write(&path, damaged).unwrap();
        fixture.load().unwrap();
        assert_eq!(fixture.starts(), "export");
        assert!(fs::read(&path).unwrap() == whole);
    }
}

#[test]
fn an_upgraded_julia_gets_a_new_image() {
    let fixture = Fixture::working();
    let before = fixture.load().unwrap();
    fixture.starts();
    fs::write(fixture.path("sys.so"), "the second").unwrap();
    assert_ne!(fixture.load().unwrap(), before);
    assert_eq!(fixture.starts(), "probe export");
}

#[test]
fn a_failed_export_leaves_nothing_and_can_be_repeated() {
    let half = r#"head -c 100000 "$WHOLE" > "$OUT""#;
    let failures = [
        (format!("{half}; kill -9 $$"), "it ended with signal: 9"),
        (half.to_owned(), "the file that it wrote is incomplete"),
        (format!("{half}; echo 'ERROR: No space left on device' >&2; exit 1"), "No space left on device"),
    ];
    for (export, message) in failures {
        let fixture = Fixture::new(&export);
        let error = fixture.load().unwrap_err();
        assert!(
            error.starts_with("Julia could not export the image of Julia 1.12.5") && error.contains(message),
            "{error}"
        );
        assert_eq!(Cache::locate(&fixture.options).unwrap().entries()[0].bytes, 0);
        fixture.set_export(COPY);
        fixture.load().unwrap();
    }
}

#[test]
fn what_a_killed_process_left_is_removed() {
    let fixture = Fixture::working();
    let path = fixture.load().unwrap();
    let leftover = path.with_file_name("export-killed");
    fs::create_dir(&leftover).unwrap();
    fs::rename(&path, leftover.join("system.image")).unwrap();
    fixture.load().unwrap();
    assert_eq!(cache::children(path.parent().unwrap()), [path.with_file_name("lock"), path]);
}

#[test]
fn a_program_that_is_no_julia_1_12_is_named_with_the_reason() {
    let fixture = Fixture::working();
    let cases = [
        ("echo hello", "it does not answer as Julia does"),
        ("echo 'no libjulia' >&2; exit 127", "it ended with exit status: 127\n  no libjulia"),
        (r"printf 'julienne\n1.11.7\n/a\n/b\n'", "it is version 1.11.7, not 1.12"),
    ];
    for (script, reason) in cases {
        fixture.set_script(script);
        assert_eq!(fixture.load().unwrap_err(), format!("cannot use `/julia` as Julia: {reason}"));
    }
    fs::remove_file(fixture.path("julia")).unwrap();
    assert_eq!(fixture.load().unwrap_err(), "cannot use `/julia` as Julia: there is no such executable file");
}

#[test]
fn an_unusable_cache_folder_is_an_error_that_names_the_setting() {
    let fixture = Fixture::working();
    fs::write(fixture.path("cache"), "a file").unwrap();
    assert!(fixture.load().unwrap_err().ends_with("Set JULIENNE_CACHE to use another folder."));
}

#[test]
fn clearing_removes_only_what_is_ours() {
    let fixture = Fixture::working();
    fixture.load().unwrap();
    fs::write(fixture.path("cache/notes.txt"), "mine").unwrap();
    let cache = Cache::locate(&fixture.options).unwrap();
    assert_eq!(cache.entries()[0].description, "images of Julia 1.12.5 and 0 packages");
    cache.clear(true).unwrap();
    assert_eq!(cache::children(cache.folder()), [fixture.path("cache/notes.txt")]);
}

#[test]
fn a_filled_cache_serves_other_users_and_needs_no_writing() {
    let fixture = Fixture::working();
    fixture.load().unwrap();
    let mode = |path: &PathBuf| fs::metadata(path).unwrap().permissions().mode();
    let notes = fixture.path("cache/programs");
    assert_eq!(mode(&cache::children(&notes)[0]), mode(&fixture.path("sys.so")));
    // A file in the folder's place stops the superuser too.
    fs::remove_dir_all(&notes).unwrap();
    fs::write(&notes, "").unwrap();
    fixture.starts();
    fixture.load().unwrap();
    assert_eq!(fixture.starts(), "probe");
}
