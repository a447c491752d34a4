//! Finding the alias that Julia prints for a type: one that a module of the type exports.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::printer::{Printer, is_wrapper};
use crate::ty::Renaming;
use crate::{GlobalRef, Module, StaticParams, Symbol, Ty, disjoint, subtype, subtype_with_env};

pub(super) type AliasCache = FxHashMap<Module, Rc<[(Symbol, Ty)]>>;

/// An alias with its parameters.
pub(super) struct Use {
    pub global: GlobalRef,
    pub ty: Ty,
    pub params: StaticParams,
}

impl Printer<'_> {
    /// The only alias that spells `ty`. Its parameters may be the outer variables of `ty`.
    pub fn alias_of(&mut self, ty: Ty) -> Option<Use> {
        let body = ty.unwrap_unionall();
        let mut uses = self.candidates(body.members()).into_iter().filter_map(|(global, alias)| {
            let params = subtype_with_env(body, alias)?;
            if params.iter().any(|param| param.has_free_vars() && !param.is_var()) {
                return None;
            }
            let is_spelled = alias == ty || Renaming::new(false).same(alias.instantiate(&params), body);
            let params = if alias == ty { ty.unionall_vars().collect() } else { params };
            is_spelled.then_some(Use { global, ty: alias, params })
        });
        uses.next().filter(|_| uses.next().is_none())
    }

    /// Where the alias of `member` comes among aliases, if it fits no other of `members`.
    pub fn lone_alias_rank(&mut self, member: Ty, members: &[Ty]) -> Option<(usize, usize)> {
        let alias = self.alias_of(member).filter(|_| !member.is_unionall())?;
        let position = self.candidates(members).iter().position(|&(global, _)| global == alias.global)?;
        members
            .iter()
            .all(|&other| other == member || disjoint(other, alias.ty))
            .then_some((alias.params.len(), position))
    }

    /// The unions of several `members` that have an alias, largest first, and the members that are left.
    pub fn aliased_groups(&mut self, members: &[Ty]) -> (Vec<Ty>, Vec<Ty>) {
        let mut candidates = self.candidates(members);
        let size = |alias: Ty| alias.unwrap_unionall().members().len();
        candidates.retain(|&(_, alias)| (2..=members.len()).contains(&size(alias)));
        candidates.sort_by_key(|&(_, alias)| (std::cmp::Reverse(size(alias)), alias.unionall_vars().count()));
        let (mut groups, mut rest) = (Vec::new(), members.to_vec());
        for (_, alias) in candidates {
            let is_member = |part: Ty| members.iter().any(|&member| Renaming::new(false).same(part, member));
            let group_of = |member: &Ty| {
                let group = alias.instantiate(&subtype_with_env(member.unwrap_unionall(), alias)?).rewrap(*member);
                group.unwrap_unionall().members().iter().all(|part| is_member(part.rewrap(group))).then_some(group)
            };
            if let Some(group) = rest.iter().find_map(group_of).filter(|&group| self.alias_of(group).is_some()) {
                rest.retain(|&member| !subtype(member, group));
                groups.push(group);
            }
        }
        (groups, rest)
    }

    fn candidates(&mut self, members: &[Ty]) -> Vec<(GlobalRef, Ty)> {
        let names = members.iter().filter_map(|member| member.upper_bound().head());
        let names: Vec<_> = names.filter(|&name| name != crate::TypeName::TUPLE).collect();
        let mut modules = Vec::new();
        for name in &names {
            for module in [name.module()].into_iter().chain((name.module() == Module::CORE).then_some(Module::BASE)) {
                if !modules.contains(&module) {
                    modules.push(module);
                }
            }
        }
        let mut candidates = Vec::new();
        for module in modules {
            let aliases = self.aliases.entry(module).or_insert_with(|| self.names.type_aliases(module).into());
            candidates.extend(aliases.iter().filter_map(|&(name, alias)| {
                let body = alias.unwrap_unionall();
                let is_relevant =
                    body.name().map_or(body.is_union(), |head| names.contains(&head) && !is_wrapper(alias, head));
                (is_relevant && !alias.has_free_vars()).then_some((GlobalRef::new(module, name), alias))
            }));
        }
        candidates
    }
}
