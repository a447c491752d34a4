//! The small language that all syntax is reduced to, before names are resolved.
//!
//! Nodes are shared freely: a node that is mentioned twice is evaluated twice.

use std::ops::Range;

use ir::{Assumptions, Location, MethodDef, Op};
use la_arena::{Arena, Idx};
use smallvec::SmallVec;
use syntax::Span;
use types::{Const, GlobalRef, Module, Symbol};

use crate::Form;

pub(crate) type NodeId = Idx<Node>;
pub(crate) type ScopeId = Idx<Scope>;
pub(crate) type LambdaId = Idx<Lambda>;
pub(crate) type MethodId = Idx<Method>;
pub(crate) type LabelId = Idx<Label>;
pub(crate) type GroupId = Idx<Group>;
pub(crate) type Nodes = SmallVec<[NodeId; 4]>;

pub(crate) struct Tree {
    pub module: Module,
    pub nodes: Arena<Node>,
    /// Each after its parent.
    pub scopes: Arena<Scope>,
    /// Each after its parent. The first is the root: the thunk, or the body of a generated method.
    pub lambdas: Arena<Lambda>,
    pub methods: Arena<Method>,
    pub labels: Arena<Label>,
    pub groups: Arena<Group>,
    pub temporaries: u32,
    /// Each name that is assigned an anonymous function, with that function's hidden name.
    pub named_functions: Vec<(NodeId, NodeId)>,
    /// The names that have a declared type.
    pub typed_targets: Vec<NodeId>,
    pub forms: Vec<Form>,
    /// Whether the root runs at top level.
    pub is_thunk: bool,
    /// Whether an assignment in a top-level loop goes to an existing global, as in the REPL.
    pub has_soft_scope: bool,
}

pub(crate) struct Node {
    pub kind: NodeKind,
    pub location: Location,
    /// Whether `location` is that of this very expression, not of one around it.
    pub is_written: bool,
    /// Whether evaluating the node may assign a variable.
    pub assigns: bool,
}

pub(crate) enum NodeKind {
    Const(Const),
    Global(GlobalRef),
    Name(Symbol, ScopeId),
    StaticParam(u32),
    /// The value last given by [`NodeKind::Bind`].
    Temporary(Temporary),
    Bind(Temporary, NodeId),
    /// A temporary that is assigned more than once, by [`NodeKind::Store`].
    Register(Temporary),
    Store(Temporary, NodeId),
    Op(Op, Nodes),
    /// Evaluated only where its value is needed.
    IfUsed(NodeId),
    /// `value` unless it is not of the type, else converted to it.
    Convert {
        ty: NodeId,
        value: NodeId,
        asserts: bool,
    },

    /// The targets below are `Name` or `Global` nodes.
    Assign {
        target: NodeId,
        value: NodeId,
    },
    DeclareConst {
        target: NodeId,
        value: Option<NodeId>,
    },
    /// `global x` or `local x`.
    Declare(NodeId),
    /// `ty` is built from the nodes and scopes in the given ranges.
    DeclareType {
        target: NodeId,
        ty: NodeId,
        nodes: Range<u32>,
        scopes: Range<u32>,
    },
    IsDefined(NodeId),
    /// Whether the name is a local, or with `false` a global.
    IsLocal(NodeId, bool),
    /// `for outer x`
    RequireLocal(NodeId),
    /// `Base.@locals`
    Locals(ScopeId),

    Block(Nodes),
    Scope(ScopeId, NodeId),
    If {
        condition: NodeId,
        then: NodeId,
        otherwise: NodeId,
    },
    And(Nodes),
    Or(Nodes),
    /// Code that a jump may leave half way.
    Interruptible(NodeId),
    Label(LabelId),
    Goto(LabelId),
    Return(NodeId),
    TryCatch {
        body: NodeId,
        handler: NodeId,
        otherwise: Option<NodeId>,
    },
    TryFinally {
        body: NodeId,
        finalizer: Option<NodeId>,
        scope: Option<NodeId>,
    },
    Annotation(Annotation),

    /// The definitions that the statement after it needs.
    Hoisted(GroupId),
    /// `function f end`
    DeclareFunction(NodeId, Family),
    /// Defines a global method, or creates the closure if it is a closure's first.
    Method(MethodId),
    /// In a signature, the type of the function with this name.
    FunctionType(NodeId),
    OpaqueClosure(LambdaId, Nodes),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Temporary(pub u32);

/// Opens or closes a region of statements.
#[derive(Clone, Copy)]
pub(crate) enum Annotation {
    Inbounds(Option<bool>),
    /// `Some(true)` opens `@inline`, and `Some(false)` opens `@noinline`.
    Inline(Option<bool>),
    Assume(Option<Assumptions>),
}

pub(crate) struct Scope {
    pub parent: Option<ScopeId>,
    /// The code that evaluates it.
    pub lambda: LambdaId,
    pub kind: ScopeKind,
    /// Set inside a signature, which the thunk evaluates wherever the method is written.
    pub signature_of: Option<LambdaId>,
    pub names: Vec<Introduction>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ScopeKind {
    Top,
    /// Loops and `try`.
    Soft,
    Hard,
}

#[derive(Clone, Copy)]
pub(crate) struct Introduction {
    pub name: Symbol,
    pub span: Span,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Argument(u32),
    StaticParam(u32),
    Local,
    Global,
    Assigned,
    /// A local exactly if the given name is one.
    Companion(Symbol),
}

pub(crate) struct Lambda {
    /// The function in which it is written.
    pub parent: Option<LambdaId>,
    pub scope: ScopeId,
    pub body: Option<NodeId>,
    pub def: MethodDef,
    pub location: Location,
    pub kind: LambdaKind,
    /// The type that results are converted to.
    pub return_type: Option<NodeId>,
    /// The argument that is the function with the given name, so that the body need not capture that name.
    pub receiver: Option<(u32, NodeId)>,
    /// Whether a definition may run again without its scope being entered: after a `@goto`, or in a loop's condition.
    pub has_irregular_flow: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LambdaKind {
    Root,
    Method(MethodId),
    Opaque,
}

pub(crate) struct Method {
    pub lambda: LambdaId,
    /// The function's name, unless the signature alone says what is extended.
    pub name: Option<NodeId>,
    /// The argument that holds the closure, if the name is local.
    pub closure_argument: u32,
    /// Evaluates to `svec(argument types)`, and leaves the static parameters in `type_variables`.
    pub signature: NodeId,
    pub type_variables: Nodes,
    pub table: Option<NodeId>,
    pub family: Family,
}

/// The outermost definition around a function, which names the types of closures.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Family {
    pub name: Option<Symbol>,
    pub hash: u64,
}

pub(crate) struct Label {
    /// How many `try` regions of its function are around it.
    pub depth: u32,
    /// Whether it comes from `@label`, so that control may arrive from anywhere.
    pub is_symbolic: bool,
}

/// What is written inside a function or loop but takes effect once, before the top-level statement around it.
#[derive(Default)]
pub(crate) struct Group {
    pub methods: Vec<MethodId>,
    pub assigned: Vec<NodeId>,
}

impl NodeKind {
    /// Whether evaluating it takes no statement.
    pub fn is_atom(&self) -> bool {
        matches!(
            self,
            Self::Const(_)
                | Self::Global(_)
                | Self::Name(..)
                | Self::StaticParam(_)
                | Self::Temporary(_)
                | Self::Register(_)
        )
    }
}

impl Tree {
    pub fn root(&self) -> LambdaId {
        Idx::from_raw(0.into())
    }

    pub fn span(&self, node: NodeId) -> Span {
        span_of(self.nodes[node].location)
    }

    /// The name of a `Name` or `Global` node.
    pub fn name(&self, node: NodeId) -> Option<Symbol> {
        match self.nodes[node].kind {
            NodeKind::Name(name, _) => Some(name),
            NodeKind::Global(global) => Some(global.name),
            _ => None,
        }
    }
}

pub(crate) fn span_of(location: Location) -> Span {
    location.range.map_or(Span::NONE, |range| Span { file: Some(location.file), range })
}
