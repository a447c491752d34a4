//! What the client can do, what the server offers, and the user's settings.

use std::path::PathBuf;

use gen_lsp_types::Uri;
use line_index::WideEncoding;
use serde_json::{Value, json};

use super::actions::SHOW_COMMAND;
use super::convert::path_of;
use super::reading::{TOKEN_MODIFIERS, TOKEN_TYPES};

pub struct Abilities {
    /// `None` is UTF-8.
    pub encoding: Option<WideEncoding>,
    pub pulls_diagnostics: bool,
    pub shows_progress: bool,
    pub shows_documents: bool,
    pub watches_files: bool,
    pub has_configuration: bool,
    pub nests_symbols: bool,
    /// The requests that make it ask again for what an edit elsewhere may have changed.
    pub refreshes: Vec<&'static str>,
}

impl Abilities {
    pub fn new(initialize: &Value) -> Self {
        let capability = |path: &str| initialize["capabilities"].pointer(path).filter(|value| !value.is_null());
        let has = |path: &str| capability(path).is_some_and(|value| value != false);
        let encodings = capability("/general/positionEncodings").and_then(Value::as_array);
        let refreshes = [
            ("/workspace/diagnostics/refreshSupport", "workspace/diagnostic/refresh"),
            ("/workspace/inlayHint/refreshSupport", "workspace/inlayHint/refresh"),
            ("/workspace/semanticTokens/refreshSupport", "workspace/semanticTokens/refresh"),
        ];
        Self {
            encoding: (!encodings.is_some_and(|all| all.contains(&json!("utf-8")))).then_some(WideEncoding::Utf16),
            // Without a refresh, a client that pulls would miss what an edit does to other files.
            pulls_diagnostics: has("/textDocument/diagnostic") && has(refreshes[0].0),
            shows_progress: has("/window/workDoneProgress"),
            shows_documents: has("/window/showDocument/support"),
            watches_files: has("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            has_configuration: has("/workspace/configuration"),
            nests_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            refreshes: refreshes.into_iter().filter(|(path, _)| has(path)).map(|(_, method)| method).collect(),
        }
    }
}

pub fn announce(abilities: &Abilities) -> Value {
    let mut capabilities = json!({
        "positionEncoding": if abilities.encoding.is_some() { "utf-16" } else { "utf-8" },
        "textDocumentSync": { "openClose": true, "change": 2 },
        "hoverProvider": true,
        "inlayHintProvider": true,
        "definitionProvider": true,
        "typeDefinitionProvider": true,
        "referencesProvider": true,
        "callHierarchyProvider": true,
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "codeActionProvider": true,
        "renameProvider": { "prepareProvider": true },
        "completionProvider": { "triggerCharacters": [".", "@", "\\"] },
        "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
        "executeCommandProvider": { "commands": [SHOW_COMMAND] },
        "semanticTokensProvider": {
            "legend": { "tokenTypes": TOKEN_TYPES, "tokenModifiers": TOKEN_MODIFIERS },
            "full": true,
        },
        "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
    });
    if abilities.pulls_diagnostics {
        capabilities["diagnosticProvider"] = json!({ "interFileDependencies": true, "workspaceDiagnostics": true });
    }
    json!({ "capabilities": capabilities, "serverInfo": { "name": "julienne", "version": env!("CARGO_PKG_VERSION") } })
}

pub fn folders(initialize: &Value) -> Vec<PathBuf> {
    let uris = match initialize["workspaceFolders"].as_array() {
        Some(folders) => folders.iter().map(|folder| &folder["uri"]).collect(),
        None => vec![&initialize["rootUri"]],
    };
    uris.into_iter().filter_map(Value::as_str).map(|uri| path_of(&Uri::from(uri))).collect()
}

/// The section `julienne` of the client's settings.
#[derive(Clone, PartialEq)]
pub struct Configuration {
    pub julia: Option<PathBuf>,
    pub project: Option<PathBuf>,
    pub performance_hints: bool,
    pub variable_hints: bool,
    pub parameter_hints: bool,
    pub return_hints: bool,
}

impl Configuration {
    /// A setting that is absent, empty or of the wrong type has its default.
    pub fn new(settings: &Value) -> Self {
        let settings = settings.get("julienne").unwrap_or(settings);
        let path = |name: &str| settings[name].as_str().filter(|path| !path.is_empty()).map(PathBuf::from);
        let hint = |name: &str| settings["inlayHints"][name] != false;
        Self {
            julia: path("julia"),
            project: path("project"),
            performance_hints: settings["performanceHints"] == true,
            variable_hints: hint("variables"),
            parameter_hints: hint("parameters"),
            return_hints: hint("returnTypes"),
        }
    }
}
