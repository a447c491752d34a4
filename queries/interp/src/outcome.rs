//! How evaluation ends, what it may spend, and what it asks of its host.

use std::fmt;

use ir::{Method, MethodCode};
use triomphe::Arc;
use types::{GlobalRef, Module, Symbol, Ty, TypeName, Value};

pub type Outcome = Result<Value, Stop>;

/// Why there is no value. Only `Threw` says anything about the program: the others leave the value unknown, and
/// no `catch` sees them.
#[derive(Clone, Debug)]
pub enum Stop {
    Threw(Value),
    /// Names what the sandbox cannot or will not do.
    Unsupported(Arc<String>),
    OutOfBudget(Budget),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Budget {
    Steps,
    Depth,
    Memory,
}

/// What one machine may spend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Calls and backward jumps.
    pub steps: u64,
    /// Frames on one task's stack.
    pub depth: u32,
    /// Bytes allocated in all, freed or not, so that the answer does not depend on the machine. For a program, bytes
    /// that the process holds.
    pub memory: usize,
    /// A program sees `StackOverflowError` and `OutOfMemoryError` where analysis gives up.
    pub is_program: bool,
}

impl Limits {
    /// For folding a call during inference.
    pub const FOLDING: Self = Self { steps: 1_000_000, depth: 2_000, memory: 64 << 20, is_program: false };
    /// For one macro expansion, generator or top-level statement during analysis.
    pub const ANALYSIS: Self = Self { steps: 30_000_000, depth: 20_000, memory: 1 << 30, is_program: false };
    /// For a program that the user asked to run, and can interrupt.
    pub const PROGRAM: Self = Self { steps: u64::MAX, depth: 200_000, memory: 3 << 29, is_program: true };
}

#[derive(Debug)]
pub enum Step {
    Done(Outcome),
    /// To be followed by [`crate::Machine::answer`].
    Request(Request),
}

/// A change to the world, which only the host may make. The answer is `nothing` unless stated.
#[derive(Clone, Debug)]
pub enum Request {
    /// Makes the global a function unless it is one. The answer is its value.
    DeclareFunction(GlobalRef),
    /// `index` is the code's place in `Body::methods` of the thunk.
    DefineMethod {
        method: Method,
        code: Arc<MethodCode>,
        index: u32,
    },
    DeleteMethod(Method),
    DeleteBinding(GlobalRef),
    /// `@max_methods` on a function; 0 takes the limit away.
    SetMaxMethods(TypeName, u8),
    DeclareConst {
        global: GlobalRef,
        value: Option<Value>,
    },
    /// A weak declaration only reserves the name. A strong one without a type keeps an earlier type.
    DeclareGlobal {
        global: GlobalRef,
        ty: Option<Ty>,
        is_weak: bool,
    },
    /// One of the running thunk's `forms`. The answer is its value.
    Form(u32),
    /// `Core.eval`. The answer is the result.
    Eval {
        module: Module,
        expression: Value,
    },
    /// `include`, with the path as the program wrote it. The answer is the file's last value.
    Include {
        module: Module,
        path: String,
    },
    /// `Module(name, std_imports, default_names)`. The answer is the module.
    NewModule {
        name: Symbol,
        uses_base: bool,
        uses_core: bool,
    },
    /// `macroexpand`. The answer is the expansion.
    Expand {
        module: Module,
        expression: Value,
        is_recursive: bool,
    },
}

impl Stop {
    #[cold]
    pub fn unsupported(what: impl Into<String>) -> Self {
        Self::Unsupported(Arc::new(what.into()))
    }

    /// Throwing an `ErrorException`.
    pub fn error(message: impl AsRef<str>) -> Self {
        builtins::errors::error(message).into()
    }
}

impl From<builtins::Failure> for Stop {
    #[cold]
    fn from(failure: builtins::Failure) -> Self {
        match failure {
            builtins::Failure::Threw(exception) => Self::Threw(exception),
            builtins::Failure::Unsupported(what) => Self::unsupported(what),
        }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Threw(exception) => write!(formatter, "threw {}", exception.type_of()),
            Self::Unsupported(what) => write!(formatter, "the sandbox does not support {what}"),
            Self::OutOfBudget(Budget::Steps) => formatter.write_str("ran out of its budget of steps"),
            Self::OutOfBudget(Budget::Depth) => formatter.write_str("ran out of its budget of stack depth"),
            Self::OutOfBudget(Budget::Memory) => formatter.write_str("ran out of its budget of memory"),
        }
    }
}

impl fmt::Display for Request {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DeclareFunction(global) | Self::DeclareConst { global, .. } | Self::DeclareGlobal { global, .. } => {
                write!(formatter, "declaring `{}`", global.name)
            }
            Self::DefineMethod { code, .. } => write!(formatter, "defining a method of `{}`", code.def.name),
            Self::DeleteMethod(_) => formatter.write_str("deleting a method"),
            Self::Form(_) => formatter.write_str("a top-level statement"),
            Self::DeleteBinding(global) => write!(formatter, "deleting `{}`", global.name),
            Self::SetMaxMethods(..) => formatter.write_str("`@max_methods`"),
            Self::Eval { .. } => formatter.write_str("`eval`"),
            Self::Include { .. } => formatter.write_str("`include`"),
            Self::NewModule { .. } => formatter.write_str("creating a module"),
            Self::Expand { .. } => formatter.write_str("`macroexpand`"),
        }
    }
}
