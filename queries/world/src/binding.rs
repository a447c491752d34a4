//! What a global name means: a module's own declarations first, then the exports of the modules that it uses.

use image::{Docstring, Image};
use ir::{Global, Location};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use types::{Const, GlobalRef, Module, Symbol, Ty, Value};

use crate::Db;
use crate::inputs::BindingInput;
use crate::place::places;

const DEFAULT_MAX_METHODS: u8 = 3;

/// A name with its imports followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    /// Where it is defined. Only through this name may a variable be assigned.
    pub owner: GlobalRef,
    pub kind: BindingKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BindingKind {
    Constant(Const),
    /// A variable with its declared type, which is `Any` if it has none. It may be unassigned.
    Variable(Ty),
    /// Reading it throws.
    Undefined,
    /// Several used modules export different things under the name. Reading it throws.
    Ambiguous,
    /// Code that could not be evaluated may have defined it as anything.
    Unknown,
}

/// What one module says about a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Meaning {
    /// Nothing, so the used modules are searched.
    Absent,
    Constant(Const),
    Variable(Ty),
    /// `global x` alone: a variable that may still become a constant or get a type.
    Reserved,
    /// `import M: x`, or without `is_extensible`, `using M: x`.
    Import {
        source: Global,
        is_extensible: bool,
    },
    /// An image's record of where the search of used modules ends.
    Implicit(Global),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Visibility {
    Private,
    Public,
    Exported,
}

/// What annotations at a module's top level have set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ModuleOptions {
    pub max_methods: Option<u8>,
    /// Applies to the methods defined while it is set.
    pub nospecialize: bool,
}

impl Binding {
    pub fn constant(self) -> Option<Const> {
        if let BindingKind::Constant(value) = self.kind { Some(value) } else { None }
    }
}

#[inline]
pub fn resolve_global(db: &dyn Db, global: Global) -> Binding {
    let binding = resolve(db, global);
    db.world().record(|reads| _ = reads.bindings.entry(global).or_insert(binding));
    binding
}

#[inline]
fn resolve(db: &dyn Db, global: Global) -> Binding {
    let mut input = db.world().binding(db, global);
    let (mut owner, mut meaning) = (global, input.meaning(db));
    if let Meaning::Implicit(source) = meaning {
        input = db.world().binding(db, source);
        (owner, meaning) = (source, input.meaning(db));
    }
    match own_kind(meaning) {
        Some(kind) => Binding { owner: *owner, kind },
        None => borrowed_binding(db, input),
    }
}

fn own_kind(meaning: Meaning) -> Option<BindingKind> {
    match meaning {
        Meaning::Constant(value) => Some(BindingKind::Constant(value)),
        Meaning::Variable(ty) => Some(BindingKind::Variable(ty)),
        Meaning::Reserved => Some(BindingKind::Variable(Ty::ANY)),
        Meaning::Unknown => Some(BindingKind::Unknown),
        Meaning::Absent | Meaning::Import { .. } | Meaning::Implicit(_) => None,
    }
}

/// A query, so that a new `using` or `export` stops here for every name that it does not affect.
#[salsa::tracked(returns(copy))]
fn borrowed_binding(db: &dyn Db, input: BindingInput) -> Binding {
    search(db, input.global(db), &mut Vec::new())
}

/// `path` holds the names being searched for, since modules may use each other.
fn search(db: &dyn Db, global: Global, path: &mut Vec<Global>) -> Binding {
    let own = |kind| Binding { owner: *global, kind };
    if path.contains(&global) {
        return own(BindingKind::Undefined);
    }
    path.push(global);
    let binding = match db.world().binding(db, global).meaning(db) {
        Meaning::Import { source, .. } | Meaning::Implicit(source) => search(db, source, path),
        meaning => own_kind(meaning).map_or_else(|| search_usings(db, global, path), own),
    };
    path.pop();
    binding
}

fn search_usings(db: &dyn Db, global: Global, path: &mut Vec<Global>) -> Binding {
    let world = db.world();
    let module = world.module(db, global.module);
    let mut found: Option<Binding> = None;
    for &used in module.usings(db) {
        let offered = Global::intern(GlobalRef { module: used, name: global.name });
        if world.binding(db, offered).visibility(db) != Visibility::Exported {
            continue;
        }
        let binding = search(db, offered, path);
        match (found, binding.kind) {
            (_, BindingKind::Undefined | BindingKind::Ambiguous) => {}
            (None, _) => found = Some(binding),
            (Some(first), _) if first.owner == binding.owner => {}
            (Some(first), BindingKind::Constant(_)) if first.kind == binding.kind => {}
            (Some(first), second) => {
                let is_unknown = [first.kind, second].contains(&BindingKind::Unknown);
                let kind = if is_unknown { BindingKind::Unknown } else { BindingKind::Ambiguous };
                return Binding { owner: *global, kind };
            }
        }
    }
    found.unwrap_or_else(|| {
        let mut in_reach = module.usings(db).iter().chain([&global.module]);
        let may_exist = in_reach.any(|&module| world.module(db, module).is_incomplete(db));
        Binding { owner: *global, kind: if may_exist { BindingKind::Unknown } else { BindingKind::Undefined } }
    })
}

/// The module's own word on a name, which decides how it may be declared.
pub fn meaning(db: &dyn Db, global: Global) -> Meaning {
    let meaning = db.world().binding(db, global).meaning(db);
    db.world().record(|reads| _ = reads.meanings.entry(global).or_insert(meaning));
    meaning
}

pub fn visibility(db: &dyn Db, global: Global) -> Visibility {
    db.world().record(|reads| reads.is_reflective = true);
    db.world().binding(db, global).visibility(db)
}

/// The value of a constant of `Core`, `Base` or another module of the system image, as exported and without an
/// edge. Code may have it folded in only while [`keeps_image_constants`] holds.
pub fn image_constant(global: GlobalRef) -> Option<Const> {
    match Image::system().binding(global).filter(|_| global.module != Module::MAIN)?.kind {
        image::BindingKind::Constant(value) => Some(value),
        _ => None,
    }
}

/// Whether every constant of the system image is still as exported: one edge that stands for all of them.
pub fn keeps_image_constants(db: &dyn Db) -> bool {
    db.world().root(db).replaced_constants(db) == 0
}

/// What a variable of an image held when the image was exported.
pub fn initial_value(db: &dyn Db, owner: GlobalRef) -> Option<Value> {
    db.world().image_of(owner.module)?.global_value(owner)
}

/// Where the source declares the name. Like all positions, it changes with nearly every edit.
pub fn binding_location(db: &dyn Db, owner: GlobalRef) -> Option<Location> {
    let places = places(db);
    let &(anchor, location) = places.declarations.get(&Global::intern(owner))?;
    Some(places.shifts.get(&anchor).map_or(location, |shift| shift.location(location)))
}

/// The docstrings that the images hold for a name.
pub fn docstrings(db: &dyn Db, owner: GlobalRef) -> Vec<Docstring> {
    crate::images(db).iter().flat_map(|image| image.docstrings(owner)).collect()
}

pub fn module_options(db: &dyn Db, module: Module) -> ModuleOptions {
    db.world().module(db, module).options(db)
}

pub fn module_usings(db: &dyn Db, module: Module) -> &[Module] {
    db.world().record(|reads| reads.is_reflective = true);
    db.world().module(db, module).usings(db)
}

/// The names that a module declares, imports explicitly or publishes, in alphabetical order.
pub fn module_names(db: &dyn Db, module: Module) -> Vec<Symbol> {
    let world = db.world();
    world.record(|reads| reads.is_reflective = true);
    let mut names = world.image_of(module).map_or_else(Vec::new, |image| precompiled_names(image, module));
    let edited = world.module(db, module).names(db);
    if !edited.is_empty() {
        names.extend(edited);
        names.sort_by_key(|name| name.as_str());
        names.dedup();
    }
    names
}

/// Remembered, since it takes decoding every binding of the module.
fn precompiled_names(image: &'static Image, module: Module) -> Vec<Symbol> {
    type Names = FxHashMap<(&'static Image, Module), Vec<Symbol>>;
    static KNOWN: Mutex<Names> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
    let is_listed = |&name: &Symbol| {
        image.binding(GlobalRef { module, name }).is_some_and(|binding| {
            let is_declared =
                binding.origin != image::BindingOrigin::Implicit && binding.kind != image::BindingKind::Undefined;
            is_declared || binding.is_public
        })
    };
    let list = || {
        let mut names: Vec<_> = image.names(module).filter(is_listed).collect();
        names.sort_unstable_by_key(|name| name.as_str());
        names
    };
    KNOWN.lock().entry((image, module)).or_insert_with(list).clone()
}

/// How many methods a call in the module may match before inference gives up on it.
pub fn module_max_methods(db: &dyn Db, module: Module) -> u8 {
    let mut limits = module.ancestors().filter_map(|module| module_options(db, module).max_methods);
    limits.next().unwrap_or(DEFAULT_MAX_METHODS)
}
