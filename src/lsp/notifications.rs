//! What the editor tells the server: edits, files, folders and settings.

use gen_lsp_types::{
    DidChangeTextDocumentParams, DidChangeWatchedFilesParams, DidChangeWorkspaceFoldersParams,
    DidOpenTextDocumentParams,
};
use lsp_server::Response;
use serde_json::{Value, json};

use super::capabilities::Configuration;
use super::convert::path_of;
use super::documents::Document;
use super::{Chore, Refusal, Server, document, parse};

impl Server {
    pub(super) fn subscribe(&mut self) {
        if self.abilities.watches_files {
            let patterns =
                ["**/*.jl", "**/*Project.toml", "**/*Manifest*.toml", "**/*LocalPreferences.toml", "**/julienne.toml"];
            let options = json!({ "watchers": patterns.map(|pattern| json!({ "globPattern": pattern })) });
            let watch =
                json!({ "id": "files", "method": "workspace/didChangeWatchedFiles", "registerOptions": options });
            self.client.request("client/registerCapability", json!({ "registrations": [watch] }));
        }
        self.ask_for_settings();
    }

    fn ask_for_settings(&self) {
        if self.abilities.has_configuration {
            self.client.request("workspace/configuration", json!({ "items": [{ "section": "julienne" }] }));
        }
    }

    /// Of the server's requests, only `workspace/configuration` has a list for its result.
    pub(super) fn on_response(&mut self, response: Response) {
        if let Ok(Value::Array(sections)) = response.response_result
            && let Some(settings) = sections.first().filter(|settings| settings.is_object())
        {
            self.configure(Configuration::new(settings));
        }
    }

    fn configure(&mut self, new: Configuration) {
        let old = std::mem::replace(&mut self.configuration, new.clone());
        if (&old.julia, &old.project) != (&new.julia, &new.project) {
            self.projects.reset();
        }
        if old != new {
            self.projects.all_mut().iter_mut().for_each(|project| project.findings = None);
            self.chore = Some(Chore::Diagnostics);
        }
    }

    pub(super) fn notice(&mut self, method: &str, params: Value) -> Result<(), Refusal> {
        match method {
            "textDocument/didOpen" => {
                let opened = parse::<DidOpenTextDocumentParams>(params)?.text_document;
                self.documents.open(Document { uri: opened.uri, version: opened.version, text: opened.text });
            }
            "textDocument/didChange" => {
                let DidChangeTextDocumentParams { text_document: edited, content_changes } = parse(params)?;
                self.documents.edit(&edited.text_document_identifier.uri, edited.version, content_changes)?;
            }
            "textDocument/didClose" => self.documents.close(&document(params)?),
            "workspace/didChangeWatchedFiles" => {
                for change in parse::<DidChangeWatchedFilesParams>(params)?.changes {
                    let path = path_of(&change.uri);
                    if path.extension().is_some_and(|extension| extension == "toml") {
                        self.projects.reset();
                    } else {
                        self.documents.note_change_on_disk(path);
                    }
                }
            }
            "workspace/didChangeWorkspaceFolders" => {
                let event = parse::<DidChangeWorkspaceFoldersParams>(params)?.event;
                self.projects.folders.retain(|folder| event.removed.iter().all(|gone| path_of(&gone.uri) != *folder));
                self.projects.folders.extend(event.added.iter().map(|added| path_of(&added.uri)));
            }
            "workspace/didChangeConfiguration" => {
                match params["settings"].as_object() {
                    Some(settings) if !settings.is_empty() => self.configure(Configuration::new(&params["settings"])),
                    _ => self.ask_for_settings(),
                }
                return Ok(());
            }
            _ => return Ok(()),
        }
        self.chore = Some(Chore::Diagnostics);
        Ok(())
    }
}
