//! The grain of method-table edges: which function a signature is about.

use types::{Module, Ty, TypeName};

/// Two signatures of different families are disjoint, unless one of them is [`Family::Open`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    /// Calls of a function, or of the instances of a struct.
    Callee(TypeName),
    Constructor(TypeName),
    /// Keyword calls of either.
    Keyword(TypeName),
    /// The callee is abstract or a union.
    Open,
}

impl Family {
    pub fn of(signature: Ty) -> Self {
        match signature.unwrap_unionall().as_tuple() {
            Some(&[Ty::KWCALL, keywords, callee, ..]) if !keywords.is_vararg() => match Self::of_callee(callee) {
                Self::Callee(name) | Self::Constructor(name) => Self::Keyword(name),
                _ => Self::Open,
            },
            Some(&[Ty::KWCALL, ..]) => Self::Open,
            Some(&[callee, ..]) => Self::of_callee(callee),
            _ => Self::Open,
        }
    }

    fn of_callee(callee: Ty) -> Self {
        let callee = callee.upper_bound().unwrap_unionall();
        let family = match callee.as_type_of_type() {
            Some(bounded) if bounded.is_var() => final_name(bounded).map(Self::Constructor),
            Some(exact) => exact.head().map(Self::Constructor),
            None => final_name(callee).filter(|_| callee != Ty::KWCALL).map(Self::Callee),
        };
        family.unwrap_or(Self::Open)
    }

    pub(crate) fn module(self) -> Option<Module> {
        match self {
            Self::Callee(name) | Self::Constructor(name) | Self::Keyword(name) => Some(name.module()),
            Self::Open => None,
        }
    }
}

/// The name that the type of every instance of `ty` has. A kind has none, since `Type{T}` is among its subtypes.
fn final_name(ty: Ty) -> Option<TypeName> {
    let ty = ty.upper_bound().unwrap_unionall();
    ty.name().filter(|name| !name.is_abstract() && !ty.is_kind())
}
