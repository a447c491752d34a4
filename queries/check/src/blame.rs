//! Following a call into library code, to say why it throws.

use std::collections::VecDeque;

use infer::Db;
use ir::{Callee, Fact, Inference, Instance, Specialization};
use rustc_hash::FxHashSet;
use types::{Ty, TypeName};

use crate::Code;
use crate::fault::{self, Fault};
use crate::paths::caught_statements;
use crate::sites::{Home, Site, has_in_union, home, is_users, mentions, operand_facts, reachable, sites};
use crate::survey::Key;

/// How many frames one search may look at.
const MAX_FRAMES: usize = 200;
const MAX_DEPTH: usize = 16;

/// A fault, and the calls that lead from the statement under scrutiny down to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Cause {
    pub fault: Fault,
    pub descent: Vec<Descent>,
}

/// A callee that was entered, and the statement of it that goes on towards the fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Descent {
    pub instance: Instance,
    pub at: u32,
}

impl From<Fault> for Cause {
    fn from(fault: Fault) -> Self {
        Self { fault, descent: Vec::new() }
    }
}

/// Why a lookup that never returns does so. `None` where it throws on purpose, or where the user's own code does
/// the throwing: that is reported where it stands.
pub(crate) fn why_it_throws(db: &dyn Db, caller: &Inference, site: Site<'_>) -> Option<Cause> {
    Search { db, visited: FxHashSet::default() }.site(caller, site, 0)
}

struct Search<'db> {
    db: &'db dyn Db,
    visited: FxHashSet<Specialization>,
}

impl Search<'_> {
    fn site(&mut self, caller: &Inference, site: Site<'_>, depth: usize) -> Option<Cause> {
        // Methods on `Type{Union{}}` exist only to settle ambiguities, and often take any number of arguments.
        let is_placeholder =
            |callee: &Callee| callee.instance.method.signature.unwrap_unionall().params().contains(&Ty::TYPE_OF_BOTTOM);
        let asks_for_bottom = site.split.signature.params().contains(&Ty::TYPE_OF_BOTTOM);
        if site.callees.iter().all(|callee| is_placeholder(callee) && !asks_for_bottom) {
            return fault::of_lookup(self.db, caller.specialization.table, site.split).map(Cause::from);
        }
        let mut causes = site.callees.iter().map(|callee| self.callee(caller, site, callee, depth));
        let first = causes.next()??;
        causes.all(|cause| cause.is_some()).then_some(first)
    }

    fn callee(&mut self, caller: &Inference, site: Site<'_>, callee: &Callee, depth: usize) -> Option<Cause> {
        let frame = site.sharpest_frame(self.db, callee, caller)?;
        if depth > MAX_DEPTH || self.visited.len() > MAX_FRAMES || !self.visited.insert(frame.specialization) {
            return None;
        }
        let is_callers_fault = !is_users(callee.instance.method) || fault::is_default_constructor(frame);
        let mut found: Option<(usize, Cause)> = None;
        let mut has_other_end = false;
        for at in reachable(frame).filter(|&at| frame.stmts[at].result == Fact::BOTTOM) {
            let calls_itself = || operand_facts(frame, at).first() == frame.arguments.first();
            let own = || {
                let cause = (is_callers_fault || calls_itself()).then(|| self.statement(frame, at, depth))?;
                cause.filter(|cause| is_callers_fault || fault::is_passed_on(frame, &cause.fault))
            };
            match fault::of_keywords(frame, at).map(Cause::from).or_else(own) {
                // A bounds check that may pass is no reason, though the call throws either way.
                Some(cause) if found.as_ref().is_none_or(|(_, first)| matches!(first.fault, Fault::Bounds(..))) => {
                    found = Some((at, cause));
                }
                Some(_) => {}
                None => has_other_end = true,
            }
        }
        let (at, mut cause) = found?;
        // To call a function that does nothing but throw is as deliberate as to throw.
        let only_throws = || frame.body.stmts.values().all(|stmt| stmt.op.jump_target().is_none());
        if depth == 0
            && fault::of_library_throw(frame, at).is_some_and(|fault| fault.code() == Code::Bounds)
            && only_throws()
        {
            return None;
        }
        if matches!(cause.fault, Fault::UnknownKeyword { signature, .. } if !fault::names_keywords(signature)) {
            return None;
        }
        let is_incidental = matches!(cause.fault, Fault::Bounds(..)) || !is_callers_fault;
        cause.descent.insert(0, Descent { instance: callee.instance, at: at as u32 });
        (!(is_incidental && has_other_end)).then_some(cause)
    }

    fn statement(&mut self, frame: &Inference, at: usize, depth: usize) -> Option<Cause> {
        let sites = sites(frame, at);
        if sites.is_empty() {
            return fault::of_builtin(frame, at).or_else(|| fault::of_library_throw(frame, at)).map(Cause::from);
        }
        sites.into_iter().filter(Site::always_throws).find_map(|site| self.site(frame, site, depth + 1))
    }
}

/// A fault that a library function meets on some path when it works on what the arguments hold, as `sum` does
/// when it adds two strings. The call itself may return: the collection could have one element.
pub(crate) fn may_throw_on_contents(db: &dyn Db, caller: &Inference, callee: &Callee) -> Option<Cause> {
    let signature = callee.instance.signature;
    let holds_something = |&argument: &Ty| argument.name() != Some(TypeName::TYPE) && !argument.params().is_empty();
    if callee.effects.is_nothrow() || !signature.is_dispatch_tuple() || !signature.params().iter().any(holds_something)
    {
        return None;
    }
    match home(callee, caller)? {
        Home::Query(specialization) => search_contents_of(db, Key::new(db, specialization)).clone(),
        Home::Private(frame) => search_contents(db, frame),
    }
}

#[salsa::tracked(returns(ref))]
fn search_contents_of<'db>(db: &'db dyn Db, key: Key<'db>) -> Option<Cause> {
    search_contents(db, infer::infer(db, key.specialization(db)))
}

/// Looks breadth first, through calls with concrete types, for an operation that fails on the contents themselves.
fn search_contents(db: &dyn Db, entry: &Inference) -> Option<Cause> {
    let given = &entry.specialization.instance.signature.params()[1..];
    let is_content = |ty: Ty| {
        let holds = |holder: &Ty| holder.params().iter().any(|&param| mentions(param, &|inner| inner == ty));
        ty.name() != Some(TypeName::TYPE) && !types::subtype(ty, Ty::FUNCTION) && given.iter().any(holds)
    };
    let mut entered = vec![(entry, None::<(usize, u32)>)];
    let mut seen = FxHashSet::default();
    let mut queue = VecDeque::from([0]);
    while let Some(index) = queue.pop_front() {
        let frame = entered[index].0;
        let caught = caught_statements(frame);
        for at in reachable(frame).filter(|&at| !frame.stmts[at].effects.is_nothrow() && !caught.contains(at)) {
            let mut fault = non_boolean_result(frame, at, given);
            for site in sites(frame, at) {
                let signature = site.split.signature;
                let is_given = site.members().all(|(_, member)| given.iter().any(|&ty| has_in_union(ty, member)));
                if !signature.is_dispatch_tuple() || site.is_arm && !(site.is_direct && is_given) {
                    continue;
                }
                let Some(callee) = site.sole_callee() else {
                    if signature.params().iter().any(|&argument| is_content(argument)) {
                        fault = fault.or_else(|| fault::of_lookup(db, frame.specialization.table, site.split));
                    }
                    continue;
                };
                let is_promising = !callee.effects.is_nothrow()
                    && !is_users(callee.instance.method)
                    && mentions(signature, &is_content);
                if let Some(home) = home(callee, frame).filter(|_| is_promising && entered.len() < MAX_FRAMES) {
                    let next = home.inference(db);
                    if seen.insert(next.specialization) {
                        queue.push_back(entered.len());
                        entered.push((next, Some((index, at as u32))));
                    }
                }
            }
            if let Some(fault) = fault {
                let upward = std::iter::successors(Some((index, at as u32)), |&(index, _)| entered[index].1);
                let step =
                    |(index, at): (usize, u32)| Descent { instance: entered[index].0.specialization.instance, at };
                let mut descent: Vec<_> = upward.map(step).collect();
                descent.reverse();
                return Some(Cause { fault, descent });
            }
        }
    }
    None
}

/// A condition that is certainly no `Bool`, where a function was given that it may come from.
fn non_boolean_result(frame: &Inference, at: usize, given: &[Ty]) -> Option<Fault> {
    let has_function = || given.iter().any(|&argument| types::subtype(argument, Ty::FUNCTION));
    match (frame.stmts[at].result == Fact::BOTTOM).then(|| fault::of_builtin(frame, at))?? {
        fault @ Fault::NonBoolean(_) if has_function() => Some(fault),
        Fault::WrongType { expected: Ty::BOOL, got } if has_function() => Some(Fault::NonBoolean(got)),
        _ => None,
    }
}
