//! Reading, testing and writing global variables.

use ir::{Effects, Fact, Global, Summary};
use types::{Builtin, Const, GlobalRef, Ty, TypeName, Value};
use world::BindingKind;

use super::{Evaluation, Evaluator};

const READS_VARIABLE: Effects = Effects::INCONSISTENT.union(Effects::THROWS).union(Effects::GLOBAL_MEMORY);
const WRITES_VARIABLE: Effects = Effects::EFFECTFUL.union(Effects::GLOBAL_MEMORY);

/// Of mentioning a constant, through which others may reach mutable memory too.
#[inline]
pub(crate) fn effects_of_constant(value: Const) -> Effects {
    if value.ty().is_mutation_free() { Effects::TOTAL } else { Effects::GLOBAL_MEMORY }
}

impl Evaluator<'_> {
    #[inline]
    pub fn read_global(&self, global: Global) -> Summary {
        let variable = |ty: Ty| Summary { result: ty.into(), exception: Ty::UNDEF_VAR_ERROR, effects: READS_VARIABLE };
        match world::resolve_global(self.db, global).kind {
            BindingKind::Constant(value) => {
                Summary { result: value.into(), exception: Ty::BOTTOM, effects: effects_of_constant(value) }
            }
            BindingKind::Variable(ty) => variable(ty),
            // Running code may yet define it.
            BindingKind::Undefined | BindingKind::Ambiguous | BindingKind::Unknown => variable(Ty::ANY),
        }
    }

    pub(crate) fn is_global_defined(&self, global: Global) -> Evaluation {
        match world::resolve_global(self.db, global).kind {
            BindingKind::Constant(_) => Evaluation::total(Const::TRUE),
            _ => Evaluation::with_effects(Ty::BOOL, Effects::INCONSISTENT),
        }
    }

    /// `arguments` starts with the module and the name.
    pub(super) fn global_builtin(&self, builtin: Builtin, arguments: &[Fact]) -> Evaluation {
        if lattice::ends_in_vararg(arguments) {
            return Evaluation::with_effects(Ty::ANY, READS_VARIABLE | WRITES_VARIABLE);
        }
        let (values, orders) = match builtin {
            Builtin::GetBindingType => (0, 0),
            Builtin::GetGlobal => (0, 1),
            Builtin::IsDefinedGlobal => (0, 2),
            Builtin::SetGlobal | Builtin::SwapGlobal => (1, 1),
            Builtin::SetGlobalOnce => (1, 2),
            Builtin::ModifyGlobal => (2, 1),
            _ => (2, 2),
        };
        if !(2 + values..=2 + values + orders).contains(&arguments.len()) {
            return Evaluation::throws(Ty::ARGUMENT_ERROR);
        }
        let expected = [(arguments[0], Ty::MODULE), (arguments[1], Ty::SYMBOL)];
        if expected.iter().any(|&(fact, ty)| types::disjoint(lattice::widenconst(fact), ty)) {
            return Evaluation::throws(Ty::TYPE_ERROR);
        }
        let global =
            match (arguments[0].as_const().map(Const::value), arguments[1].as_const().and_then(Const::as_symbol)) {
                (Some(&Value::Module(module)), Some(name)) => Some(Global::intern(GlobalRef::new(module, name))),
                _ => None,
            };
        let mut evaluation = self.access_global(builtin, global, &arguments[2..]);
        if expected.iter().any(|&(fact, ty)| !lattice::le(fact, ty.into())) {
            evaluation.may_throw(Ty::TYPE_ERROR);
        }
        if !arguments[2 + values..].iter().all(|&option| is_safe_option(option)) {
            evaluation.may_throw(Ty::ANY);
        }
        evaluation
    }

    fn access_global(&self, builtin: Builtin, global: Option<Global>, rest: &[Fact]) -> Evaluation {
        let declared = global.and_then(|global| match world::resolve_global(self.db, global).kind {
            BindingKind::Variable(ty) => Some(ty),
            BindingKind::Constant(_) => Some(Ty::ANY),
            _ => None,
        });
        let updated = |result: Ty| Evaluation::with_effects(result, READS_VARIABLE | WRITES_VARIABLE);
        match (builtin, global) {
            (Builtin::GetBindingType, _) => Evaluation::total(declared.map_or(Ty::TYPE.into(), lattice::type_fact)),
            (Builtin::GetGlobal, Some(global)) => self.read_global(global).into(),
            // Reading a deprecated name prints a warning.
            (Builtin::GetGlobal, None) => {
                let effects = READS_VARIABLE | Effects::EFFECTFUL;
                Summary { result: Fact::ANY, exception: Ty::UNDEF_VAR_ERROR, effects }.into()
            }
            (Builtin::IsDefinedGlobal, Some(global)) => {
                let allows_import = rest.first().is_none_or(|&allowed| allowed == Const::TRUE.into());
                if allows_import || world::resolve_global(self.db, global).owner == *global {
                    self.is_global_defined(global)
                } else {
                    Evaluation::with_effects(Ty::BOOL, Effects::INCONSISTENT)
                }
            }
            (Builtin::IsDefinedGlobal, None) => {
                Evaluation::with_effects(Ty::BOOL, Effects::INCONSISTENT | Effects::THROWS)
            }
            (Builtin::SetGlobal, _) => self.write_global(global, rest[0]),
            (Builtin::SwapGlobal, _) => updated(declared.unwrap_or(Ty::ANY)),
            (Builtin::SetGlobalOnce, _) => updated(Ty::BOOL),
            (Builtin::ModifyGlobal, _) => {
                let pair = declared.map_or(TypeName::PAIR.wrapper(), |ty| Ty::data(TypeName::PAIR, &[ty, ty]));
                Evaluation::with_effects(pair, Effects::ARBITRARY)
            }
            _ => updated(declared.map_or(TypeName::NAMED_TUPLE.wrapper(), Ty::replacement)),
        }
    }

    fn write_global(&self, global: Option<Global>, value: Fact) -> Evaluation {
        let mut evaluation = Evaluation::with_effects(value, WRITES_VARIABLE);
        let binding = global.map(|global| (world::resolve_global(self.db, global), *global));
        match binding.map(|(binding, name)| (binding.kind, binding.owner == name)) {
            Some((BindingKind::Variable(ty), true)) if !lattice::le(value, ty.into()) => {
                evaluation.result = lattice::tmeet(value, ty);
                evaluation.may_throw(Ty::TYPE_ERROR);
            }
            Some((BindingKind::Variable(_), true)) => {}
            Some((BindingKind::Constant(_), true)) => {
                evaluation.result = Fact::BOTTOM;
                evaluation.may_throw(Ty::ERROR_EXCEPTION);
            }
            _ => evaluation.may_throw(Ty::union(&[Ty::ERROR_EXCEPTION, Ty::TYPE_ERROR])),
        }
        evaluation
    }
}

/// A flag, or a memory order that every access to a global accepts.
fn is_safe_option(option: Fact) -> bool {
    let order = option.as_const().and_then(Const::as_symbol);
    lattice::le(option, Fact::BOOL)
        || order.is_some_and(|order| matches!(order.as_str(), "monotonic" | "sequentially_consistent"))
}
