//! How the world so far differs from the last pass, and whom that concerns.

use ir::Method;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use triomphe::Arc;
use types::{Symbol, Ty};
use world::{Db, Edit, Family, Subject};

use crate::Database;
use crate::item::{Dependencies, Segment};

/// With more changed methods than this in one family, its readers are taken to be affected without looking.
const MAX_INTERSECTIONS: usize = 32;

#[derive(Default)]
pub(crate) struct Pending {
    /// By name alone, since a binding is also read through the modules that import it.
    names: FxHashSet<Symbol>,
    /// Whether any name may resolve differently.
    has_usings: bool,
    bodies: FxHashSet<Method>,
    /// The signatures that gained or lost a method.
    signatures: FxHashMap<Family, Vec<Ty>>,
    affects_derived: bool,
    affects_everything: bool,
}

/// All that inference and generators have ever read on the stage.
#[derive(Default)]
pub(crate) struct DerivedReads {
    names: FxHashSet<Symbol>,
    families: FxHashSet<Family>,
    methods: FxHashSet<Method>,
}

impl DerivedReads {
    pub fn add(&mut self, dependencies: &Dependencies) {
        let bindings = dependencies.bindings.iter();
        self.names.extend(bindings.flat_map(|(global, binding)| [global.name, binding.owner.name]));
        self.families.extend(dependencies.calls.iter().map(|(family, _)| family));
        self.methods.extend(&dependencies.methods);
    }
}

impl Pending {
    /// Notes that the `new` segments stand where the `old` ones stood.
    pub fn replace(&mut self, old: &[Arc<Segment>], new: &[Arc<Segment>], derived: &DerivedReads, stage: &Database) {
        let mut by_subject: FxHashMap<Subject, [SmallVec<[&Edit; 1]>; 2]> = FxHashMap::default();
        for (side, segments) in [old, new].into_iter().enumerate() {
            for edit in segments.iter().flat_map(|segment| &segment.edits) {
                by_subject.entry(edit.subject()).or_default()[side].push(edit);
            }
        }
        for (subject, [old, new]) in by_subject {
            let all_pairs = |test: fn(&Edit, &Edit) -> bool| {
                old.len() == new.len() && old.iter().zip(&new).all(|(old, new)| test(old, new))
            };
            if all_pairs(Edit::has_same_effect) {
                continue;
            }
            match subject {
                Subject::Binding(global) => {
                    self.names.insert(global.name);
                    self.affects_derived |= derived.names.contains(&global.name);
                    self.affects_everything |= stage.world().is_precompiled(global.module);
                }
                Subject::Method(method) => {
                    self.bodies.insert(method);
                    self.affects_derived |= derived.methods.contains(&method);
                    if !all_pairs(have_same_rank) {
                        let family = Family::of(method.signature);
                        self.signatures.entry(family).or_default().push(method.signature);
                        self.affects_derived |= family == Family::Open
                            || [family, Family::Open].iter().any(|family| derived.families.contains(family));
                    }
                }
                Subject::Module(module) => {
                    (self.has_usings, self.affects_derived) = (true, true);
                    self.affects_everything |= stage.world().is_precompiled(module)
                        || old.iter().chain(&new).any(|edit| matches!(edit, Edit::SetOptions(..)));
                }
                Subject::Function(_) => self.affects_derived = true,
                Subject::Images => self.affects_everything = true,
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        !self.has_bindings() && self.bodies.is_empty() && !self.affects_derived && !self.affects_everything
    }

    /// Whether something other than a name has changed for the reader.
    pub fn affects(&self, reads: &Dependencies) -> bool {
        let has_signatures = !self.signatures.is_empty();
        self.affects_everything
            || reads.is_derived && self.affects_derived
            || reads.is_reflective && (self.has_bindings() || has_signatures)
            || reads.methods.iter().any(|method| self.bodies.contains(method))
            || has_signatures && reads.calls.iter().any(|&(family, call)| self.reaches(family, call))
    }

    /// The methods that have changed, and the calls whose methods have.
    pub fn changed_among(&self, reads: &Dependencies) -> (Vec<Method>, Vec<Ty>) {
        let methods = reads.methods.iter().copied().filter(|method| self.bodies.contains(method));
        let calls = if self.signatures.is_empty() { &[][..] } else { &reads.calls };
        let calls = calls.iter().filter(|&&(family, call)| self.reaches(family, call));
        (methods.collect(), calls.map(|&(_, call)| call).collect())
    }

    fn has_bindings(&self) -> bool {
        self.has_usings || !self.names.is_empty()
    }

    /// Whether it takes [`Self::bindings_hold`] to know.
    pub fn has_doubts(&self, reads: &Dependencies) -> bool {
        self.has_bindings()
            && (reads.bindings.iter().any(|(global, binding)| self.is_in_doubt(global.name, binding.owner.name))
                || reads.meanings.iter().any(|(global, _)| self.names.contains(&global.name)))
    }

    /// Whether the names in doubt still mean what they did. The stage must be at the reader's place.
    pub fn bindings_hold(&self, reads: &Dependencies, stage: &Database) -> bool {
        let mut bindings = reads.bindings.iter().filter(|(global, old)| self.is_in_doubt(global.name, old.owner.name));
        let mut meanings = reads.meanings.iter().filter(|(global, _)| self.names.contains(&global.name));
        bindings.all(|&(global, old)| world::resolve_global(stage, global) == old)
            && meanings.all(|&(global, old)| world::meaning(stage, global) == old)
    }

    /// An import under another name may have passed through further names.
    fn is_in_doubt(&self, name: Symbol, owner: Symbol) -> bool {
        self.has_usings || name != owner || self.names.contains(&name)
    }

    fn reaches(&self, family: Family, call: Ty) -> bool {
        let intersects = |changed: &Vec<Ty>| {
            changed.len() > MAX_INTERSECTIONS || changed.iter().any(|&signature| !types::disjoint(call, signature))
        };
        match family {
            Family::Open => self.signatures.values().any(intersects),
            _ => [family, Family::Open].iter().filter_map(|family| self.signatures.get(family)).any(intersects),
        }
    }
}

fn have_same_rank(old: &Edit, new: &Edit) -> bool {
    matches!((old, new), (Edit::DefineMethod(_, old), Edit::DefineMethod(_, new)) if old.rank == new.rank)
}
