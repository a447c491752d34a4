//! Writing the inputs. The state of a subject is its initial state with its edits applied in order.
//!
//! Setting an input always counts as a change, so every write compares first.

use image::{BindingKind, BindingOrigin, Image};
use indexmap::IndexMap;
use ir::{Global, Location, Method, MethodOrigin, MethodTable};
use rustc_hash::FxBuildHasher;
use salsa::Setter;
use types::{Module, TypeName};

use crate::place::{Definitions, places, places_mut};
use crate::quoted::without_quoted_lines;
use crate::table::Table;
use crate::{Anchor, Db, Definition, Family, Meaning, ModuleOptions, Visibility, World};

#[derive(Clone)]
pub enum Edit {
    Declare {
        global: Global,
        meaning: Meaning,
        place: Option<(Anchor, Location)>,
    },
    Publish(Global, Visibility),
    Use {
        module: Module,
        used: Module,
    },
    /// Some code of the module could not be evaluated, so a name that seems undefined may not be.
    MarkIncomplete(Module),
    SetOptions(Module, ModuleOptions),
    /// Covers an earlier definition of the method.
    DefineMethod(Method, Definition),
    /// Removes the latest definition, uncovering the one before.
    DeleteMethod(Method),
    /// Sets what [`crate::function_max_methods`] gives.
    LimitMatches(TypeName, u8),
    AddImage(&'static Image),
}

/// What an edit is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Binding(Global),
    Module(Module),
    Method(Method),
    Function(TypeName),
    Images,
}

/// A difference that analysis can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    Binding(Global),
    Module(Module),
    MethodAdded(Method),
    MethodRemoved(Method),
    MethodRewritten(Method),
    MatchLimit(TypeName),
    Images,
}

impl Edit {
    pub fn subject(&self) -> Subject {
        match *self {
            Self::Declare { global, .. } | Self::Publish(global, _) => Subject::Binding(global),
            Self::Use { module, .. } | Self::MarkIncomplete(module) | Self::SetOptions(module, _) => {
                Subject::Module(module)
            }
            Self::DefineMethod(method, _) | Self::DeleteMethod(method) => Subject::Method(method),
            Self::LimitMatches(function, _) => Subject::Function(function),
            Self::AddImage(_) => Subject::Images,
        }
    }

    /// Whether the two differ at most in positions.
    pub fn has_same_effect(&self, other: &Self) -> bool {
        self.subject() == other.subject()
            && match (self, other) {
                (Self::Declare { meaning: a, .. }, Self::Declare { meaning: b, .. }) => a == b,
                (Self::Publish(_, a), Self::Publish(_, b)) => a == b,
                (Self::Use { used: a, .. }, Self::Use { used: b, .. }) => a == b,
                (Self::SetOptions(_, a), Self::SetOptions(_, b)) => a == b,
                (Self::DefineMethod(_, a), Self::DefineMethod(_, b)) => a.rank == b.rank && a.code == b.code,
                (Self::LimitMatches(_, a), Self::LimitMatches(_, b)) => a == b,
                (Self::AddImage(a), Self::AddImage(b)) => a == b,
                (Self::MarkIncomplete(_), Self::MarkIncomplete(_)) | (Self::DeleteMethod(_), Self::DeleteMethod(_)) => {
                    true
                }
                _ => false,
            }
    }
}

/// Applies one edit on top of the present state.
pub fn apply(db: &mut dyn Db, edit: &Edit) {
    let mut state = State::present(db, edit.subject());
    state.apply(db.world(), edit);
    state.store(db, &mut Vec::new());
}

/// Makes each subject what `history` alone leaves it, and returns the net changes. Edits of other subjects are
/// skipped. An input that ends as it was is not set.
pub fn rebuild<'a>(
    db: &mut dyn Db,
    subjects: impl IntoIterator<Item = Subject>,
    history: impl IntoIterator<Item = &'a Edit>,
) -> Vec<Change> {
    let mut states: IndexMap<Subject, Option<State>, FxBuildHasher> =
        subjects.into_iter().map(|subject| (subject, None)).collect();
    if states.is_empty() {
        return Vec::new();
    }
    let world = db.world();
    for edit in history {
        // An initial state is taken only now, since it may come from an image that an earlier edit added.
        if let Some(state) = states.get_mut(&edit.subject()) {
            state.get_or_insert_with(|| State::initial(world, edit.subject())).apply(world, edit);
        }
    }
    let mut changes = Vec::new();
    for (subject, state) in states {
        state.unwrap_or_else(|| State::initial(db.world(), subject)).store(db, &mut changes);
    }
    changes
}

enum State {
    Binding(Global, BindingState),
    Module(Module, ModuleState),
    SourceMethod(Method, Definitions),
    ImageMethod { method: Method, is_deleted: bool },
    Function(TypeName, u8),
    Images(Vec<&'static Image>),
}

pub(crate) struct BindingState {
    pub meaning: Meaning,
    pub visibility: Visibility,
    pub place: Option<(Anchor, Location)>,
}

pub(crate) struct ModuleState {
    pub usings: Vec<Module>,
    pub is_incomplete: bool,
    pub options: ModuleOptions,
}

impl State {
    fn initial(world: &World, subject: Subject) -> Self {
        match subject {
            Subject::Binding(global) => Self::Binding(global, BindingState::initial(world, global)),
            Subject::Module(module) => Self::Module(module, ModuleState::initial(world, module)),
            Subject::Method(method) if method.origin == MethodOrigin::Source => {
                Self::SourceMethod(method, Definitions::new())
            }
            Subject::Method(method) => Self::ImageMethod { method, is_deleted: false },
            Subject::Function(function) => Self::Function(function, 0),
            Subject::Images => Self::Images(vec![Image::system()]),
        }
    }

    fn present(db: &dyn Db, subject: Subject) -> Self {
        let world = db.world();
        match subject {
            Subject::Binding(global) => {
                let input = world.binding(db, global);
                let (meaning, visibility) = (input.meaning(db), input.visibility(db));
                let place = places(db).declarations.get(&global).copied();
                Self::Binding(global, BindingState { meaning, visibility, place })
            }
            Subject::Module(module) => {
                let input = world.module(db, module);
                let (is_incomplete, options) = (input.is_incomplete(db), input.options(db));
                Self::Module(module, ModuleState { usings: input.usings(db).clone(), is_incomplete, options })
            }
            Subject::Method(method) if method.origin == MethodOrigin::Source => {
                Self::SourceMethod(method, places(db).definitions.get(&method).cloned().unwrap_or_default())
            }
            Subject::Method(method) => {
                Self::ImageMethod { method, is_deleted: table_of(db, method).is_deleted(method) }
            }
            Subject::Function(function) => Self::Function(function, crate::function_max_methods(db, function)),
            Subject::Images => Self::Images(crate::images(db).to_vec()),
        }
    }

    fn apply(&mut self, world: &World, edit: &Edit) {
        match (self, edit) {
            (Self::Binding(_, state), &Edit::Declare { meaning, place, .. }) => {
                (state.meaning, state.place) = (meaning, place);
            }
            (Self::Binding(_, state), &Edit::Publish(_, visibility)) => state.visibility = visibility,
            (Self::Module(_, state), Edit::Use { used, .. }) if !state.usings.contains(used) => {
                state.usings.push(*used);
            }
            (Self::Module(_, state), Edit::MarkIncomplete(_)) => state.is_incomplete = true,
            (Self::Module(_, state), &Edit::SetOptions(_, options)) => state.options = options,
            (Self::SourceMethod(_, stack), Edit::DefineMethod(_, definition)) => stack.push(definition.clone()),
            (Self::SourceMethod(_, stack), Edit::DeleteMethod(_)) => drop(stack.pop()),
            (Self::ImageMethod { is_deleted, .. }, Edit::DeleteMethod(_)) => *is_deleted = true,
            (Self::Function(_, limit), &Edit::LimitMatches(_, new)) => *limit = new,
            (Self::Images(images), &Edit::AddImage(image)) if !images.contains(&image) => {
                world.register_image(image);
                images.push(image);
            }
            _ => {}
        }
    }

    fn store(self, db: &mut dyn Db, changes: &mut Vec<Change>) {
        match self {
            Self::Binding(global, state) => changes.extend(state.store(db, global)),
            Self::Module(module, state) => changes.extend(state.store(db, module)),
            Self::SourceMethod(method, stack) => store_definitions(db, method, stack, changes),
            Self::ImageMethod { method, is_deleted } => {
                if table_of(db, method).is_deleted(method) != is_deleted {
                    change_table(db, method, |table| table.set_deleted(method, is_deleted));
                    changes.push(if is_deleted { Change::MethodRemoved(method) } else { Change::MethodAdded(method) });
                }
            }
            Self::Function(function, limit) => {
                let input = db.world().table(db, (MethodTable::Global, Family::Callee(function)));
                if input.max_methods(db) != limit {
                    input.set_max_methods(db).to(limit);
                    changes.push(Change::MatchLimit(function));
                }
            }
            Self::Images(images) => {
                if crate::images(db) != images {
                    db.world().root(db).set_images(db).to(images);
                    changes.push(Change::Images);
                }
            }
        }
    }
}

impl BindingState {
    pub(crate) fn initial(world: &World, global: Global) -> Self {
        let mut state = Self { meaning: Meaning::Absent, visibility: Visibility::Private, place: None };
        let Some(binding) = world.image_of(global.module).and_then(|image| image.binding(*global)) else {
            return state;
        };
        let import = |is_extensible| Meaning::Import { source: Global::intern(binding.owner), is_extensible };
        state.meaning = match (binding.origin, binding.kind) {
            (BindingOrigin::Own, BindingKind::Constant(value)) => Meaning::Constant(value),
            (BindingOrigin::Own, BindingKind::Global(ty)) => Meaning::Variable(ty),
            (BindingOrigin::Own | BindingOrigin::Implicit, BindingKind::Undefined) => Meaning::Absent,
            // The user's own `using` statements take part in the search.
            (BindingOrigin::Implicit, _) if global.module == Module::MAIN => Meaning::Absent,
            (BindingOrigin::Implicit, _) => Meaning::Implicit(Global::intern(binding.owner)),
            (BindingOrigin::Using, _) => import(false),
            (BindingOrigin::Import, _) => import(true),
        };
        if binding.is_public {
            state.visibility = if binding.is_exported { Visibility::Exported } else { Visibility::Public };
        }
        state
    }

    fn store(self, db: &mut dyn Db, global: Global) -> Option<Change> {
        let input = db.world().binding(db, global);
        match self.place {
            Some(place) => places_mut(db).declarations.insert(global, place),
            None => places_mut(db).declarations.remove(&global),
        };
        let (old_meaning, old_visibility) = (input.meaning(db), input.visibility(db));
        if old_meaning != self.meaning {
            input.set_meaning(db).to(self.meaning);
            if crate::image_constant(*global).is_some() {
                let (exported, root) = (Self::initial(db.world(), global).meaning, db.world().root(db));
                let count = root.replaced_constants(db) + u32::from(old_meaning == exported);
                root.set_replaced_constants(db).to(count - u32::from(self.meaning == exported));
            }
        }
        if old_visibility != self.visibility {
            input.set_visibility(db).to(self.visibility);
        }
        if (old_meaning, old_visibility) == (self.meaning, self.visibility) {
            return None;
        }
        let module = db.world().module(db, global.module);
        let mut names = module.set_names(db).to(Default::default());
        match (self.meaning, self.visibility) {
            (Meaning::Absent | Meaning::Implicit(_), Visibility::Private) => names.remove(&global.name),
            _ => names.insert(global.name),
        };
        module.set_names(db).to(names);
        Some(Change::Binding(global))
    }
}

impl ModuleState {
    pub(crate) fn initial(world: &World, module: Module) -> Self {
        let info = world.image_of(module).and_then(|image| image.module(module));
        Self {
            usings: info.map_or_else(Vec::new, |info| info.usings.clone()),
            is_incomplete: false,
            options: ModuleOptions { max_methods: info.and_then(|info| info.max_methods), nospecialize: false },
        }
    }

    fn store(self, db: &mut dyn Db, module: Module) -> Option<Change> {
        let input = db.world().module(db, module);
        let mut change = None;
        if *input.usings(db) != self.usings {
            input.set_usings(db).to(self.usings);
            change = Some(Change::Module(module));
        }
        if input.is_incomplete(db) != self.is_incomplete {
            input.set_is_incomplete(db).to(self.is_incomplete);
            change = Some(Change::Module(module));
        }
        if input.options(db) != self.options {
            input.set_options(db).to(self.options);
            change = Some(Change::Module(module));
        }
        change
    }
}

fn store_definitions(db: &mut dyn Db, method: Method, stack: Definitions, changes: &mut Vec<Change>) {
    let input = db.world().method(db, method);
    let rank_of = |stack: &[Definition]| stack.last().map(|definition| definition.rank);
    let rank = rank_of(&stack);
    let mut is_rewritten = false;
    if let Some(Definition { code, .. }) = stack.last() {
        if *input.def(db) != code.def {
            input.set_def(db).to(code.def);
            is_rewritten = true;
        }
        if *input.body(db) != code.body {
            input.set_body(db).to(code.body.clone());
            if !db.world().is_running() {
                let inferred = code.body.as_ref().map(without_quoted_lines);
                if *input.inferred_body(db) != inferred {
                    input.set_inferred_body(db).to(inferred);
                }
            }
            is_rewritten = true;
        }
    }
    let old = match rank {
        Some(_) => places_mut(db).definitions.insert(method, stack),
        None => places_mut(db).definitions.remove(&method),
    };
    if old.and_then(|old| rank_of(&old)) != rank {
        change_table(db, method, |table| table.set_rank(method, rank));
        changes.push(if rank.is_some() { Change::MethodAdded(method) } else { Change::MethodRemoved(method) });
    } else if is_rewritten {
        changes.push(Change::MethodRewritten(method));
    }
}

fn table_of(db: &dyn Db, method: Method) -> &Table {
    db.world().table(db, (method.table, Family::of(method.signature))).table(db)
}

/// Takes the table out of its input and puts it back, so that adding a method does not copy the others.
fn change_table(db: &mut dyn Db, method: Method, change: impl FnOnce(&mut Table)) {
    let key = (method.table, Family::of(method.signature));
    let input = db.world().table(db, key);
    let mut table = input.set_table(db).to(Table::default());
    let was_empty = table.is_empty();
    change(&mut table);
    if table.is_empty() != was_empty {
        let root = db.world().root(db);
        let mut tables = root.set_tables(db).to(Default::default());
        _ = if was_empty { tables.insert(key) } else { tables.remove(&key) };
        root.set_tables(db).to(tables);
    }
    input.set_table(db).to(table);
}
