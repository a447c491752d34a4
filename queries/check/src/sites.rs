//! The lookups that a statement made, each with its arguments, and the frames that its callees lead to.

use ir::{CallInfo, Callee, Fact, Inference, Method, MethodOrigin, Op, Specialization, Split, Target, stmt_id};
use smallvec::SmallVec;
use triomphe::Arc;
use types::{Const, Module, Ty, TyKind, TypeName};

use infer::Db;

/// One lookup of a call: the only one, or that for one combination of union members.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub split: &'a Split,
    pub callees: &'a [Callee],
    /// The function and its arguments before any split; empty where the call info does not keep them.
    pub arguments: &'a [Fact],
    /// Whether the statement has other lookups that may run in this one's place.
    pub is_arm: bool,
    /// Whether `arguments` are the statement's operands.
    pub is_direct: bool,
}

pub(crate) type Sites<'a> = SmallVec<[Site<'a>; 2]>;

pub(crate) fn operand_facts(inference: &Inference, at: usize) -> &[Fact] {
    &inference.operands[inference.body.stmts[stmt_id(at)].operand_range()]
}

pub(crate) fn reachable(inference: &Inference) -> impl Iterator<Item = usize> {
    (0..inference.stmts.len()).filter(|&at| inference.stmts[at].is_reachable)
}

pub(crate) fn sites(inference: &Inference, at: usize) -> Sites<'_> {
    let mut sites = Sites::new();
    collect(&inference.stmts[at].info, operand_facts(inference, at), true, false, &mut sites);
    sites
}

fn collect<'a>(info: &'a CallInfo, arguments: &'a [Fact], is_direct: bool, is_arm: bool, sites: &mut Sites<'a>) {
    match info {
        CallInfo::Dispatch(dispatch) => {
            let is_arm = is_arm || dispatch.splits.len() > 1;
            let each = dispatch.splits_with_callees();
            sites.extend(each.map(|(split, callees)| Site { split, callees, arguments, is_arm, is_direct }));
        }
        CallInfo::Invoke(dispatch) => {
            let each = dispatch.splits_with_callees().filter(|(_, callees)| !callees.is_empty());
            sites.extend(each.map(|(split, callees)| Site {
                split,
                callees,
                arguments: &[],
                is_arm,
                is_direct: false,
            }));
        }
        CallInfo::Splat(splats) => {
            let is_arm = is_arm || splats.len() > 1;
            for splat in splats.iter() {
                for (_, _, start) in splat.iterations.iter().filter_map(|iteration| iteration.calls.first()) {
                    collect(start, &[], false, is_arm, sites);
                }
                collect(&splat.call, &splat.arguments, false, is_arm, sites);
            }
        }
        _ => {}
    }
}

impl<'a> Site<'a> {
    /// The callee, where it is the only one. Several mean abstract arguments, which are no grounds for a report.
    pub(crate) fn sole_callee(&self) -> Option<&'a Callee> {
        if let [callee] = self.callees { Some(callee) } else { None }
    }

    pub(crate) fn always_throws(&self) -> bool {
        self.callees.iter().all(|callee| callee.result == Fact::BOTTOM)
    }

    /// The positions of the arguments that are unions, with the member that this lookup is for.
    pub(crate) fn members(&self) -> impl Iterator<Item = (usize, Ty)> {
        let narrowed = self.arguments.iter().zip(self.split.signature.params()).enumerate();
        narrowed.filter_map(|(position, (&argument, &member))| {
            let ty = lattice::widenconst(argument);
            (ty.is_union() && ty != member).then_some((position, member))
        })
    }

    /// The member that is to blame if this lookup `fails`: one that does so whatever the other arguments are. Unions
    /// that fail only in some combinations tend to vary together.
    pub(crate) fn culprit(&self, all: &[Site<'_>], fails: impl Fn(usize) -> bool) -> Option<(usize, Ty)> {
        let is_always_wrong = |member: &(usize, Ty)| {
            all.iter().enumerate().all(|(index, site)| fails(index) || site.members().all(|other| other != *member))
        };
        // Of several, the one that is `nothing` is the likeliest.
        self.members().filter(is_always_wrong).min_by_key(|&(_, member)| member != Ty::NOTHING)
    }

    /// The callee's frame, with every constant that the call has.
    pub(crate) fn sharpest_frame<'f>(
        &self,
        db: &'f dyn Db,
        callee: &'f Callee,
        caller: &Inference,
    ) -> Option<&'f Inference> {
        let has_constants = matches!(callee.target, Target::ConstProp(_) | Target::Inline(_));
        let sharper = if has_constants { None } else { self.with_constants(db, callee, caller) };
        Some(sharper.map(Home::Query).or_else(|| home(callee, caller))?.inference(db))
    }

    /// The callee with every constant that the call has, even where inference saw no profit in them.
    pub(crate) fn with_constants(&self, db: &dyn Db, callee: &Callee, caller: &Inference) -> Option<Specialization> {
        let arguments: SmallVec<[Fact; 6]> =
            self.arguments.iter().map(|&fact| lattice::widen_slot_wrapper(fact)).collect();
        if !arguments.iter().any(|&fact| lattice::has_nontrivial_extended_info(fact)) {
            return None;
        }
        let instance = callee.instance;
        let arguments = infer::constant_arguments(world::method_def(db, instance.method), instance, &arguments)?;
        Some(Specialization { instance, arguments: Some(arguments), table: caller.specialization.table })
    }
}

/// Where inference keeps the frame of a callee.
pub(crate) enum Home<'a> {
    Query(Specialization),
    Private(&'a Arc<Inference>),
}

/// `None` where the callee was not inferred, or is already on the way here.
pub(crate) fn home<'a>(callee: &'a Callee, caller: &Inference) -> Option<Home<'a>> {
    let general = Specialization::general(callee.instance, caller.specialization.table);
    match &callee.target {
        Target::ConstProp(arguments) => Some(Home::Query(Specialization { arguments: Some(*arguments), ..general })),
        Target::Inline(inference) => Some(Home::Private(inference)),
        Target::Enclosing | Target::Skipped => None,
        _ => Some(Home::Query(general)),
    }
}

impl<'a> Home<'a> {
    pub(crate) fn inference(&self, db: &'a dyn Db) -> &'a Arc<Inference> {
        match *self {
            Self::Query(specialization) => infer::infer(db, specialization),
            Self::Private(inference) => inference,
        }
    }
}

/// Whether the method's code is the user's own. Top-level code is too.
pub(crate) fn is_users(method: Method) -> bool {
    match method.origin {
        MethodOrigin::Source => true,
        MethodOrigin::Opaque(_) => method.signature == Ty::EMPTY_TUPLE,
        MethodOrigin::Image(_) => false,
    }
}

/// Whether `is_wanted` holds for `ty` or for a `DataType` within it.
pub(crate) fn mentions(ty: Ty, is_wanted: &impl Fn(Ty) -> bool) -> bool {
    match *ty.unwrap_unionall().unwrap_vararg().kind() {
        TyKind::Data { params, .. } => {
            is_wanted(ty.unwrap_unionall().unwrap_vararg()) || params.iter().any(|&param| mentions(param, is_wanted))
        }
        TyKind::Union(members) => members.iter().any(|&member| mentions(member, is_wanted)),
        _ => false,
    }
}

/// Whether a parameter of `ty`, at any depth, is a union with this member. The elements of a tuple also make a union
/// when it is indexed, but each position has its own use.
pub(crate) fn has_in_union(ty: Ty, member: Ty) -> bool {
    mentions(ty, &|holder| holder.params().iter().any(|param| param.is_union() && param.members().contains(&member)))
}

/// Whether a type such as `Vector{Union{}}` stands for no elements. It comes from an empty input or an intersection.
pub(crate) fn has_empty_parameter(ty: Ty) -> bool {
    let is_array = |ty: Ty| ty.name().is_some_and(|name| name.descends_from(TypeName::ABSTRACT_ARRAY));
    let mut members = ty.unwrap_unionall().members().iter().map(|member| member.unwrap_unionall());
    members.any(|member| is_array(member) && member.params().contains(&Ty::BOTTOM))
}

/// The name of the function's type in a call, or that of the type which it constructs.
pub(crate) fn function_name(signature: Ty) -> Option<TypeName> {
    let function = positional(signature).unwrap_unionall().params().first()?.unwrap_unionall();
    function.as_type_of_type().map_or(function, Ty::upper_bound).head()
}

pub(crate) fn is_users_type(db: &dyn Db, ty: Ty) -> bool {
    let is_own = |module| !matches!(module, Module::CORE | Module::BASE) && !db.world().is_precompiled(module);
    ty.name().is_some_and(|name| is_own(name.module()))
}

/// The name of a builtin, or of a function or type of `Core` or `Base`.
pub(crate) fn standard_name(function: Const) -> Option<&'static str> {
    if let Some(builtin) = function.as_builtin() {
        return Some(builtin.name());
    }
    if let Some(intrinsic) = function.as_intrinsic() {
        return Some(intrinsic.name());
    }
    let name: TypeName = function.as_type().unwrap_or_else(|| function.ty()).head()?;
    matches!(name.module(), Module::CORE | Module::BASE).then(|| name.name().as_str().trim_start_matches('#'))
}

/// The standard name of the function that a statement calls, with the arguments.
pub(crate) fn standard_call(inference: &Inference, at: usize) -> Option<(&'static str, &[Fact])> {
    let (function, arguments) = operand_facts(inference, at).split_first()?;
    (inference.body.stmts[stmt_id(at)].op == Op::Call).then_some((standard_name(function.as_const()?)?, arguments))
}

/// Whether the frame filters a collection, or searches one for absent values. Its element type stays the same, and
/// so no longer says what the elements are.
pub(crate) fn sifts_elements(inference: &Inference) -> bool {
    let tests_absence =
        |fact: &Fact| matches!(fact.as_const().and_then(standard_name), Some("isnothing" | "ismissing"));
    let is_lazy_filter = |at: usize| {
        let made = lattice::widenconst(inference.stmts[at].result).head();
        made.is_some_and(|name| name.name().as_str() == "Filter" && name.module().parent() == Some(Module::BASE))
    };
    let mut calls = reachable(inference).filter_map(|at| standard_call(inference, at));
    reachable(inference).any(is_lazy_filter)
        || calls.any(|(name, arguments)| matches!(name, "filter" | "filter!") || arguments.iter().any(tests_absence))
}

/// The function and arguments of a signature, without `kwcall` and its keywords.
pub(crate) fn positional(signature: Ty) -> Ty {
    match signature.unwrap_unionall().params() {
        [Ty::KWCALL, _, rest @ ..] if !rest.is_empty() => Ty::tuple(rest).rewrap(signature),
        _ => signature,
    }
}

/// The named tuple in a signature of `kwcall`.
pub(crate) fn keywords_of(signature: Ty) -> Option<Ty> {
    match signature.unwrap_unionall().params() {
        [Ty::KWCALL, keywords, _, ..] => Some(keywords.unwrap_unionall()),
        _ => None,
    }
}
