//! `julienne invalidations --precompiled`

use std::path::Path;

use anyhow::Result;
use julienne::invalidation::{Culprit, Place, Prediction};
use serde_json::json;

use super::output::{self, DOUBTFUL, FAINT, Format, STRONG};
use super::{Settings, Status};

/// What text shows; JSON has it all.
const MAX_METHODS: usize = 20;
const MAX_CALLS: usize = 3;
const MAX_INSTANCES: usize = 6;

pub fn run(path: &Path, format: Format, settings: &Settings) -> Result<Status> {
    let session = settings.open(Some(path))?;
    let status = output::report_loading(&session);
    let Prediction { culprits, summary } = Prediction::of(&session)?;
    if format == Format::Json {
        culprits.iter().for_each(output::print_json);
        output::print_json(&json!({ "summary": summary }));
        return Ok(status);
    }
    print_first(&culprits, MAX_METHODS, "", "methods", print_culprit);
    output::print(format_args!(
        "{} of {} new methods would invalidate {} of Julia's precompiled instances, {} of them directly",
        culprits.len(),
        summary.methods,
        summary.invalidated,
        summary.direct
    ));
    Ok(status)
}

fn print_culprit(culprit: &Culprit) {
    let Culprit { method, place, invalidated, calls } = culprit;
    output::print(format_args!("{STRONG}{method}{STRONG:#}{} invalidates {invalidated}", at(place.as_ref())));
    print_first(calls, MAX_CALLS, "  ", "calls", |blamed| {
        output::print(format_args!("  {DOUBTFUL}{}{DOUBTFUL:#} [{}]", blamed.call, blamed.kind));
        print_first(&blamed.instances, MAX_INSTANCES, "    ", "instances", |instance| {
            let indent = "  ".repeat(instance.depth + 2);
            output::print(format_args!("{indent}{}{}", instance.call, at(instance.place.as_ref())));
        });
    });
    output::print("");
}

fn print_first<T>(items: &[T], limit: usize, indent: &str, noun: &str, print: impl FnMut(&T)) {
    // A note for one hidden item would take the room of the item.
    let shown = if items.len() > limit + 1 { limit } else { items.len() };
    items[..shown].iter().for_each(print);
    if shown < items.len() {
        output::print(format_args!(
            "{indent}{FAINT}and {} more {noun}; see --format json{FAINT:#}",
            items.len() - shown
        ));
    }
}

fn at(place: Option<&Place>) -> String {
    place.map(|place| format!(" {FAINT}at {place}{FAINT:#}")).unwrap_or_default()
}
