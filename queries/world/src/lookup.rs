//! Method lookup. These queries are where a new method stops if it changes no answer.

use image::DispatchKey;
use ir::{Instance, InstanceData, Method, MethodMatch, MethodTable, StaticParams};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use salsa::Durability;
use smallvec::SmallVec;
use types::{Ty, TypeName};

use crate::search::Search;
use crate::selection::{self, Candidates};
use crate::{Address, Db, Family};

/// The limit that admits any number of matches.
pub const NO_LIMIT: u32 = u32::MAX;

/// The methods that a call can reach, as Julia's `findall` gives them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Matches {
    /// Most specific first. A method that is shadowed or ambiguous wherever it applies is left out.
    pub matches: SmallVec<[MethodMatch; 1]>,
    /// Whether some call of the signature may be ambiguous.
    pub is_ambiguous: bool,
}

impl Matches {
    /// Whether some match accepts every call of the signature.
    pub fn is_covered(&self) -> bool {
        self.matches.last().is_some_and(|last| last.fully_covers)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DispatchError {
    NoMethod,
    Ambiguous,
}

/// `None` where more than `limit` methods match: one answer, however many there are.
#[inline]
pub fn method_matches(db: &dyn Db, table: MethodTable, signature: Ty, limit: u32) -> Option<&Matches> {
    // A concrete call has one match at most, so all limits share a memo.
    let limit = if signature.is_dispatch_tuple() { limit.min(1) } else { limit };
    db.world().record(|reads| _ = reads.calls.insert(signature));
    matches_query(db, Lookup::of(db, table, signature, limit)).as_ref()
}

/// The most specific method that accepts every call of `signature`, as `invoke` and `hasmethod` find it.
/// Methods that accept only some of them do not matter.
pub fn invoke_target(db: &dyn Db, table: MethodTable, signature: Ty) -> Result<MethodMatch, DispatchError> {
    db.world().record(|reads| _ = reads.calls.insert(signature));
    invoke_query(db, Lookup::of(db, table, signature, 1))
}

/// What a call with exactly these argument types runs. It shares its memo with [`method_matches`].
#[inline]
pub fn dispatch(db: &dyn Db, table: MethodTable, signature: Ty) -> Result<Instance, DispatchError> {
    if !signature.is_dispatch_tuple() {
        return invoke_target(db, table, signature).map(|target| target.instance);
    }
    let found = method_matches(db, table, signature, 1).ok_or(DispatchError::Ambiguous)?;
    let failure = if found.is_ambiguous { DispatchError::Ambiguous } else { DispatchError::NoMethod };
    found.matches.first().map(|first| first.instance).ok_or(failure)
}

/// [`dispatch`] for a frame that must not see some methods. The answer is not memoized.
pub fn dispatch_among(
    db: &dyn Db,
    signature: Ty,
    is_visible: &dyn Fn(Method) -> bool,
) -> Result<Instance, DispatchError> {
    db.world().record(|reads| _ = reads.calls.insert(signature));
    let mut visible = Search::new(db, MethodTable::Global, signature).candidates();
    visible.retain(|candidate| is_visible(candidate.method));
    selection::best_covering(visible, signature).map(|target| target.instance)
}

/// Every method that intersects `signature`, shadowed and ambiguous ones too, most specific first.
/// It is for messages and reflection, and not memoized.
pub fn intersecting_methods(db: &dyn Db, table: MethodTable, signature: Ty) -> Vec<MethodMatch> {
    db.world().record(|reads| reads.is_reflective = true);
    selection::all_intersecting(Search::new(db, table, signature).candidates(), signature)
}

/// The source's methods in the family of `signature` that it might match, in no order. It is much cheaper than a lookup.
pub fn source_methods(db: &dyn Db, signature: Ty) -> impl Iterator<Item = Method> + use<> {
    db.world().record(|reads| _ = reads.calls.insert(signature));
    let (table, mut found) =
        (db.world().table(db, (MethodTable::Global, Family::of(signature))).table(db), Candidates::new());
    table.candidates(signature, &DispatchKey::of(signature), &mut found);
    found.into_iter().map(|candidate| candidate.method)
}

/// How `method` matches a call, if it does.
pub fn match_method(method: Method, signature: Ty) -> Option<MethodMatch> {
    let found = types::intersect_with_env(signature, method.signature)?;
    let signature = if found.is_subtype { signature } else { found.ty };
    let static_params = StaticParams::new(&found.static_params);
    let instance = Instance::intern(InstanceData { method, signature, static_params });
    Some(MethodMatch { instance, fully_covers: found.is_subtype })
}

/// The instance of a method on its declared signature. It is remembered, since each check asks for all of them.
pub fn declared_instance(method: Method) -> Instance {
    static KNOWN: Mutex<FxHashMap<Method, Instance>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
    *KNOWN.lock().entry(method).or_insert_with(|| find_declared_instance(method))
}

fn find_declared_instance(method: Method) -> Instance {
    covering_match(method, method.signature).map(|found| found.instance).unwrap_or_else(|| {
        let static_params = StaticParams::new(&method.signature.unionall_vars().collect::<Vec<_>>());
        Instance::intern(InstanceData { method, signature: method.signature, static_params })
    })
}

/// [`match_method`], if the method accepts every call of the signature.
pub(crate) fn covering_match(method: Method, signature: Ty) -> Option<MethodMatch> {
    let values = types::subtype_with_env(signature, method.signature)?;
    let instance = Instance::intern(InstanceData { method, signature, static_params: StaticParams::new(&values) });
    Some(MethodMatch { instance, fully_covers: true })
}

/// The rank that lets a new definition of `method` cover the other methods with an equal signature: those of the
/// images, and those spelled differently. It is 0 where there are none.
pub fn overwriting_rank(db: &dyn Db, method: Method) -> u32 {
    db.world().record(|reads| _ = reads.calls.insert(method.signature));
    let others =
        Search::new(db, method.table, method.signature).candidates().into_iter().filter(|other| other.method != method);
    let equal = others.filter(|other| types::equal(other.method.signature, method.signature));
    equal.map(|other| other.rank + 1).max().unwrap_or(0)
}

/// The limit on matches that a function sets for calls of itself, or 0. Only source functions can change theirs.
#[inline]
pub fn function_max_methods(db: &dyn Db, function: TypeName) -> u8 {
    if db.world().is_precompiled(function.module()) {
        return function.info().max_methods;
    }
    db.world().table(db, (MethodTable::Global, Family::Callee(function))).max_methods(db)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Question {
    table: MethodTable,
    signature: Ty,
    limit: u32,
}

#[salsa::input]
struct Lookup {
    #[returns(copy)]
    question: Question,
}

impl Lookup {
    #[inline]
    fn of(db: &dyn Db, table: MethodTable, signature: Ty, limit: u32) -> Self {
        let question = Question { table, signature, limit };
        let address = (table == MethodTable::Global).then_some(Address { index: signature.index(), tag: limit });
        db.world()
            .lookups()
            .get(question, address, || Self::builder(question).durability(Durability::NEVER_CHANGE).new(db))
    }
}

#[salsa::tracked]
fn matches_query(db: &dyn Db, lookup: Lookup) -> Option<Matches> {
    let Question { table, signature, limit } = lookup.question(db);
    let _span = tracing::trace_span!("method_matches", %signature).entered();
    let search = Search::new(db, table, signature);
    if let Some(only) = search.recorded_winner().filter(|_| limit > 0) {
        return Some(Matches { matches: [only].into(), is_ambiguous: false });
    }
    let mut found = selection::select(search.candidates(), signature, limit as usize)?;
    if table != MethodTable::Global && !found.is_covered() {
        let ordinary = method_matches(db, MethodTable::Global, signature, limit)?;
        found.matches.extend(ordinary.matches.iter().copied());
        found.is_ambiguous |= ordinary.is_ambiguous;
    }
    Some(found)
}

#[salsa::tracked(returns(copy))]
fn invoke_query(db: &dyn Db, lookup: Lookup) -> Result<MethodMatch, DispatchError> {
    let Question { table, signature, .. } = lookup.question(db);
    let _span = tracing::trace_span!("invoke_target", %signature).entered();
    match selection::best_covering(Search::new(db, table, signature).candidates(), signature) {
        Err(_) if table != MethodTable::Global => invoke_target(db, MethodTable::Global, signature),
        target => target,
    }
}
