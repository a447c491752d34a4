//! The functions that Julia implements outside Julia.

macro_rules! functions {
    ($(#[$attribute:meta])* $enum:ident { $($variant:ident = $name:literal,)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $enum { $($variant,)* }

        impl $enum {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The function's name in Julia.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

functions! {
    /// A function of `Core` whose type is a subtype of `Core.Builtin`.
    Builtin {
        Subtype = "<:", Egal = "===", AbstractType = "_abstracttype", ApplyIterate = "_apply_iterate",
        CallInWorldTotal = "_call_in_world_total", ComputeSparams = "_compute_sparams",
        DefaultCtors = "_defaultctors", EquivTypedef = "_equiv_typedef", Expr = "_expr",
        PrimitiveType = "_primitivetype", SetSuper = "_setsuper!", StructType = "_structtype", SvecLen = "_svec_len",
        SvecRef = "_svec_ref", TypeBody = "_typebody!", TypeVar = "_typevar", Applicable = "applicable",
        ApplyType = "apply_type", CompilerBarrier = "compilerbarrier", CurrentScope = "current_scope",
        DoNotDelete = "donotdelete", FieldType = "fieldtype", Finalizer = "finalizer",
        GetBindingType = "get_binding_type", GetField = "getfield", GetGlobal = "getglobal", IfElse = "ifelse",
        Invoke = "invoke", InvokeInWorld = "invoke_in_world", InvokeLatest = "invokelatest", Isa = "isa",
        IsDefined = "isdefined", IsDefinedGlobal = "isdefinedglobal", MemoryNew = "memorynew",
        MemoryRefIsAssigned = "memoryref_isassigned", MemoryRefGet = "memoryrefget",
        MemoryRefModify = "memoryrefmodify!", MemoryRefNew = "memoryrefnew", MemoryRefOffset = "memoryrefoffset",
        MemoryRefReplace = "memoryrefreplace!", MemoryRefSet = "memoryrefset!",
        MemoryRefSetOnce = "memoryrefsetonce!", MemoryRefSwap = "memoryrefswap!", ModifyField = "modifyfield!",
        ModifyGlobal = "modifyglobal!", NFields = "nfields", ReplaceField = "replacefield!",
        ReplaceGlobal = "replaceglobal!", SetField = "setfield!", SetFieldOnce = "setfieldonce!",
        SetGlobal = "setglobal!", SetGlobalOnce = "setglobalonce!", SizeOf = "sizeof", Svec = "svec",
        SwapField = "swapfield!", SwapGlobal = "swapglobal!", Throw = "throw", ThrowMethodError = "throw_methoderror",
        Tuple = "tuple", TypeAssert = "typeassert", TypeOf = "typeof",
    }
}

functions! {
    /// A function of `Core.Intrinsics`. Its discriminant is its bits in Julia.
    Intrinsic {
        Bitcast = "bitcast", NegInt = "neg_int", AddInt = "add_int", SubInt = "sub_int", MulInt = "mul_int",
        SdivInt = "sdiv_int", UdivInt = "udiv_int", SremInt = "srem_int", UremInt = "urem_int",
        NegFloat = "neg_float", AddFloat = "add_float", SubFloat = "sub_float", MulFloat = "mul_float",
        DivFloat = "div_float", MinFloat = "min_float", MaxFloat = "max_float", FmaFloat = "fma_float",
        MuladdFloat = "muladd_float", NegFloatFast = "neg_float_fast", AddFloatFast = "add_float_fast",
        SubFloatFast = "sub_float_fast", MulFloatFast = "mul_float_fast", DivFloatFast = "div_float_fast",
        MinFloatFast = "min_float_fast", MaxFloatFast = "max_float_fast", EqInt = "eq_int", NeInt = "ne_int",
        SltInt = "slt_int", UltInt = "ult_int", SleInt = "sle_int", UleInt = "ule_int", EqFloat = "eq_float",
        NeFloat = "ne_float", LtFloat = "lt_float", LeFloat = "le_float", EqFloatFast = "eq_float_fast",
        NeFloatFast = "ne_float_fast", LtFloatFast = "lt_float_fast", LeFloatFast = "le_float_fast",
        Fpiseq = "fpiseq", AndInt = "and_int", OrInt = "or_int", XorInt = "xor_int", NotInt = "not_int",
        ShlInt = "shl_int", LshrInt = "lshr_int", AshrInt = "ashr_int", BswapInt = "bswap_int",
        CtpopInt = "ctpop_int", CtlzInt = "ctlz_int", CttzInt = "cttz_int", SextInt = "sext_int",
        ZextInt = "zext_int", TruncInt = "trunc_int", Fptoui = "fptoui", Fptosi = "fptosi", Uitofp = "uitofp",
        Sitofp = "sitofp", Fptrunc = "fptrunc", Fpext = "fpext", CheckedSaddInt = "checked_sadd_int",
        CheckedUaddInt = "checked_uadd_int", CheckedSsubInt = "checked_ssub_int", CheckedUsubInt = "checked_usub_int",
        CheckedSmulInt = "checked_smul_int", CheckedUmulInt = "checked_umul_int", CheckedSdivInt = "checked_sdiv_int",
        CheckedUdivInt = "checked_udiv_int", CheckedSremInt = "checked_srem_int", CheckedUremInt = "checked_urem_int",
        AbsFloat = "abs_float", CopysignFloat = "copysign_float", FlipsignInt = "flipsign_int",
        CeilLlvm = "ceil_llvm", FloorLlvm = "floor_llvm", TruncLlvm = "trunc_llvm", RintLlvm = "rint_llvm",
        SqrtLlvm = "sqrt_llvm", SqrtLlvmFast = "sqrt_llvm_fast", AddPtr = "add_ptr", SubPtr = "sub_ptr",
        Pointerref = "pointerref", Pointerset = "pointerset", AtomicFence = "atomic_fence",
        AtomicPointerref = "atomic_pointerref", AtomicPointerset = "atomic_pointerset",
        AtomicPointerswap = "atomic_pointerswap", AtomicPointermodify = "atomic_pointermodify",
        AtomicPointerreplace = "atomic_pointerreplace", Cglobal = "cglobal", Llvmcall = "llvmcall",
        HaveFma = "have_fma",
    }
}
