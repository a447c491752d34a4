//! What the commands that answer calls share: reading the calls, answering them in parallel, printing in order.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};
use clap::Args;
use ir::MethodTable;
use julienne::Session;
use load::Database;
use serde::Serialize;
use types::Ty;

use super::output::{self, Format};
use super::{Settings, Status};

#[derive(Args)]
pub struct CallList {
    /// A call, such as 'sum(::Vector{Float64})' or 'sin(42)'; may repeat
    #[arg(short, long = "call", value_name = "CALL", allow_hyphen_values = true)]
    call: Vec<String>,
    /// A file with one call on each line; `-` is stdin
    #[arg(long, value_name = "FILE")]
    calls: Option<PathBuf>,
}

impl CallList {
    /// Blank lines and comments in the file are skipped.
    pub fn read(&self) -> Result<Vec<String>> {
        let mut calls = self.call.clone();
        if let Some(path) = &self.calls {
            let read =
                if path == "-" { std::io::read_to_string(std::io::stdin()) } else { std::fs::read_to_string(path) };
            let text = read.with_context(|| format!("cannot read {}", path.display()))?;
            let lines = text.trim_start_matches('\u{feff}').lines();
            calls.extend(
                lines.filter(|line| !line.trim().is_empty() && !line.trim().starts_with('#')).map(String::from),
            );
        }
        Ok(calls)
    }
}

/// The arguments of a command that answers each call on its own.
#[derive(Args)]
pub struct Questions {
    /// A Julia file, a package folder or a folder of scripts [default: only Julia's own modules]
    pub path: Option<PathBuf>,
    #[command(flatten)]
    pub calls: CallList,
    /// Look methods up in this overlay table first
    #[arg(long, value_name = "TABLE")]
    pub overlay: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

/// Why one call has no answer.
#[derive(Clone, Serialize)]
pub struct Unanswered {
    pub error: String,
    #[serde(skip)]
    pub status: Status,
}

impl Unanswered {
    pub fn new(reason: impl Display) -> Self {
        Self { error: reason.to_string(), status: Status::Faulty }
    }
}

/// Runs `work`, and makes a panic in it cost only this answer.
pub fn contain<T>(work: impl FnOnce() -> Result<T, Unanswered>) -> Result<T, Unanswered> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let error = format!("internal error in Julienne: {}", infer::panic_message(&*panic));
        Err(Unanswered { error, status: Status::Failed })
    })
}

/// Prints the record of one call, or `text` of it.
pub fn print_answer<A: Serialize>(
    format: Format,
    call: &str,
    answer: &Result<A, Unanswered>,
    text: impl FnOnce(&str, &A) -> String,
) -> Status {
    #[derive(Serialize)]
    struct Record<'a, A> {
        call: &'a str,
        #[serde(flatten)]
        answer: &'a A,
    }
    match (format, answer) {
        (Format::Json, Ok(answer)) => output::print_json(&Record { call, answer }),
        (Format::Json, Err(answer)) => output::print_json(&Record { call, answer }),
        (Format::Text, Ok(answer)) => output::print(text(call, answer)),
        (Format::Text, Err(failure)) => output::error(format_args!("{call}: {}", failure.error)),
    }
    answer.as_ref().map_or_else(|failure| failure.status, |_| Status::Success)
}

/// A loaded session with the calls that are asked about.
pub struct Asked {
    pub session: std::mem::ManuallyDrop<Session>,
    pub table: MethodTable,
    pub calls: Vec<(String, Result<Ty, Unanswered>)>,
    /// Of loading.
    pub status: Status,
    format: Format,
    threads: usize,
}

impl Questions {
    pub fn load(&self, settings: &Settings) -> Result<Asked> {
        let calls = self.calls.read()?;
        anyhow::ensure!(
            !calls.is_empty() || self.calls.calls.is_some(),
            "give a call with `-c CALL` or `--calls FILE`"
        );
        let mut session = settings.open(self.path.as_deref())?;
        let status = output::report_loading(&session);
        let table = self.overlay.as_ref().map(|name| session.overlay(name)).transpose().context("--overlay")?;
        let mut with_signature = |call: String| {
            let signature = contain(|| session.signature(&call).map_err(Unanswered::new));
            (call, signature)
        };
        let calls: Vec<_> = calls.into_iter().map(&mut with_signature).collect();
        let threads = settings.threads().min(calls.len());
        Ok(Asked { session, table: table.unwrap_or_default(), calls, status, format: self.format, threads })
    }
}

impl Asked {
    /// Prints the answers in the order of the calls, each as soon as it and all before it are known.
    pub fn answer_each<A: Serialize + Send>(
        &self,
        answer: impl Fn(&Database, Ty) -> Result<A, Unanswered> + Sync,
        text: impl Fn(&str, &A) -> String,
    ) -> Result<Status> {
        let calls = &self.calls;
        let answer = |db: &Database, index: usize| contain(|| answer(db, calls[index].1.clone()?));
        let print = |index: usize, answer| print_answer(self.format, &calls[index].0, &answer, &text);
        if self.threads <= 1 {
            let statuses = (0..calls.len()).map(|index| print(index, answer(self.session.db(), index)));
            return Ok(statuses.fold(self.status, Status::max));
        }
        let next = AtomicUsize::new(0);
        std::thread::scope(|scope| {
            let (sender, receiver) = std::sync::mpsc::channel();
            for _ in 0..self.threads {
                let (db, sender, next, answer) = (self.session.db().clone(), sender.clone(), &next, &answer);
                super::thread().spawn_scoped(scope, move || {
                    let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                    claims
                        .take_while(|&index| index < calls.len())
                        .try_for_each(|index| sender.send((index, answer(&db, index))))
                })?;
            }
            drop(sender);
            let (mut status, mut printed, mut early) = (self.status, 0, BTreeMap::new());
            for (index, answer) in receiver {
                early.insert(index, answer);
                while let Some(answer) = early.remove(&printed) {
                    status = status.max(print(printed, answer));
                    printed += 1;
                }
            }
            Ok(status)
        })
    }
}
