//! What operations mean for given operand facts. Lowered frames and the interpreter of optimized IR share it.

mod builtins;
mod conditions;
mod dispatch;
mod globals;
mod invoke;
mod recursion;
mod reflection;
mod smallness;
mod splat;

use ir::{
    Body, CallInfo, Effects, Fact, Imprecision, Instance, InstanceData, Method, MethodCode, MethodData, MethodDef,
    MethodOrigin, MethodTable, Op, Reach, SlotId, Specialization, StaticParams, StmtFlags, Summary,
};
use triomphe::Arc;
use types::{Builtin, Const, Module, Ty, TypeName, sym};

pub(crate) use self::dispatch::despecialized;
pub(crate) use self::globals::effects_of_constant;
use self::recursion::PrivateStack;
pub(crate) use self::smallness::is_small_instance;
use crate::Db;
use crate::frame::FactList;

/// Evaluates the statements of one query: those of its own frame, and of the frames private to it.
pub struct Evaluator<'db> {
    db: &'db dyn Db,
    table: MethodTable,
    stack: PrivateStack,
    fold_count: u32,
}

/// What the code around an operation says about it.
#[derive(Clone, Copy, Default)]
pub struct Site<'a> {
    /// The statement's index, which tells apart the type variables that a frame makes.
    pub position: u32,
    pub flags: StmtFlags,
    pub is_unused: bool,
    /// Whether the frame is already known to throw, so that proving this statement safe gains nothing.
    pub may_have_thrown: bool,
    /// The slot that holds the operand at a position. Without it, no result speaks of slots.
    pub slots: Option<&'a dyn Fn(usize) -> Option<SlotId>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Evaluation {
    pub result: Fact,
    pub exception: Ty,
    pub effects: Effects,
    pub info: CallInfo,
}

impl Evaluation {
    pub fn summary(&self) -> Summary {
        Summary { result: self.result, exception: self.exception, effects: self.effects }
    }

    pub(crate) fn unknown() -> Self {
        Self { info: CallInfo::Unresolved(Imprecision::UnknownFunction), ..Summary::UNKNOWN.into() }
    }

    fn total(result: impl Into<Fact>) -> Self {
        Self::with_effects(result, Effects::TOTAL)
    }

    fn throws(exception: Ty) -> Self {
        Summary { result: Fact::BOTTOM, exception, effects: Effects::THROWS }.into()
    }

    fn with_effects(result: impl Into<Fact>, effects: Effects) -> Self {
        let exception = if effects.is_nothrow() { Ty::BOTTOM } else { Ty::ANY };
        Summary { result: result.into(), exception, effects }.into()
    }

    fn may_throw(&mut self, exception: Ty) {
        self.effects |= Effects::THROWS;
        self.exception = lattice::tmerge_types(self.exception, exception);
    }
}

impl From<Summary> for Evaluation {
    fn from(Summary { result, exception, effects }: Summary) -> Self {
        Self { result, exception, effects, info: CallInfo::None }
    }
}

impl Site<'_> {
    fn slot(&self, position: usize) -> Option<SlotId> {
        self.slots?(position)
    }

    /// For a call that the operation makes on its own, whose arguments are no operands.
    fn detached(&self) -> Site<'static> {
        Site {
            position: self.position,
            flags: self.flags,
            is_unused: self.is_unused,
            may_have_thrown: self.may_have_thrown,
            slots: None,
        }
    }
}

impl<'db> Evaluator<'db> {
    pub fn new(db: &'db dyn Db, root: Specialization) -> Self {
        Self { db, table: root.table, stack: PrivateStack::new(root), fold_count: 0 }
    }

    pub(crate) fn db(&self) -> &'db dyn Db {
        self.db
    }

    /// What the calls evaluated so far in the current frame lead to.
    pub fn reach(&self) -> Reach {
        self.stack.top().reach
    }

    /// Operations on slots, statements and control belong to the frame, and give `Any` here.
    pub fn evaluate(&mut self, op: Op, operands: &[Fact], site: Site<'_>) -> Evaluation {
        let scoped = Effects::EFFECTFUL_LOCALLY;
        match (op, operands) {
            (Op::Call, [_, ..]) => self.call(operands, site, None),
            (Op::Invoke(instance), _) => self.call_instance(instance, operands, site),
            (Op::Value, &[value]) => Evaluation::total(value),
            (Op::New, [_, ..]) => lattice::new_call(&without_slots(operands)).into(),
            (Op::SplatNew, &[ty, tuple]) => {
                lattice::splatnew_call(lattice::widen_slot_wrapper(ty), lattice::widen_slot_wrapper(tuple)).into()
            }
            (Op::NewOpaqueClosure(method), _) => self.new_opaque_closure(method, &without_slots(operands), site),
            (Op::ForeignCall { assumptions, .. }, &[_, returned, ..]) => {
                let instance = self.stack.top().specialization.instance;
                let variables: smallvec::SmallVec<[Ty; 4]> = instance.method.signature.unionall_vars().collect();
                let returned = match returned.as_const().and_then(Const::as_type) {
                    Some(returned) => returned,
                    None => lattice::instance_of(lattice::widen_slot_wrapper(returned), false).ty,
                };
                lattice::foreign_call(returned, &variables, &instance.static_params, assumptions).into()
            }
            (Op::CFunction, &[ty, ..]) => {
                let ty = ty.as_const().and_then(Const::as_type).filter(|ty| ty.is_concrete());
                Evaluation::with_effects(ty.unwrap_or(Ty::ANY), Effects::UNKNOWN)
            }
            (Op::ThrowUndefIfNot(_), &[condition]) => match lattice::const_bool(lattice::widen_slot_wrapper(condition))
            {
                Some(true) => Evaluation::total(Const::NOTHING),
                Some(false) => Evaluation::throws(Ty::UNDEF_VAR_ERROR),
                None => Evaluation { result: Const::NOTHING.into(), ..Evaluation::throws(Ty::UNDEF_VAR_ERROR) },
            },
            (Op::Boundscheck, _) => Evaluation::with_effects(Ty::BOOL, Effects::INCONSISTENT),
            (Op::CopyAst, &[ast]) if lattice::widenconst(ast) == Ty::EXPR => {
                Evaluation::with_effects(Ty::EXPR, Effects::UNKNOWN)
            }
            (Op::CopyAst, &[ast]) => Evaluation::with_effects(lattice::widenconst(ast), Effects::UNKNOWN),
            (Op::PreserveBegin, _) => Evaluation::with_effects(Ty::ANY, Effects::INCONSISTENT | scoped),
            (Op::PreserveEnd, _) => Evaluation::with_effects(Const::NOTHING, scoped),
            _ => Evaluation::with_effects(Ty::ANY, Effects::UNKNOWN),
        }
    }

    /// `limit` overrides how many methods may match.
    fn call(&mut self, arguments: &[Fact], site: Site<'_>, limit: Option<u32>) -> Evaluation {
        let function = lattice::widen_slot_wrapper(arguments[0]);
        let Some(known) = lattice::singleton_value(function) else {
            return self.call_unknown(function, arguments, site, limit);
        };
        if let Some(builtin) = known.as_builtin() {
            return self.call_builtin(builtin, arguments, site, limit);
        }
        if let Some(intrinsic) = known.as_intrinsic() {
            return self.call_intrinsic(intrinsic, arguments, site);
        }
        let name = known.ty().name().expect("a value's type is a data type");
        if name == TypeName::OPAQUE_CLOSURE {
            return self.call_unknown(known.ty().into(), arguments, site, limit);
        }
        let limit = limit.unwrap_or_else(|| self.max_methods(Some(name)));
        self.call_special(known, name, arguments, site, limit)
            .unwrap_or_else(|| self.dispatch(arguments, site, Some(name), limit))
    }

    fn call_unknown(&mut self, function: Fact, arguments: &[Fact], site: Site<'_>, limit: Option<u32>) -> Evaluation {
        if let Fact::Opaque(closure) = function {
            return self.call_opaque_closure(closure, arguments, site);
        }
        let ty = lattice::widenconst(function).unwrap_vararg();
        if ty.head() == Some(TypeName::OPAQUE_CLOSURE) {
            let result = ty.unwrap_unionall().params()[1].rewrap(ty);
            return Evaluation { result: result.into(), ..self.give_up(Imprecision::UnknownFunction) };
        }
        let may_skip_dispatch =
            || !types::disjoint(ty, Ty::BUILTIN) || !types::disjoint(ty, TypeName::OPAQUE_CLOSURE.wrapper());
        if lattice::is_vararg(function) || ty == Ty::ANY || may_skip_dispatch() {
            return self.give_up(Imprecision::UnknownFunction);
        }
        let limit = limit.unwrap_or_else(|| self.max_methods(None));
        self.dispatch(arguments, site, None, limit)
    }

    /// The few generic functions of the language's core whose meaning the lattice can say better than their code.
    fn call_special(
        &mut self,
        function: Const,
        name: TypeName,
        arguments: &[Fact],
        site: Site<'_>,
        limit: u32,
    ) -> Option<Evaluation> {
        let module = name.module();
        if module != Module::CORE {
            let is_return_type = name.name() == sym!("#return_type") && module.name() == sym!("Compiler");
            return is_return_type.then(|| self.return_type(&without_slots(arguments), site));
        }
        let is_fixed = !lattice::ends_in_vararg(arguments);
        // Their code is still inferred, for untyped arguments, so that the optimizer has something to call.
        let with_code = |evaluator: &mut Self, summary: Summary| {
            let mut untyped = FactList::from_elem(Fact::ANY, arguments.len());
            untyped[0] = function.into();
            Evaluation { info: evaluator.dispatch(&untyped, site.detached(), Some(name), limit).info, ..summary.into() }
        };
        match (function.as_type(), name.name().as_str(), &arguments[1..]) {
            (Some(Ty::TYPE_VAR), _, rest) if is_fixed => {
                Some(with_code(self, lattice::typevar_call(&without_slots(rest), site.position)))
            }
            (Some(Ty::UNION_ALL), _, rest @ [_, _]) if is_fixed => {
                Some(with_code(self, lattice::unionall_call(&without_slots(rest))))
            }
            (Some(Ty::TUPLE), _, &[source]) if !lattice::widenconst(source).unwrap_vararg().is_concrete() => {
                self.stack.top_mut().reach |= Reach::UNKNOWN;
                Some(Evaluation { result: Ty::TUPLE.into(), effects: Effects::UNKNOWN, ..Evaluation::unknown() })
            }
            (None, "#!==", [_, _]) if is_fixed => {
                let mut same = FactList::from_slice(arguments);
                same[0] = Const::builtin(Builtin::Egal).into();
                let result = conditions::negated(self.call_builtin(Builtin::Egal, &same, site, None).result);
                Some(with_code(self, Summary { result, ..Summary::BOTTOM }))
            }
            (None, "#>:", &[upper, lower]) if is_fixed => {
                let swapped = lattice::builtin_call(Builtin::Subtype, &without_slots(&[lower, upper]));
                Some(with_code(self, swapped))
            }
            (None, "#typename", &[ty]) if is_fixed => {
                let result = lattice::typename_of(lattice::widen_slot_wrapper(ty));
                if let Fact::Const(_) = result {
                    return Some(Evaluation::total(result));
                }
                let call = self.dispatch(arguments, site, Some(name), limit);
                Some(Evaluation { result: lattice::tmeet(call.result, lattice::widenconst(result)), ..call })
            }
            (None, "#_hasmethod", rest) => Some(self.has_method(&without_slots(rest))),
            _ => None,
        }
    }

    /// Spares the current frame asking its module.
    pub(crate) fn set_max_methods(&mut self, limit: u8) {
        self.stack.top_mut().max_methods = Some(limit);
    }

    fn max_methods(&mut self, function: Option<TypeName>) -> u32 {
        let (db, frame) = (self.db, self.stack.top_mut());
        let of_module =
            || world::module_max_methods(db, world::method_def(db, frame.specialization.instance.method).module);
        match function.map_or(0, |name| world::function_max_methods(db, name)) {
            0 => (*frame.max_methods.get_or_insert_with(of_module)).into(),
            limit => limit.into(),
        }
    }

    fn give_up(&mut self, reason: Imprecision) -> Evaluation {
        self.stack.top_mut().reach |= Reach::UNKNOWN;
        Evaluation { info: CallInfo::Unresolved(reason), ..Evaluation::unknown() }
    }
}

/// Whether it is certain which methods, or which builtin, a call of the function goes to.
fn is_definite_callee(function: Fact) -> bool {
    let ty = lattice::widenconst(function);
    matches!(function, Fact::Const(_) | Fact::Opaque(_))
        || ty.as_type_of_type().is_some() && !ty.has_free_vars()
        || ty.is_concrete() && !types::subtype(ty, Ty::BUILTIN)
}

/// The facts without what they say about the frame's slots.
fn without_slots(facts: &[Fact]) -> FactList {
    let mut plain = FactList::from_slice(facts);
    for fact in plain.iter_mut().filter(|fact| matches!(fact, Fact::Conditional(_) | Fact::Alias(_))) {
        *fact = lattice::widen_slot_wrapper(*fact);
    }
    plain
}

/// The type of a signature's argument, whatever variables or `Vararg` the signature has.
pub(crate) fn argument_type(signature: Ty, position: usize) -> Ty {
    let Some(elements) = signature.unwrap_unionall().as_tuple() else { return Ty::ANY };
    match elements.get(position).or(elements.last().filter(|last| last.is_vararg())) {
        Some(element) => crate::frame::closed(element.unwrap_vararg(), signature),
        None => Ty::BOTTOM,
    }
}

/// Stands for top-level code, which belongs to no method and has no arguments.
pub fn root_instance(module: Module, body: Option<Arc<Body>>) -> Instance {
    let code = MethodCode { def: MethodDef::new(sym!("top-level scope"), module, 0, false), body };
    let (signature, origin) = (Ty::tuple(&[]), MethodOrigin::Opaque(Arc::new(code)));
    let method = Method::intern(MethodData { table: MethodTable::Global, signature, origin });
    Instance::intern(InstanceData { method, signature, static_params: StaticParams::new(&[]) })
}
