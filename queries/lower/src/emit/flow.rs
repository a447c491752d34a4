//! What is known about variables at the point being emitted: which are surely assigned, and which have been captured.
//!
//! This decides boxing. A captured variable needs no `Core.Box` if it is assigned wherever it is captured and can never
//! be assigned afterwards. Code is emitted in an order in which only loops go back, so one pass is enough.

use la_arena::ArenaMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::resolve::VariableId;
use crate::tree::LabelId;

#[derive(Default)]
pub(super) struct Flow {
    assigned: FxHashSet<VariableId>,
    captured: FxHashSet<VariableId>,
    /// What was added to the sets, in order, so that a branch can be undone.
    assigned_log: Vec<VariableId>,
    captured_log: Vec<VariableId>,
    /// Counts events, to order them.
    clock: u32,
    times: FxHashMap<VariableId, Times>,
    captures: Vec<(u32, VariableId)>,
    /// When each label was passed.
    labels: ArenaMap<LabelId, u32>,
    first_symbolic_label: Option<u32>,
    pub needs_box: Vec<VariableId>,
}

#[derive(Clone, Copy, Default)]
struct Times {
    created: u32,
    assigned: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Mark {
    assigned: usize,
    captured: usize,
}

/// What a branch added to the state before it.
#[derive(Default)]
pub(super) struct Branch {
    /// Absent if control never leaves the branch by its end.
    assigned: Option<Vec<VariableId>>,
    captured: Vec<VariableId>,
}

impl Mark {
    /// What a condition captures stays captured on both ways out of it.
    pub fn with_captures_of(self, later: Self) -> Self {
        Self { captured: later.captured, ..self }
    }
}

impl Flow {
    fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock
    }

    pub fn is_assigned(&self, variable: VariableId) -> bool {
        self.assigned.contains(&variable)
    }

    pub fn create(&mut self, variable: VariableId) {
        let created = self.tick();
        self.times.insert(variable, Times { created, assigned: 0 });
        self.assigned.remove(&variable);
        self.captured.remove(&variable);
    }

    pub fn assign(&mut self, variable: VariableId) {
        let now = self.tick();
        self.times.entry(variable).or_default().assigned = now;
        if self.captured.contains(&variable) {
            self.needs_box.push(variable);
        }
        self.assume_assigned(variable);
    }

    pub fn assume_assigned(&mut self, variable: VariableId) {
        if self.assigned.insert(variable) {
            self.assigned_log.push(variable);
        }
    }

    pub fn capture(&mut self, variable: VariableId, is_defined: bool) {
        let now = self.tick();
        self.captures.push((now, variable));
        if !is_defined {
            self.needs_box.push(variable);
        }
        self.assume_captured(variable);
    }

    fn assume_captured(&mut self, variable: VariableId) {
        if self.captured.insert(variable) {
            self.captured_log.push(variable);
        }
    }

    pub fn label(&mut self, label: LabelId, is_symbolic: bool) {
        let now = self.tick();
        self.labels.insert(label, now);
        if is_symbolic {
            self.first_symbolic_label.get_or_insert(now);
            self.assigned.clear();
        }
    }

    /// A jump back repeats the assignments since `label`, after the captures since then. Across a `@goto`, Julia
    /// captures by value whatever has a single assignment.
    pub fn jump_back(&mut self, label: LabelId, is_symbolic: bool, is_assigned_once: impl Fn(VariableId) -> bool) {
        let Some(start) = (if is_symbolic { self.first_symbolic_label } else { self.labels.get(label).copied() })
        else {
            return;
        };
        for &(_, variable) in self.captures.iter().rev().take_while(|&&(time, _)| time > start) {
            let times = self.times.get(&variable).copied().unwrap_or_default();
            if times.assigned > start && if is_symbolic { !is_assigned_once(variable) } else { times.created < start } {
                self.needs_box.push(variable);
            }
        }
    }

    pub fn mark(&self) -> Mark {
        Mark { assigned: self.assigned_log.len(), captured: self.captured_log.len() }
    }

    /// Forgets the assignments since `mark`, which may not have happened, and gives them.
    pub fn forget(&mut self, mark: Mark) -> Vec<VariableId> {
        let mut forgotten = self.assigned_log.split_off(mark.assigned);
        forgotten.retain(|variable| self.assigned.remove(variable));
        forgotten
    }

    /// Returns to the state at `mark`, for another branch. `is_exclusive` says that it cannot run after this one, and
    /// `is_final` that nothing at all can.
    pub fn leave(&mut self, mark: Mark, falls_through: bool, is_exclusive: bool, is_final: bool) -> Branch {
        let assigned = Some(self.forget(mark)).filter(|_| falls_through);
        let mut captured = if is_exclusive { self.captured_log.split_off(mark.captured) } else { Vec::new() };
        captured.retain(|variable| self.captured.remove(variable) && !is_final);
        Branch { assigned, captured }
    }

    /// Joins the branch since `mark` with one that was left earlier.
    pub fn join(&mut self, mark: Mark, falls_through: bool, other: Branch) {
        if let Some(mut assigned) = other.assigned {
            let own: FxHashSet<_> = self.forget(mark).into_iter().collect();
            assigned.retain(|variable| !falls_through || own.contains(variable));
            assigned.into_iter().for_each(|variable| self.assume_assigned(variable));
        }
        other.captured.into_iter().for_each(|variable| self.assume_captured(variable));
    }
}
