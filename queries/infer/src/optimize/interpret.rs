//! Abstract interpretation of optimized code, on the same [`Evaluator`] as lowered frames.
//!
//! It starts from nothing, so that a loop's values are no wider than what enters and circles it, and it evaluates
//! only the instructions whose operands have come out narrower than before. No fact gets wider than it was.

use ir::ssa::{BlockId, ENTRY, Exit, Flags, Function, Inst, InstId, Kind, Value, id_at, incoming};
use ir::{CallInfo, Effects, Fact, Op, index_of};
use opt::Refinement;
use smallvec::SmallVec;
use types::Ty;

use super::guards::Guards;
use crate::frame::FactList;
use crate::{Evaluator, Site};

/// Joins converge within a few rounds for each level of loops. Past this many, the code is left as it was.
const MAX_SWEEPS: usize = 200;

pub(super) struct Interpretation<'a> {
    function: &'a Function,
    guards: Guards,
    arguments: FactList,
    insts: Box<[(Fact, Effects)]>,
    calls: Vec<(InstId, CallInfo)>,
    /// For each instruction, the sweeps in which its fact last changed and in which it was last visited.
    sweeps: SmallVec<[(u8, u8); 64]>,
    /// For each block, whether it is reached, and whether its first and second successors are reached from it.
    blocks: SmallVec<[(bool, [bool; 2]); 16]>,
    cells: Vec<Fact>,
    sweep: u8,
    has_grown: bool,
}

pub(super) fn run<'a>(
    evaluator: &mut Evaluator<'_>,
    function: &'a Function,
    arguments: &[Fact],
) -> Option<Interpretation<'a>> {
    let narrowed = arguments.iter().zip(&function.arguments).map(|(&new, &old)| at_most(plain(new), old));
    let mut state = Interpretation {
        function,
        guards: if function.is_stale { Guards::of(function) } else { Guards::default() },
        arguments: narrowed.collect(),
        insts: vec![(Fact::BOTTOM, Effects::TOTAL); function.insts.len()].into(),
        calls: Vec::new(),
        sweeps: SmallVec::from_elem((0, 0), function.insts.len()),
        blocks: SmallVec::from_elem((false, [false; 2]), function.blocks.len()),
        cells: vec![Fact::BOTTOM; function.cell_count as usize],
        sweep: 0,
        has_grown: false,
    };
    state.blocks[index_of(ENTRY)].0 = true;
    let can_return_to_a_block = function.cell_count > 0 || function.has_loop;
    while usize::from(state.sweep) < MAX_SWEEPS {
        state.sweep += 1;
        for block in (0..function.blocks.len()).map(id_at) {
            if state.blocks[index_of(block)].0 {
                state.visit_block(evaluator, block);
            }
        }
        if !can_return_to_a_block || !std::mem::take(&mut state.has_grown) {
            return Some(state);
        }
    }
    None
}

impl Interpretation<'_> {
    pub fn result(&self) -> Fact {
        joined(self.returns().map(|(_, fact)| fact))
    }

    fn returns(&self) -> impl Iterator<Item = (BlockId, Fact)> {
        let blocks = self.function.blocks.iter().zip(&self.blocks);
        blocks.filter_map(|((id, block), (_, [completes, _]))| match block.exit {
            Exit::Return(value) if *completes => Some((id, self.fact_in(id, value))),
            _ => None,
        })
    }

    /// Which of throwing and undefined behaviour nothing that still runs can do.
    pub fn absent_taints(&self) -> Effects {
        let mut present = self.insts.iter().fold(Effects::TOTAL, |joined, &(_, effects)| joined | effects);
        for (block, &(is_reached, _)) in self.function.blocks.values().zip(&self.blocks) {
            if let (Exit::Branch { condition, .. }, true) = (block.exit, is_reached)
                && !lattice::le(self.fact_of(condition), Fact::BOOL)
            {
                present |= Effects::THROWS;
            }
        }
        let absent = |taint| if present.intersects(taint) { Effects::TOTAL } else { taint };
        absent(Effects::THROWS) | absent(Effects::UNDEFINED)
    }

    pub fn into_refinement(mut self) -> Refinement {
        // Of a call's resolutions the last one holds.
        self.calls.reverse();
        self.calls.sort_by_key(|&(id, _)| id);
        self.calls.dedup_by_key(|&mut (id, _)| id);
        let returns = if self.function.is_stale { self.returns().collect() } else { Vec::new() };
        Refinement { insts: self.insts, calls: self.calls, returns }
    }

    fn fact_in(&self, block: BlockId, value: Value) -> Fact {
        self.guards.narrow(self.function, block, value, self.fact_of(value))
    }

    fn fact_of(&self, value: Value) -> Fact {
        match value {
            Value::Inst(id) => self.insts[index_of(id)].0,
            Value::Argument(position) => self.arguments[position as usize],
            _ => self.function.fact_of(value),
        }
    }

    fn visit_block(&mut self, evaluator: &mut Evaluator<'_>, id: BlockId) {
        let block = &self.function.blocks[id];
        for (inst_id, inst) in self.function.insts_of(block) {
            let index = index_of(inst_id);
            if let Some(found) = self.visit_inst(evaluator, id, inst_id, inst)
                && std::mem::replace(&mut self.insts[index], found).0 != found.0
            {
                self.sweeps[index].0 = self.sweep;
                self.has_grown = true;
            }
            self.sweeps[index].1 = self.sweep;
            if self.insts[index].0 == Fact::BOTTOM && !inst.kind.accepts_undefined() {
                return;
            }
        }
        let taken = match block.exit {
            Exit::Branch { condition, if_true, if_false } if if_true != if_false => {
                let condition = self.fact_of(condition);
                match lattice::const_bool(condition) {
                    Some(holds) => [holds, !holds],
                    None => [condition == Fact::BOOL || !types::disjoint(lattice::widenconst(condition), Ty::BOOL); 2],
                }
            }
            _ => [true; 2],
        };
        for (side, is_taken) in taken.into_iter().enumerate() {
            if is_taken && !std::mem::replace(&mut self.blocks[index_of(id)].1[side], true) {
                self.has_grown = true;
                if let Some(successor) = block.exit.successors().nth(side) {
                    self.blocks[index_of(successor)].0 = true;
                }
            }
        }
    }

    /// The instruction's fact and effects, unless they stay as on the last visit.
    fn visit_inst(
        &mut self,
        evaluator: &mut Evaluator<'_>,
        block: BlockId,
        id: InstId,
        inst: &Inst,
    ) -> Option<(Fact, Effects)> {
        let (function, last_visit) = (self.function, self.sweeps[index_of(id)].1);
        let operands = function.operands_of(inst);
        let fact = match inst.kind {
            Kind::Phi => {
                let arriving = incoming(operands).filter(|&(from, _)| self.is_taken(from, block));
                arriving
                    .fold(self.insts[index_of(id)].0, |joined, (from, value)| join(joined, self.fact_in(from, value)))
            }
            Kind::Load(cell) => self.cells[cell.0 as usize],
            Kind::Store(cell) => {
                let joined = join(self.cells[cell.0 as usize], self.fact_in(block, operands[0]));
                self.has_grown |= std::mem::replace(&mut self.cells[cell.0 as usize], joined) != joined;
                inst.fact
            }
            _ => {
                let has_news =
                    |operand: &Value| operand.as_inst().is_some_and(|it| self.sweeps[index_of(it)].0 > last_visit);
                return (last_visit == 0 || operands.iter().any(has_news))
                    .then(|| self.evaluate(evaluator, block, id, inst));
            }
        };
        Some((at_most(fact, inst.fact), inst.effects))
    }

    fn is_taken(&self, from: BlockId, to: BlockId) -> bool {
        let sides = self.function.blocks[from].exit.successors().zip(self.blocks[index_of(from)].1);
        sides.into_iter().any(|(successor, is_taken)| is_taken && successor == to)
    }

    fn evaluate(&mut self, evaluator: &mut Evaluator<'_>, block: BlockId, id: InstId, inst: &Inst) -> (Fact, Effects) {
        let operands = self.function.operands_of(inst);
        let facts: FactList = operands.iter().map(|&operand| self.fact_in(block, operand)).collect();
        let is_as_before = operands.iter().zip(&facts).all(|(&operand, &fact)| self.function.fact_of(operand) == fact);
        let was_visited = self.sweeps[index_of(id)].1 > 0;
        if is_as_before && !inst.flags.contains(Flags::STALE) {
            if was_visited && !self.calls.is_empty() {
                self.calls.push((id, CallInfo::None));
            }
            return (inst.fact, inst.effects);
        }
        if facts.contains(&Fact::BOTTOM) {
            return (Fact::BOTTOM, inst.effects);
        }
        let op = match inst.kind {
            Kind::Pi if lattice::le(facts[0], inst.fact) => return (facts[0], inst.effects),
            Kind::Pi => {
                return (
                    at_most(plain(lattice::tmeet(facts[0], lattice::widenconst(inst.fact))), inst.fact),
                    inst.effects,
                );
            }
            Kind::Builtin(_) | Kind::Intrinsic(_) => Op::Call,
            Kind::Plain(op @ (Op::Call | Op::Invoke(_) | Op::New | Op::SplatNew | Op::ThrowUndefIfNot(_))) => op,
            _ => return (inst.fact, inst.effects),
        };
        let found = evaluator.evaluate(op, &facts, Site { flags: inst.flags.into(), ..Site::default() });
        if found.info != CallInfo::None || inst.kind == Kind::Plain(Op::Call) || (was_visited && !self.calls.is_empty())
        {
            self.calls.push((id, found.info));
        }
        (at_most(plain(found.result), inst.fact), found.effects & inst.effects)
    }
}

/// What a function gives that returns values with these facts.
pub(super) fn joined(returned: impl Iterator<Item = Fact>) -> Fact {
    returned.fold(Fact::BOTTOM, |joined, fact| join(joined, lattice::widen_return(fact)))
}

fn join(a: Fact, b: Fact) -> Fact {
    match (a, b) {
        (Fact::BOTTOM, fact) | (fact, Fact::BOTTOM) => fact,
        _ if a == b || lattice::le(b, a) => a,
        _ => lattice::tmerge(a, b),
    }
}

fn at_most(new: Fact, old: Fact) -> Fact {
    if new == old || lattice::le(new, old) { new } else { old }
}

fn plain(fact: Fact) -> Fact {
    match fact {
        Fact::Type(_) => lattice::singleton_value(fact).map_or(fact, Fact::Const),
        _ => lattice::widen_slot_wrapper(fact),
    }
}
