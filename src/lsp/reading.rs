//! Requests that help to read a document: hover, inlay hints, semantic tokens and symbols.

use gen_lsp_types::{InlayHintParams, TextDocumentPositionParams, Uri, WorkspaceSymbolParams};
use ide::{HintKind, NameKind, OutlineItem};
use serde_json::{Value, json};

use super::convert::{Lines, Places};
use super::{Answer, Server};

pub const TOKEN_TYPES: [&str; 8] =
    ["namespace", "type", "typeParameter", "function", "macro", "variable", "parameter", "property"];
pub const TOKEN_MODIFIERS: [&str; 2] = ["readonly", "defaultLibrary"];

/// A longer inlay hint is cut, and shown whole in its tooltip.
const MAX_HINT_CHARACTERS: usize = 40;
const MAX_WORKSPACE_SYMBOLS: usize = 500;

impl Server {
    pub(super) fn hover(&self, at: TextDocumentPositionParams) -> Answer {
        Ok(json!(self.context_at(&at).and_then(|(context, position)| {
            let hover = context.analysis.hover(position)?;
            let sections: Vec<_> = std::iter::once(code_block(&hover.code.join("\n"))).chain(hover.docstrings).collect();
            Some(json!({ "contents": markdown(&sections.join("\n\n---\n\n")), "range": context.lines.range(hover.range) }))
        })))
    }

    pub(super) fn inlay_hints(&self, params: InlayHintParams) -> Answer {
        let Some(context) = self.context(&params.text_document.uri) else { return Ok(Value::Null) };
        let hints = context.analysis.hints(context.file, context.lines.text_range(params.range)).into_iter();
        let wanted = hints.filter(|hint| match hint.kind {
            HintKind::Variable => self.configuration.variable_hints,
            HintKind::Parameter => self.configuration.parameter_hints,
            HintKind::Return => self.configuration.return_hints,
        });
        let converted = wanted.map(|hint| {
            let mut converted =
                json!({ "position": context.lines.position(hint.offset), "label": hint.text, "kind": 1 });
            if let Some((cut, _)) = hint.text.char_indices().nth(MAX_HINT_CHARACTERS) {
                converted["label"] = json!(format!("{}…", &hint.text[..cut]));
                converted["tooltip"] = json!(hint.text);
            }
            converted
        });
        Ok(converted.collect())
    }

    pub(super) fn semantic_tokens(&self, uri: Uri) -> Answer {
        let Some(context) = self.context(&uri) else { return Ok(Value::Null) };
        let (mut data, mut line, mut column) = (Vec::new(), 0, 0);
        for token in context.analysis.tokens(context.file) {
            let name = match token.kind {
                NameKind::Module => "namespace",
                NameKind::Type => "type",
                NameKind::TypeParameter => "typeParameter",
                NameKind::Function => "function",
                NameKind::Macro => "macro",
                NameKind::Parameter => "parameter",
                NameKind::Field => "property",
                _ => "variable",
            };
            let gen_lsp_types::Range { start, end } = context.lines.range(token.range);
            if start.line != end.line {
                continue;
            }
            let step = start.character - if start.line == line { column } else { 0 };
            let kind = TOKEN_TYPES.iter().position(|&other| other == name).unwrap_or_default() as u32;
            let modifiers = u32::from(token.kind == NameKind::Constant) | u32::from(token.is_library) << 1;
            data.extend([start.line - line, step, end.character - start.character, kind, modifiers]);
            (line, column) = (start.line, start.character);
        }
        Ok(json!({ "data": data }))
    }

    pub(super) fn document_symbols(&self, uri: Uri) -> Answer {
        let Some(context) = self.context(&uri) else { return Ok(Value::Null) };
        let mut items = context.analysis.outline(context.file);
        if self.abilities.nests_symbols {
            return Ok(items.iter().map(|item| nested_symbol(item, &context.lines)).collect());
        }
        let mut symbols = Vec::new();
        items.reverse();
        while let Some(item) = items.pop() {
            symbols.push(flat_symbol(&item, &uri, &context.lines));
            items.extend(item.children.into_iter().rev());
        }
        Ok(symbols.into())
    }

    pub(super) fn workspace_symbols(&self, params: WorkspaceSymbolParams) -> Answer {
        let mut symbols = Vec::new();
        for project in self.projects.all() {
            let places = Places::new(project.session.workspace(), &self.documents);
            let found = project.analysis().search(&params.query).into_iter().take(MAX_WORKSPACE_SYMBOLS);
            symbols.extend(
                found.filter_map(|(file, item)| Some(flat_symbol(&item, &places.uri(file), &*places.lines(file)?))),
            );
        }
        Ok(symbols.into())
    }
}

fn nested_symbol(item: &OutlineItem, lines: &Lines) -> Value {
    json!({
        "name": item.name,
        "detail": item.detail,
        "kind": symbol_kind(item.kind),
        "range": lines.range(item.range),
        "selectionRange": lines.range(item.name_range),
        "children": item.children.iter().map(|child| nested_symbol(child, lines)).collect::<Value>(),
    })
}

fn flat_symbol(item: &OutlineItem, uri: &Uri, lines: &Lines) -> Value {
    let location = json!({ "uri": uri, "range": lines.range(item.name_range) });
    json!({ "name": item.name, "kind": symbol_kind(item.kind), "location": location })
}

fn symbol_kind(kind: NameKind) -> gen_lsp_types::SymbolKind {
    use gen_lsp_types::SymbolKind;
    match kind {
        NameKind::Module => SymbolKind::Module,
        NameKind::Type => SymbolKind::Struct,
        NameKind::Function | NameKind::Macro => SymbolKind::Function,
        NameKind::Constant => SymbolKind::Constant,
        NameKind::Field => SymbolKind::Field,
        _ => SymbolKind::Variable,
    }
}

pub fn markdown(text: &str) -> Value {
    json!({ "kind": "markdown", "value": text })
}

/// The fence is longer than any run of backticks in the code.
fn code_block(code: &str) -> String {
    let fence = "`".repeat(code.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}julia\n{code}\n{fence}")
}
