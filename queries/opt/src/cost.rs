//! Decides what is worth inlining, with the weights of Julia's `statement_cost` and `inline_cost`.

use ir::ssa::{Function, Inst, Kind};
use ir::{Fact, Inlining, Instance, MethodDef, Op};
use smallvec::SmallVec;
use types::{Builtin, Intrinsic, Module, Ty, sym};

use crate::Motive;
use crate::fold::is_exact;

const THRESHOLD: u32 = 100;
const TUPLE_BONUS: u32 = 250;
pub const STATIC_CALL: u32 = 20;
pub const DYNAMIC_CALL: u32 = 1000;
pub const LOOP: u32 = 40;

/// Nothing larger is inlined, even on request, so that nested `@inline`s cannot grow exponentially.
const MAX_INLINED_INSTS: usize = 20_000;
const MAX_EXPOSING_INSTS: usize = 600;

/// Whether to inline `function`, which is `instance` optimized and gives `result`.
pub fn is_worth_inlining(
    function: &Function,
    def: &MethodDef,
    instance: Instance,
    result: Fact,
    motive: Motive,
) -> bool {
    if function.reads_static_params || function.insts.len() > MAX_INLINED_INSTS {
        return false;
    }
    let is_recursive = || function.insts.values().any(|inst| inst.kind == Kind::Plain(Op::Invoke(instance)));
    match motive {
        Motive::Request => true,
        _ if def.inlining == Inlining::Never => false,
        Motive::Exposure if function.insts.len() <= MAX_EXPOSING_INSTS && !is_recursive() => true,
        _ => is_cheap(function, def, instance, result),
    }
}

fn is_cheap(function: &Function, def: &MethodDef, instance: Instance, result: Fact) -> bool {
    let is_declared = def.inlining == Inlining::Always;
    if result == Fact::BOTTOM && !is_declared {
        return false;
    }
    if is_declared && instance.signature.is_dispatch_tuple() {
        return true;
    }
    let budget = budget(def, result);
    let mut cost = if function.has_loop { LOOP * function.back_edges().count() as u32 } else { 0 };
    function.insts.values().all(|inst| {
        cost += cost_of(function, inst);
        cost <= budget
    })
}

/// What a method that gives `result` may cost and still be inlined.
pub fn budget(def: &MethodDef, result: Fact) -> u32 {
    let is_protocol = (def.module == Module::BASE || def.module == Module::CORE)
        && [sym!("iterate"), sym!("unsafe_convert"), sym!("cconvert")].contains(&def.name);
    let factor = 1 + 19 * u32::from(def.inlining == Inlining::Always) + 4 * u32::from(is_protocol);
    // Inlining is what lets a caller take a loosely typed tuple apart.
    let is_abstract_tuple = !is_exact(result) && types::subtype(lattice::widenconst(result), Ty::TUPLE);
    THRESHOLD * factor + if is_abstract_tuple { TUPLE_BONUS } else { 0 }
}

fn cost_of(function: &Function, inst: &Inst) -> u32 {
    let operands = function.operands_of(inst);
    let arguments = || operands[1..].iter().map(|&value| function.fact_of(value)).collect::<SmallVec<[Fact; 6]>>();
    match inst.kind {
        Kind::Intrinsic(intrinsic) => intrinsic_cost(intrinsic, &arguments()),
        Kind::Builtin(builtin) if builtin != Builtin::Invoke => builtin_cost(builtin, &arguments()),
        // A path that ends in an error is not part of the usual run.
        Kind::Plain(Op::Call | Op::Invoke(_)) | Kind::Builtin(_) if inst.fact == Fact::BOTTOM => 0,
        Kind::Plain(Op::Call) | Kind::Builtin(_) => DYNAMIC_CALL,
        Kind::Plain(Op::ForeignCall { .. })
            if operands[0].as_const().and_then(types::Const::as_symbol) == Some(sym!("jl_string_ptr")) =>
        {
            1
        }
        Kind::Plain(Op::Invoke(_) | Op::ForeignCall { .. }) => STATIC_CALL,
        Kind::Plain(Op::CopyAst) => 100,
        Kind::Plain(Op::Enter(_)) => 100 * DYNAMIC_CALL,
        _ => 0,
    }
}

pub fn builtin_cost(builtin: Builtin, arguments: &[Fact]) -> u32 {
    use Builtin::*;
    let if_exact = |cost| if is_exact(arguments[0]) { cost } else { DYNAMIC_CALL };
    match builtin {
        GetField | Tuple | GetGlobal | Throw | DoNotDelete | FieldType | GetBindingType => 0,
        MemoryRefGet | MemoryRefIsAssigned if arguments.len() >= 2 => if_exact(1),
        MemoryRefSet if arguments.len() >= 2 => if_exact(5),
        TypeAssert if matches!(arguments, [_, Fact::Const(_)]) => 1,
        IfElse | Egal | IsDefined | SizeOf | NFields | SvecLen | SvecRef | TypeOf | Isa | MemoryRefNew => 1,
        SetField | SwapField | ModifyField | ReplaceField | SetFieldOnce => 3,
        SetGlobal | SwapGlobal | ModifyGlobal | ReplaceGlobal | SetGlobalOnce => 3,
        TypeAssert => 4,
        CompilerBarrier | Finalizer | MemoryRefOffset => 5,
        Subtype | ApplyType | MemoryNew => 10,
        Applicable => 40,
        Expr | TypeVar => 100,
        ThrowMethodError => DYNAMIC_CALL,
        _ => STATIC_CALL,
    }
}

pub fn intrinsic_cost(intrinsic: Intrinsic, arguments: &[Fact]) -> u32 {
    use Intrinsic::*;
    let cost: u32 = match intrinsic {
        Bitcast | SextInt | ZextInt | TruncInt | NegInt | NotInt => return 0,
        Cglobal => return 5,
        Llvmcall => return 10,
        AddFloat | SubFloat | AddFloatFast | SubFloatFast | AbsFloat | CopysignFloat => 2,
        EqFloat | NeFloat | LtFloat | LeFloat => 2,
        CheckedSaddInt | CheckedUaddInt | CheckedSsubInt | CheckedUsubInt => 2,
        MulInt => 3,
        Pointerref | AtomicFence | AtomicPointerref => 4,
        CheckedSmulInt | CheckedUmulInt | Pointerset => 5,
        AtomicPointerset | AtomicPointerswap | AtomicPointermodify | AtomicPointerreplace => 5,
        MulFloat | MulFloatFast | FmaFloat | MuladdFloat => 8,
        DivFloat | DivFloatFast | CeilLlvm | FloorLlvm | TruncLlvm | RintLlvm => 10,
        SdivInt | UdivInt | SremInt | UremInt | SqrtLlvm | SqrtLlvmFast => 20,
        CheckedSdivInt | CheckedUdivInt | CheckedSremInt | CheckedUremInt => 40,
        _ => 1,
    };
    // With all but one operand constant, an operation usually merges with those around it.
    let variables = arguments.iter().filter(|argument| argument.as_const().is_none()).count();
    let type_of = |&fact: &Fact| lattice::widenconst(fact);
    let is_uniform = || arguments[1..].iter().all(|argument| type_of(argument) == type_of(&arguments[0]));
    if arguments.len() >= 2 && variables <= 1 && is_uniform() { (cost - 1) / 2 } else { cost }
}
