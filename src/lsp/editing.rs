//! Requests that help to write: completion, signature help and renaming.

use gen_lsp_types::{CompletionItemKind, RenameParams, TextDocumentPositionParams};
use ide::{Cache, NameKind};
use load::Workspace;
use serde_json::{Map, Value, json};

use super::convert::Places;
use super::reading::markdown;
use super::{Answer, Server};

impl Server {
    pub(super) fn completion(&mut self, at: TextDocumentPositionParams) -> Answer {
        let Some(found) = self.speculate(&at, ide::complete) else { return Ok(Value::Null) };
        let range = json!(self.context(&at.text_document.uri).map(|context| context.lines.range(found.range)));
        let items = found.items.into_iter().enumerate().map(|(rank, item)| {
            json!({
                "label": item.label,
                "kind": completion_kind(item.kind),
                "detail": item.detail,
                "sortText": format!("{rank:04}"),
                "textEdit": { "range": range, "newText": item.text },
            })
        });
        Ok(json!({ "isIncomplete": found.is_cut, "items": items.collect::<Value>() }))
    }

    pub(super) fn signature_help(&mut self, at: TextDocumentPositionParams) -> Answer {
        let Some(found) = self.speculate(&at, ide::signature_help) else { return Ok(Value::Null) };
        let encoding = self.documents.encoding;
        let signatures = found.signatures.iter().map(|signature| {
            let column = |byte: usize| encoding.map_or(byte, |wide| wide.measure(&signature.label[..byte]));
            let parameters =
                signature.arguments.iter().map(|range| json!({ "label": [column(range.start), column(range.end)] }));
            json!({
                "label": signature.label,
                "parameters": parameters.collect::<Value>(),
                "activeParameter": signature.active.unwrap_or(signature.arguments.len()),
                "documentation": markdown(signature.docstring.as_deref().unwrap_or_default()),
            })
        });
        Ok(json!({ "signatures": signatures.collect::<Value>(), "activeSignature": 0 }))
    }

    /// For answers that may edit the workspace and then restore it.
    pub(super) fn speculate<T>(
        &mut self,
        at: &TextDocumentPositionParams,
        answer: fn(&mut Workspace, &mut Cache, ide::Position) -> Option<T>,
    ) -> Option<T> {
        let (_, position) = self.context_at(at)?;
        let owner = self.projects.owner(position.file)?;
        let project = &mut self.projects.all_mut()[owner];
        answer(project.session.workspace_mut(), &mut project.cache, position)
    }

    pub(super) fn prepare_rename(&self, at: TextDocumentPositionParams) -> Answer {
        let Some((context, position)) = self.context_at(&at) else { return Ok(Value::Null) };
        Ok(json!(context.lines.range(context.analysis.renameable(position)?)))
    }

    pub(super) fn rename(&self, params: RenameParams) -> Answer {
        let Some((context, position)) = self.context_at(&params.text_document_position_params) else {
            return Ok(Value::Null);
        };
        Ok(workspace_edit(&context.places, context.analysis.rename(position, &params.new_name)?))
    }
}

pub fn workspace_edit(places: &Places, edits: impl IntoIterator<Item = (ir::Location, String)>) -> Value {
    let mut changes = Map::new();
    for (location, text) in edits {
        if let Value::Array(list) = changes.entry(places.uri(location.file).0).or_insert_with(|| json!([])) {
            list.push(json!({ "range": places.range(location), "newText": text }));
        }
    }
    json!({ "changes": changes })
}

fn completion_kind(kind: NameKind) -> CompletionItemKind {
    match kind {
        NameKind::Module => CompletionItemKind::Module,
        NameKind::Type => CompletionItemKind::Struct,
        NameKind::TypeParameter => CompletionItemKind::TypeParameter,
        NameKind::Function | NameKind::Macro => CompletionItemKind::Function,
        NameKind::Constant => CompletionItemKind::Constant,
        NameKind::Variable | NameKind::Parameter => CompletionItemKind::Variable,
        NameKind::Field => CompletionItemKind::Field,
        NameKind::Keyword => CompletionItemKind::Keyword,
        NameKind::Character => CompletionItemKind::Text,
    }
}
