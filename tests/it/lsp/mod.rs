//! The language server, through the real binary.

mod client;
mod features;
mod protocol;

use serde_json::{Value, json};
use tempfile::TempDir;

use client::Editor;

const MAIN: &str = "src/Shop.jl";
const SUMS: &str = "src/sums.jl";

const FILES: [(&str, &str); 3] = [
    ("Project.toml", "name = \"Shop\"\nuuid = \"5c1d3f0e-7a52-4b1e-9d43-2f6a8b0c7e11\"\n"),
    (
        MAIN,
        r#"module Shop
export total

"A thing for sale."
struct Item
    name::String
    price::Float64
end

const TAX = 0.2

macro twice(value)
    :($(esc(value)) + $(esc(value)))
end

include("sums.jl")
end
"#,
    ),
    (
        SUMS,
        r#""The price with tax."
gross(item::Item) = item.price * (1 + TAX)
gross(price::Real) = price

double(x) = @twice x

function total(items::Vector{Item}; discount = 0.0)
    amount = 0.0
    for item in items
        amount += gross(item)
    end
    names = map(entry -> entry.name, items)
    return double(amount) - discount + length(names)
end

function demo(discount::Float64)
    pizza = Item("é🍕", 1.0); count = double(2)
    total([pizza]; discount) + count
end
"#,
    ),
];

/// An editor on the package above, with both of its files open. The folder lives as long as the first result.
fn shop_with(capabilities: Value) -> (TempDir, Editor) {
    let folder = TempDir::with_prefix("julienne é ").unwrap();
    std::fs::create_dir(folder.path().join("src")).unwrap();
    FILES.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let mut editor = Editor::start(folder.path(), capabilities, &[]);
    editor.open(MAIN);
    editor.open(SUMS);
    (folder, editor)
}

fn shop() -> (TempDir, Editor) {
    shop_with(json!({}))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not a list: {value}"))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not a string: {value}"))
}

/// Such as `3:4-9`, counted from 0 as in the protocol.
fn span(range: &Value) -> String {
    format!("{}:{}-{}", range["start"]["line"], range["start"]["character"], range["end"]["character"])
}

fn file_name(uri: &Value) -> &str {
    text(uri).rsplit('/').next().unwrap()
}

fn summaries(diagnostics: &[Value]) -> Vec<String> {
    diagnostics.iter().map(|found| format!("{} {}", span(&found["range"]), text(&found["code"]))).collect()
}
