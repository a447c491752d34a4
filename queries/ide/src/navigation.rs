//! Definitions and references.

use ir::{Location, Method};
use syntax::Head;
use text_size::{TextRange, TextSize};
use types::{GlobalRef, Symbol, Ty, TypeName};

use crate::analysis::{FileCode, distinct};
use crate::names::{Name, Target, ancestors_at, declared_field, declared_name, name_at, names_in};
use crate::outline::outline_of;
use crate::reach::callees;
use crate::{Analysis, NameKind, Position};

impl Analysis<'_> {
    /// At a call, the methods that it dispatches to. Elsewhere, where the name is introduced.
    pub fn definitions(self, position: Position) -> Vec<Location> {
        let Some(code) = self.code(position.file) else { return Vec::new() };
        let Some(name) = name_at(&code.tree, position.offset) else { return Vec::new() };
        let calls = name.call.map_or_else(Vec::new, |call| self.calls_at(&code, call.span.range));
        let dispatched = calls.iter().flat_map(|call| callees(&call.info)).map(|callee| callee.instance.method);
        let dispatched = self.method_names(dispatched);
        match self.resolve(&code, &name) {
            _ if !dispatched.is_empty() => dispatched,
            Some(target) => self.declarations(&code, target),
            None => Vec::new(),
        }
    }

    fn declarations(self, code: &FileCode, target: Target) -> Vec<Location> {
        match target {
            Target::Local(declaration) => vec![code.location(declaration)],
            Target::Field(owner, field) => {
                self.field_location(owner, field).or(self.type_location(owner)).into_iter().collect()
            }
            Target::Global(global) => {
                let methods = self.method_names(self.methods_of_global(global).into_iter());
                if methods.is_empty() { self.global_location(global).into_iter().collect() } else { methods }
            }
        }
    }

    /// Where the types of the name's value are defined.
    pub fn type_definitions(self, position: Position) -> Vec<Location> {
        let ty = self.code(position.file).and_then(|code| {
            let name = name_at(&code.tree, position.offset)?;
            self.type_of(&code, name.call.unwrap_or(name.expression))
        });
        let members = ty.into_iter().flat_map(Ty::members).map(|ty| ty.as_type_of_type().unwrap_or(*ty));
        distinct(members.filter_map(|member| self.type_location(member.head()?)))
    }

    pub fn references(self, position: Position, with_declarations: bool) -> Vec<Location> {
        let Some(code) = self.code(position.file) else { return Vec::new() };
        let Some(name) = name_at(&code.tree, position.offset) else { return Vec::new() };
        let Some(target) = self.resolve(&code, &name) else { return Vec::new() };
        let excluded = if with_declarations { Vec::new() } else { self.declarations(&code, target) };
        let mut found = Vec::new();
        self.visit_namesakes(&code, name.symbol, target, |code, other, resolved| {
            if resolved == Some(target) {
                found.push(code.location(other.range));
            }
        });
        found.retain(|location| !excluded.contains(location));
        found
    }

    /// Visits every name spelled `symbol` in the files from which `target` can be seen, with what it refers to.
    pub(crate) fn visit_namesakes(
        self,
        origin: &FileCode,
        symbol: Symbol,
        target: Target,
        mut visit: impl FnMut(&FileCode, &Name, Option<Target>),
    ) {
        let files = if let Target::Local(_) = target { vec![&origin.file] } else { self.workspace.files() };
        let word = symbol.as_str().trim_start_matches('@').trim_end_matches("_str").trim_end_matches("_cmd");
        let may_mention = |text: &str| !word.is_ascii() || text.contains(word);
        for code in files.into_iter().filter(|file| may_mention(&file.text)).filter_map(|file| self.code(file.name)) {
            let everything = TextRange::up_to(TextSize::of(&code.file.text));
            for name in names_in(&code.tree, everything).iter().filter(|name| name.symbol == symbol) {
                visit(&code, name, self.resolve(&code, name));
            }
        }
    }

    fn method_names(self, methods: impl Iterator<Item = Method>) -> Vec<Location> {
        distinct(methods.filter_map(|method| self.method_location(method)).map(|place| self.narrow_to_name(place)))
    }

    /// From a whole definition to the name in it.
    pub(crate) fn narrow_to_name(self, definition: Location) -> Location {
        let name = || {
            let (range, code) = (definition.range?, self.code(definition.file)?);
            let node = ancestors_at(&code.tree, range.start()).into_iter().find(|node| node.span.range == range)?;
            let name = match node.parts()? {
                (Head::Struct | Head::Module, [_, header, _]) => declared_name(header),
                (Head::Function | Head::Macro | Head::Abstract | Head::Primitive, [header, ..]) => {
                    declared_name(header)
                }
                _ => declared_name(node),
            };
            Some(code.location(if let Some([_, member]) = name.args_of(Head::Dot) { member } else { name }.span.range))
        };
        name().unwrap_or(definition)
    }

    /// An image has no place for a binding, so that is looked for in the source, or else taken from a constructor.
    fn global_location(self, global: GlobalRef) -> Option<Location> {
        if let Some(location) = world::binding_location(self.db(), global) {
            return Some(self.narrow_to_name(location));
        }
        let value = self.constant(global.module, global.name)?;
        let place_of =
            |module| world::images(self.db()).iter().find_map(|image| image.module(module)).map(|info| info.location);
        if let types::Value::Module(module) = value.value() {
            return place_of(*module);
        }
        let owner = value
            .as_type()
            .and_then(|ty| ty.head())
            .filter(|name| name.name() == global.name)
            .map_or(global.module, TypeName::module);
        let file = if owner == types::Module::CORE {
            Some(types::sym!("boot.jl"))
        } else {
            place_of(owner).map(|module| module.file)
        };
        let search = || search_declaration(file?, global.name);
        if let Some(found) = *self.cache.declarations.borrow_mut().entry(global).or_insert_with(search) {
            return Some(found);
        }
        let name = value.as_type()?.head()?;
        let constructors = self.methods_of(value, &[]).into_iter().filter(|&method| {
            let def = world::method_def(self.db(), method);
            def.name == name.name() && def.module == name.module()
        });
        constructors.filter_map(|method| self.method_location(method)).min_by_key(|place| place.line)
    }

    fn type_location(self, name: TypeName) -> Option<Location> {
        self.global_location(GlobalRef { module: name.module(), name: name.name() })
    }

    fn field_location(self, owner: TypeName, field: Symbol) -> Option<Location> {
        let place = self.type_location(owner)?;
        let code = self.code(place.file)?;
        let around = ancestors_at(&code.tree, place.range?.start());
        let definition =
            around.last().into_iter().flat_map(|node| node.descendants()).chain(around.iter().rev().copied());
        let body = definition.into_iter().find_map(|node| node.args_of(Head::Struct)?.last())?;
        let declared = body.args().iter().filter_map(declared_field).find(|name| name.is_symbol(field))?;
        Some(code.location(declared.span.range))
    }
}

/// Where a type or constant is declared, in `first` or else in the files beside and below it.
fn search_declaration(first: Symbol, name: Symbol) -> Option<Location> {
    let first = image::Image::source_path(first);
    let others = std::iter::once_with(|| first.parent().map(load::julia_files)).flatten().flatten();
    let mut paths = std::iter::once(first.is_file().then(|| first.clone())?).chain(others);
    let openings = ["type", "struct", "const"].map(|keyword| format!("{keyword} {name}"));
    paths.find_map(|path| {
        let text =
            std::fs::read_to_string(&path).ok().filter(|text| openings.iter().any(|opening| text.contains(opening)))?;
        let file = Symbol::new(&path.to_string_lossy());
        let mut pending = outline_of(&text, &syntax::parse_file(&text, file).0);
        while let Some(item) = pending.pop() {
            if item.name == name.as_str() && matches!(item.kind, NameKind::Type | NameKind::Constant) {
                return Some(Location {
                    file,
                    line: 1 + text[..item.name_range.start().into()].matches('\n').count() as u32,
                    range: None,
                });
            }
            pending.extend(item.children);
        }
        None
    })
}
