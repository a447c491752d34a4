//! Type variables that rules make up. They are memoized, so that asking twice gives the same handles.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use types::{Interner, Symbol, Ty, sym};

/// The variable with this name and these bounds. Different `serial`s give different variables.
pub fn variable(name: Symbol, lower: Ty, upper: Ty, serial: u64) -> Ty {
    type Key = (Symbol, Ty, Ty, u64);
    static VARIABLES: Interner<(Key, Ty)> = Interner::new();
    let key = (name, lower, upper, serial);
    let make = || (key, Ty::var(name, lower, upper));
    VARIABLES.get(VARIABLES.find_or_insert(FxBuildHasher.hash_one(key), |(other, _)| *other == key, make)).1
}

/// A variable with this name and these bounds, which `is_taken` does not claim.
pub(crate) fn unused_variable(name: Symbol, lower: Ty, upper: Ty, is_taken: impl Fn(Ty) -> bool) -> Ty {
    let mut candidates = (0..).map(|serial| variable(name, lower, upper, serial));
    candidates.find(|&candidate| !is_taken(candidate)).expect("finitely many variables are taken")
}

/// `Type{<:upper}`.
pub(crate) fn subtypes_of(upper: Ty) -> Ty {
    if upper == Ty::ANY {
        return Ty::TYPE;
    }
    let var = variable(sym!("#s"), Ty::BOTTOM, upper, 0);
    Ty::unionall(var, Ty::type_of_type(var))
}
