//! Abbreviations such as `\alpha`, read from the source of the installed Julia's REPL so that they are the same.

use std::sync::LazyLock;

use image::Image;
use rustc_hash::FxHashMap;
use syntax::{Ast, Head};
use types::{Symbol, sym};

/// Each abbreviation, backslash included, with its text. Sorted.
pub(crate) static ABBREVIATIONS: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let folder = Image::stdlib_sources().join("REPL/src");
    let texts = ["latex_symbols.jl", "emoji_symbols.jl"].map(|file| std::fs::read_to_string(folder.join(file)));
    let mut pairs = Vec::new();
    for text in texts.into_iter().flatten() {
        let (tree, _) = syntax::parse_file(&text, sym!("none"));
        let mut prefixes = FxHashMap::default();
        for node in tree.descendants() {
            match node.parts() {
                Some((Head::Assign, [name, value])) => prefixes.extend(name.as_symbol().zip(value.as_str())),
                Some((Head::Call, [arrow, name, text])) if arrow.is_symbol(sym!("=>")) => {
                    pairs.extend(concatenation(name, &prefixes).zip(concatenation(text, &prefixes)));
                }
                _ => {}
            }
        }
    }
    pairs.retain(|(name, _)| name.starts_with('\\'));
    pairs.sort();
    pairs
});

fn concatenation(ast: &Ast, prefixes: &FxHashMap<Symbol, &str>) -> Option<String> {
    match ast.args_of(Head::Call) {
        Some([times, parts @ ..]) if times.is_symbol(sym!("*")) => {
            parts.iter().map(|part| concatenation(part, prefixes)).collect()
        }
        _ => ast.as_str().or_else(|| prefixes.get(&ast.as_symbol()?).copied()).map(String::from),
    }
}
