//! Building types: `apply_type`, `TypeVar` and `UnionAll`.

use ir::{Effects, Fact, PartialTypeVar, PartialTypeVarData, Summary};
use types::{ApplyError, Const, Symbol, Ty, TypeName, apply_type, subtype, sym};

use super::{Verdict, is_a};
use crate::facts::{
    FactList, TyList, const_symbol, ends_in_vararg, known_type, may_be, type_fact, type_parameter, unwrap_vararg,
    widen_slot_wrapper, widenconst,
};
use crate::instances::instance_of;
use crate::meet::meet_types;
use crate::shape::{has_unique_rep, is_parameter_type};
use crate::split::{MAX_UNION_SPLITTING, split_unions, union_split_cost};
use crate::variables::{subtypes_of, unused_variable, variable};

/// The most `where`s that an argument passes on to the result.
const MAX_INHERITED_VARIABLES: usize = 3;

/// `head{parameters...}`.
pub(super) fn apply(arguments: &[Fact]) -> Verdict {
    let parameters: FactList = arguments[1..].iter().map(|&argument| widen_slot_wrapper(argument)).collect();
    let head = widen_slot_wrapper(arguments[0]);
    let Some(head) = known_type(head) else {
        return if head.as_const().is_some() { Verdict::THROWS } else { Verdict::unsure(Ty::ANY) };
    };
    let constants = parameters.iter().map(|parameter| parameter.as_const().and_then(as_parameter));
    if let Some(constants) = constants.collect::<Option<TyList>>() {
        return match apply_type(head, &constants) {
            Ok(ty) => Verdict::sure(type_fact(ty)),
            Err(ApplyError::TooLarge) => Verdict::unsure(Ty::ANY),
            Err(_) => Verdict::THROWS,
        };
    }
    if head == Ty::UNION {
        return union_of(&parameters);
    }
    let result = if (2..=MAX_UNION_SPLITTING).contains(&union_split_cost(&parameters)) {
        let each = split_unions(&parameters).into_iter().map(|split| widenconst(Application::run(head, &split)));
        Ty::union(&each.collect::<TyList>()).into()
    } else {
        Application::run(head, &parameters)
    };
    Verdict::new(
        result,
        result.as_const().is_some() || result != Ty::TYPE.into() && is_within_bounds(head, &parameters),
    )
}

pub(super) fn with_unknown_count(head: Fact) -> Verdict {
    Verdict::unsure(match known_type(head) {
        Some(head) if head.is_vararg() => Ty::TYPEOF_VARARG,
        Some(_) => Ty::TYPE,
        None => Ty::ANY,
    })
}

/// The instances of `Pair{T, T}`, given what is known of the value `T`.
pub(super) fn pair_of(ty: Fact) -> Ty {
    instances_of(TypeName::PAIR.wrapper(), &[ty, ty])
}

/// The instances of `@NamedTuple{old::T, success::Bool}`, given what is known of the value `T`.
pub(super) fn replacement_of(ty: Fact) -> Ty {
    let old = variable(sym!("T"), Ty::BOTTOM, Ty::ANY, 0);
    instances_of(Ty::unionall(old, Ty::replacement(old)), &[ty])
}

fn instances_of(head: Ty, parameters: &[Fact]) -> Ty {
    if parameters.contains(&Fact::BOTTOM) {
        Ty::BOTTOM
    } else {
        instance_of(Application::run(head, parameters), true).ty
    }
}

fn as_parameter(constant: Const) -> Option<Ty> {
    constant.as_type().or_else(|| is_parameter_type(constant.ty()).then(|| Ty::from_const(constant)))
}

fn union_of(members: &[Fact]) -> Verdict {
    let type_or_variable = Ty::union(&[Ty::TYPE, Ty::TYPE_VAR]);
    if !members.iter().all(|&member| may_be(member, type_or_variable)) {
        return Verdict::THROWS;
    }
    if let &[only] = members {
        return Verdict::new(meet_types(widenconst(only), type_or_variable), is_a(only, type_or_variable));
    }
    let known = |&member: &Fact| {
        member.as_const().and_then(Const::as_type).filter(|ty| ty.is_type()).or(type_parameter(member))
    };
    let Some(known) = members.iter().map(known).collect::<Option<TyList>>() else { return Verdict::unsure(Ty::TYPE) };
    let union = Ty::union(&known);
    let is_constant = members.iter().all(|&member| type_parameter(member).is_none_or(has_unique_rep));
    Verdict::sure(if is_constant { type_fact(union) } else { Ty::type_of_type(union).into() })
}

/// A type application with a variable standing for each parameter that is not known.
struct Application<'a> {
    head: Ty,
    arguments: &'a [Fact],
    parameters: TyList,
    /// The variables to bind around the result, outermost first.
    unknowns: TyList,
    placeholders: u8,
    is_uncertain: bool,
    is_constant: bool,
}

impl<'a> Application<'a> {
    fn run(head: Ty, arguments: &'a [Fact]) -> Fact {
        let is_variadic = head == Ty::TUPLE || head.is_vararg();
        if !is_variadic && head.unionall_vars().count() < arguments.len().max(1) {
            return Fact::BOTTOM;
        }
        let (parameters, unknowns) = Default::default();
        let mut this =
            Self { head, arguments, parameters, unknowns, placeholders: 0, is_uncertain: false, is_constant: true };
        for &argument in arguments {
            let parameter = this.known_parameter(argument).unwrap_or_else(|| this.unknown_parameter(argument));
            this.parameters.push(parameter);
        }
        this.finish()
    }

    fn known_parameter(&mut self, argument: Fact) -> Option<Ty> {
        let parameter = match argument {
            Fact::Const(constant) => return as_parameter(constant),
            Fact::TypeVar(partial) => partial.variable,
            _ => type_parameter(argument)?,
        };
        self.is_constant &= !parameter.has_free_vars();
        Some(parameter)
    }

    fn unknown_parameter(&mut self, argument: Fact) -> Ty {
        self.is_uncertain = true;
        let mut ty = widenconst(argument);
        if self.head == Ty::TUPLE {
            let bound = match ty.unwrap_unionall().as_type_of_type() {
                Some(instance) => instance.rewrap(ty),
                None => self.upper_bound(argument),
            };
            // A last argument about which nothing is known may be a `Vararg`.
            let is_last = self.parameters.len() + 1 == self.arguments.len();
            return if is_last && bound == Ty::ANY { Ty::VARARG_ANY } else { bound };
        }
        let Some(instance) = ty.unwrap_unionall().as_type_of_type() else {
            let upper = if self.expects_element_types() { self.upper_bound(argument) } else { Ty::ANY };
            return self.placeholder(upper);
        };
        if ty.unionall_vars().count() > MAX_INHERITED_VARIABLES {
            let Some(name) = instance.head() else { return self.placeholder(Ty::ANY) };
            ty = Ty::type_of_type(name.wrapper().unwrap_unionall()).rewrap(name.wrapper());
        }
        while let Some((var, body)) = ty.as_unionall() {
            let own = match var.as_var() {
                Some(bounds) if self.is_taken(var) => unused_variable(bounds.name, bounds.lower, bounds.upper, |var| {
                    self.is_taken(var) || body.has_var(var)
                }),
                _ => var,
            };
            self.unknowns.push(own);
            ty = body.substitute(&[var], &[own]);
        }
        ty.as_type_of_type().unwrap_or_else(|| self.placeholder(Ty::ANY))
    }

    fn upper_bound(&self, argument: Fact) -> Ty {
        if is_a(argument, Ty::TYPE) { instance_of(argument, false).ty } else { Ty::ANY }
    }

    /// Whether the next parameter is the tuple of a `NamedTuple` whose names are known. Only there is a bound
    /// worth its cost, since it gives the fields their types.
    fn expects_element_types(&self) -> bool {
        let Some((TypeName::NAMED_TUPLE, &[names, elements])) = self.head.unwrap_unionall().as_data() else {
            return false;
        };
        let has_names =
            names.as_value().is_some() || matches!(self.parameters[..], [names] if names.as_value().is_some());
        has_names && self.head.unionall_vars().nth(self.parameters.len()) == Some(elements)
    }

    fn is_taken(&self, var: Ty) -> bool {
        self.unknowns.contains(&var)
            || self.head.unionall_vars().any(|other| other == var)
            || self.arguments.iter().any(|&argument| widenconst(argument).has_var(var))
    }

    fn placeholder(&mut self, upper: Ty) -> Ty {
        let name = [b'_', b'A' + self.placeholders.min(25)];
        let name = Symbol::new(str::from_utf8(&name).expect("the name is ASCII"));
        self.placeholders = self.placeholders.saturating_add(1);
        let var = unused_variable(name, Ty::BOTTOM, upper, |var| self.is_taken(var));
        self.unknowns.push(var);
        var
    }

    fn finish(mut self) -> Fact {
        let applied = match apply_type(self.head, &self.parameters) {
            Ok(applied) if self.is_constant && !self.is_uncertain => return type_fact(applied),
            Ok(applied) => applied,
            Err(ApplyError::TooLarge) => return Ty::ANY.into(),
            Err(_) if !self.is_uncertain => return Fact::BOTTOM,
            // The bound of a stand-in did not fit, though the parameter itself may.
            Err(_) => {
                self.unknowns = self.head.unionall_vars().take(self.arguments.len()).collect();
                self.unknowns.iter().fold(self.head, |ty, _| ty.as_unionall().map_or(ty, |(_, body)| body))
            }
        };
        match applied {
            _ if applied.is_vararg() => Ty::TYPEOF_VARARG.into(),
            _ if self.head == Ty::TUPLE => subtypes_of(applied).into(),
            _ => Ty::type_of_type(applied).wrap_in(&self.unknowns).into(),
        }
    }
}

/// Whether every parameter is certain to be valid and to lie within the bounds of its variable.
fn is_within_bounds(head: Ty, parameters: &[Fact]) -> bool {
    let fits = |(var, &parameter): (Ty, &Fact)| {
        let Some(&types::TypeVar { lower, upper, .. }) = var.as_var() else { return false };
        let is_unbounded = lower == Ty::BOTTOM && upper == Ty::ANY;
        if is_a(parameter, Ty::TYPE_VAR) || parameter == Ty::DATA_TYPE.into() {
            return is_unbounded;
        }
        if lower.has_free_vars() || upper.has_free_vars() {
            return false;
        }
        if let Some(ty) = known_type(parameter).filter(|ty| ty.is_type()) {
            return subtype(lower, ty) && subtype(ty, upper);
        }
        let instance = instance_of(parameter, false);
        if instance.ty == Ty::BOTTOM {
            let mut members = widenconst(parameter).unwrap_unionall().members().iter();
            return is_unbounded && members.all(|&member| is_parameter_type(member));
        }
        let is_above_lower = lower == Ty::BOTTOM || instance.is_exact && subtype(lower, instance.ty);
        instance.is_type && is_above_lower && subtype(instance.ty, upper)
    };
    head.unionall_vars().count() >= parameters.len() && head.unionall_vars().zip(parameters).all(fits)
}

/// `TypeVar(name, [[lower], upper])`. Calls at different `site`s of a frame give different variables.
pub fn typevar_call(arguments: &[Fact], site: u32) -> Summary {
    let (bottom, top) = (type_fact(Ty::BOTTOM), type_fact(Ty::ANY));
    let [name, lower, upper] = match *arguments {
        [name] => [name, bottom, top],
        [name, upper] => [name, bottom, upper],
        [name, lower, upper] => [name, lower, upper],
        _ => return Verdict::THROWS.summary(Ty::ANY),
    }
    .map(widen_slot_wrapper);
    let mut verdict = untracked_typevar(name, lower, upper);
    if verdict.result == Fact::BOTTOM {
        return verdict.summary(Ty::ANY);
    }
    let bound = |fact: Fact| fact.as_const().and_then(Const::as_type).or(type_parameter(fact));
    if let (Some(name), Some(lower_bound), Some(upper_bound)) = (const_symbol(name), bound(lower), bound(upper)) {
        verdict.result = Fact::TypeVar(PartialTypeVar::intern(PartialTypeVarData {
            name,
            // The serials of the rules' own variables are small.
            variable: variable(name, lower_bound, upper_bound, u64::MAX - u64::from(site)),
        }));
    }
    verdict.with(Effects::INCONSISTENT_IF_RETURNED).summary(Ty::ANY)
}

/// `Core._typevar`. Without a site to tell its variables apart, it says nothing about them.
pub(super) fn untracked_typevar(name: Fact, lower: Fact, upper: Fact) -> Verdict {
    let is_invalid = |bound: Fact| bound.as_const().is_some_and(|bound| bound.as_type().is_none_or(Ty::is_vararg));
    let is_valid = |bound: Fact| is_a(bound, Ty::TYPE_VAR) || widenconst(bound).as_type_of_type().is_some();
    if !may_be(name, Ty::SYMBOL) || is_invalid(lower) || is_invalid(upper) {
        return Verdict::THROWS;
    }
    Verdict::new(Ty::TYPE_VAR, is_a(name, Ty::SYMBOL) && is_valid(lower) && is_valid(upper))
}

/// `UnionAll(variable, body)`.
pub fn unionall_call(arguments: &[Fact]) -> Summary {
    let has_unknown_count = ends_in_vararg(arguments);
    let verdict = match *arguments {
        [var, body] | [var, body, _] if arguments.len() == 2 || has_unknown_count => {
            bind(widen_slot_wrapper(var), widen_slot_wrapper(unwrap_vararg(body)))
                .with_if(has_unknown_count, Effects::THROWS)
        }
        [_] if has_unknown_count => Verdict::unsure(Ty::ANY),
        _ => Verdict::THROWS,
    };
    verdict.summary(Ty::ANY)
}

fn bind(var: Fact, body: Fact) -> Verdict {
    let is_nothrow = is_a(var, Ty::TYPE_VAR) && (is_a(body, Ty::TYPE) || is_a(body, Ty::TYPE_VAR));
    let known_body = match body {
        Fact::Const(constant) => match constant.as_type() {
            Some(ty) if !ty.is_vararg() => ty,
            _ => return Verdict::unsure(Ty::ANY),
        },
        _ if let Some(ty) = type_parameter(body) => ty,
        _ => return Verdict::new(Ty::ANY, is_nothrow),
    };
    let (ty, is_constant) = match var {
        _ if !known_body.has_free_vars() => (known_body, true),
        Fact::Const(constant) if let Some(var) = constant.as_type().filter(|var| var.is_var()) => {
            (Ty::unionall(var, known_body), true)
        }
        Fact::TypeVar(partial) => (Ty::unionall(partial.variable, known_body), false),
        _ => return Verdict::unsure(Ty::ANY),
    };
    let result = if is_constant && body.as_const().is_some() { type_fact(ty) } else { Ty::type_of_type(ty).into() };
    Verdict::new(result, is_nothrow)
}
