//! Reflection on modules and their bindings, answered from the latest world.

use ir::Global;
use rustc_hash::FxHashMap;
use types::{GlobalRef, Module, Symbol, Ty, Value, sym};
use world::{BindingKind, Meaning, Visibility};

use super::{Arguments, Context, Function, int, misdeclared, word};
use crate::{Heap, Outcome, Stop};

// Julia's `PARTITION_KIND_` constants.
const CONSTANT: u64 = 0;
const VARIABLE: u64 = 2;
const IMPLICIT_VARIABLE: u64 = 3;
const IMPLICIT_CONSTANT: u64 = 4;
const USED_BY_NAME: u64 = 5;
const IMPORTED: u64 = 6;
const AMBIGUOUS: u64 = 7;
const DECLARED: u64 = 8;
const UNDEFINED: u64 = 9;
const KIND_MASK: u64 = 0x0f;
const EXPORTED: u64 = 0x10;

/// Julia compares `Core.Binding` objects by identity.
#[derive(Default)]
struct BindingObjects(FxHashMap<GlobalRef, Value>);

pub(super) fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "jl_module_name" => |_, args| Ok(Value::Symbol(args.module(0)?.name())),
        "jl_module_parent" => |_, args| args.module(0).map(|module| Value::Module(parent(module))),
        "jl_base_relative_to" => |_, args| {
            let is_top = |&module: &Module| image::Image::system().module(module).is_some_and(|info| info.is_top);
            Ok(Value::Module(args.module(0)?.ancestors().find(is_top).unwrap_or(Module::BASE)))
        },
        "jl_module_uuid" => |_, args| {
            let uuid = args.module(0)?.package().unwrap_or(0);
            Ok(pair([(uuid >> 64) as u64, uuid as u64]))
        },
        "jl_module_build_id" => {
            |_, args| Ok(pair([0, args.module(0)?.identity().map_or(0, |identity| identity.build_id)]))
        }
        "jl_module_getloc" => location,
        "jl_module_usings" => |cx, args| {
            let used = world::module_usings(cx.db, args.module(0)?).iter().rev().map(|&used| Value::Module(used));
            Ok(cx.heap.new_vector(Ty::ANY, used.collect()))
        },
        "jl_module_names" => names,
        "jl_module_globalref" => |_, args| Ok(Heap::new_global_ref(*named(args)?)),
        "jl_module_exports_p" => |cx, args| int(world::visibility(cx.db, named(args)?) == Visibility::Exported),
        "jl_module_public_p" => |cx, args| int(world::visibility(cx.db, named(args)?) >= Visibility::Public),
        "jl_is_const" => |cx, args| is_constant(cx, named(args)?),
        "jl_globalref_is_const" => |cx, args| is_constant(cx, referred(cx, args.value(0)?)?),
        "jl_is_binding_deprecated" => |cx, args| int(is_deprecated(cx, *named(args)?)),
        "jl_get_module_of_binding" => |cx, args| match resolve(cx, named(args)?)? {
            world::Binding { kind: BindingKind::Ambiguous, .. } => word(0u64),
            binding => Ok(Value::Module(binding.owner.module)),
        },
        "jl_eval_globalref" => value_of,
        "jl_get_module_binding" | "jl_get_module_binding_or_nothing" => |cx, args| current_binding(cx, named(args)?),
        "jl_get_binding_partition" | "jl_get_binding_partition_with_hint" => |cx, args| {
            let global = referred(cx, &cx.heap.field(args.value(0)?, 0).ok_or_else(misdeclared)?)?;
            partition(cx, global)
        },
        "jl_bpart_get_kind" => {
            |cx, args| word(cx.heap.named_field(args.value(0)?, sym!("kind")).as_slice().word(0)? & KIND_MASK)
        }
        "jl_bpart_get_restriction_value" => {
            |cx, args| cx.heap.field(args.value(0)?, 0).ok_or_else(|| builtins::errors::undefined_reference().into())
        }
        // A deprecated name still works, and the sandbox prints no warnings.
        "jl_deprecate_binding" | "jl_check_top_level_effect" => |_, _| int(0),
        _ => return None,
    })
}

fn parent(module: Module) -> Module {
    module.parent().unwrap_or_else(|| match module {
        Module::BASE => Module::MAIN,
        _ if module.name() == sym!("Compiler") && image::Image::system().module(module).is_some() => Module::BASE,
        _ => module,
    })
}

fn pair(words: [u64; 2]) -> Value {
    Value::tuple(&words.map(|word| Value::Bits(Ty::UINT64, word)))
}

fn named(args: &[Value]) -> Result<Global, Stop> {
    Ok(Global::intern(GlobalRef::new(args.module(0)?, args.symbol(1)?)))
}

/// What a `GlobalRef` object names.
fn referred(cx: &Context<'_>, reference: &Value) -> Result<Global, Stop> {
    named(&[0, 1].map(|index| cx.heap.field(reference, index).unwrap_or(Value::NOTHING)))
}

fn resolve(cx: &Context<'_>, global: Global) -> Result<world::Binding, Stop> {
    let binding = world::resolve_global(cx.db, global);
    if binding.kind == BindingKind::Unknown {
        return Err(Stop::unsupported(format!("asking about `{}`, whose definition is not known", global.name)));
    }
    Ok(binding)
}

fn is_constant(cx: &Context<'_>, global: Global) -> Outcome {
    int(matches!(resolve(cx, global)?.kind, BindingKind::Constant(_)))
}

fn is_deprecated(cx: &Context<'_>, global: GlobalRef) -> bool {
    world::images(cx.db).iter().find_map(|image| image.binding(global)).is_some_and(|binding| binding.is_deprecated)
}

fn value_of(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let global = referred(cx, args.value(0)?)?;
    let value = match resolve(cx, global)? {
        world::Binding { kind: BindingKind::Constant(constant), .. } => Some(constant.value().clone()),
        world::Binding { kind: BindingKind::Variable(_), owner } => cx.heap.global(cx.db, owner)?,
        _ => None,
    };
    value
        .ok_or_else(|| builtins::errors::undefined_variable(global.name, Value::Module(global.module), cx.world).into())
}

fn location(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let module = args.module(0)?;
    let from_image = world::images(cx.db).iter().find_map(|image| image.module(module)).map(|info| info.location);
    let from_source = || world::binding_location(cx.db, GlobalRef::new(parent(module), module.name()));
    let (file, line) = from_image.or_else(from_source).map_or((sym!(""), 0), |location| (location.file, location.line));
    cx.heap.write_bytes(args.word(1)?, &line.to_le_bytes()).map(|()| Value::Symbol(file))
}

fn names(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let module = args.module(0)?;
    let [wants_all, wants_imported, wants_used] = [args.word(1)? != 0, args.word(2)? != 0, args.word(3)? != 0];
    let global = |module, name| Global::intern(GlobalRef::new(module, name));
    let is_shown = |name: Symbol, module| {
        wants_all || !name.as_str().starts_with('#') && !is_deprecated(cx, GlobalRef::new(module, name))
    };
    let mut names = world::module_names(cx.db, module);
    names.retain(|&name| {
        let is_wanted = match world::meaning(cx.db, global(module, name)) {
            Meaning::Import { is_extensible, .. } => {
                if is_extensible {
                    wants_imported
                } else {
                    wants_used
                }
            }
            Meaning::Absent | Meaning::Implicit(_) => false,
            _ => wants_all || module == Module::MAIN,
        };
        (is_wanted || world::visibility(cx.db, global(module, name)) >= Visibility::Public) && is_shown(name, module)
    });
    for &used in world::module_usings(cx.db, module).iter().filter(|_| wants_used) {
        let is_exported = |&name: &Symbol| {
            world::visibility(cx.db, global(used, name)) == Visibility::Exported && is_shown(name, used)
        };
        names.extend(world::module_names(cx.db, used).into_iter().filter(is_exported));
    }
    names.sort_by_key(|name| name.as_str());
    names.dedup();
    cx.heap.charge(16 * names.len())?;
    Ok(cx.heap.new_vector(Ty::SYMBOL, names.into_iter().map(Value::Symbol).collect()))
}

/// The `binding` field of a `GlobalRef`, which is made when it is read.
pub(crate) fn binding_of(cx: &mut Context<'_>, reference: &Value) -> Outcome {
    current_binding(cx, referred(cx, reference)?)
}

fn current_binding(cx: &mut Context<'_>, global: Global) -> Outcome {
    let (binding, partition) = (binding_object(cx, *global), partition(cx, global)?);
    cx.heap.store_named_field(&binding, sym!("partitions"), partition).map(|()| binding)
}

fn binding_object(cx: &mut Context<'_>, global: GlobalRef) -> Value {
    if let Some(object) = cx.heap.extension::<BindingObjects>().0.get(&global) {
        return object.clone();
    }
    let object = cx.heap.new_record(Ty::BINDING, &[("globalref", Heap::new_global_ref(global))]);
    cx.heap.extension::<BindingObjects>().0.insert(global, object.clone());
    object
}

/// A `Core.BindingPartition` that holds in every world.
fn partition(cx: &mut Context<'_>, global: Global) -> Outcome {
    let binding = resolve(cx, global)?;
    let (kind, restriction) = match (world::meaning(cx.db, global), binding.kind) {
        (Meaning::Constant(constant), _) => (CONSTANT, Some(constant.value().clone())),
        (Meaning::Variable(ty), _) => (VARIABLE, Some(Value::Type(ty))),
        (Meaning::Reserved, _) => (DECLARED, None),
        (Meaning::Import { is_extensible, .. }, _) => {
            (if is_extensible { IMPORTED } else { USED_BY_NAME }, Some(binding_object(cx, binding.owner)))
        }
        (_, BindingKind::Constant(constant)) => (IMPLICIT_CONSTANT, Some(constant.value().clone())),
        (_, BindingKind::Variable(_)) => (IMPLICIT_VARIABLE, Some(binding_object(cx, binding.owner))),
        (_, BindingKind::Ambiguous) => (AMBIGUOUS, None),
        _ => (UNDEFINED, None),
    };
    let flags = if world::visibility(cx.db, global) == Visibility::Exported { EXPORTED } else { 0 };
    let mut fields =
        vec![("kind", Value::Bits(Ty::UINT64, kind | flags)), ("max_world", Value::Bits(Ty::UINT64, u64::MAX))];
    fields.extend(restriction.map(|restriction| ("restriction", restriction)));
    let ty = Ty::BINDING.field_index(sym!("partitions")).map(|index| Ty::BINDING.field_types()[index]);
    cx.heap.charge(256)?;
    Ok(cx.heap.new_record(ty.ok_or_else(misdeclared)?, &fields))
}
