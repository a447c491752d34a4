//! Calls of generic functions: split unions, look up methods, and join what they give.

use ir::{
    CallInfo, Callee, ConstProp, Dispatch, Effects, Fact, Facts, Imprecision, Inlining, Instance, InstanceData,
    MethodDef, MethodMatch, Published, Reach, Specialization, Split, StaticParams, StmtFlags, Summary, Target,
};
use smallvec::SmallVec;
use triomphe::UniqueArc;
use types::{Ty, TypeName};
use world::Matches;

use super::recursion::Route;
use super::{Evaluation, Evaluator, Site, conditions, without_slots};
use crate::constant_call::{self, ConstantCall, Eagerness, Specialized};
use crate::queries::{published, published_constant_call};

/// The bits of `TypeName.constprop_heuristic`.
const FORCES_CONST_PROP: u8 = 1;
const INDEXES_ARRAY: u8 = 2;
const ITERATES: u8 = 3;
const PROMOTES: u8 = 4;

/// Only generated or unrolled code folds more calls in one query.
const FOLDS_BEFORE_OPTIMIZING: u32 = 100;

/// One method that a call may reach, with the call's arguments.
#[derive(Clone, Copy)]
pub(super) struct MethodCall<'a> {
    pub matched: MethodMatch,
    pub arguments: &'a [Fact],
    pub site: Site<'a>,
    /// The type of the function, where the function is known.
    pub function: Option<TypeName>,
    pub has_rivals: bool,
}

pub(super) struct Lookup<'db> {
    /// The arguments, where they differ from the call's.
    narrowed: Option<Box<[Fact]>>,
    pub signature: Ty,
    pub found: &'db Matches,
}

impl<'db> Evaluator<'db> {
    pub(super) fn dispatch(
        &mut self,
        arguments: &[Fact],
        site: Site<'_>,
        function: Option<TypeName>,
        limit: u32,
    ) -> Evaluation {
        let mut lookups = SmallVec::new();
        if let Err(reason) = self.look_up(arguments, limit, &mut lookups) {
            return self.give_up(reason);
        }
        let has_rivals = lookups.iter().map(|lookup| lookup.found.matches.len()).sum::<usize>() > 1;
        let mut dispatch = UniqueArc::new(Dispatch { splits: SmallVec::new(), callees: SmallVec::new() });
        let mut joined = Summary::BOTTOM;
        for lookup in &lookups {
            dispatch.splits.push(lookup.split());
            for &matched in &lookup.found.matches {
                if joined.result == Fact::ANY && !joined.effects.is_foldable() {
                    joined = Summary::UNKNOWN;
                    dispatch.callees.push(self.skip(matched));
                    continue;
                }
                let call = MethodCall {
                    matched,
                    arguments: lookup.narrowed.as_deref().unwrap_or(arguments),
                    site,
                    function,
                    has_rivals,
                };
                let (callee, exception) = self.call_method(call);
                let result = lattice::widen_conditional(callee.result);
                joined = if dispatch.callees.is_empty() {
                    Summary { result, exception, effects: callee.effects }
                } else {
                    Summary {
                        result: lattice::tmerge(lattice::widen_alias(joined.result), lattice::widen_alias(result)),
                        exception: lattice::tmerge_types(joined.exception, exception),
                        effects: joined.effects | callee.effects,
                    }
                };
                dispatch.callees.push(callee);
            }
        }
        joined.result = conditions::in_caller(joined.result, &dispatch.callees, arguments, site);
        let mut evaluation = Evaluation::from(joined);
        if dispatch.may_throw_method_error() || lookups.is_empty() {
            evaluation.may_throw(Ty::METHOD_ERROR);
        }
        evaluation.info = CallInfo::Dispatch(dispatch.shareable());
        evaluation
    }

    /// One lookup for each combination of union members, if there are few, or else one for the call.
    pub(super) fn look_up(
        &self,
        arguments: &[Fact],
        limit: u32,
        lookups: &mut SmallVec<[Lookup<'db>; 1]>,
    ) -> Result<(), Imprecision> {
        let mut add = |narrowed: Option<Box<[Fact]>>| {
            let signature = lattice::signature_of(narrowed.as_deref().unwrap_or(arguments));
            if signature != Ty::BOTTOM {
                let too_many = Imprecision::TooManyMethods { signature, limit: limit as u8 };
                let found = world::method_matches(self.db, self.table, signature, limit).ok_or(too_many)?;
                lookups.push(Lookup { narrowed, signature, found });
            }
            Ok(())
        };
        let has_alias = arguments.iter().any(|argument| matches!(argument, Fact::Alias(_)));
        let fields: Option<Box<[Fact]>> =
            has_alias.then(|| arguments.iter().map(|&fact| lattice::widen_alias(fact)).collect());
        let whole = fields.as_deref().unwrap_or(arguments);
        if (2..=lattice::MAX_UNION_SPLITTING).contains(&lattice::union_split_cost(whole)) {
            lattice::split_unions(whole).into_iter().try_for_each(|members| add(Some(members.into_boxed_slice())))
        } else {
            add(fields)
        }
    }

    fn skip(&mut self, matched: MethodMatch) -> Callee {
        self.callee(matched, matched.instance, Target::Skipped, Published::UNKNOWN)
    }

    fn callee(&mut self, matched: MethodMatch, instance: Instance, target: Target, published: Published) -> Callee {
        self.stack.top_mut().reach |= published.reach;
        // Within a cycle the estimate would depend on where the cycle was entered.
        let is_recursive = published.reach.contains(Reach::CYCLE) && target != Target::Concrete;
        let cost = if is_recursive { Published::NOT_INLINEABLE } else { published.cost };
        Callee { matched, instance, target, result: published.summary.result, effects: published.summary.effects, cost }
    }

    /// Gives the callee and what it throws.
    pub(super) fn call_method(&mut self, call: MethodCall<'_>) -> (Callee, Ty) {
        let MethodCall { matched, site, .. } = call;
        let Some(elements) = matched.instance.signature.unwrap_unionall().as_tuple() else {
            return (self.skip(matched), Ty::ANY);
        };
        let is_possible =
            |&element: &Ty| element.is_concrete() || element.is_vararg() || lattice::is_inhabited(element);
        if !matched.instance.signature.is_dispatch_tuple() && !elements.iter().all(is_possible) {
            let summary = Evaluation::throws(Ty::ANY).summary();
            return (
                self.callee(matched, matched.instance, Target::Skipped, Published { summary, ..Published::UNKNOWN }),
                Ty::ANY,
            );
        }
        let def = world::method_def(self.db, matched.instance.method);
        let (route, instance, is_widened) = self.route(despecialized(def, matched.instance), call.has_rivals);
        let general = Specialization::general(instance, self.table);
        let (target, mut published) = if is_widened && site.is_unused {
            (Target::Skipped, Published { reach: Reach::all(), ..Published::UNKNOWN })
        } else {
            let constants = if is_widened {
                None
            } else {
                constant_call_for(call, def, general, self.fold_count > FOLDS_BEFORE_OPTIMIZING)
            };
            self.follow(route, general, constants, site)
        };
        self.fold_count += u32::from(matches!(target, Target::Concrete));
        if is_widened {
            published.reach |= Reach::CYCLE;
            published.summary.effects |= Effects::MAY_LOOP.assuming(def.assumptions);
        }
        (self.callee(matched, instance, target, published), published.summary.exception)
    }

    fn follow(
        &mut self,
        route: Route,
        general: Specialization,
        constants: Option<ConstantCall>,
        site: Site<'_>,
    ) -> (Target, Published) {
        let db = self.db;
        let (target, known) = match (route, constants) {
            (Route::Enclosing(depth), _) => return (Target::Enclosing, self.read_provisional(depth)),
            (Route::Query, Some(call)) if !site.is_unused && !self.stack.has_constants() => {
                let specialized = published_constant_call(db, call);
                return (specialized.target(), specialized.published);
            }
            (Route::Query, _) => (Target::General, published(db, general)),
            (Route::Inline, _) => {
                let inference = self.infer_inline(general);
                let known = inference.published();
                (Target::Inline(inference), known)
            }
        };
        let Some(call) = constants.filter(|_| !(site.is_unused && known.summary.effects.is_removable_if_unused()))
        else {
            return (target, known);
        };
        // Constants can go on changing for ever only through recursion, which a private stack can see and stop.
        if route == Route::Query && (known.reach.is_empty() || !self.stack.has_constants()) {
            let specialized = published_constant_call(db, call);
            return (specialized.target(), specialized.published);
        }
        let mut frame = None;
        let specialized: Specialized = constant_call::specialize(db, &call, known, false, |specialization| {
            frame = self.propagate_inline(specialization);
            frame.as_ref().map(|inference| inference.published())
        });
        let target = match (specialized.target(), frame) {
            (Target::ConstProp(_), Some(inference)) => Target::Inline(inference),
            (Target::General, _) => target,
            (folded, _) => folded,
        };
        (target, specialized.published)
    }
}

impl Lookup<'_> {
    pub(super) fn split(&self) -> Split {
        Split {
            signature: self.signature,
            callee_count: self.found.matches.len() as u16,
            is_covered: self.found.is_covered(),
            is_ambiguous: self.found.is_ambiguous,
        }
    }
}

/// The instance with the declared types for its `@nospecialize` arguments, under `@nospecializeinfer`.
pub(crate) fn despecialized(def: &MethodDef, instance: Instance) -> Instance {
    if !def.nospecializeinfer || def.nospecialize == 0 {
        return instance;
    }
    let declared = instance.method.signature;
    let Some(elements) = instance.signature.as_tuple() else { return with_signature(instance, declared) };
    let declared_elements = declared.unwrap_unionall().params();
    let widened = elements.iter().enumerate().map(|(position, &element)| {
        let slot = position.min(declared_elements.len() - 1);
        let annotation = declared_elements[slot].unwrap_vararg();
        let is_marked = (1..=32).contains(&slot) && def.nospecialize >> (slot - 1) & 1 == 1;
        match element {
            _ if !is_marked || annotation.has_free_vars() => element,
            _ if element.is_vararg() => Ty::vararg(annotation, None),
            _ => annotation,
        }
    });
    with_signature(instance, Ty::tuple(&widened.collect::<SmallVec<[Ty; 6]>>()))
}

/// Another instance of the same method. The signature is kept as given, since intersecting may grow it again.
pub(super) fn with_signature(instance: Instance, signature: Ty) -> Instance {
    if signature == instance.signature {
        return instance;
    }
    let method = instance.method;
    let found =
        method.signature.is_unionall().then(|| types::intersect_with_env(signature, method.signature)).flatten();
    let values = found.map_or_else(|| method.signature.unionall_vars().collect(), |found| found.static_params);
    Instance::intern(InstanceData { method, signature, static_params: StaticParams::new(&values) })
}

/// The request for a better result than the general one, if the arguments could give one.
fn constant_call_for(
    call: MethodCall<'_>,
    def: &MethodDef,
    general: Specialization,
    folds_often: bool,
) -> Option<ConstantCall> {
    let says_more =
        |&fact: &Fact| !matches!(fact, Fact::Type(_)) && (matches!(fact, Fact::Conditional(_)) || is_informative(fact));
    let can_fold =
        call.function.is_some() && call.arguments.iter().all(|&fact| constant_call::known_value(fact).is_some());
    if def.const_prop == ConstProp::Never || !can_fold && !call.arguments.iter().any(says_more) {
        return None;
    }
    let mut arguments = conditions::in_callee(call.arguments, call.site);
    let eagerness = eagerness(call, def, &arguments);
    if eagerness == Eagerness::FoldOnly {
        if !can_fold {
            return None;
        }
        arguments = without_slots(&arguments);
    }
    Some(ConstantCall {
        general,
        instance: call.matched.instance,
        arguments: Facts::new(&arguments),
        eagerness,
        is_hot: can_fold && folds_often,
    })
}

fn is_informative(fact: Fact) -> bool {
    lattice::has_nontrivial_extended_info(fact) && lattice::is_const_prop_profitable(fact)
}

fn eagerness(call: MethodCall<'_>, def: &MethodDef, arguments: &[Fact]) -> Eagerness {
    if !arguments.iter().any(|&fact| matches!(fact, Fact::Conditional(_)) || is_informative(fact)) {
        return Eagerness::FoldOnly;
    }
    let heuristic = call.function.map_or(0, |name| name.info().constprop_heuristic);
    if heuristic == FORCES_CONST_PROP || def.const_prop == ConstProp::Aggressive {
        return Eagerness::Always;
    }
    let is_all_known = arguments.iter().all(|&fact| lattice::is_forwardable(fact));
    let is_pointless = match (heuristic, &arguments[1..]) {
        (INDEXES_ARRAY, &[Fact::Type(array), ..]) if !array.is_vararg() && is_a(array, TypeName::ABSTRACT_ARRAY) => {
            // A constant index can prove an immutable array's bounds, if not throwing is still of interest.
            lattice::singleton_value(array.into()).is_none()
                && (call.site.may_have_thrown || array.unwrap_unionall().is_mutable())
        }
        (INDEXES_ARRAY | ITERATES, &[array, ..]) => {
            let array = lattice::widenconst(array);
            !array.is_vararg() && (is_a(array, TypeName::ARRAY) || is_a(array, TypeName::GENERIC_MEMORY))
        }
        // A constant helps an arithmetic operator only where it has to be promoted.
        (PROMOTES, operands) if !is_all_known => {
            operands.windows(2).all(|pair| lattice::widenconst(pair[0]) == lattice::widenconst(pair[1]))
        }
        _ => false,
    };
    match call.site.flags {
        _ if is_pointless => Eagerness::FoldOnly,
        flags if is_all_known || flags.contains(StmtFlags::INLINE) => Eagerness::IfImprovable,
        _ if def.inlining == Inlining::Always => Eagerness::IfImprovable,
        flags if flags.contains(StmtFlags::NOINLINE) => Eagerness::FoldOnly,
        _ => Eagerness::IfInlineable,
    }
}

fn is_a(ty: Ty, family: TypeName) -> bool {
    ty.members().iter().all(|member| member.head().is_some_and(|name| name.descends_from(family)))
}
