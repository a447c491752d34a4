//! The result, exception and effects of a call of a builtin. Julia's `builtin_tfunction` and `builtin_effects`.
//!
//! To add a builtin: give its arity and standing effects in [`traits`], and its rule in [`apply`].

mod apply_type;
mod construct;
mod field_types;
mod fields;
mod intrinsics;
mod memory;
mod reflection;
mod type_tests;

use std::ops::RangeInclusive;

pub use apply_type::{typevar_call, unionall_call};
pub use construct::{foreign_call, new_call, opaque_closure, splatnew_call, tuple_of};
pub(crate) use field_types::field_type_at;
pub use fields::getfield;
pub(crate) use fields::{defined_prefix, field_position, field_value, is_const_field, isdefined};
pub use intrinsics::intrinsic_call;
use ir::{Effects, Fact, Summary};
pub use reflection::typename_of;
use types::{Builtin, Ty};

use crate::facts::{
    FactList, const_bool, const_symbol, ends_in_vararg, may_be, singleton_value, unwrap_vararg, widen_alias,
    widen_conditional, widen_slot_wrapper, widenconst,
};
use crate::join::tmerge;
use crate::order::le;

/// What one rule finds out about one call.
#[derive(Clone, Copy)]
struct Verdict {
    result: Fact,
    /// Beyond those that every call of the builtin has.
    effects: Effects,
}

impl Verdict {
    const THROWS: Self = Self { result: Fact::BOTTOM, effects: Effects::THROWS };

    fn new(result: impl Into<Fact>, is_nothrow: bool) -> Self {
        Self { result: result.into(), effects: if is_nothrow { Effects::TOTAL } else { Effects::THROWS } }
    }

    fn sure(result: impl Into<Fact>) -> Self {
        Self::new(result, true)
    }

    fn unsure(result: impl Into<Fact>) -> Self {
        Self::new(result, false)
    }

    fn with(self, effects: Effects) -> Self {
        Self { effects: self.effects | effects, ..self }
    }

    fn with_if(self, applies: bool, effects: Effects) -> Self {
        if applies { self.with(effects) } else { self }
    }

    fn summary(self, exception: Ty) -> Summary {
        let exception = if self.effects.is_nothrow() { Ty::BOTTOM } else { exception };
        Summary { result: self.result, exception, effects: self.effects }
    }
}

/// Whether every value of `fact` has the type `ty`.
#[inline]
fn is_a(fact: Fact, ty: Ty) -> bool {
    le(fact, ty.into())
}

/// `arguments` leave out the function, and the last may be a `Vararg`. Builtins that need the world or call other
/// functions get an answer that is sound but wide: `infer` has its own rules for them.
pub fn builtin_call(builtin: Builtin, arguments: &[Fact]) -> Summary {
    let (arity, standing) = traits(builtin);
    let verdict = if arguments.contains(&Fact::BOTTOM) {
        Verdict::THROWS
    } else if builtin == Builtin::Tuple {
        Verdict::sure(tuple_of(arguments))
    } else if ends_in_vararg(arguments) {
        apply_to_unknown_count(builtin, arguments, arity)
    } else if arity.contains(&arguments.len()) {
        apply(builtin, as_constants(builtin, arguments).as_deref().unwrap_or(arguments))
    } else {
        Verdict::THROWS
    };
    let verdict = match verdict.result {
        Fact::BOTTOM if builtin == Builtin::GetField => verdict.with(Effects::THROWS),
        Fact::BOTTOM if standing != Effects::ARBITRARY => Verdict::THROWS,
        _ => verdict.with(standing),
    };
    verdict.summary(if verdict.effects.is_nothrow() { Ty::BOTTOM } else { exception(builtin, arguments) })
}

/// Whether the builtin can be called with this many arguments.
pub fn accepts_count(builtin: Builtin, count: usize) -> bool {
    traits(builtin).0.contains(&count)
}

/// The arguments of a builtin that folds, where each has one possible value but is not yet spelled as a constant.
fn as_constants(builtin: Builtin, arguments: &[Fact]) -> Option<FactList> {
    use Builtin as B;
    let folds = matches!(builtin, B::Egal | B::Subtype | B::TypeAssert | B::ApplyType | B::FieldType | B::Svec);
    let constant = |&argument: &Fact| match argument {
        Fact::Const(_) => Some(argument),
        Fact::Type(_) => singleton_value(argument).map(Fact::Const),
        _ => None,
    };
    (folds && arguments.iter().any(|argument| matches!(argument, Fact::Type(_))))
        .then(|| arguments.iter().map(constant).collect())?
}

fn exception(builtin: Builtin, arguments: &[Fact]) -> Ty {
    let or_bad_count = |thrown: Fact| widenconst(tmerge(unwrap_vararg(thrown), Ty::ARGUMENT_ERROR.into()));
    match (builtin, arguments) {
        (Builtin::Throw, [thrown, ..]) if ends_in_vararg(arguments) => or_bad_count(*thrown),
        (Builtin::Throw, [thrown]) => widenconst(*thrown),
        (Builtin::Throw, _) | (Builtin::ThrowMethodError, []) => Ty::ARGUMENT_ERROR,
        (Builtin::ThrowMethodError, [_]) if ends_in_vararg(arguments) => or_bad_count(Ty::METHOD_ERROR.into()),
        (Builtin::ThrowMethodError, _) => Ty::METHOD_ERROR,
        (Builtin::SvecRef, &[vector, index]) if is_a(vector, Ty::SIMPLE_VECTOR) && is_a(index, Ty::INT64) => {
            Ty::BOUNDS_ERROR
        }
        _ => Ty::ANY,
    }
}

/// The argument counts that a builtin accepts, and the effects of every call that can return.
fn traits(builtin: Builtin) -> (RangeInclusive<usize>, Effects) {
    use Builtin as B;
    const MANY: usize = usize::MAX;
    const PURE: Effects = Effects::TOTAL;
    const ON_ARGUMENTS: Effects = Effects::ARGUMENT_MEMORY;
    const READS: Effects = ON_ARGUMENTS.union(Effects::INCONSISTENT_IF_SHARED);
    const ALLOCATES: Effects = Effects::INCONSISTENT_IF_RETURNED;
    const MUTATES: Effects = Effects::INCONSISTENT.union(Effects::EFFECTFUL);
    const EXCHANGES: Effects = MUTATES.union(ON_ARGUMENTS);
    const OPAQUE: Effects = MUTATES.union(Effects::GLOBAL_MEMORY);
    match builtin {
        B::Tuple | B::Svec => (0..=MANY, PURE),
        B::ApplyType | B::ThrowMethodError => (1..=MANY, PURE),
        B::TypeOf | B::NFields | B::SizeOf | B::Throw => (1..=1, PURE),
        B::Egal | B::Isa | B::Subtype | B::TypeAssert | B::CompilerBarrier => (2..=2, PURE),
        B::FieldType | B::IsDefined => (2..=3, PURE),
        B::GetField => (2..=4, PURE),
        B::IfElse => (3..=3, PURE),
        B::SetField => (3..=4, ON_ARGUMENTS | Effects::EFFECTFUL_IF_SHARED),
        B::SwapField => (3..=4, EXCHANGES),
        B::ReplaceField => (4..=6, EXCHANGES),
        B::SetFieldOnce => (3..=5, OPAQUE),
        B::SvecLen | B::MemoryRefOffset => (1..=1, ON_ARGUMENTS),
        B::SvecRef => (2..=2, ON_ARGUMENTS),
        B::TypeVar => (3..=3, ALLOCATES),
        B::MemoryNew => (2..=2, ALLOCATES),
        B::MemoryRefNew => (1..=3, ON_ARGUMENTS),
        B::MemoryRefGet | B::MemoryRefIsAssigned => (3..=3, READS),
        B::MemoryRefSet => (4..=4, READS | Effects::EFFECTFUL_IF_SHARED),
        B::MemoryRefSwap => (4..=4, OPAQUE),
        B::MemoryRefSetOnce => (5..=5, OPAQUE),
        B::MemoryRefReplace => (6..=6, OPAQUE),
        B::DoNotDelete => (0..=MANY, Effects::EFFECTFUL),
        B::CurrentScope => (0..=0, Effects::INCONSISTENT | Effects::TASK_STATE),
        B::Expr => (1..=MANY, OPAQUE),
        B::ModifyField | B::ModifyGlobal => (4..=5, Effects::ARBITRARY),
        B::MemoryRefModify => (5..=5, Effects::ARBITRARY),
        B::Finalizer => (2..=4, Effects::ARBITRARY),
        B::ApplyIterate | B::Invoke => (2..=MANY, Effects::ARBITRARY),
        B::Applicable
        | B::GetBindingType
        | B::GetGlobal
        | B::IsDefinedGlobal
        | B::SetGlobal
        | B::SetGlobalOnce
        | B::SwapGlobal
        | B::ReplaceGlobal
        | B::InvokeLatest
        | B::InvokeInWorld
        | B::CallInWorldTotal
        | B::ComputeSparams
        | B::AbstractType
        | B::PrimitiveType
        | B::StructType
        | B::SetSuper
        | B::TypeBody
        | B::EquivTypedef
        | B::DefaultCtors => (0..=MANY, OPAQUE),
    }
}

/// Spells a trailing `Vararg` out to each count that the builtin accepts, and joins what the rule finds.
fn apply_to_unknown_count(builtin: Builtin, arguments: &[Fact], arity: RangeInclusive<usize>) -> Verdict {
    match builtin {
        Builtin::Svec => Verdict::sure(Ty::SIMPLE_VECTOR),
        Builtin::ApplyType => apply_type::with_unknown_count(arguments[0]),
        _ => spellings(arguments, arity).map(|arguments| apply(builtin, &arguments)).fold(Verdict::THROWS, |a, b| {
            Verdict { result: tmerge(a.result, b.result), effects: a.effects | b.effects }
        }),
    }
}

/// The argument lists, within `arity`, that a list ending in a `Vararg` stands for; one where there is no limit.
fn spellings(arguments: &[Fact], arity: RangeInclusive<usize>) -> impl Iterator<Item = FactList> {
    let (&last, fixed) = arguments.split_last().expect("the last argument is a Vararg");
    let fewest = fixed.len().max(*arity.start());
    let most = if *arity.end() == usize::MAX { fewest } else { *arity.end() };
    (fewest..=most).map(move |count| {
        let mut spelled = FactList::from_slice(fixed);
        spelled.resize(count, widenconst(unwrap_vararg(last)).upper_bound().into());
        spelled
    })
}

/// `arguments` are as many as [`traits`] allows, and none is a `Vararg`.
fn apply(builtin: Builtin, arguments: &[Fact]) -> Verdict {
    use Builtin as B;
    let plain = |index: usize| widen_slot_wrapper(arguments[index]);
    match builtin {
        B::GetField => fields::get(plain(0), plain(1), &arguments[2..]),
        B::SetField => fields::set(plain(0), plain(1), arguments[2], arguments.get(3).copied()),
        B::IsDefined => fields::test_defined(plain(0), plain(1), arguments.len() == 2),
        B::SwapField => fields::swap(plain(0), plain(1), arguments[2]),
        B::SetFieldOnce => fields::set_once(plain(0), plain(1), arguments[2]),
        B::ModifyField => Verdict::unsure(apply_type::pair_of(field_types::of_object(plain(0), plain(1)))),
        B::ReplaceField => Verdict::unsure(apply_type::replacement_of(field_types::of_object(plain(0), plain(1)))),
        B::FieldType => field_types::fieldtype(plain(0), plain(1), arguments.len() == 2),

        B::Egal => Verdict::sure(type_tests::egal(widen_alias(arguments[0]), widen_alias(arguments[1]))),
        B::Isa => type_tests::isa(plain(0), plain(1)),
        B::Subtype => type_tests::issubtype(plain(0), plain(1)),
        B::TypeAssert => type_tests::typeassert(arguments[0], plain(1)),
        B::TypeOf => Verdict::sure(reflection::type_of(plain(0))),
        B::NFields => Verdict::sure(reflection::nfields(plain(0))),
        B::SizeOf => reflection::sizeof(plain(0)),
        B::ApplyType => apply_type::apply(arguments),
        B::TypeVar => apply_type::untracked_typevar(plain(0), plain(1), plain(2)),

        B::Tuple => Verdict::sure(tuple_of(arguments)),
        B::Svec => Verdict::sure(construct::svec(arguments)),
        B::SvecLen => reflection::svec_length(plain(0)),
        B::SvecRef => reflection::svec_element(plain(0), plain(1)),
        B::Expr => Verdict::new(Ty::EXPR, is_a(arguments[0], Ty::SYMBOL)),

        B::MemoryNew => memory::allocate(plain(0), plain(1)),
        B::MemoryRefNew => memory::reference(plain(0), &arguments[1..]),
        B::MemoryRefOffset => memory::offset(plain(0)),
        B::MemoryRefGet => memory::get(memory::Access::new(arguments)),
        B::MemoryRefIsAssigned => memory::is_assigned(memory::Access::new(arguments)),
        B::MemoryRefSet => memory::set(memory::Access::new(arguments), arguments[1]),
        B::MemoryRefSwap => memory::exchange(memory::Access::new(arguments), arguments[1], memory::element),
        B::MemoryRefSetOnce => memory::exchange(memory::Access::new(arguments), arguments[1], |_| Ty::BOOL),
        B::MemoryRefReplace => memory::exchange(memory::Access::new(arguments), arguments[2], |reference| {
            apply_type::replacement_of(memory::element_type(reference))
        }),
        B::MemoryRefModify => Verdict::unsure(apply_type::pair_of(memory::element_type(widenconst(arguments[0])))),

        B::IfElse => ifelse(plain(0), arguments[1], arguments[2]),
        B::CompilerBarrier => barrier(plain(0), arguments[1]),
        B::Throw | B::ThrowMethodError => Verdict::THROWS,
        B::DoNotDelete | B::Finalizer => Verdict::sure(Ty::NOTHING),
        B::CurrentScope => Verdict::sure(Ty::ANY),
        B::Applicable | B::IsDefinedGlobal | B::SetGlobalOnce => Verdict::unsure(Ty::BOOL),
        _ => Verdict::unsure(Ty::ANY),
    }
}

fn ifelse(condition: Fact, if_true: Fact, if_false: Fact) -> Verdict {
    match const_bool(condition) {
        Some(holds) => Verdict::sure(if holds { if_true } else { if_false }),
        None if may_be(condition, Ty::BOOL) => Verdict::new(tmerge(if_true, if_false), is_a(condition, Ty::BOOL)),
        None => Verdict::THROWS,
    }
}

fn barrier(setting: Fact, value: Fact) -> Verdict {
    match const_symbol(setting).map(|setting| setting.as_str()) {
        Some("conditional") => Verdict::sure(widen_conditional(value)),
        Some("const") => Verdict::sure(widenconst(value)).with(Effects::INCONSISTENT),
        Some("type") => Verdict::sure(Ty::ANY).with(Effects::INCONSISTENT),
        Some(_) => Verdict::THROWS,
        None => Verdict::unsure(Ty::ANY).with(Effects::INCONSISTENT),
    }
}
