//! `@generated` methods: running the generator for an instance and lowering what it returns.

use std::cell::Cell;

use ir::{Body, Global, Inlining, Instance, MethodCode, MethodDef, MethodTable, Operand, SlotId};
use triomphe::Arc;
use types::{GlobalRef, Symbol, Ty, Value, sym};
use world::BindingKind;

use super::isolated::{Isolated, as_stop};
use super::{Expander, Host, value_to_ast};
use crate::{Db, Limits, Machine, Stop};

/// The code that the generator makes for an instance; `None` if it cannot be run or throws.
pub fn generated_body(db: &dyn Db, instance: Instance) -> &Option<Arc<Body>> {
    generated_code(db, instance).map_or(&None, |code| &code.body)
}

/// Like [`generated_body`], with the method's annotations and those that the code adds, such as `@inline`.
pub fn generated_code(db: &dyn Db, instance: Instance) -> Option<&MethodCode> {
    generate(db, Key::new(db, instance)).as_ref()
}

#[salsa::interned]
struct Key<'db> {
    #[returns(copy)]
    instance: Instance,
}

/// A generator that needs its own result gets none.
#[salsa::tracked(returns(ref), cycle_result = no_code)]
fn generate<'db>(db: &'db dyn Db, key: Key<'db>) -> Option<MethodCode> {
    let instance = key.instance(db);
    let _span = tracing::debug_span!("generate", signature = %instance.signature).entered();
    run_generator(db, instance).inspect_err(|stop| tracing::debug!("the generator stopped: {stop}")).ok()
}

/// Why an instance has no generated code: what a call of it throws, or what the sandbox lacks.
pub(crate) fn generator_failure(db: &dyn Db, instance: Instance) -> Stop {
    thread_local!(static IS_EXPLAINING: Cell<bool> = const { Cell::new(false) });
    struct Explaining;
    impl Drop for Explaining {
        fn drop(&mut self) {
            IS_EXPLAINING.set(false);
        }
    }
    // A generator that calls its own method would otherwise be run without end.
    let failure = (!IS_EXPLAINING.replace(true)).then(|| (Explaining, run_generator(db, instance).err()).1);
    failure.flatten().unwrap_or_else(|| Stop::unsupported("a generator that needs another which fails"))
}

fn run_generator(db: &dyn Db, instance: Instance) -> Result<MethodCode, Stop> {
    let def = *world::method_def(db, instance.method);
    let unsupported = || Stop::unsupported(format!("the generator of `{}`", def.name));
    let generator = Generator::of(db, &def).ok_or_else(unsupported)?;
    let arguments = generator.arguments(db, instance, &def).ok_or_else(unsupported)?;
    let mut host = Isolated::new(db);
    let result = host.run(Machine::call(arguments, Limits::ANALYSIS), def.module)?;
    let ast = value_to_ast(&result, host.parts().1)?;
    let (names, mut macros) = (&generator.names, Expander::new(&mut host));
    let code = lower::lower_generated(&ast, def.module, names, &generator.static_params, &mut macros);
    let MethodCode { def: added, body } = code.map_err(as_stop)?;
    let def = MethodDef {
        inlining: if added.inlining == Inlining::Heuristic { def.inlining } else { added.inlining },
        propagate_inbounds: def.propagate_inbounds || added.propagate_inbounds,
        ..def
    };
    Ok(MethodCode { def, body })
}

fn no_code<'db>(_: &'db dyn Db, _: salsa::Id, _: Key<'db>) -> Option<MethodCode> {
    None
}

struct Generator {
    function: Value,
    /// Of the method's arguments, the function first.
    names: Vec<Symbol>,
    static_params: Vec<Symbol>,
}

impl Generator {
    fn of(db: &dyn Db, def: &MethodDef) -> Option<Self> {
        let stub =
            def.generator.filter(|stub| matches!(stub.ty(), Ty::GENERATED_FUNCTION_STUB | Ty::SIMPLE_VECTOR))?.value();
        let function = match stub.immutable_field(0)? {
            Value::Symbol(name) => {
                match world::resolve_global(db, Global::intern(GlobalRef::new(def.module, name))).kind {
                    BindingKind::Constant(function) => function.value().clone(),
                    _ => return None,
                }
            }
            function => function,
        };
        let symbols =
            |list: Value| (0..).map_while(|index| list.immutable_field(index)?.as_symbol()).collect::<Vec<_>>();
        let mut names = symbols(stub.immutable_field(1)?);
        for (index, name) in names.iter_mut().enumerate() {
            if *name == sym!("#unused#") || name.as_str().is_empty() {
                *name = Symbol::new(&format!("#{index}##unused#"));
            }
        }
        Some(Self { function, names, static_params: symbols(stub.immutable_field(2)?) })
    }

    /// The call of the generator. A type that is not known exactly will do only if the generator ignores it, since
    /// the code must be right for every subtype.
    fn arguments(&self, db: &dyn Db, instance: Instance, def: &MethodDef) -> Option<Vec<Value>> {
        let types = instance.signature.unwrap_unionall().as_tuple()?;
        let fixed = def.argument_count as usize - usize::from(def.is_vararg);
        let (named, rest) =
            types.split_at_checked(fixed).filter(|(named, _)| !named.iter().any(|ty| ty.is_vararg()))?;
        let is_exact = |ty: &Ty| !ty.is_vararg() && ty.is_dispatch_element() && !ty.has_free_vars();
        let mut arguments = vec![(self.function.clone(), true)];
        arguments.extend(instance.static_params.iter().map(|ty| (ty.to_value(), !ty.is_var() && !ty.has_free_vars())));
        arguments.extend(named.iter().map(|ty| (ty.to_value(), is_exact(ty))));
        if def.is_vararg {
            let types: Vec<_> = rest.iter().map(|ty| ty.to_value()).collect();
            arguments.push((Value::tuple(&types), rest.iter().all(is_exact)));
        }
        if !instance.signature.is_dispatch_tuple() {
            let signature: Vec<_> = arguments.iter().map(|(value, _)| value.dispatch_type()).collect();
            let method = world::dispatch(db, MethodTable::Global, Ty::tuple(&signature)).ok()?.method;
            let is_inexact = |operand: &Operand| match *operand {
                Operand::Slot(SlotId(slot)) => arguments.get(slot as usize).is_some_and(|&(_, is_exact)| !is_exact),
                _ => false,
            };
            if world::method_body(db, method)?.operands.iter().any(is_inexact) {
                return None;
            }
        }
        Some(arguments.into_iter().map(|(value, _)| value).collect())
    }
}
