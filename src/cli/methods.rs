//! `julienne methods`

use std::fmt::Write;

use anyhow::Result;
use julienne::{MatchedMethod, MethodList};

use super::output::{DOUBTFUL, FAINT, STRONG, counted, short_path};
use super::{Settings, Status};

pub type Arguments = super::calls::Questions;

pub fn run(arguments: &Arguments, settings: &Settings) -> Result<Status> {
    let asked = arguments.load(settings)?;
    let table = asked.table;
    asked.answer_each(|db, signature| Ok(MethodList::of(db, signature, table)), text)
}

fn text(call: &str, list: &MethodList) -> String {
    let mut text = format!("{STRONG}{call}{STRONG:#}: {}", counted(list.methods.len(), "method"));
    if list.ambiguous {
        _ = write!(text, ", {DOUBTFUL}ambiguous{DOUBTFUL:#}");
    }
    for MatchedMethod { signature, file, line } in &list.methods {
        _ = write!(text, "\n  {signature}\n    {FAINT}{}:{line}{FAINT:#}", short_path(file));
    }
    text
}
