//! Methods as Julia's `Method` objects.

use ir::{Method, MethodMatch, MethodOrigin, MethodTable};
use rustc_hash::FxHashMap;
use types::{GlobalRef, Module, Symbol, Ty, Value, sym};

use super::{Arguments, Context, Function, int, misdeclared};
use crate::{Heap, Outcome};

#[derive(Default)]
struct MethodObjects(FxHashMap<Method, Value>);

pub(super) fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "jl_matching_methods" => matching_methods,
        "jl_gf_invoke_lookup_worlds" => |cx, args| {
            let table = table_of(cx, args.value(1)?);
            let found = world::invoke_target(cx.db, table, args.ty(0)?)
                .ok()
                .filter(|found| found.instance.method.table == table);
            found.map_or(Ok(Value::NOTHING), |found| match_object(cx, found))
        },
        "jl_methtable_lookup" => |cx, args| {
            let found = world::invoke_target(cx.db, MethodTable::Global, args.ty(0)?).ok();
            let exact = found
                .map(|found| found.instance.method)
                .filter(|method| Ok(method.signature) == args.ty(0).map_err(drop));
            Ok(exact.map_or(Value::NOTHING, |method| method_object(cx, method)))
        },
        "jl_method_morespecific" => |cx, args| {
            let mut signature =
                |index| Ok::<_, crate::Stop>(method_of(cx.heap, args.value(index)?).ok_or_else(misdeclared)?.signature);
            int(types::more_specific(signature(0)?, signature(1)?))
        },
        "jl_method_get_table" => |cx, args| {
            let name = match method_of(cx.heap, args.value(0)?).ok_or_else(misdeclared)?.table {
                MethodTable::Global => ir::Global::intern(GlobalRef::new(Module::CORE, sym!("methodtable"))),
                MethodTable::Overlay(name) => name,
            };
            match world::resolve_global(cx.db, name).kind {
                world::BindingKind::Constant(table) => Ok(table.value().clone()),
                _ => Ok(Value::NOTHING),
            }
        },
        "jl_uncompress_argnames" => |cx, args| {
            let names = String::from_utf8_lossy(args.string(0)?);
            Ok(cx.heap.new_vector(
                Ty::SYMBOL,
                names.split_terminator('\0').map(|name| Value::Symbol(Symbol::new(name))).collect(),
            ))
        },
        _ => return None,
    })
}

/// A `Vector{Any}` of `Core.MethodMatch`, or `nothing` if there are more than the limit.
fn matching_methods(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let (signature, limit, wants_ambiguous) = (args.ty(0)?, args.int(2)?, args.word(3)? != 0);
    let table = table_of(cx, args.value(1)?);
    let Some(found) = world::method_matches(cx.db, table, signature, u32::try_from(limit).unwrap_or(world::NO_LIMIT))
    else {
        return Ok(Value::NOTHING);
    };
    let mut matches = found.matches.to_vec();
    if wants_ambiguous && found.is_ambiguous {
        let all = world::intersecting_methods(cx.db, table, signature);
        let signature_of = |candidate: &MethodMatch| candidate.instance.method.signature;
        let is_shadowed = |candidate| {
            all.iter()
                .any(|other| other.fully_covers && types::more_specific(signature_of(other), signature_of(candidate)))
        };
        matches = all.iter().filter(|candidate| !is_shadowed(candidate)).copied().collect();
    }
    // A lookup in an overlay falls back to the global table; Julia's function does not.
    matches.retain(|found| found.instance.method.table == table);
    if args.word(7)? != 0 {
        cx.heap.write_bytes(args.word(7)?, &i32::from(found.is_ambiguous).to_le_bytes())?;
    }
    let objects = matches.into_iter().map(|found| match_object(cx, found)).collect::<Result<_, _>>()?;
    Ok(cx.heap.new_vector(Ty::ANY, objects))
}

/// What a `Core.MethodTable` or `nothing` stands for.
fn table_of(cx: &Context<'_>, object: &Value) -> MethodTable {
    match [sym!("module"), sym!("name")].map(|field| cx.heap.named_field(object, field)) {
        [Some(Value::Module(module)), Some(Value::Symbol(name))] if module != Module::CORE => {
            MethodTable::overlay(GlobalRef::new(module, name))
        }
        _ => MethodTable::Global,
    }
}

fn match_object(cx: &mut Context<'_>, MethodMatch { instance, fully_covers }: MethodMatch) -> Outcome {
    let parameters = builtins::new_svec(instance.static_params.iter().map(|parameter| parameter.to_value()));
    let fields =
        [Value::Type(instance.signature), parameters, method_object(cx, instance.method), Value::bool(fully_covers)];
    cx.heap.construct(Ty::METHOD_MATCH, fields.into_iter())
}

/// The same object each time, within one heap.
pub(crate) fn method_object(cx: &mut Context<'_>, method: Method) -> Value {
    if let Some(object) = cx.heap.extension::<MethodObjects>().0.get(&method) {
        return object.clone();
    }
    let def = world::method_def(cx.db, method);
    // Positions in the source change with every edit, so analysis must not come to depend on them.
    let has_position = cx.heap.runs_program() || matches!(method.origin, MethodOrigin::Image(_));
    let location = has_position.then(|| world::method_location(cx.db, method)).flatten();
    let slots = world::method_body(cx.db, method).map_or(&[][..], |body| &body.slots);
    let unnamed = std::iter::repeat_n("#unused#", (def.argument_count as usize).saturating_sub(slots.len()));
    let slot_names: String =
        slots.iter().map(|slot| slot.name.as_str()).chain(unnamed).flat_map(|name| [name, "\0"]).collect();
    let mut fields = vec![
        ("file", Value::Symbol(location.map_or(sym!("none"), |location| location.file))),
        ("line", Value::Bits(Ty::INT32, location.map_or(0, |location| location.line.into()))),
        ("slot_syms", Value::string(slot_names)),
        ("dispatch_status", Value::Bits(Ty::UINT8, 1)),
        ("nospecialize", Value::Bits(Ty::INT32, def.nospecialize.into())),
        ("name", Value::Symbol(def.name)),
        ("module", Value::Module(def.module)),
        ("sig", Value::Type(method.signature)),
        ("nargs", Value::Bits(Ty::INT32, def.argument_count.into())),
        ("isva", Value::bool(def.is_vararg)),
        ("primary_world", Value::Bits(Ty::UINT64, cx.world)),
    ];
    fields.extend(def.generator.map(|generator| ("generator", generator.value().clone())));
    let object = cx.heap.new_record(Ty::METHOD, &fields);
    cx.heap.extension::<MethodObjects>().0.insert(method, object.clone());
    object
}

/// The reverse of [`method_object`].
pub(crate) fn method_of(heap: &mut Heap, object: &Value) -> Option<Method> {
    heap.extension::<MethodObjects>().0.iter().find(|(_, known)| known.egal(object)).map(|(&method, _)| method)
}
