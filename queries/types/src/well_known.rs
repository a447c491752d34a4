//! The types of `Core` that Rust code names. Their handles are reserved, so that they can be used in
//! patterns; the image supplies their definitions.

use crate::{Builtin, Ty, TypeName};

macro_rules! well_known {
    (
        abstract { $($abstract:ident = $abstract_name:literal,)* }
        concrete { $($concrete:ident = $concrete_name:literal,)* }
        abstract_families { $($abstract_family:ident = $abstract_family_name:literal,)* }
        families { $($family:ident = $family_name:literal,)* }
    ) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($abstract,)* $($concrete,)* $($abstract_family,)* $($family,)* }

        /// Each name, and whether it is abstract.
        pub(crate) const PLAIN: &[(&str, bool)] = &[$(($abstract_name, true),)* $(($concrete_name, false),)*];
        pub(crate) const FAMILIES: &[(&str, bool)] =
            &[$(($abstract_family_name, true),)* $(($family_name, false),)*];

        impl TypeName {
            $(pub const $abstract: Self = Self::reserved(Position::$abstract as usize);)*
            $(pub const $concrete: Self = Self::reserved(Position::$concrete as usize);)*
            $(pub const $abstract_family: Self = Self::reserved(Position::$abstract_family as usize);)*
            $(pub const $family: Self = Self::reserved(Position::$family as usize);)*
        }

        impl Ty {
            $(pub const $abstract: Self = Self::reserved(Position::$abstract as usize);)*
            $(pub const $concrete: Self = Self::reserved(Position::$concrete as usize);)*
        }
    };
}

// A family has parameters, so it has a `TypeName` constant only: `TypeName::ARRAY.wrapper()` is `Array`.
well_known! {
    abstract {
        ANY = "Any", FUNCTION = "Function", BUILTIN = "Builtin", NUMBER = "Number", REAL = "Real",
        INTEGER = "Integer", SIGNED = "Signed", UNSIGNED = "Unsigned", ABSTRACT_FLOAT = "AbstractFloat",
        ABSTRACT_CHAR = "AbstractChar", ABSTRACT_STRING = "AbstractString", IO = "IO", EXCEPTION = "Exception",
    }
    concrete {
        NOTHING = "Nothing", BOOL = "Bool", CHAR = "Char", INT8 = "Int8", INT16 = "Int16", INT32 = "Int32",
        INT64 = "Int64", INT128 = "Int128", UINT8 = "UInt8", UINT16 = "UInt16", UINT32 = "UInt32", UINT64 = "UInt64",
        UINT128 = "UInt128", FLOAT16 = "Float16", FLOAT32 = "Float32", FLOAT64 = "Float64", BFLOAT16 = "BFloat16",
        STRING = "String", SYMBOL = "Symbol", MODULE = "Module", SIMPLE_VECTOR = "SimpleVector",
        DATA_TYPE = "DataType", UNION = "Union", UNION_ALL = "UnionAll", TYPE_VAR = "TypeVar", TYPE_NAME = "TypeName",
        TYPEOF_BOTTOM = "TypeofBottom", TYPEOF_VARARG = "TypeofVararg", INTRINSIC_FUNCTION = "IntrinsicFunction",
        BOX = "Box", TASK = "Task", WEAK_REF = "WeakRef", UNDEF_INITIALIZER = "UndefInitializer", EXPR = "Expr",
        QUOTE_NODE = "QuoteNode", LINE_NUMBER_NODE = "LineNumberNode", GLOBAL_REF = "GlobalRef",
        GOTO_NODE = "GotoNode", GOTO_IF_NOT = "GotoIfNot", RETURN_NODE = "ReturnNode", ENTER_NODE = "EnterNode",
        NEWVAR_NODE = "NewvarNode", SSA_VALUE = "SSAValue", SLOT_NUMBER = "SlotNumber", ARGUMENT = "Argument",
        PI_NODE = "PiNode", PHI_NODE = "PhiNode", PHI_C_NODE = "PhiCNode", UPSILON_NODE = "UpsilonNode",
        METHOD = "Method", METHOD_INSTANCE = "MethodInstance", METHOD_TABLE = "MethodTable",
        METHOD_MATCH = "MethodMatch", CODE_INFO = "CodeInfo", CODE_INSTANCE = "CodeInstance", BINDING = "Binding",
        GENERATED_FUNCTION_STUB = "GeneratedFunctionStub", ERROR_EXCEPTION = "ErrorException",
        ARGUMENT_ERROR = "ArgumentError", ASSERTION_ERROR = "AssertionError", BOUNDS_ERROR = "BoundsError",
        CONCURRENCY_VIOLATION_ERROR = "ConcurrencyViolationError", DIVIDE_ERROR = "DivideError",
        DOMAIN_ERROR = "DomainError", FIELD_ERROR = "FieldError", INEXACT_ERROR = "InexactError",
        INIT_ERROR = "InitError", INTERRUPT_EXCEPTION = "InterruptException", LOAD_ERROR = "LoadError",
        METHOD_ERROR = "MethodError", OUT_OF_MEMORY_ERROR = "OutOfMemoryError", OVERFLOW_ERROR = "OverflowError",
        READ_ONLY_MEMORY_ERROR = "ReadOnlyMemoryError", STACK_OVERFLOW_ERROR = "StackOverflowError",
        TYPE_ERROR = "TypeError", UNDEF_KEYWORD_ERROR = "UndefKeywordError", UNDEF_REF_ERROR = "UndefRefError",
        UNDEF_VAR_ERROR = "UndefVarError", KWCALL = "#kwcall",
    }
    abstract_families {
        TYPE = "Type", ABSTRACT_ARRAY = "AbstractArray", DENSE_ARRAY = "DenseArray", REF = "Ref",
    }
    families {
        TUPLE = "Tuple", NAMED_TUPLE = "NamedTuple", ARRAY = "Array", GENERIC_MEMORY = "GenericMemory",
        GENERIC_MEMORY_REF = "GenericMemoryRef", ADDR_SPACE = "AddrSpace", PTR = "Ptr", LLVM_PTR = "LLVMPtr",
        PAIR = "Pair", VEC_ELEMENT = "VecElement", OPAQUE_CLOSURE = "OpaqueClosure",
    }
}

const AFTER_BUILTINS: usize = PLAIN.len() + Builtin::ALL.len();

/// The constants below are in the order in which `ty::store` creates them.
impl Ty {
    /// `Union{}`.
    pub const BOTTOM: Self = Self::reserved(AFTER_BUILTINS);
    /// `Vararg{Any}`.
    pub const VARARG_ANY: Self = Self::reserved(AFTER_BUILTINS + 1);
    /// `Tuple`, which is `Tuple{Vararg{Any}}`.
    pub const TUPLE: Self = Self::reserved(AFTER_BUILTINS + 2);
    /// `Tuple{}`.
    pub const EMPTY_TUPLE: Self = Self::reserved(AFTER_BUILTINS + 3);
    /// The `T` of [`Self::TYPE`].
    pub(crate) const TYPE_PARAMETER: Self = Self::reserved(AFTER_BUILTINS + 4);
    /// `Type`, which is `Type{T} where T`.
    pub const TYPE: Self = Self::reserved(AFTER_BUILTINS + 6);
    /// `Type{Union{}}`.
    pub const TYPE_OF_BOTTOM: Self = Self::reserved(AFTER_BUILTINS + 7);
}

impl Builtin {
    /// The function's singleton type.
    pub const fn ty(self) -> Ty {
        Ty::reserved(PLAIN.len() + self as usize)
    }

    pub(crate) const fn type_name(self) -> TypeName {
        TypeName::reserved(PLAIN.len() + FAMILIES.len() + self as usize)
    }
}

impl Ty {
    /// The builtin whose singleton type this is.
    #[inline]
    pub fn as_builtin(self) -> Option<Builtin> {
        Builtin::ALL.get(self.index().wrapping_sub(Builtin::ALL[0].ty().index()) as usize).copied()
    }
}
