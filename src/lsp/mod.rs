//! `julienne lsp`: the language server, one loop over messages.
//!
//! Edits only change the text of documents. They reach the database in one batch, when a request needs it or when
//! the queue is empty; diagnostics are computed only then, so a burst of keystrokes costs one analysis.

mod actions;
mod capabilities;
mod client;
mod convert;
mod diagnostics;
mod documents;
mod editing;
mod last_edit;
mod navigation;
mod notifications;
mod projects;
mod reading;

use std::collections::VecDeque;

use anyhow::{Context, Result};
use crossbeam_channel::Receiver;
use lsp_server::{Connection, ErrorCode, Message, Request, RequestId, Response};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::cli::calls::contain;
use crate::cli::{Settings, Status};
use capabilities::{Abilities, Configuration};
use client::Client;
use documents::Documents;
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
    /// Whether anything changed since the last diagnostics.
    is_stale: bool,
    is_shutting_down: bool,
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
    let mut server = Server {
        projects: Projects::new(settings.options(), capabilities::folders(&parameters), client.clone()),
        documents: Documents::new(abilities.encoding),
        published: Default::default(),
        views: None,
        threads: settings.threads(),
        is_stale: true,
        is_shutting_down: false,
        client,
        abilities,
        configuration,
    };
    server.subscribe();
    // The connection hands over one message at a time, but the loop needs to see all that are waiting.
    let (forward, inbox) = crossbeam_channel::unbounded();
    let Connection { sender, receiver } = connection;
    std::thread::spawn(move || receiver.into_iter().try_for_each(|message| forward.send(message).ok()));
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
    fn serve(&mut self, inbox: &Receiver<Message>) -> bool {
        let mut queue = VecDeque::new();
        loop {
            inbox.try_iter().for_each(|message| self.enqueue(&mut queue, message));
            match queue.pop_front() {
                Some(Message::Request(request)) => self.respond(request),
                Some(Message::Notification(notice)) if notice.method == "exit" => return self.is_shutting_down,
                Some(Message::Notification(notice)) => {
                    self.guarded(|server| server.notice(&notice.method, notice.params))
                }
                Some(Message::Response(response)) => self.on_response(response),
                None if self.is_stale && !self.is_shutting_down => {
                    self.is_stale = false;
                    self.guarded(|server| {
                        server.refresh(&|| !inbox.is_empty());
                        Ok(())
                    });
                }
                None => match inbox.recv() {
                    Ok(message) => self.enqueue(&mut queue, message),
                    Err(_) => return self.is_shutting_down,
                },
            }
        }
    }

    /// A request that is cancelled while it waits is never started.
    fn enqueue(&self, queue: &mut VecDeque<Message>, message: Message) {
        let Message::Notification(notice) = &message else { return queue.push_back(message) };
        if notice.method != "$/cancelRequest" {
            return queue.push_back(message);
        }
        let Ok(id) = serde_json::from_value::<RequestId>(notice.params["id"].clone()) else { return };
        if let Some(index) =
            queue.iter().position(|waiting| matches!(waiting, Message::Request(other) if other.id == id))
        {
            queue.remove(index);
            self.client.send(Response::new_err(id, ErrorCode::RequestCanceled as i32, "cancelled".into()));
        }
    }

    fn respond(&mut self, Request { id, method, params }: Request) {
        let _span = tracing::debug_span!("request", method).entered();
        let answer = contain(|| Ok(self.answer(&method, params)));
        self.client.send(
            match answer.unwrap_or_else(|failure| Err(Refusal(ErrorCode::InternalError, failure.error))) {
                Ok(result) => Response { id, response_result: Ok(result) },
                Err(Refusal(code, message)) => Response::new_err(id, code as i32, message),
            },
        );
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
