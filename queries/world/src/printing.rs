//! The bindings by which types print, as Julia's `show` sees them from `Main`.

use image::Image;
use ir::Global;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use types::{GlobalRef, Module, Names, Symbol, Ty, Value};

use crate::inputs::ModuleInput;
use crate::{Binding, BindingKind, Db, Meaning, Visibility};

type Aliases = FxHashMap<(&'static Image, Module), Vec<(Symbol, Ty)>>;

/// Finding them takes decoding every binding of the module.
static IMAGE_ALIASES: Mutex<Aliases> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

/// For [`Ty::show`].
pub struct Printing<'db>(pub &'db dyn Db);

/// The module that stands in for `Main` in one of several scripts, given its path within their folder.
pub fn script_module(path: &str) -> Module {
    Module::MAIN.child(Symbol::new(path))
}

fn is_script(module: Module) -> bool {
    module.parent() == Some(Module::MAIN) && module.name().as_str().ends_with(".jl")
}

impl Printing<'_> {
    /// A signature as a call, such as `Base.foo(::Int64, ::String...)`, or as itself if it cannot be one.
    pub fn call(&self, signature: Ty) -> String {
        let parts = signature.unwrap_unionall().as_tuple().unwrap_or_default();
        let is_separable = |var| parts.iter().filter(|part| part.has_var(var)).count() <= 1;
        let Some((&callee, arguments)) = parts.split_first().filter(|_| signature.unionall_vars().all(is_separable))
        else {
            return signature.show(self);
        };
        let argument = |ty: Ty| match ty.as_vararg() {
            Some((element, _)) => format!("::{}...", element.rewrap(signature).show(self)),
            None => format!("::{}", ty.rewrap(signature).show(self)),
        };
        let function = callee.name().filter(|_| callee.is_singleton()).and_then(|name| {
            Some(GlobalRef::new(name.module(), name.info().singleton_name?))
                .filter(|&global| self.constant(global).is_some_and(|value| value.type_of() == callee))
        });
        let callee = match (function, callee.as_type_of_type()) {
            (Some(global), _) => self.function_name(global),
            (_, Some(ty)) if !ty.has_free_vars() => ty.show(self),
            _ => format!("({})", argument(callee)),
        };
        format!("{callee}({})", arguments.iter().map(|&ty| argument(ty)).collect::<Vec<_>>().join(", "))
    }

    fn function_name(&self, GlobalRef { module, name }: GlobalRef) -> String {
        let text = name.as_str();
        let is_operator = text.starts_with(|first: char| !first.is_alphabetic() && !"_#@".contains(first));
        let needs_quotes = !is_operator
            && text.contains(|character: char| {
                character.is_ascii() && !character.is_alphanumeric() && !"_!".contains(character)
            });
        let written = if needs_quotes { format!("var\"{text}\"") } else { text.to_owned() };
        if self.is_visible(module, name) {
            return written;
        }
        let written = if is_operator { format!(":({written})") } else { written };
        format!("{module}.{written}")
    }

    fn resolve(&self, module: Module, name: Symbol) -> Binding {
        crate::resolve_global(self.0, Global::intern(GlobalRef { module, name }))
    }
}

impl Names for Printing<'_> {
    fn constant(&self, global: GlobalRef) -> Option<Value> {
        self.resolve(global.module, global.name).constant().map(|value| value.value().clone())
    }

    fn is_visible(&self, module: Module, name: Symbol) -> bool {
        let (there, here) = (self.resolve(module, name), self.resolve(Module::MAIN, name));
        match there.kind {
            // Each script of a folder takes itself for `Main`.
            BindingKind::Constant(_) if there.owner.module == module && is_script(module) => true,
            BindingKind::Constant(_) => there.kind == here.kind,
            BindingKind::Variable(_) => there.owner == here.owner,
            _ => false,
        }
    }

    fn type_aliases(&self, module: Module) -> Vec<(Symbol, Ty)> {
        if let Some(image) = self.0.world().image_of(module).filter(|_| module != Module::MAIN) {
            return IMAGE_ALIASES.lock().entry((image, module)).or_insert_with(|| image.type_aliases(module)).clone();
        }
        self.0.world().record(|reads| reads.is_reflective = true);
        source_aliases(self.0, self.0.world().module(self.0, module)).clone()
    }
}

/// A query, since every type that is printed asks for it.
#[salsa::tracked]
fn source_aliases(db: &dyn Db, input: ModuleInput) -> Vec<(Symbol, Ty)> {
    let module = input.module(db);
    let alias = |&name: &Symbol| {
        let binding = db.world().binding(db, Global::intern(GlobalRef { module, name }));
        let Meaning::Constant(value) = binding.meaning(db) else { return None };
        let ty = value.as_type().filter(|ty| ty.is_type())?;
        let is_listed = module == Module::MAIN || binding.visibility(db) != Visibility::Private;
        (is_listed && ty.head().is_none_or(|own| own.name() != name)).then_some((name, ty))
    };
    let mut aliases: Vec<_> = input.names(db).iter().filter_map(alias).collect();
    aliases.sort_unstable_by_key(|(name, _)| name.as_str());
    aliases
}
