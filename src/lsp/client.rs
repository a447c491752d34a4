//! Messages to the editor.

use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, Ordering};

use crossbeam_channel::Sender;
use lsp_server::{Message, Notification, Request, RequestId};
use serde_json::{Value, json};

use super::capabilities::Abilities;

#[derive(Clone)]
pub struct Client {
    sender: Sender<Message>,
    shows_progress: bool,
}

/// The image reports progress to a plain function, which finds the client and its running task here.
static EXPORT: Mutex<Option<(Client, Option<Progress>)>> = Mutex::new(None);

impl Client {
    pub fn new(sender: Sender<Message>, abilities: &Abilities) -> Self {
        let client = Self { sender, shows_progress: abilities.shows_progress };
        if let Ok(mut export) = EXPORT.lock() {
            *export = Some((client.clone(), None));
        }
        client
    }

    /// If the editor is gone, the main loop finds out from the end of its input.
    pub fn send(&self, message: impl Into<Message>) {
        _ = self.sender.send(message.into());
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.send(Notification { method: method.into(), params });
    }

    pub fn request(&self, method: &str, params: Value) -> RequestId {
        let id = RequestId::from(next_number());
        self.send(Request { id: id.clone(), method: method.into(), params });
        id
    }

    pub fn log(&self, message: &str) {
        self.notify("window/logMessage", json!({ "type": 1, "message": message }));
    }

    pub fn show_error(&self, message: &str) {
        self.notify("window/showMessage", json!({ "type": 1, "message": format!("Julienne: {message}") }));
    }

    /// Shows a task until the result is dropped.
    pub fn progress(&self, title: &str) -> Option<Progress> {
        self.shows_progress.then(|| {
            let progress = Progress { client: self.clone(), token: format!("julienne/{}", next_number()) };
            self.request("window/workDoneProgress/create", json!({ "token": progress.token }));
            progress.report(json!({ "kind": "begin", "title": title, "percentage": 0 }));
            progress
        })
    }
}

fn next_number() -> i32 {
    static NEXT: AtomicI32 = AtomicI32::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub struct Progress {
    client: Client,
    token: String,
}

impl Progress {
    pub fn advance(&self, percentage: usize) {
        self.report(json!({ "kind": "report", "percentage": percentage }));
    }

    fn report(&self, value: Value) {
        self.client.notify("$/progress", json!({ "token": self.token, "value": value }));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.report(json!({ "kind": "end" }));
    }
}

/// For [`image::Progress::Callback`].
pub fn report_export(task: &str, percentage: u32) {
    let Ok(mut export) = EXPORT.lock() else { return };
    let Some((client, running)) = export.as_mut() else { return };
    match running {
        _ if percentage >= 100 => *running = None,
        Some(progress) => progress.advance(percentage as usize),
        None => *running = client.progress(task),
    }
}

/// Ends the progress of an export that failed.
pub fn finish_export() {
    report_export("", 100);
}

pub fn disconnect() {
    if let Ok(mut export) = EXPORT.lock() {
        *export = None;
    }
}
