//! The account of one change, as data, as an indented tree and as a Graphviz picture.

use std::fmt::{self, Write};
use std::path::PathBuf;

use image::Image;
use load::Update;
use serde::Serialize;

/// What [`super::Tracker::recompile`] found.
#[derive(Debug)]
pub struct Recompilation {
    /// Each call, or the reason why it has a signature neither before nor after the change.
    pub calls: Vec<(String, Result<CallOutcome, String>)>,
    /// Every changed definition, whether or not it reached anything.
    pub causes: Vec<Cause>,
    /// The totals.
    pub summary: Summary,
    /// Every instance for which some query ran, with those queries, in alphabetical order.
    pub queries: Vec<(String, Vec<&'static str>)>,
    /// What loading the change did.
    pub update: Update,
}

/// How one call fared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CallOutcome {
    /// Its return type, if it named something that existed.
    pub before: Option<String>,
    /// The same after the change.
    pub after: Option<String>,
    /// Whether its own inference or optimization ran again, whatever the result, or it reaches other methods.
    pub recompiled: bool,
    /// From the changed definition to the call.
    pub because: Vec<Link>,
}

/// One edge of a chain of reasons.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Link {
    /// How `to` depends on `from`.
    pub kind: EdgeKind,
    /// A change, or the `to` of the link before.
    pub from: String,
    /// A call.
    pub to: String,
    /// Where in `to` the edge arises.
    #[serde(flatten)]
    pub place: Option<Place>,
}

/// How an instance depends on something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum EdgeKind {
    /// It is an instance of the method.
    Body,
    /// It reads the global.
    Binding,
    /// It calls the method by ordinary dispatch.
    Dispatch,
    /// It makes a call that no method covers.
    MethodTable,
    /// It names the method by a signature, with `invoke`.
    Invoke,
}

/// A line of source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Place {
    /// On this machine, for Julia's own code too.
    pub file: PathBuf,
    /// From 1.
    pub line: u32,
}

/// A changed definition and what it invalidated.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Cause {
    /// Such as `added area(::Circle)`.
    pub change: String,
    /// A deleted definition has none.
    #[serde(flatten)]
    pub place: Option<Place>,
    /// A tree, in depth-first order.
    pub invalidated: Vec<Invalidated>,
}

/// An instance that a change reached.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Invalidated {
    /// Its signature, as a call.
    pub call: String,
    /// How it depends on its parent.
    pub kind: EdgeKind,
    /// Where that edge arises.
    #[serde(flatten)]
    pub place: Option<Place>,
    /// An index into [`Cause::invalidated`]; none where the parent is the change itself.
    pub parent: Option<usize>,
    /// The number of its ancestors.
    pub depth: usize,
    /// Those that ran again. There are none if the change only passed through, as it does through a folded call.
    pub queries: Vec<&'static str>,
    /// Its return type.
    pub before: String,
    /// None if it is no longer reached.
    pub after: Option<String>,
    /// The callers at which early cut-off stopped the change.
    pub kept_callers: usize,
}

/// The size of a recompilation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// All that the calls reach after the change.
    pub instances: usize,
    /// The instances that were inferred, again or for the first time.
    pub reinferred: usize,
    /// The instances that were optimized, again or for the first time.
    pub reoptimized: usize,
    /// From the start of the change to the last optimized instance.
    pub millis: f64,
}

pub(super) fn is_recompiled(queries: &[&str]) -> bool {
    queries.iter().any(|query| matches!(*query, "infer" | "optimized_ir"))
}

impl Place {
    pub(super) fn of(location: ir::Location) -> Self {
        Self { file: Image::source_path(location.file), line: location.line }
    }
}

/// The file's name without its folder, and the line.
impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file.file_name().unwrap_or_default().display(), self.line)
    }
}

impl fmt::Display for EdgeKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Body => "body",
            Self::Binding => "binding",
            Self::Dispatch => "dispatch",
            Self::MethodTable => "method-table",
            Self::Invoke => "invoke",
        })
    }
}

fn at(place: Option<&Place>) -> String {
    place.map(|place| format!(" at {place}")).unwrap_or_default()
}

impl Invalidated {
    fn result(&self) -> String {
        match &self.after {
            _ if !is_recompiled(&self.queries) => "passed through".to_owned(),
            Some(after) if *after != self.before => format!("{} => {after}", self.before),
            Some(after) => format!("still {after}"),
            None => "no longer reached".to_owned(),
        }
    }

    fn cut_off(&self) -> Option<String> {
        let plural = if self.kept_callers == 1 { "" } else { "s" };
        (self.kept_callers > 0).then(|| format!("cut off: {} caller{plural} kept", self.kept_callers))
    }
}

/// An indented tree.
impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// Deeper levels are not indented further.
        const MAX_INDENT: usize = 30;
        write!(formatter, "{}{}", self.change, at(self.place.as_ref()))?;
        for entry in &self.invalidated {
            let indent = "  ".repeat(entry.depth.min(MAX_INDENT) + 1);
            write!(
                formatter,
                "\n{indent}{} [{}{}] {}",
                entry.call,
                entry.kind,
                at(entry.place.as_ref()),
                entry.result()
            )?;
            entry.cut_off().map_or(Ok(()), |note| write!(formatter, "; {note}"))?;
        }
        Ok(())
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { instances, reinferred, reoptimized, millis } = self;
        write!(
            formatter,
            "{reinferred} inferred and {reoptimized} optimized of {instances} instances, in {millis:.1} ms"
        )
    }
}

impl Recompilation {
    /// The changes that invalidated something.
    pub fn effective_causes(&self) -> impl Iterator<Item = &Cause> {
        self.causes.iter().filter(|cause| !cause.invalidated.is_empty())
    }

    /// The trees in Graphviz's language, for `dot -Tsvg`.
    pub fn to_graphviz(&self) -> String {
        let quoted = |lines: &[&str]| {
            let escaped = lines.iter().map(|line| line.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', " "));
            format!("\"{}\"", escaped.collect::<Vec<_>>().join("\\n"))
        };
        let mut text = String::from("digraph invalidations {\n  rankdir=LR;\n  node [shape=box];\n");
        for (number, cause) in self.effective_causes().enumerate() {
            let label = quoted(&[&cause.change, at(cause.place.as_ref()).trim_start()]);
            _ = writeln!(text, "  c{number} [label={label}, style=filled, fillcolor=lightsalmon];");
            for (index, entry) in cause.invalidated.iter().enumerate() {
                let node = format!("c{number}_{index}");
                let parent = entry.parent.map_or(format!("c{number}"), |parent| format!("c{number}_{parent}"));
                let edge = quoted(&[&format!("{}{}", entry.kind, at(entry.place.as_ref()))]);
                _ = writeln!(text, "  {node} [label={}];", quoted(&[&entry.call, &entry.result()]));
                _ = writeln!(text, "  {parent} -> {node} [label={edge}];");
                if let Some(note) = entry.cut_off() {
                    _ = writeln!(text, "  {node}_kept [label={}, shape=plaintext];", quoted(&[&note]));
                    _ = writeln!(text, "  {node} -> {node}_kept [style=dashed, arrowhead=tee];");
                }
            }
        }
        text + "}\n"
    }
}
