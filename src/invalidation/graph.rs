//! The specializations that some roots reach, kept from one change to the next.
//!
//! Every node is asked of salsa again. What is kept only spares reading the calls of an answer that is the same.

use indexmap::{IndexMap, IndexSet};
use ir::ssa::Function;
use ir::{Inference, Instance, Specialization};
use load::Database;
use rustc_hash::{FxBuildHasher, FxHashMap};
use triomphe::Arc;

/// An index into [`Graph::specializations`]. It is never reused.
pub(super) type NodeId = u32;

const UNREACHED: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Graph {
    specializations: IndexSet<Specialization, FxBuildHasher>,
    /// As they were when they were last reached.
    nodes: Vec<Option<Node>>,
    /// For each node, when a breadth-first walk from the roots comes to it.
    ranks: Vec<u32>,
    /// How many of the reached nodes hold each compiled instance.
    instances: FxHashMap<Instance, u32>,
}

struct Node {
    inference: Arc<Inference>,
    code: Option<Arc<Function>>,
    callees: Box<[NodeId]>,
    instances: Box<[Instance]>,
}

/// How the graph was before an update.
pub(super) struct Past {
    ranks: Vec<u32>,
    replaced: FxHashMap<NodeId, Node>,
}

pub(super) type Inferences<'a> = IndexMap<Specialization, &'a Inference, FxBuildHasher>;

impl Graph {
    pub fn id(&mut self, specialization: Specialization) -> NodeId {
        let (id, is_new) = self.specializations.insert_full(specialization);
        if is_new {
            self.nodes.push(None);
            self.ranks.push(UNREACHED);
        }
        id as NodeId
    }

    /// Infers and optimizes all that `roots` reach.
    pub fn update(&mut self, db: &Database, roots: &[NodeId]) -> Past {
        let ranks = std::mem::replace(&mut self.ranks, vec![UNREACHED; self.nodes.len()]);
        let mut past = Past { ranks, replaced: FxHashMap::default() };
        let mut order = Vec::with_capacity(self.nodes.len());
        let reach = |ids: &[NodeId], ranks: &mut [u32], order: &mut Vec<NodeId>| {
            for &id in ids {
                if ranks[id as usize] == UNREACHED {
                    ranks[id as usize] = order.len() as u32;
                    order.push(id);
                }
            }
        };
        reach(roots, &mut self.ranks, &mut order);
        let mut visited = 0;
        while let Some(&id) = order.get(visited) {
            visited += 1;
            let old = self.refresh(db, id);
            let node = self.nodes[id as usize].as_ref().expect("it was just refreshed");
            if old.is_some() || !past.has(id) {
                count(&mut self.instances, node, 1);
            }
            reach(&node.callees, &mut self.ranks, &mut order);
            if let Some(old) = old.filter(|_| past.has(id)) {
                count(&mut self.instances, &old, -1);
                past.replaced.insert(id, old);
            }
        }
        let left = (0..past.ranks.len()).filter(|&id| past.ranks[id] != UNREACHED && self.ranks[id] == UNREACHED);
        left.filter_map(|id| self.nodes[id].as_ref()).for_each(|node| count(&mut self.instances, node, -1));
        past
    }

    /// For a change that wrote no input.
    pub fn unchanged(&self) -> Past {
        Past { ranks: self.ranks.clone(), replaced: FxHashMap::default() }
    }

    /// Gives the node that it replaces.
    fn refresh(&mut self, db: &Database, id: NodeId) -> Option<Node> {
        let specialization = self.specializations[id as usize];
        let code = specialization.arguments.is_none().then(|| infer::optimized_ir(db, specialization)).flatten();
        let is_same = self.nodes[id as usize].as_ref().is_some_and(|node| match (&node.code, code) {
            (Some(old), Some(new)) => Arc::ptr_eq(old, new),
            (None, None) => Arc::ptr_eq(&node.inference, infer::infer(db, specialization)),
            _ => false,
        });
        if is_same {
            return None;
        }
        let (callees, instances) = infer::compile_one(db, specialization);
        let node = Node {
            inference: infer::infer(db, specialization).clone(),
            code: code.cloned(),
            callees: callees.into_iter().map(|callee| self.id(callee)).collect(),
            instances: instances.into(),
        };
        self.nodes[id as usize].replace(node)
    }

    pub fn instances(&self) -> usize {
        self.instances.len()
    }

    /// Nothing if it is not reached.
    pub fn inference(&self, specialization: &Specialization) -> Option<&Inference> {
        let id = self.specializations.get_index_of(specialization).filter(|&id| self.ranks[id] != UNREACHED)?;
        Some(&self.nodes[id].as_ref()?.inference)
    }

    fn past_node<'a>(&'a self, past: &'a Past, id: NodeId) -> Option<&'a Node> {
        past.replaced.get(&id).or(self.nodes[id as usize].as_ref()).filter(|_| past.has(id))
    }

    /// The earlier inferences of `tops` and of all that they reached then, those nearest to the roots first.
    pub fn below<'a>(&'a self, past: &'a Past, tops: impl Iterator<Item = Specialization>) -> Inferences<'a> {
        let mut pending: Vec<_> =
            tops.filter_map(|top| Some(self.specializations.get_index_of(&top)? as u32)).collect();
        let (mut is_seen, mut found) = (vec![false; self.nodes.len()], Vec::new());
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_seen[id as usize], true)
                && let Some(node) = self.past_node(past, id)
            {
                found.push((id as usize, &*node.inference));
                pending.extend(&node.callees);
            }
        }
        found.sort_unstable_by_key(|&(id, _)| past.ranks[id]);
        found.into_iter().map(|(id, inference)| (self.specializations[id], inference)).collect()
    }

    /// Each earlier call of one of `callees` by a caller that is still reached, as callee and caller.
    pub fn calls_of(
        &self,
        past: &Past,
        callees: impl Iterator<Item = Specialization>,
    ) -> Vec<(Specialization, Specialization)> {
        let mut is_wanted = vec![false; self.nodes.len()];
        callees.filter_map(|callee| self.specializations.get_index_of(&callee)).for_each(|id| is_wanted[id] = true);
        let mut calls = Vec::new();
        for caller in (0..self.nodes.len()).filter(|&id| self.ranks[id] != UNREACHED) {
            let callees = self.past_node(past, caller as NodeId).into_iter().flat_map(|node| &node.callees);
            let wanted = callees.map(|&id| id as usize).filter(|&id| is_wanted[id]);
            calls.extend(wanted.map(|callee| (self.specializations[callee], self.specializations[caller])));
        }
        calls
    }
}

impl Past {
    fn has(&self, id: NodeId) -> bool {
        self.ranks.get(id as usize).is_some_and(|&rank| rank != UNREACHED)
    }
}

fn count(instances: &mut FxHashMap<Instance, u32>, node: &Node, step: i32) {
    for instance in &node.instances {
        let holders = instances.entry(*instance).or_default();
        *holders = holders.saturating_add_signed(step);
        if *holders == 0 {
            instances.remove(instance);
        }
    }
}
