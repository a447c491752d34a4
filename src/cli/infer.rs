//! `julienne infer`

use anyhow::Result;
use julienne::Inferred;

use super::output::{FAINT, GOOD};
use super::{Settings, Status};

pub type Arguments = super::calls::Questions;

pub fn run(arguments: &Arguments, settings: &Settings) -> Result<Status> {
    let asked = arguments.load(settings)?;
    let table = asked.table;
    asked.answer_each(
        |db, signature| Ok(Inferred::of(db, signature, table)),
        |call, Inferred { return_type, effects }| {
            format!("{call} -> {GOOD}{return_type}{GOOD:#}  {FAINT}{effects}{FAINT:#}")
        },
    )
}
