//! The salsa inputs, and the registry that finds or makes the input for a name, a method or a table.
//!
//! An input keeps its first durability for ever: lowering one would defeat backdating in all its readers.

use std::cell::RefCell;
use std::panic::RefUnwindSafe;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use image::Image;
use ir::{Body, Global, Method, MethodDef, MethodTable};
use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxHashMap, FxHashSet};
use salsa::Durability;
use triomphe::Arc;
use types::{Module, Symbol};

use crate::edit::{BindingState, ModuleState};
use crate::keys::Keys;
use crate::lookup::Question;
use crate::place::SharedPlaces;
use crate::table::Table;
use crate::{Db, Family, Meaning, ModuleOptions, Reads, Visibility};

/// The part of a database that belongs to this crate. Its clones share their inputs.
#[derive(Default)]
pub struct World {
    shared: Arc<Registry>,
    /// Spares the hottest lookup a lock. Indexed by [`Global::index`].
    known_bindings: RefCell<Vec<Option<BindingInput>>>,
    /// The answers of [`Self::image_of`], and how many packages there were then.
    known_images: RefCell<(usize, FxHashMap<Module, Option<&'static Image>>)>,
    pub(crate) reads: Option<RefCell<Reads>>,
}

#[derive(Default)]
struct Registry {
    bindings: Mutex<FxHashMap<Global, BindingInput>>,
    modules: Mutex<FxHashMap<Module, ModuleInput>>,
    methods: Mutex<FxHashMap<Method, MethodInput>>,
    tables: Mutex<FxHashMap<TableKey, TableInput>>,
    lookups: Keys<Question>,
    root: OnceLock<RootInput>,
    /// Every package image that was ever added. A module of one that is gone again is merely unreachable.
    packages: RwLock<Vec<&'static Image>>,
    package_count: AtomicUsize,
    places: SharedPlaces,
}

pub(crate) type TableKey = (MethodTable, Family);

#[salsa::input]
pub(crate) struct BindingInput {
    #[returns(copy)]
    pub global: Global,
    #[returns(copy)]
    pub meaning: Meaning,
    #[returns(copy)]
    pub visibility: Visibility,
}

#[salsa::input]
pub(crate) struct ModuleInput {
    #[returns(copy)]
    pub module: Module,
    pub usings: Vec<Module>,
    #[returns(copy)]
    pub is_incomplete: bool,
    #[returns(copy)]
    pub options: ModuleOptions,
    /// The names that edits have given a meaning or a visibility.
    pub names: FxHashSet<Symbol>,
}

/// A method from source. A deleted one keeps its last code, for whoever still holds its handle.
#[salsa::input]
pub(crate) struct MethodInput {
    pub def: MethodDef,
    pub body: Option<Arc<Body>>,
    /// See [`crate::inferred_body`].
    pub inferred_body: Option<Arc<Body>>,
}

#[salsa::input]
pub(crate) struct TableInput {
    pub table: Table,
    #[returns(copy)]
    pub max_methods: u8,
}

#[salsa::input]
pub(crate) struct RootInput {
    /// The system image comes first.
    pub images: Vec<&'static Image>,
    /// The tables that are not empty. Only calls of an unknown function read it.
    pub tables: FxHashSet<TableKey>,
    /// Stands for all positions.
    pub places: (),
    /// How many constants of the system image edits have replaced.
    #[returns(copy)]
    pub replaced_constants: u32,
}

/// The system image, then the package images in the order in which they were loaded.
pub fn images(db: &dyn Db) -> &[&'static Image] {
    db.world().root(db).images(db)
}

impl Clone for World {
    fn clone(&self) -> Self {
        Self { shared: self.shared.clone(), ..Self::default() }
    }
}

// A cancelled query leaves the caches valid: each is changed by a single insertion.
impl RefUnwindSafe for World {}

impl World {
    #[inline]
    pub(crate) fn binding(&self, db: &dyn Db, global: Global) -> BindingInput {
        let known = self.known_bindings.borrow().get(global.index() as usize).copied().flatten();
        known.unwrap_or_else(|| self.register_binding(db, global))
    }

    fn register_binding(&self, db: &dyn Db, global: Global) -> BindingInput {
        let input = *self.shared.bindings.lock().entry(global).or_insert_with(|| {
            let BindingState { meaning, visibility, .. } = BindingState::initial(self, global);
            BindingInput::builder(global, meaning, visibility)
                .durability(self.durability_in(global.module))
                .global_durability(Durability::NEVER_CHANGE)
                .new(db)
        });
        let (mut known, index) = (self.known_bindings.borrow_mut(), global.index() as usize);
        if known.len() <= index {
            known.resize(index + 1, None);
        }
        known[index] = Some(input);
        input
    }

    pub(crate) fn module(&self, db: &dyn Db, module: Module) -> ModuleInput {
        *self.shared.modules.lock().entry(module).or_insert_with(|| {
            let ModuleState { usings, is_incomplete, options } = ModuleState::initial(self, module);
            ModuleInput::builder(module, usings, is_incomplete, options, FxHashSet::default())
                .durability(self.durability_in(module))
                .names_durability(Durability::LOW)
                .new(db)
        })
    }

    pub(crate) fn method(&self, db: &dyn Db, method: Method) -> MethodInput {
        *self
            .shared
            .methods
            .lock()
            .entry(method)
            .or_insert_with(|| MethodInput::new(db, MethodDef::new(types::sym!(""), Module::MAIN, 1, true), None, None))
    }

    pub(crate) fn table(&self, db: &dyn Db, key: TableKey) -> TableInput {
        *self.shared.tables.lock().entry(key).or_insert_with(|| {
            let durability = key.1.module().map_or(Durability::HIGH, |module| self.durability_in(module));
            TableInput::builder(Table::default(), 0).durability(durability).new(db)
        })
    }

    #[inline]
    pub(crate) fn lookups(&self) -> &Keys<Question> {
        &self.shared.lookups
    }

    pub(crate) fn root(&self, db: &dyn Db) -> RootInput {
        *self.shared.root.get_or_init(|| {
            RootInput::builder(vec![Image::system()], FxHashSet::default(), (), 0)
                .replaced_constants_durability(Durability::HIGH)
                .images_durability(Durability::HIGH)
                .tables_durability(Durability::MEDIUM)
                .new(db)
        })
    }

    pub(crate) fn places(&self) -> &SharedPlaces {
        &self.shared.places
    }

    pub(crate) fn register_image(&self, image: &'static Image) {
        let mut packages = self.shared.packages.write();
        if !packages.contains(&image) {
            packages.push(image);
            self.shared.package_count.store(packages.len(), Ordering::Release);
        }
    }

    /// The image that defines `module`.
    pub(crate) fn image_of(&self, module: Module) -> Option<&'static Image> {
        let (count, known) = &mut *self.known_images.borrow_mut();
        let present = self.shared.package_count.load(Ordering::Acquire);
        if std::mem::replace(count, present) != present {
            known.clear();
        }
        *known.entry(module).or_insert_with(|| {
            let packages = self.shared.packages.read();
            std::iter::once(Image::system())
                .chain(packages.iter().copied())
                .find(|image| image.module(module).is_some())
        })
    }

    /// Whether the module's definitions come from an image. `Main` belongs to the user.
    #[inline]
    pub fn is_precompiled(&self, module: Module) -> bool {
        matches!(module, Module::BASE | Module::CORE) || module != Module::MAIN && self.image_of(module).is_some()
    }

    fn durability_in(&self, module: Module) -> Durability {
        if self.is_precompiled(module) { Durability::HIGH } else { Durability::MEDIUM }
    }
}
