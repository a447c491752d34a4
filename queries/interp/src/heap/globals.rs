//! The values of global variables. Constants are the world's.

use rustc_hash::FxHashMap;
use types::{GlobalRef, Module, Value, sym};

use super::{Accesses, Cell, Heap};
use crate::{Db, Stop};

#[derive(Default)]
pub(super) struct Globals {
    variables: FxHashMap<GlobalRef, Variable>,
    /// Those whose `is_read` or `is_written` is set.
    touched: Vec<GlobalRef>,
    /// Whether the heap has seen every assignment that the source made.
    pub is_complete: bool,
}

struct Variable {
    state: State,
    is_read: bool,
    is_written: bool,
}

enum State {
    Assigned(Value),
    Unassigned,
    Unknown,
}

impl Heap {
    /// What the variable `owner` holds, if it is assigned.
    pub fn global(&mut self, db: &dyn Db, owner: GlobalRef) -> Result<Option<Value>, Stop> {
        self.note_use_of_state();
        let is_complete = self.globals.is_complete;
        let variable = self.globals.touch(owner, || match initial_value(db, owner) {
            Some(value) => State::Assigned(value),
            None if is_complete || owner.module.ancestors().any(|it| it == Module::BASE) => State::Unassigned,
            None => State::Unknown,
        });
        variable.is_read = true;
        match &variable.state {
            State::Assigned(value) => Ok(Some(value.clone())),
            State::Unassigned => Ok(None),
            State::Unknown => Err(Stop::unsupported(format!("reading `{}`, whose value is not known", owner.name))),
        }
    }

    pub fn set_global(&mut self, owner: GlobalRef, value: Value) {
        self.note_use_of_state();
        let variable = self.globals.touch(owner, || State::Unassigned);
        (variable.state, variable.is_written) = (State::Assigned(value), true);
    }

    /// For a variable that code which did not run may have assigned. Reading it is then unsupported.
    pub fn forget_global(&mut self, owner: GlobalRef) {
        let variable = self.globals.touch(owner, || State::Unknown);
        (variable.state, variable.is_written) = (State::Unknown, true);
    }
}

impl Globals {
    pub fn restart(&mut self, owner: GlobalRef) {
        self.variables.remove(&owner);
    }

    fn touch(&mut self, owner: GlobalRef, initial: impl FnOnce() -> State) -> &mut Variable {
        let make = || Variable { state: initial(), is_read: false, is_written: false };
        let variable = self.variables.entry(owner).or_insert_with(make);
        if !variable.is_read && !variable.is_written {
            self.touched.push(owner);
        }
        variable
    }

    pub fn take_accesses(&mut self) -> Accesses {
        let mut accesses = Accesses::default();
        for owner in self.touched.drain(..) {
            let Some(variable) = self.variables.get_mut(&owner) else { continue };
            accesses.reads.extend(std::mem::take(&mut variable.is_read).then_some(Cell::Global(owner)));
            accesses.writes.extend(std::mem::take(&mut variable.is_written).then_some(Cell::Global(owner)));
        }
        accesses
    }
}

/// The standard streams are those that Julia has before it starts its event loop.
fn initial_value(db: &dyn Db, owner: GlobalRef) -> Option<Value> {
    if owner.module == Module::BASE && [sym!("stdout"), sym!("stderr")].contains(&owner.name) {
        return world::image_constant(GlobalRef::new(Module::CORE, owner.name)).map(|stream| stream.value().clone());
    }
    world::initial_value(db, owner)
}
