//! Whether an expression has a member in its union for a better reason than that its type says too little.

use ir::{Callee, Fact, Inference, Op, SlotId, stmt_id};
use types::{Ty, TypeName};

use super::Paths;
use super::terms::Term;
use crate::sites::{
    Site, function_name, has_empty_parameter, has_in_union, is_users, mentions, operand_facts, reachable,
    sifts_elements, sites,
};

/// Where a member of a union comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// The code itself, or a library function whose callers must expect it.
    Plain,
    /// The frame's own signature.
    Argument,
    /// A field of this type, or the result of the user's function of this type. The program may have an invariant
    /// that rules the member out.
    Declared(TypeName),
}

impl Source {
    /// An element of a collection that is declared to have room for `nothing`.
    pub(crate) const ELEMENT: Self = Self::Declared(TypeName::ARRAY);

    /// The lower, the better a reason for a warning.
    pub(super) fn rank(self) -> u8 {
        match self {
            Self::Plain => 0,
            Self::Declared(_) => 1,
            Self::Argument => 2,
        }
    }
}

impl Paths<'_> {
    /// Why the statement `at` may give `member`; `None` where that is no grounds for a warning.
    pub(super) fn grounds(&self, at: usize, member: Ty) -> Option<Source> {
        match self.inference.body.stmts[stmt_id(at)].op {
            Op::Call => self.grounds_of_call(at, member),
            // A closure has a type for each member that it captures.
            Op::New => self.unions_among_operands(at).try_fold(Source::Plain, |_, (position, union)| {
                let captured = member.params().iter().find(|param| union.members().contains(param))?;
                self.may_hold(at, position, *captured)
            }),
            _ => Some(Source::Plain),
        }
    }

    /// Whether calls with this member of a declared union really come here, and not to a more specific method.
    pub(super) fn accepts(&self, slot: SlotId, member: Ty) -> bool {
        let Inference { arguments, specialization, .. } = self.inference;
        let is_declared = |&argument: &Fact| lattice::widenconst(argument).members().contains(&member);
        if member.is_abstract() || !arguments.get(slot.index()).is_some_and(is_declared) {
            return false;
        }
        let whole = specialization.instance.signature;
        let mut narrowed = whole.unwrap_unionall().params().to_vec();
        let Some(parameter) = narrowed.get_mut(slot.index()).filter(|parameter| !parameter.is_vararg()) else {
            return false;
        };
        *parameter = member;
        world::method_matches(self.db, specialization.table, Ty::tuple(&narrowed).rewrap(whole), world::NO_LIMIT)
            .and_then(|found| found.matches.first())
            .is_some_and(|first| first.instance.method == specialization.instance.method)
    }

    fn unions_among_operands(&self, at: usize) -> impl Iterator<Item = (usize, Ty)> {
        let types = operand_facts(self.inference, at).iter().map(|&fact| lattice::widenconst(fact));
        types.enumerate().skip(1).filter(|(_, ty)| ty.is_union())
    }

    fn grounds_of_call(&self, at: usize, member: Ty) -> Option<Source> {
        if self.is_beyond_types(at, member) {
            return None;
        }
        let (terms, facts) = (self.terms(), operand_facts(self.inference, at));
        // A declared type leaves room for a member, but does not make one.
        if let Some(("typeassert", _)) = terms.call(terms.of_stmt(at)) {
            return self.may_hold(at, 1, member).filter(|_| lattice::widenconst(facts[1]).members().contains(&member));
        }
        let sites = sites(self.inference, at);
        let gives = |site: &&Site<'_>| site.callees.iter().any(|callee| lattice::may_be(callee.result, member));
        let returning = sites.iter().filter(|site| !site.always_throws());
        // The member is only as real as the members of the arguments that give it.
        if returning.count() > sites.iter().filter(gives).count() {
            let has_cause = |site: &&Site<'_>| {
                !is_missing(member) || site.split.signature.params().iter().any(|&ty| holds_missing(ty))
            };
            let sources = sites.iter().filter(gives).filter(has_cause).filter_map(|site| self.may_take(at, site));
            return sources.min_by_key(|source| source.rank());
        }
        if let Some(("getproperty", &[_, name])) = terms.call(terms.of_stmt(at))
            && terms.constant(name).is_some()
        {
            let holder = lattice::widenconst(facts[1]);
            let name = holder.members().iter().filter(|&&ty| ty != Ty::NOTHING).find_map(|ty| ty.head());
            return Some(name.map_or(Source::Plain, Source::Declared));
        }
        let mut own = sites
            .iter()
            .filter_map(|site| Some((site, site.sole_callee()?)))
            .filter(|(site, callee)| is_users(callee.instance.method) && gives(site))
            .peekable();
        if let Some(&(_, callee)) = own.peek() {
            let source = function_name(callee.instance.signature).map_or(Source::Plain, Source::Declared);
            return own.any(|(site, callee)| self.may_return(site, callee, member)).then_some(source);
        }
        let types = || facts[1..].iter().map(|&fact| lattice::widenconst(fact));
        if is_missing(member) {
            // Comparisons of unknown values all admit `missing`, so an argument must really hold one.
            return types().any(holds_missing).then_some(Source::Plain);
        }
        let is_open = |ty: Ty| ty.is_abstract() && ty.name() != Some(TypeName::TYPE);
        let is_exact = |ty: &Ty| ty.is_dispatch_element() && !mentions(*ty, &is_open);
        let is_unanimous = |site: &Site<'_>| {
            let mut results = site.callees.iter().map(|callee| callee.result);
            site.callees.len() < 2 || results.all(|result| result == Fact::BOTTOM || lattice::may_be(result, member))
        };
        let is_founded = member.is_dispatch_element() && types().all(|ty| ty.members().iter().all(is_exact))
            || member == Ty::NOTHING && sites.iter().all(is_unanimous);
        let is_element = member == Ty::NOTHING
            && terms.holder(terms.of_stmt(at)).is_some()
            && types().any(|ty| has_in_union(ty, member));
        is_founded.then_some(if is_element { Source::ELEMENT } else { Source::Plain })
    }

    /// Whether the callee has grounds to return the member, given the constants of this call.
    fn may_return(&self, site: &Site<'_>, callee: &Callee, member: Ty) -> bool {
        let Some(frame) = site.sharpest_frame(self.db, callee, self.inference) else { return false };
        let inner = Paths { nesting: self.nesting.clone(), ..Paths::new(self.db, frame) };
        let returns = |&at: &usize| {
            frame.body.stmts[stmt_id(at)].op == Op::Return && lattice::may_be(operand_facts(frame, at)[0], member)
        };
        reachable(frame).filter(returns).any(|at| inner.may_hold(at, 0, member).is_some())
    }

    /// Whether programs decide this call's member by something that its types cannot show.
    fn is_beyond_types(&self, at: usize, member: Ty) -> bool {
        let (inference, terms) = (self.inference, self.terms());
        let call = terms.of_stmt(at);
        let is_absence = |ty: Ty| ty == Ty::NOTHING || is_missing(ty);
        if has_empty_parameter(member)
            || member.params().iter().any(|&param| mentions(param, &is_absence)) && sifts_elements(inference)
        {
            return true;
        }
        let mut members = lattice::widenconst(inference.stmts[at].result).members().iter();
        let is_constant = |term: Term| terms.constant(term).is_some();
        match terms.call(call) {
            // Which groups of a regular expression always take part in a match.
            Some(("getindex" | "getfield" | "first" | "last", _))
                if members
                    .all(|&ty| ty == Ty::NOTHING || ty != Ty::STRING && types::subtype(ty, Ty::ABSTRACT_STRING)) =>
            {
                true
            }
            // Code that passes a position to `iterate` has usually compared it with the end.
            Some(("iterate", [_, _])) => true,
            Some(("getfield" | "getindex" | "first" | "last", _)) if sifts_elements(inference) => true,
            // In a table of mixed values, a constant key decides the type.
            Some(("getindex" | "get", &[_, key, ..])) if !is_absence(member) && is_constant(key) => true,
            // A computed name picks among some of the fields only.
            Some(("getfield" | "getproperty", &[_, name]))
                if !is_constant(name) && lattice::widenconst(operand_facts(inference, at)[2]) == Ty::SYMBOL =>
            {
                true
            }
            // What a closure reads may have been tested before the closure was made.
            _ if terms.holder(call).is_some() && is_closure(inference) && terms.slots_in(call) <= 1 => true,
            // A library's private function has conditions of its own, which whoever calls it has read.
            Some((name, _)) => name.starts_with('_'),
            None => false,
        }
    }
}

/// Whether the value is `missing` or has room for it. A tuple of unknown comparisons does not count.
fn holds_missing(ty: Ty) -> bool {
    let has_room = |&holder: &Ty| {
        let data = holder.unwrap_unionall();
        (data.as_tuple().is_none() || holder.is_concrete())
            && !types::subtype(holder, Ty::FUNCTION)
            && data.params().iter().any(|&part| mentions(part, &is_missing))
    };
    is_missing(ty) || ty.members().iter().any(has_room)
}

fn is_missing(ty: Ty) -> bool {
    is_named(ty, "Missing")
}

fn is_named(ty: Ty, name: &str) -> bool {
    ty.head().is_some_and(|own| own.name().as_str() == name)
}

/// Lowering gives the type of an inner function a name with a number after it.
fn is_closure(inference: &Inference) -> bool {
    let function = inference.arguments.first().and_then(|&function| lattice::widenconst(function).head());
    function.is_some_and(|name| name.name().as_str().matches('#').count() > 1)
}
