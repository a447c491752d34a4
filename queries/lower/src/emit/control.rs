//! Jumps, branches and exception handlers.

use ir::{Op, Operand, SlotId, StmtId, index_of};
use rustc_hash::FxHashMap;
use types::{Builtin, Const, Module, sym};

use super::flow::Mark;
use super::{Emitter, NOTHING, Pending, Use, library};
use crate::deeper;
use crate::resolve::VariableId;
use crate::tree::{LabelId, NodeId, NodeKind};

/// A place to jump to.
#[derive(Clone, Copy)]
pub(super) struct Target(usize);

#[derive(Default)]
pub(super) struct State {
    targets: Vec<Place>,
    /// The statements that jump, to be pointed at their targets in the end.
    jumps: Vec<(StmtId, Target)>,
    labels: FxHashMap<LabelId, Target>,
    /// The labels placed so far, in order.
    placed: Vec<LabelId>,
    regions: Vec<Region>,
    /// Whether the last statement does not continue to the next, and nothing jumps there.
    is_dead: bool,
    /// Whether something jumps to the next statement.
    is_at_target: bool,
    /// How many jumps to labels there have been.
    gotos: u32,
}

#[derive(Default)]
struct Place {
    stmt: Option<StmtId>,
    is_used: bool,
}

/// One for each region that the desugarer counts in a label's depth.
enum Region {
    Guarded {
        enter: StmtId,
    },
    /// The exception is on the stack.
    Handling {
        enter: StmtId,
    },
    /// A `finally` block reached without an exception.
    Finishing,
    Finally {
        enter: StmtId,
        finalizer: Target,
        selector: SlotId,
        exits: Vec<Exit>,
    },
}

/// Where control goes on from a `finally` block.
#[derive(Clone, Copy)]
enum Exit {
    Goto(LabelId),
    Return(Pending),
}

impl State {
    pub fn note_statement(&mut self, op: Op) {
        (self.is_dead, self.is_at_target) = (!op.falls_through(), false);
    }

    /// Whether control reaches `next` only from `stmt`.
    pub fn is_last(&self, stmt: StmtId, next: StmtId) -> bool {
        index_of(stmt) + 1 == index_of(next) && !self.is_at_target
    }
}

impl Emitter<'_> {
    pub(super) fn new_label(&mut self) -> Target {
        self.control.targets.push(Place::default());
        Target(self.control.targets.len() - 1)
    }

    /// Places a target that is only jumped to from above.
    pub(super) fn place(&mut self, target: Target) {
        let next = self.next_stmt();
        let place = &mut self.control.targets[target.0];
        place.stmt = Some(next);
        if place.is_used {
            (self.control.is_dead, self.control.is_at_target) = (false, true);
        }
    }

    fn push_jump(&mut self, op: Op, operands: &[Pending], target: Target) -> StmtId {
        let stmt = self.push_stmt(op, operands);
        self.control.targets[target.0].is_used = true;
        self.control.jumps.push((stmt, target));
        stmt
    }

    pub(super) fn jump(&mut self, target: Target) {
        if !self.control.is_dead {
            self.push_jump(Op::Goto(self.next_stmt()), &[], target);
        }
    }

    pub(super) fn jump_unless(&mut self, condition: Pending, target: Target) {
        self.push_jump(Op::GotoIfNot(self.next_stmt()), &[condition], target);
    }

    pub(super) fn finish_jumps(&mut self) {
        if !self.control.is_dead {
            self.push(Op::Unreachable, &[]);
        }
        let last = ir::stmt_id(self.out.body.stmts.len() - 1);
        for &(stmt, target) in &self.control.jumps {
            let place = self.control.targets[target.0].stmt.unwrap_or(last);
            let op = &mut self.out.body.stmts[stmt].op;
            *op = match *op {
                Op::Goto(_) => Op::Goto(place),
                Op::GotoIfNot(_) => Op::GotoIfNot(place),
                _ => Op::Enter(Some(place)),
            };
        }
    }

    fn label_target(&mut self, label: LabelId) -> Target {
        let target = self.control.labels.get(&label).copied().unwrap_or_else(|| self.new_label());
        self.control.labels.insert(label, target);
        target
    }

    pub(super) fn place_label(&mut self, label: LabelId) {
        let (target, is_symbolic) = (self.label_target(label), self.tree.labels[label].is_symbolic);
        // A later jump may come back here.
        self.control.targets[target.0].is_used |= is_symbolic || !self.control.is_dead;
        self.place(target);
        self.control.placed.push(label);
        self.flow.label(label, is_symbolic);
    }

    pub(super) fn goto(&mut self, label: LabelId) {
        self.control.gotos += 1;
        let target = self.label_target(label);
        if self.control.targets[target.0].stmt.is_some() {
            let is_assigned_once = |variable: VariableId| self.resolution.variables[variable].definitions() == 1;
            self.flow.jump_back(label, self.tree.labels[label].is_symbolic, is_assigned_once);
        }
        self.exit(Exit::Goto(label));
    }

    pub(super) fn return_value(&mut self, mut value: Pending) {
        if self.control.is_dead {
            return;
        }
        if let Some(ty) = self.tree.lambdas[self.lambda].return_type {
            let ty = self.value(ty);
            value = self.convert(ty, value, true);
        }
        let has_finalizer = self.control.regions.iter().any(|region| matches!(region, Region::Finally { .. }));
        if has_finalizer && !matches!(value.operand, Operand::Const(_)) {
            let slot = self.scratch_slot();
            self.store(slot, value);
            value = slot.into();
        } else if !self.control.regions.is_empty() {
            value = self.materialize(value);
        }
        self.exit(Exit::Return(value));
    }

    /// Leaves the regions on the way to `exit`, as far as the first `finally` block, which takes it from there.
    fn exit(&mut self, exit: Exit) {
        if self.control.is_dead {
            return;
        }
        let depth = if let Exit::Goto(label) = exit { self.tree.labels[label].depth as usize } else { 0 };
        let mut left: Vec<Pending> = Vec::new();
        for index in (depth..self.control.regions.len()).rev() {
            match &mut self.control.regions[index] {
                Region::Guarded { enter } => left.push(Operand::Ssa(*enter).into()),
                Region::Finishing => {}
                &mut Region::Handling { enter } => {
                    self.leave(&std::mem::take(&mut left));
                    self.push(Op::PopException, &[Operand::Ssa(enter).into()]);
                }
                Region::Finally { enter, finalizer, selector, exits } => {
                    exits.push(exit);
                    left.push(Operand::Ssa(*enter).into());
                    let (finalizer, selector, number) = (*finalizer, *selector, exits.len() as i64);
                    self.store(selector, Const::int(number).into());
                    self.leave(&left);
                    return self.jump(finalizer);
                }
            }
        }
        self.leave(&left);
        match exit {
            Exit::Goto(label) => {
                let target = self.label_target(label);
                self.jump(target);
            }
            Exit::Return(value) => _ = self.push(Op::Return, &[value]),
        }
    }

    fn leave(&mut self, enters: &[Pending]) {
        if !enters.is_empty() && !self.control.is_dead {
            self.push(Op::Leave, enters);
        }
    }

    /// Lets several branches deliver to one place: a value goes through a slot.
    fn merging(&mut self, usage: Use, branches: impl FnOnce(&mut Self, Use)) -> Pending {
        if usage != Use::Value {
            branches(self, usage);
            return NOTHING;
        }
        let slot = self.scratch_slot();
        branches(self, Use::Store(slot));
        Pending { range: self.location.range, ..slot.into() }
    }

    /// Continues if the condition holds, and otherwise jumps. Gives the state that both outcomes share.
    fn test(&mut self, condition: NodeId, otherwise: Target) -> Mark {
        let node = &self.tree.nodes[condition];
        match &node.kind {
            NodeKind::And(operands) => {
                let marks: Vec<_> = operands.iter().map(|&operand| deeper(|| self.test(operand, otherwise))).collect();
                marks[0]
            }
            NodeKind::Or(operands) if let Some((&last, front)) = operands.split_last() => {
                let (holds, mut shared) = (self.new_label(), None);
                for &operand in front {
                    let next = self.new_label();
                    let mark = deeper(|| self.test(operand, next));
                    self.flow.forget(mark);
                    shared.get_or_insert(mark);
                    self.jump(holds);
                    self.place(next);
                }
                let mark = deeper(|| self.test(last, otherwise));
                self.place(holds);
                shared.inspect(|&shared| _ = self.flow.forget(shared)).unwrap_or(mark)
            }
            NodeKind::Block(statements) if let Some((&last, front)) = statements.split_last() => {
                front.iter().for_each(|&statement| _ = self.expr(statement, Use::Discard));
                deeper(|| self.test(last, otherwise))
            }
            _ => {
                let value = self.value(condition);
                let outer = std::mem::replace(&mut self.location, node.location);
                self.jump_unless(value, otherwise);
                self.location = outer;
                self.flow.mark()
            }
        }
    }

    pub(super) fn conditional(&mut self, condition: NodeId, then: NodeId, otherwise: NodeId, usage: Use) -> Pending {
        let is_empty = usage == Use::Discard && matches!(self.tree.nodes[otherwise].kind, NodeKind::Const(_));
        self.merging(usage, |this, usage| {
            this.two_ways(
                condition,
                is_empty,
                |this| _ = this.expr(then, usage),
                |this| _ = this.expr(otherwise, usage),
            );
        })
    }

    /// `is_empty` says that `otherwise` emits nothing, so that `then` need not jump over it.
    fn two_ways(
        &mut self,
        condition: NodeId,
        is_empty: bool,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let (fails, end) = (self.new_label(), self.new_label());
        let mark = self.test(condition, fails);
        let (gotos, captures) = (self.control.gotos, self.flow.mark());
        then(self);
        let falls_through = !self.control.is_dead;
        let is_exclusive = !self.tree.lambdas[self.lambda].has_irregular_flow;
        let is_final = !falls_through && gotos == self.control.gotos && self.control.regions.is_empty();
        let branch = self.flow.leave(mark.with_captures_of(captures), falls_through, is_exclusive, is_final);
        if !is_empty {
            self.jump(end);
        }
        self.place(fails);
        otherwise(self);
        self.flow.join(mark, !self.control.is_dead, branch);
        self.place(end);
    }

    /// `a && b` is `a ? b : false`, and `a || b` is `a ? true : b`.
    pub(super) fn short_circuit(&mut self, operands: &[NodeId], is_and: bool, usage: Use) -> Pending {
        let [first, rest @ ..] = operands else { return self.deliver(Const::bool(is_and).into(), usage) };
        if rest.is_empty() {
            return self.expr(*first, usage);
        }
        self.merging(usage, |this, usage| {
            let go_on = |this: &mut Self| _ = deeper(|| this.short_circuit(rest, is_and, usage));
            let stop = |this: &mut Self| _ = this.deliver(Const::bool(!is_and).into(), usage);
            if is_and {
                this.two_ways(*first, usage == Use::Discard, go_on, stop)
            } else {
                this.two_ways(*first, false, stop, go_on)
            }
        })
    }

    fn within(&mut self, region: Region, node: NodeId, usage: Use) -> Option<Region> {
        self.control.regions.push(region);
        self.expr(node, usage);
        self.control.regions.pop()
    }

    pub(super) fn try_catch(
        &mut self,
        body: NodeId,
        handler: NodeId,
        otherwise: Option<NodeId>,
        usage: Use,
    ) -> Pending {
        self.merging(usage, |this, usage| {
            let (catch, end, mark) = (this.new_label(), this.new_label(), this.flow.mark());
            let enter = this.push_jump(Op::Enter(None), &[], catch);
            this.within(Region::Guarded { enter }, body, if otherwise.is_some() { Use::Discard } else { usage });
            this.leave(&[Operand::Ssa(enter).into()]);
            otherwise.inspect(|&otherwise| _ = this.expr(otherwise, usage));
            let branch = this.flow.leave(mark, !this.control.is_dead, false, false);
            this.jump(end);
            this.place(catch);
            this.within(Region::Handling { enter }, handler, usage);
            if !this.control.is_dead {
                this.push(Op::PopException, &[Operand::Ssa(enter).into()]);
            }
            this.flow.join(mark, !this.control.is_dead, branch);
            this.place(end);
        })
    }

    pub(super) fn try_finally(
        &mut self,
        body: NodeId,
        finalizer: Option<NodeId>,
        scope: Option<NodeId>,
        usage: Use,
    ) -> Pending {
        let scope = self.operands(scope.as_slice());
        self.merging(usage, |this, usage| {
            let Some(finalizer) = finalizer else {
                let enter = this.push_stmt(Op::Enter(None), &scope);
                this.within(Region::Guarded { enter }, body, usage);
                return this.leave(&[Operand::Ssa(enter).into()]);
            };
            let (catch, normal, mark) = (this.new_label(), this.new_label(), this.flow.mark());
            let selector = this.scratch_slot();
            this.store(selector, Const::int(0).into());
            let enter = this.push_jump(Op::Enter(None), &scope, catch);
            let region =
                this.within(Region::Finally { enter, finalizer: normal, selector, exits: Vec::new() }, body, usage);
            let Some(Region::Finally { exits, .. }) = region else { return };
            let falls_through = !this.control.is_dead;
            this.leave(&[Operand::Ssa(enter).into()]);
            this.jump(normal);
            let assigned = this.flow.forget(mark);

            this.place(catch);
            let placed = this.control.placed.len();
            this.within(Region::Handling { enter }, finalizer, Use::Discard);
            if !this.control.is_dead {
                this.call(library(Module::BASE, sym!("rethrow")), &[]);
                this.push(Op::Unreachable, &[]);
            }
            this.flow.forget(mark);
            // The second copy of the block has labels of its own.
            this.control.placed.drain(placed..).for_each(|label| _ = this.control.labels.remove(&label));

            this.place(normal);
            if this.control.is_dead {
                return;
            }
            this.within(Region::Finishing, finalizer, Use::Discard);
            this.resume_exits(&exits, selector, falls_through);
            assigned.into_iter().for_each(|variable| this.flow.assume_assigned(variable));
        })
    }

    fn resume_exits(&mut self, exits: &[Exit], selector: SlotId, falls_through: bool) {
        for (index, &exit) in exits.iter().enumerate() {
            let other = self.new_label();
            if (falls_through || index + 1 < exits.len()) && !self.control.is_dead {
                let is_taken = self.builtin(Builtin::Egal, &[selector.into(), Const::int(index as i64 + 1).into()]);
                self.jump_unless(is_taken, other);
            }
            match exit {
                Exit::Goto(label) => self.goto(label),
                Exit::Return(_) => self.exit(exit),
            }
            self.place(other);
        }
    }
}
