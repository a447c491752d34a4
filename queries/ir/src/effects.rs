//! Julia's nine effects, as a set of taints: joining is `|`, and the empty set is a total function.

use std::fmt;

bitflags::bitflags! {
    /// An unconditional taint includes the bits of its conditional forms, so each state has one encoding.
    #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct Effects: u32 {
        /// Consistent unless a new mutable object is returned.
        const INCONSISTENT_IF_RETURNED = 1;
        /// Consistent unless memory that others can reach is read.
        const INCONSISTENT_IF_SHARED = 1 << 1;
        const INCONSISTENT = 0b111;
        /// Effect-free unless memory that others can reach is written.
        const EFFECTFUL_IF_SHARED = 1 << 3;
        /// Invisible to callers, though the statement itself must stay.
        const EFFECTFUL_LOCALLY = 0b11 << 3;
        const EFFECTFUL = 0b111 << 3;
        const THROWS = 1 << 6;
        const MAY_LOOP = 1 << 7;
        const TASK_STATE = 1 << 8;
        const ARGUMENT_MEMORY = 1 << 9;
        const GLOBAL_MEMORY = 0b11 << 9;
        const UNDEFINED_IF_INBOUNDS = 1 << 11;
        const UNDEFINED = 0b11 << 11;
        /// Reaches an overlay method that promises the ordinary method's result.
        const CONSISTENT_OVERLAY = 1 << 13;
        const OVERLAYED = 0b11 << 13;
        const CALLS_RETURN_TYPE = 1 << 15;
    }

    /// The promises of `@assume_effects`, with the bits of Julia's `purity` field.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Assumptions: u16 {
        const CONSISTENT = 1;
        const EFFECT_FREE = 1 << 1;
        const NOTHROW = 1 << 2;
        const TERMINATES_GLOBALLY = 1 << 3;
        const TERMINATES_LOCALLY = 1 << 4;
        const NOTASKSTATE = 1 << 5;
        const INACCESSIBLEMEMONLY = 1 << 6;
        const NOUB = 1 << 7;
        const NOUB_IF_NOINBOUNDS = 1 << 8;
        const CONSISTENT_OVERLAY = 1 << 9;
        const NORTCALL = 1 << 10;
    }
}

impl Effects {
    pub const TOTAL: Self = Self::empty();
    /// Anything but a call into an overlay table.
    pub const UNKNOWN: Self = Self::all().difference(Self::OVERLAYED);
    /// A call of an unknown function.
    pub const ARBITRARY: Self = Self::all();

    pub fn is_consistent(self) -> bool {
        !self.intersects(Self::INCONSISTENT)
    }

    pub fn is_effect_free(self) -> bool {
        !self.intersects(Self::EFFECTFUL)
    }

    pub fn is_nothrow(self) -> bool {
        !self.intersects(Self::THROWS)
    }

    pub fn terminates(self) -> bool {
        !self.intersects(Self::MAY_LOOP)
    }

    /// Whether a call with constant arguments may be replaced by its outcome.
    pub fn is_foldable(self) -> bool {
        !self.intersects(Self::INCONSISTENT | Self::EFFECTFUL | Self::MAY_LOOP) && !self.contains(Self::UNDEFINED)
    }

    pub fn is_removable_if_unused(self) -> bool {
        !self.intersects(Self::EFFECTFUL | Self::MAY_LOOP | Self::THROWS)
    }

    /// The state of one effect, named by its unconditional taint.
    pub fn part(self, taint: Self) -> Self {
        self & taint
    }

    /// These effects after trusting `assumptions`.
    pub fn assuming(self, assumptions: Assumptions) -> Self {
        if assumptions.is_empty() {
            return self;
        }
        let lifted = [
            (Assumptions::CONSISTENT, Self::INCONSISTENT),
            (Assumptions::EFFECT_FREE, Self::EFFECTFUL),
            (Assumptions::NOTHROW, Self::THROWS),
            (Assumptions::TERMINATES_GLOBALLY, Self::MAY_LOOP),
            (Assumptions::NOTASKSTATE, Self::TASK_STATE),
            (Assumptions::INACCESSIBLEMEMONLY, Self::GLOBAL_MEMORY),
            (Assumptions::NOUB, Self::UNDEFINED),
            (Assumptions::NOUB_IF_NOINBOUNDS, Self::UNDEFINED - Self::UNDEFINED_IF_INBOUNDS),
            (Assumptions::NORTCALL, Self::CALLS_RETURN_TYPE),
        ];
        let promised = lifted.into_iter().filter(|(assumption, _)| assumptions.contains(*assumption));
        promised.fold(self, |effects, (_, taint)| effects - taint)
    }
}

impl fmt::Display for Effects {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letters = [
            ('c', Self::INCONSISTENT),
            ('e', Self::EFFECTFUL),
            ('n', Self::THROWS),
            ('t', Self::MAY_LOOP),
            ('s', Self::TASK_STATE),
            ('m', Self::GLOBAL_MEMORY),
            ('u', Self::UNDEFINED),
            ('o', Self::OVERLAYED),
            ('r', Self::CALLS_RETURN_TYPE),
        ];
        let shown = letters.map(|(letter, taint)| match self.part(taint) {
            Self::TOTAL => format!("+{letter}"),
            part if part == taint => format!("!{letter}"),
            _ => format!("?{letter}"),
        });
        write!(formatter, "({})", shown.join(","))
    }
}

impl fmt::Debug for Effects {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
