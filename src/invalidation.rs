//! What a change recompiles, and why.
//!
//! What ran again is taken from salsa's events and from nothing else. The reasons are reconstructed afterwards, from
//! the call info that inference had recorded before the change; they never decide anything.

mod edges;
mod graph;
mod precompiled;
mod reasons;
mod report;
mod texts;

use std::sync::Arc;
use std::time::Instant;

use indexmap::IndexMap;
use ir::{MethodTable, Specialization};
use load::{Database, Update};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;
use types::Ty;
use world::Change;

use self::graph::{Graph, NodeId, Past};
pub use self::precompiled::{BlamedCall, Casualty, Culprit, Prediction, PredictionSummary};
use self::reasons::Reasons;
pub use self::report::{CallOutcome, Cause, EdgeKind, Invalidated, Link, Place, Recompilation, Summary};
use self::texts::Texts;
use crate::{Error, Session};

/// Keeps some calls compiled across changes to a [`Session`], which must have `logs_queries` set.
pub struct Tracker {
    /// Without any, every method of the source is compiled on its declared signature.
    calls: Vec<String>,
    targets: Vec<Target>,
    /// What the targets dispatch to.
    nodes: Vec<NodeId>,
    roots: Roots,
    graph: Graph,
    /// Of the database, when the graph was last brought up to date.
    revision: Option<salsa::Revision>,
    texts: Texts,
}

/// By the text of the call. The error says why it has no signature.
type Roots = IndexMap<Arc<str>, Result<Root, String>, FxBuildHasher>;

struct Root {
    specializations: SmallVec<[Specialization; 1]>,
    return_type: Arc<str>,
}

/// The queries that ran for each specialization, in the order in which they began.
type Executed = IndexMap<Specialization, SmallVec<[&'static str; 3]>, FxBuildHasher>;

/// A root before anything about it is printed.
#[derive(PartialEq)]
enum Target {
    Call(Result<Ty, String>),
    Method(ir::Method),
}

impl Tracker {
    /// Infers and optimizes `calls` and all that they reach. Without calls it takes every method of the source.
    pub fn compile(session: &mut Session, calls: Vec<String>) -> Self {
        let (targets, nodes, roots, graph, revision, texts) = Default::default();
        let mut tracker = Self { calls, targets, nodes, roots, graph, revision, texts };
        tracker.update(session);
        tracker.roots = tracker.print_roots(session.db());
        tracker
    }

    /// Each call with its present return type, or with the reason why it has none.
    pub fn return_types(&self) -> impl Iterator<Item = (&str, Result<&str, &str>)> {
        self.roots
            .iter()
            .map(|(call, root)| (&**call, root.as_ref().map(|root| &*root.return_type).map_err(|why| &**why)))
    }

    /// Makes a change, compiles the calls again and tells what that took.
    pub fn recompile(
        &mut self,
        session: &mut Session,
        change: impl FnOnce(&mut Session) -> Result<Update, Error>,
    ) -> Result<Recompilation, Error> {
        session.db().take_executed();
        let was_current = self.revision == Some(session.db().revision());
        let start = Instant::now();
        let update = change(session)?;
        let past = self.update(session);
        let db = session.db();
        let millis = start.elapsed().as_secs_f64() * 1000.0;

        let mut executed = Executed::default();
        for (query, specialization) in db.take_executed().into_iter().filter_map(|key| infer::executed_query(db, key)) {
            let queries = executed.entry(specialization).or_default();
            if !queries.contains(&query) {
                queries.push(query);
            }
        }
        let is_about_method = |change: &Change| {
            matches!(change, Change::MethodAdded(_) | Change::MethodRemoved(_) | Change::MethodRewritten(_))
        };
        if !was_current || !update.changes.iter().all(is_about_method) {
            self.texts = Texts::default();
        }
        let roots = self.print_roots(db);
        let old_roots = std::mem::replace(&mut self.roots, roots);
        let instances = self.graph.instances();
        let reasons = Reasons::find(db, &update.changes, &past, &self.graph, &executed, &self.texts);
        let count = |query| {
            let ran = executed.iter().filter(|(_, queries)| queries.contains(&query));
            ran.map(|(specialization, _)| specialization.instance).collect::<FxHashSet<_>>().len()
        };
        let gone = old_roots.keys().filter(|call| !self.roots.contains_key(*call));
        let outcome = |call: &str| outcome(call, old_roots.get(call), self.roots.get(call), &executed, &reasons);
        Ok(Recompilation {
            calls: self.roots.keys().chain(gone).map(|call| (call.to_string(), outcome(call))).collect(),
            causes: reasons.trees(),
            summary: Summary { instances, reinferred: count("infer"), reoptimized: count("optimized_ir"), millis },
            queries: query_log(db, &executed, &self.texts),
            update,
        })
    }

    fn targets(&self, session: &mut Session) -> Vec<Target> {
        if self.calls.is_empty() {
            return session.workspace().methods().into_iter().map(Target::Method).collect();
        }
        self.calls.iter().map(|call| Target::Call(session.signature(call).map_err(|error| error.to_string()))).collect()
    }

    /// Compiles the targets as they are now.
    fn update(&mut self, session: &mut Session) -> Past {
        let targets = self.targets(session);
        let (db, is_same) = (session.db(), targets == self.targets);
        if is_same && self.revision == Some(db.revision()) {
            return self.graph.unchanged();
        }
        if !is_same || !self.calls.is_empty() {
            let roots = targets.iter().flat_map(|target| target.specializations(db));
            self.nodes = roots.map(|root| self.graph.id(root)).collect();
            self.targets = targets;
        }
        let past = self.graph.update(db, &self.nodes);
        self.revision = Some(db.revision());
        past
    }

    fn print_roots(&self, db: &Database) -> Roots {
        let root = |(index, target): (usize, &Target)| {
            let specializations = target.specializations(db);
            let (call, return_type) = match *target {
                Target::Call(Err(ref why)) => return (self.calls[index].as_str().into(), Err(why.clone())),
                Target::Call(Ok(signature)) => {
                    (self.calls[index].as_str().into(), infer::infer_return_type(db, signature, MethodTable::Global))
                }
                Target::Method(method) => {
                    let result = infer::summary(db, specializations[0]).result;
                    (self.texts.call(db, method.signature), lattice::widenconst(result))
                }
            };
            (call, Ok(Root { specializations, return_type: self.texts.ty(db, return_type) }))
        };
        self.targets.iter().enumerate().map(root).collect()
    }
}

impl Target {
    fn specializations(&self, db: &Database) -> SmallVec<[Specialization; 1]> {
        match *self {
            Self::Call(Err(_)) => SmallVec::new(),
            Self::Call(Ok(signature)) => {
                let found = world::method_matches(db, MethodTable::Global, signature, world::NO_LIMIT);
                let matches = found.into_iter().flat_map(|found| &found.matches);
                matches.map(|matched| Specialization::general(matched.instance, MethodTable::Global)).collect()
            }
            Self::Method(method) => [Specialization::general(world::declared_instance(method), method.table)].into(),
        }
    }
}

fn outcome(
    call: &str,
    before: Option<&Result<Root, String>>,
    after: Option<&Result<Root, String>>,
    executed: &Executed,
    reasons: &Reasons,
) -> Result<CallOutcome, String> {
    if let (Some(Err(why)), Some(Err(_))) = (after, before) {
        return Err(why.clone());
    }
    let [before, after] = [before, after].map(|root| root.and_then(|root| root.as_ref().ok()));
    let [old, new] = [before, after].map(|root| root.map_or(&[][..], |root| &root.specializations));
    let ran_again = new.iter().find(|own| executed.get(*own).is_some_and(|queries| report::is_recompiled(queries)));
    let because = match ran_again {
        _ if old != new => reasons.for_other_target(call, old, new),
        Some(&own) => reasons.chain_to(own),
        None => Vec::new(),
    };
    Ok(CallOutcome {
        before: before.map(|root| root.return_type.to_string()),
        after: after.map(|root| root.return_type.to_string()),
        recompiled: old != new || ran_again.is_some(),
        because,
    })
}

/// The specializations with constants are merged into their instance.
fn query_log(db: &Database, executed: &Executed, texts: &Texts) -> Vec<(String, Vec<&'static str>)> {
    let mut by_instance: FxHashMap<ir::Instance, Vec<&'static str>> = FxHashMap::default();
    for (specialization, queries) in executed {
        by_instance.entry(specialization.instance).or_default().extend(queries);
    }
    let named = by_instance.into_iter().map(|(instance, mut queries)| {
        queries.sort_unstable();
        queries.dedup();
        (texts.call(db, instance.signature).to_string(), queries)
    });
    let mut log: Vec<_> = named.collect();
    log.sort();
    log
}
