//! Code actions, and the views of code that some of them open.

use gen_lsp_types::{ExecuteCommandParams, Range, TextDocumentIdentifier, TextDocumentPositionParams};
use ide::Stage;
use line_index::{TextRange, TextSize};
use lsp_server::ErrorCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::convert::uri_of;
use super::editing::workspace_edit;
use super::projects::Context;
use super::{Answer, Refusal, Server, diagnostics, parse};

/// Opens a view in the editor. Its argument is a [`ViewParams`].
pub const SHOW_COMMAND: &str = "julienne.show";

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
enum View {
    Source,
    Lowered,
    Typed,
    Optimized,
    Macro,
    Invalidations,
}

/// Of the request `julienne/view`, whose result is the text.
#[derive(Deserialize)]
pub struct ViewParams {
    view: View,
    #[serde(flatten)]
    at: TextDocumentPositionParams,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CodeActionParams {
    text_document: TextDocumentIdentifier,
    range: Range,
    #[serde(default)]
    context: Value,
}

impl Server {
    pub(super) fn code_actions(&mut self, params: CodeActionParams) -> Answer {
        self.check_projects();
        let Some(context) = self.context(&params.text_document.uri) else { return Ok(Value::Null) };
        let findings = self.projects.owner(context.file).and_then(|owner| self.projects.all()[owner].findings.as_ref());
        let is_here = |found: &&check::Diagnostic| {
            let range = context.places.range(found.location);
            found.location.file == context.file
                && range.start.line <= params.range.end.line
                && params.range.start.line <= range.end.line
        };
        let mut actions: Vec<Value> =
            findings.into_iter().flatten().filter(is_here).flat_map(|found| fixes(&context, found)).collect();
        // A client that asks for certain kinds, as one does on saving, is not after a view.
        if self.abilities.shows_documents && params.context["only"].is_null() {
            let position = ide::Position { file: context.file, offset: context.lines.offset(params.range.start) };
            let of_method = [
                (View::Typed, "Show typed IR"),
                (View::Optimized, "Show optimized IR"),
                (View::Invalidations, "Show what the last edit invalidated"),
            ];
            let of_method = of_method.into_iter().filter(|_| context.analysis.is_in_method(position));
            let of_macro = context.analysis.is_in_macro_call(position).then_some((View::Macro, "Expand macro"));
            actions.extend(of_method.chain(of_macro).map(|(view, title)| {
                let argument =
                    json!({ "view": view, "textDocument": params.text_document, "position": params.range.start });
                json!({ "title": title, "command": SHOW_COMMAND, "arguments": [argument] })
            }));
        }
        Ok(actions.into())
    }

    pub(super) fn view(&mut self, ViewParams { view, at }: ViewParams) -> Result<String, Refusal> {
        let not_loaded = || "this document is not loaded".to_owned();
        let stage = match view {
            View::Source => Stage::Source,
            View::Lowered => Stage::Lowered,
            View::Typed => Stage::Typed,
            View::Optimized => Stage::Optimized,
            View::Macro => {
                let expansion = self
                    .speculate(&at, |workspace, cache, position| Some(ide::expand_macro(workspace, cache, position)));
                return Ok(expansion.ok_or_else(not_loaded)??);
            }
            View::Invalidations => {
                let owner = self.context_at(&at).and_then(|(_, position)| self.projects.owner(position.file));
                return Ok(self.projects.all_mut()[owner.ok_or_else(not_loaded)?].explain_last_edit()?);
            }
        };
        let (context, position) = self.context_at(&at).ok_or_else(not_loaded)?;
        Ok(context.analysis.code_at(position, stage).ok_or_else(|| "there is no method here".to_owned())?.text)
    }

    /// The protocol can only show files, so the view is written to one in a private temporary folder.
    pub(super) fn execute_command(&mut self, params: ExecuteCommandParams) -> Answer {
        let argument = params.arguments.into_iter().flatten().next().filter(|_| params.command == SHOW_COMMAND);
        let argument = argument
            .ok_or_else(|| Refusal(ErrorCode::InvalidParams, format!("expected `{SHOW_COMMAND}` with one argument")))?;
        let name = format!("{}.txt", argument["view"].as_str().unwrap_or_default());
        let text = self.view(parse(argument)?)?;
        let unwritable = |error: std::io::Error| format!("cannot write the view to a temporary file: {error}");
        let folder = match self.views.take() {
            Some(folder) => folder,
            None => tempfile::TempDir::with_prefix("julienne-").map_err(unwritable)?,
        };
        let path = self.views.insert(folder).path().join(name);
        std::fs::write(&path, text).map_err(unwritable)?;
        self.client.request("window/showDocument", json!({ "uri": uri_of(&path), "takeFocus": true }));
        Ok(Value::Null)
    }
}

fn fixes(context: &Context, found: &check::Diagnostic) -> Vec<Value> {
    let action = |title: String, range: TextRange, text: String, is_preferred: bool| {
        json!({
            "title": title,
            "kind": "quickfix",
            "isPreferred": is_preferred,
            "diagnostics": [diagnostics::convert(found, &context.places)],
            "edit": workspace_edit(&context.places, [(ir::Location { range: Some(range), ..found.location }, text)]),
        })
    };
    let line = context.lines.line(found.location.line.saturating_sub(1));
    let correction = found.fix.and_then(|check::Fix { wrong, right }| {
        let range = context.analysis.find_name(context.file, found.location.range.unwrap_or(line), wrong)?;
        Some(action(format!("Change `{wrong}` to `{right}`"), range, right.into(), true))
    });
    let suppression = (found.code != check::Code::Syntax).then(|| {
        let (written, rest) = (&context.lines.text()[line], &context.lines.text()[line.end().into()..]);
        let indentation = &written[..written.len() - written.trim_start().len()];
        let line_break = if rest.starts_with('\r') { "\r\n" } else { "\n" };
        let comment = format!("{}{line_break}{indentation}", check::suppression_comment(found.code));
        let place = TextRange::empty(line.start() + TextSize::of(indentation));
        action(format!("Ignore `{}` on this line", found.code.name()), place, comment, false)
    });
    correction.into_iter().chain(suppression).collect()
}
