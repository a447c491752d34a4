//! Which of Julia's own precompiled instances the loaded methods would invalidate.
//!
//! This predicts what Julia will do, so it follows the backedges that Julia recorded when it was built, not our
//! queries. Nothing is inferred, and nothing runs.

use image::{Backedge, DispatchKey, Image, Precompiled, PrecompiledInstance};
use ir::{Method, MethodTable};
use load::Database;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use types::{Ty, disjoint, equal, intersect, more_specific, subtype};
use world::Printing;

use super::{EdgeKind, Place};
use crate::{Error, Session};

/// What loading a session's source and its dependencies would cost Julia.
#[derive(Clone, Debug)]
pub struct Prediction {
    /// Those that invalidate most come first.
    pub culprits: Vec<Culprit>,
    /// The totals.
    pub summary: PredictionSummary,
}

/// A new method that invalidates something.
#[derive(Clone, Debug, Serialize)]
pub struct Culprit {
    /// Its signature, as a call.
    pub method: String,
    /// Its definition.
    #[serde(flatten)]
    pub place: Option<Place>,
    /// How many instances it would invalidate if it were the only new method.
    pub invalidated: usize,
    /// The calls in Julia's code that it can now answer, those that reach most first.
    pub calls: Vec<BlamedCall>,
}

/// A call in precompiled code whose argument types were not known well enough to rule a new method out.
#[derive(Clone, Debug, Serialize)]
pub struct BlamedCall {
    /// As it was inferred.
    pub call: String,
    /// `body` where the new method overwrites the one that was compiled.
    pub kind: EdgeKind,
    /// A forest, in depth-first order. The callers of an instance are listed only where it first appears.
    pub instances: Vec<Casualty>,
}

/// A precompiled instance that would be compiled again.
#[derive(Clone, Debug, Serialize)]
pub struct Casualty {
    /// Its signature, as a call.
    pub call: String,
    /// Its signature, as a type.
    pub signature: String,
    /// Its method's definition.
    #[serde(flatten)]
    pub place: Option<Place>,
    /// 0 for one that makes the blamed call; otherwise it calls the nearest earlier one of lower depth.
    pub depth: usize,
}

/// The size of a [`Prediction`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct PredictionSummary {
    /// The methods that loading adds.
    pub methods: usize,
    /// The instances that make a call which one of them can now answer.
    pub direct: usize,
    /// Those and their callers.
    pub invalidated: usize,
}

impl Prediction {
    /// The first use exports Julia's precompiled instances into the cache.
    pub fn of(session: &Session) -> Result<Self, Error> {
        let db = session.db();
        let dependencies = world::images(db).iter().filter(|&&image| image != Image::system());
        let mut methods: Vec<Method> = dependencies.flat_map(|image| image.methods()).collect();
        methods.extend(session.workspace().methods());
        methods.retain(|method| method.table == MethodTable::Global);

        let mut edges = Edges::new(Image::precompiled()?);
        let mut guilty = Vec::new();
        for &method in &methods {
            let hits = edges.hit_by(method);
            if !hits.is_empty() {
                guilty.push((edges.reach(hits.iter().flat_map(|hit| &hit.callers)), method, hits));
            }
        }
        guilty.sort_by_key(|&(reach, ..)| std::cmp::Reverse(reach));

        let direct = guilty.iter().flat_map(|(.., hits)| hits).flat_map(|hit| &hit.callers);
        let direct = direct.collect::<FxHashSet<_>>().len();
        let mut trees = Trees { db, edges, listed: FxHashSet::default() };
        let culprits = guilty.into_iter().map(|(reach, method, hits)| trees.culprit(method, reach, hits)).collect();
        let summary = PredictionSummary { methods: methods.len(), direct, invalidated: trees.listed.len() };
        Ok(Self { culprits, summary })
    }
}

/// A lookup whose answer a new method changes, and the instances that made it.
struct Hit {
    signature: Ty,
    kind: EdgeKind,
    callers: Vec<u32>,
}

struct Edges {
    precompiled: Precompiled,
    by_method: FxHashMap<Method, Vec<u32>>,
    /// The calls that no method covered, each with its callers.
    uncovered: Vec<(Ty, DispatchKey, Vec<u32>)>,
    decoded: FxHashMap<u32, PrecompiledInstance>,
}

impl Edges {
    fn new(precompiled: Precompiled) -> Self {
        let mut by_method = FxHashMap::<Method, Vec<u32>>::default();
        (0..precompiled.count())
            .for_each(|number| by_method.entry(precompiled.method(number)).or_default().push(number));
        let uncovered = group(&precompiled.table_edges()).into_iter();
        let uncovered =
            uncovered.filter_map(|(call, callers)| Some((call?, DispatchKey::of(call?), callers))).collect();
        Self { precompiled, by_method, uncovered, decoded: FxHashMap::default() }
    }

    fn instance(&mut self, number: u32) -> &PrecompiledInstance {
        self.decoded.entry(number).or_insert_with(|| self.precompiled.instance(number))
    }

    fn hit_by(&mut self, method: Method) -> Vec<Hit> {
        let (new, key) = (method.signature, DispatchKey::of(method.signature));
        let mut rivals = Vec::new();
        Image::system().candidates(MethodTable::Global, &key, |old| {
            rivals.extend((!disjoint(old.signature, new)).then_some(old));
        });

        let mut hits = Vec::new();
        for &old in rivals.iter().filter(|old| !more_specific(old.signature, new)) {
            let is_overwritten = equal(old.signature, new);
            for number in self.by_method.get(&old).cloned().unwrap_or_default() {
                let instance = self.instance(number);
                if is_overwritten && instance.has_code {
                    hits.push(Hit { signature: instance.signature, kind: EdgeKind::Body, callers: vec![number] });
                }
                for (invoked, callers) in group(&instance.callers) {
                    let (signature, kind, common) = match invoked {
                        Some(invoked) => {
                            (invoked, EdgeKind::Invoke, if subtype(invoked, new) { invoked } else { Ty::BOTTOM })
                        }
                        None => (instance.signature, EdgeKind::Dispatch, intersect(instance.signature, new)),
                    };
                    if is_overwritten || common != Ty::BOTTOM && displaces(new, old, common, &rivals) {
                        hits.push(Hit { signature, kind, callers });
                    }
                }
            }
        }
        for (call, _, callers) in self.uncovered.iter().filter(|(_, other, _)| key.may_intersect(other)) {
            let common = intersect(*call, new);
            if common != Ty::BOTTOM && !rivals.iter().any(|old| subtype(common, old.signature)) {
                hits.push(Hit { signature: *call, kind: EdgeKind::MethodTable, callers: callers.clone() });
            }
        }
        hits
    }

    /// The number of instances in `first`, or that call those at any remove.
    fn reach<'a>(&mut self, first: impl Iterator<Item = &'a u32>) -> usize {
        let mut reached: FxHashSet<u32> = first.copied().collect();
        let mut pending: Vec<u32> = reached.iter().copied().collect();
        while let Some(number) = pending.pop() {
            let callers = self.instance(number).callers.iter().map(|edge| edge.caller);
            pending.extend(callers.filter(|&caller| reached.insert(caller)));
        }
        reached.len()
    }
}

/// Whether the calls in `common` went to `old` and now go to `new`, or become ambiguous.
fn displaces(new: Ty, old: Method, common: Ty, rivals: &[Method]) -> bool {
    let is_ambiguous = !more_specific(new, old.signature);
    let mut covering = rivals.iter().filter(|&&rival| rival != old && subtype(common, rival.signature));
    // One that beats the new method keeps the calls; one that the old did not beat made them ambiguous already.
    !covering.any(|rival| {
        more_specific(rival.signature, new) || is_ambiguous && !more_specific(old.signature, rival.signature)
    })
}

/// The callers for each signature that was looked up, in order of first appearance.
fn group(edges: &[Backedge]) -> Vec<(Option<Ty>, Vec<u32>)> {
    let mut groups = indexmap::IndexMap::<_, Vec<u32>, rustc_hash::FxBuildHasher>::default();
    edges.iter().for_each(|edge| groups.entry(edge.signature).or_default().push(edge.caller));
    groups.into_iter().collect()
}

struct Trees<'db> {
    db: &'db Database,
    edges: Edges,
    listed: FxHashSet<u32>,
}

impl Trees<'_> {
    fn culprit(&mut self, method: Method, invalidated: usize, mut hits: Vec<Hit>) -> Culprit {
        hits.sort_by_cached_key(|hit| std::cmp::Reverse(self.edges.reach(hit.callers.iter())));
        let printing = Printing(self.db);
        let calls = hits.into_iter().map(|Hit { signature, kind, callers }| BlamedCall {
            call: printing.call(signature),
            kind,
            instances: self.forest(callers),
        });
        let calls = calls.collect();
        let place = world::method_location(self.db, method).map(Place::of);
        Culprit { method: printing.call(method.signature), place, invalidated, calls }
    }

    fn forest(&mut self, mut roots: Vec<u32>) -> Vec<Casualty> {
        roots.sort_unstable();
        roots.dedup();
        let printing = Printing(self.db);
        let mut pending: Vec<_> = roots.into_iter().rev().map(|root| (root, 0, self.listed.insert(root))).collect();
        let mut forest = Vec::new();
        while let Some((number, depth, is_first)) = pending.pop() {
            let instance = self.edges.instance(number);
            let place = world::method_location(self.db, instance.method).map(Place::of);
            let (call, signature) = (printing.call(instance.signature), instance.signature.show(&printing));
            forest.push(Casualty { call, signature, place, depth });
            let callers = instance.callers.iter().rev().filter(|edge| is_first && self.listed.insert(edge.caller));
            pending.extend(callers.map(|edge| (edge.caller, depth + 1, true)));
        }
        forest
    }
}
