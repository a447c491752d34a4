//! Methods and their instances. Identity is interned; what an edit can change is in [`MethodCode`].

use triomphe::Arc;
use types::{Const, GlobalRef, Module, Position, Symbol, Ty, interned};

use crate::{Assumptions, Body, Op, Operand};

interned! {
    /// A method is its table and signature, so overwriting it in source keeps the handle.
    pub struct Method(MethodData);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MethodData {
    pub table: MethodTable,
    /// `Tuple{typeof(f), ...} where {...}`. For an opaque closure the first element is `Any`.
    pub signature: Ty,
    pub origin: MethodOrigin,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum MethodTable {
    #[default]
    Global,
    /// A table made by `@MethodTable`, named by its module and name. Lookups fall back to the global table.
    Overlay(crate::Global),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MethodOrigin {
    Image(ImageMethod),
    Source,
    /// The body of an opaque closure, which is in no table and cannot be redefined.
    Opaque(Arc<MethodCode>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageMethod {
    /// 0 is the system image; packages are numbered as this process opens them.
    pub image: u32,
    pub index: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MethodCode {
    pub def: MethodDef,
    /// Absent for builtins and for methods that have only a generator.
    pub body: Option<Arc<Body>>,
}

/// What a definition says besides its signature and statements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MethodDef {
    pub name: Symbol,
    pub module: Module,
    /// Counts the function itself, and the vararg slot as one.
    pub argument_count: u32,
    pub is_vararg: bool,
    /// Bit `i` stands for argument `i + 1`; the function itself has none.
    pub nospecialize: u32,
    pub nospecializeinfer: bool,
    pub max_varargs: Option<u8>,
    pub inlining: Inlining,
    pub const_prop: ConstProp,
    pub propagate_inbounds: bool,
    pub assumptions: Assumptions,
    /// A `Core.GeneratedFunctionStub`, or any function with its calling convention. For a method from source it is
    /// `svec(name of the generator in the module, svec(argument names), svec(static parameter names))`.
    pub generator: Option<Const>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Inlining {
    #[default]
    Heuristic,
    Always,
    Never,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ConstProp {
    #[default]
    Heuristic,
    Aggressive,
    Never,
}

interned! {
    /// Julia's `MethodInstance`: a method specialized on argument types.
    pub struct Instance(InstanceData);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InstanceData {
    pub method: Method,
    pub signature: Ty,
    pub static_params: StaticParams,
}

interned! {
    /// The values of a method's `where` variables, outermost first. One that is not known is a type variable.
    pub struct StaticParams(Box<[Ty]>);
}

impl StaticParams {
    pub fn new(values: &[Ty]) -> Self {
        Self(Position::new(Self::table().intern_borrowed(values)))
    }
}

/// A method that a call may reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MethodMatch {
    /// Its signature is the intersection of the call's with the method's.
    pub instance: Instance,
    /// Whether the method accepts every call of the signature that was looked up.
    pub fully_covers: bool,
}

impl MethodTable {
    pub fn overlay(name: GlobalRef) -> Self {
        Self::Overlay(crate::Global::intern(name))
    }
}

impl MethodCode {
    /// A global method defined inside a local scope holds the variables it captures as constants.
    pub fn with_captures(code: &Arc<Self>, captures: &[Const]) -> Arc<Self> {
        let Some(body) = code.body.as_deref().filter(|_| !captures.is_empty()) else { return code.clone() };
        let mut body = body.clone();
        for stmt in body.stmts.values_mut() {
            if let Op::Captured(index) = stmt.op {
                stmt.op = Op::Value;
                body.operands[stmt.first_operand as usize] = Operand::Const(captures[index as usize]);
            }
        }
        Arc::new(Self { def: code.def, body: Some(Arc::new(body)) })
    }
}

impl MethodDef {
    /// A definition without annotations.
    pub fn new(name: Symbol, module: Module, argument_count: u32, is_vararg: bool) -> Self {
        Self {
            name,
            module,
            argument_count,
            is_vararg,
            nospecialize: 0,
            nospecializeinfer: false,
            max_varargs: None,
            inlining: Inlining::Heuristic,
            const_prop: ConstProp::Heuristic,
            propagate_inbounds: false,
            assumptions: Assumptions::empty(),
            generator: None,
        }
    }
}
