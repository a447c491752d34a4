//! The language server's latency and memory on copies of stdlibs, measured from outside as an editor sees them.
//!
//! `cargo bench --bench lsp -- [EDITS] [PACKAGE...]`, where `EDITS` is the length of the memory run.

#[expect(dead_code, reason = "the tests use more of the client")]
#[path = "../tests/it/lsp/client.rs"]
mod client;

use std::path::Path;
use std::time::Instant;

use client::Editor;
use julienne::image::Image;
use julienne::syntax::{self, Ast, Head};
use julienne::types::sym;
use serde_json::json;

const SAMPLES: usize = 100;

/// Places in the package, each a file and an offset, at which to insert or ask something.
#[derive(Default)]
struct Sites {
    bodies: Vec<(String, usize)>,
    signatures: Vec<(String, usize)>,
    structs: Vec<(String, usize)>,
    macros: Vec<(String, usize)>,
    /// The ends of names inside functions.
    names: Vec<(String, usize)>,
}

impl Sites {
    fn collect(&mut self, file: &str, node: &Ast) {
        let start = |ast: &Ast| (file.to_owned(), ast.span.range.start().into());
        let end = |ast: &Ast| (file.to_owned(), ast.span.range.end().into());
        let first_statement = |body: &Ast| body.args().iter().find(|statement| !statement.is_line()).map(start);
        match node.parts() {
            Some((Head::Function, [signature, body])) => {
                self.bodies.extend(first_statement(body));
                let arguments = signature.args_of(Head::Call).unwrap_or_default();
                self.signatures.extend(arguments.get(1).filter(|first| !first.is(Head::Parameters)).map(start));
                let is_name = |inner: &&Ast| inner.as_symbol().is_some_and(|name| syntax::is_identifier(name.as_str()));
                self.names.extend(body.descendants().filter(is_name).map(end));
            }
            Some((Head::Macro, [_, body])) => self.macros.extend(first_statement(body)),
            Some((Head::Struct, [_, _, body])) => self.structs.extend(first_statement(body)),
            Some((Head::Toplevel | Head::Module | Head::Block | Head::MacroCall, inner)) => {
                inner.iter().for_each(|inner| self.collect(file, inner));
            }
            _ => {}
        }
    }
}

fn main() {
    Image::load(&Default::default()).expect("Julia's image");
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let edits = arguments.iter().find_map(|argument| argument.parse().ok()).unwrap_or(0);
    let named: Vec<&str> = arguments.iter().map(String::as_str).filter(|name| name.parse::<usize>().is_err()).collect();
    for package in if named.is_empty() { &["Dates", "SparseArrays"] } else { &named[..] } {
        measure(package, edits);
    }
}

fn measure(package: &str, edits: usize) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let files = copy_package(package, folder.path());
    let started = Instant::now();
    let mut editor = Editor::start(folder.path(), json!({}), &[]);
    files.iter().for_each(|file| editor.open(file));
    editor.diagnostics(&files[0]);
    println!("{package}\n  first diagnostics  {:.0} ms, {}", millis(started), memory(&editor));

    let mut sites = Sites::default();
    for file in &files {
        sites.collect(file, &syntax::parse_file(&editor.documents[file].0, sym!("file")).0);
    }
    let mut random = fastrand::Rng::with_seed(1);
    let kinds = [
        ("body edit", &sites.bodies, "probe = 1; ", SAMPLES),
        ("signature edit", &sites.signatures, "probe, ", SAMPLES / 2),
        ("struct edit", &sites.structs, "probe::Int; ", SAMPLES / 10),
        ("macro edit", &sites.macros, "probe = 1; ", SAMPLES / 10),
    ];
    for (kind, places, text, samples) in kinds {
        let chosen = (0..samples).filter_map(|_| random.choice(places));
        report(kind, chosen.flat_map(|place| insert_and_undo(&mut editor, place, text)).collect());
    }
    for request in ["hover", "completion"] {
        let times = (0..SAMPLES).filter_map(|_| random.choice(&sites.names)).map(|(file, offset)| {
            let at = json!({ "textDocument": { "uri": editor.uri(file) }, "position": editor.position(file, *offset) });
            let asked = Instant::now();
            editor.ask(&format!("textDocument/{request}"), at);
            millis(asked)
        });
        report(request, times.collect());
    }
    for edit in (2..=edits).step_by(2) {
        insert_and_undo(&mut editor, &sites.bodies[random.usize(..sites.bodies.len())], &format!("probe = {edit}; "));
        if edit == 1000 || edit == edits {
            println!("  after {edit} edits  {}", memory(&editor));
        }
    }
}

/// The source files, relative to `folder`.
fn copy_package(package: &str, folder: &Path) -> Vec<String> {
    let original = Image::stdlib_sources().join(package);
    let sources = julienne::load::julia_files(&original.join("src"));
    let names: Vec<_> =
        sources.iter().filter_map(|path| Some(path.strip_prefix(&original).ok()?.to_str()?.to_owned())).collect();
    for name in names.iter().map(String::as_str).chain(["Project.toml"]) {
        let copy = folder.join(name);
        std::fs::create_dir_all(copy.parent().unwrap_or(folder))
            .and_then(|()| std::fs::copy(original.join(name), copy))
            .expect("a stdlib to copy");
    }
    names
}

/// The times from each of the two edits to its diagnostics.
fn insert_and_undo(editor: &mut Editor, (file, offset): &(String, usize), text: &str) -> [f64; 2] {
    [(0, text), (text.len(), "")].map(|(removed, inserted)| {
        // As between two keys, the server gets to finish what it does when idle.
        editor.ask("textDocument/documentSymbol", json!({ "textDocument": { "uri": "untitled:none" } }));
        let edited = Instant::now();
        editor.edit(file, *offset..offset + removed, inserted);
        editor.diagnostics(file);
        millis(edited)
    })
}

fn report(what: &str, mut times: Vec<f64>) {
    times.sort_by(f64::total_cmp);
    let quantile = |percent: usize| times.get(times.len() * percent / 100).copied().unwrap_or(f64::NAN);
    println!("  {what:<18} median {:.1} ms, 95% {:.1} ms, of {}", quantile(50), quantile(95), times.len());
}

fn millis(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1000.0
}

/// Where there is a `/proc`.
fn memory(editor: &Editor) -> String {
    let status = std::fs::read_to_string(format!("/proc/{}/status", editor.server.id())).unwrap_or_default();
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse::<f64>().ok());
    kilobytes.map_or("memory unknown".into(), |kilobytes| format!("{:.0} MB", kilobytes / 1024.0))
}
