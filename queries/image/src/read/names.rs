//! What printing a type needs to know, as a fresh `Main` sees the open images.

use types::{GlobalRef, Module, Names, Symbol, Ty, Value};

use super::{Binding, BindingKind, IMAGES, Image};

fn images() -> impl Iterator<Item = &'static Image> {
    IMAGES.iter().map(|(_, &image)| image)
}

fn declared(name: GlobalRef) -> Option<Binding> {
    images().find_map(|image| image.binding(name))
}

fn resolve(name: GlobalRef) -> Option<Binding> {
    declared(name).or_else(|| {
        let usings = &images().find_map(|image| image.module(name.module))?.usings;
        usings.iter().find_map(|&used| declared(GlobalRef::new(used, name.name)).filter(|found| found.is_exported))
    })
}

impl Names for Image {
    fn constant(&self, global: GlobalRef) -> Option<Value> {
        if let BindingKind::Constant(constant) = resolve(global)?.kind { Some(constant.value().clone()) } else { None }
    }

    fn is_visible(&self, module: Module, name: Symbol) -> bool {
        let [Some(there), Some(here)] = [module, Module::MAIN].map(|from| resolve(GlobalRef::new(from, name))) else {
            return false;
        };
        !there.is_deprecated
            && match there.kind {
                BindingKind::Constant(_) => there.kind == here.kind,
                BindingKind::Global(_) => there.owner == here.owner,
                BindingKind::Undefined => false,
            }
    }

    fn type_aliases(&self, module: Module) -> Vec<(Symbol, Ty)> {
        let is_alias = |&(name, ty): &(Symbol, Ty)| ty.head().is_none_or(|own| own.name() != name);
        images().flat_map(|image| image.public_types(module)).filter(is_alias).collect()
    }
}
