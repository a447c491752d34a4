//! What analysis executes.
//!
//! A top-level statement that defines nothing and cannot reach `eval` or `include` is not run. It waits in a backlog,
//! and runs later only if code that does run may touch the same mutable state. So `main()` never runs, while a `push!`
//! that feeds an `@eval` loop does. It then runs against the definitions that there were at its own place.
//!
//! The backlog follows from the history: each segment records what it added and what it ran.

use indexmap::IndexMap;
use interp::{Cell, Stop};
use ir::{Method, MethodCode};
use lower::Thunk;
use rustc_hash::{FxBuildHasher, FxHashSet};
use triomphe::Arc;
use types::{Module, Value};

use crate::Execution;
use crate::failure::Failure;
use crate::footprint::{State, names_definer};
use crate::item::Segment;
use crate::pass::{Moment, Pass};
use crate::probe::{Aim, Start};
use crate::tangle::PRISTINE;

pub(crate) struct Deferred {
    thunk: Thunk,
    module: Module,
    /// How many edits of its segment precede it.
    edits: usize,
    /// Why it stopped half way when it was run, which left its objects in an unknown state.
    failure: Option<Stop>,
}

/// What one segment did to the backlog.
#[derive(Default)]
pub(crate) struct Change {
    deferred: Vec<Arc<Deferred>>,
    settled: Vec<Arc<Deferred>>,
    /// Whether it could have needed a deferred statement.
    consults: bool,
    /// Whether a statement that could have waited did not.
    is_forced: bool,
    /// Whether the state that a walk found made a visible difference. Running a deferred statement early makes none.
    pub heeds_state: bool,
    /// Whether it defined a method that names `eval` or the like.
    adds_definer: bool,
    generators: Vec<Method>,
}

#[derive(Default)]
pub(crate) struct Backlog {
    /// In the order of the program, by address, each with the position of its segment.
    waiting: IndexMap<usize, (Arc<Deferred>, usize), FxBuildHasher>,
    /// Unless some method names `eval`, no call needs following.
    has_definers: bool,
    /// They run during inference, when it is too late to catch up.
    generators: Vec<Method>,
    /// Whether the backlog at this point may differ from that of the last pass.
    is_different: bool,
    /// Whether the reasons for deferring may.
    has_different_rules: bool,
}

fn key(deferred: &Arc<Deferred>) -> usize {
    Arc::as_ptr(deferred) as usize
}

impl Change {
    /// Whether some of the segment's reads were made at an earlier place in the program.
    pub fn looks_back(&self) -> bool {
        !self.settled.is_empty()
    }

    /// A statement that read mutable state would have consulted any backlog that there was.
    pub fn note_reads(&mut self, reads: &FxHashSet<Cell>) {
        self.consults |= reads.iter().any(|&cell| cell != PRISTINE);
    }
}

impl Backlog {
    pub fn of(history: &[Arc<Segment>]) -> Self {
        let mut backlog = Self::default();
        history.iter().for_each(|segment| backlog.apply(segment));
        backlog
    }

    /// Applying a change twice does no harm.
    pub fn apply(&mut self, segment: &Segment) {
        let change = &segment.backlog;
        for deferred in &change.deferred {
            self.waiting.insert(key(deferred), (deferred.clone(), segment.position()));
        }
        change.settled.iter().for_each(|settled| _ = self.waiting.shift_remove(&key(settled)));
        self.has_definers |= change.adds_definer;
        self.generators.extend_from_slice(&change.generators);
    }

    /// Notes that the `fresh` segments stand where the `dropped` ones stood.
    pub fn note_difference(&mut self, dropped: &[Arc<Segment>], fresh: &[Arc<Segment>]) {
        let mut changes = dropped.iter().chain(fresh).map(|segment| &segment.backlog);
        self.is_different |= changes.any(|change| !change.deferred.is_empty() || !change.settled.is_empty());
        let rules = |segments: &[Arc<Segment>]| {
            let generators: Vec<Method> = segments.iter().flat_map(|it| &it.backlog.generators).copied().collect();
            (segments.iter().any(|it| it.backlog.adds_definer), generators)
        };
        self.has_different_rules |= rules(dropped) != rules(fresh);
    }

    pub fn is_as_before(&self) -> bool {
        !self.is_different && !self.has_different_rules
    }

    /// Whether something may be waiting that was not at this point of the last pass.
    pub fn has_news(&self) -> bool {
        self.is_different && !self.waiting.is_empty()
    }

    /// Whether a segment of the last pass might now do otherwise.
    pub fn affects(&self, change: &Change) -> bool {
        self.is_different && change.consults
            || self.has_different_rules && (change.is_forced || !change.deferred.is_empty())
    }
}

impl Pass<'_> {
    /// Makes only the thunk's declarations, if the rest can wait.
    pub fn defer(&mut self, thunk: &Thunk, module: Module) -> bool {
        let Some(declarations) = &thunk.declarations else { return false };
        // Its closures come first, since it may call them.
        if self.run_now(declarations, module).is_err() {
            return false;
        }
        let follows_calls = self.backlog.has_definers || self.item().backlog.adds_definer;
        if self.probe(Aim::Definitions { follows_calls }, Start::Thunk(thunk.body.clone())).may_define
            || self.feeds_generator(thunk)
        {
            self.item().backlog.is_forced = true;
            return false;
        }
        self.wait(thunk, module, None);
        true
    }

    fn wait(&mut self, thunk: &Thunk, module: Module, failure: Option<Stop>) {
        let Moment { segment, edits } = self.now();
        let deferred = Arc::new(Deferred { thunk: thunk.clone(), module, edits, failure });
        self.backlog.waiting.insert(key(&deferred), (deferred.clone(), segment));
        self.item().backlog.deferred.push(deferred);
    }

    fn state_of(&mut self, thunk: &Thunk) -> FxHashSet<State> {
        self.probe(Aim::State, Start::Thunk(thunk.body.clone())).state
    }

    fn feeds_generator(&mut self, thunk: &Thunk) -> bool {
        let watched = self.probe(Aim::State, Start::Methods(self.backlog.generators.clone())).state;
        let is_fed = !watched.is_empty() && !self.state_of(thunk).is_disjoint(&watched);
        self.item().backlog.heeds_state |= is_fed;
        is_fed
    }

    pub fn note_method(&mut self, method: Method, code: &MethodCode) -> Result<(), Failure> {
        let name = code.def.name.as_str();
        self.item().backlog.adds_definer |= !name.starts_with('@') && code.body.as_deref().is_some_and(names_definer);
        if !lower::is_generator(code.def.name) {
            return Ok(());
        }
        let change = &mut self.item().backlog;
        change.generators.push(method);
        change.consults = true;
        self.catch_up(Start::Methods(vec![method]))
    }

    /// Runs the deferred statements that share state with the code at `start`, or with one another.
    pub fn catch_up(&mut self, start: Start) -> Result<(), Failure> {
        if self.item().is_in_past {
            return Ok(());
        }
        if self.backlog.waiting.is_empty() {
            if self.item().execution != Execution::Program {
                self.put_off_probe(start);
            }
            return Ok(());
        }
        let mut state = self.probe(Aim::State, start).state;
        if state.is_empty() {
            return Ok(());
        }
        self.item().backlog.consults = true;
        let waiting: Vec<_> = self.backlog.waiting.values().cloned().collect();
        let footprints: Vec<_> = waiting.iter().map(|(deferred, _)| self.state_of(&deferred.thunk)).collect();
        let mut is_needed = vec![false; waiting.len()];
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (index, footprint) in footprints.iter().enumerate().rev() {
                if !is_needed[index] && !footprint.is_disjoint(&state) {
                    (is_needed[index], has_grown) = (true, true);
                    state.extend(footprint);
                }
            }
        }
        let mut needed = waiting.iter().zip(&footprints).zip(is_needed).filter(|&(_, is_needed)| is_needed);
        let outcome = needed.try_for_each(|(((deferred, _), footprint), _)| self.settle(deferred, footprint));
        self.return_to_present();
        outcome
    }

    /// The value of the file that has just been walked, if its last statement was deferred.
    pub fn deferred_value(&mut self, last: &Change) -> Result<Option<Value>, Failure> {
        self.item().backlog.consults = true;
        let Some(deferred) = last.deferred.last() else { return Ok(None) };
        self.withdraw(deferred);
        self.catch_up(Start::Thunk(deferred.thunk.body.clone()))?;
        self.run_now(&deferred.thunk, deferred.module).map(Some)
    }

    /// Gives its place in the program, if it was still waiting.
    fn withdraw(&mut self, deferred: &Arc<Deferred>) -> Option<Moment> {
        self.item().backlog.settled.push(deferred.clone());
        let (_, segment) = self.backlog.waiting.shift_remove(&key(deferred))?;
        Some(Moment { segment, edits: deferred.edits })
    }

    fn settle(&mut self, deferred: &Arc<Deferred>, footprint: &FxHashSet<State>) -> Result<(), Failure> {
        if let Some(stop) = &deferred.failure {
            self.item().backlog.heeds_state = true;
            return Err(stop.clone().into());
        }
        let Some(moment) = self.withdraw(deferred) else { return Ok(()) };
        self.go_back_to(moment);
        let Err(failure) = self.run_now(&deferred.thunk, deferred.module) else { return Ok(()) };
        // What the statement throws is for inference to report.
        let item = self.item();
        (item.stopped_at, item.backlog.heeds_state) = (None, true);
        for state in footprint {
            if let State::Variable(variable) = *state {
                self.session.heap.forget_global(variable);
            }
        }
        if !failure.is_not_analysed() || !footprint.iter().any(|state| matches!(state, State::Object(_))) {
            return Ok(());
        }
        let stop = failure.to_stop();
        self.wait(&deferred.thunk, deferred.module, Some(stop.clone()));
        Err(stop.into())
    }
}
