//! Moves a question about a phi to the values that meet in it, so that the objects among them are never built.
//!
//! This is what removes the `Union{Nothing, Tuple}` of `iterate` from a loop.

use ir::ssa::{InstId, Kind, Value, incoming};
use ir::{Fact, Op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use types::{Builtin, Const, Ty};

use crate::graph::{Draft, Graph};

/// Bounds the work for one instruction, which keeps the pass linear.
const MAX_PHIS: usize = 12;
const MAX_EDGES: usize = 32;

#[derive(Default)]
pub(crate) struct Lifter {
    answers: FxHashMap<(InstId, Question), Option<Value>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Question {
    /// A field, of an object that is known to have this type where it is read.
    Field(Const, Ty),
    Is(Const),
    Isa(Ty),
}

impl Lifter {
    pub fn forget(&mut self) {
        self.answers.clear();
    }

    /// A value that equals the instruction, whose operands are resolved.
    pub fn lift(&mut self, graph: &mut Graph, id: InstId) -> Option<Value> {
        let (inst, operands) = (&graph[id].inst, graph.operands_of(id));
        let phi_of = |value| graph.origin(value).as_inst().filter(|&phi| matches!(graph[phi].inst.kind, Kind::Phi));
        let (phi, question) = match (inst.kind, operands) {
            (Kind::Builtin(Builtin::GetField), &[_, object, ..]) => {
                (phi_of(object)?, Question::Field(graph.accessed_field(&inst.into(), operands)?, graph.type_of(object)))
            }
            (Kind::Builtin(Builtin::Egal), &[_, value, Value::Const(other)] | &[_, Value::Const(other), value]) => {
                (phi_of(value)?, Question::Is(other))
            }
            (Kind::Builtin(Builtin::Isa), &[_, value, Value::Const(ty)]) => {
                (phi_of(value)?, Question::Isa(ty.as_type().filter(|ty| ty.is_type() && !ty.has_free_vars())?))
            }
            _ => return None,
        };
        let lifted = *self.answers.entry((phi, question)).or_insert_with(|| mirror(graph, phi, question));
        lifted.map(|value| graph.resolve(value))
    }
}

/// Builds phis of the answers, shaped like the phis that lead to `root`.
fn mirror(graph: &mut Graph, root: InstId, question: Question) -> Option<Value> {
    let mut phis: SmallVec<[InstId; 4]> = smallvec::smallvec![root];
    // The operands of all the new phis. `Err` is the position of another among them.
    let mut answers: SmallVec<[Result<Value, usize>; 8]> = SmallVec::new();
    let (mut frees_object, mut visited) = (false, 0);
    while let Some(&phi) = phis.get(visited) {
        visited += 1;
        for (from, value) in incoming(graph.operands_of(phi)) {
            let (value, origin) = (graph.resolve(value), graph.origin(value));
            let kind = origin.as_inst().map(|id| graph[id].inst.kind);
            answers.push(match origin {
                _ if !graph.has_edge(from, graph[phi].block) => Ok(Value::Undefined),
                Value::Inst(inner) if matches!(kind, Some(Kind::Phi)) => {
                    Err(phis.iter().position(|&it| it == inner).unwrap_or_else(|| {
                        phis.push(inner);
                        phis.len() - 1
                    }))
                }
                _ => Ok(answer(graph, value, origin, question)?),
            });
            frees_object |= graph.shows_fields(origin);
            if phis.len() > MAX_PHIS || answers.len() > MAX_EDGES {
                return None;
            }
        }
    }
    if !frees_object {
        return None;
    }
    let mut defined = answers.iter().flatten().filter(|&&value| value != Value::Undefined);
    if let Some(&Value::Inst(made)) = defined.next()
        && matches!(graph[made].inst.kind, Kind::Plain(Op::New))
        && lattice::widenconst(graph[made].inst.fact).is_mutable()
        && defined.all(|&value| value == Value::Inst(made))
        && is_made_before(graph, made, root)
    {
        // A phi would count as an escape, as of a box that two closures share.
        return Some(Value::Inst(made));
    }
    let fact =
        answers.iter().flatten().fold(Fact::BOTTOM, |joined, &value| lattice::tmerge(joined, graph.fact_of(value)));
    match fact {
        Fact::BOTTOM => return None,
        Fact::Const(constant) => return Some(Value::Const(constant)),
        _ => {}
    }
    let first = graph.nodes.len();
    let mirrored = |position| Value::Inst(ir::ssa::id_at(first + position));
    let mut answers = answers.into_iter();
    for &phi in &phis {
        let edges = incoming(graph.operands_of(phi)).zip(&mut answers);
        let operands: SmallVec<[Value; 8]> =
            edges.flat_map(|((from, _), answer)| [Value::Edge(from), answer.unwrap_or_else(mirrored)]).collect();
        graph.insert(graph[phi].block, None, Draft::total(Kind::Phi, fact), &operands);
    }
    Some(mirrored(0))
}

/// Whether `phi` can only see the object that `made` gave last: it lies ahead of the phi and of every loop.
fn is_made_before(graph: &mut Graph, made: InstId, phi: InstId) -> bool {
    graph.flow.find_dominators();
    let (flow, home, meeting) = (&graph.flow, graph[made].block, graph[phi].block);
    let heads_loop =
        |&block: &_| flow.predecessors(block).iter().any(|&from| flow.position(from) >= flow.position(block));
    home != meeting
        && flow.is_reachable(home)
        && flow.is_reachable(meeting)
        && flow.dominates(home, meeting)
        && !flow.order()[..=flow.position(home) as usize].iter().any(heads_loop)
}

fn answer(graph: &Graph, value: Value, origin: Value, question: Question) -> Option<Value> {
    if origin == Value::Undefined {
        return Some(Value::Undefined);
    }
    let ty = graph.type_of(value);
    match question {
        Question::Field(_, object) if types::disjoint(ty, object) => Some(Value::Undefined),
        Question::Field(name, _) => graph.field_of(origin, name),
        Question::Is(other) => match origin {
            // Equal types can be written in different ways, which `===` need not tell apart.
            Value::Const(constant) if constant.as_type().is_none() => {
                Some(Value::Const(Const::bool(constant == other)))
            }
            _ => types::disjoint(ty, other.ty()).then_some(Value::FALSE),
        },
        Question::Isa(tested) if types::subtype(ty, tested) => Some(Value::TRUE),
        Question::Isa(_) => (ty.is_concrete() && !ty.is_kind()).then_some(Value::FALSE),
    }
}
