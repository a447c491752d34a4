//! The language server's latency and memory, measured from outside as an editor sees them.
//!
//! `cargo bench --bench lsp -- [EDITS] [STDLIB...]`, where `EDITS` is the length of the memory run.

#[expect(dead_code, reason = "the tests use more of the client")]
#[path = "../tests/it/lsp/client.rs"]
mod client;
mod generated;

use std::path::Path;
use std::time::Instant;

use client::Editor;
use julienne::image::Image;
use julienne::syntax::{self, Ast, Head};
use julienne::types::sym;
use serde_json::json;

const SAMPLES: usize = 100;
const PATIENCE_MS: f64 = 4000.0;
const SMALL: &str = "10 lines";
const LARGE: &str = "200,000 lines";
const REQUESTS: [&str; 18] = [
    "textDocument/hover",
    "textDocument/completion",
    "textDocument/signatureHelp",
    "textDocument/inlayHint",
    "textDocument/semanticTokens/full",
    "textDocument/documentSymbol",
    "textDocument/definition",
    "textDocument/typeDefinition",
    "textDocument/references",
    "textDocument/rename",
    "textDocument/prepareCallHierarchy",
    "textDocument/codeAction",
    "textDocument/diagnostic",
    "callHierarchy/incomingCalls",
    "callHierarchy/outgoingCalls",
    "workspace/symbol",
    "workspace/diagnostic",
    "julienne/view",
];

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

/// A label and a cell for each row of the table.
type Column = Vec<(String, String)>;

fn main() {
    Image::load(&Default::default()).expect("Julia's image");
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let edits = arguments.iter().find_map(|argument| argument.parse().ok()).unwrap_or(0);
    let named: Vec<&str> = arguments.iter().map(String::as_str).filter(|name| name.parse::<usize>().is_err()).collect();
    let inputs = if named.is_empty() { &[SMALL, "Dates", "SparseArrays", LARGE] } else { &named[..] };
    let columns: Vec<Column> = inputs.iter().map(|input| measure(input, edits)).collect();
    println!("| | {} |\n|---|{}", inputs.join(" | "), "--:|".repeat(inputs.len()));
    for (row, (label, _)) in columns[0].iter().enumerate() {
        println!("| {label} | {} |", columns.iter().map(|column| &*column[row].1).collect::<Vec<_>>().join(" | "));
    }
}

fn measure(input: &str, edits: usize) -> Column {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let files = match input {
        SMALL => generate_package(folder.path(), 1, 1),
        LARGE => generate_package(folder.path(), 200, 100),
        stdlib => copy_package(stdlib, folder.path()),
    };
    let started = Instant::now();
    let mut editor = Editor::start(folder.path(), json!({}), &[]);
    files.iter().for_each(|file| editor.open(file));
    editor.diagnostics(&files[0]);
    let mut column = vec![("First diagnostics".into(), format!("{:.0} ms, {}", millis(started), memory(&editor)))];

    let mut sites = Sites::default();
    for file in &files {
        sites.collect(file, &syntax::parse_file(&editor.documents[file].0, sym!("file")).0);
    }
    let mut random = fastrand::Rng::with_seed(1);
    let kinds = [
        ("a body", &sites.bodies, "probe = 1; ", SAMPLES),
        ("a signature", &sites.signatures, "probe, ", SAMPLES / 2),
        ("a struct", &sites.structs, "probe::Int; ", SAMPLES / 10),
        ("a macro", &sites.macros, "probe = 1; ", SAMPLES / 10),
    ];
    for (kind, places, text, samples) in kinds {
        let chosen = (0..samples).filter_map(|_| random.choice(places));
        let times = chosen.flat_map(|place| insert_and_undo(&mut editor, place, text));
        column.push((format!("Diagnostics after an edit of {kind}"), quantiles(times)));
    }
    for method in REQUESTS {
        let times = (0..SAMPLES)
            .filter_map(|_| random.choice(&sites.names))
            .map(|place| time_request(&mut editor, method, place));
        column.push((format!("`{}`", method.trim_start_matches("textDocument/")), quantiles(times)));
    }
    column.push(("Memory after all that".into(), memory(&editor)));
    for edit in (2..=edits).step_by(2) {
        insert_and_undo(&mut editor, &sites.bodies[random.usize(..sites.bodies.len())], &format!("probe = {edit}; "));
        if edit == 1000 || edit == edits {
            column.push((format!("After {edit} more edits"), memory(&editor)));
        }
    }
    column
}

/// Every request gets the parameters of all, and takes those that it needs.
fn time_request(editor: &mut Editor, method: &str, (file, offset): &(String, usize)) -> f64 {
    let (document, position) = (json!({ "uri": editor.uri(file) }), editor.position(file, *offset));
    let screen_end = json!({ "line": position["line"].as_u64().unwrap_or(0) + 50, "character": 0 });
    let mut params = json!({
        "textDocument": document, "position": position, "range": { "start": position, "end": screen_end },
        "context": { "includeDeclaration": true, "diagnostics": [], "triggerKind": 1, "isRetrigger": false },
        "newName": "probe", "query": "me", "view": "optimized", "previousResultIds": [],
    });
    if method.starts_with("callHierarchy") {
        params["item"] = editor.ask("textDocument/prepareCallHierarchy", params.clone())[0].clone();
    }
    let asked = Instant::now();
    let answer = editor.ask(method, params.clone());
    let is_malformed = answer["error"] == lsp_server::ErrorCode::InvalidParams as i32;
    assert!(!is_malformed || params["item"].is_null() && method.starts_with("callHierarchy"), "{method}: {answer}");
    millis(asked)
}

/// As [`copy_package`].
fn generate_package(folder: &Path, file_count: usize, units_per_file: usize) -> Vec<String> {
    let write = |name: String, text: String| {
        std::fs::write(folder.join(&name), text).map(|()| name).expect("a writable folder")
    };
    std::fs::create_dir(folder.join("src")).expect("a writable folder");
    write("Project.toml".into(), "name = \"Generated\"\nuuid = \"00000000-0000-4000-8000-000000000001\"\n".into());
    let includes: String = (0..file_count).map(|file| format!("include(\"part{file}.jl\")\n")).collect();
    let root = write("src/Generated.jl".into(), format!("module Generated\n{includes}end\n"));
    let units = |file: usize| (file * units_per_file..(file + 1) * units_per_file).map(generated::unit).collect();
    (0..file_count).map(|file| write(format!("src/part{file}.jl"), units(file))).chain([root]).collect()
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

/// The median and the 95th percentile of as many times as [`PATIENCE_MS`] allows.
fn quantiles(samples: impl Iterator<Item = f64>) -> String {
    let started = Instant::now();
    let mut times: Vec<f64> = samples
        .enumerate()
        .take_while(|&(count, _)| count < 4 || millis(started) < PATIENCE_MS)
        .map(|(_, time)| time)
        .collect();
    times.sort_by(f64::total_cmp);
    let quantile = |percent: usize| times.get(times.len() * percent / 100);
    quantile(50).zip(quantile(95)).map_or("n/a".into(), |(median, slow)| format!("{median:.1}, {slow:.1} ms"))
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
