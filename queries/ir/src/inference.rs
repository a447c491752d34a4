//! The result of inferring one frame.

use triomphe::Arc;
use types::{Symbol, Ty};

use crate::{Body, CallInfo, Effects, Fact, Facts, Instance, MethodTable};

/// What a frame is inferred for. It is the whole key of an inference query.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Specialization {
    pub instance: Instance,
    /// For const-prop: a fact for each argument slot.
    pub arguments: Option<Facts>,
    /// Where the frame's calls are looked up.
    pub table: MethodTable,
}

/// All that a caller learns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Summary {
    pub result: Fact,
    pub exception: Ty,
    pub effects: Effects,
}

bitflags::bitflags! {
    /// What a frame's calls lead to, however indirectly. Unlike effects, no annotation can deny it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Reach: u8 {
        const CYCLE = 1;
        /// A call that inference could not follow, and that constants might resolve into a cycle.
        const UNKNOWN = 1 << 1;
    }
}

/// A summary, with what decides whether and how to infer the frame again with constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Published {
    pub summary: Summary,
    pub reach: Reach,
    /// An estimate of the cost of inlining, made without optimizing.
    pub cost: u16,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inference {
    pub specialization: Specialization,
    pub summary: Summary,
    pub reach: Reach,
    /// As in [`Published`].
    pub cost: u16,
    /// The method's body or the generated one. It is empty where there is no code to infer.
    pub body: Arc<Body>,
    /// A fact for each argument slot, on entry.
    pub arguments: Box<[Fact]>,
    /// Each static parameter, and whether it may be undefined.
    pub static_params: Box<[(Fact, bool)]>,
    /// Aligned with `Body::stmts`.
    pub stmts: Box<[StmtInference]>,
    /// Aligned with `Body::operands`: each operand at its use, `Union{}` where that is never reached.
    pub operands: Box<[Fact]>,
    /// The indices, ascending, of the operands that read a slot which may be undefined.
    pub maybe_undefined: Box<[u32]>,
    /// Whether a loop is reachable.
    pub has_loop: bool,
    /// The message of the internal error that left this frame without code.
    pub failure: Option<Symbol>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StmtInference {
    pub is_reachable: bool,
    /// `Union{}` where a reachable statement never completes. A jump or return that completes has `Any`.
    pub result: Fact,
    /// Of the statement itself and of reading its operands, whether or not a handler catches what it throws.
    pub effects: Effects,
    pub info: CallInfo,
}

impl Specialization {
    pub fn general(instance: Instance, table: MethodTable) -> Self {
        Self { instance, arguments: None, table }
    }
}

impl Summary {
    /// Where a fixpoint starts.
    pub const BOTTOM: Self = Self { result: Fact::BOTTOM, exception: Ty::BOTTOM, effects: Effects::TOTAL };
    pub const UNKNOWN: Self = Self { result: Fact::ANY, exception: Ty::ANY, effects: Effects::ARBITRARY };
}

impl StmtInference {
    pub const UNREACHABLE: Self =
        Self { is_reachable: false, result: Fact::BOTTOM, effects: Effects::TOTAL, info: CallInfo::None };
}

impl Published {
    pub const NOT_INLINEABLE: u16 = u16::MAX;
    pub const UNKNOWN: Self = Self { summary: Summary::UNKNOWN, reach: Reach::UNKNOWN, cost: Self::NOT_INLINEABLE };
}

impl Inference {
    pub fn without_code(specialization: Specialization, Published { summary, reach, cost }: Published) -> Self {
        Self {
            specialization,
            summary,
            reach,
            cost,
            body: Arc::default(),
            arguments: Box::default(),
            static_params: Box::default(),
            stmts: Box::default(),
            operands: Box::default(),
            maybe_undefined: Box::default(),
            has_loop: false,
            failure: None,
        }
    }

    pub fn published(&self) -> Published {
        Published { summary: self.summary, reach: self.reach, cost: self.cost }
    }
}
