//! Julia's rules for declaring functions, constants, variables, methods and modules.

use ir::{Global, Location, Method, MethodCode, MethodOrigin, SourceMap};
use triomphe::Arc;
use types::{Const, GlobalRef, Module, Symbol, Ty, Value, sym};
use world::{BindingKind, Definition, Edit, Meaning, Visibility};

use crate::failure::Failure;
use crate::pass::Pass;

impl Pass<'_> {
    pub fn meaning(&self, global: Global) -> Meaning {
        world::meaning(self.db(), global)
    }

    pub fn declare(&mut self, global: Global, meaning: Meaning, location: Location) {
        let place = Some((self.item().anchor, location));
        self.edit(Edit::Declare { global, meaning, place });
    }

    /// The value that methods are added to under this name, which becomes a new function if it has none.
    pub fn declare_function(&mut self, name: GlobalRef, location: Location) -> Result<Value, Failure> {
        let global = Global::intern(name);
        let meaning = self.meaning(global);
        let existing = match meaning {
            Meaning::Constant(value) => return Ok(value.value().clone()),
            Meaning::Reserved | Meaning::Unknown => BindingKind::Undefined,
            _ => world::resolve_global(self.db(), global).kind,
        };
        match (meaning, existing) {
            // A constructor can be extended without importing its type.
            (_, BindingKind::Constant(value)) if value.as_type().is_some() => Ok(value.value().clone()),
            (Meaning::Import { is_extensible: true, .. }, BindingKind::Constant(value)) => Ok(value.value().clone()),
            // The function may have further methods, so it is known only while this one is defined.
            (Meaning::Unknown, _) | (Meaning::Import { .. }, BindingKind::Unknown) => {
                self.item().lent_names.push((global, meaning));
                Ok(self.new_function(global, location))
            }
            (Meaning::Import { source, is_extensible: false }, _) => Err(Failure::error(format!(
                "invalid method definition in {}: function {} must be explicitly imported to be extended",
                name.module, *source
            ))),
            (Meaning::Import { .. } | Meaning::Variable(_), _) => {
                Err(Failure::error(format!("cannot define function {}; it already has a value", name.name)))
            }
            _ => Ok(self.new_function(global, location)),
        }
    }

    fn new_function(&mut self, global: Global, location: Location) -> Value {
        let function = Value::Bits(interp::function_type(*global), 0);
        self.declare(global, Meaning::Constant(Const::new(function.clone())), location);
        function
    }

    /// Gives the unknown functions that the statement has extended their meaning back.
    pub fn return_lent_names(&mut self) {
        let location = self.item().location;
        for (global, meaning) in std::mem::take(&mut self.item().lent_names) {
            self.declare(global, meaning, location);
        }
    }

    pub fn declare_constant(&mut self, name: GlobalRef, value: Value, location: Location) -> Result<(), Failure> {
        let global = Global::intern(name);
        let conflict = match self.meaning(global) {
            Meaning::Variable(_) => "global",
            Meaning::Import { .. } => "as an import",
            _ => {
                self.declare(global, Meaning::Constant(Const::new(value)), location);
                return Ok(());
            }
        };
        Err(Failure::error(format!("cannot declare {name} constant; it was already declared {conflict}")))
    }

    pub fn declare_variable(
        &mut self,
        name: GlobalRef,
        ty: Option<Ty>,
        is_weak: bool,
        location: Location,
    ) -> Result<(), Failure> {
        let global = Global::intern(name);
        let meaning = match (self.meaning(global), ty) {
            (Meaning::Absent | Meaning::Implicit(_), _) if is_weak => Meaning::Reserved,
            (Meaning::Absent | Meaning::Implicit(_) | Meaning::Reserved | Meaning::Unknown, _) if !is_weak => {
                Meaning::Variable(ty.unwrap_or(Ty::ANY))
            }
            // The assignment that follows reports a constant or an import.
            (_, None) => return Ok(()),
            (Meaning::Variable(old), Some(new)) if types::equal(old, new) => return Ok(()),
            (_, Some(_)) => {
                return Err(Failure::error(format!(
                    "cannot set type for global {name}. It already has a value or is already set to a different type."
                )));
            }
        };
        self.declare(global, meaning, location);
        Ok(())
    }

    pub fn define_method(&mut self, method: Method, mut code: Arc<MethodCode>, source: Arc<SourceMap>) {
        if world::module_options(self.db(), code.def.module).nospecialize {
            Arc::make_mut(&mut code).def.nospecialize = u32::MAX;
        }
        let (anchor, rank) = (self.item().anchor, world::overwriting_rank(self.db(), method));
        self.edit(Edit::DefineMethod(method, Definition { code, source, anchor, rank }));
    }

    /// Carries out the first line of `module`.
    pub fn open_module(&mut self, module: Module, is_bare: bool) -> Result<Module, Failure> {
        let location = self.item().location;
        if self.meaning(own_name(module)) != Meaning::Absent {
            self.clear_module(module);
        }
        if let Some(parent) = module.parent() {
            self.declare_constant(GlobalRef::new(parent, module.name()), Value::Module(module), location)?;
        }
        self.furnish_module(module, !is_bare, true);
        if !is_bare {
            let helpers =
                [(sym!("eval"), Module::CORE, sym!("EvalInto")), (sym!("include"), Module::BASE, sym!("IncludeInto"))];
            for (name, owner, type_name) in helpers {
                let Some(ty) = world::image_constant(GlobalRef::new(owner, type_name)).and_then(Const::as_type) else {
                    continue;
                };
                let helper = Const::new(Value::immutable(ty, [Some(Value::Module(module))].into()));
                self.declare(global(module, name), Meaning::Constant(helper), location);
            }
        }
        Ok(module)
    }

    pub fn furnish_module(&mut self, module: Module, uses_base: bool, uses_core: bool) {
        let location = self.item().location;
        self.declare(own_name(module), Meaning::Constant(Const::new(Value::Module(module))), location);
        self.edit(Edit::Publish(own_name(module), Visibility::Exported));
        for (used, _) in [(Module::CORE, uses_core), (Module::BASE, uses_base)].into_iter().filter(|pair| pair.1) {
            self.edit(Edit::Use { module, used });
        }
    }

    /// A module that is defined again has the same handle, so it must lose what it had.
    fn clear_module(&mut self, module: Module) {
        for name in world::module_names(self.db(), module) {
            self.edit(Edit::Declare { global: global(module, name), meaning: Meaning::Absent, place: None });
            self.edit(Edit::Publish(global(module, name), Visibility::Private));
        }
        let own_methods = self.edits().filter_map(|edit| match edit {
            Edit::DefineMethod(method, definition) if definition.code.def.module == module => Some(*method),
            _ => None,
        });
        for method in own_methods.collect::<Vec<_>>() {
            let db = self.db();
            if method.origin == MethodOrigin::Source && world::method_def(db, method).module == module {
                self.edit(Edit::DeleteMethod(method));
            }
        }
    }
}

pub(crate) fn global(module: Module, name: Symbol) -> Global {
    Global::intern(GlobalRef { module, name })
}

/// A module binds its own name. Whether it does tells whether the module has been loaded.
pub(crate) fn own_name(module: Module) -> Global {
    global(module, module.name())
}
