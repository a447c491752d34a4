//! From the methods that intersect a call to those that it can reach, in order.
//!
//! A call runs the one applicable method that is more specific than all other applicable ones. So a method is out
//! of reach if, wherever it applies, so does one that it is not more specific than.

use std::cmp::Ordering;

use image::{DispatchKey, Image};
use ir::{Method, MethodMatch, MethodOrigin};
use smallvec::SmallVec;
use types::{Ty, TyKind};

use crate::lookup::{covering_match, match_method};
use crate::{DispatchError, Matches};

#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub method: Method,
    /// Of methods with equal signatures, only the one of highest rank exists.
    pub rank: u32,
}

pub(crate) type Candidates = SmallVec<[Candidate; 16]>;

/// `None` if more than `limit` methods are in reach.
pub(crate) fn select(mut candidates: Candidates, signature: Ty, limit: usize) -> Option<Matches> {
    if signature.is_dispatch_tuple() {
        return match best_covering(candidates, signature) {
            Ok(only) => (limit > 0).then(|| Matches { matches: [only].into(), is_ambiguous: false }),
            Err(error) => Some(Matches { matches: SmallVec::new(), is_ambiguous: error == DispatchError::Ambiguous }),
        };
    }
    drop_overwritten(&mut candidates);
    let unrivalled = Unrivalled::among(&candidates);
    let (mut entries, mut certain) = (Vec::new(), 0);
    for Candidate { method, .. } in candidates {
        let Some(found) = match_method(method, signature) else { continue };
        let is_unrivalled = unrivalled.includes(method);
        certain += usize::from(is_unrivalled);
        if certain > limit {
            return None;
        }
        if is_unrivalled && found.fully_covers {
            return Some(Matches { matches: [found].into(), is_ambiguous: false });
        }
        entries.push(Entry::new(found, is_unrivalled));
    }
    reachable(entries, limit)
}

/// The method that accepts every call of `signature` and is more specific than all others that do.
pub(crate) fn best_covering(mut candidates: Candidates, signature: Ty) -> Result<MethodMatch, DispatchError> {
    drop_overwritten(&mut candidates);
    if let [only] = candidates[..] {
        return covering_match(only.method, signature).ok_or(DispatchError::NoMethod);
    }
    let unrivalled = Unrivalled::among(&candidates);
    let mut rivalled = SmallVec::<[Method; 16]>::new();
    for Candidate { method, .. } in candidates {
        if !unrivalled.includes(method) {
            rivalled.push(method);
        } else if let Some(found) = covering_match(method, signature) {
            return Ok(found);
        }
    }
    rivalled.retain(|method| types::subtype(signature, method.signature));
    let failure = if rivalled.is_empty() { DispatchError::NoMethod } else { DispatchError::Ambiguous };
    most_specific(&rivalled).and_then(|best| covering_match(best, signature)).ok_or(failure)
}

pub(crate) fn all_intersecting(mut candidates: Candidates, signature: Ty) -> Vec<MethodMatch> {
    drop_overwritten(&mut candidates);
    let unrivalled = Unrivalled::among(&candidates);
    let entry =
        |Candidate { method, .. }| Some(Entry::new(match_method(method, signature)?, unrivalled.includes(method)));
    in_order(candidates.into_iter().filter_map(entry).collect()).into_vec()
}

fn drop_overwritten(candidates: &mut Candidates) {
    let overwriting: Candidates = candidates.iter().copied().filter(|candidate| candidate.rank > 0).collect();
    for newer in overwriting {
        candidates.retain(|old| old.rank >= newer.rank || !types::equal(old.method.signature, newer.method.signature));
    }
}

/// Tells cheaply that a method is more specific than every other candidate that it intersects.
struct Unrivalled {
    /// The image of all the candidates, whose records then hold.
    only_image: Option<u32>,
}

impl Unrivalled {
    fn among(candidates: &[Candidate]) -> Self {
        let mut images = candidates.iter().map(|candidate| match candidate.method.origin {
            MethodOrigin::Image(entry) => Some(entry.image),
            _ => None,
        });
        let first = images.next().flatten();
        Self { only_image: first.filter(|_| images.all(|image| image == first)) }
    }

    fn includes(&self, method: Method) -> bool {
        match method.origin {
            MethodOrigin::Image(entry) if self.only_image.is_some() => Image::of(entry).is_most_specific(entry.index),
            _ => method.signature.is_dispatch_tuple(),
        }
    }
}

/// The two methods must intersect.
fn is_more_specific(first: Method, second: Method) -> bool {
    recorded_order(first, second).unwrap_or_else(|| types::more_specific(first.signature, second.signature))
}

fn recorded_order(first: Method, second: Method) -> Option<bool> {
    match (&first.origin, &second.origin) {
        (MethodOrigin::Image(a), MethodOrigin::Image(b)) if a.image == b.image => {
            Image::of(*a).is_more_specific(a.index, b.index)
        }
        _ => None,
    }
}

/// Of methods that all intersect, the one that is more specific than each of the others.
fn most_specific(methods: &[Method]) -> Option<Method> {
    let champion = |best: usize, next: usize| if is_more_specific(methods[best], methods[next]) { best } else { next };
    let best = (0..methods.len()).reduce(champion)?;
    // It has beaten the later ones already, and specificity is not transitive.
    methods[..best].iter().all(|&other| is_more_specific(methods[best], other)).then_some(methods[best])
}

#[derive(Clone, Copy)]
struct Entry {
    found: MethodMatch,
    method: Method,
    key: DispatchKey,
    is_unrivalled: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rivalry {
    /// The methods are disjoint, or the rival is less specific.
    None,
    Beaten,
    Tied,
}

impl Entry {
    fn new(found: MethodMatch, is_unrivalled: bool) -> Self {
        let method = found.instance.method;
        Self { found, method, key: DispatchKey::of(method.signature), is_unrivalled }
    }

    fn against(&self, rival: &Self) -> Rivalry {
        let (own, other) = (self.method, rival.method);
        if self.is_unrivalled || own == other || !self.key.may_intersect(&rival.key) {
            return Rivalry::None;
        }
        let recorded = recorded_order(own, other);
        if recorded == Some(true) || recorded.is_none() && types::disjoint(own.signature, other.signature) {
            Rivalry::None
        } else if is_more_specific(other, own) {
            Rivalry::Beaten
        } else if is_more_specific(own, other) {
            Rivalry::None
        } else {
            Rivalry::Tied
        }
    }

    fn applies_only_with(&self, rival: &Self) -> bool {
        rival.found.fully_covers || types::subtype(self.found.instance.signature, rival.method.signature)
    }
}

fn reachable(entries: Vec<Entry>, limit: usize) -> Option<Matches> {
    let covering: SmallVec<[Entry; 4]> = entries.iter().copied().filter(|entry| entry.found.fully_covers).collect();
    let best = most_specific(&covering.iter().map(|entry| entry.method).collect::<SmallVec<[_; 4]>>());
    let best = covering.iter().find(|entry| Some(entry.method) == best);
    let mut is_ambiguous = best.is_none() && !covering.is_empty();
    let room = limit.checked_sub(usize::from(best.is_some()))?;

    let mut kept = Vec::new();
    'entries: for entry in entries.iter().filter(|entry| !entry.found.fully_covers) {
        if best.is_some_and(|best| entry.against(best) == Rivalry::Beaten) {
            continue;
        }
        let (mut is_tied, mut is_always_tied) = (false, false);
        for rival in if entry.is_unrivalled { &[] } else { &entries[..] } {
            match entry.against(rival) {
                Rivalry::Beaten if entry.applies_only_with(rival) => continue 'entries,
                Rivalry::Tied => {
                    is_tied = true;
                    is_always_tied = is_always_tied || entry.applies_only_with(rival);
                }
                _ => {}
            }
        }
        is_ambiguous |= is_tied;
        if !is_always_tied {
            kept.push(*entry);
        }
        if kept.len() > room {
            return None;
        }
    }
    let mut matches = in_order(kept);
    matches.extend(best.map(|best| best.found));
    Some(Matches { matches, is_ambiguous })
}

/// Puts each method after those that are more specific.
fn in_order(mut entries: Vec<Entry>) -> SmallVec<[MethodMatch; 1]> {
    // Where specificity is silent, the order must not tell where or when a method was written.
    let from_images = entries.iter().take_while(|entry| entry.method.origin != MethodOrigin::Source).count();
    entries[from_images..].sort_by(|a, b| by_spelling(a.method.signature, b.method.signature));

    let mut ordered = SmallVec::with_capacity(entries.len());
    let mut is_seen = vec![false; entries.len()];
    // Each item is an entry and the first of its rivals that is still to be looked at.
    let mut path = SmallVec::<[(usize, usize); 8]>::new();
    for start in 0..entries.len() {
        if !std::mem::replace(&mut is_seen[start], true) {
            path.push((start, 0));
        }
        while let Some((current, next)) = path.pop() {
            let entry = &entries[current];
            let mut rivals = if entry.is_unrivalled { 0..0 } else { next..entries.len() };
            match rivals.find(|&rival| !is_seen[rival] && entry.against(&entries[rival]) == Rivalry::Beaten) {
                Some(rival) => {
                    is_seen[rival] = true;
                    path.extend([(current, rival + 1), (rival, 0)]);
                }
                None => ordered.push(entry.found),
            }
        }
    }
    ordered
}

/// An order on types that does not depend on when they were interned.
fn by_spelling(a: Ty, b: Ty) -> Ordering {
    /// What tells nodes apart at once, and their children.
    fn parts(ty: Ty) -> ((u8, &'static str, &'static str), SmallVec<[Ty; 6]>) {
        match *ty.kind() {
            TyKind::Bottom => ((0, "", ""), SmallVec::new()),
            TyKind::Data { name, params } => ((1, name.name().as_str(), name.module().name().as_str()), params.into()),
            TyKind::Union(members) => ((2, "", ""), members.into()),
            TyKind::UnionAll { var, body } => ((3, "", ""), [body, var][..].into()),
            TyKind::Var(var) => ((4, var.name.as_str(), ""), [var.upper, var.lower][..].into()),
            TyKind::Vararg { element, count } => ((5, "", ""), element.into_iter().chain(count).collect()),
            TyKind::Value(_) => ((6, "", ""), SmallVec::new()),
        }
    }
    if a == b {
        return Ordering::Equal;
    }
    if let (Some(a), Some(b)) = (a.as_value(), b.as_value()) {
        return match (a.as_int(), b.as_int()) {
            (None, None) => a.to_string().cmp(&b.to_string()),
            (a, b) => a.cmp(&b),
        };
    }
    let ((a_head, a_children), (b_head, b_children)) = (parts(a), parts(b));
    a_head.cmp(&b_head).then_with(|| {
        let mut children = a_children.iter().zip(&b_children).map(|(&a, &b)| by_spelling(a, b));
        children.find(|order| order.is_ne()).unwrap_or(a_children.len().cmp(&b_children.len()))
    })
}
