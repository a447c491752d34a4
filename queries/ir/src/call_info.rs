//! How inference resolved a statement, recorded once for the optimizer, diagnostics and the editor.

use smallvec::SmallVec;
use triomphe::Arc;
use types::Ty;

use crate::{Effects, Fact, Facts, Inference, Instance, MethodMatch};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum CallInfo {
    /// Not a call, or a call of a builtin or intrinsic.
    #[default]
    None,
    /// An ordinary call. Its edges are a lookup for each split, and the callees.
    Dispatch(Arc<Dispatch>),
    /// `invoke(f, T, arguments...)`: one split, with the declared signature, and at most one callee.
    Invoke(Arc<Dispatch>),
    /// A call of an opaque closure whose body is known, or its creation: one split and one callee.
    Opaque(Arc<Dispatch>),
    /// `_apply_iterate`: one entry for each way that unions among the splatted values split.
    Splat(Arc<Vec<Splat>>),
    /// A call that asks about another call without making it: `applicable`, `hasmethod`, `return_type`.
    Asks(Arc<CallInfo>),
    /// A builtin that calls a function it is given (`modifyfield!`, `finalizer`), with that call.
    Indirect(Arc<CallInfo>),
    /// Inference gave up, and the result is `Any`.
    Unresolved(Imprecision),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Imprecision {
    /// More methods match the signature than the limit allows.
    TooManyMethods {
        signature: Ty,
        limit: u8,
    },
    UnknownFunction,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dispatch {
    pub splits: SmallVec<[Split; 1]>,
    /// Those of the first split, most specific first, then those of the next.
    pub callees: SmallVec<[Callee; 1]>,
}

/// One lookup of a call whose union arguments were split, or the only one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Split {
    pub signature: Ty,
    pub callee_count: u16,
    /// Whether some method accepts every call of the signature.
    pub is_covered: bool,
    pub is_ambiguous: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Callee {
    pub matched: MethodMatch,
    /// The instance that was inferred. It is wider than the match where recursion or `@nospecializeinfer` widened it.
    pub instance: Instance,
    pub target: Target,
    pub result: Fact,
    pub effects: Effects,
    /// As in [`crate::Published`].
    pub cost: u16,
}

/// Where a callee's result came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// The query for the instance.
    General,
    /// The const-prop query for the instance and these arguments, one for each argument slot.
    ConstProp(Facts),
    /// The instance's optimized IR, interpreted with these arguments, one for each argument slot.
    SemiConcrete(Facts),
    /// Running the call: the result is a constant, or `Union{}` if it threw.
    Concrete,
    /// A frame that is private to the enclosing query, with or without constants.
    Inline(Arc<Inference>),
    /// A private frame that was still being inferred, further up the same stack.
    Enclosing,
    /// Not inferred, since the other callees already made the call's result as wide as can be.
    Skipped,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splat {
    /// The function and the arguments that it receives. The last may be a `Vararg`.
    pub arguments: Facts,
    pub call: CallInfo,
    /// One for each splatted value.
    pub iterations: Box<[Iteration]>,
}

/// How one splatted value gave its elements.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Iteration {
    /// How many arguments it gave, where that is known.
    pub length: Option<u32>,
    /// The calls of `iterate`, with their results and effects. Tuples and arrays need none.
    pub calls: Vec<(Fact, Effects, CallInfo)>,
}

impl Dispatch {
    pub fn splits_with_callees(&self) -> impl Iterator<Item = (&Split, &[Callee])> {
        let mut rest = &self.callees[..];
        self.splits.iter().map(move |split| {
            let callees;
            (callees, rest) = rest.split_at(split.callee_count.into());
            (split, callees)
        })
    }

    pub fn may_throw_method_error(&self) -> bool {
        self.splits.iter().any(|split| !split.is_covered || split.is_ambiguous)
    }
}

impl CallInfo {
    /// Visits this info and all that are nested in it, outermost first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a CallInfo)) {
        visit(self);
        match self {
            Self::Asks(inner) | Self::Indirect(inner) => inner.walk(visit),
            Self::Splat(splats) => {
                for splat in splats.iter() {
                    for (_, _, call) in splat.iterations.iter().flat_map(|iteration| &iteration.calls) {
                        call.walk(visit);
                    }
                    splat.call.walk(visit);
                }
            }
            _ => {}
        }
    }

    /// The lookups and callees of this info itself.
    pub fn dispatch(&self) -> Option<&Dispatch> {
        match self {
            Self::Dispatch(dispatch) | Self::Invoke(dispatch) | Self::Opaque(dispatch) => Some(dispatch),
            _ => None,
        }
    }
}
