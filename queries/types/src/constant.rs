//! Values interned by `===`.

use std::fmt;
use std::hash::Hasher;
use std::num::NonZeroU32;
use std::sync::Once;
use std::sync::atomic::AtomicU32;

use rustc_hash::FxHasher;

use crate::intern::IndexSet;
use crate::slots::{Slots, cached_handle};
use crate::{Builtin, Intrinsic, Symbol, Ty, Value};

/// A value that lives for ever. Equal handles are `===` in Julia.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Const(NonZeroU32);

static VALUES: Slots<Value, { 1 << 24 }> = Slots::new();
static INDICES: IndexSet = IndexSet::new();

const FIRST_BUILTIN: u32 = 4;
const FIRST_INTRINSIC: u32 = FIRST_BUILTIN + Builtin::ALL.len() as u32;

impl Const {
    pub const NOTHING: Self = Self::at(1);
    pub const FALSE: Self = Self::at(2);
    pub const TRUE: Self = Self::at(3);

    pub fn new(value: Value) -> Self {
        static SMALL_INTEGERS: [AtomicU32; 256] = [const { AtomicU32::new(0) }; 256];
        let intern = || {
            reserve_well_known();
            find_or_add(&value).0
        };
        match value {
            Value::Bits(Ty::BOOL, bits @ (0 | 1)) => Self::bool(bits == 1),
            Value::Bits(Ty::INT64, bits @ 0..256) => Self(cached_handle(&SMALL_INTEGERS[bits as usize], intern)),
            Value::Bits(ty, 0) => Self(cached_handle(&ty.node().zero, intern)),
            Value::Type(ty) => Self(cached_handle(&ty.node().constant, intern)),
            _ => Self(intern()),
        }
    }

    pub const fn bool(value: bool) -> Self {
        if value { Self::TRUE } else { Self::FALSE }
    }

    pub fn int(value: i64) -> Self {
        Self::new(Value::int(value))
    }

    pub fn symbol(symbol: Symbol) -> Self {
        Self::new(Value::Symbol(symbol))
    }

    /// A type parameter as a constant.
    pub fn from_ty(ty: Ty) -> Self {
        ty.as_value().unwrap_or_else(|| Self::new(Value::Type(ty)))
    }

    pub const fn builtin(builtin: Builtin) -> Self {
        Self::at(FIRST_BUILTIN + builtin as u32)
    }

    pub const fn intrinsic(intrinsic: Intrinsic) -> Self {
        Self::at(FIRST_INTRINSIC + intrinsic as u32)
    }

    #[inline]
    pub fn value(self) -> &'static Value {
        VALUES.get(self.index()).unwrap_or_else(|| {
            reserve_well_known();
            VALUES.get(self.index()).expect("a handle has a value")
        })
    }

    /// Julia's `typeof`.
    #[inline]
    pub fn ty(self) -> Ty {
        self.value().type_of()
    }

    #[inline]
    pub fn as_builtin(self) -> Option<Builtin> {
        Builtin::ALL.get(self.index().wrapping_sub(FIRST_BUILTIN) as usize).copied()
    }

    #[inline]
    pub fn as_intrinsic(self) -> Option<Intrinsic> {
        Intrinsic::ALL.get(self.index().wrapping_sub(FIRST_INTRINSIC) as usize).copied()
    }

    #[inline]
    pub fn as_bool(self) -> Option<bool> {
        self.value().as_bool()
    }

    #[inline]
    pub fn as_int(self) -> Option<i64> {
        self.value().as_int()
    }

    #[inline]
    pub fn as_symbol(self) -> Option<Symbol> {
        self.value().as_symbol()
    }

    /// The type, type variable or `Vararg` that this is.
    #[inline]
    pub fn as_type(self) -> Option<Ty> {
        self.value().as_type()
    }

    /// Dense, but dependent on the order of interning: for side tables only.
    #[inline]
    pub const fn index(self) -> u32 {
        self.0.get()
    }

    const fn at(index: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index - 1))
    }
}

#[inline]
fn reserve_well_known() {
    static RESERVED: Once = Once::new();
    RESERVED.call_once(|| {
        let builtins = Builtin::ALL.iter().map(|builtin| Value::Bits(builtin.ty(), 0));
        let intrinsics = Intrinsic::ALL.iter().map(|&intrinsic| Value::Bits(Ty::INTRINSIC_FUNCTION, intrinsic as u64));
        for value in
            [Value::NOTHING, Value::bool(false), Value::bool(true)].into_iter().chain(builtins).chain(intrinsics)
        {
            find_or_add(&value);
        }
    });
}

fn find_or_add(value: &Value) -> Const {
    let mut hasher = FxHasher::default();
    value.hash_egal(&mut hasher);
    let is_match = |index| Const::at(index).value().egal(value);
    Const::at(INDICES.find_or_insert(hasher.finish(), is_match, || VALUES.push(|_| value.clone())))
}

impl fmt::Display for Const {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.value(), formatter)
    }
}

impl fmt::Debug for Const {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.value(), formatter)
    }
}
