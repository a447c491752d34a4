//! An open image, and the images that this process has opened.

mod bindings;
mod cells;
mod code;
mod instances;
mod lookup;
mod methods;
mod names;
mod types;
mod values;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ::types::{Const, GlobalRef, Module, ModuleIdentity, Symbol, Ty, TypeName, Value};
use ir::{Body, Global, Method, MethodDef};
use rustc_hash::FxHashMap;
use triomphe::Arc;

pub use self::bindings::{Binding, BindingKind, BindingOrigin, Docstring, ModuleInfo};
use self::cells::{Cells, Handles};
pub use self::instances::{Backedge, Precompiled, PrecompiledInstance};
use crate::format::{Cursor, File, Section, Table, text_hash};

/// The system image, or that of one package or extension.
pub struct Image {
    file: File,
    number: u32,
    /// Every other image that it may name, the system image first.
    visible: Vec<&'static Image>,
    modules: Vec<Module>,
    module_numbers: FxHashMap<Module, u32>,
    module_infos: OnceLock<Vec<ModuleInfo>>,
    docstrings: OnceLock<FxHashMap<GlobalRef, Cursor<'static>>>,
    symbols: Handles<Symbol>,
    type_names: Handles<TypeName>,
    types: Handles<Ty>,
    values: Cells<Value, 8>,
    constants: Handles<Const>,
    globals: Handles<Global>,
    methods: Handles<Method>,
    definitions: Cells<MethodDef, 4>,
    bodies: Cells<Option<Arc<Body>>, 8>,
}

/// A package or extension, as Julia's `PkgId`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PackageId {
    pub name: Symbol,
    pub uuid: u128,
}

static IMAGES: boxcar::Vec<&'static Image> = boxcar::Vec::new();

impl Image {
    /// The system image, after [`Image::load`] has succeeded.
    #[inline]
    pub fn system() -> &'static Image {
        IMAGES.get(0).expect("the system image is loaded first")
    }

    /// The image that holds a method.
    #[inline]
    pub fn of(method: ir::ImageMethod) -> &'static Image {
        IMAGES[method.image as usize]
    }

    /// As in [`ir::ImageMethod::image`].
    pub fn number(&self) -> u32 {
        self.number
    }

    /// The folder with Julia's `base`, `stdlib` and `test`.
    pub fn julia_sources() -> &'static Path {
        &folders()[0]
    }

    /// The folder that holds one folder for each stdlib.
    pub fn stdlib_sources() -> &'static Path {
        &folders()[1]
    }

    /// Where a file named in an [`ir::Location`] is on this machine.
    pub fn source_path(file: Symbol) -> PathBuf {
        let [sources, stdlib, stdlib_at_build, root_at_build] = folders();
        let path = Path::new(file.as_str());
        let moved = |from: &Path, to: &Path| Some(to.join(path.strip_prefix(from).ok()?));
        moved(stdlib_at_build, stdlib)
            .or_else(|| moved(Path::new("../usr/share/julia"), sources))
            .or_else(|| moved(&root_at_build.join("usr/share/julia"), sources))
            .or_else(|| moved(root_at_build, sources))
            .unwrap_or_else(|| sources.join("base").join(path))
    }

    /// The top-level modules that are packages.
    pub fn packages(&'static self) -> impl Iterator<Item = (PackageId, Module)> {
        let roots = self.modules().iter().map(|info| info.module).filter(|module| module.parent().is_none());
        roots.filter_map(|module| Some((PackageId { name: module.name(), uuid: module.package()? }, module)))
    }

    /// Makes a file an image of this process, for ever. The first is the system image.
    pub(crate) fn register(file: File, visible: Vec<&'static Image>) -> &'static Image {
        static TURN: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
        let _turn = TURN.lock();
        let count = |table| file.count(table);
        let mut image = Self {
            number: IMAGES.count() as u32,
            visible,
            modules: Vec::new(),
            module_numbers: FxHashMap::default(),
            module_infos: OnceLock::new(),
            docstrings: OnceLock::new(),
            symbols: Handles::new(count(Table::Symbols)),
            type_names: Handles::new(count(Table::TypeNames)),
            types: Handles::new(count(Table::Types)),
            values: Cells::new(count(Table::Values)),
            constants: Handles::new(count(Table::Values)),
            globals: Handles::new(count(Table::Globals)),
            methods: Handles::new(count(Table::Methods)),
            definitions: Cells::new(count(Table::Methods)),
            bodies: Cells::new(count(Table::Methods)),
            file,
        };
        image.modules = (0..image.file.count(Table::Modules)).map(|index| image.decode_module(index)).collect();
        // Anonymous modules can share a handle; the first keeps it.
        image.module_numbers =
            image.modules.iter().enumerate().rev().map(|(at, &module)| (module, at as u32)).collect();
        for (&module, &index) in &image.module_numbers {
            let mut record = image.file.record(Table::Modules, index);
            let identity = ModuleIdentity { object_id: record.skip(4).wide(), build_id: record.wide() };
            // A later version of a package takes over; a copy of an anonymous module does not.
            if record.flag() && (module.package().is_some() || module.identity().is_none()) {
                module.set_identity(identity);
            }
        }
        let image: &'static Self = Box::leak(Box::new(image));
        if image.number == 0 {
            image.define_well_known();
            ::types::set_default_names(image);
        }
        IMAGES.push(image);
        image
    }

    #[inline]
    fn symbol(&self, index: u32) -> Symbol {
        self.symbols.get(index, || Symbol::new(&self.file.record(Table::Symbols, index).text()))
    }

    fn decode_module(&self, index: u32) -> Module {
        let mut record = self.file.record(Table::Modules, index);
        let name = self.symbol(record.number());
        match record.optional() {
            Some(parent) => cells::nested(|| self.decode_module(parent)).child(name),
            None => Module::root(name, Some(record.uuid()).filter(|&uuid| uuid != 0)),
        }
    }

    /// The record of `table` that starts with this module and name, if this image owns it, and the rest of it.
    fn find(&self, table: Table, index: Section, module: Module, name: Symbol) -> Option<(u32, Cursor<'_>)> {
        let module = *self.module_numbers.get(&module)?;
        let (slots, name) = (self.file.words(index), name.as_str());
        let first = (text_hash(name) >> 32) as usize + 40503 * module as usize;
        for slot in first..first + slots.len() {
            let found = slots.get(slot & (slots.len() - 1)).checked_sub(1)?;
            let mut record = self.file.record(table, found);
            if record.number() == module && self.file.record(Table::Symbols, record.number()).bytes() == name.as_bytes()
            {
                return record.flag().then_some((found, record));
            }
        }
        None
    }
}

/// Julia's sources, its stdlibs, where those were when it was built, and the root of that build.
fn folders() -> &'static [PathBuf; 4] {
    static FOLDERS: OnceLock<[PathBuf; 4]> = OnceLock::new();
    FOLDERS.get_or_init(|| {
        let mut about = Cursor(Image::system().file.section(Section::About));
        std::array::from_fn(|_| PathBuf::from(&*about.text()))
    })
}

impl PartialEq for Image {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}

impl Eq for Image {}

impl std::hash::Hash for Image {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.number.hash(hasher);
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "the image of {}", self.modules[0])
    }
}
