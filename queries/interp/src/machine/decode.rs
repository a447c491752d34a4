//! Turns a [`Body`] into [`Code`].
//!
//! Almost half of lowered statements only name a constant or a slot; these vanish into their users. Temporaries
//! that live within one basic block share registers, which keeps frames small and cheap to enter.

use ir::{Body, Global, Op, Operand, Stmt, StmtId, index_of, stmt_id};
use smallvec::SmallVec;
use triomphe::Arc;
use types::{Const, Value};

use super::code::{Code, Instruction, Operands, Register, Source};

/// The first `arguments` slots start defined. `fixed` gives the value of a global that can never change.
pub(crate) fn decode(body: Arc<Body>, arguments: u32, fixed: &dyn Fn(Global) -> Option<Const>) -> Code {
    let slots = body.slots.len() as u32;
    let mut decoder = Decoder {
        body: &body,
        arguments,
        fixed,
        lives: lifetimes(&body),
        instructions: Vec::with_capacity(body.stmts.len()),
        origins: Vec::with_capacity(body.stmts.len()),
        sources: Vec::with_capacity(body.operands.len()),
        constants: Vec::new(),
        discard: slots,
        registers: slots + 1,
        free: SmallVec::new(),
        dying: SmallVec::new(),
        sites: 0,
        current: 0,
    };
    for (id, stmt) in body.stmts.iter() {
        decoder.current = index_of(id);
        decoder.lives[decoder.current].instruction = decoder.instructions.len() as u32;
        decoder.statement(stmt);
    }
    let Decoder { lives, mut instructions, origins, sources, constants, registers, sites, .. } = decoder;
    for instruction in &mut instructions {
        if let Instruction::Goto(target)
        | Instruction::GotoIfNot { target, .. }
        | Instruction::Enter { handler: Some(target), .. } = instruction
        {
            *target = lives[*target as usize].instruction;
        }
    }
    Code {
        body,
        instructions: instructions.into(),
        origins: origins.into(),
        sources: sources.into(),
        constants: constants.into(),
        registers,
        sites,
    }
}

/// What is known of one statement's value.
#[derive(Clone, Copy, Default)]
struct Life {
    block: u32,
    /// Those not yet decoded.
    uses: u32,
    last_use: u32,
    /// Used in another block, or to be kept alive for a pointer's sake.
    is_lasting: bool,
    home: Option<Home>,
    instruction: u32,
}

#[derive(Clone, Copy)]
enum Home {
    Constant(Const),
    Lasting(Register),
    Temporary(Register),
}

fn lifetimes(body: &Body) -> Vec<Life> {
    let mut lives = vec![Life::default(); body.stmts.len() + 1];
    for (id, stmt) in body.stmts.iter() {
        if let Some(target) = stmt.op.jump_target() {
            lives[index_of(target)].block = 1;
            lives[index_of(id) + 1].block = 1;
        }
    }
    let mut block = 0;
    for life in &mut lives {
        block += life.block;
        life.block = block;
    }
    for (id, stmt) in body.stmts.iter().filter(|(_, stmt)| !matches!(stmt.op, Op::Leave | Op::PreserveEnd)) {
        let (user, block) = (index_of(id), lives[index_of(id)].block);
        for operand in body.operands_of(stmt) {
            let Operand::Ssa(used) = *operand else { continue };
            let life = &mut lives[index_of(used)];
            life.uses += 1;
            life.last_use = user as u32;
            life.is_lasting |= life.block != block || user <= index_of(used) || stmt.op == Op::PreserveBegin;
        }
    }
    lives
}

struct Decoder<'a> {
    body: &'a Body,
    arguments: u32,
    fixed: &'a dyn Fn(Global) -> Option<Const>,
    lives: Vec<Life>,
    instructions: Vec<Instruction>,
    origins: Vec<StmtId>,
    sources: Vec<Source>,
    constants: Vec<Value>,
    /// Receives the values that nothing reads.
    discard: Register,
    registers: u32,
    free: SmallVec<[Register; 8]>,
    /// Temporaries that the current statement reads for the last time.
    dying: SmallVec<[Register; 8]>,
    sites: u32,
    current: usize,
}

impl Decoder<'_> {
    fn statement(&mut self, stmt: &Stmt) {
        let operands = self.body.operands_of(stmt);
        let target = |id: StmtId| index_of(id) as u32;
        let instruction = match (stmt.op, operands) {
            (Op::Nop | Op::PreserveBegin | Op::PreserveEnd, _) => {
                return self.load(stmt, Operand::Const(Const::NOTHING));
            }
            (Op::Boundscheck, _) => return self.load(stmt, Operand::Const(Const::TRUE)),
            (Op::Value, &[value]) => return self.load(stmt, value),
            (Op::NewVar, &[Operand::Slot(slot)]) => Instruction::Undefine(slot.0),
            (Op::Goto(to), _) => Instruction::Goto(target(to)),
            (Op::GotoIfNot(_), &[condition]) if self.constant(condition) == Some(Const::TRUE) => return,
            (Op::GotoIfNot(to), &[condition]) => {
                Instruction::GotoIfNot { condition: self.source(condition), target: target(to) }
            }
            (Op::Return, &[Operand::Slot(slot)]) => Instruction::Return(Source::Copy(slot.0)),
            (Op::Return, &[value]) => Instruction::Return(self.source(value)),
            (Op::Leave, _) => {
                Instruction::Leave(operands.iter().filter(|it| matches!(it, Operand::Ssa(_))).count() as u32)
            }
            (Op::PopException, &[enter]) => Instruction::PopException(self.source(enter)),
            (Op::Enter(handler), _) => {
                let scope = operands.first().map(|&scope| self.source(scope));
                return self.define(stmt, |to| Instruction::Enter { to, handler: handler.map(target), scope });
            }
            (Op::Call, [function, arguments @ ..]) => return self.call(stmt, *function, arguments),
            (Op::Invoke(instance), _) => {
                let (operands, site) = (self.operands(operands), self.site());
                return self.define(stmt, |to| Instruction::Invoke { to, operands, site, instance });
            }
            (Op::New, _) => {
                let operands = self.operands(operands);
                return self.define(stmt, |to| Instruction::New { to, operands });
            }
            (op, _) => {
                let names_its_subject =
                    matches!(op, Op::IsDefined | Op::DeclareFunction | Op::DeclareConst | Op::DeclareGlobal { .. });
                let operands = self.operands(&operands[usize::from(names_its_subject).min(operands.len())..]);
                return self.define(stmt, |to| Instruction::Statement { to, operands });
            }
        };
        self.emit(instruction);
        self.free.extend(self.dying.drain(..));
    }

    fn call(&mut self, stmt: &Stmt, function: Operand, arguments: &[Operand]) {
        let known = self.constant(function);
        if let Some(builtin) = known.and_then(Const::as_builtin) {
            let operands = self.operands(arguments);
            self.define(stmt, |to| Instruction::Builtin { to, operands, builtin });
        } else if let Some(intrinsic) = known.and_then(Const::as_intrinsic) {
            let operands = self.operands(arguments);
            self.define(stmt, |to| Instruction::Intrinsic { to, operands, intrinsic });
        } else {
            let (operands, site) = (self.operands(self.body.operands_of(stmt)), self.site());
            self.define(stmt, |to| Instruction::Call { to, operands, site });
        }
    }

    /// A statement that only copies `value`, and needs no instruction if its users can read `value` themselves.
    fn load(&mut self, stmt: &Stmt, value: Operand) {
        let life = self.lives[self.current];
        let constant = self.constant(value);
        if stmt.assigns.is_none() && life.home.is_none() {
            let home = match value {
                Operand::Slot(slot) if life.uses > 0 && self.can_read_late(slot, life) => Some(Home::Lasting(slot.0)),
                _ => constant.map(Home::Constant),
            };
            if home.is_some() {
                self.lives[self.current].home = home;
                return;
            }
        }
        match value {
            Operand::Global(global) if constant.is_none() => self.define(stmt, |to| Instruction::Global { to, global }),
            Operand::StaticParam(index) => self.define(stmt, |to| Instruction::StaticParam { to, index }),
            _ => {
                let from = self.source(value);
                self.define(stmt, |to| Instruction::Assign { to, from });
            }
        }
    }

    /// Whether reading the slot at each use gives the same value, or the same error with nothing done before it.
    fn can_read_late(&self, slot: ir::SlotId, life: Life) -> bool {
        // Looking further would make long blocks quadratic.
        const REACH: usize = 32;
        let is_harmless = |stmt: &Stmt| match stmt.op {
            Op::Nop | Op::Value if stmt.assigns.is_none() => true,
            op => op != Op::NewVar && stmt.assigns != Some(slot) && slot.0 < self.arguments,
        };
        let mut between = self.current + 1..life.last_use as usize;
        !life.is_lasting && between.len() <= REACH && between.all(|index| is_harmless(&self.body.stmts[stmt_id(index)]))
    }

    /// Emits the instruction that computes the current statement's value, into the register that it is given.
    fn define(&mut self, stmt: &Stmt, instruction: impl FnOnce(Register) -> Instruction) {
        self.free.extend(self.dying.drain(..));
        let life = self.lives[self.current];
        let to = match life.home {
            Some(Home::Lasting(register)) => register,
            _ if life.uses == 0 => return self.emit(instruction(stmt.assigns.map_or(self.discard, |slot| slot.0))),
            _ if life.is_lasting => self.lasting_register(self.current),
            _ => {
                let register = self.temporary();
                self.lives[self.current].home = Some(Home::Temporary(register));
                register
            }
        };
        self.emit(instruction(to));
        if let Some(slot) = stmt.assigns {
            self.emit(Instruction::Assign { to: slot.0, from: Source::Copy(to) });
        }
    }

    fn emit(&mut self, instruction: Instruction) {
        self.instructions.push(instruction);
        self.origins.push(stmt_id(self.current));
    }

    fn constant(&self, operand: Operand) -> Option<Const> {
        match operand {
            Operand::Const(constant) => Some(constant),
            Operand::Global(global) => (self.fixed)(global),
            Operand::Ssa(id) => match self.lives[index_of(id)].home {
                Some(Home::Constant(constant)) => Some(constant),
                _ => None,
            },
            Operand::Slot(_) | Operand::StaticParam(_) => None,
        }
    }

    fn operands(&mut self, operands: &[Operand]) -> Operands {
        let start = self.sources.len() as u32;
        for &operand in operands {
            let source = self.source(operand);
            self.sources.push(source);
        }
        Operands { start, count: operands.len() as u32 }
    }

    fn source(&mut self, operand: Operand) -> Source {
        if let Some(constant) = self.constant(operand) {
            return self.constant_source(constant);
        }
        match operand {
            Operand::Const(constant) => self.constant_source(constant),
            Operand::Slot(slot) => Source::Copy(slot.0),
            Operand::Global(global) => self.loaded(|to| Instruction::Global { to, global }),
            Operand::StaticParam(index) => self.loaded(|to| Instruction::StaticParam { to, index }),
            Operand::Ssa(id) => {
                let life = &mut self.lives[index_of(id)];
                life.uses -= 1;
                match life.home {
                    Some(Home::Temporary(register)) if life.uses == 0 => {
                        self.dying.push(register);
                        Source::Move(register)
                    }
                    Some(Home::Temporary(register) | Home::Lasting(register)) => Source::Copy(register),
                    Some(Home::Constant(constant)) => self.constant_source(constant),
                    // The definition comes later in the text, and is reached by a jump.
                    None => Source::Copy(self.lasting_register(index_of(id))),
                }
            }
        }
    }

    fn constant_source(&mut self, constant: Const) -> Source {
        self.constants.push(constant.value().clone());
        Source::Constant(self.constants.len() as u32 - 1)
    }

    fn loaded(&mut self, load: impl FnOnce(Register) -> Instruction) -> Source {
        let register = self.temporary();
        self.emit(load(register));
        self.dying.push(register);
        Source::Move(register)
    }

    fn temporary(&mut self) -> Register {
        self.free.pop().unwrap_or_else(|| self.new_register())
    }

    fn lasting_register(&mut self, stmt: usize) -> Register {
        let register = self.new_register();
        self.lives[stmt].home = Some(Home::Lasting(register));
        register
    }

    fn new_register(&mut self) -> Register {
        self.registers += 1;
        self.registers - 1
    }

    fn site(&mut self) -> u32 {
        self.sites += 1;
        self.sites - 1
    }
}
