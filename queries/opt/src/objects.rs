//! Escape analysis and scalar replacement of mutable objects.
//!
//! An object escapes at every use that does more than read, write or test a field by a constant name. Until then it
//! has no alias, so its fields can be variables. One that never escapes is not made at all.

use ir::ssa::{Cell, Exit, Flags, InstId, Kind, Value, incoming};
use ir::{Fact, Op, index_of};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use types::{Builtin, Const, Storage, Ty};

use crate::fold::{field_index, is_exact};
use crate::graph::{Draft, Graph, Role};
use crate::liveness::Liveness;

/// Finding what comes before an escape walks the function, which only so many objects get to do in one round.
const MAX_ESCAPING_OBJECTS: usize = 32;

struct Object {
    ty: Ty,
    accesses: SmallVec<[(InstId, Access); 4]>,
    escapes: SmallVec<[InstId; 2]>,
    is_returned: bool,
}

#[derive(Clone, Copy)]
enum Access {
    Read(usize),
    Write(usize),
    Test(usize),
    /// At this operand of a `GC.@preserve`.
    Preserve(usize),
}

type Objects = FxHashMap<InstId, Object>;

/// Needs the graph's flow, and keeps it. Gives whether anything changed.
pub(crate) fn replace_by_variables(graph: &mut Graph, liveness: &mut Liveness) -> bool {
    if graph.allocations.is_empty() {
        return false;
    }
    liveness.analyse(graph);
    let live = graph.allocations.iter().filter(|&&id| liveness.contains(id));
    let mut objects: Objects = live.filter_map(|&id| Some((id, candidate(graph, id)?))).collect();
    if objects.is_empty() {
        return false;
    }
    collect_uses(graph, liveness, &mut objects);
    if freeze(graph, liveness, &objects) {
        return true;
    }
    let (mut has_changed, mut escaping) = (false, 0);
    for position in 0..graph.allocations.len() {
        let made = graph.allocations[position];
        let Some(object) = objects.get(&made) else { continue };
        if object.escapes.is_empty() && !object.is_returned {
            to_variables(graph, made, object.ty, &object.accesses, true);
            has_changed = true;
        } else if let ([phi], []) = (&object.escapes[..], &object.accesses[..]) {
            has_changed |= sink_into_phi(graph, *phi, &objects).is_some();
        } else if escaping < MAX_ESCAPING_OBJECTS
            && object.accesses.iter().any(|&access| is_untyped_read(graph, access))
        {
            escaping += 1;
            let early = accesses_before_escape(graph, object);
            if early.iter().any(|&access| is_untyped_read(graph, access)) {
                to_variables(graph, made, object.ty, &early, false);
                has_changed = true;
            }
        }
    }
    has_changed
}

fn candidate(graph: &Graph, id: InstId) -> Option<Object> {
    let inst = &graph[id].inst;
    let ty = lattice::widenconst(inst.fact);
    if inst.kind != Kind::Plain(Op::New) || !inst.effects.is_nothrow() || !ty.is_concrete() {
        return None;
    }
    let unset = ty.field_types().get(inst.operand_count as usize - 1..)?;
    let is_plain = ty.name()?.info().atomic_fields.is_empty()
        && unset.iter().all(|&field| field.storage() == Storage::Boxed || arbitrary_value(field).is_some());
    is_plain.then(|| Object { ty, accesses: SmallVec::new(), escapes: SmallVec::new(), is_returned: false })
}

/// A field that is stored inline is defined even where nothing set it, and may hold anything.
fn arbitrary_value(field: Ty) -> Option<Value> {
    let is_word = field.is_concrete() && field.is_primitive() && field.layout().is_some_and(|layout| layout.size <= 8);
    is_word.then(|| Value::Const(Const::new(types::Value::Bits(field, 0))))
}

fn collect_uses(graph: &Graph, liveness: &Liveness, objects: &mut Objects) {
    let made_by =
        |value| graph.origin(value).as_inst().filter(|&id| matches!(graph[id].inst.kind, Kind::Plain(Op::New)));
    for &block in graph.flow.order() {
        for id in graph.nodes_of(block).filter(|&id| liveness.contains(id) && !matches!(graph[id].inst.kind, Kind::Pi))
        {
            for (position, &operand) in graph.operands_of(id).iter().enumerate() {
                if let Some(object) = made_by(operand).and_then(|made| objects.get_mut(&made)) {
                    match classify(graph, id, position, object.ty) {
                        Some(access) => object.accesses.push((id, access)),
                        None => object.escapes.push(id),
                    }
                }
            }
        }
        if let Some(object) = graph[block].exit.operand().and_then(made_by).and_then(|made| objects.get_mut(&made)) {
            object.is_returned = true;
        }
    }
}

/// How an instruction uses the object that is its operand at `position`, unless it lets it escape.
fn classify(graph: &Graph, id: InstId, position: usize, ty: Ty) -> Option<Access> {
    let (inst, operands) = (&graph[id].inst, graph.operands_of(id));
    let index = |name| field_index(ty, name).filter(|&index| index < ty.field_types().len());
    let named = || index(graph.accessed_field(&inst.into(), operands)?);
    match (inst.kind, position) {
        (Kind::Builtin(Builtin::GetField), 1) => named().map(Access::Read),
        (Kind::Builtin(Builtin::IsDefined), 1) if operands.len() == 3 => named().map(Access::Test),
        (Kind::Builtin(Builtin::SetField), 1) if operands.len() >= 4 && inst.effects.is_nothrow() => {
            index(graph.resolve(operands[2]).as_const()?).map(Access::Write)
        }
        (Kind::Plain(Op::PreserveBegin), _) if ty.field_types().iter().all(|field| field.is_bits()) => {
            Some(Access::Preserve(position))
        }
        _ => None,
    }
}

/// Marks the objects that meet others in phis but are only ever read, so that reads can be lifted through the phis.
fn freeze(graph: &mut Graph, liveness: &Liveness, objects: &Objects) -> bool {
    let is_phi = |graph: &Graph, id: InstId| matches!(graph[id].inst.kind, Kind::Phi);
    let is_eligible = |made: &InstId| {
        objects.get(made).is_some_and(|Object { accesses, escapes, is_returned, .. }| {
            !graph[*made].inst.flags.contains(Flags::FROZEN)
                && !is_returned
                && !escapes.is_empty()
                && escapes.iter().all(|&escape| is_phi(graph, escape))
                && !accesses.iter().any(|(_, access)| matches!(access, Access::Write(_)))
        })
    };
    let mut frozen: Vec<InstId> = graph.allocations.iter().copied().filter(is_eligible).collect();
    if frozen.is_empty() {
        return false;
    }
    // Whatever is used for more than looking at it, and whatever reaches that through phis.
    let mut pending: Vec<Value> = Vec::new();
    for &block in graph.flow.order() {
        pending.extend(graph[block].exit.operand());
        for id in graph.nodes_of(block).filter(|&id| liveness.contains(id)) {
            use Builtin::{Egal, GetField, IsDefined, Isa};
            if !matches!(graph[id].inst.kind, Kind::Phi | Kind::Pi | Kind::Builtin(GetField | IsDefined | Isa | Egal)) {
                pending.extend(graph.operands_of(id));
            }
        }
    }
    let mut is_exposed = vec![false; graph.nodes.len()];
    while let Some(value) = pending.pop() {
        if let Value::Inst(id) = graph.origin(value)
            && !std::mem::replace(&mut is_exposed[index_of(id)], true)
            && is_phi(graph, id)
        {
            pending.extend(graph.operands_of(id));
        }
    }
    frozen.retain(|&made| !is_exposed[index_of(made)]);
    frozen.iter().for_each(|&made| graph[made].inst.flags |= Flags::FROZEN);
    !frozen.is_empty()
}

fn is_untyped_read(graph: &Graph, (id, access): (InstId, Access)) -> bool {
    matches!(access, Access::Read(_)) && !is_exact(graph[id].inst.fact)
}

/// The accesses to which no path leads from an escape.
fn accesses_before_escape(graph: &Graph, object: &Object) -> Vec<(InstId, Access)> {
    // The edges do not show that a handler comes after all of its `try`.
    if graph.flow.order().iter().any(|&block| matches!(graph[block].exit, Exit::Try { .. })) {
        return Vec::new();
    }
    let (mut is_late_block, mut is_late) = (vec![false; graph.blocks.len()], vec![false; graph.nodes.len()]);
    let mut pending = Vec::new();
    for &escape in &object.escapes {
        let mut rest = std::iter::successors(Some(escape), |&id| graph[id].next.get());
        if rest.all(|id| !std::mem::replace(&mut is_late[index_of(id)], true)) {
            pending.extend(graph[graph[escape].block].exit.successors());
        }
    }
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_late_block[index_of(block)], true) {
            pending.extend(graph[block].exit.successors());
        }
    }
    let is_early = |id: InstId| !is_late[index_of(id)] && !is_late_block[index_of(graph[id].block)];
    object.accesses.iter().copied().filter(|&(id, _)| is_early(id)).collect()
}

/// Turns a phi of objects that were made only to meet in it into one object, made of phis.
fn sink_into_phi(graph: &mut Graph, phi: InstId, objects: &Objects) -> Option<()> {
    let (block, is_phi) = (graph[phi].block, graph[phi].inst.kind == Kind::Phi);
    let edges = incoming(graph.operands_of(phi)).filter(|_| is_phi).map(|(from, value)| {
        let made = graph.origin(value).as_inst().filter(|&made| graph[made].block == from)?;
        let object = objects.get(&made)?;
        (object.escapes[..] == [phi] && object.accesses.is_empty() && !object.is_returned).then_some((from, made))
    });
    let edges: SmallVec<[_; 4]> = edges.collect::<Option<_>>()?;
    let (first, ty) = edges.first().map(|&(_, made)| (graph[made].inst, objects[&made].ty))?;
    if edges.iter().any(|(_, made)| objects[made].ty != ty || graph[*made].inst.operand_count != first.operand_count) {
        return None;
    }
    let mut operands: SmallVec<[Value; 8]> = smallvec::smallvec![Value::Const(Const::from_ty(ty))];
    for position in 1..first.operand_count as usize {
        let field = |made| graph.resolve(graph.operands_of(made)[position]);
        let fact =
            edges.iter().fold(Fact::BOTTOM, |joined, &(_, made)| lattice::tmerge(joined, graph.fact_of(field(made))));
        let fields: SmallVec<[Value; 8]> =
            edges.iter().flat_map(|&(from, made)| [Value::Edge(from), field(made)]).collect();
        operands.push(Value::Inst(graph.insert(block, None, Draft::total(Kind::Phi, fact), &fields)));
    }
    let merged = graph.insert_after_phis(
        block,
        Draft { fact: ty.into(), flags: Flags::empty(), ..Draft::from(&first) },
        &operands,
    );
    graph.replace(phi, Value::Inst(merged));
    Some(())
}

/// Serves `accesses` from variables. Unless the object `is_removed`, it is still made and written to.
fn to_variables(graph: &mut Graph, made: InstId, ty: Ty, accesses: &[(InstId, Access)], is_removed: bool) {
    let after = |graph: &mut Graph, id: InstId, draft, operands: &[Value]| {
        graph.insert(graph[id].block, Some(id), draft, operands)
    };
    // Each field's variable, and one for whether it is defined if it may not be.
    let mut fields: SmallVec<[(Cell, Option<Cell>); 4]> = SmallVec::new();
    for (index, &declared) in ty.field_types().iter().enumerate() {
        let initial = graph.operands_of(made).get(index + 1).copied().or_else(|| arbitrary_value(declared));
        let (value, flag) = (graph.new_cell(Role::Field), initial.is_none().then(|| graph.new_cell(Role::Slot)));
        after(graph, made, Draft::store(flag.unwrap_or(value)), &[initial.unwrap_or(Value::FALSE)]);
        fields.push((value, flag));
    }
    let test = |flag| Draft::total(Kind::Load(flag), Fact::BOOL);
    for &(id, access) in accesses {
        let replacement = match access {
            Access::Read(index) => {
                let ((value, flag), mut last) = (fields[index], id);
                if let Some(flag) = flag {
                    let is_defined = after(graph, id, test(flag), &[]);
                    last = after(graph, is_defined, Draft::check(Kind::ThrowUndefRefIfNot), &[Value::Inst(is_defined)]);
                }
                Value::Inst(after(graph, last, Draft::total(Kind::Load(value), graph[id].inst.fact), &[]))
            }
            Access::Write(index) => {
                let ((value, flag), stored) = (fields[index], graph.operands_of(id)[3]);
                after(graph, id, Draft::store(value), &[stored]);
                if let Some(flag) = flag {
                    after(graph, id, Draft::store(flag), &[Value::TRUE]);
                }
                if !is_removed {
                    continue;
                }
                stored
            }
            Access::Test(index) => {
                fields[index].1.map_or(Value::TRUE, |flag| Value::Inst(after(graph, id, test(flag), &[])))
            }
            Access::Preserve(position) => {
                if is_removed {
                    let first = graph[id].inst.first_operand as usize;
                    graph.operands[first + position] = Value::NOTHING;
                }
                continue;
            }
        };
        graph.replace(id, replacement);
    }
    if is_removed {
        graph.replace(made, Value::Undefined);
    }
}
