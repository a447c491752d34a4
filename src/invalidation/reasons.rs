//! For each query that ran again, the likeliest path from a changed definition to it.
//!
//! Several edges may lead to one query, and some reads leave no call info of their own: those of a folded call, for
//! one. So edges are weighted by how sure it is that they carried the change, and the lightest paths make the trees.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ir::{Fact, Inference, Instance, Method, Operand, Specialization};
use load::Database;
use rustc_hash::{FxHashMap, FxHashSet};
use types::{Const, Symbol, Ty, Value};
use world::{Change, Family};

use super::edges::{Edge, visit_edges};
use super::graph::{Graph, Inferences, Past};
use super::report::is_recompiled;
use super::texts::Texts;
use super::{Cause, EdgeKind, Executed, Invalidated, Link, Place};

/// What was read is known to have changed.
const CERTAIN: u32 = 1;
/// The callee ran again, with the same summary and body: its optimized code may differ.
const LIKELY: u32 = 4;
/// The edge touches the change, though nothing shows that it carried it.
const POSSIBLE: u32 = 64;
/// Only the new inference has the edge.
const UNRECORDED: u32 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Change(usize),
    /// An index into the old inferences.
    Node(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Step {
    from: Source,
    kind: EdgeKind,
    /// In the node that it leads to.
    stmt: Option<usize>,
}

pub(super) struct Reasons<'a> {
    db: &'a Database,
    changes: &'a [Change],
    /// What ran again and all that it had reached, as it was.
    old: Inferences<'a>,
    past: &'a Past,
    new: &'a Graph,
    executed: &'a Executed,
    texts: &'a Texts,
    /// The last step of the lightest path to each node.
    steps: Vec<Option<Step>>,
    /// For each node: its callers, with the weight and the step that leads to them.
    callers: Vec<Vec<(usize, u32, Step)>>,
}

/// The changes, by what they can reach.
#[derive(Default)]
struct ChangeIndex {
    bodies: FxHashMap<Method, usize>,
    families: FxHashMap<Family, Vec<(usize, Method)>>,
    names: FxHashMap<Symbol, usize>,
    /// A change that may alter any name or lookup.
    general: Option<usize>,
}

impl<'a> Reasons<'a> {
    pub fn find(
        db: &'a Database,
        changes: &'a [Change],
        past: &'a Past,
        new: &'a Graph,
        executed: &'a Executed,
        texts: &'a Texts,
    ) -> Self {
        let old = new.below(past, executed.keys().copied());
        let count = old.len();
        let mut reasons = Self {
            db,
            changes,
            old,
            past,
            new,
            executed,
            texts,
            steps: vec![None; count],
            callers: vec![Vec::new(); count],
        };
        let index = ChangeIndex::new(changes);
        let mut frontier = BinaryHeap::new();
        for node in 0..count {
            reasons.weigh_edges(node, &index, &mut |weight, step| frontier.push(Reverse((weight, node, step))));
        }
        while let Some(Reverse((distance, node, step))) = frontier.pop() {
            if reasons.steps[node].is_none() {
                reasons.steps[node] = Some(step);
                let callers = reasons.callers[node].iter();
                frontier.extend(callers.map(|&(caller, weight, step)| Reverse((distance + weight, caller, step))));
            }
        }
        reasons
    }

    /// Fills in `callers`, and reports the edges that come straight from a change.
    fn weigh_edges(&mut self, node: usize, index: &ChangeIndex, direct: &mut dyn FnMut(u32, Step)) {
        let (specialization, &inference) = self.old.get_index(node).expect("nodes are numbered");
        let toll = if self.executed.contains_key(specialization) { 0 } else { POSSIBLE };
        let mut from_change =
            |change, weight: u32, kind, stmt| direct(weight + toll, Step { from: Source::Change(change), kind, stmt });
        // A call that could not complete may have left no call info, though it does now.
        if let Some(now) = self.new.inference(specialization).filter(|_| toll == 0) {
            visit_edges(now, &mut |stmt, edge| {
                let Edge::Lookup { split, .. } = edge else { return };
                for (change, _) in index.touching(split.signature) {
                    if matches!(self.changes[change], Change::MethodAdded(_)) {
                        from_change(change, UNRECORDED, EdgeKind::MethodTable, stmt);
                    }
                }
            });
        }
        visit_edges(inference, &mut |stmt, edge| match edge {
            Edge::Frame(frame) => {
                let now = self.new.inference(specialization).filter(|_| stmt.is_none());
                if let Some(change) = index.rewriting(self.db, frame, now) {
                    from_change(change, CERTAIN, EdgeKind::Body, stmt);
                }
                index.visit_bindings(frame, now, |change, own_stmt, weight| {
                    from_change(change, weight, EdgeKind::Binding, stmt.or(Some(own_stmt)));
                });
            }
            Edge::Lookup { kind, split, callees } => {
                for (change, method) in index.touching(split.signature) {
                    let was_reached = callees.iter().any(|callee| callee.instance.method == method);
                    let is_certain = match self.changes[change] {
                        Change::MethodRewritten(_) => continue,
                        Change::MethodRemoved(_) => was_reached || split.is_ambiguous,
                        _ if kind == EdgeKind::Invoke => types::subtype(split.signature, method.signature),
                        _ => true,
                    };
                    from_change(change, if is_certain { CERTAIN } else { POSSIBLE }, kind, stmt);
                }
                if let Some(change) = index.general {
                    from_change(change, POSSIBLE, kind, stmt);
                }
            }
            Edge::GivenUp(signature) => {
                for (change, _) in index.touching(signature) {
                    let weight =
                        if matches!(self.changes[change], Change::MethodRemoved(_)) { LIKELY } else { POSSIBLE };
                    from_change(change, weight, EdgeKind::Dispatch, stmt);
                }
                if let Some(change) = index.general {
                    from_change(change, POSSIBLE, EdgeKind::Dispatch, stmt);
                }
            }
            Edge::Callee(kind, callee) => {
                let Some((from, _, before)) = self.old.get_full(&callee) else { return };
                let weight = match self.new.inference(&callee) {
                    _ if !self.executed.contains_key(&callee) => POSSIBLE,
                    Some(now) if now.summary == before.summary && now.body == before.body => LIKELY,
                    _ => CERTAIN,
                };
                self.callers[from].push((node, weight + toll, Step { from: Source::Node(from), kind, stmt }));
            }
        });
    }

    /// From the changed definition to `specialization`.
    pub fn chain_to(&self, specialization: Specialization) -> Vec<Link> {
        let nodes = std::iter::successors(self.old.get_index_of(&specialization), |&node| self.parent(node));
        let link = |node: usize| {
            let step = self.steps[node]?;
            let from = match step.from {
                Source::Change(change) => self.describe(self.changes[change]).0,
                Source::Node(parent) => self.name(parent),
            };
            Some(Link { kind: step.kind, from, to: self.name(node), place: self.place(node, step) })
        };
        let mut chain: Vec<_> = nodes.filter_map(link).collect();
        chain.reverse();
        chain
    }

    /// Why a call itself now reaches other methods.
    pub fn for_other_target(&self, call: &str, old: &[Specialization], new: &[Specialization]) -> Vec<Link> {
        let is_about = |method: Method| {
            old.iter().chain(new).any(|own| !types::disjoint(own.instance.signature, method.signature))
        };
        let by_method = self.changes.iter().find(
            |change| matches!(change, Change::MethodAdded(method) | Change::MethodRemoved(method) if is_about(*method)),
        );
        let kind = match by_method {
            None => EdgeKind::Binding,
            Some(_) if old.is_empty() => EdgeKind::MethodTable,
            Some(_) => EdgeKind::Dispatch,
        };
        let (from, place) = by_method.or(self.changes.first()).map(|&change| self.describe(change)).unzip();
        from.map(|from| Link { kind, from, to: call.to_owned(), place: place.flatten() }).into_iter().collect()
    }

    /// One for each change, in their order.
    pub fn trees(&self) -> Vec<Cause> {
        let mut is_shown = vec![false; self.steps.len()];
        let recompiled =
            (0..self.steps.len()).filter(|&node| self.steps[node].is_some() && is_recompiled(self.queries(node)));
        for leaf in recompiled {
            let path = std::iter::successors(Some(leaf), |&node| self.parent(node));
            path.take_while(|&node| !std::mem::replace(&mut is_shown[node], true)).for_each(drop);
        }
        let (mut tops, mut children) = (vec![Vec::new(); self.changes.len()], vec![Vec::new(); self.steps.len()]);
        for (node, step) in self.steps.iter().enumerate().rev().filter(|(node, _)| is_shown[*node]) {
            match step.map(|step| step.from) {
                Some(Source::Change(change)) => tops[change].push(node),
                Some(Source::Node(parent)) => children[parent].push(node),
                None => {}
            }
        }
        let kept = self.kept_callers(&is_shown);
        let cause = |(&change, tops): (&Change, Vec<usize>)| {
            let mut invalidated: Vec<Invalidated> = Vec::new();
            let mut pending: Vec<(usize, Option<usize>)> = tops.into_iter().map(|node| (node, None)).collect();
            while let Some((node, parent)) = pending.pop() {
                pending.extend(children[node].iter().map(|&child| (child, Some(invalidated.len()))));
                let depth = parent.map_or(0, |parent| invalidated[parent].depth + 1);
                invalidated.extend(self.entry(node, parent, depth, &kept));
            }
            let (change, place) = self.describe(change);
            Cause { change, place, invalidated }
        };
        self.changes.iter().zip(tops).map(cause).collect()
    }

    /// For each node that is shown, its callers that are not.
    fn kept_callers(&self, is_shown: &[bool]) -> FxHashMap<Specialization, FxHashSet<Instance>> {
        let shown = self.old.keys().zip(is_shown).filter(|&(_, &is_shown)| is_shown).map(|(&shown, _)| shown);
        let mut kept: FxHashMap<_, FxHashSet<_>> = FxHashMap::default();
        for (callee, caller) in self.new.calls_of(self.past, shown) {
            if self.old.get_index_of(&caller).is_none_or(|node| !is_shown[node]) {
                kept.entry(callee).or_default().insert(caller.instance);
            }
        }
        kept
    }

    fn entry(
        &self,
        node: usize,
        parent: Option<usize>,
        depth: usize,
        kept: &FxHashMap<Specialization, FxHashSet<Instance>>,
    ) -> Option<Invalidated> {
        let step = self.steps[node]?;
        let (specialization, before) = self.old.get_index(node)?;
        let show =
            |inference: &Inference| self.texts.ty(self.db, lattice::widenconst(inference.summary.result)).to_string();
        Some(Invalidated {
            call: self.name(node),
            kind: step.kind,
            place: self.place(node, step),
            parent,
            depth,
            queries: self.queries(node).to_vec(),
            before: show(before),
            after: self.new.inference(specialization).map(show),
            kept_callers: kept.get(specialization).map_or(0, FxHashSet::len),
        })
    }

    fn parent(&self, node: usize) -> Option<usize> {
        if let Source::Node(parent) = self.steps[node]?.from { Some(parent) } else { None }
    }

    fn queries(&self, node: usize) -> &[&'static str] {
        self.executed.get(&self.old[node].specialization).map_or(&[], |queries| queries)
    }

    fn name(&self, node: usize) -> String {
        let specialization = self.old[node].specialization;
        let call = self.texts.call(self.db, specialization.instance.signature);
        if specialization.arguments.is_some() { format!("{call} with constants") } else { call.to_string() }
    }

    /// The statement that holds the edge, or the definition if its statements are no longer the same.
    fn place(&self, node: usize, step: Step) -> Option<Place> {
        let inference = &self.old[node];
        let method = inference.specialization.instance.method;
        let source = world::method_source(self.db, method)?;
        let stmt = step.stmt.filter(|_| world::inferred_body(self.db, method) == Some(&inference.body));
        Some(Place::of(stmt.and_then(|stmt| source.stmts.get(stmt).copied()).unwrap_or(source.definition)))
    }

    fn describe(&self, change: Change) -> (String, Option<Place>) {
        let about = |verb: &str, method: Method| {
            (format!("{verb} {}", self.texts.call(self.db, method.signature)), world::method_location(self.db, method))
        };
        let (text, location) = match change {
            Change::MethodAdded(method) => about("added", method),
            Change::MethodRemoved(method) => about("deleted", method),
            Change::MethodRewritten(method) => about("rewrote", method),
            Change::Binding(global) => (format!("rebound {}", *global), world::binding_location(self.db, *global)),
            Change::Module(module) => (format!("changed what {module} uses"), None),
            Change::MatchLimit(function) => (
                format!("changed the max_methods of {}", function.info().singleton_name.unwrap_or(function.name())),
                None,
            ),
            Change::Images => ("changed the loaded packages".to_owned(), None),
        };
        (text, location.map(Place::of))
    }
}

impl ChangeIndex {
    fn new(changes: &[Change]) -> Self {
        let mut index = Self::default();
        for (position, &change) in changes.iter().enumerate() {
            match change {
                Change::MethodAdded(method) | Change::MethodRemoved(method) | Change::MethodRewritten(method) => {
                    index.families.entry(Family::of(method.signature)).or_default().push((position, method));
                    index.bodies.extend(matches!(change, Change::MethodRewritten(_)).then_some((method, position)));
                }
                Change::Binding(global) => _ = index.names.entry(global.name).or_insert(position),
                Change::Module(_) | Change::MatchLimit(_) | Change::Images => {
                    index.general = index.general.or(Some(position))
                }
            }
        }
        index
    }

    /// The changed methods that intersect a call.
    fn touching(&self, signature: Ty) -> impl Iterator<Item = (usize, Method)> {
        let family = Family::of(signature);
        let related: Vec<_> = match family {
            Family::Open => self.families.values().collect(),
            _ => [family, Family::Open].iter().filter_map(|family| self.families.get(family)).collect(),
        };
        related.into_iter().flatten().copied().filter(move |(_, method)| !types::disjoint(signature, method.signature))
    }

    /// The change that gave a frame other code. Generated code changes with whatever its generator runs.
    fn rewriting(&self, db: &Database, frame: &Inference, now: Option<&Inference>) -> Option<usize> {
        let method = frame.specialization.instance.method;
        self.bodies.get(&method).copied().or_else(|| {
            let is_regenerated = now?.body != frame.body && world::method_def(db, method).generator.is_some();
            self.bodies.values().chain(self.names.values()).copied().min().filter(|_| is_regenerated)
        })
    }

    /// Visits the statements that mention a changed name, or whose global now has another value.
    fn visit_bindings(&self, frame: &Inference, now: Option<&Inference>, mut visit: impl FnMut(usize, usize, u32)) {
        if self.names.is_empty() && self.general.is_none() {
            return;
        }
        let now = now.filter(|now| now.body == frame.body);
        for (index, stmt) in frame.body.stmts.values().enumerate().filter(|(index, _)| frame.stmts[*index].is_reachable)
        {
            let range = stmt.operand_range();
            let is_module =
                |fact: &Fact| fact.as_const().is_some_and(|value| matches!(value.value(), Value::Module(_)));
            let names_module = frame.operands[range.clone()].iter().any(is_module);
            for position in range {
                let name = match frame.body.operands[position] {
                    Operand::Global(global) => global.name,
                    _ if names_module
                        && let Some(name) = frame.operands[position].as_const().and_then(Const::as_symbol) =>
                    {
                        name
                    }
                    _ => continue,
                };
                let differs = now.is_some_and(|now| {
                    now.stmts[index].is_reachable && now.operands[position] != frame.operands[position]
                });
                let renamed = || self.general.or(self.names.values().copied().min()).filter(|_| differs);
                if let Some(change) = self.names.get(&name).copied().or_else(renamed) {
                    visit(change, index, if differs || names_module || now.is_none() { 0 } else { LIKELY });
                }
            }
        }
    }
}
