//! Laws on generated types. Concrete types are the witnesses: whether one is below a type is simple to decide.

use fastrand::Rng;
use julienne_types::{Ty, TyKind, TypeName, equal, intersect, intersect_with_env, more_specific, subtype, sym};

use crate::read::ty;

fn for_each_pair(check: impl Fn(&mut Generator, Ty, Ty)) {
    let mut generator = Generator::new();
    for seed in 0..5000 * crate::scale() {
        generator.rng = Rng::with_seed(seed);
        let length = generator.rng.usize(1..=3);
        let (a, b) = (generator.signature(length), generator.signature(length));
        check(&mut generator, a, b);
    }
}

#[test]
fn a_type_equals_itself_renamed() {
    for_each_pair(|_, a, _| {
        if let Some((var, body)) = a.as_unionall() {
            let bounds = var.as_var().expect("a variable");
            let renamed = Ty::var(sym!("Renamed"), bounds.lower, bounds.upper);
            assert!(equal(a, Ty::unionall(renamed, body.substitute(&[var], &[renamed]))), "{a}");
        }
    });
}

#[test]
fn a_union_is_above_its_parts() {
    for_each_pair(|_, a, b| {
        let union = Ty::union(&[a, b]);
        assert!(subtype(a, union) && subtype(b, union) && equal(union, Ty::union(&[b, a])), "{a} and {b}");
    });
}

#[test]
fn a_supertype_has_every_value_of_a_subtype() {
    for_each_pair(|generator, a, b| {
        if subtype(a, b) {
            for witness in generator.witnesses(a) {
                assert!(subtype(witness, b), "{witness} <: {a} <: {b}");
            }
        }
    });
}

#[test]
fn an_intersection_has_every_common_value() {
    for_each_pair(|generator, a, b| {
        let common = intersect(a, b);
        assert!(!common.has_free_vars(), "{a} and {b} give {common}");
        for witness in [generator.witnesses(a), generator.witnesses(b)].concat() {
            if subtype(witness, a) && subtype(witness, b) {
                assert!(subtype(witness, common), "{witness} is in {a} and in {b}, but not in {common}");
            }
        }
    });
}

#[test]
fn a_known_static_parameter_is_that_of_every_call() {
    for_each_pair(|generator, a, b| {
        let Some(general) = intersect_with_env(a, b) else { return };
        for witness in generator.witnesses(a) {
            let Some(exact) = intersect_with_env(witness, b) else { continue };
            for (&general, &exact) in general.static_params.iter().zip(&exact.static_params) {
                let is_unknown = general.has_free_vars() || exact.has_free_vars();
                assert!(is_unknown || equal(general, exact), "{b} has {general} for {a}, but {exact} for {witness}");
            }
        }
    });
}

#[test]
fn a_strict_subtype_is_more_specific() {
    for_each_pair(|_, a, b| {
        if subtype(a, b) && a != Ty::BOTTOM {
            assert!(!more_specific(b, a) && more_specific(a, b) != subtype(b, a), "{a} and {b}");
        }
    });
}

struct Generator {
    rng: Rng,
    concrete: Vec<Ty>,
    bounds: Vec<Ty>,
    families: Vec<Ty>,
    scope: Vec<Ty>,
    length: Ty,
}

impl Generator {
    fn new() -> Self {
        let types = |texts: &[&str]| texts.iter().map(|text| ty(text)).collect();
        Self {
            rng: Rng::with_seed(0),
            concrete: types(&["Int", "Bool", "Float64", "Vector{Int}"]),
            bounds: types(&["Any", "Any", "Any", "Real", "Integer", "Union{Int, Float64}", "AbstractVector"]),
            families: types(&["Vector", "AbstractVector", "Base.RefValue"]),
            scope: Vec::new(),
            length: Ty::var(sym!("N"), Ty::BOTTOM, Ty::ANY),
        }
    }

    fn pick(rng: &mut Rng, types: &[Ty]) -> Ty {
        types[rng.usize(..types.len())]
    }

    fn signature(&mut self, length: usize) -> Ty {
        let vars = self.rng.usize(0..=2);
        let body = self.with_vars(vars, |generator| generator.tuple(length, 2));
        Ty::unionall(self.length, body)
    }

    fn with_vars(&mut self, count: usize, body: impl FnOnce(&mut Self) -> Ty) -> Ty {
        let outer = self.scope.len();
        for _ in 0..count {
            let upper = if self.rng.u8(..5) == 0 { self.any(1) } else { Self::pick(&mut self.rng, &self.bounds) };
            self.scope.push(Ty::var(sym!("T"), Ty::BOTTOM, upper));
        }
        body(self).wrap_in(&self.scope.split_off(outer))
    }

    fn tuple(&mut self, length: usize, depth: u32) -> Ty {
        let mut elements: Vec<Ty> = (0..length).map(|_| self.any(depth)).collect();
        if self.rng.u8(..5) == 0 {
            elements[length - 1] = Ty::vararg(elements[length - 1], self.rng.bool().then_some(self.length));
        }
        Ty::tuple(&elements)
    }

    fn any(&mut self, depth: u32) -> Ty {
        match self.rng.u8(..if depth == 0 { 6 } else { 12 }) {
            0..3 if !self.scope.is_empty() => Self::pick(&mut self.rng, &self.scope),
            0 | 3 => Self::pick(&mut self.rng, &self.concrete),
            1..6 => Self::pick(&mut self.rng, &self.bounds),
            6 | 7 => Self::pick(&mut self.rng, &self.families).instantiate(&[self.any(depth - 1)]),
            8 => Ty::union(&[self.any(depth - 1), self.any(depth - 1)]),
            9 | 10 => {
                let length = self.rng.usize(1..=2);
                self.tuple(length, depth - 1)
            }
            _ => self.with_vars(1, |generator| generator.any(depth - 1)),
        }
    }

    /// Concrete types below `ty`.
    fn witnesses(&mut self, ty: Ty) -> Vec<Ty> {
        let candidates = (0..12).filter_map(|_| self.instance(ty));
        candidates.filter(|&witness| witness.is_concrete() && subtype(witness, ty)).collect()
    }

    fn instance(&mut self, ty: Ty) -> Option<Ty> {
        match *ty.kind() {
            TyKind::Union(members) => {
                let member = Self::pick(&mut self.rng, members);
                self.instance(member)
            }
            TyKind::UnionAll { var, .. } => {
                let var = var.as_var()?;
                let value = match self.rng.u8(..4) {
                    _ if var.name == sym!("N") => Ty::int(self.rng.i64(0..3)),
                    0 => var.upper,
                    _ => self.instance(var.upper)?,
                };
                self.instance(ty.instantiate(&[value]))
            }
            TyKind::Data { name: TypeName::TUPLE, params } => {
                let mut elements = Vec::new();
                for &param in params {
                    for _ in 0..if param.is_vararg() { self.rng.u8(..3) } else { 1 } {
                        elements.push(self.instance(param.unwrap_vararg())?);
                    }
                }
                Some(Ty::tuple(&elements))
            }
            TyKind::Data { name: TypeName::ABSTRACT_ARRAY, params } => Some(Ty::data(TypeName::ARRAY, params)),
            _ if ty.is_concrete() => Some(ty),
            _ => {
                let below: Vec<Ty> = self.concrete.iter().copied().filter(|&concrete| subtype(concrete, ty)).collect();
                self.rng.choice(below)
            }
        }
    }
}
