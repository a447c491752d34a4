//! `julienne lsp`: the language server, one loop over messages.
//!
//! Edits only change the text of documents. They reach the database in one batch, when a request needs it or when
//! the queue is empty; diagnostics are computed only then, so a burst of keystrokes costs one analysis.
//! That analysis gives way to the next message, and what it has inferred by then is kept.

mod actions;
mod capabilities;
mod client;
mod convert;
mod diagnostics;
mod documents;
mod editing;
mod inbox;
mod last_edit;
mod navigation;
mod notifications;
mod projects;
mod reading;

use anyhow::{Context, Result};
use lsp_server::{Connection, ErrorCode, Message, Request, Response};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::cli::calls::contain;
use crate::cli::{Settings, Status};
use capabilities::{Abilities, Configuration};
use client::Client;
use documents::Documents;
use inbox::{Inbox, Work};
use projects::Projects;

struct Server {
    client: Client,
    abilities: Abilities,
    configuration: Configuration,
    documents: Documents,
    projects: Projects,
    published: diagnostics::Published,
    /// Where views are written for the editor to open.
    views: Option<tempfile::TempDir>,
    threads: usize,
    /// What is still to be done when no message waits.
    chore: Option<Chore>,
    is_shutting_down: bool,
}

#[derive(Clone, Copy)]
enum Chore {
    Diagnostics,
    /// Prepares the answers about open documents.
    Preparation,
}

/// Why a request has no result.
struct Refusal(ErrorCode, String);

type Answer = Result<Value, Refusal>;

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        Self(ErrorCode::RequestFailed, message)
    }
}

pub fn run(settings: &Settings) -> Result<Status> {
    let (connection, threads) = Connection::stdio();
    let (id, parameters) =
        connection.initialize_start().context("no `initialize` request came: this command is for editors")?;
    let abilities = Abilities::new(&parameters);
    connection.initialize_finish(id, capabilities::announce(&abilities))?;
    let client = Client::new(connection.sender.clone(), &abilities);
    let configuration = Configuration::new(&parameters["initializationOptions"]);
    let Connection { sender, receiver } = connection;
    let inbox = Inbox::new(receiver);
    let options = julienne::Options { interrupt: Some(inbox.interrupt.clone()), ..settings.options() };
    let mut server = Server {
        projects: Projects::new(options, capabilities::folders(&parameters), client.clone()),
        documents: Documents::new(abilities.encoding),
        published: Default::default(),
        views: None,
        threads: settings.threads(),
        chore: Some(Chore::Diagnostics),
        is_shutting_down: false,
        client,
        abilities,
        configuration,
    };
    server.subscribe();
    let is_orderly = server.serve(&inbox);
    client::disconnect();
    // The writer finishes once every sender is gone. The databases are left to the end of the process.
    let Server { projects, client, .. } = server;
    projects.abandon();
    drop((client, sender));
    threads.join()?;
    Ok(if is_orderly { Status::Success } else { Status::Faulty })
}

impl Server {
    /// Until `exit` or the end of the input. Says whether `shutdown` came first.
    fn serve(&mut self, inbox: &Inbox) -> bool {
        loop {
            if let Some(chore) = self.chore.filter(|_| !self.is_shutting_down)
                && inbox.begin(Work::Background)
            {
                self.do_chore(chore, inbox);
                continue;
            }
            match inbox.messages.recv() {
                Ok(Message::Request(request)) => self.respond(request, inbox),
                Ok(Message::Notification(notice)) if notice.method != "exit" => {
                    self.guarded(|server| server.notice(&notice.method, notice.params))
                }
                Ok(Message::Response(response)) => self.on_response(response),
                _ => return self.is_shutting_down,
            }
        }
    }

    fn do_chore(&mut self, chore: Chore, inbox: &Inbox) {
        let outcome = contain(|| {
            match chore {
                Chore::Diagnostics => self.refresh(),
                Chore::Preparation => self.prepare_documents(),
            }
            Ok(())
        });
        match (self.end_work(inbox), outcome) {
            (_, Ok(())) => self.chore = matches!(chore, Chore::Diagnostics).then_some(Chore::Preparation),
            (true, Err(_)) => {}
            (false, Err(failure)) => {
                self.chore = None;
                self.client.log(&failure.error);
            }
        }
    }

    fn respond(&mut self, Request { id, method, params }: Request, inbox: &Inbox) {
        let _span = tracing::debug_span!("request", method).entered();
        let answer = inbox.begin(Work::Request(id.clone())).then(|| contain(|| Ok(self.answer(&method, params))));
        let answer = match (self.end_work(inbox), answer) {
            (false, Some(answer)) => {
                answer.unwrap_or_else(|failure| Err(Refusal(ErrorCode::InternalError, failure.error)))
            }
            _ => Err(Refusal(ErrorCode::RequestCanceled, "cancelled".into())),
        };
        self.client.send(match answer {
            Ok(result) => Response { id, response_result: Ok(result) },
            Err(Refusal(code, message)) => Response::new_err(id, code as i32, message),
        });
    }

    /// Whether it was interrupted.
    fn end_work(&mut self, inbox: &Inbox) -> bool {
        let is_interrupted = inbox.end();
        if is_interrupted {
            self.projects
                .all_mut()
                .iter_mut()
                .for_each(|project| project.session.workspace_mut().discard_interrupted());
        }
        is_interrupted
    }

    /// For work that has no request to fail.
    fn guarded(&mut self, work: impl FnOnce(&mut Self) -> Result<(), Refusal>) {
        if let Err(Refusal(_, message)) = contain(|| Ok(work(self))).unwrap_or_else(|failure| Err(failure.error.into()))
        {
            self.client.log(&message);
        }
    }

    fn answer(&mut self, method: &str, params: Value) -> Answer {
        if self.is_shutting_down {
            return Err(Refusal(ErrorCode::InvalidRequest, "the server is shutting down".into()));
        }
        if method == "shutdown" {
            self.is_shutting_down = true;
            return Ok(Value::Null);
        }
        self.synchronize();
        match method {
            "textDocument/hover" => self.hover(parse(params)?),
            "textDocument/inlayHint" => self.inlay_hints(parse(params)?),
            "textDocument/semanticTokens/full" => self.semantic_tokens(document(params)?),
            "textDocument/documentSymbol" => self.document_symbols(document(params)?),
            "workspace/symbol" => self.workspace_symbols(parse(params)?),
            "textDocument/definition" => self.definition(parse(params)?),
            "textDocument/typeDefinition" => self.type_definition(parse(params)?),
            "textDocument/references" => self.references(parse(params)?),
            "textDocument/prepareCallHierarchy" => self.prepare_call_hierarchy(parse(params)?),
            "callHierarchy/incomingCalls" => self.call_hierarchy(&params["item"], navigation::Direction::Incoming),
            "callHierarchy/outgoingCalls" => self.call_hierarchy(&params["item"], navigation::Direction::Outgoing),
            "textDocument/prepareRename" => self.prepare_rename(parse(params)?),
            "textDocument/rename" => self.rename(parse(params)?),
            "textDocument/completion" => self.completion(parse(params)?),
            "textDocument/signatureHelp" => self.signature_help(parse(params)?),
            "textDocument/codeAction" => self.code_actions(parse(params)?),
            "workspace/executeCommand" => self.execute_command(parse(params)?),
            "julienne/view" => self.view(parse(params)?).map(Value::String),
            "textDocument/diagnostic" => self.document_diagnostics(parse(params)?),
            "workspace/diagnostic" => self.workspace_diagnostics(parse(params)?),
            _ => Err(Refusal(ErrorCode::MethodNotFound, format!("`{method}` is not supported"))),
        }
    }

    fn synchronize(&mut self) {
        self.projects.synchronize(&mut self.documents, &self.configuration);
    }
}

fn parse<T: DeserializeOwned>(params: Value) -> Result<T, Refusal> {
    serde_json::from_value(params).map_err(|error| Refusal(ErrorCode::InvalidParams, error.to_string()))
}

fn document(params: Value) -> Result<gen_lsp_types::Uri, Refusal> {
    parse(params["textDocument"]["uri"].clone())
}
