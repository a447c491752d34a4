//! What constant arguments add to a callee's general result: folding the call, or inferring it again.

use ir::{Effects, Fact, Facts, Instance, Published, Reach, Specialization, Summary, Target};
use smallvec::SmallVec;
use types::{Const, Ty};

use crate::{Db, frame, optimize};

/// A call of one method with arguments that say more than its signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ConstantCall {
    pub general: Specialization,
    /// As matched: `@nospecializeinfer` may have widened the general instance.
    pub instance: Instance,
    /// One for each argument, not yet packed into a vararg tuple. A conditional names an argument's position.
    pub arguments: Facts,
    pub eagerness: Eagerness,
    /// Whether the caller folds so many calls that it pays to run this one's optimized code.
    pub is_hot: bool,
}

/// How much the call site wants the callee inferred again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Eagerness {
    FoldOnly,
    IfInlineable,
    IfImprovable,
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Specialized {
    pub published: Published,
    pub source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    General,
    Folded,
    ConstProp(Facts),
    SemiConcrete(Facts),
}

impl Specialized {
    pub fn general(published: Published) -> Self {
        Self { published, source: Source::General }
    }

    pub fn target(self) -> Target {
        match self.source {
            Source::General => Target::General,
            Source::Folded => Target::Concrete,
            Source::ConstProp(arguments) => Target::ConstProp(arguments),
            Source::SemiConcrete(arguments) => Target::SemiConcrete(arguments),
        }
    }
}

/// `propagate` infers a specialization with constants, or declines to. Only a callee that `is_query` has optimized
/// code to interpret instead.
pub(crate) fn specialize(
    db: &dyn Db,
    call: &ConstantCall,
    general: Published,
    is_query: bool,
    propagate: impl FnOnce(Specialization) -> Option<Published>,
) -> Specialized {
    let def = world::method_def(db, call.instance.method);
    if has_nothing_to_gain(general.summary) {
        return Specialized::general(general);
    }
    if let Some(summary) = fold(db, call, general) {
        return Specialized { published: Published { summary, cost: 0, ..general }, source: Source::Folded };
    }
    let is_wanted = match call.eagerness {
        Eagerness::FoldOnly => false,
        Eagerness::Always => true,
        _ if !is_improvable(general.summary) => false,
        Eagerness::IfImprovable => true,
        Eagerness::IfInlineable => general.cost != Published::NOT_INLINEABLE,
    };
    let specialized = is_wanted.then(|| frame::constant_arguments(def, call.instance, &call.arguments)).flatten();
    let Some(arguments) = specialized else { return Specialized::general(general) };
    let specialization = Specialization { instance: call.instance, arguments: Some(arguments), ..call.general };
    if is_query
        && is_interpretable(call, general)
        && let Some(summary) = optimize::semi_concrete(db, specialization, general.summary)
    {
        return Specialized { published: Published { summary, ..general }, source: Source::SemiConcrete(arguments) };
    }
    match propagate(specialization).and_then(|specific| improvement(general, specific)) {
        Some(published) => Specialized { published, source: Source::ConstProp(arguments) },
        None => Specialized::general(general),
    }
}

/// Whether the callee is pure enough for semi-concrete evaluation, and no argument says something about another.
fn is_interpretable(call: &ConstantCall, general: Published) -> bool {
    can_fold(general.summary.effects)
        // Unless it were constant, the result would be declined in favour of const-prop.
        && !matches!(general.summary.result, Fact::BOOL | Fact::InterConditional(_))
        && !general.reach.contains(Reach::CYCLE)
        && call.instance == call.general.instance
        && !call.arguments.iter().any(|argument| matches!(argument, Fact::Conditional(_)))
}

fn can_fold(effects: Effects) -> bool {
    effects.is_foldable() && !effects.contains(Effects::CALLS_RETURN_TYPE)
}

fn has_nothing_to_gain(general: Summary) -> bool {
    match general.result {
        Fact::Const(_) => general.effects.is_removable_if_unused(),
        Fact::BOTTOM => general.effects.terminates() && general.effects.is_effect_free(),
        _ => false,
    }
}

fn is_improvable(general: Summary) -> bool {
    match general.result {
        Fact::Const(_) => !general.effects.is_nothrow(),
        Fact::BOTTOM | Fact::Opaque(_) | Fact::TypeVar(_) => false,
        _ => true,
    }
}

/// Runs the call in the sandbox, if every argument is known and the effects allow it.
fn fold(db: &dyn Db, call: &ConstantCall, general: Published) -> Option<Summary> {
    let mut effects = general.summary.effects;
    if !effects.terminates() || effects.contains(Effects::OVERLAYED) {
        return None;
    }
    let values: SmallVec<[Const; 6]> = call.arguments.iter().map(|&fact| known_value(fact)).collect::<Option<_>>()?;
    if !can_fold(effects) && general.reach == Reach::empty() && !effects.contains(Effects::EFFECTFUL) {
        effects = optimize::refined_effects(db, call.general);
    }
    if !can_fold(effects) {
        return None;
    }
    match interp::concrete_eval(db, call.instance, &values, call.is_hot) {
        Ok(value) => Some(Summary { result: Const::new(value).into(), ..Summary::BOTTOM }),
        Err(interp::Stop::Threw(_)) => {
            Some(Summary { result: Fact::BOTTOM, exception: Ty::ANY, effects: effects | Effects::THROWS })
        }
        Err(_) => None,
    }
}

pub(crate) fn known_value(fact: Fact) -> Option<Const> {
    lattice::singleton_value(lattice::widen_slot_wrapper(fact))
}

/// Both results are sound, so each effect takes the better of the two. Widening can leave the specific type wider.
fn improvement(general: Published, specific: Published) -> Option<Published> {
    let (old, new) = (general.summary, specific.summary);
    let is_narrower = lattice::le(lattice::widen_conditional(new.result), lattice::widen_conditional(old.result));
    let effects = new.effects & old.effects;
    if !is_narrower && effects == old.effects {
        return None;
    }
    let exception = if types::subtype(new.exception, old.exception) { new.exception } else { old.exception };
    let summary = Summary { result: if is_narrower { new.result } else { old.result }, exception, effects };
    Some(Published { summary, reach: general.reach | specific.reach, cost: specific.cost })
}
