//! Scalar replacement of mutable objects: one that does not escape becomes a variable for each field.
//!
//! An object escapes unless every use that stays reads, writes or tests one of its fields by a constant name. So it
//! has no alias, and a use always means the latest object that its `new` made.

use ir::ssa::{Cell, InstId, Kind, Value};
use ir::{Fact, Op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use types::{Builtin, Ty};

use crate::fold::field_index;
use crate::graph::{Draft, Graph, Role};
use crate::liveness::Liveness;

struct Object {
    ty: Ty,
    /// How many fields its `new` sets.
    initialized: usize,
    uses: SmallVec<[(InstId, Use); 4]>,
}

#[derive(Clone, Copy)]
enum Use {
    Read(usize),
    Write(usize),
    Test(usize),
    /// At this operand of a `GC.@preserve`.
    Preserve(usize),
}

/// Needs the graph's flow, and keeps it. Gives whether any object was replaced.
pub(crate) fn replace_by_variables(graph: &mut Graph, liveness: &mut Liveness) -> bool {
    if graph.allocations.is_empty() {
        return false;
    }
    liveness.analyse(graph);
    let live = graph.allocations.iter().filter(|&&id| liveness.contains(id));
    let mut objects: FxHashMap<InstId, Object> = live.filter_map(|&id| Some((id, candidate(graph, id)?))).collect();
    collect_uses(graph, liveness, &mut objects);
    let mut has_replaced = false;
    for position in 0..graph.allocations.len() {
        let id = graph.allocations[position];
        if let Some(object) = objects.get(&id) {
            replace(graph, id, object);
            has_replaced = true;
        }
    }
    has_replaced
}

fn candidate(graph: &Graph, id: InstId) -> Option<Object> {
    let inst = &graph[id].inst;
    let ty = lattice::widenconst(inst.fact);
    if inst.kind != Kind::Plain(Op::New) || !inst.effects.is_nothrow() || !ty.is_concrete() {
        return None;
    }
    let initialized = inst.operand_count as usize - 1;
    // A field that is stored inline is defined even where nothing set it.
    let is_plain = ty.name()?.info().atomic_fields.is_empty()
        && ty.field_types().get(initialized..)?.iter().all(|field| field.storage() == types::Storage::Boxed);
    is_plain.then(|| Object { ty, initialized, uses: SmallVec::new() })
}

/// Leaves only the objects that do not escape.
fn collect_uses(graph: &Graph, liveness: &Liveness, objects: &mut FxHashMap<InstId, Object>) {
    for &block in graph.flow.order() {
        if objects.is_empty() {
            return;
        }
        for id in graph.nodes_of(block).filter(|&id| liveness.contains(id) && graph[id].inst.kind != Kind::Pi) {
            for (position, &operand) in graph.operands_of(id).iter().enumerate() {
                let Some(made) = graph.origin(operand).as_inst() else { continue };
                if graph[made].inst.kind == Kind::Plain(Op::New)
                    && let Some(object) = objects.get_mut(&made)
                {
                    match classify(graph, id, position, object.ty) {
                        Some(usage) => object.uses.push((id, usage)),
                        None => drop(objects.remove(&made)),
                    }
                }
            }
        }
        if let Some(made) = graph[block].exit.operand().and_then(|value| graph.origin(value).as_inst()) {
            objects.remove(&made);
        }
    }
}

/// How an instruction uses the object that is its operand at `position`, unless it lets it escape.
fn classify(graph: &Graph, id: InstId, position: usize, ty: Ty) -> Option<Use> {
    let (inst, operands) = (&graph[id].inst, graph.operands_of(id));
    let index = |name| field_index(ty, name).filter(|&index| index < ty.field_types().len());
    match (inst.kind, position) {
        (Kind::Builtin(Builtin::GetField), 1) => Some(Use::Read(index(graph.accessed_field(&inst.into(), operands)?)?)),
        (Kind::Builtin(Builtin::IsDefined), 1) if operands.len() == 3 => {
            Some(Use::Test(index(graph.accessed_field(&inst.into(), operands)?)?))
        }
        (Kind::Builtin(Builtin::SetField), 1) if operands.len() >= 4 && inst.effects.is_nothrow() => {
            Some(Use::Write(index(graph.resolve(operands[2]).as_const()?)?))
        }
        (Kind::Plain(Op::PreserveBegin), _) if ty.field_types().iter().all(|field| field.is_bits()) => {
            Some(Use::Preserve(position))
        }
        _ => None,
    }
}

fn replace(graph: &mut Graph, made: InstId, object: &Object) {
    let fields = object.ty.field_types();
    let values: SmallVec<[Cell; 4]> = fields.iter().map(|_| graph.new_cell(Role::Field)).collect();
    // Whether each field is defined, for those that may not be.
    let flags: SmallVec<[Option<Cell>; 4]> =
        (0..fields.len()).map(|index| (index >= object.initialized).then(|| graph.new_cell(Role::Slot))).collect();
    let after = |graph: &mut Graph, id: InstId, draft, operands: &[Value]| {
        graph.insert(graph[id].block, Some(id), draft, operands)
    };
    for index in 0..fields.len() {
        let (cell, value) = match flags[index] {
            Some(flag) => (flag, Value::FALSE),
            None => (values[index], graph.operands_of(made)[index + 1]),
        };
        after(graph, made, Draft::store(cell), &[value]);
    }
    for &(id, usage) in &object.uses {
        let replacement = match usage {
            Use::Read(index) => {
                let mut last = id;
                if let Some(flag) = flags[index] {
                    let is_defined = after(graph, id, Draft::total(Kind::Load(flag), Fact::BOOL), &[]);
                    last = after(graph, is_defined, Draft::check(Kind::ThrowUndefRefIfNot), &[Value::Inst(is_defined)]);
                }
                Value::Inst(after(graph, last, Draft::total(Kind::Load(values[index]), graph[id].inst.fact), &[]))
            }
            Use::Write(index) => {
                let value = graph.operands_of(id)[3];
                after(graph, id, Draft::store(values[index]), &[value]);
                if let Some(flag) = flags[index] {
                    after(graph, id, Draft::store(flag), &[Value::TRUE]);
                }
                value
            }
            Use::Test(index) => flags[index].map_or(Value::TRUE, |flag| {
                Value::Inst(after(graph, id, Draft::total(Kind::Load(flag), Fact::BOOL), &[]))
            }),
            Use::Preserve(position) => {
                let first = graph[id].inst.first_operand as usize;
                graph.operands[first + position] = Value::NOTHING;
                continue;
            }
        };
        graph.replace(id, replacement);
    }
    graph.replace(made, Value::Undefined);
}
