//! Modules, their bindings and docstrings.

use std::sync::atomic::{AtomicU32, Ordering};

use ir::{Global, Location};
use types::{Const, GlobalRef, Module, SideTable, Symbol, Ty, Value};

use super::Image;
use crate::format::{Cursor, Section, Table};

/// What a name means in a module. Imports are already followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    /// Where it is defined; the name itself unless it is imported.
    pub owner: GlobalRef,
    pub kind: BindingKind,
    pub origin: BindingOrigin,
    pub is_exported: bool,
    /// Exported names are public too.
    pub is_public: bool,
    pub is_deprecated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingKind {
    Constant(Const),
    /// A variable with its declared type; [`Image::global_value`] has what it held.
    Global(Ty),
    /// Declared, exported or mentioned, but without a definition.
    Undefined,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingOrigin {
    Own,
    /// Through `using M`.
    Implicit,
    /// Through `using M: x`.
    Using,
    /// Through `import`, which also allows adding methods.
    Import,
}

#[derive(Clone, Debug)]
pub struct ModuleInfo {
    pub module: Module,
    /// The modules whose exports it sees.
    pub usings: Vec<Module>,
    pub location: Location,
    /// From `Base.Experimental.@max_methods`, inherited from the parent.
    pub max_methods: Option<u8>,
    /// Cleared by `@compiler_options infer=false`.
    pub is_inferred: bool,
    /// Whether lowering takes `Base`'s functions from this module.
    pub is_top: bool,
    /// Julia's `objectid`.
    pub object_id: u64,
}

#[derive(Clone, Debug)]
pub struct Docstring {
    /// The argument types that it was written for, without the function; `Union{}` for the name as a whole.
    pub signature: Ty,
    pub text: String,
}

const ORIGINS: [BindingOrigin; 4] =
    [BindingOrigin::Own, BindingOrigin::Implicit, BindingOrigin::Using, BindingOrigin::Import];
const EXPORTED: u32 = 1 << 2;
const PUBLIC: u32 = 1 << 3;
const DEPRECATED: u32 = 1 << 4;
const CONSTANT: u32 = 1;
const GLOBAL: u32 = 2;

/// By [`Global::index`]: one more than the number of the value in the system image.
static MENTIONED_CONSTANTS: SideTable<AtomicU32> = SideTable::new();

impl Image {
    pub fn modules(&'static self) -> &'static [ModuleInfo] {
        self.module_infos.get_or_init(|| {
            let owned = (0..).zip(&self.modules).filter(|(index, module)| self.module_numbers[module] == *index);
            owned.filter_map(|(_, &module)| Some(self.decode_module_info(module)?.0)).collect()
        })
    }

    /// `None` if the module is not in this image.
    pub fn module(&'static self, module: Module) -> Option<&'static ModuleInfo> {
        self.module_numbers.get(&module)?;
        self.modules().iter().find(|info| info.module == module)
    }

    /// One hash probe. Every name of this image's modules that its bodies mention is here, resolved; for any other
    /// name that is absent, search [`ModuleInfo::usings`].
    pub fn binding(&'static self, name: GlobalRef) -> Option<Binding> {
        let (index, mut record) = self.find(Table::Globals, Section::GlobalIndex, name.module, name.name)?;
        let (flags, owner) = (record.number(), record.number());
        Some(Binding {
            owner: if owner == index { name } else { self.global_ref(owner) },
            kind: match record.number() {
                CONSTANT => BindingKind::Constant(self.constant(record.number())),
                GLOBAL => BindingKind::Global(self.ty(record.number())),
                _ => BindingKind::Undefined,
            },
            origin: ORIGINS[flags as usize & 3],
            is_exported: flags & EXPORTED != 0,
            is_public: flags & PUBLIC != 0,
            is_deprecated: flags & DEPRECATED != 0,
        })
    }

    /// The names that a module defines, declares, exports or imports by name.
    pub fn names(&'static self, module: Module) -> impl Iterator<Item = Symbol> {
        self.global_numbers(module).into_iter().map(|index| self.global_ref(index).name)
    }

    /// What a non-constant global held at the export. Ask for its owner.
    pub fn global_value(&'static self, name: GlobalRef) -> Option<Value> {
        let (_, mut record) = self.find(Table::Globals, Section::GlobalIndex, name.module, name.name)?;
        if record.skip(2).number() == GLOBAL { Some(self.value(record.skip(1).optional()?)) } else { None }
    }

    /// What this image says about a name, which may belong to another image. Ask for its owner.
    pub fn docstrings(&'static self, name: GlobalRef) -> Vec<Docstring> {
        let documented = self.docstrings.get_or_init(|| {
            let mut section = Cursor(self.file.section(Section::Docstrings));
            let entries = std::iter::from_fn(|| {
                let global = (!section.0.is_empty()).then(|| self.global_ref(section.number()))?;
                let entry = section.clone();
                let count = section.number();
                section.skip(2 * count);
                Some((global, entry))
            });
            entries.collect()
        });
        let Some(mut entry) = documented.get(&name).cloned() else { return Vec::new() };
        entry.list(|entry| Docstring {
            signature: self.ty(entry.number()),
            text: String::from_utf8_lossy(self.value(entry.number()).as_bytes().unwrap_or_default()).into_owned(),
        })
    }

    #[inline]
    pub(super) fn global(&self, index: u32) -> Global {
        self.globals.get(index, || {
            let global = Global::intern(self.global_ref(index));
            let mut record = self.file.record(Table::Globals, index);
            let is_fixed = self.number == 0 && global.module != Module::MAIN && record.skip(2).flag();
            if is_fixed && record.skip(2).number() == CONSTANT {
                MENTIONED_CONSTANTS.at(global.index()).store(record.number() + 1, Ordering::Relaxed);
            }
            global
        })
    }

    /// The exported value of a constant outside `Main` that a body of the system image mentions. It needs no search.
    #[inline]
    pub fn mentioned_constant(global: Global) -> Option<Const> {
        let value = MENTIONED_CONSTANTS.at(global.index()).load(Ordering::Relaxed).checked_sub(1)?;
        Some(Self::system().constant(value))
    }

    /// The public, undeprecated constants that `module` itself defines and that are types. Decodes nothing else.
    pub(super) fn public_types(&'static self, module: Module) -> Vec<(Symbol, Ty)> {
        let types = self.global_numbers(module).into_iter().filter_map(|index| {
            let mut record = self.file.record(Table::Globals, index);
            let name = record.skip(1).number();
            let (flags, owner) = (record.skip(1).number(), record.number());
            let is_listed = flags & (PUBLIC | DEPRECATED) == PUBLIC && owner == index && record.number() == CONSTANT;
            let ty = self.value_as_type(is_listed.then(|| record.number())?)?;
            Some((self.symbol(name), ty))
        });
        types.collect()
    }

    fn global_ref(&self, index: u32) -> GlobalRef {
        let mut record = self.file.record(Table::Globals, index);
        GlobalRef::new(self.modules[record.number() as usize], self.symbol(record.number()))
    }

    fn global_numbers(&'static self, module: Module) -> Vec<u32> {
        self.decode_module_info(module).map_or_else(Vec::new, |(_, mut rest)| rest.list(Cursor::number))
    }

    /// The description of a module that this image owns, and the list of its names.
    fn decode_module_info(&'static self, module: Module) -> Option<(ModuleInfo, Cursor<'static>)> {
        let mut record = self.file.record(Table::Modules, *self.module_numbers.get(&module)?);
        let object_id = record.skip(4).wide();
        record.skip(1).flag().then_some(())?;
        let info = ModuleInfo {
            module,
            object_id,
            location: Location { file: self.symbol(record.number()), line: record.number(), range: None },
            max_methods: Some(record.number() as u8).filter(|&limit| limit != 0),
            is_inferred: record.flag(),
            is_top: record.flag(),
            usings: record.list(|record| self.modules[record.number() as usize]),
        };
        Some((info, record))
    }
}
