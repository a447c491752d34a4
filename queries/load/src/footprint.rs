//! What a piece of source may touch when it runs, judged by the names in it and in the functions that it names.
//!
//! Inference would follow dispatch more exactly, but it gives up at the first call on `Any`, and costs more than
//! running most statements.

use interp::Heap;
use ir::{Body, Global, Method, Op, Operand, index_of};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use types::value::ObjectData;
use types::{Builtin, Const, GlobalRef, Module, Symbol, Ty, TypeName, Value, sym};
use world::{BindingKind, Db};

use crate::Database;

/// How far into an object to look for others that it shares with another global.
const ALIAS_DEPTH: u32 = 2;

static SUBTYPES: Mutex<FxHashMap<TypeName, Ty>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum State {
    Variable(GlobalRef),
    /// A mutable object, by its address.
    Object(usize),
    Environment,
}

#[derive(Clone, Default)]
pub(crate) struct Footprint {
    pub state: FxHashSet<State>,
    /// Whether it may reach `eval`, `include` or the like.
    pub may_define: bool,
}

pub(crate) struct Walk<'a> {
    db: &'a Database,
    /// Without a heap, no state is collected.
    heap: Option<&'a mut Heap>,
    follows_calls: bool,
    callees: FxHashSet<Ty>,
    pending: Vec<Method>,
    visited: FxHashSet<Method>,
    found: Footprint,
}

impl Footprint {
    pub fn is_within(&self, other: &Self) -> bool {
        self.state.is_subset(&other.state) && (other.may_define || !self.may_define)
    }
}

impl<'a> Walk<'a> {
    pub fn for_state(db: &'a Database, heap: &'a mut Heap) -> Self {
        Self { heap: Some(heap), ..Self::for_definitions(db, true) }
    }

    pub fn for_definitions(db: &'a Database, follows_calls: bool) -> Self {
        Self {
            db,
            heap: None,
            follows_calls,
            callees: FxHashSet::default(),
            pending: Vec::new(),
            visited: FxHashSet::default(),
            found: Footprint::default(),
        }
    }

    /// Leaves out methods that are known already.
    pub fn skipping(self, visited: FxHashSet<Method>) -> Self {
        Self { visited, ..self }
    }

    pub fn of_thunk(mut self, body: &Body) -> Footprint {
        self.body(body, true);
        // A name that is about to become a constant is undefined now, but it is no variable.
        for stmt in body.stmts.values().filter(|stmt| matches!(stmt.op, Op::DeclareFunction | Op::DeclareConst)) {
            if let [Operand::Global(name), ..] = body.operands_of(stmt) {
                self.found.state.remove(&State::Variable(**name));
            }
        }
        self.finish()
    }

    pub fn of_function(mut self, function: &Value) -> Footprint {
        self.value(function, true, ALIAS_DEPTH);
        self.finish()
    }

    pub fn of_methods(mut self, methods: &[Method]) -> Footprint {
        self.pending.extend_from_slice(methods);
        self.finish()
    }

    fn finish(mut self) -> Footprint {
        while let Some(method) = self.pending.pop() {
            if self.visited.insert(method) {
                world::method_body(self.db, method).inspect(|body| self.body(body, false));
            }
        }
        self.found
    }

    fn body(&mut self, body: &Body, is_thunk: bool) {
        // The global that each statement's value is, or is a parametrization of.
        let mut names: Vec<Option<GlobalRef>> = Vec::with_capacity(body.stmts.len());
        for stmt in body.stmts.values() {
            let operands = body.operands_of(stmt);
            let name_of = |operand: &Operand| match *operand {
                Operand::Global(global) => Some(*global),
                Operand::Ssa(earlier) => names.get(index_of(earlier)).copied().flatten(),
                _ => None,
            };
            let callee = operands.first().filter(|_| stmt.op == Op::Call);
            let (builtin, called) = (callee.and_then(constant).and_then(Const::as_builtin), callee.and_then(name_of));
            let module_of =
                |operand: &Operand| match *constant(operand).or_else(|| self.constant(name_of(operand)?))?.value() {
                    Value::Module(module) => Some(module),
                    _ => None,
                };
            // As in `getproperty(module, :name)` and `setglobal!(module, :name, value)`.
            let member = match operands {
                [_, module, name, ..] if callee.is_some() => constant(name)
                    .and_then(Const::as_symbol)
                    .and_then(|name| Some(GlobalRef::new(module_of(module)?, name))),
                _ => None,
            };
            let own = match (stmt.op, operands) {
                (Op::Value, [value]) => name_of(value),
                (_, [_, ty, ..]) if builtin == Some(Builtin::ApplyType) => name_of(ty),
                _ => member.filter(|_| called.is_some_and(|called| called.name == sym!("getproperty"))),
            };
            let only_names = own.is_some() && stmt.assigns.is_none()
                || matches!(builtin, Some(Builtin::Svec | Builtin::Isa | Builtin::TypeAssert | Builtin::SetSuper))
                || called.is_some_and(|called| called.module == Module::CORE && is_type_builder(called.name))
                || is_thunk && !matches!(stmt.op, Op::Call | Op::Value | Op::New);
            // A package that is given a module may evaluate code in it.
            let is_foreign = |called: GlobalRef| {
                let owner = world::resolve_global(self.db, Global::intern(called)).owner.module;
                self.db.world().is_precompiled(owner)
                    && !owner.ancestors().any(|it| it == Module::BASE || it == Module::CORE)
            };
            let passes_module = member.is_none() && operands.iter().skip(1).any(|operand| module_of(operand).is_some());
            let may_define = passes_module && called.is_some_and(is_foreign);
            let mentioned: Vec<_> = operands.iter().filter_map(name_of).chain(member).collect();
            self.found.may_define |= may_define;
            mentioned.into_iter().for_each(|global| self.global(global, !only_names));
            operands.iter().filter_map(constant).for_each(|value| self.value(value.value(), !only_names, ALIAS_DEPTH));
            names.push(own);
        }
    }

    fn constant(&self, global: GlobalRef) -> Option<Const> {
        world::resolve_global(self.db, Global::intern(global)).constant()
    }

    fn global(&mut self, global: GlobalRef, may_be_called: bool) {
        self.found.may_define |= may_be_called && is_definer(global.name);
        let binding = world::resolve_global(self.db, Global::intern(global));
        let is_julias_own = binding.owner.module.ancestors().any(|it| it == Module::BASE || it == Module::CORE);
        match (binding.kind, &mut self.heap) {
            (_, Some(_)) if is_julias_own && binding.owner.name == sym!("ENV") => {
                _ = self.found.state.insert(State::Environment)
            }
            (BindingKind::Constant(value), _) => self.value(value.value(), may_be_called, ALIAS_DEPTH),
            (BindingKind::Variable(_) | BindingKind::Undefined, Some(heap)) if !is_julias_own => {
                if self.found.state.insert(State::Variable(binding.owner))
                    && let Ok(Some(value)) = heap.global(self.db, binding.owner)
                {
                    self.value(&value, true, ALIAS_DEPTH);
                }
            }
            _ => {}
        }
    }

    fn value(&mut self, value: &Value, may_be_called: bool, depth: u32) {
        if may_be_called && self.follows_calls {
            self.callee(value);
        }
        let Some((object, heap)) = value.as_object().zip(self.heap.as_deref()) else { return };
        if matches!(object.data, ObjectData::Mutable(_)) {
            self.found.state.insert(State::Object(std::ptr::from_ref(object) as usize));
        }
        if depth > 0 && !object.ty.is_mutation_free() {
            let fields: Vec<_> =
                (0..object.ty.field_types().len()).filter_map(|index| heap.field(value, index)).collect();
            fields.iter().for_each(|field| self.value(field, may_be_called, depth - 1));
        }
    }

    /// Follows the source's methods of a function, of a type, or of the objects of that type.
    fn callee(&mut self, value: &Value) {
        let ty = value.as_type().map_or(value.type_of(), Ty::unwrap_unionall);
        let Some(name) = ty.name().filter(|name| !self.db.world().is_precompiled(name.module())) else { return };
        if !self.callees.insert(name.wrapper()) {
            return;
        }
        let constructor = value.as_type().map(|_| {
            // A type variable is never freed, so each type gets only one.
            let subtype =
                *SUBTYPES.lock().entry(name).or_insert_with(|| Ty::var(sym!("T"), Ty::BOTTOM, name.wrapper()));
            Ty::unionall(subtype, Ty::type_of_type(subtype))
        });
        for callee in constructor.into_iter().chain([name.wrapper()]) {
            self.pending.extend(world::source_methods(self.db, Ty::tuple(&[callee, Ty::VARARG_ANY])));
        }
    }
}

fn constant(operand: &Operand) -> Option<Const> {
    if let Operand::Const(value) = *operand { Some(value) } else { None }
}

fn is_type_builder(name: Symbol) -> bool {
    matches!(name.as_str(), "Typeof" | "TypeVar" | "UnionAll")
}

/// The functions through which running code defines things.
pub(crate) fn is_definer(name: Symbol) -> bool {
    matches!(name.as_str(), "eval" | "include" | "include_string" | "evalfile" | "delete_method" | "delete_binding")
}

/// Whether the code itself spells one of those functions.
pub(crate) fn names_definer(body: &Body) -> bool {
    body.operands.iter().any(|operand| match *operand {
        Operand::Global(global) => is_definer(global.name),
        Operand::Const(value) => value.as_symbol().is_some_and(is_definer),
        _ => false,
    })
}
