//! Translates the reachable statements of an inferred body.
//!
//! A slot that is assigned once is simply its value. Any other becomes a variable, for [`crate::promote`].

use ir::ssa::{BlockId, Cell, Exit, Flags, Kind, Value};
use ir::{Body, CallInfo, Effects, Fact, Inference, Op, Operand, SlotId, Stmt, StmtId, StmtInference, index_of};
use smallvec::SmallVec;
use types::value::ObjectData;
use types::{Const, Ty};

use super::calls::Call;
use super::{Builder, Values};
use crate::graph::{Draft, Role, refill};

/// What this first part of a body has grown to tells how much room the whole needs.
const SAMPLED_PART: usize = 16;

#[derive(Default)]
pub(super) struct Tables {
    values: Vec<Value>,
    labels: Vec<Label>,
    slots: Vec<SlotState>,
}

#[derive(Clone, Copy, Default)]
struct Label {
    /// Made by the first jump.
    block: Option<BlockId>,
    heads_loop: bool,
}

#[derive(Clone, Copy)]
struct SlotState {
    assignments: u8,
    is_variable: bool,
    is_tested: bool,
    /// The cell of a variable's value. That of whether it is defined, if anything asks, comes next.
    cell: Cell,
    /// What it holds. For a variable, only in the stretch of code that `stretch` names.
    value: Value,
    stretch: u32,
}

pub(super) fn translate(builder: Builder<'_>, tables: &mut Tables, inference: &Inference) -> Option<()> {
    let body = &*inference.body;
    let mut translator = Translator { builder, tables, inference, body, stretch: 1, has_read_with_effects: false };
    translator.survey()?;
    translator.enter();
    for ((id, stmt), inferred) in body.stmts.iter().zip(&inference.stmts) {
        if index_of(id) == body.stmts.len() / SAMPLED_PART {
            translator.builder.graph.expect_growth(SAMPLED_PART);
        }
        if inferred.is_reachable {
            translator.arrive(id);
            if translator.builder.current.is_some() {
                translator.statement(id, stmt, inferred);
            }
        } else {
            translator.builder.close(Exit::Unreachable);
        }
    }
    Some(())
}

struct Translator<'a, 'b> {
    builder: Builder<'b>,
    tables: &'a mut Tables,
    inference: &'a Inference,
    body: &'a Body,
    /// Counts labels. Between two, each statement dominates the later ones.
    stretch: u32,
    /// Whether the current statement's inferred effects include those of reading an operand.
    has_read_with_effects: bool,
}

impl Translator<'_, '_> {
    /// Finds the loops, and the slots that must be variables.
    fn survey(&mut self) -> Option<()> {
        let (body, Tables { values, labels, slots }) = (self.body, &mut *self.tables);
        let unassigned = SlotState {
            assignments: 0,
            is_variable: false,
            is_tested: false,
            cell: Cell(0),
            value: Value::Undefined,
            stretch: 0,
        };
        refill(values, body.stmts.len(), Value::Undefined);
        refill(labels, body.stmts.len(), Label::default());
        refill(slots, body.slots.len(), unassigned);
        for slot in slots.iter_mut().take(self.inference.arguments.len()) {
            slot.assignments = 1;
        }
        let has_locals = slots.len() > self.inference.arguments.len();
        let mut has_handler = false;
        for ((id, stmt), inferred) in body.stmts.iter().zip(&self.inference.stmts) {
            if !inferred.is_reachable {
                continue;
            }
            match (stmt.op, body.operands_of(stmt)) {
                (Op::Goto(target) | Op::GotoIfNot(target), _) if target <= id => {
                    labels[index_of(target)].heads_loop = true
                }
                (Op::Enter(Some(_)), _) => has_handler = true,
                (Op::IsDefined, &[Operand::Slot(slot)]) => slots[slot.index()].is_tested = true,
                (op, _) if is_toplevel_only(op) => return None,
                _ => {}
            }
            if has_locals && !matches!(stmt.op, Op::NewVar) {
                for operand in body.operands_of(stmt) {
                    if let Operand::Slot(slot) = *operand {
                        let slot = &mut slots[slot.index()];
                        slot.is_variable |= slot.assignments == 0;
                    }
                }
            }
            if let Some(slot) = stmt.assigns {
                let slot = &mut slots[slot.index()];
                slot.assignments = slot.assignments.saturating_add(1);
                // A handler may read what its `try` assigned, though that does not dominate it.
                slot.is_variable |= slot.assignments > 1 || has_handler;
            }
        }
        for &index in &self.inference.maybe_undefined {
            if let Operand::Slot(slot) = body.operands[index as usize] {
                slots[slot.index()].is_tested = true;
            }
        }
        (!body.stmts.is_empty()).then_some(())
    }

    fn enter(&mut self) {
        for position in 0..self.tables.slots.len() {
            let (slot, state) = (SlotId(position as u32), &mut self.tables.slots[position]);
            state.is_variable |= state.is_tested;
            if state.is_variable {
                state.cell = self.builder.graph.new_cell(Role::Slot);
            }
            if state.is_tested {
                self.builder.graph.new_cell(Role::Slot);
            }
            match self.builder.graph.arguments.get(position) {
                Some(&Fact::Const(constant)) => self.assign(slot, Value::Const(constant)),
                Some(_) => self.assign(slot, Value::Argument(slot.0)),
                None => self.set_defined(slot, Value::FALSE),
            }
        }
    }

    /// Starts a block if anything jumps to this statement.
    #[inline]
    fn arrive(&mut self, id: StmtId) {
        let label = self.tables.labels[index_of(id)];
        if label.block.is_some() || label.heads_loop {
            let block = self.block_at(id);
            self.builder.close(Exit::Goto(block));
            self.builder.current = Some(block);
            self.stretch += 1;
        }
    }

    fn block_at(&mut self, id: StmtId) -> BlockId {
        *self.tables.labels[index_of(id)].block.get_or_insert_with(|| self.builder.graph.new_block())
    }

    #[inline]
    fn statement(&mut self, id: StmtId, stmt: &Stmt, inferred: &StmtInference) {
        let fact = plain(inferred.result);
        let value = match (stmt.op, fact) {
            (Op::Call | Op::Value | Op::New | Op::SplatNew | Op::IsDefined, Fact::Const(constant))
                if inferred.effects.is_removable_if_unused() =>
            {
                Value::Const(constant)
            }
            (Op::Nop, _) => Value::NOTHING,
            (Op::Value, _) => self.read(stmt.first_operand as usize, inferred.effects),
            (Op::IsDefined, _) => self.is_defined(stmt, fact, inferred.effects),
            (Op::NewVar, _) => {
                if let [Operand::Slot(slot)] = *self.body.operands_of(stmt) {
                    self.set_defined(slot, Value::FALSE);
                }
                Value::NOTHING
            }
            (Op::Goto(target), _) => return self.jump(target),
            (Op::GotoIfNot(target), _) => return self.branch(stmt, inferred, target),
            (Op::Return, _) => {
                let value = self.read(stmt.first_operand as usize, inferred.effects);
                return self.builder.close(Exit::Return(value));
            }
            (Op::Unreachable, _) => return self.builder.close(Exit::Unreachable),
            (Op::Enter(handler), _) => self.enter_try(stmt, inferred, handler),
            (Op::Leave | Op::PopException, _) => self.leave(stmt),
            _ => self.operation(stmt, inferred, fact),
        };
        self.tables.values[index_of(id)] = value;
        if let Some(slot) = stmt.assigns {
            self.assign(slot, value);
        }
    }

    fn operation(&mut self, stmt: &Stmt, inferred: &StmtInference, fact: Fact) -> Value {
        self.has_read_with_effects = false;
        let mut operands = Values::new();
        for index in stmt.operand_range() {
            operands.push(self.read(index, inferred.effects));
        }
        let (effects, flags) = (inferred.effects, Flags::from(stmt.flags));
        let draft = Draft { kind: Kind::Plain(stmt.op), fact, effects, flags };
        match stmt.op {
            Op::Call if self.has_read_with_effects && matches!(inferred.info, CallInfo::None) => {
                self.builder.inner_call(Call { operands: &operands, fact, effects, flags }, &inferred.info)
            }
            Op::Call => self.builder.call(Call { operands: &operands, fact, effects, flags }, &inferred.info),
            Op::SplatNew => self.builder.splat_new(draft, &operands),
            // Inference assumes the worst of it, but once its types are known, making one does nothing.
            Op::NewOpaqueClosure(_) if matches!(fact, Fact::Opaque(_)) => {
                self.builder.emit(Draft { effects: Effects::INCONSISTENT, ..draft }, &operands)
            }
            Op::Boundscheck => self.builder.emit(Draft { flags: Flags::empty(), ..draft }, &operands),
            Op::ForeignCall { .. } | Op::CFunction => {
                for operand in operands.iter_mut().take(3) {
                    if let Value::Const(constant) = *operand {
                        *operand = Value::Const(self.with_static_params(constant));
                    }
                }
                self.builder.emit(draft, &operands)
            }
            _ => self.builder.emit(draft, &operands),
        }
    }

    /// The types of a foreign call, without the method's variables, so that they keep their meaning when inlined.
    fn with_static_params(&mut self, constant: Const) -> Const {
        let instance = self.inference.specialization.instance;
        if instance.static_params.is_empty() {
            return constant;
        }
        let variables: SmallVec<[Ty; 4]> = instance.method.signature.unionall_vars().collect();
        let mut close = |value: &types::Value| match value.as_type() {
            Some(ty) if ty.has_free_vars() && instance.static_params.iter().all(|&value| is_known(value)) => {
                types::Value::Type(ty.substitute(&variables, &instance.static_params))
            }
            ty => {
                self.builder.graph.has_open_types |= ty.is_some_and(Ty::has_free_vars);
                value.clone()
            }
        };
        Const::new(match constant.value().as_object().map(|object| &object.data) {
            Some(ObjectData::Fields(elements)) if constant.ty() == Ty::SIMPLE_VECTOR => {
                let elements = elements.iter().map(|element| element.as_ref().map(&mut close)).collect();
                types::Value::object(Ty::SIMPLE_VECTOR, ObjectData::Fields(elements))
            }
            _ => close(constant.value()),
        })
    }

    fn jump(&mut self, target: StmtId) {
        let exit = match self.inference.stmts[index_of(target)].is_reachable {
            true => Exit::Goto(self.block_at(target)),
            false => Exit::Unreachable,
        };
        self.builder.close(exit);
    }

    fn branch(&mut self, stmt: &Stmt, inferred: &StmtInference, target: StmtId) {
        match self.read(stmt.first_operand as usize, inferred.effects) {
            Value::TRUE => {}
            Value::FALSE => self.jump(target),
            _ if self.builder.current.is_none() => {}
            condition => {
                let if_true = self.builder.graph.new_block();
                // A condition that is never a `Bool` throws, and leads to neither side.
                let completes = inferred.result != Fact::BOTTOM;
                let if_false = if completes { self.block_at(target) } else { if_true };
                self.builder.close(Exit::Branch { condition, if_true, if_false });
                self.builder.current = completes.then_some(if_true);
            }
        }
    }

    /// A `try` in which nothing throws, and that sets no scope, leaves no trace.
    fn enter_try(&mut self, stmt: &Stmt, inferred: &StmtInference, handler: Option<StmtId>) -> Value {
        let handler = handler.filter(|&handler| self.inference.stmts[index_of(handler)].is_reachable);
        let scope: Values = stmt.operand_range().map(|index| self.read(index, inferred.effects)).collect();
        if handler.is_none() && scope.is_empty() {
            return Value::NOTHING;
        }
        let token = self.builder.emit(scoping(Op::Enter(None)), &scope);
        if let (Some(target), Value::Inst(enter)) = (handler, token) {
            let (body, handler) = (self.builder.graph.new_block(), self.builder.graph.new_block());
            self.builder.graph[handler].exit = Exit::Goto(self.block_at(target));
            self.builder.close(Exit::Try { enter, body, handler });
            self.builder.current = Some(body);
        }
        token
    }

    fn leave(&mut self, stmt: &Stmt) -> Value {
        let tokens = self.body.operands_of(stmt).iter().filter_map(|operand| match *operand {
            Operand::Ssa(enter) => self.tables.values[index_of(enter)].as_inst().map(Value::Inst),
            _ => None,
        });
        let tokens: Values = tokens.collect();
        if !tokens.is_empty() {
            self.builder.emit(scoping(stmt.op), &tokens);
        }
        Value::NOTHING
    }

    fn is_defined(&mut self, stmt: &Stmt, fact: Fact, effects: Effects) -> Value {
        let kind = match *self.body.operands_of(stmt) {
            [Operand::Slot(slot)] => Kind::Load(Cell(self.tables.slots[slot.index()].cell.0 + 1)),
            [Operand::Global(global)] => Kind::IsGlobalDefined(global),
            [Operand::StaticParam(position)] => Kind::IsStaticParamDefined(position),
            _ => return Value::TRUE,
        };
        self.builder.emit(Draft { effects, ..Draft::total(kind, fact) }, &[])
    }

    /// The operand at `index` of the body's pool, in a statement that has `effects`.
    #[inline(always)]
    fn read(&mut self, index: usize, effects: Effects) -> Value {
        let fact = self.inference.operands[index];
        match self.body.operands[index] {
            Operand::Const(constant) => Value::Const(constant),
            Operand::Ssa(id) if self.inference.stmts[index_of(id)].result == fact => self.tables.values[index_of(id)],
            Operand::Global(_) if let Fact::Const(constant) = fact => Value::Const(constant),
            Operand::Slot(slot) if let Some(value) = self.unchanged_slot(slot, fact) => value,
            _ => self.read_carefully(index, effects),
        }
    }

    /// What a slot holds, if it is no variable and no more is known of it now than when it was assigned.
    #[inline(always)]
    fn unchanged_slot(&self, slot: SlotId, fact: Fact) -> Option<Value> {
        let state = &self.tables.slots[slot.index()];
        (!state.is_variable && fact != Fact::BOTTOM && self.builder.graph.fact_of(state.value) == fact)
            .then_some(state.value)
    }

    fn read_carefully(&mut self, index: usize, effects: Effects) -> Value {
        let fact = self.inference.operands[index];
        match self.body.operands[index] {
            Operand::Const(constant) => Value::Const(constant),
            Operand::Ssa(id) if fact == Fact::BOTTOM => self.tables.values[index_of(id)],
            Operand::Ssa(id) => self.builder.narrow(self.tables.values[index_of(id)], plain(fact)),
            Operand::Slot(slot) => self.read_slot(slot, index, plain(fact)),
            Operand::Global(global) => {
                let read = Effects::INCONSISTENT | Effects::THROWS | Effects::GLOBAL_MEMORY;
                let effects = effects & read;
                self.has_read_with_effects |= effects != Effects::TOTAL;
                self.builder.emit(Draft { effects, ..Draft::total(Kind::Global(global), fact) }, &[])
            }
            Operand::StaticParam(position) => {
                let may_throw = self.inference.static_params.get(position as usize).is_none_or(|param| param.1);
                let effects = if may_throw { Effects::THROWS } else { Effects::TOTAL };
                self.has_read_with_effects |= may_throw;
                let fact = lattice::singleton_value(fact).map_or(fact, Fact::Const);
                self.builder.emit(Draft { effects, ..Draft::total(Kind::StaticParam(position), fact) }, &[])
            }
        }
    }

    #[inline]
    fn read_slot(&mut self, slot: SlotId, index: usize, fact: Fact) -> Value {
        let state = self.tables.slots[slot.index()];
        if state.is_tested && self.inference.maybe_undefined.binary_search(&(index as u32)).is_ok() {
            self.has_read_with_effects = true;
            let check = Draft::check(Kind::Plain(Op::ThrowUndefIfNot(self.body.slots[slot.index()].name)));
            if fact == Fact::BOTTOM {
                return self.builder.emit(Draft { fact, ..check }, &[Value::FALSE]);
            }
            let is_defined = self.builder.emit(Draft::total(Kind::Load(Cell(state.cell.0 + 1)), Fact::BOOL), &[]);
            self.builder.emit(check, &[is_defined]);
        }
        if fact == Fact::BOTTOM {
            self.builder.close(Exit::Unreachable);
            return Value::Undefined;
        }
        if !state.is_variable || state.stretch == self.stretch {
            return self.builder.narrow(state.value, fact);
        }
        let value = self.builder.emit(Draft::total(Kind::Load(state.cell), fact), &[]);
        self.tables.slots[slot.index()] = SlotState { value, stretch: self.stretch, ..state };
        value
    }

    #[inline]
    fn assign(&mut self, slot: SlotId, value: Value) {
        let state = &mut self.tables.slots[slot.index()];
        (state.value, state.stretch) = (value, self.stretch);
        if state.is_variable {
            self.builder.emit(Draft::store(state.cell), &[value]);
            self.set_defined(slot, Value::TRUE);
        }
    }

    fn set_defined(&mut self, slot: SlotId, is_defined: Value) {
        let state = self.tables.slots[slot.index()];
        if state.is_tested {
            self.builder.emit(Draft::store(Cell(state.cell.0 + 1)), &[is_defined]);
        }
    }
}

#[inline(always)]
pub(super) fn plain(fact: Fact) -> Fact {
    match fact {
        Fact::Type(_) | Fact::Const(_) => fact,
        _ => lattice::widen_slot_wrapper(fact),
    }
}

pub(super) fn is_known(static_param: Ty) -> bool {
    !static_param.is_var() && !static_param.is_vararg() && !static_param.has_free_vars()
}

/// An instruction that changes the task's handlers, which its callers cannot see.
fn scoping(op: Op) -> Draft {
    Draft { effects: Effects::EFFECTFUL_LOCALLY, ..Draft::total(Kind::Plain(op), Fact::ANY) }
}

fn is_toplevel_only(op: Op) -> bool {
    matches!(
        op,
        Op::LatestWorld
            | Op::DeclareFunction
            | Op::DefineMethod(_)
            | Op::Captured(_)
            | Op::DeclareConst
            | Op::DeclareGlobal { .. }
            | Op::Toplevel(_)
    )
}
