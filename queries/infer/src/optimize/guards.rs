//! What the branches on the way to a block say about values.
//!
//! Inference marked with a `Pi` all that tests told it. But of a value that SROA has only now revealed it knew
//! nothing, not even that two reads of a field give the same.

use ir::ssa::{BlockId, Exit, Flow, Function, Kind, Value};
use ir::{Fact, index_of};
use types::{Builtin, Const, Intrinsic};

/// Only the nearest tests are consulted, which keeps long `elseif` chains linear.
const MAX_GUARDS: usize = 12;

#[derive(Default)]
pub(super) struct Guards {
    guards: Vec<Guard>,
    /// The nearest guard of each block.
    nearest: Vec<Option<usize>>,
}

struct Guard {
    value: Value,
    /// `isa` or `===`, with the constant that the value was held against.
    test: (Builtin, Const),
    holds: bool,
    outer: Option<usize>,
}

impl Guards {
    pub fn of(function: &Function) -> Self {
        let mut flow = Flow::default();
        flow.analyse(function.blocks.len(), |block| function.blocks[block].exit);
        flow.find_dominators();
        let mut found = Self { guards: Vec::new(), nearest: vec![None; function.blocks.len()] };
        for &block in &flow.order()[1..] {
            let mut nearest = found.nearest[index_of(flow.immediate_dominator(block))];
            if let [from] = *flow.predecessors(block)
                && let Exit::Branch { condition, if_true, if_false } = function.blocks[from].exit
                && if_true != if_false
                && let Some(guard) = guard_of(function, condition, block == if_true)
            {
                found.guards.push(Guard { outer: nearest, ..guard });
                nearest = Some(found.guards.len() - 1);
            }
            found.nearest[index_of(block)] = nearest;
        }
        found
    }

    /// The `fact` of `value`, as it is within `block`.
    #[inline]
    pub fn narrow(&self, function: &Function, block: BlockId, value: Value, fact: Fact) -> Fact {
        let nearest = self.nearest.get(index_of(block)).copied().flatten();
        if nearest.is_none() || !matches!(fact, Fact::Type(ty) if !ty.is_concrete()) {
            return fact;
        }
        let value = origin(function, value);
        let guards = std::iter::successors(nearest.map(|at| &self.guards[at]), |it| Some(&self.guards[it.outer?]));
        guards.take(MAX_GUARDS).filter(|guard| guard.value == value).fold(fact, |fact, guard| guard.apply(fact))
    }
}

impl Guard {
    fn apply(&self, fact: Fact) -> Fact {
        let tested = match self.test {
            (Builtin::Isa, ty) => ty.as_type().filter(|ty| ty.is_type() && !ty.has_free_vars()),
            (_, other) => Some(other.ty()).filter(|ty| ty.is_singleton()),
        };
        match (tested, fact) {
            (Some(tested), _) if self.holds => lattice::tmeet(fact, tested),
            (Some(tested), Fact::Type(ty)) => lattice::typesubtract(ty, tested).into(),
            _ => fact,
        }
    }
}

fn guard_of(function: &Function, condition: Value, holds: bool) -> Option<Guard> {
    let inst = &function.insts[condition.as_inst()?];
    let (test, value, other) = match (inst.kind, function.operands_of(inst)) {
        (Kind::Intrinsic(Intrinsic::NotInt), &[_, negated]) => return guard_of(function, negated, !holds),
        (Kind::Builtin(test @ (Builtin::Isa | Builtin::Egal)), &[_, value, Value::Const(other)])
        | (Kind::Builtin(test @ Builtin::Egal), &[_, Value::Const(other), value]) => (test, value, other),
        _ => return None,
    };
    Some(Guard { value: origin(function, value), test: (test, other), holds, outer: None })
}

fn origin(function: &Function, mut value: Value) -> Value {
    while let Some(inst) = value.as_inst().map(|id| &function.insts[id]).filter(|inst| inst.kind == Kind::Pi) {
        value = function.operands_of(inst)[0];
    }
    value
}
