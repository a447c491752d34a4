//! Following calls from the roots to every frame of the user's code, and keeping the way to each finding.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use infer::Db;
use ir::{Fact, Specialization};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fault::{self, Fault};
use crate::paths::Paths;
use crate::sites::{is_users, mentions, sifts_elements, sites};
use crate::survey::{Edge, Finding, Frame, FrameId};

/// The most library frames that may lie between two of the user's.
const MAX_LIBRARY_DEPTH: u32 = 20;

#[derive(Clone, Copy)]
pub(crate) struct Root {
    pub specialization: Specialization,
    /// Whether something is known to run it, as opposed to a method that merely exists.
    pub is_called: bool,
}

/// A frame, and the call by which the walk first came to it.
pub(crate) struct Visit<'db> {
    pub frame: &'db Frame,
    pub root: usize,
    /// The visit of the caller, and its statement.
    pub caller: Option<(usize, u32)>,
    /// Whether the root throws on reaching the first call of the chain.
    is_inevitable: bool,
    library_depth: u32,
}

/// The visit of a caller, and the edge that leaves it.
type Call<'db> = (usize, &'db Edge);

pub(crate) struct Walk<'db> {
    pub visits: Vec<Visit<'db>>,
    /// The roots from which an internal error kept us, with its message.
    pub failures: Vec<(usize, String)>,
}

/// The frame, or the message of the panic that stopped its analysis. Cancellation unwinds further.
fn try_frame(db: &dyn Db, id: FrameId) -> Result<&Frame, String> {
    catch_unwind(AssertUnwindSafe(|| id.get(db))).map_err(|payload| {
        match payload.downcast_ref::<salsa::Cancelled>() {
            // Another thread met the panic first; asking again gives its message.
            Some(salsa::Cancelled::PropagatedPanic) => "a panic on another thread".to_owned(),
            Some(_) => resume_unwind(payload),
            None => {
                let text = payload.downcast_ref::<&str>().map(|&text| text.to_owned());
                text.or_else(|| payload.downcast_ref::<String>().cloned()).unwrap_or_default()
            }
        }
    })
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
        Self::run(db, roots, |_, _, edge| Some(edge.target))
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
            if is_clean || !is_taken(db, visits, from, edge) {
                return None;
            }
            // Constants may change for ever in a recursion.
            let is_recursive = |sharper: &Specialization| {
                let mut callers = std::iter::successors(Some(from), |&index| Some(visits[index].caller?.0));
                callers.any(|index| {
                    visits[index].frame.inference.specialization.instance.method == sharper.instance.method
                })
            };
            match edge.sharper {
                Some(sharper) => (!is_recursive(&sharper)).then(|| FrameId::of(sharper)),
                None => Some(edge.target),
            }
        });
        walk
    }

    fn run(
        db: &'db dyn Db,
        roots: &[Root],
        follow: impl Fn(&[Visit<'db>], usize, &Edge) -> Option<FrameId>,
    ) -> (Self, FxHashMap<FrameId, usize>) {
        let mut walk = Self { visits: Vec::new(), failures: Vec::new() };
        let mut indices = FxHashMap::default();
        let mut failed = FxHashSet::default();
        let starts = roots.iter().enumerate().map(|(root, start)| (FrameId::of(start.specialization), root, None));
        let mut pending: VecDeque<(FrameId, usize, Option<Call<'_>>)> = starts.collect();
        while let Some((id, root, caller)) = pending.pop_front() {
            if indices.contains_key(&id) || failed.contains(&id) {
                continue;
            }
            let frame = match try_frame(db, id) {
                Ok(frame) => frame,
                Err(message) => {
                    failed.insert(id);
                    walk.failures.push((root, message));
                    continue;
                }
            };
            let is_inevitable = caller.is_none_or(|(index, edge)| {
                let from = &walk.visits[index];
                let inference = &from.frame.inference;
                from.is_inevitable
                    && inference.stmts[edge.at as usize].result == Fact::BOTTOM
                    && sites(inference, edge.at as usize).iter().all(|site| !site.is_arm)
            });
            let library_depth = depth_below(frame, caller.map_or(0, |(index, _)| walk.visits[index].library_depth));
            let index = walk.visits.len();
            indices.insert(id, index);
            let caller = caller.map(|(index, edge)| (index, edge.at));
            walk.visits.push(Visit { frame, root, caller, is_inevitable, library_depth });
            for edge in frame.edges.iter().filter(|_| library_depth <= MAX_LIBRARY_DEPTH) {
                pending.extend(follow(&walk.visits, index, edge).map(|target| (target, root, Some((index, edge)))));
            }
        }
        (walk, indices)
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

/// Whether the call is worth following: the user's code asked for it with these types.
fn is_taken(db: &dyn Db, visits: &[Visit<'_>], from: usize, edge: &Edge) -> bool {
    let (inference, at) = (&*visits[from].frame.inference, edge.at as usize);
    let site = sites(inference, at)[edge.site as usize];
    let instance = inference.specialization.instance;
    if is_users(instance.method) {
        let mut paths = Paths::new(db, inference);
        return if site.is_arm { paths.may_take(at, &site) } else { paths.is_unguarded(at) };
    }
    // A union that a library makes up itself is its own affair.
    let was_given = |(_, member)| mentions(instance.signature, &|ty| ty == member);
    let callers = std::iter::successors(Some(from), |&index| Some(visits[index].caller?.0));
    let giver = callers
        .map(|index| &visits[index].frame.inference)
        .find(|caller| is_users(caller.specialization.instance.method));
    !site.is_arm || site.is_direct && site.members().all(was_given) && !giver.is_some_and(|giver| sifts_elements(giver))
}

impl Visit<'_> {
    /// Whether the finding is an error; `None` where it is not worth reporting from here.
    pub(crate) fn judge(&self, db: &dyn Db, finding: &Finding, roots: &[Root]) -> Option<bool> {
        let inference = &self.frame.inference;
        // A function without methods is an interface, which an extension or a user of the package completes.
        if let Fault::NoMethod(signature) = finding.cause.fault
            && !roots[self.root].is_called
            && fault::has_no_methods(db, inference.specialization.table, signature)
        {
            return None;
        }
        Some(finding.is_certain && self.is_inevitable)
    }
}
