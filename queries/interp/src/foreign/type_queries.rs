//! The type system's entry points, and the C structures that `Base` reads from a type.

use builtins::{bits, errors, hash, new_svec};
use rustc_hash::FxHashMap;
use types::value::Contents;
use types::{Storage, Ty, TypeName, Value};

use super::{Arguments, Context, Function, int, misdeclared, word};
use crate::heap::element_type;
use crate::{Heap, Outcome};

pub(super) fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "jl_has_free_typevars" => |_, args| word(args.value(0)?.as_type().is_some_and(Ty::has_free_vars)),
        "jl_has_typevar" => |_, args| word(args.ty(0).is_ok_and(|ty| args.ty(1).is_ok_and(|var| ty.has_var(var)))),
        "jl_has_typevar_from_unionall" => |_, args| {
            let ty = args.value(0)?.as_type();
            word(args.ty(1)?.unionall_vars().any(|var| ty.is_some_and(|ty| ty.has_var(var))))
        },
        "jl_find_free_typevars" => |cx, args| {
            let vars = args.value(0)?.as_type().map_or(&[][..], Ty::free_vars);
            Ok(cx.heap.new_vector(Ty::ANY, vars.iter().copied().map(Value::Type).collect()))
        },
        "jl_types_equal" => |_, args| word(types::equal(args.ty(0)?, args.ty(1)?)),
        "jl_types_egal" => |_, args| word(args.value(0)?.egal(args.value(1)?)),
        "jl_subtype" => |_, args| word(types::subtype(args.ty(0)?, args.ty(1)?)),
        "jl_type_morespecific" | "jl_type_morespecific_no_subtype" => {
            |_, args| word(types::more_specific(args.ty(0)?, args.ty(1)?))
        }
        "jl_type_hash" => |_, args| word(hash::type_hash(args.ty(0)?)),
        "jl_type_unionall" => |_, args| match args.value(1)? {
            Value::Type(body) if args.ty(0)?.is_var() => Ok(Value::Type(Ty::unionall(args.ty(0)?, *body))),
            body => Err(errors::mistyped("UnionAll", Ty::TYPE, body).into()),
        },
        "jl_type_intersection" | "jl_intersect_types" => {
            |_, args| Ok(Value::Type(types::intersect(args.ty(0)?, args.ty(1)?)))
        }
        "jl_type_intersection_with_env" => |_, args| {
            let found = types::intersect_with_env(args.ty(0)?, args.ty(1)?);
            let environment = new_svec(found.iter().flat_map(|found| &found.static_params).map(|ty| ty.to_value()));
            Ok(new_svec([Value::Type(found.map_or(Ty::BOTTOM, |found| found.ty)), environment]))
        },
        "jl_instantiate_unionall" => {
            |_, args| Ok(args.ty(0)?.instantiate(&[Ty::from_value(args.value(1)?)]).to_value())
        }
        "jl_instantiate_type_in_env" => instantiate_in_environment,
        "jl_argument_datatype" => |_, args| {
            let ty = args.value(0)?.as_type().map(|ty| ty.upper_bound().unwrap_unionall().upper_bound());
            Ok(ty.filter(|ty| ty.name().is_some()).map_or(Value::NOTHING, Value::Type))
        },
        "jl_get_fieldtypes" => |_, args| Ok(new_svec(args.ty(0)?.field_types().iter().map(|ty| ty.to_value()))),
        "jl_field_index" => |_, args| match args.ty(0)?.field_index(args.symbol(1)?) {
            Some(index) => int(index as i64),
            None if args.word(2)? == 0 => int(-1),
            None => Err(errors::no_field(args.ty(0)?, args.symbol(1)?).into()),
        },
        "jl_get_field_offset" => |_, args| {
            let (layout, number) = (args.ty(0)?.layout(), args.int(1)?);
            let field = layout.and_then(|layout| layout.fields.get(number.wrapping_sub(1) as usize));
            word(field.ok_or_else(|| errors::bounds(&args[0], number))?.offset)
        },
        "jl_stored_inline" => |_, args| word(args.value(0)?.as_type().is_some_and(|ty| ty.storage() != Storage::Boxed)),
        "jl_islayout_inline" => |cx, args| {
            let (Storage::Inline { size, alignment } | Storage::Union { size, alignment }) = args.ty(0)?.storage()
            else {
                return int(0);
            };
            cx.heap.write_bytes(args.word(1)?, &u64::from(size).to_le_bytes())?;
            cx.heap.write_bytes(args.word(2)?, &u64::from(alignment).to_le_bytes())?;
            int(args.ty(0)?.members().len() as i64)
        },
        "jl_alignment" => |_, args| word(args.word(0)?.clamp(1, 16).next_power_of_two()),
        "jl_intrinsic_name" => |cx, args| {
            let intrinsic = types::Intrinsic::ALL.get(args.size(0)?).ok_or_else(misdeclared)?;
            word(cx.heap.pointer_to(&Value::Symbol(types::Symbol::new(intrinsic.name()))))
        },
        "jl_new_struct_uninit" => |cx, args| cx.heap.construct(args.ty(0)?, std::iter::empty()),
        "jl_new_structv" => |cx, args| {
            let pointer = args.word(1)?;
            let fields = (0..args.word(2)?).map(|index| cx.heap.load_at(pointer.wrapping_add(8 * index), Ty::ANY));
            let fields: Vec<_> = fields.collect::<Result<_, _>>()?;
            cx.heap.construct(args.ty(0)?, fields.into_iter())
        },
        "jl_set_nth_field" => |cx, args| {
            let (object, index, new) = (args.value(0)?, args.size(1)?, args.value(2)?);
            let is_valid = object.type_of().field_types().get(index).is_some_and(|&ty| types::isa(new, ty));
            if is_valid {
                cx.heap.store_field(object, index, new.clone()).map(|()| Value::NOTHING)
            } else {
                Err(misdeclared())
            }
        },
        "jl_new_method_table" => |cx, args| {
            Ok(cx
                .heap
                .new_record(Ty::METHOD_TABLE, &[("name", args.value(0)?.clone()), ("module", args.value(1)?.clone())]))
        },
        "jl_gc_new_weakref_th" => {
            |cx, args| Ok(cx.heap.new_mutable(Ty::WEAK_REF, Contents::Values(vec![Some(args.value(1)?.clone())])))
        }
        _ => return None,
    })
}

fn instantiate_in_environment(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let (vars, pointer): (Vec<Ty>, u64) = (args.ty(1)?.unionall_vars().collect(), args.word(2)?);
    let values = (0..vars.len() as u64)
        .map(|index| cx.heap.load_at(pointer.wrapping_add(8 * index), Ty::ANY).map(|it| Ty::from_value(&it)));
    Ok(args.ty(0)?.substitute(&vars, &values.collect::<Result<Vec<_>, _>>()?).to_value())
}

/// The addresses of the structures made so far, by their bytes.
#[derive(Default)]
struct Descriptors(FxHashMap<Vec<u8>, (Value, u64)>);

/// If field `index` of a type or type name points to a C structure, its address.
pub(crate) fn descriptor(heap: &mut Heap, value: &Value, index: usize) -> Option<u64> {
    let bytes = match (value, value.type_of().field_names().get(index)?.as_str()) {
        (Value::Type(ty), "layout") => layout_bytes(*ty),
        (Value::TypeName(name), "constfields") => bit_set(&name.info().const_fields, name.info().field_names.len()),
        (Value::TypeName(name), "atomicfields") => bit_set(&name.info().atomic_fields, name.info().field_names.len()),
        _ => return None,
    };
    let Some(bytes) = bytes else { return Some(0) };
    if let Some(&(_, address)) = heap.extension::<Descriptors>().0.get(&bytes) {
        return Some(address);
    }
    let holder = Value::string(&bytes);
    let address = heap.pointer_to(&holder);
    heap.extension::<Descriptors>().0.insert(bytes, (holder, address));
    Some(address)
}

fn bit_set(members: &[u32], size: usize) -> Option<Vec<u8>> {
    let byte =
        |at: u32| members.iter().filter(|&&member| member / 8 == at).fold(0, |byte, member| byte | 1 << (member % 8));
    (!members.is_empty()).then(|| (0..size.next_multiple_of(32) as u32 / 8).map(byte).collect())
}

/// A `Base.DataTypeLayout`, followed by 32-bit descriptions of the fields. That of a `Memory` describes its elements.
fn layout_bytes(ty: Ty) -> Option<Vec<u8>> {
    const WIDE_FIELDS: u16 = 2 << 1;
    let is_memory = ty.name() == Some(TypeName::GENERIC_MEMORY) && ty.is_concrete();
    let described = if is_memory { element_type(ty) } else { ty };
    let (size, alignment, kind, layout) = match described.storage() {
        _ if !is_memory => ty.layout().map(|layout| (layout.size, layout.alignment, 0, Some(layout)))?,
        Storage::Boxed => (8, 8, 1, None),
        Storage::Union { alignment, .. } => (bits::stride(described) as u32, alignment, 2, None),
        Storage::Inline { alignment, .. } => (bits::stride(described) as u32, alignment, 0, described.layout()),
    };
    let fields = layout.filter(|_| !is_memory).map_or(&[][..], |layout| &layout.fields);
    let pointers = u32::from(kind == 1 || layout.is_some_and(|layout| layout.has_pointers));
    let is_padded = layout.is_some_and(|layout| layout.has_padding);
    let flags =
        u16::from(is_padded) | WIDE_FIELDS | kind << 3 | u16::from(layout.is_some_and(|layout| layout.is_bits)) << 7;
    let header = [size, fields.len() as u32, pointers, pointers.wrapping_sub(1), alignment | u32::from(flags) << 16];
    let descriptions = fields.iter().flat_map(|field| match field.storage {
        Storage::Boxed => [8 << 1 | 1, field.offset],
        Storage::Inline { size, .. } => [size << 1, field.offset],
        Storage::Union { size, .. } => [(size + 1) << 1, field.offset],
    });
    Some(header.into_iter().chain(descriptions).flat_map(u32::to_le_bytes).collect())
}
