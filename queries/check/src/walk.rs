//! Following calls from the roots to every frame of the user's code, and keeping the way to each finding.

use std::collections::VecDeque;

use infer::Db;
use ir::{Fact, Method, Specialization};
use rustc_hash::{FxHashMap, FxHashSet};
use types::{Ty, TypeName};

use crate::fault::{self, Fault};
use crate::paths::{Paths, Source};
use crate::sites::{is_users, mentions, sifts_elements, sites};
use crate::survey::{Edge, Finding, Frame, FrameId};

/// The most library frames that may lie between two of the user's.
const MAX_LIBRARY_DEPTH: u32 = 20;

#[derive(Clone, Copy)]
pub(crate) struct Root {
    pub specialization: Specialization,
    pub reason: Reason,
}

/// Why a frame is looked at, from the best reason.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reason {
    /// The user has asked about a call.
    Given,
    /// Top-level code.
    Statement,
    /// A method merely exists.
    Declared,
}

/// A frame, and the call by which the walk first came to it.
pub(crate) struct Visit<'db> {
    pub frame: &'db Frame,
    pub root: usize,
    /// The visit of the caller, and its statement.
    pub caller: Option<(usize, u32)>,
    /// Whether the root throws on reaching the first call of the chain.
    is_inevitable: bool,
    /// The best reason of any root that leads here.
    reason: Reason,
    /// Where the members of unions come from that the chain needs.
    source: Source,
    library_depth: u32,
}

/// A frame that is yet to be visited.
struct Arrival<'db> {
    id: FrameId,
    root: usize,
    /// The visit of the caller, and the edge that leaves it.
    call: Option<(usize, &'db Edge)>,
    reason: Reason,
    source: Source,
}

pub(crate) struct Verdict {
    pub is_error: bool,
    /// The type or function that the code trusts not to give the member for which it throws.
    pub trusted: Option<TypeName>,
    pub reason: Reason,
}

pub(crate) struct Walk<'db> {
    pub visits: Vec<Visit<'db>>,
    /// The methods that an internal error kept us from, each with a root that leads to it and the message.
    pub failures: Vec<(Method, usize, String)>,
}

fn try_frame(db: &dyn Db, id: FrameId) -> Result<&Frame, String> {
    let frame = infer::containing_failures(|| id.get(db))?;
    frame.inference.failure.map_or(Ok(frame), |message| Err(message.to_string()))
}

/// Surveys what can be reached from `root`, so that the walk finds it memoized. `is_new` shares out the frames.
pub(crate) fn prepare(db: &dyn Db, root: Root, mut is_new: impl FnMut(FrameId) -> bool) {
    let mut pending = vec![(FrameId::of(root.specialization), 0)];
    while let Some((id, depth)) = pending.pop() {
        if let Some(frame) = is_new(id).then(|| try_frame(db, id).ok()).flatten() {
            let depth = depth_below(frame, depth);
            pending.extend(frame.edges.iter().filter(|_| depth <= MAX_LIBRARY_DEPTH).map(|edge| (edge.target, depth)));
        }
    }
}

fn depth_below(frame: &Frame, depth: u32) -> u32 {
    if is_users(frame.inference.specialization.instance.method) { 0 } else { depth + 1 }
}

impl<'db> Walk<'db> {
    /// Visits every frame as inference left it, breadth first.
    pub(crate) fn everywhere(db: &'db dyn Db, roots: &[Root]) -> (Self, FxHashMap<FrameId, usize>) {
        Self::run(db, roots, |_, _, edge| Some((edge.target, Source::Plain)))
    }

    /// Visits the frames that lead to findings again, with more care: constants are passed on, and a member of a
    /// union is followed only if some path supplies it. Code without findings never pays for that.
    pub(crate) fn towards_findings(
        &self,
        db: &'db dyn Db,
        roots: &[Root],
        indices: &FxHashMap<FrameId, usize>,
    ) -> Self {
        let is_suspect = self.suspects(indices);
        let (walk, _) = Self::run(db, roots, |visits, from, edge| {
            let is_clean = indices.get(&edge.target).is_some_and(|&index| !is_suspect[index]);
            if is_clean {
                return None;
            }
            let source = infer::containing_failures(|| why_taken(db, visits, from, edge)).ok()??;
            // Constants may change for ever in a recursion.
            let is_recursive = |sharper: &Specialization| {
                let mut callers = std::iter::successors(Some(from), |&index| Some(visits[index].caller?.0));
                callers.any(|index| {
                    visits[index].frame.inference.specialization.instance.method == sharper.instance.method
                })
            };
            match edge.sharper {
                Some(sharper) => (!is_recursive(&sharper)).then(|| (FrameId::of(sharper), source)),
                None => Some((edge.target, source)),
            }
        });
        walk
    }

    fn run(
        db: &'db dyn Db,
        roots: &[Root],
        follow: impl Fn(&[Visit<'db>], usize, &Edge) -> Option<(FrameId, Source)>,
    ) -> (Self, FxHashMap<FrameId, usize>) {
        let mut walk = Self { visits: Vec::new(), failures: Vec::new() };
        let mut indices = FxHashMap::default();
        let mut failed = FxHashSet::default();
        let mut root_of = FxHashMap::default();
        // A frame is visited once, so the ways to it that give the best grounds for a report come first.
        let mut queues: [VecDeque<Arrival<'_>>; 4] = Default::default();
        for (root, &Root { specialization, reason }) in roots.iter().enumerate() {
            let id = FrameId::of(specialization);
            root_of.entry(id).or_insert(root);
            queues[reason as usize].push_back(Arrival { id, root, call: None, reason, source: Source::Plain });
        }
        while let Some(mut arrival) = queues.iter_mut().find_map(VecDeque::pop_front) {
            let id = arrival.id;
            if indices.contains_key(&id) || failed.contains(&id) {
                continue;
            }
            if let Some(&root) = root_of.get(&id) {
                arrival = Arrival { root, call: None, source: Source::Plain, ..arrival };
            }
            let frame = match try_frame(db, id) {
                Ok(frame) => frame,
                Err(message) => {
                    failed.insert(id);
                    walk.failures.push((id.owner.instance.method, arrival.root, message));
                    continue;
                }
            };
            let (index, visit) = (walk.visits.len(), walk.visit(frame, &arrival));
            let is_within_reach = visit.library_depth <= MAX_LIBRARY_DEPTH;
            indices.insert(id, index);
            walk.visits.push(visit);
            for edge in frame
                .edges
                .iter()
                .filter(|edge| is_within_reach && (edge.sharper.is_some() || !indices.contains_key(&edge.target)))
            {
                let Some((id, source)) = follow(&walk.visits, index, edge) else { continue };
                let Some(source) = walk.visits[index].resolve(source) else { continue };
                let is_doubtful = source != Source::Plain && arrival.reason != Reason::Given;
                let rank = if is_doubtful { queues.len() - 1 } else { arrival.reason as usize };
                queues[rank].push_back(Arrival { id, call: Some((index, edge)), source, ..arrival });
            }
        }
        (walk, indices)
    }

    fn visit(&self, frame: &'db Frame, arrival: &Arrival<'_>) -> Visit<'db> {
        let &Arrival { root, call, reason, source, .. } = arrival;
        let is_inevitable = call.is_none_or(|(index, edge)| {
            let from = &self.visits[index];
            let inference = &from.frame.inference;
            from.is_inevitable
                && inference.stmts[edge.at as usize].result == Fact::BOTTOM
                && sites(inference, edge.at as usize).iter().all(|site| !site.is_arm)
        });
        let library_depth = depth_below(frame, call.map_or(0, |(index, _)| self.visits[index].library_depth));
        let caller = call.map(|(index, edge)| (index, edge.at));
        Visit { frame, root, caller, is_inevitable, reason, source, library_depth }
    }

    /// How grave a finding of a visit is; `None` where it is not worth reporting from there.
    pub(crate) fn judge(&self, db: &dyn Db, visit: &Visit<'_>, finding: &Finding) -> Option<Verdict> {
        let specialization = visit.frame.inference.specialization;
        let is_excused = match finding.cause.fault {
            // A function without methods is an interface, which an extension or a user of the package completes.
            Fault::NoMethod(signature) => {
                visit.reason == Reason::Declared && fault::has_no_methods(db, specialization.table, signature)
            }
            // Unrolled library code passes every index up to some limit, each behind a test of the length.
            Fault::Bounds(..) if specialization.arguments.is_some() && !visit.is_inevitable => {
                visit.caller.is_some_and(|(caller, _)| self.visits[caller].library_depth > 0)
            }
            _ => false,
        };
        // A generator's body sees only what its filter has let through.
        let is_sifted = || {
            finding.member.is_some()
                && visit.caller.is_some_and(|(caller, _)| {
                    self.visits[caller].library_depth > 0 && is_given_sifted(&self.visits, caller)
                })
        };
        let is_excused = is_excused || finding.source != Source::Plain && is_sifted();
        let source = visit.resolve(finding.source).filter(|_| !is_excused)?;
        let trusted = if let Source::Declared(name) = source { Some(name) } else { None };
        Some(Verdict { is_error: finding.is_certain && visit.is_inevitable, trusted, reason: visit.reason })
    }

    /// For each visit, whether a finding can be reached from it.
    fn suspects(&self, indices: &FxHashMap<FrameId, usize>) -> Vec<bool> {
        let mut is_suspect: Vec<bool> = self.visits.iter().map(|visit| !visit.frame.findings.is_empty()).collect();
        let mut pending: Vec<usize> = (0..is_suspect.len()).filter(|&index| is_suspect[index]).collect();
        let mut callers = vec![Vec::new(); if pending.is_empty() { 0 } else { self.visits.len() }];
        for (index, visit) in self.visits.iter().enumerate().filter(|_| !pending.is_empty()) {
            for &callee in visit.frame.edges.iter().filter_map(|edge| indices.get(&edge.target)) {
                callers[callee].push(index);
            }
        }
        while let Some(index) = pending.pop() {
            pending.extend(callers[index].iter().filter(|&&caller| !std::mem::replace(&mut is_suspect[caller], true)));
        }
        is_suspect
    }
}

/// Why the call is worth following, if it is: the user's code asked for it with these types.
fn why_taken(db: &dyn Db, visits: &[Visit<'_>], from: usize, edge: &Edge) -> Option<Source> {
    let (inference, at) = (&*visits[from].frame.inference, edge.at as usize);
    let sites = sites(inference, at);
    let site = sites[edge.site as usize];
    let instance = inference.specialization.instance;
    if is_users(instance.method) {
        let paths = Paths::new(db, inference);
        if !site.is_arm {
            return paths.is_unguarded(at).then_some(Source::Plain);
        }
        if site.members().count() > 1 && site.always_throws() {
            site.culprit(&sites, |index| sites[index].always_throws())?;
        }
        return paths.may_take(at, &site);
    }
    // A union that a library makes up itself is its own affair.
    let was_given = |(_, member)| mentions(instance.signature, &|ty| ty == member);
    if !site.is_arm {
        return Some(Source::Plain);
    }
    let is_given = site.is_direct && site.members().all(was_given) && !is_given_sifted(visits, from);
    let is_absent = site.members().any(|(_, member)| member == Ty::NOTHING);
    is_given.then_some(if is_absent { Source::ELEMENT } else { Source::Plain })
}

/// Whether the last of the user's frames on the way to a visit filters a collection.
fn is_given_sifted(visits: &[Visit<'_>], index: usize) -> bool {
    let mut callers = std::iter::successors(Some(index), |&index| Some(visits[index].caller?.0));
    let giver = callers.find(|&index| visits[index].library_depth == 0);
    giver.is_some_and(|giver| sifts_elements(&visits[giver].frame.inference))
}

impl Visit<'_> {
    /// Where a member comes from, seen from the root. A union that a caller passed on whole is no grounds, since
    /// nothing has asked which members it can hold there.
    fn resolve(&self, source: Source) -> Option<Source> {
        match source {
            Source::Plain => Some(self.source),
            Source::Argument => self.caller.is_none().then_some(Source::Plain),
            Source::Declared(_) => Some(source),
        }
    }
}
