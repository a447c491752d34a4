//! Takes a function out of SSA form, into a [`Body`] that the sandbox can run.
//!
//! Each phi gets a slot, which its predecessors assign before they jump, so no edge needs splitting. Its users read
//! that slot, except at the head of a loop: there the next round's value may be assigned while this round's is
//! still needed, so the phi takes a copy.

use ir::ssa::{BlockId, Exit, Flags, Function, Inst, InstId, Kind, Value, incoming};
use ir::{Body, Op, Operand, Slot, SlotFlags, SlotId, StmtId, index_of, stmt_id};
use types::{Builtin, Const, Ty, sym};

pub fn executable_body(function: &Function) -> Body {
    let mut writer = Writer {
        function,
        body: Body::default(),
        values: vec![Operand::Const(Const::NOTHING); function.insts.len()],
        copies: vec![Vec::new(); function.blocks.len()],
        jumps: Vec::new(),
        heads_loop: vec![false; function.blocks.len()],
    };
    function.back_edges().for_each(|(_, header)| writer.heads_loop[index_of(header)] = true);
    for _ in 0..function.arguments.len() + function.cell_count as usize {
        writer.new_slot();
    }
    for (id, inst) in function.insts.iter().filter(|(_, inst)| inst.kind == Kind::Phi) {
        let slot = writer.new_slot();
        writer.values[index_of(id)] = Operand::Slot(slot);
        for (from, value) in incoming(function.operands_of(inst)) {
            writer.copies[index_of(from)].push((slot, value));
        }
    }
    let mut starts = Vec::with_capacity(function.blocks.len());
    for (block_id, block) in function.blocks.iter() {
        starts.push(stmt_id(writer.body.stmts.len()));
        for (id, inst) in function.insts_of(block) {
            writer.values[index_of(id)] = writer.inst(block_id, id, inst);
        }
        writer.exit(block_id, block.exit);
    }
    for (jump, target) in writer.jumps {
        let (op, target) = (&mut writer.body.stmts[jump].op, starts[index_of(target)]);
        *op = match *op {
            Op::Goto(_) => Op::Goto(target),
            Op::GotoIfNot(_) => Op::GotoIfNot(target),
            _ => Op::Enter(Some(target)),
        };
    }
    writer.body
}

struct Writer<'a> {
    function: &'a Function,
    body: Body,
    values: Vec<Operand>,
    /// What each block assigns to the phis that follow it.
    copies: Vec<Vec<(SlotId, Value)>>,
    /// The statements whose targets are filled in last.
    jumps: Vec<(StmtId, BlockId)>,
    heads_loop: Vec<bool>,
}

impl Writer<'_> {
    fn inst(&mut self, block: BlockId, id: InstId, inst: &Inst) -> Operand {
        let operands: smallvec::SmallVec<[Operand; 8]> = match inst.kind {
            Kind::Phi => smallvec::smallvec![self.values[index_of(id)]],
            _ => self.function.operands_of(inst).iter().map(|&value| self.operand(value)).collect(),
        };
        let cell_slot = |cell: ir::ssa::Cell| SlotId(self.function.arguments.len() as u32 + cell.0);
        let stmt = match inst.kind {
            Kind::Pi => return operands[0],
            Kind::Phi if !self.heads_loop[index_of(block)] => return operands[0],
            Kind::Plain(Op::Boundscheck) if !inst.flags.is_empty() => {
                return Operand::Const(Const::bool(!inst.flags.contains(Flags::INBOUNDS)));
            }
            Kind::Plain(op) => self.body.push(op, operands),
            Kind::Builtin(_) | Kind::Intrinsic(_) => self.body.push(Op::Call, operands),
            Kind::Phi => self.body.push(Op::Value, operands),
            Kind::Store(cell) => self.assign(cell_slot(cell), operands[0]),
            Kind::Load(cell) => self.body.push(Op::Value, [Operand::Slot(cell_slot(cell))]),
            Kind::Global(global) => self.body.push(Op::Value, [Operand::Global(global)]),
            Kind::IsGlobalDefined(global) => self.body.push(Op::IsDefined, [Operand::Global(global)]),
            Kind::StaticParam(position) => self.body.push(Op::Value, [Operand::StaticParam(position)]),
            Kind::IsStaticParamDefined(position) => self.body.push(Op::IsDefined, [Operand::StaticParam(position)]),
            Kind::ThrowUndefRefIfNot => {
                let first = self.body.stmts.len();
                let error = Const::new(types::Value::Bits(Ty::UNDEF_REF_ERROR, 0));
                self.body.push(Op::GotoIfNot(stmt_id(first + 2)), operands);
                self.body.push(Op::Goto(stmt_id(first + 3)), []);
                self.body.push(Op::Call, [Const::builtin(Builtin::Throw), error].map(Operand::Const));
                return Operand::Const(Const::NOTHING);
            }
        };
        self.body.stmts[stmt].flags = inst.flags.into();
        Operand::Ssa(stmt)
    }

    fn exit(&mut self, block: BlockId, exit: Exit) {
        self.assign_phis(block);
        let next = match exit {
            Exit::Goto(next) => match self.known_way_through(block, next) {
                Some(beyond) => {
                    self.assign_phis(next);
                    beyond
                }
                None => next,
            },
            Exit::Branch { condition, if_true, if_false } => match self.operand(condition) {
                Operand::Const(Const::TRUE) => if_true,
                Operand::Const(Const::FALSE) => if_false,
                condition => {
                    self.jumps.push((self.body.push(Op::GotoIfNot(stmt_id(0)), [condition]), if_false));
                    if_true
                }
            },
            Exit::Try { enter, body, handler } => {
                if let Operand::Ssa(enter) = self.values[index_of(enter)] {
                    self.jumps.push((enter, handler));
                }
                body
            }
            Exit::Return(value) => {
                self.body.push(Op::Return, [self.operand(value)]);
                return;
            }
            Exit::Unreachable => {
                self.body.push(Op::Unreachable, []);
                return;
            }
        };
        if index_of(next) != index_of(block) + 1 {
            self.jumps.push((self.body.push(Op::Goto(stmt_id(0)), []), next));
        }
    }

    fn assign_phis(&mut self, block: BlockId) {
        for position in 0..self.copies[index_of(block)].len() {
            let (slot, value) = self.copies[index_of(block)][position];
            self.assign(slot, self.operand(value));
        }
    }

    /// Where `meeting` sends control that comes `from` a block, if it only branches on what that block brings.
    fn known_way_through(&self, from: BlockId, meeting: BlockId) -> Option<BlockId> {
        let (function, block) = (self.function, &self.function.blocks[meeting]);
        let Exit::Branch { condition: Value::Inst(condition), if_true, if_false } = block.exit else { return None };
        if self.heads_loop[index_of(meeting)] || function.insts_of(block).any(|(_, inst)| inst.kind != Kind::Phi) {
            return None;
        }
        let (_, phi) = function.insts_of(block).find(|&(id, _)| id == condition)?;
        let (_, brought) = incoming(function.operands_of(phi)).find(|&(edge, _)| edge == from)?;
        Some(if brought.as_const()?.as_bool()? { if_true } else { if_false })
    }

    fn assign(&mut self, slot: SlotId, value: Operand) -> StmtId {
        let stmt = self.body.push(Op::Value, [value]);
        self.body.stmts[stmt].assigns = Some(slot);
        stmt
    }

    fn operand(&self, value: Value) -> Operand {
        match value {
            Value::Inst(id) => self.values[index_of(id)],
            Value::Argument(position) => Operand::Slot(SlotId(position)),
            Value::Const(constant) => Operand::Const(constant),
            Value::Undefined | Value::Edge(_) => Operand::Const(Const::NOTHING),
        }
    }

    fn new_slot(&mut self) -> SlotId {
        self.body.slots.push(Slot { name: sym!(""), flags: SlotFlags::empty() });
        SlotId(self.body.slots.len() as u32 - 1)
    }
}
