//! Replacing type variables.

use std::convert::Infallible;

use smallvec::SmallVec;

use crate::{Ty, TyKind};

impl Ty {
    /// Replaces each of `vars` by the value at the same position, without checking bounds.
    pub fn substitute(self, vars: &[Ty], values: &[Ty]) -> Ty {
        if !self.has_free_vars() {
            return self;
        }
        let Ok(ty) = Substitution::new(vars, values, |_, _| Ok::<(), Infallible>(())).apply(self);
        ty
    }

    /// Applies a `UnionAll` to its first parameters, without checking bounds.
    pub fn instantiate(self, values: &[Ty]) -> Ty {
        let mut vars = SmallVec::<[Ty; 8]>::new();
        let mut rest = self;
        while vars.len() < values.len()
            && let Some((var, body)) = rest.as_unionall()
        {
            vars.push(var);
            rest = body;
        }
        rest.substitute(&vars, values)
    }

    /// Binds every free variable.
    pub fn close(mut self) -> Ty {
        // A variable must be bound inside those that its bounds mention.
        while let Some(&innermost) = self
            .free_vars()
            .iter()
            .rfind(|&&var| self.free_vars().iter().all(|&other| other == var || !other.bounds_mention(var)))
        {
            self = Ty::unionall(innermost, self);
        }
        self
    }

    fn bounds_mention(self, var: Ty) -> bool {
        let mut mentioned = self.as_var().into_iter().flat_map(|it| [it.lower, it.upper]).flat_map(Ty::free_vars);
        mentioned.any(|&other| other == var || other.bounds_mention(var))
    }
}

/// A simultaneous replacement that avoids capture. `check` sees each type that is rebuilt, with its new parts.
pub(crate) struct Substitution<Check> {
    /// A later pair hides an earlier one.
    pairs: SmallVec<[(Ty, Ty); 8]>,
    check: Check,
}

impl<Error, Check: Fn(Ty, &[Ty]) -> Result<(), Error>> Substitution<Check> {
    pub fn new(vars: &[Ty], values: &[Ty], check: Check) -> Self {
        Self { pairs: vars.iter().copied().zip(values.iter().copied()).collect(), check }
    }

    fn value_of(&self, var: Ty) -> Ty {
        self.pairs.iter().rfind(|pair| pair.0 == var).map_or(var, |pair| pair.1)
    }

    pub fn apply(&mut self, ty: Ty) -> Result<Ty, Error> {
        if ty.free_vars().iter().all(|&var| self.value_of(var) == var) {
            return Ok(ty);
        }
        Ok(match *ty.kind() {
            TyKind::Var(_) => self.value_of(ty),
            TyKind::Data { name, params } => Ty::data(name, &self.rebuild(ty, params)?),
            TyKind::Union(members) => Ty::union(&self.rebuild(ty, members)?),
            TyKind::Vararg { element, count } => {
                let parts: SmallVec<[Ty; 2]> = element.into_iter().chain(count).collect();
                let parts = self.rebuild(ty, &parts)?;
                Ty::vararg(parts[0], parts.get(1).copied())
            }
            TyKind::UnionAll { var, body } => {
                let bounds = var.as_var().expect("a UnionAll binds a variable");
                let (lower, upper) = (self.apply(bounds.lower)?, self.apply(bounds.upper)?);
                let would_capture = |new: Ty| ty.free_vars().iter().any(|&free| self.value_of(free).has_var(new));
                let is_kept = (lower, upper) == (bounds.lower, bounds.upper) && !would_capture(var);
                let new = if is_kept { var } else { var.unused_variant(lower, upper, would_capture) };
                self.pairs.push((var, new));
                let body = self.apply(body);
                self.pairs.pop();
                Ty::unionall(new, body?)
            }
            TyKind::Bottom | TyKind::Value(_) => ty,
        })
    }

    fn rebuild(&mut self, ty: Ty, parts: &[Ty]) -> Result<SmallVec<[Ty; 8]>, Error> {
        let mut new = SmallVec::<[Ty; 8]>::with_capacity(parts.len());
        for (index, &part) in parts.iter().enumerate() {
            let is_repeat = index > 0 && parts[index - 1] == part;
            new.push(if is_repeat { new[index - 1] } else { self.apply(part)? });
        }
        (self.check)(ty, &new)?;
        Ok(new)
    }
}
