//! The query of this crate: for each frame of one inference query, what is wrong in it and where it leads.
//!
//! It reads inference alone, never another survey, so it has no cycles.

use infer::Db;
use ir::{Fact, Inference, Op, Operand, Specialization, Target, stmt_id};
use rustc_hash::FxHashMap;
use triomphe::Arc;
use types::Ty;

use crate::blame::{Cause, may_throw_on_contents, why_it_throws};
use crate::fault::{self, Fault};
use crate::paths::{Paths, Source, caught_statements, statements_catching};
use crate::sites::{
    Home, Site, has_empty_parameter, home, is_users, is_users_type, mentions, operand_facts, reachable, sifts_elements,
    sites,
};

#[salsa::interned(revisions = usize::MAX, debug)]
pub(crate) struct Key<'db> {
    #[returns(copy)]
    pub(crate) specialization: Specialization,
}

/// The frame of an inference query, or one that is private to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FrameId {
    pub owner: Specialization,
    /// 0 is the owner's own frame.
    pub index: u32,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Frame {
    pub inference: Arc<Inference>,
    /// Empty for library code.
    pub findings: Vec<Finding>,
    /// The calls that may lead to the user's code.
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Finding {
    pub at: u32,
    /// The index of the operand that is at fault, if one is.
    pub operand: Option<u32>,
    pub cause: Cause,
    /// Whether the statement throws whenever it is reached.
    pub is_certain: bool,
    /// The union, and the member of it for which the statement throws.
    pub member: Option<(Ty, Ty)>,
    /// Where that member comes from.
    pub source: Source,
}

impl Finding {
    pub(crate) fn new(at: usize, operand: Option<u32>, cause: Cause, is_certain: bool) -> Self {
        Self { at: at as u32, operand, cause, is_certain, member: None, source: Source::Plain }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Edge {
    pub at: u32,
    /// Which of the statement's [`sites`] it is.
    pub site: u32,
    pub target: FrameId,
    /// The callee with constants that inference did not pass on, which may rule out its faults.
    pub sharper: Option<Specialization>,
}

impl FrameId {
    pub(crate) fn of(owner: Specialization) -> Self {
        Self { owner, index: 0 }
    }

    pub(crate) fn get(self, db: &dyn Db) -> &Frame {
        &survey(db, Key::new(db, self.owner))[self.index as usize]
    }
}

#[salsa::tracked(returns(ref), no_eq)]
fn survey<'db>(db: &'db dyn Db, key: Key<'db>) -> Box<[Frame]> {
    let owner = key.specialization(db);
    let _span = tracing::debug_span!("check", signature = %owner.instance.signature).entered();
    let mut pending = vec![infer::infer(db, owner)];
    let mut indices = FxHashMap::default();
    let mut frames = Vec::new();
    while let Some(&inference) = pending.get(frames.len()) {
        let frame_id = |home| match home {
            Home::Query(specialization) => FrameId::of(specialization),
            Home::Private(private) => {
                let index = *indices.entry(private.specialization).or_insert_with(|| {
                    pending.push(private);
                    pending.len() as u32 - 1
                });
                FrameId { owner, index }
            }
        };
        let edges = edges(db, inference, frame_id);
        let is_own = is_users(inference.specialization.instance.method) && !fault::is_default_constructor(inference);
        let findings = if is_own { findings(db, inference) } else { Vec::new() };
        frames.push(Frame { inference: inference.clone(), findings, edges });
    }
    frames.into()
}

fn edges<'a>(db: &dyn Db, inference: &'a Inference, mut frame_id: impl FnMut(Home<'a>) -> FrameId) -> Vec<Edge> {
    let caught = caught_statements(inference);
    let mut edges = Vec::new();
    for at in reachable(inference).filter(|&at| !inference.stmts[at].effects.is_nothrow() && !caught.contains(at)) {
        for (site, index) in sites(inference, at).into_iter().zip(0..) {
            let Some(callee) = site.sole_callee().filter(|callee| !callee.effects.is_nothrow()) else { continue };
            let is_own = is_users(callee.instance.method);
            // Library code comes back to the user's only through the user's types and functions.
            if !is_own && !mentions(callee.instance.signature, &|ty| is_users_type(db, ty)) {
                continue;
            }
            let signature = callee.instance.signature;
            if !signature.is_dispatch_tuple()
                && signature.unwrap_unionall().params().iter().any(|&ty| has_empty_parameter(ty))
            {
                continue;
            }
            let Some(home) = home(callee, inference) else { continue };
            let lacks_constants = !matches!(callee.target, Target::ConstProp(_) | Target::Inline(_));
            let sharper = (is_own && lacks_constants).then(|| site.with_constants(db, callee, inference)).flatten();
            edges.push(match sharper {
                Some(sharper) if callee.result == Fact::BOTTOM => {
                    Edge { at: at as u32, site: index, target: FrameId::of(sharper), sharper: None }
                }
                _ => Edge { at: at as u32, site: index, target: frame_id(home), sharper },
            });
        }
    }
    edges
}

fn findings(db: &dyn Db, inference: &Inference) -> Vec<Finding> {
    let caught = caught_statements(inference);
    let mut examiner = Examiner { db, inference, paths: Paths::new(db, inference), findings: Vec::new() };
    for at in reachable(inference)
        .filter(|&at| !inference.stmts[at].effects.is_nothrow() || inference.stmts[at].result == Fact::BOTTOM)
    {
        examiner.globals(at);
        let earlier = examiner.findings.len();
        examiner.locals(at);
        examiner.operation(at);
        // Code that catches its own errors may be probing for them.
        if caught.contains(at) {
            let escapes = |finding: &Finding| {
                finding
                    .cause
                    .fault
                    .exception()
                    .is_some_and(|thrown| !statements_catching(inference, thrown).contains(at))
            };
            let escaping: Vec<_> = examiner.findings.drain(earlier..).filter(escapes).collect();
            examiner.findings.extend(escaping);
        }
    }
    // The value of a constant is computed when it is loaded, so what might have gone wrong there has not.
    if inference.body.stmts.values().any(|stmt| stmt.op == Op::DeclareConst) {
        examiner.findings.retain(|finding| finding.is_certain);
    }
    examiner.findings
}

fn is_about_absence(cause: &Cause) -> bool {
    matches!(cause.fault, Fault::NoMethod(signature) if signature.params().contains(&Ty::NOTHING))
}

struct Examiner<'a> {
    db: &'a dyn Db,
    inference: &'a Inference,
    paths: Paths<'a>,
    findings: Vec<Finding>,
}

impl Examiner<'_> {
    /// Reports what goes wrong whatever path leads to it, unless each such path has first asked whether it would.
    fn report(&mut self, at: usize, operand: Option<u32>, cause: Cause, is_certain: bool) {
        let is_about_field = matches!(cause.fault, Fault::NoField(..));
        let is_unguarded = if is_about_field { self.paths.is_unasked(at) } else { self.paths.is_unguarded(at) };
        if is_unguarded {
            self.findings.push(Finding::new(at, operand, cause, is_certain));
        }
    }

    fn globals(&mut self, at: usize) {
        for (global, operand) in fault::globals_read(self.inference, at) {
            if fault::is_undefined(self.db, global) && !fault::is_for_later(self.db, self.inference, global) {
                self.report(
                    at,
                    operand,
                    Fault::UndefinedGlobal { global, is_qualified: operand.is_none() }.into(),
                    true,
                );
            }
        }
    }

    fn locals(&mut self, at: usize) {
        let Inference { body, operands, maybe_undefined, .. } = self.inference;
        for index in body.stmts[stmt_id(at)].operand_range() {
            let Operand::Slot(slot) = body.operands[index] else { continue };
            if maybe_undefined.binary_search(&(index as u32)).is_ok()
                && !body.slots[slot.index()].name.as_str().is_empty()
                && (operands[index] == Fact::BOTTOM
                    || !self.findings.iter().any(|found| found.cause.fault == Fault::UndefinedLocal(slot)))
                && self.paths.may_be_undefined(at, slot)
            {
                let (cause, is_certain) = (Fault::UndefinedLocal(slot).into(), operands[index] == Fact::BOTTOM);
                // The first read that fails ends the statement.
                return self.findings.push(Finding::new(at, Some(index as u32), cause, is_certain));
            }
        }
    }

    fn operation(&mut self, at: usize) {
        let inference = self.inference;
        let stmt = &inference.body.stmts[stmt_id(at)];
        if let Some(fault) = fault::of_foreign_keyword(self.db, inference, at) {
            return self.report(at, None, fault.into(), true);
        }
        let sites = sites(inference, at);
        if !sites.is_empty() {
            return self.call(at, &sites);
        }
        let is_branch = matches!(stmt.op, Op::GotoIfNot(_));
        let condition = is_branch.then_some(stmt.first_operand);
        if inference.stmts[at].result == Fact::BOTTOM {
            if let Some(fault) = fault::of_builtin(inference, at).or_else(|| fault::of_splat(self.db, inference, at)) {
                self.report(at, condition, fault.into(), true);
            }
        } else if is_branch {
            let union = lattice::widenconst(operand_facts(inference, at)[0]);
            let mut members = union.members().iter().copied().filter(|&member| types::disjoint(member, Ty::BOOL));
            if let Some((member, source)) =
                members.find_map(|member| Some((member, self.paths.may_hold(at, 0, member)?)))
            {
                let finding = Finding::new(at, condition, Fault::NonBoolean(member).into(), false);
                self.findings.push(Finding { member: Some((union, member)), source, ..finding });
            }
        }
    }

    fn call(&mut self, at: usize, sites: &[Site<'_>]) {
        let (db, inference) = (self.db, self.inference);
        // The call that rejects a keyword is the fault of whoever passed it.
        if fault::of_keywords(inference, at).is_some() {
            return;
        }
        let cause_of = |&site: &Site<'_>| match site.sole_callee() {
            _ if site.always_throws() => why_it_throws(db, inference, site),
            Some(callee) if !is_users(callee.instance.method) => may_throw_on_contents(db, inference, callee)
                .filter(|cause| !(is_about_absence(cause) && sifts_elements(inference)))
                .filter(|_| !self.paths.passes_empty_collection(at)),
            _ => None,
        };
        let causes: Vec<_> = sites.iter().map(cause_of).collect();
        let all_fail = inference.stmts[at].result == Fact::BOTTOM
            && sites.iter().zip(&causes).all(|(site, cause)| site.always_throws() && cause.is_some());
        let is_excused = |fault: &Fault, paths: &Paths<'_>| {
            fault::is_passed_on(inference, fault)
                || matches!(fault, Fault::MissingKeyword { .. }) && paths.assumes_no_keywords(at)
        };
        for (site, cause) in sites.iter().zip(&causes) {
            let Some(cause) = cause.as_ref().filter(|cause| !is_excused(&cause.fault, &self.paths)) else { continue };
            if all_fail || !site.is_arm {
                if let Some((position, union)) = self.paths.narrowed_by_lowering(at).filter(|_| site.is_direct)
                    && let Some(&member) = site.split.signature.params().get(position)
                {
                    let Some(source) = self.paths.may_hold(at, position, member) else { continue };
                    let member = Some((union, member));
                    return self.findings.push(Finding {
                        member,
                        source,
                        ..Finding::new(at, None, cause.clone(), false)
                    });
                }
                return self.report(at, None, cause.clone(), site.always_throws());
            }
            if let Some((position, member)) =
                site.culprit(sites, |index| causes[index].is_some() || sites[index].always_throws())
                && let Some(source) = self.paths.may_take(at, site)
            {
                let member = Some((lattice::widenconst(site.arguments[position]), member));
                return self.findings.push(Finding { member, source, ..Finding::new(at, None, cause.clone(), false) });
            }
        }
    }
}
