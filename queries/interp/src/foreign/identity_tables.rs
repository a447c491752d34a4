//! The tables behind `IdDict` and `IdSet`.
//!
//! An `IdDict` keeps each key beside its value, found by linear probing from the key's `objectid`. The tables of the
//! image were filled by Julia, so the probing must be the same as Julia's.

use builtins::hash::object_id;
use types::value::Contents;
use types::{Ty, Value};

use super::{Arguments, Context, Function, int, misdeclared, word};
use crate::heap::Slot;
use crate::{Outcome, Stop};

type Cells = [Option<Value>];

pub(super) fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "jl_object_id" => |_, args| word(object_id(args.value(0)?)),
        "jl_eqtable_get" => |cx, args| {
            let key = args.value(1)?;
            let found = read(cx, args.value(0)?, |cells| cells[find(cells, key)? + 1].clone())?;
            found.map_or_else(|| args.value(2).cloned(), Ok)
        },
        "jl_eqtable_put" => put,
        "jl_eqtable_pop" => pop,
        "jl_eqtable_nextind" => |cx, args| {
            let from = args.size(1)?.saturating_add(1) / 2;
            let next =
                read(cx, args.value(0)?, |cells| (from..cells.len() / 2).find(|pair| cells[2 * pair + 1].is_some()))?;
            int(next.map_or(-1, |pair| 2 * pair as i64))
        },
        "jl_idtable_rehash" => |cx, args| rehash(cx, args.value(0)?, args.size(1)?),

        "jl_idset_peek_bp" => |cx, args| int(position(cx, args)?.map_or(-1, |index| index as i64)),
        "jl_idset_pop" => |cx, args| {
            let Some(index) = position(cx, args)? else { return int(-1) };
            write(cx, args.value(0)?, |cells| cells[index] = None)?;
            int(index as i64)
        },
        "jl_idset_put_key" => append_member,
        "jl_idset_put_idx" => index_member,
        _ => return None,
    })
}

fn read<R>(cx: &Context<'_>, memory: &Value, read: impl FnOnce(&Cells) -> R) -> Result<R, Stop> {
    let read = |contents: &Contents| if let Contents::Values(cells) = contents { Some(read(cells)) } else { None };
    cx.heap.read_memory(memory, read).flatten().ok_or_else(misdeclared)
}

fn write<R>(cx: &mut Context<'_>, memory: &Value, write: impl FnOnce(&mut Cells) -> R) -> Result<R, Stop> {
    let write =
        |contents: &mut Contents| if let Contents::Values(cells) = contents { Some(write(cells)) } else { None };
    cx.heap.write(memory, write)?.ok_or_else(misdeclared)
}

/// The positions that `key` may have in a table of `size`, in order.
fn probes(size: usize, key: &Value) -> impl Iterator<Item = usize> + use<> {
    let (first, reach) = (object_id(key) as usize, if size <= 1024 { 16 } else { size >> 6 });
    (0..size.min(reach + 1)).map(move |step| first.wrapping_add(step) & (size - 1))
}

/// A deleted entry keeps a key, so that the search goes on past it.
fn find(cells: &Cells, key: &Value) -> Option<usize> {
    let mut taken = probes(cells.len() / 2, key).map(|pair| 2 * pair).take_while(|&index| cells[index].is_some());
    taken.find(|&index| cells[index + 1].is_some() && cells[index].as_ref().is_some_and(|other| other.egal(key)))
}

/// Whether the key is new; `None` if there is no room for it.
fn insert(cells: &mut Cells, key: &Value, value: &Value) -> Option<bool> {
    let known = find(cells, key);
    let index = known
        .or_else(|| probes(cells.len() / 2, key).map(|pair| 2 * pair).find(|&index| cells[index + 1].is_none()))?;
    (cells[index], cells[index + 1]) = (Some(key.clone()), Some(value.clone()));
    Some(known.is_none())
}

fn put(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let (mut table, key, value) = (args.value(0)?.clone(), args.value(1)?, args.value(2)?);
    loop {
        if let Some(is_new) = write(cx, &table, |cells| insert(cells, key, value))? {
            report(cx, args.word(3)?, is_new)?;
            return Ok(table);
        }
        table = rehash(cx, &table, grown(cx.heap.memory_length(&table)))?;
    }
}

fn grown(length: usize) -> usize {
    if length <= 1 << 8 || length >= 1 << 19 { (2 * length).max(32) } else { 4 * length }
}

fn rehash(cx: &mut Context<'_>, table: &Value, length: usize) -> Outcome {
    cx.heap.charge(length.saturating_mul(size_of::<Value>()))?;
    let mut cells = vec![None; length];
    let fits = read(cx, table, |old| {
        let mut entries = old.chunks_exact(2).filter_map(|pair| pair[0].as_ref().zip(pair[1].as_ref()));
        entries.all(|(key, value)| insert(&mut cells, key, value).is_some())
    })?;
    if fits {
        Ok(cx.heap.new_mutable(table.type_of(), Contents::Values(cells)))
    } else {
        rehash(cx, table, grown(length))
    }
}

fn pop(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let key = args.value(1)?;
    let removed = write(cx, args.value(0)?, |cells| {
        let index = find(cells, key)?;
        cells[index] = Some(Value::NOTHING);
        cells[index + 1].take()
    })?;
    report(cx, args.word(3)?, removed.is_some())?;
    removed.map_or_else(|| args.value(2).cloned(), Ok)
}

fn report(cx: &mut Context<'_>, pointer: u64, flag: bool) -> Result<(), Stop> {
    if pointer == 0 { Ok(()) } else { cx.heap.write_bytes(pointer, &i32::from(flag).to_le_bytes()) }
}

/// An `IdSet` lists its members, and has an index of their positions plus one. Ours are `UInt32`s; a set with a
/// narrower index is from the image, and is searched in order.
fn is_our_index(index: &Value) -> bool {
    crate::heap::element_type(index.type_of()) == Ty::UINT32
}

fn index_entry(cx: &Context<'_>, index: &Value, at: usize) -> usize {
    if let Ok(Some(Value::Bits(_, entry))) = cx.heap.load(Slot { memory: index, index: at }) {
        entry as usize
    } else {
        0
    }
}

fn position(cx: &Context<'_>, args: &[Value]) -> Result<Option<usize>, Stop> {
    let (list, index, key) = (args.value(0)?, args.value(1)?, args.value(2)?);
    read(cx, list, |members| {
        let is_key =
            |&position: &usize| members.get(position).and_then(Option::as_ref).is_some_and(|member| member.egal(key));
        if !is_our_index(index) {
            return (0..members.len()).find(is_key);
        }
        probes(cx.heap.memory_length(index), key).map_while(|at| index_entry(cx, index, at).checked_sub(1)).find(is_key)
    })
}

/// Gives a longer list without gaps. The negative position that it reports makes the caller ask for a new index.
fn append_member(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let list = args.value(0)?;
    let mut members: Vec<_> =
        read(cx, list, |members| members.iter().filter(|member| member.is_some()).cloned().collect())?;
    members.push(Some(args.value(1)?.clone()));
    cx.heap.write_bytes(args.word(2)?, &(-(members.len() as i64)).to_le_bytes())?;
    cx.heap.charge(2 * size_of_val(&*members))?;
    members.resize(2 * members.len() + 2, None);
    Ok(cx.heap.new_mutable(list.type_of(), Contents::Values(members)))
}

fn index_member(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let (list, index) = (args.value(0)?, args.value(1)?);
    if let Ok(position) = usize::try_from(args.int(2)?)
        && is_our_index(index)
        && enter(cx, list, index, position)?
    {
        return Ok(index.clone());
    }
    let count = cx.heap.memory_length(list);
    let mut size = (4 * count).next_power_of_two();
    'larger: loop {
        let index = cx.heap.new_memory(Ty::memory(Ty::UINT32), size as i64)?;
        for position in 0..count {
            if !enter(cx, list, &index, position)? {
                size *= 2;
                continue 'larger;
            }
        }
        return Ok(index);
    }
}

/// False if the index has no room.
fn enter(cx: &mut Context<'_>, list: &Value, index: &Value, position: usize) -> Result<bool, Stop> {
    let Some(member) = cx.heap.load(Slot { memory: list, index: position })? else { return Ok(true) };
    let free = probes(cx.heap.memory_length(index), &member).find(|&at| index_entry(cx, index, at) == 0);
    let Some(at) = free else { return Ok(false) };
    cx.heap.store(Slot { memory: index, index: at }, &Value::Bits(Ty::UINT32, position as u64 + 1))?;
    Ok(true)
}
