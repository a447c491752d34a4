//! Compiles a call, and measures what is left for run time.

use std::time::Instant;

use ir::ssa::{Function, Inst, Kind};
use ir::{MethodOrigin, MethodTable, Op, Specialization};
use load::Database;
use rustc_hash::FxHashSet;
use serde::Serialize;
use types::{Builtin, Ty, sym};
use world::Printing;

/// The result of inferring and optimizing every instance that a call's inference reaches.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Compilation {
    /// Such as `Union{Nothing, Int64}`.
    pub return_type: String,
    /// The distinct instances that were optimized.
    pub instances: usize,
    /// How long that took. What an earlier question already needed is not done again.
    pub millis: f64,
    /// In the optimized code of the call, and of the methods from source that it invokes.
    pub dynamic_calls: usize,
    /// The mutable objects and `Memory`s that the same code makes.
    pub allocations: usize,
}

impl Compilation {
    /// Compiles all the methods that match `signature`. Gives nothing if there are none.
    pub fn of(db: &Database, signature: Ty, table: MethodTable) -> Option<Self> {
        let start = Instant::now();
        let found = world::method_matches(db, table, signature, world::NO_LIMIT).filter(|it| !it.matches.is_empty())?;
        let mut pending: Vec<_> =
            found.matches.iter().map(|matched| Specialization::general(matched.instance, table)).collect();
        let return_type = infer::infer_return_type(db, signature, table);
        let compiled = infer::compile(db, &pending);
        let millis = start.elapsed().as_secs_f64() * 1e3;

        let (mut dynamic_calls, mut allocations) = (0, 0);
        let mut seen: FxHashSet<_> = pending.iter().copied().collect();
        while let Some(specialization) = pending.pop() {
            let Some(function) = infer::optimized_ir(db, specialization) else { continue };
            for inst in function.insts.values() {
                dynamic_calls += usize::from(inst.is_dynamic_call());
                allocations += usize::from(allocates(function, inst));
                // Recursion on ever larger types invokes without end, so only what was compiled is followed.
                if let Kind::Plain(Op::Invoke(instance)) = inst.kind
                    && instance.method.origin == MethodOrigin::Source
                    && compiled.instances.contains(&instance)
                    && seen.insert(Specialization::general(instance, table))
                {
                    pending.push(Specialization::general(instance, table));
                }
            }
        }
        let (return_type, instances) = (return_type.show(&Printing(db)), compiled.instances.len());
        Some(Self { return_type, instances, millis, dynamic_calls, allocations })
    }
}

fn allocates(function: &Function, inst: &Inst) -> bool {
    match inst.kind {
        Kind::Plain(Op::New | Op::SplatNew) => lattice::widenconst(inst.fact).unwrap_unionall().is_mutable(),
        Kind::Plain(Op::ForeignCall { .. }) => {
            let name = function.operands_of(inst)[0].as_const().and_then(types::Const::as_symbol);
            name == Some(sym!("jl_alloc_genericmemory"))
        }
        kind => kind == Kind::Builtin(Builtin::MemoryNew),
    }
}
