//! `julienne compile`

use anyhow::Result;
use julienne::Compilation;

use super::calls::Unanswered;
use super::output::{FAINT, GOOD, counted};
use super::{Settings, Status};

pub type Arguments = super::calls::Questions;

pub fn run(arguments: &Arguments, settings: &Settings) -> Result<Status> {
    let asked = arguments.load(settings)?;
    let table = asked.table;
    asked.answer_each(
        |db, signature| {
            Compilation::of(db, signature, table).ok_or_else(|| Unanswered::new("no method matches this call"))
        },
        |call, Compilation { return_type, instances, millis, dynamic_calls, allocations }| {
            let (instances, calls) = (counted(*instances, "instance"), counted(*dynamic_calls, "dynamic call"));
            let allocations = counted(*allocations, "allocation");
            format!("{call} -> {GOOD}{return_type}{GOOD:#}  {calls}, {allocations}  {FAINT}{instances} in {millis:.1} ms{FAINT:#}")
        },
    )
}
