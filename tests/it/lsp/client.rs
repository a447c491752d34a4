//! A small editor that drives the real server over stdio. The benchmark uses it too.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, RequestId, Response, ResponseError};
use serde_json::{Value, json};

/// Only a server that hangs takes this long.
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Editor {
    pub server: Child,
    pub root: PathBuf,
    input: ChildStdin,
    output: Receiver<Message>,
    is_utf8: bool,
    counter: i32,
    /// The open documents by name, each with its version.
    pub documents: BTreeMap<String, (String, i32)>,
    /// The latest `publishDiagnostics` for each URI.
    pub published: BTreeMap<String, Value>,
    /// The server's other notifications and requests, as method and parameters.
    pub received: Vec<(String, Value)>,
    pub capabilities: Value,
}

impl Editor {
    pub fn start(root: &Path, capabilities: Value, arguments: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_julienne"));
        let mut server =
            command.arg("lsp").args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, mut stdout) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        let (sender, output) = channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut stdout).ok()?).try_for_each(|message| sender.send(message).ok())
        });
        let (documents, published, received) = Default::default();
        let root = root.to_owned();
        let mut editor = Self {
            server,
            root,
            input,
            output,
            is_utf8: false,
            counter: 0,
            documents,
            published,
            received,
            capabilities: Value::Null,
        };
        let answer = editor.ask("initialize", json!({ "rootUri": editor.uri(""), "capabilities": capabilities }));
        editor.capabilities = answer["capabilities"].clone();
        editor.is_utf8 = editor.capabilities["positionEncoding"] == "utf-8";
        editor.notify("initialized", json!({}));
        editor
    }

    /// A name with a scheme is its own URI.
    pub fn uri(&self, name: &str) -> String {
        let path = self.root.join(name).display().to_string().replace(' ', "%20").replace('é', "%C3%A9");
        if name.contains(':') { name.into() } else { format!("file://{path}") }
    }

    pub fn send(&mut self, message: impl Into<Message>) {
        message.into().write(&mut self.input).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification { method: method.into(), params });
    }

    pub fn begin(&mut self, method: &str, params: Value) -> RequestId {
        self.counter += 1;
        self.send(Request { id: self.counter.into(), method: method.into(), params });
        self.counter.into()
    }

    pub fn finish(&mut self, id: RequestId) -> Result<Value, ResponseError> {
        std::iter::repeat_with(|| self.receive()).flatten().find(|response| response.id == id).unwrap().response_result
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.finish(id).unwrap_or_else(|error| json!({ "error": error.code, "message": error.message }))
    }

    /// Takes one message, and gives it back if it is a response.
    pub fn receive(&mut self) -> Option<Response> {
        match self.output.recv_timeout(PATIENCE).expect("the server answers") {
            Message::Response(response) => return Some(response),
            Message::Notification(Notification { method, params }) if method.ends_with("publishDiagnostics") => {
                self.published.insert(params["uri"].as_str().unwrap().into(), params);
            }
            Message::Notification(Notification { method, params }) => self.received.push((method, params)),
            Message::Request(Request { id, method, params }) => {
                self.received.push((method, params));
                self.send(Response { id, response_result: Ok(Value::Null) });
            }
        }
        None
    }

    pub fn open(&mut self, name: &str) {
        self.open_with(name, &std::fs::read_to_string(self.root.join(name)).unwrap());
    }

    pub fn open_with(&mut self, name: &str, text: &str) {
        self.documents.insert(name.into(), (text.into(), 1));
        let document = json!({ "uri": self.uri(name), "languageId": "julia", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn position(&self, name: &str, offset: usize) -> Value {
        let before = &self.documents[name].0[..offset];
        let line = before.rsplit('\n').next().unwrap();
        let character = if self.is_utf8 { line.len() } else { line.encode_utf16().count() };
        json!({ "line": before.matches('\n').count(), "character": character })
    }

    /// The parameters for the place of `‸` in `marked`, a piece of the document.
    pub fn at(&self, name: &str, marked: &str) -> Value {
        let start = self.documents[name].0.find(&marked.replace('‸', "")).unwrap_or_else(|| panic!("no {marked}"));
        json!({ "textDocument": { "uri": self.uri(name) }, "position": self.position(name, start + marked.find('‸').unwrap()) })
    }

    pub fn edit(&mut self, name: &str, bytes: std::ops::Range<usize>, text: &str) {
        let range = json!({ "start": self.position(name, bytes.start), "end": self.position(name, bytes.end) });
        let (whole, version) = self.documents.get_mut(name).unwrap();
        whole.replace_range(bytes, text);
        *version += 1;
        let document = json!({ "version": *version, "uri": self.uri(name) });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [{ "range": range, "text": text }] }),
        );
    }

    pub fn replace(&mut self, name: &str, old: &str, new: &str) {
        let start = self.documents[name].0.find(old).unwrap_or_else(|| panic!("no {old}"));
        self.edit(name, start..start + old.len(), new);
    }

    /// Waits for the diagnostics of the document's present version.
    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        let (uri, version) = (self.uri(name), self.documents[name].1);
        while self.published.get(&uri).is_none_or(|latest| latest["version"] != version) {
            self.receive();
        }
        self.published[&uri]["diagnostics"].as_array().unwrap().clone()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}
