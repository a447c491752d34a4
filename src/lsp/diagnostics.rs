//! Diagnostics, pushed for every file whose list changed, unless the client pulls that file's.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicUsize, Ordering};

use check::{Config, Diagnostic, Severity};
use gen_lsp_types::{DocumentDiagnosticParams, Uri, WorkspaceDiagnosticParams};
use salsa::Database;
use serde_json::{Value, json};

use super::client::Client;
use super::convert::{Places, name_of, path_of};
use super::projects::Project;
use super::{Answer, Chore, Server};

/// With fewer, threads cost more after a small edit than they save in verifying what is still valid.
const MANY_METHODS: usize = 1500;

#[derive(Default)]
pub struct Published {
    /// The lists that the client shows because they were pushed, by URI.
    lists: BTreeMap<String, Vec<Value>>,
    /// A client does not say that it pulls for closed files too, until it does so.
    is_workspace_pulled: bool,
}

impl Server {
    /// Brings the client's diagnostics up to date.
    pub(super) fn refresh(&mut self) {
        self.synchronize();
        self.check_projects();
        let mut lists = self.diagnostics();
        lists.retain(|uri, _| match self.documents.get(&path_of(&Uri::from(&**uri))) {
            Some(_) => !self.abilities.pulls_diagnostics,
            None => !self.published.is_workspace_pulled,
        });
        let cleared = self.published.lists.keys().filter(|&uri| !lists.contains_key(uri)).map(|uri| (uri, &[][..]));
        let edited = self.documents.take_unreported();
        let is_due = |uri: &String, list| self.published.lists.get(uri) != Some(list) || edited.contains(uri);
        for (uri, list) in
            cleared.chain(lists.iter().filter(|(uri, list)| is_due(uri, list)).map(|(uri, list)| (uri, &list[..])))
        {
            let mut params = json!({ "uri": uri, "diagnostics": list });
            if let Some(document) = self.documents.get(&path_of(&Uri::from(&**uri))) {
                params["version"] = document.version.into();
            }
            self.client.notify("textDocument/publishDiagnostics", params);
        }
        self.published.lists = lists;
        for method in &self.abilities.refreshes {
            self.client.request(method, Value::Null);
        }
    }

    pub(super) fn prepare_documents(&self) {
        for path in self.documents.paths() {
            let file = name_of(path);
            self.projects.owner(file).inspect(|&owner| self.projects.all()[owner].analysis().prepare(file));
        }
    }

    pub(super) fn document_diagnostics(&mut self, params: DocumentDiagnosticParams) -> Answer {
        self.check_projects();
        let uri = self.documents.uri(&path_of(&params.text_document.uri));
        Ok(report(self.diagnostics().remove(&uri.0).unwrap_or_default(), params.previous_result_id.as_deref()))
    }

    /// Reports on every file that has diagnostics or had some, but for open documents, which are pulled one by one.
    pub(super) fn workspace_diagnostics(&mut self, params: WorkspaceDiagnosticParams) -> Answer {
        self.check_projects();
        if !std::mem::replace(&mut self.published.is_workspace_pulled, true) {
            self.chore = Some(Chore::Diagnostics);
        }
        let known = params.previous_result_ids.into_iter();
        let known: BTreeMap<_, _> = known.map(|id| (self.documents.uri(&path_of(&id.uri)).0, id.value)).collect();
        let mut lists = self.diagnostics();
        known.keys().for_each(|uri| _ = lists.entry(uri.clone()).or_default());
        lists.retain(|uri, _| self.documents.get(&path_of(&Uri::from(&**uri))).is_none());
        let items = lists.into_iter().map(|(uri, list)| {
            let mut item = report(list, known.get(&uri).map(String::as_str));
            (item["uri"], item["version"]) = (uri.into(), Value::Null);
            item
        });
        Ok(json!({ "items": items.collect::<Value>() }))
    }

    pub(super) fn check_projects(&mut self) {
        let (hints, threads) = (self.configuration.performance_hints, self.threads);
        for project in self.projects.all_mut().iter_mut().filter(|project| project.findings.is_none()) {
            project.check(hints, threads, &self.client);
        }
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
    fn check(&mut self, hints: bool, threads: usize, client: &Client) {
        let config = self.config.get_or_insert_with(|| {
            Config::find(&self.root).inspect_err(|error| client.show_error(&error.to_string())).unwrap_or_default()
        });
        let mut config = config.clone();
        config.hints |= hints;
        let task = self.is_cold.then(|| client.progress("Checking")).flatten();
        let reported = AtomicUsize::new(0);
        let progress = |done: usize, total: usize| {
            let percentage = 100 * done / total;
            if reported.fetch_max(percentage, Ordering::Relaxed) < percentage {
                task.as_ref().inspect(|task| task.advance(percentage));
            }
        };
        let threads = if self.is_cold || self.methods > MANY_METHODS { threads } else { 1 };
        let progress = self.is_cold.then_some(&progress as _);
        let request = check::Request { calls: &[], config: &config, threads, progress };
        let report = check::check(self.session.workspace(), &request);
        // An interruption on another thread looks like an internal error to the threads that waited for it.
        self.session.db().unwind_if_revision_cancelled();
        (self.findings, self.methods, self.is_cold) = (Some(report.diagnostics), report.methods, false);
    }
}

fn report(items: Vec<Value>, previous_id: Option<&str>) -> Value {
    let id = format!("{:x}", rustc_hash::FxBuildHasher.hash_one(&items));
    if previous_id == Some(&id) {
        json!({ "kind": "unchanged", "resultId": id })
    } else {
        json!({ "kind": "full", "resultId": id, "items": items })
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
    json!({
        "range": places.range(found.location),
        "severity": severity,
        "code": found.code.name(),
        "source": "julienne",
        "message": found.full_text(),
        "relatedInformation": steps.collect::<Value>(),
    })
}
