//! Checks the invariants of a [`Function`], and names the place that breaks one.

use std::fmt;

use super::{BlockId, ENTRY, Exit, Flow, Function, Inst, InstId, Kind, Value, incoming};
use crate::{Fact, Op, index_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Violation {
    pub block: BlockId,
    /// Absent where the block itself or its exit is at fault.
    pub inst: Option<InstId>,
    pub reason: &'static str,
}

impl fmt::Display for Violation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.inst {
            Some(inst) => write!(formatter, "%{} {}", index_of(inst) + 1, self.reason),
            None => write!(formatter, "#{} {}", index_of(self.block) + 1, self.reason),
        }
    }
}

impl std::error::Error for Violation {}

pub fn verify(function: &Function) -> Result<(), Violation> {
    let owners = check_layout(function)?;
    let mut flow = Flow::default();
    flow.analyse(function.blocks.len(), |block| function.blocks[block].exit);
    flow.find_dominators();
    let verifier = Verifier { function, flow, owners };
    for (block, data) in function.blocks.iter() {
        verifier.check_block(block).map_err(|reason| Violation { block, inst: None, reason })?;
        for (id, inst) in function.insts_of(data) {
            verifier.check_inst(block, id, inst).map_err(|reason| Violation { block, inst: Some(id), reason })?;
        }
    }
    Ok(())
}

type Checked = Result<(), &'static str>;

fn require(holds: bool, reason: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(reason) }
}

/// The block of each instruction.
fn check_layout(function: &Function) -> Result<Vec<BlockId>, Violation> {
    let mut owners = Vec::with_capacity(function.insts.len());
    for (block, data) in function.blocks.iter() {
        let fail = |reason| Violation { block, inst: None, reason };
        let (first, end) = (data.first_inst as usize, data.end_inst as usize);
        require(
            first == owners.len() && first <= end && end <= function.insts.len(),
            "does not follow the block before",
        )
        .map_err(fail)?;
        let mut has_targets = true;
        data.exit.map(
            |value| value,
            |to| {
                has_targets &= to != ENTRY && index_of(to) < function.blocks.len();
                to
            },
        );
        require(has_targets, "jumps to the entry or out of the function").map_err(fail)?;
        owners.resize(end, block);
    }
    require(!function.blocks.is_empty() && owners.len() == function.insts.len(), "is missing")
        .map_err(|reason| Violation { block: super::id_at(function.blocks.len()), inst: None, reason })?;
    Ok(owners)
}

struct Verifier<'a> {
    function: &'a Function,
    flow: Flow,
    owners: Vec<BlockId>,
}

impl Verifier<'_> {
    fn check_block(&self, block: BlockId) -> Checked {
        let data = self.function.blocks[block];
        require(self.flow.is_reachable(block), "is unreachable")?;
        let follows = self.flow.predecessors(block).iter().any(|&from| index_of(from) < index_of(block));
        require(block == ENTRY || follows, "comes before all its predecessors")?;
        if let Some(value) = data.exit.operand() {
            self.check_use(value, block, data.end_inst as usize)?;
        }
        if let Exit::Try { enter, handler, .. } = data.exit {
            require(self.is_enter(Value::Inst(enter)), "tries without `enter`")?;
            require(self.flow.predecessors(handler) == [block], "shares its handler")?;
        }
        Ok(())
    }

    fn check_inst(&self, block: BlockId, id: InstId, inst: &Inst) -> Checked {
        let operands = self.function.operands.get(inst.operand_range()).ok_or("has operands outside the pool")?;
        let is_about_slot = matches!(
            inst.fact,
            Fact::Conditional(_) | Fact::InterConditional(_) | Fact::Alias(_) | Fact::InterAlias(_)
        );
        require(!is_about_slot, "has a fact about a slot")?;
        if inst.kind == Kind::Phi {
            return self.check_phi(block, id, operands);
        }
        operands.iter().try_for_each(|&operand| self.check_use(operand, block, index_of(id)))?;
        match inst.kind {
            Kind::Builtin(_) | Kind::Intrinsic(_) => {
                require(operands.first().is_some_and(|&f| Kind::call_of(f) == inst.kind), "calls another function")
            }
            Kind::Store(cell) | Kind::Load(cell) => {
                require(cell.0 < self.function.cell_count, "has an unknown cell")?;
                require(operands.len() == usize::from(inst.kind == Kind::Store(cell)), "has wrong operands")
            }
            Kind::Pi | Kind::ThrowUndefRefIfNot | Kind::Plain(Op::ThrowUndefIfNot(_)) => {
                require(operands.len() == 1, "needs one operand")
            }
            Kind::StaticParam(_) | Kind::IsStaticParamDefined(_) => {
                require(self.function.reads_static_params, "reads a static parameter unannounced")
            }
            Kind::Plain(Op::Leave | Op::PopException) => {
                require(operands.iter().all(|&token| self.is_enter(token)), "refers to no `enter`")
            }
            Kind::Plain(Op::Call | Op::Invoke(_) | Op::New | Op::SplatNew) => {
                require(!operands.is_empty(), "has no operands")
            }
            Kind::Plain(op) => {
                let is_lowered_only = matches!(op, Op::Nop | Op::Value | Op::IsDefined | Op::NewVar);
                require(!is_lowered_only && op.falls_through() && op.jump_target().is_none(), "is lowered code")
            }
            Kind::Phi | Kind::Global(_) | Kind::IsGlobalDefined(_) => Ok(()),
        }
    }

    fn check_phi(&self, block: BlockId, id: InstId, operands: &[Value]) -> Checked {
        let is_first = index_of(id) == self.function.blocks[block].first_inst as usize;
        let leads = is_first || self.function.insts[super::id_at(index_of(id) - 1)].kind == Kind::Phi;
        require(leads, "is a phi in the middle of its block")?;
        let mut sources: Vec<_> = incoming(operands).map(|(from, _)| from).collect();
        let mut predecessors = self.flow.predecessors(block).to_vec();
        sources.sort();
        predecessors.sort();
        require(sources == predecessors && operands.len() == 2 * sources.len(), "disagrees with the predecessors")?;
        incoming(operands).try_for_each(|(from, value)| self.check_use(value, from, usize::MAX))
    }

    /// Whether `value` exists in `block` ahead of the instruction at `index`.
    fn check_use(&self, value: Value, block: BlockId, index: usize) -> Checked {
        match value {
            Value::Inst(id) => {
                let &owner = self.owners.get(index_of(id)).ok_or("uses an unknown instruction")?;
                let is_defined = if owner == block {
                    index_of(id) < index
                } else {
                    self.flow.is_reachable(owner) && self.flow.dominates(owner, block)
                };
                require(is_defined, "uses a value whose definition does not dominate it")
            }
            Value::Argument(index) => {
                require((index as usize) < self.function.arguments.len(), "uses an unknown argument")
            }
            Value::Edge(_) => Err("uses an edge as a value"),
            Value::Const(_) | Value::Undefined => Ok(()),
        }
    }

    fn is_enter(&self, value: Value) -> bool {
        value.as_inst().is_some_and(|id| self.function.insts[id].kind == Kind::Plain(Op::Enter(None)))
    }
}
