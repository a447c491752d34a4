//! The layout of a type as text.

use std::fmt::{Display, Write};

use super::Names;
use super::aliases::{AliasCache, Use};
use super::names::{identifier, is_generated};
use crate::subtype::Elements;
use crate::ty::Renaming;
use crate::{Symbol, Ty, TyKind, TypeName, Value};

/// A type that shares its parts can have a text of exponential length.
const MAX_LENGTH: usize = 1 << 20;
/// A longer run of one element type is abbreviated.
const MAX_SPELLED_RUN: usize = 3;

pub(super) struct Printer<'a> {
    pub names: &'a dyn Names,
    pub aliases: AliasCache,
    text: String,
    /// The variables that are bound around here, each with the name that it goes by.
    scope: Vec<(Ty, Symbol)>,
}

impl<'a> Printer<'a> {
    pub fn text(names: &'a dyn Names, print: impl FnOnce(&mut Self)) -> String {
        let mut printer = Self { names, aliases: AliasCache::default(), text: String::new(), scope: Vec::new() };
        print(&mut printer);
        printer.text
    }

    pub fn write(&mut self, text: impl Display) {
        _ = write!(self.text, "{text}");
    }

    pub fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            self.write(if index > 0 { ", " } else { "" });
            if self.text.len() > MAX_LENGTH {
                return self.write('…');
            }
            stacker::maybe_grow(64 << 10, 1 << 20, || print(self, item));
        }
    }

    pub fn ty(&mut self, ty: Ty) {
        match *ty.kind() {
            TyKind::Bottom => self.write("Union{}"),
            TyKind::Value(value) => self.value(value.value()),
            TyKind::Var(var) => match self.name_in_scope(ty) {
                Some(name) => self.write(identifier(name)),
                None => self.declaration(ty, var.name),
            },
            TyKind::Vararg { element: None, .. } => self.write("Vararg"),
            TyKind::Vararg { element, count } => self.applied("Vararg", element.into_iter().chain(count)),
            _ => match ty.head().filter(|name| is_wrapper(ty, *name)) {
                Some(name) => self.type_name(name),
                None => self.with_wheres(ty),
            },
        }
    }

    fn applied(&mut self, head: &str, params: impl IntoIterator<Item = Ty>) {
        self.write(format_args!("{head}{{"));
        self.list(params, Self::ty);
        self.write('}');
    }

    fn name_in_scope(&self, var: Ty) -> Option<Symbol> {
        self.scope.iter().rfind(|entry| entry.0 == var).map(|entry| entry.1)
    }

    fn with_wheres(&mut self, ty: Ty) {
        let outer = self.scope.len();
        let mut rest = ty;
        while let Some((var, body)) = rest.as_unionall() {
            let is_taken = |name| self.scope.iter().any(|&(other, its)| its == name && rest.has_var(other));
            let declared = var.as_var().expect("a UnionAll binds a variable").name;
            let name = if declared.as_str() == "_" || is_taken(declared) {
                (1..).map(|serial| Symbol::new(&format!("{declared}{serial}"))).find(|&name| !is_taken(name))
            } else {
                None
            };
            self.scope.push((var, name.unwrap_or(declared)));
            rest = body;
        }
        let mut wheres: Vec<Ty> = ty.unionall_vars().collect();
        match self.alias_of(ty) {
            Some(alias) => self.alias(&alias, &mut wheres),
            None => self.body(rest, &mut wheres),
        }
        let declared: Vec<_> = self.scope.drain(outer..).take(wheres.len()).collect();
        self.write(["", " where ", " where {"][declared.len().min(2)]);
        self.list(declared, |printer, (var, name)| {
            printer.declaration(var, name);
            printer.scope.push((var, name));
        });
        self.write(if wheres.len() > 1 { "}" } else { "" });
        self.scope.truncate(outer);
    }

    /// A variable with its bounds.
    fn declaration(&mut self, var: Ty, name: Symbol) {
        let Some(var) = var.as_var() else { return };
        let name = identifier(name);
        match (var.lower, var.upper) {
            (Ty::BOTTOM, Ty::ANY) => self.write(name),
            (lower, Ty::ANY) => {
                self.write(format_args!("{name}>:"));
                self.bound(lower);
            }
            (lower, upper) => {
                if lower != Ty::BOTTOM {
                    self.bound(lower);
                    self.write("<:");
                }
                self.write(format_args!("{name}<:"));
                self.bound(upper);
            }
        }
    }

    fn bound(&mut self, bound: Ty) {
        let is_bare = !bound.is_unionall() || bound.head().is_some_and(|name| is_wrapper(bound, name));
        self.write(if is_bare { "" } else { "(" });
        self.ty(bound);
        self.write(if is_bare { "" } else { ")" });
    }

    /// Takes from `wheres` the variables that need no `where`.
    fn body(&mut self, body: Ty, wheres: &mut Vec<Ty>) {
        match *body.kind() {
            TyKind::Data { name: TypeName::TUPLE, params } => self.tuple(params),
            TyKind::Data { name: TypeName::NAMED_TUPLE, params: &[names, types] }
                if !names.is_var() && types.as_tuple().is_some() && types.field_count() == body.field_count() =>
            {
                self.write("@NamedTuple{");
                self.list(body.field_names().iter().zip(types.params()), |printer, (&name, &ty)| {
                    printer.write(identifier(name));
                    if ty != Ty::ANY {
                        printer.write("::");
                        printer.ty(ty);
                    }
                });
                self.write('}');
            }
            TyKind::Data { name, params } => {
                self.type_name(name);
                self.params(params, name.parameters(), wheres);
            }
            TyKind::Union(members) => self.union(members),
            _ => self.ty(body),
        }
    }

    fn alias(&mut self, alias: &Use, wheres: &mut Vec<Ty>) {
        self.qualify(alias.global);
        self.write(alias.global.name);
        self.params(&alias.params, &alias.ty.unionall_vars().collect::<Vec<_>>(), wheres);
    }

    /// Members with an alias come after the others, and variables last.
    fn union(&mut self, members: &[Ty]) {
        let (groups, mut rest) = self.aliased_groups(members);
        let mut vars = Vec::new();
        let mut aliased = Vec::new();
        rest.retain(|&member| match self.lone_alias_rank(member, members) {
            Some(rank) => {
                aliased.push((rank, member));
                false
            }
            None => true,
        });
        aliased.sort_by_key(|&(rank, _)| rank);
        if !groups.is_empty() || !aliased.is_empty() {
            (vars, rest) = rest.into_iter().partition(|member| member.is_var());
        }
        match (&groups[..], rest.len() + aliased.len() + vars.len()) {
            (&[only], 0) => self.ty(only),
            _ => {
                let aliased = aliased.into_iter().map(|(_, member)| member);
                self.applied("Union", rest.into_iter().chain(groups).chain(aliased).chain(vars));
            }
        }
    }

    fn tuple(&mut self, params: &[Ty]) {
        let elements = Elements::of(params);
        let last = params.last().copied().filter(|last| last.is_type() || last.is_var());
        let run = params.iter().rev().take_while(|&&param| Some(param) == last).count();
        match (elements.tail, elements.count, last) {
            (Some(element), Some(count), _) if elements.fixed.is_empty() => self.applied("NTuple", [count, element]),
            (_, _, Some(last)) if run > MAX_SPELLED_RUN => {
                let (count, head) = (Ty::int(run as i64), &params[..params.len() - run]);
                match head {
                    [] => self.applied("NTuple", [count, last]),
                    _ => self.applied("Tuple", head.iter().copied().chain([Ty::vararg(last, Some(count))])),
                }
            }
            _ => self.applied("Tuple", params.iter().copied()),
        }
    }

    /// Trailing variables that are as `declared` are left out, and generated ones are written `<:Bound`.
    fn params(&mut self, params: &[Ty], declared: &[Ty], wheres: &mut Vec<Ty>) {
        let all_wheres = wheres.clone();
        let mut shown = params.len();
        for (index, &param) in params.iter().enumerate().rev() {
            let Some(var) = param.as_var().filter(|_| wheres.last() == Some(&param)) else { continue };
            let mut inner_bounds = all_wheres[wheres.len()..].iter().filter_map(|inner| inner.as_var());
            let is_used_elsewhere = params.iter().filter(|other| other.has_var(param)).count() > 1
                || inner_bounds.any(|inner| inner.lower.has_var(param) || inner.upper.has_var(param));
            let same = |a, b| Renaming::new(false).same(a, b);
            let is_as_declared = declared.get(index).and_then(|it| it.as_var());
            let is_as_declared =
                is_as_declared.is_some_and(|it| same(it.lower, var.lower) && same(it.upper, var.upper));
            let is_left_out = index + 1 == shown && is_as_declared;
            let is_inline = is_generated(var.name) && (var.lower == Ty::BOTTOM || var.upper == Ty::ANY);
            if !is_used_elsewhere && (is_left_out || is_inline) {
                wheres.pop();
                shown -= usize::from(is_left_out);
            }
        }
        if shown == 0 {
            return;
        }
        let inlined = &all_wheres[wheres.len()..];
        self.write('{');
        self.list(&params[..shown], |printer, &param| match param.as_var().filter(|_| inlined.contains(&param)) {
            Some(var) => {
                let (relation, bound) = if var.lower == Ty::BOTTOM { ("<:", var.upper) } else { (">:", var.lower) };
                printer.write(relation);
                printer.ty(bound);
            }
            None => printer.ty(param),
        });
        self.write('}');
    }

    pub fn values(&mut self, values: impl IntoIterator<Item = Option<Value>>) {
        self.list(values, |printer, value| match value {
            Some(value) => printer.value(&value),
            None => printer.write("#undef"),
        });
    }
}

/// Whether `ty` is what `name` stands for, whatever its variables are called.
pub(super) fn is_wrapper(ty: Ty, name: TypeName) -> bool {
    Renaming::new(false).same(ty, name.wrapper())
}
