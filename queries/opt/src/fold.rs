//! Rules that replace one instruction by a value that already exists. They apply while copying, and again later.

use ir::ssa::{Flags, Kind, Value};
use ir::{Fact, Op};
use types::{Builtin, Const, Intrinsic, Ty};

use crate::graph::{Draft, Graph};

/// How a value stands in for one of which inference knew `fact`.
pub(crate) enum Substitute {
    Itself(Value),
    /// The value, behind a `Pi` with these flags.
    Narrowed(Value, Flags),
}

/// Whether [`Graph::fold`] has a rule for the kind.
#[inline(always)]
pub(crate) fn may_fold(kind: Kind) -> bool {
    matches!(
        kind,
        Kind::Pi
            | Kind::Builtin(Builtin::GetField | Builtin::TypeAssert | Builtin::IfElse)
            | Kind::Intrinsic(Intrinsic::NotInt)
            | Kind::Plain(Op::ThrowUndefIfNot(_))
            | Kind::ThrowUndefRefIfNot
    )
}

impl Graph {
    /// `operands` are resolved.
    #[inline]
    pub fn fold(&self, draft: &Draft, operands: &[Value]) -> Option<Substitute> {
        let value = match (draft.kind, operands) {
            (Kind::Pi, &[value]) if draft.flags.contains(Flags::STALE) => return self.fold_stale(value, draft.fact),
            (Kind::Pi, &[value]) => {
                return Some(self.substitute(value, draft.fact)).filter(|it| matches!(it, Substitute::Itself(_)));
            }
            (Kind::Builtin(Builtin::GetField), &[_, object, ..]) => {
                let object = Some(self.origin(object)).filter(|&object| self.shows_fields(object))?;
                self.field_of(object, self.accessed_field(draft, operands)?)?
            }
            (Kind::Builtin(Builtin::TypeAssert), &[_, value, asserted]) => {
                let holds = |ty| types::subtype(self.type_of(value), ty);
                if !draft.effects.is_nothrow() && !asserted.as_const()?.as_type().is_some_and(holds) {
                    return None;
                }
                value
            }
            (Kind::Builtin(Builtin::IfElse), &[_, Value::TRUE, value, _] | &[_, Value::FALSE, _, value]) => value,
            (Kind::Intrinsic(Intrinsic::NotInt), &[_, Value::TRUE]) => Value::FALSE,
            (Kind::Intrinsic(Intrinsic::NotInt), &[_, Value::FALSE]) => Value::TRUE,
            (Kind::Plain(Op::ThrowUndefIfNot(_)) | Kind::ThrowUndefRefIfNot, &[Value::TRUE]) => Value::NOTHING,
            _ => return None,
        };
        Some(self.reveal(value, draft.fact))
    }

    /// Keeps what inference knew, where the value's own fact says less.
    #[inline]
    pub fn substitute(&self, value: Value, fact: Fact) -> Substitute {
        let actual = self.fact_of(value);
        if actual == fact || matches!(value, Value::Const(_) | Value::Undefined) {
            return Substitute::Itself(value);
        }
        if let Fact::Const(constant) = fact {
            return Substitute::Itself(Value::Const(constant));
        }
        let (actual, expected) = (lattice::widenconst(actual), lattice::widenconst(fact));
        if actual == expected || expected == Ty::ANY || types::subtype(actual, expected) {
            return Substitute::Itself(value);
        }
        match lattice::singleton_value(fact) {
            Some(constant) => Substitute::Itself(Value::Const(constant)),
            None => Substitute::Narrowed(value, Flags::empty()),
        }
    }

    /// As [`Self::substitute`], but notes where the value's type is narrower than its users were told.
    #[inline]
    pub fn reveal(&self, value: Value, fact: Fact) -> Substitute {
        match self.substitute(value, fact) {
            Substitute::Itself(value) if self.is_revealing(value, fact) => Substitute::Narrowed(value, Flags::STALE),
            substitute => substitute,
        }
    }

    #[inline]
    fn is_revealing(&self, value: Value, fact: Fact) -> bool {
        let actual = self.fact_of(value);
        actual != fact
            && actual != Fact::BOTTOM
            && !is_exact(fact)
            && !types::subtype(lattice::widenconst(fact), lattice::widenconst(actual))
    }

    /// A stale `Pi` waits for inference, unless that has nothing to find. A phi's fact may be wide only because of
    /// what was computed from it.
    fn fold_stale(&self, value: Value, fact: Fact) -> Option<Substitute> {
        let may_narrow = match value {
            Value::Inst(id) => matches!(self[id].inst.kind, Kind::Phi | Kind::Load(_)),
            _ => matches!(value, Value::Const(_)),
        };
        match self.reveal(value, fact) {
            Substitute::Itself(value) if !may_narrow => Some(Substitute::Itself(value)),
            _ => None,
        }
    }

    /// The name or index that a `getfield` or `isdefined` asks for, if its other operands cannot make it throw.
    pub fn accessed_field(&self, draft: &Draft, operands: &[Value]) -> Option<Const> {
        match *operands {
            [_, _, name] => self.resolve(name).as_const(),
            [_, _, name, ref options @ ..] => {
                let is_plain = matches!(*options, [check] if self.type_of(self.resolve(check)) == Ty::BOOL);
                self.resolve(name).as_const().filter(|_| is_plain || draft.effects.is_nothrow())
            }
            _ => None,
        }
    }

    /// Whether this is a constant, or an object made in this function.
    #[inline]
    pub fn shows_fields(&self, object: Value) -> bool {
        match object {
            Value::Inst(id) => matches!(self[id].inst.kind, Kind::Builtin(Builtin::Tuple) | Kind::Plain(Op::New)),
            _ => matches!(object, Value::Const(_)),
        }
    }

    /// A field of a constant or of an object made in this function, if it can never change.
    pub fn field_of(&self, object: Value, name: Const) -> Option<Value> {
        let id = match object {
            Value::Inst(id) => id,
            Value::Const(constant) if !constant.ty().is_mutable() => {
                let index = field_index(constant.ty(), name).filter(|&index| index < constant.ty().field_types().len());
                return Some(Value::Const(Const::new(constant.value().immutable_field(index?)?)));
            }
            _ => return None,
        };
        let inst = &self[id].inst;
        let index = match inst.kind {
            Kind::Builtin(Builtin::Tuple) => usize::try_from(name.as_int()?.checked_sub(1)?).ok()?,
            Kind::Plain(Op::New) => {
                let ty = lattice::widenconst(inst.fact).unwrap_unionall();
                let is_fixed = ty.name().is_some_and(|name| !name.is_mutable()) || inst.flags.contains(Flags::FROZEN);
                field_index(ty, name).filter(|_| is_fixed)?
            }
            _ => return None,
        };
        self.operands_of(id)[1..].get(index).map(|&field| self.resolve(field))
    }
}

/// Counted from 0. An index may lie past the last field.
pub(crate) fn field_index(ty: Ty, name: Const) -> Option<usize> {
    match name.as_symbol() {
        Some(symbol) => ty.name().and_then(|_| ty.field_index(symbol)),
        None => usize::try_from(name.as_int()?.checked_sub(1)?).ok(),
    }
}

/// Whether knowing a value of this type as a constant can change what is inferred from it.
pub(crate) fn is_selector(ty: Ty) -> bool {
    ty == Ty::BOOL || ty == Ty::SYMBOL
}

/// Whether no narrower type exists.
#[inline]
pub(crate) fn is_exact(fact: Fact) -> bool {
    matches!(fact, Fact::Const(_)) || lattice::widenconst(fact).is_concrete()
}

pub(crate) fn is_bool(fact: Fact) -> bool {
    fact == Fact::BOOL || lattice::le(fact, Fact::BOOL)
}
