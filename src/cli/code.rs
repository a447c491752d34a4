//! `julienne code`

use anyhow::Result;
use clap::{Args, ValueEnum};
use ide::{Analysis, Cache, Listing, Stability};
use serde::Serialize;

use super::calls::{Questions, Unanswered, contain, print_answer};
use super::output::{BAD, DOUBTFUL, GOOD};
use super::{Settings, Status};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    questions: Questions,
    #[arg(long, value_enum, default_value_t)]
    stage: Stage,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Stage {
    /// The source with inferred types, and where precision is lost
    #[default]
    Source,
    /// Lowered code, as `@code_lowered`
    Lowered,
    /// Lowered code with inferred types, as `@code_warntype`
    Typed,
    /// SSA IR after inlining and optimization, as `@code_typed`
    Optimized,
}

#[derive(Serialize)]
struct Code {
    text: String,
    #[serde(skip)]
    coloured: String,
}

pub fn run(arguments: &Arguments, settings: &Settings) -> Result<Status> {
    let asked = arguments.questions.load(settings)?;
    let stage = match arguments.stage {
        Stage::Source => ide::Stage::Source,
        Stage::Lowered => ide::Stage::Lowered,
        Stage::Typed => ide::Stage::Typed,
        Stage::Optimized => ide::Stage::Optimized,
    };
    let cache = Cache::default();
    let analysis = Analysis::new(asked.session.workspace(), &cache);
    let statuses = asked.calls.iter().map(|(call, signature)| {
        let answer = contain(|| {
            let listing = analysis.code_of_call(signature.clone()?, asked.table, stage);
            let listing = listing.ok_or_else(|| Unanswered::new("no method matches this call"))?;
            Ok(Code { coloured: colour(&listing), text: listing.text })
        });
        print_answer(arguments.questions.format, call, &answer, |_, code| code.coloured.clone())
    });
    Ok(statuses.fold(asked.status, Status::max))
}

fn colour(Listing { text, types }: &Listing) -> String {
    let (mut coloured, mut written) = (String::new(), 0);
    for (range, stability) in types {
        let style = match stability {
            Stability::Concrete => GOOD,
            Stability::SmallUnion => DOUBTFUL,
            Stability::Abstract => BAD,
        };
        coloured += &format!("{}{style}{}{style:#}", &text[written..range.start], &text[range.clone()]);
        written = range.end;
    }
    coloured + &text[written..]
}
