//! Strings, symbols, memories and the byte functions of libc.

use builtins::{bits, errors, hash};
use types::{Symbol, Ty, TypeName, Value};

use super::{Arguments, Context, Function, int, misdeclared, word};
use crate::heap::{Heap, Slot, element_type};
use crate::{Outcome, Stop};

pub(super) fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "jl_string_ptr" | "jl_symbol_name" => |cx, args| word(cx.heap.pointer_to(args.value(0)?)),
        "jl_value_ptr" => value_pointer,
        "jl_alloc_string" => |cx, args| cx.heap.new_string(args.size(0)?),
        "jl_pchar_to_string" => |cx, args| string(cx.heap.read_bytes(args.word(0)?, args.size(1)?)?, cx),
        "jl_cstr_to_string" => |cx, args| string(cx.heap.c_string(args.word(0)?)?, cx),
        "jl_symbol_n" => |cx, args| symbol(&cx.heap.read_bytes(args.word(0)?, args.size(1)?)?, cx),
        "jl_symbol" => |cx, args| symbol(&cx.heap.c_string(args.word(0)?)?, cx),
        "jl_gensym" => |cx, _| Ok(Value::Symbol(cx.heap.gensym(None))),
        "jl_tagged_gensym" => tagged_gensym,
        "jl_string_to_genericmemory" => |cx, args| {
            let bytes = args.string(0)?.to_vec();
            cx.heap.charge(bytes.len())?;
            Ok(cx.heap.new_mutable(cx.result_type, types::value::Contents::Bytes { length: bytes.len(), bytes }))
        },
        "jl_genericmemory_to_string" => |cx, args| memory_string(cx, args.value(0)?, args.size(1)?),
        "jl_array_to_string" => array_to_string,
        "jl_genericmemory_owner" => |_, args| args.value(0).cloned(),
        "jl_alloc_genericmemory" => |cx, args| cx.heap.new_memory(memory_type(args.ty(0)?)?, args.int(1)?),
        "jl_genericmemory_copyto" => |cx, args| {
            let to = cx.heap.slot_at(args.value(0)?, args.word(1)?);
            let from = cx.heap.slot_at(args.value(2)?, args.word(3)?);
            cx.heap.copy_elements(to, from, args.size(4)?).map(|()| Value::NOTHING)
        },
        "jl_genericmemory_copy" => |cx, args| {
            let memory = args.value(0)?;
            let length = cx.heap.memory_length(memory);
            copy_memory(cx, Slot { memory, index: 0 }, length)
        },
        "jl_genericmemory_copy_slice" => |cx, args| {
            let first = cx.heap.slot_at(args.value(0)?, args.word(1)?);
            copy_memory(cx, first, args.size(2)?)
        },
        "jl_ptr_to_genericmemory" => |cx, args| wrap(cx, element_type(args.ty(0)?), args.word(1)?, args.size(2)?),
        "jl_ptr_to_array_1d" | "jl_ptr_to_array" => wrap_array,

        "memmove" | "memcpy" => |cx, args| {
            cx.heap.move_bytes(args.word(0)?, args.word(1)?, args.size(2)?)?;
            word(args.word(0)?)
        },
        "memset" => |cx, args| {
            let (pointer, length) = (args.word(0)?, args.size(2)?);
            cx.heap.charge(length)?;
            cx.heap.write_bytes(pointer, &vec![args.word(1)? as u8; length])?;
            word(pointer)
        },
        "memcmp" => |cx, args| {
            let length = args.size(2)?;
            int(cx.heap.read_bytes(args.word(0)?, length)?.cmp(&cx.heap.read_bytes(args.word(1)?, length)?) as i8)
        },
        "strcmp" => |cx, args| int(cx.heap.c_string(args.word(0)?)?.cmp(&cx.heap.c_string(args.word(1)?)?) as i8),
        "strlen" => |cx, args| {
            word(cx.heap.with_bytes(args.word(0)?, |bytes| memchr::memchr(0, bytes).unwrap_or(bytes.len()))? as u64)
        },
        "memchr" => |cx, args| search(cx, args, memchr::memchr),
        "memrchr" => |cx, args| search(cx, args, memchr::memrchr),
        "memhash_seed" => {
            |cx, args| word(hash::murmur(&cx.heap.read_bytes(args.word(0)?, args.size(1)?)?, args.word(2)? as u32))
        }
        "malloc" | "jl_malloc" => |cx, args| allocate(cx, Vec::new(), args.size(0)?),
        "calloc" | "jl_calloc" => |cx, args| allocate(cx, Vec::new(), args.size(0)?.saturating_mul(args.size(1)?)),
        "realloc" | "jl_realloc" => |cx, args| {
            let old = if args.word(0)? == 0 { Vec::new() } else { cx.heap.free(args.word(0)?)? };
            allocate(cx, old, args.size(1)?)
        },
        "free" | "jl_free" => |cx, args| match args.word(0)? {
            0 => Ok(Value::NOTHING),
            pointer => cx.heap.free(pointer).map(|_| Value::NOTHING),
        },
        _ => return None,
    })
}

/// Turns an object into its address, or the reverse, as the call's declaration says.
fn value_pointer(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    if cx.result_type.name() == Some(TypeName::PTR) {
        word(cx.heap.pointer_to(args.value(0)?))
    } else {
        cx.heap.object_at(args.word(0)?)
    }
}

fn string(bytes: Vec<u8>, cx: &mut Context<'_>) -> Outcome {
    cx.heap.charge(bytes.len() + 64)?;
    Ok(Value::object(Ty::STRING, types::value::ObjectData::Bytes(bytes.into())))
}

fn symbol(bytes: &[u8], cx: &mut Context<'_>) -> Outcome {
    if bytes.contains(&0) {
        return Err(errors::argument("Symbol name may not contain \\0").into());
    }
    cx.heap.charge(bytes.len() + 64)?;
    let name = std::str::from_utf8(bytes).map_err(|_| Stop::unsupported("a symbol that is not UTF-8"))?;
    Ok(Value::Symbol(Symbol::new(name)))
}

/// A length of -1 means that the tag ends at a zero.
fn tagged_gensym(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let pointer = args.word(0)?;
    let tag =
        if args.int(1)? == -1 { cx.heap.c_string(pointer)? } else { cx.heap.read_bytes(pointer, args.size(1)?)? };
    Ok(Value::Symbol(cx.heap.gensym(Some(&String::from_utf8_lossy(&tag)))))
}

fn memory_string(cx: &mut Context<'_>, memory: &Value, length: usize) -> Outcome {
    match cx.heap.slice(Slot::of(memory).ok_or_else(misdeclared)?, length)? {
        types::value::Contents::Bytes { bytes, .. } => string(bytes, cx),
        types::value::Contents::Values(_) => Err(misdeclared()),
    }
}

/// Empties the vector, as `String(::Vector{UInt8})` does.
fn array_to_string(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let array = args.value(0)?;
    let (reference, size) = cx.heap.field(array, 0).zip(cx.heap.field(array, 1)).ok_or_else(misdeclared)?;
    let length = size.immutable_field(0).and_then(|length| length.as_int()).ok_or_else(misdeclared)?;
    let string = memory_string(cx, &reference, length as usize)?;
    cx.heap.store_field(array, 1, Value::tuple(&[Value::int(0)]))?;
    Ok(string)
}

fn memory_type(ty: Ty) -> Result<Ty, Stop> {
    Some(ty).filter(|ty| ty.name() == Some(TypeName::GENERIC_MEMORY) && ty.is_concrete()).ok_or_else(misdeclared)
}

fn copy_memory(cx: &mut Context<'_>, first: Slot<'_>, length: usize) -> Outcome {
    let ty = memory_type(first.memory.type_of())?;
    let contents = cx.heap.slice(first, length)?;
    cx.heap.charge(64 + length * bits::stride(element_type(ty)))?;
    Ok(cx.heap.new_mutable(ty, contents))
}

fn wrap(cx: &mut Context<'_>, element: Ty, pointer: u64, length: usize) -> Outcome {
    if !element.is_bits() {
        return Err(Stop::unsupported("wrapping a pointer to references"));
    }
    let bytes = cx.heap.read_bytes(pointer, length.saturating_mul(bits::stride(element)))?;
    cx.heap.charge(bytes.len())?;
    Ok(Heap::new_frozen_memory(Ty::memory(element), length, bytes))
}

fn wrap_array(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let (ty, extent) = (args.ty(0)?, args.value(2)?);
    let size = if extent.as_object().is_some() { extent.clone() } else { Value::tuple(&[Value::int(args.int(2)?)]) };
    let extents = cx.heap.elements(&size).ok_or_else(misdeclared)?;
    let length = extents.iter().filter_map(Value::as_int).fold(1, i64::saturating_mul);
    let memory = wrap(cx, *ty.params().first().ok_or_else(misdeclared)?, args.word(1)?, length as usize)?;
    cx.heap.construct(ty, [Slot { memory: &memory, index: 0 }.to_ref(), size].into_iter())
}

fn search(cx: &mut Context<'_>, args: &[Value], find: fn(u8, &[u8]) -> Option<usize>) -> Outcome {
    let (pointer, byte, length) = (args.word(0)?, args.word(1)? as u8, args.size(2)?);
    if length == 0 {
        return word(0u64);
    }
    let found = cx.heap.with_bytes(pointer, |bytes| find(byte, &bytes[..length.min(bytes.len())]))?;
    word(found.map_or(0, |offset| pointer + offset as u64))
}

fn allocate(cx: &mut Context<'_>, mut bytes: Vec<u8>, length: usize) -> Outcome {
    cx.heap.charge(length)?;
    bytes.resize(length, 0);
    word(cx.heap.malloc(bytes)?)
}
