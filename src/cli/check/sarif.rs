//! A report as a SARIF 2.1.0 log.

use std::path::Path;

use check::Code;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::record::{Call, Record};

pub fn log(records: &[Record<'_>]) -> Value {
    let rule = |code: &Code| json!({ "id": code.name(), "shortDescription": { "text": code.summary() } });
    let rules: Vec<_> = Code::ALL.iter().map(rule).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "julienne", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "columnKind": "unicodeCodePoints",
            "results": records.iter().map(result).collect::<Vec<_>>(),
        }],
    })
}

fn result(record: &Record<'_>) -> Value {
    let Record { line, column, end_line, end_column, .. } = record;
    let region = json!({ "startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column });
    let mut result = json!({
        "ruleId": record.code,
        "level": if matches!(record.severity, "error" | "warning") { record.severity } else { "note" },
        "message": { "text": record.full_text },
        "locations": [{ "physicalLocation": place(&record.file, region) }],
    });
    if !record.trace.is_empty() {
        let step = |call: &Call<'_>| {
            let physical = place(&call.file, json!({ "startLine": call.line.max(1) }));
            json!({ "location": { "physicalLocation": physical, "message": { "text": call.call } } })
        };
        result["codeFlows"] =
            json!([{ "threadFlows": [{ "locations": record.trace.iter().map(step).collect::<Vec<_>>() }] }]);
    }
    result
}

fn place(file: &str, region: Value) -> Value {
    json!({ "artifactLocation": { "uri": uri(file) }, "region": region })
}

/// A relative path stays relative, as code scanning wants it.
fn uri(file: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    let escaped = utf8_percent_encode(&file.replace(std::path::MAIN_SEPARATOR, "/"), ESCAPED).to_string();
    if Path::new(file).is_absolute() { format!("file:///{}", escaped.trim_start_matches('/')) } else { escaped }
}
