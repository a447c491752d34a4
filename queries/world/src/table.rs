//! What the source adds to, and deletes from, one family of methods.

use image::DispatchKey;
use ir::Method;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use types::{Ty, TyKind, TypeName};

use crate::selection::{Candidate, Candidates};

/// A smaller table is scanned.
const INDEX_THRESHOLD: usize = 24;
/// The function, and enough arguments to reach past those that a keyword call adds.
const INDEXED_POSITIONS: usize = 5;

#[derive(Default)]
pub(crate) struct Table {
    /// Boxed, since most tables hold one method and a map has room for several.
    entries: FxHashMap<Method, Box<Entry>>,
    is_indexed: bool,
    /// The methods by position and by what they accept there.
    index: FxHashMap<(usize, Bucket), SmallVec<[Method; 2]>>,
    /// Methods of the images.
    deleted: Vec<Method>,
}

struct Entry {
    key: DispatchKey,
    rank: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Bucket {
    /// Accepts this type alone.
    Exact(Ty),
    /// Is also in an `Exact` bucket of a type with this name.
    Instantiating(TypeName),
    /// Accepts only types that descend from this name.
    Under(TypeName),
}

impl Table {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.deleted.is_empty()
    }

    pub fn is_deleted(&self, method: Method) -> bool {
        self.deleted.contains(&method)
    }

    pub fn drop_deleted(&self, found: &mut Candidates) {
        if !self.deleted.is_empty() {
            found.retain(|candidate| !self.is_deleted(candidate.method));
        }
    }

    pub fn set_deleted(&mut self, method: Method, is_deleted: bool) {
        self.deleted.retain(|&other| other != method);
        self.deleted.extend(is_deleted.then_some(method));
    }

    /// Adds the method, or without a rank removes it.
    pub fn set_rank(&mut self, method: Method, rank: Option<u32>) {
        if self.entries.remove(&method).is_some() {
            for bucket in buckets(method) {
                let Some(members) = self.index.get_mut(&bucket) else { continue };
                if let Some(position) = members.iter().rposition(|&member| member == method) {
                    members.swap_remove(position);
                }
            }
        }
        let Some(rank) = rank else { return };
        self.entries.insert(method, Box::new(Entry { key: DispatchKey::of(method.signature), rank }));
        let mut enter = |method| buckets(method).for_each(|bucket| self.index.entry(bucket).or_default().push(method));
        if self.is_indexed {
            enter(method);
        } else if self.entries.len() > INDEX_THRESHOLD {
            self.entries.keys().copied().for_each(enter);
            self.is_indexed = true;
        }
    }

    pub fn candidates(&self, signature: Ty, key: &DispatchKey, found: &mut Candidates) {
        let mut consider = |method, entry: &Entry| {
            if entry.key.may_intersect(key) {
                found.push(Candidate { method, rank: entry.rank });
            }
        };
        match self.narrowest_buckets(signature) {
            Some(lists) => lists.into_iter().flatten().for_each(|method| consider(*method, &self.entries[method])),
            None => self.entries.iter().for_each(|(method, entry)| consider(*method, entry)),
        }
    }

    /// The methods that may accept the argument at the position where they are fewest.
    fn narrowest_buckets(&self, signature: Ty) -> Option<SmallVec<[&[Method]; 4]>> {
        let arguments = signature.unwrap_unionall().as_tuple().filter(|_| self.is_indexed)?;
        let by_position = arguments.iter().take(INDEXED_POSITIONS).enumerate().filter_map(|(position, &argument)| {
            let (own, name) = match bound_of(argument) {
                (Some(exact), name) => (Bucket::Exact(exact), name),
                (None, name) if !name.is_abstract() => (Bucket::Instantiating(name), name),
                _ => return None,
            };
            let reached = name.ancestors().iter().map(|&name| Bucket::Under(name)).chain([own]);
            let lists = reached.filter_map(|bucket| self.index.get(&(position, bucket)));
            Some(lists.map(SmallVec::as_slice).collect::<SmallVec<[_; 4]>>())
        });
        by_position.min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>())
    }
}

fn buckets(method: Method) -> impl Iterator<Item = (usize, Bucket)> {
    let arguments = method.signature.unwrap_unionall().as_tuple().unwrap_or_default();
    (0..INDEXED_POSITIONS).flat_map(move |position| {
        let buckets = match bound_of(arguments.get(position).copied().unwrap_or(Ty::ANY)) {
            (Some(exact), name) => [Some(Bucket::Exact(exact)), Some(Bucket::Instantiating(name))],
            (None, name) => [Some(Bucket::Under(name)), None],
        };
        buckets.into_iter().flatten().map(move |bucket| (position, bucket))
    })
}

/// The one type that an argument can have, if so, and a name that all its types descend from.
fn bound_of(argument: Ty) -> (Option<Ty>, TypeName) {
    let ty = argument.upper_bound().unwrap_unionall();
    let is_exact = ty.is_dispatch_element() && !ty.is_kind() && has_one_spelling(ty);
    match ty.name() {
        Some(name) if is_exact && ty != Ty::TYPE_OF_BOTTOM => (Some(ty), name),
        Some(name) if name != TypeName::TYPE && !ty.is_kind() => (None, name),
        _ => (None, TypeName::ANY),
    }
}

/// Whether every other such type is unequal to this one.
fn has_one_spelling(ty: Ty) -> bool {
    match *ty.kind() {
        TyKind::Data { params, .. } => params.iter().all(|&param| has_one_spelling(param)),
        TyKind::Value(_) | TyKind::Bottom => true,
        _ => false,
    }
}
