//! Diagnostics, pushed for every file whose list changed, or pulled for open documents.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::panic::{AssertUnwindSafe, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

use check::{Config, Diagnostic, Severity};
use gen_lsp_types::{DocumentDiagnosticParams, Uri};
use salsa::Cancelled;
use serde_json::{Value, json};

use super::client::Client;
use super::convert::{Places, name_of, path_of};
use super::projects::Project;
use super::{Answer, Server};

/// The lists that the client shows because they were pushed, by URI.
#[derive(Default)]
pub struct Published(BTreeMap<String, Vec<Value>>);

/// Says whether a message is waiting.
pub type Interruption<'a> = &'a (dyn Fn() -> bool + Sync);

impl Server {
    /// Brings the client's diagnostics up to date. A long check gives way to messages, and stays due.
    pub(super) fn refresh(&mut self, is_interrupted: Interruption) {
        self.synchronize();
        if !self.check_projects(is_interrupted) {
            self.is_stale = true;
            return;
        }
        let mut lists = self.diagnostics();
        // A client that pulls asks about its open documents only, so the others are pushed all the same.
        lists.retain(|uri, _| {
            !self.abilities.pulls_diagnostics || self.documents.get(&path_of(&Uri::from(&**uri))).is_none()
        });
        let cleared = self.published.0.keys().filter(|&uri| !lists.contains_key(uri)).map(|uri| (uri, &[][..]));
        let edited = self.documents.take_unreported();
        let is_due = |uri: &String, list| self.published.0.get(uri) != Some(list) || edited.contains(uri);
        for (uri, list) in
            cleared.chain(lists.iter().filter(|(uri, list)| is_due(uri, list)).map(|(uri, list)| (uri, &list[..])))
        {
            let mut params = json!({ "uri": uri, "diagnostics": list });
            if let Some(document) = self.documents.get(&path_of(&Uri::from(&**uri))) {
                params["version"] = document.version.into();
            }
            self.client.notify("textDocument/publishDiagnostics", params);
        }
        self.published.0 = lists;
        for method in &self.abilities.refreshes {
            self.client.request(method, Value::Null);
        }
        for path in self.documents.paths().take_while(|_| !is_interrupted()) {
            let file = name_of(path);
            self.projects.owner(file).inspect(|&owner| self.projects.all()[owner].analysis().prepare(file));
        }
    }

    pub(super) fn document_diagnostics(&mut self, params: DocumentDiagnosticParams) -> Answer {
        self.check_projects(&|| false);
        let uri = self.documents.uri(&path_of(&params.text_document.uri));
        let items = Value::from(self.diagnostics().remove(&uri.0).unwrap_or_default());
        let id = format!("{:x}", rustc_hash::FxBuildHasher.hash_one(&items));
        Ok(match params.previous_result_id {
            Some(previous) if previous == id => json!({ "kind": "unchanged", "resultId": id }),
            _ => json!({ "kind": "full", "resultId": id, "items": items }),
        })
    }

    /// Whether all are checked now.
    pub(super) fn check_projects(&mut self, is_interrupted: Interruption) -> bool {
        let (hints, threads) = (self.configuration.performance_hints, self.threads);
        let due = self.projects.all_mut().iter_mut().filter(|project| project.findings.is_none());
        due.into_iter().all(|project| project.check(hints, threads, &self.client, is_interrupted))
    }

    /// By URI. Every open document has a list, if only an empty one.
    fn diagnostics(&self) -> BTreeMap<String, Vec<Value>> {
        let mut lists: BTreeMap<_, _> =
            self.documents.paths().map(|path| (self.documents.uri(path).0, Vec::new())).collect();
        for (index, project) in self.projects.all().iter().enumerate() {
            let places = Places::new(project.session.workspace(), &self.documents);
            for found in project.findings.iter().flatten() {
                if self.projects.owner(found.location.file).is_none_or(|owner| owner == index) {
                    lists.entry(places.uri(found.location.file).0).or_default().push(convert(found, &places));
                }
            }
        }
        lists
    }
}

impl Project {
    /// Whether it finished. What an interrupted check has inferred is kept for the next.
    fn check(&mut self, hints: bool, threads: usize, client: &Client, is_interrupted: Interruption) -> bool {
        let config = self.config.get_or_insert_with(|| {
            Config::find(&self.root).inspect_err(|error| client.show_error(&error.to_string())).unwrap_or_default()
        });
        let mut config = config.clone();
        config.hints |= hints;
        let task = self.is_cold.then(|| client.progress("Checking")).flatten();
        let reported = AtomicUsize::new(0);
        let progress = |done: usize, total: usize| {
            if is_interrupted() {
                resume_unwind(Box::new(Cancelled::PendingWrite));
            }
            let percentage = 100 * done / total;
            if reported.fetch_max(percentage, Ordering::Relaxed) < percentage {
                task.as_ref().inspect(|task| task.advance(percentage));
            }
        };
        // After a small edit, threads and progress cost more than the check.
        let (threads, progress) = if self.is_cold { (threads, Some(&progress as _)) } else { (1, None) };
        let request = check::Request { calls: &[], config: &config, threads, progress };
        let report = Cancelled::catch(AssertUnwindSafe(|| check::check(self.session.workspace(), &request)));
        self.findings = report.ok().map(|report| report.diagnostics);
        self.is_cold &= self.findings.is_none();
        self.findings.is_some()
    }
}

pub fn convert(found: &Diagnostic, places: &Places) -> Value {
    let severity = match found.severity {
        Severity::Error => 1,
        Severity::Warning => 2,
        Severity::Info => 3,
        Severity::Hint => 4,
    };
    let steps =
        found.trace.iter().map(|step| json!({ "location": places.location(step.location), "message": step.call }));
    let lines: Vec<&str> = std::iter::once(&found.message).chain(&found.notes).map(String::as_str).collect();
    json!({
        "range": places.range(found.location),
        "severity": severity,
        "code": found.code.name(),
        "source": "julienne",
        "message": lines.join("\n"),
        "relatedInformation": steps.collect::<Value>(),
    })
}
