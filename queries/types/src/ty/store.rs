//! Interning of types, and the properties that are computed once for each.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU16, AtomicU32, Ordering};
use std::sync::{Once, OnceLock};

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::intern::IndexSet;
use crate::slots::Slots;
use crate::well_known::PLAIN;
use crate::{Builtin, Const, Layout, Symbol, Ty, TyKind, TypeName, TypeVar, memo};

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub(crate) struct Flags: u8 {
        const TYPE = 1;
        const CONCRETE = 1 << 1;
        const DISPATCH_TUPLE = 1 << 2;
        const DISPATCH_ELEMENT = 1 << 3;
        /// Holds no union, variable or `Vararg`, so two such types are equal only if their handles are.
        const RIGID = 1 << 4;
        /// Has a union in covariant position, so it is the union of several simpler types.
        const SPLITTABLE = 1 << 5;
    }
}

pub(crate) struct Node {
    pub kind: TyKind,
    pub flags: Flags,
    pub depth: u16,
    /// The number of nodes when it is written out as a tree, saturating.
    pub size: u32,
    pub handle: Ty,
    /// The name of the `DataType` under any `UnionAll`s.
    pub head: Option<TypeName>,
    pub free_vars: &'static [Ty],
    /// A hash that ignores the names and identities of variables, and the order of a union's members.
    shape: u32,
    /// Two bits for each [`Property`]: whether it is known, and whether it holds.
    properties: AtomicU16,
    /// The index of `Type{T}` for this `T`, or 0.
    pub type_of_type: AtomicU32,
    /// The index of this type as a constant, or 0.
    pub constant: AtomicU32,
    /// The index of the constant of this type that has no bit set, such as a singleton's instance, or 0.
    pub zero: AtomicU32,
    derived: OnceLock<Box<Derived>>,
}

/// What is asked so often that it is kept in the node itself.
#[derive(Clone, Copy)]
pub(crate) enum Property {
    Bits,
    Singleton,
    MutationFree,
    IdentityFree,
    HasConcreteSubtype,
    Simplified,
}

/// What is computed on demand and kept.
#[derive(Default)]
pub(crate) struct Derived {
    pub supertype: OnceLock<Ty>,
    pub field_types: OnceLock<Box<[Ty]>>,
    pub field_names: OnceLock<Box<[Symbol]>>,
    pub layout: OnceLock<Option<Box<Layout>>>,
}

static NODES: Slots<Node, { 1 << 24 }> = Slots::new();
static INDICES: IndexSet = IndexSet::new();

impl Ty {
    #[inline(always)]
    pub(crate) fn node(self) -> &'static Node {
        match NODES.get(self.index()) {
            Some(node) => node,
            None => self.reserved_node(),
        }
    }

    #[cold]
    fn reserved_node(self) -> &'static Node {
        reserve_well_known();
        NODES.get(self.index()).expect("a handle has a node")
    }

    #[inline]
    pub(crate) fn property(self, property: Property, compute: impl FnOnce() -> bool) -> bool {
        let shift = 2 * property as u16;
        match self.node().properties.load(Ordering::Relaxed) >> shift & 3 {
            0 => self.find_property(shift, compute),
            known => known == 3,
        }
    }

    #[cold]
    fn find_property(self, shift: u16, compute: impl FnOnce() -> bool) -> bool {
        let (holds, is_final) = memo::watching_definitions(compute);
        if is_final {
            self.node().properties.fetch_or((1 | u16::from(holds) << 1) << shift, Ordering::Relaxed);
        }
        holds
    }

    #[inline]
    pub(crate) fn derived(self) -> &'static Derived {
        self.node().derived.get_or_init(Box::default)
    }
}

/// A [`TyKind`] that borrows its lists, so that finding a known type allocates nothing.
#[derive(Clone, Copy, Hash)]
pub(super) enum Key<'a> {
    Data(TypeName, &'a [Ty]),
    Union(&'a [Ty]),
    UnionAll(Ty, Ty),
    Vararg(Option<Ty>, Option<Ty>),
    Value(Const),
}

pub(super) fn intern(key: Key<'_>) -> Ty {
    reserve_well_known();
    find_or_add(key)
}

pub(super) fn new_var(var: TypeVar) -> Ty {
    reserve_well_known();
    add(TyKind::Var(var))
}

pub(super) fn variant(origin: Ty, serial: u32, var: TypeVar) -> Ty {
    type Variants = FxHashMap<(Ty, u32, TypeVar), Ty>;
    static VARIANTS: Mutex<Variants> = Mutex::new(Variants::with_hasher(FxBuildHasher));
    *VARIANTS.lock().entry((origin, serial, var)).or_insert_with(|| add(TyKind::Var(var)))
}

#[inline]
fn reserve_well_known() {
    static RESERVED: Once = Once::new();
    RESERVED.call_once(|| {
        let builtins = Builtin::ALL.iter().map(|builtin| builtin.type_name());
        for name in TypeName::well_known().take(PLAIN.len()).chain(builtins) {
            find_or_add(Key::Data(name, &[]));
        }
        let bottom = add(TyKind::Bottom);
        let any_number = find_or_add(Key::Vararg(Some(Ty::ANY), None));
        find_or_add(Key::Data(TypeName::TUPLE, &[any_number]));
        find_or_add(Key::Data(TypeName::TUPLE, &[]));
        let var = add(TyKind::Var(TypeVar { name: Symbol::new("T"), lower: bottom, upper: Ty::ANY }));
        find_or_add(Key::UnionAll(var, find_or_add(Key::Data(TypeName::TYPE, &[var]))));
        assert!(find_or_add(Key::Data(TypeName::TYPE, &[bottom])) == Ty::TYPE_OF_BOTTOM);
    });
}

fn find_or_add(key: Key<'_>) -> Ty {
    let kind_at = |index: u32| Ty::reserved(index as usize - 1).kind();
    let leak = |types: &[Ty]| -> &'static [Ty] { Box::leak(types.into()) };
    let make = || {
        let kind = match key {
            Key::Data(name, params) => TyKind::Data { name, params: leak(params) },
            Key::Union(members) => TyKind::Union(leak(members)),
            Key::UnionAll(var, body) => TyKind::UnionAll { var, body },
            Key::Vararg(element, count) => TyKind::Vararg { element, count },
            Key::Value(value) => TyKind::Value(value),
        };
        add(kind).index()
    };
    let index = match key {
        Key::UnionAll(var, body) => {
            let others = body.free_vars().iter().filter(|&&free| free != var);
            let name = var.as_var().map(|var| var.name);
            let bounds = var.as_var().map(|var| (var.lower, var.upper));
            let hash = (name, bounds, body.node().shape, others.fold(0, |sum, free| sum ^ free.index()));
            let is_match = |index| match *kind_at(index) {
                TyKind::UnionAll { var: other_var, body: other_body } => {
                    Renaming::new(true).same_binder((var, body), (other_var, other_body))
                }
                _ => false,
            };
            INDICES.find_or_insert(FxBuildHasher.hash_one(hash), is_match, make)
        }
        // `Ref{Vector{S} where S}` and `Ref{Vector{T} where T}` are one type, as in Julia.
        Key::Data(name, params) if name != TypeName::TUPLE && is_closed_but_not_rigid(params) => {
            let is_match = |index| match *kind_at(index) {
                TyKind::Data { name: other_name, params: others } => {
                    name == other_name && (params == others || Renaming::new(false).all_same(params, others))
                }
                _ => false,
            };
            INDICES.find_or_insert(FxBuildHasher.hash_one(data_shape(name, params)), is_match, make)
        }
        _ => {
            let is_match = |index| match (key, *kind_at(index)) {
                (Key::Data(a, x), TyKind::Data { name, params }) => a == name && x == params,
                (Key::Union(a), TyKind::Union(b)) => a == b,
                (Key::Vararg(a, n), TyKind::Vararg { element, count }) => a == element && n == count,
                (Key::Value(a), TyKind::Value(b)) => a == b,
                _ => false,
            };
            INDICES.find_or_insert(FxBuildHasher.hash_one(key), is_match, make)
        }
    };
    Ty::reserved(index as usize - 1)
}

fn is_closed_but_not_rigid(params: &[Ty]) -> bool {
    !params.iter().all(|param| param.has(Flags::RIGID)) && !params.iter().any(|param| param.has_free_vars())
}

fn mix(hash: u32, more: u32) -> u32 {
    (FxBuildHasher.hash_one((hash, more)) >> 16) as u32
}

fn data_shape(name: TypeName, params: &[Ty]) -> u32 {
    params.iter().fold(mix(0, name.index()), |hash, param| mix(hash, param.node().shape))
}

fn add(kind: TyKind) -> Ty {
    let mut free = SmallVec::<[Ty; 8]>::new();
    let (mut depth, mut size) = (0, 1u32);
    let mut visit = |parts: &[Ty], bound: Option<Ty>| {
        for part in parts {
            depth = depth.max(part.node().depth);
            size = size.saturating_add(part.node().size);
            for &var in part.free_vars() {
                if Some(var) != bound && !free.contains(&var) {
                    free.push(var);
                }
            }
        }
    };
    let shape_of = |ty: Ty| ty.node().shape;
    let (flags, shape) = match kind {
        TyKind::Bottom => (Flags::TYPE | Flags::RIGID, 1),
        TyKind::Data { name, params } => {
            visit(params, None);
            depth = depth.saturating_add(u16::from(!params.is_empty()));
            (data_flags(name, params, free.is_empty()), data_shape(name, params))
        }
        TyKind::Union(members) => {
            visit(members, None);
            (Flags::TYPE, members.iter().fold(2u32, |sum, &member| sum.wrapping_add(shape_of(member))))
        }
        TyKind::UnionAll { var, body } => {
            let bounds = var.as_var().expect("a UnionAll binds a variable");
            visit(&[bounds.lower, bounds.upper], None);
            visit(&[body], Some(var));
            (Flags::TYPE, mix(shape_of(var), shape_of(body)))
        }
        TyKind::Var(var) => {
            depth = var.lower.node().depth.max(var.upper.node().depth);
            (Flags::empty(), mix(shape_of(var.lower), shape_of(var.upper)))
        }
        TyKind::Vararg { element, count } => {
            visit(element.as_slice(), None);
            visit(count.as_slice(), None);
            (Flags::empty(), mix(shape_of(element.unwrap_or(Ty::ANY)), count.map_or(3, shape_of)))
        }
        TyKind::Value(value) => (Flags::RIGID, mix(4, value.index())),
    };
    let is_splittable = match kind {
        TyKind::Union(_) => true,
        TyKind::Data { name: TypeName::TUPLE, params } => params.iter().any(|param| param.has(Flags::SPLITTABLE)),
        TyKind::UnionAll { body: part, .. } | TyKind::Var(TypeVar { upper: part, .. }) => part.has(Flags::SPLITTABLE),
        _ => false,
    };
    let flags = if is_splittable { flags | Flags::SPLITTABLE } else { flags };
    let index = NODES.push(|index| {
        let handle = Ty::reserved(index as usize - 1);
        if matches!(kind, TyKind::Var(_)) {
            free.push(handle);
        }
        let free_vars = Box::leak(free.as_slice().into());
        let head = match kind {
            TyKind::Data { name, .. } => Some(name),
            TyKind::UnionAll { body, .. } => body.head(),
            _ => None,
        };
        let (properties, type_of_type, constant, zero, derived) = Default::default();
        Node {
            kind,
            flags,
            depth,
            size,
            handle,
            head,
            free_vars,
            shape,
            properties,
            type_of_type,
            constant,
            zero,
            derived,
        }
    });
    Ty::reserved(index as usize - 1)
}

fn data_flags(name: TypeName, params: &[Ty], is_closed: bool) -> Flags {
    let mut flags = Flags::TYPE;
    if !is_closed {
        return flags;
    }
    let all = |flag| params.iter().all(|param| param.has(flag));
    let is_kind = matches!(name, TypeName::DATA_TYPE | TypeName::UNION | TypeName::UNION_ALL);
    let is_concrete = if name == TypeName::TUPLE { all(Flags::CONCRETE) } else { !name.is_abstract() };
    // `Core.TypeofBottom` is equal to `Type{Union{}}`.
    flags.set(Flags::RIGID, all(Flags::RIGID) && name != TypeName::TYPEOF_BOTTOM);
    flags.set(Flags::CONCRETE, is_concrete);
    flags.set(Flags::DISPATCH_ELEMENT, is_concrete && !is_kind || name == TypeName::TYPE);
    flags.set(Flags::DISPATCH_TUPLE, name == TypeName::TUPLE && all(Flags::DISPATCH_ELEMENT));
    flags
}

/// Structural equality up to the identity of bound variables.
pub(crate) struct Renaming {
    /// Whether the names of variables and the order of members count, as they do for `===`.
    is_strict: bool,
    pairs: SmallVec<[(Ty, Ty); 8]>,
}

impl Renaming {
    pub fn new(is_strict: bool) -> Self {
        Self { is_strict, pairs: SmallVec::new() }
    }

    pub fn same(&mut self, a: Ty, b: Ty) -> bool {
        if a == b && !a.has_free_vars() {
            return true;
        }
        if a.node().shape != b.node().shape {
            return false;
        }
        match (*a.kind(), *b.kind()) {
            (TyKind::Var(_), TyKind::Var(_)) => self
                .pairs
                .iter()
                .rfind(|&&(left, right)| left == a || right == b)
                .map_or(a == b, |&pair| pair == (a, b)),
            (TyKind::Data { name, params }, TyKind::Data { name: other, params: others }) => {
                name == other && self.all_same(params, others)
            }
            (TyKind::Union(left), TyKind::Union(right)) if self.is_strict => self.all_same(left, right),
            (TyKind::Union(left), TyKind::Union(right)) => {
                left.len() == right.len()
                    && left.iter().all(|&a| right.iter().any(|&b| self.same(a, b)))
                    && right.iter().all(|&b| left.iter().any(|&a| self.same(a, b)))
            }
            (TyKind::UnionAll { var, body }, TyKind::UnionAll { var: other_var, body: other_body }) => {
                self.same_binder((var, body), (other_var, other_body))
            }
            (TyKind::Vararg { element, count }, TyKind::Vararg { element: other, count: other_count }) => {
                self.same(element.unwrap_or(Ty::ANY), other.unwrap_or(Ty::ANY))
                    && self.all_same(count.as_slice(), other_count.as_slice())
            }
            _ => false,
        }
    }

    fn all_same(&mut self, left: &[Ty], right: &[Ty]) -> bool {
        left.len() == right.len() && left.iter().zip(right).all(|(&a, &b)| self.same(a, b))
    }

    fn same_binder(&mut self, (a, a_body): (Ty, Ty), (b, b_body): (Ty, Ty)) -> bool {
        let (Some(left), Some(right)) = (a.as_var(), b.as_var()) else { return false };
        if self.is_strict && left.name != right.name
            || !self.same(left.lower, right.lower)
            || !self.same(left.upper, right.upper)
        {
            return false;
        }
        self.pairs.push((a, b));
        let is_same = self.same(a_body, b_body);
        self.pairs.pop();
        is_same
    }
}
