//! Infers one lowered body: a worklist over its blocks, until no slot's fact rises any more.

mod conclusion;
mod cost;
mod entry;
mod flow;
mod refinement;
mod repeats;
mod returns;
mod slots;
mod surroundings;

use std::cell::Cell;

use image::Image;
use ir::{
    Assumptions, Body, CallInfo, ConditionalData, Effects, Fact, Inference, MethodDef, Op, Operand, Published, SlotId,
    Specialization, Stmt, StmtFlags, StmtInference, Summary, index_of, stmt_id,
};
use triomphe::Arc;
use types::Ty;

pub use self::entry::constant_arguments;
pub(crate) use self::entry::{FactList, closed, signature_facts};
use self::flow::Flow;
use self::repeats::Repeats;
use self::slots::{SlotState, Slots};
use crate::evaluator::{Evaluation, Evaluator, Site, effects_of_constant};

/// Inference follows the call graph on the machine's stack, so it grows that on demand.
pub(crate) const STACK_RED_ZONE: usize = 256 << 10;
pub(crate) const STACK_GROWTH: usize = 16 << 20;

pub(crate) fn infer(evaluator: &mut Evaluator<'_>, specialization: Specialization) -> Inference {
    stacker::maybe_grow(STACK_RED_ZONE, STACK_GROWTH, || {
        let db = evaluator.db();
        let def = world::method_def(db, specialization.instance.method);
        match entry::code_of(db, def, specialization.instance) {
            Some(body) => Frame::new(evaluator, specialization, def, &body).run(&body),
            None => Inference::without_code(specialization, Published::UNKNOWN),
        }
    })
}

struct Frame<'a, 'db> {
    evaluator: &'a mut Evaluator<'db>,
    specialization: Specialization,
    def: &'a MethodDef,
    body: &'a Body,
    flow: Flow,
    slots: Slots,
    repeats: Repeats,
    /// Whether the constants of the system image can be read without an edge each.
    keeps_constants: bool,
    arguments: Box<[Fact]>,
    static_params: Box<[(Fact, bool)]>,
    stmts: Box<[StmtInference]>,
    operands: Box<[Fact]>,
    maybe_undefined: Vec<u32>,
    /// What each handler catches.
    caught: Vec<Ty>,
    summary: Summary,
    has_loop: bool,
    /// After `LatestWorld`, a method's own code may see definitions that do not exist yet.
    has_left_world: bool,
}

impl<'a, 'db> Frame<'a, 'db> {
    fn new(
        evaluator: &'a mut Evaluator<'db>,
        specialization: Specialization,
        def: &'a MethodDef,
        body: &'a Body,
    ) -> Self {
        let arguments = entry::argument_facts(def, specialization);
        let flow = Flow::of(body);
        let surroundings = surroundings::of(evaluator.db(), specialization.instance.method);
        if let Some(surroundings) = surroundings {
            evaluator.set_max_methods(surroundings.max_methods);
        }
        Self {
            repeats: Repeats::new(body.stmts.len()),
            keeps_constants: def.generator.is_none() && surroundings.is_some_and(|it| it.keeps_constants),
            slots: Slots::new(body.slots.len(), flow.block_count(), &arguments),
            caught: vec![Ty::BOTTOM; flow.handler_count()],
            static_params: entry::static_param_facts(specialization.instance),
            stmts: (0..body.stmts.len()).map(|_| StmtInference::UNREACHABLE).collect(),
            operands: vec![Fact::BOTTOM; body.operands.len()].into(),
            maybe_undefined: Vec::new(),
            summary: Summary::BOTTOM,
            has_loop: false,
            has_left_world: false,
            evaluator,
            specialization,
            def,
            body,
            flow,
            arguments,
        }
    }

    fn run(&mut self, body: &Arc<Body>) -> Inference {
        self.flow_into(0);
        while let Some(block) = self.flow.dequeue() {
            self.slots.enter(block);
            let statements = self.flow.statements_of(block);
            let end = statements.end;
            if statements.into_iter().all(|at| self.visit(at)) && end < self.stmts.len() {
                self.jump(end - 1, end);
            }
        }
        self.conclude(body.clone())
    }

    /// Whether control goes on to the next statement.
    fn visit(&mut self, at: usize) -> bool {
        let stmt = &self.body.stmts[stmt_id(at)];
        let was_reached = std::mem::replace(&mut self.stmts[at].is_reachable, true);
        let Some((reads, is_unchanged)) = self.read_operands(at, stmt) else {
            self.stmts[at].effects |= Effects::THROWS;
            self.throw(at, Ty::UNDEF_VAR_ERROR);
            return false;
        };
        let previous = self.stmts[at].result;
        if reads != Effects::TOTAL {
            self.add_effects(at, reads.assuming(stmt.assumptions), Ty::UNDEF_VAR_ERROR);
        }
        let result = match stmt.op {
            Op::Nop | Op::Leave | Op::PopException => Fact::ANY,
            Op::Value => self.operands[stmt.first_operand as usize],
            Op::Goto(target) => {
                self.stmts[at].result = Fact::ANY;
                self.jump(at, index_of(target));
                return false;
            }
            Op::GotoIfNot(target) => return self.branch(at, stmt, index_of(target)),
            Op::Return => {
                self.stmts[at].result = Fact::ANY;
                self.add_return(self.operands[stmt.first_operand as usize]);
                return false;
            }
            Op::Unreachable => return false,
            Op::Enter(_) => Fact::ANY,
            Op::NewVar => {
                if let [Operand::Slot(slot)] = *self.body.operands_of(stmt) {
                    self.slots.assign(slot, SlotState::UNDEFINED);
                }
                Fact::ANY
            }
            Op::IsDefined => self.is_defined(at, stmt),
            Op::TheException => {
                self.add_effects(at, Effects::INCONSISTENT, Ty::BOTTOM);
                self.flow.catching_handler(at).map_or(Fact::ANY, |handler| self.caught[handler].into())
            }
            Op::LatestWorld => {
                self.has_left_world = self.def.argument_count > 0;
                Fact::ANY
            }
            _ if was_reached && is_unchanged => {
                if !self.stmts[at].effects.is_nothrow()
                    && let Some((_, block)) = self.flow.protecting_handler(at)
                {
                    self.flow_into(block);
                }
                previous
            }
            _ => self.evaluate(at, stmt),
        };
        self.stmts[at].result = result;
        if result == Fact::BOTTOM {
            return false;
        }
        if was_reached && result != previous {
            self.flow.enqueue_distant_users(self.body, at, &self.stmts);
        }
        if stmt.op == Op::Call {
            self.refine_arguments(at, stmt);
        }
        if let Some(slot) = stmt.assigns {
            self.slots.assign(slot, SlotState::defined(result));
        }
        true
    }

    /// Stores the operands' facts. Gives the effects of reading them and whether all are as on the last visit,
    /// or nothing if one has no value.
    #[inline]
    fn read_operands(&mut self, at: usize, stmt: &Stmt) -> Option<(Effects, bool)> {
        let (mut effects, mut is_unchanged) = (Effects::TOTAL, true);
        if !reads_operands(stmt.op) {
            return Some((effects, is_unchanged));
        }
        for index in stmt.operand_range() {
            let fact = match self.body.operands[index] {
                Operand::Ssa(id) => self.ssa_fact(index_of(id), at),
                Operand::Slot(slot) => {
                    let state = self.slots.get(slot);
                    if state.may_be_undefined {
                        effects |= Effects::THROWS;
                        self.maybe_undefined.push(index as u32);
                    }
                    state.fact
                }
                Operand::Const(value) => {
                    effects |= effects_of_constant(value);
                    value.into()
                }
                Operand::Global(_) if self.has_left_world => {
                    effects |= Effects::UNKNOWN;
                    Fact::ANY
                }
                Operand::Global(global)
                    if self.keeps_constants
                        && let Some(value) = Image::mentioned_constant(global) =>
                {
                    effects |= effects_of_constant(value);
                    value.into()
                }
                Operand::Global(global) => {
                    let read = self.repeats.global(global, || self.evaluator.read_global(global));
                    effects |= read.effects;
                    read.result
                }
                Operand::StaticParam(position) => {
                    let (fact, may_be_undefined) = self.static_param(position);
                    if may_be_undefined {
                        effects |= Effects::THROWS;
                    }
                    fact
                }
            };
            if fact == Fact::BOTTOM {
                return None;
            }
            is_unchanged &= std::mem::replace(&mut self.operands[index], fact) == fact;
        }
        Some((effects, is_unchanged))
    }

    /// What a value says about a slot holds only while the slot keeps its content.
    #[inline]
    fn ssa_fact(&self, definition: usize, at: usize) -> Fact {
        let fact = self.stmts[definition].result;
        match slots::described_slot(fact) {
            Some(slot) if !self.flow.keeps(self.body, slot, definition, at) => lattice::widen_slot_wrapper(fact),
            _ => fact,
        }
    }

    fn static_param(&self, position: u32) -> (Fact, bool) {
        self.static_params.get(position as usize).copied().unwrap_or((Fact::ANY, true))
    }

    fn evaluate(&mut self, at: usize, stmt: &Stmt) -> Fact {
        let (body, flow) = (self.body, &self.flow);
        let operands = body.operands_of(stmt);
        let has_asked_for_slot = Cell::new(false);
        let slot_of = |position: usize| {
            has_asked_for_slot.set(true);
            flow.slot_holding(body, *operands.get(position)?, at)
        };
        let site = Site {
            position: at as u32,
            flags: stmt.flags,
            is_unused: stmt.assigns.is_none() && !flow.is_used(at),
            may_have_thrown: !self.summary.effects.is_nothrow(),
            slots: Some(&slot_of),
        };
        let facts = &self.operands[stmt.operand_range()];
        let Evaluation { result, exception, mut effects, info } = match stmt.op {
            Op::Call if self.has_left_world => Evaluation::unknown(),
            Op::Call => self.repeats.evaluation(facts, site, || {
                let evaluation = self.evaluator.evaluate(Op::Call, facts, site);
                // A new type variable is told apart by its statement.
                let holds_anywhere = !has_asked_for_slot.get() && !matches!(evaluation.result, Fact::TypeVar(_));
                (evaluation, holds_anywhere)
            }),
            op => self.evaluator.evaluate(op, facts, site),
        };
        if effects.part(Effects::UNDEFINED) == Effects::UNDEFINED_IF_INBOUNDS {
            if stmt.flags.contains(StmtFlags::INBOUNDS) {
                effects |= Effects::UNDEFINED;
            } else if !self.def.propagate_inbounds {
                effects -= Effects::UNDEFINED;
            }
        } else if effects.contains(Effects::UNDEFINED) && self.is_checked_unless_inbounds(stmt, &info) {
            effects -= Effects::UNDEFINED - Effects::UNDEFINED_IF_INBOUNDS;
        }
        self.stmts[at].info = info;
        self.add_effects(at, effects.assuming(stmt.assumptions), exception);
        match result {
            Fact::Type(_) => lattice::singleton_value(result).map_or(result, Fact::Const),
            _ => result,
        }
    }

    /// Whether this is a builtin access that only a caller's `@inbounds` can leave unchecked.
    fn is_checked_unless_inbounds(&self, stmt: &Stmt, info: &CallInfo) -> bool {
        let is_boundscheck =
            |operand: &Operand| matches!(*operand, Operand::Ssa(id) if self.body.stmts[id].op == Op::Boundscheck);
        stmt.op == Op::Call
            && *info == CallInfo::None
            && !stmt.flags.contains(StmtFlags::INBOUNDS)
            && self.body.operands_of(stmt).last().is_some_and(is_boundscheck)
    }

    fn is_defined(&mut self, at: usize, stmt: &Stmt) -> Fact {
        let (fact, may_be_undefined) = match *self.body.operands_of(stmt) {
            [Operand::Slot(slot)] => {
                let state = self.slots.get(slot);
                if state.may_be_undefined && state.fact != Fact::BOTTOM {
                    let fact = lattice::widen_slot_wrapper(state.fact);
                    let test = ConditionalData { slot, if_true: fact, if_false: fact, tests_definedness: true };
                    return Fact::Conditional(ir::Conditional::intern(test));
                }
                (state.fact, state.may_be_undefined)
            }
            [Operand::StaticParam(position)] => self.static_param(position),
            [Operand::Global(global)] => {
                let test = self.evaluator.is_global_defined(global);
                self.add_effects(at, test.effects, Ty::BOTTOM);
                return test.result;
            }
            _ => (Fact::ANY, false),
        };
        match (fact, may_be_undefined) {
            (Fact::BOTTOM, _) => lattice::bool_fact(false),
            (_, false) => lattice::bool_fact(true),
            _ => Fact::BOOL,
        }
    }

    fn add_effects(&mut self, at: usize, effects: Effects, exception: Ty) {
        self.stmts[at].effects |= effects;
        let is_local = effects.part(Effects::EFFECTFUL) == Effects::EFFECTFUL_LOCALLY;
        self.summary.effects |= if is_local { effects - Effects::EFFECTFUL } else { effects };
        if !effects.is_nothrow() {
            self.throw(at, exception);
        }
    }

    /// Sends the state before the statement to its handler, or the exception to the caller.
    fn throw(&mut self, at: usize, exception: Ty) {
        self.summary.effects |= Effects::THROWS;
        // A statement that may throw throws something, whatever is known of its type.
        let exception = if exception == Ty::BOTTOM { Ty::ANY } else { exception };
        let Some((handler, block)) = self.flow.protecting_handler(at) else {
            if self.summary.exception != Ty::ANY {
                self.summary.exception = lattice::tmerge_types(self.summary.exception, exception);
            }
            return;
        };
        let caught = lattice::tmerge_types(self.caught[handler], exception);
        if std::mem::replace(&mut self.caught[handler], caught) != caught {
            self.flow.enqueue_exception_readers(self.body, &self.stmts);
        }
        self.flow_into(block);
    }

    fn flow_into(&mut self, block: usize) {
        if self.slots.merge_into(block) {
            self.flow.enqueue(block);
        }
    }

    fn jump(&mut self, from: usize, to: usize) {
        if to <= from {
            self.has_loop = true;
            let assumptions = self.def.assumptions | self.body.stmts[stmt_id(from)].assumptions;
            if !assumptions.intersects(Assumptions::TERMINATES_LOCALLY | Assumptions::TERMINATES_GLOBALLY) {
                self.summary.effects |= Effects::MAY_LOOP;
            }
        }
        self.flow_into(self.flow.block_of(to));
    }

    fn branch(&mut self, at: usize, stmt: &Stmt, target: usize) -> bool {
        let condition = self.operands[stmt.first_operand as usize];
        if condition != Fact::BOOL && !lattice::le(lattice::widen_slot_wrapper(condition), Fact::BOOL) {
            self.add_effects(at, Effects::THROWS, Ty::TYPE_ERROR);
            if types::disjoint(lattice::widenconst(condition), Ty::BOOL) {
                return false;
            }
        }
        self.stmts[at].result = Fact::ANY;
        match lattice::const_bool(lattice::widen_slot_wrapper(condition)) {
            Some(true) => true,
            Some(false) => {
                self.jump(at, target);
                false
            }
            None => {
                let holder: Option<SlotId> = self.flow.slot_holding(self.body, self.body.operands_of(stmt)[0], at);
                let before = self.slots.save();
                self.assume(condition, holder, false);
                self.jump(at, target);
                self.slots.restore(before);
                self.assume(condition, holder, true);
                true
            }
        }
    }
}

/// The other operations mention slots, globals or statements without taking their values.
fn reads_operands(op: Op) -> bool {
    !matches!(
        op,
        Op::NewVar | Op::IsDefined | Op::Leave | Op::PopException | Op::DeclareFunction | Op::DeclareGlobal { .. }
    )
}
