//! `using`, `import`, `export` and `public`.

use ir::Location;
use lower::ImportPath;
use types::{Const, Module, Symbol, Value};
use world::{BindingKind, Edit, Meaning, Visibility};

use crate::declare::global;
use crate::evaluate::located;
use crate::failure::Failure;
use crate::pass::Pass;
use crate::{Diagnostic, Execution, Problem};

impl Pass<'_> {
    pub fn import(
        &mut self,
        into: Module,
        is_using: bool,
        from: Option<&ImportPath>,
        items: &[ImportPath],
    ) -> Result<(), Failure> {
        let from = from.map(|path| self.module_at(into, None, path, path.names.len())).transpose();
        for item in items {
            let Err(failure) = from.clone().and_then(|from| self.import_item(into, is_using, from, item)) else {
                continue;
            };
            if self.item().execution != Execution::Definitions {
                return Err(failure);
            }
            // What the statement would have brought in is not thereby undefined.
            let name = item.alias.or(item.names.last().copied()).map(|name| global(into, name));
            if let Some(name) = name.filter(|&name| self.meaning(name) == Meaning::Absent) {
                let location = self.place_of(item);
                self.declare(name, Meaning::Unknown, location);
            }
            if is_using && matches!(from, Ok(None)) {
                self.edit(Edit::MarkIncomplete(into));
            }
            self.diagnose(failure);
        }
        Ok(())
    }

    fn import_item(
        &mut self,
        into: Module,
        is_using: bool,
        from: Option<Module>,
        item: &ImportPath,
    ) -> Result<(), Failure> {
        let location = self.place_of(item);
        let is_whole_module = from.is_none()
            && (is_using || item.names.len() <= usize::from(item.leading_dots == 0 && item.root.is_none()));
        if is_whole_module {
            let module = self.module_at(into, None, item, item.names.len())?;
            if is_using {
                self.edit(Edit::Use { module: into, used: module });
            }
            let name = global(into, item.alias.or(item.names.last().copied()).unwrap_or(module.name()));
            if matches!(self.meaning(name), Meaning::Absent | Meaning::Implicit(_) | Meaning::Reserved) {
                self.declare(name, Meaning::Constant(Const::new(Value::Module(module))), location);
            }
            return Ok(());
        }
        let Some(&name) = item.names.last() else { return Err(self.failure("invalid import path".to_owned())) };
        let source = global(self.module_at(into, from, item, item.names.len() - 1)?, name);
        let target = global(into, item.alias.unwrap_or(name));
        let is_extensible = match self.meaning(target) {
            _ if source == target => return Ok(()),
            Meaning::Absent | Meaning::Implicit(_) | Meaning::Reserved | Meaning::Unknown => !is_using,
            Meaning::Import { source: earlier, is_extensible: false } if !is_using => {
                let owner = |name| world::resolve_global(self.db(), name).owner;
                if owner(earlier) != owner(source) {
                    return Ok(());
                }
                true
            }
            // Julia warns, and keeps the earlier meaning.
            _ => return Ok(()),
        };
        self.declare(target, Meaning::Import { source, is_extensible }, location);
        Ok(())
    }

    /// The module that the first `length` names of a path lead to.
    fn module_at(
        &mut self,
        into: Module,
        from: Option<Module>,
        path: &ImportPath,
        length: usize,
    ) -> Result<Module, Failure> {
        let location = self.place_of(path);
        let names = &path.names[..length];
        let (mut module, names) = match (from.or(path.root), path.leading_dots, names) {
            (Some(start), ..) => (start, names),
            (None, 0, [first, rest @ ..]) => (self.top_level_module(into, *first).map_err(|f| f.at(location))?, rest),
            (None, dots, _) => (into.ancestors().take(dots as usize).last().unwrap_or(into), names),
        };
        for &name in names {
            let problem = match world::resolve_global(self.db(), global(module, name)).kind {
                BindingKind::Constant(value) if let Value::Module(inner) = value.value() => {
                    module = *inner;
                    continue;
                }
                BindingKind::Unknown => {
                    return Err(Failure::unsupported(format!("importing from `{name}`, whose value is unknown")));
                }
                BindingKind::Undefined | BindingKind::Ambiguous => format!("`{name}` is not defined in `{module}`"),
                _ => format!("`{module}.{name}` is not a module"),
            };
            return Err(Failure::Found(Diagnostic { problem: Problem::Load, message: problem, location }));
        }
        Ok(module)
    }

    fn top_level_module(&mut self, into: Module, name: Symbol) -> Result<Module, Failure> {
        let at_hand = [Module::CORE, Module::BASE, Module::MAIN].into_iter().chain(into.ancestors().last());
        at_hand.into_iter().find(|module| module.name() == name).map_or_else(|| self.require(into, name), Ok)
    }

    pub fn publish(&mut self, module: Module, name: Symbol, is_export: bool) {
        let visibility = if is_export { Visibility::Exported } else { Visibility::Public };
        self.edit(Edit::Publish(global(module, name), visibility));
    }

    fn place_of(&mut self, path: &ImportPath) -> Location {
        let fallback = self.item().location;
        located(&self.session.files, path.span, fallback)
    }
}
