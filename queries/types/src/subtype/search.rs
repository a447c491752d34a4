//! The search behind subtyping, after Zappa Nardelli et al., "Julia Subtyping: A Rational Reconstruction".
//!
//! `a <: b` must hold for all cases of `a`, each with some choice in `b`.
//!
//! - Choices are replayed: [`Solver::choose`] records which alternative it took, and a later failure runs
//!   everything again with the last choice advanced. A choice that bound nothing is never revisited.
//! - Cases are first tried all at once, under the same choices, which nearly always decides. Only when that
//!   fails does [`Solver::cover`] split one union of `a`, and try each member by itself.

use smallvec::SmallVec;

use super::StaticParams;
use super::rules::Position;
use super::variables::Binding;
use crate::Ty;
use crate::ty::Flags;

/// Subtyping is exponential at worst, and bounds can be circular.
const MAX_STEPS: u32 = 2_000_000;
const MAX_DEPTH: u32 = 4 * crate::MAX_TYPE_DEPTH;
/// How many unions are split just to learn whether their members agree on the static parameters.
const MAX_SPLITS_FOR_PARAMS: usize = 6;

#[derive(Default)]
pub(crate) struct Solver {
    /// The variables in scope, outermost first.
    pub(super) bindings: SmallVec<[Binding; 8]>,
    /// Upper bounds beyond a binding's own, by its index: their meet may have no name.
    pub(super) more_uppers: SmallVec<[(u32, Ty); 2]>,
    /// How many invariant parameters enclose the current position.
    pub(super) invariant_depth: u16,
    /// Makes the unknown length of each `Vararg` distinct.
    pub(super) unknown_lengths: u32,
    /// Whether what cannot be decided holds, as when asking if there may be a solution.
    pub(super) is_lenient: bool,
    pub(super) static_params: Option<ParamCollector>,
    decisions: SmallVec<[Decision; 4]>,
    next_decision: usize,
    /// How many unions of the right side enclose the current position.
    pub(super) open_choices: u32,
    /// The member that stands for each union that is split.
    cases: SmallVec<[(Path, u32); 2]>,
    /// The union to split if the current attempt fails.
    suspect: Option<Suspect>,
    steps: u32,
    depth: u32,
}

/// The position of a covariant part of the left side, as a hash of the way to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Path(u64);

impl Path {
    /// A part that stands for several values or for none, so that its unions do not distribute.
    pub const NONE: Self = Self(0);

    #[inline]
    pub fn child(self, index: usize) -> Self {
        if self == Self::NONE {
            return self;
        }
        Self((self.0.rotate_left(26) ^ index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1 << 63)
    }
}

#[derive(Clone, Copy)]
struct Suspect {
    path: Path,
    members: u32,
    doubt: Doubt,
}

/// Why a union might be split, the weakest reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Doubt {
    /// As a whole it is the lower bound of an unknown, which matters only if something fails later.
    IsBound,
    /// Its members may have bound an unknown differently.
    HasChoices,
    HasFailed,
}

#[derive(Clone, Copy)]
struct Decision {
    taken: u32,
    count: u32,
    split: Option<Suspect>,
}

/// The values of the right side's outer variables.
pub(super) struct ParamCollector {
    pub vars: StaticParams,
    /// The part of the right side that binds the next one.
    pub next_index: usize,
    pub current: StaticParams,
    merged: Option<StaticParams>,
}

struct Snapshot {
    bindings: SmallVec<[Binding; 8]>,
    more_uppers: usize,
    unknown_lengths: u32,
}

impl Solver {
    pub(super) fn subtype(a: Ty, b: Ty) -> bool {
        let mut solver = Self::default();
        solver.choose(1, |solver, _| solver.cover(a, b, Position::Outer)) && !solver.gave_up()
    }

    pub(super) fn static_params(a: Ty, b: Ty) -> Option<StaticParams> {
        let vars: StaticParams = b.unionall_vars().collect();
        let collector = ParamCollector { current: vars.clone(), vars, next_index: 0, merged: None };
        let mut solver = Self { static_params: Some(collector), ..Self::default() };
        let holds = solver.collect_cases(a, b) && !solver.gave_up();
        solver.static_params?.merged.filter(|_| holds)
    }

    /// Like [`Self::cover`], but each case gets its own parameters, and those that differ are unknown.
    fn collect_cases(&mut self, a: Ty, b: Ty) -> bool {
        self.decisions.clear();
        (self.next_decision, self.suspect) = (0, None);
        let holds = self.choose(1, |solver, _| solver.sub(a, b, Position::Signature, Path(1)));
        let may_differ = |suspect: &Suspect| suspect.doubt > Doubt::IsBound && self.cases.len() < MAX_SPLITS_FOR_PARAMS;
        if let Some(suspect) = self.suspect.filter(|suspect| !holds || may_differ(suspect)) {
            return self.for_each_case(suspect, |solver| solver.collect_cases(a, b));
        }
        if let Some(ParamCollector { vars, current, merged, .. }) = &mut self.static_params {
            let merged = merged.get_or_insert_with(|| current.clone());
            for ((merged, current), var) in merged.iter_mut().zip(current).zip(vars) {
                *merged = if merged == current { *merged } else { *var };
            }
        }
        holds
    }

    /// Calls `found` for each way of binding `unknowns` (variable, lower, upper) so that `a <: b`, or `a == b`,
    /// until it answers false. Returns whether it saw them all.
    pub fn solve(
        unknowns: impl Iterator<Item = (Ty, Ty, Ty)>,
        (a, b): (Ty, Ty),
        is_equation: bool,
        mut found: impl FnMut(&Self) -> bool,
    ) -> bool {
        let bindings = unknowns.map(|(var, lower, upper)| Binding::new(var, lower, upper, true, 0)).collect();
        let mut solver = Self {
            bindings,
            is_lenient: true,
            invariant_depth: 1,
            steps: MAX_STEPS - MAX_STEPS / 100,
            ..Self::default()
        };
        let start = solver.snapshot();
        loop {
            let holds = if is_equation { solver.equal(a, b) } else { solver.cover(a, b, Position::Outer) };
            if solver.gave_up() || holds && !found(&solver) {
                return false;
            }
            if !solver.advance(0) {
                return true;
            }
            solver.restore(&start);
            solver.next_decision = 0;
        }
    }

    /// The lower bound and the upper bounds of one of the unknowns of [`Self::solve`].
    pub fn bounds_of(&self, index: usize) -> (Ty, impl Iterator<Item = Ty>) {
        let more = self.more_uppers.iter().filter(move |&&(owner, _)| owner as usize == index);
        (self.bindings[index].lower, std::iter::once(self.bindings[index].upper).chain(more.map(|&(_, upper)| upper)))
    }

    /// `a <: b`, where the unions of `a` may be split independently of anything around.
    pub(super) fn cover(&mut self, a: Ty, b: Ty, position: Position) -> bool {
        if !a.has(Flags::SPLITTABLE) {
            return self.sub(a, b, position, Path::NONE);
        }
        let outer = (std::mem::take(&mut self.cases), self.suspect.take(), std::mem::take(&mut self.open_choices));
        let holds = self.cover_case(a, b, position);
        (self.cases, self.suspect, self.open_choices) = outer;
        holds
    }

    fn cover_case(&mut self, a: Ty, b: Ty, position: Position) -> bool {
        let slot = self.next_decision;
        self.choose(2, |solver, alternative| {
            if alternative == 1 {
                let split = solver.decisions[slot].split;
                return split
                    .is_some_and(|split| solver.for_each_case(split, |solver| solver.cover_case(a, b, position)));
            }
            solver.suspect = solver.decisions[slot].split;
            let holds = solver.sub(a, b, position, Path(1));
            if !holds {
                solver.decisions[slot].split = solver.suspect;
            }
            holds
        })
    }

    fn for_each_case(&mut self, split: Suspect, mut holds: impl FnMut(&mut Self) -> bool) -> bool {
        (0..split.members).all(|member| {
            self.cases.push((split.path, member));
            let holds = holds(self);
            self.cases.pop();
            holds
        })
    }

    /// The member that stands for the union at `path`, if it is split.
    pub(super) fn case_at(&self, path: Path) -> Option<usize> {
        self.cases.iter().find(|case| case.0 == path).map(|case| case.1 as usize)
    }

    /// Notes that the members of the union at `path` might do better with choices of their own.
    pub(super) fn suspect(&mut self, path: Path, members: usize, doubt: Doubt) {
        if path != Path::NONE && self.suspect.is_none_or(|earlier| doubt > earlier.doubt) {
            self.suspect = Some(Suspect { path, members: members as u32, doubt });
        }
    }

    /// Whether one of `count` alternatives holds. A later failure comes back for the others.
    pub(super) fn choose(&mut self, count: usize, mut holds: impl FnMut(&mut Self, usize) -> bool) -> bool {
        let slot = self.next_decision;
        if slot == self.decisions.len() {
            self.decisions.push(Decision { taken: 0, count: count as u32, split: None });
        }
        let start = self.snapshot();
        loop {
            self.next_decision = slot + 1;
            if holds(self, self.decisions[slot].taken as usize) {
                if self.is_unchanged_since(&start) {
                    let decisions = &mut self.decisions[slot..self.next_decision];
                    decisions.iter_mut().for_each(|decision| decision.count = decision.taken + 1);
                }
                return true;
            }
            self.restore(&start);
            if self.gave_up() || !self.advance(slot) {
                self.decisions.truncate(slot);
                self.next_decision = slot;
                return false;
            }
        }
    }

    /// Moves to the next combination of the decisions from `first` on.
    fn advance(&mut self, first: usize) -> bool {
        while self.decisions.len() > first
            && let Some(last) = self.decisions.last_mut()
        {
            last.taken += 1;
            if last.taken < last.count {
                return true;
            }
            self.decisions.pop();
        }
        false
    }

    fn snapshot(&self) -> Snapshot {
        let bindings = SmallVec::from_slice(&self.bindings);
        Snapshot { bindings, more_uppers: self.more_uppers.len(), unknown_lengths: self.unknown_lengths }
    }

    fn restore(&mut self, snapshot: &Snapshot) {
        self.bindings.copy_from_slice(&snapshot.bindings);
        self.more_uppers.truncate(snapshot.more_uppers);
        self.unknown_lengths = snapshot.unknown_lengths;
    }

    fn is_unchanged_since(&self, snapshot: &Snapshot) -> bool {
        self.more_uppers.len() == snapshot.more_uppers
            && self.bindings.iter().zip(&snapshot.bindings).all(|(now, then)| now.has_constraints_of(then))
    }

    /// Runs one level of recursion within the limits, with stack to spare.
    #[inline]
    pub(super) fn descend(&mut self, step: impl FnOnce(&mut Self) -> bool) -> bool {
        self.steps += 1;
        if self.depth >= MAX_DEPTH {
            self.steps = self.steps.max(MAX_STEPS);
        }
        if self.gave_up() {
            return false;
        }
        self.depth += 1;
        let holds = if self.depth.is_multiple_of(16) {
            stacker::maybe_grow(128 << 10, 1 << 20, || step(self))
        } else {
            step(self)
        };
        self.depth -= 1;
        holds
    }

    fn gave_up(&self) -> bool {
        self.steps >= MAX_STEPS
    }
}
