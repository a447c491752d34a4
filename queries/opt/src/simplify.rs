//! Folds instructions, phis and branches in reverse postorder, until the control flow stays as it is.

use ir::ssa::{BlockId, ENTRY, Exit, Flags, InstId, Kind, Value};
use ir::{Fact, Op};
use types::{Builtin, Ty};

use crate::fold::{Substitute, is_exact};
use crate::graph::{Draft, Graph};
use crate::lift::Lifter;

/// A sweep follows any chain of folds forwards, so only loops ask for more than one.
const MAX_SWEEPS: usize = 6;

/// Needs the graph's flow, and leaves it up to date.
pub(crate) fn simplify(graph: &mut Graph, lifter: &mut Lifter) {
    for _ in 0..MAX_SWEEPS {
        lifter.forget();
        let mut sweep = Sweep { graph, lifter, has_cut_edge: false, has_changed_loop: false };
        for position in 0..sweep.graph.flow.order().len() {
            sweep.block(sweep.graph.flow.order()[position]);
        }
        let Sweep { has_cut_edge, has_changed_loop, .. } = sweep;
        if has_cut_edge {
            graph.analyse_flow();
        }
        let is_later = |block, from| graph.flow.position(from) >= graph.flow.position(block);
        let heads_loop =
            |&block: &BlockId| graph.flow.predecessors(block).last().is_some_and(|&it| is_later(block, it));
        let may_have_cut_loop = has_cut_edge && graph.flow.order().iter().any(heads_loop);
        if !has_changed_loop && !may_have_cut_loop {
            return;
        }
    }
}

struct Sweep<'a> {
    graph: &'a mut Graph,
    lifter: &'a mut Lifter,
    has_cut_edge: bool,
    /// Whether another sweep could remove a phi at the head of a loop.
    has_changed_loop: bool,
}

impl Sweep<'_> {
    fn block(&mut self, block: BlockId) {
        let graph = &*self.graph;
        if self.has_cut_edge
            && block != ENTRY
            && !graph.flow.predecessors(block).iter().any(|&from| graph.has_edge(from, block))
        {
            self.graph[block].exit = Exit::Unreachable;
            return;
        }
        let mut link = graph[block].first;
        while let Some(id) = link.get() {
            link = self.graph[id].next;
            match self.graph[id].inst.kind {
                Kind::Phi => self.phi(block, id),
                Kind::Pi
                | Kind::Builtin(
                    Builtin::GetField | Builtin::TypeAssert | Builtin::IfElse | Builtin::Egal | Builtin::Isa,
                )
                | Kind::Intrinsic(types::Intrinsic::NotInt) => self.inst(id),
                Kind::Plain(Op::ThrowUndefIfNot(_)) | Kind::ThrowUndefRefIfNot => {
                    if self.graph.resolve(self.graph.operands_of(id)[0]) == Value::FALSE {
                        self.graph[id].inst.fact = Fact::BOTTOM;
                        self.has_cut_edge |= self.graph[block].exit.successors().next().is_some();
                        return self.graph.truncate(block, id);
                    }
                    self.inst(id);
                }
                _ => {}
            }
        }
        self.graph.drop_negation(block);
        if let Exit::Branch { condition, if_true, if_false } = self.graph[block].exit
            && let Some(holds) = self.graph.origin(condition).as_const().and_then(types::Const::as_bool)
        {
            self.graph[block].exit = Exit::Goto(if holds { if_true } else { if_false });
            self.has_cut_edge = true;
        }
    }

    fn inst(&mut self, id: InstId) {
        let graph = &mut *self.graph;
        for index in graph[id].inst.operand_range() {
            graph.operands[index] = graph.resolve(graph.operands[index]);
        }
        let draft = Draft::from(&graph[id].inst);
        let folded = graph.fold(&draft, graph.operands_of(id));
        match folded.or_else(|| self.lifter.lift(graph, id).map(|value| lifted(graph, id, value))) {
            Some(Substitute::Itself(value)) => graph.replace(id, value),
            Some(Substitute::Narrowed(value, flags)) => {
                graph.rewrite(id, Draft { flags, ..Draft::total(Kind::Pi, draft.fact) }, &[value]);
            }
            None => {}
        }
    }

    /// Drops the edges that are gone, and the phi itself if all that remain bring the same value.
    fn phi(&mut self, block: BlockId, id: InstId) {
        let graph = &mut *self.graph;
        let fact = graph[id].inst.fact;
        if let Fact::Const(constant) = fact {
            return graph.replace(id, Value::Const(constant));
        }
        let range = graph[id].inst.operand_range();
        let (mut kept, mut sole, mut is_trivial) = (range.start, None, true);
        let (mut is_entered, mut heads_loop) = (false, false);
        for index in range.clone().step_by(2) {
            let Value::Edge(from) = graph.operands[index] else { continue };
            if !graph.has_edge(from, block) {
                continue;
            }
            let value = graph.resolve(graph.operands[index + 1]);
            (graph.operands[kept], graph.operands[kept + 1]) = (Value::Edge(from), value);
            kept += 2;
            let is_forward = graph.flow.position(from) < graph.flow.position(block);
            is_entered |= is_forward;
            heads_loop |= !is_forward;
            if graph.origin(value) != Value::Inst(id) {
                is_trivial &= *sole.get_or_insert(value) == value;
            }
        }
        graph[id].inst.operand_count = (kept - range.start) as u32;
        // In a loop that nothing enters any more, the one value may be computed from the phi itself.
        if let Some(value) = sole.filter(|_| is_trivial && is_entered) {
            self.has_changed_loop |= heads_loop;
            let flags = match graph.substitute(value, fact) {
                Substitute::Itself(value) => return graph.replace(id, value),
                Substitute::Narrowed(_, flags) => flags,
            };
            let pi = graph.insert_after_phis(block, Draft { flags, ..Draft::total(Kind::Pi, fact) }, &[value]);
            graph.replace(id, Value::Inst(pi));
        }
    }
}

/// How a lifted value replaces its instruction. The phis of a struct's untyped field may be wide only because of
/// what was computed from them.
fn lifted(graph: &Graph, id: InstId, value: Value) -> Substitute {
    let fact = graph[id].inst.fact;
    if is_exact(fact) || graph.type_of(graph.operands_of(id)[1]).members().iter().all(|ty| is_tuple(*ty)) {
        return graph.reveal(value, fact);
    }
    Substitute::Narrowed(value, Flags::STALE)
}

fn is_tuple(ty: Ty) -> bool {
    ty.unwrap_unionall().as_tuple().is_some()
}
